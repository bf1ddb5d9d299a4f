/* Reads the positions of .trr frames, in either precision. Frames without any are passed over. */
#include "format/trajectory.h"

#include <endian.h>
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

static md_status fetch(md_trajectory *trajectory, md_stored_frame *frame, md_error *err)
{
    md_binary *in = &trajectory->in;
    while (!frame->bytes.count && !(trajectory->ended = in->left == 0)) {
        int64_t word[HEADER_WORDS];
        MD_TRY(read_header(trajectory, word, err));
        frame->has_step = frame->has_time = true;
        frame->step = word[STEP];
        frame->time = md_get_real(in);
        (void)md_get_real(in); /* lambda */
        for (int e = 0; e < 3; e++)
            frame->cell.edge[e] = word[BOX] ? md_vec_scale(10, md_get_vector(in)) : md_vec_of(0, 0, 0);
        md_skip_bytes(in, (uint64_t)(word[VIRIAL] + word[PRESSURE]));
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
