/* The force field of a GROMACS topology: its types, and the search for a term's parameters. */
#include "format/gromacs/top_reader.h"

#include "model/units.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { WILDCARD = (1 << 24) - 1, MAX_TYPES = 1000000, MAX_CMAP_TYPES = 4096, MAX_SERIES = 64 };

/* A choice between 1 and `count`, by number or by name. */
static md_status read_choice(const top_reader *reader, md_word word, const char *what,
                             const char *const *names, int32_t count, int32_t *choice, md_error *err)
{
    for (*choice = 1; *choice <= count; ++*choice)
        if (md_word_is(word, names[*choice - 1]))
            return MD_OK;
    return md_text_int(top_place(reader), word, what, 1, count, choice, err);
}

md_status top_read_defaults(top_reader *reader, md_error *err)
{
    static const char *const functions[] = {"LJ", "Buckingham"}, *const rules[] = {"Geometric", "Arithmetic",
                                                                                   "GeomSigEps"};
    int32_t function, rule;
    if (reader->combination_rule)
        return top_fail(reader, err, "there is a second [ defaults ]; is a force field included twice?");
    MD_TRY(read_choice(reader, reader->word[0], "a nonbonded function type", functions, 2, &function, err));
    if (function == 2)
        return top_fail(reader, err, "the Buckingham potential is not supported");
    MD_TRY(read_choice(reader, reader->word[1], "a combination rule", rules, 3, &rule, err));
    const int initial = reader->words > 2 ? tolower((unsigned char)*reader->word[2].at) : 'n';
    if (initial != 'y' && initial != 'n')
        return top_fail(reader, err, "gen-pairs must be yes or no");
    double value[3] = {1, 1, 12};
    for (size_t i = 0; i < 3 && 3 + i < reader->words; i++)
        MD_TRY(top_numbers(reader, 3 + i, 1, &value[i], err));
    if (value[2] != 12)
        return top_fail(reader, err, "the repulsion's power must be 12, not %g", value[2]);
    reader->combination_rule = rule;
    reader->generate_pairs = initial == 'y';
    reader->lj_14_scale = value[0], reader->coulomb_14_scale = value[1];
    return MD_OK;
}

static md_status bonded_name(top_reader *reader, md_word name, int32_t *number, md_error *err)
{
    *number = md_map_get(&reader->bonded_names, md_name_key(name));
    if (*number >= 0)
        return MD_OK;
    *number = (int32_t)reader->bonded_names.count;
    if (*number == MAX_TYPES)
        return top_fail(reader, err, "there are more than %d types", MAX_TYPES);
    return md_map_put(&reader->bonded_names, md_name_key(name), *number, err);
}

static bool is_letter(md_word word)
{
    return word.length == 1 && isalpha((unsigned char)*word.at);
}

/* name [bonded type] [atomic number] mass charge particle V W */
md_status top_read_atom_type(top_reader *reader, md_error *err)
{
    const md_word *word = reader->word;
    const size_t particle = is_letter(word[5]) ? 5 : is_letter(word[3]) ? 3 : 4;
    if (!is_letter(word[particle]))
        return top_fail(reader, err,
                        "an atom type needs a mass, a charge, a particle type and two parameters");
    if (reader->types.count == MAX_TYPES)
        return top_fail(reader, err, "there are more than %d types", MAX_TYPES);
    int64_t element;
    const bool renamed = particle == 5 || (particle == 4 && !md_word_integer(word[1], &element));
    top_atom_type type = {.lj_type = -1, .shell = md_word_is(word[particle], "S")};
    MD_TRY(bonded_name(reader, word[renamed], &type.bonded, err));
    MD_TRY(top_numbers(reader, particle - 2, 1, &type.mass, err));
    MD_TRY(top_numbers(reader, particle - 1, 1, &type.charge, err));
    MD_TRY(top_numbers(reader, particle + 1, 2, type.lj, err));
    if (type.lj[1] < 0 || (reader->combination_rule == 1 && type.lj[0] < 0))
        return top_fail(reader, err, "a negative Lennard-Jones parameter cannot be combined");
    const int32_t earlier = md_map_get(&reader->type_names, md_name_key(word[0]));
    if (earlier >= 0) {
        top_warn(reader, "this line replaces an earlier atom type %.*s", MD_WORD_ARGS(word[0]));
        reader->types.at[earlier] = type;
        return MD_OK;
    }
    MD_TRY(md_map_put(&reader->type_names, md_name_key(word[0]), (int32_t)reader->types.count, err));
    return md_list_push(&reader->types, err, type);
}

