/* pairs_kernel.h: the pairs of changing atoms. A wave takes one side of a row, or of a wave of listed pairs.
 */
#ifndef ANYMD_TERMS_ALCHEMY_PAIRS_KERNEL_H
#define ANYMD_TERMS_ALCHEMY_PAIRS_KERNEL_H

#include "pairlist/search_kernel.h"
#include "terms/alchemy/cores_kernel.h"
#include "terms/alchemy/probe_kernel.h"

typedef struct {
    pair_source source;
    int side, place;     /* the row, or the wave of listed pairs */
    int lj_waves, waves; /* the first so many have Lennard-Jones terms */
    bool has_lj, has_coulomb;
    md_int2 count; /* this and the next three are a row's */
    real3 at;
    real charge;
    const GLOBAL real4 *table;
    vint slot; /* of the first atom of each pair */
} pair_item;

typedef struct {
    vint slot, present, inner;
    vreal3 d; /* from the partner */
    vreal charges;
    vreal4 p;
} soft_meeting;

typedef struct {
    vreal energy[MD_SOFT_ASPECTS], by_softness[MD_SOFT_ASPECTS];
    vreal3 force;
    vtensor virial;
} pair_totals;

MD_INLINE soft_meeting meet_row(const term_work *w, const md_alchemy_view *view, const pair_item *item,
                                int wave)
{
    const bool from_start = wave < item->lj_waves;
    const vint n = (from_start ? wave : wave - item->lj_waves) * LANES + lane_numbers();
    soft_meeting m = {.present = n < (from_start ? item->count.x : item->count.y)};
    const vint held = vint_select(m.present, n, vint_all(0)),
               word = 2 * (from_start ? held : view->row_length - 1 - held);
    const GLOBAL int32_t *row = (const GLOBAL int32_t *)(view->rows + (size_t)item->place * view->row_length);
    const vint entry = vint_gather(row, word), kind = vint_gather(row + 1, word),
               changing = kind >> MD_CLASS_BITS;
    m.slot = entry & MD_SLOT_MASK;
    const pending atom = pending_start(REAL4S(w->atoms->slot_xq), m.slot, false);
    const vint image = entry_image(entry);
    vreal4 xq = pending_shifted(atom, REAL4S(w->list->shift), image);
    m.p = vreal4_gather(item->table, kind & MD_CLASS_MASK);
    if (wave_any(changing != 0)) {
        const vreal4 charges = vreal4_gather(REAL4S(view->charges), changing);
        xq.w = vreal_select(changing != 0, item->side ? charges.y : charges.x, xq.w);
    }
    m.inner = (changing != 0) & (vint_all(view->keeps_inner_pairs) != 0);
    m.d = vreal3_sub(vreal3_all(item->at.x, item->at.y, item->at.z), vreal3_xyz(xq));
    m.charges = item->charge * xq.w;
    return m;
}

MD_INLINE soft_meeting meet_listed(const term_work *w, const md_alchemy_view *view, pair_item *item)
{
    const md_atom_view *atoms = w->atoms;
    const vint place = item->place * LANES + lane_numbers(), row = 2 * (MD_SIDES * place + item->side);
    const vreal4 more = vreal4_gather(REAL4S(view->pair_rows), row + 1);
    soft_meeting m = {.inner = vreal_less(vreal_all(0), more.y),
                      .charges = more.x,
                      .p = vreal4_gather(REAL4S(view->pair_rows), row)};
    NO_UNROLL
    FOR_LANES (l) {
        const md_int2 pair = view->pair[LANE(place, l)];
        const int a = md_max(pair.x, 0), b = md_max(pair.y, 0);
        const real3 d = vec_narrow(
            nearest_image(atoms, md_vec_sub(vec_load(&atoms->position[a]), vec_load(&atoms->position[b]))));
        LANE(m.d.x, l) = d.x, LANE(m.d.y, l) = d.y, LANE(m.d.z, l) = d.z;
        LANE(item->slot, l) = atoms->slot[a], LANE(m.slot, l) = atoms->slot[b];
        LANE(m.present, l) = pair.x;
    }
    m.present = m.present >= 0;
    return m;
}

