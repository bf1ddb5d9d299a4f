/* Input at and beyond the limits of docs/command-line.md, with 1 GiB of memory to spare. */
#include "format/text.h"
#include "support/seeds.h"

#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static md_error err;

#define ONCE " --device host --threads 1 --exact-mesh --single-point out.json"
#define AMBER "amber -i plain.mdin -p prmtop -c rst7 -ref rst7" ONCE
#define GROMACS "gromacs -f plain.mdp -c conf.gro -r conf.gro -maxwarn 1 -p full.top" ONCE
#define NAMD "namd full.namd" ONCE
#define CHAIN "namd chain.namd" ONCE

/* A sanitizer has already reserved terabytes. Work that grows too fast ends the test at the CPU limit. */
static int restrict_resources(void **unused)
{
    char pages[64] = "";
    FILE *status = fopen("/proc/self/statm", "r");
    const bool known = status && fgets(pages, sizeof pages, status);
    if (status)
        fclose(status);
    const rlim_t bytes = strtoul(pages, NULL, 10) * (rlim_t)getpagesize() + (1 << 30), seconds = 30;
    if (!known || setrlimit(RLIMIT_AS, &(struct rlimit){bytes, bytes}) != 0 ||
        setrlimit(RLIMIT_CPU, &(struct rlimit){seconds, seconds}) != 0)
        return -1;
    return copy_seeds(unused);
}

/* Writes `count` copies of `piece`, in which each ~ is the copy's number from one. */
static void repeat(FILE *file, const char *piece, int count)
{
    for (int n = 1; n <= count; n++)
        for (const char *c = piece; *c; c++)
            if (*c == '~')
                fprintf(file, "%d", n);
            else
                fputc(*c, file);
}

typedef struct {
    const char *job, *file, *old, *new; /* the seed's first `old` becomes `count` copies of `new` */
    int count;
    const char *message; /* NULL if the job must run */
} change;

static void try_changes(const change *changes, size_t count)
{
    for (const change *c = changes; c < changes + count; c++) {
        md_text seed;
        describe_case("%s with %d of %s", c->file, c->count, c->new);
        assert_ok(md_text_open(&seed, c->file, &err));
        const char *at = strstr(seed.contents, c->old);
        FILE *file = at ? fopen(c->file, "w") : NULL;
        if (!file)
            fail_at(__FILE__, __LINE__, "cannot change the seed");
        fwrite(seed.contents, 1, (size_t)(at - seed.contents), file);
        repeat(file, c->new, c->count);
        fputs(at + strlen(c->old), file);
        assert_int_equal(fclose(file), 0);
        const md_status status = command(c->job);
        scratch_file(c->file, seed.contents);
        md_text_close(&seed);
        if (c->message)
            assert_fails(status, MD_BAD_INPUT, c->message);
        else
            assert_ok(status);
    }
}

#define TRY(...) try_changes((change[]){__VA_ARGS__}, sizeof(change[]){__VA_ARGS__} / sizeof(change))

static void write_repeated(const char *name, const char *start, const char *piece, int count, const char *end)
{
    FILE *file = fopen(name, "w");
    if (!file)
        fail_at(__FILE__, __LINE__, "cannot write %s", name);
    fputs(start, file);
    repeat(file, piece, count);
    fputs(end, file);
    assert_int_equal(fclose(file), 0);
}

