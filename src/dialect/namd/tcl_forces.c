/* tclForces and tclBC: a script's procedure calcforces as a source of forces.
 *
 * A resumed script is evaluated again, but calcforces is not called for the steps behind it. Checkpoints
 * therefore keep the global variables that it has changed, the atoms that it has asked for, and its last
 * answer. */
#include "dialect/namd/tcl_forces.h"

#include "run/identity.h"

#include <inttypes.h>
#include <string.h>

static const char bookkeeping[] =
    "namespace eval ::anymd {\n"
    "    variable before {} changed {}\n"
    "    proc variables {} {\n"
    "        set all {}\n"
    "        foreach name [info globals] {\n"
    "            if {[regexp {^(env$|auto_|tcl_|errorInfo$|errorCode$)} $name]} continue\n"
    "            upvar #0 $name value\n"
    "            if {[array exists value]} {\n"
    "                dict set all $name [list array [array get value]]\n"
    "            } elseif {[info exists value]} {\n"
    "                dict set all $name [list scalar $value]\n"
    "            }\n"
    "        }\n"
    "        return $all\n"
    "    }\n"
    "    proc watch {} { variable before [variables]; return }\n"
    "    proc changes {} {\n"
    "        variable before; variable changed\n"
    "        set now [variables]\n"
    "        dict for {name value} $now {\n"
    "            if {![dict exists $before $name] || [dict get $before $name] ne $value} {\n"
    "                dict set changed $name {}\n"
    "            }\n"
    "        }\n"
    "        dict filter $now script {name value} {dict exists $changed $name}\n"
    "    }\n"
    "    proc recall {saved} {\n"
    "        variable changed\n"
    "        dict for {name kept} $saved {\n"
    "            dict set changed $name {}\n"
    "            upvar #0 $name value\n"
    "            lassign $kept kind contents\n"
    "            unset -nocomplain value\n"
    "            if {$kind eq {array}} {array set value $contents} else {set value $contents}\n"
    "        }\n"
    "    }\n"
    "}\n";

/* The checkpoint's section begins so, and goes on with the pushes, the requests and the variables. */
typedef struct {
    int64_t command, step, repeats, asked_groups;
    uint64_t pushes, requests, variable_bytes;
    double energy;
    int64_t wrap;
} heading;

typedef struct {
    namd_tcl_forces *forces;
    namd_errand *work;
} errand;

static md_status in_own_interpreter(void *context, Tcl_Interp *tcl, md_error *err)
{
    const errand *own = context;
    return own->work(own->forces, own->forces->boundary.tcl ? own->forces->boundary.tcl : tcl, err);
}

static md_status send_errand(namd_tcl_forces *forces, namd_errand *work, md_error *err)
{
    return namd_send_errand(forces->session, in_own_interpreter, &(errand){forces, work}, err);
}

static const char *name_of(const namd_tcl_forces *forces)
{
    return forces->boundary.on ? "tclBC" : "tclForces";
}

static const char *section_of(const namd_tcl_forces *forces)
{
    return forces->boundary.on ? "tcl boundary" : "tcl forces";
}

static md_status for_both(const namd_session *session, md_status (*act)(namd_tcl_forces *, md_error *),
                          md_error *err)
{
    for (int k = 0; k < 2; k++)
        MD_TRY(session->tcl_forces[k] ? act(session->tcl_forces[k], err) : MD_OK);
    return MD_OK;
}

/* As in NAMD, whatever a script leaves as its result is printed. */
static md_status conclude(const namd_tcl_forces *forces, Tcl_Interp *tcl, int code, const char *where,
                          md_error *err)
{
    if (code != TCL_OK)
        return namd_script_error(tcl, where, err);
    if (*Tcl_GetStringResult(tcl))
        fprintf(md_job_log(forces->session->job), "TCL: %s\n", Tcl_GetStringResult(tcl));
    return MD_OK;
}

static md_status keep_books(void *context, Tcl_Interp *tcl, md_error *err)
{
    return conclude(context, tcl, Tcl_EvalEx(tcl, bookkeeping, -1, TCL_EVAL_GLOBAL), name_of(context), err);
}

