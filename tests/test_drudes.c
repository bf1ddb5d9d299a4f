/* Polarisable atoms: their terms against plain formulas, their two temperatures, and NAMD's files for them.
 */
#include "model/units.h"
#include "model/velocities.h"
#include "support/agreement.h"
#include "support/namd_job.h"
#include "support/seeds.h"

#include <math.h>
#include <string.h>

static md_error err;

#define add(list, ...) assert_ok(md_list_push(&system->list, &err, __VA_ARGS__))

/* Gives each heavy atom that has room a particle, which shares its exclusions. Returns each atom's particle,
 * or zero. */
static int32_t *add_particles(random_system *s, random_stream *random, double spread)
{
    md_system *system = &s->system;
    const int32_t atoms = (int32_t)system->atoms.count;
    int32_t *particle = zeroed(atoms, sizeof *particle);
    md_state state;
    assert_ok(md_state_create(&state, 2 * (size_t)atoms, &err));
    memcpy(state.position, s->state.position, atoms * sizeof(md_vec));
    for (int32_t a = 0; a < atoms; a++) {
        md_atom *parent = &system->atoms.at[a];
        int rigid_bonds = 0;
        for (size_t c = 0; c < system->constraints.count; c++)
            rigid_bonds += system->constraints.at[c].atom[0] == a;
        if (parent->mass < 5 || rigid_bonds > 3)
            continue;
        const int32_t own = particle[a] = (int32_t)system->atoms.count;
        parent->mass -= 0.4, parent->charge += 1.2;
        add(atoms, (md_atom){0.4, -1.2, .drude = true});
        add(drudes, (md_drude){{a, own}, 500, random_between(random, 0.5, 2)});
        add(links, (md_atom_pair){{a, own}});
        /* Files often have the particle on its parent. */
        state.position[own] = md_vec_add(state.position[a], random_vector(random, a % 4 ? spread : 0));
    }
    for (size_t e = 0, count = system->exclusions.count; e < 3 * count; e++) {
        const md_atom_pair given = system->exclusions.at[e / 3];
        const int32_t a = e % 3 == 0 ? given.atom[0] : particle[given.atom[0]],
                      b = e % 3 == 1 ? given.atom[1] : particle[given.atom[1]];
        if ((a || e % 3 == 0) && (b || e % 3 == 1))
            add(exclusions, (md_atom_pair){{a, b}});
    }
    for (size_t d = 0; d < system->drudes.count; d++)
        add(exclusions, (md_atom_pair){{system->drudes.at[d].atom[0], system->drudes.at[d].atom[1]}});
    state.atoms = system->atoms.count, state.cell = s->state.cell;
    md_state_free(&s->state);
    s->state = state;
    return particle;
}

static random_system polarised(const random_recipe *recipe, double spread)
{
    random_system s;
    random_stream random = random_seeded(recipe->seed);
    random_system_build(&s, recipe);
    md_system *system = &s.system;
    int32_t *particle = add_particles(&s, &random, spread);
    for (size_t t = 0; t < system->torsions.count; t += 3) {
        const int32_t *a = system->torsions.at[t].atom;
        if (!particle[a[1]] || !particle[a[2]])
            continue;
        add(anisotropies, (md_anisotropy){{a[1], particle[a[1]], a[2], a[0], a[3]}, {30, -20, 10}});
        add(tholes, (md_thole){{a[1], particle[a[1]], a[2], particle[a[2]]}, 0.45});
    }
    free(particle);
    for (int32_t a = 0; a < system->lj_type_count; a++)
        for (int32_t b = 0; b < system->lj_type_count; b++)
            add(screening, a == 1 && b == 1 ? 0 : 1 + 0.2 * (a + b));
    s.protocol.interactions.drude = (md_drude_terms){0.12, 4e4, 5};
    return s;
}

static void the_terms_match(void **unused)
{
    (void)unused;
    for (unsigned k = 0; k < 2; k++) {
        random_stream random = random_seeded(k);
        const md_cell cell = random_cell(&random, k ? 3 : 0, (double[]){17, 15, 16}, true);
        random_system s = polarised(&(random_recipe){k, cell, .extent = 16, .waters = 20, .chains = 3,
                                                     .ions = 4, .rigid = k, .sites = true, .scattered = k},
                                    0.07);
        assert_true(s.system.tholes.count > 0);
        if (k)
            trial_use_ewald(&s, 0.36, 8, 0.5);
        compare(&s, k ? "Drude particles with Ewald" : "Drude particles", k * 1e-4);
    }
}

static random_system in_motion(double wall, double drude_temperature)
{
    const md_cell cell = {.edge = {{{15, 0, 0}}, {{0, 15, 0}}, {{0, 0, 15}}}};
    random_system s = polarised(&(random_recipe){5, cell, .waters = 14, .chains = 1, .rigid = true}, 0.01);
    s.protocol.interactions.drude.wall_k = 0;
    s.protocol.interactions.coulomb_constant *= 0.1;
    s.protocol.timestep = 0.0005;
    s.protocol.thermostat = (md_thermostat){
        .kind = MD_THERMOSTAT_LANGEVIN, .temperature = 300, .friction = 50, .hydrogen_friction = 50};
    s.protocol.drude = (md_drude_motion){drude_temperature, 200, wall, 0.05};
    md_draw_velocities(&s.system, 300 * s.protocol.boltzmann, 1, 0, &s.state);
    return s;
}

