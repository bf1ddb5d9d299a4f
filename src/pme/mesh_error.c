#include "pme/mesh_error.h"

#include "model/connectivity.h"
#include "model/units.h"

#include <math.h>

/* Membranes and surfaces hold potentials that no local correlation screens. They enter as a floor under the
 * structure factor, for waves up to about 60 A long. */
static const double structure_floor = 2e-4, least_wave_number = 0.1;

/* A large molecule's net charge is spread out, so it counts as a divalent ion at most. */
static const double largest_ion_squared = 4;

/* In the fit, a mean error per atom in the energy or the virial counts as a force error this many times its
 * size, per A. */
static const double energy_bias_weight = 150, virial_bias_weight = 15;

static md_status sum_squared_ion_charges(const md_system *system, double *sum, md_error *err)
{
    const int32_t atoms = (int32_t)system->atoms.count;
    int32_t *root = calloc((size_t)atoms + 1, sizeof *root);
    float *net = calloc((size_t)atoms + 1, sizeof *net);
    const bool allocated = root && net;
    *sum = 0;
    if (allocated) {
        md_find_molecules(system, root);
        for (int32_t i = 0; i < atoms; i++)
            net[root[i]] += (float)system->atoms.at[i].charge;
        for (int32_t i = 0; i < atoms; i++)
            *sum += net[i] * net[i] < largest_ion_squared ? net[i] * net[i] : largest_ion_squared;
    }
    free(root);
    free(net);
    return allocated ? MD_OK : md_out_of_memory(err);
}

/* A sphere's area is spread evenly along any axis; each slice is a circle, cut by the box's square. */
static void slice_shells(md_medium *medium)
{
    for (int s = 0; s < MD_SHELLS; s++)
        medium->dropped[s] = s >= MD_WAVES;
    for (int s = 0; s < MD_INNER_SHELLS; s++)
        for (int w = 0; w < MD_WAVES; w++) {
            const double radius =
                w <= s ? sqrt((s + 1) * (s + 1) - (w + 0.5) * (w + 0.5)) / MD_WAVES : INFINITY;
            const double within = radius <= 1 ? 1 : fmax(0, 1 - 4 / MD_PI * acos(1 / radius));
            medium->inside[s][w] = within / (s + 1);
            if (s >= MD_WAVES)
                medium->dropped[s] -= medium->inside[s][w];
        }
}

md_status md_medium_describe(md_medium *medium, const md_system *system, const md_cell *cell,
                             double coulomb_constant, md_error *err)
{
    double squares = 0, ion_squares = 0;
    for (size_t i = 0; i < system->atoms.count; i++)
        squares += system->atoms.at[i].charge * system->atoms.at[i].charge;
    MD_TRY(sum_squared_ion_charges(system, &ion_squares, err));
    medium->ionic_share = squares > 0 ? fmin(1, ion_squares / squares) : 0;
    medium->error_scale =
        coulomb_constant * squares * sqrt(8 / (fmax(1, (double)system->atoms.count) * md_cell_volume(cell)));
    /* Free molecular dipoles give about 0.15 A^2; the denser the charges, the better they screen. */
    medium->dipole_area = 1 / (1 / 0.15 + 3850 * squares / md_cell_volume(cell));

    md_vec dual[3];
    md_cell_dual(cell, dual);
    medium->skew = 0;
    for (int d = 0; d < 3; d++)
        medium->skew += md_vec_dot(cell->edge[d], cell->edge[d]) * md_vec_dot(dual[d], dual[d]) / 3;
    slice_shells(medium);
    return MD_OK;
}

/* The mean of |sum of q exp(ikr)|^2 over the sum of q^2: one for random charges, but far less for long waves
 * in a liquid. The molecular part is fitted to solvated proteins and bilayers. */
static double structure_factor(const md_medium *medium, double k)
{
    const double k2 = k * k, k4 = k2 * k2, share = medium->ionic_share;
    const double odds = structure_floor + medium->dipole_area * k2 + 0.001 * k4 * k4;
    const double molecular = odds / (1 + odds), ionic = share * (share + k4) / (1 + k4);
    return ionic + (1 - ionic) * molecular;
}

/* The variance is the sum over shells of F^2 times a weight that the window sets. */
typedef struct {
    double k[MD_SHELLS], width[MD_SHELLS], structure[MD_SHELLS];
    double slope_gain[MD_INNER_SHELLS]; /* from an error in slope, per cell, to one relative to the field */
    double f[MD_SHELLS];
} shells;

