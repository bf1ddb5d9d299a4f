/* The flags of grompp and mdrun. */
#include "dialect/gromacs/session.h"

#include "dialect/spelling.h"
#include "format/gromacs/preprocessor.h"
#include "format/gromacs/structure.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

/* A name without one of its extensions gets the first, or that of a file that exists. */
static const struct {
    const char *flag, *extensions, *preset;
    bool optional; /* used only if its flag is given */
} files[GROMACS_FILES] = {
    [GROMACS_LOG] = {"-g", ".log", "md", false},
    [GROMACS_EDR] = {"-e", ".edr", "ener", false},
    [GROMACS_XTC] = {"-x", ".xtc", "traj_comp", false},
    [GROMACS_TRR] = {"-o", ".trr", "traj", false},
    [GROMACS_DHDL] = {"-dhdl", ".xvg", "dhdl", false},
    [GROMACS_PULLX] = {"-px", ".xvg", "pullx", false},
    [GROMACS_PULLF] = {"-pf", ".xvg", "pullf", false},
    [GROMACS_CONFOUT] = {"-confout", MD_STRUCTURE_EXTENSIONS, "confout", false},
    [GROMACS_CPO] = {"-cpo", ".cpt", "state", false},
    [GROMACS_CPI] = {"-cpi", ".cpt", NULL, true},
    [GROMACS_RERUN] = {"-rerun", ".xtc .trr .gro", "rerun", true},
    [GROMACS_PLUMED] = {"-plumed", ".dat", "plumed", true},
    [GROMACS_TPR] = {"-s", ".tpr", "topol", false},
    [GROMACS_MDP] = {"-f", ".mdp", "grompp", false},
    [GROMACS_CONF] = {"-c", MD_STRUCTURE_EXTENSIONS, "conf", false},
    [GROMACS_TOP] = {"-p", ".top", "topol", false},
    [GROMACS_REFERENCE] = {"-r", MD_STRUCTURE_EXTENSIONS, "restraint", false},
    [GROMACS_REFERENCE_B] = {"-rb", MD_STRUCTURE_EXTENSIONS, "restraint", true},
    [GROMACS_NDX] = {"-n", ".ndx", "index", true},
    [GROMACS_START] = {"-t", ".cpt .trr", "state", true},
    [GROMACS_PROCESSED] = {"-pp", ".top", "processed", true},
};

/* Each may also begin with -no. */
static const char switches[] =
    "backup append confout rmvsbds zero cpnum imdwait imdpull v quiet copyright "
    "tunepme reprod resethway ddcheck ddbondcomm imdterm rerunvsite renum hidden hrex";
static const char read_with_value[] =
    "-deffnm -I -maxh -cpt -maxwarn -nsteps -time -nt -ntmpi -ntomp -gpu_id";

/* These place work, tune GROMACS's own algorithms, or name the files of a feature that is off or refused. */
static const char ignored[] = "-npme -ntomp_pme -nb -nbfe -pme -pmefft -bonded -update -pin "
                              "-pinoffset -pinstride -gputasks -nice "
                              "-dd -ddorder -dlb -rdd -rcon -dds -ddcsx -ddcsy -ddcsz -nstlist -gcom "
                              "-stepout -resetstep -pforce -debug "
                              "-xvg -po -ref -qmi -imd -imdport -table -tablep -field -tpi "
                              "-tpid -eo -ro -ra -rs "
                              "-rt -mtx -if -swap -mp -mn -reseed";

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
    return md_fail(err, MD_BAD_INPUT,
                   "a .tpr file is run by anymd mdrun -s. anymd gromacs takes what grompp takes: -f run.mdp "
                   "-c conf.gro -p topol.top, with -r and -n if they are needed");
}

/* NULL for a file that this command does not have. */
static const char *flag_of(const gromacs_arguments *arguments, gromacs_file file)
{
    if (arguments->is_mdrun)
        return file > GROMACS_TPR ? NULL : file == GROMACS_CONFOUT ? "-c" : files[file].flag;
    return file == GROMACS_TPR ? NULL : files[file].flag;
}

static md_status add_extension(gromacs_arguments *arguments, gromacs_file file, const char *stem,
                               md_error *err)
{
    const char *cursor = files[file].extensions;
    const bool is_input = file > GROMACS_CPO;
    for (md_word extension; is_input && (extension = md_word_next(&cursor)).length;) {
        MD_TRY(set_text(&arguments->path[file], err, "%s%.*s", stem, MD_WORD_ARGS(extension)));
        if (access(arguments->path[file], F_OK) == 0)
            return MD_OK;
    }
    return set_text(&arguments->path[file], err, "%s%.4s", stem, files[file].extensions);
}

