#include "format/gromacs/cpt.h"

#include "format/gromacs/cpt_tree.h"
#include "format/text.h"
#include "model/units.h"

#include <math.h>
#include <string.h>

enum { START_MARK = 171817, END_MARK = 171819, CHECKSUM_BYTES = 16, LAMBDA_COMPONENTS = 7 };
enum { OLDEST_VERSION = 21, MODULAR_VERSION = 22, NEWEST_VERSION = 23 };

#define OWN_PROGRAM "anymd"

/* An array has its length and one of these types. */
enum { INTS, FLOATS, DOUBLES };

/* The arrays of the state, in their order. Each has a bit in the header. */
enum {
    LAMBDAS,
    BOX,
    BOX_SHAPE,
    BOX_VELOCITY,
    LAST_PRESSURE,
    BATH_POSITIONS,
    BATH_ENERGIES,
    POSITIONS,
    VELOCITIES,
    CONSTRAINT_VIRIAL = 17,
    BATH_VELOCITIES,
    PISTON_VELOCITY,
    FIRST_VOLUME,
    PISTON_BATH_POSITIONS,
    PISTON_BATH_VELOCITIES,
    FORCE_VIRIAL,
    LAMBDA_STATE,
    BAROSTAT_ENERGY = 27,
    PULL_CENTRES,
    ENTRIES
};

/* The same for the energies' history, in which some entries are single numbers; and for the kinetic energies,
 * of which some have their number of tensors first. */
enum {
    TERM_COUNT,
    FRAME_DEVIATIONS,
    FRAME_SUMS,
    FRAME_SAMPLES,
    RUN_SUMS,
    RUN_SAMPLES,
    FRAME_STEPS,
    RUN_STEPS,
    HISTORY_ENTRIES
};
enum { KINETIC_ENTRIES = 10, KINETIC_TENSORS = 1 << 1 | 1 << 4 | 1 << 5 };

/* GROMACS's numbers for them. */
enum { VELOCITY_VERLET = 10, VELOCITY_VERLET_AVERAGED };
enum { BERENDSEN = 1, NOSE_HOOVER, VELOCITY_RESCALING = 6 };
enum { PARRINELLO_RAHMAN = 2, MTTK = 4, CELL_RESCALING };
enum { SEMI_ISOTROPIC = 1 };

bool md_is_cpt(const char *path)
{
    md_binary in;
    md_error unreadable;
    const bool is_cpt = md_binary_open(&in, path, &unreadable) == MD_OK && md_get_int(&in) == START_MARK;
    md_binary_close(&in);
    return is_cpt;
}

/* NULL for an entry that is an array. */
static int64_t *count_of(md_cpt *cpt, int entry)
{
    int64_t *const counts[HISTORY_ENTRIES] = {[FRAME_SAMPLES] = &cpt->samples_since_frame,
                                              [RUN_SAMPLES] = &cpt->samples,
                                              [FRAME_STEPS] = &cpt->steps_since_frame,
                                              [RUN_STEPS] = &cpt->steps};
    return counts[entry];
}

static double *sum_of(md_edr_history *term, int entry)
{
    return entry == FRAME_DEVIATIONS ? &term->since_frame.squared_deviations
           : entry == FRAME_SUMS     ? &term->since_frame.sum
                                     : &term->over_run;
}

typedef struct {
    md_binary in;
    const char *path;
    bool own;
    uint32_t state_flags, kinetic_flags, history_flags;
    bool has_modules; /* that anymd lacks, whose data come before the list of files */
    bool has_pull_sums;
} reader;

static md_status fail_as_damaged(md_cpt *cpt, const reader *r, md_error *err)
{
    cpt->damaged = true;
    return md_fail(err, MD_BAD_INPUT, "%s is damaged or cut short", r->path);
}