static shells shells_of(const md_medium *medium, double cutoff, double spacing, double band)
{
    shells all = {0};
    const double inner_width = band / MD_WAVES, outer_width = 1.2 / cutoff; /* F^2 has period pi/cutoff */
    for (int s = 0; s < MD_SHELLS; s++) {
        all.width[s] = s < MD_INNER_SHELLS ? inner_width : outer_width;
        all.k[s] = s ? all.k[s - 1] + (all.width[s - 1] + all.width[s]) / 2 : inner_width;
        all.structure[s] = structure_factor(medium, all.k[s]);
    }
    for (int s = 0; s < MD_INNER_SHELLS; s++)
        all.slope_gain[s] = medium->skew / (spacing * spacing *
                                            (all.k[s] * all.k[s] + least_wave_number * least_wave_number));
    return all;
}

/* Spreading folds in short waves, whose structure factor is one. Gathering errs in proportion to the
 * potential that is there, the folded part included. */
static double value_gain(const shells *all, int s)
{
    return 1 + all->structure[s];
}

static double slope_gain(const shells *all, int s, double value_aliasing)
{
    return all->slope_gain[s] * (all->structure[s] + value_aliasing);
}

/* `bias` is the relative error of each wave's deconvolution, or NULL. */
static void weigh_shells(const md_medium *medium, const shells *all, const md_aliasing *aliasing,
                         const double *bias, double weight[MD_SHELLS])
{
    for (int s = 0; s < MD_SHELLS; s++) {
        double per_axis = 0;
        for (int w = 0; w < MD_WAVES && s < MD_INNER_SHELLS; w++) {
            per_axis += medium->inside[s][w] * (value_gain(all, s) * aliasing->value[w] +
                                                slope_gain(all, s, aliasing->value[w]) * aliasing->slope[w] +
                                                (bias ? all->structure[s] * bias[w] * bias[w] : 0));
        }
        weight[s] = all->width[s] * (3 * per_axis + medium->dropped[s] * all->structure[s]);
    }
}

static md_aliasing weigh_waves(const md_medium *medium, const shells *all, const md_aliasing *aliasing)
{
    md_aliasing weight = {0};
    for (int s = 0; s < MD_INNER_SHELLS; s++)
        for (int w = 0; w < MD_WAVES; w++) {
            const double power = medium->inside[s][w] * all->f[s] * all->f[s];
            weight.value[w] += power * (value_gain(all, s) + all->slope_gain[s] * aliasing->slope[w]);
            weight.slope[w] += power * slope_gain(all, s, aliasing->value[w]);
        }
    return weight;
}

static double sum_shells(const shells *all, const double weight[MD_SHELLS])
{
    double variance = 0;
    for (int s = 0; s < MD_SHELLS; s++)
        variance += weight[s] * all->f[s] * all->f[s];
    return variance;
}

static double spline_mesh_variance(const md_medium *medium, const md_interactions *job, double spacing)
{
    const double beta = job->ewald.beta, band = fmin(MD_PI / spacing, 8 * beta); /* F is 1e-7 at 8 beta */
    shells all = shells_of(medium, job->coulomb_cutoff, spacing, band);
    for (int s = 0; s < MD_SHELLS; s++)
        all.f[s] = exp(-all.k[s] * all.k[s] / (4 * beta * beta));
    const md_window spline = md_window_bspline(job->ewald.order);
    const md_aliasing aliasing = md_window_aliasing(&spline, band * spacing);
    double bias[MD_WAVES], weight[MD_SHELLS];
    for (int w = 0; w < MD_WAVES; w++) {
        const double angle = band * spacing * (w + 0.5) / MD_WAVES,
                     transform = md_window_transform(&spline, angle);
        /* The bound keeps an odd order's pole at the Nyquist frequency from loosening the request. */
        bias[w] = fmin(1, transform * transform * md_bspline_deconvolution(&spline, &job->ewald, angle) - 1);
    }
    weigh_shells(medium, &all, &aliasing, bias, weight);
    return sum_shells(&all, weight);
}

/* Past the cutoff the lost force decays nearly exponentially, so its spectrum is a Lorentzian. */
static double truncation_variance(const md_medium *medium, double beta, double cutoff)
{
    enum { STEPS = 64 };
    const double b = beta * cutoff, decay = 2 * beta * b;
    const double force = erfc(b) + 2 * b / sqrt(MD_PI) * exp(-b * b); /* times cutoff^2 */
    double structure = 0;
    for (int i = 0; i < STEPS; i++)
        structure += structure_factor(medium, decay * tan(MD_PI / 2 * (i + 0.5) / STEPS)) / STEPS;
    return MD_PI / 4 * force * force * structure / (cutoff * cutoff * decay);
}

md_ewald_variance md_ewald_variance_of(const md_medium *medium, const md_cell *cell,
                                       const md_interactions *job)
{
    md_ewald_variance variance = {.truncation =
                                      truncation_variance(medium, job->ewald.beta, job->coulomb_cutoff)};
    for (int d = 0; d < 3; d++)
        variance.mesh +=
            spline_mesh_variance(medium, job, md_vec_length(cell->edge[d]) / job->ewald.grid[d]) / 3;
    return variance;
}

