/* Samples of the energy terms, and what the .edr file and the log say of them. */
#include "dialect/gromacs/session.h"

#include "dialect/gromacs/step_pressure.h"
#include "model/map.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

enum { LOG_COLUMNS = 5 };

/* A run may append only to a file with the same terms. */
static void set_role(gromacs_session *session)
{
    const gromacs_energies *energies = &session->energies;
    uint64_t hash = 0;
    for (size_t i = 0; i < energies->columns.count; i++)
        for (const char *c = energies->term[energies->columns.at[i]].name; *c; c++)
            hash = md_hash(hash, (unsigned char)*c);
    snprintf(session->role[GROMACS_EDR], sizeof session->role[GROMACS_EDR], "edr %08" PRIx32, (uint32_t)hash);
}

static md_status choose_all_columns(gromacs_session *session, md_error *err)
{
    gromacs_energies *energies = &session->energies;
    energies->columns.count = 0;
    for (int t = 0; t < energies->count; t++)
        MD_TRY(md_list_push(&energies->columns, err, t));
    set_role(session);
    return MD_OK;
}

/* A resumed run goes on with a file that has only some of its terms. */
static md_status follow_existing_file(gromacs_session *session, md_error *err)
{
    gromacs_energies *energies = &session->energies;
    md_binary file;
    md_error absent;
    if (md_binary_open(&file, session->arguments.path[GROMACS_EDR], &absent) != MD_OK)
        return MD_OK;
    energies->columns.count = 0;
    int left = md_edr_read_start(&file);
    for (int t = 0; left > 0; left--) {
        char name[MD_EDR_NAME_SIZE];
        md_edr_read_name(&file, name);
        while (t < energies->count && strcasecmp(energies->term[t].name, name) != 0)
            t++;
        if (t == energies->count)
            break;
        memcpy(energies->term[t].name, name, strlen(name));
        energies->columns.at[energies->columns.count++] = t++;
    }
    md_binary_close(&file);
    set_role(session);
    energies->fits_file = !left && !file.failed;
    if (session->foreign && !energies->fits_file)
        md_job_warn(session->job, "%s has terms that anymd does not write, so it is not continued",
                    session->arguments.path[GROMACS_EDR]);
    const bool goes_on = session->foreign ? energies->fits_file
                                          : md_job_continues_stream(session->job, session->role[GROMACS_EDR]);
    return goes_on ? MD_OK : choose_all_columns(session, err);
}

md_status gromacs_prepare_energies(gromacs_session *session, md_error *err)
{
    md_job *job = session->job;
    gromacs_energies *energies = &session->energies;
    MD_TRY(gromacs_list_terms(session, err));
    const size_t count = (size_t)energies->count;
    const size_t history_size = sizeof *energies->history + count * sizeof(md_edr_history);
    energies->filled_step = -1;
    energies->history = calloc(1, history_size);
    energies->row = calloc(count, sizeof *energies->row);
    if (!energies->history || !energies->row)
        return md_out_of_memory(err);
    gromacs_take_over_sums(session);
    MD_TRY(choose_all_columns(session, err));
    /* Under this name, the sums start afresh if the terms change. */
    MD_TRY(md_job_keep(job, session->role[GROMACS_EDR], energies->history, history_size, err));
    if (job->checkpoints.resumed && !md_job_continues_stream(job, session->role[GROMACS_EDR]))
        MD_TRY(follow_existing_file(session, err));
    return MD_JOB_KEEP(job, "gmx energy step", session->last_energy_step, err);
}

void gromacs_free_energies(gromacs_energies *energies)
{
    free(energies->term);
    free(energies->row);
    free(energies->of_groups);
    free(energies->history);
    md_list_free(&energies->columns);
}

static void add_sample(gromacs_energies *energies)
{
    for (int t = 0; t < energies->count; t++) {
        md_edr_add_sample(&energies->history->sums[t].since_frame, energies->history->samples_since_frame,
                          energies->term[t].value);
        energies->history->sums[t].over_run += energies->term[t].value;
    }
    energies->history->samples_since_frame++, energies->history->samples++;
}