/* Just under the limit, nothing may be allocated either. */
static void claimed_counts_allocate_nothing(void **unused)
{
    (void)unused;
    TRY({NAMD, "psf", "10 !NATOM", "1000000000 !NATOM", 1, "psf:6: the number of atoms must be from 1 to"},
        {NAMD, "psf", "10 !NATOM", "99999999 !NATOM", 1, "psf:18: expected atom 11"},
        {NAMD, "psf", "7 !NBOND", "1000000000 !NBOND", 1, "psf:22: the section before this one is shorter"},
        {AMBER, "prmtop", "9 2 3", "1000000000 2 3", 1, "prmtop:7: in section POINTERS, the number of atoms"},
        {AMBER, "prmtop", "9 2 3", "99999999 2 3", 1, "expected 99999999 values but found"},
        {AMBER, "prmtop", "9 2 3", "9 1000000000 3", 1, "NONBONDED_PARM_INDEX, expected"},
        {AMBER, "rst7", "    9", "1000000000", 1, "rst7:2: the file has 1000000000 atoms"},
        {GROMACS, "conf.gro", "   12\n", "1000000000\n", 1, "conf.gro:2: the number of atoms must be"},
        {GROMACS, "conf.gro", "   12\n", "99999999\n", 1, "conf.gro:2: the file is too short"},
        {GROMACS, "full.top", "sol 1", "sol 1000000000", 1, "a number of molecules must be from 0 to"},
        {GROMACS, "full.top", "sol 1", "sol 20000000", 1, "have 80000008 atoms"},
        {CHAIN, "colvars", "1-3", "1-1000000000", 1, "colvars:8: atomNumbersRange takes ranges"});
    scratch_bytes("billion.coor", &(uint32_t){1000000000}, sizeof(uint32_t));
    TRY({NAMD, "full.namd", "", "binCoordinates billion.coor\n", 1, "its header says 1000000000"});
    static const char netcdf[] =
        "CDF\1\0\0\0\0\0\0\0\12\0\0\0\1\0\0\0\4atom\x3B\x9A\xCA\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0";
    scratch_bytes("billion.ncrst", netcdf, sizeof netcdf - 1);
    assert_fails(command(AMBER " -c billion.ncrst"), MD_BAD_INPUT, "the file has 1000000000 atoms");
    static const char *const jobs[] = {AMBER " --replicate 1000 1000 1000",
                                       CHAIN " --replicate 1000 1000 1000",
                                       GROMACS " --replicate 1000 1000 1000"};
    TRY({jobs[0], "rst7", "", "", 1, "the limit is 100000000"},
        {jobs[1], "chain.namd", "colvars on", "", 1, "the limit is 100000000"},
        {jobs[2], "conf.gro", "", "", 1, "the limit is 100000000"});
}

static void lines_and_files_have_a_greatest_size(void **unused)
{
    (void)unused;
    TRY({GROMACS, "plain.mdp", "constraints = h-bonds", ";", MD_TEXT_MAX_LINE, NULL},
        {GROMACS, "plain.mdp", "constraints = h-bonds", ";", MD_TEXT_MAX_LINE + 1,
         "plain.mdp:1: the line is longer"},
        {GROMACS, "full.top", "", "123456 \\\n", MD_TEXT_MAX_LINE / 7, "the line grows beyond"},
        {NAMD, "full.namd", "", "#", MD_TEXT_MAX_LINE, "full.namd:1: the line is longer"});
    write_repeated("long.tcl", "\n", "#", MD_TEXT_MAX_LINE + 1, "");
    TRY({NAMD, "full.namd", "", "source long.tcl\n", 1, "full.namd:1: long.tcl:2: the line is longer"});
    assert_fails(command(AMBER " -p /dev/zero"), MD_BAD_INPUT, "/dev/zero:1: this is not plain text");

    write_repeated("huge", "", "\n", 1 << 17, "");
    assert_int_equal(truncate("huge", MD_TEXT_MAX_BYTES + 1), 0);
    assert_fails(command(AMBER " -p huge"), MD_BAD_INPUT, "the file is larger than 32 GiB");
}

/* File n holds `copies` lines that name file n + 1, up to file `last`. */
static void write_chain(const char *before, const char *after, int copies, int last)
{
    for (int n = 1; n <= last; n++) {
        char name[16], line[64];
        snprintf(name, sizeof name, "%d", n);
        snprintf(line, sizeof line, "%s%d%s\n", before, n + 1, after);
        write_repeated(name, "", line, n < last ? copies : 0, "");
    }
}

