#include "dialect/gromacs/mdp.h"

#include "dialect/spelling.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

typedef enum { TEXT, REAL, INTEGER, CHOICE } key_type;

/* Bars separate spellings of one name or choice. The first choice is the default. */
typedef struct {
    const char *name;
    size_t offset;
    key_type type;
    double preset, least, most;
    const char *choices;
} key;

#define AT(field) offsetof(gromacs_mdp, field)
#define TEXT_KEY(name, field) {name, AT(field), TEXT, 0, 0, 0, NULL}
#define REAL_KEY(name, field, preset, least, most) {name, AT(field), REAL, preset, least, most, NULL}
#define INTEGER_KEY(name, field, preset, least, most) {name, AT(field), INTEGER, preset, least, most, NULL}
#define INTERVAL_KEY(name, field, preset) INTEGER_KEY(name, field, preset, 0, 1e15)
#define CHOICE_KEY(name, field, choices) {name, AT(field), CHOICE, 0, 0, 0, choices}

static const key keys[] = {
    TEXT_KEY("include", include),
    TEXT_KEY("define", define),
    CHOICE_KEY("integrator", integrator, "md sd steep cg l-bfgs"),
    INTEGER_KEY("nsteps", nsteps, 0, -1, 1e17),
    INTEGER_KEY("init-step", init_step, 0, 0, 1e17),
    INTEGER_KEY("ld-seed", ld_seed, -1, -1e19, 1e19),
    REAL_KEY("tinit", tinit, 0, -1e15, 1e15),
    REAL_KEY("dt", dt, 0.001, 1e-12, 1),
    REAL_KEY("emtol", emtol, 10, 0, 1e30),
    REAL_KEY("emstep", emstep, 0.01, 0, 10),
    REAL_KEY("mass-repartition-factor", mass_repartition_factor, 1, 1, 100),
    CHOICE_KEY("comm-mode", comm_mode, "linear none"),
    INTEGER_KEY("nstcomm", nstcomm, 100, 0, 2e9),
    TEXT_KEY("comm-grps", comm_grps),
    INTERVAL_KEY("nstxout", nstxout, 0),
    INTERVAL_KEY("nstvout", nstvout, 0),
    INTERVAL_KEY("nstfout", nstfout, 0),
    INTERVAL_KEY("nstlog", nstlog, 1000),
    INTERVAL_KEY("nstenergy", nstenergy, 1000),
    INTERVAL_KEY("nstxout-compressed|nstxtcout", nstxout_compressed, 0),
    REAL_KEY("compressed-x-precision|xtc-precision", compressed_x_precision, 1000, 1e-3, 1e7),
    TEXT_KEY("compressed-x-grps|xtc-grps", compressed_x_grps),
    TEXT_KEY("energygrps", energygrps),
    CHOICE_KEY("periodic-molecules", periodic_molecules, "no yes"),
    CHOICE_KEY("coulombtype", coulombtype, "cut-off pme reaction-field reaction-field-zero"),
    CHOICE_KEY("coulomb-modifier", coulomb_modifier, "potential-shift|potential-shift-verlet none"),
    CHOICE_KEY("vdwtype", vdwtype, "cut-off switch shift"),
    CHOICE_KEY("vdw-modifier", vdw_modifier,
               "potential-shift|potential-shift-verlet none potential-switch force-switch"),
    CHOICE_KEY("DispCorr", dispcorr, "no Ener EnerPres AllEner AllEnerPres"),
    REAL_KEY("rcoulomb", rcoulomb, 1, 0.01, 1e4),
    REAL_KEY("epsilon-r", epsilon_r, 1, 1e-6, 1e30),
    REAL_KEY("epsilon-rf", epsilon_rf, 0, 0, 1e30),
    REAL_KEY("rvdw", rvdw, 1, 0.01, 1e4),
    REAL_KEY("rvdw-switch", rvdw_switch, 0, 0, 1e4),
    REAL_KEY("fourierspacing", fourierspacing, 0.12, 0, 1e4),
    REAL_KEY("ewald-rtol", ewald_rtol, 1e-5, 1e-20, 0.5),
    INTEGER_KEY("fourier-nx", fourier_n[0], 0, 0, 4096),
    INTEGER_KEY("fourier-ny", fourier_n[1], 0, 0, 4096),
    INTEGER_KEY("fourier-nz", fourier_n[2], 0, 0, 4096),
    INTEGER_KEY("pme-order", pme_order, 4, 0, 12),
    CHOICE_KEY("tcoupl", tcoupl, "no berendsen|yes v-rescale nose-hoover"),
    INTEGER_KEY("nsttcouple", nsttcouple, -1, -1, 2e9),
    TEXT_KEY("tc-grps", tc_grps),
    TEXT_KEY("tau-t", tau_t),
    TEXT_KEY("ref-t", ref_t),
    TEXT_KEY("annealing", annealing),
    TEXT_KEY("annealing-npoints", annealing_npoints),
    TEXT_KEY("annealing-time", annealing_time),
    TEXT_KEY("annealing-temp", annealing_temp),
    CHOICE_KEY("pcoupl", pcoupl, "no berendsen|isotropic c-rescale parrinello-rahman"),
    CHOICE_KEY("pcoupltype", pcoupltype, "isotropic semiisotropic anisotropic surface-tension"),
    INTEGER_KEY("nstpcouple", nstpcouple, -1, -1, 2e9),
    CHOICE_KEY("refcoord-scaling", refcoord_scaling, "no all com"),
    REAL_KEY("tau-p", tau_p, 5, 0, 1e30),
    TEXT_KEY("compressibility", compressibility),
    TEXT_KEY("ref-p", ref_p),
    CHOICE_KEY("gen-vel", gen_vel, "no yes"),
    INTEGER_KEY("gen-seed", gen_seed, -1, -1e19, 1e19),
    REAL_KEY("gen-temp", gen_temp, 300, 0, 1e9),
    CHOICE_KEY("constraints", constraints, "none h-bonds all-bonds"),
    CHOICE_KEY("continuation|unconstrained-start", continuation, "no yes"),
    TEXT_KEY("freezegrps", freezegrps),
    TEXT_KEY("freezedim", freezedim),
    TEXT_KEY("electric-field-x", electric_field[0]),
    TEXT_KEY("electric-field-y", electric_field[1]),
    TEXT_KEY("electric-field-z", electric_field[2]),
};
enum { KEYS = sizeof keys / sizeof *keys };
_Static_assert((int)KEYS <= (int)MDP_MOST_KEYS, "a line number for each key");

