/* quasi_newton.h: limited-memory BFGS (Nocedal, 1980) on dot products alone. The vectors stay on the device,
 * in the rows of md_descent_view.history. */
#ifndef ANYMD_INTEGRATE_QUASI_NEWTON_H
#define ANYMD_INTEGRATE_QUASI_NEWTON_H

#include "integrate/view.h"

/* Pairs fill the places from zero, and then replace the oldest. Zero `count` and `next` to forget them. */
typedef struct {
    int count, next;
    double compliance; /* the move for unit force where the pairs say nothing, A^2 mol/kcal */
    double move_force[MD_DESCENT_PAIRS], drop_force[MD_DESCENT_PAIRS];
    double move_drop[MD_DESCENT_PAIRS][MD_DESCENT_PAIRS]; /* where the move is not the newer */
    double drop_drop[MD_DESCENT_PAIRS][MD_DESCENT_PAIRS];
} md_quasi_newton;

/* Takes in the sums of a trial, whose pair went to place `next`. If the base has `moved`, the next step
 * starts from the trial. A move along which the energy does not curve upward clears the history. */
void md_quasi_newton_add(md_quasi_newton *model, const double *words, bool moved);

/* Sets the weights of `share` times the step to the model's minimum. If it `retries`, a rejected trial
 * has overwritten place `next`. */
void md_quasi_newton_step(const md_quasi_newton *model, bool retries, double share, md_descent_view *descent);

#endif
