/* Jobs that evaluate stored frames: -rerun, imin=5 and coorfile, with energy groups and pairInteraction. */
#include "format/amber/amber_netcdf.h"
#include "format/gromacs/xdr.h"
#include "format/namd/dcd.h"
#include "model/units.h"
#include "support/files.h"
#include "support/gromacs_job.h"
#include "support/water_job.h"

#include <limits.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

static md_error err;

#define EXACT "--precision double --exact-mesh "
#define EACH_FRAME                                                                                           \
    "set n 0; coorfile open dcd in.dcd\nwhile {![coorfile read]} {firsttimestep $n; run 0; incr n}\n"

static void write_frames(const water_box *box, int frames)
{
    md_netcdf_trajectory netcdf = {.path = "in.nc", .title = ""};
    md_dcd dcd;
    md_output trr;
    assert_ok(md_dcd_open(&dcd, "in.dcd", &(md_dcd_layout){ATOMS, .with_cell = true}, &err));
    assert_ok(md_output_open(&trr, "in.trr", MD_OUTPUT_STREAM, &err));
    for (int f = 0; f < frames; f++) {
        const md_vec *x = box[f].position;
        assert_ok(md_dcd_write(&dcd, f, x, 1, &box[f].cell, &err));
        assert_ok(md_trr_write(&trr, &(md_xdr_frame){f, f, &box[f].cell, ATOMS, .position = x}, &err));
        assert_ok(
            md_netcdf_trajectory_write(&netcdf, &(md_amber_frame){ATOMS, f, {x}, .cell = box[f].cell}, &err));
    }
    assert_ok(md_netcdf_trajectory_close(&netcdf, &err));
    assert_ok(md_dcd_close(&dcd, &err));
    assert_ok(md_output_close(&trr, &err));
}

static double edr_value(const char *path, int step, const char *name)
{
    edr_frame frame;
    read_edr_frame(&frame, path, step);
    return edr_term(&frame, name)->value;
}

static double energy_of_frame(dialect which, int frame)
{
    if (which != AMBER)
        return which == NAMD ? logged(frame, "POTENTIAL")
                             : edr_value("out.edr", frame, "Potential") / MD_KJ_PER_KCAL;
    char heading[40];
    snprintf(heading, sizeof heading, "minimizing coord set #%6d", frame + 1);
    assert_logged(heading);
    assert_holds(strstr(log_text, heading), "ENE= ");
    return strtod(strstr(strstr(log_text, heading), "ENE= ") + 5, NULL);
}

#define NAMD_GRID "PMEGridSizeX 36; PMEGridSizeY 36; PMEGridSizeZ 36; PMEInterpOrder 8\n"
#define AMBER_GRID "/\n&ewald nfft1=36, nfft2=36, nfft3=36, order=8, dsum_tol=1e-7, vdwmeth=0, chngmask=0"
#define GROMACS_GRID "fourier-nx = 36\nfourier-ny = 36\nfourier-nz = 36\npme-order = 8\newald-rtol = 1e-7\n"

/* The cell changes a little, then beyond the sort's grid, beyond the mesh plan, and in shape. In the file,
 * each atom is in the box by itself, which splits molecules. */
static void each_frame_has_the_energy_of_a_start_there(void **unused)
{
    enum { FRAMES = 6 };
    (void)unused;
    static const double spacing[FRAMES] = {3.2, 3.22, 3.05, 3.8, 3.8, 3.2};
    static const water_settings single = {NAMD_GRID, AMBER_GRID, GROMACS_GRID},
                                rerun = {NAMD_GRID EACH_FRAME, ("imin=5, maxcyc=1 " AMBER_GRID),
                                         GROMACS_GRID};
    static const char *const options[DIALECTS] = {"", "-y in.nc ", "-rerun in.trr "};
    static water_box box[FRAMES];
    double expected[DIALECTS][FRAMES];
    for (int f = 0; f < FRAMES; f++) {
        box[f] = water_on_grid(spacing[f]);
        box[f].cell.edge[2].x = f == 4 ? 3.8 : 0;
        water_write(&box[f]);
        for (dialect which = 0; which < DIALECTS; which++)
            expected[which][f] = water_energy(which, single);
        for (int i = 0; i < 3 * ATOMS; i++)
            if (box[f].position[i / 3].at[i % 3] < 0)
                box[f].position[i / 3] = md_vec_add(box[f].position[i / 3], box[f].cell.edge[i % 3]);
    }
    write_frames(box, FRAMES);
    for (int run = 0; run < 2 * DIALECTS; run++) {
        const dialect which = run / 2;
        char flags[80];
        snprintf(flags, sizeof flags, "%s%s", options[which], run % 2 ? "" : EXACT);
        assert_ok(water_run(which, rerun, flags));
        for (int f = 0; f < FRAMES; f++) /* the engine's own mesh has other errors */
            assert_near(energy_of_frame(which, f), expected[which][f], run % 2 ? 0.1 : 1e-3);
    }
}

