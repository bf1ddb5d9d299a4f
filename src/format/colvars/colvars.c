/* colvars.c: a configuration as a whole. */
#include "format/colvars/reader.h"

const char *const colvars_bias_keywords[MD_COLVARS_KINDS] = {"abf",       "harmonic", "harmonicWalls",
                                                             "histogram", "linear",   "metadynamics"};

static md_status read_settings(colvars_reader *in, md_item whole, md_error *err)
{
    md_colvars *colvars = in->colvars;
    const char *own_units = colvars->host.length == 1 ? "real" : "gromacs";
    char path[PATH_MAX], units[32] = "";
    MD_TRY(md_item_text(md_item_find(whole, "units"), units, sizeof units, err));
    if (*units && !md_word_is(md_word_of(units), own_units))
        return colvars_fail(whole, "units", err, "must be those of the engine, which are called %s",
                            own_units);
    READ_STEPS(whole, "colvarsTrajFrequency", &colvars->trajectory_interval);
    READ_STEPS(whole, "colvarsRestartFrequency", &colvars->restart_interval);
    for (md_item item; md_item_find_next(&whole, "indexFile", &item);) {
        MD_TRY(colvars_read_path(in, item, path, err));
        MD_TRY(md_ndx_read(&colvars->index, path, in->system->atoms.count, err));
    }
    return MD_OK;
}

static md_status read_items(colvars_reader *in, md_item whole, md_error *err)
{
    size_t colvar = in->colvars->variables.count;
    md_item item;
    MD_TRY(md_items_check(
        whole,
        "colvar* abf* harmonic* harmonicWalls* histogram* linear* metadynamics* indexFile* units "
        "colvarsTrajFrequency colvarsRestartFrequency smp logLevel analysis",
        err));
    MD_TRY(read_settings(in, whole, err));
    for (md_item rest = whole; md_item_find_next(&rest, "colvar", &item);)
        MD_TRY(colvars_read_colvar(in, item, err));
    for (md_colvars_kind kind = 0; kind < MD_COLVARS_KINDS; kind++)
        for (md_item rest = whole; md_item_find_next(&rest, colvars_bias_keywords[kind], &item);)
            MD_TRY(md_colvars_has_grid(&(md_colvars_bias){.kind = kind})
                       ? colvars_read_grid_bias(in, item, kind, err)
                       : colvars_read_restraint(in, item, kind, err));
    for (md_item rest = whole; md_item_find_next(&rest, "colvar", &item);)
        MD_TRY(colvars_read_own_walls(in, item, colvar++, err));
    return MD_OK;
}

void md_colvars_init(md_colvars *colvars, const md_system *system, md_colvars_host host)
{
    *colvars =
        (md_colvars){.host = host,
                     .before = {system->members.count, system->selections.count, system->variables.count,
                                system->biases.count, system->bias_shares.count},
                     .trajectory_interval = 100,
                     .restart_interval = -1};
}

md_status md_colvars_read(md_colvars *colvars, md_system *system, const char *path, const char *contents,
                          int64_t step, md_error *err)
{
    md_text text;
    md_item whole;
    MD_TRY(contents ? md_items_of(&text, &whole, path, contents, err)
                    : md_items_open(&text, &whole, path, err));
    colvars_reader in = {colvars, system, step, .taken = calloc(system->atoms.count, sizeof(size_t))};
    md_status status = in.taken ? read_items(&in, whole, err) : md_out_of_memory(err);
    if (status == MD_OK && !contents && !md_item_word(&(md_item){.at = whole.at, .end = whole.end}).length)
        status = md_item_fail(&whole, err, "defines no colvar");
    free(in.taken);
    md_list_free(&in.pdb);
    md_text_close(&text);
    return status;
}

void md_colvars_set_clock(md_colvars *colvars, md_system *system, int64_t steps_ahead)
{
    for (size_t b = colvars->before.biases; b < system->biases.count; b++) {
        md_bias *bias = &system->biases.at[b];
        if (bias->time.steps || bias->kind == MD_BIAS_HILLS)
            bias->time.first_step += colvars->steps_ahead - steps_ahead;
    }
    colvars->steps_ahead = steps_ahead;
}

void md_colvars_reset(md_colvars *colvars, md_system *system)
{
    md_colvars_free(colvars);
    *colvars = (md_colvars){.host = colvars->host,
                            .before = colvars->before,
                            .trajectory_interval = colvars->trajectory_interval,
                            .restart_interval = colvars->restart_interval,
                            .steps_ahead = colvars->steps_ahead};
    system->members.count = colvars->before.members, system->selections.count = colvars->before.selections;
    system->variables.count = colvars->before.variables, system->biases.count = colvars->before.biases;
    system->bias_shares.count = colvars->before.shares;
}

void md_colvars_free(md_colvars *colvars)
{
    md_list_free(&colvars->variables);
    md_list_free(&colvars->biases);
    md_list_free(&colvars->acted_on);
    md_list_free(&colvars->not_scalable);
    md_map_free(&colvars->variable_by_name);
    md_map_free(&colvars->bias_by_name);
    md_ndx_free(&colvars->index);
}
