/* From the mdp's integrator, thermostat and barostat to the protocol. */
#include "dialect/gromacs/session.h"

#include "model/barostat.h"
#include "model/velocities.h"

#include <math.h>

enum { LONGEST_INTERVAL = 100, MAX_RAMP_POINTS = 1000 };

static md_status set_ramps(gromacs_session *session, md_thermostat *thermostat, md_error *err)
{
    const gromacs_mdp *mdp = &session->mdp;
    const int baths = thermostat->bath_count;
    const int64_t *kind = mdp->annealing.at;
    const size_t kinds = mdp->annealing.count;
    bool any = false;
    for (size_t b = 0; b < kinds; b++)
        any |= kind[b] != MDP_NO_ANNEALING;
    if (!any || !baths)
        return MD_OK;
    if (kinds != (size_t)baths)
        return mdp_fail(mdp, &mdp->annealing, err, "needs one word for each of tc-grps");
    double counts[MD_MAX_BATHS], times[MD_MAX_BATHS * MAX_RAMP_POINTS],
        temperatures[MD_MAX_BATHS * MAX_RAMP_POINTS];
    size_t total = 0;
    MD_TRY(mdp_numbers(mdp, &mdp->annealing_npoints, kinds, counts, err));
    for (int b = 0; b < baths; total += (size_t)counts[b++])
        if (counts[b] != rint(counts[b]) || counts[b] < (kind[b] == MDP_NO_ANNEALING ? 0 : 2) ||
            counts[b] > MAX_RAMP_POINTS)
            return mdp_fail(mdp, &mdp->annealing_npoints, err,
                            "must be from 2 to %d for each group that anneals", MAX_RAMP_POINTS);
    MD_TRY(mdp_numbers(mdp, &mdp->annealing_time, total, times, err));
    MD_TRY(mdp_numbers(mdp, &mdp->annealing_temp, total, temperatures, err));
    for (size_t p = 0; p < total; p++)
        MD_TRY(md_list_push(&session->ramp_points, err,
                            (md_ramp_point){(times[p] - mdp->tinit) / mdp->dt, temperatures[p]}));
    for (size_t b = 0, first = 0; b < kinds; first += (size_t)counts[b++]) {
        const bool periodic = kind[b] == MDP_PERIODIC;
        if (kind[b] == MDP_NO_ANNEALING)
            continue;
        if (periodic ? times[first] != 0 : times[first] > mdp->tinit)
            return mdp_fail(mdp, &mdp->annealing_time, err, "must begin %s",
                            periodic ? "at 0 to be periodic" : "no later than tinit");
        const size_t count = (size_t)counts[b];
        thermostat->bath[b].ramp = (md_ramp){session->ramp_points.at + first, count,
                                             periodic ? times[first + count - 1] / mdp->dt : 0};
    }
    return MD_OK;
}

/* The job's interval, or GROMACS's choice: a divisor of 100 that gives at least `couplings` in `time`. */
static int interval_of(int64_t given, double time, int couplings, double timestep)
{
    if (given > 0)
        return (int)given;
    int interval = (int)fmax(1, fmin(LONGEST_INTERVAL, time / (couplings * timestep) + 1e-3));
    while (LONGEST_INTERVAL % interval)
        interval--;
    return interval;
}

static md_status set_thermostat(gromacs_session *session, md_thermostat *thermostat, md_error *err)
{
    static const md_thermostat_kind kinds[] = {[MDP_BERENDSEN] = MD_THERMOSTAT_WEAK,
                                               [MDP_RESCALE] = MD_THERMOSTAT_STOCHASTIC_RESCALE,
                                               [MDP_EXTENDED] = MD_THERMOSTAT_NOSE_HOOVER};
    const gromacs_mdp *mdp = &session->mdp;
    const size_t baths = mdp->tc_grps.count;
    double time[MD_MAX_BATHS], temperature[MD_MAX_BATHS], shortest = INFINITY;
    MD_TRY(mdp_numbers(mdp, &mdp->tau_t, baths, time, err));
    MD_TRY(mdp_numbers(mdp, &mdp->ref_t, baths, temperature, err));
    thermostat->kind = mdp->integrator == MDP_SD ? MD_THERMOSTAT_LANGEVIN : kinds[mdp->tcoupl];
    thermostat->bath_count = (int)baths;
    thermostat->feels = mdp->integrator == MDP_VV ? MD_FEELS_STEP : MD_FEELS_HALF_STEP;
    thermostat->largest_scale = thermostat->kind == MD_THERMOSTAT_WEAK ? 1.25 : 0;
    if (thermostat->kind == MD_THERMOSTAT_NOSE_HOOVER && gromacs_is_velocity_verlet(mdp))
        thermostat->chain_length = (int)fmax(1, (double)mdp->nh_chain_length);
    for (size_t b = 0; b < baths; b++) {
        md_bath *bath = &thermostat->bath[b];
        const bool at_once = time[b] == 0 && thermostat->kind == MD_THERMOSTAT_STOCHASTIC_RESCALE;
        if (temperature[b] < 0)
            return mdp_fail(mdp, &mdp->ref_t, err, "must not be negative");
        bath->temperature = temperature[b];
        bath->time = bath->degrees_of_freedom < 1 ? INFINITY
                     : time[b] > 0                ? time[b]
                     : at_once                    ? 1e-30
                                                  : INFINITY;
        bath->friction = time[b] > 0 ? 1 / time[b] : 0;
        shortest = time[b] > 0 ? fmin(shortest, time[b]) : shortest;
    }
    thermostat->interval = interval_of(mdp->nsttcouple, shortest,
                                       thermostat->kind == MD_THERMOSTAT_NOSE_HOOVER ? 20 : 5, mdp->dt);
    return MD_OK;
}

