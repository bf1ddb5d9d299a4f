#include "model/bath.h"

#include <math.h>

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
