/* kernels.c: the target regions. ANYMD_KERNELS names this build; ANYMD_DOUBLE, ANYMD_LANES, ANYMD_CPU_TUNED
 * and ANYMD_OFFLOAD choose its precision, host wave width, loop order and devices, and ANYMD_PLAIN_KERNEL
 * its features. ANYMD_STAGED_ONLY leaves out the fused region. A GPU's fused region comes alone, and takes
 * the staged ones from the build that ANYMD_STAGED_KERNELS names. */
#include "engine/kernels.h"

#include "atoms/collect_kernel.h"
#include "bonded/bonded_kernel.h"
#include "bonded/site_kernel.h"
#include "engine/terms_kernel.h"
#include "integrate/boost_kernel.h"
#include "integrate/coupling_kernel.h"
#include "integrate/descent_kernel.h"
#include "integrate/network_motion_kernel.h"
#include "integrate/observe_kernel.h"
#include "integrate/stretch_kernel.h"
#include "nonbonded/pair_kernel.h"
#include "pme/spread_kernel.h"

#include <string.h>

#if CPU_TUNED
#include "pme/fftw_kernel.h"
#else
#include "pme/dense_kernel.h"
#endif

/* Regions are told apart by the name of the function around them. */
#define JOIN(a, b) a##_##b
#define NAME(a, b) JOIN(a, b)
#define OWN(name) NAME(ANYMD_KERNELS, name)

#include "engine/region_arguments.h"

/* The phases that a region can be asked for. It is a constant, so that no other code is compiled into it. */
typedef struct {
    md_phases phases;
    bool fused;
    bool sums; /* if not fused: the region has a reduction */
} scope;

#define ALL_PHASES ((scope){~(md_phases)0, .fused = true})
#define HAS_PART(wanted) (held.phases & (wanted) && own->parts & (wanted))
#define HOLDS(name) (held.phases & MD_PHASE(name))

/* What a team knows about the launch's progress. It stays in team memory, where it ties up no registers. */
typedef struct {
    md_cursor at;
    uint32_t goal; /* of the main barrier */
    int64_t began;
    dealer deal;
    int32_t slots;
    int32_t clocked; /* the phase since `began` */

    /* For the phase at hand. */
    md_phases parts; /* the phases that it stands for */
    md_weights weights;
    bool measure, energies, overlap;
    int32_t pair_items, items, mesh_seen;
} progress;

/* Overlapped, a few teams transform a mesh while the rest are at work on bonds and pairs; they then join in.
 * `rank` is then the team's place among those that work on this mesh. */
MD_INLINE void mesh_parts(const md_view *v, const md_mesh_view *mesh, int rank, team t,
                          const SHARED progress *own, scope held, bool measure, tally sums)
{
    GLOBAL md_control *control = v->atoms.control;
    const team some = {own->overlap ? rank : t.index, own->overlap ? mesh->spread_teams : t.count, t.memory},
               few = {some.index, own->overlap ? mesh->transform_teams : t.count, t.memory};
    if (some.index >= some.count) {
        team_barrier();
        return;
    }
    if (HAS_PART(MD_PHASE(SPREAD)))
        spread_charges(&v->atoms, &v->list, mesh, some);
    if (own->overlap)
        team_arrive(mesh == &v->mesh ? &control->spread_done : &control->dispersion_spread_done,
                    few.index < few.count ? some.count : 0, &control->barrier);
    NO_UNROLL
    for (int stage = MESH_TRANSFORM; few.index < few.count && stage <= MESH_RESTORE; stage++)
        if (HOLDS(TRANSFORM) && own->parts & MD_PHASE(TRANSFORM) << stage)
            transform_mesh(cell_of(&v->atoms), mesh, few, (mesh_stage)stage, measure, sums,
                           &control->barrier);
    if (own->overlap && few.index < few.count)
        team_arrive(&control->mesh_done, 0, &control->barrier);
}

MD_INLINE md_weights own_weights(const SHARED progress *own)
{
    return (md_weights){own->weights.bonded, own->weights.pair, own->weights.mesh};
}

