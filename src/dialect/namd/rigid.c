/* rigidBonds leaves the terms among fixed atoms flexible, so it is applied again when those are released. */
#include "dialect/namd/session.h"

#include "model/rigid.h"

#define APPEND(to, from, first)                                                                              \
    for (size_t i = first; i < (from).count; i++)                                                            \
    MD_TRY(md_list_push(&(to), err, (from).at[i]))

static md_rigid rigid_of(const namd_session *session)
{
    return (md_rigid)namd_integer(&session->config, NAMD_RIGID_BONDS);
}

md_status namd_make_rigid(namd_session *session, md_error *err)
{
    md_system *system = &session->job->system;
    namd_flexible *flexible = &session->flexible;
    if (rigid_of(session) != MD_RIGID_NONE && namd_on(&session->config, NAMD_FIXED_ATOMS)) {
        APPEND(flexible->terms.bonds, system->bonds, 0);
        APPEND(flexible->terms.angles, system->angles, 0);
    }
    MD_TRY(md_make_rigid(system, rigid_of(session), err));
    flexible->atoms = system->atoms.count;
    flexible->first_extra_bond = system->bonds.count, flexible->first_extra_angle = system->angles.count;
    return MD_OK;
}

md_status namd_free_fixed_atoms(namd_session *session, md_error *err)
{
    md_system *system = &session->job->system;
    namd_flexible *flexible = &session->flexible;
    for (size_t a = 0; a < system->atoms.count; a++)
        system->atoms.at[a].fixed = false;
    if (rigid_of(session) == MD_RIGID_NONE)
        return MD_OK;
    if (system->atoms.count != flexible->atoms)
        return md_fail(err, MD_BAD_INPUT,
                       "with rigidBonds, a replicated system's fixed atoms cannot be released");
    if (md_alchemy_acts(&system->alchemy))
        return md_fail(err, MD_BAD_INPUT, "with rigidBonds and alch, fixed atoms cannot be released");
    const md_system held = {.bonds = system->bonds, .angles = system->angles};
    system->bonds = flexible->terms.bonds, system->angles = flexible->terms.angles;
    flexible->terms = held;
    system->constraints.count = 0;
    MD_TRY(md_make_rigid(system, rigid_of(session), err));
    APPEND(system->bonds, held.bonds, flexible->first_extra_bond);
    APPEND(system->angles, held.angles, flexible->first_extra_angle);
    return MD_OK;
}
