/* components.c: the functions of atoms that a colvar is made of. */
#include "format/colvars/reader.h"

#include <string.h>

typedef enum { NUMBER, LENGTH, DEGREES } unit_kind;

typedef struct {
    const char *name;
    md_variable_form form;
    unit_kind unit;
    const char *groups;   /* the operands; a name that is repeated is one group */
    const char *keywords; /* the rest */
    double bound[2];      /* in the files' units */
} component_kind;

#define REFERENCES "refPositions refPositionsFile refPositionsCol refPositionsColValue"
#define CONTACTS "cutoff cutoff3 expNumer expDenom"
#define ANY {-INFINITY, INFINITY}
#define POSITIVE {0, INFINITY}

static const component_kind kinds[] = {
    {"distance", MD_VARIABLE_DISTANCE, LENGTH, "group1 group2", "", POSITIVE},
    {"distanceZ", MD_VARIABLE_PROJECTION, LENGTH, "ref main", "ref2 axis period wrapAround", ANY},
    {"distanceXY", MD_VARIABLE_LATERAL, LENGTH, "ref main", "ref2 axis", POSITIVE},
    {"distanceVec", MD_VARIABLE_VECTOR, LENGTH, "group1 group2", "", ANY},
    {"distanceDir", MD_VARIABLE_DIRECTION, NUMBER, "group1 group2", "", ANY},
    {"distanceInv", MD_VARIABLE_MEAN_DISTANCE, LENGTH, "group1 group2", "exponent", POSITIVE},
    {"angle", MD_VARIABLE_ANGLE, DEGREES, "group2 group1 group2 group3", "", {0, 180}},
    {"dihedral",
     MD_VARIABLE_TORSION,
     DEGREES,
     "group1 group2 group2 group3 group3 group4",
     "wrapAround",
     {-180, 180}},
    {"coordNum", MD_VARIABLE_CONTACTS, NUMBER, "group1 group2",
     CONTACTS " tolerance pairListFrequency group1CenterOnly group2CenterOnly", POSITIVE},
    {"selfCoordNum", MD_VARIABLE_CONTACTS, NUMBER, "group1 group1", CONTACTS " tolerance pairListFrequency",
     POSITIVE},
    {"groupCoord", MD_VARIABLE_CONTACTS, NUMBER, "group1 group2", CONTACTS, POSITIVE},
    {"hBond", MD_VARIABLE_CONTACTS, NUMBER, "acceptor donor", "cutoff expNumer expDenom", POSITIVE},
    {"gyration", MD_VARIABLE_DEVIATION, LENGTH, "atoms", "", POSITIVE},
    {"rmsd", MD_VARIABLE_DEVIATION, LENGTH, "atoms", REFERENCES, POSITIVE},
    {"orientation", MD_VARIABLE_ORIENTATION, NUMBER, "atoms", REFERENCES " closestToQuaternion", ANY},
    {"orientationAngle", MD_VARIABLE_TURN, DEGREES, "atoms", REFERENCES, {0, 180}},
    {"orientationProj", MD_VARIABLE_TURN_COSINE, NUMBER, "atoms", REFERENCES, {0, 1}},
    {"spinAngle", MD_VARIABLE_SPIN, DEGREES, "atoms", REFERENCES " axis wrapAround", {-180, 180}},
    {"tilt", MD_VARIABLE_TILT, NUMBER, "atoms", REFERENCES " axis", {-1, 1}},
    {"eulerPhi", MD_VARIABLE_ROLL, DEGREES, "atoms", REFERENCES " wrapAround", {-180, 180}},
    {"eulerTheta", MD_VARIABLE_PITCH, DEGREES, "atoms", REFERENCES, {-90, 90}},
    {"eulerPsi", MD_VARIABLE_YAW, DEGREES, "atoms", REFERENCES " wrapAround", {-180, 180}},
};
enum { KINDS = sizeof kinds / sizeof *kinds };

static const component_kind *kind_of(md_word key)
{
    for (const component_kind *kind = kinds; kind < kinds + KINDS; kind++)
        if (md_word_is(key, kind->name))
            return kind;
    return NULL;
}

bool colvars_is_component(md_word key)
{
    return kind_of(key);
}

void colvars_list_components(char *names, size_t size)
{
    for (const component_kind *kind = kinds; kind < kinds + KINDS; kind++)
        snprintf(names + strlen(names), size - strlen(names), " %s*", kind->name);
}

