/* pair_kernel.h: short-range forces. A wave takes a cluster and walks its list; each lane takes one listed
 * atom and meets the cluster's eight in turn. */
#ifndef ANYMD_NONBONDED_PAIR_KERNEL_H
#define ANYMD_NONBONDED_PAIR_KERNEL_H

#include "nonbonded/meeting_kernel.h"

#if CPU_TUNED
#include "nonbonded/sweep_kernel.h"
#endif

/* A place in a cluster's list. The next two waves' loads are under way while this one is computed. */
typedef struct {
    wave_words entries, masks;
    int wave;
    vint image, type, mask, later_entry;
    pending xq;
} list_reader;

MD_INLINE void fetch_partner(const pair_pass *p, list_reader *reader, vint entry)
{
    reader->image = entry_image(entry);
    reader->xq = pending_start(REAL4S(p->atoms->slot_xq), entry & MD_SLOT_MASK, false);
    if (MD_ON_GPU)
        reader->type = vint_gather(p->list->slot_type, reader->xq.index);
}

/* Goes on to wave `end`. */
MD_INLINE void meet_waves(const pair_pass *p, pair_variant variant, team t, pair_cluster *c,
                          list_reader *reader, const md_list_head *head, int end, int lj_atoms, bool masked)
{
    NO_UNROLL
    for (; reader->wave < end; reader->wave++) {
        const vreal4 xq = pending_shifted(reader->xq, c->memory->shift, reader->image);
        const vint type =
            MD_ON_GPU || !lj_atoms ? reader->type : vint_gather(p->list->slot_type, reader->xq.index);
        const partner j = {reader->xq.index, type, vreal3_xyz(xq), xq.w};
        const vint mask = masked ? reader->mask : vint_all(MD_FULL_MASK);
        if (masked)
            reader->mask = reader->wave + 1 < head->masked_waves
                               ? wave_words_load(reader->masks, reader->wave + 1)
                               : vint_all(MD_FULL_MASK);
        fetch_partner(p, reader, reader->later_entry);
        reader->later_entry = wave_words_load(reader->entries, reader->wave + 2);
        reload_memory();
        vreal r2[MD_CLUSTER];
        square_distances(c, &j, r2);
        if ((!variant.fast || (lj_atoms && !masked)) && reader->wave >= head->core_waves &&
            !any_in_range(p->pairs, r2, j.type, head->lj_atoms))
            continue;
        const vreal3 force =
            variant.fast
                ? meet_fast(p, variant, c, &j, r2, lj_atoms, masked, mask)
                : meet_general(p, c, &j,
                               reader->wave < head->lj_waves || reader->wave >= head->coulomb_waves ? lj_atoms
                                                                                                    : 0,
                               mask);
        part_from(p, t, c, &j, force);
    }
}

/* Some wave of this team soon takes `cluster`, whose list is much like that of the one at hand. */
MD_INLINE void prefetch_list(const md_list_view *list, int cluster, const GLOBAL int32_t *row,
                             md_list_head like)
{
    enum { LINE = MD_ON_GPU ? 32 : 16 }; /* entries in a cache line */
    const int masked = md_divide_up(like.masked_waves * LANES, LINE) + !MD_ON_GPU;
    FOR_IN_WAVE (line, md_min(masked + like.waves * LANES / LINE + 3, MD_ON_GPU ? LANES : 64))
        prefetch(line == 0 ? (const GLOBAL void *)(list->head + cluster)
                 : line <= masked
                     ? list->masks + (size_t)cluster * list->masked_room + (ptrdiff_t)(line - 1) * LINE
                     : row + like.start + (ptrdiff_t)(line - masked - 1) * LINE);
}

/* The last lists are cut into parts, so that every wave has work until the end. */
MD_INLINE int pair_item_count(const md_list_view *list, int slots)
{
    return list->whole_lists + ((slots / MD_CLUSTER - list->whole_lists) << list->part_shift);
}

