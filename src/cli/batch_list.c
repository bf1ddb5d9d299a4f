#include "cli/batch_list.h"

#include "cli/options.h"
#include "replica/ranks.h"
#include "run/dialect.h"
#include "run/driver.h"

#include <string.h>

static const char *const options[] = {[MD_BATCH_FOLDERS] = "--multidir",
                                      [MD_BATCH_WINDOWS] = "--windows",
                                      [MD_BATCH_WINDOW] = "--window",
                                      [MD_BATCH_LINES] = "-groupfile"};

static md_batch_kind kind_of_word(const md_dialect *dialect, const char *word)
{
    const size_t length = strcspn(word, "=");
    for (md_batch_kind kind = MD_BATCH_FOLDERS; kind <= MD_BATCH_LINES; kind++)
        if (strlen(options[kind]) == length && strncmp(word, options[kind], length) == 0)
            return kind != MD_BATCH_LINES || dialect == &md_amber_dialect ? kind : MD_NO_BATCH;
    return MD_NO_BATCH;
}

md_batch_kind md_batch_kind_of(const md_dialect *dialect, int argc, char **argv)
{
    md_batch_kind kind = MD_NO_BATCH;
    for (int i = 0; i < argc && !kind; i++)
        kind = kind_of_word(dialect, argv[i]);
    return kind;
}

static md_status add_name(md_batch_list *list, const char *name, md_error *err)
{
    if (list->names.count == MD_MAX_REPLICAS)
        return md_fail(err, MD_BAD_INPUT, "a batch may have at most %d jobs", MD_MAX_REPLICAS);
    MD_TRY(md_list_reserve(&list->names, list->names.count + 1, err));
    return (list->names.at[list->names.count++] = strdup(name)) ? MD_OK : md_out_of_memory(err);
}

static md_status add_numbered_name(md_batch_list *list, const char *stem, int digits, int number,
                                   md_error *err)
{
    char name[32];
    snprintf(name, sizeof name, "%s%0*d", stem, digits, number);
    return add_name(list, name, err);
}

/* Moves the option out of the arguments. Folders go to the names; the one value of another option, and that
 * of Amber's -ng, to `value`. */
static md_status take_option(md_batch_list *list, const md_dialect *dialect, const char *value[2],
                             md_error *err)
{
    int kept = 0;
    for (int i = 0; i < list->argc; i++) {
        char *word = list->argv[i], **next = list->argv + i + 1;
        const md_batch_kind kind = kind_of_word(dialect, word);
        const char *equals = strchr(word, '=');
        if (kind && kind != list->kind)
            return md_fail(err, MD_BAD_INPUT, "%s does not go with %s", options[kind], options[list->kind]);
        if (kind == MD_BATCH_FOLDERS) {
            MD_TRY(equals ? add_name(list, equals + 1, err) : MD_OK);
            for (; i + 1 < list->argc && **next != '-' && **next != '+'; i++)
                MD_TRY(add_name(list, *next++, err));
        } else if (kind || (list->kind == MD_BATCH_LINES && strcmp(word, "-ng") == 0)) {
            value[!kind] = equals ? equals + 1 : kind != MD_BATCH_WINDOWS && ++i < list->argc ? *next : "";
        } else {
            list->argv[kept++] = word;
        }
    }
    list->argc = kept;
    return MD_OK;
}

/* As in Amber, the files that a line does not name end in its number. */
char **md_batch_arguments(const md_batch_list *list, int job, int *argc)
{
    char *line = list->lines.count ? list->lines.at[job] : NULL;
    char **argv =
        (char **)calloc((size_t)list->argc + (line ? md_words_split(line, NULL, 0) : 0) + 3, sizeof *argv);
    if (!argv)
        return NULL;
    memcpy((void *)argv, (const void *)list->argv, (size_t)list->argc * sizeof *argv);
    *argc = list->argc;
    if (line)
        argv[(*argc)++] = "-suffix", argv[(*argc)++] = list->names.at[job];
    while (line)
        if (*(argv[*argc] = strsep(&line, " \t")))
            ++*argc;
    argv[*argc] = NULL;
    return argv;
}

static md_status count_windows(const md_batch_list *list, md_job job, int *count, md_error *err)
{
    int argc;
    char **argv = md_batch_arguments(list, 0, &argc);
    if (!argv)
        return md_out_of_memory(err);
    md_status status = md_take_options(&job.options, &argc, argv, err);
    if (status == MD_OK)
        status = md_job_count_windows(&job, argc, argv, count, err);
    md_free_options(&job.options);
    free((void *)argv);
    return status;
}

static md_status name_windows(md_batch_list *list, const md_job *pattern, const char *value, md_error *err)
{
    const bool all = list->kind == MD_BATCH_WINDOWS;
    int count = 0;
    int64_t first = 0;
    MD_TRY(count_windows(list, *pattern, &count, err));
    if (all && *value)
        return md_fail(err, MD_BAD_INPUT, "--windows takes no value");
    if (!all && !(md_word_integer(md_word_of(value), &first) && first >= 0 && first < count))
        return md_fail(err, MD_BAD_INPUT, "--window takes a number from 0 to %d", count - 1);
    list->first_window = (int)first;
    for (int w = list->first_window; w < (all ? count : list->first_window + 1); w++)
        MD_TRY(add_numbered_name(list, "lambda-", count > 100 ? 3 : 2, w, err));
    return MD_OK;
}

/* Amber reads no more lines than -ng asks for. */
static md_status read_lines(md_batch_list *list, const char *path, const char *groups, md_error *err)
{
    int64_t wanted = 0;
    if (!md_word_integer(md_word_of(groups), &wanted) || wanted < 1 || wanted > MD_MAX_REPLICAS)
        return md_fail(err, MD_BAD_INPUT, "-groupfile needs -ng with the number of jobs, at most %d",
                       MD_MAX_REPLICAS);
    MD_TRY(md_text_open(&list->file, path, err));
    while (list->lines.count < (size_t)wanted) {
        MD_TRY(md_text_need_filled(&list->file, "a line for each job of -ng", err));
        if (*md_word_of(list->file.line).at == '#')
            continue;
        MD_TRY(add_numbered_name(list, "", 3, (int)list->lines.count, err));
        MD_TRY(md_list_push(&list->lines, err, list->file.line));
    }
    return MD_OK;
}

md_status md_batch_list_read(md_batch_list *list, const md_job *pattern, int argc, char **argv, md_error *err)
{
    const char *value[2] = {"", ""};
    *list = (md_batch_list){md_batch_kind_of(pattern->dialect, argc, argv), argc, .argv = argv};
    MD_TRY(take_option(list, pattern->dialect, value, err));
    if (list->kind == MD_BATCH_FOLDERS)
        return list->names.count ? MD_OK : md_fail(err, MD_BAD_INPUT, "--multidir needs folders");
    return list->kind == MD_BATCH_LINES ? read_lines(list, value[0], value[1], err)
                                        : name_windows(list, pattern, value[0], err);
}

void md_batch_list_free(md_batch_list *list)
{
    for (size_t n = 0; n < list->names.count; n++)
        free(list->names.at[n]);
    md_list_free(&list->names);
    md_list_free(&list->lines);
    md_text_close(&list->file);
}
