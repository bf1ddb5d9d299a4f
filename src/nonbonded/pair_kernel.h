/* pair_kernel.h: short-range forces. Each lane takes one listed atom and meets the cluster's eight in turn.
 * The fast variants fix the potential at compile time; the general one serves any potential. */
#ifndef ANYMD_NONBONDED_PAIR_KERNEL_H
#define ANYMD_NONBONDED_PAIR_KERNEL_H

#include "nonbonded/laws_kernel.h"
#include "pairlist/search_kernel.h"

/* Fast variants are left out where they would cost more to compile than they save. */
#define FAST_PAIRS (!IS_DOUBLE)
#define FAST_MEASURED_PAIRS (FAST_PAIRS && (MD_ON_GPU || LANES == 32 || WIDE_VECTORS))

/* Compile-time constants, but for `measure` in the general variant. */
typedef struct {
    bool fast;
    md_lj_form form; /* if fast */
    bool measure;
    bool c4; /* if fast */
} pair_variant;

typedef struct {
    const md_atom_view *atoms;
    const md_list_view *list;
    const md_pair_view *pairs;
    real scale;      /* from kcal/mol/A to accumulator units, with the pairs' weight */
    real mesh_share; /* the weight of S, relative to the pairs' */
    real slow_slope; /* for pairs that are not excluded, on top of the polynomial */
    real slope[MD_SHORT_FORCE_DEGREE + 1];
} pair_pass;

/* What registers have no room for. */
typedef struct __attribute__((aligned(16))) {
    real charge[MD_CLUSTER];
    uint32_t row[MD_CLUSTER];
} pair_memory;

typedef struct {
    real3 atom[MD_CLUSTER];
    SHARED pair_memory *memory;
    vreal x[MD_CLUSTER], y[MD_CLUSTER], z[MD_CLUSTER]; /* forces */
    vreal lj_energy, coulomb_energy;
    vtensor virial;
} pair_cluster;

typedef struct {
    vint slot, type;
    vreal3 at;
    vreal charge; /* times the Coulomb constant */
} partner;

MD_INLINE vreal3 separation(const pair_cluster *c, int i, const partner *j)
{
    return vreal3_sub(vreal3_all(c->atom[i].x, c->atom[i].y, c->atom[i].z), j->at);
}

MD_INLINE void apply_pair(pair_cluster *c, int i, vreal3 *on_partner, vreal force, vreal3 d)
{
    c->x[i] = vreal_fma(force, d.x, c->x[i]);
    c->y[i] = vreal_fma(force, d.y, c->y[i]);
    c->z[i] = vreal_fma(force, d.z, c->z[i]);
    hold_in_memory(&c->x[i]), hold_in_memory(&c->y[i]), hold_in_memory(&c->z[i]);
    *on_partner = vreal3_of(vreal_fma(-force, d.x, on_partner->x), vreal_fma(-force, d.y, on_partner->y),
                            vreal_fma(-force, d.z, on_partner->z));
}

MD_INLINE vint mask_bit(vint mask, int bit)
{
    return (mask & (1 << bit)) != 0;
}

MD_INLINE pair_term add_c4(const md_pair_view *pairs, pair_term term, vint index, vreal inverse)
{
    const vreal inverse2 = inverse * inverse,
                attraction = vreal_gather(REALS(pairs->c4), index) * inverse2 * inverse2;
    return (pair_term){term.force - attraction * inverse2, term.energy - attraction * (real)0.25};
}

