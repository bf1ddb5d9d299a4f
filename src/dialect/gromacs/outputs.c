/* The files that a run writes: their backups, trajectories and the last coordinates. */
#include "dialect/gromacs/session.h"

#include "format/gromacs/structure.h"
#include "format/gromacs/xdr.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

enum { MOST_BACKUPS = 99 };

static bool is_written(const gromacs_session *session, gromacs_file file)
{
    const gromacs_mdp *mdp = &session->mdp;
    const bool minimises = gromacs_minimises(session);
    return file == GROMACS_XTC   ? mdp->nstxout_compressed && !minimises
           : file == GROMACS_TRR ? mdp->nstxout || mdp->nstvout || mdp->nstfout || minimises
                                 : true;
}

/* Sets `backup` to the first free name of the form #md.log.1#, or empties it if there is nothing to keep. */
static md_status find_backup(const gromacs_session *session, const char *path, char backup[PATH_MAX],
                             md_error *err)
{
    struct stat found;
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path,
               *limit = getenv("GMX_MAXBACKUP");
    *backup = '\0';
    if (session->arguments.no_backup || (limit && *limit == '-') || stat(path, &found) != 0 ||
        !S_ISREG(found.st_mode))
        return MD_OK;
    for (int n = 1; n <= MOST_BACKUPS; n++)
        if (snprintf(backup, PATH_MAX, "%.*s#%s.%d#", (int)(name - path), path, name, n) < PATH_MAX &&
            lstat(backup, &found) != 0)
            return MD_OK;
    return md_fail(err, MD_BAD_INPUT, "%s already has %d backups; remove some, or give -nobackup", path,
                   MOST_BACKUPS);
}

static md_status back_up(gromacs_session *session, const char *path, md_error *err)
{
    char backup[PATH_MAX];
    MD_TRY(find_backup(session, path, backup, err));
    if (!*backup)
        return MD_OK;
    if (rename(path, backup) != 0)
        return md_fail(err, MD_FAILED, "cannot back up %s: %s", path, strerror(errno));
    md_job_note(session->job, "Backed up %s to %s", path, backup);
    return MD_OK;
}

static bool goes_on(const gromacs_session *session, gromacs_file file)
{
    return file == GROMACS_CPO
               ? session->job->checkpoints.source_is_own
               : file < GROMACS_STREAMS && md_job_continues_stream(session->job, session->role[file]);
}

md_status gromacs_check_outputs(gromacs_session *session, md_error *err)
{
    char backup[PATH_MAX];
    strcpy(session->role[GROMACS_LOG], "log");
    strcpy(session->role[GROMACS_TRR], "trr");
    snprintf(session->role[GROMACS_XTC], sizeof session->role[GROMACS_XTC], "xtc %d",
             (int)session->xtc_atoms.count);
    for (gromacs_file file = 0; file <= GROMACS_CPO; file++) {
        const char *path = session->arguments.path[file];
        if (!is_written(session, file))
            continue;
        if (md_output_check(path, err) != MD_OK)
            return MD_BAD_INPUT;
        if (file < GROMACS_STREAMS)
            md_job_add_stream(session->job, session->role[file], path, &session->stream[file], 0);
        MD_TRY(goes_on(session, file) ? MD_OK : find_backup(session, path, backup, err));
    }
    return md_job_check_streams(session->job, err);
}

md_status gromacs_open_outputs(gromacs_session *session, md_error *err)
{
    md_job *job = session->job;
    MD_TRY(md_wrapper_create(&session->wrapper, &job->system, err));
    if (session->mdp.nstfout && !(session->force = calloc(job->state.atoms, sizeof *session->force)))
        return md_out_of_memory(err);
    if (!goes_on(session, GROMACS_CPO)) {
        char *previous = md_checkpoint_previous_name(session->arguments.path[GROMACS_CPO]);
        const md_status status = previous ? back_up(session, previous, err) : md_out_of_memory(err);
        free(previous);
        MD_TRY(status);
        MD_TRY(back_up(session, session->arguments.path[GROMACS_CPO], err));
    }
    MD_TRY(md_job_begin(job, err));
    for (gromacs_file file = 0; file < GROMACS_STREAMS; file++) {
        const char *path = session->arguments.path[file];
        md_output *stream = &session->stream[file];
        if (is_written(session, file) && !stream->file) {
            MD_TRY(back_up(session, path, err));
            MD_TRY(md_output_open(stream, path, MD_OUTPUT_STREAM, err));
        }
        if (file == GROMACS_LOG)
            MD_TRY(md_output_write_or_hold(stream, &session->early_log, "", 0, err));
    }
    return md_output_flush(&session->stream[GROMACS_LOG], err);
}

/* Whole molecules go into the box, whose corner is the origin. */
static md_status fetch_wrapped(gromacs_session *session, bool velocities, md_error *err)
{
    md_state *state = &session->job->state;
    MD_TRY(md_simulation_get_state(session->job->simulation, state, velocities, err));
    md_cell box = state->cell;
    box.origin = md_vec_scale(0.5, md_vec_add(box.edge[0], md_vec_add(box.edge[1], box.edge[2])));
    md_wrap(&session->wrapper, (md_wrap_rule){.water = true, .others = true}, &box, state->position);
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
    (void)simulation, (void)step;
    MD_TRY(fetch_wrapped(session, false, err));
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
    MD_TRY(fetch_wrapped(session, velocities, err));
    MD_TRY(forces ? md_simulation_forces(session->job->simulation, session->force, err) : MD_OK);
    md_xdr_frame frame = frame_of(session);
    frame.position = positions ? frame.position : NULL;
    frame.velocity = velocities ? session->job->state.velocity : NULL;
    frame.force = forces ? session->force : NULL;
    return md_trr_write(&session->stream[GROMACS_TRR], &frame, err);
}

md_status gromacs_write_confout(gromacs_session *session, md_error *err)
{
    const md_job *job = session->job;
    const char *path = session->arguments.path[GROMACS_CONFOUT];
    const bool velocities = !gromacs_minimises(session);
    md_output output;
    MD_TRY(fetch_wrapped(session, velocities, err));
    MD_TRY(back_up(session, path, err));
    MD_TRY(md_output_open(&output, path, MD_OUTPUT_REPLACE, err));
    const md_status status =
        md_structure_write(&output, "Written by anymd", &job->system, &job->state, velocities, err);
    if (status == MD_OK)
        return md_output_close(&output, err);
    md_output_abandon(&output);
    return status;
}
