/* mdp.h: the settings of a GROMACS run, in the file's own units. A setting that we lack is refused. */
#ifndef ANYMD_DIALECT_GROMACS_MDP_H
#define ANYMD_DIALECT_GROMACS_MDP_H

#include "format/text.h"

/* Each in the order of its choices in mdp.c. */
enum { MDP_MD, MDP_SD, MDP_STEEP, MDP_CG, MDP_LBFGS };
enum { MDP_COULOMB_CUT, MDP_PME, MDP_REACTION_FIELD, MDP_REACTION_FIELD_ZERO };
enum { MDP_VDW_CUT, MDP_VDW_SWITCH, MDP_VDW_SHIFT };
enum { MDP_POTENTIAL_SHIFT, MDP_UNMODIFIED, MDP_POTENTIAL_SWITCH, MDP_FORCE_SWITCH };
enum { MDP_NO_TAIL, MDP_ENER, MDP_ENER_PRES, MDP_ALL_ENER, MDP_ALL_ENER_PRES };
enum { MDP_UNCOUPLED, MDP_BERENDSEN, MDP_RESCALE, MDP_EXTENDED /* Nose-Hoover or Parrinello-Rahman */ };
enum { MDP_ISOTROPIC, MDP_SEMIISOTROPIC, MDP_ANISOTROPIC, MDP_SURFACE_TENSION };

enum { MDP_MOST_KEYS = 80 };

/* A choice is its place in the list, with "no" first. Texts are never NULL, and last as long as
 * the settings. */
typedef struct {
    md_text file;
    size_t line[MDP_MOST_KEYS];

    const char *include, *define;
    int64_t integrator, nsteps, init_step, ld_seed;
    double tinit, dt, emtol, emstep, mass_repartition_factor;
    int64_t comm_mode, nstcomm;
    const char *comm_grps;

    int64_t nstxout, nstvout, nstfout, nstlog, nstenergy, nstxout_compressed;
    double compressed_x_precision;
    const char *compressed_x_grps, *energygrps;

    int64_t periodic_molecules, coulombtype, coulomb_modifier, vdwtype, vdw_modifier, dispcorr;
    double rcoulomb, epsilon_r, epsilon_rf, rvdw, rvdw_switch, fourierspacing, ewald_rtol;
    int64_t fourier_n[3], pme_order;

    int64_t tcoupl, nsttcouple;
    const char *tc_grps, *tau_t, *ref_t, *annealing, *annealing_npoints, *annealing_time, *annealing_temp;
    int64_t pcoupl, pcoupltype, nstpcouple, refcoord_scaling;
    double tau_p;
    const char *compressibility, *ref_p;

    int64_t gen_vel, gen_seed, constraints, continuation;
    double gen_temp;
    const char *freezegrps, *freezedim, *electric_field[3];
} gromacs_mdp;

/* Free it whatever the result. */
md_status mdp_read(gromacs_mdp *mdp, const char *path, md_error *err);
void mdp_free(gromacs_mdp *mdp);

/* `setting` points at a field. The message follows the file, the line and the key. */
void mdp_locate(const gromacs_mdp *mdp, const void *setting, md_error *err);
#define mdp_fail(mdp, setting, err, ...) md_fail_at(mdp_locate(mdp, setting, err), err, __VA_ARGS__)

/* The numbers of a text, which must be exactly `count`. */
md_status mdp_numbers(const gromacs_mdp *mdp, const char *const *setting, size_t count, double *value,
                      md_error *err);

#endif
