/* state.c: goes on from a Colvars state file. */
#include "format/colvars/grid.h"
#include "format/colvars/reader.h"

#include <string.h>

typedef struct {
    md_colvars *colvars;
    md_system *system;
    md_ledger *ledger;
    int64_t own_step;
} resuming;

int colvars_state_parts(const md_bias *bias, const colvars_state_part **parts)
{
    static const colvars_state_part all[] = {{"samples", 0, 0},
                                             {"gradient", 0, 1},
                                             {"z_samples", 1, 0},
                                             {"z_gradient", 1, 1},
                                             {"grid", 0, 0},
                                             {"hills_energy", 0, 0},
                                             {"hills_energy_gradients", 0, 1}};
    *parts = all + (bias->kind == MD_BIAS_ADAPTIVE ? 0 : bias->kind == MD_BIAS_HISTOGRAM ? 4 : 5);
    return bias->kind == MD_BIAS_HISTOGRAM ? 1 : bias->two_grids ? 4 : 2;
}

/* Colvars keeps a restraint's state in its configuration. Some of anymd's files have a part beside it. */
static md_item find_in_bias(md_item block, const char *name)
{
    const md_item item = md_item_find(md_item_find(block, "configuration"), name);
    return item.line ? item : md_item_find(block, name);
}

/* Whether the state has another value than the target, beyond its rounding. */
static bool hold(double *first, double *last, double saved, bool stays)
{
    const bool differs = fabs(saved - *last) > 1e-12 * (fabs(*first) + fabs(*last));
    if (differs && stays)
        *first = *last = saved;
    return differs;
}

/* Colvars moves a bias up to its last step. Past that, it stays where the state has it, whatever its targets.
 */
static md_status settle_restraint(const resuming *r, md_colvars_bias *own, md_item centres, md_item k,
                                  bool past, md_error *err)
{
    double saved_k = 0, centre;
    MD_TRY(md_item_reals(k, &saved_k, 1, err));
    for (size_t i = 0; i < own->count; i++) {
        md_bias *bias = &r->system->biases.at[own->first + i];
        const md_variable *variable = &r->system->variables.at[bias->variable[0]];
        const int last = !bias->time.reversed;
        for (int side = 0; own->moves_k && k.line && side < 2; side++)
            own->spent |=
                hold(&bias->k[!last][side], &bias->k[last][side],
                     saved_k * colvars_k_scale(r->colvars, own, i) * pow(own->k_ratio, side ? -1 : 1), past);
        for (int c = 0; own->moves_centres && centres.line && c < md_variable_size(variable->form); c++) {
            if (!md_word_real(md_item_word(&centres), &centre))
                return md_item_fail(&centres, err, "takes one value for each variable");
            centre = md_wrapped_toward(centre / md_colvars_acted_on(r->colvars, own, i)->unit,
                                       bias->place[1][c], variable->period);
            own->spent |= hold(&bias->place[0][c], &bias->place[1][c], centre, past);
        }
    }
    return MD_OK;
}

static md_status resume_restraint(const resuming *r, md_colvars_bias *own, md_item block, md_error *err)
{
    const md_item centres = find_in_bias(block, "centers"), k = find_in_bias(block, "forceConstant");
    md_bias *first = &r->system->biases.at[own->first];
    int64_t first_step = 0, stage = -1;
    double work = 0;
    MD_TRY(md_item_steps(find_in_bias(block, "firstStep"), &first_step, err));
    MD_TRY(md_item_steps(find_in_bias(block, "stage"), &stage, err));
    MD_TRY(md_item_reals(find_in_bias(block, "accumulatedWork"), &work, 1, err));
    /* A bias that stood still leaves neither centres nor a constant, and may now begin to move. */
    if (!first->time.steps || (!centres.line && !k.line))
        return MD_OK;
    const int64_t stride = first->time.stride, done = r->own_step - first_step;
    if (stride && stage >= 0 && stage <= first->time.steps / stride && done < first->time.steps)
        first_step += (done / stride - stage) * stride;
    for (size_t i = 0; i < own->count; i++) {
        first[i].time.first_step = first_step - r->colvars->steps_ahead;
        r->ledger->bias[own->first + i].work = i ? 0 : work / r->colvars->host.energy;
    }
    const int64_t left = first->time.steps - (r->own_step - first_step);
    return left > 0 || first->time.shares ? MD_OK : settle_restraint(r, own, centres, k, left < 0, err);
}

