#include "dialect/namd/commands.h"

#include "dialect/namd/unused_keywords.h"
#include "dialect/spelling.h"
#include "run/identity.h"

#include <math.h>
#include <string.h>

#define call_fail(call, err, ...) namd_locate(md_fail(err, MD_BAD_INPUT, __VA_ARGS__), (call)->where, err)

static md_status read_amount(const namd_call *call, const char *text, const char *what, double *value,
                             md_error *err)
{
    if (md_word_real(md_word_of(text), value) && *value >= 0)
        return MD_OK;
    return call_fail(call, err, "%s takes %s, not \"%.80s\"", call->name, what, call->text);
}

static md_status read_steps(const namd_call *call, const char *text, int64_t *steps, md_error *err)
{
    double amount;
    MD_TRY(read_amount(call, text, "a number of steps", &amount, err));
    if (amount != rint(amount) || amount > 1e15)
        return call_fail(call, err, "%s takes a whole number of steps, up to 10^15", call->name);
    *steps = (int64_t)amount;
    return MD_OK;
}

static md_status run(namd_call *call, md_error *err)
{
    const char *rest = call->text;
    const bool repeat = !md_word_is(md_word_next(&rest), "norepeat");
    const int slow = call->session->job->protocol.mesh_interval;
    int64_t steps = 0;
    MD_TRY(read_steps(call, repeat ? call->text : rest, &steps, err));
    if (steps % slow)
        return call_fail(call, err, "run takes a multiple of the %d steps between slow forces", slow);
    return namd_describe_run(call->session, steps, repeat || !call->session->has_run, call->stage, err);
}

static md_status minimize(namd_call *call, md_error *err)
{
    int64_t steps = 0;
    MD_TRY(read_steps(call, call->text, &steps, err));
    return namd_describe_minimisation(call->session, steps, call->stage, err);
}

static md_status change_velocities(namd_session *session, md_velocity_change change, md_error *err)
{
    bool passed;
    MD_TRY(namd_admit(session, NAMD_CHANGES, 0, &passed, err));
    return md_job_change_velocities(session->job, change, err);
}

static md_status reinitvels(namd_call *call, md_error *err)
{
    double temperature;
    MD_TRY(read_amount(call, call->text, "a temperature", &temperature, err));
    return change_velocities(call->session, namd_new_velocities(&call->session->config, temperature), err);
}

static md_status rescalevels(namd_call *call, md_error *err)
{
    double factor;
    if (!md_word_real(md_word_of(call->text), &factor))
        return call_fail(call, err, "rescalevels takes a factor, not \"%.80s\"", call->text);
    return change_velocities(call->session, (md_velocity_change){.scales = true, .factor = factor}, err);
}

static md_status output(namd_call *call, md_error *err)
{
    const char *rest = call->text;
    const md_word first = md_word_next(&rest);
    if (!first.length || md_word_is(first, "withforces") || md_word_is(first, "onlyforces"))
        return call_fail(call, err, "output takes a file prefix; for forces, use --single-point");
    bool passed;
    MD_TRY(namd_admit(call->session, NAMD_LOOKS, 0, &passed, err));
    md_job_identify_output(call->session->job, call->text);
    if (passed)
        return MD_OK;
    MD_TRY(md_job_catch_up(call->session->job, err));
    return namd_write_output(call->session, call->text, err);
}

static md_status checkpoint(namd_call *call, md_error *err)
{
    bool passed;
    MD_TRY(namd_admit(call->session, NAMD_CHANGES, 0, &passed, err));
    MD_TRY(namd_create_stored_state(call->session, err));
    return passed ? MD_OK
                  : md_simulation_get_state(call->session->job->simulation, &call->session->checkpoint, true,
                                            err);
}

static md_status revert(namd_call *call, md_error *err)
{
    if (!call->session->checkpoint.atoms)
        return call_fail(call, err, "revert needs an earlier checkpoint");
    bool passed;
    MD_TRY(namd_admit(call->session, NAMD_CHANGES, 0, &passed, err));
    call->session->checkpoint.step = call->session->step;
    return passed ? MD_OK
                  : md_simulation_set_state(call->session->job->simulation, &call->session->checkpoint, err);
}

static md_status coorfile(namd_call *call, md_error *err)
{
    return namd_locate(namd_do_coorfile(call, err), call->where, err);
}

static md_status cv(namd_call *call, md_error *err)
{
    return namd_locate(namd_cv(call->session, call->text, call->where, &call->result, err), call->where, err);
}

static md_status scale_grid(namd_call *call, md_error *err)
{
    return namd_locate(namd_scale_grid(call->session, call->text, err), call->where, err);
}

static md_status print(namd_call *call, md_error *err)
{
    (void)err;
    fprintf(md_job_log(call->session->job), "TCL: %s\n", call->text);
    return MD_OK;
}

static md_status ask(namd_call *call, md_error *err)
{
    const namd_config *config = &call->session->config;
    const namd_key key = namd_find_key(call->text);
    const bool about_value = md_is_among("istrue", call->name);
    if (key == NAMD_KEY_COUNT && !namd_is_unused(call->text))
        return call_fail(call, err, "%s cannot tell about \"%.80s\"", call->name, call->text);
    bool yes;
    if (key == NAMD_KEY_COUNT)
        yes = about_value ? namd_other_is_on(config, call->text)
                          : namd_config_other(config, call->text) != NULL;
    else
        yes = about_value ? namd_on(config, key) : namd_given(config, key);
    call->result = md_word_of(yes ? "1" : "0");
    return MD_OK;
}

