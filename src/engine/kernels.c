/* kernels.c: the target regions. ANYMD_KERNELS names this build; ANYMD_DOUBLE, ANYMD_LANES, ANYMD_FFTW and
 * ANYMD_OFFLOAD choose its precision, host wave width, transform and devices. */
#include "engine/kernels.h"

#include "bonded/bonded_kernel.h"
#include "bonded/site_kernel.h"
#include "engine/optional_kernel.h"
#include "integrate/coupling_kernel.h"
#include "integrate/observe_kernel.h"
#include "nonbonded/pair_kernel.h"
#include "pme/spread_kernel.h"

#ifdef ANYMD_FFTW
#include "pme/fftw_kernel.h"
#define USES_FFTW true
#else
#include "pme/dense_kernel.h"
#define USES_FFTW false
#endif

/* Regions are told apart by the name of the function around them. */
#define JOIN(a, b) a##_##b
#define NAME(a, b) JOIN(a, b)
#define OWN(name) NAME(ANYMD_KERNELS, name)

MD_INLINE tally tally_start(md_sum *sums, int count, const md_job *job)
{
    NO_UNROLL
    for (int s = 0; s < count; s++)
        sums[s] = (md_sum){{0}};
    return (tally){sums, job->sum_scale, MD_W_TOO_LARGE};
}

/* What a team knows about the job's progress. It stays in team memory, where it ties up no registers. */
typedef struct {
    md_cursor at;
    uint32_t goal; /* of the main barrier */
    int64_t began;
    dealer deal;
    int32_t mesh_seen;
} progress;

/* Overlapped, a few teams transform the mesh while the rest are at work on bonds and pairs; they then join
 * in. */
MD_INLINE void mesh_parts(const md_view *v, team t, uint32_t parts, bool overlap, bool measure, tally sums)
{
    GLOBAL md_control *control = v->atoms.control;
    const team few = {t.index, overlap ? v->mesh.transform_teams : t.count, t.memory};
    if (parts & MD_PHASE(SPREAD))
        spread_charges(&v->atoms, &v->list, &v->mesh, t);
    if (overlap)
        team_arrive(&control->spread_done, t.index < few.count ? t.count : 0, &control->barrier);
    NO_UNROLL
    for (int stage = MESH_TRANSFORM; t.index < few.count && stage <= MESH_RESTORE; stage++) {
        if (parts & MD_PHASE(TRANSFORM) << stage)
            transform_mesh(&v->mesh, few, (mesh_stage)stage, measure, sums);
        if (overlap)
            team_arrive(&control->transform_round, stage < MESH_RESTORE ? (stage + 1) * few.count : 0,
                        &control->barrier);
    }
}

/* Gathering comes last in the same queue as the pairs, so that it fills the gaps that they leave. */
MD_INLINE void force_parts(const md_view *v, const md_job *job, team t, md_cursor at, SHARED progress *own,
                           tally sums)
{
    GLOBAL md_control *control = v->atoms.control;
    const md_weights weights = md_job_weights(job, at.round);
    const bool whole = MD_ON_GPU && at.phase == MD_PHASE_FORCES,
               measure = job->measure && at.round + 1 == job->rounds;
    const uint32_t parts = whole ? md_job_phases(job, at.round) : 1U << at.phase;
    const bool overlap = whole && parts & MD_PHASE(SPREAD);
    if (parts & MD_PHASES(SPREAD, RESTORE))
        mesh_parts(v, t, parts, overlap, measure, sums);
    if (!(parts & MD_PHASES(BONDED, GATHER)))
        return;
    const int busy = overlap && v->mesh.transform_teams < t.count ? v->mesh.transform_teams : 0;
    const int slots = control->slots, clusters = parts & MD_PHASE(PAIRS) ? slots / MD_CLUSTER : 0;
    const int gathers = parts & MD_PHASE(GATHER) ? md_divide_up(slots, GATHER_SLOTS) : 0;
    SHARED dealer *deal = &own->deal;
    own->mesh_seen = 0;
    dealer_start(deal, t, clusters ? clusters : gathers, busy,
                 at.phase == MD_PHASE_GATHER ? control->gather_queues : control->pair_queues);
    if (parts & MD_PHASE(BONDED) && t.index >= busy)
        bias_parts(v, job, t, (team){t.index - busy, t.count - busy, t.memory}, at.round, sums);
    if (parts & MD_PHASE(BONDED) && t.index >= busy)
        bonded_forces(&v->atoms, &v->bonded, &v->pairs, t, (team){t.index - busy, t.count - busy, t.memory},
                      weights, job->term_kinds, measure, sums);
    if (!clusters && !gathers)
        return;
    int item = clusters ? pair_forces(&v->atoms, &v->list, &v->pairs, t, deal, weights, measure, sums)
                        : dealer_share(dealer_draw(deal));
    if (overlap && item < clusters + gathers)
        wave_wait(&control->transform_round, 3 * v->mesh.transform_teams, &control->barrier, &own->mesh_seen);
    while (item < clusters + gathers) {
        const int drawn = dealer_draw(deal);
        gather_forces(&v->atoms, &v->mesh, t, (item - clusters) * GATHER_SLOTS, slots, weights.mesh);
        item = dealer_share(drawn);
    }
}

