/* bath.h: a heat bath, whose temperature may follow a ramp. Units: model/units.h. */
#ifndef ANYMD_MODEL_BATH_H
#define ANYMD_MODEL_BATH_H

#include "model/error.h"

#include <stddef.h>

enum { MD_MAX_BATHS = 8 };

typedef struct {
    double step, temperature;
} md_ramp_point;

/* Linear between points, which are in order, and level beyond the ends. Two points at one step make a jump.
 * The points must outlive the simulation. */
typedef struct {
    const md_ramp_point *point;
    size_t count;  /* zero for no ramp */
    double period; /* steps after which it repeats, counted from the first point; zero for never */
} md_ramp;

typedef struct {
    double temperature;
    double friction; /* Langevin; 1/ps */
    double time;     /* as md_thermostat.time; infinite for no coupling */
    double degrees_of_freedom;
    md_ramp ramp; /* takes the place of `temperature` */
} md_bath;

md_status md_check_ramp(const md_ramp *ramp, md_error *err);

double md_bath_temperature(const md_bath *bath, double step);

#endif
