#include "dialect/gromacs/mdp.h"

#include "dialect/spelling.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

typedef enum { TEXT, REAL, INTEGER, CHOICE, REALS, CHOICES, NAMES } key_type;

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
#define REALS_KEY(name, field) {name, AT(field), REALS, 0, 0, 0, NULL}
#define CHOICES_KEY(name, field, choices) {name, AT(field), CHOICES, 0, 0, 0, choices}
#define NAMES_KEY(name, field) {name, AT(field), NAMES, 0, 0, 0, NULL}

static const key keys[] = {
    TEXT_KEY("include", include),
    TEXT_KEY("define", define),
    CHOICE_KEY("integrator", integrator, "md sd md-vv md-vv-avek steep cg l-bfgs"),
    INTEGER_KEY("nsteps", nsteps, 0, -1, 1e17),
    INTEGER_KEY("init-step", init_step, 0, 0, 1e17),
    INTEGER_KEY("simulation-part", simulation_part, 1, 0, 2e9),
    INTEGER_KEY("ld-seed", ld_seed, -1, -1e19, 1e19),
    REAL_KEY("tinit", tinit, 0, -1e15, 1e15),
    REAL_KEY("dt", dt, 0.001, 0, 1),
    REAL_KEY("emtol", emtol, 10, 0, 1e30),
    REAL_KEY("emstep", emstep, 0.01, 0, 10),
    REAL_KEY("mass-repartition-factor", mass_repartition_factor, 1, 1, 100),
    CHOICE_KEY("comm-mode", comm_mode, "linear none angular"),
    INTEGER_KEY("nstcomm", nstcomm, 100, -2e9, 2e9),
    NAMES_KEY("comm-grps", comm_grps),
    INTERVAL_KEY("nstxout", nstxout, 0),
    INTERVAL_KEY("nstvout", nstvout, 0),
    INTERVAL_KEY("nstfout", nstfout, 0),
    INTERVAL_KEY("nstlog", nstlog, 1000),
    INTEGER_KEY("nstcalcenergy", nstcalcenergy, 100, -1e15, 1e15),
    INTERVAL_KEY("nstenergy", nstenergy, 1000),
    INTERVAL_KEY("nstxout-compressed|nstxtcout", nstxout_compressed, 0),
    REAL_KEY("compressed-x-precision|xtc-precision", compressed_x_precision, 1000, 1e-3, 1e7),
    NAMES_KEY("compressed-x-grps|xtc-grps", compressed_x_grps),
    NAMES_KEY("energygrps", energygrps),
    CHOICE_KEY("periodic-molecules", periodic_molecules, "no yes"),
    CHOICE_KEY("coulombtype", coulombtype,
               "cut-off reaction-field reaction-field-zero pme|pme-switch p3m-ad ewald"),
    CHOICE_KEY("coulomb-modifier", coulomb_modifier, "potential-shift|potential-shift-verlet none"),
    CHOICE_KEY("vdwtype", vdwtype, "cut-off switch shift pme"),
    CHOICE_KEY("vdw-modifier", vdw_modifier,
               "potential-shift|potential-shift-verlet none|exact-cutoff potential-switch force-switch"),
    CHOICE_KEY("DispCorr", dispcorr, "no Ener EnerPres AllEner AllEnerPres"),
    REAL_KEY("rcoulomb", rcoulomb, 1, 0.01, 1e4),
    REAL_KEY("epsilon-r", epsilon_r, 1, 0, 1e30),
    REAL_KEY("epsilon-rf", epsilon_rf, 0, 0, 1e30),
    REAL_KEY("rvdw", rvdw, 1, 0.01, 1e4),
    REAL_KEY("rvdw-switch", rvdw_switch, 0, 0, 1e4),
    REAL_KEY("fourierspacing", fourierspacing, 0.12, 0, 1e4),
    REAL_KEY("ewald-rtol", ewald_rtol, 1e-5, 1e-20, 0.5),
    REAL_KEY("ewald-rtol-lj", ewald_rtol_lj, 1e-3, -1e30, 1e30),
    CHOICE_KEY("lj-pme-comb-rule", lj_pme_comb_rule, "geometric lorentz-berthelot"),
    INTEGER_KEY("fourier-nx", fourier_n[0], 0, -2e9, 4096),
    INTEGER_KEY("fourier-ny", fourier_n[1], 0, -2e9, 4096),
    INTEGER_KEY("fourier-nz", fourier_n[2], 0, -2e9, 4096),
    INTEGER_KEY("pme-order", pme_order, 4, 0, 12),
    CHOICE_KEY("ewald-geometry", ewald_geometry, "3d 3dc"),
    REAL_KEY("epsilon-surface", epsilon_surface, 0, -1e30, 1e30),
    CHOICE_KEY("ensemble-temperature-setting", ensemble_temperature_setting,
               "auto|not-available|variable constant"),
    REAL_KEY("ensemble-temperature", ensemble_temperature, -1, -1e9, 1e9),
    CHOICE_KEY("tcoupl", tcoupl, "no berendsen|yes v-rescale nose-hoover"),
    INTEGER_KEY("nsttcouple", nsttcouple, -1, -2e9, 2e9),
    INTEGER_KEY("nh-chain-length", nh_chain_length, 10, -2e9, 2e9),
    CHOICE_KEY("print-nose-hoover-chain-variables", prints_chains, "no yes"),
    NAMES_KEY("tc-grps", tc_grps),
    REALS_KEY("tau-t", tau_t),
    REALS_KEY("ref-t", ref_t),
    CHOICES_KEY("annealing", annealing, "no single periodic"),
    REALS_KEY("annealing-npoints", annealing_npoints),
    REALS_KEY("annealing-time", annealing_time),
    REALS_KEY("annealing-temp", annealing_temp),
    CHOICE_KEY("pcoupl", pcoupl, "no berendsen|isotropic c-rescale parrinello-rahman mttk"),
    CHOICE_KEY("pcoupltype", pcoupltype, "isotropic semiisotropic anisotropic surface-tension"),
    INTEGER_KEY("nstpcouple", nstpcouple, -1, -2e9, 2e9),
    CHOICE_KEY("refcoord-scaling", refcoord_scaling, "no all com"),
    REAL_KEY("tau-p", tau_p, 5, 0, 1e30),
    REALS_KEY("compressibility", compressibility),
    REALS_KEY("ref-p", ref_p),
    CHOICE_KEY("gen-vel", gen_vel, "no yes"),
    INTEGER_KEY("gen-seed", gen_seed, -1, -1e19, 1e19),
    REAL_KEY("gen-temp", gen_temp, 300, 0, 1e9),
    CHOICE_KEY("constraints", constraints, "none h-bonds all-bonds h-angles all-angles"),
    CHOICE_KEY("morse", morse, "no yes"),
    CHOICE_KEY("constraint-algorithm", constraint_algorithm, "lincs shake"),
    CHOICE_KEY("disre", disre, "no simple ensemble"),
    CHOICE_KEY("disre-weighting", disre_weighting, "conservative equal"),
    REAL_KEY("disre-fc", disre_fc, 1000, -1e30, 1e30),
    REAL_KEY("disre-tau", disre_tau, 0, -1e30, 1e30),
    CHOICE_KEY("orire", orire, "no yes"),
    CHOICE_KEY("continuation|unconstrained-start", continuation, "no yes"),
    NAMES_KEY("freezegrps", freezegrps),
    CHOICES_KEY("freezedim", freezedim, "N Y"),
    CHOICE_KEY("pbc", pbc, "xyz xy"),
    INTEGER_KEY("nwall", nwall, 0, 0, 2),
    CHOICE_KEY("wall-type", wall_type, "9-3 10-4 12-6 table"),
    REAL_KEY("wall-r-linpot", wall_r_linpot, -1, -1e9, 1e9),
    NAMES_KEY("wall-atomtype", wall_atomtype),
    REALS_KEY("wall-density", wall_density),
    REAL_KEY("wall-ewald-zfac", wall_ewald_zfac, 3, -1e3, 1e3),
    NAMES_KEY("acc-grps", acc_grps),
    REALS_KEY("accelerate", accelerate),
    REALS_KEY("deform", deform),
    CHOICE_KEY("deform-init-flow", deform_init_flow, "no yes"),
    CHOICE_KEY("pull", pull, "no yes"),
    INTEGER_KEY("pull-ngroups", pull_ngroups, 1, 0, 10000),
    INTEGER_KEY("pull-ncoords", pull_ncoords, 1, 0, 10000),
    REAL_KEY("pull-cylinder-r", pull_cylinder_r, 1.5, 0, 1e4),
    CHOICE_KEY("pull-pbc-ref-prev-step-com", pull_follows_centres, "no yes"),
    CHOICE_KEY("pull-print-com|pull-print-com1", pull_print_com, "no yes"),
    CHOICE_KEY("pull-print-ref-value", pull_print_reference, "no yes"),
    CHOICE_KEY("pull-print-components", pull_print_components, "no yes"),
    INTERVAL_KEY("pull-nstxout", pull_interval[0], 50),
    INTERVAL_KEY("pull-nstfout", pull_interval[1], 50),
    CHOICE_KEY("pull-xout-average", pull_averages[0], "no yes"),
    CHOICE_KEY("pull-fout-average", pull_averages[1], "no yes"),
    CHOICE_KEY("colvars-active", colvars_active, "no|false|0 yes|true|1"),
    TEXT_KEY("colvars-configfile", colvars_file),
    REALS_KEY("electric-field-x", electric_field[0]),
    REALS_KEY("electric-field-y", electric_field[1]),
    REALS_KEY("electric-field-z", electric_field[2]),
    CHOICE_KEY("free-energy", free_energy, "no yes|static|slow-growth expanded"),
    REAL_KEY("init-lambda", init_lambda, -1, -1e30, 100),
    INTEGER_KEY("init-lambda-state", init_lambda_state, -1, -2e9, 2e9),
    REAL_KEY("delta-lambda", delta_lambda, 0, -1e30, 1e30),
    REALS_KEY("fep-lambdas", lambdas[MDP_FEP]),
    REALS_KEY("mass-lambdas", lambdas[MDP_MASS]),
    REALS_KEY("coul-lambdas", lambdas[MDP_COUL]),
    REALS_KEY("vdw-lambdas", lambdas[MDP_VDW]),
    REALS_KEY("bonded-lambdas", lambdas[MDP_BONDED]),
    REALS_KEY("restraint-lambdas", lambdas[MDP_RESTRAINT]),
    REALS_KEY("temperature-lambdas", lambdas[MDP_TEMPERATURE]),
    INTEGER_KEY("calc-lambda-neighbors", calc_lambda_neighbors, 1, -2e9, 2e9),
    INTEGER_KEY("nstdhdl", nstdhdl, 50, -2e9, 2e9),
    CHOICE_KEY("dhdl-print-energy", dhdl_print_energy, "no total|yes potential"),
    CHOICE_KEY("dhdl-derivatives", dhdl_without_derivatives, "yes no"),
    CHOICE_KEY("separate-dhdl-file", dhdl_in_edr, "yes no"),
    TEXT_KEY("couple-moltype", couple_moltype),
    CHOICE_KEY("couple-lambda0", couple_lambda[0], "vdw-q vdw q none"),
    CHOICE_KEY("couple-lambda1", couple_lambda[1], "vdw-q vdw q none"),
    CHOICE_KEY("couple-intramol", couple_intramol, "no yes"),
    CHOICE_KEY("sc-function", sc_function, "beutler gapsys"),
    REAL_KEY("sc-alpha", sc_alpha, 0, 0, 1e6),
    INTEGER_KEY("sc-power", sc_power, 1, -2e9, 2e9),
    REAL_KEY("sc-r-power", sc_r_power, 6, -1e30, 1e30),
    REAL_KEY("sc-sigma", sc_sigma, 0.3, 0, 100),
    CHOICE_KEY("sc-coul", sc_coul, "no yes"),
    REAL_KEY("sc-gapsys-scale-linpoint-lj", sc_gapsys_lj, 0.85, 0, 1),
    REAL_KEY("sc-gapsys-scale-linpoint-q", sc_gapsys_q, 0.3, 0, 100),
    REAL_KEY("sc-gapsys-sigma-lj", sc_gapsys_sigma, 0.3, 0, 100),
    CHOICE_KEY("simulated-tempering", simulated_tempering, "no yes"),
    CHOICE_KEY("simulated-tempering-scaling", simulated_tempering_scaling, "geometric exponential linear"),
    REAL_KEY("sim-temp-low", sim_temp_low, 300, 0, 1e9),
    REAL_KEY("sim-temp-high", sim_temp_high, 300, 0, 1e9),
    INTEGER_KEY("nstexpanded", nstexpanded, -1, -2e9, 2e9),
    CHOICE_KEY("lmc-move", lmc_move, "no metropolis barker gibbs metropolized-gibbs"),
    CHOICE_KEY("lmc-stats", lmc_stats,
               "no metropolis-transition barker-transition wang-landau weighted-wang-landau"),
    CHOICE_KEY("lmc-weights-equil", lmc_weights_equil,
               "no yes wl-delta number-all-lambda number-steps number-samples count-ratio"),
    INTEGER_KEY("weight-equil-number-all-lambda", weight_equil_all_lambda, -1, -2e9, 2e9),
    INTEGER_KEY("weight-equil-number-samples", weight_equil_samples, -1, -2e9, 2e9),
    INTEGER_KEY("weight-equil-number-steps", weight_equil_steps, -1, -2e9, 2e9),
    REAL_KEY("weight-equil-wl-delta", weight_equil_wl_delta, -1, -1e30, 1e30),
    REAL_KEY("weight-equil-count-ratio", weight_equil_ratio, -1, -1e30, 1e30),
    INTEGER_KEY("weight-c-range", weight_c_range, 0, 0, 2e9),
    INTEGER_KEY("lmc-repeats", lmc_repeats, 1, 0, 2e9),
    INTEGER_KEY("lmc-gibbsdelta", lmc_gibbsdelta, -1, -2e9, 2e9),
    INTEGER_KEY("lmc-forced-nstart", lmc_forced_nstart, 0, 0, 2e9),
    REAL_KEY("mc-temperature", mc_temperature, -1, -1e9, 1e9),
    REAL_KEY("wl-scale", wl_scale, 0.8, 0, 1),
    REAL_KEY("wl-ratio", wl_ratio, 0.8, 0, 1),
    REAL_KEY("init-wl-delta", init_wl_delta, 1, 0, 1e30),
    CHOICE_KEY("wl-oneovert", wl_oneovert, "no yes"),
    REALS_KEY("init-lambda-weights", init_lambda_weights),
    REALS_KEY("init-lambda-counts", init_lambda_counts),
    REALS_KEY("init-wl-histogram-counts", init_wl_histogram_counts),
};
enum { KEYS = sizeof keys / sizeof *keys };
_Static_assert((int)KEYS <= (int)MDP_MOST_KEYS, "a line number for each key");

