/* Bonded terms and restraints. Only energies are written out; forces are their numerical gradients. */
#include "support/reference.h"

#include <math.h>

static double square(double x)
{
    return x * x;
}

static double bond_energy(const void *term, const md_vec *x)
{
    const md_bond *bond = term;
    const double r = md_vec_length(md_vec_sub(x[1], x[0]));
    return bond->k * square(bond->form == MD_BOND_QUARTIC ? r * r - square(bond->length) : r - bond->length);
}

static double angle_energy(const void *term, const md_vec *x)
{
    const md_angle *angle = term;
    const double theta = reference_angle(x[0], x[1], x[2]);
    return angle->k *
           square(angle->form == MD_ANGLE_COSINE ? cos(theta) - cos(angle->angle) : theta - angle->angle);
}

static double torsion_energy(const void *term, const md_vec *x)
{
    const md_torsion *torsion = term;
    const double phi = reference_torsion(x[0], x[1], x[2], x[3]);
    if (torsion->form == MD_TORSION_HARMONIC)
        return torsion->k * square(remainder(phi - torsion->phase, 2 * M_PI));
    return torsion->k * (1 + cos(torsion->n * phi - torsion->phase));
}

static double cubic_b_spline(double t)
{
    return (pow(fmax(2 - fabs(t), 0), 3) - 4 * pow(fmax(1 - fabs(t), 0), 3)) / 6;
}

/* The periodic cubic spline that is one at `node` and zero at the other nodes. Its B-spline coefficients fall
 * off as powers of sqrt(3) - 2, both ways round the circle. */
static double cardinal_spline(int size, int node, double angle)
{
    const double z = sqrt(3) - 2, t = (angle + M_PI) * size / (2 * M_PI);
    double sum = 0;
    for (int k = (int)floor(t) - 1; k <= (int)floor(t) + 2; k++) {
        const int apart = (k - node + 2 * size) % size;
        sum += cubic_b_spline(t - k) * sqrt(3) * (pow(z, apart) + pow(z, size - apart)) / (1 - pow(z, size));
    }
    return sum;
}

typedef struct {
    int size;
    const double *value;
} cmap_table;

/* Bicubic patches with a spline's derivatives are the tensor-product spline. */
static double cmap_energy(const void *term, const md_vec *x)
{
    const cmap_table *table = term;
    const double phi = reference_torsion(x[0], x[1], x[2], x[3]);
    const double psi = reference_torsion(x[4], x[5], x[6], x[7]);
    double along_psi[table->size], energy = 0;
    for (int j = 0; j < table->size; j++)
        along_psi[j] = cardinal_spline(table->size, j, psi);
    for (int i = 0; i < table->size; i++) {
        const double along_phi = cardinal_spline(table->size, i, phi);
        for (int j = 0; j < table->size; j++)
            energy += along_phi * along_psi[j] * table->value[i * table->size + j];
    }
    return energy;
}

static void add_term(reference *r, md_kernel kernel, md_energy energy, const int32_t *atom, int count,
                     double (*function)(const void *term, const md_vec *x), const void *term)
{
    if (reference_skips(r, atom, count))
        return;
    md_vec x[8];
    reference_gather(r, atom, count, x);
    for (int k = count - 1; k >= 0; k--)
        x[k] = md_vec_sub(x[k], x[0]);
    reference_add_energy(r, kernel, energy, function(term, x));
    for (int k = 0; k < count; k++)
        reference_add_force(r, kernel, atom[k], md_vec_scale(-1, reference_gradient(function, term, x, k)),
                            x[k]);
}

static md_vec held_part(const md_position_restraint *restraint, md_vec d)
{
    for (int axis = 0; axis < 3; axis++)
        d.at[axis] *= restraint->axis[axis];
    return d;
}

/* From the reference's nearest image, or from the neighbour that md_position_restraint puts in its place. */
static md_vec displacement(const reference *r, const md_position_restraint *restraint)
{
    const md_vec nearest =
        reference_nearest(r, md_vec_sub(r->position[restraint->atom], restraint->reference));
    const bool partial = !(restraint->axis[0] && restraint->axis[1] && restraint->axis[2]);
    double width = INFINITY;
    for (int e = 0; e < 3; e++)
        width = fmin(width, 1 / md_vec_length(r->dual[e]));
    md_vec best = nearest;
    for (int n = 0; partial && n < 27; n++) {
        md_vec shift = {0};
        for (int e = 0, digits = n; e < 3; e++, digits /= 3)
            shift = md_vec_step(shift, digits % 3 - 1, held_part(restraint, r->cell.edge[e]));
        if (md_vec_length(shift) > width / 4 &&
            md_vec_length(held_part(restraint, md_vec_add(nearest, shift))) <
                md_vec_length(held_part(restraint, best)))
            best = md_vec_add(nearest, shift);
    }
    return best;
}

static void add_restraint(reference *r, const md_position_restraint *restraint)
{
    const md_vec whole = displacement(r, restraint), along = held_part(restraint, whole);
    const double distance = md_vec_length(along);
    const double off = distance - fabs(restraint->flat);
    if (distance == 0 || (restraint->flat < 0 ? off >= 0 : off <= 0) ||
        reference_skips(r, &restraint->atom, 1))
        return;
    const double energy =
        r->protocol->parameters.restraint_scale * restraint->k * pow(fabs(off), restraint->exponent);
    reference_add_energy(r, MD_KERNEL_POSITION_RESTRAINTS,
                         restraint->flat_bottomed ? MD_E_POSITION_FLAT : MD_E_POSITION_RESTRAINT, energy);
    reference_add_force(r, MD_KERNEL_POSITION_RESTRAINTS, restraint->atom,
                        md_vec_scale(-restraint->exponent * energy / (off * distance), along),
                        md_vec_sub(md_vec_add(restraint->reference, whole), r->cell.origin));
}

void reference_add_bonded(reference *r)
{
    const md_system *system = r->system;
    for (size_t i = 0; i < system->bonds.count; i++) {
        const md_bond *bond = &system->bonds.at[i];
        add_term(r, MD_KERNEL_BONDS, bond->energy, bond->atom, 2, bond_energy, bond);
    }
    for (size_t i = 0; i < system->angles.count; i++) {
        const md_angle *angle = &system->angles.at[i];
        add_term(r, MD_KERNEL_ANGLES, angle->energy, angle->atom, 3, angle_energy, angle);
    }
    for (size_t i = 0; i < system->torsions.count; i++) {
        const md_torsion *torsion = &system->torsions.at[i];
        add_term(r, MD_KERNEL_TORSIONS, torsion->energy, torsion->atom, 4, torsion_energy, torsion);
    }
    for (size_t i = 0; i < system->cmaps.count; i++) {
        const md_cmap *cmap = &system->cmaps.at[i];
        const md_cmap_grid *grid = &system->cmap_grids.at[cmap->grid];
        const cmap_table table = {grid->size, system->cmap_values.at + grid->first};
        add_term(r, MD_KERNEL_CMAPS, MD_E_CMAP, cmap->atom, 8, cmap_energy, &table);
    }
    for (size_t i = 0; i < system->position_restraints.count; i++)
        add_restraint(r, &system->position_restraints.at[i]);
}
