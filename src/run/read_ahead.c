#include "run/read_ahead.h"

#include "offload/types.h"

#include <pthread.h>
#include <string.h>

/* Each slot costs the first touch of its pages, so there are few more than threads. */
enum { MOST_THREADS = 12, SPARE_SLOTS = 2 };
#define MOST_ATOMS_AHEAD 20000000 /* in all slots, about 1 GB */

/* Frame n is in slot n modulo their number. */
typedef struct {
    md_ready_frame frame;
    bool done, ended;
    md_status status;
    md_error err;
} slot;

struct md_read_ahead {
    md_read_ahead_request request;
    pthread_t thread[MOST_THREADS];
    int threads, slots;
    slot slot[MOST_THREADS + SPARE_SLOTS];

    pthread_mutex_t file; /* held from claiming a slot until its frame is fetched */
    bool exhausted;       /* the file has ended or failed */

    pthread_mutex_t counts; /* guards the rest, and each slot's `done` */
    pthread_cond_t freed, filled;
    int64_t claimed, given, released;
    bool stopping;
};

/* NULL when there is nothing more to do. */
static slot *claim_slot(md_read_ahead *ahead)
{
    if (ahead->exhausted)
        return NULL;
    pthread_mutex_lock(&ahead->counts);
    while (!ahead->stopping && ahead->claimed - ahead->released == ahead->slots)
        pthread_cond_wait(&ahead->freed, &ahead->counts);
    slot *claimed = ahead->stopping ? NULL : &ahead->slot[ahead->claimed++ % ahead->slots];
    pthread_mutex_unlock(&ahead->counts);
    return claimed;
}

static md_status settle_cell(const md_read_ahead_request *request, md_ready_frame *frame, md_error *err)
{
    const md_stored_frame *stored = &frame->stored;
    const int edges = md_cell_periodic_edges(&request->cell);
    frame->cell = request->cell;
    if (!md_cell_periodic_edges(&stored->cell))
        return !edges || request->cell_is_optional
                   ? MD_OK
                   : md_fail(err, MD_BAD_INPUT, "%s, frame %lld: there is no box, and the job is periodic",
                             request->trajectory->path, (long long)stored->number);
    for (int e = 0; e < edges; e++) {
        const md_vec given = stored->cell.edge[e], own = request->cell.edge[e];
        frame->cell.edge[e] =
            stored->cell_lacks_angles ? md_vec_scale(md_vec_length(given) / md_vec_length(own), own) : given;
    }
    return MD_OK;
}

static md_status prepare(const md_read_ahead_request *request, md_ready_frame *frame, md_error *err)
{
    MD_TRY(md_trajectory_decode(request->trajectory, &frame->stored, err));
    MD_TRY(settle_cell(request, frame, err));
    if (request->order)
        md_atom_order_arrange(request->order, &frame->cell, frame->stored.position, frame->arranged.at);
    return MD_OK;
}

static slot *fetch_next(md_read_ahead *ahead)
{
    pthread_mutex_lock(&ahead->file);
    slot *own = claim_slot(ahead);
    if (own) {
        own->status = md_trajectory_fetch(ahead->request.trajectory, &own->frame.stored, &own->err);
        ahead->exhausted = own->ended = own->status != MD_OK || ahead->request.trajectory->ended;
    }
    pthread_mutex_unlock(&ahead->file);
    return own;
}

static void *work(void *context)
{
    md_read_ahead *ahead = context;
    for (slot *own; (own = fetch_next(ahead));) {
        if (!own->ended)
            own->status = prepare(&ahead->request, &own->frame, &own->err);
        pthread_mutex_lock(&ahead->counts);
        own->done = true;
        pthread_cond_signal(&ahead->filled);
        pthread_mutex_unlock(&ahead->counts);
    }
    return NULL;
}

md_status md_read_ahead_start(md_read_ahead **out, const md_read_ahead_request *request, md_error *err)
{
    md_read_ahead *ahead = *out = calloc(1, sizeof *ahead);
    if (!ahead)
        return md_out_of_memory(err);
    const int affordable = (int)(MOST_ATOMS_AHEAD / request->trajectory->atoms) - SPARE_SLOTS,
              threads = md_max(1, md_min(md_min(request->threads, affordable), MOST_THREADS));
    ahead->request = *request;
    ahead->slots = threads + md_min(threads, SPARE_SLOTS);
    pthread_mutex_init(&ahead->file, NULL);
    pthread_mutex_init(&ahead->counts, NULL);
    pthread_cond_init(&ahead->freed, NULL);
    pthread_cond_init(&ahead->filled, NULL);
    for (int s = 0; request->order && s < ahead->slots; s++)
        if (!(ahead->slot[s].frame.arranged = md_frame_buffer_new(request->order)).at)
            return md_out_of_memory(err);
    for (; ahead->threads < threads; ahead->threads++) {
        const int cause = pthread_create(&ahead->thread[ahead->threads], NULL, work, ahead);
        if (cause)
            return md_fail(err, MD_FAILED, "cannot start a thread: %s", strerror(cause));
    }
    return MD_OK;
}

md_status md_read_ahead_next(md_read_ahead *ahead, const md_ready_frame **frame, md_error *err)
{
    slot *next = &ahead->slot[ahead->given % ahead->slots];
    pthread_mutex_lock(&ahead->counts);
    if (ahead->released < ahead->given) {
        ahead->slot[ahead->released++ % ahead->slots].done = false;
        pthread_cond_signal(&ahead->freed);
    }
    while (!next->done)
        pthread_cond_wait(&ahead->filled, &ahead->counts);
    *frame = next->ended || next->status != MD_OK ? NULL : &next->frame;
    ahead->given += *frame != NULL;
    pthread_mutex_unlock(&ahead->counts);
    if (next->status != MD_OK)
        *err = next->err;
    return next->status;
}

void md_read_ahead_stop(md_read_ahead *ahead)
{
    if (!ahead)
        return;
    pthread_mutex_lock(&ahead->counts);
    ahead->stopping = true;
    pthread_cond_signal(&ahead->freed);
    pthread_mutex_unlock(&ahead->counts);
    for (int t = 0; t < ahead->threads; t++)
        pthread_join(ahead->thread[t], NULL);
    for (int s = 0; s < ahead->slots; s++) {
        md_stored_frame_free(&ahead->slot[s].frame.stored);
        md_frame_buffer_free(ahead->request.order, ahead->slot[s].frame.arranged);
    }
    pthread_mutex_destroy(&ahead->file);
    pthread_mutex_destroy(&ahead->counts);
    pthread_cond_destroy(&ahead->freed);
    pthread_cond_destroy(&ahead->filled);
    free(ahead);
}