/* That of the groups that are coupled, by their degrees of freedom; NaN if there are none. */
static double ensemble_temperature(const gromacs_mdp *mdp, const md_thermostat *thermostat)
{
    if (mdp->ensemble_temperature_setting == MDP_ENSEMBLE_CONSTANT)
        return mdp->ensemble_temperature;
    double first = NAN, excess = 0, degrees = 0;
    for (const md_bath *bath = thermostat->bath; bath < thermostat->bath + thermostat->bath_count; bath++)
        if (!isinf(bath->time)) {
            first = isnan(first) ? bath->temperature : first;
            excess += bath->degrees_of_freedom * (bath->temperature - first),
                degrees += bath->degrees_of_freedom;
        }
    return first + excess / degrees;
}

double gromacs_temperature(const gromacs_session *session)
{
    return ensemble_temperature(&session->mdp, &session->job->protocol.thermostat);
}

static md_status set_targets(const gromacs_mdp *mdp, md_barostat *barostat, md_error *err)
{
    static const size_t counts[] = {1, 2, 6, 2};
    const size_t count = counts[mdp->pcoupltype];
    const bool by_tension = mdp->pcoupltype == MDP_SURFACE_TENSION;
    double pressure[6] = {0}, compressibility[6] = {0};
    MD_TRY(mdp_first_numbers(mdp, &mdp->compressibility, count, compressibility, err));
    MD_TRY(mdp_first_numbers(mdp, &mdp->ref_p, count, pressure, err));
    for (size_t d = 0; d < 3; d++) {
        const size_t given = count == 6 ? d : count == 2 && d == 2;
        barostat->pressure[d] = pressure[by_tension ? 1 : given];
        barostat->compressibility[d] = compressibility[given];
        barostat->shear_compressibility[d] = compressibility[3 + d];
        barostat->shear_pressure[d] = pressure[3 + d];
    }
    barostat->surface_tension = by_tension ? 10 * pressure[0] : 0;
    /* These hold the tension itself, whatever the pressure along z comes to. Under Berendsen's, the area and
     * the height then each take a whole compressibility, where otherwise each axis takes a third. */
    barostat->follows_z = by_tension && mdp->pcoupl != MDP_RESCALE;
    for (int d = 0; by_tension && mdp->pcoupl == MDP_BERENDSEN && d < 3; d++)
        barostat->compressibility[d] *= d < 2 ? 1.5 : 3;
    if (mdp->pcoupl == MDP_RESCALE && md_barostat_shears(barostat))
        return mdp_fail(mdp, &mdp->compressibility, err, "must be 0 off the diagonal with C-rescale");
    return MD_OK;
}

/* GROMACS's formula for the piston's mass gives a number in its own units. */
static md_status set_mttk(gromacs_session *session, md_barostat *barostat, md_error *err)
{
    const gromacs_mdp *mdp = &session->mdp;
    md_thermostat *thermostat = &session->job->protocol.thermostat;
    if (!gromacs_is_velocity_verlet(mdp) || thermostat->kind != MD_THERMOSTAT_NOSE_HOOVER ||
        barostat->geometry != MD_CELL_ISOTROPIC || session->job->system.constraints.count)
        return mdp_fail(mdp, &mdp->pcoupl, err,
                        "needs md-vv, Nose-Hoover, an isotropic box and no constraints");
    const double softness = barostat->compressibility[0] * MD_BAR * MD_BOLTZMANN * barostat->temperature /
                            md_cell_volume(&session->job->state.cell);
    barostat->mass = pow(mdp->tau_p / (2 * MD_PI), 2) / (softness * MD_KJ_PER_KCAL);
    barostat->decay = mdp->tau_t.at[0];
    barostat->at_once = false;
    barostat->interval = thermostat->interval = (int)fmin(barostat->interval, thermostat->interval);
    return MD_OK;
}

