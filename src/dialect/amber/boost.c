/* GaMD: its settings, gamd.log and gamd-restart.dat. */
#include "dialect/amber/session.h"

#include "format/gamd.h"

#include <inttypes.h>

static md_status check_settings(const amber_mdin *mdin, md_error *err)
{
    const double *v = mdin->value;
    const int64_t window = amber_integer(mdin, AMBER_NTAVE);
    const amber_rule rules[] = {
        {v[AMBER_IGAMD] > 3, AMBER_IGAMD, "is not supported; 0 to 3 are"},
        {!window, AMBER_IGAMD, "needs ntave above 0"},
        {window && amber_integer(mdin, AMBER_NTCMD) % window, AMBER_NTCMD, "must be a multiple of ntave"},
        {window && amber_integer(mdin, AMBER_NTEB) % window, AMBER_NTEB, "must be a multiple of ntave"},
        {v[AMBER_NTCMD] && v[AMBER_NTCMDPREP] >= v[AMBER_NTCMD], AMBER_NTCMDPREP, "must be less than ntcmd"},
        {v[AMBER_NTEB] && v[AMBER_NTEBPREP] > v[AMBER_NTEB], AMBER_NTEBPREP, "must not be above nteb"},
        {!v[AMBER_NTCMD] && !v[AMBER_IREST_GAMD], AMBER_NTCMD,
         "needs the statistics that irest_gamd=1 reads"},
        {v[AMBER_NTCMD] && v[AMBER_IREST_GAMD], AMBER_IREST_GAMD, "needs ntcmd=0"}};
    amber_refusals refusals = {0};
    amber_check_rules(mdin, rules, sizeof rules / sizeof *rules, &refusals);
    return amber_refuse_gathered(&refusals, err);
}

md_status amber_set_boost(amber_session *session, md_error *err)
{
    md_job *job = session->job;
    const amber_mdin *mdin = &session->mdin;
    const int64_t kind = amber_integer(mdin, AMBER_IGAMD), unboosted = amber_integer(mdin, AMBER_NTCMD);
    md_boost *boost = &job->protocol.interactions.boost;
    if (!kind)
        return MD_OK;
    MD_TRY(check_settings(mdin, err));
    *boost = (md_boost){MD_BOOST_WINDOWED,
                        .nested = true,
                        .with_tail = true,
                        .last_step = INT64_MAX,
                        .first_sampled = amber_integer(mdin, AMBER_NTCMDPREP),
                        .first_boosted = unboosted + 1,
                        .first_renewed = unboosted + amber_integer(mdin, AMBER_NTEBPREP),
                        .first_frozen = unboosted + amber_integer(mdin, AMBER_NTEB) + 1,
                        .window = amber_integer(mdin, AMBER_NTAVE)};
    for (int which = 0; which < MD_BOOSTS; which++) {
        const int64_t rule = amber_integer(mdin, which ? AMBER_IEP : AMBER_IED);
        boost->part[which] =
            (md_boost_part){kind != (which ? 2 : 1), (int32_t)(rule ? rule : amber_integer(mdin, AMBER_IE)),
                            .largest_deviation = mdin->value[which ? AMBER_SIGMA0P : AMBER_SIGMA0D],
                            .start.running = MD_NO_BOOST_SAMPLES};
    }
    if (boost->part[MD_BOOST_TOTAL].acts && job->protocol.mesh_interval > 1) {
        job->protocol.mesh_interval = 1;
        md_job_note(job, "nrespa: GaMD needs the total energy, so every force is evaluated at every step");
    }
    if (!mdin->value[AMBER_IREST_GAMD])
        return MD_OK;
    /* The job replaces the file that its statistics came from. */
    if (!md_job_take(job, "gamd start", boost->part, sizeof boost->part))
        MD_TRY(md_read_gamd_restart(boost, session->path[AMBER_GAMD_RESTART], err));
    return MD_JOB_KEEP(job, "gamd start", boost->part, err);
}

