/* bias_kernel.h: wells, the electric field and biases on collective variables. One team takes a whole
 * variable, summing over its atoms and then pushing them, so that none needs a phase of its own. */
#ifndef ANYMD_BIAS_BIAS_KERNEL_H
#define ANYMD_BIAS_BIAS_KERNEL_H

#include "atoms/kernel.h"
#include "bias/geometry_kernel.h"
#include "bias/view.h"
#include "model/bias.h"
#include "offload/totals.h"

typedef struct {
    const md_atom_view *atoms;
    const md_bias_view *bias;
    team own; /* this team among all, which on the host names its copy of the forces */
    int weight;
    bool measure;
    tally sums;
} bias_work;

/* `lever` is where the force acts, for the virial. */
MD_INLINE void push_atom(const bias_work *w, int atom, md_vec force, md_vec lever)
{
    force_add(w->atoms, w->own, w->atoms->slot[atom],
              vec_narrow(md_vec_scale(FORCE_SCALE * (real)w->weight, force)));
    if (w->measure) {
        md_tensor virial = {0};
        md_tensor_add_outer(&virial, 1, force, lever);
        tally_add_tensor(w->sums, MD_W_VIRIAL, &virial);
    }
}

/* Indexing by a variable would move the array out of a GPU's registers. */
MD_INLINE md_vec one_of_four(const md_vec v[4], int which)
{
    md_vec chosen = v[0];
    UNROLL
    for (int k = 1; k < 4; k++)
        chosen = md_vec_of(k == which ? v[k].x : chosen.x, k == which ? v[k].y : chosen.y,
                           k == which ? v[k].z : chosen.z);
    return chosen;
}

MD_INLINE void well_force(const bias_work *w, const GLOBAL md_well *well)
{
    const int points = md_well_atoms((const md_well *)well);
    md_vec point[4] = {0};
    UNROLL
    for (int k = 1; k < 4; k++)
        if (k < points)
            point[k] = md_vec_add(
                point[k - 1],
                nearest_image(w->atoms, md_vec_sub(vec_load(&w->atoms->position[well->atom[k]]),
                                                   vec_load(&w->atoms->position[well->atom[k - 1]]))));
    const coordinate c = coordinate_of(point, points);
    const double x = points == 4 ? md_turned_toward(c.value, 0.5 * (well->edge[1] + well->edge[2])) : c.value;
    const bool above = x > well->edge[2];
    if (!above && x >= well->edge[1])
        return;
    const double bent = x < well->edge[0] ? well->edge[0] : x > well->edge[3] ? well->edge[3] : x;
    const double stretch = bent - well->edge[1 + above], slope = 2 * well->k[above] * stretch;
    if (w->measure)
        tally_add(w->sums, MD_W_ENERGY + (int)well->energy, slope * (0.5 * stretch + x - bent));
    NO_UNROLL
    for (int k = 0; k < points; k++)
        push_atom(w, well->atom[k], md_vec_scale(-slope, one_of_four(c.gradient, k)), one_of_four(point, k));
}

/* `sharers` are the teams that take part, here and below. */
APART void well_forces(const bias_work *w, team sharers)
{
    /* Counting teams from the last keeps these away from the first bonded terms. */
    sharers.index = sharers.count - 1 - sharers.index;
    FOR_ITEMS (sharers, i, w->bias->wells)
        well_force(w, &w->bias->well[i]);
}

MD_INLINE void field_forces(const bias_work *w, team sharers)
{
    const md_atom_view *atoms = w->atoms;
    const md_field *given = &w->bias->field;
    md_vec field = md_vec_of(given->strength[0], given->strength[1], given->strength[2]);
    if (given->per_cell)
        field = md_vec_of(md_vec_dot(atoms->dual[0], field), md_vec_dot(atoms->dual[1], field),
                          md_vec_dot(atoms->dual[2], field));
    FOR_ITEMS (sharers, atom, atoms->count) {
        const md_vec force = md_vec_scale(REALS(atoms->charge)[atom], field);
        md_vec at = md_vec_of(0, 0, 0);
        if (w->measure) {
            at = md_vec_sub(vec_load(&atoms->position[atom]), atoms->origin);
            tally_add(w->sums, MD_W_ENERGY + MD_E_EXTERNAL, -md_vec_dot(force, at));
        }
        push_atom(w, atom, force, md_vec_scale(!given->per_cell, at));
    }
}

