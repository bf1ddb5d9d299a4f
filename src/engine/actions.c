/* actions.c: calls the actions of parts.def, and keeps their data. */
#include "engine/internal.h"

#include <string.h>

#define MD_ACTION(name) extern const md_action md_##name##_action;
#include "engine/parts.def"

static const md_action *const actions[] = {
#define MD_ACTION(name) &md_##name##_action,
#include "engine/parts.def"
};

/* Runs the next statement for each action `a` that has this member. */
#define FOR_ACTIONS_WITH(a, member)                                                                          \
    for (int a = 0; a < MD_ACTION_COUNT; a++)                                                                \
        if (actions[a]->member)

md_status md_actions_create(md_simulation *sim, md_error *err)
{
    FOR_ACTIONS_WITH (a, data)
        if (!(sim->action_data[a] = calloc(1, actions[a]->data->size)))
            return md_out_of_memory(err);
    return MD_OK;
}

void md_actions_free(md_simulation *sim)
{
    FOR_ACTIONS_WITH (a, data)
        free(sim->action_data[a]);
}

md_status md_actions_check(const md_system *system, const md_protocol *protocol, const md_cell *cell,
                           md_error *err)
{
    FOR_ACTIONS_WITH (a, check)
        MD_TRY(actions[a]->check(system, protocol, cell, err));
    return MD_OK;
}

void md_actions_plan(md_simulation *sim)
{
    FOR_ACTIONS_WITH (a, plan)
        actions[a]->plan(sim, sim->action_data[a]);
}

int64_t md_actions_next_stop(const md_simulation *sim, int64_t limit)
{
    FOR_ACTIONS_WITH (a, next_stop)
        limit = actions[a]->next_stop(sim, sim->action_data[a], limit);
    return limit;
}

unsigned md_actions_need(const md_simulation *sim, int64_t step)
{
    unsigned needs = 0;
    FOR_ACTIONS_WITH (a, needs)
        needs |= actions[a]->needs(sim, sim->action_data[a], step);
    return needs;
}

md_status md_actions_arrive(md_simulation *sim, bool stepped, md_error *err)
{
    FOR_ACTIONS_WITH (a, arrive)
        MD_TRY(actions[a]->arrive(sim, sim->action_data[a], stepped, err));
    return MD_OK;
}

md_status md_actions_depart(md_simulation *sim, md_error *err)
{
    FOR_ACTIONS_WITH (a, depart)
        MD_TRY(actions[a]->depart(sim, sim->action_data[a], err));
    return MD_OK;
}

md_status md_actions_lead(md_simulation *sim, md_lead *lead, md_error *err)
{
    *lead = (md_lead){0};
    for (int c = 0; c < MD_MAX_CLASSES; c++)
        lead->rescaling[c].scale = 1;
    FOR_ACTIONS_WITH (a, lead)
        MD_TRY(actions[a]->lead(sim, sim->action_data[a], lead, err));
    return MD_OK;
}

static void *find_member(const md_simulation *sim, const char *action, const char *member, size_t size)
{
    FOR_ACTIONS_WITH (a, data)
        for (size_t m = 0; strcmp(actions[a]->name, action) == 0 && m < actions[a]->data->count; m++) {
            const md_schema_member *found = &actions[a]->data->member[m];
            if (strcmp(found->name, member) == 0 && found->size == size)
                return (char *)sim->action_data[a] + found->offset;
        }
    return NULL;
}

bool md_simulation_read_action(const md_simulation *sim, const char *action, const char *member, void *value,
                               size_t size)
{
    const void *found = find_member(sim, action, member, size);
    return found && memcpy(value, found, size);
}

bool md_simulation_write_action(md_simulation *sim, const char *action, const char *member, const void *value,
                                size_t size)
{
    void *found = find_member(sim, action, member, size);
    return found && memcpy(found, value, size);
}

md_status md_actions_pack(const md_simulation *sim, md_packed *packed, md_error *err)
{
    FOR_ACTIONS_WITH (a, data)
        MD_TRY(md_pack(packed, actions[a]->name, actions[a]->data, sim->action_data[a], err));
    return MD_OK;
}

void md_actions_unpack(md_simulation *sim, const char *bytes, size_t size)
{
    FOR_ACTIONS_WITH (a, data)
        md_unpack(bytes, size, actions[a]->name, actions[a]->data, sim->action_data[a]);
}
