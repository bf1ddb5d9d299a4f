#include "dialect/amber/interactions.h"

#include "model/long_range.h"
#include "model/sides.h"

#include <math.h>

/* Amber's sizes have no factors but 2, 3 and 5, and the first is even. */
static int grid_size(int least, bool even)
{
    for (int size = least;; size++) {
        int rest = size;
        for (int factor = 2; factor <= 5; factor++)
            md_divide_out(&rest, factor);
        if (rest == 1 && !(even && size % 2))
            return size;
    }
}

/* Each copy of a replicated system gets the grid of the original. */
static md_status set_grid(amber_session *session, int d, md_ewald *ewald, md_error *err)
{
    const md_job *job = session->job;
    double *size = &session->mdin.value[AMBER_NFFT1 + d];
    const int copies = job->options.replicate[d];
    const double points = floor(
        md_vec_length(job->state.cell.edge[d]) / copies * session->mdin.value[AMBER_GRID_DENSITY] + 1e-9);
    if (*size == 0)
        *size = points > MD_MAX_GRID ? points : grid_size((int)fmax(points, ewald->order), d == 0);
    if (*size < ewald->order || *size * copies > MD_MAX_GRID)
        return amber_fail(&session->mdin, AMBER_NFFT1 + d, err, "must be from the order to %d",
                          MD_MAX_GRID / copies);
    ewald->grid[d] = (int)*size * copies;
    return MD_OK;
}

/* Amber's mesh has a node at the centre of the box, which an odd size keeps off the corner. */
static void align_mesh(const md_ewald *ewald, md_cell *cell)
{
    for (int d = 0; d < 3; d++)
        if (ewald->grid[d] % 2)
            cell->origin = md_vec_step(cell->origin, 0.5 / ewald->grid[d], cell->edge[d]);
}

/* Amber corrects for the attraction only. */
static md_status set_tail(md_interactions *in, const md_system *system, md_error *err)
{
    md_system attractive = *system;
    if (!(attractive.lj.at = calloc(system->lj.count, sizeof *system->lj.at)))
        return md_out_of_memory(err);
    for (size_t k = 0; k < system->lj.count; k++)
        attractive.lj.at[k].c6 = system->lj.at[k].c6;
    const md_status status = md_set_lj_tail(in, &attractive, err);
    free(attractive.lj.at);
    return status;
}

static md_status set_long_range(amber_session *session, md_interactions *in, md_error *err)
{
    md_job *job = session->job;
    const amber_mdin *mdin = &session->mdin;
    const double *value = mdin->value, width = md_cell_least_width(&job->state.cell),
                 remainder = value[AMBER_DSUM_TOL] * in->coulomb_cutoff;
    if (2 * in->cutoff > width)
        return amber_fail(mdin, AMBER_CUT, err,
                          "is too long for a box that is %g A wide; the limit is half of that", width);
    if (remainder >= 0.5)
        return amber_fail(mdin, AMBER_DSUM_TOL, err, "is too large for this cutoff");
    in->coulomb_form = MD_COULOMB_EWALD;
    in->ewald = (md_ewald){.beta = value[AMBER_EW_COEFF] > 0 ? value[AMBER_EW_COEFF]
                                                             : md_ewald_beta(in->coulomb_cutoff, remainder),
                           .order = (int)value[AMBER_ORDER],
                           .net_charge_term = true,
                           .least_squares = value[AMBER_OPT_INFL] != 0};
    for (int d = 0; d < 3; d++)
        MD_TRY(set_grid(session, d, &in->ewald, err));
    if (job->options.engine.exact_mesh)
        align_mesh(&in->ewald, &job->state.cell);
    return value[AMBER_VDWMETH] ? md_set_side_tails(&job->system, in, set_tail, err) : MD_OK;
}

md_status amber_set_interactions(amber_session *session, md_error *err)
{
    const double *value = session->mdin.value;
    md_protocol *protocol = &session->job->protocol;
    md_interactions *in = &protocol->interactions;
    const bool switched = value[AMBER_FSWITCH] > 0;
    in->cutoff = fmin(value[AMBER_CUT], 1e5);
    in->coulomb_cutoff = fmin(value[AMBER_ES_CUTOFF], 1e5);
    in->skip_fixed_terms = in->keeps_fixed_cmaps = value[AMBER_IBELLY] != 0;
    in->lj_form = switched ? MD_LJ_FORCE_SWITCH_R3 : MD_LJ_CUT;
    in->switch_distance = switched ? value[AMBER_FSWITCH] : in->cutoff;
    in->coulomb_form = MD_COULOMB_CUT;
    in->coulomb_constant =
        session->prmtop.coulomb_constant / value[value[AMBER_IGB] ? AMBER_INTDIEL : AMBER_DIELC];
    protocol->parameters.field =
        (md_field){{value[AMBER_EFX], value[AMBER_EFY], value[AMBER_EFZ]}, .per_cell = value[AMBER_EFN] != 0};
    if (value[AMBER_ICFE])
        protocol->parameters.blend = amber_blend(&session->mdin, value[AMBER_CLAMBDA]);
    protocol->parameters.restraint_scale = 1;
    protocol->reference_rule = MD_REFERENCES_MOLECULES;
    return value[AMBER_NTB] ? set_long_range(session, in, err) : MD_OK;
}
