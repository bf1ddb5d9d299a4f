#include "model/ledger.h"

#include "model/map.h"

#include <string.h>

#define WORDS_OF(type) (sizeof(type) / sizeof(double))

size_t md_grid_words(const md_bias *bias)
{
    return (size_t)md_grid_bins(bias) * (size_t)md_bin_words(bias) * (bias->two_grids ? 2 : 1);
}

static size_t grid_words_before(const md_system *system, size_t bias)
{
    size_t words = 0;
    for (size_t b = 0; b < bias; b++)
        words += md_grid_words(&system->biases.at[b]);
    return words;
}

double *md_ledger_grid(const md_ledger *ledger, const md_system *system, size_t bias)
{
    return ledger->grids + grid_words_before(system, bias);
}

md_ledger md_ledger_at(const md_system *system, double *word)
{
    const size_t variables = 1 + system->selections.count * WORDS_OF(md_selection_record),
                 biases = variables + system->variables.count * WORDS_OF(md_variable_record),
                 grids = biases + system->biases.count * WORDS_OF(md_bias_record),
                 words = grids + grid_words_before(system, system->biases.count);
    if (!word)
        return (md_ledger){.words = words, .record_words = grids};
    return (md_ledger){word,
                       words,
                       grids,
                       (md_selection_record *)(void *)(word + 1),
                       (md_variable_record *)(void *)(word + variables),
                       (md_bias_record *)(void *)(word + biases),
                       word + grids};
}

/* Constants are left out, so that a history outlasts a new force constant or hill height. */
static double shape_of(const md_system *system, size_t words)
{
    uint64_t hash = md_hash(1, words);
    for (size_t v = 0; v < system->variables.count; v++)
        hash = md_hash(hash, system->variables.at[v].form);
    for (size_t b = 0; b < system->biases.count; b++) {
        const md_bias *bias = &system->biases.at[b];
        hash = md_hash(hash, bias->kind);
        for (int d = 0; d < bias->dimensions; d++) {
            uint64_t bits[2];
            memcpy(bits, (double[]){bias->axis[d].lower, bias->axis[d].width}, sizeof bits);
            hash = md_hash(md_hash(md_hash(hash, bits[0]), bits[1]), (uint64_t)bias->variable[d]);
        }
    }
    return (double)(hash >> 12);
}

md_status md_ledger_create(md_ledger *ledger, const md_system *system, md_error *err)
{
    const size_t words = md_ledger_at(system, NULL).words;
    const double shape = shape_of(system, words);
    *ledger = md_ledger_at(system, calloc(words, sizeof(double)));
    if (!ledger->word)
        return md_out_of_memory(err);
    if (system->history.count == words && system->history.at[0] == shape)
        memcpy(ledger->word, system->history.at, words * sizeof(double));
    ledger->word[0] = shape;
    return MD_OK;
}

md_status md_ledger_bequeath(const md_ledger *ledger, md_system *system, md_error *err)
{
    MD_TRY(md_list_reserve(&system->history, ledger->words, err));
    memcpy(system->history.at, ledger->word, ledger->words * sizeof(double));
    system->history.count = ledger->words;
    return MD_OK;
}

void md_ledger_take_over(md_ledger *ledger, const md_ledger *older)
{
    if (!older->word)
        return;
    const void *from[] = {older->selection, older->variable, older->bias, older->grids,
                          older->word + older->words};
    void *to[] = {ledger->selection, ledger->variable, ledger->bias, ledger->grids,
                  ledger->word + ledger->words};
    for (int part = 0; part < 4; part++) {
        const ptrdiff_t had = (const char *)from[part + 1] - (const char *)from[part],
                        has = (char *)to[part + 1] - (char *)to[part];
        memcpy(to[part], from[part], (size_t)(had < has ? had : has));
    }
}
