/* NAMD's ETITLE, ENERGY and PRESSURE lines, and the samples behind their averages. */
#include "dialect/namd/session.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_COLUMNS = 24, MAX_DECIMALS = 16 };

/* NAMD counts the impropers of an Amber topology as dihedrals. */
const char *const namd_energy_names[MD_E_COUNT] = {[MD_E_BOND] = "BOND",
                                                   [MD_E_ANGLE] = "ANGLE",
                                                   [MD_E_UREY_BRADLEY] = "ANGLE",
                                                   [MD_E_TORSION] = "DIHED",
                                                   [MD_E_TORSION_SERIES] = "DIHED",
                                                   [MD_E_IMPROPER] = "IMPRP",
                                                   [MD_E_IMPROPER_PERIODIC] = "DIHED",
                                                   [MD_E_CMAP] = "CROSS",
                                                   [MD_E_LJ_14] = "VDW",
                                                   [MD_E_COULOMB_14] = "ELECT",
                                                   [MD_E_LJ] = "VDW",
                                                   [MD_E_LJ_TAIL] = "VDW",
                                                   [MD_E_LJ_MESH] = "VDW",
                                                   [MD_E_PULL] = "MISC",
                                                   [MD_E_COULOMB] = "ELECT",
                                                   [MD_E_MESH] = "ELECT",
                                                   [MD_E_SOLVATION] = "ELECT",
                                                   [MD_E_POSITION_RESTRAINT] = "BOUNDARY",
                                                   [MD_E_RESTRAINT] = "MISC",
                                                   [MD_E_EXTERNAL] = "MISC",
                                                   [MD_E_BOND_QUARTIC] = "BOND",
                                                   [MD_E_ANGLE_COSINE] = "ANGLE",
                                                   [MD_E_TORSION_FOURIER] = "DIHED",
                                                   [MD_E_BOUNDARY] = "BOUNDARY",
                                                   [MD_E_BOND_MORSE... MD_E_TILT_RESTRAINT] = "MISC",
                                                   [MD_E_SURFACE] = "ELECT",
                                                   [MD_E_PLUGIN] = "PLUMED",
                                                   [MD_E_BOOST] = "BOOST"};

typedef struct {
    int count;
    struct {
        const char *title;
        double value;
    } column[MAX_COLUMNS];
} energy_line;

/* For a group, NAMD takes off the rigid bonds of the whole system. */
static double degrees_of_freedom(const namd_session *session)
{
    const md_job *job = session->job;
    return session->pair.member
               ? 3 * (double)session->pair.first_atoms - (double)job->system.constraints.count
               : job->protocol.degrees_of_freedom;
}

static double drude_freedom(const md_system *system)
{
    double freedom = 0;
    for (size_t d = 0; d < system->drudes.count; d++)
        freedom += system->atoms.at[system->drudes.at[d].atom[1]].fixed ? 0 : 3;
    return freedom;
}

static namd_average sample_of(const namd_session *session, const md_measurement *m)
{
    const double within = drude_freedom(&session->job->system), volume = md_cell_volume(&m->cell);
    namd_average sample = {.samples = 1,
                           .temperature =
                               md_temperature_of(m->kinetic - m->drude_kinetic,
                                                 degrees_of_freedom(session) - within, NAMD_BOLTZMANN),
                           .drude_temperature = md_temperature_of(m->drude_kinetic, within, NAMD_BOLTZMANN)};
    const md_tensor *const parts[2][2] = {{&m->kinetic_tensor, &m->virial},
                                          {&m->group_kinetic_tensor, &m->group_virial}};
    for (int p = 0; volume > 0 && p < 4; p++)
        md_tensor_add(&sample.pressure[p / 2], NAMD_BAR / volume, parts[p / 2][p % 2]);
    return sample;
}

static void accumulate(namd_average *sum, const namd_average *sample)
{
    sum->samples++;
    sum->temperature += sample->temperature;
    sum->drude_temperature += sample->drude_temperature;
    for (int p = 0; p < 2; p++)
        md_tensor_add(&sum->pressure[p], 1, &sample->pressure[p]);
}

static double mean_pressure(const namd_average *sum, int which)
{
    return md_tensor_trace(&sum->pressure[which]) / (3 * (double)sum->samples);
}

