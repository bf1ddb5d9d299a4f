/* The Colvars module in a NAMD job: its input, and when its files are written. */
#include "dialect/namd/session.h"

#include "format/amber/rst7.h"
#include "model/rejoin.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

/* The script's text coordinates show the groups as they were built, before any restart file wrapped them. */
static md_status rejoin(namd_session *session, md_state *built, md_error *err)
{
    md_job *job = session->job;
    const namd_config *config = &session->config;
    const md_pdb *pdb = &session->outputs.template;
    if (pdb->count) {
        MD_TRY(md_state_create(built, pdb->count, err));
        for (size_t i = 0; i < pdb->count; i++)
            built->position[i] = md_pdb_position(&pdb->at[i]);
    } else if (namd_on(config, NAMD_AMBER) && namd_given(config, NAMD_AMBERCOOR)) {
        md_rst7 rst7;
        MD_TRY(md_rst7_read(namd_text(config, NAMD_AMBERCOOR), job->state.atoms, built, &rst7, err));
    } else {
        return namd_fail(
            config, NAMD_COLVARS, err,
            "needs coordinates beside binCoordinates, to tell whether wrapping has split a group");
    }
    size_t moved;
    MD_TRY(md_rejoin_groups(&job->system, &job->state, built->position, &moved, err));
    if (moved)
        md_job_note(job, "Colvars: %zu atoms count at another periodic image, which keeps their groups whole",
                    moved);
    return MD_OK;
}

/* The name may lack its ending. */
static md_status read_state(namd_session *session, int64_t step, md_error *err)
{
    const char *name = namd_text(&session->config, NAMD_COLVARS_INPUT);
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%.*s.colvars.state", PATH_MAX, name);
    return md_colvars_read_state(&session->colvars.files, &session->job->system,
                                 access(path, F_OK) == 0 ? path : name, step, err);
}

static void start_afresh(namd_session *session, int64_t step)
{
    md_job *job = session->job;
    md_colvars *files = &session->colvars.files;
    md_colvars_start_afresh(files, &job->system, step);
    for (size_t h = 0; h < files->harmonics.count && step; h++) {
        const int64_t steps = job->system.biases.at[files->harmonics.at[h].first].steps;
        if (steps)
            md_job_note(job,
                        "Warning: as in NAMD, the targetNumSteps of %s count from step 0, not from "
                        "firsttimestep, so it %s",
                        files->harmonics.at[h].name,
                        step > steps ? "never moves" : "starts part of the way to its targets");
    }
}

md_status namd_read_colvars(namd_session *session, md_error *err)
{
    md_job *job = session->job;
    const namd_config *config = &session->config;
    namd_colvars *colvars = &session->colvars;
    const int64_t step = namd_integer(config, NAMD_FIRST_STEP);
    if (!namd_on(config, NAMD_COLVARS))
        return MD_OK;
    MD_TRY(namd_need(config, NAMD_COLVARS_CONFIG, NAMD_COLVARS, err));
    for (size_t i = 0; i < config->repeated.count; i++) {
        const namd_value *file = &config->repeated.at[i];
        if (file->key == NAMD_COLVARS_CONFIG)
            MD_TRY(namd_locate(md_colvars_read(&colvars->files, &job->system, file->text, err), file->where,
                               err));
    }
    if (namd_given(config, NAMD_COLVARS_INPUT))
        MD_TRY(namd_locate(read_state(session, step, err), config->value[NAMD_COLVARS_INPUT].where, err));
    else
        start_afresh(session, step);
    if (!(colvars->value = calloc(job->system.variables.count + 1, sizeof *colvars->value)))
        return md_out_of_memory(err);
    for (size_t v = 0; v < job->system.variables.count; v++) {
        const md_centre *centre = job->system.variables.at[v].centre;
        md_job_note(job, "Colvars: %s has %zu atoms", colvars->files.variables.at[v].name,
                    centre[0].count + centre[1].count + centre[2].count + centre[3].count);
    }
    for (size_t h = 0; h < colvars->files.harmonics.count; h++)
        if (colvars->files.harmonics.at[h].spent)
            md_job_note(job,
                        "Warning: colvarsInput has used up the targetNumSteps of %s, which as in "
                        "Colvars is not pulled to its new targets; give it another name for that",
                        colvars->files.harmonics.at[h].name);
    if (!namd_given(config, NAMD_BIN_COORDINATES) || md_cell_periodic_edges(&job->state.cell) == 0)
        return MD_OK;
    md_state built = {0};
    const md_status status = rejoin(session, &built, err);
    md_state_free(&built);
    return status;
}