static md_status read_header(reader *r, md_cpt *cpt, md_state *state, md_error *err)
{
    md_binary *in = &r->in;
    char program[64], other[4];
    in->failed |= md_get_int(in) != START_MARK;
    md_get_string(in, program, sizeof program);
    for (int i = 0; i < 5; i++)
        md_get_string(in, other, sizeof other);
    const int32_t version = md_get_int(in);
    r->own = strncmp(program, OWN_PROGRAM, strlen(OWN_PROGRAM)) == 0;
    if (!in->failed && (version < OLDEST_VERSION || version > NEWEST_VERSION))
        return md_fail(err, MD_BAD_INPUT,
                       "%s has version %d, from GROMACS %s; anymd reads those of the releases 2020 to 2026",
                       r->path, version, program);
    md_skip_bytes(in, 4); /* the precision */
    md_get_string(in, other, sizeof other);
    const int32_t atoms = md_get_int(in);
    cpt->layout.baths = md_get_int(in);
    cpt->layout.chain_length = md_get_int(in);
    md_skip_bytes(in, 8); /* the counts of the barostat's baths and of lambda states */
    cpt->layout.integrator = md_get_int(in);
    cpt->velocities_lag =
        cpt->layout.integrator != VELOCITY_VERLET && cpt->layout.integrator != VELOCITY_VERLET_AVERAGED;
    cpt->part = md_get_int(in);
    state->step = md_get_long(in);
    cpt->time = md_get_double(in);
    md_skip_bytes(in, 20); /* the ranks */
    r->state_flags = (uint32_t)md_get_int(in);
    r->kinetic_flags = (uint32_t)md_get_int(in);
    r->history_flags = (uint32_t)md_get_int(in);
    for (int module = 0; module < 4; module++)
        r->has_modules |= md_get_int(in) != 0;
    r->has_pull_sums = md_get_int(in) != 0;
    cpt->modular = version >= MODULAR_VERSION && md_get_int(in);
    if (in->failed || cpt->part < 0)
        return fail_as_damaged(cpt, r, err);
    if (cpt->modular && r->has_modules)
        return md_fail(
            err, MD_BAD_INPUT,
            "%s is from md-vv with a method whose data anymd cannot read; give it to gmx grompp -t", r->path);
    return (size_t)atoms == state->atoms
               ? MD_OK
               : md_fail(err, MD_BAD_INPUT, "%s is from another system, with another number of atoms",
                         r->path);
}

/* Gives the array's length, and readies the reader for its numbers. */
static size_t begin_array(md_binary *in)
{
    const size_t count = md_get_count(in, 4);
    const int32_t type = md_get_int(in);
    in->failed |= type < INTS || type > DOUBLES;
    in->real_bytes = type == DOUBLES ? 8 : 4;
    return count;
}

static void skip_array(md_binary *in)
{
    const size_t count = begin_array(in);
    md_skip_bytes(in, count * (uint64_t)in->real_bytes);
}

static void read_vectors(md_binary *in, md_vec *vector, size_t count)
{
    in->failed |= begin_array(in) != 3 * count;
    for (size_t i = 0; i < count; i++) {
        vector[i] = md_vec_scale(10, md_get_vector(in));
        in->failed |= !(md_vec_length(vector[i]) < MD_MAX_COORDINATE);
    }
}

static bool is_of_chains(int entry)
{
    return entry == BATH_POSITIONS || entry == BATH_VELOCITIES || entry == PISTON_BATH_POSITIONS ||
           entry == PISTON_BATH_VELOCITIES;
}

/* Such an entry lists one chain after another. NULL for a link that the model has no room for. */
static double *chain_variable(md_cpt *cpt, int entry, size_t index)
{
    const size_t length = cpt->layout.chain_length > 1 ? (size_t)cpt->layout.chain_length : 1;
    const bool of_piston = entry >= PISTON_BATH_POSITIONS;
    if (index % length >= MD_LONGEST_CHAIN || index / length >= (of_piston ? 1 : MD_MAX_BATHS))
        return NULL;
    md_chain *chain = of_piston ? &cpt->couplings.piston_bath : &cpt->couplings.bath[index / length];
    return (entry == BATH_POSITIONS || entry == PISTON_BATH_POSITIONS ? chain->position : chain->friction) +
           index % length;
}

static void read_coupling(md_binary *in, md_cpt *cpt, int entry)
{
    for (size_t i = 0, count = begin_array(in); i < count; i++) {
        const double value = md_get_real(in);
        in->failed |= !isfinite(value);
        if (entry == BOX_VELOCITY && i < 9)
            cpt->couplings.edge_velocity.at[i / 3][i % 3] = 10 * value;
        else if (entry == PISTON_VELOCITY)
            cpt->couplings.strain_rate = value;
        else if (is_of_chains(entry) && chain_variable(cpt, entry, i))
            *chain_variable(cpt, entry, i) = value;
    }
}

