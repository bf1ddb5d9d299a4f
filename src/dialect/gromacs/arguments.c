/* The flags of grompp and mdrun. */
#include "dialect/gromacs/session.h"

#include "dialect/spelling.h"
#include "format/gromacs/preprocessor.h"

#include <limits.h>
#include <omp.h>
#include <stdarg.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

/* A name without an extension gets the usual one. */
static const struct {
    const char *flag, *extension, *preset;
} files[GROMACS_FILES] = {
    [GROMACS_LOG] = {"-g", ".log", "md"},
    [GROMACS_EDR] = {"-e", ".edr", "ener"},
    [GROMACS_XTC] = {"-x", ".xtc", "traj_comp"},
    [GROMACS_TRR] = {"-o", ".trr", "traj"},
    [GROMACS_CONFOUT] = {"-confout", ".gro", "confout"},
    [GROMACS_CPO] = {"-cpo", ".cpt", "state"},
    [GROMACS_CPI] = {"-cpi", ".cpt", NULL},
    [GROMACS_MDP] = {"-f", ".mdp", "grompp"},
    [GROMACS_CONF] = {"-c", ".gro", "conf"},
    [GROMACS_TOP] = {"-p", ".top", "topol"},
    [GROMACS_REFERENCE] = {"-r", ".gro", "restraint"},
    [GROMACS_NDX] = {"-n", ".ndx", NULL},
    [GROMACS_START] = {"-t", ".cpt", NULL},
};

static const char ignored_switches[] =
    "-v -nov -quiet -append -backup -tunepme -notunepme -reprod -nocopyright";
static const char ignored_with_value[] = "-ntmpi -npme -ntomp_pme -nb -pme -pmefft -bonded -update -pin "
                                         "-pinoffset -pinstride -gputasks -dlb -nstlist "
                                         "-rdd -rcon -dds -stepout -po";
static const char read_with_value[] = "-deffnm -I -maxh -cpt -maxwarn -nsteps -nt -ntomp -gpu_id";

__attribute__((format(printf, 3, 4))) static md_status set_text(char **text, md_error *err,
                                                                const char *format, ...)
{
    char *made;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&made, format, arguments);
    va_end(arguments);
    if (length < 0)
        return md_out_of_memory(err);
    free(*text);
    *text = made;
    return MD_OK;
}

static md_status add_folders(gromacs_arguments *arguments, md_word folders, const char *ending, md_error *err)
{
    const char *so_far = arguments->include_path;
    return folders.length ? set_text(&arguments->include_path, err, "%s:%.*s%s", so_far ? so_far : ".",
                                     (int)folders.length, folders.at, ending)
                          : MD_OK;
}

static md_status refuse_run_input(md_error *err)
{
    return md_fail(
        err, MD_BAD_INPUT,
        "anymd neither reads nor writes .tpr files. Give it what grompp takes: -f run.mdp -c conf.gro "
        "-p topol.top, with -r and -n if they are needed; -deffnm names the outputs");
}

static md_status set_file(gromacs_arguments *arguments, gromacs_file file, const char *name, md_error *err)
{
    const char *extension = strrchr(name, '.'), *usual = files[file].extension;
    if (extension && strcmp(extension, ".tpr") == 0)
        return refuse_run_input(err);
    const bool complete = extension && strcasecmp(extension, usual) == 0;
    if (!complete && extension &&
        md_place_among(".pdb .g96 .brk .ent .esp .tng .trr .xtc .gro", extension) >= 0)
        return md_fail(err, MD_BAD_INPUT, "%s takes a %s file, not %s", files[file].flag, usual, name);
    const bool as_given =
        complete || (access(name, F_OK) == 0 && (extension || strncmp(name, "/dev/", 5) == 0));
    return set_text(&arguments->path[file], err, "%s%s", name, as_given ? "" : usual);
}

static md_status read_value(gromacs_session *session, const char *flag, const char *text, md_error *err)
{
    md_job_options *options = &session->job->options;
    md_device_request *device = &options->engine.device;
    gromacs_arguments *arguments = &session->arguments;
    double value;
    if (strcmp(flag, "-I") == 0)
        return add_folders(arguments, md_word_of(text), "", err);
    if (!md_word_real(md_word_of(text), &value) || value > 1e17)
        return md_fail(err, MD_BAD_INPUT, "%s takes a number, not \"%s\"", flag, text);
    if (strcmp(flag, "-maxh") == 0) {
        session->job->checkpoints.own_hours = value;
    } else if (strcmp(flag, "-cpt") == 0) {
        if (!options->has_checkpoint_minutes)
            options->has_checkpoint_minutes = true, options->checkpoint_minutes = value;
    } else if (strcmp(flag, "-maxwarn") == 0) {
        arguments->tolerant = value != 0;
    } else if (strcmp(flag, "-nsteps") == 0) {
        if (value > -2 && !options->has_steps)
            options->has_steps = arguments->steps_are_further = true, options->steps = (int64_t)value;
    } else if (strcmp(flag, "-gpu_id") == 0) {
        if (*text > '0' && *text <= '9' && device->choice == MD_DEVICE_AUTO)
            device->choice = MD_DEVICE_NUMBER, device->number = *text - '0';
    } else if (value >= 1 && !device->threads) {
        device->threads = value < omp_get_num_procs() ? (int)value : omp_get_num_procs();
    }
    return MD_OK;
}

