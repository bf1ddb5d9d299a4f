/* Walls, ewald-geometry = 3dc, constant acceleration and deform. Figures are those of GROMACS 2026.3, whose
 * grompp made walls.tpr from these settings. */
#include "support/files.h"
#include "support/gromacs_job.h"

#include <math.h>

#define STEPS                                                                                                \
    "dt = 0.001\nnsteps = 20\nnstcalcenergy = 10\nnstenergy = 10\nnstcomm = 10\nnstfout = 20\nnstxout = "    \
    "20\n"
#define WALLS "pbc = xy\nnwall = 2\nwall-atomtype = I B\nwall-density = 20 30\n"
#define JOB                                                                                                  \
    STEPS WALLS "coulombtype = pme\ndispcorr = enerpres\nwall-type = 10-4\nwall-r-linpot = "                 \
                "0.4\nwall-ewald-zfac = 2.5\n"                                                               \
                "ewald-geometry = 3dc\nacc-grps = CH\naccelerate = 3 -20 50\n"
#define EXACT " --exact-mesh --precision double"

static md_error err;

static void check_the_last_step(void)
{
    assert_near(edr_value_at(20, "LJ (SR)"), -3.434456, 1e-4);
    assert_near(edr_value_at(20, "LJ-SR:rest-wall0"), -0.181170, 1e-5);
    assert_near(edr_value_at(20, "LJ-SR:rest-wall1"), -0.235576, 1e-5);
    assert_near(edr_value_at(20, "Coul. recip."), 443.0397, 0.01);
    assert_near(edr_value_at(20, "Temperature"), 1010.966, 0.05);
    assert_near(edr_value_at(20, "Pres-ZZ"), 225.856, 0.1);
    assert_near(edr_value_at(20, "Mu-Z"), 22.4878, 1e-3);
    assert_file_holds("confout.gro", "   2.40000   2.50000   2.60000");
}

static void text_and_tpr_follow_gromacs(void **unused)
{
    (void)unused;
    assert_ok(run_chains(JOB, EXACT));
    check_the_last_step();
    copy("ener.edr", "whole.edr");
    assert_ok(run_chains(JOB, "-nsteps 10" EXACT));
    assert_ok(run_chains(JOB, "-cpi" EXACT));
    assert_same_file("ener.edr", "whole.edr");
    assert_ok(command("mdrun -s data/walls.tpr -nobackup --device host --threads 1" EXACT));
    check_the_last_step();
}

static void a_checkpoint_keeps_its_box_under_other_walls(void **unused)
{
    (void)unused;
    assert_ok(run_chains(JOB, "-cpo first"));
    assert_ok(run_chains(STEPS WALLS, "-t first.cpt"));
    assert_file_holds("confout.gro", "   2.40000   2.50000   2.60000");
    assert_ok(run_chains(STEPS, "-t first.cpt"));
    assert_file_holds("confout.gro", "   2.40000   2.50000   2.60000");
}

static void the_barostat_feels_the_box(void **unused)
{
    (void)unused;
    assert_ok(run_chains(JOB "tcoupl = berendsen\ntc-grps = system\ntau-t = 1\nref-t = 300\nnsttcouple = 1\n"
                             "pcoupl = berendsen\npcoupltype = semiisotropic\nref-p = 100 500\n"
                             "compressibility = 1e-4 2e-4\ntau-p = 0.5\nnstpcouple = 1\n",
                         EXACT));
    assert_near(edr_value_at(20, "Box-Z"), 2.596675, 1e-4);
}

static void what_walls_cannot_do_is_named(void **unused)
{
    (void)unused;
    static const char *const cases[][2] = {
        {"pbc = xy\n", "run.mdp:1: pbc cannot be used like this"},
        {WALLS "wall-type = table\n", "wall-type = table is not supported"},
        {"pbc = xy\nnwall = 2\nwall-atomtype = I Z\n", "no atom type Z"},
        {"pbc = xy\nnwall = 2\nwall-atomtype = I I\n", "wall-density needs 2 numbers"},
        {WALLS "energygrps = CH\n", "energygrps is not supported together with walls"},
        {"acc-grps = CH\naccelerate = 1 2\n", "accelerate needs three numbers"}};
    for (size_t c = 0; c < sizeof cases / sizeof *cases; c++)
        assert_fails(run_chains(cases[c][0], ""), MD_BAD_INPUT, cases[c][1]);
}

