/* The GROMACS dialect's two entries: grompp and mdrun in one, and mdrun alone. */
#include "dialect/gromacs/session.h"
#include "run/dialect.h"
#include "run/identity.h"

static md_status read_job(md_job *job, int argc, char **argv, md_error *err)
{
    gromacs_session *session = job->session;
    session->job = job;
    const bool is_mdrun = session->arguments.is_mdrun = job->dialect == &md_mdrun_dialect;
    MD_TRY(gromacs_read_arguments(session, argc, argv, err));
    md_job_divert_log(job, &session->stream[GROMACS_LOG], true);
    md_job_note(job, "anymd %s, GROMACS dialect, running %s", ANYMD_VERSION,
                session->arguments.path[is_mdrun ? GROMACS_TPR : GROMACS_MDP]);
    MD_TRY(gromacs_read_inputs(session, err));
    job->state.step = session->mdp.init_step;
    job->plumed.input = session->arguments.path[GROMACS_PLUMED];
    return gromacs_reruns(session) ? MD_OK : gromacs_name_checkpoints(session, err);
}

static md_status prepare(md_job *job, md_error *err)
{
    gromacs_session *session = job->session;
    const gromacs_mdp *mdp = &session->mdp;
    MD_TRY(gromacs_take_start(session, err));
    MD_TRY(gromacs_set_protocol(session, err));
    const uint64_t seed = (uint64_t)mdp->ld_seed;
    MD_TRY(md_job_choose_seed(job, mdp->ld_seed == -1 ? NULL : &seed, err));
    gromacs_set_velocities(session);
    MD_TRY(gromacs_constrain_pulling(session, err));
    MD_JOB_IDENTIFY(job, mdp->integrator, mdp->continuation);
    if (mdp->gen_vel)
        MD_JOB_IDENTIFY(job, mdp->gen_temp, (double)mdp->gen_seed);
    if (session->arguments.start_time >= 0)
        MD_JOB_IDENTIFY(job, session->arguments.start_time);
    if (md_job_is_static(job))
        return MD_OK;
    return gromacs_reruns(session) ? gromacs_prepare_rerun(session, err) : gromacs_add_outputs(session, err);
}

static md_status write_results(md_job *job, bool early, md_error *err)
{
    return early || gromacs_reruns(job->session) ? MD_OK : gromacs_write_confout(job->session, err);
}

/* Workflow scripts look for these words. */
static void end_log_file(md_job *job)
{
    gromacs_session *session = job->session;
    md_output *log = &session->stream[GROMACS_LOG];
    md_statistics statistics;
    md_simulation_statistics(job->simulation, &statistics);
    gromacs_log_averages(session);
    const double ns_per_day = job->course.simulated_time / statistics.seconds * MD_NS_PER_DAY;
    if (job->course.simulated_time > 0)
        md_output_printf(log, "\n%25s%13s\nPerformance:%13.3f%13.3f\n", "(ns/day)", "(hour/ns)", ns_per_day,
                         24 / ns_per_day);
    md_output_printf(log, "Finished mdrun\n");
}

static void free_session(md_job *job)
{
    gromacs_session *session = job->session;
    gromacs_free_arguments(&session->arguments);
    gromacs_free_inputs(session);
}

static const char *const synonyms[] = {"-multidir", "--multidir", "-replex", "--exchange",
                                       "-nex",      "--swaps",    NULL};

#define BOTH_ENTRIES                                                                                         \
    .log_prefix = "", .failure_label = "The run did not finish:", .overwrite_flag = "-nobackup",             \
    .energy_names = gromacs_energy_names, .session_size = sizeof(gromacs_session),                           \
    .resumes_bare_state = true, .has_windows = true, .read = read_job, .keep = gromacs_keep,                 \
    .prepare = prepare, .describe_stage = gromacs_describe_stage, .begin_stage = gromacs_begin_stage,        \
    .end_stage = gromacs_end_stage, .write_results = write_results, .end_log_file = end_log_file,            \
    .given_lambda = gromacs_given_lambda, .move_to_lambda = gromacs_move_to_lambda,                          \
    .free_session = free_session, .synonyms = synonyms

const md_dialect md_gromacs_dialect = {
    .name = "gromacs",
    .usage = "-f run.mdp -c conf.gro -p topol.top [-r -n -t -I -deffnm -cpi -maxh ...]",
    BOTH_ENTRIES};

const md_dialect md_mdrun_dialect = {.name = "mdrun",
                                     .usage = "-s topol.tpr [-deffnm -cpi -maxh ...]",
                                     .write_preface = gromacs_write_cpt,
                                     BOTH_ENTRIES};
