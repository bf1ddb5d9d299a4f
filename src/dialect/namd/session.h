/* session.h: a NAMD job while its script runs, and what the files of this dialect do with it. */
#ifndef ANYMD_DIALECT_NAMD_SESSION_H
#define ANYMD_DIALECT_NAMD_SESSION_H

#include "dialect/namd/keywords.h"
#include "format/namd/dcd.h"
#include "format/pdb.h"
#include "run/colvars.h"
#include "run/group_interaction.h"
#include "run/read_ahead.h"

#include <limits.h>

/* NAMD's own constants. */
#define NAMD_COULOMB 332.0636
#define NAMD_BOLTZMANN 0.001987191
#define NAMD_BAR 69500.0

/* Sums over the samples since they were last used. Pressures are atomic and then by group. */
typedef struct {
    int64_t samples;
    double temperature;
    md_tensor pressure[2];
    double drude_temperature;
} namd_average;

typedef struct {
    int64_t run_start, sample_interval;
    int64_t last_step; /* that was sampled in this run; -1 for none */
    bool has_title, has_smoothing;
    double smoothing;                      /* the running mean in TOTAL3 */
    double first_total, first_bath_energy; /* of this run, for HEAT and WORK */
    double boost_sum;                      /* md_boost_record's, at the last line about it */
    namd_average for_energies, for_pressures;
} namd_log;

/* At the last TIMING line, in seconds. */
typedef struct {
    int64_t step;
    double cpu, wall;
} namd_clock;

typedef struct {
    char text[PATH_MAX + 64]; /* a name that is cut short here is still too long to open */
} namd_file_name;

typedef struct {
    md_dcd dcd[2]; /* positions and velocities */
    md_output xst;
    char *trajectory[3]; /* the names of those three */
    namd_file_name checkpoint, result, restart;
    md_pdb template; /* occupancy and beta for PDB output */
} namd_outputs;

typedef struct {
    md_job_colvars module;
    size_t first_file; /* in config.repeated; a `cv reset` has dropped those before it */
    char answer[32];   /* to the last cv command */
    MD_LIST(char) names;
} namd_colvars;

/* SMD and TMD. */
typedef struct {
    size_t first_tmd, biases; /* the system's, which come first */
    MD_LIST(int32_t) domains; /* of TMD's biases */
    int64_t lead;             /* their clock less the step; it counts evaluations of the forces */
    bool has_title;
} namd_steering;

/* What releasing the fixed atoms needs. */
typedef struct {
    md_system terms; /* only the bonds and angles, before any became rigid */
    size_t atoms, first_extra_bond, first_extra_angle; /* of the job's system, before it is replicated */
} namd_flexible;

typedef struct {
    md_trajectory trajectory;
    md_read_ahead *ahead; /* NULL unless a file is open */
    md_state state;
} namd_coorfile;

typedef struct {
    uint8_t *member; /* each atom's md_membership; NULL while pairInteraction is off */
    size_t first_atoms;
    md_group_interaction *interaction;
    md_interaction_result result;
} namd_pair;

enum { NAMD_TI_COLUMNS = 6 }; /* bonded, Coulomb and Lennard-Jones of each partition */

/* Since the window or its equilibration began. */
typedef struct {
    double samples, gap, boltzmann_factor, slope[NAMD_TI_COLUMNS];
    double recent_samples, recent_slope[NAMD_TI_COLUMNS]; /* since the last row */
    double net_change;                                    /* over the windows that have ended */
} namd_alchemy_sums;

typedef struct {
    MD_LIST(int8_t) sides; /* of each atom */
    double temperature;
    int64_t probed_step, observed_step; /* the next two describe the first; -1 for none in this run */
    md_blend_gap gap;
    double slope[NAMD_TI_COLUMNS];
    namd_alchemy_sums sums;
    md_output file;
    char *path;
} namd_alchemy;

/* What a command does to the simulation. */
typedef enum { NAMD_LOOKS, NAMD_CHANGES, NAMD_RUNS, NAMD_MINIMISES } namd_action;

/* How far the script has come. Commands that use the simulation are numbered from 1. */
typedef struct {
    int64_t commands;
    int64_t last_change, action, first_step; /* the last command that did more than look */
} namd_course;

