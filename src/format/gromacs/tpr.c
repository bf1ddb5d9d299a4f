/* The frame of a .tpr file: its header, names, groups and state. */
#include "format/gromacs/tpr_reader.h"

#include "format/text.h"

#include <math.h>
#include <string.h>

double tpr_decimal(tpr_reader *reader)
{
    const double value = md_get_real(&reader->in);
    reader->in.failed |= !isfinite(value);
    if (reader->in.failed || reader->in.real_bytes == 8 || value == 0)
        return reader->in.failed ? 0 : value;
    for (int digits = 6; digits < 9; digits++) {
        char text[32];
        double decimal;
        snprintf(text, sizeof text, "%.*g", digits, value);
        if (md_word_real(md_word_of(text), &decimal) && (float)decimal == (float)value)
            return decimal;
    }
    return value;
}

md_vec tpr_vector(tpr_reader *reader)
{
    md_vec vector = md_get_vector(&reader->in);
    reader->in.failed |= !(md_vec_length(vector) < MD_MAX_COORDINATE / 10);
    return vector;
}

bool tpr_flag(tpr_reader *reader)
{
    return md_get_unsigned(&reader->in, 1) != 0;
}

void tpr_string(tpr_reader *reader, tpr_name *name)
{
    const uint64_t length = md_get_unsigned(&reader->in, 8),
                   kept = length < sizeof name->text ? length : sizeof name->text - 1;
    md_get_bytes(&reader->in, name->text, kept);
    name->text[kept] = '\0';
    md_skip_bytes(&reader->in, length - kept);
}

md_status tpr_keep_text(tpr_reader *reader, md_tpr_settings *list, const char *key, md_error *err)
{
    const uint64_t length = md_get_unsigned(&reader->in, 8);
    reader->in.failed |= length > reader->in.left;
    if (reader->in.failed || !length)
        return MD_OK;
    MD_TRY(md_list_push(list, err, (md_tpr_setting){0}));
    md_tpr_setting *kept = &list->at[list->count - 1];
    if (!(kept->key = strdup(key)) || !(kept->value = calloc(length + 1, 1))) {
        free(kept->key), list->count--;
        return md_out_of_memory(err);
    }
    md_get_bytes(&reader->in, kept->value, length);
    return MD_OK;
}

int32_t tpr_index(tpr_reader *reader, size_t count)
{
    const int32_t index = md_get_int(&reader->in);
    reader->in.failed |= index < 0 || (size_t)index >= count;
    return reader->in.failed ? 0 : index;
}

const char *tpr_symbol(tpr_reader *reader)
{
    const int32_t index = tpr_index(reader, reader->symbols.count);
    return reader->in.failed ? "" : reader->symbols.at[index].text;
}

void tpr_skip_reals(tpr_reader *reader, uint64_t count)
{
    md_skip_bytes(&reader->in, count * (uint64_t)reader->in.real_bytes);
}

md_status tpr_check(const tpr_reader *reader, const char *part, md_error *err)
{
    return reader->in.failed ? md_fail(err, MD_BAD_INPUT, "%s is damaged in its %s", reader->path, part)
                             : MD_OK;
}

/* In the header, a string's length comes twice. */
static void read_header_string(md_binary *in, char *text, size_t size)
{
    md_skip_bytes(in, 4);
    md_get_string(in, text, size);
}

