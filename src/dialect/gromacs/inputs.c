/* From a job's files to its system and state. */
#include "dialect/gromacs/session.h"

#include "format/gromacs/structure.h"
#include "model/connectivity.h"
#include "model/replicate.h"
#include "model/velocities.h"
#include "run/replica.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static void check_names(gromacs_session *session, const md_gro *gro)
{
    const md_label *label = session->job->system.labels.at;
    const char *path = session->arguments.path[GROMACS_CONF];
    size_t count = 0, first = 0;
    for (size_t a = gro->state.atoms; a-- > 0;)
        if (*gro->label[a].name && strncmp(label[a].name, gro->label[a].name, gro->name_width) != 0)
            count++, first = a;
    if (count)
        md_remark(
            &session->remarks, MD_REMARK_SLIP, md_error_set, &said,
            "%s:%zu: atom %zu is %s here but %s in the topology, and %zu names differ in all; check the "
            "order of [ molecules ]",
            path, gro->label[first].line, first + 1, gro->label[first].name, label[first].name, count);
}

static md_top_coupling coupling_of(const gromacs_mdp *mdp)
{
    md_top_coupling how = {*mdp->couple_moltype ? mdp->couple_moltype : NULL,
                           .inner_pairs_too = mdp->couple_intramol};
    for (int s = 0; s < 2; s++) {
        how.charged[s] = mdp->couple_lambda[s] == MDP_VDW_Q || mdp->couple_lambda[s] == MDP_ONLY_Q;
        how.has_lj[s] = mdp->couple_lambda[s] <= MDP_ONLY_VDW;
    }
    return how;
}

static md_status read_topology(gromacs_session *session, size_t atoms, md_error *err)
{
    const gromacs_arguments *arguments = &session->arguments;
    const gromacs_mdp *mdp = &session->mdp;
    const char *processed_path = md_job_is_static(session->job) ? NULL : arguments->path[GROMACS_PROCESSED];
    md_output processed = {0};
    if (processed_path && md_same_file(processed_path, arguments->path[GROMACS_TOP]))
        return md_fail(err, MD_BAD_INPUT, "-pp would replace the topology, %s", processed_path);
    MD_TRY(processed_path ? md_output_open(&processed, processed_path, MD_OUTPUT_REPLACE, err) : MD_OK);
    const md_top_request request = {.path = arguments->path[GROMACS_TOP],
                                    .include_path = arguments->include_path,
                                    .defines = mdp->define,
                                    .constraints = (md_top_constraints)mdp->constraints,
                                    .morse = mdp->morse,
                                    .atoms = atoms,
                                    .changes = mdp->free_energy,
                                    .coupling = coupling_of(mdp),
                                    .wall_types = mdp->nwall ? mdp->wall_atomtype.at : NULL,
                                    .distance_restraints = mdp->disre,
                                    .spreads_restraints_evenly = mdp->disre_weighting,
                                    .distance_restraint_constant = mdp->disre_fc,
                                    .tables = arguments->tables,
                                    .table_count = arguments->table_count,
                                    .orientation_restraints = mdp->orire,
                                    .ewald = mdp_has_mesh(mdp),
                                    .keeps_constant_terms = arguments->keeps_constant_terms,
                                    .zero_for_missing = arguments->zero_for_missing,
                                    .processed = processed_path ? &processed : NULL,
                                    .remarks = &session->remarks,
                                    .summary = &session->topology};
    const md_status status = md_top_read(&session->job->system, &request, err);
    if (status == MD_OK)
        return md_output_close(&processed, err);
    md_output_abandon(&processed);
    return status;
}

/* Without any restraint, these settings are harmless. */
static void refuse_averaged_restraints(const gromacs_session *session)
{
    enum { ENSEMBLE = 2 };
    const gromacs_mdp *mdp = &session->mdp;
    const md_system *system = &session->job->system;
    bool any = false;
    for (size_t s = 0; s < system->specials.count; s++)
        any |= system->specials.at[s].energy == MD_E_DISTANCE_RESTRAINT;
    if (any && mdp->disre == ENSEMBLE)
        mdp_refuse(mdp, &mdp->disre, "= ensemble is not supported");
    if (any && mdp->disre_tau != 0)
        mdp_refuse(mdp, &mdp->disre_tau, "must be 0: restraints on averages over time are not supported");
}

