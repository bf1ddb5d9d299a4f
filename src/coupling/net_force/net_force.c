/* net_force.c: takes back the momentum that the mesh's net force has given; see
 * md_protocol.cancels_net_force.
 *
 * That force is a tiny random error, so it is enough to do this now and then. In between, the action follows
 * what the other actions do to the momentum. */
#include "engine/internal.h"

#include "model/thermostat.h"
#include "model/velocities.h"

enum { INTERVAL = 1000 }; /* steps */

typedef struct {
    bool acts, known;
    uint64_t state_hash; /* of the state that it belongs to */
    md_vec momentum;     /* as it should be */
} expectation;

static const md_schema schema = MD_SCHEMA(expectation, MD_PLAIN(expectation, known),
                                          MD_PLAIN(expectation, state_hash), MD_PLAIN(expectation, momentum));

/* Anything else that changes the momentum also keeps that error from adding up. */
static void plan(md_simulation *sim, void *own)
{
    const md_protocol *p = &sim->protocol;
    ((expectation *)own)->acts = p->cancels_net_force && sim->has_mesh &&
                                 !(p->momentum_interval && p->momentum_interval <= INTERVAL) &&
                                 !md_thermostat_has_friction(&p->thermostat) && !p->redrawing.interval &&
                                 !p->mean_rescaling.interval && !md_has_outer_forces(sim->system, p) &&
                                 !sim->view.host_forces.mail;
}

static bool acts(const void *own)
{
    return ((const expectation *)own)->acts;
}

static int64_t next_stop(const md_simulation *sim, const void *own, int64_t limit)
{
    return md_next_due(sim->step, acts(own) ? INTERVAL : 0, limit);
}

static unsigned needs(const md_simulation *sim, const void *own, int64_t step)
{
    (void)sim;
    return acts(own) && md_is_due(step, INTERVAL) ? MD_NEEDS_CLASS_MOTION : 0;
}

static md_status correct(md_simulation *sim, expectation *expected, md_lead *lead, md_error *err)
{
    const md_groups *groups = &sim->atoms.groups;
    md_vec momentum = {0};
    double mass = 0;
    MD_TRY(md_engine_class_motion(sim, err));
    for (int c = 0; c < groups->class_count; c++)
        momentum = md_vec_add(momentum, sim->class_motion[c].momentum), mass += groups->classes[c].free_mass;
    const bool corrects = expected->known && !md_is_due(sim->step, sim->protocol.momentum_interval);
    const md_vec drift = md_vec_scale(corrects ? 1 / mass : 0, md_vec_sub(momentum, expected->momentum));
    *expected = (expectation){.acts = true, .known = true, .state_hash = sim->state_hash};
    for (int c = 0; c < groups->class_count; c++) {
        md_rescaling *change = &lead->rescaling[c];
        sim->bath_energy += md_engine_led_kinetic(sim, lead, c);
        change->drift = md_vec_add(change->drift, drift);
        sim->bath_energy -= md_engine_led_kinetic(sim, lead, c);
        const md_vec left =
            md_vec_step(sim->class_motion[c].momentum, -groups->classes[c].free_mass, change->drift);
        expected->momentum = md_vec_step(expected->momentum, change->scale, left);
    }
    lead->rescales = true;
    return MD_OK;
}

static md_status lead(md_simulation *sim, void *own, md_lead *lead, md_error *err)
{
    expectation *expected = own;
    expected->known &= acts(own) && expected->state_hash == sim->state_hash;
    if (!acts(own))
        return MD_OK;
    if (!expected->known || lead->rescales || needs(sim, own, sim->step))
        MD_TRY(correct(sim, expected, lead, err));
    if (lead->stretches)
        expected->momentum =
            md_vec_add(expected->momentum, md_tensor_times(&lead->stretch.speed_growth, expected->momentum));
    return MD_OK;
}

const md_action md_net_force_action = {"net_force",    &schema,     .plan = plan, .next_stop = next_stop,
                                       .needs = needs, .lead = lead};
