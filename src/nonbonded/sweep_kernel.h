/* sweep_kernel.h: the order of the pair loop that suits a CPU. A stretch of the list is gathered into memory
 * and swept several times, so that each sweep fits the registers and its chains of arithmetic overlap. */
#ifndef ANYMD_NONBONDED_SWEEP_KERNEL_H
#define ANYMD_NONBONDED_SWEEP_KERNEL_H

#include "atoms/collect_kernel.h"
#include "nonbonded/meeting_kernel.h"

typedef struct {
    partner j;
    lane_indices paired; /* each partner's place in the paired table */
    vreal3 force;
    vreal r2[MD_CLUSTER], inverse[MD_CLUSTER];
} swept_wave;

/* The stretch stays in a core's nearest cache. */
enum { SWEEP_WAVES = sizeof(vreal) > 32 ? 18 : 24 };

typedef struct {
    vreal3 at[MD_CLUSTER];
    vreal charge[MD_CLUSTER];
    swept_wave wave[SWEEP_WAVES];
    /* The cluster atoms' rows of the table, side by side, so that one gather serves two atoms. */
    real4 paired[MOST_SWEPT_TYPES][MD_CLUSTER / 2];
} sweep_memory;

MD_INLINE void gather_wave(const pair_pass *p, swept_wave *wave, const int32_t *entries)
{
    const vint entry = vint_load(entries), slot = entry & MD_SLOT_MASK;
    const real4 *atoms = REAL4S(p->atoms->slot_xq);
    const real4 *shifts = REAL4S(p->list->shift);
    if (!shifts)
        __builtin_unreachable();
    const vreal4 xq = wave_any(entry_image(entry) != MD_HOME_IMAGE)
                          ? vreal4_gather_listed(atoms, shifts, entries, MD_IMAGE_SHIFT)
                          : vreal4_gather_listed(atoms, NULL, entries, MD_IMAGE_SHIFT);
    wave->j.slot = slot, wave->j.at = vreal3_xyz(xq), wave->j.charge = xq.w;
    wave->force = vreal3_all(0, 0, 0);
}

MD_INLINE void gather_types(const pair_pass *p, pair_variant variant, sweep_memory *s, const int32_t *entries,
                            int first, int end)
{
    const int32_t *types = p->list->slot_type;
    for (int w = first; w < end; w++) {
        if (variant.c4 || variant.dispersion || ROWS_FIT_REGISTERS)
            s->wave[w].j.type = vint_gather(types, s->wave[w].j.slot);
        if (ROWS_FIT_REGISTERS) {
            spill_indices(&s->wave[w].paired, s->wave[w].j.type * (4 * MD_CLUSTER / 2));
            continue;
        }
        UNROLL
        FOR_LANES (l)
            s->wave[w].paired.at[l] =
                scalar_word(types[scalar_word(entries[w * LANES + l]) & MD_SLOT_MASK] * (4 * MD_CLUSTER / 2));
    }
}

MD_INLINE void sweep_distances(pair_variant variant, sweep_memory *s, int first, int end, int atoms)
{
    NO_UNROLL
    for (int i = 0; i < atoms; i += 2) {
        const vreal3 at[2] = {s->at[i], s->at[i + 1]};
        NO_UNROLL
        for (int w = first; w < end; w++) {
            swept_wave *wave = &s->wave[w];
            const vreal a = squared_distance(vreal3_sub(at[0], wave->j.at)),
                        b = squared_distance(vreal3_sub(at[1], wave->j.at));
            wave->r2[i] = a, wave->r2[i + 1] = b;
            wave->inverse[i] = inverse_distance(variant, a),
            wave->inverse[i + 1] = inverse_distance(variant, b);
        }
    }
}

/* The table's entries for cluster atoms i and i + 1. */
MD_INLINE vreal4 paired_entries(const pair_pass *p, const pair_cluster *c, const sweep_memory *s, int i,
                                const swept_wave *wave)
{
    if (!row_is_in_registers(wave->j.type))
        return vreal4_gather_spilled(&s->paired[0][i / 2], &wave->paired);
    const vreal2 a = vreal2_gather_row(p->pairs->table, c->memory->row[i], wave->j.type),
                 b = vreal2_gather_row(p->pairs->table, c->memory->row[i + 1], wave->j.type);
    return (vreal4){a.x, a.y, b.x, b.y};
}

/* Cluster atoms i and i + 1 meet each wave. */
MD_INLINE void sweep(const pair_pass *p, pair_variant variant, pair_needs needs, pair_cluster *c,
                     sweep_memory *s, const int32_t *masks, int i, vreal3 on_atom[2], int first, int end)
{
    NO_UNROLL
    for (int w = first; w < end; w++) {
        swept_wave *wave = &s->wave[w];
        const vint mask = needs.masked ? vint_load(masks + (ptrdiff_t)w * LANES) : vint_all(0);
        const vreal4 lj = needs.lj ? paired_entries(p, c, s, i, wave) : (vreal4){0};
        vreal force[2];
        UNROLL
        for (int k = 0; k < 2; k++) {
            fast_meeting m = meeting_of(wave->j.at, wave->r2[i + k], wave->inverse[i + k], 0,
                                        c->memory->row[i + k], i + k, &wave->j, mask);
            m.charges = s->charge[i + k] * wave->j.charge;
            m.lj = k ? (vreal2){lj.z, lj.w} : (vreal2){lj.x, lj.y};
            force[k] = fast_pair(p, variant, needs, &m, &c->lj_energy, &c->coulomb_energy);
        }
        vreal3 on_partner = wave->force;
        UNROLL
        for (int k = 0; k < 2; k++) {
            const vreal3 d = vreal3_sub(s->at[i + k], wave->j.at);
            on_atom[k] =
                vreal3_of(vreal_fma(force[k], d.x, on_atom[k].x), vreal_fma(force[k], d.y, on_atom[k].y),
                          vreal_fma(force[k], d.z, on_atom[k].z));
            on_partner =
                vreal3_of(vreal_fma(-force[k], d.x, on_partner.x), vreal_fma(-force[k], d.y, on_partner.y),
                          vreal_fma(-force[k], d.z, on_partner.z));
        }
        wave->force = on_partner;
    }
}

