#include "dialect/amber/coupling.h"

#include "model/thermostat.h"

#include <limits.h>
#include <math.h>

#define VELOCITY_UNIT 20.455 /* A/ps */

void amber_check_coupling(const amber_mdin *mdin, amber_refusals *refusals)
{
    const double *v = mdin->value;
    const bool dynamics = !v[AMBER_IMIN];
    const amber_rule rules[] = {
        {v[AMBER_NTP] && v[AMBER_CSURFTEN] && v[AMBER_CSURFTEN] != 3, AMBER_CSURFTEN,
         "is not supported; interfaces must lie in the xy plane"},
        {v[AMBER_NTT] > 3 && v[AMBER_NTT] != 11, AMBER_NTT, "is not supported; 0 to 3 and 11 are"},
        {dynamics && v[AMBER_GAMMA_LN] > 0 && v[AMBER_NTT] != 3, AMBER_GAMMA_LN, "needs ntt=3"},
        {v[AMBER_ITHERMOSTAT] && !v[AMBER_ISCHEME], AMBER_ITHERMOSTAT, "needs ischeme=1"},
        {v[AMBER_ISCHEME] && v[AMBER_NTT], AMBER_ISCHEME, "needs ntt=0; its thermostat is ithermostat"},
        {v[AMBER_ITHERMOSTAT] && v[AMBER_THERM_PAR] < 0, AMBER_ITHERMOSTAT, "needs therm_par, from 0 up"},
        {v[AMBER_NTP] && v[AMBER_NTB] != 2, AMBER_NTP, "needs ntb=2"},
        {dynamics && !v[AMBER_NTP] && v[AMBER_NTB] == 2, AMBER_NTB, "needs ntp=1, 2 or 3"},
        {v[AMBER_NTP] == 3 && !v[AMBER_CSURFTEN], AMBER_NTP, "needs csurften"},
        {v[AMBER_NTP] && v[AMBER_BAROSTAT] == 2 && !v[AMBER_MCBARINT], AMBER_MCBARINT, "must be at least 1"},
        {v[AMBER_BARO_STOCHASTIC] && v[AMBER_BAROSTAT] != 1, AMBER_BARO_STOCHASTIC, "needs barostat=1"},
        {dynamics && v[AMBER_CSURFTEN] && v[AMBER_NTP] == 1, AMBER_CSURFTEN, "needs ntp=2 or 3"},
        {dynamics && v[AMBER_BAROSCALINGDIR] && v[AMBER_NTP] != 2, AMBER_BAROSCALINGDIR, "needs ntp=2"},
        {v[AMBER_NTT] == 2 && amber_integer(mdin, AMBER_VRAND) % amber_integer(mdin, AMBER_NRESPA),
         AMBER_VRAND, "must be a multiple of nrespa"},
    };
    amber_check_rules(mdin, rules, sizeof rules / sizeof *rules, refusals);
}

/* Round numbers fall on the steps at which the log stops the device anyway. */
static int round_interval(double most)
{
    static const int intervals[] = {100, 50, 20, 10, 5, 2, 1};
    const int *interval = intervals;
    while (*interval > 1 && *interval > most * (1 + 1e-9))
        interval++;
    return *interval;
}

static md_thermostat_kind thermostat_kind(const double *value)
{
    static const md_thermostat_kind by_ntt[] = {
        [1] = MD_THERMOSTAT_WEAK, [3] = MD_THERMOSTAT_LANGEVIN, [11] = MD_THERMOSTAT_STOCHASTIC_RESCALE};
    static const md_thermostat_kind in_middle[] = {MD_THERMOSTAT_NONE, MD_THERMOSTAT_LANGEVIN,
                                                   MD_THERMOSTAT_COLLISIONS};
    return value[AMBER_ISCHEME] ? in_middle[(int)value[AMBER_ITHERMOSTAT]] : by_ntt[(int)value[AMBER_NTT]];
}

/* Amber's weak thermostat scales velocities at every step. Ours does so 25 times in the relaxation time, and
 * still feels every step's kinetic energy. */
