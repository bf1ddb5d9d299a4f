/* The terms of polarisable atoms. Forces are differences of the energies. */
#include "support/reference.h"

#include <math.h>

typedef double (*formula)(const void *context, const md_vec *x);

static void add_term(reference *r, md_energy term, formula energy, const void *context, const int32_t *atom,
                     int count)
{
    md_vec x[5];
    reference_gather(r, atom, count, x);
    reference_add_energy(r, MD_KERNEL_OF(drudes), term, energy(context, x));
    for (int k = 0; k < count; k++)
        reference_add_force(r, MD_KERNEL_OF(drudes), atom[k],
                            md_vec_scale(-1, reference_gradient(energy, context, x, k)),
                            md_vec_sub(x[k], x[0]));
}

typedef struct {
    double k;
    md_drude_terms limit;
} spring;

static double spring_energy(const void *context, const md_vec *x)
{
    const spring *s = context;
    const double d = md_vec_length(md_vec_sub(x[1], x[0]));
    return s->k * d * d + s->limit.wall_k * pow(fmax(0, d - s->limit.wall), 4);
}

static double anisotropy_energy(const void *context, const md_vec *x)
{
    const double *k = context;
    const md_vec d = md_vec_sub(x[1], x[0]), p = md_vec_sub(x[2], x[0]), q = md_vec_sub(x[4], x[3]);
    return k[0] * pow(md_vec_dot(d, p) / md_vec_length(p), 2) +
           k[1] * pow(md_vec_dot(d, q) / md_vec_length(q), 2) + k[2] * md_vec_dot(d, d);
}

typedef struct {
    double coulomb_constant, range, bare, charge[4];
} dipoles;

static double dipoles_energy(const void *context, const md_vec *x)
{
    const dipoles *p = context;
    double energy = 0;
    for (int i = 0; i < 2; i++)
        for (int j = 2; j < 4; j++) {
            const double r = md_vec_length(md_vec_sub(x[i], x[j])), u = r / p->range;
            energy += p->charge[i] * p->charge[j] * (p->bare - (1 + u / 2) * exp(-u)) / r;
        }
    return p->coulomb_constant * energy;
}

static bool is_excluded(const md_system *system, int32_t a, int32_t b)
{
    for (size_t e = 0; e < 2 * system->exclusions.count; e++)
        if (system->exclusions.at[e / 2].atom[e % 2] == a &&
            system->exclusions.at[e / 2].atom[1 - e % 2] == b)
            return true;
    return false;
}

static void add_screening(reference *r, const md_drude *a, const md_drude *b)
{
    const md_interactions *in = &r->protocol->interactions;
    const md_atom *atoms = r->system->atoms.at;
    const int32_t atom[4] = {a->atom[0], a->atom[1], b->atom[0], b->atom[1]};
    const double factor =
        r->system->screening.at[atoms[atom[0]].lj_type * r->system->lj_type_count + atoms[atom[2]].lj_type];
    const md_vec apart = reference_nearest(r, md_vec_sub(r->position[atom[0]], r->position[atom[2]]));
    if (factor == 0 || md_vec_length(apart) > in->drude.screening_cutoff ||
        is_excluded(r->system, atom[0], atom[2]))
        return;
    dipoles pair = {
        in->coulomb_constant, pow(a->polarisability * b->polarisability, 1.0 / 6) / factor, 0, {0}};
    for (int k = 0; k < 4; k++)
        pair.charge[k] = atoms[atom[k]].charge;
    add_term(r, MD_E_COULOMB, dipoles_energy, &pair, atom, 4);
}

void reference_add_drudes(reference *r)
{
    const md_system *system = r->system;
    const md_interactions *in = &r->protocol->interactions;
    for (size_t d = 0; d < system->drudes.count; d++) {
        const md_drude *own = &system->drudes.at[d];
        add_term(r, MD_E_BOND, spring_energy, &(spring){own->k, in->drude}, own->atom, 2);
        for (size_t other = 0; system->screening.count && other < d; other++)
            add_screening(r, own, &system->drudes.at[other]);
    }
    for (size_t t = 0; t < system->anisotropies.count; t++)
        add_term(r, MD_E_BOND, anisotropy_energy, system->anisotropies.at[t].k,
                 system->anisotropies.at[t].atom, 5);
    for (size_t t = 0; t < system->tholes.count; t++) {
        const md_thole *term = &system->tholes.at[t];
        const double p = system->atoms.at[term->atom[1]].charge, q = system->atoms.at[term->atom[3]].charge;
        add_term(r, MD_E_COULOMB, dipoles_energy,
                 &(dipoles){in->coulomb_constant, term->range, 1, {-p, p, -q, q}}, term->atom, 4);
    }
}
