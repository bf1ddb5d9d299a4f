/* gro.h: GROMACS coordinate files, converted to and from the model's units. */
#ifndef ANYMD_FORMAT_GROMACS_GRO_H
#define ANYMD_FORMAT_GROMACS_GRO_H

#include "format/output.h"
#include "format/text.h"
#include "model/state.h"
#include "model/system.h"

typedef struct {
    char name[6]; /* empty if the file has none */
    size_t line;
} md_gro_label;

typedef struct {
    md_state state;
    md_gro_label *label; /* of each atom */
    size_t name_width;   /* to which the file cuts names */
    bool has_velocities;
} md_gro;

/* Reads the first frame. Free it whatever the result. */
md_status md_gro_read(md_gro *gro, const char *path, md_error *err);
md_status md_gro_create(md_gro *gro, size_t atoms, md_error *err);
void md_gro_free(md_gro *gro);

/* What follows a frame's title: the number of atoms, and then the atoms and the box. */
md_status md_gro_read_count(md_text *text, int32_t *atoms, md_error *err);
md_status md_gro_read_atoms(md_gro *gro, md_text *text, size_t atoms, md_error *err);

/* Parts of the current line that other formats share: three numbers in fields of `width` from column `first`,
 * times `unit`; and a box of three or nine numbers in nm. */
md_status md_gro_read_vector(const md_text *text, size_t first, size_t width, double unit, md_vec *vector,
                             md_error *err);
md_status md_gro_read_box(const md_text *text, size_t width, md_cell *cell, md_error *err);
void md_gro_write_box(md_output *output, const md_cell *cell, int width, int decimals);

/* A value that would overflow its columns is an error. */
md_status md_gro_write(md_output *output, const char *title, const md_system *system, const md_state *state,
                       bool velocities, md_error *err);

#endif
