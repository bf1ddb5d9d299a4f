#include "format/gromacs/xdr.h"

#include "format/gromacs/binary.h"
#include "format/gromacs/xtc_packing.h"
#include "model/units.h"

#include <endian.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

md_status md_trr_write(md_output *output, const md_xdr_frame *frame, md_error *err)
{
    static const char version[] = "GMX_trn_file";
    const int32_t bytes = (int32_t)(12 * frame->atoms);
    /* The sizes of ten parts, of which the third is the box; then atoms, step and energies. */
    const int32_t header[] = {0,
                              0,
                              36,
                              0,
                              0,
                              0,
                              0,
                              frame->position ? bytes : 0,
                              frame->velocity ? bytes : 0,
                              frame->force ? bytes : 0,
                              (int32_t)frame->atoms,
                              (int32_t)(frame->step & INT32_MAX),
                              0};
    md_put_int(output, 1993);
    md_put_int(output, sizeof version);
    md_put_bytes(output, version, sizeof version - 1);
    for (size_t i = 0; i < sizeof header / sizeof *header; i++)
        md_put_int(output, header[i]);
    md_put_float(output, frame->time);
    md_put_float(output, 0);
    md_put_vectors(output, frame->cell->edge, 3, 0.1);
    md_put_vectors(output, frame->position, frame->atoms, 0.1);
    md_put_vectors(output, frame->velocity, frame->atoms, 0.1);
    md_put_vectors(output, frame->force, frame->atoms, 10 * MD_KJ_PER_KCAL);
    return md_output_flush(output, err);
}

/* The steps of one .xtc frame all have one size here. */
enum { LONGEST_RUN = 8, MOST_STEP_BITS = 36, BYTES_PER_ATOM = 14 };

typedef struct {
    int32_t at[3];
} point;

typedef struct {
    unsigned char *bytes;
    size_t size;
    uint64_t pending;
    int pending_bits;
} bit_stream;

/* Up to 32 bits. The bytes after the last whole one are written too, and again later. */
static void put_bits(bit_stream *stream, int bits, uint32_t value)
{
    stream->pending = stream->pending << bits | value;
    stream->pending_bits += bits;
    const uint64_t ahead = htobe64(stream->pending << 1 << (63 - stream->pending_bits));
    memcpy(stream->bytes + stream->size, &ahead, sizeof ahead);
    stream->size += (size_t)stream->pending_bits / 8;
    stream->pending_bits %= 8;
}

/* Low bytes go first. With no `bits`, the axes go one by one. */
static void put_point(bit_stream *stream, int bits, const uint32_t span[3], point p, point origin)
{
    xtc_wide number = 0;
    for (int d = 0; d < 3; d++) {
        number = number * span[d] + (uint32_t)(p.at[d] - origin.at[d]);
        if (!bits)
            put_bits(stream, xtc_bit_length(span[d]), (uint32_t)(p.at[d] - origin.at[d]));
    }
    if (!bits)
        return;
    for (; bits >= 32; bits -= 32, number >>= 32)
        put_bits(stream, 32, __builtin_bswap32((uint32_t)number));
    const int whole = bits & -8;
    put_bits(stream, whole, (uint32_t)((uint64_t)__builtin_bswap32((uint32_t)number) >> (32 - whole)));
    put_bits(stream, bits - whole, (uint32_t)number >> whole);
}

static int32_t stride(point a, point b)
{
    int32_t longest = 0;
    for (int d = 0; d < 3; d++)
        longest = abs(a.at[d] - b.at[d]) > longest ? abs(a.at[d] - b.at[d]) : longest;
    return longest;
}

/* The size that saves most on a sample of the atoms. */
static int best_step_bits(const point *p, size_t count, int full_bits)
{
    int best = XTC_FEWEST_STEP_BITS;
    int64_t most = 0;
    for (int bits = XTC_FEWEST_STEP_BITS; bits <= MOST_STEP_BITS; bits++) {
        const int32_t reach = (int32_t)xtc_step_span(bits) / 2;
        int64_t saved = 0;
        for (size_t a = 1; a < count; a += count > 10000 ? 61 : 1)
            saved += stride(p[a], p[a - 1]) < reach ? full_bits - bits : 0;
        if (saved > most)
            most = saved, best = bits;
    }
    return best;
}

