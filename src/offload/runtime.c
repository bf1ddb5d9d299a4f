/* The calls that the compiler makes for target regions are defined here, and passed on. So one program runs
 * with version 22 of the runtime, with 19 or with none, and can choose the images that the runtime sees. */
#include "offload/runtime.h"

#ifdef ANYMD_LLVM_LIBRARIES
#include "offload/copies.h"

#include <assert.h>
#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define NEWER_RUNTIME "libomptarget.so.22.1"
#define OLDER_RUNTIME "libomptarget.so.19.1" /* Clang 19's own, which rejects what CUDA 13 assembles */
#define HOST_NUMBER INT_MAX
#define OWN __attribute__((visibility("hidden"))) /* a user's kernels call the runtime directly */

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*)
#define MAP_PARAMETERS                                                                                       \
    void *place, int64_t device, int32_t count, void **bases, void **items, int64_t *sizes, int64_t *kinds,  \
        void **names, void **mappers
OWN void __tgt_register_lib(const md_offload_object *object);
OWN void __tgt_unregister_lib(const md_offload_object *object);
OWN int __tgt_target_kernel(void *place, int64_t device, int32_t teams, int32_t threads, void *region,
                            void *arguments);
OWN void __tgt_target_data_begin_mapper(MAP_PARAMETERS);
OWN void __tgt_target_data_end_mapper(MAP_PARAMETERS);
OWN void __tgt_target_data_update_mapper(MAP_PARAMETERS);
OWN int omp_get_num_devices(void);
OWN int omp_get_initial_device(void);
OWN void *omp_target_alloc(size_t bytes, int device);
OWN void omp_target_free(void *at, int device);
OWN void *llvm_omp_target_alloc_host(size_t bytes, int device);
OWN void llvm_omp_target_free_host(void *at, int device);
OWN int omp_target_memcpy(void *to, const void *from, size_t bytes, size_t to_offset, size_t from_offset,
                          int to_device, int from_device);

#define EACH_CALL(DO)                                                                                        \
    DO(__tgt_register_lib)                                                                                   \
    DO(__tgt_unregister_lib)                                                                                 \
    DO(__tgt_target_kernel)                                                                                  \
    DO(__tgt_target_data_begin_mapper)                                                                       \
    DO(__tgt_target_data_end_mapper)                                                                         \
    DO(__tgt_target_data_update_mapper)                                                                      \
    DO(omp_get_num_devices)                                                                                  \
    DO(omp_target_alloc)                                                                                     \
    DO(omp_target_free)                                                                                      \
    DO(llvm_omp_target_alloc_host)                                                                           \
    DO(llvm_omp_target_free_host)                                                                            \
    DO(omp_target_memcpy)

#define MEMBER(name) __typeof__(name) *name; // NOLINT(bugprone-macro-parentheses)
static struct {
    EACH_CALL(MEMBER)
} real;

static md_offload_object objects[MD_MOST_OBJECTS];
static const md_offload_object *added[MD_MOST_OBJECTS * MD_MOST_COPIES];
static int object_count, added_count;
static _Atomic int devices;
static char obstacle[300];

static bool find_calls(void *library)
{
    bool all = true;
#define FIND(name) all &= (real.name = (__typeof__(name) *)dlsym(library, #name)) != NULL;
    EACH_CALL(FIND)
    return all;
}

static bool load(void)
{
    /* A program with target regions of its own has one already, whose device numbers it needs. */
    if (find_calls(RTLD_DEFAULT))
        return true;
    const char *chosen = getenv("ANYMD_OFFLOAD_RUNTIME");
    const char *const usual[] = {NEWER_RUNTIME, OLDER_RUNTIME, ANYMD_LLVM_LIBRARIES "/" OLDER_RUNTIME, NULL},
                      *const only[] = {chosen, NULL};
    const bool has_choice = chosen && *chosen;
    for (const char *const *name = has_choice ? only : usual; *name; name++) {
        void *library = dlopen(*name, RTLD_LAZY | RTLD_GLOBAL);
        if (library && find_calls(library))
            return true;
        if (!obstacle[0])
            snprintf(obstacle, sizeof obstacle, "LLVM's offload runtime is missing (%.180s); %s", dlerror(),
                     has_choice ? "correct or unset ANYMD_OFFLOAD_RUNTIME" : "install liboffload-22");
    }
    return false;
}