static md_status deform_argon(const char *settings, const char *flags)
{
    char text[64 * 70 + 400], *end = text + sprintf(text, "argon\n64\n");
    for (int n = 0; n < 64; n++) {
        const int place[3] = {n / 16, n / 4 % 4, n % 4};
        end += sprintf(end, "%5dS        A%5d%8.3f%8.3f%8.3f%8.4f%8.4f%8.4f\n", n + 1, n + 1,
                       0.2 + 0.4 * place[0], 0.2 + 0.4 * place[1], 0.2 + 0.4 * place[2], 0.3 * sin(n * n),
                       0.3 * sin(n * n + 2), 0.3 * sin(n * n + 4));
    }
    sprintf(end, "1.6 1.6 1.6\n");
    scratch_file("conf.gro", text);
    scratch_file("topol.top", "[ defaults ]\n1 2\n[ atomtypes ]\nA 40 0 A 0.34 1.0\n[ moleculetype ]\nS 1\n"
                              "[ atoms ]\n1 A 1 S A 1 0 40\n[ system ]\nargon\n[ molecules ]\nS 64\n");
    sprintf(text,
            "dt = 0.004\nnsteps = 400\nnstcalcenergy = 10\nnstenergy = 100\nnstcomm = 10\nrvdw = "
            "0.6\nrcoulomb = 0.6\n%s",
            settings);
    scratch_file("grompp.mdp", text);
    sprintf(
        text,
        "gromacs -f grompp.mdp -c conf.gro -p topol.top -maxwarn 9 -nobackup --device host --threads 1 %s",
        flags);
    return command(text);
}

#define SHEAR "deform = 0 0 0 0.7 0 0\ndeform-init-flow = yes\n"
#define BERENDSEN "pcoupl = berendsen\npcoupltype = semiisotropic\nref-p = 1 1\ntau-p = 1\nnstpcouple = 1\n"

static void deform_follows_gromacs(void **unused)
{
    (void)unused;
    assert_ok(deform_argon(SHEAR, ""));
    assert_near(edr_value_at(400, "Box-YX"), -0.48, 1e-6);
    assert_near(edr_value_at(400, "Potential"), -147.385, 0.5);
    assert_near(edr_value_at(400, "Kinetic En."), 169.082, 0.8);
    assert_near(edr_value_at(400, "Pres-XY"), -394.84, 10);
    copy("confout.gro", "whole.gro");
    assert_ok(deform_argon(SHEAR, "-nsteps 150"));
    assert_ok(deform_argon(SHEAR, "-cpi"));
    assert_same_file("confout.gro", "whole.gro");

    assert_ok(deform_argon(
        "deform = 0 0 0.1 0 0 0\ndeform-init-flow = yes\ncompressibility = 1e-4 0\n" BERENDSEN, ""));
    assert_near(edr_value_at(400, "Box-X"), 1.64012, 1e-4);
    assert_near(edr_value_at(400, "Box-Z"), 1.76, 1e-6);
    assert_near(edr_value_at(400, "Kinetic En."), 116.547, 0.2);
    assert_fails(deform_argon(SHEAR "compressibility = 1e-4 0\n" BERENDSEN, ""), MD_BAD_INPUT,
                 "only without shear");
    assert_fails(deform_argon(SHEAR "integrator = md-vv\n", ""), MD_BAD_INPUT,
                 "deform needs integrator = md");
}

/* Without deform-init-flow, the flow in the given velocities is no part of the temperature. */
static void files_have_velocities_with_the_flow(void **unused)
{
    (void)unused;
    assert_ok(deform_argon(SHEAR, "-nsteps 0"));
    const double kinetic = edr_value_at(0, "Kinetic En.");
    copy("confout.gro", "flowing.gro");
    assert_ok(deform_argon("deform = 0 0 0 0.7 0 0\n", "-nsteps 0 -t state.cpt"));
    assert_near(edr_value_at(0, "Kinetic En."), kinetic, 0.05);
    assert_ok(command(
        "gromacs -f grompp.mdp -c flowing.gro -p topol.top -nsteps 0 -nobackup --device host --threads 1"));
    assert_near(edr_value_at(0, "Kinetic En."), kinetic, 0.05);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(text_and_tpr_follow_gromacs),
                                       cmocka_unit_test(a_checkpoint_keeps_its_box_under_other_walls),
                                       cmocka_unit_test(the_barostat_feels_the_box),
                                       cmocka_unit_test(what_walls_cannot_do_is_named),
                                       cmocka_unit_test(deform_follows_gromacs),
                                       cmocka_unit_test(files_have_velocities_with_the_flow)};
    return cmocka_run_group_tests(tests, enter_gromacs_folder, clean_up);
}
