/* bias.h: what wells, collective variables and their biases mean, for kernels and reports alike. */
#ifndef ANYMD_MODEL_BIAS_H
#define ANYMD_MODEL_BIAS_H

#include "model/parameters.h"
#include "model/system.h"
#include "model/units.h"

MD_INLINE int md_well_atoms(const md_well *well)
{
    return well->atom[2] < 0 ? 2 : well->atom[3] < 0 ? 3 : 4;
}

MD_INLINE int md_variable_centres(md_variable_form form)
{
    return form == MD_VARIABLE_RMSD ? 1 : form == MD_VARIABLE_TORSION ? 4 : 2;
}

/* The angle that differs by whole turns and lies nearest to `near`. */
MD_INLINE double md_turned_toward(double angle, double near)
{
    return angle - 2 * MD_PI * __builtin_rint((angle - near) * (0.5 / MD_PI));
}

/* One of the system's biases, with the centre that the parameters may give it. */
static inline md_bias md_bias_as_set(const md_system *system, const md_parameters *parameters, size_t index)
{
    md_bias bias = system->biases.at[index];
    if (index < MD_MOVABLE_BIASES && parameters->bias_centre[index].given)
        bias.centre[0] = bias.centre[1] = parameters->bias_centre[index].value;
    return bias;
}

typedef struct {
    double k, centre;
    double energy, slope; /* by the variable */
    double share_slope;   /* by the share of the way from the first k and centre to the second */
} md_bias_state;

MD_INLINE md_bias_state md_bias_between(const md_bias *bias, md_variable_form form, double value,
                                        double share)
{
    const double stiffening = bias->k[1] - bias->k[0], way = bias->centre[1] - bias->centre[0];
    const double k = bias->k[0] + share * stiffening, centre = bias->centre[0] + share * way;
    const double off = (form == MD_VARIABLE_TORSION ? md_turned_toward(value, centre) : value) - centre;
    return (md_bias_state){k, centre, k * off * off, 2 * k * off, (stiffening * off - 2 * k * way) * off};
}

/* That share: a bias with steps follows the clock, and one without follows lambda. */
MD_INLINE double md_bias_share(const md_bias *bias, int64_t step, double lambda)
{
    const int64_t done = step - bias->first_step;
    return !bias->steps          ? lambda
           : done <= 0           ? 0
           : done >= bias->steps ? 1
                                 : (double)done / (double)bias->steps;
}

#endif
