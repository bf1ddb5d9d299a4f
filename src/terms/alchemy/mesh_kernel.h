/* mesh_kernel.h: the mesh's energy among the changing atoms (see view.h), and its potential at them.
 *
 * With G = erf(beta r)/r for a small beta, that energy is a sum of S - G over the pairs' nearest images, plus
 * G's sum over a few hundred waves. The host adds the constant. */
#ifndef ANYMD_TERMS_ALCHEMY_MESH_KERNEL_H
#define ANYMD_TERMS_ALCHEMY_MESH_KERNEL_H

#include "pme/spread_kernel.h"
#include "terms/alchemy/cores_kernel.h"
#include "terms/alchemy/probe_kernel.h"
#include "terms/alchemy/term_laws.h"

enum { AMONG_ROWS = 8 };

MD_TURN_FUNCTION(lanes_half_turn, vreal, real, (IS_DOUBLE ? 16 : 10))

MD_INLINE vreal lanes_nearest_whole(vreal x)
{
    return (x + ROUNDER) - ROUNDER;
}

MD_INLINE vreal3 lanes_of(md_vec v)
{
    return vreal3_all((real)v.x, (real)v.y, (real)v.z);
}

/* A wave of changing atoms. Those past the last have no charge. */
typedef struct {
    vint slot;
    vreal3 at;
    vreal charge[MD_SIDES];
} changing_wave;

MD_INLINE changing_wave load_changing(const term_work *w, const md_alchemy_view *view, int first)
{
    const vint index = first + lane_numbers(), present = index < view->atoms;
    const vint atom =
        vint_gather((const GLOBAL int32_t *)view->atom, 2 * vint_select(present, index, vint_all(0)));
    const vint slot = vint_gather(w->atoms->slot, atom);
    const vreal4 charges = vreal4_gather(REAL4S(view->charges), vint_select(present, index + 1, vint_all(0)));
    return (changing_wave){
        slot, vreal3_xyz(vreal4_gather(REAL4S(w->atoms->slot_xq), slot)), {charges.x, charges.y}};
}

MD_INLINE vreal3 lanes_nearest_image(const term_work *w, vreal3 d)
{
    const md_atom_view *atoms = w->atoms;
    vreal3 best = d;
    UNROLL
    for (int e = 0; e < 3; e++)
        best = vreal3_step(best,
                           -lanes_nearest_whole(vreal3_dot(lanes_of(VEC_COPY(cell_of(atoms)->dual[e])), d)),
                           lanes_of(VEC_COPY(cell_of(atoms)->edge[e])));
    d = best;
    /* A cutoff may be longer than half the least width of a skewed cell. */
    NO_UNROLL
    for (int image = 0;
         RARELY(NUMBER(w->pairs->coulomb.cutoff2) > NUMBER(cell_of(atoms)->near2)) && image < MD_IMAGES;
         image++) {
        const real4 shift = REAL4S(w->list->shift)[image];
        const vreal3 other = vreal3_add(d, vreal3_all(shift.x, shift.y, shift.z));
        const vint nearer = vreal_less(vreal3_dot(other, other), vreal3_dot(best, best));
        best = vreal3_of(vreal_select(nearer, other.x, best.x), vreal_select(nearer, other.y, best.y),
                         vreal_select(nearer, other.z, best.z));
    }
    return best;
}

/* `among` has each thread's part of B(d_s, d_t) at s + t. */
MD_INLINE void report_among(const term_work *w, const md_alchemy_view *view, const vreal among[3],
                            const vtensor *virial)
{
    if (RARELY(w->measure)) {
        tally_add(w->sums, MD_W_ENERGY + MD_E_MESH,
                  view->among[0] * thread_total(among[0]) + 2 * view->among[1] * thread_total(among[1]) +
                      view->among[2] * thread_total(among[2]));
        tally_add_lanes(w->sums, MD_W_VIRIAL, virial);
    }
    NO_UNROLL
    for (int sum = 0; is_probe(w) && sum < 3; sum++)
        wide_sum_add(&view->probe->among[sum], lanes_total(sum == 0   ? among[0]
                                                           : sum == 1 ? among[1]
                                                                      : among[2]));
}

MD_INLINE int among_items(const md_alchemy_view *view)
{
    return md_divide_up(view->atoms, LANES) * md_divide_up(view->atoms, AMONG_ROWS);
}