/* Gathering comes last in the same queue as the pairs, so that it fills the gaps that they leave. */
MD_INLINE void force_parts(const md_view *v, const md_launch *launch, team t, SHARED progress *own,
                           scope held, tally sums)
{
    GLOBAL md_control *control = v->atoms.control;
    const int transformers = transforming_teams(&v->mesh, &v->dispersion);
    const int busy = own->overlap && 4 * transformers <= 3 * t.count ? transformers : 0;
    if (thread_in_team() == TEAM_THREADS - 1) {
        const int slots = own->slots;
        const int pair_items = own->pair_items =
            own->parts & MD_PHASE(PAIRS) ? pair_item_count(&v->list, slots) : 0;
        const int items = own->items =
            pair_items + (own->parts & MD_PHASE(GATHER) ? md_divide_up(slots, GATHER_SLOTS) : 0);
        own->mesh_seen = 0;
        team dealt = t;
        if (FULL_KERNEL && own->overlap)
            dealt.count -= v->busy_teams, dealt.index = t.index < dealt.count ? t.index : -1;
        dealer_set(&own->deal, dealt, pair_items ? pair_items : items, pair_items ? v->list.whole_lists : 0,
                   busy, pair_items ? control->pair_queues : control->gather_queues);
    }
    if (HAS_PART(MD_PHASES(SPREAD, RESTORE)) && (!FULL_KERNEL || v->mesh.layers))
        mesh_parts(v, &v->mesh, mesh_rank(&v->mesh, &v->dispersion, t, false), t, own, held,
                   FULL_KERNEL ? (own->measure || own->energies) && !launch->without_charges : own->measure,
                   sums);
    if (FULL_KERNEL && RARELY(v->dispersion.layers) && HAS_PART(MD_PHASES(SPREAD, RESTORE)))
        mesh_parts(v, &v->dispersion, mesh_rank(&v->mesh, &v->dispersion, t, true), t, own, held,
                   (own->measure || own->energies) && !launch->without_dispersion, sums);
    if (!own->overlap)
        team_barrier();
    if (FULL_KERNEL && HAS_PART(MD_PHASE(BONDED)) && t.index >= busy && RARELY(launch->acting_terms))
        fast_terms(v, launch, t, (team){t.index - busy, t.count - busy, t.memory}, own->at.round, sums);
    if (HAS_PART(MD_PHASE(BONDED)) && t.index >= busy)
        bonded_forces(&v->atoms, &v->bonded, &v->pairs, t, (team){t.index - busy, t.count - busy, t.memory},
                      own_weights(own), launch->bonded_kinds, own->measure, own->energies, sums);
    reload_memory();
    if (!(held.phases & (MD_PHASE(PAIRS) | MD_PHASE(GATHER))) || !own->items)
        return;
    int item = HOLDS(PAIRS) && own->pair_items
                   ? pair_forces(&v->atoms, &v->list, &v->pairs, team_afresh(t), &own->deal, &own->pair_items,
                                 own_weights(own), own->measure, own->energies,
                                 (held.fused || held.sums) && own->energies, sums)
                   : dealer_share(dealer_draw(&own->deal));
    reload_memory();
    for (bool waits = own->overlap; HOLDS(GATHER) && item < own->items; waits = false) {
        const int drawn = dealer_draw(&own->deal);
        const gate ready = {waits ? &control->mesh_done : NULL, &control->barrier,
                            transforming_teams(&v->mesh, &v->dispersion), &own->mesh_seen};
        const int first = (item - own->pair_items) * GATHER_SLOTS;
        if (!FULL_KERNEL || (v->mesh.layers && !launch->without_charges))
            gather_forces(&v->atoms, &v->mesh, t, 0, first, own->slots, own->weights.mesh, ready);
        NO_UNROLL
        for (int layer = 0;
             FULL_KERNEL && RARELY(layer < v->dispersion.layers) && !launch->without_dispersion; layer++)
            gather_forces(&v->atoms, &v->dispersion, t, layer, first, own->slots, own->weights.mesh, ready);
        item = dealer_share(drawn);
    }
}

MD_INLINE void reset_force_counters(GLOBAL md_control *control, team t)
{
    queues_reset(t, control->pair_queues);
    queues_reset(t, control->gather_queues);
    if (first_thread(t))
        control->spread_done.word = control->mesh_done.word = 0;
    if (FULL_KERNEL && first_thread(t))
        control->dispersion_spread_done.word = 0;
}

#define NETWORK_PHASES (MD_PHASE(CONSTRAIN) | MD_PHASE(STAGGER) | MD_PHASE(ADVANCE) | MD_PHASE(OBSERVE))

