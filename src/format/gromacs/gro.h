/* gro.h: GROMACS coordinate files, converted to and from the model's units. */
#ifndef ANYMD_FORMAT_GROMACS_GRO_H
#define ANYMD_FORMAT_GROMACS_GRO_H

#include "format/output.h"
#include "model/state.h"
#include "model/system.h"

typedef struct {
    md_state state;
    char (*name)[6]; /* of each atom */
    bool has_velocities;
} md_gro;

/* Reads the first frame. Free it whatever the result. */
md_status md_gro_read(md_gro *gro, const char *path, md_error *err);
void md_gro_free(md_gro *gro);

/* A value that would overflow its columns is an error. */
md_status md_gro_write(md_output *output, const char *title, const md_system *system, const md_state *state,
                       bool velocities, md_error *err);

#endif
