/* bonded_kernel.h: bonds, angles, torsions, CMAP, 1-4 pairs and position restraints, one term to a lane. */
#ifndef ANYMD_BONDED_BONDED_KERNEL_H
#define ANYMD_BONDED_BONDED_KERNEL_H

#include "atoms/kernel.h"
#include "bonded/view.h"
#include "model/units.h"
#include "nonbonded/laws_kernel.h"
#include "offload/features.h"

/* A GPU keeps each axis together, and a CPU each atom, which it then moves as one short vector. */
#if CPU_TUNED
#define STAGED(array, axis, place) array[place][axis]
#else
#define STAGED(array, axis, place) array[axis][place]
#endif

typedef struct {
    double STAGED(position, 3 + CPU_TUNED, MD_BLOCK_ATOMS);
    fixed STAGED(force, 3 + CPU_TUNED, MD_BLOCK_ATOMS);
    int32_t slot[MD_BLOCK_ATOMS];
} block_memory;

_Static_assert(sizeof(block_memory) <= WAVE_BYTES, "a wave's share of team memory");

/* One wave of terms. */
typedef struct {
    const md_atom_view *atoms;
    SHARED block_memory *memory;
    const GLOBAL real4 *rows;
    vint places, row, active;
    vreal scale; /* to accumulator units, with the level's weight; zero in lanes that are not active */
    bool measure, energies; /* the first is for the virial */
    tally sums;
    vtensor virial;
} terms;

#define TINY ((real)1e-12) /* keeps degenerate geometry finite */

MD_INLINE vint place_of(const terms *w, int atom)
{
    return (w->places >> (8 * atom)) & 0xFF;
}

MD_INLINE md_vec staged_position(const terms *w, int place)
{
    return md_vec_of(STAGED(w->memory->position, 0, place), STAGED(w->memory->position, 1, place),
                     STAGED(w->memory->position, 2, place));
}

MD_INLINE void set_lane(vreal3 *v, int lane, md_vec value)
{
    (void)lane;
    LANE(v->x, lane) = (real)value.x, LANE(v->y, lane) = (real)value.y, LANE(v->z, lane) = (real)value.z;
}

/* From the term's atom `from` to its atom `to`, subtracted in double precision. */
MD_INLINE vreal3 arm(const terms *w, int from, int to)
{
    const vint a = place_of(w, from), b = place_of(w, to);
#if CPU_TUNED
    vreal3 d = vreal3_xyz(vreal4_gather_difference(w->memory->position[0], b, a));
#else
    vreal3 d = vreal3_all(0, 0, 0);
    FOR_LANES (l)
        set_lane(&d, l, md_vec_sub(staged_position(w, LANE(b, l)), staged_position(w, LANE(a, l))));
#endif
    if (RARELY(thread_any(vreal_less(vreal_all(NUMBER(cell_of(w->atoms)->near2)), vreal3_dot(d, d))))) {
        NO_UNROLL
        FOR_LANES (l)
            set_lane(&d, l,
                     nearest_image(w->atoms, md_vec_sub(staged_position(w, LANE(b, l)),
                                                        staged_position(w, LANE(a, l)))));
    }
    return d;
}

/* `offset` is the atom's position relative to any point that the term's atoms share. */
MD_INLINE void push(terms *w, int atom, vreal3 force, vreal3 offset)
{
    const vint place = place_of(w, atom);
    vreal3 scaled = vreal3_scale(w->scale, force);
    if (RARELY(w->measure))
        vtensor_add_outer(&w->virial, vreal3_scale(vreal_keep(w->active, vreal_all(1)), force), offset);
    if (RARELY(thread_any(lanes_are_narrow(scaled) == 0)))
        scaled = divert_wide(w->atoms, vint_gather_shared(w->memory->slot, place), scaled);
    const vfixed x = vreal_round(scaled.x), y = vreal_round(scaled.y), z = vreal_round(scaled.z);
#if CPU_TUNED
    const vfixed active = __builtin_convertvector(w->active != 0, vfixed);
    scatter_add_quads((fixed_quad *)w->memory->force, place, x & active, y & active, z & active);
#else
    FOR_LANES (l)
        if (LANE(w->active, l)) {
            TEAM_ADD(&STAGED(w->memory->force, 0, LANE(place, l)), LANE(x, l));
            TEAM_ADD(&STAGED(w->memory->force, 1, LANE(place, l)), LANE(y, l));
            TEAM_ADD(&STAGED(w->memory->force, 2, LANE(place, l)), LANE(z, l));
        }
#endif
}

