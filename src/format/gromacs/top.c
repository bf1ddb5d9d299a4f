/* The sections of a GROMACS topology, and the lines of its molecules. */
#include "format/gromacs/top_reader.h"

#include <string.h>
#include <strings.h>

enum { MAX_EXCLUSION_LINKS = 100, AMBIGUOUS = INT32_MAX - 1 };

typedef enum { ANYWHERE, IN_FORCE_FIELD, IN_MOLECULE } section_place;

typedef struct {
    char name[48];
    md_status (*read)(top_reader *, md_error *); /* for sections that list no forms */
    const top_form *first;
    section_place place;
} section;

md_status top_numbers(const top_reader *reader, size_t first, int count, double *value, md_error *err)
{
    if (reader->words < first + (size_t)count)
        return top_fail(reader, err, "the line needs %d parameters, but has %zu", count,
                        reader->words > first ? reader->words - first : 0);
    for (int i = 0; i < count; i++)
        MD_TRY(md_text_real(top_place(reader), reader->word[first + i], "a number or a defined macro",
                            &value[i], err));
    return MD_OK;
}

static top_molecule *current(top_reader *reader)
{
    return &reader->molecules.at[reader->molecules.count - 1];
}

/* Force fields bring molecules that the job never uses, so the refusal in `err` waits until this one is. */
static md_status refuse_later(top_reader *reader, md_error *err)
{
    top_molecule *molecule = current(reader);
    const md_key cause = md_name_key(md_word_of(err->message));
    for (size_t r = 0; r < molecule->refusals.count; r++)
        if (memcmp(&molecule->refusals.at[r].cause, &cause, sizeof cause) == 0)
            return MD_OK;
    if (molecule->refusals.count == MD_REMARKS_KEPT)
        return MD_OK;
    md_text_locate(top_place(reader), err);
    MD_TRY(md_list_push(&molecule->refusals, err, (top_refusal){NULL, cause}));
    char **message = &molecule->refusals.at[molecule->refusals.count - 1].message;
    return (*message = strdup(err->message)) ? MD_OK : md_out_of_memory(err);
}

#define refuse(reader, err, ...) (md_error_set(err, __VA_ARGS__), refuse_later(reader, err))

static md_status read_molecule_type(top_reader *reader, md_error *err)
{
    const md_word name = reader->word[0];
    int32_t links;
    MD_TRY(md_text_int(top_place(reader), reader->word[1], "nrexcl", 0, MAX_EXCLUSION_LINKS, &links, err));
    if (md_map_get(&reader->molecule_names, md_name_key(name)) >= 0)
        return top_fail(reader, err, "the molecule type %.*s is defined twice", MD_WORD_ARGS(name));
    MD_TRY(md_map_put(&reader->molecule_names, md_name_key(name), (int32_t)reader->molecules.count, err));
    const md_key loose = md_any_case_key(name);
    MD_TRY(md_map_put(&reader->molecules_in_any_case, loose,
                      md_map_get(&reader->molecules_in_any_case, loose) < 0 ? (int32_t)reader->molecules.count
                                                                            : AMBIGUOUS,
                      err));
    MD_TRY(md_list_push(&reader->molecules, err, (top_molecule){.exclusion_links = links}));
    current(reader)->name = strndup(name.at, name.length);
    return current(reader)->name ? MD_OK : md_out_of_memory(err);
}

static md_status read_atom(top_reader *reader, md_error *err)
{
    top_molecule *molecule = current(reader);
    md_system *system = &molecule->system;
    const md_word *word = reader->word;
    int32_t number, type;
    if (reader->words < 5)
        return top_fail(reader, err, "an atom needs a number, type, residue number, residue and name");
    MD_TRY(md_text_int(top_place(reader), word[0], "an atom number", 1, MD_MAX_ATOMS, &number, err));
    if ((size_t)number != system->atoms.count + 1)
        return top_fail(reader, err, "atoms must be numbered in order; expected %zu",
                        system->atoms.count + 1);
    MD_TRY(top_find_atom_type(reader, word[1], &type, err));
    md_atom atom = {.mass = reader->types.at[type].mass, .charge = reader->types.at[type].charge};
    if (reader->words > 6)
        MD_TRY(md_text_real(top_place(reader), word[6], "a charge", &atom.charge, err));
    if (reader->words > 7)
        MD_TRY(md_text_real(top_place(reader), word[7], "a mass", &atom.mass, err));
    md_label label = {0};
    md_word_copy(word[1], label.type, sizeof label.type);
    md_word_copy(word[2], label.residue_id, sizeof label.residue_id);
    md_word_copy(word[3], label.residue_name, sizeof label.residue_name);
    md_word_copy(word[4], label.name, sizeof label.name);
    if (number > 1) {
        const md_label *last = &system->labels.at[number - 2];
        label.residue = last->residue + (strcmp(last->residue_id, label.residue_id) != 0 ||
                                         strcmp(last->residue_name, label.residue_name) != 0);
    }
    MD_TRY(md_list_push(&system->atoms, err, atom));
    MD_TRY(md_list_push(&system->labels, err, label));
    MD_TRY(md_list_push(&molecule->types, err, type));
    MD_TRY(top_read_state_b(reader, molecule, err));
    return reader->types.at[type].shell ? refuse(reader, err, "shell particles are not supported") : MD_OK;
}

