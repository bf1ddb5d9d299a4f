/* check.c: whether kernels can take a system's variables and biases. */
#include "model/bias.h"
#include "terms/variables/layout.h"

static md_status check_selection(const md_system *system, size_t s, md_error *err)
{
    const md_selection *selection = &system->selections.at[s];
    const md_fit *fit = &selection->fit;
    if (selection->first > system->members.count ||
        selection->count > system->members.count - selection->first)
        return md_fail(err, MD_BAD_INPUT, "a collective variable lacks its atoms");
    double weight = 0;
    for (size_t m = selection->first; m < selection->first + selection->count; m++) {
        if ((size_t)system->members.at[m].atom >= system->atoms.count)
            return md_fail(err, MD_BAD_INPUT, "a collective variable names an atom that does not exist");
        weight += system->members.at[m].weight;
    }
    if (selection->count && !isnormal(weight))
        return md_fail(err, MD_BAD_INPUT, "a collective variable has a group without mass");
    if ((size_t)selection->anchor >= (selection->imaging == MD_IMAGES_BY_PHASE ? 3 : system->atoms.count))
        return md_fail(err, MD_BAD_INPUT, "a group's reference atom does not exist");
    if (!md_is_fitted(selection))
        return fit->moves_frame ? md_fail(err, MD_BAD_INPUT, "a group without a fit has no frame") : MD_OK;
    if (!selection->count || (size_t)fit->frame > s || !system->selections.at[fit->frame].count ||
        ((size_t)fit->frame < s && md_is_fitted(&system->selections.at[fit->frame])))
        return md_fail(err, MD_BAD_INPUT, "a fitted group needs atoms, and a frame that is not fitted");
    return MD_OK;
}

static bool has_right_count(const md_variable *variable)
{
    const md_variable_form form = variable->form;
    const int count = variable->operands;
    if (form >= MD_VARIABLE_PROJECTION && form <= MD_VARIABLE_ANGLE)
        return count == 2 || count == 4;
    return count == (form == MD_VARIABLE_TORSION                                 ? 6
                     : form == MD_VARIABLE_CLOCK                                 ? 0
                     : md_has_arms(form) || md_sums_pairs(form)                  ? 2
                     : form >= MD_VARIABLE_SUM && form <= MD_VARIABLE_ARCTANGENT ? 2
                                                                                 : 1);
}

static bool takes_operand(const md_system *system, size_t v, int32_t operand)
{
    const md_variable_form form = system->variables.at[v].form;
    if (md_is_formula(form))
        return (size_t)operand < v && md_variable_size(system->variables.at[operand].form) == 1;
    if ((size_t)operand >= system->selections.count)
        return false;
    const md_selection *selection = &system->selections.at[operand];
    if (md_sums_pairs(form))
        return !md_is_fitted(selection);
    return md_has_arms(form) || (selection->count && !(md_is_rotation(form) && selection->fit.turns &&
                                                       selection->fit.frame == operand));
}

static md_status check_variable(const md_system *system, size_t v, md_error *err)
{
    const md_variable *variable = &system->variables.at[v];
    const md_variable_form form = variable->form;
    bool good = (unsigned)form < MD_VARIABLE_FORMS && has_right_count(variable) &&
                (unsigned)variable->energy < MD_E_COUNT;
    for (int k = 0; good && k < 6; k++)
        good =
            k < variable->operands ? takes_operand(system, v, variable->operand[k]) : !variable->operand[k];
    if (!good)
        return md_fail(err, MD_BAD_INPUT, "collective variable %zu lacks the operands that it needs", v + 1);
    if (variable->total.wanted && form > MD_VARIABLE_TORSION && form != MD_VARIABLE_DEVIATION &&
        form != MD_VARIABLE_EXTENDED)
        return md_fail(err, MD_BAD_INPUT, "collective variable %zu has no total force", v + 1);
    return MD_OK;
}

static bool fits_variables(const md_system *system, const md_bias *bias)
{
    const bool has_grid = bias->kind >= MD_BIAS_HISTOGRAM;
    bool good = bias->dimensions >= 1 && bias->dimensions <= (has_grid ? MD_GRID_AXES : 1);
    for (int d = 0; good && d < MD_GRID_AXES; d++)
        good = (size_t)bias->variable[d] < system->variables.count;
    for (int d = 0; good && d < bias->dimensions; d++) {
        const md_variable *variable = &system->variables.at[bias->variable[d]];
        const md_grid_axis *axis = &bias->axis[d];
        good = (bias->kind == MD_BIAS_HARMONIC || md_variable_size(variable->form) == 1) &&
               (!has_grid || (axis->bins > 0 && axis->width > 0 && isfinite(axis->lower))) &&
               (bias->kind != MD_BIAS_HILLS || (axis->sigma > 0 && bias->interval > 0)) &&
               (bias->kind != MD_BIAS_ADAPTIVE || bias->frozen || variable->total.wanted) &&
               (!bias->two_grids || variable->form == MD_VARIABLE_EXTENDED) &&
               (bias->kind != MD_BIAS_CONSTRAINT ||
                (variable->form <= MD_VARIABLE_PROJECTION && variable->operands == 2));
    }
    return good;
}

static md_status check_bias(const md_system *system, size_t b, double *grid_words, md_error *err)
{
    const md_bias *bias = &system->biases.at[b];
    const md_timetable *time = &bias->time;
    bool good = fits_variables(system, bias) && (unsigned)bias->energy < MD_E_COUNT && time->steps >= 0 &&
                time->stride >= 0 &&
                isfinite(bias->k[0][0] + bias->k[0][1] + bias->k[1][0] + bias->k[1][1] + time->drift);
    for (int i = 0; i < 8; i++)
        good &= bias->kind == MD_BIAS_WELL ? !isnan(bias->place[i / 4][i % 4])
                                           : isfinite(bias->place[i / 4][i % 4]);
    if (time->shares)
        good &= time->stride > 0 && time->steps / time->stride < time->shares && time->first_share >= 0 &&
                (size_t)time->first_share + (size_t)time->shares <= system->bias_shares.count;
    if (!good)
        return md_fail(err, MD_BAD_INPUT, "bias %zu needs variables of its kind, and finite constants",
                       b + 1);
    double words = bias->kind >= MD_BIAS_HISTOGRAM ? md_bin_words(bias) * (1 + bias->two_grids) : 0;
    for (int d = 0; d < bias->dimensions; d++)
        words *= bias->axis[d].bins;
    if ((*grid_words += words) > (double)MD_MOST_GRID_WORDS)
        return md_fail(err, MD_BAD_INPUT, "the grids of the biases hold more than %zu numbers",
                       MD_MOST_GRID_WORDS);
    return MD_OK;
}

md_status md_check_variables(const md_system *system, md_error *err)
{
    double grid_words = 0;
    for (size_t s = 0; s < system->selections.count; s++)
        MD_TRY(check_selection(system, s, err));
    for (size_t v = 0; v < system->variables.count; v++)
        MD_TRY(check_variable(system, v, err));
    for (size_t b = 0; b < system->biases.count; b++)
        MD_TRY(check_bias(system, b, &grid_words, err));
    return MD_OK;
}
