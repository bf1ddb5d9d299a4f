/* NAMD's trajectories, restart files and final files. A file that is already there is kept as .BAK, and the
 * last restart as .old. */
#include "dialect/namd/session.h"

#include "format/namd/namd_binary.h"
#include "format/namd/xsc.h"
#include "run/inputs.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

enum { POSITIONS, VELOCITIES, CELLS, KINDS, COLVARS_STATE = KINDS, BOOST_STATE, SNAPSHOT_FILES };

static const struct {
    namd_key file, interval;
    const char *trajectory_suffix, *snapshot_suffix;
} kinds[KINDS] = {{NAMD_DCD_FILE, NAMD_DCD_INTERVAL, ".dcd", ".coor"},
                  {NAMD_VELOCITY_DCD_FILE, NAMD_VELOCITY_INTERVAL, ".veldcd", ".vel"},
                  {NAMD_XST_FILE, NAMD_XST_INTERVAL, ".xst", ".xsc"}};

static namd_file_name joined(const char *prefix, const char *suffix)
{
    namd_file_name name;
    snprintf(name.text, sizeof name.text, "%.*s%.40s", PATH_MAX, prefix, suffix);
    return name;
}

static namd_file_name name_or_default(const namd_config *config, namd_key key, const char *suffix)
{
    return namd_given(config, key) ? joined(namd_text(config, key), "")
                                   : joined(namd_text(config, NAMD_OUTPUT_NAME), suffix);
}

static namd_file_name trajectory_name(const namd_config *config, int kind)
{
    return name_or_default(config, kinds[kind].file, kinds[kind].trajectory_suffix);
}

static md_status check_name(const namd_config *config, namd_key key, const char *path, md_error *err)
{
    const md_status status = md_output_check(path, err) == MD_OK ? MD_OK : MD_BAD_INPUT;
    return namd_locate(status, config->value[namd_given(config, key) ? key : NAMD_OUTPUT_NAME].where, err);
}

md_status namd_check_outputs(const namd_session *session, md_error *err)
{
    const namd_config *config = &session->config;
    MD_TRY(namd_need(config, NAMD_OUTPUT_NAME, NAMD_KEY_COUNT, err));
    const namd_file_name restart = name_or_default(config, NAMD_RESTART_NAME, ".restart");
    for (int kind = 0; kind < KINDS; kind++) {
        const namd_file_name final = joined(namd_text(config, NAMD_OUTPUT_NAME), kinds[kind].snapshot_suffix);
        const namd_file_name saved = joined(restart.text, kinds[kind].snapshot_suffix),
                             trajectory = trajectory_name(config, kind);
        MD_TRY(check_name(config, NAMD_OUTPUT_NAME, final.text, err));
        if (namd_on(config, NAMD_RESTART_INTERVAL))
            MD_TRY(check_name(config, NAMD_RESTART_NAME, saved.text, err));
        if (namd_on(config, kinds[kind].interval))
            MD_TRY(check_name(config, kinds[kind].file, trajectory.text, err));
    }
    return MD_OK;
}

static const char *text_or_else(const namd_config *config, namd_key key, namd_key otherwise)
{
    return namd_text(config, namd_given(config, key) ? key : otherwise);
}

/* The checkpoint keeps the name that the first outputName gives it. */
void namd_name_files(namd_session *session)
{
    const namd_config *config = &session->config;
    namd_outputs *outputs = &session->outputs;
    const namd_key text = namd_given(config, NAMD_COORDINATES) ? NAMD_COORDINATES : NAMD_AMBERCOOR;
    const namd_file_name restart = name_or_default(config, NAMD_RESTART_NAME, ".restart");
    if (!*outputs->checkpoint.text)
        outputs->checkpoint = joined(namd_text(config, NAMD_OUTPUT_NAME), ".cpt");
    outputs->result = joined(namd_text(config, NAMD_OUTPUT_NAME), kinds[POSITIONS].snapshot_suffix);
    outputs->restart = joined(restart.text, kinds[POSITIONS].snapshot_suffix);
    session->job->files =
        (md_job_files){.checkpoint = outputs->checkpoint.text,
                       .input = {text_or_else(config, NAMD_BIN_COORDINATES, text),
                                 text_or_else(config, NAMD_BIN_VELOCITIES, NAMD_VELOCITIES),
                                 namd_text(config, NAMD_EXTENDED_SYSTEM),
                                 text_or_else(config, NAMD_RESTRAINT_REFERENCE, NAMD_COORDINATES)},
                       .result = outputs->result.text,
                       .restart = namd_on(config, NAMD_RESTART_INTERVAL) ? outputs->restart.text : NULL};
}

static md_status fetch_frame(namd_session *session, bool velocities, md_error *err)
{
    const namd_config *config = &session->config;
    const md_wrap_rule rule = {.water = namd_on(config, NAMD_WRAP_WATER) || namd_on(config, NAMD_WRAP_ALL),
                               .others = namd_on(config, NAMD_WRAP_ALL),
                               .nearest = namd_on(config, NAMD_WRAP_NEAREST)};
    return md_job_fetch_frame(session->job, (md_frame_request){.velocities = velocities, .wrap = rule}, err);
}

