/* sort_kernel.h: the four phases that put atoms into slots. The order depends only on positions, velocities
 * and atom numbers, never on which thread came first. */
#ifndef ANYMD_PAIRLIST_SORT_KERNEL_H
#define ANYMD_PAIRLIST_SORT_KERNEL_H

#include "atoms/kernel.h"
#include "pairlist/view.h"

typedef union {
    float value;
    int32_t bits;
} float_bits;

MD_INLINE int clamp_cell(double coordinate, int cells)
{
    return coordinate > 0 ? (coordinate < cells ? (int)coordinate : cells - 1) : 0;
}

/* An anchor set ahead of its atom lengthens the time until the leash runs out. */
MD_INLINE md_vec place_anchor(const md_atom_view *atoms, const md_list_view *list,
                              const GLOBAL md_group_type *type, int first, int m)
{
    const real3 ahead = real3_scale(NUMBER(list->lead) * type->persistence[m],
                                    vec_narrow(vec_load(&atoms->velocity[first + m])));
    const real room = (real)0.9 * NUMBER(list->leash) * type->agility[m];
    const real share = real_min(1, room * real_rsqrt(real3_dot(ahead, ahead) + (real)1e-12));
    return md_vec_step(vec_load(&atoms->position[first + m]), share, md_vec_of(ahead.x, ahead.y, ahead.z));
}

/* Phase 1: sets anchors, and links each group into the bin of its first atom. */
APART void sort_bin(const md_atom_view *atoms, const md_list_view *list, team t)
{
    float_bits reach2 = {0};
    FOR_ITEMS (t, g, atoms->groups) {
        const md_int2 group = atoms->group[g];
        const GLOBAL md_group_type *type = &atoms->group_type[group.y];
        const md_vec lead = place_anchor(atoms, list, type, group.x, 0);
        md_image image = {{0}};
        UNROLL
        for (int e = 0; e < 3; e++)
            image.at[e] = (int16_t)(clamp_cell(md_vec_dot(cell_of(atoms)->dual[e],
                                                          md_vec_sub(lead, cell_of(atoms)->center)) +
                                                   32767.5,
                                               65535) -
                                    32767);
        const md_vec center = image_center(atoms, image);
        for (int m = 0; m < type->size; m++) {
            const real leash = NUMBER(list->leash) * type->agility[m];
            const md_vec anchor = m ? place_anchor(atoms, list, type, group.x, m) : lead;
            const real3 wrapped = vec_narrow(md_vec_sub(anchor, center)),
                        arm = vec_narrow(md_vec_sub(anchor, lead));
            REAL4S(atoms->anchor)[group.x + m] = (real4){wrapped.x, wrapped.y, wrapped.z, leash};
            atoms->image[group.x + m] = image;
            reach2.value = (float)real_max(reach2.value, real3_dot(arm, arm));
        }
        double at[3];
        int cell[3];
        UNROLL
        for (int d = 0; d < 3; d++) {
            at[d] = md_vec_dot(cell_of(atoms)->to_cell[d], md_vec_sub(lead, center)) + 0.5 * list->cells[d];
            cell[d] = clamp_cell(at[d], list->cells[d]);
        }
        const int column = cell[0] * list->cells[1] + cell[1], bin = column * (list->cells[2] + 1) + cell[2];
        DEVICE_ADD(&list->column_atoms[column], type->size);
        DEVICE_ADD(&list->bin_atoms[bin], type->size);
        const int next = ATOMIC(exchange_n, &list->bin_head[bin], g + 1);
        list->node[g] = (md_int4){next, clamp_cell((at[2] - cell[2]) * 65536, 65536), type->size, bin};
    }
    /* One thread of each wave is enough to publish the largest. */
    vint largest = vint_all(reach2.bits);
    UNROLL
    for (int distance = WAVE_THREADS / 2; distance > 0; distance /= 2) {
        const vint other = wave_shuffle(largest, lane_numbers() ^ distance);
        largest = vint_select(other > largest, other, largest);
    }
    if (thread_in_wave() == 0 && LANE(largest, 0) > atoms->control->reach)
        ATOMIC_MAX(&atoms->control->reach, LANE(largest, 0));
}

/* Part of phase 1. A checkpoint holds what the list was built from, and so needs to know nothing of it. */
APART void note_sorted_state(const md_atom_view *atoms, team t)
{
    FOR_ITEMS (t, word, 3 * atoms->count) {
        const double position = ((GLOBAL double *)atoms->position)[word],
                     velocity = ((GLOBAL double *)atoms->velocity)[word];
        ((GLOBAL double *)atoms->sorted_position)[word] = position;
        ((GLOBAL double *)atoms->sorted_velocity)[word] = velocity;
    }
}

/* Phase 2: finds each bin's first slot. Columns are padded to whole clusters. */
APART void sort_scan(const md_atom_view *atoms, const md_list_view *list, team t)
{
    const int columns = list->cells[0] * list->cells[1], bins = list->cells[2] + 1;
    const int wave = wave_in_team() * t.count + t.index, waves = TEAM_WAVES * t.count;
    const int first = share_start(columns, wave, waves), last = share_start(columns, wave + 1, waves);
    if (first == last)
        return;
    vint before = {0};
    for (int base = 0; base < first; base += LANES)
        before +=
            vint_select(base + lane_numbers() < first,
                        (vint_load(list->column_atoms + base) + (MD_CLUSTER - 1)) & -MD_CLUSTER, vint_all(0));
    int slot = wave_read(wave_running_sum(before), LANES - 1);
    for (int column = first; column < last; column++) {
        const int column_start = slot;
        for (int base = column * bins, end = base + bins; base < end; base += LANES) {
            vint count = {0};
            FOR_LANES (l)
                if (base + l < end)
                    LANE(count, l) = list->bin_atoms[base + l];
            const vint through = wave_running_sum(count);
            FOR_LANES (l)
                if (base + l < end) {
                    list->bin_start[base + l] = slot + LANE(through, l) - LANE(count, l);
                    list->bin_atoms[base + l] = 0;
                }
            slot += wave_read(through, LANES - 1);
        }
        const int padded = (slot + MD_CLUSTER - 1) & -MD_CLUSTER;
        FOR_IN_WAVE (i, padded - slot)
            list->order[slot + i] = -2;
        FOR_IN_WAVE (i, (padded - column_start) / MD_CLUSTER)
            list->cluster_column[column_start / MD_CLUSTER + i] = column;
        slot = padded;
    }
    if (last == columns && thread_in_wave() == 0) {
        atoms->control->slots = slot;
        atoms->control->list_builds++;
        flag_lower(&atoms->control->barrier, MD_FLAG_MOVED);
    }
}

