#include "replica/ladder.h"

#include "model/philox.h"

#include <math.h>
#include <stddef.h>

bool md_ladder_leads(md_ladder ladder, int rung)
{
    const int first = (ladder.ring || ladder.rungs > 2) && ladder.turn % 2;
    return rung % 2 == first && (ladder.ring || rung + 1 < ladder.rungs);
}

int md_ladder_partner(md_ladder ladder, int rung)
{
    const int next = (rung + 1) % ladder.rungs, previous = (rung + ladder.rungs - 1) % ladder.rungs;
    return md_ladder_leads(ladder, rung) ? next : md_ladder_leads(ladder, previous) ? previous : -1;
}

void md_ladder_shuffle(int rungs, const double *reduced, int64_t swaps, uint64_t seed, int *source)
{
    for (int r = 0; r < rungs; r++)
        source[r] = r;
    for (int64_t swap = 0; swap < swaps; swap++) {
        uint32_t bits[4] = {(uint32_t)swap};
        md_philox(bits, (uint32_t)seed, (uint32_t)(seed >> 32));
        const int a = (int)((uint64_t)bits[0] * rungs >> 32),
                  b = (a + 1 + (int)((uint64_t)bits[1] * (rungs - 1) >> 32)) % rungs, held = source[a];
        const double *at_a = reduced + (size_t)held * rungs, *at_b = reduced + (size_t)source[b] * rungs;
        const double cost = at_a[b] - at_a[a] + at_b[a] - at_b[b];
        if (cost <= 0 || cost <= -log((bits[2] + 0.5) * 0x1p-32))
            source[a] = source[b], source[b] = held;
    }
}

/* Two reflections of a cycle turn it by one place. Places count from its lowest rung. */
int md_ladder_swap(const int *source, int rung, int round)
{
    int length = 1, lowest = rung, to_lowest = 0;
    for (int r = source[rung]; r != rung; r = source[r], length++)
        if (r < lowest)
            lowest = r, to_lowest = length;
    int partner = lowest;
    for (int place = (to_lowest + length - round) % length; place > 0; place--)
        partner = source[partner];
    return partner;
}
