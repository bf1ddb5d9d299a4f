#include "format/charmm/parameters.h"

#include "model/units.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { AMBIGUOUS = MD_MAX_TYPE_NAMES, MAX_PATTERNS = 256 };

void md_parameters_free(md_charmm_parameters *parameters)
{
    for (size_t i = 0; i < parameters->types.count; i++)
        free(parameters->types.at[i].first_nbfix);
    md_list_free(&parameters->types);
    md_list_free(&parameters->patterns);
    md_list_free(&parameters->entries);
    md_list_free(&parameters->cmap_values);
    md_map_free(&parameters->type_by_name);
    md_map_free(&parameters->type_by_number);
    for (int kind = 0; kind < MD_PARAMETER_KINDS; kind++)
        md_map_free(&parameters->entry_by_types[kind]);
}

int md_parameter_atoms(md_parameter_kind kind)
{
    static const int atoms[MD_PARAMETER_KINDS] = {2, 3, 4, 4, 8, 2, 2};
    return atoms[kind];
}

static md_key name_key(const char *name)
{
    md_key key = {0};
    for (; *name; name++)
        key.low = key.low << 8 | (uint8_t)toupper((unsigned char)*name);
    return key;
}

/* The same in both directions, except for CMAP. */
static md_key types_key(md_parameter_kind kind, const int32_t *types)
{
    const int count = md_parameter_atoms(kind);
    uint64_t forward[2] = {0}, backward = 0;
    for (int i = 0; i < count; i++) {
        forward[i / 4] = forward[i / 4] << 16 | (uint16_t)types[i];
        backward = backward << 16 | (uint16_t)types[count - 1 - i];
    }
    return (md_key){count <= 4 && backward < forward[0] ? backward : forward[0], forward[1]};
}

int32_t md_parameters_type(const md_charmm_parameters *parameters, const char *name)
{
    int32_t type = md_map_get(&parameters->type_by_name, name_key(name));
    int64_t number;
    if (type < 0 && md_word_integer(md_word_of(name), &number))
        type = md_map_get(&parameters->type_by_number, (md_key){(uint64_t)number, 0});
    return type == AMBIGUOUS ? -1 : type;
}

/* A star stands for the rest of the name and % for one character. */
static bool matches(const char *pattern, const char *name)
{
    for (; *name && (*pattern == '%' || toupper((unsigned char)*pattern) == toupper((unsigned char)*name));
         name++)
        pattern++;
    return *pattern == '*' || (!*pattern && !*name);
}

const md_atom_type *md_parameters_lj(const md_charmm_parameters *parameters, int32_t type)
{
    const md_atom_type *types = parameters->types.at;
    if (types[type].has_lj)
        return &types[type];
    for (size_t p = 0; p < parameters->patterns.count; p++) {
        const md_atom_type *pattern = &types[parameters->patterns.at[p]];
        if (pattern->has_lj && matches(pattern->name, types[type].name))
            return pattern;
    }
    return NULL;
}

md_status md_parameters_check(const md_charmm_parameters *parameters, md_error *err)
{
    for (int32_t i = 0; i < (int32_t)parameters->types.count; i++) {
        const md_atom_type *type = &parameters->types.at[i];
        if (type->first_nbfix && !md_parameters_lj(parameters, i))
            return md_fail(err, MD_BAD_INPUT,
                           "%s: NBFIX names the atom type %s, which no parameter file defines",
                           type->first_nbfix, type->name);
    }
    return MD_OK;
}

int32_t md_parameters_find(const md_charmm_parameters *parameters, md_parameter_kind kind,
                           const int32_t *types)
{
    const md_map *table = &parameters->entry_by_types[kind];
    int32_t found = md_map_get(table, types_key(kind, types));
    if (found >= 0 || md_parameter_atoms(kind) != 4)
        return found;
    const int32_t any = md_map_get(&parameters->type_by_name, name_key("X"));
    for (int mask = 1; any >= 0 && mask < 16; mask++) {
        int32_t masked[8] = {0};
        for (int i = 0; i < 4; i++)
            masked[i] = mask >> i & 1 ? any : types[i];
        const int32_t entry = md_map_get(table, types_key(kind, masked));
        if (entry >= 0 && (found < 0 || entry < found))
            found = entry;
    }
    return found;
}