/* Features that we lack, and the values that leave them off. "0" stands for any list of zeros. */
static const struct {
    const char *names, *off;
} lacking[] = {
    {"mts QMMM awh rotation swapcoords adress implicit-solvent "
     "density-guided-simulation-active qmmm-cp2k-active nnpot-active",
     "no|false|0"},
    {"cos-acceleration E-x E-y E-z E-xt E-yt E-zt", "0"},
    {"energygrp-excl energygrp-table", ""},
    {"cutoff-scheme", "verlet"},
    {"fmm-backend", "inactive"},
};

/* Keys without effect. A star stands for any ending. */
static const char *const ignored[] = {
    /* These tune GROMACS's own algorithms. */
    "nstlist rlist verlet-buffer-* table-extension lincs-* shake-* "
    "nstcgsteep nbfgscorr",
    /* These belong to a feature that is off, or is refused. */
    "rcoulomb-switch bd-fric niter fcstep rtpi mts-* QMMM-grps pull-constr-tol awh* "
    "rot-* "
    "IMD-group disre-mixed nstdisreout orire-* nstorireout user1-grps "
    "user2-grps "
    "userint* userreal* density-guided-simulation-* qmmm-cp2k-* colvars-seed nnpot-* fmm-*",
    "dh-hist-* lmc-seed symmetrized-transition-matrix nst-transition-matrix mininum-var-min",
    /* Earlier versions of GROMACS had these. */
    "title cpp domain-decomposition andersen-seed dihre dihre-* nstdihreout nstcheckpoint optimize-fft "
    "ns-type "
    "rlistlong nstcalclr foreign-lambda adress-* gb-* nstgbradii rgbradii sa-algorithm sa-surface-tension "
    "QMMMscheme QMmethod QMbasis QMcharge QMmult SH CASorbitals CASelectrons SAon SAoff SAsteps "
    "MMChargeScaleFactor bOPT bTS",
};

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

