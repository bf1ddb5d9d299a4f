/* drift.c: stops the centre of mass of each momentum set. */
#include "engine/internal.h"

static int64_t next_stop(const md_simulation *sim, const void *own, int64_t limit)
{
    (void)own;
    return md_next_due(sim->step, sim->protocol.momentum_interval, limit);
}

static unsigned needs(const md_simulation *sim, const void *own, int64_t step)
{
    (void)own;
    if (!md_is_due(step, sim->protocol.momentum_interval))
        return 0;
    return MD_NEEDS_CLASS_MOTION | (sim->protocol.momentum_after_kick ? MD_NEEDS_STEP_KINETIC : 0);
}

/* The velocity of the centre of mass of a momentum set. */
static md_vec drift_of(const md_simulation *sim, int momentum_set)
{
    const md_groups *groups = &sim->atoms.groups;
    md_vec momentum = {0};
    double mass = 0;
    for (int c = 0; c < groups->class_count; c++)
        if (groups->classes[c].momentum_set == momentum_set) {
            momentum = md_vec_add(momentum, sim->class_motion[c].momentum);
            mass += groups->classes[c].free_mass;
        }
    if (sim->protocol.momentum_after_kick)
        momentum = md_vec_sub(md_vec_scale(2, sim->step_momentum), momentum);
    momentum.z *= !sim->protocol.keeps_z_momentum;
    return md_vec_scale(mass > 0 && momentum_set != MD_FREE_TO_DRIFT ? 1 / mass : 0, momentum);
}

static md_status lead(md_simulation *sim, void *own, md_lead *lead, md_error *err)
{
    if (!needs(sim, own, sim->step))
        return MD_OK;
    MD_TRY(md_engine_class_motion(sim, err));
    MD_TRY(sim->protocol.momentum_after_kick ? md_engine_step_kinetic(sim, err) : MD_OK);
    const md_groups *groups = &sim->atoms.groups;
    for (int c = 0; c < groups->class_count; c++) {
        lead->rescaling[c].drift = drift_of(sim, groups->classes[c].momentum_set);
        sim->bath_energy += sim->class_motion[c].kinetic - md_engine_led_kinetic(sim, lead, c);
    }
    lead->rescales = true;
    return MD_OK;
}

const md_action md_drift_action = {"drift", .next_stop = next_stop, .needs = needs, .lead = lead};
