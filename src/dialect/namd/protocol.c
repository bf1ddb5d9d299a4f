/* From NAMD's keywords to the protocol. */
#include "dialect/namd/session.h"

#include "model/long_range.h"
#include "model/sides.h"
#include "model/units.h"
#include "model/velocities.h"

#include <inttypes.h>
#include <math.h>

/* NAMD's sizes are 2 2^i 3^j 5^k 7^l 11^m, with k <= 2, l <= 1, m <= 1 and k + l + m <= i. */
static int grid_size(int least)
{
    for (int size = least + least % 2;; size += 2) {
        int rest = size / 2;
        const int i = md_divide_out(&rest, 2), k = md_divide_out(&rest, 5), l = md_divide_out(&rest, 7),
                  m = md_divide_out(&rest, 11);
        md_divide_out(&rest, 3);
        if (rest == 1 && k <= 2 && l <= 1 && m <= 1 && k + l + m <= i)
            return size;
    }
}

/* Each copy of a replicated system gets the grid of the original. */
static md_status set_grid(md_job *job, const namd_config *config, int d, md_ewald *ewald, md_error *err)
{
    const int copies = job->options.replicate[d];
    const double length = md_vec_length(job->state.cell.edge[d]) / copies;
    const namd_key key = namd_on(config, NAMD_PME_GRID_X + d) ? NAMD_PME_GRID_X + d : NAMD_PME_SPACING;
    if (!namd_given(config, key))
        return namd_fail(config, NAMD_PME, err, "needs PMEGridSpacing or PMEGridSize%c", 'X' + d);
    const double spacing = namd_given(config, NAMD_PME_SPACING) ? namd_real(config, NAMD_PME_SPACING) : 1.5;
    const double least = ceil(length / spacing - 1e-9),
                 wanted = key == NAMD_PME_SPACING ? least : namd_real(config, key);
    if (wanted * copies > MD_MAX_GRID)
        return namd_fail(config, key, err, "gives %.0f grid points along an edge; the limit is %d",
                         wanted * copies, MD_MAX_GRID);
    if (key != NAMD_PME_SPACING && wanted * copies < ewald->order)
        return namd_fail(config, key, err, "must be at least PMEInterpOrder");
    if (wanted < least)
        md_job_note(job, "Warning: PMEGridSize%c leaves more than %g A between grid points", 'X' + d,
                    spacing);
    ewald->grid[d] =
        copies * (key == NAMD_PME_SPACING ? grid_size((int)fmax(least, ewald->order)) : (int)wanted);
    return MD_OK;
}

static md_status set_ewald(md_job *job, const namd_config *config, md_interactions *in, md_error *err)
{
    md_ewald *ewald = &in->ewald;
    const double remainder = namd_real(config, NAMD_PME_TOLERANCE) * in->cutoff;
    if (md_cell_periodic_edges(&job->state.cell) < 3)
        return namd_fail(config, NAMD_PME, err, "needs a cell: three cellBasisVectors, or extendedSystem");
    if (remainder >= 0.5)
        return namd_fail(config, NAMD_PME_TOLERANCE, err, "is too large for this cutoff");
    ewald->beta = md_ewald_beta(in->cutoff, remainder);
    ewald->order = (int)namd_integer(config, NAMD_PME_ORDER);
    if (ewald->order < 4 || ewald->order > 8)
        return namd_fail(config, NAMD_PME_ORDER, err, "must be from 4 to 8");
    for (int d = 0; d < 3; d++)
        MD_TRY(set_grid(job, config, d, ewald, err));
    in->coulomb_form = MD_COULOMB_EWALD;
    md_job_note(job, "The job's PME: Ewald coefficient %.6f, grid %d %d %d, order %d", ewald->beta,
                ewald->grid[0], ewald->grid[1], ewald->grid[2], ewald->order);
    return MD_OK;
}

/* MSM interpolates at the same order by default, but on a grid of 2.5 A. A job that asks it for more gets our
 * highest order. */
