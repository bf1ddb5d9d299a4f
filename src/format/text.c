#include "format/text.h"

#include "model/list.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

enum { CHUNK = 1 << 16, MAX_NUMBER_LENGTH = 127 };

typedef MD_LIST(char) byte_list;

/* Turns CRLF and CR into LF and returns the new size. `after_cr` carries a pair across chunks. */
static size_t unify_line_ends(char *bytes, size_t size, bool *after_cr)
{
    if (!*after_cr && !memchr(bytes, '\r', size))
        return size;
    size_t kept = 0;
    for (size_t i = 0; i < size; i++) {
        const char c = bytes[i];
        if (c != '\n' || !*after_cr)
            bytes[kept++] = c == '\r' ? '\n' : c;
        *after_cr = c == '\r';
    }
    return kept;
}

/* Checks the lines from text->next on, and leaves it at the start of the last, unfinished one. */
static md_status check_lines(md_text *text, const byte_list *bytes, md_error *err)
{
    const char *end = bytes->at + bytes->count;
    const char *zero = memchr(bytes->at + text->next, '\0', bytes->count - text->next);
    for (;;) {
        const char *start = bytes->at + text->next;
        const char *newline = memchr(start, '\n', end - start);
        const char *stop = newline ? newline : end;
        if (zero && zero < stop)
            return md_text_fail(text, err, "this is not plain text; is it binary, compressed or UTF-16?");
        if ((size_t)(stop - start) > MD_TEXT_MAX_LINE)
            return md_text_fail(text, err, "the line is longer than %zu characters", MD_TEXT_MAX_LINE);
        if (!newline)
            return MD_OK;
        text->next = newline + 1 - bytes->at;
        text->number++;
    }
}

/* By something shorter. The bytes end with a NUL, which moves along. */
static void replace_all(byte_list *bytes, const char *old, const char *new)
{
    char *kept = strstr(bytes->at, old);
    const size_t length = strlen(old);
    if (!kept)
        return;
    for (const char *next = kept; *next;)
        if (*next == *old && strncmp(next, old, length) == 0)
            kept = stpcpy(kept, new), next += length;
        else
            *kept++ = *next++;
    *kept = '\0';
    bytes->count = (size_t)(kept - bytes->at);
}

/* A chunk at a time, so that a huge binary file is refused at its start. A pipe's size is not known. */
static md_status read_checked(md_text *text, FILE *file, byte_list *bytes, md_error *err)
{
    struct stat about;
    const size_t size =
        fstat(fileno(file), &about) == 0 && S_ISREG(about.st_mode) ? (size_t)about.st_size : 0;
    const size_t chunk = size && size < CHUNK ? size + 1 : CHUNK;
    bool after_cr = false;
    text->number = 1;
    for (size_t got = chunk; got == chunk;) {
        const size_t expected = bytes->count && size > bytes->count ? size : bytes->count;
        if (expected > MD_TEXT_MAX_BYTES)
            return md_text_fail(text, err, "the file is larger than %zu GiB", MD_TEXT_MAX_BYTES >> 30);
        if (md_list_reserve(bytes, expected + chunk + 1, err) != MD_OK)
            return md_fail(err, MD_FAILED, "%s does not fit in memory", text->path);
        got = fread(bytes->at + bytes->count, 1, chunk, file);
        if (ferror(file))
            return md_fail(err, MD_BAD_INPUT, "cannot read %s: %s", text->path, strerror(errno));
        bytes->count += unify_line_ends(bytes->at + bytes->count, got, &after_cr);
        MD_TRY(check_lines(text, bytes, err));
    }
    bytes->at[bytes->count] = '\0';
    replace_all(bytes, "\xEF\xBB\xBF", "");
    replace_all(bytes, "\xC2\xA0", " ");
    return MD_OK;
}

md_status md_text_open(md_text *text, const char *path, md_error *err)
{
    *text = (md_text){0};
    FILE *file = fopen(path, "rb");
    if (!file)
        return md_fail(err, MD_BAD_INPUT, "cannot open %s: %s", path, strerror(errno));
    md_text scan = {.path = strdup(path)};
    byte_list bytes = {0};
    const md_status status = scan.path ? read_checked(&scan, file, &bytes, err) : md_out_of_memory(err);
    fclose(file);
    *text = (md_text){.path = scan.path, .contents = bytes.at, .size = bytes.count};
    if (status == MD_OK)
        text->line = bytes.at + bytes.count;
    else
        md_text_close(text);
    return status;
}

