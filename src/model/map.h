/* map.h: a hash table from 128-bit keys to indices. A zeroed map is empty. */
#ifndef ANYMD_MODEL_MAP_H
#define ANYMD_MODEL_MAP_H

#include "model/error.h"

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t low, high;
} md_key;

/* The same in either order. */
static inline md_key md_pair_key(int32_t a, int32_t b)
{
    return (md_key){(uint64_t)(a < b ? a : b), (uint64_t)(a < b ? b : a)};
}

typedef struct {
    struct md_map_slot *slot;
    size_t count, capacity;
} md_map;

/* -1 if the key is absent. */
int32_t md_map_get(const md_map *map, md_key key);

/* Replaces an earlier value. The value is not negative. */
md_status md_map_put(md_map *map, md_key key, int32_t value, md_error *err);
void md_map_free(md_map *map);

/* Mixes a word into a running hash. */
uint64_t md_hash(uint64_t hash, uint64_t word);

#endif
