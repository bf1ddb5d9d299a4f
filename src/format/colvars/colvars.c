/* Colvars configuration files. */
#include "format/colvars/colvars.h"

#include "format/colvars/colvars_syntax.h"
#include "format/pdb.h"
#include "model/bias.h"

#include <limits.h>
#include <math.h>
#include <string.h>

typedef struct {
    md_colvars *colvars;
    md_system *system;
    md_pdb pdb;
    size_t *taken; /* for each atom, 1 + its last place among the system's members */
} reader;

static md_status need(const md_item *block, const md_item *item, const char *name, md_error *err)
{
    return item->line ? MD_OK : md_item_fail(block, err, "needs %s", name);
}

/* An atom counts once in the group that is being read. */
static md_status add_member(reader *in, md_centre *centre, size_t atom, md_error *err)
{
    if (in->taken[atom] > centre->first)
        return MD_OK;
    if (in->system->members.count == MD_MAX_ATOMS)
        return md_fail(err, MD_BAD_INPUT, "the groups of a Colvars file hold at most %d atoms in all",
                       MD_MAX_ATOMS);
    in->taken[atom] = centre->first + ++centre->count;
    return md_list_push(&in->system->members, err, (md_member){.atom = (int32_t)atom});
}

static md_status add_numbered(reader *in, md_item item, bool ranges, md_centre *centre, md_error *err)
{
    for (md_word word; (word = md_item_word(&item)).length;) {
        const char *dash = ranges ? memchr(word.at, '-', word.length) : NULL;
        const md_word from = {word.at, dash ? (size_t)(dash - word.at) : word.length};
        const md_word to = dash ? (md_word){dash + 1, word.length - from.length - 1} : from;
        int64_t first, last;
        if ((ranges && !dash) || !md_word_integer(from, &first) || !md_word_integer(to, &last) || first < 1 ||
            last < first || last > (int64_t)in->system->atoms.count)
            return md_item_fail(&item, err, "takes %s from 1 to %zu, not \"%.*s\"",
                                ranges ? "ranges, such as 3-9, of atoms" : "atoms", in->system->atoms.count,
                                MD_WORD_ARGS(word));
        for (int64_t atom = first; atom <= last; atom++)
            MD_TRY(add_member(in, centre, (size_t)atom - 1, err));
    }
    return MD_OK;
}

/* A PDB file's atoms that have `value` in a column; any but zero if that is zero; all without a column. */
typedef struct {
    int column;
    double value;
} marking;

/* `item` has the file, the column and the value. */
static md_status read_marked_pdb(reader *in, const md_item item[3], marking *mark, md_error *err)
{
    static const char columns[] = "XYZOB";
    char path[PATH_MAX], letter[8] = "";
    *mark = (marking){-1, 0};
    MD_TRY(md_item_text(item[0], path, sizeof path, err));
    MD_TRY(md_item_text(item[1], letter, sizeof letter, err));
    MD_TRY(md_item_reals(item[2], &mark->value, 1, err));
    for (int c = 0; c < MD_PDB_COLUMNS; c++)
        if (md_word_is((md_word){columns + c, 1}, letter))
            mark->column = c;
    if (item[1].line && mark->column < 0)
        return md_item_fail(&item[1], err, "takes X, Y, Z, O or B");
    if (item[2].line && (!item[1].line || mark->value == 0))
        return md_item_fail(&item[2], err, "needs a column, and must not be zero");
    const md_status status = md_read_pdb(&in->pdb, path, in->system, err);
    if (status != MD_OK) {
        const md_error cause = *err;
        (void)md_item_fail(&item[0], err, "needs a PDB file of the whole system: %s", cause.message);
        return status;
    }
    for (size_t i = 0; mark->column >= 0 && i < in->pdb.count; i++)
        if (isnan(in->pdb.at[i].column[mark->column]))
            return md_fail(err, MD_BAD_INPUT, "%s:%u: column %s is not a number", path, in->pdb.at[i].line,
                           letter);
    return MD_OK;
}

static bool is_marked(const md_pdb_atom *atom, marking mark)
{
    return mark.value == 0 ? atom->column[mark.column] != 0 : atom->column[mark.column] == mark.value;
}