static void nesting_has_a_limit_and_cannot_multiply(void **unused)
{
    (void)unused;
    static const struct {
        int copies, last;
        const char *included, *sourced;
    } cases[] = {{1, MD_MAX_INCLUDE_DEPTH - 1, NULL, NULL},
                 {1, MD_MAX_INCLUDE_DEPTH, "31:1: includes go more than 32 deep",
                  "31:1: source goes more than 32 deep"},
                 {4, 30, "times as large as its files", "source reads more than 10000 files"}};
    for (size_t c = 0; c < sizeof cases / sizeof *cases; c++) {
        write_chain("#include \"", "\"", cases[c].copies, cases[c].last);
        TRY({GROMACS, "full.top", "", "#include \"1\"\n", 1, cases[c].included});
        write_chain("source ", "", cases[c].copies, cases[c].last);
        TRY({NAMD, "full.namd", "", "source 1\n", 1, cases[c].sourced});
    }
    /* Each line alone is within the limit of a line. */
    write_repeated("macros",
                   "#define A 1 1 1 1 1 1 1 1\n#define B A A A A A A A A\n#define C B B B B B B B B\n#define "
                   "D C C C C C C C C\n",
                   "D\n", 100000, "");
    TRY({GROMACS, "full.top", "", "#include \"macros\"\n", 1, "times as large as its files"},
        {AMBER, "plain.mdin", "", "&wt a=64*1 /\n", 10000, "repeat counts give more values"},
        {NAMD, "full.namd", "", "[", 500000, "full.namd:1: brackets are nested more than"},
        {AMBER, "plain.mdin", ":1<@3", "(", 10000, "nested more than 32 deep"});
    write_repeated("padded", "%FLAG A\n%FORMAT(80a1)\n", "a\n", 1000000, "");
    assert_fails(command(AMBER " -p padded"), MD_BAD_INPUT, "far shorter than its format");
}

static void work_is_linear_in_the_input(void **unused)
{
    (void)unused;
    enum { MANY = 100000 };
    write_repeated("types", "", "[ moleculetype ]\nunused~ 1\n", MANY, "[ molecules ]\n");
    write_repeated("blocks", "#include \"types\"\n", "UNUSED~ 0\n", MANY, "");
    TRY({GROMACS, "full.top", "[ molecules ]", "#include \"blocks\"", 1, NULL});

    write_repeated("fixes", "NBFIX\n", "T~ T~ -1 1\n", MANY / 2, "NONBONDED\nT* 0 -1 1\n");
    TRY({NAMD, "full.namd", "", "parameters fixes\n", 1, NULL},
        {NAMD, "charmm", "LP 0 0 0\n", "~* 0 0 0\n", 1000, "atom types have * or %"},
        {GROMACS, "full.top", "1 2 1 0.1 3e5\n", "1 2 5\n", 1000, "atom 1 has more than 256 bonds"});
}

static void overflowing_coordinates_are_refused(void **unused)
{
    (void)unused;
    static const char overflow[] = "pdb:3: a coordinate overflows";
    TRY({NAMD, "pdb", "   1.400   0.000   0.000", "-1001.400   0.000   0.000", 1, overflow},
        {NAMD, "pdb", "   1.400   0.000   0.000", "   1.400-1000.0001000.000", 1, overflow},
        {NAMD, "pdb", "   1.400   0.000   0.000", "   1.400   0.000-1000.005", 1, overflow},
        {NAMD, "pdb", "    2  C2 ", "100002  C2 ", 1, NULL},
        {NAMD, "pdb", "   1.400", "   1e300", 1, "pdb:3: 1e300 is too large"},
        {CHAIN, "xsc", "100 20", "100 1e300", 1, "xsc:3: 1e300 is too large"},
        {AMBER, "rst7", "   1.4000000", "       1e300", 1, "rst7:3: 1e300 is too large"},
        {GROMACS, "conf.gro", "   3.00000", "     1e300", 1, "conf.gro:15: 1e300 is too large"});
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(claimed_counts_allocate_nothing),
                                       cmocka_unit_test(lines_and_files_have_a_greatest_size),
                                       cmocka_unit_test(nesting_has_a_limit_and_cannot_multiply),
                                       cmocka_unit_test(work_is_linear_in_the_input),
                                       cmocka_unit_test(overflowing_coordinates_are_refused)};
    return cmocka_run_group_tests(tests, restrict_resources, clean_up);
}
