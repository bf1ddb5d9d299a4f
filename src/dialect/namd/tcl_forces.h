/* tcl_forces.h: what the files of tclForces and tclBC share. */
#ifndef ANYMD_DIALECT_NAMD_TCL_FORCES_H
#define ANYMD_DIALECT_NAMD_TCL_FORCES_H

#include "dialect/namd/commands.h"
#include "dialect/namd/source.h"

/* The members of one group follow each other. */
typedef struct {
    int32_t atom, group; /* groups count from 1; zero for an atom on its own */
} namd_request;
typedef MD_LIST(namd_request) namd_requests;

typedef struct {
    size_t first, count; /* among the requests */
    double mass;
} namd_group;

/* A bias's force is only noted, for loadforces. */
typedef enum { NAMD_ON_ATOM, NAMD_SHARE_OF_GROUP, NAMD_OF_BIAS } namd_push_kind;

typedef struct {
    md_vec force;
    int32_t atom;
    namd_push_kind kind;
} namd_push;
typedef MD_LIST(namd_push) namd_pushes;

/* What loadforces shows of Colvars and TMD. */
typedef struct {
    MD_LIST(bool) is_centre; /* for each selection: it is pushed as a whole */
    bool act, recorded;      /* some are not; and their forces are kept at every step */
    MD_LIST(md_vec) force;   /* scratch, for each atom */
} namd_bias_forces;

typedef enum { NAMD_IN_PATCH, NAMD_IN_INPUT, NAMD_IN_CELL, NAMD_IN_NEAREST } namd_wrap_mode;

/* What only tclBC has. Its script sees every atom in turn, in an interpreter of its own. */
typedef struct {
    bool on;
    Tcl_Interp *tcl;
    namd_source_guard source;
    namd_wrap_mode wrap;
    md_cell cell;
    md_vec dual[3];
    int64_t atom; /* -1 before the first, and their number after the last */
} namd_tcl_boundary;

typedef struct namd_tcl_forces {
    namd_session *session;
    namd_tcl_boundary boundary;
    namd_requests asked; /* by the script so far; they count from the next step. Of tclBC, those dropped. */
    int32_t asked_groups;

    /* Of the step at hand. */
    namd_requests current;
    MD_LIST(namd_group) groups;
    md_vec *position; /* of each atom that is asked for */
    bool *listed;     /* scratch, for each atom */
    int64_t step;
    md_host_answer *answer; /* NULL outside calcforces */
    namd_pushes new_pushes;

    /* The last answer. After resuming, it is given again in place of a second call for that step. */
    double energy;
    namd_pushes pushes;
    bool repeats;
    namd_bias_forces biases;

    bool running;        /* a stage is under way */
    int64_t command;     /* the number of the last stage's */
    md_packed variables; /* those that calcforces has changed, as they were at the end of that stage */
    md_packed section;
} namd_tcl_forces;

/* tcl_force_commands.c */
void namd_add_force_commands(Tcl_Interp *tcl, namd_tcl_forces *forces);
/* False, with a message, outside calcforces or unless the call `fits`. */
bool namd_may_act(const namd_tcl_forces *forces, Tcl_Interp *tcl, bool fits, Tcl_Obj *const words[],
                  const char *arguments);
int namd_apply_force(namd_tcl_forces *forces, Tcl_Interp *tcl, namd_push push);
Tcl_ObjCmdProc namd_add_energy_command;

/* tcl_applied_forces.c */
Tcl_ObjCmdProc namd_load_forces_command;

/* tcl_boundary.c: two errands. The first makes the interpreter and evaluates tclBCScript in it. */
namd_errand namd_read_boundary_script, namd_call_boundary;

#endif
