/* kernel.h: the pairs' energies by groups. It goes through the pair list again, and adds no force. */
#ifndef ANYMD_TERMS_GROUP_ENERGIES_KERNEL_H
#define ANYMD_TERMS_GROUP_ENERGIES_KERNEL_H

#include "nonbonded/meeting_kernel.h"
#include "terms/group_energies/view.h"
#include "terms/term_kernel.h"

typedef struct {
    vreal coulomb, lj;
} pair_energies;

/* Most of a cluster's pairs lie within the group of its first atom, and are summed in registers. */
typedef struct {
    tally sums;
    int home;
    pair_energies at_home;
} group_tally;

MD_INLINE void add_to_groups(group_tally *to, int own, vint other, pair_energies energies)
{
    const vint at_home = own == to->home ? other == own : vint_all(0);
    to->at_home.coulomb += vreal_keep(at_home, energies.coulomb);
    to->at_home.lj += vreal_keep(at_home, energies.lj);
    if (!thread_any(at_home == 0))
        return;
    NO_UNROLL
    FOR_LANES (l) {
        const int word = md_group_energy_word(own, LANE(other, l), MD_GROUP_COULOMB);
        if (!LANE(at_home, l) && LANE(energies.coulomb, l) != 0)
            tally_add(to->sums, word, LANE(energies.coulomb, l));
        if (!LANE(at_home, l) && LANE(energies.lj, l) != 0)
            tally_add(to->sums, word + MD_GROUP_LJ, LANE(energies.lj, l));
    }
}

/* Padding has no atom, and no energy either. */
MD_INLINE int group_of_slot(const term_work *w, const md_group_energies_view *view, int slot)
{
    return view->group[md_max(w->list->slot_atom[slot], 0)];
}

MD_INLINE void split_wave(const term_work *w, const md_group_energies_view *view, group_tally *to,
                          int first_slot, vint entry, vint mask)
{
    const md_pair_view *pairs = w->pairs;
    const md_coulomb_law *law = &pairs->coulomb;
    const GLOBAL real4 *own = REAL4S(w->atoms->slot_xq) + first_slot;
    const vint slot = entry & MD_SLOT_MASK, type = vint_gather(w->list->slot_type, slot);
    const vreal4 xq = vreal4_gather(REAL4S(w->atoms->slot_xq), slot);
    const vreal3 at =
        vreal3_add(vreal3_xyz(xq), vreal3_xyz(vreal4_gather(REAL4S(w->list->shift), entry_image(entry))));
    vint other = slot;
    FOR_LANES (l)
        LANE(other, l) = group_of_slot(w, view, LANE(slot, l));
    vreal r2[MD_CLUSTER];
    pair_term smooth[MD_CLUSTER];
    UNROLL
    for (int i = 0; i < MD_CLUSTER; i++) {
        const vreal3 d = vreal3_sub(vreal3_all(own[i].x, own[i].y, own[i].z), at);
        r2[i] = vreal3_dot(d, d);
    }
    smooth_pairs(NUMBER(law->inverse_cutoff2), &law->smooth, r2, smooth);
    pair_term given_back[MD_CLUSTER] = {0};
    if (pairs->dispersion.c6)
        smooth_pairs(NUMBER(pairs->dispersion.inverse_cutoff2), &pairs->dispersion.smooth, r2, given_back);
    pair_energies sum = {vreal_all(0), vreal_all(0)};
    UNROLL
    for (int i = 0; i < MD_CLUSTER; i++) {
        const vreal inverse = finite_inverse(r2[i]);
        const vint counts = mask_bit(mask, i), included = counts & mask_bit(mask, MD_CLUSTER + i);
        const vreal direct =
            vreal_keep(included, coulomb_direct(law, r2[i], inverse).energy - NUMBER(law->shift));
        sum.coulomb += vreal_keep(counts & vreal_less(r2[i], vreal_all(NUMBER(law->cutoff2))),
                                  own[i].w * NUMBER(law->constant) * xq.w * (direct - smooth[i].energy));
        const vint index = w->list->slot_type[first_slot + i] * pairs->types + type;
        if (pairs->dispersion.c6)
            sum.lj += general_dispersion(pairs, index, r2[i], given_back[i], counts, included).energy;
        sum.lj += vreal_keep(included & vreal_less(r2[i], vreal_all(NUMBER(pairs->lj.cutoff2))),
                             general_lj(pairs, index, r2[i], inverse).energy);
        const int group = group_of_slot(w, view, first_slot + i);
        if (i + 1 < MD_CLUSTER && group == group_of_slot(w, view, first_slot + i + 1))
            continue;
        add_to_groups(to, group, other, sum);
        sum = (pair_energies){vreal_all(0), vreal_all(0)};
    }
}

MD_INLINE void split_cluster(const term_work *w, const md_group_energies_view *view, tally sums, int cluster)
{
    const md_list_view *list = w->list;
    const md_list_head head = list->head[cluster];
    const GLOBAL int32_t *entries = list->entries + (size_t)cluster * list->row_length + head.start,
                         *masks = list->masks + (size_t)cluster * list->masked_room;
    group_tally to = {sums, group_of_slot(w, view, cluster * MD_CLUSTER), {vreal_all(0), vreal_all(0)}};
    NO_UNROLL
    for (ptrdiff_t wave = 0; wave < head.waves; wave++)
        split_wave(w, view, &to, cluster * MD_CLUSTER, vint_load(entries + wave * LANES),
                   wave < head.masked_waves ? vint_load(masks + wave * LANES) : vint_all(MD_FULL_MASK));
    tally_add(sums, md_group_energy_word(to.home, to.home, MD_GROUP_COULOMB),
              thread_total(to.at_home.coulomb));
    tally_add(sums, md_group_energy_word(to.home, to.home, MD_GROUP_LJ), thread_total(to.at_home.lj));
}

MD_INLINE void split_listed_pair(const term_work *w, const md_group_energies_view *view, tally sums, int p)
{
    const GLOBAL md_pair *pair = &view->pair[p];
    const bool bare = p >= view->pairs_14;
    const md_vec d = nearest_image(w->atoms, md_vec_sub(vec_load(&w->atoms->position[pair->atom[0]]),
                                                        vec_load(&w->atoms->position[pair->atom[1]])));
    const double r2 = md_vec_dot(d, d), inverse = double_rsqrt(r2 > CLOSEST2 ? r2 : CLOSEST2);
    const double inverse3 = inverse * inverse * inverse, inverse6 = inverse3 * inverse3;
    const int a = view->group[pair->atom[0]], b = view->group[pair->atom[1]];
    tally_add(sums, md_group_energy_word(a, b, bare ? MD_GROUP_COULOMB : MD_GROUP_COULOMB_14),
              w->pairs->coulomb.constant.in_double * pair->charge_product * inverse);
    tally_add(sums, md_group_energy_word(a, b, bare ? MD_GROUP_LJ : MD_GROUP_LJ_14),
              (pair->c12 * inverse6 - pair->c6) * inverse6);
}

APART void group_energies_stage(const term_work *w, const md_group_energies_view *view)
{
    const tally sums = {&view->sums, &view->scale, w->own.index * view->sums_per_team};
    FOR_WAVE_ITEMS (w->sharers, cluster, w->atoms->control->slots / MD_CLUSTER)
        split_cluster(w, view, sums, cluster);
    FOR_ITEMS (w->sharers, p, view->pair_count)
        split_listed_pair(w, view, sums, p);
}

#endif