MD_INLINE vreal3 meet_fast(const pair_pass *p, pair_variant variant, pair_cluster *c, const partner *j,
                           int lj_atoms, bool masked, vint mask)
{
    vreal3 on_partner = vreal3_all(0, 0, 0);
    UNROLL
    for (int i = 0; i < MD_CLUSTER; i++) {
        const vreal3 d = separation(c, i, j);
        const vreal r2 =
            variant.measure ? vreal_max(vreal3_dot(d, d), vreal_all(CLOSEST2)) : vreal3_dot(d, d);
        const vreal inverse = vreal_rsqrt(r2);
        const vint counts = mask_bit(mask, i), included = counts & mask_bit(mask, MD_CLUSTER + i);
        vreal slope = vreal_all(p->slope[MD_SHORT_FORCE_DEGREE]);
        UNROLL
        for (int power = MD_SHORT_FORCE_DEGREE - 1; power >= 0; power--)
            slope = slope * r2 + p->slope[power];
        vreal coulomb = inverse * inverse * inverse + slope;
        vint inside = vreal_less(r2, vreal_all(NUMBER(p->pairs->coulomb.cutoff2)));
        if (masked) {
            coulomb = vreal_select(included, coulomb, slope - p->slow_slope);
            inside &= counts;
        }
        const vreal charges = c->memory->charge[i] * j->charge;
        vreal force = vreal_keep(inside, charges * coulomb);
        if (variant.measure) {
            const md_coulomb_law *law = &p->pairs->coulomb;
            const vreal t = r2 * (2 * NUMBER(law->inverse_cutoff2)) - 1;
            vreal smooth = vreal_all(NUMBER(law->smooth.at[MD_SHORT_FORCE_DEGREE + 1]));
            UNROLL
            for (int power = MD_SHORT_FORCE_DEGREE; power >= 0; power--)
                smooth = smooth * t + NUMBER(law->smooth.at[power]);
            c->coulomb_energy +=
                vreal_keep(inside, charges * ((masked ? vreal_keep(included, inverse) : inverse) - smooth));
        }
        if (i < lj_atoms) {
            const vreal2 lj = vreal2_gather_row((GLOBAL real2 *)p->pairs->table, c->memory->row[i], j->type);
            pair_term term = lj_pair(&p->pairs->lj, variant.form, r2, inverse, lj.x, lj.y);
            if (variant.c4)
                term = add_c4(p->pairs, term, (int32_t)c->memory->row[i] + j->type, inverse);
            vint lj_inside = vreal_less(r2, vreal_all(NUMBER(p->pairs->lj.cutoff2)));
            lj_inside = masked ? lj_inside & included : lj_inside;
            force = vreal_select(lj_inside, force + term.force, force);
            if (variant.measure)
                c->lj_energy += vreal_keep(lj_inside, term.energy);
        }
        apply_pair(c, i, &on_partner, force, d);
    }
    return on_partner;
}

MD_INLINE pair_term general_lj(const md_pair_view *pairs, vint index, vreal r2, vreal inverse)
{
    const vreal2 lj = vreal2_gather_row((GLOBAL real2 *)pairs->table, 0, index);
    const pair_term term = lj_pair(&pairs->lj, pairs->lj.form, r2, inverse, lj.x, lj.y);
    return pairs->c4 ? add_c4(pairs, term, index, inverse) : term;
}

