/* least_squares.h: small dense linear fits. Host only. */
#ifndef ANYMD_PME_LEAST_SQUARES_H
#define ANYMD_PME_LEAST_SQUARES_H

enum { MD_MAX_UNKNOWNS = 32 };

/* Finds the x that makes the sum of x[i] column[i], plus one last column, shortest. `columns` holds
 * unknowns + 1 columns of `rows` numbers, and is overwritten. A column that adds nothing gets x = 0. */
void md_least_squares(double *columns, int rows, int unknowns, double *x);

#endif