MD_INLINE void network_parts(const md_view *v, const md_launch *launch, team t, md_cursor at, tally sums)
{
    const network_task task = at.phase == MD_PHASE_CONSTRAIN ? NETWORK_CONSTRAIN
                              : at.phase == MD_PHASE_STAGGER ? NETWORK_STAGGER
                              : at.phase == MD_PHASE_ADVANCE ? NETWORK_ADVANCE
                                                             : NETWORK_OBSERVE;
    const network_work work = {task,
                               (launch->phases & MD_PHASE(STRETCH)) != 0,
                               launch->phases & MD_PHASE(STRETCH) && v->lead.stretch.slows,
                               !launch->second_half,
                               launch->second_half || !launch->one_phase,
                               launch->step + at.round};
    if (md_launch_moves_networks(launch, at.phase))
        move_networks(&v->atoms, &v->motion, t, work, sums);
    else if (first_thread(t))
        v->atoms.control->pieces_done.word = 0; /* so that it never wraps */
}

MD_INLINE void run_phase(const md_view *v, const md_launch *launch, team t, SHARED progress *own, scope held)
{
    const md_cursor at = own->at;
    const md_atom_view *atoms = &v->atoms;
    GLOBAL md_control *control = atoms->control;
    const bool boosted = FULL_KERNEL && launch->phases & MD_PHASE(BOOST);
    const bool feeds_boost = boosted && md_phase_bit(at.phase) & MD_PHASES(TERMS_FIRST, TERMS_LAST);
    const tally sums = {feeds_boost ? &v->boost.sums : &atoms->team_sums, &launch->sum_scale,
                        t.index * MD_SUMS + md_phase_sums(at.phase).first};
    if (at.phase == MD_PHASE_ADVANCE || at.phase == MD_PHASE_REFRESH) {
        reset_force_counters(control, t);
        forget_zones(atoms, t);
        if (RARELY(boosted) && (HOLDS(ADVANCE) || HOLDS(REFRESH)))
            clear_boost_sums(atoms, &v->boost, v->bonded.torsion_force, t, at.phase == MD_PHASE_REFRESH);
    }
    const team movers = {
        t.index, t.count - (FULL_KERNEL ? md_min(atoms->networks.spared_teams, t.count - 1) : 0), t.memory};
    const bool only_networks =
        FULL_KERNEL && (launch->second_half || (at.phase == MD_PHASE_ADVANCE && t.index >= movers.count));
    switch (only_networks ? MD_PHASE_END : (md_phase)at.phase) {
    case MD_PHASE_END:
        break;
    case MD_PHASE_RESCALE:
        if (HOLDS(RESCALE))
            rescale_velocities(atoms, &v->lead, t);
        break;
    case MD_PHASE_STRETCH:
        if (HOLDS(STRETCH))
            stretch_groups(atoms, &v->list, &v->lead.stretch, t);
        break;
    case MD_PHASE_DESCEND:
    case MD_PHASE_APPRAISE:
        if (FULL_KERNEL && HOLDS(DESCEND))
            descend(atoms, &v->descent, at.phase == MD_PHASE_DESCEND, t,
                    (tally){sums.sums, &v->descent.sum_scale, sums.first});
        break;
    case MD_PHASE_LOCATE:
        if (FULL_KERNEL && HOLDS(LOCATE))
            locate_force(atoms, &v->descent, t);
        break;
    case MD_PHASE_CONSTRAIN:
        if (HOLDS(CONSTRAIN) && !(launch->phases & MD_PHASE(STRETCH))) /* a stretch leaves groups rigid */
            constrain_positions(atoms, t);
        break;
    case MD_PHASE_ADVANCE:
        if (!HOLDS(ADVANCE))
            break;
        /* The limit takes registers from the step, so the plain kernel has a copy of the step without it. */
        if (!FULL_KERNEL && !v->motion.limits_speed)
            advance_groups(atoms, &v->motion, t, launch->step + at.round, false, sums);
        else if (FULL_KERNEL && v->motion.has_drudes)
            advance_polar_groups(atoms, &v->motion, t, launch->step + at.round, sums);
        else
            advance_groups(atoms, &v->motion, movers, launch->step + at.round, v->motion.limits_speed, sums);
        break;
    case MD_PHASE_PLACE_SITES:
        if (HOLDS(PLACE_SITES))
            place_sites(atoms, &v->bonded, t);
        break;
    case MD_PHASE_REFRESH:
        if (HOLDS(REFRESH))
            refresh_atoms(atoms, t);
        break;
    case MD_PHASE_BIN:
        if (HOLDS(BIN)) {
            note_sorted_state(atoms, t);
            sort_bin(atoms, &v->list, t);
        }
        break;
    case MD_PHASE_SCAN:
        if (HOLDS(SCAN))
            sort_scan(atoms, &v->list, t);
        break;
    case MD_PHASE_RANK:
        if (HOLDS(RANK))
            sort_rank(atoms, &v->list, t);
        break;
    case MD_PHASE_PACK:
        if (HOLDS(PACK)) {
            queues_reset(t, control->search_queues);
            sort_pack(atoms, &v->list, t);
        }
        break;
    case MD_PHASE_SEARCH:
        if (HOLDS(SEARCH)) {
            if (thread_in_team() == 0)
                dealer_set(&own->deal, t, own->slots / MD_CLUSTER, 0, 0, control->search_queues);
            team_barrier();
            search_pairs(atoms, &v->list, t, &own->deal);
        }
        break;
    case MD_PHASE_COLLECT:
        if (HOLDS(COLLECT))
            collect_forces(atoms, t);
        break;
    case MD_PHASE_BOOST:
        if (FULL_KERNEL && HOLDS(BOOST))
            boost_forces(atoms, &v->boost, t,
                         (boost_work){launch->step + (launch->phases & MD_PHASE(ADVANCE) ? at.round + 1 : 0),
                                      own->measure, v->bonded.torsion_force, sums});
        break;
    case MD_PHASE_SPREAD_SITES:
        if (HOLDS(SPREAD_SITES))
            spread_site_forces(atoms, &v->bonded, t, own->measure, sums);
        break;
    case MD_PHASE_STAGGER:
        if (HOLDS(STAGGER))
            stagger_velocities(atoms, &v->motion, t);
        break;
    case MD_PHASE_OBSERVE:
        if (HOLDS(OBSERVE))
            observe_groups(atoms, &v->motion, t, launch->observe, sums);
        break;
    case MD_PHASE_KINETIC:
        if (HOLDS(KINETIC))
            sum_kinetic(atoms, t, sums);
        break;
    case MD_PHASE_REDUCE:
#ifndef ANYMD_STAGED_ONLY
        if (held.fused)
            sums_reduce(t.index, t.count, atoms->team_sums, control->sums, MD_SUMS);
#endif
        break;
    case MD_PHASE_EXPORT:
        if (HOLDS(EXPORT))
            export_forces(atoms, t);
        break;
    default:
        if (held.phases & (MD_MESH_PHASES | MD_PHASES(BONDED, PAIRS)))
            force_parts(v, launch, t, own, held, sums);
    }
    if (FULL_KERNEL && held.phases & NETWORK_PHASES && RARELY(atoms->networks.batches))
        network_parts(v, launch, t, at, sums);
    if (FULL_KERNEL && held.phases & MD_TERM_PHASES && RARELY(launch->acting_terms))
        staged_terms(v, launch, t, own->at, sums);
    else if (FULL_KERNEL && !held.fused && HOLDS(SEARCH) && at.phase == MD_PHASE_SEARCH)
        sorted_terms(v, launch, t, at.round, sums);
}

