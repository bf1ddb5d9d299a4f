#include "pme/gauge.h"

#include "model/long_range.h"
#include "pme/host_sum.h"

#include <math.h>

/* Beta times cutoff. The tail of the converged pair sum is exp(-extra_depth) times the job's, or times that
 * of least_depth; beyond most_depth no polynomial follows the Gaussian. */
static const double least_depth = 3.1, extra_depth = 5.3, most_depth = 5;

/* Beta times spacing at which splines of the highest order err as little as that tail, at least_depth. */
static const double widest_spacing = 0.33;

/* In a sparse system the pairs are cheap and the grid is dear, so the cutoff grows. */
static double converged_cutoff(const md_system *system, const md_cell *cell, double job_cutoff)
{
    const double balanced = 3.8 * cbrt(md_cell_volume(cell) / (double)system->atoms.count);
    return fmin(fmax(balanced, job_cutoff), 4 * job_cutoff);
}

static md_interactions converged_job(const md_cell *cell, const md_interactions *job, double cutoff)
{
    const double job_depth = fmax(job->ewald.beta * job->coulomb_cutoff, least_depth);
    md_interactions fine = {.coulomb_cutoff = cutoff, .coulomb_constant = job->coulomb_constant};
    fine.ewald.beta = fmin(sqrt(job_depth * job_depth + extra_depth), most_depth) / cutoff;
    fine.ewald.order = MD_MAX_MESH_ORDER;
    const double deeper =
        fmin(job_depth, most_depth) * fmin(job_depth, most_depth) - least_depth * least_depth;
    const double spacing = widest_spacing / fine.ewald.beta * exp(-deeper / (2 * MD_MAX_MESH_ORDER));
    for (int d = 0; d < 3; d++) {
        const double wanted = ceil(md_vec_length(cell->edge[d]) / spacing);
        fine.ewald.grid[d] = md_smooth_size((int)fmin(fmax(wanted, MD_MAX_MESH_ORDER), MD_MAX_GRID));
    }
    return fine;
}

static md_status sum_converged_mesh(md_mesh_gauge *gauge, const md_system *system, const md_interactions *job,
                                    md_error *err)
{
    const md_charges *charges = &gauge->charges;
    const md_interactions fine = converged_job(&charges->cell, job, charges->reach);
    MD_TRY(md_mesh_plan_exact(&gauge->converged, system, &charges->cell, &fine, err));
    gauge->mesh_force = calloc(charges->count, sizeof *gauge->mesh_force);
    if (!gauge->mesh_force)
        return md_out_of_memory(err);
    return md_host_mesh_sum(&gauge->converged, charges, &gauge->mesh_totals, gauge->mesh_force, err);
}

md_status md_mesh_gauge_create(md_mesh_gauge **out, const md_system *system, const md_state *state,
                               const md_interactions *job, int threads, md_error *err)
{
    md_mesh_gauge *gauge = calloc(1, sizeof *gauge);
    *out = NULL;
    if (!gauge)
        return md_out_of_memory(err);
    gauge->atoms = (double)system->atoms.count, gauge->coulomb_constant = job->coulomb_constant;
    md_status status =
        md_charges_sort(&gauge->charges, system, state,
                        converged_cutoff(system, &state->cell, job->coulomb_cutoff), threads, err);
    const bool measurable =
        status == MD_OK && gauge->charges.count && !md_charges_are_heaped(&gauge->charges);
    if (measurable)
        status = sum_converged_mesh(gauge, system, job, err);
    if (measurable && status == MD_OK)
        *out = gauge;
    else
        md_mesh_gauge_destroy(gauge);
    return status;
}

void md_mesh_gauge_destroy(md_mesh_gauge *gauge)
{
    if (!gauge)
        return;
    md_charges_free(&gauge->charges);
    md_mesh_plan_free(&gauge->converged);
    free(gauge->mesh_force);
    free(gauge);
}

static md_status compare(const md_mesh_gauge *gauge, const md_mesh_plan *plan, md_vec *force,
                         md_mesh_errors *errors, md_error *err)
{
    const md_charges *charges = &gauge->charges;
    md_coulomb_totals totals = {0};
    MD_TRY(md_host_mesh_sum(plan, charges, &totals, force, err));
    MD_TRY(md_host_pair_difference(plan, &gauge->converged, charges, &totals, force, err));
    md_coulomb_totals_add(&totals, -1, &gauge->mesh_totals);
    double squares = 0, virial = 0;
    for (int32_t i = 0; i < charges->count; i++) {
        const md_vec error = md_vec_sub(force[i], gauge->mesh_force[i]);
        squares += md_vec_dot(error, error);
    }
    for (int element = 0; element < 9; element++)
        virial = fmax(virial, fabs(totals.virial.at[element / 3][element % 3]));
    const double constant = gauge->coulomb_constant;
    *errors = (md_mesh_errors){constant * sqrt(squares / gauge->atoms), constant * fabs(totals.energy),
                               constant * virial};
    return MD_OK;
}

md_status md_mesh_gauge_read(const md_mesh_gauge *gauge, const md_mesh_plan *plan, md_mesh_errors *errors,
                             md_error *err)
{
    md_vec *force = calloc(gauge->charges.count, sizeof *force);
    const md_status status = force ? compare(gauge, plan, force, errors, err) : md_out_of_memory(err);
    free(force);
    return status;
}
