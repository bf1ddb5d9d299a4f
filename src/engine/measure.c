/* measure.c: evaluates forces, and turns the kernels' sums into energies and pressures.
 *
 * With a single time step, one evaluation serves both the measurement and the kick. With multiple time steps
 * the kick's forces are weighted, so a measurement takes an evaluation of its own. */
#include "engine/internal.h"

#include <math.h>
#include <string.h>

static const md_weights all_levels = {1, 1, 1};

md_weights md_engine_kick_weights(const md_simulation *sim, int64_t ahead)
{
    const md_protocol *protocol = &sim->protocol;
    return md_cycle_weights((int)((sim->step + ahead - sim->cycle_origin) % protocol->mesh_interval),
                            protocol->pair_interval, protocol->mesh_interval);
}

static md_tensor full_tensor(const double *words)
{
    md_tensor tensor;
    memcpy(&tensor, words, sizeof tensor);
    return tensor;
}

static md_tensor symmetric_tensor(const double *w)
{
    return (md_tensor){{{w[0], w[1], w[2]}, {w[1], w[3], w[4]}, {w[2], w[4], w[5]}}};
}

static md_vec fixed_push(const md_launch_sums *sums)
{
    const double *words = sums->motion + MD_W_FIXED_PUSH;
    return md_vec_of(words[0], words[1], words[2]);
}

static void add_totals(md_force_totals *totals, double scale, const md_force_totals *other)
{
    for (int e = 0; e < MD_E_COUNT; e++)
        totals->energy[e] += scale * other->energy[e];
    md_tensor_add(&totals->virial, scale, &other->virial);
    md_tensor_add(&totals->internal_virial, scale, &other->internal_virial);
    md_tensor_add(&totals->fixed_virial, scale, &other->fixed_virial);
    totals->fixed_push = md_vec_step(totals->fixed_push, scale, other->fixed_push);
}

/* Adds the terms that no kernel computes, for the levels that the launch evaluated. */
static md_force_totals totals_of(const md_simulation *sim, const md_launch *launch,
                                 const md_launch_sums *sums)
{
    const md_interactions *interactions = &sim->protocol.interactions;
    const md_phases phases = md_launch_phases(launch, launch->rounds - 1);
    const double volume = md_cell_volume(&sim->cell);
    md_force_totals totals = {.virial = full_tensor(sums->forces + MD_W_VIRIAL),
                              .internal_virial = full_tensor(sums->motion + MD_W_INTERNAL_VIRIAL),
                              .fixed_virial = full_tensor(sums->motion + MD_W_FIXED_VIRIAL),
                              .fixed_push = fixed_push(sums)};
    memcpy(totals.energy, sums->forces + MD_W_ENERGY, sizeof totals.energy);
    double diagonal = 0;
    if (phases & MD_PHASE(PAIRS) && (!sim->has_mesh || launch->last_weights.mesh))
        totals.energy[MD_E_COULOMB] += sim->self_energy;
    if (phases & MD_PHASE(PAIRS) && volume > 0) {
        totals.energy[MD_E_LJ_TAIL] = interactions->tail_energy / volume + interactions->tail_constant;
        diagonal += interactions->tail_virial / volume;
    }
    if (phases & MD_PHASE(SOLVE)) {
        totals.energy[MD_E_MESH] += sim->net_charge_energy / volume;
        diagonal += sim->net_charge_energy / volume;
    }
    for (int d = 0; d < 3; d++)
        totals.virial.at[d][d] += diagonal;
    return totals;
}

static void note_steps(md_simulation *sim, const md_launch *launch, const md_launch_sums *sums)
{
    if (launch->phases & MD_PHASE(ADVANCE)) {
        sim->step += launch->rounds;
        sim->measured = sim->output_has_velocities = sim->kinetic_known = false;
    }
    sim->staggered |= (launch->phases & MD_PHASE(STAGGER)) != 0;
    if (launch->phases & MD_PHASE(KINETIC)) {
        memcpy(sim->coupling_sums, sums->coupling, sizeof sim->coupling_sums);
        sim->kinetic_known = true;
    }
}

/* A sum on a finer scale is the better one, unless it lost a term that did not fit. Such a term is far larger
 * than all that the coarser scale rounds away. */
static void keep_finer(md_launch_sums *sums, const md_launch_sums *finer, double scale)
{
    for (int w = MD_W_VIRIAL; w < MD_FORCE_SUMS * MD_SUM_WORDS; w++)
        if (fabs(sums->forces[w] - finer->forces[w]) * scale < 0x1p32)
            sums->forces[w] = finer->forces[w];
}

