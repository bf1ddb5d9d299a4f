/* The FEP and TI lines of the log, and alchOutFile. Analysis tools read these, so their wording is NAMD's. */
#include "dialect/namd/session.h"

#include <inttypes.h>
#include <math.h>

static const md_aspect columns[3] = {MD_ASPECT_BONDED, MD_ASPECT_COULOMB, MD_ASPECT_LJ};

/* Under double-wide sampling, every second stretch between two rows looks back. */
static bool looks_back(const namd_config *config, int64_t step)
{
    const int64_t rows = namd_integer(config, NAMD_ALCH_INTERVAL);
    return namd_real(config, NAMD_ALCH_LAMBDA_BACK) >= 0 &&
           step / (rows ? rows : namd_integer(config, NAMD_ENERGY_INTERVAL)) % 2 == 0;
}

static md_status probe(namd_session *session, int64_t step, md_error *err)
{
    const namd_config *config = &session->config;
    namd_alchemy *alchemy = &session->alchemy;
    md_blend slope;
    if (step == alchemy->probed_step)
        return MD_OK;
    const md_blend other = namd_blend(
        config, namd_real(config, looks_back(config, step) ? NAMD_ALCH_LAMBDA_BACK : NAMD_ALCH_LAMBDA_2));
    const md_alchemy_request request = {&slope, !namd_integrates(config), &other, &alchemy->gap, false};
    MD_TRY(md_simulation_alchemy(session->job->simulation, &request, err));
    for (int c = 0; c < NAMD_TI_COLUMNS; c++)
        alchemy->slope[c] = slope.weight[columns[c % 3]][c / 3] -
                            (columns[c % 3] == MD_ASPECT_LJ ? slope.softness[MD_ASPECT_LJ][c / 3] : 0);
    alchemy->probed_step = step;
    return MD_OK;
}

void namd_print_alchemy_titles(const namd_session *session, int width)
{
    FILE *out = md_job_log(session->job);
    if (!namd_on(&session->config, NAMD_ALCH))
        return;
    if (namd_integrates(&session->config))
        fprintf(out, "\nTITITLE:     TS %*s %*s %*s %*s      %*s %*s", width, "BOND1", width, "ELECT1", width,
                "VDW1", width, "BOND2", width, "ELECT2", width, "VDW2");
    else
        fprintf(out, "\nFEPTITLE:    TS %*s %*s %*s", width, "BOND2", width, "ELECT2", width, "VDW2");
}

md_status namd_probe_alchemy(namd_session *session, int64_t step, md_error *err)
{
    return namd_on(&session->config, NAMD_ALCH) ? probe(session, step, err) : MD_OK;
}

void namd_print_alchemy(const namd_session *session, const md_measurement *m, int width, int decimals)
{
    static const char *const bonded[] = {"BOND", "ANGLE", "DIHED", "IMPRP"};
    const namd_alchemy *alchemy = &session->alchemy;
    FILE *out = md_job_log(session->job);
    if (!namd_on(&session->config, NAMD_ALCH))
        return;
    if (namd_integrates(&session->config)) {
        fprintf(out, "\nTI:     %7" PRId64, m->step);
        for (int c = 0; c < NAMD_TI_COLUMNS; c++)
            fprintf(out, "%s%*.*f", c == 4 ? "      " : " ", width, decimals, alchemy->slope[c]);
        return;
    }
    double own[3] = {0, md_job_energy(session->job, m, "ELECT"), md_job_energy(session->job, m, "VDW")};
    for (int b = 0; b < 4; b++)
        own[0] += md_job_energy(session->job, m, bonded[b]);
    fprintf(out, "\nFEP:    %7" PRId64, m->step);
    for (int c = 0; c < 3; c++)
        fprintf(out, " %*.*f", width, decimals, own[c] + alchemy->gap.of[columns[c]]);
}

