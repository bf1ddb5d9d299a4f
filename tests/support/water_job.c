#include "support/water_job.h"

#include "format/amber/rst7.h"
#include "format/gromacs/gro.h"
#include "format/namd/namd_binary.h"
#include "format/namd/xsc.h"
#include "format/text.h"

#include <math.h>
#include <string.h>

/* TIP3P, in A, degrees and kcal/mol. */
#define BOND 0.9572
#define ANGLE 104.52
#define CHARGE 0.417
#define C12 582000.0
#define C6 595.0
#define SPRING 5.0
#define SPRING_LENGTH 3.2

static md_cell written_cell;

water_box water_on_grid(double spacing)
{
    const double side = SIDE * spacing, turn = ANGLE * M_PI / 180;
    water_box box = {.cell.edge = {{{side, 0, 0}}, {{0, side, 0}}, {{0, 0, side}}}, .hydrogen_mass = 1.008};
    for (int w = 0; w < WATERS; w++) {
        const int place[3] = {w % SIDE, w / SIDE % SIDE, w / (SIDE * SIDE)};
        md_vec *x = &box.position[(ptrdiff_t)3 * w];
        x[0] = x[1] = x[2] = md_vec_scale(spacing, md_vec_of(place[0], place[1], place[2]));
        for (int h = 1; h < 3; h++) {
            x[h].at[w % 3] += BOND * cos(w + h * turn);
            x[h].at[(w + 1) % 3] += BOND * sin(w + h * turn);
        }
    }
    memcpy(box.reference, box.position, sizeof box.position);
    return box;
}

/* The oxygen one step along an axis of the grid from that of water w. */
static int next_oxygen(int w, int axis)
{
    const int stride = axis == 0 ? 1 : axis == 1 ? SIDE : SIDE * SIDE;
    return 3 * (w + stride * (w / stride % SIDE == SIDE - 1 ? 1 - SIDE : 1));
}

static double mass_of(const water_box *box, int atom)
{
    return atom % 3 ? box->hydrogen_mass : 18.016 - 2 * box->hydrogen_mass;
}

/* Each field of a section stands on a line of its own. */
#define SECTION(name, form, field, count, ...)                                                               \
    fprintf(file, "%%FLAG " name "\n%%FORMAT(1" form ")\n");                                                 \
    for (int i = 0; i < (count); i++)                                                                        \
    fprintf(file, field "\n", __VA_ARGS__)
#define WORDS(name, count, value) SECTION(name, "a4", "%-4s", count, value)
#define WHOLES(name, count, value) SECTION(name, "I8", "%8d", count, value)
#define REALS(name, count, value) SECTION(name, "E16.8", "%16.8E", count, (double)(value))

static void write_prmtop_atoms(FILE *file, const water_box *box)
{
    static const char *const names[] = {"O", "H1", "H2"};
    WORDS("ATOM_NAME", ATOMS, names[i % 3]);
    WORDS("AMBER_ATOM_TYPE", ATOMS, i % 3 ? "HW" : "OW");
    REALS("CHARGE", ATOMS, 18.2223 * CHARGE * (i % 3 ? 1 : -2));
    REALS("MASS", ATOMS, mass_of(box, i));
    WHOLES("ATOM_TYPE_INDEX", ATOMS, i % 3 ? 2 : 1);
    WHOLES("NONBONDED_PARM_INDEX", 4, (i + 3) / 2);
    REALS("LENNARD_JONES_ACOEF", 3, i ? 0 : C12);
    REALS("LENNARD_JONES_BCOEF", 3, i ? 0 : C6);
    WORDS("RESIDUE_LABEL", WATERS, "WAT");
    WHOLES("RESIDUE_POINTER", WATERS, 3 * i + 1);
    WHOLES("NUMBER_EXCLUDED_ATOMS", ATOMS, i % 3 ? 1 : 2);
    WHOLES("EXCLUDED_ATOMS_LIST", 4 * WATERS, i % 4 == 3 ? 0 : i / 4 * 3 + (i % 4 ? 3 : 2));
}

