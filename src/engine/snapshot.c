/* snapshot.c: saves a simulation at any step, and restores it to the last bit.
 *
 * The rounding of forces depends on the mesh plan, the sort's grid and the pair list, which were all made at
 * earlier steps. A snapshot holds what each was made from, and restoring makes them again with the usual
 * code. Of the list's own data only the anchors are kept, since a barostat moves them between builds. */
#include "engine/internal.h"

#include "engine/record.h"
#include "model/fields.h"
#include "model/map.h"

#include <stdio.h>
#include <string.h>

typedef struct {
    GLOBAL void *at;
    size_t size;
} device_array;

enum { KEPT_RESULTS = MD_HAS_MEASUREMENT | MD_HAS_SLOW_PAIRS | MD_HAS_SLOW_MESH };

enum {
    SORTED_POSITION,
    SORTED_VELOCITY,
    ANCHOR,
    BASE,
    BASE_FORCE,
    BEST,
    BEST_FORCE,
    BEST_RAW_FORCE,
    HISTORY,
    ARRAYS
};

/* Returns their total size. */
static size_t list_arrays(const md_simulation *sim, const md_record *r, device_array list[ARRAYS])
{
    const md_atom_view *atoms = &sim->view.atoms;
    const md_descent_view *descent = &sim->view.descent;
    const size_t listed = r->list_ready ? sim->system->atoms.count : 0,
                 descending = r->minimising ? sim->system->atoms.count : 0;
    list[SORTED_POSITION] = (device_array){atoms->sorted_position, listed * sizeof(md_vec)};
    list[SORTED_VELOCITY] = (device_array){atoms->sorted_velocity, listed * sizeof(md_vec)};
    list[ANCHOR] = (device_array){atoms->anchor, listed * 4 * sim->memory.real_size};
    const md_descent_point *base = &sim->descent_point[r->descent.base_point],
                           *best = &sim->descent_point[r->descent.best_point];
    const size_t point = descending * sizeof(md_vec);
    list[BASE] = (device_array){base->position, point};
    list[BASE_FORCE] = (device_array){base->force, point};
    list[BEST] = (device_array){best->position, best == base ? 0 : point};
    list[BEST_FORCE] = (device_array){best->force, best == base ? 0 : point};
    list[BEST_RAW_FORCE] = (device_array){best->raw_force, sim->system->constraints.count ? point : 0};
    list[HISTORY] = (device_array){descent->history, descending * sizeof(float[2 * MD_DESCENT_PAIRS][3])};
    size_t total = 0;
    for (int a = 0; a < ARRAYS; a++)
        total += list[a].size;
    return total;
}

static size_t velocity_bytes(const md_simulation *sim, const md_record *r)
{
    return r->has_velocities ? sim->system->atoms.count * sizeof(md_vec) : 0;
}

/* Anchors and leashes from a program that orders atoms or cuts lists otherwise would let pairs be missed. */
static uint64_t list_shape(const md_simulation *sim)
{
    const md_list_view *list = &sim->view.list;
    const double lengths[] = {list->leash.in_double, list->lead.in_double, list->coulomb_cutoff.in_double};
    uint64_t bits[3], hash = 1;
    memcpy(bits, lengths, sizeof bits);
    for (int d = 0; d < 3; d++)
        hash = md_hash(md_hash(hash, bits[d]), (uint64_t)list->cells[d]);
    for (size_t a = 0; a < sim->system->atoms.count; a++)
        hash = md_hash(hash, (uint64_t)sim->atoms.groups.input[a]);
    return hash;
}

static void describe_setting(md_simulation *sim, const md_protocol *protocol, md_record *r)
{
    if (!sim->system_hash)
        sim->system_hash = md_fingerprint(&md_system_schema, sim->system);
    memset(r, 0, sizeof *r);
    snprintf(r->version, sizeof r->version, "%s", ANYMD_VERSION);
    snprintf(r->device, sizeof r->device, "%s", sim->memory.device.name);
    r->double_precision = sim->options.double_precision;
    r->exact_mesh = sim->options.exact_mesh;
    r->lanes = sim->memory.shape.lanes;
    r->system = sim->system_hash;
    md_protocol given = *protocol;
    if (sim->system->alchemy.states.count && sim->system->alchemy.states.at[0].temperature > 0)
        md_engine_temper(&given, 1); /* the run itself changes the temperature */
    r->protocol = md_fingerprint(&md_protocol_schema, &given);
    r->timestep = protocol->timestep;
    r->pair_interval = protocol->pair_interval, r->mesh_interval = protocol->mesh_interval;
}