static md_status read_scripts(void *context, Tcl_Interp *tcl, md_error *err)
{
    namd_tcl_forces *forces = context;
    const namd_config *config = &forces->session->config;
    namd_add_force_commands(tcl, forces);
    for (size_t i = 0; i < config->repeated.count; i++) {
        const namd_value script = config->repeated.at[i];
        if (script.key != NAMD_TCL_FORCES_SCRIPT)
            continue;
        const bool in_line = strchr(script.text, '\n');
        Tcl_Obj *code = Tcl_NewStringObj(script.text, -1);
        if (!in_line)
            code = Tcl_NewListObj(2, (Tcl_Obj *[]){Tcl_NewStringObj("source", -1), code});
        MD_TRY(conclude(forces, tcl, Tcl_EvalObjEx(tcl, code, TCL_EVAL_GLOBAL), script.where, err));
        md_job_identify_hash(forces->session->job, in_line ? md_name_key(md_word_of(script.text)).low
                                                           : md_file_checksum(script.text));
    }
    return MD_OK;
}

static md_status call_calcforces(void *context, Tcl_Interp *tcl, md_error *err)
{
    const namd_tcl_forces *forces = context;
    Tcl_CmdInfo info;
    if (!Tcl_GetCommandInfo(tcl, "::calcforces", &info))
        return namd_fail(&forces->session->config, NAMD_TCL_FORCES, err,
                         "needs a procedure called calcforces");
    char where[64];
    snprintf(where, sizeof where, "calcforces, at step %" PRId64, forces->step);
    return conclude(forces, tcl, Tcl_EvalEx(tcl, "calcforces", -1, TCL_EVAL_GLOBAL), where, err);
}

static md_status choose(void *context, int64_t step, md_atom_choice *atoms, md_error *err)
{
    namd_tcl_forces *forces = context;
    (void)step;
    MD_TRY(md_list_reserve(&forces->current, forces->asked.count + 1, err));
    MD_TRY(md_list_reserve(atoms, forces->asked.count + 1, err));
    MD_TRY(md_list_reserve(&forces->groups, (size_t)forces->asked_groups + 1, err));
    atoms->count = forces->groups.count = 0;
    forces->current.count = forces->asked.count;
    for (size_t r = 0; r < forces->asked.count; r++) {
        const namd_request request = forces->current.at[r] = forces->asked.at[r];
        if (!forces->listed[request.atom])
            atoms->at[atoms->count++] = request.atom;
        forces->listed[request.atom] = true;
        if (!request.group)
            continue;
        if ((size_t)request.group > forces->groups.count)
            forces->groups.at[forces->groups.count++] = (namd_group){.first = r};
        namd_group *group = &forces->groups.at[forces->groups.count - 1];
        group->count++, group->mass += forces->session->job->system.atoms.at[request.atom].mass;
    }
    for (size_t i = 0; i < atoms->count; i++)
        forces->listed[atoms->at[i]] = false;
    return MD_OK;
}

static md_status choose_all(void *context, int64_t step, md_atom_choice *atoms, md_error *err)
{
    const size_t count = ((const namd_tcl_forces *)context)->session->job->system.atoms.count;
    (void)step;
    MD_TRY(md_list_reserve(atoms, count, err));
    for (; atoms->count < count; atoms->count++)
        atoms->at[atoms->count] = (int32_t)atoms->count;
    return MD_OK;
}

static md_status call_script(namd_tcl_forces *forces, const md_host_question *q, md_host_answer *answer,
                             md_error *err)
{
    for (size_t i = 0; i < q->count; i++)
        forces->position[q->atom[i]] = q->position[i];
    forces->step = q->step, forces->answer = answer, forces->boundary.cell = q->cell;
    forces->new_pushes.count = 0;
    const md_status status =
        send_errand(forces, forces->boundary.on ? namd_call_boundary : call_calcforces, err);
    forces->answer = NULL;
    MD_TRY(status);
    const namd_pushes old = forces->pushes;
    forces->pushes = forces->new_pushes, forces->new_pushes = old;
    forces->energy = answer->energy;
    return MD_OK;
}

static md_status compute(void *context, const md_host_question *q, md_host_answer *answer, md_error *err)
{
    namd_tcl_forces *forces = context;
    const bool repeats = forces->repeats && q->step == forces->step;
    forces->repeats = false;
    MD_TRY(repeats ? MD_OK : call_script(forces, q, answer, err));
    answer->has_levers = !forces->boundary.on;
    answer->energy = forces->energy;
    for (size_t p = 0; p < forces->pushes.count; p++)
        if (forces->pushes.at[p].kind != NAMD_OF_BIAS)
            md_host_push(answer, forces->pushes.at[p].atom, forces->pushes.at[p].force);
    return MD_OK;
}