/* Whether a measuring kernel rounds its forces otherwise than the plain one. Such forces are not used for the
 * kick, or a trajectory would depend on when it was looked at. */
static bool measuring_changes_forces(const md_simulation *sim)
{
    const md_pair_view *pairs = &sim->view.pairs;
    return sim->view.solvent.form != MD_SOLVENT_NONE ||
           (pairs->coulomb.fast && (pairs->c4 || pairs->coulomb.frozen.degree));
}

/* Runs a launch that evaluates forces. If a sum does not fit, as with overlapping atoms, the last evaluation
 * is repeated on a coarser scale. */
static md_status evaluate(md_simulation *sim, md_launch launch, md_launch_sums *sums, md_error *err)
{
    const md_weights kick =
        md_engine_kick_weights(sim, launch.phases & MD_PHASE(ADVANCE) ? launch.rounds : 0);
    sim->forces_ready = false;
    md_launch_sums finer;
    for (bool again = false;; again = true) {
        MD_TRY(md_engine_launch(sim, launch, sums, err));
        if (again)
            keep_finer(sums, &finer, launch.sum_scale);
        note_steps(sim, &launch, sums);
        if (sums->forces[MD_W_TOO_LARGE] == 0 && sums->motion[MD_W_TOO_LARGE] == 0)
            break;
        if (launch.sum_scale < 0x1p-80)
            return md_fail(err, MD_FAILED, "the energy at step %lld is not a number", (long long)sim->step);
        finer = *sums;
        launch.sum_scale *= 0x1p-16;
        launch.step += launch.phases & MD_PHASE(ADVANCE) ? launch.rounds : 0;
        launch.phases = (launch.phases & MD_PHASES(BIN, END) & ~MD_PHASE(STAGGER) & ~MD_PHASE(KINETIC)) |
                        MD_PHASE(REFRESH);
        launch.rounds = 1;
        launch.rebuild = false;
    }
    sim->forces_ready = !memcmp(&kick, &launch.last_weights, sizeof kick) &&
                        !(launch.measure && measuring_changes_forces(sim));
    return MD_OK;
}

md_status md_engine_ready(md_simulation *sim, md_error *err)
{
    const md_phases stagger = sim->staggered ? 0 : MD_PHASE(STAGGER);
    md_launch_sums sums;
    if (sim->forces_ready && !stagger)
        return MD_OK;
    return evaluate(sim, md_force_launch(sim, MD_PHASE(REFRESH) | stagger, md_engine_kick_weights(sim, 0)),
                    &sums, err);
}

/* `launch` evaluates the levels of its last weights, each once over. */
static md_status total_forces(md_simulation *sim, md_launch launch, md_force_totals *totals,
                              md_launch_sums *sums, md_error *err)
{
    launch.measure = launch.leverage = true;
    launch.phases |= !sim->minimising || sim->descent_needs_leverage ? MD_PHASE(OBSERVE) : 0;
    MD_TRY(evaluate(sim, launch, sums, err));
    *totals = totals_of(sim, &launch, sums);
    return MD_OK;
}

static int level_interval(const md_simulation *sim, int level)
{
    return level ? sim->protocol.mesh_interval : sim->protocol.pair_interval;
}

int64_t md_engine_last_action(const md_simulation *sim, int level, int64_t step)
{
    return step - (step - sim->cycle_origin) % level_interval(sim, level);
}

md_status md_engine_keep_slow_levels(md_simulation *sim, int64_t next, md_error *err)
{
    for (int level = 0; level < 2; level++) {
        md_slow_level *slow = &sim->slow[level];
        if (next == sim->step || md_engine_last_action(sim, level, next) != sim->step ||
            (slow->valid && slow->step == sim->step))
            continue;
        md_force_totals without;
        md_launch_sums sums;
        MD_TRY(total_forces(sim, md_force_launch(sim, MD_PHASE(REFRESH), (md_weights){1, level, 0}), &without,
                            &sums, err));
        MD_TRY(total_forces(sim, md_force_launch(sim, MD_PHASE(REFRESH), (md_weights){1, 1, level}),
                            &slow->totals, &sums, err));
        add_totals(&slow->totals, -1, &without);
        slow->valid = true;
        slow->step = sim->step;
    }
    return MD_OK;
}

/* The levels to evaluate for a measurement at `step`: those that act, or all if the others were not kept. */
static md_weights fresh_levels(const md_simulation *sim, int64_t step)
{
    bool fresh[2];
    for (int level = 0; level < 2; level++) {
        const int64_t last = md_engine_last_action(sim, level, step);
        fresh[level] = last == step;
        if (!fresh[level] && !(sim->slow[level].valid && sim->slow[level].step == last))
            return all_levels;
    }
    return (md_weights){1, fresh[0], fresh[1]};
}