typedef struct namd_session {
    md_job *job;
    namd_config config;
    namd_log log;
    namd_clock clock;
    namd_outputs outputs;
    namd_colvars colvars;
    namd_steering steering;
    namd_flexible flexible;
    namd_coorfile coorfile;
    namd_pair pair;
    namd_alchemy alchemy;

    char *script_path;
    struct namd_script *script;            /* NULL once it has ended */
    struct namd_script *ended_script;      /* kept for the procedures that compute forces */
    struct namd_tcl_forces *tcl_forces[2]; /* of tclForces and tclBC; NULL while off */
    bool has_run, minimising;
    int64_t step;             /* between stages; during one, its first */
    int64_t stage_steps;      /* of the current stage */
    int64_t steps_done;       /* of dynamics, before that stage */
    int64_t free_coordinates; /* degrees of freedom, the centre of mass included */
    bool held_in_place;       /* by fixed atoms or restraints */
    md_state checkpoint;      /* for `revert` */
    namd_course course, saved_course;
    int64_t saved_step;
} namd_session;

/* inputs.c: reads and replicates the job's system and state. Random velocities are left for the caller. */
md_status namd_read_inputs(namd_session *session, md_error *err);
/* Again, if they come from a file. */
md_status namd_read_velocities(namd_session *session, md_state *state, md_error *err);
/* Comes before any file is named. */
md_status namd_enter_cwd(const namd_config *config, md_error *err);

/* rigid.c: each changes only the system. The first comes before the extra bonds, and the second at most once.
 */
md_status namd_make_rigid(namd_session *session, md_error *err);
md_status namd_free_fixed_atoms(namd_session *session, md_error *err);

/* protocol.c: the interactions, once, and the settings that may change between runs. */
md_status namd_set_interactions(namd_session *session, md_error *err);
md_status namd_set_dynamics(namd_session *session, md_error *err);
/* Where reassignFreq starts; zero if no keyword says. */
double namd_reassigned_temperature(const namd_config *config);
/* pressure.c: a part of namd_set_dynamics. */
md_status namd_set_barostat(namd_session *session, md_error *err);

/* solvent.c: adds GBIS, if it is on, to the system and the interactions. */
md_status namd_set_solvent(namd_session *session, md_error *err);
/* surface.c: the same for SASA. */
md_status namd_set_surface(namd_session *session, md_error *err);
/* drude.c: the parts of namd_set_interactions and namd_set_dynamics for Drude force fields. */
md_status namd_set_drude_terms(namd_session *session, md_error *err);
md_status namd_set_drude_motion(namd_session *session, md_error *err);

/* grids.c: adds the grids to the system, and their scales to the protocol; and the command updateGridScale.
 */
md_status namd_read_grids(namd_session *session, md_pdb *scratch, md_error *err);
md_status namd_scale_grid(namd_session *session, const char *text, md_error *err);

/* colvars.c. Reading needs the system and its state. A stage is checked before it takes the session's step.
 */
md_status namd_read_colvars(namd_session *session, md_error *err);
md_status namd_prepare_colvars(namd_session *session, const md_stage *stage, md_error *err);
/* The cv command. Only some of its forms need the system. */
bool namd_cv_needs_system(const char *text);
md_status namd_cv(namd_session *session, const char *text, const char *where, md_word *result, md_error *err);

/* steering.c: SMD and TMD. They are read before Colvars. The clock is set as a stage is described, and given
 * to the simulation as it begins. */
md_status namd_read_steering(namd_session *session, md_pdb *scratch, md_error *err);
void namd_wind_steering(namd_session *session, bool repeats);
md_status namd_begin_steering(namd_session *session, md_error *err);
int namd_steering_observers(namd_session *session, md_observer *observers);

/* pair_interaction.c. Measuring turns the job's measurement into that of the groups. */
md_status namd_read_pair_groups(namd_session *session, const md_pdb *pdb, md_pdb_column column,
                                md_error *err);
md_status namd_measure_pair(namd_session *session, md_measurement *measurement, md_error *err);
void namd_print_pair(const namd_session *session, int width, int decimals);

/* boost.c. Setting it follows namd_set_interactions. */
md_status namd_set_boost(namd_session *session, md_error *err);
md_observer namd_boost_observer(namd_session *session);
md_status namd_write_boost_state(namd_session *session, md_output *file, md_error *err);

/* solute.c: the atoms of soluteScaling; and a part of namd_set_dynamics. */
md_status namd_mark_solute(namd_session *session, const md_pdb *pdb, md_pdb_column column, md_error *err);
md_status namd_set_solute_scale(namd_session *session, md_error *err);

