/* seeds.h: tests/fuzz/seeds, which has a small, good sample of every format. */
#ifndef ANYMD_TESTS_SEEDS_H
#define ANYMD_TESTS_SEEDS_H

#include "support/program.h"

/* A group's set-up. Tests then work in the scratch folder, which has a copy of each seed. */
int copy_seeds(void **unused);

#endif
