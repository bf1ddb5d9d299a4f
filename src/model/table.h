/* table.h: a growing table that stores each distinct row once. */
#ifndef ANYMD_MODEL_TABLE_H
#define ANYMD_MODEL_TABLE_H

#include "model/list.h"
#include "model/map.h"

/* Zero everything but row_size to start. Rows are compared as bytes, so clear their padding. */
typedef struct {
    size_t row_size, rows;
    MD_LIST(char) bytes;
    md_map by_hash;
} md_table;

md_status md_table_intern(md_table *table, const void *row, int32_t *index, md_error *err);
void md_table_free(md_table *table);

#endif
