#include "support/program.h"

#include "cli/command.h"
#include "format/text.h"

#include <jansson.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

char *log_text;

int enter_scratch_folder(void **unused)
{
    (void)unused;
    char examples[PATH_MAX];
    if (!realpath("inputs", examples) || symlink(examples, scratch_path("inputs")) != 0)
        return -1;
    return chdir(scratch_path("."));
}

int clean_up(void **unused)
{
    (void)unused;
    free(log_text);
    return 0;
}

md_status run_command(const char *line, md_error *err)
{
    char words[512], *argv[32] = {"anymd"}, *rest = words;
    int argc = 1;
    snprintf(words, sizeof words, "%s", line);
    while ((argv[argc] = strtok_r(rest, " ", &rest)))
        argc++;
    size_t size;
    free(log_text);
    *err = (md_error){0};
    FILE *log = open_memstream(&log_text, &size),
         *messages = fmemopen(err->message, sizeof err->message - 1, "w");
    if (!log || !messages)
        fail_at(__FILE__, __LINE__, "out of memory");
    const int status = md_command(argc, argv, log, messages);
    fclose(log);
    fclose(messages);
    return (md_status)status;
}

double json_member(const char *path, const char *name)
{
    json_t *document = json_load_file(path, 0, NULL), *member = json_object_get(document, name);
    assert_true(json_is_number(member));
    const double value = json_number_value(member);
    json_decref(document);
    return value;
}

void check_holds(const char *text, const char *phrase, const char *file, int line)
{
    if (!strstr(text, phrase))
        fail_at(file, line, "\"%s\" is not in:\n%s", phrase, text);
}

void check_file_holds(const char *path, const char *phrase, const char *file, int line)
{
    md_text text;
    md_error err;
    assert_ok(md_text_open(&text, path, &err));
    check_holds(text.contents, phrase, file, line);
    md_text_close(&text);
}
