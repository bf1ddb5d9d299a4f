/* Lennard-Jones and Coulomb: every pair, every image, and Ewald's sum over wave vectors. */
#include "support/reference.h"

#include "support/testing.h"

#include <complex.h>
#include <math.h>

/* erfc(x) and exp(-x^2) are below 1e-13 from here on. */
#define EWALD_REACH 5.5

/* An energy and its derivative with respect to distance. */
typedef struct {
    double energy, slope;
} radial;

static double complex inverse_power(double complex r, int n)
{
    double complex power = 1;
    for (int k = 0; k < n; k++)
        power *= r;
    return 1 / power;
}

/* r^-n as the Lennard-Jones form modifies it inside the cutoff. */
static double complex modified_power(const md_interactions *in, int n, double complex r)
{
    const double c = in->cutoff, s = in->switch_distance;
    const double complex plain = inverse_power(r, n);
    const bool inner = creal(r) <= s;
    switch (in->lj_form) {
    case MD_LJ_CUT:
        return plain;
    case MD_LJ_SHIFT:
        return plain - pow(c, -n);
    case MD_LJ_SWITCH_R2: {
        const double complex gap = c * c - r * r;
        return inner ? plain : plain * gap * gap * (c * c + 2 * r * r - 3 * s * s) / pow(c * c - s * s, 3);
    }
    case MD_LJ_SWITCH_R: {
        const double complex t = (r - s) / (c - s);
        return inner ? plain : plain * (1 - t * t * t * (10 - 15 * t + 6 * t * t));
    }
    case MD_LJ_FORCE_SWITCH_R3: {
        const int m = n / 2;
        const double complex gap = inverse_power(r, m) - pow(c, -m);
        return inner ? plain - pow(s * c, -m) : gap * gap * pow(c, m) / (pow(c, m) - pow(s, m));
    }
    case MD_LJ_FORCE_SWITCH_R: {
        /* The force gains a d^2 + b d^3, so that it and its slope vanish at the cutoff. */
        const double width = c - s, force = n * pow(c, -n - 1), slope = -(n + 1) * force / c;
        const double a = (slope * width - 3 * force) / pow(width, 2);
        const double b = (2 * force - slope * width) / pow(width, 3);
        const double at_cutoff = pow(c, -n) - pow(width, 3) * (a / 3 + b * width / 4);
        const double complex d = inner ? 0 : r - s;
        return plain - d * d * d * (a / 3 + b * d / 4) - at_cutoff;
    }
    }
    abort();
}

/* A tiny imaginary step gives the slope to full precision. */
static radial lennard_jones(const md_interactions *in, md_lj lj, double r)
{
    if (r >= in->cutoff || (lj.c12 == 0 && lj.c6 == 0 && lj.c4 == 0))
        return (radial){0};
    const double step = 1e-30;
    const double complex z = r + step * (double complex)I;
    const double complex energy = lj.c12 * modified_power(in, 12, z) - lj.c6 * modified_power(in, 6, z) -
                                  lj.c4 * modified_power(in, 4, z);
    return (radial){creal(energy), cimag(energy) / step};
}

/* What the reaction field or the mesh's counterpart adds to 1/r. Excluded pairs have only this. */
static radial screening(const md_interactions *in, double r)
{
    const double c = in->coulomb_cutoff, beta = in->ewald.beta, epsilon = in->reaction_field_dielectric;
    if (in->coulomb_form == MD_COULOMB_REACTION_FIELD && r < c) {
        const double k = (epsilon == 0 ? 0.5 : (epsilon - 1) / (2 * epsilon + 1)) / pow(c, 3);
        return (radial){k * (r * r - c * c) - 1 / c, 2 * k * r};
    }
    if (in->coulomb_form != MD_COULOMB_EWALD)
        return (radial){0};
    if (r == 0)
        return (radial){-beta * M_2_SQRTPI, 0};
    const double energy = -erf(beta * r) / r;
    return (radial){energy, -(energy + beta * M_2_SQRTPI * exp(-beta * beta * r * r)) / r};
}

