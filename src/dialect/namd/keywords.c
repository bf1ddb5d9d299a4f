#include "dialect/namd/keywords.h"

#include "dialect/spelling.h"

#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

/* A COUNT starts at 0 and an INTERVAL at 1. A PERIOD is an interval that 0 or less switches off. */
typedef enum {
    SWITCH,
    REAL,
    NONNEGATIVE,
    POSITIVE,
    COUNT,
    INTERVAL,
    PERIOD,
    VECTOR,
    CHOICE,
    TEXT,
    TEXTS
} kind;
enum { FIXED, FREE };

#define ROW(id, ...) {__VA_ARGS__},
static const struct {
    const char *spellings;
    kind kind;
    const char *initial;
    bool may_change;
} table[NAMD_KEY_COUNT] = {NAMD_KEYWORDS(ROW)};

namd_key namd_find_key(const char *name)
{
    namd_key key = 0;
    while (key < NAMD_KEY_COUNT && !md_is_among(table[key].spellings, name))
        key++;
    return key;
}

const char *namd_spellings(namd_key key)
{
    return table[key].spellings;
}

static md_word first_word(const char *words)
{
    return md_word_next(&words);
}

bool namd_parse_switch(const char *text, bool *on)
{
    *on = md_is_among("on yes true 1", text);
    return *on || md_is_among("off no false 0", text);
}

bool namd_parse_vector(const char *text, md_vec *vector)
{
    static const char separators[] = " \t,";
    for (int d = 0; d < 3; d++) {
        text += strspn(text, separators);
        const md_word word = {text, strcspn(text, separators)};
        if (!md_word_real(word, &vector->at[d]) || !(fabs(vector->at[d]) < MD_MAX_COORDINATE))
            return false;
        text += word.length;
    }
    return !*text;
}

/* The units that may follow a number, with their sizes in NAMD's own. */
static const struct {
    const char *units;
    double size;
    const char *keywords;
} units[] = {
    {"fs", 1, "timestep langevinPistonPeriod langevinPistonDecay BerendsenPressureRelaxationTime"},
    {"A Angstrom", 1,
     "cutoff switchdist sphericalBCr1 sphericalBCr2 cylindricalBCr1 cylindricalBCr2 cylindricalBCl1 "
     "cylindricalBCl2"},
    {"nm", 10,
     "cutoff switchdist sphericalBCr1 sphericalBCr2 cylindricalBCr1 cylindricalBCr2 cylindricalBCl1 "
     "cylindricalBCl2"},
    {"kcal kcal/mol", 1, "sphericalBCk1 sphericalBCk2 cylindricalBCk1 cylindricalBCk2"},
    {"K", 1,
     "temperature langevinTemp stochRescaleTemp rescaleTemp reassignTemp reassignIncr reassignHold "
     "langevinPistonTemp MonteCarloTemp"},
};

static bool parse_number(namd_key key, const char *text, double *number)
{
    if (md_word_real(md_word_of(text), number))
        return true;
    const md_word amount = {text, strspn(text, "+-.0123456789eE")};
    const char *unit = text + amount.length + strspn(text + amount.length, " \t");
    for (size_t u = 0; u < sizeof units / sizeof *units; u++)
        if (md_is_among(units[u].keywords, table[key].spellings) && md_is_among(units[u].units, unit) &&
            md_word_real(amount, number)) {
            *number *= units[u].size;
            return isfinite(*number);
        }
    return false;
}

/* Returns what was expected, or NULL if the text is that. */
static const char *parse(namd_key key, const char *text, namd_value *value)
{
    const bool real = parse_number(key, text, &value->number);
    const double number = real ? value->number : NAN;
    const bool whole = number == rint(number), small = whole && fabs(number) <= INT32_MAX;
    bool on;
    switch (table[key].kind) {
    case SWITCH:
        if (!namd_parse_switch(text, &on))
            return "on or off";
        value->number = on;
        return NULL;
    case REAL:
        return real ? NULL : "a number";
    case NONNEGATIVE:
        return number >= 0 ? NULL : "a number that is not negative";
    case POSITIVE:
        return number > 0 ? NULL : "a positive number";
    case COUNT:
        return whole && number >= 0 && number <= 1e15 ? NULL : "a whole number from 0 to 10^15";
    case INTERVAL:
        return small && number > 0 ? NULL : "a whole number from 1 to 2^31 - 1";
    case PERIOD:
        value->number = fmax(number, 0);
        return small ? NULL : "a whole number of steps below 2^31";
    case VECTOR:
        return namd_parse_vector(text, &value->vector) ? NULL : "three numbers below a million";
    case CHOICE:
        value->number = md_place_among(table[key].initial, text);
        return value->number >= 0 ? NULL : table[key].initial;
    default:
        return *text ? NULL : "a file name";
    }
}

void namd_config_init(namd_config *config, const char *path)
{
    *config = (namd_config){.path = path};
    for (namd_key key = 0; key < NAMD_KEY_COUNT; key++)
        if (table[key].initial && table[key].kind != CHOICE) {
            const char *expected = parse(key, table[key].initial, &config->value[key]);
            assert(!expected);
            (void)expected;
        }
}

