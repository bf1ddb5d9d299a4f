/* share.h: how the jobs of one process divide a GPU. Each gets units of its own, for the whole run. */
#ifndef ANYMD_OFFLOAD_SHARE_H
#define ANYMD_OFFLOAD_SHARE_H

#include "offload/device.h"

/* Leaves the device with one job's teams, and names the copy of the kernels that it uses. If more jobs than
 * regions fit, every md_device.copies-th shares them, and they take turns. */
void md_device_share(md_device *device, const md_sharers *sharers);

#endif