static double mixed_c6(const reference *r, int32_t first, int32_t second)
{
    const md_mixing_rule rule = r->protocol->interactions.dispersion.rule;
    const int diagonal = r->system->lj_type_count + 1;
    const md_lj a = r->system->lj.at[r->system->atoms.at[first].lj_type * diagonal],
                b = r->system->lj.at[r->system->atoms.at[second].lj_type * diagonal];
    if (rule == MD_MIXING_NONE || a.c6 == 0 || b.c6 == 0)
        return 0;
    if (rule == MD_MIXING_GEOMETRIC)
        return sqrt(a.c6 * b.c6);
    const double sigma = (pow(a.c12 / a.c6, 1.0 / 6) + pow(b.c12 / b.c6, 1.0 / 6)) / 2;
    return a.c6 * b.c6 / sqrt(a.c12 * b.c12) * pow(sigma, 6);
}

/* The part of r^-6 that the mesh of dispersion carries, within the cutoff. */
static radial smooth_dispersion(const md_interactions *in, double r, bool shifted)
{
    const double beta6 = pow(in->dispersion.mesh.beta, 6), u = pow(in->dispersion.mesh.beta * r, 2);
    if (r > in->cutoff)
        return (radial){0};
    if (u < 1e-3)
        return (radial){beta6 * (1.0 / 6 - u / 8 + u * u / 20), r > 0 ? beta6 * (-u / 4 + u * u / 5) / r : 0};
    const double g = (-expm1(-u) - exp(-u) * (u + u * u / 2)) / pow(r, 6);
    const double shift = shifted ? smooth_dispersion(in, in->cutoff, false).energy : 0;
    return (radial){g - shift, (beta6 * exp(-u) - 6 * g) / r};
}

/* For unit charges. */
static radial coulomb(const md_interactions *in, double r)
{
    const double c = in->coulomb_cutoff;
    if (r >= c)
        return (radial){0};
    if (in->coulomb_form == MD_COULOMB_SHIFT) {
        const double gap = 1 - r * r / (c * c);
        return (radial){gap * gap / r, -gap * gap / (r * r) - 4 * gap / (c * c)};
    }
    const radial screened = screening(in, r);
    const double shift =
        in->coulomb_form == MD_COULOMB_EWALD && in->ewald.shift ? erfc(in->ewald.beta * c) / c : 0;
    return (radial){1 / r + screened.energy - shift, -1 / (r * r) + screened.slope};
}

double reference_pair_energy(const md_interactions *in, md_lj lj, double charges, double r)
{
    return lennard_jones(in, lj, r).energy + in->coulomb_constant * charges * coulomb(in, r).energy;
}

/* d points from atom[1] to atom[0]. */
static void add_radial(reference *r, md_kernel kernel, md_energy term, const int32_t atom[2], md_vec d,
                       double scale, radial value)
{
    reference_add_energy(r, kernel, term, scale * value.energy);
    if (value.slope == 0)
        return;
    const md_vec force = md_vec_scale(-scale * value.slope / md_vec_length(d), d);
    reference_add_force(r, kernel, atom[0], force, d);
    reference_add_force(r, kernel, atom[1], md_vec_scale(-1, force), (md_vec){0});
}

static md_vec combination(const md_vec basis[3], int a, int b, int c)
{
    return md_vec_step(md_vec_step(md_vec_scale(a, basis[0]), b, basis[1]), c, basis[2]);
}

/* An exclusion applies to the nearest image. An atom meets its own images too, each pair of them twice. */
static void add_images(reference *r, const md_interactions *in, const int reach[3], const int32_t atom[2],
                       bool excluded)
{
    const md_atom *first = &r->system->atoms.at[atom[0]], *second = &r->system->atoms.at[atom[1]];
    const md_lj lj = r->system->lj.at[first->lj_type * r->system->lj_type_count + second->lj_type];
    const double weight = atom[0] == atom[1] ? 0.5 : 1;
    const double charges = weight * in->coulomb_constant * first->charge * second->charge;
    const md_vec nearest = reference_nearest(r, md_vec_sub(r->position[atom[0]], r->position[atom[1]]));
    for (int a = -reach[0]; a <= reach[0]; a++)
        for (int b = -reach[1]; b <= reach[1]; b++)
            for (int c = -reach[2]; c <= reach[2]; c++) {
                const md_vec d = md_vec_add(nearest, combination(r->cell.edge, a, b, c));
                const double distance = md_vec_length(d);
                const bool is_excluded = excluded && a == 0 && b == 0 && c == 0;
                if (in->dispersion.rule && distance < in->cutoff)
                    add_radial(r, MD_KERNEL_PAIRS, MD_E_LJ, atom, d, weight * mixed_c6(r, atom[0], atom[1]),
                               smooth_dispersion(in, distance, !is_excluded && in->lj_form == MD_LJ_SHIFT));
                if (is_excluded) {
                    add_radial(r, MD_KERNEL_PAIRS, MD_E_COULOMB, atom, d, charges, screening(in, distance));
                } else if (distance < in->cutoff || distance < in->coulomb_cutoff) {
                    add_radial(r, MD_KERNEL_PAIRS, MD_E_LJ, atom, d, weight, lennard_jones(in, lj, distance));
                    add_radial(r, MD_KERNEL_PAIRS, MD_E_COULOMB, atom, d, charges, coulomb(in, distance));
                }
            }
}

