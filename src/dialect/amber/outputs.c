/* Amber's restart files, trajectories and DUMPAVE file. */
#include "dialect/amber/session.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

static const amber_key frame_intervals[MD_FRAME_PARTS] = {AMBER_NTWX, AMBER_NTWV, AMBER_NTWF};
static const md_cell no_cell;

double amber_time(const amber_session *session, int64_t steps)
{
    return session->start.time +
           (session->mdin.value[AMBER_IMIN] ? 0 : (double)steps * session->mdin.value[AMBER_DT]);
}

static md_status check_output(const amber_session *session, amber_file file, const char *path, md_error *err)
{
    struct stat about;
    const bool exists = stat(path, &about) == 0, trajectory = file >= AMBER_MDCRD && file <= AMBER_MDFRC;
    MD_TRY(md_job_check_output(session->job, path, err));
    if (trajectory ? session->mdin.value[AMBER_IOUTFM] != 0
                   : file == AMBER_RESTRT && session->mdin.value[AMBER_NTXO] == 2)
        MD_TRY(md_netcdf_load(err));
    if (exists && !S_ISREG(about.st_mode) && trajectory && session->mdin.value[AMBER_IOUTFM])
        return md_fail(err, MD_BAD_INPUT, "%s is not a regular file, which a NetCDF trajectory must be",
                       path);
    for (amber_file other = 0; other < file; other++) {
        /* A restart replaces its forerunner only when it is whole. */
        const bool may_share = file == AMBER_RESTRT && (other == AMBER_INPCRD || other == AMBER_REFC);
        if (!may_share && *session->path[other] && md_same_file(path, session->path[other]))
            return md_fail(err, MD_BAD_INPUT, "%s is given for two of the job's files", path);
    }
    return MD_OK;
}

static void name_numbered_restart(const amber_session *session, int64_t steps, char path[PATH_MAX + 24])
{
    snprintf(path, PATH_MAX + 24, "%s_%" PRId64, session->path[AMBER_RESTRT], steps);
}

/* Clears the paths of the files that the job does not write. */
static md_status check_outputs(amber_session *session, md_error *err)
{
    const double *value = session->mdin.value;
    const char *info = session->path[AMBER_MDINFO];
    const bool keeps_info =
        !md_job_may_replace(session->job) && md_path_exists(info) && md_names_a_file(info);
    if (keeps_info)
        md_job_note(session->job, "%s exists and is left as it is; -O would update it", info);
    const bool unused[AMBER_FILE_COUNT] = {[AMBER_MDOUT] = strcmp(session->path[AMBER_MDOUT], "stdout") == 0,
                                           [AMBER_MDCRD] = value[AMBER_NTWX] <= 0,
                                           [AMBER_MDVEL] = value[AMBER_NTWV] <= 0,
                                           [AMBER_MDFRC] = value[AMBER_NTWF] <= 0,
                                           [AMBER_MDEN] = value[AMBER_NTWE] <= 0,
                                           [AMBER_DUMPAVE] = session->dump_interval <= 0,
                                           [AMBER_GAMD] = !value[AMBER_IGAMD] || value[AMBER_IMIN] ||
                                                          value[AMBER_NTWX] <= 0,
                                           [AMBER_REMLOG] = !session->exchange.kind,
                                           [AMBER_MDINFO] = keeps_info};
    for (amber_file file = AMBER_MDOUT; file < AMBER_FILE_COUNT; file++) {
        char *path = session->path[file];
        if (unused[file] || (file != AMBER_MDOUT && strcmp(path, "/dev/null") == 0))
            *path = '\0';
        if (*path)
            MD_TRY(check_output(session, file, path, err));
    }
    char first[PATH_MAX + 24];
    name_numbered_restart(session, -amber_integer(&session->mdin, AMBER_NTWR), first);
    return value[AMBER_NTWR] < 0 && *session->path[AMBER_RESTRT]
               ? check_output(session, AMBER_RESTRT, first, err)
               : MD_OK;
}

