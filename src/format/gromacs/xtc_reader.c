/* Reads .xtc frames. */
#include "format/gromacs/xtc_packing.h"
#include "format/trajectory.h"

#include <endian.h>
#include <string.h>

enum { MAGIC_OF_HUGE_FRAMES = 2023, MOST_STEP_BITS = 72 };

/* The words that come before the packed atoms, but for their length. */
enum { PRECISION, LEAST, MOST = LEAST + 3, STEP_BITS = MOST + 3, HEADER_WORDS };

static md_status fetch(md_trajectory *trajectory, md_stored_frame *frame, md_error *err)
{
    md_binary *in = &trajectory->in;
    if ((trajectory->ended = in->left == 0))
        return MD_OK;
    const int32_t magic = md_get_int(in), atoms = md_get_int(in);
    frame->has_step = frame->has_time = true;
    frame->step = md_get_int(in);
    frame->time = md_get_float(in);
    for (int e = 0; e < 3; e++)
        frame->cell.edge[e] = md_vec_scale(10, md_get_vector(in));
    const int32_t atoms_again = md_get_int(in);
    MD_TRY(md_trajectory_check_whole(trajectory, err));
    if ((magic != XTC_MAGIC && magic != MAGIC_OF_HUGE_FRAMES) || atoms_again != atoms)
        return md_fail(err, MD_BAD_INPUT, "the frame's header is damaged");
    MD_TRY(md_trajectory_check_atoms(trajectory, atoms, err));
    if (atoms <= XTC_PLAIN_ATOMS) {
        for (int32_t a = 0; a < atoms; a++)
            frame->position[a] = md_vec_scale(10, md_get_vector(in));
        return md_trajectory_check_whole(trajectory, err);
    }
    MD_TRY(md_trajectory_take_bytes(trajectory, frame, sizeof(int32_t[HEADER_WORDS]), err));
    const uint64_t size = md_get_unsigned(in, magic == XTC_MAGIC ? 4 : 8);
    MD_TRY(md_trajectory_take_bytes(trajectory, frame, size, err));
    md_skip_bytes(in, -size % 4);
    return md_trajectory_check_whole(trajectory, err);
}

typedef struct {
    const char *bytes;
    uint64_t at; /* bits */
} bit_stream;

/* Up to 32. */
static inline uint32_t get_bits(bit_stream *stream, int bits)
{
    uint64_t ahead;
    memcpy(&ahead, stream->bytes + stream->at / 8, sizeof ahead);
    ahead = be64toh(ahead) << stream->at % 8;
    stream->at += (uint64_t)bits;
    return (uint32_t)(ahead >> 1 >> (63 - bits));
}

/* The same, for a number whose low bytes go first. */
static inline uint32_t get_reversed(bit_stream *stream, int bits)
{
    const int whole = bits & -8;
    const uint64_t low = __builtin_bswap32((uint32_t)((uint64_t)get_bits(stream, whole) << (32 - whole)));
    return (uint32_t)(low | (uint64_t)get_bits(stream, bits - whole) << whole);
}

typedef struct {
    int64_t at[3];
} point;

/* One number in a mixed radix. Most fit a word, whose division is several times as fast. */
static inline point get_point(bit_stream *stream, int bits, const uint32_t span[3])
{
    if (bits <= 32) {
        const uint32_t number = get_reversed(stream, bits), rest = number / span[2];
        return (point){{rest / span[1], rest % span[1], number % span[2]}};
    }
    xtc_wide number = 0;
    for (int done = 0; done < bits; done += 32)
        number |= (xtc_wide)get_reversed(stream, bits - done < 32 ? bits - done : 32) << done;
    const xtc_wide rest = number / span[2], first = rest / span[1];
    return (point){
        {(uint32_t)first, (uint32_t)(rest - first * span[1]), (uint32_t)(number - rest * span[2])}};
}

typedef struct {
    bit_stream stream;
    uint64_t bits;
    float unit; /* nm */
    point least;
    uint32_t span[3];
    int full_bits; /* zero if the axes go one by one */
    int step_bits;
    uint32_t step_span[MOST_STEP_BITS + 1];
} packing;

