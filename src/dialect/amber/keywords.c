#include "dialect/amber/keywords.h"

#include "dialect/spelling.h"

#include <stdio.h>

#define ROW(id, ...) {__VA_ARGS__},
static const struct {
    const char *name;
    enum { WHOLE, REAL, TEXT } kind;
    double initial, least, most;
} table[AMBER_KEY_COUNT] = {AMBER_KEYWORDS(ROW)};

static const struct {
    const char *name;
    amber_key first, end;
    const char *ignored; /* they tune Amber's own algorithms, or belong to a feature that is off */
    const char *only[2]; /* refused unless 0; unless 1 */
} lists[] = {
    {"cntrl",
     0,
     AMBER_NFFT1,
     "nsnb tol jfastw watnam owtnm hwtnm1 hwtnm2 ncyc dx0 dxm dele mcbarint ntrx ndfmin "
     "mdinfo_flush_interval mdout_flush_interval nrespai rbornstat surften bellymask tgtrmsd tgtmdfrc "
     "tgtfitmask "
     "tgtrmsmask clambda klambda scalpha scbeta logdvdl timask1 timask2 scmask1 scmask2 scmask crgmask "
     "ntcnstph "
     "solvph ntrelax ntcnste solve ntrelaxe ethreshp alphap ethreshd alphad tsgavg tempsg sgft fcap arad "
     "pencut ipnlty mxsub scalm tausw iscale noeskp nkija sinrtau ntwrism mbar_states mbar_lambda",
     {"ibelly ifqnt icfe ifsc ifmbar icnstph icnste iamd igamd isgld ips ipol ipb inp irism gbsa alpb "
      "idecomp "
      "itgtmd jar infe plumed ivcap iesp ievb ipimd ineb numexchg ntn iemap ramdint scaledmd imcdo mcwat "
      "effreq efphase rdt plj1264 iamoeba iextpot ntwc iphmd ireaf ithermostat therm_par",
      ""}},
    {"ewald",
     AMBER_NFFT1,
     AMBER_KEY_COUNT,
     "skinnb nbflag nbtell verbose eedtbdns rsum_tol column_fft skin_permit block_fft fft_blk_y_divisor "
     "excl_recip excl_master atm_redist_freq maxexp mlimit indmeth diptol maxiter dipmass diptau irstdip "
     "scaldip",
     {"ew_type", "use_pme eedmeth frameon chngmask"}}};

/* The first two are read elsewhere. The others act only through a setting of &cntrl that is refused. */
static const char other_lists[] = "wt rst qmmm pb rism";

const char *amber_key_name(amber_key key)
{
    return table[key].name;
}

void amber_locate(const amber_mdin *mdin, amber_key key, md_error *err)
{
    md_error_prefix(err, "%s=%.10g ", table[key].name, mdin->value[key]);
    md_namelist_locate(&mdin->file, mdin->given[key] ? mdin->given[key]->line : mdin->cntrl_line, err);
}

static md_status set_key(amber_mdin *mdin, amber_key key, const md_setting *setting, md_error *err)
{
    if (setting->element > 0)
        return md_namelist_fail(&mdin->file, setting->line, err,
                                "%s takes one value, but \"%.*s\" follows; a comment begins with !",
                                setting->name, MD_WORD_ARGS(setting->value));
    mdin->given[key] = setting;
    return table[key].kind == TEXT
               ? MD_OK
               : md_setting_number(&mdin->file, setting, table[key].kind == WHOLE, table[key].least,
                                   table[key].most, &mdin->value[key], err);
}

static md_status take_setting(amber_mdin *mdin, int list, const md_setting *setting, md_error *err)
{
    for (amber_key key = lists[list].first; key < lists[list].end; key++)
        if (md_word_is(md_word_of(setting->name), table[key].name))
            return set_key(mdin, key, setting, err);
    for (int allowed = 0; allowed < 2; allowed++) {
        double value;
        if (md_place_among(lists[list].only[allowed], setting->name) < 0)
            continue;
        if (md_word_real(setting->value, &value) && value == allowed)
            return MD_OK;
        return md_namelist_fail(&mdin->file, setting->line, err, "%s=%.*s is not supported", setting->name,
                                MD_WORD_ARGS(setting->value));
    }
    if (md_place_among(lists[list].ignored, setting->name) >= 0 ||
        (md_word_is(md_word_of(setting->name), "noshakemask") && !setting->value.length))
        return MD_OK;
    md_spelling spelling = {.typed = setting->name};
    for (amber_key key = lists[list].first; key < lists[list].end; key++)
        md_spelling_offer(&spelling, table[key].name);
    md_spelling_offer(&spelling, lists[list].ignored);
    const bool near = spelling.nearest.length && spelling.edits <= 2;
    return md_namelist_fail(&mdin->file, setting->line, err, "%s is unknown in &%s, or not supported%s%.*s%s",
                            setting->name, lists[list].name, near ? "; did you mean " : "",
                            MD_WORD_ARGS(near ? spelling.nearest : md_word_of("")), near ? "?" : "");
}

