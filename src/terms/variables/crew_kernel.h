/* crew_kernel.h: what the steps of the variables' kernel share. */
#ifndef ANYMD_TERMS_VARIABLES_CREW_KERNEL_H
#define ANYMD_TERMS_VARIABLES_CREW_KERNEL_H

#include "model/bias.h"
#include "model/cell.h"
#include "offload/totals.h"
#include "terms/geometry_kernel.h"
#include "terms/term_kernel.h"
#include "terms/variables/view.h"

#define FOR_RUN(view, i, first, end)                                                                         \
    NO_UNROLL                                                                                                \
    for (int i##_at = (first), i; i##_at < (end) && (i = (view)->order[i##_at], true); i##_at++)
#define FOR_RUN_BACKWARD(view, i, first, end)                                                                \
    NO_UNROLL                                                                                                \
    for (int i##_at = (end) - 1, i; i##_at >= (first) && (i = (view)->order[i##_at], true); i##_at--)

/* The threads that share one sum: one alone, a wave or the team. */
typedef struct {
    int size, rank;   /* this thread among them */
    int count, index; /* this crew among the team's */
} crew;

MD_INLINE crew crew_of(int size)
{
    const unsigned thread = (unsigned)thread_in_team();
    const int shift = __builtin_ctz((unsigned)size);
    return (crew){size, (int)thread & (size - 1), TEAM_THREADS >> shift, (int)(thread >> shift)};
}

#define FOR_CREW_ITEMS(c, i, first, end)                                                                     \
    NO_UNROLL                                                                                                \
    for (int i = (first) + (c).index; i < (end); i += (c).count)
#define FOR_IN_CREW(c, i, n) for (int i = (c).rank; i < (int)(n); i += (c).size)

MD_INLINE void crew_totals(const term_work *w, crew c, double *value, int count)
{
    if (c.size > WAVE_THREADS) {
        team_totals(w->own, value, count);
    } else if (c.size > 1) {
        UNROLL
        for (int i = 0; i < count; i++)
            value[i] = wave_total(value[i]);
    }
}

/* In a skewed cell, nearest_image can miss the shortest image of a long vector. */
MD_INLINE md_vec shortest_image(const md_atom_view *atoms, md_vec d)
{
    const md_vec reduced = nearest_image(atoms, d);
    md_vec best = reduced;
    if (md_vec_dot(reduced, reduced) < cell_of(atoms)->near2.in_double ||
        !(cell_of(atoms)->edge[0].y || cell_of(atoms)->edge[0].z || cell_of(atoms)->edge[1].x ||
          cell_of(atoms)->edge[1].z || cell_of(atoms)->edge[2].x || cell_of(atoms)->edge[2].y))
        return best;
    NO_UNROLL
    for (int image = 0; image < 27; image++) {
        const md_vec other = md_vec_add(reduced, md_image_shift(cell_of(atoms)->edge, image));
        if (md_vec_dot(other, other) < md_vec_dot(best, best))
            best = other;
    }
    return best;
}

MD_INLINE md_vec atom_position(const term_work *w, int atom)
{
    return vec_load(&w->atoms->position[atom]);
}

/* Where the members of one selection are. */
typedef struct {
    const md_member_view *member;
    bool nearest;
    md_vec near;
} member_places;

MD_INLINE member_places places_of(const term_work *w, const md_variables_view *view, int selection,
                                  const md_vec *lead)
{
    const md_selection *given = &view->selection[selection].given;
    member_places places = {view->member + given->first,
                            given->imaging == MD_IMAGES_NEAR_ATOM || given->imaging == MD_IMAGES_NEAR_CENTRE,
                            md_vec_of(0, 0, 0)};
    if (places.nearest)
        places.near = md_vec_add(atom_position(w, given->anchor), *lead);
    return places;
}

MD_INLINE md_vec member_position(const term_work *w, const member_places *places, int m)
{
    const md_member_view *member = &places->member[m];
    md_vec at = atom_position(w, member->atom);
    if (places->nearest)
        return md_vec_add(places->near, shortest_image(w->atoms, md_vec_sub(at, places->near)));
    UNROLL
    for (int e = 0; e < 3; e++)
        at = md_vec_step(at, member->image.at[e], cell_of(w->atoms)->edge[e]);
    return at;
}

/* The cosine and sine of that many turns. The library's would bring a GPU a large table. */
MD_INLINE void turn_to_circle(double turns, double *cosine, double *sine)
{
    const double angle = 2 * MD_PI * (turns - __builtin_rint(turns));
    double c = 1, s = 1;
    UNROLL
    for (int n = 28; n > 0; n -= 2) {
        c = 1 - c * angle * angle * (1.0 / (n * (n - 1)));
        s = 1 - s * angle * angle * (1.0 / (n * (n + 1)));
    }
    *cosine = c, *sine = s * angle;
}

MD_INLINE md_vec transpose_times(const md_tensor *t, md_vec v)
{
    md_vec product;
    UNROLL
    for (int i = 0; i < 3; i++)
        product.at[i] = t->at[0][i] * v.x + t->at[1][i] * v.y + t->at[2][i] * v.z;
    return product;
}

MD_INLINE md_vec column_of(const md_tensor *t, int j)
{
    return md_vec_of(t->at[0][j], t->at[1][j], t->at[2][j]);
}

MD_INLINE void add_to_column(md_tensor *t, int j, md_vec v)
{
    t->at[0][j] += v.x, t->at[1][j] += v.y, t->at[2][j] += v.z;
}

MD_INLINE void tally_virial(const term_work *w, const md_vec *force, const md_vec *lever)
{
    NO_UNROLL
    for (int k = 0; w->measure && k < 9; k++) {
        const int i = k / 3, j = k % 3;
        tally_add(w->sums, MD_W_VIRIAL + k,
                  (i == 0   ? force->x
                   : i == 1 ? force->y
                            : force->z) *
                      (j == 0   ? lever->x
                       : j == 1 ? lever->y
                                : lever->z));
    }
}

#endif
