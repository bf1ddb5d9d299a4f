/* What an Amber job's checkpoint holds. */
#include "dialect/amber/session.h"

#include <math.h>
#include <string.h>

/* The parts of the potential are one array, which grows at its end. */
#define SUM(array, name, first, numbers)                                                                     \
    {#array " " name, offsetof(amber_average, array[first]), (numbers) * sizeof(double),                     \
     .kind = MD_MEMBER_PLAIN}
#define SUMS(name, first, numbers)                                                                           \
    SUM(count, name, first, numbers), SUM(mean, name, first, numbers), SUM(squares, name, first, numbers)
#define QUANTITY(name) SUMS(#name, AMBER_##name, 1)

enum { SUMS_EACH = 3 };

/* New quantities go last. */
static const md_schema_member average_members[] = {SUMS("parts", 0, MD_E_COUNT),
                                                   QUANTITY(TEMPERATURE),
                                                   QUANTITY(TOTAL),
                                                   QUANTITY(KINETIC),
                                                   QUANTITY(POTENTIAL),
                                                   QUANTITY(RESTRAINT),
                                                   QUANTITY(UNRESTRAINED),
                                                   QUANTITY(TORSIONS),
                                                   QUANTITY(VDWAALS),
                                                   QUANTITY(EELEC),
                                                   QUANTITY(VOLUME),
                                                   QUANTITY(DENSITY),
                                                   QUANTITY(PRESSURE),
                                                   QUANTITY(EKCMT),
                                                   QUANTITY(VIRIAL),
                                                   QUANTITY(SURFTEN),
                                                   QUANTITY(GROUP_PRESSURE),
                                                   QUANTITY(GROUP_SURFTEN),
                                                   QUANTITY(DVDL)};
enum { AVERAGE_MEMBERS = sizeof average_members / sizeof *average_members };
_Static_assert(AVERAGE_MEMBERS == SUMS_EACH * (1 + AMBER_QUANTITIES - MD_E_COUNT), "a row for each quantity");

static const md_schema average_schema = {sizeof(amber_average), AVERAGE_MEMBERS, average_members};

/* Release 0.1.0 stored bare arrays: its parts of the potential, and then the first quantities above. */
static void take_bare_average(md_job *job, const char *section, amber_average *average)
{
    enum { PARTS = 18, QUANTITIES = 15 };
    double bare[SUMS_EACH][PARTS + QUANTITIES];
    if (!md_job_take(job, section, bare, sizeof bare))
        return;
    for (int m = 0; m < SUMS_EACH * (1 + QUANTITIES); m++) {
        const int row = m / SUMS_EACH;
        memcpy((char *)average + average_members[m].offset, &bare[m % SUMS_EACH][row ? PARTS + row - 1 : 0],
               (row ? 1 : PARTS) * sizeof(double));
    }
}

static md_status keep_averages(amber_session *session, md_error *err)
{
    md_job *job = session->job;
    amber_log *log = &session->log;
    take_bare_average(job, "amber whole", &log->whole);
    take_bare_average(job, "amber recent", &log->recent);
    MD_TRY(md_job_keep_members(job, "amber averages", &average_schema, &log->whole, err));
    MD_TRY(md_job_keep_members(job, "amber ntave", &average_schema, &log->recent, err));
    MD_TRY(MD_JOB_KEEP(job, "amber sampled", log->last_step, err));
    return MD_JOB_KEEP(job, "amber pressure", log->pressure_sum, err);
}

/* -r may have replaced the file of -c. With another dt, the time still goes on from the checkpoint's. */
static md_status keep_time(amber_session *session, md_error *err)
{
    const md_checkpoint *read = &session->job->checkpoints.read;
    if (md_job_take(session->job, "amber time", &session->start.time, sizeof session->start.time) &&
        !session->mdin.value[AMBER_IMIN]) {
        const double jump = amber_time(session, read->state.step - 1) - read->time;
        if (fabs(jump) > 1e-12 * (1 + fabs(read->time))) /* more than rounding */
            session->start.time -= jump;
    }
    return MD_JOB_KEEP(session->job, "amber time", session->start.time, err);
}

/* Stages of a project often share the name of the restart, but seldom that of mdout. */
md_status amber_name_files(amber_session *session, md_error *err)
{
    const char *mdout = session->path[AMBER_MDOUT], *restart = session->path[AMBER_RESTRT];
    const char *stem = strcmp(mdout, "stdout") != 0 && md_names_a_file(mdout) ? mdout : restart;
    snprintf(session->checkpoint_path, sizeof session->checkpoint_path, "%s.cpt", stem);
    session->job->files = (md_job_files){
        .checkpoint = md_names_a_file(stem) && !amber_reruns(session) ? session->checkpoint_path : NULL,
        .input = {session->path[AMBER_INPCRD], [MD_REFERENCE_FILE] = session->path[AMBER_REFC]},
        .result = restart};
    return md_output_check(stem, err);
}

/* The section is zero for a minimisation, and a step of the run for dynamics. */
static md_status keep_kind(amber_session *session, md_error *err)
{
    md_job *job = session->job;
    int64_t saved;
    session->dynamics_step = session->mdin.value[AMBER_IMIN] ? 0 : AMBER_FIRST_STEP;
    if (md_job_take(job, "amber piece", &saved, sizeof saved) && !saved != !session->dynamics_step)
        return md_fail(err, MD_BAD_INPUT, "%s is from a job with another imin; leave out --resume",
                       job->checkpoints.source);
    return MD_JOB_KEEP(job, "amber piece", session->dynamics_step, err);
}

/* The trajectories are continued before the job is restored, and need their counts of frames then. */
static md_status keep_frame_counts(amber_session *session, md_error *err)
{
    static const char *const names[MD_FRAME_PARTS] = {"amber frames x", "amber frames v", "amber frames f"};
    for (md_frame_part part = 0; part < MD_FRAME_PARTS; part++) {
        size_t *frames = &session->outputs.netcdf[part].frames;
        (void)md_job_take(session->job, names[part], frames, sizeof *frames);
        MD_TRY(MD_JOB_KEEP(session->job, names[part], *frames, err));
    }
    return MD_OK;
}

md_status amber_keep(md_job *job, md_error *err)
{
    amber_session *session = job->session;
    if (md_job_is_static(job))
        return MD_OK;
    MD_TRY(keep_kind(session, err));
    MD_TRY(amber_keep_mask_positions(session, err));
    MD_TRY(keep_time(session, err));
    MD_TRY(keep_frame_counts(session, err));
    job->checkpoints.time_of_step_zero = amber_time(session, -AMBER_FIRST_STEP);
    job->checkpoints.own_hours = session->mdin.value[AMBER_TIMLIM] / 3600;
    return keep_averages(session, err);
}
