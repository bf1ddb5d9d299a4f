/* xtc_packing.h: what the writer and the reader of .xtc frames agree on.
 *
 * A frame holds each atom either in full, as one number in a mixed radix, or as a short step from the atom
 * before. */
#ifndef ANYMD_FORMAT_GROMACS_XTC_PACKING_H
#define ANYMD_FORMAT_GROMACS_XTC_PACKING_H

#include <math.h>
#include <stdint.h>

enum {
    XTC_MAGIC = 1995,
    XTC_PLAIN_ATOMS = 9, /* so few are not packed */
    XTC_FEWEST_STEP_BITS = 9
};

__extension__ typedef unsigned __int128 xtc_wide;

static inline int xtc_bit_length(xtc_wide value)
{
    int bits = 0;
    for (; value; value >>= 1)
        bits++;
    return bits;
}

/* How far a step of so many bits reaches along each axis. The format departs from its rule three times. */
static inline uint32_t xtc_step_span(int bits)
{
    return bits == 37 ? 5060 : (uint32_t)exp2(bits / 3.0) - (bits == 57 || bits == 69);
}

#endif
