/* The reader of CHARMM parameter and stream files. */
#include "format/charmm/parameters.h"

#include "model/units.h"

#include <math.h>
#include <string.h>

enum { MAX_WORDS = 10, MAX_CMAP_SIZE = 360 };

typedef enum {
    NO_SECTION,
    BONDS,
    ANGLES,
    DIHEDRALS,
    IMPROPERS,
    CMAP,
    NONBONDED,
    NBFIX,
    NBTHOLE,
    UNUSED,
    TOPOLOGY
} section;

typedef struct {
    md_charmm_parameters *parameters;
    md_text text;
    section section;
    bool after_hbond; /* NAMD passes over any line from that section's header to the next */
    md_word word[MAX_WORDS];
    size_t words;
} reader;

static bool next_line(reader *in)
{
    while (md_text_next(&in->text)) {
        in->text.line[strcspn(in->text.line, "!")] = '\0';
        in->words = md_words_split(in->text.line, in->word, MAX_WORDS);
        if (in->words && in->word[0].at[0] != '*')
            return true;
    }
    return false;
}

/* CHARMM reads only the first four letters of a keyword. */
static bool is_keyword(md_word word, const char *keyword)
{
    word.length = word.length < 4 ? word.length : 4;
    return md_word_is(word, keyword);
}

/* A line of `names` types and then `fewer` or `more` numbers. Remarks may follow, even without a !. */
static md_status read_values(reader *in, size_t names, size_t fewer, size_t more, double *values,
                             md_error *err)
{
    size_t count = 0;
    while (count < more && names + count < in->words &&
           strchr("0123456789+-.", in->word[names + count].at[0]))
        count++;
    in->words = names + count;
    if (count == fewer || count == more)
        return md_read_reals(&in->text, in->word + names, count, values, err);
    if (fewer == more)
        return md_text_fail(&in->text, err, "expected %zu atom types and %zu numbers", names, fewer);
    return md_text_fail(&in->text, err, "expected %zu atom types and %zu or %zu numbers", names, fewer, more);
}

static md_status read_spring(reader *in, md_parameter_kind kind, md_error *err)
{
    const bool angle = kind == MD_PARAMETER_ANGLE;
    double value[4] = {0};
    md_parameter *entry;
    MD_TRY(read_values(in, angle ? 3 : 2, 2, angle ? 4 : 2, value, err));
    MD_TRY(md_parameters_entry(in->parameters, &in->text, kind, in->word, &entry, err));
    *entry = (md_parameter){.spring = {value[0], value[1] * (angle ? MD_PI / 180 : 1), value[2], value[3]}};
    return MD_OK;
}

static md_status read_torsion(reader *in, md_parameter_kind kind, md_error *err)
{
    double value[3];
    md_torsion_term term;
    md_parameter *entry;
    MD_TRY(read_values(in, 4, 3, 3, value, err));
    MD_TRY(md_read_torsion_term(&in->text, in->word + 4, &term, err));
    MD_TRY(md_parameters_entry(in->parameters, &in->text, kind, in->word, &entry, err));
    int slot = 0;
    while (kind == MD_PARAMETER_DIHEDRAL && slot < entry->torsion.count &&
           entry->torsion.term[slot].n != term.n)
        slot++;
    if (slot == MD_MAX_TORSION_TERMS)
        return md_text_fail(&in->text, err, "a dihedral has more than %d terms", MD_MAX_TORSION_TERMS);
    entry->torsion.term[slot] = term;
    entry->torsion.count += slot == entry->torsion.count;
    return MD_OK;
}

static md_status read_cmap(reader *in, md_error *err)
{
    md_charmm_parameters *parameters = in->parameters;
    md_parameter *entry;
    int32_t size;
    if (in->words != 9)
        return md_text_fail(&in->text, err, "expected 8 atom types and the size of a CMAP grid");
    MD_TRY(md_text_int(&in->text, in->word[8], "the size of a CMAP grid", 4, MAX_CMAP_SIZE, &size, err));
    MD_TRY(md_parameters_entry(parameters, &in->text, MD_PARAMETER_CMAP, in->word, &entry, err));
    entry->cmap = (md_cmap_grid){.size = size, .first = parameters->cmap_values.count};
    for (size_t left = (size_t)size * (size_t)size; left > 0; left -= in->words) {
        if (!next_line(in) || in->words > left)
            return md_text_fail(&in->text, err, "a CMAP grid does not have its %d values", size * size);
        const char *cursor = in->text.line;
        for (size_t i = 0; i < in->words; i++) {
            double value;
            MD_TRY(md_text_real(&in->text, md_word_next(&cursor), "a CMAP energy", &value, err));
            MD_TRY(md_list_push(&parameters->cmap_values, err, value));
        }
    }
    return MD_OK;
}

static md_status read_nonbonded(reader *in, md_error *err)
{
    double value[6] = {0};
    int32_t index;
    MD_TRY(read_values(in, 1, 3, 6, value, err));
    MD_TRY(md_parameters_add_type(in->parameters, &in->text, in->word[0], &index, err));
    md_atom_type *type = &in->parameters->types.at[index];
    type->has_lj = true;
    for (int i = 0; i < 2; i++) {
        const double *given = in->words == 7 ? value + 3 * i : value;
        if (given[1] > 0) /* not a well depth; only a fault if the type is used */
            type->has_lj = false;
        type->depth[i] = fabs(given[1]);
        type->half_minimum[i] = given[2];
    }
    return MD_OK;
}

