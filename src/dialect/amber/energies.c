/* The energies of mdout, mdinfo and mden, and the samples behind their averages. */
#include "dialect/amber/session.h"

#include "engine/molecular.h"

#include <inttypes.h>
#include <math.h>
#include <omp.h>
#include <string.h>

#define GRAMS_PER_CC (1 / 0.602204) /* from amu/A^3 */
#define INFO_SECONDS 10

typedef struct {
    md_measurement measurement;
    double value[AMBER_QUANTITIES];
    int known;                              /* how many of the values */
    md_vec kinetic, virial, pressure, edge; /* along x, y and z; the first three are the molecules' */
    amber_alchemy_sample alchemy;
} sample;

static void set_kinetic(const amber_session *session, double kinetic, sample *s)
{
    const double freedom = session->job->protocol.degrees_of_freedom;
    s->value[AMBER_KINETIC] = kinetic;
    s->value[AMBER_TOTAL] = kinetic + s->measurement.potential;
    s->value[AMBER_TEMPERATURE] = md_temperature_of(kinetic, freedom, AMBER_BOLTZMANN);
}

/* Amber takes the mean of the velocities half a step before and after. In the middle scheme the bath acts
 * between the two, and what it renews of them partly cancels in that mean. Under ntt=1 it has
 * already scaled them for every step so far. */
static double printed_kinetic(const amber_session *session, const md_measurement *m)
{
    double renewed = 0, owed = 0;
    if (session->mdin.value[AMBER_NTT] == 1)
        md_simulation_read_action(session->job->simulation, "thermostat", "owed", &owed, sizeof owed);
    if (session->mdin.value[AMBER_ISCHEME])
        md_simulation_read_action(session->job->simulation, "langevin", "renewed", &renewed, sizeof renewed);
    return fmax(0, m->kinetic * (1 - renewed / 2) + owed);
}

/* In mN/m, from the pressure along each axis. */
static double surface_tension(const amber_session *session, const sample *s, md_vec pressure)
{
    const double interfaces = fmax(session->mdin.value[AMBER_NINTERFACE], 1);
    return s->edge.z * (pressure.z - (pressure.x + pressure.y) / 2) / (100 * interfaces);
}

static void add_group_pressure(const amber_session *session, sample *s)
{
    const md_measurement *m = &s->measurement;
    md_vec pressure;
    for (int d = 0; d < 3; d++) {
        pressure.at[d] = AMBER_BAR * (m->group_virial.at[d][d] + m->group_kinetic_tensor.at[d][d]) /
                         s->value[AMBER_VOLUME];
        s->value[AMBER_GROUP_PRESSURE] += pressure.at[d] / 3;
    }
    s->value[AMBER_GROUP_SURFTEN] = surface_tension(session, s, pressure);
}

static md_status add_pressure(amber_session *session, sample *s, md_error *err)
{
    md_molecular_pressure molecules;
    double *value = s->value;
    MD_TRY(md_measure_molecules(session->job->simulation, session->molecule, &session->job->state, &molecules,
                                err));
    for (int d = 0; d < 3; d++) {
        value[AMBER_EKCMT] += s->kinetic.at[d] = molecules.kinetic_tensor.at[d][d] / 2;
        value[AMBER_VIRIAL] += s->virial.at[d] = -molecules.virial.at[d][d] / 2;
        s->pressure.at[d] = 2 * AMBER_BAR * (s->kinetic.at[d] - s->virial.at[d]) / value[AMBER_VOLUME];
        value[AMBER_PRESSURE] += s->pressure.at[d] / 3;
    }
    value[AMBER_SURFTEN] = surface_tension(session, s, s->pressure);
    s->known = AMBER_QUANTITIES;
    return MD_OK;
}

