/* meeting_kernel.h: the forces between a cluster and one wave of its partners. The fast variants fix the
 * potential at compile time; the general one serves any potential. */
#ifndef ANYMD_NONBONDED_MEETING_KERNEL_H
#define ANYMD_NONBONDED_MEETING_KERNEL_H

#include "nonbonded/laws_kernel.h"
#include "pairlist/search_kernel.h"

/* Fast variants are left out where they would cost more to compile than they save. */
#define FAST_PAIRS (!IS_DOUBLE || CPU_TUNED)
#define FAST_MEASURED_PAIRS (FAST_PAIRS && (MD_ON_GPU || CPU_TUNED || LANES == 32))

enum { MOST_SWEPT_TYPES = 1024 }; /* for the fast variants, if CPU_TUNED */

/* Compile-time constants, but for `measure` in the general variant. That is for the energies: every variant
 * can sum the virial, and all give the same bits. */
typedef struct {
    bool fast;
    md_lj_form form; /* if fast */
    bool measure;
    bool c4;         /* if fast */
    bool dispersion; /* if fast: a mesh carries a part of it */
    bool long_slope; /* if fast: see md_coulomb_law.fast_forces */
    bool weighted;   /* if fast: the mesh may count otherwise than the pairs */
} pair_variant;

typedef struct {
    const md_atom_view *atoms;
    const md_list_view *list;
    const md_pair_view *pairs;
    bool measure, virial;
    real scale;                            /* from kcal/mol/A to accumulator units, with the pairs' weight */
    real mesh_share;                       /* the weight of S, relative to the pairs' */
    real slow_slope;                       /* for pairs that are not excluded, on top of the polynomial */
    real slope[MD_SHORT_FORCE_DEGREE + 1]; /* if weighted */
} pair_pass;

/* What registers have no room for. */
typedef struct __attribute__((aligned(16))) {
    real4 shift[MD_IMAGES];
    real charge[MD_CLUSTER]; /* times the Coulomb constant */
    uint32_t row[MD_CLUSTER];
    real virial[6][LANES]; /* xx, xy, xz, yy, yz, zz; only the whole of a cluster's is symmetric */
} pair_memory;

_Static_assert(sizeof(pair_memory) <= WAVE_BYTES, "a wave's share of team memory");

typedef struct {
    real3 atom[MD_CLUSTER];
    SHARED pair_memory *memory;
    vreal x[MD_CLUSTER], y[MD_CLUSTER], z[MD_CLUSTER]; /* forces */
    vreal lj_energy, coulomb_energy;
} pair_cluster;

