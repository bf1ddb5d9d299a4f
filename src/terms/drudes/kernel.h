/* kernel.h: the springs of polarisable atoms, and the screening of their dipoles. */
#ifndef ANYMD_TERMS_DRUDES_KERNEL_H
#define ANYMD_TERMS_DRUDES_KERNEL_H

#include "offload/elementary.h"
#include "terms/drudes/view.h"
#include "terms/term_kernel.h"

/* A; the leashes grow with the cell as suits the pair list's longer cutoff. */
#define SCREENING_SLACK 0.1

MD_INLINE md_vec arm_between(const term_work *w, int from, int to)
{
    return nearest_image(w->atoms,
                         md_vec_sub(vec_load(&w->atoms->position[to]), vec_load(&w->atoms->position[from])));
}

/* `force` acts on `to`, and its opposite on `from`. */
MD_INLINE void pull_apart(const term_work *w, int from, int to, md_vec force, md_vec arm)
{
    push_atom(w, to, force, arm);
    force_add(w->atoms, w->own, w->atoms->slot[from],
              vec_narrow(md_vec_scale(-FORCE_SCALE * (real)w->weight, force)));
}

MD_INLINE void drude_spring(const term_work *w, const md_drudes_view *view, const GLOBAL md_drude *spring)
{
    const md_vec d = arm_between(w, spring->atom[0], spring->atom[1]);
    const double d2 = md_vec_dot(d, d);
    double energy = spring->k * d2, stiffness = 2 * spring->k;
    if (RARELY(view->wall_k != 0 && d2 > view->wall * view->wall)) {
        const double per_d = double_rsqrt(d2), depth = d2 * per_d - view->wall,
                     cubic = view->wall_k * depth * depth * depth;
        energy += cubic * depth, stiffness += 4 * cubic * per_d;
    }
    pull_apart(w, spring->atom[0], spring->atom[1], md_vec_scale(-stiffness, d), d);
    if (w->measure)
        tally_add(w->sums, MD_W_ENERGY + MD_E_BOND, energy);
}

MD_INLINE void drude_anisotropy(const term_work *w, const GLOBAL md_anisotropy *term)
{
    const md_vec d = arm_between(w, term->atom[0], term->atom[1]);
    md_vec on_particle = md_vec_scale(-2 * term->k[2], d);
    NO_UNROLL
    for (int axis = 0; axis < 2; axis++) {
        const int from = term->atom[3 * axis], to = term->atom[2 + 2 * axis];
        const md_vec line = arm_between(w, from, to);
        const double share = md_vec_dot(d, line) * double_inverse(md_vec_dot(line, line) + 1e-30),
                     pull = -2 * term->k[axis] * share;
        on_particle = md_vec_step(on_particle, pull, line);
        pull_apart(w, from, to, md_vec_scale(pull, md_vec_step(d, -share, line)), line);
    }
    pull_apart(w, term->atom[0], term->atom[1], on_particle, d);
    if (w->measure)
        tally_add(w->sums, MD_W_ENERGY + MD_E_BOND, -0.5 * md_vec_dot(on_particle, d));
}

/* Two parents, each followed by its particle. With `bare` 1 the term is md_thole's, and with 0 it only takes
 * the screened part from the real charges. */
MD_INLINE void screen_dipoles(const term_work *w, const md_drudes_view *view, const int32_t atom[4],
                              md_vec apart, real per_range, real bare)
{
    const real3 zero = real3_of(0, 0, 0), between = vec_narrow(apart);
    const real3 at[4] = {zero, vec_narrow(arm_between(w, atom[0], atom[1])), between,
                         real3_add(between, vec_narrow(arm_between(w, atom[2], atom[3])))};
    real charge[4], energy = 0;
    real3 force[4] = {zero, zero, zero, zero};
    UNROLL
    for (int k = 0; k < 4; k++)
        charge[k] = bare != 0 && k % 2 == 0 ? -REALS(w->atoms->charge)[atom[k | 1]]
                                            : REALS(w->atoms->charge)[atom[k]];
    UNROLL
    for (int pair = 0; pair < 4; pair++) {
        const int i = pair / 2, j = 2 + pair % 2;
        const real3 d = real3_sub(at[j], at[i]);
        const real r2 = real3_dot(d, d), per_r = real_rsqrt(r2), u = r2 * per_r * per_range;
        const vreal lanes = vreal_exp2(vreal_all(u * (real)-LOG2_E));
        const real decay = LANE(lanes, 0),
                   coulomb = (real)view->coulomb_constant * charge[i] * charge[j] * per_r;
        const real push = coulomb * per_r * per_r * (bare - (1 + u + u * u / 2) * decay);
        energy += coulomb * (bare - (1 + u / 2) * decay);
        force[i] = real3_step(force[i], -push, d), force[j] = real3_step(force[j], push, d);
    }
    md_tensor virial = {0};
    UNROLL
    for (int k = 0; k < 4; k++) {
        force_add(w->atoms, w->own, w->atoms->slot[atom[k]],
                  real3_scale(FORCE_SCALE * (real)w->weight, force[k]));
        if (w->measure)
            md_tensor_add_outer(&virial, 1, md_vec_of(force[k].x, force[k].y, force[k].z),
                                md_vec_of(at[k].x, at[k].y, at[k].z));
    }
    if (w->measure) {
        tally_add_tensor(w->sums, MD_W_VIRIAL, &virial);
        tally_add(w->sums, MD_W_ENERGY + MD_E_COULOMB, energy);
    }
}

