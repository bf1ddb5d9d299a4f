/* The Tcl interpreter that runs a NAMD script. Keywords and NAMD's commands arrive through Tcl's handler for
 * unknown commands, which lets them ignore letter case. */
#include "dialect/namd/script.h"

#include "dialect/namd/source.h"
#include "dialect/namd/tcl_vectors.h"

#include <dlfcn.h>
#include <locale.h>
#include <pthread.h>
#include <semaphore.h>
#include <string.h>
#include <tcl.h>

enum { STACK_BYTES = 16 << 20 }; /* Tcl's parser recurses, as deep as source.c allows */

struct namd_script {
    namd_script_request request;
    locale_t locale;
    pthread_t thread;
    sem_t scripts_turn, callers_turn;
    bool has_thread, ended, cancelled;
    namd_call *call;  /* that waits for its answer */
    md_status status; /* with which the script ended */
    md_error error;
    namd_source_guard source;
    struct errand *errand; /* for the script's thread to begin */
};

typedef struct errand {
    namd_errand *work;
    void *context;
    md_error *err;
    md_status status;
    bool done;
} errand;

static void wait_for(sem_t *turn)
{
    while (sem_wait(turn) != 0) /* a signal has come */
        continue;
}

/* On the script's thread: lets the caller go on, and runs its errands until it gives the turn back. */
static void give_turn(namd_script *script, Tcl_Interp *tcl)
{
    for (;;) {
        sem_post(&script->callers_turn);
        wait_for(&script->scripts_turn);
        errand *next = script->errand;
        if (!next)
            return;
        script->errand = NULL;
        Tcl_ResetResult(tcl);
        next->status = next->work(next->context, tcl, next->err);
        next->done = true;
    }
}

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

/* Splits "name value", "name = value" or "name=value" in place. Outside `print` and a script of several
 * lines, a word that begins with # opens a comment. */
