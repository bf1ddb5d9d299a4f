#include "offload/copies.h"

#ifdef ANYMD_LLVM_LIBRARIES
#include "offload/runtime.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { COPY_SHIFT = 16, MOST_IMAGES = 16, MOST_SYMBOLS = 16 };

typedef struct {
    md_offload_object object;
    md_offload_image images[MOST_IMAGES];
    md_offload_symbol symbols[MOST_SYMBOLS];
    int holder;     /* the device that has the variable's value */
    char storage[]; /* gives each symbol an address, and keeps that value */
} copy;

/* Counted from 1, as md_device.copy is. */
static copy *copies[MD_MOST_OBJECTS][MD_MOST_COPIES + 1];
static pthread_mutex_t in_use[MD_MOST_COPIES + 1];

static void make_locks(void)
{
    for (int c = 1; c <= MD_MOST_COPIES; c++)
        pthread_mutex_init(&in_use[c], NULL);
}

typedef struct {
    int object, symbol;
} place;

static place find(const void *address)
{
    for (int n = 0;; n++) {
        const md_offload_object *object = md_runtime_object(n);
        for (const md_offload_symbol *s = object->first_symbol; s < object->symbols_end; s++)
            if (s->address == address)
                return (place){n, (int)(s - object->first_symbol)};
    }
}

static copy *load_copy(const md_offload_object *original)
{
    const size_t symbols = original->symbols_end - original->first_symbol;
    size_t bytes = 0;
    for (size_t s = 0; s < symbols; s++)
        bytes += original->first_symbol[s].bytes + 1;
    const bool fits = symbols <= MOST_SYMBOLS && original->image_count <= MOST_IMAGES;
    copy *made = fits ? calloc(1, sizeof *made + bytes) : NULL;
    if (!made)
        return NULL;
    char *next = made->storage;
    for (size_t s = 0; s < symbols; next += made->symbols[s++].bytes + 1) {
        made->symbols[s] = original->first_symbol[s];
        made->symbols[s].address = made->symbols[s].address ? next : NULL;
    }
    for (int i = 0; i < original->image_count; i++)
        made->images[i] = (md_offload_image){original->images[i].start, original->images[i].end,
                                             made->symbols, made->symbols + symbols};
    made->object =
        (md_offload_object){original->image_count, made->images, made->symbols, made->symbols + symbols};
    made->holder = -1;
    md_runtime_add(&made->object);
    return made;
}

/* The runtime must not be in use while it is given code. */
static void load_copies(int object, int count)
{
    for (int c = 1; c <= MD_MOST_COPIES; c++)
        pthread_mutex_lock(&in_use[c]);
    for (int c = 1; c <= count; c++)
        if (!copies[object][c])
            copies[object][c] = load_copy(md_runtime_object(object));
    for (int c = 1; c <= MD_MOST_COPIES; c++)
        pthread_mutex_unlock(&in_use[c]);
}

int md_copy_enter(const md_device *device, const void *variable, const void *value)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_locks);
    const place at = find(variable);
    if (!copies[at.object][device->copies] || !copies[at.object][device->copy])
        load_copies(at.object, device->copies);
    copy *own = copies[at.object][device->copy];
    if (!own)
        return -1;
    pthread_mutex_lock(&in_use[device->copy]);
    const md_offload_symbol *kept = &own->symbols[at.symbol];
    if (own->holder != device->number || memcmp(kept->address, value, kept->bytes) != 0) {
        memcpy(kept->address, value, kept->bytes);
        md_runtime_send(own->holder = device->number, kept);
    }
    return device->number | device->copy << COPY_SHIFT;
}

void md_copy_leave(const md_device *device)
{
    pthread_mutex_unlock(&in_use[device->copy]);
}

void md_copy_resolve(int64_t *number, void **region)
{
    const int64_t c = *number >> COPY_SHIFT;
    if (c < 1 || c > MD_MOST_COPIES)
        return;
    const place at = find(*region);
    *region = copies[at.object][c]->symbols[at.symbol].address;
    *number -= c << COPY_SHIFT;
}
#endif
