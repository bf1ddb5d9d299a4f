/* kernel.h: what every phase does with atoms: find images, publish positions, and add and take forces. */
#ifndef ANYMD_ATOMS_KERNEL_H
#define ANYMD_ATOMS_KERNEL_H

#include "atoms/view.h"
#include "offload/barrier.h"
#include "offload/sums.h"

#define REALS(pointer) ((GLOBAL real *)(pointer))
#define REAL4S(pointer) ((GLOBAL real4 *)(pointer))

#define FORCE_SCALE ((real)MD_FORCE_SCALE(IS_DOUBLE))
/* Terms up to this size go to the narrow accumulators, which hold 64 of them. */
#define NARROW_LIMIT ((real)(IS_DOUBLE ? 0x1p57 : 0x1p25))
#define WIDE_LIMIT 0x1p56

MD_INLINE md_vec vec_load(const GLOBAL md_vec *at)
{
    return md_vec_of(at->x, at->y, at->z);
}

MD_INLINE void vec_store(GLOBAL md_vec *at, md_vec value)
{
    at->x = value.x, at->y = value.y, at->z = value.z;
}

MD_INLINE real3 vec_narrow(md_vec v)
{
    return real3_of((real)v.x, (real)v.y, (real)v.z);
}

MD_INLINE const md_cell_view *cell_of(const md_atom_view *atoms)
{
    return &atoms->cell;
}

MD_INLINE md_vec nearest_image(const md_atom_view *atoms, md_vec d)
{
    md_vec nearest = d;
    UNROLL
    for (int e = 0; e < 3; e++)
        nearest = md_vec_step(nearest, -__builtin_rint(md_vec_dot(cell_of(atoms)->dual[e], d)),
                              cell_of(atoms)->edge[e]);
    return nearest;
}

/* The point that an atom's slot position is measured from. */
MD_INLINE md_vec image_center(const md_atom_view *atoms, md_image image)
{
    md_vec center = cell_of(atoms)->center;
    UNROLL
    for (int e = 0; e < 3; e++)
        center = md_vec_step(center, image.at[e], cell_of(atoms)->edge[e]);
    return center;
}

/* Gives the pair and mesh kernels an atom's position. True if it has outrun its leash. */
MD_INLINE bool publish_position(const md_atom_view *atoms, int slot, real4 anchor, real charge,
                                md_vec wrapped)
{
    const real3 at = vec_narrow(wrapped);
    REAL4S(atoms->slot_xq)[slot] = (real4){at.x, at.y, at.z, charge};
    const real3 strayed = real3_sub(at, real3_of(anchor.x, anchor.y, anchor.z));
    return !(real3_dot(strayed, strayed) <= anchor.w * anchor.w);
}

MD_INLINE void publish_atom(const md_atom_view *atoms, int atom, md_vec position)
{
    const md_vec wrapped = md_vec_sub(position, image_center(atoms, atoms->image[atom]));
    if (publish_position(atoms, atoms->slot[atom], REAL4S(atoms->anchor)[atom], REALS(atoms->charge)[atom],
                         wrapped))
        flag_raise(&atoms->control->barrier, MD_FLAG_MOVED);
}

MD_INLINE void prefetch_for_publishing(const md_atom_view *atoms, int atom)
{
    prefetch(atoms->slot + atom), prefetch(atoms->image + atom);
    prefetch(REAL4S(atoms->anchor) + atom), prefetch(REALS(atoms->charge) + atom);
}

MD_INLINE void report_blow_up(const md_atom_view *atoms, int atom)
{
    ATOMIC_MAX(&atoms->control->culprit, atom + 1);
    flag_raise(&atoms->control->barrier, MD_FLAG_BLOWN_UP);
}

/* A GPU keeps each axis of 32 slots together, so that neighbours share a transaction. A host thread keeps a
 * private copy with an atom's axes together, and needs no atomics. */
MD_INLINE GLOBAL fixed *force_word(const md_atom_view *atoms, int copy, int slot, int axis)
{
    GLOBAL fixed *force = (GLOBAL fixed *)atoms->force;
    if (MD_ON_GPU)
        return force + (uint32_t)(slot + (slot >> 5) * 64) + 32 * axis;
    return force + ((size_t)copy * atoms->slot_capacity + slot) * 4 + axis;
}

#if !MD_ON_GPU
/* A thread notes where it has added to its copy: by patch, which is one or more runs of slots; or, where it
 * adds to nearly all of them anyway, more cheaply by zone, of which there are at most 32. */