/* One thread works out what the whole team needs to know about a phase. */
MD_INLINE void begin_phase(const md_launch *launch, SHARED progress *own, md_cursor at)
{
    const md_weights weights = md_launch_weights(launch, at.round);
    own->at = at;
    own->weights.bonded = weights.bonded, own->weights.pair = weights.pair, own->weights.mesh = weights.mesh;
    own->parts = MD_ON_GPU && at.phase == MD_PHASE_FORCES ? md_launch_phases(launch, at.round)
                                                          : md_phase_bit(at.phase);
    own->overlap = at.phase == MD_PHASE_FORCES && own->parts & MD_PHASE(SPREAD);
    own->measure = md_launch_reports(launch, at.round);
    own->energies = (own->measure && !launch->virial_only) || (FULL_KERNEL && launch->always_measures);
}

#ifndef ANYMD_STAGED_ONLY
/* Whether no team needs what another has just done. */
MD_INLINE bool flows_on(const md_view *v, const md_launch *launch, md_cursor done)
{
    /* On the host, the dealing of pairs then evens out the mesh and the bonds. Threads sum forces apart. */
    const md_phases before = CPU_TUNED ? MD_PHASES(RESTORE, BONDED) : MD_PHASES(RESCALE, STRETCH);
    if (!((before | MD_PHASE(OBSERVE)) & md_phase_bit(done.phase)))
        return false;
    const int next = md_launch_next(launch, done, 0).phase;
    if (done.phase == MD_PHASE_OBSERVE)
        return next == MD_PHASE_KINETIC;
    if (CPU_TUNED)
        return next == MD_PHASE_BONDED || next == MD_PHASE_PAIRS;
    /* See FOR_GROUPS. */
    return MD_ON_GPU && (next == MD_PHASE_STRETCH || next == MD_PHASE_ADVANCE) &&
           !(FULL_KERNEL && (v->atoms.networks.batches || v->motion.has_drudes || launch->acting_terms));
}

