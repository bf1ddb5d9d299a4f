/* groups.c: the groups of atoms in a Colvars configuration, their fits and their reference positions. */
#include "format/colvars/reader.h"

#include <string.h>

#define ATOM_KEYWORDS                                                                                        \
    "name atomNumbers* atomNumbersRange* indexGroup psfSegID atomNameResidueRange* atomsFile atomsCol "      \
    "atomsColValue scalable "

md_status colvars_read_path(const colvars_reader *in, md_item item, char path[PATH_MAX], md_error *err)
{
    const md_colvars_host *host = &in->colvars->host;
    MD_TRY(md_item_text(item, path, PATH_MAX, err));
    const char *place = host->locate ? host->locate(host->context, path) : NULL;
    if (place)
        snprintf(path, PATH_MAX, "%s", place);
    return MD_OK;
}

/* An atom counts once in the group that is being read. */
static md_status add_member(colvars_reader *in, md_selection *group, size_t atom, md_error *err)
{
    if (in->taken[atom] > group->first)
        return MD_OK;
    if (in->system->members.count == MD_MAX_ATOMS)
        return md_fail(err, MD_BAD_INPUT, "the groups of a Colvars file hold at most %d atoms in all",
                       MD_MAX_ATOMS);
    in->taken[atom] = group->first + ++group->count;
    return md_list_push(&in->system->members, err,
                        (md_member){.atom = (int32_t)atom, .weight = in->system->atoms.at[atom].mass});
}

static bool read_range(md_word word, bool ranges, int64_t *first, int64_t *last)
{
    const char *dash = ranges && word.length ? memchr(word.at + 1, '-', word.length - 1) : NULL;
    const md_word from = {word.at, dash ? (size_t)(dash - word.at) : word.length};
    const md_word to = dash ? (md_word){dash + 1, word.length - from.length - 1} : from;
    return (dash || !ranges) && md_word_integer(from, first) && md_word_integer(to, last) && *last >= *first;
}

static md_status add_numbered(colvars_reader *in, md_item item, bool ranges, md_selection *group,
                              md_error *err)
{
    for (md_word word; (word = md_item_word(&item)).length;) {
        int64_t first, last;
        if (!read_range(word, ranges, &first, &last) || first < 1 || last > (int64_t)in->system->atoms.count)
            return md_item_fail(&item, err, "takes %s from 1 to %zu, not \"%.*s\"",
                                ranges ? "ranges, such as 3-9, of atoms" : "atoms", in->system->atoms.count,
                                MD_WORD_ARGS(word));
        for (int64_t atom = first; atom <= last; atom++)
            MD_TRY(add_member(in, group, (size_t)atom - 1, err));
    }
    return MD_OK;
}

static md_status add_indexed(colvars_reader *in, md_item item, md_selection *group, md_error *err)
{
    const md_ndx *index = &in->colvars->index;
    char name[MD_COLVARS_NAME];
    MD_TRY(md_item_text(item, name, sizeof name, err));
    for (size_t g = 0; g < index->groups.count; g++) {
        const md_ndx_group *found = &index->groups.at[g];
        if (strcmp(found->name, name) != 0)
            continue;
        for (size_t i = found->first; i < found->first + found->count; i++)
            MD_TRY(add_member(in, group, (size_t)index->atoms.at[i], err));
        return MD_OK;
    }
    return md_item_fail(&item, err, "names %s, which no indexFile has", name);
}

/* An empty segment stands for any. */
static md_status add_named(colvars_reader *in, md_item item, md_word segment, md_selection *group,
                           md_error *err)
{
    const md_word name = md_item_word(&item);
    int64_t first, last, residue, found = 0;
    if (!read_range(md_item_word(&item), true, &first, &last) || md_item_word(&item).length)
        return md_item_fail(&item, err, "takes an atom's name and a range of residues, such as CA 1-10");
    for (size_t a = 0; a < in->system->labels.count; a++) {
        const md_label *label = &in->system->labels.at[a];
        if (!md_word_is(name, label->name) || (segment.length && !md_word_is(segment, label->segment)) ||
            !md_word_integer(md_word_of(label->residue_id), &residue) || residue < first || residue > last)
            continue;
        found++;
        MD_TRY(add_member(in, group, a, err));
    }
    if ((double)found != (double)last - (double)first + 1)
        return md_item_fail(&item, err, "finds %lld atoms, and not one in each residue", (long long)found);
    return MD_OK;
}

/* A PDB file's atoms that have `value` in a column; any but zero if that is zero; all without a column. */
typedef struct {
    int column;
    double value;
} marking;

