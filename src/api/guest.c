/* guest.c: a job inside another program, which has its own folder, locale and signals. */
#include "api/simulation.h"

#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>

static md_status work_in_folder(anymd_simulation *simulation, api_work *work, void *argument, md_error *err)
{
    md_folder home;
    MD_TRY(md_folder_note(&home, err));
    md_status status = md_folder_return(&simulation->folder, MD_OK, err);
    if (status == MD_OK)
        status = work(simulation, argument, err);
    if (status == MD_OK && !simulation->job.options.no_outputs)
        status = md_folder_note(&simulation->folder, err);
    if (status != MD_OK) {
        status = md_job_close(&simulation->job, status, err);
        simulation->closed = true;
    }
    return md_folder_return(&home, status, err);
}

/* Tcl changes the process's locale when it starts, and ignores SIGPIPE. */
static md_status work_in_plain_locale(anymd_simulation *simulation, api_work *work, void *argument,
                                      md_error *err)
{
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    char *process_locale = strdup(setlocale(LC_ALL, NULL));
    md_status status = plain && process_locale ? MD_OK : md_out_of_memory(err);
    if (status == MD_OK) {
        struct sigaction on_pipe;
        sigaction(SIGPIPE, NULL, &on_pipe);
        const locale_t thread_locale = uselocale(plain);
        status = work_in_folder(simulation, work, argument, err);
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

/* A process has one working folder, so two jobs at once would write into each other's. */
md_status api_work_as_guest(anymd_simulation *simulation, api_work *work, void *argument, md_error *err)
{
    static pthread_mutex_t turn = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    pthread_mutex_lock(&turn);
    const md_status status = work_in_plain_locale(simulation, work, argument, err);
    pthread_mutex_unlock(&turn);
    return status;
}
