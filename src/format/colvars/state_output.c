/* state_output.c: writes a state file that Colvars can read too. */
#include "format/colvars/grid.h"
#include "format/colvars/reader.h"

#include <inttypes.h>

static void write_colvar(md_output *output, const md_colvars_moment *now, const md_colvar *colvar)
{
    const md_variable_record *biased = &now->ledger->variable[colvar->biased];
    const double velocity = biased->velocity * colvar->unit / MD_FS_PER_PS;
    md_output_printf(output, "\ncolvar {\n  name %s\n  x", colvar->name);
    md_colvars_write_value(output, now->ledger->variable[colvar->actual].value,
                           md_variable_size(now->system->variables.at[colvar->actual].form), colvar->unit);
    if (colvar->writes_velocity)
        md_output_printf(output, "\n  v %.14e", velocity);
    if (colvar->biased != colvar->actual)
        md_output_printf(output, "\n  extended_x %.14e\n  extended_v %.14e", biased->value[0] * colvar->unit,
                         velocity);
    md_output_printf(output, "\n}\n");
}

static void write_restraint(md_output *output, const md_colvars_moment *now, const md_colvars_bias *own)
{
    const md_colvars *colvars = now->colvars;
    const md_timetable *time = &now->system->biases.at[own->first].time;
    const int64_t done = now->step - time->first_step;
    if (!time->steps)
        return;
    md_output_printf(output, "    firstStep %" PRId64 "\n", time->first_step + colvars->steps_ahead);
    if (time->stride)
        md_output_printf(output, "    stage %" PRId64 "\n",
                         (done < time->steps ? done : time->steps) / time->stride);
    md_output_printf(output, "    forceConstant %.14e\n",
                     now->ledger->bias[own->first].k[0] / own->k_ratio / colvars_k_scale(colvars, own, 0));
    if (own->writes_work)
        md_output_printf(output, "    accumulatedWork %.14e\n", md_colvars_work(now, own));
    if (own->kind == MD_COLVARS_WALLS)
        return;
    md_output_printf(output, "    centers");
    md_colvars_write_centres(output, now, own);
    md_output_printf(output, "\n");
}

static void write_box(md_output *output, const md_colvars_moment *now, const md_colvars_bias *own,
                      const colvars_box *box)
{
    static const char *const names[] = {"lower_boundaries", "upper_boundaries", "widths"};
    md_output_printf(output, "grid_parameters {\n  n_colvars %zu", own->count);
    for (int k = 0; k < 3; k++) {
        md_output_printf(output, "\n  %s", names[k]);
        for (size_t d = 0; d < own->count; d++) {
            const md_grid_axis *axis = &now->system->biases.at[own->first].axis[d];
            const double value =
                k == 2 ? axis->width : axis->lower + (box->first[d] + k * box->bins[d]) * axis->width;
            md_output_printf(output, " %.14e", value * md_colvars_acted_on(now->colvars, own, d)->unit);
        }
    }
    md_output_printf(output, "\n  sizes");
    for (size_t d = 0; d < own->count; d++)
        md_output_printf(output, " %d", box->bins[d]);
    md_output_printf(output, "\n}\n");
}

/* The bins within the boundaries, and those beyond that a hill has reached. */
static colvars_box used_box(const md_bias *bias, const md_colvars_bias *own, const double *grid)
{
    const colvars_box all = colvars_box_of(bias, own, true);
    colvars_box box = colvars_box_of(bias, own, false);
    for (int bin = 0; bin < colvars_box_size(&all); bin++, grid += md_bin_words(bias))
        for (int d = 0; *grid != 0 && d < bias->dimensions; d++) {
            const int place = colvars_box_place(&all, bin, d);
            if (place < box.first[d])
                box.bins[d] += box.first[d] - place, box.first[d] = place;
            if (place >= box.first[d] + box.bins[d])
                box.bins[d] = place - box.first[d] + 1;
        }
    return box;
}

static void write_grids(md_output *output, const md_colvars_moment *now, const md_colvars_bias *own)
{
    const md_bias *bias = &now->system->biases.at[own->first];
    const double *grids = md_ledger_grid(now->ledger, now->system, own->first);
    const colvars_box box = used_box(bias, own, grids);
    const int words = md_bin_words(bias);
    const colvars_state_part *part;
    for (int count = colvars_state_parts(bias, &part); count > 0; count--, part++) {
        md_output_printf(output, "\n%s\n", part->keyword);
        if (bias->kind == MD_BIAS_HILLS)
            write_box(output, now, own, &box);
        const bool counts = !part->first_word && bias->kind != MD_BIAS_HILLS;
        for (int number = 0; number < colvars_box_size(&box); number++) {
            const double *bin =
                grids +
                ((size_t)part->grid * md_grid_bins(bias) + colvars_box_bin(&box, bias, number)) * words;
            for (int word = part->first_word; word < (part->first_word ? words : 1); word++)
                md_output_printf(output, counts ? " %.0f" : " %.14e",
                                 bin[word] * colvars_word_scale(now->colvars, own, bin, word));
            md_output_printf(output, "%s",
                             number % 4 == 3 || number + 1 == colvars_box_size(&box) ? "\n" : "");
        }
    }
}

void md_colvars_write_state(md_output *output, const md_colvars_moment *now)
{
    const md_colvars *colvars = now->colvars;
    const int64_t own_step = now->step + colvars->steps_ahead;
    md_output_printf(output, "configuration {\n  step %" PRId64 "\n  dt %.6e\n}\n", own_step,
                     now->timestep * MD_FS_PER_PS);
    for (size_t v = 0; v < colvars->variables.count; v++)
        write_colvar(output, now, &colvars->variables.at[v]);
    for (size_t b = 0; b < colvars->biases.count; b++) {
        const md_colvars_bias *own = &colvars->biases.at[b];
        const bool has_grid = md_colvars_has_grid(own);
        md_output_printf(output, "\n%s {\n  configuration {\n    step %" PRId64 "\n    name %s\n",
                         has_grid ? colvars_bias_keywords[own->kind] : "restraint", own_step, own->name);
        write_restraint(output, now, own);
        md_output_printf(output, "  }\n");
        if (has_grid)
            write_grids(output, now, own);
        md_output_printf(output, "}\n");
    }
}
