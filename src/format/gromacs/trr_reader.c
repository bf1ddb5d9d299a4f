/* Reads .trr frames, in either precision. Frames without positions are passed over. */
#include "format/gromacs/trr_reader.h"

#include "format/trajectory.h"

#include <endian.h>
#include <math.h>
#include <string.h>

enum { MAGIC = 1993 };

/* The header's words: the sizes in bytes of ten parts, and then three counts. */
enum { BOX = 2, VIRIAL, PRESSURE, POSITIONS = 7, VELOCITIES, FORCES, ATOMS, STEP, ENERGIES, HEADER_WORDS };

/* Also sets the file's precision, which only the sizes tell. */
static md_status read_header(md_trajectory *trajectory, int64_t word[HEADER_WORDS], md_error *err)
{
    md_binary *in = &trajectory->in;
    char version[16];
    bool valid = md_get_int(in) == MAGIC;
    if (valid) {
        (void)md_get_int(in);
        md_get_string(in, version, sizeof version);
    }
    for (int w = 0; w < HEADER_WORDS; w++)
        word[w] = md_get_int(in);
    MD_TRY(md_trajectory_check_whole(trajectory, err));
    MD_TRY(valid ? md_trajectory_check_atoms(trajectory, word[ATOMS], err) : MD_OK);
    int64_t real_bytes = 0;
    for (int w = 0; valid && w <= FORCES; w++) {
        const int64_t numbers = w >= POSITIONS ? 3 * word[ATOMS] : w >= BOX && w <= PRESSURE ? 9 : 0;
        real_bytes = real_bytes || !numbers ? real_bytes : word[w] / numbers;
        valid = !word[w] || word[w] == numbers * real_bytes;
    }
    if (!valid || (real_bytes != 4 && real_bytes != 8))
        return md_fail(err, MD_BAD_INPUT, "the frame's header is damaged");
    in->real_bytes = (int)real_bytes;
    return MD_OK;
}

/* Reads all that comes before the positions. */
static md_status begin_frame(md_trajectory *trajectory, int64_t word[HEADER_WORDS], md_stored_frame *frame,
                             md_error *err)
{
    md_binary *in = &trajectory->in;
    MD_TRY(read_header(trajectory, word, err));
    frame->has_step = frame->has_time = true;
    frame->step = word[STEP];
    frame->time = md_get_real(in);
    (void)md_get_real(in); /* lambda */
    for (int e = 0; e < 3; e++)
        frame->cell.edge[e] = word[BOX] ? md_vec_scale(10, md_get_vector(in)) : md_vec_of(0, 0, 0);
    md_skip_bytes(in, (uint64_t)(word[VIRIAL] + word[PRESSURE]));
    return MD_OK;
}

static md_status fetch(md_trajectory *trajectory, md_stored_frame *frame, md_error *err)
{
    md_binary *in = &trajectory->in;
    while (!frame->bytes.count && !(trajectory->ended = in->left == 0)) {
        int64_t word[HEADER_WORDS];
        MD_TRY(begin_frame(trajectory, word, frame, err));
        MD_TRY(md_trajectory_take_bytes(trajectory, frame, (uint64_t)word[POSITIONS], err));
        md_skip_bytes(in, (uint64_t)(word[VELOCITIES] + word[FORCES]));
        MD_TRY(md_trajectory_check_whole(trajectory, err));
    }
    return MD_OK;
}

static double real_at(const char *bytes, size_t index, bool in_double)
{
    union {
        uint32_t word;
        uint64_t long_word;
        float in_single;
        double in_double;
    } value;
    if (in_double) {
        memcpy(&value.long_word, bytes + 8 * index, 8);
        value.long_word = be64toh(value.long_word);
        return value.in_double;
    }
    memcpy(&value.word, bytes + 4 * index, 4);
    value.word = be32toh(value.word);
    return value.in_single;
}

static md_status decode(const md_trajectory *trajectory, md_stored_frame *frame, md_error *err)
{
    const bool in_double = frame->bytes.count == trajectory->atoms * sizeof(double[3]);
    (void)err;
    for (size_t a = 0; a < trajectory->atoms; a++)
        for (size_t d = 0; d < 3; d++)
            frame->position[a].at[d] = 10 * real_at(frame->bytes.at, 3 * a + d, in_double);
    return MD_OK;
}

const md_trajectory_format md_trr_format = {"a .trr file", .fetch = fetch, .decode = decode};

/* Where the last frames with positions, and with velocities too, begin; or the first such from a time on. */
typedef struct {
    bool found;
    uint64_t offset;
    double time;
} candidate;

/* A run that was killed leaves its last frame cut short, which is no error here. */
static md_status find_candidates(md_trajectory *trajectory, double time, candidate best[2], md_error *err)
{
    md_binary *in = &trajectory->in;
    while (in->left) {
        const uint64_t offset = in->size - in->left;
        int64_t word[HEADER_WORDS];
        md_stored_frame frame;
        const md_status status = begin_frame(trajectory, word, &frame, err);
        if (status == MD_OK)
            md_skip_bytes(in, (uint64_t)(word[POSITIONS] + word[VELOCITIES] + word[FORCES]));
        if (status != MD_OK || in->failed)
            return in->failed && offset ? MD_OK : status;
        /* Times in single precision may lie just short of the one that is meant. */
        for (int moving = 0; word[POSITIONS] && moving <= (word[VELOCITIES] > 0); moving++)
            if (!best[moving].found || time < 0 || best[moving].time < time * (1 - 2e-7))
                best[moving] = (candidate){true, offset, frame.time};
    }
    return MD_OK;
}

static md_status read_start(md_trajectory *trajectory, md_trr_start *start, md_state *state, md_error *err)
{
    md_binary *in = &trajectory->in;
    candidate best[2] = {0};
    MD_TRY(find_candidates(trajectory, start->time, best, err));
    start->has_velocities &= best[1].found;
    if (!best[0].found)
        return md_fail(err, MD_BAD_INPUT, "no whole frame has positions");
    md_binary_close(in);
    MD_TRY(md_binary_open(in, trajectory->path, err));
    md_skip_bytes(in, best[start->has_velocities].offset);
    int64_t word[HEADER_WORDS];
    md_stored_frame frame = {0};
    MD_TRY(begin_frame(trajectory, word, &frame, err));
    start->time = frame.time;
    state->cell = frame.cell;
    for (size_t a = 0; a < state->atoms; a++)
        state->position[a] = md_vec_scale(10, md_get_vector(in));
    for (size_t a = 0; a < state->atoms; a++) {
        state->velocity[a] = start->has_velocities ? md_vec_scale(10, md_get_vector(in)) : md_vec_of(0, 0, 0);
        if (!(md_vec_length(state->position[a]) + md_vec_length(state->velocity[a]) < MD_MAX_COORDINATE))
            return md_fail(err, MD_BAD_INPUT, "atom %zu has no valid position or velocity", a + 1);
    }
    if (!(md_cell_volume(&state->cell) > 0 && md_cell_volume(&state->cell) < INFINITY))
        return md_fail(err, MD_BAD_INPUT, "the box has no volume");
    return md_trajectory_check_whole(trajectory, err);
}

md_status md_trr_read_start(md_trr_start *start, md_state *state, const char *path, md_error *err)
{
    md_trajectory trajectory;
    md_status status = md_trajectory_open(&trajectory, &md_trr_format, path, state->atoms, err);
    if (status == MD_OK && (status = read_start(&trajectory, start, state, err)) != MD_OK)
        md_error_prefix(err, "%s: ", path);
    md_trajectory_close(&trajectory);
    return status;
}
