/* Energies and pressures under GROMACS's names and in its units, for the log and the .edr file. */
#include "dialect/gromacs/session.h"

#include "coupling/thermostat/chain.h"
#include "model/barostat.h"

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
    [MD_E_LJ_MESH] = "LJ recip.",
    [MD_E_SOLVATION] = "GB Polarization",
    [MD_E_SURFACE] = "Nonpolar Sol.",
    [MD_E_POSITION_RESTRAINT] = "Position Rest.",
    [MD_E_RESTRAINT] = "Dih. Rest.",
    [MD_E_EXTERNAL] = "Electric field",
    [MD_E_PULL] = "COM Pull En.",
    [MD_E_BOND_QUARTIC] = "G96Bond",
    [MD_E_ANGLE_COSINE] = "G96Angle",
    [MD_E_TORSION_FOURIER] = "Fourier Dih.",
    [MD_E_BOUNDARY] = "LJ (SR)",
    [MD_E_BOND_MORSE] = "Morse",
    [MD_E_BOND_CUBIC] = "Cubic Bonds",
    [MD_E_BOND_FENE] = "FENE Bonds",
    [MD_E_BOND_TABLE] = "Tab. Bonds",
    [MD_E_SPRING] = "Harmonic Pot.",
    [MD_E_SPRING_TABLE] = "Tab. Bonds NC",
    [MD_E_SPRING_FLAT] = "Restraint Pot.",
    [MD_E_ANGLE_RESTRICTED] = "Restr. Angles",
    [MD_E_ANGLE_LINEAR] = "Lin. Angle",
    [MD_E_ANGLE_QUARTIC] = "Quartic Angles",
    [MD_E_ANGLE_TABLE] = "Tab. Angles",
    [MD_E_BOND_BOND] = "Bond-Cross",
    [MD_E_BOND_ANGLE] = "BA-Cross",
    [MD_E_TORSION_RESTRICTED] = "Restr. Dih.",
    [MD_E_TORSION_BENDING] = "CBT Dih.",
    [MD_E_TORSION_TABLE] = "Tab. Dih.",
    [MD_E_POSITION_FLAT] = "Flat-b. P-R.",
    [MD_E_DISTANCE_RESTRAINT] = "Dis. Rest.",
    [MD_E_ANGLE_RESTRAINT] = "Angle Rest.",
    [MD_E_TILT_RESTRAINT] = "Angle Rest. Z",
    [MD_E_PLUGIN] = "PLUMED",
    [MD_E_BOOST] = "Boost",
};

/* Scripts pick terms by number, so they come in GROMACS's order. */
static const char *const order[] = {
    "Bond",          "G96Bond",        "Morse",          "Cubic Bonds",    "Connect Bonds", "Harmonic Pot.",
    "FENE Bonds",    "Tab. Bonds",     "Tab. Bonds NC",  "Restraint Pot.", "Angle",         "G96Angle",
    "Restr. Angles", "Lin. Angle",     "Bond-Cross",     "BA-Cross",       "U-B",           "Quartic Angles",
    "Tab. Angles",   "Proper Dih.",    "Ryckaert-Bell.", "Restr. Dih.",    "CBT Dih.",      "Fourier Dih.",
    "Improper Dih.", "Per. Imp. Dih.", "Tab. Dih.",      "CMAP Dih.",      "LJ-14",         "Coulomb-14",
    "LJ (SR)",       "Disper. corr.",  "Coulomb (SR)",   "Coul. recip.",   "LJ recip.",     "Position Rest.",
    "Flat-b. P-R.",  "Dis. Rest.",     "Angle Rest.",    "Angle Rest. Z",  "Dih. Rest.",    "COM Pull En."};

/* Without terms, it only counts. */
typedef struct {
    md_edr_term *term;
    int count;
} frame;

