/* plumed_input.h: a PLUMED input, as one replica of a batch must give it to PLUMED. PLUMED learns of other
 * replicas only through MPI, which threads cannot speak. So this resolves "@replicas:", has the walkers of
 * WALKERS_MPI share their hills through files, and refuses all else that needs the others. */
#ifndef ANYMD_FORMAT_PLUMED_INPUT_H
#define ANYMD_FORMAT_PLUMED_INPUT_H

#include "model/list.h"

#include <stdbool.h>

typedef struct {
    int rank, count;
    const char *first_folder; /* for the hills, unless WALKERS_DIR names another */
    bool exchanges;
} md_plumed_place;

typedef struct {
    char *path;            /* of the file that was read first */
    MD_LIST(char) text;    /* an action to a line, with the included files in their places */
    MD_LIST(char *) hills; /* the files of this walker, which the others read */
    bool changed, restarts;
} md_plumed_input;

/* Free the input whatever the result. */
md_status md_plumed_input_read(md_plumed_input *input, const char *path, const md_plumed_place *place,
                               md_error *err);
void md_plumed_input_free(md_plumed_input *input);

#endif