static void write_prmtop(const water_box *box)
{
    const int springs = box->network ? 3 * WATERS : 0;
    const int pointers[31] = {ATOMS,  2,       ATOMS,    springs,  [10] = 4 * WATERS,
                              WATERS, springs, [15] = 3, [18] = 2, [27] = 1};
    const double lengths[] = {BOND, 2 * BOND * sin(ANGLE * M_PI / 360), SPRING_LENGTH};
    static const int sides[9] = {0, 3, 1, 0, 6, 1, 3, 6, 2};
    FILE *file = create("w.prmtop");
    fprintf(file, "%%VERSION\n");
    WORDS("TITLE", 1, "w");
    WHOLES("POINTERS", 31, pointers[i]);
    write_prmtop_atoms(file, box);
    REALS("BOND_FORCE_CONSTANT", 3, i < 2 ? 553 : SPRING);
    REALS("BOND_EQUIL_VALUE", 3, lengths[i]);
    WHOLES("BONDS_INC_HYDROGEN", 9 * WATERS, sides[i % 9] + (i % 3 < 2 ? i / 9 * 9 : 0));
    WHOLES("BONDS_WITHOUT_HYDROGEN", 3 * springs,
           i % 3 == 2 ? 3
           : i % 3    ? 3 * next_oxygen(i / 9, i / 3 % 3)
                      : i / 9 * 9);
    fclose(file);
}

/* All waters are one molecule type, which the springs need. */
static void write_top(const water_box *box)
{
    FILE *file = create("w.top");
    fprintf(file,
            "[ defaults ]\n1 1\n[ atomtypes ]\nOW 16 0 A %g %g\nHW 1 0 A 0 0\n[ moleculetype ]\nALL 0\n[ "
            "atoms ]\n",
            4.184e-6 * C6, 4.184e-12 * C12);
    for (int a = 0; a < ATOMS; a++)
        fprintf(file, "%d %s %d SOL %s 1 %g %g\n", a + 1, a % 3 ? "HW" : "OW", a / 3 + 1, a % 3 ? "H" : "O",
                CHARGE * (a % 3 ? 1 : -2), mass_of(box, a));
    for (int w = 0, o = 1; w < WATERS; w++, o += 3) {
        fprintf(file, "[ settles ]\n%d 1 %g %g\n[ exclusions ]\n%d %d %d\n%d %d\n[ bonds ]\n", o, BOND / 10,
                BOND / 5 * sin(ANGLE * M_PI / 360), o, o + 1, o + 2, o + 1, o + 2);
        for (int axis = 0; box->network && axis < 3; axis++)
            fprintf(file, "%d %d 1 %g %g\n", o, next_oxygen(w, axis) + 1, SPRING_LENGTH / 10, 836.8 * SPRING);
    }
    fprintf(file, "#ifdef POSRES\n[ position_restraints ]\n");
    for (int w = 0; w < HELD; w++)
        fprintf(file, "%d 1 %g %g %g\n", 3 * w + 1, 836.8 * HOLD, 836.8 * HOLD, 836.8 * HOLD);
    fprintf(file, "#endif\n[ system ]\nw\n[ molecules ]\nALL 1\n");
    fclose(file);
}

static void write_coordinates(const char *stem, const md_vec *x, const md_cell *cell)
{
    md_error err;
    char name[3][16];
    for (int f = 0; f < 3; f++)
        snprintf(name[f], sizeof name[f], "%s.%s", stem, (const char *[]){"rst7", "gro", "pdb"}[f]);
    assert_ok(md_rst7_write(name[0], &(md_state){ATOMS, (md_vec *)x, .cell = *cell}, &(md_rst7){0}, &err));
    FILE *gro = create(name[1]), *pdb = create(name[2]);
    fprintf(gro, "w\n%d\n", ATOMS);
    for (int a = 0; a < ATOMS; a++) {
        const char *element = a % 3 ? "H" : "O";
        fprintf(gro, "    1SOL  %5s    1%13.8f%13.8f%13.8f\n", element, x[a].x / 10, x[a].y / 10,
                x[a].z / 10);
        fprintf(pdb, "ATOM      1  %-3s WAT     1    %8.3f%8.3f%8.3f  1.00%6.2f\n", element, x[a].x, x[a].y,
                x[a].z, a % 3 == 0 && a < 3 * HELD ? (double)HOLD : 0);
    }
    const md_vec *e = cell->edge;
    fprintf(gro, "%.8f %.8f %.8f 0 0 %.8f 0 %.8f %.8f\n", e[0].x / 10, e[1].y / 10, e[2].z / 10, e[1].x / 10,
            e[2].x / 10, e[2].y / 10);
    fclose(gro);
    fclose(pdb);
}