MD_INLINE int cluster_of_item(const md_list_view *list, int item)
{
    return md_min(item, list->whole_lists + (md_max(item - list->whole_lists, 0) >> list->part_shift));
}

/* A wave of the rim costs about a third of another. */
MD_INLINE int part_start(md_list_head head, int part, int shift)
{
    const int core = head.core_waves, work = (2 * core + head.waves) * part >> shift;
    return md_max(work / 3, work - 2 * core);
}

MD_INLINE void meet_list(const pair_pass *p, pair_variant variant, team t, pair_cluster *c, int item)
{
    const md_list_view *list = p->list;
    const int cluster = cluster_of_item(list, item), shift = item < list->whole_lists ? 0 : list->part_shift,
              part = (item - list->whole_lists) & ((1 << shift) - 1);
    md_list_head head = list->head[cluster];
    const GLOBAL int32_t *masks = list->masks + (size_t)cluster * list->masked_room;
    const GLOBAL int32_t *entries = list->entries + (size_t)cluster * list->row_length + head.start;
    list_reader reader = {.entries = wave_words_from(entries),
                          .masks = wave_words_from(masks),
                          .wave = part_start(head, part, shift)};
    const int end = part_start(head, part + 1, shift), lj_end = md_min(head.lj_waves, end);
    reader.mask =
        reader.wave < head.masked_waves ? wave_words_load(reader.masks, reader.wave) : vint_all(MD_FULL_MASK);
    UNROLL
    for (int i = 0; i < MD_CLUSTER; i++) {
        const real4 xq = REAL4S(p->atoms->slot_xq)[cluster * MD_CLUSTER + i];
        c->atom[i] = real3_of(xq.x, xq.y, xq.z);
    }
    wave_barrier();
    FOR_IN_WAVE (i, MD_CLUSTER) {
        c->memory->charge[i] =
            REAL4S(p->atoms->slot_xq)[cluster * MD_CLUSTER + i].w * NUMBER(p->pairs->coulomb.constant);
        c->memory->row[i] = list->slot_type[cluster * MD_CLUSTER + i] * p->pairs->types;
    }
#if CPU_TUNED
    if (t.count > 1)
        prefetch_neighbours(p, t, cluster);
    if (variant.fast) {
        sweep_list(p, variant, t, c, &head, entries, masks, reader.wave, end);
        return;
    }
#endif
    reader.later_entry = wave_words_load(reader.entries, reader.wave + 1);
    fetch_partner(p, &reader, wave_words_load(reader.entries, reader.wave));
    prefetch_list(list, cluster + TEAM_WAVES, entries - head.start + (ptrdiff_t)TEAM_WAVES * list->row_length,
                  head);
    wave_barrier();
    if (!variant.fast) {
        meet_waves(p, variant, t, c, &reader, &head, end, head.lj_atoms, true);
        return;
    }
    meet_waves(p, variant, t, c, &reader, &head, md_min(head.masked_waves, end), MD_CLUSTER, true);
    /* The rim takes the same loop again, since more code would not fit a GPU's instruction cache. */
    NO_UNROLL
    for (int until = lj_end; reader.wave < end; until = end) {
        if (head.lj_atoms <= MD_CLUSTER / 2 && !variant.measure)
            meet_waves(p, variant, t, c, &reader, &head, until, MD_CLUSTER / 2, false);
        else
            meet_waves(p, variant, t, c, &reader, &head, until, MD_CLUSTER, false);
        meet_waves(p, variant, t, c, &reader, &head, md_min(head.coulomb_waves, end), 0, false);
    }
}

