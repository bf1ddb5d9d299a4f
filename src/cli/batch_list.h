/* batch_list.h: which jobs a command line asks for. */
#ifndef ANYMD_CLI_BATCH_LIST_H
#define ANYMD_CLI_BATCH_LIST_H

#include "format/text.h"
#include "run/job.h"

typedef enum {
    MD_NO_BATCH,
    MD_BATCH_FOLDERS,
    MD_BATCH_WINDOWS,
    MD_BATCH_WINDOW,
    MD_BATCH_LINES
} md_batch_kind;

typedef struct {
    md_batch_kind kind;
    int argc; /* what is left for every job */
    char **argv;
    MD_LIST(char *) names; /* of folders, or the numbers of lines */
    int first_window;
    md_text file;
    MD_LIST(char *) lines; /* each job's own arguments */
} md_batch_list;

md_batch_kind md_batch_kind_of(const md_dialect *dialect, int argc, char **argv);

/* Takes the batch's options out of `argv`. Free the list whatever the result. */
md_status md_batch_list_read(md_batch_list *list, const md_job *pattern, int argc, char **argv,
                             md_error *err);
void md_batch_list_free(md_batch_list *list);

/* One job's arguments, which it may edit; NULL without memory. Once for each job. Free only the array. */
char **md_batch_arguments(const md_batch_list *list, int job, int *argc);

#endif
