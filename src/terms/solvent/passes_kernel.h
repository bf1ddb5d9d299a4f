/* passes_kernel.h: generalized Born solvent, in three passes over the pair list. The first sums the
 * integrals, from which the radii follow. The second takes the energy at those radii and its slope by each,
 * and with it Coulomb and Lennard-Jones, in place of the ordinary pair kernel. The third turns the slopes
 * into forces. As there, each lane takes one listed atom and meets the cluster's eight in turn. */
#ifndef ANYMD_TERMS_SOLVENT_PASSES_KERNEL_H
#define ANYMD_TERMS_SOLVENT_PASSES_KERNEL_H

#include "nonbonded/laws_kernel.h"
#include "offload/totals.h"
#include "pairlist/search_kernel.h"
#include "terms/solvent/laws_kernel.h"

/* Fixed-point units per 1/A and per kcal/mol. */
#define INTEGRAL_SCALE ((real)0x1p48)
#define SLOPE_SCALE ((real)0x1p40)

/* BORN_PLAIN_PAIRS is the second pass without energies, switching or shifting. */
typedef enum { BORN_INTEGRALS, BORN_PAIRS, BORN_PLAIN_PAIRS, BORN_CHAIN } born_pass;

typedef struct {
    const md_atom_view *atoms;
    const md_list_view *list;
    const md_pair_view *pairs;
    const md_solvent_view *solvent;
    int weight;
    bool direct, solvated; /* which of its two halves the second pass takes */
    bool measure;
    tally sums;
} born_work;

/* Positions and charges, and what the pass needs beside them: spheres, or R and 1/R. */
typedef struct {
    real4 xq[MD_CLUSTER], own[MD_CLUSTER];
    uint32_t row[MD_CLUSTER];
} born_memory;

typedef struct {
    SHARED born_memory *memory;
    real widest; /* of its screening spheres */
    vreal x[MD_CLUSTER], y[MD_CLUSTER], z[MD_CLUSTER], sum[MD_CLUSTER];
    vreal lj_energy, coulomb_energy, solvation_energy;
    vtensor virial;
} born_cluster;

typedef struct {
    vreal3 at, force;
    vreal4 own;
    vreal charge, sum;
    vint type;
    vint counts, included; /* a bit for each of the cluster's atoms */
} born_partner;

MD_INLINE bool takes_pairs(born_pass pass)
{
    return pass == BORN_PAIRS || pass == BORN_PLAIN_PAIRS;
}

/* For the chain rule, a sphere's last element becomes dE/dI. */
MD_INLINE vreal4 load_own(const md_solvent_view *solvent, born_pass pass, vint slot)
{
    if (takes_pairs(pass)) {
        const vreal2 born = vreal2_gather_row((GLOBAL real2 *)solvent->born, 0, slot);
        return (vreal4){born.x, born.y, vreal_all(0), vreal_all(0)};
    }
    vreal4 sphere = vreal4_gather(REAL4S(solvent->sphere), slot);
    if (pass == BORN_CHAIN)
        FOR_LANES (l)
            LANE(sphere.w, l) *= (real)solvent->slope[(uint32_t)LANE(slot, l)] * (1 / SLOPE_SCALE);
    return sphere;
}

MD_INLINE vreal3 cluster_atom(const born_cluster *c, int i)
{
    const real4 xq = c->memory->xq[i];
    return vreal3_all(xq.x, xq.y, xq.z);
}

