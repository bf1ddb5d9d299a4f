/* restraints.c: what all biases have; and the harmonic, wall and linear ones. */
#include "format/colvars/reader.h"

#include <ctype.h>

#define MOVING                                                                                               \
    "forceConstant targetForceConstant decoupling lambdaExponent targetForceExponent lambdaSchedule "        \
    "targetNumSteps targetNumStages targetEquilSteps outputAccumulatedWork "

/* Appends a bias that has its default name and no variable yet. */
static md_status add_bias(colvars_reader *in, md_colvars_kind kind, md_colvars_bias **added, md_error *err)
{
    md_colvars *colvars = in->colvars;
    md_colvars_bias bias = {.kind = kind,
                            .first = in->system->biases.count,
                            .first_colvar = colvars->acted_on.count,
                            .k_ratio = 1,
                            .output_interval = -1};
    snprintf(bias.name, sizeof bias.name, "%s%zu", colvars_bias_keywords[kind], ++colvars->of_kind[kind]);
    for (char *c = bias.name; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    MD_TRY(md_list_push(&colvars->biases, err, bias));
    *added = &colvars->biases.at[colvars->biases.count - 1];
    return MD_OK;
}

md_status colvars_begin_bias(colvars_reader *in, md_item block, md_colvars_kind kind, const char *keywords,
                             md_colvars_bias **bias, md_error *err)
{
    md_colvars *colvars = in->colvars;
    char known[1024];
    md_item names;
    snprintf(known, sizeof known, "name colvars outputEnergy outputFreq %s", keywords);
    MD_TRY(md_items_check(block, known, err));
    MD_TRY(md_item_need(block, "colvars", &names, err));
    MD_TRY(add_bias(in, kind, bias, err));
    md_colvars_bias *own = *bias;
    MD_TRY(md_item_text(md_item_find(block, "name"), own->name, sizeof own->name, err));
    MD_TRY(colvars_take_name(&block, &colvars->bias_by_name, own->name, err));
    READ_SWITCH(block, "outputEnergy", &own->writes_energy);
    READ_STEPS(block, "outputFreq", &own->output_interval);
    for (md_word name; (name = md_item_word(&names)).length; own->count++) {
        const int32_t v = md_map_get(&colvars->variable_by_name, md_name_key(name));
        if (v < 0)
            return md_item_fail(&names, err, "names \"%.*s\", which no colvar defines", MD_WORD_ARGS(name));
        if (colvars->acted_on.count == MD_COLVARS_MOST)
            return md_item_fail(&names, err, "exceeds the limit of %d biases", MD_COLVARS_MOST);
        if (kind != MD_COLVARS_HARMONIC &&
            md_variable_size(in->system->variables.at[colvars->variables.at[v].actual].form) > 1)
            return md_item_fail(&names, err, "names %.*s; only harmonic takes a vector or a quaternion",
                                MD_WORD_ARGS(name));
        MD_TRY(md_list_push(&colvars->acted_on, err, v));
    }
    return own->count ? MD_OK : md_item_fail(&names, err, "names no variable");
}

md_status colvars_new_bias(const colvars_reader *in, md_item block, const md_colvars_bias *own, size_t i,
                           md_bias *bias, md_error *err)
{
    static const md_bias_kind kinds[] = {MD_BIAS_ADAPTIVE,  MD_BIAS_HARMONIC, MD_BIAS_WELL,
                                         MD_BIAS_HISTOGRAM, MD_BIAS_LINEAR,   MD_BIAS_HILLS};
    bool bypasses = own->kind == MD_COLVARS_WALLS;
    READ_SWITCH(block, "bypassExtendedLagrangian", &bypasses);
    *bias = (md_bias){kinds[own->kind], md_colvars_has_grid(own) ? (int32_t)own->count : 1,
                      .energy = in->colvars->host.reported_in};
    if (bias->dimensions > MD_GRID_AXES)
        return colvars_fail(block, "colvars", err, "names more than %d variables, which is not supported",
                            MD_GRID_AXES);
    for (int d = 0; d < bias->dimensions; d++) {
        const md_colvar *colvar = md_colvars_acted_on(in->colvars, own, i + (size_t)d);
        bias->variable[d] = bypasses ? colvar->actual : colvar->biased;
    }
    return MD_OK;
}

static md_status read_stages(colvars_reader *in, md_item block, md_timetable *time, md_error *err)
{
    md_item schedule = md_item_find(block, "lambdaSchedule");
    int64_t stages = 0;
    READ_STEPS(block, "targetNumStages", &stages);
    if (schedule.line && stages)
        return md_item_fail(&schedule, err, "takes the place of targetNumStages");
    time->first_share = schedule.line ? (int32_t)in->system->bias_shares.count : 0;
    md_word word;
    for (double share; md_word_real(word = md_item_word(&schedule), &share) && share >= 0; time->shares++)
        MD_TRY(md_list_push(&in->system->bias_shares, err, share));
    if (schedule.line && (word.length || time->shares < 2))
        return md_item_fail(&schedule, err, "takes two or more numbers that are not negative");
    stages = schedule.line ? time->shares - 1 : stages;
    if (!stages)
        return MD_OK;
    time->stride = time->steps;
    READ_STEPS(block, "targetEquilSteps", &time->resting);
    if (time->resting >= time->stride || (double)stages * (double)time->stride > 1e17)
        return md_item_fail(&block, err,
                            "needs fewer targetEquilSteps than targetNumSteps, and fewer than 10^17 steps");
    time->steps *= stages;
    return MD_OK;
}

/* `k` comes with the first constant, and leaves with both. */
static md_status read_timetable(colvars_reader *in, md_item block, md_colvars_bias *own, double k[2],
                                md_timetable *time, md_error *err)
{
    *time = (md_timetable){0};
    k[1] = k[0];
    READ_REAL(block, "targetForceConstant", &k[1]);
    READ_SWITCH(block, "decoupling", &time->reversed);
    if (own->kind != MD_COLVARS_LINEAR && (k[0] < 0 || k[1] < 0))
        return colvars_fail(block, k[0] < 0 ? "forceConstant" : "targetForceConstant", err,
                            "must not be negative");
    if (time->reversed &&
        (colvars_has(block, "targetForceConstant") || colvars_has(block, "targetCenters") ||
         colvars_has(block, "lowerWallConstant") || colvars_has(block, "upperWallConstant")))
        return colvars_fail(block, "decoupling", err,
                            "takes forceConstant alone, and no other constant or target");
    k[0] = time->reversed ? 0 : k[0];
    own->moves_k = time->reversed || colvars_has(block, "targetForceConstant");
    own->moves_centres = colvars_has(block, "targetCenters");
    if (!own->moves_k && !own->moves_centres)
        return MD_OK;
    time->first_step = in->step;
    READ_STEPS(block, "targetNumSteps", &time->steps);
    if (!time->steps)
        return md_item_fail(&block, err, "has a target, so it needs targetNumSteps above zero");
    READ_POSITIVE(block, "targetForceExponent", &time->k_exponent);
    READ_POSITIVE(block, "lambdaExponent", &time->k_exponent);
    READ_SWITCH(block, "outputAccumulatedWork", &own->writes_work);
    MD_TRY(read_stages(in, block, time, err));
    return own->writes_work && time->stride
               ? colvars_fail(block, "outputAccumulatedWork", err, "cannot go with stages")
               : MD_OK;
}

/* Reads a value for each variable, into the places from `first` on, at both ends of the timetable or the
 * last. */
static md_status read_places(const colvars_reader *in, md_item item, const md_colvars_bias *own, int first,
                             int end, md_error *err)
{
    bool good = true;
    for (size_t i = 0; item.line && i < own->count; i++) {
        md_bias *bias = &in->system->biases.at[own->first + i];
        const md_variable_form form = in->system->variables.at[bias->variable[0]].form;
        const int size = md_variable_size(form);
        double value[4] = {0}, length = 0;
        for (int c = 0; c < size; c++) {
            good &= md_word_real(md_item_word(&item), &value[c]);
            length = hypot(length, value[c]);
        }
        const double unit =
            size > 1 && form != MD_VARIABLE_VECTOR ? length : md_colvars_acted_on(in->colvars, own, i)->unit;
        good &= unit > 0;
        for (int c = 0; good && c < size; c++)
            bias->place[1][first + c] = bias->place[end][first + c] = value[c] / unit;
    }
    return good && !md_item_word(&item).length
               ? MD_OK
               : md_item_fail(&item, err, "takes one value for each variable");
}

static md_status read_centres(const colvars_reader *in, md_item block, md_colvars_bias *own, md_error *err)
{
    md_item centres;
    MD_TRY(md_item_need(block, "centers", &centres, err));
    MD_TRY(read_places(in, centres, own, 0, 0, err));
    MD_TRY(read_places(in, md_item_find(block, "targetCenters"), own, 0, 1, err));
    READ_SWITCH(block, "outputCenters", &own->writes_centres);
    for (size_t i = 0; i < own->count; i++) {
        const md_variable *variable =
            &in->system->variables.at[in->system->biases.at[own->first + i].variable[0]];
        if (own->kind == MD_COLVARS_LINEAR && variable->period > 0)
            return md_item_fail(&block, err, "cannot act on a periodic variable");
        if (own->writes_work && own->moves_centres && variable->form == MD_VARIABLE_DIRECTION)
            return colvars_fail(block, "outputAccumulatedWork", err, "is not supported for distanceDir");
    }
    return MD_OK;
}

static md_status read_walls(const colvars_reader *in, md_item block, const md_colvars_bias *own,
                            const md_item walls[2], md_error *err)
{
    MD_TRY(read_places(in, walls[0], own, 1, 0, err));
    MD_TRY(read_places(in, walls[1], own, 2, 0, err));
    for (size_t i = 0; i < own->count; i++) {
        const md_bias *bias = &in->system->biases.at[own->first + i];
        const double period = in->system->variables.at[bias->variable[0]].period,
                     room = bias->place[0][2] - bias->place[0][1];
        if (!(walls[0].line || walls[1].line) || !(room > 0) || (period > 0 && !(room < period)))
            return md_item_fail(
                &block, err,
                "needs a wall, the lower below the upper, and on a periodic variable both, less "
                "than a period apart");
    }
    return MD_OK;
}

/* Two walls keep the ratio of their constants; what moves is their geometric mean. */
static md_status read_wall_constants(md_item block, const md_item walls[2], md_colvars_bias *own, double *k,
                                     md_error *err)
{
    double side[2] = {*k, *k};
    READ_REAL(block, "lowerWallConstant", &side[0]);
    READ_REAL(block, "upperWallConstant", &side[1]);
    const bool both = walls[0].line && walls[1].line;
    if (side[0] < 0 || side[1] < 0 || (both && side[0] != side[1] && side[0] * side[1] == 0))
        return md_item_fail(&block, err, "needs wall constants that are positive");
    *k = both ? sqrt(side[0] * side[1]) : side[!walls[0].line];
    own->k_ratio = both && *k > 0 ? side[0] / *k : 1;
    return MD_OK;
}

static md_status add_restraints(colvars_reader *in, md_item block, const md_colvars_bias *own,
                                const double k[2], const md_timetable *time, md_error *err)
{
    for (size_t i = 0; i < own->count; i++) {
        const double scale = colvars_k_scale(in->colvars, own, i);
        md_bias bias;
        MD_TRY(colvars_new_bias(in, block, own, i, &bias, err));
        bias.time = *time;
        for (int end = 0; end < 2; end++) {
            bias.k[end][0] = scale * k[end] * own->k_ratio, bias.k[end][1] = scale * k[end] / own->k_ratio;
            for (int edge = 0; own->kind == MD_COLVARS_WALLS && edge < 4; edge++)
                bias.place[end][edge] = edge < 2 ? -INFINITY : INFINITY;
        }
        MD_TRY(md_list_push(&in->system->biases, err, bias));
    }
    return MD_OK;
}

md_status colvars_read_restraint(colvars_reader *in, md_item block, md_colvars_kind kind, md_error *err)
{
    const md_item walls[2] = {md_item_find(block, "lowerWalls"), md_item_find(block, "upperWalls")};
    md_colvars_bias *own;
    md_timetable time;
    double k[2] = {1};
    MD_TRY(colvars_begin_bias(
        in, block, kind,
        kind == MD_COLVARS_WALLS ? MOVING
            "lowerWalls upperWalls lowerWallConstant upperWallConstant bypassExtendedLagrangian"
                                 : MOVING "centers targetCenters outputCenters",
        &own, err));
    READ_REAL(block, "forceConstant", &k[0]);
    MD_TRY(kind == MD_COLVARS_WALLS ? read_wall_constants(block, walls, own, &k[0], err) : MD_OK);
    MD_TRY(read_timetable(in, block, own, k, &time, err));
    MD_TRY(add_restraints(in, block, own, k, &time, err));
    return kind == MD_COLVARS_WALLS ? read_walls(in, block, own, walls, err)
                                    : read_centres(in, block, own, err);
}

/* Their constants are per square unit, and not per square width. */
md_status colvars_read_own_walls(colvars_reader *in, md_item block, size_t colvar, md_error *err)
{
    static const char *const places[] = {"lowerWall", "upperWall"}, *const constants[] = {
                                                                        "lowerWallConstant",
                                                                        "upperWallConstant"};
    md_colvars *colvars = in->colvars;
    const md_colvar *on = &colvars->variables.at[colvar];
    md_item walls[2] = {0};
    for (int side = 0; side < 2; side++)
        if (colvars_has(block, constants[side]))
            MD_TRY(md_item_need(block, places[side], &walls[side], err));
    if (!walls[0].line && !walls[1].line)
        return MD_OK;
    if (md_variable_size(in->system->variables.at[on->actual].form) > 1)
        return md_item_fail(&block, err, "is a vector or a quaternion, which has no walls");
    md_colvars_bias *own;
    double k = 0;
    MD_TRY(add_bias(in, MD_COLVARS_WALLS, &own, err));
    snprintf(own->name, sizeof own->name, "%.*sw", MD_COLVARS_NAME - 2, on->name);
    MD_TRY(colvars_take_name(&block, &colvars->bias_by_name, own->name, err));
    own->count = 1;
    MD_TRY(md_list_push(&colvars->acted_on, err, (int32_t)colvar));
    MD_TRY(read_wall_constants(block, walls, own, &k, err));
    k *= pow(on->width * on->unit, 2);
    MD_TRY(add_restraints(in, block, own, (double[]){k, k}, &(md_timetable){0}, err));
    return read_walls(in, block, own, walls, err);
}