static md_status count_or_rank(namd_call *call, md_error *err)
{
    (void)err;
    call->result = md_word_of(md_is_among("myReplica", call->name) ? "0" : "1");
    return MD_OK;
}

static md_status leave(namd_call *call, md_error *err)
{
    call->ends_script = true;
    if (md_is_among("exit", call->name) && (!*call->text || md_is_among("0", call->text)))
        return MD_OK;
    return namd_locate(md_fail(err, MD_FAILED, "the script stopped: %s %s", call->name, call->text),
                       call->where, err);
}

static md_status refuse(namd_call *call, md_error *err)
{
    return call_fail(call, err, "%s is not supported", call->name);
}

static const struct {
    const char *names;
    md_status (*call)(namd_call *call, md_error *err);
    bool needs_system;
} commands[] = {
    {"run", run, true},
    {"minimize", minimize, true},
    {"reinitvels", reinitvels, true},
    {"rescalevels", rescalevels, true},
    {"output", output, true},
    {"checkpoint", checkpoint, true},
    {"revert", revert, true},
    {"coorfile", coorfile, true},
    {"updateGridScale", scale_grid, true},
    {"startup", NULL, true},
    {"cv", cv, false},
    {"print", print, false},
    {"isset istrue", ask, false},
    {"numPes numNodes numPhysicalNodes numReplicas myReplica", count_or_rank, false},
    {"exit abort", leave, false},
    {"callback measure move moveallby reinitatoms reloadCharges colvarbias colvarvalue "
     "consForceConfig reloadGridforceGrid checkpointStore checkpointLoad checkpointSwap "
     "checkpointFree replicaSend replicaRecv replicaSendrecv replicaBarrier replicaEval replicaYield python "
     "enabletotalforces loadtotalforces",
     refuse, false},
};
enum { COMMANDS = sizeof commands / sizeof *commands };

static int find_command(const char *name)
{
    int c = 0;
    while (c < COMMANDS && !md_is_among(commands[c].names, name))
        c++;
    return c;
}

static md_status unknown_keyword(const namd_call *call, md_error *err)
{
    if (strstr(call->name, "\xC2\xA0") || strstr(call->name, "\xEF\xBB\xBF"))
        return md_fail(
            err, MD_BAD_INPUT,
            "the line holds a no-break space or a byte order mark, which Tcl takes for a letter; retype it");
    md_spelling spelling = {.typed = call->name};
    namd_offer_keywords(&spelling);
    for (int c = 0; c < COMMANDS; c++)
        md_spelling_offer(&spelling, commands[c].names);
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

/* Between runs, the factor takes the place of those for charges and Lennard-Jones too. */
static md_status rescale_solute(const namd_call *call, md_error *err)
{
    namd_config *config = &call->session->config;
    if (!namd_on(config, NAMD_SOLUTE))
        return md_fail(err, MD_BAD_INPUT, "soluteScalingFactor needs soluteScaling on");
    for (namd_key key = NAMD_SOLUTE_FACTOR; key <= NAMD_SOLUTE_LJ; key++)
        MD_TRY(namd_config_set(config, key, call->text, call->where, err));
    return MD_OK;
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
    if (*call->text && key == NAMD_SOLUTE_FACTOR && config->frozen)
        return rescale_solute(call, err);
    if (*call->text)
        return namd_config_set(config, key, call->text, call->where, err);
    call->result = namd_config_show(config, key);
    if (call->result.length && (namd_given(config, key) || config->frozen))
        return MD_OK;
    return md_fail(err, MD_BAD_INPUT, "%s needs a value", call->name);
}

bool namd_knows(const char *name)
{
    return namd_find_key(name) != NAMD_KEY_COUNT || find_command(name) < COMMANDS || namd_is_unused(name);
}

bool namd_needs_system(const namd_call *call)
{
    const int c = find_command(call->name);
    return c < COMMANDS &&
           (commands[c].call == cv ? namd_cv_needs_system(call->text) : commands[c].needs_system);
}

md_status namd_do_call(namd_session *session, namd_call *call, md_stage *stage, md_error *err)
{
    const int c = find_command(call->name);
    call->session = session, call->stage = stage;
    if (c < COMMANDS)
        return commands[c].call ? commands[c].call(call, err) : MD_OK;
    MD_TRY(namd_locate(do_keyword(call, err), call->where, err));
    /* Until the system is built, refusals are gathered. */
    return session->config.frozen ? namd_check_support(&session->config, err) : MD_OK;
}

static md_status answer_within_step(namd_session *session, namd_call *call, md_error *err)
{
    const int c = find_command(call->name);
    const bool sets = c == COMMANDS && *call->text && namd_knows(call->name);
    const bool counts = strncmp(call->text, "getnum", 6) == 0;
    if (sets || (c < COMMANDS && (commands[c].needs_system || (commands[c].call == cv && !counts))))
        return call_fail(call, err, "%s cannot be used while a script computes forces", call->name);
    MD_TRY(namd_do_call(session, call, NULL, err));
    if (call->ends_script)
        return namd_locate(md_fail(err, MD_FAILED, "the script stopped within a step"), call->where, err);
    return MD_OK;
}

md_status namd_send_errand(namd_session *session, namd_errand *work, void *context, md_error *err)
{
    return namd_script_lend(session->script ? session->script : session->ended_script, work, context,
                            answer_within_step, session, err);
}
