/* Accelerated dynamics and solute scaling: against the plain formulas, and as whole jobs. */
#include "model/solute.h"
#include "support/agreement.h"
#include "support/amber_job.h"
#include "support/files.h"

#include <math.h>
#include <string.h>

static md_error err;

static random_system mixture(unsigned seed)
{
    random_system s;
    random_stream random = random_seeded(seed);
    random_system_build(&s, &(random_recipe){seed, random_cell(&random, 3, (double[]){19, 19, 20}, true),
                                             .waters = 16, .chains = 3, .ions = 3, .sites = true,
                                             .temperature = 300});
    trial_use_ewald(&s, 0.4, 8, 0.6);
    return s;
}

/* The reference of the same system without what the boost counts as torsions. */
static reference untwisted(const random_system *s)
{
    reference r;
    md_system system = s->system;
    md_torsion *rest = system.torsions.at = zeroed(s->system.torsions.count, sizeof *rest);
    system.torsions.count = 0;
    for (size_t t = 0; t < s->system.torsions.count; t++) {
        const md_torsion *torsion = &s->system.torsions.at[t];
        if (torsion->energy != MD_E_TORSION && torsion->energy != MD_E_IMPROPER_PERIODIC)
            rest[system.torsions.count++] = *torsion;
    }
    system.cmaps.count *= !s->protocol.interactions.boost.with_cmap;
    reference_evaluate(&r, &system, &s->protocol, &s->state, REFERENCE_AS_CUT);
    free(rest);
    return r;
}

/* Each threshold lies 30 kcal/mol above its energy, and alpha is 20, so the boost is 18 and the weight 0.16.
 */
static void check_rational_boost(bool torsions, bool total, bool nested)
{
    random_system s = mixture(1 + torsions + 2 * total + 4 * nested);
    md_boost *boost = &s.protocol.interactions.boost;
    *boost = (md_boost){MD_BOOST_RATIONAL,
                        {{torsions, .alpha = 20}, {total, .alpha = 20}},
                        .nested = nested,
                        .with_cmap = !nested,
                        .last_step = INT64_MAX};
    reference r, rest = untwisted(&s);
    reference_evaluate(&r, &s.system, &s.protocol, &s.state, REFERENCE_AS_CUT);
    boost->part[MD_BOOST_TORSIONS].start.threshold = r.potential - rest.potential + 30;
    boost->part[MD_BOOST_TOTAL].start.threshold = 30 + (!torsions ? r.potential
                                                        : nested  ? r.potential + 18
                                                                  : rest.potential);
    const double of_rest = total ? 0.16 : 1, of_torsions = !torsions ? of_rest
                                                           : nested  ? 0.16 * of_rest
                                                                     : 0.16;

    r.potential += r.energy[MD_E_BOOST] = 18 * (torsions + total);
    for (size_t a = 0; a < s.state.atoms; a++)
        r.force[a] = md_vec_step(md_vec_scale(of_torsions, r.force[a]), of_rest - of_torsions, rest.force[a]);
    md_tensor virial = {0};
    md_tensor_add(&virial, of_torsions, &r.force_virial);
    md_tensor_add(&virial, of_rest - of_torsions, &rest.force_virial);
    r.force_virial = virial;
    for (const trial_target *target = trial_targets; target->name; target++) {
        md_simulation *simulation = trial_start(&s, target, false, "a rational boost");
        compare_totals(simulation, &r, allowed(target, 2e-4));
        md_simulation_destroy(simulation);
    }
    reference_free(&r), reference_free(&rest);
    random_system_free(&s);
}

static void a_boost_weighs_forces_and_virial(void **unused)
{
    (void)unused;
    check_rational_boost(true, false, false);
    check_rational_boost(false, true, false);
    check_rational_boost(true, true, false);
    check_rational_boost(true, true, true);
}

enum { UNBOOSTED = 8, SETTLING = 6, STEPS = 18 };

static random_system gaussian(void)
{
    random_system s = mixture(9);
    const md_boost_part part = {true, 1, .largest_deviation = 0.2, .start.running = MD_NO_BOOST_SAMPLES};
    trial_use_ewald(&s, 0.3, 4, 1.5);
    s.protocol.interactions.boost =
        (md_boost){MD_BOOST_RUNNING,           {part, part},
                   .last_step = INT64_MAX,     .first_boosted = UNBOOSTED,
                   .first_renewed = UNBOOSTED, .first_frozen = UNBOOSTED + SETTLING};
    return s;
}

static double gaussian_boost(const double *energy, int samples, double now)
{
    double highest = -INFINITY, lowest = INFINITY, mean = 0, variance = 0;
    for (int i = 0; i < samples; i++)
        highest = fmax(highest, energy[i]), lowest = fmin(lowest, energy[i]), mean += energy[i] / samples;
    for (int i = 0; i < samples; i++)
        variance += pow(energy[i] - mean, 2) / samples;
    const double share = fmin(1, 0.2 / sqrt(variance) * (highest - lowest) / (highest - mean));
    return 0.5 * share / (highest - lowest) * pow(fmax(highest - now, 0), 2);
}