static md_status set_ewald_for_msm(md_job *job, const namd_config *config, md_interactions *in, md_error *err)
{
    if (namd_on(config, NAMD_PME))
        return namd_fail(config, NAMD_MSM, err, "cannot be used with PME");
    if (md_cell_periodic_edges(&job->state.cell) < 3)
        return namd_fail(config, NAMD_MSM, err,
                         "is supported only in a cell that is periodic along all three edges");
    const double spacing = fmin(1, fmax(0.5, 0.4 * namd_real(config, NAMD_MSM_SPACING)));
    const bool finer =
        spacing < 1 || namd_on(config, NAMD_MSM_QUALITY) || namd_on(config, NAMD_MSM_APPROXIMATION);
    in->coulomb_form = MD_COULOMB_EWALD;
    in->ewald =
        (md_ewald){md_ewald_beta(in->cutoff, (finer ? 1e-8 : 1e-6) * in->cutoff), .order = finer ? 8 : 4};
    for (int d = 0; d < 3; d++)
        in->ewald.grid[d] = grid_size(
            (int)fmin(MD_MAX_GRID, fmax(8, ceil(md_vec_length(job->state.cell.edge[d]) / spacing))));
    md_job_note(job, "An Ewald sum takes the place of MSM: coefficient %.6f, grid %d %d %d, order %d",
                in->ewald.beta, in->ewald.grid[0], in->ewald.grid[1], in->ewald.grid[2], in->ewald.order);
    return MD_OK;
}

static md_status set_switching(md_job *job, const namd_config *config, md_interactions *in, md_error *err)
{
    if (!namd_on(config, NAMD_SWITCHING)) {
        if (namd_on(config, NAMD_FORCE_SWITCHING))
            md_job_note(job, "Warning: vdwForceSwitching has no effect with switching off");
        return MD_OK;
    }
    MD_TRY(namd_need(config, NAMD_SWITCH_DISTANCE, NAMD_SWITCHING, err));
    in->switch_distance = namd_real(config, NAMD_SWITCH_DISTANCE);
    in->coulomb_form = MD_COULOMB_SHIFT;
    if (in->switch_distance > in->cutoff)
        return namd_fail(config, NAMD_SWITCH_DISTANCE, err, "must not exceed the cutoff");
    const bool force = namd_on(config, NAMD_FORCE_SWITCHING);
    if (in->switch_distance < in->cutoff)
        in->lj_form = force ? MD_LJ_FORCE_SWITCH_R3 : MD_LJ_SWITCH_R2;
    else if (force)
        return namd_fail(config, NAMD_SWITCH_DISTANCE, err,
                         "must be less than the cutoff for vdwForceSwitching");
    return MD_OK;
}

static md_status set_tail(md_job *job, const namd_config *config, md_interactions *in, md_error *err)
{
    const bool usual = namd_on(config, NAMD_LJ_CORRECTION), other = namd_on(config, NAMD_LJ_CORRECTION_ALT);
    const namd_key key = other ? NAMD_LJ_CORRECTION_ALT : NAMD_LJ_CORRECTION;
    if (!usual && !other)
        return MD_OK;
    if (usual && other)
        return namd_fail(config, key, err, "cannot be used with LJcorrection");
    if (md_cell_periodic_edges(&job->state.cell) < 3)
        return namd_fail(config, key, err, "needs a cell that is periodic along all three edges");
    return md_set_side_tails(&job->system, in, usual ? md_set_distinct_pair_tail : md_set_lj_tail, err);
}

static md_status set_intervals(md_job *job, const namd_config *config, md_error *err)
{
    const int64_t pair = namd_integer(config, NAMD_PAIR_INTERVAL),
                  mesh = namd_integer(config, NAMD_MESH_INTERVAL);
    const bool separate = namd_has_mesh(config) && mesh > 0;
    if (separate && (mesh % pair || mesh > INT32_MAX))
        return namd_fail(config, NAMD_MESH_INTERVAL, err, "must be a multiple of nonbondedFreq, below 2^31");
    md_protocol *protocol = &job->protocol;
    protocol->pair_interval = (int)pair;
    protocol->mesh_interval = (int)(separate ? mesh : pair);
    return MD_OK;
}

