/* view.h: special bonded terms as kernels see them. Atoms have the device's numbers. */
#ifndef ANYMD_TERMS_SPECIAL_VIEW_H
#define ANYMD_TERMS_SPECIAL_VIEW_H

#include "model/system.h"
#include "offload/types.h"

/* The angle b of a restricted term or an alignment is stored as its cosine, with its sine as parameter d. A
 * bare pair's first parameter includes Coulomb's constant. */
typedef struct {
    int32_t count, violation_word;
    GLOBAL md_special *term;
    GLOBAL md_table_point *table_points;
} md_special_view;

MD_INLINE int md_special_atoms(const int32_t atom[4])
{
    return atom[2] < 0 ? 2 : atom[3] < 0 ? 3 : 4;
}

MD_INLINE bool md_is_pair_set(md_special_form form)
{
    return form == MD_SPECIAL_PAIR_SET || form == MD_SPECIAL_EVEN_PAIR_SET;
}

#endif
