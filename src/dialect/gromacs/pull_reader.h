/* pull_reader.h: what pull.c and pull_groups.c share. */
#ifndef ANYMD_DIALECT_GROMACS_PULL_READER_H
#define ANYMD_DIALECT_GROMACS_PULL_READER_H

#include "dialect/gromacs/session.h"

typedef struct {
    md_selection selection; /* each coordinate has a copy, so that different teams can take them */
    int32_t shared;         /* 1 + the one copy that all constraints use; zero until there is one */
} pull_group;

typedef struct {
    gromacs_session *session;
    md_map keys;          /* to places in mdp.numbered */
    pull_group *group;    /* from number 0, which is a fixed point */
    int32_t clock;        /* 1 + the variable that is the time */
    bool uses_constraint; /* the expression at hand names one */
} pull_reader;

typedef enum { PULL_GROUP, PULL_COORD } pull_stem;

typedef struct {
    const gromacs_mdp *mdp;
    const char *value; /* NULL if it is not given */
    size_t line;
    char name[48];
} pull_key;

md_status pull_index_keys(pull_reader *in, md_error *err);
pull_key pull_find(const pull_reader *in, pull_stem stem, int number, const char *ending);

void pull_locate(const pull_key *key, md_error *err);
#define pull_fail(key, err, ...) md_fail_at(pull_locate(key, err), err, __VA_ARGS__)

/* Without a value, the numbers stay as they are, and the choice is the first. */
md_status pull_read_reals(pull_key key, double *value, int count, md_error *err);
md_status pull_read_choice(pull_key key, const char *choices, int *choice, md_error *err);

md_status pull_read_groups(pull_reader *in, md_error *err);

#endif
