#include "run/replica.h"

#include "model/map.h"
#include "replica/exchange_log.h"
#include "run/dialect.h"
#include "run/watch.h"

#include <omp.h>

enum { COMMON_INTERVAL = 100 }; /* steps between those at which exchanging replicas can be saved or stopped */

md_status md_replica_check(const md_job *job, md_error *err)
{
    const md_exchange_rules *rules = &job->options.exchange;
    if (rules->swaps > 1 && !rules->interval)
        return md_fail(err, MD_BAD_INPUT, "--swaps needs --exchange, as -nex needs -replex");
    if (rules->interval && !job->replica)
        return md_fail(err, MD_BAD_INPUT, "replica exchange needs --multidir, --windows or a groupfile");
    if (rules->interval && (job->replica->ranks->count < 2 || md_job_is_static(job)))
        return md_fail(err, MD_BAD_INPUT, "replica exchange needs two or more replicas, which take steps");
    return MD_OK;
}

/* Replicas that exchange are one run, so they resume from one step. They were saved together, and none went
 * on until all had been, so each is at most one checkpoint ahead. */
md_status md_replica_agree_on_checkpoint(md_job *job, md_error *err)
{
    enum { HAS_ONE = 1, HAS_TWO = 2 };
    md_checkpoints *c = &job->checkpoints;
    if (!job->options.exchange.interval || !job->options.resume)
        return MD_OK;
    md_ranks *ranks = job->replica->ranks;
    const int64_t own = c->resumed ? c->read.state.step : -1;
    const bool has_two = c->previous && md_path_exists(c->previous);
    md_pool pool = {.least = own, .flags = (c->resumed ? HAS_ONE : 0) | (has_two ? HAS_TWO : 0)};
    MD_TRY(md_ranks_pool(ranks, MD_MEET_TO_RESUME, 0, &pool, err));
    const bool cut_off_in_first = c->interrupted && pool.flags == HAS_ONE;
    const md_status status =
        !c->resumed && pool.flags && !cut_off_in_first
            ? md_fail(err, MD_BAD_INPUT, "%s is missing, though other replicas have their checkpoints",
                      c->path ? c->path : "the checkpoint")
            : MD_OK;
    MD_TRY(md_ranks_meet(ranks, MD_MEET_TO_RESUME, 0, status, err));
    c->resumed &= pool.least >= 0;
    return c->resumed && pool.least != own ? md_checkpoints_rewind(job, pool.least, err) : MD_OK;
}

md_status md_replica_join(md_replica *replica, md_job *job, const char *log, md_error *err)
{
    if (!(replica->log_path = md_absolute_path(log))) /* a script may change the folder */
        return md_out_of_memory(err);
    job->replica = replica, job->replica_name = replica->ranks->names[replica->ranks->rank];
    job->warnings = job->warnings ? job->warnings : job->progress.terminal;
    job->options.engine.waiting = md_companion_step_aside;
    job->options.engine.waiting_context = replica->ranks->member;
    job->routes.replica.output = &replica->log;
    md_job_add_stream(job, (md_stream){"replica log", replica->log_path, .output = &replica->log});
    const md_ranks *ranks = replica->ranks;
    const int cores = ranks->process.cores > ranks->neighbours ? ranks->process.cores / ranks->neighbours : 1;
    if (cores < omp_get_max_threads())
        omp_set_num_threads(cores);
    return MD_OK;
}

static md_status count_atoms(md_replica *replica, int64_t own, md_status status, md_error *err)
{
    md_ranks *ranks = replica->ranks;
    if (!(replica->atoms = calloc((size_t)ranks->count, sizeof own)) && status == MD_OK)
        status = md_out_of_memory(err);
    MD_TRY(md_ranks_meet(ranks, MD_MEET_TO_SHARE, 0, status, err));
    md_ranks_gather(ranks, &own, replica->atoms, sizeof own);
    return MD_OK;
}

