#include "bench/measure.h"

#include "format/text.h"

#include <inttypes.h>
#include <math.h>
#include <omp.h>
#include <string.h>
#include <time.h>

/* A timing spans several pair lists and a step of the thermostat, however slow the device. */
enum { WARMING_STEPS = 20, LEAST_STEPS = 100, LEAST_PHASE_STEPS = 40, MOST_STEPS = 1000000 };

/* Parts of a device's time. */
#define CEILINGS_PART 0.05
#define TIMING_PART 0.04
#define PHASES_PART 0.015

static const int copies_per_edge[] = {1, 2, 3, 4, 7};

typedef struct {
    const md_bench_plan *plan;
    md_options options;
    md_bench_device *result;
    double seconds_per_atom; /* that the last size would have taken with the fewest steps */
} trial;

/* The comparison is logged only if it fails. */
static md_status check(const trial *t, md_error *err)
{
    const md_water *cube = t->plan->cube;
    char *comparison = NULL;
    size_t size;
    md_job job = {.options.engine = t->options,
                  .log = open_memstream(&comparison, &size),
                  .system = cube->system,
                  .state = cube->state,
                  .protocol = cube->protocol};
    if (!job.log)
        return md_out_of_memory(err);
    const md_status status = t->plan->verify(&job, err);
    if (fclose(job.log) == 0 && status != MD_OK)
        fputs(comparison, t->plan->log);
    free(comparison);
    return status;
}

/* Gives what these steps add to the statistics. */
static md_status run(md_simulation *simulation, int64_t steps, md_statistics *added, md_error *err)
{
    md_statistics before;
    md_simulation_statistics(simulation, &before);
    MD_TRY(md_simulation_run(simulation, steps, NULL, 0, err));
    md_simulation_statistics(simulation, added);
    added->steps -= before.steps;
    added->list_builds -= before.list_builds;
    added->seconds -= before.seconds;
    for (int p = 0; p < added->phase_count; p++)
        for (int q = 0; q < before.phase_count; q++)
            if (strcmp(added->phase[p].name, before.phase[q].name) == 0)
                added->phase[p].seconds -= before.phase[q].seconds;
    return MD_OK;
}

/* A multiple of `least` that takes about `seconds` at the pace of `last`. */
static int64_t steps_for(double seconds, const md_statistics *last, int least)
{
    const double steps = fmin(seconds * (double)last->steps / last->seconds, MOST_STEPS);
    return least * (int64_t)fmax(1, round(steps / least));
}

static md_status time_phases(const trial *t, md_simulation *simulation, const md_statistics *timed,
                             md_bench_size *size, md_error *err)
{
    md_statistics phases;
    md_simulation_set_schedule(simulation, MD_SCHEDULE_SEQUENTIAL);
    MD_TRY(
        run(simulation, steps_for(PHASES_PART * t->plan->seconds, timed, LEAST_PHASE_STEPS), &phases, err));
    for (int p = 0; p < phases.phase_count; p++) {
        if (phases.phase[p].seconds <= 0)
            continue;
        snprintf(size->phase[size->phase_count].name, sizeof size->phase->name, "%s", phases.phase[p].name);
        size->phase[size->phase_count++].us_per_step = 1e6 * phases.phase[p].seconds / (double)phases.steps;
    }
    return MD_OK;
}

static md_status time_simulation(trial *t, const md_water *water, md_simulation *simulation,
                                 double setting_up, md_bench_size *size, md_error *err)
{
    md_statistics warming, timed;
    MD_TRY(run(simulation, WARMING_STEPS, &warming, err));
    MD_TRY(run(simulation, steps_for(TIMING_PART * t->plan->seconds, &warming, LEAST_STEPS), &timed, err));
    const md_work work = md_water_work(water, &timed);
    const double step = timed.seconds / (double)timed.steps;
    *size = (md_bench_size){.atoms = (int64_t)water->state.atoms,
                            .steps = timed.steps,
                            .list_builds = timed.list_builds,
                            .us_per_step = 1e6 * step,
                            .flops = work.flops,
                            .bytes = work.bytes,
                            .coulomb_cutoff = timed.coulomb_cutoff,
                            .mesh_grid = {timed.mesh_grid[0], timed.mesh_grid[1], timed.mesh_grid[2]},
                            .mesh_order = timed.mesh_order};
    t->seconds_per_atom =
        (setting_up + (WARMING_STEPS + LEAST_STEPS + LEAST_PHASE_STEPS) * step) / (double)size->atoms;
    MD_TRY(time_phases(t, simulation, &timed, size, err));
    return md_water_inspect(water, simulation, &size->condition, err);
}

