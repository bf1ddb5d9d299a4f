#include "model/blend.h"

#include <math.h>

md_blend md_blend_between(const md_lambdas *lambdas, double power)
{
    md_blend blend;
    for (int a = 0; a < MD_ASPECTS; a++)
        blend.weight[a][0] = 1 - lambdas->at[a], blend.weight[a][1] = lambdas->at[a];
    for (int a = 0; a < MD_SOFT_ASPECTS; a++)
        for (int s = 0; s < MD_SIDES; s++)
            blend.softness[a][s] = pow(fmax(blend.weight[a][1 - s], 0), power);
    return blend;
}

md_lambdas md_slopes_between(const md_blend *slope, const md_lambdas *lambdas, double power)
{
    md_lambdas by;
    for (int a = 0; a < MD_ASPECTS; a++)
        by.at[a] = slope->weight[a][1] - slope->weight[a][0];
    for (int a = 0; a < MD_SOFT_ASPECTS; a++)
        for (int s = 0; s < MD_SIDES; s++) {
            const double absent = s ? 1 - lambdas->at[a] : lambdas->at[a];
            if (absent > 0 || (absent == 0 && power >= 1))
                by.at[a] += (s ? -1 : 1) * slope->softness[a][s] * power * pow(absent, power - 1);
        }
    return by;
}

double md_gap_total(const md_blend_gap *gap)
{
    double total = 0;
    for (int a = 0; a < MD_ASPECTS; a++)
        total += gap->of[a];
    return total;
}
