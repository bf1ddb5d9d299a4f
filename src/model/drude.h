/* drude.h: polarisable atoms. Each has a light charged particle on a spring (Lamoureux and Roux, 2003).
 * Units: model/units.h. Below, d is the vector from the parent to its particle, g(u) = (1 + u/2) exp(-u), and
 * C is the Coulomb constant. */
#ifndef ANYMD_MODEL_DRUDE_H
#define ANYMD_MODEL_DRUDE_H

#include <stdint.h>

/* k d^2, in MD_E_BOND. The particle has md_atom.drude set and a link to its parent. It shares its parent's
 * exclusions and hydrogen group. */
typedef struct {
    int32_t atom[2]; /* the parent, then the particle */
    double k;
    double polarisability; /* A^3; only screening reads it */
} md_drude;

/* k[0] (d . p)^2 + k[1] (d . q)^2 + k[2] d^2, in MD_E_BOND. p and q are unit vectors along the lines from
 * atom 0 to 2, and from 3 to 4. */
typedef struct {
    int32_t atom[5]; /* first the parent and the particle */
    double k[3];
} md_anisotropy;

/* Thole's screened dipoles, for two parents that exclude each other: C q q' (1 - g(r/range))/r over the four
 * pairs, in MD_E_COULOMB. Each parent counts with the opposite of its particle's charge. */
typedef struct {
    int32_t atom[4]; /* parent, particle, parent, particle */
    double range;
} md_thole;

typedef struct {
    double wall, wall_k; /* each spring gains wall_k (|d| - wall)^4 beyond the wall */
    /* Two parents within this distance that do not exclude each other, and whose types have a factor t in
     * md_system.screening, add -C q q' g(t r/(a a')^(1/6))/r over the four pairs to MD_E_COULOMB. Here the
     * charges are the real ones, and a is the polarisability. */
    double screening_cutoff;
} md_drude_terms;

/* Under Langevin dynamics, the thermostat holds each pair's centre of mass, and this bath the motion within
 * it. */
typedef struct {
    double temperature, friction;
    /* A hard wall, or zero. A particle that has passed it gets the speed sqrt(kT/m) along d, against its old
     * direction. It is put where that speed takes it from the wall in the time since it passed, but at most
     * `longest_rebound`. The wall adds nothing to the virial. Twice its distance stops the run. */
    double wall, longest_rebound;
} md_drude_motion;

#endif
