/* values_kernel.h: each variable's value from its operands, and its force back to them. All of it is for one
 * thread. The first pass leaves gradients in the record, so that the second is short. */
#ifndef ANYMD_TERMS_VARIABLES_VALUES_KERNEL_H
#define ANYMD_TERMS_VARIABLES_VALUES_KERNEL_H

#include "offload/random.h"
#include "terms/variables/pairs_kernel.h"
#include "terms/variables/selections_kernel.h"

MD_INLINE md_vec sighted(const md_variable *variable, md_vec d)
{
    return md_vec_of(variable->blind[0] ? 0 : d.x, variable->blind[1] ? 0 : d.y,
                     variable->blind[2] ? 0 : d.z);
}

MD_INLINE void measure_arms(const term_work *w, const md_variables_view *view, const md_variable *variable,
                            md_variable_record *record)
{
    const md_selection_record *selection = view->ledger.selection;
    NO_UNROLL
    for (int a = 0; 2 * a < variable->operands; a++) {
        const int32_t *end = &variable->operand[2 * (size_t)a];
        const md_vec d = md_vec_sub(selection[end[1]].seen_centre, selection[end[0]].seen_centre),
                     near = md_vec_scale(a ? 0 : expected_value(w, variable), VEC_COPY(variable->axis));
        const md_vec arm =
            variable->nearest_image ? md_vec_add(near, shortest_image(w->atoms, md_vec_sub(d, near))) : d;
        record->shift[a] = md_vec_sub(arm, d);
        record->arm[a] = sighted(variable, arm);
    }
}

APART void find_from_arms(const term_work *w, const md_variables_view *view, const md_variable *variable,
                          md_variable_record *record)
{
    measure_arms(w, view, variable, record);
    const md_variable_form form = variable->form;
    const md_vec d = record->arm[0], second = variable->operands > 2 ? record->arm[1] : variable->axis;
    if (form == MD_VARIABLE_ANGLE || form == MD_VARIABLE_TORSION) {
        const bool chain = form == MD_VARIABLE_TORSION;
        const md_vec point[4] = {md_vec_scale(chain ? -1 : 1, d), md_vec_of(0, 0, 0), second,
                                 md_vec_add(second, record->arm[2])};
        const coordinate x = coordinate_of(point, chain ? 4 : 3);
        record->value[0] = x.value;
        record->gradient[0] = md_vec_scale(chain ? -1 : 1, x.gradient[0]);
        record->gradient[1] = md_vec_add(x.gradient[2], x.gradient[3]);
        record->gradient[2] = x.gradient[3];
        const md_vec normal = md_vec_cross(d, second);
        record->jacobian_force = chain ? 0
                                       : variable->kt * md_vec_dot(d, second) *
                                             double_rsqrt(md_vec_dot(normal, normal) + NEGLIGIBLE);
        return;
    }
    const double per_second = double_rsqrt(md_vec_dot(second, second) + NEGLIGIBLE);
    const md_vec n = md_vec_scale(per_second, second);
    const double along = md_vec_dot(d, n);
    const md_vec across = md_vec_step(d, -along, n), measured = form == MD_VARIABLE_LATERAL ? across : d;
    const double length2 = md_vec_dot(measured, measured), per_length = double_rsqrt(length2 + NEGLIGIBLE);
    const md_vec unit = md_vec_scale(per_length, measured);
    if (form == MD_VARIABLE_PROJECTION) {
        record->value[0] = along - variable->parameter[0] * md_vec_dot(second, n);
        record->gradient[0] = n;
        record->gradient[1] = md_vec_step(md_vec_scale(per_second, across), -variable->parameter[0], n);
    } else if (form == MD_VARIABLE_VECTOR || form == MD_VARIABLE_DIRECTION) {
        const md_vec value = form == MD_VARIABLE_VECTOR ? d : unit;
        record->value[0] = value.x, record->value[1] = value.y, record->value[2] = value.z;
        record->gradient[0].x = per_length;
    } else {
        record->value[0] = length2 * per_length;
        record->gradient[0] = unit;
        record->gradient[1] = md_vec_scale(-along * per_second, unit);
        record->jacobian_force = variable->kt * (form == MD_VARIABLE_LATERAL ? 1 : 2) * per_length;
    }
}

