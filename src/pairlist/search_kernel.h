/* search_kernel.h: builds each cluster's list. A wave narrows the search from columns to clusters
 * to atoms. */
#ifndef ANYMD_PAIRLIST_SEARCH_KERNEL_H
#define ANYMD_PAIRLIST_SEARCH_KERNEL_H

#include "pairlist/sort_kernel.h"

enum { FILTER_WORDS = 128, KEPT_EXCLUSIONS = 32, CANDIDATES = 96, CLUSTERS_PER_WAVE = LANES / MD_CLUSTER };

/* Kinds of entry, as md_list_head has them. In a row, the first two grow down and up from the end of the
 * masked room, the next two from the end of the inner room, and the rim down from the end. */
enum { MASKED_ENTRIES, FULL_ENTRIES, COULOMB_ENTRIES, LJ_ENTRIES, RIM_ENTRIES, ENTRY_KINDS };

/* Covers the rounding of positions and distances, in Angstrom. */
#define SEARCH_SLACK ((real)2e-3)
/* The core reaches this share of the leashes past the cutoffs. Then 3% of the rim's waves are computed. */
#define CORE_SHARE ((real)0.15)

typedef struct {
    real4 shift[MD_IMAGES]; /* less the cluster's centre */
    /* A bit for each slot, modulo its length, that may need a mask. A false hit only costs time. */
    int32_t filter[FILTER_WORDS];
    int32_t first_exclusion[MD_CLUSTER], exclusions[MD_CLUSTER];
    int32_t excluded_slot[MD_CLUSTER][KEPT_EXCLUSIONS];
    int32_t fixed_atoms; /* a bit each, where pairs of them are left out */
    int32_t candidate[CANDIDATES + LANES + 2 * CLUSTERS_PER_WAVE];
} search_memory;

_Static_assert(sizeof(search_memory) <= WAVE_BYTES, "a wave's share of team memory");

typedef struct {
    SHARED search_memory *memory;
    int cluster, lj_atoms;
    real3 center, half;
    /* With d measured from the centre, |d - atom|^2 - |d|^2 is plane.xyz . d + plane.w. */
    real4 plane[MD_CLUSTER];
    real lj_radius, coulomb_radius; /* before the partner's leash is added */
    real lj_core, coulomb_core;     /* the same for the core */
    GLOBAL int32_t *row;
    int candidates;
    int cursor[ENTRY_KINDS]; /* in the row, of each kind of entry */
} search;

MD_INLINE void filter_insert(SHARED search_memory *memory, int slot)
{
    TEAM_OR(&memory->filter[(slot >> 5) & (FILTER_WORDS - 1)], (int32_t)(1U << (slot & 31)));
}

MD_INLINE void note_exclusions(const md_atom_view *atoms, const md_list_view *list, search *s)
{
    enum { THREADS_PER_ATOM = (WAVE_THREADS + MD_CLUSTER - 1) / MD_CLUSTER };
    FOR_IN_WAVE (w, FILTER_WORDS)
        s->memory->filter[w] = 0;
    s->memory->fixed_atoms = 0;
    wave_barrier();
    FOR_IN_WAVE (thread, MD_CLUSTER * THREADS_PER_ATOM) {
        const int i = thread % MD_CLUSTER, slot = s->cluster * MD_CLUSTER + i, atom = list->slot_atom[slot];
        const int first = atom < 0 ? 0 : list->first_exclusion[atom];
        const int count = atom < 0 ? 0 : list->first_exclusion[atom + 1] - first;
        if (thread < MD_CLUSTER) {
            s->memory->first_exclusion[i] = first;
            s->memory->exclusions[i] = count;
            filter_insert(s->memory, slot);
            if (RARELY(list->skip_fixed) && atom >= 0 && atoms->type[atom] & MD_TYPE_FIXED)
                TEAM_OR(&s->memory->fixed_atoms, 1 << i);
        }
        for (int k = thread / MD_CLUSTER; k < count; k += THREADS_PER_ATOM) {
            const int partner = atoms->slot[list->exclusion[first + k]];
            filter_insert(s->memory, partner);
            if (k < KEPT_EXCLUSIONS)
                s->memory->excluded_slot[i][k] = partner;
        }
    }
    wave_barrier();
    if (RARELY(s->memory->fixed_atoms))
        FOR_IN_WAVE (w, FILTER_WORDS)
            s->memory->filter[w] = -1;
    wave_barrier();
}

