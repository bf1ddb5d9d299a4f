/* runtime.h: LLVM's offload runtime, which a build with device code loads on first use. A job on the host
 * needs neither it nor a GPU's driver. */
#ifndef ANYMD_OFFLOAD_RUNTIME_H
#define ANYMD_OFFLOAD_RUNTIME_H

#include "offload/cuda/images.h"

/* The device number that keeps a target region on the host. Asking does not load the runtime. */
int md_runtime_host_number(void);

/* After omp_get_num_devices: why the runtime is missing, and what to do; or NULL. */
const char *md_runtime_obstacle(void);

/* For copies.c, once the runtime is loaded: the program's own objects, one more, and a variable's value. */
const md_offload_object *md_runtime_object(int n);
void md_runtime_add(const md_offload_object *object);
void md_runtime_send(int device, const md_offload_symbol *variable);

#endif
