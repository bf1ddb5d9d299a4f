/* Colvars state and trajectory files. */
#include "format/colvars/colvars.h"

#include "format/colvars/colvars_syntax.h"
#include "model/bias.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* The block's last item of that name; other items are passed over. */
static md_status find_item(md_item block, const char *name, md_item *found, md_error *err)
{
    *found = (md_item){0};
    for (md_item item;;) {
        MD_TRY(md_item_next(&block, &item, err));
        if (!item.key.length)
            return MD_OK;
        if (md_word_is(item.key, name))
            *found = item;
    }
}

/* Colvars keeps all of a bias's state in its configuration. Some of anymd's files have a part beside it. */
static md_status find_in_bias(md_item block, const char *name, md_item *found, md_error *err)
{
    md_item configuration;
    MD_TRY(find_item(block, "configuration", &configuration, err));
    MD_TRY(find_item(configuration.line ? configuration : block, name, found, err));
    return found->line ? MD_OK : find_item(block, name, found, err);
}

/* Whether the state has another value than the target, beyond its rounding. */
static bool hold(double range[2], double saved, bool stays)
{
    const bool differs = fabs(saved - range[1]) > 1e-12 * (fabs(range[0]) + fabs(range[1]));
    if (differs && stays)
        range[0] = range[1] = saved;
    return differs;
}

/* Colvars moves a bias up to its last step. Past that, it stays where the state has it, whatever its targets.
 */
static md_status settle_bias(const md_colvars *colvars, md_harmonic *harmonic, md_system *system,
                             md_item centres, md_item k, bool past, md_error *err)
{
    double saved_k = 0, centre;
    MD_TRY(md_item_reals(k, &saved_k, 1, err));
    for (md_bias *bias = system->biases.at + harmonic->first;
         bias < system->biases.at + harmonic->first + harmonic->count; bias++) {
        const md_colvar *colvar = &colvars->variables.at[bias->variable];
        if (harmonic->has_target_k && k.line)
            harmonic->spent |= hold(bias->k, saved_k * md_colvar_k_scale(colvar), past);
        if (!harmonic->has_target_centres || !centres.line)
            continue;
        if (!md_word_real(md_item_word(&centres), &centre))
            return md_item_fail(&centres, err, "takes one number for each variable");
        centre /= colvar->unit;
        if (system->variables.at[bias->variable].form == MD_VARIABLE_TORSION)
            centre = md_turned_toward(centre, bias->centre[1]);
        harmonic->spent |= hold(bias->centre, centre, past);
    }
    return MD_OK;
}

static md_status resume_bias(md_colvars *colvars, md_system *system, md_item block, int64_t own_step,
                             md_error *err)
{
    md_item named, first, centres, k;
    char name[MD_COLVARS_NAME] = "";
    int64_t first_step = 0;
    MD_TRY(find_in_bias(block, "name", &named, err));
    MD_TRY(find_in_bias(block, "firstStep", &first, err));
    MD_TRY(find_in_bias(block, "centers", &centres, err));
    MD_TRY(find_in_bias(block, "forceConstant", &k, err));
    MD_TRY(md_item_text(named, name, sizeof name, err));
    MD_TRY(md_item_steps(first, &first_step, err));
    const int32_t h = md_map_get(&colvars->harmonic_by_name, md_name_key(md_word_of(name)));
    /* A bias that stood still leaves neither centres nor a constant, and may now begin to move. */
    if (h < 0 || (!centres.line && !k.line))
        return MD_OK;
    md_harmonic *harmonic = &colvars->harmonics.at[h];
    for (size_t b = 0; b < harmonic->count; b++)
        system->biases.at[harmonic->first + b].first_step = first_step - colvars->steps_ahead;
    const int64_t left = system->biases.at[harmonic->first].steps - (own_step - first_step);
    return left > 0 ? MD_OK : settle_bias(colvars, harmonic, system, centres, k, left < 0, err);
}

static md_status resume(md_colvars *colvars, md_system *system, md_item whole, int64_t step, md_error *err)
{
    md_item configuration, item = {0};
    int64_t own_step = 0;
    MD_TRY(find_item(whole, "configuration", &configuration, err));
    if (configuration.line)
        MD_TRY(find_item(configuration, "step", &item, err));
    if (!item.line)
        return md_item_fail(&whole, err, "is not a Colvars state: it has no configuration with a step");
    MD_TRY(md_item_steps(item, &own_step, err));
    own_step = step ? step : own_step;
    colvars->steps_ahead = own_step - step;
    for (size_t b = 0; b < system->biases.count; b++)
        system->biases.at[b].first_step = step;
    while (md_item_next(&whole, &item, err) == MD_OK && item.key.length)
        if (md_word_is(item.key, "restraint") || md_word_is(item.key, "harmonic"))
            MD_TRY(resume_bias(colvars, system, item, own_step, err));
    return MD_OK;
}

