/* barostat.c: turns a measurement into a stretch of the cell, which the device applies as part of the next
 * step; so no force is evaluated for the barostat alone. */
#include "model/barostat.h"
#include "coupling/barostat/motion.h"
#include "engine/internal.h"
#include "model/thermostat.h"
#include "offload/random.h"

#include <math.h>

enum { NOISE_STREAM = INT32_MIN }; /* apart from the atoms' and the thermostat's */

typedef struct {
    md_barostat_plan plan;
} barostat;

static const md_schema schema = MD_SCHEMA(barostat, MD_IGNORED(barostat, plan));

static md_status check(const md_system *system, const md_protocol *protocol, const md_cell *cell,
                       md_error *err)
{
    (void)system;
    return md_barostat_check(&protocol->barostat, cell, err);
}

static void make_plan(md_simulation *sim, void *own)
{
    static const char *const names[] = {"", "Langevin piston", "stochastic cell rescaling", "Berendsen"};
    md_barostat_plan *plan = own;
    const md_barostat_plan old = *plan;
    const md_barostat *request = &plan->request;
    *plan = md_barostat_plan_of(&sim->protocol, sim->view.atoms.groups);
    if (old.interval && old.request.kind != request->kind)
        sim->strain_rate = md_vec_of(0, 0, 0);
    if (!plan->interval || (old.request.kind == request->kind && old.interval == plan->interval))
        return;
    md_engine_note(sim, "Pressure control: %s, from the pressure of hydrogen groups every %d steps",
                   names[request->kind], plan->interval);
    const double slower = plan->interval * sim->protocol.timestep / plan->elapsed;
    if (slower > 1)
        md_engine_note(sim,
                       "The piston has a period of %.3g ps and a decay time of %.3g ps in place of %.3g and "
                       "%.3g, to suit that interval; the ensemble is the same",
                       slower * request->period, slower * request->decay, request->period, request->decay);
}

/* Couplings fall on steps at which every level of force acts. */
static int64_t steps_to_coupling(const md_simulation *sim, const md_barostat_plan *plan, int64_t step)
{
    const int64_t interval = plan->interval;
    return ((sim->cycle_origin % sim->protocol.mesh_interval - step) % interval + interval) % interval;
}

static unsigned needs(const md_simulation *sim, const void *own, int64_t step)
{
    const md_barostat_plan *plan = own;
    return plan->interval && steps_to_coupling(sim, plan, step) == 0 ? MD_NEEDS_MEASUREMENT : 0;
}

static int64_t next_stop(const md_simulation *sim, const void *own, int64_t limit)
{
    const md_barostat_plan *plan = own;
    if (!plan->interval)
        return limit;
    const int64_t before = steps_to_coupling(sim, plan, sim->step + 1),
                  stop = sim->step + (before ? before : 1);
    return stop < limit ? stop : limit;
}

/* Minus the derivative of the energy by each strain, from the current measurement. */
static md_vec push_of(const md_simulation *sim)
{
    const md_measurement *m = &sim->measurement;
    md_vec push;
    for (int d = 0; d < 3; d++)
        push.at[d] = m->group_kinetic_tensor.at[d][d] + m->group_virial.at[d][d] - sim->fixed_push.at[d];
    return push;
}

/* Gives the bath the work of half a stretch, at the pressure just measured. */
static void book_stretch(md_simulation *sim, const md_barostat_plan *plan)
{
    sim->bath_energy += md_vec_dot(push_of(sim), md_barostat_half_strain(plan, sim->strain_rate));
}

static md_status arrive(md_simulation *sim, void *own, bool stepped, md_error *err)
{
    if (!stepped || !needs(sim, own, sim->step))
        return MD_OK;
    MD_TRY(md_simulation_measure(sim, &(md_measurement){0}, err));
    book_stretch(sim, own);
    return MD_OK;
}

static md_status depart(md_simulation *sim, void *own, md_error *err)
{
    md_barostat_plan *plan = own;
    if (!needs(sim, own, sim->step))
        return MD_OK;
    md_measurement before, after;
    MD_TRY(md_simulation_measure(sim, &before, err));
    if (md_engine_outgrew_plan(sim)) {
        MD_TRY(md_engine_rebuild(sim, err));
        MD_TRY(md_simulation_measure(sim, &after, err));
        sim->bath_energy += before.potential - after.potential;
    }
    plan->heat = sim->protocol.boltzmann *
                 md_ramp_temperature(&sim->protocol, sim->step, sim->protocol.barostat.temperature);
    sim->strain_rate = md_barostat_drive(plan, sim->strain_rate, &sim->cell, push_of(sim),
                                         normal_vector(sim->view.motion.key, sim->step, NOISE_STREAM));
    book_stretch(sim, plan);
    return MD_OK;
}

static md_status lead(md_simulation *sim, void *own, md_lead *lead, md_error *err)
{
    (void)err;
    const int halves = (needs(sim, own, sim->step) != 0) + (needs(sim, own, sim->step + 1) != 0);
    lead->stretches = halves > 0;
    for (int d = 0; halves && d < 3; d++) {
        const double strain = halves * md_barostat_half_strain(own, sim->strain_rate).at[d];
        lead->stretch.growth.at[d][d] = expm1(strain), lead->stretch.speed_growth.at[d][d] = expm1(-strain);
    }
    return MD_OK;
}

const md_action md_barostat_action = {"barostat", &schema, check,  make_plan, next_stop,
                                      needs,      arrive,  depart, lead};
