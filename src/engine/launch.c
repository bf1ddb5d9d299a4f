/* launch.c: chooses a build of the kernels, and runs launches on it under any schedule. */
#include "engine/internal.h"

#include "offload/share.h"

#include <omp.h>
#include <string.h>

/* The build lists its kernels as X(name, double, offload, vectors, lanes, plain), the most wanted first. */
#define X(name, in_double, offload, vectors, lanes, plain) extern const md_kernels name;
#include "kernel_builds.inc"
#undef X

static const struct {
    const md_kernels *kernels;
    bool in_double;
    int offload; /* 0 for the host, 1 for a GPU, 2 for a CPU offload device */
    md_vectors vectors;
    int lanes;
    bool plain; /* see offload/features.h; it comes just before the full build for the same device */
} builds[] = {
#define X(name, in_double, offload, vectors, lanes, plain)                                                   \
    {&(name), in_double, offload, vectors, lanes, plain},
#include "kernel_builds.inc"
#undef X
};

#define X(name, in_double, on_gpu) extern const md_kernels name;
#include "portable_builds.inc"
#undef X

/* NULL if this program has none. */
static const md_kernels *portable_kernels(const md_device *device, bool in_double)
{
    (void)device, (void)in_double;
#define X(name, is_double, on_gpu)                                                                           \
    if ((is_double) == in_double && ((on_gpu) ? device->gpu : device->host))                                 \
        return &(name);
#include "portable_builds.inc"
#undef X
    return NULL;
}

static int offload_kind(const md_device *device)
{
    return device->host ? 0 : device->gpu ? 1 : 2;
}

bool md_has_back_end(const md_device *device, bool portable)
{
    for (size_t b = 0; !portable && b < sizeof builds / sizeof *builds; b++)
        if (builds[b].offload == offload_kind(device))
            return true;
    return portable && portable_kernels(device, false);
}

/* A launch with no phases only waits for all its teams to be running. */
static bool teams_run_together(md_simulation *sim, const md_kernels *kernels)
{
    md_view view = {.atoms.control = md_memory_new(&sim->memory, 1, sizeof(md_control))};
    uint64_t flags = 0;
    if (!view.atoms.control)
        return true;
    kernels->run(&sim->memory.device, &view, &(md_launch){.rounds = 1, .start = {MD_PHASE_END, 0}});
    md_memory_read(&sim->memory, &flags, &view.atoms.control->barrier.word, sizeof flags);
    md_memory_release(&sim->memory, view.atoms.control);
    return !(flags & MD_FLAG_STALLED);
}

/* A GPU may keep some of its units back. The plans depend on the number of teams, so it is settled first, and
 * for every schedule alike. If not even half of them fit, the first launch turns to the staged schedule. */
static void fit_teams(md_simulation *sim)
{
    static const int eighths[] = {8, 7, 6, 4};
    int *teams = &sim->memory.device.teams;
    const int all = *teams;
    for (size_t i = 0; i < sizeof eighths / sizeof *eighths; i++) {
        *teams = md_max(all * eighths[i] / 8, 1);
        if (teams_run_together(sim, sim->kernels)) {
            if (*teams < all)
                md_engine_note(sim, "The GPU cannot hold all %d teams at once; going on with %d", all,
                               *teams);
            return;
        }
    }
    *teams = all;
}

static void take_share(md_simulation *sim)
{
    const md_device_request *request = &sim->options.device;
    md_device *device = &sim->memory.device;
    const int all = device->teams;
    md_device_share(device, &request->sharers);
    if (request->units)
        device->teams = md_min(device->teams, request->units);
    if (device->teams < all)
        md_engine_note(sim, "Using %d of the GPU's %d units", device->teams, all);
    /* Its copies are loaded now, while the other jobs leave the runtime alone. */
    if (device->copy && sim->plain_kernels)
        (void)teams_run_together(sim, sim->plain_kernels);
}