static md_status read_group(reader *in, md_item block, md_centre *centre, md_error *err)
{
    enum { NUMBERS, RANGE, PDB, COLUMN, VALUE, DUMMY, NAME, COUNT };
    static const char *const names[] = {"atomNumbers",   "atomNumbersRange", "atomsFile", "atomsCol",
                                        "atomsColValue", "dummyAtom",        "name",      NULL};
    md_item found[COUNT], item;
    MD_TRY(md_items_sort(block, names, RANGE + 1, found, err));
    centre->first = in->system->members.count;
    for (int kind = NUMBERS; kind <= RANGE; kind++)
        for (md_item rest = block; md_item_next(&rest, &item, err) == MD_OK && item.key.length;)
            if (md_word_is(item.key, names[kind]))
                MD_TRY(add_numbered(in, item, kind == RANGE, centre, err));
    if (found[PDB].line || found[COLUMN].line || found[VALUE].line) {
        marking mark;
        MD_TRY(need(&block, &found[PDB], names[PDB], err));
        MD_TRY(need(&block, &found[COLUMN], names[COLUMN], err));
        MD_TRY(read_marked_pdb(in, &found[PDB], &mark, err));
        for (size_t i = 0; i < in->pdb.count; i++)
            if (is_marked(&in->pdb.at[i], mark))
                MD_TRY(add_member(in, centre, i, err));
    }
    if (!centre->count == !found[DUMMY].line)
        return md_item_fail(&block, err, "%s",
                            centre->count ? "has both atoms and a dummyAtom" : "selects no atom");
    return md_item_reals(found[DUMMY], centre->point.at, 3, err);
}

static int by_atom(const void *a, const void *b)
{
    return ((const md_member *)a)->atom - ((const md_member *)b)->atom;
}

/* `item` has the positions themselves, and then a file, a column and a value. */
static md_status read_references(reader *in, const md_item *block, md_item *item, const md_centre *centre,
                                 md_error *err)
{
    if (!centre->count || !item[0].line == !item[1].line || (item[0].line && (item[2].line || item[3].line)))
        return md_item_fail(block, err, "needs real atoms, and either refPositions or refPositionsFile");
    md_member *members = in->system->members.at + centre->first;
    if (item[0].line) {
        size_t read = 0;
        while (read < 3 * centre->count &&
               md_word_real(md_item_word(&item[0]), &members[read / 3].reference.at[read % 3]))
            read++;
        if (read < 3 * centre->count || md_item_word(&item[0]).length)
            return md_item_fail(&item[0], err, "takes three numbers for each of the %zu atoms",
                                centre->count);
        return MD_OK;
    }
    marking mark;
    MD_TRY(read_marked_pdb(in, &item[1], &mark, err));
    qsort(members, centre->count, sizeof *members, by_atom);
    size_t marked = 0;
    for (size_t i = 0; i < in->pdb.count; i++)
        if (mark.column < 0 ? in->taken[i] > centre->first : is_marked(&in->pdb.at[i], mark)) {
            if (marked < centre->count)
                members[marked].reference = md_pdb_position(&in->pdb.at[i]);
            marked++;
        }
    if (marked != centre->count)
        return md_item_fail(&item[1], err, "marks %zu atoms, but the group has %zu", marked, centre->count);
    return MD_OK;
}

static md_status read_component(reader *in, md_item block, md_variable *variable, md_error *err)
{
    /* By md_variable_form; the groups come first. A component's name means nothing here. */
    static const char *const names[][7] = {
        {"group1", "group2", "name"},
        {"ref", "main", "axis", "name"},
        {"group1", "group2", "group3", "group4", "name"},
        {"atoms", "refPositions", "refPositionsFile", "refPositionsCol", "refPositionsColValue", "name"}};
    md_item found[6];
    MD_TRY(md_items_sort(block, names[variable->form], 0, found, err));
    for (int c = 0; c < md_variable_centres(variable->form); c++) {
        MD_TRY(need(&block, &found[c], names[variable->form][c], err));
        MD_TRY(read_group(in, found[c], &variable->centre[c], err));
    }
    if (variable->form == MD_VARIABLE_RMSD)
        return read_references(in, &block, &found[1], &variable->centre[0], err);
    if (variable->form != MD_VARIABLE_PROJECTION)
        return MD_OK;
    md_vec axis = md_vec_of(0, 0, 1);
    MD_TRY(md_item_reals(found[2], axis.at, 3, err));
    if (!isnormal(md_vec_length(axis)))
        return md_item_fail(&found[2], err, "has no direction");
    variable->axis = md_vec_scale(1 / md_vec_length(axis), axis);
    return MD_OK;
}

static md_status take_name(const md_item *block, md_map *taken, const char *name, md_error *err)
{
    const md_key key = md_name_key(md_word_of(name));
    if (md_map_get(taken, key) >= 0)
        return md_item_fail(block, err, "has the name %s, which is taken", name);
    return md_map_put(taken, key, (int32_t)taken->count, err);
}