static md_status read_system(gromacs_session *session, md_gro *gro, md_error *err)
{
    const char *path = session->arguments.path[GROMACS_CONF];
    MD_TRY(md_structure_read(gro, path, err));
    if (!(md_cell_volume(&gro->state.cell) > 0))
        return md_fail(err, MD_BAD_INPUT, "%s: the box has no volume", path);
    MD_TRY(read_topology(session, gro->state.atoms, err));
    check_names(session, gro);
    session->job->state = gro->state;
    gro->state = (md_state){0};
    session->has_velocities = gro->has_velocities;
    return MD_OK;
}

/* Each atom lighter than the factor times the lightest is raised to that, at the cost of its
 * bonded partner. */
static md_status repartition_masses(gromacs_session *session, const md_graph *neighbours, md_error *err)
{
    const md_system *system = &session->job->system;
    const double *factor = &session->mdp.mass_repartition_factor;
    md_atom *atom = system->atoms.at;
    const double heaviest_hydrogen = 2.1; /* deuterium */
    double least = INFINITY;
    for (size_t a = 0; a < system->atoms.count; a++)
        least = atom[a].mass > 0 ? fmin(least, *factor * atom[a].mass) : least;
    if (least / *factor > heaviest_hydrogen)
        mdp_remark(&session->mdp, MD_REMARK_SLIP, factor,
                   "would repartition twice: the lightest atom already has %g u", least / *factor);
    for (int32_t a = 0; a < (int32_t)system->atoms.count; a++) {
        if (atom[a].mass == 0 || atom[a].mass >= least)
            continue;
        if (neighbours->first[a + 1] - neighbours->first[a] != 1)
            return mdp_fail(&session->mdp, factor, err, "needs light atom %d to have exactly one bond",
                            a + 1);
        const int32_t partner = neighbours->partner[neighbours->first[a]];
        atom[partner].mass -= least - atom[a].mass;
        atom[a].mass = least;
        if (atom[partner].mass < least)
            return mdp_fail(&session->mdp, factor, err, "would leave atom %d lighter than its hydrogens",
                            partner + 1);
    }
    return MD_OK;
}

static md_status change_masses(gromacs_session *session, md_error *err)
{
    md_graph neighbours;
    if (session->mdp.mass_repartition_factor == 1)
        return MD_OK;
    MD_TRY(md_neighbours_create(&neighbours, &session->job->system, err));
    const md_status status = repartition_masses(session, &neighbours, err);
    md_graph_free(&neighbours);
    return status;
}

static md_status read_text_files(gromacs_session *session, md_error *err)
{
    md_gro start = {0};
    MD_TRY(mdp_read(&session->mdp, err));
    gromacs_adjust_settings(session);
    MD_TRY(gromacs_complete_include_path(session, err));
    const md_status status = read_system(session, &start, err);
    md_gro_free(&start);
    MD_TRY(status);
    MD_TRY(change_masses(session, err));
    MD_TRY(gromacs_apply_groups(session, err));
    return gromacs_read_references(session, err);
}

static md_status read_files(gromacs_session *session, md_error *err)
{
    md_job *job = session->job;
    MD_TRY(session->arguments.is_mdrun ? gromacs_read_run_input(session, err)
                                       : read_text_files(session, err));
    refuse_averaged_restraints(session);
    gromacs_box_to_cell(session, &job->protocol.reference_cell);
    MD_TRY(gromacs_adopt_state(session, &job->state, err));
    const size_t atoms = job->state.atoms, listed = session->xtc_atoms.count;
    MD_TRY(md_replicate(&job->system, &job->state, job->options.replicate, err));
    for (size_t i = listed; i < listed * (job->state.atoms / atoms); i++) {
        const int32_t copy = session->xtc_atoms.at[i - listed] + (int32_t)atoms;
        MD_TRY(md_list_push(&session->xtc_atoms, err, copy));
    }
    MD_TRY(gromacs_exclude_coincident_sites(session, err));
    double charge = 0;
    for (size_t a = 0; a < job->state.atoms; a++)
        charge += job->system.atoms.at[a].charge;
    md_job_note(job, "%zu atoms, %zu constraints, %zu virtual sites, total charge %.4f e", job->state.atoms,
                job->system.constraints.count, md_count_sites(&job->system), charge);
    MD_TRY(gromacs_set_lambdas(session, err));
    for (size_t a = 0; a < job->state.atoms; a++)
        session->mass += job->system.atoms.at[a].mass;
    return MD_OK;
}

