/* Position restraints, and the atoms that ibelly keeps in place. */
#include "dialect/amber/session.h"

#include "dialect/amber/groups.h"
#include "dialect/amber/mask.h"
#include "model/connectivity.h"

#include <math.h>
#include <string.h>

md_status amber_apply_mask(const amber_session *session, amber_key key, const md_vec *position,
                           bool *selected, md_error *err)
{
    const amber_mdin *mdin = &session->mdin;
    md_error cause;
    const md_status status =
        amber_select(amber_text(mdin, key), &session->job->system, position, selected, &cause);
    if (status != MD_OK)
        (void)md_namelist_fail(&mdin->file, mdin->given[key]->line, err, "%s: %s", amber_key_name(key),
                               cause.message);
    return status;
}

typedef struct {
    amber_group_reader groups;
    double *weights;
    md_state reference;
    const md_vec *mask_position;
} selector;

static md_status restrain(amber_session *session, selector *s, md_error *err)
{
    md_system *system = &session->job->system;
    const md_word mask = amber_text(&session->mdin, AMBER_RESTRAINTMASK);
    if (mask.length) {
        MD_TRY(amber_apply_mask(session, AMBER_RESTRAINTMASK, s->mask_position, s->groups.selected, err));
        const double weight = session->mdin.value[AMBER_RESTRAINT_WT];
        const size_t count = amber_apply_weight(system, s->groups.selected, weight, s->weights);
        md_job_note(session->job, "%sMask %.*s matches %zu atoms, at %g kcal/mol/A^2",
                    count && weight > 0 ? "" : "Warning: ", MD_WORD_ARGS(mask), count, weight);
    } else {
        MD_TRY(amber_read_restraint_groups(&s->groups, s->weights, err));
    }
    for (int32_t i = 0; session->alchemy.carrier && i < (int32_t)system->atoms.count; i++) {
        const double weight = s->weights[i];
        s->weights[i] = 0;
        s->weights[session->alchemy.carrier[i]] = fmax(weight, s->weights[session->alchemy.carrier[i]]);
    }
    system->position_restraints.count = 0;
    for (size_t i = 0; i < system->atoms.count; i++) {
        const md_position_restraint restraint = {
            (int32_t)i, 2, {true, true, true}, s->weights[i], .reference = s->reference.position[i]};
        if (s->weights[i] > 0)
            MD_TRY(md_list_push(&system->position_restraints, err, restraint));
    }
    return MD_OK;
}

/* The belly is the part that moves. An extra point moves if any atom of its frame does. */
static md_status fix_all_but_belly(amber_session *session, selector *s, md_error *err)
{
    md_job *job = session->job;
    md_system *system = &job->system;
    const md_word mask = amber_text(&session->mdin, AMBER_BELLYMASK);
    memset(s->weights, 0, system->atoms.count * sizeof *s->weights);
    if (mask.length) {
        MD_TRY(amber_apply_mask(session, AMBER_BELLYMASK, s->mask_position, s->groups.selected, err));
        md_job_note(job, "Mask %.*s matches %zu atoms, which move", MD_WORD_ARGS(mask),
                    amber_apply_weight(system, s->groups.selected, 1, s->weights));
    } else {
        MD_TRY(amber_read_belly_groups(&s->groups, s->weights, err));
    }
    bool any_moves = false;
    for (size_t i = 0; i < system->atoms.count; i++) {
        system->atoms.at[i].fixed = s->weights[i] == 0;
        any_moves |= s->weights[i] != 0;
    }
    md_fix_sites_with_parents(system);
    return any_moves ? MD_OK : amber_fail(&session->mdin, AMBER_IBELLY, err, "leaves no atom to move");
}

static md_status hold(amber_session *session, selector *s, md_error *err)
{
    const double *value = session->mdin.value;
    md_rst7 unused;
    const bool restrains = value[AMBER_NTR];
    if (restrains || value[AMBER_MASK_FROM_REF])
        MD_TRY(amber_read_coordinates(session, AMBER_REFC, &s->reference, &unused, err));
    s->mask_position = value[AMBER_MASK_FROM_REF] ? s->reference.position : session->job->state.position;
    if (restrains)
        MD_TRY(restrain(session, s, err));
    return value[AMBER_IBELLY] ? fix_all_but_belly(session, s, err) : MD_OK;
}

md_status amber_hold_atoms(amber_session *session, md_error *err)
{
    if (!session->mdin.value[AMBER_NTR] && !session->mdin.value[AMBER_IBELLY])
        return MD_OK;
    const size_t atoms = session->job->system.atoms.count;
    selector s = {.groups = {.session = session, .selected = calloc(atoms, sizeof(bool))},
                  .weights = calloc(atoms, sizeof(double))};
    const md_status status = s.groups.selected && s.weights ? hold(session, &s, err) : md_out_of_memory(err);
    md_state_free(&s.reference);
    free(s.groups.selected);
    free(s.weights);
    return status;
}

static bool selects_by_distance(const amber_mdin *mdin)
{
    return (mdin->value[AMBER_NTR] && amber_mask_measures(amber_text(mdin, AMBER_RESTRAINTMASK))) ||
           (mdin->value[AMBER_IBELLY] && amber_mask_measures(amber_text(mdin, AMBER_BELLYMASK)));
}

/* A resumed job's -c may hold later positions, as when -r has replaced it. The restart of a replicated system
 * has too many atoms for that. */
md_status amber_keep_mask_positions(amber_session *session, md_error *err)
{
    md_job *job = session->job;
    const size_t size = job->state.atoms * sizeof(md_vec);
    if (!selects_by_distance(&session->mdin) || job->state.atoms != session->prmtop.atoms.count)
        return MD_OK;
    if (!(session->mask_position = malloc(size)))
        return md_out_of_memory(err);
    if (md_job_take(job, "amber mask", job->state.position, size)) {
        md_job_note(job, "The mask is applied again, to the starting positions in %s",
                    job->checkpoints.source);
        MD_TRY(amber_hold_atoms(session, err));
    }
    memcpy(session->mask_position, job->state.position, size);
    return md_job_keep(job, "amber mask", session->mask_position, size, err);
}
