#include "offload/cuda/images.h"

#include "offload/cuda/driver.h"
#include "offload/cuda/package.h"

#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ARCHS = 8, MOST_IMAGES = 16 * MD_MOST_OBJECTS, MOST_IMAGES_OF_OBJECT = 32 };

static md_cuda_service services[MOST_ARCHS];
static int service_count;

/* The runtime reads these until the program ends. */
static md_offload_image offered[MD_MOST_OBJECTS][MOST_IMAGES_OF_OBJECT];

typedef struct {
    const md_offload_object *objects;
    int object_count;
    md_cuda_image images[MOST_IMAGES];
    int image_count;
    int offered_count[MD_MOST_OBJECTS];
} stock;

/* An image belongs to the object whose symbols it names. No bytes if there is none. */
static md_cuda_image find_image(const stock *s, const md_offload_object *object, md_cuda_kind kind)
{
    const char *name = object->first_symbol->name;
    for (const md_cuda_image *image = s->images; image < s->images + s->image_count; image++)
        if (image->kind.arch == kind.arch && image->kind.ptx == kind.ptx &&
            memmem(image->bytes, image->size, name, strlen(name)))
            return *image;
    return (md_cuda_image){0};
}

static void note_failure(md_cuda_service *service, const char *action, int error, const char *log)
{
    const char *text = log;
    if (!log[0] && md_cuda_load()->cuGetErrorString(error, &text))
        text = "unknown error";
#pragma omp critical(cuda_failure)
    snprintf(service->obstacle, sizeof service->obstacle,
             "the driver could not %s (%.*s); check nvidia-smi, and that the driver is whole and up to date",
             action, (int)strcspn(text, "\n"), text);
}

/* Replaces PTX by machine code. The driver keeps the result in its cache for later runs. */
static void compile(md_cuda_image *image, void *context, md_cuda_service *service)
{
    enum { OUT_OF_MEMORY = 2 };
    const md_cuda_driver *cuda = md_cuda_load();
    char log[160] = "", *text = strndup(image->bytes, image->size), *kept = NULL;
    void *link = NULL, *made = NULL;
    void *values[] = {log, (void *)sizeof log}; // NOLINT(performance-no-int-to-ptr)
    cuda->cuCtxPushCurrent_v2(context);
    int error = text ? cuda->cuLinkCreate_v2(2, (int[]){CUDA_ERROR_LOG, CUDA_ERROR_LOG_BYTES}, values, &link)
                     : OUT_OF_MEMORY;
    if (!error)
        error = cuda->cuLinkAddData_v2(link, CUDA_INPUT_PTX, text, strlen(text) + 1, "anymd", 0, NULL, NULL);
    if (!error)
        error = cuda->cuLinkComplete(link, &made, &image->size);
    if (!error && (kept = malloc(image->size)))
        memcpy(kept, made, image->size);
    else
        note_failure(service, "compile this build's PTX", error ? error : OUT_OF_MEMORY, log);
    image->bytes = kept;
    if (link)
        cuda->cuLinkDestroy(link);
    cuda->cuCtxPopCurrent_v2(&context);
    free(text);
}

static void compile_all(md_cuda_image *images, int count, int gpu, md_cuda_service *service)
{
    const md_cuda_driver *cuda = md_cuda_load();
    void *context;
    const int error = cuda->cuDevicePrimaryCtxRetain(&context, gpu);
    if (error) {
        note_failure(service, "open it", error, "");
        return;
    }
#pragma omp parallel for schedule(dynamic)
    for (int n = 0; n < count; n++)
        compile(&images[n], context, service);
    cuda->cuDevicePrimaryCtxRelease_v2(gpu);
    for (int n = 0; service->obstacle[0] && n < count; n++)
        free((void *)images[n].bytes);
}

static void offer(stock *s, int n, const char *start, const char *end)
{
    const md_offload_object *object = &s->objects[n];
    for (int i = 0; i < s->offered_count[n]; i++)
        if (offered[n][i].start == start)
            return;
    if (s->offered_count[n] < MOST_IMAGES_OF_OBJECT)
        offered[n][s->offered_count[n]++] =
            (md_offload_image){start, end, object->first_symbol, object->symbols_end};
}

/* All objects get an image or none does, since the runtime would end the program for one that is missing. */
static void serve(stock *s, int gpu, bool newer_runtime, md_cuda_service *service)
{
    int version = 0;
    const char *obstacle;
    md_cuda_load()->cuDriverGetVersion(&version);
    const md_cuda_kind *kind = md_cuda_choose(
        s->images, s->image_count, (md_cuda_gpu){service->arch, version / 1000, newer_runtime}, &obstacle);
    snprintf(service->obstacle, sizeof service->obstacle, "%s", obstacle ? obstacle : "");
    md_cuda_image found[MD_MOST_OBJECTS];
    for (int n = 0; kind && n < s->object_count; n++)
        if (!(found[n] = find_image(s, &s->objects[n], *kind)).bytes)
            return;
    if (kind && kind->ptx) {
        compile_all(found, s->object_count, gpu, service);
        service->from_ptx = !service->obstacle[0];
    }
    for (int n = 0; kind && !service->obstacle[0] && n < s->object_count; n++)
        offer(s, n, found[n].bytes, found[n].bytes + found[n].size);
}

/* Clang's images for NVIDIA join the package's, and came from the same tools as its first, which is PTX. All
 * others are offered as they are. */
static void sort_own_images(stock *s, int n)
{
    const md_offload_object *object = &s->objects[n];
    for (const md_offload_image *own = object->images; own < object->images + object->image_count; own++) {
        Elf64_Ehdr header;
        memcpy(&header, own->start, sizeof header);
        const md_cuda_kind kind = {(int)(header.e_flags & 0xFF), s->images[0].kind.cuda, false};
        if (header.e_machine != EM_CUDA)
            offer(s, n, own->start, own->end);
        else if (s->image_count < MOST_IMAGES)
            s->images[s->image_count++] = (md_cuda_image){kind, own->start, (size_t)(own->end - own->start)};
    }
}

void md_cuda_serve(md_offload_object *objects, int count, bool newer_runtime)
{
    stock s = {.objects = objects, .object_count = count};
    s.image_count = md_cuda_unpack(s.images, MOST_IMAGES);
    if (!s.image_count)
        return;
    for (int n = 0; n < count; n++)
        sort_own_images(&s, n);
    for (int gpu = 0; gpu < md_cuda_count() && service_count < MOST_ARCHS; gpu++)
        if (!md_cuda_service_for(md_cuda_arch(gpu))->arch) {
            services[service_count].arch = md_cuda_arch(gpu);
            serve(&s, gpu, newer_runtime, &services[service_count++]);
        }
    for (int n = 0; n < count; n++) {
        objects[n].images = offered[n];
        objects[n].image_count = s.offered_count[n];
    }
}

const md_cuda_service *md_cuda_service_for(int arch)
{
    static const md_cuda_service none;
    for (int n = 0; n < service_count; n++)
        if (services[n].arch == arch)
            return &services[n];
    return &none;
}
