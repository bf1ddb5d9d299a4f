/* The &rst lists. One on single atoms that never changes is a well; any other is a bias on a variable. */
#include "dialect/amber/mask.h"
#include "dialect/amber/session.h"
#include "dialect/amber/weights.h"
#include "dialect/spelling.h"
#include "model/bias.h"
#include "model/well.h"
#include "run/ledger.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static const char fields[] =
    "r1 r2 r3 r4 rk2 rk3 r1a r2a r3a r4a rk2a rk3a iresid ifvari nstep1 nstep2 ninc imult outxyz";
enum {
    R1,
    R2,
    R3,
    R4,
    RK2,
    RK3,
    LAST_SET,
    RESIDUES = 2 * LAST_SET,
    VARIES,
    FIRST_STEP,
    LAST_STEP,
    STAIR,
    GEOMETRIC,
    DUMPS_AXES,
    FIELDS
};

/* The fields, axes and names keep their values from one &rst to the next. */
typedef struct {
    amber_session *session;
    const md_namelist_file *file;
    const md_namelist *list;
    double field[FIELDS], axes[3], number[4];
    md_word name[4];
} restraint;

static md_status read_setting(restraint *r, const md_setting *setting, md_error *err)
{
    const md_namelist_file *file = r->file;
    const int f = md_place_among(fields, setting->name),
              array = md_place_among("iat atnam fxyz", setting->name);
    double value = 1;
    const bool zero = md_word_real(setting->value, &value) && value == 0;
    if (array == 0 && setting->element < 4)
        return md_setting_number(file, setting, true, -MD_MAX_ATOMS, MD_MAX_ATOMS,
                                 &r->number[setting->element], err);
    if (array == 1 && setting->element < 4) {
        r->name[setting->element] = setting->value;
        return MD_OK;
    }
    if (array == 2 && setting->element < 3)
        return md_setting_number(file, setting, true, 0, 1, &r->axes[setting->element], err);
    if (f >= 0 && !setting->element)
        return md_setting_number(file, setting, f >= RESIDUES, f > RESIDUES ? 0 : -1e9,
                                 f >= RESIDUES ? AMBER_MANY : 1e9, &r->field[f], err);
    if (md_is_among("ixpk nxpk igr1 igr2 igr3 igr4 grnam1 grnam2 grnam3 grnam4 ir6", setting->name) ||
        (zero && md_is_among("iat ialtd irstyp ifntyp iconstr", setting->name)))
        return MD_OK;
    return md_namelist_fail(file, setting->line, err, "%s=%.*s is unknown in &rst, or not supported",
                            setting->name, MD_WORD_ARGS(setting->value));
}

/* The list's last word for it; NULL if there is none. */
static const md_setting *find_setting(const restraint *r, const char *name)
{
    for (size_t s = r->list->first + r->list->count; s-- > r->list->first;)
        if (md_is_among(name, r->file->settings.at[s].name))
            return &r->file->settings.at[s];
    return NULL;
}

/* -1 if there is none. */
static int32_t find_atom(const restraint *r, double number, md_word given_name)
{
    const md_system *system = &r->session->job->system;
    const int32_t index = (int32_t)number - 1;
    if (!r->field[RESIDUES])
        return (size_t)index < system->atoms.count ? index : -1;
    char name[16] = "";
    if (given_name.length)
        md_word_copy(given_name, name, sizeof name);
    const size_t end = amber_atoms_before(system, true, index + 2);
    for (size_t i = amber_atoms_before(system, true, index + 1); i < end; i++)
        if (md_word_is(md_word_of(name), system->labels.at[i].name))
            return (int32_t)i;
    return -1;
}

/* What a group's table holds: the list's settings by their element, and the atoms that are members. */
enum { NUMBER_OF_ELEMENT, NAME_OF_ELEMENT, MEMBER };

static md_status add_member(const restraint *r, int k, int32_t atom, md_map *table, md_error *err)
{
    md_system *system = &r->session->job->system;
    if (atom < 0)
        return md_namelist_fail(r->file, r->list->line, err,
                                "an atom of group %d of this restraint does not exist", k + 1);
    const md_key key = {MEMBER, (uint64_t)atom};
    if (md_map_get(table, key) >= 0)
        return MD_OK;
    MD_TRY(md_map_put(table, key, atom, err));
    const double mass = r->number[k] < 0 ? system->atoms.at[atom].mass : 1;
    return md_list_push(&system->members, err, (md_member){.atom = atom, .weight = mass});
}

