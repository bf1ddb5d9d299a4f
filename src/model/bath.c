#include "model/bath.h"

#include <math.h>

md_status md_check_ramp(const md_ramp *ramp, md_error *err)
{
    for (size_t p = 0; p < ramp->count; p++) {
        if (p && !(ramp->point[p].step >= ramp->point[p - 1].step))
            return md_fail(err, MD_BAD_INPUT, "the points of a temperature ramp must be in order of time");
        if (!(ramp->point[p].temperature >= 0))
            return md_fail(err, MD_BAD_INPUT, "the thermostat's temperature must not be negative");
    }
    return MD_OK;
}

double md_bath_temperature(const md_bath *bath, double step)
{
    const md_ramp_point *point = bath->ramp.point;
    if (!bath->ramp.count)
        return bath->temperature;
    if (bath->ramp.period > 0)
        step -= bath->ramp.period * floor((step - point->step) / bath->ramp.period);
    const md_ramp_point *last = point + bath->ramp.count - 1;
    while (point < last && step >= point[1].step)
        point++;
    if (point == last || step <= point->step)
        return point->temperature;
    const double share = (step - point->step) / (point[1].step - point->step);
    return point->temperature + share * (point[1].temperature - point->temperature);
}