static void describe_step(const md_simulation *sim, md_record *r)
{
    r->list_shape = list_shape(sim);
    r->cycle_origin = sim->cycle_origin;
    r->staggered = sim->staggered;
    r->has_velocities = sim->staggered != sim->protocol.velocities_lag;
    r->state_hash = sim->state_hash;
    r->planned_cell = sim->planned_cell, r->fitted_cell = sim->fitted_cell, r->sorted_cell = sim->sorted_cell;
    r->planned_slow_steps = sim->planned_slow_steps;
    r->mesh_ordered = sim->mesh_ordered, r->mesh_tightening = sim->mesh_tightening;
    r->distant = sim->distant.count;
    r->list = sim->list;
    r->list_ready = md_holds(sim->valid, MD_HAS_LIST) && !sim->options.split;
    r->list_ran_out = (sim->control.barrier.word & MD_FLAG_MOVED) != 0;
    r->reach = sim->control.reach;
    r->largest_force = sim->control.largest_force, r->largest_force_atom = sim->control.largest_force_atom;
    r->held = sim->valid.held & KEPT_RESULTS, r->at_rest = sim->at_rest, r->minimising = sim->minimising;
    r->measurement = sim->measurement;
    r->fixed_push = sim->fixed_push;
    r->slow[0] = sim->slow[0], r->slow[1] = sim->slow[1];
    r->descent = sim->descent;
}

/* After the record come the stored velocities in input order, the distant pairs and the device's arrays. */
static md_status write_detail(md_simulation *sim, md_packed *detail, md_error *err)
{
    md_record r;
    describe_setting(sim, &sim->protocol, &r);
    describe_step(sim, &r);
    MD_TRY(md_record_begin(detail, &r, err));
    MD_TRY(md_actions_pack(sim, detail, err));
    MD_TRY(md_terms_pack(sim, detail, err));
    MD_TRY(md_boost_pack(sim, detail, err));
    MD_TRY(md_record_end(detail, err));
    device_array arrays[ARRAYS];
    const size_t distant = r.distant * sizeof(md_atom_pair),
                 size = detail->count + velocity_bytes(sim, &r) + distant + list_arrays(sim, &r, arrays);
    MD_TRY(md_list_reserve(detail, size, err));
    char *at = detail->at + detail->count;
    detail->count = size;
    if (r.has_velocities)
        md_atoms_read(&sim->atoms, &sim->view.atoms, &sim->memory, (md_vec *)(void *)at,
                      sim->view.atoms.velocity);
    at += velocity_bytes(sim, &r);
    if (distant)
        at = mempcpy(at, sim->distant.at, distant);
    for (int a = 0; a < ARRAYS; at += arrays[a++].size)
        if (arrays[a].size)
            md_memory_read(&sim->memory, at, arrays[a].at, arrays[a].size);
    return md_memory_status(&sim->memory, err);
}

md_status md_simulation_save(md_simulation *sim, md_snapshot *snapshot, md_error *err)
{
    *snapshot = (md_snapshot){.bath_energy = sim->bath_energy};
    MD_TRY(md_state_create(&snapshot->state, sim->system->atoms.count, err));
    MD_TRY(md_simulation_get_state(sim, &snapshot->state, true, err));
    if (sim->minimising) /* the device may hold a rejected trial */
        md_atoms_read(&sim->atoms, &sim->view.atoms, &sim->memory, snapshot->state.position,
                      sim->descent_point[sim->descent.best_point].position);
    md_packed detail = {0};
    const md_status status = write_detail(sim, &detail, err);
    snapshot->detail = detail.at, snapshot->detail_size = detail.count;
    return status;
}

void md_snapshot_free(md_snapshot *snapshot)
{
    md_state_free(&snapshot->state);
    free(snapshot->detail);
    *snapshot = (md_snapshot){0};
}

/* A snapshot's parts. Without a record that this program can read, only the state is known. */
typedef struct {
    const md_state *state;
    const md_record *r;
    const md_vec *velocity; /* as the device stores them */
    const md_atom_pair *distant;
    const char *entries, *arrays;
    size_t entry_bytes, array_bytes;
} contents;

static contents open_snapshot(const md_simulation *sim, const md_snapshot *snapshot, md_record *r)
{
    contents c = {.state = &snapshot->state};
    const size_t head =
        md_record_read(snapshot->detail, snapshot->detail_size, r, &c.entries, &c.entry_bytes);
    if (!head || r->distant > sim->system->exclusions.count ||
        snapshot->detail_size < head + velocity_bytes(sim, r) + r->distant * sizeof(md_atom_pair))
        return (contents){.state = &snapshot->state};
    const char *velocity = (const char *)snapshot->detail + head,
               *distant = velocity + velocity_bytes(sim, r);
    c.r = r;
    c.velocity = r->has_velocities ? (const md_vec *)(const void *)velocity : snapshot->state.velocity;
    c.distant = (const md_atom_pair *)(const void *)distant;
    c.arrays = distant + r->distant * sizeof(md_atom_pair);
    c.array_bytes = snapshot->detail_size - (size_t)(c.arrays - (const char *)snapshot->detail);
    return c;
}

