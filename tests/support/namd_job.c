#include "support/namd_job.h"

#include "format/text.h"

#include <string.h>

FILE *create(const char *name)
{
    FILE *file = fopen(scratch_path(name), "w");
    if (!file)
        fail_at(__FILE__, __LINE__, "cannot create %s", name);
    return file;
}

static void write_pdb(const char *name, double shift)
{
    FILE *pdb = create(name);
    for (int i = 0; i < ATOMS; i++) {
        const int water = i / 3, place[3] = {water % SIDE, water / SIDE % SIDE, water / (SIDE * SIDE)};
        double x[3];
        for (int d = 0; d < 3; d++)
            x[d] = 3.2 * place[d] + shift * (d + 1) + (i % 3 && d == (water + i % 3) % 3 ? 0.96 : 0);
        fprintf(pdb, "ATOM  %5d  %-3s WAT  %4d    %8.3f%8.3f%8.3f%6.2f%6.2f\n", i + 1, i % 3 ? "H" : "O",
                water + 1, x[0], x[1], x[2], water == 0 ? 1.0 : 0, i == 3 ? 2.0 : 0);
    }
    fclose(pdb);
}

int write_inputs(void **unused)
{
    (void)unused;
    scratch_file(
        "w.prm",
        "BONDS\nOW HW 450 0.96\nANGLES\nHW OW HW 55 90\nNONBONDED\nOW 0 -0.15 1.77\nHW 0 -0.046 0.22\nEND\n");
    FILE *psf = create("w.psf");
    fprintf(psf, "PSF\n\n0 !NTITLE\n\n%d !NATOM\n", ATOMS);
    for (int i = 0; i < ATOMS; i++)
        fprintf(psf, "%d W %d WAT %s 0\n", i + 1, i / 3 + 1, i % 3 ? "H HW 0.3 1.008" : "O OW -0.6 15.999");
    fprintf(psf, "\n%d !NBOND\n", 2 * WATERS);
    for (int o = 1; o < ATOMS; o += 3)
        fprintf(psf, "%d %d %d %d\n", o, o + 1, o, o + 2);
    fprintf(psf, "\n%d !NTHETA\n", WATERS);
    for (int o = 1; o < ATOMS; o += 3)
        fprintf(psf, "%d %d %d\n", o + 1, o, o + 2);
    fprintf(psf, "\n0 !NPHI\n\n0 !NIMPHI\n");
    fclose(psf);
    write_pdb("w.pdb", 0);
    write_pdb("shifted.pdb", 0.5);
    return enter_scratch_folder(NULL);
}

md_status run_namd(const char *script, const char *options, md_error *err)
{
    char line[256];
    scratch_file("run.namd", script);
    snprintf(line, sizeof line, "namd run.namd --device host +p1 %s", options);
    return run_command(line, err);
}

double logged(int step, const char *title)
{
    char start[32];
    snprintf(start, sizeof start, "ENERGY: %7d ", step);
    const char *titles = strstr(log_text, "ETITLE:"), *values = NULL;
    for (const char *at = log_text; (at = strstr(at, start)); at++)
        values = at;
    if (!titles || !values)
        fail_at(__FILE__, __LINE__, "step %d is not in the log:\n%s", step, log_text);
    for (md_word name; (name = md_word_next(&titles)).length;) {
        double value;
        if (md_word_real(md_word_next(&values), &value) && md_word_is(name, title))
            return value;
    }
    fail_at(__FILE__, __LINE__, "the log has no %s", title);
}
