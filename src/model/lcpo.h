/* lcpo.h: the constants of the LCPO surface (Weiser, Shenkin and Still, 1999), for a probe of 1.4 A.
 * Each dialect has its own rules for which an atom gets. */
#ifndef ANYMD_MODEL_LCPO_H
#define ANYMD_MODEL_LCPO_H

#include "model/system.h"

typedef enum {
    MD_LCPO_NONE,
    MD_LCPO_C_SP3,
    MD_LCPO_C_SP2,
    MD_LCPO_N_SP3,
    MD_LCPO_N_SP2,
    MD_LCPO_O_SP3,
    MD_LCPO_O_CARBONYL,
    MD_LCPO_O_CARBOXYLATE,
    MD_LCPO_S,
    MD_LCPO_P,
    MD_LCPO_MG,
    MD_LCPO_F,
    MD_LCPO_OTHER
} md_lcpo_kind;

/* `heavy_bonds` counts the atom's bonds to others than hydrogen. A number that was never fitted gets the
 * first row of the element. */
md_surface_atom md_lcpo_atom(md_lcpo_kind kind, int heavy_bonds);

#endif
