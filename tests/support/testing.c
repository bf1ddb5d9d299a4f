#include "support/testing.h"

#include "model/list.h"

#include <ftw.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static char current_case[256];

void describe_case(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(current_case, sizeof current_case, format, arguments);
    va_end(arguments);
}

void fail_at(const char *file, int line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vprint_error(format, arguments);
    va_end(arguments);
    print_error(current_case[0] ? "\nin: %s\n" : "%s\n", current_case);
    current_case[0] = '\0';
    _fail(file, line);
    abort();
}

void check_failure(md_status status, md_status expected, const md_error *err, const char *phrase,
                   const char *file, int line)
{
    if (status != expected || !strstr(err->message, phrase))
        fail_at(file, line, "expected status %d with \"%s\", got %d: %s", expected, phrase, status,
                status == MD_OK ? "" : err->message);
}

void check_near(double value, double expected, double tolerance, const char *what, const char *file, int line)
{
    if (!(fabs(value - expected) <= tolerance))
        fail_at(file, line, "%s is %.15g, not within %.3g of %.15g", what, value, tolerance, expected);
}

void *zeroed(size_t count, size_t size)
{
    void *memory = calloc(count + 1, size);
    if (!memory)
        fail_at(__FILE__, __LINE__, "out of memory");
    return memory;
}

static char folder[4096];
static MD_LIST(char *) paths;

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *where)
{
    (void)about, (void)kind, (void)where;
    return remove(path);
}

static void remove_scratch(void)
{
    nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    for (size_t i = 0; i < paths.count; i++)
        free(paths.at[i]);
    md_list_free(&paths);
}

const char *scratch_path(const char *name)
{
    if (folder[0] == '\0') {
        const char *parent = getenv("TMPDIR");
        snprintf(folder, sizeof folder, "%s/anymd-test-XXXXXX", parent ? parent : "/tmp");
        assert_non_null(mkdtemp(folder));
        atexit(remove_scratch);
    }
    md_error err;
    char *path;
    assert_true(asprintf(&path, "%s/%s", folder, name) > 0);
    assert_ok(md_list_push(&paths, &err, path));
    return path;
}

const char *scratch_bytes(const char *name, const void *bytes, size_t size)
{
    const char *path = scratch_path(name);
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(bytes, 1, size, file) != size || fclose(file) != 0)
        fail_at(__FILE__, __LINE__, "cannot write %s", path);
    return path;
}

const char *scratch_file(const char *name, const char *contents)
{
    return scratch_bytes(name, contents, strlen(contents));
}