md_status amber_add_outputs(amber_session *session, md_error *err)
{
    static const char *const roles[2][MD_FRAME_PARTS] = {{"mdcrd", "mdvel", "mdfrc"},
                                                         {"mdcrd netcdf", "mdvel netcdf", "mdfrc netcdf"}};
    md_job *job = session->job;
    amber_outputs *outputs = &session->outputs;
    const bool netcdf = session->mdin.value[AMBER_IOUTFM];
    MD_TRY(check_outputs(session, err));
    const md_stream texts[] = {{"mdout", session->path[AMBER_MDOUT], .output = &session->log.mdout},
                               {"mden", session->path[AMBER_MDEN], &session->log.mden, .opens_late = true},
                               {"dumpave", session->path[AMBER_DUMPAVE], &outputs->dump, .opens_late = true},
                               {"gamd", session->path[AMBER_GAMD], &outputs->gamd, .opens_late = true}};
    for (size_t t = 0; t < sizeof texts / sizeof *texts; t++)
        if (*texts[t].path)
            md_job_add_stream(job, texts[t]);
    for (md_frame_part part = 0; part < MD_FRAME_PARTS; part++) {
        const char *path = outputs->netcdf[part].path = session->path[AMBER_MDCRD + part];
        outputs->netcdf[part].title = session->prmtop.title;
        if (*path && md_job_continues_stream(job, roles[!netcdf][part]))
            return md_fail(err, MD_BAD_INPUT, "%s was begun with another ioutfm, and cannot be continued",
                           path);
        if (*path)
            md_job_add_stream(job, (md_stream){roles[netcdf][part], path,
                                               netcdf ? &outputs->netcdf[part].file : &outputs->text[part],
                                               netcdf ? MD_NETCDF_COUNTER_BYTES : 0, .opens_late = true});
    }
    if (!*session->path[AMBER_RESTRT])
        job->files.result = NULL;
    return MD_OK;
}

md_status amber_continue_trajectories(md_job *job, md_error *err)
{
    amber_session *session = job->session;
    for (md_frame_part part = 0; part < MD_FRAME_PARTS; part++)
        if (session->outputs.netcdf[part].file.file)
            MD_TRY(md_netcdf_trajectory_continue(&session->outputs.netcdf[part], err));
    return MD_OK;
}

static bool is_truncated_octahedron(const md_cell *cell)
{
    double length[3], angle[3];
    md_cell_to_lengths(cell, length, angle);
    return fabs(angle[0] - 109.47) + fabs(angle[1] - 109.47) + fabs(angle[2] - 109.47) < 0.1;
}

/* Amber wraps into the box that has a corner at the origin, or into the truncated octahedron around it. */
static md_status fetch_frame(amber_session *session, bool velocities, bool forces, md_error *err)
{
    md_job *job = session->job;
    md_simulation_get_cell(job->simulation, &job->state);
    const bool wraps = session->mdin.value[AMBER_IWRAP] && session->mdin.value[AMBER_NTB],
               octahedron = wraps && is_truncated_octahedron(&job->state.cell);
    const md_frame_request request = {velocities,
                                      forces,
                                      {wraps, wraps, octahedron},
                                      .centre = octahedron ? MD_AROUND_ZERO : MD_AROUND_BOX_MIDDLE};
    return md_job_fetch_frame(job, request, err);
}

static md_status write_restart_as(amber_session *session, const char *path, md_error *err)
{
    const md_state *state = &session->job->state;
    md_rst7 rst7 = {.has_velocities = !session->mdin.value[AMBER_IMIN]};
    MD_TRY(fetch_frame(session, rst7.has_velocities, false, err));
    MD_TRY(md_job_make_way(session->job, path, err));
    rst7.time = amber_time(session, state->step - 1);
    memcpy(rst7.title, session->prmtop.title, sizeof rst7.title);
    return session->mdin.value[AMBER_NTXO] == 2 ? md_ncrst_write(path, state, &rst7, err)
                                                : md_rst7_write(path, state, &rst7, err);
}

md_status amber_write_restart(amber_session *session, md_error *err)
{
    return *session->path[AMBER_RESTRT] ? write_restart_as(session, session->path[AMBER_RESTRT], err) : MD_OK;
}

static md_status observe_restart(void *context, md_simulation *simulation, int64_t step, md_error *err)
{
    (void)simulation;
    amber_session *session = context;
    if (session->mdin.value[AMBER_NTWR] < 0) {
        char path[PATH_MAX + 24];
        name_numbered_restart(session, step - 1, path);
        MD_TRY(check_output(session, AMBER_RESTRT, path, err));
        MD_TRY(write_restart_as(session, path, err));
    }
    return step - 1 == session->steps && !session->mdin.value[AMBER_IMIN] ? MD_OK
                                                                          : amber_write_restart(session, err);
}

