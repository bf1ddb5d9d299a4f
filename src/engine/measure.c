/* measure.c: turns the kernels' sums into energies and pressures.
 *
 * With a single time step, one evaluation of the forces serves both the measurement and the kick. With
 * multiple time steps the kick's forces are weighted, so a measurement takes two. The first counts each level
 * once, for the energies and virials. The second has the kick's weights, for the trial step that gives the
 * velocities and the constraint forces. What the first includes depends on the step:
 *
 *     a slow level that        is
 *     acts at this step        evaluated
 *     rests, and was kept      taken from its last step, as md_engine_keep_slow_levels saved it
 *     rests, and was not       evaluated, and so are all others */
#include "engine/internal.h"

#include <math.h>
#include <string.h>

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
    for (int s = 0; s < MD_TERM_SUMS; s++)
        totals->term_sum[s] += scale * other->term_sum[s];
    md_tensor_add(&totals->virial, scale, &other->virial);
    md_tensor_add(&totals->internal_virial, scale, &other->internal_virial);
    md_tensor_add(&totals->fixed_virial, scale, &other->fixed_virial);
    totals->fixed_push = md_vec_step(totals->fixed_push, scale, other->fixed_push);
}

md_force_totals md_engine_totals(const md_simulation *sim, const md_launch *launch,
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
    memcpy(totals.term_sum, sums->forces + MD_W_TERM_SUM, sizeof totals.term_sum);
    double diagonal = 0;
    if (phases & MD_PHASE(PAIRS) && (!sim->has_mesh || launch->last_weights.mesh))
        totals.energy[MD_E_COULOMB] += sim->self_energy;
    if (phases & MD_PHASE(PAIRS) && volume > 0) {
        totals.energy[MD_E_LJ_TAIL] = interactions->tail_energy / volume + interactions->tail_constant;
        diagonal += interactions->tail_virial / volume;
    }
    if (phases & MD_PHASE(PAIRS))
        totals.energy[MD_E_LJ] += sim->self_dispersion;
    if (phases & MD_PHASE(SOLVE) && !launch->without_charges) {
        totals.energy[MD_E_MESH] += sim->net_charge_energy / volume;
        diagonal += sim->net_charge_energy / volume;
    }
    for (int d = 0; d < 3; d++)
        totals.virial.at[d][d] += diagonal;
    if ((launch->acting_terms & launch->wanted_terms) >> MD_TERM_NUMBER(alchemy) & 1)
        md_engine_add_alchemy(sim, &totals);
    return totals;
}

/* `launch` evaluates the levels of its last weights, each once over. */
static md_status total_forces(md_simulation *sim, md_launch launch, md_force_totals *totals,
                              md_launch_sums *sums, md_error *err)
{
    launch.measure = launch.observe.leverage = true;
    launch.phases |= !sim->minimising || sim->descent_needs_leverage ? MD_PHASE(OBSERVE) : 0;
    MD_TRY(md_engine_evaluate(sim, launch, sums, err));
    *totals = md_engine_totals(sim, &launch, sums);
    return MD_OK;
}

static int level_interval(const md_simulation *sim, int level)
{
    return level ? sim->protocol.mesh_interval : sim->protocol.pair_interval;
}

int64_t md_engine_last_slow_step(const md_simulation *sim, int level, int64_t step)
{
    return step - (step - sim->cycle_origin) % level_interval(sim, level);
}

static bool is_kept(const md_simulation *sim, int level, int64_t step)
{
    return md_holds(sim->valid, level ? MD_HAS_SLOW_MESH : MD_HAS_SLOW_PAIRS) &&
           sim->slow[level].step == step;
}

