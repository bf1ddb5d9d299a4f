#include "run/frames.h"

#include "run/job.h"

static md_status wrap(md_job *job, md_wrap_rule rule, md_wrap_centre centre, md_error *err)
{
    md_frame_data *frame = &job->frame;
    md_cell cell = job->state.cell;
    if (!(rule.water || rule.others) || md_cell_periodic_edges(&cell) == 0)
        return MD_OK;
    if (!frame->wrapper.molecule)
        MD_TRY(md_wrapper_create(&frame->wrapper, &job->system, frame->molecule, err));
    if (centre == MD_AROUND_ZERO)
        cell.origin = md_vec_of(0, 0, 0);
    if (centre == MD_AROUND_BOX_MIDDLE)
        cell.origin = md_vec_scale(0.5, md_vec_add(cell.edge[0], md_vec_add(cell.edge[1], cell.edge[2])));
    md_wrap(&frame->wrapper, rule, &cell, job->state.position);
    return MD_OK;
}

md_status md_job_fetch_frame(md_job *job, md_frame_request request, md_error *err)
{
    md_frame_data *frame = &job->frame;
    MD_TRY(md_simulation_get_state(job->simulation, &job->state, request.velocities, err));
    MD_TRY(wrap(job, request.wrap, request.centre, err));
    if (!request.forces)
        return MD_OK;
    if (!frame->force && !(frame->force = calloc(job->state.atoms, sizeof *frame->force)))
        return md_out_of_memory(err);
    return (request.on_fixed_atoms ? md_simulation_all_forces : md_simulation_forces)(job->simulation,
                                                                                      frame->force, err);
}

void md_frame_data_free(md_frame_data *frame)
{
    md_wrapper_free(&frame->wrapper);
    free(frame->force);
    frame->force = NULL;
}