typedef struct {
    shells all;
    double ball[MD_SHELLS][MD_MAX_BALLS + 1]; /* the next ball gives a ball's derivative */
    md_aliasing aliasing;
    double weight[MD_SHELLS];
} design_model;

static void take_window(design_model *model, const md_medium *medium, const md_mesh_design *design)
{
    model->aliasing = md_window_aliasing(&design->window, design->band * design->spacing);
    weigh_shells(medium, &model->all, &model->aliasing, NULL, model->weight);
}

static void take_mix(design_model *model, const md_ball_mix *mix)
{
    for (int s = 0; s < MD_SHELLS; s++) {
        model->all.f[s] = 0;
        for (int j = 0; j < mix->count; j++)
            model->all.f[s] += mix->share[j] * model->ball[s][j];
    }
}

static void model_design(design_model *model, const md_medium *medium, const md_mesh_design *design)
{
    model->all = shells_of(medium, design->cutoff, design->spacing, design->band);
    for (int s = 0; s < MD_SHELLS; s++)
        md_ball_transforms(model->all.k[s] * design->cutoff, design->mix.count + 1, model->ball[s]);
    take_window(model, medium, design);
    take_mix(model, &design->mix);
}

double md_design_variance(const md_medium *medium, const md_mesh_design *design)
{
    design_model model = {0};
    model_design(&model, medium, design);
    return sum_shells(&model.all, model.weight);
}

/* The mean energy and virial per atom that each ball loses with the dropped modes, less what it gains from
 * folded waves, in units of the error scale. The sums oscillate without end, so the outer shells fade out. */
static void sum_lost_means(const design_model *model, const md_medium *medium, const md_mesh_design *design,
                           double energy[MD_MAX_BALLS], double virial[MD_MAX_BALLS])
{
    const shells *all = &model->all;
    double folded[MD_WAVES];
    for (int w = 0; w < MD_WAVES; w++) {
        const double source = 2 * MD_PI / design->spacing - design->band * (w + 0.5) / MD_WAVES;
        folded[w] = 3 * model->aliasing.value[w] * structure_factor(medium, source);
    }
    for (int s = 0; s < MD_SHELLS; s++) {
        double lost = medium->dropped[s] * all->structure[s];
        for (int w = 0; w < MD_WAVES && s < MD_INNER_SHELLS; w++)
            lost -= medium->inside[s][w] * folded[w];
        const double out = fmax(0, (s - MD_INNER_SHELLS) / (double)(MD_SHELLS - MD_INNER_SHELLS));
        const double fade = 1 - out * out * (3 - 2 * out), kc = all->k[s] * design->cutoff;
        const double weight = fade * all->width[s] * lost / MD_PI;
        for (int j = 0; j < design->mix.count; j++) {
            energy[j] += weight * model->ball[s][j];
            virial[j] += weight * (model->ball[s][j] - kc * kc * model->ball[s][j + 1] / (2 * j + 5));
        }
    }
}

/* The last ball takes the share that the others leave. */
static void fit_mix(design_model *model, const md_medium *medium, md_mesh_design *design)
{
    enum { ROWS = MD_SHELLS + 2 };
    md_ball_mix *mix = &design->mix;
    const int last = mix->count - 1;
    double energy[MD_MAX_BALLS] = {0}, virial[MD_MAX_BALLS] = {0}, columns[MD_MAX_BALLS * ROWS] = {0};
    sum_lost_means(model, medium, design, energy, virial);
    for (int j = last; j >= 0; j--) {
        double *column = columns + (ptrdiff_t)j * ROWS;
        for (int s = 0; s < MD_SHELLS; s++)
            column[s] = sqrt(model->weight[s]) * model->ball[s][j];
        column[MD_SHELLS] = energy_bias_weight * energy[j];
        column[MD_SHELLS + 1] = virial_bias_weight * virial[j];
        for (int row = 0; row < ROWS && j < last; row++)
            column[row] -= columns[last * ROWS + row];
    }
    md_least_squares(columns, ROWS, last, mix->share);
    mix->share[last] = 1;
    for (int j = 0; j < last; j++)
        mix->share[last] -= mix->share[j];
    take_mix(model, mix);
}

double md_design_improve(const md_medium *medium, md_mesh_design *design, md_window_workspace *workspace)
{
    design_model model = {0};
    model_design(&model, medium, design);
    fit_mix(&model, medium, design);
    const md_aliasing weight = weigh_waves(medium, &model.all, &model.aliasing);
    md_window_improve(&design->window, design->band * design->spacing, &weight, workspace);
    take_window(&model, medium, design);
    fit_mix(&model, medium, design);
    return sum_shells(&model.all, model.weight);
}
