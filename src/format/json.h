/* json.h: building and writing JSON documents. Each function takes over its JSON arguments and accepts NULL,
 * which jansson gives for a number that is not finite or a lack of memory. One check at the end is enough. */
#ifndef ANYMD_FORMAT_JSON_H
#define ANYMD_FORMAT_JSON_H

#include "model/error.h"

#include <jansson.h>

/* These give their first argument back, or NULL if either is NULL. */
json_t *md_json_with_member(json_t *object, const char *name, json_t *value);
json_t *md_json_with_item(json_t *array, json_t *value);

md_status md_json_write(const char *path, json_t *document, md_error *err);

#endif