static md_status read_colvar(reader *in, md_item block, md_error *err)
{
    /* The components are in the order of md_variable_form. Boundaries alone exert no force. */
    enum { COMPONENTS = 4, NAME = COMPONENTS, WIDTH, VALUE, FORCE, LOWER, UPPER, COUNT };
    static const char *const names[] = {"distance",      "distanceZ",     "dihedral",    "rmsd",
                                        "name",          "width",         "outputValue", "outputAppliedForce",
                                        "lowerBoundary", "upperBoundary", NULL};
    md_item found[COUNT];
    MD_TRY(md_items_sort(block, names, 0, found, err));
    md_variable variable = {.nearest_image = true};
    int components = 0;
    for (int form = 0; form < COMPONENTS; form++)
        if (found[form].line)
            variable.form = (md_variable_form)form, components++;
    if (components != 1)
        return md_item_fail(&block, err, "needs exactly one of distance, distanceZ, dihedral and rmsd");
    MD_TRY(read_component(in, found[variable.form], &variable, err));

    md_colvar colvar = {
        .width = 1, .unit = variable.form == MD_VARIABLE_TORSION ? 180 / MD_PI : 1, .writes_value = true};
    snprintf(colvar.name, sizeof colvar.name, "colvar%zu", in->colvars->variables.count + 1);
    MD_TRY(md_item_text(found[NAME], colvar.name, sizeof colvar.name, err));
    MD_TRY(md_item_reals(found[WIDTH], &colvar.width, 1, err));
    MD_TRY(md_item_switch(found[VALUE], &colvar.writes_value, err));
    MD_TRY(md_item_switch(found[FORCE], &colvar.writes_force, err));
    if (!(colvar.width > 0))
        return md_item_fail(&found[WIDTH], err, "must be positive");
    MD_TRY(take_name(&block, &in->colvars->variable_by_name, colvar.name, err));
    if (in->colvars->variables.count == MD_COLVARS_MOST)
        return md_item_fail(&block, err, "exceeds the limit of %d variables", MD_COLVARS_MOST);
    MD_TRY(md_list_push(&in->system->variables, err, variable));
    return md_list_push(&in->colvars->variables, err, colvar);
}

static md_status read_centres(reader *in, md_item item, const md_harmonic *harmonic, int end, md_error *err)
{
    md_bias *biases = in->system->biases.at + harmonic->first;
    size_t read = 0;
    for (double centre; read < harmonic->count && md_word_real(md_item_word(&item), &centre); read++)
        biases[read].centre[1] = biases[read].centre[end] =
            centre / in->colvars->variables.at[biases[read].variable].unit;
    if (read < harmonic->count || md_item_word(&item).length)
        return md_item_fail(&item, err, "takes one number for each variable");
    return MD_OK;
}

/* The file's energy is k ((x - centre)/width)^2 / 2, in its own units. */
static md_status add_biases(reader *in, md_item names, const double k[2], int64_t steps,
                            md_harmonic *harmonic, md_error *err)
{
    for (md_word name; (name = md_item_word(&names)).length; harmonic->count++) {
        const int32_t v = md_map_get(&in->colvars->variable_by_name, md_name_key(name));
        if (v < 0)
            return md_item_fail(&names, err, "names \"%.*s\", which no colvar defines", MD_WORD_ARGS(name));
        if (in->system->biases.count == MD_COLVARS_MOST)
            return md_item_fail(&names, err, "exceeds the limit of %d biases", MD_COLVARS_MOST);
        md_colvar *colvar = &in->colvars->variables.at[v];
        MD_TRY(md_list_push(&colvar->biases, err, in->system->biases.count));
        const double scale = md_colvar_k_scale(colvar);
        MD_TRY(md_list_push(&in->system->biases, err,
                            (md_bias){v, {scale * k[0], scale * k[1]}, .steps = steps}));
    }
    return harmonic->count ? MD_OK : md_item_fail(&names, err, "names no variable");
}

