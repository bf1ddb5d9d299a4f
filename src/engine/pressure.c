/* pressure.c: pressure control. The host turns a measurement into a stretch of the cell, which the device
 * applies as part of the next step; so no force is evaluated for the barostat alone. */
#include "engine/internal.h"

#include "offload/random.h"
#include "pme/mesh.h"

#include <math.h>

enum { NOISE_STREAM = INT32_MIN }; /* apart from the atoms' and the thermostat's */

/* How far an edge may change before the device's work is planned again. A tuned mesh's error grows by a tenth
 * within its limit; the rest is a matter of speed. */
#define MESH_GROWTH 1.02
#define LAYOUT_CHANGE 1.1

void md_engine_plan_barostat(md_simulation *sim)
{
    static const char *const names[] = {"", "Langevin piston", "stochastic cell rescaling", "Berendsen"};
    const md_barostat_plan old = sim->barostat;
    const md_barostat_plan *plan = &sim->barostat;
    const md_barostat *request = &plan->request;
    sim->barostat = md_barostat_plan_of(&sim->protocol, sim->view.atoms.groups);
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
static int64_t steps_to_coupling(const md_simulation *sim, int64_t step)
{
    const int64_t interval = sim->barostat.interval;
    return ((sim->cycle_origin % sim->protocol.mesh_interval - step) % interval + interval) % interval;
}

bool md_engine_presses_at(const md_simulation *sim, int64_t step)
{
    return sim->barostat.interval && steps_to_coupling(sim, step) == 0;
}

int64_t md_engine_pressure_stop(const md_simulation *sim, int64_t limit)
{
    if (!sim->barostat.interval)
        return limit;
    const int64_t before = steps_to_coupling(sim, sim->step + 1), stop = sim->step + (before ? before : 1);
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

bool md_engine_outgrew_plan(const md_simulation *sim)
{
    const double most = sim->has_mesh && !sim->options.exact_mesh ? MESH_GROWTH : LAYOUT_CHANGE;
    for (int e = 0; e < 3; e++) {
        const double ratio = md_vec_length(sim->cell.edge[e]) / md_vec_length(sim->planned_cell.edge[e]);
        if (ratio > most || ratio < 1 / LAYOUT_CHANGE)
            return true;
    }
    return false;
}

md_status md_engine_drive_cell(md_simulation *sim, md_error *err)
{
    if (!md_engine_presses_at(sim, sim->step))
        return MD_OK;
    md_measurement before, after;
    MD_TRY(md_simulation_measure(sim, &before, err));
    if (md_engine_outgrew_plan(sim)) {
        MD_TRY(md_engine_rebuild(sim, err));
        MD_TRY(md_simulation_measure(sim, &after, err));
        sim->bath_energy += before.potential - after.potential;
    }
    sim->barostat.heat =
        sim->protocol.boltzmann * md_engine_ramp_temperature(sim, sim->protocol.barostat.temperature);
    sim->strain_rate = md_barostat_drive(&sim->barostat, sim->strain_rate, &sim->cell, push_of(sim),
                                         normal_vector(sim->view.motion.key, sim->step, NOISE_STREAM));
    md_engine_book_stretch(sim);
    return MD_OK;
}

void md_engine_book_stretch(md_simulation *sim)
{
    sim->bath_energy += md_vec_dot(push_of(sim), md_barostat_half_strain(&sim->barostat, sim->strain_rate));
    sim->measurement.bath_energy = sim->bath_energy;
}

/* A pair that the list lacks was farther apart than its cutoff and both leashes. It is still at least that
 * times the least factor, and the leashes make up the difference. */
static md_stretch_view describe_stretch(const md_simulation *sim, md_vec strain)
{
    const double least = expm1(fmin(strain.x, fmin(strain.y, strain.z))),
                 lj = sim->protocol.interactions.cutoff;
    md_stretch_view stretch = {.leash_factor = md_number_of(1 + least),
                               .leash_gain =
                                   md_number_of(0.5 * fmin(least * lj, least * sim->coulomb_cutoff))};
    for (int d = 0; d < 3; d++)
        stretch.growth.at[d] = expm1(strain.at[d]), stretch.speed_growth.at[d] = expm1(-strain.at[d]);
    return stretch;
}

md_status md_engine_set_cell(md_simulation *sim, const md_cell *cell, md_error *err)
{
    md_view *view = &sim->view;
    sim->cell = *cell;
    sim->stamp = 0;
    md_atoms_set_cell(&view->atoms, cell);
    if (sim->has_mesh)
        md_mesh_set_cell(&view->mesh, cell, sim->protocol.interactions.coulomb_constant);
    return md_pair_list_set_cell(&sim->list, &view->list, &view->atoms, &sim->memory, cell, err);
}

md_status md_engine_stretch_cell(md_simulation *sim, md_launch *launch, md_error *err)
{
    const int halves = md_engine_presses_at(sim, sim->step) + md_engine_presses_at(sim, sim->step + 1);
    if (!halves)
        return MD_OK;
    md_view *view = &sim->view;
    view->stretch = describe_stretch(
        sim, md_vec_scale(halves, md_barostat_half_strain(&sim->barostat, sim->strain_rate)));
    md_cell cell = sim->cell;
    for (int e = 0; e < 3; e++)
        for (int d = 0; d < 3; d++)
            cell.edge[e].at[d] += view->stretch.growth.at[d] * cell.edge[e].at[d];
    const double cutoff = fmax(sim->protocol.interactions.cutoff, sim->coulomb_cutoff);
    if (!(md_cell_longest_cutoff(&cell) >= cutoff))
        return md_fail(err, MD_FAILED,
                       "at step %lld the cell has shrunk to less than twice the cutoff of %g A; use a larger "
                       "system or a shorter cutoff",
                       (long long)sim->step, cutoff);
    /* The atoms of a network follow the cell one by one, which stretches their bonds. */
    launch->phases |= MD_PHASE(STRETCH) | (view->atoms.networks.batches ? MD_PHASE(CONSTRAIN) : 0);
    return md_engine_set_cell(sim, &cell, err);
}