/* Files hold the strain rate only while the piston is on. */
static const md_vec *rate_to_write(const namd_session *session, const md_vec *rate)
{
    return namd_on(&session->config, NAMD_PISTON) ? rate : NULL;
}

static md_status write_snapshot_file(const namd_session *session, md_output *file, int kind, bool binary,
                                     md_error *err)
{
    const md_state *state = &session->job->state;
    const md_vec *values = kind == POSITIONS ? state->position : state->velocity;
    if (kind == CELLS) {
        const md_vec *rate = rate_to_write(session, &state->strain_rate);
        md_write_xsc_header(file, "configuration output", &state->cell, rate != NULL);
        md_write_xsc_record(file, state->step, &state->cell, rate);
    } else if (binary) {
        md_write_namd_binary(file, state->atoms, kind == POSITIONS ? 1 : MD_AKMA_TIME, values);
    } else {
        char remark[80];
        snprintf(remark, sizeof remark, "%s WRITTEN BY ANYMD AT TIMESTEP %" PRId64,
                 kind == POSITIONS ? "COORDINATES" : "VELOCITIES", state->step);
        MD_TRY(md_write_pdb(file, remark, &session->job->system, values,
                            kind == POSITIONS ? &state->cell : NULL, &session->outputs.template, err));
    }
    return md_output_flush(file, err);
}

/* All are written before any replaces its forerunner, so that a
 * full disk leaves a matching set. */
static md_status write_snapshot_files(namd_session *session, md_output files[SNAPSHOT_FILES],
                                      const char *prefix, bool binary, bool restart, md_error *err)
{
    MD_TRY(fetch_frame(session, true, err));
    for (int kind = 0; kind < KINDS; kind++) {
        const namd_file_name name = joined(prefix, kinds[kind].snapshot_suffix);
        MD_TRY(md_job_will_write(session->job, name.text, err));
        MD_TRY(md_output_open(&files[kind], name.text, MD_OUTPUT_REPLACE, err));
        MD_TRY(write_snapshot_file(session, &files[kind], kind, binary, err));
    }
    if (session->colvars.module.job) {
        const namd_file_name name = joined(prefix, ".colvars.state");
        MD_TRY(md_output_open(&files[COLVARS_STATE], name.text, MD_OUTPUT_REPLACE, err));
        MD_TRY(md_job_colvars_write_state(&session->colvars.module, &files[COLVARS_STATE], err));
    }
    if (session->job->protocol.interactions.boost.form == MD_BOOST_RUNNING && !session->minimising) {
        const namd_file_name name = joined(prefix, ".gamd");
        MD_TRY(md_output_open(&files[BOOST_STATE], name.text, MD_OUTPUT_REPLACE, err));
        MD_TRY(namd_write_boost_state(session, &files[BOOST_STATE], err));
    }
    for (int kind = 0; kind < SNAPSHOT_FILES; kind++) {
        if (!files[kind].file)
            continue;
        MD_TRY(md_output_sync(&files[kind], err));
        MD_TRY(restart ? md_output_back_up(files[kind].path, ".old", err) : MD_OK);
        MD_TRY(md_job_put_in_place(session->job, &files[kind], err));
    }
    return MD_OK;
}

static md_status write_snapshot(namd_session *session, const char *prefix, bool restart, md_error *err)
{
    const bool binary = namd_on(&session->config, restart ? NAMD_BINARY_RESTART : NAMD_BINARY_OUTPUT);
    md_output files[SNAPSHOT_FILES] = {0};
    const md_status status = write_snapshot_files(session, files, prefix, binary, restart, err);
    for (int kind = 0; kind < SNAPSHOT_FILES; kind++)
        md_output_abandon(&files[kind]);
    return status;
}

md_status namd_write_output(namd_session *session, const char *prefix, md_error *err)
{
    return write_snapshot(session, prefix, false, err);
}

static md_status write_restart(void *context, md_simulation *simulation, int64_t step, md_error *err)
{
    (void)simulation;
    namd_session *session = context;
    char number[32] = "";
    if (namd_on(&session->config, NAMD_RESTART_SAVE))
        snprintf(number, sizeof number, ".%" PRId64, step);
    const namd_file_name stem =
        name_or_default(&session->config, NAMD_RESTART_NAME, *number ? "" : ".restart");
    const namd_file_name prefix = joined(stem.text, number);
    return write_snapshot(session, prefix.text, true, err);
}