/* Moves on past a block of grid parameters, and gives the bins that it describes. */
static md_status read_box(const resuming *r, const md_colvars_bias *own, md_item *rest, colvars_box *box,
                          md_error *err)
{
    const md_bias *bias = &r->system->biases.at[own->first];
    double lower[MD_GRID_AXES], width[MD_GRID_AXES], bins[MD_GRID_AXES], size = 1;
    static const char *const names[] = {"lower_boundaries", "widths", "sizes"};
    md_item block, item;
    MD_TRY(md_item_next(rest, &block, err));
    if (!md_word_is(block.key, "grid_parameters"))
        return md_item_fail(rest, err, "lacks its grid_parameters");
    for (int k = 0; k < 3; k++) {
        MD_TRY(md_item_need(block, names[k], &item, err));
        MD_TRY(md_item_reals(item, k == 0 ? lower : k == 1 ? width : bins, own->count, err));
    }
    for (size_t d = 0; d < own->count; d++) {
        const double unit = md_colvars_acted_on(r->colvars, own, d)->unit, own_width = bias->axis[d].width,
                     first = (lower[d] / unit - bias->axis[d].lower) / own_width;
        if (!(fabs(width[d] / unit / own_width - 1) < 1e-6 && fabs(first - rint(first)) < 1e-4 &&
              fabs(first) < 1e8 && bins[d] >= 1 && (size *= bins[d]) <= (double)MD_MOST_GRID_WORDS))
            return md_item_fail(&block, err, "has other bins than %s; rebinning is not supported", own->name);
        box->first[d] = (int32_t)rint(first), box->bins[d] = (int32_t)bins[d];
    }
    return MD_OK;
}

static md_status read_part(const resuming *r, const md_colvars_bias *own, md_item block,
                           const colvars_state_part *part, colvars_box *box, md_error *err)
{
    const md_bias *bias = &r->system->biases.at[own->first];
    const int words = md_bin_words(bias);
    double *grid =
        md_ledger_grid(r->ledger, r->system, own->first) + (size_t)part->grid * md_grid_bins(bias) * words;
    md_item item, rest = block;
    if (!md_item_find_next(&rest, part->keyword, &item))
        return md_item_fail(&block, err, "lacks its %s", part->keyword);
    rest.key = item.key, rest.line = item.line, rest.at = item.at, rest.at_line = item.at_line;
    MD_TRY(bias->kind == MD_BIAS_HILLS ? read_box(r, own, &rest, box, err) : MD_OK);
    double value = 0;
    for (int number = 0; number < colvars_box_size(box); number++)
        for (int word = part->first_word; word < (part->first_word ? words : 1); word++) {
            const int bin = colvars_box_bin(box, bias, number);
            if (!md_word_real(md_item_word(&rest), &value) || (bin < 0 && value != 0))
                return md_item_fail(&rest, err, "does not fit the grid of %s", own->name);
            if (bin >= 0)
                grid[bin * words + word] =
                    value / colvars_word_scale(r->colvars, own, &grid[(size_t)bin * words], word);
        }
    return md_word_real(md_item_word(&rest), &value)
               ? md_item_fail(&rest, err, "does not fit the grid of %s", own->name)
               : MD_OK;
}

/* Colvars lists the hills that reach beyond its grid. They fill the bins outside the box. */
static md_status read_hill(const resuming *r, const md_colvars_bias *own, md_item block,
                           const colvars_box *box, md_error *err)
{
    md_bias bias = r->system->biases.at[own->first];
    const colvars_box all = colvars_box_of(&bias, own, true);
    double hill[1 + MD_GRID_AXES] = {0}, widths[MD_GRID_AXES] = {0}, period[MD_GRID_AXES] = {0};
    READ_REAL(block, "weight", &hill[0]);
    MD_TRY(md_item_reals(md_item_find(block, "centers"), hill + 1, own->count, err));
    MD_TRY(md_item_reals(md_item_find(block, "widths"), widths, own->count, err));
    hill[0] /= r->colvars->host.energy;
    for (size_t d = 0; d < own->count; d++) {
        const double unit = md_colvars_acted_on(r->colvars, own, d)->unit;
        if (!(widths[d] > 0))
            return md_item_fail(&block, err, "needs widths that are positive");
        hill[1 + d] /= unit, bias.axis[d].sigma = widths[d] / 2 / unit;
        period[d] = r->system->variables.at[bias.variable[d]].period;
    }
    double *grid = md_ledger_grid(r->ledger, r->system, own->first);
    for (int bin = 0; bin < colvars_box_size(&all); bin++) {
        bool outside = false;
        for (int d = 0; d < bias.dimensions; d++)
            outside |= (unsigned)(colvars_box_place(&all, bin, d) - box->first[d]) >= (unsigned)box->bins[d];
        if (outside)
            md_add_hill(&bias, period, hill, bin, grid + (size_t)bin * md_bin_words(&bias));
    }
    return MD_OK;
}

