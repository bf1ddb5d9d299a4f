/* From a NAMD job's input files to the system and its starting state. */
#include "dialect/namd/session.h"

#include "dialect/namd/unused_keywords.h"
#include "format/amber/prmtop.h"
#include "format/amber/rst7.h"
#include "format/charmm/psf.h"
#include "format/namd/extra_bonds.h"
#include "format/namd/namd_binary.h"
#include "format/namd/xsc.h"
#include "model/connectivity.h"
#include "model/replicate.h"
#include "model/units.h"
#include "model/velocities.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

/* A reader's error also names the line that asked for the file. */
#define READ(key, call) MD_TRY(namd_locate(call, config->value[key].where, err))

static int excluded_links(const namd_config *config)
{
    const int choice = (int)namd_integer(config, NAMD_EXCLUDE);
    return choice < NAMD_EXCLUDE_14 ? choice : 3;
}

static bool has_pairs(const namd_config *config)
{
    return namd_integer(config, NAMD_EXCLUDE) == NAMD_EXCLUDE_SCALED_14;
}

static bool is_tip4(const namd_config *config)
{
    return namd_integer(config, NAMD_WATER_MODEL) == 1;
}

static md_status read_psf(const namd_session *session, md_charmm_parameters *parameters, md_error *err)
{
    const namd_config *config = &session->config;
    md_system *system = &session->job->system;
    const bool charmm = namd_on(config, NAMD_CHARMM_PARAMETERS);
    MD_TRY(namd_need(config, NAMD_STRUCTURE, NAMD_KEY_COUNT, err));
    MD_TRY(namd_need(config, NAMD_PARAMETERS, NAMD_KEY_COUNT, err));
    if (namd_given(config, NAMD_XPLOR_PARAMETERS) && namd_on(config, NAMD_XPLOR_PARAMETERS) == charmm)
        return namd_fail(config, NAMD_XPLOR_PARAMETERS, err, "must be the opposite of paraTypeCharmm");
    for (size_t i = 0; i < config->repeated.count; i++) {
        const namd_value *file = &config->repeated.at[i];
        if (file->key != NAMD_PARAMETERS)
            continue;
        MD_TRY(namd_locate(
            (charmm ? md_read_charmm_parameters : md_read_xplor_parameters)(parameters, file->text, err),
            file->where, err));
    }
    MD_TRY(md_parameters_check(parameters, err));
    const md_psf_rules rules = {.terms_need_copies = !charmm,
                                .geometric_sigma = namd_on(config, NAMD_GEOMETRIC_SIGMA),
                                .excluded_links = excluded_links(config),
                                .pairs = has_pairs(config),
                                .four_site_water = is_tip4(config),
                                .drude = namd_on(config, NAMD_DRUDE),
                                .pair_coulomb_scale = namd_real(config, NAMD_SCALING_14),
                                .sides = session->alchemy.sides.at,
                                .side_count = session->alchemy.sides.count};
    READ(NAMD_STRUCTURE, md_read_psf(system, namd_text(config, NAMD_STRUCTURE), parameters, &rules, err));
    return MD_OK;
}

static bool varies(md_prmtop_range range)
{
    return range.most > range.least + 1e-4;
}

static bool differs(md_prmtop_range range, double factor)
{
    return range.least <= range.most && fabs(range.least - factor) > 1e-3;
}

/* NAMD scales every 1-4 pair alike, which is wrong for a topology that mixes factors or has its own 1-4
 * table. */
static md_status read_prmtop_terms(md_job *job, const namd_config *config, md_prmtop *prmtop, md_error *err)
{
    md_prmtop_options options = {.uniform_14 = true,
                                 .coulomb_14 = namd_real(config, NAMD_SCALING_14),
                                 .lj_14 = 1 / namd_real(config, NAMD_SCNB)};
    READ(NAMD_PARMFILE,
         md_prmtop_read(namd_text(config, NAMD_PARMFILE), &options, &job->system, prmtop, err));
    if (!has_pairs(config))
        return MD_OK;
    if (prmtop->chamber || varies(prmtop->coulomb_14_range) || varies(prmtop->lj_14_range)) {
        md_job_note(job, "The topology has its own 1-4 scaling for each torsion, which is used in place of "
                         "1-4scaling and scnb");
        md_prmtop_free(prmtop);
        md_system_free(&job->system);
        *prmtop = (md_prmtop){0};
        options.uniform_14 = false;
        READ(NAMD_PARMFILE,
             md_prmtop_read(namd_text(config, NAMD_PARMFILE), &options, &job->system, prmtop, err));
    } else if (differs(prmtop->coulomb_14_range, options.coulomb_14) ||
               differs(prmtop->lj_14_range, options.lj_14)) {
        md_job_note(job, "Warning: the topology was made for another 1-4scaling or scnb than the script "
                         "gives; the script's are used");
    }
    return MD_OK;
}

