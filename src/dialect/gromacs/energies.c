/* Energies and pressures under GROMACS's names and in its units, for the log and the .edr file. */
#include "dialect/gromacs/session.h"

#include "format/gromacs/xdr.h"
#include "model/map.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

const char *const gromacs_energy_names[MD_E_COUNT] = {
    [MD_E_BOND] = "Bond",
    [MD_E_ANGLE] = "Angle",
    [MD_E_UREY_BRADLEY] = "U-B",
    [MD_E_TORSION] = "Proper Dih.",
    [MD_E_TORSION_SERIES] = "Ryckaert-Bell.",
    [MD_E_IMPROPER] = "Improper Dih.",
    [MD_E_IMPROPER_PERIODIC] = "Per. Imp. Dih.",
    [MD_E_CMAP] = "CMAP Dih.",
    [MD_E_LJ_14] = "LJ-14",
    [MD_E_COULOMB_14] = "Coulomb-14",
    [MD_E_LJ] = "LJ (SR)",
    [MD_E_LJ_TAIL] = "Disper. corr.",
    [MD_E_COULOMB] = "Coulomb (SR)",
    [MD_E_MESH] = "Coul. recip.",
    [MD_E_SOLVATION] = "GB Polarization",
    [MD_E_POSITION_RESTRAINT] = "Position Rest.",
    [MD_E_RESTRAINT] = "Dih. Rest.",
    [MD_E_EXTERNAL] = "Electric field",
    [MD_E_BOND_QUARTIC] = "G96Bond",
    [MD_E_ANGLE_COSINE] = "G96Angle",
    [MD_E_TORSION_FOURIER] = "Fourier Dih.",
    [MD_E_BOUNDARY] = "Walls",
};

enum { MOST_TERMS = MD_E_COUNT + MD_MAX_BATHS + 40, LOG_COLUMNS = 5 };

typedef struct {
    md_edr_term term[MOST_TERMS];
    int count, in_log;
} frame;

__attribute__((format(printf, 4, 5))) static void add(frame *f, double value, const char *unit,
                                                      const char *name, ...)
{
    md_edr_term *term = &f->term[f->count++];
    va_list arguments;
    va_start(arguments, name);
    vsnprintf(term->name, sizeof term->name, name, arguments);
    va_end(arguments);
    term->unit = unit, term->value = value;
}

static void add_energy(frame *f, double kcal, const char *name)
{
    add(f, kcal * MD_KJ_PER_KCAL, "kJ/mol", "%s", name);
}

static double temperature_of(double kinetic, double degrees)
{
    return degrees > 0 ? 2 * kinetic / (degrees * MD_BOLTZMANN) : 0;
}

static void add_box(frame *f, const gromacs_session *session, const md_cell *cell, double total)
{
    const double volume = md_cell_volume(cell), *target = session->job->protocol.barostat.pressure;
    const double work = (target[0] + target[1] + target[2]) / 3 * volume / MD_BAR;
    for (int d = 0; d < 3; d++)
        add(f, 0.1 * cell->edge[d].at[d], "nm", "Box-%c", 'X' + d);
    add(f, volume / 1000, "nm^3", "Volume");
    add(f, 1660.5390666 * session->mass / volume, "kg/m^3", "Density");
    add_energy(f, work, "pV");
    add_energy(f, total + work, "Enthalpy");
}

/* GROMACS's potential leaves out the electric field, and its virial the forces that hold frozen atoms. */
static void fill(frame *f, const gromacs_session *session, const md_measurement *m,
                 const double *bath_kinetic)
{
    const md_protocol *protocol = &session->job->protocol;
    const md_thermostat *thermostat = &protocol->thermostat;
    const double per_volume = MD_BAR / md_cell_volume(&m->cell),
                 kinetic = (m->kinetic_before + m->kinetic_after) / 2;
    const double potential = m->potential - m->energy[MD_E_EXTERNAL];
    md_tensor virial = m->force_virial, pressure = {0};
    md_tensor_add(&virial, 1, &m->constraint_virial);
    md_tensor_add(&pressure, per_volume, &virial);
    md_tensor_add(&pressure, per_volume, &m->kinetic_tensor);
    f->count = 0;
    for (int e = 0; e < MD_E_COUNT; e++)
        if (session->has_energy[e])
            add_energy(f, m->energy[e], session->energy_names[e]);
    add_energy(f, potential, "Potential");
    if (!gromacs_minimises(session)) {
        add_energy(f, kinetic, "Kinetic En.");
        add_energy(f, potential + kinetic, "Total Energy");
        if (thermostat->kind != MD_THERMOSTAT_LANGEVIN && (thermostat->kind || protocol->barostat.kind))
            add_energy(f, m->potential + kinetic + m->bath_energy, "Conserved En.");
        add(f, temperature_of(kinetic, protocol->degrees_of_freedom), "K", "Temperature");
    }
    if (session->mdp.dispcorr)
        add(f, protocol->interactions.tail_virial * per_volume * per_volume / MD_BAR, "bar", "Pres. DC");
    add(f, md_tensor_trace(&pressure) / 3, "bar", "Pressure");
    f->in_log = f->count;
    if (protocol->barostat.kind)
        add_box(f, session, &m->cell, potential + kinetic);
    for (int i = 0; i < 9; i++)
        add(f, -0.5 * MD_KJ_PER_KCAL * virial.at[i / 3][i % 3], "kJ/mol", "Vir-%c%c", 'X' + i / 3,
            'X' + i % 3);
    for (int i = 0; i < 9; i++)
        add(f, pressure.at[i / 3][i % 3], "bar", "Pres-%c%c", 'X' + i / 3, 'X' + i % 3);
    add(f, (pressure.at[2][2] - (pressure.at[0][0] + pressure.at[1][1]) / 2) * 0.1 * m->cell.edge[2].z,
        "bar nm", "#Surf*SurfTen");
    const char *names = session->mdp.tc_grps;
    for (int b = 0; b < thermostat->bath_count; b++) {
        const md_word name = md_word_next(&names);
        add(f,
            temperature_of(thermostat->bath_count > 1 ? bath_kinetic[b] : kinetic,
                           thermostat->bath[b].degrees_of_freedom),
            "K", "T-%.*s", MD_WORD_ARGS(name));
    }
}