md_status top_find_atom_type(const top_reader *reader, md_word name, int32_t *type, md_error *err)
{
    *type = md_map_get(&reader->type_names, md_name_key(name));
    return *type >= 0 ? MD_OK : top_fail(reader, err, "there is no atom type %.*s", MD_WORD_ARGS(name));
}

static bool runs_backward(const int32_t *type, int count)
{
    int first = 0;
    while (first < count / 2 && type[first] == type[count - 1 - first])
        first++;
    return type[first] > type[count - 1 - first];
}

/* The same in both directions. */
static md_key entry_key(top_kind kind, const int32_t *type, int count)
{
    const bool backward = runs_backward(type, count);
    uint64_t t[4] = {0};
    for (int i = 0; i < count; i++)
        t[i] = (uint64_t)type[backward ? count - 1 - i : i];
    return (md_key){t[0] | t[1] << 24 | (uint64_t)kind << 48, t[2] | t[3] << 24};
}

static bool is_torsion(top_kind kind)
{
    return kind >= TOP_PROPER && kind <= TOP_FOURIER;
}

static bool goes_by_atom_type(top_kind kind)
{
    return kind == TOP_LJ || kind == TOP_PAIR;
}

static md_status read_key(top_reader *reader, top_kind kind, int names, md_key *key, bool *backward,
                          md_error *err)
{
    int32_t type[4] = {0};
    for (int i = 0; i < names; i++) {
        const md_word name = reader->word[i];
        if (goes_by_atom_type(kind))
            MD_TRY(top_find_atom_type(reader, name, &type[i], err));
        else if (is_torsion(kind) && name.length == 1 && *name.at == 'X')
            type[i] = WILDCARD;
        else
            MD_TRY(bonded_name(reader, name, &type[i], err));
    }
    *backward = runs_backward(type, names);
    if (!is_torsion(kind) || names == 4)
        *key = entry_key(kind, type, names);
    else if (kind == TOP_IMPROPER)
        *key = entry_key(kind, (int32_t[]){type[0], WILDCARD, WILDCARD, type[1]}, 4);
    else
        *key = entry_key(kind, (int32_t[]){WILDCARD, type[0], type[1], WILDCARD}, 4);
    return MD_OK;
}

static bool same_parameters(const top_entry *a, const top_entry *b)
{
    bool same = true;
    for (int i = 0; i < TOP_PARAMETERS; i++)
        same &= a->p[i] == b->p[i];
    return same;
}

/* As in grompp, the line takes the place of each line of a series of type 9. */
static void replace_series(top_reader *reader, int32_t first, const top_entry *entry)
{
    top_entry *entries = reader->entries.at;
    bool changes = false;
    for (int32_t e = first; e >= 0; e = entries[e].next) {
        changes |= !same_parameters(&entries[e], entry);
        memcpy(entries[e].p, entry->p, sizeof entry->p);
        memcpy(entries[e].b, entry->b, sizeof entry->b);
    }
    entries[first].backward = entry->backward;
    entries[first].repeats = entries[first].next >= 0;
    if (changes)
        top_warn(reader, "this line replaces other parameters for the same atom types");
}

md_status top_read_entry(top_reader *reader, top_kind kind, int names, int parameters, bool adds,
                         md_error *err)
{
    top_entry entry = {.next = -1};
    md_key key;
    MD_TRY(read_key(reader, kind, names, &key, &entry.backward, err));
    MD_TRY(top_numbers(reader, (size_t)names + 1, parameters, entry.p, err));
    md_error none;
    if (top_numbers(reader, (size_t)names + 1 + (size_t)parameters, parameters, entry.b, &none) != MD_OK)
        memcpy(entry.b, entry.p, sizeof entry.b);
    const int32_t count = (int32_t)reader->entries.count, first = md_map_get(&reader->entry_keys, key);
    if (first < 0) {
        MD_TRY(md_map_put(&reader->entry_keys, key, count, err));
    } else if (!adds) {
        replace_series(reader, first, &entry);
        return MD_OK;
    } else {
        int32_t last = first, lines = 0;
        bool known = false;
        for (int32_t e = first; e >= 0; last = e, e = reader->entries.at[e].next, lines++)
            known |= same_parameters(&reader->entries.at[e], &entry);
        if (known && (last != reader->last_proper || entry.backward != reader->entries.at[last].backward))
            return MD_OK; /* grompp passes over it too, unless it continues the series */
        reader->entries.at[first].repeats |= known;
        if (last != reader->last_proper)
            return top_fail(reader, err, "these atom types already have other dihedral parameters of type 9");
        if (lines == MAX_SERIES)
            return top_fail(reader, err, "a dihedral type has more than %d lines", MAX_SERIES);
        reader->entries.at[last].next = count;
    }
    if (kind == TOP_PROPER)
        reader->last_proper = count;
    return md_list_push(&reader->entries, err, entry);
}

