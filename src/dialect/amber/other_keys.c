#include "dialect/amber/other_keys.h"

#include "dialect/spelling.h"

const amber_other_keys amber_other_cntrl_keys = {
    .list = "cntrl",
    .held_at =
        {"alpb effreq efphase emil_do_calc iamd iamoeba icnste icnstph idecomp idegauss idssp "
         "iemap iesp ievb iextpot ifcr ifqnt ifsams igamdlag ilrt ilscivr ineb infe "
         "ionstepvelocities ipb ipgm iphmd ipimd ipol ips ireaf irism iscale isgld itgtmd itimass ivcap ivm "
         "iyammp mcwat n3b nion ntwc plj1264 ramdint reweight scaledmd vdwmodel vv",
         "npscal vdwscale"},
    .tuning = "amber7_compat amber8_mdout_format cut_inner dbg_atom_redistribution dele dtemp dxm "
              "ene_avg_sampling heat imcdo irandom isynctraj lastist lastrst loadbal_verbose "
              "mdinfo_flush_interval mdout_flush_interval midpoint nconp ndfmin no_intermolecular_bonds nrc "
              "nrespai nsnb ntcc ntcx ntn ntpp ntrx pencut profile_mpi rbornstat taur tol",
    .dormant =
        /* Other solvents and caps */
    "arad inp ala arg asn asp cys gln glu gly his hip ile leu lys met phe pro ser thr "
    "triptophan tyr valine bb cutcap fcap xcap ycap zcap forth xlorth ylorth zlorth xorth yorth "
    "zorth mipsx mipsy mipsz mipso gridips raips dvbips "
    /* Free energy; see alchemy.c */
    "klambda scgamma dvdl_norest dynlmb scmask ti_vdw_mask sc_bond_mask1 sc_bond_mask2 sc_angle_mask1 "
    "sc_angle_mask2 sc_torsion_mask1 sc_torsion_mask2 bar_intervall ifmbar_net gremd_acyc gti_bat_sc "
    "gti_chg_keep gti_cpu_output gti_cut gti_cut_sc gti_cut_sc_on gti_cut_sc_off gti_ele_gauss "
    "gti_eq_nstep gti_heating gti_hsteps1 gti_hsteps2 gti_init_vel gti_output gti_syn_mass gti_tempi "
    "gti_vdw_cap sams_type sams_restart sams_verbose sams_scan sams_alpha sams_beta sams_gamma "
    "sams_lambda_start sams_lambda_end sams_init_start sams_stat_start sams_opt_end sams_jump_range "
    "sams_update_freq sams_variance emil_sc lrt_interval lrtmask dec_verbose "
    /* Boosts and guiding forces */
    "iamdlag ethreshd alphad ethreshp alphap w_amd ethreshd_w alphad_w ethreshp_w alphap_w "
    "scaledmd_lambda kd kp vmaxd "
    "vmind vavgd k0d vmaxp vminp vavgp k0p ibblig nlig atom_p atom_l dblig bgpro2atm edpro2atm "
    "sigmavd sigmavp cutoffd cutoffp isgsta isgend sgtype sgsize sgmask fixcom "
    "tsgavg tsgavp sgft sgff sgfd sgfg tempsg treflf ramdboost ramdboostfreq ramdboostrate "
    "ramdmaxdist ramdligmask ramdproteinmask tgtrmsd tgtmdfrc tgtfitmask tgtrmsmask gammamap "
    /* Exchanges, titration and Monte Carlo water */
    "exch_ntpr repcrd numwatkeep hybridgb reservoir_exchange_step ntcnstph solvph ntrelax ntcnste "
    "solve ntrelaxe mccycles mccycles_e mcint mcrescyc mcresstr mcverbosity mcwatmaxdif mcboxshift "
    "nmc nmd "
    /* QM, paths, NMR spectra, other thermostats and other ways to wrap */
    "cropt crcut crskin crin crprintcharges skmin skmax tmode vfac nebfreq nchain restart_cmd eq_cmd "
    "adiab_param icorf_lsc temp0les rdt ipnlty mxsub scalm tausw noeskp nkija idistr sinrtau ntwrism "
    "iwrap_mask"};

const amber_other_keys amber_other_ewald_keys = {
    .list = "ewald",
    .held_at = {"ew_type a b c alpha beta gamma", "ee_type"},
    .tuning = "atm_redist_freq block_fft column_fft eedtbdns excl_master excl_recip fft_blk_y_divisor "
              "gridpointers ischrgd nbflag nbtell skin_permit skinnb use_axis_opt verbose",
    .dormant = "rsum_tol maxexp mlimit indmeth diptol maxiter dipmass diptau irstdip scaldip nquench"};

/* The first two are read elsewhere, and the third tunes a minimiser. The rest are dormant. */
static const char other_lists[] =
    "wt rst lmod qmmm adqmmm vsolv sebomd adf gms gau mrcc nw orc qc quick tc pb rism amoeba "
    "pol_gauss emap emil_cntrl extpot phmdin tgt smd pmd abmd bbmd stsm";

static bool is_switched_on(const md_namelist_file *file, const md_namelist *list, const char *name)
{
    double value = 0;
    for (size_t s = list->first; s < list->first + list->count; s++)
        if (md_word_is(md_word_of(file->settings.at[s].name), name) &&
            !md_word_real(file->settings.at[s].value, &value))
            return true;
    return value != 0;
}

md_status amber_check_other_list(const md_namelist_file *file, const md_namelist *list, md_error *err)
{
    if (md_is_among(other_lists, list->name) ||
        (md_word_is(md_word_of(list->name), "debugf") && !is_switched_on(file, list, "do_debugf")))
        return MD_OK;
    return md_namelist_fail(file, list->line, err, "&%s is unknown, or not supported", list->name);
}
