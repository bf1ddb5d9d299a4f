/* The Tcl interpreter that runs a NAMD script. Keywords and NAMD's commands arrive through Tcl's handler for
 * unknown commands, which lets them ignore letter case. */
#include "dialect/namd/commands.h"
#include "dialect/namd/source.h"
#include "dialect/namd/unused_keywords.h"

#include <string.h>
#include <tcl.h>

typedef struct {
    namd_session *session;
    bool stopped; /* by a command, with this status */
    md_status status;
    md_error *err;
    namd_source_guard source;
} interpreter;

static const char prelude[] = "rename exit {}\n"
                              "fconfigure stdout -buffering line\n"
                              "namespace eval ::anymd {}\n"
                              "proc ::anymd::where {} {\n"
                              "    for {set level [info frame]} {$level > 0} {incr level -1} {\n"
                              "        set frame [info frame $level]\n"
                              "        if {[dict exists $frame file]} {\n"
                              "            return [dict get $frame file]:[dict get $frame line]\n"
                              "        }\n"
                              "    }\n"
                              "}\n";

/* A script that the library loads has the job's log for a terminal. */
static const char log_as_terminal[] =
    "rename puts ::anymd::puts\n"
    "proc puts args {\n"
    "    set words [lsearch -all -inline -not -exact $args -nonewline]\n"
    "    if {[llength $words] > 1 && [lindex $words 0] ni {stdout stderr}} {\n"
    "        tailcall ::anymd::puts {*}$args\n"
    "    }\n"
    "    print [lindex $words end]\n"
    "}\n";

static md_status unknown_keyword(const namd_call *call, md_error *err)
{
    if (strstr(call->name, "\xC2\xA0") || strstr(call->name, "\xEF\xBB\xBF"))
        return md_fail(
            err, MD_BAD_INPUT,
            "the line holds a no-break space or a byte order mark, which Tcl takes for a letter; retype it");
    md_spelling spelling = {.typed = call->name};
    namd_offer_keywords(&spelling);
    namd_offer_commands(&spelling);
    if (spelling.nearest.length)
        return md_fail(err, MD_BAD_INPUT, "unknown keyword \"%.80s\"; did you mean %.*s?", call->name,
                       MD_WORD_ARGS(spelling.nearest));
    return md_fail(err, MD_BAD_INPUT, "unknown keyword \"%.80s\"", call->name);
}

static md_status switch_fixed_atoms(const namd_call *call, md_error *err)
{
    namd_config *config = &call->session->config;
    const bool was_on = namd_on(config, NAMD_FIXED_ATOMS);
    MD_TRY(namd_config_set(config, NAMD_FIXED_ATOMS, call->text, call->where, err));
    if (namd_on(config, NAMD_FIXED_ATOMS) == was_on)
        return MD_OK;
    return was_on ? namd_release_atoms(call->session, err)
                  : md_fail(err, MD_BAD_INPUT,
                            "as in NAMD, fixedAtoms cannot be switched on after the system is built");
}

static md_status do_unused_keyword(namd_call *call, md_error *err)
{
    namd_config *config = &call->session->config;
    if (*call->text)
        return namd_config_set_other(config, call->name, call->text, call->where, err);
    const namd_other *other = namd_config_other(config, call->name);
    if (!other)
        return md_fail(err, MD_BAD_INPUT, "%s needs a value", call->name);
    call->result = md_word_of(other->value.text);
    return MD_OK;
}

/* A keyword without a value gives its current one, once the script has set it or the system is built. */
static md_status do_keyword(namd_call *call, md_error *err)
{
    namd_config *config = &call->session->config;
    const namd_key key = namd_find_key(call->name);
    if (key == NAMD_KEY_COUNT)
        return namd_is_unused(call->name) ? do_unused_keyword(call, err) : unknown_keyword(call, err);
    if (*call->text && key == NAMD_FIXED_ATOMS && config->frozen)
        return switch_fixed_atoms(call, err);
    if (*call->text)
        return namd_config_set(config, key, call->text, call->where, err);
    call->result = namd_config_show(config, key);
    if (call->result.length && (namd_given(config, key) || config->frozen))
        return MD_OK;
    return md_fail(err, MD_BAD_INPUT, "%s needs a value", call->name);
}

/* Splits "name value", "name = value" or "name=value" in place. Outside `print`, a word that begins with #
 * opens a comment. */
static void split_call(char *line, namd_call *call)
{
    char *text = line + strcspn(line, " =");
    const bool printing = md_word_is((md_word){line, (size_t)(text - line)}, "print");
    char *comment = printing ? NULL : strstr(text, " #");
    if (comment)
        *comment = '\0';
    if (*text)
        *text++ = '\0';
    if (!printing) {
        text += strspn(text, " =");
        const md_word trimmed = md_word_of(text);
        text += trimmed.length ? trimmed.at - text : 0;
        text[trimmed.length] = '\0';
    }
    call->name = line;
    call->text = text;
}

static bool is_ours(const char *name)
{
    return namd_find_key(name) != NAMD_KEY_COUNT || namd_is_command(name) || namd_is_unused(name);
}

/* Procedures of Tcl's own library are loaded on first use. */
static bool load_from_library(Tcl_Interp *tcl, Tcl_Obj *name)
{
    Tcl_Obj *words[2] = {Tcl_NewStringObj("::auto_load", -1), name};
    Tcl_CmdInfo info;
    Tcl_IncrRefCount(words[0]);
    const bool loaded = Tcl_GetCommandInfo(tcl, "::auto_load", &info) &&
                        Tcl_EvalObjv(tcl, 2, words, 0) == TCL_OK &&
                        Tcl_GetCommandInfo(tcl, Tcl_GetString(name), &info);
    Tcl_DecrRefCount(words[0]);
    return loaded;
}