APART void push_arms(const term_work *w, const md_variables_view *view, const md_variable *variable,
                     const md_variable_record *record, const double *force)
{
    NO_UNROLL
    for (int a = 0; 2 * a < variable->operands; a++) {
        md_vec on_end = md_vec_scale(force[0], VEC_COPY(record->gradient[a]));
        if (md_variable_size(variable->form) == 3)
            on_end = md_vec_of(force[0], force[1], force[2]);
        if (variable->form == MD_VARIABLE_DIRECTION) {
            const md_vec unit = md_vec_of(record->value[0], record->value[1], record->value[2]);
            on_end =
                md_vec_scale(record->gradient[0].x, md_vec_step(on_end, -md_vec_dot(on_end, unit), unit));
        }
        on_end = sighted(variable, on_end);
        if (variable->virial != MD_VIRIAL_NONE)
            tally_virial(w, &on_end,
                         variable->virial == MD_VIRIAL_OF_ARMS ? &record->arm[a] : &record->shift[a]);
        NO_UNROLL
        for (int end = 0; end < 2; end++) {
            const int s = variable->operand[2 * a + end];
            md_vec *sum = &view->ledger.selection[s].centre_force;
            *sum = md_vec_step(*sum, end ? 1 : -1, unfitted(view, s, &on_end));
        }
    }
}

/* The gradient holds the gap between the means, in the cell's frame. */
APART void find_deviation(const md_variables_view *view, const md_variable *variable,
                          md_variable_record *record)
{
    const int s = variable->operand[0];
    const md_selection_view *selection = &view->selection[s];
    const md_selection_record *sums = &view->ledger.selection[s];
    const double count = (double)selection->given.count;
    const md_vec gap = md_vec_sub(sums->seen_mean, selection->reference_mean);
    double square = sums->spread + selection->reference2;
    NO_UNROLL
    for (int j = 0; j < 3; j++)
        square -= 2 * md_vec_dot(column_of(&sums->fit, j), column_of(&sums->correlation, j));
    square = __builtin_fmax(square * double_inverse(count) + md_vec_dot(gap, gap), 1e-16);
    const double per_value = double_rsqrt(square);
    record->value[0] = square * per_value;
    record->gradient[0] = unfitted(view, s, &gap);
    if (!variable->total.wanted)
        return;
    /* The fit takes up three coordinates by shifting, and about as many by turning. */
    double freedom = 3 * count - 1 - 3 * selection->given.fit.shifts;
    const md_tensor *yield = &view->ledger.selection[selection->given.fit.frame].yield;
    NO_UNROLL
    for (int k = 0; selection->given.fit.turns && k < 9; k++) {
        const md_vec a = column_of(&sums->fit, k / 3), b = column_of(&sums->fit, k % 3);
        freedom -= selection->overlap.at[k / 3][k % 3] *
                   ((k / 3 == k % 3 ? md_tensor_trace(yield) : 0) - md_vec_dot(a, md_tensor_times(yield, b)));
    }
    record->jacobian_force = variable->kt * freedom * per_value;
}

APART void push_deviation(const md_variables_view *view, const md_variable *variable,
                          const md_variable_record *record, double force)
{
    const int s = variable->operand[0];
    md_selection_record *sums = &view->ledger.selection[s];
    const double scale = force * double_inverse(record->value[0]),
                 each = scale * double_inverse((double)view->selection[s].given.count);
    sums->mean_force = md_vec_step(sums->mean_force, scale, record->gradient[0]);
    sums->spread_force += each;
    md_tensor_add(&sums->reference_force, -each, &sums->fit);
}

/* From a gradient by the quaternion q to that by a small rotation. */
MD_INLINE md_vec by_rotation(const double *q, double by_w, md_vec by_v)
{
    const md_vec v = md_vec_of(q[1], q[2], q[3]);
    return md_vec_scale(0.5, md_vec_step(md_vec_step(md_vec_cross(v, by_v), q[0], by_v), -by_w, v));
}

