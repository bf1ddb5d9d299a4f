/* post.h: a region that stays on the GPU after its launch, and takes the next by post. Ending a region and
 * starting another costs an H100 about 70 us, and an exchange of letters 5.
 *
 * A process has one such region. It leaves by itself when no order has come for a moment, so nothing else
 * that needs the GPU can wait for long. All calls but the last are made in the critical section
 * `constant_view`. */
#ifndef ANYMD_OFFLOAD_POST_H
#define ANYMD_OFFLOAD_POST_H

#include "offload/device.h"
#include "offload/types.h"

enum { MD_ORDER_WORDS = 192, MD_REPLY_WORDS = 1024 };

typedef enum { MD_POSTED_NOTHING, MD_POSTED_ORDER, MD_POSTED_LEAVE } md_posted;

/* In the host's memory. */
typedef struct {
    _Alignas(128) uint32_t posted; /* md_posted */
    _Alignas(128) uint32_t replied;
    _Alignas(128) uint64_t order[MD_ORDER_WORDS];
    uint64_t reply[MD_REPLY_WORDS];
} md_post_box;

/* On the device, where the first team leaves each order for the others. */
typedef struct {
    md_counter letters;
    uint64_t posted, order[MD_ORDER_WORDS];
} md_relay;

typedef struct {
    GLOBAL md_post_box *box; /* NULL in a region that takes no post */
    GLOBAL md_relay *relay;
} md_post;

/* Runs a region to its end. */
typedef void md_post_region(const md_device *device, md_post post, const void *order);

/* Each of these two waits for the reply, and returns it; or NULL if the order was not carried out. */
/* Starts a region with its first order, on a thread of its own. */
const void *md_post_start(const md_device *device, md_post_region *region, const void *order, size_t bytes);
/* Gives an order to that region, if it is still there. */
const void *md_post_send(const md_device *device, md_post_region *region, const void *order, size_t bytes);

/* Waits until the region, if there is one, has left. */
void md_post_end(void);

/* The same from outside the critical section: before other regions, and before control returns to a user. */
void md_post_make_room(void);

#endif