static void run(md_simulation *simulation, int steps)
{
    assert_ok(md_simulation_run(simulation, steps, NULL, 0, &err));
}

static void a_gaussian_boost_follows_the_energies_so_far(void **unused)
{
    (void)unused;
    random_system s = gaussian();
    md_simulation *simulation = trial_start(&s, &trial_targets[1], false, "a Gaussian boost");
    double energy[MD_BOOSTS][STEPS], sum = 0;
    for (int step = 0; step < STEPS; step++) {
        md_measurement m;
        assert_ok(md_simulation_measure(simulation, &m, &err));
        energy[0][step] = m.energy[MD_E_TORSION] + m.energy[MD_E_IMPROPER_PERIODIC];
        energy[1][step] = m.potential - m.energy[MD_E_BOOST] - energy[0][step];
        double expected = 0;
        for (int which = 0; step >= UNBOOSTED && which < MD_BOOSTS; which++)
            expected +=
                gaussian_boost(energy[which], (int)fmin(step, UNBOOSTED + SETTLING), energy[which][step]);
        assert_near(m.energy[MD_E_BOOST], expected, 1e-6);
        sum += expected;
        run(simulation, 1);
    }
    assert_true(sum > 1);
    md_simulation_destroy(simulation);
    random_system_free(&s);
}

static void neither_looking_nor_resuming_changes_a_bit(void **unused)
{
    (void)unused;
    enum { STRAIGHT, LOOKING, STAGED, RESUMED, WAYS };
    random_system s = gaussian();
    for (const trial_target *target = trial_targets; target->name; target++) {
        md_state end[WAYS];
        for (int way = 0; way < WAYS; way++) {
            md_simulation *simulation = trial_start(&s, target, false, "a Gaussian boost");
            md_snapshot snapshot;
            bool exact;
            if (way == STAGED)
                md_simulation_set_schedule(simulation, MD_SCHEDULE_STAGED);
            if (way == LOOKING || way == RESUMED)
                run(simulation, UNBOOSTED + 3);
            if (way == LOOKING)
                assert_ok(md_simulation_measure(simulation, &(md_measurement){0}, &err));
            if (way == RESUMED) {
                assert_ok(md_simulation_save(simulation, &snapshot, &err));
                md_simulation_destroy(simulation);
                simulation = trial_start(&s, target, false, "a resumed Gaussian boost");
                assert_ok(md_simulation_restore(simulation, &s.protocol, &snapshot, &exact, &err));
                md_snapshot_free(&snapshot);
            }
            run(simulation, way == LOOKING || way == RESUMED ? STEPS - UNBOOSTED - 3 : STEPS);
            end[way] = trial_state(simulation, s.state.atoms);
            assert_memory_equal(end[way].position, end[0].position, s.state.atoms * sizeof(md_vec));
            md_simulation_destroy(simulation);
        }
        for (int way = 0; way < WAYS; way++)
            md_state_free(&end[way]);
    }
    random_system_free(&s);
}

/* With one factor f, the energy is that of the solvent, plus sqrt(f) times that between the two, plus f times
 * the solute's own. So three scales give a fourth, apart from the mesh's own error. */
static void a_solute_is_scaled_between_steps(void **unused)
{
    (void)unused;
    random_system s = mixture(12);
    for (size_t a = 0; a < s.state.atoms; a++)
        s.system.atoms.at[a].solute = a % 40 < 15;
    assert_ok(md_set_solute_types_apart(&s.system, &err));
    s.protocol.interactions.scales_solute_bonds = true;
    s.protocol.parameters.solute = (md_solute_scale){1, 1, 1};
    md_simulation *simulation = trial_start(&s, &trial_targets[1], false, "a scaled solute");
    double energy[4];
    for (int n = 0; n < 4; n++) {
        md_parameters parameters = s.protocol.parameters;
        const double factor = pow(1 - 0.25 * n, 2);
        md_system scaled;
        reference r;
        parameters.solute = (md_solute_scale){factor, factor, factor};
        assert_ok(md_simulation_set_parameters(simulation, &parameters, &err));
        assert_ok(md_scale_solute(&scaled, &s.system, &parameters.solute, true, &err));
        reference_evaluate(&r, &scaled, &s.protocol, &s.state, REFERENCE_AS_CUT);
        compare_totals(simulation, &r, allowed(&trial_targets[1], 2e-4));
        energy[n] = r.potential;
        reference_free(&r), md_scaled_system_free(&scaled);
    }
    assert_true(fabs(energy[0] - energy[3]) > 1);
    assert_near(energy[3], energy[0] - 3 * energy[1] + 3 * energy[2], 1e-6);
    md_simulation_destroy(simulation);
    random_system_free(&s);
}