MD_INLINE void load_cluster(const md_list_view *list, search *s)
{
    const real4 center = REAL4S(list->bounds)[(ptrdiff_t)2 * s->cluster];
    const real4 half = REAL4S(list->bounds)[(ptrdiff_t)2 * s->cluster + 1];
    s->center = real3_of(center.x, center.y, center.z);
    s->half = real3_of(half.x, half.y, half.z);
    real leash = 0, lj_leash = 0;
    UNROLL
    for (int i = 0; i < MD_CLUSTER; i++) {
        const real4 anchor = REAL4S(list->slot_anchor)[s->cluster * MD_CLUSTER + i];
        const real3 d = real3_sub(real3_of(anchor.x, anchor.y, anchor.z), s->center);
        s->plane[i] = anchor.w != 0 ? (real4){-2 * d.x, -2 * d.y, -2 * d.z, real3_dot(d, d)}
                                    : (real4){0, 0, 0, (real)(MD_FAR_AWAY * MD_FAR_AWAY)};
        leash = real_max(leash, real_abs(anchor.w));
        lj_leash = real_max(lj_leash, anchor.w);
        s->lj_atoms += anchor.w > 0;
    }
    FOR_IN_WAVE (image, MD_IMAGES) {
        const real4 shift = REAL4S(list->shift)[image];
        s->memory->shift[image] = (real4){shift.x - center.x, shift.y - center.y, shift.z - center.z, 0};
    }
    /* The expanded square loses digits in a long cluster. */
    const real slack = SEARCH_SLACK + (real)1e-6 * real3_dot(s->half, s->half);
    s->lj_radius = s->lj_atoms ? NUMBER(list->lj_cutoff) + lj_leash + slack : (real)-MD_FAR_AWAY;
    s->coulomb_radius = NUMBER(list->coulomb_cutoff) + leash + slack;
    s->lj_core = s->lj_radius - (1 - CORE_SHARE) * lj_leash;
    s->coulomb_core = s->coulomb_radius - (1 - CORE_SHARE) * leash;
}

MD_INLINE vint entry_image(vint entry)
{
    return (entry >> MD_IMAGE_SHIFT) & 31;
}

MD_INLINE vint slots_fixed(const md_atom_view *atoms, const md_list_view *list, vint slot, vint occupied)
{
    const vint atom = vint_select(occupied, vint_gather(list->slot_atom, slot), vint_all(0));
    return (vint_gather(atoms->type, atom) & MD_TYPE_FIXED) != 0;
}

/* The least over the cluster's atoms (x), and over a few that include its Lennard-Jones ones (y). */
MD_INLINE vreal2 least_in_cluster(const vreal value[MD_CLUSTER], int lj_atoms)
{
    vreal least = value[0], lj_least = {0};
    UNROLL
    for (int i = 1; i < MD_CLUSTER; i++) {
        least = vreal_min(least, value[i]);
        if (i == 2 || (i == 3 && lj_atoms > 3) || (i == MD_CLUSTER - 1 && lj_atoms > 4))
            lj_least = least;
    }
    return (vreal2){least, lj_least};
}

/* Squared, to the nearest atoms. */
MD_INLINE vreal2 distances_to(const search *s, vreal3 d)
{
    vreal own[MD_CLUSTER];
    UNROLL
    for (int i = 0; i < MD_CLUSTER; i++)
        own[i] = s->plane[i].w + s->plane[i].x * d.x + s->plane[i].y * d.y + s->plane[i].z * d.z;
    const vreal2 least = least_in_cluster(own, s->lj_atoms);
    const vreal d2 = vreal3_dot(d, d);
    return (vreal2){least.x + d2, least.y + d2};
}

MD_INLINE vint within(vreal distance2, vreal radius)
{
    return vreal_less(distance2, radius * vreal_abs(radius));
}