static md_status set_defaults(gromacs_arguments *arguments, const char *stem, md_error *err)
{
    char **path = arguments->path;
    for (gromacs_file f = 0; f < GROMACS_FILES; f++)
        if (!path[f] && files[f].preset)
            MD_TRY(set_text(&path[f], err, "%s%s", stem && f <= GROMACS_CPO ? stem : files[f].preset,
                            files[f].extension));
    return MD_OK;
}

md_status gromacs_name_minimiser_checkpoint(gromacs_session *session, md_error *err)
{
    char **cpo = &session->arguments.path[GROMACS_CPO];
    const char *extension = strrchr(*cpo, '.');
    return extension && md_names_a_file(*cpo)
               ? set_text(cpo, err, "%.*s_min.cpt", (int)(extension - *cpo), *cpo)
               : MD_OK;
}

md_status gromacs_read_arguments(gromacs_session *session, int argc, char **argv, md_error *err)
{
    gromacs_arguments *arguments = &session->arguments;
    const char *stem = NULL;
    for (int i = 0; i < argc; i++) {
        const char *flag = argv[i];
        gromacs_file file = 0;
        while (file < GROMACS_FILES && (!files[file].flag || strcmp(flag, files[file].flag) != 0))
            file++;
        session->job->options.resume |= file == GROMACS_CPI;
        if (strcmp(flag, "-s") == 0)
            return refuse_run_input(err);
        if (strcmp(flag, "-nobackup") == 0) {
            arguments->no_backup = true;
        } else if (strncmp(flag, "-I", 2) == 0 && flag[2]) {
            MD_TRY(add_folders(arguments, md_word_of(flag + 2), "", err));
        } else if (md_is_among(ignored_switches, flag) ||
                   (file == GROMACS_CPI && (i + 1 == argc || *argv[i + 1] == '-'))) {
            continue;
        } else if (file == GROMACS_FILES && !md_is_among(read_with_value, flag) &&
                   !md_is_among(ignored_with_value, flag)) {
            return md_fail(err, MD_BAD_INPUT, "%s is not supported", flag);
        } else if (++i == argc) {
            return md_fail(err, MD_BAD_INPUT, "%s needs a value", flag);
        } else if (file < GROMACS_FILES) {
            MD_TRY(set_file(arguments, file, argv[i], err));
        } else if (strcmp(flag, "-deffnm") == 0) {
            stem = argv[i];
        } else if (md_is_among(read_with_value, flag)) {
            MD_TRY(read_value(session, flag, argv[i], err));
        }
    }
    return set_defaults(arguments, stem, err);
}

static md_word variable(const char *name)
{
    const char *value = getenv(name);
    return md_word_of(value ? value : "");
}

md_status gromacs_complete_include_path(gromacs_session *session, md_error *err)
{
    gromacs_arguments *arguments = &session->arguments;
    const char *cursor = session->mdp.include;
    for (md_word word; (word = md_word_next(&cursor)).length;) {
        if (word.length < 3 || strncmp(word.at, "-I", 2) != 0)
            return mdp_fail(&session->mdp, &session->mdp.include, err, "takes -IFOLDER, not %.*s",
                            MD_WORD_ARGS(word));
        MD_TRY(add_folders(arguments, (md_word){word.at + 2, word.length - 2}, "", err));
    }
    MD_TRY(add_folders(arguments, variable("GMXLIB"), "", err));
    MD_TRY(add_folders(arguments, variable("GMXDATA"), "/top", err));
    char program[PATH_MAX];
    if (md_find_in_folders(getenv("PATH"), md_word_of("gmx"), program, sizeof program) ||
        md_find_in_folders(getenv("PATH"), md_word_of("gmx_mpi"), program, sizeof program))
        MD_TRY(add_folders(arguments, (md_word){program, (size_t)(strrchr(program, '/') - program)},
                           "/../share/gromacs/top", err));
    return add_folders(arguments, md_word_of("/usr/local/gromacs/share/gromacs/top:/usr/share/gromacs/top"),
                       "", err);
}

void gromacs_free_arguments(gromacs_arguments *arguments)
{
    for (int f = 0; f < GROMACS_FILES; f++)
        free(arguments->path[f]);
    free(arguments->include_path);
}
