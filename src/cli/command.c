#include "cli/command.h"

#include "cli/batch.h"
#include "cli/drop_in.h"
#include "cli/options.h"
#include "cli/page_commands.h"
#include "cli/preload.h"
#include "cli/split.h"
#include "run/driver.h"

#include <omp.h>
#include <string.h>
#include <unistd.h>

static const md_dialect *const dialects[] = {&md_namd_dialect, &md_amber_dialect, &md_gromacs_dialect,
                                             &md_mdrun_dialect, NULL};

static void print_usage(FILE *out)
{
    fprintf(out, "Usage:\n");
    for (const md_dialect *const *dialect = dialects; *dialect; dialect++)
        fprintf(out, "  anymd %s %s\n", (*dialect)->name, (*dialect)->usage);
    fprintf(out, "  anymd verify DIALECT ARGS...   compare each kernel with the host in double precision\n"
                 "  anymd devices                  list the devices, and why one cannot be used\n"
                 "  anymd bench                    check and time every device, and write the results\n"
                 "  anymd bench RESULTS.json...    make one page of such results\n"
                 "  anymd plot LOG...              make a page of charts from the logs of any dialect\n"
                 "  anymd --drop-in                print the folder that holds gmx, pmemd, namd3 and so on\n"
                 "  anymd --version\n\nOptions, anywhere after the dialect:\n");
    md_print_options(out);
    fprintf(out, "\nOptions of bench and plot:\n");
    md_print_page_options(out);
    fprintf(
        out,
        "\nA DIALECT is namd, amber, gromacs or mdrun. The manual begins at docs/README.md, in the source\n"
        "or in an installed share/doc/anymd.\n");
}

static void print_line(void *out, const char *text)
{
    fprintf(out, "%s\n", text);
}

const md_dialect *md_find_dialect(const char *name)
{
    const md_dialect *const *dialect = dialects;
    while (*dialect && strcmp(name, (*dialect)->name) != 0)
        dialect++;
    return *dialect;
}

static void translate_synonyms(const md_dialect *dialect, int argc, char **argv)
{
    for (const char *const *pair = dialect->synonyms; pair && *pair; pair += 2)
        for (int i = 1; i < argc; i++)
            if (strcmp(argv[i], pair[0]) == 0)
                argv[i] = (char *)pair[1];
}

/* argv[0] is the dialect's name. */
static md_status run_dialect(md_job *job, int argc, char **argv, FILE *messages, md_error *err)
{
    job->dialect = md_find_dialect(argv[0]);
    if (!job->dialect)
        return md_fail(err, MD_BAD_INPUT, "unknown %s \"%s\"; see anymd --help",
                       job->options.verify ? "dialect" : "command", argv[0]);
    translate_synonyms(job->dialect, argc, argv);
    if (md_batch_kind_of(job->dialect, argc - 1, argv + 1))
        return md_run_batch(job, argc - 1, argv + 1, messages, err);
    return md_run_single(job, argc - 1, argv + 1, err);
}

static bool wants_help(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        if (strcmp(argv[i], "--help") == 0 || strcmp(argv[i], "-h") == 0)
            return true;
    return strcmp(argv[1], "help") == 0;
}

static md_status dispatch(md_job *job, int argc, char **argv, FILE *messages, md_error *err)
{
    if (wants_help(argc, argv)) {
        print_usage(job->log);
    } else if (strcmp(argv[1], "--version") == 0) {
        fprintf(job->log, "anymd %s\n", ANYMD_VERSION);
    } else if (strcmp(argv[1], "--drop-in") == 0) {
        MD_TRY(md_print_drop_in_folder(job->log, err));
    } else if (strcmp(argv[1], "devices") == 0) {
        if (argc > 2)
            return md_fail(err, MD_BAD_INPUT, "devices takes no arguments");
        md_devices_describe(print_line, job->log);
    } else if (strcmp(argv[1], "bench") == 0) {
        MD_TRY(md_bench_command(argc - 1, argv + 1, job->log, err));
    } else if (strcmp(argv[1], "plot") == 0) {
        MD_TRY(md_plot_command(argc - 1, argv + 1, job->log, err));
    } else {
        job->options.verify = strcmp(argv[1], "verify") == 0;
        const int first = 1 + job->options.verify;
        if (first == argc)
            return md_fail(err, MD_BAD_INPUT, "verify needs a job, as in: anymd verify namd run.namd");
        return run_dialect(job, argc - first, argv + first, messages, err);
    }
    return md_job_flush_log(job, err);
}

int md_command(int argc, char **argv, FILE *log, FILE *messages)
{
    if (argc < 2) {
        print_usage(messages);
        return MD_BAD_INPUT;
    }
    md_job job = {.log = log,
                  .began = omp_get_wtime(),
                  .progress.terminal = isatty(fileno(messages)) ? messages : NULL,
                  /* A terminal shows the log already. */
                  .warnings = isatty(fileno(messages)) && isatty(fileno(log)) ? NULL : messages};
    md_error err;
    char **given = (char **)calloc((size_t)argc + 1, sizeof *given);
    if (given)
        memcpy((void *)given, (const void *)argv, (size_t)argc * sizeof *argv);
    const md_status status = dispatch(&job, argc, argv, messages, &err);
    if (given && *job.plumed.runtime)
        md_start_again_with(job.plumed.runtime, given);
    free((void *)given);
    if (status != MD_OK && *err.message)
        fprintf(messages, "anymd: %s\n", err.message);
    return (int)status;
}
