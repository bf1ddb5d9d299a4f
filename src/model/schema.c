#include "model/schema.h"

#include "model/map.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>

enum { LONGEST_NAME = 128 };

static uint64_t add_bytes(uint64_t hash, const char *bytes, size_t size)
{
    uint64_t word;
    for (; size >= sizeof word; size -= sizeof word, bytes += sizeof word) {
        memcpy(&word, bytes, sizeof word);
        hash = md_hash(hash, word);
    }
    for (word = 0; size; size--)
        word = word << 8 | (unsigned char)*bytes++;
    return md_hash(hash, word);
}

static uint64_t add_member(uint64_t hash, const md_schema_member *member, const char *data);

static uint64_t add_structs(uint64_t hash, const md_schema *schema, const char *first, size_t count)
{
    if (!schema->count)
        return add_bytes(hash, first, count * schema->size);
    for (size_t i = 0; i < count; i++)
        for (size_t m = 0; m < schema->count; m++)
            hash = add_member(hash, &schema->member[m], first + i * schema->size);
    return hash;
}

static uint64_t add_member(uint64_t hash, const md_schema_member *member, const char *data)
{
    const char *at = data + member->offset;
    struct {
        const char *first;
        size_t count;
    } list;
    switch (member->kind) {
    case MD_MEMBER_PLAIN:
        return add_bytes(hash, at, member->size);
    case MD_MEMBER_STRUCT:
        return add_structs(hash, member->schema, at, member->size / member->schema->size);
    case MD_MEMBER_LIST:
        memcpy(&list, at, sizeof list);
        return add_structs(md_hash(hash, list.count), member->schema, list.first, list.count);
    default:
        return hash;
    }
}

uint64_t md_fingerprint(const md_schema *schema, const void *data)
{
    return add_structs(1, schema, data, 1);
}

uint64_t md_member_fingerprint(const md_schema_member *member, const void *data)
{
    return add_member(1, member, data);
}

/* Gets a plain member's full name, and its place in the outermost struct. False ends the walk. */
typedef bool visitor(void *context, const char *name, size_t offset, size_t size);

static bool visit_members(const md_schema *schema, const char *prefix, size_t offset, visitor *visit,
                          void *context)
{
    bool good = schema->count || visit(context, prefix, offset, schema->size);
    for (size_t m = 0; good && m < schema->count; m++) {
        const md_schema_member *member = &schema->member[m];
        char name[LONGEST_NAME];
        const size_t length = snprintf(name, sizeof name, "%s.%s", prefix, member->name);
        assert(member->kind != MD_MEMBER_LIST && length + 8 < sizeof name);
        if (member->kind == MD_MEMBER_PLAIN)
            good = visit(context, name, offset + member->offset, member->size);
        for (size_t at = 0; good && member->kind == MD_MEMBER_STRUCT && at < member->size;
             at += member->schema->size) {
            if (at)
                snprintf(name + length, sizeof name - length, "%zu", at / member->schema->size);
            good = visit_members(member->schema, name, offset + member->offset + at, visit, context);
        }
    }
    return good;
}

/* An entry is a name with its final zero, a size of 32 bits, and that many bytes. */
typedef struct {
    md_packed *packed;
    const char *data;
    md_error *err;
} packing;

static bool pack_entry(void *context, const char *name, size_t offset, size_t size)
{
    const packing *p = context;
    const uint32_t stated = (uint32_t)size;
    const size_t length = strlen(name) + 1, end = p->packed->count + length + sizeof stated + size;
    if (md_list_reserve(p->packed, end, p->err) != MD_OK)
        return false;
    char *at = mempcpy(p->packed->at + p->packed->count, name, length);
    memcpy(mempcpy(at, &stated, sizeof stated), p->data + offset, size);
    p->packed->count = end;
    return true;
}

md_status md_pack(md_packed *packed, const char *prefix, const md_schema *schema, const void *data,
                  md_error *err)
{
    return visit_members(schema, prefix, 0, pack_entry, &(packing){packed, data, err}) ? MD_OK : MD_FAILED;
}

typedef struct {
    const char *bytes, *end;
    char *data;
} unpacking;

static bool unpack_entry(void *context, const char *name, size_t offset, size_t size)
{
    const unpacking *u = context;
    for (const char *entry = u->bytes; entry < u->end;) {
        uint32_t stated;
        const size_t left = u->end - entry, head = strnlen(entry, left) + 1 + sizeof stated;
        if (head > left)
            return false;
        memcpy(&stated, entry + head - sizeof stated, sizeof stated);
        if (stated > left - head)
            return false;
        if (strcmp(entry, name) == 0) {
            memcpy(u->data + offset, entry + head, stated < size ? stated : size);
            break;
        }
        entry += head + stated;
    }
    return true;
}

bool md_unpack(const char *bytes, size_t size, const char *prefix, const md_schema *schema, void *data)
{
    return !size || visit_members(schema, prefix, 0, unpack_entry, &(unpacking){bytes, bytes + size, data});
}
