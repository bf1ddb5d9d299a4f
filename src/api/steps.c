/* steps.c: advancing a public simulation, and the checkpoints and the end of one that has outputs. */
#include "api/simulation.h"

#include <inttypes.h>

#define MOST_STEPS ((int64_t)1e15)

static md_status check_steps(const anymd_simulation *simulation, int64_t steps, md_error *err)
{
    MD_TRY(api_check_simulation(simulation, err));
    if (steps < 0 || steps > MOST_STEPS)
        return md_fail(err, MD_BAD_INPUT, "the number of steps is from 0 to 10^15, not %" PRId64, steps);
    return MD_OK;
}

static md_status work_on_open_job(anymd_simulation *simulation, api_work *work, void *argument, md_error *err)
{
    MD_TRY(api_check_simulation(simulation, err));
    if (simulation->job.options.no_outputs)
        return md_fail(err, MD_BAD_INPUT, "this call is for a job from anymd_open");
    if (simulation->closed)
        return md_fail(err, MD_BAD_INPUT, "the job has finished or failed, and its files are closed");
    const md_status status = api_work_as_guest(simulation, work, argument, err);
    simulation->lost = status == MD_FAILED && !simulation->job.checkpoints.stopped;
    return status;
}

static md_status take_steps(anymd_simulation *simulation, void *steps, md_error *err)
{
    return md_job_step(&simulation->job, steps, err);
}

static md_status step(anymd_simulation *simulation, int64_t steps, md_error *err)
{
    MD_TRY(check_steps(simulation, steps, err));
    int64_t left = steps;
    if (simulation->job.options.no_outputs) {
        simulation->lost = take_steps(simulation, &left, err) != MD_OK;
        return simulation->lost ? MD_FAILED : MD_OK;
    }
    MD_TRY(work_on_open_job(simulation, take_steps, &left, err));
    if (left > 0)
        return md_fail(err, MD_BAD_INPUT, "the job ended after %" PRId64 " of these %" PRId64 " steps",
                       steps - left, steps);
    return MD_OK;
}

anymd_status anymd_step(anymd_simulation *simulation, int64_t steps)
{
    return api_result(step(simulation, steps, api_error()));
}

typedef struct {
    md_minimiser request;
    int (*should_stop)(void *context);
    void *context;
    int64_t taken;
} descent;

/* Shortening the request, and not failing, lets the minimiser end on its best positions. */
static md_status ask_caller(void *context, md_simulation *simulation, int64_t step, md_error *err)
{
    descent *own = context;
    (void)simulation, (void)step, (void)err;
    own->taken++;
    if (own->should_stop(own->context))
        own->request.steps = own->taken;
    return MD_OK;
}

static md_status minimise(anymd_simulation *simulation, descent *own, md_error *err)
{
    MD_TRY(check_steps(simulation, own->request.steps, err));
    if (!(own->request.largest_force >= 0))
        return md_fail(err, MD_BAD_INPUT, "the largest force must not be negative");
    if (!simulation->job.options.no_outputs)
        return md_fail(err, MD_BAD_INPUT, "a job from anymd_open takes only the steps that it names");
    const md_observer asking = {.call = ask_caller, .context = own, .at_pauses = true};
    simulation->lost = md_simulation_minimise(simulation->job.simulation, &own->request, &asking,
                                              own->should_stop ? 1 : 0, NULL, err) != MD_OK;
    return simulation->lost ? MD_FAILED : MD_OK;
}

anymd_status anymd_minimise(anymd_simulation *simulation, int64_t steps, double largest_force)
{
    return anymd_minimise_until(simulation, steps, largest_force, NULL, NULL);
}

anymd_status anymd_minimise_until(anymd_simulation *simulation, int64_t steps, double largest_force,
                                  int (*should_stop)(void *context), void *context)
{
    descent own = {{.steps = steps, .largest_force = largest_force}, should_stop, context, 0};
    return api_result(minimise(simulation, &own, api_error()));
}

static md_status look_ahead(anymd_simulation *simulation, void *steps, md_error *err)
{
    return md_job_steps_ahead(&simulation->job, steps, err);
}

static md_status steps_ahead(anymd_simulation *simulation, int64_t *steps, md_error *err)
{
    API_NEED(steps, err);
    return work_on_open_job(simulation, look_ahead, steps, err);
}

anymd_status anymd_steps_ahead(anymd_simulation *simulation, int64_t *steps)
{
    return api_result(steps_ahead(simulation, steps, api_error()));
}

static md_status save(anymd_simulation *simulation, void *unused, md_error *err)
{
    (void)unused;
    return md_job_save(&simulation->job, err);
}

anymd_status anymd_checkpoint(anymd_simulation *simulation)
{
    return api_result(work_on_open_job(simulation, save, NULL, api_error()));
}

static md_status finish(anymd_simulation *simulation, void *unused, md_error *err)
{
    (void)unused;
    MD_TRY(md_job_finish(&simulation->job, err));
    simulation->closed = true;
    return md_job_close(&simulation->job, MD_OK, err);
}

anymd_status anymd_finish(anymd_simulation *simulation)
{
    return api_result(work_on_open_job(simulation, finish, NULL, api_error()));
}
