/* stochastic.h: stochastic velocity rescaling (Bussi, Donadio and Parrinello, 2007). */
#ifndef ANYMD_COUPLING_THERMOSTAT_STOCHASTIC_H
#define ANYMD_COUPLING_THERMOSTAT_STOCHASTIC_H

#include <stdint.h>

/* Draws the kinetic energy after a time in which its distance from `mean` would shrink by `memory`.
 * The draw depends only on the key and the step. */
double md_rescaled_kinetic(double kinetic, double mean, double degrees, double memory, const uint32_t key[2],
                           int64_t step);

#endif
