/* anymd.h: molecular dynamics as a library. Load a job or build a system, step it, and read or set its state.
 *
 * Units are Angstrom, picosecond, kcal/mol, amu, e, kelvin, bar and radian, whatever the dialect. Atoms are
 * numbered from zero, in input order. A vector for each atom is x, y and z in turn, in one array of doubles.
 * A cell is its three edges, nine doubles; a zero edge is not periodic, and periodic edges come first.
 *
 * A list of words ends with NULL, as argv does. `options` may be NULL, or any of the command line's --device,
 * --threads, --precision, --exact-mesh, --seed and --schedule.
 *
 * Only anymd_main prints, and nothing exits. Only anymd_main and a job from anymd_open write files. One
 * thread at a time may use an object.
 */
#ifndef ANYMD_ANYMD_H
#define ANYMD_ANYMD_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { ANYMD_OK = 0, ANYMD_FAILED = 1, ANYMD_BAD_INPUT = 2 } anymd_status;

/* Why this thread's last failed call failed. */
const char *anymd_message(void);

/* "MAJOR.MINOR.PATCH" of the library that is running. */
const char *anymd_version(void);

/* The whole command line, with argv[0] the program's name; returns its exit status. May reorder `argv`. */
int anymd_main(int argc, char **argv);

typedef struct anymd_simulation anymd_simulation;

/* `words` are a job as the command line takes it, from the dialect's name on, with options and --replicate.
 * The simulation stands at the job's start, with its system and protocol. A NAMD script is evaluated up to
 * its first command that needs the system, such as `run`, in the script's folder: no other thread may rely on
 * the working folder meanwhile. On failure *out is NULL. */
anymd_status anymd_load(anymd_simulation **out, const char *const *words);

/* The same, for the whole job with its outputs and checkpoints, as the command line runs it. The words may
 * also hold --steps, --resume and --checkpoint-minutes. anymd_step then takes the job's own steps of
 * dynamics, and does its minimisations and a script's other commands as it comes to them. Each call that may
 * write works in the job's folder, and no other thread may rely on the working folder meanwhile. Once one has
 * failed, the job's files are closed, and it can only be resumed. */
anymd_status anymd_open(anymd_simulation **out, const char *const *words);

/* The next three are for a job from anymd_open. The first does all that comes before the job's next step of
 * dynamics, and gives the steps that are left in that run; zero if the job has no more. */
anymd_status anymd_steps_ahead(anymd_simulation *simulation, int64_t *steps);
/* Writes a checkpoint now, which changes no later bit. */
anymd_status anymd_checkpoint(anymd_simulation *simulation);
/* Takes the steps that are left, writes the job's last files and closes them all. Its last state can still be
 * read. */
anymd_status anymd_finish(anymd_simulation *simulation);

typedef struct {
    double mass, charge;
    double sigma, epsilon; /* 4 epsilon ((sigma/r)^12 - (sigma/r)^6), mixed by the Lorentz-Berthelot rule */
} anymd_atom;

typedef struct {
    int32_t atom[2];
    double k, length; /* k (r - length)^2 */
} anymd_bond;

typedef struct {
    int32_t atom[3];
    double k, angle; /* k (theta - angle)^2 */
} anymd_angle;

typedef struct {
    int32_t atom[4], n;
    double k, phase; /* k (1 + cos(n phi - phase)) */
} anymd_torsion;

/* Bonds to atoms of up to 3.5 amu count as bonds to hydrogen. */
typedef enum { ANYMD_FLEXIBLE, ANYMD_RIGID_WATER, ANYMD_RIGID_HYDROGENS } anymd_rigidity;

/* Pairs up to three bonds apart do not interact, except that those exactly three apart do so without a
 * cutoff, times the two scales. Coulomb is particle-mesh Ewald if all three edges are periodic, and is
 * otherwise cut. Lennard-Jones is shifted to zero at the cutoff. Zero turns off what is not wanted. */
typedef struct {
    size_t atom_count, bond_count, angle_count, torsion_count;
    const anymd_atom *atoms;
    const anymd_bond *bonds;
    const anymd_angle *angles;
    const anymd_torsion *torsions;
    double lj_14_scale, coulomb_14_scale;
    anymd_rigidity rigidity;

    double cutoff, timestep;
    double temperature; /* of the first velocities, and of the heat bath */
    double friction;    /* of Langevin dynamics, 1/ps */
    double pressure;    /* held by stochastic cell rescaling, which needs the heat bath */
} anymd_model;

/* Copies all that it is given. `cell` may be NULL for none. On failure *out is NULL. */
anymd_status anymd_build(anymd_simulation **out, const anymd_model *model, const double *position,
                         const double *cell, const char *const *options);

/* NULL is harmless. A job from anymd_open that is not finished can be resumed from its last checkpoint. */
void anymd_destroy(anymd_simulation *simulation);

