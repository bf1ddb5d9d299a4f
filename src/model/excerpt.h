/* excerpt.h: a small system that is cut out of a large one, and has the same kinds of terms. */
#ifndef ANYMD_MODEL_EXCERPT_H
#define ANYMD_MODEL_EXCERPT_H

#include "model/protocol.h"
#include "model/state.h"
#include "model/system.h"

typedef struct {
    md_system system;
    md_state state; /* at rest */
    md_interactions interactions;
} md_excerpt;

/* A ball of whole hydrogen groups, at most 60 A in radius, around the first changing or restrained atom, or
 * else the first atom. The cell and the mesh shrink to fit it. Terms that leave the ball are dropped, and so
 * are collective variables and grids. Free the excerpt whatever the result. */
md_status md_excerpt_cut(md_excerpt *excerpt, const md_system *system, const md_state *state,
                         const md_interactions *interactions, size_t most_atoms, md_error *err);
void md_excerpt_free(md_excerpt *excerpt);

#endif