/* Returns the force over r. */
MD_INLINE vreal solvated_pair(const born_work *w, bool plain, born_cluster *c, int i, born_partner *j,
                              pair_distance p)
{
    const md_coulomb_law *law = &w->pairs->coulomb;
    const real4 own = c->memory->own[i];
    const vint included = (j->included & (1 << i)) != 0;
    const vreal charges =
        vreal_keep(((j->counts & (1 << i)) != 0) & vreal_less(p.r2, vreal_all(NUMBER(law->cutoff2))),
                   c->memory->xq[i].w * j->charge);
    const vreal2 lj_law = vreal2_gather_row((GLOBAL real2 *)w->pairs->table, c->memory->row[i], j->type);
    const pair_term lj = pair_term_keep(
        included & vreal_less(p.r2, vreal_all(NUMBER(w->pairs->lj.cutoff2))),
        lj_pair(&w->pairs->lj, plain ? MD_LJ_CUT : w->pairs->lj.form, p.r2, p.inverse, lj_law.x, lj_law.y));
    const vreal coulomb = vreal_keep(included, charges * p.inverse);
    const born_term born = born_pair(w->solvent, p.r2, plain || w->solvated ? charges : vreal_all(0),
                                     own.x * j->own.x, own.y * j->own.y);
    vreal force = coulomb * p.inverse2 + born.force, slope = born.slope;
    if (!plain) {
        const real per_cutoff2 = law->form == MD_COULOMB_SHIFT ? NUMBER(law->inverse_cutoff2) : 0;
        const vreal root = vreal_max(1 - p.r2 * per_cutoff2, vreal_all(0)), shift = root * root;
        force = force * shift + (coulomb + born.energy) * (4 * per_cutoff2 * root);
        slope *= shift;
        c->lj_energy += lj.energy;
        c->coulomb_energy += coulomb * shift;
        c->solvation_energy += born.energy * shift;
    }
    c->sum[i] += slope;
    j->sum += slope;
    return force + lj.force;
}

MD_INLINE void apply_force(born_cluster *c, int i, born_partner *j, vreal force, vreal3 d)
{
    c->x[i] += force * d.x, c->y[i] += force * d.y, c->z[i] += force * d.z;
    j->force = vreal3_step(j->force, -force, d);
}

MD_INLINE void screen_pair(const born_work *w, born_pass pass, screening how, born_cluster *c, int i,
                           born_partner *j)
{
    const vreal3 d = vreal3_sub(cluster_atom(c, i), j->at);
    const pair_distance p = pair_distance_of(d);
    const real4 own = c->memory->own[i];
    const vreal4 sphere = {vreal_all(own.x), vreal_all(own.y), vreal_all(own.z), vreal_all(own.w)};
    const vreal2 gain = screen_each_other(w->solvent, pass == BORN_CHAIN, how, p, sphere, j->own);
    const vint counts = how == SCREENS_ANYWHERE ? (j->counts & (1 << i)) != 0 : vint_all(-1);
    if (pass == BORN_INTEGRALS)
        c->sum[i] += vreal_keep(counts, gain.x), j->sum += vreal_keep(counts, gain.y);
    else
        apply_force(c, i, j, vreal_keep(counts, -(own.w * gain.x + j->own.w * gain.y)), d);
}

MD_INLINE void screen_cluster(const born_work *w, born_pass pass, screening how, born_cluster *c,
                              born_partner *j)
{
    UNROLL
    for (int i = 0; i < MD_CLUSTER; i++)
        screen_pair(w, pass, how, c, i, j);
}

/* The least squared distance (x), and the least difference of one from `mark2` (y). */
MD_INLINE vreal2 survey_cluster(const born_cluster *c, const born_partner *j, real mark2)
{
    vreal2 least = {vreal_all((real)INFINITY), vreal_all((real)INFINITY)};
    UNROLL
    for (int i = 0; i < MD_CLUSTER; i++) {
        const vreal3 d = vreal3_sub(cluster_atom(c, i), j->at);
        least = (vreal2){vreal_min(least.x, vreal3_dot(d, d)),
                         vreal_min(least.y, vreal_abs(vreal3_dot(d, d) - mark2))};
    }
    return least;
}

/* Choosing one way for all eight leaves no branches between them, so that their arithmetic overlaps. False if
 * the whole wave is out of reach. */
MD_INLINE bool screen_partner(const born_work *w, born_pass pass, born_cluster *c, born_partner *j)
{
    const real cutoff = NUMBER(w->solvent->radius_cutoff);
    const vreal2 least = survey_cluster(c, j, cutoff * cutoff);
    const vreal widest = vreal_max(vreal_abs(j->own.y), vreal_all(c->widest));
    const vreal near = vreal_max(4 * widest, vreal_all(NUMBER(w->solvent->neck_reach))) + SEARCH_SLACK;
    if (wave_any(within(least.x, near) | ((j->counts & 0xFF) != 0xFF)))
        screen_cluster(w, pass, SCREENS_ANYWHERE, c, j);
    else if (wave_any(vreal_less(least.y, widest * (2 * cutoff + widest) + SEARCH_SLACK)))
        screen_cluster(w, pass, SCREENS_AT_CUTOFF, c, j);
    else if (wave_any(within(least.x, vreal_all(cutoff))))
        screen_cluster(w, pass, SCREENS_FROM_AFAR, c, j);
    else
        return false;
    return true;
}