static md_host_force as_source(namd_tcl_forces *forces)
{
    const bool boundary = forces->boundary.on;
    return (md_host_force){name_of(forces),
                           forces,
                           boundary ? MD_E_BOUNDARY : MD_E_EXTERNAL,
                           true,
                           boundary ? choose_all : choose,
                           compute};
}

static md_status start(namd_session *session, namd_key key, namd_key script, md_error *err)
{
    md_job *job = session->job;
    const bool boundary = key == NAMD_TCL_BOUNDARY;
    if (!namd_on(&session->config, key))
        return MD_OK;
    MD_TRY(namd_need(&session->config, script, key, err));
    namd_tcl_forces *forces = session->tcl_forces[boundary] = calloc(1, sizeof *forces);
    if (!forces || !(forces->position = calloc(job->system.atoms.count, sizeof *forces->position)) ||
        !(forces->listed = calloc(job->system.atoms.count, sizeof *forces->listed)))
        return md_out_of_memory(err);
    forces->session = session, forces->step = -1, forces->boundary.on = boundary;
    job->start.host_force[job->start.host_forces++] = as_source(forces);
    MD_TRY(send_errand(forces, boundary ? namd_read_boundary_script : read_scripts, err));
    return send_errand(forces, keep_books, err);
}

md_status namd_start_tcl_forces(namd_session *session, md_error *err)
{
    MD_TRY(start(session, NAMD_TCL_FORCES, NAMD_TCL_FORCES_SCRIPT, err));
    return start(session, NAMD_TCL_BOUNDARY, NAMD_TCL_BOUNDARY_SCRIPT, err);
}

static md_status watch_variables(void *context, Tcl_Interp *tcl, md_error *err)
{
    return conclude(context, tcl, Tcl_EvalEx(tcl, "::anymd::watch", -1, TCL_EVAL_GLOBAL), name_of(context),
                    err);
}

static md_status note_variables(void *context, Tcl_Interp *tcl, md_error *err)
{
    namd_tcl_forces *forces = context;
    if (Tcl_EvalEx(tcl, "::anymd::changes", -1, TCL_EVAL_GLOBAL) != TCL_OK)
        return namd_script_error(tcl, name_of(forces), err);
    const char *text = Tcl_GetStringResult(tcl);
    forces->variables.count = strlen(text);
    MD_TRY(md_list_reserve(&forces->variables, forces->variables.count + 1, err));
    memcpy(forces->variables.at, text, forces->variables.count);
    return MD_OK;
}

static md_status recall_variables(void *context, Tcl_Interp *tcl, md_error *err)
{
    const namd_tcl_forces *forces = context;
    Tcl_Obj *call = Tcl_NewListObj(
        2, (Tcl_Obj *[]){Tcl_NewStringObj("::anymd::recall", -1),
                         Tcl_NewStringObj(forces->variables.at, (int)forces->variables.count)});
    return conclude(forces, tcl, Tcl_EvalObjEx(tcl, call, TCL_EVAL_GLOBAL), name_of(context), err);
}

/* Each run begins with a call, since the script may have changed what it does; unless --steps leaves it out.
 */
static md_status begin_stage(namd_tcl_forces *forces, md_error *err)
{
    const namd_session *session = forces->session;
    if (session->course.last_change != session->course.commands)
        return MD_OK;
    if (!session->job->course.observed) {
        const md_host_force source = as_source(forces);
        MD_TRY(md_simulation_set_host_force(session->job->simulation, &source, false, err));
        forces->repeats = false;
    }
    forces->running = true, forces->command = session->course.commands;
    return send_errand(forces, watch_variables, err);
}

static md_status end_stage(namd_tcl_forces *forces, md_error *err)
{
    if (!forces->running)
        return MD_OK;
    forces->running = false;
    return send_errand(forces, note_variables, err);
}

static char *append(char *end, const void *bytes, size_t size)
{
    return size ? mempcpy(end, bytes, size) : end;
}

static md_status save(namd_tcl_forces *forces, md_error *err)
{
    const namd_session *session = forces->session;
    MD_TRY(forces->running ? send_errand(forces, note_variables, err) : MD_OK);
    const heading head = {forces->command,         forces->step,         !session->minimising,
                          forces->asked_groups,    forces->pushes.count, forces->asked.count,
                          forces->variables.count, forces->energy,       forces->boundary.wrap};
    const size_t pushes = head.pushes * sizeof(namd_push), requests = head.requests * sizeof(namd_request),
                 size = sizeof head + pushes + requests + head.variable_bytes;
    MD_TRY(md_list_reserve(&forces->section, size, err));
    char *end = append(append(forces->section.at, &head, sizeof head), forces->pushes.at, pushes);
    append(append(end, forces->asked.at, requests), forces->variables.at, head.variable_bytes);
    return md_job_keep(session->job, section_of(forces), forces->section.at, size, err);
}

