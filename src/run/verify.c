#include "run/verify.h"

#include "model/long_range.h"
#include "run/comparison.h"

#include <math.h>

#define MIXED_PRECISION 2e-5
#define DOUBLE_PRECISION 1e-8
/* A tuned mesh is held to the errors of the job's own, or to what chance gives in a liquid. */
#define MESH_ERROR_FACTOR 2

typedef struct {
    md_job *job;
    md_options host;
    md_simulation *tested, *reference;
    md_kernel_result result[3];
    int mismatches;
} verification;

static double precision_of(const verification *v)
{
    return v->job->options.engine.double_precision ? DOUBLE_PRECISION : MIXED_PRECISION;
}

static md_deviation rounding(const verification *v, const md_kernel_result *reference)
{
    return md_rounding_allowance(reference, v->job->state.atoms, precision_of(v));
}

static void compare(verification *v, const char *title, md_deviation allowed)
{
    FILE *log = md_job_log(v->job);
    md_print_comparison_title(log, title);
    v->mismatches += md_compare_results(log, &v->result[0], &v->result[1], v->job->state.atoms, allowed);
}

static bool is_zero(md_vec v)
{
    return v.at[0] == 0 && v.at[1] == 0 && v.at[2] == 0;
}

/* Whether a kernel gave nothing at all, as it does if the job lacks its term. */
static bool is_empty(const md_kernel_result *result, size_t atoms)
{
    bool empty = result->energy == 0;
    for (int c = 0; c < 9; c++)
        empty = empty && result->virial.at[c / 3][c % 3] == 0;
    for (size_t i = 0; i < atoms; i++)
        empty = empty && is_zero(result->force[i]) && is_zero(result->plain_force[i]);
    return empty;
}

static md_status replace(const md_job *job, md_simulation **simulation, const md_protocol *protocol,
                         const md_options *options, md_error *err)
{
    md_simulation_destroy(*simulation);
    return md_simulation_create(simulation, &job->system, protocol, &job->state, options, err);
}

/* Pairs and meshes together, whose sum does not depend on the splitting. The third result is scratch space.
 */
static md_status evaluate_nonbonded(verification *v, md_simulation *simulation, md_kernel_result *sum,
                                    md_error *err)
{
    md_kernel_result *mesh = &v->result[2];
    MD_TRY(md_simulation_evaluate_kernel(simulation, MD_KERNEL_PAIRS, sum, err));
    const md_kernel others[] = {MD_KERNEL_MESH, MD_KERNEL_DISPERSION_MESH, MD_KERNEL_OF(alchemy)};
    for (size_t k = 0; k < sizeof others / sizeof *others; k++) {
        MD_TRY(md_simulation_evaluate_kernel(simulation, others[k], mesh, err));
        sum->energy += mesh->energy;
        md_tensor_add(&sum->virial, 1, &mesh->virial);
        for (size_t i = 0; i < v->job->state.atoms; i++) {
            sum->force[i] = md_vec_add(sum->force[i], mesh->force[i]);
            sum->plain_force[i] = md_vec_add(sum->plain_force[i], mesh->plain_force[i]);
        }
    }
    return MD_OK;
}

static void refine_mesh(md_interactions *interactions, const md_cell *cell)
{
    md_ewald *ewald = &interactions->ewald;
    ewald->beta = fmax(ewald->beta, md_ewald_beta(interactions->coulomb_cutoff, 1e-7));
    ewald->order = 8;
    for (int d = 0; d < 3; d++)
        ewald->grid[d] =
            (int)fmax(ewald->grid[d], 8 * ceil(md_vec_length(cell->edge[d]) * ewald->beta / 0.3 / 8));
}

/* Against a much finer mesh, and with every term that keeps the sum independent of the splitting. */
static md_status measure_own_mesh_error(verification *v, md_deviation *error, md_error *err)
{
    md_protocol protocol = v->job->protocol;
    protocol.interactions.skip_fixed_terms = false;
    protocol.interactions.ewald.net_charge_term = true;
    for (int fine = 0; fine < 2; fine++) {
        if (fine)
            refine_mesh(&protocol.interactions, &v->job->state.cell);
        MD_TRY(replace(v->job, &v->reference, &protocol, &v->host, err));
        MD_TRY(evaluate_nonbonded(v, v->reference, &v->result[fine], err));
    }
    *error = md_deviation_between(&v->result[0], &v->result[1], v->job->state.atoms);
    return MD_OK;
}

static md_status verify_tuned_mesh(verification *v, md_error *err)
{
    const md_job *job = v->job;
    md_deviation own;
    MD_TRY(measure_own_mesh_error(v, &own, err));
    MD_TRY(replace(job, &v->reference, &job->protocol, &v->host, err));
    MD_TRY(evaluate_nonbonded(v, v->reference, &v->result[1], err));
    MD_TRY(replace(job, &v->tested, &job->protocol, &job->options.engine, err));
    MD_TRY(evaluate_nonbonded(v, v->tested, &v->result[0], err));
    /* Both meshes err. The job's errors in the sums may be small by luck, so they also get that of the forces
     * over a lever of 1 A and 10 A. */
    const double factor = 1 + MESH_ERROR_FACTOR, walk = own.force * sqrt((double)job->state.atoms);
    md_deviation allowed = md_rounding_allowance(&v->result[1], job->state.atoms, MIXED_PRECISION);
    allowed.energy += factor * (own.energy + walk);
    allowed.force += factor * own.force;
    allowed.virial += factor * (own.virial + 10 * walk);
    compare(v, "pairs + tuned mesh", allowed);
    return MD_OK;
}