static md_status read_atom_number(top_reader *reader, md_word word, int32_t *atom, md_error *err)
{
    MD_TRY(md_text_int(top_place(reader), word, "an atom number within this molecule type", 1,
                       (int32_t)current(reader)->types.count, atom, err));
    --*atom;
    return MD_OK;
}

static md_status read_exclusions(top_reader *reader, md_error *err)
{
    const char *cursor = reader->line;
    md_atom_pair pair;
    MD_TRY(read_atom_number(reader, md_word_next(&cursor), &pair.atom[0], err));
    for (md_word word; (word = md_word_next(&cursor)).length;) {
        MD_TRY(read_atom_number(reader, word, &pair.atom[1], err));
        if (pair.atom[0] != pair.atom[1])
            MD_TRY(md_list_push(&current(reader)->system.exclusions, err, pair));
    }
    return MD_OK;
}

static md_status read_block(top_reader *reader, md_error *err)
{
    const md_word name = reader->word[0];
    top_block block = {md_map_get(&reader->molecule_names, md_name_key(name)), 0};
    if (block.molecule < 0)
        block.molecule = md_map_get(&reader->molecules_in_any_case, md_any_case_key(name));
    if (block.molecule < 0 || block.molecule == AMBIGUOUS)
        return top_fail(reader, err, "there is no molecule type %.*s", MD_WORD_ARGS(name));
    MD_TRY(md_text_int(top_place(reader), reader->word[1], "a number of molecules", 0, MD_MAX_ATOMS,
                       &block.copies, err));
    return block.copies ? md_list_push(&reader->blocks, err, block) : MD_OK;
}

/* Most terms may give their parameters again, for state B. As in grompp, other words end the numbers. */
static md_status read_surplus(top_reader *reader, const top_form *f, top_term *term, md_error *err)
{
    const bool has_b = f->kind != TOP_PAIR_CHARGED && f->kind != TOP_SETTLE && f->kind < TOP_SITE_N;
    int count = 0;
    double ignored;
    while (f->atoms + 1 + count < TOP_WORDS && md_word_real(reader->word[f->atoms + 1 + count], &ignored))
        count++;
    if (count <= f->parameters)
        return MD_OK;
    term->has_b = has_b && count == 2 * f->parameters;
    if (term->has_b)
        return top_numbers(reader, (size_t)f->atoms + 1 + (size_t)f->parameters, f->parameters, term->b, err);
    return refuse(reader, err, "function type %d of [ %s ] takes %d parameters, not %d", f->function,
                  f->section, f->parameters, count);
}

static md_status read_term(top_reader *reader, const section *in, md_error *err)
{
    top_term term = {.atoms = in->first->atoms};
    const bool two_vectors = in->first->kind == TOP_ANGLE_RESTRAINT; /* which may share an atom */
    if (in->first->kind == TOP_DISTANCE_RESTRAINT && !reader->request->distance_restraints)
        return MD_OK;
    for (int a = 0; a < term.atoms; a++) {
        MD_TRY(read_atom_number(reader, reader->word[a], &term.atom[a], err));
        for (int b = two_vectors ? a & 2 : 0; b < a; b++)
            if (term.atom[a] == term.atom[b])
                return top_fail(reader, err, "atom %d appears twice", term.atom[a] + 1);
    }
    int32_t function = 1;
    if (reader->words > (size_t)term.atoms)
        MD_TRY(md_text_int(top_place(reader), reader->word[term.atoms], "a function type", -99, 99, &function,
                           err));
    term.mirrored = in->first->kind == TOP_SITE_3 && (function == -3 || function == -4);
    const top_form *f = top_find_form(in->first, term.mirrored ? -function : function);
    if (!f)
        return refuse(reader, err, "function type %d of [ %s ] is not supported", function, in->name);
    term.kind = f->kind;
    const bool blank = reader->words <= (size_t)term.atoms + 1;
    if (term.kind == TOP_CMAP || (blank && f->parameters && f->type_section))
        return top_add_by_type(reader, current(reader), term, err);
    term.derived = blank && term.kind >= TOP_SITE_3;
    if (!term.derived)
        MD_TRY(top_numbers(reader, (size_t)term.atoms + 1, f->parameters, term.p, err));
    if (term.kind == TOP_SETTLE && (size_t)term.atom[0] + 3 > current(reader)->types.count)
        return top_fail(reader, err, "the oxygen of [ settles ] must be followed by two hydrogens");
    MD_TRY(read_surplus(reader, f, &term, err));
    return md_list_push(&current(reader)->terms, err, term);
}

