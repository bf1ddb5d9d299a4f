#include "model/bias.h"
#include "terms/term.h"
#include "terms/variables/layout.h"

/* Gives the view copies on the device of what the layout has on the host. */
static void send(md_variables_view *view, const md_variables_view *host, size_t members, md_memory *memory)
{
    char *parts = md_memory_copy(memory, host->set, host->described_bytes, 1);
    if (!parts)
        return;
    *view = *host;
#define MOVE(part) view->part = (void *)(parts + ((const char *)host->part - (const char *)host->set))
    MOVE(set), MOVE(order), MOVE(selection), MOVE(variable), MOVE(bias), MOVE(shares), MOVE(weight);
    view->member = md_memory_copy(memory, host->member, members, sizeof *host->member);
    view->reference = md_memory_copy(memory, host->reference, members, sizeof *host->reference);
}

static md_status create(void *own, const md_term_setting *setting, md_error *err)
{
    md_variables_view *view = own, host;
    const md_system *system = setting->system;
    if (!system->variables.count && !system->biases.count)
        return MD_OK;
    size_t members;
    md_ledger start = {0};
    md_status status = md_lay_out_variables(&host, &members, system, setting->groups, err);
    if (status == MD_OK)
        status = md_ledger_create(&start, system, err);
    if (status == MD_OK) {
        send(view, &host, members, setting->memory);
        view->lambda_slope_word = md_term_sum_word(setting->sums, "dH/dlambda");
        view->ledger =
            md_ledger_at(system, md_memory_copy(setting->memory, start.word, start.words, sizeof(double)));
    }
    free(start.word);
    md_free_variables_layout(&host);
    return status;
}

static void set_parameters(void *own, const md_term_setting *setting, const md_parameters *parameters)
{
    md_variables_view *view = own;
    const md_system *system = setting->system;
    const size_t count = system->biases.count;
    if (!count)
        return;
    view->lambda = parameters->lambda;
    md_bias_view *biases = md_memory_scratch(setting->memory, count, sizeof *biases);
    for (size_t b = 0, movable = 0, words = 0; biases && b < count; b++) {
        const md_bias *bias = &system->biases.at[b];
        biases[b] = (md_bias_view){
            md_bias_is_movable(system, bias) ? md_bias_as_set(*bias, parameters, movable++) : *bias, words};
        words += md_grid_words(bias);
    }
    md_memory_write(setting->memory, view->bias, biases, count * sizeof *biases);
    free(biases);
}

static md_term_needs needs(const void *own)
{
    const md_variables_view *view = own;
    return (md_term_needs){.acts = view->sets > 0,
                           .idle_stages = view->needs_forces ? 0 : MD_STAGE_SUMMED,
                           .busy_teams = view->sets};
}

static md_term_history history(const void *own)
{
    const md_variables_view *view = own;
    return (md_term_history){view->ledger.word, view->ledger.words * sizeof(double)};
}

const md_force_term md_variables_term = {"biases", create, needs, .set_parameters = set_parameters,
                                         .history = history};
