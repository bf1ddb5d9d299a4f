#include "run/stage.h"

#include "run/dialect.h"
#include "run/identity.h"
#include "run/replica.h"
#include "run/signals.h"
#include "run/watch.h"

#include <inttypes.h>
#include <string.h>

static int64_t current_step(const md_job *job)
{
    md_state now;
    md_simulation_get_cell(job->simulation, &now);
    return now.step;
}

int64_t md_stage_steps_left(const md_job *job)
{
    const md_stage *stage = &job->course.stage;
    return stage->kind ? stage->first_step + stage->steps - current_step(job) : 0;
}

/* The protocol that the simulation is to be given at this step. */
static md_protocol choose_protocol(md_job *job)
{
    md_protocol protocol = job->protocol;
    job->course.leads_in = current_step(job) < job->start.first_slow_step;
    if (job->course.leads_in)
        protocol.pair_interval = protocol.mesh_interval = 1;
    return protocol;
}

static md_status apply_protocol(md_job *job, md_error *err)
{
    const md_protocol protocol = choose_protocol(job);
    return md_simulation_set_protocol(job->simulation, &protocol, err);
}

static md_status begin_outputs(md_job *job, md_error *err)
{
    if (job->outputs.begun || job->course.complete || md_job_is_static(job))
        return MD_OK;
    if (!job->options.guest)
        md_signals_catch();
    MD_TRY(md_outputs_begin(job, err));
    job->checkpoints.last_step = current_step(job);
    return job->dialect->continue_writers ? job->dialect->continue_writers(job, err) : MD_OK;
}

md_status md_job_catch_up(md_job *job, md_error *err)
{
    MD_TRY(begin_outputs(job, err));
    if (!job->checkpoints.pending)
        return MD_OK;
    bool exact;
    MD_TRY(md_checkpoints_restore(job, choose_protocol(job), &exact, err));
    if (exact || !job->course.ended || !job->course.minimised)
        return MD_OK;
    /* The results of a minimisation show forces that only the minimiser measures. */
    return md_simulation_minimise(job->simulation, &(md_minimiser){0}, NULL, 0, NULL, err);
}

static md_status renumber(md_job *job, int64_t step, md_error *err)
{
    MD_TRY(md_simulation_get_state(job->simulation, &job->state, true, err));
    job->state.step = step;
    return md_simulation_set_state(job->simulation, &job->state, err);
}

/* The step of one of our checkpoints has been observed already. */
static md_status begin_stage(md_job *job, md_error *err)
{
    md_course *course = &job->course;
    const bool resumes = job->checkpoints.pending;
    course->observed = resumes && !job->checkpoints.read.is_foreign;
    if (!resumes && current_step(job) != course->stage.first_step)
        MD_TRY(renumber(job, course->stage.first_step, err));
    MD_TRY(resumes ? MD_OK : apply_protocol(job, err));
    MD_TRY(md_job_catch_up(job, err));
    md_progress_expect(&job->progress, current_step(job), md_stage_steps_left(job));
    return job->dialect->begin_stage ? job->dialect->begin_stage(job, err) : MD_OK;
}

/* A minimisation that has ended does not go on, even if it has steps left. */
static md_status find_whether_passed(const md_job *job, md_stage *stage, md_error *err)
{
    const md_checkpoints *c = &job->checkpoints;
    if (!c->pending || stage->passed)
        return MD_OK;
    const int64_t taken = md_job_steps_taken(job, stage->first_step);
    if (taken < 0)
        return md_fail(err, MD_BAD_INPUT, "%s is from step %" PRId64 ", before this job's start", c->source,
                       c->read.state.step);
    if (taken > stage->steps)
        return md_fail(err, MD_BAD_INPUT,
                       "%s is from after %" PRId64 " steps, beyond this job's end after %" PRId64, c->source,
                       taken, stage->steps);
    stage->passed = c->finished && (taken == stage->steps || stage->kind == MD_STAGE_MINIMISATION);
    return MD_OK;
}

