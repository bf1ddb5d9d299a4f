/* load.c: a public simulation from a dialect's job. */
#include "api/simulation.h"
#include "cli/command.h"

#include <locale.h>
#include <signal.h>
#include <string.h>

/* The readers need the C locale, whatever the caller's. Tcl changes the process's when it starts, and ignores
 * SIGPIPE. */
static md_status load_as_guest(md_job *job, api_words *words, md_error *err)
{
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    char *process_locale = strdup(setlocale(LC_ALL, NULL));
    md_status status = plain && process_locale ? MD_OK : md_out_of_memory(err);
    if (status == MD_OK) {
        struct sigaction on_pipe;
        sigaction(SIGPIPE, NULL, &on_pipe);
        const locale_t thread_locale = uselocale(plain);
        status = md_job_load(job, (int)words->count - 1, words->at + 1, err);
        if (strcmp(setlocale(LC_ALL, NULL), process_locale) != 0)
            setlocale(LC_ALL, process_locale);
        uselocale(thread_locale);
        sigaction(SIGPIPE, &on_pipe, NULL);
    }
    if (plain)
        freelocale(plain);
    free(process_locale);
    return status;
}

static md_status load(md_job *job, const void *input, md_error *err)
{
    const char *const *words = input;
    API_NEED(words, err);
    job->dialect = *words ? md_find_dialect(*words) : NULL;
    if (!job->dialect)
        return md_fail(err, MD_BAD_INPUT, "a job begins with its dialect: namd, amber or gromacs");
    api_words rest = {0};
    md_status status = api_take_options(&job->options, words, &rest, err);
    if (status == MD_OK)
        status = load_as_guest(job, &rest, err);
    md_list_free(&rest);
    md_list_free(&job->checkpoints.kept); /* the dialect's own variables, which are gone */
    return status == MD_OK ? md_job_restore(job, err) : status;
}

anymd_status anymd_load(anymd_simulation **out, const char *const *words)
{
    return api_result(api_simulation_create(out, load, (const void *)words, api_error()));
}