MD_INLINE void test_candidates(const md_atom_view *atoms, const md_list_view *list, search *s)
{
    const int length = list->row_length - LANES;
    const bool sorts_far = CPU_TUNED && list->sorts_far;
    int cursor[ENTRY_KINDS];
    UNROLL
    for (int k = 0; k < ENTRY_KINDS; k++)
        cursor[k] = s->cursor[k];
    const vint member = lane_numbers() & (MD_CLUSTER - 1), which = lane_numbers() >> 3;
    FOR_IN_WAVE (i, 2 * CLUSTERS_PER_WAVE)
        s->memory->candidate[s->candidates + i] = atoms->slot_capacity - MD_CLUSTER;
    wave_barrier();
    vint next_cluster;
    pending next;
    if (MD_ON_GPU) { /* loads run one round ahead */
        next_cluster = vint_gather_shared(s->memory->candidate, which);
        next = pending_start(REAL4S(list->slot_anchor), (next_cluster & MD_SLOT_MASK) + member, true);
    }
    NO_UNROLL
    for (int first = 0; first < s->candidates; first += CLUSTERS_PER_WAVE) {
        const vint cluster =
                       MD_ON_GPU ? next_cluster : vint_gather_shared(s->memory->candidate + first, which),
                   entry = cluster + member;
        if (!MD_ON_GPU)
            next = pending_start(REAL4S(list->slot_anchor), (cluster & MD_SLOT_MASK) + member, true);
        const vreal4 anchor = pending_shifted(next, s->memory->shift, entry_image(cluster));
        if (MD_ON_GPU) {
            next_cluster = vint_gather_shared(s->memory->candidate + first + CLUSTERS_PER_WAVE, which);
            next = pending_start(REAL4S(list->slot_anchor), (next_cluster & MD_SLOT_MASK) + member, true);
        }
        const vint masked =
            ((vint_gather_shared(s->memory->filter, (cluster >> 5) & (FILTER_WORDS - 1)) >> (entry & 31)) &
             1) != 0;
        const vreal2 d2 = distances_to(s, vreal3_xyz(anchor));
        const vreal leash = vreal_abs(anchor.w);
        const vint lj = vreal_less(vreal_all(0), anchor.w) & within(d2.y, s->lj_radius + leash);
        const vint coulomb = vreal_less(vreal_all(0), leash) & within(d2.x, s->coulomb_radius + leash),
                   open = (lj | coulomb) & (masked == 0);
        const vint core = open & ((lj & within(d2.y, s->lj_core + CORE_SHARE * leash)) |
                                  within(d2.x, s->coulomb_core + CORE_SHARE * leash));
        const vint far = sorts_far ? coulomb == 0 : vint_all(0);
        const vint kind[ENTRY_KINDS] = {(lj | coulomb) & masked, core & lj & (far == 0), core & (lj == 0),
                                        core & far, open & (core == 0)};
        wave_sort_out(s->row, length, cursor, kind, entry);
    }
    UNROLL
    for (int k = 0; k < ENTRY_KINDS; k++)
        s->cursor[k] = cursor[k];
    wave_barrier();
    s->candidates = 0;
}

/* Each lane offers `count` consecutive clusters from the entry `first`; those with bounds in range
 * are kept. */
MD_INLINE void test_clusters(const md_atom_view *atoms, const md_list_view *list, search *s, vint first,
                             vint count, bool last)
{
    const vint through = wave_running_sum(count);
    const int total = wave_read(through, LANES - 1);
    first -= (through - count) * MD_CLUSTER;
    int base = 0;
    do {
        for (; base < total && s->candidates < CANDIDATES; base += LANES) {
            const vint wanted = base + lane_numbers();
            vint owner = {0};
            UNROLL
            for (int step = LANES / 2; step > 0; step /= 2)
                owner += vint_select(wave_shuffle(through, owner + (step - 1)) <= wanted, vint_all(step),
                                     vint_all(0));
            const vint entry =
                vint_select(wanted < total, wave_shuffle(first, owner) + wanted * MD_CLUSTER, vint_all(0));
            const vint bounds = (entry & MD_SLOT_MASK) >> 2;
            const pending at = pending_start(REAL4S(list->bounds), bounds, false);
            const vreal4 sphere = pending_shifted(at, s->memory->shift, entry_image(entry));
            const vreal lj_radius = vreal_gather(REALS(list->bounds) + 7, 4 * bounds);
            const vreal2 d2 = distances_to(s, vreal3_xyz(sphere));
            const vint near =
                within(d2.x, s->coulomb_radius + sphere.w) | within(d2.y, s->lj_radius + lj_radius);
            s->candidates +=
                wave_compact(s->memory->candidate + s->candidates, near & (wanted < total), entry);
        }
        if (last || s->candidates >= CANDIDATES)
            test_candidates(atoms, list, s);
    } while (base < total);
}

MD_INLINE int image_of_cell(int cell, int cells)
{
    return (cell >= cells) - (cell < 0);
}

/* Half of the surroundings: columns later in the order of their unwrapped coordinates, and the rest of the
 * cluster's own column. */
