/* Cylindrical and flat walls, the correction for a slab, constant forces, grids and the LCPO surface. Forces
 * are differences of the energies. */
#include "support/reference.h"
#include "support/testing.h"

#include <math.h>

static double cylinder_energy(const void *context, const md_vec *x)
{
    const md_cylinder *c = context;
    const md_vec arm = md_vec_sub(*x, c->centre);
    const double r = md_vec_length(md_vec_cross(arm, c->axis)), along = fabs(md_vec_dot(arm, c->axis));
    double energy = 0;
    for (int n = 0; n < 2; n++)
        energy +=
            (r > c->side[n].radius ? c->side[n].k * pow(r - c->side[n].radius, c->side[n].exponent) : 0) +
            (along > c->end[n].radius ? c->end[n].k * pow(along - c->end[n].radius, c->end[n].exponent) : 0);
    return energy;
}

static void add_cylinder(reference *r)
{
    const md_cylinder *cylinder = &r->protocol->interactions.cylinder;
    for (int32_t i = 0; md_cylinder_acts(cylinder) && i < (int32_t)r->system->atoms.count; i++) {
        md_vec x =
            md_vec_add(r->cell.origin, reference_nearest(r, md_vec_sub(r->position[i], r->cell.origin)));
        reference_add_energy(r, MD_KERNEL_OF(cylinder), MD_E_BOUNDARY, cylinder_energy(cylinder, &x));
        reference_add_force(r, MD_KERNEL_OF(cylinder), i,
                            md_vec_scale(-1, reference_gradient(cylinder_energy, cylinder, &x, 0)),
                            (md_vec){0});
    }
}

typedef struct {
    md_plane_form form;
    double density;
    md_lj lj;
} plane_law;

static double plane_energy(const void *context, const md_vec *x)
{
    const plane_law *law = context;
    const double c12 = law->lj.c12, c6 = law->lj.c6, r = x->z;
    return law->form == MD_PLANES_9_3 ? M_PI * law->density * (c12 / (45 * pow(r, 9)) - c6 / (6 * pow(r, 3)))
           : law->form == MD_PLANES_10_4
               ? M_PI * law->density * (c12 / (5 * pow(r, 10)) - c6 / (2 * pow(r, 4)))
               : c12 / pow(r, 12) - c6 / pow(r, 6);
}

static void add_planes(reference *r)
{
    const md_planes *planes = &r->protocol->interactions.planes;
    const md_system *system = r->system;
    for (int32_t i = 0; planes->form && i < (int32_t)system->atoms.count; i++)
        for (int k = 0; k < 2; k++) {
            const plane_law law = {
                planes->form, planes->density[k],
                system->lj.at[planes->lj_type[k] * system->lj_type_count + system->atoms.at[i].lj_type]};
            const double distance =
                k ? planes->height * r->cell.edge[2].z - r->position[i].z : r->position[i].z;
            md_vec x = md_vec_of(0, 0, fmax(distance, planes->linear_below));
            const md_vec slope = reference_gradient(plane_energy, &law, &x, 0);
            reference_add_energy(r, MD_KERNEL_OF(planes), MD_E_BOUNDARY,
                                 plane_energy(&law, &x) + slope.z * (distance - x.z));
            reference_add_force(r, MD_KERNEL_OF(planes), i, md_vec_scale(k ? 1 : -1, slope),
                                md_vec_scale(k ? -1 : 1, x));
        }
}

static double slab_energy(const void *context, const md_vec *x)
{
    const reference *r = context;
    const md_interactions *in = &r->protocol->interactions;
    double moment[3] = {0};
    for (size_t i = 0; i < r->system->atoms.count; i++)
        for (int n = 0; n < 3; n++)
            moment[n] += r->system->atoms.at[i].charge * pow(x[i].z, n);
    const double volume = fabs(md_vec_dot(r->cell.edge[0], md_vec_cross(r->cell.edge[1], r->cell.edge[2])));
    return 2 * M_PI * in->coulomb_constant / volume *
           (moment[1] * moment[1] - moment[0] * moment[2] -
            pow(moment[0] * in->slab.height * r->cell.edge[2].z, 2) / 12);
}

static void add_slab(reference *r)
{
    if (r->protocol->interactions.slab.height == 0)
        return;
    reference_add_energy(r, MD_KERNEL_OF(slab), MD_E_MESH, slab_energy(r, r->position));
    for (int32_t i = 0; i < (int32_t)r->system->atoms.count; i++)
        reference_add_force(r, MD_KERNEL_OF(slab), i,
                            md_vec_scale(-1, reference_gradient(slab_energy, r, r->position, i)),
                            (md_vec){0});
}

typedef struct {
    const md_grid *grid;
    const float *value;
    double index[3];
} grid_place;

static double along_axis(const grid_place *p, int d, size_t row);

/* Point n of the endless line along axis d: its place, and the value there once later axes are interpolated.
 */
static double point_on_line(const grid_place *p, int d, size_t row, int n, double *place)
{
    const int points = p->grid->points[d], turns = (int)floor((double)n / points), own = n - turns * points;
    *place = own + turns * (points - 1 + p->grid->gap[d]);
    return along_axis(p, d + 1, row * points + own) + turns * p->grid->offset[d];
}

