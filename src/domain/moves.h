/* moves.h: packs and unpacks messages on the device. Every pointer is the device's. */
#ifndef ANYMD_DOMAIN_MOVES_H
#define ANYMD_DOMAIN_MOVES_H

#include "offload/memory.h"

typedef enum {
    /* These two count in words of four bytes. */
    MD_MOVE_COPY, /* item i goes from row from_row[i] to row to_row[i]; a NULL list stands for i itself */
    MD_MOVE_FILL, /* row i gets `fill` in every word */
    /* Counts in reals. Row i becomes the sum of the rows from_row[first[i]] up to from_row[first[i + 1]], in
     * that order, and then zeros up to `room`. One without sources is left alone unless it `clears`. */
    MD_MOVE_SUM,
    /* Item i is the force in slot[from_row[i]] or slot[to_row[i]] of the accumulators, as three integers. */
    MD_MOVE_TAKE_FORCES, /* leaves the accumulators zero */
    MD_MOVE_ADD_FORCES   /* no slot may come twice */
} md_move_kind;

typedef struct {
    md_move_kind kind;
    int32_t items, width;
    void *to, *from;
    int32_t to_step, from_step; /* from one row to the next */
    const int32_t *to_row, *from_row, *first, *slot;
    int32_t room;
    uint32_t fill;
    bool clears;
    bool wide; /* the accumulators are those for large forces */
} md_move;

void md_run_move(const md_memory *memory, md_move move);

#endif