int mdp_place_in(const char *list, md_word word)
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

static void *field_of(gromacs_mdp *mdp, const key *k)
{
    return (char *)mdp + k->offset;
}

void mdp_init(gromacs_mdp *mdp, const char *path, md_remarks *remarks)
{
    *mdp = (gromacs_mdp){.path = path, .remarks = remarks};
    for (const key *k = keys; k < keys + KEYS; k++)
        if (k->type == TEXT)
            *(const char **)field_of(mdp, k) = "";
        else if (k->type == REAL)
            *(double *)field_of(mdp, k) = k->preset;
        else if (k->type == INTEGER)
            *(int64_t *)field_of(mdp, k) = (int64_t)k->preset;
}

void mdp_free(gromacs_mdp *mdp)
{
    for (const key *k = keys; k < keys + KEYS; k++)
        if (k->type == REALS)
            md_list_free((mdp_reals *)field_of(mdp, k));
        else if (k->type == CHOICES)
            md_list_free((mdp_choices *)field_of(mdp, k));
        else if (k->type == NAMES)
            md_list_free((mdp_names *)field_of(mdp, k));
    md_list_free(&mdp->numbered);
    md_text_close(&mdp->file);
}

static void set_number(gromacs_mdp *mdp, const key *k, md_word value)
{
    void *field = field_of(mdp, k);
    double real;
    int64_t integer = 0;
    if (!md_word_real(value, &real) || (k->type == INTEGER && !md_word_integer(value, &integer)))
        mdp_refuse(mdp, field, "takes one %snumber, not \"%.*s\"", k->type == INTEGER ? "whole " : "",
                   MD_WORD_ARGS(value));
    else if (real < k->least || real > k->most)
        mdp_refuse(mdp, field, "must be from %g to %g", k->least, k->most);
    else if (k->type == REAL)
        *(double *)field = real;
    else
        *(int64_t *)field = integer;
}

