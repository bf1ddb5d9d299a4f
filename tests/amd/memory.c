/* memory.c: the GPU's memory, and the worst caches that its memory model allows. A cache has room for
 * everything, and neither drops nor writes back a line unless it is told to. */
#include "machine.h"

#include <stdatomic.h>
#include <sys/mman.h>

#define MEMORY_BYTES ((size_t)1 << 35)
enum { PAGE = 4096, MOST_JUNK = 1 << 24 };

/* Addresses are never used twice, and an unused page follows each block. */
static uint8_t *memory;
static uint16_t *valid_bytes; /* of each page */
static atomic_size_t used = PAGE;

static void *reserve(size_t bytes)
{
    void *pages =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED)
        fault("cannot reserve %zu bytes of addresses", bytes);
    return pages;
}

__attribute__((constructor)) static void reserve_memory(void)
{
    memory = reserve(MEMORY_BYTES);
    valid_bytes = reserve(MEMORY_BYTES / PAGE * sizeof *valid_bytes);
}

void *memory_new(size_t bytes)
{
    if (bytes > MEMORY_BYTES / 4)
        return NULL;
    bytes = (bytes + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
    const size_t taken = (bytes + PAGE - 1) / PAGE * PAGE + PAGE, start = atomic_fetch_add(&used, taken);
    if (start + taken > MEMORY_BYTES)
        return NULL;
    for (size_t done = 0; done < bytes; done += PAGE)
        valid_bytes[(start + done) / PAGE] = bytes - done < PAGE ? bytes - done : PAGE;
    return memset(memory + start, JUNK, bytes < MOST_JUNK ? bytes : 0);
}

void memory_free(void *block)
{
    size_t bytes = 0;
    for (uint16_t *page = &valid_bytes[((uint8_t *)block - memory) / PAGE]; *page; page++, bytes += PAGE)
        *page = 0;
    madvise(block, bytes, MADV_DONTNEED);
}

static size_t place_of(uint64_t address)
{
    const size_t place = address - (uintptr_t)memory;
    if (place >= MEMORY_BYTES || place % PAGE >= valid_bytes[place / PAGE])
        fault("address %#lx is in no allocation", address);
    return place;
}

typedef struct line {
    uint8_t data[CACHE_LINE];
    uint64_t dirty; /* a bit for each byte */
    uint64_t age;   /* the cache's when the line was read */
    struct line *next_listed;
    bool listed;
} line;

struct cache {
    line *lines;        /* one for each of the memory's */
    line *first_listed; /* of all that may be dirty */
    uint64_t age;
    cache *behind;
    bool keeps_stores;
};

cache *cache_new(cache *behind)
{
    cache *c = allocate(sizeof *c);
    *c = (cache){reserve(MEMORY_BYTES / CACHE_LINE * sizeof(line)), NULL, 1, behind, the_chip()->split_l2};
    return c;
}

void cache_invalidate(cache *c)
{
    c->age++;
}

static void copy_bytes(uint8_t *to, const uint8_t *from, uint64_t which)
{
    if (which == UINT64_MAX)
        memcpy(to, from, CACHE_LINE);
    else
        for (; which; which &= which - 1)
            to[__builtin_ctzll(which)] = from[__builtin_ctzll(which)];
}

static void write_line_back(const cache *c, line *l)
{
    copy_bytes(memory + (l - c->lines) * CACHE_LINE, l->data, l->dirty);
    l->dirty = 0;
}

void cache_write_back(cache *c)
{
    for (; c->first_listed; c->first_listed = c->first_listed->next_listed) {
        write_line_back(c, c->first_listed);
        c->first_listed->listed = false;
    }
}

const uint8_t *cache_read(cache *c, uint64_t address)
{
    const size_t place = place_of(address);
    if (!c)
        return memory + place;
    line *l = &c->lines[place / CACHE_LINE];
    if (l->age != c->age) {
        copy_bytes(l->data, cache_read(c->behind, address - place % CACHE_LINE), ~l->dirty);
        l->age = c->age;
    }
    return l->data + place % CACHE_LINE;
}

void cache_write(cache *c, uint64_t address, const void *data, int bytes)
{
    const size_t place = place_of(address);
    for (; c; c = c->behind) {
        line *l = &c->lines[place / CACHE_LINE];
        memcpy(l->data + place % CACHE_LINE, data, bytes);
        if (c->keeps_stores) {
            l->dirty |= (((uint64_t)1 << bytes) - 1) << place % CACHE_LINE;
            if (!l->listed)
                l->listed = true, l->next_listed = c->first_listed, c->first_listed = l;
            return;
        }
    }
    memcpy(memory + place, data, bytes);
}

/* A wave still sees its own accesses to one address in order. */
uint8_t *cache_bypass(cache *c, uint64_t address, bool to_write)
{
    const size_t place = place_of(address);
    for (; c; c = c->behind) {
        line *l = &c->lines[place / CACHE_LINE];
        if (l->dirty)
            write_line_back(c, l);
        if (to_write)
            l->age = 0;
    }
    return memory + place;
}
