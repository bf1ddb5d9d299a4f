/* wall.h: what the host checks of the walls of a sphere or a cylinder. */
#ifndef ANYMD_TERMS_WALL_H
#define ANYMD_TERMS_WALL_H

#include "model/error.h"
#include "model/protocol.h"

/* `shape` is an adjective, for the message. */
md_status md_check_walls(const md_wall wall[2], md_vec centre, const char *shape, md_error *err);

#endif