static void add_all_pairs(reference *r, const md_interactions *in)
{
    const md_system *system = r->system;
    const int32_t atoms = (int32_t)system->atoms.count;
    int reach[3];
    for (int e = 0; e < 3; e++)
        reach[e] = (int)(fmax(in->cutoff, in->coulomb_cutoff) * md_vec_length(r->dual[e]) + 0.5);

    bool *excluded = zeroed((size_t)atoms * atoms, sizeof(bool));
    for (size_t k = 0; k < system->exclusions.count; k++) {
        const int32_t *atom = system->exclusions.at[k].atom;
        excluded[(size_t)atom[0] * atoms + atom[1]] = excluded[(size_t)atom[1] * atoms + atom[0]] = true;
    }
    for (int32_t i = 0; i < atoms; i++) {
        for (int32_t j = i; j < atoms; j++) {
            const int32_t atom[2] = {i, j};
            if (i == j || !reference_skips(r, atom, 2))
                add_images(r, in, reach, atom, i == j || excluded[(size_t)i * atoms + j]);
        }
    }
    free(excluded);
}

/* The exclusion has already cancelled the mesh's or the reaction field's share of these pairs. */
static void add_pairs_14(reference *r)
{
    md_interactions in = r->protocol->interactions;
    if (in.coulomb_form != MD_COULOMB_SHIFT || !in.pairs_follow_cutoff)
        in.coulomb_form = MD_COULOMB_CUT;
    if (!in.pairs_follow_cutoff) {
        in.lj_form = MD_LJ_CUT;
        in.cutoff = in.coulomb_cutoff = INFINITY;
    }
    for (size_t k = 0; k < r->system->pairs.count; k++) {
        const md_pair *pair = &r->system->pairs.at[k];
        if (reference_skips(r, pair->atom, 2))
            continue;
        const md_vec d =
            reference_nearest(r, md_vec_sub(r->position[pair->atom[0]], r->position[pair->atom[1]]));
        add_radial(r, MD_KERNEL_PAIRS_14, MD_E_LJ_14, pair->atom, d, 1,
                   lennard_jones(&in, (md_lj){pair->c12, pair->c6, 0}, md_vec_length(d)));
        add_radial(r, MD_KERNEL_PAIRS_14, MD_E_COULOMB_14, pair->atom, d,
                   in.coulomb_constant * pair->charge_product, coulomb(&in, md_vec_length(d)));
    }
}

static void add_to_diagonal(md_tensor *tensor, double value)
{
    for (int d = 0; d < 3; d++)
        tensor->at[d][d] += value;
}

/* The waves k and -k. `wave` is room for one number per atom. */
static void add_wave(reference *r, md_vec k, double volume, double complex *wave)
{
    const md_interactions *in = &r->protocol->interactions;
    reference_part *mesh = &r->part[MD_KERNEL_MESH];
    const double k2 = md_vec_dot(k, k), damping = 1 / (4 * in->ewald.beta * in->ewald.beta);
    const double weight = 4 * M_PI * in->coulomb_constant * exp(-damping * k2) / (volume * k2);
    double complex structure = 0;
    for (size_t i = 0; i < r->system->atoms.count; i++) {
        wave[i] = r->system->atoms.at[i].charge * cexp(md_vec_dot(k, r->position[i]) * (double complex)I);
        structure += wave[i];
    }
    const double energy = weight * creal(structure * conj(structure));
    reference_add_energy(r, MD_KERNEL_MESH, MD_E_MESH, energy);
    for (size_t i = 0; i < r->system->atoms.count; i++)
        mesh->force[i] = md_vec_step(mesh->force[i], 2 * weight * cimag(wave[i] * conj(structure)), k);
    add_to_diagonal(&mesh->virial, energy);
    md_tensor_add_outer(&mesh->virial, -2 * energy * (1 / k2 + damping), k, k);
}

