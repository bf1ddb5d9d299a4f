/* Amber's restart files, trajectories and DUMPAVE file. */
#include "dialect/amber/session.h"

#include "model/well.h"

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
    MD_TRY(md_output_check(path, err));
    if (trajectory ? session->mdin.value[AMBER_IOUTFM] != 0
                   : file == AMBER_RESTRT && session->mdin.value[AMBER_NTXO] == 2)
        MD_TRY(md_netcdf_load(err));
    if (exists && S_ISREG(about.st_mode) && !session->overwrite)
        return md_fail(err, MD_BAD_INPUT, "%s exists; give -O to overwrite it", path);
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

md_status amber_check_outputs(amber_session *session, md_error *err)
{
    const double *value = session->mdin.value;
    struct stat about;
    const bool keeps_info =
        !session->overwrite && stat(session->path[AMBER_MDINFO], &about) == 0 && S_ISREG(about.st_mode);
    if (keeps_info)
        md_job_note(session->job, "%s exists and is left as it is; -O would update it",
                    session->path[AMBER_MDINFO]);
    const bool unused[AMBER_FILE_COUNT] = {[AMBER_MDOUT] = strcmp(session->path[AMBER_MDOUT], "stdout") == 0,
                                           [AMBER_MDCRD] = value[AMBER_NTWX] <= 0,
                                           [AMBER_MDVEL] = value[AMBER_NTWV] <= 0,
                                           [AMBER_MDFRC] = value[AMBER_NTWF] <= 0,
                                           [AMBER_MDEN] = value[AMBER_NTWE] <= 0,
                                           [AMBER_DUMPAVE] = session->dump_interval <= 0,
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

/* Fills the job's state with a copy for output. Amber wraps into the box that has a corner at the origin, or
 * into the truncated octahedron around it. */
static md_status fetch_state(amber_session *session, bool velocities, md_error *err)
{
    md_job *job = session->job;
    MD_TRY(md_simulation_get_state(job->simulation, &job->state, velocities, err));
    if (!session->mdin.value[AMBER_IWRAP] || !session->mdin.value[AMBER_NTB])
        return MD_OK;
    if (!session->outputs.wrapper.molecule)
        MD_TRY(md_wrapper_create(&session->outputs.wrapper, &job->system, err));
    md_cell cell = job->state.cell;
    cell.origin = md_vec_of(0, 0, 0);
    double length[3], angle[3];
    md_cell_to_lengths(&cell, length, angle);
    const bool octahedron = fabs(angle[0] - 109.47) + fabs(angle[1] - 109.47) + fabs(angle[2] - 109.47) < 0.1;
    for (int e = 0; e < 3 && !octahedron; e++)
        cell.origin = md_vec_step(cell.origin, 0.5, cell.edge[e]);
    md_wrap(&session->outputs.wrapper, (md_wrap_rule){true, true, octahedron}, &cell, job->state.position);
    return MD_OK;
}

static md_status write_restart_as(amber_session *session, const char *path, md_error *err)
{
    const md_state *state = &session->job->state;
    md_rst7 rst7 = {.has_velocities = !session->mdin.value[AMBER_IMIN]};
    MD_TRY(fetch_state(session, rst7.has_velocities, err));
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
        MD_TRY(md_output_open(output, session->path[AMBER_MDCRD + part], MD_OUTPUT_STREAM, err));
        md_output_printf(output, "%-80s\n", session->prmtop.title);
    }
    return md_mdcrd_write(output, frame->part[part], frame->atoms,
                          part == MD_FRAME_VELOCITIES ? MD_AMBER_VELOCITY : 1, &frame->cell, err);
}

/* An interval of -1 puts a part into the file of the positions. */
static md_status write_frame(amber_session *session, md_frame_part own, int64_t step, md_error *err)
{
    md_job *job = session->job;
    amber_outputs *outputs = &session->outputs;
    const double *value = session->mdin.value;
    bool holds[MD_FRAME_PARTS];
    for (md_frame_part part = 0; part < MD_FRAME_PARTS; part++)
        holds[part] = part == own || (own == MD_FRAME_POSITIONS && value[frame_intervals[part]] < 0);
    MD_TRY(fetch_state(session, holds[MD_FRAME_VELOCITIES], err));
    if (holds[MD_FRAME_FORCES]) {
        if (!outputs->force && !(outputs->force = calloc(job->state.atoms, sizeof *outputs->force)))
            return md_out_of_memory(err);
        MD_TRY(md_simulation_forces(job->simulation, outputs->force, err));
    }
    md_amber_frame frame = {value[AMBER_NTWPRT] ? (size_t)value[AMBER_NTWPRT] : job->state.atoms,
                            amber_time(session, step - 1),
                            {job->state.position, job->state.velocity, outputs->force},
                            own == MD_FRAME_POSITIONS ? job->state.cell : no_cell};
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
            MD_TRY(write_frame(session, part, step, err));
    return MD_OK;
}

static md_status observe_wells(void *context, md_simulation *simulation, int64_t step, md_error *err)
{
    amber_session *session = context;
    md_job *job = session->job;
    md_output *dump = &session->outputs.dump;
    if (step > session->steps && !session->mdin.value[AMBER_IMIN])
        return MD_OK;
    if (!dump->file)
        MD_TRY(md_output_open(dump, session->path[AMBER_DUMPAVE], MD_OUTPUT_STREAM, err));
    MD_TRY(md_simulation_get_state(simulation, &job->state, false, err));
    md_output_printf(dump, "%8" PRId64, step - 1);
    for (size_t w = 0; w < job->system.wells.count; w++) {
        const md_well *well = &job->system.wells.at[w];
        md_output_printf(dump, " %9.3f",
                         md_well_coordinate(well, &job->state) * (well->atom[2] < 0 ? 1 : 180 / MD_PI));
    }
    md_output_printf(dump, "\n");
    return md_output_flush(dump, err);
}

int amber_output_observers(amber_session *session, md_observer *observers)
{
    const amber_mdin *mdin = &session->mdin;
    int count = 0;
    for (md_frame_part part = 0; part < MD_FRAME_PARTS; part++)
        if (*session->path[AMBER_MDCRD + part])
            observers[count++] =
                (md_observer){.interval = amber_integer(mdin, frame_intervals[part]), .call = observe_frames};
    if (*session->path[AMBER_DUMPAVE])
        observers[count++] =
            (md_observer){.interval = session->dump_interval, .at_start = true, .call = observe_wells};
    if (*session->path[AMBER_RESTRT])
        observers[count++] =
            (md_observer){.interval = llabs(amber_integer(mdin, AMBER_NTWR)), .call = observe_restart};
    for (int i = 0; i < count; i++) {
        observers[i].offset = 1;
        observers[i].context = session;
    }
    return count;
}

md_status amber_close_outputs(amber_session *session, md_error *err)
{
    amber_outputs *outputs = &session->outputs;
    int failures = md_output_close(&outputs->dump, err) != MD_OK;
    failures += md_output_close(&session->log.mden, err) != MD_OK;
    for (md_frame_part part = 0; part < MD_FRAME_PARTS; part++) {
        failures += md_output_close(&outputs->text[part], err) != MD_OK;
        failures += md_netcdf_trajectory_close(&outputs->netcdf[part], err) != MD_OK;
    }
    md_wrapper_free(&outputs->wrapper);
    free(outputs->force);
    outputs->force = NULL;
    return failures ? MD_FAILED : MD_OK;
}
