/* protocol.h: how a system is simulated. Where engines differ in a formula or constant, it is a field here.
 * Units: model/units.h. Below, c is the cutoff and s the switching distance. */
#ifndef ANYMD_MODEL_PROTOCOL_H
#define ANYMD_MODEL_PROTOCOL_H

#include "model/bath.h"
#include "model/boost.h"
#include "model/cell.h"
#include "model/drude.h"
#include "model/outer_forces.h"
#include "model/parameters.h"

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    MD_LJ_CUT,
    MD_LJ_SHIFT,           /* less the value at c */
    MD_LJ_SWITCH_R2,       /* times (c^2-r^2)^2 (c^2+2r^2-3s^2)/(c^2-s^2)^3 */
    MD_LJ_SWITCH_R,        /* times 1 - 10t^3 + 15t^4 - 6t^5, t = (r-s)/(c-s) */
    MD_LJ_FORCE_SWITCH_R3, /* each r^-2m becomes (r^-m - c^-m)^2 c^m/(c^m - s^m) */
    MD_LJ_FORCE_SWITCH_R   /* a cubic in r-s takes each power's force to zero */
} md_lj_form;

typedef enum {
    MD_COULOMB_CUT,
    MD_COULOMB_SHIFT,          /* times (1 - r^2/c^2)^2 */
    MD_COULOMB_REACTION_FIELD, /* with exclusion and self terms */
    MD_COULOMB_EWALD
} md_coulomb_form;

/* The mesh as the job wrote it. Unless md_options.exact_mesh is set, it is a request for accuracy. */
typedef struct {
    double beta; /* 1/A */
    int grid[3];
    int order;            /* 4 to 8 */
    bool shift;           /* subtract erfc(beta c)/c from every pair inside the cutoff that is not excluded */
    bool net_charge_term; /* add -pi Q^2/(2 V beta^2) */
    bool least_squares;   /* each wave is the least-squares fit of the B-splines, not their interpolation */
    /* That fit divides by the sum of a wave's squared aliases. This times sin(pi wave/grid)^(2 order - 2) is
     * added to it. */
    double alias_excess;
    /* In a skewed cell, the two signs of a Nyquist mode differ. They count half each; or, with this, the one
     * counts whose first two components are negative while the third is not. */
    bool one_sided;
    int last_wave[3]; /* waves with a higher number along an edge are left out; zero for no limit */
} md_ewald;

typedef enum { MD_MIXING_NONE, MD_MIXING_GEOMETRIC, MD_MIXING_LORENTZ_BERTHELOT } md_mixing_rule;

/* LJ-PME. The rule mixes each two types' own coefficients to C. A mesh gives all pairs and their images
 * -C g(r), in MD_E_LJ_MESH, where g = (1 - exp(-x^2) (1 + x^2 + x^4/2))/r^6 and x = beta r. Inside the
 * Lennard-Jones cutoff every pair, excluded or not, gets that back in MD_E_LJ, and so does each atom with
 * itself. Under MD_LJ_SHIFT, a pair that is not excluded also gets -C g(c). */
typedef struct {
    md_mixing_rule rule; /* none turns it off */
    md_ewald mesh;       /* its shift and net_charge_term have no meaning here */
} md_dispersion;

/* An atom's Born radius R follows from I, the integral of 1/(4 pi r^4) over the other atoms' spheres outside
 * its own radius r0 (md_born_atom). Beyond four times its radius, a sphere's part is a five-term series. */
typedef enum {
    MD_SOLVENT_NONE,
    MD_SOLVENT_BORN_PLAIN, /* 1/R = 1/r0 - I (Hawkins, Cramer and Truhlar) */
    MD_SOLVENT_BORN_TANH   /* 1/R = 1/r0 - tanh(alpha p - beta p^2 + gamma p^3)/radius, p = r0 I (Onufriev et
                              al.) */
} md_solvent_form;

/* Generalized Born solvent, in MD_E_SOLVATION. Every pair inside coulomb_cutoff, excluded or not, has the
 * energy -coulomb_constant q q' (1 - dielectric_ratio exp(-kappa f))/f, with f^2 = r^2 + R R' exp(-r^2/(4 R
 * R')), and every atom half of that with itself. Under MD_COULOMB_SHIFT it is shifted as Coulomb is. R is 30
 * A where 1/R is not positive. */
