/* site_kernel.h: places virtual sites, and hands their forces to their parents by the chain rule. */
#ifndef ANYMD_BONDED_SITE_KERNEL_H
#define ANYMD_BONDED_SITE_KERNEL_H

#include "atoms/kernel.h"
#include "bonded/view.h"
#include "offload/features.h"

/* The site's offset from its first parent, and the forces that `force` on it puts on the other three. */
typedef struct {
    md_vec offset, on_u, on_v, on_w;
} site_frame;

typedef struct {
    md_vec unit;
    double inverse_length;
} direction;

MD_INLINE direction direction_of(md_vec v)
{
    const double inverse = double_rsqrt(md_vec_dot(v, v) + 1e-30);
    return (direction){md_vec_scale(inverse, v), inverse};
}

/* A force on the unit vector, as a force on the vector that it was made from. */
MD_INLINE md_vec through_direction(direction d, md_vec force)
{
    return md_vec_scale(d.inverse_length, md_vec_step(force, -md_vec_dot(force, d.unit), d.unit));
}

MD_INLINE site_frame frame_of_directions(const GLOBAL md_site *site, md_vec u, md_vec v, md_vec w,
                                         md_vec force)
{
    const double a = site->parameter[0], b = site->parameter[1], c = site->parameter[2];
    const direction first = direction_of(md_vec_add(u, w)), second = direction_of(md_vec_add(v, w));
    const direction sum = direction_of(md_vec_add(first.unit, second.unit)),
                    difference = direction_of(md_vec_sub(second.unit, first.unit)),
                    normal = direction_of(md_vec_cross(first.unit, second.unit));
    const md_vec on_sum = through_direction(sum, md_vec_scale(a, force)),
                 on_difference = through_direction(difference, md_vec_scale(b, force)),
                 on_cross = through_direction(normal, md_vec_scale(c, force));
    const md_vec on_u = through_direction(
        first, md_vec_add(md_vec_sub(on_sum, on_difference), md_vec_cross(second.unit, on_cross)));
    const md_vec on_v = through_direction(
        second, md_vec_add(md_vec_add(on_sum, on_difference), md_vec_cross(on_cross, first.unit)));
    return (site_frame){
        md_vec_step(md_vec_step(md_vec_scale(a, sum.unit), b, difference.unit), c, normal.unit), on_u, on_v,
        md_vec_scale(site->parent[3] >= 0, md_vec_add(on_u, on_v))};
}

/* The forms that only the full kernels hold. */
MD_INLINE site_frame frame_rare_site(const GLOBAL md_site *site, md_vec u, md_vec v, md_vec w, md_vec force)
{
    if (site->form == MD_SITE_FRAME)
        return frame_of_directions(site, u, v, w, force);
    const bool toward = site->form == MD_SITE_TOWARD_PLANE;
    const GLOBAL double *p = site->parameter;
    const double a = toward ? 1 - p[0] - p[1] : p[0], b = toward ? p[0] : p[1], c = toward ? p[1] : p[2];
    md_vec offset = md_vec_step(md_vec_step(md_vec_scale(a, u), b, v), c, w);
    if (toward) {
        const direction along = direction_of(offset);
        offset = md_vec_scale(p[2], along.unit);
        force = through_direction(along, md_vec_scale(p[2], force));
    }
    return (site_frame){offset, md_vec_scale(a, force), md_vec_scale(b, force), md_vec_scale(c, force)};
}

MD_INLINE bool continues(const GLOBAL md_site *site)
{
    return FULL_KERNEL && site->form == MD_SITE_FURTHER;
}

/* For MD_SITE_INTERNAL and MD_SITE_MIDPOINT the host has turned the parameters into distances along u, across
 * it toward v, and along u x v. */
