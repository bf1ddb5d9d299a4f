/* -rerun: the potential energy of each stored frame, whatever nsteps, nstenergy and nstlog say. */
#include "dialect/gromacs/session.h"

#include <string.h>

static md_status write_frame(md_job *job, const md_stored_frame *frame, md_minimiser_end end, md_error *err)
{
    gromacs_session *session = job->session;
    const gromacs_mdp *mdp = &session->mdp;
    (void)end;
    md_simulation_get_cell(job->simulation, &job->state);
    const int64_t step = job->state.step;
    session->frame_time = frame->has_time ? frame->time : (double)step;
    /* Each frame stands alone, and two may have the same step. */
    session->energies.filled_step = session->last_energy_step = step - 1;
    MD_TRY(gromacs_write_edr(session, job->simulation, step, err));
    MD_TRY(gromacs_log_energies(session, job->simulation, step, err));
    MD_TRY(gromacs_write_dhdl(session, job->simulation, step, err));
    MD_TRY(gromacs_write_pulling(session, job->simulation, step, err));
    md_observer colvars[MD_COLVARS_OBSERVERS];
    if (md_job_colvars_observers(&session->colvars, colvars))
        MD_TRY(colvars[0].call(colvars[0].context, job->simulation, step, err));
    const bool x = md_is_due(step, mdp->nstxout), v = md_is_due(step, mdp->nstvout),
               f = md_is_due(step, mdp->nstfout);
    return x || v || f ? gromacs_write_trr(session, x, v, f, err) : MD_OK;
}

md_status gromacs_prepare_rerun(gromacs_session *session, md_error *err)
{
    md_job *job = session->job;
    const char *path = session->arguments.path[GROMACS_RERUN], *dot = strrchr(path, '.'),
               *ending = dot ? dot : "";
    if (gromacs_minimises(session))
        return mdp_fail(&session->mdp, &session->mdp.integrator, err,
                        "is a minimiser, which GROMACS does not allow with -rerun");
    if (job->system.alchemy.masses.count || job->system.alchemy.lengths.count)
        return mdp_fail(&session->mdp, &session->mdp.free_energy, err,
                        "changes masses or constraints, whose share of dH/dlambda a rerun cannot find; "
                        "GROMACS does not allow this either");
    if (gromacs_jumps(&session->mdp))
        return mdp_fail(
            &session->mdp, &session->mdp.free_energy, err,
            "must not be expanded, nor simulated-tempering on: stored frames do not say their state");
    const md_rerun_request request = {strcmp(ending, ".trr") == 0   ? &md_trr_format
                                      : strcmp(ending, ".gro") == 0 ? &md_gro_format
                                                                    : &md_xtc_format,
                                      path, !session->arguments.rebuilds_sites, .write = write_frame};
    /* As in GROMACS, nothing is constrained or averaged, and no .xtc file is written. */
    job->protocol.constrain_start = false;
    session->mdp.nstcalcenergy = session->mdp.nstxout_compressed = 0;
    md_job_note(job, "A rerun reports no kinetic energy, temperature, virial or pressure");
    MD_TRY(gromacs_add_outputs(session, err));
    return md_job_prepare_rerun(job, &request, err);
}