static md_status write_row(amber_session *session, md_simulation *simulation, int64_t step, md_error *err)
{
    md_output *log = &session->outputs.gamd;
    md_measurement m;
    md_boost_record before, now;
    if (!log->file) {
        MD_TRY(md_job_open_stream(session->job, log, session->path[AMBER_GAMD], err));
        md_output_printf(
            log, "  # Gaussian Accelerated Molecular Dynamics log file\n"
                 "  # All energy terms stored in units of kcal/mol\n"
                 "  # ntwx,total_nstep,Unboosted-Potential-Energy,Unboosted-Dihedral-Energy,"
                 "Total-Force-Weight,Dihedral-Force-Weight,Boost-Energy-Potential,Boost-Energy-Dihedral\n");
    }
    MD_TRY(md_simulation_measure(simulation, &m, err));
    MD_TRY(md_simulation_boost(simulation, &before, &now, err));
    md_output_printf(log, "  %10" PRId64 " %9" PRId64 " %21.12f %21.12f %21.12f %21.12f %21.12f %21.12f\n",
                     amber_integer(&session->mdin, AMBER_NTWX), step,
                     m.potential - m.energy[MD_E_BOOST] - m.energy[MD_E_PLUGIN],
                     now.energy[MD_BOOST_TORSIONS], now.weight[MD_BOOST_TOTAL], now.weight[MD_BOOST_TORSIONS],
                     now.boost[MD_BOOST_TOTAL], now.boost[MD_BOOST_TORSIONS]);
    return md_output_flush(log, err);
}

static md_status write_restart(const amber_session *session, const md_boost_record *record, md_error *err)
{
    md_output file = {0};
    MD_TRY(md_output_open(&file, session->path[AMBER_GAMD_RESTART], MD_OUTPUT_REPLACE, err));
    md_write_gamd_restart(&file, &session->job->protocol.interactions.boost, record);
    return md_output_close(&file, err);
}

static md_status report_renewal(const amber_session *session, md_simulation *simulation, int64_t step,
                                md_error *err)
{
    md_job *job = session->job;
    const md_boost *boost = &job->protocol.interactions.boost;
    md_boost_record before, now;
    if (step % boost->window || step >= boost->first_frozen ||
        (step != boost->first_boosted - 1 && step < boost->first_renewed))
        return MD_OK;
    MD_TRY(md_simulation_boost(simulation, &before, &now, err));
    for (int which = MD_BOOSTS - 1; which >= 0; which--) {
        const md_boost_level *level = &now.level[which];
        const char letter = which ? 'P' : 'D';
        if (!boost->part[which].acts)
            continue;
        md_job_note(job, "GaMD updated parameters: step,Vmax%c,Vmin%c,Vavg%c,sigmaV%c,k0%c,k%c,Ethresh%c = ",
                    letter, letter, letter, letter, letter, letter, letter);
        md_job_note(job, "%10" PRId64 " %13.4f %13.4f %13.4f %13.4f %13.4f %13.4f %13.4f", step,
                    level->settled.highest, level->settled.lowest, level->settled.mean,
                    md_boost_deviation(&level->settled), level->share, level->k, level->threshold);
    }
    MD_TRY(write_restart(session, &now, err));
    return md_job_flush_log(job, err);
}

static int64_t row_interval(const amber_session *session)
{
    return *session->path[AMBER_GAMD] ? amber_integer(&session->mdin, AMBER_NTWX) : 0;
}

static md_status observe(void *context, md_simulation *simulation, int64_t step, md_error *err)
{
    amber_session *session = context;
    if (step == session->outputs.last_gamd_step)
        return MD_OK;
    session->outputs.last_gamd_step = step;
    MD_TRY(step <= session->steps && md_is_due(step, row_interval(session))
               ? write_row(session, simulation, step, err)
               : MD_OK);
    return report_renewal(session, simulation, step, err);
}

int amber_boost_observers(amber_session *session, md_observer *observers)
{
    const md_boost *boost = &session->job->protocol.interactions.boost;
    if (!boost->form)
        return 0;
    observers[0] =
        (md_observer){row_interval(session), .measures = true, .call = observe, .context = session};
    observers[1] = (md_observer){boost->window, .at_start = true, .call = observe, .context = session};
    return 2;
}