static void amber_minimises_each_frame_and_writes_it(void **unused)
{
    (void)unused;
    static water_box box[2];
    box[0] = water_on_grid(3.3), box[1] = water_on_grid(3.2);
    water_write(&box[1]);
    write_frames(box, 2);
    assert_ok(water_run(AMBER, (water_settings){[AMBER] = "imin=5, maxcyc=1"}, EXACT "-y in.nc"));
    const double before = energy_of_frame(AMBER, 0);
    assert_ok(water_run(AMBER, ((water_settings){[AMBER] = "imin=5, maxcyc=20, ntwx=1"}),
                        EXACT "-y in.nc -x min.nc"));
    const double after[2] = {energy_of_frame(AMBER, 0), energy_of_frame(AMBER, 1)};
    assert_true(after[0] < before - 50);
    assert_logged("TRAJENE: Trajene complete.");
    assert_ok(water_run(AMBER, (water_settings){[AMBER] = "imin=5, maxcyc=1"}, EXACT "-y min.nc"));
    for (int f = 0; f < 2; f++)
        assert_near(energy_of_frame(AMBER, f), after[f], 1e-3);
    assert_false(exists("restrt.cpt"));
    assert_fails(water_run(AMBER, (water_settings){[AMBER] = "imin=5, ntwx=1"}, "-y in.nc -x in.nc"),
                 MD_BAD_INPUT, "in.nc is given for two");
    assert_fails(water_run(AMBER, (water_settings){[AMBER] = "imin=5"}, "-y in.dcd"), MD_BAD_INPUT,
                 "in.dcd is a DCD file");
    box[1].cell = (md_cell){0};
    write_frames(box + 1, 1);
    assert_fails(water_run(AMBER, (water_settings){[AMBER] = "imin=5"}, "-y in.nc"), MD_BAD_INPUT,
                 "in.nc, frame 1: there is no box");
}

#define CHAINS                                                                                               \
    "nsteps = 20\nnstxout = 10\nnstfout = 20\nnstxout-compressed = 10\nnstenergy = 10\nnstcalcenergy = 10\n" \
    "coulombtype = pme\ngen-vel = yes\ngen-seed = 1\nenergygrps = first second\n"

static void gromacs_gives_the_terms_of_the_run(void **unused)
{
    (void)unused;
    assert_ok(run_chains(CHAINS, "-n data/chains -deffnm run"));
    assert_ok(run_chains(CHAINS, "-n data/chains -deffnm again -rerun run.trr"));
    edr_frame frame;
    for (int step = 0; step <= 20; step += 10) {
        read_edr_frame(&frame, "again.edr", step);
        assert_true(frame.frames == 3 && frame.steps == 1 && frame.samples == 0);
        for (int t = 0; t < frame.count; t++)
            assert_near(frame.term[t].value, edr_value("run.edr", step, frame.term[t].name), 0.01);
    }
    const md_edr_term *potential = edr_term(&frame, "Potential");
    assert_string_equal(potential[1].name, "Coul-SR:first-first");
    assert_string_equal(frame.term[frame.count - 1].name, "LJ-14:rest-rest");
    assert_true(exists("again.trr") && !exists("again.xtc") && !exists("again.gro") && !exists("again.cpt"));

    assert_fails(run_chains(CHAINS, "-n data/chains -deffnm run -rerun run.trr"), MD_BAD_INPUT,
                 "run.trr is both");
    assert_fails(run_chains("integrator = steep\n", "-rerun run.trr"), MD_BAD_INPUT, "-rerun");
    const contents whole = read_whole("run.xtc");
    free(whole.bytes);
    assert_int_equal(truncate("run.xtc", (off_t)whole.size - 4), 0);
    assert_fails(run_chains(CHAINS, "-n data/chains -deffnm run -rerun"), MD_BAD_INPUT,
                 "run.xtc, frame 3: the file is cut short");
    read_edr_frame(&frame, "run.edr", 10);
    assert_int_equal(frame.frames, 2);
}

