/* Passing a run between GROMACS and anymd, through GROMACS's checkpoint. That is taken before its step's
 * output, and ours after it. */
#include "dialect/gromacs/session.h"

#include "model/connectivity.h"

void gromacs_note_frame(gromacs_session *session, gromacs_file file, int64_t step)
{
    gromacs_last_frame *last = &session->last_frame[file];
    if (!last->written || step != last->step)
        *last =
            (gromacs_last_frame){true, step, md_output_size(&session->stream[file]),
                                 session->last_energy_step, session->energies.history->samples_since_frame};
}

static void list_files(gromacs_session *session, int64_t step, md_cpt *cpt)
{
    for (gromacs_file file = 0; file < GROMACS_STREAMS; file++) {
        const gromacs_last_frame *last = &session->last_frame[file];
        const md_output_mark *mark = md_job_mark_of(session->job, &session->stream[file]);
        if (!mark && file != GROMACS_LOG)
            continue;
        md_cpt_file *listed = &cpt->file[cpt->files++];
        md_word_copy(md_word_of(session->arguments.path[file]), listed->path, sizeof listed->path);
        listed->size = last->written && last->step == step ? last->size_before : mark ? mark->size : 0;
    }
}

/* As they were before this step, which GROMACS will sample again. */
static md_status list_sums(const gromacs_session *session, int64_t step, md_cpt *cpt, md_error *err)
{
    const gromacs_energies *energies = &session->energies;
    const gromacs_history *history = energies->history;
    const gromacs_last_frame *last = &session->last_frame[GROMACS_EDR];
    const bool sampled = energies->filled_step == step && md_is_due(step, session->mdp.nstcalcenergy),
               has_frame = last->written && last->step == step;
    cpt->samples = history->samples - sampled;
    cpt->samples_since_frame = (has_frame ? last->samples : history->samples_since_frame) - sampled;
    cpt->steps = step - history->first_sampled_step;
    cpt->steps_since_frame = step - 1 - (has_frame ? last->earlier_energy_step : session->last_energy_step);
    for (size_t i = 0; i < energies->columns.count; i++) {
        const int t = energies->columns.at[i];
        md_edr_history term = history->sums[t];
        if (sampled) {
            term.since_frame =
                md_edr_without_sample(term.since_frame, cpt->samples_since_frame, energies->term[t].value);
            term.over_run -= energies->term[t].value;
        }
        MD_TRY(md_list_push(&cpt->terms, err, term));
    }
    return MD_OK;
}

/* Where the engine's actions keep what GROMACS's checkpoint holds. */
#define VARIABLE(action, member, field)                                                                      \
    {action, member, offsetof(md_cpt_couplings, field), sizeof(((md_cpt_couplings *)0)->field)}
static const struct {
    const char *action, *member;
    size_t offset, size;
} variables[] = {VARIABLE("thermostat", "chain", bath), VARIABLE("barostat", "motion.chain", piston_bath),
                 VARIABLE("barostat", "motion.edge_velocity", edge_velocity)};
enum { VARIABLES = sizeof variables / sizeof *variables };

static void list_couplings(const gromacs_session *session, md_cpt_couplings *couplings)
{
    const gromacs_energies *energies = &session->energies;
    for (int v = 0; v < VARIABLES; v++)
        md_simulation_read_action(session->job->simulation, variables[v].action, variables[v].member,
                                  (char *)couplings + variables[v].offset, variables[v].size);
    couplings->strain_rate = session->job->state.strain_rate.x;
    for (int i = 0; i < 9; i++) /* as last sampled */
        couplings->pressure.at[i / 3][i % 3] = energies->term[energies->first.virial + 9 + i].value;
}

void gromacs_take_over_couplings(const gromacs_session *session)
{
    for (int v = 0; session->foreign && v < VARIABLES; v++)
        md_simulation_write_action(session->job->simulation, variables[v].action, variables[v].member,
                                   (const char *)&session->foreign->couplings + variables[v].offset,
                                   variables[v].size);
}