md_status md_colvars_read_state(md_colvars *colvars, md_system *system, const char *path, int64_t step,
                                md_error *err)
{
    md_text text;
    md_item whole;
    MD_TRY(md_items_open(&text, &whole, path, err));
    const md_status status = resume(colvars, system, whole, step, err);
    md_text_close(&text);
    return status;
}

/* In the file's units. */
static md_bias_state bias_state(const md_colvars *colvars, const md_system *system, const double *value,
                                size_t b, int64_t step)
{
    const md_bias *bias = &system->biases.at[b];
    const md_colvar *colvar = &colvars->variables.at[bias->variable];
    const md_variable_form form = system->variables.at[bias->variable].form;
    md_bias_state now = md_bias_between(bias, form, value[bias->variable], md_bias_share(bias, step, 0));
    now.centre = colvar->unit * (form == MD_VARIABLE_TORSION ? md_turned_toward(now.centre, 0) : now.centre);
    now.k /= md_colvar_k_scale(colvar);
    now.slope /= colvar->unit;
    return now;
}

void md_colvars_write_state(md_output *output, const md_colvars *colvars, const md_system *system,
                            const double *value, int64_t step)
{
    const int64_t own_step = step + colvars->steps_ahead;
    md_output_printf(output, "configuration {\n  step %" PRId64 "\n}\n", own_step);
    for (size_t v = 0; v < colvars->variables.count; v++)
        md_output_printf(output, "\ncolvar {\n  name %s\n  x %.14e\n}\n", colvars->variables.at[v].name,
                         colvars->variables.at[v].unit * value[v]);
    for (size_t h = 0; h < colvars->harmonics.count; h++) {
        const md_harmonic *harmonic = &colvars->harmonics.at[h];
        const md_bias *first = &system->biases.at[harmonic->first];
        md_output_printf(output, "\nrestraint {\n  configuration {\n    step %" PRId64 "\n    name %s\n",
                         own_step, harmonic->name);
        if (first->steps) {
            md_output_printf(output, "    firstStep %" PRId64 "\n    forceConstant %.14e\n    centers",
                             first->first_step + colvars->steps_ahead,
                             bias_state(colvars, system, value, harmonic->first, step).k);
            for (size_t b = harmonic->first; b < harmonic->first + harmonic->count; b++)
                md_output_printf(output, " %.14e", bias_state(colvars, system, value, b, step).centre);
            md_output_printf(output, "\n");
        }
        md_output_printf(output, "  }\n}\n");
    }
}

static void write_title(md_output *output, const char *prefix, const char *name)
{
    md_output_printf(output, "  %s%-*s", prefix, 21 - (int)strlen(prefix), name);
}

void md_colvars_write_titles(md_output *output, const md_colvars *colvars, const md_system *system)
{
    md_output_printf(output, "#%11s ", "step");
    for (size_t v = 0; v < colvars->variables.count; v++) {
        const md_colvar *colvar = &colvars->variables.at[v];
        if (colvar->writes_value)
            write_title(output, "", colvar->name);
        if (colvar->writes_force)
            write_title(output, "fa_", colvar->name);
    }
    for (size_t h = 0; h < colvars->harmonics.count; h++) {
        const md_harmonic *harmonic = &colvars->harmonics.at[h];
        if (harmonic->writes_energy)
            write_title(output, "E_", harmonic->name);
        for (size_t b = 0; harmonic->writes_centres && b < harmonic->count; b++)
            write_title(output, "x0_",
                        colvars->variables.at[system->biases.at[harmonic->first + b].variable].name);
    }
    md_output_printf(output, "\n");
}

static void write_number(md_output *output, double number)
{
    md_output_printf(output, "  %21.14e", number);
}

void md_colvars_write_row(md_output *output, const md_colvars *colvars, const md_system *system,
                          const double *value, int64_t step)
{
    md_output_printf(output, "%12" PRId64, step + colvars->steps_ahead);
    for (size_t v = 0; v < colvars->variables.count; v++) {
        const md_colvar *colvar = &colvars->variables.at[v];
        if (colvar->writes_value)
            write_number(output, colvar->unit * value[v]);
        if (!colvar->writes_force)
            continue;
        double force = 0;
        for (size_t b = 0; b < colvar->biases.count; b++)
            force -= bias_state(colvars, system, value, colvar->biases.at[b], step).slope;
        write_number(output, force);
    }
    for (size_t h = 0; h < colvars->harmonics.count; h++) {
        const md_harmonic *harmonic = &colvars->harmonics.at[h];
        double energy = 0;
        for (size_t b = 0; b < harmonic->count; b++)
            energy += bias_state(colvars, system, value, harmonic->first + b, step).energy;
        if (harmonic->writes_energy)
            write_number(output, energy);
        for (size_t b = 0; harmonic->writes_centres && b < harmonic->count; b++)
            write_number(output, bias_state(colvars, system, value, harmonic->first + b, step).centre);
    }
    md_output_printf(output, "\n");
}