static int perform(interpreter *in, Tcl_Interp *tcl, namd_call *call)
{
    const bool located = Tcl_EvalEx(tcl, "::anymd::where", -1, 0) == TCL_OK && *Tcl_GetStringResult(tcl);
    Tcl_Obj *where = Tcl_NewStringObj(located ? Tcl_GetStringResult(tcl) : in->session->config.path, -1);
    Tcl_IncrRefCount(where);
    call->where = Tcl_GetString(where);
    in->status = namd_is_command(call->name) ? namd_do_command(call, in->err)
                                             : namd_locate(do_keyword(call, in->err), call->where, in->err);
    Tcl_DecrRefCount(where);
    if (in->status == MD_OK && in->session->config.frozen) /* until then, refusals are gathered */
        in->status = namd_check_support(&in->session->config, in->err);
    if (in->status == MD_OK)
        in->status = md_job_flush_log(in->session->job, in->err);
    Tcl_SetObjResult(tcl, Tcl_NewStringObj(call->result.at, (int)call->result.length));
    if (in->status == MD_OK && !call->ends_script)
        return TCL_OK;
    in->stopped = true;
    Tcl_CancelEval(tcl, NULL, NULL, TCL_CANCEL_UNWIND); /* so that no `catch` can go on from a failure */
    return TCL_ERROR;
}

static int on_unknown_command(void *context, Tcl_Interp *tcl, int count, Tcl_Obj *const words[])
{
    interpreter *in = context;
    if (in->stopped)
        return TCL_ERROR;
    Tcl_DString line;
    Tcl_DStringInit(&line);
    for (int i = 1; i < count; i++) {
        Tcl_DStringAppend(&line, " ", i > 1);
        Tcl_DStringAppend(&line, Tcl_GetString(words[i]), -1);
    }
    namd_call call = {.session = in->session, .result = {"", 0}};
    split_call(Tcl_DStringValue(&line), &call);
    const int code = count > 1 && !is_ours(call.name) && load_from_library(tcl, words[1])
                         ? Tcl_EvalObjv(tcl, count - 1, words + 1, 0)
                         : perform(in, tcl, &call);
    Tcl_DStringFree(&line);
    return code;
}

/* Tcl's trace names the innermost file first, as (file "NAME" line N). */
static md_status tcl_error(Tcl_Interp *tcl, const char *path, md_error *err)
{
    static const char before[] = "(file \"", between[] = "\" line ";
    const char *trace = Tcl_GetVar(tcl, "errorInfo", TCL_GLOBAL_ONLY);
    const char *file = trace ? strstr(trace, before) : NULL, *end = file ? strstr(file, between) : NULL;
    if (!end)
        return md_fail(err, MD_BAD_INPUT, "%s: %s", path, Tcl_GetStringResult(tcl));
    file += sizeof before - 1;
    const char *line = end + sizeof between - 1;
    return md_fail(err, MD_BAD_INPUT, "%.*s:%.*s: %s", (int)(end - file), file,
                   (int)strspn(line, "0123456789"), line, Tcl_GetStringResult(tcl));
}

static md_status evaluate(interpreter *in, Tcl_Interp *tcl, const char *path)
{
    namd_session *session = in->session;
    if (Tcl_Init(tcl) != TCL_OK)
        md_job_note(session->job,
                    "Tcl's script library is not installed, so only its built-in commands work");
    if (Tcl_EvalEx(tcl, prelude, -1, TCL_EVAL_GLOBAL) != TCL_OK ||
        (session->job->options.load && Tcl_EvalEx(tcl, log_as_terminal, -1, TCL_EVAL_GLOBAL) != TCL_OK))
        return md_fail(in->err, MD_FAILED, "cannot start Tcl: %s", Tcl_GetStringResult(tcl));
    Tcl_CreateObjCommand(tcl, "::unknown", on_unknown_command, in, NULL);
    namd_guard_source(&in->source, tcl, &session->step);
    MD_TRY(namd_check_script(path, in->err));
    MD_TRY(md_job_flush_log(session->job, in->err));

    const int code = Tcl_EvalFile(tcl, path);
    Tcl_Channel out = Tcl_GetStdChannel(TCL_STDOUT);
    if (out)
        Tcl_Flush(out);
    if (!session->started &&
        (in->status != MD_OK || !in->stopped)) /* the likely cause of any other failure */
        MD_TRY(namd_check_support(&session->config, in->err));
    MD_TRY(in->status);
    if (code != TCL_OK && !in->stopped)
        return tcl_error(tcl, session->config.path, in->err);
    if (in->stopped && !session->started) {
        if (md_job_is_static(session->job))
            return md_fail(in->err, MD_BAD_INPUT, "%s: the script exits before it builds a system",
                           session->config.path);
        md_job_note(session->job, "The script exits before any run, so nothing is simulated");
        return MD_OK;
    }
    MD_TRY(namd_start(session, in->err));
    return session->job->finished ? MD_OK : namd_finish(session, in->err);
}

md_status namd_evaluate(namd_session *session, const char *path, md_error *err)
{
    Tcl_FindExecutable(NULL);
    Tcl_SetSystemEncoding(NULL, "utf-8");
    interpreter in = {.session = session, .err = err};
    Tcl_Interp *tcl = Tcl_CreateInterp();
    const md_status status = evaluate(&in, tcl, path);
    Tcl_DeleteInterp(tcl);
    return status;
}
