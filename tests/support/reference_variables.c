/* Collective variables and their restraints. Forces are differences of the energy. */
#include "support/reference.h"

#include "support/testing.h"

#include <math.h>

/* Throughout, `x` has a position for each of the system's members. */
typedef struct {
    const md_system *system;
    const md_bias *bias;
    int64_t step;
} pulled;

typedef struct {
    md_vec mean, reference_mean;
    md_tensor rotation; /* takes the references to the atoms */
} fit;

/* Turns the references about each axis in turn, by the angle that fits best, until nothing changes. */
static fit fit_of(const md_system *system, const md_selection *frame, const md_vec *x)
{
    fit f = {.rotation = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}};
    md_tensor overlap = {{{0}}};
    for (size_t m = frame->first; m < frame->first + frame->count; m++) {
        f.mean = md_vec_step(f.mean, 1 / (double)frame->count, x[m]);
        f.reference_mean =
            md_vec_step(f.reference_mean, 1 / (double)frame->count, system->members.at[m].reference);
    }
    for (size_t m = frame->first; m < frame->first + frame->count; m++)
        md_tensor_add_outer(&overlap, 1, md_vec_sub(x[m], f.mean), system->members.at[m].reference);
    for (int round = 0; round < 600; round++) {
        const int a = round % 3, b = (round + 1) % 3;
        double cosine = 0, sine = 0, *first = f.rotation.at[a], *second = f.rotation.at[b];
        for (int j = 0; j < 3; j++) {
            cosine += overlap.at[a][j] * first[j] + overlap.at[b][j] * second[j];
            sine += overlap.at[b][j] * first[j] - overlap.at[a][j] * second[j];
        }
        const double length = hypot(cosine, sine);
        for (int j = 0; j < 3; j++) {
            const double old = first[j];
            first[j] = (cosine * old - sine * second[j]) / length;
            second[j] = (sine * old + cosine * second[j]) / length;
        }
    }
    return f;
}

static md_vec seen(const fit *f, md_vec x)
{
    md_vec y = f->reference_mean;
    for (int k = 0; k < 9; k++)
        y.at[k % 3] += f->rotation.at[k / 3][k % 3] * (x.at[k / 3] - f->mean.at[k / 3]);
    return y;
}

static md_vec centre_of(const md_system *system, int32_t s, const md_vec *x)
{
    const md_selection *selection = &system->selections.at[s];
    md_vec sum = {0};
    double weight = 0;
    for (size_t m = selection->first; m < selection->first + selection->count; m++)
        sum = md_vec_step(sum, system->members.at[m].weight, x[m]), weight += system->members.at[m].weight;
    const md_vec centre = selection->count ? md_vec_scale(1 / weight, sum) : selection->point;
    if (!selection->fit.turns)
        return centre;
    const fit f = fit_of(system, &system->selections.at[selection->fit.frame], x);
    return seen(&f, centre);
}

static double value_of_arms(const md_system *system, const md_variable *variable, const md_vec *x)
{
    md_vec d[3] = {[1] = variable->axis};
    for (int k = 0; k < variable->operands; k += 2)
        d[k / 2] = md_vec_sub(centre_of(system, variable->operand[k + 1], x),
                              centre_of(system, variable->operand[k], x));
    const md_vec n = md_vec_scale(1 / md_vec_length(d[1]), d[1]), zero = {0};
    switch (variable->form) {
    case MD_VARIABLE_DISTANCE:
        return md_vec_length(d[0]);
    case MD_VARIABLE_PROJECTION:
        return md_vec_dot(d[0], n);
    case MD_VARIABLE_LATERAL:
        return md_vec_length(md_vec_cross(d[0], n));
    case MD_VARIABLE_ANGLE:
        return reference_angle(d[0], zero, n);
    default:
        return reference_torsion(md_vec_scale(-1, d[0]), zero, d[1], md_vec_add(d[1], d[2]));
    }
}

static double value_of_pairs(const md_system *system, const md_variable *variable, const md_vec *x)
{
    const md_selection *a = &system->selections.at[variable->operand[0]],
                       *b = &system->selections.at[variable->operand[1]];
    const double *p = variable->parameter;
    double sum = 0, weight = 0;
    for (size_t i = a->first; i < a->first + a->count; i++) {
        const md_vec d = md_vec_sub(centre_of(system, variable->operand[1], x), x[i]);
        if (variable->form == MD_VARIABLE_CYLINDER) {
            const double s = fmin(md_vec_length(md_vec_cross(d, variable->axis)) / p[0], 1),
                         own = system->members.at[i].weight * pow(1 - s * s, 2);
            sum += own * md_vec_dot(d, variable->axis), weight += own;
            continue;
        }
        for (size_t j = b->first; j < b->first + b->count; j++, weight++) {
            const double r = md_vec_length(md_vec_sub(x[i], x[j])), s = r / variable->axis.x;
            sum += variable->form == MD_VARIABLE_CONTACTS ? (1 - pow(s, p[0])) / (1 - pow(s, p[1]))
                                                          : pow(r, -p[0]);
        }
    }
    return variable->form == MD_VARIABLE_CONTACTS   ? sum
           : variable->form == MD_VARIABLE_CYLINDER ? sum / weight
                                                    : pow(sum / weight, -1 / p[0]);
}

