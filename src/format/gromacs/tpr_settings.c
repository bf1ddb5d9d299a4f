/* The run's settings in a .tpr file, under the keys and in the words of an .mdp file. */
#include "format/gromacs/tpr_reader.h"

#include <math.h>
#include <string.h>

enum { MOST_CHAIN_LINKS = 10000 };

typedef enum { END, INT, LONG, REAL, DOUBLE, FLAG, CHOICE } value_type;

/* A field without a key is passed over. */
typedef struct {
    value_type type;
    const char *key;
    const char *choices; /* in the order of their numbers */
    int since;           /* the version that brought it */
} field;

#define FIELD(type, key) {type, key, NULL, 0}
#define SINCE(version, type, key) {type, key, NULL, version}
#define CHOOSE(key, choices) {CHOICE, key, choices, 0}
#define MODIFIERS "potential-shift potential-shift none potential-switch exact-cutoff force-switch"

static const field first_fields[] = {
    CHOOSE("pbc", "xyz no xy screw"),
    FIELD(FLAG, "periodic-molecules"),
    CHOOSE("integrator", "md steep cg bd sd2 nm l-bfgs tpi tpic sd md-vv md-vv-avek mimic"),
    FIELD(LONG, "nsteps"),
    FIELD(LONG, "init-step"),
    FIELD(INT, "simulation-part"),
    FIELD(END, NULL)};

static const field run_fields[] = {
    SINCE(TPR_REPARTITIONING, REAL, NULL),
    {CHOICE, "ensemble-temperature-setting", "not-available constant auto auto", TPR_ENSEMBLE_TEMPERATURE},
    SINCE(TPR_ENSEMBLE_TEMPERATURE, REAL, "ensemble-temperature"),
    FIELD(INT, "nstcalcenergy"),
    CHOOSE("cutoff-scheme", "verlet group"),
    FIELD(INT, NULL),
    FIELD(INT, "nstlist"),
    FIELD(INT, NULL),
    FIELD(REAL, "rtpi"),
    FIELD(INT, "nstcomm"),
    CHOOSE("comm-mode", "linear angular none linear-acceleration-correction"),
    FIELD(INT, "nstcgsteep"),
    FIELD(INT, "nbfgscorr"),
    FIELD(INT, "nstlog"),
    FIELD(INT, "nstxout"),
    FIELD(INT, "nstvout"),
    FIELD(INT, "nstfout"),
    FIELD(INT, "nstenergy"),
    FIELD(INT, "nstxout-compressed"),
    FIELD(DOUBLE, "tinit"),
    FIELD(DOUBLE, "dt"),
    FIELD(REAL, "compressed-x-precision"),
    FIELD(REAL, "verlet-buffer-tolerance"),
    SINCE(TPR_PRESSURE_TOLERANCE, REAL, "verlet-buffer-pressure-tolerance"),
    FIELD(REAL, "rlist"),
    FIELD(INT, "nstcalclr"),
    CHOOSE("coulombtype",
           "cut-off reaction-field generalized-reaction-field pme ewald p3m-ad poisson switch shift user "
           "generalized-born reaction-field-nec encad-shift pme-user pme-switch pme-user-switch "
           "reaction-field-zero fmm"),
    CHOOSE("coulomb-modifier", MODIFIERS),
    FIELD(REAL, "rcoulomb-switch"),
    FIELD(REAL, "rcoulomb"),
    CHOOSE("vdwtype", "cut-off switch shift user encad-shift pme"),
    CHOOSE("vdw-modifier", MODIFIERS),
    FIELD(REAL, "rvdw-switch"),
    FIELD(REAL, "rvdw"),
    CHOOSE("DispCorr", "no EnerPres Ener AllEnerPres AllEner"),
    FIELD(REAL, "epsilon-r"),
    FIELD(REAL, "epsilon-rf"),
    FIELD(REAL, "table-extension"),
    FIELD(REAL, "fourierspacing"),
    FIELD(INT, "fourier-nx"),
    FIELD(INT, "fourier-ny"),
    FIELD(INT, "fourier-nz"),
    FIELD(INT, "pme-order"),
    FIELD(REAL, "ewald-rtol"),
    FIELD(REAL, "ewald-rtol-lj"),
    CHOOSE("ewald-geometry", "3d 3dc"),
    FIELD(REAL, "epsilon-surface"),
    CHOOSE("lj-pme-comb-rule", "geometric lorentz-berthelot"),
    FIELD(FLAG, "continuation"),
    CHOOSE("tcoupl", "no berendsen nose-hoover berendsen andersen andersen-massive v-rescale"),
    FIELD(FLAG, "print-nose-hoover-chain-variables"),
    FIELD(INT, "nsttcouple"),
    CHOOSE("pcoupl", "no berendsen parrinello-rahman berendsen mttk c-rescale"),
    FIELD(END, NULL)};

