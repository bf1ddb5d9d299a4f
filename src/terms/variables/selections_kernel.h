/* selections_kernel.h: from atoms to a few sums for each selection, and from forces on those sums back to the
 * atoms. A fit acts on the sums, so it costs no pass over the atoms. See md_selection_record. */
#ifndef ANYMD_TERMS_VARIABLES_SELECTIONS_KERNEL_H
#define ANYMD_TERMS_VARIABLES_SELECTIONS_KERNEL_H

#include "terms/variables/crew_kernel.h"

MD_INLINE double phase_length(const term_work *w, const md_selection *given)
{
    return given->anchor == 0   ? cell_of(w->atoms)->edge[0].x
           : given->anchor == 1 ? cell_of(w->atoms)->edge[1].y
                                : cell_of(w->atoms)->edge[2].z;
}

/* The point on the unit circle of a member's phase. */
MD_INLINE md_vec phase_point(const term_work *w, const md_selection *given, md_vec at)
{
    md_vec point = md_vec_of(0, 0, 0);
    const double along = given->anchor == 0 ? at.x : given->anchor == 1 ? at.y : at.z;
    turn_to_circle(along * double_inverse(phase_length(w, given)), &point.x, &point.y);
    return point;
}

MD_INLINE void sum_shape(const term_work *w, const md_variables_view *view, int s, crew c,
                         const member_places *places)
{
    const md_selection *given = &view->selection[s].given;
    md_selection_record *record = &view->ledger.selection[s];
    const md_vec first = member_position(w, places, 0);
    double sum[13] = {0}; /* of x (x) reference, x and x^2, with x measured from the first member */
    FOR_IN_CREW (c, m, given->count) {
        const md_vec x = md_vec_sub(member_position(w, places, m), first),
                     reference = view->reference[given->first + m];
        UNROLL
        for (int k = 0; k < 12; k++)
            sum[k] += k < 9 ? x.at[k / 3] * reference.at[k % 3] : x.at[k % 3];
        sum[12] += md_vec_dot(x, x);
    }
    crew_totals(w, c, sum, 13);
    if (c.rank)
        return;
    const md_vec total = md_vec_of(sum[9], sum[10], sum[11]),
                 mean = md_vec_scale(double_inverse((double)given->count), total);
    UNROLL
    for (int k = 0; k < 9; k++)
        record->correlation.at[k / 3][k % 3] = sum[k];
    record->mean = md_vec_add(first, mean);
    record->spread = sum[12] - md_vec_dot(mean, total);
}

/* For all threads. */
APART void sum_selections(const term_work *w, const md_variables_view *view, const md_set_view *set)
{
    const crew c = crew_of(set->large ? TEAM_THREADS : WAVE_THREADS);
    FOR_CREW_ITEMS (c, at, set->selections, set->variables) {
        const int s = view->order[at];
        const md_selection *given = &view->selection[s].given;
        md_selection_record *record = &view->ledger.selection[s];
        const md_vec lead = *(w->stepped ? &record->next_lead : &record->lead);
        const member_places places = places_of(w, view, s, &lead);
        const bool by_phase = given->imaging == MD_IMAGES_BY_PHASE;
        md_vec centre = md_vec_of(0, 0, 0);
        FOR_IN_CREW (c, m, given->count) {
            const md_vec x = member_position(w, &places, m);
            centre = md_vec_step(centre, places.member[m].share, by_phase ? phase_point(w, given, x) : x);
        }
        crew_totals(w, c, centre.at, 3);
        if (view->selection[s].has_shape)
            sum_shape(w, view, s, c, &places);
        if (c.rank)
            continue;
        if (w->stepped)
            record->centre_sum = md_vec_add(record->centre_sum, record->centre);
        record->centre = given->count ? centre : given->point;
        if (given->imaging == MD_IMAGES_NEAR_CENTRE)
            record->lead = lead, record->next_lead = md_vec_add(lead, md_vec_sub(centre, places.near));
    }
}