typedef struct {
    md_solvent_form form;
    double dielectric_ratio; /* the solute's dielectric constant over the solvent's */
    double kappa;            /* 1/A */
    double radius_cutoff;    /* I is taken over the parts of spheres within this distance of the atom */
    double max_radius;       /* caps R; zero for no cap */
    double neck_scale;       /* weight in I of the necks between atoms (Mongan et al.); zero for none */
    /* A sphere nearer than this, and than four of its radii, counts whole, unless the cutoff passes through
     * both atoms' spheres. */
    double whole_reach;
} md_solvent;

/* `tension` times the LCPO area (Weiser, Shenkin and Still, 1999), in MD_E_SURFACE; only without a periodic
 * cell. Sphere j hides A_ij = pi R_i (2 R_i - r - (R_i^2 - R_j^2)/r) of sphere i. Over the j that overlap i,
 * and the k that overlap both, atom i has 4 pi R_i^2 p[0] + sum_j (p[1] A_ij + (p[2] + p[3] A_ij) sum_k
 * A_jk). */
typedef struct {
    double tension;        /* kcal/mol/A^2 */
    bool lone_atoms_count; /* otherwise an atom that overlaps no other has no area */
} md_surface;

/* k (r - radius)^exponent for each atom beyond the radius. */
typedef struct {
    double radius, k;
    int32_t exponent;
} md_wall;

/* Spherical walls, in MD_E_BOUNDARY. r is the distance from the centre to the atom's image in the cell around
 * the origin. They add nothing to the virial. */
typedef struct {
    md_vec centre;
    md_wall wall[2];
} md_sphere;

/* The same for a cylinder. For its ends, r is the distance from the centre along the axis. */
typedef struct {
    md_vec centre, axis;
    md_wall side[2], end[2];
} md_cylinder;

static inline bool md_cylinder_acts(const md_cylinder *cylinder)
{
    return cylinder->side[0].k != 0 || cylinder->side[1].k != 0 || cylinder->end[0].k != 0 ||
           cylinder->end[1].k != 0;
}

typedef struct {
    double cutoff; /* of Lennard-Jones */
    double switch_distance;
    md_lj_form lj_form;

    /* A long-range correction adds tail_energy/V + tail_constant to the energy, and tail_virial/V to each
     * diagonal element of the virial. */
    double tail_energy, tail_constant, tail_virial;

    double coulomb_cutoff;
    double coulomb_constant; /* over the dielectric constant */
    md_coulomb_form coulomb_form;
    double reaction_field_dielectric; /* zero means infinite */
    md_ewald ewald;
    md_solvent solvent;
    md_sphere sphere;
    md_surface surface;
    md_cylinder cylinder;
    md_planes planes;
    md_slab slab;
    md_drude_terms drude;

    bool pairs_follow_cutoff; /* 1-4 pairs are switched, shifted and cut like other pairs */
    bool skip_fixed_terms; /* terms among fixed atoms only are left out, apart from the mesh and self terms */
    bool keeps_fixed_cmaps; /* even so */

    md_dispersion dispersion;
    bool scales_solute_bonds; /* and angles, but no Urey-Bradley terms; see md_solute_scale */
    md_boost boost;
} md_interactions;

typedef enum {
    MD_THERMOSTAT_NONE,
    MD_THERMOSTAT_LANGEVIN,
    MD_THERMOSTAT_STOCHASTIC_RESCALE,
    MD_THERMOSTAT_WEAK, /* Berendsen's rescaling, which is not canonical */
    MD_THERMOSTAT_NOSE_HOOVER,
    MD_THERMOSTAT_COLLISIONS /* Andersen's: at random, all velocities are drawn anew in the middle of a step
                              */
} md_thermostat_kind;

/* The kinetic energy that a thermostat which scales velocities steers. */
typedef enum {
    MD_FEELS_HALF_STEP, /* that of the half step before it acts */
    MD_FEELS_STEP,      /* md_measurement.kinetic, as it acts */
    MD_FEELS_EVERY_STEP /* the mean of that over the steps since it last acted; for one bath only */
} md_felt_kinetic;