static void write_ti_heading(namd_session *session, bool opened)
{
    static const char *const names[] = {"BOND1", "ELECT1", "VDW1", "BOND2", "ELECT2", "VDW2"};
    md_output *out = &session->alchemy.file;
    const md_blend *blend = &session->job->protocol.parameters.blend;
    char mean[16];
    md_output_printf(out, "%s", opened ? "#TITITLE:    TS" : "");
    for (int c = 0; opened && c < NAMD_TI_COLUMNS; c++) {
        snprintf(mean, sizeof mean, "AVG%s", names[c]);
        md_output_printf(out, "%*s%*s%s", c == 2 ? 20 : 15, names[c], c == 4 ? 20 : 15, mean,
                         c == 5 ? "\n" : "");
    }
    md_output_printf(out, "#NEW TI WINDOW: LAMBDA %g\n", namd_real(&session->config, NAMD_ALCH_LAMBDA));
    for (int s = 0; s < MD_SIDES; s++)
        md_output_printf(out, "#PARTITION %d SCALING: BOND %g VDW %g ELEC %g\n", s + 1,
                         blend->weight[MD_ASPECT_BONDED][s], blend->weight[MD_ASPECT_LJ][s],
                         blend->weight[MD_ASPECT_COULOMB][s]);
    md_output_printf(out, "#CONSTANT TEMPERATURE: %g K\n", session->alchemy.temperature);
}

static void write_fep_heading(namd_session *session, bool opened, int64_t step)
{
    const namd_config *config = &session->config;
    md_output *out = &session->alchemy.file;
    if (opened)
        md_output_printf(out,
                         "#            STEP                 Elec                            vdW              "
                         "      dE           %s\n"
                         "#                           l             l+dl             l            l+dl       "
                         "  E(l+dl)-E(l)\n",
                         namd_on(config, NAMD_ALCH_AVERAGES) ? "dE_avg         Temp             dG" : "Temp");
    if (step != 0)
        return;
    md_output_printf(out, "#NEW FEP WINDOW: LAMBDA SET TO %g LAMBDA2 %g", namd_real(config, NAMD_ALCH_LAMBDA),
                     namd_real(config, NAMD_ALCH_LAMBDA_2));
    if (namd_real(config, NAMD_ALCH_LAMBDA_BACK) >= 0)
        md_output_printf(out, " LAMBDA_IDWS %g", namd_real(config, NAMD_ALCH_LAMBDA_BACK));
    md_output_printf(out, "\n");
}

static void add_sample(namd_session *session, int64_t step, bool restarts)
{
    const namd_alchemy *alchemy = &session->alchemy;
    namd_alchemy_sums *sums = &session->alchemy.sums;
    const double gap = md_gap_total(&alchemy->gap);
    if (restarts)
        *sums = (namd_alchemy_sums){.net_change = sums->net_change};
    if (!namd_integrates(&session->config) && looks_back(&session->config, step))
        return;
    sums->samples++, sums->recent_samples++;
    sums->gap += gap, sums->boltzmann_factor += exp(-gap / (NAMD_BOLTZMANN * alchemy->temperature));
    for (int c = 0; c < NAMD_TI_COLUMNS; c++)
        sums->slope[c] += alchemy->slope[c], sums->recent_slope[c] += alchemy->slope[c];
}

static double free_energy(const namd_alchemy *alchemy)
{
    return -NAMD_BOLTZMANN * alchemy->temperature *
           log(alchemy->sums.boltzmann_factor / alchemy->sums.samples);
}

static void write_ti_row(namd_alchemy *alchemy, int64_t step)
{
    namd_alchemy_sums *sums = &alchemy->sums;
    md_output_printf(&alchemy->file, "TI:     %7" PRId64, step);
    for (int c = 0; c < NAMD_TI_COLUMNS; c++) {
        md_output_printf(&alchemy->file, " %*.4f %*.4f", c == 2 ? 19 : 14,
                         sums->recent_slope[c] / sums->recent_samples, c == 4 ? 19 : 14,
                         sums->slope[c] / sums->samples);
        sums->recent_slope[c] = 0;
    }
    sums->recent_samples = 0;
    md_output_printf(&alchemy->file, "\n");
}

static md_status write_fep_row(namd_session *session, int64_t step, md_error *err)
{
    const md_job *job = session->job;
    namd_alchemy *alchemy = &session->alchemy;
    md_output *out = &alchemy->file;
    md_measurement m;
    MD_TRY(md_simulation_measure(job->simulation, &m, err));
    const double coulomb = md_job_energy(job, &m, "ELECT"), lj = md_job_energy(job, &m, "VDW"),
                 temperature = md_temperature_of(m.kinetic, job->protocol.degrees_of_freedom, NAMD_BOLTZMANN);
    md_output_printf(out, "%s: %6" PRId64 "  %14.4f %14.4f %14.4f %14.4f %14.4f",
                     looks_back(&session->config, step) ? "FepE_back" : "FepEnergy", step, coulomb,
                     coulomb + alchemy->gap.of[MD_ASPECT_COULOMB], lj, lj + alchemy->gap.of[MD_ASPECT_LJ],
                     md_gap_total(&alchemy->gap));
    if (namd_on(&session->config, NAMD_ALCH_AVERAGES))
        md_output_printf(out, " %14.4f %14.4f %14.4f\n", alchemy->sums.gap / alchemy->sums.samples,
                         temperature, free_energy(alchemy));
    else
        md_output_printf(out, " %14.4f\n", temperature);
    return MD_OK;
}