md_status md_replica_leave(md_replica *replica, md_status status, FILE *messages, md_error *err)
{
    md_ranks *ranks = replica->ranks;
    md_exchange_free(&replica->exchange);
    free(replica->log_path);
    if (!replica->atoms) /* as a script that needs no simulation */
        status = count_atoms(replica, 0, status, err);
    free(replica->atoms);
    for (; replica->starts <= MD_REPLICA_WAITS; replica->starts++)
        status = md_ranks_meet(ranks, MD_MEET_TO_START, 0, status, err);
    const bool alone = ranks->status == MD_OK && !replica->exchange.rules.interval;
    if (messages && alone && status != MD_OK)
        fprintf(messages, "anymd: replica %s: %s\n", ranks->names[ranks->rank], err->message);
    status = md_ranks_meet(ranks, MD_MEET_TO_END, 0, status, err);
    if (messages && !alone && status != MD_OK && ranks->rank == 0)
        fprintf(messages, "anymd: %s\n", err->message);
    return status;
}

uint64_t md_replica_seed(const md_job *job, uint64_t given)
{
    const int rank = job->window.folder ? job->window.state : job->replica ? job->replica->ranks->rank : 0;
    return rank ? md_hash(md_hash(1, given), (uint64_t)rank) >> 1 : given;
}

md_status md_replica_choose_device(md_job *job, md_error *err)
{
    if (!job->replica)
        return MD_OK;
    MD_TRY(count_atoms(job->replica, (int64_t)job->system.atoms.count, MD_OK, err));
    const md_ranks *ranks = job->replica->ranks;
    md_device_request *device = &job->options.engine.device;
    device->turn = ranks->process.node_rank;
    device->sharers =
        (md_sharers){ranks->neighbours, ranks->rank - ranks->first, job->replica->atoms + ranks->first};
    md_job_note(job, "Replica %s is number %d of %d", ranks->names[ranks->rank], ranks->rank, ranks->count);
    return MD_OK;
}

static md_status start_exchange(md_job *job, md_error *err)
{
    md_exchange *exchange = &job->replica->exchange;
    *exchange = (md_exchange){job->replica->ranks,      job->options.exchange, &job->system,
                              &job->protocol,           job->plumed.input,     job->dialect->has_scripts,
                              job->options.engine.note, job->report_exchange,  .context = job};
    /* The protocol is that of the job's start, so the cell must be too: a script may have moved it since. */
    md_state start = job->state;
    start.cell = job->checkpoints.record.first_cell;
    MD_TRY(md_exchange_start(exchange, job->simulation, &start, err));
    const size_t size = (size_t)exchange->ranks->count * sizeof *exchange->tally;
    (void)md_job_peek(job, "exchanges", exchange->tally, size);
    (void)md_job_peek(job, "walkers", exchange->walks, exchange->walks_bytes);
    MD_TRY(md_job_keep(job, "exchanges", exchange->tally, size, err));
    return md_job_keep(job, "walkers", exchange->walks, exchange->walks_bytes, err);
}

md_status md_replica_start(md_job *job, md_error *err)
{
    enum { ALONE = 1, EXCHANGES = 2 };
    md_replica *replica = job->replica;
    const bool exchanges = job->options.exchange.interval;
    if (!replica)
        return MD_OK;
    /* A script is asked once a step, and may remember what it has seen. */
    if (exchanges && job->start.host_forces)
        return md_fail(err, MD_BAD_INPUT, "replica exchange cannot be combined with forces from a script");
    if (exchanges && job->protocol.interactions.boost.form)
        return md_fail(err, MD_BAD_INPUT, "replica exchange cannot be combined with accelerated dynamics");
    md_pool kinds = {.flags = exchanges ? EXCHANGES : ALONE};
    replica->starts++;
    MD_TRY(md_ranks_pool(replica->ranks, MD_MEET_TO_START, 0, &kinds, err));
    if (kinds.flags == (ALONE | EXCHANGES))
        return md_fail(err, MD_BAD_INPUT, "either all replicas must ask for exchange, or none");
    return exchanges ? start_exchange(job, err) : MD_OK;
}

