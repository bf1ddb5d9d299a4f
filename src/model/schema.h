/* schema.h: a table of a struct's members, and what can be done with any struct that has one. Padding and
 * pointers differ from run to run, so nothing here reads them. model/fields.h has the model's tables. */
#ifndef ANYMD_MODEL_SCHEMA_H
#define ANYMD_MODEL_SCHEMA_H

#include "model/list.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct md_schema md_schema;

typedef enum {
    MD_MEMBER_PLAIN,  /* numbers without padding between them, alone or in an array */
    MD_MEMBER_STRUCT, /* one struct, or an array of them */
    MD_MEMBER_LIST,   /* a pointer to structs, and then their number as a size_t */
    MD_MEMBER_IGNORED /* no result depends on it */
} md_member_kind;

typedef struct {
    const char *name;
    size_t offset, size;
    md_member_kind kind;
    const md_schema *schema; /* of the structs */
    const char *topic;       /* what a message calls it; may be NULL */
} md_schema_member;

/* Without members, the whole is plain. */
struct md_schema {
    size_t size, count;
    const md_schema_member *member;
};

/* The rows of a table, which may go on with `.topic`. */
#define MD_ROW(type, name, ...) {#name, offsetof(type, name), sizeof(((type *)0)->name), __VA_ARGS__}
#define MD_PLAIN(type, name, ...) MD_ROW(type, name, .kind = MD_MEMBER_PLAIN, __VA_ARGS__)
#define MD_STRUCT(type, name, of, ...)                                                                       \
    MD_ROW(type, name, .kind = MD_MEMBER_STRUCT, .schema = &(of), __VA_ARGS__)
#define MD_LIST_OF(type, name, of, ...)                                                                      \
    {#name, offsetof(type, name), .kind = MD_MEMBER_LIST, .schema = &(of), __VA_ARGS__}
#define MD_IGNORED(type, name) MD_ROW(type, name, .kind = MD_MEMBER_IGNORED)

#define MD_SCHEMA(type, ...)                                                                                 \
    {                                                                                                        \
        sizeof(type), sizeof((md_schema_member[]){__VA_ARGS__}) / sizeof(md_schema_member),                  \
            (const md_schema_member[])                                                                       \
        {                                                                                                    \
            __VA_ARGS__                                                                                      \
        }                                                                                                    \
    }

/* Hashes of everything in a struct, and in one of its members. */
uint64_t md_fingerprint(const md_schema *schema, const void *data);
uint64_t md_member_fingerprint(const md_schema_member *member, const void *data);

typedef MD_LIST(char) md_packed;

/* Appends each plain member under its name, which begins with `prefix`. Lists cannot be packed. */
md_status md_pack(md_packed *packed, const char *prefix, const md_schema *schema, const void *data,
                  md_error *err);

/* Reads them back. A member that is missing stays as it is, and so does the end of an array that has grown,
 * so a struct may gain members from one release to the next. False if the bytes are damaged. */
bool md_unpack(const char *bytes, size_t size, const char *prefix, const md_schema *schema, void *data);

#endif