/* These give zero, or an empty text, for NULL. */
size_t anymd_atom_count(const anymd_simulation *simulation);
int64_t anymd_step_number(const anymd_simulation *simulation); /* an Amber job starts at 1 */
double anymd_timestep(const anymd_simulation *simulation);
/* The log so far: device, seed, mesh and substitutions. It lasts until the next call on the simulation. */
const char *anymd_log(anymd_simulation *simulation);

/* Several calls give the same bits as one for their sum. After ANYMD_FAILED, as when a system blows up, the
 * state is lost until anymd_set_state gives positions and velocities. A job from anymd_open stops at its end,
 * and refuses the steps beyond it. */
anymd_status anymd_step(anymd_simulation *simulation, int64_t steps);

/* Lowers the energy until no atom feels more than `largest_force`, for at most `steps` evaluations, which
 * count as steps. Leaves the velocities zero. Not for a job from anymd_open. */
anymd_status anymd_minimise(anymd_simulation *simulation, int64_t steps, double largest_force);

/* The same, but it calls `should_stop` before each step, and makes that step the last if the answer is not
 * zero. The function may not use the simulation. */
anymd_status anymd_minimise_until(anymd_simulation *simulation, int64_t steps, double largest_force,
                                  int (*should_stop)(void *context), void *context);

/* Any array may be NULL, to leave that part alone. Positions are not wrapped into the cell. Velocities are as
 * in the dialect's own files: half a step behind the positions for Amber and GROMACS, and otherwise on the
 * step. The same edges must stay periodic. A state that is refused leaves the old one in place. */
anymd_status anymd_get_state(anymd_simulation *simulation, double *position, double *velocity, double *cell);
anymd_status anymd_set_state(anymd_simulation *simulation, const double *position, const double *velocity,
                             const double *cell);

/* Parameters may change between any two steps, at little cost and with no new random numbers.
 *   "lambda"                         from 0 to 1: where terms that have two states lie between them
 *   "restraint_scale"                multiplies every position restraint
 *   "solute_scale"                   from 0 to 4: all the factors of a job that scales its solute
 *   "field_x", "field_y", "field_z"  the electric field, kcal/mol/A/e; or kcal/mol/e along each edge, in a
 *                                    job that gives its field per cell
 *
 * In an alchemical job, lambda is NAMD's alchLambda, Amber's clambda or GROMACS's init-lambda. With
 * init-lambda-state it is the share of the way from the first state to the last. Only a job from anymd_load
 * lets it be set. It reads as NaN, and cannot be set, if the job moves it.
 *
 * A NAMD script from anymd_open sets the scale and the field again at each `run`. NULL past the last name. */
const char *anymd_parameter_name(int index);
anymd_status anymd_get_parameter(anymd_simulation *simulation, const char *name, double *value);
anymd_status anymd_set_parameter(anymd_simulation *simulation, const char *name, double value);

/* The centres of the harmonic biases on collective variables, in input order: one for each variable of each
 * bias. The first 64 can be set, and one that was moving then stays where it is put. */
size_t anymd_bias_count(const anymd_simulation *simulation);
anymd_status anymd_get_bias_centre(anymd_simulation *simulation, size_t bias, double *centre);
anymd_status anymd_set_bias_centre(anymd_simulation *simulation, size_t bias, double centre);

/* One call of a function that adds forces. It fills in the last three members, which start as zeros. */
typedef struct {
    int64_t step;
    size_t count;
    const double *position, *cell; /* of the atoms that it asked for, in that order; nine doubles */
    double *force;                 /* on the same atoms */
    double energy;
    double virial[3][3]; /* read only with `own_virial` */
} anymd_force_call;

/* Forces that the caller computes. `function` runs on the calling thread, once for each step, and again only
 * for other positions or another cell. It may not use the simulation, and fails the call if it returns
 * anything but zero. Its energy counts as "external". */
typedef struct {
    int (*function)(void *context, anymd_force_call *call);
    void *context;
    size_t count;         /* of atoms; only these travel to the host */
    const int32_t *atoms; /* NULL for the first `count` */
    int own_virial;       /* otherwise it is the sum of f (x) r, which is wrong for forces between images */
    int alongside;        /* it never uses the GPU, which then goes on with the other forces meanwhile */
} anymd_force;

/* Copies `force`, in place of any earlier one; NULL removes that. Call it again whenever the function would
 * answer differently for the present step, and after resuming. */
anymd_status anymd_set_force(anymd_simulation *simulation, const anymd_force *force);

typedef struct {
    double potential, kinetic, temperature;
    double virial[3][3];   /* the sum of f (x) r of the potential, force index first */
    double pressure[3][3]; /* of atoms, with motion and constraints; zero unless three edges are periodic */
} anymd_measurement;

anymd_status anymd_measure(anymd_simulation *simulation, anymd_measurement *measurement);

/* The parts of the potential energy, under the same names for every dialect. NULL past the last. */
const char *anymd_energy_name(int index);
anymd_status anymd_get_energy(anymd_simulation *simulation, const char *name, double *energy);

/* Without constraint forces; zero for fixed atoms and virtual sites. */
anymd_status anymd_get_forces(anymd_simulation *simulation, double *force);

#ifdef __cplusplus
}
#endif

#endif
