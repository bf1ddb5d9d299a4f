/* plumed_library.h: an instance of PLUMED, from the user's own kernel library. */
#ifndef ANYMD_RUN_PLUMED_LIBRARY_H
#define ANYMD_RUN_PLUMED_LIBRARY_H

#include "model/error.h"

#include <limits.h>

/* Zeroed, it is closed. */
typedef struct {
    const struct md_plumed_table *table;
    void *object;
} md_plumed_instance;

/* The library is the one in PLUMED_KERNEL, or else libplumedKernel.so on the loader's path. If it needs a
 * newer C++ runtime than this process has, as conda's often does, `runtime` names the one beside it. */
md_status md_plumed_open(md_plumed_instance *plumed, char runtime[PATH_MAX], md_error *err);
/* Fails with MD_BAD_INPUT and PLUMED's own message. */
md_status md_plumed_command(const md_plumed_instance *plumed, const char *name, const void *value,
                            md_error *err);
void md_plumed_close(md_plumed_instance *plumed);

#endif
