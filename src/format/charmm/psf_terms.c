#include "format/charmm/psf_terms.h"

#include "format/charmm/psf_drudes.h"
#include "model/connectivity.h"
#include "model/sides.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MAX_LJ_TYPES = 4096 };

void md_psf_terms_free(md_psf_terms *terms)
{
    md_list_free(&terms->torsions);
    md_list_free(&terms->polarity);
    md_map_free(&terms->grid_by_entry);
}

md_status md_psf_type_atom(md_psf_terms *terms, const char *type, md_atom *atom, md_error *err)
{
    atom->lj_type = md_parameters_type(terms->parameters, type);
    if (atom->lj_type < 0 && !type[strspn(type, "0123456789")])
        return md_text_fail(terms->text, err,
                            "the atom type %s is a number that MASS lines do not give exactly one name; list "
                            "its topology file among the parameter files",
                            type);
    if (atom->lj_type < 0 || !md_parameters_lj(terms->parameters, atom->lj_type))
        return md_text_fail(terms->text, err,
                            "no parameter file has Lennard-Jones parameters for the atom type %s", type);
    return MD_OK;
}

static md_status missing(const md_psf_terms *terms, md_parameter_kind kind, const int32_t *atom,
                         md_error *err)
{
    static const char *const names[MD_PARAMETER_KINDS] = {"bond", "angle", "dihedral", "improper", "CMAP"};
    char types[96] = "", numbers[96] = "";
    for (int i = 0; i < md_parameter_atoms(kind); i++) {
        snprintf(types + strlen(types), 12, " %s",
                 terms->parameters->types.at[terms->system->atoms.at[atom[i]].lj_type].name);
        snprintf(numbers + strlen(numbers), 12, " %u", (unsigned)atom[i] + 1);
    }
    return md_text_fail(terms->text, err, "no parameter file has the %s%s (atoms%s)", names[kind], types,
                        numbers);
}

static md_status add_bond(md_system *system, const int32_t *atom, const md_parameter *entry, md_error *err)
{
    if (entry->spring.k != 0)
        MD_TRY(md_list_push(&system->links, err, (md_atom_pair){{atom[0], atom[1]}}));
    return md_list_push(
        &system->bonds, err,
        (md_bond){{atom[0], atom[1]}, MD_BOND_HARMONIC, MD_E_BOND, entry->spring.k, entry->spring.rest});
}

static md_status add_angle(md_system *system, const int32_t *atom, const md_parameter *entry, md_error *err)
{
    if (entry->spring.urey_bradley_k != 0)
        MD_TRY(md_list_push(&system->bonds, err,
                            (md_bond){{atom[0], atom[2]},
                                      MD_BOND_HARMONIC,
                                      MD_E_UREY_BRADLEY,
                                      entry->spring.urey_bradley_k,
                                      entry->spring.urey_bradley_length}));
    return md_list_push(
        &system->angles, err,
        (md_angle){
            {atom[0], atom[1], atom[2]}, MD_ANGLE_HARMONIC, MD_E_ANGLE, entry->spring.k, entry->spring.rest});
}

/* A torsion that is listed several times in a row is one torsion with several terms. */
static md_status add_torsion(md_psf_terms *terms, const int32_t *atom, int32_t entry, bool improper,
                             md_error *err)
{
    md_psf_torsion torsion = {.entry = entry, .copies = 1, .improper = improper};
    memcpy(torsion.atom, atom, sizeof torsion.atom);
    md_psf_torsion *last = terms->torsions.count ? &terms->torsions.at[terms->torsions.count - 1] : NULL;
    if (!last || last->entry != entry || memcmp(last->atom, atom, sizeof last->atom) != 0)
        return md_list_push(&terms->torsions, err, torsion);
    if (++last->copies > terms->parameters->entries.at[entry].torsion.count &&
        terms->rules->terms_need_copies)
        return md_text_fail(terms->text, err, "a torsion has more copies than its parameters have terms");
    return MD_OK;
}

static md_status add_cmap(md_psf_terms *terms, const int32_t *atom, int32_t entry, md_error *err)
{
    md_system *system = terms->system;
    const md_key key = {(uint64_t)entry, 0};
    md_cmap cmap = {.grid = md_map_get(&terms->grid_by_entry, key)};
    memcpy(cmap.atom, atom, sizeof cmap.atom);
    if (cmap.grid < 0) {
        const md_cmap_grid given = terms->parameters->entries.at[entry].cmap;
        cmap.grid = (int32_t)system->cmap_grids.count;
        MD_TRY(md_map_put(&terms->grid_by_entry, key, cmap.grid, err));
        MD_TRY(md_list_push(&system->cmap_grids, err, (md_cmap_grid){given.size, system->cmap_values.count}));
        for (size_t i = 0; i < (size_t)given.size * (size_t)given.size; i++)
            MD_TRY(
                md_list_push(&system->cmap_values, err, terms->parameters->cmap_values.at[given.first + i]));
    }
    return md_list_push(&system->cmaps, err, cmap);
}

