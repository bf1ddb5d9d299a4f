/* The degrees of freedom of each bath, as grompp counts them. */
#include "dialect/gromacs/session.h"

#include <math.h>

enum { MOMENTUM_SETS = UINT8_MAX + 1 };

/* A bit for each. */
static unsigned free_axes(const md_atom *atom)
{
    return atom->mass > 0 && !atom->fixed ? 7U & ~atom->frozen_axes : 0;
}

/* A constraint is shared by its atoms, as far as they have any freedom left. */
static void count_by_atom(const md_system *system, double *left)
{
    for (size_t a = 0; a < system->atoms.count; a++)
        left[a] = __builtin_popcount(free_axes(&system->atoms.at[a]));
    for (size_t c = 0; c < system->constraints.count; c++) {
        double *a = &left[system->constraints.at[c].atom[0]], *b = &left[system->constraints.at[c].atom[1]];
        const double from_a = fmin(*a, *b > 0 ? 0.5 : 1), from_b = fmin(*b, *a > 0 ? 0.5 : 1);
        *a -= from_a, *b -= from_b;
    }
    for (size_t b = 0; b < system->biases.count; b++) { /* a pulled group's first atom stands for it */
        const md_bias *bias = &system->biases.at[b];
        double share = 0.5;
        for (int end = 0; bias->kind == MD_BIAS_CONSTRAINT && end < 2; end++) {
            const md_selection *group =
                &system->selections.at[system->variables.at[bias->variable[0]].operand[end]];
            if (group->count)
                left[system->members.at[group->first].atom] -= share;
            else
                share = 1;
        }
    }
}

/* Of a momentum set whose atoms can move along these axes. */
static int stopped_motions(const md_protocol *protocol, unsigned axes)
{
    return !protocol->momentum_interval  ? 0
           : protocol->rotation_interval ? 6
                                         : __builtin_popcount(axes & (protocol->keeps_z_momentum ? 3 : 7));
}

/* Stopping a momentum set takes a share of its freedom. A bath loses the mean of its atoms' shares. */
static void count_by_bath(const md_system *system, const double *left, md_protocol *protocol)
{
    const md_atom *atom = system->atoms.at;
    unsigned axes[MOMENTUM_SETS] = {0};
    double of_set[MOMENTUM_SETS] = {0}, of_bath[MD_MAX_BATHS] = {0}, atoms[MD_MAX_BATHS] = {0},
           lost[MD_MAX_BATHS] = {0};
    for (size_t a = 0; a < system->atoms.count; a++) {
        of_set[atom[a].momentum_set] += left[a], of_bath[atom[a].bath] += left[a];
        axes[atom[a].momentum_set] |= free_axes(&atom[a]);
    }
    for (size_t a = 0; a < system->atoms.count; a++) {
        const int set = atom[a].momentum_set, stopped = stopped_motions(protocol, axes[set]);
        if (atom[a].fixed)
            continue;
        atoms[atom[a].bath]++;
        lost[atom[a].bath] += set == MD_FREE_TO_DRIFT ? 0 : of_set[set] > stopped ? stopped / of_set[set] : 1;
    }
    for (int b = 0; b < MD_MAX_BATHS; b++) {
        /* Rounding keeps a whole number whole, whatever the order of the sum. */
        const double degrees = atoms[b] ? rint(0x1p20 * of_bath[b] * (1 - lost[b] / atoms[b])) / 0x1p20 : 0;
        protocol->thermostat.bath[b].degrees_of_freedom = degrees;
        protocol->degrees_of_freedom += degrees;
    }
}

md_status gromacs_count_degrees_of_freedom(md_job *job, md_error *err)
{
    double *left = calloc(job->system.atoms.count, sizeof *left);
    if (!left)
        return md_out_of_memory(err);
    count_by_atom(&job->system, left);
    count_by_bath(&job->system, left, &job->protocol);
    free(left);
    return MD_OK;
}
