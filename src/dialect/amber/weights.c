#include "dialect/amber/weights.h"

#include "dialect/spelling.h"

#include <math.h>
#include <string.h>

/* A list with more stairs than this is followed by as many straight pieces. */
enum { MOST_STAIRS = 1000, MOST_POINTS = 100000 };

typedef enum { END, TEMP0, DUMPFREQ, REST, WITHOUT_EFFECT } weight_type;

/* Steps count from zero, and both ends belong to the range. */
typedef struct {
    weight_type type;
    double first, last; /* `last` is AMBER_MANY for a range without an end */
    double from, to;
    double stair; /* steps for which each value is held */
    bool geometric;
} weight;

static md_status set_type(const md_namelist_file *file, size_t line, const char *name, weight *w,
                          md_error *err)
{
    static const char factors[] = "BOND ANGLE TORSION IMPROP VDW HB ELEC NB ATTRACT REPULSE RSTAR INTERN ALL",
                      dormant[] = "RESTS NOESY SHIFTS TGTRMSD TEMP0LES XRAY";
    /* Without a list of type SHORT, every restraint counts as long-ranged. */
    const int known = md_is_among("RESTL", name) ? REST : md_place_among("END TEMP0 DUMPFREQ REST", name);
    w->type = known < 0 ? WITHOUT_EFFECT : (weight_type)known;
    if (known < 0 && !md_is_among(dormant, name) &&
        !(md_is_among(factors, name) && w->from == 1 && w->to == 1))
        return md_namelist_fail(file, line, err, "&wt type='%s' is not supported", name);
    if ((known == TEMP0 || known == REST) && fmin(w->from, w->to) < 0)
        return md_namelist_fail(file, line, err, "&wt type='%s' takes values from 0 up", name);
    return MD_OK;
}

static md_status parse_weight(const md_namelist_file *file, const md_namelist *list, weight *w, md_error *err)
{
    enum { ISTEP1, ISTEP2, VALUE1, VALUE2, IINC, IMULT, TYPE };
    double field[TYPE] = {0};
    char type[16] = "", name[16];
    w->type = WITHOUT_EFFECT;
    for (size_t s = list->first; s < list->first + list->count; s++) {
        const md_setting *setting = &file->settings.at[s];
        const int f = md_place_among("istep1 istep2 value1 value2 iinc imult type", setting->name);
        const bool whole = f != VALUE1 && f != VALUE2;
        if (f < 0 || setting->element)
            return md_namelist_fail(file, setting->line, err, "%s is unknown in &wt, or has several values",
                                    setting->name);
        if (f == TYPE)
            md_word_copy(setting->value, type, sizeof type);
        else
            MD_TRY(
                md_setting_number(file, setting, whole, whole ? 0 : -AMBER_MANY, AMBER_MANY, &field[f], err));
    }
    const bool ends = field[ISTEP2] > 0, level = !ends || field[ISTEP1] == field[ISTEP2];
    const bool reversed = ends && field[ISTEP1] > field[ISTEP2], swaps = reversed && !field[IMULT];
    *w = (weight){.first = field[reversed ? ISTEP2 : ISTEP1],
                  .last = ends ? field[reversed ? ISTEP1 : ISTEP2] : AMBER_MANY,
                  .from = field[swaps ? VALUE2 : VALUE1],
                  .to = field[level || swaps ? VALUE1 : VALUE2],
                  .stair = fmax(field[IINC], 1),
                  .geometric = field[IMULT] > 0};
    md_word_copy(md_word_of(type), name, sizeof name);
    MD_TRY(set_type(file, list->line, name, w, err));
    if (w->type == DUMPFREQ)
        w->first = field[ISTEP1];
    return MD_OK;
}

static bool is_weight_list(const md_namelist *list)
{
    return md_is_among("wt", list->name);
}

void amber_check_weights(const amber_mdin *mdin, amber_refusals *refusals)
{
    const md_namelist_file *file = &mdin->file;
    md_error cause;
    weight w = {.type = mdin->value[AMBER_NMROPT] ? WITHOUT_EFFECT : END};
    for (size_t n = 0; n < file->lists.count && w.type != END; n++)
        if (is_weight_list(&file->lists.at[n]))
            amber_gather(refusals, parse_weight(file, &file->lists.at[n], &w, &cause), &cause);
}

static double value_on_stair(const weight *w, double stair)
{
    const double least = 1e-7, steps = w->last - w->first; /* Amber's stand-in for zero */
    if (w->from == w->to)
        return w->from;
    if (!w->geometric)
        return w->from + (w->to - w->from) * (stair * w->stair / steps);
    const double from = fmax(w->from, least);
    return from * pow(fmax(w->to, least) / from, stair / fmax(floor(steps / w->stair), 1));
}

/* The engine's steps count from one. */
static md_status add_point(amber_ramp *ramp, double step, double value, md_error *err)
{
    if (ramp->count == MOST_POINTS)
        return md_fail(err, MD_BAD_INPUT, "the &wt lists change a value more than %d times", MOST_POINTS);
    return md_list_push(ramp, err, (md_ramp_point){step + 1, value});
}