static double along_axis(const grid_place *p, int d, size_t row)
{
    if (d == 3)
        return p->value[row];
    const int last = p->grid->points[d] - 1;
    const double index = p->index[d] < 0 ? p->index[d] + last + p->grid->gap[d] : p->index[d];
    const int cell = (int)fmin(index, last);
    double x[4], v[4], slope[2];
    for (int k = 0; k < 4; k++)
        v[k] = point_on_line(p, d, row, cell - 1 + k, &x[k]);
    for (int k = 0; k < 2; k++)
        slope[k] =
            !p->grid->periodic[d] && (cell + k) % last == 0 ? 0 : (v[k + 2] - v[k]) / (x[k + 2] - x[k]);
    const double h = x[2] - x[1], t = (index - x[1]) / h, chord = v[2] - v[1];
    return v[1] + t * chord +
           (p->grid->linear ? 0
                            : t * (1 - t) * ((1 - t) * (h * slope[0] - chord) - t * (h * slope[1] - chord)));
}

static double grid_potential(const void *context, const md_vec *x)
{
    grid_place p = *(const grid_place *)context;
    const md_vec *step = p.grid->step;
    for (int d = 0; d < 3; d++) {
        const md_vec normal = md_vec_cross(step[(d + 1) % 3], step[(d + 2) % 3]);
        p.index[d] = md_vec_dot(md_vec_sub(*x, p.grid->origin), normal) / md_vec_dot(step[d], normal);
        if (!p.grid->periodic[d] && !(p.index[d] >= 0 && p.index[d] < p.grid->points[d] - 1))
            return 0;
    }
    return along_axis(&p, 0, 0);
}

static void add_grid_atom(reference *r, const md_grid_atom *atom)
{
    const md_grid *grid = &r->system->grids.at[atom->grid];
    const grid_place place = {grid, .value = r->system->grid_values.at + grid->first_value};
    const double *scale = r->protocol->parameters.grid_scale[atom->grid];
    md_vec middle = grid->origin;
    for (int d = 0; d < 3; d++)
        middle = md_vec_step(middle, 0.5 * (grid->points[d] - 1), grid->step[d]);
    md_vec x = md_vec_add(middle, reference_nearest(r, md_vec_sub(r->position[atom->atom], middle)));
    md_vec force = reference_gradient(grid_potential, &place, &x, 0);
    for (int d = 0; d < 3; d++)
        force.at[d] *= -atom->weight * scale[d];
    if (scale[0] == scale[1] && scale[1] == scale[2])
        reference_add_energy(r, MD_KERNEL_OF(grids), MD_E_EXTERNAL,
                             scale[0] * atom->weight * grid_potential(&place, &x));
    reference_add_force(r, MD_KERNEL_OF(grids), atom->atom, force,
                        md_vec_sub(r->position[atom->atom], r->cell.origin));
}

typedef struct {
    const md_surface_atom *constants;
    int count;
    int32_t atom[128]; /* the first is the one whose area this is */
} overlapping;

static double hidden_area(const overlapping *o, const md_vec *x, int i, int j)
{
    const double a = o->constants[o->atom[i]].radius, b = o->constants[o->atom[j]].radius,
                 r = md_vec_length(md_vec_sub(x[i], x[j]));
    return i != j && r < a + b ? 2 * M_PI * a * (a - r / 2 - (a * a - b * b) / (2 * r)) : 0;
}

static double lcpo_area(const void *context, const md_vec *x)
{
    const overlapping *o = context;
    const md_surface_atom *own = &o->constants[o->atom[0]];
    double area = own->p[0] * 4 * M_PI * own->radius * own->radius;
    for (int j = 1; j < o->count; j++) {
        const double first = hidden_area(o, x, 0, j);
        area += own->p[1] * first;
        for (int k = 1; k < o->count; k++)
            area += (own->p[2] + own->p[3] * first) * hidden_area(o, x, j, k);
    }
    return area;
}

static void add_surface_atom(reference *r, int32_t i)
{
    const md_surface *surface = &r->protocol->interactions.surface;
    overlapping o = {r->system->surface.at, 1, {i}};
    md_vec x[128] = {r->position[i]};
    for (int32_t j = 0; j < (int32_t)r->system->atoms.count && o.count < 128; j++)
        if (j != i && o.constants[j].radius > 0 &&
            md_vec_length(md_vec_sub(r->position[j], x[0])) < o.constants[i].radius + o.constants[j].radius)
            x[o.count] = r->position[j], o.atom[o.count++] = j;
    if (o.count > 1 || surface->lone_atoms_count)
        reference_add_energy(r, MD_KERNEL_OF(surface), MD_E_SURFACE, surface->tension * lcpo_area(&o, x));
    for (int j = 0; j < o.count; j++)
        reference_add_force(r, MD_KERNEL_OF(surface), o.atom[j],
                            md_vec_scale(-surface->tension, reference_gradient(lcpo_area, &o, x, j)),
                            md_vec_sub(x[j], x[0]));
}

void reference_add_outer(reference *r)
{
    const md_system *system = r->system;
    add_cylinder(r);
    add_planes(r);
    add_slab(r);
    for (size_t p = 0; p < system->pushes.count; p++) {
        const md_push *push = &system->pushes.at[p];
        reference_add_force(
            r, MD_KERNEL_OF(pushes), push->atom,
            md_vec_scale(r->protocol->parameters.push_scale, push->force),
            md_vec_scale(!push->without_virial, md_vec_sub(r->position[push->atom], r->cell.origin)));
    }
    for (size_t a = 0; a < system->grid_atoms.count; a++)
        add_grid_atom(r, &system->grid_atoms.at[a]);
    for (int32_t i = 0; i < (int32_t)system->surface.count; i++)
        if (system->surface.at[i].radius > 0)
            add_surface_atom(r, i);
}