static md_status take_sample(amber_session *session, bool with_pressure, bool with_states, sample *s,
                             md_error *err)
{
    const md_job *job = session->job;
    *s = (sample){.known = AMBER_PRESSURE};
    const md_measurement *m = &s->measurement;
    double *value = s->value, angles[3];
    MD_TRY(md_simulation_measure(job->simulation, &s->measurement, err));
    s->measurement.potential -= m->energy[MD_E_PLUGIN]; /* which Amber leaves out */
    if (session->mdin.value[AMBER_ICFE])
        MD_TRY(amber_sample_alchemy(session, with_states, &s->measurement, &s->alchemy, err));
    value[AMBER_DVDL] = s->alchemy.slope;
    memcpy(value, m->energy, sizeof m->energy);
    set_kinetic(session, printed_kinetic(session, m), s);
    value[AMBER_POTENTIAL] = m->potential;
    value[AMBER_RESTRAINT] = md_job_energy(job, m, "RESTRAINT");
    value[AMBER_UNRESTRAINED] = m->potential - value[AMBER_RESTRAINT];
    value[AMBER_TORSIONS] = md_job_energy(job, m, "DIHED");
    value[AMBER_VDWAALS] = md_job_energy(job, m, "VDWAALS");
    value[AMBER_EELEC] = md_job_energy(job, m, "EELEC");
    value[AMBER_VOLUME] = md_cell_volume(&m->cell);
    value[AMBER_DENSITY] = value[AMBER_VOLUME] > 0 ? GRAMS_PER_CC * session->mass / value[AMBER_VOLUME] : 0;
    md_cell_to_lengths(&m->cell, s->edge.at, angles);
    if (session->mdin.value[AMBER_NTP])
        add_group_pressure(session, s);
    return with_pressure && session->mdin.value[AMBER_NTP] ? add_pressure(session, s, err) : MD_OK;
}

static void accumulate(amber_average *average, const sample *s)
{
    for (int q = 0; q < s->known; q++) {
        const double excess = s->value[q] - average->mean[q];
        average->mean[q] += excess / ++average->count[q];
        average->squares[q] += excess * (s->value[q] - average->mean[q]);
    }
}

/* The molecules' pressure costs too much for every sample. That of the groups has the same mean, and is free.
 */
static void take_means_of_groups(double *mean)
{
    mean[AMBER_PRESSURE] = mean[AMBER_GROUP_PRESSURE];
    mean[AMBER_SURFTEN] = mean[AMBER_GROUP_SURFTEN];
    mean[AMBER_VIRIAL] = mean[AMBER_EKCMT] - 1.5 * mean[AMBER_PRESSURE] * mean[AMBER_VOLUME] / AMBER_BAR;
}

static void print_average(amber_session *session, const amber_average *average, int64_t steps)
{
    FILE *out = md_job_log(session->job);
    double mean[AMBER_QUANTITIES], spread[AMBER_QUANTITIES];
    memcpy(mean, average->mean, sizeof mean);
    if (average->count[AMBER_GROUP_PRESSURE] > average->count[AMBER_PRESSURE])
        take_means_of_groups(mean);
    for (int q = 0; q < AMBER_QUANTITIES; q++)
        spread[q] = sqrt(average->squares[q] / fmax(average->count[q], 1));
    fprintf(out, "\n      A V E R A G E S   O V E R %7" PRId64 " S T E P S\n\n", steps);
    amber_print_block(out, session, session->log.last_step, mean);
    fputs("\n      R M S  F L U C T U A T I O N S\n\n", out);
    amber_print_block(out, session, session->log.last_step, spread);
    if (session->mdin.value[AMBER_ICFE]) /* where alchemlyb takes up reading again */
        fputs("|===============================================================================\n", out);
}

static void print_sample(FILE *out, const amber_session *session, const sample *s)
{
    const int regions = session->mdin.value[AMBER_ICFE] ? MD_SIDES : 1;
    amber_print_states(out, session, &s->alchemy);
    for (int side = 0; side < regions; side++) {
        if (regions > 1)
            fprintf(out, "\n| TI region %2d\n\n", side + 1);
        if (session->mdin.value[AMBER_IMIN])
            amber_print_minimisation(out, session, &s->measurement, s->value);
        else
            amber_print_block(out, session, s->measurement.step, s->value);
        amber_print_soft_core(out, session, &s->alchemy, side);
    }
    if (session->mdin.value[AMBER_NMROPT])
        amber_print_wells(out, &s->measurement);
}

