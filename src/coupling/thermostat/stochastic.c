#include "coupling/thermostat/stochastic.h"

#include "offload/random.h"

/* Marsaglia and Tsang's method. Negative counters are streams that no atom uses. */
static double gamma_deviate(double shape, const uint32_t key[2], int64_t step)
{
    const double d = (shape < 1 ? shape + 1 : shape) - 1.0 / 3, c = 1 / sqrt(9 * d);
    for (int counter = -2;; counter--) {
        const md_vec normal = normal_vector(key, step, counter);
        const double v = pow(1 + c * normal.x, 3);
        if (v > 0 && log(md_uniform_of(normal.y)) < 0.5 * normal.x * normal.x + d * (1 - v + log(v)))
            return d * v * (shape < 1 ? pow(md_uniform_of(normal.z), 1 / shape) : 1);
    }
}

double md_rescaled_kinetic(double kinetic, double mean, double degrees, double memory, const uint32_t key[2],
                           int64_t step)
{
    const md_vec normal = normal_vector(key, step, -1);
    const double per_degree = (1 - memory) * mean / degrees;
    const double along = sqrt(memory * kinetic) + sqrt(per_degree) * normal.x;
    return along * along + (degrees > 1 ? per_degree * 2 * gamma_deviate((degrees - 1) / 2, key, step) : 0);
}