md_status md_engine_open_device(md_simulation *sim, md_error *err)
{
    md_device *device = &sim->memory.device;
    const int lanes = sim->options.device.lanes;
    MD_TRY(md_device_open(device, &sim->options.device, err));
    const int offload = offload_kind(device);
    for (size_t b = 0; b < sizeof builds / sizeof *builds && !sim->kernels; b++)
        if (builds[b].in_double == sim->options.double_precision && builds[b].offload == offload &&
            builds[b].vectors <= device->vectors && (!lanes || !device->host || builds[b].lanes == lanes))
            *(builds[b].plain ? &sim->plain_kernels : &sim->kernels) = builds[b].kernels;
    /* A compiler that has no tuned kernels for a GPU brings only the portable ones. */
    if (sim->options.device.portable || (!sim->kernels && device->gpu)) {
        sim->plain_kernels = NULL;
        sim->kernels = portable_kernels(device, sim->options.double_precision);
        if (!sim->kernels)
            return md_fail(
                err, MD_BAD_INPUT,
                "this build has no portable kernels in this precision for %s; see docs/portable.md",
                device->name);
    }
    if (!sim->kernels)
        return md_fail(err, MD_BAD_INPUT, "this build has no kernels of %d lanes for %s", lanes,
                       device->name);
    sim->memory.shape = sim->kernels->shape(device);
    sim->memory.real_size = sim->options.double_precision ? sizeof(double) : sizeof(float);
    if (device->passed_over[0])
        md_engine_note(sim, MD_WARNING "Running on the host: %s", device->passed_over);
    device->teams *= sim->memory.shape.teams_per_unit;
    md_engine_note(sim, "Device: %s; %s precision%s", device->name,
                   sim->options.double_precision ? "double" : "mixed",
                   sim->kernels->run ? "" : "; portable kernels");
    if (device->gpu && sim->kernels->run) {
        take_share(sim);
        fit_teams(sim);
    }
    return MD_OK;
}

md_launch md_bare_launch(const md_simulation *sim, md_phases phases)
{
    return (md_launch){.phases = phases,
                       .pair_phases = MD_PAIR_PHASES & ~sim->acting.fast_phases,
                       .acting_terms = sim->acting.terms,
                       .wanted_terms = UINT16_MAX,
                       .bonded_kinds = UINT16_MAX,
                       .with_pairs = true,
                       .rounds = 1,
                       .step = sim->step,
                       .cycle = (int32_t)((sim->step - sim->cycle_origin) % sim->protocol.mesh_interval),
                       .pair_interval = sim->protocol.pair_interval,
                       .mesh_interval = sim->protocol.mesh_interval,
                       .sum_scale = 0x1p30};
}

md_launch md_force_launch(const md_simulation *sim, md_phases phases, md_weights weights)
{
    phases |= MD_PHASES(BIN, SEARCH) | sim->acting.phases;
    phases |= phases & MD_PHASE(TERMS_PAIRS) ? 0 : MD_PHASE(PAIRS);
    phases |= sim->view.bonded.blocks ? MD_PHASE(BONDED) : 0;
    /* ADVANCE raises the flags that md_launch_next reads after it, so it must never follow itself. Without
     * bonds, that would happen on steps at which the pairs rest. */
    phases |= sim->protocol.pair_interval > 1 ? MD_PHASE(BONDED) : 0;
    phases |= sim->has_mesh || sim->view.dispersion.layers ? MD_MESH_PHASES : 0;
    phases |= sim->view.bonded.sites ? MD_PHASE(SPREAD_SITES) : 0;
    phases |= sim->view.bonded.sites && phases & MD_PHASE(ADVANCE) ? MD_PHASE(PLACE_SITES) : 0;
    phases |= !sim->memory.shape.gpu && sim->memory.device.teams > 1 ? MD_PHASE(COLLECT) : 0;
    phases |= sim->view.boost.sums && !sim->minimising ? MD_PHASE(BOOST) : 0;
    md_launch launch = md_bare_launch(sim, phases);
    launch.last_weights = weights;
    launch.rebuild = !md_holds(sim->valid, MD_HAS_LIST);
    return launch;
}

