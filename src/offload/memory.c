#include "offload/memory.h"

#include <omp.h>
#include <string.h>
#include <sys/mman.h>

/* Clang keeps these in its offload runtime, which a host-only build lacks. The host never calls them. */
#pragma weak omp_target_alloc
#pragma weak omp_target_free
#pragma weak omp_target_memcpy
__attribute__((weak)) void *llvm_omp_target_alloc_host(size_t bytes, int device);
__attribute__((weak)) void llvm_omp_target_free_host(void *allocated, int device);

enum { ALIGNMENT = 128, PIECE_BYTES = 1 << 16, HUGE_PAGE_BYTES = 1 << 21 };

static void transfer(md_memory *memory, void *to, int to_device, const void *from, int from_device,
                     size_t bytes)
{
    if (memory->failure || !bytes)
        return;
    if (memory->device.host)
        memcpy(to, from, bytes);
    else if (omp_target_memcpy(to, from, bytes, 0, 0, to_device, from_device))
        memory->failure = "a copy to or from the device failed";
}

void md_memory_announce(const md_memory *memory, const void *on_device, bool writes, size_t bytes)
{
    if (memory->keeper && !memory->failure)
        memory->keeper(memory->keeper_context, on_device, writes, bytes);
}

void md_memory_write(md_memory *memory, void *to_device, const void *from, size_t bytes)
{
    md_memory_announce(memory, to_device, true, bytes);
    transfer(memory, to_device, memory->device.number, from, omp_get_initial_device(), bytes);
}

void md_memory_read(md_memory *memory, void *to, const void *from_device, size_t bytes)
{
    md_memory_announce(memory, from_device, false, bytes);
    transfer(memory, to, omp_get_initial_device(), from_device, memory->device.number, bytes);
}

void *md_memory_scratch(md_memory *memory, size_t count, size_t item_size)
{
    void *scratch = memory->failure ? NULL : calloc(count + 1, item_size);
    if (!scratch && !memory->failure)
        memory->failure = "out of memory";
    return scratch;
}

void md_memory_clear(md_memory *memory, void *on_device, size_t bytes)
{
    if (memory->failure)
        return;
    md_memory_announce(memory, on_device, true, bytes);
    if (!memory->device.gpu) {
        memset(on_device, 0, bytes);
        return;
    }
    /* A few zeros are sent, and then doubled on the device. Touching fresh pages on the host costs far more.
     */
    static const char zeros[PIECE_BYTES];
    size_t done = bytes < PIECE_BYTES ? bytes : PIECE_BYTES;
    md_memory_write(memory, on_device, zeros, done);
    for (; done < bytes; done *= 2)
        transfer(memory, (char *)on_device + done, memory->device.number, on_device, memory->device.number,
                 done < bytes - done ? done : bytes - done);
}

static void free_on_device(const md_memory *memory, void *allocated)
{
    if (memory->device.host)
        free(allocated);
    else
        omp_target_free(allocated, memory->device.number);
}

/* Kernels reach all over their arrays, so small pages would miss in address translation. Only a hint. */
static void ask_for_huge_pages(char *buffer, size_t bytes)
{
    const size_t skipped = -(uintptr_t)buffer % HUGE_PAGE_BYTES;
    if (bytes >= skipped + HUGE_PAGE_BYTES)
        (void)madvise(buffer + skipped, (bytes - skipped) & -(size_t)HUGE_PAGE_BYTES, MADV_HUGEPAGE);
}

static void *allocate(md_memory *memory, size_t bytes)
{
    md_error ignored;
    if (memory->failure)
        return NULL;
    char *allocated = memory->device.host ? calloc(1, bytes + ALIGNMENT)
                                          : omp_target_alloc(bytes + ALIGNMENT, memory->device.number);
    char *aligned = allocated ? allocated + (-(uintptr_t)allocated % ALIGNMENT) : NULL;
    if (!allocated || md_list_push(&memory->buffers, &ignored, (md_buffer){allocated, aligned, bytes})) {
        free_on_device(memory, allocated);
        memory->failure = memory->device.gpu ? "out of memory on the GPU" : "out of memory";
        return NULL;
    }
    if (memory->device.host)
        ask_for_huge_pages(aligned, bytes);
    memory->bytes += bytes;
    if (memory->bytes > memory->peak_bytes)
        memory->peak_bytes = memory->bytes;
    return aligned;
}

