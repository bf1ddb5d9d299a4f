/* other_keys.h: the names in sander's and pmemd's input that have no row in keywords.h. */
#ifndef ANYMD_DIALECT_AMBER_OTHER_KEYS_H
#define ANYMD_DIALECT_AMBER_OTHER_KEYS_H

#include "format/amber/namelist.h"

/* Each string holds blank-separated names. */
typedef struct {
    const char *list;
    const char
        *held_at[2];     /* these switch on physics that is missing, unless they are 0; unless they are 1 */
    const char *tuning;  /* these steer Amber's own algorithms, or nothing any more */
    const char *dormant; /* these act only through a setting that is held */
} amber_other_keys;

extern const amber_other_keys amber_other_cntrl_keys, amber_other_ewald_keys;

/* Refuses a list other than &cntrl and &ewald if it is unknown, or would change the job by itself. */
md_status amber_check_other_list(const md_namelist_file *file, const md_namelist *list, md_error *err);

#endif
