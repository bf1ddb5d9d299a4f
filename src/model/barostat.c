#include "model/barostat.h"

#include "model/units.h"

#include <math.h>

int md_barostat_lead_axis(const md_barostat *barostat, int axis)
{
    if (barostat->geometry == MD_CELL_ISOTROPIC)
        return 0;
    return barostat->geometry == MD_CELL_SEMI_ISOTROPIC && axis == 1 ? 0 : axis;
}

static bool uses_compressibility(md_barostat_kind kind)
{
    return kind != MD_BAROSTAT_PISTON && kind != MD_BAROSTAT_MTTK && kind != MD_BAROSTAT_MONTE_CARLO;
}

bool md_barostat_shears(const md_barostat *barostat)
{
    const double *shear = barostat->shear_compressibility;
    return barostat->kind != MD_BAROSTAT_NONE && (shear[0] != 0 || shear[1] != 0 || shear[2] != 0);
}

bool md_barostat_moves(const md_barostat *barostat, int axis)
{
    const int first = md_barostat_lead_axis(barostat, axis);
    if (barostat->kind == MD_BAROSTAT_NONE || barostat->held[first] ||
        (barostat->geometry == MD_CELL_CONSTANT_AREA && axis < 2))
        return false;
    return !uses_compressibility(barostat->kind) || barostat->compressibility[first] > 0;
}

static bool is_positive(double value)
{
    return value > 0 && isfinite(value);
}

static md_status check_method(const md_barostat *b, const md_cell *cell, md_error *err)
{
    const md_volume_moves *moves = &b->moves;
    const bool by_edges = b->kind == MD_BAROSTAT_PARRINELLO_RAHMAN;
    const char *need = NULL;
    if (b->kind == MD_BAROSTAT_PISTON &&
        !(is_positive(b->period) && b->decay > 0 && is_positive(b->temperature)))
        need = "the piston needs a positive period, decay time and temperature";
    else if (uses_compressibility(b->kind) && !(is_positive(b->time) && b->temperature >= 0))
        need = "cell rescaling needs a positive time and a temperature that is not negative";
    else if (b->kind == MD_BAROSTAT_MTTK &&
             !(is_positive(b->mass) && is_positive(b->decay) && is_positive(b->temperature) &&
               b->geometry == MD_CELL_ISOTROPIC))
        need = "MTTK needs a positive mass, period and temperature, and a cell that keeps its shape";
    else if (b->kind == MD_BAROSTAT_MONTE_CARLO &&
             !(b->interval > 0 && moves->tries_to_adapt > 0 && moves->acceptance >= 0 &&
               b->temperature >= 0 &&
               fmin(moves->first_size[0], fmin(moves->first_size[1], moves->first_size[2])) >= 0 &&
               !isnan(md_barostat_work(b, cell))))
        need = "Monte Carlo moves need a positive interval and size, and one pressure along all axes";
    else if (md_barostat_shears(b) && !(b->at_once && b->geometry == MD_CELL_FLEXIBLE &&
                                        (by_edges || b->kind == MD_BAROSTAT_BERENDSEN)))
        need = "only a flexible cell under Berendsen's or Parrinello and Rahman's barostat can be sheared";
    else if (by_edges &&
             !(b->at_once && cell->edge[0].y == 0 && cell->edge[0].z == 0 && cell->edge[1].z == 0))
        need = "Parrinello-Rahman needs the cell's first edge along x and its second in the xy plane";
    return need ? md_fail(err, MD_BAD_INPUT, "%s", need) : MD_OK;
}

md_status md_barostat_check(const md_barostat *barostat, const md_cell *cell, md_error *err)
{
    if (barostat->kind == MD_BAROSTAT_NONE)
        return MD_OK;
    if (md_cell_periodic_edges(cell) < 3)
        return md_fail(err, MD_BAD_INPUT, "pressure control needs a cell that is periodic along three edges");
    for (int d = 0; d < 3; d++)
        if (!isfinite(barostat->pressure[d] + barostat->surface_tension + barostat->compressibility[d] +
                      barostat->shear_pressure[d] + barostat->shear_compressibility[d]) ||
            barostat->shear_compressibility[d] < 0 || barostat->compressibility[d] < 0)
            return md_fail(
                err, MD_BAD_INPUT,
                "pressure control needs a finite target and a compressibility that is not negative");
    if (barostat->surface_tension != 0 && barostat->geometry == MD_CELL_ISOTROPIC)
        return md_fail(err, MD_BAD_INPUT, "a surface tension needs a cell that can change its shape");
    return check_method(barostat, cell, err);
}

double md_cell_area(const md_cell *cell)
{
    return fabs(md_vec_cross(cell->edge[0], cell->edge[1]).z);
}

double md_barostat_work(const md_barostat *barostat, const md_cell *cell)
{
    double least = INFINITY, most = -INFINITY;
    for (int d = 0; d < 3; d++)
        if (md_barostat_moves(barostat, d)) {
            least = fmin(least, barostat->pressure[md_barostat_lead_axis(barostat, d)]);
            most = fmax(most, barostat->pressure[md_barostat_lead_axis(barostat, d)]);
        }
    if (barostat->shear_pressure[0] != 0 || barostat->shear_pressure[1] != 0 ||
        barostat->shear_pressure[2] != 0)
        return NAN;
    if (least != most)
        return least < most ? NAN : 0;
    return (most * md_cell_volume(cell) - barostat->surface_tension * md_cell_area(cell)) / MD_BAR;
}
