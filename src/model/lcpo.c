#include "model/lcpo.h"

#define PROBE 1.4 /* A */

// clang-format off
/* A row for 0 bonds serves any number. Each element's rows are together. */
static const struct {
    char element;
    md_lcpo_kind kind;
    int bonds;
    md_surface_atom atom;
} rows[] = {
    {'C', MD_LCPO_C_SP3,         1, {1.70, {0.77887,  -0.28063,   -1.2968e-3,  3.9328e-4}}},
    {'C', MD_LCPO_C_SP3,         2, {1.70, {0.56482,  -0.19608,   -1.0219e-3,  2.6580e-4}}},
    {'C', MD_LCPO_C_SP3,         3, {1.70, {0.23348,  -0.072627,  -2.0079e-4,  7.9670e-5}}},
    {'C', MD_LCPO_C_SP3,         4, {1.70, {0,         0,          0,          0}}},
    {'C', MD_LCPO_C_SP2,         2, {1.70, {0.51245,  -0.15966,   -1.9781e-4,  1.6392e-4}}},
    {'C', MD_LCPO_C_SP2,         3, {1.70, {0.070344, -0.019015,  -2.2009e-5,  1.6875e-5}}},
    {'N', MD_LCPO_N_SP3,         1, {1.65, {0.078602, -0.29198,   -6.5370e-4,  3.6247e-4}}},
    {'N', MD_LCPO_N_SP3,         2, {1.65, {0.22599,  -0.036648,  -1.2297e-3,  8.0038e-5}}},
    {'N', MD_LCPO_N_SP3,         3, {1.65, {0.051481, -0.012603,  -3.2006e-4,  2.4774e-5}}},
    {'N', MD_LCPO_N_SP2,         1, {1.65, {0.73511,  -0.22116,   -8.9148e-4,  2.5230e-4}}},
    {'N', MD_LCPO_N_SP2,         2, {1.65, {0.41102,  -0.12254,   -7.5448e-5,  1.1804e-4}}},
    {'N', MD_LCPO_N_SP2,         3, {1.65, {0.062577, -0.017874,  -8.3120e-5,  1.9849e-5}}},
    {'O', MD_LCPO_O_SP3,         1, {1.60, {0.77914,  -0.25262,   -1.6056e-3,  3.5071e-4}}},
    {'O', MD_LCPO_O_SP3,         2, {1.60, {0.49392,  -0.16038,   -1.5512e-4,  1.6453e-4}}},
    {'O', MD_LCPO_O_CARBONYL,    0, {1.60, {0.68563,  -0.18680,   -1.35573e-3, 2.3743e-4}}},
    {'O', MD_LCPO_O_CARBOXYLATE, 0, {1.60, {0.88857,  -0.33421,   -1.8683e-3,  4.9372e-4}}},
    {'S', MD_LCPO_S,             2, {1.90, {0.54581,  -0.19477,   -1.2873e-3,  2.9247e-4}}},
    {'S', MD_LCPO_S,             1, {1.90, {0.77220,  -0.26393,    1.0629e-3,  2.1790e-4}}},
    {'P', MD_LCPO_P,             3, {1.90, {0.38650,  -0.18249,   -3.6598e-3,  4.2640e-4}}},
    {'P', MD_LCPO_P,             4, {1.90, {0.038730, -8.9339e-3,  8.3582e-6,  3.0381e-6}}},
    {'M', MD_LCPO_MG,            0, {1.18, {0.49392,  -0.16038,   -1.5512e-4,  1.6453e-4}}},
    {'F', MD_LCPO_F,             0, {1.47, {0.68563,  -0.18680,   -1.35573e-3, 2.3743e-4}}},
    {'X', MD_LCPO_OTHER,         0, {1.70, {0.51245,  -0.15966,   -1.9781e-4,  1.6392e-4}}}};
// clang-format on

md_surface_atom md_lcpo_atom(md_lcpo_kind kind, int heavy_bonds)
{
    if (kind == MD_LCPO_NONE)
        return (md_surface_atom){0};
    size_t chosen = 0;
    while (rows[chosen].kind != kind)
        chosen++;
    while (chosen && rows[chosen - 1].element == rows[chosen].element)
        chosen--;
    for (size_t r = 0; r < sizeof rows / sizeof *rows; r++)
        if (rows[r].kind == kind && (!rows[r].bonds || rows[r].bonds == heavy_bonds))
            chosen = r;
    md_surface_atom atom = rows[chosen].atom;
    atom.radius += PROBE;
    return atom;
}