/* Samples between frames only go into means, and do not wait for the host. Once a barostat has acted, the
 * pressure stays the one that it holds. */
static md_status follow_velocity_verlet(gromacs_session *session, md_measurement *measurement, md_error *err)
{
    md_job *job = session->job;
    const gromacs_mdp *mdp = &session->mdp;
    const int64_t step = measurement->step;
    if (step != mdp->init_step && job->protocol.barostat.kind)
        return MD_OK;
    if (step != mdp->init_step && md_is_due(step, mdp->nstcalcenergy) && !md_is_due(step, mdp->nstenergy) &&
        !md_is_due(step, mdp->nstlog)) {
        gromacs_take_mean_step_pressure(measurement);
        return MD_OK;
    }
    MD_TRY(md_simulation_get_state(job->simulation, &job->state, true, err));
    return gromacs_take_step_pressure(&job->system, &job->state, job->protocol.timestep, measurement, err);
}

/* Whichever observer comes first at a step fills the terms. */
md_status gromacs_sample_energies(void *context, md_simulation *simulation, int64_t step, md_error *err)
{
    gromacs_session *session = context;
    gromacs_energies *energies = &session->energies;
    if (step == energies->filled_step)
        return MD_OK;
    md_measurement measurement;
    MD_TRY(gromacs_measure(session, &measurement, err));
    MD_TRY(energies->of_groups ? md_simulation_group_energies(simulation, energies->of_groups, err) : MD_OK);
    /* This needs the positions on the host, which would be too slow for every sample. */
    if (energies->reports_constraints &&
        (step == session->mdp.init_step || md_is_due(step, session->mdp.nstlog)))
        MD_TRY(md_simulation_constraint_error(simulation, &energies->history->constraint_error, err));
    MD_TRY(session->mdp.integrator == MDP_VV && !gromacs_reruns(session)
               ? follow_velocity_verlet(session, &measurement, err)
               : MD_OK);
    MD_TRY(gromacs_sample_lambdas(session, &measurement, err));
    gromacs_fill_terms(session, &measurement);
    energies->filled_step = step;
    if (gromacs_minimises(session) || !md_is_due(step, session->mdp.nstcalcenergy))
        return MD_OK;
    if (!energies->history->samples)
        energies->history->first_sampled_step = step;
    add_sample(energies);
    return MD_OK;
}

md_status gromacs_write_edr(void *context, md_simulation *simulation, int64_t step, md_error *err)
{
    gromacs_session *session = context;
    gromacs_energies *energies = &session->energies;
    md_output *output = &session->stream[GROMACS_EDR];
    MD_TRY(gromacs_sample_energies(session, simulation, step, err));
    const md_edr_frame frame = {.step = step,
                                .steps = step - session->last_energy_step,
                                .samples = energies->history->samples_since_frame,
                                .time = gromacs_time(session, step),
                                .timestep = gromacs_minimises(session) ? 0 : session->mdp.dt,
                                .term = energies->row,
                                .count = (int)energies->columns.count};
    for (int i = 0; i < frame.count; i++) {
        energies->row[i] = energies->term[energies->columns.at[i]];
        energies->row[i].sums = energies->history->sums[energies->columns.at[i]].since_frame;
    }
    if (md_output_size(output) == 0)
        md_edr_write_names(output, frame.term, frame.count);
    gromacs_note_frame(session, GROMACS_EDR, step);
    md_edr_write_frame(output, &frame);
    session->last_energy_step = step;
    energies->history->samples_since_frame = 0;
    return md_output_flush(output, err);
}

static void print_values(md_output *log, const md_edr_term *term, int count)
{
    for (int i = 0; i < count; i++)
        md_output_printf(log, "%15.5e", term[i].value);
    md_output_printf(log, "\n");
}

