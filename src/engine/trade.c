/* trade.c: an attempt costs few launches, and keeps the mesh plan, the sort's grid, the noise and the cycle
 * of slow forces. */
#include "engine/trade.h"

#include "engine/internal.h"
#include "model/barostat.h"
#include "model/map.h"
#include "offload/random.h"

#include <math.h>

/* The heat of friction is not counted, so nothing is conserved under it. */
bool md_simulation_books_trades(const md_simulation *sim)
{
    return sim->protocol.thermostat.kind != MD_THERMOSTAT_LANGEVIN;
}

md_status md_simulation_bid(md_simulation *sim, bool energies, md_bid *bid, md_error *err)
{
    const md_vec normal = normal_vector(sim->view.motion.key, sim->step, MD_STREAM_TRADE);
    *bid = (md_bid){.allowance = 0.5 * (normal.x * normal.x + normal.y * normal.y)};
    if (!energies && !md_simulation_books_trades(sim))
        return MD_OK;
    md_measurement m;
    MD_TRY(md_simulation_measure(sim, &m, err));
    bid->potential = m.potential, bid->kinetic = m.kinetic;
    bid->enthalpy = m.potential + md_barostat_work(&sim->protocol.barostat, &m.cell);
    return MD_OK;
}

md_status md_simulation_enthalpy(md_simulation *sim, double *enthalpy, md_error *err)
{
    md_launch_sums sums;
    md_launch launch = md_force_launch(sim, MD_PHASE(REFRESH), MD_ALL_LEVELS);
    launch.measure = true;
    MD_TRY(md_engine_evaluate(sim, launch, &sums, err));
    const md_force_totals totals = md_engine_totals(sim, &launch, &sums);
    *enthalpy = md_barostat_work(&sim->protocol.barostat, &sim->cell);
    for (int e = 0; e < MD_E_COUNT; e++)
        *enthalpy += totals.energy[e];
    if (sim->control.capped)
        md_engine_reset_forces(sim);
    return MD_OK;
}

md_status md_engine_step_velocities(md_simulation *sim, md_error *err)
{
    if (!sim->staggered)
        return MD_OK;
    if (md_holds(sim->valid, MD_HAS_FORCES) || md_holds(sim->valid, MD_HAS_STEP_VELOCITIES))
        return md_engine_step_kinetic(sim, err);
    return md_engine_advance(sim, md_force_launch(sim, MD_PHASE(REFRESH), md_engine_kick_weights(sim, 0)),
                             MD_NEEDS_STEP_KINETIC, err);
}

int64_t md_simulation_builds(const md_simulation *sim)
{
    return sim->builds;
}

uint64_t md_simulation_layout(const md_simulation *sim)
{
    const md_groups *groups = &sim->atoms.groups;
    uint64_t hash = md_hash(sim->memory.device.host, (uint64_t)sim->memory.device.number);
    for (size_t g = 0; g < groups->groups.count; g++)
        hash = md_hash(hash, (uint64_t)groups->groups.at[g].x);
    for (size_t a = 0; a < sim->system->atoms.count; a++)
        hash = md_hash(hash, (uint64_t)groups->input[a]);
    return hash;
}

/* On the device; NULL beyond the last. Such a lead belongs to the state, since it tells its images apart. */
static md_vec *lead_at(const md_simulation *sim, int index)
{
    for (size_t s = 0; s < sim->system->selections.count; s++)
        if (sim->system->selections.at[s].imaging == MD_IMAGES_NEAR_CENTRE && index-- == 0)
            return &sim->view.variables.ledger.selection[s].lead;
    return NULL;
}

md_status md_simulation_wrap(md_simulation *sim, md_parcel *parcel, md_error *err)
{
    const md_atom_view *atoms = &sim->view.atoms;
    MD_TRY(md_engine_step_velocities(sim, err));
    *parcel = (md_parcel){*md_memory_find(&sim->memory, atoms->position),
                          *md_memory_find(&sim->memory, sim->staggered ? atoms->output : atoms->velocity),
                          sim->cell, .strain_rate = sim->strain_rate};
    for (int l = 0; l < MD_MOST_LEADS && lead_at(sim, l); l++)
        md_memory_read(&sim->memory, &parcel->lead[l], lead_at(sim, l), sizeof(md_vec));
    return md_memory_status(&sim->memory, err);
}

static bool same_edges(const md_cell *a, const md_cell *b)
{
    bool same = true;
    for (int k = 0; k < 9; k++)
        same &= a->edge[k / 3].at[k % 3] == b->edge[k / 3].at[k % 3];
    return same;
}

