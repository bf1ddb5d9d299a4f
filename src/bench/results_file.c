/* The benchmark's JSON file; docs/benchmark.md has its layout. */
#include "bench/results.h"

#include "format/json.h"
#include "format/text.h"

#include <string.h>

#define FORMAT "anymd-bench"

static json_t *size_document(const md_bench_device *device, const md_bench_size *size)
{
    const md_bench_shares shares = md_bench_shares_of(device, size);
    json_t *phases = json_object();
    for (int p = 0; p < size->phase_count; p++)
        phases = md_json_with_member(phases, size->phase[p].name, json_real(size->phase[p].us_per_step));
    return json_pack(
        "{sI sI sI sf sf sf sf sf sf sf s[iii] si sf sf so}", "atoms", (json_int_t)size->atoms, "steps",
        (json_int_t)size->steps, "list_builds", (json_int_t)size->list_builds, "us_per_step",
        size->us_per_step, "ns_per_day", md_bench_ns_per_day(size), "flops_per_step", size->flops,
        "bytes_per_step", size->bytes, "arithmetic_share", shares.arithmetic, "bandwidth_share",
        shares.bandwidth, "coulomb_cutoff", size->coulomb_cutoff, "mesh_grid", size->mesh_grid[0],
        size->mesh_grid[1], size->mesh_grid[2], "mesh_order", size->mesh_order, "temperature",
        size->condition.temperature, "potential_per_molecule", size->condition.potential, "phases", phases);
}

static json_t *device_document(const md_bench_device *device)
{
    json_t *document =
        json_pack("{ss ss ss ss ss sb}", "name", device->name, "back_end",
                  device->portable ? "portable" : "tuned", "compiler", device->compiler, "program",
                  device->program, "date", device->date, "passed", !device->failure[0]);
    if (device->failure[0])
        return md_json_with_member(document, "failure", json_string(device->failure));
    json_t *sizes = json_array();
    for (int s = 0; s < device->size_count; s++)
        sizes = md_json_with_item(sizes, size_document(device, &device->size[s]));
    document = md_json_with_member(document, "flops_per_second", json_real(device->ceilings.flops));
    document = md_json_with_member(document, "bytes_per_second", json_real(device->ceilings.bandwidth));
    return md_json_with_member(document, "sizes", sizes);
}

md_status md_bench_write(const md_bench_results *results, const char *path, md_error *err)
{
    json_t *devices = json_array();
    for (size_t d = 0; d < results->count; d++)
        devices = md_json_with_item(devices, device_document(&results->at[d]));
    return md_json_write(
        path, json_pack("{ss si so}", "format", FORMAT, "version", MD_BENCH_VERSION, "devices", devices),
        err);
}

/* Far wider than any machine, and narrow enough that no product of these values overflows. */
static bool is_measure(double value)
{
    return value > 1e-6 && value < 1e24;
}

static md_status read_phases(md_bench_size *size, json_t *phases, md_error *err)
{
    const char *name;
    json_t *time;
    if (!json_is_object(phases) || json_object_size(phases) > MD_MAX_PHASES)
        return md_fail(err, MD_BAD_INPUT, "\"phases\" must be an object of at most %d times", MD_MAX_PHASES);
    json_object_foreach (phases, name, time) {
        const double us = json_number_value(time);
        if (!json_is_number(time) || (us != 0 && !is_measure(us)))
            return md_fail(err, MD_BAD_INPUT, "the time of phase \"%.40s\" is out of range", name);
        snprintf(size->phase[size->phase_count].name, sizeof size->phase->name, "%s", name);
        size->phase[size->phase_count++].us_per_step = us;
    }
    return MD_OK;
}

/* Reads what the pages show. Speeds and shares are worked out again. */
static md_status read_size(md_bench_size *size, int64_t smaller, json_t *document, md_error *err)
{
    json_error_t why;
    json_t *phases;
    json_int_t atoms, steps;
    if (json_unpack_ex(document, &why, 0, "{sI sI sF sF sF so}", "atoms", &atoms, "steps", &steps,
                       "us_per_step", &size->us_per_step, "flops_per_step", &size->flops, "bytes_per_step",
                       &size->bytes, "phases", &phases) != 0)
        return md_fail(err, MD_BAD_INPUT, "%s", why.text);
    if (atoms <= smaller || atoms > MD_MAX_ATOMS)
        return md_fail(err, MD_BAD_INPUT, "sizes must ascend, from 1 to %d atoms", MD_MAX_ATOMS);
    if (steps < 1 || !is_measure(size->us_per_step) || !is_measure(size->flops) || !is_measure(size->bytes))
        return md_fail(err, MD_BAD_INPUT, "the steps, time or work for %lld atoms is out of range", atoms);
    size->atoms = atoms;
    size->steps = steps;
    return read_phases(size, phases, err);
}

