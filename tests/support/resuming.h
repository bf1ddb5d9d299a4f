/* resuming.h: small jobs of each dialect, and the comparison of a resumed run's outputs with an unbroken
 * one's. */
#ifndef ANYMD_TESTS_RESUMING_H
#define ANYMD_TESTS_RESUMING_H

#include "support/files.h"
#include "support/water_job.h"

#define HOST " --device host --threads 1 "
#define AT_ONCE " --max-hours 1e-12 " /* stops at the first pause after a step */
#define NAMD_JOB "namd run.namd" HOST
#define AMBER_JOB "amber -p inputs/peptide/ala3.prmtop -c inputs/peptide/ala3.rst7" HOST
#define GROMACS_JOB "gromacs -f run.mdp -c v1/conf.gro -p v1/topol.top -deffnm out" HOST
#define DIPOLES                                                                                              \
    "dt = 0.002\ncoulombtype = reaction-field\ngen-vel = yes\ngen-seed = 1\nld-seed = 1\nnstenergy = 10\n"   \
    "nstxout-compressed = 10\ntcoupl = berendsen\ntc-grps = System\ntau-t = 0.1\nref-t = 200\n"

/* A group's set-up: the inputs of the water job, and a link `v1` to tests/data/version1. */
int set_up_resuming(void **state);

enum { MOST_FILES = 12, LOG_BYTES = 1 << 16 };

typedef struct {
    const char *const *names;
    contents file[MOST_FILES];
    const char *log, *phrase; /* the log is standard output if NULL */
    char lines[LOG_BYTES];
} results;

#define NAMES(...)                                                                                           \
    (const char *const[])                                                                                    \
    {                                                                                                        \
        __VA_ARGS__, NULL                                                                                    \
    }

/* The log's lines that hold the phrase. Those of standard output are appended. */
void collect_log(const results *r, char *lines);
/* Runs the job unbroken, and takes its outputs away. */
void run_whole(results *r, const char *line);
void assert_same_files(const results *r);
void free_results(results *r);
/* Stops the job at every pause, and leaves half a frame in `stream` each time, as a kill would. */
void check_broken_run(results *r, const char *job, const char *stream, int least_stops);

#endif