MD_INLINE vreal3 opposite(vreal3 v)
{
    return vreal3_of(-v.x, -v.y, -v.z);
}

MD_INLINE void add_energy(const terms *w, vreal which, vreal energy)
{
    if (RARELY(w->energies)) {
        NO_UNROLL
        FOR_LANES (l)
            if (LANE(w->active, l))
                tally_add(w->sums, MD_W_ENERGY + (int)LANE(which, l), LANE(energy, l));
    }
}

/* `force` is over the distance, and positive if it repels. */
MD_INLINE void push_apart(terms *w, vreal3 d, vreal force)
{
    push(w, 1, vreal3_scale(force, d), d);
    push(w, 0, vreal3_scale(-force, d), vreal3_all(0, 0, 0));
}

MD_INLINE void bond_terms(terms *w)
{
    const vreal4 p = vreal4_gather(w->rows, w->row);
    const vreal3 d = arm(w, 0, 1);
    const vreal r2 = vreal3_dot(d, d) + TINY, inverse = vreal_rsqrt(r2);
    const vint quartic = vreal_less(vreal_all(0), p.z);
    const vreal stretch = vreal_select(quartic, r2, r2 * inverse) - p.y;
    push_apart(w, d, -2 * p.x * stretch * vreal_select(quartic, vreal_all(2), inverse));
    add_energy(w, p.w, p.x * stretch * stretch);
}

MD_INLINE void angle_terms(terms *w)
{
    const vreal4 p = vreal4_gather(w->rows, w->row);
    const vreal3 u = arm(w, 1, 0), v = arm(w, 1, 2), normal = vreal3_cross(u, v);
    const vreal normal2 = vreal3_dot(normal, normal), per_normal = vreal_rsqrt(normal2 + TINY * TINY);
    const vreal per_u = vreal_rsqrt(vreal3_dot(u, u) + TINY), per_v = vreal_rsqrt(vreal3_dot(v, v) + TINY);
    const vint cosine = vreal_less(vreal_all(0), p.z);
    const vreal dot = vreal3_dot(u, v);
    const vreal bend =
        vreal_select(cosine, dot * per_u * per_v, vreal_atan2(normal2 * per_normal, dot)) - p.y;
    const vreal torque = 2 * p.x * bend * vreal_select(cosine, -per_u * per_v, per_normal);
    const vreal3 first = vreal3_scale(-torque * per_u * per_u, vreal3_cross(u, normal));
    const vreal3 last = vreal3_scale(torque * per_v * per_v, vreal3_cross(v, normal));
    push(w, 0, first, u);
    push(w, 2, last, v);
    push(w, 1, opposite(vreal3_add(first, last)), vreal3_all(0, 0, 0));
    add_energy(w, p.w, p.x * bend * bend);
}

typedef struct {
    vreal3 f, g, h;     /* from atom 1 to 0, 2 to 1, and 2 to 3 */
    vreal3 first, last; /* the angle's gradient at the outer atoms */
    vreal f_share, h_share;
    vreal cosine, sine;
} torsion;

MD_INLINE torsion measure_torsion(const terms *w)
{
    torsion t = {.f = arm(w, 1, 0), .g = arm(w, 2, 1), .h = arm(w, 2, 3)};
    const vreal3 a = vreal3_cross(t.f, t.g), b = vreal3_cross(t.h, t.g);
    const vreal per_a = vreal_rsqrt(vreal3_dot(a, a) + TINY), per_b = vreal_rsqrt(vreal3_dot(b, b) + TINY);
    const vreal g2 = vreal3_dot(t.g, t.g), per_g = vreal_rsqrt(g2 + TINY), g = g2 * per_g;
    t.cosine = vreal3_dot(a, b) * per_a * per_b;
    t.sine = g * vreal3_dot(t.h, a) * per_a * per_b;
    t.first = vreal3_scale(-g * per_a * per_a, a);
    t.last = vreal3_scale(g * per_b * per_b, b);
    t.f_share = vreal3_dot(t.f, t.g) * per_g * per_g;
    t.h_share = vreal3_dot(t.h, t.g) * per_g * per_g;
    return t;
}

