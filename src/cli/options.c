#include "cli/options.h"

#include "dialect/spelling.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

typedef enum {
    DEVICE,
    CHECK_DEVICE,
    THREADS,
    UNITS,
    PRECISION,
    EXACT_MESH,
    STEPS,
    REPLICATE,
    SEED,
    SINGLE_POINT,
    REPORT,
    SCHEDULE,
    BACK_END,
    LANES,
    RESUME,
    MAX_HOURS,
    CHECKPOINT_MINUTES,
    MULTIDIR,
    WINDOWS,
    WINDOW,
    EXCHANGE,
    SWAPS,
    OPTION_COUNT
} option;

/* Those without help are not for users. */
static const struct {
    const char *name, *values, *help;
} table[OPTION_COUNT] = {
    [DEVICE] = {"--device", "auto|host|gpu|N", "where to run; host is the CPU, and auto prefers a GPU"},
    [CHECK_DEVICE] = {"--check-device", "auto|on|off",
                      "first compare forces with the CPU's; auto does on untried GPUs"},
    [THREADS] = {"--threads", "N", "host threads; by default OMP_NUM_THREADS, or every core"},
    [UNITS] = {"--units", "N", "use at most so many of a GPU's multiprocessors"},
    [PRECISION] = {"--precision", "mixed|double", "mixed by default"},
    [EXACT_MESH] = {"--exact-mesh", "", "use the job's Ewald coefficient, grid and order as written"},
    [STEPS] = {"--steps", "N", "the number of dynamics steps, in place of the job's"},
    [REPLICATE] = {"--replicate", "X Y Z", "tile the periodic system"},
    [SEED] = {"--seed", "N", "the random seed, in place of the job's"},
    [SINGLE_POINT] = {"--single-point", "FILE", "write the start's energies and forces as JSON, and stop"},
    [REPORT] = {"--report", "FILE", "write the run's timing as JSON"},
    [SCHEDULE] = {"--schedule", "auto|staged|sequential", "for profiling; the last two are slower"},
    [BACK_END] = {"--back-end", "tuned|portable", "portable is standard OpenMP alone, and slower"},
    [LANES] = {"--lanes", "N", NULL},
    [RESUME] = {"--resume", "", "go on from this job's checkpoint, or start if there is none"},
    [MAX_HOURS] = {"--max-hours", "H", "write a checkpoint and stop within this time"},
    [CHECKPOINT_MINUTES] = {"--checkpoint-minutes", "M",
                            "the longest time between checkpoints; 15 by default"},
    [MULTIDIR] = {"--multidir", "DIR...", "run the job in each of these folders, side by side"},
    [WINDOWS] = {"--windows", "", "run each lambda state of the job, with its outputs in a folder"},
    [WINDOW] = {"--window", "K", "run only lambda state K, in the same way"},
    [EXCHANGE] = {"--exchange", "STEPS", "try replica exchange between those jobs at this interval"},
    [SWAPS] = {"--swaps", "N", "each time, try so many swaps between any two replicas"},
};

void md_print_options(FILE *out)
{
    for (option o = 0; o < OPTION_COUNT; o++)
        if (table[o].help)
            fprintf(out, "  %s %-*s %s\n", table[o].name, 32 - (int)strlen(table[o].name), table[o].values,
                    table[o].help);
}

static md_status bad_value(option o, const char *value, md_error *err)
{
    return md_fail(err, MD_BAD_INPUT, "%s takes %s, not \"%s\"", table[o].name, table[o].values, value);
}

static md_status read_integer(option o, const char *text, int64_t least, int64_t most, int64_t *value,
                              md_error *err)
{
    if (!md_word_integer(md_word_of(text), value) || *value < least || *value > most)
        return md_fail(err, MD_BAD_INPUT,
                       "%s takes a whole number from %" PRId64 " to %" PRId64 ", not \"%s\"", table[o].name,
                       least, most, text);
    return MD_OK;
}

static md_status read_count(option o, const char *text, int most, int *count, md_error *err)
{
    int64_t value;
    MD_TRY(read_integer(o, text, 1, most, &value, err));
    *count = (int)value;
    return MD_OK;
}

/* The text's place among the option's values, which are listed in the order of their enumeration; else -1. */
static int find_choice(option o, const char *text)
{
    const char *choices = table[o].values;
    for (int place = 0; *choices; place++) {
        const md_word choice = {choices, strcspn(choices, "|")};
        if (md_word_is(choice, text))
            return place;
        choices += choice.length + (choices[choice.length] == '|');
    }
    return -1;
}

static md_status read_device(md_device_request *device, const char *text, md_error *err)
{
    const int choice = find_choice(DEVICE, text);
    device->choice = choice >= 0 ? (md_device_choice)choice : MD_DEVICE_NUMBER;
    if (device->choice != MD_DEVICE_NUMBER)
        return MD_OK;
    int64_t number;
    if (!md_word_integer(md_word_of(text), &number) || number < 0 || number > INT32_MAX)
        return bad_value(DEVICE, text, err);
    device->number = (int)number;
    return MD_OK;
}

static md_status read_path(option o, const char *text, const char **path, md_error *err)
{
    if (!*text)
        return bad_value(o, text, err);
    char *joined = md_absolute_path(text);
    if (!joined)
        return md_fail(err, MD_FAILED, "cannot find the current folder: %s", strerror(errno));
    free((void *)*path);
    *path = joined;
    return MD_OK;
}

