/* The Colvars module in a NAMD job: its input, at the start and between runs. */
#include "dialect/namd/session.h"

#include "format/amber/rst7.h"
#include "model/rejoin.h"
#include "run/identity.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

/* The script's text coordinates show the groups as they were built, before any restart file wrapped them. */
static md_status rejoin(namd_session *session, size_t first, md_state *built, md_error *err)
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
    md_system added = job->system;
    added.variables.at += first, added.variables.count -= first;
    MD_TRY(md_rejoin_groups(&added, &job->state, built->position, &moved, err));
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

/* Once the variables from `first` on have been added. The job's state has the current positions. */
static md_status settle_variables(namd_session *session, size_t first, md_error *err)
{
    md_job *job = session->job;
    namd_colvars *colvars = &session->colvars;
    free(colvars->value), free(colvars->bias);
    colvars->value = calloc(job->system.variables.count + 1, sizeof *colvars->value);
    colvars->bias = calloc(job->system.biases.count + 1, sizeof *colvars->bias);
    if (!colvars->value || !colvars->bias)
        return md_out_of_memory(err);
    for (size_t v = first; v < job->system.variables.count; v++) {
        const md_centre *centre = job->system.variables.at[v].centre;
        md_job_note(job, "Colvars: %s has %zu atoms", colvars->files.variables.at[v].name,
                    centre[0].count + centre[1].count + centre[2].count + centre[3].count);
    }
    if (first == job->system.variables.count || !namd_given(&session->config, NAMD_BIN_COORDINATES) ||
        md_cell_periodic_edges(&job->state.cell) == 0)
        return MD_OK;
    md_state built = {0};
    const md_status status = rejoin(session, first, &built, err);
    md_state_free(&built);
    return status;
}

md_status namd_read_colvars(namd_session *session, md_error *err)
{
    md_job *job = session->job;
    const namd_config *config = &session->config;
    namd_colvars *colvars = &session->colvars;
    const int64_t step = namd_integer(config, NAMD_FIRST_STEP);
    if (!namd_on(config, NAMD_COLVARS))
        return MD_OK;
    md_colvars_init(&colvars->files);
    for (size_t i = colvars->first_file; i < config->repeated.count; i++) {
        const namd_value *file = &config->repeated.at[i];
        if (file->key == NAMD_COLVARS_CONFIG)
            MD_TRY(namd_locate(md_colvars_read(&colvars->files, &job->system, file->text, err), file->where,
                               err));
    }
    if (namd_given(config, NAMD_COLVARS_INPUT))
        MD_TRY(namd_locate(read_state(session, step, err), config->value[NAMD_COLVARS_INPUT].where, err));
    else
        start_afresh(session, step);
    for (size_t h = 0; h < colvars->files.harmonics.count; h++)
        if (colvars->files.harmonics.at[h].spent)
            md_job_note(job,
                        "Warning: colvarsInput has used up the targetNumSteps of %s, which as in "
                        "Colvars is not pulled to its new targets; give it another name for that",
                        colvars->files.harmonics.at[h].name);
    return settle_variables(session, 0, err);
}

/* Groups that are those of the checkpoint take its images. */
static md_status keep_images(namd_session *session, md_error *err)
{
    md_job *job = session->job;
    md_member *member = job->system.members.at;
    const size_t count = job->system.members.count, size = count * sizeof *member;
    md_member *kept = calloc(count + 1, sizeof *kept);
    if (!kept)
        return md_out_of_memory(err);
    free(session->colvars.kept_groups);
    session->colvars.kept_groups = kept;
    bool same = md_job_peek(job, "colvars groups", kept, size);
    for (size_t m = 0; m < count; m++)
        same &= kept[m].atom == member[m].atom;
    for (size_t m = 0; m < count; m++) {
        if (same)
            memcpy(member[m].image, kept[m].image, sizeof member[m].image);
        kept[m] = member[m];
    }
    return md_job_keep(job, "colvars groups", kept, size, err);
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
    MD_TRY(MD_JOB_KEEP(job, "colvars titles", session->colvars.needs_titles, err));
    return keep_images(session, err);
}

/* A replay changes the system too, since the checkpoint is restored to the system that it was saved from. */
md_status namd_change_colvars(namd_session *session, const char *path, md_error *err)
{
    md_job *job = session->job;
    md_system *system = &job->system;
    namd_colvars *colvars = &session->colvars;
    bool passed;
    MD_TRY(namd_admit(session, NAMD_CHANGES, 0, &passed, err));
    MD_TRY(md_job_fetch_frame(job, (md_frame_request){.velocities = !passed}, err));
    md_job_identify_system(job);
    if (!path)
        md_colvars_reset(&colvars->files, system);
    const size_t variables = system->variables.count, biases = system->biases.count;
    MD_TRY(path ? md_colvars_read(&colvars->files, system, path, err) : MD_OK);
    for (size_t b = biases; b < system->biases.count; b++)
        system->biases.at[b].first_step = session->step;
    colvars->needs_titles = true;
    MD_TRY(settle_variables(session, variables, err));
    MD_TRY(keep_images(session, err));
    return md_simulation_reload(job->simulation, &job->state, err);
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

void namd_free_colvars(namd_colvars *colvars)
{
    md_colvars_free(&colvars->files);
    free(colvars->kept_groups);
    free(colvars->value);
    free(colvars->bias);
    free(colvars->path);
}