static md_status read_harmonic(reader *in, md_item block, md_error *err)
{
    enum { NAME, VARIABLES, CENTRES, LAST_CENTRES, K, LAST_K, STEPS, ENERGY, WRITES_CENTRES, COUNT };
    static const char *const names[] = {"name",           "colvars",
                                        "centers",        "targetCenters",
                                        "forceConstant",  "targetForceConstant",
                                        "targetNumSteps", "outputEnergy",
                                        "outputCenters",  NULL};
    md_item found[COUNT];
    MD_TRY(md_items_sort(block, names, 0, found, err));
    MD_TRY(need(&block, &found[VARIABLES], names[VARIABLES], err));
    MD_TRY(need(&block, &found[CENTRES], names[CENTRES], err));
    double k[2] = {1, 1};
    int64_t steps = 0;
    MD_TRY(md_item_reals(found[K], &k[0], 1, err));
    k[1] = k[0];
    MD_TRY(md_item_reals(found[LAST_K], &k[1], 1, err));
    MD_TRY(md_item_steps(found[STEPS], &steps, err));
    if (k[0] < 0 || k[1] < 0)
        return md_item_fail(&found[k[0] < 0 ? K : LAST_K], err, "must not be negative");
    const bool moves = found[LAST_CENTRES].line || found[LAST_K].line;
    if (moves && !steps)
        return md_item_fail(&block, err, "has a target, so it needs targetNumSteps above zero");

    md_harmonic harmonic = {.first = in->system->biases.count,
                            .has_target_centres = found[LAST_CENTRES].line,
                            .has_target_k = found[LAST_K].line};
    snprintf(harmonic.name, sizeof harmonic.name, "harmonic%zu", in->colvars->harmonics.count + 1);
    MD_TRY(md_item_text(found[NAME], harmonic.name, sizeof harmonic.name, err));
    MD_TRY(take_name(&block, &in->colvars->harmonic_by_name, harmonic.name, err));
    MD_TRY(md_item_switch(found[ENERGY], &harmonic.writes_energy, err));
    MD_TRY(md_item_switch(found[WRITES_CENTRES], &harmonic.writes_centres, err));
    MD_TRY(add_biases(in, found[VARIABLES], k, moves ? steps : 0, &harmonic, err));
    MD_TRY(read_centres(in, found[CENTRES], &harmonic, 0, err));
    MD_TRY(read_centres(in, found[found[LAST_CENTRES].line ? LAST_CENTRES : CENTRES], &harmonic, 1, err));
    return md_list_push(&in->colvars->harmonics, err, harmonic);
}

/* State files are written with the job's restart files, whatever colvarsRestartFrequency says. */
static md_status read_items(reader *in, md_item whole, md_error *err)
{
    enum { COLVAR, HARMONIC, TRAJECTORY, RESTART, SMP, COUNT };
    static const char *const names[] = {
        "colvar", "harmonic", "colvarsTrajFrequency", "colvarsRestartFrequency", "smp", NULL};
    md_item found[COUNT], item;
    MD_TRY(md_items_sort(whole, names, HARMONIC + 1, found, err));
    if (!found[COLVAR].line && !in->colvars->variables.count)
        return md_item_fail(&whole, err, "defines no colvar");
    MD_TRY(md_item_steps(found[TRAJECTORY], &in->colvars->trajectory_interval, err));
    for (int kind = COLVAR; kind <= HARMONIC; kind++)
        for (md_item rest = whole; md_item_next(&rest, &item, err) == MD_OK && item.key.length;)
            if (md_word_is(item.key, names[kind]))
                MD_TRY(kind == COLVAR ? read_colvar(in, item, err) : read_harmonic(in, item, err));
    return MD_OK;
}

void md_colvars_init(md_colvars *colvars)
{
    *colvars = (md_colvars){.trajectory_interval = 100};
}

md_status md_colvars_read(md_colvars *colvars, md_system *system, const char *path, md_error *err)
{
    md_text text;
    md_item whole;
    MD_TRY(md_items_open(&text, &whole, path, err));
    reader in = {colvars, system, .taken = calloc(system->atoms.count, sizeof(size_t))};
    const md_status status = in.taken ? read_items(&in, whole, err) : md_out_of_memory(err);
    free(in.taken);
    md_list_free(&in.pdb);
    md_text_close(&text);
    return status;
}

void md_colvars_start_afresh(md_colvars *colvars, md_system *system, int64_t step)
{
    for (size_t h = 0; h < colvars->harmonics.count; h++) {
        md_harmonic *harmonic = &colvars->harmonics.at[h];
        md_bias *bias = system->biases.at + harmonic->first;
        for (size_t b = 0; b < harmonic->count && step > bias->steps; b++)
            bias[b].k[1] = bias[b].k[0], bias[b].centre[1] = bias[b].centre[0];
    }
}

void md_colvars_reset(md_colvars *colvars, md_system *system)
{
    md_colvars_free(colvars);
    *colvars = (md_colvars){.trajectory_interval = colvars->trajectory_interval,
                            .steps_ahead = colvars->steps_ahead};
    system->members.count = system->variables.count = system->biases.count = 0;
}

void md_colvars_free(md_colvars *colvars)
{
    for (size_t v = 0; v < colvars->variables.count; v++)
        md_list_free(&colvars->variables.at[v].biases);
    md_list_free(&colvars->variables);
    md_list_free(&colvars->harmonics);
    md_map_free(&colvars->variable_by_name);
    md_map_free(&colvars->harmonic_by_name);
}