/* Each angle is the arctangent of y/x. A small rotation about z changes only the yaw. */
APART void find_from_rotation(const md_variables_view *view, const md_variable *variable,
                              md_variable_record *record)
{
    const md_selection_record *sums = &view->ledger.selection[variable->operand[0]];
    const md_variable_form form = variable->form;
    const double *best = sums->quaternion, *p = variable->parameter;
    const double nearness = form == MD_VARIABLE_ORIENTATION
                                ? best[0] * p[0] + best[1] * p[1] + best[2] * p[2] + best[3] * p[3]
                                : best[0],
                 sign = nearness < 0 ? -1 : 1;
    const double q[4] = {sign * best[0], sign * best[1], sign * best[2], sign * best[3]};
    const md_vec v = md_vec_of(q[1], q[2], q[3]), axis = variable->axis;
    const double(*r)[3] = sums->rotation.at;
    const double about = form == MD_VARIABLE_TURN_COSINE ? 0 : md_vec_dot(v, axis),
                 level2 = r[0][0] * r[0][0] + r[1][0] * r[1][0] + NEGLIGIBLE,
                 per_level = double_rsqrt(level2);
    double y, x, times = 1;
    md_vec gradient;
    if (form == MD_VARIABLE_ORIENTATION) {
        UNROLL
        for (int k = 0; k < 4; k++)
            record->value[k] = q[k];
        return;
    }
    if (form == MD_VARIABLE_TILT || form == MD_VARIABLE_TURN_COSINE) {
        record->value[0] = 2 * (q[0] * q[0] + about * about) - 1;
        record->gradient[0] = by_rotation(q, 4 * q[0], md_vec_scale(4 * about, axis));
        return;
    }
    if (form == MD_VARIABLE_TURN) {
        const double per_length = double_rsqrt(md_vec_dot(v, v) + NEGLIGIBLE);
        y = md_vec_dot(v, v) * per_length, x = q[0], times = 2;
        gradient = md_vec_scale(per_length, v);
    } else if (form == MD_VARIABLE_SPIN) {
        const double scale = 2 * double_inverse(q[0] * q[0] + about * about + NEGLIGIBLE);
        y = about, x = q[0], times = 2;
        gradient = by_rotation(q, -scale * about, md_vec_scale(scale * q[0], axis));
    } else if (form == MD_VARIABLE_PITCH) {
        y = -r[2][0], x = level2 * per_level;
        gradient = md_vec_of(-r[1][0] * per_level, r[0][0] * per_level, 0);
    } else {
        const bool roll = form == MD_VARIABLE_ROLL;
        const double scale = per_level * per_level * (roll ? 1 : -r[2][0]);
        y = roll ? r[2][1] : r[1][0], x = roll ? r[2][2] : r[0][0];
        gradient = md_vec_of(scale * r[0][0], scale * r[1][0], roll ? 0 : 1);
    }
    record->value[0] = times * atan2(y, x);
    record->gradient[0] = gradient;
}

APART void find_formula(const term_work *w, const md_variables_view *view, const md_variable *variable,
                        md_variable_record *record)
{
    const md_variable_form form = variable->form;
    const double *p = variable->parameter, a = view->ledger.variable[variable->operand[0]].value[0],
                 b = view->ledger.variable[variable->operand[1]].value[0];
    double value, by_a = 0, by_b = 0;
    if (form == MD_VARIABLE_CLOCK) {
        value = p[0] + p[1] * (double)w->step;
    } else if (form == MD_VARIABLE_SUM) {
        value = p[0] * a + p[1] * b, by_a = p[0], by_b = p[1];
    } else if (form == MD_VARIABLE_PRODUCT) {
        value = a * b, by_a = b, by_b = a;
    } else if (form == MD_VARIABLE_LEAST) {
        value = a < b ? a : b, by_a = a < b, by_b = 1 - by_a;
    } else if (form == MD_VARIABLE_ARCTANGENT) {
        const double scale = double_inverse(a * a + b * b + NEGLIGIBLE);
        value = atan2(a, b), by_a = scale * b, by_b = -scale * a;
    } else if (form == MD_VARIABLE_SINE) {
        turn_to_circle(a * (0.5 / MD_PI), &by_a, &value);
    } else {
        const bool whole = form == MD_VARIABLE_POWER && b == __builtin_rint(b),
                   odd = whole && 0.5 * b != __builtin_rint(0.5 * b);
        const double base = a == 0 ? NEGLIGIBLE : a, logarithm = log(whole ? __builtin_fabs(base) : base);
        value = form == MD_VARIABLE_POWER ? exp(b * logarithm) * (odd && a < 0 ? -1 : 1) : logarithm;
        by_a = (form == MD_VARIABLE_POWER ? b * value : 1) / base, by_b = value * logarithm;
    }
    record->value[0] = value;
    record->gradient[0] = md_vec_of(by_a, by_b, 0);
}

/* Kick, half a move, friction and noise, half a move. The velocity is half a step behind. */
MD_INLINE void move_extended(const term_work *w, int v, const md_variable *variable,
                             md_variable_record *record)
{
    const double dt = w->motion->timestep, per_mass = double_inverse(variable->parameter[1]),
                 before = record->velocity, kept = exp(-dt * variable->parameter[2]);
    const double kicked = before + dt * per_mass * (record->force[0] + record->gradient[0].x),
                 spread2 = (1 - kept * kept) * variable->kt * per_mass;
    double velocity = kept * kicked + spread2 * double_rsqrt(spread2 + NEGLIGIBLE) *
                                          normal_vector(w->motion->key, w->step, MD_STREAM_VARIABLES + v).x;
    double x = record->value[0] + 0.5 * dt * (kicked + velocity);
    if (x < variable->bound[0] || x > variable->bound[1])
        x = 2 * variable->bound[x > variable->bound[1]] - x, velocity = -0.5 * (before + velocity);
    record->value[0] = x, record->velocity = velocity, record->placed = 1;
}

