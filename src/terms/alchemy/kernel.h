/* kernel.h: the alchemy term. All its work is in small items, one to a wave, so that it ends soon on a GPU.
 */
#ifndef ANYMD_TERMS_ALCHEMY_KERNEL_H
#define ANYMD_TERMS_ALCHEMY_KERNEL_H

#include "terms/alchemy/mesh_kernel.h"
#include "terms/alchemy/pairs_kernel.h"
#include "terms/alchemy/search_kernel.h"
#include "terms/geometry_kernel.h"

APART void changing_term(const term_work *w, const md_alchemy_view *view, int index)
{
    const GLOBAL md_changing_term *term = &view->term[index];
    const int points = term->atom[2] < 0 ? 2 : term->atom[3] < 0 ? 3 : 4;
    const bool aligns = term->form == MD_CHANGING_ALIGNMENT;
    md_vec point[4];
    gather_chain(w, term->atom, points, point);
    const md_vec second = points == 2 ? md_vec_of(0, 0, 1) : md_vec_sub(point[3], point[2]);
    const md_vec corner[4] = {aligns ? point[1] : point[0], aligns ? point[0] : point[1],
                              aligns ? second : point[2], point[3]};
    coordinate x = coordinate_of(corner, aligns ? 3 : points);
    if (is_probe(w)) {
        ((GLOBAL double *)in_probe(view, sizeof(md_probe)))[index] = x.value;
        return;
    }
    if (aligns) {
        x.gradient[1] = x.gradient[0], x.gradient[0] = md_vec_scale(-1, x.gradient[1]);
        x.gradient[3] = x.gradient[2], x.gradient[2] = md_vec_scale(-1, x.gradient[3]);
    }
    const double weight = view->blend.weight[term->aspect][term->side];
    double p[4];
    UNROLL
    for (int i = 0; i < 4; i++)
        p[i] = term->parameter[0][i] + weight * (term->parameter[1][i] - term->parameter[0][i]);
    const md_term_law f = md_changing_law(term->form, points == 4, p, x.value);
    if (w->measure)
        tally_add(w->sums, MD_W_ENERGY + term->energy, f.energy);
    NO_UNROLL
    for (int k = 0; k < points; k++)
        push_atom(w, term->atom[k], md_vec_scale(-f.slope, one_of_four(x.gradient, k)),
                  one_of_four(point, k));
}

/* Host threads take every so-manyth item, since the kinds differ in cost. */
#if MD_ON_GPU
#define FOR_MIXED_ITEMS FOR_WAVE_ITEMS
#else
#define FOR_MIXED_ITEMS FOR_TEAM_ITEMS
#endif

APART void alchemy_stage(const term_work *w, const md_alchemy_view *view)
{
    if (w->stage == MD_STAGE_SORTED) {
        search_partners(w, view);
        return;
    }
    const bool probes_mesh = is_probe(w) && view->mode_batches, among = probes_mesh || view->corrects_mesh;
    const int bonded = md_divide_up(view->terms, LANES), modes = bonded + (among ? view->mode_batches : 0),
              inner = modes + (among ? among_items(view) : 0), pairs = inner + pair_items(view),
              gathered = pairs + (probes_mesh ? view->atoms : 0);
    const team sharers = from_the_last(w->sharers);
    FOR_MIXED_ITEMS(sharers, item, gathered)
    {
        if (item < bonded) {
            FOR_IN_WAVE (i, md_min(LANES, view->terms - item * LANES))
                changing_term(w, view, item * LANES + i);
        } else if (item < modes) {
            among_modes(w, view, item - bonded);
        } else if (item < inner) {
            among_pairs(w, view, item - modes);
        } else if (item < pairs) {
            changing_pairs(w, view, item - inner);
        } else {
            probe_mesh(w, view, item - pairs);
        }
    }
    FOR_ITEMS (sharers, index, is_probe(w) ? view->watched : 0)
        watch_atom(w, view, index);
}

#endif