static md_status read_nbfix(reader *in, md_error *err)
{
    double value[4] = {0};
    md_parameter *entry;
    MD_TRY(read_values(in, 2, 2, 4, value, err));
    MD_TRY(md_parameters_entry(in->parameters, &in->text, MD_PARAMETER_PAIR, in->word, &entry, err));
    for (int i = 0; i < 2; i++) {
        const double *given = in->words == 6 ? value + 2 * i : value;
        entry->pair[i] = md_lj_from_well(-given[0], given[1]);
    }
    return MD_OK;
}

static md_status read_nbthole(reader *in, md_error *err)
{
    double factor;
    md_parameter *entry;
    MD_TRY(read_values(in, 2, 1, 1, &factor, err));
    MD_TRY(md_parameters_entry(in->parameters, &in->text, MD_PARAMETER_SCREENING, in->word, &entry, err));
    entry->screening = factor;
    return MD_OK;
}

static md_status read_mass(reader *in, md_error *err)
{
    int32_t number, type;
    if (in->words < 3)
        return md_text_fail(&in->text, err, "MASS needs a number and an atom type");
    MD_TRY(md_text_int(&in->text, in->word[1], "the number of an atom type", -1, INT32_MAX, &number, err));
    MD_TRY(md_parameters_add_type(in->parameters, &in->text, in->word[2], &type, err));
    return number < 0 ? MD_OK : md_parameters_number_type(in->parameters, number, type, err);
}

static bool is_continued(const char *line)
{
    const md_word all = md_word_of(line);
    return all.length && all.at[all.length - 1] == '-';
}

static bool starts_section(reader *in)
{
    static const struct {
        const char *keyword;
        section section;
    } headers[] = {{"atom", NO_SECTION}, {"bond", BONDS},     {"angl", ANGLES},    {"thet", ANGLES},
                   {"dihe", DIHEDRALS},  {"phi", DIHEDRALS},  {"impr", IMPROPERS}, {"imph", IMPROPERS},
                   {"cmap", CMAP},       {"nonb", NONBONDED}, {"nbon", NONBONDED}, {"nbfi", NBFIX},
                   {"hbon", UNUSED},     {"nbth", NBTHOLE},   {"thol", NBTHOLE},   {"cutn", NONBONDED}};
    for (size_t i = 0; i < sizeof headers / sizeof *headers; i++)
        if (is_keyword(in->word[0], headers[i].keyword)) {
            in->section = headers[i].section;
            in->after_hbond = is_keyword(in->word[0], "hbon");
            while (is_continued(in->text.line) && next_line(in))
                continue;
            return true;
        }
    return false;
}

/* Commands that only set variables or the level of messages, alone or after an `if`. */
static bool is_harmless_script(const reader *in)
{
    const bool conditional = md_word_is(in->word[0], "if");
    for (int i = 0; i < (conditional ? MAX_WORDS : 1); i++)
        if (md_word_is(in->word[i], "set") || is_keyword(in->word[i], "boml") ||
            is_keyword(in->word[i], "wrnl") || is_keyword(in->word[i], "prnl") ||
            is_keyword(in->word[i], "iofo"))
            return true;
    return false;
}

/* A topology file opens with its version, as in "36 1" or "34". */
static bool is_version(const reader *in)
{
    int64_t number;
    return in->words <= 2 && md_word_integer(in->word[0], &number) &&
           md_word_integer(in->word[in->words - 1], &number);
}

static md_status read_outside_sections(reader *in, md_error *err)
{
    if (is_version(in))
        in->section = TOPOLOGY;
    else if (!in->after_hbond && !is_harmless_script(in))
        return md_text_fail(&in->text, err,
                            "\"%.*s\" is not a section of a CHARMM parameter file; as for NAMD, put a ! "
                            "before each line of script",
                            MD_WORD_ARGS(in->word[0]));
    return MD_OK;
}

static md_status read_line(reader *in, md_error *err)
{
    if (md_word_is(in->word[0], "mass"))
        return read_mass(in, err);
    if (md_word_is(in->word[0], "end")) {
        in->section = NO_SECTION;
        return MD_OK;
    }
    if (md_word_is(in->word[0], "read") &&
        in->words > 1) { /* whatever else is read is skipped like a topology */
        in->section = is_keyword(in->word[1], "para") ? NO_SECTION : TOPOLOGY;
        return MD_OK;
    }
    if (in->section == TOPOLOGY || md_word_is(in->word[0], "endif") || starts_section(in))
        return MD_OK;
    switch (in->section) {
    case BONDS:
        return read_spring(in, MD_PARAMETER_BOND, err);
    case ANGLES:
        return read_spring(in, MD_PARAMETER_ANGLE, err);
    case DIHEDRALS:
        return read_torsion(in, MD_PARAMETER_DIHEDRAL, err);
    case IMPROPERS:
        return read_torsion(in, MD_PARAMETER_IMPROPER, err);
    case CMAP:
        return read_cmap(in, err);
    case NONBONDED:
        return read_nonbonded(in, err);
    case NBFIX:
        return read_nbfix(in, err);
    case NBTHOLE:
        return read_nbthole(in, err);
    case UNUSED:
        return MD_OK;
    default:
        return read_outside_sections(in, err);
    }
}

md_status md_read_charmm_parameters(md_charmm_parameters *parameters, const char *path, md_error *err)
{
    reader in = {.parameters = parameters};
    MD_TRY(md_text_open(&in.text, path, err));
    md_status status = MD_OK;
    while (status == MD_OK && next_line(&in) && !is_keyword(in.word[0], "retu"))
        status = read_line(&in, err);
    md_text_close(&in.text);
    return status;
}
