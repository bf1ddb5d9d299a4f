/* pairs_kernel.h: variables that are sums over pairs of atoms. One pass finds the sums. For the forces, each
 * side makes a pass of its own, so that an atom's force is rounded once. */
#ifndef ANYMD_TERMS_VARIABLES_PAIRS_KERNEL_H
#define ANYMD_TERMS_VARIABLES_PAIRS_KERNEL_H

#include "terms/variables/crew_kernel.h"

MD_INLINE double whole_power(double x, int exponent)
{
    double power = 1;
    NO_UNROLL
    for (; exponent; exponent >>= 1, x *= x)
        power *= exponent & 1 ? x : 1;
    return power;
}

/* 1 + x + ... + x^(terms - 1), and its slope. The quotient of two has no hole at x = 1. */
MD_INLINE double geometric_sum(double x, int terms, double *slope)
{
    double sum = 0;
    *slope = 0;
    NO_UNROLL
    for (; terms > 0; terms--)
        *slope = *slope * x + sum, sum = sum * x + 1;
    return sum;
}

MD_INLINE double expected_value(const term_work *w, const md_variable *variable)
{
    return variable->expected[0] + variable->expected[1] * (double)w->step;
}

typedef struct {
    double sum[2];
    md_vec gradient; /* by d, but for the factor in the record's first gradient */
} pair_part;

/* d goes from the second operand's atom to the first's, which has this share of its centre. */
MD_INLINE pair_part pair_part_of(const md_variable *variable, const md_variable_record *record, md_vec d,
                                 double share)
{
    const double *p = variable->parameter;
    const md_vec axis = variable->axis;
    if (variable->form == MD_VARIABLE_MEAN_DISTANCE) {
        const double per_r2 = double_inverse(md_vec_dot(d, d) + NEGLIGIBLE),
                     power = whole_power(per_r2, (int)p[0] / 2);
        return (pair_part){{power, 1}, md_vec_scale(power * per_r2, d)};
    }
    if (variable->form == MD_VARIABLE_CYLINDER) {
        const double along = md_vec_dot(d, axis), per_radius2 = double_inverse(p[0] * p[0]);
        const md_vec across = md_vec_step(d, -along, axis);
        const double room = __builtin_fmax(1 - md_vec_dot(across, across) * per_radius2, 0),
                     weight = share * room * room;
        return (pair_part){{weight * along, weight},
                           md_vec_step(md_vec_scale(weight, axis),
                                       -4 * share * room * per_radius2 * (along - record->gradient[0].y),
                                       across)};
    }
    const md_vec scaled =
        md_vec_of(d.x * double_inverse(axis.x * axis.x), d.y * double_inverse(axis.y * axis.y),
                  d.z * double_inverse(axis.z * axis.z));
    double above_slope, below_slope;
    const double s2 = md_vec_dot(d, scaled), above = geometric_sum(s2, (int)p[0] / 2, &above_slope),
                 per_below = double_inverse(geometric_sum(s2, (int)p[1] / 2, &below_slope)),
                 contact = above * per_below, scale = contact > p[2] ? double_inverse(1 - p[2]) : 0;
    return (pair_part){{scale * (contact - p[2]), 1},
                       md_vec_scale(2 * scale * (above_slope - contact * below_slope) * per_below, scaled)};
}

/* One operand of a sum over pairs. */
typedef struct {
    member_places places;
    const md_vec *centre; /* NULL unless it counts as one atom */
    int count;
} pair_side;

MD_INLINE pair_side side_of(const term_work *w, const md_variables_view *view, const md_variable *variable,
                            int side)
{
    const int s = variable->operand[side], count = (int)view->selection[s].given.count;
    const md_selection_record *record = &view->ledger.selection[s];
    const bool one = variable->as_centre[side] || !count;
    return (pair_side){places_of(w, view, s, &record->lead), one ? &record->centre : NULL, one ? 1 : count};
}

MD_INLINE md_vec side_position(const term_work *w, const pair_side *side, int m)
{
    return side->centre ? *side->centre : member_position(w, &side->places, m);
}

