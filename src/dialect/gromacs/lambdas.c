/* From the mdp's free-energy settings to the system's alchemy and the protocol. */
#include "dialect/gromacs/session.h"

#include "model/sides.h"

#include <math.h>

double gromacs_lambda(const gromacs_mdp *mdp, int component, int state)
{
    const mdp_reals *own = &mdp->lambdas[component], *common = &mdp->lambdas[MDP_FEP];
    return own->count ? own->at[state] : common->count ? common->at[state] : fmax(mdp->init_lambda, 0);
}

static md_status count_states(gromacs_lambdas *l, const gromacs_mdp *mdp, md_error *err)
{
    for (int c = 0; c < MDP_LAMBDAS; c++) {
        const mdp_reals *own = &mdp->lambdas[c];
        if (own->count > MD_MAX_BLENDS)
            return mdp_fail(mdp, own, err, "may list at most %d states", MD_MAX_BLENDS);
        if (own->count && l->states && own->count != (size_t)l->states)
            return mdp_fail(mdp, own, err, "has %zu numbers, but the lambdas before it have %d", own->count,
                            l->states);
        for (size_t s = 0; s < own->count; s++)
            if (!(own->at[s] >= 0 && own->at[s] <= 1))
                return mdp_fail(mdp, own, err, "must all be from 0 to 1");
        l->states = own->count ? (int)own->count : l->states;
        l->separate[c] = own->count && c != MDP_TEMPERATURE;
    }
    l->separate[MDP_FEP] |= !l->states;
    if ((mdp->init_lambda >= 0) == (mdp->init_lambda_state >= 0))
        return mdp_fail(mdp, &mdp->init_lambda_state, err, "or init-lambda must be set, but not both");
    if (mdp->init_lambda_state >= l->states)
        return mdp_fail(mdp, &mdp->init_lambda_state, err, "must be less than the number of states, %d",
                        l->states);
    const bool all = mdp->calc_lambda_neighbors < 0 || mdp->init_lambda_state < 0 || gromacs_jumps(mdp);
    l->first_other = all ? 0 : (int)fmax(0, (double)(mdp->init_lambda_state - mdp->calc_lambda_neighbors));
    l->others =
        (all ? l->states
             : (int)fmin(l->states, (double)(mdp->init_lambda_state + mdp->calc_lambda_neighbors + 1))) -
        l->first_other;
    l->state = (int)mdp->init_lambda_state;
    return MD_OK;
}

/* Like grompp, this softens Coulomb too if lambda has only one component. */
static md_status set_soft_core(md_alchemy *alchemy, const gromacs_mdp *mdp, md_error *err)
{
    bool coulomb = true;
    for (int c = MDP_FEP + 1; c < MDP_LAMBDAS; c++)
        coulomb &= !mdp->lambdas[c].count;
    coulomb |= mdp->sc_coul;
    if (mdp->sc_function == MDP_GAPSYS) {
        alchemy->core =
            (md_soft_core){.straightens = true,
                           .spares_repulsive = true,
                           .by_sigma = {false, true},
                           .power = {1, 1},
                           .alpha = {10 * mdp->sc_gapsys_q, mdp->sc_gapsys_lj * pow(26.0 / 7, 1.0 / 6)},
                           .default_sigma = 10 * mdp->sc_gapsys_sigma};
        alchemy->softness_power = 1.0 / 6;
        return MD_OK;
    }
    if (mdp->sc_r_power != 6)
        return mdp_fail(mdp, &mdp->sc_r_power, err, "must be 6");
    if (mdp->sc_alpha != 0 && mdp->sc_power != 1 && mdp->sc_power != 2)
        return mdp_fail(mdp, &mdp->sc_power, err, "must be 1 or 2");
    alchemy->core = (md_soft_core){.spares_repulsive = true,
                                   .by_sigma = {true, true},
                                   .power = {6, 6},
                                   .alpha = {coulomb * mdp->sc_alpha, mdp->sc_alpha},
                                   .least_sigma = coulomb * 10 * mdp->sc_sigma,
                                   .default_sigma = 10 * mdp->sc_sigma};
    alchemy->softness_power = mdp->sc_power == 2 ? 2 : 1;
    return MD_OK;
}

static md_lambdas all_at(double lambda)
{
    return (md_lambdas){{lambda, lambda, lambda, lambda, lambda}};
}

