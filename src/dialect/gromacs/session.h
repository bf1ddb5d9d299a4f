/* session.h: a GROMACS job, and what the files of this dialect do with it. */
#ifndef ANYMD_DIALECT_GROMACS_SESSION_H
#define ANYMD_DIALECT_GROMACS_SESSION_H

#include "dialect/gromacs/energies.h"
#include "dialect/gromacs/lambdas.h"
#include "dialect/gromacs/mdp.h"
#include "dialect/gromacs/pull.h"
#include "format/checkpoint.h"
#include "format/gromacs/tpr.h"
#include "model/units.h"
#include "run/colvars.h"

#define GROMACS_FORCE (10 * MD_KJ_PER_KCAL) /* kJ/mol/nm from kcal/mol/A */

typedef enum {
    GROMACS_LOG, /* those before the last coordinates grow during the run */
    GROMACS_EDR,
    GROMACS_XTC,
    GROMACS_TRR,
    GROMACS_DHDL,
    GROMACS_PULLX,
    GROMACS_PULLF,
    GROMACS_CONFOUT,
    GROMACS_CPO,
    GROMACS_CPI,
    GROMACS_RERUN,
    GROMACS_PLUMED,
    GROMACS_TPR, /* only mdrun has this, and it has none of the rest */
    GROMACS_MDP,
    GROMACS_CONF,
    GROMACS_TOP,
    GROMACS_REFERENCE,
    GROMACS_REFERENCE_B,
    GROMACS_NDX,
    GROMACS_START,
    GROMACS_PROCESSED,
    GROMACS_FILES,
    GROMACS_STREAMS = GROMACS_CONFOUT
} gromacs_file;

typedef struct {
    char *path[GROMACS_FILES]; /* NULL for a file that is not used */
    char *include_path;
    bool is_mdrun;             /* and not grompp and mdrun in one */
    const char *const *tables; /* of -tableb */
    size_t table_count;
    bool steps_are_further;                  /* -nsteps counts from the checkpoint */
    double max_warnings;                     /* negative for any number */
    bool rebuilds_sites;                     /* in a rerun */
    double start_time;                       /* of the frame of -t; negative for the last */
    double threads, ranks, threads_per_rank; /* zero if not given */
    bool no_backup, no_append, no_confout, numbers_checkpoints;
    bool keeps_constant_terms, zero_for_missing; /* see md_top_request */
} gromacs_arguments;

typedef struct {
    char text[64];
} gromacs_group_name;
typedef MD_LIST(gromacs_group_name) gromacs_group_names;

/* What the checkpoint keeps, since the files that it came from may be replaced. */
typedef struct {
    md_cell cell;
    md_vec arm[]; /* of each restraint */
} gromacs_references;

/* Of a stream. */
typedef struct {
    int64_t written, step, size_before;
    int64_t earlier_energy_step, samples; /* of the .edr file: the frame before, and the samples since */
} gromacs_last_frame;

typedef struct {
    md_job *job;
    gromacs_arguments arguments;
    gromacs_mdp mdp;
    md_tpr_settings run_settings; /* which hold the names in `mdp`, under mdrun */
    md_tpr_settings carried;      /* see md_tpr */
    md_remarks remarks;
    md_top_summary topology;
    gromacs_energies energies;
    gromacs_lambdas lambdas;
    int64_t part; /* counts the runs of this job */

    md_ndx index;
    gromacs_group_names bath_names; /* also without a thermostat */
    gromacs_group_names energy_group_names;
    MD_LIST(int32_t) xtc_atoms;
    MD_LIST(md_ramp_point) ramp_points;
    double mass;
    double cell_height;             /* over the box's; see walls.c */
    double coincident_charges;      /* the sum of their products, e^2; see coincident.c */
    md_cell reference_file_cell;    /* of -r */
    gromacs_references *references; /* NULL unless a centre of them follows the box */

    gromacs_pulling pulling;
    md_job_colvars colvars;

    bool has_velocities;
    int64_t last_energy_step, last_trr_step;
    double frame_time; /* ps; in a rerun */

    md_output stream[GROMACS_STREAMS];
    char role[GROMACS_STREAMS][16];

    /* For passing the run to GROMACS, and taking one over. */
    md_cpt_layout cpt_layout;
    gromacs_last_frame last_frame[GROMACS_STREAMS];
    md_cpt *foreign; /* NULL unless GROMACS wrote the checkpoint */
} gromacs_session;

static inline bool gromacs_minimises(const gromacs_session *session)
{
    return session->mdp.integrator >= MDP_STEEP;
}

static inline bool gromacs_is_velocity_verlet(const gromacs_mdp *mdp)
{
    return mdp->integrator == MDP_VV || mdp->integrator == MDP_VV_HALVES;
}

static inline bool gromacs_jumps(const gromacs_mdp *mdp)
{
    return mdp->free_energy == MDP_EXPANDED || mdp->simulated_tempering;
}

static inline bool gromacs_reruns(const gromacs_session *session)
{
    return session->arguments.path[GROMACS_RERUN];
}