/* In a list, a choice goes by its first letter. */
static int64_t choose(gromacs_mdp *mdp, const key *k, md_word value)
{
    int place = k->type == CHOICE ? mdp_place_in(k->choices, value) : -1;
    const char *cursor = k->choices;
    md_word choice;
    for (int c = 0; k->type == CHOICES && (choice = md_word_next(&cursor)).length; c++)
        place = tolower((unsigned char)*choice.at) == tolower((unsigned char)*value.at) ? c : place;
    if (place < 0)
        mdp_refuse(mdp, field_of(mdp, k), "= %.*s is not supported; the choices are: %s", MD_WORD_ARGS(value),
                   k->choices);
    return place < 0 ? 0 : place;
}

/* As in grompp, numbers end at a comma or at the first other word. */
static md_status set_list(gromacs_mdp *mdp, const key *k, const char *cursor, md_error *err)
{
    void *field = field_of(mdp, k);
    double real;
    for (md_word word; (word = md_word_next(&cursor)).length;)
        if (k->type == NAMES)
            MD_TRY(md_list_push((mdp_names *)field, err, word));
        else if (k->type == CHOICES)
            MD_TRY(md_list_push((mdp_choices *)field, err, choose(mdp, k, word)));
        else if (md_word_real(word, &real))
            MD_TRY(md_list_push((mdp_reals *)field, err, real));
        else
            return md_word_real((md_word){word.at, strcspn(word.at, ", \t")}, &real)
                       ? md_list_push((mdp_reals *)field, err, real)
                       : MD_OK;
    return MD_OK;
}