md_status md_psf_add_term(md_psf_terms *terms, md_parameter_kind kind, const int32_t *atom, md_error *err)
{
    const md_atom *atoms = terms->system->atoms.at;
    if (kind == MD_PARAMETER_BOND && (atoms[atom[0]].drude || atoms[atom[1]].drude))
        return md_psf_add_spring(terms, atom, err);
    int32_t types[8];
    bool on_lone_pair = false;
    for (int i = 0; i < md_parameter_atoms(kind); i++) {
        types[i] = terms->system->atoms.at[atom[i]].lj_type;
        on_lone_pair = on_lone_pair || terms->system->atoms.at[atom[i]].mass == 0;
    }
    const int32_t entry = md_parameters_find(terms->parameters, kind, types);
    if (kind != MD_PARAMETER_BOND && terms->rules->side_count == terms->system->atoms.count &&
        md_side_of_atoms(terms->rules->sides, atom, md_parameter_atoms(kind)) == MD_BOTH_SIDES)
        return MD_OK;
    if (entry < 0) /* a bond to a lone pair only records its host */
        return kind == MD_PARAMETER_BOND && on_lone_pair ? MD_OK : missing(terms, kind, atom, err);
    if (kind == MD_PARAMETER_BOND)
        return add_bond(terms->system, atom, &terms->parameters->entries.at[entry], err);
    if (kind == MD_PARAMETER_ANGLE)
        return add_angle(terms->system, atom, &terms->parameters->entries.at[entry], err);
    if (kind == MD_PARAMETER_CMAP)
        return add_cmap(terms, atom, entry, err);
    return add_torsion(terms, atom, entry, kind == MD_PARAMETER_IMPROPER, err);
}

static md_status expand_torsions(md_psf_terms *terms, int32_t *most_copies, md_error *err)
{
    for (size_t t = 0; t < terms->torsions.count; t++) {
        const md_psf_torsion *given = &terms->torsions.at[t];
        if (given->copies > most_copies[given->entry])
            most_copies[given->entry] = given->copies;
    }
    for (size_t t = 0; t < terms->torsions.count; t++) {
        const md_psf_torsion *given = &terms->torsions.at[t];
        const md_parameter *entry = &terms->parameters->entries.at[given->entry];
        const int count = terms->rules->terms_need_copies ? most_copies[given->entry] : entry->torsion.count;
        for (int i = 0; i < count; i++) {
            const md_torsion_term term = entry->torsion.term[i];
            md_torsion torsion = {.form = term.n ? MD_TORSION_PERIODIC : MD_TORSION_HARMONIC,
                                  .energy = given->improper ? MD_E_IMPROPER : MD_E_TORSION,
                                  .n = term.n,
                                  .k = term.k,
                                  .phase = term.phase};
            memcpy(torsion.atom, given->atom, sizeof torsion.atom);
            if (term.k != 0)
                MD_TRY(md_list_push(&terms->system->torsions, err, torsion));
        }
    }
    return MD_OK;
}

static md_lj combine(const md_psf_terms *terms, int32_t a, int32_t b, bool one_four)
{
    const int32_t types[2] = {a, b}, fix = md_parameters_find(terms->parameters, MD_PARAMETER_PAIR, types);
    if (fix >= 0)
        return terms->parameters->entries.at[fix].pair[one_four];
    const md_atom_type *first = md_parameters_lj(terms->parameters, a),
                       *second = md_parameters_lj(terms->parameters, b);
    const double p = first->half_minimum[one_four], q = second->half_minimum[one_four];
    return md_lj_from_well(sqrt(first->depth[one_four] * second->depth[one_four]),
                           terms->rules->geometric_sigma ? 2 * sqrt(p * q) : p + q);
}

/* Numbers the types in use from zero. */
static md_status tabulate_lj(md_psf_terms *terms, int32_t *number_plus_one, md_error *err)
{
    md_system *system = terms->system;
    int32_t used[MAX_LJ_TYPES], count = 0;
    for (size_t i = 0; i < system->atoms.count; i++) {
        int32_t *type = &system->atoms.at[i].lj_type;
        if (!number_plus_one[*type]) {
            if (count == MAX_LJ_TYPES)
                return md_fail(err, MD_BAD_INPUT, "%s: more than %d atom types are in use", terms->text->path,
                               MAX_LJ_TYPES);
            used[count++] = *type;
            number_plus_one[*type] = count;
        }
        *type = number_plus_one[*type] - 1;
    }
    system->lj_type_count = count;
    for (int32_t a = 0; a < count; a++)
        for (int32_t b = 0; b < count; b++)
            MD_TRY(md_list_push(&system->lj, err, combine(terms, used[a], used[b], false)));
    return md_psf_tabulate_screening(terms, used, err);
}

