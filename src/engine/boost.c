/* boost.c: the host's side of accelerated dynamics. It keeps a copy of the device's two records, which
 * outlives the device's data and goes into snapshots. */
#include "engine/internal.h"

#include <math.h>

static const md_schema schema =
    MD_SCHEMA(md_boost_history, MD_PLAIN(md_boost_history, begun), MD_PLAIN(md_boost_history, step),
              MD_PLAIN(md_boost_history, record));

md_status md_boost_check(const md_system *system, const md_protocol *protocol, md_error *err)
{
    const md_boost *boost = &protocol->interactions.boost;
    if (boost->form && (md_alchemy_acts(&system->alchemy) || system->alchemy.states.count))
        return md_fail(err, MD_BAD_INPUT,
                       "accelerated dynamics is not supported in a free energy calculation");
    if (boost->form && protocol->mesh_interval > 1 && boost->part[MD_BOOST_TOTAL].acts)
        return md_fail(err, MD_BAD_INPUT, "a boost of the total energy needs every force at every step");
    return MD_OK;
}

void md_boost_create(md_simulation *sim)
{
    const md_boost *boost = &sim->protocol.interactions.boost;
    md_memory *memory = &sim->memory;
    if (!boost->form)
        return;
    sim->view.boost =
        (md_boost_view){*boost, .teams = memory->device.teams,
                        .sums = md_memory_new(memory, (size_t)memory->device.teams * MD_SUMS, sizeof(md_sum)),
                        .record = md_memory_new(memory, 2, sizeof(md_boost_record))};
    if (boost->part[MD_BOOST_TORSIONS].acts)
        sim->view.bonded.torsion_force = md_memory_new(memory, sim->system->atoms.count, sizeof(int64_t[3]));
    sim->boost.on_device = false;
}

static void describe_constants(md_simulation *sim)
{
    const md_interactions *interactions = &sim->protocol.interactions;
    md_boost_view *view = &sim->view.boost;
    const double net_charge = sim->has_mesh ? sim->net_charge_energy : 0;
    const bool tail = view->boost.with_tail && md_cell_volume(&sim->cell) > 0;
    view->constant_energy =
        sim->self_energy + sim->self_dispersion + (tail ? interactions->tail_constant : 0);
    view->energy_times_volume = net_charge + (tail ? interactions->tail_energy : 0);
    view->virial_times_volume = net_charge + (tail ? interactions->tail_virial : 0);
}

void md_boost_begin(md_simulation *sim, md_launch *launch)
{
    md_boost_history *h = &sim->boost;
    const md_boost *boost = &sim->view.boost.boost;
    if (!(launch->phases & MD_PHASE(BOOST))) {
        launch->bonded_kinds &= ~MD_TORSIONS_APART;
        return;
    }
    launch->always_measures = boost->part[MD_BOOST_TOTAL].acts;
    describe_constants(sim);
    const int64_t first = launch->step + !!(launch->phases & MD_PHASE(ADVANCE));
    if (!h->begun) {
        h->record[~first & 1] =
            (md_boost_record){{boost->part[0].start, boost->part[1].start}, .weight = {1, 1}};
        h->on_device = false;
    } else if (first != h->step && first != h->step + 1) { /* the steps have been renumbered */
        h->record[~first & 1] = h->record[h->step & 1];
        h->on_device = false;
    }
    if (!h->on_device)
        md_memory_write(&sim->memory, sim->view.boost.record, h->record, sizeof h->record);
    h->on_device = false; /* until the launch has ended well */
}

void md_boost_end(md_simulation *sim, const md_launch *launch)
{
    md_boost_history *h = &sim->boost;
    if (!(launch->phases & MD_PHASE(BOOST)))
        return;
    md_memory_read(&sim->memory, h->record, sim->view.boost.record, sizeof h->record);
    h->step = launch->step + (launch->phases & MD_PHASE(ADVANCE) ? launch->rounds : 0);
    h->begun = h->on_device = true;
}

md_status md_boost_pack(const md_simulation *sim, md_packed *packed, md_error *err)
{
    return sim->boost.begun ? md_pack(packed, "boost", &schema, &sim->boost, err) : MD_OK;
}

void md_boost_unpack(md_simulation *sim, const char *bytes, size_t size)
{
    sim->boost = (md_boost_history){0};
    md_unpack(bytes, size, "boost", &schema, &sim->boost);
}
