/* variables.c: the block of a colvar: the sum of its components, its boundaries and its extended particle. */
#include "format/colvars/reader.h"

md_status colvars_take_name(const md_item *block, md_map *taken, const char *name, md_error *err)
{
    const md_key key = md_name_key(md_word_of(name));
    if (md_map_get(taken, key) >= 0)
        return md_item_fail(block, err, "has the name %s, which is taken", name);
    return md_map_put(taken, key, (int32_t)taken->count, err);
}

md_status colvars_want_total_force(colvars_reader *in, const md_colvar *colvar, const md_item *item,
                                   md_error *err)
{
    if (!colvar->has_total_force)
        return md_item_fail(item, err,
                            "needs the total force on %s, which is not supported for its kind unless it has "
                            "extendedLagrangian on",
                            colvar->name);
    in->system->variables.at[colvar->biased].total.wanted = true;
    return MD_OK;
}

static md_status add_formula(md_system *system, md_variable formula, int32_t *number, md_error *err)
{
    *number = (int32_t)system->variables.count;
    return md_list_push(&system->variables, err, formula);
}

/* Adds the component, in the files' units, to the variable `sum`; which is -1 at first. */
static md_status add_term(md_system *system, colvars_component term, int32_t *sum, md_error *err)
{
    if (term.exponent != 1) {
        int32_t exponent;
        MD_TRY(add_formula(system, (md_variable){MD_VARIABLE_CLOCK, .parameter = {term.exponent}}, &exponent,
                           err));
        MD_TRY(add_formula(system, (md_variable){MD_VARIABLE_POWER, 2, .operand = {term.variable, exponent}},
                           &term.variable, err));
    }
    return add_formula(
        system,
        (md_variable){MD_VARIABLE_SUM, 2, .operand = {term.variable, *sum < 0 ? term.variable : *sum},
                      .parameter = {term.coefficient * pow(term.unit, term.exponent), *sum >= 0}},
        sum, err);
}

static void take_component(md_colvar *colvar, const colvars_component *only)
{
    colvar->actual = only->variable, colvar->unit = only->unit;
    colvar->has_total_force = only->has_total_force;
    for (int side = 0; side < 2; side++) {
        colvar->has_bound[side] = colvar->hard[side] = isfinite(only->bound[side]);
        colvar->bound[side] = only->bound[side];
    }
}

/* Sums and differences of components with one period have that period. */
static md_status read_components(colvars_reader *in, md_item block, md_colvar *colvar, md_error *err)
{
    md_system *system = in->system;
    md_item item;
    size_t count = 0;
    for (md_item rest = block; md_item_next(&rest, &item, err) == MD_OK && item.key.length;)
        count += colvars_is_component(item.key);
    if (!count || count > MD_COLVARS_MOST)
        return md_item_fail(&block, err, "needs 1 to %d components, such as distance or dihedral",
                            MD_COLVARS_MOST);
    double period = NAN;
    colvar->actual = -1, colvar->unit = 1;
    while (md_item_next(&block, &item, err) == MD_OK && item.key.length) {
        colvars_component component;
        if (!colvars_is_component(item.key))
            continue;
        MD_TRY(colvars_read_component(in, item, &component, err));
        if (count == 1 && component.coefficient == 1 && component.exponent == 1) {
            take_component(colvar, &component);
            return MD_OK;
        }
        const md_variable *variable = &system->variables.at[component.variable];
        if (md_variable_size(variable->form) > 1)
            return md_item_fail(&item, err, "is not supported in a sum, since it is not one number");
        const double own = fabs(component.coefficient) == 1 && component.exponent == 1
                               ? variable->period * component.unit
                               : 0;
        period = isnan(period) || period == own ? own : 0;
        MD_TRY(add_term(system, component, &colvar->actual, err));
    }
    system->variables.at[colvar->actual].period = period;
    return MD_OK;
}

static md_status read_boundaries(md_item block, md_colvar *colvar, md_error *err)
{
    static const char *const bounds[] = {"lowerBoundary", "upperBoundary"}, *const hard[] = {
                                                                                "hardLowerBoundary",
                                                                                "hardUpperBoundary"};
    colvar->width = 1;
    READ_POSITIVE(block, "width", &colvar->width);
    colvar->width /= colvar->unit;
    for (int side = 0; side < 2; side++) {
        double bound = NAN;
        READ_REAL(block, bounds[side], &bound);
        if (!isnan(bound)) {
            colvar->hard[side] &= fabs(bound / colvar->unit - colvar->bound[side]) < 1e-10 * colvar->width;
            colvar->bound[side] = bound / colvar->unit, colvar->has_bound[side] = true;
        }
        READ_SWITCH(block, hard[side], &colvar->hard[side]);
    }
    READ_SWITCH(block, "expandBoundaries", &colvar->expands);
    return MD_OK;
}

