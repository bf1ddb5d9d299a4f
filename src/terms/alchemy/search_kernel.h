/* search_kernel.h: lists the partners of the changing atoms, on the anchors and leashes of the pair list. A
 * wave builds one row, from every `parts`-th cluster, so the order of its entries is fixed. */
#ifndef ANYMD_TERMS_ALCHEMY_SEARCH_KERNEL_H
#define ANYMD_TERMS_ALCHEMY_SEARCH_KERNEL_H

#include "pairlist/search_kernel.h"
#include "terms/alchemy/cores_kernel.h"
#include "terms/term_kernel.h"

typedef struct {
    int index, atom, image;
    real3 at;                       /* its anchor, less the image's shift */
    real lj_radius, coulomb_radius; /* before the partner's leash is added */
    const GLOBAL real4 *table;
    GLOBAL md_int2 *row;
    md_int2 count;
} partner_search;

MD_INLINE vreal squared_distance_to(vreal4 other, real3 at)
{
    const vreal3 d = vreal3_sub(vreal3_xyz(other), vreal3_all(at.x, at.y, at.z));
    return vreal3_dot(d, d);
}

MD_INLINE vint inside_radius(vreal d2, vreal radius)
{
    return vreal_less(d2, radius * vreal_abs(radius));
}

/* Exclusions are in rising order. */
MD_INLINE vint excluded_lanes(const md_list_view *list, int atom, vint other)
{
    const int first = list->first_exclusion[atom], end = list->first_exclusion[atom + 1];
    vint excluded = vint_all(0) != 0;
    if (first < end && wave_any((other >= list->exclusion[first]) & (other <= list->exclusion[end - 1])))
        for (int k = first; k < end; k++)
            excluded |= other == list->exclusion[k];
    return excluded;
}

MD_INLINE void list_partners(const term_work *w, const md_alchemy_view *view, partner_search *s, vint slot,
                             vint present)
{
    const vreal4 anchor = vreal4_gather(REAL4S(w->list->slot_anchor), slot);
    const vreal d2 = squared_distance_to(anchor, s->at), leash = vreal_abs(anchor.w);
    const vint near_lj = inside_radius(d2, leash + s->lj_radius),
               near_coulomb = inside_radius(d2, leash + s->coulomb_radius);
    present &= near_lj | near_coulomb;
    if (!wave_any(present))
        return;
    const vint other = vint_select(present, vint_gather(w->list->slot_atom, slot), vint_all(s->atom));
    const vint kind = vint_gather(view->kind, other), place = kind >> MD_CLASS_BITS;
    present &= ((place == 0) | (place > s->index + 1)) & (excluded_lanes(w->list, s->atom, other) == 0);
    const vreal4 a = vreal4_gather(s->table, kind & MD_CLASS_MASK),
                 b = vreal4_gather(s->table + view->classes, kind & MD_CLASS_MASK);
    const vint has_lj =
        vreal_less(vreal_all(0), vreal_abs(a.x) + vreal_abs(a.y) + vreal_abs(b.x) + vreal_abs(b.y));
    const vint first = present & has_lj & near_lj, last = present & near_coulomb & (first == 0);
    const vint through = wave_running_sum((first & 1) | (last & 1) << 16);
    const int added = wave_read(through, LANES - 1);
    if (RARELY(s->count.x + s->count.y + LANES > view->row_length)) { /* far denser than any matter */
        report_blow_up(w->atoms, s->atom);
        return;
    }
    FOR_LANES (l)
        if (LANE(first, l) || LANE(last, l))
            s->row[LANE(first, l) ? s->count.x + (LANE(through, l) & 0xFFFF) - 1
                                  : view->row_length - s->count.y - (LANE(through, l) >> 16)] = (md_int2){
                (int32_t)((uint32_t)LANE(slot, l) | (uint32_t)s->image << MD_IMAGE_SHIFT), LANE(kind, l)};
    s->count.x += added & 0xFFFF, s->count.y += added >> 16;
}

