/* keywords.h: the settings of &cntrl and &ewald, with Amber's defaults. */
#ifndef ANYMD_DIALECT_AMBER_KEYWORDS_H
#define ANYMD_DIALECT_AMBER_KEYWORDS_H

#include "dialect/amber/refusals.h"
#include "format/amber/namelist.h"

#define AMBER_MANY 1e15
enum { AMBER_MOST_LAMBDAS = 256 };

/* Name, kind, default, least, most. Defaults that depend on other settings are filled in afterwards. */
#define AMBER_KEYWORDS(X)                                                                                    \
    X(IMIN, "imin", WHOLE, 0, 0, 5)                                                                          \
    X(NMROPT, "nmropt", WHOLE, 0, 0, 2)                                                                      \
    X(JAR, "jar", WHOLE, 0, 0, 1)                                                                            \
    X(NTX, "ntx", WHOLE, 1, 1, 7)                                                                            \
    X(IREST, "irest", WHOLE, 0, 0, 1)                                                                        \
    X(NTXO, "ntxo", WHOLE, 2, 1, 2)                                                                          \
    X(NTPR, "ntpr", WHOLE, 50, 0, AMBER_MANY)                                                                \
    X(NTAVE, "ntave", WHOLE, 0, 0, AMBER_MANY)                                                               \
    X(NTWR, "ntwr", WHOLE, 0, -AMBER_MANY, AMBER_MANY)                                                       \
    X(IWRAP, "iwrap", WHOLE, 0, 0, 1)                                                                        \
    X(NTWX, "ntwx", WHOLE, 0, 0, AMBER_MANY)                                                                 \
    X(NTWV, "ntwv", WHOLE, 0, -1, AMBER_MANY)                                                                \
    X(NTWF, "ntwf", WHOLE, 0, -1, AMBER_MANY)                                                                \
    X(NTWE, "ntwe", WHOLE, 0, 0, AMBER_MANY)                                                                 \
    X(IOUTFM, "ioutfm", WHOLE, 1, 0, 1)                                                                      \
    X(NTWPRT, "ntwprt", WHOLE, 0, 0, AMBER_MANY)                                                             \
    X(NTR, "ntr", WHOLE, 0, 0, 1)                                                                            \
    X(RESTRAINT_WT, "restraint_wt", REAL, 0, 0, 1e9)                                                         \
    X(RESTRAINTMASK, "restraintmask", TEXT, 0, 0, 0)                                                         \
    X(IBELLY, "ibelly", WHOLE, 0, 0, 1)                                                                      \
    X(BELLYMASK, "bellymask", TEXT, 0, 0, 0)                                                                 \
    X(MASK_FROM_REF, "mask_from_ref", WHOLE, 0, 0, AMBER_MANY)                                               \
    X(MAXCYC, "maxcyc", WHOLE, 1, 0, AMBER_MANY)                                                             \
    X(NCYC, "ncyc", WHOLE, 10, -AMBER_MANY, AMBER_MANY)                                                      \
    X(NTMIN, "ntmin", WHOLE, 1, 0, 3)                                                                        \
    X(DX0, "dx0", REAL, 0.01, -1e9, 1e9)                                                                     \
    X(DRMS, "drms", REAL, 1e-4, 0, 1e9)                                                                      \
    X(TIMLIM, "timlim", REAL, 0, 0, 1e15)                                                                    \
    X(NSTLIM, "nstlim", WHOLE, 1, 0, AMBER_MANY)                                                             \
    X(NUMEXCHG, "numexchg", WHOLE, 0, 0, AMBER_MANY)                                                         \
    X(NSCM, "nscm", WHOLE, 1000, -2e9, 2e9)                                                                  \
    X(NRESPA, "nrespa", WHOLE, 1, 1, 100)                                                                    \
    X(T, "t", REAL, 0, -1e14, 1e14)                                                                          \
    X(DT, "dt", REAL, 0.001, 0, 1)                                                                           \
    X(NTT, "ntt", WHOLE, 0, 0, 11)                                                                           \
    X(TEMP0, "temp0", REAL, 300, 0, 1e6)                                                                     \
    X(TEMPI, "tempi", REAL, 0, 0, 1e6)                                                                       \
    X(IG, "ig", WHOLE, -1, -AMBER_MANY, AMBER_MANY)                                                          \
    X(TAUTP, "tautp", REAL, 1, -AMBER_MANY, AMBER_MANY)                                                      \
    X(GAMMA_LN, "gamma_ln", REAL, 0, 0, 1e6)                                                                 \
    X(VRAND, "vrand", WHOLE, 1000, 0, AMBER_MANY)                                                            \
    X(VLIMIT, "vlimit", REAL, 20, -AMBER_MANY, AMBER_MANY)                                                   \
    X(ISCHEME, "ischeme", WHOLE, 0, 0, 1)                                                                    \
    X(ITHERMOSTAT, "ithermostat", WHOLE, 0, 0, 2)                                                            \
    X(THERM_PAR, "therm_par", REAL, -1, -1e6, 1e6)                                                           \
    X(THERM_VOL, "therm_vol", REAL, -1, -1e6, 1e6)                                                           \
    X(NTP, "ntp", WHOLE, 0, 0, 3)                                                                            \
    X(BAROSTAT, "barostat", WHOLE, 1, 1, 2)                                                                  \
    X(BARO_STOCHASTIC, "baro_stochastic", WHOLE, 0, 0, 1)                                                    \
    X(MCBARINT, "mcbarint", WHOLE, 100, 0, 2e9)                                                              \
    X(BAROSCALINGDIR, "baroscalingdir", WHOLE, 0, 0, 3)                                                      \
    X(PRES0, "pres0", REAL, 1, -1e9, 1e9)                                                                    \
    X(COMP, "comp", REAL, 44.6, 0, 1e9)                                                                      \
    X(TAUP, "taup", REAL, 1, -AMBER_MANY, AMBER_MANY)                                                        \
    X(CSURFTEN, "csurften", WHOLE, 0, 0, 3)                                                                  \
    X(GAMMA_TEN, "gamma_ten", REAL, 0, -1e6, 1e6)                                                            \
    X(NINTERFACE, "ninterface", WHOLE, 2, 0, 1000)                                                           \
    X(NTC, "ntc", WHOLE, 1, 1, 3)                                                                            \
    X(NTF, "ntf", WHOLE, 1, 1, 3)                                                                            \
    X(NOSHAKEMASK, "noshakemask", TEXT, 0, 0, 0)                                                             \
    X(JFASTW, "jfastw", WHOLE, 0, 0, 4)                                                                      \
    X(WATNAM, "watnam", TEXT, 0, 0, 0)                                                                       \
    X(OWTNM, "owtnm", TEXT, 0, 0, 0)                                                                         \
    X(HWTNM1, "hwtnm1", TEXT, 0, 0, 0)                                                                       \
    X(HWTNM2, "hwtnm2", TEXT, 0, 0, 0)                                                                       \
    X(NTB, "ntb", WHOLE, 1, 0, 2)                                                                            \
    X(CUT, "cut", REAL, 8, 0, AMBER_MANY)                                                                    \
    X(ES_CUTOFF, "es_cutoff", REAL, 0, 0, AMBER_MANY)                                                        \
    X(VDW_CUTOFF, "vdw_cutoff", REAL, 0, 0, AMBER_MANY)                                                      \
    X(FSWITCH, "fswitch", REAL, -1, -1e6, 1e6)                                                               \
    X(DIELC, "dielc", REAL, 1, -1e6, 1e6)                                                                    \
    X(LJ1264, "lj1264", WHOLE, -1, -1, 1)                                                                    \
    X(IGB, "igb", WHOLE, 0, 0, 8)                                                                            \
    X(INTDIEL, "intdiel", REAL, 1, 1e-6, 1e9)                                                                \
    X(EXTDIEL, "extdiel", REAL, 78.5, 1e-6, 1e9)                                                             \
    X(SALTCON, "saltcon", REAL, 0, 0, 1e3)                                                                   \
    X(GBSA, "gbsa", WHOLE, 0, 0, 3)                                                                          \
    X(SURFACE_TENSION, "surften", REAL, 0.005, -1e6, 1e6)                                                    \
    X(RGBMAX, "rgbmax", REAL, 25, 1, AMBER_MANY)                                                             \
    X(OFFSET, "offset", REAL, 0.09, -1, 1)                                                                   \
    X(GBNECKSCALE, "gbneckscale", REAL, 0.361825, 0, 100)                                                    \
    /* igb=8 for proteins: Nguyen, Roe and Simmerling (2013). */                                             \
    X(SCREEN_H, "sh", REAL, 1.425952, -100, 100)                                                             \
    X(SCREEN_C, "sc", REAL, 1.058554, -100, 100)                                                             \
    X(SCREEN_N, "sn", REAL, 0.733599, -100, 100)                                                             \
    X(SCREEN_O, "so", REAL, 1.061039, -100, 100)                                                             \
    X(SCREEN_S, "ss", REAL, -0.703469, -100, 100)                                                            \
    X(SCREEN_P, "sp", REAL, 0.5, -100, 100)                                                                  \
    X(ALPHA_H, "gbalphah", REAL, 0.788440, -100, 100)                                                        \
    X(BETA_H, "gbbetah", REAL, 0.798699, -100, 100)                                                          \
    X(GAMMA_H, "gbgammah", REAL, 0.437334, -100, 100)                                                        \
    X(ALPHA_C, "gbalphac", REAL, 0.733756, -100, 100)                                                        \
    X(BETA_C, "gbbetac", REAL, 0.506378, -100, 100)                                                          \
    X(GAMMA_C, "gbgammac", REAL, 0.205844, -100, 100)                                                        \
    X(ALPHA_N, "gbalphan", REAL, 0.503364, -100, 100)                                                        \
    X(BETA_N, "gbbetan", REAL, 0.316828, -100, 100)                                                          \
    X(GAMMA_N, "gbgamman", REAL, 0.192915, -100, 100)                                                        \
    X(ALPHA_OS, "gbalphaos", REAL, 0.867814, -100, 100)                                                      \
    X(BETA_OS, "gbbetaos", REAL, 0.876635, -100, 100)                                                        \
    X(GAMMA_OS, "gbgammaos", REAL, 0.387882, -100, 100)                                                      \
    X(ALPHA_P, "gbalphap", REAL, 0.418365, -100, 100)                                                        \
    X(BETA_P, "gbbetap", REAL, 0.290054, -100, 100)                                                          \
    X(GAMMA_P, "gbgammap", REAL, 0.1064245, -100, 100)                                                       \
    X(EFX, "efx", REAL, 0, -1e6, 1e6)                                                                        \
    X(EFY, "efy", REAL, 0, -1e6, 1e6)                                                                        \
    X(EFZ, "efz", REAL, 0, -1e6, 1e6)                                                                        \
    X(EFN, "efn", WHOLE, 0, 0, 1)                                                                            \
    X(ICFE, "icfe", WHOLE, 0, 0, 1)                                                                          \
    X(IFSC, "ifsc", WHOLE, 0, 0, 2)                                                                          \
    X(CLAMBDA, "clambda", REAL, 0, 0, 1)                                                                     \
    X(TIMASK1, "timask1", TEXT, 0, 0, 0)                                                                     \
    X(TIMASK2, "timask2", TEXT, 0, 0, 0)                                                                     \
    X(SCMASK1, "scmask1", TEXT, 0, 0, 0)                                                                     \
    X(SCMASK2, "scmask2", TEXT, 0, 0, 0)                                                                     \
    X(CRGMASK, "crgmask", TEXT, 0, 0, 0)                                                                     \
    X(SCALPHA, "scalpha", REAL, 0.5, 0, 1e3)                                                                 \
    X(SCBETA, "scbeta", REAL, 12, 0, 1e6)                                                                    \
    X(SCEEORDER, "sceeorder", WHOLE, 2, 2, 6)                                                                \
    X(TISHAKE, "tishake", WHOLE, 0, 0, 2)                                                                    \
    X(LOGDVDL, "logdvdl", WHOLE, 0, 0, 1)                                                                    \
    X(IFMBAR, "ifmbar", WHOLE, 0, 0, 1)                                                                      \
    X(MBAR_STATES, "mbar_states", WHOLE, 0, 0, AMBER_MOST_LAMBDAS)                                           \
    X(MBAR_LAMBDA, "mbar_lambda", REAL, 0, 0, 1)                                                             \
    X(BAR_L_MIN, "bar_l_min", REAL, 0.1, 0, 1)                                                               \
    X(BAR_L_MAX, "bar_l_max", REAL, 0.9, 0, 1)                                                               \
    X(BAR_L_INCR, "bar_l_incr", REAL, 0.1, 1e-9, 1)                                                          \
    X(GTI_ADD_SC, "gti_add_sc", WHOLE, 1, 0, 100)                                                            \
    X(GTI_LAM_SCH, "gti_lam_sch", WHOLE, 0, 0, 1)                                                            \
    X(GTI_ELE_SC, "gti_ele_sc", WHOLE, 0, 0, 1)                                                              \
    X(GTI_VDW_SC, "gti_vdw_sc", WHOLE, 0, 0, 1)                                                              \
    X(GTI_ELE_EXP, "gti_ele_exp", WHOLE, 2, 2, 6)                                                            \
    X(GTI_VDW_EXP, "gti_vdw_exp", WHOLE, 6, 2, 6)                                                            \
    X(GTI_SCALE_BETA, "gti_scale_beta", WHOLE, 0, 0, 1)                                                      \
    X(IGAMD, "igamd", WHOLE, 0, 0, 30)                                                                       \
    X(IREST_GAMD, "irest_gamd", WHOLE, 0, 0, 1)                                                              \
    X(IE, "ie", WHOLE, 1, 1, 2)                                                                              \
    X(IEP, "iep", WHOLE, 0, 0, 2)                                                                            \
    X(IED, "ied", WHOLE, 0, 0, 2)                                                                            \
    X(SIGMA0P, "sigma0p", REAL, 6, 0, 1e6)                                                                   \
    X(SIGMA0D, "sigma0d", REAL, 6, 0, 1e6)                                                                   \
    X(NTCMD, "ntcmd", WHOLE, 1000000, 0, AMBER_MANY)                                                         \
    X(NTCMDPREP, "ntcmdprep", WHOLE, 200000, 0, AMBER_MANY)                                                  \
    X(NTEB, "nteb", WHOLE, 1000000, 0, AMBER_MANY)                                                           \
    X(NTEBPREP, "ntebprep", WHOLE, 200000, 0, AMBER_MANY)                                                    \
    X(PLUMED, "plumed", WHOLE, 0, 0, 1)                                                                      \
    X(PLUMEDFILE, "plumedfile", TEXT, 0, 0, 0)                                                               \
    /* Those of &ewald come last. */                                                                         \
    X(NFFT1, "nfft1", WHOLE, 0, 0, 4096)                                                                     \
    X(NFFT2, "nfft2", WHOLE, 0, 0, 4096)                                                                     \
    X(NFFT3, "nfft3", WHOLE, 0, 0, 4096)                                                                     \
    X(GRID_DENSITY, "fft_grids_per_ang", REAL, 1, 0.1, 10)                                                   \
    X(ORDER, "order", WHOLE, 4, 4, 8)                                                                        \
    X(DSUM_TOL, "dsum_tol", REAL, 1e-5, 1e-16, 1e-2)                                                         \
    X(EW_COEFF, "ew_coeff", REAL, 0, 0, 10)                                                                  \
    X(VDWMETH, "vdwmeth", WHOLE, 1, 0, 2)                                                                    \
    X(OPT_INFL, "opt_infl", WHOLE, 1, 0, AMBER_MANY)                                                         \
    X(USE_PME, "use_pme", WHOLE, 1, 0, 1)                                                                    \
    X(EEDMETH, "eedmeth", WHOLE, 1, 1, 6)                                                                    \
    X(CHNGMASK, "chngmask", WHOLE, 1, 0, 1)                                                                  \
    X(FRAMEON, "frameon", WHOLE, 1, 0, 1)                                                                    \
    X(NETFRC, "netfrc", WHOLE, 1, 0, 1)