__attribute__((format(printf, 4, 5))) static void add(frame *f, double value, const char *unit,
                                                      const char *name, ...)
{
    md_edr_term *term = f->term ? &f->term[f->count] : NULL;
    f->count++;
    if (!term)
        return;
    term->value = value;
    if (term->unit) /* it has its name already */
        return;
    va_list arguments;
    va_start(arguments, name);
    vsnprintf(term->name, sizeof term->name, name, arguments);
    va_end(arguments);
    term->unit = unit;
}

static void add_energy(frame *f, double kcal, const char *name)
{
    add(f, kcal * MD_KJ_PER_KCAL, "kJ/mol", "%s", name);
}

/* The order of the box's components. */
static const int box_edge[6] = {0, 1, 2, 1, 2, 2}, box_axis[6] = {0, 1, 2, 0, 0, 1};

static void add_box_velocity(frame *f, const md_job *job, const md_cell *cell)
{
    const md_barostat *barostat = &job->protocol.barostat;
    md_tensor velocity = {0};
    md_state now = {0};
    if (job->simulation) {
        md_simulation_read_action(job->simulation, "barostat", "motion.edge_velocity", &velocity,
                                  sizeof velocity);
        md_simulation_get_cell(job->simulation, &now);
    }
    for (int k = 0; k < (md_barostat_shears(barostat) ? 6 : 3); k++) {
        const int d = box_edge[k], e = box_axis[k];
        const double speed = barostat->kind == MD_BAROSTAT_MTTK ? now.strain_rate.at[e] * cell->edge[d].at[e]
                                                                : velocity.at[d][e];
        add(f, 0.1 * speed, "nm/ps", "Box-Vel-%c%c", 'X' + d, 'X' + e);
    }
}

static double present_mass(const gromacs_session *session)
{
    const md_system *system = &session->job->system;
    double mass = session->mass;
    for (size_t m = 0; m < system->alchemy.masses.count; m++) {
        const md_changing_value *changing = &system->alchemy.masses.at[m];
        mass += md_changing_at(changing, session->lambdas.now.at[MD_ASPECT_MASS]) -
                system->atoms.at[changing->item].mass;
    }
    return mass;
}

static void add_box(frame *f, gromacs_session *session, const md_cell *cell, double total)
{
    const double volume = md_cell_volume(cell), *target = session->job->protocol.barostat.pressure;
    const double work = session->cell_height * (target[0] + target[1] + target[2]) / 3 * volume / MD_BAR;
    const bool shears = md_barostat_shears(&session->job->protocol.barostat) ||
                        md_cell_shears(session->job->protocol.edge_velocity);
    for (int k = 0; k < (shears ? 6 : 3); k++) {
        const int d = box_edge[k], e = box_axis[k];
        add(f, 0.1 * cell->edge[d].at[e], "nm", shears ? "Box-%c%c" : "Box-%c", 'X' + d, 'X' + e);
    }
    add(f, volume / 1000, "nm^3", "Volume");
    add(f, 1660.5390666 * present_mass(session) / volume, "kg/m^3", "Density");
    session->lambdas.work = work;
    if (gromacs_reruns(session))
        return;
    add_energy(f, work, "pV");
    add_energy(f, total + work, "Enthalpy");
}

static void add_potential_parts(frame *f, const gromacs_session *session, const md_measurement *m)
{
    const md_simulation *simulation = session->job->simulation;
    for (size_t i = 0; i < sizeof order / sizeof *order; i++) {
        bool present = session->topology.has_connections && strcmp(order[i], "Connect Bonds") == 0;
        double sum = 0;
        for (int e = 0; e < MD_E_COUNT; e++)
            if (session->energies.has_part[e] && strcmp(order[i], gromacs_energy_names[e]) == 0)
                present = true, sum += m->energy[e];
        if (present)
            add_energy(f, sum, order[i]);
        if (present && strcmp(order[i], gromacs_energy_names[MD_E_DISTANCE_RESTRAINT]) == 0)
            add(f, simulation ? 0.1 * md_simulation_sum(simulation, m, MD_SUM_VIOLATIONS) : 0, "nm",
                "D.R.Viol. (nm)");
    }
}