/* From the cell's origin. */
MD_INLINE md_vec member_position(const md_atom_view *atoms, const GLOBAL md_member *member)
{
    md_vec at = md_vec_sub(vec_load(&atoms->position[member->atom]), atoms->origin);
    UNROLL
    for (int e = 0; e < 3; e++)
        at = md_vec_step(at, member->image[e], atoms->edge[e]);
    return at;
}

MD_INLINE md_vec centre_position(const bias_work *w, const GLOBAL md_centre *centre)
{
    if (centre->count == 0)
        return md_vec_sub(vec_load(&centre->point), w->atoms->origin);
    const GLOBAL md_weighted_member *members = w->bias->member + centre->first;
    md_vec sum = md_vec_of(0, 0, 0);
    FOR_IN_TEAM (m, (int)centre->count)
        sum = md_vec_step(sum, members[m].share, member_position(w->atoms, &members[m].member));
    team_totals(w->own, sum.at, 3);
    return sum;
}

/* Publishes the variable's value, and returns the slope of its biases' energy. */
MD_INLINE double bias_slope(const bias_work *w, int index, double value, int64_t step)
{
    const GLOBAL md_biased_variable *biased = &w->bias->variable[index];
    double slope = 0, energy = 0;
    NO_UNROLL
    for (int b = biased->first_bias; b < biased->first_bias + biased->biases; b++) {
        const GLOBAL md_bias *bias = &w->bias->bias[b];
        const md_bias_state now = md_bias_at((const md_bias *)bias, biased->variable.form, value, step);
        slope += now.slope, energy += now.energy;
    }
    if (thread_in_team() == 0) {
        w->bias->value[index] = value;
        if (w->measure)
            tally_add(w->sums, MD_W_ENERGY + MD_E_EXTERNAL, energy);
    }
    return slope;
}

/* The virial is taken with the centres at the images that were measured, and any fixed point where it is. */
MD_INLINE void centre_bias(const bias_work *w, int index, int64_t step)
{
    const GLOBAL md_variable *variable = &w->bias->variable[index].variable;
    const int centres = md_variable_centres(variable->form);
    md_vec point[4] = {{{0}}}, shift[4] = {{{0}}}, last = point[0], point_shift = point[0];
    NO_UNROLL
    for (int c = 0; c < centres; c++) {
        const md_vec at = centre_position(w, &variable->centre[c]);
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
    const double slope = bias_slope(w, index, x.value, step);
    NO_UNROLL
    for (int c = 0; slope != 0 && c < centres; c++) {
        const GLOBAL md_weighted_member *members = w->bias->member + variable->centre[c].first;
        const md_vec force = md_vec_scale(-slope, one_of_four(x.gradient, c)),
                     moved = md_vec_sub(one_of_four(shift, c), point_shift);
        FOR_IN_TEAM (m, (int)variable->centre[c].count)
            push_atom(w, members[m].member.atom, md_vec_scale(members[m].share, force),
                      md_vec_add(member_position(w->atoms, &members[m].member), moved));
    }
}

MD_INLINE void rmsd_bias(const bias_work *w, int index, int64_t step)
{
    const GLOBAL md_biased_variable *biased = &w->bias->variable[index];
    const GLOBAL md_weighted_member *members = w->bias->member + biased->variable.centre[0].first;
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
    const double stiffness = bias_slope(w, index, square * per_rmsd, step) * share * per_rmsd;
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

/* Every thread of each team must come here. The team's memory is used. */
APART void variable_forces(const bias_work *w, team sharers, int64_t step)
{
    FOR_TEAM_ITEMS (sharers, index, w->bias->variables) {
        team_barrier();
        if (w->bias->variable[index].variable.form == MD_VARIABLE_RMSD)
            rmsd_bias(w, index, step);
        else
            centre_bias(w, index, step);
    }
}

#endif
