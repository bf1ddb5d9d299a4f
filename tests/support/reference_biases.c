/* Wells, the electric field, spherical walls and biases on collective variables. Forces are differences of
 * the energies. */
#include "support/reference.h"

#include "model/units.h"
#include "support/testing.h"

#include <math.h>

static double well_energy(const void *context, const md_vec *x)
{
    const md_well *well = context;
    const double *edge = well->edge, middle = (edge[1] + edge[2]) / 2;
    const double value =
        well->atom[2] < 0 ? md_vec_length(md_vec_sub(x[1], x[0]))
        : well->atom[3] < 0
            ? reference_angle(x[0], x[1], x[2])
            : middle + remainder(reference_torsion(x[0], x[1], x[2], x[3]) - middle, 2 * M_PI);
    if (value < edge[0])
        return well->k[0] * (edge[0] - edge[1]) * (2 * value - edge[0] - edge[1]);
    if (value > edge[3])
        return well->k[1] * (edge[3] - edge[2]) * (2 * value - edge[3] - edge[2]);
    return value < edge[1] ? well->k[0] * pow(value - edge[1], 2)
                           : well->k[1] * pow(fmax(value - edge[2], 0), 2);
}

static void add_well(reference *r, const md_well *well)
{
    const int count = 2 + (well->atom[2] >= 0) + (well->atom[3] >= 0);
    md_vec x[4] = {{{0}}};
    if (reference_skips(r, well->atom, count))
        return;
    reference_gather(r, well->atom, count, x);
    reference_add_energy(r, MD_KERNEL_OF(wells), well->energy, well_energy(well, x));
    for (int k = 0; k < count; k++)
        reference_add_force(r, MD_KERNEL_OF(wells), well->atom[k],
                            md_vec_scale(-1, reference_gradient(well_energy, well, x, k)),
                            md_vec_sub(x[k], x[0]));
}

static void add_field(reference *r, int64_t step)
{
    const md_field *given = &r->protocol->parameters.field;
    md_vec strength;
    for (int d = 0; d < 3; d++) {
        const md_pulse *pulse = &given->pulse[d];
        const double since = (double)step - pulse->peak;
        strength.at[d] = given->strength[d] * cos(2 * MD_PI * pulse->frequency * since) *
                         exp(-pow(pulse->narrowness * since, 2) / 2);
    }
    md_vec field = strength;
    for (int d = 0; given->per_cell && d < 3; d++)
        field.at[d] = md_vec_dot(r->dual[d], strength);
    for (size_t i = 0; i < r->system->atoms.count; i++) {
        const md_vec force = md_vec_scale(r->system->atoms.at[i].charge, field),
                     at = md_vec_sub(r->position[i], r->cell.origin);
        reference_add_energy(r, MD_KERNEL_OF(field), MD_E_EXTERNAL, -md_vec_dot(force, at));
        reference_add_force(r, MD_KERNEL_OF(field), (int32_t)i, force, given->per_cell ? (md_vec){0} : at);
    }
}

static double wall_energy(const void *context, const md_vec *x)
{
    const md_sphere *sphere = context;
    double energy = 0;
    for (const md_wall *wall = sphere->wall; wall < sphere->wall + 2; wall++) {
        const double depth = md_vec_length(md_vec_sub(*x, sphere->centre)) - wall->radius;
        energy += depth > 0 ? wall->k * pow(depth, wall->exponent) : 0;
    }
    return energy;
}

static void add_sphere(reference *r)
{
    const md_sphere *sphere = &r->protocol->interactions.sphere;
    for (size_t i = 0; i < r->system->atoms.count; i++) {
        md_vec x[4] = {
            md_vec_add(r->cell.origin, reference_nearest(r, md_vec_sub(r->position[i], r->cell.origin)))};
        reference_add_energy(r, MD_KERNEL_OF(sphere), MD_E_BOUNDARY, wall_energy(sphere, x));
        reference_add_force(r, MD_KERNEL_OF(sphere), (int32_t)i,
                            md_vec_scale(-1, reference_gradient(wall_energy, sphere, x, 0)), (md_vec){0});
    }
}

