#include "run/driver.h"

#include "run/folder.h"
#include "run/identity.h"
#include "run/inputs.h"
#include "run/json_files.h"
#include "run/replica.h"
#include "run/signals.h"

#include <inttypes.h>

static md_status check_options(const md_job *job, md_error *err)
{
    const char *const outputs[] = {job->options.single_point, job->options.report};
    for (int i = 0; i < 2; i++)
        if (outputs[i] && md_output_check(outputs[i], err) != MD_OK)
            return MD_BAD_INPUT;
    return MD_OK;
}

static md_status check_energy_names(const md_job *job, md_error *err)
{
    for (int part = 0; part < MD_E_COUNT; part++)
        if (!job->dialect->energy_names[part])
            return md_fail(err, MD_FAILED, "the %s dialect has no name for part %d of the energy",
                           job->dialect->name, part);
    return MD_OK;
}

md_status md_job_load(md_job *job, int argc, char **argv, md_error *err)
{
    const md_dialect *dialect = job->dialect;
    MD_TRY(check_energy_names(job, err));
    MD_TRY(check_options(job, err));
    MD_TRY(md_log_open(job, err));
    if (!(job->session = calloc(1, dialect->session_size)))
        return md_out_of_memory(err);
    MD_TRY(dialect->read(job, argc, argv, err));
    MD_TRY(md_replica_check(job, err));
    if (job->empty)
        return MD_OK;
    MD_TRY(md_checkpoints_open(job, err));
    MD_TRY(md_replica_agree_on_checkpoint(job, err));
    MD_TRY(md_checkpoints_adopt(job, err));
    MD_TRY(dialect->keep(job, err));
    MD_TRY(md_inputs_keep(job, err));
    MD_TRY(dialect->prepare(job, err));
    MD_TRY(md_job_is_static(job) ? MD_OK : md_outputs_check(job, err));
    return md_job_start(job, err);
}

/* A finished job's outputs stay as they are, unless its result must be written again. */
static md_status conclude_stages(md_job *job, md_error *err)
{
    md_course *course = &job->course;
    MD_TRY(md_identity_conclude(job, &course->complete, err));
    if (!course->complete)
        return md_job_catch_up(job, err);
    MD_TRY(md_outputs_check(job, err));
    md_log_leave_file(job);
    md_job_note(job, "%s is from this job's end, so nothing is left to do", job->checkpoints.source);
    return job->options.guest ? md_job_catch_up(job, err) : MD_OK;
}

md_status md_job_ready(md_job *job, md_error *err)
{
    if (job->course.stage.kind || job->course.ended)
        return MD_OK;
    if (job->options.no_outputs)
        return md_stage_enter_endless(job, err);
    MD_TRY(md_stage_enter(job, err));
    return job->course.ended ? conclude_stages(job, err) : MD_OK;
}

md_status md_job_steps_ahead(md_job *job, int64_t *steps, md_error *err)
{
    for (;;) {
        MD_TRY(md_job_ready(job, err));
        *steps = md_stage_steps_left(job);
        if (job->course.ended || (job->course.stage.kind == MD_STAGE_DYNAMICS && *steps > 0))
            return MD_OK;
        MD_TRY(md_stage_advance(job, 0, err));
    }
}

md_status md_job_step(md_job *job, int64_t *steps, md_error *err)
{
    while (*steps > 0) {
        int64_t ahead;
        MD_TRY(md_job_steps_ahead(job, &ahead, err));
        if (ahead == 0)
            break;
        const int64_t taken = ahead < *steps ? ahead : *steps;
        MD_TRY(md_stage_advance(job, taken, err));
        *steps -= taken;
    }
    return MD_OK;
}

/* A checkpoint holds all that its step writes, and a minimisation writes that only as it begins. */
md_status md_job_save(md_job *job, md_error *err)
{
    const md_course *course = &job->course;
    if (course->complete || course->stage.kind == MD_STAGE_MINIMISATION ||
        course->stage.kind == MD_STAGE_RERUN)
        return MD_OK;
    MD_TRY(course->stage.kind ? md_stage_advance(job, 0, err) : MD_OK);
    return md_checkpoints_write(job, err);
}