/* Each of the five types may name a residue, as in XC-ALA, or any, as in C-*. */
md_status top_read_cmap_type(top_reader *reader, md_error *err)
{
    md_system *system = reader->system;
    top_cmap_type type = {.grid = (int32_t)system->cmap_grids.count};
    int32_t size[2];
    for (int i = 0; i < 2; i++)
        MD_TRY(md_text_int(top_place(reader), reader->word[6 + i], "a grid size", 4, TOP_MAX_CMAP_SIZE,
                           &size[i], err));
    if (size[0] != size[1] || reader->words != 8 + (size_t)size[0] * size[0])
        return top_fail(reader, err, "a CMAP grid must be square and have a value for every point");
    if (type.grid == MAX_CMAP_TYPES)
        return top_fail(reader, err, "there are more than %d CMAP types", MAX_CMAP_TYPES);
    for (int i = 0; i < 5; i++) {
        md_word name = reader->word[i];
        const char *dash = memchr(name.at, '-', name.length);
        if (dash && md_map_get(&reader->bonded_names, md_name_key(name)) < 0) {
            const md_word residue = {dash + 1, name.length - (size_t)(dash + 1 - name.at)};
            if (!md_word_is(residue, "*"))
                md_word_copy(residue, type.residue[i], sizeof type.residue[i]);
            name.length = (size_t)(dash - name.at);
        }
        MD_TRY(bonded_name(reader, name, &type.bonded[i], err));
    }
    MD_TRY(md_list_push(&system->cmap_grids, err, (md_cmap_grid){size[0], system->cmap_values.count}));
    const char *cursor = reader->word[8].at;
    for (md_word word; (word = md_word_next(&cursor)).length;) {
        double value;
        MD_TRY(md_text_real(top_place(reader), word, "a CMAP energy", &value, err));
        MD_TRY(md_list_push(&system->cmap_values, err, value / MD_KJ_PER_KCAL));
    }
    return md_list_push(&reader->cmap_types, err, type);
}

static int32_t find_cmap(const top_reader *reader, const top_molecule *molecule, const top_term *term,
                         const int32_t *bonded)
{
    for (size_t c = 0; c < reader->cmap_types.count; c++) {
        const top_cmap_type *type = &reader->cmap_types.at[c];
        bool matches = true;
        for (int i = 0; i < 5 && matches; i++)
            matches = type->bonded[i] == bonded[i] &&
                      (!*type->residue[i] ||
                       strcmp(type->residue[i], molecule->system.labels.at[term->atom[i]].residue_name) == 0);
        if (matches)
            return type->grid;
    }
    return -1;
}

/* The entry with the fewest wildcards, and of those the first. The mask has a bit for each wildcard. */
static int32_t find_entry(const top_reader *reader, top_kind kind, const int32_t *type, int count,
                          unsigned *best_mask)
{
    int32_t best = -1;
    int fewest = 4;
    for (unsigned mask = 0; mask < (is_torsion(kind) ? 16U : 1U) && fewest; mask++) {
        const int wildcards = __builtin_popcount(mask);
        int32_t pattern[4] = {0};
        for (int i = 0; i < count; i++)
            pattern[i] = mask >> i & 1 ? WILDCARD : type[i];
        const int32_t entry = md_map_get(&reader->entry_keys, entry_key(kind, pattern, count));
        if (entry >= 0 && (best < 0 || wildcards < fewest || (wildcards == fewest && entry < best)))
            best = entry, fewest = wildcards, *best_mask = mask;
    }
    return best;
}