#define AMBER_KEY(id, ...) AMBER_##id,
typedef enum { AMBER_KEYWORDS(AMBER_KEY) AMBER_KEY_COUNT } amber_key;
#undef AMBER_KEY

typedef struct {
    md_namelist_file file;
    size_t cntrl_line;
    double value[AMBER_KEY_COUNT];
    const md_setting *given[AMBER_KEY_COUNT]; /* NULL for a default */
    double mbar_lambda[AMBER_MOST_LAMBDAS];
    int listed_lambdas;
} amber_mdin;

/* Takes the settings from the parsed file. The error names all that are unsupported or contradictory, with
 * those of &wt and the lines after it. */
md_status amber_read_settings(amber_mdin *mdin, md_error *err);

const char *amber_key_name(amber_key key);

static inline int64_t amber_integer(const amber_mdin *mdin, amber_key key)
{
    return (int64_t)mdin->value[key];
}

/* Without the blanks around it; empty if the setting is not given. */
md_word amber_text(const amber_mdin *mdin, amber_key key);

/* An error at the setting's line that begins "name=value". */
void amber_locate(const amber_mdin *mdin, amber_key key, md_error *err);
#define amber_fail(mdin, key, err, ...) md_fail_at(amber_locate(mdin, key, err), err, __VA_ARGS__)

typedef struct {
    bool broken;
    amber_key key;
    const char *why; /* follows "name=value" */
} amber_rule;

/* Gathers a message for each rule that is broken. */
void amber_check_rules(const amber_mdin *mdin, const amber_rule *rules, size_t count,
                       amber_refusals *refusals);

/* In alchemy.c. It also fills in the defaults that icfe brings. */
void amber_check_alchemy(amber_mdin *mdin, amber_refusals *refusals);

#endif