static double value_of_shape(const md_system *system, const md_variable *variable, const md_vec *x)
{
    const md_selection *selection = &system->selections.at[variable->operand[0]];
    const fit f = fit_of(system, selection, x);
    const double(*r)[3] = f.rotation.at, cosine = (md_tensor_trace(&f.rotation) - 1) / 2;
    double square = 0;
    for (size_t m = selection->first; m < selection->first + selection->count; m++)
        square += pow(md_vec_length(md_vec_sub(seen(&f, x[m]), system->members.at[m].reference)), 2);
    switch (variable->form) {
    case MD_VARIABLE_DEVIATION:
        return sqrt(square / (double)selection->count);
    case MD_VARIABLE_TURN_COSINE:
        return cosine;
    case MD_VARIABLE_TILT:
        return md_vec_dot(variable->axis, md_tensor_times(&f.rotation, variable->axis));
    default:
        return atan2(r[2][1], r[2][2]);
    }
}

static double value_of(const md_system *system, int32_t v, const md_vec *x) // NOLINT(misc-no-recursion)
{
    const md_variable *variable = &system->variables.at[v];
    if (variable->form <= MD_VARIABLE_TORSION)
        return value_of_arms(system, variable, x);
    if (variable->form <= MD_VARIABLE_CYLINDER)
        return value_of_pairs(system, variable, x);
    if (variable->form <= MD_VARIABLE_YAW)
        return value_of_shape(system, variable, x);
    const double a = value_of(system, variable->operand[0], x), b = value_of(system, variable->operand[1], x);
    return variable->form == MD_VARIABLE_SUM       ? variable->parameter[0] * a + variable->parameter[1] * b
           : variable->form == MD_VARIABLE_PRODUCT ? a * b
                                                   : atan2(a, b);
}

static double bias_energy(const void *context, const md_vec *x)
{
    const pulled *p = context;
    const md_bias *bias = p->bias;
    const md_timetable *time = &bias->time;
    const double share = time->steps
                             ? fmin(fmax((double)(p->step - time->first_step) / (double)time->steps, 0), 1)
                             : 0,
                 period = p->system->variables.at[bias->variable[0]].period,
                 k = (1 - share) * bias->k[0][0] + share * bias->k[1][0],
                 off = value_of(p->system, bias->variable[0], x) - (1 - share) * bias->place[0][0] -
                       share * bias->place[1][0];
    return bias->kind == MD_BIAS_LINEAR ? k * off : k * pow(period > 0 ? remainder(off, period) : off, 2);
}

static md_vec shortest(const reference *r, md_vec d)
{
    md_vec best = d = reference_nearest(r, d);
    for (int k = 0; k < 27; k++) {
        md_vec other = d;
        for (int e = 0, rest = k; e < 3; e++, rest /= 3)
            other = md_vec_step(other, rest % 3 - 1, r->cell.edge[e]);
        best = md_vec_length(other) < md_vec_length(best) ? other : best;
    }
    return best;
}

/* The end of each arm moves to the image nearest its start. Such an end is no fixed point, and serves no
 * other arm. */
static void place_members(const reference *r, md_vec *x)
{
    const md_system *system = r->system;
    for (size_t m = 0; m < system->members.count; m++) {
        x[m] = r->position[system->members.at[m].atom];
        for (int e = 0; e < 3; e++)
            x[m] = md_vec_step(x[m], system->members.at[m].image[e], r->cell.edge[e]);
    }
    for (const md_variable *v = system->variables.at; v < system->variables.at + system->variables.count; v++)
        for (int k = 0; v->nearest_image && k < v->operands; k += 2) {
            const md_selection *end = &system->selections.at[v->operand[k + 1]];
            const md_vec d =
                md_vec_sub(centre_of(system, v->operand[k + 1], x), centre_of(system, v->operand[k], x));
            for (size_t m = end->first; m < end->first + end->count; m++)
                x[m] = md_vec_add(x[m], md_vec_sub(shortest(r, d), d));
        }
}

void reference_add_variables(reference *r, int64_t step)
{
    const md_system *system = r->system;
    if (!system->biases.count)
        return;
    md_vec *x = zeroed(system->members.count, sizeof *x);
    place_members(r, x);
    for (size_t b = 0; b < system->biases.count; b++) {
        const pulled p = {system, &system->biases.at[b], step};
        const double energy = bias_energy(&p, x);
        reference_add_energy(r, MD_KERNEL_OF(variables), MD_E_EXTERNAL, energy);
        for (size_t m = 0; m < system->members.count; m++) {
            const md_vec at = x[m];
            x[m] = md_vec_add(at, md_vec_of(0.3, 0.2, 0.1));
            const bool matters = bias_energy(&p, x) != energy;
            x[m] = at;
            if (matters)
                reference_add_force(r, MD_KERNEL_OF(variables), system->members.at[m].atom,
                                    md_vec_scale(-1, reference_gradient(bias_energy, &p, x, (int)m)),
                                    md_vec_sub(x[m], r->cell.origin));
        }
    }
    free(x);
}
