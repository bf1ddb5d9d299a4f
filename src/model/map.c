#include "model/map.h"

#include <stdlib.h>

struct md_map_slot {
    md_key key;
    int32_t value_plus_one; /* zero marks a free slot */
};

uint64_t md_hash(uint64_t hash, uint64_t word)
{
    for (int round = 0; round < 2; round++) {
        hash = (hash ^ word) * 0x9e3779b97f4a7c15U + 1;
        hash ^= hash >> 32;
        word = 0;
    }
    return hash;
}

static struct md_map_slot *find(const md_map *map, md_key key)
{
    for (size_t i = md_hash(md_hash(0, key.low), key.high);; i++) {
        struct md_map_slot *slot = &map->slot[i & (map->capacity - 1)];
        if (!slot->value_plus_one || (slot->key.low == key.low && slot->key.high == key.high))
            return slot;
    }
}

int32_t md_map_get(const md_map *map, md_key key)
{
    return map->capacity ? find(map, key)->value_plus_one - 1 : -1;
}

static md_status grow(md_map *map, md_error *err)
{
    const md_map old = *map;
    const size_t capacity = old.capacity ? 2 * old.capacity : 64;
    struct md_map_slot *slots = calloc(capacity, sizeof *slots);
    if (!slots)
        return md_out_of_memory(err);
    map->slot = slots;
    map->capacity = capacity;
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slot[i].value_plus_one)
            *find(map, old.slot[i].key) = old.slot[i];
    free(old.slot);
    return MD_OK;
}

md_status md_map_put(md_map *map, md_key key, int32_t value, md_error *err)
{
    if (2 * map->count >= map->capacity)
        MD_TRY(grow(map, err));
    struct md_map_slot *slot = find(map, key);
    map->count += !slot->value_plus_one;
    *slot = (struct md_map_slot){key, value + 1};
    return MD_OK;
}

void md_map_free(md_map *map)
{
    free(map->slot);
    *map = (md_map){0};
}
