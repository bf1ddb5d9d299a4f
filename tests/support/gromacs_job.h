/* gromacs_job.h: jobs on the files of tests/data/gromacs, and what their .edr files hold. */
#ifndef ANYMD_TESTS_GROMACS_JOB_H
#define ANYMD_TESTS_GROMACS_JOB_H

#include "format/gromacs/edr.h"
#include "support/program.h"

/* A group's set-up: the scratch folder, with a link `data` to those files. */
int enter_gromacs_folder(void **unused);

/* Runs data/chains.top with these settings and further flags. It reports to the md_error named `err`. */
#define run_chains(mdp, flags) run_chains_job(mdp, flags, &err)
md_status run_chains_job(const char *mdp, const char *flags, md_error *err);

enum { MOST_EDR_TERMS = 128 };

typedef struct {
    int count, frames; /* in the file */
    int64_t steps, samples;
    md_edr_term term[MOST_EDR_TERMS];
} edr_frame;

/* The test fails if the file lacks that step, or the frame that term. */
void read_edr_frame(edr_frame *frame, const char *path, int64_t step);
const md_edr_term *edr_term(const edr_frame *frame, const char *name);
/* From ener.edr. */
double edr_value_at(int64_t step, const char *name);

#endif