static void read_state(reader *r, md_cpt *cpt, md_state *state)
{
    const uint32_t needed = 1U << BOX | 1U << POSITIONS | 1U << VELOCITIES;
    md_binary *in = &r->in;
    in->failed |= (r->state_flags & needed) != needed || r->state_flags >> ENTRIES;
    for (int entry = 0; entry < ENTRIES; entry++) {
        if (!(r->state_flags >> entry & 1))
            continue;
        if (entry == BOX)
            read_vectors(in, state->cell.edge, 3);
        else if (entry == POSITIONS || entry == VELOCITIES)
            read_vectors(in, entry == POSITIONS ? state->position : state->velocity, state->atoms);
        else if (entry == BATH_ENERGIES || entry == BAROSTAT_ENERGY)
            for (size_t left = begin_array(in); left > 0; left--)
                cpt->bath_energy += md_get_real(in) / MD_KJ_PER_KCAL;
        else if (entry == BOX_VELOCITY || entry == PISTON_VELOCITY || is_of_chains(entry))
            read_coupling(in, cpt, entry);
        else
            skip_array(in);
    }
    in->failed |= !isfinite(cpt->bath_energy) || !(md_cell_volume(&state->cell) > 0);
}

static md_status read_history(reader *r, md_cpt *cpt, md_error *err)
{
    md_binary *in = &r->in;
    for (int entry = 0; entry < KINETIC_ENTRIES; entry++)
        if (r->kinetic_flags >> entry & 1) {
            md_skip_bytes(in, KINETIC_TENSORS >> entry & 1 ? 4 : 0);
            skip_array(in);
        }
    for (int entry = 0; entry < HISTORY_ENTRIES; entry++) {
        int64_t *count = count_of(cpt, entry);
        if (!(r->history_flags >> entry & 1))
            continue;
        if (count) {
            *count = md_get_long(in);
            in->failed |= *count < 0 || *count > INT64_MAX / 4;
        } else if (entry == TERM_COUNT) {
            skip_array(in);
        } else {
            for (size_t t = 0, terms = begin_array(in); t < terms; t++) {
                MD_TRY(t == cpt->terms.count ? md_list_push(&cpt->terms, err, (md_edr_history){0}) : MD_OK);
                *sum_of(&cpt->terms.at[t], entry) = md_get_real(in);
            }
        }
    }
    return MD_OK;
}

static void skip_arrays(md_binary *in, size_t count)
{
    for (; count > 0 && !in->failed; count--)
        skip_array(in);
}

/* The samples of lambda that wait for the .edr file, and the sums for the pull code's averages. */
static void skip_unwritten_samples(reader *r)
{
    enum { LAMBDA_STARTS = 2, COORDINATE_SUMS = 15, GROUP_SUMS = 3 };
    md_binary *in = &r->in;
    if (r->history_flags >> HISTORY_ENTRIES)
        skip_arrays(in, md_get_count(in, 8) + LAMBDA_STARTS);
    if (!r->has_pull_sums)
        return;
    const size_t coordinates = md_get_count(in, 8), groups = md_get_count(in, 8);
    md_skip_bytes(in, 8); /* how many steps they cover */
    skip_arrays(in, COORDINATE_SUMS * coordinates + GROUP_SUMS * groups);
}

static void read_files(md_binary *in, md_cpt *cpt)
{
    for (size_t left = md_get_count(in, 16); left > 0; left--) {
        md_cpt_file file;
        md_get_string(in, file.path, sizeof file.path);
        file.size = md_get_long(in);
        md_skip_bytes(in, 4 + 4 * CHECKSUM_BYTES);
        if (cpt->files < MD_CPT_FILES)
            cpt->file[cpt->files++] = file;
    }
}

static md_status read_cpt(reader *r, md_cpt *cpt, md_state *state, md_error *err)
{
    md_binary *in = &r->in;
    MD_TRY(read_header(r, cpt, state, err));
    read_state(r, cpt, state);
    if (!r->has_modules) {
        MD_TRY(read_history(r, cpt, err));
        skip_unwritten_samples(r);
        read_files(in, cpt);
    }
    if (cpt->modular)
        md_cpt_read_trees(in, cpt, state);
    md_skip_bytes(in, r->own || in->left < 4 ? 4 : in->left - 4); /* the modules' data */
    in->failed |= md_get_int(in) != END_MARK;
    cpt->own_part = r->own ? (int64_t)(in->size - in->left) : 0;
    return in->failed ? fail_as_damaged(cpt, r, err) : MD_OK;
}

