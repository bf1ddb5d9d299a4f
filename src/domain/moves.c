#include "domain/moves.h"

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

void md_run_move(const md_memory *memory, md_move move)
{
    if (memory->failure || move.items <= 0)
        return;
    const task whole = {move, md_min(md_max(move.width, 1), md_min(MOST_LANES, INT32_MAX / move.items)),
                        memory->real_size == sizeof(double), memory->shape.gpu};
    const task *t = &whole;
    if (memory->device.host) {
#pragma omp parallel for num_threads(memory->device.teams) firstprivate(whole)
        for (int item = 0; item < move.items; item++)
            do_item(&whole, item, 0, 1);
        return;
    }
    const int threads = move.items * t->lanes;
#pragma omp target teams distribute parallel for device(memory->device.number) map(to : t[ : 1])
    for (int thread = 0; thread < threads; thread++)
        do_item(t, thread / t->lanes, thread % t->lanes, t->lanes);
}
