#include "run/replica.h"

#include "model/map.h"
#include "run/watch.h"

#include <omp.h>

enum { COMMON_INTERVAL = 100 }; /* steps between those at which exchanging replicas can be saved or stopped */

/* Replicas that exchange are one run, so they resume from one step. They were saved together, and none went
 * on until all had been, so each is at most one checkpoint ahead. */
md_status md_replica_agree_on_checkpoint(md_job *job, md_error *err)
{
    enum { HAS_ONE = 1, HAS_TWO = 2 };
    md_checkpoints *c = &job->checkpoints;
    if (!job->options.exchange || !job->options.resume)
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
    if (job->options.exchange && (replica->ranks->count < 2 || md_job_is_static(job)))
        return md_fail(err, MD_BAD_INPUT, "--exchange needs two or more replicas, which take steps");
    if (!(replica->log_path = md_absolute_path(log))) /* a script may change the folder */
        return md_out_of_memory(err);
    job->replica = replica;
    job->warnings = job->warnings ? job->warnings : job->progress.terminal;
    /* The first replica's progress stands for that of all. */
    job->progress.terminal = replica->ranks->rank ? NULL : job->progress.terminal;
    job->options.engine.waiting = md_companion_step_aside;
    job->options.engine.waiting_context = replica->ranks->member;
    job->routes.replica.output = &replica->log;
    md_job_add_stream(job, (md_stream){"replica log", replica->log_path, .output = &replica->log});
    const md_ranks *ranks = replica->ranks;
    const int cores = ranks->process.cores > ranks->neighbours ? ranks->process.cores / ranks->neighbours : 1;
    if (cores < omp_get_max_threads())
        omp_set_num_threads(cores);
    replica->exchange =
        (md_exchange){replica->ranks, job->options.exchange, &job->system, .protocol = &job->protocol};
    return MD_OK;
}

md_status md_replica_leave(md_replica *replica, md_status status, FILE *messages, md_error *err)
{
    md_ranks *ranks = replica->ranks;
    md_exchange_free(&replica->exchange);
    free(replica->log_path);
    if (!replica->started) /* as a script that needs no simulation */
        status = md_ranks_meet(ranks, MD_MEET_TO_START, 0, status, err);
    const bool alone = ranks->status == MD_OK && !replica->exchange.interval;
    if (alone && status != MD_OK)
        fprintf(messages, "anymd: replica %s: %s\n", ranks->names[ranks->rank], err->message);
    status = md_ranks_meet(ranks, MD_MEET_TO_END, 0, status, err);
    if (!alone && status != MD_OK && ranks->rank == 0)
        fprintf(messages, "anymd: %s\n", err->message);
    return status;
}

uint64_t md_replica_seed(const md_job *job, uint64_t given)
{
    const int rank = job->window.folder ? job->window.state : job->replica ? job->replica->ranks->rank : 0;
    return rank ? md_hash(md_hash(1, given), (uint64_t)rank) >> 1 : given;
}

void md_replica_choose_device(md_job *job)
{
    if (!job->replica)
        return;
    const md_ranks *ranks = job->replica->ranks;
    md_device_request *device = &job->options.engine.device;
    device->turn = ranks->process.node_rank;
    md_job_note(job, "Replica %s is number %d of %d", ranks->names[ranks->rank], ranks->rank, ranks->count);
}

md_status md_replica_start(md_job *job, md_error *err)
{
    md_replica *replica = job->replica;
    if (!replica)
        return MD_OK;
    /* Their energy in a partner's state is not known. */
    if (replica->exchange.interval && (job->plumed.input || job->start.host_forces))
        return md_fail(err, MD_BAD_INPUT,
                       "replica exchange cannot be combined with PLUMED or forces from a script");
    if (replica->exchange.interval && job->protocol.interactions.boost.form)
        return md_fail(err, MD_BAD_INPUT, "replica exchange cannot be combined with accelerated dynamics");
    if (job->window.folder && job->plumed.input)
        return md_fail(err, MD_BAD_INPUT, "windows would share PLUMED's output files; use --multidir");
    replica->started = true;
    MD_TRY(md_ranks_meet(replica->ranks, MD_MEET_TO_START, 0, MD_OK, err));
    if (!replica->exchange.interval)
        return MD_OK;
    /* The protocol is that of the job's start, so the cell must be too: a script may have moved it since. */
    md_state start = job->state;
    start.cell = job->checkpoints.record.first_cell;
    replica->exchange.note = job->options.engine.note, replica->exchange.note_context = job;
    MD_TRY(md_exchange_start(&replica->exchange, &start, err));
    const size_t size = (size_t)replica->ranks->count * sizeof *replica->exchange.tally;
    (void)md_job_peek(job, "exchanges", replica->exchange.tally, size);
    return md_job_keep(job, "exchanges", replica->exchange.tally, size, err);
}

static md_status exchange(void *context, md_simulation *simulation, int64_t step, md_error *err)
{
    (void)step;
    return md_exchange_attempt(context, simulation, err);
}

/* A checkpoint that fell due since the last common step is written at this one. */
static bool wants_checkpoint(const md_job *job, int64_t step)
{
    const int64_t interval = job->course.stage.restart_interval,
                  since = step - job->course.stage.restart_offset;
    const int64_t late = interval > 0 && since >= 0 ? since % interval : 0;
    return md_job_wants_checkpoint(job, late < COMMON_INTERVAL ? step - late : step);
}

static md_status save_together(void *context, md_simulation *simulation, int64_t step, md_error *err)
{
    enum { SAVE = 1, STOP = 2 };
    md_job *job = context;
    md_checkpoints *c = &job->checkpoints;
    md_ranks *ranks = job->replica->ranks;
    (void)simulation;
    md_pool wishes = {.flags =
                          (wants_checkpoint(job, step) ? SAVE : 0) | (md_job_wants_stop(job) ? STOP : 0)};
    MD_TRY(md_ranks_pool(ranks, MD_MEET_TO_SAVE, step, &wishes, err));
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

int md_replica_observers(md_job *job, bool dynamics, md_observer observers[MD_REPLICA_OBSERVERS])
{
    md_replica *replica = job->replica;
    int count = 0;
    if (replica && replica->exchange.interval && dynamics) {
        observers[count] = md_exchange_schedule(&replica->exchange, job->simulation);
        observers[count].call = exchange, observers[count++].context = &replica->exchange;
    }
    if (replica && replica->exchange.interval)
        observers[count++] = (md_observer){COMMON_INTERVAL, .call = save_together, .context = job};
    return count;
}

md_status md_replica_summarise(md_job *job, md_error *err)
{
    return job->replica && job->replica->exchange.tally ? md_exchange_summarise(&job->replica->exchange, err)
                                                        : MD_OK;
}