/* Whether all that serves as an index or a length is in range. */
static bool is_sound(const md_simulation *sim, const contents *c)
{
    const md_record *r = c->r;
    const md_quasi_newton *model = &r->descent.model;
    const size_t atoms = sim->system->atoms.count;
    device_array arrays[ARRAYS];
    bool sound = (unsigned)r->descent.base_point < MD_DESCENT_POINTS &&
                 (unsigned)r->descent.best_point < MD_DESCENT_POINTS &&
                 c->array_bytes == list_arrays(sim, r, arrays) && r->list.density > 0 &&
                 (uint64_t)r->mesh_tightening <= MD_MOST_TIGHTENING && r->cycle_origin <= c->state->step &&
                 (size_t)r->largest_force_atom < atoms && (unsigned)model->count <= MD_DESCENT_PAIRS &&
                 (unsigned)model->next < MD_DESCENT_PAIRS &&
                 (size_t)r->descent.best.largest_force_atom + 1 <= atoms;
    for (size_t i = 0; i < r->distant; i++)
        sound &= (size_t)c->distant[i].atom[0] < atoms && (size_t)c->distant[i].atom[1] < atoms;
    return sound;
}

/* NULL if nothing does. */
static const char *what_differs(const md_record *then, const md_record *now, char *text, size_t size)
{
    if (!then || strncmp(then->version, now->version, sizeof now->version) != 0)
        return then ? "comes from another version of anymd"
                    : "comes from another engine or another version of anymd";
    if (then->double_precision != now->double_precision)
        return then->double_precision ? "ran in double precision" : "ran in mixed precision";
    if (strncmp(then->device, now->device, sizeof now->device) != 0 || then->lanes != now->lanes) {
        snprintf(text, size, "ran on another device or number of threads (%.*s)", (int)sizeof then->device,
                 then->device);
        return text;
    }
    if (then->exact_mesh != now->exact_mesh)
        return then->exact_mesh ? "ran on the job's exact mesh" : "ran on a mesh of its own choice";
    if (then->system != now->system)
        return "had other masses, parameters or restraints";
    return then->protocol != now->protocol ? "had other settings or another seed" : NULL;
}

static bool same_cell(const md_cell *a, const md_cell *b)
{
    bool same = true;
    for (int d = 0; d < 3; d++)
        for (int e = 0; e < 3; e++)
            same &= a->edge[e].at[d] == b->edge[e].at[d] && a->origin.at[d] == b->origin.at[d];
    return same;
}

static md_status restore_plan(md_simulation *sim, const contents *c, md_error *err)
{
    const md_record *r = c->r;
    const size_t bytes = r->distant * sizeof(md_atom_pair);
    sim->mesh_ordered = r->mesh_ordered;
    if (same_cell(&r->planned_cell, &sim->planned_cell) && r->mesh_tightening == sim->mesh_tightening &&
        r->planned_slow_steps == sim->planned_slow_steps && r->distant == sim->distant.count &&
        (!bytes || memcmp(c->distant, sim->distant.at, bytes) == 0))
        return MD_OK;
    MD_TRY(md_list_reserve(&sim->distant, r->distant + 1, err));
    memcpy(sim->distant.at, c->distant, bytes);
    sim->distant.count = r->distant;
    sim->planned_cell = r->planned_cell;
    sim->planned_slow_steps = r->planned_slow_steps;
    sim->mesh_tightening = (int)r->mesh_tightening;
    return md_engine_build(sim, &(md_state){.cell = sim->planned_cell}, err);
}

static md_status restore_grids(md_simulation *sim, const contents *c, md_error *err)
{
    MD_TRY(restore_plan(sim, c, err));
    sim->list = c->r->list;
    md_atoms_set_cell(&sim->view.atoms, &c->r->fitted_cell);
    return md_engine_fit(sim, &(md_state){.atoms = c->state->atoms, .cell = c->r->fitted_cell}, err);
}

static md_status restore_list(md_simulation *sim, const contents *c, md_error *err)
{
    const md_atom_view *atoms = &sim->view.atoms;
    const size_t bytes = c->state->atoms * sizeof(md_vec);
    MD_TRY(md_engine_set_cell(sim, &c->r->sorted_cell, err));
    md_memory_write(&sim->memory, atoms->position, c->arrays, bytes);
    md_memory_write(&sim->memory, atoms->velocity, c->arrays + bytes, bytes);
    sim->control.reach = c->r->reach;
    md_engine_write_control(sim);
    md_launch launch = md_bare_launch(sim, MD_PHASE(REFRESH) | MD_PHASES(BIN, SEARCH));
    launch.rebuild = true;
    return md_engine_launch(sim, launch, NULL, err);
}

