#include "domain/link.h"

#include <omp.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define EAGER_SECONDS 0.02 /* of waiting without a nap */

void md_link_send(md_link *link, md_traffic *traffic, int peer, md_tag tag, const void *bytes, size_t size)
{
    md_transport_send(traffic, MD_CIRCLE_SYSTEM, peer, (int)tag, bytes, size);
    if (size && peer != link->rank)
        link->costs.bytes += (int64_t)size, link->costs.messages++;
}

void md_link_receive(md_traffic *traffic, int peer, md_tag tag, void *bytes, size_t size)
{
    md_transport_receive(traffic, MD_CIRCLE_SYSTEM, peer, (int)tag, bytes, size);
}

void md_link_share(md_link *link, md_traffic *traffic, void *all, size_t size)
{
    md_transport_share(traffic, MD_CIRCLE_SYSTEM, all, size);
    link->costs.bytes += (int64_t)size * (link->count - 1), link->costs.messages++;
}

/* A long wait, as while the leader reads or writes, leaves the core to others. */
static void pause_waiting(void *began)
{
    const double waited = omp_get_wtime() - *(const double *)began;
    if (waited < EAGER_SECONDS)
        sched_yield();
    else
        usleep(waited < 1 ? 100 : 1000);
}

void md_link_await(md_link *link, md_traffic *traffic)
{
    double began = omp_get_wtime();
    md_transport_await(traffic, pause_waiting, &began);
    link->costs.waiting += omp_get_wtime() - began;
}

void md_link_announce(md_link *link, void *bytes, size_t size)
{
    md_traffic traffic = {0};
    if (link->rank)
        md_link_receive(&traffic, 0, MD_TAG_LEADER, bytes, size);
    for (int peer = 1; !link->rank && peer < link->count; peer++)
        md_link_send(link, &traffic, peer, MD_TAG_LEADER, bytes, size);
    md_link_await(link, &traffic);
}

void md_link_report(md_link *link, const void *own, void *all, size_t size)
{
    md_traffic traffic = {0};
    if (link->rank)
        md_link_send(link, &traffic, 0, MD_TAG_LEADER, own, size);
    else
        memcpy(all, own, size);
    for (int peer = 1; !link->rank && peer < link->count; peer++)
        md_link_receive(&traffic, peer, MD_TAG_LEADER, (char *)all + peer * size, size);
    md_link_await(link, &traffic);
}

void md_link_insist(const md_link *link, md_status status, const md_error *err)
{
    if (status == MD_OK)
        return;
    fprintf(stderr, "anymd: rank %d: %s\n", link->rank, err->message);
    md_transport_abort(status);
}

void *md_link_scratch(const md_link *link, size_t count, size_t item_size)
{
    md_error err;
    void *scratch = calloc(count + 1, item_size);
    if (scratch)
        return scratch;
    md_link_insist(link, md_out_of_memory(&err), &err);
    abort();
}

md_box md_box_new(const md_link *link, md_memory *memory, size_t bytes)
{
    md_box box = {.device = md_memory_new(memory, bytes, 1)};
    if (memory->device.host || link->takes_device_pointers) {
        box.host = box.device;
        return box;
    }
    box.host = md_mail_new(memory, bytes);
    box.pinned = box.host;
    if (!box.pinned)
        box.host = md_link_scratch(link, bytes, 1);
    return box;
}

void md_box_free(md_box *box, md_memory *memory)
{
    if (box->pinned)
        md_mail_free(memory, box->host);
    else if (!md_box_is_one(box))
        free(box->host);
    md_memory_release(memory, box->device);
    *box = (md_box){0};
}

void md_box_to_host(const md_box *box, md_memory *memory, size_t bytes)
{
    if (!md_box_is_one(box))
        md_memory_read(memory, box->host, box->device, bytes);
}

void md_box_to_device(const md_box *box, md_memory *memory, size_t bytes)
{
    if (!md_box_is_one(box))
        md_memory_write(memory, box->device, box->host, bytes);
}