/* The atoms are on the device, and in a cell of the same kind. */
static md_status take_rest(md_simulation *sim, const md_parcel *other, md_error *err)
{
    const bool same_cell = same_edges(&sim->cell, &other->cell) &&
                           md_vec_length(md_vec_sub(sim->cell.origin, other->cell.origin)) == 0;
    sim->staggered = false, sim->drift.count = 0, sim->cell = other->cell;
    if (sim->protocol.barostat.kind != MD_BAROSTAT_MTTK) /* its piston stays with its chain */
        sim->strain_rate = other->strain_rate;
    md_invalidate(&sim->valid, MD_CHANGED_POSITIONS);
    md_invalidate(&sim->valid, MD_CHANGED_VELOCITIES);
    md_invalidate(&sim->valid, MD_CHANGED_SORT);
    for (int l = 0; l < MD_MOST_LEADS && lead_at(sim, l); l++)
        md_memory_write(&sim->memory, lead_at(sim, l), &other->lead[l], sizeof(md_vec));
    if (md_engine_outgrew_plan(sim))
        return md_engine_rebuild(sim, err);
    MD_TRY(same_cell ? MD_OK : md_engine_set_cell(sim, &other->cell, err));
    return sim->view.atoms.periodic_edges < 3 ? md_engine_refit(sim, err) : MD_OK;
}

md_status md_simulation_take_parcel(md_simulation *sim, const md_parcel *own, const md_parcel *other,
                                    md_error *err)
{
    md_atom_view *atoms = &sim->view.atoms;
    *md_memory_find(&sim->memory, own->position.aligned) = other->position;
    *md_memory_find(&sim->memory, own->velocity.aligned) = other->velocity;
    atoms->output = sim->staggered ? atoms->velocity : atoms->output;
    atoms->position = other->position.aligned, atoms->velocity = other->velocity.aligned;
    return take_rest(sim, other, err);
}

md_status md_simulation_read_parcel(md_simulation *sim, const md_parcel *own, md_vec *atoms, md_error *err)
{
    const md_atom_view *view = &sim->view.atoms;
    md_atoms_read(&sim->atoms, view, &sim->memory, atoms, own->position.aligned);
    md_atoms_read(&sim->atoms, view, &sim->memory, atoms + view->count, own->velocity.aligned);
    return md_memory_status(&sim->memory, err);
}

md_status md_simulation_write_parcel(md_simulation *sim, const md_parcel *other, md_vec *atoms, md_error *err)
{
    const size_t count = sim->system->atoms.count;
    md_atoms_write_state(
        &sim->atoms, &sim->view.atoms, &sim->memory,
        &(md_state){.atoms = count, .position = atoms, .velocity = atoms + count, .cell = other->cell});
    return take_rest(sim, other, err);
}

md_status md_simulation_settle(md_simulation *sim, const md_bid *own, double warming, md_error *err)
{
    /* A piston's mass is proportional to the temperature, so its speed is the same at each. */
    if (sim->protocol.barostat.kind != MD_BAROSTAT_PISTON && sim->protocol.barostat.kind != MD_BAROSTAT_MTTK)
        sim->strain_rate = md_vec_scale(sqrt(warming), sim->strain_rate);
    sim->view.lead.rescales_on_step = false;
    for (int c = 0; warming != 1 && c < MD_MAX_CLASSES; c++)
        sim->view.lead.rescaling[c] = (md_rescaling){.scale = sqrt(warming)};
    /* A sum of all forces needs the velocities that staggering makes, and slow forces need two weights. */
    const bool summed = sim->acting.phases & MD_PHASE(TERMS_SUMMED),
               at_once = !summed && sim->protocol.mesh_interval == 1;
    const md_phases phases = (warming != 1 ? MD_PHASE(RESCALE) : 0) | MD_PHASE(REFRESH) | MD_PHASE(STAGGER);
    const unsigned needs =
        md_actions_need(sim, sim->step) | (md_simulation_books_trades(sim) ? MD_NEEDS_MEASUREMENT : 0);
    MD_TRY(md_engine_advance(sim, md_force_launch(sim, phases, md_engine_kick_weights(sim, 0)),
                             at_once ? needs : 0, err));
    if (summed)
        md_invalidate(&sim->valid, MD_CHANGED_FORCES);
    md_bid now;
    MD_TRY(md_simulation_bid(sim, false, &now, err));
    sim->bath_energy +=
        md_simulation_books_trades(sim) ? own->potential + own->kinetic - now.potential - now.kinetic : 0;
    return MD_OK;
}