static inline double gromacs_time(const gromacs_session *session, int64_t step)
{
    if (gromacs_reruns(session))
        return session->frame_time;
    return gromacs_minimises(session) ? (double)step : session->mdp.tinit + (double)step * session->mdp.dt;
}

/* arguments.c. Free the arguments whatever the result. */
md_status gromacs_read_arguments(gromacs_session *session, int argc, char **argv, md_error *err);
/* Adds the folders of the mdp's `include`, of GMXLIB and of a GROMACS installation to the search path. */
md_status gromacs_complete_include_path(gromacs_session *session, md_error *err);
/* A minimisation keeps its checkpoint apart, or dynamics with the same names would resume from it. */
md_status gromacs_name_minimiser_checkpoint(gromacs_session *session, md_error *err);
/* Once the checkpoint is open: under -noappend, gives this run outputs of its own. */
md_status gromacs_number_part(gromacs_session *session, md_error *err);
void gromacs_free_arguments(gromacs_arguments *arguments);

/* inputs.c: from the files to the system and state; then the protocol; then the velocities, once the seed is
 * chosen. Free the inputs whatever the result. */
md_status gromacs_read_inputs(gromacs_session *session, md_error *err);
md_status gromacs_set_protocol(gromacs_session *session, md_error *err);
void gromacs_set_velocities(gromacs_session *session);
void gromacs_free_inputs(gromacs_session *session);

/* run_input.c: the same from a .tpr file, up to the groups. */
md_status gromacs_read_run_input(gromacs_session *session, md_error *err);

/* checks.c: what grompp changes in the settings, and what it warns of. */
void gromacs_adjust_settings(gromacs_session *session);
void gromacs_warn_of_physics(gromacs_session *session);
/* Turns bad input into a remark, so that reading can go on. Any other status is passed on. */
md_status gromacs_defer_refusal(gromacs_session *session, md_status status, const md_error *err);
/* Reports the warnings. Fails with all that stops the job, given the status that reading ended with. */
md_status gromacs_judge_remarks(gromacs_session *session, md_status status, md_error *err);

/* groups.c: gives each atom its bath and momentum set, freezes it, and lists it for the .xtc file. */
md_status gromacs_apply_groups(gromacs_session *session, md_error *err);
/* Appends the atoms of the group with this name, in its order; none if there is no such group. */
typedef MD_LIST(int32_t) gromacs_atoms;
md_status gromacs_list_group(gromacs_session *session, md_word name, gromacs_atoms *atoms, md_error *err);

/* pull.c: once the start is known; and, for constraints, once it has its velocities. */
md_status gromacs_add_pulling(gromacs_session *session, md_error *err);
md_status gromacs_constrain_pulling(gromacs_session *session, md_error *err);

/* pull_output.c. Checking needs only the state's step and cell. Writing is an observer, and checks too. */
md_status gromacs_check_pulling(const gromacs_session *session, const md_ledger *ledger, const md_state *now,
                                md_status failure, md_error *err);
bool gromacs_writes_pulling(const gromacs_session *session, gromacs_file file);
md_status gromacs_prepare_pull_output(gromacs_session *session, md_error *err);
int gromacs_pull_observers(gromacs_session *session, md_observer *observers);
md_status gromacs_write_pulling(void *session, md_simulation *simulation, int64_t step, md_error *err);

/* colvars.c: after the pull code. The temperature is the ensemble's, or not a number. */
md_status gromacs_add_colvars(gromacs_session *session, double temperature, md_error *err);
md_status gromacs_name_colvars_outputs(gromacs_session *session, md_error *err);

/* references.c: those of -r, once the masses and groups are set; and what resuming needs of them. */
md_status gromacs_read_references(gromacs_session *session, md_error *err);
md_status gromacs_keep_references(gromacs_session *session, md_error *err);
md_cell gromacs_replicated_cell(const md_job *job, md_cell cell);

/* walls.c. The check comes before any box is read. Boxes are what GROMACS's files have, and cells what the
 * engine and its checkpoints have. */
void gromacs_check_walls(gromacs_session *session);
void gromacs_box_to_cell(const gromacs_session *session, md_cell *box);
md_cell gromacs_box_of(const gromacs_session *session, md_cell cell);
/* For a frame that is about to be written. */
void gromacs_show_box(const gromacs_session *session, md_state *state);
/* A checkpoint may come from a job with other walls, or none. */
void gromacs_fit_saved_cell(const gromacs_session *session, md_checkpoint *checkpoint);
md_status gromacs_keep_cell_height(gromacs_session *session, md_error *err);
/* These complete the interactions, with ewald-geometry, and the barostat. */
md_status gromacs_set_walls(gromacs_session *session, md_error *err);
md_status gromacs_couple_walls(gromacs_session *session, md_barostat *barostat, md_error *err);
void gromacs_hold_references_between_walls(gromacs_session *session); /* once the barostat is set */

/* deform.c. The check comes before any state is read, and sets the protocol's edge velocities. */
void gromacs_check_deform(gromacs_session *session);
void gromacs_add_flow(const gromacs_session *session, double sign, md_state *state);

