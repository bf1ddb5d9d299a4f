#include "format/amber/netcdf_header.h"

#include <math.h>
#include <stdint.h>

enum { MAX_NAME = 256, MAX_DIMENSIONS = 1024, WORD = 4 };

typedef struct {
    const unsigned char *bytes;
    size_t size, at;
    int count_bytes, offset_bytes;
    bool fits;
    double record_bytes, first_record_end; /* of the variables that have a value in each record */
} header;

/* A big-endian number. Once anything is wrong all are zero, which ends every loop. */
static uint64_t take(header *in, int bytes, uint64_t most)
{
    uint64_t value = 0;
    in->fits &= in->at + (size_t)bytes <= in->size;
    for (int b = 0; in->fits && b < bytes; b++)
        value = value << 8 | in->bytes[in->at++];
    in->fits &= value <= most;
    return in->fits ? value : 0;
}

static uint64_t take_count(header *in, uint64_t most)
{
    return take(in, in->count_bytes, most);
}

static uint64_t take_list(header *in, uint64_t most)
{
    (void)take(in, WORD, UINT32_MAX);
    return take_count(in, most);
}

static void skip_items(header *in, uint64_t item_bytes, uint64_t most)
{
    const uint64_t bytes = take_count(in, most) * item_bytes;
    in->at += (bytes + WORD - 1) / WORD * WORD;
}

/* Gives the bytes of one value. */
static uint64_t take_type(header *in)
{
    static const uint8_t bytes[] = {0, 1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8};
    const uint64_t type = take(in, WORD, sizeof bytes - 1);
    in->fits &= type != 0;
    return bytes[type];
}

static void skip_attributes(header *in)
{
    for (uint64_t left = take_list(in, in->size); in->fits && left > 0; left--) {
        skip_items(in, 1, MAX_NAME);
        skip_items(in, take_type(in), in->size);
    }
}

static void check_variable(header *in, const uint64_t *length, uint64_t dimensions)
{
    double bytes = 1;
    bool in_records = false; /* whose dimension has no length */
    skip_items(in, 1, MAX_NAME);
    for (uint64_t rank = take_count(in, dimensions ? MAX_DIMENSIONS : 0); rank > 0; rank--) {
        const uint64_t own = length[take_count(in, dimensions - 1)];
        in_records |= !own;
        bytes *= own ? (double)own : 1;
    }
    skip_attributes(in);
    bytes *= (double)take_type(in);
    (void)take_count(in, UINT64_MAX);
    const double start = (double)take(in, in->offset_bytes, UINT64_MAX);
    in->fits &= start + (in_records ? 0 : bytes) <= (double)in->size;
    if (in_records) {
        in->record_bytes += WORD * ceil(bytes / WORD);
        in->first_record_end = fmax(in->first_record_end, start + bytes);
    }
}

bool md_netcdf_header_fits(const unsigned char *bytes, size_t size)
{
    header in = {.bytes = bytes, .size = size, .at = 3, .fits = true};
    const uint64_t version = take(&in, 1, 5);
    in.fits &= version == 1 || version == 2 || version == 5;
    in.count_bytes = version == 5 ? 2 * WORD : WORD;
    in.offset_bytes = version == 1 ? WORD : 2 * WORD;
    const double records = (double)take_count(&in, UINT64_MAX);
    uint64_t length[MAX_DIMENSIONS] = {0};
    const uint64_t dimensions = take_list(&in, MAX_DIMENSIONS);
    for (uint64_t d = 0; d < dimensions; d++) {
        skip_items(&in, 1, MAX_NAME);
        length[d] = take_count(&in, INT32_MAX);
    }
    skip_attributes(&in);
    for (uint64_t left = take_list(&in, size); in.fits && left > 0; left--)
        check_variable(&in, length, dimensions);
    return in.fits && (records == 0 || in.first_record_end + (records - 1) * in.record_bytes <= (double)size);
}
