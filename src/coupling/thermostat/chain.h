/* chain.h: a chain of Nose-Hoover thermostats (Martyna, Klein and Tuckerman, 1992). Units: model/units.h. */
#ifndef ANYMD_COUPLING_THERMOSTAT_CHAIN_H
#define ANYMD_COUPLING_THERMOSTAT_CHAIN_H

#include "model/protocol.h"

/* Each link damps the one before it, and the first damps the system. */
typedef struct {
    double friction[MD_LONGEST_CHAIN]; /* 1/ps */
    double position[MD_LONGEST_CHAIN]; /* the friction's integral over time; only for reports */
} md_chain;

typedef struct {
    int length;
    double heat;       /* kT */
    double period;     /* ps; a link's mass is kT (period/2 pi)^2 */
    double degrees;    /* of freedom that the first link acts on */
    double first_mass; /* that link's, over the others' */
} md_chain_setting;

/* Moves the chain on by `elapsed`, and returns the factor for the velocities that have this kinetic energy.
 */
double md_chain_advance(md_chain *chain, const md_chain_setting *setting, double kinetic, double elapsed);

#endif
