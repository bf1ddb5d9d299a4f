/* icfe: the settings of thermodynamic integration, and what it adds to mdout. */
#include "dialect/amber/session.h"

#include "dialect/spelling.h"
#include "model/well.h"
#include "terms/alchemy/term_laws.h"

#include <math.h>

#define RULE " ------------------------------------------------------------------------------\n"

/* These would change the Hamiltonian. Each list has the value at which they do not; the first may be empty.
 */
static const char *const unsupported[2] = {
    "scgamma dvdl_norest dynlmb scmask ti_vdw_mask sc_bond_mask1 sc_bond_mask2 sc_angle_mask1 sc_angle_mask2 "
    "sc_torsion_mask1 sc_torsion_mask2 ifmbar_net gti_bat_sc gti_cut_sc gti_ele_gauss gti_heating "
    "gti_vdw_cap emil_sc",
    "klambda gti_chg_keep gti_cut"};

static void refuse_unsupported(const amber_mdin *mdin, amber_refusals *refusals)
{
    for (const md_setting *s = mdin->file.settings.at;
         s && s < mdin->file.settings.at + mdin->file.settings.count; s++)
        for (int allowed = 0; allowed < 2; allowed++) {
            double value;
            md_error cause;
            if (md_is_among(unsupported[allowed], s->name) && s->value.length &&
                !(md_word_real(s->value, &value) && value == allowed))
                amber_gather(refusals,
                             md_namelist_fail(&mdin->file, s->line, &cause, "%s=%.*s is not supported",
                                              s->name, MD_WORD_ARGS(s->value)),
                             &cause);
        }
}

void amber_check_alchemy(amber_mdin *mdin, amber_refusals *refusals)
{
    double *v = mdin->value;
    const bool on = v[AMBER_ICFE], listed = mdin->given[AMBER_MBAR_LAMBDA];
    const double spread = floor((v[AMBER_BAR_L_MAX] - v[AMBER_BAR_L_MIN]) / v[AMBER_BAR_L_INCR] + 1e-6) + 1;
    if (!mdin->given[AMBER_MBAR_STATES] || !listed)
        v[AMBER_MBAR_STATES] = listed ? mdin->listed_lambdas : fmin(fmax(spread, 0), AMBER_MOST_LAMBDAS);
    for (int s = 0; !listed && s < v[AMBER_MBAR_STATES]; s++)
        mdin->mbar_lambda[s] = fmin(v[AMBER_BAR_L_MIN] + s * v[AMBER_BAR_L_INCR], 1);
    for (amber_key key = AMBER_GTI_ELE_SC; key <= AMBER_GTI_VDW_SC; key++)
        v[key] = mdin->given[key] ? v[key] : v[AMBER_GTI_LAM_SCH];
    if (!mdin->given[AMBER_GTI_ELE_EXP])
        v[AMBER_GTI_ELE_EXP] = v[AMBER_SCEEORDER];
    if (on)
        v[AMBER_NTF] = 1, refuse_unsupported(mdin, refusals);
    const amber_rule rules[] = {
        {!on && v[AMBER_IFSC], AMBER_IFSC, "needs icfe=1"},
        {!on && v[AMBER_IFMBAR], AMBER_IFMBAR, "needs icfe=1"},
        {on && v[AMBER_IFSC] > 1, AMBER_IFSC, "is not supported; 0 and 1 are"},
        {on && v[AMBER_IBELLY], AMBER_IBELLY, "is not supported with icfe=1"},
        {on && v[AMBER_IGB], AMBER_IGB, "is not supported with icfe=1"},
        {on && v[AMBER_GTI_ADD_SC] > 2 && v[AMBER_GTI_ADD_SC] != 5 && v[AMBER_GTI_ADD_SC] != 6,
         AMBER_GTI_ADD_SC, "is not supported; 0, 1, 2, 5 and 6 are"},
        {on && (int)v[AMBER_GTI_ELE_EXP] % 2, AMBER_GTI_ELE_EXP, "is not supported; 2, 4 and 6 are"},
        {on && (int)v[AMBER_GTI_VDW_EXP] % 2, AMBER_GTI_VDW_EXP, "is not supported; 2, 4 and 6 are"},
        {v[AMBER_IFMBAR] && listed && v[AMBER_MBAR_STATES] > mdin->listed_lambdas, AMBER_MBAR_STATES,
         "is more than mbar_lambda lists"},
        {v[AMBER_IFMBAR] && !listed && (spread < 1 || spread > AMBER_MOST_LAMBDAS), AMBER_BAR_L_INCR,
         "must give from 1 to 256 states"}};
    amber_check_rules(mdin, rules, sizeof rules / sizeof *rules, refusals);
}

