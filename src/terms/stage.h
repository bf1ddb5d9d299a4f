/* stage.h: the points in an evaluation of forces at which a term's kernel can be called, in their order. */
#ifndef ANYMD_TERMS_STAGE_H
#define ANYMD_TERMS_STAGE_H

/* Each is a bit. All teams have finished FIRST before SECOND begins, SECOND before FAST and PAIRS, and those
 * before LAST. With multiple time steps, a term that has the stage PAIRS rests in all stages while the pairs
 * rest; any other acts at every step. */
typedef enum {
    MD_STAGE_SORTED = 1, /* after each sort, which gives the atoms new slots */
    MD_STAGE_FIRST = 2,
    MD_STAGE_SECOND = 4,
    MD_STAGE_FAST = 8,   /* beside the bonded terms; most terms need no other */
    MD_STAGE_PAIRS = 16, /* in place of the pair kernel, whose work the term then does too */
    MD_STAGE_LAST = 32,
    /* All forces can be read, those of virtual sites spread. What a term finds here may depend on the
     * velocities, which are half a step behind. It is left out of forces that go to the host. */
    MD_STAGE_SUMMED = 128,
    MD_WITH_THE_PAIRS = 64 /* no stage: the term rests while the pairs do, though it lacks the stage PAIRS */
} md_stage;

#endif
