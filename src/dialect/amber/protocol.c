/* From mdin's settings to the protocol. */
#include "dialect/amber/session.h"

#include "model/long_range.h"
#include "model/velocities.h"

#include <math.h>

/* Amber's sizes have no factors but 2, 3 and 5, and the first is even. */
static int grid_size(int least, bool even)
{
    for (int size = least;; size++) {
        int rest = size;
        for (int factor = 2; factor <= 5; factor++)
            md_divide_out(&rest, factor);
        if (rest == 1 && !(even && size % 2))
            return size;
    }
}

/* Each copy of a replicated system gets the grid of the original. */
static md_status set_grid(amber_session *session, int d, md_ewald *ewald, md_error *err)
{
    const md_job *job = session->job;
    double *size = &session->mdin.value[AMBER_NFFT1 + d];
    const int copies = job->options.replicate[d];
    const double points = floor(
        md_vec_length(job->state.cell.edge[d]) / copies * session->mdin.value[AMBER_GRID_DENSITY] + 1e-9);
    if (*size == 0)
        *size = points > MD_MAX_GRID ? points : grid_size((int)fmax(points, ewald->order), d == 0);
    if (*size < ewald->order || *size * copies > MD_MAX_GRID)
        return amber_fail(&session->mdin, AMBER_NFFT1 + d, err, "must be from the order to %d",
                          MD_MAX_GRID / copies);
    ewald->grid[d] = (int)*size * copies;
    return MD_OK;
}

/* Amber's mesh has a node at the centre of the box, which an odd size keeps off the corner. */
static void align_mesh(const md_ewald *ewald, md_cell *cell)
{
    for (int d = 0; d < 3; d++)
        if (ewald->grid[d] % 2)
            cell->origin = md_vec_step(cell->origin, 0.5 / ewald->grid[d], cell->edge[d]);
}

/* Amber corrects for the attraction only. */
static md_status set_tail(md_interactions *in, const md_system *system, md_error *err)
{
    md_system attractive = *system;
    if (!(attractive.lj.at = calloc(system->lj.count, sizeof *system->lj.at)))
        return md_out_of_memory(err);
    for (size_t k = 0; k < system->lj.count; k++)
        attractive.lj.at[k].c6 = system->lj.at[k].c6;
    const md_status status = md_set_lj_tail(in, &attractive, err);
    free(attractive.lj.at);
    return status;
}

static md_status set_long_range(amber_session *session, md_interactions *in, md_error *err)
{
    md_job *job = session->job;
    const amber_mdin *mdin = &session->mdin;
    const double *value = mdin->value, width = md_cell_least_width(&job->state.cell),
                 remainder = value[AMBER_DSUM_TOL] * in->cutoff;
    if (2 * in->cutoff > width)
        return amber_fail(mdin, AMBER_CUT, err,
                          "is too long for a box that is %g A wide; the limit is half of that", width);
    if (remainder >= 0.5)
        return amber_fail(mdin, AMBER_DSUM_TOL, err, "is too large for this cutoff");
    in->coulomb_form = MD_COULOMB_EWALD;
    in->ewald = (md_ewald){.beta = value[AMBER_EW_COEFF] > 0 ? value[AMBER_EW_COEFF]
                                                             : md_ewald_beta(in->cutoff, remainder),
                           .order = (int)value[AMBER_ORDER],
                           .net_charge_term = true,
                           .least_squares = true};
    for (int d = 0; d < 3; d++)
        MD_TRY(set_grid(session, d, &in->ewald, err));
    if (job->options.engine.exact_mesh)
        align_mesh(&in->ewald, &job->state.cell);
    return value[AMBER_VDWMETH] ? set_tail(in, &job->system, err) : MD_OK;
}

static md_status set_interactions(amber_session *session, md_error *err)
{
    const double *value = session->mdin.value;
    md_protocol *protocol = &session->job->protocol;
    md_interactions *in = &protocol->interactions;
    const bool switched = value[AMBER_FSWITCH] > 0;
    in->cutoff = in->coulomb_cutoff = fmin(value[AMBER_CUT], 1e5);
    in->lj_form = switched ? MD_LJ_FORCE_SWITCH_R3 : MD_LJ_CUT;
    in->switch_distance = switched ? value[AMBER_FSWITCH] : in->cutoff;
    in->coulomb_form = MD_COULOMB_CUT;
    in->coulomb_constant =
        session->prmtop.coulomb_constant / value[value[AMBER_IGB] ? AMBER_INTDIEL : AMBER_DIELC];
    protocol->field =
        (md_field){{value[AMBER_EFX], value[AMBER_EFY], value[AMBER_EFZ]}, .per_cell = value[AMBER_EFN] != 0};
    protocol->restraint_scale = 1;
    protocol->reference_rule = MD_REFERENCES_MOLECULES;
    return value[AMBER_NTB] ? set_long_range(session, in, err) : MD_OK;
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
    const bool weak = value[AMBER_BAROSTAT] == 1;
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
                weak ? "barostat=1 scales hydrogen groups at intervals, not molecules at every step"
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

md_status amber_set_protocol(amber_session *session, md_error *err)
{
    md_job *job = session->job;
    md_protocol *protocol = &job->protocol;
    const double *value = session->mdin.value;
    MD_TRY(set_interactions(session, err));
    protocol->timestep = value[AMBER_DT];
    protocol->pair_interval = protocol->mesh_interval = 1;
    protocol->velocities_lag = true;
    protocol->boltzmann = AMBER_BOLTZMANN;
    protocol->degrees_of_freedom = (double)md_degrees_of_freedom(&job->system);
    if (value[AMBER_IMIN])
        return MD_OK;
    if (value[AMBER_NRESPA] > 1) {
        protocol->mesh_interval = value[AMBER_NTB] ? (int)value[AMBER_NRESPA] : 1;
        md_job_note(job, value[AMBER_NTB]
                             ? "nrespa: the slow force is all Coulomb force beyond a smooth switch"
                             : "nrespa: without a box, every force is evaluated at every step");
    }
    set_thermostat(session);
    if (value[AMBER_NTP])
        set_barostat(session);
    if (value[AMBER_NSCM] && protocol->thermostat.kind != MD_THERMOSTAT_LANGEVIN) {
        protocol->momentum_interval = (int)value[AMBER_NSCM];
        protocol->degrees_of_freedom -= value[AMBER_NTB] ? 3 : 6;
    }
    note_what_is_not_applied(session);
    return MD_OK;
}
