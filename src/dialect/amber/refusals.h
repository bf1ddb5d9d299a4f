/* refusals.h: gathers what is wrong with a job's settings, so that one message names it all. */
#ifndef ANYMD_DIALECT_AMBER_REFUSALS_H
#define ANYMD_DIALECT_AMBER_REFUSALS_H

#include "model/error.h"

#include <stddef.h>

/* Starts as zeros. */
typedef struct {
    md_error lines;
    size_t left_out; /* for lack of room */
} amber_refusals;

/* Keeps the message if the status is a failure. */
void amber_gather(amber_refusals *refusals, md_status status, const md_error *cause);

/* Bad input, with a line for each message; MD_OK if there are none. */
md_status amber_refuse_gathered(const amber_refusals *refusals, md_error *err);

#endif