MD_INLINE void test_columns(const md_atom_view *atoms, const md_list_view *list, search *s, real reach)
{
    int low[3], high[3];
    UNROLL
    for (int d = 0; d < 3; d++) {
        const real3 axis = vec_narrow(cell_of(atoms)->to_cell[d]);
        const int cells = list->cells[d], beyond = d < atoms->periodic_edges ? cells : 0;
        const real middle = real3_dot(axis, s->center) + (real)0.5 * (real)cells + (real)beyond;
        const real span = real3_dot(real3_of(real_abs(axis.x), real_abs(axis.y), real_abs(axis.z)), s->half) +
                          (real_max(s->lj_radius, s->coulomb_radius) + NUMBER(list->leash) + reach) *
                              NUMBER(cell_of(atoms)->cells_per_length[d]);
        const real top = (real)(cells + 2 * beyond - 1);
        low[d] = (int)real_min(real_max(middle - span, 0), top) - beyond;
        high[d] = (int)real_min(real_max(middle + span, 0), top) - beyond;
    }
    const int own = list->cluster_column[s->cluster], bins = list->cells[2];
    const int own_x = own / list->cells[1], own_y = own - own_x * list->cells[1];
    const int across = high[1] - low[1] + 1, skipped = own_y - low[1];
    const int columns = (high[0] - own_x + 1) * across - skipped, top_image = image_of_cell(high[2], bins);
    for (int image_z = image_of_cell(low[2], bins); image_z <= top_image; image_z++) {
        const int first_bin = md_max(low[2] - image_z * bins, 0),
                  end_bin = md_min(high[2] - image_z * bins + 1, bins);
        for (int base = 0; base < columns; base += LANES) {
            vint first = {0}, count = {0};
            FOR_LANES (l) {
                const int k = base + l;
                if (k >= columns || (k == 0 && image_z < 0))
                    continue;
                const int rows = small_quotient(k + skipped, across), x = own_x + rows,
                          y = low[1] + k + skipped - rows * across;
                const int image_x = image_of_cell(x, list->cells[0]),
                          image_y = image_of_cell(y, list->cells[1]);
                const int column =
                    (x - image_x * list->cells[0]) * list->cells[1] + y - image_y * list->cells[1];
                const int from = list->bin_start[column * (bins + 1) + first_bin];
                const int to = list->bin_start[column * (bins + 1) + end_bin];
                const int cluster = k == 0 && image_z == 0 ? s->cluster : from / MD_CLUSTER;
                const unsigned image = MD_HOME_IMAGE + 9 * image_x + 3 * image_y + image_z;
                LANE(first, l) = (int32_t)(image << MD_IMAGE_SHIFT) + cluster * MD_CLUSTER;
                LANE(count, l) = to > from ? md_max(md_divide_up(to, MD_CLUSTER) - cluster, 0) : 0;
            }
            test_clusters(atoms, list, s, first, count, image_z == top_image && base + LANES >= columns);
        }
    }
}

MD_INLINE vint exact_mask(const md_atom_view *atoms, const md_list_view *list, const search *s, vint entry)
{
    const vint slot = entry & MD_SLOT_MASK;
    vint excluded = {0};
    NO_UNROLL
    for (int i = 0; i < MD_CLUSTER; i++) {
        const int count = s->memory->exclusions[i];
        vint hit = {0};
        for (int k = 0; k < md_min(count, KEPT_EXCLUSIONS); k++)
            hit |= slot == s->memory->excluded_slot[i][k];
        for (int k = KEPT_EXCLUSIONS; k < count; k++)
            hit |= slot == atoms->slot[list->exclusion[s->memory->first_exclusion[i] + k]];
        excluded |= vint_select(hit, vint_all(1 << i), vint_all(0));
    }
    const vint own = ((slot >> 3) == s->cluster) & (entry_image(entry) == MD_HOME_IMAGE);
    const vint once = vint_select(own, (vint_all(1) << (slot & (MD_CLUSTER - 1))) - 1, vint_all(0xFF));
    vint frozen = {0};
    if (RARELY(s->memory->fixed_atoms))
        frozen = vint_select(slots_fixed(atoms, list, slot, slot < atoms->control->slots),
                             once & s->memory->fixed_atoms, frozen);
    return (once & ~frozen) | (((once & ~excluded) | frozen) << MD_CLUSTER);
}

/* How many entries of each kind a row has, whether or not they fitted. */
typedef struct {
    int masked, full, coulomb, lj, rim;
} row_counts;

/* Moves entries down to `to`, and pads the row that starts at `entries` to a whole wave. Returns
 * its length. */
