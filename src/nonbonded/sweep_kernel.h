/* sweep_kernel.h: the order of the pair loop that suits a CPU, whose registers cannot hold a cluster. A
 * stretch of the list is gathered into memory, and each cluster atom sweeps over it in a short loop of its
 * own. */
#ifndef ANYMD_NONBONDED_SWEEP_KERNEL_H
#define ANYMD_NONBONDED_SWEEP_KERNEL_H

#include "nonbonded/meeting_kernel.h"

typedef struct {
    partner j;
    vreal3 force;
    vreal r2, inverse; /* from the atom that is sweeping */
} swept_wave;

enum { SWEEP_WAVES = 16384 / sizeof(swept_wave) }; /* half of a core's nearest cache */

typedef struct {
    vreal3 at, force;
    real charge;
    uint32_t row;
    int i;
    vreal lj_energy, coulomb_energy;
} sweeper;

MD_INLINE void sweep(const pair_pass *p, pair_variant variant, pair_needs needs, sweeper *s,
                     swept_wave *restrict waves, const GLOBAL int32_t *masks, int first, int end)
{
    NO_UNROLL
    for (int w = first; w < end; w++) {
        const vint mask = needs.masked ? vint_load(masks + (ptrdiff_t)w * LANES) : vint_all(0);
        const fast_meeting m = meeting_of(vreal3_sub(s->at, waves[w].j.at), waves[w].r2, waves[w].inverse,
                                          s->charge, s->row, s->i, &waves[w].j, mask);
        const vreal force = fast_pair(p, variant, needs, &m, &s->lj_energy, &s->coulomb_energy);
        const vreal3 push = vreal3_scale(force, m.d);
        s->force = vreal3_add(s->force, push);
        waves[w].force = vreal3_sub(waves[w].force, push);
    }
}

MD_INLINE void sweep_list(const pair_pass *p, pair_variant variant, team t, pair_cluster *c,
                          const md_list_head *head, const GLOBAL int32_t *entries,
                          const GLOBAL int32_t *masks, int first, int end)
{
    swept_wave waves[SWEEP_WAVES];
    const md_pair_view pairs = *p->pairs; /* private, so that its constants can stay in registers */
    pair_pass own = *p;
    own.pairs = &pairs;
    for (; first < end; first += SWEEP_WAVES) {
        const int count = md_min(end - first, SWEEP_WAVES);
        const int masked = md_max(md_min(head->masked_waves - first, count), 0),
                  lj = md_max(md_min(head->lj_waves - first, count), 0);
        const int near = md_max(md_min(head->coulomb_waves - first, count), 0);
        for (int w = 0; w < count; w++) {
            const vint entry = vint_load(entries + (ptrdiff_t)(first + w) * LANES),
                       slot = entry & MD_SLOT_MASK;
            const pending atom = pending_start(REAL4S(p->atoms->slot_xq), slot, false);
            const vreal4 xq = pending_shifted(atom, REAL4S(p->list->shift), entry_image(entry));
            waves[w] =
                (swept_wave){.j = {slot, w < lj || w >= near ? vint_gather(p->list->slot_type, slot) : slot,
                                   vreal3_xyz(xq), xq.w * NUMBER(pairs.coulomb.constant)},
                             .force = vreal3_all(0, 0, 0)};
        }
        NO_UNROLL
        for (int i = 0; i < MD_CLUSTER; i++) {
            sweeper s = {vreal3_all(c->atom[i].x, c->atom[i].y, c->atom[i].z),
                         vreal3_of(c->x[i], c->y[i], c->z[i]),
                         c->memory->charge[i],
                         c->memory->row[i],
                         i,
                         c->lj_energy,
                         c->coulomb_energy};
            const bool has_lj = i < head->lj_atoms;
            /* Distances first: two short chains of arithmetic overlap better than one long one. */
            NO_UNROLL
            for (int w = 0; w < (has_lj ? count : near); w++) {
                waves[w].r2 = squared_distance(variant, vreal3_sub(s.at, waves[w].j.at));
                waves[w].inverse = vreal_rsqrt(waves[w].r2);
            }
            const GLOBAL int32_t *own_masks = masks + (ptrdiff_t)first * LANES;
            sweep(&own, variant, (pair_needs){true, true, true}, &s, waves, own_masks, 0,
                  has_lj ? masked : 0);
            sweep(&own, variant, (pair_needs){true, false, true}, &s, waves, own_masks, 0,
                  has_lj ? 0 : masked);
            sweep(&own, variant, (pair_needs){false, true, true}, &s, waves, own_masks, masked,
                  has_lj ? lj : 0);
            sweep(&own, variant, (pair_needs){false, false, true}, &s, waves, own_masks, has_lj ? lj : masked,
                  near);
            sweep(&own, variant, (pair_needs){false, true, false}, &s, waves, own_masks, near,
                  has_lj ? count : 0);
            c->x[i] = s.force.x, c->y[i] = s.force.y, c->z[i] = s.force.z;
            c->lj_energy = s.lj_energy, c->coulomb_energy = s.coulomb_energy;
        }
        for (int w = 0; w < count; w++)
            part_from(p, variant, t, c, &waves[w].j, waves[w].force);
    }
}

#endif