static md_status read_header(tpr_reader *reader, size_t *baths, md_error *err)
{
    enum { SETTINGS, TOPOLOGY, POSITIONS, VELOCITIES, FORCES, BOX, PARTS };
    md_binary *in = &reader->in;
    char program[64], tag[64];
    bool has[PARTS];
    read_header_string(in, program, sizeof program);
    in->real_bytes = md_get_int(in);
    reader->version = md_get_int(in);
    if (in->failed || strncmp(program, "VERSION ", 8) != 0 || (in->real_bytes != 4 && in->real_bytes != 8))
        return md_fail(err, MD_BAD_INPUT, "%s is not a .tpr file", reader->path);
    md_skip_bytes(in, 4);
    read_header_string(in, tag, sizeof tag);
    if (reader->version < TPR_OLDEST || reader->version > TPR_NEWEST ||
        (!in->failed && strcmp(tag, "release") != 0))
        return md_fail(err, MD_BAD_INPUT,
                       "%s has version %d, from GROMACS %s; anymd reads those of the releases 2020 to 2026",
                       reader->path, reader->version, program + 8);
    const int32_t atoms = md_get_int(in);
    *baths = (uint32_t)md_get_int(in);
    md_skip_bytes(in, 4 + (uint64_t)in->real_bytes); /* lambda */
    for (int part = 0; part < PARTS; part++)
        has[part] = md_get_int(in);
    const uint64_t body = md_get_unsigned(in, 8);
    if (in->failed || body > in->left)
        return md_fail(err, MD_BAD_INPUT, "%s is cut short", reader->path);
    in->left = body;
    if (!has[SETTINGS] || !has[TOPOLOGY] || !has[POSITIONS] || has[FORCES] || !has[BOX])
        return md_fail(err, MD_BAD_INPUT, "%s is not a whole run input", reader->path);
    in->failed = atoms < 1 || atoms > MD_MAX_ATOMS || (uint64_t)atoms > body / 12;
    reader->atoms = (size_t)atoms;
    reader->tpr->has_velocities = has[VELOCITIES];
    return tpr_check(reader, "header", err);
}

static md_status read_symbols(tpr_reader *reader, md_error *err)
{
    for (size_t left = md_get_count(&reader->in, 8); left > 0; left--) {
        tpr_name name;
        tpr_string(reader, &name);
        MD_TRY(md_list_push(&reader->symbols, err, name));
    }
    tpr_symbol(reader); /* the system's name */
    return tpr_check(reader, "names", err);
}

static md_status read_groups(tpr_reader *reader, md_error *err)
{
    md_binary *in = &reader->in;
    tpr_division *const end = reader->division + TPR_DIVISIONS;
    for (tpr_division *division = reader->division; division < end; division++)
        for (size_t left = md_get_count(in, 4); left > 0; left--)
            MD_TRY(md_list_push(&division->names, err, md_get_int(in)));
    for (size_t left = md_get_count(in, 4); left > 0; left--) {
        tpr_name name;
        md_word_copy(md_word_of(tpr_symbol(reader)), name.text, sizeof name.text);
        MD_TRY(md_list_push(&reader->group_names, err, name));
    }
    /* The user's names are followed by that of the other atoms, and then by those of any walls. */
    size_t rest = reader->group_names.count - 1;
    if (reader->group_names.count > 2 && strcmp(reader->group_names.at[rest].text, "wall1") == 0)
        rest -= 2;
    for (tpr_division *division = reader->division; division < end; division++) {
        const size_t count = md_get_count(in, 1);
        in->failed |= (count && count != reader->atoms) || division->names.count > UINT8_MAX + 1;
        for (size_t g = 0; g < division->names.count; g++) {
            in->failed |= (size_t)division->names.at[g] >= reader->group_names.count;
            division->named += (size_t)division->names.at[g] < rest;
        }
        if (count && !(division->group = malloc(count)))
            return md_out_of_memory(err);
        if (count)
            md_get_bytes(in, division->group, count);
    }
    const uint64_t excluded = reader->version >= TPR_EXCLUSION_GROUP ? md_get_unsigned(in, 8) : 0;
    if (excluded && !in->failed)
        tpr_refuse(reader, "%s", "a group of atoms that exclude each other");
    md_skip_bytes(in, 4 * excluded);
    return tpr_check(reader, "groups", err);
}

static md_vec in_box(const md_cell *cell, md_vec fractions)
{
    return md_vec_step(md_vec_step(md_vec_scale(fractions.x, cell->edge[0]), fractions.y, cell->edge[1]),
                       fractions.z, cell->edge[2]);
}