static md_status set_sphere(const namd_config *config, md_sphere *sphere, md_error *err)
{
    MD_TRY(namd_need(config, NAMD_SPHERE_CENTRE, NAMD_SPHERE, err));
    MD_TRY(namd_need(config, NAMD_SPHERE_RADIUS_1, NAMD_SPHERE, err));
    sphere->centre = config->value[NAMD_SPHERE_CENTRE].vector;
    sphere->wall[0] = (md_wall){namd_real(config, NAMD_SPHERE_RADIUS_1), namd_real(config, NAMD_SPHERE_K_1),
                                (int32_t)namd_integer(config, NAMD_SPHERE_EXPONENT_1)};
    if (namd_given(config, NAMD_SPHERE_RADIUS_2))
        sphere->wall[1] =
            (md_wall){namd_real(config, NAMD_SPHERE_RADIUS_2), namd_real(config, NAMD_SPHERE_K_2),
                      (int32_t)namd_integer(config, NAMD_SPHERE_EXPONENT_2)};
    return MD_OK;
}

static md_status set_cylinder(const namd_config *config, md_cylinder *cylinder, md_error *err)
{
    enum { RADIUS, LENGTH, K, EXPONENT };
    MD_TRY(namd_need(config, NAMD_CYLINDER_CENTRE, NAMD_CYLINDER, err));
    cylinder->centre = config->value[NAMD_CYLINDER_CENTRE].vector;
    cylinder->axis.at[namd_integer(config, NAMD_CYLINDER_AXIS)] = 1;
    for (int n = 0; n <= namd_given(config, NAMD_CYLINDER_RADIUS_2); n++) {
        const namd_key first = n ? NAMD_CYLINDER_RADIUS_2 : NAMD_CYLINDER_RADIUS_1;
        for (namd_key key = first; key < first + EXPONENT; key++)
            MD_TRY(namd_need(config, key, n ? first : NAMD_CYLINDER, err));
        cylinder->side[n] = cylinder->end[n] =
            (md_wall){namd_real(config, first + RADIUS), namd_real(config, first + K),
                      (int32_t)namd_integer(config, first + EXPONENT)};
        cylinder->end[n].radius = namd_real(config, first + LENGTH);
    }
    return MD_OK;
}

md_status namd_set_interactions(namd_session *session, md_error *err)
{
    md_job *job = session->job;
    const namd_config *config = &session->config;
    MD_TRY(namd_need(config, NAMD_CUTOFF, NAMD_KEY_COUNT, err));
    const double cutoff = namd_real(config, NAMD_CUTOFF), width = md_cell_least_width(&job->state.cell);
    if (2 * cutoff > width)
        return namd_fail(config, NAMD_CUTOFF, err,
                         "is too long for a cell that is %g A wide; the limit is half of that", width);

    md_interactions *in = &job->protocol.interactions;
    *in = (md_interactions){.cutoff = cutoff,
                            .switch_distance = cutoff,
                            .lj_form = MD_LJ_CUT,
                            .coulomb_cutoff = cutoff,
                            .coulomb_constant = NAMD_COULOMB / namd_real(config, NAMD_DIELECTRIC),
                            .coulomb_form = MD_COULOMB_CUT,
                            .pairs_follow_cutoff = true,
                            .skip_fixed_terms = !namd_on(config, NAMD_FIXED_FORCES)};
    MD_TRY(set_switching(job, config, in, err));
    MD_TRY(namd_set_solvent(session, err));
    if (namd_on(config, NAMD_SPHERE))
        MD_TRY(set_sphere(config, &in->sphere, err));
    MD_TRY(namd_on(config, NAMD_CYLINDER) ? set_cylinder(config, &in->cylinder, err) : MD_OK);
    MD_TRY(namd_set_surface(session, err));
    MD_TRY(namd_set_drude_terms(session, err));
    if (namd_has_mesh(config))
        MD_TRY((namd_on(config, NAMD_MSM) ? set_ewald_for_msm : set_ewald)(job, config, in, err));
    MD_TRY(set_tail(job, config, in, err));
    job->protocol.constrain_start = true;
    job->protocol.boltzmann = NAMD_BOLTZMANN;
    return set_intervals(job, config, err);
}

