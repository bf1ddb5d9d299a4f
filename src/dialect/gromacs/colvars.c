/* The Colvars module in a GROMACS job. A .tpr file holds its configuration, and the files that this names. */
#include "dialect/gromacs/session.h"

#include "model/sides.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Readers take paths, so a file's text is given one for as long as it is read. */
typedef struct {
    const md_tpr_settings *files;
    int descriptor;
    char path[40];
} carried_files;

static const char *carried(const md_tpr_settings *files, const char *stem, const char *name)
{
    const size_t length = strlen(stem);
    for (size_t f = 0; f < files->count; f++)
        if (strncmp(files->at[f].key, stem, length) == 0 && strcmp(files->at[f].key + length, name) == 0)
            return files->at[f].value;
    return NULL;
}

static const char *locate(void *context, const char *name)
{
    carried_files *in = context;
    const char *text = carried(in->files, "colvars-inputStreams-", name);
    if (in->descriptor >= 0)
        close(in->descriptor);
    in->descriptor = text ? memfd_create("colvars", MFD_CLOEXEC) : -1;
    if (in->descriptor < 0 || write(in->descriptor, text, strlen(text)) != (ssize_t)strlen(text))
        return NULL;
    snprintf(in->path, sizeof in->path, "/proc/self/fd/%d", in->descriptor);
    return in->path;
}

static md_status read_configuration(gromacs_session *session, md_error *err)
{
    const gromacs_mdp *mdp = &session->mdp;
    const char *text = carried(&session->carried, "colvars-configString", "");
    if (!text && (session->arguments.is_mdrun || !*mdp->colvars_file))
        return mdp_fail(mdp, &mdp->colvars_active, err, "needs colvars-configfile");
    MD_TRY(md_job_colvars_read(&session->colvars, text ? mdp->path : mdp->colvars_file, text, 0, err));
    md_job_colvars_start_afresh(&session->colvars, mdp->init_step, "GROMACS", "init-step");
    return MD_OK;
}

md_status gromacs_add_colvars(gromacs_session *session, double temperature, md_error *err)
{
    md_job *job = session->job;
    const gromacs_mdp *mdp = &session->mdp;
    if (!mdp->colvars_active)
        return MD_OK;
    if (md_job_replicates(job) || session->foreign)
        return mdp_fail(mdp, &mdp->colvars_active, err,
                        "cannot go with --replicate, nor go on from GROMACS's checkpoint");
    carried_files files = {&session->carried, .descriptor = -1};
    md_job_colvars_begin(job, &session->colvars,
                         (md_colvars_host){0.1, MD_KJ_PER_KCAL, MD_BOLTZMANN,
                                           temperature > 0 ? temperature : 0, MD_E_PULL, locate, &files});
    session->colvars.writes_states = true;
    /* Colvars has the masses of state A, whatever lambda is. */
    md_alchemy_apply(&job->system, &(md_blend){0});
    const md_status status = read_configuration(session, err);
    md_alchemy_apply(&job->system, &job->protocol.parameters.blend);
    (void)locate(&files, "");
    session->colvars.files.host.locate = NULL;
    MD_TRY(status);
    return md_job_colvars_keep(job, &session->colvars, err);
}

/* Its files are named after the .edr file. */
md_status gromacs_name_colvars_outputs(gromacs_session *session, md_error *err)
{
    const char *path = session->arguments.path[GROMACS_EDR], *dot = strrchr(path, '.');
    char prefix[PATH_MAX];
    snprintf(prefix, sizeof prefix, "%.*s", (int)(dot ? (size_t)(dot - path) : strlen(path)), path);
    return gromacs_minimises(session) ? MD_OK
                                      : md_job_colvars_name_outputs(&session->colvars, prefix, 0, err);
}