/* A run begins with its second atom in full. The first is a step from that, and the third a step from the
 * first. */
static void put_runs(bit_stream *stream, const point *p, size_t count, point least, const uint32_t span[3],
                     int full_bits, int step_bits)
{
    const uint32_t side = xtc_step_span(step_bits), steps[3] = {side, side, side};
    const int32_t reach = (int32_t)side / 2;
    for (size_t a = 0, run, last_run = SIZE_MAX; a < count; a += run + 1, last_run = run) {
        point order[LONGEST_RUN + 1] = {p[a + (a + 1 < count)], p[a]};
        for (run = 0; run < LONGEST_RUN && a + run + 1 < count; run++) {
            if (run)
                order[run + 1] = p[a + run + 1];
            if (stride(order[run], order[run + 1]) >= reach)
                break;
        }
        put_point(stream, full_bits, span, order[run == 0], least);
        put_bits(stream, 1, run != last_run);
        if (run != last_run)
            put_bits(stream, 5, 3 * (uint32_t)run + 1);
        for (size_t k = 0; k < run; k++)
            put_point(stream, step_bits, steps, order[k + 1],
                      (point){{order[k].at[0] - reach, order[k].at[1] - reach, order[k].at[2] - reach}});
    }
}

static void put_compressed(md_output *output, const point *p, size_t count, bit_stream *stream)
{
    point least = p[0], most = p[0];
    for (size_t a = 0; a < count; a++)
        for (int d = 0; d < 3; d++) {
            least.at[d] = p[a].at[d] < least.at[d] ? p[a].at[d] : least.at[d];
            most.at[d] = p[a].at[d] > most.at[d] ? p[a].at[d] : most.at[d];
        }
    uint32_t span[3];
    for (int d = 0; d < 3; d++)
        span[d] = (uint32_t)(most.at[d] - least.at[d]) + 1;
    const int bits = xtc_bit_length((xtc_wide)span[0] * span[1] * span[2]),
              step_bits = best_step_bits(p, count, bits);
    put_runs(stream, p, count, least, span, (span[0] | span[1] | span[2]) >> 24 ? 0 : bits, step_bits);
    put_bits(stream, 7, 0);
    for (int i = 0; i < 6; i++)
        md_put_int(output, (i < 3 ? least : most).at[i % 3]);
    md_put_int(output, step_bits);
    md_put_bytes(output, stream->bytes, stream->size);
}

static md_status write_xtc(md_output *output, const md_xdr_frame *frame, double precision, point *points,
                           bit_stream *stream, md_error *err)
{
    for (size_t a = 0; a < frame->atoms; a++)
        for (int d = 0; d < 3; d++) {
            const double value = 0.1 * precision * frame->position[a].at[d];
            if (!(fabs(value) < 1e9))
                return md_fail(err, MD_FAILED, "%s: atom %zu is too far out for this precision", output->path,
                               a + 1);
            points[a].at[d] = (int32_t)lrint(value);
        }
    md_put_int(output, XTC_MAGIC);
    md_put_int(output, (int32_t)frame->atoms);
    md_put_int(output, (int32_t)(frame->step & INT32_MAX));
    md_put_float(output, frame->time);
    md_put_vectors(output, frame->cell->edge, 3, 0.1);
    md_put_int(output, (int32_t)frame->atoms);
    if (frame->atoms <= XTC_PLAIN_ATOMS) {
        md_put_vectors(output, frame->position, frame->atoms, 0.1);
    } else {
        md_put_float(output, precision);
        put_compressed(output, points, frame->atoms, stream);
    }
    return md_output_flush(output, err);
}

md_status md_xtc_write(md_output *output, const md_xdr_frame *frame, double precision, md_error *err)
{
    point *points = calloc(frame->atoms + 1, sizeof *points);
    bit_stream stream = {.bytes = calloc(frame->atoms + 1, BYTES_PER_ATOM)};
    const md_status status = points && stream.bytes
                                 ? write_xtc(output, frame, (float)precision, points, &stream, err)
                                 : md_out_of_memory(err);
    free(points);
    free(stream.bytes);
    return status;
}
