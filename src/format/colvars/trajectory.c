/* trajectory.c: the rows of a Colvars trajectory, and those of its list of hills. */
#include "format/colvars/colvars.h"

#include "model/bias.h"

#include <inttypes.h>
#include <string.h>

static void write_title(md_output *output, bool wanted, const char *prefix, const char *name)
{
    if (wanted)
        md_output_printf(output, "  %s%-*s", prefix, 21 - (int)strlen(prefix), name);
}

void md_colvars_write_titles(md_output *output, const md_colvars *colvars)
{
    md_output_printf(output, "#%11s ", "step");
    for (size_t v = 0; v < colvars->variables.count; v++) {
        const md_colvar *colvar = &colvars->variables.at[v];
        const bool extended = colvar->biased != colvar->actual;
        write_title(output, colvar->writes_value, "", colvar->name);
        write_title(output, colvar->writes_value && extended, "r_", colvar->name);
        write_title(output, colvar->writes_velocity, "v_", colvar->name);
        write_title(output, colvar->writes_velocity && extended, "vr_", colvar->name);
        write_title(output, colvar->writes_energy, "Ep_", colvar->name);
        write_title(output, colvar->writes_energy, "Ek_", colvar->name);
        write_title(output, colvar->writes_total_force, "ft_", colvar->name);
        write_title(output, colvar->writes_force, "fa_", colvar->name);
    }
    for (size_t b = 0; b < colvars->biases.count; b++) {
        const md_colvars_bias *bias = &colvars->biases.at[b];
        write_title(output, bias->writes_energy, "E_", bias->name);
        for (size_t i = 0; i < bias->count; i++)
            write_title(output, bias->writes_centres, "x0_", md_colvars_acted_on(colvars, bias, i)->name);
        write_title(output, bias->writes_work, "W_", bias->name);
    }
    md_output_printf(output, "\n");
}

void md_colvars_write_value(md_output *output, const double *value, int size, double scale)
{
    for (int i = 0; i < size; i++)
        md_output_printf(output, " %s %21.14e", size == 1 ? "" : i ? "," : " (", scale * value[i] + 0.0);
    md_output_printf(output, "%s", size == 1 ? "" : " )");
}

static void write_number(md_output *output, bool wanted, double number)
{
    if (wanted)
        md_colvars_write_value(output, &number, 1, 1);
}

static void write_colvar(md_output *output, const md_colvars_moment *now, const md_colvar *colvar)
{
    const md_variable *variable = &now->system->variables.at[colvar->actual];
    const md_variable_record *actual = &now->ledger->variable[colvar->actual],
                             *biased = &now->ledger->variable[colvar->biased];
    const bool extended = actual != biased;
    const int size = md_variable_size(variable->form);
    const double energy = now->colvars->host.energy, per_fs = colvar->unit / MD_FS_PER_PS,
                 move = md_wrapped_toward(actual->value[0] - actual->last_value, 0, variable->period);
    if (colvar->writes_value)
        md_colvars_write_value(output, actual->value, size, colvar->unit);
    write_number(output, colvar->writes_value && extended, biased->value[0] * colvar->unit);
    write_number(output, colvar->writes_velocity, actual->stepped * move / now->timestep * per_fs);
    write_number(output, colvar->writes_velocity && extended, biased->velocity * per_fs);
    write_number(output, colvar->writes_energy, biased->energy[0] * energy);
    write_number(output, colvar->writes_energy, biased->energy[1] * energy);
    write_number(output, colvar->writes_total_force,
                 (extended ? biased->next_total : biased->total) * energy / colvar->unit);
    if (colvar->writes_force)
        md_colvars_write_value(output, biased->force, size, energy / colvar->unit);
}

double md_colvars_energy(const md_colvars_moment *now, const md_colvars_bias *bias)
{
    const md_bias *first = &now->system->biases.at[bias->first];
    double energy = 0;
    for (size_t i = 0; i < (md_colvars_has_grid(bias) ? 1 : bias->count); i++)
        energy += now->ledger->bias[bias->first + i].energy;
    if (bias->kind == MD_COLVARS_ABF && bias->count == 1 && !first->idle)
        energy = md_adaptive_energy(first, md_ledger_grid(now->ledger, now->system, bias->first),
                                    now->ledger->variable[first->variable[0]].value[0]);
    return energy * now->colvars->host.energy;
}

double md_colvars_work(const md_colvars_moment *now, const md_colvars_bias *bias)
{
    double work = 0;
    for (size_t i = 0; bias->writes_work && i < bias->count; i++)
        work += now->ledger->bias[bias->first + i].work;
    return work * now->colvars->host.energy;
}

void md_colvars_write_centres(md_output *output, const md_colvars_moment *now, const md_colvars_bias *bias)
{
    for (size_t i = 0; i < bias->count; i++) {
        const md_colvar *colvar = md_colvars_acted_on(now->colvars, bias, i);
        const md_variable *variable = &now->system->variables.at[colvar->actual];
        double centre[4];
        memcpy(centre, now->ledger->bias[bias->first + i].place, sizeof centre);
        centre[0] =
            md_wrapped_toward(centre[0], variable->middle, bias->moves_centres ? variable->period : 0);
        md_colvars_write_value(output, centre, md_variable_size(variable->form), colvar->unit);
    }
}

void md_colvars_write_row(md_output *output, const md_colvars_moment *now)
{
    const md_colvars *colvars = now->colvars;
    md_output_printf(output, "%12" PRId64, now->step + colvars->steps_ahead);
    for (size_t v = 0; v < colvars->variables.count; v++)
        write_colvar(output, now, &colvars->variables.at[v]);
    for (size_t b = 0; b < colvars->biases.count; b++) {
        const md_colvars_bias *bias = &colvars->biases.at[b];
        if (bias->writes_energy)
            write_number(output, true, md_colvars_energy(now, bias));
        if (bias->writes_centres)
            md_colvars_write_centres(output, now, bias);
        write_number(output, bias->writes_work, md_colvars_work(now, bias));
    }
    md_output_printf(output, "\n");
}

void md_colvars_write_hill(md_output *output, const md_colvars_moment *now, const md_colvars_bias *bias)
{
    const double *hill = now->ledger->bias[bias->first].hill;
    md_output_printf(output, "%12" PRId64, now->step + now->colvars->steps_ahead);
    for (size_t d = 0; d < bias->count; d++)
        write_number(output, true, hill[1 + d] * md_colvars_acted_on(now->colvars, bias, d)->unit);
    for (size_t d = 0; d < bias->count; d++)
        write_number(output, true,
                     now->system->biases.at[bias->first].axis[d].sigma *
                         md_colvars_acted_on(now->colvars, bias, d)->unit);
    write_number(output, true, hill[0] * now->colvars->host.energy);
    md_output_printf(output, "\n");
}
