#include "run/device_check.h"

#include "model/excerpt.h"
#include "run/comparison.h"

#include <math.h>

/* The host computes at most so much, which takes it a second or two. */
#define MOST_ATOMS 50000
#define MOST_PAIRS 1.5e7
#define MOST_MESH_POINTS 4e6
#define LIQUID_DENSITY 0.1 /* atoms/A^3 */

/* A along each axis. It stretches restraints, and takes a crystal's pairs off the cutoff. */
#define DISPLACEMENT 0.1

/* Wider than in `anymd verify`, since a false alarm would stop a good job. */
#define BONDED_PRECISION 4e-5
#define OTHER_PRECISION 2e-4
#define CLASHING_FORCE 1e4 /* kcal/mol/A; so steep a potential magnifies the rounding of positions */
#define CLASHING_FACTOR 20

enum { AS_IN_THE_JOB, FULL_ON_DEVICE, ON_HOST, SIMULATIONS };

typedef struct {
    md_job *job;
    md_excerpt excerpt; /* if the whole job is small enough, this holds only its state */
    const md_system *system;
    md_protocol protocol;
    md_simulation *simulation[SIMULATIONS];
    md_kernel_result tested, reference;
    bool mismatch;
} check;

static size_t most_atoms(const md_interactions *interactions)
{
    const double reach = fmax(interactions->cutoff, interactions->coulomb_cutoff);
    const double pairs_of_one = LIQUID_DENSITY * 2 * M_PI / 3 * pow(reach, 3);
    return (size_t)fmin(fmax(MOST_PAIRS / pairs_of_one, sqrt(2 * MOST_PAIRS)), MOST_ATOMS);
}

/* Only what forces depend on. */
static md_status choose_system(check *c, md_error *err)
{
    const md_job *job = c->job;
    const md_protocol *own = &job->protocol;
    const int *grid = own->interactions.ewald.grid;
    const size_t most = most_atoms(&own->interactions);
    c->protocol = (md_protocol){.interactions = own->interactions,
                                .parameters = own->parameters,
                                .timestep = own->timestep,
                                .pair_interval = own->pair_interval,
                                .mesh_interval = own->mesh_interval,
                                .boltzmann = own->boltzmann};
    if (job->state.atoms > most || (double)grid[0] * grid[1] * grid[2] > MOST_MESH_POINTS) {
        MD_TRY(md_excerpt_cut(&c->excerpt, &job->system, &job->state, &own->interactions, most, err));
        c->system = &c->excerpt.system;
        c->protocol.interactions = c->excerpt.interactions;
        return MD_OK;
    }
    md_state *state = &c->excerpt.state;
    MD_TRY(md_state_create(state, job->state.atoms, err));
    for (size_t a = 0; a < state->atoms; a++)
        state->position[a] = job->state.position[a];
    state->cell = job->state.cell, state->step = job->state.step;
    c->system = &job->system;
    c->protocol.reference_rule = own->reference_rule, c->protocol.reference_cell = own->reference_cell;
    return MD_OK;
}

static md_status set_up(check *c, md_error *err)
{
    md_state *state = &c->excerpt.state;
    MD_TRY(choose_system(c, err));
    unsigned short noise[3] = {1, 2, 3};
    for (size_t a = 0; a < state->atoms; a++)
        for (int d = 0; d < 3; d++)
            state->position[a].at[d] += DISPLACEMENT * (2 * erand48(noise) - 1);
    md_vec **forces[] = {&c->tested.force, &c->tested.plain_force, &c->reference.force,
                         &c->reference.plain_force};
    for (size_t f = 0; f < sizeof forces / sizeof *forces; f++)
        if (!(*forces[f] = calloc(state->atoms + 1, sizeof(md_vec))))
            return md_out_of_memory(err);

    md_options device = c->job->options.engine;
    device.note = NULL;
    const md_options host = {.device = {.choice = MD_DEVICE_HOST, .threads = device.device.threads},
                             .double_precision = true,
                             .exact_mesh = device.exact_mesh};
    md_simulation **made = c->simulation;
    MD_TRY(md_simulation_create(&made[AS_IN_THE_JOB], c->system, &c->protocol, state, &device, err));
    MD_TRY(md_simulation_create_twin(&made[FULL_ON_DEVICE], made[AS_IN_THE_JOB], state, &device, err));
    return md_simulation_create_twin(&made[ON_HOST], made[AS_IN_THE_JOB], state, &host, err);
}

