#include "dialect/amber/keywords.h"

#include "dialect/amber/coupling.h"
#include "dialect/amber/mask.h"
#include "dialect/amber/nmr.h"
#include "dialect/amber/other_keys.h"
#include "dialect/amber/weights.h"
#include "dialect/spelling.h"

#include <ctype.h>

#define ROW(id, ...) {__VA_ARGS__},
static const struct {
    const char *name;
    enum { WHOLE, REAL, TEXT } kind;
    double initial, least, most;
} table[AMBER_KEY_COUNT] = {AMBER_KEYWORDS(ROW)};

typedef enum { CNTRL, EWALD, LISTS } settings_list;

static const struct {
    amber_key first, end;
    const amber_other_keys *others;
} lists[LISTS] = {{0, AMBER_NFFT1, &amber_other_cntrl_keys},
                  {AMBER_NFFT1, AMBER_KEY_COUNT, &amber_other_ewald_keys}};

const char *amber_key_name(amber_key key)
{
    return table[key].name;
}

void amber_locate(const amber_mdin *mdin, amber_key key, md_error *err)
{
    if (table[key].kind == TEXT)
        md_error_prefix(err, "%s ", table[key].name);
    else
        md_error_prefix(err, "%s=%.10g ", table[key].name, mdin->value[key]);
    md_namelist_locate(&mdin->file, mdin->given[key] ? mdin->given[key]->line : mdin->cntrl_line, err);
}

md_word amber_text(const amber_mdin *mdin, amber_key key)
{
    md_word text = mdin->given[key] ? mdin->given[key]->value : md_word_of("");
    while (text.length && isspace((unsigned char)*text.at))
        text.at++, text.length--;
    while (text.length && isspace((unsigned char)text.at[text.length - 1]))
        text.length--;
    return text;
}

static md_status set_key(amber_mdin *mdin, amber_key key, const md_setting *setting, md_error *err)
{
    if (key == AMBER_MBAR_LAMBDA && setting->element < AMBER_MOST_LAMBDAS) {
        mdin->given[key] = setting;
        mdin->listed_lambdas =
            setting->element < mdin->listed_lambdas ? mdin->listed_lambdas : setting->element + 1;
        return md_setting_number(&mdin->file, setting, false, 0, 1, &mdin->mbar_lambda[setting->element],
                                 err);
    }
    if (setting->element > 0)
        return md_namelist_fail(&mdin->file, setting->line, err,
                                "%s takes one value, but \"%.*s\" follows; a comment begins with !",
                                setting->name, MD_WORD_ARGS(setting->value));
    double value = 0;
    if (table[key].kind != TEXT)
        MD_TRY(md_setting_number(&mdin->file, setting, table[key].kind == WHOLE, table[key].least,
                                 table[key].most, &value, err));
    mdin->given[key] = setting;
    mdin->value[key] = value;
    return MD_OK;
}

static md_status take_setting(amber_mdin *mdin, settings_list list, const md_setting *setting, md_error *err)
{
    const amber_other_keys *others = lists[list].others;
    for (amber_key key = lists[list].first; key < lists[list].end; key++)
        if (md_word_is(md_word_of(setting->name), table[key].name))
            return set_key(mdin, key, setting, err);
    for (int allowed = 0; allowed < 2; allowed++) {
        double value;
        if (!md_is_among(others->held_at[allowed], setting->name))
            continue;
        if (md_word_real(setting->value, &value) && value == allowed)
            return MD_OK;
        return md_namelist_fail(&mdin->file, setting->line, err, "%s=%.*s is not supported", setting->name,
                                MD_WORD_ARGS(setting->value));
    }
    if (md_is_among(others->tuning, setting->name) || md_is_among(others->dormant, setting->name))
        return MD_OK;
    md_spelling spelling = {.typed = setting->name};
    for (amber_key key = lists[list].first; key < lists[list].end; key++)
        md_spelling_offer(&spelling, table[key].name);
    md_spelling_offer(&spelling, others->tuning);
    const bool near = spelling.nearest.length && spelling.edits <= 2;
    return md_namelist_fail(&mdin->file, setting->line, err, "%s is unknown in &%s, or not supported%s%.*s%s",
                            setting->name, others->list, near ? "; did you mean " : "",
                            MD_WORD_ARGS(near ? spelling.nearest : md_word_of("")), near ? "?" : "");
}

