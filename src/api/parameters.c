/* parameters.c: the numbers in a public simulation's potential that may change between steps. */
#include "api/simulation.h"
#include "model/bias.h"
#include "run/dialect.h"

#include <math.h>
#include <string.h>

static const struct {
    const char *name;
    size_t offset;
} named[] = {{"lambda", offsetof(md_parameters, lambda)},
             {"restraint_scale", offsetof(md_parameters, restraint_scale)},
             {"field_x", offsetof(md_parameters, field.strength[0])},
             {"field_y", offsetof(md_parameters, field.strength[1])},
             {"field_z", offsetof(md_parameters, field.strength[2])},
             {"solute_scale", offsetof(md_parameters, solute.bonded)}};
enum { NAMED = sizeof named / sizeof *named };

const char *anymd_parameter_name(int index)
{
    return index >= 0 && index < NAMED ? named[index].name : NULL;
}

static md_status find(const char *name, size_t *offset, md_error *err)
{
    API_NEED(name, err);
    for (int p = 0; p < NAMED; p++)
        if (strcmp(name, named[p].name) == 0) {
            *offset = named[p].offset;
            return MD_OK;
        }
    return md_fail(err, MD_BAD_INPUT, "no parameter is called \"%.80s\"; anymd_parameter_name lists them",
                   name);
}

static bool is_alchemical_lambda(const md_job *job, size_t offset)
{
    return offset == offsetof(md_parameters, lambda) && md_alchemy_acts(&job->system.alchemy);
}

static bool moves_lambda(const md_job *job)
{
    return job->protocol.switching.speed != 0 || job->system.alchemy.ensemble.interval;
}

static md_status set_alchemical_lambda(anymd_simulation *simulation, double lambda, md_error *err)
{
    md_job *job = &simulation->job;
    if (moves_lambda(job))
        return md_fail(err, MD_BAD_INPUT, "this job moves its own lambda");
    if (!job->options.no_outputs)
        return md_fail(err, MD_BAD_INPUT,
                       "the outputs of an alchemical job name the lambda of its files; to set another, load "
                       "the job instead of opening it");
    if (!(lambda >= 0 && lambda <= 1))
        return md_fail(err, MD_BAD_INPUT, "lambda must be from 0 to 1");
    md_parameters parameters = job->protocol.parameters;
    job->dialect->move_to_lambda(job, lambda, &parameters);
    MD_TRY(md_job_set_parameters(job, &parameters, err));
    simulation->has_lambda = true, simulation->lambda = lambda;
    return MD_OK;
}

static double alchemical_lambda(const anymd_simulation *simulation)
{
    const md_job *job = &simulation->job;
    if (moves_lambda(job))
        return NAN;
    return simulation->has_lambda ? simulation->lambda : job->dialect->given_lambda(job);
}

static md_status get(anymd_simulation *simulation, const char *name, double *value, md_error *err)
{
    size_t offset;
    API_NEED(simulation, err);
    API_NEED(value, err);
    MD_TRY(find(name, &offset, err));
    if (is_alchemical_lambda(&simulation->job, offset))
        *value = alchemical_lambda(simulation);
    else
        memcpy(value, (const char *)&simulation->job.protocol.parameters + offset, sizeof *value);
    return MD_OK;
}

anymd_status anymd_get_parameter(anymd_simulation *simulation, const char *name, double *value)
{
    return api_result(get(simulation, name, value, api_error()));
}

static md_status set(anymd_simulation *simulation, const char *name, double value, md_error *err)
{
    size_t offset;
    MD_TRY(api_check_simulation(simulation, err));
    MD_TRY(find(name, &offset, err));
    if (is_alchemical_lambda(&simulation->job, offset))
        return set_alchemical_lambda(simulation, value, err);
    md_parameters parameters = simulation->job.protocol.parameters;
    memcpy((char *)&parameters + offset, &value, sizeof value);
    if (offset == offsetof(md_parameters, solute.bonded))
        parameters.solute = (md_solute_scale){value, value, value};
    return md_job_set_parameters(&simulation->job, &parameters, err);
}

anymd_status anymd_set_parameter(anymd_simulation *simulation, const char *name, double value)
{
    return api_result(set(simulation, name, value, api_error()));
}

/* Counts the movable biases, and gives the one with that number. */
static size_t find_movable(const md_system *system, size_t number, const md_bias **found)
{
    size_t count = 0;
    for (size_t b = 0; b < system->biases.count; b++)
        if (md_bias_is_movable(system, &system->biases.at[b]) && count++ == number)
            *found = &system->biases.at[b];
    return count;
}

size_t anymd_bias_count(const anymd_simulation *simulation)
{
    const md_bias *unused;
    return simulation ? find_movable(&simulation->job.system, 0, &unused) : 0;
}

static md_status check_bias(const anymd_simulation *simulation, size_t bias, md_error *err)
{
    MD_TRY(api_check_simulation(simulation, err));
    if (bias >= anymd_bias_count(simulation))
        return md_fail(err, MD_BAD_INPUT, "there is no bias %zu; the job has %zu", bias,
                       anymd_bias_count(simulation));
    return MD_OK;
}

static md_status get_centre(anymd_simulation *simulation, size_t bias, double *centre, md_error *err)
{
    MD_TRY(check_bias(simulation, bias, err));
    API_NEED(centre, err);
    const md_job *job = &simulation->job;
    const md_bias *given = job->system.biases.at;
    (void)find_movable(&job->system, bias, &given);
    const md_bias now = md_bias_as_set(*given, &job->protocol.parameters, bias);
    const int64_t step = anymd_step_number(simulation);
    const double share =
        md_bias_share(&now.time, job->system.bias_shares.at, step, job->protocol.parameters.lambda);
    *centre = now.place[0][0] + share * (now.place[1][0] - now.place[0][0]) +
              now.time.drift * (double)(step - now.time.first_step);
    return MD_OK;
}

anymd_status anymd_get_bias_centre(anymd_simulation *simulation, size_t bias, double *centre)
{
    return api_result(get_centre(simulation, bias, centre, api_error()));
}

static md_status set_centre(anymd_simulation *simulation, size_t bias, double centre, md_error *err)
{
    MD_TRY(check_bias(simulation, bias, err));
    if (bias >= MD_MOVABLE_BIASES)
        return md_fail(err, MD_BAD_INPUT, "only the first %d biases can be moved", MD_MOVABLE_BIASES);
    md_parameters parameters = simulation->job.protocol.parameters;
    parameters.bias_centre[bias] = (md_bias_centre){true, centre};
    return md_job_set_parameters(&simulation->job, &parameters, err);
}

anymd_status anymd_set_bias_centre(anymd_simulation *simulation, size_t bias, double centre)
{
    return api_result(set_centre(simulation, bias, centre, api_error()));
}
