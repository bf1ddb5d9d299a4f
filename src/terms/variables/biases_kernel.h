/* biases_kernel.h: from the values of variables to energies and to forces on those variables. All but the
 * laying of a hill is for one thread. */
#ifndef ANYMD_TERMS_VARIABLES_BIASES_KERNEL_H
#define ANYMD_TERMS_VARIABLES_BIASES_KERNEL_H

#include "terms/variables/crew_kernel.h"

/* Half the gradient of the squared distance from c to x; returns that square. The gradient of a direction
 * keeps its radial part, which moves nothing. */
MD_INLINE double offset_from(const term_work *w, const md_variable *variable, const double *x,
                             const double *c, double offset[4])
{
    const md_variable_form form = variable->form;
    double square = 0, cosine = 0;
    UNROLL
    for (int i = 0; i < 4; i++)
        offset[i] = i < md_variable_size(form) ? x[i] - c[i] : 0, cosine += x[i] * c[i];
    if (form == MD_VARIABLE_DIRECTION || form == MD_VARIABLE_ORIENTATION) {
        double sine2 = NEGLIGIBLE;
        UNROLL
        for (int i = 0; i < 4; i++)
            sine2 += (c[i] - cosine * x[i]) * (c[i] - cosine * x[i]);
        const bool turned = form == MD_VARIABLE_ORIENTATION && cosine < 0;
        const double per_sine = double_rsqrt(sine2),
                     angle = atan2(sine2 * per_sine, turned ? -cosine : cosine);
        UNROLL
        for (int i = 0; i < 4; i++)
            offset[i] = (turned ? -angle : angle) * per_sine *
                        ((form == MD_VARIABLE_ORIENTATION ? cosine * x[i] : 0) - c[i]);
        return angle * angle;
    }
    if (form == MD_VARIABLE_VECTOR && variable->nearest_image) {
        const md_vec d = nearest_image(w->atoms, md_vec_of(offset[0], offset[1], offset[2]));
        offset[0] = d.x, offset[1] = d.y, offset[2] = d.z;
    }
    offset[0] = md_wrapped_toward(offset[0], 0, variable->period);
    UNROLL
    for (int i = 0; i < 3; i++)
        square += offset[i] * offset[i];
    return square;
}

/* A restraint's constants at one step, and their slopes by the share. */
typedef struct {
    double share, k[2], place[4], stiffening[2], way[4];
} restraint_now;

MD_INLINE void place_restraint(const md_variables_view *view, const md_bias *bias,
                               const md_bias_record *record, int64_t step, restraint_now *now)
{
    const md_timetable *time = &bias->time;
    const md_variable_form form = view->variable[bias->variable[0]].form;
    const double share = now->share = md_bias_share(time, view->shares, step, view->lambda),
                 drift = time->drift * (double)(step - time->first_step);
    double length2 = 0;
    UNROLL
    for (int i = 0; i < 4; i++) {
        const double first = !i && time->from_value ? record->start : bias->place[0][i];
        now->way[i] = first == bias->place[1][i] ? 0 : bias->place[1][i] - first; /* edges may be infinite */
        now->place[i] = first + share * now->way[i] + (!i || bias->kind == MD_BIAS_WELL ? drift : 0);
        length2 += now->place[i] * now->place[i];
    }
    if (form == MD_VARIABLE_DIRECTION || form == MD_VARIABLE_ORIENTATION) {
        UNROLL
        for (int i = 0; i < 4; i++)
            now->place[i] *= double_rsqrt(length2);
    }
    UNROLL
    for (int side = 0; side < 2; side++) {
        const double first = bias->k[0][side], last = bias->k[1][side];
        now->k[side] = first + share * (last - first), now->stiffening[side] = last - first;
        if (RARELY(first != last && (time->geometric || time->k_exponent != 0))) {
            const double base = time->geometric ? last / first : share + NEGLIGIBLE,
                         power = exp((time->geometric ? share : time->k_exponent) * log(base));
            now->k[side] = time->geometric ? first * power : first + power * (last - first);
            now->stiffening[side] *= time->k_exponent * power / base;
        }
    }
}

/* The work of the last step, which moved the constants from those in the record to the present ones. */
MD_INLINE double step_work(const term_work *w, const md_bias *bias, const md_variable *variable,
                           const md_bias_record *record, const restraint_now *now, const double force[4],
                           double unit_energy, int side)
{
    double work = unit_energy * (side ? now->k[1] - record->k[1] : now->k[0] - record->k[0]), move[4];
    UNROLL
    for (int i = 0; i < 4; i++)
        move[i] = now->place[i] - record->place[i];
    if (variable->form == MD_VARIABLE_ORIENTATION) /* along the sphere */
        offset_from(w, variable, now->place, record->place, move);
    UNROLL
    for (int i = 0; i < 4; i++) {
        const int part = bias->kind == MD_BIAS_WELL ? 0 : i;
        const double mean = bias->trapezoid_work ? 0.5 * (force[part] + record->force[part]) : force[part];
        if (bias->kind == MD_BIAS_WELL ? i == 1 + side : i < md_variable_size(variable->form))
            work += mean == 0 ? 0 : mean * move[i];
    }
    return work;
}

