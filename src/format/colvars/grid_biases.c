/* grid_biases.c: the biases that have a grid: histograms, metadynamics and the adaptive biasing force. */
#include "format/colvars/reader.h"

/* A number for each variable, in the model's units. They are left alone if the item is not given. */
static md_status read_each(const colvars_reader *in, md_item item, const md_colvars_bias *own, double *value,
                           md_error *err)
{
    MD_TRY(md_item_reals(item, value, own->count, err));
    for (size_t d = 0; item.line && d < own->count; d++)
        value[d] /= md_colvars_acted_on(in->colvars, own, d)->unit;
    return MD_OK;
}

static md_status read_grid(const colvars_reader *in, md_item block, const md_colvars_bias *own, md_bias *bias,
                           md_error *err)
{
    const md_item grid = md_item_find(block, colvars_has(block, "grid") ? "grid" : "histogramGrid");
    double lower[MD_GRID_AXES], upper[MD_GRID_AXES], width[MD_GRID_AXES], bins = 1;
    for (size_t d = 0; d < own->count; d++) {
        const md_colvar *colvar = md_colvars_acted_on(in->colvars, own, d);
        lower[d] = colvar->has_bound[0] ? colvar->bound[0] : NAN;
        upper[d] = colvar->has_bound[1] ? colvar->bound[1] : NAN;
        width[d] = colvar->width;
    }
    MD_TRY(md_items_check(grid, "lowerBoundary upperBoundary width lower_boundaries upper_boundaries widths",
                          err));
    static const char *const names[] = {"lower_boundaries", "lowerBoundary", "upper_boundaries",
                                        "upperBoundary",    "widths",        "width"};
    for (int k = 0; k < 6; k++)
        MD_TRY(read_each(in, md_item_find(grid, names[k]), own, k < 2 ? lower : k < 4 ? upper : width, err));
    for (size_t d = 0; d < own->count; d++) {
        const double count = rint((upper[d] - lower[d]) / width[d]);
        if (!(width[d] > 0 && count >= 1 && (bins *= count) <= (double)MD_MOST_GRID_WORDS / 8))
            return md_item_fail(
                &block, err,
                "needs a lowerBoundary and an upperBoundary of %s, at least a width apart, and at "
                "most %zu bins in all",
                md_colvars_acted_on(in->colvars, own, d)->name, MD_MOST_GRID_WORDS / 8);
        bias->axis[d] = (md_grid_axis){.lower = lower[d], .width = width[d], .bins = (int32_t)count};
    }
    return MD_OK;
}

/* Colvars keeps a list of the hills near a boundary, which grows. More bins serve the same end. */
static void add_margins(const colvars_reader *in, md_colvars_bias *own, md_bias *bias)
{
    static const double spare[MD_GRID_AXES] = {1000, 25, 5};
    for (size_t d = 0; d < own->count; d++) {
        const md_colvar *colvar = md_colvars_acted_on(in->colvars, own, d);
        md_grid_axis *axis = &bias->axis[d];
        const double period = in->system->variables.at[bias->variable[d]].period,
                     edge[2] = {axis->lower, axis->lower + axis->bins * axis->width};
        double margin = fmin(ceil(5 * axis->sigma / axis->width), 50) + spare[own->count - 1];
        if (period > 0)
            margin = fmin(margin, fmax(floor((period / axis->width - axis->bins) / 2 + 1e-6), 0));
        for (int side = 0; side < 2; side++) {
            const bool hard =
                colvar->hard[side] && fabs(edge[side] - colvar->bound[side]) < 0.5 * axis->width;
            own->margin[d][side] = hard ? 0 : (int32_t)margin;
        }
        axis->lower -= own->margin[d][0] * axis->width;
        axis->bins += own->margin[d][0] + own->margin[d][1];
    }
}

static md_status read_hill_widths(const colvars_reader *in, md_item block, const md_colvars_bias *own,
                                  md_bias *bias, md_error *err)
{
    double sigma[MD_GRID_AXES] = {0}, widths = 0;
    READ_POSITIVE(block, "hillWidth", &widths);
    MD_TRY(read_each(in, md_item_find(block, "gaussianSigmas"), own, sigma, err));
    for (size_t d = 0; d < own->count; d++) {
        const md_colvar *colvar = md_colvars_acted_on(in->colvars, own, d);
        if ((widths > 0) == (sigma[d] > 0))
            return md_item_fail(&block, err, "needs either hillWidth or gaussianSigmas, which are positive");
        if (colvar->expands)
            return md_item_fail(
                &block, err, "is not supported with expandBoundaries; give %s its whole range", colvar->name);
        bias->axis[d].sigma = widths > 0 ? widths * colvar->width / 2 : sigma[d];
    }
    return MD_OK;
}