static md_status read_prmtop(md_job *job, const namd_config *config, md_prmtop *prmtop, md_error *err)
{
    MD_TRY(namd_need(config, NAMD_PARMFILE, NAMD_AMBER, err));
    static const namd_key foreign[] = {NAMD_STRUCTURE, NAMD_PARAMETERS};
    for (int i = 0; i < 2; i++)
        if (namd_given(config, foreign[i]))
            return namd_fail(config, foreign[i], err, "cannot be used with amber on");
    MD_TRY(read_prmtop_terms(job, config, prmtop, err));
    if (prmtop->has_c4)
        return namd_fail(config, NAMD_PARMFILE, err,
                         "has 12-6-4 terms (LENNARD_JONES_CCOEF), which this dialect does not support");
    if (prmtop->needs_rigid_water && !namd_on(config, NAMD_RIGID_BONDS))
        return namd_fail(config, NAMD_PARMFILE, err,
                         "has five-site water, which needs rigidBonds water or all");
    if (!has_pairs(config))
        job->system.pairs.count = 0;
    if (namd_on(config, NAMD_READ_EXCLUSIONS))
        return MD_OK;
    job->system.exclusions.count = 0;
    return md_exclude_neighbours(&job->system, excluded_links(config), false, err);
}

static md_status read_topology(md_job *job, const namd_config *config, md_error *err)
{
    md_charmm_parameters parameters = {0};
    md_prmtop prmtop = {0};
    MD_TRY(namd_need(config, NAMD_EXCLUDE, NAMD_KEY_COUNT, err));
    const md_status status = namd_on(config, NAMD_AMBER) ? read_prmtop(job, config, &prmtop, err)
                                                         : read_psf(job->session, &parameters, err);
    md_parameters_free(&parameters);
    md_prmtop_free(&prmtop);
    MD_TRY(status);
    if (is_tip4(config) && !job->system.sites.count)
        return namd_fail(config, NAMD_WATER_MODEL, err, "is tip4, but no water has a massless fourth site");
    return namd_on(config, NAMD_IGNORE_MASS) ? MD_OK : md_mark_hydrogens(&job->system, err);
}

/* `coordinates` stands in for a file that is not given. */
static md_status read_pdb(md_job *job, const namd_config *config, namd_key key, md_pdb *pdb, md_error *err)
{
    if (!namd_given(config, key) && !namd_given(config, NAMD_COORDINATES))
        return namd_need(config, key, NAMD_KEY_COUNT, err);
    key = namd_given(config, key) ? key : NAMD_COORDINATES;
    READ(key, md_read_pdb(pdb, namd_text(config, key), &job->system, err));
    const size_t renamed = md_pdb_renamed_atoms(pdb, &job->system);
    if (renamed)
        md_job_note(
            job,
            "Warning: %zu atoms in %s have other names than in the structure; atoms are matched by order",
            renamed, namd_text(config, key));
    return MD_OK;
}

