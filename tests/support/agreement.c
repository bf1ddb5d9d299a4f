#include "support/agreement.h"

#include <stdio.h>

static md_error err;

/* Single precision holds a position to 1e-6 A, which a bond of 1000 kcal/mol/A^2 turns into 1e-3. */
static const accuracy mixed = {2e-3, 2e-5, 2e-2}, exact = {1e-6, 1e-8, 1e-5};

accuracy allowed(const trial_target *target, double mesh_error)
{
    const accuracy base = target->options.double_precision ? exact : mixed;
    return (accuracy){base.force + mesh_error, base.share, base.sum + 30 * mesh_error};
}

void compare_totals(md_simulation *simulation, const reference *r, accuracy within)
{
    const size_t atoms = r->system->atoms.count;
    md_vec *force = zeroed(atoms, sizeof *force);
    assert_ok(md_simulation_forces(simulation, force, &err));
    assert_forces_near("total", force, r->force, atoms, within.force, within.share);
    free(force);

    md_measurement measured;
    assert_ok(md_simulation_measure(simulation, &measured, &err));
    for (int term = 0; term < MD_E_COUNT; term++) {
        char name[32];
        snprintf(name, sizeof name, "energy term %d", term);
        check_near(measured.energy[term], r->energy[term], within.sum, name, __FILE__, __LINE__);
    }
    assert_near(measured.potential, r->potential, within.sum);
    assert_tensor_near("force virial", &measured.force_virial, &r->force_virial, within.sum);
    if (r->system->constraints.count == 0)
        assert_tensor_near("fixed atoms' virial", &measured.fixed_virial, &r->fixed_virial, 10 * within.sum);
}

void compare_kernels(md_simulation *simulation, const reference *r, accuracy within)
{
    const size_t atoms = r->system->atoms.count;
    md_kernel_result result = {.force = zeroed(atoms, sizeof(md_vec)),
                               .plain_force = zeroed(atoms, sizeof(md_vec))};
    for (md_kernel kernel = 0; kernel < MD_KERNEL_COUNT; kernel++) {
        const reference_part *part = &r->part[kernel];
        const char *name = md_kernel_name(kernel);
        char plain_name[64];
        snprintf(plain_name, sizeof plain_name, "%s without energies", name);
        assert_ok(md_simulation_evaluate_kernel(simulation, kernel, &result, &err));
        assert_forces_near(name, result.force, part->force, atoms, within.force, within.share);
        assert_forces_near(plain_name, result.plain_force, part->force, atoms, within.force, within.share);
        check_near(result.energy, part->energy, within.sum, name, __FILE__, __LINE__);
        assert_tensor_near(name, &result.virial, &part->virial, within.sum);
    }
    free(result.force);
    free(result.plain_force);
}

void compare_parts(random_system *s, const char *what, double mesh_error, bool kernels)
{
    reference r;
    reference_evaluate(&r, &s->system, &s->protocol, &s->state, REFERENCE_AS_CUT);
    for (const trial_target *target = trial_targets; target->name; target++) {
        md_simulation *simulation = trial_start(s, target, false, what);
        if (kernels)
            compare_kernels(simulation, &r, allowed(target, mesh_error));
        compare_totals(simulation, &r, allowed(target, mesh_error));
        md_simulation_destroy(simulation);
    }
    reference_free(&r);
    random_system_free(s);
}

void compare(random_system *s, const char *what, double mesh_error)
{
    compare_parts(s, what, mesh_error, true);
}