/* A site half way between two atoms, and an ion that the file has 1 nm from the site but 0.9 from its place.
 */
static void gromacs_builds_sites_only_when_asked(void **unused)
{
    (void)unused;
    scratch_file("s.top",
                 "[ defaults ]\n1 1\n[ atomtypes ]\nA 10 0 A 0 0\n[ moleculetype ]\nM 0\n[ atoms ]\n"
                 "1 A 1 M A 1 0\n2 A 1 M A 1 0\n3 A 1 M A 1 1 0\n4 A 1 M A 1 -1\n[ virtual_sites2 ]\n"
                 "3 1 2 1 0.5\n[ system ]\ns\n[ molecules ]\nM 1\n");
    scratch_file(
        "s.gro",
        "s\n4\n    1M        A    1   1.000   1.000   1.000\n    1M        A    2   1.200   1.000   1.000\n"
        "    1M        A    3   1.000   1.000   1.000\n    1M        A    4   2.000   1.000   1.000\n5 5 "
        "5\n");
    scratch_file("s.mdp", "rcoulomb = 1.5\nrvdw = 1.5\ninit-step = 7\n");
#define SITES "gromacs -f s -p s -c s -deffnm site -nobackup --device host --threads 1 -rerun s.gro "
    assert_ok(command(SITES));
    const double stored = edr_value("site.edr", 7, "Potential");
    assert_ok(command(SITES "-rerunvsite"));
    assert_near(edr_value("site.edr", 7, "Potential") - stored, -138.935458 * (1 / 0.9 - 1), 1e-3);
}

static void coorfile_skips_ends_and_gives_back_the_velocities(void **unused)
{
    (void)unused;
    static water_box box[2];
    box[0] = water_on_grid(3.3), box[1] = water_on_grid(3.2);
    water_write(&box[0]);
    write_frames(box, 2);
    assert_ok(water_run(NAMD,
                        (water_settings){"run 4; coorfile open dcd in.dcd; print [coorfile skip]/[coorfile "
                                         "read]/[coorfile read]/[coorfile skip]\n"
                                         "firsttimestep 9; run 0; coorfile close"},
                        ""));
    assert_logged("TCL: 0/0/-1/-1");
    assert_near(logged(9, "VOLUME"), pow(12.8, 3), 1e-3);
    assert_true(logged(4, "KINETIC") > 1 && logged(9, "KINETIC") < 0.1);
    assert_fails(water_run(NAMD, (water_settings){"coorfile read"}, ""), MD_BAD_INPUT,
                 "needs an earlier coorfile open");
    assert_fails(water_run(NAMD, (water_settings){"coorfile open dcd in.trr"}, ""), MD_BAD_INPUT,
                 "in.trr is a .trr file");
}

static void a_script_resumes_among_its_frames(void **unused)
{
    (void)unused;
    static const water_settings script = {"coorfile open dcd in.dcd; while {![coorfile read]} {run 4}"};
    static water_box box[3];
    for (int f = 0; f < 3; f++)
        box[f] = water_on_grid(3.2 + 0.01 * f);
    water_write(&box[0]);
    write_frames(box, 3);
    assert_ok(water_run(NAMD, script, "--seed 1"));
    copy("out.coor", "whole.coor");
    assert_ok(water_run(
        NAMD, (water_settings){"coorfile open dcd in.dcd; coorfile read; run 4; coorfile read; run 2"},
        "--seed 1"));
    assert_ok(water_run(NAMD, script, "--seed 1 --resume"));
    assert_logged("at step 6");
    assert_same_file("out.coor", "whole.coor");
    box[1] = box[0];
    write_frames(box, 3);
    assert_fails(water_run(NAMD, script, "--seed 1 --resume"), MD_BAD_INPUT, "is from a finished job");
}

enum { FIRST_ATOMS = 13, SECOND_END = 100 }; /* each group ends within a molecule */

/* Beta has the two groups and the rest as 1, 2 and 0; the occupancy is 1 in both groups. */
static void write_groups(void)
{
    FILE *pdb = create("groups.pdb");
    for (int a = 0; a < ATOMS; a++)
        fprintf(pdb, "ATOM      1  %-3s WAT     1       0.000   0.000   0.000%6.2f%6.2f\n", a % 3 ? "H" : "O",
                1.0 * (a < SECOND_END), a < FIRST_ATOMS ? 1.0 : 2.0 * (a < SECOND_END));
    fclose(pdb);
}