/* coincident.c: excludes charged sites from the parents that they lie on. A measurement then gets the
 * constant energy that GROMACS gives those pairs. */
md_status gromacs_exclude_coincident_sites(gromacs_session *session, md_error *err);
md_status gromacs_measure(const gromacs_session *session, md_measurement *measurement, md_error *err);

/* interactions.c and coupling.c: the protocol. */
md_status gromacs_set_interactions(gromacs_session *session, md_error *err);
md_status gromacs_set_dynamics(gromacs_session *session, md_error *err);

/* degrees.c: once the protocol says which motions are stopped. */
md_status gromacs_count_degrees_of_freedom(md_job *job, md_error *err);
/* That of the ensemble, once the dynamics are set; NaN if there is none. */
double gromacs_temperature(const gromacs_session *session);

/* lambdas.c. The first completes the system's alchemy once it is read, and the second comes after the
 * dynamics. */
md_status gromacs_set_lambdas(gromacs_session *session, md_error *err);
md_status gromacs_check_moving_masses(const gromacs_session *session, md_error *err);
md_status gromacs_set_ensemble(gromacs_session *session, md_error *err);
/* Once the number of steps is known. */
md_status gromacs_check_lambda_range(const gromacs_session *session, md_error *err);
/* Of one component, in a state of the arrays. */
double gromacs_lambda(const gromacs_mdp *mdp, int component, int state);
md_lambdas gromacs_lambdas_at(const gromacs_session *session, int64_t step);
/* As in md_dialect. If the job names a state of its arrays, lambda goes evenly from their first to last. */
double gromacs_given_lambda(const md_job *job);
void gromacs_move_to_lambda(const md_job *job, double lambda, md_parameters *parameters);

/* dhdl.c. The writer is an observer. */
bool gromacs_writes_dhdl(const gromacs_session *session);
md_status gromacs_sample_lambdas(gromacs_session *session, const md_measurement *measurement, md_error *err);
md_status gromacs_write_dhdl(void *session, md_simulation *simulation, int64_t step, md_error *err);
void gromacs_log_ensemble(gromacs_session *session);

/* energies.c: the terms. Listing them leaves their values zero. */
extern const char *const gromacs_energy_names[MD_E_COUNT];
md_status gromacs_list_terms(gromacs_session *session, md_error *err);
void gromacs_fill_terms(gromacs_session *session, const md_measurement *measurement);

/* energy_output.c. Preparing also sets the role of the .edr file. The last three are observers, for
 * nstcalcenergy, nstenergy and nstlog. */
md_status gromacs_prepare_energies(gromacs_session *session, md_error *err);
void gromacs_log_averages(gromacs_session *session);
md_status gromacs_sample_energies(void *session, md_simulation *simulation, int64_t step, md_error *err);
md_status gromacs_write_edr(void *session, md_simulation *simulation, int64_t step, md_error *err);
md_status gromacs_log_energies(void *session, md_simulation *simulation, int64_t step, md_error *err);

/* resume.c, in this order. The last checks the checkpoint of -cpi, or else starts from that of -t. */
md_status gromacs_name_checkpoints(gromacs_session *session, md_error *err);
md_status gromacs_keep(md_job *job, md_error *err);
md_status gromacs_take_start(gromacs_session *session, md_error *err);

/* handover.c. Each writer notes a frame before it writes it. */
void gromacs_note_frame(gromacs_session *session, gromacs_file file, int64_t step);
md_status gromacs_write_cpt(void *job, const md_checkpoint *own, md_output *output, md_error *err);
/* These do nothing unless the job resumes from a checkpoint of GROMACS's. The last needs the file's role.
 */
md_status gromacs_take_over(gromacs_session *session, md_error *err);
void gromacs_take_over_sums(gromacs_session *session);
void gromacs_take_over_couplings(const gromacs_session *session);
md_status gromacs_take_over_file(gromacs_session *session, gromacs_file file, md_error *err);
/* For a state from GROMACS's files, which have a box and each atom in it. */
md_status gromacs_adopt_state(const gromacs_session *session, md_state *state, md_error *err);

/* outputs.c. A frame is fetched into the job's state. */
md_status gromacs_add_outputs(gromacs_session *session, md_error *err);
md_status gromacs_fetch_frame(gromacs_session *session, bool velocities, bool forces, md_error *err);
md_status gromacs_write_xtc(void *session, md_simulation *simulation, int64_t step, md_error *err);
md_status gromacs_write_trr(gromacs_session *session, bool positions, bool velocities, bool forces,
                            md_error *err);
md_status gromacs_write_confout(gromacs_session *session, md_error *err);

/* rerun.c: in place of adding the outputs. */
md_status gromacs_prepare_rerun(gromacs_session *session, md_error *err);

/* run.c: the steps from the job's start to its end; then the stage, as run/dialect.h asks for it. */
int64_t gromacs_steps(const gromacs_session *session);
md_status gromacs_describe_stage(md_job *job, int64_t index, md_stage *stage, md_error *err);
md_status gromacs_begin_stage(md_job *job, md_error *err);
md_status gromacs_end_stage(md_job *job, md_minimiser_end end, md_error *err);

#endif
