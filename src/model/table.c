#include "model/table.h"

#include <string.h>

static uint64_t hash_row(const char *row, size_t size)
{
    uint64_t hash = 0;
    for (size_t at = 0; at < size; at += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, row + at, size - at < sizeof word ? size - at : sizeof word);
        hash = md_hash(hash, word);
    }
    return hash;
}

md_status md_table_intern(md_table *table, const void *row, int32_t *index, md_error *err)
{
    md_key key = {hash_row(row, table->row_size), 0}; /* the second word counts rows of the same hash */
    for (; (*index = md_map_get(&table->by_hash, key)) >= 0; key.high++)
        if (memcmp(table->bytes.at + (size_t)*index * table->row_size, row, table->row_size) == 0)
            return MD_OK;
    MD_TRY(md_list_reserve(&table->bytes, table->bytes.count + table->row_size, err));
    MD_TRY(md_map_put(&table->by_hash, key, (int32_t)table->rows, err));
    memcpy(table->bytes.at + table->bytes.count, row, table->row_size);
    table->bytes.count += table->row_size;
    *index = (int32_t)table->rows++;
    return MD_OK;
}

void md_table_free(md_table *table)
{
    md_list_free(&table->bytes);
    md_map_free(&table->by_hash);
    *table = (md_table){.row_size = table->row_size};
}