static md_status write_info(amber_session *session, const sample *s, bool last, md_error *err)
{
    const double now = omp_get_wtime();
    double *written = &session->log.info_written;
    if (!*session->path[AMBER_MDINFO] || (!last && *written != 0 && now - *written < INFO_SECONDS))
        return MD_OK;
    *written = now;
    md_output info;
    MD_TRY(md_output_open(&info, session->path[AMBER_MDINFO], MD_OUTPUT_GLIMPSE, err));
    print_sample(info.file, session, s);
    amber_print_timing(info.file, session);
    return md_output_close(&info, err);
}

static md_status write_mden(amber_session *session, const sample *s, md_error *err)
{
    enum { LINES = 10, COLUMNS = 4 };
    static const char titles[] =
        "Nsteps time(ps) Etot EKinetic Temp T_solute T_solv Pres_scal_solu Pres_scal_solv BoxX BoxY BoxZ "
        "volume "
        "pres_X pres_Y pres_Z Pressure EKCoM_x EKCoM_y EKCoM_z EKComTot VIRIAL_x VIRIAL_y VIRIAL_z "
        "VIRIAL_tot "
        "E_pot E_vdw E_el E_hbon E_bon E_angle E_dih E_14vdw E_14el E_const E_pol AV_permMoment AV_indMoment "
        "AV_totMoment Density dV/dlambda";
    const double *v = s->value;
    const int64_t step = s->measurement.step;
    const double lines[LINES][COLUMNS + 1] = {
        {(double)step, amber_time(session, step), v[AMBER_TOTAL], v[AMBER_KINETIC]},
        {v[AMBER_TEMPERATURE], v[AMBER_TEMPERATURE], 0, 1},
        {1, s->edge.x, s->edge.y, s->edge.z},
        {v[AMBER_VOLUME], s->pressure.x, s->pressure.y, s->pressure.z},
        {v[AMBER_PRESSURE], s->kinetic.x, s->kinetic.y, s->kinetic.z},
        {v[AMBER_EKCMT], s->virial.x, s->virial.y, s->virial.z},
        {v[AMBER_VIRIAL], v[AMBER_POTENTIAL], v[AMBER_VDWAALS], v[AMBER_EELEC]},
        {v[MD_E_SOLVATION], v[MD_E_BOND], v[MD_E_ANGLE], v[AMBER_TORSIONS]},
        {v[MD_E_LJ_14], v[MD_E_COULOMB_14], v[AMBER_RESTRAINT], 0},
        {0, 0, 0, v[AMBER_DENSITY], v[AMBER_DVDL]}};
    md_output *mden = &session->log.mden;
    const char *title = mden->file ? NULL : titles;
    if (title)
        MD_TRY(md_job_open_stream(session->job, mden, session->path[AMBER_MDEN], err));
    for (int line = title ? -LINES : 0; line < LINES; line++) {
        const int row = (line + LINES) % LINES;
        md_output_printf(mden, "L%d", row);
        for (int c = 0; c < COLUMNS + (row == LINES - 1); c++) {
            const md_word word = line < 0 ? md_word_next(&title) : md_word_of("");
            if (line < 0)
                md_output_printf(mden, " %17.*s", MD_WORD_ARGS(word));
            else
                md_output_printf(mden, row || c ? " %17.9E" : " %17.0f", lines[row][c]);
        }
        md_output_printf(mden, "\n");
    }
    return md_output_flush(mden, err);
}

static bool is_due(const amber_session *session, amber_key key, int64_t step)
{
    return md_is_due(step, amber_integer(&session->mdin, key));
}

