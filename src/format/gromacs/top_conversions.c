/* What the mdp's `constraints` and `morse` make of a molecule's bonds and angles. */
#include "format/gromacs/top_reader.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>

#define DEPTHS_FILE "edissoc.dat"
#define USUAL_DEPTH 400.0 /* kJ/mol */

static bool is_named(const top_molecule *molecule, int32_t atom, char initial)
{
    return toupper((unsigned char)*molecule->system.labels.at[atom].name) == initial;
}

static int count_hydrogens(const top_molecule *molecule, const top_term *t)
{
    int count = 0;
    for (int a = 0; a < t->atoms; a++)
        count += is_named(molecule, t->atom[a], 'H');
    return count;
}

static bool is_held_angle(const top_molecule *molecule, const top_term *t, md_top_constraints wanted)
{
    if (t->kind < TOP_ANGLE || t->kind > TOP_UREY_BRADLEY)
        return false;
    const int hydrogens = count_hydrogens(molecule, t);
    return wanted == MD_TOP_ALL_ANGLES || hydrogens > 1 || (hydrogens && is_named(molecule, t->atom[1], 'O'));
}

static const double *in_state_b(const top_term *t)
{
    return t->has_b ? t->b : t->p;
}

static double across(const double *first, const double *second, const double *angle)
{
    const double a = first[0], b = second[0];
    return sqrt(a * a + b * b - 2 * a * b * cos(angle[0] * RADIANS));
}

/* An angle between two constraints becomes a third, across its ends. */
static md_status constrain_angles(top_molecule *molecule, md_top_constraints wanted, md_map *bonds,
                                  md_error *err)
{
    top_term *term = molecule->terms.at;
    for (size_t i = 0; i < molecule->terms.count; i++)
        if (term[i].kind == TOP_CONSTRAINT)
            MD_TRY(md_map_put(bonds, md_pair_key(term[i].atom[0], term[i].atom[1]), (int32_t)i, err));
    for (top_term *t = term; t < term + molecule->terms.count; t++) {
        if (!is_held_angle(molecule, t, wanted))
            continue;
        const int32_t first = md_map_get(bonds, md_pair_key(t->atom[0], t->atom[1])),
                      second = md_map_get(bonds, md_pair_key(t->atom[1], t->atom[2]));
        if (first < 0 || second < 0 || t->kind == TOP_ANGLE_LINEAR)
            return md_fail(err, MD_BAD_INPUT,
                           "the angle of atoms %d, %d and %d cannot be constrained: it needs two bonds that "
                           "have a length, and a size in degrees",
                           t->atom[0] + 1, t->atom[1] + 1, t->atom[2] + 1);
        *t = (top_term){.kind = TOP_CONSTRAINT,
                        .atoms = 2,
                        .atom = {t->atom[0], t->atom[2]},
                        .p = {across(term[first].p, term[second].p, t->p)},
                        .b = {across(in_state_b(&term[first]), in_state_b(&term[second]), in_state_b(t))},
                        .has_b = true};
    }
    return MD_OK;
}

typedef struct {
    md_word type[2];
    double depth; /* kJ/mol */
} morse_depth;

typedef MD_LIST(morse_depth) morse_depths;

/* The letters that both begin with, and one more if they are the same. */
static int likeness(md_word listed, const char *type)
{
    size_t same = 0;
    while (same < listed.length &&
           toupper((unsigned char)listed.at[same]) == toupper((unsigned char)type[same]))
        same++;
    return (int)same + (same == listed.length && !type[same]);
}

/* That of the line with these very types, or else of the last that resembles them more than any before. */
static double depth_of(const morse_depths *depths, const char *const type[2])
{
    double depth = USUAL_DEPTH;
    int best[2] = {0, 0};
    for (const morse_depth *line = depths->at; line && line < depths->at + depths->count; line++) {
        for (int turned = 0; turned < 2; turned++)
            if (md_word_is(line->type[0], type[turned]) && md_word_is(line->type[1], type[!turned]))
                return line->depth;
        for (int turned = 0; turned < 2; turned++) {
            const int a = likeness(line->type[0], type[turned]), b = likeness(line->type[1], type[!turned]);
            if (a < best[0] || b < best[1] || a + b == best[0] + best[1])
                continue;
            if (a && b)
                depth = line->depth, best[0] = a, best[1] = b;
            break;
        }
    }
    return depth;
}

static md_status make_morse_bonds(top_molecule *molecule, md_text *file, morse_depths *depths, md_error *err)
{
    while (md_text_next_filled(file)) {
        md_word word[3];
        md_words_split(file->line, word, 3);
        morse_depth line = {{word[0], word[1]}, 0};
        MD_TRY(md_text_real(file, word[2], "two atom types and an energy", &line.depth, err));
        MD_TRY(md_list_push(depths, err, line));
    }
    const md_label *label = molecule->system.labels.at;
    for (top_term *t = molecule->terms.at; t < molecule->terms.at + molecule->terms.count; t++) {
        if (t->kind >= TOP_CONSTRAINT || t->kind == TOP_BOND_MORSE)
            continue;
        const double depth =
            depth_of(depths, (const char *const[]){label[t->atom[0]].type, label[t->atom[1]].type});
        if (depth > 0) {
            t->kind = TOP_BOND_MORSE, t->p[2] = sqrt(t->p[1] / (2 * depth)), t->p[1] = depth;
            t->b[2] = sqrt(t->b[1] / (2 * depth)), t->b[1] = depth;
        }
    }
    return MD_OK;
}

static md_status convert_to_morse(const top_reader *reader, top_molecule *molecule, md_error *err)
{
    char path[PATH_MAX];
    if (!md_find_in_folders(reader->request->include_path, md_word_of(DEPTHS_FILE), path, sizeof path))
        return md_fail(err, MD_BAD_INPUT,
                       "morse = yes needs GROMACS's " DEPTHS_FILE " among the include folders");
    md_text file;
    morse_depths depths = {0};
    md_status status = md_text_open(&file, path, err);
    if (status == MD_OK)
        status = make_morse_bonds(molecule, &file, &depths, err);
    md_text_close(&file);
    md_list_free(&depths);
    return status;
}

md_status top_convert_terms(const top_reader *reader, top_molecule *molecule, md_error *err)
{
    const md_top_constraints wanted = reader->request->constraints;
    for (size_t i = 0; wanted != MD_TOP_FLEXIBLE && i < molecule->terms.count; i++) {
        top_term *t = &molecule->terms.at[i];
        if (t->kind < TOP_CONSTRAINT && (wanted != MD_TOP_H_BONDS || count_hydrogens(molecule, t)))
            t->kind = TOP_CONSTRAINT;
    }
    if (!molecule->terms.count)
        return MD_OK;
    md_map bonds = {0};
    const md_status status =
        wanted >= MD_TOP_H_ANGLES ? constrain_angles(molecule, wanted, &bonds, err) : MD_OK;
    md_map_free(&bonds);
    return status == MD_OK && reader->request->morse ? convert_to_morse(reader, molecule, err) : status;
}
