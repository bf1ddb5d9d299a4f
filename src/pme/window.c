#include "pme/window.h"

#include "model/units.h"
#include "pme/polynomial.h"

#include <math.h>
#include <string.h>

/* The positive half of the ten-point Gauss-Legendre rule on [-1/2, 1/2]; symmetry gives the other half. */
enum { NODES = MD_WAVE_ERRORS / 4, HALF_ORDER = MD_MAX_MESH_ORDER / 2 };
static const double node_at[NODES] = {0.07443716949081560, 0.21669769706462360, 0.33970478414951221,
                                      0.43253168334449226, 0.48695326425858586};
static const double node_weight[NODES] = {0.29552422471475287, 0.26926671930999636, 0.21908636251598204,
                                          0.14945134915058059, 0.06667134430868814};

/* Point p of a spline of order n has weight M_n(x), x = t + n - p - 1/2, and
 * (n - 1) M_n(x) = x M_{n-1}(x) + (n - x) M_{n-1}(x - 1). */
md_window md_window_bspline(int order)
{
    md_window spline = {.order = 1, .piece = {{1}}};
    for (int n = 2; n <= order; n++) {
        md_window next = {.order = n};
        for (int p = 0; p < n - 1; p++) {
            double rising[MD_MAX_MESH_ORDER + 1], falling[MD_MAX_MESH_ORDER + 1];
            memcpy(rising, spline.piece[p], sizeof rising);
            memcpy(falling, spline.piece[p], sizeof falling);
            md_polynomial_times_line(rising, n - 2, n - p - 1.5, 1);
            md_polynomial_times_line(falling, n - 2, p + 0.5, -1);
            for (int i = 0; i < n; i++) {
                next.piece[p + 1][i] += rising[i] / (n - 1);
                next.piece[p][i] += falling[i] / (n - 1);
            }
        }
        spline = next;
    }
    return spline;
}

/* The spline's transform over the sum of its squares at the wave and all its aliases. */
static double least_squares_weight(int order, double excess, double angle)
{
    enum { ALIASES = 50 };
    double squares = 1;
    for (int k = 1; k <= ALIASES; k++)
        squares +=
            pow(angle / (angle + 2 * MD_PI * k), 2 * order) + pow(angle / (angle - 2 * MD_PI * k), 2 * order);
    const double transform = pow(sin(angle / 2) / (angle / 2), order);
    return transform / (transform * transform * squares + excess * pow(sin(angle / 2), 2 * order - 2));
}

double md_bspline_deconvolution(const md_window *spline, const md_ewald *ewald, double angle)
{
    if (ewald->least_squares && angle > 0)
        return pow(least_squares_weight(spline->order, ewald->alias_excess, angle), 2);
    double real = 0, imaginary = 0;
    for (int p = 0; p < spline->order; p++) {
        const double weight = md_polynomial_value(spline->piece[p], spline->order, -0.5);
        real += weight * cos(angle * p);
        imaginary += weight * sin(angle * p);
    }
    return 1 / (real * real + imaginary * imaginary);
}

/* A wave at a node has four parts: its value's real and imaginary ones, then its slope's. */
typedef struct {
    double at[NODES][4];
} wave_parts;

/* exp(i angle x) on the first half of the stencil, whose middle is x = 0, and at the nodes. */
typedef struct {
    double on_grid[HALF_ORDER][4];
    wave_parts exact;
} plane_wave;

/* What each grid point of the first half, with its mirror image, gives to each part. */
typedef struct {
    int points;
    wave_parts from[HALF_ORDER];
} sampled_window;

static plane_wave plane_wave_of(int order, double angle)
{
    plane_wave wave = {0};
    for (int p = 0; 2 * p < order; p++) {
        const double phase = angle * (p - (order - 1) / 2.0);
        wave.on_grid[p][0] = wave.on_grid[p][2] = cos(phase);
        wave.on_grid[p][1] = wave.on_grid[p][3] = sin(phase);
    }
    for (int n = 0; n < NODES; n++) {
        const double c = cos(angle * node_at[n]), s = sin(angle * node_at[n]);
        memcpy(wave.exact.at[n], (double[]){c, s, -angle * s, angle * c}, sizeof wave.exact.at[n]);
    }
    return wave;
}

static sampled_window sample(const md_window *window)
{
    const int order = window->order;
    sampled_window sampled = {.points = (order + 1) / 2};
    for (int p = 0; p < sampled.points; p++)
        for (int n = 0; n < NODES; n++) {
            const double *near = window->piece[p], *far = window->piece[order - 1 - p], t = node_at[n];
            const double once = near == far ? 0.5 : 1;
            const double value[2] = {md_polynomial_value(near, order, t), md_polynomial_value(far, order, t)};
            const double slope[2] = {md_polynomial_slope(near, order, t), md_polynomial_slope(far, order, t)};
            double *part = sampled.from[p].at[n];
            part[0] = once * (value[0] + value[1]), part[1] = value[0] - value[1];
            part[2] = once * (slope[0] + slope[1]), part[3] = slope[0] - slope[1];
        }
    return sampled;
}

