/* groups.h: the groups of atoms that follow the namelists, first those of ntr and then those of ibelly. */
#ifndef ANYMD_DIALECT_AMBER_GROUPS_H
#define ANYMD_DIALECT_AMBER_GROUPS_H

#include "dialect/amber/session.h"

/* Set the first two and zero the rest. */
typedef struct {
    amber_session *session;
    bool *selected; /* room for every atom */
    size_t next;    /* among the loose lines */
    const char *line;
    size_t number;
    size_t first_filter, filters;
} amber_group_reader;

/* Gives the selected atoms this weight, and counts them. */
size_t amber_apply_weight(const md_system *system, const bool *selected, double weight, double *weights);

/* The atoms of each group get its force constant; those of the belly get 1. */
md_status amber_read_restraint_groups(amber_group_reader *reader, double *weights, md_error *err);
md_status amber_read_belly_groups(amber_group_reader *reader, double *weights, md_error *err);

#endif