static md_status read_positions(md_job *job, const namd_config *config, md_pdb *pdb, md_error *err)
{
    const size_t atoms = job->system.atoms.count;
    if (namd_on(config, NAMD_AMBER) && namd_given(config, NAMD_AMBERCOOR)) {
        if (namd_given(config, NAMD_COORDINATES))
            return namd_fail(config, NAMD_AMBERCOOR, err, "cannot be used with coordinates");
        md_rst7 rst7;
        READ(NAMD_AMBERCOOR, md_rst7_read(namd_text(config, NAMD_AMBERCOOR), atoms, &job->state, &rst7, err));
    } else {
        MD_TRY(md_state_create(&job->state, atoms, err));
        if (namd_given(config, NAMD_COORDINATES) || !namd_given(config, NAMD_BIN_COORDINATES))
            MD_TRY(read_pdb(job, config, NAMD_COORDINATES, pdb, err));
        for (size_t i = 0; i < pdb->count; i++)
            job->state.position[i] = md_pdb_position(&pdb->at[i]);
    }
    if (namd_given(config, NAMD_BIN_COORDINATES))
        READ(NAMD_BIN_COORDINATES, md_read_namd_binary(namd_text(config, NAMD_BIN_COORDINATES), atoms, 1,
                                                       job->state.position, err));
    return MD_OK;
}

static md_status read_velocities(md_job *job, const namd_config *config, md_pdb *pdb, md_state *state,
                                 md_error *err)
{
    const bool drawn = namd_given(config, NAMD_TEMPERATURE), binary = namd_given(config, NAMD_BIN_VELOCITIES);
    const int sources = drawn + binary + namd_given(config, NAMD_VELOCITIES);
    if (sources == 0)
        return namd_fail(config, NAMD_TEMPERATURE, err,
                         "is missing, and so are velocities and binVelocities");
    if (sources > 1)
        return namd_fail(config, drawn ? NAMD_TEMPERATURE : NAMD_VELOCITIES, err,
                         "cannot be used with a%s velocity file", drawn ? "" : "nother");
    if (binary) {
        READ(NAMD_BIN_VELOCITIES, md_read_namd_binary(namd_text(config, NAMD_BIN_VELOCITIES), state->atoms,
                                                      1 / MD_AKMA_TIME, state->velocity, err));
    } else if (!drawn) {
        MD_TRY(read_pdb(job, config, NAMD_VELOCITIES, pdb, err));
        for (size_t i = 0; i < pdb->count; i++)
            state->velocity[i] = md_pdb_position(&pdb->at[i]);
    }
    return MD_OK;
}

md_status namd_read_velocities(namd_session *session, md_state *state, md_error *err)
{
    md_pdb scratch = {0};
    const md_status status = read_velocities(session->job, &session->config, &scratch, state, err);
    md_list_free(&scratch);
    return status;
}

static md_status read_cell(const namd_config *config, md_state *state, md_error *err)
{
    md_cell *cell = &state->cell;
    state->strain_rate = md_vec_scale(MD_FS_PER_PS, config->value[NAMD_STRAIN_RATE].vector);
    const bool from_file = namd_given(config, NAMD_EXTENDED_SYSTEM);
    *cell = (md_cell){.origin = config->value[NAMD_CELL_ORIGIN].vector};
    for (int e = 0; e < 3; e++)
        cell->edge[e] = config->value[NAMD_CELL_A + e].vector;
    if (from_file)
        READ(NAMD_EXTENDED_SYSTEM,
             md_read_xsc(namd_text(config, NAMD_EXTENDED_SYSTEM), cell, &state->strain_rate, err));
    for (int e = md_cell_periodic_edges(cell); e < 3; e++)
        if (md_vec_length(cell->edge[e]) > 0)
            return namd_fail(config, from_file ? NAMD_EXTENDED_SYSTEM : NAMD_CELL_A + e, err,
                             "gives edge %d of the cell without the edges before it", e + 1);
    if (!(md_cell_least_width(cell) > 1e-6))
        return namd_fail(config, from_file ? NAMD_EXTENDED_SYSTEM : NAMD_CELL_A, err,
                         "gives a cell without volume");
    return MD_OK;
}

/* Reads a PDB file for the column that `column_key` chooses. */
static md_status read_column(md_job *job, const namd_config *config, namd_key file_key, namd_key column_key,
                             md_pdb *pdb, md_pdb_column *column, md_error *err)
{
    const int usual = column_key == NAMD_PAIR_COLUMN ? MD_PDB_BETA : MD_PDB_OCCUPANCY;
    *column = (md_pdb_column)((usual + namd_integer(config, column_key)) % MD_PDB_COLUMNS);
    MD_TRY(read_pdb(job, config, file_key, pdb, err));
    for (size_t i = 0; i < pdb->count; i++)
        if (isnan(pdb->at[i].column[*column]))
            return md_fail(err, MD_BAD_INPUT, "%s:%u: the %s is not a number",
                           namd_text(config, namd_given(config, file_key) ? file_key : NAMD_COORDINATES),
                           pdb->at[i].line, *column == MD_PDB_BETA ? "beta value" : "occupancy");
    return MD_OK;
}

