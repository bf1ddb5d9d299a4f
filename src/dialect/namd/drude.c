/* NAMD's keywords for Drude force fields. */
#include "dialect/namd/session.h"

#include "format/namd/namd_binary.h"
#include "model/units.h"

#include <math.h>

md_status namd_set_drude_terms(namd_session *session, md_error *err)
{
    md_job *job = session->job;
    const namd_config *config = &session->config;
    md_interactions *in = &job->protocol.interactions;
    if (!namd_on(config, NAMD_DRUDE))
        return namd_integer(config, NAMD_WATER_MODEL) > 1
                   ? namd_fail(config, NAMD_WATER_MODEL, err, "is swm4, which needs drude on")
                   : MD_OK;
    MD_TRY(namd_refuse_with(config, NAMD_DRUDE, NAMD_SWITCHES(NAMD_GBIS, NAMD_PAIR_ON, NAMD_AMBER), err));
    in->drude =
        (md_drude_terms){namd_real(config, NAMD_DRUDE_WALL),
                         namd_on(config, NAMD_DRUDE_HARD_WALL) ? 0 : namd_real(config, NAMD_DRUDE_WALL_K),
                         fmin(namd_real(config, NAMD_DRUDE_SCREENING), in->cutoff)};
    md_job_note(job, "%zu DRUDE ATOMS, %zu THOLE TERMS, %zu ANISOTROPIC TERMS", job->system.drudes.count,
                job->system.tholes.count, job->system.anisotropies.count);
    return MD_OK;
}

/* NAMD limits the rebound to the time step's number of femtoseconds, taken in its own unit of time. */
md_status namd_set_drude_motion(namd_session *session, md_error *err)
{
    const namd_config *config = &session->config;
    if (!namd_on(config, NAMD_DRUDE))
        return MD_OK;
    MD_TRY(namd_need(config, NAMD_DRUDE_TEMP, NAMD_DRUDE, err));
    if (!namd_on(config, NAMD_LANGEVIN))
        return namd_fail(config, NAMD_DRUDE, err, "needs langevin on");
    if (namd_on(config, NAMD_RESCALE_INTERVAL))
        return namd_fail(config, NAMD_RESCALE_INTERVAL, err, "cannot be used with drude");
    session->job->protocol.drude =
        (md_drude_motion){namd_real(config, NAMD_DRUDE_TEMP),
                          namd_real(config, namd_given(config, NAMD_DRUDE_DAMPING) ? NAMD_DRUDE_DAMPING
                                                                                   : NAMD_LANGEVIN_DAMPING),
                          namd_on(config, NAMD_DRUDE_HARD_WALL) ? namd_real(config, NAMD_DRUDE_WALL) : 0,
                          namd_real(config, NAMD_TIMESTEP) * MD_AKMA_TIME};
    return MD_OK;
}