/* Returns the window's transform, which is the interpolated wave's projection on the exact one. */
static double interpolate(const sampled_window *window, const plane_wave *wave, wave_parts *result)
{
    wave_parts sum = {0};
    for (int p = 0; p < window->points; p++)
        for (int n = 0; n < NODES; n++)
            for (int part = 0; part < 4; part++)
                sum.at[n][part] += window->from[p].at[n][part] * wave->on_grid[p][part];
    double transform = 0;
    for (int n = 0; n < NODES; n++)
        transform +=
            node_weight[n] * (sum.at[n][0] * wave->exact.at[n][0] + sum.at[n][1] * wave->exact.at[n][1]);
    *result = sum;
    return transform;
}

double md_window_transform(const md_window *window, double angle)
{
    const sampled_window sampled = sample(window);
    const plane_wave wave = plane_wave_of(window->order, angle);
    wave_parts unused;
    return interpolate(&sampled, &wave, &unused);
}

md_aliasing md_window_aliasing(const md_window *window, double top_angle)
{
    const sampled_window sampled = sample(window);
    md_aliasing aliasing = {0};
    for (int w = 0; w < MD_WAVES; w++) {
        const plane_wave wave = plane_wave_of(window->order, top_angle * (w + 0.5) / MD_WAVES);
        wave_parts got;
        const double scale = 1 / interpolate(&sampled, &wave, &got);
        for (int n = 0; n < NODES; n++)
            for (int part = 0; part < 4; part++) {
                const double error = scale * got.at[n][part] - wave.exact.at[n][part];
                (part < 2 ? aliasing.value : aliasing.slope)[w] += node_weight[n] * error * error;
            }
    }
    return aliasing;
}

static void add_mirrored(md_window *window, int p, int power, double coefficient)
{
    window->piece[p][power] += coefficient;
    window->piece[window->order - 1 - p][power] += power % 2 ? -coefficient : coefficient;
}

/* The changes that keep a window symmetric and continuous: a hat on a knot, or (1/4 - t^2) t^i on a piece.
 * The middle hat is left out, since the window's scale does not matter. */
static int allowed_changes(int order, md_window change[MD_MAX_UNKNOWNS])
{
    int count = 0;
    for (int p = 0; 2 * p < order; p++) {
        if (p + 1 < order / 2) {
            md_window *hat = &change[count++];
            *hat = (md_window){.order = order};
            add_mirrored(hat, p, 0, 0.5), add_mirrored(hat, p, 1, -1);
            add_mirrored(hat, p + 1, 0, 0.5), add_mirrored(hat, p + 1, 1, 1);
        }
        for (int i = 0; i + 2 <= order; i += 2 * p + 1 == order ? 2 : 1) {
            md_window *bump = &change[count++];
            *bump = (md_window){.order = order};
            add_mirrored(bump, p, i, 0.25), add_mirrored(bump, p, i + 2, -1);
        }
    }
    return count;
}

static void add_window(md_window *window, double amount, const md_window *other)
{
    for (int p = 0; p < window->order; p++)
        for (int i = 0; i <= window->order; i++)
            window->piece[p][i] += amount * other->piece[p][i];
}

/* rows = scale (a - share b) */
static void set_rows(double *rows, const wave_parts *scale, const wave_parts *a, double share,
                     const wave_parts *b)
{
    for (int n = 0; n < NODES; n++)
        for (int part = 0; part < 4; part++)
            rows[4 * n + part] = scale->at[n][part] * (a->at[n][part] - share * b->at[n][part]);
}

void md_window_improve(md_window *window, double top_angle, const md_aliasing *weight,
                       md_window_workspace *workspace)
{
    enum { ROWS = MD_WAVES * MD_WAVE_ERRORS };
    md_window change[MD_MAX_UNKNOWNS];
    sampled_window sampled_change[MD_MAX_UNKNOWNS];
    const int count = allowed_changes(window->order, change);
    for (int c = 0; c < count; c++)
        sampled_change[c] = sample(&change[c]);
    const sampled_window sampled = sample(window);

    for (int w = 0; w < MD_WAVES; w++) {
        const plane_wave wave = plane_wave_of(window->order, top_angle * (w + 0.5) / MD_WAVES);
        wave_parts now, scale, changed;
        const double transform = interpolate(&sampled, &wave, &now);
        for (int n = 0; n < NODES; n++) {
            scale.at[n][0] = scale.at[n][1] = sqrt(node_weight[n] * weight->value[w]) / transform;
            scale.at[n][2] = scale.at[n][3] = sqrt(node_weight[n] * weight->slope[w]) / transform;
        }
        double *rows = workspace->columns + (ptrdiff_t)w * MD_WAVE_ERRORS;
        for (int c = 0; c < count; c++, rows += ROWS) {
            const double share = interpolate(&sampled_change[c], &wave, &changed) / transform;
            set_rows(rows, &scale, &changed, share, &now);
        }
        set_rows(rows, &scale, &now, transform, &wave.exact);
    }

    double amount[MD_MAX_UNKNOWNS];
    md_least_squares(workspace->columns, ROWS, count, amount);
    md_window better = *window;
    for (int c = 0; c < count; c++)
        add_window(&better, amount[c], &change[c]);
    *window = (md_window){.order = better.order};
    add_window(window, 1 / md_window_transform(&better, 0), &better);
}