static bool is_sound(const namd_tcl_forces *forces)
{
    const size_t atoms = forces->session->job->system.atoms.count;
    int32_t groups = 0;
    bool sound = true;
    for (size_t p = 0; p < forces->pushes.count; p++)
        sound &= (size_t)forces->pushes.at[p].atom < atoms;
    for (const namd_request *r = forces->asked.at; r && r < forces->asked.at + forces->asked.count; r++) {
        const bool goes_on = r > forces->asked.at && r->group == r[-1].group;
        sound &= (size_t)r->atom < atoms && (!r->group || goes_on || r->group == ++groups);
    }
    return sound && groups == forces->asked_groups;
}

static md_status recall(namd_tcl_forces *forces, md_error *err)
{
    const namd_session *session = forces->session;
    const md_section *saved = md_job_saved(session->job, section_of(forces));
    heading head;
    if (!saved || saved->size < sizeof head)
        return MD_OK;
    memcpy(&head, saved->data, sizeof head);
    if (head.command != session->course.commands)
        return MD_OK;
    const size_t pushes = head.pushes * sizeof(namd_push), requests = head.requests * sizeof(namd_request);
    if ((head.pushes | head.requests | head.variable_bytes) > INT32_MAX ||
        saved->size != sizeof head + pushes + requests + head.variable_bytes)
        return md_fail(err, MD_BAD_INPUT, "%s has no valid state of %s", session->job->checkpoints.source,
                       name_of(forces));
    MD_TRY(md_list_reserve(&forces->pushes, head.pushes + 1, err));
    MD_TRY(md_list_reserve(&forces->asked, head.requests + 1, err));
    MD_TRY(md_list_reserve(&forces->variables, head.variable_bytes + 1, err));
    const char *bytes = (const char *)saved->data + sizeof head;
    memcpy(forces->pushes.at, bytes, pushes);
    memcpy(forces->asked.at, bytes + pushes, requests);
    memcpy(forces->variables.at, bytes + pushes + requests, head.variable_bytes);
    forces->pushes.count = head.pushes, forces->asked.count = head.requests;
    forces->variables.count = head.variable_bytes, forces->asked_groups = (int32_t)head.asked_groups;
    forces->command = head.command, forces->step = head.step;
    forces->energy = head.energy, forces->repeats = head.repeats;
    if (!is_sound(forces))
        return md_fail(err, MD_BAD_INPUT, "%s has no valid state of %s", session->job->checkpoints.source,
                       name_of(forces));
    if (forces->boundary.on) {
        forces->boundary.wrap = (namd_wrap_mode)head.wrap;
        memset(forces->listed, 0, session->job->system.atoms.count * sizeof *forces->listed);
        for (size_t r = 0; r < forces->asked.count; r++)
            forces->listed[forces->asked.at[r].atom] = true;
    }
    return send_errand(forces, recall_variables, err);
}

md_status namd_begin_tcl_forces(namd_session *session, md_error *err)
{
    return for_both(session, begin_stage, err);
}

md_status namd_end_tcl_forces(namd_session *session, md_error *err)
{
    return for_both(session, end_stage, err);
}

md_status namd_save_tcl_forces(md_job *job, md_error *err)
{
    return for_both(job->session, save, err);
}

md_status namd_recall_tcl_forces(namd_session *session, md_error *err)
{
    return for_both(session, recall, err);
}

static void free_forces(namd_tcl_forces *forces)
{
    if (!forces)
        return;
    md_list_free(&forces->asked);
    md_list_free(&forces->current);
    md_list_free(&forces->groups);
    md_list_free(&forces->pushes);
    md_list_free(&forces->new_pushes);
    md_list_free(&forces->biases.is_centre);
    md_list_free(&forces->biases.force);
    md_list_free(&forces->variables);
    md_list_free(&forces->section);
    free(forces->position);
    free(forces->listed);
    free(forces);
}

void namd_free_tcl_forces(namd_session *session)
{
    for (int k = 0; k < 2; k++)
        free_forces(session->tcl_forces[k]);
}