static md_status time_size(trial *t, int copies, md_bench_size *size, md_error *err)
{
    const double began = omp_get_wtime();
    md_water water;
    md_simulation *simulation = NULL;
    md_status status = md_water_tile(&water, t->plan->cube, copies, err);
    if (status == MD_OK)
        status =
            md_simulation_create(&simulation, &water.system, &water.protocol, &water.state, &t->options, err);
    if (status == MD_OK)
        status = time_simulation(t, &water, simulation, omp_get_wtime() - began, size, err);
    md_simulation_destroy(simulation);
    md_water_free(&water);
    return status;
}

static md_status time_sizes(trial *t, md_error *err)
{
    md_bench_device *result = t->result;
    FILE *log = t->plan->log;
    const double end = omp_get_wtime() + t->plan->seconds;
    fprintf(log, "  %9s %7s %10s %9s %11s %10s\n", "atoms", "steps", "us/step", "ns/day", "arithmetic",
            "bandwidth");
    for (int s = 0; s < (int)(sizeof copies_per_edge / sizeof *copies_per_edge); s++) {
        const double atoms = MD_WATER_ATOMS * pow(copies_per_edge[s], 3);
        if (s >= t->plan->least_sizes && omp_get_wtime() + t->seconds_per_atom * atoms > end)
            break;
        md_bench_size *size = &result->size[result->size_count++];
        fflush(log);
        MD_TRY(time_size(t, copies_per_edge[s], size, err));
        const md_bench_shares shares = md_bench_shares_of(result, size);
        fprintf(log, "  %9" PRId64 " %7" PRId64 " %10.1f %9.2f %10.1f%% %9.1f%%\n", size->atoms, size->steps,
                size->us_per_step, md_bench_ns_per_day(size), 100 * shares.arithmetic,
                100 * shares.bandwidth);
    }
    return MD_OK;
}

/* A host's own name does not say which processor it is. */
static void name_device(char *name, size_t size, const md_device *device)
{
    md_text processors;
    md_error ignored;
    snprintf(name, size, "%s", device->name);
    if (!device->host || md_text_open(&processors, "/proc/cpuinfo", &ignored) != MD_OK)
        return;
    while (md_text_next(&processors)) {
        const char *colon = strchr(processors.line, ':');
        if (colon && strncmp(processors.line, "model name", strlen("model name")) == 0) {
            snprintf(name, size, "%.*s (%s)", MD_WORD_ARGS(md_word_of(colon + 1)), device->name);
            break;
        }
    }
    md_text_close(&processors);
}

static md_status measure(trial *t, md_error *err)
{
    md_bench_device *result = t->result;
    FILE *log = t->plan->log;
    md_device device;
    const md_status opened = md_device_open(&device, &t->options.device, err);
    if (opened == MD_OK)
        name_device(result->name, sizeof result->name, &device);
    else
        snprintf(result->name, sizeof result->name, "device %d", t->options.device.number);
    result->portable = t->options.device.portable || (opened == MD_OK && !md_has_back_end(&device, false));
    fprintf(log, "\n%s: %s\n", result->name, md_bench_build_of(result).text);
    fflush(log);
    MD_TRY(opened);
    MD_TRY(check(t, err));
    fprintf(log, "  The kernels match the host in double precision.\n");
    MD_TRY(md_measure_ceilings(&result->ceilings, &device, md_ceiling_stream_bytes(&device),
                               CEILINGS_PART * t->plan->seconds, err));
    fprintf(log, "  Ceilings: %.1f GFLOP/s in single precision, %.1f GB/s\n", result->ceilings.flops / 1e9,
            result->ceilings.bandwidth / 1e9);
    return time_sizes(t, err);
}

void md_bench_measure(md_bench_device *result, const md_bench_plan *plan, const md_device_request *request)
{
    const time_t now = time(NULL);
    *result = (md_bench_device){.program = ANYMD_VERSION};
#ifdef __clang__
    snprintf(result->compiler, sizeof result->compiler, "Clang %d", __clang_major__);
#else
    snprintf(result->compiler, sizeof result->compiler, "GCC %d", __GNUC__);
#endif
    strftime(result->date, sizeof result->date, "%FT%TZ", gmtime_r(&now, &(struct tm){0}));
    md_error cause;
    if (measure(&(trial){.plan = plan, .options.device = *request, .result = result}, &cause) == MD_OK)
        return;
    result->ceilings = (md_ceilings){0};
    result->size_count = 0;
    snprintf(result->failure, sizeof result->failure, "%s", cause.message);
    fprintf(plan->log, "  FAILED: %s\n", result->failure);
}
