#include "replica/ranks.h"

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

md_status md_ranks_start(md_ranks *ranks, char *const *names, md_error *err)
{
    *ranks = (md_ranks){.names = names};
    MD_TRY(md_transport_start(&ranks->place, err));
    /* mpirun ends the others when a process exits without stopping MPI. */
    ranks->present = calloc((size_t)ranks->place.count, sizeof *ranks->present);
    return ranks->present ? MD_OK : md_out_of_memory(err);
}

void md_ranks_stop(md_ranks *ranks)
{
    free(ranks->present);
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

static md_status find_stray(const md_ranks *ranks, md_error *err)
{
    const attendance *first = ranks->present;
    for (int r = 1; r < ranks->place.count; r++) {
        char doing[2][64];
        if (ranks->present[r].purpose == first->purpose && ranks->present[r].step == first->step)
            continue;
        describe(first, doing[0], sizeof doing[0]);
        describe(&ranks->present[r], doing[1], sizeof doing[1]);
        return md_fail(err, MD_FAILED, "replica %s %s, but %s %s; replicas must take the same steps",
                       ranks->names[0], doing[0], ranks->names[r], doing[1]);
    }
    return MD_OK;
}

/* The first failure stands for all. It needs no name if all have it. */
static md_status find_failure(const md_ranks *ranks, md_error *err)
{
    const attendance *first = NULL;
    int alike = 0;
    for (int r = 0; r < ranks->place.count; r++) {
        const attendance *a = &ranks->present[r];
        if (a->status == MD_OK)
            continue;
        if (r != ranks->place.rank)
            md_transport_take_alert(r);
        first = first ? first : a;
        alike += strcmp(a->error.message, first->error.message) == 0;
    }
    if (!first)
        return find_stray(ranks, err);
    *err = first->error;
    if (alike < ranks->place.count)
        md_error_prefix(err, "replica %s: ", ranks->names[first - ranks->present]);
    return first->status;
}

static md_status meet(md_ranks *ranks, const attendance *own, md_error *err)
{
    if (ranks->status == MD_OK) {
        for (int r = 0; own->status != MD_OK && r < ranks->place.count; r++)
            if (r != ranks->place.rank)
                md_transport_alert(r);
        md_transport_gather(own, ranks->present, sizeof *own);
        ranks->status = find_failure(ranks, &ranks->failure);
    }
    if (ranks->status != MD_OK)
        *err = ranks->failure;
    return ranks->status;
}

md_status md_ranks_meet(md_ranks *ranks, md_purpose purpose, int64_t step, md_status status, md_error *err)
{
    attendance own = {.status = status, .purpose = purpose, .step = step};
    if (status != MD_OK)
        snprintf(own.error.message, sizeof own.error.message, "%s", err->message);
    return meet(ranks, &own, err);
}

md_status md_ranks_pool(md_ranks *ranks, md_purpose purpose, int64_t step, md_pool *pool, md_error *err)
{
    MD_TRY(meet(ranks, &(attendance){.purpose = purpose, .step = step, .pool = *pool}, err));
    for (const attendance *a = ranks->present; a < ranks->present + ranks->place.count; a++) {
        pool->least = a->pool.least < pool->least ? a->pool.least : pool->least;
        pool->flags |= a->pool.flags;
    }
    return MD_OK;
}
