/* tcl_forces.h: what the two files of tclForces share. */
#ifndef ANYMD_DIALECT_NAMD_TCL_FORCES_H
#define ANYMD_DIALECT_NAMD_TCL_FORCES_H

#include "dialect/namd/commands.h"

/* The members of one group follow each other. */
typedef struct {
    int32_t atom, group; /* groups count from 1; zero for an atom on its own */
} namd_request;
typedef MD_LIST(namd_request) namd_requests;

typedef struct {
    size_t first, count; /* among the requests */
    double mass;
} namd_group;

typedef struct namd_tcl_forces {
    namd_session *session;
    namd_requests asked; /* by the script so far; they count from the next step */
    int32_t asked_groups;

    /* Of the step at hand. */
    namd_requests current;
    MD_LIST(namd_group) groups;
    md_vec *position; /* of each atom that is asked for */
    bool *listed;     /* scratch, for each atom */
    int64_t step;
    md_host_answer *answer; /* NULL outside calcforces */

    /* The last answer. After resuming, it is given again in place of a second call for that step. */
    double energy;
    MD_LIST(md_mailed_push) pushes;
    bool repeats;
    bool warned; /* that loadforces leaves the biases out */

    bool running;        /* a stage is under way */
    int64_t command;     /* the number of the last stage's */
    md_packed variables; /* those that calcforces has changed, as they were at the end of that stage */
    md_packed section;
} namd_tcl_forces;

/* tcl_force_commands.c */
void namd_add_force_commands(Tcl_Interp *tcl, namd_tcl_forces *forces);

#endif
