/* Ways in which other engines have been silently wrong, or have stopped, each tried as a whole job in every
 * dialect. */
#include "support/water_job.h"

#include <math.h>
#include <string.h>

static md_error err;

#define SPACING 3.1

/* Without noise, so that a run depends on nothing but its start. */
#define NAMD_PRESSES                                                                                         \
    "BerendsenPressure on; BerendsenPressureCompressibility 4.5e-5; BerendsenPressureRelaxationTime 500\n"   \
    "BerendsenPressureFreq 5; BerendsenPressureTarget "
#define AMBER_PRESSES "ntp=1, barostat=1, taup=0.5, comp=45, pres0="
#define GROMACS_PRESSES "pcoupl = berendsen\ntau-p = 0.5\nnstpcouple = 5\ncompressibility = 4.5e-5\nref-p = "
#define NAMD_LANGEVIN "langevin on; langevinTemp 300; langevinDamping 500\n"
#define AMBER_LANGEVIN "ntt=3, gamma_ln=500, temp0=300,"
#define GROMACS_LANGEVIN "integrator = sd\ntc-grps = System\ntau-t = 0.002\nref-t = 300\n"

static const water_settings plain = {0}, held = {NAMD_HOLDS, AMBER_HOLDS, GROMACS_HOLDS};

static double volume_after(dialect which, const water_settings settings, const char *options)
{
    assert_ok(water_run(which, settings, options));
    md_state end = water_end(which);
    const double volume = md_cell_volume(&end.cell);
    md_state_free(&end);
    return volume;
}

static void move_water(md_vec *position, int water, md_vec shift)
{
    for (int a = 3 * water; a < 3 * water + 3; a++)
        position[a] = md_vec_add(position[a], shift);
}

/* Of the last run's velocities with these. */
static double correlation(dialect which, const md_state *other)
{
    md_state end = water_end(which);
    double both = 0, own = 0, others = 0;
    for (int a = 0; a < ATOMS; a++) {
        both += md_vec_dot(end.velocity[a], other->velocity[a]);
        own += md_vec_dot(end.velocity[a], end.velocity[a]);
        others += md_vec_dot(other->velocity[a], other->velocity[a]);
    }
    md_state_free(&end);
    return both / sqrt(own * others);
}

/* With so much friction, the velocities are nearly pure noise. 384 degrees of freedom correlate by 0.06 by
 * chance. */
static void pieces_of_a_langevin_run_never_share_noise(void **unused)
{
    (void)unused;
    static const water_settings noisy = {NAMD_LANGEVIN, AMBER_LANGEVIN, GROMACS_LANGEVIN};
    for (dialect which = NAMD; which < DIALECTS; which++) {
        water_box box = water_on_grid(SPACING);
        water_write(&box);
        assert_ok(water_run(which, noisy, "--steps 10"));
        assert_logged("Random seed ");
        char seeded[64];
        snprintf(seeded, sizeof seeded, "--steps 10 --seed %llu",
                 strtoull(strstr(log_text, "Random seed ") + 12, NULL, 10));
        md_state first = water_end(which);

        assert_ok(water_run(which, noisy, "--steps 10"));
        assert_near(correlation(which, &first), 0, 0.5);
        assert_ok(water_run(which, noisy, seeded));
        assert_near(correlation(which, &first), 1, 1e-12);
        move_water(box.position, 9, md_vec_of(0.01, 0, 0));
        water_write(&box);
        assert_ok(water_run(which, noisy, seeded));
        assert_near(correlation(which, &first), 0, 0.5);
        md_state_free(&first);
    }
}

/* The same constant, each in its engine's convention, and a start in which molecules have been wrapped. */
static void restraints_have_each_engines_factor_and_survive_wrapping(void **unused)
{
    (void)unused;
    water_box box = water_on_grid(SPACING);
    for (int w = 0; w < HELD; w++)
        move_water(box.reference, w, md_vec_of(0.3, -0.4, 1.2));
    for (int wrapped = 0; wrapped < 2; wrapped++) {
        water_write(&box);
        for (dialect which = NAMD; which < DIALECTS; which++)
            assert_near(water_energy(which, held) - water_energy(which, plain), HELD * HOLD * 1.3 * 1.3,
                        1e-4);
        move_water(box.position, 0, box.cell.edge[0]);
        move_water(box.position, 2, md_vec_scale(-2, box.cell.edge[2]));
    }
}