static md_status take_lists(amber_mdin *mdin, md_error *err)
{
    const md_namelist_file *file = &mdin->file;
    size_t line[2] = {0, 0};
    for (size_t n = 0; n < file->lists.count; n++) {
        const md_namelist *list = &file->lists.at[n];
        const int which = md_place_among("cntrl ewald", list->name);
        if (which < 0 && md_place_among(other_lists, list->name) < 0)
            return md_namelist_fail(file, list->line, err, "&%s is unknown, or not supported", list->name);
        /* Amber reads only the first of each. */
        if (which < 0 || line[which])
            continue;
        line[which] = list->line;
        for (size_t s = list->first; s < list->first + list->count; s++)
            MD_TRY(take_setting(mdin, which, &file->settings.at[s], err));
    }
    mdin->cntrl_line = line[0];
    return line[0] ? MD_OK : md_fail(err, MD_BAD_INPUT, "%s: there is no &cntrl", file->text.path);
}

static void derive_defaults(amber_mdin *mdin)
{
    double *value = mdin->value;
    if (!mdin->given[AMBER_NTB])
        value[AMBER_NTB] = value[AMBER_IGB] ? 0 : value[AMBER_NTP] ? 2 : 1;
    if (!mdin->given[AMBER_CUT] || value[AMBER_CUT] == 0)
        value[AMBER_CUT] = value[AMBER_IGB] ? 9999 : 8;
    if (!mdin->given[AMBER_OFFSET] && value[AMBER_IGB] == 8)
        value[AMBER_OFFSET] = 0.195141;
    static const amber_key zero_means_default[] = {AMBER_DIELC, AMBER_TAUTP, AMBER_TAUP, AMBER_COMP};
    for (int i = 0; i < 4; i++)
        if (value[zero_means_default[i]] == 0)
            value[zero_means_default[i]] = table[zero_means_default[i]].initial;
    if (value[AMBER_NTR])
        value[AMBER_NSCM] = value[AMBER_NETFRC] = 0;
    if (value[AMBER_FSWITCH] > 0)
        value[AMBER_VDWMETH] = 0;
    if (value[AMBER_IMIN])
        value[AMBER_IREST] = value[AMBER_NTWV] = value[AMBER_NTWF] = value[AMBER_NTWE] = value[AMBER_NTT] =
            value[AMBER_NTP] = 0;
}

static md_status refuse_contradictions(const amber_mdin *mdin, md_error *err)
{
    const double *v = mdin->value;
    const bool dynamics = !v[AMBER_IMIN], merged = v[AMBER_NTWX] && v[AMBER_IOUTFM];
    const struct {
        bool broken;
        amber_key key;
        const char *why;
    } rules[] = {
        {v[AMBER_IREST] && v[AMBER_NTX] < 4, AMBER_IREST, "needs the velocities that ntx=5 reads"},
        {v[AMBER_NTT] > 3 && v[AMBER_NTT] != 11, AMBER_NTT, "is not supported; 0 to 3 and 11 are"},
        {dynamics && v[AMBER_GAMMA_LN] > 0 && v[AMBER_NTT] != 3, AMBER_GAMMA_LN, "needs ntt=3"},
        {v[AMBER_NTF] > v[AMBER_NTC], AMBER_NTF, "leaves out bonds that ntc does not constrain"},
        {v[AMBER_IGB] == 3 || v[AMBER_IGB] == 4, AMBER_IGB, "is not supported; 1, 2 and 5 to 8 are"},
        {v[AMBER_IGB] && v[AMBER_NTB], AMBER_IGB, "needs ntb=0"},
        {v[AMBER_IGB] && v[AMBER_DIELC] != 1, AMBER_DIELC, "cannot be used with igb; set intdiel"},
        {v[AMBER_NTP] && v[AMBER_NTB] != 2, AMBER_NTP, "needs ntb=2"},
        {dynamics && !v[AMBER_NTP] && v[AMBER_NTB] == 2, AMBER_NTB, "needs ntp=1, 2 or 3"},
        {v[AMBER_NTP] == 3 && !v[AMBER_CSURFTEN], AMBER_NTP, "needs csurften=3"},
        {v[AMBER_NTP] && v[AMBER_CSURFTEN] && v[AMBER_CSURFTEN] != 3, AMBER_CSURFTEN,
         "is not supported; interfaces must lie in the xy plane"},
        {dynamics && v[AMBER_CSURFTEN] && v[AMBER_NTP] == 1, AMBER_CSURFTEN, "needs ntp=2 or 3"},
        {dynamics && v[AMBER_BAROSCALINGDIR] && v[AMBER_NTP] != 2, AMBER_BAROSCALINGDIR, "needs ntp=2"},
        {v[AMBER_FSWITCH] >= v[AMBER_CUT], AMBER_FSWITCH, "must be less than cut"},
        {v[AMBER_EFN] && !v[AMBER_NTB], AMBER_EFN, "needs a periodic box"},
        {v[AMBER_NTWV] < 0 && !merged, AMBER_NTWV, "needs ntwx above 0 and ioutfm=1"},
        {v[AMBER_NTWF] < 0 && !merged, AMBER_NTWF, "needs ntwx above 0 and ioutfm=1"},
        {v[AMBER_NTT] == 2 && amber_integer(mdin, AMBER_VRAND) % amber_integer(mdin, AMBER_NRESPA),
         AMBER_VRAND, "must be a multiple of nrespa"},
    };
    for (size_t r = 0; r < sizeof rules / sizeof *rules; r++)
        if (rules[r].broken)
            return amber_fail(mdin, rules[r].key, err, "%s", rules[r].why);
    return MD_OK;
}

md_status amber_read_settings(amber_mdin *mdin, md_error *err)
{
    for (amber_key key = 0; key < AMBER_KEY_COUNT; key++)
        mdin->value[key] = table[key].initial;
    MD_TRY(take_lists(mdin, err));
    derive_defaults(mdin);
    return refuse_contradictions(mdin, err);
}
