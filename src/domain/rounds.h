/* rounds.h: all ranks take a launch through its phases together. */
#ifndef ANYMD_DOMAIN_ROUNDS_H
#define ANYMD_DOMAIN_ROUNDS_H

#include "domain/whole.h"

typedef struct {
    unsigned flags; /* that any rank has raised */
    md_cursor last;
} md_launch_end;

/* Leaves the part's sim.control up to date. */
md_launch_end md_rank_launch(md_rank *rank, md_launch launch);

#endif