static md_status read_fixed_atoms(md_job *job, const namd_config *config, md_pdb *pdb, md_error *err)
{
    md_pdb_column column;
    MD_TRY(read_column(job, config, NAMD_FIXED_FILE, NAMD_FIXED_COLUMN, pdb, &column, err));
    md_atom *atoms = job->system.atoms.at;
    for (size_t i = 0; i < pdb->count; i++)
        atoms[i].fixed = pdb->at[i].column[column] != 0;
    md_fix_sites_with_parents(&job->system);
    md_job_note(job, "%zu FIXED ATOMS", md_count_fixed_atoms(&job->system));
    return MD_OK;
}

static md_status read_restraints(md_job *job, const namd_config *config, md_pdb *pdb, md_error *err)
{
    md_position_restraint restraint = {.exponent = (int32_t)namd_integer(config, NAMD_RESTRAINT_EXPONENT)};
    if (restraint.exponent % 2 || restraint.exponent > 32)
        return namd_fail(config, NAMD_RESTRAINT_EXPONENT, err, "must be even, and at most 32");
    for (int d = 0; d < 3; d++)
        restraint.axis[d] = !namd_on(config, NAMD_SELECT_AXES) || namd_on(config, NAMD_SELECT_X + d);
    if (!restraint.axis[0] && !restraint.axis[1] && !restraint.axis[2])
        return namd_fail(config, NAMD_SELECT_AXES, err,
                         "needs selectConstrX, selectConstrY or selectConstrZ");

    md_system *system = &job->system;
    md_pdb_column column;
    MD_TRY(read_column(job, config, NAMD_RESTRAINT_FILE, NAMD_RESTRAINT_COLUMN, pdb, &column, err));
    for (size_t i = 0; i < pdb->count; i++) {
        restraint.atom = (int32_t)i;
        restraint.k = pdb->at[i].column[column];
        if (restraint.k > 0)
            MD_TRY(md_list_push(&system->position_restraints, err, restraint));
    }
    MD_TRY(read_pdb(job, config, NAMD_RESTRAINT_REFERENCE, pdb, err));
    for (size_t r = 0; r < system->position_restraints.count; r++)
        system->position_restraints.at[r].reference =
            md_pdb_position(&pdb->at[system->position_restraints.at[r].atom]);
    md_job_note(job, "%zu CONSTRAINTS", system->position_restraints.count);
    return MD_OK;
}

/* The force is an atom's coordinates times its occupancy. */
static md_status read_pushes(md_job *job, const namd_config *config, md_pdb *pdb, md_error *err)
{
    pdb->count = 0;
    if (namd_given(config, NAMD_PUSH_FILE))
        MD_TRY(read_pdb(job, config, NAMD_PUSH_FILE, pdb, err));
    for (size_t i = 0; i < pdb->count; i++) {
        const md_push push = {(int32_t)i, .force = md_vec_scale(pdb->at[i].column[MD_PDB_OCCUPANCY],
                                                                md_pdb_position(&pdb->at[i]))};
        if (isnan(push.force.x))
            return md_fail(err, MD_BAD_INPUT, "%s:%u: the occupancy is not a number",
                           namd_text(config, NAMD_PUSH_FILE), pdb->at[i].line);
        if (md_vec_length(push.force) > 0)
            MD_TRY(md_list_push(&job->system.pushes, err, push));
    }
    md_job_note(job, "%s%zu CONSTANT FORCES",
                job->system.pushes.count ? "" : "Warning: ", job->system.pushes.count);
    return MD_OK;
}

static size_t count_terms(const md_system *system)
{
    return system->bonds.count + system->angles.count + system->torsions.count + system->wells.count;
}