/* `slope` is the energy's, by the angle. */
MD_INLINE void twist(terms *w, const torsion *t, vreal slope)
{
    const vreal3 first = vreal3_scale(-slope, t->first), last = vreal3_scale(-slope, t->last);
    const vreal3 passed = vreal3_step(vreal3_scale(t->f_share, first), t->h_share, last);
    push(w, 0, first, vreal3_add(t->f, t->g));
    push(w, 1, opposite(vreal3_add(first, passed)), t->g);
    push(w, 2, vreal3_sub(passed, last), vreal3_all(0, 0, 0));
    push(w, 3, last, t->h);
}

MD_INLINE void series_terms(terms *w)
{
    const vreal4 head = vreal4_gather(w->rows, w->row);
    const torsion t = measure_torsion(w);
    vreal energy = head.x, slope = vreal_all(0), cosine = vreal_all(1), sine = vreal_all(0);
    vreal4 p = head;
    UNROLL
    for (int n = 1; n <= MD_SERIES_ORDER; n++) {
        const vreal turned = cosine * t.cosine - sine * t.sine;
        sine = sine * t.cosine + cosine * t.sine, cosine = turned;
        if (n % 2)
            p = vreal4_gather(w->rows, w->row + (n + 1) / 2);
        const vreal a = n % 2 ? p.x : p.z, b = n % 2 ? p.y : p.w;
        energy += a * cosine + b * sine;
        slope += (real)n * (b * cosine - a * sine);
    }
    twist(w, &t, slope);
    add_energy(w, head.y, energy);
}

MD_INLINE void torsion_terms(terms *w)
{
    const vreal4 p = vreal4_gather(w->rows, w->row);
    const torsion t = measure_torsion(w);
    vreal off = vreal_atan2(t.sine, t.cosine) - p.y;
    off += vreal_keep(vreal_less(off, vreal_all((real)-MD_PI)), vreal_all((real)(2 * MD_PI))) -
           vreal_keep(vreal_less(vreal_all((real)MD_PI), off), vreal_all((real)(2 * MD_PI)));
    vreal energy = p.x * off * off, slope = 2 * p.x * off;
    /* A periodic term beyond the series: its phase's cosine and sine, turned n times. */
    const vint periodic = vreal_less(vreal_all(0), p.z);
    if (RARELY(wave_any(periodic))) {
        const vreal4 phase = vreal4_gather(w->rows, w->row + 1);
        vreal cosine = phase.x, sine = -phase.y;
        for (real n = 0; wave_any(vreal_less(vreal_all(n), p.z)); n++) {
            const vint turns = vreal_less(vreal_all(n), p.z);
            const vreal turned = cosine * t.cosine - sine * t.sine;
            sine = vreal_select(turns, sine * t.cosine + cosine * t.sine, sine);
            cosine = vreal_select(turns, turned, cosine);
        }
        energy = vreal_select(periodic, p.x * (1 + cosine), energy);
        slope = vreal_select(periodic, -p.x * p.z * sine, slope);
    }
    twist(w, &t, slope);
    add_energy(w, p.w, energy);
}

MD_INLINE void cmap_terms(terms *w, vint second_places)
{
    const vint first_places = w->places;
    const vreal size = vreal4_gather(w->rows, w->row).x, per_radian = size * (real)(0.5 / MD_PI);
    const torsion phi = measure_torsion(w);
    w->places = second_places;
    const torsion psi = measure_torsion(w);
    vreal u = (vreal_atan2(phi.sine, phi.cosine) + (real)MD_PI) * per_radian;
    vreal v = (vreal_atan2(psi.sine, psi.cosine) + (real)MD_PI) * per_radian;
    vint patch = {0};
    FOR_LANES (l) {
        const real i = real_floor(real_min(real_max(LANE(u, l), 0), LANE(size, l) - 1));
        const real j = real_floor(real_min(real_max(LANE(v, l), 0), LANE(size, l) - 1));
        LANE(patch, l) = (int32_t)(i * LANE(size, l) + j);
        LANE(u, l) -= i, LANE(v, l) -= j;
    }
    vreal energy = vreal_all(0), by_u = energy, by_v = energy;
    UNROLL
    for (int power = 3; power >= 0; power--) {
        const vreal4 c = vreal4_gather(w->rows, w->row + 1 + 4 * patch + power);
        by_u = by_u * u + energy;
        energy = energy * u + ((c.w * v + c.z) * v + c.y) * v + c.x;
        by_v = by_v * u + (3 * c.w * v + 2 * c.z) * v + c.y;
    }
    twist(w, &psi, by_v * per_radian);
    w->places = first_places;
    twist(w, &phi, by_u * per_radian);
    add_energy(w, vreal_all(MD_E_CMAP), energy);
}