MD_INLINE vreal3 meet_general(const pair_pass *p, pair_cluster *c, const partner *j, int lj_atoms, vint mask)
{
    const md_coulomb_law *law = &p->pairs->coulomb;
    vreal3 on_partner = vreal3_all(0, 0, 0);
    vreal r2[MD_CLUSTER];
    pair_term smooth[MD_CLUSTER];
    UNROLL
    for (int i = 0; i < MD_CLUSTER; i++)
        r2[i] = vreal_max(vreal3_dot(separation(c, i, j), separation(c, i, j)), vreal_all(CLOSEST2));
    if (RARELY(law->frozen.degree > 0 && wave_any((mask >> MD_CLUSTER & ~mask) != 0))) {
        smooth_pairs(law, &law->frozen, r2, smooth);
        UNROLL
        for (int i = 0; i < MD_CLUSTER; i++) {
            const vint frozen =
                mask_bit(mask >> MD_CLUSTER & ~mask, i) & vreal_less(r2[i], vreal_all(NUMBER(law->cutoff2)));
            const vreal charges = vreal_keep(frozen, p->mesh_share * c->memory->charge[i] * j->charge);
            c->coulomb_energy += charges * smooth[i].energy;
            apply_pair(c, i, &on_partner, charges * smooth[i].force, separation(c, i, j));
        }
    }
    smooth_pairs(law, &law->smooth, r2, smooth);
    UNROLL
    for (int i = 0; i < MD_CLUSTER; i++) {
        const vreal inverse = vreal_rsqrt(r2[i]);
        const vint counts = mask_bit(mask, i), included = counts & mask_bit(mask, MD_CLUSTER + i);
        const pair_term direct = coulomb_direct(law, r2[i], inverse), slow = coulomb_slow_part(law, r2[i]);
        const real slow_share = p->mesh_share - 1;
        const pair_term own = pair_term_keep(included, (pair_term){direct.force + slow_share * slow.force,
                                                                   direct.energy + slow_share * slow.energy -
                                                                       p->mesh_share * NUMBER(law->shift)});
        const vreal charges = c->memory->charge[i] * j->charge;
        const pair_term coulomb =
            pair_term_keep(counts & vreal_less(r2[i], vreal_all(NUMBER(law->cutoff2))),
                           (pair_term){charges * (own.force - p->mesh_share * smooth[i].force),
                                       charges * (own.energy - p->mesh_share * smooth[i].energy)});
        vreal force = coulomb.force;
        c->coulomb_energy += coulomb.energy;
        if (i < lj_atoms) {
            const pair_term lj =
                pair_term_keep(included & vreal_less(r2[i], vreal_all(NUMBER(p->pairs->lj.cutoff2))),
                               general_lj(p->pairs, (int32_t)c->memory->row[i] + j->type, r2[i], inverse));
            force += lj.force;
            c->lj_energy += lj.energy;
        }
        apply_pair(c, i, &on_partner, force, separation(c, i, j));
    }
    return on_partner;
}

/* A place in a cluster's list. The next two waves' loads are under way while this one is computed. */
typedef struct {
    const GLOBAL int32_t *entries;
    int wave;
    vint image, type, mask, later_entry;
    pending xq;
} list_reader;

MD_INLINE void fetch_partner(const pair_pass *p, list_reader *reader, vint entry)
{
    reader->image = entry_image(entry);
    reader->xq = pending_start(REAL4S(p->atoms->slot_xq), entry & MD_SLOT_MASK);
    if (MD_ON_GPU)
        reader->type = vint_gather(p->list->slot_type, reader->xq.index);
}

/* Goes on to wave `end`. */
MD_INLINE void meet_waves(const pair_pass *p, pair_variant variant, team t, pair_cluster *c,
                          list_reader *reader, const md_list_head *head, int end, int lj_atoms, bool masked,
                          const GLOBAL int32_t *masks)
{
    NO_UNROLL
    for (; reader->wave < end; reader->wave++) {
        const vreal4 xq = pending_shifted(reader->xq, REAL4S(p->list->shift), reader->image);
        const vint type =
            MD_ON_GPU || !lj_atoms ? reader->type : vint_gather(p->list->slot_type, reader->xq.index);
        const partner j = {reader->xq.index, type, vreal3_xyz(xq), xq.w * NUMBER(p->pairs->coulomb.constant)};
        const vint mask = masked ? reader->mask : vint_all(MD_FULL_MASK);
        if (masked)
            reader->mask = reader->wave + 1 < head->masked_waves
                               ? vint_load(masks + (ptrdiff_t)(reader->wave + 1) * LANES)
                               : vint_all(MD_FULL_MASK);
        fetch_partner(p, reader, reader->later_entry);
        reader->later_entry = vint_load(reader->entries + (ptrdiff_t)(reader->wave + 2) * LANES);
        reload_memory();
        const vreal3 force = variant.fast
                                 ? meet_fast(p, variant, c, &j, lj_atoms, masked, mask)
                                 : meet_general(p, c, &j, reader->wave < head->lj_waves ? lj_atoms : 0, mask);
        if (variant.measure)
            vtensor_add_outer(&c->virial, force, vreal3_scale(vreal_all(-1), separation(c, 0, &j)));
        force_add_lanes(p->atoms, t, j.slot, vreal3_scale(vreal_all(p->scale), force));
    }
}