/* A tenth of the way to an unlikely lambda, where even a hard core gives energies of a usual size. */
static md_blend nearby_blend(md_blend blend)
{
    for (int s = 0; s < MD_SIDES; s++)
        for (int a = 0; a < MD_ASPECTS; a++) {
            blend.weight[a][s] += 0.1 * (3.0 / 7 - blend.weight[a][s]);
            if (a < MD_SOFT_ASPECTS)
                blend.softness[a][s] += 0.1 * (3.0 / 7 - blend.softness[a][s]);
        }
    return blend;
}

static void compare_value(verification *v, const char *aspect, const char *name, double tested,
                          double reference)
{
    char title[32];
    /* Like an energy of its own size, which has a few hundred terms that cancel. */
    const double allowed =
        10 * precision_of(v) * (fabs(reference) + 10 + (double)v->job->system.alchemy.atoms.count);
    snprintf(title, sizeof title, "%s, %s", aspect, name);
    v->mismatches +=
        md_compare_values(md_job_log(v->job), title, tested, reference, fabs(tested - reference), allowed);
}

/* What dH/dlambda and the energies at other lambdas are made of. */
static md_status verify_alchemy(verification *v, md_error *err)
{
    static const char *const aspects[] = {"Coulomb", "LJ", "bonded", "restraint"},
                             *const weights[] = {"weight A", "weight B"},
                             *const cores[] = {"core A", "core B"};
    const md_blend other = nearby_blend(v->job->protocol.parameters.blend);
    md_blend slope[2];
    md_blend_gap gap[2];
    MD_TRY(
        md_simulation_alchemy(v->tested, &(md_alchemy_request){&slope[0], 1, &other, &gap[0], false}, err));
    MD_TRY(md_simulation_alchemy(v->reference, &(md_alchemy_request){&slope[1], 1, &other, &gap[1], false},
                                 err));
    md_print_comparison_title(md_job_log(v->job), "slopes by lambda");
    for (int a = 0; a < MD_ASPECT_MASS; a++) {
        for (int s = 0; s < MD_SIDES; s++) {
            compare_value(v, aspects[a], weights[s], slope[0].weight[a][s], slope[1].weight[a][s]);
            if (a < MD_SOFT_ASPECTS)
                compare_value(v, aspects[a], cores[s], slope[0].softness[a][s], slope[1].softness[a][s]);
        }
        compare_value(v, aspects[a], "next state", gap[0].of[a], gap[1].of[a]);
    }
    return MD_OK;
}

static md_status verify(verification *v, md_error *err)
{
    const md_job *job = v->job;
    for (int r = 0; r < 3; r++) {
        v->result[r].force = calloc(job->state.atoms, sizeof(md_vec));
        v->result[r].plain_force = calloc(job->state.atoms, sizeof(md_vec));
        if (!v->result[r].force || !v->result[r].plain_force)
            return md_out_of_memory(err);
    }
    md_options exact = job->options.engine;
    exact.exact_mesh = true;
    MD_TRY(replace(job, &v->tested, &job->protocol, &exact, err));
    MD_TRY(replace(job, &v->reference, &job->protocol, &v->host, err));
    for (md_kernel kernel = 0; kernel < MD_KERNEL_COUNT; kernel++) {
        MD_TRY(md_simulation_evaluate_kernel(v->tested, kernel, &v->result[0], err));
        MD_TRY(md_simulation_evaluate_kernel(v->reference, kernel, &v->result[1], err));
        if (!is_empty(&v->result[0], job->state.atoms) || !is_empty(&v->result[1], job->state.atoms))
            compare(v, md_kernel_name(kernel), rounding(v, &v->result[1]));
    }
    MD_TRY(md_alchemy_acts(&job->system.alchemy) ? verify_alchemy(v, err) : MD_OK);
    if (job->protocol.interactions.coulomb_form == MD_COULOMB_EWALD && !job->options.engine.exact_mesh)
        MD_TRY(verify_tuned_mesh(v, err));
    if (v->mismatches)
        return md_fail(err, MD_FAILED, "%d values do not match the host in double precision", v->mismatches);
    fprintf(job->log, "\nEvery kernel matches the host in double precision.\n");
    return MD_OK;
}

md_status md_verify(md_job *job, md_error *err)
{
    verification v = {
        .job = job,
        .host = {.device = {.choice = MD_DEVICE_HOST, .threads = job->options.engine.device.threads},
                 .double_precision = true,
                 .exact_mesh = true}};
    const md_status status = verify(&v, err);
    md_simulation_destroy(v.tested);
    md_simulation_destroy(v.reference);
    for (int r = 0; r < 3; r++) {
        free(v.result[r].force);
        free(v.result[r].plain_force);
    }
    return status;
}
