/* copies.h: regions that run at once on one GPU, each with constant memory of its own. That memory belongs to
 * the loaded code, so the runtime is given the same code several times, under other host addresses. */
#ifndef ANYMD_OFFLOAD_COPIES_H
#define ANYMD_OFFLOAD_COPIES_H

#include "offload/device.h"

enum { MD_MOST_COPIES = 30 };

/* Waits until the device's copy is free, and gives `value` to that copy's `variable`, which is declared for
 * the device. Returns the number for the device clause of a region from the same object; or -1, and holds
 * nothing, if memory runs out. The first call for an object loads all its copies, and no other thread may
 * then use the device except between these two calls. */
int md_copy_enter(const md_device *device, const void *variable, const void *value);
void md_copy_leave(const md_device *device);

/* For runtime.c: turns such a number, and a region, into what the runtime knows. */
void md_copy_resolve(int64_t *number, void **region);

#endif
