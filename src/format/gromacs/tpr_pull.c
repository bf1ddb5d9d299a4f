/* The pull code's part of a .tpr file, under the keys of an .mdp file. */
#include "format/gromacs/tpr_reader.h"

#include <string.h>

typedef struct {
    char text[48];
} key;

static key key_of(const char *stem, size_t number, const char *ending)
{
    key made;
    snprintf(made.text, sizeof made.text, "pull-%s%zu-%s", stem, number, ending);
    return made;
}

static md_status read_reals(tpr_reader *reader, const char *name, size_t count, md_error *err)
{
    for (; count > 0; count--)
        MD_TRY(tpr_add_number(reader, name, tpr_decimal(reader), err));
    return MD_OK;
}

static md_status read_flags(tpr_reader *reader, const char *names, md_error *err)
{
    char name[48];
    for (md_word word; (word = md_word_next(&names)).length;) {
        md_word_copy(word, name, sizeof name);
        MD_TRY(tpr_add_choice(reader, name, "no yes", tpr_flag(reader), err));
    }
    return MD_OK;
}

/* Group 0 is the fixed point, and has no atoms. */
static md_status read_group(tpr_reader *reader, size_t number, md_error *err)
{
    md_ndx *index = &reader->tpr->groups;
    const size_t first = index->atoms.count, count = md_get_count(&reader->in, 4);
    const key name = key_of("(group)", number, "atoms");
    for (size_t i = 0; i < count; i++)
        MD_TRY(md_list_push(&index->atoms, err, tpr_index(reader, reader->atoms)));
    MD_TRY(md_list_push(&index->groups, err, (md_ndx_group){NULL, first, count}));
    if (!(index->groups.at[index->groups.count - 1].name = strdup(name.text)))
        return md_out_of_memory(err);
    MD_TRY(tpr_add_choice(reader, number ? key_of("group", number, "name").text : NULL, name.text, 0, err));
    MD_TRY(read_reals(reader, key_of("group", number, "weights").text, md_get_count(&reader->in, 4), err));
    const double atom = md_get_int(&reader->in);
    return tpr_add_number(reader, number ? key_of("group", number, "pbcatom").text : NULL,
                          atom < 0 ? -1 : atom + 1, err);
}

/* grompp has already added the start to the reference. */
static md_status read_coordinate(tpr_reader *reader, size_t number, md_error *err)
{
    enum { EXTERNAL = 5 };
    md_binary *in = &reader->in;
    tpr_name provider;
    const int32_t type = md_get_int(in);
#define KEY(ending) key_of("coord", number, ending).text
    MD_TRY(tpr_add_choice(
        reader, KEY("type"),
        "umbrella constraint constant-force flat-bottom flat-bottom-high external-potential", type, err));
    if (type == EXTERNAL)
        tpr_string(reader, &provider);
    MD_TRY(tpr_add_choice(
        reader, KEY("geometry"),
        "distance direction cylinder direction-periodic direction-relative angle dihedral angle-axis "
        "transformation",
        md_get_int(in), err));
    for (int32_t groups = tpr_index(reader, 7); groups > 0; groups--)
        MD_TRY(tpr_add_number(reader, KEY("groups"), md_get_int(in), err));
    for (int d = 0; d < 3; d++)
        MD_TRY(tpr_add_choice(reader, KEY("dim"), "N Y", md_get_int(in) != 0, err));
    if (reader->version >= TPR_TRANSFORMATION)
        MD_TRY(tpr_keep_text(reader, &reader->tpr->settings, KEY("expression"), err));
    MD_TRY(read_reals(reader, KEY("origin"), 3, err));
    MD_TRY(read_reals(reader, KEY("vec"), 3, err));
    (void)tpr_flag(reader);
    MD_TRY(read_reals(reader, KEY("init"), 1, err));
    MD_TRY(read_reals(reader, KEY("rate"), 1, err));
    MD_TRY(read_reals(reader, KEY("k"), 1, err));
    return read_reals(reader, KEY("kB"), 1, err);
}

md_status tpr_read_pulling(tpr_reader *reader, md_error *err)
{
    enum { MOST = 10000 };
    md_binary *in = &reader->in;
    if (!tpr_flag(reader))
        return MD_OK;
    const size_t groups = (size_t)tpr_index(reader, MOST + 2),
                 coordinates = (size_t)tpr_index(reader, MOST + 1);
    MD_TRY(tpr_add_choice(reader, "pull", "yes", 0, err));
    MD_TRY(tpr_add_number(reader, "pull-ngroups", (double)groups - 1, err));
    MD_TRY(tpr_add_number(reader, "pull-ncoords", (double)coordinates, err));
    MD_TRY(read_reals(reader, "pull-cylinder-r", 1, err));
    tpr_skip_reals(reader, 1); /* the tolerance of constraints */
    MD_TRY(read_flags(reader, "pull-print-com pull-print-ref-value pull-print-components", err));
    MD_TRY(tpr_add_number(reader, "pull-nstxout", md_get_int(in), err));
    MD_TRY(tpr_add_number(reader, "pull-nstfout", md_get_int(in), err));
    MD_TRY(read_flags(reader, "pull-pbc-ref-prev-step-com", err));
    for (size_t g = 0; g < groups; g++)
        MD_TRY(read_group(reader, g, err));
    for (size_t c = 1; c <= coordinates; c++)
        MD_TRY(read_coordinate(reader, c, err));
    return read_flags(reader, "pull-xout-average pull-fout-average", err);
}