MD_INLINE void reset_force_counters(GLOBAL md_control *control, team t)
{
    queues_reset(t, control->pair_queues);
    queues_reset(t, control->gather_queues);
    if (first_thread(t))
        control->spread_done.word = control->transform_round.word = 0;
}

MD_INLINE void run_phase(const md_view *v, const md_job *job, team t, SHARED progress *own)
{
    const md_cursor at = own->at;
    const md_atom_view *atoms = &v->atoms;
    GLOBAL md_control *control = atoms->control;
    const bool last = job->measure && at.round + 1 == job->rounds;
    const bool sums_forces =
        last && (1U << at.phase) & (MD_PHASE(FORCES) | MD_PHASE(SOLVE) | MD_PHASES(BONDED, PAIRS) |
                                    MD_BORN_PHASES | MD_PHASE(SPREAD_SITES));
    const int count = sums_forces                    ? MD_FORCE_SUMS
                      : at.phase == MD_PHASE_OBSERVE ? MD_MOTION_SUMS
                      : at.phase == MD_PHASE_KINETIC ? v->motion.coupling_sums
                                                     : 0;
    md_sum mine[(int)MD_MOTION_SUMS > (int)MD_FORCE_SUMS ? MD_MOTION_SUMS : MD_FORCE_SUMS];
    const tally sums = tally_start(mine, count, job);
    if (at.phase == MD_PHASE_ADVANCE || at.phase == MD_PHASE_REFRESH)
        reset_force_counters(control, t);
    switch ((md_phase)at.phase) {
    case MD_PHASE_RESCALE:
        rescale_velocities(atoms, &v->motion, t, job->velocity_scale, job->velocity_drift);
        break;
    case MD_PHASE_CONSTRAIN:
        constrain_positions(atoms, t);
        break;
    case MD_PHASE_ADVANCE:
        advance_groups(atoms, &v->motion, t, job->step + at.round);
        break;
    case MD_PHASE_PLACE_SITES:
        place_sites(atoms, &v->bonded, t);
        break;
    case MD_PHASE_REFRESH:
        refresh_atoms(atoms, t);
        break;
    case MD_PHASE_BIN:
        sort_bin(atoms, &v->list, t);
        break;
    case MD_PHASE_SCAN:
        sort_scan(atoms, &v->list, t);
        break;
    case MD_PHASE_RANK:
        sort_rank(atoms, &v->list, t);
        break;
    case MD_PHASE_PACK:
        queues_reset(t, control->search_queues);
        sort_pack(atoms, &v->list, t);
        break;
    case MD_PHASE_SEARCH:
        dealer_start(&own->deal, t, control->slots / MD_CLUSTER, 0, control->search_queues);
        search_pairs(atoms, &v->list, t, &own->deal);
        break;
    case MD_PHASE_COLLECT:
        collect_forces(atoms, t);
        break;
    case MD_PHASE_SPREAD_SITES:
        spread_site_forces(atoms, &v->bonded, t, last, sums);
        break;
    case MD_PHASE_STAGGER:
        stagger_velocities(atoms, &v->motion, t);
        break;
    case MD_PHASE_OBSERVE:
        observe_groups(atoms, &v->motion, t, job->leverage, job->trial_step, sums);
        break;
    case MD_PHASE_KINETIC:
        sum_kinetic(atoms, t, sums);
        break;
    case MD_PHASE_EXPORT:
        export_forces(atoms, t);
        break;
    default:
        force_parts(v, job, t, at, own, sums);
    }
    if (RARELY(v->solvent.form != MD_SOLVENT_NONE))
        solvent_parts(v, job, t, at, sums);
    GLOBAL md_sum *total = sums_forces                    ? control->force_sums
                           : at.phase == MD_PHASE_OBSERVE ? control->motion_sums
                                                          : control->coupling_sums;
    NO_UNROLL
    for (int s = 0; s < count; s++)
        sums_reduce(&mine[s], &total[s]);
}

/* One thread waits for the other teams and sets what comes next. A flag may change again in the next phase
 * before a slow team reads it, so md_job_next acts on each only after the last of the phases that raise it.
 */
MD_INLINE void finish_phase(GLOBAL md_control *control, const md_job *job, team t, SHARED progress *own)
{
    const md_cursor done = own->at;
    md_cursor next = {MD_PHASE_END, done.round};
    if (!job->one_phase) {
        thread_arrive(&control->barrier);
        const uint32_t goal = own->goal += t.count;
        next = md_job_next(job, done, 0);
        const unsigned flags = thread_wait(&control->barrier, goal, &control->barrier, false);
        if (flags)
            next = md_job_next(job, done, flags);
    }
    own->at = next;
    if (t.index == 0) {
        const int64_t now = clock_nanoseconds();
        DEVICE_ADD(&control->nanoseconds[done.phase], job->one_phase ? 0 : now - own->began);
        own->began = now;
        if (next.phase == MD_PHASE_END)
            control->last = done;
    }
}

