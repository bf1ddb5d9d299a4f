/* library.h: assertions on calls of the public interface. */
#ifndef ANYMD_TESTS_LIBRARY_H
#define ANYMD_TESTS_LIBRARY_H

#include "anymd/anymd.h"
#include "support/program.h"

#include <string.h>

#define assert_done(call) ((call) == ANYMD_OK ? (void)0 : fail_at(__FILE__, __LINE__, "%s", anymd_message()))
#define assert_refused(call, phrase)                                                                         \
    (assert_int_equal(call, ANYMD_BAD_INPUT), assert_holds(anymd_message(), phrase))

#endif