md_status md_engine_keep_slow_levels(md_simulation *sim, int64_t next, md_error *err)
{
    for (int level = 0; level < 2; level++) {
        md_slow_level *slow = &sim->slow[level];
        if (next == sim->step || md_engine_last_slow_step(sim, level, next) != sim->step ||
            is_kept(sim, level, sim->step))
            continue;
        md_force_totals without;
        md_launch_sums sums;
        MD_TRY(total_forces(sim, md_force_launch(sim, MD_PHASE(REFRESH), (md_weights){1, level, 0}), &without,
                            &sums, err));
        MD_TRY(total_forces(sim, md_force_launch(sim, MD_PHASE(REFRESH), (md_weights){1, 1, level}),
                            &slow->totals, &sums, err));
        add_totals(&slow->totals, -1, &without);
        md_validate(&sim->valid, level ? MD_HAS_SLOW_MESH : MD_HAS_SLOW_PAIRS);
        slow->step = sim->step;
    }
    return MD_OK;
}

/* The levels to evaluate for a measurement at `step`: those that act, or all if the others were not kept. */
static md_weights fresh_levels(const md_simulation *sim, int64_t step)
{
    bool fresh[2];
    for (int level = 0; level < 2; level++) {
        const int64_t last = md_engine_last_slow_step(sim, level, step);
        fresh[level] = last == step;
        if (!fresh[level] && !is_kept(sim, level, last))
            return MD_ALL_LEVELS;
    }
    return (md_weights){1, fresh[0], fresh[1]};
}

static void fill_measurement(md_simulation *sim, const md_force_totals *totals, const md_launch_sums *sums,
                             md_holding holds)
{
    const double *motion = sums->motion;
    md_measurement *m = &sim->measurement;
    *m = (md_measurement){.step = sim->step,
                          .cell = sim->cell,
                          .kinetic = motion[MD_W_KINETIC],
                          .kinetic_before = motion[MD_W_KINETIC_BEFORE],
                          .kinetic_after = motion[MD_W_KINETIC_AFTER],
                          .drude_kinetic = motion[MD_W_DRUDE_KINETIC],
                          .bath_energy = sim->bath_energy,
                          .force_virial = totals->virial,
                          .constraint_virial = symmetric_tensor(motion + MD_W_CONSTRAINT_VIRIAL),
                          .fixed_virial = totals->fixed_virial,
                          .virial = totals->virial,
                          .kinetic_tensor = symmetric_tensor(motion + MD_W_KINETIC_TENSOR),
                          .group_kinetic_tensor = symmetric_tensor(motion + MD_W_GROUP_KINETIC_TENSOR)};
    for (int e = 0; e < MD_E_COUNT; e++)
        m->potential += m->energy[e] = totals->energy[e];
    memcpy(m->term_sum, totals->term_sum, sizeof m->term_sum);
    md_engine_bath_kinetic(sim, sums, true, m->bath_kinetic);
    md_engine_bath_kinetic(sim, sums, false, m->bath_half_step_kinetic);
    md_tensor_add(&m->virial, 1, &m->constraint_virial);
    md_tensor_add(&m->virial, 1, &m->fixed_virial);
    m->group_virial = m->virial;
    md_tensor_add(&m->group_virial, -1, &totals->internal_virial);
    const md_tensor rigid = symmetric_tensor(motion + MD_W_RIGID_VIRIAL);
    md_tensor_add(&m->constraint_virial, 1, &rigid);
    md_tensor_add(&m->virial, 1, &rigid);
    sim->fixed_push = totals->fixed_push;
    md_invalidate(&sim->valid, MD_CHANGED_MEASUREMENT);
    md_validate(&sim->valid, holds);
    sim->at_rest = false;
}

md_status md_engine_measure_at_rest(md_simulation *sim, md_launch launch, md_launch_sums *sums, md_error *err)
{
    md_force_totals totals;
    MD_TRY(total_forces(sim, launch, &totals, sums, err));
    fill_measurement(sim, &totals, sums, MD_HAS_MEASUREMENT);
    if (!sim->descent_needs_leverage)
        md_tensor_add(&sim->measurement.group_virial, NAN, &totals.virial);
    md_invalidate(&sim->valid, MD_CHANGED_OUTPUT);
    sim->at_rest = true;
    return MD_OK;
}

