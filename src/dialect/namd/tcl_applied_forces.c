/* loadforces: what scripts and biases put on single atoms at the last evaluation. As in NAMD, forces on a
 * centre of mass are left out: those of addgroup, of SMD, and of Colvars' scalable groups. */
#include "dialect/namd/tcl_forces.h"

#include "dialect/namd/tcl_vectors.h"
#include "model/bias.h"
#include "run/ledger.h"

#include <string.h>

static const char names_loadforces[] =
    "proc ::anymd::names_loadforces {space} {\n"
    "    foreach name [info procs [string trimright $space :]::*] {\n"
    "        if {[regexp {\\mloadforces\\M} [info body $name]]} {return 1}\n"
    "    }\n"
    "    foreach child [namespace children $space] {\n"
    "        if {[names_loadforces $child]} {return 1}\n"
    "    }\n"
    "    return 0\n"
    "}\n"
    "::anymd::names_loadforces ::";

static bool acts_on_centres(const namd_session *session, size_t v)
{
    const md_variable *variable = &session->job->system.variables.at[v];
    const md_colvars *colvars = &session->colvars.module.files;
    for (size_t i = 0; i < colvars->not_scalable.count; i++)
        if ((size_t)colvars->not_scalable.at[i] == v)
            return false;
    return md_has_arms(variable->form) || (variable->as_centre[0] && variable->as_centre[1]);
}

static md_status mark_centres(const namd_session *session, namd_bias_forces *biases, md_error *err)
{
    const md_system *system = &session->job->system;
    MD_TRY(md_list_reserve(&biases->is_centre, system->selections.count + 1, err));
    for (size_t s = 0; s < system->selections.count; s++)
        biases->is_centre.at[s] = !system->selections.at[s].count;
    for (size_t v = 0; v < system->variables.count; v++) {
        const md_variable *variable = &system->variables.at[v];
        for (int k = 0; k < variable->operands && acts_on_centres(session, v); k++)
            biases->is_centre.at[variable->operand[k]] |=
                !md_is_fitted(&system->selections.at[variable->operand[k]]);
    }
    biases->act = false;
    for (size_t s = 0; system->biases.count && s < system->selections.count; s++)
        biases->act |= !biases->is_centre.at[s];
    return MD_OK;
}

static void remove_centre_force(const md_system *system, const md_selection *group, md_vec on_centre,
                                md_vec *force)
{
    const md_member *member = system->members.at + group->first;
    double weight = 0;
    for (size_t m = 0; m < group->count; m++)
        weight += member[m].weight;
    for (size_t m = 0; m < group->count; m++)
        force[member[m].atom] = md_vec_step(force[member[m].atom], -member[m].weight / weight, on_centre);
}

/* They join the script's last answer, and so the checkpoint. */
static md_status note_forces(namd_tcl_forces *forces, md_error *err)
{
    const md_system *system = &forces->session->job->system;
    namd_pushes *pushes = &forces->pushes;
    while (pushes->count && pushes->at[pushes->count - 1].kind == NAMD_OF_BIAS)
        pushes->count--;
    for (size_t s = 0; s < system->selections.count; s++) {
        const md_selection *group = &system->selections.at[s];
        for (size_t m = 0; !forces->biases.is_centre.at[s] && m < group->count; m++) {
            const int32_t atom = system->members.at[group->first + m].atom;
            MD_TRY(md_list_push(pushes, err, (namd_push){forces->biases.force.at[atom], atom, NAMD_OF_BIAS}));
            forces->biases.force.at[atom] = md_vec_of(0, 0, 0); /* it may be in another group too */
        }
    }
    return MD_OK;
}

static md_status record(void *context, md_simulation *simulation, int64_t step, md_error *err)
{
    namd_tcl_forces *forces = context;
    md_job *job = forces->session->job;
    const md_system *system = &job->system;
    namd_bias_forces *biases = &forces->biases;
    (void)step;
    /* The script must have been called for this step while the forces of the step before are still here. */
    MD_TRY(md_simulation_measure(simulation, &(md_measurement){0}, err));
    MD_TRY(job->ledger.word ? MD_OK : md_job_reshape_ledger(job, err));
    MD_TRY(md_list_reserve(&biases->force, system->atoms.count, err));
    MD_TRY(md_simulation_bias_forces(simulation, biases->force.at, &job->ledger, err));
    for (size_t s = 0; s < system->selections.count; s++)
        if (biases->is_centre.at[s])
            remove_centre_force(system, &system->selections.at[s], job->ledger.selection[s].centre_force,
                                biases->force.at);
    return note_forces(forces, err);
}

static md_status look_at_procedures(void *context, Tcl_Interp *tcl, md_error *err)
{
    if (Tcl_EvalEx(tcl, names_loadforces, -1, TCL_EVAL_GLOBAL) != TCL_OK)
        return namd_script_error(tcl, "tclForces", err);
    *(bool *)context = strcmp(Tcl_GetStringResult(tcl), "1") == 0;
    return MD_OK;
}

/* This takes the host at every step, so only a script that may call loadforces gets it. */
md_status namd_add_bias_force_observer(namd_session *session, md_stage *stage, md_error *err)
{
    namd_tcl_forces *forces = session->tcl_forces[0];
    if (!forces)
        return MD_OK;
    namd_bias_forces *biases = &forces->biases;
    MD_TRY(mark_centres(session, biases, err));
    biases->recorded = false;
    MD_TRY(biases->act ? namd_send_errand(session, look_at_procedures, &biases->recorded, err) : MD_OK);
    if (biases->recorded)
        stage->observer[stage->observers++] =
            (md_observer){1, .at_start = true, .measures = true, .call = record, .context = forces};
    return MD_OK;
}

/* As in NAMD, it adds to whatever the array holds. */
static bool add_to_element(Tcl_Interp *tcl, Tcl_Obj *array, int32_t atom, md_vec force)
{
    Tcl_Obj *key = Tcl_NewIntObj(atom + 1);
    Tcl_IncrRefCount(key);
    Tcl_Obj *old = Tcl_ObjGetVar2(tcl, array, key, 0);
    md_vec sum = {0};
    const bool added =
        (!old || namd_tcl_read_vector(tcl, old, &sum)) &&
        Tcl_ObjSetVar2(tcl, array, key, namd_tcl_vector(md_vec_add(sum, force)), TCL_LEAVE_ERR_MSG);
    Tcl_DecrRefCount(key);
    return added;
}

int namd_load_forces_command(void *context, Tcl_Interp *tcl, int count, Tcl_Obj *const words[])
{
    const namd_tcl_forces *forces = context;
    const namd_bias_forces *biases = &forces->biases;
    if (!namd_may_act(forces, tcl, count == 2, words, "array"))
        return TCL_ERROR;
    if (biases->act && !biases->recorded)
        return namd_tcl_fail(tcl, "with Colvars or TMD, a procedure must name loadforces before the run");
    bool added = true;
    for (size_t p = 0; added && p < forces->pushes.count; p++) {
        const namd_push *push = &forces->pushes.at[p];
        added = push->kind == NAMD_SHARE_OF_GROUP || add_to_element(tcl, words[1], push->atom, push->force);
    }
    return added ? TCL_OK : TCL_ERROR;
}
