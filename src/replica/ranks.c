#include "replica/ranks.h"

#include <inttypes.h>
#include <omp.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EAGER_SECONDS 0.005 /* of waiting without a nap */

enum { NAP_MICROSECONDS = 200 };

typedef struct md_attendance {
    md_status status;
    md_purpose purpose;
    int64_t step;
    md_pool pool;
    md_error error;
} attendance;

_Static_assert(sizeof(attendance) <= MD_MOST_GATHERED, "it is gathered");

/* What the replicas of one process share. */
typedef struct md_hall {
    md_ranks *ranks;
    int first, most; /* the rank of its first replica, and the replicas of the fullest process */
    void (*work)(void *context, md_ranks *ranks);
    void *context;

    char *table[2]; /* by process and then by replica; gatherings take them in turn */
    int arrived;
    int64_t gatherings;
    void **offer; /* the bytes with which each replica waits for a swap */
} hall;

static int first_rank_of(int process, int processes, int count)
{
    return (int)((int64_t)process * count / processes);
}

static int process_of(const md_ranks *ranks, int rank)
{
    return (int)((((int64_t)rank + 1) * ranks->process.count - 1) / ranks->count);
}

static void work_as_member(void *context, md_companion *member, int index)
{
    hall *h = context;
    h->ranks[index].member = member;
    h->work(h->context, &h->ranks[index]);
}

md_status md_ranks_run(const md_process *process, int count, char *const *names,
                       void (*work)(void *context, md_ranks *ranks), void *context, md_error *err)
{
    const int first = first_rank_of(process->rank, process->count, count),
              own = first_rank_of(process->rank + 1, process->count, count) - first,
              most = (count + process->count - 1) / process->count;
    const size_t places = (size_t)most * process->count;
    attendance *present = calloc((size_t)own * count, sizeof *present);
    hall h = {calloc((size_t)own, sizeof *h.ranks),
              first,
              most,
              work,
              context,
              {calloc(places, MD_MOST_GATHERED), calloc(places, MD_MOST_GATHERED)},
              .offer = (void **)calloc((size_t)own, sizeof *h.offer)};
    md_status status =
        present && h.ranks && h.table[0] && h.table[1] && h.offer ? MD_OK : md_out_of_memory(err);
    for (int r = 0; status == MD_OK && r < own; r++)
        h.ranks[r] = (md_ranks){
            first + r, count, own, *process, names, .hall = &h, .present = present + (size_t)r * count};
    if (status == MD_OK)
        status = md_company_run(own, work_as_member, &h, err);
    free(present);
    free(h.ranks);
    free(h.table[0]);
    free(h.table[1]);
    free((void *)h.offer);
    return status;
}

typedef struct {
    md_companion *member;
    double began;
} waiting;

/* A long wait for another process leaves the core to others. */
static void pause_waiting(void *context)
{
    const waiting *w = context;
    md_companion_step_aside(w->member, true);
    if (omp_get_wtime() - w->began < EAGER_SECONDS)
        sched_yield();
    else
        usleep(NAP_MICROSECONDS);
    md_companion_step_aside(w->member, false);
}

static char *seat_of(const md_ranks *ranks, char *table, int rank, size_t size)
{
    const int process = process_of(ranks, rank);
    return table + size * (process * ranks->hall->most + rank -
                           first_rank_of(process, ranks->process.count, ranks->count));
}

void md_ranks_gather(md_ranks *ranks, const void *own, void *all, size_t size)
{
    hall *h = ranks->hall;
    const int64_t gathering = h->gatherings;
    char *table = h->table[gathering % 2];
    memcpy(seat_of(ranks, table, ranks->rank, size), own, size);
    if (++h->arrived == ranks->neighbours) {
        if (ranks->process.count > 1)
            md_transport_gather(table, size * h->most, pause_waiting,
                                &(waiting){ranks->member, omp_get_wtime()});
        h->arrived = 0, h->gatherings++;
        md_companion_wake_all(ranks->member);
    }
    while (h->gatherings == gathering)
        md_companion_sleep(ranks->member);
    for (int r = 0; r < ranks->count; r++)
        memcpy((char *)all + r * size, seat_of(ranks, table, r, size), size);
}

void md_ranks_swap(md_ranks *ranks, int partner, void *bytes, size_t size)
{
    if (process_of(ranks, partner) != ranks->process.rank) {
        md_transport_swap(process_of(ranks, partner), partner < ranks->rank ? partner : ranks->rank, bytes,
                          size, pause_waiting, &(waiting){ranks->member, omp_get_wtime()});
        return;
    }
    void **own = &ranks->hall->offer[ranks->rank - ranks->hall->first],
         **other = &ranks->hall->offer[partner - ranks->hall->first];
    if (!*other) {
        for (*own = bytes; *own;)
            md_companion_sleep(ranks->member);
        return;
    }
    for (char *a = bytes, *b = *other; size--; a++, b++) {
        const char kept = *a;
        *a = *b, *b = kept;
    }
    *other = NULL;
    md_companion_wake_all(ranks->member);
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
    for (int r = 1; r < ranks->count; r++) {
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
    for (int r = 0; r < ranks->count; r++) {
        const attendance *a = &ranks->present[r];
        if (a->status == MD_OK)
            continue;
        first = first ? first : a;
        alike += strcmp(a->error.message, first->error.message) == 0;
    }
    if (!first)
        return find_stray(ranks, err);
    *err = first->error;
    if (alike < ranks->count)
        md_error_prefix(err, "replica %s: ", ranks->names[first - ranks->present]);
    return first->status;
}

static md_status meet(md_ranks *ranks, const attendance *own, md_error *err)
{
    if (ranks->status == MD_OK) {
        md_ranks_gather(ranks, own, ranks->present, sizeof *own);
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
    for (const attendance *a = ranks->present; a < ranks->present + ranks->count; a++) {
        pool->least = a->pool.least < pool->least ? a->pool.least : pool->least;
        pool->flags |= a->pool.flags;
    }
    return MD_OK;
}
