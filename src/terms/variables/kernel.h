/* kernel.h: biases on collective variables. One team takes a whole variable, summing over its atoms and then
 * pushing them, so that one stage is enough. */
#ifndef ANYMD_TERMS_VARIABLES_KERNEL_H
#define ANYMD_TERMS_VARIABLES_KERNEL_H

#include "model/bias.h"
#include "offload/totals.h"
#include "terms/geometry_kernel.h"
#include "terms/term_kernel.h"
#include "terms/variables/view.h"

/* From the cell's origin. */
MD_INLINE md_vec member_position(const md_atom_view *atoms, const GLOBAL md_member *member)
{
    md_vec at = md_vec_sub(vec_load(&atoms->position[member->atom]), cell_of(atoms)->origin);
    UNROLL
    for (int e = 0; e < 3; e++)
        at = md_vec_step(at, member->image[e], cell_of(atoms)->edge[e]);
    return at;
}

MD_INLINE md_vec centre_position(const term_work *w, const md_variables_view *view,
                                 const GLOBAL md_centre *centre)
{
    if (centre->count == 0)
        return md_vec_sub(vec_load(&centre->point), cell_of(w->atoms)->origin);
    const GLOBAL md_weighted_member *members = view->member + centre->first;
    md_vec sum = md_vec_of(0, 0, 0);
    FOR_IN_TEAM (m, (int)centre->count)
        sum = md_vec_step(sum, members[m].share, member_position(w->atoms, &members[m].member));
    team_totals(w->own, sum.at, 3);
    return sum;
}

/* Publishes the variable's value, and returns the slope of its biases' energy. */
MD_INLINE double bias_slope(const term_work *w, const md_variables_view *view, int index, double value)
{
    const GLOBAL md_biased_variable *biased = &view->variable[index];
    double slope = 0, energy = 0, lambda_slope = 0;
    NO_UNROLL
    for (int b = biased->first_bias; b < biased->first_bias + biased->biases; b++) {
        const md_bias *bias = (const md_bias *)&view->bias[b];
        const md_bias_state now =
            md_bias_between(bias, biased->variable.form, value, md_bias_share(bias, w->step, view->lambda));
        slope += now.slope, energy += now.energy;
        lambda_slope += bias->steps ? 0 : now.share_slope;
    }
    if (thread_in_team() == 0) {
        view->value[index] = value;
        if (w->measure) {
            tally_add(w->sums, MD_W_ENERGY + MD_E_EXTERNAL, energy);
            tally_add(w->sums, view->lambda_slope_word, lambda_slope);
        }
    }
    return slope;
}

/* The virial is taken with the centres at the images that were measured, and any fixed point where it is. */
MD_INLINE void centre_bias(const term_work *w, const md_variables_view *view, int index)
{
    const GLOBAL md_variable *variable = &view->variable[index].variable;
    const int centres = md_variable_centres(variable->form);
    md_vec point[4] = {{{0}}}, shift[4] = {{{0}}}, last = point[0], point_shift = point[0];
    NO_UNROLL
    for (int c = 0; c < centres; c++) {
        const md_vec at = centre_position(w, view, &variable->centre[c]);
        last = c && variable->nearest_image ? md_vec_add(last, nearest_image(w->atoms, md_vec_sub(at, last)))
                                            : at;
        if (variable->centre[c].count == 0)
            point_shift = md_vec_sub(last, at);
        UNROLL
        for (int k = 0; k < 4; k++)
            if (k == c)
                point[k] = last, shift[k] = md_vec_sub(last, at);
    }
    const md_vec axis = vec_load(&variable->axis);
    const coordinate x =
        variable->form == MD_VARIABLE_PROJECTION
            ? (coordinate){md_vec_dot(md_vec_sub(point[1], point[0]), axis), {md_vec_scale(-1, axis), axis}}
            : coordinate_of(point, centres);
    const double slope = bias_slope(w, view, index, x.value);
    NO_UNROLL
    for (int c = 0; slope != 0 && c < centres; c++) {
        const GLOBAL md_weighted_member *members = view->member + variable->centre[c].first;
        const md_vec force = md_vec_scale(-slope, one_of_four(x.gradient, c)),
                     moved = md_vec_sub(one_of_four(shift, c), point_shift);
        FOR_IN_TEAM (m, (int)variable->centre[c].count)
            push_atom(w, members[m].member.atom, md_vec_scale(members[m].share, force),
                      md_vec_add(member_position(w->atoms, &members[m].member), moved));
    }
}

MD_INLINE void rmsd_bias(const term_work *w, const md_variables_view *view, int index)
{
    const GLOBAL md_biased_variable *biased = &view->variable[index];
    const GLOBAL md_weighted_member *members = view->member + biased->variable.centre[0].first;
    const int count = (int)biased->variable.centre[0].count;
    const double share = members[0].share;
    const md_vec first = member_position(w->atoms, &members[0].member);
    double sum[13] = {0}; /* of x (x) reference, x and x^2, with x measured from the first member */
    FOR_IN_TEAM (m, count) {
        const md_vec x = md_vec_sub(member_position(w->atoms, &members[m].member), first),
                     reference = vec_load(&members[m].member.reference);
        UNROLL
        for (int k = 0; k < 12; k++)
            sum[k] += k < 9 ? x.at[k / 3] * reference.at[k % 3] : x.at[k % 3];
        sum[12] += md_vec_dot(x, x);
    }
    team_totals(w->own, sum, 13);
    const md_tensor correlation = {
        {{sum[0], sum[1], sum[2]}, {sum[3], sum[4], sum[5]}, {sum[6], sum[7], sum[8]}}};
    const md_tensor rotation = best_rotation(&correlation);
    const md_vec mean = md_vec_scale(share, md_vec_of(sum[9], sum[10], sum[11]));
    double square = sum[12] + biased->reference2;
    UNROLL
    for (int k = 0; k < 9; k++)
        square -= 2 * rotation.at[k / 3][k % 3] * sum[k];
    square = share * square - md_vec_dot(mean, mean);
    square = square < 1e-16 ? 1e-16 : square;
    const double per_rmsd = double_rsqrt(square);
    const double stiffness = bias_slope(w, view, index, square * per_rmsd) * share * per_rmsd;
    FOR_IN_TEAM (m, stiffness != 0 ? count : 0) {
        const md_vec x = md_vec_sub(member_position(w->atoms, &members[m].member), md_vec_add(first, mean)),
                     reference = vec_load(&members[m].member.reference);
        md_vec pull;
        UNROLL
        for (int d = 0; d < 3; d++)
            pull.at[d] =
                md_vec_dot(md_vec_of(rotation.at[d][0], rotation.at[d][1], rotation.at[d][2]), reference) -
                x.at[d];
        push_atom(w, members[m].member.atom, md_vec_scale(stiffness, pull), x);
    }
}

/* Uses the team's memory. */
APART void variables_stage(const term_work *w, const md_variables_view *view)
{
    FOR_TEAM_ITEMS (w->sharers, index, view->count) {
        team_barrier();
        if (view->variable[index].variable.form == MD_VARIABLE_RMSD)
            rmsd_bias(w, view, index);
        else
            centre_bias(w, view, index);
    }
}

#endif