static void fill_names(frame *f, const gromacs_session *session)
{
    fill(f, session, &(md_measurement){.cell = session->job->state.cell}, (double[MD_MAX_BATHS]){0});
}

void gromacs_name_energies(gromacs_session *session)
{
    const md_system *system = &session->job->system;
    bool *has = session->has_energy;
    memcpy((void *)session->energy_names, (const void *)gromacs_energy_names, sizeof session->energy_names);
    session->job->energy_names = session->energy_names;
    for (size_t i = 0; i < system->bonds.count; i++) {
        has[system->bonds.at[i].energy] = true;
        if (system->bonds.at[i].form == MD_BOND_QUARTIC)
            session->energy_names[MD_E_BOND] = "G96Bond";
    }
    for (size_t i = 0; i < system->angles.count; i++) {
        has[system->angles.at[i].energy] = true;
        if (system->angles.at[i].form == MD_ANGLE_COSINE)
            session->energy_names[MD_E_ANGLE] = "G96Angle";
    }
    for (size_t i = 0; i < system->torsions.count; i++)
        has[system->torsions.at[i].energy] = true;
    for (size_t i = 0; i < system->wells.count; i++)
        has[system->wells.at[i].energy] = true;
    has[MD_E_CMAP] = system->cmaps.count > 0;
    has[MD_E_LJ_14] = has[MD_E_COULOMB_14] = system->pairs.count > 0;
    has[MD_E_LJ] = has[MD_E_COULOMB] = true;
    has[MD_E_LJ_TAIL] = session->mdp.dispcorr != MDP_NO_TAIL;
    has[MD_E_MESH] = session->mdp.coulombtype == MDP_PME;
    has[MD_E_POSITION_RESTRAINT] = system->position_restraints.count > 0;

    /* A run may append only to a file with the same terms. */
    frame f;
    uint64_t hash = 0;
    fill_names(&f, session);
    for (int i = 0; i < f.count; i++)
        for (const char *c = f.term[i].name; *c; c++)
            hash = md_hash(hash, (unsigned char)*c);
    snprintf(session->role[GROMACS_EDR], sizeof session->role[GROMACS_EDR], "edr %08" PRIx32, (uint32_t)hash);
}

md_status gromacs_write_edr(void *context, md_simulation *simulation, int64_t step, md_error *err)
{
    gromacs_session *session = context;
    md_output *output = &session->stream[GROMACS_EDR];
    md_measurement measurement;
    double bath_kinetic[MD_MAX_BATHS] = {0};
    frame f;
    MD_TRY(md_simulation_measure(simulation, &measurement, err));
    if (session->job->protocol.thermostat.bath_count > 1)
        MD_TRY(md_simulation_bath_kinetic(simulation, bath_kinetic, err));
    fill(&f, session, &measurement, bath_kinetic);
    if (md_output_size(output) == 0)
        md_edr_write_names(output, f.term, f.count);
    md_edr_write_frame(output, step, step - session->last_energy_step, gromacs_time(session, step),
                       session->mdp.dt, f.term, f.count);
    session->last_energy_step = step;
    return md_output_flush(output, err);
}

md_status gromacs_log_energies(void *context, md_simulation *simulation, int64_t step, md_error *err)
{
    gromacs_session *session = context;
    md_output *log = &session->stream[GROMACS_LOG];
    md_measurement measurement;
    frame f;
    MD_TRY(md_simulation_measure(simulation, &measurement, err));
    fill(&f, session, &measurement, (double[MD_MAX_BATHS]){0});
    md_output_printf(log, "\n%15s%15s\n%15" PRId64 "%15.5f\n\n   Energies (kJ/mol)\n", "Step", "Time", step,
                     gromacs_time(session, step));
    for (int first = 0; first < f.in_log; first += LOG_COLUMNS) {
        const int end = first + LOG_COLUMNS < f.in_log ? first + LOG_COLUMNS : f.in_log;
        for (int i = first; i < end; i++) {
            const bool in_bar = strcmp(f.term[i].unit, "bar") == 0;
            md_output_printf(log, "%*s%s", in_bar ? 9 : 15, f.term[i].name, in_bar ? " (bar)" : "");
        }
        md_output_printf(log, "\n");
        for (int i = first; i < end; i++)
            md_output_printf(log, "%15.5e", f.term[i].value);
        md_output_printf(log, "\n");
    }
    return md_output_flush(log, err);
}