static md_status set_thermostat(const namd_config *config, md_thermostat *thermostat, md_error *err)
{
    *thermostat = (md_thermostat){.kind = MD_THERMOSTAT_NONE};
    if (namd_on(config, NAMD_LANGEVIN)) {
        if (namd_on(config, NAMD_STOCHASTIC))
            return namd_fail(config, NAMD_STOCHASTIC, err, "cannot be used with langevin");
        MD_TRY(namd_need(config, NAMD_LANGEVIN_TEMP, NAMD_LANGEVIN, err));
        MD_TRY(namd_need(config, NAMD_LANGEVIN_DAMPING, NAMD_LANGEVIN, err));
        const double friction = namd_real(config, NAMD_LANGEVIN_DAMPING);
        *thermostat =
            (md_thermostat){.kind = MD_THERMOSTAT_LANGEVIN,
                            .temperature = namd_real(config, NAMD_LANGEVIN_TEMP),
                            .friction = friction,
                            .hydrogen_friction = namd_on(config, NAMD_LANGEVIN_HYDROGEN) ? friction : 0,
                            .with_kick = !namd_on(config, NAMD_LANGEVIN_BAOAB)};
    } else if (namd_on(config, NAMD_STOCHASTIC)) {
        MD_TRY(namd_need(config, NAMD_STOCHASTIC_TEMP, NAMD_STOCHASTIC, err));
        MD_TRY(namd_need(config, NAMD_STOCHASTIC_PERIOD, NAMD_STOCHASTIC, err));
        const namd_key interval =
            namd_given(config, NAMD_STOCHASTIC_INTERVAL) ? NAMD_STOCHASTIC_INTERVAL : NAMD_STEPS_PER_CYCLE;
        *thermostat = (md_thermostat){.kind = MD_THERMOSTAT_STOCHASTIC_RESCALE,
                                      .temperature = namd_real(config, NAMD_STOCHASTIC_TEMP),
                                      .time = namd_real(config, NAMD_STOCHASTIC_PERIOD),
                                      .interval = (int)namd_integer(config, interval),
                                      .feels = MD_FEELS_STEP};
    }
    return MD_OK;
}

static md_status set_field(const namd_config *config, const md_cell *cell, md_field *field, md_error *err)
{
    *field = (md_field){0};
    if (!namd_on(config, NAMD_FIELD_ON))
        return MD_OK;
    MD_TRY(namd_need(config, NAMD_FIELD, NAMD_FIELD_ON, err));
    if (namd_on(config, NAMD_FIELD_FREQUENCY))
        return namd_fail(config, NAMD_FIELD_FREQUENCY, err,
                         "must be 0: a field that oscillates is not supported");
    field->per_cell = namd_on(config, NAMD_FIELD_NORMALIZED);
    if (field->per_cell && md_cell_periodic_edges(cell) < 3)
        return namd_fail(config, NAMD_FIELD_NORMALIZED, err,
                         "needs a cell that is periodic along all three edges");
    for (int d = 0; d < 3; d++)
        field->strength[d] =
            config->value[NAMD_FIELD].vector.at[d] * cos(namd_real(config, NAMD_FIELD_PHASE) * MD_PI / 180);
    return MD_OK;
}

double namd_reassigned_temperature(const namd_config *config)
{
    const namd_key key = namd_given(config, NAMD_REASSIGN_TEMP) ? NAMD_REASSIGN_TEMP : NAMD_TEMPERATURE;
    return namd_given(config, key) ? namd_real(config, key) : 0;
}

