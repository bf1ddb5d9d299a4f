/* boost.h: accelerated dynamics. Wherever an energy V lies below a threshold E, it is raised, in MD_E_BOOST.
 * One boost acts on the torsions and one on the total. Kernels and the host share these formulas. */
#ifndef ANYMD_MODEL_BOOST_H
#define ANYMD_MODEL_BOOST_H

#include "model/system.h"

typedef enum {
    MD_BOOST_NONE,
    MD_BOOST_RATIONAL, /* (E - V)^2/(alpha + E - V) (Hamelberg, Mongan and McCammon, 2004) */
    /* k (E - V)^2/2, where E and k follow from the statistics of V (Miao, Feher and McCammon, 2015). Steps
     * before `first_boosted` only gather them, and from `first_frozen` on they stay as they are.
     *
     * RUNNING statistics start afresh at `first_sampled`, and their mean at each multiple of `window`. E and
     * k are renewed after the last unboosted step; and, from `first_renewed` on, after each step or each such
     * multiple.
     *
     * WINDOWED ones have the mean of the last whole window, and the total's include the boosts. The extremes
     * leave out the steps before `first_sampled`, and the boosted ones before `first_renewed`. E and k are
     * renewed after the last unboosted step; and, from `first_renewed` on, after each window. */
    MD_BOOST_RUNNING,
    MD_BOOST_WINDOWED
} md_boost_form;

enum { MD_BOOST_TORSIONS, MD_BOOST_TOTAL, MD_BOOSTS };

typedef struct {
    double count, mean, squares; /* the sum of the squared deviations from the mean */
    double highest, lowest;      /* the first is the lower while there are none */
} md_boost_samples;

typedef struct {
    md_boost_samples running, settled; /* the second are those that gave E and k */
    double threshold, k;
    double share; /* k (highest - lowest), which is at most 1 */
    double rule;  /* that was used */
} md_boost_level;

typedef struct {
    bool acts;
    int32_t
        rule; /* 1 puts E at the highest energy; 2 puts it as high as it can be, and otherwise follows 1 */
    double alpha;
    double largest_deviation; /* the standard deviation that the boost may have */
    md_boost_level start;     /* with MD_BOOST_RATIONAL, only its threshold counts */
} md_boost_part;

typedef struct {
    md_boost_form form;
    md_boost_part part[MD_BOOSTS];
    /* If both act, the total counts the torsions with their boost. Otherwise it leaves them out, though its
     * weight is also theirs while they are above their own threshold. */
    bool nested;
    bool with_cmap;                /* among the torsions */
    bool with_tail;                /* the long-range correction counts in the total */
    bool starts_anew;              /* running statistics also start afresh at `first_boosted` */
    int64_t first_step, last_step; /* nothing happens outside these */
    int64_t first_sampled, first_boosted, first_renewed, first_frozen, window;
} md_boost;

/* What one step finds, and the statistics that it leaves. */
typedef struct {
    md_boost_level level[MD_BOOSTS];
    double potential;         /* as the total counts it, but with the torsions and without any boost */
    double energy[MD_BOOSTS]; /* V */
    double boost[MD_BOOSTS];
    double weight[MD_BOOSTS]; /* of that V's forces */
    double boost_sum;         /* of both, over all steps */
} md_boost_record;

#define MD_NO_BOOST_SAMPLES ((md_boost_samples){.highest = -1e300, .lowest = 1e300})

MD_INLINE bool md_boost_counts_as_torsion(bool with_cmap, int part)
{
    return part == MD_E_TORSION || part == MD_E_IMPROPER_PERIODIC || (with_cmap && part == MD_E_CMAP);
}

MD_INLINE double md_boost_deviation(const md_boost_samples *samples)
{
    return samples->count > 0 ? __builtin_sqrt(samples->squares / samples->count) : 0;
}

/* Sets E and k from the running statistics. */
MD_INLINE void md_boost_renew(md_boost_level *level, int rule, double largest_deviation)
{
    const md_boost_samples *s = &level->running;
    const double range = s->highest - s->lowest, deviation = md_boost_deviation(s);
    if (!(range > 0))
        return;
    const double excess = (deviation - largest_deviation) * range, below = deviation * (s->mean - s->lowest);
    const double allowed = largest_deviation * range, above = deviation * (s->highest - s->mean);
    const bool high = rule == 2 && excess > 0 && excess <= below;
    level->share = high ? excess / below : allowed < above ? allowed / above : allowed > 0;
    level->threshold = high ? s->lowest + range / level->share : s->highest;
    level->k = level->share / range;
    level->rule = high ? 2 : 1;
    level->settled.count = s->count, level->settled.mean = s->mean, level->settled.squares = s->squares;
    level->settled.highest = s->highest, level->settled.lowest = s->lowest;
}

MD_INLINE void md_boost_add_sample(md_boost_samples *s, double energy, bool new_mean, bool among_extremes)
{
    if (new_mean)
        s->count = s->mean = s->squares = 0;
    const double offset = energy - s->mean;
    s->mean += offset / ++s->count;
    s->squares += offset * (energy - s->mean);
    s->highest = among_extremes && energy > s->highest ? energy : s->highest;
    s->lowest = among_extremes && energy < s->lowest ? energy : s->lowest;
}

/* Takes in one step's energy, after its boost has been applied. */
MD_INLINE void md_boost_learn(const md_boost *boost, int which, md_boost_level *level, double energy,
                              int64_t step)
{
    if (boost->form == MD_BOOST_RATIONAL || step < boost->first_step || step > boost->last_step ||
        step >= boost->first_frozen)
        return;
    const int64_t place = boost->window > 0 ? step % boost->window : -1;
    const bool boosted = step >= boost->first_boosted, renewing = boosted && step >= boost->first_renewed,
               running = boost->form == MD_BOOST_RUNNING;
    const bool afresh = running && ((!boosted && step == boost->first_sampled) ||
                                    (boost->starts_anew && step == boost->first_boosted));
    if (afresh)
        level->running.highest = level->running.lowest = energy;
    md_boost_add_sample(&level->running, energy, afresh || place == (running || boost->window == 1 ? 0 : 1),
                        running || renewing || (!boosted && step >= boost->first_sampled));
    if (step == boost->first_boosted - 1 || (renewing && place <= 0))
        md_boost_renew(level, boost->part[which].rule, boost->part[which].largest_deviation);
}

typedef struct {
    double boost, weight;
} md_boost_value;

MD_INLINE md_boost_value md_boost_at(const md_boost *boost, int which, double threshold, double k,
                                     double energy, int64_t step)
{
    const double depth = threshold - energy, alpha = boost->part[which].alpha;
    if (!boost->part[which].acts || !(depth > 0) || step < boost->first_step || step < boost->first_boosted ||
        step > boost->last_step)
        return (md_boost_value){0, 1};
    if (boost->form != MD_BOOST_RATIONAL)
        return (md_boost_value){0.5 * k * depth * depth, 1 - k * depth};
    const double inverse = 1 / (alpha + depth);
    return (md_boost_value){depth * depth * inverse, alpha * alpha * inverse * inverse};
}

#endif