#define PAIR "outputEnergiesPrecision 8; pairInteraction on; pairInteractionFile groups.pdb; "
#define BETWEEN PAIR "pairInteractionGroup1 1; pairInteractionGroup2 2\n"
#define WITHIN PAIR "pairInteractionSelf on; pairInteractionGroup1 "

static void a_pair_interaction_is_what_the_groups_add_to_their_own(void **unused)
{
    (void)unused;
    static const struct {
        const char *script;
        double sign;
    } parts[] = {{BOX "temperature 0; " WITHIN "1; pairInteractionCol O", 1},
                 {BOX "temperature 0; " WITHIN "1", -1},
                 {BOX "temperature 0; " WITHIN "2", -1},
                 {BOX "temperature 0; " BETWEEN, -1}};
    write_groups();
    double coulomb = 0, lj = 0;
    for (size_t p = 0; p < sizeof parts / sizeof *parts; p++) {
        assert_ok(namd(parts[p].script, ""));
        coulomb += parts[p].sign * logged(0, "ELECT"), lj += parts[p].sign * logged(0, "VDW");
    }
    assert_true(fabs(logged(0, "ELECT")) > 0.1 && fabs(logged(0, "VDW")) > 0.1);
    assert_near(coulomb, 0, 1e-5);
    assert_near(lj, 0, 1e-5);

    assert_ok(namd(BOX "temperature 0; " WITHIN "0; pairInteractionCol X", ""));
    const double of_all = logged(0, "POTENTIAL");
    assert_ok(namd(BOX "temperature 0; outputEnergiesPrecision 8", EXACT));
    assert_near(of_all, logged(0, "POTENTIAL"), 1e-5);
    assert_fails(namd(BOX "temperature 0; " BETWEEN "run 20", ""), MD_BAD_INPUT, "allows only run 0");
    assert_fails(namd(BOX "temperature 0; " PAIR "pairInteractionGroup1 1", ""), MD_BAD_INPUT,
                 "pairInteractionGroup2");
}

static void the_forces_on_a_group_are_the_slopes_of_its_energies(void **unused)
{
    (void)unused;
    const double shift = 0x1p-8; /* A */
    static water_box box[3];
    for (int f = 0; f < 3; f++) {
        box[f] = water_on_grid(3.2);
        for (int a = 0; a < FIRST_ATOMS; a++)
            box[f].position[a].z += (f - 1) * shift;
    }
    write_groups();
    write_frames(box, 3);
    assert_ok(namd(FILES "cellBasisVector1 12.8 0 0; cellBasisVector2 0 12.8 0; cellBasisVector3 0 0 12.8\n"
                         "PME yes; PMEGridSpacing 0.8; temperature 0; " BETWEEN EACH_FRAME,
                   ""));
    assert_logged("PAIR INTERACTION: STEP: 1 VDW_FORCE:");
    const char *line = strstr(log_text, "PAIR INTERACTION: STEP: 1");
    for (int part = 0; part < 2; part++) {
        const char *title = part ? "ELECT" : "VDW";
        char *next = strchr(strstr(line, title), ':') + 1;
        double force = 0;
        for (int d = 0; d < 3; d++)
            force = strtod(next, &next);
        assert_true(fabs(force) > 0.1);
        assert_near(force, (logged(0, title) - logged(2, title)) / (2 * shift), 2e-3);
    }
}

static int set_up(void **unused)
{
    char data[PATH_MAX];
    return realpath("tests/data/gromacs", data) && symlink(data, scratch_path("data")) == 0
               ? write_inputs(unused)
               : -1;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_frame_has_the_energy_of_a_start_there),
        cmocka_unit_test(amber_minimises_each_frame_and_writes_it),
        cmocka_unit_test(gromacs_gives_the_terms_of_the_run),
        cmocka_unit_test(gromacs_builds_sites_only_when_asked),
        cmocka_unit_test(coorfile_skips_ends_and_gives_back_the_velocities),
        cmocka_unit_test(a_script_resumes_among_its_frames),
        cmocka_unit_test(a_pair_interaction_is_what_the_groups_add_to_their_own),
        cmocka_unit_test(the_forces_on_a_group_are_the_slopes_of_its_energies)};
    return cmocka_run_group_tests(tests, set_up, clean_up);
}