/* The group ends at the first number that is zero or missing. */
static md_status add_group(const restraint *r, int k, md_map *table, md_error *err)
{
    const md_setting *settings = r->file->settings.at;
    char arrays[16];
    snprintf(arrays, sizeof arrays, "igr%c grnam%c", '1' + k, '1' + k);
    for (size_t s = r->list->first; s < r->list->first + r->list->count; s++) {
        const int array = md_place_among(arrays, settings[s].name);
        if (array >= 0)
            MD_TRY(
                md_map_put(table, (md_key){(uint64_t)array, (uint64_t)settings[s].element}, (int32_t)s, err));
    }
    for (uint64_t element = 0;; element++) {
        const int32_t given = md_map_get(table, (md_key){NUMBER_OF_ELEMENT, element}),
                      name = md_map_get(table, (md_key){NAME_OF_ELEMENT, element});
        double number = 0;
        MD_TRY(given < 0 ? MD_OK
                         : md_setting_number(r->file, &settings[given], true, 0, MD_MAX_ATOMS, &number, err));
        if (!number)
            return element ? MD_OK
                           : md_namelist_fail(r->file, r->list->line, err,
                                              "a negative iat needs the atoms of igr%d", k + 1);
        MD_TRY(add_member(r, k, find_atom(r, number, name < 0 ? (md_word){0} : settings[name].value), table,
                          err));
    }
}

static md_status add_selection(const restraint *r, int k, md_error *err)
{
    md_system *system = &r->session->job->system;
    const size_t first = system->members.count;
    md_map table = {0};
    const md_status status = r->number[k] < 0
                                 ? add_group(r, k, &table, err)
                                 : add_member(r, k, find_atom(r, r->number[k], r->name[k]), &table, err);
    md_map_free(&table);
    MD_TRY(status);
    return md_list_push(&system->selections, err,
                        (md_selection){.first = first, .count = system->members.count - first});
}

static md_vec starting_centre(const md_job *job, int32_t s)
{
    const md_selection *selection = &job->system.selections.at[s];
    md_vec sum = {0};
    double mass = 0;
    for (size_t m = selection->first; m < selection->first + selection->count; m++) {
        const md_member *member = &job->system.members.at[m];
        sum = md_vec_step(sum, member->weight, job->state.position[member->atom]), mass += member->weight;
    }
    return md_vec_scale(1 / mass, sum);
}

/* A distance along one axis has a sign, which is positive at the start. */
static md_status add_variable(const restraint *r, int count, md_error *err)
{
    static const int32_t operands[3][6] = {{1, 0}, {1, 0, 1, 2}, {0, 1, 1, 2, 2, 3}};
    md_job *job = r->session->job;
    const int32_t first = (int32_t)job->system.selections.count;
    md_variable variable = {.form = count == 2   ? MD_VARIABLE_DISTANCE
                                    : count == 3 ? MD_VARIABLE_ANGLE
                                                 : MD_VARIABLE_TORSION,
                            .operands = 2 * (count - 1),
                            .period = count == 4 ? 2 * MD_PI : 0};
    for (int k = 0; k < count; k++)
        MD_TRY(add_selection(r, k, err));
    for (int k = 0; k < variable.operands; k++)
        variable.operand[k] = first + operands[count - 2][k];
    const md_vec axes = md_vec_of(r->axes[0], r->axes[1], r->axes[2]);
    for (int d = 0; count == 2 && d < 3; d++)
        variable.blind[d] = !r->axes[d];
    if (count == 2 && md_vec_dot(axes, axes) == 1) {
        const md_vec arm = md_vec_sub(starting_centre(job, first), starting_centre(job, first + 1));
        variable.form = MD_VARIABLE_PROJECTION;
        variable.axis = md_vec_scale(md_vec_dot(arm, axes) < 0 ? -1 : 1, axes);
    }
    return md_list_push(&job->system.variables, err, variable);
}

