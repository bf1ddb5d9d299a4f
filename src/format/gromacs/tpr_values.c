/* The list of settings that the .tpr reader builds. */
#include "format/gromacs/tpr_reader.h"

#include "format/text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

md_status tpr_add_text(tpr_reader *reader, const char *key, md_error *err, const char *format, ...)
{
    md_tpr_settings *settings = &reader->tpr->settings;
    char word[128], *value;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(word, sizeof word, format, arguments);
    va_end(arguments);
    MD_TRY(tpr_check(reader, "settings", err));
    if (!key)
        return MD_OK;
    if (!settings->count || strcmp(settings->at[settings->count - 1].key, key) != 0) {
        MD_TRY(md_list_reserve(settings, settings->count + 1, err));
        md_tpr_setting fresh = {strdup(key), strdup(word), 0};
        if (fresh.key && fresh.value) {
            settings->at[settings->count++] = fresh;
            return MD_OK;
        }
        free(fresh.key), free(fresh.value);
        return md_out_of_memory(err);
    }
    md_tpr_setting *last = &settings->at[settings->count - 1];
    reader->in.failed |= strlen(last->value) > MD_TEXT_MAX_LINE / 8;
    if (asprintf(&value, "%s %s", last->value, word) < 0)
        return md_out_of_memory(err);
    free(last->value);
    last->value = value;
    return MD_OK;
}

static md_status add_value(tpr_reader *reader, const char *key, md_word word, double number, md_error *err)
{
    md_tpr_settings *settings = &reader->tpr->settings;
    MD_TRY(tpr_add_text(reader, key, err, "%.*s", MD_WORD_ARGS(word)));
    if (key)
        settings->at[settings->count - 1].number = number;
    return MD_OK;
}

/* With few digits if they give the same number, for messages. */
md_status tpr_add_number(tpr_reader *reader, const char *key, double value, md_error *err)
{
    char text[32];
    double shortened;
    snprintf(text, sizeof text, "%.9g", value);
    if (!md_word_real(md_word_of(text), &shortened) || shortened != value)
        snprintf(text, sizeof text, "%.17g", value);
    return add_value(reader, key, md_word_of(text), value, err);
}

md_status tpr_add_integer(tpr_reader *reader, const char *key, int64_t value, md_error *err)
{
    char text[32];
    snprintf(text, sizeof text, "%" PRId64, value);
    return add_value(reader, key, md_word_of(text), (double)value, err);
}

md_status tpr_add_choice(tpr_reader *reader, const char *key, const char *choices, int32_t number,
                         md_error *err)
{
    md_word word = md_word_next(&choices);
    for (int32_t n = 0; n != number && word.length; n++)
        word = md_word_next(&choices);
    return word.length ? add_value(reader, key, word, number, err) : tpr_add_number(reader, key, number, err);
}

double tpr_number(const tpr_reader *reader, const char *key)
{
    const md_tpr_settings *settings = &reader->tpr->settings;
    for (size_t s = 0; s < settings->count; s++)
        if (strcmp(settings->at[s].key, key) == 0)
            return settings->at[s].number;
    return 0;
}
