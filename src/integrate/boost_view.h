/* boost_view.h: accelerated dynamics as kernels see it. */
#ifndef ANYMD_INTEGRATE_BOOST_VIEW_H
#define ANYMD_INTEGRATE_BOOST_VIEW_H

#include "atoms/control.h"
#include "model/boost.h"

typedef struct {
    md_boost boost;
    /* What the host adds to the total energy, and to each diagonal element of the virial. */
    double constant_energy, energy_times_volume, virial_times_volume;

    int32_t teams;
    GLOBAL md_sum *sums;            /* as md_atom_view.team_sums, but for one evaluation of the forces */
    GLOBAL md_boost_record *record; /* for the even steps and for the odd ones */
} md_boost_view;

#endif