md_status md_engine_measure(md_simulation *sim, md_launch launch, md_error *err)
{
    md_force_totals totals;
    md_launch_sums sums;
    launch.last_weights =
        fresh_levels(sim, sim->step + (launch.phases & MD_PHASE(ADVANCE) ? launch.rounds : 0));
    launch.observe.trial_step = launch.observe.centres = sim->protocol.mesh_interval == 1;
    MD_TRY(total_forces(sim, launch, &totals, &sums, err));
    if (!launch.observe.trial_step) {
        if (!launch.last_weights.pair)
            add_totals(&totals, 1, &sim->slow[0].totals);
        if (!launch.last_weights.mesh)
            add_totals(&totals, 1, &sim->slow[1].totals);
        md_launch kick =
            md_force_launch(sim, MD_PHASE(REFRESH) | MD_PHASE(OBSERVE), md_engine_kick_weights(sim, 0));
        kick.observe.trial_step = kick.observe.centres = true;
        MD_TRY(md_engine_evaluate(sim, kick, &sums, err));
        const md_tensor internal = full_tensor(sums.motion + MD_W_INTERNAL_VIRIAL),
                        held = full_tensor(sums.motion + MD_W_FIXED_VIRIAL);
        md_tensor_add(&totals.internal_virial, 1, &internal);
        md_tensor_add(&totals.fixed_virial, 1, &held);
        totals.fixed_push = md_vec_add(totals.fixed_push, fixed_push(&sums));
    }
    fill_measurement(sim, &totals, &sums, MD_HAS_MEASUREMENT);
    return MD_OK;
}

md_status md_engine_measure_push(md_simulation *sim, md_launch launch, md_error *err)
{
    if (sim->protocol.mesh_interval > 1 || md_engine_energies_change_forces(sim))
        return md_engine_measure(sim, launch, err);
    md_force_totals totals;
    md_launch_sums sums;
    launch.virial_only = launch.observe.centres = true;
    launch.observe.trial_step |= sim->view.atoms.networks.batches || sim->atoms.groups.any_fixed;
    MD_TRY(total_forces(sim, launch, &totals, &sums, err));
    fill_measurement(sim, &totals, &sums, MD_HAS_PUSH);
    return MD_OK;
}

md_status md_engine_push(md_simulation *sim, md_error *err)
{
    return md_holds(sim->valid, MD_HAS_PUSH) ? MD_OK : md_simulation_measure(sim, &(md_measurement){0}, err);
}

md_status md_engine_stretch_now(md_simulation *sim, const md_stretch *stretch, const md_cell *back_to,
                                bool measure, md_error *err)
{
    md_launch_sums sums;
    if (back_to && sim->control.capped) /* by the stretch that is being undone */
        md_engine_reset_forces(sim);
    MD_TRY(sim->staggered ? MD_OK : md_engine_ready(sim, err));
    md_launch launch =
        md_force_launch(sim, MD_PHASE(REFRESH) | (sim->view.bonded.sites ? MD_PHASE(PLACE_SITES) : 0),
                        md_engine_kick_weights(sim, 0));
    MD_TRY(md_engine_stretch(sim, stretch, back_to, &launch, err));
    md_invalidate(&sim->valid, MD_CHANGED_POTENTIAL);
    return measure ? md_engine_measure(sim, launch, err) : md_engine_evaluate(sim, launch, &sums, err);
}

md_status md_simulation_measure(md_simulation *sim, md_measurement *measurement, md_error *err)
{
    if (!md_holds(sim->valid, MD_HAS_MEASUREMENT)) {
        MD_TRY(sim->staggered ? MD_OK : md_engine_ready(sim, err));
        MD_TRY(md_engine_measure(sim, md_force_launch(sim, MD_PHASE(REFRESH), MD_ALL_LEVELS), err));
    }
    sim->measurement.bath_energy = sim->bath_energy;
    *measurement = sim->measurement;
    return MD_OK;
}
