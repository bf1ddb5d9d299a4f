/* What grompp and mdrun accept, warn of and stop for. Energies are those of GROMACS 2026.3. */
#include "format/gromacs/structure.h"
#include "support/gromacs_job.h"

#include <string.h>
#include <unistd.h>

static md_error err;

#define POTENTIAL 11.8716 /* kJ/mol, with the default settings */
#define BEAD_POTENTIAL 4.77174
#define BATH "tc-grps = System\ntau-t = 1\nref-t = 300\n"
#define BOX "compressibility = 4.5e-5\nref-p = 1\n"
#define BEADS                                                                                                \
    "[ defaults ]\n1 2\n[ atomtypes ]\nB 72 0 A 0.47 3\n[ moleculetype ]\nM 1\n[ atoms ]\n1 B 1 M B1 1 "     \
    "Q\n2 B 1 M B2 2 0\n"

static double potential(void)
{
    static edr_frame frame;
    read_edr_frame(&frame, "ener.edr", 0);
    return edr_term(&frame, "Potential")->value;
}

static md_status run_beads(const char *mdp, const char *sections, const char *flags)
{
    char top[600], all_flags[100];
    snprintf(top, sizeof top, BEADS "%s[ system ]\n[ molecules ]\nM 1\n", sections);
    scratch_file("beads.top", top);
    scratch_file("beads.gro", "\n2\n    1M       B1    1   1.000   1.000   1.000\n    1M       B2    2   "
                              "1.450   1.000   1.000\n4 4 4\n");
    snprintf(all_flags, sizeof all_flags, "-p beads -c beads %s", flags);
    return run_chains(mdp, all_flags);
}

