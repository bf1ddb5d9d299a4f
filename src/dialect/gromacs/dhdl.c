/* Samples of dH/dlambda and of the other states' energies, and dhdl.xvg. Analysis tools read its subtitle and
 * legends, so their wording and escapes are GROMACS's. */
#include "dialect/gromacs/session.h"

#include <math.h>

#define LAMBDA "\\xl\\f{}"
#define DELTA_H "\\xD\\f{}H"

static const char *const component_names[MDP_LAMBDAS] = {"fep",    "mass",      "coul",       "vdw",
                                                         "bonded", "restraint", "temperature"};

bool gromacs_writes_dhdl(const gromacs_session *session)
{
    return session->lambdas.on && session->mdp.nstdhdl > 0 && !gromacs_minimises(session);
}

static bool is_due(const gromacs_session *session, int64_t step)
{
    return gromacs_writes_dhdl(session) && (gromacs_reruns(session) || md_is_due(step, session->mdp.nstdhdl));
}

md_status gromacs_sample_lambdas(gromacs_session *session, const md_measurement *m, md_error *err)
{
    gromacs_lambdas *l = &session->lambdas;
    md_simulation *simulation = session->job->simulation;
    const md_alchemy *alchemy = &session->job->system.alchemy;
    md_blend slope;
    if (!l->on)
        return MD_OK;
    int32_t state = l->state;
    if (alchemy->ensemble.interval)
        md_simulation_read_action(simulation, "expanded", "walk.state", &state, sizeof state);
    l->state = state;
    l->now = gromacs_lambdas_at(session, m->step);
    const md_alchemy_request request = {&slope, is_due(session, m->step) ? l->others : 0,
                                        l->blend + l->first_other, l->gap,
                                        !gromacs_minimises(session) && !gromacs_reruns(session)};
    MD_TRY(md_simulation_alchemy(simulation, &request, err));
    md_lambdas by = md_slopes_between(&slope, &l->now, alchemy->softness_power);
    /* At the first step of md-vv, GROMACS has not yet summed the kinetic energy's slope. */
    if (session->mdp.integrator == MDP_VV && m->step == session->mdp.init_step) {
        by.at[MD_ASPECT_MASS] = 0;
        for (int s = 0; s < request.count; s++)
            l->gap[s].of[MD_ASPECT_MASS] = 0;
    }
    const double of_biases = md_simulation_sum(simulation, m, "dH/dlambda");
    by.at[MD_ASPECT_RESTRAINT] += of_biases;
    for (int s = 0; s < request.count; s++)
        l->gap[s].of[MD_ASPECT_RESTRAINT] +=
            of_biases * (request.other[s].weight[MD_ASPECT_RESTRAINT][1] - l->now.at[MD_ASPECT_RESTRAINT]);
    for (int c = 0; c < MDP_LAMBDAS; c++)
        l->slope[c] = 0;
    for (md_aspect a = 0; a < MD_ASPECTS; a++)
        l->slope[l->separate[gromacs_component(a)] ? gromacs_component(a) : MDP_FEP] += by.at[a];
    return MD_OK;
}

static int separate_count(const gromacs_lambdas *l)
{
    int count = 0;
    for (int c = 0; c < MDP_LAMBDAS; c++)
        count += l->separate[c];
    return count;
}

/* The names of the components, for a negative state. */
static void print_vector(gromacs_session *session, md_output *out, int state, bool at_start)
{
    const gromacs_mdp *mdp = &session->mdp;
    const int count = separate_count(&session->lambdas);
    md_output_printf(out, "%s", count > 1 ? "(" : "");
    for (int c = 0, done = 0; c < MDP_LAMBDAS; c++) {
        if (!session->lambdas.separate[c])
            continue;
        if (state < 0 && !at_start)
            md_output_printf(out, "%s-lambda", component_names[c]);
        else
            md_output_printf(out, "%.4f", state < 0 ? mdp->init_lambda : gromacs_lambda(mdp, c, state));
        md_output_printf(out, "%s", ++done < count ? ", " : count > 1 ? ")" : "");
    }
}