static md_status add_bias(const restraint *r, const md_well *well, int count, bool steered, md_error *err)
{
    md_system *system = &r->session->job->system;
    const double *field = r->field, least = field[GEOMETRIC] ? 1e-7 : -INFINITY;
    const bool ends = field[LAST_STEP] > 0, reversed = ends && field[LAST_STEP] < field[FIRST_STEP];
    const int64_t first = (int64_t)field[FIRST_STEP + reversed], last = (int64_t)field[LAST_STEP - reversed];
    const bool varies = field[VARIES] && ends && first != last;
    md_bias bias = {.kind = MD_BIAS_WELL,
                    .dimensions = 1,
                    .variable = {(int32_t)system->variables.count},
                    .energy = (int32_t)well->energy,
                    .time = {.first_step = first + AMBER_FIRST_STEP,
                             .steps = varies ? last - first : 0,
                             .stride = (int64_t)field[STAIR],
                             .geometric = field[GEOMETRIC] > 0,
                             .bounded = first || ends,
                             .acts = {first + AMBER_FIRST_STEP, ends ? last + AMBER_FIRST_STEP : INT64_MAX}},
                    .weighted = true,
                    .trapezoid_work = steered};
    for (int end = 0; end < 2; end++) {
        const double *set = field + (varies && end != reversed ? LAST_SET : 0);
        if (set[R1] > set[R2] || set[R2] > set[R3] || set[R3] > set[R4])
            return md_namelist_fail(r->file, r->list->line, err, "ifvari needs r1a <= r2a <= r3a <= r4a");
        for (int e = 0; e < 4; e++)
            bias.place[end][e] = set[R1 + e] * (count > 2 ? MD_PI / 180 : 1);
        bias.k[end][0] = fmax(set[RK2], least), bias.k[end][1] = fmax(set[RK3], least);
    }
    const md_setting *averaging = find_setting(r, "ir6");
    if (averaging && !md_word_is(averaging->value, "0") && (r->number[0] < 0 || r->number[1] < 0))
        return md_namelist_fail(r->file, averaging->line, err,
                                "ir6 is not supported; a group stands at its centre of mass");
    if (bias.time.bounded && r->session->mdin.value[AMBER_IMIN])
        return md_namelist_fail(r->file, r->list->line, err,
                                "nstep1 and nstep2 are not supported in a minimisation");
    if (count == 2 && r->axes[0] + r->axes[1] + r->axes[2] == 0)
        return md_namelist_fail(r->file, r->list->line, err, "fxyz needs at least one axis");
    MD_TRY(add_variable(r, count, err));
    return md_list_push(&system->biases, err, bias);
}

/* With jar=1, the first restraint is a spring that goes from r2 to r2a in nstlim steps. */
static void steer(restraint *r)
{
    double *field = r->field;
    const double k = field[RK2] ? field[RK2] : field[RK3];
    field[VARIES] = 1, field[FIRST_STEP] = 0, field[LAST_STEP] = r->session->mdin.value[AMBER_NSTLIM];
    for (double *set = field; set <= field + LAST_SET; set += LAST_SET) {
        set[R1] = set[R2] - 100, set[R3] = set[R2], set[R4] = set[R2] + 100;
        set[RK2] = set[RK3] = k;
    }
}

static md_status add_restraint(restraint r, md_error *err)
{
    amber_session *session = r.session;
    md_system *system = &session->job->system;
    const bool steered = session->mdin.value[AMBER_JAR] && !session->restraints.count;
    if (steered && !session->mdin.value[AMBER_NSTLIM])
        return amber_fail(&session->mdin, AMBER_JAR, err, "needs nstlim > 0");
    if (steered)
        steer(&r);
    md_well well = {.atom = {-1, -1, -1, -1}, .k = {r.field[RK2], r.field[RK3]}};
    bool plain = !r.field[FIRST_STEP] && !r.field[LAST_STEP];
    int count = 0;
    for (; count < 4 && r.number[count]; count++) {
        plain &= r.number[count] > 0;
        bool valid =
            r.number[count] < 0 || (well.atom[count] = find_atom(&r, r.number[count], r.name[count])) >= 0;
        for (int earlier = 0; earlier < count; earlier++)
            valid &= r.number[count] < 0 || well.atom[earlier] != well.atom[count];
        if (!valid)
            return md_namelist_fail(r.file, r.list->line, err,
                                    "atom %d of this restraint does not exist, or is repeated", count + 1);
    }
    if (count < 2 || r.field[R1] > r.field[R2] || r.field[R2] > r.field[R3] || r.field[R3] > r.field[R4])
        return md_namelist_fail(r.file, r.list->line, err,
                                "a restraint needs 2 to 4 atoms, and r1 <= r2 <= r3 <= r4");
    well.energy = count == 2 ? MD_E_DISTANCE_RESTRAINT : count == 3 ? MD_E_ANGLE_RESTRAINT : MD_E_RESTRAINT;
    for (int e = 0; e < 4; e++)
        well.edge[e] = r.field[R1 + e] * (count > 2 ? MD_PI / 180 : 1);
    const bool dumps_axes = count == 2 && r.field[DUMPS_AXES];
    plain &= !dumps_axes && (count > 2 || r.axes[0] + r.axes[1] + r.axes[2] == 3);
    MD_TRY(md_list_push(
        &session->restraints, err,
        (amber_restraint){plain ? system->wells.count : system->biases.count, plain, dumps_axes}));
    return plain ? md_list_push(&system->wells, err, well) : add_bias(&r, &well, count, steered, err);
}

