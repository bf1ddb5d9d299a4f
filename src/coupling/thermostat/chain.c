#include "coupling/thermostat/chain.h"

#include "model/units.h"

#include <math.h>

/* The late links move fast, so an interval is cut into this many steps. */
enum { SUBSTEPS = 32 };

static double mass_of(const md_chain_setting *s, int link)
{
    return (link ? 1 : s->first_mass) * s->heat * pow(s->period / (2 * MD_PI), 2);
}

/* A link speeds up while what it damps is too hot, and is itself damped by the next. */
static void push_link(md_chain *chain, const md_chain_setting *s, int link, double kinetic, double time)
{
    double *friction = chain->friction;
    const double excess = link ? mass_of(s, link - 1) * friction[link - 1] * friction[link - 1] - s->heat
                               : 2 * kinetic - s->degrees * s->heat;
    const double kept = link + 1 < s->length ? exp(-0.5 * time * friction[link + 1]) : 1;
    friction[link] = kept * (kept * friction[link] + time * excess / mass_of(s, link));
}

double md_chain_advance(md_chain *chain, const md_chain_setting *s, double kinetic, double elapsed)
{
    const double step = elapsed / SUBSTEPS;
    double scale = 1;
    for (int n = 0; n < SUBSTEPS; n++) {
        for (int link = s->length - 1; link >= 0; link--)
            push_link(chain, s, link, scale * scale * kinetic, step / 2);
        scale *= exp(-step * chain->friction[0]);
        for (int link = 0; link < s->length; link++)
            chain->position[link] += step * chain->friction[link];
        for (int link = 0; link < s->length; link++)
            push_link(chain, s, link, scale * scale * kinetic, step / 2);
    }
    return scale;
}