enum { MD_LONGEST_CHAIN = 32 };

typedef struct {
    md_thermostat_kind kind;
    double temperature;
    double friction, hydrogen_friction; /* Langevin, 1/ps; the first is also the rate of collisions */
    double time;  /* scaling: the relaxation time of the kinetic energy; Nose-Hoover: its period */
    int interval; /* scaling: steps between applications; Langevin: between steps of a ramp */
    md_ramp ramp;
    md_felt_kinetic feels;
    int offset;           /* scaling: it acts this many steps after each multiple of the interval */
    double largest_scale; /* of the velocities at one time, and its inverse the least; zero for no limit */
    int chain_length;     /* Nose-Hoover; zero for the leap-frog form, which has no chain */
    /* Langevin: friction and noise act with the forces (Brunger, Brooks and Karplus, 1984), and not in the
     * middle of the move (BAOAB). The kinetic energy on the step then has the bath's temperature; otherwise
     * that of the half steps does. */
    bool with_kick;

    /* If there are any, these take the place of the temperature, frictions, time and ramp above. */
    int bath_count;
    md_bath bath[MD_MAX_BATHS];
} md_thermostat;

/* New Maxwell velocities on reaching each multiple of `interval`, before that step is observed. At the nth
 * multiple the temperature is `temperature` + n `increment`, but not beyond `limit`; or that of the ramp. */
typedef struct {
    int64_t interval; /* zero for never */
    double temperature, increment, limit;
    md_ramp ramp;
    bool keeps_drift; /* the centre of mass moves as it was drawn */
} md_redrawing;

/* After every `interval` steps, velocities are scaled so that their mean temperature over those steps would
 * have been `temperature`. */
typedef struct {
    int64_t interval; /* zero for never */
    double temperature;
    bool keeps_drift;
} md_mean_rescaling;

typedef enum {
    MD_BAROSTAT_NONE,
    MD_BAROSTAT_PISTON,             /* Langevin piston */
    MD_BAROSTAT_STOCHASTIC_RESCALE, /* stochastic cell rescaling */
    MD_BAROSTAT_BERENDSEN,          /* the same without noise; its fluctuations are too small */
    MD_BAROSTAT_PARRINELLO_RAHMAN,
    MD_BAROSTAT_MTTK,       /* a piston under a Nose-Hoover chain as long as the thermostat's; isotropic */
    MD_BAROSTAT_MONTE_CARLO /* trial moves of whole molecules */
} md_barostat_kind;

/* The cell is stretched along x, y and z, about its origin. Axes that move together take the target and the
 * compressibility of the first of them. */
typedef enum {
    MD_CELL_ISOTROPIC,      /* all together */
    MD_CELL_SEMI_ISOTROPIC, /* x and y together */
    MD_CELL_FLEXIBLE,       /* each alone */
    MD_CELL_CONSTANT_AREA   /* z only */
} md_cell_geometry;

/* The trial moves of a Monte Carlo barostat, each of one set of axes that move together. */
typedef struct {
    /* If positive, a move changes the volume by up to a size in A^3. Each set has its own, which is
     * multiplied by the share of moves kept, over this. If zero, all sets have one size, and a move changes
     * the cube of each length by up to that share; it grows by a tenth if three quarters are kept, and
     * shrinks as much if only a quarter is. This rule is not quite reversible: the volume is that
     * of a system with a few molecules less in its ideal-gas pressure. */
    double acceptance;
    double first_size[3]; /* by the first axis of each set; zero for a hundredth of the volume */
    int tries_to_adapt;
} md_volume_moves;

