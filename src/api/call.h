/* call.h: what every public call does with its arguments and its errors. */
#ifndef ANYMD_API_CALL_H
#define ANYMD_API_CALL_H

#include "anymd/anymd.h"
#include "run/driver.h"

/* Where this thread's calls leave their message. */
md_error *api_error(void);

/* A public call returns what its body, which is given api_error(), does. */
static inline anymd_status api_result(md_status status)
{
    return (anymd_status)status;
}

#define API_NEED(pointer, err)                                                                               \
    do {                                                                                                     \
        if (!(pointer))                                                                                      \
            return md_fail(err, MD_BAD_INPUT, "the argument `%s` is NULL", #pointer);                        \
    } while (0)

typedef MD_LIST(char *) api_words;

/* Takes the options that a library call can honour: those for any system, and any of `further`.
 * Only a job may have other words; they are left in `rest`, which the caller frees. */
md_status api_take_options(md_job_options *options, const char *const *words, const char *further,
                           api_words *rest, md_error *err);

/* `edges` may be NULL for no cell. The origin is left as it is. */
md_status api_read_cell(md_cell *cell, const double *edges, md_error *err);

#endif
