/* The settings of GROMACS's modules, which a .tpr file holds as a tree. */
#include "format/gromacs/tpr_reader.h"

#include <stdio.h>
#include <string.h>

enum { MOST_DEPTH = 16 };

/* A value in the tree of modules' settings, with the names of those that it is in. */
typedef struct node {
    const struct node *parent;
    tpr_name name;
    int depth;
} node;

static md_status take_tree_number(tpr_reader *reader, const node *at, double value, md_error *err)
{
    const node *axis = at->parent, *module = axis ? axis->parent : NULL;
    if (!module || strcmp(module->name.text, "electric-field") != 0)
        return MD_OK;
    char key[96];
    snprintf(key, sizeof key, "electric-field-%s", axis->name.text);
    return tpr_add_number(reader, key, value, err);
}

static md_status read_tree(tpr_reader *reader, const node *at, int tag, md_error *err)
{
    md_binary *in = &reader->in;
    tpr_name text;
    in->failed |= at->depth > MOST_DEPTH || !tag || !strchr("OAsbcuilfd", tag);
    MD_TRY(tpr_check(reader, "modules' settings", err));
    if (tag == 'O' || tag == 'A')
        for (size_t left = md_get_count(in, 2); left > 0; left--) {
            node inner = {at, {""}, at->depth + 1};
            if (tag == 'O')
                tpr_string(reader, &inner.name);
            MD_TRY(read_tree(reader, &inner, (int)md_get_unsigned(in, 1), err));
        }
    else if (tag == 'f' || tag == 'd')
        return take_tree_number(reader, at,
                                tag == 'd'            ? md_get_double(in)
                                : in->real_bytes == 4 ? tpr_decimal(reader)
                                                      : md_get_float(in),
                                err);
    else if (tag == 's' && at->depth == 1 && strncmp(at->name.text, "colvars-", 8) == 0)
        return tpr_keep_text(reader, &reader->tpr->carried, at->name.text, err);
    else if (tag == 's')
        tpr_string(reader, &text);
    else if (tag != 'b')
        md_skip_bytes(in, tag == 'l' ? 8 : tag == 'i' ? 4 : 1);
    else if (!tpr_flag(reader) || !at->parent || strcmp(at->name.text, "active") != 0)
        return MD_OK;
    else if (strcmp(at->parent->name.text, "colvars") == 0)
        return tpr_add_choice(reader, "colvars-active", "no yes", 1, err);
    else
        tpr_refuse(reader, "%s-active = true", at->parent->name.text);
    return MD_OK;
}

md_status tpr_read_tree(tpr_reader *reader, md_error *err)
{
    return read_tree(reader, &(node){0}, 'O', err);
}