/* False if the header makes no sense. */
static bool read_packing(const md_stored_frame *frame, packing *p)
{
    int32_t word[HEADER_WORDS];
    float precision;
    memcpy(word, frame->bytes.at, sizeof word);
    for (int w = 0; w < HEADER_WORDS; w++)
        word[w] = (int32_t)be32toh((uint32_t)word[w]);
    memcpy(&precision, &word[PRECISION], sizeof precision);
    *p = (packing){.stream = {frame->bytes.at + sizeof word, 0},
                   .bits = 8 * (frame->bytes.count - sizeof word),
                   .unit = 1 / precision,
                   .step_bits = word[STEP_BITS]};
    for (int d = 0; d < 3; d++) {
        p->least.at[d] = word[LEAST + d];
        p->span[d] = (uint32_t)word[MOST + d] - (uint32_t)word[LEAST + d] + 1;
        if (word[MOST + d] < word[LEAST + d] || !p->span[d])
            return false;
    }
    if (!((p->span[0] | p->span[1] | p->span[2]) >> 24))
        p->full_bits = xtc_bit_length((xtc_wide)p->span[0] * p->span[1] * p->span[2]);
    for (int bits = XTC_FEWEST_STEP_BITS; bits <= MOST_STEP_BITS; bits++)
        p->step_span[bits] = xtc_step_span(bits);
    return precision > 0 && p->step_bits >= 0 && p->step_bits <= MOST_STEP_BITS + 1;
}

static point get_full_point(packing *p)
{
    point got = p->full_bits ? get_point(&p->stream, p->full_bits, p->span) : (point){{0}};
    for (int d = 0; d < 3; d++)
        got.at[d] += p->least.at[d] + (p->full_bits ? 0 : get_bits(&p->stream, xtc_bit_length(p->span[d])));
    return got;
}

static point get_step(packing *p, point from)
{
    const uint32_t side = p->step_span[p->step_bits];
    const point step = get_point(&p->stream, p->step_bits, (uint32_t[]){side, side, side});
    for (int d = 0; d < 3; d++)
        from.at[d] += step.at[d] - side / 2;
    return from;
}

/* Rounded to single precision, as every other reader has it. */
static md_vec position_of(const packing *p, point at)
{
    return md_vec_scale(
        10, md_vec_of((float)at.at[0] * p->unit, (float)at.at[1] * p->unit, (float)at.at[2] * p->unit));
}

/* No run is longer than the padding after the bytes, so one check after each is enough. */
static bool get_runs(packing *p, md_vec *position, size_t atoms)
{
    for (size_t a = 0, run = 0; a < atoms; a += run + 1) {
        point last = get_full_point(p);
        int growth = 0;
        if (get_bits(&p->stream, 1)) {
            const uint32_t code = get_bits(&p->stream, 5);
            run = code / 3, growth = (int)(code % 3) - 1;
        }
        if (a + run >= atoms ||
            (run && (p->step_bits < XTC_FEWEST_STEP_BITS || p->step_bits > MOST_STEP_BITS)))
            return false;
        position[a + (run > 0)] = position_of(p, last);
        for (size_t k = 0; k < run; k++) {
            last = get_step(p, last);
            position[a + (k ? k + 1 : 0)] = position_of(p, last);
        }
        p->step_bits += growth;
        if (p->stream.at > p->bits)
            return false;
    }
    return p->bits - p->stream.at < 32;
}

static md_status decode(const md_trajectory *trajectory, md_stored_frame *frame, md_error *err)
{
    packing p;
    if (trajectory->atoms <= XTC_PLAIN_ATOMS ||
        (read_packing(frame, &p) && get_runs(&p, frame->position, trajectory->atoms)))
        return MD_OK;
    return md_fail(err, MD_BAD_INPUT, "the packed positions are damaged");
}

const md_trajectory_format md_xtc_format = {"an .xtc file", .fetch = fetch, .decode = decode};
