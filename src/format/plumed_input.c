#include "format/plumed_input.h"

#include "format/output.h"
#include "format/text.h"

#include <stdarg.h>
#include <string.h>
#include <strings.h>

#define BLANKS " \t"
#define REPLICAS "@replicas:"

enum { MOST_FILES = 1000 };

/* Actions and flags that would quietly take this replica for the only one. */
static const char *const needs_others[] = {"ENSEMBLE",         "METAINFERENCE",   "DOSCORE",
                                           "CALIBER",          "RESCALE",         "EMMI",
                                           "EMMIVOX",          "MAXENT",          "FLYING_GAUSSIAN",
                                           "MULTIPLE_WALKERS", "GATHER_REPLICAS", "WHAM_HISTOGRAM",
                                           "WHAM_WEIGHTS",     "REWEIGHT_WHAM",   "RANDOM_EXCHANGES"};

typedef struct {
    md_plumed_input *input;
    const md_plumed_place *place;
    MD_LIST(md_word) words; /* of the present action */
    int files;
    bool shares; /* the present action has walkers */
    bool ended;
} reader;

/* The next item up to one of the separators, of which braces hide any. Empty at the end. */
static md_word next_item(md_word *rest, const char *separators)
{
    while (rest->length && strchr(separators, *rest->at))
        rest->at++, rest->length--;
    md_word item = {rest->at, 0};
    for (int depth = 0; rest->length && (depth > 0 || !strchr(separators, *rest->at));
         rest->at++, rest->length--, item.length++)
        depth += (*rest->at == '{') - (*rest->at == '}');
    return item;
}

static md_word unbraced(md_word word)
{
    return word.length >= 2 && *word.at == '{' && word.at[word.length - 1] == '}'
               ? (md_word){word.at + 1, word.length - 2}
               : word;
}

static bool strip(md_word *word, const char *prefix)
{
    const size_t length = strlen(prefix);
    if (word->length < length || strncasecmp(word->at, prefix, length) != 0)
        return false;
    word->at += length, word->length -= length;
    return true;
}

/* This replica's entry of a list, or the value as it is. False if the list has another length. */
static bool choose(const md_plumed_place *place, md_word *value)
{
    md_word list = unbraced(*value);
    if (!strip(&list, REPLICAS))
        return true;
    list = unbraced(list);
    int count = 0;
    for (md_word item; (item = next_item(&list, BLANKS ",")).length; count++)
        *value = count == place->rank ? item : *value;
    return count == place->count;
}

/* `key` ends in "=". Empty if the action has none. */
static md_word value_of(const reader *r, const char *key)
{
    for (size_t w = 0; w < r->words.count; w++) {
        md_word value = r->words.at[w];
        if (strip(&value, key) && choose(r->place, &value))
            return unbraced(value);
    }
    return (md_word){"", 0};
}

static bool has_word(const reader *r, const char *word)
{
    bool found = false;
    for (size_t w = 0; w < r->words.count; w++)
        found |= md_word_is(r->words.at[w], word);
    return found;
}

__attribute__((format(printf, 3, 4))) static md_status print(reader *r, md_error *err, const char *format,
                                                             ...)
{
    va_list arguments;
    char *text;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        return md_out_of_memory(err);
    const md_status status = md_list_reserve(&r->input->text, r->input->text.count + (size_t)length + 1, err);
    if (status == MD_OK)
        memcpy(r->input->text.at + r->input->text.count, text, (size_t)length),
            r->input->text.count += length;
    free(text);
    return status;
}

#define WHOLE(word) (int)(word).length, (word).at

static md_status share_hills(reader *r, const md_text *text, md_error *err)
{
    const md_word pace = value_of(r, "PACE="), given = value_of(r, "WALKERS_DIR="),
                  folder = given.length ? given : md_word_of(r->place->first_folder);
    md_word files = value_of(r, "FILE=");
    if (!has_word(r, "METAD") && !(has_word(r, "PBMETAD") && files.length))
        return md_text_fail(text, err, "WALKERS_MPI is supported only for METAD, and for PBMETAD with FILE");
    if (value_of(r, "GRID_RFILE=").length || value_of(r, "GRID_RFILES=").length)
        return md_text_fail(text, err, "WALKERS_MPI cannot start from a grid; let it read the hills");
    files = files.length ? files : md_word_of("HILLS");
    for (md_word file; (file = next_item(&files, BLANKS ",")).length;) {
        MD_TRY(md_list_reserve(&r->input->hills, r->input->hills.count + 1, err));
        if (asprintf(&r->input->hills.at[r->input->hills.count], "%.*s/%.*s.%d", WHOLE(folder), WHOLE(file),
                     r->place->rank) < 0)
            return md_out_of_memory(err);
        r->input->hills.count++;
    }
    r->input->changed = r->shares = true;
    r->input->restarts |= md_word_is(value_of(r, "RESTART="), "YES");
    MD_TRY(given.length ? MD_OK : print(r, err, "WALKERS_DIR={%.*s} ", WHOLE(folder)));
    return print(r, err, "WALKERS_N=%d WALKERS_ID=%d WALKERS_RSTRIDE=%.*s ", r->place->count, r->place->rank,
                 WHOLE(pace));
}

