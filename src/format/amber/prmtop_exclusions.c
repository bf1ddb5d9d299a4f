/* The pairs that have no ordinary non-bonded term: as the file lists them, or as its bonded terms imply. */
#include "format/amber/prmtop_reader.h"

#include "model/graph.h"

#include <string.h>

static md_status read_list(md_prmtop_reader *reader, md_error *err)
{
    md_sections *sections = &reader->sections;
    const size_t atoms = reader->pointer[NATOM], listed = reader->pointer[NNB];
    const int32_t *count, *partner;
    MD_TRY(md_sections_integers(sections, "NUMBER_EXCLUDED_ATOMS", atoms, 0, listed, &count, err));
    MD_TRY(md_sections_integers(sections, "EXCLUDED_ATOMS_LIST", listed, 0, atoms, &partner, err));
    size_t total = 0;
    for (size_t i = 0; i < atoms; i++)
        total += count[i];
    if (total != listed)
        return md_section_fail(sections, md_sections_find(sections, "NUMBER_EXCLUDED_ATOMS"), 0, err,
                               "the counts add up to %zu, but %zu exclusions are listed", total, listed);
    for (int32_t i = 0; i < (int32_t)atoms; i++)
        for (int32_t k = 0; k < count[i]; k++, partner++)
            if (*partner != 0 && *partner - 1 != i)
                MD_TRY(md_list_push(&reader->system->exclusions, err, (md_atom_pair){{i, *partner - 1}}));
    return MD_OK;
}

int md_prmtop_widen_pair(const md_prmtop_reader *reader, md_atom_pair pair,
                         md_atom_pair widened[MD_PRMTOP_WIDENED])
{
    int count = 0;
    for (int k = 0; k < MD_PRMTOP_WIDENED; k++) {
        const int32_t a = k / 3 ? reader->points[pair.atom[0]][k / 3 - 1] : pair.atom[0],
                      b = k % 3 ? reader->points[pair.atom[1]][k % 3 - 1] : pair.atom[1];
        if (a >= 0 && b >= 0 && a != b)
            widened[count++] = (md_atom_pair){{a, b}};
    }
    return count;
}

/* `from` is 1 to add only the pairs that have an extra point. */
static md_status derive(md_prmtop_reader *reader, int from, md_error *err)
{
    md_system *system = reader->system;
    md_atom_pair widened[MD_PRMTOP_WIDENED];
    for (size_t e = 0; e < reader->ends.count; e++)
        for (int k = from, count = md_prmtop_widen_pair(reader, reader->ends.at[e], widened); k < count; k++)
            MD_TRY(md_list_push(&system->exclusions, err, widened[k]));
    for (int32_t atom = 0; atom < (int32_t)system->atoms.count; atom++)
        for (int k = 0, count = md_prmtop_widen_pair(reader, (md_atom_pair){{atom, atom}}, widened);
             k < count; k++)
            if (widened[k].atom[0] < widened[k].atom[1])
                MD_TRY(md_list_push(&system->exclusions, err, widened[k]));
    return MD_OK;
}

/* The system's first `listed` exclusions are the file's. They give way to the rest. */
static md_status drop_list(md_prmtop_reader *reader, size_t listed, md_error *err)
{
    md_system *system = reader->system;
    md_atom_pair *pair = system->exclusions.at;
    md_graph derived;
    if (!listed)
        return MD_OK;
    system->exclusions.count -= listed;
    MD_TRY(
        md_graph_create(&derived, system->atoms.count, pair + listed, system->exclusions.count, NULL, err));
    for (size_t e = 0; e < listed; e++)
        reader->prmtop->dropped_exclusions += !md_graph_joins(&derived, pair[e].atom[0], pair[e].atom[1]);
    md_graph_free(&derived);
    memmove(pair, pair + listed, system->exclusions.count * sizeof *pair);
    return MD_OK;
}

md_status md_prmtop_read_exclusions(md_prmtop_reader *reader, md_error *err)
{
    md_system *system = reader->system;
    MD_TRY(read_list(reader, err));
    const size_t listed = system->exclusions.count;
    if (reader->options.exclusions == MD_EXCLUSIONS_LISTED)
        return MD_OK;
    if (reader->options.exclusions == MD_EXCLUSIONS_DERIVED) {
        MD_TRY(derive(reader, 0, err));
        return drop_list(reader, listed, err);
    }
    for (size_t p = 0; p < system->pairs.count; p++) {
        const int32_t *atom = system->pairs.at[p].atom;
        MD_TRY(md_list_push(&system->exclusions, err, (md_atom_pair){{atom[0], atom[1]}}));
    }
    return derive(reader, 1, err);
}
