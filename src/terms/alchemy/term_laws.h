/* term_laws.h: the energy of each md_changing_form, for the host and for kernels. A GPU's library would take
 * far more registers for the sine and the exponential than these series do. */
#ifndef ANYMD_TERMS_ALCHEMY_TERM_LAWS_H
#define ANYMD_TERMS_ALCHEMY_TERM_LAWS_H

#include "model/alchemy.h"
#include "model/units.h"
#include "model/vec.h"

/* Defines a function that gives the cosine and sine of an angle of at most half a turn either way, from
 * series for a quarter of it. */
#define MD_TURN_FUNCTION(name, type, scalar, degree)                                                         \
    MD_INLINE void name(type turns, type *cosine, type *sine)                                                \
    {                                                                                                        \
        const type angle = turns * (scalar)(MD_PI / 2), square = angle * angle;                              \
        type c = 1 - square * (scalar)(1.0 / ((degree) * ((degree) - 1))), s = c;                            \
        for (int n = (degree) - 2; n > 0; n -= 2) {                                                          \
            c = 1 - c * square * (scalar)(1.0 / (n * (n - 1)));                                              \
            s = 1 - s * square * (scalar)(1.0 / (n * (n + 1)));                                              \
        }                                                                                                    \
        s *= angle;                                                                                          \
        const type half_cosine = 1 - 2 * s * s, half_sine = 2 * s * c;                                       \
        *cosine = 1 - 2 * half_sine * half_sine, *sine = 2 * half_sine * half_cosine;                        \
    }

MD_TURN_FUNCTION(md_half_turn, double, double, 16)

MD_INLINE double md_within_half_turn(double radians)
{
    const double turns = radians * (0.5 / MD_PI);
    return turns - __builtin_rint(turns);
}

/* To about twelve digits, for |x| up to 60. */
MD_INLINE double md_plain_exp(double x)
{
    const double small = (x < -60 ? -60 : x > 60 ? 60 : x) * (1.0 / 512);
    double power = 1;
    for (int n = 9; n > 0; n--)
        power = 1 + power * small * (1.0 / n);
    for (int squarings = 0; squarings < 9; squarings++)
        power *= power;
    return power;
}

typedef struct {
    double energy, slope;
} md_term_law;

MD_INLINE md_term_law md_changing_law(md_changing_form form, bool wraps, const double p[4], double x)
{
    double off, by_x, cosine, sine;
    if (form == MD_CHANGING_WELL) {
        const double middle = 0.5 * (p[1] + p[2]);
        x = wraps ? middle + 2 * MD_PI * md_within_half_turn(x - middle) : x;
        off = x < p[1] ? x - p[1] : x > p[2] ? x - p[2] : 0;
        const double bent = x > p[2] && x > p[3] ? p[3] - p[2] : off;
        return (md_term_law){p[0] * bent * (2 * off - bent), 2 * p[0] * bent};
    }
    if (form == MD_CHANGING_SQUARE) {
        off = x * x - p[1], by_x = 2 * x;
    } else if (form == MD_CHANGING_MORSE) {
        const double decay = md_plain_exp(p[2] * (p[1] - x));
        off = 1 - decay, by_x = p[2] * decay;
    } else {
        md_half_turn(md_within_half_turn(form == MD_CHANGING_COSINE ? x : p[2] * x - p[1]), &cosine, &sine);
        if (form != MD_CHANGING_COSINE)
            return (md_term_law){p[0] * (1 + cosine), -p[0] * p[2] * sine};
        off = cosine - p[1], by_x = -sine;
    }
    return (md_term_law){p[0] * off * off, 2 * p[0] * off * by_x};
}

#endif