/* Without arrays, lambda moves along a path from 0 to 1. */
static md_status set_path(gromacs_session *session, md_error *err)
{
    const gromacs_mdp *mdp = &session->mdp;
    gromacs_lambdas *l = &session->lambdas;
    md_alchemy *alchemy = &session->job->system.alchemy;
    l->blend = calloc((size_t)l->states + 1, sizeof *l->blend);
    l->gap = calloc((size_t)l->states + 1, sizeof *l->gap);
    if (!l->blend || !l->gap)
        return md_out_of_memory(err);
    for (int s = 0; s < (l->states ? l->states : 2); s++) {
        md_lambdas state = all_at(s);
        for (md_aspect a = 0; l->states && a < MD_ASPECTS; a++)
            state.at[a] = gromacs_lambda(mdp, gromacs_component(a), s);
        if (l->states)
            l->blend[s] = md_blend_between(&state, alchemy->softness_power);
        MD_TRY(md_list_push(&alchemy->path, err, state));
    }
    const double span = (double)alchemy->path.count - 1;
    session->job->protocol.switching =
        (md_switching){l->state >= 0 ? l->state : mdp->init_lambda * span,
                       gromacs_minimises(session) ? 0 : mdp->delta_lambda * span};
    return MD_OK;
}

/* Below 0 lambda stays at 0, as in GROMACS. */
md_status gromacs_check_lambda_range(const gromacs_session *session, md_error *err)
{
    const gromacs_mdp *mdp = &session->mdp;
    if (!session->lambdas.on || session->lambdas.states || mdp->delta_lambda == 0 ||
        gromacs_minimises(session))
        return MD_OK;
    const double first = mdp->init_lambda + mdp->delta_lambda * (double)mdp->init_step,
                 last = first + mdp->delta_lambda * (double)gromacs_steps(session);
    if (fmax(first, last) > 1.001)
        return mdp_fail(mdp, &mdp->delta_lambda, err, "would take lambda beyond 1, which is not supported");
    return MD_OK;
}

md_lambdas gromacs_lambdas_at(const gromacs_session *session, int64_t step)
{
    const md_alchemy *alchemy = &session->job->system.alchemy;
    const md_switching *switching = &session->job->protocol.switching;
    if (switching->speed != 0)
        return md_lambdas_on_path(alchemy, switching->start + switching->speed * (double)step);
    return session->lambdas.state >= 0 ? alchemy->path.at[session->lambdas.state]
                                       : all_at(session->mdp.init_lambda);
}

static void set_state(md_parameters *parameters, const md_lambdas *lambdas, const md_alchemy *alchemy)
{
    parameters->blend = md_blend_between(lambdas, alchemy->softness_power);
    parameters->lambda = lambdas->at[MD_ASPECT_RESTRAINT];
}

double gromacs_given_lambda(const md_job *job)
{
    const gromacs_session *session = job->session;
    const gromacs_lambdas *l = &session->lambdas;
    return l->state >= 0 ? l->state / fmax(1, l->states - 1) : session->mdp.init_lambda;
}

void gromacs_move_to_lambda(const md_job *job, double lambda, md_parameters *parameters)
{
    const gromacs_lambdas *l = &((const gromacs_session *)job->session)->lambdas;
    const md_lambdas lambdas =
        l->state >= 0 ? md_lambdas_on_path(&job->system.alchemy, lambda * (l->states - 1)) : all_at(lambda);
    set_state(parameters, &lambdas, &job->system.alchemy);
}

static md_status check_masses(const gromacs_session *session, md_error *err)
{
    const md_system *system = &session->job->system;
    for (size_t m = 0; m < system->alchemy.masses.count; m++) {
        const md_changing_value *mass = &system->alchemy.masses.at[m];
        if (system->atoms.at[mass->item].mass != mass->value[0])
            return mdp_fail(&session->mdp, &session->mdp.mass_repartition_factor, err,
                            "cannot change atom %d, which has another mass in state B", mass->item + 1);
    }
    return MD_OK;
}

static bool is_changing_mass(const md_alchemy *alchemy, int32_t atom)
{
    for (size_t m = 0; m < alchemy->masses.count; m++)
        if (alchemy->masses.at[m].item == atom)
            return true;
    return false;
}