static md_status set_reassignment(const namd_config *config, md_protocol *protocol, md_error *err)
{
    const int64_t interval = namd_integer(config, NAMD_REASSIGN_INTERVAL), slow = protocol->mesh_interval;
    protocol->redrawing = (md_redrawing){0};
    if (!interval)
        return MD_OK;
    if (!namd_given(config, NAMD_TEMPERATURE))
        MD_TRY(namd_need(config, NAMD_REASSIGN_TEMP, NAMD_REASSIGN_INTERVAL, err));
    if (interval % slow || namd_integer(config, NAMD_FIRST_STEP) % slow)
        return namd_fail(config, NAMD_REASSIGN_INTERVAL, err,
                         "and the first step must be multiples of the %" PRId64 " steps between slow forces",
                         slow);
    const double increment = namd_real(config, NAMD_REASSIGN_INCREMENT),
                 hold = namd_real(config, NAMD_REASSIGN_HOLD),
                 temperature = namd_reassigned_temperature(config);
    protocol->redrawing =
        (md_redrawing){.interval = interval,
                       .temperature = increment == 0 ? fmax(temperature, hold) : temperature,
                       .increment = increment,
                       .limit = hold,
                       .keeps_drift = namd_on(config, NAMD_COM_MOTION)};
    return MD_OK;
}

static md_status set_rescaling(const namd_config *config, bool drifts, md_protocol *protocol, md_error *err)
{
    const int64_t interval = namd_integer(config, NAMD_RESCALE_INTERVAL);
    protocol->mean_rescaling = (md_mean_rescaling){0};
    if (!interval)
        return MD_OK;
    MD_TRY(namd_need(config, NAMD_RESCALE_TEMP, NAMD_RESCALE_INTERVAL, err));
    if (interval % protocol->mesh_interval)
        return namd_fail(config, NAMD_RESCALE_INTERVAL, err,
                         "must be a multiple of the %d steps between slow forces", protocol->mesh_interval);
    protocol->mean_rescaling = (md_mean_rescaling){interval, namd_real(config, NAMD_RESCALE_TEMP), drifts};
    return MD_OK;
}

/* NAMD removes the momentum at every slow step. Fewer steps will do if only noise, or only the errors of the
 * mesh, can change it: the centre of mass then strays by less than 1 A in a microsecond. */
static int momentum_interval(const md_job *job, const namd_config *config)
{
    const bool pushed = md_has_outer_forces(&job->system, &job->protocol) ||
                        namd_on(config, NAMD_TCL_FORCES) || namd_on(config, NAMD_TCL_BOUNDARY) ||
                        namd_on(config, NAMD_PLUMED);
    const int slow = job->protocol.mesh_interval, steps = pushed                           ? 1
                                                          : namd_on(config, NAMD_LANGEVIN) ? 10
                                                                                           : 100;
    return namd_on(config, NAMD_ZERO_MOMENTUM) ? slow * (steps > slow ? steps / slow : 1) : 0;
}

md_status namd_set_dynamics(namd_session *session, md_error *err)
{
    const namd_config *config = &session->config;
    md_protocol *protocol = &session->job->protocol;
    protocol->timestep = namd_real(config, NAMD_TIMESTEP) / 1000;
    protocol->parameters.restraint_scale = namd_real(config, NAMD_RESTRAINT_SCALE);
    protocol->parameters.push_scale = namd_real(config, NAMD_PUSH_SCALE);
    MD_TRY(set_field(config, &session->job->state.cell, &protocol->parameters.field, err));
    const bool drifts =
        session->held_in_place || namd_on(config, NAMD_LANGEVIN) || namd_on(config, NAMD_COM_MOTION);
    protocol->degrees_of_freedom = (double)(session->free_coordinates - (drifts ? 0 : 3));
    protocol->momentum_interval = momentum_interval(session->job, config);
    protocol->momentum_after_kick = !md_count_fixed_atoms(&session->job->system);
    MD_TRY(namd_set_solute_scale(session, err));
    MD_TRY(namd_set_barostat(session, err));
    MD_TRY(session->minimising ? MD_OK : set_reassignment(config, protocol, err));
    MD_TRY(set_rescaling(config, drifts, protocol, err));
    MD_TRY(namd_set_drude_motion(session, err));
    MD_TRY(set_thermostat(config, &protocol->thermostat, err));
    return namd_set_lambda(session, err);
}