/* The same for dispersion, by the sum over pairs of types; k may be zero. */
static void add_dispersion_wave(reference *r, md_vec k, double volume, double complex *wave)
{
    enum { MOST_TYPES = 32 };
    const md_system *system = r->system;
    reference_part *mesh = &r->part[MD_KERNEL_DISPERSION_MESH];
    const double beta = r->protocol->interactions.dispersion.mesh.beta, b = md_vec_length(k) / (2 * beta);
    const double scale = -pow(M_PI, 1.5) * pow(beta, 3) / (3 * volume) * (b > 0 ? 1 : 0.5);
    const double weight = scale * ((1 - 2 * b * b) * exp(-b * b) + 2 * pow(b, 3) * sqrt(M_PI) * erfc(b));
    double complex structure[MOST_TYPES] = {0}, felt[MOST_TYPES] = {0};
    int32_t example[MOST_TYPES] = {0};
    assert_true(system->lj_type_count <= MOST_TYPES);
    for (size_t i = 0; i < system->atoms.count; i++) {
        wave[i] = cexp(md_vec_dot(k, r->position[i]) * (double complex)I);
        structure[system->atoms.at[i].lj_type] += wave[i];
        example[system->atoms.at[i].lj_type] = (int32_t)i;
    }
    double power = 0;
    for (int s = 0; s < system->lj_type_count; s++) {
        for (int t = 0; t < system->lj_type_count; t++)
            felt[s] += mixed_c6(r, example[s], example[t]) * structure[t];
        power += creal(structure[s] * conj(felt[s]));
    }
    reference_add_energy(r, MD_KERNEL_DISPERSION_MESH, MD_E_LJ_MESH, weight * power);
    for (size_t i = 0; i < system->atoms.count; i++)
        mesh->force[i] = md_vec_step(
            mesh->force[i], 2 * weight * cimag(wave[i] * conj(felt[system->atoms.at[i].lj_type])), k);
    add_to_diagonal(&mesh->virial, weight * power);
    md_tensor_add_outer(&mesh->virial,
                        power * scale * 1.5 * (b * sqrt(M_PI) * erfc(b) - exp(-b * b)) / (beta * beta), k, k);
}

/* Returns the volume. */
static double add_waves(reference *r, double beta, void (*add)(reference *, md_vec, double, double complex *))
{
    const double volume = fabs(md_vec_dot(r->cell.edge[0], md_vec_cross(r->cell.edge[1], r->cell.edge[2])));
    const double k_most = 2 * beta * EWALD_REACH;
    int reach[3];
    for (int e = 0; e < 3; e++)
        reach[e] = (int)(k_most * md_vec_length(r->cell.edge[e]) / (2 * M_PI));
    double complex *wave = zeroed(r->system->atoms.count, sizeof *wave);
    for (int a = 0; a <= reach[0]; a++)
        for (int b = a > 0 ? -reach[1] : 0; b <= reach[1]; b++)
            for (int c = a > 0 || b > 0 ? -reach[2] : add == add_wave; c <= reach[2]; c++) {
                const md_vec k = md_vec_scale(2 * M_PI, combination(r->dual, a, b, c));
                if (md_vec_length(k) < k_most)
                    add(r, k, volume, wave);
            }
    free(wave);
    return volume;
}

static void add_reciprocal(reference *r)
{
    const md_interactions *in = &r->protocol->interactions;
    const double volume = add_waves(r, in->ewald.beta, add_wave);
    if (!in->ewald.net_charge_term)
        return;
    double charge = 0;
    for (size_t i = 0; i < r->system->atoms.count; i++)
        charge += r->system->atoms.at[i].charge;
    const double energy = -M_PI * in->coulomb_constant * pow(charge / in->ewald.beta, 2) / (2 * volume);
    reference_add_energy(r, MD_KERNEL_MESH, MD_E_MESH, energy);
    add_to_diagonal(&r->part[MD_KERNEL_MESH].virial, energy);
}

void reference_add_pairs(reference *r, reference_ewald ewald)
{
    md_interactions in = r->protocol->interactions;
    if (in.coulomb_form == MD_COULOMB_EWALD) {
        add_reciprocal(r);
        if (ewald == REFERENCE_CONVERGED)
            in.coulomb_cutoff = EWALD_REACH / in.ewald.beta;
    }
    if (in.dispersion.rule)
        add_waves(r, in.dispersion.mesh.beta, add_dispersion_wave);
    add_all_pairs(r, &in);
    add_pairs_14(r);
}
