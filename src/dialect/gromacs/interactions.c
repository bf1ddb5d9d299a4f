/* From the mdp's cutoffs and mesh to the protocol's interactions. */
#include "dialect/gromacs/session.h"

#include "model/dispersion.h"
#include "model/long_range.h"
#include "model/sides.h"

#include <math.h>

/* The sizes that grompp chooses from: a short list, and then a second one, doubled as often as needed. */
static int grid_size(int least)
{
    static const int small[] = {6, 8, 10, 12, 14, 16, 20, 24, 25, 28, 32, 36, 40, 42, 44},
                     doubled[] = {48, 50, 52, 54, 56, 60, 64, 70, 72, 75, 80, 81, 84};
    for (size_t i = 0; i < sizeof small / sizeof *small; i++)
        if (small[i] >= least)
            return small[i];
    for (int factor = 1;; factor *= 2)
        for (size_t i = 0; i < sizeof doubled / sizeof *doubled; i++) {
            const int size = factor * doubled[i];
            if (size >= least && size % 4 == 0 && size != 140)
                return size;
        }
}

/* For Ewald's own sum, grompp's grid counts the waves. A mesh this fine gives them to about 1e-7, and any
 * that it has no room for weigh less than exp(-39). */
static md_status sum_waves_on_mesh(const gromacs_mdp *mdp, const md_cell *cell, md_ewald *ewald,
                                   md_error *err)
{
    const double spacing = 0.25 / ewald->beta;
    ewald->order = 8;
    for (int d = 0; d < 3; d++) {
        const double least = fmax(2 * ewald->order, ceil(md_vec_length(cell->edge[d]) / spacing));
        if (least > MD_MAX_GRID)
            return mdp_fail(mdp, &mdp->coulombtype, err,
                            "= Ewald needs too fine a mesh in this box; use PME");
        ewald->last_wave[d] = ewald->grid[d];
        ewald->grid[d] = grid_size((int)least);
    }
    return MD_OK;
}

/* Each copy of a replicated system gets the grid of the original. */
static md_status set_ewald(md_job *job, const gromacs_mdp *mdp, bool plain_sum, md_ewald *ewald,
                           md_error *err)
{
    const bool adjustable = plain_sum || (!job->options.engine.exact_mesh && mdp->pme_order >= 3);
    if ((mdp->pme_order < 4 || mdp->pme_order > 8) && !adjustable)
        return mdp_fail(mdp, &mdp->pme_order, err,
                        "must be from 3 to 12, and from 4 to 8 to keep the job's own mesh");
    /* A finer grid makes up for the orders that we lack. */
    const int refinement = mdp->pme_order > 8 && !plain_sum ? 2 : 1;
    *ewald = (md_ewald){.beta = md_ewald_beta(10 * mdp->rcoulomb, mdp->ewald_rtol),
                        .order = (int)fmin(8, fmax(4, (double)mdp->pme_order)),
                        .shift = mdp->coulomb_modifier == MDP_POTENTIAL_SHIFT,
                        .net_charge_term = true,
                        .least_squares = mdp->coulombtype == MDP_P3M,
                        .one_sided = true};
    /* At these two orders, the last term of GROMACS's polynomial for that sum has the wrong sign. */
    ewald->alias_excess = !ewald->least_squares ? 0
                          : mdp->pme_order == 4 ? 8. / 315
                          : mdp->pme_order == 6 ? 8. / 155925
                                                : 0;
    for (int d = 0; d < 3; d++) {
        const int copies = refinement * job->options.replicate[d], fewest = 2 * (ewald->order - 1);
        const double least = floor(md_vec_length(job->state.cell.edge[d]) / job->options.replicate[d] /
                                       (10 * mdp->fourierspacing) +
                                   0.999);
        if (mdp->fourier_n[d] && (mdp->fourier_n[d] < fewest || mdp->fourier_n[d] * copies > MD_MAX_GRID))
            return mdp_fail(mdp, &mdp->fourier_n[d], err, "must give %d to %d grid points", fewest,
                            MD_MAX_GRID);
        if (!mdp->fourier_n[d] && least * copies > MD_MAX_GRID)
            return mdp_fail(mdp, &mdp->fourierspacing, err, "gives more than %d grid points along an edge",
                            MD_MAX_GRID);
        ewald->grid[d] =
            copies * (mdp->fourier_n[d] ? (int)mdp->fourier_n[d] : grid_size((int)fmax(least, fewest)));
    }
    return plain_sum ? sum_waves_on_mesh(mdp, &job->state.cell, ewald, err) : MD_OK;
}