/* A wave of atoms meets a few others. Each pair is met in both orders, and so is each atom with itself. */
APART void among_pairs(const term_work *w, const md_alchemy_view *view, int item)
{
    const md_coulomb_law *law = &w->pairs->coulomb;
    const int waves = md_divide_up(view->atoms, LANES), first = item / waves * AMONG_ROWS;
    const changing_wave own = load_changing(w, view, item % waves * LANES);
    const real near2 = NUMBER(cell_of(w->atoms)->near2), per_near = real_rsqrt(near2),
               half = NUMBER(law->constant) / 2;
    const vreal paired[MD_SIDES] = {
        (real)view->among[0] * own.charge[0] + (real)view->among[1] * own.charge[1],
        (real)view->among[1] * own.charge[0] + (real)view->among[2] * own.charge[1]};
    vreal potential[MD_SIDES] = {vreal_all(0), vreal_all(0)};
    vreal3 force = vreal3_all(0, 0, 0);
    vtensor virial = {0};
    NO_UNROLL
    for (int other = first; other < md_min(first + AMONG_ROWS, view->atoms); other++) {
        const real4 xq = REAL4S(w->atoms->slot_xq)[w->atoms->slot[view->atom[other].atom]],
                    charge = REAL4S(view->charges)[other + 1];
        const vreal3 d = lanes_nearest_image(w, vreal3_sub(own.at, vreal3_all(xq.x, xq.y, xq.z)));
        const vreal r2 = vreal3_dot(d, d) + (real)1e-12;
        const pair_term mesh =
            continued(smooth_at(&law->smooth, r2, NUMBER(law->inverse_cutoff2)), r2, NUMBER(law->cutoff2));
        pair_term wide = smooth_at(&view->wide, r2, per_near * per_near);
        wide = continued((pair_term){wide.force * per_near, wide.energy * per_near}, r2, near2);
        potential[0] += half * charge.x * (mesh.energy - wide.energy);
        potential[1] += half * charge.y * (mesh.energy - wide.energy);
        const vreal3 half_force =
            vreal3_scale(half * (paired[0] * charge.x + paired[1] * charge.y) * (mesh.force - wide.force), d);
        force = vreal3_add(force, half_force);
        vtensor_add_outer(&virial, half_force, d);
    }
    if (!is_probe(w))
        force_add_lanes(w->atoms, w->own, own.slot,
                        vreal3_scale(vreal_all(2 * FORCE_SCALE * (real)w->weight), force));
    const vreal among[3] = {own.charge[0] * potential[0], own.charge[0] * potential[1],
                            own.charge[1] * potential[1]};
    report_among(w, view, among, &virial);
}

/* Over 2 pi. */
MD_INLINE real3 mode_vector(const md_atom_view *atoms, real4 mode)
{
    return vec_narrow(md_vec_step(
        md_vec_step(md_vec_scale(mode.x, VEC_COPY(cell_of(atoms)->dual[0])), mode.y, cell_of(atoms)->dual[1]),
        mode.z, cell_of(atoms)->dual[2]));
}

MD_INLINE void mode_phase(real3 k, const changing_wave *own, vreal *cosine, vreal *sine)
{
    const vreal turns = vreal3_dot(vreal3_all(k.x, k.y, k.z), own->at);
    lanes_half_turn(turns - lanes_nearest_whole(turns), cosine, sine);
}