static void restore_motion(md_simulation *sim, const contents *c)
{
    const md_atom_view *atoms = &sim->view.atoms;
    md_atoms_write(&sim->atoms, atoms, &sim->memory, atoms->velocity, c->velocity);
    sim->staggered = c->r->staggered;
    sim->cycle_origin = c->r->cycle_origin;
    md_invalidate(&sim->valid, MD_CHANGED_VELOCITIES);
}

static md_status restore_step(md_simulation *sim, const contents *c, md_error *err)
{
    const md_record *r = c->r;
    const md_atom_view *atoms = &sim->view.atoms;
    sim->step = c->state->step;
    sim->state_hash = r->state_hash;
    md_engine_start_cycle(sim);
    md_engine_describe_motion(sim);
    MD_TRY(r->list_ready ? restore_list(sim, c, err) : MD_OK);
    MD_TRY(md_engine_set_cell(sim, &c->state->cell, err));
    md_atoms_write(&sim->atoms, atoms, &sim->memory, atoms->position, c->state->position);
    restore_motion(sim, c);

    if (r->minimising)
        md_engine_allocate_descent(sim);
    device_array arrays[ARRAYS];
    list_arrays(sim, r, arrays);
    const char *at = c->arrays;
    for (int a = 0; a < ARRAYS; at += arrays[a++].size)
        if (arrays[a].size)
            md_memory_write(&sim->memory, arrays[a].at, at, arrays[a].size);
    sim->control.barrier.word |= r->list_ran_out ? MD_FLAG_MOVED : 0;
    sim->control.largest_force = r->largest_force, sim->control.largest_force_atom = r->largest_force_atom;
    md_engine_write_control(sim);

    md_validate(&sim->valid, (md_holding)(r->held & KEPT_RESULTS));
    sim->at_rest = r->at_rest, sim->minimising = r->minimising;
    sim->measurement = r->measurement;
    sim->fixed_push = r->fixed_push;
    sim->slow[0] = r->slow[0], sim->slow[1] = r->slow[1];
    sim->descent = r->descent;
    return MD_OK;
}

/* With steps of the same lengths, the half-step velocities and the cycle of slow forces still hold. */
static md_status restore_state(md_simulation *sim, const contents *c, md_error *err)
{
    const md_protocol *protocol = &sim->protocol;
    const md_record *r = c->r;
    const bool replan = protocol->mesh_interval > 1 && !sim->planned_slow_steps;
    MD_TRY(md_simulation_set_state(sim, c->state, err));
    MD_TRY(replan ? md_engine_rebuild(sim, err) : MD_OK);
    if (r && r->timestep == protocol->timestep && r->pair_interval == protocol->pair_interval &&
        r->mesh_interval == protocol->mesh_interval && r->cycle_origin <= sim->step &&
        (r->system == sim->system_hash || !r->system))
        restore_motion(sim, c);
    return MD_OK;
}

md_status md_simulation_restore(md_simulation *sim, const md_protocol *protocol, const md_snapshot *snapshot,
                                bool *exact, md_error *err)
{
    md_protocol admitted = *protocol;
    uint64_t unused;
    MD_TRY(md_engine_admit_protocol(sim, &admitted, err));
    MD_TRY(md_engine_check_state(sim->system, &snapshot->state, &unused, err));
    sim->protocol = admitted;
    md_record now;
    describe_setting(sim, &admitted, &now);
    md_record then;
    const contents c = open_snapshot(sim, snapshot, &then);
    char text[256];
    const char *difference = what_differs(c.r, &now, text, sizeof text);
    if (!difference && sim->options.split) /* a snapshot does not say which rank had which atoms */
        difference = "was split over several ranks";
    if (!difference) {
        if (!is_sound(sim, &c))
            return md_fail(err, MD_BAD_INPUT, "the saved state of the engine is not valid");
        MD_TRY(restore_grids(sim, &c, err));
        difference = list_shape(sim) == c.r->list_shape ? NULL : "comes from another build of anymd";
    }
    if (difference)
        md_engine_note(sim, "The saved run %s, so this one continues it validly but not bit for bit",
                       difference);
    MD_TRY(difference ? restore_state(sim, &c, err) : restore_step(sim, &c, err));
    if (!difference || admitted.barostat.kind != MD_BAROSTAT_NONE)
        sim->strain_rate = snapshot->state.strain_rate;
    sim->bath_energy = snapshot->bath_energy;
    md_actions_unpack(sim, c.entries, c.entry_bytes);
    md_boost_unpack(sim, c.entries, c.entry_bytes);
    md_actions_plan(sim);
    const char *unfit = md_terms_unpack(sim, c.entries, c.entry_bytes);
    if (unfit)
        md_engine_note(sim, MD_WARNING "The saved run had other %s, so their history starts afresh", unfit);
    if (exact)
        *exact = !difference;
    return md_memory_status(&sim->memory, err);
}
