/* images.h: gives the offload runtime an image for each NVIDIA GPU of the machine. */
#ifndef ANYMD_OFFLOAD_CUDA_IMAGES_H
#define ANYMD_OFFLOAD_CUDA_IMAGES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* These three are laid out as Clang 19 describes an object with target regions to the runtime. */
typedef struct {
    void *address;
    const char *name; /* of a kernel or a variable */
    size_t bytes;     /* zero for a kernel */
    int32_t flags, data;
} md_offload_symbol;

typedef struct {
    const char *start, *end;
    const md_offload_symbol *first_symbol, *symbols_end;
} md_offload_image;

typedef struct {
    int32_t image_count;
    md_offload_image *images;
    const md_offload_symbol *first_symbol, *symbols_end;
} md_offload_object;

enum { MD_MOST_OBJECTS = 32 };

/* Replaces the objects' NVIDIA images by those that the machine's GPUs need. Called once. */
void md_cuda_serve(md_offload_object *objects, int count, bool newer_runtime);

/* What that did for one architecture. */
typedef struct {
    int arch;
    bool from_ptx;      /* the driver has compiled the code */
    char obstacle[300]; /* why it cannot be served, unless that is only the lack of an image; or empty */
} md_cuda_service;

const md_cuda_service *md_cuda_service_for(int arch);

#endif
