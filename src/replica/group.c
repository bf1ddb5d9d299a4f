#include "replica/group.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct md_attendance {
    md_status status;
    md_purpose purpose;
    int64_t step;
    md_pool pool;
    md_error error;
} attendance;

md_status md_group_start(md_group *group, char *const *names, md_error *err)
{
    *group = (md_group){.names = names};
    MD_TRY(md_transport_start(&group->place, err));
    /* mpirun ends the others when a process exits without stopping MPI. */
    group->present = calloc((size_t)group->place.count, sizeof *group->present);
    return group->present ? MD_OK : md_out_of_memory(err);
}

void md_group_stop(md_group *group)
{
    free(group->present);
    md_transport_stop();
}

static void describe(const attendance *a, char *text, size_t size)
{
    static const char *const doing[] = {"is being resumed", "is starting", NULL, NULL, "has ended"};
    if (!doing[a->purpose])
        snprintf(text, size, "is at step %" PRId64, a->step);
    else
        snprintf(text, size, "%s", doing[a->purpose]);
}

static md_status find_stray(const md_group *group, md_error *err)
{
    const attendance *first = group->present;
    for (int r = 1; r < group->place.count; r++) {
        char doing[2][64];
        if (group->present[r].purpose == first->purpose && group->present[r].step == first->step)
            continue;
        describe(first, doing[0], sizeof doing[0]);
        describe(&group->present[r], doing[1], sizeof doing[1]);
        return md_fail(err, MD_FAILED, "replica %s %s, but %s %s; replicas must take the same steps",
                       group->names[0], doing[0], group->names[r], doing[1]);
    }
    return MD_OK;
}

/* The first failure stands for all. It needs no name if all have it. */
static md_status find_failure(const md_group *group, md_error *err)
{
    const attendance *first = NULL;
    int alike = 0;
    for (int r = 0; r < group->place.count; r++) {
        const attendance *a = &group->present[r];
        if (a->status == MD_OK)
            continue;
        if (r != group->place.rank)
            md_transport_take_alert(r);
        first = first ? first : a;
        alike += strcmp(a->error.message, first->error.message) == 0;
    }
    if (!first)
        return find_stray(group, err);
    *err = first->error;
    if (alike < group->place.count)
        md_error_prefix(err, "replica %s: ", group->names[first - group->present]);
    return first->status;
}

static md_status meet(md_group *group, const attendance *own, md_error *err)
{
    if (group->status == MD_OK) {
        for (int r = 0; own->status != MD_OK && r < group->place.count; r++)
            if (r != group->place.rank)
                md_transport_alert(r);
        md_transport_gather(own, group->present, sizeof *own);
        group->status = find_failure(group, &group->failure);
    }
    if (group->status != MD_OK)
        *err = group->failure;
    return group->status;
}

md_status md_group_meet(md_group *group, md_purpose purpose, int64_t step, md_status status, md_error *err)
{
    attendance own = {.status = status, .purpose = purpose, .step = step};
    if (status != MD_OK)
        snprintf(own.error.message, sizeof own.error.message, "%s", err->message);
    return meet(group, &own, err);
}

md_status md_group_pool(md_group *group, md_purpose purpose, int64_t step, md_pool *pool, md_error *err)
{
    MD_TRY(meet(group, &(attendance){.purpose = purpose, .step = step, .pool = *pool}, err));
    for (const attendance *a = group->present; a < group->present + group->place.count; a++) {
        pool->least = a->pool.least < pool->least ? a->pool.least : pool->least;
        pool->flags |= a->pool.flags;
    }
    return MD_OK;
}
