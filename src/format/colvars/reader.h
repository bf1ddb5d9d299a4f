/* reader.h: what the files that read a Colvars configuration or state share. */
#ifndef ANYMD_FORMAT_COLVARS_READER_H
#define ANYMD_FORMAT_COLVARS_READER_H

#include "format/colvars/colvars.h"
#include "format/colvars/colvars_syntax.h"
#include "format/pdb.h"
#include "model/bias.h"

#include <limits.h>

typedef struct {
    md_colvars *colvars;
    md_system *system;
    int64_t step;
    md_pdb pdb;
    size_t *taken; /* for each atom, 1 + its last place among the system's members */
} colvars_reader;

/* Each reads a keyword of the block, and leaves the result alone if it is not there. */
#define READ_SWITCH(block, name, on) MD_TRY(md_item_switch(md_item_find(block, name), on, err))
#define READ_REAL(block, name, value) MD_TRY(md_item_reals(md_item_find(block, name), value, 1, err))
#define READ_POSITIVE(block, name, value) MD_TRY(md_item_positive(md_item_find(block, name), value, err))
#define READ_STEPS(block, name, steps) MD_TRY(md_item_steps(md_item_find(block, name), steps, err))

static inline bool colvars_has(md_item block, const char *name)
{
    return md_item_find(block, name).line;
}

/* Fails at the keyword, or at the block if it lacks that. */
#define colvars_fail(block, name, err, ...)                                                                  \
    md_item_fail(colvars_has(block, name) ? (md_item[]){md_item_find(block, name)} : &(block), err,          \
                 __VA_ARGS__)

/* From a file's force constant to the model's, for a bias's variable with this number. */
static inline double colvars_k_scale(const md_colvars *colvars, const md_colvars_bias *bias, size_t i)
{
    const double width = md_colvars_acted_on(colvars, bias, i)->width;
    return (bias->kind == MD_COLVARS_LINEAR ? 1 / width : 0.5 / (width * width)) / colvars->host.energy;
}

extern const char *const colvars_bias_keywords[MD_COLVARS_KINDS];

/* groups.c. A group becomes the system's last selection. `own_fit` tells whether it says how it is fitted. */
md_status colvars_read_group(colvars_reader *in, md_item block, int32_t *selection, bool *own_fit,
                             md_error *err);
/* The same for the one atom that an item numbers. */
md_status colvars_read_atom(colvars_reader *in, md_item item, int32_t *selection, md_error *err);
/* Gives a selection's members the reference positions of a block. With `mean_only`, they may be of any
 * number. */
md_status colvars_read_references(colvars_reader *in, md_item block, int32_t selection, bool mean_only,
                                  md_error *err);
md_status colvars_read_path(const colvars_reader *in, md_item item, char path[PATH_MAX], md_error *err);

/* components.c */
typedef struct {
    int32_t variable;      /* the system's */
    double unit, bound[2]; /* the bounds are infinite where it has none by nature */
    double coefficient, exponent;
    bool has_total_force;
} colvars_component;

/* Appends " NAME*" for each kind of component. */
void colvars_list_components(char *names, size_t size);
bool colvars_is_component(md_word key);
md_status colvars_read_component(colvars_reader *in, md_item block, colvars_component *component,
                                 md_error *err);

/* variables.c */
md_status colvars_read_colvar(colvars_reader *in, md_item block, md_error *err);
/* Has the variable's total force measured, or fails at the item. */
md_status colvars_want_total_force(colvars_reader *in, const md_colvar *colvar, const md_item *item,
                                   md_error *err);
md_status colvars_take_name(const md_item *block, md_map *taken, const char *name, md_error *err);

/* restraints.c. Beginning reads what all biases have, given their other keywords, and appends the bias. */
md_status colvars_begin_bias(colvars_reader *in, md_item block, md_colvars_kind kind, const char *keywords,
                             md_colvars_bias **bias, md_error *err);
/* The system's bias, on the variable with this number or, if it has a grid, on all. */
md_status colvars_new_bias(const colvars_reader *in, md_item block, const md_colvars_bias *own, size_t i,
                           md_bias *bias, md_error *err);
md_status colvars_read_restraint(colvars_reader *in, md_item block, md_colvars_kind kind, md_error *err);
/* The walls that older files give inside the block of a colvar. */
md_status colvars_read_own_walls(colvars_reader *in, md_item block, size_t colvar, md_error *err);

/* grid_biases.c */
md_status colvars_read_grid_bias(colvars_reader *in, md_item block, md_colvars_kind kind, md_error *err);

#endif