static md_status write_word(reader *r, md_word word, const md_text *text, md_error *err)
{
    for (size_t n = 0; n < sizeof needs_others / sizeof *needs_others; n++)
        if (md_word_is(word, needs_others[n]))
            return md_text_fail(text, err, "%s is not supported for replicas", needs_others[n]);
    if (r->place->exchanges && md_word_is(word, "NLIST"))
        return md_text_fail(text, err, "NLIST would be out of date after an exchange; leave it out");
    if (md_word_is(word, "WALKERS_MPI"))
        return r->shares ? md_text_fail(text, err, "WALKERS_MPI is given twice") : share_hills(r, text, err);
    const char *equals = memchr(word.at, '=', word.length);
    const md_word key = {word.at, equals ? (size_t)(equals + 1 - word.at) : 0};
    md_word value = {word.at + key.length, word.length - key.length};
    if (!choose(r->place, &value) || memmem(value.at, value.length, REPLICAS, strlen(REPLICAS)))
        return md_text_fail(text, err, REPLICAS " must follow a keyword's =, and list %d values",
                            r->place->count);
    r->input->changed |= key.length + value.length != word.length;
    return print(r, err, "%.*s%.*s ", WHOLE(key), WHOLE(value));
}

/* An action whose first line ends in "..." goes on until a line begins so. A brace may stay open too. */
static md_status read_action(reader *r, md_text *text, md_error *err)
{
    char *first = text->line;
    int depth = 0;
    for (bool goes_on = false;;) {
        char *line = text->line, *end = strchrnul(line, '#');
        memset(end, ' ', (size_t)(line + text->length - end));
        md_word whole = md_word_of(line);
        if (goes_on && strip(&whole, "...")) {
            *line = '\0';
            break;
        }
        char *dots = whole.length >= 3 ? line + (whole.at - line) + whole.length - 3 : NULL;
        if (!goes_on && dots && strncmp(dots, "...", 3) == 0)
            goes_on = true, memset(dots, ' ', 3);
        for (const char *c = line; *c; c++)
            depth += (*c == '{') - (*c == '}');
        end = line + text->length;
        if (!goes_on && depth <= 0)
            break;
        if (!md_text_next(text))
            return md_text_fail(text, err, "the last action has no end");
        *end = ' ';
    }
    r->words.count = 0, r->shares = false;
    md_word rest = md_word_of(first);
    for (md_word word; (word = next_item(&rest, BLANKS)).length;)
        MD_TRY(md_list_push(&r->words, err, word));
    return MD_OK;
}

static md_status read_file(reader *r, md_word name, int depth, md_error *err);

static md_status read_actions(reader *r, md_text *text, int depth, md_error *err)
{
    while (!r->ended && md_text_next(text)) {
        MD_TRY(read_action(r, text, err));
        const md_word first = r->words.count ? r->words.at[0] : md_word_of("");
        r->ended = md_word_is(first, "ENDPLUMED");
        r->input->restarts |= md_word_is(first, "RESTART") && !has_word(r, "NO");
        if (md_word_is(first, "INCLUDE")) {
            if (depth == MD_MAX_INCLUDE_DEPTH || r->files == MOST_FILES)
                return md_text_fail(text, err, "too many files are included");
            MD_TRY(read_file(r, value_of(r, "FILE="), depth + 1, err));
            continue;
        }
        for (size_t w = 0; w < r->words.count; w++)
            MD_TRY(write_word(r, r->words.at[w], text, err));
        MD_TRY(r->words.count ? print(r, err, "\n") : MD_OK);
    }
    return MD_OK;
}

/* As in PLUMED, replica 3 prefers plumed.3.dat to plumed.dat. */
static md_status read_file(reader *r, md_word name, int depth, md_error *err)
{
    const char *dot = memrchr(name.at, '.', name.length);
    const size_t stem = dot && !memchr(dot, '/', name.length - (size_t)(dot - name.at))
                            ? (size_t)(dot - name.at)
                            : name.length;
    char path[2][4096];
    snprintf(path[0], sizeof path[0], "%.*s", WHOLE(name));
    snprintf(path[1], sizeof path[1], "%.*s.%d%.*s", (int)stem, name.at, r->place->rank,
             (int)(name.length - stem), name.at + stem);
    const bool own = md_path_exists(path[1]);
    if (!depth && !(r->input->path = strdup(path[own])))
        return md_out_of_memory(err);
    md_text text;
    MD_TRY(md_text_open(&text, path[own], err));
    r->files++, r->input->changed |= own || depth;
    const md_status status = read_actions(r, &text, depth, err);
    md_text_close(&text);
    r->ended = false;
    return status;
}

md_status md_plumed_input_read(md_plumed_input *input, const char *path, const md_plumed_place *place,
                               md_error *err)
{
    reader r = {.input = input, .place = place};
    *input = (md_plumed_input){0};
    const md_status status = read_file(&r, (md_word){path, strlen(path)}, 0, err);
    md_list_free(&r.words);
    return status;
}

void md_plumed_input_free(md_plumed_input *input)
{
    for (size_t h = 0; h < input->hills.count; h++)
        free(input->hills.at[h]);
    md_list_free(&input->hills);
    md_list_free(&input->text);
    free(input->path);
}
