/* bias.h: what wells, collective variables and their biases mean, for kernels and reports alike. */
#ifndef ANYMD_MODEL_BIAS_H
#define ANYMD_MODEL_BIAS_H

#include "model/ledger.h"
#include "model/parameters.h"
#include "model/units.h"

#include <math.h>

MD_INLINE int md_well_atoms(const md_well *well)
{
    return well->atom[2] < 0 ? 2 : well->atom[3] < 0 ? 3 : 4;
}

/* The number that differs by whole periods and lies nearest to `near`. Without a period, x itself. */
MD_INLINE double md_wrapped_toward(double x, double near, double period)
{
    return period > 0 ? x - period * __builtin_floor((x - near) / period + 0.5) : x;
}

/* The angle that differs by whole turns and lies nearest to `near`. */
MD_INLINE double md_turned_toward(double angle, double near)
{
    return angle - 2 * MD_PI * __builtin_rint((angle - near) * (0.5 / MD_PI));
}

typedef struct {
    double energy, slope;
    int side; /* 1 above the flat part, else 0 */
} md_well_state;

/* See md_well. Both numbers are for a k of one. */
MD_INLINE md_well_state md_well_at(const double edge[4], double x)
{
    const int above = x > edge[2];
    if (!above && x >= edge[1])
        return (md_well_state){0, 0, 0};
    const double bent = x < edge[0] ? edge[0] : x > edge[3] ? edge[3] : x;
    const double stretch = bent - (above ? edge[2] : edge[1]);
    return (md_well_state){stretch * (stretch + 2 * (x - bent)), 2 * stretch, above};
}

/* The factor on all wells, from md_system.well_weights. */
MD_INLINE double md_weight_at(const md_weight_point *point, int count, double step)
{
    if (!count)
        return 1;
    int low = 0, high = count - 1;
    if (step <= point[low].step || step >= point[high].step)
        return point[step <= point[low].step ? low : high].weight;
    while (high - low > 1) {
        const int middle = (low + high) / 2;
        const bool passed = point[middle].step <= step;
        low = passed ? middle : low, high = passed ? high : middle;
    }
    const double share = (step - point[low].step) / (point[high].step - point[low].step);
    return point[low].weight + share * (point[high].weight - point[low].weight);
}

MD_INLINE bool md_has_arms(md_variable_form form)
{
    return form <= MD_VARIABLE_DIRECTION;
}

MD_INLINE bool md_sums_pairs(md_variable_form form)
{
    return form >= MD_VARIABLE_CONTACTS && form <= MD_VARIABLE_CYLINDER;
}

MD_INLINE bool md_is_rotation(md_variable_form form)
{
    return form >= MD_VARIABLE_ORIENTATION && form <= MD_VARIABLE_YAW;
}

/* Whether its operands are variables, and not selections. */
MD_INLINE bool md_is_formula(md_variable_form form)
{
    return form >= MD_VARIABLE_CLOCK;
}

/* How many numbers a value has. */
MD_INLINE int md_variable_size(md_variable_form form)
{
    return form == MD_VARIABLE_ORIENTATION                               ? 4
           : form == MD_VARIABLE_VECTOR || form == MD_VARIABLE_DIRECTION ? 3
                                                                         : 1;
}

MD_INLINE bool md_is_fitted(const md_selection *selection)
{
    return selection->fit.shifts || selection->fit.turns;
}

/* `shares` are the system's. */
MD_INLINE double md_bias_share(const md_timetable *time, const double *shares, int64_t step, double lambda)
{
    if (!time->steps)
        return lambda;
    const double since = (double)(step - time->first_step), steps = (double)time->steps;
    double done = since < 0 ? 0 : since > steps ? steps : since;
    if (time->stride) {
        const double strides = __builtin_floor(done / (double)time->stride);
        if (time->shares)
            return shares[time->first_share + (int)strides];
        done = strides * (double)time->stride;
    }
    return time->reversed ? 1 - done / steps : done / steps;
}

MD_INLINE bool md_axis_wraps(const md_grid_axis *axis, double period)
{
    return __builtin_fabs(axis->bins * axis->width - period) < 1e-6 * axis->width;
}

MD_INLINE double md_bin_middle(const md_grid_axis *axis, int bin)
{
    return axis->lower + (bin + 0.5) * axis->width;
}

/* Adds a hill, which is its height and then its centre, to the words of one bin. It ends at 23 in the sum of
 * the squared distances over sigma. */
MD_INLINE void md_add_hill(const md_bias *bias, const double period[MD_GRID_AXES], const double *hill,
                           int bin, double *word)
{
    double slope[MD_GRID_AXES] = {0}, square = 0;
    for (int d = MD_GRID_AXES - 1; d >= 0; d--)
        if (d < bias->dimensions) {
            const md_grid_axis *axis = &bias->axis[d];
            const double off =
                md_wrapped_toward(md_bin_middle(axis, bin % axis->bins) - hill[1 + d], 0, period[d]);
            slope[d] = -off / (axis->sigma * axis->sigma);
            square -= off * slope[d];
            bin /= axis->bins;
        }
    if (square > 23)
        return;
    const double energy = hill[0] * exp(-0.5 * square);
    word[0] += energy;
    for (int d = 0; d < MD_GRID_AXES; d++)
        if (d < bias->dimensions)
            word[1 + d] += energy * slope[d];
}

/* What turns the sums in a bin of an adaptive bias into its force. */
MD_INLINE double md_adaptive_factor(const md_bias *bias, double samples)
{
    const double grown = (samples - bias->samples[0]) / (bias->samples[1] - bias->samples[0]);
    return grown > 0 ? (grown < 1 ? grown : 1) / samples : 0;
}

/* The energy of an adaptive bias in one dimension, from the lower end of its grid. */
MD_INLINE double md_adaptive_energy(const md_bias *bias, const double *grid, double x)
{
    const double place = (x - bias->axis[0].lower) / bias->axis[0].width;
    double sum = 0;
    for (int bin = 0; bin < bias->axis[0].bins && bin < place; bin++, grid += 2)
        sum += (place - bin < 1 ? place - bin : 1) * md_adaptive_factor(bias, grid[0]) * grid[1];
    return -sum * bias->axis[0].width;
}

/* Whether md_parameters.bias_centre counts it. */
static inline bool md_bias_is_movable(const md_system *system, const md_bias *bias)
{
    return bias->kind == MD_BIAS_HARMONIC &&
           md_variable_size(system->variables.at[bias->variable[0]].form) == 1;
}

/* A bias with the centre that the parameters may give it, as the movable one of that number. */
static inline md_bias md_bias_as_set(md_bias bias, const md_parameters *parameters, size_t movable)
{
    if (movable < MD_MOVABLE_BIASES && parameters->bias_centre[movable].given)
        bias.place[0][0] = bias.place[1][0] = parameters->bias_centre[movable].value, bias.time.drift = 0;
    return bias;
}

#endif
