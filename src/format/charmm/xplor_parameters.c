/* The reader of X-PLOR parameter files, whose statements may run over several lines. */
#include "format/charmm/parameters.h"

#include "model/units.h"

#include <math.h>
#include <string.h>

typedef struct {
    md_charmm_parameters *parameters;
    md_text text;
    const char *cursor;
    int open_braces;
    md_word word; /* the next one; empty at the end of the file */
} reader;

static bool is_keyword(md_word word, const char *four_letters)
{
    return word.length >= 4 && md_word_is((md_word){word.at, 4}, four_letters);
}

static void blank_comments(reader *in)
{
    const char *cursor = in->text.line;
    if (!in->open_braces && is_keyword(md_word_next(&cursor), "rema"))
        in->text.line[0] = '\0';
    for (char *c = in->text.line; *c; c++) {
        if (*c == '!' && !in->open_braces) {
            *c = '\0';
            break;
        }
        in->open_braces += *c == '{';
        const bool comment = in->open_braces > 0;
        in->open_braces -= comment && *c == '}';
        if (comment || *c == '=')
            *c = ' ';
    }
}

/* Reading stays one word behind, so that errors name the line of the last word taken. */
static md_word take(reader *in)
{
    md_word word = in->word;
    in->word = (md_word){0};
    while (!word.length) {
        word = md_word_next(&in->cursor);
        if (word.length || !md_text_next(&in->text))
            break;
        blank_comments(in);
        in->cursor = in->text.line;
    }
    return word;
}

static bool take_if(reader *in, const char *short_form, const char *long_form)
{
    const md_word word = take(in);
    if (md_word_is(word, short_form) || is_keyword(word, long_form))
        return true;
    in->word = word;
    return false;
}

static md_status take_words(reader *in, md_word *words, int count, md_error *err)
{
    for (int i = 0; i < count; i++)
        if (!(words[i] = take(in)).length)
            return md_text_fail(&in->text, err, "the file ends inside a statement");
    return MD_OK;
}

static md_status take_reals(reader *in, double *values, int count, md_error *err)
{
    for (int i = 0; i < count; i++)
        MD_TRY(md_text_real(&in->text, take(in), "a number (CHARMM files need paraTypeCharmm)", &values[i],
                            err));
    return MD_OK;
}

static md_status take_entry(reader *in, md_parameter_kind kind, md_parameter **entry, md_error *err)
{
    md_word names[4];
    MD_TRY(take_words(in, names, md_parameter_atoms(kind), err));
    return md_parameters_entry(in->parameters, &in->text, kind, names, entry, err);
}

static md_status read_spring(reader *in, md_parameter_kind kind, md_error *err)
{
    md_parameter *entry;
    double value[4] = {0};
    MD_TRY(take_entry(in, kind, &entry, err));
    MD_TRY(take_reals(in, value, 2, err));
    if (kind == MD_PARAMETER_ANGLE) {
        value[1] *= MD_PI / 180;
        if (take_if(in, "ub", "urey"))
            MD_TRY(take_reals(in, value + 2, 2, err));
    }
    *entry = (md_parameter){.spring = {value[0], value[1], value[2], value[3]}};
    return MD_OK;
}

static md_status read_torsion(reader *in, md_parameter_kind kind, md_error *err)
{
    md_parameter *entry;
    int32_t count = 1;
    MD_TRY(take_entry(in, kind, &entry, err));
    if (take_if(in, "mult", "mult"))
        MD_TRY(md_text_int(&in->text, take(in), "the number of terms", 1, MD_MAX_TORSION_TERMS, &count, err));
    entry->torsion.count = count;
    for (int i = 0; i < count; i++) {
        md_word words[3];
        MD_TRY(take_words(in, words, 3, err));
        md_torsion_term *term = &entry->torsion.term[i];
        MD_TRY(md_read_torsion_term(&in->text, words, term, err));
        /* X-PLOR adds the phase to n phi. Whole half turns keep their sign, which checkpoints hash. */
        if (term->n && fabs(sin(term->phase)) > 1e-12)
            term->phase = -term->phase;
    }
    return MD_OK;
}

static md_status read_nonbonded(reader *in, md_error *err)
{
    md_word name;
    int32_t index;
    double value[4];
    MD_TRY(take_words(in, &name, 1, err));
    MD_TRY(md_parameters_add_type(in->parameters, &in->text, name, &index, err));
    MD_TRY(take_reals(in, value, 4, err));
    if (value[0] < 0 || value[2] < 0)
        return md_text_fail(&in->text, err, "a well depth is negative; X-PLOR's are positive");
    md_atom_type *type = &in->parameters->types.at[index];
    type->has_lj = true;
    for (int i = 0; i < 2; i++) {
        type->depth[i] = value[2 * i];
        type->half_minimum[i] = value[2 * i + 1] * pow(2, 1.0 / 6) / 2;
    }
    return MD_OK;
}

static md_status read_nbfix(reader *in, md_error *err)
{
    md_parameter *entry;
    double value[4];
    MD_TRY(take_entry(in, MD_PARAMETER_PAIR, &entry, err));
    MD_TRY(take_reals(in, value, 4, err));
    *entry = (md_parameter){.pair = {{.c12 = value[0], .c6 = value[1]}, {.c12 = value[2], .c6 = value[3]}}};
    return MD_OK;
}

static md_status skip_block(reader *in, md_error *err)
{
    md_word word;
    do
        MD_TRY(take_words(in, &word, 1, err));
    while (!md_word_is(word, "end"));
    return MD_OK;
}

static md_status read_statement(reader *in, md_word keyword, md_error *err)
{
    if (is_keyword(keyword, "bond") || is_keyword(keyword, "angl"))
        return read_spring(in, is_keyword(keyword, "bond") ? MD_PARAMETER_BOND : MD_PARAMETER_ANGLE, err);
    if (is_keyword(keyword, "dihe") || is_keyword(keyword, "impr"))
        return read_torsion(in, is_keyword(keyword, "dihe") ? MD_PARAMETER_DIHEDRAL : MD_PARAMETER_IMPROPER,
                            err);
    if (is_keyword(keyword, "nonb"))
        return read_nonbonded(in, err);
    if (is_keyword(keyword, "nbfi"))
        return read_nbfix(in, err);
    if (is_keyword(keyword, "nbon"))
        return skip_block(in, err);
    /* Hydrogen-bond terms and X-PLOR's own scripting, each of which has a line to itself. */
    static const char *const unused[] = {"hbon", "aexp", "rexp", "haex", "aaex", "eval", "chec"};
    bool skip = md_word_is(keyword, "set") || md_word_is(keyword, "end");
    for (size_t i = 0; i < sizeof unused / sizeof *unused; i++)
        skip = skip || is_keyword(keyword, unused[i]);
    if (!skip)
        return md_text_fail(
            &in->text, err,
            "\"%.*s\" is not an X-PLOR parameter statement (CHARMM files need paraTypeCharmm)",
            MD_WORD_ARGS(keyword));
    in->cursor = "";
    return MD_OK;
}

md_status md_read_xplor_parameters(md_charmm_parameters *parameters, const char *path, md_error *err)
{
    reader in = {.parameters = parameters, .cursor = ""};
    MD_TRY(md_text_open(&in.text, path, err));
    md_status status = MD_OK;
    for (md_word keyword; status == MD_OK && (keyword = take(&in)).length;)
        status = read_statement(&in, keyword, err);
    if (status == MD_OK && in.open_braces)
        status = md_text_fail(&in.text, err, "the file ends inside a { comment }");
    md_text_close(&in.text);
    return status;
}