/* The gradient holds the spring's force on it. */
APART void find_extended(const term_work *w, const md_variables_view *view, int v)
{
    const md_variable *variable = &view->variable[v];
    md_variable_record *record = &view->ledger.variable[v];
    const double tied = view->ledger.variable[variable->operand[0]].value[0];
    if (w->stepped)
        move_extended(w, v, variable, record);
    else if (record->placed == 0)
        record->value[0] = __builtin_fmin(__builtin_fmax(tied, variable->bound[0]), variable->bound[1]);
    const double stretch = md_wrapped_toward(record->value[0] - tied, 0, variable->period);
    record->energy[0] = variable->parameter[0] * stretch * stretch;
    record->gradient[0].x = -2 * variable->parameter[0] * stretch;
}

APART void push_extended(const term_work *w, const md_variables_view *view, const md_variable *variable,
                         md_variable_record *record)
{
    const double spring = record->gradient[0].x, mass = variable->parameter[1],
                 on_step = record->velocity + 0.5 * w->motion->timestep * (record->force[0] + spring) / mass;
    view->ledger.variable[variable->operand[0]].force[0] -= spring;
    record->next_total = spring + (variable->total.without_biases ? 0 : record->force[0]);
    record->energy[1] = 0.5 * mass * on_step * on_step;
    if (w->measure)
        tally_add(w->sums, MD_W_ENERGY + variable->energy, record->energy[0] + record->energy[1]);
}

/* Moves what the last step left into the history. */
MD_INLINE void remember_step(const md_variable *variable, md_variable_record *record)
{
    record->stepped = 1;
    record->last_value = record->value[0];
    record->total = record->next_total;
    if (!variable->sums_up)
        return;
    record->value_sum += record->value[0], record->force_sum += record->force[0];
    NO_UNROLL
    for (int a = 0; a < 3; a++)
        record->arm_sum[a] = md_vec_add(record->arm_sum[a], record->arm[a]);
}

APART void find_variable(const term_work *w, const md_variables_view *view, int v)
{
    const md_variable *variable = &view->variable[v];
    md_variable_record *record = &view->ledger.variable[v];
    const md_variable_form form = variable->form;
    if (w->stepped)
        remember_step(variable, record);
    if (md_has_arms(form))
        find_from_arms(w, view, variable, record);
    else if (md_sums_pairs(form))
        finish_pairs(w, variable, record);
    else if (form == MD_VARIABLE_DEVIATION)
        find_deviation(view, variable, record);
    else if (md_is_rotation(form))
        find_from_rotation(view, variable, record);
    else if (form == MD_VARIABLE_EXTENDED)
        find_extended(w, view, v);
    else
        find_formula(w, view, variable, record);
    if (variable->period > 0)
        record->value[0] = md_wrapped_toward(record->value[0], variable->middle, variable->period);
    record->force[0] = variable->total.hides_jacobian ? -record->jacobian_force : 0;
    record->force[1] = record->force[2] = record->force[3] = 0;
}

APART void push_variable(const term_work *w, const md_variables_view *view, int v)
{
    const md_variable *variable = &view->variable[v];
    md_variable_record *record = &view->ledger.variable[v];
    const md_variable_form form = variable->form;
    const double *force = record->force;
    if (md_has_arms(form)) {
        push_arms(w, view, variable, record, force);
    } else if (md_sums_pairs(form)) {
        const md_vec along = md_vec_scale(force[0], VEC_COPY(variable->axis));
        if (variable->virial == MD_VIRIAL_OF_ARMS)
            tally_virial(w, &along, &record->arm[0]);
    } else if (form == MD_VARIABLE_DEVIATION) {
        push_deviation(view, variable, record, force[0]);
    } else if (md_is_rotation(form)) {
        const md_vec torque =
            form == MD_VARIABLE_ORIENTATION
                ? by_rotation(record->value, force[0], md_vec_of(force[1], force[2], force[3]))
                : md_vec_scale(force[0], VEC_COPY(record->gradient[0]));
        twist_selection(view, variable->operand[0], &torque);
    } else if (form == MD_VARIABLE_EXTENDED) {
        push_extended(w, view, variable, record);
    } else {
        NO_UNROLL
        for (int k = 0; force[0] != 0 && k < variable->operands; k++)
            view->ledger.variable[variable->operand[k]].force[0] += force[0] * record->gradient[0].at[k];
    }
}

/* For all threads: the first step, from positions to values. Only the first thread may read them at once. */
MD_INLINE void find_values(const term_work *w, const md_variables_view *view, const md_set_view *set)
{
    sum_selections(w, view, set);
    team_barrier();
    if (thread_in_team() == 0)
        FOR_RUN (view, s, set->selections, set->variables)
            fit_selection(w, view, s);
    if (RARELY(set->has_pairs)) {
        team_barrier();
        sweep_pairs(w, view, set, false);
    }
    if (thread_in_team() == 0)
        FOR_RUN (view, v, set->variables, set->biases)
            find_variable(w, view, v);
}

#endif
