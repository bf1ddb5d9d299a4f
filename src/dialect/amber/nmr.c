/* What nmropt=1 switches on: the file names after the &wt lists, and the restraints of a DISANG file. */
#include "dialect/amber/nmr.h"

#include "dialect/amber/mask.h"
#include "dialect/amber/session.h"
#include "dialect/amber/weights.h"
#include "dialect/spelling.h"

#include <math.h>
#include <string.h>

static const char redirections[] = "DISANG DUMPAVE LISTIN LISTOUT NOESY SHIFTS PCSHIFT DIPOLE CSA";
enum { DISANG, DUMPAVE, LISTIN, LISTOUT };

/* The place of NAME among the redirections, in a line "NAME = file"; else -1. */
static int redirection(const char *line, md_word *file)
{
    char name[16];
    const size_t length = strcspn(line, "= \t");
    const char *rest = line + length + strspn(line + length, " \t");
    if (*rest++ != '=' || !md_word_copy((md_word){line, length}, name, sizeof name))
        return -1;
    *file = md_word_next(&rest);
    return md_place_among(redirections, name);
}

bool amber_is_redirection(const char *line)
{
    md_word file;
    return redirection(line, &file) >= 0;
}

static md_status read_redirection(amber_session *session, md_loose_line loose, md_error *err)
{
    const md_namelist_file *file = &session->mdin.file;
    md_word name = {0};
    const int which = redirection(loose.text, &name);
    if (which < 0 || !session->mdin.value[AMBER_NMROPT]) {
        if (strchr(loose.text, '='))
            md_job_note(session->job, "Warning: line %zu of the input is ignored, as in Amber%s", loose.line,
                        which < 0 ? ": it is outside the namelists" : ", without nmropt=1");
        return MD_OK;
    }
    if (which >= LISTIN)
        md_job_note(session->job, "%s is not written", which == LISTIN ? "LISTIN" : "LISTOUT");
    else if (!name.length ||
             !md_word_copy(name, session->path[which == DISANG ? AMBER_DISANG : AMBER_DUMPAVE], PATH_MAX))
        return md_namelist_fail(file, loose.line, err, "expected a file name after =");
    return MD_OK;
}

void amber_check_redirections(const amber_mdin *mdin, amber_refusals *refusals)
{
    const md_namelist_file *file = &mdin->file;
    md_error cause;
    for (size_t n = 0; n < file->loose.count && mdin->value[AMBER_NMROPT]; n++) {
        const md_loose_line loose = file->loose.at[n];
        md_word name;
        if (loose.line > mdin->cntrl_line && redirection(loose.text, &name) > LISTOUT)
            amber_gather(refusals,
                         md_namelist_fail(file, loose.line, &cause, "%.40s is not supported", loose.text),
                         &cause);
    }
}

md_status amber_read_nmr_options(amber_session *session, md_error *err)
{
    const amber_mdin *mdin = &session->mdin;
    MD_TRY(amber_read_weights(session, err));
    for (size_t n = 0; n < mdin->file.lists.count; n++) {
        const md_namelist *list = &mdin->file.lists.at[n];
        if (md_is_among("cntrl", list->name) && list->line != mdin->cntrl_line)
            md_job_note(session->job, "Warning: the &cntrl at line %zu of the input is ignored, as in Amber",
                        list->line);
    }
    for (size_t n = 0; n < mdin->file.loose.count; n++)
        if (mdin->file.loose.at[n].line > mdin->cntrl_line)
            MD_TRY(read_redirection(session, mdin->file.loose.at[n], err));
    return MD_OK;
}

/* All but the atom numbers keep their values from one &rst to the next. */
typedef enum { R1, R2, R3, R4, RK2, RK3, RESIDUES, ATOM_NUMBERS, ATOM_NAMES } restraint_field;

typedef struct {
    double field[ATOM_NUMBERS], number[4];
    md_word name[4];
} restraint;

