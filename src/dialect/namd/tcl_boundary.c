/* The commands with which a tclBC script walks over the atoms and pushes them. */
#include "dialect/namd/tcl_forces.h"
#include "dialect/namd/tcl_vectors.h"
#include "model/sides.h"
#include "model/wrap.h"
#include "run/identity.h"

#include <inttypes.h>
#include <string.h>

static int64_t atom_count(const namd_tcl_forces *forces)
{
    return (int64_t)forces->session->job->system.atoms.count;
}

static int give(Tcl_Interp *tcl, Tcl_Obj *result)
{
    Tcl_SetObjResult(tcl, result);
    return TCL_OK;
}

static bool has_atom(const namd_tcl_forces *forces, Tcl_Interp *tcl, bool fits, Tcl_Obj *const words[],
                     const char *arguments)
{
    if (!namd_may_act(forces, tcl, fits, words, arguments))
        return false;
    const bool found = forces->boundary.atom >= 0 && forces->boundary.atom < atom_count(forces);
    if (!found)
        namd_tcl_fail(tcl, "%.40s needs an atom from nextatom", Tcl_GetString(words[0]));
    return found;
}

static int next_atom(void *context, Tcl_Interp *tcl, int count, Tcl_Obj *const words[])
{
    namd_tcl_forces *forces = context;
    int64_t *atom = &forces->boundary.atom;
    if (!namd_may_act(forces, tcl, count == 1, words, ""))
        return TCL_ERROR;
    while (*atom < atom_count(forces) && ++*atom < atom_count(forces) && forces->listed[*atom])
        continue;
    return give(tcl, Tcl_NewIntObj(*atom < atom_count(forces)));
}

static int drop_atom(void *context, Tcl_Interp *tcl, int count, Tcl_Obj *const words[])
{
    namd_tcl_forces *forces = context;
    md_error err;
    if (!has_atom(forces, tcl, count == 1, words, ""))
        return TCL_ERROR;
    const int32_t atom = (int32_t)forces->boundary.atom;
    if (!forces->listed[atom] && md_list_push(&forces->asked, &err, (namd_request){.atom = atom}) != MD_OK)
        return namd_tcl_fail(tcl, "%.300s", err.message);
    forces->listed[atom] = true;
    return TCL_OK;
}

static int clear_drops(void *context, Tcl_Interp *tcl, int count, Tcl_Obj *const words[])
{
    namd_tcl_forces *forces = context;
    if (count != 1)
        return namd_tcl_usage(tcl, words, "");
    forces->asked.count = 0;
    memset(forces->listed, 0, (size_t)atom_count(forces) * sizeof *forces->listed);
    return TCL_OK;
}

static int set_wrap_mode(void *context, Tcl_Interp *tcl, int count, Tcl_Obj *const words[])
{
    static const char *const modes[] = {"patch", "input", "cell", "nearest", NULL};
    int mode;
    if (count != 2)
        return namd_tcl_usage(tcl, words, "patch|input|cell|nearest");
    if (Tcl_GetIndexFromObj(tcl, words[1], modes, "mode", TCL_EXACT, &mode) != TCL_OK)
        return TCL_ERROR;
    ((namd_tcl_forces *)context)->boundary.wrap = (namd_wrap_mode)mode;
    return TCL_OK;
}

static md_vec wrapped(const namd_tcl_boundary *boundary, md_vec position)
{
    const md_cell *cell = &boundary->cell;
    if (boundary->wrap == NAMD_IN_INPUT)
        return position;
    const md_vec arm = md_vec_sub(position, cell->origin), within = md_cell_reduce(cell, boundary->dual, arm);
    return md_vec_add(
        position,
        md_vec_sub(boundary->wrap == NAMD_IN_NEAREST ? md_shortest_image(cell, within) : within, arm));
}

static int get_position(void *context, Tcl_Interp *tcl, int count, Tcl_Obj *const words[])
{
    const namd_tcl_forces *forces = context;
    if (!has_atom(forces, tcl, count == 1, words, ""))
        return TCL_ERROR;
    return give(tcl, namd_tcl_vector(wrapped(&forces->boundary, forces->position[forces->boundary.atom])));
}

static const md_atom *atom_at_hand(const namd_tcl_forces *forces)
{
    return &forces->session->job->system.atoms.at[forces->boundary.atom];
}

static int get_mass(void *context, Tcl_Interp *tcl, int count, Tcl_Obj *const words[])
{
    return has_atom(context, tcl, count == 1, words, "")
               ? give(tcl, Tcl_NewDoubleObj(atom_at_hand(context)->mass))
               : TCL_ERROR;
}

static int get_charge(void *context, Tcl_Interp *tcl, int count, Tcl_Obj *const words[])
{
    const namd_tcl_forces *forces = context;
    return has_atom(context, tcl, count == 1, words, "")
               ? give(tcl, Tcl_NewDoubleObj(md_given_charge(&forces->session->job->system,
                                                            (int32_t)forces->boundary.atom)))
               : TCL_ERROR;
}