static md_status set_file(gromacs_arguments *arguments, gromacs_file file, const char *name, md_error *err)
{
    const char *extension = strrchr(name, '.');
    if (extension && strcmp(extension, ".tpr") == 0 && !arguments->is_mdrun)
        return refuse_run_input(err);
    const bool complete = extension && md_is_among(files[file].extensions, extension);
    if (!complete && extension && md_is_among(MD_STRUCTURE_EXTENSIONS " .esp .tng .trr .xtc", extension))
        return md_fail(err, MD_BAD_INPUT, "%s takes a file that ends in %s, not %s", flag_of(arguments, file),
                       files[file].extensions, name);
    const bool as_given =
        complete || (access(name, F_OK) == 0 && (extension || strncmp(name, "/dev/", 5) == 0));
    return as_given ? set_text(&arguments->path[file], err, "%s", name)
                    : add_extension(arguments, file, name, err);
}

/* The first of a list, in which each digit is a GPU unless there are commas. */
static md_status choose_gpu(md_device_request *device, const char *list, md_error *err)
{
    const md_word first = {list, strchr(list, ',') ? strcspn(list, ",") : 1};
    int64_t number;
    if (!*list || list[strspn(list, "0123456789,")] || !md_word_integer(first, &number) || number > INT_MAX)
        return md_fail(err, MD_BAD_INPUT, "-gpu_id takes numbers, such as 1 or 0,1, not \"%s\"", list);
    if (number > 0 && device->choice == MD_DEVICE_AUTO)
        device->choice = MD_DEVICE_NUMBER, device->number = (int)number;
    return MD_OK;
}

static md_status read_value(gromacs_session *session, const char *flag, const char *text, md_error *err)
{
    md_job_options *options = &session->job->options;
    gromacs_arguments *arguments = &session->arguments;
    double value;
    if (strcmp(flag, "-I") == 0)
        return add_folders(arguments, md_word_of(text), "", err);
    if (strcmp(flag, "-gpu_id") == 0)
        return choose_gpu(&options->engine.device, text, err);
    if (!md_word_real(md_word_of(text), &value) || value > 1e17)
        return md_fail(err, MD_BAD_INPUT, "%s takes a number, not \"%s\"", flag, text);
    if (strcmp(flag, "-maxh") == 0) {
        session->job->checkpoints.own_hours = value;
    } else if (strcmp(flag, "-cpt") == 0) {
        if (!options->has_checkpoint_minutes)
            options->has_checkpoint_minutes = true, options->checkpoint_minutes = value;
    } else if (strcmp(flag, "-maxwarn") == 0) {
        arguments->max_warnings = value;
    } else if (strcmp(flag, "-nsteps") == 0) {
        if (value > -2 && !options->has_steps)
            options->has_steps = arguments->steps_are_further = true, options->steps = (int64_t)value;
    } else if (strcmp(flag, "-time") == 0) {
        arguments->start_time = value;
    } else if (strcmp(flag, "-ntmpi") == 0) {
        arguments->ranks = value;
    } else if (strcmp(flag, "-ntomp") == 0) {
        arguments->threads_per_rank = value;
    } else {
        arguments->threads = value;
    }
    return MD_OK;
}

/* One process does the work of all of GROMACS's ranks. */
static void set_threads(const gromacs_arguments *arguments, md_device_request *device)
{
    const double each = arguments->threads_per_rank >= 1 ? arguments->threads_per_rank
                        : arguments->ranks > 1           ? md_host_threads(0)
                                                         : 0;
    const double all = arguments->threads >= 1 ? arguments->threads : each * fmax(1, arguments->ranks);
    if (!device->threads && all >= 1)
        device->threads = md_host_threads((int)fmin(all, INT_MAX));
}