md_lj top_lj(const top_reader *reader, const double given[2])
{
    if (reader->combination_rule == 1)
        return (md_lj){.c12 = given[1] * 1e12 / MD_KJ_PER_KCAL, .c6 = given[0] * 1e6 / MD_KJ_PER_KCAL};
    const double sigma6 = pow(10 * given[0], 6), depth = 4 * given[1] / MD_KJ_PER_KCAL;
    return (md_lj){.c12 = depth * sigma6 * sigma6, .c6 = given[0] < 0 ? 0 : depth * sigma6};
}

/* A negative sigma means that there is no attraction. */
static void combine(const top_reader *reader, int32_t a, int32_t b, double mixed[2])
{
    const int32_t listed = find_entry(reader, TOP_LJ, (int32_t[]){a, b}, 2, &(unsigned){0});
    if (listed >= 0) {
        memcpy(mixed, reader->entries.at[listed].p, sizeof(double[2]));
        return;
    }
    const double *p = reader->types.at[a].lj, *q = reader->types.at[b].lj;
    mixed[0] = reader->combination_rule == 2 ? (fabs(p[0]) + fabs(q[0])) / 2 : sqrt(fabs(p[0] * q[0]));
    mixed[0] *= p[0] < 0 || q[0] < 0 ? -1 : 1;
    mixed[1] = sqrt(p[1] * q[1]);
}

md_lj top_lj_between(const top_reader *reader, int32_t a, int32_t b)
{
    if (reader->lj_table.count)
        return reader->lj_table.at[(size_t)a * reader->types.count + (size_t)b];
    double mixed[2];
    combine(reader, a, b, mixed);
    return top_lj(reader, mixed);
}

static void swap_atoms(const char **name, int32_t *atom, int i, int j)
{
    const char *first_name = name[i];
    const int32_t first_atom = atom[i];
    name[i] = name[j], atom[i] = atom[j];
    name[j] = first_name, atom[j] = first_atom;
}

/* Amber's LEaP turns an improper so that its types ascend, with wildcards first, and then sorts the atoms
 * around the third by type and number; except in the first improper of those types. Force fields ask for it
 * by a macro. */
static md_status order_like_leap(top_reader *reader, const top_molecule *molecule, top_term *term,
                                 unsigned wildcards, md_error *err)
{
    const char *name[4];
    int32_t *atom = term->atom;
    for (int i = 0; i < 4; i++)
        name[i] = wildcards >> i & 1 ? " " : molecule->system.labels.at[atom[i]].type;
    const int ends = strcmp(name[0], name[3]);
    for (int i = 0; i < 2 && (i || ends > 0 || (ends == 0 && strcmp(name[1], name[2]) > 0)); i++)
        swap_atoms(name, atom, i, 3 - i);
    char joined[64];
    snprintf(joined, sizeof joined, "%d %s %s %s %s", term->kind, name[0], name[1], name[2], name[3]);
    const md_key key = md_name_key(md_word_of(joined));
    if (md_map_get(&reader->leap_impropers, key) < 0)
        return md_map_put(&reader->leap_impropers, key, 0, err);
    static const int compared[3][2] = {{0, 1}, {1, 3}, {0, 1}};
    for (int c = 0; c < 3; c++) {
        const int i = compared[c][0], j = compared[c][1], order = strcmp(name[i], name[j]);
        if (order > 0 || (order == 0 && atom[i] > atom[j]))
            swap_atoms(name, atom, i, j);
    }
    return MD_OK;
}

static const char
    missing
        [] = "the line has no parameters, and the force field has none",
 repeated[] =
     "as in GROMACS 2026, a line that repeats or replaces others in [ dihedraltypes ] counts more than once";

static md_status fail_for_types(const top_reader *reader, const top_molecule *molecule, const top_term *term,
                                const char *cause, md_error *err)
{
    char types[64] = "";
    for (int a = 0, length = 0; a < term->atoms; a++)
        length += snprintf(types + length, sizeof types - (size_t)length, " %s",
                           molecule->system.labels.at[term->atom[a]].type);
    return top_fail(reader, err, "%s for the types%s", cause, types);
}

