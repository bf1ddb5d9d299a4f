/* setup.c: checks a system, and builds its force terms on the device. */
#include "engine/internal.h"

#include "bonded/bonded.h"
#include "bonded/references.h"
#include "model/connectivity.h"
#include "nonbonded/nonbonded.h"
#include "pme/mesh.h"

#include <math.h>
#include <string.h>

static bool atoms_exist(const md_system *system, const void *items, size_t count, size_t item_size,
                        size_t atoms_size)
{
    for (size_t i = 0; i < count; i++)
        for (size_t a = 0; a < atoms_size / sizeof(int32_t); a++)
            if ((size_t)((const int32_t *)(const void *)((const char *)items + i * item_size))[a] >=
                system->atoms.count)
                return false;
    return true;
}

/* Every term begins with its atoms. */
#define ATOMS_EXIST(list)                                                                                    \
    atoms_exist(system, system->list.at, system->list.count, sizeof *system->list.at,                        \
                sizeof system->list.at->atom)

static md_status check_atoms(const md_system *system, md_error *err)
{
    size_t massless = 0;
    for (size_t a = 0; a < system->atoms.count; a++) {
        const md_atom *atom = &system->atoms.at[a];
        if (!(atom->mass >= 0) || !isfinite(atom->mass + atom->charge) || atom->lj_type < 0 ||
            atom->lj_type >= system->lj_type_count)
            return md_fail(err, MD_BAD_INPUT, "atom %zu has no valid mass, charge or Lennard-Jones type",
                           a + 1);
        if (atom->bath >= MD_MAX_BATHS)
            return md_fail(err, MD_BAD_INPUT, "there are at most %d heat baths", MD_MAX_BATHS);
        massless += atom->mass == 0;
    }
    for (size_t s = 0; s < system->sites.count; s++) {
        const md_site *site = &system->sites.at[s];
        bool valid = system->atoms.at[site->atom].mass == 0 && site->parent[0] >= 0;
        for (int p = 0; p < 4; p++)
            valid &= site->parent[p] < 0 || (size_t)site->parent[p] < system->atoms.count;
        if (!valid)
            return md_fail(err, MD_BAD_INPUT, "virtual site %d must have no mass, and parents that exist",
                           site->atom + 1);
    }
    const size_t sites = md_count_sites(system);
    if (massless != sites)
        return md_fail(err, MD_BAD_INPUT, "%zu atoms have no mass, but %zu are virtual sites", massless,
                       sites);
    return MD_OK;
}

md_status md_engine_check(const md_system *system, const md_protocol *protocol, md_error *err)
{
    const md_interactions *interactions = &protocol->interactions;
    if (system->atoms.count == 0 || system->atoms.count > MD_MAX_ATOMS)
        return md_fail(err, MD_BAD_INPUT, "a system has 1 to %d atoms, not %zu", MD_MAX_ATOMS,
                       system->atoms.count);
    if (!ATOMS_EXIST(links) || !ATOMS_EXIST(exclusions) || !ATOMS_EXIST(bonds) || !ATOMS_EXIST(angles) ||
        !ATOMS_EXIST(torsions) || !ATOMS_EXIST(cmaps) || !ATOMS_EXIST(pairs) ||
        !ATOMS_EXIST(position_restraints) || !ATOMS_EXIST(constraints) || !ATOMS_EXIST(sites) ||
        !ATOMS_EXIST(drudes) || !ATOMS_EXIST(anisotropies) || !ATOMS_EXIST(tholes))
        return md_fail(err, MD_BAD_INPUT, "a term names an atom that does not exist");
    if (system->lj.count != (size_t)system->lj_type_count * system->lj_type_count)
        return md_fail(err, MD_BAD_INPUT, "the Lennard-Jones table does not match the number of types");
    if (!(interactions->cutoff > 0 && interactions->coulomb_cutoff > 0) ||
        fmax(interactions->cutoff, interactions->coulomb_cutoff) > 1e5)
        return md_fail(err, MD_BAD_INPUT, "a cutoff must be above 0 and at most 100000 A");
    MD_TRY(md_check_links(system, err));
    return check_atoms(system, err);
}

