#include "model/thermostat.h"

int md_bath_count(const md_protocol *protocol)
{
    return protocol->thermostat.bath_count ? protocol->thermostat.bath_count : 1;
}

md_bath md_bath_at(const md_protocol *protocol, int index)
{
    const md_thermostat *t = &protocol->thermostat;
    return t->bath_count
               ? t->bath[index]
               : (md_bath){t->temperature, t->friction, t->time, protocol->degrees_of_freedom, t->ramp};
}

double md_ramp_temperature(const md_protocol *protocol, int64_t step, double otherwise)
{
    md_bath bath = md_bath_at(protocol, 0);
    if (protocol->thermostat.kind == MD_THERMOSTAT_NONE)
        bath.ramp = protocol->redrawing.ramp;
    return bath.ramp.count ? md_bath_temperature(&bath, (double)step) : otherwise;
}
