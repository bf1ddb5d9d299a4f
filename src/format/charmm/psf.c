#include "format/charmm/psf.h"

#include "format/charmm/psf_drudes.h"
#include "model/units.h"

#include <math.h>
#include <string.h>

#define HEAVIEST_LONE_PAIR 0.05

typedef struct {
    md_text text;
    const char *cursor; /* within a list of numbers */
    md_system *system;
    md_psf_terms terms;
    bool announces_cmap;
} reader;

typedef struct {
    int32_t count;
    md_word name; /* as in NBOND */
} header;

/* A section opens with one or two counts and then "!NAME". */
static bool parse_header(const char *line, header *out)
{
    const char *mark = strchr(line, '!');
    md_word word[2];
    int64_t count[2] = {0};
    if (!mark)
        return false;
    md_words_split(line, word, 2);
    for (int i = 0; i < 2 && word[i].length && word[i].at < mark; i++) {
        word[i].length = word[i].at + word[i].length > mark ? (size_t)(mark - word[i].at) : word[i].length;
        if (!md_word_integer(word[i], &count[i]) || count[i] < 0)
            return false;
    }
    mark += 1 + strspn(mark + 1, " \t");
    *out = (header){(int32_t)fmin((double)count[0], INT32_MAX), {mark, strcspn(mark, ": \t")}};
    return word[0].at[0] != '!';
}

static md_status read_label(const reader *in, const md_word word[5], md_label *label, md_error *err)
{
    char *const field[5] = {label->segment, label->residue_id, label->residue_name, label->name, label->type};
    for (int i = 0; i < 4; i++)
        (void)md_word_copy(word[i], field[i],
                           sizeof label->name); /* no lookup reads these, so they may be cut */
    if (!md_word_copy(word[4], label->type, sizeof label->type))
        return md_text_fail(&in->text, err, "the atom type \"%.*s\" has more than 8 characters",
                            MD_WORD_ARGS(word[4]));
    if (in->system->labels.count) {
        const md_label *last = &in->system->labels.at[in->system->labels.count - 1];
        label->residue = last->residue + (strcmp(last->residue_id, label->residue_id) != 0 ||
                                          strcmp(last->segment, label->segment) != 0);
    }
    return MD_OK;
}

static md_status read_atom(reader *in, md_error *err)
{
    md_word word[11];
    MD_TRY(md_text_need_filled(&in->text, "an atom", err));
    size_t words = md_words_split(in->text.line, word, 11);
    if (words >= 7 && memchr(word[5].at, '.', word[5].length)) { /* a charge here means a blank segment */
        memmove(word + 2, word + 1, 9 * sizeof *word);
        word[1].length = 0;
        words++;
    }
    if (words < 8)
        return md_text_fail(
            &in->text, err,
            "expected atom %zu: number, segment, residue, residue name, name, type, charge and mass",
            in->system->atoms.count + 1);
    md_label label = {0};
    md_atom atom = {0};
    MD_TRY(read_label(in, word + 1, &label, err));
    MD_TRY(md_text_real(&in->text, word[6], "a charge", &atom.charge, err));
    MD_TRY(md_text_real(&in->text, word[7], "a mass", &atom.mass, err));
    if (atom.mass < 0)
        return md_text_fail(&in->text, err, "the mass %g is negative", atom.mass);
    if (atom.mass <= HEAVIEST_LONE_PAIR)
        atom.mass = 0;
    MD_TRY(md_psf_note_polarity(&in->terms, word + 9, &atom, err));
    MD_TRY(md_psf_type_atom(&in->terms, label.type, &atom, err));
    MD_TRY(md_list_push(&in->system->labels, err, label));
    return md_list_push(&in->system->atoms, err, atom);
}

static md_status next_int(reader *in, const char *what, int32_t least, int32_t most, int32_t *value,
                          md_error *err)
{
    md_word word;
    while (!(word = md_word_next(&in->cursor)).length) {
        MD_TRY(md_text_need_line(&in->text, what, err));
        if (strchr(in->text.line, '!'))
            return md_text_fail(&in->text, err,
                                "the section before this one is shorter than its header says");
        in->cursor = in->text.line;
    }
    return md_text_int(&in->text, word, what, least, most, value, err);
}

static md_status next_atom(reader *in, int32_t *atom, md_error *err)
{
    MD_TRY(next_int(in, "an atom number", 1, (int32_t)in->system->atoms.count, atom, err));
    --*atom;
    return MD_OK;
}

