/* summed_kernel.h: what needs the sum of all other forces: the total forces on variables, and constraints on
 * them. Both come from a trial step of each member's group, and so include the forces of rigid bonds. */
#ifndef ANYMD_TERMS_VARIABLES_SUMMED_KERNEL_H
#define ANYMD_TERMS_VARIABLES_SUMMED_KERNEL_H

#include "integrate/integrate_kernel.h"
#include "terms/variables/biases_kernel.h"
#include "terms/variables/values_kernel.h"

/* How far the coming step would move the member without friction and noise, and the force that does so. */
APART md_vec trial_move(const term_work *w, const md_member_view *member, md_vec *total_force)
{
    const md_atom_view *atoms = w->atoms;
    const md_motion_view *motion = w->motion;
    const md_int2 record = atoms->group[member->group];
    const group g = load_group(atoms, record, false);
    md_vec move[MD_GROUP_ATOMS] = {{{0}}}, free_move = move[0], own_move = move[0];
    double mass = 0;
    FOR_MEMBERS (m, g.size) {
        const md_vec force = force_read(atoms, atoms->slot[g.first + m], atoms->control->wide_used);
        move[m] = md_vec_scale(motion->timestep,
                               kicked(motion, &g, m, vec_load(&atoms->velocity[g.first + m]), force, 1));
        if (g.first + m == member->atom)
            *total_force = force, free_move = move[m], mass = g.type->mass[m];
    }
    if (g.type->kind == MD_GROUP_STAR || g.type->kind == MD_GROUP_WATER)
        constrain_moves(g.type, is_water(atoms, record), g.arm, move);
    FOR_MEMBERS (m, g.size)
        if (g.first + m == member->atom)
            own_move = move[m];
    *total_force = md_vec_step(*total_force, mass * double_inverse(motion->timestep * motion->kick),
                               md_vec_sub(own_move, free_move));
    return own_move;
}

/* Leaves each selection's net force in `centre_force`, and the sum of force . (u - turned r) in
 * `spread_force`. For all threads. */
MD_INLINE void sum_forces(const term_work *w, const md_variables_view *view, const md_set_view *set)
{
    const crew c = crew_of(set->large ? TEAM_THREADS : WAVE_THREADS);
    FOR_CREW_ITEMS (c, at, set->selections, set->variables) {
        const int s = view->order[at];
        const md_selection_view *selection = &view->selection[s];
        md_selection_record *record = &view->ledger.selection[s];
        const member_places places = places_of(w, view, s, &record->lead);
        double sum[7] = {0};
        NO_UNROLL
        FOR_IN_CREW (c, m, selection->given.count) {
            md_vec force = md_vec_of(0, 0, 0);
            const md_vec move = trial_move(w, &places.member[m], &force);
            UNROLL
            for (int d = 0; d < 3; d++)
                sum[d] += force.at[d], sum[3 + d] += places.member[m].share * move.at[d];
            if (selection->has_shape) {
                const md_vec reference = view->reference[selection->given.first + m];
                sum[6] +=
                    md_vec_dot(force, md_vec_sub(md_vec_sub(member_position(w, &places, m), record->mean),
                                                 md_tensor_times(&record->fit, reference)));
            }
        }
        crew_totals(w, c, sum, 7);
        if (c.rank)
            continue;
        record->centre_force = md_vec_of(sum[0], sum[1], sum[2]);
        record->next_move = md_vec_of(sum[3], sum[4], sum[5]);
        record->spread_force = sum[6];
    }
}

/* Projects the net forces at the variable's two outer selections, or at one, on the inverse of its gradient.
 */
MD_INLINE double projected_force(const md_variables_view *view, const md_variable *variable,
                                 const md_variable_record *record)
{
    const md_variable_form form = variable->form;
    const md_selection_record *sums = view->ledger.selection;
    if (form == MD_VARIABLE_DEVIATION)
        return (sums[variable->operand[0]].spread_force +
                md_vec_dot(sums[variable->operand[0]].centre_force, record->gradient[0])) /
               record->value[0];
    const bool from_start = form == MD_VARIABLE_DISTANCE || form == MD_VARIABLE_TORSION,
               moving_axis = form != MD_VARIABLE_ANGLE && !from_start && variable->operands > 2;
    const int site[2] = {!from_start, form == MD_VARIABLE_ANGLE || from_start ? variable->operands - 1 : 0};
    double sum = 0, weight = 0;
    NO_UNROLL
    for (int k = 0; k < 2 && !(weight > 0 && (variable->total.one_site || moving_axis)); k++) {
        const int end = k ? site[1] : site[0], s = variable->operand[end];
        const md_vec gradient = unfitted(view, s, &record->gradient[end / 2]);
        const double square = md_vec_dot(gradient, gradient) + NEGLIGIBLE,
                     scale = !view->selection[s].given.count ? 0
                             : form == MD_VARIABLE_TORSION   ? double_inverse(square)
                                                             : 1;
        sum += (end % 2 ? scale : -scale) * md_vec_dot(gradient, sums[s].centre_force),
            weight += scale * square;
    }
    return sum * double_inverse(weight + NEGLIGIBLE);
}

