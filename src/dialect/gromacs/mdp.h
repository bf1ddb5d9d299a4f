/* mdp.h: the settings of a GROMACS run, as numbers, choices and names in GROMACS's own units. */
#ifndef ANYMD_DIALECT_GROMACS_MDP_H
#define ANYMD_DIALECT_GROMACS_MDP_H

#include "format/gromacs/remarks.h"
#include "format/text.h"
#include "model/list.h"

/* Each in the order of its choices in mdp.c. */
enum { MDP_MD, MDP_SD, MDP_VV, MDP_VV_HALVES, MDP_STEEP, MDP_CG, MDP_LBFGS };
enum { MDP_COULOMB_CUT, MDP_REACTION_FIELD, MDP_REACTION_FIELD_ZERO, MDP_PME, MDP_P3M, MDP_EWALD };
enum { MDP_VDW_CUT, MDP_VDW_SWITCH, MDP_VDW_SHIFT, MDP_VDW_PME };
enum { MDP_POTENTIAL_SHIFT, MDP_UNMODIFIED, MDP_POTENTIAL_SWITCH, MDP_FORCE_SWITCH };
enum { MDP_NO_TAIL, MDP_ENER, MDP_ENER_PRES, MDP_ALL_ENER, MDP_ALL_ENER_PRES };
enum {
    MDP_UNCOUPLED,
    MDP_BERENDSEN,
    MDP_RESCALE,
    MDP_EXTENDED /* Nose-Hoover or Parrinello-Rahman */,
    MDP_MTTK
};
enum { MDP_ISOTROPIC, MDP_SEMIISOTROPIC, MDP_ANISOTROPIC, MDP_SURFACE_TENSION };

enum { MDP_COMM_LINEAR, MDP_COMM_NONE, MDP_COMM_ANGULAR };
enum { MDP_NO_ANNEALING, MDP_SINGLE, MDP_PERIODIC };
enum { MDP_REFERENCES_STAY, MDP_REFERENCES_ALL, MDP_REFERENCES_COM };
enum { MDP_XYZ, MDP_XY };
enum { MDP_WALL_9_3, MDP_WALL_10_4, MDP_WALL_12_6, MDP_WALL_TABLE };
enum { MDP_LINCS, MDP_SHAKE };
enum { MDP_ENSEMBLE_AUTO, MDP_ENSEMBLE_CONSTANT };

enum { MDP_FEP, MDP_MASS, MDP_COUL, MDP_VDW, MDP_BONDED, MDP_RESTRAINT, MDP_TEMPERATURE, MDP_LAMBDAS };
enum { MDP_EXPANDED = 2 };
enum { MDP_VDW_Q, MDP_ONLY_VDW, MDP_ONLY_Q, MDP_DECOUPLED };
enum { MDP_BEUTLER, MDP_GAPSYS };
enum { MDP_NO_ENERGY, MDP_TOTAL_ENERGY, MDP_POTENTIAL_ENERGY };
enum { MDP_GEOMETRIC, MDP_EXPONENTIAL, MDP_LINEAR };

enum { MDP_MOST_KEYS = 288 };

typedef MD_LIST(double) mdp_reals;
typedef MD_LIST(int64_t) mdp_choices;
typedef MD_LIST(md_word) mdp_names;

/* A key of the pull code that has a number in its name. */
typedef struct {
    const char *name, *value;
    size_t line;
} mdp_numbered;

/* A choice is its place in the list, with "no" first. Texts are never NULL. Texts and names last as long as
 * the settings. */
