/* inspect.c: what can be asked of a simulation besides its state and its measurement. */
#include "engine/internal.h"

#include <math.h>
#include <string.h>

static md_status read_forces(md_simulation *sim, md_launch launch, bool on_fixed_atoms, md_vec *force,
                             md_launch_sums *sums, md_error *err)
{
    if (sim->control.capped) { /* by an earlier evaluation */
        md_engine_reset_forces(sim);
        launch.rebuild = true;
    }
    launch.phases = (launch.phases & ~MD_PHASE(TERMS_SUMMED)) | MD_PHASE(EXPORT);
    MD_TRY(md_engine_evaluate(sim, launch, sums, err));
    md_invalidate(&sim->valid, MD_CHANGED_FORCES);
    md_atoms_read(&sim->atoms, &sim->view.atoms, &sim->memory, force, sim->view.atoms.output);
    int32_t culprit = md_engine_capped_atom(sim);
    for (size_t a = 0; a < sim->system->atoms.count; a++) {
        if (sim->system->atoms.at[a].fixed && !on_fixed_atoms)
            force[a] = md_vec_of(0, 0, 0);
        if (isnan(md_vec_dot(force[a], force[a])))
            culprit = sim->atoms.groups.internal[a];
    }
    if (culprit < 0)
        return md_memory_status(&sim->memory, err);
    char atom[96];
    md_engine_name_atom(sim, culprit, atom, sizeof atom);
    if (md_terms_objection(sim))
        return md_fail(err, MD_FAILED, "%s %s", atom, md_terms_objection(sim));
    return md_fail(err, MD_FAILED, "the force on %s is too large to hold; it overlaps another atom", atom);
}

md_status md_simulation_forces(md_simulation *sim, md_vec *force, md_error *err)
{
    md_launch_sums sums;
    return read_forces(sim, md_force_launch(sim, MD_PHASE(REFRESH), MD_ALL_LEVELS), false, force, &sums, err);
}

md_status md_simulation_all_forces(md_simulation *sim, md_vec *force, md_error *err)
{
    md_launch_sums sums;
    return read_forces(sim, md_force_launch(sim, MD_PHASE(REFRESH), MD_ALL_LEVELS), true, force, &sums, err);
}

md_status md_simulation_boost(md_simulation *sim, md_boost_record *before, md_boost_record *now,
                              md_error *err)
{
    const md_boost_history *h = &sim->boost;
    MD_TRY(h->begun && h->step == sim->step && md_holds(sim->valid, MD_HAS_MEASUREMENT)
               ? MD_OK
               : md_engine_ready(sim, err));
    *before = h->record[~sim->step & 1], *now = h->record[sim->step & 1];
    return MD_OK;
}

/* Brings the ledger's values to the present positions, and leaves the forces on the device as they are. */
static md_status renew_ledger(md_simulation *sim, md_error *err)
{
    if (sim->acting.phases & MD_PHASE(TERMS_SUMMED) && !sim->minimising)
        return md_engine_ready(sim, err);
    if (md_holds(sim->valid, MD_HAS_FORCES) && !sim->minimising)
        return MD_OK;
    md_launch launch = md_bare_launch(sim, MD_PHASE(BONDED));
    launch.bonded_kinds = 0;
    launch.wanted_terms = 1U << MD_TERM_NUMBER(variables);
    launch.last_weights = (md_weights){0, 0, 0};
    return md_engine_launch(sim, launch, NULL, err);
}

md_status md_simulation_read_ledger(md_simulation *sim, md_ledger *ledger, bool grids, md_error *err)
{
    const md_ledger *own = &sim->view.variables.ledger;
    if (!own->word)
        return MD_OK;
    MD_TRY(renew_ledger(sim, err));
    md_memory_read(&sim->memory, ledger->word, own->word,
                   (grids ? own->words : own->record_words) * sizeof(double));
    return md_memory_status(&sim->memory, err);
}

md_status md_simulation_constraint_error(md_simulation *sim, double *error, md_error *err)
{
    const md_groups *groups = &sim->atoms.groups;
    const int32_t before_waters = groups->first_water < (int32_t)groups->groups.count
                                      ? groups->groups.at[groups->first_water].x
                                      : sim->view.atoms.count;
    const md_vec *position = sim->atoms.staging;
    md_vec dual[3];
    double sum = 0, count = 0;
    md_cell_dual(&sim->cell, dual);
    md_memory_read(&sim->memory, sim->atoms.staging, sim->view.atoms.position,
                   before_waters * sizeof *position);
    for (size_t c = 0; c < sim->system->constraints.count; c++) {
        const md_constraint *bond = &sim->system->constraints.at[c];
        const int32_t a = groups->internal[bond->atom[0]];
        if (a >= before_waters || groups->internal[bond->atom[1]] >= before_waters)
            continue;
        md_vec arm = md_vec_sub(position[a], position[groups->internal[bond->atom[1]]]);
        if (md_vec_dot(arm, arm) > sim->view.atoms.cell.near2.in_double)
            arm = md_cell_reduce(&sim->cell, dual, arm);
        const double excess = md_vec_length(arm) / bond->length - 1;
        sum += excess * excess, count++;
    }
    *error = count > 0 ? sqrt(sum / count) : 0;
    return md_memory_status(&sim->memory, err);
}

double md_simulation_sum(const md_simulation *sim, const md_measurement *measurement, const char *name)
{
    const int place = md_term_sum_place(&sim->term_sums, name);
    return place < sim->term_sums.count ? measurement->term_sum[place] : 0;
}