MD_INLINE bool meet_partner(const born_work *w, born_pass pass, bool in_rim, born_cluster *c, born_partner *j)
{
    if (!takes_pairs(pass))
        return screen_partner(w, pass, c, j);
    const real cutoff2 = real_max(NUMBER(w->pairs->lj.cutoff2), NUMBER(w->pairs->coulomb.cutoff2));
    if (in_rim && !wave_any(vreal_less(survey_cluster(c, j, 0).x, vreal_all(cutoff2))))
        return false;
    UNROLL
    for (int i = 0; i < MD_CLUSTER; i++) {
        const vreal3 d = vreal3_sub(cluster_atom(c, i), j->at);
        apply_force(c, i, j, solvated_pair(w, pass == BORN_PLAIN_PAIRS, c, i, j, pair_distance_of(d)), d);
    }
    return true;
}

MD_INLINE array_sums sums_of_pass(const md_solvent_view *solvent, born_pass pass, team t)
{
    return (array_sums){pass == BORN_INTEGRALS ? solvent->integral : solvent->slope,
                        MD_ON_GPU ? solvent->own_sums
                                  : solvent->own_sums + (size_t)t.index * solvent->slot_capacity};
}

MD_INLINE void hand_in(const born_work *w, born_pass pass, team t, vint slot, vreal sum, vreal3 force)
{
    const vreal scaled = sum * (pass == BORN_INTEGRALS ? INTEGRAL_SCALE : SLOPE_SCALE);
    if (pass != BORN_CHAIN)
        FOR_LANES (l)
            if (LANE(scaled, l) != 0)
                array_sums_add(sums_of_pass(w->solvent, pass, t), LANE(slot, l),
                               round_to_int64(LANE(scaled, l)));
    if (pass != BORN_INTEGRALS)
        force_add_lanes(w->atoms, t, slot, vreal3_scale(vreal_all(FORCE_SCALE * (real)w->weight), force));
}

/* Returns the squared distance from the cluster's first atom beyond which nothing screens it. */
MD_INLINE real stage_cluster(const born_work *w, born_pass pass, born_cluster *c, int cluster)
{
    const vint slot = cluster * MD_CLUSTER + (lane_numbers() & (MD_CLUSTER - 1));
    const vreal4 xq = vreal4_gather(REAL4S(w->atoms->slot_xq), slot), own = load_own(w->solvent, pass, slot);
    wave_barrier();
    FOR_LANES (l)
        if (l < MD_CLUSTER) {
            c->memory->xq[l] = (real4){LANE(xq.x, l), LANE(xq.y, l), LANE(xq.z, l),
                                       LANE(xq.w, l) * NUMBER(w->pairs->coulomb.constant)};
            c->memory->own[l] = (real4){LANE(own.x, l), LANE(own.y, l), LANE(own.z, l), LANE(own.w, l)};
            if (takes_pairs(pass))
                c->memory->row[l] = w->list->slot_type[LANE(slot, l)] * w->pairs->types;
        }
    wave_barrier();
    UNROLL
    for (int i = 0; !takes_pairs(pass) && i < MD_CLUSTER; i++)
        c->widest = real_max(c->widest, real_abs(c->memory->own[i].y));
    real widest2 = 0;
    UNROLL
    for (int i = 1; i < MD_CLUSTER; i++) {
        const vreal3 arm = vreal3_sub(cluster_atom(c, i), cluster_atom(c, 0));
        const real arm2 = LANE(vreal3_dot(arm, arm), 0);
        widest2 = arm2 < (real)(MD_FAR_AWAY * MD_FAR_AWAY) ? real_max(widest2, arm2) : widest2;
    }
    const real reach = NUMBER(w->solvent->reach) + real_sqrt(widest2) + SEARCH_SLACK;
    return reach * reach;
}

