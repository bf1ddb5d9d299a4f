/* terms.c: calls the host's side of the force terms of parts.def. */
#include "engine/internal.h"

#include <math.h>

#define MD_FORCE_TERM(name, stages) extern const md_force_term md_##name##_term;
#include "engine/parts.def"

static const struct {
    const md_force_term *host;
    size_t view_offset;
    unsigned stages;
} terms[] = {
#define MD_FORCE_TERM(name, stages) {&md_##name##_term, offsetof(md_view, name), stages},
#include "engine/parts.def"
};

_Static_assert(MD_TERM_COUNT <= 16, "a launch has a bit for each term");

static void *view_of(md_simulation *sim, int term)
{
    return (char *)&sim->view + terms[term].view_offset;
}

static md_term_setting setting_of(md_simulation *sim)
{
    return (md_term_setting){
        &sim->memory,    sim->system,        &sim->atoms.groups, &sim->protocol.interactions,
        &sim->term_sums, &sim->planned_cell, &sim->view.atoms};
}

const char *md_term_name(int term)
{
    return terms[term].host->name;
}

const char *md_terms_objection(const md_simulation *sim)
{
    return sim->control.objector ? terms[sim->control.objector - 1].host->objection : NULL;
}

md_status md_terms_create(md_simulation *sim, md_error *err)
{
    const md_term_setting setting = setting_of(sim);
    for (int t = 0; t < MD_TERM_COUNT; t++)
        if (terms[t].host->create)
            MD_TRY(terms[t].host->create(view_of(sim, t), &setting, err));
    return MD_OK;
}

static md_phases phases_of(unsigned stages)
{
    return (stages & MD_STAGE_FIRST ? MD_PHASE(TERMS_FIRST) : 0) |
           (stages & MD_STAGE_SECOND ? MD_PHASE(TERMS_SECOND) : 0) |
           (stages & MD_STAGE_FAST ? MD_PHASE(BONDED) : 0) |
           (stages & MD_STAGE_PAIRS ? MD_PHASE(TERMS_PAIRS) : 0) |
           (stages & MD_STAGE_LAST ? MD_PHASE(TERMS_LAST) : 0) |
           (stages & MD_STAGE_SUMMED ? MD_PHASE(TERMS_SUMMED) : 0);
}

void md_terms_set_step(md_simulation *sim, int64_t step)
{
    const md_term_setting setting = setting_of(sim);
    const md_parameters parameters = md_engine_parameters_at(sim, step);
    md_engine_change_values(sim, &parameters.blend);
    md_acting_terms acting = {0};
    int busy = 0;
    sim->view.bonded.restraint_scale = sim->protocol.parameters.restraint_scale;
    sim->view.host_forces = md_host_forces_view_of(sim);
    for (int t = 0; t < MD_TERM_COUNT; t++) {
        if (terms[t].host->set_parameters)
            terms[t].host->set_parameters(view_of(sim, t), &setting, &parameters);
        const md_term_needs needs = terms[t].host->needs(view_of(sim, t));
        if (!needs.acts)
            continue;
        acting.terms |= 1U << t;
        const md_phases phases = phases_of(terms[t].stages & ~needs.idle_stages);
        acting.phases |= phases;
        acting.fast_phases |= terms[t].stages & (MD_STAGE_PAIRS | MD_WITH_THE_PAIRS) ? 0 : phases;
        busy = md_max(busy, needs.busy_teams);
        acting.reach = fmax(acting.reach, needs.reach);
    }
    sim->acting = acting;
    sim->view.busy_teams = busy <= sim->memory.device.teams / 8 ? busy : 0;
}

void md_terms_set_parameters(md_simulation *sim)
{
    md_terms_set_step(sim, sim->step);
}

void md_terms_fit(md_simulation *sim)
{
    for (int t = 0; t < MD_TERM_COUNT; t++)
        if (terms[t].host->fit)
            terms[t].host->fit(view_of(sim, t), &sim->memory, sim->view.atoms.slot_capacity);
}

static md_term_history history_of(md_simulation *sim, int term)
{
    return terms[term].host->history ? terms[term].host->history(view_of(sim, term)) : (md_term_history){0};
}

md_status md_terms_pack(md_simulation *sim, md_packed *packed, md_error *err)
{
    for (int t = 0; t < MD_TERM_COUNT; t++) {
        const md_term_history history = history_of(sim, t);
        if (!history.at)
            continue;
        char *copy = md_memory_scratch(&sim->memory, history.bytes, 1);
        md_memory_read(&sim->memory, copy, history.at, history.bytes);
        const md_status status =
            copy ? md_pack(packed, md_term_name(t), &(md_schema){.size = history.bytes}, copy, err)
                 : md_out_of_memory(err);
        free(copy);
        MD_TRY(status);
    }
    return MD_OK;
}

const char *md_terms_unpack(md_simulation *sim, const char *bytes, size_t size)
{
    const char *unfit = NULL;
    for (int t = 0; t < MD_TERM_COUNT; t++) {
        const md_term_history history = history_of(sim, t);
        uint64_t *saved = history.at ? md_memory_scratch(&sim->memory, history.bytes, 1) : NULL, key = 0;
        if (!saved)
            continue;
        md_memory_read(&sim->memory, &key, history.at, sizeof key);
        if (md_unpack(bytes, size, md_term_name(t), &(md_schema){.size = history.bytes}, saved) &&
            saved[0] == key)
            md_memory_write(&sim->memory, history.at, saved, history.bytes);
        else if (saved[0])
            unfit = md_term_name(t);
        free(saved);
    }
    return unfit;
}