static md_status read_operands(colvars_reader *in, md_item block, const char *groups, md_variable *variable,
                               bool *own_fit, md_error *err)
{
    char names[6][16];
    for (md_word word; (word = md_word_next(&groups)).length; variable->operands++) {
        char *name = names[variable->operands];
        int32_t *operand = &variable->operand[variable->operands];
        int earlier = 0;
        md_item group;
        (void)md_word_copy(word, name, sizeof *names);
        while (strcmp(names[earlier], name) != 0)
            earlier++;
        MD_TRY(md_item_need(block, name, &group, err));
        if (earlier < variable->operands)
            *operand = variable->operand[earlier];
        else if (md_word_is(block.key, "hBond"))
            MD_TRY(colvars_read_atom(in, group, operand, err));
        else
            MD_TRY(colvars_read_group(in, group, operand, own_fit, err));
    }
    return MD_OK;
}

static md_status read_unit_vector(md_item item, double *value, size_t count, md_error *err)
{
    double length = 0;
    MD_TRY(md_item_reals(item, value, count, err));
    for (size_t i = 0; i < count; i++)
        length = hypot(length, value[i]);
    if (!isnormal(length))
        return md_item_fail(&item, err, "has no direction");
    for (size_t i = 0; i < count; i++)
        value[i] /= length;
    return MD_OK;
}

static md_status read_even(md_item block, const char *name, double *value, md_error *err)
{
    READ_POSITIVE(block, name, value);
    return fmod(*value, 2) == 0 && *value <= 1000
               ? MD_OK
               : colvars_fail(block, name, err, "must be even, and at most 1000");
}

static md_status read_contacts(const colvars_reader *in, md_item block, md_variable *variable, md_error *err)
{
    const bool bond = md_word_is(block.key, "hBond"), centres = md_word_is(block.key, "groupCoord");
    const double length = in->colvars->host.length;
    double cutoff = (bond ? 3.3 : 4) * length, *p = variable->parameter;
    p[0] = 6, p[1] = bond ? 8 : 12;
    READ_POSITIVE(block, "cutoff", &cutoff);
    variable->axis = md_vec_of(cutoff, cutoff, cutoff);
    MD_TRY(md_item_reals(md_item_find(block, "cutoff3"), variable->axis.at, 3, err));
    variable->axis = md_vec_scale(1 / length, variable->axis);
    if (!isnormal(variable->axis.x * variable->axis.y * variable->axis.z) ||
        (colvars_has(block, "cutoff") && colvars_has(block, "cutoff3")))
        return colvars_fail(block, "cutoff3", err,
                            "takes three lengths that are not zero, in place of cutoff");
    MD_TRY(read_even(block, "expNumer", &p[0], err));
    MD_TRY(read_even(block, "expDenom", &p[1], err));
    READ_REAL(block, "tolerance", &p[2]);
    if (!(p[2] >= 0 && p[2] < 1))
        return colvars_fail(block, "tolerance", err, "must be from 0 to below 1");
    /* Colvars takes the first group by its centre too, if the second is a dummy atom. */
    variable->as_centre[0] = variable->as_centre[1] =
        centres || !in->system->selections.at[variable->operand[1]].count;
    READ_SWITCH(block, "group1CenterOnly", &variable->as_centre[0]);
    READ_SWITCH(block, "group2CenterOnly", &variable->as_centre[1]);
    return MD_OK;
}

/* Also counts the pairs. The second group was read last. */
static md_status check_pairs(const colvars_reader *in, md_item block, const md_variable *variable,
                             double *pairs, md_error *err)
{
    const md_selection *first = &in->system->selections.at[variable->operand[0]],
                       *second = &in->system->selections.at[variable->operand[1]];
    if (md_is_fitted(first) || md_is_fitted(second) || !first->count)
        return md_item_fail(&block, err, "needs real atoms in group1; a fitted group is not supported here");
    for (size_t m = first->first; first != second && m < first->first + first->count; m++)
        if (in->taken[in->system->members.at[m].atom] > second->first)
            return md_item_fail(&block, err, "has atom %d in both groups",
                                in->system->members.at[m].atom + 1);
    const double count[2] = {variable->as_centre[0] ? 1 : (double)first->count,
                             variable->as_centre[1] ? 1 : (double)second->count};
    *pairs = first == second ? count[0] * (count[0] - 1) / 2 : count[0] * count[1];
    return MD_OK;
}

/* Whether a fit is of the group's own atoms, in their order. */
static bool is_own_frame(const md_system *system, const md_selection *group)
{
    const md_selection *frame = &system->selections.at[group->fit.frame];
    bool same = frame->count == group->count;
    for (size_t m = 0; same && m < group->count; m++)
        same = system->members.at[frame->first + m].atom == system->members.at[group->first + m].atom;
    return same;
}

