/* checkpoint.h: all that a run needs to go on. docs/internals/checkpoint-format.md gives the layout. */
#ifndef ANYMD_FORMAT_CHECKPOINT_H
#define ANYMD_FORMAT_CHECKPOINT_H

#include "format/output.h"
#include "model/state.h"
#include "model/system.h"

enum { MD_CHECKPOINT_OUTPUTS = 16 };

/* How far an output had been written. */
typedef struct {
    char role[16]; /* such as "log"; empty for none */
    int64_t size;
    uint64_t checksum; /* of its last bytes */
} md_output_mark;

typedef struct {
    char name[16];
    void *data;
    size_t size;
} md_section;

typedef struct md_checkpoint md_checkpoint;

struct md_checkpoint {
    md_state state;
    bool velocities_lag;
    double time;        /* ps */
    double bath_energy; /* see md_measurement */
    md_output_mark output[MD_CHECKPOINT_OUTPUTS];
    MD_LIST(md_section) extra; /* what only its writer understands */
    bool damaged;              /* reading failed because the file is missing or not whole */
    bool is_foreign; /* GROMACS wrote it, before its step's output; it has only the state and the time */

    /* For writing, if not NULL: puts a checkpoint that GROMACS reads before ours, in the same file. */
    md_status (*write_preface)(void *context, const md_checkpoint *checkpoint, md_output *output,
                               md_error *err);
    void *context;
};

/* NAME_prev.cpt for NAME.cpt. To be freed; NULL on failure. */
char *md_checkpoint_previous_name(const char *path);
/* The same for state_step100.cpt. */
char *md_checkpoint_numbered_name(const char *path, int64_t step);

/* The file that was there becomes `previous`. At every moment, `path` is a whole checkpoint or has never
 * been. */
md_status md_checkpoint_write(const md_checkpoint *checkpoint, const md_system *system, const char *path,
                              const char *previous, md_error *err);

/* Refuses a damaged file, and one from a system with other atoms or charges. Free the checkpoint whatever the
 * result. */
md_status md_checkpoint_read(md_checkpoint *checkpoint, const md_system *system, const char *path,
                             md_error *err);
void md_checkpoint_free(md_checkpoint *checkpoint);

/* NULL if there is none of that name. */
const md_section *md_checkpoint_section(const md_checkpoint *checkpoint, const char *name);

/* Of the file's bytes; zero for what is not a regular file that can be read. */
uint64_t md_file_checksum(const char *path);
/* Of the path's last part, which stays when a job's folder is moved. */
uint64_t md_name_checksum(const char *path);

/* Syncs an open output and notes its length. Its first `counter_bytes` may change later. */
md_status md_output_mark_end(md_output_mark *mark, const char *role, md_output *output, int64_t counter_bytes,
                             md_error *err);
/* The mark that the file had when it was this long. False if it is shorter. */
bool md_file_mark(md_output_mark *mark, const char *role, const char *path, int64_t size,
                  int64_t counter_bytes);
/* Whether the file still holds what was marked. It is not touched. */
md_status md_output_check_mark(const md_output_mark *mark, const char *path, int64_t counter_bytes,
                               md_error *err);

#endif