static bool is_single(const gromacs_session *session)
{
    return session->mdp.init_lambda >= 0 && separate_count(&session->lambdas) == 1;
}

static int64_t printed_energy(const gromacs_mdp *mdp)
{
    return mdp->dhdl_print_energy || !mdp->simulated_tempering ? mdp->dhdl_print_energy : MDP_TOTAL_ENERGY;
}

static bool has_work(const gromacs_session *session)
{
    return session->mdp.pcoupl && session->lambdas.states && session->mdp.init_lambda < 0;
}

static void write_titles(gromacs_session *session, md_output *out)
{
    const gromacs_mdp *mdp = &session->mdp;
    const char *title = session->lambdas.states ? "dH/d" LAMBDA " and " DELTA_H : "dH/d" LAMBDA;
    const double temperature = gromacs_temperature(session);
    md_output_printf(out,
                     "# Written by anymd %s\n@    title \"%s\"\n@    xaxis  label \"Time (ps)\"\n"
                     "@    yaxis  label \"%s (kJ/mol [" LAMBDA "]\\S-1\\N)\"\n@TYPE xy\n@ subtitle \"",
                     ANYMD_VERSION, title, title);
    if (!mdp->simulated_tempering && temperature >= 0)
        md_output_printf(out, "T = %g (K) ", temperature);
    if (mdp->delta_lambda == 0 && mdp->free_energy != MDP_EXPANDED && is_single(session)) {
        md_output_printf(out, LAMBDA " = %.4f", mdp->init_lambda);
    } else if (mdp->delta_lambda == 0 && mdp->free_energy != MDP_EXPANDED) {
        md_output_printf(out, LAMBDA " state %d: ", (int)mdp->init_lambda_state);
        print_vector(session, out, -1, false);
        md_output_printf(out, " = ");
        print_vector(session, out, (int)mdp->init_lambda_state, true);
    }
    md_output_printf(
        out, "\"\n@ view 0.15, 0.15, 0.75, 0.85\n@ legend on\n@ legend box on\n@ legend loctype view\n"
             "@ legend 0.78, 0.8\n@ legend length 2\n");
}

static bool names_state(const gromacs_mdp *mdp)
{
    return gromacs_jumps(mdp) && mdp->lmc_move;
}

static void write_legends(gromacs_session *session, md_output *out)
{
    const gromacs_mdp *mdp = &session->mdp;
    const gromacs_lambdas *l = &session->lambdas;
    const md_alchemy *alchemy = &session->job->system.alchemy;
    int set = 0;
    if (names_state(mdp))
        md_output_printf(out, "@ s%d legend \"Thermodynamic state\"\n", set++);
    if (printed_energy(mdp))
        md_output_printf(out, "@ s%d legend \"%s Energy (kJ/mol)\"\n", set++,
                         printed_energy(mdp) == MDP_TOTAL_ENERGY ? "Total" : "Potential");
    for (int c = 0; c < MDP_LAMBDAS && !mdp->dhdl_without_derivatives; c++)
        if (l->separate[c] && is_single(session))
            md_output_printf(out, "@ s%d legend \"dH/d" LAMBDA " " LAMBDA " %.4f\"\n", set++,
                             mdp->init_lambda);
        else if (l->separate[c])
            md_output_printf(out, "@ s%d legend \"dH/d" LAMBDA " %s-lambda = %.4f\"\n", set++,
                             component_names[c],
                             mdp->init_lambda >= 0 ? mdp->init_lambda
                                                   : gromacs_lambda(mdp, c, (int)mdp->init_lambda_state));
    for (int s = l->first_other; s < l->first_other + l->others; s++) {
        md_output_printf(out, "@ s%d legend \"" DELTA_H " " LAMBDA " %s", set++,
                         is_single(session) ? "" : "to ");
        print_vector(session, out, s, false);
        if (mdp->simulated_tempering && alchemy->states.count)
            md_output_printf(out, "T = %g (K)", alchemy->states.at[s].temperature);
        md_output_printf(out, "\"\n");
    }
    if (has_work(session))
        md_output_printf(out, "@ s%d legend \"pV (kJ/mol)\"\n", set);
}

