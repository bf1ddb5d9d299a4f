#include "run/job.h"

#include "run/dialect.h"

#include <string.h>

int64_t md_sample_interval(int64_t output, int64_t slow)
{
    enum { EVERY_STEP_UP_TO = 20, SAMPLES_PER_OUTPUT = 10, WIDEST_SAMPLING = 100 };
    if (output <= EVERY_STEP_UP_TO)
        return 1;
    const int64_t widest =
        output / SAMPLES_PER_OUTPUT < WIDEST_SAMPLING ? output / SAMPLES_PER_OUTPUT : WIDEST_SAMPLING;
    const int64_t usual = widest < slow ? slow : widest / slow * slow;
    for (int64_t interval = usual; interval > 0 && interval > usual / 2; interval -= slow)
        if (output % interval == 0)
            return interval;
    return usual;
}

double md_sum_named_energy(const char *const names[MD_E_COUNT], const md_measurement *measurement,
                           const char *name)
{
    double sum = 0;
    for (int part = 0; part < MD_E_COUNT; part++)
        if (strcmp(names[part], name) == 0)
            sum += measurement->energy[part];
    return sum;
}

double md_job_energy(const md_job *job, const md_measurement *measurement, const char *name)
{
    return md_sum_named_energy(job->dialect->energy_names, measurement, name);
}
