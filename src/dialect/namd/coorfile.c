/* The command coorfile, with which a script goes through the frames of a DCD file. */
#include "dialect/namd/commands.h"

#include "model/velocities.h"
#include "run/identity.h"

#include <string.h>

void namd_close_coorfile(namd_coorfile *file)
{
    md_read_ahead_stop(file->ahead);
    md_trajectory_close(&file->trajectory);
    md_state_free(&file->state);
    *file = (namd_coorfile){0};
}

/* Each frame gets the velocities of the job's start, from its file or its temperature. */
static md_status find_velocities(namd_session *session, md_state *state, md_error *err)
{
    const md_job *job = session->job;
    const namd_config *config = &session->config;
    MD_TRY(namd_read_velocities(session, state, err));
    if (namd_given(config, NAMD_TEMPERATURE))
        md_draw_velocities(&job->system, NAMD_BOLTZMANN * namd_real(config, NAMD_TEMPERATURE),
                           job->protocol.seed, 0, state);
    if (!namd_on(config, NAMD_COM_MOTION))
        md_remove_net_motion(&job->system, state);
    return MD_OK;
}

static md_status open_file(namd_session *session, const char *path, md_error *err)
{
    md_job *job = session->job;
    namd_coorfile *file = &session->coorfile;
    namd_close_coorfile(file);
    MD_TRY(md_trajectory_open(&file->trajectory, &md_dcd_format, path, job->system.atoms.count, err));
    MD_TRY(md_state_create(&file->state, job->system.atoms.count, err));
    MD_TRY(find_velocities(session, &file->state, err));
    md_simulation_get_cell(job->simulation, &file->state);
    md_job_note(job, "Coordinate file %s opened for reading.", path);
    const md_read_ahead_request request = {&file->trajectory, 1, file->state.cell, .cell_is_optional = true};
    return md_read_ahead_start(&file->ahead, &request, err);
}

static md_status take_frame(namd_session *session, const md_ready_frame *frame, md_error *err)
{
    md_state *state = &session->coorfile.state;
    bool passed;
    MD_TRY(namd_admit(session, NAMD_CHANGES, 0, &passed, err));
    /* A finished job is not done if its frames have changed since. */
    const md_vec last = frame->stored.position[state->atoms - 1];
    MD_JOB_IDENTIFY(session->job, last.x, last.y, last.z);
    if (passed)
        return MD_OK;
    md_simulation_get_cell(session->job->simulation, state);
    if (md_cell_periodic_edges(&frame->stored.cell))
        state->cell = frame->cell;
    memcpy(state->position, frame->stored.position, state->atoms * sizeof *state->position);
    return md_simulation_set_state(session->job->simulation, state, err);
}

md_status namd_do_coorfile(namd_call *call, md_error *err)
{
    namd_coorfile *file = &call->session->coorfile;
    const char *rest = call->text;
    const md_word action = md_word_next(&rest), format = md_word_next(&rest);
    const bool reads = md_word_is(action, "read");
    rest += strspn(rest, " ");
    if (md_word_is(action, "open") && md_word_is(format, "dcd") && *rest)
        return open_file(call->session, rest, err);
    if (format.length || !(reads || md_word_is(action, "skip") || md_word_is(action, "close")))
        return md_fail(err, MD_BAD_INPUT, "coorfile takes open dcd FILE, read, skip or close, not \"%.80s\"",
                       call->text);
    if (md_word_is(action, "close")) {
        namd_close_coorfile(file);
        return MD_OK;
    }
    if (!file->ahead)
        return md_fail(err, MD_BAD_INPUT, "coorfile %s needs an earlier coorfile open", call->text);
    const md_ready_frame *frame;
    MD_TRY(md_read_ahead_next(file->ahead, &frame, err));
    call->result = md_word_of(frame ? "0" : "-1");
    return frame && reads ? take_frame(call->session, frame, err) : MD_OK;
}
