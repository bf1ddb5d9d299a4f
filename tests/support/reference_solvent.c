/* Generalized Born solvent, case by case as it is published. Derivatives come from a step along the imaginary
 * axis, which is exact to rounding and never crosses from one case to another. */
#include "support/reference.h"
#include "support/testing.h"

#include "terms/solvent/neck.h"

#include <complex.h>
#include <math.h>

#define STEP 1e-30

static double complex sphere_part(double complex r, double r0, double s, double cutoff)
{
    const double at = creal(r);
    if (at > cutoff - s)
        return (1 + 2 * r / (r - s) + (r * r - 4 * cutoff * r - s * s) / (cutoff * cutoff) +
                2 * clog((r - s) / cutoff)) /
               (8 * r);
    if (at > 4 * s) {
        const double complex t = s * s / (r * r);
        return s * t / (r * r) * (1.0 / 3 + t * (2.0 / 5 + t * (3.0 / 7 + t * (4.0 / 9 + t * 5 / 11))));
    }
    if (at > r0 + s)
        return (s / (r * r - s * s) + clog((r - s) / (r + s)) / (2 * r)) / 2;
    if (at > fabs(r0 - s))
        return ((2 - (r * r + r0 * r0 - s * s) / (2 * r * r0)) / r0 - 1 / (r + s) + clog(r0 / (r + s)) / r) /
               4;
    return r0 < s ? (s / (r * r - s * s) + 2 / r0 + clog((s - r) / (s + r)) / (2 * r)) / 2 : 0;
}

static double complex integral_part(const md_solvent *solvent, const md_born_atom *own,
                                    const md_born_atom *other, double complex r)
{
    const double s = other->scale * (other->radius - other->offset);
    const double off = fabs(creal(r) - solvent->radius_cutoff);
    const bool cuts_both = off < s && off < own->scale * (own->radius - own->offset);
    const double cutoff =
        creal(r) < 4 * s && creal(r) < solvent->whole_reach && !cuts_both ? INFINITY : solvent->radius_cutoff;
    if (creal(r) > cutoff + s)
        return 0;
    double complex part = sphere_part(r, own->radius - own->offset, s, cutoff);
    if (solvent->neck_scale > 0 && creal(r) < own->radius + other->radius + 6.8) {
        const long i = lrint(20 * own->radius - 20), j = lrint(20 * other->radius - 20);
        const double complex x = r - md_neck_distance[j][i];
        part += solvent->neck_scale * md_neck_height[j][i] / (1 + x * x + 0.3 * x * x * x * x * x * x);
    }
    return part;
}

static double complex born_radius(const md_solvent *solvent, const md_born_atom *atom,
                                  double complex integral)
{
    const double r0 = atom->radius - atom->offset;
    const double complex p = r0 * integral,
                         sum = atom->alpha * p - atom->beta * p * p + atom->gamma * p * p * p;
    double complex radius =
        1 / (1 / r0 - (solvent->form == MD_SOLVENT_BORN_TANH ? ctanh(sum) / atom->radius : integral));
    radius = creal(radius) > 0 ? radius : 30;
    return solvent->max_radius > 0 && creal(radius) > solvent->max_radius ? solvent->max_radius : radius;
}

static double complex pair_energy(const md_interactions *in, double charges, double complex r,
                                  double complex radii)
{
    const double complex f = csqrt(r * r + radii * cexp(-r * r / (4 * radii)));
    const double complex root =
        in->coulomb_form == MD_COULOMB_SHIFT ? 1 - r * r / (in->coulomb_cutoff * in->coulomb_cutoff) : 1;
    if (creal(r) >= in->coulomb_cutoff)
        return 0;
    return -in->coulomb_constant * charges *
           (1 - in->solvent.dielectric_ratio * cexp(-in->solvent.kappa * f)) / f * root * root;
}

static void push_apart(reference *r, size_t i, size_t j, md_vec d, double slope)
{
    const md_vec force = md_vec_scale(-slope / md_vec_length(d), d);
    reference_add_force(r, MD_KERNEL_OF(solvent), (int32_t)i, force, d);
    reference_add_force(r, MD_KERNEL_OF(solvent), (int32_t)j, md_vec_scale(-1, force), (md_vec){0});
}

static md_vec apart(const reference *r, size_t i, size_t j)
{
    return reference_nearest(r, md_vec_sub(r->position[i], r->position[j]));
}

void reference_add_solvent(reference *r)
{
    const md_interactions *in = &r->protocol->interactions;
    const md_born_atom *born = r->system->born.at;
    const size_t atoms = r->system->atoms.count;
    if (in->solvent.form == MD_SOLVENT_NONE)
        return;
    double complex *radius = zeroed(atoms, sizeof *radius); /* with a step in its integral */
    for (size_t i = 0; i < atoms; i++) {
        double integral = 0;
        for (size_t j = 0; j < atoms; j++)
            if (j != i)
                integral +=
                    creal(integral_part(&in->solvent, &born[i], &born[j], md_vec_length(apart(r, i, j))));
        radius[i] = born_radius(&in->solvent, &born[i], integral + STEP * I);
    }
    for (size_t i = 0; i < atoms; i++) {
        double by_integral = 0;
        for (size_t j = 0; j < atoms; j++) {
            const double charges = r->system->atoms.at[i].charge * r->system->atoms.at[j].charge;
            const md_vec d = apart(r, i, j);
            const double complex energy =
                pair_energy(in, charges, md_vec_length(d), radius[i] * creal(radius[j]));
            reference_add_energy(r, MD_KERNEL_OF(solvent), MD_E_SOLVATION, creal(energy) / 2);
            by_integral += cimag(energy) / STEP;
            if (j < i)
                push_apart(r, i, j, d,
                           cimag(pair_energy(in, charges, md_vec_length(d) + STEP * I,
                                             creal(radius[i] * radius[j]))) /
                               STEP);
        }
        for (size_t j = 0; j < atoms; j++) {
            const md_vec d = apart(r, i, j);
            if (j != i)
                push_apart(
                    r, i, j, d,
                    by_integral *
                        cimag(integral_part(&in->solvent, &born[i], &born[j], md_vec_length(d) + STEP * I)) /
                        STEP);
        }
    }
    free(radius);
}