MD_INLINE bool may_be_screened(const term_work *w, const md_screening_view *view,
                               const GLOBAL md_screened_atom *owner, const GLOBAL md_screened_atom *partner)
{
    const int a = owner->atom[0], b = partner->atom[0];
    if (view->factor[owner->type * view->types + partner->type] == 0 ||
        (owner->type == partner->type && a >= b))
        return false;
    const real4 own = REAL4S(w->atoms->anchor)[a], other = REAL4S(w->atoms->anchor)[b];
    const md_vec d = nearest_image(w->atoms, md_vec_of(other.x - own.x, other.y - own.y, other.z - own.z));
    const double reach = view->cutoff + own.w + other.w + SCREENING_SLACK;
    if (md_vec_dot(d, d) > reach * reach)
        return false;
    bool excluded = false;
    for (int e = w->list->first_exclusion[a]; e < w->list->first_exclusion[a + 1]; e++)
        excluded |= w->list->exclusion[e] == b;
    return !excluded;
}

/* The order within a row changes no sum. */
MD_INLINE void list_screened(const term_work *w, const md_screening_view *view)
{
    SHARED int32_t *count = wave_memory(w->own);
    FOR_WAVE_ITEMS (w->own, o, view->owners) {
        wave_barrier();
        if (thread_in_wave() == 0)
            *count = 0;
        wave_barrier();
        FOR_IN_WAVE (p, view->partners)
            if (may_be_screened(w, view, &view->owner[o], &view->partner[p])) {
                const int place = TEAM_ADD(count, 1);
                if (place < view->row_length)
                    view->row[(size_t)o * view->row_length + place] = p;
            }
        wave_barrier();
        if (thread_in_wave() == 0)
            view->listed[o] = *count;
    }
}

/* Finds the atoms of one place in the rows. False if it has none, or they are beyond the cutoff. */
MD_INLINE bool find_screened(const term_work *w, const md_screening_view *view, int place, int32_t atom[4],
                             md_vec *apart, real *per_range)
{
    const int o = place / view->row_length, k = place - o * view->row_length;
    const GLOBAL md_screened_atom *owner = &view->owner[o];
    if (RARELY(view->listed[o] > view->row_length) && k == 0)
        give_up_on(w, owner->atom[0], MD_E_COULOMB);
    if (k >= view->listed[o])
        return false;
    const GLOBAL md_screened_atom *partner = &view->partner[view->row[place]];
    atom[0] = owner->atom[0], atom[1] = owner->atom[1], atom[2] = partner->atom[0],
    atom[3] = partner->atom[1];
    *apart = arm_between(w, atom[0], atom[2]);
    *per_range =
        (real)(view->factor[owner->type * view->types + partner->type] * owner->per_size * partner->per_size);
    return md_vec_dot(*apart, *apart) <= view->cutoff * view->cutoff;
}

/* One item to a thread. */
MD_INLINE void drude_forces(const term_work *w, const md_drudes_view *view)
{
    const team backward = from_the_last(w->sharers);
    FOR_ITEMS (backward, i, view->tholes + view->screening.owners * view->screening.row_length) {
        const bool bare = i < view->tholes;
        int32_t atom[4] = {0};
        md_vec apart = md_vec_of(0, 0, 0);
        real per_range = 0;
        if (bare) {
            UNROLL
            for (int k = 0; k < 4; k++)
                atom[k] = view->thole[i].atom[k];
            apart = arm_between(w, atom[0], atom[2]), per_range = real_inverse((real)view->thole[i].range);
        }
        if (bare || find_screened(w, &view->screening, i - view->tholes, atom, &apart, &per_range))
            screen_dipoles(w, view, atom, apart, per_range, bare);
    }
    FOR_ITEMS (w->sharers, i, view->anisotropies + view->springs)
        if (i < view->anisotropies)
            drude_anisotropy(w, &view->anisotropy[i]);
        else
            drude_spring(w, view, &view->spring[i - view->anisotropies]);
}

APART void drudes_stage(const term_work *w, const md_drudes_view *view)
{
    if (w->stage == MD_STAGE_FAST)
        drude_forces(w, view);
    else
        list_screened(w, &view->screening);
}

#endif
