/* From the topology and coordinates to the job's system and state. */
#include "dialect/amber/session.h"

#include "model/connectivity.h"
#include "model/replicate.h"

#include <math.h>
#include <string.h>

#define OCTAHEDRAL_ANGLE 109.4712206
#define ROUNDING_CHARGE 0.01 /* e; a net charge up to this is taken for rounding */

md_status amber_read_coordinates(const amber_session *session, amber_file file, md_state *state,
                                 md_rst7 *rst7, md_error *err)
{
    const char *path = session->path[file];
    const size_t atoms = session->job->system.atoms.count;
    return md_is_netcdf(path) ? md_ncrst_read(path, atoms, state, rst7, err)
                              : md_rst7_read(path, atoms, state, rst7, err);
}

static md_status settle_cell(amber_session *session, md_error *err)
{
    const amber_mdin *mdin = &session->mdin;
    md_cell *cell = &session->job->state.cell;
    if (!mdin->value[AMBER_NTB]) {
        *cell = (md_cell){0};
        return MD_OK;
    }
    if (!md_cell_periodic_edges(cell))
        return amber_fail(mdin, AMBER_NTB, err, "needs a box, and %s has none", session->path[AMBER_INPCRD]);
    if (session->start.box_lacks_angles && session->prmtop.box > 2)
        return md_fail(err, MD_BAD_INPUT, "%s: the box has no angles, and the topology's is triclinic",
                       session->path[AMBER_INPCRD]);
    if (session->start.box_lacks_angles && session->prmtop.box == 2)
        *cell = md_cell_from_lengths((double[]){cell->edge[0].x, cell->edge[1].y, cell->edge[2].z},
                                     (double[]){OCTAHEDRAL_ANGLE, OCTAHEDRAL_ANGLE, OCTAHEDRAL_ANGLE});
    return MD_OK;
}

static md_status read_state(amber_session *session, md_error *err)
{
    const amber_mdin *mdin = &session->mdin;
    md_state *state = &session->job->state;
    MD_TRY(amber_read_coordinates(session, AMBER_INPCRD, state, &session->start, err));
    const bool wanted = mdin->value[AMBER_NTX] >= 4 && !mdin->value[AMBER_IMIN];
    if (wanted && !session->start.has_velocities)
        return amber_fail(mdin, AMBER_NTX, err, "needs velocities, and %s has none",
                          session->path[AMBER_INPCRD]);
    if (!wanted)
        memset(state->velocity, 0, state->atoms * sizeof *state->velocity);
    session->start.has_velocities = wanted;
    if (!mdin->value[AMBER_IREST])
        session->start.time = mdin->value[AMBER_T];
    return settle_cell(session, err);
}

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

/* Amber constrains bonds as the topology lists them, and keeps every angle. */
static md_status constrain_bonds(amber_session *session, md_error *err)
{
    const amber_mdin *mdin = &session->mdin;
    md_system *system = &session->job->system;
    const size_t rigid = leading_bonds(session, AMBER_NTC), count = leading_bonds(session, AMBER_NTF);
    if (mdin->value[AMBER_NTC] == 1 && session->prmtop.needs_rigid_water)
        return amber_fail(mdin, AMBER_NTC, err, "cannot be used with five-site water, which must be rigid");
    for (size_t b = 0; b < rigid; b++) {
        const md_bond *bond = &system->bonds.at[b];
        MD_TRY(md_list_push(&system->constraints, err,
                            (md_constraint){{bond->atom[0], bond->atom[1]}, bond->length}));
    }
    if (count) {
        system->bonds.count -= count;
        memmove(system->bonds.at, system->bonds.at + count, system->bonds.count * sizeof *system->bonds.at);
    }
    return MD_OK;
}

static void settle_charge(amber_session *session)
{
    md_system *system = &session->job->system;
    double charge = 0;
    for (size_t i = 0; i < system->atoms.count; i++)
        charge += system->atoms.at[i].charge;
    const bool spread = session->mdin.value[AMBER_NTB] && fabs(charge) <= ROUNDING_CHARGE;
    md_job_note(session->job, "Sum of charges %.8f e%s", charge, spread ? ", which is made zero" : "");
    for (size_t i = 0; spread && i < system->atoms.count; i++)
        system->atoms.at[i].charge -= charge / (double)system->atoms.count;
}

/* Copies of a replicated system repeat the topology's list of molecules. */
static md_status number_molecules(amber_session *session, md_error *err)
{
    const md_system *system = &session->job->system;
    const md_prmtop *prmtop = &session->prmtop;
    if (!(session->molecule = calloc(system->atoms.count, sizeof *session->molecule)))
        return md_out_of_memory(err);
    if (!prmtop->molecule_sizes.count)
        md_find_molecules(system, session->molecule);
    for (size_t i = 0, m = 0; prmtop->molecule_sizes.count && i < system->atoms.count; m++)
        for (int32_t k = 0; k < prmtop->molecule_sizes.at[m % prmtop->molecule_sizes.count]; k++)
            session->molecule[i++] = (int32_t)m;
    return MD_OK;
}

md_status amber_read_inputs(amber_session *session, md_error *err)
{
    md_job *job = session->job;
    md_system *system = &job->system;
    const amber_mdin *mdin = &session->mdin;
    const md_prmtop_options options = {.ignore_c4 = mdin->value[AMBER_LJ1264] == 0};
    MD_TRY(md_prmtop_read(session->path[AMBER_PRMTOP], &options, system, &session->prmtop, err));
    if (mdin->value[AMBER_LJ1264] == 1 && !session->prmtop.has_c4)
        return amber_fail(mdin, AMBER_LJ1264, err, "needs LENNARD_JONES_CCOEF, which %s lacks",
                          session->path[AMBER_PRMTOP]);
    if (session->prmtop.has_c4)
        md_job_note(job, "The topology's 12-6-4 terms are %s", options.ignore_c4 ? "off" : "on");
    MD_TRY(read_state(session, err));
    MD_TRY(constrain_bonds(session, err));
    settle_charge(session);
    MD_TRY(amber_set_solvent(session, err));
    MD_TRY(amber_add_position_restraints(session, err));
    MD_TRY(amber_add_wells(session, err));
    MD_TRY(md_replicate(system, &job->state, job->options.replicate, err));
    for (size_t i = 0; i < system->atoms.count; i++) {
        session->mass += system->atoms.at[i].mass;
        system->atoms.at[i].mass *= AMBER_MASS;
    }
    if (mdin->value[AMBER_NTWPRT] > (double)system->atoms.count)
        return amber_fail(mdin, AMBER_NTWPRT, err, "is more than the %zu atoms", system->atoms.count);
    return mdin->value[AMBER_NTP] ? number_molecules(session, err) : MD_OK;
}