MD_INLINE void pair_terms(terms *w, const md_pair_view *pairs, real mesh_share)
{
    const md_coulomb_law *law = &pairs->coulomb;
    const vreal4 p = vreal4_gather(w->rows, w->row);
    const vreal3 d = arm(w, 0, 1);
    const vreal r2 = vreal3_dot(d, d), inverse = finite_inverse(r2);
    const vint inside = vreal_less(r2, vreal_all(NUMBER(law->cutoff2)));
    const pair_term bare = {inverse * inverse * inverse, inverse};
    pair_term lj, coulomb = bare;
    if (pairs->pairs_follow_cutoff) {
        lj = pair_term_keep(vreal_less(r2, vreal_all(NUMBER(pairs->lj.cutoff2))),
                            lj_pair(&pairs->lj, pairs->lj.form, r2, inverse, p.x, p.y));
        if (law->form != MD_COULOMB_EWALD)
            coulomb = pair_term_keep(inside, coulomb_direct(law, r2, inverse));
        const pair_term slow = coulomb_slow_part(law, r2);
        coulomb.force += (mesh_share - 1) * vreal_select(inside, slow.force, bare.force);
        coulomb.energy += (mesh_share - 1) * vreal_select(inside, slow.energy, bare.energy);
    } else {
        lj = lj_pair(&(const md_lj_law){.form = MD_LJ_CUT}, MD_LJ_CUT, r2, inverse, p.x, p.y);
    }
    /* The pair kernel takes an excluded pair's share of the mesh away, but only inside the cutoff. */
    const vreal distant = vreal_keep(inside == 0, -mesh_share * p.w);
    push_apart(w, d, lj.force + p.z * coulomb.force + distant * bare.force);
    add_energy(w, vreal_all(MD_E_LJ_14), lj.energy);
    add_energy(w, vreal_all(MD_E_COULOMB_14), p.z * coulomb.energy);
    add_energy(w, vreal_all(MD_E_COULOMB), distant * bare.energy);
}

MD_INLINE md_vec along_axes(const GLOBAL md_position_restraint *restraint, md_vec d)
{
    return md_vec_of(restraint->axis[0] ? d.x : 0, restraint->axis[1] ? d.y : 0,
                     restraint->axis[2] ? d.z : 0);
}

/* From its nearest image. */
MD_INLINE md_vec from_reference(const md_atom_view *atoms, const md_bonded_view *bonded, int restraint,
                                md_vec position)
{
    md_vec d = md_vec_sub(position, vec_load(&bonded->restraints[restraint].reference));
    NO_UNROLL
    for (int e = 0; bonded->pivots && e < 3; e++)
        d = md_vec_step(d, -bonded->pivots[restraint].at[e], cell_of(atoms)->edge[e]);
    return nearest_image(atoms, d);
}

/* See md_position_restraint. `d` is from the reference's nearest image. */
MD_INLINE md_vec from_nearest_line(const md_atom_view *atoms, const GLOBAL md_position_restraint *restraint,
                                   md_vec d)
{
    const double least_shift2 = cell_of(atoms)->near2.in_double / 4;
    const md_vec own = along_axes(restraint, d);
    md_vec best = own;
    if (RARELY(md_vec_dot(own, own) > least_shift2 / 4) &&
        !(restraint->axis[0] && restraint->axis[1] && restraint->axis[2])) {
        NO_UNROLL
        for (int image = 0; image < 27; image++) {
            const md_vec shift = along_axes(restraint, md_image_shift(cell_of(atoms)->edge, image));
            const md_vec other = md_vec_add(own, shift);
            if (md_vec_dot(shift, shift) > least_shift2 && md_vec_dot(other, other) < md_vec_dot(best, best))
                best = other;
        }
    }
    return best;
}

