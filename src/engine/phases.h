/* phases.h: a stretch of work for the device, as a set of phases that always run in one order.
 * The fused schedules follow md_launch_next on the device, and the staged one on the host. */
#ifndef ANYMD_ENGINE_PHASES_H
#define ANYMD_ENGINE_PHASES_H

#include "integrate/view.h"

/* Each with its name in reports. */
/* clang-format off */
#define MD_PHASE_LIST(X) \
    /* Once, first. */ \
    X(RESCALE, "rescale") \
    X(STRETCH, "stretch") \
    X(DESCEND, "descend") \
    X(CONSTRAIN, "constrain") \
    /* Every round. */ \
    X(ADVANCE, "advance") \
    X(PLACE_SITES, "place_sites") \
    X(REFRESH, "refresh") \
    X(BIN, "sort_bin") /* from here to the search, only when the list has run out */ \
    X(SCAN, "sort_scan") \
    X(RANK, "sort_rank") \
    X(PACK, "sort_pack") \
    X(SEARCH, "search") \
    X(TERMS_FIRST, "terms_first") /* see terms/stage.h */ \
    X(TERMS_SECOND, "terms_second") \
    X(FORCES, "forces") /* from SPREAD to GATHER, overlapped */ \
    X(SPREAD, "spread") \
    X(TRANSFORM, "transform") \
    X(SOLVE, "solve") \
    X(RESTORE, "restore") \
    X(BONDED, "bonded") \
    X(PAIRS, "pairs") \
    X(TERMS_PAIRS, "terms_pairs") \
    X(GATHER, "gather") \
    X(TERMS_LAST, "terms_last") \
    X(COLLECT, "collect") \
    X(BOOST, "boost") \
    X(SPREAD_SITES, "spread_sites") \
    X(TERMS_SUMMED, "terms_summed") \
    /* Once, last. */ \
    X(STAGGER, "stagger") \
    X(OBSERVE, "observe") \
    X(KINETIC, "kinetic") \
    X(APPRAISE, "appraise") /* a minimiser's trial */ \
    X(LOCATE, "locate")     /* its largest force */ \
    X(REDUCE, "reduce") \
    X(EXPORT, "export")
/* clang-format on */

#define MD_NUMBER_PHASE(phase, name) MD_PHASE_##phase,
typedef enum { MD_PHASE_LIST(MD_NUMBER_PHASE) MD_PHASE_END } md_phase;

typedef uint64_t md_phases; /* a bit for each */

#define md_phase_bit(phase) ((md_phases)1 << (phase))
#define MD_PHASE(name) md_phase_bit(MD_PHASE_##name)
#define MD_PHASES(first, last) (2 * MD_PHASE(last) - MD_PHASE(first))
/* These fill sums even in a launch that does not measure its forces. */
#define MD_SUMMING_PHASES (MD_PHASE(OBSERVE) | MD_PHASE(KINETIC) | MD_PHASE(APPRAISE))
#define MD_MESH_PHASES (MD_PHASES(SPREAD, RESTORE) | MD_PHASE(GATHER))
#define MD_TERM_PHASES                                                                                       \
    (MD_PHASES(TERMS_FIRST, TERMS_SECOND) | MD_PHASE(TERMS_PAIRS) | MD_PHASE(TERMS_LAST) |                   \
     MD_PHASE(TERMS_SUMMED))
#define MD_PAIR_PHASES (MD_TERM_PHASES | MD_PHASE(PAIRS))

/* The sums that a phase adds to. */
typedef struct {
    int first, count;
} md_sum_span;

MD_INLINE md_sum_span md_phase_sums(int phase)
{
    if (phase == MD_PHASE_OBSERVE)
        return (md_sum_span){MD_FIRST_MOTION_SUM, MD_MOTION_SUMS};
    if (phase == MD_PHASE_KINETIC || phase == MD_PHASE_APPRAISE)
        return (md_sum_span){MD_FIRST_COUPLING_SUM, MD_COUPLING_SUMS};
    return (md_sum_span){0, MD_FORCE_SUMS};
}

/* Room for any phase's sums. */
enum { MD_TOTALS = MD_FORCE_SUMS > MD_MOTION_SUMS ? MD_FORCE_SUMS : MD_MOTION_SUMS };
_Static_assert(MD_COUPLING_SUMS <= (int)MD_TOTALS, "a region's reduction holds them");

typedef struct {
    md_sum at[MD_TOTALS];
} md_totals;

typedef struct {
    md_phases phases;
    md_phases pair_phases; /* those that rest while the pairs rest */

    /* Only a check of one kernel leaves anything out. */
    uint16_t acting_terms, wanted_terms;      /* a bit for each term of parts.def */
    uint16_t bonded_kinds;                    /* a bit for each md_term_kind */
    bool without_charges, without_dispersion; /* that mesh adds nothing */
    bool with_pairs;                          /* a term that stands in for the pair kernel does that work */

    bool one_phase; /* run `start` alone, with no waiting across teams */
    int32_t rounds;
    uint32_t arrivals; /* at the main barrier so far */
    md_cursor start;
    bool overlap;
    bool pauses;          /* a region ends before TERMS_LAST, so that the host can add its forces */
    bool rebuild;         /* in the first round, whatever the atoms have done */
    bool measure;         /* the last round's forces */
    bool virial_only;     /* that may leave out energies */
    bool always_measures; /* the energies of every round, for a boost */
    bool second_half;     /* with `one_phase`: only finish what the networks began in that phase */
    md_observation observe;

    int64_t step;                         /* before the first round */
    int32_t cycle;                        /* that step's place among multiple time steps */
    int32_t pair_interval, mesh_interval; /* they give the weights of all rounds but the last */
    md_weights last_weights;

    double sum_scale;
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

/* Whether the host gets this round's energies and virial; and whether the forces' phases work them out. */
MD_INLINE bool md_launch_reports(const md_launch *launch, int round)
{
    return launch->measure && round + 1 == launch->rounds;
}

MD_INLINE bool md_launch_measures(const md_launch *launch, int round)
{
    return launch->always_measures || md_launch_reports(launch, round);
}

/* The launch's phases, less those of levels that rest in this round. */
MD_INLINE md_phases md_launch_phases(const md_launch *launch, int round)
{
    const md_weights weights = md_launch_weights(launch, round);
    return launch->phases & ~(weights.mesh ? 0 : MD_MESH_PHASES) & ~(weights.pair ? 0 : launch->pair_phases);
}

/* Whether coupled constraints are solved in a phase. */
MD_INLINE bool md_launch_moves_networks(const md_launch *launch, int phase)
{
    return phase == MD_PHASE_CONSTRAIN || phase == MD_PHASE_STAGGER || phase == MD_PHASE_ADVANCE ||
           (phase == MD_PHASE_OBSERVE && launch->observe.trial_step);
}

/* What follows the phase `done`, given the flags after it. A launch starts from phase -1. All teams must
 * choose alike, but a quick one may already raise a flag in the next phase while a slow one still reads it.
 * So each flag counts only after a phase whose successor cannot raise it. */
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
    if (next > MD_PHASE_TERMS_SUMMED && done.round + 1 < launch->rounds)
        return (md_cursor){MD_PHASE_ADVANCE, done.round + 1};
    return (md_cursor){next, done.round};
}

#endif
