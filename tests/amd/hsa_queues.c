/* hsa_queues.c: queues and signals. All work is done at once, inside the call that asks for it, so nothing
 * ever has to wait. */
#include "hsa.h"

#include <pthread.h>
#include <stdlib.h>

typedef struct {
    uint32_t type, features;
    dispatch_packet *packets;
    hsa_signal *doorbell;
    uint32_t length, reserved;
    uint64_t id;

    /* Not part of the interface. */
    _Atomic uint64_t written, read;
} queue;

struct hsa_signal {
    _Atomic int64_t value;
    queue *rings; /* if it is a doorbell */
};

SUCCEEDS(hsa_queue_destroy)

hsa_status hsa_signal_create(int64_t value, uint32_t consumers, const hsa_handle *agents, hsa_signal **made)
{
    *made = allocate(sizeof **made);
    (*made)->value = value;
    return HSA_SUCCESS;
}

hsa_status hsa_amd_signal_create(int64_t value, uint32_t consumers, const hsa_handle *agents,
                                 uint64_t attributes, hsa_signal **made)
{
    return hsa_signal_create(value, consumers, agents, made);
}

hsa_status hsa_signal_destroy(hsa_signal *signal)
{
    free(signal);
    return HSA_SUCCESS;
}

static void run_packets(queue *q, uint64_t last)
{
    static pthread_mutex_t gpu = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&gpu);
    for (; q->read <= last; q->read++) {
        const dispatch_packet *packet = &q->packets[q->read % q->length];
        if (packet->type == PACKET_DISPATCH)
            dispatch(packet);
        if (packet->completion)
            packet->completion->value--;
    }
    pthread_mutex_unlock(&gpu);
}

void hsa_signal_store_screlease(hsa_signal *signal, int64_t value)
{
    signal->value = value;
    if (signal->rings)
        run_packets(signal->rings, value);
}

void hsa_signal_store_relaxed(hsa_signal *signal, int64_t value)
{
    hsa_signal_store_screlease(signal, value);
}

void hsa_signal_subtract_screlease(hsa_signal *signal, int64_t value)
{
    signal->value -= value;
}

int64_t hsa_signal_load_scacquire(hsa_signal *signal)
{
    return signal->value;
}

int64_t hsa_signal_wait_scacquire(hsa_signal *signal)
{
    return signal->value;
}

hsa_status hsa_amd_signal_async_handler(hsa_signal *signal, int condition, int64_t value,
                                        bool (*handle)(int64_t, void *), void *context)
{
    handle(signal->value, context);
    return HSA_SUCCESS;
}

hsa_status hsa_amd_memory_async_copy(void *to, hsa_handle to_agent, const void *from, hsa_handle from_agent,
                                     size_t bytes, uint32_t awaited_count, const void *awaited,
                                     hsa_signal *completion)
{
    memcpy(to, from, bytes);
    completion->value--;
    return HSA_SUCCESS;
}

hsa_status hsa_queue_create(hsa_handle agent, uint32_t length, uint32_t type, void *on_error, void *context,
                            uint32_t scratch_bytes, uint32_t team_bytes, queue **made)
{
    queue *q = *made = allocate(sizeof *q);
    q->packets = memory_new(length * sizeof *q->packets);
    q->length = length;
    hsa_signal_create(0, 0, NULL, &q->doorbell);
    q->doorbell->rings = q;
    return HSA_SUCCESS;
}

uint64_t hsa_queue_load_read_index_scacquire(queue *q)
{
    return q->read;
}

uint64_t hsa_queue_add_write_index_relaxed(queue *q, uint64_t count)
{
    return (q->written += count) - count;
}
