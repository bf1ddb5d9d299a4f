#include "model/thermostat.h"

#include <math.h>

bool md_thermostat_has_friction(const md_thermostat *thermostat)
{
    return thermostat->kind == MD_THERMOSTAT_LANGEVIN || thermostat->kind == MD_THERMOSTAT_COLLISIONS;
}

bool md_thermostat_scales(const md_thermostat *thermostat)
{
    return thermostat->kind != MD_THERMOSTAT_NONE && !md_thermostat_has_friction(thermostat);
}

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
    for (int b = 1; b < md_bath_count(protocol) && isinf(bath.time); b++)
        bath = md_bath_at(protocol, b);
    if (protocol->thermostat.kind == MD_THERMOSTAT_NONE)
        bath.ramp = protocol->redrawing.ramp;
    return bath.ramp.count ? md_bath_temperature(&bath, (double)step) : otherwise;
}

static md_status check_bath(const md_thermostat *thermostat, const md_bath *bath, md_error *err)
{
    MD_TRY(md_check_ramp(&bath->ramp, err));
    if (!(bath->temperature >= 0))
        return md_fail(err, MD_BAD_INPUT, "the thermostat's temperature must not be negative");
    if (md_thermostat_has_friction(thermostat) &&
        !(bath->friction >= 0 && thermostat->hydrogen_friction >= 0))
        return md_fail(err, MD_BAD_INPUT, "friction must not be negative");
    if (md_thermostat_scales(thermostat) &&
        !(thermostat->interval > 0 && bath->time > 0 && (bath->degrees_of_freedom >= 1 || isinf(bath->time))))
        return md_fail(err, MD_BAD_INPUT,
                       "velocity rescaling needs a positive interval, time and number of degrees of freedom");
    if (bath->ramp.count && thermostat->interval < 1)
        return md_fail(err, MD_BAD_INPUT, "a temperature ramp needs a positive interval");
    return MD_OK;
}

md_status md_thermostat_check(const md_system *system, const md_protocol *protocol, md_error *err)
{
    const md_thermostat *thermostat = &protocol->thermostat;
    const bool one_only =
        thermostat->feels == MD_FEELS_EVERY_STEP || thermostat->kind == MD_THERMOSTAT_COLLISIONS;
    const int most = one_only ? 1 : MD_MAX_BATHS;
    if (thermostat->bath_count < 0 || thermostat->bath_count > most)
        return md_fail(err, MD_BAD_INPUT, "this thermostat has at most %d baths", most);
    if (thermostat->chain_length < 0 || thermostat->chain_length > MD_LONGEST_CHAIN)
        return md_fail(err, MD_BAD_INPUT, "a Nose-Hoover chain has at most %d links", MD_LONGEST_CHAIN);
    for (size_t a = 0; thermostat->bath_count && a < system->atoms.count; a++)
        if (system->atoms.at[a].bath >= thermostat->bath_count)
            return md_fail(err, MD_BAD_INPUT, "atom %zu belongs to a heat bath that does not exist", a + 1);
    for (int b = 0; thermostat->kind != MD_THERMOSTAT_NONE && b < md_bath_count(protocol); b++) {
        const md_bath bath = md_bath_at(protocol, b);
        MD_TRY(check_bath(thermostat, &bath, err));
    }
    return MD_OK;
}
