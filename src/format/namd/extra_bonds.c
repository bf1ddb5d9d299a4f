#include "format/namd/extra_bonds.h"

#include "format/text.h"
#include "model/units.h"

#include <math.h>
#include <string.h>

enum { BOND, WALL, ANGLE, DIHEDRAL, IMPROPER, KINDS, MOST_WORDS = 8 };

static const struct {
    const char *name;
    size_t atoms, fewest, most; /* the last two count the numbers after the atoms */
    const char *numbers;
} kinds[KINDS] = {{"bond", 2, 2, 2, "k and a length"},
                  {"wall", 2, 3, 3, "k and two lengths"},
                  {"angle", 3, 2, 2, "k and an angle"},
                  {"dihedral", 4, 2, 3, "k, perhaps a periodicity, and an angle"},
                  {"improper", 4, 2, 3, "k, perhaps a periodicity, and an angle"}};

static md_status add_term(md_system *system, const md_text *text, int kind, const int32_t *a,
                          const double *number, size_t numbers, md_angle_form angle_form, size_t *springs,
                          md_error *err)
{
    const double k = number[0], last = number[numbers - 1], n = numbers == 3 ? number[1] : 0;
    if (kind <= WALL && !(number[1] >= 0 && number[1] <= last))
        return md_text_fail(text, err, "lengths must not be negative, and the shorter comes first");
    if (kind >= DIHEDRAL && !(n >= 0 && n <= 100 && n == rint(n)))
        return md_text_fail(text, err, "a periodicity is a whole number from 0 to 100");
    if (k == 0)
        return MD_OK;
    const bool from_zero = kind == WALL && number[1] == 0;
    *springs += from_zero && last > 0;
    if (kind == BOND || from_zero)
        return md_list_push(&system->bonds, err,
                            (md_bond){{a[0], a[1]}, MD_BOND_HARMONIC, MD_E_BOND, k, number[1]});
    if (kind == WALL)
        return md_list_push(
            &system->wells, err,
            (md_well){{a[0], a[1], -1, -1}, MD_E_BOND, {-INFINITY, number[1], last, INFINITY}, {k, k}});
    const double angle = last * MD_PI / 180;
    if (kind == ANGLE)
        return md_list_push(&system->angles, err,
                            (md_angle){{a[0], a[1], a[2]}, angle_form, MD_E_ANGLE, k, angle});
    return md_list_push(&system->torsions, err,
                        (md_torsion){{a[0], a[1], a[2], a[3]},
                                     n > 0 ? MD_TORSION_PERIODIC : MD_TORSION_HARMONIC,
                                     kind == DIHEDRAL ? MD_E_TORSION : MD_E_IMPROPER,
                                     (int32_t)n,
                                     k,
                                     remainder(angle, 2 * MD_PI)});
}

static md_status read_line(md_system *system, md_text *text, md_angle_form angle_form, size_t *springs,
                           md_error *err)
{
    md_word word[MOST_WORDS];
    text->line[strcspn(text->line, "#!")] = '\0';
    const size_t words = md_words_split(text->line, word, MOST_WORDS);
    if (!words)
        return MD_OK;
    int kind = 0;
    /* As in NAMD, four letters name a kind. */
    while (kind < KINDS && (word[0].length < 4 || strncasecmp(word[0].at, kinds[kind].name, 4) != 0))
        kind++;
    if (kind == KINDS)
        return md_text_fail(text, err, "expected bond, angle, dihedral, improper or wall, not \"%.*s\"",
                            MD_WORD_ARGS(word[0]));
    const size_t atoms = kinds[kind].atoms;
    if (words < 1 + atoms + kinds[kind].fewest || words > 1 + atoms + kinds[kind].most)
        return md_text_fail(text, err, "%s takes %zu atoms, %s", kinds[kind].name, atoms,
                            kinds[kind].numbers);
    int32_t atom[4] = {0};
    double number[3] = {0};
    for (size_t i = 0; i < atoms; i++) {
        MD_TRY(md_text_int(text, word[1 + i], "an atom's index", 0, (int32_t)system->atoms.count - 1,
                           &atom[i], err));
        for (size_t j = 0; j < i; j++)
            if (atom[j] == atom[i])
                return md_text_fail(text, err, "the index %d appears twice", atom[i]);
    }
    for (size_t i = 1 + atoms; i < words; i++)
        MD_TRY(md_text_real(text, word[i], "a constant", &number[i - 1 - atoms], err));
    return add_term(system, text, kind, atom, number, words - 1 - atoms, angle_form, springs, err);
}

md_status md_read_extra_bonds(md_system *system, const char *path, md_angle_form angle_form, size_t *springs,
                              md_error *err)
{
    md_text text;
    MD_TRY(md_text_open(&text, path, err));
    md_status status = MD_OK;
    while (status == MD_OK && md_text_next(&text))
        status = read_line(system, &text, angle_form, springs, err);
    md_text_close(&text);
    return status;
}