/* Phase 3: orders the groups of each bin by height. */
APART void sort_rank(const md_atom_view *atoms, const md_list_view *list, team t)
{
    FOR_ITEMS (t, g, atoms->groups) {
        const md_int4 own = list->node[g];
        const int first = atoms->group[g].x;
        int slot = list->bin_start[own.w];
        for (int other = list->bin_head[own.w] - 1; other >= 0;) {
            const md_int4 node = list->node[other];
            if (node.y < own.y || (node.y == own.y && other < g))
                slot += node.z;
            other = node.x - 1;
        }
        for (int m = 0; m < own.z; m++)
            list->order[slot + m] = 2 * (first + m) + ((atoms->type[first + m] & MD_TYPE_MASK) != 0);
    }
}

MD_INLINE void fill_slot(const md_atom_view *atoms, const md_list_view *list, int place)
{
    const int base = place & -MD_CLUSTER, own = list->order[place];
    int slot = base;
    UNROLL
    for (int i = 0; i < MD_CLUSTER; i++) {
        const int other = list->order[base + i];
        slot += (other & 1) > (own & 1) || ((other & 1) == (own & 1) && base + i < place);
    }
    const int atom = own >> 1;
    const real far = (real)-MD_FAR_AWAY;
    real4 xq = {far, far, far, 0}, anchor = xq;
    int type = 0;
    if (atom >= 0) {
        const real3 at =
            vec_narrow(md_vec_sub(vec_load(&atoms->position[atom]), image_center(atoms, atoms->image[atom])));
        xq = (real4){at.x, at.y, at.z, REALS(atoms->charge)[atom]};
        anchor = REAL4S(atoms->anchor)[atom];
        anchor.w = own & 1 ? anchor.w : -anchor.w;
        type = atoms->type[atom] & MD_TYPE_MASK;
        atoms->slot[atom] = slot;
    }
    list->slot_of_rank[place] = slot;
    list->slot_atom[slot] = atom;
    list->slot_type[slot] = type;
    REAL4S(atoms->slot_xq)[slot] = xq;
    REAL4S(list->slot_anchor)[slot] = anchor;
}

MD_INLINE void bound_cluster(const md_atom_view *atoms, const md_list_view *list, int cluster)
{
    const GLOBAL int32_t *order = list->order + (ptrdiff_t)cluster * MD_CLUSTER;
    int entry[MD_CLUSTER];
    real4 at[MD_CLUSTER];
    UNROLL
    for (int i = 0; i < MD_CLUSTER; i++)
        entry[i] = order[i] >= 0 ? order[i] : order[0];
    UNROLL
    for (int i = 0; i < MD_CLUSTER; i++)
        at[i] = REAL4S(atoms->anchor)[entry[i] >> 1];
    real3 low = {at[0].x, at[0].y, at[0].z}, high = low;
    UNROLL
    for (int i = 1; i < MD_CLUSTER; i++) {
        low = real3_of(real_min(low.x, at[i].x), real_min(low.y, at[i].y), real_min(low.z, at[i].z));
        high = real3_of(real_max(high.x, at[i].x), real_max(high.y, at[i].y), real_max(high.z, at[i].z));
    }
    const real3 half = real3_scale((real)0.5, real3_sub(high, low)), center = real3_add(low, half);
    real radius = 0, lj_radius = (real)-MD_FAR_AWAY;
    UNROLL
    for (int i = 0; i < MD_CLUSTER; i++) {
        const real3 d = real3_sub(real3_of(at[i].x, at[i].y, at[i].z), center);
        const real d2 = real3_dot(d, d) + (real)1e-6, reach = d2 * real_rsqrt(d2) * (real)1.001 + at[i].w;
        radius = real_max(radius, reach);
        lj_radius = entry[i] & 1 ? real_max(lj_radius, reach) : lj_radius;
    }
    GLOBAL real4 *bounds = REAL4S(list->bounds) + (ptrdiff_t)2 * cluster;
    bounds[0] = (real4){center.x, center.y, center.z, radius};
    bounds[1] = (real4){half.x, half.y, half.z, lj_radius};
}

/* Phase 4: fills the slots, with each cluster's Lennard-Jones atoms first. */
APART void sort_pack(const md_atom_view *atoms, const md_list_view *list, team t)
{
    const int slots = atoms->control->slots;
    FOR_ITEMS (t, place, slots)
        fill_slot(atoms, list, place);
    FOR_ITEMS (t, cluster, slots / MD_CLUSTER)
        bound_cluster(atoms, list, cluster);
    FOR_ITEMS (t, g, atoms->groups)
        list->bin_head[list->node[g].w] = 0;
    FOR_ITEMS (t, column, list->cells[0] * list->cells[1])
        list->column_atoms[column] = 0;
}

#endif