static md_status add_range(amber_ramp *ramp, const weight *w, md_error *err)
{
    const double top = floor((w->last - w->first) / w->stair);
    const bool straight = w->from == w->to || (w->stair == 1 && !w->geometric);
    const int pieces = straight ? 1 : (int)fmin(fmax(top, 1), MOST_STAIRS);
    for (int p = 0; p <= pieces; p++) {
        const double stair = floor(top * p / pieces), start = w->first + stair * w->stair;
        const double end = fmin(start + w->stair - 1, w->last);
        if (p == 0 || top > 0)
            MD_TRY(add_point(ramp, start, value_on_stair(w, stair), err));
        if (end > start && (p == 0 || top > 0))
            MD_TRY(add_point(ramp, end, value_on_stair(w, stair), err));
    }
    return MD_OK;
}

static double value_at(const md_ramp_point *point, size_t count, double rest, double step)
{
    return md_bath_temperature(&(md_bath){.temperature = rest, .ramp = {.point = point, .count = count}},
                               step + 1);
}

/* Replaces the ramp over the list's steps. An empty ramp stands for `rest` at all times. */
static md_status overlay(amber_ramp *ramp, const weight *w, double rest, md_error *err)
{
    size_t kept = ramp->count;
    while (kept && ramp->at[kept - 1].step >= w->first)
        kept--;
    const size_t copied = ramp->count - kept + (kept > 0);
    md_ramp_point *old = calloc(copied + 1, sizeof *old);
    if (!old)
        return md_out_of_memory(err);
    if (copied)
        memcpy(old, ramp->at + ramp->count - copied, copied * sizeof *old);
    ramp->count = kept;
    md_status status =
        w->first > 0 ? add_point(ramp, w->first - 1, value_at(old, copied, rest, w->first - 1), err) : MD_OK;
    if (status == MD_OK)
        status = add_range(ramp, w, err);
    if (status == MD_OK)
        status = add_point(ramp, w->last + 1, value_at(old, copied, rest, w->last + 1), err);
    for (size_t p = 0; status == MD_OK && p < copied; p++)
        if (old[p].step > w->last + 2)
            status = md_list_push(ramp, err, old[p]);
    free(old);
    return status;
}

static md_status take_weight(amber_session *session, const weight *w, md_error *err)
{
    if (w->type == DUMPFREQ)
        session->dump_interval = (int64_t)w->first;
    if (w->type != TEMP0)
        return MD_OK;
    const int64_t steps = (int64_t)(w->last - w->first);
    if (w->from != w->to && (!session->shortest_ramp || steps < session->shortest_ramp))
        session->shortest_ramp = steps;
    return overlay(&session->ramp, w, session->mdin.value[AMBER_TEMP0], err);
}

md_status amber_read_weights(amber_session *session, md_error *err)
{
    const md_namelist_file *file = &session->mdin.file;
    weight w = {.type = session->mdin.value[AMBER_NMROPT] ? WITHOUT_EFFECT : END};
    for (size_t n = 0; n < file->lists.count; n++) {
        const md_namelist *list = &file->lists.at[n];
        if (is_weight_list(list) && w.type != END) {
            MD_TRY(parse_weight(file, list, &w, err));
            MD_TRY(take_weight(session, &w, err));
        } else if (is_weight_list(list) && list->count > 1) {
            md_job_note(session->job, "Warning: the &wt at line %zu of the input is ignored, as in Amber",
                        list->line);
        }
    }
    return MD_OK;
}

/* Later lists overrule earlier ones, but the first weight without an end to begin stays for good. */
static md_status read_well_weights(const md_namelist_file *file, amber_ramp *ramp, md_error *err)
{
    weight w = {.type = WITHOUT_EFFECT}, lasting = {.first = INFINITY};
    for (size_t n = 0; n < file->lists.count && w.type != END; n++) {
        if (!is_weight_list(&file->lists.at[n]))
            continue;
        MD_TRY(parse_weight(file, &file->lists.at[n], &w, err));
        if (w.type == REST && w.last < AMBER_MANY)
            MD_TRY(overlay(ramp, &w, 1, err));
        else if (w.type == REST && w.first < lasting.first)
            lasting = w;
    }
    return lasting.type == REST ? overlay(ramp, &lasting, 1, err) : MD_OK;
}

static md_status weigh_wells(amber_session *session, amber_ramp *ramp, md_error *err)
{
    const amber_mdin *mdin = &session->mdin;
    md_system *system = &session->job->system;
    MD_TRY(read_well_weights(&mdin->file, ramp, err));
    const double first_weight = value_at(ramp->at, ramp->count, 1, 0), last = mdin->value[AMBER_MAXCYC] - 1;
    bool changes = value_at(ramp->at, ramp->count, 1, fmax(last, 0)) != first_weight;
    for (size_t p = 0; p < ramp->count; p++) {
        const md_ramp_point point = ramp->at[p];
        changes |= point.step <= last && point.temperature != first_weight;
        MD_TRY(md_list_push(&system->well_weights, err, (md_weight_point){point.step, point.temperature}));
    }
    if (!mdin->value[AMBER_IMIN] || !ramp->count)
        return MD_OK;
    system->well_weights.at[0].weight = first_weight;
    system->well_weights.count = 1;
    return changes ? amber_fail(mdin, AMBER_IMIN, err, "is not supported while a weight of type REST changes")
                   : MD_OK;
}

md_status amber_weigh_wells(amber_session *session, md_error *err)
{
    amber_ramp ramp = {0};
    const md_status status = session->restraints.count ? weigh_wells(session, &ramp, err) : MD_OK;
    md_list_free(&ramp);
    return status;
}
