/* random_terms.h: adds implicit solvent, wells and collective variables to a random system. */
#ifndef ANYMD_TESTS_RANDOM_TERMS_H
#define ANYMD_TESTS_RANDOM_TERMS_H

#include "support/random_system.h"

/* The scales are such that some spheres hold their neighbours whole, some lie within them, and some are
 * negative. */
void random_add_solvent(random_system *s, unsigned seed, md_solvent solvent);

/* Wells of each kind, with their variable in each of the five stretches. */
void random_add_wells(random_system *s, unsigned seed);

/* Special terms of every form. */
void random_add_specials(random_system *s, unsigned seed);

/* Gives the sites of the chains the forms that only the full kernels hold, and the restraints flat bottoms.
 */
void random_make_rare(random_system *s);

/* Variables of each form, one from a fixed point, under biases that stay, move, and have ceased to. */
void random_add_variables(random_system *s, unsigned seed);

#endif
