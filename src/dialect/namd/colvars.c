/* The Colvars module in a NAMD job: its input at the start, and the cv command. */
#include "dialect/namd/session.h"

#include "dialect/spelling.h"
#include "format/amber/rst7.h"
#include "model/rejoin.h"
#include "run/identity.h"

#include <string.h>

/* The script's text coordinates show the groups as they were built, before any restart file wrapped them. */
static md_status rejoin_by(namd_session *session, size_t first, md_state *built, md_error *err)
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
    MD_TRY(md_rejoin_groups(&job->system, first, &job->state, built->position, &moved, err));
    if (moved)
        md_job_note(job, "Colvars: %zu atoms count at another periodic image, which keeps their groups whole",
                    moved);
    return MD_OK;
}

/* Once the selections from `first` on have been added. The job's state has the current positions. */
static md_status rejoin(namd_session *session, size_t first, md_error *err)
{
    const md_job *job = session->job;
    if (first >= job->system.selections.count || !namd_given(&session->config, NAMD_BIN_COORDINATES) ||
        md_cell_periodic_edges(&job->state.cell) == 0)
        return MD_OK;
    md_state built = {0};
    const md_status status = rejoin_by(session, first, &built, err);
    md_state_free(&built);
    return status;
}

/* Zero without a thermostat. */
static double target_temperature(const namd_config *config)
{
    const namd_key key = namd_on(config, NAMD_LANGEVIN)                ? NAMD_LANGEVIN_TEMP
                         : namd_on(config, NAMD_STOCHASTIC)            ? NAMD_STOCHASTIC_TEMP
                         : namd_integer(config, NAMD_RESCALE_INTERVAL) ? NAMD_RESCALE_TEMP
                                                                       : NAMD_KEY_COUNT;
    if (key < NAMD_KEY_COUNT)
        return namd_given(config, key) ? namd_real(config, key) : 0;
    return namd_integer(config, NAMD_REASSIGN_INTERVAL) ? namd_reassigned_temperature(config) : 0;
}

md_status namd_read_colvars(namd_session *session, md_error *err)
{
    const namd_config *config = &session->config;
    md_job_colvars *module = &session->colvars.module;
    const int64_t step = namd_integer(config, NAMD_FIRST_STEP);
    if (!namd_on(config, NAMD_COLVARS))
        return MD_OK;
    md_job_colvars_begin(
        session->job, module,
        (md_colvars_host){1, 1, NAMD_BOLTZMANN, target_temperature(config), .reported_in = MD_E_EXTERNAL});
    for (size_t i = session->colvars.first_file; i < config->repeated.count; i++) {
        const namd_value *file = &config->repeated.at[i];
        if (file->key == NAMD_COLVARS_CONFIG)
            MD_TRY(namd_locate(md_job_colvars_read(module, file->text, NULL, 0, err), file->where, err));
    }
    if (namd_given(config, NAMD_COLVARS_INPUT))
        MD_TRY(namd_locate(
            md_job_colvars_read_state(module, namd_text(config, NAMD_COLVARS_INPUT), step, step != 0, err),
            config->value[NAMD_COLVARS_INPUT].where, err));
    else
        md_job_colvars_start_afresh(module, step, "NAMD", "firsttimestep");
    return rejoin(session, module->files.before.selections, err);
}

md_status namd_prepare_colvars(namd_session *session, const md_stage *stage, md_error *err)
{
    const namd_config *config = &session->config;
    const md_system *system = &session->job->system;
    md_job_colvars *module = &session->colvars.module;
    if (!module->job)
        return MD_OK;
    const double temperature = target_temperature(config), was = module->files.host.temperature;
    for (size_t b = module->files.before.biases; b < system->biases.count; b++) {
        const md_bias *bias = &system->biases.at[b];
        if (bias->time.steps && stage->first_step != session->step)
            return namd_fail(config, NAMD_FIRST_STEP, err,
                             "cannot be changed between runs while a Colvars bias moves");
        if (bias->kind == MD_BIAS_ADAPTIVE && temperature != was && stage->kind == MD_STAGE_DYNAMICS)
            return namd_fail(config, NAMD_COLVARS, err,
                             "has an abf that was set up at %g K, so the thermostat cannot go to %g K; "
                             "give it by cv configfile once that is set",
                             was, temperature);
    }
    module->files.host.temperature = temperature;
    return md_job_is_static(session->job) || stage->kind != MD_STAGE_DYNAMICS
               ? MD_OK
               : md_job_colvars_name_outputs(module, namd_text(config, NAMD_OUTPUT_NAME),
                                             namd_integer(config, NAMD_RESTART_INTERVAL), err);
}

typedef enum {
    RESET,
    CONFIG_FILE,
    LOAD,
    CONFIG,
    SAVE,
    LIST,
    UNITS,
    ATOMS,
    ACTIVE_ATOMS,
    ACTIVE_GROUPS
} cv_action;

static const char actions[] =
    "reset configfile load config save list units getnumatoms getnumactiveatoms getnumactiveatomgroups";