#define GAMD RIGID "tempi=300, ig=1, igamd=3, ntave=4, ntwx=2, ntpr=1, ntcmdprep=2, ntebprep=4, "

static void amber_hands_its_statistics_on(void **unused)
{
    (void)unused;
    const char *const first = GAMD "ntcmd=8, nteb=8, nstlim=20";
    assert_ok(amber(first, "", PEPTIDE "-O"));
    copy("gamd.log", "whole log"), copy("gamd-restart.dat", "whole restart");
    assert_true(logged(8, "GAMD") == 0);
    const double boost = logged(20, "GAMD");
    assert_true(boost > 0);
    assert_ok(amber(first, "", PEPTIDE "-O --steps 10"));
    assert_ok(amber(first, "", PEPTIDE "-O --resume"));
    assert_same_file("gamd.log", "whole log");
    assert_same_file("gamd-restart.dat", "whole restart");

    /* As a line of a groupfile, whose jobs must not read each other's statistics. */
    assert_ok(amber(GAMD "ntcmd=4, nteb=8, nstlim=8", "", PEPTIDE "-O -suffix 001"));
    assert_same_file("gamd-restart.dat", "whole restart");
    assert_ok(amber(GAMD "ntcmd=4, nteb=8, nstlim=8", "", PEPTIDE "-O -gamdres named"));
    assert_same_file("gamd-restart.dat.001", "named");

    assert_ok(amber(first, "", PEPTIDE "-O --steps 19 -r before"));
    assert_ok(amber(GAMD "irest=1, ntx=5, irest_gamd=1, ntcmd=0, nteb=0, nstlim=1", "",
                    "-O -p inputs/peptide/ala3.prmtop -c before"));
    assert_near(logged(1, "GAMD"), boost, 2e-3);
    assert_fails(amber(GAMD "ntcmd=6", "", PEPTIDE "-O"), MD_BAD_INPUT, "multiple of ntave");
}

static void a_boost_is_refused_with_alchemy(void **unused)
{
    (void)unused;
    assert_fails(amber(GAMD
                       "ntcmd=8, nteb=8, nstlim=1, icfe=1, ifsc=1, timask1=':3@CB,HB?', scmask1=':3@CB,HB?'",
                       "", PEPTIDE "-O"),
                 MD_BAD_INPUT, "not supported in a free energy calculation");
}

static md_status run_script(const char *rest, const char *options)
{
    char text[800];
    snprintf(text, sizeof text,
             "amber on; parmfile inputs/peptide/ala3.prmtop; ambercoor inputs/peptide/ala3.rst7; cutoff 12\n"
             "exclude scaled1-4; switching off; seed 1; accelMD on; accelMDdual on; accelMDG on\n"
             "accelMDGcMDPrepSteps 2; accelMDGcMDSteps 8; accelMDGEquiPrepSteps 2; accelMDGEquiSteps 10\n%s",
             rest);
    scratch_file("run.namd", text);
    snprintf(text, sizeof text, "namd run.namd --device host --threads 1 --precision double %s", options);
    return command(text);
}

static double last_boost(void)
{
    static const char line[] = "ACCELERATED MD: STEP 20 dV";
    return strtod(strstr(section(line), line) + strlen(line), NULL);
}

static void namd_hands_its_statistics_on(void **unused)
{
    (void)unused;
    const char *const second =
        "outputName half; binCoordinates half.coor; binVelocities half.vel; firsttimestep 12\n"
        "COMmotion yes; accelMDGRestart on; accelMDGRestartFile half.gamd; run 8";
    assert_ok(run_script("outputName whole; temperature 300; run 20", ""));
    const double boost = last_boost();
    assert_true(boost > 0);
    assert_ok(run_script("outputName half; temperature 300; run 12", ""));
    assert_ok(run_script(second, "--steps 3"));
    assert_ok(run_script(second, "--resume"));
    assert_near(last_boost(), boost, 1e-4);
    assert_fails(run_script("outputName late; temperature 300; firsttimestep 12; run 1", ""), MD_BAD_INPUT,
                 "needs accelMDGRestart");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_boost_weighs_forces_and_virial),
                                       cmocka_unit_test(a_gaussian_boost_follows_the_energies_so_far),
                                       cmocka_unit_test(neither_looking_nor_resuming_changes_a_bit),
                                       cmocka_unit_test(a_solute_is_scaled_between_steps),
                                       cmocka_unit_test(amber_hands_its_statistics_on),
                                       cmocka_unit_test(a_boost_is_refused_with_alchemy),
                                       cmocka_unit_test(namd_hands_its_statistics_on)};
    return cmocka_run_group_tests(tests, enter_scratch_folder, clean_up);
}
