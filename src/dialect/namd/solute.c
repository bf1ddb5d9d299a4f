/* soluteScaling. */
#include "dialect/namd/session.h"

#include "model/solute.h"

md_status namd_mark_solute(namd_session *session, const md_pdb *pdb, md_pdb_column column, md_error *err)
{
    md_job *job = session->job;
    MD_TRY(namd_refuse_with(&session->config, NAMD_SOLUTE, NAMD_SWITCHES(NAMD_ALCH, NAMD_DRUDE, NAMD_PAIR_ON),
                            err));
    for (size_t a = 0; a < pdb->count; a++)
        job->system.atoms.at[a].solute = pdb->at[a].column[column] == 1;
    if (md_count_solute(&job->system))
        md_job_note(job, "%zu SOLUTE ATOMS", md_count_solute(&job->system));
    else
        md_job_warn(job, "no atom has 1 in soluteScalingCol, so soluteScaling scales nothing");
    return md_set_solute_types_apart(&job->system, err);
}

md_status namd_set_solute_scale(namd_session *session, md_error *err)
{
    const namd_config *config = &session->config;
    md_protocol *protocol = &session->job->protocol;
    static const namd_key keys[] = {NAMD_SOLUTE_FACTOR, NAMD_SOLUTE_CHARGE, NAMD_SOLUTE_LJ};
    double factor[3];
    if (!namd_on(config, NAMD_SOLUTE))
        return MD_OK;
    for (int k = 0; k < 3; k++)
        if ((factor[k] = namd_real(config, keys[namd_given(config, keys[k]) ? k : 0])) >
            MD_LARGEST_SOLUTE_SCALE)
            return namd_fail(config, keys[k], err, "may be at most %d", MD_LARGEST_SOLUTE_SCALE);
    protocol->parameters.solute = (md_solute_scale){factor[0], factor[1], factor[2]};
    protocol->interactions.scales_solute_bonds = namd_on(config, NAMD_SOLUTE_ALL);
    return MD_OK;
}
