/* accelMD and GaMD: their keywords, their lines in the log, and the .gamd file. */
#include "dialect/namd/session.h"

#include "format/gamd.h"

#include <inttypes.h>

static md_status set_rational(const namd_config *config, md_boost *boost, md_error *err)
{
    const bool dual = namd_on(config, NAMD_BOOST_DUAL);
    for (int which = 0; which < MD_BOOSTS; which++) {
        const bool second = dual && which == MD_BOOST_TOTAL;
        const namd_key threshold = second ? NAMD_BOOST_TOTAL_E : NAMD_BOOST_E,
                       alpha = second ? NAMD_BOOST_TOTAL_ALPHA : NAMD_BOOST_ALPHA;
        MD_TRY(namd_need(config, threshold, second ? NAMD_BOOST_DUAL : NAMD_BOOST, err));
        MD_TRY(namd_need(config, alpha, second ? NAMD_BOOST_DUAL : NAMD_BOOST, err));
        boost->part[which].start.threshold = namd_real(config, threshold);
        boost->part[which].alpha = namd_real(config, alpha);
    }
    return MD_OK;
}

static md_status set_schedule(const namd_config *config, md_boost *boost, md_error *err)
{
    const int64_t unboosted = namd_integer(config, NAMD_GAMD_PLAIN),
                  settling = namd_integer(config, NAMD_GAMD_SETTLING),
                  plain_lead = namd_integer(config, NAMD_GAMD_PLAIN_LEAD),
                  settling_lead = namd_integer(config, NAMD_GAMD_SETTLING_LEAD);
    boost->window = namd_integer(config, NAMD_GAMD_WINDOW);
    boost->starts_anew = namd_on(config, NAMD_GAMD_RESET);
    for (namd_key key = NAMD_GAMD_PLAIN_LEAD; boost->window && key <= NAMD_GAMD_SETTLING; key++)
        if (namd_integer(config, key) % boost->window)
            return namd_fail(config, key, err, "must be a multiple of accelMDGStatWindow");
    if (unboosted - plain_lead < 2 && (unboosted || !namd_on(config, NAMD_GAMD_RESTART)))
        return namd_fail(config, NAMD_GAMD_PLAIN, err, "must be at least 2 more than accelMDGcMDPrepSteps");
    if (settling && boost->starts_anew && (!settling_lead || settling <= settling_lead))
        return namd_fail(config, NAMD_GAMD_RESET, err,
                         "needs accelMDGEquiPrepSteps above 0 and below accelMDGEquiSteps");
    boost->first_sampled = plain_lead ? boost->first_step + plain_lead : -1;
    boost->first_boosted = boost->first_step + unboosted;
    boost->first_renewed = boost->first_boosted + settling_lead;
    boost->first_frozen = boost->first_boosted + settling;
    return MD_OK;
}

static md_status set_gaussian(namd_session *session, md_boost *boost, md_error *err)
{
    const namd_config *config = &session->config;
    const int rule = (int)namd_integer(config, NAMD_GAMD_RULE) + 1;
    MD_TRY(set_schedule(config, boost, err));
    for (int which = 0; which < MD_BOOSTS; which++) {
        md_boost_part *part = &boost->part[which];
        part->rule = rule;
        part->largest_deviation = namd_real(config, which ? NAMD_GAMD_SIGMA_TOTAL : NAMD_GAMD_SIGMA_TORSIONS);
        part->start = (md_boost_level){MD_NO_BOOST_SAMPLES, .rule = rule};
    }
    if (namd_on(config, NAMD_GAMD_RESTART)) {
        MD_TRY(namd_need(config, NAMD_GAMD_FILE, NAMD_GAMD_RESTART, err));
        if (session->job->checkpoints.pending &&
            md_job_take(session->job, "gamd start", boost->part, sizeof boost->part))
            return MD_OK;
        return namd_locate(md_read_gamd_table(boost, namd_text(config, NAMD_GAMD_FILE), err),
                           config->value[NAMD_GAMD_FILE].where, err);
    }
    if (namd_integer(config, NAMD_FIRST_STEP) >= boost->first_boosted)
        return namd_fail(config, NAMD_GAMD, err,
                         "begins after its unboosted steps, so it needs accelMDGRestart for its statistics");
    return MD_OK;
}

