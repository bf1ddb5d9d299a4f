/* wrap.h: moving whole molecules into the cell, in copies of the positions that are meant for output. */
#ifndef ANYMD_MODEL_WRAP_H
#define ANYMD_MODEL_WRAP_H

#include "model/cell.h"
#include "model/system.h"

typedef struct {
    size_t atoms, molecules;
    int32_t *molecule_of;
    struct md_wrapped_molecule *molecule;
} md_wrapper;

typedef struct {
    bool water, others;
    bool nearest; /* to the image nearest the origin, not into the parallelepiped around it */
} md_wrap_rule;

/* `molecule` numbers each atom's from zero. If it is NULL, the bonds tell the molecules. */
md_status md_wrapper_create(md_wrapper *wrapper, const md_system *system, const int32_t *molecule,
                            md_error *err);
void md_wrapper_free(md_wrapper *wrapper);

/* A molecule is placed by the plain mean of its positions. */
void md_wrap(md_wrapper *wrapper, md_wrap_rule rule, const md_cell *cell, md_vec *position);

/* The shortest of the images of a vector that md_cell_reduce has given. */
md_vec md_shortest_image(const md_cell *cell, md_vec reduced);

#endif