/* From the nearest point of the restraint's flat part. */
MD_INLINE md_vec beyond_flat_part(double flat, md_vec d)
{
    const double share = 1 - __builtin_fabs(flat) * double_rsqrt(md_vec_dot(d, d) + 1e-30);
    return md_vec_scale((share < 0) == (flat < 0) ? share : 0, d);
}

/* The virial is taken about the point that follows the cell, at the atom's image nearest the reference. */
MD_INLINE void restraint_terms(terms *w, const md_bonded_view *bonded)
{
    vreal3 force = vreal3_all(0, 0, 0), at = force, diagonal = force;
    vreal energy = vreal_all(0), part = vreal_all(MD_E_POSITION_RESTRAINT);
    NO_UNROLL
    FOR_LANES (l) {
        const GLOBAL md_position_restraint *restraint = &bonded->restraints[LANE(w->row, l)];
        const md_vec reference = vec_load(&restraint->reference);
        md_vec d = from_reference(w->atoms, bonded, LANE(w->row, l), staged_position(w, LANE(w->places, l)));
        const md_vec foot = md_vec_add(reference, md_vec_sub(d, along_axes(restraint, d)));
        d = from_nearest_line(w->atoms, restraint, d);
        const md_vec lever = md_vec_sub(md_vec_add(foot, d), cell_of(w->atoms)->origin);
        set_lane(&at, l, md_vec_scale(!restraint->diagonal_virial, lever));
        set_lane(&diagonal, l, md_vec_scale(restraint->diagonal_virial && LANE(w->active, l), lever));
        if (FULL_KERNEL && restraint->flat_bottomed) {
            d = beyond_flat_part(restraint->flat, d);
            LANE(part, l) = MD_E_POSITION_FLAT;
        }
        const double d2 = md_vec_dot(d, d), inverse = double_rsqrt(d2 + 1e-30);
        double value = bonded->restraint_scale * restraint->k;
        NO_UNROLL
        for (int power = 0; power < restraint->exponent; power++)
            value *= d2 * inverse;
        LANE(energy, l) = (real)value;
        set_lane(&force, l, md_vec_scale(-restraint->exponent * value * inverse * inverse, d));
    }
    push(w, 0, force, at);
    if (RARELY(w->measure)) {
        w->virial.row[0].x += force.x * diagonal.x;
        w->virial.row[1].y += force.y * diagonal.y;
        w->virial.row[2].z += force.z * diagonal.z;
    }
    add_energy(w, part, energy);
}

typedef struct {
    vint places, row, second_places;
} records;

MD_INLINE records load_records(const md_bonded_view *bonded, md_bonded_block block, int first)
{
    const int size = block.kind == MD_TERM_CMAP ? 2 : 1;
    records r = {0};
    FOR_LANES (l) {
        const GLOBAL md_int2 *at =
            bonded->term + block.first_term + size * md_min(first + l, block.terms - 1);
        const md_int2 term = at[0];
        LANE(r.places, l) = term.x, LANE(r.row, l) = term.y;
        if (size == 2)
            LANE(r.second_places, l) = at[1].x;
    }
    return r;
}

MD_INLINE void block_terms(terms *w, const md_bonded_view *bonded, const md_pair_view *pairs,
                           md_bonded_block block, records next, real scale, real mesh_share)
{
    NO_UNROLL
    for (int first = 0; first < block.terms; first += LANES) {
        const vint second_places = next.second_places;
        w->places = next.places, w->row = next.row;
        w->active = first + lane_numbers() < block.terms;
        w->scale = vreal_keep(w->active, vreal_all(scale));
        next = load_records(bonded, block, first + LANES);
        switch ((md_term_kind)block.kind) {
        case MD_TERM_BOND:
            bond_terms(w);
            break;
        case MD_TERM_ANGLE:
            angle_terms(w);
            break;
        case MD_TERM_SERIES:
            series_terms(w);
            break;
        case MD_TERM_TORSION:
            torsion_terms(w);
            break;
        case MD_TERM_PAIR:
            pair_terms(w, pairs, mesh_share);
            break;
        case MD_TERM_CMAP:
            cmap_terms(w, second_places);
            break;
        default:
            restraint_terms(w, bonded);
        }
    }
}

