/* NAMD's grid forces: the keywords of gridForce and mgridForce, and the border that NAMD gives a map. */
#include "dialect/namd/session.h"

#include "format/namd/opendx.h"

#include <math.h>
#include <string.h>

#define VOLT (1 / 0.0434) /* kcal/mol/e, as NAMD rounds it */

/* The keywords of each family, in their order. Those of mgridForce begin with the grid's name. */
enum {
    MAP,
    ATOMS,
    COLUMN,
    CHARGE_COLUMN,
    SCALE,
    VOLTS,
    CONTINUOUS,
    OFFSET = CONTINUOUS + 3,
    LITE,
    CHECK_SIZE,
    SETTINGS
};

_Static_assert(NAMD_GRID_MAP + CHECK_SIZE == NAMD_GRID_CHECK_SIZE &&
                   NAMD_GRIDS_MAP + CHECK_SIZE == NAMD_GRIDS_CHECK_SIZE,
               "the order of the keywords");

typedef struct {
    namd_key first_key;
    md_word name;                      /* empty for gridForce's */
    const namd_value *given[SETTINGS]; /* or NULL */
    const char *text[SETTINGS];        /* without the name */
} request;

#define grid_fail(r, setting, err, format, ...)                                                              \
    md_fail(err, MD_BAD_INPUT, "%s: %s %.*s%s" format,                                                       \
            (r)->given[(r)->given[setting] ? (setting) : MAP]->where,                                        \
            namd_spellings((r)->first_key + (setting)), MD_WORD_ARGS((r)->name),                             \
            (r)->name.length ? " " : "", ##__VA_ARGS__)

static bool same_name(md_word a, md_word b)
{
    return a.length == b.length && strncasecmp(a.at, b.at, a.length) == 0;
}

static int find_request(const request *list, int count, md_word name)
{
    int r = 0;
    while (r < count && !same_name(list[r].name, name))
        r++;
    return r;
}

/* Takes the lines of one setting. A map's line begins a grid, and any later line replaces an earlier one. */
static md_status gather_setting(const namd_config *config, int setting, request *list, int *count,
                                md_error *err)
{
    for (const namd_value *value = config->repeated.at;
         value && value < config->repeated.at + config->repeated.count; value++) {
        if ((int)value->key != NAMD_GRIDS_MAP + setting)
            continue;
        const char *text = value->text;
        const md_word name = md_word_next(&text);
        const int r = find_request(list, *count, name);
        text += strspn(text, " \t");
        if (!*text || (r == *count && setting != MAP))
            return md_fail(err, MD_BAD_INPUT,
                           "%s: %s takes the name that an mgridForcePotFile gives a grid, and a value",
                           value->where, namd_spellings(value->key));
        if (r == MD_MAX_MAPS)
            return md_fail(err, MD_BAD_INPUT, "%s: there may be at most %d grids", value->where, MD_MAX_MAPS);
        if (r == *count)
            list[(*count)++] = (request){NAMD_GRIDS_MAP, .name = name};
        list[r].given[setting] = value, list[r].text[setting] = text;
    }
    return MD_OK;
}

static md_status gather(const namd_config *config, request list[MD_MAX_MAPS], int *count, md_error *err)
{
    *count = 0;
    if (namd_on(config, NAMD_GRID)) {
        MD_TRY(namd_need(config, NAMD_GRID_MAP, NAMD_GRID, err));
        request *only = &list[(*count)++];
        *only = (request){NAMD_GRID_MAP, .name = md_word_of("")};
        for (int s = 0; s < SETTINGS; s++)
            if ((only->text[s] = namd_text(config, NAMD_GRID_MAP + s)))
                only->given[s] = &config->value[NAMD_GRID_MAP + s];
    }
    if (!namd_on(config, NAMD_GRIDS))
        return MD_OK;
    MD_TRY(namd_need(config, NAMD_GRIDS_MAP, NAMD_GRIDS, err));
    for (int s = 0; s < SETTINGS; s++)
        MD_TRY(gather_setting(config, s, list, count, err));
    return MD_OK;
}

/* These leave the value as it is if the setting is not given. */
static md_status take_switch(const request *r, int setting, bool *on, md_error *err)
{
    return !r->given[setting] || namd_parse_switch(r->text[setting], on)
               ? MD_OK
               : grid_fail(r, setting, err, "takes on or off");
}

static md_status take_vector(const request *r, int setting, md_vec *vector, md_error *err)
{
    return !r->given[setting] || namd_parse_vector(r->text[setting], vector)
               ? MD_OK
               : grid_fail(r, setting, err, "takes three numbers below a million");
}

static md_status take_column(const request *r, int setting, int *column, md_error *err)
{
    return !r->given[setting] || (*column = md_place_among("X Y Z O B", r->text[setting])) >= 0
               ? MD_OK
               : grid_fail(r, setting, err, "takes one of: X Y Z O B");
}

static md_status add_atoms(md_job *job, const request *r, md_pdb *pdb, md_error *err)
{
    md_system *system = &job->system;
    int column = -1, charge_column = -1;
    for (int s = ATOMS; s <= COLUMN; s++)
        if (!r->given[s])
            return grid_fail(r, s, err, "is missing");
    MD_TRY(take_column(r, COLUMN, &column, err));
    MD_TRY(take_column(r, CHARGE_COLUMN, &charge_column, err));
    if (column == charge_column)
        return grid_fail(r, CHARGE_COLUMN, err, "names the same column as the weights");
    MD_TRY(namd_locate(md_read_pdb(pdb, r->text[ATOMS], system, err), r->given[ATOMS]->where, err));
    size_t coupled = 0;
    for (size_t a = 0; a < pdb->count; a++) {
        const double weight = pdb->at[a].column[column], charge = charge_column < 0
                                                                      ? system->atoms.at[a].charge
                                                                      : pdb->at[a].column[charge_column];
        if (isnan(weight) || (weight > 0 && isnan(charge)))
            return md_fail(err, MD_BAD_INPUT, "%s:%u: the occupancy or beta value is not a number",
                           r->text[ATOMS], pdb->at[a].line);
        coupled += weight > 0;
        if (weight > 0 && charge != 0)
            MD_TRY(md_list_push(&system->grid_atoms, err,
                                (md_grid_atom){(int32_t)a, (int32_t)system->grids.count, weight * charge}));
    }
    md_job_note(job, "%s%zu ATOMS FEEL THE GRID %s", coupled ? "" : "Warning: ", coupled, r->text[MAP]);
    return MD_OK;
}

/* Makes periodic the axis of the map that lies along each edge for which that is asked. */
static md_status set_continuity(const request *r, const md_cell *cell, double unit, md_grid *grid,
                                md_error *err)
{
    md_vec offset = {0};
    MD_TRY(take_vector(r, OFFSET, &offset, err));
    for (int e = 0; e < 3; e++) {
        bool continuous = false;
        MD_TRY(take_switch(r, CONTINUOUS + e, &continuous, err));
        const double edge = md_vec_length(cell->edge[e]);
        int d = 0;
        while (d < 3 && !(md_vec_length(md_vec_cross(cell->edge[e], grid->step[d])) <
                              1e-4 * edge * md_vec_length(grid->step[d]) &&
                          md_vec_dot(cell->edge[e], grid->step[d]) > 0))
            d++;
        if (!continuous)
            continue;
        if (d == 3)
            return grid_fail(r, CONTINUOUS + e, err,
                             "needs an axis of the map to point along edge %d of the cell", e + 1);
        grid->periodic[d] = true;
        grid->gap[d] = fmax(fabs(edge / md_vec_length(grid->step[d]) - (grid->points[d] - 1)), 1e-9);
        grid->offset[d] = unit * offset.at[e];
    }
    if ((grid->offset[0] != 0 || grid->offset[1] != 0 || grid->offset[2] != 0) &&
        !(grid->periodic[0] && grid->periodic[1] && grid->periodic[2]))
        return grid_fail(r, OFFSET, err,
                         "is supported only for a grid that is continuous along all three edges");
    return MD_OK;
}

/* The mean over the faces that are not periodic; but if there are just two, the mean of each. */
static void find_border(const md_opendx *map, const bool periodic[3], double border[2])
{
    double sum[2] = {0, 0}, count = 0;
    const float *value = map->values.at;
    int at[3];
    for (at[0] = 0; at[0] < map->points[0]; at[0]++)
        for (at[1] = 0; at[1] < map->points[1]; at[1]++)
            for (at[2] = 0; at[2] < map->points[2]; at[2]++, value++)
                for (int d = 0; d < 3; d++)
                    if (!periodic[d] && (at[d] == 0 || at[d] == map->points[d] - 1))
                        sum[at[d] > 0] += *value, count += 0.5;
    const bool apart = periodic[0] + periodic[1] + periodic[2] == 2;
    for (int side = 0; side < 2; side++)
        border[side] = count == 0 ? 0 : (apart ? sum[side] : (sum[0] + sum[1]) / 2) / count;
}

/* With a layer of points on each face that is not periodic. */
static md_status add_values(md_system *system, const md_opendx *map, double unit, md_grid *grid,
                            md_error *err)
{
    double border[2];
    size_t count = 1;
    find_border(map, grid->periodic, border);
    for (int d = 0; d < 3; d++) {
        grid->origin = md_vec_step(grid->origin, -!grid->periodic[d], grid->step[d]);
        count *= (size_t)(grid->points[d] += 2 * !grid->periodic[d]);
    }
    grid->first_value = system->grid_values.count;
    MD_TRY(md_list_reserve(&system->grid_values, grid->first_value + count, err));
    const float *next = map->values.at;
    int at[3];
    for (at[0] = 0; at[0] < grid->points[0]; at[0]++)
        for (at[1] = 0; at[1] < grid->points[1]; at[1]++)
            for (at[2] = 0; at[2] < grid->points[2]; at[2]++) {
                int side = -1;
                for (int d = 0; d < 3; d++)
                    if (!grid->periodic[d] && (at[d] == 0 || at[d] == grid->points[d] - 1))
                        side = at[d] > 0;
                system->grid_values.at[system->grid_values.count++] =
                    (float)(unit * (side < 0 ? *next++ : border[side]));
            }
    return MD_OK;
}

static bool fits(const md_grid *grid, const md_cell *cell)
{
    md_vec dual[3];
    md_cell_dual(cell, dual);
    for (int e = 0; e < md_cell_periodic_edges(cell); e++) {
        double span = 0;
        for (int d = 0; d < 3; d++)
            span += (grid->points[d] - 1) * fabs(md_vec_dot(dual[e], grid->step[d]));
        if (span > 1 + 1e-9)
            return false;
    }
    return true;
}

static md_status add_grid(md_job *job, const request *r, md_opendx *map, md_error *err)
{
    md_system *system = &job->system;
    bool volts = false, checks_size = true, lite = false;
    md_vec scale = md_vec_of(1, 1, 1);
    MD_TRY(take_switch(r, VOLTS, &volts, err));
    MD_TRY(take_switch(r, CHECK_SIZE, &checks_size, err));
    MD_TRY(take_switch(r, LITE, &lite, err));
    MD_TRY(take_vector(r, SCALE, &scale, err));
    MD_TRY(namd_locate(md_read_opendx(map, r->text[MAP], err), r->given[MAP]->where, err));
    md_grid grid = {.linear = lite, .origin = map->origin};
    memcpy(grid.points, map->points, sizeof grid.points);
    memcpy(grid.step, map->step, sizeof grid.step);
    MD_TRY(set_continuity(r, &job->state.cell, volts ? VOLT : 1, &grid, err));
    MD_TRY(add_values(system, map, volts ? VOLT : 1, &grid, err));
    if (checks_size && !fits(&grid, &job->state.cell))
        return grid_fail(r, MAP, err,
                         "with its border is larger than the cell; if that is meant, turn %s off",
                         namd_spellings(r->first_key + CHECK_SIZE));
    for (int d = 0; lite && d < 3; d++) /* as in NAMD, it then has no force between the copies */
        grid.periodic[d] = false, grid.offset[d] = 0;
    memcpy(job->protocol.parameters.grid_scale[system->grids.count], scale.at, sizeof scale.at);
    return md_list_push(&system->grids, err, grid);
}

md_status namd_read_grids(namd_session *session, md_pdb *scratch, md_error *err)
{
    request list[MD_MAX_MAPS];
    int count;
    MD_TRY(gather(&session->config, list, &count, err));
    for (const request *r = list; r < list + count; r++) {
        md_opendx map = {0};
        MD_TRY(add_atoms(session->job, r, scratch, err));
        const md_status status = add_grid(session->job, r, &map, err);
        md_list_free(&map.values);
        MD_TRY(status);
    }
    return MD_OK;
}

md_status namd_scale_grid(namd_session *session, const char *text, md_error *err)
{
    request list[MD_MAX_MAPS];
    int count;
    md_vec scale;
    MD_TRY(gather(&session->config, list, &count, err));
    const md_word name = namd_parse_vector(text, &scale) ? md_word_of("") : md_word_next(&text);
    const int r = find_request(list, count, name);
    if (r == count || !namd_parse_vector(text, &scale))
        return md_fail(
            err, MD_BAD_INPUT,
            "updateGridScale takes three numbers, after the name of a grid if that is of mgridForce");
    memcpy(session->job->protocol.parameters.grid_scale[r], scale.at, sizeof scale.at);
    return MD_OK;
}
