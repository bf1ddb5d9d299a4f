#include "model/long_range.h"

#include "model/units.h"

#include <assert.h>
#include <math.h>

double md_ewald_beta(double cutoff, double remainder)
{
    double low = 0, high = 30;
    for (int i = 0; i < 100; i++) {
        const double middle = (low + high) / 2;
        *(erfc(middle) > remainder ? &low : &high) = middle;
    }
    return low / cutoff;
}

/* What the switching takes from r^-n, between the switching distance and the cutoff. */
static double switched_away(const md_interactions *in, int n, double r)
{
    const double c = in->cutoff, s = in->switch_distance, m = n / 2.0;
    if (in->lj_form == MD_LJ_SWITCH_R2)
        return pow(r, -n) *
               (1 - pow(c * c - r * r, 2) * (c * c + 2 * r * r - 3 * s * s) / pow(c * c - s * s, 3));
    return pow(r, -n) - pow(pow(r, -m) - pow(c, -m), 2) * pow(c, m) / (pow(c, m) - pow(s, m));
}

/* The integral of r^2 times the part of r^-n that the pair kernel leaves out. */
static double missing_integral(const md_interactions *in, int n)
{
    enum { PANELS = 512 };
    const double c = in->cutoff, s = in->switch_distance;
    double integral = pow(c, 3 - n) / (n - 3);
    if (in->lj_form == MD_LJ_CUT)
        return integral;
    const double h = (c - s) / PANELS;
    for (int i = 0; i <= PANELS; i++) {
        const double r = s + i * h, simpson = i == 0 || i == PANELS ? 1 : 2 + 2 * (i % 2);
        integral += simpson * h / 3 * r * r * switched_away(in, n, r);
    }
    return integral + switched_away(in, n, s) * s * s * s / 3; /* a force switch shifts everything below s */
}

md_status md_set_lj_tail(md_interactions *in, const md_system *system, md_error *err)
{
    assert(in->lj_form == MD_LJ_CUT || in->lj_form == MD_LJ_SWITCH_R2 ||
           in->lj_form == MD_LJ_FORCE_SWITCH_R3);
    const size_t types = (size_t)system->lj_type_count;
    double *population = calloc(types + 1, sizeof *population);
    if (!population)
        return md_out_of_memory(err);
    for (size_t i = 0; i < system->atoms.count; i++)
        population[system->atoms.at[i].lj_type]++;
    double c12 = 0, c6 = 0;
    for (size_t a = 0; a < types; a++)
        for (size_t b = 0; b < types; b++) {
            c12 += population[a] * population[b] * system->lj.at[a * types + b].c12;
            c6 += population[a] * population[b] * system->lj.at[a * types + b].c6;
        }
    free(population);

    in->tail_energy = 2 * MD_PI * (c12 * missing_integral(in, 12) - c6 * missing_integral(in, 6));
    /* Integration by parts turns the virial into the energy, plus the step of a potential that is cut. */
    in->tail_virial = in->tail_energy;
    if (in->lj_form == MD_LJ_CUT)
        in->tail_virial += 2 * MD_PI / 3 * (c12 * pow(in->cutoff, -9) - c6 * pow(in->cutoff, -3));
    return MD_OK;
}
