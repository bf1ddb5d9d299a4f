/* kernels.h: kernels.c is compiled once for each precision and kind of device; this is what each build
 * offers. */
#ifndef ANYMD_ENGINE_KERNELS_H
#define ANYMD_ENGINE_KERNELS_H

#include "atoms/view.h"
#include "bias/view.h"
#include "bonded/view.h"
#include "engine/phases.h"
#include "integrate/view.h"
#include "nonbonded/view.h"
#include "offload/device.h"
#include "pairlist/view.h"
#include "pme/view.h"
#include "solvent/view.h"

/* Everything that kernels read and do not change. A GPU holds it in constant memory. */
typedef struct {
    md_atom_view atoms;
    md_list_view list;
    md_pair_view pairs;
    md_mesh_view mesh;
    md_bonded_view bonded;
    md_motion_view motion;
    md_solvent_view solvent;
    md_bias_view bias;
    md_stretch_view stretch;
    md_descent_view descent;
} md_view;

typedef struct {
    md_shape (*shape)(const md_device *device);
    /* Equal stamps promise equal views. */
    void (*run)(const md_device *device, const md_view *view, uint64_t stamp, const md_launch *launch);
} md_kernels;

#endif
