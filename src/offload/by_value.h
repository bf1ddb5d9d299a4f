/* by_value.h: vectors as arguments on a GPU. The build puts this first in all device code, so that it also
 * applies to the model's inline functions. */
#ifndef ANYMD_OFFLOAD_BY_VALUE_H
#define ANYMD_OFFLOAD_BY_VALUE_H

#include "model/vec.h"

/* For AMD, clang 19 passes a struct that finds no free argument registers by its address, and takes that for
 * an address in the thread's own memory. One that is read through a plain pointer must therefore be copied
 * first. A second md_vec is always such an argument. tests/amd finds the others. */
#ifdef __AMDGCN__
#define VEC_COPY(...)                                                                                        \
    __extension__({                                                                                          \
        const md_vec copy_ = (__VA_ARGS__);                                                                  \
        copy_;                                                                                               \
    })
#define md_vec_add(a, ...) md_vec_add(a, VEC_COPY(__VA_ARGS__))
#define md_vec_sub(a, ...) md_vec_sub(a, VEC_COPY(__VA_ARGS__))
#define md_vec_dot(a, ...) md_vec_dot(a, VEC_COPY(__VA_ARGS__))
#define md_vec_cross(a, ...) md_vec_cross(a, VEC_COPY(__VA_ARGS__))
#define md_vec_step(a, s, ...) md_vec_step(a, s, VEC_COPY(__VA_ARGS__))
#else
#define VEC_COPY(...) (__VA_ARGS__)
#endif

#endif
