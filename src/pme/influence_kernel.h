/* influence_kernel.h: what the solve multiplies each mode by, and that mode's energy and virial. */
#ifndef ANYMD_PME_INFLUENCE_KERNEL_H
#define ANYMD_PME_INFLUENCE_KERNEL_H

#include "atoms/kernel.h"
#include "pme/tile_kernel.h"

typedef enum { MESH_TRANSFORM, MESH_SOLVE, MESH_RESTORE } mesh_stage;

typedef struct {
    real3 k;
    real value, slope; /* the slope is by k^2 */
} influence;

typedef struct {
    double energy;
    md_tensor virial;
} mode_sums;

/* Without the deconvolution. */
MD_INLINE influence influence_at(const md_cell_view *cell, const md_mesh_view *mesh, int x, int y, int z)
{
    real k[3];
    UNROLL
    for (int axis = 0; axis < 3; axis++)
        k[axis] = (real)x * NUMBER(cell->wave[0][axis]) + (real)y * NUMBER(cell->wave[1][axis]) +
                  (real)z * NUMBER(cell->wave[2][axis]);
    influence g = {.k = {k[0], k[1], k[2]}};
    const real k2 = real3_dot(g.k, g.k);
    const bool by_length = RARELY(carries_dispersion(mesh));
    const real per_length = by_length && k2 != 0 ? real_rsqrt(k2) : 0,
               place = (by_length ? k2 * per_length : k2) * NUMBER(mesh->inverse_spectrum_step);
    const bool counts = (by_length || k2 != 0) && place < MD_SPECTRUM_INTERVALS;
    const int interval = (int)(counts ? place : 0);
    const real4 c = REAL4S(mesh->spectrum)[interval];
    const real t = counts ? place - (real)interval : 0, inverse = by_length ? counts
                                                                  : counts  ? real_inverse(k2)
                                                                            : 0;
    const real f = ((c.w * t + c.z) * t + c.y) * t + c.x;
    const real f_slope = ((3 * c.w * t + 2 * c.z) * t + c.y) * NUMBER(mesh->inverse_spectrum_step);
    const real scale = NUMBER(mesh->influence_scale) * NUMBER(cell->per_volume);
    g.value = scale * f * inverse;
    g.slope = scale * (by_length ? f_slope * per_length / 2 : f_slope - f * inverse) * inverse;
    return g;
}

/* The same for a mode that may be Nyquist's along some axes, of which the solve visits both signs. */
MD_INLINE influence influence_at_any(const md_cell_view *cell, const md_mesh_view *mesh, int x, int y, int z)
{
    if (RARELY(mesh->one_sided)) {
        const bool last_x = 2 * md_max(x, -x) == mesh->grid[0], last_y = 2 * md_max(y, -y) == mesh->grid[1];
        const int side = (z ? -z : last_x ? x : y) < 0 ? -1 : 1;
        x = last_x ? side * mesh->grid[0] / 2 : x;
        y = last_y ? side * mesh->grid[1] / 2 : y;
    }
    return influence_at(cell, mesh, x, y, z);
}

MD_INLINE real deconvolution_at(const md_mesh_view *mesh, int x, int y, int z)
{
    return REALS(mesh->deconvolution[0])[x] * REALS(mesh->deconvolution[1])[y] *
           REALS(mesh->deconvolution[2])[z];
}

/* For a mode whose energy is `power` times the influence. */
MD_INLINE void add_mode(mode_sums *sums, influence g, real power)
{
    const md_vec k = md_vec_of(g.k.x, g.k.y, g.k.z);
    sums->energy += power * g.value;
    md_tensor_add_outer(&sums->virial, 2 * power * g.slope, k, k);
}

MD_INLINE void tally_modes(const md_mesh_view *mesh, int layer, tally to, mode_sums *sums)
{
    if (layer_sign(mesh, layer) < 0) {
        sums->energy = -sums->energy;
        UNROLL
        for (int w = 0; w < 9; w++)
            sums->virial.at[w / 3][w % 3] *= -1;
    }
    UNROLL
    for (int d = 0; d < 3; d++)
        sums->virial.at[d][d] += sums->energy;
    tally_add(to, MD_W_ENERGY + (carries_dispersion(mesh) ? MD_E_LJ_MESH : MD_E_MESH), sums->energy);
    tally_add_tensor(to, MD_W_VIRIAL, &sums->virial);
}

#endif
