/* What grompp changes in a job's settings, what it warns of, and which of that stops the job. */
#include "dialect/gromacs/session.h"

#include "model/velocities.h"

#include <inttypes.h>
#include <math.h>

static void adjust_intervals(gromacs_mdp *mdp)
{
    if (mdp->nstcalcenergy < 0)
        mdp->nstcalcenergy = 100;
    if (mdp->nstenergy && mdp->nstcalcenergy > mdp->nstenergy)
        mdp->nstcalcenergy = mdp->nstenergy;
    const bool samples_lambda = mdp->free_energy && mdp->nstdhdl > 0;
    if (samples_lambda && mdp->nstcalcenergy > mdp->nstdhdl)
        mdp->nstcalcenergy = mdp->nstdhdl;
    if (samples_lambda && mdp->nstcalcenergy && mdp->nstdhdl % mdp->nstcalcenergy) {
        mdp->nstdhdl += mdp->nstcalcenergy - mdp->nstdhdl % mdp->nstcalcenergy;
        mdp_warn(mdp, &mdp->nstdhdl, "must be a multiple of nstcalcenergy, and becomes %" PRId64,
                 mdp->nstdhdl);
    }
    if (mdp->nstcalcenergy && mdp->nstenergy % mdp->nstcalcenergy) {
        mdp->nstenergy += mdp->nstcalcenergy - mdp->nstenergy % mdp->nstcalcenergy;
        mdp_warn(mdp, &mdp->nstenergy, "must be a multiple of nstcalcenergy, and becomes %" PRId64,
                 mdp->nstenergy);
    }
    if (mdp->nstcomm < 0 && mdp->comm_mode != MDP_COMM_NONE)
        mdp_warn(mdp, &mdp->nstcomm, "is negative; its sign is dropped");
    mdp->nstcomm = llabs(mdp->nstcomm);
    if (!mdp->nstcomm)
        mdp->comm_mode = MDP_COMM_NONE;
}

static void adjust_electrostatics(gromacs_mdp *mdp)
{
    const bool reaction_field =
        mdp->coulombtype == MDP_REACTION_FIELD || mdp->coulombtype == MDP_REACTION_FIELD_ZERO;
    if (reaction_field && mdp->epsilon_rf == 1 && mdp->epsilon_r != 1) {
        mdp_warn(mdp, &mdp->epsilon_rf, "= 1 is taken for the old notation, and is exchanged with epsilon-r");
        mdp->epsilon_rf = mdp->epsilon_r, mdp->epsilon_r = 1;
    }
    if (mdp->coulombtype == MDP_REACTION_FIELD_ZERO && mdp->epsilon_rf != 0)
        mdp_warn(mdp, &mdp->epsilon_rf, "is taken as infinite under reaction-field-zero");
    else if (reaction_field && mdp->epsilon_rf == mdp->epsilon_r)
        mdp_warn(mdp, &mdp->epsilon_rf, "equals epsilon-r, so there is no reaction field");
    for (int d = 0; d < 3; d++)
        mdp->fourier_n[d] = mdp->fourier_n[d] < 0 ? 0 : mdp->fourier_n[d];
    if (mdp->epsilon_r < 1e-6 && (mdp->epsilon_r != 0 || mdp->coulombtype != MDP_COULOMB_CUT)) {
        mdp_refuse(mdp, &mdp->epsilon_r, "must be positive; 0, for infinity, needs coulombtype = cut-off");
        mdp->epsilon_r = 1;
    }
    if (mdp_has_mesh(mdp) && mdp->epsilon_surface != 0)
        mdp_refuse(mdp, &mdp->epsilon_surface, "= %g is not supported", mdp->epsilon_surface);
}

void gromacs_adjust_settings(gromacs_session *session)
{
    gromacs_mdp *mdp = &session->mdp;
    const bool moves = !gromacs_minimises(session);
    adjust_electrostatics(mdp);
    gromacs_check_walls(session);
    gromacs_check_deform(session);
    if (mdp->dt < 1e-12) {
        if (moves)
            mdp_refuse(mdp, &mdp->dt, "must be positive");
        mdp->dt = 0.001;
    }
    if (!moves)
        return;
    adjust_intervals(mdp);
    if (mdp->gen_vel && mdp->continuation)
        mdp_refuse(mdp, &mdp->gen_vel, "cannot be combined with continuation = yes");
    if (mdp->ensemble_temperature_setting == MDP_ENSEMBLE_CONSTANT && mdp->ensemble_temperature < 0)
        mdp_refuse(mdp, &mdp->ensemble_temperature, "must be given, and not be negative");
}

