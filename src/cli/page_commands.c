#include "cli/page_commands.h"

#include "bench/bench.h"
#include "cli/options.h"
#include "format/text.h"
#include "plot/plot.h"

#include <getopt.h>

typedef enum { JOIN, PAGE, FORCE, SVG, JSON, SECONDS, DEVICE, BACK_END, THREADS, OPTION_COUNT } page_option;

void md_print_page_options(FILE *out)
{
    fputs("  -o, --page FILE                   the HTML page\n"
          "  --force                           replace a file that is not one of anymd's pages\n"
          "  --join                            plot: the logs are pieces of one run, in order\n"
          "  --svg FILE                        bench: the main chart alone\n"
          "  --json FILE                       bench: the results; by default, a new dated file\n"
          "  --seconds S                       bench: the time for each device\n"
          "  --device D, --threads N           bench: as above; by default, every device\n"
          "  --back-end B                      bench: as above; by default, all that the program has\n",
          out);
}

/* Accepts the options from `first` to `last`. Sets the value of each that is given, and leaves the files from
 * argv[optind] on. */
static md_status read_options(int argc, char **argv, page_option first, page_option last,
                              char *value[OPTION_COUNT], md_error *err)
{
    static const char *const names[OPTION_COUNT] = {"join",    "page",   "force",    "svg",    "json",
                                                    "seconds", "device", "back-end", "threads"};
    enum { FIRST_CODE = 256 };
    struct option table[OPTION_COUNT + 1] = {0};
    for (page_option o = first; o <= last; o++)
        table[o - first] = (struct option){
            names[o], o == JOIN || o == FORCE ? no_argument : required_argument, NULL, FIRST_CODE + (int)o};
    optind = 0;
    for (int code; (code = getopt_long(argc, argv, ":o:", table, NULL)) != -1;) {
        if (code == ':')
            return md_fail(err, MD_BAD_INPUT, "%s takes a value", argv[optind - 1]);
        if (code == '?' && optopt > 0 && optopt < FIRST_CODE)
            return md_fail(err, MD_BAD_INPUT, "%s has no option -%c; see anymd --help", argv[0], optopt);
        if (code == '?')
            return md_fail(err, MD_BAD_INPUT, "%s has no option %s; see anymd --help", argv[0],
                           argv[optind - 1]);
        value[code == 'o' ? PAGE : code - FIRST_CODE] = optarg ? optarg : argv[0];
    }
    return MD_OK;
}

/* These mean what they do in a job. */
static md_status read_device(md_device_request *device, char *const value[OPTION_COUNT], md_error *err)
{
    char *words[] = {"--device",   value[DEVICE] ? value[DEVICE] : "auto",
                     "--back-end", value[BACK_END] ? value[BACK_END] : "tuned",
                     "--threads",  value[THREADS]};
    int count = value[THREADS] ? 6 : 4;
    md_job_options options = {0};
    const md_status status = md_take_options(&options, &count, words, err);
    *device = options.engine.device;
    md_free_options(&options);
    return status;
}

md_status md_bench_command(int argc, char **argv, FILE *log, md_error *err)
{
    char *value[OPTION_COUNT] = {0};
    MD_TRY(read_options(argc, argv, PAGE, THREADS, value, err));
    md_bench_request request = {.inputs = argv + optind,
                                .input_count = argc - optind,
                                .one_device = value[DEVICE] != NULL,
                                .one_back_end = value[BACK_END] != NULL,
                                .json = value[JSON],
                                .page = value[PAGE],
                                .picture = value[SVG],
                                .force = value[FORCE] != NULL};
    if (request.input_count &&
        (value[JSON] || value[SECONDS] || value[DEVICE] || value[BACK_END] || value[THREADS]))
        return md_fail(
            err, MD_BAD_INPUT,
            "given files of results, bench measures nothing, and takes only --page, --svg and --force");
    if (value[SECONDS] && (!md_word_real(md_word_of(value[SECONDS]), &request.seconds) ||
                           request.seconds <= 0 || request.seconds > 3600))
        return md_fail(err, MD_BAD_INPUT, "--seconds takes a number above 0 and up to 3600, not \"%s\"",
                       value[SECONDS]);
    MD_TRY(read_device(&request.device, value, err));
    return md_bench(&request, log, err);
}

md_status md_plot_command(int argc, char **argv, FILE *log, md_error *err)
{
    char *value[OPTION_COUNT] = {0};
    MD_TRY(read_options(argc, argv, JOIN, FORCE, value, err));
    if (optind == argc)
        return md_fail(err, MD_BAD_INPUT, "plot needs a log, as in: anymd plot run.log");
    const md_plot_request request = {.logs = argv + optind,
                                     .log_count = argc - optind,
                                     .join = value[JOIN] != NULL,
                                     .page = value[PAGE],
                                     .force = value[FORCE] != NULL};
    return md_plot(&request, log, err);
}
