/* Replays the fuzzer's seeds and what it has found, which tests/fuzz/findings holds by target. */
#include "fuzz/targets.h"
#include "support/seeds.h"

#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

static md_error err;
static char fuzz_folder[PATH_MAX];

static glob_t find(const char *folder, const char *target, const char *ending)
{
    char pattern[2 * PATH_MAX];
    glob_t found = {0};
    snprintf(pattern, sizeof pattern, "%s/%s/%s%s", fuzz_folder, folder, target, ending);
    glob(pattern, GLOB_BRACE, NULL, &found);
    return found;
}

static int prepare(void **unused)
{
    assert_non_null(realpath("tests/fuzz", fuzz_folder));
    assert_int_equal(copy_seeds(unused), 0);
    assert_ok(fuzz_prepare(&err));
    return 0;
}

static md_status replay(const char *target, const char *path)
{
    size_t size;
    char *bytes = fuzz_load(path, &size);
    describe_case("%s", path);
    const md_status status = fuzz_read(target, bytes, size, &err);
    free(bytes);
    return status;
}

/* A seed that is refused would keep the fuzzer from all that lies behind. */
static void seeds_are_good_input(void **unused)
{
    (void)unused;
    const char *target;
    for (size_t t = 0; (target = fuzz_target_name(t)); t++) {
        assert_ok(replay(target, target));
        glob_t more = find("seeds", target, ".[0-9]");
        for (size_t s = 0; s < more.gl_pathc; s++)
            assert_ok(replay(target, more.gl_pathv[s]));
        globfree(&more);
    }
}

static void findings_are_refused(void **unused)
{
    (void)unused;
    const char *target;
    size_t replayed = 0;
    for (size_t t = 0; (target = fuzz_target_name(t)); t++) {
        glob_t found = find("findings", target, "/*");
        for (size_t f = 0; f < found.gl_pathc; f++, replayed++)
            assert_fails(replay(target, found.gl_pathv[f]), MD_BAD_INPUT, " ");
        globfree(&found);
    }
    glob_t all = find("findings", "*", "/*");
    assert_int_equal(replayed, all.gl_pathc);
    globfree(&all);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(seeds_are_good_input),
                                       cmocka_unit_test(findings_are_refused)};
    return cmocka_run_group_tests(tests, prepare, NULL);
}