/* One thread waits for the other teams and sets what comes next. */
MD_INLINE void finish_phase(const md_view *v, const md_launch *launch, team t, SHARED progress *own)
{
    GLOBAL md_control *control = v->atoms.control;
    const md_cursor done = own->at;
    md_cursor next = {MD_PHASE_END, done.round};
    if (launch->one_phase) {
        own->at = next;
    } else if (flows_on(v, launch, done)) {
        begin_phase(launch, own, next = md_launch_next(launch, done, 0));
    } else {
        thread_arrive(&control->barrier);
        /* The usual case, with no flags, is ready before the wait ends. */
        unsigned flags = 0;
        NO_UNROLL
        for (int pass = 0; pass <= (flags != 0); pass++) {
            begin_phase(launch, own, next = md_launch_next(launch, done, flags));
            if (!pass)
                flags = thread_wait(&control->barrier, own->goal += t.count, &control->barrier, false);
        }
    }
    if (FULL_KERNEL && launch->pauses && next.phase == MD_PHASE_TERMS_LAST)
        own->at.phase = next.phase = MD_PHASE_END;
    if (done.phase == MD_PHASE_SCAN && !launch->one_phase)
        own->slots = control->slots;
    if (t.index == 0 && next.phase == MD_PHASE_END)
        control->last = done;
}

/* For a thread that seldom has other work, since the clock is slow to read. */
MD_INLINE void clock_phase(const md_view *v, const md_launch *launch, team t, SHARED progress *own)
{
    if (t.index || thread_in_team() != md_max(TEAM_THREADS - 1 - WAVE_THREADS, 0) || launch->one_phase)
        return;
    const int64_t now = clock_nanoseconds();
    if (own->clocked != MD_PHASE_END)
        DEVICE_ADD(&v->atoms.control->nanoseconds[own->clocked], now - own->began);
    own->began = now, own->clocked = own->at.phase;
}

MD_INLINE void run_launch(const md_view *view, const md_launch *launch, team whole)
{
    TEAM_VARIABLE progress own;
    if (thread_in_team() == 0) {
        GLOBAL md_control *control = view->atoms.control;
        own.slots = control->slots;
        own.goal = launch->arrivals + whole.count;
        const bool stalled =
            !launch->one_phase && thread_gather(&control->barrier, own.goal) & MD_FLAG_STALLED;
        begin_phase(launch, &own, stalled ? (md_cursor){MD_PHASE_END, 0} : launch->start);
        own.clocked = MD_PHASE_END;
        if (stalled)
            control->last.phase = -1;
    }
    for (team_barrier(); own.at.phase != MD_PHASE_END; team_barrier()) {
        const md_view *v = constants_afresh(view);
        clock_phase(v, launch, team_afresh(whole), &own);
        run_phase(v, launch, team_afresh(whole), &own, ALL_PHASES);
        team_barrier();
        if (thread_in_team() == 0)
            finish_phase(v, launch, team_afresh(whole), &own);
    }
    clock_phase(view, launch, team_afresh(whole), &own);
}

#include "engine/fused_region.h"
#define FUSED_REGION OWN(run)
#else
#define FUSED_REGION NULL
#endif

#if defined(ANYMD_STAGED_ONLY) || !defined(ANYMD_OFFLOAD)
#include "engine/staged_regions.h"
#define STAGED_REGIONS OWN(run_phase)
#elif defined(ANYMD_STAGED_KERNELS)
#define STAGED_REGIONS NAME(ANYMD_STAGED_KERNELS, run_phase)
md_run_phase STAGED_REGIONS;
#else
#define STAGED_REGIONS NULL
#endif

static md_shape OWN(shape)(const md_device *device)
{
    md_shape shape = {0};
    (void)device;
#if WITH_TARGET && !MD_PORTABLE
#pragma omp target device(device->number) map(from : shape)
#endif
    shape = (md_shape){LANES,     TEAM_THREADS,   TEAM_BYTES,   MD_ON_GPU,
                       CPU_TUNED, TEAMS_PER_UNIT, MESH_THREADS, MESH_BYTES};
    return shape;
}

extern const md_kernels ANYMD_KERNELS;
const md_kernels ANYMD_KERNELS = {OWN(shape), FUSED_REGION, STAGED_REGIONS};