/* An oscillator needs more applications in its period than a relaxation in its time. */
static void warn_of_interval(const gromacs_mdp *mdp, const int64_t *interval, double time, bool oscillates)
{
    const int least = oscillates ? 20 : 5;
    if (time > 0 && time < (least - 1e-6) * (double)*interval * mdp->dt)
        mdp_warn(mdp, interval,
                 "is too long: the coupling time of %g ps should span at least %d such intervals", time,
                 least);
}

static void warn_of_coupling(const gromacs_session *session)
{
    const gromacs_mdp *mdp = &session->mdp;
    const int64_t thermostat = mdp->integrator == MDP_SD ? MDP_UNCOUPLED : mdp->tcoupl;
    double shortest = INFINITY, longest = 0;
    for (size_t b = 0; b < mdp->tau_t.count; b++) {
        shortest = mdp->tau_t.at[b] > 0 ? fmin(shortest, mdp->tau_t.at[b]) : shortest;
        longest = fmax(longest, mdp->tau_t.at[b]);
    }
    if (thermostat == MDP_BERENDSEN)
        mdp_warn(mdp, &mdp->tcoupl,
                 "= berendsen gives too small fluctuations of the kinetic energy; v-rescale does not");
    if (thermostat == MDP_BERENDSEN || thermostat == MDP_EXTENDED)
        warn_of_interval(mdp, &mdp->nsttcouple, shortest, thermostat == MDP_EXTENDED);
    if (mdp->pcoupl == MDP_UNCOUPLED)
        return;
    if (mdp->pcoupl == MDP_BERENDSEN)
        mdp_warn(mdp, &mdp->pcoupl,
                 "= berendsen gives too small fluctuations of the volume; C-rescale does not");
    if (md_count_fixed_atoms(&session->job->system))
        mdp_warn(
            mdp, &mdp->pcoupl,
            "holds a pressure that includes the strain among the frozen atoms, as in GROMACS, so the density "
            "may be far off; position restraints do not have this fault");
    warn_of_interval(mdp, &mdp->nstpcouple, mdp->tau_p, mdp->pcoupl >= MDP_EXTENDED);
    if (mdp->pcoupl == MDP_EXTENDED && mdp->gen_vel)
        mdp_warn(mdp, &mdp->pcoupl,
                 "= Parrinello-Rahman can be unstable far from equilibrium, as after gen-vel");
    if (mdp->pcoupl == MDP_EXTENDED && thermostat == MDP_EXTENDED && mdp->tau_p < 1.9 * longest)
        mdp_warn(mdp, &mdp->tau_p,
                 "should be at least twice tau-t, or the barostat may resonate with the thermostat");
    if (session->job->system.position_restraints.count && !mdp->refcoord_scaling)
        mdp_warn(
            mdp, &mdp->refcoord_scaling,
            "= no leaves the restraints' references behind as the box changes, which disturbs the pressure");
}

static void warn_of_drift(const gromacs_session *session)
{
    const gromacs_mdp *mdp = &session->mdp;
    const md_system *system = &session->job->system;
    if (mdp->comm_mode == MDP_COMM_ANGULAR)
        mdp_warn(mdp, &mdp->comm_mode,
                 "= angular suits only one molecule or cluster that keeps clear of its periodic images");
    const bool held = system->position_restraints.count || md_count_fixed_atoms(system);
    if (mdp->comm_mode == MDP_COMM_NONE && mdp->integrator != MDP_SD && !held &&
        (mdp->nsteps > 10 || mdp->nsteps < 0))
        mdp_warn(mdp, &mdp->comm_mode,
                 "= none lets kinetic energy gather in the motion of the centre of mass");
}

