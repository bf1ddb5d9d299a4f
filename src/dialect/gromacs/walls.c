/* GROMACS's walls. Between them the box is not periodic along z, so the engine gets a cell that is several
 * times as high, with nothing in the rest. That is the cell of GROMACS's own mesh too. */
#include "dialect/gromacs/session.h"

#include "model/barostat.h"

#include <math.h>
#include <string.h>

#define HEIGHT_WITHOUT_MESH 3
#define SECTION "gmx cell height"

void gromacs_check_walls(gromacs_session *session)
{
    gromacs_mdp *mdp = &session->mdp;
    session->cell_height = 1;
    if (mdp->pbc == MDP_XYZ && !mdp->nwall)
        return;
    if (mdp->pbc != MDP_XY || mdp->nwall != 2) {
        mdp_refuse(mdp, mdp->nwall ? &mdp->nwall : &mdp->pbc,
                   "cannot be used like this: as in GROMACS, pbc = xy and nwall = 2 need each other");
        mdp->nwall = 0;
        return;
    }
    if (mdp->wall_atomtype.count != 2 || mdp->wall_type == MDP_WALL_TABLE) {
        if (mdp->wall_type == MDP_WALL_TABLE)
            mdp_refuse(mdp, &mdp->wall_type, "= table is not supported");
        else
            mdp_refuse(mdp, &mdp->wall_atomtype, "needs two atom types");
        mdp->nwall = 0;
        return;
    }
    if (mdp_has_mesh(mdp) && mdp->wall_ewald_zfac < 2)
        mdp_refuse(mdp, &mdp->wall_ewald_zfac, "must be at least 2");
    if (mdp_has_mesh(mdp) && !mdp->ewald_geometry)
        mdp_warn(mdp, &mdp->ewald_geometry, "should be 3dc between walls");
    if (mdp->comm_mode == MDP_COMM_ANGULAR)
        mdp_refuse(mdp, &mdp->comm_mode, "= angular cannot be used with walls");
    if (gromacs_reruns(session) || session->job->options.replicate[2] > 1)
        mdp_refuse(mdp, &mdp->nwall, "is not supported with -rerun, or with copies along z");
    session->cell_height = mdp_has_mesh(mdp) ? fmax(mdp->wall_ewald_zfac, 2) : HEIGHT_WITHOUT_MESH;
}

static void stretch(md_cell *cell, double factor)
{
    cell->edge[2] = md_vec_scale(factor, cell->edge[2]);
}

void gromacs_box_to_cell(const gromacs_session *session, md_cell *box)
{
    stretch(box, session->cell_height);
}

md_cell gromacs_box_of(const gromacs_session *session, md_cell cell)
{
    stretch(&cell, 1 / session->cell_height);
    return cell;
}

void gromacs_show_box(const gromacs_session *session, md_state *state)
{
    const md_vec edge = state->cell.edge[2];
    state->cell = gromacs_box_of(session, state->cell);
    /* What had passed the lower wall has been wrapped to the top of the cell. */
    for (size_t a = 0; session->mdp.nwall && a < state->atoms; a++)
        if (2 * state->position[a].z > edge.z + state->cell.edge[2].z)
            state->position[a] = md_vec_sub(state->position[a], edge);
}

/* This job's height over that of the checkpoint's cell. */
static double change_of_height(const gromacs_session *session, const md_checkpoint *checkpoint)
{
    const md_section *section = md_checkpoint_section(checkpoint, SECTION);
    double height = 1;
    if (section && section->size == sizeof height)
        memcpy(&height, section->data, sizeof height);
    return session->cell_height / fmax(height, 1);
}

void gromacs_fit_saved_cell(const gromacs_session *session, md_checkpoint *checkpoint)
{
    if (!checkpoint->is_foreign)
        stretch(&checkpoint->state.cell, change_of_height(session, checkpoint));
}

md_status gromacs_keep_cell_height(gromacs_session *session, md_error *err)
{
    md_job *job = session->job;
    if (job->checkpoints.resumed) {
        stretch(&job->state.cell, change_of_height(session, &job->checkpoints.read));
        gromacs_fit_saved_cell(session, &job->checkpoints.read);
        md_job_forget(job, SECTION);
    }
    return session->mdp.nwall ? md_job_keep(job, SECTION, &session->cell_height, sizeof(double), err) : MD_OK;
}

