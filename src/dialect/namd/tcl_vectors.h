/* tcl_vectors.h: the commands for vectors and geometry that NAMD adds to Tcl. */
#ifndef ANYMD_DIALECT_NAMD_TCL_VECTORS_H
#define ANYMD_DIALECT_NAMD_TCL_VECTORS_H

#include "model/vec.h"

#include <stdbool.h>
#include <tcl.h>

void namd_add_vector_commands(Tcl_Interp *tcl);

/* On failure the interpreter has the message. */
bool namd_tcl_read_vector(Tcl_Interp *tcl, Tcl_Obj *list, md_vec *vector);
Tcl_Obj *namd_tcl_vector(md_vec vector);

/* These two leave a message and give TCL_ERROR. */
__attribute__((format(printf, 2, 3))) int namd_tcl_fail(Tcl_Interp *tcl, const char *format, ...);
int namd_tcl_usage(Tcl_Interp *tcl, Tcl_Obj *const words[], const char *arguments);

#endif