static md_status observe_dynamics(void *context, md_simulation *simulation, int64_t step, md_error *err)
{
    (void)simulation;
    amber_session *session = context;
    amber_log *log = &session->log;
    const bool last = step == session->steps, prints = is_due(session, AMBER_NTPR, step),
               records = is_due(session, AMBER_NTWE, step) && *session->path[AMBER_MDEN],
               averages = is_due(session, AMBER_NTAVE, step);
    const bool wanted = last || prints || records || averages;
    if (step == log->last_step || step > session->steps || (!wanted && step % log->sample_interval))
        return MD_OK;
    log->last_step = step;
    sample s;
    MD_TRY(take_sample(session, wanted || log->sample_interval == 1, prints, &s, err));
    accumulate(&log->whole, &s);
    accumulate(&log->recent, &s);
    const double scale = s.value[AMBER_VOLUME] > 0 ? AMBER_BAR / s.value[AMBER_VOLUME] : 0;
    md_tensor_add(&log->pressure_sum, scale, &s.measurement.group_virial);
    md_tensor_add(&log->pressure_sum, scale, &s.measurement.group_kinetic_tensor);

    if (prints)
        print_sample(md_job_log(session->job), session, &s);
    if (prints || last)
        MD_TRY(write_info(session, &s, last, err));
    if (records)
        MD_TRY(write_mden(session, &s, err));
    if (averages) {
        print_average(session, &log->recent, amber_integer(&session->mdin, AMBER_NTAVE));
        log->recent = (amber_average){0};
    }
    return md_job_flush_log(session->job, err);
}

static md_status print_now(amber_session *session, bool last, md_error *err)
{
    sample s;
    MD_TRY(take_sample(session, false, amber_reruns(session), &s, err));
    print_sample(md_job_log(session->job), session, &s);
    MD_TRY(write_info(session, &s, last, err));
    return md_job_flush_log(session->job, err);
}

static md_status observe_minimisation(void *session, md_simulation *simulation, int64_t step, md_error *err)
{
    (void)simulation, (void)step;
    return print_now(session, false, err);
}

int amber_log_observers(amber_session *session, md_observer *observers)
{
    const amber_mdin *mdin = &session->mdin;
    const int64_t printing = amber_integer(mdin, AMBER_NTPR);
    md_observer observer = {.interval = printing,
                            .at_start = true,
                            .measures = true,
                            .call = observe_minimisation,
                            .context = session};
    if (mdin->value[AMBER_IMIN]) {
        observers[0] = observer;
        return 1;
    }
    int64_t shortest = session->steps > 0 ? session->steps : 1;
    const int64_t outputs[] = {printing, amber_integer(mdin, AMBER_NTAVE), amber_integer(mdin, AMBER_NTWE),
                               session->steps};
    for (int i = 0; i < 2; i++)
        shortest = outputs[i] > 0 && outputs[i] < shortest ? outputs[i] : shortest;
    const int64_t sampling = session->log.sample_interval =
        md_sample_interval(shortest, session->job->protocol.mesh_interval);
    if (sampling > 1 && !session->job->checkpoints.pending)
        md_job_note(session->job, "Averages come from a sample every %" PRId64 " steps", sampling);
    observer.call = observe_dynamics;
    for (int i = 0; i < 5; i++) {
        observer.interval = i < 4 ? outputs[i] : sampling;
        observers[i] = observer;
    }
    return 5;
}

md_status amber_log_start(amber_session *session, double kinetic, md_error *err)
{
    sample s;
    MD_TRY(take_sample(session, true, false, &s, err));
    s.measurement.step = 0;
    set_kinetic(session, kinetic, &s);
    print_sample(md_job_log(session->job), session, &s);
    return write_info(session, &s, true, err);
}

md_status amber_log_end(amber_session *session, md_error *err)
{
    const amber_log *log = &session->log;
    if (session->mdin.value[AMBER_IMIN]) {
        fputs("\n\n                    FINAL RESULTS\n\n", md_job_log(session->job));
        return print_now(session, true, err);
    }
    const double samples = log->whole.count[0];
    if (samples > 0)
        print_average(session, &log->whole, session->steps);
    if (samples > 0 && session->mdin.value[AMBER_NTB]) {
        md_job_note(session->job,
                    "Mean pressure tensor of hydrogen groups over %.0f samples, in bar:", samples);
        for (int d = 0; d < 3; d++) {
            const double *row = log->pressure_sum.at[d];
            md_job_note(session->job, "%14.2f %14.2f %14.2f", row[0] / samples, row[1] / samples,
                        row[2] / samples);
        }
    }
    return MD_OK;
}
