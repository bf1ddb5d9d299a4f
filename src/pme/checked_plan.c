#include "pme/checked_plan.h"

#include <math.h>

/* The job's own energy or virial may be right by luck. Any plan of a force error f is therefore allowed what
 * it gives in a liquid: f times a length for each atom, in A, and a random walk of f times another. The
 * virial's walk has the cutoff for its length. Each walk is about four standard deviations. */
static const double energy_bias = 0.02, energy_walk = 2, virial_bias = 0.08;

/* In a vast and nearly empty cell, the job's own grid would take gigabytes that the run does not need. */
static const double most_points = 1 << 27, most_points_per_atom = 100;

enum { MOST_TRIALS = 6, LONGEST_JUMP = 16 };

typedef struct {
    const md_system *system;
    const md_state *state;
    const md_interactions *job;
    int threads;
    md_mesh_gauge *gauge, *strained[2];
} trial_ground;

/* The larger ratio of an error in a sum to its limit. */
static double excess_in_sums(const md_mesh_errors *got, const md_mesh_errors *own, double atoms,
                             double cutoff)
{
    const double energy = got->force * (energy_bias * atoms + energy_walk * sqrt(atoms)),
                 virial = got->force * (virial_bias * atoms + cutoff * sqrt(atoms));
    return fmax(got->energy / fmax(own->energy, energy), got->virial / fmax(own->virial, virial));
}

static md_status strain_gauge(const trial_ground *ground, double factor, md_mesh_gauge **gauge, md_error *err)
{
    const md_state *given = ground->state;
    md_state state = {.atoms = given->atoms,
                      .cell.origin = md_vec_scale(factor, given->cell.origin),
                      .position = malloc(given->atoms * sizeof(md_vec))};
    if (!state.position)
        return md_out_of_memory(err);
    for (int d = 0; d < 3; d++)
        state.cell.edge[d] = md_vec_scale(factor, given->cell.edge[d]);
    for (size_t a = 0; a < given->atoms; a++)
        state.position[a] = md_vec_scale(factor, given->position[a]);
    const md_status status =
        md_mesh_gauge_create(gauge, ground->system, &state, ground->job, ground->threads, err);
    free(state.position);
    return status;
}

/* A crystal's errors swing with its spacing, so a search could end where they only pass through zero. The
 * plan of an ordered system must also hold at both ends of the strain that it will serve. */
static md_status measure_excess(trial_ground *ground, const md_mesh_plan *plan, md_mesh_check *check,
                                double *excess, md_error *err)
{
    const double atoms = (double)ground->system->atoms.count;
    MD_TRY(md_mesh_gauge_read(ground->gauge, plan, &check->tuned, err));
    *excess = fmax(check->tuned.force / check->own.force,
                   excess_in_sums(&check->tuned, &check->own, atoms, plan->cutoff));
    check->ordered |= excess_in_sums(&check->tuned, &(md_mesh_errors){0}, atoms, plan->cutoff) > 1;
    for (int side = 0; side < 2 && check->ordered && *excess <= 1; side++) {
        md_mesh_gauge **gauge = &ground->strained[side];
        md_mesh_errors errors = {0};
        if (!*gauge)
            MD_TRY(strain_gauge(ground, side ? 1 - MD_MESH_STRAIN : 1 + MD_MESH_STRAIN, gauge, err));
        if (*gauge)
            MD_TRY(md_mesh_gauge_read(*gauge, plan, &errors, err));
        *excess = fmax(*excess, excess_in_sums(&errors, &check->own, atoms, plan->cutoff));
    }
    return MD_OK;
}

static md_status measure_own(const trial_ground *ground, md_mesh_errors *errors, md_error *err)
{
    const int *grid = ground->job->ewald.grid;
    const double points = (double)grid[0] * grid[1] * grid[2];
    if (points > fmax(most_points, most_points_per_atom * (double)ground->system->atoms.count)) {
        *errors = (md_mesh_errors){.force = INFINITY};
        return MD_OK;
    }
    md_mesh_plan *own = malloc(sizeof *own);
    if (!own)
        return md_out_of_memory(err);
    md_status status = md_mesh_plan_exact(own, ground->system, &ground->state->cell, ground->job, err);
    if (status == MD_OK)
        status = md_mesh_gauge_read(ground->gauge, own, errors, err);
    md_mesh_plan_free(own);
    free(own);
    return status;
}

/* Grid sizes are whole numbers, so a small step may change nothing; later steps are longer. */
static int next_tightening(int tightening, double excess, int trial)
{
    const double wanted = ceil(log(excess) / log(MD_TIGHTENING_STEP)) + trial - 1;
    const int next = tightening + (int)fmin(wanted, LONGEST_JUMP);
    return trial < MOST_TRIALS && next < MD_MOST_TIGHTENING ? next : MD_MOST_TIGHTENING;
}

static bool has_charges(const md_system *system)
{
    for (size_t a = 0; a < system->atoms.count; a++)
        if (system->atoms.at[a].charge != 0)
            return true;
    return false;
}

static md_status tighten(trial_ground *ground, md_mesh_plan *plan, md_mesh_check *check,
                         md_mesh_tuning tuning, md_error *err)
{
    const md_cell *cell = &ground->state->cell;
    MD_TRY(md_mesh_plan_tuned(plan, ground->system, cell, ground->job, &tuning, err));
    if (!plan->compact || !has_charges(ground->system))
        return MD_OK;
    MD_TRY(md_mesh_gauge_create(&ground->gauge, ground->system, ground->state, ground->job, ground->threads,
                                err));
    MD_TRY(ground->gauge ? measure_own(ground, &check->own, err) : MD_OK);
    for (int trial = 1; plan->compact; trial++) {
        double excess = INFINITY;
        MD_TRY(ground->gauge ? measure_excess(ground, plan, check, &excess, err) : MD_OK);
        if (excess <= 1) {
            check->measured = isfinite(check->own.force);
            break;
        }
        check->tightening = tuning.tightening = next_tightening(tuning.tightening, excess, trial);
        md_mesh_plan_free(plan);
        MD_TRY(md_mesh_plan_tuned(plan, ground->system, cell, ground->job, &tuning, err));
    }
    return MD_OK;
}

md_status md_mesh_plan_checked(md_mesh_plan *plan, md_mesh_check *check, const md_system *system,
                               const md_state *state, const md_interactions *job,
                               const md_mesh_tuning *tuning, int threads, md_error *err)
{
    trial_ground ground = {system, state, job, .threads = threads};
    *check = (md_mesh_check){.tightening = tuning->tightening};
    const md_status status = tighten(&ground, plan, check, *tuning, err);
    md_mesh_gauge_destroy(ground.gauge);
    md_mesh_gauge_destroy(ground.strained[0]);
    md_mesh_gauge_destroy(ground.strained[1]);
    if (status != MD_OK)
        md_mesh_plan_free(plan);
    return status;
}