static md_status place_references(tpr_reader *reader, md_error *err)
{
    enum { STAY, ALL, CENTRE };
    enum { PERIODIC_IN_XY = 2 };
    const bool between_walls = tpr_number(reader, "pbc") == PERIODIC_IN_XY;
    md_system *system = &reader->tpr->system;
    const md_cell *cell = &reader->tpr->state.cell;
    const uint8_t *group =
        reader->version >= TPR_SEVERAL_CENTRES ? reader->division[TPR_MOMENTUM].group : NULL;
    for (size_t r = 0; r < system->position_restraints.count; r++) {
        md_position_restraint *restraint = &system->position_restraints.at[r];
        const size_t centre = group ? group[restraint->atom] : 0;
        reader->in.failed |= !reader->reference || (reader->reference_scaling == CENTRE &&
                                                    centre >= reader->reference_centres.count);
        if (reader->in.failed)
            break;
        const md_vec given = reader->reference[restraint->atom];
        restraint->reference =
            reader->reference_scaling == ALL ? in_box(cell, given) : md_vec_scale(10, given);
        if (reader->reference_scaling == CENTRE) {
            restraint->arm = restraint->reference;
            restraint->reference =
                md_vec_add(restraint->arm, in_box(cell, reader->reference_centres.at[centre]));
        }
        if (between_walls) /* only periodic axes are scaled */
            restraint->reference.z = 10 * given.z;
    }
    return tpr_check(reader, "restraints", err);
}

static md_status read_file(tpr_reader *reader, md_top_request *building, md_error *err)
{
    md_state *state = &reader->tpr->state;
    size_t baths;
    MD_TRY(read_header(reader, &baths, err));
    building->atoms = reader->atoms;
    MD_TRY(md_state_create(state, reader->atoms, err));
    for (int i = 0; i < 9; i++)
        state->cell.edge[i / 3].at[i % 3] = 10 * tpr_decimal(reader);
    for (int e = 0; e < 3; e++)
        reader->in.failed |= !(md_vec_length(state->cell.edge[e]) < MD_MAX_COORDINATE);
    tpr_skip_reals(reader, 18 + baths); /* the box's shape and velocity, and the baths' variables */
    MD_TRY(read_symbols(reader, err));
    MD_TRY(tpr_read_topology(reader, err));
    MD_TRY(read_groups(reader, err));
    for (size_t a = 0; a < reader->atoms; a++)
        state->position[a] = md_vec_scale(10, tpr_vector(reader));
    for (size_t a = 0; reader->tpr->has_velocities && a < reader->atoms; a++)
        state->velocity[a] = md_vec_scale(10, tpr_vector(reader));
    MD_TRY(tpr_check(reader, "coordinates", err));
    MD_TRY(tpr_read_settings(reader, err));
    building->changes = tpr_number(reader, "free-energy") != 0;
    building->distance_restraint_constant = tpr_number(reader, "disre-fc");
    building->spreads_restraints_evenly = tpr_number(reader, "disre-weighting") != 0;
    MD_TRY(top_build(&reader->top, err));
    return place_references(reader, err);
}

md_status md_tpr_read(md_tpr *tpr, const md_top_request *request, md_error *err)
{
    md_top_request building = {.path = request->path,
                               .tables = request->tables,
                               .table_count = request->table_count,
                               .keeps_constant_terms = true};
    tpr_reader reader = {.path = request->path,
                         .tpr = tpr,
                         .remarks = request->remarks,
                         .top = {.request = &building,
                                 .system = &tpr->system,
                                 .remarks = request->remarks,
                                 .combination_rule = 1}};
    *tpr = (md_tpr){0};
    MD_TRY(md_binary_open(&reader.in, request->path, err));
    const md_status status = read_file(&reader, &building, err);
    tpr->summary = reader.top.summary;
    md_binary_close(&reader.in);
    top_free_reader(&reader.top);
    md_list_free(&reader.symbols);
    md_list_free(&reader.group_names);
    md_list_free(&reader.reference_centres);
    for (int d = 0; d < TPR_DIVISIONS; d++) {
        md_list_free(&reader.division[d].names);
        free(reader.division[d].group);
    }
    free(reader.reference);
    return status;
}

void md_tpr_free_settings(md_tpr_settings *settings)
{
    for (size_t s = 0; s < settings->count; s++) {
        free(settings->at[s].key);
        free(settings->at[s].value);
    }
    md_list_free(settings);
}
