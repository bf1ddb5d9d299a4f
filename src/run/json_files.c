#include "run/json_files.h"

#include "format/json.h"
#include "model/units.h"
#include "run/dialect.h"

#include <math.h>
#include <omp.h>
#include <sys/resource.h>

static json_t *with_row(json_t *array, const double row[3])
{
    return md_json_with_item(array, json_pack("[fff]", row[0], row[1], row[2]));
}

static json_t *single_point_document(const md_job *job, const md_measurement *measurement,
                                     const md_vec *force)
{
    json_t *terms = json_object(), *forces = json_array();
    for (int part = 0; part < MD_E_COUNT; part++) {
        const char *name = job->dialect->energy_names[part];
        terms = md_json_with_member(terms, name, json_real(md_job_energy(job, measurement, name)));
    }
    for (size_t i = 0; i < job->state.atoms; i++)
        forces = with_row(forces, force[i].at);
    json_t *document =
        md_json_with_member(json_pack("{sf}", "potential", measurement->potential), "terms", terms);
    if (md_cell_periodic_edges(&measurement->cell) > 0) {
        json_t *virial = json_array();
        for (int row = 0; row < 3; row++)
            virial = with_row(virial, measurement->force_virial.at[row]);
        document = md_json_with_member(document, "virial_tensor", virial);
    }
    return md_json_with_member(document, "forces", forces);
}

static md_status write_start(md_job *job, md_vec *force, md_error *err)
{
    md_measurement measurement;
    MD_TRY(md_simulation_measure(job->simulation, &measurement, err));
    MD_TRY(md_simulation_forces(job->simulation, force, err));
    md_job_note(job, "Potential energy %.6f kcal/mol", measurement.potential);
    return md_json_write(job->options.single_point, single_point_document(job, &measurement, force), err);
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

static json_t *ranks_document(const md_statistics *statistics)
{
    const double steps = statistics->steps > 0 ? (double)statistics->steps : NAN;
    json_t *ranks = json_array();
    for (const md_rank_costs *r = statistics->rank; r < statistics->rank + statistics->ranks; r++) {
        json_t *rank = json_pack("{sI sI sI sI}", "atoms", (json_int_t)r->atoms, "halo_atoms",
                                 (json_int_t)r->halo_atoms, "peak_host_bytes", (json_int_t)r->peak_host_bytes,
                                 "peak_device_bytes", (json_int_t)r->peak_device_bytes);
        rank =
            md_json_with_member(rank, "compute_us_per_step", real_or_null(1e6 * r->compute_seconds / steps));
        rank =
            md_json_with_member(rank, "waiting_us_per_step", real_or_null(1e6 * r->waiting_seconds / steps));
        rank = md_json_with_member(rank, "bytes_per_step", real_or_null((double)r->bytes / steps));
        rank = md_json_with_member(rank, "messages_per_step", real_or_null((double)r->messages / steps));
        ranks = md_json_with_item(ranks, rank);
    }
    return ranks;
}

md_status md_write_report(const md_job *job, const md_statistics *statistics, md_speed speed, md_error *err)
{
    const bool ran = statistics->steps > 0;
    json_t *phases = json_object();
    for (int p = 0; ran && p < statistics->phase_count; p++)
        phases =
            md_json_with_member(phases, statistics->phase[p].name,
                                json_real(1e6 * statistics->phase[p].seconds / (double)statistics->steps));
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);

    json_t *report = json_pack("{ss ss sI sI}", "device", statistics->device, "precision",
                               job->options.engine.double_precision ? "double" : "mixed", "atoms",
                               (json_int_t)job->state.atoms, "steps", (json_int_t)statistics->steps);
    report = md_json_with_member(report, "us_per_step", real_or_null(ran ? speed.us_per_step : NAN));
    report = md_json_with_member(report, "ns_per_day", real_or_null(ran ? speed.ns_per_day : NAN));
    const double descents = (double)statistics->minimiser_steps;
    report =
        md_json_with_member(report, "us_per_minimiser_step",
                            real_or_null(descents ? 1e6 * statistics->minimiser_seconds / descents : NAN));
    report = md_json_with_member(
        report, "startup_seconds",
        json_real((ran || descents ? statistics->first_step : omp_get_wtime()) - job->began));
    report = md_json_with_member(report, "peak_host_bytes", json_integer((json_int_t)usage.ru_maxrss * 1024));
    report =
        md_json_with_member(report, "peak_device_bytes", json_integer((json_int_t)statistics->device_bytes));
    report = md_json_with_member(report, "drift_kj_per_mol_ps_atom",
                                 real_or_null(statistics->drift * MD_KJ_PER_KCAL / (double)job->state.atoms));
    report = md_json_with_member(report, "list_builds", json_integer(statistics->list_builds));
    if (statistics->ranks) {
        report = md_json_with_member(report, "deals", json_integer(statistics->deals));
        report = md_json_with_member(report, "deal_seconds", json_real(statistics->deal_seconds));
        report = md_json_with_member(report, "ranks", ranks_document(statistics));
    }
    return md_json_write(job->options.report, md_json_with_member(report, "phases", phases), err);
}