md_status md_parameters_add_type(md_charmm_parameters *parameters, const md_text *text, md_word name,
                                 int32_t *type, md_error *err)
{
    md_atom_type added = {0};
    if (!md_word_copy(name, added.name, sizeof added.name))
        return md_text_fail(text, err, "the atom type \"%.*s\" has more than 8 characters",
                            MD_WORD_ARGS(name));
    *type = md_map_get(&parameters->type_by_name, name_key(added.name));
    if (*type >= 0)
        return MD_OK;
    if (parameters->types.count == MD_MAX_TYPE_NAMES)
        return md_text_fail(text, err, "more than %d atom types", MD_MAX_TYPE_NAMES);
    *type = (int32_t)parameters->types.count;
    if (strpbrk(added.name, "*%")) {
        if (parameters->patterns.count == MAX_PATTERNS)
            return md_text_fail(text, err, "more than %d atom types have * or %% in their names",
                                MAX_PATTERNS);
        MD_TRY(md_list_push(&parameters->patterns, err, *type));
    }
    MD_TRY(md_list_push(&parameters->types, err, added));
    return md_map_put(&parameters->type_by_name, name_key(added.name), *type, err);
}

md_status md_parameters_number_type(md_charmm_parameters *parameters, int32_t number, int32_t type,
                                    md_error *err)
{
    const md_key key = {(uint64_t)number, 0};
    const int32_t earlier = md_map_get(&parameters->type_by_number, key);
    return md_map_put(&parameters->type_by_number, key, earlier < 0 || earlier == type ? type : AMBIGUOUS,
                      err);
}

md_status md_parameters_entry(md_charmm_parameters *parameters, const md_text *text, md_parameter_kind kind,
                              const md_word *names, md_parameter **entry, md_error *err)
{
    int32_t types[8] = {0};
    for (int i = 0; i < md_parameter_atoms(kind); i++) {
        MD_TRY(md_parameters_add_type(parameters, text, names[i], &types[i], err));
        md_atom_type *type = &parameters->types.at[types[i]];
        if (kind == MD_PARAMETER_PAIR && !type->has_lj && !type->first_nbfix &&
            asprintf(&type->first_nbfix, "%s:%zu", text->path, text->number) < 0) {
            type->first_nbfix = NULL;
            return md_out_of_memory(err);
        }
    }
    const md_key key = types_key(kind, types);
    int32_t index = md_map_get(&parameters->entry_by_types[kind], key);
    if (index < 0) {
        index = (int32_t)parameters->entries.count;
        MD_TRY(md_list_push(&parameters->entries, err, (md_parameter){.torsion = {0}}));
        MD_TRY(md_map_put(&parameters->entry_by_types[kind], key, index, err));
    }
    *entry = &parameters->entries.at[index];
    return MD_OK;
}

md_status md_read_reals(const md_text *text, const md_word *words, size_t count, double *values,
                        md_error *err)
{
    for (size_t i = 0; i < count; i++)
        MD_TRY(md_text_real(text, words[i], "a number", &values[i], err));
    return MD_OK;
}

md_status md_read_torsion_term(const md_text *text, const md_word *words, md_torsion_term *term,
                               md_error *err)
{
    double value[3];
    MD_TRY(md_read_reals(text, words, 3, value, err));
    if (value[1] != rint(value[1]) || value[1] < 0 || value[1] > 100)
        return md_text_fail(text, err, "the periodicity %g is not a whole number from 0 to 100", value[1]);
    *term = (md_torsion_term){.k = value[0], .n = (int32_t)value[1], .phase = value[2] * MD_PI / 180};
    return MD_OK;
}

md_lj md_lj_from_well(double depth, double minimum)
{
    const double cube = minimum * minimum * minimum, sixth = cube * cube;
    return (md_lj){.c12 = depth * sixth * sixth, .c6 = 2 * depth * sixth};
}
