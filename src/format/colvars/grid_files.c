/* grid_files.c: histograms, gradients and potentials of mean force, as Colvars' tables of several columns. */
#include "format/colvars/grid.h"

#include "model/potential.h"

/* In the files' units. */
typedef struct {
    md_lattice lattice;
    double lower[MD_GRID_AXES];
    colvars_box box;
    int columns;
    double *value;
} table;

const char *md_colvars_table_ending(const md_system *system, const md_colvars_bias *bias,
                                    md_colvars_table which)
{
    static const char *const endings[] = {".count", ".grad",      ".pmf",     ".zcount",
                                          ".zgrad", ".czar.grad", ".czar.pmf"};
    const bool is_pmf = which == MD_COLVARS_PMF || which == MD_COLVARS_CZAR_PMF;
    if (bias->kind == MD_COLVARS_HISTOGRAM)
        return which == MD_COLVARS_COUNT ? ".dat" : NULL;
    if ((bias->kind != MD_COLVARS_ABF && which != MD_COLVARS_PMF) || (is_pmf && !bias->writes_pmf) ||
        (which > MD_COLVARS_PMF && !system->biases.at[bias->first].two_grids) ||
        (which == MD_COLVARS_Z_GRADIENT && !bias->writes_window))
        return NULL;
    return endings[which];
}

static table describe(const md_colvars_moment *now, const md_colvars_bias *own)
{
    const md_bias *bias = &now->system->biases.at[own->first];
    table t = {{bias->dimensions, {1, 1, 1}, {true, true, true}, {0}},
               .box = colvars_box_of(bias, own, false)};
    for (int d = 0; d < bias->dimensions; d++) {
        md_grid_axis axis = bias->axis[d];
        const double unit = md_colvars_acted_on(now->colvars, own, (size_t)d)->unit;
        t.lattice.bins[d] = axis.bins = t.box.bins[d];
        t.lattice.wraps[d] = md_axis_wraps(&axis, now->system->variables.at[bias->variable[d]].period);
        t.lattice.width[d] = unit * axis.width;
        t.lower[d] = unit * (axis.lower + t.box.first[d] * axis.width);
    }
    return t;
}

/* The slope of the logarithm of the counts, by differences of second order. It is zero beside an empty bin.
 */
static double log_slope(const table *t, const double *grid, int bin, int axis)
{
    const int bins = t->box.bins[axis], place = colvars_box_place(&t->box, bin, axis),
              words = 1 + t->lattice.dimensions,
              inward = t->lattice.wraps[axis] ? 0
                       : place == 0           ? 1
                       : place == bins - 1    ? -1
                                              : 0;
    int stride = 1;
    for (int d = axis + 1; d < MD_GRID_AXES; d++)
        stride *= t->box.bins[d];
    double sum = 0;
    for (int k = -1; bins >= 3 && k <= 1; k++) {
        const double weight = 0.5 * k + inward * (k ? -1 : 2),
                     count =
                         grid[(size_t)(bin + ((place + inward + k + bins) % bins - place) * stride) * words];
        if (weight != 0 && count == 0)
            return 0;
        sum += weight != 0 ? weight * log(count) : 0;
    }
    return sum / t->lattice.width[axis];
}

/* CZAR (Lesage et al., 2017) adds -kT times that slope to the mean force of the springs. */
static void fill(table *t, const md_colvars_moment *now, const md_colvars_bias *own, md_colvars_table which)
{
    const md_colvars_host *host = &now->colvars->host;
    const md_bias *bias = &now->system->biases.at[own->first];
    const int words = md_bin_words(bias);
    const double *grid = md_ledger_grid(now->ledger, now->system, own->first) +
                         (which > MD_COLVARS_PMF ? (size_t)md_grid_bins(bias) * words : 0),
                 kt = host->boltzmann * host->temperature * host->energy;
    const bool slopes =
        own->kind == MD_COLVARS_ABF && which != MD_COLVARS_COUNT && which != MD_COLVARS_Z_COUNT;
    t->columns = slopes ? bias->dimensions : 1;
    for (int number = 0; number < colvars_box_size(&t->box); number++) {
        const double *bin = grid + (size_t)colvars_box_bin(&t->box, bias, number) * words;
        for (int c = 0; c < t->columns; c++)
            t->value[number * t->columns + c] =
                bin[slopes + c] * colvars_word_scale(now->colvars, own, bin, slopes + c) -
                (which >= MD_COLVARS_CZAR_GRADIENT ? kt * log_slope(t, grid, number, c) : 0);
    }
}

static void invert_hills(table *t, double factor)
{
    double most = 0;
    for (int i = 0; i < colvars_box_size(&t->box); i++)
        most = fmax(most, t->value[i]);
    for (int i = 0; i < colvars_box_size(&t->box); i++)
        t->value[i] = factor * (most - t->value[i]);
}

/* The rows are then the corners of the bins. */
static md_status integrate(table *t, md_error *err)
{
    for (int d = 0; d < t->lattice.dimensions; d++)
        t->box.bins[d] = md_lattice_corners(&t->lattice, d), t->lower[d] -= t->lattice.width[d] / 2;
    double *gradient = t->value;
    t->columns = 1;
    t->value = calloc((size_t)colvars_box_size(&t->box), sizeof *t->value);
    const md_status status =
        t->value ? md_integrate_gradient(&t->lattice, gradient, t->value, err) : md_out_of_memory(err);
    free(gradient);
    return status;
}

static void write_rows(md_output *output, const table *t, bool counts)
{
    const int dimensions = t->lattice.dimensions;
    md_output_printf(output, "# %d\n", dimensions);
    for (int d = 0; d < dimensions; d++)
        md_output_printf(output, "# %21.14e %21.14e %10d  %d\n", t->lower[d], t->lattice.width[d],
                         t->box.bins[d], t->lattice.wraps[d]);
    for (int row = 0; row < colvars_box_size(&t->box); row++) {
        md_output_printf(output, "%s", colvars_box_place(&t->box, row, dimensions - 1) ? "" : "\n");
        for (int d = 0; d < dimensions; d++)
            md_output_printf(output, " %21.14e",
                             t->lower[d] + (colvars_box_place(&t->box, row, d) + 0.5) * t->lattice.width[d]);
        for (int c = 0; c < t->columns; c++)
            md_output_printf(output, counts ? "  %21.0f" : "  %21.14e", t->value[row * t->columns + c]);
        md_output_printf(output, "\n");
    }
}

md_status md_colvars_write_table(md_output *output, const md_colvars_moment *now, const md_colvars_bias *bias,
                                 md_colvars_table which, md_error *err)
{
    table t = describe(now, bias);
    t.value = calloc((size_t)colvars_box_size(&t.box) * bias->count, sizeof *t.value);
    if (!t.value)
        return md_out_of_memory(err);
    fill(&t, now, bias, which);
    md_status status = MD_OK;
    if (bias->kind == MD_COLVARS_METADYNAMICS)
        invert_hills(
            &t, bias->bias_temperature > 0 ? 1 + now->colvars->host.temperature / bias->bias_temperature : 1);
    else if (which == MD_COLVARS_PMF || which == MD_COLVARS_CZAR_PMF)
        status = integrate(&t, err);
    if (status == MD_OK)
        write_rows(output, &t, which == MD_COLVARS_COUNT || which == MD_COLVARS_Z_COUNT);
    free(t.value);
    return status;
}