MD_INLINE int append_entries(const md_atom_view *atoms, GLOBAL int32_t *entries, int to,
                             const GLOBAL int32_t *from, int count)
{
    wave_barrier();
    for (int base = 0; base < count; base += LANES) {
        const vint moved = vint_load(from + base);
        wave_barrier();
        FOR_LANES (l)
            if (CPU_TUNED || base + l < count)
                entries[to + base + l] = LANE(moved, l);
    }
    wave_barrier();
    const int length = md_round_up(to + count, LANES);
    FOR_IN_WAVE (i, length - to - count)
        entries[to + count + i] = atoms->slot_capacity - 1;
    wave_barrier();
    return length;
}

/* Joins the parts of the row and writes its masks. */
MD_INLINE md_list_head close_row(const md_atom_view *atoms, const md_list_view *list, const search *s,
                                 row_counts n)
{
    const int start = s->cursor[MASKED_ENTRIES];
    GLOBAL int32_t *entries = s->row + start;
    const int near =
        append_entries(atoms, entries, n.masked + n.full, s->row + s->cursor[COULOMB_ENTRIES], n.coulomb);
    const int core =
        CPU_TUNED ? append_entries(atoms, entries, near, s->row + s->cursor[LJ_ENTRIES] - n.lj, n.lj) : near;
    const int total = append_entries(atoms, entries, core, s->row + s->cursor[RIM_ENTRIES], n.rim);
    for (int base = 0; base < n.masked; base += LANES) {
        const vint mask = exact_mask(atoms, list, s, vint_load(entries + base));
        FOR_LANES (l)
            list->masks[(size_t)s->cluster * list->masked_room + base + l] = LANE(mask, l);
    }
    wave_barrier();
    return (md_list_head){.start = start,
                          .masked_waves = (int16_t)md_divide_up(n.masked, LANES),
                          .lj_waves = (int16_t)md_divide_up(n.masked + n.full, LANES),
                          .coulomb_waves = (int16_t)(near / LANES),
                          .core_waves = (int16_t)(core / LANES),
                          .waves = (int16_t)(total / LANES),
                          .lj_atoms = (int16_t)s->lj_atoms};
}

/* Phase. */
APART void search_pairs(const md_atom_view *atoms, const md_list_view *list, team t, SHARED dealer *deal)
{
    GLOBAL md_control *control = atoms->control;
    const float_bits reach2 = {.bits = control->reach};
    const real reach = real_sqrt(reach2.value) + SEARCH_SLACK;
    const int clusters = control->slots / MD_CLUSTER;
    if (RARELY(!(reach < NUMBER(cell_of(atoms)->longest_reach)))) {
        flag_raise(&control->barrier, MD_FLAG_BLOWN_UP);
        return;
    }
    for (int cluster = dealer_share(dealer_draw(deal)); cluster < clusters;
         cluster = dealer_share(dealer_draw(deal))) {
        if (FULL_KERNEL && RARELY(list->cluster_column[cluster] < 0)) {
            list->head[cluster] = (md_list_head){0};
            continue;
        }
        const int end = list->row_length - LANES, outer = end - list->outer_room; /* the last wave is spare */
        search s = {.memory = wave_memory(t),
                    .cluster = cluster,
                    .row = list->entries + (size_t)cluster * list->row_length,
                    .cursor = {list->masked_room, list->masked_room, outer, outer, end}};
        load_cluster(list, &s);
        note_exclusions(atoms, list, &s);
        test_columns(atoms, list, &s, reach);
        const row_counts n = {list->masked_room - s.cursor[MASKED_ENTRIES],
                              s.cursor[FULL_ENTRIES] - list->masked_room, outer - s.cursor[COULOMB_ENTRIES],
                              s.cursor[LJ_ENTRIES] - outer, end - s.cursor[RIM_ENTRIES]};
        const md_row_rooms needed = {n.masked + LANES, n.full + n.coulomb + 2 * LANES, n.lj + n.rim + LANES};
        if (RARELY(needed.masked > list->masked_room || needed.outer > list->outer_room ||
                   needed.inner > list->row_length - list->masked_room - list->outer_room)) {
            ATOMIC_MAX(&control->needed.masked, needed.masked);
            ATOMIC_MAX(&control->needed.inner, needed.inner);
            ATOMIC_MAX(&control->needed.outer, needed.outer);
            flag_raise(&control->barrier, MD_FLAG_LIST_FULL);
            continue;
        }
        const md_list_head head = close_row(atoms, list, &s, n);
        if (thread_in_wave() == 0)
            list->head[cluster] = head;
    }
}

#endif