static const field soft_core_fields[] = {FIELD(REAL, "sc-alpha"),
                                         FIELD(INT, "sc-power"),
                                         FIELD(REAL, "sc-r-power"),
                                         FIELD(REAL, "sc-sigma"),
                                         FIELD(FLAG, "sc-coul"),
                                         FIELD(INT, "nstdhdl"),
                                         CHOOSE("separate-dhdl-file", "yes no"),
                                         CHOOSE("dhdl-derivatives", "yes no"),
                                         FIELD(INT, "dh-hist-size"),
                                         FIELD(DOUBLE, "dh-hist-spacing"),
                                         CHOOSE("dhdl-print-energy", "no total potential yes"),
                                         {CHOICE, "sc-function", "beutler gapsys", TPR_GAPSYS},
                                         SINCE(TPR_GAPSYS, REAL, "sc-gapsys-scale-linpoint-lj"),
                                         SINCE(TPR_GAPSYS, REAL, "sc-gapsys-scale-linpoint-q"),
                                         SINCE(TPR_GAPSYS, REAL, "sc-gapsys-sigma-lj"),
                                         FIELD(INT, "calc-lambda-neighbors"),
                                         FIELD(END, NULL)};

static const field lambda_fields[] = {CHOOSE("free-energy", "no yes yes yes expanded"),
                                      FIELD(INT, "init-lambda-state"), FIELD(DOUBLE, "init-lambda"),
                                      FIELD(DOUBLE, "delta-lambda"), FIELD(END, NULL)};

static const field tempering_fields[] = {
    CHOOSE("simulated-tempering-scaling", "geometric exponential linear"), FIELD(REAL, "sim-temp-high"),
    FIELD(REAL, "sim-temp-low"), FIELD(END, NULL)};

static const field ensemble_fields[] = {
    FIELD(INT, "nstexpanded"),
    CHOOSE("lmc-move", "no metropolis barker gibbs metropolized-gibbs"),
    CHOOSE("lmc-stats", "no metropolis-transition barker-transition minvar wang-landau weighted-wang-landau"),
    FIELD(INT, "lmc-repeats"),
    FIELD(INT, "lmc-gibbsdelta"),
    FIELD(INT, "lmc-forced-nstart"),
    FIELD(INT, "lmc-seed"),
    FIELD(REAL, "mc-temperature"),
    FIELD(FLAG, NULL),
    FIELD(INT, NULL),
    FIELD(INT, NULL),
    FIELD(INT, "weight-c-range"),
    FIELD(REAL, "wl-scale"),
    FIELD(REAL, "wl-ratio"),
    FIELD(REAL, "init-wl-delta"),
    FIELD(FLAG, "wl-oneovert"),
    CHOOSE("lmc-weights-equil", "no yes wl-delta number-all-lambda number-steps number-samples count-ratio"),
    FIELD(INT, "weight-equil-number-steps"),
    FIELD(INT, "weight-equil-number-samples"),
    FIELD(INT, "weight-equil-number-all-lambda"),
    FIELD(REAL, "weight-equil-wl-delta"),
    FIELD(REAL, "weight-equil-count-ratio"),
    FIELD(END, NULL)};

static const field solver_fields[] = {CHOOSE("disre", "no simple ensemble"),
                                      CHOOSE("disre-weighting", "conservative equal"),
                                      FIELD(FLAG, "disre-mixed"),
                                      FIELD(REAL, "disre-fc"),
                                      FIELD(REAL, "disre-tau"),
                                      FIELD(INT, "nstdisreout"),
                                      FIELD(REAL, "orire-fc"),
                                      FIELD(REAL, "orire-tau"),
                                      FIELD(INT, "nstorireout"),
                                      FIELD(REAL, "emstep"),
                                      FIELD(REAL, "emtol"),
                                      FIELD(FLAG, "shake-sor"),
                                      FIELD(INT, "niter"),
                                      FIELD(REAL, "fcstep"),
                                      CHOOSE("constraint-algorithm", "lincs shake"),
                                      FIELD(INT, "lincs-order"),
                                      FIELD(REAL, "lincs-warnangle"),
                                      FIELD(INT, "lincs-iter"),
                                      FIELD(REAL, "bd-fric"),
                                      FIELD(LONG, "ld-seed"),
                                      FIELD(END, NULL)};

