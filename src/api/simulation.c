/* simulation.c: a public simulation's life and state. */
#include "api/simulation.h"

#include <omp.h>
#include <string.h>

md_status api_simulation_create(anymd_simulation **out, api_work *start, void *input, md_error *err)
{
    API_NEED(out, err);
    anymd_simulation *simulation = *out = calloc(1, sizeof *simulation);
    if (!simulation)
        return md_out_of_memory(err);
    md_job *job = &simulation->job;
    job->options.guest = true;
    job->began = omp_get_wtime();
    job->log = open_memstream(&simulation->log, &simulation->log_size);
    const md_status status = job->log ? start(simulation, input, err) : md_out_of_memory(err);
    if (status != MD_OK) {
        anymd_destroy(simulation);
        *out = NULL;
    }
    return status;
}

void anymd_destroy(anymd_simulation *simulation)
{
    if (!simulation)
        return;
    md_error ignored;
    (void)md_job_close(&simulation->job, MD_OK, &ignored);
    md_job_free(&simulation->job);
    md_folder_forget(&simulation->folder);
    free(simulation->force.atoms);
    free(simulation->force.force);
    if (simulation->job.log)
        fclose(simulation->job.log);
    free(simulation->log);
    free(simulation);
}

size_t anymd_atom_count(const anymd_simulation *simulation)
{
    return simulation ? simulation->job.state.atoms : 0;
}

int64_t anymd_step_number(const anymd_simulation *simulation)
{
    md_state now = {0};
    if (simulation)
        md_simulation_get_cell(simulation->job.simulation, &now);
    return now.step;
}

double anymd_timestep(const anymd_simulation *simulation)
{
    return simulation ? simulation->job.protocol.timestep : 0;
}

const char *anymd_log(anymd_simulation *simulation)
{
    md_error ignored;
    return simulation && md_job_flush_log(&simulation->job, &ignored) == MD_OK ? simulation->log : "";
}

md_status api_check_simulation(const anymd_simulation *simulation, md_error *err)
{
    API_NEED(simulation, err);
    if (simulation->force.computing)
        return md_fail(err, MD_BAD_INPUT, "a function that adds forces may not use the simulation");
    if (simulation->lost)
        return md_fail(err, MD_FAILED, "an earlier failure lost the state; set positions and velocities");
    return MD_OK;
}

static md_status fetch(md_job *job, bool velocities, md_error *err)
{
    return md_simulation_get_state(job->simulation, &job->state, velocities, err);
}

static md_status get_state(anymd_simulation *simulation, double *position, double *velocity, double *cell,
                           md_error *err)
{
    MD_TRY(api_check_simulation(simulation, err));
    md_state *state = &simulation->job.state;
    md_simulation_get_cell(simulation->job.simulation, state);
    if (position || velocity)
        MD_TRY(fetch(&simulation->job, velocity != NULL, err));
    if (position)
        memcpy(position, state->position, state->atoms * sizeof(md_vec));
    if (velocity)
        memcpy(velocity, state->velocity, state->atoms * sizeof(md_vec));
    if (cell)
        memcpy(cell, state->cell.edge, sizeof state->cell.edge);
    return MD_OK;
}

anymd_status anymd_get_state(anymd_simulation *simulation, double *position, double *velocity, double *cell)
{
    return api_result(get_state(simulation, position, velocity, cell, api_error()));
}

static md_status set_state(anymd_simulation *simulation, const double *position, const double *velocity,
                           const double *cell, md_error *err)
{
    API_NEED(simulation, err);
    md_job *job = &simulation->job;
    MD_TRY(position && velocity && !simulation->force.computing ? MD_OK
                                                                : api_check_simulation(simulation, err));
    /* Velocities on the step take a trial step, which a state that is being replaced may not survive. */
    const bool has_old = !simulation->lost && fetch(job, true, err) == MD_OK;
    if (!has_old && !(position && velocity))
        return MD_FAILED;
    md_simulation_get_cell(job->simulation, &job->state);
    md_state state = job->state;
    state.position = position ? (md_vec *)position : state.position;
    state.velocity = velocity ? (md_vec *)velocity : state.velocity;
    state.strain_rate = has_old ? state.strain_rate : md_vec_of(0, 0, 0);
    MD_TRY(cell ? api_read_cell(&state.cell, cell, err) : MD_OK);
    /* The electrostatics and the degrees of freedom were chosen for them. */
    if (md_cell_periodic_edges(&state.cell) != md_cell_periodic_edges(&job->state.cell))
        return md_fail(err, MD_BAD_INPUT, "the number of periodic edges is %d, and cannot change",
                       md_cell_periodic_edges(&job->state.cell));
    const md_status status = md_simulation_set_state(job->simulation, &state, err);
    md_error ignored;
    simulation->lost =
        status != MD_OK && (!has_old || md_simulation_set_state(job->simulation, &job->state, &ignored));
    return status;
}

anymd_status anymd_set_state(anymd_simulation *simulation, const double *position, const double *velocity,
                             const double *cell)
{
    return api_result(set_state(simulation, position, velocity, cell, api_error()));
}
