/* window.h: the windows that spread a charge on the grid, and how well they carry a plane wave.
 * Lengths are in grid cells, so a wave number is an angle of at most pi. Windows are symmetric. */
#ifndef ANYMD_PME_WINDOW_H
#define ANYMD_PME_WINDOW_H

#include "model/protocol.h"
#include "pme/least_squares.h"
#include "pme/plan.h"

/* Waves are sampled at the middles of MD_WAVES equal steps from zero to a top angle. */
enum { MD_WAVES = 24, MD_WAVE_ERRORS = 20 };

typedef struct {
    int order;
    double piece[MD_MAX_MESH_ORDER][MD_MAX_MESH_ORDER + 1]; /* as md_mesh_plan.window */
} md_window;

/* The mean square errors in value and in slope of a unit wave that the window interpolates, after division by
 * the window's transform; or the weight that each of these has in a sum. */
typedef struct {
    double value[MD_WAVES], slope[MD_WAVES];
} md_aliasing;

/* Too large for a thread's stack. */
typedef struct {
    double columns[(MD_MAX_UNKNOWNS + 1) * MD_WAVES * MD_WAVE_ERRORS];
} md_window_workspace;

md_window md_window_bspline(int order);

/* Smooth PME's |b|^2 for a B-spline window; or the fit that the job asks for. */
double md_bspline_deconvolution(const md_window *spline, const md_ewald *ewald, double angle);

double md_window_transform(const md_window *window, double angle);

md_aliasing md_window_aliasing(const md_window *window, double top_angle);

/* One Gauss-Newton step towards the least weighted aliasing. The window stays continuous, zero at its ends
 * and of unit area. */
void md_window_improve(md_window *window, double top_angle, const md_aliasing *weight,
                       md_window_workspace *workspace);

#endif