static void stop(void)
{
    while (added_count)
        real.__tgt_unregister_lib(added[--added_count]);
    for (int n = object_count - 1; n >= 0; n--)
        real.__tgt_unregister_lib(&objects[n]);
}

static void start(void)
{
    if (!load())
        return;
    obstacle[0] = '\0';
    md_cuda_serve(objects, object_count, !dlopen(OLDER_RUNTIME, RTLD_LAZY | RTLD_NOLOAD));
    for (int n = 0; n < object_count; n++)
        real.__tgt_register_lib(&objects[n]);
    atexit(stop); /* only now, so that it comes before the runtime's and the driver's own ends */
    devices = real.omp_get_num_devices();
}

/* Each object with target regions calls this as the program starts. */
void __tgt_register_lib(const md_offload_object *object)
{
    assert(object_count < MD_MOST_OBJECTS);
    objects[object_count++] = *object;
}

void __tgt_unregister_lib(const md_offload_object *object)
{
    (void)object;
}

int omp_get_num_devices(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    return devices;
}

int omp_get_initial_device(void)
{
    return devices;
}

/* After a failure, the caller runs the region on the host. */
int __tgt_target_kernel(void *place, int64_t device, int32_t teams, int32_t threads, void *region,
                        void *arguments)
{
    md_copy_resolve(&device, &region);
    return device >= devices || !devices
               ? 1
               : real.__tgt_target_kernel(place, device, teams, threads, region, arguments);
}

#define PASS_ON_MAP(name)                                                                                    \
    void name(MAP_PARAMETERS)                                                                                \
    {                                                                                                        \
        if (devices && device < devices)                                                                     \
            real.name(place, device, count, bases, items, sizes, kinds, names, mappers);                     \
    }
PASS_ON_MAP(__tgt_target_data_begin_mapper)
PASS_ON_MAP(__tgt_target_data_end_mapper)
PASS_ON_MAP(__tgt_target_data_update_mapper)
// NOLINTEND(bugprone-reserved-identifier,cert-dcl*)

/* These are never called for the host's memory alone. */
void *omp_target_alloc(size_t bytes, int device)
{
    return real.omp_target_alloc(bytes, device);
}

void omp_target_free(void *at, int device)
{
    real.omp_target_free(at, device);
}

void *llvm_omp_target_alloc_host(size_t bytes, int device)
{
    return real.llvm_omp_target_alloc_host(bytes, device);
}

void llvm_omp_target_free_host(void *at, int device)
{
    real.llvm_omp_target_free_host(at, device);
}

int omp_target_memcpy(void *to, const void *from, size_t bytes, size_t to_offset, size_t from_offset,
                      int to_device, int from_device)
{
    return real.omp_target_memcpy(to, from, bytes, to_offset, from_offset, to_device, from_device);
}

const md_offload_object *md_runtime_object(int n)
{
    assert(n < object_count);
    return &objects[n];
}

void md_runtime_add(const md_offload_object *object)
{
    real.__tgt_register_lib(added[added_count++] = object);
}

void md_runtime_send(int device, const md_offload_symbol *variable)
{
    void *item = variable->address;
    int64_t bytes = (int64_t)variable->bytes, to_device = 1;
    real.__tgt_target_data_update_mapper(NULL, device, 1, &item, &item, &bytes, &to_device, NULL, NULL);
}

/* OpenMP's own number for the host is that of its devices, which grows when the runtime is loaded. */
int md_runtime_host_number(void)
{
    return HOST_NUMBER;
}

const char *md_runtime_obstacle(void)
{
    return obstacle[0] ? obstacle : NULL;
}
#else
#include <omp.h>
#include <stddef.h>

int md_runtime_host_number(void)
{
    return omp_get_initial_device();
}

const char *md_runtime_obstacle(void)
{
#ifdef ANYMD_GCC_OFFLOAD
    return "GCC's runtime does not find it; install its plugin, such as libgomp-plugin-nvptx1";
#else
    return NULL;
#endif
}
#endif
