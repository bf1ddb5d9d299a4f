/* link.h: messages among the ranks that share one system, and what they cost. Rank 0 is the leader. */
#ifndef ANYMD_DOMAIN_LINK_H
#define ANYMD_DOMAIN_LINK_H

#include "offload/memory.h"
#include "replica/transport.h"

typedef enum { MD_TAG_LEADER, MD_TAG_HALO, MD_TAG_MODES, MD_TAG_POTENTIAL } md_tag;

typedef struct {
    int64_t bytes, messages; /* sent */
    double waiting;          /* seconds */
} md_link_costs;

typedef struct {
    int rank, count;
    bool takes_device_pointers; /* the MPI library does */
    md_link_costs costs;
} md_link;

void md_link_send(md_link *link, md_traffic *traffic, int peer, md_tag tag, const void *bytes, size_t size);
void md_link_receive(md_traffic *traffic, int peer, md_tag tag, void *bytes, size_t size);
/* Every rank has `size` bytes at its own place in `all`, and gets those of the others. */
void md_link_share(md_link *link, md_traffic *traffic, void *all, size_t size);
void md_link_await(md_link *link, md_traffic *traffic);

/* Every rank calls these, and they return when done. The first gives all the leader's bytes. The second gives
 * the leader those of each rank; only it needs `all`. */
void md_link_announce(md_link *link, void *bytes, size_t size);
void md_link_report(md_link *link, const void *own, void *all, size_t size);

/* For a failure of one rank that the others cannot know of: prints the message, and ends them all. */
void md_link_insist(const md_link *link, md_status status, const md_error *err);
/* Zero-filled; a lack of memory is such a failure. Release it with free(). */
void *md_link_scratch(const md_link *link, size_t count, size_t item_size);

/* A buffer on the device, and its twin through which messages pass. They are one if MPI can reach the first.
 */
typedef struct {
    char *device, *host;
    bool pinned;
} md_box;

static inline bool md_box_is_one(const md_box *box)
{
    return box->host == box->device;
}

md_box md_box_new(const md_link *link, md_memory *memory, size_t bytes);
void md_box_free(md_box *box, md_memory *memory);
void md_box_to_host(const md_box *box, md_memory *memory, size_t bytes);
void md_box_to_device(const md_box *box, md_memory *memory, size_t bytes);

#endif