/* Features that we lack, and the values that leave them off. "0" stands for any list of zeros. */
static const struct {
    const char *names, *off;
} lacking[] = {
    {"mts QMMM morse pull awh rotation disre orire free-energy simulated-tempering swapcoords adress "
     "implicit-solvent density-guided-simulation-active qmmm-cp2k-active colvars-active nnpot-active",
     "no|false"},
    {"nwall epsilon-surface cos-acceleration deform accelerate E-x E-y E-z E-xt E-yt E-zt", "0"},
    {"energygrp-excl energygrp-table IMD-group couple-moltype", ""},
    {"cutoff-scheme", "verlet"},
    {"pbc", "xyz"},
    {"ewald-geometry", "3d"},
    {"fmm-backend", "inactive"},
    {"ensemble-temperature-setting", "auto"},
};

/* These tune GROMACS's own algorithms, or belong to a feature above. A star stands for any ending. */
static const char ignored[] =
    "title cpp simulation-part nstlist ns-type rlist rlistlong nstcalclr verlet-buffer-* nstcalcenergy "
    "optimize-fft constraint-algorithm lincs-* shake-* nh-chain-length print-nose-hoover-chain-variables "
    "rcoulomb-switch table-extension ewald-rtol-lj lj-pme-comb-rule bd-fric niter fcstep nstcgsteep "
    "nbfgscorr rtpi "
    "ensemble-temperature nstcheckpoint domain-decomposition andersen-seed dihre dihre-* nstdihreout mts-* "
    "QMMM-grps pull-* awh* rot-* wall-* disre-* nstdisreout orire-* nstorireout couple-* init-lambda* "
    "init-wl-* delta-lambda nstdhdl fep-lambdas mass-lambdas coul-lambdas vdw-lambdas bonded-lambdas "
    "restraint-lambdas temperature-lambdas calc-lambda-neighbors dhdl-* sc-* separate-dhdl-file dh-hist-* "
    "acc-grps deform-init-flow simulated-tempering-scaling sim-temp-* user1-grps user2-grps userint* "
    "userreal* "
    "density-guided-simulation-* qmmm-cp2k-* colvars-* nnpot-* fmm-*";

/* Letter case, dashes and underscores do not count. The pattern ends at a bar, a blank or a star. */
static bool matches(const char *pattern, md_word word)
{
    for (const char *at = word.at, *end = at + word.length;; at++, pattern++) {
        pattern += strspn(pattern, "-_");
        while (at < end && (*at == '-' || *at == '_'))
            at++;
        if (strchr("| *", *pattern))
            return at == end || *pattern == '*';
        if (at == end || tolower((unsigned char)*at) != tolower((unsigned char)*pattern))
            return false;
    }
}

/* The word's place in a blank-separated list, or -1. */
static int place_in(const char *list, md_word word)
{
    for (int place = 0; *list;) {
        if (matches(list, word))
            return place;
        list += strcspn(list, "| ");
        place += *list == ' ';
        list += *list != '\0';
    }
    return -1;
}

