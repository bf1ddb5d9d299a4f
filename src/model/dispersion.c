#include "model/dispersion.h"

#include <math.h>

double md_mixed_c6(const md_system *system, md_mixing_rule rule, size_t a, size_t b)
{
    const size_t diagonal = (size_t)system->lj_type_count + 1;
    const md_lj *first = &system->lj.at[a * diagonal], *second = &system->lj.at[b * diagonal];
    if (rule == MD_MIXING_NONE || !(first->c6 > 0 && second->c6 > 0))
        return 0;
    const double geometric = sqrt(first->c6 * second->c6);
    if (rule == MD_MIXING_GEOMETRIC || !(first->c12 > 0 && second->c12 > 0))
        return geometric;
    const double sigma_ratio = pow(first->c12 * second->c6 / (first->c6 * second->c12), 1.0 / 6);
    return geometric * pow((1 + sigma_ratio) * (1 + sigma_ratio) / (4 * sigma_ratio), 3);
}

double md_dispersion_beta(double cutoff, double remainder)
{
    double low = 0, high = 900; /* (beta cutoff)^2 */
    for (int i = 0; i < 100; i++) {
        const double u = (low + high) / 2;
        *(exp(-u) * (1 + u + u * u / 2) > remainder ? &low : &high) = u;
    }
    return sqrt(low) / cutoff;
}
