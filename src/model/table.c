#include "model/table.h"

#include <string.h>

static int32_t *find_bucket(const md_table *table, const char *row)
{
    uint64_t hash = 0;
    for (size_t at = 0; at < table->row_size; at += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, row + at, table->row_size - at < sizeof word ? table->row_size - at : sizeof word);
        hash = (hash ^ word ^ (word >> 32)) * 0x9E3779B97F4A7C15ULL;
        hash ^= hash >> 32;
    }
    for (;; hash++) {
        int32_t *bucket = &table->bucket[hash & (table->buckets - 1)];
        if (!*bucket ||
            !memcmp(table->bytes.at + (size_t)(*bucket - 1) * table->row_size, row, table->row_size))
            return bucket;
    }
}

md_status md_table_intern(md_table *table, const void *row, int32_t *index, md_error *err)
{
    MD_TRY(md_list_reserve(&table->bytes, table->bytes.count + table->row_size, err));
    if (2 * table->rows >= table->buckets) {
        const size_t buckets = table->buckets ? 4 * table->buckets : 64;
        int32_t *bucket = calloc(buckets, sizeof *bucket);
        if (!bucket)
            return md_out_of_memory(err);
        free(table->bucket);
        table->bucket = bucket;
        table->buckets = buckets;
        for (size_t r = 0; r < table->rows; r++)
            *find_bucket(table, table->bytes.at + r * table->row_size) = (int32_t)r + 1;
    }
    int32_t *bucket = find_bucket(table, row);
    if (!*bucket) {
        memcpy(table->bytes.at + table->bytes.count, row, table->row_size);
        table->bytes.count += table->row_size;
        *bucket = (int32_t)++table->rows;
    }
    *index = *bucket - 1;
    return MD_OK;
}

void md_table_free(md_table *table)
{
    md_list_free(&table->bytes);
    free(table->bucket);
    *table = (md_table){.row_size = table->row_size};
}
