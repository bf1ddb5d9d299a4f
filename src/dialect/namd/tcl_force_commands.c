/* The commands with which a tclForces script asks for atoms, reads them and pushes them. Atoms count from 1,
 * and groups are called g1, g2 and so on. */
#include "dialect/namd/tcl_forces.h"
#include "dialect/namd/tcl_vectors.h"

#include <string.h>
#include <strings.h>

static const md_system *system_of(const namd_tcl_forces *forces)
{
    return &forces->session->job->system;
}

static bool read_atom(const namd_tcl_forces *forces, Tcl_Interp *tcl, Tcl_Obj *word, int32_t *atom)
{
    int number;
    if (Tcl_GetIntFromObj(tcl, word, &number) != TCL_OK)
        return false;
    const bool exists = number >= 1 && (size_t)number <= system_of(forces)->atoms.count;
    if (exists)
        *atom = number - 1;
    else
        namd_tcl_fail(tcl, "there is no atom %d", number);
    return exists;
}

static int find_atom(void *context, Tcl_Interp *tcl, int count, Tcl_Obj *const words[])
{
    const md_system *system = system_of(context);
    int residue;
    if (count != 4)
        return namd_tcl_usage(tcl, words, "segment residue name");
    if (Tcl_GetIntFromObj(tcl, words[2], &residue) != TCL_OK)
        return TCL_ERROR;
    const char *segment = Tcl_GetString(words[1]), *name = Tcl_GetString(words[3]);
    for (size_t a = 0; a < system->labels.count; a++) {
        const md_label *label = &system->labels.at[a];
        /* An Amber topology has one segment, which NAMD calls MAIN. */
        if (strcasecmp(label->name, name) == 0 && strtol(label->residue_id, NULL, 10) == residue &&
            strcasecmp(*label->segment ? label->segment : "MAIN", segment) == 0) {
            Tcl_SetObjResult(tcl, Tcl_NewIntObj((int)a + 1));
            return TCL_OK;
        }
    }
    return namd_tcl_fail(tcl, "there is no atom %.20s in residue %d of segment %.20s", name, residue,
                         segment);
}

static int ask_for(namd_tcl_forces *forces, Tcl_Interp *tcl, int count, Tcl_Obj *const atoms[], int32_t group)
{
    md_error err;
    const size_t before = forces->asked.count;
    double mass = 0;
    if (md_list_reserve(&forces->asked, before + (size_t)count + 1, &err) != MD_OK)
        return namd_tcl_fail(tcl, "%.300s", err.message);
    for (int i = 0; i < count; i++) {
        namd_request *request = &forces->asked.at[before + i];
        request->group = group;
        if (!read_atom(forces, tcl, atoms[i], &request->atom))
            return TCL_ERROR;
        mass += system_of(forces)->atoms.at[request->atom].mass;
    }
    if (group && !(mass > 0))
        return namd_tcl_fail(tcl, "a group needs atoms that have mass");
    forces->asked.count += (size_t)count;
    return TCL_OK;
}

static int add_atom(void *context, Tcl_Interp *tcl, int count, Tcl_Obj *const words[])
{
    return count == 2 ? ask_for(context, tcl, 1, words + 1, 0) : namd_tcl_usage(tcl, words, "atom");
}

static int add_group(void *context, Tcl_Interp *tcl, int count, Tcl_Obj *const words[])
{
    namd_tcl_forces *forces = context;
    int size;
    Tcl_Obj **atoms;
    if (count != 2)
        return namd_tcl_usage(tcl, words, "atoms");
    if (Tcl_ListObjGetElements(tcl, words[1], &size, &atoms) != TCL_OK ||
        ask_for(forces, tcl, size, atoms, forces->asked_groups + 1) != TCL_OK)
        return TCL_ERROR;
    Tcl_SetObjResult(tcl, Tcl_ObjPrintf("g%d", ++forces->asked_groups));
    return TCL_OK;
}

static int clear(void *context, Tcl_Interp *tcl, int count, Tcl_Obj *const words[])
{
    namd_tcl_forces *forces = context;
    if (count != 1)
        return namd_tcl_usage(tcl, words, "");
    forces->asked.count = 0, forces->asked_groups = 0;
    return TCL_OK;
}

static int get_step(void *context, Tcl_Interp *tcl, int count, Tcl_Obj *const words[])
{
    const namd_tcl_forces *forces = context;
    if (count != 1)
        return namd_tcl_usage(tcl, words, "");
    Tcl_SetObjResult(tcl, Tcl_NewWideIntObj(forces->answer ? forces->step : forces->session->step));
    return TCL_OK;
}

bool namd_may_act(const namd_tcl_forces *forces, Tcl_Interp *tcl, bool fits, Tcl_Obj *const words[],
                  const char *arguments)
{
    if (!forces->answer)
        namd_tcl_fail(tcl, "%.40s works only within calcforces", Tcl_GetString(words[0]));
    else if (!fits)
        namd_tcl_usage(tcl, words, arguments);
    return forces->answer && fits;
}

static bool store(Tcl_Interp *tcl, Tcl_Obj *array, Tcl_Obj *key, Tcl_Obj *value)
{
    Tcl_IncrRefCount(key);
    const bool stored = Tcl_ObjSetVar2(tcl, array, key, value, TCL_LEAVE_ERR_MSG);
    Tcl_DecrRefCount(key);
    return stored;
}