/* tcl_forces.c: each serves tclForces and tclBC, if they are on. Starting evaluates its scripts. The next two
 * come around each stage, saving before each checkpoint, and recalling at each command that a resumed script
 * repeats. */
md_status namd_start_tcl_forces(namd_session *session, md_error *err);
md_status namd_begin_tcl_forces(namd_session *session, md_error *err);
md_status namd_end_tcl_forces(namd_session *session, md_error *err);
md_status namd_save_tcl_forces(md_job *job, md_error *err);
md_status namd_recall_tcl_forces(namd_session *session, md_error *err);
void namd_free_tcl_forces(namd_session *session);

/* tcl_applied_forces.c */
md_status namd_add_bias_force_observer(namd_session *session, md_stage *stage, md_error *err);

static inline bool namd_integrates(const namd_config *config)
{
    return namd_on(config, NAMD_ALCH_TYPE);
}

/* alchemy.c. The first comes before the topology, the second once all terms are read, and the third ends
 * namd_set_dynamics. Each does nothing while alch is off. */
md_status namd_read_partitions(namd_session *session, md_error *err);
md_status namd_split_system(namd_session *session, md_error *err);
md_status namd_set_lambda(namd_session *session, md_error *err);
md_blend namd_blend(const namd_config *config, double lambda);

/* alchemy_output.c. A step is probed before its line is printed. */
md_status namd_probe_alchemy(namd_session *session, int64_t step, md_error *err);
void namd_print_alchemy_titles(const namd_session *session, int width);
void namd_print_alchemy(const namd_session *session, const md_measurement *measurement, int width,
                        int decimals);
md_status namd_add_alchemy_observers(namd_session *session, md_stage *stage, md_error *err);

/* coorfile.c */
void namd_close_coorfile(namd_coorfile *file);

/* log.c and outputs.c: each adds at most this many observers, for a run that begins at the current step. */
enum { NAMD_MAX_OBSERVERS = 5 };
int namd_log_observers(namd_session *session, md_observer *observers);
int namd_output_observers(namd_session *session, md_observer *observers);
/* log.c: the steps between the samples behind the means of an output with this interval. */
int64_t namd_sample_interval(const namd_session *session, int64_t output);
/* progress.c: some of the log's. */
int namd_progress_observers(namd_session *session, md_observer *observers);
extern const char *const namd_energy_names[MD_E_COUNT];

/* outputs.c. Checking touches no file. Naming the job's files comes first; naming the streams is for each
 * run, and follows renamed trajectories. */
md_status namd_check_outputs(const namd_session *session, md_error *err);
void namd_name_files(namd_session *session);
md_status namd_name_streams(namd_session *session, md_error *err);
md_status namd_continue_trajectories(md_job *job, md_error *err);
/* Writes prefix.coor, .vel and .xsc. */
md_status namd_write_output(namd_session *session, const char *prefix, md_error *err);
void namd_free_outputs(namd_outputs *outputs);

/* replay.c. Every command that uses the simulation is admitted first. A job that is then still pending has
 * the command behind it if `passed` is set, and is otherwise within it. */
md_status namd_keep(md_job *job, md_error *err);
md_status namd_create_stored_state(namd_session *session, md_error *err);
md_status namd_admit(namd_session *session, namd_action action, int64_t steps, bool *passed, md_error *err);
md_status namd_end_replay(const namd_session *session, md_error *err);

/* run.c: the system and the protocol, once the script has come to a command that needs them. */
md_status namd_build_system(namd_session *session, md_error *err);
md_status namd_prepare(md_job *job, md_error *err);
/* The commands that are stages. */
md_status namd_describe_run(namd_session *session, int64_t steps, bool log_start, md_stage *stage,
                            md_error *err);
md_status namd_describe_minimisation(namd_session *session, int64_t steps, md_stage *stage, md_error *err);
/* After the script: what `numsteps` or --steps still asks for, if anything. */
md_status namd_describe_closing_run(namd_session *session, md_stage *stage, md_error *err);
md_status namd_begin_stage(md_job *job, md_error *err);
md_status namd_end_stage(md_job *job, md_minimiser_end end, md_error *err);
/* The commands between stages. */
md_velocity_change namd_new_velocities(const namd_config *config, double temperature);
md_status namd_release_atoms(namd_session *session, md_error *err);

#endif
