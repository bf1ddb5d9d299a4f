#include "run/rerun.h"

#include "run/read_ahead.h"
#include "run/watch.h"

#include <inttypes.h>
#include <omp.h>

static md_status open_trajectory(md_job *job, md_error *err)
{
    md_rerun *rerun = &job->rerun;
    md_trajectory_close(&rerun->trajectory);
    return md_trajectory_open(&rerun->trajectory, rerun->request.format, rerun->request.path,
                              job->system.atoms.count, err);
}

static md_status try_first_frame(md_job *job, md_error *err)
{
    md_read_ahead *ahead;
    const md_ready_frame *frame;
    const md_read_ahead_request request = {&job->rerun.trajectory, 1, .cell = job->state.cell};
    md_status status = md_read_ahead_start(&ahead, &request, err);
    if (status == MD_OK)
        status = md_read_ahead_next(ahead, &frame, err);
    md_read_ahead_stop(ahead);
    return status;
}

md_status md_job_prepare_rerun(md_job *job, const md_rerun_request *request, md_error *err)
{
    job->rerun.request = *request;
    if (job->options.exchange.interval)
        return md_fail(err, MD_BAD_INPUT, "replicas cannot be exchanged while stored frames are evaluated");
    for (int s = 0; s < job->outputs.streams; s++)
        if (md_same_file(job->outputs.stream[s].path, request->path))
            return md_fail(err, MD_BAD_INPUT, "%s is both the trajectory to read and an output",
                           request->path);
    MD_TRY(open_trajectory(job, err));
    MD_TRY(try_first_frame(job, err));
    return open_trajectory(job, err);
}

static md_status evaluate(md_job *job, const md_ready_frame *frame, int64_t step, md_minimiser_end *end,
                          md_error *err)
{
    const md_rerun_request *request = &job->rerun.request;
    const md_stage *stage = &job->course.stage;
    const md_placement placement = {frame->arranged.at, frame->cell, step, request->keeps_sites};
    MD_TRY(md_simulation_set_positions(job->simulation, &placement, err));
    if (!request->minimises)
        return md_simulation_measure_at_rest(job->simulation, &(md_measurement){0}, err);
    md_minimiser minimiser = stage->minimiser;
    minimiser.steps = stage->steps;
    return md_simulation_minimise(job->simulation, &minimiser, stage->observer, stage->observers, end, err);
}

static md_status follow_frames(md_job *job, md_read_ahead *ahead, int64_t *frames, md_error *err)
{
    const md_rerun_request *request = &job->rerun.request;
    for (int64_t step = job->course.stage.first_step;; step += !request->minimises) {
        const md_ready_frame *frame;
        MD_TRY(md_read_ahead_next(ahead, &frame, err));
        if (!frame)
            return MD_OK;
        if (*frames && md_job_wants_stop(job))
            return md_job_stop(job, err);
        step = frame->stored.has_step && !request->minimises ? frame->stored.step : step;
        md_minimiser_end end = MD_MINIMISER_OUT_OF_STEPS;
        const md_status status = evaluate(job, frame, step, &end, err);
        if (status != MD_OK) {
            md_error_prefix(err, "%s, frame %" PRId64 ": ", request->path, frame->stored.number);
            return status;
        }
        MD_TRY(request->write(job, &frame->stored, end, err));
        ++*frames;
    }
}

/* On the host, the cores belong to the simulation, and a frame takes far longer to evaluate than to decode.
 */
md_status md_rerun_frames(md_job *job, md_error *err)
{
    md_statistics statistics;
    md_simulation_statistics(job->simulation, &statistics);
    md_simulation_get_cell(job->simulation, &job->state);
    md_atom_order order;
    MD_TRY(md_atom_order_create(&order, job->simulation, err));
    const md_read_ahead_request request = {
        &job->rerun.trajectory, statistics.gpu ? md_host_threads(job->options.engine.device.threads) - 1 : 1,
        job->state.cell, .order = &order};
    const double began = omp_get_wtime();
    md_read_ahead *ahead;
    int64_t frames = 0;
    md_status status = md_read_ahead_start(&ahead, &request, err);
    if (status == MD_OK)
        status = follow_frames(job, ahead, &frames, err);
    md_read_ahead_stop(ahead);
    md_atom_order_free(&order);
    md_trajectory_close(&job->rerun.trajectory);
    if (frames)
        md_job_note(job, "%" PRId64 " frames on %s: %.3f ms/frame", frames, statistics.device,
                    1e3 * (omp_get_wtime() - began) / (double)frames);
    return status;
}