static md_status read_extra_bonds(md_job *job, const namd_config *config, md_error *err)
{
    md_system *system = &job->system;
    const size_t angles = system->angles.count, own = count_terms(system);
    const md_angle_form form = namd_on(config, NAMD_EXTRA_COSINES) ? MD_ANGLE_COSINE : MD_ANGLE_HARMONIC;
    MD_TRY(namd_need(config, NAMD_EXTRA_BONDS_FILE, NAMD_EXTRA_BONDS, err));
    for (size_t i = 0; i < config->repeated.count; i++) {
        const namd_value *file = &config->repeated.at[i];
        const size_t before = count_terms(system);
        if (file->key != NAMD_EXTRA_BONDS_FILE)
            continue;
        size_t springs = 0;
        MD_TRY(namd_locate(md_read_extra_bonds(system, file->text, form, &springs, err), file->where, err));
        if (springs)
            md_job_note(job,
                        "Warning: as in NAMD, the %zu walls from 0 in %s are springs k r^2, whatever their "
                        "upper edges; for a wall, start at 0.001",
                        springs, file->text);
        if (count_terms(system) == before)
            md_job_note(job, "Warning: %s has no term with a force constant, so it restrains nothing",
                        file->text);
    }
    md_job_note(job, "%zu EXTRA BONDED TERMS", count_terms(system) - own);
    if (system->angles.count > angles && !namd_given(config, NAMD_EXTRA_COSINES))
        md_job_note(job, "Warning: as in NAMD, extra angles are harmonic in their cosine unless "
                         "extraBondsCosAngles is off");
    return MD_OK;
}

static md_status read_files(namd_session *session, md_pdb *scratch, md_error *err)
{
    md_job *job = session->job;
    const namd_config *config = &session->config;
    MD_TRY(namd_read_partitions(session, err));
    MD_TRY(read_topology(job, config, err));
    MD_TRY(read_positions(job, config, &session->outputs.template, err));
    MD_TRY(read_velocities(job, config, scratch, &job->state, err));
    MD_TRY(read_cell(config, &job->state, err));
    if (namd_on(config, NAMD_FIXED_ATOMS))
        MD_TRY(read_fixed_atoms(job, config, scratch, err));
    if (namd_on(config, NAMD_RESTRAINTS))
        MD_TRY(read_restraints(job, config, scratch, err));
    MD_TRY(namd_on(config, NAMD_PUSHES) ? read_pushes(job, config, scratch, err) : MD_OK);
    MD_TRY(namd_read_grids(session, scratch, err));
    if (namd_on(config, NAMD_SOLUTE)) {
        md_pdb_column column;
        MD_TRY(read_column(job, config, NAMD_SOLUTE_FILE, NAMD_SOLUTE_COLUMN, scratch, &column, err));
        MD_TRY(namd_mark_solute(session, scratch, column, err));
    }
    if (namd_on(config, NAMD_PAIR_ON)) {
        md_pdb_column column;
        MD_TRY(read_column(job, config, NAMD_PAIR_FILE, NAMD_PAIR_COLUMN, scratch, &column, err));
        MD_TRY(namd_read_pair_groups(session, scratch, column, err));
    }
    READ(NAMD_RIGID_BONDS, namd_make_rigid(session, err));
    if (namd_on(config, NAMD_EXTRA_BONDS)) /* only now, since they never become rigid */
        MD_TRY(read_extra_bonds(job, config, err));
    MD_TRY(namd_split_system(session, err));
    MD_TRY(namd_read_steering(session, scratch, err));
    return namd_read_colvars(session, err);
}

md_status namd_enter_cwd(const namd_config *config, md_error *err)
{
    if (!namd_given(config, NAMD_FOLDER) || chdir(namd_text(config, NAMD_FOLDER)) == 0)
        return MD_OK;
    return namd_fail(config, NAMD_FOLDER, err, "%s: %s", namd_text(config, NAMD_FOLDER), strerror(errno));
}

md_status namd_read_inputs(namd_session *session, md_error *err)
{
    md_job *job = session->job;
    MD_TRY(namd_check_support(&session->config, err));
    if (namd_other_is_on(&session->config, "IMDon"))
        md_job_note(job, "Warning: IMDon opens no port here, so no client can connect");
    md_pdb scratch = {0};
    const md_status status = read_files(session, &scratch, err);
    md_list_free(&scratch);
    MD_TRY(status);
    return md_replicate(&job->system, &job->state, job->options.replicate, err);
}
