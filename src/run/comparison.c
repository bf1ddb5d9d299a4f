#include "run/comparison.h"

#include <math.h>

/* One atom may be this many times further off than the root mean square is allowed to be. */
#define WORST_ATOM_FACTOR 50

typedef struct {
    double rms, worst;
} lengths;

/* Of a - b; `b` may be NULL. */
static lengths force_lengths(const md_vec *a, const md_vec *b, size_t atoms)
{
    double sum = 0, worst = 0;
    for (size_t i = 0; i < atoms; i++) {
        const md_vec d = b ? md_vec_sub(a[i], b[i]) : a[i];
        sum += md_vec_dot(d, d);
        worst = fmax(worst, md_vec_dot(d, d));
    }
    return (lengths){sqrt(sum / (double)atoms), sqrt(worst)};
}

static double largest_component(const md_tensor *tensor)
{
    double largest = 0;
    for (int c = 0; c < 9; c++)
        largest = fmax(largest, fabs(tensor->at[c / 3][c % 3]));
    return largest;
}

md_deviation md_deviation_between(const md_kernel_result *a, const md_kernel_result *b, size_t atoms)
{
    md_tensor virial = a->virial;
    md_tensor_add(&virial, -1, &b->virial);
    return (md_deviation){fabs(a->energy - b->energy), force_lengths(a->force, b->force, atoms).rms,
                          largest_component(&virial)};
}

md_deviation md_rounding_allowance(const md_kernel_result *reference, size_t atoms, double precision)
{
    /* Sums may cancel to nothing, so each also gets the random walk of its terms (forces times a lever of 1 A
     * for the energy and 10 A for the virial), and a share per atom, since rounded parameters err alike in
     * every molecule. Fixed-point forces have a step of their own, hence the floor of 1. */
    const double count = (double)atoms, force = force_lengths(reference->force, NULL, atoms).rms + 1;
    const double walk = force * sqrt(count);
    return (md_deviation){precision * (fabs(reference->energy) + walk + count / 10), 10 * precision * force,
                          precision * (largest_component(&reference->virial) + 10 * walk + count)};
}

void md_print_comparison_title(FILE *log, const char *title)
{
    fprintf(log, "\n%-24s %18s %18s %11s %9s\n", title, "device", "host, double", "difference", "allowed");
}

int md_compare_values(FILE *log, const char *name, double tested, double reference, double difference,
                      double allowed)
{
    const bool agrees = difference <= allowed;
    fprintf(log, "  %-22s %18.8f %18.8f %11.2e %9.1e  %s\n", name, tested, reference, difference, allowed,
            agrees ? "ok" : "MISMATCH");
    return !agrees;
}

static int compare_forces(FILE *log, const char *const names[2], const md_vec *tested,
                          const md_vec *reference, size_t atoms, double allowed)
{
    const lengths a = force_lengths(tested, NULL, atoms), b = force_lengths(reference, NULL, atoms),
                  d = force_lengths(tested, reference, atoms);
    const int mismatches = md_compare_values(log, names[0], a.rms, b.rms, d.rms, allowed);
    return mismatches +
           md_compare_values(log, names[1], a.worst, b.worst, d.worst, WORST_ATOM_FACTOR * allowed);
}

int md_compare_results(FILE *log, const md_kernel_result *tested, const md_kernel_result *reference,
                       size_t atoms, md_deviation allowed)
{
    static const char *const measured[] = {"rms force", "largest force"}, *const plain[] = {
                                                                              "rms force, plain",
                                                                              "largest force, plain"};
    int mismatches = md_compare_values(log, "energy", tested->energy, reference->energy,
                                       fabs(tested->energy - reference->energy), allowed.energy);
    mismatches += compare_forces(log, measured, tested->force, reference->force, atoms, allowed.force);
    mismatches += compare_forces(log, plain, tested->plain_force, reference->force, atoms, allowed.force);
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++) {
            char name[16];
            snprintf(name, sizeof name, "virial %c%c", 'x' + row, 'x' + column);
            const double a = tested->virial.at[row][column], b = reference->virial.at[row][column];
            mismatches += md_compare_values(log, name, a, b, fabs(a - b), allowed.virial);
        }
    return mismatches;
}
