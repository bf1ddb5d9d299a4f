/* boost_kernel.h: scales a step's forces by the weights that its energies give.
 *
 * Under a boost, the forces' phases tally into words that are cleared at every step. Each team that scales
 * forces adds up all of those for itself, which spares a barrier. They are passed on only if the step is
 * measured. */
#ifndef ANYMD_INTEGRATE_BOOST_KERNEL_H
#define ANYMD_INTEGRATE_BOOST_KERNEL_H

#include "atoms/kernel.h"
#include "integrate/boost_view.h"
#include "offload/totals.h"

MD_INLINE GLOBAL uint64_t *boost_words(const md_boost_view *view, int row)
{
    return (GLOBAL uint64_t *)(view->sums + (ptrdiff_t)row * MD_SUMS);
}

/* Before forces are added. A step leaves the torsions' forces zero, so only other evaluations need to be
 * `thorough`. */
APART void clear_boost_sums(const md_atom_view *atoms, const md_boost_view *view,
                            GLOBAL int64_t *torsion_force, team t, bool thorough)
{
    FOR_TEAM_ITEMS (t, row, view->teams)
        FOR_IN_TEAM (word, MD_BOOST_WORDS)
            boost_words(view, row)[word] = 0;
    FOR_ITEMS (t, word, thorough && torsion_force ? 3 * atoms->count : 0)
        torsion_force[word] = 0;
}

/* An integer as two doubles, whose sums are exact and so do not depend on which team tallied what. */
#define LOW_BITS 26

MD_INLINE void split_exactly(uint64_t value, double half[2])
{
    half[0] = (double)((int64_t)value >> LOW_BITS),
    half[1] = (double)(int32_t)(value & ((1 << LOW_BITS) - 1));
}

MD_INLINE double joined(const double half[2])
{
    return half[0] * (1 << LOW_BITS) + half[1];
}

typedef struct {
    double all, torsions;
} step_energies;

MD_INLINE step_energies total_energies(const md_boost_view *view, team t, double scale)
{
    uint64_t all = 0, torsions = 0;
    UNROLL_FOUR
    FOR_IN_TEAM (i, view->teams * MD_E_COUNT) {
        const int part = (int)((unsigned)i % MD_E_COUNT);
        const uint64_t word = boost_words(view, (int)((unsigned)i / MD_E_COUNT))[MD_W_ENERGY + part];
        all += word, torsions += md_boost_counts_as_torsion(view->boost.with_cmap, part) ? word : 0;
    }
    double half[4];
    split_exactly(all, half), split_exactly(torsions, half + 2);
    team_totals(t, half, 4);
    const double unit = 1 / scale;
    return (step_energies){joined(half) * unit, joined(half + 2) * unit};
}

/* For a whole wave. */
MD_INLINE double word_total(const md_boost_view *view, int word, double scale)
{
    uint64_t sum = 0;
    FOR_IN_WAVE (row, view->teams)
        sum += boost_words(view, row)[word];
    double half[2];
    split_exactly(sum, half);
    half[0] = wave_total(half[0]), half[1] = wave_total(half[1]);
    return joined(half) / scale;
}

/* Each force gains `of_all` times itself, and `of_torsions` times the torsions' part of it. */
typedef struct {
    double of_all, of_torsions;
} force_gains;

MD_INLINE void scale_forces(const md_atom_view *atoms, GLOBAL int64_t *torsion_force, team t,
                            force_gains gain)
{
    const bool wide_used = atoms->control->wide_used;
    FOR_ITEMS (t, atom, atoms->count) {
        const int slot = atoms->slot[atom];
        int64_t twist[3];
        UNROLL
        for (int axis = 0; axis < 3; axis++)
            twist[axis] = torsion_force ? torsion_force[(size_t)3 * atom + axis] : 0;
        const narrow_force force = force_load(atoms, slot);
        const bool sound = !force_is_suspect(force); /* or else the step will report it */
        UNROLL
        for (int axis = 0; axis < 3; axis++) {
            const fixed change = (fixed)round_to_int64(gain.of_all * (double)force.at[axis] +
                                                       gain.of_torsions * (double)twist[axis]);
            if (twist[axis])
                torsion_force[(size_t)3 * atom + axis] = 0;
            if (MD_ON_GPU && sound && change)
                DEVICE_ADD(force_word(atoms, 0, slot, axis), change);
            else if (!MD_ON_GPU && sound)
                TEAM_ADD(force_word(atoms, 0, slot, axis), change);
        }
        NO_UNROLL
        for (int axis = 0; RARELY(wide_used) && axis < 3; axis++) {
            GLOBAL int64_t *wide = &atoms->wide_force[(size_t)3 * slot + axis];
            *wide += (int64_t)(gain.of_all * (double)*wide);
        }
    }
}