static md_status read_restraint_setting(const md_namelist_file *file, const md_setting *setting, restraint *r,
                                        md_error *err)
{
    const int f = md_place_among("r1 r2 r3 r4 rk2 rk3 iresid iat atnam", setting->name);
    double value = 1;
    const bool zero = md_word_real(setting->value, &value) && value == 0;
    if (f == ATOM_NUMBERS && value < 0)
        return md_namelist_fail(file, setting->line, err, "a negative iat, for a group, is not supported");
    if (f == ATOM_NAMES && setting->element < 4) {
        r->name[setting->element] = setting->value;
        return MD_OK;
    }
    if (f == ATOM_NUMBERS && setting->element < 4)
        return md_setting_number(file, setting, true, 0, MD_MAX_ATOMS, &r->number[setting->element], err);
    if (f >= 0 && !setting->element)
        return md_setting_number(file, setting, f == RESIDUES, -1e9, 1e9, &r->field[f], err);
    if (md_place_among("ixpk nxpk ir6 r1a r2a r3a r4a rk2a rk3a", setting->name) >= 0 ||
        (zero &&
         md_place_among("iat igr1 igr2 ifvari nstep1 nstep2 ninc imult ialtd irstyp ifntyp iconstr outxyz",
                        setting->name) >= 0))
        return MD_OK;
    return md_namelist_fail(file, setting->line, err, "%s=%.*s is unknown in &rst, or not supported",
                            setting->name, MD_WORD_ARGS(setting->value));
}

/* -1 if there is none. */
static int32_t find_atom(const md_system *system, const restraint *r, int k)
{
    const int32_t index = (int32_t)r->number[k] - 1;
    if (!r->field[RESIDUES])
        return (size_t)index < system->atoms.count ? index : -1;
    char name[16] = "";
    if (r->name[k].length)
        md_word_copy(r->name[k], name, sizeof name);
    const size_t end = amber_atoms_before(system, true, index + 2);
    for (size_t i = amber_atoms_before(system, true, index + 1); i < end; i++)
        if (md_word_is(md_word_of(name), system->labels.at[i].name))
            return (int32_t)i;
    return -1;
}

static md_status add_well(md_system *system, const md_namelist_file *file, size_t line, const restraint *r,
                          md_error *err)
{
    md_well well = {.atom = {-1, -1, -1, -1}, .k = {r->field[RK2], r->field[RK3]}};
    int count = 0;
    for (; count < 4 && r->number[count]; count++) {
        bool valid = (well.atom[count] = find_atom(system, r, count)) >= 0;
        for (int earlier = 0; earlier < count; earlier++)
            valid &= well.atom[earlier] != well.atom[count];
        if (!valid)
            return md_namelist_fail(file, line, err,
                                    "atom %d of this restraint does not exist, or is repeated", count + 1);
    }
    if (count < 2 || r->field[R1] > r->field[R2] || r->field[R2] > r->field[R3] ||
        r->field[R3] > r->field[R4])
        return md_namelist_fail(file, line, err, "a restraint needs 2 to 4 atoms, and r1 <= r2 <= r3 <= r4");
    well.energy = count == 2 ? MD_E_DISTANCE_RESTRAINT : count == 3 ? MD_E_ANGLE_RESTRAINT : MD_E_RESTRAINT;
    for (int e = 0; e < 4; e++)
        well.edge[e] = r->field[R1 + e] * (count > 2 ? MD_PI / 180 : 1);
    return md_list_push(&system->wells, err, well);
}

static md_status add_wells(md_job *job, const md_namelist_file *file, bool expected, md_error *err)
{
    restraint r = {0};
    for (size_t n = 0; n < file->lists.count; n++) {
        const md_namelist *list = &file->lists.at[n];
        if (!md_word_is(md_word_of(list->name), "rst"))
            continue;
        memset(r.number, 0, sizeof r.number);
        for (size_t s = list->first; s < list->first + list->count; s++)
            MD_TRY(read_restraint_setting(file, &file->settings.at[s], &r, err));
        if (!r.number[0])
            break;
        MD_TRY(add_well(&job->system, file, list->line, &r, err));
    }
    md_job_note(job, "%s%zu distance, angle and torsion restraints from %s",
                expected && !job->system.wells.count ? "Warning: " : "", job->system.wells.count,
                file->text.path);
    return MD_OK;
}

static md_status add_wells_from(md_job *job, md_namelist_file *file, const char *path, md_error *err)
{
    MD_TRY(md_text_open(&file->text, path, err));
    MD_TRY(md_namelist_parse(file, err));
    for (size_t n = 0; n < file->lists.count; n++)
        if (!md_word_is(md_word_of(file->lists.at[n].name), "rst"))
            return md_namelist_fail(file, file->lists.at[n].line, err, "expected &rst, not &%s",
                                    file->lists.at[n].name);
    if (!file->lists.count && file->loose.count)
        return md_namelist_fail(file, file->loose.at[0].line, err, "expected &rst; this file has none");
    return add_wells(job, file, true, err);
}

static md_status read_wells(amber_session *session, md_error *err)
{
    if (!*session->path[AMBER_DISANG])
        return add_wells(session->job, &session->mdin.file, false, err);
    md_namelist_file file = {0};
    const md_status status = add_wells_from(session->job, &file, session->path[AMBER_DISANG], err);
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
