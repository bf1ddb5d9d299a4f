/* From mdin's settings to the protocol. */
#include "dialect/amber/session.h"

#include "dialect/amber/coupling.h"
#include "dialect/amber/interactions.h"
#include "model/velocities.h"

md_status amber_set_protocol(amber_session *session, md_error *err)
{
    md_job *job = session->job;
    md_protocol *protocol = &job->protocol;
    const double *value = session->mdin.value;
    MD_TRY(amber_set_interactions(session, err));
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
    MD_TRY(amber_set_boost(session, err));
    amber_set_coupling(session);
    return MD_OK;
}