static void print_energy(md_output *out, double kcal)
{
    md_output_printf(out, " %#.8g", kcal * MD_KJ_PER_KCAL);
}

md_status gromacs_write_dhdl(void *context, md_simulation *simulation, int64_t step, md_error *err)
{
    gromacs_session *session = context;
    const gromacs_mdp *mdp = &session->mdp;
    const gromacs_lambdas *l = &session->lambdas;
    const md_alchemy *alchemy = &session->job->system.alchemy;
    md_output *out = &session->stream[GROMACS_DHDL];
    if (!is_due(session, step))
        return MD_OK;
    MD_TRY(gromacs_sample_energies(session, simulation, step, err));
    if (md_output_size(out) == 0) {
        write_titles(session, out);
        write_legends(session, out);
    }
    gromacs_note_frame(session, GROMACS_DHDL, step);
    md_output_printf(out, "%.4f", gromacs_time(session, step));
    if (names_state(mdp))
        md_output_printf(out, " %4d", l->state);
    if (printed_energy(mdp))
        print_energy(out, l->potential + (printed_energy(mdp) == MDP_TOTAL_ENERGY ? l->kinetic : 0));
    for (int c = 0; c < MDP_LAMBDAS && !mdp->dhdl_without_derivatives; c++)
        if (l->separate[c])
            print_energy(out, l->slope[c]);
    for (int s = 0; s < l->others; s++) {
        const md_ensemble_state *state = alchemy->states.at;
        const double hotter =
            mdp->simulated_tempering && state ? state[s].temperature / state[l->state].temperature - 1 : 0;
        print_energy(out, md_gap_total(&l->gap[s]) + hotter * l->kinetic);
    }
    if (has_work(session))
        print_energy(out, l->work);
    md_output_printf(out, "\n");
    return md_is_due(step, mdp->nstenergy) ? md_output_flush(out, err) : MD_OK;
}

void gromacs_log_ensemble(gromacs_session *session)
{
    const md_alchemy *alchemy = &session->job->system.alchemy;
    const md_simulation *simulation = session->job->simulation;
    md_output *log = &session->stream[GROMACS_LOG];
    md_ensemble_walk w = {0};
    if (!alchemy->ensemble.interval)
        return;
#define READ(member)                                                                                         \
    md_simulation_read_action(simulation, "expanded", "walk." #member, &w.member, sizeof w.member)
    READ(state), READ(settled), READ(change), READ(weight), READ(visits), READ(count);
    const bool counts = alchemy->ensemble.learning >= MD_LEARN_WANG_LANDAU && !w.settled;
    md_output_printf(log, "\n             MC-lambda information\n");
    if (counts)
        md_output_printf(log, "  Wang-Landau incrementor is: %11.5g\n", w.change);
    md_output_printf(log, "  N");
    for (int c = 0; c < MDP_LAMBDAS; c++)
        if (session->lambdas.separate[c])
            md_output_printf(log, " %9s", component_names[c]);
    md_output_printf(log, "%s    Count   G(in kT)  dG(in kT)\n",
                     session->mdp.simulated_tempering ? "  Temp.(K)" : "");
    for (int s = 0; s < session->lambdas.states; s++) {
        md_output_printf(log, "%3d", s + 1);
        for (int c = 0; c < MDP_LAMBDAS; c++)
            if (session->lambdas.separate[c])
                md_output_printf(log, " %9.3f", gromacs_lambda(&session->mdp, c, s));
        if (session->mdp.simulated_tempering)
            md_output_printf(log, " %9.3f", alchemy->states.at[s].temperature);
        md_output_printf(log, " %8.0f %10.5f %10.5f%s\n", counts ? w.count[s] : w.visits[s], w.weight[s],
                         s + 1 < session->lambdas.states ? w.weight[s + 1] - w.weight[s] : 0,
                         s == w.state ? " <<" : "");
    }
}