static void add_slopes(frame *f, const gromacs_session *session)
{
    static const char *const names[] = {"dVremain/dl", "dEkin/dl",    "dVcoul/dl",
                                        "dVvdw/dl",    "dVbonded/dl", "dVrestraint/dl"};
    for (int c = 0; session->mdp.free_energy && c < MDP_TEMPERATURE; c++)
        if (session->lambdas.separate[c] && (c != MDP_MASS || !gromacs_reruns(session)))
            add_energy(f, session->lambdas.slope[c], names[c]);
}

static double tail_virial(const gromacs_session *session)
{
    const md_tail *sides = session->job->system.alchemy.tail;
    const double lambda = session->lambdas.now.at[MD_ASPECT_LJ];
    return session->job->protocol.interactions.tail_virial + (1 - lambda) * sides[0].virial +
           lambda * sides[1].virial;
}

static void add_scale_factors(frame *f, const gromacs_session *session)
{
    double scale[MD_MAX_BATHS] = {0};
    if (session->job->simulation)
        md_simulation_read_action(session->job->simulation, "thermostat", "scale", scale, sizeof scale);
    for (size_t b = 0; b < session->bath_names.count; b++)
        add(f, scale[b] > 0 ? scale[b] : 1, "", "Lamb-%s", session->bath_names.at[b].text);
}

static const char *const group_parts[MD_GROUP_PARTS] = {"Coul-SR", "LJ-SR", "Coul-14", "LJ-14"};

/* Under MTTK, as without a chain, GROMACS prints one link for each bath. */
static void add_chains(frame *f, const gromacs_session *session)
{
    const int links = session->mdp.pcoupl == MDP_MTTK ? 0 : session->job->protocol.thermostat.chain_length;
    md_chain chain[MD_MAX_BATHS] = {0};
    if (session->job->simulation)
        md_simulation_read_action(session->job->simulation, "thermostat", "chain", chain, sizeof chain);
    for (size_t b = 0; b < session->bath_names.count; b++)
        for (int link = 0; link < (links ? links : 1) && link < MD_LONGEST_CHAIN; link++) {
            char number[16] = "";
            if (links)
                snprintf(number, sizeof number, "%d-", link);
            add(f, chain[b].position[link], "1/ps", "Xi-%s%s", number, session->bath_names.at[b].text);
            add(f, chain[b].friction[link], "1/ps", "vXi-%s%s", number, session->bath_names.at[b].text);
        }
}

static void add_group_energies(frame *f, gromacs_session *session)
{
    gromacs_energies *energies = &session->energies;
    const gromacs_group_names *names = &session->energy_group_names;
    energies->first.groups = f->count;
    for (int a = 0; energies->of_groups && a < (int)names->count; a++)
        for (int b = a; b < (int)names->count; b++)
            for (int part = 0; part < energies->group_parts; part++)
                add(f, MD_KJ_PER_KCAL * energies->of_groups[md_group_pair(a, b)].part[part], "kJ/mol",
                    "%s:%s-%s", group_parts[part], names->at[a].text, names->at[b].text);
}

static void add_dipole(frame *f, const md_simulation *simulation, const md_measurement *m)
{
    const double debye = 4.80320471; /* from e A */
    for (int d = 0; d < 3; d++)
        add(f, simulation ? debye * md_simulation_sum(simulation, m, MD_SUMS_OF_DIPOLE[d]) : 0, "D", "Mu-%c",
            'X' + d);
}

/* Each wall is an energy group, after the one of all atoms. */
static void add_wall_groups(frame *f, const gromacs_session *session, const md_measurement *m)
{
    const md_simulation *simulation = session->job->simulation;
    const double *e = m->energy,
                 upper = simulation ? md_simulation_sum(simulation, m, MD_SUM_UPPER_PLANE) : 0;
    const char *const name[3] = {session->energy_group_names.at[0].text, "wall0", "wall1"};
    const double of_atoms[3][MD_GROUP_PARTS] = {
        {e[MD_E_COULOMB], e[MD_E_LJ], e[MD_E_COULOMB_14], e[MD_E_LJ_14]},
        {0, e[MD_E_BOUNDARY] - upper},
        {0, upper}};
    for (int a = 0; a < 3; a++)
        for (int b = a; b < 3; b++)
            for (int part = 0; part < session->energies.group_parts; part++)
                add(f, a ? 0 : MD_KJ_PER_KCAL * of_atoms[b][part], "kJ/mol", "%s:%s-%s", group_parts[part],
                    name[a], name[b]);
}