static void each_bath_holds_its_temperature(void **unused)
{
    (void)unused;
    enum { SAMPLES = 150 };
    random_system s = in_motion(0, 20);
    const double within = 3 * (double)s.system.drudes.count,
                 rest = (double)md_degrees_of_freedom(&s.system) - within;
    md_simulation *simulation = trial_start(&s, trial_targets, true, "two baths");
    double warm = 0, cold = 0;
    assert_ok(md_simulation_run(simulation, 300, NULL, 0, &err));
    for (int sample = 0; sample < SAMPLES; sample++) {
        md_measurement m;
        assert_ok(md_simulation_run(simulation, 20, NULL, 0, &err));
        assert_ok(md_simulation_measure(simulation, &m, &err));
        warm += 2 * (m.kinetic - m.drude_kinetic) / (rest * s.protocol.boltzmann * SAMPLES);
        cold += 2 * m.drude_kinetic / (within * s.protocol.boltzmann * SAMPLES);
    }
    assert_near(warm, 300, 18);
    assert_near(cold, 20, 2);
    md_simulation_destroy(simulation);
    random_system_free(&s);
}

/* At this temperature a free particle would stray by 0.04 A. */
static void the_wall_holds_the_particles(void **unused)
{
    (void)unused;
    random_system s = in_motion(0.06, 300);
    s.protocol.drude.longest_rebound = 0;
    md_simulation *simulation = trial_start(&s, trial_targets + 1, true, "hard wall");
    double furthest = 0;
    for (int sample = 0; sample < 100; sample++) {
        assert_ok(md_simulation_run(simulation, 1, NULL, 0, &err));
        md_state state = trial_state(simulation, s.state.atoms);
        for (size_t d = 0; d < s.system.drudes.count; d++) {
            const int32_t *atom = s.system.drudes.at[d].atom;
            furthest =
                fmax(furthest, md_vec_length(md_vec_sub(state.position[atom[0]], state.position[atom[1]])));
        }
        md_state_free(&state);
    }
    assert_near(furthest, 0.06, 1e-9);
    md_simulation_destroy(simulation);
    s.state.position[s.state.atoms - 1].x += 0.4;
    simulation = trial_start(&s, trial_targets, true, "beyond the wall");
    assert_fails(md_simulation_run(simulation, 1, NULL, 0, &err), MD_FAILED,
                 "twice the hard wall's distance");
    md_simulation_destroy(simulation);
    random_system_free(&s);
}

#define POLAR                                                                                                \
    "structure drude.psf; coordinates drude.pdb; paraTypeCharmm on; parameters drude.prm; outputName out\n"  \
    "exclude scaled1-4; cutoff 50; switching off; temperature 0; outputEnergiesPrecision 8; rigidBonds "     \
    "all\n"
#define DRUDE                                                                                                \
    POLAR "drude on; waterModel swm4; drudeTemp 1; langevin on; langevinTemp 300; langevinDamping 5\n"

static double dipoles(double bare, double range, const double charge[4], const md_vec at[4])
{
    double energy = 0;
    for (int k = 0; k < 4; k++) {
        const double r = md_vec_length(md_vec_sub(at[k / 2], at[2 + k % 2])), u = r / range;
        energy += charge[k / 2] * charge[2 + k % 2] * (bare - (1 + u / 2) * exp(-u)) / r;
    }
    return 332.0636 * energy;
}

/* The seed is a molecule with two polarisable atoms, a neutral ion near it, and a water far away. */
static void namd_reads_every_term(void **unused)
{
    (void)unused;
    const md_vec at[] = {{{0, 0, 0}},   {{0, 0.1, 0}}, {{1.2, 0, 0}},
                         {{1.5, 0, 0}}, {{4.2, 0, 0}}, {{4.2, 0, 0.1}}};
    const double thole = dipoles(1, pow(1.5 * 0.8, 1.0 / 6) / 2.3, (double[]){1, -1, 1.5, -1.5}, at),
                 screened = dipoles(0, pow(0.8 * 2, 1.0 / 6) / 2.1, (double[]){1.5, -1.5, 2, -2}, at + 2),
                 bare = dipoles(1, 1e-3, (double[]){1.5, -1.5, 2, -2}, at + 2) +
                        dipoles(1, 1e-3, (double[]){1, -1, 2, -2}, (md_vec[]){at[0], at[1], at[4], at[5]});
    const double springs = 500 * (0.01 + 0.09 + 0.01) + (40 + 10) * 0.09;
    assert_ok(namd(DRUDE "run 0", "--precision double"));
    assert_near(logged(0, "ELECT"), thole + screened + bare, 1e-5);
    assert_near(logged(0, "BOND"), springs, 1e-4);
    assert_ok(
        namd(DRUDE "drudeHardWall off; drudeBondLen 0.2; drudeNbtholeCut 2.9; run 0", "--precision double"));
    assert_near(logged(0, "ELECT"), thole + bare, 1e-5);
    assert_near(logged(0, "BOND"), springs + 4, 1e-4);
    assert_ok(namd(DRUDE "minimize 50; reinitvels 300; run 0; run 1", ""));
    assert_true(logged(51, "TEMP") > 30 && logged(51, "DRUDEBOND") < 10 && logged(51, "DRBONDAVG") > 0);
}

static void namd_names_what_is_missing(void **unused)
{
    (void)unused;
    assert_fails(namd(POLAR "run 0", ""), MD_BAD_INPUT, "needs drude on");
    assert_fails(namd(POLAR "drude on; drudeTemp 1; run 0", ""), MD_BAD_INPUT, "needs langevin on");
    assert_fails(namd(POLAR "drude on; run 0", ""), MD_BAD_INPUT, "drudeTemp");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_terms_match), cmocka_unit_test(each_bath_holds_its_temperature),
        cmocka_unit_test(the_wall_holds_the_particles), cmocka_unit_test(namd_reads_every_term),
        cmocka_unit_test(namd_names_what_is_missing)};
    return cmocka_run_group_tests(tests, copy_seeds, NULL);
}