static double half_step_excess(const md_measurement *m)
{
    return (m->kinetic_before + m->kinetic_after) / 2 - m->kinetic;
}

static void print_tensors(FILE *out, const char *const titles[2], int64_t step, const namd_average *sum)
{
    for (int p = 0; p < 2; p++) {
        fprintf(out, "%s: %" PRId64, titles[p], step);
        for (int c = 0; c < 9; c++)
            fprintf(out, " %g", sum->pressure[p].at[c / 3][c % 3] / (double)sum->samples);
        fputc('\n', out);
    }
}

static void print_pressures(namd_session *session, int64_t step, const namd_average *now)
{
    static const char *const instant[] = {"PRESSURE", "GPRESSURE"}, *const mean[] = {"PRESSAVG", "GPRESSAVG"};
    FILE *out = md_job_log(session->job);
    print_tensors(out, instant, step, now);
    if (session->log.for_pressures.samples > 1)
        print_tensors(out, mean, step, &session->log.for_pressures);
    session->log.for_pressures = (namd_average){0};
}

static void add_column(energy_line *line, const char *title, double value)
{
    line->column[line->count].title = title;
    line->column[line->count++].value = value;
}

/* The engine does not keep the heat apart from a barostat's work. */
static bool logs_heat(const namd_session *session)
{
    return namd_on(&session->config, NAMD_STOCHASTIC) && namd_on(&session->config, NAMD_STOCHASTIC_HEAT) &&
           session->job->protocol.barostat.kind == MD_BAROSTAT_NONE;
}

static energy_line energy_columns(const namd_session *session, const md_measurement *m,
                                  const namd_average *now)
{
    static const char *const terms[] = {"BOND",  "ANGLE", "DIHED",    "CROSS", "IMPRP",
                                        "ELECT", "VDW",   "BOUNDARY", "MISC"};
    energy_line line = {0};
    for (size_t t = 0; t < sizeof terms / sizeof *terms; t++) {
        const double energy = md_job_energy(session->job, m, terms[t]);
        if (strcmp(terms[t], "CROSS") == 0 && namd_on(&session->config, NAMD_MERGE_CROSSTERMS))
            line.column[line.count - 1].value += energy;
        else
            add_column(&line, terms[t], energy);
    }
    const namd_average *sum = &session->log.for_energies;
    const double total = m->potential + m->kinetic, volume = md_cell_volume(&m->cell);
    add_column(&line, "KINETIC", m->kinetic);
    add_column(&line, "TOTAL", total);
    add_column(&line, "TEMP", now->temperature);
    add_column(&line, "POTENTIAL", m->potential);
    add_column(&line, "TOTAL3", total - half_step_excess(m) + session->log.smoothing);
    add_column(&line, "TEMPAVG", sum->temperature / (double)sum->samples);
    if (volume > 0) {
        add_column(&line, "PRESSURE", mean_pressure(now, 0));
        add_column(&line, "GPRESSURE", mean_pressure(now, 1));
        add_column(&line, "VOLUME", volume);
        add_column(&line, "PRESSAVG", mean_pressure(sum, 0));
        add_column(&line, "GPRESSAVG", mean_pressure(sum, 1));
    }
    if (namd_on(&session->config, NAMD_DRUDE)) {
        add_column(&line, "DRUDEBOND", now->drude_temperature);
        add_column(&line, "DRBONDAVG", sum->drude_temperature / (double)sum->samples);
    }
    if (logs_heat(session)) {
        const double heat = session->log.first_bath_energy - m->bath_energy;
        add_column(&line, "HEAT", heat);
        add_column(&line, "WORK", total - session->log.first_total - heat);
    }
    return line;
}

static const char *gap_before(const char *title)
{
    return md_is_among("ELECT TOTAL PRESSURE HEAT DRUDEBOND", title) ? "      " : " ";
}