/* GROMACS's potential leaves out the electric field and PLUMED, and its virial the forces that hold frozen
 * atoms. */
static void fill(frame *f, gromacs_session *session, const md_measurement *m)
{
    const md_protocol *protocol = &session->job->protocol;
    const md_thermostat *thermostat = &protocol->thermostat;
    gromacs_energies *energies = &session->energies;
    const bool on_step = session->mdp.integrator == MDP_VV;
    const md_cell box = gromacs_box_of(session, m->cell);
    const double per_volume = MD_BAR / md_cell_volume(&box),
                 kinetic = on_step ? m->kinetic : (m->kinetic_before + m->kinetic_after) / 2;
    const double potential = m->potential - m->energy[MD_E_EXTERNAL] - m->energy[MD_E_PLUGIN];
    md_tensor virial = m->force_virial, pressure = {0};
    md_tensor_add(&virial, 1, &m->constraint_virial);
    md_tensor_add(&pressure, per_volume, &virial);
    md_tensor_add(&pressure, per_volume, &m->kinetic_tensor);
    const bool box_changes = protocol->barostat.kind || md_cell_deforms(protocol->edge_velocity);
    add_potential_parts(f, session, m);
    add_energy(f, potential, "Potential");
    session->lambdas.potential = potential, session->lambdas.kinetic = gromacs_reruns(session) ? 0 : kinetic;
    if (gromacs_reruns(session)) {
        add_slopes(f, session);
        energies->first.box = f->count;
        if (box_changes)
            add_box(f, session, &box, potential);
        add_group_energies(f, session);
        return;
    }
    if (!gromacs_minimises(session)) {
        add_energy(f, kinetic, "Kinetic En.");
        add_energy(f, potential + kinetic, "Total Energy");
        if (thermostat->kind != MD_THERMOSTAT_LANGEVIN && (thermostat->kind || protocol->barostat.kind))
            add_energy(f, m->potential + kinetic + m->bath_energy, "Conserved En.");
        add(f, md_temperature_of(kinetic, protocol->degrees_of_freedom, MD_BOLTZMANN), "K", "Temperature");
    }
    if (session->mdp.dispcorr)
        add(f, tail_virial(session) / session->cell_height * per_volume * per_volume / MD_BAR, "bar",
            "Pres. DC");
    add(f, md_tensor_trace(&pressure) / 3, "bar", "Pressure");
    add_slopes(f, session);
    if (energies->reports_constraints)
        add(f, energies->history ? energies->history->constraint_error : 0, "", "Constr. rmsd");
    energies->first.box = f->count;
    if (box_changes)
        add_box(f, session, &box, potential + kinetic);
    energies->first.virial = f->count;
    for (int i = 0; i < 9; i++)
        add(f, -0.5 * MD_KJ_PER_KCAL * virial.at[i / 3][i % 3], "kJ/mol", "Vir-%c%c", 'X' + i / 3,
            'X' + i % 3);
    for (int i = 0; i < 9; i++)
        add(f, pressure.at[i / 3][i % 3], "bar", "Pres-%c%c", 'X' + i / 3, 'X' + i % 3);
    add(f, (pressure.at[2][2] - (pressure.at[0][0] + pressure.at[1][1]) / 2) * 0.1 * box.edge[2].z, "bar nm",
        "#Surf*SurfTen");
    if (session->mdp.pcoupl >= MDP_EXTENDED && protocol->barostat.kind)
        add_box_velocity(f, session->job, &m->cell);
    if (protocol->interactions.slab.height != 0)
        add_dipole(f, session->job->simulation, m);
    add_group_energies(f, session);
    if (session->mdp.nwall)
        add_wall_groups(f, session, m);
    energies->first.temperature = f->count;
    for (size_t b = 0; b < session->bath_names.count; b++)
        add(f,
            md_temperature_of(on_step ? m->bath_kinetic[b] : m->bath_half_step_kinetic[b],
                              thermostat->bath[b].degrees_of_freedom, MD_BOLTZMANN),
            "K", "T-%s", session->bath_names.at[b].text);
    if (thermostat->kind == MD_THERMOSTAT_WEAK || thermostat->kind == MD_THERMOSTAT_STOCHASTIC_RESCALE)
        add_scale_factors(f, session);
    if (thermostat->kind == MD_THERMOSTAT_NOSE_HOOVER && session->mdp.prints_chains)
        add_chains(f, session);
}