static md_status set_switch(gromacs_arguments *arguments, const char *name, bool on, md_error *err)
{
    if (strcmp(name, "backup") == 0)
        arguments->no_backup = !on;
    else if (strcmp(name, "append") == 0)
        arguments->no_append = !on;
    else if (strcmp(name, "confout") == 0)
        arguments->no_confout = !on;
    else if (strcmp(name, "rmvsbds") == 0)
        arguments->keeps_constant_terms = !on;
    else if (strcmp(name, "rerunvsite") == 0)
        arguments->rebuilds_sites = on;
    else if (strcmp(name, "zero") == 0)
        arguments->zero_for_missing = on;
    else if (strcmp(name, "cpnum") == 0)
        arguments->numbers_checkpoints = on;
    else if (on && md_is_among("imdwait imdpull", name))
        return md_fail(err, MD_BAD_INPUT, "-%s is not supported", name);
    return MD_OK;
}

/* What the flags leave to be settled once all have been read. */
typedef struct {
    const char *stem;
    bool wanted[GROMACS_FILES];
} file_choices;

static md_status set_defaults(gromacs_arguments *arguments, const file_choices *choices, md_error *err)
{
    for (gromacs_file f = 0; f < GROMACS_FILES; f++)
        if (!arguments->path[f] && flag_of(arguments, f) && files[f].preset &&
            (!files[f].optional || choices->wanted[f]))
            MD_TRY(add_extension(arguments, f,
                                 choices->stem && f <= GROMACS_TPR && f != GROMACS_PLUMED ? choices->stem
                                                                                          : files[f].preset,
                                 err));
    return arguments->no_confout ? set_text(&arguments->path[GROMACS_CONFOUT], err, "/dev/null") : MD_OK;
}

md_status gromacs_name_minimiser_checkpoint(gromacs_session *session, md_error *err)
{
    char **cpo = &session->arguments.path[GROMACS_CPO];
    const char *extension = strrchr(*cpo, '.');
    return extension && md_names_a_file(*cpo)
               ? set_text(cpo, err, "%.*s_min.cpt", (int)(extension - *cpo), *cpo)
               : MD_OK;
}

/* -deffnm gives both of the pull code's files one name. */
static md_status part_pull_files(gromacs_session *session, md_error *err)
{
    char **path = &session->arguments.path[GROMACS_PULLX];
    const char *extension = strrchr(path[0], '.');
    if (!gromacs_writes_pulling(session, GROMACS_PULLX) || !gromacs_writes_pulling(session, GROMACS_PULLF) ||
        strcmp(path[0], path[1]) != 0 || !extension || !md_names_a_file(path[0]))
        return MD_OK;
    MD_TRY(set_text(&path[1], err, "%.*s_pullf%s", (int)(extension - path[0]), path[0], extension));
    return set_text(&path[0], err, "%.*s_pullx%s", (int)(extension - path[0]), path[0], extension);
}

md_status gromacs_number_part(gromacs_session *session, md_error *err)
{
    md_job *job = session->job;
    MD_TRY(part_pull_files(session, err));
    session->part = session->foreign ? session->foreign->part : session->mdp.simulation_part;
    (void)md_job_take(job, "gmx part", &session->part, sizeof session->part);
    session->part = session->part % INT32_MAX + job->checkpoints.resumed;
    for (gromacs_file file = 0; session->arguments.no_append && file <= GROMACS_CONFOUT; file++) {
        char **path = &session->arguments.path[file];
        const char *extension = strrchr(*path, '.');
        if (extension && md_names_a_file(*path))
            MD_TRY(set_text(path, err, "%.*s.part%04" PRId64 "%s", (int)(extension - *path), *path,
                            session->part, extension));
    }
    if (session->arguments.no_append)
        md_job_restart_streams(job);
    return MD_JOB_KEEP(job, "gmx part", session->part, err);
}

static bool is_flag(const char *word)
{
    return *word == '-' && !isdigit((unsigned char)word[1]) && word[1] != '.';
}

