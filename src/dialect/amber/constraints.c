#include "dialect/amber/constraints.h"

#include "model/velocities.h"

#include <string.h>

/* How many bonds ntc or ntf covers. Those with hydrogen come first, and Urey-Bradley terms last. */
static size_t leading_bonds(const amber_session *session, amber_key key)
{
    const md_system *system = &session->job->system;
    const double level = session->mdin.value[key];
    size_t count = level > 1 ? session->prmtop.hydrogen_bonds : 0;
    while (level > 2 && count < system->bonds.count && system->bonds.at[count].energy == MD_E_BOND)
        count++;
    return count;
}

static bool has_name(const amber_mdin *mdin, amber_key key, const char *usual, const char *name)
{
    const md_word given = amber_text(mdin, key);
    return md_word_is(given.length ? given : md_word_of(usual), name);
}

static bool is_water_atom(const amber_mdin *mdin, const md_label *label)
{
    return has_name(mdin, AMBER_WATNAM, "WAT", label->residue_name) &&
           (has_name(mdin, AMBER_OWTNM, "O", label->name) ||
            has_name(mdin, AMBER_HWTNM1, "H1", label->name) ||
            has_name(mdin, AMBER_HWTNM2, "H2", label->name));
}

/* Without its third bond, a water would bend although the job means it to be rigid. */
static md_status check_water(const amber_session *session, md_error *err)
{
    const md_system *system = &session->job->system;
    const md_label *label = system->labels.at;
    const amber_mdin *mdin = &session->mdin;
    int32_t *sides = calloc((size_t)label[system->atoms.count - 1].residue + 1, sizeof *sides), faulty = -1;
    if (!sides)
        return md_out_of_memory(err);
    for (size_t b = 0; b < system->bonds.count && system->bonds.at[b].energy == MD_E_BOND; b++) {
        const md_label *first = &label[system->bonds.at[b].atom[0]],
                       *second = &label[system->bonds.at[b].atom[1]];
        sides[first->residue] +=
            first->residue == second->residue && is_water_atom(mdin, first) && is_water_atom(mdin, second);
    }
    for (size_t i = 0; i + 2 < system->atoms.count && faulty < 0; i++)
        if (label[i].residue == label[i + 2].residue && sides[label[i].residue] != 3 &&
            is_water_atom(mdin, &label[i]) && is_water_atom(mdin, &label[i + 1]) &&
            is_water_atom(mdin, &label[i + 2]))
            faulty = label[i].residue;
    free(sides);
    return faulty < 0 ? MD_OK
                      : amber_fail(mdin, AMBER_NTC, err,
                                   "makes water rigid by three bonds, but residue %d of %s is not such a "
                                   "triangle; add the H-H bond, or set jfastw=4 for water that bends",
                                   faulty + 1, session->path[AMBER_PRMTOP]);
}

static md_status add_constraints(amber_session *session, bool *spared, md_error *err)
{
    md_job *job = session->job;
    md_system *system = &job->system;
    const size_t rigid = leading_bonds(session, AMBER_NTC);
    const md_word mask = amber_text(&session->mdin, AMBER_NOSHAKEMASK);
    if (mask.length)
        MD_TRY(amber_apply_mask(session, AMBER_NOSHAKEMASK, job->state.position, spared, err));
    for (size_t b = 0; b < rigid; b++) {
        const md_bond *bond = &system->bonds.at[b];
        if (!spared[bond->atom[0]] && !spared[bond->atom[1]])
            MD_TRY(md_list_push(&system->constraints, err,
                                (md_constraint){{bond->atom[0], bond->atom[1]}, bond->length}));
    }
    if (mask.length)
        md_job_note(job, "noshakemask %.*s leaves %zu bonds flexible, and ntf is 1", MD_WORD_ARGS(mask),
                    rigid - system->constraints.count);
    return MD_OK;
}

md_status amber_constrain_bonds(amber_session *session, md_error *err)
{
    const amber_mdin *mdin = &session->mdin;
    md_system *system = &session->job->system;
    if (mdin->value[AMBER_NTC] > 1 && mdin->value[AMBER_JFASTW] != 4)
        MD_TRY(check_water(session, err));
    bool *spared = calloc(system->atoms.count, sizeof *spared);
    const md_status status = spared ? add_constraints(session, spared, err) : md_out_of_memory(err);
    free(spared);
    const size_t count = leading_bonds(session, AMBER_NTF);
    if (count) {
        system->bonds.count -= count;
        memmove(system->bonds.at, system->bonds.at + count, system->bonds.count * sizeof *system->bonds.at);
    }
    return status;
}

/* Extra points count as atoms, and bonds that noshakemask spares count as rigid. */
double amber_gradient_freedom(const amber_session *session)
{
    const md_system *system = &session->job->system;
    const md_atom *atom = system->atoms.at;
    const bool spares = amber_text(&session->mdin, AMBER_NOSHAKEMASK).length;
    const size_t rigid = spares ? leading_bonds(session, AMBER_NTC) : system->constraints.count;
    double freedom = 3 * (double)(system->atoms.count - md_count_fixed_atoms(system));
    for (size_t b = 0; b < rigid; b++) {
        const int32_t *end = spares ? system->bonds.at[b].atom : system->constraints.at[b].atom;
        freedom -= !atom[end[0]].fixed || !atom[end[1]].fixed;
    }
    return freedom > 1 ? freedom : 1;
}