md_soft_core amber_soft_core(const amber_mdin *mdin)
{
    const double *v = mdin->value;
    const bool scaled = v[AMBER_GTI_SCALE_BETA];
    return (md_soft_core){.cuts_true_distance = true,
                          .softens_screened = v[AMBER_NTB] != 0,
                          .by_sigma = {scaled, true},
                          .power = {(int32_t)v[AMBER_GTI_ELE_EXP], (int32_t)v[AMBER_GTI_VDW_EXP]},
                          .alpha = {v[AMBER_SCBETA], v[AMBER_SCALPHA]},
                          .least_sigma = scaled ? 2 : 0,
                          .default_sigma = 2};
}

static double stepped(bool smooth, bool slope, double x)
{
    if (!smooth)
        return slope ? 1 : x;
    return slope ? 30 * pow(x * (1 - x), 2) : pow(x, 3) * (10 + x * (6 * x - 15));
}

/* The blend at lambda, or its slope by lambda. */
static md_blend blend_at(const amber_mdin *mdin, double lambda, bool slope)
{
    md_blend blend = {0};
    for (int s = 0; s < MD_SIDES; s++) {
        const double own = s ? lambda : 1 - lambda, sign = slope && !s ? -1 : 1;
        for (int a = 0; a < MD_ASPECTS; a++)
            blend.weight[a][s] = sign * stepped(mdin->value[AMBER_GTI_LAM_SCH], slope, own);
        for (int a = 0; a < MD_SOFT_ASPECTS; a++)
            blend.softness[a][s] =
                (slope ? -sign : 1) * stepped(mdin->value[AMBER_GTI_ELE_SC + a], slope, 1 - own);
    }
    return blend;
}

md_blend amber_blend(const amber_mdin *mdin, double lambda)
{
    return blend_at(mdin, lambda, false);
}

static md_status measure_soft_cores(amber_session *session, amber_alchemy_sample *sample, md_error *err)
{
    const amber_alchemy *all = &session->alchemy;
    md_job *job = session->job;
    md_vec dual[3];
    if (!all->soft_terms.count && !all->soft_pairs.count)
        return MD_OK;
    MD_TRY(md_simulation_get_state(job->simulation, &job->state, false, err));
    md_cell_dual(&job->state.cell, dual);
    for (const md_changing_term *t = all->soft_terms.at; t && t < all->soft_terms.at + all->soft_terms.count;
         t++)
        sample->soft[t->side][t->energy] += md_changing_law(t->form, t->atom[3] >= 0, t->parameter[1],
                                                            md_inner_coordinate(t->atom, &job->state, dual))
                                                .energy;
    for (const amber_soft_pair *p = all->soft_pairs.at; p && p < all->soft_pairs.at + all->soft_pairs.count;
         p++) {
        const int32_t ends[4] = {p->pair.atom[0], p->pair.atom[1], -1, -1};
        const double r = md_inner_coordinate(ends, &job->state, dual), r6 = pow(r, -6);
        sample->soft[p->side][p->is_14 ? MD_E_LJ_14 : MD_E_LJ] += (p->pair.c12 * r6 - p->pair.c6) * r6;
        sample->soft[p->side][p->is_14 ? MD_E_COULOMB_14 : MD_E_COULOMB] +=
            job->protocol.interactions.coulomb_constant * p->pair.charge_product / r;
    }
    return MD_OK;
}

