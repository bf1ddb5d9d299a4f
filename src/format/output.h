/* output.h: files whose every write is checked. The first failure sticks, and is reported by the next flush
 * or close, so that a writer can print freely and check once. */
#ifndef ANYMD_FORMAT_OUTPUT_H
#define ANYMD_FORMAT_OUTPUT_H

#include "model/error.h"
#include "model/list.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef enum {
    MD_OUTPUT_REPLACE, /* written aside; closing syncs it and renames it over the old file */
    MD_OUTPUT_STREAM,  /* emptied now, and readable as it grows */
    MD_OUTPUT_APPEND,  /* a stream that keeps what is there */
    MD_OUTPUT_GLIMPSE  /* a stream that other runs may overwrite, since nothing depends on it */
} md_output_mode;

/* A zeroed output is closed. */
typedef struct {
    FILE *file;
    char *path, *aside;
    const char *backup_suffix; /* set after opening a replacement to keep the old file as path + suffix */
    int error;
} md_output;

/* Links are followed, and devices and pipes are written in place. A file is locked while it is open: a
 * replacement waits for another run's, and a stream fails with `error` EWOULDBLOCK. On failure nothing needs
 * closing. */
md_status md_output_open(md_output *output, const char *path, md_output_mode mode, md_error *err);

__attribute__((format(printf, 2, 3))) void md_output_printf(md_output *output, const char *format, ...);
void md_output_write(md_output *output, const void *bytes, size_t size);
/* For a log whose file may not be touched yet: the text waits in `held` for a call that finds it open. */
typedef MD_LIST(char) md_held_text;
md_status md_output_write_or_hold(md_output *output, md_held_text *held, const char *text, size_t size,
                                  md_error *err);
/* Overwrites earlier bytes, such as a header's frame count. Later writes still go to the end. */
void md_output_patch(md_output *output, int64_t offset, const void *bytes, size_t size);
/* The bytes in the file so far. */
int64_t md_output_size(md_output *output);
/* Drops everything after the first `size` bytes. A shorter file is an error. */
md_status md_output_trim(md_output *output, int64_t size, md_error *err);

/* Flushing makes the data visible to other programs; syncing also puts it on the disk. */
md_status md_output_flush(md_output *output, md_error *err);
md_status md_output_sync(md_output *output, md_error *err);

/* Closing releases everything even when it fails. A replacement that fails or is abandoned leaves the old
 * file as it was. Both accept a closed output. */
md_status md_output_close(md_output *output, md_error *err);
void md_output_abandon(md_output *output);

/* Renames a regular file, if there is one, to path + suffix. */
md_status md_output_back_up(const char *path, const char *suffix, md_error *err);

/* Whether the path could be written, without touching it: for refusing a job before it starts. */
md_status md_output_check(const char *path, md_error *err);

bool md_path_exists(const char *path);
/* Whether the path is, or would become, a regular file of that name, and no device or pipe. */
bool md_names_a_file(const char *path);
/* Files that do not exist yet are compared by folder and name. */
bool md_same_file(const char *a, const char *b);
/* To be freed; NULL on failure. Links are left as they are. */
char *md_absolute_path(const char *path);

#endif
