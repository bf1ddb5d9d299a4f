#include "terms/wall.h"

#include <math.h>

enum { HIGHEST_EXPONENT = 64 };

md_status md_check_walls(const md_wall wall[2], md_vec centre, const char *shape, md_error *err)
{
    for (const md_wall *own = wall; own < wall + 2; own++)
        if (own->k != 0 && !(isfinite(own->k + own->radius + md_vec_length(centre)) && own->radius >= 0 &&
                             own->exponent >= 1 && own->exponent <= HIGHEST_EXPONENT))
            return md_fail(err, MD_BAD_INPUT, "a %s wall needs finite constants and an exponent from 1 to %d",
                           shape, HIGHEST_EXPONENT);
    return MD_OK;
}