static void store(gromacs_mdp *mdp, const key *k, const char *text, double real, int64_t integer)
{
    void *field = (char *)mdp + k->offset;
    if (k->type == TEXT)
        *(const char **)field = text;
    else if (k->type == REAL)
        *(double *)field = real;
    else
        *(int64_t *)field = integer;
}

static md_status set(gromacs_mdp *mdp, const key *k, md_word value, md_error *err)
{
    const void *field = (char *)mdp + k->offset;
    const size_t earlier = mdp->line[k - keys];
    mdp->line[k - keys] = mdp->file.number;
    if (earlier)
        return mdp_fail(mdp, field, err, "is already set on line %zu", earlier);
    double real = 0;
    int64_t integer = k->type == CHOICE ? place_in(k->choices, value) : 0;
    if (integer < 0)
        return mdp_fail(mdp, field, err, "= %.*s is not supported; the choices are: %s", MD_WORD_ARGS(value),
                        k->choices);
    if (k->type == REAL || k->type == INTEGER) {
        if (!md_word_real(value, &real) || (k->type == INTEGER && !md_word_integer(value, &integer)))
            return mdp_fail(mdp, field, err, "takes one %snumber, not \"%.*s\"",
                            k->type == INTEGER ? "whole " : "", MD_WORD_ARGS(value));
        if (real < k->least || real > k->most)
            return mdp_fail(mdp, field, err, "must be from %g to %g", k->least, k->most);
    }
    store(mdp, k, value.at, real, integer);
    return MD_OK;
}

static bool is_off(md_word value, const char *off)
{
    if (*off != '0')
        return place_in(off, value) >= 0;
    double number;
    const char *cursor = value.at;
    for (md_word word; (word = md_word_next(&cursor)).length;)
        if (!md_word_real(word, &number) || number != 0)
            return false;
    return true;
}

static md_status read_line(gromacs_mdp *mdp, md_error *err)
{
    md_text *text = &mdp->file;
    *strchrnul(text->line, ';') = '\0';
    char *equals = strchr(text->line, '=');
    if (!equals)
        return md_word_of(text->line).length ? md_text_fail(text, err, "expected key = value") : MD_OK;
    *equals = '\0';
    const md_word name = md_word_of(text->line), value = md_word_of(equals + 1);
    if (!value.length)
        return MD_OK;
    text->line[name.at + name.length - text->line] = text->line[value.at + value.length - text->line] = '\0';
    md_spelling spelling = {.typed = name.at};
    for (const key *k = keys; k < keys + KEYS; k++) {
        if (place_in(k->name, name) >= 0)
            return set(mdp, k, value, err);
        md_spelling_offer(&spelling, k->name);
    }
    for (size_t i = 0; i < sizeof lacking / sizeof *lacking; i++)
        if (place_in(lacking[i].names, name) >= 0)
            return is_off(value, lacking[i].off) ? MD_OK
                                                 : md_text_fail(text, err, "%.*s = %.*s is not supported",
                                                                MD_WORD_ARGS(name), MD_WORD_ARGS(value));
    if (place_in(ignored, name) >= 0)
        return MD_OK;
    if (spelling.nearest.length)
        return md_text_fail(text, err, "unknown key %.*s; did you mean %.*s?", MD_WORD_ARGS(name),
                            MD_WORD_ARGS(spelling.nearest));
    return md_text_fail(text, err, "unknown key %.*s", MD_WORD_ARGS(name));
}

md_status mdp_read(gromacs_mdp *mdp, const char *path, md_error *err)
{
    *mdp = (gromacs_mdp){0};
    for (const key *k = keys; k < keys + KEYS; k++)
        store(mdp, k, "", k->preset, (int64_t)k->preset);
    MD_TRY(md_text_open(&mdp->file, path, err));
    while (md_text_next(&mdp->file))
        MD_TRY(read_line(mdp, err));
    return MD_OK;
}

void mdp_free(gromacs_mdp *mdp)
{
    md_text_close(&mdp->file);
}

void mdp_locate(const gromacs_mdp *mdp, const void *setting, md_error *err)
{
    const key *k = keys;
    while (k + 1 < keys + KEYS && (const char *)mdp + k->offset != setting)
        k++;
    char line[32] = "";
    if (mdp->line[k - keys])
        snprintf(line, sizeof line, ":%zu", mdp->line[k - keys]);
    md_error_prefix(err, "%s%s: %.*s ", mdp->file.path, line, (int)strcspn(k->name, "|"), k->name);
}

md_status mdp_numbers(const gromacs_mdp *mdp, const char *const *setting, size_t count, double *value,
                      md_error *err)
{
    const char *cursor = *setting;
    bool valid = md_words_split(cursor, NULL, 0) == count;
    for (size_t i = 0; i < count && valid; i++)
        valid = md_word_real(md_word_next(&cursor), &value[i]);
    return valid ? MD_OK : mdp_fail(mdp, setting, err, "needs %zu number%s", count, count == 1 ? "" : "s");
}