static md_status read_extended(colvars_reader *in, md_item block, md_colvar *colvar, md_error *err)
{
    static const char *const reflecting[] = {"reflectingLowerBoundary", "reflectingUpperBoundary"};
    const md_colvars_host *host = &in->colvars->host;
    const md_variable *actual = &in->system->variables.at[colvar->actual];
    double temperature = host->temperature, fluctuation = 0, period = 200, friction = 1;
    md_item item;
    if (md_variable_size(actual->form) > 1)
        return colvars_fail(block, "extendedLagrangian", err,
                            "is not supported for a vector or a quaternion");
    MD_TRY(md_item_need(block, "extendedFluctuation", &item, err));
    MD_TRY(md_item_positive(item, &fluctuation, err));
    MD_TRY(temperature > 0 ? MD_OK : md_item_need(block, "extendedTemp", &item, err));
    READ_POSITIVE(block, "extendedTemp", &temperature);
    READ_POSITIVE(block, "extendedTimeConstant", &period);
    READ_REAL(block, "extendedLangevinDamping", &friction);
    if (friction < 0)
        return colvars_fail(block, "extendedLangevinDamping", err, "must not be negative");
    const double kt = host->boltzmann * temperature, stiffness = kt / pow(fluctuation / colvar->unit, 2);
    md_variable particle = {
        MD_VARIABLE_EXTENDED,
        1,
        .operand = {colvar->actual},
        .parameter = {stiffness / 2, stiffness * pow(period / MD_FS_PER_PS / (2 * MD_PI), 2), friction},
        .period = actual->period,
        .middle = actual->middle,
        .bound = {-INFINITY, INFINITY},
        .kt = kt,
        .energy = host->reported_in};
    for (int side = 0; side < 2; side++) {
        bool reflects = false;
        READ_SWITCH(block, reflecting[side], &reflects);
        if (reflects && !colvar->has_bound[side])
            return colvars_fail(block, reflecting[side], err, "needs that boundary");
        particle.bound[side] = reflects ? colvar->bound[side] : particle.bound[side];
    }
    colvar->has_total_force = true;
    READ_SWITCH(block, "outputEnergy", &colvar->writes_energy);
    return add_formula(in->system, particle, &colvar->biased, err);
}

static md_status read_outputs(colvars_reader *in, md_item block, md_colvar *colvar, md_error *err)
{
    colvar->writes_value = true;
    READ_SWITCH(block, "outputValue", &colvar->writes_value);
    READ_SWITCH(block, "outputVelocity", &colvar->writes_velocity);
    READ_SWITCH(block, "outputAppliedForce", &colvar->writes_force);
    READ_SWITCH(block, "outputTotalForce", &colvar->writes_total_force);
    READ_SWITCH(block, "subtractAppliedForce",
                &in->system->variables.at[colvar->biased].total.without_biases);
    if (colvar->writes_velocity && md_variable_size(in->system->variables.at[colvar->actual].form) > 1)
        return colvars_fail(block, "outputVelocity", err, "is not supported for a vector or a quaternion");
    const md_item item = md_item_find(block, "outputTotalForce");
    return colvar->writes_total_force ? colvars_want_total_force(in, colvar, &item, err) : MD_OK;
}

md_status colvars_read_colvar(colvars_reader *in, md_item block, md_error *err)
{
    md_colvars *colvars = in->colvars;
    char names[1024] =
        "name width lowerBoundary upperBoundary hardLowerBoundary hardUpperBoundary expandBoundaries "
        "lowerWall upperWall lowerWallConstant upperWallConstant extendedLagrangian "
        "extendedFluctuation extendedTimeConstant extendedTemp extendedLangevinDamping "
        "reflectingLowerBoundary reflectingUpperBoundary subtractAppliedForce outputValue "
        "outputVelocity outputEnergy outputAppliedForce outputTotalForce";
    colvars_list_components(names, sizeof names);
    MD_TRY(md_items_check(block, names, err));
    if (colvars->variables.count == MD_COLVARS_MOST)
        return md_item_fail(&block, err, "exceeds the limit of %d variables", MD_COLVARS_MOST);
    md_colvar colvar = {0};
    bool extended = false;
    const size_t members = in->system->members.count;
    MD_TRY(read_components(in, block, &colvar, err));
    colvar.atoms = in->system->members.count - members;
    snprintf(colvar.name, sizeof colvar.name, "colvar%zu", colvars->variables.count + 1);
    MD_TRY(md_item_text(md_item_find(block, "name"), colvar.name, sizeof colvar.name, err));
    MD_TRY(read_boundaries(block, &colvar, err));
    colvar.biased = colvar.actual;
    READ_SWITCH(block, "extendedLagrangian", &extended);
    MD_TRY(extended ? read_extended(in, block, &colvar, err) : MD_OK);
    MD_TRY(read_outputs(in, block, &colvar, err));
    MD_TRY(colvars_take_name(&block, &colvars->variable_by_name, colvar.name, err));
    return md_list_push(&colvars->variables, err, colvar);
}
