/* alch: two partitions of atoms that appear and vanish. Side 0 is partition 1, which appears. */
#include "dialect/namd/session.h"

#include "model/bias.h"
#include "model/sides.h"

#include <math.h>

typedef struct {
    const int8_t *side;
    bool keeps_inner; /* terms that lie wholly in one partition stay as they are */
    bool keeps_rest;  /* and so do the others */
} rule;

static int side_of(const void *context, const int32_t *atom, int count)
{
    const rule *r = context;
    const int side = md_side_of_atoms(r->side, atom, count);
    bool inner = true;
    for (int a = 0; a < count; a++)
        inner &= r->side[atom[a]] >= 0;
    return side >= 0 && (r->keeps_rest || (inner && r->keeps_inner)) ? MD_NO_SIDE : side;
}

md_status namd_read_partitions(namd_session *session, md_error *err)
{
    const namd_config *config = &session->config;
    namd_alchemy *alchemy = &session->alchemy;
    const namd_key file = namd_given(config, NAMD_ALCH_FILE) ? NAMD_ALCH_FILE : NAMD_COORDINATES;
    const int column = (MD_PDB_BETA + (int)namd_integer(config, NAMD_ALCH_COLUMN)) % MD_PDB_COLUMNS;
    if (!namd_on(config, NAMD_ALCH))
        return MD_OK;
    MD_TRY(namd_need(config, NAMD_ALCH_TYPE, NAMD_ALCH, err));
    MD_TRY(namd_given(config, file) ? MD_OK : namd_need(config, NAMD_ALCH_FILE, NAMD_ALCH, err));
    md_pdb pdb = {0};
    md_status status =
        namd_locate(md_read_pdb(&pdb, namd_text(config, file), NULL, err), config->value[file].where, err);
    for (size_t a = 0; status == MD_OK && a < pdb.count; a++) {
        const double flag = pdb.at[a].column[column];
        if (isnan(flag) || fabs(flag) == 2)
            status = md_fail(
                err, MD_BAD_INPUT,
                "%s:%u: the flag for alch must be a number, and 2 or -2 (singleTopology) is not supported",
                namd_text(config, file), pdb.at[a].line);
        else
            status = md_list_push(&alchemy->sides, err,
                                  (int8_t)(flag == 1    ? 0
                                           : flag == -1 ? 1
                                                        : MD_NO_SIDE));
    }
    md_list_free(&pdb);
    return status;
}

static md_status check_other_terms(const namd_session *session, const rule *bonded, md_error *err)
{
    const md_system *system = &session->job->system;
    const namd_config *config = &session->config;
    const bool scales = namd_real(config, NAMD_ALCH_BOND_END) > 0;
    bool changes = false;
    for (size_t c = 0; c < system->cmaps.count; c++)
        changes |= scales && side_of(bonded, system->cmaps.at[c].atom, 8) >= 0;
    for (size_t w = 0; w < system->wells.count; w++)
        changes |=
            scales && side_of(bonded, system->wells.at[w].atom, md_well_atoms(&system->wells.at[w])) >= 0;
    if (changes)
        return namd_fail(config, NAMD_ALCH_BOND_END, err,
                         "must be 0: it cannot scale CMAP terms or extra walls");
    for (size_t l = 0; l < system->links.count; l++)
        if (md_side_of_atoms(bonded->side, system->links.at[l].atom, 2) == MD_BOTH_SIDES)
            md_job_note(session->job, "Warning: the bond of atoms %d and %d joins the two partitions",
                        system->links.at[l].atom[0] + 1, system->links.at[l].atom[1] + 1);
    return namd_refuse_with(config, NAMD_ALCH, NAMD_SWITCHES(NAMD_PAIR_ON), err);
}