/* Parameters of forms that we lack are passed over; a molecule that uses such a form is refused. */
static md_status read_entry(top_reader *reader, const section *in, md_error *err)
{
    int64_t ignored;
    const bool short_form =
        in->first->atoms == 4 && reader->word[2].length == 1 && md_word_integer(reader->word[2], &ignored);
    const int names = short_form ? 2 : in->first->atoms;
    int32_t function;
    MD_TRY(md_text_int(top_place(reader), reader->word[names], "a function type", 1, 99, &function, err));
    const top_form *f = top_find_form(in->first, function);
    if (function != 1 && (in->first->kind == TOP_LJ || in->first->kind == TOP_PAIR))
        return top_fail(reader, err, "only Lennard-Jones parameters (function type 1) are supported");
    return f ? top_read_entry(reader, f->kind, names, f->parameters, function == 9, err) : MD_OK;
}

static md_status skip_line(top_reader *reader, md_error *err)
{
    (void)reader, (void)err;
    return MD_OK;
}

/* site, function type, and parents: 1 weighs them evenly, 2 by mass, and 3 by a number after each. */
static md_status read_centre_site(top_reader *reader, md_error *err)
{
    top_molecule *molecule = current(reader);
    const char *cursor = reader->line;
    const size_t first = molecule->terms.count;
    top_term term = {.kind = TOP_SITE_N, .atoms = 2};
    int32_t function;
    double total = 0;
    MD_TRY(read_atom_number(reader, md_word_next(&cursor), &term.atom[0], err));
    MD_TRY(md_text_int(top_place(reader), md_word_next(&cursor), "a function type", 1, 3, &function, err));
    for (md_word word; (word = md_word_next(&cursor)).length; total += term.p[0]) {
        MD_TRY(read_atom_number(reader, word, &term.atom[1], err));
        term.p[0] = function == 2 ? molecule->system.atoms.at[term.atom[1]].mass : 1;
        if (function == 3)
            MD_TRY(md_text_real(top_place(reader), md_word_next(&cursor), "a weight", &term.p[0], err));
        term.p[1] = molecule->terms.count == first;
        MD_TRY(md_list_push(&molecule->terms, err, term));
    }
    if (!(total > 0))
        return top_fail(reader, err, "the site needs atoms whose weights add up to more than zero");
    for (size_t t = first; t < molecule->terms.count; t++)
        molecule->terms.at[t].p[0] /= total;
    return MD_OK;
}

static md_status refuse_line(top_reader *reader, md_error *err)
{
    return top_fail(reader, err,
                    "expected a section, such as [ bonds ], after [ intermolecular_interactions ]");
}

static md_status read_orientation_restraint(top_reader *reader, md_error *err)
{
    if (reader->request->orientation_restraints)
        return refuse(reader, err, "[ orientation_restraints ] is not supported");
    if (!reader->drops_orientation_restraints)
        top_warn(reader, "orientation restraints have no effect, since orire is off");
    reader->drops_orientation_restraints = true;
    return MD_OK;
}

static const section plain_sections[] = {
    {"defaults", top_read_defaults, NULL, ANYWHERE},
    {"atomtypes", top_read_atom_type, NULL, IN_FORCE_FIELD},
    {"cmaptypes", top_read_cmap_type, NULL, IN_FORCE_FIELD},
    {"implicit_genborn_params", skip_line, NULL, ANYWHERE},
    {"implicit_surface_params", skip_line, NULL, ANYWHERE},
    {"moleculetype", read_molecule_type, NULL, ANYWHERE},
    {"atoms", read_atom, NULL, IN_MOLECULE},
    {"exclusions", read_exclusions, NULL, IN_MOLECULE},
    {"virtual_sitesn", read_centre_site, NULL, IN_MOLECULE},
    {"orientation_restraints", read_orientation_restraint, NULL, IN_MOLECULE},
    {"system", skip_line, NULL, ANYWHERE},
    {"molecules", read_block, NULL, ANYWHERE},
    {"intermolecular_interactions", refuse_line, NULL, ANYWHERE},
};

static section find_section(const char *name)
{
    for (size_t s = 0; s < sizeof plain_sections / sizeof *plain_sections; s++)
        if (top_is_spelling(name, plain_sections[s].name))
            return plain_sections[s];
    bool of_types;
    section found = {.first = top_first_form(name, &of_types)};
    found.place = of_types ? IN_FORCE_FIELD : IN_MOLECULE;
    md_word_copy(md_word_of(name), found.name, sizeof found.name);
    return found;
}

