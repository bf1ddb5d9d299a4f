/* kernel.h: how a kernel and its launch are described to the GPU. */
#ifndef ANYMD_TESTS_AMD_KERNEL_H
#define ANYMD_TESTS_AMD_KERNEL_H

#include <stdint.h>

typedef struct {
    uint32_t team_bytes, scratch_bytes, argument_bytes, reserved;
    int64_t code_offset;
    uint32_t other[7];
    uint32_t : 1, user_registers : 5, : 1, wants_team_numbers : 3, : 22;
    uint32_t wants_scratch_buffer : 1, wants_packet : 1, wants_queue : 1, wants_arguments : 1, : 6,
        has_32_lanes : 1, has_dynamic_stack : 1;
} kernel_descriptor;

typedef struct hsa_signal hsa_signal;

enum { PACKET_DISPATCH = 2 };

typedef struct {
    uint8_t type, flags;
    uint16_t axes, team_size[3], reserved;
    uint32_t grid_size[3], scratch_bytes, team_bytes;
    const kernel_descriptor *kernel;
    uint64_t arguments, unused;
    hsa_signal *completion; /* all types of packet have this */
} dispatch_packet;

_Static_assert(sizeof(kernel_descriptor) == 64 && sizeof(dispatch_packet) == 64, "as the hardware has them");

void dispatch(const dispatch_packet *packet);

#endif
