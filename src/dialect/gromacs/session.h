/* session.h: a GROMACS job, and what the files of this dialect do with it. */
#ifndef ANYMD_DIALECT_GROMACS_SESSION_H
#define ANYMD_DIALECT_GROMACS_SESSION_H

#include "dialect/gromacs/mdp.h"
#include "format/checkpoint.h"
#include "format/gromacs/ndx.h"
#include "model/units.h"
#include "model/wrap.h"
#include "run/job.h"

#define GROMACS_FORCE (10 * MD_KJ_PER_KCAL) /* kJ/mol/nm from kcal/mol/A */

typedef enum {
    GROMACS_LOG, /* the first four grow during the run */
    GROMACS_EDR,
    GROMACS_XTC,
    GROMACS_TRR,
    GROMACS_CONFOUT,
    GROMACS_CPO,
    GROMACS_CPI,
    GROMACS_MDP,
    GROMACS_CONF,
    GROMACS_TOP,
    GROMACS_REFERENCE,
    GROMACS_NDX,
    GROMACS_START,
    GROMACS_FILES,
    GROMACS_STREAMS = GROMACS_CONFOUT
} gromacs_file;

typedef struct {
    char *path[GROMACS_FILES]; /* NULL for a file that is not used */
    char *include_path;
    bool steps_are_further; /* -nsteps counts from the checkpoint */
    bool tolerant, no_backup;
} gromacs_arguments;

typedef struct {
    md_job *job;
    gromacs_arguments arguments;
    gromacs_mdp mdp;
    const char *energy_names[MD_E_COUNT];
    bool has_energy[MD_E_COUNT];

    md_ndx index;
    MD_LIST(int32_t) xtc_atoms;
    MD_LIST(md_ramp_point) ramp_points;
    double mass;

    bool has_velocities;
    int64_t last_energy_step, last_trr_step;

    FILE *terminal_log;     /* the job's own log, which its notes reach as well as the log file */
    md_held_text early_log; /* notes from before that file is open */
    md_output stream[GROMACS_STREAMS];
    char role[GROMACS_STREAMS][16];
    md_wrapper wrapper;
    md_vec *force;
} gromacs_session;

static inline bool gromacs_minimises(const gromacs_session *session)
{
    return session->mdp.integrator >= MDP_STEEP;
}

static inline double gromacs_time(const gromacs_session *session, int64_t step)
{
    return gromacs_minimises(session) ? (double)step : session->mdp.tinit + (double)step * session->mdp.dt;
}

/* arguments.c. Free the arguments whatever the result. */
md_status gromacs_read_arguments(gromacs_session *session, int argc, char **argv, md_error *err);
/* Adds the folders of the mdp's `include`, of GMXLIB and of a GROMACS installation to the search path. */
md_status gromacs_complete_include_path(gromacs_session *session, md_error *err);
/* A minimisation keeps its checkpoint apart, or dynamics with the same names would resume from it. */
md_status gromacs_name_minimiser_checkpoint(gromacs_session *session, md_error *err);
void gromacs_free_arguments(gromacs_arguments *arguments);

/* inputs.c: the system and the state, replicated; then the velocities, once the seed is chosen. */
md_status gromacs_read_inputs(gromacs_session *session, md_error *err);
void gromacs_set_velocities(gromacs_session *session);

/* groups.c: gives each atom its bath and momentum set, freezes it, and lists it for the .xtc file. */
md_status gromacs_apply_groups(gromacs_session *session, md_error *err);

/* interactions.c and coupling.c: the protocol. */
md_status gromacs_set_interactions(gromacs_session *session, md_error *err);
md_status gromacs_set_dynamics(gromacs_session *session, md_error *err);

/* energies.c. Naming fills in the names and the role of the .edr file; the others are observers. */
extern const char *const gromacs_energy_names[MD_E_COUNT];
void gromacs_name_energies(gromacs_session *session);
md_status gromacs_write_edr(void *session, md_simulation *simulation, int64_t step, md_error *err);
md_status gromacs_log_energies(void *session, md_simulation *simulation, int64_t step, md_error *err);

/* outputs.c. Checking touches no file. Opening backs up or, to resume, trims. */
md_status gromacs_check_outputs(gromacs_session *session, md_error *err);
md_status gromacs_open_outputs(gromacs_session *session, md_error *err);
md_status gromacs_write_xtc(void *session, md_simulation *simulation, int64_t step, md_error *err);
md_status gromacs_write_trr(gromacs_session *session, bool positions, bool velocities, bool forces,
                            md_error *err);
md_status gromacs_write_confout(gromacs_session *session, md_error *err);

/* run.c: the steps that remain; and minimises or runs dynamics, once the outputs are open. */
int64_t gromacs_steps(const gromacs_session *session);
md_status gromacs_run(gromacs_session *session, md_error *err);

#endif
