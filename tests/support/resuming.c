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

void check_broken_run(results *r, const char *job, const char *stream, int least_stops)
{
    static char lines[LOG_BYTES];
    char line[400];
    md_error err;
    run_whole(r, job);
    *lines = '\0';
    int stops = 0;
    for (md_status status = MD_FAILED; status != MD_OK; stops += status != MD_OK) {
        snprintf(line, sizeof line, "%s" AT_ONCE "%s", job, stops ? "--resume" : "");
        status = command(line);
        collect_log(r, lines);
        if (status == MD_OK)
            continue;
        assert_fails(status, MD_FAILED, "stopped by the time limit");
        assert_true(stops < 200 && !strstr(log_text, "End of program"));
        FILE *file = exists(stream) ? fopen(stream, "ab") : NULL;
        if (file) {
            fputs("half a frame", file);
            fclose(file);
        }
    }
    assert_true(stops >= least_stops);
    assert_string_equal(lines, r->lines);
    assert_same_files(r);
    assert_ok(command(line));
    assert_logged("nothing is left to do");
    assert_same_files(r);
    free_results(r);
}