/* -1 if there is none such. */
static int action_of(const char **text)
{
    char name[32];
    const bool fits = md_word_copy(md_word_next(text), name, sizeof name);
    *text += strspn(*text, " ");
    return fits ? md_place_among(actions, name) : -1;
}

bool namd_cv_needs_system(const char *text)
{
    return action_of(&text) > LOAD;
}

/* A replay changes the system too, since the checkpoint is restored to the system that it was saved from. */
static md_status change(namd_session *session, cv_action action, const char *text, md_error *err)
{
    md_job *job = session->job;
    md_job_colvars *module = &session->colvars.module;
    bool passed;
    MD_TRY(namd_admit(session, NAMD_CHANGES, 0, &passed, err));
    MD_TRY(md_job_fetch_frame(job, (md_frame_request){.velocities = !passed}, err));
    MD_TRY(passed ? MD_OK : md_job_fetch_ledger(job, true, err));
    md_job_identify_system(job);
    const size_t selections = job->system.selections.count;
    module->files.host.temperature = module->files.of_kind[MD_COLVARS_ABF] && action != RESET
                                         ? module->files.host.temperature
                                         : target_temperature(&session->config);
    if (action == RESET)
        MD_TRY(md_job_colvars_reset(module, err));
    else if (action == LOAD)
        MD_TRY(
            md_job_colvars_read_state(module, text, session->step, !session->has_run && session->step, err));
    else
        MD_TRY(md_job_colvars_read(module, action == CONFIG ? "cv config" : text,
                                   action == CONFIG ? text : NULL, session->step, err));
    MD_TRY(rejoin(session, selections, err));
    MD_TRY(md_job_colvars_keep_groups(module, err));
    MD_TRY(md_simulation_reload(job->simulation, &job->state, err));
    return md_simulation_write_ledger(job->simulation, &job->ledger, err);
}

static md_status save(namd_session *session, const char *prefix, md_error *err)
{
    bool passed;
    MD_TRY(namd_admit(session, NAMD_LOOKS, 0, &passed, err));
    md_job_identify_output(session->job, prefix);
    MD_TRY(passed ? MD_OK : md_job_catch_up(session->job, err));
    return passed ? MD_OK : md_job_colvars_save(&session->colvars.module, prefix, err);
}

static md_status list(namd_colvars *colvars, bool biases, md_word *result, md_error *err)
{
    const md_colvars *files = &colvars->module.files;
    colvars->names.count = 0;
    for (size_t i = 0; i < (biases ? files->biases.count : files->variables.count); i++) {
        MD_TRY(i ? md_list_push(&colvars->names, err, ' ') : MD_OK);
        for (const char *c = biases ? files->biases.at[i].name : files->variables.at[i].name; *c; c++)
            MD_TRY(md_list_push(&colvars->names, err, *c));
    }
    *result = colvars->names.count ? (md_word){colvars->names.at, colvars->names.count} : md_word_of("");
    return MD_OK;
}

/* Every group is made of single atoms here, so none counts as one that NAMD sums by itself. */
static md_status count_atoms(namd_session *session, bool groups, md_word *result, md_error *err)
{
    const md_system *system = &session->job->system;
    bool *seen = calloc(system->atoms.count, sizeof *seen);
    size_t count = 0;
    if (!seen)
        return md_out_of_memory(err);
    for (size_t m = session->colvars.module.files.before.members; !groups && m < system->members.count; m++)
        count += !seen[system->members.at[m].atom], seen[system->members.at[m].atom] = true;
    free(seen);
    snprintf(session->colvars.answer, sizeof session->colvars.answer, "%zu", count);
    *result = md_word_of(session->colvars.answer);
    return MD_OK;
}

md_status namd_cv(namd_session *session, const char *text, const char *where, md_word *result, md_error *err)
{
    namd_config *config = &session->config;
    const char *rest = text;
    const int action = action_of(&rest);
    const bool fits = action == LIST    ? !*rest || md_is_among("colvars biases", rest)
                      : action == UNITS ? !*rest || md_is_among("real", rest)
                                        : (action >= CONFIG_FILE && action <= SAVE) == (*rest != 0);
    if (action < 0 || !fits)
        return md_fail(err, MD_BAD_INPUT, "cv %.80s is not supported; these are: %s", text, actions);
    if (!namd_on(config, NAMD_COLVARS))
        return md_fail(err, MD_BAD_INPUT, "cv needs colvars on");
    if (!config->frozen && action == RESET)
        session->colvars.first_file = config->repeated.count;
    if (!config->frozen)
        return action == RESET
                   ? MD_OK
                   : namd_config_set(config, action == LOAD ? NAMD_COLVARS_INPUT : NAMD_COLVARS_CONFIG, rest,
                                     where, err);
    if (action <= CONFIG)
        return change(session, (cv_action)action, rest, err);
    if (action == UNITS)
        *result = md_word_of("real");
    return action == SAVE    ? save(session, rest, err)
           : action == LIST  ? list(&session->colvars, md_is_among("biases", rest), result, err)
           : action == UNITS ? MD_OK
                             : count_atoms(session, action == ACTIVE_GROUPS, result, err);
}
