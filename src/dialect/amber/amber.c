/* The Amber dialect's entry: pmemd's command line, and mdout as the log. */
#include "dialect/amber/session.h"

#include "dialect/spelling.h"
#include "run/dialect.h"

#include <omp.h>
#include <string.h>

static const struct {
    const char *flag, *name;
} files[AMBER_FILE_COUNT] = {[AMBER_MDIN] = {"-i", "mdin"},
                             [AMBER_PRMTOP] = {"-p", "prmtop"},
                             [AMBER_INPCRD] = {"-c", "inpcrd"},
                             [AMBER_REFC] = {"-ref", "refc"},
                             [AMBER_DISANG] = {"", ""},
                             [AMBER_MDOUT] = {"-o", "mdout"},
                             [AMBER_RESTRT] = {"-r", "restrt"},
                             [AMBER_MDCRD] = {"-x", "mdcrd"},
                             [AMBER_MDVEL] = {"-v", "mdvel"},
                             [AMBER_MDFRC] = {"-frc", "mdfrc"},
                             [AMBER_MDEN] = {"-e", "mden"},
                             [AMBER_DUMPAVE] = {"", ""},
                             [AMBER_MDINFO] = {"-inf", "mdinfo"},
                             [AMBER_INPTRAJ] = {"-y", "inptraj"},
                             [AMBER_GAMD] = {"-gamd", "gamd.log"},
                             [AMBER_GAMD_RESTART] = {"-gamdres", "gamd-restart.dat"},
                             [AMBER_REMLOG] = {"-remlog", "rem.log"}};

/* Each takes a value. They tune Amber's parallel work, or name the files of a method that mdin must switch
 * on. */
static const char ignored_flags[] =
    "-l -nrecip -vecs -radii -f -z -t -mtmd -idip -rdip -mdip -cpout -cprestrt -ceout -cerestrt -cpeout "
    "-cperestrt -evbin -evbout -amd -scaledMD -pimdout -remtype -xvv -guv -huv -cuv -uuv -quv "
    "-chgdist -exchem -solvene -entropy -potUV";

md_status amber_place_output(amber_session *session, amber_file file, md_error *err)
{
    char *path = session->path[file], *placed;
    if (strcmp(path, "stdout") == 0)
        return MD_OK;
    MD_TRY(md_job_place_output(session->job, path, &placed, err));
    const bool fits = md_word_copy(md_word_of(placed), path, PATH_MAX);
    free(placed);
    return fits ? MD_OK : md_fail(err, MD_BAD_INPUT, "the name of an output is too long");
}

static md_status name_files(amber_session *session, const char *const *given, const char *suffix,
                            md_error *err)
{
    for (amber_file f = 0; f < AMBER_FILE_COUNT; f++) {
        const bool is_own = (f >= AMBER_MDOUT && f != AMBER_REMLOG) || f == AMBER_GAMD_RESTART;
        const bool suffixed = !given[f] && *suffix && is_own && *files[f].name;
        if (snprintf(session->path[f], PATH_MAX, "%s%s%s", given[f] ? given[f] : files[f].name,
                     suffixed && *suffix != '.' ? "." : "", suffixed ? suffix : "") >= PATH_MAX)
            return md_fail(err, MD_BAD_INPUT, "the name after %s is too long", files[f].flag);
        MD_TRY(f >= AMBER_MDOUT && *files[f].name ? amber_place_output(session, f, err) : MD_OK);
    }
    return MD_OK;
}

static md_status read_arguments(amber_session *session, int argc, char **argv, md_error *err)
{
    const char *given[AMBER_FILE_COUNT] = {0}, *suffix = "";
    session->job->outputs.backup = MD_BACKUP_REFUSED;
    for (int i = 0; i < argc; i++) {
        const char *flag = argv[i];
        if (strcmp(flag, "-O") == 0)
            session->job->outputs.backup = MD_BACKUP_NONE;
        if (strcmp(flag, "-O") == 0 || strcmp(flag, "-AllowSmallBox") == 0)
            continue;
        amber_file f = 0;
        while (f < AMBER_FILE_COUNT && (!*flag || strcmp(flag, files[f].flag) != 0))
            f++;
        if (f == AMBER_FILE_COUNT && !md_is_among("-suffix -rem", flag) && !md_is_among(ignored_flags, flag))
            return md_fail(err, MD_BAD_INPUT, "%s is unknown, or not supported; see anymd --help", flag);
        if (++i == argc || !*argv[i])
            return md_fail(err, MD_BAD_INPUT, "%s needs a value", flag);
        if (f < AMBER_FILE_COUNT)
            given[f] = argv[i];
        else if (strcmp(flag, "-suffix") == 0)
            suffix = argv[i];
        else if (strcmp(flag, "-rem") == 0 && !md_is_among("0 1 3", argv[i]))
            return md_fail(err, MD_BAD_INPUT, "-rem %s is not supported; 1 and 3 are", argv[i]);
        else if (strcmp(flag, "-rem") == 0)
            session->exchange.kind = *argv[i] - '0';
    }
    return name_files(session, given, suffix, err);
}

/* Amber's analysis tools know an mdout by its first three lines. */
static void print_banner(const amber_session *session)
{
    static const char rule[] = "          -------------------------------------------------------\n";
    FILE *log = session->job->log;
    fprintf(log, "\n%s          Amber dialect of anymd %s\n%s\nFile Assignments:\n", rule, ANYMD_VERSION,
            rule);
    for (amber_file f = 0; f < AMBER_FILE_COUNT; f++)
        if (*files[f].name && f != AMBER_INPTRAJ && f != AMBER_GAMD && f != AMBER_GAMD_RESTART &&
            f != AMBER_REMLOG)
            fprintf(log, "| %6s: %s\n", files[f].name, session->path[f]);
    fprintf(log, "\n Here is the input file:\n\n%s\n", session->mdin.file.text.contents);
}

