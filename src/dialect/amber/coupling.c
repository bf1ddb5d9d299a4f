#include "dialect/amber/coupling.h"

#include <math.h>

void amber_check_coupling(const amber_mdin *mdin, amber_refusals *refusals)
{
    const double *v = mdin->value;
    const bool dynamics = !v[AMBER_IMIN];
    const amber_rule rules[] = {
        {v[AMBER_ISCHEME] != 0, AMBER_ISCHEME, "is not supported"},
        {v[AMBER_NTP] && v[AMBER_CSURFTEN] && v[AMBER_CSURFTEN] != 3, AMBER_CSURFTEN,
         "is not supported; interfaces must lie in the xy plane"},
        {v[AMBER_NTP] && v[AMBER_IBELLY], AMBER_IBELLY, "is not supported under a barostat"},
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

static void set_thermostat(amber_session *session)
{
    const double *value = session->mdin.value;
    md_thermostat *thermostat = &session->job->protocol.thermostat;
    const int64_t ntt = amber_integer(&session->mdin, AMBER_NTT);
    const double relaxation = value[AMBER_TAUTP] / value[AMBER_DT];
    double longest = session->shortest_ramp ? (double)session->shortest_ramp / 100 : INFINITY;
    *thermostat = (md_thermostat){.temperature = value[AMBER_TEMP0],
                                  .friction = value[AMBER_GAMMA_LN],
                                  .hydrogen_friction = value[AMBER_GAMMA_LN],
                                  .time = value[AMBER_TAUTP],
                                  .on_step = true,
                                  .ramp = {.point = session->ramp.at, .count = session->ramp.count}};
    if (ntt == 1 || ntt == 11) {
        thermostat->kind = ntt == 1 ? MD_THERMOSTAT_WEAK : MD_THERMOSTAT_STOCHASTIC_RESCALE;
        longest = fmin(longest, relaxation / (ntt == 1 ? 10 : 5));
    } else if (ntt == 3 && value[AMBER_GAMMA_LN] > 0) {
        thermostat->kind = MD_THERMOSTAT_LANGEVIN;
    }
    thermostat->interval = round_interval(longest);
    if (thermostat->kind == MD_THERMOSTAT_LANGEVIN)
        md_job_note(session->job, "ntt=3 is served by the BAOAB Langevin integrator");
    else if (thermostat->kind != MD_THERMOSTAT_NONE && thermostat->interval > 1)
        md_job_note(session->job, "ntt=%d rescales every %d steps, with the same tautp", (int)ntt,
                    thermostat->interval);
    else if (ntt == 3)
        md_job_note(session->job, "Warning: ntt=3 with gamma_ln=0 controls no temperature");
}

static void set_barostat(amber_session *session)
{
    static const md_cell_geometry geometries[] = {MD_CELL_ISOTROPIC, MD_CELL_FLEXIBLE,
                                                  MD_CELL_SEMI_ISOTROPIC};
    const double *value = session->mdin.value;
    const bool weak = value[AMBER_BAROSTAT] == 1 && !value[AMBER_BARO_STOCHASTIC];
    md_barostat *barostat = &session->job->protocol.barostat;
    *barostat = (md_barostat){.kind = weak ? MD_BAROSTAT_BERENDSEN : MD_BAROSTAT_STOCHASTIC_RESCALE,
                              .geometry = geometries[(int)value[AMBER_NTP] - 1],
                              .temperature = value[AMBER_TEMP0],
                              .time = value[AMBER_TAUP]};
    if (value[AMBER_CSURFTEN])
        barostat->surface_tension = 100 * value[AMBER_GAMMA_TEN] * value[AMBER_NINTERFACE];
    for (int d = 0; d < 3; d++) {
        const bool moves = !value[AMBER_BAROSCALINGDIR] || value[AMBER_BAROSCALINGDIR] == d + 1;
        barostat->pressure[d] = value[AMBER_PRES0];
        barostat->compressibility[d] = moves ? 1e-6 * value[AMBER_COMP] : 0;
    }
    md_job_note(session->job,
                value[AMBER_BAROSTAT] == 1
                    ? "barostat=1 scales hydrogen groups at intervals, not molecules at every step"
                    : "barostat=2 (Monte Carlo) is served by stochastic cell rescaling, which has "
                      "the same ensemble; it uses taup and comp");
}

static void note_what_is_not_applied(amber_session *session)
{
    const double *value = session->mdin.value;
    const md_protocol *protocol = &session->job->protocol;
    const char *drift = protocol->thermostat.kind == MD_THERMOSTAT_LANGEVIN
                            ? "Langevin friction damps the drift that it causes"
                        : protocol->momentum_interval
                            ? "the drift that it causes is removed every nscm steps"
                            : "with nscm=0, nothing removes the drift that it causes";
    if (value[AMBER_NTB] && value[AMBER_NETFRC])
        md_job_note(session->job, "netfrc is not applied: the mesh's net force is left in, and %s", drift);
    if (value[AMBER_VLIMIT] > 0)
        md_job_note(session->job,
                    "vlimit is not applied: no velocity is capped, and a run that blows up stops");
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
    if (value[AMBER_NSCM] && protocol->thermostat.kind != MD_THERMOSTAT_LANGEVIN) {
        protocol->momentum_interval = (int)value[AMBER_NSCM];
        protocol->rotation_interval = value[AMBER_NTB] ? 0 : protocol->momentum_interval;
        protocol->degrees_of_freedom -= rigid_motions(session);
    }
    if (value[AMBER_NTT] == 2)
        protocol->redrawing = (md_redrawing){.interval = amber_integer(&session->mdin, AMBER_VRAND),
                                             .temperature = value[AMBER_TEMP0],
                                             .ramp = protocol->thermostat.ramp,
                                             .keeps_drift = !protocol->momentum_interval};
    note_what_is_not_applied(session);
}
