/* The option deform. GROMACS's files have velocities with the flow, and the engine those without it. */
#include "dialect/gromacs/session.h"

#include "model/velocities.h"

void gromacs_check_deform(gromacs_session *session)
{
    static const int edge[] = {0, 1, 2, 1, 2, 2}, axis[] = {0, 1, 2, 0, 0, 1};
    gromacs_mdp *mdp = &session->mdp;
    md_job *job = session->job;
    md_vec *velocity = job->protocol.edge_velocity;
    for (size_t k = 0; k < mdp->deform.count && k < 6; k++)
        velocity[edge[k]].at[axis[k]] = 10 * mdp->deform.at[k];
    if (!md_cell_deforms(velocity))
        return;
    if (mdp->deform.count != 6)
        mdp_refuse(mdp, &mdp->deform, "needs 6 numbers");
    else if (mdp->integrator != MDP_MD)
        mdp_refuse(mdp, &mdp->deform, "needs integrator = md");
    else if (mdp->nwall || mdp->acc_grps.count || md_job_replicates(job))
        mdp_refuse(mdp, &mdp->deform, "is not supported with walls, acc-grps or --replicate");
    else if (mdp->gen_vel && !mdp->deform_init_flow)
        mdp_refuse(mdp, &mdp->deform, "needs deform-init-flow = yes with gen-vel");
}

void gromacs_add_flow(const gromacs_session *session, double sign, md_state *state)
{
    const md_job *job = session->job;
    if (!md_cell_deforms(job->protocol.edge_velocity))
        return;
    const md_tensor gradient = md_cell_flow(&state->cell, job->protocol.edge_velocity);
    for (size_t a = 0; a < state->atoms; a++)
        if (job->system.atoms.at[a].mass > 0)
            state->velocity[a] =
                md_vec_step(state->velocity[a], sign, md_tensor_times(&gradient, state->position[a]));
    if (sign < 0) /* the engine's flow is at rest at the origin */
        md_remove_net_motion(&job->system, state);
}
