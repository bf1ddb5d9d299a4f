#include "model/alchemy.h"

#include <math.h>

md_lambdas md_lambdas_on_path(const md_alchemy *alchemy, double place)
{
    const double last = (double)alchemy->path.count - 1, held = fmin(fmax(place, 0), last);
    const md_lambdas *from = &alchemy->path.at[(size_t)held], *to = from + (held < last);
    md_lambdas between;
    for (int a = 0; a < MD_ASPECTS; a++)
        between.at[a] = from->at[a] + (held - floor(held)) * (to->at[a] - from->at[a]);
    return between;
}

void md_alchemy_free(md_alchemy *alchemy)
{
    md_list_free(&alchemy->atoms);
    md_list_free(&alchemy->pairs);
    md_list_free(&alchemy->terms);
    md_list_free(&alchemy->masses);
    md_list_free(&alchemy->lengths);
    md_list_free(&alchemy->stiffness);
    md_list_free(&alchemy->path);
    md_list_free(&alchemy->states);
}