MD_INLINE md_tensor symmetric_inverse(const md_tensor *t)
{
    const md_vec a = column_of(t, 0), b = column_of(t, 1), c = column_of(t, 2);
    const double scale = double_inverse(__builtin_fabs(md_vec_dot(a, md_vec_cross(b, c))) + NEGLIGIBLE);
    md_tensor inverse = {{{0}}};
    add_to_column(&inverse, 0, md_vec_scale(scale, md_vec_cross(b, c)));
    add_to_column(&inverse, 1, md_vec_scale(scale, md_vec_cross(c, a)));
    add_to_column(&inverse, 2, md_vec_scale(scale, md_vec_cross(a, b)));
    return inverse;
}

/* With M the sum of seen u (x) turned r, a small change of the atoms turns the fit by the inverse of
 * trace(M) - M, times the sum of turned r x that change. */
APART void find_rotation(md_selection_record *record)
{
    md_tensor seen = {{{0}}}, stiffness = {{{0}}};
    UNROLL
    for (int j = 0; j < 3; j++)
        add_to_column(&seen, j, transpose_times(&record->fit, column_of(&record->correlation, j)));
    double quaternion[4];
    best_quaternion(&seen, quaternion);
    const md_tensor rotation = quaternion_rotation(quaternion);
    UNROLL
    for (int j = 0; j < 3; j++)
        md_tensor_add_outer(&stiffness, -1, column_of(&seen, j), column_of(&rotation, j));
    const double trace = md_tensor_trace(&stiffness);
    UNROLL
    for (int k = 0; k < 4; k++)
        record->quaternion[k] = quaternion[k];
    UNROLL
    for (int d = 0; d < 3; d++)
        stiffness.at[d][d] -= trace;
    record->rotation = rotation;
    record->yield = symmetric_inverse(&stiffness);
}

/* The point that a fitted selection turns about. */
MD_INLINE md_vec fit_pivot(const md_variables_view *view, const md_fit *fit)
{
    return fit->shifts ? view->ledger.selection[fit->frame].mean : md_vec_of(0, 0, 0);
}

