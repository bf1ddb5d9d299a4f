/* staged_regions.h: the staged schedule, in which each piece of a step is a target region of its own. Part of
 * kernels.c.
 *
 * A region runs one phase, and its end is the only barrier across teams. Energies and virials leave through
 * its reduction clause. That clause costs a GPU about 0.1 ms, so steps that measure nothing take a twin
 * without it. */
#ifndef ANYMD_ENGINE_STAGED_REGIONS_H
#define ANYMD_ENGINE_STAGED_REGIONS_H

#define LIST_BUILD_PHASES MD_PHASES(BIN, SEARCH)
#define TRANSFORM_PHASES MD_PHASES(TRANSFORM, RESTORE)
#define BONDED_PHASES (MD_PHASE(BONDED) | MD_PHASE(SPREAD_SITES))
#define INTEGRATION_PHASES                                                                                   \
    (MD_PHASE(RESCALE) | MD_PHASE(STRETCH) | MD_PHASE(CONSTRAIN) | MD_PHASE(ADVANCE) |                       \
     MD_PHASE(PLACE_SITES) | MD_PHASE(REFRESH) | MD_PHASE(COLLECT) | MD_PHASE(STAGGER) | MD_PHASE(EXPORT))
/* All that no other region takes. */
#define OBSERVATION_PHASES                                                                                   \
    (~(LIST_BUILD_PHASES | MD_MESH_PHASES | BONDED_PHASES | MD_PHASE(PAIRS) | MD_TERM_PHASES |               \
       INTEGRATION_PHASES))

MD_INLINE void join_totals(md_totals *into, const md_totals *from)
{
    NO_UNROLL
    for (int s = 0; s < MD_TOTALS; s++)
        sum_combine(&into->at[s], &from->at[s]);
}

#pragma omp declare reduction(fixed_point:md_totals : join_totals(&omp_out, &omp_in))                        \
    initializer(omp_priv = {0})

/* Adds this thread's share of what the teams have tallied. `tallies` may exceed the number of teams. */
MD_INLINE void hand_in_tallies(const md_view *v, team t, int phase, int tallies, md_totals *sums)
{
    const md_sum_span span = md_phase_sums(phase);
    team_barrier();
    FOR_TEAM_ITEMS (t, tallied, tallies)
        FOR_IN_TEAM (s, span.count)
            for (int w = 0; w < MD_SUM_WORDS; w++)
                sums->at[s].at[w] += v->atoms.team_sums[tallied * MD_SUMS + span.first + s].at[w];
}

typedef struct {
    _Alignas(128) char memory[TEAM_BYTES];
    progress own;
} team_state;

#if MD_ON_GPU
TEAM_STORE(team_state, own_team_state)
#endif

/* On a CPU, the threads of one OpenMP team stand for the teams. */
#if MD_PORTABLE
#define REGION_TEAMS (TEAM_THREADS == LANES ? tallies : tallies / TEAMS_PER_UNIT)
#define REGION_THREADS TEAM_THREADS
#define REGION_LIMIT MESH_THREADS /* caps the registers, so that all teams fit at once */
#elif defined(ANYMD_OFFLOAD)
#define REGION_TEAMS tallies
#define REGION_THREADS GPU_TEAM_THREADS
#define REGION_LIMIT GPU_TEAM_THREADS
#else
#define REGION_TEAMS 1
#define REGION_THREADS tallies
#define REGION_LIMIT tallies
#endif

/* What every thread of a region does. */
MD_INLINE void run_team(const md_view *v, const packed_launch *packed, scope held, int tallies,
                        md_totals *sums)
{
#if !MD_PORTABLE && defined(ANYMD_OFFLOAD) != MD_ON_GPU /* this build is for the other kind of device */
    (void)v, (void)packed, (void)held, (void)tallies, (void)sums;
#else
    const md_launch *launch = &packed->launch;
#if MD_ON_GPU
    SHARED team_state *state = own_team_state();
    const team t = {omp_get_team_num(), omp_get_num_teams(), state->memory};
    if (RARELY(omp_get_num_threads() != TEAM_THREADS || t.count != REGION_TEAMS || t.count > MOST_TEAMS)) {
        flag_raise(&v->atoms.control->barrier, MD_FLAG_STALLED);
        return;
    }
#else
    team_state on_stack, *state = &on_stack;
    const team t = {omp_get_thread_num(), omp_get_num_threads(), state->memory};
#endif
    if (thread_in_team() == 0) {
        state->own.slots = v->atoms.control->slots;
        begin_phase(launch, &state->own, launch->start);
    }
    team_barrier();
    run_phase(v, launch, t, &state->own, held);
    if (held.sums)
        hand_in_tallies(v, t, launch->start.phase, tallies, sums);
#endif
}