md_status md_simulation_bath_kinetic(md_simulation *sim, double kinetic[MD_MAX_BATHS], md_error *err)
{
    MD_TRY(md_engine_class_motion(sim, err));
    memset(kinetic, 0, sizeof(double[MD_MAX_BATHS]));
    for (int c = 0; c < sim->atoms.groups.class_count; c++)
        kinetic[md_engine_bath_of(sim, c)] += sim->class_motion[c].kinetic;
    return MD_OK;
}

/* The kernels that are not terms of parts.def. */
static const struct {
    const char *name;
    uint32_t bonded_kinds;
} kernels[MD_KERNEL_COUNT] = {
    [MD_KERNEL_PAIRS] = {"pairs", 0},
    [MD_KERNEL_MESH] = {"mesh", 0},
    [MD_KERNEL_DISPERSION_MESH] = {"dispersion mesh", 0},
    [MD_KERNEL_BONDS] = {"bonds", 1U << MD_TERM_BOND},
    [MD_KERNEL_ANGLES] = {"angles", 1U << MD_TERM_ANGLE},
    [MD_KERNEL_TORSIONS] = {"torsions", 1U << MD_TERM_SERIES | 1U << MD_TERM_TORSION},
    [MD_KERNEL_CMAPS] = {"CMAP", 1U << MD_TERM_CMAP},
    [MD_KERNEL_PAIRS_14] = {"1-4 pairs", 1U << MD_TERM_PAIR},
    [MD_KERNEL_POSITION_RESTRAINTS] = {"position restraints", 1U << MD_TERM_RESTRAINT},
};

const char *md_kernel_name(md_kernel kernel)
{
    return kernel < MD_KERNEL_FIRST_TERM ? kernels[kernel].name
                                         : md_term_name((int)kernel - MD_KERNEL_FIRST_TERM);
}

static md_launch launch_of(const md_simulation *sim, md_kernel kernel)
{
    md_launch launch = md_force_launch(sim, MD_PHASE(REFRESH), MD_ALL_LEVELS);
    launch.with_pairs = kernel == MD_KERNEL_PAIRS;
    launch.without_charges = kernel != MD_KERNEL_MESH;
    launch.without_dispersion = kernel != MD_KERNEL_DISPERSION_MESH || !sim->view.dispersion.layers;
    launch.phases &= ~MD_PHASE(BOOST) & ~(launch.with_pairs ? 0 : MD_PHASE(PAIRS)) &
                     ~(launch.without_charges && launch.without_dispersion ? MD_MESH_PHASES : 0);
    launch.bonded_kinds = kernels[kernel].bonded_kinds;
    launch.wanted_terms = kernel < MD_KERNEL_FIRST_TERM ? 0 : 1U << (kernel - MD_KERNEL_FIRST_TERM);
    return launch;
}

md_status md_simulation_bias_forces(md_simulation *sim, md_vec *force, md_ledger *ledger, md_error *err)
{
    const md_ledger *own = &sim->view.variables.ledger;
    md_launch_sums sums;
    MD_TRY(read_forces(sim, launch_of(sim, MD_KERNEL_OF(variables)), true, force, &sums, err));
    md_memory_read(&sim->memory, ledger->word, own->word, own->record_words * sizeof(double));
    return md_memory_status(&sim->memory, err);
}

md_status md_simulation_evaluate_kernel(md_simulation *sim, md_kernel kernel, md_kernel_result *result,
                                        md_error *err)
{
    md_launch launch = launch_of(sim, kernel);
    md_launch_sums sums;
    MD_TRY(read_forces(sim, launch, result->on_fixed_atoms, result->plain_force, &sums, err));
    launch.measure = true;
    launch.rebuild = false;
    MD_TRY(read_forces(sim, launch, result->on_fixed_atoms, result->force, &sums, err));
    const md_force_totals totals = md_engine_totals(sim, &launch, &sums);
    result->virial = totals.virial;
    result->energy = 0;
    for (int e = 0; e < MD_E_COUNT; e++)
        result->energy += totals.energy[e];
    return MD_OK;
}

void md_simulation_statistics(md_simulation *sim, md_statistics *statistics)
{
#define NAME_OF(phase, name) name,
    static const char *const names[MD_PHASE_END] = {MD_PHASE_LIST(NAME_OF)};
    _Static_assert((int)MD_PHASE_END <= (int)MD_MAX_PHASES && (int)MD_PHASE_END <= (int)MD_CLOCKS,
                   "room for every phase");
    const md_drift_fit *fit = &sim->drift;
    *statistics = sim->statistics;
    statistics->device = sim->memory.device.name;
    statistics->gpu = sim->memory.device.gpu;
    statistics->untried = sim->memory.device.untried;
    statistics->device_bytes = sim->memory.peak_bytes;
    statistics->list_builds = sim->control.list_builds;
    statistics->drift = fit->spread > 0 ? fit->covariance / fit->spread : NAN;
    statistics->coulomb_cutoff = sim->coulomb_cutoff;
    const md_split *split = sim->options.split;
    if (split)
        statistics->ranks = split->ranks, statistics->rank = split->costs, statistics->deals = split->deals,
        statistics->deal_seconds = split->deal_seconds;
    statistics->mesh_order = sim->view.mesh.order;
    for (int d = 0; d < 3; d++)
        statistics->mesh_grid[d] = sim->view.mesh.grid[d];
    for (int phase = 0; phase < MD_PHASE_END; phase++) {
        const double seconds = sim->run_seconds[phase];
        if (seconds > 0) {
            statistics->phase[statistics->phase_count].name = names[phase];
            statistics->phase[statistics->phase_count++].seconds = seconds;
        }
    }
}

int64_t md_simulation_slow_offset(const md_simulation *sim)
{
    return sim->cycle_origin % sim->protocol.mesh_interval;
}
