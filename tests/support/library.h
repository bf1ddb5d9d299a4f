/* library.h: assertions on calls of the public interface. */
#ifndef ANYMD_TESTS_LIBRARY_H
#define ANYMD_TESTS_LIBRARY_H

#include "anymd/anymd.h"
#include "support/program.h"

#include <stdio.h>
#include <string.h>

#define assert_done(call) ((call) == ANYMD_OK ? (void)0 : fail_at(__FILE__, __LINE__, "%s", anymd_message()))
#define assert_refused(call, phrase)                                                                         \
    (assert_int_equal(call, ANYMD_BAD_INPUT), assert_holds(anymd_message(), phrase))

/* Splits the line at blanks, for anymd_load or anymd_open. */
static inline anymd_status call_with_words(anymd_status (*call)(anymd_simulation **, const char *const *),
                                           anymd_simulation **out, const char *line)
{
    char text[400], *rest = text;
    const char *words[32];
    snprintf(text, sizeof text, "%s", line);
    for (int count = 0; (words[count] = strtok_r(rest, " ", &rest));)
        count++;
    return call(out, words);
}

#endif