static void settings_without_effect_are_passed_over(void **unused)
{
    (void)unused;
    static const char *const cases[][2] = {
        {"", ""},
        {"gb-algorithm = Still\nnstgbradii = 1\nsa-surface-tension = 2\nadress_type = Off\nforeign-lambda = "
         "0 1\n",
         ""},
        {"QMMMscheme = normal\nMMChargeScaleFactor = 1\nns_type = grid\ntitle = a = b\n", ""},
        {"disre = simple\ndisre-fc = 5\norire = yes\ncouple-moltype = CH\nIMD-group = System\n", ""},
        {"ewald-geometry = 3dc\nepsilon-surface = 80\nref-p = one\nannealing = single\n", ""},
        {"tcoupl = v-rescale\n" BATH "pcoupl = c-rescale\ncompressibility = 4.5e-5 4.5e-5\nref-p = 1 bar\n",
         ""},
        {"tcoupl = v-rescale\nnsttcouple = -5\n" BATH
         "pcoupl = c-rescale\ncompressibility = 1e-5,\nref-p = 1, 1\n",
         ""},
        {"", "-resethway -dd 1 1 1 -pin on -noddcheck -v yes -px -xvg none -reseed -1 -nice 0"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        describe_case("%s%s", cases[i][0], cases[i][1]);
        assert_ok(run_chains(cases[i][0], cases[i][1]));
        assert_string_equal(err.message, "");
        assert_near(potential(), POTENTIAL, 0.005);
    }
}

static void restraints_that_are_off_have_no_effect(void **unused)
{
    (void)unused;
    const char *restraint = "[ distance_restraints ]\n1 2 1 0 1 0.2 0.3 0.4 1\n";
    assert_ok(run_beads("define = -DQ=0\n", restraint, ""));
    assert_near(potential(), BEAD_POTENTIAL, 1e-4);
}

static void slips_stop_the_job_unless_maxwarn_allows_them(void **unused)
{
    (void)unused;
    const char *mdp = "define = -DPOSRE\nrvdw-switch-start = 1\n";
    assert_fails(run_chains("define = -DPOSRE\n", ""), MD_BAD_INPUT,
                 "never uses what the mdp file defines with -DPOSRE");
    assert_fails(run_chains("define = POSRES\n", ""), MD_BAD_INPUT, "not POSRES");
    assert_fails(run_chains(mdp, "-maxwarn 1"), MD_BAD_INPUT, "-maxwarn 2");
    assert_ok(run_chains(mdp, "-maxwarn 2"));
    assert_holds(err.message, "run.mdp:2: unknown key rvdw-switch-start");
    assert_holds(err.message, "-DPOSRE");
    assert_near(potential(), POTENTIAL, 0.005);
}

static void lines_of_a_dihedral_series_count_as_in_grompp(void **unused)
{
    (void)unused;
    static const struct {
        const char *line;
        double potential;
    } cases[] = {{"B B 9 0 1 1\n", 5.38886}, {"B B 1 0 5 3\n", 11.7889}};
    scratch_file(
        "four.gro",
        "\n4\n    1M       B1    1   1.000   1.100   1.000\n    1M       B2    2   1.000   1.000   1.000\n   "
        " 1M       B3    3   1.100   1.000   1.000\n    1M       B4    4   1.100   1.100   1.050\n3 3 3\n");
    for (int i = 0; i < 2; i++) {
        char top[400];
        snprintf(top, sizeof top,
                 "[ defaults ]\n1 2\n[ atomtypes ]\nB 14 0 A 0 0\n[ dihedraltypes ]\nB B 9 0 1 1\nB B 9 0 1 "
                 "2\n%s[ moleculetype ]\nM 3\n[ atoms ]\n1 B 1 M B1\n2 B 1 M B2\n3 B 1 M B3\n4 B 1 M B4\n[ "
                 "dihedrals ]\n1 2 3 4 9\n[ system ]\n[ molecules ]\nM 1\n",
                 cases[i].line);
        scratch_file("four.top", top);
        assert_fails(run_chains("", "-c four -p four"), MD_BAD_INPUT,
                     "counts more than once for the types B B B B");
        assert_ok(run_chains("", "-c four -p four -maxwarn 1"));
        assert_near(potential(), cases[i].potential, 1e-4);
    }
}

static void warnings_reach_standard_error_and_the_log(void **unused)
{
    (void)unused;
    static const char *const cases[][2] = {
        {"tcoupl = berendsen\n" BATH, "run.mdp:1: tcoupl = berendsen"},
        {"pcoupl = berendsen\n" BOX, "pcoupl = berendsen"},
        {"tcoupl = nose-hoover\nnsttcouple = 51\n" BATH, "nsttcouple is too long"},
        {"tcoupl = nose-hoover\npcoupl = parrinello-rahman\ntau-p = 1\n" BATH BOX, "at least twice tau-t"},
        {"tcoupl = v-rescale\npcoupl = parrinello-rahman\ngen-vel = yes\n" BATH BOX, "after gen-vel"},
        {"tcoupl = v-rescale\npcoupl = c-rescale\ndefine = -DPOSRES\n" BATH BOX, "refcoord-scaling = no"},
        {"comm-mode = none\nnsteps = 11\n", "comm-mode = none"},
        {"comm-grps = CH\n", "leaves out 2 atoms"},
        {"dt = 0.016\n", "period, 7.4e-02 ps, of the bond between atoms 1 and 2"},
        {"vdw-modifier = potential-switch\n", "rvdw-switch is 0"},
        {"coulombtype = reaction-field\nepsilon-r = 60\nepsilon-rf = 1\n", "exchanged with epsilon-r"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        describe_case("%s", cases[i][1]);
        assert_ok(run_chains(cases[i][0], "-r data/chains"));
        assert_holds(err.message, cases[i][1]);
        assert_file_holds("md.log", cases[i][1]);
    }
    assert_near(potential(), -93.2912, 0.005);
    assert_ok(run_beads("define = -DQ=1\ncoulombtype = pme\n", "", ""));
    assert_holds(err.message, "a net charge of 1.0000 e");
    assert_ok(run_beads("define = -DQ=1\n", "", ""));
    assert_string_equal(err.message, "");
}

static void all_that_we_lack_is_named_at_once(void **unused)
{
    (void)unused;
    assert_fails(run_beads("define = -DQ=0\nawh = yes\nrotation = yes\nintegrator = tpi\nnsteps = x\n",
                           "[ polarization ]\n1 2 1 0.001\n", ""),
                 MD_BAD_INPUT, "run.mdp:2: awh = yes is not supported");
    assert_holds(err.message, "run.mdp:3: rotation = yes");
    assert_holds(err.message, "run.mdp:4: integrator = tpi");
    assert_holds(err.message, "run.mdp:5: nsteps takes one whole number");
    assert_holds(err.message, "beads.top:11: [ polarization ]");
}

static void coordinates_come_and_go_in_three_formats(void **unused)
{
    (void)unused;
    static const char *const names[] = {"out.g96", "out.pdb"};
    for (int i = 0; i < 2; i++) {
        char flags[64];
        md_gro structure;
        snprintf(flags, sizeof flags, "-confout %s", names[i]);
        assert_ok(run_chains("", flags));
        assert_ok(md_structure_read(&structure, names[i], &err));
        assert_int_equal(structure.has_velocities, i == 0);
        assert_near(structure.state.position[13].y, 9, 1e-9);
        md_gro_free(&structure);
        snprintf(flags, sizeof flags, "-c %s", names[i]);
        assert_ok(run_chains("", flags));
        assert_near(potential(), POTENTIAL, 0.005);
    }
}

static void the_processed_topology_stands_alone(void **unused)
{
    (void)unused;
    assert_ok(run_beads("define = -DQ=0\n", "", "-pp -noconfout -deffnm pp"));
    assert_int_not_equal(access("pp.gro", F_OK), 0);
    assert_ok(run_chains("", "-p processed.top -c beads"));
    assert_near(potential(), BEAD_POTENTIAL, 1e-4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(settings_without_effect_are_passed_over),
        cmocka_unit_test(restraints_that_are_off_have_no_effect),
        cmocka_unit_test(slips_stop_the_job_unless_maxwarn_allows_them),
        cmocka_unit_test(lines_of_a_dihedral_series_count_as_in_grompp),
        cmocka_unit_test(warnings_reach_standard_error_and_the_log),
        cmocka_unit_test(all_that_we_lack_is_named_at_once),
        cmocka_unit_test(coordinates_come_and_go_in_three_formats),
        cmocka_unit_test(the_processed_topology_stands_alone),
    };
    return cmocka_run_group_tests(tests, enter_gromacs_folder, clean_up);
}