MD_INLINE void average_slope(const term_work *w, const md_timetable *time, md_bias_record *record,
                             double slope)
{
    const double stride = (double)time->stride, done = (double)(w->step - time->first_step),
                 within = done - stride * __builtin_floor(done / stride);
    if (within == 0) {
        record->stride_slope = record->slope_sum / (double)(time->stride - time->resting - !time->resting);
        record->slope_sum = 0;
    } else if (within >= (double)time->resting) {
        record->slope_sum += slope;
    }
}

APART void restrain(const term_work *w, const md_variables_view *view, const md_bias *bias,
                    md_bias_record *record)
{
    const md_timetable *time = &bias->time;
    const md_variable *variable = &view->variable[bias->variable[0]];
    const double *x = view->ledger.variable[bias->variable[0]].value;
    const int64_t step = w->step + (int64_t)record->lead;
    if (time->from_value && (step <= time->first_step || record->has_start == 0))
        record->start = x[0], record->has_start = step >= time->first_step;
    restraint_now now;
    place_restraint(view, bias, record, step, &now);
    double force[4] = {0}, unit_energy;
    int side = 0;
    if (bias->kind == MD_BIAS_WELL) {
        const md_well_state well = md_well_at(
            now.place, md_wrapped_toward(x[0], 0.5 * (now.place[1] + now.place[2]), variable->period));
        unit_energy = well.energy, force[0] = 0.5 * well.slope, side = well.side;
    } else if (bias->kind == MD_BIAS_LINEAR) {
        unit_energy = x[0] - now.place[0], force[0] = 0.5;
    } else {
        unit_energy = offset_from(w, variable, x, now.place, force);
    }
    const bool rests = bias->kind == MD_BIAS_CONSTRAINT ||
                       (bias->kind == MD_BIAS_RATCHET && force[0] * now.way[0] >= 0) ||
                       (time->bounded && (step < time->acts[0] || step > time->acts[1]));
    const double weight = rests            ? 0
                          : bias->weighted ? md_weight_at(view->weight, view->weights, (double)w->step)
                                           : 1,
                 k = weight * (side ? now.k[1] : now.k[0]);
    double slope = weight * unit_energy * (side ? now.stiffening[1] : now.stiffening[0]);
    UNROLL
    for (int i = 0; i < 4; i++) {
        force[i] *= -2 * k;
        slope += force[i] * (bias->kind != MD_BIAS_WELL ? now.way[i] : side ? now.way[2] : now.way[1]);
    }
    if (w->stepped && (time->steps || time->drift != 0))
        record->work += step_work(w, bias, variable, record, &now, force, weight * unit_energy, side);
    if (w->stepped && time->stride)
        average_slope(w, time, record, slope);
    if (w->measure && !time->steps)
        tally_add(w->sums, view->lambda_slope_word, slope);
    record->energy = bias->kind == MD_BIAS_RATCHET ? 0 : k * unit_energy;
    record->share = now.share, record->k[0] = now.k[0], record->k[1] = now.k[1];
    UNROLL
    for (int i = 0; i < 4; i++)
        record->force[i] = force[i], record->place[i] = now.place[i];
}

/* -1 off the grid. With `tied`, the bin of what the extended variables are tied to. */
MD_INLINE int present_bin(const md_variables_view *view, const md_bias *bias, bool tied)
{
    int bin = 0;
    NO_UNROLL
    for (int d = 0; d < bias->dimensions; d++) {
        const md_variable *variable = &view->variable[bias->variable[d]];
        const md_grid_axis *axis = &bias->axis[d];
        const double x = view->ledger.variable[tied ? variable->operand[0] : bias->variable[d]].value[0],
                     place = (md_wrapped_toward(x, axis->lower + 0.5 * axis->bins * axis->width,
                                                variable->period) -
                              axis->lower) /
                             axis->width;
        if (!(place >= 0 && place < axis->bins) && !(md_axis_wraps(axis, variable->period) && place == place))
            return -1;
        bin = bin * axis->bins + md_min(md_max((int)place, 0), axis->bins - 1);
    }
    return bin;
}

MD_INLINE double *bin_words(const md_variables_view *view, const md_bias_view *bias, int bin)
{
    return view->ledger.grids + bias->first_word + (size_t)bin * md_bin_words(&bias->given);
}

MD_INLINE bool hill_is_due(const term_work *w, const md_bias *bias)
{
    return bias->kind == MD_BIAS_HILLS && w->stepped &&
           (w->step - bias->time.first_step) % bias->interval == 0;
}

