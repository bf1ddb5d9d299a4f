/* Reads DCD trajectories of either byte order. The header's count of frames is often stale, and is not used.
 */
#include "format/trajectory.h"

#include "model/units.h"

#include <math.h>
#include <string.h>

/* The words of the first record. Those after FIXED_ATOMS have this meaning only if there is a VERSION. */
enum { FIXED_ATOMS = 9, HAS_CELL = 11, HAS_FOURTH_AXIS = 12, VERSION = 20, HEADER_WORDS };
enum { WORD = 4, CELL_BYTES = 48 };

static uint32_t word_at(const md_trajectory *trajectory, const char *bytes)
{
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return trajectory->dcd.swapped ? __builtin_bswap32(word) : word;
}

static uint32_t get_word(md_trajectory *trajectory)
{
    char bytes[WORD];
    md_get_bytes(&trajectory->in, bytes, sizeof bytes);
    return word_at(trajectory, bytes);
}

static md_status open_file(md_trajectory *trajectory, md_error *err)
{
    uint32_t word[HEADER_WORDS];
    const uint32_t length = get_word(trajectory);
    trajectory->dcd.swapped = length != sizeof word;
    for (int w = 0; w < HEADER_WORDS; w++)
        word[w] = get_word(trajectory);
    bool valid = get_word(trajectory) == sizeof word;
    const uint32_t title = get_word(trajectory);
    md_skip_bytes(&trajectory->in, title);
    valid &= get_word(trajectory) == title;
    valid &= get_word(trajectory) == WORD;
    const uint32_t atoms = get_word(trajectory);
    valid &= get_word(trajectory) == WORD;
    MD_TRY(md_trajectory_check_whole(trajectory, err));
    if (!valid)
        return md_fail(err, MD_BAD_INPUT, "the header is damaged");
    if (word[FIXED_ATOMS])
        return md_fail(err, MD_BAD_INPUT, "frames that leave out fixed atoms are not supported");
    trajectory->has_cell = word[VERSION] && word[HAS_CELL];
    trajectory->dcd.has_fourth_axis = word[VERSION] && word[HAS_FOURTH_AXIS] == 1;
    return md_trajectory_check_atoms(trajectory, atoms, err);
}

/* Its length comes before it and after it. */
static md_status take_record(md_trajectory *trajectory, md_stored_frame *frame, size_t size, md_error *err)
{
    const uint32_t before = get_word(trajectory);
    MD_TRY(md_trajectory_take_bytes(trajectory, frame, size, err));
    const uint32_t after = get_word(trajectory);
    MD_TRY(md_trajectory_check_whole(trajectory, err));
    return before == size && after == size ? MD_OK : md_fail(err, MD_BAD_INPUT, "a record is damaged");
}

static md_status fetch(md_trajectory *trajectory, md_stored_frame *frame, md_error *err)
{
    if ((trajectory->ended = trajectory->in.left == 0))
        return MD_OK;
    MD_TRY(trajectory->has_cell ? take_record(trajectory, frame, CELL_BYTES, err) : MD_OK);
    for (int d = 0; d < 3 + trajectory->dcd.has_fourth_axis; d++)
        MD_TRY(take_record(trajectory, frame, WORD * trajectory->atoms, err));
    return MD_OK;
}

/* The record is a, gamma, b, beta, alpha, c. Its angles are cosines, or in older files degrees. An edge that
 * is not periodic is stored as 1 A or less. */
static md_cell cell_at(const md_trajectory *trajectory, const char *bytes)
{
    uint64_t bits[6];
    double shape[6];
    memcpy(bits, bytes, sizeof bits);
    for (int i = 0; trajectory->dcd.swapped && i < 6; i++)
        bits[i] = __builtin_bswap64(bits[i]);
    memcpy(shape, bits, sizeof shape);
    const double length[3] = {shape[0], shape[2], shape[5]};
    double angle[3] = {shape[4], shape[3], shape[1]};
    if (length[0] <= 1 || length[1] <= 1 || length[2] <= 1)
        return (md_cell){0};
    const bool cosines = fabs(angle[0]) <= 1 && fabs(angle[1]) <= 1 && fabs(angle[2]) <= 1;
    for (int i = 0; cosines && i < 3; i++)
        angle[i] = 90 - asin(angle[i]) * 180 / MD_PI;
    return md_cell_from_lengths(length, angle);
}

static md_status decode(const md_trajectory *trajectory, md_stored_frame *frame, md_error *err)
{
    const char *axes = frame->bytes.at + (trajectory->has_cell ? CELL_BYTES : 0);
    (void)err;
    if (trajectory->has_cell)
        frame->cell = cell_at(trajectory, frame->bytes.at);
    for (size_t a = 0; a < trajectory->atoms; a++)
        for (size_t d = 0; d < 3; d++) {
            float value;
            memcpy(&value, &(uint32_t){word_at(trajectory, axes + WORD * (d * trajectory->atoms + a))}, WORD);
            frame->position[a].at[d] = value;
        }
    return MD_OK;
}

const md_trajectory_format md_dcd_format = {"a DCD file", .open = open_file, .fetch = fetch,
                                            .decode = decode};