static void split_call(char *line, namd_call *call)
{
    char *text = line + strcspn(line, " =");
    const md_word name = {line, (size_t)(text - line)};
    const bool is_script =
        name.length > 6 && md_word_is((md_word){text - 6, 6}, "script") && strchr(text, '\n');
    const bool verbatim = is_script || md_word_is(name, "print");
    char *comment = verbatim ? NULL : strstr(text, " #");
    if (comment)
        *comment = '\0';
    if (*text)
        *text++ = '\0';
    if (!verbatim || is_script)
        text += strspn(text, " =");
    if (!verbatim) {
        const md_word trimmed = md_word_of(text);
        text += trimmed.length ? trimmed.at - text : 0;
        text[trimmed.length] = '\0';
    }
    call->name = line;
    call->text = text;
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

static int hand_over(namd_script *script, Tcl_Interp *tcl, namd_call *call)
{
    const bool located = Tcl_EvalEx(tcl, "::anymd::where", -1, 0) == TCL_OK && *Tcl_GetStringResult(tcl);
    Tcl_Obj *where = Tcl_NewStringObj(located ? Tcl_GetStringResult(tcl) : script->request.shown, -1);
    Tcl_IncrRefCount(where);
    call->where = Tcl_GetString(where);
    script->call = call;
    give_turn(script, tcl);
    script->call = NULL;
    Tcl_DecrRefCount(where);
    if (script->cancelled) {
        Tcl_CancelEval(tcl, NULL, NULL, TCL_CANCEL_UNWIND);
        return TCL_ERROR;
    }
    Tcl_SetObjResult(tcl, Tcl_NewStringObj(call->result.at, (int)call->result.length));
    return TCL_OK;
}

static int on_unknown_command(void *context, Tcl_Interp *tcl, int count, Tcl_Obj *const words[])
{
    namd_script *script = context;
    if (script->cancelled)
        return TCL_ERROR;
    Tcl_DString line;
    Tcl_DStringInit(&line);
    for (int i = 1; i < count; i++) {
        Tcl_DStringAppend(&line, " ", i > 1);
        Tcl_DStringAppend(&line, Tcl_GetString(words[i]), -1);
    }
    namd_call call = {.result = {"", 0}};
    split_call(Tcl_DStringValue(&line), &call);
    const int code = count > 1 && !script->request.knows(call.name) && load_from_library(tcl, words[1])
                         ? Tcl_EvalObjv(tcl, count - 1, words + 1, 0)
                         : hand_over(script, tcl, &call);
    Tcl_DStringFree(&line);
    return code;
}

/* Tcl's trace names the innermost file first, as (file "NAME" line N). */
md_status namd_script_error(Tcl_Interp *tcl, const char *path, md_error *err)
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

static md_status evaluate(namd_script *script, Tcl_Interp *tcl, md_error *err)
{
    const namd_script_request *request = &script->request;
    if (Tcl_Init(tcl) != TCL_OK)
        md_job_note(request->job,
                    "Tcl's script library is not installed, so only its built-in commands work");
    if (Tcl_EvalEx(tcl, prelude, -1, TCL_EVAL_GLOBAL) != TCL_OK ||
        (request->job->options.guest && Tcl_EvalEx(tcl, log_as_terminal, -1, TCL_EVAL_GLOBAL) != TCL_OK))
        return md_fail(err, MD_FAILED, "cannot start Tcl: %s", Tcl_GetStringResult(tcl));
    Tcl_CreateObjCommand(tcl, "::unknown", on_unknown_command, script, NULL);
    namd_guard_source(&script->source, tcl, request->step);
    namd_add_vector_commands(tcl);
    MD_TRY(namd_check_script(request->path, err));
    return Tcl_EvalFile(tcl, request->path) == TCL_OK ? MD_OK : namd_script_error(tcl, request->shown, err);
}

static void *run_thread(void *context)
{
    namd_script *script = context;
    wait_for(&script->scripts_turn);
    if (!script->cancelled) {
        uselocale(script->locale);
        /* Tcl looks for its scripts in ../lib from this file's folder, which is where a bundle has them. */
        Dl_info library;
        Tcl_FindExecutable(dladdr((void *)Tcl_Init, &library) ? library.dli_fname : NULL);
        Tcl_SetSystemEncoding(NULL, "utf-8");
        Tcl_Interp *tcl = Tcl_CreateInterp();
        script->status = evaluate(script, tcl, &script->error);
        script->ended = true;
        if (!script->cancelled)
            give_turn(script, tcl);
        Tcl_DeleteInterp(tcl);
        Tcl_FinalizeThread(); /* which flushes its channels */
    }
    return NULL;
}

md_status namd_script_create(namd_script **out, const namd_script_request *request, md_error *err)
{
    namd_script *script = *out = calloc(1, sizeof *script);
    if (!script || !(script->locale = newlocale(LC_ALL_MASK, "C", (locale_t)0)))
        return md_out_of_memory(err);
    script->request = *request;
    sem_init(&script->scripts_turn, 0, 0);
    sem_init(&script->callers_turn, 0, 0);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    const int cause = pthread_create(&script->thread, &attributes, run_thread, script);
    pthread_attr_destroy(&attributes);
    script->has_thread = cause == 0;
    return cause ? md_fail(err, MD_FAILED, "cannot start a thread for Tcl: %s", strerror(cause)) : MD_OK;
}

md_status namd_script_wait(namd_script *script, namd_call **call, md_error *err)
{
    if (!script->call && !script->ended) {
        sem_post(&script->scripts_turn);
        wait_for(&script->callers_turn);
    }
    *call = script->call;
    if (script->status != MD_OK)
        *err = script->error;
    return script->status;
}

void namd_script_answer(namd_script *script)
{
    script->call = NULL;
}

md_status namd_script_lend(namd_script *script, namd_errand *work, void *context, namd_answerer *answer,
                           struct namd_session *session, md_error *err)
{
    namd_call *waiting = script->call;
    errand own = {work, context, err, MD_OK, false};
    md_status refused = MD_OK;
    md_error refusal;
    for (script->errand = &own; !own.done;) {
        sem_post(&script->scripts_turn);
        wait_for(&script->callers_turn);
        if (!own.done && (refused = answer(session, script->call, &refusal)) != MD_OK)
            script->cancelled = true;
    }
    script->errand = NULL;
    script->call = waiting;
    if (refused != MD_OK)
        *err = refusal;
    return refused != MD_OK ? refused : own.status;
}

void namd_script_free(namd_script *script)
{
    if (!script)
        return;
    if (script->has_thread) {
        script->cancelled = true;
        sem_post(&script->scripts_turn);
        pthread_join(script->thread, NULL);
        sem_destroy(&script->scripts_turn);
        sem_destroy(&script->callers_turn);
    }
    if (script->locale)
        freelocale(script->locale);
    free(script);
}