/* Pull groups and accelerations take their masses once. */
md_status gromacs_check_moving_masses(const gromacs_session *session, md_error *err)
{
    const md_system *system = &session->job->system;
    const md_alchemy *alchemy = &system->alchemy;
    bool moves = false, used = false;
    for (size_t s = 1; session->job->protocol.switching.speed != 0 && s < alchemy->path.count; s++)
        moves |= alchemy->path.at[s].at[MD_ASPECT_MASS] != alchemy->path.at[0].at[MD_ASPECT_MASS];
    for (size_t p = 0; moves && p < system->pushes.count; p++)
        used |= is_changing_mass(alchemy, system->pushes.at[p].atom);
    for (size_t s = 0; moves && s < system->selections.count; s++) {
        const md_selection *group = &system->selections.at[s];
        for (size_t m = 0; group->count > 1 && m < group->count; m++)
            used |= is_changing_mass(alchemy, system->members.at[group->first + m].atom);
    }
    return used ? mdp_fail(&session->mdp, &session->mdp.delta_lambda, err,
                           "changes masses in a pull group or under an acceleration, which is not supported; "
                           "keep mass-lambdas constant")
                : MD_OK;
}

/* An acceleration's force goes with the mass. */
static void apply_blend(md_system *system, const md_blend *blend)
{
    for (size_t p = 0; p < system->pushes.count; p++) {
        md_push *push = &system->pushes.at[p];
        for (size_t m = 0; m < system->alchemy.masses.count; m++) {
            const md_changing_value *mass = &system->alchemy.masses.at[m];
            if (mass->item == push->atom)
                push->force = md_vec_scale(
                    md_changing_at(mass, blend->weight[MD_ASPECT_MASS][1]) / mass->value[0], push->force);
        }
    }
    md_alchemy_apply(system, blend);
}

/* Beyond its cutoff a reaction field is not defined, so GROMACS stops too. */
static md_status check_exclusions(const gromacs_session *session, md_error *err)
{
    const md_system *system = &session->job->system;
    const md_state *state = &session->job->state;
    md_vec dual[3];
    md_cell_dual(&state->cell, dual);
    for (size_t e = 0; !mdp_has_mesh(&session->mdp) && e < system->exclusions.count; e++) {
        const int32_t *atom = system->exclusions.at[e].atom;
        const md_vec d = md_cell_reduce(&state->cell, dual,
                                        md_vec_sub(state->position[atom[0]], state->position[atom[1]]));
        for (size_t a = 0; md_vec_length(d) >= 10 * session->mdp.rcoulomb && a < system->alchemy.atoms.count;
             a++)
            if (system->alchemy.atoms.at[a].atom == atom[0] || system->alchemy.atoms.at[a].atom == atom[1])
                return mdp_fail(
                    &session->mdp, &session->mdp.rcoulomb, err,
                    "is less than the distance of atoms %d and %d, which change and exclude each other; "
                    "use PME, or couple-intramol = yes",
                    atom[0] + 1, atom[1] + 1);
    }
    return MD_OK;
}

md_status gromacs_set_lambdas(gromacs_session *session, md_error *err)
{
    const gromacs_mdp *mdp = &session->mdp;
    md_job *job = session->job;
    md_alchemy *alchemy = &job->system.alchemy;
    if (!mdp->free_energy && !mdp->simulated_tempering)
        return MD_OK;
    if (mdp->free_energy && job->system.position_restraints.count && session->topology.references_differ)
        return mdp_fail(mdp, &mdp->free_energy, err,
                        "with other restraint coordinates for state B (-rb) is not supported");
    if (job->window.folder)
        session->mdp.init_lambda_state = job->window.state, session->mdp.init_lambda = -1;
    MD_TRY(count_states(&session->lambdas, mdp, err));
    job->lambda_states = mdp->delta_lambda == 0 && !gromacs_jumps(mdp) ? session->lambdas.states : 0;
    MD_TRY(set_soft_core(alchemy, mdp, err));
    MD_TRY(set_path(session, err));
    MD_TRY(check_masses(session, err));
    MD_TRY(check_exclusions(session, err));
    MD_TRY(md_alchemy_finish(&job->system, err));
    session->lambdas.on = true;
    session->lambdas.now = gromacs_lambdas_at(session, mdp->init_step);
    set_state(&job->protocol.parameters, &session->lambdas.now, alchemy);
    apply_blend(&job->system, &job->protocol.parameters.blend);
    return MD_OK;
}