typedef struct {
    vint slot, type;
    vreal3 at;
    vreal charge;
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

/* One cluster atom against a wave of partners. */
typedef struct {
    vreal3 d;
    vreal r2, inverse;
    vreal charges;
    uint32_t row;
    vint type;
    vint counts, included; /* if masked */
    vreal2 lj;             /* if CPU_TUNED, the table's entries */
} fast_meeting;

typedef struct {
    bool masked, lj, coulomb;
} pair_needs;

/* The force over r. Energies are added only if the variant measures. */
MD_INLINE vreal fast_pair(const pair_pass *p, pair_variant variant, pair_needs needs, const fast_meeting *m,
                          vreal *lj_energy, vreal *coulomb_energy)
{
    const md_coulomb_law *law = &p->pairs->coulomb;
    const vreal r2 = m->r2, inverse = m->inverse;
    const int degree = variant.long_slope ? MD_EXACT_FORCE_DEGREE : MD_SHORT_FORCE_DEGREE;
    const vreal argument = variant.long_slope ? vreal_line(r2, 2 * NUMBER(law->inverse_cutoff2), -1) : r2;
    vreal slope = vreal_all(0);
    UNROLL
    for (int power = degree; power >= 0; power--) {
        const real coefficient = variant.long_slope ? NUMBER(law->long_slope[power])
                                 : variant.weighted ? p->slope[power]
                                                    : NUMBER(law->slope[power]);
        slope = power == degree ? vreal_all(coefficient) : vreal_fma(slope, argument, vreal_all(coefficient));
    }
    vreal coulomb = vreal_fma(inverse * inverse, inverse, slope);
    vint inside = vreal_less(r2, vreal_all(NUMBER(law->cutoff2)));
    if (needs.masked) {
        coulomb = vreal_select(m->included, coulomb, variant.weighted ? slope - p->slow_slope : slope);
        inside &= m->counts;
    }
    vreal force = needs.coulomb ? vreal_keep(inside, m->charges * coulomb) : vreal_all(0);
    if (variant.measure && needs.coulomb) {
        const vreal t = r2 * (2 * NUMBER(law->inverse_cutoff2)) - 1;
        vreal smooth = vreal_all(NUMBER(law->smooth.at[MD_SHORT_FORCE_DEGREE + 1]));
        UNROLL
        for (int power = MD_SHORT_FORCE_DEGREE; power >= 0; power--)
            smooth = smooth * t + NUMBER(law->smooth.at[power]);
        *coulomb_energy += vreal_keep(
            inside, m->charges * ((needs.masked ? vreal_keep(m->included, inverse) : inverse) - smooth));
    }
    if (!needs.lj)
        return force;
    const vreal2 lj = CPU_TUNED ? m->lj : vreal2_gather_row((GLOBAL real2 *)p->pairs->table, m->row, m->type);
    const lj_term plain = lj_factors(&p->pairs->lj, variant.form, r2, inverse, lj.x, lj.y);
    vreal rest = force, given_back = vreal_all(0);
    if (variant.dispersion) {
        const md_dispersion_law *dispersion = &p->pairs->dispersion;
        const vreal c6 = vreal_gather(REALS(dispersion->c6), (int32_t)m->row + m->type);
        const pair_term smooth = smooth_dispersion(dispersion, r2);
        rest = vreal_fma(c6, smooth.force, force);
        given_back = c6 * (smooth.energy - NUMBER(dispersion->shift));
        if (needs.masked) {
            const vint excluded =
                m->counts & (m->included == 0) & vreal_less(r2, vreal_all(NUMBER(p->pairs->lj.cutoff2)));
            force = vreal_select(excluded, rest, force);
            if (variant.measure)
                *lj_energy += vreal_keep(excluded, c6 * smooth.energy);
        }
    }
    pair_term term = {needs.coulomb || variant.dispersion ? vreal_fma(plain.factor[0], plain.factor[1], rest)
                                                          : plain.factor[0] * plain.factor[1],
                      variant.dispersion ? plain.energy + given_back : plain.energy};
    if (variant.c4)
        term = add_c4(p->pairs, term, (int32_t)m->row + m->type, inverse);
    inside = variant.form == MD_LJ_SWITCH_R2 ? vint_all(-1) /* it ends by itself */
                                             : vreal_less(r2, vreal_all(NUMBER(p->pairs->lj.cutoff2)));
    inside = needs.masked ? inside & m->included : inside;
    if (variant.measure)
        *lj_energy += vreal_keep(inside, term.energy);
    return vreal_select(inside, term.force, force);
}

MD_INLINE vreal squared_distance(vreal3 d)
{
    return vreal_fma(d.z, d.z, vreal_fma(d.y, d.y, d.x * d.x));
}

MD_INLINE vreal inverse_distance(pair_variant variant, vreal r2)
{
    return variant.measure ? finite_inverse(r2) : vreal_rsqrt(r2);
}

MD_INLINE void square_distances(const pair_cluster *c, const partner *j, vreal r2[MD_CLUSTER])
{
    UNROLL
    for (int i = 0; i < MD_CLUSTER; i++)
        r2[i] = squared_distance(separation(c, i, j));
}

/* Whether a wave of the rim has any pair inside a cutoff. */
MD_INLINE bool any_in_range(const md_pair_view *pairs, const vreal r2[MD_CLUSTER], vint type, int lj_atoms)
{
    const vreal2 least = least_in_cluster(r2, lj_atoms);
    return wave_any(vreal_less(least.x, vreal_all(NUMBER(pairs->coulomb.cutoff2))) |
                    ((type != 0) & vreal_less(least.y, vreal_all(lj_atoms ? NUMBER(pairs->lj.cutoff2) : 0))));
}

MD_INLINE fast_meeting meeting_of(vreal3 d, vreal r2, vreal inverse, real charge, uint32_t row, int i,
                                  const partner *j, vint mask)
{
    return (fast_meeting){
        d,       r2,      inverse,           charge * j->charge,
        row,     j->type, mask_bit(mask, i), mask_bit(mask, i) & mask_bit(mask, MD_CLUSTER + i),
        {r2, r2}};
}

MD_INLINE vreal3 meet_fast(const pair_pass *p, pair_variant variant, pair_cluster *c, const partner *j,
                           const vreal r2[MD_CLUSTER], int lj_atoms, bool masked, vint mask)
{
    vreal3 on_partner = vreal3_all(0, 0, 0);
    UNROLL
    for (int i = 0; i < MD_CLUSTER; i++) {
        const fast_meeting m = meeting_of(separation(c, i, j), r2[i], inverse_distance(variant, r2[i]),
                                          c->memory->charge[i], c->memory->row[i], i, j, mask);
        apply_pair(c, i, &on_partner,
                   fast_pair(p, variant, (pair_needs){masked, i < lj_atoms, true}, &m, &c->lj_energy,
                             &c->coulomb_energy),
                   m.d);
    }
    return on_partner;
}

MD_INLINE pair_term general_lj(const md_pair_view *pairs, vint index, vreal r2, vreal inverse)
{
    const vreal2 lj = vreal2_gather_row((GLOBAL real2 *)pairs->table, 0, index);
    const pair_term term = lj_pair(&pairs->lj, pairs->lj.form, r2, inverse, lj.x, lj.y);
    return pairs->c4 ? add_c4(pairs, term, index, inverse) : term;
}

/* What a pair gives back of the mesh's dispersion. `smooth` is for a coefficient of one. */
MD_INLINE pair_term general_dispersion(const md_pair_view *pairs, vint index, vreal r2, pair_term smooth,
                                       vint counts, vint included)
{
    const vreal c6 = vreal_keep(counts & vreal_less(r2, vreal_all(NUMBER(pairs->lj.cutoff2))),
                                vreal_gather(REALS(pairs->dispersion.c6), index));
    return (pair_term){
        c6 * smooth.force,
        c6 * (smooth.energy - vreal_keep(included, vreal_all(NUMBER(pairs->dispersion.shift))))};
}

MD_INLINE vreal3 meet_general(const pair_pass *p, pair_cluster *c, const partner *j, int lj_atoms, vint mask)
{
    const md_coulomb_law *law = &p->pairs->coulomb;
    vreal3 on_partner = vreal3_all(0, 0, 0);
    vreal r2[MD_CLUSTER];
    pair_term smooth[MD_CLUSTER];
    UNROLL
    for (int i = 0; i < MD_CLUSTER; i++)
        r2[i] = vreal3_dot(separation(c, i, j), separation(c, i, j));
    if (RARELY(law->frozen.degree > 0 && wave_any((mask >> MD_CLUSTER & ~mask) != 0))) {
        smooth_pairs(NUMBER(law->inverse_cutoff2), &law->frozen, r2, smooth);
        UNROLL
        for (int i = 0; i < MD_CLUSTER; i++) {
            const vint frozen =
                mask_bit(mask >> MD_CLUSTER & ~mask, i) & vreal_less(r2[i], vreal_all(NUMBER(law->cutoff2)));
            const vreal charges = vreal_keep(frozen, p->mesh_share * c->memory->charge[i] * j->charge);
            c->coulomb_energy += charges * smooth[i].energy;
            apply_pair(c, i, &on_partner, charges * smooth[i].force, separation(c, i, j));
        }
    }
    if (RARELY(p->pairs->dispersion.c6) && lj_atoms) {
        smooth_pairs(NUMBER(p->pairs->dispersion.inverse_cutoff2), &p->pairs->dispersion.smooth, r2, smooth);
        UNROLL
        for (int i = 0; i < MD_CLUSTER; i++) {
            const pair_term term =
                general_dispersion(p->pairs, (int32_t)c->memory->row[i] + j->type, r2[i], smooth[i],
                                   mask_bit(mask, i), mask_bit(mask, MD_CLUSTER + i));
            c->lj_energy += term.energy;
            apply_pair(c, i, &on_partner, term.force, separation(c, i, j));
        }
    }
    smooth_pairs(NUMBER(law->inverse_cutoff2), &law->smooth, r2, smooth);
    UNROLL
    for (int i = 0; i < MD_CLUSTER; i++) {
        const vreal inverse = finite_inverse(r2[i]);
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

MD_INLINE void load_virial(const pair_cluster *c, vreal virial[6])
{
    UNROLL
    for (int k = 0; k < 6; k++)
        FOR_LANES (l)
            LANE(virial[k], l) = c->memory->virial[k][l];
}

MD_INLINE void store_virial(pair_cluster *c, const vreal virial[6])
{
    UNROLL
    for (int k = 0; k < 6; k++)
        FOR_LANES (l)
            c->memory->virial[k][l] = LANE(virial[k], l);
}

/* The virial is taken about the cluster's first atom. */
MD_INLINE void add_virial(const pair_cluster *c, vreal virial[6], vreal3 force, vreal3 at)
{
    const vreal3 arm = vreal3_sub(at, vreal3_all(c->atom[0].x, c->atom[0].y, c->atom[0].z));
    virial[0] = vreal_fma(force.x, arm.x, virial[0]), virial[1] = vreal_fma(force.x, arm.y, virial[1]);
    virial[2] = vreal_fma(force.x, arm.z, virial[2]), virial[3] = vreal_fma(force.y, arm.y, virial[3]);
    virial[4] = vreal_fma(force.y, arm.z, virial[4]), virial[5] = vreal_fma(force.z, arm.z, virial[5]);
}

/* Hands a wave's partners their forces. */
MD_INLINE void part_from(const pair_pass *p, team t, pair_cluster *c, const partner *j, vreal3 force)
{
    if (RARELY(p->virial)) {
        vreal virial[6] = {0};
        load_virial(c, virial);
        add_virial(c, virial, force, j->at);
        store_virial(c, virial);
    }
    force_add_lanes(p->atoms, t, j->slot, vreal3_scale(vreal_all(p->scale), force));
}

#endif