static md_status set(gromacs_mdp *mdp, const key *k, const char *value, md_error *err)
{
    const size_t earlier = mdp->line[k - keys];
    mdp->line[k - keys] = mdp->file.number;
    if (earlier)
        mdp_refuse(mdp, field_of(mdp, k), "is already set on line %zu", earlier);
    else if (k->type == TEXT)
        *(const char **)field_of(mdp, k) = value;
    else if (k->type == CHOICE)
        *(int64_t *)field_of(mdp, k) = choose(mdp, k, md_word_of(value));
    else if (k->type == REAL || k->type == INTEGER)
        set_number(mdp, k, md_word_of(value));
    else
        return set_list(mdp, k, value, err);
    return MD_OK;
}

static bool is_off(const char *value, const char *off)
{
    if (*off != '0')
        return mdp_place_in(off, md_word_of(value)) >= 0;
    double number;
    for (md_word word; (word = md_word_next(&value)).length;)
        if (!md_word_real(word, &number) || number != 0)
            return false;
    return true;
}

void mdp_locate_line(const gromacs_mdp *mdp, size_t line, md_error *err)
{
    if (line)
        md_error_prefix(err, "%s:%zu: ", mdp->path, line);
    else
        md_error_prefix(err, "%s: ", mdp->path);
}