MD_INLINE void run_job(const md_view *view, const md_job *job, team whole)
{
    TEAM_VARIABLE progress own;
    if (thread_in_team() == 0) {
        GLOBAL md_control *control = view->atoms.control;
        own.goal = job->arrivals + whole.count;
        const bool stalled = !job->one_phase && thread_gather(&control->barrier, own.goal) & MD_FLAG_STALLED;
        own.at = stalled ? (md_cursor){MD_PHASE_END, 0} : job->start;
        own.began = clock_nanoseconds();
        if (stalled)
            control->last.phase = -1;
    }
    for (team_barrier(); own.at.phase != MD_PHASE_END; team_barrier()) {
        const md_view *v = constants_afresh(view);
        run_phase(v, job, team_afresh(whole), &own);
        team_barrier();
        if (thread_in_team() == 0)
            finish_phase(v->atoms.control, job, team_afresh(whole), &own);
    }
}

/* The host, and offload devices that are CPUs: each thread is a team. */
static void OWN(on_cpu)(const md_device *device, const md_view *view, const md_job *job)
{
    const int threads = device->teams;
#pragma omp target teams num_teams(1) thread_limit(threads) device(device->number)                           \
    map(to : view[ : 1], job[ : 1])
#pragma omp parallel num_threads(threads)
    {
#if MD_ON_GPU || (defined(ANYMD_OFFLOAD) && !defined(ANYMD_TEST_DEVICES))
        (void)view, (void)job;
#else
        _Alignas(128) char memory[TEAM_BYTES];
        run_job(view, job, (team){omp_get_thread_num(), omp_get_num_threads(), memory});
#endif
    }
}

#ifdef ANYMD_OFFLOAD
#pragma omp begin declare target
md_view OWN(view) __attribute__((loader_uninitialized));
#pragma omp allocate(OWN(view)) allocator(omp_const_mem_alloc)
#pragma omp end declare target

/* A job travels as scalars, which become the kernel's own arguments; a struct would cost a transfer. */
#define JOB_WORDS(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13)
#define DECLARE_WORD(n) const uint64_t word##n = packed.word[n];
#define STORE_WORD(n) shared.word[n] = word##n;
#define USE_WORD(n) (void)word##n;

typedef union {
    md_job job;
    uint64_t word[14];
} packed_job;

_Static_assert(sizeof(md_job) <= sizeof(uint64_t[14]), "JOB_WORDS lists every word");

#if MD_ON_GPU
#pragma omp begin declare target
TEAM_VARIABLE packed_job shared;

/* Left for the linker to inline: until then, the OpenMP runtime's entry code calls it from several places. */
static void run_shared_job(void)
{
    TEAM_VARIABLE __attribute__((aligned(128))) char memory[TEAM_BYTES];
    team_barrier();
    run_job(PASSABLE(md_view, &OWN(view)), PASSABLE(md_job, (const md_job *)&shared.job),
            (team){omp_get_team_num(), omp_get_num_teams(), memory});
}
#pragma omp end declare target
#endif

static void OWN(on_gpu)(const md_device *device, const md_view *view, uint64_t stamp, packed_job packed)
{
    static uint64_t resident;
#pragma omp critical(constant_view)
    {
        if (resident != stamp) {
            OWN(view) = *view;
#pragma omp target update to(OWN(view)) device(device -> number)
            resident = stamp;
        }
        const int teams = device->teams;
        JOB_WORDS(DECLARE_WORD)
#pragma omp target teams num_teams(teams) thread_limit(GPU_TEAM_THREADS) device(device -> number)
#pragma omp parallel
        {
#if MD_ON_GPU
            if (thread_in_team() == 0) {
                JOB_WORDS(STORE_WORD)
            }
            run_shared_job();
#else
            JOB_WORDS(USE_WORD)
#endif
        }
    }
}
#endif

static void OWN(run)(const md_device *device, const md_view *view, uint64_t stamp, const md_job *job)
{
    (void)stamp;
#ifdef ANYMD_OFFLOAD
    if (device->gpu) {
        OWN(on_gpu)(device, view, stamp, (packed_job){*job});
        return;
    }
#endif
    OWN(on_cpu)(device, view, job);
}

static md_shape OWN(shape)(const md_device *device)
{
    md_shape shape = {0};
    (void)device;
#pragma omp target device(device->number) map(from : shape)
    shape = (md_shape){LANES, TEAM_THREADS, TEAM_BYTES, MD_ON_GPU, USES_FFTW};
    return shape;
}

extern const md_kernels ANYMD_KERNELS;
const md_kernels ANYMD_KERNELS = {OWN(shape), OWN(run)};