/* The last step's total force, less this bias's own, goes to the bin of that step. */
MD_INLINE void take_sample(const md_variables_view *view, const md_bias_view *own, md_bias_record *record)
{
    const md_bias *bias = &own->given;
    NO_UNROLL
    for (int grid = 0; grid <= bias->two_grids; grid++) {
        const int bin = grid ? present_bin(view, bias, true) : (int)record->bin - 1;
        if (bin < 0)
            continue;
        double *word = bin_words(view, own, bin + grid * md_grid_bins(bias));
        const double old_mean = word[0] > 0 ? word[1] / word[0] : 0;
        word[0]++;
        NO_UNROLL
        for (int d = 0; d < bias->dimensions; d++) {
            const int v = bias->variable[d];
            word[1 + d] -= view->ledger.variable[v].total -
                           (view->variable[v].total.without_biases ? 0 : record->force[d]);
        }
        record->mean_sum += grid ? 0 : word[1] / word[0] - old_mean;
    }
}

/* Finds the bin, and adds this step to the history; but for a hill, which is only described. */
APART void update_grid(const term_work *w, const md_variables_view *view, const md_bias_view *own,
                       md_bias_record *record)
{
    const md_bias *bias = &own->given;
    if (w->stepped && bias->kind == MD_BIAS_ADAPTIVE && !bias->frozen)
        take_sample(view, own, record);
    const int bin = present_bin(view, bias, false);
    record->bin = bin + 1;
    record->strays += w->stepped && bin < 0;
    if (w->stepped && bias->kind == MD_BIAS_HISTOGRAM && bin >= 0)
        ++*bin_words(view, own, bin);
    if (!hill_is_due(w, bias))
        return;
    record->hill[0] =
        bias->height *
        (bias->tempering > 0 && bin >= 0 ? exp(-*bin_words(view, own, bin) / bias->tempering) : 1);
    NO_UNROLL
    for (int d = 0; d < bias->dimensions; d++)
        record->hill[1 + d] = view->ledger.variable[bias->variable[d]].value[0];
}

/* For all threads. */
APART void lay_hills(const term_work *w, const md_variables_view *view, const md_set_view *set)
{
    FOR_RUN (view, b, set->biases, set->end) {
        const md_bias *bias = &view->bias[b].given;
        if (!hill_is_due(w, bias))
            continue;
        double period[MD_GRID_AXES];
        UNROLL
        for (int d = 0; d < MD_GRID_AXES; d++)
            period[d] = view->variable[bias->variable[d]].period;
        team_barrier();
        NO_UNROLL
        FOR_IN_TEAM (bin, md_grid_bins(bias))
            md_add_hill(bias, period, view->ledger.bias[b].hill, bin, bin_words(view, &view->bias[b], bin));
        team_barrier();
    }
}

/* Around a period, an adaptive bias has its mean taken off, so that it is the slope of a potential. */
APART void read_grid(const term_work *w, const md_variables_view *view, const md_bias_view *own,
                     md_bias_record *record)
{
    const md_bias *bias = &own->given;
    const bool acts = record->bin > 0 && !bias->idle, adaptive = bias->kind == MD_BIAS_ADAPTIVE,
               on_line = adaptive && bias->dimensions == 1;
    const double *word = bin_words(view, own, acts ? (int)record->bin - 1 : 0);
    const double factor = adaptive ? md_adaptive_factor(bias, word[0]) : -1,
                 mean = on_line && md_axis_wraps(&bias->axis[0], view->variable[bias->variable[0]].period)
                            ? record->mean_sum / bias->axis[0].bins
                            : 0;
    record->energy = acts && !adaptive ? word[0] : 0;
    if (on_line && w->measure && !bias->idle)
        record->energy = md_adaptive_energy(bias, bin_words(view, own, 0),
                                            view->ledger.variable[bias->variable[0]].value[0]);
    NO_UNROLL
    for (int d = 0; d < bias->dimensions; d++) {
        const double force = acts ? factor * word[1 + d] - mean : 0, most = bias->axis[d].most_force;
        record->force[d] = most > 0 ? __builtin_fmin(__builtin_fmax(force, -most), most) : force;
    }
}

APART void apply_bias(const term_work *w, const md_variables_view *view, int b)
{
    const md_bias *bias = &view->bias[b].given;
    md_bias_record *record = &view->ledger.bias[b];
    const bool has_grid = bias->kind >= MD_BIAS_HISTOGRAM;
    if (bias->kind == MD_BIAS_HISTOGRAM)
        return;
    if (has_grid)
        read_grid(w, view, &view->bias[b], record);
    else
        restrain(w, view, bias, record);
    const int count = has_grid ? bias->dimensions : md_variable_size(view->variable[bias->variable[0]].form);
    NO_UNROLL
    for (int i = 0; i < count; i++)
        view->ledger.variable[bias->variable[has_grid ? i : 0]].force[has_grid ? 0 : i] += record->force[i];
    if (w->measure)
        tally_add(w->sums, MD_W_ENERGY + bias->energy, record->energy);
}

#endif
