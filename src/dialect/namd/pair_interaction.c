/* pairInteraction: the log shows only the energy between two groups, or that within one. */
#include "dialect/namd/session.h"

#include <inttypes.h>

static md_status check_settings(const namd_session *session, md_error *err)
{
    const namd_config *config = &session->config;
    const md_job *job = session->job;
    MD_TRY(namd_need(config, NAMD_PAIR_GROUP_1, NAMD_PAIR_ON, err));
    MD_TRY(namd_on(config, NAMD_PAIR_SELF) ? MD_OK : namd_need(config, NAMD_PAIR_GROUP_2, NAMD_PAIR_ON, err));
    MD_TRY(namd_refuse_with(config, NAMD_PAIR_ON, NAMD_SWITCHES(NAMD_FIXED_ATOMS, NAMD_GBIS), err));
    if (job->options.single_point || job->options.no_outputs || md_job_replicates(job))
        return namd_fail(config, NAMD_PAIR_ON, err,
                         "is reported only in the log of run 0, and not for a replicated system");
    return MD_OK;
}

md_status namd_read_pair_groups(namd_session *session, const md_pdb *pdb, md_pdb_column column, md_error *err)
{
    const namd_config *config = &session->config;
    size_t count[3] = {0};
    MD_TRY(check_settings(session, err));
    uint8_t *member = session->pair.member = calloc(pdb->count, 1);
    if (!member)
        return md_out_of_memory(err);
    const bool self = namd_on(config, NAMD_PAIR_SELF);
    for (size_t a = 0; a < pdb->count; a++) {
        const double flag = pdb->at[a].column[column];
        member[a] = flag == namd_real(config, NAMD_PAIR_GROUP_1)            ? MD_IN_FIRST_GROUP
                    : !self && flag == namd_real(config, NAMD_PAIR_GROUP_2) ? MD_IN_SECOND_GROUP
                                                                            : MD_IN_NO_GROUP;
        count[member[a]]++;
    }
    for (int g = 0; g < 2 - self; g++) {
        md_job_note(session->job, "%zu ATOMS IN PAIR INTERACTION GROUP %d", count[g + 1], g + 1);
        if (!count[g + 1])
            md_job_note(session->job, "Warning: no atom has the flag of pairInteractionGroup%d", g + 1);
    }
    session->pair.first_atoms = count[MD_IN_FIRST_GROUP];
    return MD_OK;
}

/* As in NAMD, restraints, fields and biases act on all atoms. */
md_status namd_measure_pair(namd_session *session, md_measurement *m, md_error *err)
{
    static const md_energy kept[] = {MD_E_POSITION_RESTRAINT, MD_E_EXTERNAL, MD_E_BOUNDARY};
    namd_pair *pair = &session->pair;
    md_measurement *own = &pair->result.measurement;
    if (!pair->interaction) {
        MD_TRY(md_job_fetch_frame(session->job, (md_frame_request){0}, err));
        MD_TRY(md_group_interaction_create(&pair->interaction, session->job, pair->member,
                                           namd_on(&session->config, NAMD_PAIR_SELF), err));
    }
    MD_TRY(md_group_interaction_measure(pair->interaction, session->job, &pair->result, err));
    for (size_t k = 0; k < sizeof kept / sizeof *kept; k++)
        own->potential += own->energy[kept[k]] = m->energy[kept[k]];
    *m = *own;
    return MD_OK;
}

void namd_print_pair(const namd_session *session, int width, int decimals)
{
    const md_interaction_result *result = &session->pair.result;
    FILE *out = md_job_log(session->job);
    fprintf(out, "PAIR INTERACTION: STEP: %" PRId64, result->measurement.step);
    for (int f = 0; f < 2; f++) {
        fputs(f ? " ELECT_FORCE: " : " VDW_FORCE: ", out);
        for (int d = 0; d < 3; d++)
            fprintf(out, " %*.*f", width, decimals, (f ? result->coulomb_force : result->lj_force).at[d]);
    }
    fputc('\n', out);
}