static md_status read_metadynamics(colvars_reader *in, md_item block, md_colvars_bias *own, md_bias *bias,
                                   md_error *err)
{
    const md_colvars_host *host = &in->colvars->host;
    md_item item;
    bool tempered = false, grids = true, others = false;
    MD_TRY(md_item_need(block, "hillWeight", &item, err));
    MD_TRY(md_item_positive(item, &bias->height, err));
    bias->height /= host->energy;
    bias->interval = 1000, bias->time.first_step = -in->colvars->steps_ahead;
    READ_STEPS(block, "newHillFrequency", &bias->interval);
    int64_t projected = bias->interval;
    READ_STEPS(block, "gridsUpdateFrequency", &projected);
    if (!bias->interval || projected != bias->interval)
        return colvars_fail(block, bias->interval ? "gridsUpdateFrequency" : "newHillFrequency", err,
                            "is not supported unless hills come at all, and reach the grid at once");
    READ_SWITCH(block, "useGrids", &grids);
    READ_SWITCH(block, "multipleReplicas", &others);
    if (!grids || others)
        return colvars_fail(block, others ? "multipleReplicas" : "useGrids", err,
                            "%s is not supported; PLUMED has it", others ? "on" : "off");
    READ_SWITCH(block, "wellTempered", &tempered);
    MD_TRY(tempered ? md_item_need(block, "biasTemperature", &item, err) : MD_OK);
    MD_TRY(tempered ? md_item_positive(item, &own->bias_temperature, err) : MD_OK);
    bias->tempering = host->boltzmann * own->bias_temperature;
    own->writes_pmf = true;
    READ_SWITCH(block, "writeFreeEnergyFile", &own->writes_pmf);
    READ_SWITCH(block, "keepFreeEnergyFiles", &own->numbers_pmf);
    READ_SWITCH(block, "writeHillsTrajectory", &own->writes_hills);
    MD_TRY(read_hill_widths(in, block, own, bias, err));
    add_margins(in, own, bias);
    return MD_OK;
}

static md_status read_samples(md_item block, md_bias *bias, md_error *err)
{
    int64_t full = 200;
    READ_STEPS(block, "fullSamples", &full);
    int64_t least = full / 2;
    READ_STEPS(block, "minSamples", &least);
    if (full <= 1)
        full = 1, least = 0;
    bias->samples[0] = (double)least, bias->samples[1] = (double)full;
    return least < full ? MD_OK : colvars_fail(block, "minSamples", err, "must be less than fullSamples");
}

static md_status read_abf(colvars_reader *in, md_item block, md_colvars_bias *own, md_bias *bias,
                          md_error *err)
{
    bool applies = true, updates = true, hides = false, corrects = true, shared = false,
         other_estimator = false;
    double most[MD_GRID_AXES] = {0};
    size_t extended = 0;
    own->writes_pmf = true;
    MD_TRY(read_samples(block, bias, err));
    READ_SWITCH(block, "applyBias", &applies);
    READ_SWITCH(block, "updateBias", &updates);
    READ_SWITCH(block, "hideJacobian", &hides);
    READ_SWITCH(block, "integrate", &own->writes_pmf);
    READ_SWITCH(block, "CZARestimator", &corrects);
    READ_SWITCH(block, "writeCZARwindowFile", &own->writes_window);
    READ_SWITCH(block, "shared", &shared);
    READ_SWITCH(block, "UIestimator", &other_estimator);
    READ_STEPS(block, "historyFreq", &own->history_interval);
    if (shared || other_estimator)
        return colvars_fail(block, shared ? "shared" : "UIestimator", err, "on is not supported");
    MD_TRY(md_item_reals(md_item_find(block, "maxForce"), most, own->count, err));
    for (size_t d = 0; d < own->count; d++) {
        const md_colvar *colvar = md_colvars_acted_on(in->colvars, own, d);
        if (colvars_has(block, "maxForce") && !(most[d] > 0))
            return colvars_fail(block, "maxForce", err, "must be positive");
        bias->axis[d].most_force = most[d] * colvar->unit / in->colvars->host.energy;
        MD_TRY(updates ? colvars_want_total_force(in, colvar, &block, err) : MD_OK);
        extended += colvar->biased != colvar->actual;
        in->system->variables.at[colvar->biased].total.hides_jacobian |= hides;
    }
    if (extended && (hides || extended < own->count))
        return md_item_fail(&block, err,
                            "is not supported with hideJacobian on extended variables, nor on a "
                            "mixture of extended and plain ones");
    bias->idle = !applies, bias->frozen = !updates, bias->two_grids = extended && corrects;
    return MD_OK;
}

md_status colvars_read_grid_bias(colvars_reader *in, md_item block, md_colvars_kind kind, md_error *err)
{
    static const char *const keywords[MD_COLVARS_KINDS] = {
        [MD_COLVARS_ABF] =
            "grid fullSamples minSamples applyBias updateBias hideJacobian maxForce historyFreq integrate "
            "CZARestimator writeCZARwindowFile shared UIestimator",
        [MD_COLVARS_HISTOGRAM] = "grid histogramGrid outputFile bypassExtendedLagrangian",
        [MD_COLVARS_METADYNAMICS] =
            "grid hillWeight hillWidth gaussianSigmas newHillFrequency gridsUpdateFrequency "
            "useGrids wellTempered biasTemperature multipleReplicas writeFreeEnergyFile "
            "keepFreeEnergyFiles writeHillsTrajectory"};
    md_colvars_bias *own;
    md_bias bias;
    MD_TRY(colvars_begin_bias(in, block, kind, keywords[kind], &own, err));
    MD_TRY(colvars_new_bias(in, block, own, 0, &bias, err));
    MD_TRY(read_grid(in, block, own, &bias, err));
    MD_TRY(md_item_text(md_item_find(block, "outputFile"), own->file, sizeof own->file, err));
    MD_TRY(kind == MD_COLVARS_ABF ? read_abf(in, block, own, &bias, err) : MD_OK);
    MD_TRY(kind == MD_COLVARS_METADYNAMICS ? read_metadynamics(in, block, own, &bias, err) : MD_OK);
    double words = md_bin_words(&bias) * (1 + bias.two_grids);
    for (int d = 0; d < bias.dimensions; d++)
        words *= bias.axis[d].bins;
    for (size_t b = 0; b < in->system->biases.count; b++)
        words += (double)md_grid_words(&in->system->biases.at[b]);
    if (words > (double)MD_MOST_GRID_WORDS)
        return md_item_fail(&block, err, "exceeds the limit of %zu numbers in all grids", MD_MOST_GRID_WORDS);
    return md_list_push(&in->system->biases, err, bias);
}
