/* windows.h: the samples of free-energy windows, from GROMACS's dhdl.xvg, Amber's mdout, and NAMD's
 * alchOutFile. Units: model/units.h. */
#ifndef ANYMD_FORMAT_LOG_WINDOWS_H
#define ANYMD_FORMAT_LOG_WINDOWS_H

#include "model/list.h"

#include <stdbool.h>

enum { MD_WINDOW_PARTS = 7, MD_MOST_WINDOWS = 1024 };

/* One number for each part of the Hamiltonian that has a lambda of its own; the rest are zero. */
typedef struct {
    double at[MD_WINDOW_PARTS];
} md_window_lambda;

typedef struct {
    md_window_lambda to;
    MD_LIST(float) gaps; /* how much higher the energy is there */
} md_window_leap;

typedef struct {
    double sum, count;
} md_window_mean;

typedef struct {
    md_window_lambda lambda;
    md_window_mean temperature, slope[MD_WINDOW_PARTS];
    MD_LIST(md_window_leap) leaps;
} md_sampled_window;

/* A zeroed set is empty. */
typedef struct {
    MD_LIST(md_sampled_window) all;
    char part[MD_WINDOW_PARTS][16]; /* the names of the slopes */
    bool from_gromacs;
} md_windows;

/* Adds the file's samples to the windows that have their lambda, and counts them. A file of another kind has
 * none, and neither has a run in which lambda moves. Free the set even after a failure. */
md_status md_windows_read(md_windows *windows, const char *path, size_t *samples, md_error *err);
void md_windows_free(md_windows *windows);

/* NULL if the window has no energies at that lambda. */
md_window_leap *md_window_leap_to(const md_sampled_window *window, const md_window_lambda *to);

#endif