typedef struct {
    md_barostat_kind kind;
    md_cell_geometry geometry;
    double pressure[3];     /* the target along each axis, bar */
    double surface_tension; /* of all xy interfaces together, bar A (100 is 1 mN/m); not if isotropic */
    double temperature;     /* unless the thermostat's first bath follows a ramp */
    double period, decay;   /* piston: its mass per axis is particles kT period^2; its friction is 1/decay */
    double particles;       /* zero for the number of hydrogen groups */
    double mass;            /* MTTK, kcal/mol ps^2; `decay` is the period of its chain */
    /* Rescaling: the relaxation time of the volume, and Parrinello-Rahman: its period; if the compressibility
     * (1/bar) is right. An axis that has none stays as it is. */
    double time, compressibility[3];
    double shear_pressure[3], shear_compressibility[3]; /* xy, xz, yz; of a flexible cell */
    md_volume_moves moves;
    int interval; /* steps between couplings; zero stands for every step. See coupling/barostat/interval.h */
    bool at_once; /* each stretch comes whole, in the step after its pressure was measured */
    bool feels_half_step; /* the groups' kinetic tensor is that of the half step before */
    bool held[3];         /* these axes stay as they are */
    bool follows_z;       /* the pressure along z, as it is, is the target along x and y */
    /* The pressure counts fixed atoms as if they followed the cell. They do not, so it is then no slope of
     * the energy. */
    bool counts_fixed_atoms;
    /* While it couples at every step, at the start, it moves whole molecules by their pressure. */
    bool begins_with_molecules;
} md_barostat;

/* At each step, the system's alchemy is at the place start + speed step on its path. That then takes the
 * place of the parameters' blend and lambda. */
typedef struct {
    double start, speed; /* zero for a lambda that stays */
} md_switching;

/* The point of each position restraint that follows the cell. The reference keeps its offset from that point,
 * and the virial is taken about it. */
typedef enum {
    MD_REFERENCES_STAY,     /* the cell's origin */
    MD_REFERENCES_SCALE,    /* the reference, less its arm */
    MD_REFERENCES_MOLECULES /* the centre of mass of the references in the atom's molecule */
} md_reference_rule;

typedef struct {
    md_interactions interactions;
    md_parameters parameters;
    md_switching switching;
    md_reference_rule reference_rule; /* this and the next never change once a simulation exists */
    md_cell reference_cell;           /* that the references were given in; if zero, the first state's */

    double timestep;
    /* Impulse multiple time steps, counted from the last state given. The mesh interval is a multiple of the
     * pair interval. The fast part of Coulomb is 1/r - (3 - r^2/c^2)/(2c). Both are 1 without them. */
    int pair_interval, mesh_interval;
    bool velocities_lag;  /* md_state's velocities are half a step behind its positions */
    bool constrain_start; /* impose the constraints on the given positions, and on velocities that lag */

    double boltzmann;
    double degrees_of_freedom;
    md_thermostat thermostat;
    md_drude_motion drude;
    /* A/ps; edge e has components up to the e-th. The state's velocities leave out the flow; see
     * md_cell_flow. */
    md_vec edge_velocity[3];
    md_redrawing redrawing;
    md_mean_rescaling mean_rescaling;
    md_barostat barostat;
    int rotation_interval; /* steps between removals of the net rotation; zero for never */
    int momentum_interval; /* steps between removals of the centre-of-mass velocity; zero for never */
    /* That is the velocity of all atoms half a step ahead, so that their centre stays where it is; otherwise
     * it is each momentum set's, half a step behind. */
    bool momentum_after_kick;
    bool keeps_z_momentum;  /* only that along x and y is removed */
    bool cancels_net_force; /* which the mesh's errors exert on the whole system */
    double speed_limit; /* A/ps; caps each component of a velocity before the constraints; zero for none */
    uint64_t seed;      /* the engine mixes in the starting state, so chained runs never share noise */
} md_protocol;

/* A step is one evaluation of the forces. The system's constraints are held: for flexible bonds, build it
 * without them. Tolerances are in kcal/mol/A, and zero is never met. */
typedef struct {
    int64_t steps;           /* at most */
    double largest_force;    /* stop once no atom feels more than this */
    double rms_force;        /* or once the root mean square of the force components is below this */
    double first_move;       /* A; the farthest that an atom goes in the first step; zero for a default */
    bool takes_every_step;   /* count on to `steps` when the energy can be lowered no further */
    bool skips_group_virial; /* which is then not a number, unless it comes at no cost */
    /* If positive, `rms_force` and measurements count raw forces, with what constraints take up: their
     * squares are shared among this many degrees of freedom, and a measurement's largest force is one
     * component. */
    double raw_force_freedom;
} md_minimiser;

#endif