void md_engine_write_control(md_simulation *sim)
{
    md_memory_write(&sim->memory, sim->view.atoms.control, &sim->control, offsetof(md_control, spread_done));
}

void md_engine_reset_forces(md_simulation *sim)
{
    if (sim->control.wide_used)
        md_memory_clear(&sim->memory, sim->view.atoms.wide_force,
                        sizeof(int64_t[3]) * sim->view.atoms.slot_capacity);
    sim->control.barrier.word = 0;
    sim->control.wide_used = sim->control.capped = sim->control.objector = sim->control.culprit =
        sim->control.reach = 0;
    md_engine_write_control(sim);
    md_invalidate(&sim->valid, MD_CHANGED_SORT);
}

/* This never depends on the launch, so measuring a step cannot change how its forces are rounded. */
static bool is_plain(const md_simulation *sim)
{
    const md_pair_view *pairs = &sim->view.pairs;
    return pairs->coulomb.fast && pairs->lj.form != MD_LJ_SWITCH_R && !pairs->c4 && !pairs->dispersion.c6 &&
           !pairs->coulomb.frozen.degree && sim->protocol.mesh_interval == 1 && !sim->acting.terms &&
           !sim->view.bonded.needs_full_kernels && !sim->view.atoms.networks.batches &&
           !sim->view.motion.sums_kinetic && !sim->minimising && !sim->atoms.groups.any_frozen_axes &&
           !sim->view.boost.sums;
}

static bool is_staged(const md_simulation *sim)
{
    return sim->options.schedule == MD_SCHEDULE_STAGED || !sim->kernels->run;
}

/* Nothing that the host acts on can come from the forces, so it need not look until they are done. */
static bool can_go_on_unseen(const md_launch *launch)
{
    return launch->one_phase &&
           md_phase_bit(launch->start.phase) & (MD_PHASES(BIN, PACK) | MD_PHASES(SPREAD, GATHER)) &&
           md_launch_next(launch, launch->start, 0).phase != MD_PHASE_END;
}

static md_status run_region(md_simulation *sim, md_launch *launch, md_error *err)
{
    const md_kernels *kernels =
        sim->plain_kernels && is_plain(sim) && !launch->acting_terms ? sim->plain_kernels : sim->kernels;
    MD_TRY(md_memory_status(&sim->memory, err));
    launch->one_phase = is_staged(sim);
    launch->arrivals = (uint32_t)(sim->control.barrier.word >> 32);
    const double began = omp_get_wtime();
    const md_status answered = md_host_forces_run(sim, kernels, launch, err);
    if (launch->one_phase && sim->view.atoms.networks.batches &&
        md_launch_moves_networks(launch, launch->start.phase)) {
        launch->second_half = true;
        md_engine_run_region(sim, kernels, launch);
        launch->second_half = false;
    }
    if (launch->one_phase)
        sim->staged_seconds[launch->start.phase] += omp_get_wtime() - began;
    if (answered != MD_OK || !can_go_on_unseen(launch))
        md_memory_read(&sim->memory, &sim->control, sim->view.atoms.control,
                       offsetof(md_control, spread_done));
    if (launch->one_phase)
        sim->control.last = launch->start;
    if (answered == MD_OK)
        return md_memory_status(&sim->memory, err);
    md_engine_reset_forces(sim);
    return answered;
}