static void generate_pair(const top_reader *reader, const int32_t type[2], double *p)
{
    combine(reader, type[0], type[1], p);
    p[0] *= reader->combination_rule == 1 ? reader->lj_14_scale : 1;
    p[1] *= reader->lj_14_scale;
}

/* Gives the terms from `first` on, which are those of the entry for state A, what the types of state B have.
 */
static md_status add_state_b(top_reader *reader, top_molecule *molecule, size_t first, int32_t entry_a,
                             const top_term *given, md_error *err)
{
    top_term *term = &molecule->terms.at[first];
    int32_t type[5] = {0};
    for (int a = 0; a < term->atoms; a++) {
        type[a] = molecule->state_b.at[given->atom[a]].type;
        type[a] = goes_by_atom_type(term->kind) ? type[a] : reader->types.at[type[a]].bonded;
    }
    int32_t entry = find_entry(reader, term->kind, type, term->atoms, &(unsigned){0});
    if (entry < 0 && term->kind == TOP_PAIR && reader->generate_pairs) {
        generate_pair(reader, type, term->b);
        term->has_b = true;
    } else if (entry < 0) {
        md_remark(reader->remarks, MD_REMARK_SLIP, top_fail, reader, &said,
                  "the force field has no parameters for the types of state B, so those of state A serve");
    } else if (entry != entry_a &&
               (first + 1 < molecule->terms.count || reader->entries.at[entry].next >= 0)) {
        return top_fail(reader, err,
                        "a dihedral of several terms changes with its atoms' types; list each term with its "
                        "parameters for states A and B");
    }
    for (; entry >= 0; entry = reader->entries.at[entry].next, term++) {
        memcpy(term->b, reader->entries.at[entry].b, sizeof term->b);
        term->has_b = true;
    }
    return MD_OK;
}

md_status top_add_by_type(top_reader *reader, top_molecule *molecule, top_term term, md_error *err)
{
    int32_t type[5] = {0};
    for (int a = 0; a < term.atoms; a++) {
        type[a] = molecule->types.at[term.atom[a]];
        if (!goes_by_atom_type(term.kind))
            type[a] = reader->types.at[type[a]].bonded;
    }
    if (term.kind == TOP_CMAP) {
        int32_t number = 0; /* a line may choose its grid, counting from one */
        if (reader->words > 6)
            MD_TRY(md_text_int(top_place(reader), reader->word[6], "the number of a CMAP type", 0,
                               (int32_t)reader->cmap_types.count, &number, err));
        term.p[0] = number ? number - 1 : find_cmap(reader, molecule, &term, type);
        return term.p[0] < 0 ? fail_for_types(reader, molecule, &term, missing, err)
                             : md_list_push(&molecule->terms, err, term);
    }
    unsigned wildcards = 0;
    int32_t entry = find_entry(reader, term.kind, type, term.atoms, &wildcards);
    const size_t first = molecule->terms.count;
    const top_term given = term; /* before its atoms are put in another order */
    if (entry < 0 && term.kind == TOP_PAIR && reader->generate_pairs) {
        generate_pair(reader, type, term.p);
        MD_TRY(md_list_push(&molecule->terms, err, term));
        return reader->request->changes ? add_state_b(reader, molecule, first, entry, &given, err) : MD_OK;
    }
    if (entry < 0 && reader->request->zero_for_missing)
        return md_list_push(&molecule->terms, err, term);
    if (entry < 0)
        return fail_for_types(reader, molecule, &term, missing, err);
    if (reader->entries.at[entry].repeats)
        md_remark(reader->remarks, MD_REMARK_SLIP, fail_for_types, reader, molecule, &term, repeated, &said);
    reader->entries.at[entry].repeats = false;
    if ((term.kind == TOP_IMPROPER || term.kind == TOP_IMPROPER_PERIODIC) &&
        md_preprocessor_is_defined(&reader->source, md_word_of("_FF_AMBER_LEAP_ATOM_REORDERING")))
        MD_TRY(order_like_leap(reader, molecule, &term, wildcards, err));
    for (int32_t e = entry; e >= 0; e = reader->entries.at[e].next) {
        memcpy(term.p, reader->entries.at[e].p, sizeof term.p);
        MD_TRY(md_list_push(&molecule->terms, err, term));
    }
    return reader->request->changes ? add_state_b(reader, molecule, first, entry, &given, err) : MD_OK;
}