md_status namd_split_system(namd_session *session, md_error *err)
{
    const namd_config *config = &session->config;
    md_system *system = &session->job->system;
    const int8_t *side = session->alchemy.sides.at;
    if (!namd_on(config, NAMD_ALCH))
        return MD_OK;
    if (session->alchemy.sides.count != system->atoms.count)
        return namd_fail(config, NAMD_ALCH_FILE, err, "has %zu atoms, but the structure has %zu",
                         session->alchemy.sides.count, system->atoms.count);
    /* TI reports the bonded energy even if it is not scaled. */
    const rule pairs = {side, namd_on(config, NAMD_ALCH_DECOUPLE), false},
               bonded = {side, !namd_on(config, NAMD_ALCH_BOND_DECOUPLE),
                         namd_real(config, NAMD_ALCH_BOND_END) == 0 && !namd_integrates(config)};
    MD_TRY(check_other_terms(session, &bonded, err));
    MD_TRY(md_confine_atoms(system, side, NULL, err));
    MD_TRY(md_confine_pairs(system, side_of, &pairs, true, err));
    MD_TRY(md_confine_bonded(system, side_of, &bonded, err));
    size_t appearing = 0;
    for (size_t a = 0; a < system->atoms.count; a++)
        appearing += side[a] == 0;
    md_job_note(session->job, "%zu ATOMS APPEAR AND %zu VANISH", appearing,
                system->alchemy.atoms.count - appearing);
    if (!system->alchemy.atoms.count)
        md_job_note(session->job,
                    "Warning: no atom has the flag 1 or -1 in alchCol, so nothing changes with lambda");
    system->alchemy.keeps_inner_pairs = pairs.keeps_inner;
    system->alchemy.core = (md_soft_core){.cuts_true_distance = true,
                                          .power = {2, 2},
                                          .alpha = {[MD_ASPECT_LJ] = namd_real(config, NAMD_ALCH_SHIFT)}};
    return md_alchemy_finish(system, err);
}

md_blend namd_blend(const namd_config *config, double lambda)
{
    const double start = namd_real(config, NAMD_ALCH_COULOMB_START),
                 lj_end = namd_real(config, NAMD_ALCH_LJ_END),
                 bond_end = namd_real(config, NAMD_ALCH_BOND_END);
    md_blend blend = {0};
    for (int s = 0; s < MD_SIDES; s++) {
        const double own = s ? 1 - lambda : lambda;
        blend.weight[MD_ASPECT_COULOMB][s] = own <= start ? 0 : (own - start) / (1 - start);
        blend.weight[MD_ASPECT_LJ][s] = own >= lj_end ? 1 : own / lj_end;
        blend.weight[MD_ASPECT_BONDED][s] = own >= bond_end ? 1 : own / bond_end;
        blend.softness[MD_ASPECT_LJ][s] = 1 - blend.weight[MD_ASPECT_LJ][s];
    }
    return blend;
}

md_status namd_set_lambda(namd_session *session, md_error *err)
{
    static const namd_key fractions[] = {NAMD_ALCH_LAMBDA,        NAMD_ALCH_LAMBDA_2, NAMD_ALCH_LAMBDA_BACK,
                                         NAMD_ALCH_COULOMB_START, NAMD_ALCH_LJ_END,   NAMD_ALCH_BOND_END};
    const namd_config *config = &session->config;
    const md_protocol *protocol = &session->job->protocol;
    if (!namd_on(config, NAMD_ALCH))
        return MD_OK;
    MD_TRY(namd_need(config, NAMD_ALCH_LAMBDA, NAMD_ALCH, err));
    MD_TRY(namd_integrates(config) ? MD_OK : namd_need(config, NAMD_ALCH_LAMBDA_2, NAMD_ALCH_TYPE, err));
    for (size_t k = 0; k < sizeof fractions / sizeof *fractions; k++)
        if (namd_real(config, fractions[k]) > 1)
            return namd_fail(config, fractions[k], err, "must be at most 1");
    session->alchemy.temperature = protocol->mean_rescaling.interval ? protocol->mean_rescaling.temperature
                                   : namd_on(config, NAMD_REASSIGN_INTERVAL)
                                       ? namd_reassigned_temperature(config)
                                       : protocol->thermostat.temperature;
    if (!(session->alchemy.temperature > 0) && session->has_run && !session->minimising &&
        session->stage_steps)
        return namd_fail(config, NAMD_ALCH, err, "needs a thermostat, whose temperature it takes");
    session->job->protocol.parameters.blend = namd_blend(config, namd_real(config, NAMD_ALCH_LAMBDA));
    return MD_OK;
}