/* As in NAMD, references keep their place about the cell's origin, so there that moves with the system. */
static void restraints_under_pressure_do_not_care_where_the_system_sits(void **unused)
{
    (void)unused;
    static const water_settings free_to_move = {NAMD_PRESSES "1", AMBER_PRESSES "1", GROMACS_PRESSES "1"},
                                pressed[] = {{NAMD_HOLDS NAMD_PRESSES "1", AMBER_HOLDS AMBER_PRESSES "1",
                                              GROMACS_HOLDS "refcoord-scaling = all\n" GROMACS_PRESSES "1"},
                                             {[GROMACS] = GROMACS_HOLDS
                                              "refcoord-scaling = com\n" GROMACS_PRESSES "1"}};
    static const char options[] = "--steps 40 --precision double --exact-mesh";
    for (int c = 0; c < DIALECTS + 1; c++) {
        const dialect which = c < DIALECTS ? (dialect)c : GROMACS;
        double volume[2];
        for (int far = 0; far < 2; far++) {
            water_box box = water_on_grid(SPACING);
            const md_vec shift =
                md_vec_scale(far * SPACING, md_vec_of(13, -7, 22)); /* whole cells of each mesh */
            box.cell.origin = shift;
            for (int w = 0; w < WATERS; w++) {
                move_water(box.position, w, shift);
                move_water(box.reference, w, md_vec_add(shift, md_vec_of(w - 0.5, 1, 0)));
            }
            water_write(&box);
            volume[far] = volume_after(which, pressed[c / DIALECTS], options);
        }
        assert_near(volume[1], volume[0], 0.01);
        assert_true(fabs(volume_after(which, free_to_move, options) - volume[0]) > 1);
    }
}

static void a_system_that_is_one_molecule_follows_the_pressure(void **unused)
{
    (void)unused;
    static const water_settings targets[] = {
        {NAMD_PRESSES "1", AMBER_PRESSES "1", "periodic-molecules = yes\n" GROMACS_PRESSES "1"},
        {NAMD_PRESSES "20000", AMBER_PRESSES "20000", "periodic-molecules = yes\n" GROMACS_PRESSES "20000"}};
    water_box box = water_on_grid(SPACING);
    box.network = true;
    water_write(&box);
    for (dialect which = NAMD; which < DIALECTS; which++) {
        const double relaxed = volume_after(which, targets[0], "--steps 200");
        assert_true(volume_after(which, targets[1], "--steps 200") < 0.92 * relaxed);
        md_state end = water_end(which);
        for (int o = 0; o < ATOMS; o += 3) /* a .gro file has two decimals of an Angstrom */
            assert_near(md_vec_length(md_vec_sub(end.position[o], end.position[o + 1])), 0.9572,
                        which == GROMACS ? 0.02 : 1e-5);
        md_state_free(&end);
    }
}

static void a_loose_box_may_shrink_to_a_third(void **unused)
{
    (void)unused;
    static const water_settings squeezed = {NAMD_LANGEVIN NAMD_PRESSES "8000",
                                            AMBER_LANGEVIN AMBER_PRESSES "8000",
                                            GROMACS_LANGEVIN GROMACS_PRESSES "8000"};
    const water_box box = water_on_grid(5);
    water_write(&box);
    for (dialect which = NAMD; which < DIALECTS; which++)
        assert_true(volume_after(which, squeezed, "--steps 1000 --seed 1") < md_cell_volume(&box.cell) / 3);
}

static void clashes_stop_dynamics_by_name_and_yield_to_minimisation(void **unused)
{
    (void)unused;
    static const water_settings minimise = {"minimize 200", "imin=1, maxcyc=200",
                                            "integrator = steep\nnsteps = 200"};
    for (dialect which = NAMD; which < DIALECTS; which++) {
        water_box box = water_on_grid(SPACING);
        move_water(box.position, 6, md_vec_of(1 - SPACING, 0, 0));
        water_write(&box);
        assert_true(water_energy(which, plain) > 5e5); /* far beyond what 32 bits hold of a force */
        move_water(box.position, 6, md_vec_of(-0.95, 0, 0));
        water_write(&box);
        assert_fails(water_run(which, plain, "--steps 20"), MD_FAILED, "overlap");
        assert_true(strstr(err.message, " 6)") || strstr(err.message, " 7)")); /* the residue */

        assert_ok(water_run(which, minimise, ""));
        md_state end = water_end(which);
        memcpy(box.position, end.position, sizeof box.position);
        md_state_free(&end);
        water_write(&box);
        assert_true(water_energy(which, plain) < 0);
        assert_ok(water_run(which, plain, "--steps 20"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pieces_of_a_langevin_run_never_share_noise),
        cmocka_unit_test(restraints_have_each_engines_factor_and_survive_wrapping),
        cmocka_unit_test(restraints_under_pressure_do_not_care_where_the_system_sits),
        cmocka_unit_test(a_system_that_is_one_molecule_follows_the_pressure),
        cmocka_unit_test(a_loose_box_may_shrink_to_a_third),
        cmocka_unit_test(clashes_stop_dynamics_by_name_and_yield_to_minimisation),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, clean_up);
}