MD_INLINE void tally_cluster(const pair_cluster *c, tally sums)
{
    enum { V = MD_W_VIRIAL, E = MD_W_ENERGY };
    vreal value[8] = {[6] = c->lj_energy, c->coulomb_energy};
    load_virial(c, value);
    UNROLL
    for (int i = 1; i < MD_CLUSTER; i++)
        add_virial(c, value, vreal3_of(c->x[i], c->y[i], c->z[i]),
                   vreal3_all(c->atom[i].x, c->atom[i].y, c->atom[i].z));
    const vreal totals = wave_sum_eight(value);
    tally_add_eight(sums, WORD_LIST(V, V + 1, V + 2, V + 4, V + 5, V + 8, E + MD_E_LJ, E + MD_E_COULOMB),
                    totals);
    tally_add_eight(sums, WORD_LIST(0, V + 3, V + 6, 0, V + 7, 0, 0, 0), totals);
}

MD_INLINE int pair_clusters(pair_pass *p, pair_variant variant, team t, SHARED dealer *deal,
                            const SHARED int32_t *items, tally sums)
{
    UNROLL
    for (int power = 0; variant.weighted && power <= MD_SHORT_FORCE_DEGREE; power++)
        p->slope[power] =
            p->mesh_share * NUMBER(p->pairs->coulomb.slope[power]) + (power ? 0 : p->slow_slope);
    FOR_IN_WAVE (image, MD_IMAGES)
        ((SHARED pair_memory *)wave_memory(t))->shift[image] = REAL4S(p->list->shift)[image];
    int item = dealer_share(dealer_draw(deal));
    while (item < *items) {
        pair_cluster c = {.memory = wave_memory(t)};
#if CPU_TUNED
        expect_dense_forces(p->atoms, t, dealer_is_at_home(deal));
#endif
        /* With energies alone, the virial that is tallied is meaningless, and nobody reads it. */
        const bool tallies = p->virial || (FULL_KERNEL && variant.measure && p->measure);
        if (RARELY(tallies))
            store_virial(&c, (const vreal[6]){0});
        meet_list(p, variant, t, &c, item);
        const int drawn = dealer_draw(deal);
        if (RARELY(tallies))
            tally_cluster(&c, sums);
        const vreal scale = vreal_keep((lane_numbers() & (CLUSTERS_PER_WAVE - 1)) == 0, vreal_all(p->scale));
        const vreal3 total = vreal3_of(wave_sum_eight(c.x), wave_sum_eight(c.y), wave_sum_eight(c.z));
        force_add_lanes(p->atoms, t,
                        cluster_of_item(p->list, item) * MD_CLUSTER + lane_numbers() / CLUSTERS_PER_WAVE,
                        vreal3_scale(scale, total));
        item = dealer_share(drawn);
    }
    expect_dense_forces(p->atoms, t, false);
    return item;
}

#define PAIR_VARIANT(name, ...)                                                                              \
    APART int name(pair_pass p, team t, SHARED dealer *deal, const SHARED int32_t *items, tally sums)        \
    {                                                                                                        \
        return pair_clusters(&p, (pair_variant){__VA_ARGS__}, t, deal, items, sums);                         \
    }

