#include "support/trial.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define IN_BOTH_PRECISIONS(name, ...)                                                                        \
    {name ", mixed", {.device = {__VA_ARGS__}}},                                                             \
    {                                                                                                        \
        name ", double",                                                                                     \
        {                                                                                                    \
            .device = {__VA_ARGS__}, .double_precision = true                                                \
        }                                                                                                    \
    }

trial_target trial_targets[] = {
    IN_BOTH_PRECISIONS("host", MD_DEVICE_HOST, .threads = 1),
    IN_BOTH_PRECISIONS("8 lanes on two threads", MD_DEVICE_HOST, .threads = 2, .lanes = 8),
#ifdef ANYMD_TEST_DEVICES
    IN_BOTH_PRECISIONS("32 lanes", MD_DEVICE_HOST, .threads = 1, .lanes = 32),
    IN_BOTH_PRECISIONS("64 lanes", MD_DEVICE_HOST, .threads = 1, .lanes = 64),
    IN_BOTH_PRECISIONS("offload device 0", MD_DEVICE_NUMBER, .number = 0, .threads = 1),
#endif
    {0}};

__attribute__((constructor)) static void choose_targets(void)
{
    static const trial_target on_gpu[] = {IN_BOTH_PRECISIONS("GPU", MD_DEVICE_GPU, .threads = 1), {0}};
    const char *gpu = getenv("ANYMD_TEST_GPU");
    if (!gpu)
        return;
    memcpy(&trial_targets[2], on_gpu, sizeof on_gpu);
    trial_targets[2].options.device.portable = trial_targets[3].options.device.portable =
        strcmp(gpu, "portable") == 0;
}

md_simulation *trial_start(const random_system *s, const trial_target *target, bool tuned_mesh,
                           const char *what)
{
    describe_case("%s (%s)", what, target->name);
    md_options options = target->options;
    options.exact_mesh = !tuned_mesh;
    md_simulation *simulation;
    md_error err;
    assert_ok(md_simulation_create(&simulation, &s->system, &s->protocol, &s->state, &options, &err));
    return simulation;
}

void trial_use_ewald(random_system *s, double beta, int order, double spacing)
{
    md_interactions *in = &s->protocol.interactions;
    in->coulomb_form = MD_COULOMB_EWALD;
    in->ewald = (md_ewald){.beta = beta, .order = order, .net_charge_term = true};
    for (int e = 0; e < 3; e++)
        in->ewald.grid[e] = (int)ceil(md_vec_length(s->state.cell.edge[e]) / spacing);
}

md_state trial_state(md_simulation *simulation, size_t atoms)
{
    md_error err;
    md_state state;
    assert_ok(md_state_create(&state, atoms, &err));
    assert_ok(md_simulation_get_state(simulation, &state, true, &err));
    return state;
}

double rms_length(const md_vec *v, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += md_vec_dot(v[i], v[i]);
    return sqrt(sum / (double)count);
}

void assert_forces_near(const char *what, const md_vec *force, const md_vec *expected, size_t atoms,
                        double absolute, double relative)
{
    for (size_t i = 0; i < atoms; i++) {
        const md_vec f = force[i], e = expected[i];
        const double error = md_vec_length(md_vec_sub(f, e));
        const double tolerance = absolute + relative * md_vec_length(e);
        if (!(error <= tolerance))
            fail_at(__FILE__, __LINE__, "%s: atom %zu has (%g %g %g), not (%g %g %g); %.3g exceeds %.3g",
                    what, i, f.x, f.y, f.z, e.x, e.y, e.z, error, tolerance);
    }
}

void assert_tensor_near(const char *what, const md_tensor *tensor, const md_tensor *expected,
                        double tolerance)
{
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++)
            if (!(fabs(tensor->at[row][column] - expected->at[row][column]) <= tolerance))
                fail_at(__FILE__, __LINE__, "%s: %c%c is %.12g, not within %.3g of %.12g", what, "xyz"[row],
                        "xyz"[column], tensor -> at[row][column], tolerance, expected -> at[row][column]);
}