/* Marks the atoms within three links of `from`, in input order. A site stands where its first parent does. */
static void mark_near(const md_graph *links, int32_t *mark, int32_t from)
{
    mark[from] = from + 1;
    for (int32_t i = links->first[from]; i < links->first[from + 1]; i++) {
        const int32_t a = links->partner[i];
        mark[a] = from + 1;
        for (int32_t j = links->first[a]; j < links->first[a + 1]; j++) {
            const int32_t b = links->partner[j];
            mark[b] = from + 1;
            for (int32_t k = links->first[b]; b != from && k < links->first[b + 1]; k++)
                mark[links->partner[k]] = from + 1;
        }
    }
}

/* The pair kernel corrects the mesh for an excluded pair only inside the cutoff. Atoms within three bonds of
 * each other never part by half as much again, so only the other exclusions need a term of their own. */
static md_status list_distant(const md_simulation *sim, const md_state *state, const md_graph *exclusions,
                              const md_graph *links, int32_t *mark, int32_t *stand_in, md_atom_pairs *distant,
                              md_error *err)
{
    const md_system *system = sim->system;
    const md_groups *groups = &sim->atoms.groups;
    md_vec dual[3];
    md_cell_dual(&state->cell, dual);
    for (int32_t a = 0; a < (int32_t)system->atoms.count; a++)
        stand_in[a] = a;
    for (size_t s = 0; s < system->sites.count; s++)
        stand_in[system->sites.at[s].atom] = system->sites.at[s].parent[0];
    for (size_t d = 0; d < system->drudes.count; d++)
        stand_in[system->drudes.at[d].atom[1]] = system->drudes.at[d].atom[0];
    for (int32_t a = 0; a < (int32_t)system->atoms.count; a++) {
        mark_near(links, mark, stand_in[a]);
        for (int32_t k = exclusions->first[groups->internal[a]];
             k < exclusions->first[groups->internal[a] + 1]; k++) {
            const int32_t b = groups->input[exclusions->partner[k]];
            if (b < a)
                continue;
            md_vec d = md_vec_sub(state->position[a], state->position[b]);
            if (1.5 * md_vec_length(d) > sim->coulomb_cutoff)
                d = md_cell_reduce(&state->cell, dual, d);
            const bool linked = mark[stand_in[b]] == stand_in[a] + 1;
            /* Beyond half the width, that term and the pair list might take different images. */
            if (!linked && 2 * sim->coulomb_cutoff > md_cell_least_width(&state->cell) * (1 + 1e-12))
                return md_fail(err, MD_BAD_INPUT,
                               "atoms %d and %d exclude each other from afar, which needs a cell twice as "
                               "wide as the cutoff",
                               a + 1, b + 1);
            if (!linked || 1.5 * md_vec_length(d) > sim->coulomb_cutoff)
                MD_TRY(md_list_push(distant, err, (md_atom_pair){{a, b}}));
        }
    }
    return MD_OK;
}

static md_status find_distant(md_simulation *sim, const md_state *state, const md_graph *exclusions,
                              md_atom_pairs *distant, md_error *err)
{
    const md_system *system = sim->system;
    md_graph links;
    int32_t *marks = calloc(2 * system->atoms.count, sizeof *marks);
    md_status status =
        md_graph_create(&links, system->atoms.count, system->links.at, system->links.count, NULL, err);
    if (status == MD_OK)
        status = marks ? list_distant(sim, state, exclusions, &links, marks, marks + system->atoms.count,
                                      distant, err)
                       : md_out_of_memory(err);
    free(marks);
    md_graph_free(&links);
    return status;
}