/* Returns the force over r. A probe leaves out the pairs that have no weight of their own. */
MD_INLINE vreal add_soft_term(const term_work *w, const soft_meeting *m, soft_term t, vreal factor,
                              real weight, vreal core, pair_totals *totals, md_aspect aspect)
{
    const vreal share = factor * vreal_select(m->inner, vreal_all(is_probe(w) ? 0 : 1), vreal_all(weight));
    t = soft_term_keep(m->present & vreal_less(vreal_all(0), vreal_abs(share)), t);
    totals->energy[aspect] += share * t.energy;
    totals->by_softness[aspect] += share * t.by_size * core;
    return share * t.force;
}

/* The energies are summed on every step, so that a measurement cannot change how the forces are rounded. */
MD_INLINE pair_totals meet_item(const term_work *w, const md_alchemy_view *view, pair_item *item,
                                const real weight[MD_SOFT_ASPECTS], const real softness[MD_SOFT_ASPECTS])
{
    const md_pair_view *pairs = w->pairs;
    pair_totals totals = {0};
    NO_UNROLL
    for (int wave = 0; wave < item->waves; wave++) {
        const soft_meeting m =
            item->source == NEAR_PAIRS ? meet_row(w, view, item, wave) : meet_listed(w, view, item);
        const vreal r2 =
            vreal_min(vreal_max(vreal3_dot(m.d, m.d), vreal_all((real)1e-12)), vreal_all((real)1e6));
        vreal force = vreal_all(0);
        if (item->has_lj && wave < item->lj_waves) {
            const vreal core = vreal_keep(m.inner == 0, m.p.w);
            const soft_term t =
                soft_lj(view, &pairs->lj, item->source == NEAR_PAIRS || pairs->pairs_follow_cutoff, r2, m.p,
                        core * softness[MD_ASPECT_LJ]);
            force = add_soft_term(w, &m, t, vreal_all(1), weight[MD_ASPECT_LJ], core, &totals, MD_ASPECT_LJ);
        }
        if (item->has_coulomb) {
            const vreal core =
                vreal_keep(m.inner == 0, view->straightens ? m.p.z * (1 + vreal_abs(m.charges)) : m.p.z);
            const soft_term t =
                soft_coulomb(view, pairs, item->source, r2, core * softness[MD_ASPECT_COULOMB]);
            force += add_soft_term(w, &m, t, m.charges * NUMBER(pairs->coulomb.constant),
                                   weight[MD_ASPECT_COULOMB], core, &totals, MD_ASPECT_COULOMB);
        }
        const vreal3 on_own = vreal3_scale(force, m.d);
        totals.force = vreal3_add(totals.force, on_own);
        vtensor_add_outer(&totals.virial, on_own, m.d);
        if (!is_probe(w))
            force_add_lanes(w->atoms, w->own, m.slot,
                            vreal3_scale(vreal_all(-FORCE_SCALE * (real)w->weight), on_own));
    }
    return totals;
}

MD_INLINE int pair_items(const md_alchemy_view *view)
{
    return MD_SIDES * (view->atoms * view->parts + view->pair_waves + view->excluded_waves);
}