static md_status read_shape(colvars_reader *in, md_item block, bool own_fit, md_variable *variable,
                            colvars_component *component, md_error *err)
{
    const int32_t s = variable->operand[0];
    md_selection *group = &in->system->selections.at[s];
    const bool gyration = md_word_is(block.key, "gyration");
    if (!group->count)
        return md_item_fail(&block, err, "needs real atoms");
    MD_TRY(gyration ? MD_OK : colvars_read_references(in, block, s, false, err));
    if (variable->form == MD_VARIABLE_DEVIATION) {
        if (!own_fit)
            group->fit = (md_fit){s, .shifts = true, .turns = !gyration};
        component->has_total_force = !md_is_fitted(group) || is_own_frame(in->system, group);
    }
    variable->parameter[0] = variable->form == MD_VARIABLE_ORIENTATION;
    return variable->parameter[0]
               ? read_unit_vector(md_item_find(block, "closestToQuaternion"), variable->parameter, 4, err)
               : MD_OK;
}

static md_status read_own_keywords(colvars_reader *in, md_item block, bool own_fit, md_variable *variable,
                                   colvars_component *component, md_error *err)
{
    double pairs = 0;
    if (variable->form == MD_VARIABLE_CONTACTS) {
        MD_TRY(read_contacts(in, block, variable, err));
        return check_pairs(in, block, variable, &component->bound[1], err);
    }
    if (variable->form == MD_VARIABLE_MEAN_DISTANCE) {
        variable->parameter[0] = 6;
        MD_TRY(read_even(block, "exponent", &variable->parameter[0], err));
        return check_pairs(in, block, variable, &pairs, err);
    }
    MD_TRY(read_unit_vector(md_item_find(block, "axis"), variable->axis.at, 3, err));
    if (!md_has_arms(variable->form))
        return read_shape(in, block, own_fit, variable, component, err);
    component->has_total_force = md_variable_size(variable->form) == 1;
    if (!colvars_has(block, "ref2"))
        return MD_OK;
    variable->operands = 4, variable->operand[2] = variable->operand[0];
    variable->parameter[0] = variable->form == MD_VARIABLE_PROJECTION ? 0.5 : 0;
    return colvars_read_group(in, md_item_find(block, "ref2"), &variable->operand[3], &own_fit, err);
}

static md_status read_common(md_item block, const component_kind *kind, md_variable *variable,
                             colvars_component *component, md_error *err)
{
    bool without_images = false;
    READ_SWITCH(block, "forceNoPBC", &without_images);
    READ_SWITCH(block, "oneSiteSystemForce", &variable->total.one_site);
    READ_SWITCH(block, "oneSiteTotalForce", &variable->total.one_site);
    variable->nearest_image = !without_images;
    variable->period = kind->unit == DEGREES && kind->bound[0] == -180 ? 360 : 0;
    READ_REAL(block, "period", &variable->period);
    READ_REAL(block, "wrapAround", &variable->middle);
    if (variable->period < 0)
        return colvars_fail(block, "period", err, "must not be negative");
    variable->period /= component->unit, variable->middle /= component->unit;
    READ_REAL(block, "componentCoeff", &component->coefficient);
    READ_REAL(block, "componentExp", &component->exponent);
    return component->exponent == rint(component->exponent)
               ? MD_OK
               : colvars_fail(block, "componentExp", err, "takes a whole number");
}

md_status colvars_read_component(colvars_reader *in, md_item block, colvars_component *component,
                                 md_error *err)
{
    const component_kind *kind = kind_of(block.key);
    const md_colvars_host *host = &in->colvars->host;
    char names[512];
    snprintf(
        names, sizeof names,
        "%s %s name componentCoeff componentExp forceNoPBC oneSiteTotalForce oneSiteSystemForce scalable "
        "debugGradients",
        kind->groups, kind->keywords);
    MD_TRY(md_items_check(block, names, err));
    const double unit = kind->unit == DEGREES ? 180 / MD_PI : kind->unit == LENGTH ? host->length : 1;
    *component = (colvars_component){(int32_t)in->system->variables.count,
                                     unit,
                                     {kind->bound[0] / unit, kind->bound[1] / unit},
                                     .coefficient = 1,
                                     .exponent = 1};
    md_variable variable = {
        .form = kind->form, .axis = md_vec_of(0, 0, 1), .kt = host->boltzmann * host->temperature};
    bool own_fit = false, scalable = true, debugs = false;
    READ_SWITCH(block, "scalable", &scalable);
    READ_SWITCH(block, "debugGradients", &debugs);
    if (!scalable || debugs)
        MD_TRY(md_list_push(&in->colvars->not_scalable, err, component->variable));
    MD_TRY(read_common(block, kind, &variable, component, err));
    MD_TRY(read_operands(in, block, kind->groups, &variable, &own_fit, err));
    MD_TRY(read_own_keywords(in, block, own_fit, &variable, component, err));
    return md_list_push(&in->system->variables, err, variable);
}