static md_status recall_images(md_job *job, md_error *err)
{
    md_member *member = job->system.members.at;
    const size_t count = job->system.members.count;
    md_member *saved = calloc(count + 1, sizeof *saved);
    if (!saved)
        return md_out_of_memory(err);
    bool same = md_job_take(job, "colvars groups", saved, count * sizeof *saved);
    for (size_t m = 0; m < count; m++)
        same &= saved[m].atom == member[m].atom;
    for (size_t m = 0; same && m < count; m++)
        memcpy(member[m].image, saved[m].image, sizeof member[m].image);
    free(saved);
    return count ? md_job_keep(job, "colvars groups", member, count * sizeof *member, err) : MD_OK;
}

/* The images follow from binCoordinates and the clock from colvarsInput, which outputs may have replaced. */
md_status namd_keep_colvars(namd_session *session, md_error *err)
{
    md_job *job = session->job;
    int64_t *ahead = &session->colvars.files.steps_ahead;
    const int64_t as_read = *ahead;
    MD_TRY(MD_JOB_KEEP(job, "colvars step", session->colvars.last_step, err));
    if (!session->colvars.value)
        return MD_OK;
    (void)md_job_take(job, "colvars ahead", ahead, sizeof *ahead);
    for (size_t b = 0; b < job->system.biases.count; b++)
        if (job->system.biases.at[b].steps)
            job->system.biases.at[b].first_step += as_read - *ahead;
    MD_TRY(MD_JOB_KEEP(job, "colvars ahead", *ahead, err));
    return recall_images(job, err);
}

md_status namd_check_colvars_clock(const namd_session *session, md_error *err)
{
    const md_system *system = &session->job->system;
    for (size_t b = 0; b < system->biases.count; b++)
        if (system->biases.at[b].steps)
            return namd_fail(&session->config, NAMD_FIRST_STEP, err,
                             "cannot be changed between runs while a Colvars bias moves");
    return MD_OK;
}

md_status namd_name_colvars_trajectory(namd_session *session, md_error *err)
{
    namd_colvars *colvars = &session->colvars;
    char *path;
    if (colvars->path || !colvars->value)
        return MD_OK;
    if (asprintf(&path, "%s.colvars.traj", namd_text(&session->config, NAMD_OUTPUT_NAME)) < 0)
        return md_out_of_memory(err);
    md_job_add_stream(session->job,
                      (md_stream){"colvars", colvars->path = path, &colvars->trajectory, .opens_late = true});
    return MD_OK;
}

static md_status write_row(void *context, md_simulation *simulation, int64_t step, md_error *err)
{
    namd_session *session = context;
    namd_colvars *colvars = &session->colvars;
    const md_system *system = &session->job->system;
    if ((step + colvars->files.steps_ahead) % colvars->files.trajectory_interval ||
        (colvars->trajectory.file && step == colvars->last_step))
        return MD_OK;
    if (!colvars->trajectory.file) {
        MD_TRY(md_job_open_stream(session->job, &colvars->trajectory, colvars->path, err));
        md_colvars_write_titles(&colvars->trajectory, &colvars->files, system);
    }
    colvars->last_step = step;
    MD_TRY(md_simulation_variables(simulation, colvars->value, err));
    md_colvars_write_row(&colvars->trajectory, &colvars->files, system, colvars->value, step);
    return md_output_flush(&colvars->trajectory, err);
}

md_observer namd_colvars_observer(namd_session *session)
{
    const md_colvars *files = &session->colvars.files;
    const int64_t interval = files->variables.count ? files->trajectory_interval : 0;
    return (md_observer){.interval = interval,
                         .offset = -files->steps_ahead,
                         .at_start = interval > 0,
                         .call = write_row,
                         .context = session};
}

md_status namd_write_colvars_state(namd_session *session, md_output *file, md_error *err)
{
    const md_job *job = session->job;
    MD_TRY(md_simulation_variables(job->simulation, session->colvars.value, err));
    md_colvars_write_state(file, &session->colvars.files, &job->system, session->colvars.value,
                           job->state.step);
    return md_output_flush(file, err);
}

void namd_free_colvars(namd_colvars *colvars)
{
    md_colvars_free(&colvars->files);
    free(colvars->value);
    free(colvars->path);
}