/* The virial is taken about the cluster's first atom. */
MD_INLINE void tally_solvated_cluster(const born_work *w, born_pass pass, born_cluster *c)
{
    UNROLL
    for (int i = 1; i < MD_CLUSTER; i++)
        vtensor_add_outer(&c->virial, vreal3_of(c->x[i], c->y[i], c->z[i]),
                          vreal3_sub(cluster_atom(c, i), cluster_atom(c, 0)));
    tally_add_lanes(w->sums, MD_W_VIRIAL, &c->virial);
    if (pass == BORN_PAIRS) {
        tally_add(w->sums, MD_W_ENERGY + MD_E_LJ, thread_total(c->lj_energy));
        tally_add(w->sums, MD_W_ENERGY + MD_E_COULOMB, thread_total(c->coulomb_energy));
        tally_add(w->sums, MD_W_ENERGY + MD_E_SOLVATION, thread_total(c->solvation_energy));
    }
}

MD_INLINE void prefetch_partner(const born_work *w, born_pass pass, uint32_t slot)
{
    prefetch(REAL4S(w->atoms->slot_xq) + slot);
    if (takes_pairs(pass)) {
        prefetch((GLOBAL real2 *)w->solvent->born + slot);
        prefetch(w->list->slot_type + slot);
    } else {
        prefetch(REAL4S(w->solvent->sphere) + slot);
    }
    if (pass == BORN_CHAIN)
        prefetch(w->solvent->slope + slot);
}

/* Takes every `parts`-th wave of the cluster's list, from `wave` on. */
MD_INLINE void solvate_cluster(const born_work *w, born_pass pass, team t, int cluster, int wave)
{
    const md_list_view *list = w->list;
    const md_list_head head = list->head[cluster];
    if (wave >= head.waves)
        return;
    const GLOBAL int32_t *entries = list->entries + (size_t)cluster * list->row_length + head.start;
    const bool measure = w->measure && (pass == BORN_PAIRS || pass == BORN_CHAIN);
    const int parts = w->solvent->parts, last = head.waves - 1;
    vint next = vint_load(entries + (ptrdiff_t)wave * LANES),
         later = vint_load(entries + (ptrdiff_t)md_min(wave + parts, last) * LANES);
    born_cluster c = {.memory = wave_memory(t)};
    const real reach2 = stage_cluster(w, pass, &c, cluster);
    NO_UNROLL
    for (; wave < head.waves; wave += parts) {
        const vint slot = next & MD_SLOT_MASK;
        const vreal4 xq = vreal4_gather(REAL4S(w->atoms->slot_xq), slot);
        born_partner j = {.at = vreal3_add(vreal3_xyz(xq),
                                           vreal3_xyz(vreal4_gather(REAL4S(list->shift), entry_image(next)))),
                          .own = load_own(w->solvent, pass, slot),
                          .charge = xq.w,
                          .type = vint_gather(list->slot_type, slot)};
        next = later;
        later = vint_load(entries + (ptrdiff_t)md_min(wave + 2 * parts, last) * LANES);
        if (MD_ON_GPU)
            prefetch_partner(w, pass, LANE(next, 0) & MD_SLOT_MASK);
        reload_memory();
        const vreal3 lever = vreal3_sub(j.at, cluster_atom(&c, 0));
        if (!takes_pairs(pass) && !wave_any(vreal_less(vreal3_dot(lever, lever), vreal_all(reach2))))
            continue;
        /* Solvent acts on excluded pairs too, and on pairs of fixed atoms. */
        const vint mask =
            wave < head.masked_waves
                ? vint_load(list->masks + (size_t)cluster * list->masked_room + (ptrdiff_t)wave * LANES)
                : vint_all(MD_FULL_MASK);
        j.counts = mask | mask >> MD_CLUSTER;
        j.included = w->direct ? mask & mask >> MD_CLUSTER : vint_all(0);
        if (!meet_partner(w, pass, wave >= head.core_waves, &c, &j))
            continue;
        if (measure)
            vtensor_add_outer(&c.virial, j.force, lever);
        hand_in(w, pass, t, slot, j.sum, j.force);
    }
    if (measure)
        tally_solvated_cluster(w, pass, &c);
    const vreal once = vreal_keep((lane_numbers() & (CLUSTERS_PER_WAVE - 1)) == 0, vreal_all(1));
    vreal sum = vreal_all(0);
    vreal3 force = vreal3_all(0, 0, 0);
    if (pass != BORN_CHAIN)
        sum = wave_sum_eight(c.sum);
    if (pass != BORN_INTEGRALS)
        force = vreal3_of(wave_sum_eight(c.x), wave_sum_eight(c.y), wave_sum_eight(c.z));
    hand_in(w, pass, t, cluster * MD_CLUSTER + lane_numbers() / CLUSTERS_PER_WAVE, once * sum,
            vreal3_scale(once, force));
}