static void fill_measurement(md_simulation *sim, const md_force_totals *totals, const double *motion)
{
    md_measurement *m = &sim->measurement;
    *m = (md_measurement){.step = sim->step,
                          .cell = sim->cell,
                          .kinetic = motion[MD_W_KINETIC],
                          .kinetic_before = motion[MD_W_KINETIC_BEFORE],
                          .kinetic_after = motion[MD_W_KINETIC_AFTER],
                          .bath_energy = sim->bath_energy,
                          .force_virial = totals->virial,
                          .constraint_virial = symmetric_tensor(motion + MD_W_CONSTRAINT_VIRIAL),
                          .fixed_virial = totals->fixed_virial,
                          .virial = totals->virial,
                          .kinetic_tensor = symmetric_tensor(motion + MD_W_KINETIC_TENSOR),
                          .group_kinetic_tensor = symmetric_tensor(motion + MD_W_GROUP_KINETIC_TENSOR)};
    for (int e = 0; e < MD_E_COUNT; e++)
        m->potential += m->energy[e] = totals->energy[e];
    md_tensor_add(&m->virial, 1, &m->constraint_virial);
    md_tensor_add(&m->virial, 1, &m->fixed_virial);
    m->group_virial = m->virial;
    md_tensor_add(&m->group_virial, -1, &totals->internal_virial);
    sim->fixed_push = totals->fixed_push;
    sim->measured = true;
    sim->output_has_velocities = sim->forces_ready;
    sim->at_rest = false;
}

md_status md_engine_measure_at_rest(md_simulation *sim, md_launch launch, md_launch_sums *sums, md_error *err)
{
    md_force_totals totals;
    MD_TRY(total_forces(sim, launch, &totals, sums, err));
    fill_measurement(sim, &totals, sums->motion);
    if (!sim->descent_needs_leverage)
        md_tensor_add(&sim->measurement.group_virial, NAN, &totals.virial);
    sim->output_has_velocities = false;
    sim->at_rest = true;
    return MD_OK;
}

/* Measures the step at which `launch` ends. */
static md_status measure_launch(md_simulation *sim, md_launch launch, md_error *err)
{
    const md_phases stagger = sim->staggered ? 0 : MD_PHASE(STAGGER);
    md_force_totals totals;
    md_launch_sums sums;
    launch.last_weights =
        fresh_levels(sim, sim->step + (launch.phases & MD_PHASE(ADVANCE) ? launch.rounds : 0));
    launch.trial_step = sim->protocol.mesh_interval == 1;
    launch.phases |= launch.trial_step ? stagger : 0;
    MD_TRY(total_forces(sim, launch, &totals, &sums, err));
    if (!launch.trial_step) {
        if (!launch.last_weights.pair)
            add_totals(&totals, 1, &sim->slow[0].totals);
        if (!launch.last_weights.mesh)
            add_totals(&totals, 1, &sim->slow[1].totals);
        md_launch kick = md_force_launch(sim, MD_PHASE(REFRESH) | stagger | MD_PHASE(OBSERVE),
                                         md_engine_kick_weights(sim, 0));
        kick.trial_step = true;
        MD_TRY(evaluate(sim, kick, &sums, err));
        const md_tensor internal = full_tensor(sums.motion + MD_W_INTERNAL_VIRIAL),
                        held = full_tensor(sums.motion + MD_W_FIXED_VIRIAL);
        md_tensor_add(&totals.internal_virial, 1, &internal);
        md_tensor_add(&totals.fixed_virial, 1, &held);
        totals.fixed_push = md_vec_add(totals.fixed_push, fixed_push(&sums));
    }
    fill_measurement(sim, &totals, sums.motion);
    return MD_OK;
}

md_status md_engine_advance(md_simulation *sim, md_launch launch, bool measure, md_error *err)
{
    md_launch_sums sums;
    return measure ? measure_launch(sim, launch, err) : evaluate(sim, launch, &sums, err);
}

md_status md_simulation_measure(md_simulation *sim, md_measurement *measurement, md_error *err)
{
    if (!sim->measured)
        MD_TRY(measure_launch(sim, md_force_launch(sim, MD_PHASE(REFRESH), all_levels), err));
    *measurement = sim->measurement;
    return MD_OK;
}

