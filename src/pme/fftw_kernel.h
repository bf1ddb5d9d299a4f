/* fftw_kernel.h: the host's transform, in the same three phases as dense_kernel.h. */
#ifndef ANYMD_PME_FFTW_KERNEL_H
#define ANYMD_PME_FFTW_KERNEL_H

#include "pme/influence_kernel.h"
#include "pme/tile_kernel.h"

#include <fftw3.h>

#if IS_DOUBLE
#define FFTW(name) fftw_##name
#else
#define FFTW(name) fftwf_##name
#endif

/* Here and below, x goes on through the layers. */
MD_INLINE FFTW(complex) * plane_modes(const md_mesh_view *mesh, int x)
{
    return (FFTW(complex) *)(void *)(REALS(mesh->planes) + (size_t)x * mesh->plane_size);
}

/* Rows of modes on their way from one axis to the next. */
MD_INLINE FFTW(complex) * own_modes(const md_mesh_view *mesh, team t)
{
    return (FFTW(complex) *)(void *)(REALS(mesh->work) + (size_t)t.index * mesh->work_size);
}

MD_INLINE void collect_slice(const md_mesh_view *mesh, fixed *plane, const fixed *slice, int y, int first_z)
{
    for (int j = 0; j < mesh->tile[1]; j++, y = y + 1 == mesh->grid[1] ? 0 : y + 1)
        for (int k = 0, z = first_z; k < mesh->tile[2]; z = 0) {
            const int count = md_min(mesh->tile[2] - k, mesh->grid[2] - z);
            fixed *restrict to = plane + (ptrdiff_t)y * mesh->padded[2] + z;
            const fixed *restrict from = slice + (ptrdiff_t)j * mesh->tile[2] + k;
            int i = 0;
            NO_UNROLL
            for (; i < count - 3; i += 4)
                *(fixed_quad *)(to + i) += *(const fixed_quad *)(from + i);
            UNROLL
            for (int rest = 0; rest < 3; rest++)
                if (i + rest < count)
                    to[i + rest] += from[i + rest];
            k += count;
        }
}

/* Adds every tile's share to plane x. A tile may reach around a small grid more than once. */
MD_INLINE void collect_tiles(const md_mesh_view *mesh, fixed *plane, int x)
{
    const int across = mesh->blocks[1] * mesh->blocks[2], points = mesh->tile[1] * mesh->tile[2];
    const int layer = layer_of(mesh, x, mesh->grid[0]);
    for (int slab = 0; slab < mesh->blocks[0]; slab++)
        for (int i = wrap_point(x - layer * mesh->grid[0] - tile_origin(mesh, 0, slab), mesh->grid[0]);
             i < mesh->tile[0]; i += mesh->grid[0])
            for (int b = 0; b < across; b++) {
                const fixed *slice =
                    kept_tile(mesh, (layer * mesh->blocks[0] + slab) * across + b) + (ptrdiff_t)i * points;
                collect_slice(mesh, plane, slice,
                              wrap_point(tile_origin(mesh, 1, b / mesh->blocks[2]), mesh->grid[1]),
                              wrap_point(tile_origin(mesh, 2, b % mesh->blocks[2]), mesh->grid[2]));
            }
}

/* Asks early for what other threads used last, and this one is about to write. */
MD_INLINE void claim_bytes(team t, const void *at, int bytes)
{
    prefetch_bytes_to_write(at, t.count > 1 ? bytes : 0);
}

MD_INLINE void transform_planes(const md_mesh_view *mesh, team t)
{
    const int points = mesh->grid[1] * mesh->padded[2];
    real *plane = (real *)own_modes(mesh, t) + mesh->plane_size;
    FOR_ITEMS (t, x, layer_count(mesh) * mesh->grid[0]) {
        fixed *charge = (fixed *)mesh->charge + (size_t)x * points;
        collect_tiles(mesh, charge, x);
        claim_bytes(t, plane_modes(mesh, x), mesh->plane_size * (int)sizeof(real));
        for (int p = 0; p < points; p++)
            plane[p] = (real)charge[p], charge[p] = 0;
        FFTW(execute_dft_r2c)(mesh->axis_forward[2], plane, own_modes(mesh, t));
        FFTW(execute_dft)(mesh->axis_forward[1], own_modes(mesh, t), plane_modes(mesh, x));
    }
}

MD_INLINE int signed_mode(int index, int points)
{
    return 2 * index > points ? index - points : index;
}

/* A Nyquist term stands for both signs of its mode. */
MD_INLINE real solve_mode(const md_cell_view *cell, const md_mesh_view *mesh, const int mode[3], real power,
                          bool measure, mode_sums *sums)
{
    real weight = deconvolution_at(mesh, abs(mode[0]), abs(mode[1]), mode[2]), total = 0;
    int both = 0;
    for (int d = 0; d < 3; d++) {
        weight *= mode[d] ? 1 : 2;
        both |= (2 * mode[d] == mesh->grid[d]) << d;
    }
    const real twins = mode[2] && !(both & 4) ? 2 : 1;
    for (int flip = 0; flip <= both; flip++) {
        if (flip & ~both)
            continue;
        const influence g = influence_at_any(cell, mesh, flip & 1 ? -mode[0] : mode[0],
                                             flip & 2 ? -mode[1] : mode[1], flip & 4 ? -mode[2] : mode[2]);
        total += weight * g.value;
        if (measure)
            add_mode(sums, g, twins * weight / (2 * NUMBER(mesh->charge_scale)) * power);
    }
    return total;
}

