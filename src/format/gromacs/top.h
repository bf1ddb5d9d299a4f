/* top.h: GROMACS topologies. */
#ifndef ANYMD_FORMAT_GROMACS_TOP_H
#define ANYMD_FORMAT_GROMACS_TOP_H

#include "model/system.h"

typedef enum { MD_TOP_FLEXIBLE, MD_TOP_H_BONDS, MD_TOP_ALL_BONDS } md_top_constraints;

typedef struct {
    const char *path;
    const char *include_path; /* for includes: folders separated by colons, or NULL */
    const char *defines;      /* blank-separated -DNAME and -DNAME=VALUE, or NULL */
    md_top_constraints constraints;
    size_t atoms; /* in the coordinates; any other number is refused before the molecules are copied */
} md_top_request;

/* Fills an empty system, which must be freed whatever the result. The references of position restraints are
 * left for the caller. Each exclusion is listed once. */
md_status md_top_read(md_system *system, const md_top_request *request, md_error *err);

#endif