/* The forms of Lennard-Jones that have fast variants, and a function that takes the right one. */
#define PAIR_VARIANTS(name, ...)                                                                             \
    PAIR_VARIANT(name##_cut, .fast = true, .form = MD_LJ_CUT, __VA_ARGS__)                                   \
    PAIR_VARIANT(name##_r2, .fast = true, .form = MD_LJ_SWITCH_R2, __VA_ARGS__)                              \
    PAIR_VARIANT(name##_r3, .fast = true, .form = MD_LJ_FORCE_SWITCH_R3, __VA_ARGS__)                        \
    PAIR_VARIANT(name##_r, .fast = true, .form = MD_LJ_FORCE_SWITCH_R, __VA_ARGS__)                          \
    MD_INLINE int name(pair_pass p, team t, SHARED dealer *deal, const SHARED int32_t *items, tally sums)    \
    {                                                                                                        \
        const md_lj_form form = p.pairs->lj.form;                                                            \
        return form == MD_LJ_SWITCH_R2         ? name##_r2(p, t, deal, items, sums)                          \
               : form == MD_LJ_FORCE_SWITCH_R3 ? name##_r3(p, t, deal, items, sums)                          \
               : form == MD_LJ_FORCE_SWITCH_R  ? name##_r(p, t, deal, items, sums)                           \
                                               : name##_cut(p, t, deal, items, sums);                         \
    }

PAIR_VARIANT(general_forces, .measure = p.measure)
PAIR_VARIANT(c4_forces, .fast = true, .form = MD_LJ_CUT, .c4 = true, .weighted = true)
PAIR_VARIANT(dispersion_forces, .fast = true, .form = MD_LJ_CUT, .dispersion = true)
PAIR_VARIANT(measured_dispersion_forces, .fast = true, .form = MD_LJ_CUT, .dispersion = true, .measure = true)
PAIR_VARIANT(switched_forces, .fast = true, .form = MD_LJ_SWITCH_R, .weighted = true)
PAIR_VARIANT(measured_switched_forces, .fast = true, .form = MD_LJ_SWITCH_R, .measure = true)
PAIR_VARIANTS(weighted_forces, .weighted = true)
PAIR_VARIANTS(unweighted_forces, .weighted = false)
PAIR_VARIANTS(long_slope_forces, .long_slope = true)
PAIR_VARIANTS(measured_forces, .measure = true)

/* Phase. Returns the first item that this wave drew past the last of `items`. `measure` asks for energies.
 * `measured` does too if that does, but may be a constant: it only chooses among the variants. */
APART int pair_forces(const md_atom_view *atoms, const md_list_view *list, const md_pair_view *pairs, team t,
                      SHARED dealer *deal, const SHARED int32_t *items, md_weights weights, bool virial,
                      bool measure, bool measured, tally sums)
{
    const real mesh_share =
        pairs->coulomb.form == MD_COULOMB_EWALD ? (real)weights.mesh / (real)weights.pair : 1;
    pair_pass p = {.atoms = atoms,
                   .list = list,
                   .pairs = pairs,
                   .scale = FORCE_SCALE * (real)weights.pair,
                   .mesh_share = mesh_share,
                   .measure = measure,
                   .virial = virial,
                   .slow_slope = (mesh_share - 1) * NUMBER(pairs->coulomb.inverse_cutoff) *
                                 NUMBER(pairs->coulomb.inverse_cutoff2)};

    const bool may_be_fast = FAST_PAIRS && (!CPU_TUNED || pairs->types <= MOST_SWEPT_TYPES),
               fast = may_be_fast && pairs->coulomb.fast;
    if (!FULL_KERNEL)
        return measured ? measured_forces(p, t, deal, items, sums)
                        : unweighted_forces(p, t, deal, items, sums);
    if (fast && pairs->dispersion.c6 && !measured)
        return dispersion_forces(p, t, deal, items, sums);
    if (FAST_MEASURED_PAIRS && fast && pairs->dispersion.c6)
        return measured_dispersion_forces(p, t, deal, items, sums);
    const bool switched = pairs->lj.form == MD_LJ_SWITCH_R;
    if (fast && switched && !measured)
        return switched_forces(p, t, deal, items, sums);
    if (fast && !measured)
        return pairs->c4                              ? c4_forces(p, t, deal, items, sums)
               : PREFERS_CONSTANTS && mesh_share == 1 ? unweighted_forces(p, t, deal, items, sums)
                                                      : weighted_forces(p, t, deal, items, sums);
    if (FAST_MEASURED_PAIRS && measured && fast && mesh_share == 1 && !pairs->c4 &&
        !pairs->coulomb.frozen.degree)
        return switched ? measured_switched_forces(p, t, deal, items, sums)
                        : measured_forces(p, t, deal, items, sums);
    if (!IS_DOUBLE && may_be_fast && pairs->coulomb.fast_forces && !measured && mesh_share == 1)
        return long_slope_forces(p, t, deal, items, sums);
    return general_forces(p, t, deal, items, sums);
}

#endif
