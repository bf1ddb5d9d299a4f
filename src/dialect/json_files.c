#include "dialect/json_files.h"

#include "dialect/dialect.h"
#include "format/output.h"
#include "model/units.h"

#include <jansson.h>
#include <math.h>
#include <omp.h>
#include <sys/resource.h>

static int write_piece(const char *bytes, size_t size, void *output)
{
    md_output_write(output, bytes, size);
    return 0;
}

/* Takes over `document`, which is NULL if a value was not finite or memory ran out. */
static md_status write_document(const char *path, json_t *document, md_error *err)
{
    if (!document)
        return md_fail(err, MD_FAILED, "%s: a result is not finite, or memory ran out", path);
    md_output output;
    md_status status = md_output_open(&output, path, MD_OUTPUT_REPLACE, err);
    if (status == MD_OK && json_dump_callback(document, write_piece, &output, JSON_INDENT(1)) != 0) {
        md_output_abandon(&output);
        status = md_out_of_memory(err);
    } else if (status == MD_OK) {
        md_output_printf(&output, "\n");
        status = md_output_close(&output, err);
    }
    json_decref(document);
    return status;
}

/* These take over their arguments and give NULL if either is NULL, so that one check at the end is enough. */
static json_t *with_member(json_t *object, const char *name, json_t *value)
{
    if (json_object_set_new(object, name, value) == 0)
        return object;
    json_decref(object);
    return NULL;
}

static json_t *with_row(json_t *array, const double row[3])
{
    if (json_array_append_new(array, json_pack("[fff]", row[0], row[1], row[2])) == 0)
        return array;
    json_decref(array);
    return NULL;
}

static json_t *single_point_document(const md_job *job, const md_measurement *measurement,
                                     const md_vec *force)
{
    json_t *terms = json_object(), *forces = json_array();
    for (int part = 0; part < MD_E_COUNT; part++) {
        const char *name = job->energy_names[part];
        terms = with_member(terms, name, json_real(md_job_energy(job, measurement, name)));
    }
    for (size_t i = 0; i < job->state.atoms; i++)
        forces = with_row(forces, force[i].at);
    json_t *document = with_member(json_pack("{sf}", "potential", measurement->potential), "terms", terms);
    if (md_cell_periodic_edges(&measurement->cell) > 0) {
        json_t *virial = json_array();
        for (int row = 0; row < 3; row++)
            virial = with_row(virial, measurement->force_virial.at[row]);
        document = with_member(document, "virial_tensor", virial);
    }
    return with_member(document, "forces", forces);
}

static md_status write_start(md_job *job, md_vec *force, md_error *err)
{
    md_measurement measurement;
    MD_TRY(md_simulation_measure(job->simulation, &measurement, err));
    MD_TRY(md_simulation_forces(job->simulation, force, err));
    md_job_note(job, "Potential energy %.6f kcal/mol", measurement.potential);
    return write_document(job->options.single_point, single_point_document(job, &measurement, force), err);
}

md_status md_write_single_point(md_job *job, md_error *err)
{
    md_vec *force = calloc(job->state.atoms, sizeof *force);
    const md_status status = force ? write_start(job, force, err) : md_out_of_memory(err);
    free(force);
    return status;
}

static json_t *real_or_null(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

md_status md_write_report(const md_job *job, const md_statistics *statistics, md_speed speed, md_error *err)
{
    const bool ran = statistics->steps > 0;
    json_t *phases = json_object();
    for (int p = 0; ran && p < statistics->phase_count; p++)
        phases = with_member(phases, statistics->phase[p].name,
                             json_real(1e6 * statistics->phase[p].seconds / (double)statistics->steps));
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);

    json_t *report = json_pack("{ss ss sI sI}", "device", statistics->device, "precision",
                               job->options.engine.double_precision ? "double" : "mixed", "atoms",
                               (json_int_t)job->state.atoms, "steps", (json_int_t)statistics->steps);
    report = with_member(report, "us_per_step", real_or_null(ran ? speed.us_per_step : NAN));
    report = with_member(report, "ns_per_day", real_or_null(ran ? speed.ns_per_day : NAN));
    report = with_member(report, "startup_seconds",
                         json_real((ran ? statistics->first_step : omp_get_wtime()) - job->began));
    report = with_member(report, "peak_host_bytes", json_integer((json_int_t)usage.ru_maxrss * 1024));
    report = with_member(report, "peak_device_bytes", json_integer((json_int_t)statistics->device_bytes));
    report = with_member(report, "drift_kj_per_mol_ps_atom",
                         real_or_null(statistics->drift * MD_KJ_PER_KCAL / (double)job->state.atoms));
    report = with_member(report, "list_builds", json_integer(statistics->list_builds));
    return write_document(job->options.report, with_member(report, "phases", phases), err);
}
