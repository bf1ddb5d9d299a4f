#include "bench/bench.h"

#include "bench/comparison.h"
#include "bench/measure.h"
#include "bench/report.h"
#include "page/page.h"
#include "run/verify.h"

#include <inttypes.h>
#include <limits.h>
#include <omp.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define USUAL_SECONDS 6.0
#define USUAL_PAGE "bench.html"
enum { USUAL_LEAST_SIZES = 3 };

/* The name keeps apart the runs of one machine, and machines that share a folder. */
static void name_results(char *path, size_t size)
{
    char machine[HOST_NAME_MAX + 1] = "", moment[32];
    const time_t now = time(NULL);
    gethostname(machine, sizeof machine - 1);
    machine[strcspn(machine, "./")] = '\0';
    strftime(moment, sizeof moment, "%Y%m%d-%H%M%S", gmtime_r(&now, &(struct tm){0}));
    snprintf(path, size, "bench-%s-%s.json", machine, moment);
}

static md_status check_outputs(const md_bench_request *request, md_error *err)
{
    const char *const outputs[] = {request->json, request->page, request->picture};
    struct stat old;
    if (request->json && !request->force && stat(request->json, &old) == 0 && S_ISREG(old.st_mode) &&
        old.st_size)
        return md_fail(err, MD_BAD_INPUT, "%s exists; choose another name, or give --force", request->json);
    for (int i = 0; i < 3; i++) {
        if (!outputs[i])
            continue;
        MD_TRY(md_page_check_path(outputs[i], request->inputs, request->input_count, request->force, err));
        for (int j = 0; j < i; j++)
            if (outputs[j] && md_same_file(outputs[i], outputs[j]))
                return md_fail(err, MD_BAD_INPUT, "two outputs are both named %s", outputs[i]);
    }
    return MD_OK;
}

static md_status measure_builds(const md_bench_request *request, const md_bench_plan *plan,
                                md_device_request device, md_bench_results *results, md_error *err)
{
    md_device opened;
    md_error ignored; /* the measurement reports it */
    const bool both = !request->one_back_end && md_device_open(&opened, &device, &ignored) == MD_OK &&
                      opened.gpu && md_has_back_end(&opened, false) && md_has_back_end(&opened, true);
    MD_TRY(md_list_reserve(results, results->count + 2, err));
    for (int build = 0; build <= both && results->count < MD_BENCH_MAX_DEVICES; build++) {
        device.portable |= build;
        md_bench_measure(&results->at[results->count++], plan, &device);
    }
    return MD_OK;
}

static md_status measure_devices(const md_bench_request *request, md_water *cube, md_bench_results *results,
                                 FILE *log, md_error *err)
{
    const md_bench_plan plan = {cube, request->seconds ? request->seconds : USUAL_SECONDS,
                                request->seconds ? 1 : USUAL_LEAST_SIZES, md_verify, log};
    const int threads = request->device.threads, offload = request->one_device ? 0 : omp_get_num_devices();
    md_device first;
    MD_TRY(md_device_open(&first, &request->device, err));
    if (first.passed_over[0])
        fprintf(log, "Only the host is timed: %s\n", first.passed_over);
    fprintf(log, "Settling %d atoms of water on the host\n", MD_WATER_ATOMS);
    fflush(log);
    MD_TRY(md_water_settle(cube, threads, err));
    for (int number = 0; number < offload; number++) {
        const md_device_request device = {MD_DEVICE_NUMBER, number, .threads = threads,
                                          .portable = request->device.portable};
        MD_TRY(measure_builds(request, &plan, device, results, err));
    }
    const md_device_request host = {MD_DEVICE_HOST, .threads = threads};
    MD_TRY(measure_builds(request, &plan, request->one_device ? request->device : host, results, err));
    fputc('\n', log);
    return MD_OK;
}

static md_status write_files(const md_bench_request *request, const md_bench_results *results, FILE *log,
                             md_error *err)
{
    const int64_t atoms = md_bench_common_size(results);
    const size_t scored = md_bench_scored_count(results);
    md_bench_log_comparisons(results, log);
    fprintf(log, "Portability score: %.1f%% over %zu device%s", 100 * md_bench_score(results, atoms), scored,
            scored == 1 ? "" : "s");
    fprintf(log, atoms ? ", at %" PRId64 " atoms\n" : "\n", atoms);
    if (request->json) {
        MD_TRY(md_bench_write(results, request->json, err));
        fprintf(log, "Wrote %s\n", request->json);
    }
    MD_TRY(md_bench_report(results, request->page, request->picture, err));
    if (request->page)
        fprintf(log, "Wrote %s\n", request->page);
    if (request->picture)
        fprintf(log, "Wrote %s\n", request->picture);
    return MD_OK;
}

static md_status run(const md_bench_request *request, md_water *cube, md_bench_results *results, FILE *log,
                     md_error *err)
{
    MD_TRY(check_outputs(request, err));
    for (int i = 0; i < request->input_count; i++)
        MD_TRY(md_bench_read(results, request->inputs[i], err));
    if (request->input_count)
        return write_files(request, results, log, err);
    MD_TRY(measure_devices(request, cube, results, log, err));
    MD_TRY(write_files(request, results, log, err));
    for (size_t d = 0; d < results->count; d++)
        if (results->at[d].failure[0])
            return md_fail(err, MD_FAILED, "%s (%s) failed: %s", results->at[d].name,
                           md_bench_build_of(&results->at[d]).text, results->at[d].failure);
    return MD_OK;
}

md_status md_bench(const md_bench_request *request, FILE *log, md_error *err)
{
    char json[HOST_NAME_MAX + 64];
    md_bench_request filled = *request;
    if (!filled.input_count && !filled.json) {
        name_results(json, sizeof json);
        filled.json = json;
    }
    if (filled.input_count && !filled.page && !filled.picture)
        filled.page = USUAL_PAGE;
    md_water cube = {0};
    md_bench_results results = {0};
    const md_status status = run(&filled, &cube, &results, log, err);
    md_water_free(&cube);
    md_list_free(&results);
    return status;
}
