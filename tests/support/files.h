/* files.h: whole files in the working folder, for tests that compare what jobs write. */
#ifndef ANYMD_TESTS_FILES_H
#define ANYMD_TESTS_FILES_H

#include "support/testing.h"

#include <stdbool.h>

/* The bytes are followed by a zero, and are the caller's to free. */
typedef struct {
    char *bytes;
    size_t size;
} contents;

contents read_whole(const char *path);
void copy(const char *from, const char *to);
bool exists(const char *path);

#define assert_same_file(a, b) check_same_file(a, b, __FILE__, __LINE__)
void check_same_file(const char *a, const char *b, const char *file, int line);

#endif