/* Some wave of this team soon takes `cluster`, whose list is much like that of the one at hand. */
MD_INLINE void prefetch_list(const md_list_view *list, int cluster, const GLOBAL int32_t *row,
                             md_list_head like)
{
    const int line = thread_in_wave();
    if (line <= like.waves + 3)
        prefetch(line == 0   ? (const GLOBAL void *)(list->head + cluster)
                 : line == 1 ? list->masks + (size_t)cluster * list->masked_room
                             : row + like.start + (ptrdiff_t)(line - 2) * LANES);
}

/* A small system's lists are cut into parts, so that every wave has one. */
MD_INLINE void meet_list(const pair_pass *p, pair_variant variant, team t, pair_cluster *c, int item)
{
    const md_list_view *list = p->list;
    const int cluster = item >> list->part_shift, part = item - (cluster << list->part_shift);
    md_list_head head = list->head[cluster];
    const GLOBAL int32_t *masks = list->masks + (size_t)cluster * list->masked_room;
    list_reader reader = {.entries = list->entries + (size_t)cluster * list->row_length + head.start,
                          .wave = head.waves * part >> list->part_shift};
    const int end = head.waves * (part + 1) >> list->part_shift, lj_end = md_min(head.lj_waves, end);
    reader.mask = reader.wave < head.masked_waves ? vint_load(masks + (ptrdiff_t)reader.wave * LANES)
                                                  : vint_all(MD_FULL_MASK);
    UNROLL
    for (int i = 0; i < MD_CLUSTER; i++) {
        const real4 xq = REAL4S(p->atoms->slot_xq)[cluster * MD_CLUSTER + i];
        c->atom[i] = real3_of(xq.x, xq.y, xq.z);
    }
    FOR_IN_WAVE (i, MD_CLUSTER) {
        c->memory->charge[i] = REAL4S(p->atoms->slot_xq)[cluster * MD_CLUSTER + i].w;
        c->memory->row[i] = list->slot_type[cluster * MD_CLUSTER + i] * p->pairs->types;
    }
    reader.later_entry = vint_load(reader.entries + (ptrdiff_t)(reader.wave + 1) * LANES);
    fetch_partner(p, &reader, vint_load(reader.entries + (ptrdiff_t)reader.wave * LANES));
    prefetch_list(list, cluster + TEAM_WAVES,
                  reader.entries - head.start + (ptrdiff_t)TEAM_WAVES * list->row_length, head);
    wave_barrier();
    if (!variant.fast) {
        meet_waves(p, variant, t, c, &reader, &head, end, head.lj_atoms, true, masks);
        return;
    }
    meet_waves(p, variant, t, c, &reader, &head, md_min(head.masked_waves, end), MD_CLUSTER, true, masks);
    if (head.lj_atoms <= MD_CLUSTER / 2 && !variant.measure)
        meet_waves(p, variant, t, c, &reader, &head, lj_end, MD_CLUSTER / 2, false, masks);
    else
        meet_waves(p, variant, t, c, &reader, &head, lj_end, MD_CLUSTER, false, masks);
    meet_waves(p, variant, t, c, &reader, &head, end, 0, false, masks);
}

/* The virial is taken about the cluster's first atom. */
MD_INLINE void tally_cluster(pair_cluster *c, tally sums)
{
    UNROLL
    for (int i = 1; i < MD_CLUSTER; i++)
        vtensor_add_outer(&c->virial, vreal3_of(c->x[i], c->y[i], c->z[i]),
                          vreal3_all(c->atom[i].x - c->atom[0].x, c->atom[i].y - c->atom[0].y,
                                     c->atom[i].z - c->atom[0].z));
    tally_add_lanes(sums, MD_W_VIRIAL, &c->virial);
    tally_add(sums, MD_W_ENERGY + MD_E_LJ, thread_total(c->lj_energy));
    tally_add(sums, MD_W_ENERGY + MD_E_COULOMB, thread_total(c->coulomb_energy));
}