static md_status name_plumed(amber_session *session, md_error *err)
{
    const amber_mdin *mdin = &session->mdin;
    const md_word name = amber_text(mdin, AMBER_PLUMEDFILE);
    if (!md_word_copy(name.length ? name : md_word_of("plumed.dat"), session->plumed_path, PATH_MAX))
        return amber_fail(mdin, AMBER_PLUMEDFILE, err, "is too long");
    md_plumed *plumed = &session->job->plumed;
    plumed->input = session->plumed_path, plumed->step_zero = AMBER_FIRST_STEP;
    plumed->skips_last_step = !mdin->value[AMBER_IMIN];
    return MD_OK;
}

static md_status read_job(md_job *job, int argc, char **argv, md_error *err)
{
    amber_session *session = job->session;
    amber_mdin *mdin = &session->mdin;
    session->job = job;
    MD_TRY(read_arguments(session, argc, argv, err));
    if (strcmp(session->path[AMBER_MDOUT], "stdout") != 0)
        md_job_divert_log(job, &session->log.mdout, false);
    MD_TRY(md_text_open(&mdin->file.text, session->path[AMBER_MDIN], err));
    print_banner(session);
    MD_TRY(md_namelist_parse(&mdin->file, err));
    MD_TRY(amber_read_settings(mdin, err));
    job->lambda_states = mdin->value[AMBER_IFMBAR] ? (int)mdin->value[AMBER_MBAR_STATES] : 0;
    if (job->window.folder && job->lambda_states)
        mdin->value[AMBER_CLAMBDA] = mdin->mbar_lambda[job->window.state];
    MD_TRY(mdin->value[AMBER_PLUMED] ? name_plumed(session, err) : MD_OK);
    if (!amber_reruns(session))
        *session->path[AMBER_INPTRAJ] = '\0';
    session->steps = job->options.has_steps ? job->options.steps : amber_integer(mdin, AMBER_NSTLIM);
    MD_TRY(amber_ask_for_exchange(session, err));

    amber_print_heading(job, "1.  RESOURCE   USE: ");
    MD_TRY(amber_read_nmr_options(session, err));
    MD_TRY(amber_read_inputs(session, err));
    return md_job_is_static(job) ? MD_OK : amber_name_files(session, err);
}

static md_status prepare(md_job *job, md_error *err)
{
    amber_session *session = job->session;
    MD_TRY(md_job_is_static(job) ? MD_OK : amber_add_outputs(session, err));
    MD_TRY(amber_add_exchange_log(session, err));
    MD_TRY(amber_reruns(session) && !md_job_is_static(job) ? amber_prepare_rerun(session, err) : MD_OK);
    MD_TRY(amber_set_protocol(session, err));
    MD_TRY(amber_describe_start(session, err));
    amber_print_settings(session);
    job->frame.molecule = session->prmtop.molecule_sizes.count ? session->molecule : NULL;
    return MD_OK;
}

static md_status write_results(md_job *job, bool early, md_error *err)
{
    amber_session *session = job->session;
    MD_TRY(amber_write_restart(session, err));
    MD_TRY(early || amber_reruns(session) ? MD_OK : amber_log_end(session, err));
    return amber_close_trajectories(session, err);
}

static void end_log_file(md_job *job)
{
    amber_print_heading(job, "5.  TIMINGS");
    amber_print_timing(job->log, job->session);
    md_job_note(job, " Total wall time: %11.0f    seconds", omp_get_wtime() - job->began);
}

static void free_session(md_job *job)
{
    amber_session *session = job->session;
    md_error ignored;
    (void)amber_close_trajectories(session, &ignored); /* only a failed job has any left */
    md_namelist_free(&session->mdin.file);
    md_prmtop_free(&session->prmtop);
    md_list_free(&session->ramp);
    md_list_free(&session->restraints);
    md_list_free(&session->alchemy.soft_terms);
    md_list_free(&session->alchemy.soft_pairs);
    free(session->alchemy.carrier);
    free(session->exchange.toward);
    free(session->mask_position);
    free(session->molecule);
}

static double given_lambda(const md_job *job)
{
    return ((const amber_session *)job->session)->mdin.value[AMBER_CLAMBDA];
}

static void move_to_lambda(const md_job *job, double lambda, md_parameters *parameters)
{
    parameters->blend = amber_blend(&((const amber_session *)job->session)->mdin, lambda);
}

const md_dialect md_amber_dialect = {.name = "amber",
                                     .usage =
                                         "[-O] -i mdin -p prmtop -c inpcrd [-ref -o -r -x -v -e -inf ...]",
                                     .log_prefix = "| ",
                                     .failure_label = "ERROR:",
                                     .overwrite_flag = "-O",
                                     .energy_names = amber_energy_names,
                                     .has_windows = true,
                                     .session_size = sizeof(amber_session),
                                     .read = read_job,
                                     .keep = amber_keep,
                                     .prepare = prepare,
                                     .describe_stage = amber_describe_stage,
                                     .continue_writers = amber_continue_trajectories,
                                     .begin_stage = amber_begin_stage,
                                     .end_stage = amber_end_stage,
                                     .write_results = write_results,
                                     .end_log_file = end_log_file,
                                     .given_lambda = given_lambda,
                                     .move_to_lambda = move_to_lambda,
                                     .free_session = free_session};
