/* Resuming a NAMD job. Its script is evaluated again from the top, which brings back Tcl's variables and the
 * settings. Commands that the checkpoint has behind it only advance the step. */
#include "dialect/namd/session.h"

#include <inttypes.h>

static const md_schema average_schema =
    MD_SCHEMA(namd_average, MD_PLAIN(namd_average, samples), MD_PLAIN(namd_average, temperature),
              MD_PLAIN(namd_average, pressure), MD_PLAIN(namd_average, drude_temperature));
static const md_schema log_schema = MD_SCHEMA(
    namd_log, MD_PLAIN(namd_log, run_start), MD_PLAIN(namd_log, sample_interval),
    MD_PLAIN(namd_log, last_step), MD_PLAIN(namd_log, has_title), MD_PLAIN(namd_log, has_smoothing),
    MD_PLAIN(namd_log, smoothing), MD_PLAIN(namd_log, first_total), MD_PLAIN(namd_log, first_bath_energy),
    MD_PLAIN(namd_log, boost_sum), MD_STRUCT(namd_log, for_energies, average_schema),
    MD_STRUCT(namd_log, for_pressures, average_schema));

/* Release 0.1.0 stored a bare struct. Of its members, those that the replay does not set again are needed. */
static void take_bare_log(md_job *job, namd_log *log)
{
    struct {
        int64_t run_start, sample_interval, last_step;
        uint8_t has_title, has_smoothing;
        double smoothing;
        struct {
            int64_t samples;
            double temperature;
            md_tensor pressure[2];
        } sums[3];
    } bare;
    if (!md_job_take(job, "namd averages", &bare, sizeof bare))
        return;
    *log = (namd_log){
        .has_title = bare.has_title, .has_smoothing = bare.has_smoothing, .smoothing = bare.smoothing};
    namd_average *const sums[] = {&log->for_energies, &log->for_pressures};
    for (int s = 0; s < 2; s++)
        *sums[s] = (namd_average){.samples = bare.sums[s].samples,
                                  .temperature = bare.sums[s].temperature,
                                  .pressure = {bare.sums[s].pressure[0], bare.sums[s].pressure[1]}};
}

md_status namd_keep(md_job *job, md_error *err)
{
    namd_session *session = job->session;
    if (md_job_is_static(job))
        return MD_OK;
    if (job->checkpoints.resumed &&
        !(md_job_take(job, "namd course", &session->saved_course, sizeof session->saved_course) &&
          md_job_take(job, "namd step", &session->saved_step, sizeof session->saved_step)))
        return md_fail(err, MD_BAD_INPUT, "%s is from a version of anymd that this one cannot resume",
                       job->checkpoints.source);
    MD_TRY(MD_JOB_KEEP(job, "namd course", session->course, err));
    MD_TRY(MD_JOB_KEEP(job, "namd step", session->step, err));
    if (namd_on(&session->config, NAMD_ALCH))
        MD_TRY(MD_JOB_KEEP(job, "namd alch", session->alchemy.sums, err));
    take_bare_log(job, &session->log);
    MD_TRY(md_job_keep_members(job, "namd log", &log_schema, &session->log, err));
    MD_TRY(session->steering.biases ? MD_JOB_KEEP(job, "smd title", session->steering.has_title, err)
                                    : MD_OK);
    return md_job_colvars_keep(job, &session->colvars.module, err);
}

md_status namd_create_stored_state(namd_session *session, md_error *err)
{
    md_state *stored = &session->checkpoint;
    if (stored->atoms)
        return MD_OK;
    MD_TRY(md_state_create(stored, session->job->state.atoms, err));
    MD_TRY(md_job_keep(session->job, "revert x", stored->position, stored->atoms * sizeof(md_vec), err));
    MD_TRY(md_job_keep(session->job, "revert v", stored->velocity, stored->atoms * sizeof(md_vec), err));
    MD_TRY(MD_JOB_KEEP(session->job, "revert cell", stored->cell, err));
    return MD_JOB_KEEP(session->job, "revert strain", stored->strain_rate, err);
}

static md_status off_course(const namd_session *session, md_error *err)
{
    const md_checkpoints *c = &session->job->checkpoints;
    return md_fail(err, MD_BAD_INPUT,
                   "%s does not lead to step %" PRId64
                   " as it did when %s was written; resume with the script "
                   "and first step of that run, or leave out --resume",
                   session->config.path, c->read.state.step, c->source);
}

md_status namd_admit(namd_session *session, namd_action action, int64_t steps, bool *passed, md_error *err)
{
    md_job *job = session->job;
    const namd_course *saved = &session->saved_course;
    const int64_t number = ++session->course.commands,
                  first =
                      action >= NAMD_RUNS ? namd_integer(&session->config, NAMD_FIRST_STEP) : session->step;
    if (action != NAMD_LOOKS)
        session->course = (namd_course){number, number, action, first};
    *passed = job->checkpoints.pending;
    MD_TRY(*passed ? namd_recall_tcl_forces(session, err) : MD_OK);
    if (!job->checkpoints.pending || number < saved->last_change ||
        (number > saved->last_change && number <= saved->commands && action == NAMD_LOOKS))
        return MD_OK;
    if (number > saved->last_change) {
        *passed = false;
        return md_job_catch_up(job, err);
    }
    /* A run may have become longer since, but a minimisation that has ended cannot go on. */
    const int64_t taken = md_job_steps_taken(job, first);
    if (action != saved->action || first != saved->first_step || taken > steps ||
        (action == NAMD_MINIMISES && session->saved_step > first && taken < steps))
        return off_course(session, err);
    *passed = session->saved_step == first + steps;
    return MD_OK;
}

md_status namd_end_replay(const namd_session *session, md_error *err)
{
    const bool fell_short = session->course.commands < session->saved_course.last_change;
    return session->job->checkpoints.pending && fell_short ? off_course(session, err) : MD_OK;
}
