/* The check behind `anymd verify` must notice a fault in any one quantity. */
#include "run/comparison.h"
#include "support/testing.h"

#include <math.h>

enum { ATOMS = 10000 };

static md_vec good[ATOMS], force[ATOMS], plain_force[ATOMS];

static void each_fault_is_a_mismatch(void **unused)
{
    (void)unused;
    for (int i = 0; i < ATOMS; i++)
        good[i] = force[i] = plain_force[i] = md_vec_of(20 * sin(i), 20 * cos(i), 5);
    const md_kernel_result reference = {
        .energy = -3e4, .virial = {{{1e4}, {0, 1e4}, {0, 0, 1e4}}}, .force = good, .plain_force = good};
    const md_deviation allowed = md_rounding_allowance(&reference, ATOMS, 2e-5);
    md_kernel_result tested = {reference.energy, reference.virial, force, .plain_force = plain_force};
    FILE *log = tmpfile();
    if (!log)
        fail_at(__FILE__, __LINE__, "no log");
    assert_int_equal(md_compare_results(log, &tested, &reference, ATOMS, allowed), 0);

    double *quantity[12] = {&tested.energy, &force[7].y, &plain_force[ATOMS - 1].z};
    for (int c = 0; c < 9; c++)
        quantity[3 + c] = &tested.virial.at[c / 3][c % 3];
    for (int q = 0; q < 12; q++) {
        const double right = *quantity[q], wrong[] = {right + 1, NAN};
        for (int w = 0; w < 2; w++) {
            *quantity[q] = wrong[w];
            assert_true(md_compare_results(log, &tested, &reference, ATOMS, allowed) > 0);
        }
        *quantity[q] = right;
    }
    fclose(log);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_fault_is_a_mismatch)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