static md_status begin_section(top_reader *reader, section *in, md_error *err)
{
    const char *start = reader->word[0].at + 1, *end = strchr(start, ']');
    char inside[48], name[64] = "";
    if (!end || !md_word_copy((md_word){start, (size_t)(end - start)}, inside, sizeof inside))
        return top_fail(reader, err, "expected a section's name in brackets");
    md_word word = md_word_of(inside);
    if (strncasecmp(word.at, "dummies", 7) == 0) /* the older name */
        strcpy(name, "virtual_sites"), word = md_word_of(word.at + 7);
    strncat(name, word.at, word.length);
    *in = find_section(name);
    if (!in->read && !in->first && (!reader->molecules.count || reader->blocks.count))
        return top_fail(reader, err, "[ %s ] is not supported", name);
    if (!reader->combination_rule && in->read != top_read_defaults)
        return top_fail(reader, err, "[ defaults ] must come first; is the force field included?");
    if (in->place == IN_FORCE_FIELD && reader->molecules.count)
        return top_fail(reader, err, "[ %s ] must come before the first [ moleculetype ]", name);
    if (in->read == refuse_line)
        return reader->blocks.count ? top_begin_intermolecular(reader, err)
                                    : top_fail(reader, err, "[ %s ] must come after [ molecules ]", name);
    if (reader->intermolecular)
        return in->first
                   ? MD_OK
                   : top_fail(reader, err, "[ %s ] cannot follow [ intermolecular_interactions ]", name);
    if (in->place == IN_MOLECULE && (!reader->molecules.count || reader->blocks.count))
        return top_fail(reader, err, "[ %s ] must be part of a [ moleculetype ]", name);
    return MD_OK;
}

static md_status read_line(top_reader *reader, section *in, md_error *err)
{
    reader->words = md_words_split(reader->line, reader->word, TOP_WORDS);
    if (reader->words && *reader->word[0].at == '[')
        return begin_section(reader, in, err);
    if (in->read)
        return in->read(reader, err);
    if (in->first)
        return in->place == IN_MOLECULE ? read_term(reader, in, err) : read_entry(reader, in, err);
    return refuse(reader, err, "[ %s ] is not supported", in->name);
}

static md_status read_topology(top_reader *reader, md_error *err)
{
    MD_TRY(top_define_macros(reader, err));
    MD_TRY(md_preprocessor_open(&reader->source, reader->request->path, err));
    section in = {.read = skip_line}; /* force fields open with a banner */
    for (;;) {
        MD_TRY(md_preprocessor_next(&reader->source, &reader->line, err));
        if (!reader->line)
            break;
        if (reader->request->processed)
            md_output_printf(reader->request->processed, "%s\n", reader->line);
        MD_TRY(read_line(reader, &in, err));
    }
    top_check_macros(reader);
    return reader->blocks.count ? top_build(reader, err)
                                : top_fail(reader, err, "no [ molecules ] are listed");
}

void top_free_reader(top_reader *reader)
{
    for (size_t m = 0; m < reader->molecules.count; m++) {
        top_molecule *molecule = &reader->molecules.at[m];
        free(molecule->name);
        for (size_t r = 0; r < molecule->refusals.count; r++)
            free(molecule->refusals.at[r].message);
        md_list_free(&molecule->refusals);
        md_list_free(&molecule->types);
        md_list_free(&molecule->state_b);
        md_list_free(&molecule->terms);
        md_system_free(&molecule->system);
    }
    md_preprocessor_close(&reader->source);
    md_map_free(&reader->type_names);
    md_map_free(&reader->bonded_names);
    md_map_free(&reader->entry_keys);
    md_map_free(&reader->molecule_names);
    md_map_free(&reader->molecules_in_any_case);
    md_map_free(&reader->leap_impropers);
    md_map_free(&reader->causes_named);
    md_list_free(&reader->types);
    md_list_free(&reader->entries);
    md_list_free(&reader->cmap_types);
    md_list_free(&reader->molecules);
    md_list_free(&reader->blocks);
    md_list_free(&reader->lj_table);
    md_map_free(&reader->table_numbers);
    md_list_free(&reader->tables);
}

md_status md_top_read(md_system *system, const md_top_request *request, md_error *err)
{
    md_remarks own = {0};
    top_reader reader = {.request = request,
                         .system = system,
                         .remarks = request->remarks ? request->remarks : &own,
                         .source.include_path = request->include_path};
    md_status status = read_topology(&reader, err);
    if (request->summary)
        *request->summary = reader.summary;
    else
        md_list_free(&reader.summary.restrained);
    if (own.count[MD_REMARK_REFUSAL])
        status = md_remarks_fail(&own, MD_REMARK_REFUSAL, NULL, err);
    top_free_reader(&reader);
    return status;
}
