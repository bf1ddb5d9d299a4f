/* thermostat.h: a protocol's heat baths, whether it lists them or describes only one. */
#ifndef ANYMD_ENGINE_THERMOSTAT_H
#define ANYMD_ENGINE_THERMOSTAT_H

#include "model/protocol.h"

int md_bath_count(const md_protocol *protocol);
md_bath md_bath_at(const md_protocol *protocol, int index);

#endif