static double state_temperature(const gromacs_mdp *mdp, int state, int states)
{
    const double low = mdp->sim_temp_low, high = mdp->sim_temp_high,
                 place = gromacs_lambda(mdp, MDP_TEMPERATURE, state);
    if (mdp->simulated_tempering_scaling == MDP_GEOMETRIC)
        return low * pow(high / low, state / fmax(1, states - 1));
    return low +
           (high - low) * (mdp->simulated_tempering_scaling == MDP_LINEAR ? place : expm1(place) / expm1(1));
}

static md_status list_ensemble_states(gromacs_session *session, md_error *err)
{
    const gromacs_mdp *mdp = &session->mdp;
    const mdp_reals *given[] = {&mdp->init_lambda_weights, &mdp->init_lambda_counts,
                                &mdp->init_wl_histogram_counts};
    const int states = session->lambdas.states;
    for (int s = 0; s < states; s++) {
        double value[3] = {0};
        for (int g = 0; g < 3; g++) {
            if (given[g]->count && given[g]->count != (size_t)states)
                return mdp_fail(mdp, given[g], err, "needs %d numbers, one for each state", states);
            value[g] = given[g]->count ? given[g]->at[s] : 0;
        }
        MD_TRY(
            md_list_push(&session->job->system.alchemy.states, err,
                         (md_ensemble_state){mdp->simulated_tempering ? state_temperature(mdp, s, states) : 0,
                                             value[0], value[1], value[2]}));
    }
    return MD_OK;
}

md_status gromacs_set_ensemble(gromacs_session *session, md_error *err)
{
    const gromacs_mdp *mdp = &session->mdp;
    const double thresholds[] = {0,
                                 0,
                                 mdp->weight_equil_wl_delta,
                                 (double)mdp->weight_equil_all_lambda,
                                 (double)mdp->weight_equil_steps,
                                 (double)mdp->weight_equil_samples,
                                 mdp->weight_equil_ratio};
    if (!session->lambdas.on || !gromacs_jumps(mdp) || gromacs_minimises(session) || gromacs_reruns(session))
        return MD_OK;
    const double temperature = mdp->mc_temperature > 0 ? mdp->mc_temperature : gromacs_temperature(session);
    if (session->lambdas.state < 0)
        return mdp_fail(mdp, &mdp->init_lambda_state, err, "must be set for an expanded ensemble");
    if (mdp->nstexpanded == 0)
        return mdp_fail(mdp, &mdp->nstexpanded, err, "must be positive");
    if (mdp->weight_c_range && mdp->lmc_stats && mdp->lmc_stats <= MD_LEARN_BARKER)
        return mdp_fail(mdp, &mdp->weight_c_range, err, "must be 0");
    if (mdp->lmc_weights_equil > MD_SETTLE_AT_ONCE && !(thresholds[mdp->lmc_weights_equil] > 0))
        return mdp_fail(mdp, &mdp->lmc_weights_equil, err, "needs its weight-equil setting");
    if (!(temperature > 0))
        return mdp_fail(mdp, &mdp->tcoupl, err, "must hold a temperature for an expanded ensemble");
    const int64_t usual =
        mdp->free_energy || !mdp->tau_t.count ? mdp->nstdhdl : 2 * (int64_t)(mdp->tau_t.at[0] / mdp->dt);
    session->job->system.alchemy.ensemble =
        (md_ensemble){.interval = mdp->nstexpanded > 0 ? mdp->nstexpanded
                                  : usual > 0          ? usual
                                                       : 1,
                      .first_state = session->lambdas.state,
                      .move = (md_ensemble_move)mdp->lmc_move,
                      .learning = (md_ensemble_learning)mdp->lmc_stats,
                      .settling = (md_ensemble_settling)mdp->lmc_weights_equil,
                      .repeats = (int32_t)mdp->lmc_repeats,
                      .reach = (int32_t)mdp->lmc_gibbsdelta,
                      .forced_visits = (int32_t)mdp->lmc_forced_nstart,
                      .one_over_time = mdp->wl_oneovert,
                      .threshold = thresholds[mdp->lmc_weights_equil],
                      .temperature = temperature,
                      .first_change = mdp->init_wl_delta,
                      .change_scale = mdp->wl_scale,
                      .flatness = mdp->wl_ratio};
    return list_ensemble_states(session, err);
}