static md_status set_barostat(gromacs_session *session, md_barostat *barostat, md_error *err)
{
    static const md_barostat_kind kinds[] = {[MDP_BERENDSEN] = MD_BAROSTAT_BERENDSEN,
                                             [MDP_RESCALE] = MD_BAROSTAT_STOCHASTIC_RESCALE,
                                             [MDP_EXTENDED] = MD_BAROSTAT_PARRINELLO_RAHMAN,
                                             [MDP_MTTK] = MD_BAROSTAT_MTTK};
    static const md_cell_geometry geometries[] = {MD_CELL_ISOTROPIC, MD_CELL_SEMI_ISOTROPIC, MD_CELL_FLEXIBLE,
                                                  MD_CELL_SEMI_ISOTROPIC};
    const gromacs_mdp *mdp = &session->mdp;
    const double temperature = ensemble_temperature(mdp, &session->job->protocol.thermostat);
    if (mdp->tau_p == 0)
        return mdp_fail(mdp, &mdp->tau_p, err, "must be positive");
    if (isnan(temperature) && (mdp->pcoupl == MDP_RESCALE || mdp->pcoupl == MDP_MTTK))
        return mdp_fail(mdp, &mdp->pcoupl, err, "needs a thermostat, whose temperature it takes");
    *barostat = (md_barostat){
        .kind = kinds[mdp->pcoupl],
        .geometry = geometries[mdp->pcoupltype],
        .temperature = isnan(temperature) ? 0 : temperature,
        .time = mdp->tau_p,
        .interval = interval_of(mdp->nstpcouple, mdp->tau_p, mdp->pcoupl >= MDP_EXTENDED ? 200 : 25, mdp->dt),
        .at_once = true,
        .counts_fixed_atoms = md_count_fixed_atoms(&session->job->system) > 0};
    MD_TRY(set_targets(mdp, barostat, err));
    MD_TRY(gromacs_couple_walls(session, barostat, err));
    return mdp->pcoupl == MDP_MTTK ? set_mttk(session, barostat, err) : MD_OK;
}

/* The numbers are the strength, the angular frequency, and the time and width of a pulse. GROMACS's field
 * adds nothing to the virial. */
static md_status set_field(gromacs_session *session, md_field *field, md_error *err)
{
    const double volt = 96.48533212 / MD_KJ_PER_KCAL; /* kcal/mol/e */
    const gromacs_mdp *mdp = &session->mdp;
    for (int d = 0; d < 3; d++) {
        double given[4] = {0};
        MD_TRY(mdp->electric_field[d].count ? mdp_numbers(mdp, &mdp->electric_field[d], 4, given, err)
                                            : MD_OK);
        if (given[0] == 0)
            continue;
        const bool pulsed = given[3] > 0;
        const double frequency = given[1], peak = (pulsed ? given[2] : 0) - mdp->tinit,
                     narrowness = pulsed ? 1 / given[3] : 0;
        field->without_virial = true;
        field->strength[d] = 0.1 * volt * given[0];
        if (gromacs_minimises(session)) /* where time stands still */
            field->strength[d] *= cos(frequency * peak) * exp(-0.5 * pow(narrowness * peak, 2));
        else if (frequency != 0 || pulsed)
            field->pulse[d] =
                (md_pulse){frequency * mdp->dt / (2 * MD_PI), narrowness * mdp->dt, peak / mdp->dt};
    }
    return MD_OK;
}

md_status gromacs_set_dynamics(gromacs_session *session, md_error *err)
{
    md_job *job = session->job;
    const gromacs_mdp *mdp = &session->mdp;
    md_protocol *protocol = &job->protocol;
    const bool moves = !gromacs_minimises(session);
    protocol->parameters.restraint_scale = 1;
    protocol->parameters.push_scale = !gromacs_reruns(session) && !md_job_only_evaluates(job);
    protocol->reference_rule = mdp->refcoord_scaling ? MD_REFERENCES_SCALE : MD_REFERENCES_STAY;
    protocol->timestep = mdp->dt;
    protocol->pair_interval = protocol->mesh_interval = 1;
    protocol->velocities_lag = !gromacs_is_velocity_verlet(mdp);
    protocol->constrain_start =
        !mdp->continuation && !session->job->checkpoints.resumed && !md_job_only_evaluates(job);
    protocol->boltzmann = MD_BOLTZMANN;
    protocol->momentum_interval = moves && mdp->comm_mode != MDP_COMM_NONE ? (int)mdp->nstcomm : 0;
    protocol->rotation_interval = mdp->comm_mode == MDP_COMM_ANGULAR ? protocol->momentum_interval : 0;
    protocol->keeps_z_momentum = mdp->nwall;
    MD_TRY(gromacs_count_degrees_of_freedom(job, err));
    if (moves && (mdp->integrator == MDP_SD || mdp->tcoupl))
        MD_TRY(set_thermostat(session, &protocol->thermostat, err));
    if (moves)
        MD_TRY(set_ramps(session, &protocol->thermostat, err));
    if (moves && mdp->pcoupl)
        MD_TRY(set_barostat(session, &protocol->barostat, err));
    gromacs_hold_references_between_walls(session);
    MD_TRY(gromacs_add_colvars(session, ensemble_temperature(mdp, &protocol->thermostat), err));
    md_job_note(job, "%.2f degrees of freedom", protocol->degrees_of_freedom);
    return set_field(session, &protocol->parameters.field, err);
}
