/* ceiling.h: the most arithmetic and memory traffic that a device can sustain, by measurement. */
#ifndef ANYMD_OFFLOAD_CEILING_H
#define ANYMD_OFFLOAD_CEILING_H

#include "offload/device.h"

typedef struct {
    double flops;     /* per second, in single precision; a multiply-add counts two */
    double bandwidth; /* bytes per second, read or written, past the caches */
} md_ceilings;

/* The size of a stream that the device's caches cannot hold. */
size_t md_ceiling_stream_bytes(const md_device *device);

/* Each ceiling is the best of the trials that fit in about `seconds`. A wrong checksum is a failure. */
md_status md_measure_ceilings(md_ceilings *ceilings, const md_device *device, size_t stream_bytes,
                              double seconds, md_error *err);

#endif