static md_status resume_grid(const resuming *r, const md_colvars_bias *own, md_item block, md_error *err)
{
    const md_bias *bias = &r->system->biases.at[own->first];
    double *grid = md_ledger_grid(r->ledger, r->system, own->first),
           *mean_sum = &r->ledger->bias[own->first].mean_sum;
    const colvars_state_part *parts;
    colvars_box box = colvars_box_of(bias, own, true);
    memset(grid, 0, md_grid_words(bias) * sizeof *grid);
    for (int count = colvars_state_parts(bias, &parts); count > 0; count--)
        MD_TRY(read_part(r, own, block, parts++, &box, err));
    for (md_item hill; bias->kind == MD_BIAS_HILLS && md_item_find_next(&block, "hill", &hill);)
        MD_TRY(read_hill(r, own, hill, &box, err));
    *mean_sum = 0;
    for (int bin = 0; bias->kind == MD_BIAS_ADAPTIVE && bin < md_grid_bins(bias);
         bin++, grid += md_bin_words(bias))
        *mean_sum += grid[0] > 0 ? grid[1] / grid[0] : 0;
    return MD_OK;
}

static md_status resume_colvar(const resuming *r, const md_colvar *colvar, md_item block, md_error *err)
{
    md_variable_record *record = &r->ledger->variable[colvar->biased];
    if (colvar->biased == colvar->actual || !colvars_has(block, "extended_x"))
        return MD_OK;
    READ_REAL(block, "extended_x", &record->value[0]);
    READ_REAL(block, "extended_v", &record->velocity);
    record->value[0] /= colvar->unit, record->velocity *= MD_FS_PER_PS / colvar->unit, record->placed = 1;
    return MD_OK;
}

/* Whatever the configuration does not name is passed over. */
static md_status resume_item(const resuming *r, md_item block, md_error *err)
{
    md_colvars *colvars = r->colvars;
    char name[MD_COLVARS_NAME] = "";
    MD_TRY(md_item_text(find_in_bias(block, "name"), name, sizeof name, err));
    const bool is_colvar = md_word_is(block.key, "colvar");
    const int32_t found = md_map_get(is_colvar ? &colvars->variable_by_name : &colvars->bias_by_name,
                                     md_name_key(md_word_of(name)));
    if (found < 0 || is_colvar)
        return found < 0 ? MD_OK : resume_colvar(r, &colvars->variables.at[found], block, err);
    md_colvars_bias *own = &colvars->biases.at[found];
    if (!md_word_is(block.key, colvars_bias_keywords[own->kind]) &&
        (md_colvars_has_grid(own) || !md_word_is(block.key, "restraint")))
        return md_item_fail(&block, err,
                            "has the name %s, which the configuration gives another kind of bias", name);
    return md_colvars_has_grid(own) ? resume_grid(r, own, block, err) : resume_restraint(r, own, block, err);
}

static md_status resume(resuming *r, md_item whole, int64_t step, bool keeps_step, md_error *err)
{
    md_item item = md_item_find(md_item_find(whole, "configuration"), "step");
    if (!item.line)
        return md_item_fail(&whole, err, "is not a Colvars state: it has no configuration with a step");
    MD_TRY(md_item_steps(item, &r->own_step, err));
    r->own_step = keeps_step ? step : r->own_step;
    md_colvars_set_clock(r->colvars, r->system, r->own_step - step);
    for (size_t b = r->colvars->before.biases; b < r->system->biases.count; b++)
        if (r->system->biases.at[b].time.steps)
            r->system->biases.at[b].time.first_step = step;
    for (;;) {
        MD_TRY(md_item_next(&whole, &item, err));
        if (!item.key.length)
            return MD_OK;
        MD_TRY(resume_item(r, item, err));
    }
}

md_status md_colvars_read_state(md_colvars *colvars, md_system *system, md_ledger *ledger, const char *path,
                                int64_t step, bool keeps_step, md_error *err)
{
    md_text text;
    md_item whole;
    MD_TRY(md_items_open(&text, &whole, path, err));
    const md_status status = resume(&(resuming){colvars, system, ledger, 0}, whole, step, keeps_step, err);
    md_text_close(&text);
    return status;
}

void md_colvars_start_afresh(md_colvars *colvars, md_system *system, int64_t step)
{
    for (size_t b = colvars->before.biases; b < system->biases.count; b++) {
        md_bias *bias = &system->biases.at[b];
        const int start = bias->time.reversed;
        if (!bias->time.steps || step <= bias->time.steps)
            continue;
        memcpy(bias->k[!start], bias->k[start], sizeof *bias->k);
        memcpy(bias->place[1], bias->place[0], sizeof *bias->place);
    }
}