static void set_thermostat(amber_session *session)
{
    const double *value = session->mdin.value;
    md_thermostat *thermostat = &session->job->protocol.thermostat;
    const double friction = value[value[AMBER_ISCHEME] ? AMBER_THERM_PAR : AMBER_GAMMA_LN];
    *thermostat = (md_thermostat){.kind = thermostat_kind(value),
                                  .temperature = value[AMBER_TEMP0],
                                  .friction = friction,
                                  .hydrogen_friction = friction,
                                  .time = value[AMBER_TAUTP],
                                  .ramp = {.point = session->ramp.at, .count = session->ramp.count},
                                  .feels = value[AMBER_NTT] == 1 ? MD_FEELS_EVERY_STEP : MD_FEELS_STEP,
                                  .with_kick = !value[AMBER_ISCHEME]};
    const double by_ramp = session->shortest_ramp ? (double)session->shortest_ramp / 100 : INFINITY,
                 by_time = md_thermostat_scales(thermostat) ? value[AMBER_TAUTP] / (25 * value[AMBER_DT])
                                                            : INFINITY;
    thermostat->interval = round_interval(fmin(by_ramp, by_time));
    /* This one does not relax the kinetic energy, but draws it anew at step 1 and after each tautp. */
    if (thermostat->kind == MD_THERMOSTAT_STOCHASTIC_RESCALE) {
        thermostat->interval = (int)fmax(1, fmin(INT_MAX, value[AMBER_TAUTP] / value[AMBER_DT] + 1e-6));
        thermostat->time = value[AMBER_DT];
        thermostat->offset = AMBER_FIRST_STEP;
    }
    if (md_thermostat_has_friction(thermostat) && friction == 0) {
        thermostat->kind = MD_THERMOSTAT_NONE;
        md_job_note(session->job, "Warning: %s=0 controls no temperature",
                    value[AMBER_ISCHEME] ? "therm_par" : "ntt=3 with gamma_ln");
    }
}

static void set_barostat(amber_session *session)
{
    static const md_cell_geometry geometries[] = {MD_CELL_ISOTROPIC, MD_CELL_FLEXIBLE,
                                                  MD_CELL_SEMI_ISOTROPIC};
    const double *value = session->mdin.value;
    md_barostat *barostat = &session->job->protocol.barostat;
    *barostat = (md_barostat){.kind = value[AMBER_BARO_STOCHASTIC] ? MD_BAROSTAT_STOCHASTIC_RESCALE
                                                                   : MD_BAROSTAT_BERENDSEN,
                              .geometry = geometries[(int)value[AMBER_NTP] - 1],
                              .temperature = value[AMBER_TEMP0],
                              .time = value[AMBER_TAUP],
                              .feels_half_step = true,
                              .begins_with_molecules = !value[AMBER_IBELLY]};
    if (value[AMBER_BAROSTAT] == 2) {
        barostat->kind = MD_BAROSTAT_MONTE_CARLO;
        barostat->interval = (int)value[AMBER_MCBARINT];
        barostat->moves = (md_volume_moves){.tries_to_adapt = 10};
    }
    if (value[AMBER_CSURFTEN])
        barostat->surface_tension = 100 * value[AMBER_GAMMA_TEN] * value[AMBER_NINTERFACE];
    for (int d = 0; d < 3; d++) {
        barostat->pressure[d] = value[AMBER_PRES0];
        barostat->compressibility[d] = 1e-6 * value[AMBER_COMP];
        barostat->held[d] = value[AMBER_BAROSCALINGDIR] && value[AMBER_BAROSCALINGDIR] != d + 1;
    }
}

/* One atom cannot turn, and two cannot turn about their axis. */
static int rigid_motions(const amber_session *session)
{
    const size_t atoms = session->job->system.atoms.count;
    return session->mdin.value[AMBER_NTB] || atoms == 1 ? 3 : atoms == 2 ? 5 : 6;
}

void amber_set_coupling(amber_session *session)
{
    const double *value = session->mdin.value;
    md_protocol *protocol = &session->job->protocol;
    set_thermostat(session);
    if (value[AMBER_NTP])
        set_barostat(session);
    if (value[AMBER_NSCM] && !md_thermostat_has_friction(&protocol->thermostat)) {
        protocol->momentum_interval = (int)value[AMBER_NSCM];
        protocol->rotation_interval = value[AMBER_NTB] ? 0 : protocol->momentum_interval;
        protocol->degrees_of_freedom -= rigid_motions(session);
    }
    if (value[AMBER_NTT] == 2)
        protocol->redrawing = (md_redrawing){.interval = amber_integer(&session->mdin, AMBER_VRAND),
                                             .temperature = value[AMBER_TEMP0],
                                             .ramp = protocol->thermostat.ramp,
                                             .keeps_drift = !protocol->momentum_interval};
    protocol->cancels_net_force = value[AMBER_NTB] && value[AMBER_NETFRC];
    protocol->speed_limit = fmax(0, VELOCITY_UNIT * value[AMBER_VLIMIT]);
}