static double share_of(const namd_tcl_forces *forces, const namd_group *group, size_t request)
{
    return system_of(forces)->atoms.at[forces->current.at[request].atom].mass / group->mass;
}

static int load(const namd_tcl_forces *forces, Tcl_Interp *tcl, Tcl_Obj *array, bool masses)
{
    bool stored = true;
    for (size_t r = 0; stored && r < forces->current.count; r++) {
        const int32_t atom = forces->current.at[r].atom;
        stored = forces->current.at[r].group ||
                 store(tcl, array, Tcl_NewIntObj(atom + 1),
                       masses ? Tcl_NewDoubleObj(system_of(forces)->atoms.at[atom].mass)
                              : namd_tcl_vector(forces->position[atom]));
    }
    for (size_t g = 0; stored && g < forces->groups.count; g++) {
        const namd_group *group = &forces->groups.at[g];
        md_vec centre = {0};
        for (size_t r = group->first; r < group->first + group->count; r++)
            centre =
                md_vec_step(centre, share_of(forces, group, r), forces->position[forces->current.at[r].atom]);
        stored = store(tcl, array, Tcl_ObjPrintf("g%d", (int)g + 1),
                       masses ? Tcl_NewDoubleObj(group->mass) : namd_tcl_vector(centre));
    }
    return stored ? TCL_OK : TCL_ERROR;
}

static int load_positions(void *context, Tcl_Interp *tcl, int count, Tcl_Obj *const words[])
{
    return namd_may_act(context, tcl, count == 2, words, "array") ? load(context, tcl, words[1], false)
                                                                  : TCL_ERROR;
}

static int load_masses(void *context, Tcl_Interp *tcl, int count, Tcl_Obj *const words[])
{
    return namd_may_act(context, tcl, count == 2, words, "array") ? load(context, tcl, words[1], true)
                                                                  : TCL_ERROR;
}

int namd_apply_force(namd_tcl_forces *forces, Tcl_Interp *tcl, namd_push push)
{
    md_error err;
    return md_list_push(&forces->new_pushes, &err, push) == MD_OK ? TCL_OK
                                                                  : namd_tcl_fail(tcl, "%.300s", err.message);
}

static int push_group(namd_tcl_forces *forces, Tcl_Interp *tcl, const char *name, md_vec force)
{
    int64_t number;
    if (!md_word_integer(md_word_of(name + 1), &number) || number < 1 ||
        (size_t)number > forces->groups.count)
        return namd_tcl_fail(tcl, "there is no group %.20s at this step", name);
    const namd_group *group = &forces->groups.at[number - 1];
    int code = TCL_OK;
    for (size_t r = group->first; code == TCL_OK && r < group->first + group->count; r++)
        code = namd_apply_force(forces, tcl,
                                (namd_push){md_vec_scale(share_of(forces, group, r), force),
                                            forces->current.at[r].atom, NAMD_SHARE_OF_GROUP});
    return code;
}

static int add_force(void *context, Tcl_Interp *tcl, int count, Tcl_Obj *const words[])
{
    namd_tcl_forces *forces = context;
    md_vec force;
    int32_t atom;
    if (!namd_may_act(forces, tcl, count == 3, words, "atom force") ||
        !namd_tcl_read_vector(tcl, words[2], &force))
        return TCL_ERROR;
    if (*Tcl_GetString(words[1]) == 'g')
        return push_group(forces, tcl, Tcl_GetString(words[1]), force);
    if (!read_atom(forces, tcl, words[1], &atom))
        return TCL_ERROR;
    return namd_apply_force(forces, tcl, (namd_push){force, atom, NAMD_ON_ATOM});
}

int namd_add_energy_command(void *context, Tcl_Interp *tcl, int count, Tcl_Obj *const words[])
{
    namd_tcl_forces *forces = context;
    double energy;
    if (!namd_may_act(forces, tcl, count == 2, words, "energy") ||
        Tcl_GetDoubleFromObj(tcl, words[1], &energy) != TCL_OK)
        return TCL_ERROR;
    forces->answer->energy += energy;
    return TCL_OK;
}

static int do_nothing(void *context, Tcl_Interp *tcl, int count, Tcl_Obj *const words[])
{
    (void)context, (void)tcl, (void)count, (void)words;
    return TCL_OK;
}

void namd_add_force_commands(Tcl_Interp *tcl, namd_tcl_forces *forces)
{
    static const struct {
        const char *name;
        Tcl_ObjCmdProc *call;
    } commands[] = {{"atomid", find_atom},
                    {"addatom", add_atom},
                    {"addgroup", add_group},
                    {"clearconfig", clear},
                    {"getstep", get_step},
                    {"reconfig", do_nothing},
                    {"loadcoords", load_positions},
                    {"loadmasses", load_masses},
                    {"loadforces", namd_load_forces_command},
                    {"addforce", add_force},
                    {"addenergy", namd_add_energy_command},
                    {"disabletotalforces", do_nothing}};
    for (size_t c = 0; c < sizeof commands / sizeof *commands; c++)
        Tcl_CreateObjCommand(tcl, commands[c].name, commands[c].call, forces, NULL);
}