/* Only the last time that a name is set counts. */
static md_status take_list(amber_mdin *mdin, settings_list which, const md_namelist *list,
                           amber_refusals *refusals, md_error *err)
{
    const md_setting *setting = mdin->file.settings.at;
    const int32_t first = (int32_t)list->first, end = (int32_t)(list->first + list->count);
    md_map last = {0};
    md_status status = MD_OK;
    for (int32_t s = first; status == MD_OK && s < end; s++)
        if (!setting[s].element)
            status = md_map_put(&last, md_any_case_key(md_word_of(setting[s].name)), s, err);
    for (int32_t s = first; status == MD_OK && s < end; s++)
        if (s >= md_map_get(&last, md_any_case_key(md_word_of(setting[s].name))))
            amber_gather(refusals, take_setting(mdin, which, &setting[s], err), err);
    md_map_free(&last);
    return status;
}

static md_status take_lists(amber_mdin *mdin, amber_refusals *refusals, md_error *err)
{
    const md_namelist_file *file = &mdin->file;
    size_t line[LISTS] = {0};
    for (size_t n = 0; n < file->lists.count; n++) {
        const md_namelist *list = &file->lists.at[n];
        const int which = md_place_among("cntrl ewald", list->name);
        if (which < 0)
            amber_gather(refusals, amber_check_other_list(file, list, err), err);
        /* Amber reads only the first of each. */
        if (which < 0 || line[which])
            continue;
        line[which] = list->line;
        MD_TRY(take_list(mdin, (settings_list)which, list, refusals, err));
    }
    mdin->cntrl_line = line[CNTRL];
    return line[CNTRL] ? MD_OK : md_fail(err, MD_BAD_INPUT, "%s: there is no &cntrl", file->text.path);
}

static void derive_pair_defaults(amber_mdin *mdin)
{
    double *value = mdin->value;
    if (!mdin->given[AMBER_NTB])
        value[AMBER_NTB] = value[AMBER_IGB] ? 0 : value[AMBER_NTP] ? 2 : 1;
    if (!mdin->given[AMBER_CUT] || value[AMBER_CUT] == 0)
        value[AMBER_CUT] = value[AMBER_VDW_CUTOFF] ? value[AMBER_VDW_CUTOFF] : value[AMBER_IGB] ? 9999 : 8;
    if (!value[AMBER_ES_CUTOFF])
        value[AMBER_ES_CUTOFF] = value[AMBER_CUT];
    if (!mdin->given[AMBER_OFFSET] && value[AMBER_IGB] == 8)
        value[AMBER_OFFSET] = 0.195141;
    if (!mdin->given[AMBER_GBNECKSCALE] && value[AMBER_IGB] == 8)
        value[AMBER_GBNECKSCALE] = 0.826836;
    if (!mdin->given[AMBER_EEDMETH] && !value[AMBER_NTB])
        value[AMBER_EEDMETH] = 4;
    if (value[AMBER_DIELC] <= 0)
        value[AMBER_DIELC] = 1;
    if (value[AMBER_FSWITCH] > 0)
        value[AMBER_VDWMETH] = 0;
}

static void derive_dynamics_defaults(amber_mdin *mdin)
{
    static const amber_key off_in_minimisation[] = {AMBER_IREST,   AMBER_NTWV,        AMBER_NTWF,
                                                    AMBER_NTWE,    AMBER_NTT,         AMBER_NTP,
                                                    AMBER_ISCHEME, AMBER_ITHERMOSTAT, AMBER_BARO_STOCHASTIC};
    double *value = mdin->value;
    if (value[AMBER_TAUTP] <= 0)
        value[AMBER_TAUTP] = 0.2;
    if (value[AMBER_TAUP] <= 0)
        value[AMBER_TAUP] = 0.2;
    if (value[AMBER_COMP] == 0 && value[AMBER_BAROSTAT] == 2)
        value[AMBER_COMP] = table[AMBER_COMP].initial;
    if (value[AMBER_IG] < -1) /* only -1 asks for a fresh seed */
        value[AMBER_IG] = -value[AMBER_IG];
    if (value[AMBER_NTR] || value[AMBER_IBELLY] || value[AMBER_NSCM] < 0)
        value[AMBER_NSCM] = 0;
    if (value[AMBER_NTR])
        value[AMBER_NETFRC] = 0;
    if (amber_text(mdin, AMBER_NOSHAKEMASK).length)
        value[AMBER_NTF] = 1;
    if (value[AMBER_JAR])
        value[AMBER_NMROPT] = 1;
    if (!value[AMBER_IMIN])
        return;
    for (size_t k = 0; k < sizeof off_in_minimisation / sizeof *off_in_minimisation; k++)
        value[off_in_minimisation[k]] = 0;
    if (value[AMBER_DT] == 0)
        value[AMBER_DT] = table[AMBER_DT].initial;
}