md_status md_cpt_read(md_cpt *cpt, md_state *state, const char *path, md_error *err)
{
    reader r = {.path = path};
    *cpt = (md_cpt){0};
    MD_TRY(md_binary_open(&r.in, path, err));
    const md_status status = read_cpt(&r, cpt, state, err);
    md_binary_close(&r.in);
    return status;
}

static uint32_t state_flags(const md_cpt_layout *layout)
{
    uint32_t flags = 1U << BOX | 1U << POSITIONS | 1U << VELOCITIES;
    if (layout->barostat && layout->geometry <= SEMI_ISOTROPIC)
        flags |= 1U << BOX_SHAPE;
    if (layout->barostat == PARRINELLO_RAHMAN || layout->barostat == MTTK)
        flags |= 1U << BOX_VELOCITY | 1U << LAST_PRESSURE;
    if (layout->barostat == MTTK)
        flags |= 1U << CONSTRAINT_VIRIAL | 1U << FORCE_VIRIAL | 1U << PISTON_VELOCITY | 1U << FIRST_VOLUME |
                 1U << PISTON_BATH_POSITIONS | 1U << PISTON_BATH_VELOCITIES;
    if (layout->barostat == BERENDSEN || layout->barostat == CELL_RESCALING)
        flags |= 1U << BAROSTAT_ENERGY;
    if (layout->thermostat == NOSE_HOOVER)
        flags |= 1U << BATH_POSITIONS | 1U << BATH_VELOCITIES;
    if (layout->thermostat == BERENDSEN || layout->thermostat == VELOCITY_RESCALING)
        flags |= 1U << BATH_ENERGIES;
    return flags | (layout->has_lambdas ? 1U << LAMBDAS | 1U << LAMBDA_STATE : 0);
}

static void put_string(md_output *output, const char *text)
{
    md_put_bytes(output, text, strlen(text));
}

static void put_ints(md_output *output, const int32_t *value, size_t count)
{
    for (size_t i = 0; i < count; i++)
        md_put_int(output, value[i]);
}

#define PUT_INTS(output, ...)                                                                                \
    put_ints(output, (int32_t[]){__VA_ARGS__}, sizeof((int32_t[]){__VA_ARGS__}) / sizeof(int32_t))

static void put_vectors(md_output *output, const md_vec *vector, size_t count, double scale)
{
    PUT_INTS(output, 3 * (int32_t)count, FLOATS);
    md_put_vectors(output, vector, count, scale);
}

/* All but the first are zero. */
static void put_array(md_output *output, int32_t count, int32_t type, double first)
{
    PUT_INTS(output, count, type);
    for (int32_t i = 0; i < count; i++)
        (type == FLOATS ? md_put_float : md_put_double)(output, i ? 0 : first);
}

static void put_chains(md_output *output, const md_cpt *cpt, int entry)
{
    const int32_t count = (entry >= PISTON_BATH_POSITIONS ? 1 : cpt->layout.baths) * cpt->layout.chain_length;
    PUT_INTS(output, count, DOUBLES);
    for (int32_t i = 0; i < count; i++) {
        const double *value = chain_variable((md_cpt *)cpt, entry, (size_t)i);
        md_put_double(output, value ? *value : 0);
    }
}

static void put_tensor(md_output *output, const md_tensor *tensor, double scale)
{
    PUT_INTS(output, 9, FLOATS);
    for (int i = 0; i < 9; i++)
        md_put_float(output, scale * tensor->at[i / 3][i % 3]);
}

static void put_pull_centres(md_output *output, const md_cpt *cpt)
{
    PUT_INTS(output, 3 * (int32_t)cpt->pull_centres.count, DOUBLES);
    for (size_t i = 0; i < 3 * cpt->pull_centres.count; i++)
        md_put_double(output, 0.1 * cpt->pull_centres.at[i / 3].at[i % 3]);
}