static md_status read_terms(reader *in, md_parameter_kind kind, int32_t count, md_error *err)
{
    for (int32_t t = 0; t < count; t++) {
        int32_t atom[8];
        for (int i = 0; i < md_parameter_atoms(kind); i++) {
            MD_TRY(next_atom(in, &atom[i], err));
            for (int j = i & 4; j < i; j++)
                if (atom[j] == atom[i])
                    return md_text_fail(&in->text, err, "atom %d appears twice in one term", atom[i] + 1);
        }
        MD_TRY(md_psf_add_term(&in->terms, kind, atom, err));
    }
    return MD_OK;
}

/* The partners come first, and then for each atom where its share of them ends. */
static md_status read_exclusions(reader *in, int32_t count, md_error *err)
{
    md_system *system = in->system;
    const size_t first = system->exclusions.count;
    for (int32_t i = 0; i < count; i++) {
        int32_t partner;
        MD_TRY(next_atom(in, &partner, err));
        MD_TRY(md_list_push(&system->exclusions, err, (md_atom_pair){{0, partner}}));
    }
    int32_t done = 0;
    for (int32_t atom = 0; atom < (int32_t)system->atoms.count; atom++) {
        int32_t end;
        MD_TRY(next_int(in, "the end of an atom's exclusions", done, count, &end, err));
        for (; done < end; done++) {
            md_atom_pair *pair = &system->exclusions.at[first + (size_t)done];
            pair->atom[0] = atom;
            if (pair->atom[1] == atom)
                return md_text_fail(&in->text, err, "atom %d is excluded from itself", atom + 1);
        }
    }
    return done == count ? MD_OK
                         : md_text_fail(&in->text, err, "%d exclusions belong to no atom", count - done);
}

static md_status read_lone_pair(reader *in, int32_t *next_host, md_error *err)
{
    md_word word[6];
    int32_t hosts, pointer;
    double value[3];
    MD_TRY(md_text_need_filled(&in->text, "a lone pair", err));
    md_words_split(in->text.line, word, 6);
    MD_TRY(md_text_int(&in->text, word[0], "the number of a lone pair's hosts", 2, 3, &hosts, err));
    MD_TRY(md_text_int(&in->text, word[1], "the place of its hosts", *next_host, *next_host, &pointer, err));
    MD_TRY(md_read_reals(&in->text, word + 3, 3, value, err));
    *next_host += hosts + 1;
    const md_site along = {
        .parent = {0, 0, -1, -1}, .form = MD_SITE_ALONG, .parameter = {-value[1], -value[0]}};
    const md_site internal = {.parent = {0, 0, 0, -1},
                              .form = value[0] < 0 ? MD_SITE_MIDPOINT : MD_SITE_INTERNAL,
                              .parameter = {fabs(value[0]), value[1] * MD_PI / 180, value[2] * MD_PI / 180}};
    return md_list_push(&in->system->sites, err, hosts == 2 ? along : internal);
}

static md_status read_hosts(reader *in, md_site *site, md_error *err)
{
    const md_atom *atoms = in->system->atoms.at;
    MD_TRY(next_atom(in, &site->atom, err));
    if (atoms[site->atom].mass > 0)
        return md_text_fail(&in->text, err, "atom %d is listed as a lone pair but has mass", site->atom + 1);
    for (int p = 0; site->parent[p] >= 0; p++) {
        MD_TRY(next_atom(in, &site->parent[p], err));
        if (atoms[site->parent[p]].mass == 0)
            return md_text_fail(&in->text, err, "atom %d hosts a lone pair but has no mass",
                                site->parent[p] + 1);
    }
    return MD_OK;
}

static md_status read_lone_pairs(reader *in, int32_t count, md_error *err)
{
    const size_t first = in->system->sites.count;
    int32_t next_host = 1;
    for (int32_t i = 0; i < count; i++)
        MD_TRY(read_lone_pair(in, &next_host, err));
    for (size_t s = first; s < in->system->sites.count; s++)
        MD_TRY(read_hosts(in, &in->system->sites.at[s], err));
    return MD_OK;
}