enum { RUN_SLOTS = 8, RUN_WORDS = 4 * RUN_SLOTS, PATCH_WORDS = 256 };

MD_INLINE int zone_shift(const md_atom_view *atoms)
{
    return 32 - __builtin_clz((unsigned)(atoms->slot_capacity - 1) >> 5 | 7);
}

MD_INLINE int patch_shift(const md_atom_view *atoms)
{
    return 32 - __builtin_clz((unsigned)(atoms->slot_capacity - 1) / (64 * PATCH_WORDS) | 7);
}

typedef uint32_t zone_lanes __attribute__((vector_size(sizeof(vint)), aligned(16)));

typedef struct {
    zone_lanes by_lane;
    bool by_zone;
    uint64_t patches[PATCH_WORDS];
} zone_notes;

_Static_assert(sizeof(zone_notes) <= MD_ZONE_NOTE_BYTES, "a thread's notes");

MD_INLINE zone_notes *zones_of(const md_atom_view *atoms, int copy)
{
    return (zone_notes *)((char *)atoms->zone_notes + (size_t)copy * MD_ZONE_NOTE_BYTES);
}

MD_INLINE void note_patch(const md_atom_view *atoms, team t, int slot)
{
    const unsigned patch = (unsigned)slot >> patch_shift(atoms);
    zones_of(atoms, t.index)->patches[patch / 64] |= (uint64_t)1 << patch % 64;
}
#endif

/* Says whether the waves of forces that follow lie densely. */
MD_INLINE void expect_dense_forces(const md_atom_view *atoms, team t, bool dense)
{
#if MD_ON_GPU
    (void)atoms, (void)t, (void)dense;
#else
    zones_of(atoms, t.index)->by_zone = dense;
#endif
}

/* `scaled` is in narrow units. Clashes in a freshly built system come this way. */
APART void force_add_wide(const md_atom_view *atoms, int slot, real3 scaled)
{
    NO_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        double value = (axis == 0   ? scaled.x
                        : axis == 1 ? scaled.y
                                    : scaled.z) *
                       (MD_WIDE_FORCE_SCALE / FORCE_SCALE);
        if (!(__builtin_fabs(value) <= WIDE_LIMIT)) {
            ATOMIC_MAX(&atoms->control->capped, slot + 1);
            value = value > 0 ? WIDE_LIMIT : value < 0 ? -WIDE_LIMIT : 0;
        }
        ATOMIC(fetch_add, &atoms->wide_force[(size_t)3 * slot + axis], round_to_int64(value));
    }
    ATOMIC(store_n, &atoms->control->wide_used, 1);
}

MD_INLINE bool force_is_narrow(real3 scaled)
{
    return real_abs(scaled.x) + real_abs(scaled.y) + real_abs(scaled.z) < NARROW_LIMIT;
}

MD_INLINE void force_add_fixed(const md_atom_view *atoms, team t, int slot, fixed x, fixed y, fixed z)
{
    GLOBAL fixed *word = force_word(atoms, t.index, slot, 0);
#if MD_ON_GPU
    if (x | y | z) {
        DEVICE_ADD(word, x);
        DEVICE_ADD(word + 32, y);
        DEVICE_ADD(word + 64, z);
    }
#else
    *(fixed_quad *)word += (fixed_quad){x, y, z, 0};
    if (t.index)
        note_patch(atoms, t, slot);
#endif
}

MD_INLINE void force_add(const md_atom_view *atoms, team t, int slot, real3 scaled)
{
    if (RARELY(!force_is_narrow(scaled)))
        force_add_wide(atoms, slot, scaled);
    else
        force_add_fixed(atoms, t, slot, round_to_fixed(scaled.x), round_to_fixed(scaled.y),
                        round_to_fixed(scaled.z));
}

MD_INLINE vint lanes_are_narrow(vreal3 scaled)
{
    return vreal_less(vreal_abs(scaled.x) + vreal_abs(scaled.y) + vreal_abs(scaled.z),
                      vreal_all(NARROW_LIMIT));
}

/* Sends the lanes that are too large to the wide accumulators, and returns the rest. */
MD_INLINE vreal3 divert_wide(const md_atom_view *atoms, vint slot, vreal3 scaled)
{
    const vint narrow = lanes_are_narrow(scaled);
    NO_UNROLL
    FOR_LANES (l)
        if (!LANE(narrow, l))
            force_add_wide(atoms, LANE(slot, l),
                           real3_of(LANE(scaled.x, l), LANE(scaled.y, l), LANE(scaled.z, l)));
    return vreal3_of(vreal_keep(narrow, scaled.x), vreal_keep(narrow, scaled.y),
                     vreal_keep(narrow, scaled.z));
}