static md_status read_forces(md_simulation *sim, md_launch launch, md_vec *force, md_launch_sums *sums,
                             md_error *err)
{
    if (sim->control.capped) { /* by an earlier evaluation */
        md_engine_reset_forces(sim);
        launch.rebuild = true;
    }
    launch.phases |= MD_PHASE(EXPORT);
    sim->output_has_velocities = false;
    MD_TRY(evaluate(sim, launch, sums, err));
    sim->forces_ready = false;
    md_atoms_read(&sim->atoms, &sim->view.atoms, &sim->memory, force, sim->view.atoms.output);
    int32_t culprit = md_engine_capped_atom(sim);
    for (size_t a = 0; a < sim->system->atoms.count; a++) {
        if (sim->system->atoms.at[a].fixed)
            force[a] = md_vec_of(0, 0, 0);
        if (isnan(md_vec_dot(force[a], force[a])))
            culprit = sim->atoms.groups.internal[a];
    }
    if (culprit < 0)
        return md_memory_status(&sim->memory, err);
    char atom[96];
    md_engine_name_atom(sim, culprit, atom, sizeof atom);
    return md_fail(err, MD_FAILED, "the force on %s is too large to hold; it overlaps another atom", atom);
}

md_status md_simulation_forces(md_simulation *sim, md_vec *force, md_error *err)
{
    md_launch_sums sums;
    return read_forces(sim, md_force_launch(sim, MD_PHASE(REFRESH), all_levels), force, &sums, err);
}

md_status md_simulation_variables(md_simulation *sim, double *value, md_error *err)
{
    if (!sim->view.bias.variables)
        return MD_OK;
    /* With no weight, this leaves the forces on the device as they are. */
    md_launch launch = md_plain_launch(sim, MD_PHASE(BONDED));
    launch.term_kinds = MD_KIND_VARIABLES;
    launch.last_weights = (md_weights){0, 0, 0};
    MD_TRY(md_engine_launch(sim, launch, NULL, err));
    md_memory_read(&sim->memory, value, sim->view.bias.value, sim->view.bias.variables * sizeof *value);
    return md_memory_status(&sim->memory, err);
}

static const struct {
    const char *name;
    md_phases phases;
    uint32_t term_kinds;
} kernels[MD_KERNEL_COUNT] = {
    [MD_KERNEL_PAIRS] = {"pairs", MD_PHASE(PAIRS) | MD_PHASE(BORN_PAIRS), MD_KIND_PAIRS},
    [MD_KERNEL_MESH] = {"mesh", MD_MESH_PHASES, 0},
    [MD_KERNEL_BONDS] = {"bonds", MD_PHASE(BONDED), 1U << MD_TERM_BOND},
    [MD_KERNEL_ANGLES] = {"angles", MD_PHASE(BONDED), 1U << MD_TERM_ANGLE},
    [MD_KERNEL_TORSIONS] = {"torsions", MD_PHASE(BONDED), 1U << MD_TERM_SERIES | 1U << MD_TERM_TORSION},
    [MD_KERNEL_CMAPS] = {"CMAP", MD_PHASE(BONDED), 1U << MD_TERM_CMAP},
    [MD_KERNEL_PAIRS_14] = {"1-4 pairs", MD_PHASE(BONDED), 1U << MD_TERM_PAIR},
    [MD_KERNEL_POSITION_RESTRAINTS] = {"position restraints", MD_PHASE(BONDED), 1U << MD_TERM_RESTRAINT},
    [MD_KERNEL_SOLVENT] = {"implicit solvent", MD_BORN_PHASES, 0},
    [MD_KERNEL_BIASES] = {"wells, field and biases", MD_PHASE(BONDED),
                          MD_KIND_WELLS | MD_KIND_FIELD | MD_KIND_VARIABLES},
};

const char *md_kernel_name(md_kernel kernel)
{
    return kernels[kernel].name;
}

md_status md_simulation_evaluate_kernel(md_simulation *sim, md_kernel kernel, md_kernel_result *result,
                                        md_error *err)
{
    md_launch launch = md_force_launch(sim, MD_PHASE(REFRESH), all_levels);
    md_launch_sums sums;
    launch.phases &= ~MD_PHASES(BORN_INTEGRALS, BORN_CHAIN) | kernels[kernel].phases;
    launch.term_kinds = kernels[kernel].term_kinds;
    MD_TRY(read_forces(sim, launch, result->plain_force, &sums, err));
    launch.measure = true;
    launch.rebuild = false;
    MD_TRY(read_forces(sim, launch, result->force, &sums, err));
    const md_force_totals totals = totals_of(sim, &launch, &sums);
    result->virial = totals.virial;
    result->energy = 0;
    for (int e = 0; e < MD_E_COUNT; e++)
        result->energy += totals.energy[e];
    return MD_OK;
}