/* Acts on the flags that a region left, and sets where the launch goes on. */
static md_status follow_up(md_simulation *sim, md_launch *launch, md_error *err)
{
    md_control *control = &sim->control;
    const unsigned flags = (unsigned)control->barrier.word;
    if (flags & MD_FLAG_STALLED && launch->one_phase)
        return md_fail(err, MD_FAILED,
                       "OpenMP gave a kernel fewer teams or threads than it needs; unset any limit on them");
    if (flags & MD_FLAG_STALLED && control->last.phase >= 0)
        return md_fail(err, MD_FAILED, "the GPU stopped making progress; try again with the staged schedule");
    if (flags & MD_FLAG_BLOWN_UP && !(flags & MD_FLAG_STALLED))
        return md_engine_report_blow_up(sim, launch, err);
    if (flags & MD_FLAG_STALLED) {
        md_engine_note(sim, "The GPU cannot hold all teams at once; going on with the staged schedule");
        sim->options.schedule = MD_SCHEDULE_STAGED;
        launch->overlap = false;
        control->barrier.word &= MD_FLAG_MOVED;
        md_engine_write_control(sim);
    } else if (flags & MD_FLAG_LIST_FULL) {
        MD_TRY(md_pair_list_grow(&sim->view.list, &sim->view.atoms, &sim->memory, control->needed, err));
        control->barrier.word = 0;
        md_engine_write_control(sim);
        launch->start = (md_cursor){MD_PHASE_BIN, control->last.round};
    } else {
        launch->start = md_launch_next(launch, control->last, flags);
    }
    return MD_OK;
}

static void decode(double *value, const md_sum *now, const md_sum *before, int count, double scale)
{
    for (int w = 0; w < count * MD_SUM_WORDS; w++)
        value[w] = (double)(int64_t)(now[w / MD_SUM_WORDS].at[w % MD_SUM_WORDS] -
                                     before[w / MD_SUM_WORDS].at[w % MD_SUM_WORDS]) /
                   scale;
}

md_status md_engine_launch(md_simulation *sim, md_launch launch, md_launch_sums *sums, md_error *err)
{
    const md_control before = sim->control;
    const bool sums_kinetic = sim->view.motion.sums_kinetic && launch.phases & MD_PHASE(ADVANCE);
    launch.phases |=
        launch.measure || sums_kinetic || launch.phases & MD_SUMMING_PHASES ? MD_PHASE(REDUCE) : 0;
    launch.overlap = sim->memory.shape.gpu && sim->options.schedule == MD_SCHEDULE_AUTO && !is_staged(sim) &&
                     (sim->memory.device.teams > 1 || !sim->view.dispersion.layers);
    md_boost_begin(sim, &launch);
    MD_TRY(md_host_forces_begin(sim, &launch, err));
    /* The flags are not needed yet: whatever decides on a sort comes after the first phase. */
    launch.start = md_launch_next(&launch, (md_cursor){-1, 0}, 0);
    md_split *split = sim->options.split;
    MD_TRY(split ? split->launch(split, &launch, err) : MD_OK);
    while (!split && launch.start.phase != MD_PHASE_END) {
        MD_TRY(run_region(sim, &launch, err));
        MD_TRY(follow_up(sim, &launch, err));
    }
    if (launch.phases & MD_PHASE(ADVANCE) && sim->control.capped)
        return md_engine_report_lost_force(sim, launch.step + launch.rounds, err);
    md_boost_end(sim, &launch);
    if (sim->control.speeds_limited != before.speeds_limited)
        md_engine_note(
            sim, "Warning: %d velocities were above the limit between steps %lld and %lld, and were capped",
            sim->control.speeds_limited - before.speeds_limited, (long long)launch.step,
            (long long)launch.step + launch.rounds);
    if (launch.phases & MD_PHASE(SEARCH))
        md_validate(&sim->valid, MD_HAS_LIST);
    if (sim->control.list_builds != before.list_builds)
        sim->sorted_cell = sim->cell;
    if (sums) {
        const md_sum *now = sim->control.sums;
        decode(sums->forces, now, before.sums, MD_FORCE_SUMS, launch.sum_scale);
        decode(sums->motion, now + MD_FIRST_MOTION_SUM, before.sums + MD_FIRST_MOTION_SUM, MD_MOTION_SUMS,
               launch.sum_scale);
        decode(sums->coupling, now + MD_FIRST_COUPLING_SUM, before.sums + MD_FIRST_COUPLING_SUM,
               MD_COUPLING_SUMS,
               launch.phases & MD_PHASE(APPRAISE) ? sim->view.descent.sum_scale : launch.sum_scale);
    }
    return MD_OK;
}