typedef struct {
    int64_t step;
    bool reports; /* the step is measured */
    GLOBAL int64_t *torsion_force;
    tally sums;
} boost_work;

/* The same step may be evaluated again, so it starts from the record of the step before. */
MD_INLINE void keep_record(const md_boost_view *view, int64_t step, double potential,
                           const double energy[MD_BOOSTS], const md_boost_value value[MD_BOOSTS])
{
    const GLOBAL md_boost_record *before = &view->record[~step & 1];
    GLOBAL md_boost_record *now = &view->record[step & 1];
    FOR_IN_TEAM (word, MD_BOOSTS * (int)(sizeof(md_boost_level) / sizeof(double)))
        ((GLOBAL double *)now->level)[word] = ((const GLOBAL double *)before->level)[word];
    team_barrier();
    FOR_IN_TEAM (which, MD_BOOSTS) {
        const double own = which ? energy[1] : energy[0], boost = which ? value[1].boost : value[0].boost;
        now->energy[which] = own, now->boost[which] = boost;
        now->weight[which] = which ? value[1].weight : value[0].weight;
        if (view->boost.part[which].acts)
            md_boost_learn(&view->boost, which, (md_boost_level *)&now->level[which],
                           own + (view->boost.form == MD_BOOST_WINDOWED && which ? boost : 0), step);
    }
    if (thread_in_team() == 0)
        now->potential = potential, now->boost_sum = before->boost_sum + value[0].boost + value[1].boost;
}

MD_INLINE void report_boost(const md_boost_view *view, tally sums, force_gains gain, double boost,
                            double per_volume)
{
    for (int w = wave_in_team(); w < 9; w += TEAM_WAVES) {
        const double all = word_total(view, MD_W_VIRIAL + w, *sums.scale) +
                           (w % 4 ? 0 : view->virial_times_volume * per_volume),
                     torsions = word_total(view, MD_W_TORSION_VIRIAL + w, *sums.scale);
        if (thread_in_wave() == 0)
            tally_add(sums, MD_W_VIRIAL + w, gain.of_all * all + gain.of_torsions * torsions);
    }
    if (thread_in_team() == 0)
        tally_add(sums, MD_W_ENERGY + MD_E_BOOST, boost);
}

/* Phase. The last team keeps the books. */
APART void boost_forces(const md_atom_view *atoms, const md_boost_view *view, team t, boost_work w)
{
    FOR_TEAM_ITEMS (t, row, w.reports ? view->teams : 0)
        FOR_IN_TEAM (word, MD_W_TORSION_VIRIAL)
            ((GLOBAL uint64_t *)(*w.sums.sums + w.sums.first))[word] += boost_words(view, row)[word];
    const team scalers = {t.index, md_min(t.count, md_divide_up(atoms->count, TEAM_THREADS)), t.memory};
    const bool keeps_books = t.index == t.count - 1;
    if (t.index >= scalers.count && !keeps_books)
        return;
    const md_boost *boost = &view->boost;
    const GLOBAL md_boost_level *level = view->record[~w.step & 1].level;
    const double threshold[] = {level[0].threshold, level[1].threshold}, k[] = {level[0].k, level[1].k};
    const step_energies sum = total_energies(view, t, *w.sums.scale);
    const double per_volume = __builtin_fabs(
        md_vec_dot(cell_of(atoms)->dual[0], md_vec_cross(cell_of(atoms)->dual[1], cell_of(atoms)->dual[2])));
    const double potential = sum.all + view->constant_energy + view->energy_times_volume * per_volume;
    const bool apart = boost->part[MD_BOOST_TORSIONS].acts && !boost->nested;

    double energy[MD_BOOSTS] = {sum.torsions};
    md_boost_value value[MD_BOOSTS];
    value[0] = md_boost_at(boost, 0, threshold[0], k[0], energy[0], w.step);
    energy[1] = potential + (apart ? -energy[0] : value[0].boost);
    value[1] = md_boost_at(boost, 1, threshold[1], k[1], energy[1], w.step);
    const force_gains gain = {value[1].weight - 1,
                              (apart && value[0].weight < 1 ? 1 : value[1].weight) * value[0].weight -
                                  value[1].weight};

    if (t.index < scalers.count)
        scale_forces(atoms, w.torsion_force, scalers, gain);
    if (keeps_books)
        keep_record(view, w.step, potential, energy, value);
    if (keeps_books && w.reports)
        report_boost(view, w.sums, gain, value[0].boost + value[1].boost, per_volume);
}

#endif