MD_INLINE site_frame frame_site(const GLOBAL md_site *site, md_vec u, md_vec v, md_vec w, md_vec force)
{
    const md_vec none = md_vec_of(0, 0, 0);
    const double a = site->parameter[0], b = site->parameter[1], c = site->parameter[2];
    if (site->form == MD_SITE_LINEAR)
        return (site_frame){md_vec_step(md_vec_step(md_vec_scale(a, u), b, v), c, md_vec_cross(u, v)),
                            md_vec_step(md_vec_scale(a, force), c, md_vec_cross(v, force)),
                            md_vec_step(md_vec_scale(b, force), c, md_vec_cross(force, u)), none};
    if (FULL_KERNEL && md_is_rare_site(site->form))
        return frame_rare_site(site, u, v, w, force);
    if (site->form == MD_SITE_NORMAL) {
        const md_vec p = md_vec_sub(md_vec_scale(a, v), u), q = md_vec_sub(md_vec_scale(b, w), u);
        const direction normal = direction_of(md_vec_cross(p, q));
        const md_vec on_cross = through_direction(normal, md_vec_scale(c, force));
        const md_vec on_p = md_vec_cross(q, on_cross), on_q = md_vec_cross(on_cross, p);
        return (site_frame){md_vec_scale(c, normal.unit), md_vec_scale(-1, md_vec_add(on_p, on_q)),
                            md_vec_scale(a, on_p), md_vec_scale(b, on_q)};
    }
    const double v_share = site->form == MD_SITE_MIDPOINT ? 0.5 : site->form == MD_SITE_TOWARD ? a : 0;
    u = md_vec_step(md_vec_scale(1 - v_share, u), v_share, v);
    const direction along = direction_of(u);
    if (site->form == MD_SITE_ALONG)
        return (site_frame){md_vec_step(md_vec_scale(a, u), b, along.unit),
                            md_vec_step(md_vec_scale(a, force), b, through_direction(along, force)), none,
                            none};
    if (site->form == MD_SITE_TOWARD) {
        const md_vec on_mean = through_direction(along, md_vec_scale(b, force));
        return (site_frame){md_vec_scale(b, along.unit), md_vec_scale(1 - a, on_mean),
                            md_vec_scale(a, on_mean), none};
    }
    if (site->form == MD_SITE_BISECTOR) {
        const direction other = direction_of(v), middle = direction_of(md_vec_add(along.unit, other.unit));
        const md_vec on_sum = through_direction(middle, md_vec_scale(a, force));
        return (site_frame){md_vec_scale(a, middle.unit), through_direction(along, on_sum),
                            through_direction(other, on_sum), none};
    }
    const direction normal = direction_of(md_vec_cross(u, v));
    const md_vec on_along = md_vec_step(md_vec_scale(a, force), b, md_vec_cross(force, normal.unit));
    const md_vec on_cross =
        through_direction(normal, md_vec_step(md_vec_scale(c, force), b, md_vec_cross(along.unit, force)));
    const md_vec on_u = md_vec_add(through_direction(along, on_along), md_vec_cross(v, on_cross));
    return (site_frame){
        md_vec_step(md_vec_step(md_vec_scale(a, along.unit), b, md_vec_cross(normal.unit, along.unit)), c,
                    normal.unit),
        md_vec_scale(1 - v_share, on_u), md_vec_step(md_vec_cross(on_cross, u), v_share, on_u), none};
}

MD_INLINE md_vec parent_arm(const md_atom_view *atoms, const GLOBAL md_site *site, int parent)
{
    const int atom = site->parent[site->parent[parent] < 0 ? 0 : parent];
    return nearest_image(
        atoms, md_vec_sub(vec_load(&atoms->position[atom]), vec_load(&atoms->position[site->parent[0]])));
}

MD_INLINE md_vec fourth_arm(const md_atom_view *atoms, const GLOBAL md_site *site)
{
    return site->form == MD_SITE_NORMAL || (FULL_KERNEL && md_is_rare_site(site->form))
               ? parent_arm(atoms, site, 3)
               : md_vec_of(0, 0, 0);
}

