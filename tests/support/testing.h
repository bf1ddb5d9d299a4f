/* testing.h: cmocka, and the assertions and scratch files that tests share. */
#ifndef ANYMD_TESTS_TESTING_H
#define ANYMD_TESTS_TESTING_H

#include "model/error.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

/* cmocka does not declare that a failure never returns, which static analysis needs to know. */
__attribute__((format(printf, 3, 4), noreturn)) void fail_at(const char *file, int line, const char *format,
                                                             ...);

/* `call` reports to the md_error named `err`. */
#define assert_ok(call) ((call) == MD_OK ? (void)0 : fail_at(__FILE__, __LINE__, "%s", err.message))
#define assert_fails(call, status, phrase) check_failure(call, status, &err, phrase, __FILE__, __LINE__)
#define assert_near(value, expected, tolerance)                                                              \
    check_near(value, expected, tolerance, #value, __FILE__, __LINE__)

void check_failure(md_status status, md_status expected, const md_error *err, const char *phrase,
                   const char *file, int line);
void check_near(double value, double expected, double tolerance, const char *what, const char *file,
                int line);

/* Says which case of a loop is running; printed with the failures above. */
__attribute__((format(printf, 1, 2))) void describe_case(const char *format, ...);

/* calloc, or the test fails. */
__attribute__((returns_nonnull)) void *zeroed(size_t count, size_t size);

/* A path in a folder that is removed at exit, and a file there. The strings last until then. */
const char *scratch_path(const char *name);
const char *scratch_bytes(const char *name, const void *bytes, size_t size);
const char *scratch_file(const char *name, const char *contents);

#endif
