/* opendx.h: scalar maps in OpenDX's text format, as VMD, APBS and MDFF write them. */
#ifndef ANYMD_FORMAT_NAMD_OPENDX_H
#define ANYMD_FORMAT_NAMD_OPENDX_H

#include "model/list.h"
#include "model/vec.h"

#include <stdint.h>

#define MD_MAP_MOST_POINTS 2000000000

/* The last index varies fastest. */
typedef struct {
    int32_t points[3];
    md_vec origin, step[3];
    MD_LIST(float) values;
} md_opendx;

/* The caller frees the values, even after a failure. */
md_status md_read_opendx(md_opendx *map, const char *path, md_error *err);

#endif