static md_status observe(void *context, md_simulation *simulation, int64_t step, md_error *err)
{
    namd_session *session = context;
    const namd_config *config = &session->config;
    namd_alchemy *alchemy = &session->alchemy;
    md_output *out = &alchemy->file;
    const int64_t in_run = step - session->step,
                  equilibration = namd_integer(config, NAMD_ALCH_EQUILIBRATION);
    const bool opens = !out->file, ti = namd_integrates(config),
               row = step % namd_integer(config, NAMD_ALCH_INTERVAL) == 0;
    (void)simulation;
    if (step == alchemy->observed_step)
        return MD_OK;
    alchemy->observed_step = step;
    MD_TRY(probe(session, step, err));
    add_sample(session, step, in_run == 0 || in_run == equilibration);
    MD_TRY(opens ? md_job_open_stream(session->job, out, alchemy->path, err) : MD_OK);
    if (in_run == 0 || opens)
        ti ? write_ti_heading(session, opens) : write_fep_heading(session, opens, step);
    if (equilibration && in_run == equilibration)
        md_output_printf(
            out,
            "#%" PRId64
            " STEPS OF EQUILIBRATION AT LAMBDA %g COMPLETED\n#STARTING COLLECTION OF ENSEMBLE AVERAGE\n",
            equilibration, namd_real(config, NAMD_ALCH_LAMBDA));
    if (ti && row)
        write_ti_row(alchemy, step);
    MD_TRY(!ti && row && in_run ? write_fep_row(session, step, err) : MD_OK);
    if (!ti && in_run && in_run == session->stage_steps && namd_on(config, NAMD_ALCH_AVERAGES)) {
        alchemy->sums.net_change += free_energy(alchemy);
        md_output_printf(
            out, "#Free energy change for lambda window [ %g %g ] is %g ; net change until now is %g\n",
            namd_real(config, NAMD_ALCH_LAMBDA), namd_real(config, NAMD_ALCH_LAMBDA_2), free_energy(alchemy),
            alchemy->sums.net_change);
    }
    return in_run == session->stage_steps ? md_output_flush(out, err) : MD_OK;
}

md_status namd_add_alchemy_observers(namd_session *session, md_stage *stage, md_error *err)
{
    const namd_config *config = &session->config;
    namd_alchemy *alchemy = &session->alchemy;
    const int64_t rows = namd_integer(config, NAMD_ALCH_INTERVAL),
                  slow = session->job->protocol.mesh_interval, interval = namd_sample_interval(session, rows);
    alchemy->probed_step = alchemy->observed_step = -1;
    if (!namd_on(config, NAMD_ALCH) || session->minimising || !rows)
        return MD_OK;
    if (!alchemy->path) {
        const bool named = namd_given(config, NAMD_ALCH_OUTPUT);
        if (asprintf(&alchemy->path, "%s%s", namd_text(config, named ? NAMD_ALCH_OUTPUT : NAMD_OUTPUT_NAME),
                     named                     ? ""
                     : namd_integrates(config) ? ".ti"
                                               : ".fep") < 0)
            return md_out_of_memory(err);
        md_job_add_stream(session->job,
                          (md_stream){"alch", alchemy->path, &alchemy->file, .opens_late = true});
        if (interval > 1)
            md_job_note(session->job, "The means in %s come from a sample every %" PRId64 " steps",
                        alchemy->path, interval);
    }
    md_observer *own = stage->observer + stage->observers;
    own[0] = own[1] = own[2] = (md_observer){.call = observe, .context = session};
    own[0].interval = interval, own[0].offset = session->step % slow;
    own[1].interval = rows, own[1].measures = !namd_integrates(config),
    own[1].at_start = own[1].at_end = true;
    own[2].interval = INT64_MAX / 8,
    own[2].offset = session->step + namd_integer(config, NAMD_ALCH_EQUILIBRATION);
    stage->observers += 3;
    return MD_OK;
}