static int get_number(void *context, Tcl_Interp *tcl, int count, Tcl_Obj *const words[])
{
    const namd_tcl_forces *forces = context;
    return has_atom(forces, tcl, count == 1, words, "")
               ? give(tcl, Tcl_NewWideIntObj(forces->boundary.atom + 1))
               : TCL_ERROR;
}

/* The origin, and then the periodic edges. */
static int get_cell(void *context, Tcl_Interp *tcl, int count, Tcl_Obj *const words[])
{
    const md_cell *cell = &((const namd_tcl_forces *)context)->boundary.cell;
    if (!namd_may_act(context, tcl, count == 1, words, ""))
        return TCL_ERROR;
    Tcl_Obj *vectors[4] = {namd_tcl_vector(cell->origin)};
    const int edges = md_cell_periodic_edges(cell);
    for (int e = 0; e < edges; e++)
        vectors[e + 1] = namd_tcl_vector(cell->edge[e]);
    return give(tcl, Tcl_NewListObj(edges + 1, vectors));
}

static int add_force(void *context, Tcl_Interp *tcl, int count, Tcl_Obj *const words[])
{
    namd_tcl_forces *forces = context;
    md_vec force;
    if (!has_atom(forces, tcl, count == 2, words, "force") || !namd_tcl_read_vector(tcl, words[1], &force))
        return TCL_ERROR;
    return namd_apply_force(forces, tcl, (namd_push){force, (int32_t)forces->boundary.atom, NAMD_ON_ATOM});
}

static int print(void *context, Tcl_Interp *tcl, int count, Tcl_Obj *const words[])
{
    FILE *log = md_job_log(((const namd_tcl_forces *)context)->session->job);
    (void)tcl;
    fputs("TCL:", log);
    for (int i = 1; i < count; i++)
        fprintf(log, " %s", Tcl_GetString(words[i]));
    fputc('\n', log);
    return TCL_OK;
}

md_status namd_read_boundary_script(void *context, Tcl_Interp *parent, md_error *err)
{
    static const struct {
        const char *name;
        Tcl_ObjCmdProc *call;
    } commands[] = {{"nextatom", next_atom},
                    {"dropatom", drop_atom},
                    {"cleardrops", clear_drops},
                    {"wrapmode", set_wrap_mode},
                    {"getcoord", get_position},
                    {"getmass", get_mass},
                    {"getcharge", get_charge},
                    {"getid", get_number},
                    {"getcell", get_cell},
                    {"addforce", add_force},
                    {"addenergy", namd_add_energy_command},
                    {"print", print}};
    namd_tcl_forces *forces = context;
    namd_session *session = forces->session;
    const namd_value *script = &session->config.value[NAMD_TCL_BOUNDARY_SCRIPT];
    Tcl_Interp *tcl = forces->boundary.tcl = Tcl_CreateSlave(parent, "::anymd::boundary", false);
    if (!tcl)
        return namd_script_error(parent, script->where, err);
    Tcl_DeleteCommand(tcl, "exit");
    namd_guard_source(&forces->boundary.source, tcl, &session->step);
    namd_add_vector_commands(tcl);
    for (size_t c = 0; c < sizeof commands / sizeof *commands; c++)
        Tcl_CreateObjCommand(tcl, commands[c].name, commands[c].call, forces, NULL);
    md_job_identify_hash(session->job, md_name_key(md_word_of(script->text)).low);
    return Tcl_EvalEx(tcl, script->text, -1, TCL_EVAL_GLOBAL) == TCL_OK
               ? MD_OK
               : namd_script_error(tcl, script->where, err);
}

md_status namd_call_boundary(void *context, Tcl_Interp *tcl, md_error *err)
{
    namd_tcl_forces *forces = context;
    const namd_config *config = &forces->session->config;
    namd_tcl_boundary *boundary = &forces->boundary;
    char where[64];
    snprintf(where, sizeof where, "tclBC's calcforces, at step %" PRId64, forces->step);
    Tcl_Obj *call = Tcl_NewStringObj("calcforces ", -1), *step = Tcl_NewWideIntObj(forces->step);
    Tcl_IncrRefCount(step);
    Tcl_AppendStringsToObj(
        call, Tcl_GetString(step), " 1 ",
        namd_given(config, NAMD_TCL_BOUNDARY_ARGUMENTS) ? namd_text(config, NAMD_TCL_BOUNDARY_ARGUMENTS) : "",
        NULL);
    Tcl_DecrRefCount(step);
    boundary->atom = -1;
    md_cell_dual(&boundary->cell, boundary->dual);
    if (Tcl_EvalObjEx(tcl, call, TCL_EVAL_GLOBAL) != TCL_OK)
        return namd_script_error(tcl, where, err);
    return boundary->atom == atom_count(forces)
               ? MD_OK
               : md_fail(err, MD_BAD_INPUT, "%s: nextatom must be called until it gives 0", where);
}
