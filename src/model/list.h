/* list.h: typed growing arrays that report a lack of memory. A zeroed list is empty. */
#ifndef ANYMD_MODEL_LIST_H
#define ANYMD_MODEL_LIST_H

#include "model/error.h"

#include <stddef.h>
#include <stdlib.h>

#define MD_LIST(type)                                                                                        \
    struct {                                                                                                 \
        type *at;                                                                                            \
        size_t count, capacity;                                                                              \
    }

/* `items` is the address of the list's pointer. */
md_status md_list_grow(void *items, size_t *capacity, size_t wanted, size_t item_size, md_error *err);

#define md_list_reserve(list, wanted, err)                                                                   \
    md_list_grow((void *)&(list)->at, &(list)->capacity, wanted, sizeof *(list)->at, err)

/* The item comes last so that it can be a compound literal. It must not read this list's count. */
#define md_list_push(list, err, ...)                                                                         \
    (md_list_reserve(list, (list)->count + 1, err) != MD_OK                                                  \
         ? MD_FAILED                                                                                         \
         : ((list)->at[(list)->count++] = (__VA_ARGS__), MD_OK))

#define md_list_free(list) (free((void *)(list)->at), (list)->at = NULL, (list)->count = (list)->capacity = 0)

#endif
