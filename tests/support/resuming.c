#include "support/resuming.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

int set_up_resuming(void **state)
{
    char version1[PATH_MAX];
    return !realpath("tests/data/version1", version1) || write_inputs(state) || symlink(version1, "v1");
}

/* Appends the lines that hold the phrase. */
static void collect(char *lines, const char *text, const char *phrase)
{
    for (const char *at = text; (at = strstr(at, phrase)); at++)
        strncat(lines, at, strcspn(at, "\n") + 1);
}

void collect_log(const results *r, char *lines)
{
    const contents log = r->log ? read_whole(r->log) : (contents){0};
    if (r->log)
        *lines = '\0';
    collect(lines, r->log ? log.bytes : log_text, r->phrase);
    free(log.bytes);
}

void run_whole(results *r, const char *line)
{
    md_error err;
    assert_ok(command(line));
    collect_log(r, r->lines);
    assert_true(*r->lines);
    for (int f = 0; r->names[f]; f++) {
        r->file[f] = read_whole(r->names[f]);
        assert_int_equal(remove(r->names[f]), 0);
    }
}

void assert_same_files(const results *r)
{
    for (int f = 0; r->names[f]; f++) {
        const contents now = read_whole(r->names[f]);
        if (now.size != r->file[f].size || memcmp(now.bytes, r->file[f].bytes, now.size) != 0)
            fail_at(__FILE__, __LINE__, "%s is not the unbroken run's", r->names[f]);
        free(now.bytes);
    }
}

void free_results(results *r)
{
    for (int f = 0; r->names[f]; f++)
        free(r->file[f].bytes);
}