void *md_memory_new(md_memory *memory, size_t count, size_t item_size)
{
    void *buffer = allocate(memory, count * item_size);
    if (!memory->device.host) /* host pages are zero already, and go to the thread that first touches them */
        md_memory_clear(memory, buffer, count * item_size);
    return buffer;
}

void *md_memory_renew(md_memory *memory, const void *old, size_t count, size_t item_size)
{
    md_memory_release(memory, old);
    return md_memory_new(memory, count, item_size);
}

void *md_memory_copy(md_memory *memory, const void *items, size_t count, size_t item_size)
{
    void *buffer = allocate(memory, count * item_size);
    md_memory_write(memory, buffer, items, count * item_size);
    return buffer;
}

void md_memory_write_reals(md_memory *memory, void *to_device, const double *values, size_t count)
{
    if (memory->real_size == sizeof(double)) {
        md_memory_write(memory, to_device, values, count * sizeof(double));
        return;
    }
    float *narrow = md_memory_scratch(memory, count, sizeof *narrow);
    for (size_t i = 0; narrow && i < count; i++)
        narrow[i] = (float)values[i];
    md_memory_write(memory, to_device, narrow, count * sizeof *narrow);
    free(narrow);
}

void *md_memory_copy_reals(md_memory *memory, const double *values, size_t count)
{
    void *buffer = allocate(memory, count * memory->real_size);
    md_memory_write_reals(memory, buffer, values, count);
    return buffer;
}

/* A GPU's runtime may hand out less aligned pieces, so the start of the allocation is kept before the mail.
 */
void *md_mail_new(const md_memory *memory, size_t bytes)
{
    const size_t whole = bytes + (size_t)2 * ALIGNMENT;
    if (memory->device.gpu && !llvm_omp_target_alloc_host) /* GCC's runtime has nothing like it */
        return NULL;
    char *allocated =
        memory->device.gpu ? llvm_omp_target_alloc_host(whole, memory->device.number) : malloc(whole);
    if (!allocated)
        return NULL;
    char *mail = allocated + ALIGNMENT + (-(uintptr_t)allocated % ALIGNMENT);
    memcpy(mail - sizeof allocated, (const void *)&allocated, sizeof allocated);
    return memset(mail, 0, bytes);
}

void md_mail_free(const md_memory *memory, void *mail)
{
    if (!mail)
        return;
    void *allocated;
    memcpy((void *)&allocated, (char *)mail - sizeof allocated, sizeof allocated);
    if (memory->device.gpu)
        llvm_omp_target_free_host(allocated, memory->device.number);
    else
        free(allocated);
}

md_status md_memory_status(const md_memory *memory, md_error *err)
{
    return memory->failure ? md_fail(err, MD_FAILED, "%s", memory->failure) : MD_OK;
}

md_buffer *md_memory_find(const md_memory *memory, const void *on_device)
{
    for (md_buffer *b = memory->buffers.at; on_device && b < memory->buffers.at + memory->buffers.count; b++)
        if (on_device == b->aligned || (uintptr_t)on_device - (uintptr_t)b->aligned < b->bytes)
            return b;
    return NULL;
}

void md_memory_release(md_memory *memory, const void *buffer)
{
    for (size_t i = 0; i < memory->buffers.count; i++)
        if (memory->buffers.at[i].aligned == buffer) {
            free_on_device(memory, memory->buffers.at[i].allocated);
            memory->bytes -= memory->buffers.at[i].bytes;
            memory->buffers.at[i] = memory->buffers.at[--memory->buffers.count];
            return;
        }
}

void md_memory_release_all(md_memory *memory)
{
    while (memory->buffers.count)
        md_memory_release(memory, memory->buffers.at[0].aligned);
    md_list_free(&memory->buffers);
}