static md_status read_flag(gromacs_session *session, file_choices *choices, const char *flag, char **value,
                           int values, md_error *err)
{
    gromacs_arguments *arguments = &session->arguments;
    gromacs_file file = 0;
    while (file < GROMACS_FILES && (!flag_of(arguments, file) || strcmp(flag, flag_of(arguments, file)) != 0))
        file++;
    const bool negated = strncmp(flag, "-no", 3) == 0;
    const char *name = flag + (negated ? 3 : 1);
    if (md_is_among(ignored, flag))
        return MD_OK;
    if (strcmp(flag, "-tableb") == 0) {
        arguments->tables = (const char *const *)value, arguments->table_count = (size_t)values;
        return MD_OK;
    }
    if (strcmp(flag, "-s") == 0 && !arguments->is_mdrun)
        return refuse_run_input(err);
    if (strncmp(flag, "-I", 2) == 0 && flag[2] && !values)
        return add_folders(arguments, md_word_of(flag + 2), "", err);
    if (file == GROMACS_FILES && !md_is_among(switches, name) && !md_is_among(read_with_value, flag))
        return md_fail(err, MD_BAD_INPUT, "%s is not supported", flag);
    if (values > 1)
        return md_fail(err, MD_BAD_INPUT, "%s takes one value, but is followed by %s and %s", flag, value[0],
                       value[1]);
    if (file < GROMACS_FILES) {
        session->job->options.resume |= file == GROMACS_CPI;
        choices->wanted[file] = true;
        return values ? set_file(arguments, file, *value, err) : MD_OK;
    }
    if (md_is_among(switches, name)) {
        const int answer = values ? md_place_among("no yes false true 0 1", *value) : 1;
        return answer < 0 ? md_fail(err, MD_BAD_INPUT, "%s takes yes or no, not %s", flag, *value)
                          : set_switch(arguments, name, answer % 2 != negated, err);
    }
    if (!values)
        return md_fail(err, MD_BAD_INPUT, "%s needs a value", flag);
    if (strcmp(flag, "-deffnm") != 0)
        return read_value(session, flag, *value, err);
    choices->stem = *value;
    return MD_OK;
}

md_status gromacs_read_arguments(gromacs_session *session, int argc, char **argv, md_error *err)
{
    file_choices choices = {0};
    session->arguments.start_time = -1;
    for (int first = 0, end; first < argc; first = end) {
        const char *flag = argv[first];
        if (!is_flag(flag))
            return md_fail(err, MD_BAD_INPUT, "expected a flag, such as -f, before %s", argv[first]);
        for (end = first + 1; end < argc && !is_flag(argv[end]);)
            end++;
        MD_TRY(read_flag(session, &choices, flag, argv + first + 1, end - first - 1, err));
    }
    set_threads(&session->arguments, &session->job->options.engine.device);
    MD_TRY(set_defaults(&session->arguments, &choices, err));
    for (gromacs_file f = 0; f <= GROMACS_CPI; f++) {
        char **path = &session->arguments.path[f], *placed = NULL;
        MD_TRY(*path ? md_job_place_output(session->job, *path, &placed, err) : MD_OK);
        free(*path);
        *path = placed;
    }
    return MD_OK;
}

static md_word variable(const char *name)
{
    const char *value = getenv(name);
    return md_word_of(value ? value : "");
}

/* Beside every gmx on the PATH, since the first may be anymd's stand-in. */
static md_status add_installed_folders(gromacs_arguments *arguments, md_error *err)
{
    for (const char *rest = variable("PATH").at; *rest; rest += *rest == ':') {
        const md_word place = {rest, strcspn(rest, ":")};
        char folder[PATH_MAX], program[PATH_MAX];
        snprintf(folder, sizeof folder, "%.*s", (int)place.length, place.at);
        if (md_find_in_folders(folder, md_word_of("gmx"), program, sizeof program) ||
            md_find_in_folders(folder, md_word_of("gmx_mpi"), program, sizeof program))
            MD_TRY(add_folders(arguments, place, "/../share/gromacs/top", err));
        rest += place.length;
    }
    return MD_OK;
}

md_status gromacs_complete_include_path(gromacs_session *session, md_error *err)
{
    gromacs_arguments *arguments = &session->arguments;
    const char *cursor = session->mdp.include;
    for (md_word word; (word = md_word_next(&cursor)).length;) {
        if (word.length < 3 || strncmp(word.at, "-I", 2) != 0)
            mdp_remark(&session->mdp, MD_REMARK_SLIP, &session->mdp.include, "takes -IFOLDER, not %.*s",
                       MD_WORD_ARGS(word));
        else
            MD_TRY(add_folders(arguments, (md_word){word.at + 2, word.length - 2}, "", err));
    }
    MD_TRY(add_folders(arguments, variable("GMXLIB"), "", err));
    MD_TRY(add_folders(arguments, variable("GMXDATA"), "/top", err));
    MD_TRY(add_installed_folders(arguments, err));
    return add_folders(arguments, md_word_of("/usr/local/gromacs/share/gromacs/top:/usr/share/gromacs/top"),
                       "", err);
}

void gromacs_free_arguments(gromacs_arguments *arguments)
{
    for (int f = 0; f < GROMACS_FILES; f++)
        free(arguments->path[f]);
    free(arguments->include_path);
}
