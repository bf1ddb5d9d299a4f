/* Every text format, saved in the ways that users save it. */
#include "format/text.h"
#include "support/seeds.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

static md_error err;

enum { TABS = 1, INDENTS = 2, BLANK_LINES = 4, UPPER = 8, LOWER = 16, UNSEEN = 32 };

#define AMBER "amber -c rst7 -ref rst7 "
#define GROMACS "gromacs -c conf.gro -r conf.gro -maxwarn 1 -p full.top "

/* A format may refuse a change that moves its columns, alters its names or breaks a continued line. */
static const struct {
    const char *file, *job;
    unsigned refused;
} samples[] = {
    {"psf", "namd full.namd", 0},
    {"charmm", "namd full.namd", 0},
    {"pdb", "namd full.namd", TABS | INDENTS},
    {"xplor", "namd chain.namd", 0},
    {"xsc", "namd chain.namd", 0},
    {"extra-bonds", "namd chain.namd", 0},
    {"colvars", "namd chain.namd", UPPER},
    {"colvars-state", "namd chain.namd", 0},
    {"chain.namd", "namd chain.namd", UPPER | UNSEEN},
    {"prmtop", AMBER "-i plain.mdin -p prmtop", TABS},
    {"rst7", AMBER "-i plain.mdin -p prmtop", 0},
    {"mdin", AMBER "-i mdin -p prmtop", 0},
    {"nmr", AMBER "-i nmr.mdin -p prmtop", 0},
    {"full.top", GROMACS "-f plain.mdp", BLANK_LINES | UPPER | LOWER},
    {"conf.gro", GROMACS "-f plain.mdp", INDENTS},
    {"run.mdp.2", GROMACS "-f run.mdp.2", 0},
    {"index.ndx", GROMACS "-f groups.mdp -n index.ndx", 0},
};

static const struct {
    const char *name;
    unsigned kind;
    const char *start, *blank, *line_end;
} variations[] = {
    {"Windows", 0, "\xEF\xBB\xBF", " ", "\r\n"},
    {"joined files", UNSEEN, "", " ", "\n\xEF\xBB\xBF"},
    {"trailing blanks", 0, "", " ", " \t\n"},
    {"no-break spaces", UNSEEN, "", "\xC2\xA0", "\n"},
    {"tabs", TABS, "", "\t", "\n"},
    {"indents", INDENTS, " ", " ", "\n "},
    {"blank lines", BLANK_LINES, "", " ", "\n\n"},
    {"upper case", UPPER, "", " ", "\n"},
    {"lower case", LOWER, "", " ", "\n"},
};

static void save_varied(const md_text *sample, size_t v)
{
    const unsigned kind = variations[v].kind;
    FILE *file = fopen(sample->path, "w");
    if (!file)
        fail_at(__FILE__, __LINE__, "cannot write %s", sample->path);
    fputs(variations[v].start, file);
    for (const char *c = sample->contents; *c; c++)
        if (*c == ' ' || *c == '\n')
            fputs(*c == ' ' ? variations[v].blank : variations[v].line_end, file);
        else
            fputc(kind == UPPER ? toupper(*c) : kind == LOWER ? tolower(*c) : *c, file);
    assert_int_equal(fclose(file), 0);
}

static void variations_give_the_same_result(void **unused)
{
    (void)unused;
    for (size_t s = 0; s < sizeof samples / sizeof *samples; s++) {
        char line[256], place[64];
        md_text sample, expected, result;
        snprintf(line, sizeof line,
                 "%s --device host --threads 1 --seed 1 --exact-mesh --single-point out.json",
                 samples[s].job);
        snprintf(place, sizeof place, "%s:", samples[s].file);
        describe_case("%s", samples[s].file);
        assert_ok(command(line));
        assert_ok(md_text_open(&sample, samples[s].file, &err));
        assert_ok(md_text_open(&expected, "out.json", &err));
        for (size_t v = 0; v < sizeof variations / sizeof *variations; v++) {
            describe_case("%s with %s", samples[s].file, variations[v].name);
            save_varied(&sample, v);
            const md_status status = command(line);
            if (samples[s].refused & variations[v].kind) {
                assert_fails(status, MD_BAD_INPUT, place);
                continue;
            }
            assert_ok(status);
            assert_ok(md_text_open(&result, "out.json", &err));
            if (strcmp(result.contents, expected.contents) != 0)
                fail_at(__FILE__, __LINE__, "the energies or forces differ");
            md_text_close(&result);
        }
        scratch_file(sample.path, sample.contents);
        md_text_close(&sample);
        md_text_close(&expected);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(variations_give_the_same_result)};
    return cmocka_run_group_tests(tests, copy_seeds, clean_up);
}