static void warn_of_frozen_constraints(const gromacs_session *session)
{
    const md_system *system = &session->job->system;
    size_t count = 0;
    for (size_t c = 0; c < system->constraints.count; c++) {
        const int32_t *end = system->constraints.at[c].atom;
        count += system->atoms.at[end[0]].frozen_axes || system->atoms.at[end[1]].frozen_axes;
    }
    if (count)
        mdp_warn(&session->mdp, &session->mdp.freezedim,
                 "freezes some axes of atoms in %zu constraints. As in GROMACS, those then hold only nearly, "
                 "and take up energy",
                 count);
}

static void warn_of_fast_bonds(const gromacs_session *session)
{
    const md_system *system = &session->job->system;
    const md_bond *fastest = NULL;
    double period = 5 * session->mdp.dt;
    for (const md_bond *bond = system->bonds.at; bond && bond < system->bonds.at + system->bonds.count;
         bond++) {
        const double a = system->atoms.at[bond->atom[0]].mass, b = system->atoms.at[bond->atom[1]].mass;
        const double stiffness =
            bond->k * (bond->form == MD_BOND_QUARTIC ? 8 * bond->length * bond->length : 2);
        if (bond->energy == MD_E_UREY_BRADLEY || !(stiffness > 0 && a > 0 && b > 0))
            continue;
        const double own = 2 * MD_PI * sqrt(a * b / ((a + b) * stiffness * MD_ACCELERATION));
        if (own < period)
            period = own, fastest = bond;
    }
    if (fastest)
        mdp_warn(&session->mdp, &session->mdp.dt,
                 "is over a fifth of the period, %.1e ps, of the bond between atoms %d and %d; are "
                 "constraints missing?",
                 period, fastest->atom[0] + 1, fastest->atom[1] + 1);
}

void gromacs_warn_of_physics(gromacs_session *session)
{
    const gromacs_mdp *mdp = &session->mdp;
    if (session->job->protocol.interactions.lj_form == MD_LJ_SWITCH_R && mdp->rvdw_switch == 0)
        mdp_warn(mdp, &mdp->rvdw_switch, "is 0, so the switch changes Lennard-Jones at every distance");
    if (gromacs_minimises(session))
        return;
    warn_of_coupling(session);
    warn_of_drift(session);
    warn_of_fast_bonds(session);
    warn_of_frozen_constraints(session);
}

md_status gromacs_defer_refusal(gromacs_session *session, md_status status, const md_error *err)
{
    if (status != MD_BAD_INPUT)
        return status;
    md_remarks_add(&session->remarks, MD_REMARK_REFUSAL, err);
    return MD_OK;
}

static void report(gromacs_session *session, md_remark_kind kind)
{
    const md_remarks *remarks = &session->remarks;
    for (size_t i = 0; i < remarks->count[kind] && i < MD_REMARKS_KEPT; i++)
        md_job_warn(session->job, "%s", remarks->text[kind][i]);
    if (remarks->count[kind] > MD_REMARKS_KEPT)
        md_job_warn(session->job, "and %zu more", remarks->count[kind] - MD_REMARKS_KEPT);
}

/* Slips do not stop a run that has begun: mdrun would not look at them again either. */
md_status gromacs_judge_remarks(gromacs_session *session, md_status status, md_error *err)
{
    const md_remarks *remarks = &session->remarks;
    const size_t slips = remarks->count[MD_REMARK_SLIP];
    const double allowed = session->arguments.max_warnings;
    const bool refused = remarks->count[MD_REMARK_REFUSAL] > 0;
    if (!session->arguments.is_mdrun) /* or else grompp has */
        report(session, MD_REMARK_WARNING);
    if (status == MD_OK && !refused && allowed >= 0 && (double)slips > allowed &&
        !session->job->checkpoints.resumed) {
        char advice[80];
        snprintf(advice, sizeof advice, "Correct this, or give -maxwarn %zu if it is meant", slips);
        return md_remarks_fail(remarks, MD_REMARK_SLIP, advice, err);
    }
    report(session, MD_REMARK_SLIP);
    if (!refused)
        return status;
    MD_TRY(gromacs_defer_refusal(session, status, err));
    return md_remarks_fail(remarks, MD_REMARK_REFUSAL, NULL, err);
}