md_status amber_sample_alchemy(amber_session *session, bool prints, md_measurement *m,
                               amber_alchemy_sample *sample, md_error *err)
{
    const amber_mdin *mdin = &session->mdin;
    const md_blend rate = blend_at(mdin, mdin->value[AMBER_CLAMBDA], true);
    md_blend slope, other[AMBER_MOST_LAMBDAS];
    md_blend_gap gap[AMBER_MOST_LAMBDAS];
    sample->states = prints && mdin->value[AMBER_IFMBAR] ? (int)mdin->value[AMBER_MBAR_STATES] : 0;
    for (int s = 0; s < sample->states; s++)
        other[s] = blend_at(mdin, mdin->mbar_lambda[s], false);
    MD_TRY(md_simulation_alchemy(session->job->simulation,
                                 &(md_alchemy_request){&slope, sample->states, other, gap, false}, err));
    MD_TRY(measure_soft_cores(session, sample, err));
    for (int s = 0; s < MD_SIDES; s++) {
        for (int a = 0; a < MD_ASPECTS; a++)
            sample->slope += slope.weight[a][s] * rate.weight[a][s];
        for (int a = 0; a < MD_SOFT_ASPECTS; a++)
            sample->slope += sample->core_slope[s][a] = slope.softness[a][s] * rate.softness[a][s];
        for (int e = 0; e < MD_E_COUNT; e++)
            m->energy[e] -= sample->soft[s][e], m->potential -= sample->soft[s][e];
    }
    for (int e = 0; e < MD_E_COUNT; e++) /* or what rounding leaves is printed as -0.0000 */
        m->energy[e] = fabs(m->energy[e]) < 5e-5 ? 0 : m->energy[e];
    for (int s = 0; s < sample->states; s++)
        sample->energy[s] = m->potential + md_gap_total(&gap[s]);
    return MD_OK;
}

void amber_print_lambdas(const amber_session *session)
{
    const amber_mdin *mdin = &session->mdin;
    FILE *out = session->job->log;
    const int states = (int)mdin->value[AMBER_MBAR_STATES];
    if (!mdin->value[AMBER_IFMBAR])
        return;
    fprintf(out,
            "\nFEP MBAR options:\n     ifmbar  =        1,  bar_intervall = %8.0f\n     mbar_states = %8d\n\n"
            "    MBAR - lambda values considered:\n%8d total: ",
            mdin->value[AMBER_NTPR], states, states);
    for (int s = 0; s < states; s++)
        fprintf(out, " %6.4f", mdin->mbar_lambda[s]);
    fprintf(out, "\n    Extra energies will be computed %6.0f times.\n",
            floor((double)session->steps / fmax(mdin->value[AMBER_NTPR], 1)));
}

void amber_print_states(FILE *out, const amber_session *session, const amber_alchemy_sample *sample)
{
    for (int s = 0; s < sample->states; s++)
        fprintf(out, "%sEnergy at %6.4f = %15.6f\n%s", s ? "" : "\nMBAR Energy analysis:\n",
                session->mdin.mbar_lambda[s], sample->energy[s], s + 1 < sample->states ? "" : RULE);
}

void amber_print_soft_core(FILE *out, const amber_session *session, const amber_alchemy_sample *sample,
                           int side)
{
    const double *e = sample->soft[side], *slope = sample->core_slope[side];
    double total = 0;
    if (!session->alchemy.soft_atoms[side])
        return;
    for (int part = 0; part < MD_E_COUNT; part++)
        total += e[part];
    fprintf(out,
            "  Softcore part of the system: %6zu atoms\n"
            " SC_EPtot   = %14.4f\n"
            " SC_BOND= %14.4f  SC_ANGLE= %14.4f  SC_DIHED   = %14.4f\n"
            " SC_14NB= %14.4f  SC_14EEL= %14.4f  SC_VDW     = %14.4f\n"
            " SC_EEL = %14.4f\n"
            " SC_EEL_DER= %11.4f  SC_VDW_DER= %12.4f  SC_DERIV   = %14.4f\n" RULE "\n",
            session->alchemy.soft_atoms[side], total, e[MD_E_BOND], e[MD_E_ANGLE],
            e[MD_E_TORSION] + e[MD_E_IMPROPER_PERIODIC], e[MD_E_LJ_14], e[MD_E_COULOMB_14], e[MD_E_LJ],
            e[MD_E_COULOMB], slope[0], slope[1], slope[0] + slope[1]);
}
