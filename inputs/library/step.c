/* step.c: loads any job, and steps it through the library.
 *
 *     step CALLS STEPS_PER_CALL DIALECT ARGS...     as in: step 10 100 namd run.namd --device host */
#include <anymd/anymd.h>

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double seconds(void)
{
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static anymd_status show(anymd_simulation *simulation)
{
    anymd_measurement m;
    const anymd_status status = anymd_measure(simulation, &m);
    if (status == ANYMD_OK)
        printf("step %lld: potential %.6f kcal/mol, %.3f K\n", (long long)anymd_step_number(simulation),
               m.potential, m.temperature);
    return status;
}

int main(int argc, char **argv)
{
    const long calls = argc > 3 ? strtol(argv[1], NULL, 10) : 0;
    const long steps = argc > 3 ? strtol(argv[2], NULL, 10) : 0;
    if (calls < 1 || steps < 1) {
        fputs("usage: step CALLS STEPS_PER_CALL DIALECT ARGS...\n", stderr);
        return ANYMD_BAD_INPUT;
    }
    anymd_simulation *simulation;
    anymd_status status = anymd_load(&simulation, (const char *const *)argv + 3);
    fputs(anymd_log(simulation), stdout);
    if (status == ANYMD_OK)
        status = show(simulation);

    const double began = seconds();
    for (long call = 0; status == ANYMD_OK && call < calls; call++)
        status = anymd_step(simulation, steps);
    const double took = seconds() - began;

    if (status == ANYMD_OK)
        status = show(simulation);
    if (status == ANYMD_OK)
        printf("%.1f us/step\n", 1e6 * took / (double)calls / (double)steps);
    else
        fprintf(stderr, "step: %s\n", anymd_message());
    anymd_destroy(simulation);
    return (int)status;
}