MD_INLINE void force_add_lanes(const md_atom_view *atoms, team t, vint slot, vreal3 scaled)
{
    if (RARELY(thread_any(lanes_are_narrow(scaled) == 0)))
        scaled = divert_wide(atoms, slot, scaled);
    const vfixed x = vreal_round(scaled.x), y = vreal_round(scaled.y), z = vreal_round(scaled.z);
#if MD_ON_GPU
    force_add_fixed(atoms, t, slot, x, y, z);
#else
    scatter_add_quads((fixed_quad *)force_word(atoms, t.index, 0, 0), slot, x, y, z);
    zone_notes *notes = zones_of(atoms, t.index);
    if (t.index && notes->by_zone) /* padding, in the last slot, feels no force */
        notes->by_lane |= (zone_lanes)((slot != atoms->slot_capacity - 1) & 1)
                          << (zone_lanes)(slot >> zone_shift(atoms));
    else if (t.index)
        FOR_LANES (l)
            note_patch(atoms, t, LANE(slot, l));
#endif
}

typedef struct {
    fixed at[3];
} narrow_force;

MD_INLINE narrow_force force_load(const md_atom_view *atoms, int slot)
{
    return (narrow_force){
        {*force_word(atoms, 0, slot, 0), *force_word(atoms, 0, slot, 1), *force_word(atoms, 0, slot, 2)}};
}

/* Leaves the accumulators zero. On a GPU an exchange is quicker than a store. */
MD_INLINE narrow_force force_take(const md_atom_view *atoms, int slot)
{
    narrow_force force;
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        GLOBAL fixed *word = force_word(atoms, 0, slot, axis);
        if (MD_ON_GPU)
            force.at[axis] = ATOMIC(exchange_n, word, 0);
        else
            force.at[axis] = *word, *word = 0;
    }
    return force;
}

/* A sum in the outer half of its range may have wrapped. */
MD_INLINE bool force_is_suspect(narrow_force force)
{
    const fixed half = (fixed)(32 * NARROW_LIMIT);
    return (force.at[0] >= half) | (force.at[0] <= -half) | (force.at[1] >= half) | (force.at[1] <= -half) |
           (force.at[2] >= half) | (force.at[2] <= -half);
}

/* In kcal/mol/A. */
MD_INLINE md_vec force_value(narrow_force force)
{
    return md_vec_scale(1.0 / FORCE_SCALE,
                        md_vec_of((double)force.at[0], (double)force.at[1], (double)force.at[2]));
}

MD_INLINE md_vec wide_force_value(const md_atom_view *atoms, int slot)
{
    const GLOBAL int64_t *wide = atoms->wide_force + (size_t)3 * slot;
    return md_vec_scale(1 / MD_WIDE_FORCE_SCALE,
                        md_vec_of((double)wide[0], (double)wide[1], (double)wide[2]));
}

/* A suspect sum reads as not a number. */
MD_INLINE md_vec force_read(const md_atom_view *atoms, int slot, bool wide_used)
{
    const narrow_force narrow = force_load(atoms, slot);
    md_vec force = force_value(narrow);
    force.x = force_is_suspect(narrow) ? __builtin_nan("") : force.x;
    return RARELY(wide_used) ? md_vec_add(force, wide_force_value(atoms, slot)) : force;
}

MD_INLINE void force_clear(const md_atom_view *atoms, int slot, bool wide_used)
{
    UNROLL
    for (int axis = 0; axis < 3; axis++)
        *force_word(atoms, 0, slot, axis) = 0;
    NO_UNROLL
    for (int axis = 0; RARELY(wide_used) && axis < 3; axis++)
        atoms->wide_force[(size_t)3 * slot + axis] = 0;
}

/* Phase: readies an evaluation of forces at positions that no step has just produced. */
APART void refresh_atoms(const md_atom_view *atoms, team t)
{
    const bool wide_used = atoms->control->wide_used;
    FOR_ITEMS (t, atom, atoms->count) {
        force_clear(atoms, atoms->slot[atom], wide_used);
        publish_atom(atoms, atom, vec_load(&atoms->position[atom]));
    }
}

/* Phase: forces in atom order, for the host. */
APART void export_forces(const md_atom_view *atoms, team t)
{
    const bool wide_used = atoms->control->wide_used;
    FOR_ITEMS (t, atom, atoms->count)
        vec_store(&atoms->output[atom], force_read(atoms, atoms->slot[atom], wide_used));
}

#endif