static md_status apply(md_job_options *options, option o, const char *const value[3], md_error *err)
{
    md_options *engine = &options->engine;
    const int choice = find_choice(o, value[0]);
    int64_t seed;
    switch (o) {
    case DEVICE:
        return read_device(&engine->device, value[0], err);
    case CHECK_DEVICE:
        options->check_device = choice > 0 ? (md_device_checking)choice : MD_CHECK_UNTRIED;
        return choice >= 0 ? MD_OK : bad_value(o, value[0], err);
    case UNITS:
        return read_count(o, value[0], 4096, &engine->device.units, err);
    case THREADS:
        return read_count(o, value[0], 4096, &engine->device.threads, err);
    case LANES:
        return read_count(o, value[0], 64, &engine->device.lanes, err);
    case PRECISION:
        engine->double_precision = choice == 1;
        return choice >= 0 ? MD_OK : bad_value(o, value[0], err);
    case SCHEDULE:
        engine->schedule = choice > 0 ? (md_schedule)choice : MD_SCHEDULE_AUTO;
        return choice >= 0 ? MD_OK : bad_value(o, value[0], err);
    case BACK_END:
        engine->device.portable = choice == 1;
        return choice >= 0 ? MD_OK : bad_value(o, value[0], err);
    case EXACT_MESH:
        engine->exact_mesh = true;
        return MD_OK;
    case STEPS:
        options->has_steps = true;
        return read_integer(o, value[0], 0, (int64_t)1e15, &options->steps, err);
    case SEED:
        MD_TRY(read_integer(o, value[0], 0, INT64_MAX, &seed, err));
        options->has_seed = true;
        options->seed = (uint64_t)seed;
        return MD_OK;
    case REPLICATE:
        for (int d = 0; d < 3; d++)
            MD_TRY(read_count(o, value[d], 10000, &options->replicate[d], err));
        return MD_OK;
    case SINGLE_POINT:
        return read_path(o, value[0], &options->single_point, err);
    case REPORT:
        return read_path(o, value[0], &options->report, err);
    case MULTIDIR: /* the command line takes these out first */
    case WINDOWS:
    case WINDOW:
        return md_fail(err, MD_BAD_INPUT, "%s is only for the command line", table[o].name);
    case EXCHANGE:
        return read_integer(o, value[0], 0, (int64_t)1e15, &options->exchange.interval, err);
    case SWAPS:
        return read_integer(o, value[0], 0, (int64_t)1e9, &options->exchange.swaps, err);
    case MAX_HOURS:
        if (!md_word_real(md_word_of(value[0]), &options->max_hours) || options->max_hours <= 0)
            return md_fail(err, MD_BAD_INPUT, "--max-hours takes a number above 0, not \"%s\"", value[0]);
        return MD_OK;
    case CHECKPOINT_MINUTES:
        options->has_checkpoint_minutes = true;
        if (!md_word_real(md_word_of(value[0]), &options->checkpoint_minutes))
            return md_fail(err, MD_BAD_INPUT, "--checkpoint-minutes takes a number, not \"%s\"", value[0]);
        return MD_OK;
    default:
        options->resume = true;
        return MD_OK;
    }
}

static md_status find_option(const char *argument, option *found, md_error *err)
{
    const size_t length = strcspn(argument, "=");
    md_spelling spelling = {.typed = argument + 2};
    for (*found = 0; *found < OPTION_COUNT; ++*found) {
        if (strlen(table[*found].name) == length && strncmp(argument, table[*found].name, length) == 0)
            return MD_OK;
        md_spelling_offer(&spelling, table[*found].name + 2);
    }
    if (spelling.nearest.length)
        return md_fail(err, MD_BAD_INPUT, "unknown option %s; did you mean --%.*s?", argument,
                       MD_WORD_ARGS(spelling.nearest));
    return md_fail(err, MD_BAD_INPUT, "unknown option %s; see anymd --help", argument);
}

md_status md_take_options(md_job_options *options, int *argc, char **argv, md_error *err)
{
    options->replicate[0] = options->replicate[1] = options->replicate[2] = 1;
    int kept = 0;
    for (int i = 0; i < *argc; i++) {
        if (strncmp(argv[i], "--", 2) != 0) {
            argv[kept++] = argv[i];
            continue;
        }
        option o;
        MD_TRY(find_option(argv[i], &o, err));
        const char *value[3] = {"", "", ""}, *equals = strchr(argv[i], '=');
        const size_t wanted = md_words_split(table[o].values, NULL, 0);
        size_t given = 0;
        if (equals)
            value[given++] = equals + 1;
        while (given < wanted && given < 3 && i + 1 < *argc && strncmp(argv[i + 1], "--", 2) != 0)
            value[given++] = argv[++i];
        if (given != wanted)
            return md_fail(err, MD_BAD_INPUT, "%s takes %s", table[o].name,
                           wanted ? table[o].values : "no value");
        MD_TRY(apply(options, o, value, err));
    }
    *argc = kept;
    if (options->verify && (options->single_point || options->report))
        return md_fail(err, MD_BAD_INPUT, "verify takes neither --single-point nor --report");
    return MD_OK;
}

void md_free_options(md_job_options *options)
{
    free((void *)options->single_point);
    free((void *)options->report);
    options->single_point = options->report = NULL;
}
