#include "model/barostat.h"

#include "model/units.h"

#include <math.h>

int md_barostat_lead_axis(const md_barostat *barostat, int axis)
{
    if (barostat->geometry == MD_CELL_ISOTROPIC)
        return 0;
    return barostat->geometry == MD_CELL_SEMI_ISOTROPIC && axis == 1 ? 0 : axis;
}

bool md_barostat_moves(const md_barostat *barostat, int axis)
{
    const int first = md_barostat_lead_axis(barostat, axis);
    if (barostat->kind == MD_BAROSTAT_NONE || barostat->held[first] ||
        (barostat->geometry == MD_CELL_CONSTANT_AREA && axis < 2))
        return false;
    return barostat->kind == MD_BAROSTAT_PISTON || barostat->compressibility[first] > 0;
}

static bool is_positive(double value)
{
    return value > 0 && isfinite(value);
}

md_status md_barostat_check(const md_barostat *barostat, const md_cell *cell, md_error *err)
{
    if (barostat->kind == MD_BAROSTAT_NONE)
        return MD_OK;
    if (md_cell_periodic_edges(cell) < 3)
        return md_fail(err, MD_BAD_INPUT, "pressure control needs a cell that is periodic along three edges");
    for (int d = 0; d < 3; d++)
        if (!isfinite(barostat->pressure[d] + barostat->surface_tension + barostat->compressibility[d]) ||
            barostat->compressibility[d] < 0)
            return md_fail(
                err, MD_BAD_INPUT,
                "pressure control needs a finite target and a compressibility that is not negative");
    if (barostat->surface_tension != 0 && barostat->geometry == MD_CELL_ISOTROPIC)
        return md_fail(err, MD_BAD_INPUT, "a surface tension needs a cell that can change its shape");
    if (barostat->kind == MD_BAROSTAT_PISTON &&
        !(is_positive(barostat->period) && barostat->decay > 0 && is_positive(barostat->temperature)))
        return md_fail(err, MD_BAD_INPUT, "the piston needs a positive period, decay time and temperature");
    if (barostat->kind != MD_BAROSTAT_PISTON && !(is_positive(barostat->time) && barostat->temperature >= 0))
        return md_fail(err, MD_BAD_INPUT,
                       "cell rescaling needs a positive time and a temperature that is not negative");
    return MD_OK;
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
    if (least != most)
        return least < most ? NAN : 0;
    return (most * md_cell_volume(cell) - barostat->surface_tension * md_cell_area(cell)) / MD_BAR;
}