static md_status check_atoms(const gromacs_session *session, const md_planes *planes, md_error *err)
{
    const md_system *system = &session->job->system;
    const md_state *state = &session->job->state;
    const double top = planes->height * state->cell.edge[2].z;
    for (size_t a = 0; a < state->atoms && !(planes->linear_below > 0); a++) {
        const double z = state->position[a].z;
        const md_lj lj =
            system->lj
                .at[(size_t)planes->lj_type[z >= top] * system->lj_type_count + system->atoms.at[a].lj_type];
        if ((z <= 0 || z >= top) && (lj.c6 != 0 || lj.c12 != 0))
            return mdp_fail(&session->mdp, &session->mdp.wall_r_linpot, err,
                            "must be positive if an atom is beyond a wall, as atom %zu is at z = %g nm",
                            a + 1, 0.1 * z);
    }
    return MD_OK;
}

md_status gromacs_set_walls(gromacs_session *session, md_error *err)
{
    static const md_plane_form forms[] = {MD_PLANES_9_3, MD_PLANES_10_4, MD_PLANES_12_6};
    const gromacs_mdp *mdp = &session->mdp;
    md_interactions *in = &session->job->protocol.interactions;
    const double height = session->cell_height;
    if (mdp_has_mesh(mdp) && mdp->ewald_geometry)
        in->slab.height = 1 / height;
    if (!mdp->nwall)
        return MD_OK;
    md_planes *planes = &in->planes;
    *planes =
        (md_planes){forms[mdp->wall_type], .height = 1 / height, .linear_below = 10 * mdp->wall_r_linpot};
    if (planes->form != MD_PLANES_12_6)
        MD_TRY(mdp_numbers(mdp, &mdp->wall_density, 2, planes->density, err));
    for (int k = 0; k < 2; k++) {
        if (planes->form != MD_PLANES_12_6 && !(planes->density[k] > 0))
            return mdp_fail(mdp, &mdp->wall_density, err, "must be positive");
        planes->density[k] /= planes->form == MD_PLANES_9_3 ? 1000 : 100;
        planes->lj_type[k] = session->topology.wall_type[k];
    }
    if (session->energy_group_names.count > 1)
        return mdp_fail(mdp, &mdp->energygrps, err, "is not supported together with walls");
    if (session->job->state.cell.edge[2].z * (1 - planes->height) <= fmax(in->cutoff, in->coulomb_cutoff))
        return mdp_fail(mdp, &mdp->nwall, err, "needs a box that is higher than the cutoff");
    in->tail_energy *= height, in->tail_virial *= height;
    return session->job->checkpoints.resumed ? MD_OK : check_atoms(session, planes, err);
}

/* The cell's pressure is the box's over the height. */
md_status gromacs_couple_walls(gromacs_session *session, md_barostat *barostat, md_error *err)
{
    const gromacs_mdp *mdp = &session->mdp;
    if (mdp->nwall && (mdp->pcoupl >= MDP_EXTENDED || md_barostat_shears(barostat)))
        return mdp_fail(mdp, &mdp->pcoupl, err,
                        "must be C-rescale or berendsen between walls, and not shear the box");
    for (int d = 0; d < 3; d++)
        barostat->pressure[d] /= session->cell_height, barostat->compressibility[d] *= session->cell_height;
    return MD_OK;
}

/* References never move along z. While the height stays they count as following it, which gives GROMACS's
 * virial. A barostat that changes the height needs the virial of references that stay behind. */
void gromacs_hold_references_between_walls(gromacs_session *session)
{
    md_job *job = session->job;
    md_protocol *protocol = &job->protocol;
    md_system *system = &job->system;
    if (!session->mdp.nwall || !system->position_restraints.count)
        return;
    const bool height_changes = protocol->barostat.kind && md_barostat_moves(&protocol->barostat, 2);
    for (size_t r = 0; r < system->position_restraints.count; r++) {
        md_position_restraint *restraint = &system->position_restraints.at[r];
        if (protocol->reference_rule == MD_REFERENCES_STAY)
            restraint->arm = restraint->reference;
        restraint->arm.z = height_changes ? restraint->reference.z : 0;
    }
    if (protocol->reference_rule == MD_REFERENCES_STAY)
        protocol->reference_cell = job->state.cell;
    protocol->reference_cell.edge[2] = job->state.cell.edge[2];
    protocol->reference_rule = MD_REFERENCES_SCALE;
}