#if defined(ANYMD_OFFLOAD) || MD_PORTABLE
#define REGION_VIEW (&OWN(view))
#define VIEW_CLAUSE
#else
#define REGION_VIEW view
#define VIEW_CLAUSE map(to : view[:1])
#endif

#if WITH_TARGET
#define TARGET_TEAMS(clauses) OPENMP(target teams clauses)
#else
#define TARGET_TEAMS(clauses) (void)teams, (void)number;
#endif

/* Not a local variable, since Clang's CUDA mode cannot reduce into one. A critical section guards it. */
static md_totals totals;

typedef void region(const md_device *device, const md_view *view, packed_launch packed);

#define REGION_WITH(clause, summing, out, name, phases)                                                      \
    static void OWN(name)(const md_device *device, const md_view *view, packed_launch packed)                \
    {                                                                                                        \
        const int tallies = device->teams, number = device->number;                                          \
        int teams = REGION_TEAMS, threads = REGION_THREADS;                                                  \
        LAUNCH_WORDS(DECLARE_WORD)                                                                           \
        (void)view;                                                                                          \
        TARGET_TEAMS(num_teams(teams) thread_limit(REGION_LIMIT) device(number) VIEW_CLAUSE clause)          \
        OPENMP(parallel num_threads(threads) clause)                                                         \
        {                                                                                                    \
            const packed_launch own = {.word = {LAUNCH_WORDS(LIST_WORD)}};                                   \
            run_team(REGION_VIEW, &own, (scope){phases, .sums = summing}, tallies, out);                     \
        }                                                                                                    \
    }
#define REGION(name, phases) REGION_WITH(, false, NULL, name, phases)
#define SUMMING_REGION(name, phases) REGION_WITH(reduction(fixed_point : totals), true, &totals, name, phases)

#if !MD_PORTABLE || defined(ANYMD_MESH_TEAMS)
REGION(spreading, MD_PHASE(SPREAD))
REGION(transform, TRANSFORM_PHASES)
SUMMING_REGION(measured_transform, TRANSFORM_PHASES)
#endif

#ifndef ANYMD_MESH_TEAMS
REGION(pair_list_build, LIST_BUILD_PHASES)
REGION(nonbonded, MD_PHASE(PAIRS))
SUMMING_REGION(measured_nonbonded, MD_PHASE(PAIRS))
REGION(bonded, BONDED_PHASES)
SUMMING_REGION(measured_bonded, BONDED_PHASES)
SUMMING_REGION(force_terms, MD_TERM_PHASES)
REGION(gathering, MD_PHASE(GATHER))
REGION(integration, INTEGRATION_PHASES)
SUMMING_REGION(observation, OBSERVATION_PHASES)
#endif

static const struct {
    md_phases phases;
    region *plain, *summing;
} regions[] = {
#if !MD_PORTABLE || defined(ANYMD_MESH_TEAMS)
    {MD_PHASE(SPREAD), OWN(spreading), NULL},
    {MD_PHASE(TRANSFORM) | MD_PHASE(RESTORE), OWN(transform), NULL},
    {MD_PHASE(SOLVE), OWN(transform), OWN(measured_transform)},
#endif
#ifndef ANYMD_MESH_TEAMS
    {LIST_BUILD_PHASES, OWN(pair_list_build), NULL},
    {MD_PHASE(PAIRS), OWN(nonbonded), OWN(measured_nonbonded)},
    {BONDED_PHASES, OWN(bonded), OWN(measured_bonded)},
    {MD_TERM_PHASES, NULL, OWN(force_terms)},
    {MD_PHASE(GATHER), OWN(gathering), NULL},
    {INTEGRATION_PHASES, OWN(integration), NULL},
    {OBSERVATION_PHASES, NULL, OWN(observation)},
#endif
};

md_run_phase OWN(run_phase);

bool OWN(run_phase)(const md_device *device, const md_view *view, const md_launch *launch, md_totals *out)
{
    const md_phases phase = md_phase_bit(launch->start.phase);
#ifdef ANYMD_MESH_KERNELS
    extern md_run_phase NAME(ANYMD_MESH_KERNELS, run_phase);
    if (phase & MD_PHASES(SPREAD, RESTORE))
        return NAME(ANYMD_MESH_KERNELS, run_phase)(device, view, launch, out);
#endif
    size_t r = 0;
    while (!(regions[r].phases & phase))
        r++;
    const bool sums =
        !regions[r].plain || (regions[r].summing && md_launch_measures(launch, launch->start.round));
    region *const chosen = sums ? regions[r].summing : regions[r].plain;
#pragma omp critical(constant_view)
    {
#if defined(ANYMD_OFFLOAD) || MD_PORTABLE
        send_view(device, view);
#endif
        totals = (md_totals){0};
        chosen(device, view, (packed_launch){*launch});
        *out = totals;
    }
    return sums;
}

#endif