/* Notes the cell that a sheet's factors are for, and says whether they were for it already. */
MD_INLINE bool factors_are_current(const md_cell_view *cell, real *header)
{
    bool same = true;
    for (int k = 0; k < MD_SHEET_HEADER; k++) {
        const real now = k < 9 ? NUMBER(cell->wave[k / 3][k % 3]) : NUMBER(cell->per_volume);
        same &= header[k] == now;
        header[k] = now;
    }
    return same;
}

MD_INLINE void solve_lines(const md_cell_view *cell, const md_mesh_view *mesh, team t, int layer,
                           bool measure, tally sums)
{
    /* Neighbouring rows share cache lines, so each thread takes a run of the kept ones, and one of the rest.
     */
    const int kept = md_min(2 * mesh->modes[1] + 1, mesh->grid[1]), dropped = mesh->grid[1] - kept;
    const int row_bytes = mesh->kept_columns * (int)sizeof(FFTW(complex)), first = layer * mesh->grid[0];
    FOR_ITEMS (t, k, mesh->own_lines ? 0 : dropped)
        for (int x = 0; x < mesh->grid[0]; x++)
            memset(plane_modes(mesh, first + x) + (ptrdiff_t)(mesh->modes[1] + 1 + k) * mesh->complex_row, 0,
                   row_bytes);
    FOR_ITEMS (t, line, mesh->own_lines ? mesh->own_lines : kept) {
        const int k = mesh->first_line + line, y = k <= mesh->modes[1] ? k : k + dropped;
        int mode[3] = {0, signed_mode(y, mesh->grid[1]), 0};
        FFTW(complex) *lines = plane_modes(mesh, first) + (ptrdiff_t)y * mesh->complex_row;
        for (int x = 0; x < mesh->grid[0]; x++)
            claim_bytes(t, plane_modes(mesh, first + x) + (ptrdiff_t)y * mesh->complex_row, row_bytes);
        real *sheet =
            REALS(mesh->factors) + (size_t)y * (MD_SHEET_HEADER + mesh->grid[0] * mesh->complex_row);
        const bool current = !measure && factors_are_current(cell, sheet);
        mode_sums own = {0};
        FFTW(execute_dft)(mesh->axis_forward[0], lines, own_modes(mesh, t));
        for (int x = 0; x < mesh->grid[0]; x++) {
            real2 *row = (real2 *)(void *)(own_modes(mesh, t) + (ptrdiff_t)x * mesh->complex_row);
            mode[0] = signed_mode(x, mesh->grid[0]);
            const int count = abs(mode[0]) <= mesh->modes[0] ? mesh->modes[2] + 1 : 0;
            /* Most modes have no Nyquist term and no energy to sum, and take the short way. */
            const bool plain = !measure && 2 * mode[0] != mesh->grid[0] && 2 * mode[1] != mesh->grid[1];
            const int quick = plain ? md_min(count, (mesh->grid[2] + 1) / 2) : 0;
            const real twice = (real)((mode[0] ? 1 : 2) * (mode[1] ? 1 : 2));
            real *factors = sheet + MD_SHEET_HEADER + (ptrdiff_t)x * mesh->complex_row;
            for (int z = 0; !current && z < count; z++) {
                mode[2] = z;
                const real factor =
                    z && z < quick ? twice * deconvolution_at(mesh, abs(mode[0]), abs(mode[1]), z) *
                                         influence_at(cell, mesh, mode[0], mode[1], z).value
                                   : solve_mode(cell, mesh, mode, row[z].x * row[z].x + row[z].y * row[z].y,
                                                measure, &own);
                if (measure)
                    row[z].x *= factor, row[z].y *= factor;
                else
                    factors[z] = factor;
            }
            const int scaled = measure ? 0 : count;
            NO_UNROLL
            for (int z = 0; z < scaled; z += 2)
                *(quad *)(row + z) *= (quad){factors[z], factors[z], factors[z + 1], factors[z + 1]};
            memset(row + count, 0, (mesh->kept_columns - count) * sizeof *row);
        }
        FFTW(execute_dft)(mesh->axis_backward[0], own_modes(mesh, t), lines);
        if (measure)
            tally_modes(mesh, layer, sums, &own);
    }
}

MD_INLINE void restore_planes(const md_mesh_view *mesh, team t)
{
    FOR_ITEMS (t, x, layer_count(mesh) * mesh->grid[0]) {
        real *row = REALS(mesh->potential) + (size_t)x * mesh->padded[1] * mesh->potential_row;
        FFTW(complex) *modes = own_modes(mesh, t);
        prefetch_bytes(plane_modes(mesh, x), t.count > 1 ? mesh->plane_size * (int)sizeof(real) : 0);
        if (mesh->kept_columns < mesh->complex_row)
            memset(modes, 0, mesh->plane_size * sizeof(real));
        FFTW(execute_dft)(mesh->axis_backward[1], plane_modes(mesh, x), modes);
        FFTW(execute_dft_c2r)(mesh->axis_backward[2], modes, row);
        for (int y = 0; y < mesh->grid[1]; y++, row += mesh->potential_row)
            for (int z = 0; z < mesh->order - 1; z++)
                row[mesh->grid[2] + z] = row[z];
    }
}

/* Three phases. */
APART void transform_mesh(const md_cell_view *cell, const md_mesh_view *mesh, team t, mesh_stage stage,
                          bool measure, tally sums, const md_counter *flags)
{
    (void)flags;
    if (stage == MESH_TRANSFORM)
        transform_planes(mesh, t);
    else if (stage == MESH_SOLVE)
        for (int layer = 0; layer < layer_count(mesh); layer++)
            solve_lines(cell, mesh, t, layer, measure, sums);
    else
        restore_planes(mesh, t);
}

#endif