/* `aspects` has a bit for each that counts on the item's side. */
MD_INLINE pair_item begin_pair_item(const term_work *w, const md_alchemy_view *view, int place, int side,
                                    unsigned aspects)
{
    const int listed = view->pair_waves + view->excluded_waves;
    pair_item item = {.source = place < view->pair_waves ? LISTED_PAIRS
                                : place < listed         ? EXCLUDED_PAIRS
                                                         : NEAR_PAIRS,
                      .side = side,
                      .place = place < listed ? place : place - listed,
                      .lj_waves = place < view->pair_waves};
    if (item.source == NEAR_PAIRS) {
        const int index = small_quotient(item.place, view->parts);
        const GLOBAL md_alchemy_atom *own = &view->atom[index];
        const int slot = w->atoms->slot[own->atom];
        const real4 xq = REAL4S(w->atoms->slot_xq)[slot];
        aspects &= own->has[side];
        item.count = view->row_counts[item.place];
        item.lj_waves = md_divide_up(item.count.x, LANES);
        item.at = real3_of(xq.x, xq.y, xq.z);
        item.charge = REALS(view->charges)[4 * (index + 1) + side];
        item.table = REAL4S(view->table) + (ptrdiff_t)(own->lj_class * MD_SIDES + side) * view->classes;
        item.slot = vint_all(slot);
    }
    item.has_lj = aspects >> MD_ASPECT_LJ & 1, item.has_coulomb = aspects >> MD_ASPECT_COULOMB & 1;
    item.waves = !item.has_coulomb           ? item.has_lj * item.lj_waves
                 : item.source == NEAR_PAIRS ? item.lj_waves + md_divide_up(item.count.y, LANES)
                                             : 1;
    return item;
}

MD_INLINE void finish_pair_item(const term_work *w, const pair_item *item, const pair_totals *totals)
{
    vreal3 force = totals->force;
    if (item->source == NEAR_PAIRS) {
        const vint first = lane_numbers() == 0;
        force = vreal3_of(vreal_keep(first, vreal_all((real)lanes_total(force.x))),
                          vreal_keep(first, vreal_all((real)lanes_total(force.y))),
                          vreal_keep(first, vreal_all((real)lanes_total(force.z))));
    }
    force_add_lanes(w->atoms, w->own, item->slot,
                    vreal3_scale(vreal_all(FORCE_SCALE * (real)w->weight), force));
    if (RARELY(w->measure)) {
        const bool listed = item->source == LISTED_PAIRS;
        tally_add_lanes(w->sums, MD_W_VIRIAL, &totals->virial);
        tally_add(w->sums, MD_W_ENERGY + (listed ? MD_E_LJ_14 : MD_E_LJ),
                  thread_total(totals->energy[MD_ASPECT_LJ]));
        tally_add(w->sums, MD_W_ENERGY + (listed ? MD_E_COULOMB_14 : MD_E_COULOMB),
                  thread_total(totals->energy[MD_ASPECT_COULOMB]));
    }
}

APART void changing_pairs(const term_work *w, const md_alchemy_view *view, int number)
{
    const int side = number % MD_SIDES, blends = is_probe(w) ? (int)view->probe->blends : 1;
    real weight[MD_SOFT_ASPECTS], softness[MD_SOFT_ASPECTS];
    unsigned aspects = 0;
    UNROLL
    for (int a = 0; a < MD_SOFT_ASPECTS; a++) {
        weight[a] = is_probe(w) ? 1 : (real)view->blend.weight[a][side];
        aspects |= (unsigned)(weight[a] != 0 || view->keeps_inner_pairs) << a;
    }
    pair_item item = begin_pair_item(w, view, number / MD_SIDES, side, aspects);
    NO_UNROLL
    for (int b = 0; b < blends && item.waves; b++) {
        GLOBAL md_probed_blend *probed = in_probe(view, md_probe_blend_offset(view, b));
        UNROLL
        for (int a = 0; a < MD_SOFT_ASPECTS; a++)
            softness[a] = (real)(is_probe(w) ? probed->softness[a][side] : view->blend.softness[a][side]);
        const pair_totals totals = meet_item(w, view, &item, weight, softness);
        if (!is_probe(w))
            finish_pair_item(w, &item, &totals);
        NO_UNROLL
        for (int sum = 0; is_probe(w) && sum < (b ? 1 : 2) * MD_SOFT_ASPECTS; sum++)
            wide_sum_add(sum < 2 ? &probed->pairs[sum][side] : &view->probe->by_softness[sum - 2][side],
                         lanes_total(sum == 0   ? totals.energy[0]
                                     : sum == 1 ? totals.energy[1]
                                     : sum == 2 ? totals.by_softness[0]
                                                : totals.by_softness[1]));
    }
}

#endif
