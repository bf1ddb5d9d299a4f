/* agreement.h: compares the engine with the plain formulas, on every target of trial.h. */
#ifndef ANYMD_TESTS_AGREEMENT_H
#define ANYMD_TESTS_AGREEMENT_H

#include "support/trial.h"

/* Forces in kcal/mol/A, plus a share of their size; sums in kcal/mol, for a few hundred atoms. */
typedef struct {
    double force, share, sum;
} accuracy;

accuracy allowed(const trial_target *target, double mesh_error);
void compare_totals(md_simulation *simulation, const reference *r, accuracy within);
void compare_kernels(md_simulation *simulation, const reference *r, accuracy within);

/* These free the system. `mesh_error` bounds the mesh's own error in one force. The second also compares each
 * kernel. */
void compare_parts(random_system *s, const char *what, double mesh_error, bool kernels);
void compare(random_system *s, const char *what, double mesh_error);

#endif
