/* NAMD's TIMING and MOMENTUM lines. */
#include "dialect/namd/session.h"

#include "format/namd/namd_binary.h"

#include <inttypes.h>
#include <omp.h>
#include <sys/resource.h>
#include <time.h>

static namd_clock read_clock(const md_job *job, int64_t step)
{
    return (namd_clock){step, (double)clock() / CLOCKS_PER_SEC, omp_get_wtime() - job->began};
}

static void print_timing(namd_session *session, int64_t step)
{
    md_job *job = session->job;
    const namd_clock then = session->clock, now = session->clock = read_clock(job, step);
    const double steps = (double)(step - then.step), wall = (now.wall - then.wall) / steps;
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    FILE *log = md_job_log(job);
    fprintf(log, "TIMING: %" PRId64 "  CPU: %g, %g/step  Wall: %g, %g/step, ", step, now.cpu,
            (now.cpu - then.cpu) / steps, now.wall, wall);
    if (namd_on(&session->config, NAMD_NS_PER_DAY))
        fprintf(log, "%g ns/days, ", MD_NS_PER_DAY * job->protocol.timestep / wall);
    const int64_t left = job->progress.last_step - step;
    fprintf(log, "%g hours remaining, %f MB of memory in use.\n", left > 0 ? wall * (double)left / 3600 : 0,
            (double)usage.ru_maxrss / 1024);
}

/* In NAMD's unit of time, and about the cell's origin. */
static md_status print_momenta(md_job *job, md_simulation *simulation, int64_t step, md_error *err)
{
    md_state *state = &job->state;
    MD_TRY(md_simulation_get_state(simulation, state, true, err));
    md_vec linear = md_vec_of(0, 0, 0), angular = linear;
    for (size_t a = 0; a < state->atoms; a++) {
        const md_vec own = md_vec_scale(job->system.atoms.at[a].mass * MD_AKMA_TIME, state->velocity[a]);
        linear = md_vec_add(linear, own);
        angular = md_vec_add(angular, md_vec_cross(md_vec_sub(state->position[a], state->cell.origin), own));
    }
    fprintf(md_job_log(job), "MOMENTUM: %" PRId64 " P: %g %g %g L: %g %g %g\n", step, linear.x, linear.y,
            linear.z, angular.x, angular.y, angular.z);
    return MD_OK;
}

static md_status observe_timing(void *context, md_simulation *simulation, int64_t step, md_error *err)
{
    namd_session *session = context;
    (void)simulation;
    if (step > session->clock.step)
        print_timing(session, step);
    return md_job_flush_log(session->job, err);
}

static md_status observe_momenta(void *context, md_simulation *simulation, int64_t step, md_error *err)
{
    namd_session *session = context;
    if (md_is_due(step, namd_integer(&session->config, NAMD_MOMENTA_INTERVAL)))
        MD_TRY(print_momenta(session->job, simulation, step, err));
    return md_job_flush_log(session->job, err);
}

int namd_progress_observers(namd_session *session, md_observer *observers)
{
    const int64_t momenta = session->minimising ? 0 : namd_integer(&session->config, NAMD_MOMENTA_INTERVAL);
    session->clock =
        read_clock(session->job, session->step + md_job_steps_taken(session->job, session->step));
    observers[0] = (md_observer){.interval = namd_integer(&session->config, NAMD_TIMING_INTERVAL),
                                 .call = observe_timing,
                                 .context = session};
    observers[1] = (md_observer){
        .interval = momenta, .at_start = momenta > 0, .call = observe_momenta, .context = session};
    return 2;
}
