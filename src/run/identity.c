#include "run/identity.h"

#include "model/fields.h"

#include <string.h>

void md_job_identify(md_job *job, const double *settings, size_t count)
{
    uint64_t *hash = &job->course.identity.settings;
    for (size_t i = 0; i < count; i++) {
        uint64_t bits;
        memcpy(&bits, &settings[i], sizeof bits);
        *hash = md_hash(*hash, bits);
    }
}

void md_job_identify_hash(md_job *job, uint64_t hash)
{
    MD_JOB_IDENTIFY(job, (double)(hash >> 12)); /* as many bits as a double holds */
}

void md_job_identify_system(md_job *job)
{
    md_identity *identity = &job->course.identity;
    identity->system = md_hash(identity->system, md_fingerprint(&md_system_schema, &job->system));
}

void md_job_identify_output(md_job *job, const char *name)
{
    job->course.identity.outputs = md_hash(job->course.identity.outputs, md_name_checksum(name));
}

/* The length of dynamics is left out, since the checkpoint's step tells it. */
void md_identity_add_stage(md_job *job, const md_stage *stage)
{
    md_identity *identity = &job->course.identity;
    const md_minimiser *m = &stage->minimiser;
    identity->settings = md_hash(identity->settings, md_fingerprint(&md_protocol_schema, &job->protocol));
    MD_JOB_IDENTIFY(job, stage->kind, (double)stage->first_step);
    if (stage->kind == MD_STAGE_MINIMISATION)
        MD_JOB_IDENTIFY(job, (double)stage->steps, m->largest_force, m->rms_force, m->first_move);
    for (int o = 0; o < stage->observers; o++)
        identity->outputs = md_hash(identity->outputs, (uint64_t)stage->observer[o].interval);
}

static md_status compare(md_job *job, const md_identity *saved, md_error *err)
{
    const md_identity *now = &job->course.identity;
    const char *difference = saved->system != now->system       ? "other masses, parameters or restraints"
                             : saved->settings != now->settings ? "other settings or another seed"
                             : saved->outputs != now->outputs   ? "other outputs"
                                                                : NULL;
    if (!difference)
        return MD_OK;
    return md_fail(err, MD_BAD_INPUT,
                   "%s is from a finished job that had %s; give this one its own outputs, or do not ask to "
                   "resume",
                   job->checkpoints.source, difference);
}

md_status md_identity_conclude(md_job *job, bool *complete, md_error *err)
{
    const md_checkpoints *c = &job->checkpoints;
    const char *result = job->files.result;
    md_identity *now = &job->course.identity, saved;
    snprintf(now->version, sizeof now->version, "%s", ANYMD_VERSION);
    md_job_identify_system(job);
    now->result = result ? md_name_checksum(result) : 0;
    const bool known = md_job_take(job, "identity", &saved, sizeof saved);
    *complete = c->pending && c->finished;
    if (*complete && known && strncmp(saved.version, now->version, sizeof saved.version) == 0)
        MD_TRY(compare(job, &saved, err));
    else if (*complete)
        md_job_warn(job, "another version of anymd wrote %s, so its settings cannot be compared", c->source);
    *complete &= !result || (md_path_exists(result) && (!known || saved.result == now->result));
    return MD_JOB_KEEP(job, "identity", *now, err);
}
