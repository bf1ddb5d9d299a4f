/* From a .tpr file to the settings, groups, system and state that the text files would give. */
#include "dialect/gromacs/session.h"

#include "model/velocities.h"
#include "run/identity.h"

/* The session takes over the parts, and frees them. */
static void take_parts(gromacs_session *session, md_tpr *tpr)
{
    md_job *job = session->job;
    session->run_settings = tpr->settings;
    session->carried = tpr->carried;
    session->index = tpr->groups;
    session->topology = tpr->summary;
    session->cpt_layout = tpr->cpt_layout;
    session->has_velocities = tpr->has_velocities;
    job->system = tpr->system;
    job->state = tpr->state;
}

md_status gromacs_read_run_input(gromacs_session *session, md_error *err)
{
    md_job *job = session->job;
    md_tpr tpr;
    const md_top_request request = {.path = session->mdp.path,
                                    .tables = session->arguments.tables,
                                    .table_count = session->arguments.table_count,
                                    .remarks = &session->remarks};
    const md_status status = md_tpr_read(&tpr, &request, err);
    take_parts(session, &tpr);
    for (size_t s = 0; s < tpr.settings.count; s++)
        MD_TRY(mdp_set(&session->mdp, tpr.settings.at[s].key, tpr.settings.at[s].value, err));
    MD_TRY(status);
    if (!(md_cell_volume(&job->state.cell) > 0))
        return md_fail(err, MD_BAD_INPUT, "%s: the box has no volume", session->mdp.path);
    gromacs_adjust_settings(session);
    if (session->mdp.refcoord_scaling)
        job->protocol.reference_cell = gromacs_replicated_cell(job, job->state.cell);
    /* The file as a whole says nothing of the job, since convert-tpr changes it to extend a run. */
    md_job_identify_hash(job, md_first_draw(&job->state));
    return gromacs_apply_groups(session, err);
}
