/* load.c: a public simulation from a dialect's job. */
#include "api/simulation.h"
#include "cli/command.h"

typedef struct {
    const char *const *words;
    bool with_outputs;
} request;

static md_status load_job(anymd_simulation *simulation, void *argument, md_error *err)
{
    api_words *words = argument;
    MD_TRY(md_job_load(&simulation->job, (int)words->count - 1, words->at + 1, err));
    return md_job_ready(&simulation->job, err);
}

static md_status load(anymd_simulation *simulation, void *input, md_error *err)
{
    const request *asked = input;
    const char *const *words = asked->words;
    md_job *job = &simulation->job;
    API_NEED(words, err);
    job->dialect = *words ? md_find_dialect(*words) : NULL;
    if (!job->dialect)
        return md_fail(err, MD_BAD_INPUT, "a job begins with its dialect: namd, amber or gromacs");
    job->options.no_outputs = !asked->with_outputs;
    const char *further =
        asked->with_outputs ? "--replicate --steps --resume --checkpoint-minutes" : "--replicate";
    api_words rest = {0};
    md_status status = api_take_options(&job->options, words, further, &rest, err);
    if (status == MD_OK)
        status = api_work_as_guest(simulation, load_job, &rest, err);
    md_list_free(&rest);
    return status;
}

anymd_status anymd_load(anymd_simulation **out, const char *const *words)
{
    return api_result(api_simulation_create(out, load, &(request){words, false}, api_error()));
}

anymd_status anymd_open(anymd_simulation **out, const char *const *words)
{
    return api_result(api_simulation_create(out, load, &(request){words, true}, api_error()));
}