md_status namd_set_boost(namd_session *session, md_error *err)
{
    md_job *job = session->job;
    const namd_config *config = &session->config;
    md_boost *boost = &job->protocol.interactions.boost;
    if (!namd_on(config, NAMD_BOOST))
        return MD_OK;
    const bool dual = namd_on(config, NAMD_BOOST_DUAL), torsions = namd_on(config, NAMD_BOOST_TORSIONS);
    const int64_t last = namd_integer(config, NAMD_BOOST_LAST);
    *boost = (md_boost){namd_on(config, NAMD_GAMD) ? MD_BOOST_RUNNING : MD_BOOST_RATIONAL,
                        {{.acts = dual || torsions}, {.acts = dual || !torsions}},
                        .with_cmap = true,
                        .first_step = namd_integer(config, NAMD_BOOST_FIRST),
                        .last_step = last ? last : INT64_MAX};
    MD_TRY(namd_refuse_with(config, NAMD_BOOST, NAMD_SWITCHES(NAMD_ALCH, NAMD_PAIR_ON), err));
    if (boost->part[MD_BOOST_TOTAL].acts && job->protocol.mesh_interval > 1) {
        job->protocol.pair_interval = job->protocol.mesh_interval = 1;
        md_job_note(job, "accelMD needs the total energy, so every force is evaluated at every step");
    }
    if (boost->form == MD_BOOST_RATIONAL)
        return set_rational(config, boost, err);
    MD_TRY(set_gaussian(session, boost, err));
    /* An output may replace the file that the statistics came from. */
    return MD_JOB_KEEP(job, "gamd start", boost->part, err);
}

static void print_statistics(FILE *out, const md_boost *boost, const md_boost_record *now)
{
    for (int which = 0; which < MD_BOOSTS; which++) {
        const md_boost_level *level = &now->level[which];
        if (boost->part[which].acts)
            fprintf(out,
                    "GAUSSIAN ACCELERATED MD: %s iE %.0f Vmax %g Vmin %g Vavg %g sigmaV %g E %g k0 %g k %g\n",
                    which ? "TOTAL" : "DIHED", level->rule, level->running.highest, level->running.lowest,
                    level->running.mean, md_boost_deviation(&level->running), level->threshold, level->share,
                    level->k);
    }
}

static md_status observe(void *context, md_simulation *simulation, int64_t step, md_error *err)
{
    namd_session *session = context;
    md_job *job = session->job;
    const md_boost *boost = &job->protocol.interactions.boost;
    const int64_t interval = namd_integer(&session->config, NAMD_BOOST_INTERVAL);
    const bool first = step == session->step;
    md_measurement m;
    md_boost_record before, now;
    MD_TRY(md_simulation_measure(simulation, &m, err));
    MD_TRY(md_simulation_boost(simulation, &before, &now, err));
    if (first)
        session->log.boost_sum = before.boost_sum;
    if (step % interval || step < boost->first_step || step > boost->last_step)
        return MD_OK;
    const double tail = m.energy[MD_E_LJ_TAIL];
    FILE *out = md_job_log(job);
    fprintf(out,
            "ACCELERATED MD: STEP %" PRId64
            " dV %g dVAVG %g BOND %g ANGLE %g DIHED %g IMPRP %g ELECT %g VDW %g POTENTIAL %g",
            step, now.boost[0] + now.boost[1],
            (now.boost_sum - session->log.boost_sum) / (double)(first ? 1 : interval),
            md_job_energy(job, &m, "BOND"), md_job_energy(job, &m, "ANGLE"),
            md_job_energy(job, &m, "DIHED") + m.energy[MD_E_CMAP], md_job_energy(job, &m, "IMPRP"),
            md_job_energy(job, &m, "ELECT"), md_job_energy(job, &m, "VDW") - tail,
            m.potential - m.energy[MD_E_BOOST] - m.energy[MD_E_PLUGIN] - tail);
    if (tail != 0)
        fprintf(out, " LJcorr %g", tail);
    fputc('\n', out);
    if (boost->form == MD_BOOST_RUNNING)
        print_statistics(out, boost, &now);
    session->log.boost_sum = now.boost_sum;
    return md_job_flush_log(job, err);
}

md_observer namd_boost_observer(namd_session *session)
{
    const bool acts = session->job->protocol.interactions.boost.form && !session->minimising;
    return (md_observer){acts ? namd_integer(&session->config, NAMD_BOOST_INTERVAL) : 0, .at_start = acts,
                         .measures = acts, .call = observe, .context = session};
}

/* The job that goes on from it repeats this step, so the statistics are those of the steps before. */
md_status namd_write_boost_state(namd_session *session, md_output *file, md_error *err)
{
    md_boost_record before, now;
    MD_TRY(md_simulation_boost(session->job->simulation, &before, &now, err));
    md_write_gamd_table(file, &session->job->protocol.interactions.boost, &before);
    return md_output_flush(file, err);
}
