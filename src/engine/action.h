/* action.h: something that changes the state between two steps, as a thermostat or barostat does.
 *
 * An action NAME has a line in engine/parts.def and the folder coupling/NAME, which defines md_NAME_action.
 * The device takes all steps up to the next stop. There the engine calls `arrive` of every action, then the
 * observers, then every `depart`, and then every `lead`. A checkpoint lies among the observers. */
#ifndef ANYMD_ENGINE_ACTION_H
#define ANYMD_ENGINE_ACTION_H

#include "engine/simulation.h"
#include "integrate/view.h"
#include "model/schema.h"

/* What an action will ask for at a stop, so that the steps up to there can bring it along. */
enum {
    MD_NEEDS_CLASS_MOTION = 1, /* md_engine_class_motion */
    MD_NEEDS_STEP_KINETIC = 2, /* md_engine_step_kinetic */
    MD_NEEDS_MEASUREMENT = 4,  /* md_simulation_measure */
    MD_NEEDS_PUSH = 8          /* md_engine_push */
};

/* Changes that the next launch makes before its first step, at no cost of their own. */
typedef struct {
    bool rescales;
    md_rescaling rescaling[MD_MAX_CLASSES]; /* by coupling class; at first none changes anything */
    bool stretches;
    md_stretch stretch;
} md_lead;

/* `own` is the action's data, which starts as zeros. Every function may be NULL. */
typedef struct {
    const char *name;
    const md_schema *data; /* NULL if it has none; what the schema lists is kept in snapshots */

    /* Whether a protocol can be run in this cell. */
    md_status (*check)(const md_system *system, const md_protocol *protocol, const md_cell *cell,
                       md_error *err);
    /* Whenever the protocol, the state or the device's data are new. */
    void (*plan)(md_simulation *sim, void *own);

    /* The next step at which it needs the host, or `limit` if that comes first. */
    int64_t (*next_stop)(const md_simulation *sim, const void *own, int64_t limit);
    unsigned (*needs)(const md_simulation *sim, const void *own, int64_t step);

    /* `stepped` is false at the start of a run, where the last run may already have arrived. */
    md_status (*arrive)(md_simulation *sim, void *own, bool stepped, md_error *err);
    md_status (*depart)(md_simulation *sim, void *own, md_error *err);
    /* Forces are ready for the step by now, so this may change nothing but `lead`, the view and `own`. */
    md_status (*lead)(md_simulation *sim, void *own, md_lead *lead, md_error *err);
} md_action;

/* Where an action takes longer intervals than the method asks for, it does so only after this many steps. A
 * start is often far from equilibrium, and short test runs are compared step by step. */
enum { MD_EXACT_STEPS = 20 };

/* The first multiple of `interval` after `step`, or `limit` if that comes first or the interval is zero. */
static inline int64_t md_next_due(int64_t step, int64_t interval, int64_t limit)
{
    const int64_t wait = interval > 0 ? interval - (step % interval + interval) % interval : INT64_MAX;
    return wait < limit - step ? step + wait : limit;
}

/* The same for the steps that lie `offset` past such a multiple. */
static inline int64_t md_next_due_past(int64_t step, int64_t interval, int64_t offset, int64_t limit)
{
    return md_next_due(step - offset, interval, limit - offset) + offset;
}

#endif
