/* thermostat.h: a protocol's heat baths, whether it lists them or describes only one. */
#ifndef ANYMD_MODEL_THERMOSTAT_H
#define ANYMD_MODEL_THERMOSTAT_H

#include "model/protocol.h"
#include "model/system.h"

md_status md_thermostat_check(const md_system *system, const md_protocol *protocol, md_error *err);

bool md_thermostat_scales(const md_thermostat *thermostat);
bool md_thermostat_has_friction(const md_thermostat *thermostat);

int md_bath_count(const md_protocol *protocol);
md_bath md_bath_at(const md_protocol *protocol, int index);

/* The temperature of the first bath that is coupled, or of redrawn velocities, if that follows a ramp. */
double md_ramp_temperature(const md_protocol *protocol, int64_t step, double otherwise);

#endif