static md_status read_field(tpr_reader *reader, const field *f, md_error *err)
{
    md_binary *in = &reader->in;
    switch (f->type) {
    case INT:
    case LONG:
        return tpr_add_integer(reader, f->key, f->type == INT ? md_get_int(in) : md_get_long(in), err);
    case FLAG:
        return tpr_add_text(reader, f->key, err, "%s", tpr_flag(reader) ? "yes" : "no");
    case CHOICE:
        return tpr_add_choice(reader, f->key, f->choices, md_get_int(in), err);
    default:
        return tpr_add_number(reader, f->key, f->type == REAL ? tpr_decimal(reader) : md_get_double(in), err);
    }
}

static md_status read_fields(tpr_reader *reader, const field *f, md_error *err)
{
    for (; f->type != END; f++)
        MD_TRY(reader->version >= f->since ? read_field(reader, f, err) : MD_OK);
    return MD_OK;
}

static md_status read_list(tpr_reader *reader, const char *key, value_type type, size_t count, md_error *err)
{
    for (size_t i = 0; i < count; i++)
        MD_TRY(read_field(reader, &(field)FIELD(type, key), err));
    return MD_OK;
}

/* The module's own data would come next, so reading cannot go on. */
static md_status need_off(tpr_reader *reader, const char *setting, bool on, md_error *err)
{
    MD_TRY(tpr_check(reader, "settings", err));
    return on ? md_fail(err, MD_BAD_INPUT, "%s: %s is not supported", reader->path, setting) : MD_OK;
}

static md_status read_time_steps(tpr_reader *reader, md_error *err)
{
    if (reader->version < TPR_MTS || !tpr_flag(reader))
        return MD_OK;
    md_skip_bytes(&reader->in, 8 * md_get_count(&reader->in, 8));
    return tpr_add_text(reader, "mts", err, "yes");
}

/* The elements of a matrix that an .mdp file gives, by type of coupling. */
static md_status read_matrix(tpr_reader *reader, const char *key, int32_t type, md_error *err)
{
    static const char *const given[] = {"0", "08", "048367", "08"};
    double element[9];
    for (int i = 0; i < 9; i++)
        element[i] = tpr_decimal(reader);
    for (const char *place = given[type]; *place; place++)
        MD_TRY(tpr_add_number(reader, key, element[*place - '0'], err));
    return MD_OK;
}

static md_status read_barostat(tpr_reader *reader, md_error *err)
{
    const int32_t type = tpr_index(reader, 4);
    MD_TRY(tpr_add_choice(reader, "pcoupltype", "isotropic semiisotropic anisotropic surface-tension", type,
                          err));
    MD_TRY(read_list(reader, "nstpcouple", INT, 1, err));
    MD_TRY(read_list(reader, "tau-p", REAL, 1, err));
    MD_TRY(read_matrix(reader, "ref-p", type, err));
    MD_TRY(read_matrix(reader, "compressibility", type, err));
    reader->reference_scaling = tpr_index(reader, 3);
    MD_TRY(tpr_add_choice(reader, "refcoord-scaling", "no all com", reader->reference_scaling, err));
    const size_t centres = reader->version >= TPR_SEVERAL_CENTRES ? md_get_count(&reader->in, 24) : 1;
    for (size_t c = 0; c < centres; c++)
        MD_TRY(md_list_push(&reader->reference_centres, err, tpr_vector(reader)));
    tpr_skip_reals(reader, 3 * centres); /* those of state B */
    return MD_OK;
}

/* Every component has its lambdas, but only those that the .mdp file listed have a flag set. The others are
 * the first's, or those of the temperature. */
static md_status read_lambdas(tpr_reader *reader, size_t states, md_error *err)
{
    static const char *const keys[] = {"fep-lambdas",        "mass-lambdas",   "coul-lambdas",
                                       "vdw-lambdas",        "bonded-lambdas", "restraint-lambdas",
                                       "temperature-lambdas"};
    enum { COMPONENTS = sizeof keys / sizeof *keys };
    double *lambda = calloc(2 * states + 1, sizeof *lambda);
    md_status status = lambda ? MD_OK : md_out_of_memory(err);
    for (int c = 0; states && status == MD_OK && c < COMPONENTS; c++) {
        double *own = lambda + (c ? states : 0);
        bool listed = false;
        for (size_t s = 0; s < states; s++) {
            own[s] = md_get_double(&reader->in);
            listed |= own[s] != lambda[s];
        }
        for (int flag = 0; flag < COMPONENTS; flag++)
            listed |= tpr_flag(reader) && flag == c;
        for (size_t s = 0; listed && status == MD_OK && s < states; s++)
            status = tpr_add_number(reader, keys[c], own[s], err);
    }
    free(lambda);
    return status;
}