APART void find_total_forces(const md_variables_view *view, const md_set_view *set)
{
    FOR_RUN (view, v, set->variables, set->biases) {
        const md_variable *variable = &view->variable[v];
        const md_total_force *total = &variable->total;
        md_variable_record *record = &view->ledger.variable[v];
        if (total->wanted && variable->form != MD_VARIABLE_EXTENDED)
            record->next_total =
                projected_force(view, variable, record) +
                (total->hides_jacobian && total->without_biases ? 0 : record->jacobian_force) -
                (total->without_biases ? record->force[0] : 0);
    }
}

/* Adds the force, along the present gradient, that meets one constraint. Returns by how much it was missed.
 */
MD_INLINE double meet_constraint(const term_work *w, const md_variables_view *view, const md_bias *bias,
                                 md_bias_record *own)
{
    const md_variable *variable = &view->variable[bias->variable[0]];
    const md_variable_record *record = &view->ledger.variable[bias->variable[0]];
    md_vec *from = &view->ledger.selection[variable->operand[0]].next_move,
           *to = &view->ledger.selection[variable->operand[1]].next_move;
    const double reach = w->motion->timestep * w->motion->kick, place = own->place[0] + bias->time.drift,
                 from_gives = reach * view->selection[variable->operand[0]].inverse_mass,
                 to_gives = reach * view->selection[variable->operand[1]].inverse_mass;
    const md_vec unit = record->gradient[0],
                 arm = md_vec_add(sighted(variable, md_vec_sub(*to, *from)), record->arm[0]);
    const double along = md_vec_dot(arm, unit),
                 room2 = __builtin_fmax(place * place - md_vec_dot(arm, arm) + along * along, NEGLIGIBLE),
                 miss =
                     (variable->form == MD_VARIABLE_DISTANCE ? room2 * double_rsqrt(room2) : place) - along,
                 force = miss * double_inverse(from_gives + to_gives);
    *from = md_vec_step(*from, -force * from_gives, unit), *to = md_vec_step(*to, force * to_gives, unit);
    own->force[0] += force;
    return __builtin_fabs(miss);
}

/* Constraints that share a selection are met in turn, until all hold. */
APART void meet_constraints(const term_work *w, const md_variables_view *view, const md_set_view *set)
{
    enum { MOST_ROUNDS = 200 };
    double worst = 1;
    NO_UNROLL
    for (int round = 0; round < MOST_ROUNDS && worst > 1e-11; round++) {
        worst = 0;
        FOR_RUN (view, b, set->biases, set->end)
            if (view->bias[b].given.kind == MD_BIAS_CONSTRAINT)
                worst = __builtin_fmax(worst,
                                       meet_constraint(w, view, &view->bias[b].given, &view->ledger.bias[b]));
    }
    FOR_RUN (view, s, set->selections, set->variables) {
        md_selection_record *record = &view->ledger.selection[s];
        record->centre_force = record->mean_force = md_vec_of(0, 0, 0);
        record->reference_force = (md_tensor){{{0}}}, record->spread_force = 0;
    }
    FOR_RUN (view, b, set->biases, set->end) {
        const int v = view->bias[b].given.variable[0];
        if (view->bias[b].given.kind != MD_BIAS_CONSTRAINT)
            continue;
        view->ledger.variable[v].force[0] += view->ledger.bias[b].force[0];
        push_arms(w, view, &view->variable[v], &view->ledger.variable[v], view->ledger.bias[b].force);
    }
}

/* One team takes all sets, since each reads forces that another may add to. On the host, only the first
 * team's forces are still counted by now. */
APART void variables_after_forces(const term_work *w, const md_variables_view *view)
{
    NO_UNROLL
    for (int index = 0; w->own.index == 0 && index < view->sets; index++) {
        const md_set_view *set = &view->set[index];
        if (!set->needs_forces)
            continue;
        team_barrier();
        sum_forces(w, view, set);
        team_barrier();
        if (thread_in_team() == 0) {
            find_total_forces(view, set);
            if (set->has_constraints)
                meet_constraints(w, view, set);
        }
        team_barrier();
        if (set->has_constraints)
            push_selections(w, view, set);
    }
}

#endif
