/* grid.h: a bias's grid as Colvars' files show it. */
#ifndef ANYMD_FORMAT_COLVARS_GRID_H
#define ANYMD_FORMAT_COLVARS_GRID_H

#include "format/colvars/colvars.h"
#include "model/bias.h"

/* A box of bins. It may lie partly outside the bias's own. Unused axes have one bin. */
typedef struct {
    int32_t first[MD_GRID_AXES], bins[MD_GRID_AXES];
} colvars_box;

/* All bins of a bias, or those within its boundaries. */
static inline colvars_box colvars_box_of(const md_bias *bias, const md_colvars_bias *own, bool with_margins)
{
    colvars_box box = {.bins = {1, 1, 1}};
    for (int d = 0; d < bias->dimensions; d++) {
        box.first[d] = with_margins ? 0 : own->margin[d][0];
        box.bins[d] = bias->axis[d].bins - (with_margins ? 0 : own->margin[d][0] + own->margin[d][1]);
    }
    return box;
}

static inline int colvars_box_size(const colvars_box *box)
{
    return box->bins[0] * box->bins[1] * box->bins[2];
}

/* Where the box's bin with this number lies along an axis, from the box's first. */
static inline int colvars_box_place(const colvars_box *box, int number, int axis)
{
    for (int d = MD_GRID_AXES - 1; d > axis; d--)
        number /= box->bins[d]; // NOLINT(clang-analyzer-core.DivideZero)
    return number % box->bins[axis];
}

/* The bias's own number for that bin, or -1. */
static inline int colvars_box_bin(const colvars_box *box, const md_bias *bias, int number)
{
    int bin = 0;
    for (int d = 0; d < bias->dimensions; d++) {
        const int place = box->first[d] + colvars_box_place(box, number, d);
        if (place < 0 || place >= bias->axis[d].bins)
            return -1;
        bin = bin * bias->axis[d].bins + place;
    }
    return bin;
}

/* What turns a bin's word into the files' number: a count, an energy or a gradient. An adaptive bias's sums
 * become means. */
static inline double colvars_word_scale(const md_colvars *colvars, const md_colvars_bias *own,
                                        const double *bin, int word)
{
    if (!word)
        return own->kind == MD_COLVARS_METADYNAMICS ? colvars->host.energy : 1;
    return colvars->host.energy / md_colvars_acted_on(colvars, own, (size_t)word - 1)->unit /
           (own->kind == MD_COLVARS_ABF && bin[0] > 0 ? bin[0] : 1);
}

/* The parts of a bias in a state file: each is one word of every bin, or all the others. */
typedef struct {
    const char *keyword;
    int grid, first_word;
} colvars_state_part;

/* Returns their number. */
int colvars_state_parts(const md_bias *bias, const colvars_state_part **parts);

#endif