typedef struct {
    const char *path;
    md_remarks *remarks;
    md_text file;
    size_t line[MDP_MOST_KEYS]; /* zero for a key that has none */

    const char *include, *define;
    int64_t integrator, nsteps, init_step, simulation_part, ld_seed;
    double tinit, dt, emtol, emstep, mass_repartition_factor;
    int64_t comm_mode, nstcomm;
    mdp_names comm_grps;

    int64_t nstxout, nstvout, nstfout, nstlog, nstcalcenergy, nstenergy, nstxout_compressed;
    double compressed_x_precision;
    mdp_names compressed_x_grps, energygrps;

    int64_t periodic_molecules, coulombtype, coulomb_modifier, vdwtype, vdw_modifier, dispcorr;
    double rcoulomb, epsilon_r, epsilon_rf, rvdw, rvdw_switch, fourierspacing, ewald_rtol, epsilon_surface;
    double ewald_rtol_lj;
    int64_t fourier_n[3], pme_order, ewald_geometry, lj_pme_comb_rule;

    int64_t tcoupl, nsttcouple, nh_chain_length, prints_chains, ensemble_temperature_setting;
    double ensemble_temperature;
    mdp_names tc_grps;
    mdp_reals tau_t, ref_t;
    mdp_choices annealing;
    mdp_reals annealing_npoints, annealing_time, annealing_temp;

    int64_t pcoupl, pcoupltype, nstpcouple, refcoord_scaling;
    double tau_p;
    mdp_reals compressibility, ref_p;

    int64_t gen_vel, gen_seed, constraints, constraint_algorithm, continuation, disre, disre_weighting, orire;
    double disre_fc, disre_tau;
    int64_t morse;
    double gen_temp;
    mdp_names freezegrps;
    mdp_choices freezedim;
    int64_t pbc, nwall, wall_type;
    double wall_r_linpot, wall_ewald_zfac;
    mdp_names wall_atomtype, acc_grps;
    mdp_reals wall_density, accelerate, deform;
    int64_t deform_init_flow;
    mdp_reals electric_field[3];

    int64_t free_energy, init_lambda_state, calc_lambda_neighbors, nstdhdl;
    double init_lambda, delta_lambda;
    mdp_reals lambdas[MDP_LAMBDAS];
    const char *couple_moltype;
    int64_t couple_lambda[2], couple_intramol, sc_function, sc_power, sc_coul;
    double sc_alpha, sc_r_power, sc_sigma, sc_gapsys_lj, sc_gapsys_q, sc_gapsys_sigma;
    int64_t dhdl_print_energy, dhdl_without_derivatives, dhdl_in_edr;

    int64_t simulated_tempering, simulated_tempering_scaling, nstexpanded, lmc_stats, lmc_move,
        lmc_weights_equil;
    int64_t lmc_repeats, lmc_gibbsdelta, lmc_forced_nstart, wl_oneovert, weight_c_range;
    int64_t weight_equil_all_lambda, weight_equil_samples, weight_equil_steps;
    double sim_temp_low, sim_temp_high, mc_temperature, wl_scale, wl_ratio, init_wl_delta;
    double weight_equil_wl_delta, weight_equil_ratio;
    mdp_reals init_lambda_weights, init_lambda_counts, init_wl_histogram_counts;

    int64_t pull, pull_ngroups, pull_ncoords, pull_follows_centres;
    int64_t pull_print_com, pull_print_reference, pull_print_components;
    int64_t pull_interval[2], pull_averages[2]; /* of pullx and pullf */
    double pull_cylinder_r;
    MD_LIST(mdp_numbered) numbered;
    int64_t colvars_active;
    const char *colvars_file;
} gromacs_mdp;

static inline bool mdp_has_mesh(const gromacs_mdp *mdp)
{
    return mdp->coulombtype >= MDP_PME;
}

/* Gives every setting its default. The path and the remarks must outlive the settings. */
void mdp_init(gromacs_mdp *mdp, const char *path, md_remarks *remarks);
void mdp_free(gromacs_mdp *mdp);

/* A key that is unknown, or a value that cannot be used, leaves a remark and the default. The strings must
 * outlive the settings. */
md_status mdp_set(gromacs_mdp *mdp, const char *name, const char *value, md_error *err);
/* The same for each line of the file. */
md_status mdp_read(gromacs_mdp *mdp, md_error *err);

/* The word's place in a blank-separated list, or -1. Letter case, dashes and underscores do not count. */
int mdp_place_in(const char *list, md_word word);

/* Puts the file, and the line unless that is zero, before the message. */
void mdp_locate_line(const gromacs_mdp *mdp, size_t line, md_error *err);
/* `setting` points at a field. The message follows the file, the line and the key. */
void mdp_locate(const gromacs_mdp *mdp, const void *setting, md_error *err);
#define mdp_fail(mdp, setting, err, ...) md_fail_at(mdp_locate(mdp, setting, err), err, __VA_ARGS__)
#define mdp_remark(mdp, kind, setting, ...)                                                                  \
    md_remark((mdp)->remarks, kind, mdp_fail, mdp, setting, &said, __VA_ARGS__)
#define mdp_warn(mdp, setting, ...) mdp_remark(mdp, MD_REMARK_WARNING, setting, __VA_ARGS__)
/* Unlike a failure, this lets the job's other settings be looked at. */
#define mdp_refuse(mdp, setting, ...) mdp_remark(mdp, MD_REMARK_REFUSAL, setting, __VA_ARGS__)

/* The numbers of a list that must have exactly `count`, and of one that may have more. */
md_status mdp_numbers(const gromacs_mdp *mdp, const mdp_reals *setting, size_t count, double *value,
                      md_error *err);
md_status mdp_first_numbers(const gromacs_mdp *mdp, const mdp_reals *setting, size_t count, double *value,
                            md_error *err);

#endif
