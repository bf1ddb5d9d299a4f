#include "model/list.h"

#include <string.h>

md_status md_list_grow(void *items, size_t *capacity, size_t wanted, size_t item_size, md_error *err)
{
    if (wanted <= *capacity)
        return MD_OK;
    const size_t usual = *capacity + *capacity / 2 + 8;
    const size_t grown = wanted > usual ? wanted : usual;
    void *old;
    memcpy((void *)&old, items, sizeof old);
    void *moved = reallocarray(old, grown, item_size);
    if (!moved)
        return md_out_of_memory(err);
    memcpy(items, (const void *)&moved, sizeof moved);
    *capacity = grown;
    return MD_OK;
}