/* The keywords are the stem with File, Col and ColValue. */
static md_status read_marked_pdb(colvars_reader *in, md_item block, const char *stem, marking *mark,
                                 md_error *err)
{
    static const char columns[] = "XYZOB", *const endings[] = {"File", "Col", "ColValue"};
    char path[PATH_MAX], letter[8] = "";
    md_item item[3];
    for (int k = 0; k < 3; k++) {
        snprintf(path, sizeof path, "%s%s", stem, endings[k]);
        item[k] = md_item_find(block, path);
    }
    *mark = (marking){-1, 0};
    MD_TRY(colvars_read_path(in, item[0], path, err));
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

static md_status add_marked(colvars_reader *in, md_item block, md_selection *group, md_error *err)
{
    md_item item;
    marking mark;
    MD_TRY(md_item_need(block, "atomsFile", &item, err));
    MD_TRY(md_item_need(block, "atomsCol", &item, err));
    MD_TRY(read_marked_pdb(in, block, "atoms", &mark, err));
    for (size_t i = 0; i < in->pdb.count; i++)
        if (is_marked(&in->pdb.at[i], mark))
            MD_TRY(add_member(in, group, i, err));
    return MD_OK;
}

static md_status add_selection(colvars_reader *in, md_selection group, int32_t *selection, md_error *err)
{
    if (group.count == 1) /* it may be a virtual site */
        in->system->members.at[group.first].weight = 1;
    *selection = (int32_t)in->system->selections.count;
    return md_list_push(&in->system->selections, err, group);
}

static md_status read_atoms(colvars_reader *in, md_item block, int32_t *selection, md_error *err)
{
    md_selection group = {.first = in->system->members.count};
    md_item item, segments = md_item_find(block, "psfSegID");
    for (md_item rest = block; md_item_find_next(&rest, "atomNumbers", &item);)
        MD_TRY(add_numbered(in, item, false, &group, err));
    for (md_item rest = block; md_item_find_next(&rest, "indexGroup", &item);)
        MD_TRY(add_indexed(in, item, &group, err));
    for (md_item rest = block; md_item_find_next(&rest, "atomNumbersRange", &item);)
        MD_TRY(add_numbered(in, item, true, &group, err));
    for (md_item rest = block; md_item_find_next(&rest, "atomNameResidueRange", &item);)
        MD_TRY(add_named(in, item, md_item_word(&segments), &group, err));
    if (colvars_has(block, "atomsFile") || colvars_has(block, "atomsCol") ||
        colvars_has(block, "atomsColValue"))
        MD_TRY(add_marked(in, block, &group, err));
    item = md_item_find(block, "dummyAtom");
    if (!group.count == !item.line)
        return md_item_fail(&block, err, "%s",
                            group.count ? "has both atoms and a dummyAtom" : "selects no atom");
    MD_TRY(md_item_reals(item, group.point.at, 3, err));
    group.point = md_vec_scale(1 / in->colvars->host.length, group.point);
    return add_selection(in, group, selection, err);
}

md_status colvars_read_atom(colvars_reader *in, md_item item, int32_t *selection, md_error *err)
{
    md_selection group = {.first = in->system->members.count};
    MD_TRY(add_numbered(in, item, false, &group, err));
    return group.count == 1 ? add_selection(in, group, selection, err)
                            : md_item_fail(&item, err, "takes one atom");
}

typedef MD_LIST(md_vec) positions;

static md_status read_xyz_lines(md_text *text, positions *list, md_error *err)
{
    int32_t count;
    md_word word[4];
    MD_TRY(md_text_need_line(text, "the number of atoms", err));
    md_words_split(text->line, word, 1);
    MD_TRY(md_text_int(text, word[0], "the number of atoms", 1, MD_MAX_ATOMS, &count, err));
    MD_TRY(md_text_need_line(text, "a title", err));
    for (md_vec at; count > 0; count--) {
        MD_TRY(md_text_need_filled(text, "an atom", err));
        md_words_split(text->line, word, 4);
        for (int d = 0; d < 3; d++)
            MD_TRY(md_text_coordinate(text, word[1 + d], "a coordinate", 1, &at.at[d], err));
        MD_TRY(md_list_push(list, err, at));
    }
    return MD_OK;
}

/* `whole` tells whether the list goes by the system's numbers. */
static md_status read_position_file(colvars_reader *in, md_item block, size_t members, positions *list,
                                    bool *whole, md_error *err)
{
    const md_item item = md_item_find(block, "refPositionsFile");
    char name[PATH_MAX];
    MD_TRY(md_item_text(item, name, sizeof name, err));
    const char *dot = strrchr(name, '.');
    if (dot && strcasecmp(dot, ".xyz") == 0) {
        md_text text;
        if (colvars_has(block, "refPositionsCol"))
            return colvars_fail(block, "refPositionsCol", err, "needs a PDB file");
        MD_TRY(colvars_read_path(in, item, name, err));
        MD_TRY(md_text_open(&text, name, err));
        const md_status status = read_xyz_lines(&text, list, err);
        md_text_close(&text);
        *whole = list->count > members;
        return status;
    }
    marking mark;
    MD_TRY(read_marked_pdb(in, block, "refPositions", &mark, err));
    *whole = mark.column < 0;
    for (size_t i = 0; i < in->pdb.count; i++)
        if (*whole || is_marked(&in->pdb.at[i], mark))
            MD_TRY(md_list_push(list, err, md_pdb_position(&in->pdb.at[i])));
    return MD_OK;
}

static int by_atom(const void *a, const void *b)
{
    return (*(md_member *const *)a)->atom - (*(md_member *const *)b)->atom;
}

/* A file lists the group's atoms in the order of their numbers. */
static md_status assign_from_file(md_item block, md_member *members, size_t count, const positions *list,
                                  bool whole, md_error *err)
{
    md_member **sorted = (md_member **)calloc(count, sizeof *sorted);
    if (!sorted)
        return md_out_of_memory(err);
    for (size_t m = 0; m < count; m++)
        sorted[m] = &members[m];
    qsort((void *)sorted, count, sizeof *sorted, by_atom);
    const bool fits = whole ? (size_t)sorted[count - 1]->atom < list->count : list->count == count;
    for (size_t m = 0; fits && m < count; m++)
        sorted[m]->reference = list->at[whole ? (size_t)sorted[m]->atom : m];
    free((void *)sorted);
    return fits ? MD_OK
                : colvars_fail(block, "refPositionsFile", err, "marks %zu atoms, but the group has %zu",
                               list->count, count);
}

static md_status assign_listed(const colvars_reader *in, md_item item, md_member *members, size_t count,
                               bool mean_only, md_error *err)
{
    md_vec sum = {0};
    size_t read = 0;
    md_word word;
    for (double x; md_word_real(word = md_item_word(&item), &x); read++) {
        sum.at[read % 3] += x /= in->colvars->host.length;
        if (read < 3 * count)
            members[read / 3].reference.at[read % 3] = x;
    }
    if (word.length || (mean_only ? !read || read % 3 : read != 3 * count))
        return md_item_fail(&item, err, "takes three numbers for each of the %zu atoms", count);
    for (size_t m = 0; read != 3 * count && m < count; m++)
        members[m].reference = md_vec_scale(3 / (double)read, sum);
    return MD_OK;
}

md_status colvars_read_references(colvars_reader *in, md_item block, int32_t selection, bool mean_only,
                                  md_error *err)
{
    const md_selection *group = &in->system->selections.at[selection];
    const md_item listed = md_item_find(block, "refPositions");
    if (!group->count || !listed.line == !colvars_has(block, "refPositionsFile") ||
        (listed.line &&
         (colvars_has(block, "refPositionsCol") || colvars_has(block, "refPositionsColValue"))))
        return md_item_fail(&block, err, "needs real atoms, and either refPositions or refPositionsFile");
    md_member *members = in->system->members.at + group->first;
    if (listed.line)
        return assign_listed(in, listed, members, group->count, mean_only, err);
    positions list = {0};
    bool whole = false;
    md_status status = read_position_file(in, block, group->count, &list, &whole, err);
    if (status == MD_OK)
        status = assign_from_file(block, members, group->count, &list, whole, err);
    md_list_free(&list);
    return status;
}

/* The frame is a selection of its own even if it has the group's atoms, since its references may differ. */
static md_status read_frame(colvars_reader *in, md_item block, md_fit *fit, md_error *err)
{
    md_item frame = md_item_find(block, "fittingGroup");
    frame = frame.line ? frame : md_item_find(block, "refPositionsGroup");
    MD_TRY(md_items_check(frame, ATOM_KEYWORDS, err));
    MD_TRY(read_atoms(in, frame.line ? frame : block, &fit->frame, err));
    fit->moves_frame = true;
    READ_SWITCH(block, "enableFitGradients", &fit->moves_frame);
    if (fit->to_origin && !fit->turns && !colvars_has(block, "refPositions") &&
        !colvars_has(block, "refPositionsFile"))
        return MD_OK;
    return colvars_read_references(in, block, fit->frame, !fit->turns, err);
}

md_status colvars_read_group(colvars_reader *in, md_item block, int32_t *selection, bool *own_fit,
                             md_error *err)
{
    MD_TRY(md_items_check(block,
                          ATOM_KEYWORDS "dummyAtom centerToReference rotateToReference centerReference "
                                        "rotateReference centerToOrigin fittingGroup refPositionsGroup "
                                        "enableFitGradients refPositions refPositionsFile refPositionsCol "
                                        "refPositionsColValue",
                          err));
    md_fit fit = {0};
    static const char *const keywords[] = {"centerReference", "centerToReference", "rotateReference",
                                           "rotateToReference", "centerToOrigin"};
    *own_fit = false;
    for (int k = 0; k < 5; k++) {
        READ_SWITCH(block, keywords[k], k < 2 ? &fit.shifts : k < 4 ? &fit.turns : &fit.to_origin);
        *own_fit |= colvars_has(block, keywords[k]);
    }
    fit.shifts |= fit.to_origin;
    if ((fit.shifts || fit.turns) && colvars_has(block, "dummyAtom"))
        return colvars_fail(block, "dummyAtom", err, "cannot be fitted");
    MD_TRY(fit.shifts || fit.turns ? read_frame(in, block, &fit, err) : MD_OK);
    MD_TRY(read_atoms(in, block, selection, err));
    in->system->selections.at[*selection].fit = fit;
    return MD_OK;
}