static md_dcd_layout layout_of(const namd_session *session, int kind, int64_t first_step)
{
    const namd_config *config = &session->config;
    const md_job *job = session->job;
    return (md_dcd_layout){.atoms = job->state.atoms,
                           .first_step = first_step,
                           .interval = namd_integer(config, kinds[kind].interval),
                           .timestep = job->protocol.timestep,
                           .with_cell = kind == POSITIONS && namd_on(config, NAMD_DCD_CELL) &&
                                        md_cell_periodic_edges(&job->state.cell) == 3};
}

static md_status write_frame(namd_session *session, int kind, int64_t step, md_error *err)
{
    const namd_config *config = &session->config;
    const md_state *state = &session->job->state;
    md_dcd *dcd = &session->outputs.dcd[kind];
    MD_TRY(fetch_frame(session, kind == VELOCITIES, err));
    if (!dcd->frame) {
        const namd_file_name name = trajectory_name(config, kind);
        const md_dcd_layout layout = layout_of(session, kind, step);
        MD_TRY(md_job_make_way(session->job, name.text, err));
        MD_TRY(md_dcd_open(dcd, name.text, &layout, err));
    }
    return kind == POSITIONS ? md_dcd_write(dcd, step, state->position, 1, &state->cell, err)
                             : md_dcd_write(dcd, step, state->velocity, MD_AKMA_TIME, &state->cell, err);
}

static md_status write_positions(void *session, md_simulation *simulation, int64_t step, md_error *err)
{
    (void)simulation;
    return write_frame(session, POSITIONS, step, err);
}

static md_status write_velocities(void *session, md_simulation *simulation, int64_t step, md_error *err)
{
    (void)simulation;
    return write_frame(session, VELOCITIES, step, err);
}

static md_status write_cell(void *context, md_simulation *simulation, int64_t step, md_error *err)
{
    namd_session *session = context;
    md_state now;
    md_simulation_get_cell(simulation, &now);
    md_output *xst = &session->outputs.xst;
    const md_vec *rate = rate_to_write(session, &now.strain_rate);
    if (!xst->file) {
        MD_TRY(md_job_open_stream(session->job, xst, session->outputs.trajectory[CELLS], err));
        md_write_xsc_header(xst, "trajectory", &now.cell, rate != NULL);
    }
    md_write_xsc_record(xst, step, &now.cell, rate);
    return md_output_flush(xst, err);
}

md_status namd_name_streams(namd_session *session, md_error *err)
{
    namd_outputs *outputs = &session->outputs;
    for (int kind = 0; kind < KINDS; kind++) {
        const namd_file_name name = trajectory_name(&session->config, kind);
        char **current = &outputs->trajectory[kind];
        md_output *file = kind == CELLS ? &outputs->xst : &outputs->dcd[kind].output;
        if (*current && strcmp(*current, name.text) == 0)
            continue;
        /* No later checkpoint will sync it. */
        MD_TRY(file->file ? md_output_sync(file, err) : MD_OK);
        MD_TRY(kind == CELLS ? md_output_close(file, err) : md_dcd_close(&outputs->dcd[kind], err));
        free(*current);
        if (!(*current = strdup(name.text)))
            return md_out_of_memory(err);
        md_job_add_stream(session->job,
                          (md_stream){kinds[kind].trajectory_suffix + 1, *current, file,
                                      kind == CELLS ? 0 : MD_DCD_COUNTER_BYTES, .opens_late = true});
    }
    return MD_OK;
}

md_status namd_continue_trajectories(md_job *job, md_error *err)
{
    namd_session *session = job->session;
    for (int kind = POSITIONS; kind <= VELOCITIES; kind++) {
        md_dcd *dcd = &session->outputs.dcd[kind];
        if (dcd->output.file) {
            const md_dcd_layout layout = layout_of(session, kind, 0);
            MD_TRY(md_dcd_continue(dcd, &layout, err));
        }
    }
    return MD_OK;
}

int namd_output_observers(namd_session *session, md_observer *observers)
{
    const namd_config *config = &session->config;
    observers[0] =
        (md_observer){.interval = namd_integer(config, NAMD_DCD_INTERVAL), .call = write_positions};
    observers[1] =
        (md_observer){.interval = namd_integer(config, NAMD_VELOCITY_INTERVAL), .call = write_velocities};
    const int64_t cells = namd_integer(config, NAMD_XST_INTERVAL);
    observers[2] = (md_observer){.interval = cells,
                                 .at_start = !session->outputs.xst.file && md_is_due(session->step, cells),
                                 .call = write_cell};
    observers[3] =
        (md_observer){.interval = namd_integer(config, NAMD_RESTART_INTERVAL), .call = write_restart};
    for (int i = 0; i < 4; i++)
        observers[i].context = session;
    return 4;
}

void namd_free_outputs(namd_outputs *outputs)
{
    md_error ignored;
    for (int kind = POSITIONS; kind <= VELOCITIES; kind++)
        (void)md_dcd_close(&outputs->dcd[kind], &ignored); /* the driver has closed its file */
    for (int kind = 0; kind < KINDS; kind++)
        free(outputs->trajectory[kind]);
    md_list_free(&outputs->template);
}