/* All force constants come first, and then the parent and three more atoms of each term. */
static md_status read_anisotropies(reader *in, int32_t count, md_error *err)
{
    md_system *system = in->system;
    const size_t first = system->anisotropies.count;
    for (int32_t i = 0; i < count; i++) {
        md_word word[3];
        md_anisotropy term = {0};
        MD_TRY(md_text_need_filled(&in->text, "an anisotropy's force constants", err));
        md_words_split(in->text.line, word, 3);
        MD_TRY(md_read_reals(&in->text, word, 3, term.k, err));
        MD_TRY(md_list_push(&system->anisotropies, err, term));
    }
    for (size_t t = first; t < system->anisotropies.count; t++) {
        int32_t *atom = system->anisotropies.at[t].atom;
        MD_TRY(next_atom(in, &atom[0], err));
        atom[1] = atom[0] + 1;
        if (atom[1] == (int32_t)system->atoms.count || !system->atoms.at[atom[1]].drude)
            return md_text_fail(&in->text, err, "atom %d has an anisotropy but no Drude particle",
                                atom[0] + 1);
        for (int k = 2; k < 5; k++)
            MD_TRY(next_atom(in, &atom[k], err));
    }
    return MD_OK;
}

static const char *const term_sections[] = {"NBOND", "NTHETA", "NPHI", "NIMPHI", "NCRTERM"};

/* Sets *whole if the section was read to its end, and is not one that is skipped. */
static md_status read_section(reader *in, header section, unsigned *seen, bool *whole, md_error *err)
{
    *whole = true;
    in->cursor = "";
    for (int kind = 0; kind <= MD_PARAMETER_CMAP; kind++)
        if (md_word_is(section.name, term_sections[kind])) {
            if (*seen & 1U << kind)
                return md_text_fail(&in->text, err, "a second %s section", term_sections[kind]);
            *seen |= 1U << kind;
            return read_terms(in, (md_parameter_kind)kind, section.count, err);
        }
    if (md_word_is(section.name, "NNB") && section.count)
        return read_exclusions(in, section.count, err);
    if (md_word_is(section.name, "NUMLP"))
        return read_lone_pairs(in, section.count, err);
    if (md_word_is(section.name, "NUMANISO") && section.count)
        return read_anisotropies(in, section.count, err);
    *whole = false;
    return MD_OK;
}

/* The title's own count is often wrong after editing, so the atoms are found by their header. */
static md_status read_atoms(reader *in, md_error *err)
{
    md_word flag[8];
    md_text_next_filled(&in->text);
    md_words_split(in->text.line, flag, 8);
    if (!md_word_is(flag[0], "PSF"))
        return md_text_fail(&in->text, err, "a structure file begins with PSF");
    for (int i = 1; i < 8; i++)
        in->announces_cmap |= md_word_is(flag[i], "CMAP");
    header section;
    do
        MD_TRY(md_text_need_line(&in->text, "the !NATOM section", err));
    while (!parse_header(in->text.line, &section) || !md_word_is(section.name, "NATOM"));
    if (section.count < 1 || section.count > MD_MAX_ATOMS)
        return md_text_fail(&in->text, err, "the number of atoms must be from 1 to %d", MD_MAX_ATOMS);
    for (int32_t i = 0; i < section.count; i++)
        MD_TRY(read_atom(in, err));
    return MD_OK;
}

static md_status read_file(reader *in, md_error *err)
{
    unsigned seen = 0;
    bool whole = true;
    MD_TRY(read_atoms(in, err));
    while (md_text_next_filled(&in->text)) {
        header section;
        if (parse_header(in->text.line, &section))
            MD_TRY(read_section(in, section, &seen, &whole, err));
        else if (whole && !md_word_is(md_word_of(in->text.line), "END"))
            in->cursor = in->text.line;
        if (whole && md_word_next(&in->cursor).length)
            return md_text_fail(&in->text, err, "this section is longer than its header says");
    }
    /* Cross-terms come last, so a file that was cut short would lose them without a word. */
    const bool needs_cmap = in->announces_cmap && in->terms.parameters->cmap_values.count;
    for (int kind = 0; kind < MD_PARAMETER_CMAP + needs_cmap; kind++)
        if (!(seen & 1U << kind))
            return md_text_fail(&in->text, err, "the file has no !%s section", term_sections[kind]);
    return md_psf_finish(&in->terms, err);
}

md_status md_read_psf(md_system *system, const char *path, const md_charmm_parameters *parameters,
                      const md_psf_rules *rules, md_error *err)
{
    reader in = {.system = system, .cursor = ""};
    in.terms = (md_psf_terms){.system = system, .parameters = parameters, .rules = rules, .text = &in.text};
    MD_TRY(md_text_open(&in.text, path, err));
    const md_status status = read_file(&in, err);
    md_psf_terms_free(&in.terms);
    md_text_close(&in.text);
    return status;
}
