/* load.h: finds ROCm's runtime, for anymd and for the offload runtime. */
#ifndef ANYMD_OFFLOAD_ROCM_LOAD_H
#define ANYMD_OFFLOAD_ROCM_LOAD_H

/* A handle for dlsym, or NULL. It is looked for as any library is, then under $ROCM_PATH and /opt/rocm. */
__attribute__((visibility("hidden"))) void *md_rocm_library(void);

#endif
