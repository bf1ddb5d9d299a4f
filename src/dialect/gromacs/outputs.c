/* The files that a run writes: trajectories and the last coordinates. */
#include "dialect/gromacs/session.h"

#include "format/gromacs/structure.h"
#include "format/gromacs/xdr.h"

#include <string.h>

static bool is_written(const gromacs_session *session, gromacs_file file)
{
    const gromacs_mdp *mdp = &session->mdp;
    const bool minimises = gromacs_minimises(session);
    if (file == GROMACS_PULLX || file == GROMACS_PULLF)
        return gromacs_writes_pulling(session, file);
    return file == GROMACS_DHDL  ? gromacs_writes_dhdl(session)
           : file == GROMACS_XTC ? mdp->nstxout_compressed && !minimises
           : file == GROMACS_TRR ? mdp->nstxout || mdp->nstvout || mdp->nstfout || minimises
                                 : true;
}

md_status gromacs_add_outputs(gromacs_session *session, md_error *err)
{
    md_job *job = session->job;
    const char *limit = getenv("GMX_MAXBACKUP");
    job->outputs.backup =
        session->arguments.no_backup || (limit && *limit == '-') ? MD_BACKUP_NONE : MD_BACKUP_NUMBERED;
    strcpy(session->role[GROMACS_LOG], "log");
    strcpy(session->role[GROMACS_TRR], "trr");
    snprintf(session->role[GROMACS_DHDL], sizeof session->role[GROMACS_DHDL], "dhdl %d",
             session->lambdas.others);
    if (gromacs_writes_dhdl(session) && session->mdp.dhdl_in_edr)
        md_job_warn(
            job,
            "separate-dhdl-file = no: the free-energy data go to %s all the same, and not to the .edr file",
            session->arguments.path[GROMACS_DHDL]);
    MD_TRY(gromacs_prepare_pull_output(session, err));
    for (int kind = 0; kind < 2; kind++)
        snprintf(session->role[GROMACS_PULLX + kind], sizeof *session->role, "pull%c %d", kind ? 'f' : 'x',
                 (int)session->pulling.sums[kind].count);
    MD_TRY(gromacs_name_colvars_outputs(session, err));
    snprintf(session->role[GROMACS_XTC], sizeof session->role[GROMACS_XTC], "xtc %d",
             (int)session->xtc_atoms.count);
    for (gromacs_file file = 0; file < GROMACS_STREAMS; file++) {
        if (!is_written(session, file))
            continue;
        MD_TRY(file != GROMACS_EDR || session->energies.fits_file ? gromacs_take_over_file(session, file, err)
                                                                  : MD_OK);
        md_job_add_stream(job, (md_stream){session->role[file], session->arguments.path[file],
                                           .output = &session->stream[file]});
    }
    return MD_OK;
}

/* Whole molecules go into the box. */
md_status gromacs_fetch_frame(gromacs_session *session, bool velocities, bool forces, md_error *err)
{
    const md_frame_request request = {
        velocities, forces, {.water = true, .others = true}, MD_AROUND_BOX_MIDDLE, .on_fixed_atoms = true};
    md_job *job = session->job;
    MD_TRY(md_job_fetch_frame(job, request, err));
    gromacs_show_box(session, &job->state);
    if (velocities)
        gromacs_add_flow(session, 1, &job->state);
    /* To GROMACS, an acceleration is no force. */
    for (size_t p = 0; forces && p < job->system.pushes.count; p++) {
        md_vec *force = &job->frame.force[job->system.pushes.at[p].atom];
        *force = md_vec_step(*force, -job->protocol.parameters.push_scale, job->system.pushes.at[p].force);
    }
    return MD_OK;
}

static md_xdr_frame frame_of(const gromacs_session *session)
{
    const md_state *state = &session->job->state;
    return (md_xdr_frame){state->step, gromacs_time(session, state->step), &state->cell, state->atoms,
                          .position = state->position};
}

md_status gromacs_write_xtc(void *context, md_simulation *simulation, int64_t step, md_error *err)
{
    gromacs_session *session = context;
    (void)simulation;
    gromacs_note_frame(session, GROMACS_XTC, step);
    MD_TRY(gromacs_fetch_frame(session, false, false, err));
    md_vec *position = session->job->state.position;
    md_xdr_frame frame = frame_of(session);
    frame.atoms = session->xtc_atoms.count;
    for (size_t i = 0; i < frame.atoms; i++)
        position[i] = position[session->xtc_atoms.at[i]];
    return md_xtc_write(&session->stream[GROMACS_XTC], &frame, session->mdp.compressed_x_precision, err);
}

md_status gromacs_write_trr(gromacs_session *session, bool positions, bool velocities, bool forces,
                            md_error *err)
{
    MD_TRY(gromacs_fetch_frame(session, velocities, forces, err));
    md_xdr_frame frame = frame_of(session);
    gromacs_note_frame(session, GROMACS_TRR, frame.step);
    frame.position = positions ? frame.position : NULL;
    frame.velocity = velocities ? session->job->state.velocity : NULL;
    frame.force = forces ? session->job->frame.force : NULL;
    return md_trr_write(&session->stream[GROMACS_TRR], &frame, err);
}

md_status gromacs_write_confout(gromacs_session *session, md_error *err)
{
    md_job *job = session->job;
    const char *path = session->arguments.path[GROMACS_CONFOUT];
    const bool velocities = !gromacs_minimises(session);
    md_output output;
    MD_TRY(gromacs_fetch_frame(session, velocities, false, err));
    MD_TRY(md_output_open(&output, path, MD_OUTPUT_REPLACE, err));
    const md_status status =
        md_structure_write(&output, "Written by anymd", &job->system, &job->state, velocities, err);
    if (status == MD_OK)
        return md_job_put_in_place(job, &output, err);
    md_output_abandon(&output);
    return status;
}