void water_write(const water_box *box)
{
    write_prmtop(box);
    write_top(box);
    write_coordinates("start", box->position, &box->cell);
    write_coordinates("ref", box->reference, &box->cell);
    written_cell = box->cell;
}

static void write_run_file(dialect which, const char *settings)
{
    FILE *file = create(which == GROMACS ? "run.mdp" : "run.in");
    if (which == NAMD) {
        fprintf(file,
                "amber on; parmfile w.prmtop; ambercoor start.rst7; exclude scaled1-4; temperature 0; "
                "timestep 2\n"
                "cutoff 5; switching off; PME yes; PMEGridSpacing 0.8; rigidBonds all; outputName out\n");
        for (int e = 0; e < 4; e++) {
            const md_vec v = e < 3 ? written_cell.edge[e] : written_cell.origin;
            fprintf(file, "cell%s %.9f %.9f %.9f\n",
                    (const char *[]){"BasisVector1", "BasisVector2", "BasisVector3", "Origin"}[e], v.x, v.y,
                    v.z);
        }
        fprintf(file, "%s\n", settings);
    } else if (which == AMBER) {
        fprintf(file,
                "w\n&cntrl cut=5, ntc=2, ntf=2, dt=0.002, ntxo=1, ntpr=1000,\n%s /\n&ewald vdwmeth=0, "
                "chngmask=0 /\n",
                settings);
    } else {
        fprintf(file,
                "dt = 0.002\ncoulombtype = pme\nfourierspacing = 0.08\nrcoulomb = 0.5\nrvdw = 0.5\n%s\n",
                settings);
    }
    fclose(file);
}

md_status run_water(dialect which, const water_settings settings, const char *options, md_error *err)
{
    static const char *const commands[] = {
        "namd run.in", "amber -O -i run.in -p w.prmtop -c start.rst7 -ref ref.rst7 -o stdout",
        "gromacs -f run.mdp -c start.gro -r ref.gro -p w.top -deffnm out -nobackup"};
    char line[256];
    describe_case("%s", commands[which]);
    write_run_file(which, settings[which] ? settings[which] : "");
    snprintf(line, sizeof line, "%s --device host --threads 1 %s", commands[which], options);
    return run_command(line, err);
}

double water_energy(dialect which, const water_settings settings)
{
    md_error err;
    assert_ok(water_run(which, settings, "--precision double --exact-mesh --single-point point.json"));
    return json_member("point.json", "potential");
}

md_state water_end(dialect which)
{
    md_error err;
    md_state state;
    if (which == AMBER) {
        assert_ok(md_rst7_read("restrt", ATOMS, &state, &(md_rst7){0}, &err));
    } else if (which == GROMACS) {
        md_gro gro;
        assert_ok(md_gro_read(&gro, "out.gro", &err));
        state = gro.state;
        gro.state = (md_state){0};
        md_gro_free(&gro);
    } else {
        assert_ok(md_state_create(&state, ATOMS, &err));
        assert_ok(md_read_namd_binary("out.coor", ATOMS, 1, state.position, &err));
        assert_ok(md_read_namd_binary("out.vel", ATOMS, 1 / MD_AKMA_TIME, state.velocity, &err));
        assert_ok(md_read_xsc("out.xsc", &state.cell, &state.strain_rate, &err));
    }
    return state;
}