void amber_check_rules(const amber_mdin *mdin, const amber_rule *rules, size_t count,
                       amber_refusals *refusals)
{
    md_error cause;
    for (size_t r = 0; r < count; r++)
        if (rules[r].broken)
            amber_gather(refusals, amber_fail(mdin, rules[r].key, &cause, "%s", rules[r].why), &cause);
}

static void refuse_contradictions(const amber_mdin *mdin, amber_refusals *refusals)
{
    const double *v = mdin->value;
    const bool merged = v[AMBER_NTWX] && v[AMBER_IOUTFM], born = v[AMBER_IGB] && v[AMBER_IGB] != 6;
    const amber_rule rules[] = {
        {v[AMBER_IMIN] > 1 && v[AMBER_IMIN] < 5, AMBER_IMIN, "is not supported; 0, 1 and 5 are"},
        {v[AMBER_IREST] && v[AMBER_NTX] < 4, AMBER_IREST, "needs the velocities that ntx=5 reads"},
        {v[AMBER_DT] < 1e-12, AMBER_DT, "must be at least 1e-12"},
        {v[AMBER_NTF] > v[AMBER_NTC], AMBER_NTF, "leaves out bonds that ntc does not constrain"},
        {v[AMBER_IGB] == 3 || v[AMBER_IGB] == 4, AMBER_IGB, "is not supported; 1, 2 and 5 to 8 are"},
        {v[AMBER_IGB] && v[AMBER_NTB], AMBER_IGB, "needs ntb=0"},
        {v[AMBER_GBSA] > 1, AMBER_GBSA, "is not supported; 0 and 1 are"},
        {v[AMBER_GBSA] == 1 && !v[AMBER_IGB], AMBER_GBSA, "needs igb"},
        {v[AMBER_IGB] && v[AMBER_DIELC] != 1, AMBER_DIELC, "cannot be used with igb; set intdiel"},
        {v[AMBER_FSWITCH] >= v[AMBER_CUT], AMBER_FSWITCH, "must be less than cut"},
        {v[AMBER_VDW_CUTOFF] && v[AMBER_VDW_CUTOFF] != v[AMBER_CUT], AMBER_VDW_CUTOFF, "contradicts cut"},
        {v[AMBER_ES_CUTOFF] > v[AMBER_CUT], AMBER_ES_CUTOFF, "must not be above vdw_cutoff"},
        {v[AMBER_ES_CUTOFF] < v[AMBER_CUT] && !v[AMBER_NTB], AMBER_ES_CUTOFF, "needs a periodic box"},
        {v[AMBER_NTB] && v[AMBER_VDWMETH] > 1, AMBER_VDWMETH, "is not supported; 0 and 1 are"},
        {v[AMBER_NTB] && !v[AMBER_USE_PME], AMBER_USE_PME, "is not supported in a periodic box"},
        {v[AMBER_NTB] && v[AMBER_EEDMETH] > 3, AMBER_EEDMETH,
         "is not supported in a periodic box; 1 to 3 are"},
        {!v[AMBER_NTB] && !v[AMBER_IGB] && v[AMBER_EEDMETH] != 4, AMBER_EEDMETH,
         "is not supported without a box; 4 is"},
        {v[AMBER_IBELLY] && born, AMBER_IBELLY, "is not supported in generalized Born solvent"},
        {amber_mask_measures(amber_text(mdin, AMBER_NOSHAKEMASK)), AMBER_NOSHAKEMASK,
         "cannot select by distance"},
        {v[AMBER_EFN] && !v[AMBER_NTB], AMBER_EFN, "needs a periodic box"},
        {v[AMBER_NTWV] < 0 && !merged, AMBER_NTWV, "needs ntwx above 0 and ioutfm=1"},
        {v[AMBER_NTWF] < 0 && !merged, AMBER_NTWF, "needs ntwx above 0 and ioutfm=1"},
    };
    amber_check_rules(mdin, rules, sizeof rules / sizeof *rules, refusals);
}

md_status amber_read_settings(amber_mdin *mdin, md_error *err)
{
    amber_refusals refusals = {0};
    for (amber_key key = 0; key < AMBER_KEY_COUNT; key++)
        mdin->value[key] = table[key].initial;
    MD_TRY(take_lists(mdin, &refusals, err));
    derive_pair_defaults(mdin);
    derive_dynamics_defaults(mdin);
    amber_check_alchemy(mdin, &refusals);
    refuse_contradictions(mdin, &refusals);
    amber_check_coupling(mdin, &refusals);
    amber_check_weights(mdin, &refusals);
    amber_check_redirections(mdin, &refusals);
    return amber_refuse_gathered(&refusals, err);
}