/* Phase, for a constant `pass`. Pieces are dealt back and forth, since lists shorten from the first cluster
 * to the last, and from each team's last wave, since its first has the bonded terms. The parts rotate, or a
 * team could get the longest of every list. */
MD_INLINE void solvent_pass(const born_work *w, born_pass pass, team t)
{
    const int slots = w->atoms->control->slots, parts = w->solvent->parts, waves = TEAM_WAVES * t.count;
    for (int piece = (TEAM_WAVES - 1 - wave_in_team()) * t.count + t.index, turn = 2 * waves - 1;
         piece < slots / MD_CLUSTER * parts; piece = turn - piece, turn += 2 * waves)
        solvate_cluster(w, pass, t, piece / parts, (piece + piece / parts) % parts);
    if (pass != BORN_CHAIN)
        array_sums_finish(sums_of_pass(w->solvent, pass, t), slots);
}

/* Phase: the second pass. */
APART void solvated_pairs(const born_work *w, team t)
{
    if (!IS_DOUBLE && !w->measure && w->solvated && w->pairs->lj.form <= MD_LJ_SHIFT &&
        w->pairs->coulomb.form == MD_COULOMB_CUT)
        solvent_pass(w, BORN_PLAIN_PAIRS, t);
    else
        solvent_pass(w, BORN_PAIRS, t);
}

/* Part of the phase after each sort. */
MD_INLINE void sort_spheres(const md_atom_view *atoms, const md_list_view *list,
                            const md_solvent_view *solvent, team t)
{
    const int slots = atoms->control->slots;
    GLOBAL real4 *sphere = REAL4S(solvent->sphere);
    FOR_ITEMS (t, slot, slots)
        sphere[slot] = REAL4S(solvent->atom)[(ptrdiff_t)2 * md_max(list->slot_atom[slot], 0)];
}

/* Phase: uses up the integrals, and starts each slope with the atom's energy with itself. */
APART void born_radii(const born_work *w, team t)
{
    const md_solvent_view *solvent = w->solvent;
    const int slots = w->atoms->control->slots;
    FOR_WAVE_ITEMS (t, wave, md_divide_up(slots, LANES)) {
        const vint exists = wave * LANES + lane_numbers() < slots;
        const vint slot = vint_select(exists, wave * LANES + lane_numbers(), vint_all(0));
        const vint atom = vint_gather(w->list->slot_atom, slot),
                   row = vint_select(atom < 0, vint_all(0), 2 * atom);
        const vreal charge = vreal_keep(exists, vreal4_gather(REAL4S(w->atoms->slot_xq), slot).w);
        vreal integral = vreal_all(0);
        FOR_LANES (l)
            if (LANE(exists, l))
                LANE(integral, l) = (real)solvent->integral[LANE(slot, l)] * (1 / INTEGRAL_SCALE);
        const born_radius r = radius_from(solvent, integral, vreal4_gather(REAL4S(solvent->atom), row),
                                          vreal4_gather(REAL4S(solvent->atom), row + 1));
        const born_term self =
            born_pair(solvent, vreal_all(0), NUMBER(w->pairs->coulomb.constant) * charge * charge,
                      r.radius * r.radius, r.inverse * r.inverse);
        FOR_LANES (l)
            if (LANE(exists, l)) {
                const int at = LANE(slot, l);
                solvent->integral[at] = 0;
                solvent->slope[at] = round_to_int64(LANE(self.slope, l) * SLOPE_SCALE);
                REAL4S(solvent->sphere)[at].w = LANE(r.growth, l);
                ((GLOBAL real2 *)solvent->born)[at] = (real2){LANE(r.radius, l), LANE(r.inverse, l)};
            }
        if (w->measure)
            tally_add(w->sums, MD_W_ENERGY + MD_E_SOLVATION, 0.5 * thread_total(self.energy));
    }
}

#endif