/* Without the table, when every site is alone, a thread has one load less to wait for. */
MD_INLINE int family_start(const md_bonded_view *bonded, int family)
{
    return bonded->site_families == bonded->sites ? family : bonded->family_start[family];
}

/* Phase. */
APART void place_sites(const md_atom_view *atoms, const md_bonded_view *bonded, team t)
{
    FOR_ITEMS (t, family, bonded->site_families)
        for (int s = family_start(bonded, family), end = family_start(bonded, family + 1); s < end; s++) {
            const GLOBAL md_site *site = &bonded->site[s];
            prefetch_for_publishing(atoms, site->atom);
            const site_frame frame = frame_site(site, parent_arm(atoms, site, 1), parent_arm(atoms, site, 2),
                                                fourth_arm(atoms, site), md_vec_of(0, 0, 0));
            const md_vec position = md_vec_add(
                vec_load(&atoms->position[continues(site) ? site->atom : site->parent[0]]), frame.offset);
            vec_store(&atoms->position[site->atom], position);
            publish_atom(atoms, site->atom, position);
        }
}

/* Several sites may share a parent, on the host too. */
MD_INLINE void add_to_parent(const md_atom_view *atoms, int parent, int slot, md_vec force)
{
    if (parent < 0)
        return;
    const real3 scaled = vec_narrow(md_vec_scale(FORCE_SCALE, force));
    if (RARELY(!force_is_narrow(scaled))) {
        force_add_wide(atoms, slot, scaled);
        return;
    }
    DEVICE_ADD(force_word(atoms, 0, slot, 0), round_to_fixed(scaled.x));
    DEVICE_ADD(force_word(atoms, 0, slot, 1), round_to_fixed(scaled.y));
    DEVICE_ADD(force_word(atoms, 0, slot, 2), round_to_fixed(scaled.z));
}

/* Phase. */
APART void spread_site_forces(const md_atom_view *atoms, const md_bonded_view *bonded, team t, bool measure,
                              tally sums)
{
    FOR_ITEMS (t, family, bonded->site_families)
        for (int first = family_start(bonded, family), s = family_start(bonded, family + 1) - 1; s >= first;
             s--) {
            /* The site before may have added to this one's force. */
            compiler_fence();
            const bool wide_used = atoms->control->wide_used;
            const GLOBAL md_site *site = &bonded->site[s];
            int slot[4]; /* loaded here, they wait together with the positions */
            UNROLL
            for (int p = 0; p < 4; p++)
                slot[p] = atoms->slot[site->parent[site->parent[p] < 0 ? 0 : p]];
            const md_vec u = parent_arm(atoms, site, 1), v = parent_arm(atoms, site, 2),
                         w = fourth_arm(atoms, site);
            const md_vec force = force_read(atoms, atoms->slot[site->atom], wide_used);
            if (!continues(site))
                force_clear(atoms, atoms->slot[site->atom], wide_used);
            const site_frame frame = frame_site(site, u, v, w, force);
            add_to_parent(atoms, site->parent[0], slot[0],
                          md_vec_sub(continues(site) ? md_vec_of(0, 0, 0) : force,
                                     md_vec_add(frame.on_u, md_vec_add(frame.on_v, frame.on_w))));
            add_to_parent(atoms, site->parent[1], slot[1], frame.on_u);
            add_to_parent(atoms, site->parent[2], slot[2], frame.on_v);
            add_to_parent(atoms, site->parent[3], slot[3], frame.on_w);
            if (measure) {
                md_tensor virial = {{{0}}};
                md_tensor_add_outer(&virial, 1, frame.on_u, u);
                md_tensor_add_outer(&virial, 1, frame.on_v, v);
                md_tensor_add_outer(&virial, 1, frame.on_w, w);
                md_tensor_add_outer(&virial, -1, force, frame.offset);
                tally_add_tensor(sums, MD_W_VIRIAL, &virial);
            }
        }
}

#endif