md_status md_stage_enter(md_job *job, md_error *err)
{
    md_course *course = &job->course;
    while (!course->stage.kind && !course->ended) {
        md_stage stage = {0};
        MD_TRY(job->dialect->describe_stage(job, course->described++, &stage, err));
        if ((course->ended = !stage.kind))
            break;
        course->minimised = stage.kind == MD_STAGE_MINIMISATION;
        md_identity_add_stage(job, &stage);
        MD_TRY(find_whether_passed(job, &stage, err));
        if (stage.passed) {
            md_progress_expect(&job->progress, current_step(job), 0);
        } else {
            course->stage = stage;
            MD_TRY(begin_stage(job, err));
        }
    }
    return MD_OK;
}

md_status md_stage_enter_endless(md_job *job, md_error *err)
{
    job->course.stage =
        (md_stage){.kind = MD_STAGE_DYNAMICS, .first_step = current_step(job), .steps = MD_ENDLESS};
    return job->checkpoints.pending ? md_job_catch_up(job, err) : apply_protocol(job, err);
}

typedef struct {
    md_observer at[MD_STAGE_OBSERVERS + MD_REPLICA_OBSERVERS + 2];
    int count;
} observer_list;

/* For a part of the stage, which may be its last. Checkpoints come after the outputs, so that one holds all
 * that its step writes. */
static void list_observers(md_job *job, bool last, observer_list *list)
{
    md_course *course = &job->course;
    const md_stage *stage = &course->stage;
    for (int i = 0; i < stage->observers; i++) {
        list->at[i] = stage->observer[i];
        list->at[i].at_start &= !course->observed;
        list->at[i].at_end &= last;
    }
    course->observed = true;
    list->count = stage->observers;
    list->count += md_replica_observers(job, stage->kind == MD_STAGE_DYNAMICS, list->at + list->count);
    list->at[list->count++] = md_plumed_observer(job);
    list->at[list->count++] = md_job_watcher(job);
}

static md_status take_steps(md_job *job, int64_t steps, md_error *err)
{
    if (steps == 0 && job->course.observed)
        return MD_OK;
    const int64_t first = current_step(job);
    observer_list list;
    list_observers(job, steps == md_stage_steps_left(job), &list);
    const md_status status = md_simulation_run(job->simulation, steps, list.at, list.count, err);
    job->course.simulated_time += (double)(current_step(job) - first) * job->protocol.timestep;
    return status;
}

static md_status run_dynamics(md_job *job, int64_t steps, md_error *err)
{
    const int64_t ahead = job->start.first_slow_step - current_step(job),
                  single_steps = ahead > 0 ? ahead : 0;
    if (!job->course.leads_in || single_steps > steps)
        return take_steps(job, steps, err);
    MD_TRY(take_steps(job, single_steps, err));
    MD_TRY(apply_protocol(job, err));
    return take_steps(job, steps - single_steps, err);
}

static md_status minimise(md_job *job, md_minimiser_end *end, md_error *err)
{
    md_minimiser request = job->course.stage.minimiser;
    request.steps = md_stage_steps_left(job);
    observer_list list;
    list_observers(job, true, &list);
    return md_simulation_minimise(job->simulation, &request, list.at, list.count, end, err);
}

md_status md_stage_advance(md_job *job, int64_t steps, md_error *err)
{
    md_stage *stage = &job->course.stage;
    md_minimiser_end end = MD_MINIMISER_OUT_OF_STEPS;
    if (stage->kind == MD_STAGE_DYNAMICS)
        MD_TRY(run_dynamics(job, steps, err));
    else
        MD_TRY(stage->kind == MD_STAGE_RERUN ? md_rerun_frames(job, err) : minimise(job, &end, err));
    if (stage->kind == MD_STAGE_DYNAMICS && md_stage_steps_left(job) > 0)
        return MD_OK;
    stage->kind = MD_STAGE_NONE;
    return job->dialect->end_stage ? job->dialect->end_stage(job, end, err) : MD_OK;
}