MD_INLINE int pair_clusters(pair_pass *p, pair_variant variant, team t, SHARED dealer *deal,
                            const SHARED int32_t *items, tally sums)
{
    UNROLL
    for (int power = 0; variant.fast && power <= MD_SHORT_FORCE_DEGREE; power++)
        p->slope[power] =
            p->mesh_share * NUMBER(p->pairs->coulomb.slope[power]) + (power ? 0 : p->slow_slope);
    int item = dealer_share(dealer_draw(deal));
    while (item < *items) {
        pair_cluster c = {.memory = wave_memory(t)};
        meet_list(p, variant, t, &c, item);
        const int drawn = dealer_draw(deal);
        if (variant.measure)
            tally_cluster(&c, sums);
        const vreal scale = vreal_keep((lane_numbers() & (CLUSTERS_PER_WAVE - 1)) == 0, vreal_all(p->scale));
        const vreal3 total = vreal3_of(wave_sum_eight(c.x), wave_sum_eight(c.y), wave_sum_eight(c.z));
        force_add_lanes(p->atoms, t,
                        (item >> p->list->part_shift) * MD_CLUSTER + lane_numbers() / CLUSTERS_PER_WAVE,
                        vreal3_scale(scale, total));
        item = dealer_share(drawn);
    }
    return item;
}

MD_INLINE int fast_clusters(pair_pass *p, bool measure, team t, SHARED dealer *deal,
                            const SHARED int32_t *items, tally sums)
{
    switch (p->pairs->lj.form) {
    case MD_LJ_SWITCH_R2:
        return pair_clusters(p, (pair_variant){true, MD_LJ_SWITCH_R2, measure, false}, t, deal, items, sums);
    case MD_LJ_FORCE_SWITCH_R3:
        return pair_clusters(p, (pair_variant){true, MD_LJ_FORCE_SWITCH_R3, measure, false}, t, deal, items,
                             sums);
    case MD_LJ_FORCE_SWITCH_R:
        return pair_clusters(p, (pair_variant){true, MD_LJ_FORCE_SWITCH_R, measure, false}, t, deal, items,
                             sums);
    default:
        if (!measure && p->pairs->c4)
            return pair_clusters(p, (pair_variant){true, MD_LJ_CUT, false, true}, t, deal, items, sums);
        return pair_clusters(p, (pair_variant){true, MD_LJ_CUT, measure, false}, t, deal, items, sums);
    }
}

/* Phase. Returns the first item that this wave drew past the last of `items`. */
MD_INLINE int pair_forces(const md_atom_view *atoms, const md_list_view *list, const md_pair_view *pairs,
                          team t, SHARED dealer *deal, const SHARED int32_t *items, md_weights weights,
                          bool measure, tally sums)
{
    const real mesh_share =
        pairs->coulomb.form == MD_COULOMB_EWALD ? (real)weights.mesh / (real)weights.pair : 1;
    pair_pass p = {.atoms = atoms,
                   .list = list,
                   .pairs = pairs,
                   .scale = FORCE_SCALE * (real)weights.pair,
                   .mesh_share = mesh_share,
                   .slow_slope = (mesh_share - 1) * NUMBER(pairs->coulomb.inverse_cutoff) *
                                 NUMBER(pairs->coulomb.inverse_cutoff2)};

    if (FAST_PAIRS && pairs->coulomb.fast && !measure)
        return fast_clusters(&p, false, t, deal, items, sums);
    if (FAST_MEASURED_PAIRS && pairs->coulomb.fast && mesh_share == 1 && !pairs->c4 &&
        !pairs->coulomb.frozen.degree)
        return fast_clusters(&p, true, t, deal, items, sums);
    return pair_clusters(&p, (pair_variant){.measure = measure}, t, deal, items, sums);
}

#endif