void md_text_close(md_text *text)
{
    free(text->path);
    free(text->contents);
    *text = (md_text){0};
}

bool md_text_next(md_text *text)
{
    if (text->again) {
        text->again = false;
        return true;
    }
    text->line = text->contents + text->next;
    text->length = 0;
    if (text->next == text->size)
        return false;
    char *end = strchrnul(text->line, '\n');
    text->length = end - text->line;
    text->next += text->length + (*end == '\n');
    *end = '\0';
    text->number++;
    return true;
}

bool md_text_next_filled(md_text *text)
{
    while (md_text_next(text))
        if (md_text_columns(text, 0, text->length).length > 0)
            return true;
    return false;
}

md_status md_text_need_line(md_text *text, const char *what, md_error *err)
{
    return md_text_next(text) ? MD_OK : md_text_fail(text, err, "the file ends before %s", what);
}

md_status md_text_need_filled(md_text *text, const char *what, md_error *err)
{
    return md_text_next_filled(text) ? MD_OK : md_text_need_line(text, what, err);
}

void md_text_unread(md_text *text)
{
    text->again = text->line != text->contents + text->size;
}

size_t md_text_remaining(const md_text *text)
{
    return text->size - text->next + (text->again ? text->length + 1 : 0);
}

void md_text_locate(const md_text *text, md_error *err)
{
    md_error_prefix(err, "%s:%zu: ", text->path, text->number > 0 ? text->number : 1);
}

