/* kernel.h: the LCPO surface. The first stage bounds each block of atoms. In the second, a wave takes one
 * atom, finds those that overlap it through the bounds, and gives one to each lane. No list lasts from step
 * to step. */
#ifndef ANYMD_TERMS_SURFACE_KERNEL_H
#define ANYMD_TERMS_SURFACE_KERNEL_H

#include "offload/totals.h"
#include "terms/surface/view.h"
#include "terms/term_kernel.h"

#define SURFACE_PI ((real)3.14159265358979323846)
#define ONE_SPOT2 ((real)1e-4) /* A^2; spheres whose centres are nearer than this do not cut each other */

typedef struct {
    real4 sphere[MD_MOST_OVERLAPS]; /* from the atom's centre */
    real weight[MD_MOST_OVERLAPS];  /* pi R (p3 + p4 A), where A is the area that it hides of the atom */
    int32_t index[MD_MOST_OVERLAPS + LANES];
} surface_memory;

_Static_assert(sizeof(surface_memory) <= WAVE_BYTES, "a wave's share of team memory");

MD_INLINE void bound_block(const term_work *w, const md_surface_view *view, int block)
{
    enum { UNITS = 16 }; /* per A, in which the radius is rounded up */
    const int first = block * LANES, end = md_min(first + LANES, view->count);
    const vint index = vint_select(first + lane_numbers() < end, first + lane_numbers(), vint_all(first));
    const vint slot = vint_gather(w->atoms->slot, vint_gather(view->atom, index));
    const vreal4 at = vreal4_gather(REAL4S(w->atoms->slot_xq), slot);
    const vreal radius = vreal_gather(REALS(view->radius), index);
    const real4 middle = REAL4S(w->atoms->slot_xq)[w->atoms->slot[view->atom[(first + end) / 2]]];
    const vreal3 arm = vreal3_sub(vreal3_xyz(at), vreal3_all(middle.x, middle.y, middle.z));
    const vreal arm2 = vreal3_dot(arm, arm) + ONE_SPOT2,
                reach = vreal_min(arm2 * vreal_rsqrt(arm2) + radius, vreal_all((real)1e7));
    vint most = {0};
    FOR_LANES (l) {
        view->slot[first + l] = LANE(slot, l);
        REAL4S(view->sphere)
        [first + l] = (real4){LANE(at.x, l), LANE(at.y, l), LANE(at.z, l), LANE(radius, l)};
        LANE(most, l) = (int32_t)(UNITS * LANE(reach, l)) + 2;
    }
    UNROLL
    for (int distance = 1; distance < LANES; distance *= 2) {
        const vint other = wave_shuffle(most, lane_numbers() ^ distance);
        most = vint_select(other > most, other, most);
    }
    if (thread_in_wave() == 0)
        REAL4S(view->bound)[block] = (real4){middle.x, middle.y, middle.z, (real)LANE(most, 0) / UNITS};
}

MD_INLINE vreal distance2_from(vreal4 other, real4 own)
{
    const vreal3 d = vreal3_sub(vreal3_xyz(other), vreal3_all(own.x, own.y, own.z));
    return vreal3_dot(d, d);
}

MD_INLINE vint spheres_overlap(vreal r2, vreal radii)
{
    return vreal_less(r2, radii * radii) & vreal_less(vreal_all(ONE_SPOT2), r2);
}

/* Returns how many there are, or some number above MD_MOST_OVERLAPS. */
MD_INLINE int find_overlaps(const md_surface_view *view, SHARED surface_memory *memory, real4 own)
{
    const int blocks = md_divide_up(view->count, LANES);
    int count = 0;
    NO_UNROLL
    for (int base = 0; base < blocks; base += LANES) {
        const vint block = base + lane_numbers();
        const vreal4 bound = vreal4_gather(REAL4S(view->bound), block);
        const vreal reach = bound.w + own.w;
        lane_set near = wave_ballot(vreal_less(distance2_from(bound, own), reach * reach) & (block < blocks));
        NO_UNROLL
        for (; near && count <= MD_MOST_OVERLAPS; near &= near - 1) {
            const vint index = (base + __builtin_ctzll(near)) * LANES + lane_numbers();
            const vreal4 other = vreal4_gather(REAL4S(view->sphere), index);
            const vint kept = spheres_overlap(distance2_from(other, own), other.w + own.w);
            count += wave_compact(memory->index + count, kept & (index < view->count), index);
        }
    }
    wave_barrier();
    return count;
}

/* A wave of the spheres that overlap an atom's. Lanes past the last repeat the first, and are not `present`.
 */
typedef struct {
    vint present, index;
    vreal4 sphere;
    vreal hidden, hidden_slope; /* the area that each hides of the atom, and its slope by r, over r */
    vreal weight;
} overlappers;

MD_INLINE overlappers load_overlappers(const md_surface_view *view, const SHARED surface_memory *memory,
                                       int first, int count, real4 own, real4 p)
{
    overlappers j = {.present = first + lane_numbers() < count};
    j.index = vint_gather_shared(memory->index, vint_select(j.present, first + lane_numbers(), vint_all(0)));
    const vreal4 at = vreal4_gather(REAL4S(view->sphere), j.index);
    j.sphere = (vreal4){at.x - own.x, at.y - own.y, at.z - own.z, at.w};
    const vreal r2 = distance2_from(at, own), per_r = vreal_rsqrt(r2), excess = own.w * own.w - at.w * at.w;
    j.hidden = SURFACE_PI * own.w * (2 * own.w - (r2 + excess) * per_r);
    j.hidden_slope = SURFACE_PI * own.w * (excess * per_r * per_r - 1) * per_r;
    j.weight = SURFACE_PI * at.w * (p.z + p.w * j.hidden);
    return j;
}