static md_status write_text_frame(amber_session *session, md_frame_part part, const md_amber_frame *frame,
                                  md_error *err)
{
    md_output *output = &session->outputs.text[part];
    if (!output->file) {
        MD_TRY(md_job_open_stream(session->job, output, session->path[AMBER_MDCRD + part], err));
        md_output_printf(output, "%-80s\n", session->prmtop.title);
    }
    return md_mdcrd_write(output, frame->part[part], frame->atoms,
                          part == MD_FRAME_VELOCITIES ? MD_AMBER_VELOCITY : 1, &frame->cell, err);
}

/* An interval of -1 puts a part into the file of the positions. */
md_status amber_write_frame(amber_session *session, md_frame_part own, int64_t step, md_error *err)
{
    md_job *job = session->job;
    amber_outputs *outputs = &session->outputs;
    const double *value = session->mdin.value;
    bool holds[MD_FRAME_PARTS];
    for (md_frame_part part = 0; part < MD_FRAME_PARTS; part++)
        holds[part] = part == own || (own == MD_FRAME_POSITIONS && value[frame_intervals[part]] < 0);
    MD_TRY(fetch_frame(session, holds[MD_FRAME_VELOCITIES], holds[MD_FRAME_FORCES], err));
    md_amber_frame frame = {value[AMBER_NTWPRT] ? (size_t)value[AMBER_NTWPRT] : job->state.atoms,
                            amber_time(session, step - 1),
                            {job->state.position, job->state.velocity, job->frame.force},
                            own == MD_FRAME_POSITIONS ? job->state.cell : no_cell,
                            session->exchange.kind ? value[AMBER_TEMP0] : 0};
    for (md_frame_part part = 0; part < MD_FRAME_PARTS; part++)
        frame.part[part] = holds[part] ? frame.part[part] : NULL;
    return value[AMBER_IOUTFM] ? md_netcdf_trajectory_write(&outputs->netcdf[own], &frame, err)
                               : write_text_frame(session, own, &frame, err);
}

static md_status observe_frames(void *context, md_simulation *simulation, int64_t step, md_error *err)
{
    (void)simulation;
    amber_session *session = context;
    if (step == session->outputs.last_step)
        return MD_OK;
    session->outputs.last_step = step;
    for (md_frame_part part = 0; part < MD_FRAME_PARTS; part++)
        if (*session->path[AMBER_MDCRD + part] &&
            (step - 1) % amber_integer(&session->mdin, frame_intervals[part]) == 0)
            MD_TRY(amber_write_frame(session, part, step, err));
    return MD_OK;
}

static md_status observe_wells(void *context, md_simulation *simulation, int64_t step, md_error *err)
{
    (void)simulation;
    amber_session *session = context;
    md_job *job = session->job;
    md_output *dump = &session->outputs.dump;
    if (step > session->steps && !session->mdin.value[AMBER_IMIN])
        return MD_OK;
    if (!dump->file)
        MD_TRY(md_job_open_stream(job, dump, session->path[AMBER_DUMPAVE], err));
    return amber_dump_restraints(session, step, err);
}

int amber_output_observers(amber_session *session, md_observer *observers)
{
    const amber_mdin *mdin = &session->mdin;
    int count = 0;
    for (md_frame_part part = 0; part < MD_FRAME_PARTS; part++)
        if (*session->path[AMBER_MDCRD + part] && !amber_reruns(session))
            observers[count++] =
                (md_observer){.interval = amber_integer(mdin, frame_intervals[part]), .call = observe_frames};
    if (*session->path[AMBER_DUMPAVE])
        observers[count++] =
            (md_observer){.interval = session->dump_interval, .at_start = true, .call = observe_wells};
    if (*session->path[AMBER_RESTRT] && !amber_reruns(session))
        observers[count++] =
            (md_observer){.interval = llabs(amber_integer(mdin, AMBER_NTWR)), .call = observe_restart};
    for (int i = 0; i < count; i++) {
        observers[i].offset = AMBER_FIRST_STEP;
        observers[i].context = session;
    }
    return count;
}

md_status amber_close_trajectories(amber_session *session, md_error *err)
{
    int failures = 0;
    for (md_frame_part part = 0; part < MD_FRAME_PARTS; part++)
        failures += md_netcdf_trajectory_close(&session->outputs.netcdf[part], err) != MD_OK;
    return failures ? MD_FAILED : MD_OK;
}
