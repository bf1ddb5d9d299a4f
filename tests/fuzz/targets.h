/* targets.h: every parser as a function of bytes, for the fuzzer and for the replay of what it found.
 * A target is named after the file of seeds/ that its input replaces, in a job that is set up but not run. */
#ifndef ANYMD_TESTS_FUZZ_TARGETS_H
#define ANYMD_TESTS_FUZZ_TARGETS_H

#include "model/error.h"

#include <stddef.h>

/* The only file that a target writes. */
#define FUZZ_PAGE "page.html"

/* The current folder must be a copy of seeds/. This adds the seeds that are binary. */
md_status fuzz_prepare(md_error *err);

/* NULL after the last. */
const char *fuzz_target_name(size_t index);

md_status fuzz_read(const char *target, const void *bytes, size_t size, md_error *err);

/* A whole file, which the caller frees. Aborts if it cannot be read. */
char *fuzz_load(const char *path, size_t *size);

#endif