static md_status write_results(md_job *job, bool early, md_error *err)
{
    MD_TRY(early ? MD_OK : md_plumed_finish(job, err));
    MD_TRY(md_outputs_mark(job, true, err));
    MD_TRY(job->dialect->write_results(job, early, err));
    MD_TRY(md_replica_summarise(job, err));
    if (job->dialect->end_log_file)
        job->dialect->end_log_file(job);
    MD_TRY(md_job_flush_log(job, err));
    job->checkpoints.record.finished = !early;
    return early ? MD_OK : md_checkpoints_write(job, err);
}

static md_status run_to_end(md_job *job, md_error *err)
{
    const md_checkpoints *c = &job->checkpoints;
    const md_status status = md_job_step(job, &(int64_t){INT64_MAX}, err);
    if (status != MD_OK && !c->stopped_in_time)
        return status;
    if (status != MD_OK)
        md_job_note(job, "The run was %s", err->message);
    return job->course.complete ? MD_OK : write_results(job, c->stopped, err);
}

static md_status report_speed(md_job *job, md_error *err)
{
    md_statistics statistics;
    md_simulation_statistics(job->simulation, &statistics);
    md_speed speed = {0};
    if (statistics.steps > 0) {
        speed = (md_speed){1e6 * statistics.seconds / (double)statistics.steps,
                           job->course.simulated_time / statistics.seconds * MD_NS_PER_DAY};
        md_job_note(job, "%" PRId64 " steps on %s: %.1f us/step, %.2f ns/day", statistics.steps,
                    statistics.device, speed.us_per_step, speed.ns_per_day);
    }
    return job->options.report ? md_write_report(job, &statistics, speed, err) : MD_OK;
}

md_status md_job_finish(md_job *job, md_error *err)
{
    const bool runs = !md_job_is_static(job);
    MD_TRY(runs && !job->empty ? run_to_end(job, err) : MD_OK);
    md_log_leave_file(job);
    MD_TRY(job->simulation && !job->course.complete ? report_speed(job, err) : MD_OK);
    if (runs && job->dialect->end_terminal)
        job->dialect->end_terminal(job);
    return md_job_flush_log(job, err);
}

md_status md_job_close(md_job *job, md_status status, md_error *err)
{
    md_log_close(job, status, err);
    status = md_outputs_close(job, status, err);
    md_checkpoints_close(job);
    if (!job->options.guest)
        md_signals_release();
    return status;
}

void md_job_free(md_job *job)
{
    md_simulation_destroy(job->simulation);
    job->simulation = NULL;
    md_plumed_free(job);
    if (job->session)
        job->dialect->free_session(job);
    free(job->session);
    job->session = NULL;
    md_inputs_free(&job->checkpoints.inputs);
    md_frame_data_free(&job->frame);
    free(job->ledger.word);
    job->ledger = (md_ledger){0};
    md_trajectory_close(&job->rerun.trajectory);
    md_state_free(&job->state);
    md_system_free(&job->system);
}

md_status md_job_execute(md_job *job, int argc, char **argv, md_error *err)
{
    md_folder home;
    MD_TRY(md_folder_note(&home, err));
    md_status status = md_job_load(job, argc, argv, err);
    if (status == MD_OK)
        status = md_job_finish(job, err);
    status = md_job_close(job, status, err);
    md_job_free(job);
    return md_folder_return(&home, status, err);
}

md_status md_job_count_windows(md_job *job, int argc, char **argv, int *count, md_error *err)
{
    if (!job->dialect->has_windows)
        return md_fail(err, MD_BAD_INPUT, "the %s dialect has no lambda states to run as windows",
                       job->dialect->name);
    FILE *quiet = job->log = fopen("/dev/null", "w");
    job->session = calloc(1, job->dialect->session_size);
    job->warnings = NULL;
    job->options.no_outputs = true;
    job->window.folder = ".";
    const md_status status =
        quiet && job->session ? job->dialect->read(job, argc, argv, err) : md_out_of_memory(err);
    *count = job->lambda_states;
    md_job_free(job);
    if (quiet)
        fclose(quiet);
    MD_TRY(status);
    return *count ? MD_OK : md_fail(err, MD_BAD_INPUT, "the job lists no lambda states to run as windows");
}
