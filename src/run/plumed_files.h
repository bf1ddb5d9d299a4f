/* plumed_files.h: the files that PLUMED writes by itself. They are all that it keeps from run to run, so a
 * checkpoint notes their lengths, and resuming cuts them back. */
#ifndef ANYMD_RUN_PLUMED_FILES_H
#define ANYMD_RUN_PLUMED_FILES_H

#include "format/checkpoint.h"

#include <limits.h>

typedef struct {
    md_output_mark mark;
    char path[PATH_MAX]; /* relative to the job's folder if it lies within */
} md_plumed_file;

typedef struct {
    char folder[PATH_MAX];
    MD_LIST(md_plumed_file) files;
} md_plumed_files;

/* PLUMED does not tell their names. They are the files that this process has open for writing once PLUMED has
 * read its input, and had not before. */
md_status md_plumed_files_look(md_plumed_files *found, const md_plumed_files *before, md_error *err);

/* Puts the files on the disk, and notes each length. */
void md_plumed_files_mark(md_plumed_files *files);

/* Touches no file unless all still hold what was marked. One that PLUMED replaces as a whole stays as it is.
 */
md_status md_plumed_files_cut_back(const md_plumed_files *files, md_error *err);

/* As PLUMED would, if the file exists: it becomes bck.0.NAME, or takes the next number that is free. */
md_status md_plumed_back_up(const char *path, md_error *err);

#endif