static md_status read_device(md_bench_device *device, json_t *document, md_error *err)
{
    json_error_t why;
    json_t *sizes;
    const char *name, *program, *date, *failure = "", *back_end = "tuned", *compiler = "";
    int passed;
    if (json_unpack_ex(document, &why, 0, "{ss ss ss sb s?s s?s s?s}", "name", &name, "program", &program,
                       "date", &date, "passed", &passed, "failure", &failure, "back_end", &back_end,
                       "compiler", &compiler) != 0)
        return md_fail(err, MD_BAD_INPUT, "%s", why.text);
    device->portable = strcmp(back_end, "portable") == 0;
    if (!device->portable && strcmp(back_end, "tuned") != 0)
        return md_fail(err, MD_BAD_INPUT, "\"back_end\" must be tuned or portable");
    snprintf(device->compiler, sizeof device->compiler, "%s", compiler);
    snprintf(device->name, sizeof device->name, "%s", name);
    snprintf(device->program, sizeof device->program, "%s", program);
    snprintf(device->date, sizeof device->date, "%s", date);
    if (!passed) {
        snprintf(device->failure, sizeof device->failure, "%s", *failure ? failure : "no reason was given");
        return MD_OK;
    }
    if (json_unpack_ex(document, &why, 0, "{sF sF so}", "flops_per_second", &device->ceilings.flops,
                       "bytes_per_second", &device->ceilings.bandwidth, "sizes", &sizes) != 0)
        return md_fail(err, MD_BAD_INPUT, "%s", why.text);
    if (!is_measure(device->ceilings.flops) || !is_measure(device->ceilings.bandwidth))
        return md_fail(err, MD_BAD_INPUT, "a ceiling is out of range");
    if (json_array_size(sizes) < 1 || json_array_size(sizes) > MD_BENCH_MAX_SIZES)
        return md_fail(err, MD_BAD_INPUT, "\"sizes\" must list 1 to %d sizes", MD_BENCH_MAX_SIZES);
    device->size_count = (int)json_array_size(sizes);
    for (int s = 0; s < device->size_count; s++)
        MD_TRY(read_size(&device->size[s], s ? device->size[s - 1].atoms : 0, json_array_get(sizes, s), err));
    return MD_OK;
}

static md_status read_document(md_bench_results *results, const char *path, json_t *document, md_error *err)
{
    const char *format = json_string_value(json_object_get(document, "format"));
    const json_int_t version = json_integer_value(json_object_get(document, "version"));
    json_t *devices = json_object_get(document, "devices");
    if (!format || strcmp(format, FORMAT) != 0)
        return md_fail(err, MD_BAD_INPUT, "%s does not hold results of anymd bench", path);
    if (version != MD_BENCH_VERSION)
        return md_fail(err, MD_BAD_INPUT, "%s has format version %lld, and this program reads version %d",
                       path, version, MD_BENCH_VERSION);
    if (json_array_size(devices) == 0)
        return md_fail(err, MD_BAD_INPUT, "%s lists no devices", path);
    if (results->count + json_array_size(devices) > MD_BENCH_MAX_DEVICES)
        return md_fail(err, MD_BAD_INPUT, "%s: a page holds at most %d devices", path, MD_BENCH_MAX_DEVICES);
    for (size_t d = 0; d < json_array_size(devices); d++) {
        md_bench_device device = {.file = path};
        md_error cause;
        if (read_device(&device, json_array_get(devices, d), &cause) != MD_OK)
            return md_fail(err, MD_BAD_INPUT, "%s: device %zu: %s", path, d + 1, cause.message);
        MD_TRY(md_list_push(results, err, device));
    }
    return MD_OK;
}

md_status md_bench_read(md_bench_results *results, const char *path, md_error *err)
{
    enum { MAX_BYTES = 4 << 20 };
    md_text text;
    MD_TRY(md_text_open(&text, path, err));
    json_error_t why = {.line = 1, .text = "the file is over 4 MiB"};
    json_t *document =
        text.size <= MAX_BYTES ? json_loadb(text.contents, text.size, JSON_REJECT_DUPLICATES, &why) : NULL;
    md_text_close(&text);
    if (!document)
        return md_fail(err, MD_BAD_INPUT, "%s:%d: not results of anymd bench: %s", path, why.line, why.text);
    const md_status status = read_document(results, path, document, err);
    json_decref(document);
    return status;
}