static md_status add_wells(amber_session *session, const md_namelist_file *file, bool expected, md_error *err)
{
    restraint r = {.session = session, .file = file, .axes = {1, 1, 1}};
    for (size_t n = 0; n < file->lists.count; n++) {
        r.list = &file->lists.at[n];
        if (!md_word_is(md_word_of(r.list->name), "rst"))
            continue;
        memset(r.number, 0, sizeof r.number);
        for (size_t s = r.list->first; s < r.list->first + r.list->count; s++)
            MD_TRY(read_setting(&r, &file->settings.at[s], err));
        if (!r.number[0])
            break;
        MD_TRY(add_restraint(r, err));
    }
    if (session->mdin.value[AMBER_JAR] && !session->restraints.count)
        return amber_fail(&session->mdin, AMBER_JAR, err, "needs a restraint to steer");
    md_job_note(session->job, "%s%zu distance, angle and torsion restraints from %s",
                expected && !session->restraints.count ? "Warning: " : "", session->restraints.count,
                file->text.path);
    return MD_OK;
}

static md_status add_wells_from(amber_session *session, md_namelist_file *file, const char *path,
                                md_error *err)
{
    MD_TRY(md_text_open(&file->text, path, err));
    MD_TRY(md_namelist_parse(file, err));
    for (size_t n = 0; n < file->lists.count; n++)
        if (!md_word_is(md_word_of(file->lists.at[n].name), "rst"))
            return md_namelist_fail(file, file->lists.at[n].line, err, "expected &rst, not &%s",
                                    file->lists.at[n].name);
    if (!file->lists.count && file->loose.count)
        return md_namelist_fail(file, file->loose.at[0].line, err, "expected &rst; this file has none");
    return add_wells(session, file, true, err);
}

static md_status read_wells(amber_session *session, md_error *err)
{
    if (!*session->path[AMBER_DISANG])
        return add_wells(session, &session->mdin.file, false, err);
    md_namelist_file file = {0};
    const md_status status = add_wells_from(session, &file, session->path[AMBER_DISANG], err);
    md_namelist_free(&file);
    return status;
}

md_status amber_add_wells(amber_session *session, md_error *err)
{
    if (!session->mdin.value[AMBER_NMROPT])
        return MD_OK;
    MD_TRY(read_wells(session, err));
    return amber_weigh_wells(session, err);
}

static void dump_bias(amber_session *session, const amber_restraint *restraint, bool steered)
{
    const md_job *job = session->job;
    md_output *dump = &session->outputs.dump;
    const md_bias *bias = &job->system.biases.at[restraint->index];
    const md_bias_record *record = &job->ledger.bias[restraint->index];
    const md_variable *variable = &job->system.variables.at[bias->variable[0]];
    const double unit = variable->operands == 2 ? 1 : 180 / MD_PI;
    double value = md_wrapped_toward(job->ledger.variable[bias->variable[0]].value[0],
                                     (record->place[1] + record->place[2]) / 2, variable->period);
    if (steered) {
        md_output_printf(dump, "%12.5f  %12.5f  %12.5f  %12.5f  ", record->place[1] * unit, value * unit,
                         record->force[0] / unit, record->work);
        return;
    }
    const md_vec arm = md_vec_sub(job->ledger.selection[variable->operand[1]].centre,
                                  job->ledger.selection[variable->operand[0]].centre);
    if (restraint->dumps_axes)
        md_output_printf(dump, " x: %9.3f y: %9.3f z: %9.3f", arm.x, arm.y, arm.z),
            value = md_vec_length(arm);
    md_output_printf(dump, " %9.3f", value * unit);
}

md_status amber_dump_restraints(amber_session *session, int64_t step, md_error *err)
{
    md_job *job = session->job;
    md_output *dump = &session->outputs.dump;
    const bool steered = session->mdin.value[AMBER_JAR];
    MD_TRY(job->system.wells.count ? md_simulation_get_state(job->simulation, &job->state, false, err)
                                   : MD_OK);
    MD_TRY(job->system.biases.count ? md_job_fetch_ledger(job, false, err) : MD_OK);
    if (!steered)
        md_output_printf(dump, "%8" PRId64, step - AMBER_FIRST_STEP);
    for (size_t r = 0; r < (steered ? 1 : session->restraints.count); r++) {
        const amber_restraint *restraint = &session->restraints.at[r];
        const md_well *well = restraint->is_well ? &job->system.wells.at[restraint->index] : NULL;
        if (well)
            md_output_printf(dump, " %9.3f",
                             md_well_coordinate(well, &job->state) *
                                 (md_well_atoms(well) == 2 ? 1 : 180 / MD_PI));
        else
            dump_bias(session, restraint, steered);
    }
    md_output_printf(dump, "\n");
    return md_output_flush(dump, err);
}