static void print_energies(namd_session *session, const md_measurement *m, const namd_average *now)
{
    const energy_line line = energy_columns(session, m, now);
    const int64_t asked = namd_integer(&session->config, NAMD_ENERGY_DECIMALS);
    const int decimals = asked < MAX_DECIMALS ? (int)asked : MAX_DECIMALS, width = decimals + 10;
    FILE *out = md_job_log(session->job);
    if (session->pair.member)
        namd_print_pair(session, width, decimals);
    if (!session->log.has_title ||
        m->step % (10 * namd_integer(&session->config, NAMD_ENERGY_INTERVAL)) == 0) {
        fputs("ETITLE:      TS", out);
        for (int c = 0; c < line.count; c++)
            fprintf(out, "%s%*s", gap_before(line.column[c].title), width, line.column[c].title);
        namd_print_alchemy_titles(session, width);
        fputs("\n\n", out);
    }
    fprintf(out, "ENERGY: %7" PRId64, m->step);
    for (int c = 0; c < line.count; c++)
        fprintf(out, "%s%*.*f", gap_before(line.column[c].title), width, decimals, line.column[c].value);
    namd_print_alchemy(session, m, width, decimals);
    fputs("\n\n", out);
    session->log.has_title = true;
    session->log.for_energies = (namd_average){0};
}

static bool is_due(const namd_session *session, namd_key key, int64_t step)
{
    const int64_t interval = namd_integer(&session->config, key);
    return interval > 0 && (step % interval == 0 || step == session->log.run_start);
}

static md_status observe(void *context, md_simulation *simulation, int64_t step, md_error *err)
{
    namd_session *session = context;
    namd_log *log = &session->log;
    if (step == log->last_step)
        return MD_OK;
    log->last_step = step;
    md_measurement m;
    MD_TRY(md_simulation_measure(simulation, &m, err));
    MD_TRY(session->pair.member ? namd_measure_pair(session, &m, err) : MD_OK);
    m.potential -= m.energy[MD_E_PLUGIN] + m.energy[MD_E_BOOST]; /* which NAMD leaves out */

    if (step == log->run_start)
        log->first_total = m.potential + m.kinetic, log->first_bath_energy = m.bath_energy;
    const namd_average now = sample_of(session, &m);
    if (session->minimising) /* nothing is averaged */
        log->for_energies = log->for_pressures = (namd_average){0}, log->has_smoothing = false;
    accumulate(&log->for_energies, &now);
    accumulate(&log->for_pressures, &now);
    const double target = 4 * half_step_excess(&m) / 3;
    if (!log->has_smoothing)
        log->smoothing = target;
    else if (step != log->run_start && (step - log->run_start) % session->job->protocol.mesh_interval == 0)
        log->smoothing += (target - log->smoothing) / 16;
    log->has_smoothing = !session->minimising;

    if (is_due(session, NAMD_PRESSURE_INTERVAL, step) && md_cell_volume(&m.cell) > 0)
        print_pressures(session, step, &now);
    MD_TRY(is_due(session, NAMD_ENERGY_INTERVAL, step) ? namd_probe_alchemy(session, step, err) : MD_OK);
    if (is_due(session, NAMD_ENERGY_INTERVAL, step))
        print_energies(session, &m, &now);
    if (session->minimising)
        log->for_energies = log->for_pressures = (namd_average){0};
    return md_job_flush_log(session->job, err);
}

int64_t namd_sample_interval(const namd_session *session, int64_t output)
{
    const int64_t usual = md_sample_interval(output, session->job->protocol.mesh_interval),
                  asked = namd_integer(&session->config, NAMD_SAMPLE_INTERVAL);
    return asked > 0 && asked < usual ? asked : usual;
}

int namd_log_observers(namd_session *session, md_observer *observers)
{
    const namd_config *config = &session->config;
    const int64_t energies = namd_integer(config, NAMD_ENERGY_INTERVAL),
                  slow = session->job->protocol.mesh_interval;
    const int64_t interval = namd_sample_interval(session, energies);
    if (interval > 1 && interval != session->log.sample_interval && !session->minimising)
        md_job_note(session->job,
                    "TOTAL3, TEMPAVG, PRESSAVG and GPRESSAVG come from a sample every %" PRId64 " steps",
                    interval);
    session->log.sample_interval = session->minimising ? 0 : interval;
    session->log.run_start = session->step;
    session->log.last_step = -1;

    const md_observer observer = {.measures = true, .call = observe, .context = session};
    observers[0] = observers[1] = observers[2] = observer;
    observers[0].interval = interval;
    observers[0].offset = session->step % slow;
    observers[1].interval = energies;
    observers[1].at_start = true;
    observers[2].interval = namd_integer(config, NAMD_PRESSURE_INTERVAL);
    return 3 + namd_progress_observers(session, observers + 3);
}
