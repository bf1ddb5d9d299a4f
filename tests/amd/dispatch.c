/* dispatch.c: runs a kernel. As many teams as the GPU holds are resident, and their waves take turns of
 * random length in random order. */
#include "kernel.h"
#include "machine.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { LONGEST_TURN = 2000, MOST_TEAM_WAVES = 32, LONGEST_WITHOUT_STORE = 200000000 };

/* Time passes only when it is looked at, so that a bounded wait ends soon. */
enum { TICKS_PER_LOOK = 2000 };

static team *resident;
static cache *scalars;
static uint64_t counts[KINDS], since_progress;

static const wave *running_wave;
static const instruction *running_instruction;

void fault(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("AMD interpreter: ", stderr);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    if (running_wave && running_instruction)
        fprintf(stderr, "\n  in team %d, wave %td, lanes %#" PRIx64 ", at or after: %s",
                running_wave->team->index, running_wave - running_wave->team->waves,
                mask_read(running_wave, EXEC), running_instruction->text);
    fputc('\n', stderr);
    _exit(99);
}

uint64_t clock_ticks(void)
{
    static uint64_t ticks;
    return ticks += TICKS_PER_LOOK;
}

cache *scalar_cache(void)
{
    return scalars;
}

void note_progress(void)
{
    since_progress = 0;
}

void wave_stop_at(wave *w, int state)
{
    team *t = w->team;
    w->state = state, w->yields = true;
    if (state == WAVE_ENDED)
        t->waves_running--;
    else
        t->waves_at_barrier++;
    if (t->waves_at_barrier < t->waves_running)
        return;
    for (wave *other = t->waves; t->waves_at_barrier; other++)
        if (other->state == WAVE_AT_BARRIER)
            other->state = WAVE_RUNS, t->waves_at_barrier--;
}

static void set_pair(wave *w, int first, uint64_t value)
{
    scalar_write(w, &(operand){.kind = OPERAND_SCALAR, .first = first, .registers = 2}, value);
}

/* The descriptor says which values the kernel expects in its first registers. Those not set here stay junk.
 */
static void pass_arguments(wave *w, const dispatch_packet *packet)
{
    const kernel_descriptor *kernel = packet->kernel;
    int next = kernel->wants_scratch_buffer ? 4 : 0;
    if (kernel->wants_packet)
        set_pair(w, next, (uintptr_t)packet), next += 2;
    next += kernel->wants_queue ? 2 : 0;
    if (kernel->wants_arguments)
        set_pair(w, next, packet->arguments);
    next = kernel->user_registers;
    for (int axis = 0; axis < 3; axis++)
        if (kernel->wants_team_numbers >> axis & 1)
            w->s[next++] = axis ? 0 : w->team->index;
    set_pair(w, SHARED_BASE, (uint64_t)SHARED_APERTURE << 32);
    set_pair(w, PRIVATE_BASE, (uint64_t)PRIVATE_APERTURE << 32);
}

static void *junk(void *old, size_t bytes)
{
    free(old);
    return memset(allocate(bytes), JUNK, bytes);
}

static void start_wave(team *t, int number, const dispatch_packet *packet)
{
    wave *w = &t->waves[number];
    const int lanes = the_chip()->lanes, threads = packet->team_size[0] - number * lanes;
    *w = (wave){.lanes = lanes,
                .pc = (const uint8_t *)packet->kernel + packet->kernel->code_offset,
                .scratch = junk(w->scratch, (size_t)lanes * t->scratch_bytes),
                .cache = is_radeon() ? t->unit_cache[number % 2] : t->cache,
                .team = t};
    memset(w->v, JUNK, sizeof w->v);
    memset(w->s, JUNK, SCC * sizeof *w->s);
    pass_arguments(w, packet);
    set_pair(w, EXEC, UINT64_MAX >> (64 - (threads < lanes ? threads : lanes)));
    for (int lane = 0; lane < lanes; lane++) {
        w->v[0][lane] = number * lanes + lane;
        if (!the_chip()->packed_ids)
            w->v[1][lane] = w->v[2][lane] = 0;
    }
}

static void start_team(team *t, int index, int waves, const dispatch_packet *packet)
{
    t->index = index, t->waves_running = waves;
    t->memory_bytes = packet->team_bytes, t->scratch_bytes = packet->scratch_bytes;
    t->memory = junk(t->memory, t->memory_bytes);
    for (int number = 0; number < waves; number++)
        start_wave(t, number, packet);
}

static void take_turn(wave *w, image *code, int length)
{
    running_wave = w;
    w->yields = false;
    for (; length > 0 && !w->yields; length--) {
        const instruction *in = running_instruction = image_instruction(code, w->pc);
        w->pc += in->bytes;
        counts[in->kind]++, since_progress++;
        in->run(w, in);
    }
    if (since_progress > LONGEST_WITHOUT_STORE)
        fault("the waves seem to wait for each other");
    running_wave = NULL;
}

static void switch_on(void)
{
    resident = allocate(the_chip()->resident * sizeof *resident);
    scalars = cache_new(NULL);
    for (team *t = resident; t < resident + the_chip()->resident; t++) {
        t->waves = allocate(MOST_TEAM_WAVES * sizeof *t->waves);
        t->cache = cache_new(NULL);
        for (int unit = 0; is_radeon() && unit < 2; unit++)
            t->unit_cache[unit] = cache_new(t->cache);
    }
}

/* Between kernels, everything is coherent. */
static void settle_caches(void)
{
    cache_invalidate(scalars);
    for (team *t = resident; t < resident + the_chip()->resident; t++) {
        cache_write_back(t->cache);
        cache_invalidate(t->cache);
        for (int unit = 0; is_radeon() && unit < 2; unit++)
            cache_invalidate(t->unit_cache[unit]);
    }
}

void dispatch(const dispatch_packet *packet)
{
    static unsigned random;
    if (!resident)
        switch_on(), random = the_chip()->seed;
    const int lanes = the_chip()->lanes, waves = (packet->team_size[0] + lanes - 1) / lanes;
    const int teams = (int)(packet->grid_size[0] / packet->team_size[0]);
    const int places = teams < the_chip()->resident ? teams : the_chip()->resident;
    if (packet->kernel->has_32_lanes != is_radeon() || packet->kernel->has_dynamic_stack)
        fault("the kernel has the wrong width of wave, or a stack of unknown size");
    image *code = image_around(packet->kernel);
    for (int started = 0, ended = 0; ended < teams;) {
        team *t = &resident[rand_r(&random) % places];
        if (!t->waves_running && started < teams)
            start_team(t, started++, waves, packet);
        wave *w = &t->waves[rand_r(&random) % waves];
        if (t->waves_running && w->state == WAVE_RUNS) {
            take_turn(w, code, 1 + rand_r(&random) % LONGEST_TURN);
            ended += !t->waves_running;
        }
    }
    settle_caches();
}

__attribute__((destructor)) static void show_counts(void)
{
    static const char *const names[KINDS] = {"scalar", "vector", "team memory", "global memory", "scratch"};
    for (int kind = 0; resident && the_chip()->show_counts && kind < KINDS; kind++)
        fprintf(stderr, "AMD interpreter: %12" PRIu64 " %s instructions\n", counts[kind], names[kind]);
}
