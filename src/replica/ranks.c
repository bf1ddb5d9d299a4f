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

typedef struct {
    md_status status;
    md_purpose purpose;
    int64_t step;
    md_pool pool;
    char news[MD_MOST_NEWS];
} attendance;

_Static_assert(sizeof(attendance) <= MD_MOST_GATHERED && sizeof(md_error) <= MD_MOST_GATHERED,
               "they are gathered");

/* With which a replica waits for a swap. */
typedef struct {
    void *bytes;
    int tag;
} offer;

/* What the replicas of one process share. */
typedef struct md_hall {
    md_ranks *ranks;
    int first, most; /* the rank of its first replica, and the replicas of the fullest process */
    void (*work)(void *context, md_ranks *ranks);
    void *context;

    char *table[2]; /* by process and then by replica; gatherings take them in turn */
    int arrived;
    int64_t gatherings;
    offer *offer;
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
    hall h = {calloc((size_t)own, sizeof *h.ranks),
              first,
              most,
              work,
              context,
              {calloc(places, MD_MOST_GATHERED), calloc(places, MD_MOST_GATHERED)},
              .offer = calloc((size_t)own, sizeof *h.offer)};
    md_status status = h.ranks && h.table[0] && h.table[1] && h.offer ? MD_OK : md_out_of_memory(err);
    for (int r = 0; status == MD_OK && r < own; r++)
        h.ranks[r] = (md_ranks){first + r, count, first, own, *process, names, .hall = &h};
    if (status == MD_OK)
        status = md_company_run(own, work_as_member, &h, err);
    free(h.ranks);
    free(h.table[0]);
    free(h.table[1]);
    free(h.offer);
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

/* The table lasts until this replica next gathers. */
static char *gather(md_ranks *ranks, const void *own, size_t size)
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
    return table;
}

void md_ranks_gather(md_ranks *ranks, const void *own, void *all, size_t size)
{
    char *table = gather(ranks, own, size);
    for (int r = 0; r < ranks->count; r++)
        memcpy((char *)all + r * size, seat_of(ranks, table, r, size), size);
}

bool md_ranks_is_near(const md_ranks *ranks, int rank)
{
    return process_of(ranks, rank) == ranks->process.rank;
}

void md_ranks_swap(md_ranks *ranks, int partner, int round, void *bytes, size_t size)
{
    const int tag = 2 * (partner < ranks->rank ? partner : ranks->rank) + round;
    if (!md_ranks_is_near(ranks, partner)) {
        md_transport_swap(process_of(ranks, partner), tag, bytes, size, pause_waiting,
                          &(waiting){ranks->member, omp_get_wtime()});
        return;
    }
    offer *own = &ranks->hall->offer[ranks->rank - ranks->hall->first],
          *other = &ranks->hall->offer[partner - ranks->hall->first];
    if (!other->bytes || other->tag != tag) {
        for (*own = (offer){bytes, tag}; own->bytes;)
            md_companion_sleep(ranks->member);
        return;
    }
    for (char *a = bytes, *b = other->bytes; size--; a++, b++) {
        const char kept = *a;
        *a = *b, *b = kept;
    }
    other->bytes = NULL;
    md_companion_wake_all(ranks->member);
}

static void describe(const attendance *a, char *text, size_t size)
{
    static const char *const doing[] = {"is being resumed", "is being set up", "is starting", NULL, NULL,
                                        "has ended"};
    if (!doing[a->purpose])
        snprintf(text, size, "is at step %" PRId64, a->step);
    else
        snprintf(text, size, "%s", doing[a->purpose]);
}

static const attendance *attendance_of(const md_ranks *ranks, char *table, int rank)
{
    return (const void *)seat_of(ranks, table, rank, sizeof(attendance));
}

static md_status find_stray(const md_ranks *ranks, char *table, md_error *err)
{
    const attendance *first = attendance_of(ranks, table, 0);
    for (int r = 1; r < ranks->count; r++) {
        const attendance *other = attendance_of(ranks, table, r);
        char doing[2][64];
        if (other->purpose == first->purpose && other->step == first->step)
            continue;
        describe(first, doing[0], sizeof doing[0]);
        describe(other, doing[1], sizeof doing[1]);
        return md_fail(err, MD_FAILED, "replica %s %s, but %s %s; replicas must take the same steps",
                       ranks->names[0], doing[0], ranks->names[r], doing[1]);
    }
    return MD_OK;
}

/* The first failure stands for all. It needs no name if all have it. */
static void gather_failure(md_ranks *ranks, int first, const md_error *own)
{
    md_error told = {0};
    snprintf(told.message, sizeof told.message, "%s", own ? own->message : "");
    char *table = gather(ranks, &told, sizeof told);
    memcpy(&ranks->failure, seat_of(ranks, table, first, sizeof told), sizeof told);
    bool alike = true;
    for (int r = 0; r < ranks->count; r++)
        alike &= memcmp(&ranks->failure, seat_of(ranks, table, r, sizeof told), sizeof told) == 0;
    if (!alike)
        md_error_prefix(&ranks->failure, "replica %s: ", ranks->names[first]);
}

/* Returns everyone's attendance, or NULL if the meeting has failed. */
static char *meet(md_ranks *ranks, const attendance *own, md_error *err)
{
    char *table = ranks->status == MD_OK ? gather(ranks, own, sizeof *own) : NULL;
    for (int r = 0; ranks->status == MD_OK && r < ranks->count; r++)
        if ((ranks->status = attendance_of(ranks, table, r)->status) != MD_OK)
            gather_failure(ranks, r, own->status != MD_OK ? err : NULL);
    if (ranks->status == MD_OK && (ranks->status = find_stray(ranks, table, &ranks->failure)) == MD_OK)
        return table;
    *err = ranks->failure;
    return NULL;
}

md_status md_ranks_meet(md_ranks *ranks, md_purpose purpose, int64_t step, md_status status, md_error *err)
{
    meet(ranks, &(attendance){.status = status, .purpose = purpose, .step = step}, err);
    return ranks->status;
}

md_status md_ranks_confer(md_ranks *ranks, md_purpose purpose, int64_t step, md_pool *pool, md_news news,
                          md_error *err)
{
    attendance own = {.purpose = purpose, .step = step, .pool = *pool};
    if (news.size)
        memcpy(own.news, news.own, news.size);
    char *table = meet(ranks, &own, err);
    for (int r = 0; table && r < ranks->count; r++) {
        const attendance *a = attendance_of(ranks, table, r);
        pool->least = a->pool.least < pool->least ? a->pool.least : pool->least;
        pool->flags |= a->pool.flags;
        if (news.size)
            memcpy((char *)news.all + r * news.size, a->news, news.size);
    }
    return ranks->status;
}

md_status md_ranks_pool(md_ranks *ranks, md_purpose purpose, int64_t step, md_pool *pool, md_error *err)
{
    return md_ranks_confer(ranks, purpose, step, pool, (md_news){0}, err);
}