/* Adds the gradient from how the overlappers cut each other. Returns what they hide of each, over pi R. */
MD_INLINE vreal cut_each_other(const SHARED surface_memory *memory, int count, const overlappers *j,
                               vreal3 *gradient)
{
    vreal hidden = vreal_all(0);
#if !IS_DOUBLE /* whose root is assembly on NVIDIA, around which clang cannot unroll, and would warn */
    UNROLL_FOUR
#endif
    for (int k = 0; k < count; k++) {
        const real4 other = memory->sphere[k];
        const vreal3 d = vreal3_sub(vreal3_xyz(j->sphere), vreal3_all(other.x, other.y, other.z));
        const vreal r2 = vreal3_dot(d, d), excess = j->sphere.w * j->sphere.w - other.w * other.w;
        const vint cuts = spheres_overlap(r2, j->sphere.w + other.w);
        const vreal per_r = vreal_keep(cuts, vreal_rsqrt(vreal_max(r2, vreal_all(ONE_SPOT2))));
        const vreal slope =
            (j->weight - memory->weight[k]) * excess * per_r * per_r - (j->weight + memory->weight[k]);
        hidden += vreal_keep(cuts, 2 * j->sphere.w - (r2 + excess) * per_r);
        *gradient = vreal3_step(*gradient, slope * per_r, d);
    }
    return hidden;
}

MD_INLINE void expose_atom(const term_work *w, const md_surface_view *view, int index)
{
    SHARED surface_memory *memory = wave_memory(w->own);
    const real4 own = REAL4S(view->sphere)[index], p = REAL4S(view->weight)[index];
    const real tension = NUMBER(view->tension), scale = FORCE_SCALE * (real)w->weight;
    wave_barrier();
    const int count = find_overlaps(view, memory, own);
    if (RARELY(count > MD_MOST_OVERLAPS)) {
        if (thread_in_wave() == 0)
            give_up_on(w, view->atom[index], MD_E_SURFACE);
        return;
    }
    NO_UNROLL
    for (int first = 0; first < count; first += LANES) {
        const overlappers j = load_overlappers(view, memory, first, count, own, p);
        FOR_LANES (l)
            if (LANE(j.present, l)) {
                memory->sphere[first + l] = (real4){LANE(j.sphere.x, l), LANE(j.sphere.y, l),
                                                    LANE(j.sphere.z, l), LANE(j.sphere.w, l)};
                memory->weight[first + l] = LANE(j.weight, l);
            }
    }
    wave_barrier();
    vreal3 on_others = vreal3_all(0, 0, 0);
    NO_UNROLL
    for (int first = 0; first < count; first += LANES) {
        const overlappers j = load_overlappers(view, memory, first, count, own, p);
        vreal3 gradient = vreal3_all(0, 0, 0);
        const vreal hidden = cut_each_other(memory, count, &j, &gradient);
        gradient = vreal3_step(gradient, (p.y + p.w * SURFACE_PI * j.sphere.w * hidden) * j.hidden_slope,
                               vreal3_xyz(j.sphere));
        const vreal3 force = vreal3_scale(vreal_keep(j.present, vreal_all(-tension)), gradient);
        force_add_lanes(w->atoms, w->own, vint_gather(view->slot, j.index),
                        vreal3_scale(vreal_all(scale), force));
        on_others = vreal3_add(on_others, force);
        if (!w->measure)
            continue;
        vtensor virial = {0};
        vtensor_add_outer(&virial, force, vreal3_xyz(j.sphere));
        tally_add_lanes(w->sums, MD_W_VIRIAL, &virial);
        tally_add(w->sums, MD_W_ENERGY + MD_E_SURFACE,
                  tension * thread_total(vreal_keep(j.present, p.y * j.hidden + j.weight * hidden)));
    }
    const md_vec total =
        md_vec_of(wave_total(thread_total(on_others.x)), wave_total(thread_total(on_others.y)),
                  wave_total(thread_total(on_others.z)));
    if (thread_in_wave() != 0)
        return;
    force_add(w->atoms, w->own, view->slot[index], real3_scale(-scale, vec_narrow(total)));
    if (w->measure && (count || view->lone_atoms_count))
        tally_add(w->sums, MD_W_ENERGY + MD_E_SURFACE, tension * p.x * 4 * SURFACE_PI * own.w * own.w);
}

APART void surface_stage(const term_work *w, const md_surface_view *view)
{
    if (w->stage != MD_STAGE_FAST) {
        const team backward = from_the_last(w->own);
        FOR_WAVE_ITEMS (backward, block, md_divide_up(view->count, LANES))
            bound_block(w, view, block);
        return;
    }
    /* In a small system a team's first waves have the bonded terms, and its last the solvent. */
    const int skipped = TEAM_WAVES / 4 * w->sharers.count;
    FOR_WAVE_ITEMS (w->sharers, item, skipped + view->count)
        if (item >= skipped)
            expose_atom(w, view, item - skipped);
}

#endif