/* For one thread. Also readies the record for forces. */
APART void fit_selection(const term_work *w, const md_variables_view *view, int s)
{
    const md_selection_view *selection = &view->selection[s];
    const md_fit *fit = &selection->given.fit;
    md_selection_record *record = &view->ledger.selection[s];
    record->centre_force = md_vec_of(0, 0, 0);
    if (RARELY(selection->given.imaging == MD_IMAGES_BY_PHASE)) {
        record->phase[0] = record->centre.x, record->phase[1] = record->centre.y;
        record->centre = md_vec_of(0, 0, 0);
        record->centre.at[selection->given.anchor] =
            phase_length(w, &selection->given) *
            (0.5 + atan2(-record->phase[1], -record->phase[0]) * (0.5 / MD_PI));
    }
    record->seen_centre = record->centre;
    if (!selection->has_shape)
        return;
    record->mean_force = md_vec_of(0, 0, 0), record->reference_force = (md_tensor){{{0}}};
    record->spread_force = 0;
    record->fit = fit->turns && fit->frame != s ? view->ledger.selection[fit->frame].rotation
                                                : (md_tensor){{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    if (selection->has_rotation)
        find_rotation(record);
    if (fit->turns && fit->frame == s)
        record->fit = record->rotation;
    const md_vec pivot = fit_pivot(view, fit), home = fit->shifts && !fit->to_origin
                                                          ? view->selection[fit->frame].reference_mean
                                                          : md_vec_of(0, 0, 0);
    record->seen_centre = md_vec_add(home, transpose_times(&record->fit, md_vec_sub(record->centre, pivot)));
    record->seen_mean = md_vec_add(home, transpose_times(&record->fit, md_vec_sub(record->mean, pivot)));
}

/* A seen vector in the cell's frame. */
MD_INLINE md_vec unfitted(const md_variables_view *view, int s, const md_vec *seen)
{
    const md_vec v = *seen;
    return view->selection[s].given.fit.turns ? md_tensor_times(&view->ledger.selection[s].fit, v) : v;
}

/* Passes a seen torque on the selection's best rotation to its atoms. */
APART void twist_selection(const md_variables_view *view, int s, const md_vec *torque)
{
    md_selection_record *record = &view->ledger.selection[s];
    const md_vec turn = md_tensor_times(&record->yield, VEC_COPY(*torque));
    const bool own_frame = view->selection[s].given.fit.frame == s;
    NO_UNROLL
    for (int j = 0; j < 3; j++) {
        const md_vec force = md_vec_cross(turn, column_of(&record->rotation, j));
        add_to_column(&record->reference_force, j, own_frame ? force : unfitted(view, s, &force));
    }
}

/* For one thread: the frame takes the reaction to the selection's net force and torque. */
APART void push_frame(const md_variables_view *view, int s)
{
    const md_fit *fit = &view->selection[s].given.fit;
    const md_selection_record *record = &view->ledger.selection[s];
    md_selection_record *frame = &view->ledger.selection[fit->frame];
    const md_vec pivot = fit_pivot(view, fit), net = md_vec_add(record->centre_force, record->mean_force);
    md_vec torque = md_vec_add(md_vec_cross(record->centre_force, md_vec_sub(record->centre, pivot)),
                               md_vec_cross(record->mean_force, md_vec_sub(record->mean, pivot)));
    NO_UNROLL
    for (int j = 0; j < 3; j++)
        torque = md_vec_add(
            torque, md_vec_cross(column_of(&record->reference_force, j), column_of(&record->correlation, j)));
    if (fit->shifts)
        frame->mean_force = md_vec_sub(frame->mean_force, net);
    if (fit->turns)
        twist_selection(view, fit->frame, &torque);
}

/* For all threads. */
APART void push_selections(const term_work *w, const md_variables_view *view, const md_set_view *set)
{
    const crew c = crew_of(set->large ? TEAM_THREADS : WAVE_THREADS);
    FOR_CREW_ITEMS (c, at, set->selections, set->variables) {
        const int s = view->order[at];
        const md_selection_view *selection = &view->selection[s];
        const md_selection *given = &selection->given;
        const md_selection_record *record = &view->ledger.selection[s];
        const member_places places = places_of(w, view, s, &record->lead);
        const md_vec on_centre = record->centre_force;
        const bool by_phase = given->imaging == MD_IMAGES_BY_PHASE,
                   levers = w->measure && selection->has_virial;
        if (!selection->has_shape && md_vec_dot(on_centre, on_centre) == 0)
            continue;
        FOR_IN_CREW (c, m, given->count) {
            md_vec force = md_vec_scale(places.member[m].share, on_centre), x = cell_of(w->atoms)->origin;
            if (selection->has_shape || by_phase || levers)
                x = member_position(w, &places, m);
            if (RARELY(by_phase)) {
                const md_vec sum = md_vec_of(record->phase[0], record->phase[1], 0);
                force = md_vec_scale(md_vec_dot(sum, phase_point(w, given, x)) *
                                         double_inverse(md_vec_dot(sum, sum) + NEGLIGIBLE),
                                     force);
            }
            if (selection->has_shape) {
                const md_vec reference = view->reference[given->first + m];
                force = md_vec_step(force, double_inverse((double)given->count), record->mean_force);
                force = md_vec_step(force, record->spread_force, md_vec_sub(x, record->mean));
                force = md_vec_add(force, md_tensor_times(&record->reference_force, reference));
            }
            push_atom(w, places.member[m].atom, force,
                      levers ? md_vec_sub(x, cell_of(w->atoms)->origin) : md_vec_of(0, 0, 0));
        }
    }
}

#endif