/* The atoms that come into reach a few columns on, in this row of columns and the next ones. */
MD_INLINE void prefetch_neighbours(const pair_pass *p, team t, int cluster)
{
    enum { ROWS = 4, COLUMNS_AHEAD = 5 };
    const int clusters = p->atoms->control->slots / MD_CLUSTER, row = clusters / p->list->cells[0];
    cluster += COLUMNS_AHEAD * row / p->list->cells[1];
    for (int k = 0; k < ROWS; k++, cluster += row) {
        const int slot = cluster % clusters * MD_CLUSTER;
        prefetch_bytes(REAL4S(p->atoms->slot_xq) + slot, MD_CLUSTER * sizeof(real4));
        claim_run(p->atoms, t.index, slot);
    }
}

/* The first wave from `w` on that has to be swept. */
MD_INLINE int skip_rim(const pair_pass *p, const pair_cluster *c, swept_wave *wave, const md_list_head *head,
                       const int32_t *entries, int w, int end)
{
    for (; w >= head->core_waves && w < end; w++) {
        gather_wave(p, wave, entries + (ptrdiff_t)w * LANES);
        prefetch(entries + p->list->row_length + (ptrdiff_t)w * LANES);
        vreal r2[MD_CLUSTER];
        square_distances(c, &wave->j, r2);
        if (any_in_range(p->pairs, r2, vint_gather(p->list->slot_type, wave->j.slot), head->lj_atoms))
            break;
    }
    return w;
}

MD_INLINE void sweep_list(const pair_pass *p, pair_variant variant, team t, pair_cluster *c,
                          const md_list_head *head, const int32_t *entries, const int32_t *masks, int first,
                          int end)
{
    const md_pair_view pairs = *p->pairs; /* private, so that its constants can stay in registers */
    pair_pass own = *p;
    own.pairs = &pairs;
    for (int w = 0; w <= head->masked_waves; w++)
        prefetch(masks + p->list->masked_room + (ptrdiff_t)w * LANES);
    prefetch(entries + p->list->row_length - 2 * LANES);
    sweep_memory s;
    for (int i = 0; i < MD_CLUSTER; i++) {
        s.at[i] = vreal3_all(c->atom[i].x, c->atom[i].y, c->atom[i].z);
        s.charge[i] = vreal_all(c->memory->charge[i]);
    }
    for (int i = 0; i < head->lj_atoms; i += 2)
        interleave_rows(&s.paired[0][i / 2], MD_CLUSTER / 2, (const real2 *)pairs.table + c->memory->row[i],
                        (const real2 *)pairs.table + c->memory->row[i + 1], pairs.types);
    for (int count; first < end; first += count) {
        first = skip_rim(&own, c, &s.wave[0], head, entries, first, end);
        const bool rim = first >= head->core_waves;
        count = md_min(end - first, rim ? 1 : md_min(head->core_waves - first, SWEEP_WAVES));
        if (!count)
            break;
        const int masked = md_max(md_min(head->masked_waves - first, count), 0),
                  lj = rim ? 1 : md_max(md_min(head->lj_waves - first, count), 0),
                  near = rim ? 1 : md_max(md_min(head->coulomb_waves - first, count), 0);
        const int32_t *own_entries = entries + (ptrdiff_t)first * LANES,
                      *own_masks = masks + (ptrdiff_t)first * LANES;
        for (int w = 0; w < count; w++) {
            gather_wave(p, &s.wave[w], own_entries + (ptrdiff_t)w * LANES);
            prefetch(own_entries + p->list->row_length + (ptrdiff_t)w * LANES); /* the next cluster's */
        }
        gather_types(p, variant, &s, own_entries, 0, lj);
        gather_types(p, variant, &s, own_entries, near, count);
        sweep_distances(variant, &s, 0, near, MD_CLUSTER);
        sweep_distances(variant, &s, near, count, head->lj_atoms);
        NO_UNROLL
        for (int i = 0; i < MD_CLUSTER; i += 2) {
            vreal3 on_atom[2] = {{c->x[i], c->y[i], c->z[i]}, {c->x[i + 1], c->y[i + 1], c->z[i + 1]}};
            const bool has_lj = i < head->lj_atoms;
            if (has_lj) {
                sweep(&own, variant, (pair_needs){true, true, true}, c, &s, own_masks, i, on_atom, 0, masked);
                sweep(&own, variant, (pair_needs){false, true, true}, c, &s, own_masks, i, on_atom, masked,
                      lj);
                sweep(&own, variant, (pair_needs){false, true, false}, c, &s, own_masks, i, on_atom, near,
                      count);
            } else {
                sweep(&own, variant, (pair_needs){true, false, true}, c, &s, own_masks, i, on_atom, 0,
                      masked);
            }
            sweep(&own, variant, (pair_needs){false, false, true}, c, &s, own_masks, i, on_atom,
                  has_lj ? lj : masked, near);
            for (int k = 0; k < 2; k++)
                c->x[i + k] = on_atom[k].x, c->y[i + k] = on_atom[k].y, c->z[i + k] = on_atom[k].z;
        }
        for (int w = 0; w < count; w++)
            part_from(p, t, c, &s.wave[w].j, s.wave[w].force);
    }
}

#endif