/* Without a failure, the remarks wait for those of the protocol. */
md_status gromacs_read_inputs(gromacs_session *session, md_error *err)
{
    const gromacs_arguments *arguments = &session->arguments;
    mdp_init(&session->mdp, arguments->path[arguments->is_mdrun ? GROMACS_TPR : GROMACS_MDP],
             &session->remarks);
    const md_status status = read_files(session, err);
    return status == MD_OK ? MD_OK : gromacs_judge_remarks(session, status, err);
}

static md_status set_protocol(gromacs_session *session, md_error *err)
{
    MD_TRY(gromacs_defer_refusal(session, gromacs_set_interactions(session, err), err));
    MD_TRY(gromacs_add_pulling(session, err));
    MD_TRY(gromacs_check_moving_masses(session, err));
    MD_TRY(gromacs_set_dynamics(session, err));
    MD_TRY(gromacs_set_ensemble(session, err));
    MD_TRY(gromacs_check_lambda_range(session, err));
    gromacs_warn_of_physics(session);
    return MD_OK;
}

md_status gromacs_set_protocol(gromacs_session *session, md_error *err)
{
    MD_TRY(gromacs_judge_remarks(session, set_protocol(session, err), err));
    return gromacs_prepare_energies(session, err);
}

void gromacs_free_inputs(gromacs_session *session)
{
    mdp_free(&session->mdp);
    md_ndx_free(&session->index);
    md_list_free(&session->topology.restrained);
    free(session->references);
    if (session->foreign)
        md_list_free(&session->foreign->terms);
    free(session->foreign);
    md_tpr_free_settings(&session->run_settings);
    md_tpr_free_settings(&session->carried);
    md_list_free(&session->pulling.coordinates);
    md_list_free(&session->pulling.starts);
    for (int kind = 0; kind < 2; kind++)
        md_list_free(&session->pulling.sums[kind]);
    md_job_colvars_free(&session->colvars);
    md_list_free(&session->bath_names);
    md_list_free(&session->energy_group_names);
    md_list_free(&session->xtc_atoms);
    md_list_free(&session->ramp_points);
    free(session->lambdas.blend);
    free(session->lambdas.gap);
    gromacs_free_energies(&session->energies);
}

/* Like grompp, this scales the draw to the exact temperature. */
static void draw_velocities(md_job *job, const gromacs_mdp *mdp)
{
    const uint64_t seed = mdp->gen_seed == -1 || job->options.has_seed
                              ? job->protocol.seed
                              : md_replica_seed(job, (uint64_t)mdp->gen_seed);
    md_draw_velocities(&job->system, MD_BOLTZMANN * mdp->gen_temp, seed, md_first_draw(&job->state),
                       &job->state);
    double drawn = 0, wanted = 0;
    for (size_t a = 0; a < job->state.atoms; a++) {
        const double mass = job->system.atoms.at[a].mass;
        drawn += mass * md_vec_dot(job->state.velocity[a], job->state.velocity[a]);
        wanted += mass > 0 ? 3 * MD_BOLTZMANN * mdp->gen_temp * MD_ACCELERATION : 0;
    }
    md_scale_velocities(&job->state, drawn > 0 ? sqrt(wanted / drawn) : 0);
    md_remove_net_motion(&job->system, &job->state);
}

void gromacs_set_velocities(gromacs_session *session)
{
    md_job *job = session->job;
    if (gromacs_minimises(session) || job->checkpoints.resumed)
        return;
    if (session->mdp.gen_vel)
        draw_velocities(job, &session->mdp);
    else if (!session->has_velocities)
        md_job_note(job,
                    "Note: the coordinates have no velocities and gen-vel is off; the atoms start at rest");
    for (size_t a = 0; a < job->state.atoms; a++)
        job->state.velocity[a] = md_without_axes(job->system.atoms.at[a].frozen_axes, job->state.velocity[a]);
    /* Like the constraints, this is left out of a continuation's start. */
    if (job->protocol.constrain_start && job->protocol.momentum_interval)
        md_stop_momentum_sets(&job->system, job->protocol.keeps_z_momentum, &job->state);
    if (job->protocol.constrain_start && job->protocol.rotation_interval)
        md_remove_net_rotation(&job->system, &job->state);
}