MD_INLINE void search_image(const term_work *w, const md_alchemy_view *view, partner_search *s, int part)
{
    SHARED int32_t *candidate = wave_memory(w->own);
    const int clusters = w->atoms->control->slots / MD_CLUSTER;
    for (int first = part; first < clusters; first += LANES * view->parts) {
        const vint cluster = first + lane_numbers() * view->parts, exists = cluster < clusters;
        const vreal4 bound =
            vreal4_gather(REAL4S(w->list->bounds), 2 * vint_select(exists, cluster, vint_all(0)));
        const vint near = exists & inside_radius(squared_distance_to(bound, s->at),
                                                 bound.w + real_max(s->lj_radius, s->coulomb_radius));
        if (!wave_any(near))
            continue;
        wave_barrier();
        const int count = wave_compact(candidate, near, cluster);
        wave_barrier();
        for (int done = 0; done < count; done += CLUSTERS_PER_WAVE) {
            const vint which = done + lane_numbers() / MD_CLUSTER, present = which < count;
            list_partners(w, view, s,
                          vint_gather_shared(candidate, vint_select(present, which, vint_all(0))) *
                                  MD_CLUSTER +
                              (lane_numbers() & (MD_CLUSTER - 1)),
                          present);
        }
    }
}

/* A bit for each image whose atoms may come within `radius` of the point. */
MD_INLINE unsigned images_near(const md_atom_view *atoms, md_vec point, double radius)
{
    const float_bits group_reach2 = {.bits = atoms->control->reach};
    const double reach = radius + real_sqrt(group_reach2.value) + 0.1;
    unsigned images = 1;
    UNROLL
    for (int e = 2, stride = 1; e >= 0; e--, stride *= 3) {
        const double place = md_vec_dot(point, cell_of(atoms)->dual[e]),
                     margin = reach *
                              real_sqrt((real)md_vec_dot(cell_of(atoms)->dual[e], cell_of(atoms)->dual[e]));
        images = (place - margin < -0.5 ? images : 0) | images << stride |
                 (place + margin > 0.5 ? images << 2 * stride : 0);
    }
    return images;
}

APART void search_partners(const term_work *w, const md_alchemy_view *view)
{
    FOR_WAVE_ITEMS (from_the_last(w->sharers), row, view->atoms * view->parts) {
        const int index = small_quotient(row, view->parts);
        const GLOBAL md_alchemy_atom *own = &view->atom[index];
        const real4 anchor = REAL4S(w->atoms->anchor)[own->atom];
        const unsigned has = own->has[0] | own->has[1];
        const real leash = anchor.w + SEARCH_SLACK, none = (real)-1e3;
        const real coulomb =
            real_max((real)view->coulomb_reach, real_sqrt(NUMBER(w->pairs->coulomb.cutoff2)));
        partner_search s = {.index = index,
                            .atom = own->atom,
                            .lj_radius = has >> MD_ASPECT_LJ & 1 ? (real)view->lj_reach + leash : none,
                            .coulomb_radius = has >> MD_ASPECT_COULOMB & 1 ? coulomb + leash : none,
                            .table =
                                REAL4S(view->table) + (ptrdiff_t)own->lj_class * MD_SIDES * view->classes,
                            .row = view->rows + (size_t)row * view->row_length};
        unsigned images = images_near(w->atoms, md_vec_of(anchor.x, anchor.y, anchor.z),
                                      real_max(s.lj_radius, s.coulomb_radius) + NUMBER(w->list->leash));
        for (; has && images; images &= images - 1) {
            s.image = __builtin_ctz(images);
            const real4 shift = REAL4S(w->list->shift)[s.image];
            s.at = real3_of(anchor.x - shift.x, anchor.y - shift.y, anchor.z - shift.z);
            search_image(w, view, &s, row - index * view->parts);
        }
        if (thread_in_wave() == 0)
            view->row_counts[row] = (md_int2){s.count.x, s.count.y};
    }
}

#endif