static md_status read_free_energy(tpr_reader *reader, md_error *err)
{
    MD_TRY(read_fields(reader, lambda_fields, err));
    const size_t states = md_get_count(&reader->in, 8);
    MD_TRY(read_lambdas(reader, states, err));
    MD_TRY(read_fields(reader, soft_core_fields, err));
    if (tpr_flag(reader)) {
        MD_TRY(tpr_add_text(reader, "simulated-tempering", err, "yes"));
        MD_TRY(read_fields(reader, tempering_fields, err));
        tpr_skip_reals(reader, states);
    }
    if (!tpr_flag(reader))
        return MD_OK;
    const bool has_counts = reader->version >= TPR_FIRST_COUNTS;
    MD_TRY(read_list(reader, "init-lambda-weights", REAL, states, err));
    md_skip_bytes(&reader->in, states && !has_counts);
    MD_TRY(read_fields(reader, ensemble_fields, err));
    MD_TRY(read_list(reader, "init-lambda-counts", REAL, has_counts ? states : 0, err));
    return read_list(reader, "init-wl-histogram-counts", REAL, has_counts ? states : 0, err);
}

static md_status read_modules(tpr_reader *reader, md_error *err)
{
    MD_TRY(read_matrix(reader, "deform", 2, err));
    MD_TRY(read_list(reader, "cos-acceleration", REAL, 1, err));
    md_skip_bytes(&reader->in, 4 * (4 + (uint64_t)reader->in.real_bytes)); /* the user's own numbers */
    MD_TRY(tpr_read_pulling(reader, err));
    MD_TRY(need_off(reader, "awh = yes", tpr_flag(reader), err));
    MD_TRY(need_off(reader, "rotation = yes", tpr_flag(reader), err));
    if (tpr_flag(reader)) /* the IMD group */
        md_skip_bytes(&reader->in, 4 * md_get_count(&reader->in, 4));
    return MD_OK;
}

static md_status read_annealing(tpr_reader *reader, size_t baths, md_error *err)
{
    size_t points[UINT8_MAX + 1], total = 0;
    for (size_t b = 0; b < baths; b++)
        MD_TRY(read_field(reader, &(field)CHOOSE("annealing", "no single periodic"), err));
    for (size_t b = 0; b < baths; total += points[b++])
        MD_TRY(
            tpr_add_text(reader, "annealing-npoints", err, "%zu", points[b] = md_get_count(&reader->in, 8)));
    /* Each bath's times come before its temperatures. */
    double *temperature = calloc(total + 1, sizeof *temperature), *next = temperature;
    md_status status = temperature ? MD_OK : md_out_of_memory(err);
    for (size_t b = 0; status == MD_OK && b < baths; b++) {
        status = read_list(reader, "annealing-time", REAL, points[b], err);
        for (size_t p = 0; p < points[b]; p++)
            *next++ = tpr_decimal(reader);
    }
    for (size_t p = 0; status == MD_OK && p < total; p++)
        status = tpr_add_number(reader, "annealing-temp", temperature[p], err);
    free(temperature);
    return status;
}

static md_status read_group_settings(tpr_reader *reader, md_error *err)
{
    md_binary *in = &reader->in;
    const size_t baths = (size_t)tpr_index(reader, UINT8_MAX + 2);
    const int32_t chain = tpr_index(reader, MOST_CHAIN_LINKS + 1);
    reader->tpr->cpt_layout =
        (md_cpt_layout){(int32_t)tpr_number(reader, "integrator"),
                        (int32_t)tpr_number(reader, "tcoupl"),
                        (int32_t)tpr_number(reader, "pcoupl"),
                        (int32_t)tpr_number(reader, "pcoupltype"),
                        (int32_t)baths,
                        chain,
                        tpr_number(reader, "free-energy") != 0 || tpr_number(reader, "nstexpanded") != 0};
    const bool accelerates =
        reader->version < TPR_NO_ACCELERATION || reader->version >= TPR_ACCELERATION_AGAIN;
    const size_t accelerated = accelerates ? md_get_count(in, 12) : 0, frozen = md_get_count(in, 12),
                 energy_groups = (size_t)tpr_index(reader, UINT8_MAX + 2);
    MD_TRY(chain > 0 ? tpr_add_text(reader, "nh-chain-length", err, "%d", chain) : MD_OK);
    tpr_skip_reals(reader, baths); /* degrees of freedom */
    MD_TRY(read_list(reader, "ref-t", REAL, baths, err));
    MD_TRY(read_list(reader, "tau-t", REAL, baths, err));
    for (size_t i = 0; i < 3 * frozen; i++)
        MD_TRY(read_field(
            reader, &(field)CHOOSE(i / 3 < reader->division[TPR_FROZEN].named ? "freezedim" : NULL, "N Y"),
            err));
    MD_TRY(read_list(reader, "accelerate", REAL, 3 * accelerated, err));
    for (size_t i = 0; i < energy_groups * energy_groups; i++)
        if (md_get_int(in))
            tpr_refuse(reader, "%s", "energygrp-excl or energygrp-table");
    return read_annealing(reader, baths, err);
}

