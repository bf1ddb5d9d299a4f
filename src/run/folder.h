/* folder.h: coming back to a working folder, which a job may leave. */
#ifndef ANYMD_RUN_FOLDER_H
#define ANYMD_RUN_FOLDER_H

#include "model/error.h"

#include <stdbool.h>

/* Zeroed, it is none. */
typedef struct {
    int descriptor;
    bool noted;
} md_folder;

md_status md_folder_note(md_folder *folder, md_error *err);
/* Goes there and forgets it. A failed `status` comes back, with its message. */
md_status md_folder_return(md_folder *folder, md_status status, md_error *err);
void md_folder_forget(md_folder *folder);

#endif