static void free_value(namd_value *value)
{
    free(value->text);
    free(value->where);
}

void namd_config_free(namd_config *config)
{
    for (namd_key key = 0; key < NAMD_KEY_COUNT; key++)
        free_value(&config->value[key]);
    for (size_t i = 0; i < config->repeated.count; i++)
        free_value(&config->repeated.at[i]);
    md_list_free(&config->repeated);
    for (size_t i = 0; i < config->others.count; i++) {
        free(config->others.at[i].name);
        free_value(&config->others.at[i].value);
    }
    md_list_free(&config->others);
}

static md_status keep_text(namd_value *value, const char *text, const char *where, md_error *err)
{
    free_value(value);
    value->text = strdup(text);
    value->where = strdup(where);
    return value->text && value->where ? MD_OK : md_out_of_memory(err);
}

md_status namd_config_set(namd_config *config, namd_key key, const char *text, const char *where,
                          md_error *err)
{
    const md_word name = first_word(table[key].spellings);
    namd_value parsed = {.key = key}, *value = &config->value[key];
    const char *expected = parse(key, text, &parsed);
    if (expected)
        return md_fail(err, MD_BAD_INPUT, "%.*s takes %s%s, not \"%.80s\"", MD_WORD_ARGS(name),
                       table[key].kind == CHOICE ? "one of: " : "", expected, text);
    if (config->frozen && !table[key].may_change) {
        if (table[key].kind < VECTOR && parsed.number == value->number)
            return MD_OK;
        return md_fail(err, MD_BAD_INPUT, "changing %.*s after the system is built is not supported",
                       MD_WORD_ARGS(name));
    }
    if (table[key].kind == TEXTS) {
        MD_TRY(md_list_push(&config->repeated, err, parsed));
        MD_TRY(keep_text(&config->repeated.at[config->repeated.count - 1], text, where, err));
    } else if (value->text && !config->frozen) {
        return md_fail(err, MD_BAD_INPUT, "%.*s is already set, at %s", MD_WORD_ARGS(name), value->where);
    }
    value->number = parsed.number;
    value->vector = parsed.vector;
    return keep_text(value, text, where, err);
}

namd_other *namd_config_other(const namd_config *config, const char *name)
{
    for (size_t i = 0; i < config->others.count; i++)
        if (strcasecmp(config->others.at[i].name, name) == 0)
            return &config->others.at[i];
    return NULL;
}

md_status namd_config_set_other(namd_config *config, const char *name, const char *text, const char *where,
                                md_error *err)
{
    namd_other *other = namd_config_other(config, name);
    if (!other) {
        MD_TRY(md_list_reserve(&config->others, config->others.count + 1, err));
        other = &config->others.at[config->others.count];
        *other = (namd_other){.name = strdup(name)};
        if (!other->name)
            return md_out_of_memory(err);
        config->others.count++;
    }
    return keep_text(&other->value, text, where, err);
}

md_word namd_config_show(const namd_config *config, namd_key key)
{
    if (config->value[key].text)
        return md_word_of(config->value[key].text);
    const char *initial = table[key].initial ? table[key].initial : "";
    return table[key].kind == CHOICE ? first_word(initial) : md_word_of(initial);
}

bool namd_given(const namd_config *config, namd_key key)
{
    return config->value[key].text;
}

bool namd_on(const namd_config *config, namd_key key)
{
    return config->value[key].number != 0;
}

double namd_real(const namd_config *config, namd_key key)
{
    return config->value[key].number;
}

int64_t namd_integer(const namd_config *config, namd_key key)
{
    return (int64_t)config->value[key].number;
}

const char *namd_text(const namd_config *config, namd_key key)
{
    return config->value[key].text;
}

void namd_key_locate(const namd_config *config, namd_key key, md_error *err)
{
    const md_word name = first_word(table[key].spellings);
    md_error_prefix(err, "%s: %.*s ", namd_given(config, key) ? config->value[key].where : config->path,
                    MD_WORD_ARGS(name));
}

md_status namd_need(const namd_config *config, namd_key key, namd_key by, md_error *err)
{
    if (namd_given(config, key))
        return MD_OK;
    if (by == NAMD_KEY_COUNT)
        return namd_fail(config, key, err, "is missing");
    const md_word name = first_word(table[key].spellings);
    return namd_fail(config, by, err, "needs %.*s", MD_WORD_ARGS(name));
}

md_status namd_locate(md_status status, const char *where, md_error *err)
{
    if (status != MD_OK && where)
        md_error_prefix(err, "%s: ", where);
    return status;
}

md_status namd_refuse_with(const namd_config *config, namd_key key, const namd_key *switches, md_error *err)
{
    for (; *switches != NAMD_KEY_COUNT; switches++) {
        const char *spellings = namd_spellings(*switches);
        const md_word name = md_word_next(&spellings);
        if (namd_on(config, *switches))
            return namd_fail(config, key, err, "cannot be used with %.*s", MD_WORD_ARGS(name));
    }
    return MD_OK;
}
