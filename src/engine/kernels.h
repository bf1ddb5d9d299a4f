/* kernels.h: kernels.c is compiled once for each precision and kind of device; this is what each build
 * offers. */
#ifndef ANYMD_ENGINE_KERNELS_H
#define ANYMD_ENGINE_KERNELS_H

#include "atoms/view.h"
#include "bonded/view.h"
#include "engine/parts.h"
#include "engine/phases.h"
#include "integrate/boost_view.h"
#include "integrate/view.h"
#include "nonbonded/view.h"
#include "offload/device.h"
#include "pairlist/view.h"
#include "pme/view.h"
#include "term_views.inc"
#include "terms/stage.h"

/* Everything that kernels read and do not change. A GPU holds it in constant memory. */
typedef struct {
    md_atom_view atoms;
    md_list_view list;
    md_pair_view pairs;
    md_mesh_view mesh, dispersion; /* an absent one has no layers */
    md_bonded_view bonded;
    md_motion_view motion;
    md_lead_view lead;
    md_descent_view descent;
    int32_t busy_teams; /* the last ones, which begin with no pairs of their own; see md_term_needs */
    md_boost_view boost;
#define MD_FORCE_TERM(name, stages) md_##name##_view name;
#include "engine/parts.def"
} md_view;

/* Runs the launch's `start` alone, in that phase's own region. True if the region has summed: `totals` then
 * holds all that the teams have ever added to md_phase_sums. */
typedef bool md_run_phase(const md_device *device, const md_view *view, const md_launch *launch,
                          md_totals *totals);

/* A build has one or both of the fused region and the staged ones. */
typedef struct {
    md_shape (*shape)(const md_device *device);
    void (*run)(const md_device *device, const md_view *view, const md_launch *launch);
    md_run_phase *run_phase;
} md_kernels;

#endif