static void write_entry(md_output *output, const md_cpt *cpt, const md_state *state, int entry)
{
    const md_cpt_layout *layout = &cpt->layout;
    const double bath_energy = cpt->bath_energy * MD_KJ_PER_KCAL;
    if (entry == BOX || entry == BOX_SHAPE)
        put_vectors(output, state->cell.edge, 3, entry == BOX ? 0.1 : 1 / state->cell.edge[0].x);
    else if (entry == POSITIONS || entry == VELOCITIES)
        put_vectors(output, entry == POSITIONS ? state->position : state->velocity, state->atoms, 0.1);
    else if (entry == LAMBDAS) /* GROMACS works them out from the state and the step */
        put_array(output, LAMBDA_COMPONENTS, FLOATS, 0);
    else if (entry == LAMBDA_STATE)
        PUT_INTS(output, 1, INTS, cpt->lambda_state);
    else if (entry == BATH_ENERGIES)
        put_array(output, layout->baths, DOUBLES, bath_energy);
    else if (entry == BAROSTAT_ENERGY)
        put_array(output, 1, DOUBLES, state_flags(layout) >> BATH_ENERGIES & 1 ? 0 : bath_energy);
    else if (is_of_chains(entry))
        put_chains(output, cpt, entry);
    else if (entry == PULL_CENTRES)
        put_pull_centres(output, cpt);
    else if (entry == BOX_VELOCITY)
        put_tensor(output, &cpt->couplings.edge_velocity, 0.1);
    else if (entry == LAST_PRESSURE)
        put_tensor(output, &cpt->couplings.pressure, 1);
    else if (entry == PISTON_VELOCITY || entry == FIRST_VOLUME)
        put_array(output, 1, FLOATS,
                  entry == FIRST_VOLUME ? md_cell_volume(&state->cell) / 1000 : cpt->couplings.strain_rate);
    else
        put_array(output, 9, FLOATS, 0);
}

static void write_history(md_output *output, const md_cpt *cpt)
{
    PUT_INTS(output, 1, INTS, (int32_t)cpt->terms.count);
    for (int entry = TERM_COUNT + 1; entry < HISTORY_ENTRIES; entry++) {
        const int64_t *count = count_of((md_cpt *)cpt, entry);
        if (count)
            md_put_long(output, *count);
        else
            PUT_INTS(output, (int32_t)cpt->terms.count, DOUBLES);
        for (size_t t = 0; !count && t < cpt->terms.count; t++)
            md_put_double(output, *sum_of(&cpt->terms.at[t], entry));
    }
}

void md_cpt_write(md_output *output, const md_cpt *cpt, const md_state *state)
{
    const md_cpt_layout *layout = &cpt->layout;
    const uint32_t flags = state_flags(layout) | (cpt->pull_centres.count ? 1U << PULL_CENTRES : 0);
    const int32_t history = (1 << HISTORY_ENTRIES) - 1;
    md_put_int(output, START_MARK);
    for (int i = 0; i < 6; i++) /* the version, three that are unused, the program and the date */
        put_string(output, i == 0 || i == 4 ? OWN_PROGRAM " " ANYMD_VERSION : "");
    PUT_INTS(output, OLDEST_VERSION, 0); /* single precision */
    put_string(output, "");              /* the host */
    PUT_INTS(output, (int32_t)state->atoms, layout->baths, layout->chain_length, layout->barostat == MTTK, 0,
             layout->integrator, cpt->part);
    md_put_long(output, state->step);
    md_put_double(output, cpt->time);
    PUT_INTS(output, 1, 1, 1, 1, 0); /* one rank */
    PUT_INTS(output, (int32_t)flags, 0, history, 0, 0, 0, 0, 0);
    for (int entry = 0; entry < ENTRIES; entry++)
        if (flags >> entry & 1)
            write_entry(output, cpt, state, entry);
    write_history(output, cpt);
    md_put_int(output, cpt->files);
    for (const md_cpt_file *file = cpt->file; file < cpt->file + cpt->files; file++) {
        put_string(output, file->path);
        md_put_long(output, file->size);
        md_put_int(output, -1); /* no checksum */
        put_ints(output, (int32_t[CHECKSUM_BYTES]){0}, CHECKSUM_BYTES);
    }
    PUT_INTS(output, 0, END_MARK); /* no modules */
}
