/* dispersion.h: the coefficients of r^-6 that a mesh carries; see md_dispersion. */
#ifndef ANYMD_MODEL_DISPERSION_H
#define ANYMD_MODEL_DISPERSION_H

#include "model/protocol.h"
#include "model/system.h"

/* For two Lennard-Jones types, from each one's coefficients with itself. Zero without a rule. */
double md_mixed_c6(const md_system *system, md_mixing_rule rule, size_t a, size_t b);

/* The beta at which the pairs keep the share `remainder` of r^-6 at the cutoff. */
double md_dispersion_beta(double cutoff, double remainder);

#endif
