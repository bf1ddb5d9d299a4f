#include "run/ledger.h"

#include "run/job.h"

md_status md_job_reshape_ledger(md_job *job, md_error *err)
{
    md_ledger ledger;
    MD_TRY(md_ledger_create(&ledger, &job->system, err));
    md_ledger_take_over(&ledger, &job->ledger);
    free(job->ledger.word);
    job->ledger = ledger;
    return MD_OK;
}

md_status md_job_fetch_ledger(md_job *job, bool grids, md_error *err)
{
    MD_TRY(job->ledger.word ? MD_OK : md_job_reshape_ledger(job, err));
    return md_simulation_read_ledger(job->simulation, &job->ledger, grids, err);
}