static bool ends_a_water(const md_system *system, int32_t oxygen, int32_t site)
{
    const md_atom *atoms = system->atoms.at;
    return site == oxygen + 3 && atoms[site].mass == 0 && atoms[oxygen + 1].mass > 0 &&
           atoms[oxygen + 1].mass == atoms[oxygen + 2].mass && atoms[oxygen].mass > atoms[oxygen + 1].mass;
}

/* Each such site lies on the bisector, at its bond's length from the oxygen, and has no bonded terms. */
static md_status add_water_sites(md_system *system, int32_t *entries, md_error *err)
{
    size_t kept = 0;
    for (size_t b = 0; b < system->bonds.count; b++) {
        const md_bond bond = system->bonds.at[b];
        const int32_t site = bond.atom[bond.atom[1] > bond.atom[0]],
                      oxygen = bond.atom[0] + bond.atom[1] - site;
        if (!ends_a_water(system, oxygen, site)) {
            system->bonds.at[kept++] = bond;
        } else if (!entries[site]) {
            entries[site] = 1;
            MD_TRY(md_list_push(
                &system->sites, err,
                (md_site){site, {oxygen, oxygen + 1, oxygen + 2, -1}, MD_SITE_BISECTOR, {bond.length}}));
        }
    }
    system->bonds.count = kept;
    kept = 0;
    for (size_t a = 0; a < system->angles.count; a++) {
        const int32_t *atom = system->angles.at[a].atom;
        if (!ends_a_water(system, atom[1], atom[0]) && !ends_a_water(system, atom[1], atom[2]))
            system->angles.at[kept++] = system->angles.at[a];
    }
    system->angles.count = kept;
    return MD_OK;
}

static md_status check_lone_pairs(md_psf_terms *terms, int32_t *entries, md_error *err)
{
    const md_system *system = terms->system;
    for (size_t s = 0; s < system->sites.count; s++)
        entries[system->sites.at[s].atom]++;
    if (terms->rules->four_site_water)
        MD_TRY(add_water_sites(terms->system, entries, err));
    for (size_t i = 0; i < system->atoms.count; i++)
        if (system->atoms.at[i].mass == 0 && entries[i] != 1)
            return md_fail(err, MD_BAD_INPUT,
                           "%s: atom %zu has no mass, so it needs exactly one entry in the !NUMLP section",
                           terms->text->path, i + 1);
    return MD_OK;
}

/* The exclusions that the file lists win over 1-4 pairs. */
static md_status add_pairs(md_psf_terms *terms, md_map *listed, md_error *err)
{
    md_system *system = terms->system;
    for (size_t e = 0; e < 2 * system->exclusions.count; e++) {
        const int32_t *atom = system->exclusions.at[e / 2].atom;
        MD_TRY(md_map_put(listed, (md_key){(uint64_t)atom[e % 2], (uint64_t)atom[1 - e % 2]}, 0, err));
    }
    MD_TRY(md_exclude_neighbours(system, terms->rules->excluded_links, terms->rules->pairs, err));
    size_t kept = 0;
    for (size_t p = 0; p < system->pairs.count; p++) {
        const int32_t i = system->pairs.at[p].atom[0], j = system->pairs.at[p].atom[1];
        const md_atom *a = &system->atoms.at[i], *b = &system->atoms.at[j];
        const md_lj lj = combine(terms, a->lj_type, b->lj_type, true);
        if (md_map_get(listed, (md_key){(uint64_t)i, (uint64_t)j}) < 0)
            system->pairs.at[kept++] =
                (md_pair){{i, j}, terms->rules->pair_coulomb_scale * a->charge * b->charge, lj.c12, lj.c6};
    }
    system->pairs.count = kept;
    return MD_OK;
}

static md_status with_counters(md_psf_terms *terms, size_t count,
                               md_status (*step)(md_psf_terms *, int32_t *, md_error *), md_error *err)
{
    int32_t *counters = calloc(count + 1, sizeof *counters);
    const md_status status = counters ? step(terms, counters, err) : md_out_of_memory(err);
    free(counters);
    return status;
}

md_status md_psf_finish(md_psf_terms *terms, md_error *err)
{
    MD_TRY(with_counters(terms, terms->system->atoms.count, check_lone_pairs, err));
    MD_TRY(with_counters(terms, terms->parameters->entries.count, expand_torsions, err));
    md_map listed = {0};
    const md_status status = add_pairs(terms, &listed, err);
    md_map_free(&listed);
    MD_TRY(status);
    MD_TRY(md_psf_add_tholes(terms, err));
    return with_counters(terms, terms->parameters->types.count, tabulate_lj, err);
}
