#include "dialect/namd/commands.h"

#include "dialect/namd/unused_keywords.h"

#include <math.h>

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
    return namd_run(call->session, steps, repeat || !call->session->has_run, err);
}

static md_status minimize(namd_call *call, md_error *err)
{
    int64_t steps = 0;
    MD_TRY(read_steps(call, call->text, &steps, err));
    return namd_minimise(call->session, steps, err);
}

static md_status reinitvels(namd_call *call, md_error *err)
{
    double temperature;
    MD_TRY(read_amount(call, call->text, "a temperature", &temperature, err));
    bool skip;
    MD_TRY(namd_admit(call->session, NAMD_CHANGES, 0, &skip, err));
    return skip ? MD_OK : namd_reinitialise_velocities(call->session, temperature, err);
}

static md_status rescalevels(namd_call *call, md_error *err)
{
    double factor;
    if (!md_word_real(md_word_of(call->text), &factor))
        return call_fail(call, err, "rescalevels takes a factor, not \"%.80s\"", call->text);
    bool skip;
    MD_TRY(namd_admit(call->session, NAMD_CHANGES, 0, &skip, err));
    return skip ? MD_OK : namd_scale_velocities(call->session, factor, err);
}

static md_status output(namd_call *call, md_error *err)
{
    const char *rest = call->text;
    const md_word first = md_word_next(&rest);
    if (!first.length || md_word_is(first, "withforces") || md_word_is(first, "onlyforces"))
        return call_fail(call, err, "output takes a file prefix; for forces, use --single-point");
    bool skip;
    MD_TRY(namd_admit(call->session, NAMD_LOOKS, 0, &skip, err));
    return skip ? MD_OK : namd_write_output(call->session, call->text, err);
}

static md_status checkpoint(namd_call *call, md_error *err)
{
    bool skip;
    MD_TRY(namd_admit(call->session, NAMD_CHANGES, 0, &skip, err));
    MD_TRY(namd_create_stored_state(call->session, err));
    return skip ? MD_OK : namd_save_checkpoint(call->session, err);
}

static md_status revert(namd_call *call, md_error *err)
{
    if (!call->session->checkpoint.atoms)
        return call_fail(call, err, "revert needs an earlier checkpoint");
    bool skip;
    MD_TRY(namd_admit(call->session, NAMD_CHANGES, 0, &skip, err));
    return skip ? MD_OK : namd_revert(call->session, err);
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
    {"startup", NULL, true},
    {"print", print, false},
    {"isset istrue", ask, false},
    {"numPes numNodes numPhysicalNodes numReplicas myReplica", count_or_rank, false},
    {"exit abort", leave, false},
    {"callback measure move moveallby reinitatoms reloadCharges coorfile cv colvarbias colvarvalue "
     "consForceConfig updateGridScale reloadGridforceGrid checkpointStore checkpointLoad checkpointSwap "
     "checkpointFree replicaSend replicaRecv replicaSendrecv replicaBarrier replicaEval replicaYield python",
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

bool namd_is_command(const char *name)
{
    return find_command(name) < COMMANDS;
}

md_status namd_do_command(namd_call *call, md_error *err)
{
    const int c = find_command(call->name);
    const md_job *job = call->session->job;
    if (commands[c].needs_system)
        MD_TRY(namd_start(call->session, err));
    call->ends_script = job->finished;
    return job->finished || !commands[c].call ? MD_OK : commands[c].call(call, err);
}

void namd_offer_commands(md_spelling *spelling)
{
    for (int c = 0; c < COMMANDS; c++)
        md_spelling_offer(spelling, commands[c].names);
}
