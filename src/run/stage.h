/* stage.h: a job is a series of stages, which its dialect describes. For reruns, see run/rerun.h. */
#ifndef ANYMD_RUN_STAGE_H
#define ANYMD_RUN_STAGE_H

#include "engine/simulation.h"

typedef struct md_job md_job;

typedef enum { MD_STAGE_NONE, MD_STAGE_DYNAMICS, MD_STAGE_MINIMISATION, MD_STAGE_RERUN } md_stage_kind;

enum { MD_STAGE_OBSERVERS = 24 };
#define MD_ENDLESS (INT64_MAX / 8) /* steps */

/* As a run that was never broken would have it. The driver leaves out what a checkpoint has behind it. */
typedef struct {
    md_stage_kind kind;
    int64_t first_step, steps;
    md_minimiser minimiser;                   /* but for its steps */
    md_observer observer[MD_STAGE_OBSERVERS]; /* the outputs */
    int observers;
    int64_t restart_interval, restart_offset; /* checkpoints go with restart files; as in md_observer */
    bool passed; /* in a job of several stages: the checkpoint is from a later one */
} md_stage;

/* The section "identity". See run/identity.h. */
typedef struct {
    char version[16];
    uint64_t system, settings, outputs, result;
} md_identity;

/* How far the job has come. */
typedef struct {
    int64_t described; /* stages so far */
    md_stage stage;    /* the current one; of no kind between stages and after the last */
    bool observed;     /* its first step has been */
    bool leads_in;     /* the job has yet to reach its first slow step */
    bool ended;        /* there are no more */
    bool complete;     /* an earlier run has done all of the job */
    bool minimised;    /* the last one was a minimisation */
    md_identity identity;
    double simulated_time; /* ps; since the program started */
} md_course;

/* For a dialect that uses the simulation or writes a file between stages: begins the outputs and restores a
 * pending job. Later calls do nothing. */
md_status md_job_catch_up(md_job *job, md_error *err);

/* The rest is for the driver. Between stages, enters the next one that has steps to take or outputs to write,
 * if there is one. */
md_status md_stage_enter(md_job *job, md_error *err);
/* Enters endless dynamics without outputs, in place of the job's stages. */
md_status md_stage_enter_endless(md_job *job, md_error *err);
int64_t md_stage_steps_left(const md_job *job);
/* Takes that many of the steps that are left; any stage but dynamics takes all. The stage ends with its last.
 */
md_status md_stage_advance(md_job *job, int64_t steps, md_error *err);

#endif