/* Where Coulomb's force ends abruptly, rounding puts a few pairs on the other side of the cutoff. */
static md_deviation allow_for_cutoff(const check *c, md_deviation allowed)
{
    const md_interactions *interactions = &c->protocol.interactions;
    if (interactions->coulomb_form != MD_COULOMB_CUT &&
        interactions->coulomb_form != MD_COULOMB_REACTION_FIELD)
        return allowed;
    double charge = 0;
    for (size_t a = 0; a < c->system->atoms.count; a++)
        charge = fmax(charge, fabs(c->system->atoms.at[a].charge));
    const double atoms = (double)c->system->atoms.count, pairs = 2 + atoms / 2000;
    const double jump = interactions->coulomb_constant * charge * charge / interactions->coulomb_cutoff;
    return (md_deviation){allowed.energy + pairs * jump,
                          allowed.force + sqrt(2 * pairs / atoms) * jump / interactions->coulomb_cutoff,
                          allowed.virial + pairs * jump};
}

static bool clashes(const check *c)
{
    for (size_t a = 0; a < c->system->atoms.count; a++)
        if (md_vec_length(c->reference.force[a]) > CLASHING_FORCE)
            return true;
    return false;
}

/* Any other term may have pairs and cutoffs. */
static bool is_bonded(md_kernel kernel)
{
    return (kernel >= MD_KERNEL_BONDS && kernel < MD_KERNEL_FIRST_TERM) || kernel == MD_KERNEL_OF(wells);
}

static md_deviation allowance(const check *c, md_kernel kernel)
{
    const double precision = is_bonded(kernel) ? BONDED_PRECISION : OTHER_PRECISION;
    const md_deviation rounding = md_rounding_allowance(&c->reference, c->system->atoms.count,
                                                        clashes(c) ? CLASHING_FACTOR * precision : precision);
    return is_bonded(kernel) ? rounding : allow_for_cutoff(c, rounding);
}

/* The table reaches the log only if it shows a mismatch. */
static md_status compare(check *c, md_simulation *simulation, md_kernel kernel, md_error *err)
{
    if (md_simulation_evaluate_kernel(simulation, kernel, &c->tested, err) != MD_OK) {
        c->mismatch = !clashes(c);
        return MD_FAILED;
    }
    char *table = NULL;
    size_t size;
    FILE *rows = open_memstream(&table, &size);
    if (!rows)
        return md_out_of_memory(err);
    md_print_comparison_title(rows, md_kernel_name(kernel));
    c->mismatch =
        md_compare_results(rows, &c->tested, &c->reference, c->system->atoms.count, allowance(c, kernel));
    if (!fclose(rows) && c->mismatch)
        fputs(table, md_job_log(c->job));
    free(table);
    return c->mismatch ? md_fail(err, MD_FAILED, "they differ for the %s", md_kernel_name(kernel)) : MD_OK;
}

/* A kernel that fails on the host too, as for overlapping atoms, says nothing about the device. */
static md_status compare_all(check *c, md_error *err)
{
    md_status status = MD_OK;
    for (md_kernel kernel = 0; kernel < MD_KERNEL_COUNT; kernel++) {
        if (md_simulation_evaluate_kernel(c->simulation[ON_HOST], kernel, &c->reference, err) != MD_OK) {
            status = MD_FAILED;
            continue;
        }
        MD_TRY(compare(c, c->simulation[AS_IN_THE_JOB], kernel, err));
        MD_TRY(compare(c, c->simulation[FULL_ON_DEVICE], kernel, err));
    }
    return status;
}

/* The project has no record of a run of these on any GPU. */
static bool has_untried_forces(const md_job *job)
{
    const md_system *system = &job->system;
    const md_interactions *interactions = &job->protocol.interactions;
    return md_alchemy_acts(&system->alchemy) || system->variables.count || system->drudes.count ||
           system->surface.count || system->grids.count || interactions->dispersion.rule ||
           interactions->planes.form || md_cylinder_acts(&interactions->cylinder);
}

md_status md_check_device(md_job *job, md_error *err)
{
    md_statistics statistics;
    md_simulation_statistics(job->simulation, &statistics);
    const md_device_checking wish = job->options.check_device;
    const bool untried = statistics.untried || (statistics.gpu && has_untried_forces(job));
    if (wish == MD_CHECK_NEVER || (wish == MD_CHECK_UNTRIED && !untried))
        return MD_OK;
    check c = {.job = job};
    md_error cause;
    const bool passed = set_up(&c, &cause) == MD_OK && compare_all(&c, &cause) == MD_OK;
    if (passed)
        md_job_note(job, "Device check: the forces on %zu atoms match the host's", c.excerpt.state.atoms);
    else if (!c.mismatch)
        md_job_warn(job, "Not all of this device's forces could be checked against the host's: %.300s",
                    cause.message);
    for (int s = SIMULATIONS - 1; s >= 0; s--)
        md_simulation_destroy(c.simulation[s]);
    free(c.tested.force), free(c.tested.plain_force);
    free(c.reference.force), free(c.reference.plain_force);
    md_excerpt_free(&c.excerpt);
    if (!c.mismatch)
        return MD_OK;
    return md_fail(err, MD_FAILED,
                   "the forces on %s do not match the host's: %.300s. Run with --device host, and please "
                   "report this with the output of 'anymd verify'",
                   statistics.device, cause.message);
}