static md_status read_walls(tpr_reader *reader, md_error *err)
{
    const int32_t walls = tpr_index(reader, 3);
    MD_TRY(tpr_add_text(reader, "nwall", err, "%d", walls));
    MD_TRY(read_field(reader, &(field)CHOOSE("wall-type", "9-3 10-4 table 12-6"), err));
    MD_TRY(read_list(reader, "wall-r-linpot", REAL, 1, err));
    reader->top.has_walls = walls == 2;
    for (int k = 0; k < 2; k++) {
        reader->top.wall_type[k] =
            walls == 2 ? tpr_index(reader, reader->top.types.count) : md_get_int(&reader->in);
        MD_TRY(tpr_add_text(reader, "wall-atomtype", err, "%d", reader->top.wall_type[k]));
    }
    MD_TRY(read_list(reader, "wall-density", REAL, 2, err));
    return read_list(reader, "wall-ewald-zfac", REAL, 1, err);
}

static md_status add_group(tpr_reader *reader, const char *key, const tpr_division *division, size_t number,
                           const char *name, md_error *err)
{
    md_ndx *index = &reader->tpr->groups;
    const size_t first = index->atoms.count;
    for (size_t a = 0; a < reader->atoms; a++)
        if ((division->group ? division->group[a] : 0) == number)
            MD_TRY(md_list_push(&index->atoms, err, (int32_t)a));
    MD_TRY(md_list_push(&index->groups, err, (md_ndx_group){NULL, first, index->atoms.count - first}));
    char **copy = &index->groups.at[index->groups.count - 1].name;
    return (*copy = strdup(name)) ? tpr_add_text(reader, key, err, "%s", name) : md_out_of_memory(err);
}

/* The first group of a name counts. Momentum groups lack their frozen atoms, so they come last. */
static md_status add_groups(tpr_reader *reader, md_error *err)
{
    static const struct {
        const char *key;
        int division;
    } settings[] = {{"tc-grps", TPR_BATHS},
                    {"energygrps", TPR_ENERGY_GROUPS},
                    {"freezegrps", TPR_FROZEN},
                    {"acc-grps", TPR_ACCELERATED},
                    {"comm-grps", TPR_MOMENTUM}};
    for (size_t s = 0; s < sizeof settings / sizeof *settings; s++) {
        const tpr_division *division = &reader->division[settings[s].division];
        for (size_t g = 0; g < division->named; g++)
            MD_TRY(add_group(reader, settings[s].key, division, g,
                             reader->group_names.at[division->names.at[g]].text, err));
    }
    const tpr_division *compressed = &reader->division[TPR_COMPRESSED];
    return compressed->group ? add_group(reader, "compressed-x-grps", compressed, 0, "(compressed)", err)
                             : MD_OK;
}

md_status tpr_read_settings(tpr_reader *reader, md_error *err)
{
    md_binary *in = &reader->in;
    MD_TRY(add_groups(reader, err));
    MD_TRY(read_fields(reader, first_fields, err));
    MD_TRY(read_time_steps(reader, err));
    MD_TRY(read_fields(reader, run_fields, err));
    MD_TRY(read_barostat(reader, err));
    MD_TRY(read_list(reader, "shake-tol", REAL, 1, err));
    MD_TRY(read_free_energy(reader, err));
    MD_TRY(read_fields(reader, solver_fields, err));
    MD_TRY(read_modules(reader, err));
    MD_TRY(read_group_settings(reader, err));
    MD_TRY(read_walls(reader, err));
    MD_TRY(need_off(reader, "swapcoords", md_get_int(in), err));
    MD_TRY(need_off(reader, "QMMM = yes", tpr_flag(reader), err));
    md_skip_bytes(in, 8 + (uint64_t)in->real_bytes);
    for (int tree = 0; tree < 2; tree++) /* the second has what the modules have worked out */
        MD_TRY(tpr_read_tree(reader, err));
    in->failed |= in->left > 0;
    return tpr_check(reader, "settings", err);
}