static md_status set_coulomb(md_job *job, const gromacs_mdp *mdp, md_interactions *in, md_error *err)
{
    in->coulomb_cutoff = 10 * mdp->rcoulomb;
    in->coulomb_constant = mdp->epsilon_r == 0 ? 0 : MD_COULOMB / mdp->epsilon_r; /* 0 stands for infinity */
    in->coulomb_form = MD_COULOMB_REACTION_FIELD;
    if (mdp_has_mesh(mdp)) {
        in->coulomb_form = MD_COULOMB_EWALD;
        return set_ewald(job, mdp, mdp->coulombtype == MDP_EWALD, &in->ewald, err);
    }
    if (mdp->coulombtype == MDP_REACTION_FIELD) {
        if (mdp->epsilon_rf != 0 && mdp->epsilon_rf < mdp->epsilon_r)
            return mdp_fail(mdp, &mdp->epsilon_rf, err, "must be 0, for infinity, or at least epsilon-r");
        in->reaction_field_dielectric = mdp->epsilon_rf / mdp->epsilon_r;
    } else if (mdp->coulombtype == MDP_COULOMB_CUT && mdp->coulomb_modifier == MDP_UNMODIFIED) {
        in->coulomb_form = MD_COULOMB_CUT;
    } else if (mdp->coulombtype ==
               MDP_COULOMB_CUT) { /* GROMACS shifts it as a reaction field of no strength */
        in->reaction_field_dielectric = 1;
    }
    return MD_OK;
}

static md_status set_lennard_jones(const gromacs_mdp *mdp, md_interactions *in, md_error *err)
{
    static const md_lj_form forms[] = {MD_LJ_SHIFT, MD_LJ_CUT, MD_LJ_SWITCH_R, MD_LJ_FORCE_SWITCH_R};
    in->cutoff = 10 * mdp->rvdw;
    in->lj_form = forms[mdp->vdw_modifier];
    if (mdp->vdwtype == MDP_VDW_SWITCH || mdp->vdwtype == MDP_VDW_SHIFT) {
        if (mdp->vdw_modifier >= MDP_POTENTIAL_SWITCH)
            return mdp_fail(mdp, &mdp->vdwtype, err, "must be cut-off when vdw-modifier is a switch");
        in->lj_form = mdp->vdwtype == MDP_VDW_SWITCH ? MD_LJ_SWITCH_R : MD_LJ_FORCE_SWITCH_R;
    }
    const bool switched = in->lj_form != MD_LJ_CUT && in->lj_form != MD_LJ_SHIFT;
    in->switch_distance = switched ? 10 * mdp->rvdw_switch : in->cutoff;
    return switched && mdp->rvdw_switch >= mdp->rvdw
               ? mdp_fail(mdp, &mdp->rvdw_switch, err, "must be less than rvdw")
               : MD_OK;
}

static md_status set_dispersion_mesh(md_job *job, const gromacs_mdp *mdp, md_interactions *in, md_error *err)
{
    if (mdp->vdw_modifier >= MDP_POTENTIAL_SWITCH)
        return mdp_fail(mdp, &mdp->vdw_modifier, err, "must be potential-shift or none with vdwtype = pme");
    if (!(mdp->ewald_rtol_lj > 0 && mdp->ewald_rtol_lj < 1))
        return mdp_fail(mdp, &mdp->ewald_rtol_lj, err, "must lie between 0 and 1");
    in->dispersion.rule = mdp->lj_pme_comb_rule ? MD_MIXING_LORENTZ_BERTHELOT : MD_MIXING_GEOMETRIC;
    MD_TRY(set_ewald(job, mdp, false, &in->dispersion.mesh, err));
    in->dispersion.mesh.beta = md_dispersion_beta(10 * mdp->rvdw, mdp->ewald_rtol_lj);
    return MD_OK;
}

static md_status set_dispersion_tail(md_interactions *in, const md_system *system, md_error *err)
{
    return md_set_mean_pair_tail(in, system, false, err);
}

static md_status set_whole_tail(md_interactions *in, const md_system *system, md_error *err)
{
    return md_set_mean_pair_tail(in, system, true, err);
}

md_status gromacs_set_interactions(gromacs_session *session, md_error *err)
{
    md_job *job = session->job;
    const gromacs_mdp *mdp = &session->mdp;
    md_interactions *in = &job->protocol.interactions;
    if (mdp->vdwtype == MDP_VDW_PME)
        MD_TRY(set_dispersion_mesh(job, mdp, in, err));
    MD_TRY(set_lennard_jones(mdp, in, err));
    MD_TRY(set_coulomb(job, mdp, in, err));
    if (session->energy_group_names.count > 1 && mdp_has_mesh(mdp) && !job->options.engine.exact_mesh) {
        md_job_note(job, "The mesh stays as the job wrote it, since the energies of energygrps depend on it");
        job->options.engine.exact_mesh = true;
    }
    md_tail_rule *const rule = mdp->dispcorr >= MDP_ALL_ENER ? set_whole_tail : set_dispersion_tail;
    md_tail *sides = job->system.alchemy.tail;
    if (mdp->dispcorr)
        MD_TRY(md_set_side_tails(&job->system, in, rule, err));
    if (mdp->dispcorr == MDP_ENER || mdp->dispcorr == MDP_ALL_ENER)
        in->tail_virial = sides[0].virial = sides[1].virial = 0;
    return gromacs_set_walls(session, err);
}
