#include "domain/moves.h"

#include "model/vec.h"

#include <omp.h>

enum { MOST_LANES = 32 }; /* threads of a device that share an item */

typedef struct {
    md_move move;
    int32_t lanes;
    bool long_words; /* reals and accumulators have eight bytes */
    bool by_axis;    /* the accumulators are laid out for a GPU */
} task;

MD_INLINE ptrdiff_t row_of(const int32_t *rows, int item)
{
    return rows ? rows[item] : item;
}

MD_INLINE void copy_row(const md_move *m, int item, int lane, int lanes)
{
    uint32_t *restrict to = (uint32_t *)m->to + row_of(m->to_row, item) * m->to_step;
    const uint32_t *restrict from = (const uint32_t *)m->from + row_of(m->from_row, item) * m->from_step;
    for (int w = lane, width = m->width; w < width; w += lanes)
        to[w] = from[w];
}

MD_INLINE void fill_row(const md_move *m, int item, int lane, int lanes)
{
    for (int w = lane; w < m->width; w += lanes)
        ((uint32_t *)m->to)[(size_t)item * m->to_step + w] = m->fill;
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define SUM_ROW(name, real)                                                                                  \
    MD_INLINE void name(const md_move *m, int item, int lane, int lanes)                                     \
    {                                                                                                        \
        real *restrict to = (real *)m->to + (size_t)item * m->to_step;                                       \
        for (int w = lane, room = m->room; w < room; w += lanes)                                             \
            to[w] = 0;                                                                                       \
        for (int k = m->first[item]; k < m->first[item + 1]; k++) {                                          \
            const real *restrict from = (const real *)m->from + (size_t)m->from_row[k] * m->from_step;       \
            for (int w = lane, width = m->width; w < width; w += lanes)                                      \
                to[w] += from[w];                                                                            \
        }                                                                                                    \
    }

/* The accumulators wrap, so they are taken as unsigned. */
#define MOVE_FORCE(name, word)                                                                               \
    MD_INLINE void name(const md_move *m, int item, size_t place, int axis)                                  \
    {                                                                                                        \
        word *to = m->to, *from = m->from;                                                                   \
        if (m->kind == MD_MOVE_ADD_FORCES)                                                                   \
            to[place] += from[(size_t)3 * item + axis];                                                      \
        else                                                                                                 \
            to[(size_t)3 * item + axis] = from[place], from[place] = 0;                                      \
    }
// NOLINTEND(bugprone-macro-parentheses)

SUM_ROW(sum_floats, float)
SUM_ROW(sum_doubles, double)
MOVE_FORCE(move_short_force, uint32_t)
MOVE_FORCE(move_long_force, uint64_t)

/* The places are those of force_word in atoms/kernel.h. */
MD_INLINE void move_force(const task *t, int item, int lane, int lanes)
{
    const md_move *m = &t->move;
    const size_t slot =
        (size_t)m->slot[row_of(m->kind == MD_MOVE_ADD_FORCES ? m->to_row : m->from_row, item)];
    for (int axis = lane; axis < 3; axis += lanes) {
        const size_t place = m->wide      ? 3 * slot + axis
                             : t->by_axis ? slot + (slot >> 5) * 64 + (size_t)32 * axis
                                          : 4 * slot + axis;
        if (m->wide || t->long_words)
            move_long_force(m, item, place, axis);
        else
            move_short_force(m, item, place, axis);
    }
}

MD_INLINE void do_item(const task *t, int item, int lane, int lanes)
{
    const md_move *m = &t->move;
    if (m->kind == MD_MOVE_COPY)
        copy_row(m, item, lane, lanes);
    else if (m->kind == MD_MOVE_FILL)
        fill_row(m, item, lane, lanes);
    else if (m->kind != MD_MOVE_SUM)
        move_force(t, item, lane, lanes);
    else if (m->first[item] == m->first[item + 1] && !m->clears)
        return;
    else if (t->long_words)
        sum_doubles(m, item, lane, lanes);
    else
        sum_floats(m, item, lane, lanes);
}

/* With those of the task's fields that a caller makes constant, the loop has no branch on them. */
MD_INLINE void do_share(task t, md_move_kind kind, int width, bool long_words)
{
    const int64_t items = t.move.items, thread = omp_get_thread_num(), threads = omp_get_num_threads();
    t.move.kind = kind, t.move.width = width, t.long_words = long_words, t.by_axis = false;
    t.move.wide &= long_words;
    for (int item = (int)(items * thread / threads), end = (int)(items * (thread + 1) / threads); item < end;
         item++)
        do_item(&t, item, 0, 1);
}

/* The halo's moves take nearly all the time, so each has a loop of its own. */
static void run_on_host(task t)
{
    enum { VECTOR_WORDS = sizeof(md_vec) / sizeof(uint32_t) };
    const md_move_kind kind = t.move.kind;
    const bool long_words = t.long_words || t.move.wide;
    if (kind == MD_MOVE_COPY && t.move.width == VECTOR_WORDS)
        do_share(t, MD_MOVE_COPY, VECTOR_WORDS, false);
    else if (kind == MD_MOVE_TAKE_FORCES && !long_words)
        do_share(t, MD_MOVE_TAKE_FORCES, 3, false);
    else if (kind == MD_MOVE_ADD_FORCES && !long_words)
        do_share(t, MD_MOVE_ADD_FORCES, 3, false);
    else
        do_share(t, kind, t.move.width, long_words);
}

void md_run_move(const md_memory *memory, md_move move)
{
    if (memory->failure || move.items <= 0)
        return;
    const task whole = {move, md_min(md_max(move.width, 1), md_min(MOST_LANES, INT32_MAX / move.items)),
                        memory->real_size == sizeof(double), memory->shape.gpu};
    const task *t = &whole;
    if (memory->device.host) {
#pragma omp parallel num_threads(memory->device.teams)
        run_on_host(whole);
        return;
    }
    const int threads = move.items * t->lanes;
#pragma omp target teams distribute parallel for device(memory->device.number) map(to : t[ : 1])
    for (int thread = 0; thread < threads; thread++)
        do_item(t, thread / t->lanes, thread % t->lanes, t->lanes);
}
