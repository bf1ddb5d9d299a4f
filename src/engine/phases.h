/* phases.h: a stretch of work for the device, as a set of phases that always run in one order.
 * The fused schedules follow md_launch_next on the device, and the staged one on the host. */
#ifndef ANYMD_ENGINE_PHASES_H
#define ANYMD_ENGINE_PHASES_H

#include "atoms/control.h"

typedef enum {
    /* Once, first. */
    MD_PHASE_RESCALE,
    MD_PHASE_STRETCH,
    MD_PHASE_DESCEND,
    MD_PHASE_CONSTRAIN,
    /* Every round. */
    MD_PHASE_ADVANCE,
    MD_PHASE_PLACE_SITES,
    MD_PHASE_REFRESH,
    MD_PHASE_BIN, /* from here to the search, only when the list has run out */
    MD_PHASE_SCAN,
    MD_PHASE_RANK,
    MD_PHASE_PACK,
    MD_PHASE_SEARCH,
    MD_PHASE_BORN_INTEGRALS,
    MD_PHASE_BORN_RADII,
    MD_PHASE_FORCES, /* from SPREAD to GATHER, overlapped */
    MD_PHASE_SPREAD,
    MD_PHASE_TRANSFORM,
    MD_PHASE_SOLVE,
    MD_PHASE_RESTORE,
    MD_PHASE_BONDED,
    MD_PHASE_PAIRS,
    MD_PHASE_BORN_PAIRS, /* in place of the pairs, in implicit solvent */
    MD_PHASE_GATHER,
    MD_PHASE_BORN_CHAIN,
    MD_PHASE_COLLECT,
    MD_PHASE_SPREAD_SITES,
    /* Once, last. */
    MD_PHASE_STAGGER,
    MD_PHASE_OBSERVE,
    MD_PHASE_KINETIC,
    MD_PHASE_APPRAISE, /* a minimiser's trial */
    MD_PHASE_LOCATE,   /* its largest force */
    MD_PHASE_REDUCE,
    MD_PHASE_EXPORT,
    MD_PHASE_END
} md_phase;

typedef uint64_t md_phases; /* a bit for each */

#define md_phase_bit(phase) ((md_phases)1 << (phase))
#define MD_PHASE(name) md_phase_bit(MD_PHASE_##name)
#define MD_PHASES(first, last) (2 * MD_PHASE(last) - MD_PHASE(first))
/* These fill sums even in a launch that does not measure its forces. */
#define MD_SUMMING_PHASES (MD_PHASE(OBSERVE) | MD_PHASE(KINETIC) | MD_PHASE(APPRAISE))
#define MD_MESH_PHASES (MD_PHASES(SPREAD, RESTORE) | MD_PHASE(GATHER))
#define MD_BORN_PHASES (MD_PHASES(BORN_INTEGRALS, BORN_RADII) | MD_PHASE(BORN_PAIRS) | MD_PHASE(BORN_CHAIN))

/* Terms that share a phase with others, in the bits above those of md_term_kind. */
enum {
    MD_KIND_WELLS = 1 << 16,
    MD_KIND_FIELD = 1 << 17,
    MD_KIND_VARIABLES = 1 << 18,
    MD_KIND_PAIRS = 1 << 19
};

typedef struct {
    md_phases phases;
    uint32_t term_kinds; /* a bit for each md_term_kind, and MD_KIND bits */
    int32_t rounds;
    md_cursor start;
    bool one_phase; /* run `start` alone, with no waiting across teams */
    bool overlap;
    bool rebuild; /* in the first round, whatever the atoms have done */

    int64_t step;                         /* before the first round */
    int32_t cycle;                        /* that step's place among multiple time steps */
    int32_t pair_interval, mesh_interval; /* they give the weights of all rounds but the last */
    md_weights last_weights;

    bool measure; /* the last round's forces */
    bool leverage, trial_step;
    double sum_scale;

    double velocity_scale;
    md_vec velocity_drift;

    uint32_t arrivals; /* at the main barrier so far */
} md_launch;

/* The impulse weights at one place in the cycle. */
MD_INLINE md_weights md_cycle_weights(int cycle, int pair_interval, int mesh_interval)
{
    if (mesh_interval == 1)
        return (md_weights){1, 1, 1};
    return (md_weights){1, cycle % pair_interval ? 0 : pair_interval,
                        cycle % mesh_interval ? 0 : mesh_interval};
}

MD_INLINE md_weights md_launch_weights(const md_launch *launch, int round)
{
    return round + 1 == launch->rounds
               ? launch->last_weights
               : md_cycle_weights(launch->cycle + round + 1, launch->pair_interval, launch->mesh_interval);
}

/* The launch's phases, less those of levels that rest in this round. */
MD_INLINE md_phases md_launch_phases(const md_launch *launch, int round)
{
    const md_weights weights = md_launch_weights(launch, round);
    return launch->phases & ~(weights.mesh ? 0 : MD_MESH_PHASES) &
           ~(weights.pair ? 0 : MD_PHASE(PAIRS) | MD_BORN_PHASES);
}

/* What follows the phase `done`, given the flags after it. A launch starts from phase -1. A quick team may
 * change a flag in the next phase before a slow one reads it, so no choice here may depend on such a flag. */
MD_INLINE md_cursor md_launch_next(const md_launch *launch, md_cursor done, unsigned flags)
{
    const bool checks =
        done.phase == MD_PHASE_SEARCH ||
        done.phase == (launch->phases & MD_PHASE(ADVANCE) ? MD_PHASE_ADVANCE : MD_PHASE_CONSTRAIN);
    if (flags & MD_FLAG_STALLED || (checks && flags & (MD_FLAG_BLOWN_UP | MD_FLAG_LIST_FULL)))
        return (md_cursor){MD_PHASE_END, done.round};
    md_phases wanted = md_launch_phases(launch, done.round) | MD_PHASE(END);
    if (done.phase < MD_PHASE_BIN && !(flags & MD_FLAG_MOVED) && !(launch->rebuild && done.round == 0))
        wanted &= ~MD_PHASES(BIN, SEARCH);
    if (launch->overlap && wanted & MD_PHASES(SPREAD, GATHER))
        wanted = (wanted & ~MD_PHASES(SPREAD, GATHER)) | MD_PHASE(FORCES);
    const int next = __builtin_ctzll(wanted >> (done.phase + 1)) + done.phase + 1;
    if (next > MD_PHASE_SPREAD_SITES && done.round + 1 < launch->rounds)
        return (md_cursor){MD_PHASE_ADVANCE, done.round + 1};
    return (md_cursor){next, done.round};
}

#endif