/* Turns the references about each axis in turn, by the angle that fits best, until nothing changes. */
static double fitted_rmsd(const md_member *members, const md_vec *x, size_t count)
{
    md_vec *y = zeroed(count, sizeof *y), mean = {0}, reference_mean = {0};
    for (size_t m = 0; m < count; m++) {
        mean = md_vec_step(mean, 1 / (double)count, x[m]);
        reference_mean = md_vec_step(reference_mean, 1 / (double)count, members[m].reference);
    }
    for (size_t m = 0; m < count; m++)
        y[m] = md_vec_sub(members[m].reference, reference_mean);
    for (int round = 0; round < 600; round++) {
        const int a = round % 3, b = (round + 1) % 3;
        double cosine = 0, sine = 0;
        for (size_t m = 0; m < count; m++) {
            cosine += x[m].at[a] * y[m].at[a] + x[m].at[b] * y[m].at[b];
            sine += x[m].at[b] * y[m].at[a] - x[m].at[a] * y[m].at[b];
        }
        const double length = hypot(cosine, sine);
        for (size_t m = 0; m < count; m++) {
            const md_vec old = y[m];
            y[m].at[a] = (cosine * old.at[a] - sine * old.at[b]) / length;
            y[m].at[b] = (sine * old.at[a] + cosine * old.at[b]) / length;
        }
    }
    double square = 0;
    for (size_t m = 0; m < count; m++)
        square += pow(md_vec_length(md_vec_sub(md_vec_sub(x[m], mean), y[m])), 2);
    free(y);
    return sqrt(square / (double)count);
}

typedef struct {
    const md_system *system;
    const md_bias *bias;
    int64_t step;
} pulled;

/* `x` has a position for each of the system's members. */
static md_vec centre_of(const md_system *system, const md_centre *centre, const md_vec *x)
{
    md_vec sum = {0};
    double mass = 0;
    for (size_t m = centre->first; m < centre->first + centre->count; m++) {
        const double own = system->atoms.at[system->members.at[m].atom].mass;
        sum = md_vec_step(sum, own, x[m]), mass += own;
    }
    return centre->count ? md_vec_scale(1 / mass, sum) : centre->point;
}

static double bias_energy(const void *context, const md_vec *x)
{
    const pulled *p = context;
    const md_bias *bias = p->bias;
    const md_variable *variable = &p->system->variables.at[bias->variable];
    const double share =
        bias->steps ? fmin(fmax((double)(p->step - bias->first_step) / (double)bias->steps, 0), 1) : 0;
    md_vec c[4];
    for (int k = 0; k < 4; k++)
        c[k] = centre_of(p->system, &variable->centre[k], x);
    double off = -(1 - share) * bias->centre[0] - share * bias->centre[1];
    if (variable->form == MD_VARIABLE_DISTANCE)
        off += md_vec_length(md_vec_sub(c[1], c[0]));
    else if (variable->form == MD_VARIABLE_PROJECTION)
        off += md_vec_dot(md_vec_sub(c[1], c[0]), variable->axis);
    else if (variable->form == MD_VARIABLE_TORSION)
        off = remainder(off + reference_torsion(c[0], c[1], c[2], c[3]), 2 * M_PI);
    else
        off += fitted_rmsd(p->system->members.at + variable->centre[0].first, x + variable->centre[0].first,
                           variable->centre[0].count);
    return ((1 - share) * bias->k[0] + share * bias->k[1]) * off * off;
}

/* Each centre moves to the image nearest the one before. Only the first may be a fixed point, and centres
 * share no members. */
static void add_bias(reference *r, const md_bias *bias, int64_t step)
{
    const md_system *system = r->system;
    const md_variable *variable = &system->variables.at[bias->variable];
    const pulled p = {system, bias, step};
    md_vec *x = zeroed(system->members.count, sizeof *x);
    for (size_t m = 0; m < system->members.count; m++) {
        x[m] = r->position[system->members.at[m].atom];
        for (int e = 0; e < 3; e++)
            x[m] = md_vec_step(x[m], system->members.at[m].image[e], r->cell.edge[e]);
    }
    for (int k = 1; variable->nearest_image && k < 4; k++) {
        const md_centre *centre = &variable->centre[k];
        const md_vec d = md_vec_sub(centre_of(system, centre, x), centre_of(system, centre - 1, x));
        for (size_t m = centre->first; m < centre->first + centre->count; m++)
            x[m] = md_vec_add(x[m], md_vec_sub(reference_nearest(r, d), d));
    }
    reference_add_energy(r, MD_KERNEL_OF(variables), MD_E_EXTERNAL, bias_energy(&p, x));
    for (const md_centre *centre = variable->centre; centre < variable->centre + 4; centre++)
        for (size_t m = centre->first; m < centre->first + centre->count; m++)
            reference_add_force(r, MD_KERNEL_OF(variables), system->members.at[m].atom,
                                md_vec_scale(-1, reference_gradient(bias_energy, &p, x, (int)m)),
                                md_vec_sub(x[m], r->cell.origin));
    free(x);
}

void reference_add_biases(reference *r, int64_t step)
{
    for (size_t w = 0; w < r->system->wells.count; w++)
        add_well(r, &r->system->wells.at[w]);
    add_field(r, step);
    add_sphere(r);
    for (size_t b = 0; b < r->system->biases.count; b++)
        add_bias(r, &r->system->biases.at[b], step);
}