/* A group that no coordinate uses stays at zero. */
static md_status list_pull_centres(gromacs_session *session, md_cpt *cpt, md_error *err)
{
    md_job *job = session->job;
    if (!session->mdp.pull || !session->mdp.pull_follows_centres)
        return MD_OK;
    MD_TRY(md_job_fetch_ledger(job, false, err));
    for (int64_t g = 0; g <= session->mdp.pull_ngroups; g++)
        MD_TRY(md_list_push(&cpt->pull_centres, err, (md_vec){0}));
    for (size_t i = 0; i < session->pulling.coordinates.count; i++) {
        const pull_coordinate *c = &session->pulling.coordinates.at[i];
        const md_variable *variable = &job->system.variables.at[c->variable];
        for (int k = 0; c->geometry != PULL_TRANSFORMATION && k < variable->operands; k++)
            cpt->pull_centres.at[c->group[k]] = job->ledger.selection[variable->operand[k]].centre;
    }
    return MD_OK;
}

md_status gromacs_write_cpt(void *context, const md_checkpoint *own, md_output *output, md_error *err)
{
    md_job *job = context;
    gromacs_session *session = job->session;
    if (gromacs_minimises(session))
        return MD_OK;
    MD_TRY(gromacs_fetch_frame(session, true, false, err));
    md_cpt cpt = {.layout = session->cpt_layout,
                  .part = (int32_t)session->part,
                  .lambda_state = session->lambdas.state,
                  .time = own->time,
                  .bath_energy = own->bath_energy};
    list_couplings(session, &cpt.couplings);
    list_files(session, own->state.step, &cpt);
    md_status status = list_sums(session, own->state.step, &cpt, err);
    if (status == MD_OK)
        status = list_pull_centres(session, &cpt, err);
    if (status == MD_OK)
        md_cpt_write(output, &cpt, &job->state);
    md_list_free(&cpt.terms);
    md_list_free(&cpt.pull_centres);
    return status;
}

md_status gromacs_adopt_state(const gromacs_session *session, md_state *state, md_error *err)
{
    gromacs_box_to_cell(session, &state->cell);
    /* Before any atom changes its image. With deform-init-flow, a start has no flow yet. */
    if (!session->mdp.deform_init_flow || state == &session->job->checkpoints.read.state)
        gromacs_add_flow(session, -1, state);
    return session->mdp.periodic_molecules
               ? MD_OK
               : md_make_whole(&session->job->system, &state->cell, state->position, err);
}

md_status gromacs_take_over(gromacs_session *session, md_error *err)
{
    md_job *job = session->job;
    md_checkpoints *c = &job->checkpoints;
    if (!c->resumed || !c->read.is_foreign)
        return MD_OK;
    if (gromacs_jumps(&session->mdp) && (session->mdp.lmc_move || session->mdp.lmc_stats))
        return md_fail(
            err, MD_BAD_INPUT,
            "GROMACS wrote %s, and anymd cannot read an expanded ensemble's state and weights from it; "
            "put them into init-lambda-state and init-lambda-weights, and give the file to -t",
            c->source);
    if (!(session->foreign = malloc(sizeof *session->foreign)))
        return md_out_of_memory(err);
    MD_TRY(md_cpt_read(session->foreign, &c->read.state, c->source, err));
    md_job_note(job, "GROMACS wrote %s", c->source);
    const double rate = session->foreign->couplings.strain_rate;
    c->read.state.strain_rate = md_vec_of(rate, rate, rate);
    return gromacs_adopt_state(session, &c->read.state, err);
}

void gromacs_take_over_sums(gromacs_session *session)
{
    const md_cpt *cpt = session->foreign;
    gromacs_history *history = session->energies.history;
    if (!cpt || cpt->terms.count != (size_t)session->energies.count)
        return;
    history->samples = cpt->samples;
    history->samples_since_frame = cpt->samples_since_frame;
    history->first_sampled_step = session->job->checkpoints.read.state.step - cpt->steps;
    for (size_t t = 0; t < cpt->terms.count; t++)
        history->sums[t] = cpt->terms.at[t];
}

md_status gromacs_take_over_file(gromacs_session *session, gromacs_file file, md_error *err)
{
    const char *path = session->arguments.path[file];
    const md_cpt *cpt = session->foreign;
    for (int f = 0; cpt && !session->arguments.no_append && f < cpt->files; f++)
        if (md_same_file(cpt->file[f].path, path))
            return md_job_adopt_stream(session->job, session->role[file], path, cpt->file[f].size, err);
    return MD_OK;
}