/* Each thread's loads come before its stores, so that they wait together. */
MD_INLINE void stage_atoms(terms *w, const GLOBAL int32_t *block_atom, int count)
{
    enum { EACH = MD_ON_GPU ? MD_BLOCK_ATOMS / LANES : 1 };
    for (int first = thread_in_wave(); first < count; first += EACH * WAVE_THREADS) {
        int atom[EACH], slot[EACH];
        md_vec position[EACH];
        UNROLL
        for (int k = 0; k < EACH; k++)
            atom[k] = block_atom[md_min(first + k * WAVE_THREADS, count - 1)];
        UNROLL
        for (int k = 0; k < EACH; k++)
            position[k] = vec_load(&w->atoms->position[atom[k]]), slot[k] = w->atoms->slot[atom[k]];
        UNROLL
        for (int k = 0; k < EACH; k++) {
            const int place = first + k * WAVE_THREADS;
            UNROLL
            for (int axis = 0; axis < 3 + CPU_TUNED; axis++)
                STAGED(w->memory->position, axis, place) = axis < 3 ? position[k].at[axis] : 0,
                                                  STAGED(w->memory->force, axis, place) = 0;
            w->memory->slot[place] = slot[k];
        }
    }
    wave_barrier();
}

MD_INLINE void keep_apart(const terms *w, GLOBAL int64_t *force, const GLOBAL int32_t *block_atom, int count,
                          bool measure)
{
    FOR_IN_WAVE (place, count)
        for (int axis = 0; axis < 3; axis++)
            DEVICE_ADD(&force[(size_t)3 * block_atom[place] + axis],
                       (int64_t)STAGED(w->memory->force, axis, place));
    if (measure)
        tally_add_lanes(w->sums, MD_W_TORSION_VIRIAL, &w->virial);
}

/* Phase. `kinds` has a bit for each md_term_kind to evaluate. */
APART void bonded_forces(const md_atom_view *atoms, const md_bonded_view *bonded, const md_pair_view *pairs,
                         team t, team sharers, md_weights weights, unsigned kinds, bool measure,
                         bool energies, tally sums)
{
    /* 1-4 pairs that follow the cutoff also follow the pairs' time step. */
    const int pair_weight = pairs->pairs_follow_cutoff ? weights.pair : weights.bonded;
    const real mesh_share =
        pairs->coulomb.form == MD_COULOMB_EWALD && pair_weight ? (real)weights.mesh / (real)pair_weight : 1;
    FOR_WAVE_ITEMS (sharers, b, bonded->blocks) {
        const md_bonded_block block = bonded->block[b];
        const int count = block.atoms, weight = block.kind == MD_TERM_PAIR ? pair_weight : weights.bonded;
        if (!(kinds >> block.kind & 1) || !weight)
            continue;
        const bool apart = FULL_KERNEL && block.apart && kinds & MD_TORSIONS_APART;
        terms w = {.atoms = atoms,
                   .memory = wave_memory(t),
                   .rows = REAL4S(bonded->rows[block.kind]),
                   .measure = measure,
                   .energies = energies || apart,
                   .sums = sums};
        const records first = load_records(bonded, block, 0);
        stage_atoms(&w, bonded->block_atom + block.first_atom, count);
        for (int place = 0; CPU_TUNED && t.count > 1 && place < count; place++)
            prefetch_to_write(force_word(atoms, t.index, w.memory->slot[place], 0));
        block_terms(&w, bonded, pairs, block, first, FORCE_SCALE * (real)weight, mesh_share);
        wave_barrier();
        FOR_IN_WAVE (place, count)
            force_add_fixed(atoms, t, w.memory->slot[place], STAGED(w.memory->force, 0, place),
                            STAGED(w.memory->force, 1, place), STAGED(w.memory->force, 2, place));
        if (measure)
            tally_add_lanes(sums, MD_W_VIRIAL, &w.virial);
        if (RARELY(apart))
            keep_apart(&w, bonded->torsion_force, bonded->block_atom + block.first_atom, count, measure);
    }
}

#endif
