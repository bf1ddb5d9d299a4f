#include "model/solute.h"

#include <math.h>
#include <string.h>

#define SCALED_LISTS(X)                                                                                      \
    X(atoms) X(lj) X(bonds) X(angles) X(torsions) X(cmaps) X(cmap_grids) X(cmap_values) X(pairs)

size_t md_count_solute(const md_system *system)
{
    size_t count = 0;
    for (size_t a = 0; a < system->atoms.count; a++)
        count += system->atoms.at[a].solute;
    return count;
}

/* `origin` has room for twice the types, and `copy` for each. */
static md_status copy_types(md_system *system, int32_t *origin, int32_t *copy, md_error *err)
{
    const size_t before = (size_t)system->lj_type_count;
    size_t types = before;
    for (size_t t = 0; t < before; t++)
        origin[t] = (int32_t)t;
    for (md_atom *atom = system->atoms.at; atom < system->atoms.at + system->atoms.count; atom++) {
        if (atom->solute && !copy[atom->lj_type])
            origin[types] = atom->lj_type, copy[atom->lj_type] = (int32_t)types++;
        atom->lj_type = atom->solute ? copy[atom->lj_type] : atom->lj_type;
    }
    md_lj *table = calloc(types * types + 1, sizeof *table);
    if (!table)
        return md_out_of_memory(err);
    for (size_t i = 0; i < types; i++)
        for (size_t j = 0; j < types; j++)
            table[i * types + j] = system->lj.at[origin[i] * before + origin[j]];
    md_list_free(&system->lj);
    system->lj.at = table, system->lj.count = system->lj.capacity = types * types;
    system->lj_type_count = (int32_t)types;
    return MD_OK;
}

md_status md_set_solute_types_apart(md_system *system, md_error *err)
{
    const size_t types = (size_t)system->lj_type_count;
    int32_t *scratch = calloc(3 * types + 1, sizeof *scratch);
    const md_status status =
        scratch ? copy_types(system, scratch, scratch + 2 * types, err) : md_out_of_memory(err);
    free(scratch);
    return status;
}

static int solute_among(const md_system *system, const int32_t *atom, int count)
{
    int found = 0;
    for (int a = 0; a < count; a++)
        found += system->atoms.at[atom[a]].solute;
    return found;
}

static md_status scale_pairs(md_system *s, const md_solute_scale *scale, md_error *err)
{
    const double of_charge[] = {1, sqrt(scale->charge), scale->charge},
                 of_lj[] = {1, sqrt(scale->lj), scale->lj};
    const size_t types = (size_t)s->lj_type_count;
    bool *is_solute = calloc(types + 1, sizeof *is_solute);
    if (!is_solute)
        return md_out_of_memory(err);
    for (md_atom *atom = s->atoms.at; atom < s->atoms.at + s->atoms.count; atom++)
        atom->charge *= of_charge[atom->solute], is_solute[atom->lj_type] = atom->solute;
    for (size_t i = 0; i < types * types; i++) {
        const double factor = of_lj[is_solute[i / types] + is_solute[i % types]];
        s->lj.at[i] = (md_lj){factor * s->lj.at[i].c12, factor * s->lj.at[i].c6, factor * s->lj.at[i].c4};
    }
    free(is_solute);
    for (size_t p = 0; p < s->pairs.count; p++) {
        md_pair *pair = &s->pairs.at[p];
        const int within = solute_among(s, pair->atom, 2);
        pair->charge_product *= of_charge[within], pair->c12 *= of_lj[within], pair->c6 *= of_lj[within];
    }
    return MD_OK;
}

/* Each grid gets a scaled twin. */
static md_status scale_cmaps(md_system *s, double factor, md_error *err)
{
    const size_t grids = s->cmap_grids.count, values = s->cmap_values.count;
    for (size_t v = 0; v < values; v++) {
        const double scaled = factor * s->cmap_values.at[v];
        MD_TRY(md_list_push(&s->cmap_values, err, scaled));
    }
    for (size_t g = 0; g < grids; g++) {
        const md_cmap_grid twin = {s->cmap_grids.at[g].size, s->cmap_grids.at[g].first + values};
        MD_TRY(md_list_push(&s->cmap_grids, err, twin));
    }
    for (size_t c = 0; c < s->cmaps.count; c++)
        s->cmaps.at[c].grid += solute_among(s, s->cmaps.at[c].atom, 8) ? (int32_t)grids : 0;
    return MD_OK;
}

static void *copy_of(const void *items, size_t count, size_t item_size, bool *failed)
{
    void *copy = calloc(count + 1, item_size);
    *failed |= !copy;
    return copy && count ? memcpy(copy, items, count * item_size) : copy;
}

md_status md_scale_solute(md_system *s, const md_system *system, const md_solute_scale *scale,
                          bool scales_bonds, md_error *err)
{
    bool failed = false;
    *s = *system;
#define COPY(list)                                                                                           \
    s->list.at = copy_of(s->list.at, s->list.capacity = s->list.count, sizeof *s->list.at, &failed);
    SCALED_LISTS(COPY)
    if (failed)
        return md_out_of_memory(err);
    for (size_t b = 0; scales_bonds && b < s->bonds.count; b++)
        if (s->bonds.at[b].energy != MD_E_UREY_BRADLEY && solute_among(s, s->bonds.at[b].atom, 2))
            s->bonds.at[b].k *= scale->bonded;
    for (size_t a = 0; scales_bonds && a < s->angles.count; a++)
        s->angles.at[a].k *= solute_among(s, s->angles.at[a].atom, 3) ? scale->bonded : 1;
    for (size_t t = 0; t < s->torsions.count; t++)
        s->torsions.at[t].k *= solute_among(s, s->torsions.at[t].atom, 4) ? scale->bonded : 1;
    MD_TRY(scale_cmaps(s, scale->bonded, err));
    return scale_pairs(s, scale, err);
}

void md_scaled_system_free(md_system *scaled)
{
#define FREE(list) md_list_free(&scaled->list);
    SCALED_LISTS(FREE)
}