md_status md_replica_wait(md_job *job, md_error *err)
{
    if (!job->replica)
        return MD_OK;
    job->replica->starts++;
    return md_ranks_meet(job->replica->ranks, MD_MEET_TO_START, 0, MD_OK, err);
}

/* A checkpoint that fell due since the last common step is written at this one. */
static bool wants_checkpoint(const md_job *job, int64_t step)
{
    const int64_t interval = job->course.stage.restart_interval,
                  since = step - job->course.stage.restart_offset;
    const int64_t late = interval > 0 && since >= 0 ? since % interval : 0;
    return md_job_wants_checkpoint(job, late < COMMON_INTERVAL ? step - late : step);
}

enum { SAVE = 1, STOP = 2 };

static md_pool wishes_at(const md_job *job, int64_t step)
{
    return (md_pool){.flags = (wants_checkpoint(job, step) ? SAVE : 0) | (md_job_wants_stop(job) ? STOP : 0)};
}

/* All have the same wishes by now. */
static md_status save(md_job *job, int64_t step, md_pool wishes, md_error *err)
{
    md_checkpoints *c = &job->checkpoints;
    md_ranks *ranks = job->replica->ranks;
    job->replica->saved = step;
    if (!wishes.flags)
        return MD_OK;
    const md_status status = wishes.flags & STOP ? md_job_stop(job, err) : md_checkpoints_write(job, err);
    MD_TRY(c->stopped ? MD_OK : status);
    /* One replica's clock reaches its engine's time limit first, and that is no failure for the others. */
    md_pool in_time = {.flags = c->stopped_in_time};
    MD_TRY(md_ranks_pool(ranks, MD_MEET_TO_SAVE, step, &in_time, err));
    c->stopped_in_time = in_time.flags;
    return status;
}

static md_status save_together(void *context, md_simulation *simulation, int64_t step, md_error *err)
{
    md_job *job = context;
    (void)simulation;
    if (step == job->replica->saved)
        return MD_OK;
    md_pool wishes = wishes_at(job, step);
    MD_TRY(md_ranks_pool(job->replica->ranks, MD_MEET_TO_SAVE, step, &wishes, err));
    return save(job, step, wishes, err);
}

/* On a common step, one meeting serves both purposes. */
static md_status attempt(void *context, md_simulation *simulation, int64_t step, md_error *err)
{
    md_job *job = context;
    md_exchange *exchange = &job->replica->exchange;
    const md_stage *stage = &job->course.stage;
    if (!md_exchange_is_due(exchange, simulation, step, stage->first_step + stage->steps))
        return MD_OK;
    const bool common =
        step > exchange->rules.first_step && md_is_due(step - exchange->rules.first_step, COMMON_INTERVAL);
    md_pool wishes = common ? wishes_at(job, step) : (md_pool){0};
    MD_TRY(md_plumed_close_step(job, err));
    MD_TRY(md_exchange_attempt(exchange, simulation, &wishes, err));
    return common ? save(job, step, wishes, err) : MD_OK;
}

int md_replica_observers(md_job *job, bool dynamics, md_observer observers[MD_REPLICA_OBSERVERS])
{
    const md_exchange_rules *rules = &job->options.exchange;
    int count = 0;
    if (!rules->interval)
        return 0;
    job->replica->saved = -1; /* a script may number its steps afresh */
    if (dynamics) {
        observers[count] = md_exchange_schedule(&job->replica->exchange, job->simulation);
        observers[count].call = attempt, observers[count++].context = job;
    }
    observers[count++] =
        (md_observer){COMMON_INTERVAL, rules->first_step, .call = save_together, .context = job};
    return count;
}

md_status md_replica_summarise(md_job *job, md_error *err)
{
    return job->replica && job->replica->exchange.tally
               ? md_exchange_log_summary(&job->replica->exchange, err)
               : MD_OK;
}
