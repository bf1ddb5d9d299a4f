/* From the topology and coordinates to the job's system and state. */
#include "dialect/amber/session.h"

#include "dialect/amber/constraints.h"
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

static md_status read_topology(amber_session *session, md_error *err)
{
    md_job *job = session->job;
    const amber_mdin *mdin = &session->mdin;
    const double *value = mdin->value;
    const md_prmtop *prmtop = &session->prmtop;
    const md_prmtop_options options = {
        .ignore_c4 = value[AMBER_LJ1264] == 0,
        .flexible_water =
            value[AMBER_NTC] == 1 || value[AMBER_JFASTW] == 4 || amber_text(mdin, AMBER_NOSHAKEMASK).length,
        .exclusions =
            value[AMBER_CHNGMASK] && !value[AMBER_IGB] ? MD_EXCLUSIONS_DERIVED : MD_EXCLUSIONS_LISTED,
        .rounding_charge = value[AMBER_IGB] ? 0 : ROUNDING_CHARGE * sqrt(value[AMBER_DIELC])};
    MD_TRY(md_prmtop_read(session->path[AMBER_PRMTOP], &options, &job->system, &session->prmtop, err));
    if (value[AMBER_LJ1264] == 1 && !prmtop->has_c4)
        return amber_fail(mdin, AMBER_LJ1264, err, "needs LENNARD_JONES_CCOEF, which %s lacks",
                          session->path[AMBER_PRMTOP]);
    if (!value[AMBER_FRAMEON] && job->system.sites.count)
        return amber_fail(mdin, AMBER_FRAMEON, err, "is not supported: extra points cannot move freely");
    if (prmtop->has_c4)
        md_job_note(job, "The topology's 12-6-4 terms are %s", options.ignore_c4 ? "off" : "on");
    md_job_note(job, "Sum of charges %.8f e%s", prmtop->net_charge,
                job->system.charge_shift != 0 ? ", which is made zero" : "");
    if (prmtop->dropped_exclusions)
        md_job_note(job,
                    "Warning: as in Amber, the exclusions follow from the bonded terms, and %zu others in "
                    "the topology are dropped; chngmask=0 in &ewald keeps them",
                    prmtop->dropped_exclusions);
    return MD_OK;
}

/* Amber holds the cosine of every angle within a limit. That matters only for those that start beyond it, or
 * that heat can take there. */
static md_status cap_straight_angles(amber_session *session, md_error *err)
{
    const double limit = 0.999, widest = acos(-limit), reach = 15; /* kcal/mol; 25 kT at 300 K */
    md_system *system = &session->job->system;
    const md_vec *position = session->job->state.position;
    size_t kept = 0;
    for (size_t i = 0; i < system->angles.count; i++) {
        const md_angle a = system->angles.at[i];
        const md_vec u = md_vec_sub(position[a.atom[0]], position[a.atom[1]]),
                     v = md_vec_sub(position[a.atom[2]], position[a.atom[1]]);
        const double room = fmax(widest - a.angle, 0);
        const bool beyond = fabs(md_vec_dot(u, v)) > limit * md_vec_length(u) * md_vec_length(v);
        if (a.k != 0 && (beyond || a.k * room * room < reach))
            MD_TRY(md_list_push(&system->specials, err,
                                (md_special){{a.atom[0], a.atom[1], a.atom[2], -1},
                                             MD_SPECIAL_CAPPED_ANGLE,
                                             a.energy,
                                             .parameter = {a.k, a.angle, limit}}));
        else
            system->angles.at[kept++] = a;
    }
    system->angles.count = kept;
    return MD_OK;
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
    MD_TRY(read_topology(session, err));
    MD_TRY(read_state(session, err));
    MD_TRY(amber_constrain_bonds(session, err));
    MD_TRY(amber_add_wells(session, err));
    MD_TRY(amber_split_regions(session, err));
    MD_TRY(cap_straight_angles(session, err));
    MD_TRY(amber_set_solvent(session, err));
    MD_TRY(amber_hold_atoms(session, err));
    MD_TRY(md_replicate(system, &job->state, job->options.replicate, err));
    for (size_t i = 0; i < system->atoms.count; i++) {
        session->mass += system->atoms.at[i].mass;
        system->atoms.at[i].mass *= AMBER_MASS;
    }
    if (mdin->value[AMBER_NTWPRT] > (double)system->atoms.count)
        return amber_fail(mdin, AMBER_NTWPRT, err, "is more than the %zu atoms", system->atoms.count);
    return mdin->value[AMBER_NTP] || mdin->value[AMBER_IWRAP] ? number_molecules(session, err) : MD_OK;
}