static md_status build_topology(md_simulation *sim, const md_state *state, bool skip_fixed, md_error *err)
{
    const md_system *system = sim->system;
    md_graph exclusions;
    md_atom_pairs *distant = &sim->distant;
    md_status status = md_graph_create(&exclusions, system->atoms.count, system->exclusions.at,
                                       system->exclusions.count, sim->atoms.groups.internal, err);
    if (status == MD_OK) {
        md_pair_list_set_exclusions(&sim->view.list, &sim->memory, &exclusions, system->atoms.count,
                                    skip_fixed);
        status =
            sim->has_mesh && state->position ? find_distant(sim, state, &exclusions, distant, err) : MD_OK;
    }
    md_graph_free(&exclusions);
    const md_bonded_request request = {system, &sim->atoms.groups, &sim->protocol.interactions, distant->at,
                                       distant->count};
    if (status == MD_OK)
        status = md_bonded_create(&sim->view.bonded, &sim->memory, &request, err);
    md_references_create(&sim->view.bonded, &sim->memory, system, sim->protocol.reference_rule,
                         &sim->protocol.reference_cell);
    md_boost_create(sim);
    return status;
}

void md_engine_release(md_simulation *sim)
{
    md_mesh_destroy(&sim->view.mesh, &sim->memory);
    md_mesh_destroy(&sim->view.dispersion, &sim->memory);
    md_memory_release_all(&sim->memory);
    md_atoms_free(&sim->atoms);
    sim->atoms = (md_atoms){0};
    sim->view = (md_view){0};
    sim->changed = (md_changed_values){0};
    memset(sim->descent_point, 0, sizeof sim->descent_point);
    sim->control.wide_used = 0;
    memset(sim->control.sums, 0, sizeof sim->control.sums);
    md_invalidate(&sim->valid, MD_CHANGED_POTENTIAL);
}

/* Frees the device's data, and makes the atoms and the terms again with the terms' histories. */
static md_status renew_terms(md_simulation *sim, md_error *err)
{
    md_packed histories = {0};
    md_status status = md_terms_pack(sim, &histories, err);
    md_engine_release(sim);
    if (status == MD_OK)
        status = md_atoms_create(&sim->atoms, &sim->view.atoms, &sim->memory, sim->system, err);
    if (status == MD_OK)
        status = md_terms_create(sim, err);
    if (status == MD_OK)
        (void)md_terms_unpack(sim, histories.at, histories.count);
    md_list_free(&histories);
    return status;
}

md_status md_engine_build(md_simulation *sim, const md_state *state, md_error *err)
{
    const md_system *system = sim->system;
    const md_interactions *interactions = &sim->protocol.interactions;
    sim->builds++;
    bool skip_fixed = false;
    for (size_t a = 0; a < system->atoms.count; a++)
        skip_fixed |= interactions->skip_fixed_terms && system->atoms.at[a].fixed;
    sim->has_mesh = interactions->coulomb_form == MD_COULOMB_EWALD;
    sim->coulomb_cutoff = interactions->coulomb_cutoff;
    sim->planned_cell = state->cell;
    if (state->position)
        sim->planned_slow_steps = sim->protocol.mesh_interval > 1, sim->distant.count = 0;
    MD_TRY(renew_terms(sim, err));

    md_mesh_plan *plans = calloc(2, sizeof *plans);
    if (!plans)
        return md_out_of_memory(err);
    md_status status =
        sim->has_mesh ? md_engine_build_mesh(sim, state, skip_fixed, &plans[0], &plans[1], err) : MD_OK;
    if (status == MD_OK)
        status = md_pairs_create(&sim->view.pairs, &sim->self_energy, &sim->memory, system, &sim->atoms,
                                 interactions, sim->has_mesh ? &plans[0] : NULL,
                                 plans[1].order ? &plans[1] : NULL, err);
    md_mesh_plan_free(&plans[0]);
    md_mesh_plan_free(&plans[1]);
    free(plans);
    if (status == MD_OK && interactions->dispersion.rule)
        status = md_engine_build_dispersion(sim, &state->cell, err);
    return status == MD_OK ? build_topology(sim, state, skip_fixed, err) : status;
}
