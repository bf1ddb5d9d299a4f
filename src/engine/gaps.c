#include "engine/gaps.h"

#include "engine/internal.h"
#include "engine/trade.h"
#include "model/bias.h"
#include "model/fields.h"

#include <string.h>

static bool follows_lambda(const md_bias *bias)
{
    bool follows = bias->k[0][0] != bias->k[1][0] || bias->k[0][1] != bias->k[1][1];
    for (int i = 0; i < 4; i++)
        follows |= bias->place[0][i] != bias->place[1][i];
    return follows;
}

static bool is_spring(const md_system *system, const md_bias *bias)
{
    return md_bias_is_movable(system, bias) && !bias->time.geometric && bias->time.k_exponent == 0;
}

bool md_can_probe(const md_system *system, const md_parameters *own, const md_parameters *other)
{
    bool only_springs = true;
    for (const md_bias *b = system->biases.at; b && b < system->biases.at + system->biases.count; b++)
        only_springs &= is_spring(system, b) || !follows_lambda(b);
    md_parameters rest = *other;
    rest.blend = own->blend;
    if (only_springs) {
        rest.lambda = own->lambda;
        memcpy(rest.bias_centre, own->bias_centre, sizeof rest.bias_centre);
    }
    return md_fingerprint(&md_parameters_schema, &rest) == md_fingerprint(&md_parameters_schema, own);
}

static const md_parameters *parameters_at(md_gap_request request, int index)
{
    return (const void *)((const char *)request.first + index * request.stride);
}

static double spring_energy(const md_system *system, const md_ledger *ledger, const md_parameters *parameters)
{
    const double share = parameters->lambda;
    double energy = 0;
    for (size_t b = 0, movable = 0; b < system->biases.count; b++) {
        if (!md_bias_is_movable(system, &system->biases.at[b]))
            continue;
        const md_bias bias = md_bias_as_set(system->biases.at[b], parameters, movable++);
        const double centre = bias.place[0][0] + share * (bias.place[1][0] - bias.place[0][0]),
                     stretch = md_wrapped_toward(ledger->variable[bias.variable[0]].value[0] - centre, 0,
                                                 system->variables.at[bias.variable[0]].period);
        energy += (bias.k[0][0] + share * (bias.k[1][0] - bias.k[0][0])) * stretch * stretch;
    }
    return energy;
}

static md_status add_springs(md_simulation *sim, md_gap_request request, double *gap, md_error *err)
{
    const md_system *system = sim->system;
    md_ledger ledger;
    MD_TRY(md_ledger_create(&ledger, system, err));
    const md_status status = md_simulation_read_ledger(sim, &ledger, false, err);
    for (int p = 0; p < request.count; p++)
        gap[p] += spring_energy(system, &ledger, parameters_at(request, p)) -
                  spring_energy(system, &ledger, &sim->protocol.parameters);
    free(ledger.word);
    return status;
}

static bool same_blend(const md_blend *a, const md_blend *b)
{
    bool same = true;
    for (int aspect = 0; aspect < MD_ASPECTS; aspect++)
        for (int s = 0; s < MD_SIDES; s++)
            same &= a->weight[aspect][s] == b->weight[aspect][s] &&
                    (aspect >= MD_SOFT_ASPECTS || a->softness[aspect][s] == b->softness[aspect][s]);
    return same;
}

/* A job's own output has often just asked for them. */
static bool recall_blends(const md_simulation *sim, md_gap_request request, double *gap)
{
    const md_known_gap *end = sim->gaps.at + (md_holds(sim->valid, MD_HAS_GAPS) ? sim->gaps.count : 0);
    for (int p = 0; p < request.count; p++) {
        const md_blend *wanted = &parameters_at(request, p)->blend;
        const md_known_gap *known = sim->gaps.at;
        while (known < end && !same_blend(&known->blend, wanted))
            known++;
        if (known == end && !same_blend(wanted, &sim->protocol.parameters.blend))
            return false;
        gap[p] = known < end ? known->gap : 0;
    }
    return true;
}

static md_status probe_blends(md_simulation *sim, md_gap_request request, double *gap, md_error *err)
{
    md_blend slope, *blend = calloc((size_t)request.count, sizeof *blend);
    md_blend_gap *part = calloc((size_t)request.count, sizeof *part);
    md_status status = blend && part ? MD_OK : md_out_of_memory(err);
    for (int p = 0; status == MD_OK && p < request.count; p++)
        blend[p] = parameters_at(request, p)->blend;
    if (status == MD_OK)
        status =
            md_simulation_alchemy(sim, &(md_alchemy_request){&slope, request.count, blend, part, false}, err);
    for (int p = 0; status == MD_OK && p < request.count; p++)
        gap[p] = md_gap_total(&part[p]);
    free(blend);
    free(part);
    return status;
}

/* What was measured still holds afterwards. */
static md_status evaluate_under(md_simulation *sim, md_gap_request request, double *gap, md_error *err)
{
    md_bid bid;
    MD_TRY(md_simulation_bid(sim, true, &bid, err));
    const md_parameters own = sim->protocol.parameters;
    const md_drift_fit drift = sim->drift;
    const unsigned held = sim->valid.held & (MD_HAS_MEASUREMENT | MD_HAS_SLOW_PAIRS | MD_HAS_SLOW_MESH);
    for (int p = 0; p < request.count; p++) {
        sim->protocol.parameters = *parameters_at(request, p);
        MD_TRY(md_engine_enter_potential(sim, err));
        MD_TRY(md_simulation_enthalpy(sim, &gap[p], err));
        gap[p] -= bid.enthalpy;
    }
    sim->protocol.parameters = own;
    MD_TRY(md_engine_enter_potential(sim, err));
    sim->drift = drift;
    md_validate(&sim->valid, (md_holding)held);
    return MD_OK;
}

md_status md_simulation_gaps(md_simulation *sim, md_gap_request request, double *gap, md_error *err)
{
    if (!request.probes)
        return evaluate_under(sim, request, gap, err);
    MD_TRY(md_engine_step_velocities(sim, err)); /* a trade needs them, and the probes need its forces */
    MD_TRY(recall_blends(sim, request, gap) ? MD_OK : probe_blends(sim, request, gap, err));
    return sim->system->biases.count ? add_springs(sim, request, gap, err) : MD_OK;
}