/* Each mode stands for its opposite too. */
APART void among_modes(const term_work *w, const md_alchemy_view *view, int batch)
{
    const md_atom_view *atoms = w->atoms;
    const real per_volume = (real)__builtin_fabs(md_vec_dot(
        md_vec_cross(VEC_COPY(cell_of(atoms)->dual[0]), cell_of(atoms)->dual[1]), cell_of(atoms)->dual[2]));
    const real decay =
        NUMBER(cell_of(atoms)->near2) * (real)(MD_PI * MD_PI / (MD_WIDE_SPLITTING * MD_WIDE_SPLITTING));
    const vreal first_lane = vreal_keep(lane_numbers() == 0, vreal_all(1));
    const real c[3] = {(real)view->among[0], (real)view->among[1], (real)view->among[2]};
    const changing_wave first_wave = load_changing(w, view, 0);
    SHARED real4 *kept = wave_memory(w->own); /* for each mode, what the sides' sines and cosines pull with */
    vreal among[3] = {vreal_all(0), vreal_all(0), vreal_all(0)}, cosine, sine;
    vtensor virial = {0};
    wave_barrier();
    NO_UNROLL
    for (int m = 0; m < MD_MODE_BATCH; m++) {
        const real4 mode = REAL4S(view->modes)[batch * MD_MODE_BATCH + m];
        const real3 k = mode_vector(atoms, mode);
        vreal4 lanes = {vreal_all(0), vreal_all(0), vreal_all(0), vreal_all(0)};
        NO_UNROLL
        for (int first = 0; first < view->atoms; first += LANES) {
            const changing_wave own = first ? load_changing(w, view, first) : first_wave;
            mode_phase(k, &own, &cosine, &sine);
            lanes.x += own.charge[0] * cosine, lanes.y += own.charge[0] * sine;
            lanes.z += own.charge[1] * cosine, lanes.w += own.charge[1] * sine;
        }
        const real4 f = {(real)lanes_total(lanes.x), (real)lanes_total(lanes.y), (real)lanes_total(lanes.z),
                         (real)lanes_total(lanes.w)};
        const real k2 = real3_dot(k, k), per_k2 = real_inverse(k2);
        const vreal damping = vreal_exp2(vreal_all(-k2 * decay * (real)LOG2_E));
        const real g = mode.w * NUMBER(w->pairs->coulomb.constant) * per_volume * (real)(1 / MD_PI) * per_k2 *
                       LANE(damping, 0);
        const real b[3] = {g * (f.x * f.x + f.y * f.y), g * (f.x * f.z + f.y * f.w),
                           g * (f.z * f.z + f.w * f.w)};
        const vreal energy = first_lane * (c[0] * b[0] + 2 * c[1] * b[1] + c[2] * b[2]);
        among[0] += first_lane * b[0], among[1] += first_lane * b[1], among[2] += first_lane * b[2];
        const vreal3 along = vreal3_all(k.x, k.y, k.z);
        vtensor_add_outer(&virial, vreal3_scale(energy * (-2 * (per_k2 + decay)), along), along);
        virial.row[0].x += energy, virial.row[1].y += energy, virial.row[2].z += energy;
        if (thread_in_wave() == 0)
            kept[m] = (real4){g * (c[0] * f.x + c[1] * f.z), g * (c[0] * f.y + c[1] * f.w),
                              g * (c[1] * f.x + c[2] * f.z), g * (c[1] * f.y + c[2] * f.w)};
    }
    report_among(w, view, among, &virial);
    wave_barrier();
    NO_UNROLL
    for (int first = 0; !is_probe(w) && first < view->atoms; first += LANES) {
        const changing_wave own = first ? load_changing(w, view, first) : first_wave;
        vreal3 force = vreal3_all(0, 0, 0);
        NO_UNROLL
        for (int m = 0; m < MD_MODE_BATCH; m++) {
            const real3 k = mode_vector(atoms, REAL4S(view->modes)[batch * MD_MODE_BATCH + m]);
            const real4 f = kept[m];
            mode_phase(k, &own, &cosine, &sine);
            force = vreal3_step(force,
                                own.charge[0] * (f.x * sine - f.y * cosine) +
                                    own.charge[1] * (f.z * sine - f.w * cosine),
                                vreal3_all(k.x, k.y, k.z));
        }
        force_add_lanes(atoms, w->own, own.slot,
                        vreal3_scale(vreal_all((real)(4 * MD_PI) * FORCE_SCALE * (real)w->weight), force));
    }
}

/* For a probe: the potential that the last evaluation of the forces left on the mesh, at one atom. */
APART void probe_mesh(const term_work *w, const md_alchemy_view *view, int index)
{
    const md_mesh_view *mesh = w->mesh;
    const int order = mesh->order;
    const stencil s = place_stencil(cell_of(w->atoms), mesh,
                                    REAL4S(w->atoms->slot_xq)[w->atoms->slot[view->atom[index].atom]]);
    double potential = 0;
    FOR_IN_WAVE (point, order * order * order) {
        const int at[3] = {point / (order * order), point / order % order, point % order};
        const int row = wrap_point(s.first[0] + at[0], mesh->grid[0]) * mesh->padded[1] +
                        wrap_point(s.first[1] + at[1], mesh->grid[1]);
        potential += share_of_point(
            mesh, s, at,
            REALS(
                mesh->potential)[row * mesh->potential_row + wrap_point(s.first[2] + at[2], mesh->grid[2])]);
    }
    potential = wave_total(potential);
    NO_UNROLL
    for (int side = 0; side < MD_SIDES; side++)
        wide_sum_add(&view->probe->in_mesh[side], potential * REALS(view->charges)[4 * (index + 1) + side]);
}

#endif
