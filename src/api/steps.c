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

static md_status minimise(anymd_simulation *simulation, int64_t steps, double largest_force, md_error *err)
{
    MD_TRY(check_steps(simulation, steps, err));
    if (!(largest_force >= 0))
        return md_fail(err, MD_BAD_INPUT, "the largest force must not be negative");
    if (!simulation->job.options.no_outputs)
        return md_fail(err, MD_BAD_INPUT, "a job from anymd_open takes only the steps that it names");
    const md_minimiser request = {.steps = steps, .largest_force = largest_force};
    simulation->lost =
        md_simulation_minimise(simulation->job.simulation, &request, NULL, 0, NULL, err) != MD_OK;
    return simulation->lost ? MD_FAILED : MD_OK;
}

anymd_status anymd_minimise(anymd_simulation *simulation, int64_t steps, double largest_force)
{
    return api_result(minimise(simulation, steps, largest_force, api_error()));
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