/* Goes through the pairs for each atom of one side. Without `pushes`, it finds the record's sums. */
MD_INLINE void sweep_side(const term_work *w, const md_variables_view *view, int v, int side, bool pushes)
{
    const md_variable *variable = &view->variable[v];
    md_variable_record *record = &view->ledger.variable[v];
    const pair_side own = side_of(w, view, variable, side), other = side_of(w, view, variable, 1 - side);
    const bool same = variable->operand[0] == variable->operand[1],
               levers = pushes && w->measure && !side && variable->virial == MD_VIRIAL_OF_ATOMS;
    const crew c = crew_of(own.count < 8 ? TEAM_THREADS : own.count <= other.count ? WAVE_THREADS : 1);
    const double factor = record->force[0] * record->gradient[0].x;
    const md_vec expected = md_vec_scale(expected_value(w, variable), VEC_COPY(variable->axis));
    double sum[2] = {0, 0};
    FOR_CREW_ITEMS (c, i, 0, own.count) {
        const md_vec x = side_position(w, &own, i);
        md_vec force = md_vec_of(0, 0, 0);
        NO_UNROLL
        FOR_IN_CREW (c, j, other.count) {
            if (same && i == j)
                continue;
            md_vec d = md_vec_step(expected, side ? -1 : 1, md_vec_sub(x, side_position(w, &other, j)));
            d = variable->nearest_image ? shortest_image(w->atoms, d) : d;
            const double share = variable->form != MD_VARIABLE_CYLINDER ? 1
                                 : side                                 ? other.places.member[j].share
                                                                        : own.places.member[i].share;
            const pair_part part = pair_part_of(variable, record, d, share);
            sum[0] += part.sum[0], sum[1] += part.sum[1];
            force = md_vec_step(force, side ? -factor : factor, part.gradient);
            if (levers) {
                const md_vec on_first = md_vec_scale(same ? 0.5 * factor : factor, part.gradient);
                tally_virial(w, &on_first, &d);
            }
        }
        if (!pushes)
            continue;
        crew_totals(w, c, force.at, 3);
        md_vec *on_centre = &view->ledger.selection[variable->operand[side]].centre_force;
        if (!c.rank && own.centre)
            *on_centre = md_vec_add(*on_centre, force);
        else if (!c.rank)
            push_atom(w, own.places.member[i].atom, force, md_vec_of(0, 0, 0));
    }
    if (pushes)
        return;
    team_totals(w->own, sum, 2);
    if (thread_in_team() == 0)
        record->pair_sum[0] = sum[0] * (same ? 0.5 : 1), record->pair_sum[1] = sum[1] * (same ? 0.5 : 1);
}

/* For all threads. */
APART void sweep_pairs(const term_work *w, const md_variables_view *view, const md_set_view *set, bool pushes)
{
    FOR_RUN (view, v, set->variables, set->biases) {
        const md_variable *variable = &view->variable[v];
        if (!md_sums_pairs(variable->form) || (pushes && view->ledger.variable[v].force[0] == 0))
            continue;
        NO_UNROLL
        for (int side = 0; side <= (pushes && variable->operand[0] != variable->operand[1]); side++) {
            sweep_side(w, view, v, side, pushes);
            team_barrier();
        }
    }
}

/* For one thread, from the sums. */
APART void finish_pairs(const term_work *w, const md_variable *variable, md_variable_record *record)
{
    const double per_weight = double_inverse(record->pair_sum[1] + NEGLIGIBLE),
                 mean = record->pair_sum[0] * per_weight;
    double value = record->pair_sum[0], factor = 1;
    if (variable->form == MD_VARIABLE_MEAN_DISTANCE) {
        value = exp(-log(mean) / variable->parameter[0]);
        factor = value * double_inverse(record->pair_sum[0]);
    } else if (variable->form == MD_VARIABLE_CYLINDER) {
        value = expected_value(w, variable) - mean, factor = -per_weight;
        record->arm[0] = md_vec_scale(value, VEC_COPY(variable->axis));
    }
    record->value[0] = value;
    record->gradient[0] = md_vec_of(factor, mean, 0);
}

#endif