void gromacs_fill_terms(gromacs_session *session, const md_measurement *measurement)
{
    fill(&(frame){.term = session->energies.term}, session, measurement);
}

static void find_parts(bool *has, const md_system *system, const gromacs_mdp *mdp)
{
    for (size_t i = 0; i < system->bonds.count; i++)
        has[system->bonds.at[i].energy] = true;
    for (size_t i = 0; i < system->angles.count; i++)
        has[system->angles.at[i].energy] = true;
    for (size_t i = 0; i < system->torsions.count; i++)
        has[system->torsions.at[i].energy] = true;
    for (size_t i = 0; i < system->wells.count; i++)
        has[system->wells.at[i].energy] = true;
    for (size_t i = 0; i < system->specials.count; i++)
        has[system->specials.at[i].energy] = true;
    for (size_t i = 0; i < system->position_restraints.count; i++)
        has[system->position_restraints.at[i].flat_bottomed ? MD_E_POSITION_FLAT : MD_E_POSITION_RESTRAINT] =
            true;
    for (size_t i = 0; i < system->alchemy.terms.count; i++)
        has[system->alchemy.terms.at[i].energy] = true;
    for (size_t i = 0; i < system->biases.count; i++)
        has[MD_E_PULL] |= system->biases.at[i].kind != MD_BIAS_CONSTRAINT;
    has[MD_E_PULL] |= mdp->colvars_active;
    has[MD_E_CMAP] = system->cmaps.count > 0;
    has[MD_E_LJ_14] = has[MD_E_COULOMB_14] = system->pairs.count + system->alchemy.pairs.count > 0;
    has[MD_E_LJ] = has[MD_E_COULOMB] = has[MD_E_BOUNDARY] = true;
    has[MD_E_LJ_TAIL] = mdp->dispcorr != MDP_NO_TAIL;
    has[MD_E_LJ_MESH] = mdp->vdwtype == MDP_VDW_PME;
    has[MD_E_MESH] = mdp_has_mesh(mdp);
}

md_status gromacs_list_terms(gromacs_session *session, md_error *err)
{
    gromacs_energies *energies = &session->energies;
    const md_measurement nothing = {.cell = session->job->state.cell};
    find_parts(energies->has_part, &session->job->system, &session->mdp);
    energies->reports_constraints = !gromacs_reruns(session) && session->topology.has_constraints &&
                                    session->mdp.constraint_algorithm == MDP_LINCS;
    const int groups = (int)session->energy_group_names.count;
    energies->group_parts = energies->has_part[MD_E_LJ_14] ? MD_GROUP_PARTS : MD_GROUP_COULOMB_14;
    if (groups > 1 &&
        !(energies->of_groups = calloc((size_t)md_group_pair(0, groups), sizeof *energies->of_groups)))
        return md_out_of_memory(err);
    frame counter = {0};
    fill(&counter, session, &nothing);
    energies->count = counter.count;
    if (!(energies->term = calloc((size_t)counter.count, sizeof *energies->term)))
        return md_out_of_memory(err);
    gromacs_fill_terms(session, &nothing);
    return MD_OK;
}
