/* From NAMD's pressure keywords to the barostat. */
#include "dialect/namd/session.h"

#include "model/units.h"

#define DYN_PER_CM 100.0 /* bar A */

static md_status set_geometry(const namd_config *config, md_barostat *barostat, md_error *err)
{
    static const namd_key shapes[] = {NAMD_CONSTANT_RATIO, NAMD_CONSTANT_AREA, NAMD_SURFACE_TARGET,
                                      NAMD_FIX_CELL};
    const bool flexible = namd_on(config, NAMD_FLEXIBLE_CELL);
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
        if (!flexible && namd_on(config, shapes[i]))
            return namd_fail(config, shapes[i], err, "needs useFlexibleCell");
    if (namd_on(config, NAMD_CONSTANT_AREA) && namd_on(config, NAMD_SURFACE_TARGET))
        return namd_fail(config, NAMD_SURFACE_TARGET, err, "cannot be used with useConstantArea");
    barostat->geometry = !flexible                              ? MD_CELL_ISOTROPIC
                         : namd_on(config, NAMD_CONSTANT_AREA)  ? MD_CELL_CONSTANT_AREA
                         : namd_on(config, NAMD_CONSTANT_RATIO) ? MD_CELL_SEMI_ISOTROPIC
                                                                : MD_CELL_FLEXIBLE;
    barostat->surface_tension = namd_real(config, NAMD_SURFACE_TARGET) * DYN_PER_CM;
    for (int d = 0; d < 3; d++)
        barostat->held[d] = namd_on(config, NAMD_FIX_CELL) && namd_on(config, NAMD_FIX_CELL_X + d);
    if (barostat->geometry == MD_CELL_SEMI_ISOTROPIC && barostat->held[0] != barostat->held[1])
        return namd_fail(config, NAMD_FIX_CELL, err,
                         "must fix both x and y, or neither, with useConstantRatio");
    return MD_OK;
}

static md_status set_piston(const namd_session *session, md_barostat *barostat, md_error *err)
{
    const namd_config *config = &session->config;
    const md_job *job = session->job;
    MD_TRY(namd_need(config, NAMD_PISTON_TEMP, NAMD_PISTON, err));
    if (!namd_on(config, NAMD_PISTON_TEMP))
        return namd_fail(config, NAMD_PISTON_TEMP, err,
                         "must be positive, since it gives the piston its mass");
    barostat->kind = MD_BAROSTAT_PISTON;
    barostat->temperature = namd_real(config, NAMD_PISTON_TEMP);
    barostat->period = namd_real(config, NAMD_PISTON_PERIOD) / MD_FS_PER_PS;
    /* Rigid bonds turn useGroupPressure on. */
    if (!namd_on(config, NAMD_GROUP_PRESSURE) && !job->system.constraints.count)
        barostat->particles = job->protocol.degrees_of_freedom / 3;
    barostat->decay = namd_real(config, NAMD_PISTON_DECAY) / MD_FS_PER_PS;
    return MD_OK;
}

static md_status set_berendsen(const namd_session *session, md_barostat *barostat, md_error *err)
{
    const namd_config *config = &session->config;
    MD_TRY(namd_need(config, NAMD_BERENDSEN_SOFTNESS, NAMD_BERENDSEN, err));
    MD_TRY(namd_need(config, NAMD_BERENDSEN_TIME, NAMD_BERENDSEN, err));
    barostat->kind = MD_BAROSTAT_BERENDSEN;
    /* NAMD averages the pressure of every step over its interval. One sample will do only for a short one. */
    const int64_t interval =
        namd_given(config, NAMD_BERENDSEN_INTERVAL) ? namd_integer(config, NAMD_BERENDSEN_INTERVAL) : 0;
    barostat->interval =
        interval > session->job->protocol.mesh_interval && interval <= 10 ? (int)interval : 0;
    barostat->time = namd_real(config, NAMD_BERENDSEN_TIME) / MD_FS_PER_PS;
    for (int d = 0; d < 3; d++)
        barostat->compressibility[d] = namd_real(config, NAMD_BERENDSEN_SOFTNESS);
    return MD_OK;
}

static md_status set_monte_carlo(const namd_session *session, md_barostat *barostat, md_error *err)
{
    const namd_config *config = &session->config;
    const int slow = session->job->protocol.mesh_interval;
    MD_TRY(namd_need(config, NAMD_MONTE_CARLO_TEMP, NAMD_MONTE_CARLO, err));
    barostat->kind = MD_BAROSTAT_MONTE_CARLO;
    barostat->temperature = namd_real(config, NAMD_MONTE_CARLO_TEMP);
    barostat->interval =
        namd_given(config, NAMD_MOVE_INTERVAL) ? (int)namd_integer(config, NAMD_MOVE_INTERVAL) : 50 * slow;
    barostat->moves = (md_volume_moves){namd_real(config, NAMD_MOVE_ACCEPTANCE),
                                        .tries_to_adapt = (int)namd_integer(config, NAMD_MOVES_TO_ADAPT)};
    for (int d = 0; d < 3; d++)
        barostat->moves.first_size[d] =
            namd_given(config, NAMD_MOVE_SIZE) ? config->value[NAMD_MOVE_SIZE].vector.at[d] : 0;
    if (barostat->interval % slow)
        return namd_fail(config, NAMD_MOVE_INTERVAL, err,
                         "must be a multiple of the %d steps between slow forces", slow);
    return MD_OK;
}

static const struct {
    namd_key on, target;
    md_status (*set)(const namd_session *session, md_barostat *barostat, md_error *err);
} methods[] = {{NAMD_PISTON, NAMD_PISTON_TARGET, set_piston},
               {NAMD_BERENDSEN, NAMD_BERENDSEN_TARGET, set_berendsen},
               {NAMD_MONTE_CARLO, NAMD_MONTE_CARLO_TARGET, set_monte_carlo}};

md_status namd_set_barostat(namd_session *session, md_error *err)
{
    const namd_config *config = &session->config;
    md_barostat *barostat = &session->job->protocol.barostat;
    *barostat = (md_barostat){.kind = MD_BAROSTAT_NONE};
    for (size_t m = 0; m < sizeof methods / sizeof *methods; m++) {
        const namd_key on = methods[m].on;
        if (!namd_on(config, on))
            continue;
        if (barostat->kind != MD_BAROSTAT_NONE)
            return namd_fail(config, on, err, "cannot be used with another barostat");
        if (md_cell_periodic_edges(&session->job->state.cell) < 3)
            return namd_fail(config, on, err, "needs a cell that is periodic along all three edges");
        MD_TRY(namd_need(config, methods[m].target, on, err));
        for (int d = 0; d < 3; d++)
            barostat->pressure[d] = namd_real(config, methods[m].target) * (MD_BAR / NAMD_BAR);
        MD_TRY(methods[m].set(session, barostat, err));
        MD_TRY(set_geometry(config, barostat, err));
    }
    return MD_OK;
}