#define remark_here(mdp, kind, ...)                                                                          \
    md_remark((mdp)->remarks, kind, md_fail_at, mdp_locate_line(mdp, (mdp)->file.number, &said), &said,      \
              __VA_ARGS__)

static void note_unknown(gromacs_mdp *mdp, const char *name)
{
    md_spelling spelling = {.typed = name};
    for (const key *k = keys; k < keys + KEYS; k++)
        md_spelling_offer(&spelling, k->name);
    if (spelling.nearest.length)
        remark_here(mdp, MD_REMARK_SLIP, "unknown key %.80s; did you mean %.*s?", name,
                    MD_WORD_ARGS(spelling.nearest));
    else
        remark_here(mdp, MD_REMARK_SLIP, "unknown key %.80s", name);
}

md_status mdp_set(gromacs_mdp *mdp, const char *name, const char *value, md_error *err)
{
    const md_word word = md_word_of(name);
    for (const key *k = keys; k < keys + KEYS; k++)
        if (mdp_place_in(k->name, word) >= 0)
            return set(mdp, k, value, err);
    for (size_t i = 0; i < sizeof lacking / sizeof *lacking; i++)
        if (mdp_place_in(lacking[i].names, word) >= 0) {
            if (!is_off(value, lacking[i].off))
                remark_here(mdp, MD_REMARK_REFUSAL, "%.80s = %.80s is not supported", name, value);
            return MD_OK;
        }
    for (size_t i = 0; i < sizeof ignored / sizeof *ignored; i++)
        if (mdp_place_in(ignored[i], word) >= 0)
            return MD_OK;
    if (mdp_place_in("pull-*", word) >= 0)
        return md_list_push(&mdp->numbered, err, (mdp_numbered){name, value, mdp->file.number});
    note_unknown(mdp, name);
    return MD_OK;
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
    return mdp_set(mdp, name.at, value.at, err);
}

md_status mdp_read(gromacs_mdp *mdp, md_error *err)
{
    MD_TRY(md_text_open(&mdp->file, mdp->path, err));
    while (md_text_next(&mdp->file))
        MD_TRY(read_line(mdp, err));
    return MD_OK;
}

void mdp_locate(const gromacs_mdp *mdp, const void *setting, md_error *err)
{
    const key *k = keys;
    while (k + 1 < keys + KEYS && (const char *)mdp + k->offset != setting)
        k++;
    md_error_prefix(err, "%.*s ", (int)strcspn(k->name, "|"), k->name);
    mdp_locate_line(mdp, mdp->line[k - keys], err);
}

static md_status fail_for_count(const gromacs_mdp *mdp, const mdp_reals *setting, size_t count, md_error *err)
{
    return mdp_fail(mdp, setting, err, "needs %zu number%s", count, count == 1 ? "" : "s");
}

md_status mdp_first_numbers(const gromacs_mdp *mdp, const mdp_reals *setting, size_t count, double *value,
                            md_error *err)
{
    if (setting->count < count)
        return fail_for_count(mdp, setting, count, err);
    for (size_t i = 0; i < count; i++)
        value[i] = setting->at[i];
    return MD_OK;
}

md_status mdp_numbers(const gromacs_mdp *mdp, const mdp_reals *setting, size_t count, double *value,
                      md_error *err)
{
    return setting->count > count ? fail_for_count(mdp, setting, count, err)
                                  : mdp_first_numbers(mdp, setting, count, value, err);
}