/* Rows of names, each above its row of values. */
static void print_table(md_output *log, const md_edr_term *term, int count, int columns)
{
    for (int first = 0; first < count; first += columns) {
        const int end = first + columns < count ? first + columns : count;
        for (int i = first; i < end; i++) {
            const bool in_bar = strcmp(term[i].unit, "bar") == 0;
            md_output_printf(log, "%*s%s", in_bar ? 9 : 15, term[i].name, in_bar ? " (bar)" : "");
        }
        md_output_printf(log, "\n");
        print_values(log, term + first, end - first);
    }
}

static void print_energies(md_output *log, const gromacs_energies *energies, const md_edr_term *term)
{
    md_output_printf(log, "\n   Energies (kJ/mol)\n");
    print_table(log, term, energies->first.box, LOG_COLUMNS);
}

md_status gromacs_log_energies(void *context, md_simulation *simulation, int64_t step, md_error *err)
{
    gromacs_session *session = context;
    md_output *log = &session->stream[GROMACS_LOG];
    MD_TRY(gromacs_sample_energies(session, simulation, step, err));
    gromacs_note_frame(session, GROMACS_LOG, step);
    md_output_printf(log, "\n%15s%15s\n%15" PRId64 "%15.5f\n", "Step", "Time", step,
                     gromacs_time(session, step));
    print_energies(log, &session->energies, session->energies.term);
    gromacs_log_ensemble(session);
    return md_output_flush(log, err);
}

static void print_tensor(md_output *log, const char *title, const md_edr_term *term)
{
    md_output_printf(log, "\n   %s (%s)\n", title, term->unit);
    for (size_t row = 0; row < 3; row++)
        print_values(log, term + 3 * row, 3);
}

/* A row for each two groups. Their terms are named PART:GROUP-GROUP. */
static void print_groups(md_output *log, const md_edr_term *term, const md_edr_term *end, int parts)
{
    md_output_printf(log, "\n  Epot (kJ/mol)");
    for (int part = 0; part < parts; part++)
        md_output_printf(log, "%15.*s", (int)strcspn(term[part].name, ":"), term[part].name);
    md_output_printf(log, "\n");
    for (; term < end; term += parts) {
        md_output_printf(log, "%15s", strchr(term->name, ':') + 1);
        print_values(log, term, parts);
    }
}

void gromacs_log_averages(gromacs_session *session)
{
    md_output *log = &session->stream[GROMACS_LOG];
    const gromacs_energies *energies = &session->energies;
    md_edr_term *mean = energies->row;
    md_state last;
    if (!energies->history->samples)
        return;
    for (int t = 0; t < energies->count; t++) {
        mean[t] = energies->term[t];
        mean[t].value = energies->history->sums[t].over_run / (double)energies->history->samples;
    }
    md_simulation_get_cell(session->job->simulation, &last);
    md_output_printf(log,
                     "\n\t<======  ###############  ==>\n\t<====  A V E R A G E S  ====>\n"
                     "\t<==  ###############  ======>\n\n\tStatistics over %" PRId64 " steps using %" PRId64
                     " frames\n",
                     last.step - energies->history->first_sampled_step + 1, energies->history->samples);
    print_energies(log, energies, mean);
    int box_terms = 0;
    while (strncmp(mean[energies->first.box + box_terms].name, "Box-", 4) == 0)
        box_terms++;
    md_output_printf(log, "%s", box_terms ? "\n" : "");
    print_table(log, mean + energies->first.box, box_terms, LOG_COLUMNS);
    print_tensor(log, "Total Virial", mean + energies->first.virial);
    print_tensor(log, "Pressure", mean + energies->first.virial + 9);
    if (energies->first.groups < energies->first.temperature)
        print_groups(log, mean + energies->first.groups, mean + energies->first.temperature,
                     energies->group_parts);
    if (session->bath_names.count > 1) {
        md_output_printf(log, "\n");
        print_table(log, mean + energies->first.temperature, (int)session->bath_names.count, 4);
    }
}
