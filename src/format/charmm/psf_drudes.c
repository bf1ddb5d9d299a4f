#include "format/charmm/psf_drudes.h"

#include <math.h>

#define LIGHTEST_ATOM 0.9 /* anything lighter that has a mass is a Drude particle */

md_status md_psf_note_polarity(md_psf_terms *terms, const md_word columns[2], md_atom *atom, md_error *err)
{
    md_system *system = terms->system;
    const int32_t own = (int32_t)system->atoms.count;
    md_psf_polarity polarity = {.drude = -1};
    atom->drude = atom->mass > 0 && atom->mass < LIGHTEST_ATOM;
    if (!terms->rules->drude)
        return atom->drude
                   ? md_text_fail(terms->text, err,
                                  "the mass %g is that of a Drude particle, which needs drude on", atom->mass)
                   : MD_OK;
    if (columns[1].length) {
        MD_TRY(md_text_real(terms->text, columns[0], "a polarisability", &polarity.polarisability, err));
        MD_TRY(md_text_real(terms->text, columns[1], "a Thole factor", &polarity.thole, err));
    }
    if (atom->drude) {
        md_psf_polarity *parent = own ? &terms->polarity.at[own - 1] : NULL;
        if (!parent || system->atoms.at[own - 1].mass < LIGHTEST_ATOM || parent->polarisability == 0)
            return md_text_fail(terms->text, err,
                                "a Drude particle must follow an atom that has a mass and a polarisability");
        parent->drude = (int32_t)system->drudes.count;
        MD_TRY(md_list_push(&system->drudes, err,
                            (md_drude){{own - 1, own}, NAN, fabs(parent->polarisability)}));
    }
    return md_list_push(&terms->polarity, err, polarity);
}

md_status md_psf_add_spring(md_psf_terms *terms, const int32_t atom[2], md_error *err)
{
    md_system *system = terms->system;
    const int32_t parent = atom[atom[1] < atom[0]], particle = atom[atom[1] > atom[0]];
    if (particle != parent + 1 || !system->atoms.at[particle].drude)
        return md_text_fail(terms->text, err,
                            "the bond of atoms %d and %d joins a Drude particle to another than its parent",
                            parent + 1, particle + 1);
    int32_t types[2] = {system->atoms.at[parent].lj_type, system->atoms.at[particle].lj_type};
    int32_t entry = md_parameters_find(terms->parameters, MD_PARAMETER_BOND, types);
    if (entry < 0 && (types[0] = md_parameters_type(terms->parameters, "X")) >= 0)
        entry = md_parameters_find(terms->parameters, MD_PARAMETER_BOND, types);
    md_drude *drude = &system->drudes.at[terms->polarity.at[parent].drude];
    if (entry < 0 || terms->parameters->entries.at[entry].spring.rest != 0 || !isnan(drude->k))
        return md_text_fail(terms->text, err,
                            "the Drude particle %d needs one bond, with parameters and a length of 0",
                            particle + 1);
    drude->k = terms->parameters->entries.at[entry].spring.k;
    return md_list_push(&system->links, err, (md_atom_pair){{parent, particle}});
}

static bool are_both_parents(const md_psf_terms *terms, const int32_t atom[2])
{
    return terms->polarity.at[atom[0]].drude >= 0 && terms->polarity.at[atom[1]].drude >= 0;
}

/* Every two parents that exclude each other, unless they are a 1-4 pair. */
static md_status add_tholes(md_psf_terms *terms, md_map *taken, md_error *err)
{
    md_system *system = terms->system;
    for (size_t p = 0; p < system->pairs.count; p++) {
        const int32_t *atom = system->pairs.at[p].atom;
        if (are_both_parents(terms, atom))
            MD_TRY(md_map_put(taken, md_pair_key(atom[0], atom[1]), 0, err));
    }
    for (size_t e = 0; e < system->exclusions.count; e++) {
        const int32_t *atom = system->exclusions.at[e].atom;
        if (!are_both_parents(terms, atom) || md_map_get(taken, md_pair_key(atom[0], atom[1])) >= 0)
            continue;
        const md_psf_polarity *a = &terms->polarity.at[atom[0]], *b = &terms->polarity.at[atom[1]];
        const double range =
            pow(fabs(a->polarisability * b->polarisability), 1.0 / 6) / (a->thole + b->thole);
        MD_TRY(md_map_put(taken, md_pair_key(atom[0], atom[1]), 0, err));
        MD_TRY(md_list_push(&system->tholes, err,
                            (md_thole){{atom[0], atom[0] + 1, atom[1], atom[1] + 1}, range}));
    }
    return MD_OK;
}

md_status md_psf_add_tholes(md_psf_terms *terms, md_error *err)
{
    const md_system *system = terms->system;
    if (!system->drudes.count)
        return MD_OK;
    for (size_t d = 0; d < system->drudes.count; d++)
        if (isnan(system->drudes.at[d].k))
            return md_fail(err, MD_BAD_INPUT, "%s: the Drude particle %d has no bond to its parent",
                           terms->text->path, system->drudes.at[d].atom[1] + 1);
    md_map taken = {0};
    const md_status status = add_tholes(terms, &taken, err);
    md_map_free(&taken);
    return status;
}

md_status md_psf_tabulate_screening(md_psf_terms *terms, const int32_t *used, md_error *err)
{
    md_system *system = terms->system;
    const size_t types = (size_t)system->lj_type_count;
    bool any = false;
    for (size_t i = 0; system->drudes.count && i < types * types; i++) {
        const int32_t entry = md_parameters_find(terms->parameters, MD_PARAMETER_SCREENING,
                                                 (const int32_t[]){used[i / types], used[i % types]});
        MD_TRY(md_list_push(&system->screening, err,
                            entry < 0 ? 0 : terms->parameters->entries.at[entry].screening));
        any |= entry >= 0;
    }
    system->screening.count *= any;
    return MD_OK;
}
