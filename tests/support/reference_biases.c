/* Wells, the electric field and spherical walls. Forces are differences of the energies. */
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

void reference_add_biases(reference *r, int64_t step)
{
    for (size_t w = 0; w < r->system->wells.count; w++)
        add_well(r, &r->system->wells.at[w]);
    add_field(r, step);
    add_sphere(r);
    reference_add_variables(r, step);
}