static bool is_blank(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static md_word trimmed(const char *start, const char *end)
{
    while (start < end && is_blank(*start))
        start++;
    while (end > start && is_blank(end[-1]))
        end--;
    return (md_word){start, end - start};
}

md_word md_word_of(const char *string)
{
    return trimmed(string, string + strlen(string));
}

md_word md_word_next(const char **cursor)
{
    const char *start = *cursor;
    while (is_blank(*start))
        start++;
    const char *end = start;
    while (*end && !is_blank(*end))
        end++;
    *cursor = end;
    return (md_word){start, end - start};
}

size_t md_words_split(const char *string, md_word *words, size_t most)
{
    size_t count = 0;
    for (md_word word = md_word_next(&string); word.length > 0; word = md_word_next(&string), count++)
        if (count < most)
            words[count] = word;
    for (size_t i = count; i < most; i++)
        words[i] = (md_word){string, 0};
    return count;
}

md_word md_text_columns(const md_text *text, size_t first, size_t width)
{
    const size_t start = first < text->length ? first : text->length;
    const size_t end = width < text->length - start ? start + width : text->length;
    return trimmed(text->line + start, text->line + end);
}

static bool split_in_columns(const md_text *text, size_t length, size_t width, md_word *fields)
{
    for (const char *start = text->line; start < text->line + length; start += width) {
        const char *end = start + width, *first = end;
        while (first > start && first[-1] > ' ')
            first--;
        for (const char *c = start; c < first; c++)
            if (*c != ' ')
                return false;
        if (first == end)
            return false;
        *fields++ = (md_word){first, end - first};
    }
    return true;
}

md_status md_text_fields(const md_text *text, size_t width, md_word *fields, size_t most, size_t *count,
                         md_error *err)
{
    size_t length = text->length;
    while (length > 0 && is_blank(text->line[length - 1]))
        length--;
    *count = length / width;
    if (length % width == 0 && *count <= most && split_in_columns(text, length, width, fields))
        return MD_OK;
    *count = md_words_split(text->line, fields, most);
    if (*count > most)
        return md_text_fail(text, err, "expected at most %zu numbers but found %zu", most, *count);
    if (text->line + length == text->contents + text->size)
        return md_text_fail(text, err, "the file seems to end in the middle of a number");
    return MD_OK;
}

bool md_word_is(md_word word, const char *string)
{
    return strlen(string) == word.length && strncasecmp(word.at, string, word.length) == 0;
}

bool md_ends_with(const char *string, const char *ending)
{
    const size_t length = strlen(string), own = strlen(ending);
    return length >= own && strcmp(string + length - own, ending) == 0;
}

static md_key key_of(md_word name, bool any_case)
{
    md_key key = {1, 2};
    for (size_t i = 0; i < name.length; i++) {
        const unsigned char letter = (unsigned char)name.at[i];
        key = (md_key){md_hash(key.low, any_case ? toupper(letter) : letter), md_hash(key.high, key.low)};
    }
    return key;
}

md_key md_name_key(md_word name)
{
    return key_of(name, false);
}

md_key md_any_case_key(md_word name)
{
    return key_of(name, true);
}

bool md_word_copy(md_word word, char *buffer, size_t size)
{
    const size_t length = word.length < size ? word.length : size - 1;
    memcpy(buffer, word.at, length);
    buffer[length] = '\0';
    return length == word.length;
}

bool md_word_integer(md_word word, int64_t *value)
{
    size_t i = word.length > 0 && (word.at[0] == '-' || word.at[0] == '+');
    if (i == word.length)
        return false;
    int64_t size = 0;
    for (; i < word.length; i++)
        if (!is_digit(word.at[i]) || __builtin_mul_overflow(size, 10, &size) ||
            __builtin_add_overflow(size, word.at[i] - '0', &size))
            return false;
    *value = word.at[0] == '-' ? -size : size;
    return true;
}

bool md_word_real(md_word word, double *value)
{
    static const double ten_to[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                    1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    if (word.length == 0 || word.length > MAX_NUMBER_LENGTH)
        return false;
    size_t end = word.at[0] == '-' || word.at[0] == '+';
    double mantissa = 0;
    int digits = 0, decimals = 0;
    for (bool point = false; end < word.length; end++) {
        const char c = word.at[end];
        if (is_digit(c)) {
            mantissa = 10 * mantissa + (c - '0');
            digits++;
            decimals += point;
        } else if (c == '.' && !point) {
            point = true;
        } else {
            break;
        }
    }
    int64_t power = 0;
    if (digits == 0)
        return false;
    if (end < word.length) {
        const md_word exponent = {word.at + end + 1, word.length - end - 1};
        if (!strchr("eEdD", word.at[end]) || !md_word_integer(exponent, &power) || llabs(power) > INT32_MAX)
            return false;
    }
    power -= decimals;

    /* Both factors are exact, so one operation rounds correctly. */
    if (mantissa < 0x1p53 && llabs(power) <= 22) {
        const double size = power < 0 ? mantissa / ten_to[-power] : mantissa * ten_to[power];
        *value = word.at[0] == '-' ? -size : size;
        return true;
    }
    /* Without its point the number reads the same in every locale. */
    char plain[MAX_NUMBER_LENGTH + 24];
    size_t length = 0;
    for (size_t i = 0; i < end; i++)
        if (word.at[i] != '.')
            plain[length++] = word.at[i];
    snprintf(plain + length, sizeof plain - length, "e%lld", (long long)power);
    *value = strtod(plain, NULL);
    return isfinite(*value);
}

static md_status not_a_number(const md_text *text, md_word word, const char *what, md_error *err)
{
    if (word.length == 0)
        return md_text_fail(text, err, "expected %s but found nothing", what);
    const char *hint = memchr(word.at, '*', word.length) ? "; stars mean that it overflowed its columns" : "";
    return md_text_fail(text, err, "expected %s but found \"%.*s\"%s", what, MD_WORD_ARGS(word), hint);
}

md_status md_text_real(const md_text *text, md_word word, const char *what, double *value, md_error *err)
{
    return md_word_real(word, value) ? MD_OK : not_a_number(text, word, what, err);
}

md_status md_text_coordinate(const md_text *text, md_word word, const char *what, double unit, double *value,
                             md_error *err)
{
    MD_TRY(md_text_real(text, word, what, value, err));
    *value *= unit;
    if (!(fabs(*value) < MD_MAX_COORDINATE))
        return md_text_fail(text, err, "%.*s is too large for %s", MD_WORD_ARGS(word), what);
    return MD_OK;
}

md_status md_text_int(const md_text *text, md_word word, const char *what, int32_t least, int32_t most,
                      int32_t *value, md_error *err)
{
    int64_t wide;
    if (!md_word_integer(word, &wide))
        return not_a_number(text, word, what, err);
    if (wide < least || wide > most)
        return md_text_fail(text, err, "%s must be from %d to %d, not %lld", what, least, most,
                            (long long)wide);
    *value = (int32_t)wide;
    return MD_OK;
}
