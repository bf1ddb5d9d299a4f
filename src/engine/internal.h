/* internal.h: the simulation's fields, and what the engine's files offer each other and the actions. A file
 * calls only those that are listed before it here. */
#ifndef ANYMD_ENGINE_INTERNAL_H
#define ANYMD_ENGINE_INTERNAL_H

#include "atoms/atoms.h"
#include "engine/action.h"
#include "engine/host_force.h"
#include "engine/kernels.h"
#include "engine/simulation.h"
#include "engine/split.h"
#include "engine/validity.h"
#include "integrate/quasi_newton.h"
#include "pairlist/pairlist.h"
#include "terms/term.h"

#define MD_ALL_LEVELS ((md_weights){1, 1, 1})

/* What one evaluation of forces adds up to. Every part is linear in the forces. */
typedef struct {
    double energy[MD_E_COUNT], term_sum[MD_TERM_SUMS];
    md_tensor virial, internal_virial, fixed_virial;
    md_vec fixed_push;
} md_force_totals;

/* What a launch's kernels summed, in the model's units and by the words of control.h. */
typedef struct {
    double forces[MD_FORCE_SUMS * MD_SUM_WORDS], motion[MD_MOTION_SUMS * MD_SUM_WORDS],
        coupling[MD_COUPLING_SUMS * MD_SUM_WORDS];
} md_launch_sums;

/* A slow level's totals from its last step, for measurements between its steps. */
typedef struct {
    int64_t step;
    md_force_totals totals;
} md_slow_level;

/* The force terms that act under the present parameters. */
typedef struct {
    unsigned terms;                /* a bit for each */
    md_phases phases, fast_phases; /* that they need; and that those need which act at every step */
    double reach;                  /* A */
} md_acting_terms;

/* Of the stored velocities of one coupling class. */
typedef struct {
    double kinetic;
    md_vec momentum;
} md_class_motion;

/* The kinetic energy on the step, summed over steps. The sum is exact, so it does not depend on where
 * launches end. */
typedef struct {
    double sum, steps;
} md_kinetic_mean;

static inline void md_kinetic_mean_add(md_kinetic_mean *mean, const md_kinetic_mean *more)
{
    mean->sum += more->sum, mean->steps += more->steps;
}

/* One slope through stretches of dynamics, between which a new state may make the energy jump. */
typedef struct {
    double count, mean_time, mean_energy; /* of the present stretch */
    double spread, covariance;            /* about each stretch's means */
} md_drift_fit;

/* A minimisation holds up to three points: the trial, the base that it starts from, and the best so far. */
enum { MD_DESCENT_POINTS = 3 };

/* On the device. Without constraints, the last two are one array. */
typedef struct {
    GLOBAL md_vec *position, *force, *raw_force;
} md_descent_point;

/* A minimisation between two steps. Forces are in kcal/mol/A, less what constraints take up. */
typedef struct {
    int64_t first_step;
    md_quasi_newton model;
    int base_point, best_point;     /* often the same */
    double base_energy, base_force; /* the largest */
    md_measurement best;
    int32_t best_force_bits;
    double force_bound[MD_DESCENT_PAIRS]; /* the largest forces behind each pair */
    double reach, share;                  /* of the next step */
    int failures;                         /* in a row */
    double least_squares;                 /* the least sum of squared forces so far */
    int64_t last_gain;                    /* the steps taken when that or the best energy last fell */
    bool at_best, converged;
} md_descent;

/* With net charges Q and Q', a mesh's energy lacks factor Q Q'/V. */
typedef struct {
    double charge;   /* of the atoms that do not change with lambda */
    double integral; /* md_mesh_plan.short_range_integral */
    double factor;
} md_background;

/* The weights whose masses, lengths and stiffness the device has. */
typedef struct {
    bool known;
    double mass, length, stiffness;
    size_t shared_types; /* groups that have changed have types of their own, after so many; or zero */
    double class_mass[MD_MAX_CLASSES]; /* before they did */
} md_changed_values;

/* The records of a boost for the last step that was evaluated and the one before it, by their parity. */
typedef struct {
    bool begun;
    int64_t step;
    md_boost_record record[2];
    bool on_device;
} md_boost_history;

typedef struct {
    md_blend blend;
    double gap;
} md_known_gap;

typedef MD_LIST(md_atom_pair) md_atom_pairs;
typedef struct md_host_forces md_host_forces;

/* Whatever later bits depend on, and cannot be derived, must also be in snapshot.c or in an action's data. */
struct md_simulation {
    const md_system *system;
    md_protocol protocol;
    md_options options;

    md_memory memory;
    const md_kernels *kernels, *plain_kernels; /* the second is NULL if this device has no such build */
    md_view view;
    md_control control; /* as last read */

    md_atoms atoms;
    md_pair_list list;
    bool has_mesh;
    double coulomb_cutoff; /* as chosen */
    double self_energy, self_dispersion;
    double net_charge_energy; /* times the volume */
    md_background background;
    md_changed_values changed;
    int ensemble_state;           /* in an expanded ensemble */
    md_solute_scale solute_scale; /* as the device has it, if `solute_build` is `builds` */
    int64_t solute_build;
    md_acting_terms acting;
    md_term_sums term_sums;
    md_host_forces *host_forces; /* NULL until there are any */
    md_boost_history boost;
    void *action_data[MD_ACTION_COUNT];
    int64_t builds; /* how often the device's data have been made */

    md_cell cell, planned_cell;       /* now, and when the device's work was planned */
    md_cell fitted_cell, sorted_cell; /* when the sort's grid was chosen, and when the list was built */
    bool planned_slow_steps;
    bool mesh_ordered; /* this and the next are those of md_mesh_check */
    int mesh_tightening;
    const md_simulation *original; /* of a twin; else NULL */
    md_atom_pairs distant;         /* excluded pairs that have a term of their own */
    md_vec strain_rate;
    int64_t step;
    int64_t cycle_origin; /* a step at which every level of force acts */
    uint64_t state_hash;  /* of the last state given */
    double bath_energy;
    bool staggered; /* the stored velocities are half a step behind, not on the step */

    /* Results for this step, as far as `valid` holds them. */
    md_validity valid;
    md_measurement measurement;
    bool at_rest;      /* the measurement is a minimisation's */
    md_vec fixed_push; /* the share of volume times group pressure from groups that a stretch leaves */
    double step_kinetic[MD_MAX_BATHS];
    md_vec step_momentum;
    md_class_motion class_motion[MD_MAX_CLASSES];
    MD_LIST(md_known_gap) gaps;
    md_slow_level slow[2]; /* pairs, mesh */
    md_kinetic_mean
        launch_kinetic; /* of the last steps taken, if an action has set the view's sums_kinetic */

    bool minimising, descent_needs_leverage;
    md_descent descent;
    md_descent_point descent_point[MD_DESCENT_POINTS];

    uint64_t system_hash; /* zero until a snapshot needs it */
    double step_seconds;  /* as last timed; zero before that */
    md_drift_fit drift;
    md_statistics statistics;
    double staged_seconds[MD_PHASE_END], run_seconds[MD_PHASE_END]; /* in all regions; within runs */
};

static inline int md_engine_bath_of(const md_simulation *sim, int coupling_class)
{
    return sim->atoms.groups.classes[coupling_class].bath;
}

/* `start` and `end` say whether the step is a run's first or last. */
static inline bool md_observer_is_due(const md_observer *observer, int64_t step, bool start, bool end)
{
    if (observer->at_pauses)
        return !end;
    return (start ? observer->at_start : md_is_due(step - observer->offset, observer->interval)) ||
           (observer->at_end && end);
}

/* notes.c */
__attribute__((format(printf, 2, 3))) void md_engine_note(const md_simulation *sim, const char *format, ...);

/* region.c: the fused region of `kernels`, or under the staged schedule the phase's own. */
void md_engine_run_region(md_simulation *sim, const md_kernels *kernels, const md_launch *launch);

/* host_forces.c. Every launch is begun, and each of its regions run, through it. */
md_status md_host_forces_set(md_simulation *sim, const md_host_force *source, md_error *err);
md_host_forces_view md_host_forces_view_of(const md_simulation *sim);
md_status md_host_forces_begin(md_simulation *sim, md_launch *launch, md_error *err);
md_status md_host_forces_run(md_simulation *sim, const md_kernels *kernels, md_launch *launch, md_error *err);
void md_host_forces_free(md_simulation *sim);

/* changing_values.c. The protocol's parameters, with a moving lambda where it is at this step. */
md_parameters md_engine_parameters_at(const md_simulation *sim, int64_t step);
void md_engine_change_values(md_simulation *sim, const md_blend *blend);
/* Gives the baths and the barostat one temperature. */
void md_engine_temper(md_protocol *protocol, double temperature);
/* Adds the slopes that those values give. Masses and lengths give none unless the atoms move. */
void md_engine_value_slopes(md_simulation *sim, const md_watched_atom *watched, bool moves, md_blend *slope);

/* boost.c. Every launch lies between begin and end. */
md_status md_boost_check(const md_system *system, const md_protocol *protocol, md_error *err);
void md_boost_create(md_simulation *sim);
void md_boost_begin(md_simulation *sim, md_launch *launch);
void md_boost_end(md_simulation *sim, const md_launch *launch);
md_status md_boost_pack(const md_simulation *sim, md_packed *packed, md_error *err);
void md_boost_unpack(md_simulation *sim, const char *bytes, size_t size);

/* solute.c. Gives the device the protocol's scale, unless it has that. */
void md_engine_scale_solute(md_simulation *sim);

/* terms.c */
const char *md_term_name(int term);
/* Why a term has given up on the atom of md_engine_capped_atom; NULL if none has. */
const char *md_terms_objection(const md_simulation *sim);
md_status md_terms_create(md_simulation *sim, md_error *err);
/* Gives the view the protocol's parameters, and sets `acting`. */
void md_terms_set_parameters(md_simulation *sim);
/* The same for a step that is yet to come. */
void md_terms_set_step(md_simulation *sim, int64_t step);
void md_terms_fit(md_simulation *sim);
/* The terms' histories. Unpacking returns the name of a term whose saved history does not fit it, or NULL. */
md_status md_terms_pack(md_simulation *sim, md_packed *packed, md_error *err);
const char *md_terms_unpack(md_simulation *sim, const char *bytes, size_t size);

/* actions.c: each calls the function of that name in every md_action. */
md_status md_actions_create(md_simulation *sim, md_error *err);
void md_actions_free(md_simulation *sim);
md_status md_actions_check(const md_system *system, const md_protocol *protocol, const md_cell *cell,
                           md_error *err);
void md_actions_plan(md_simulation *sim);
int64_t md_actions_next_stop(const md_simulation *sim, int64_t limit);
unsigned md_actions_need(const md_simulation *sim, int64_t step);
md_status md_actions_arrive(md_simulation *sim, bool stepped, md_error *err);
md_status md_actions_depart(md_simulation *sim, md_error *err);
md_status md_actions_lead(md_simulation *sim, md_lead *lead, md_error *err);
md_status md_actions_pack(const md_simulation *sim, md_packed *packed, md_error *err);
void md_actions_unpack(md_simulation *sim, const char *bytes, size_t size);

/* faults.c. "atom 12 (CA of ALA 3)", from its number on the device. */
void md_engine_name_atom(const md_simulation *sim, int32_t atom, char *text, size_t size);
/* The number on the device of an atom whose force was too large to hold, or -1. */
int32_t md_engine_capped_atom(md_simulation *sim);
/* These two fail with the step and the atoms: after MD_FLAG_BLOWN_UP, and after a force was capped. */
md_status md_engine_report_blow_up(md_simulation *sim, const md_launch *launch, md_error *err);
md_status md_engine_report_lost_force(md_simulation *sim, int64_t step, md_error *err);
/* Fails if two atoms that interact lie on one spot, where the force between them has no direction. */
md_status md_engine_check_coincidence(md_simulation *sim, md_error *err);

/* launch.c */
md_status md_engine_open_device(md_simulation *sim, md_error *err);
/* A launch for the current step with only these phases; then the same with those that evaluate all forces. */
md_launch md_bare_launch(const md_simulation *sim, md_phases phases);
md_launch md_force_launch(const md_simulation *sim, md_phases phases, md_weights weights);
/* Runs a launch to its end, growing the list as needed. `sums` may be NULL. */
md_status md_engine_launch(md_simulation *sim, md_launch launch, md_launch_sums *sums, md_error *err);
void md_engine_write_control(md_simulation *sim);
/* Forgets the list, and all forces and faults on the device. */
void md_engine_reset_forces(md_simulation *sim);

/* mesh_plan.c. Whether the cell is too far from the one that the mesh and the sort were planned for. */
bool md_engine_outgrew_plan(const md_simulation *sim);
/* Measures a tuned plan on the state's positions or, without any, makes the last again. `written`, the job's
 * own plan, is filled only if fixed atoms need it. Free both whatever the result. */
md_status md_engine_build_mesh(md_simulation *sim, const md_state *state, bool skip_fixed, md_mesh_plan *plan,
                               md_mesh_plan *written, md_error *err);
/* After the pairs, if the job has a mesh for dispersion. */
md_status md_engine_build_dispersion(md_simulation *sim, const md_cell *cell, md_error *err);

/* cell.c. Moves the cell, and no atom, on the same grids. */
md_status md_engine_set_cell(md_simulation *sim, const md_cell *cell, md_error *err);
/* Has the launch begin with this stretch. The view has the new cell at once; `exactly` that, unless NULL. */
md_status md_engine_stretch(md_simulation *sim, const md_stretch *stretch, const md_cell *exactly,
                            md_launch *launch, md_error *err);

/* evaluate.c. The weights of the kick, `ahead` steps from now. */
md_weights md_engine_kick_weights(const md_simulation *sim, int64_t ahead);
/* Whether a kernel that sums energies rounds its forces otherwise than the one of ordinary steps. Such forces
 * are not used for the kick, or a trajectory would depend on when it was looked at. */
bool md_engine_energies_change_forces(const md_simulation *sim);
/* Runs a launch from md_force_launch, takes its steps, and keeps what it found for the last. */
md_status md_engine_evaluate(md_simulation *sim, md_launch launch, md_launch_sums *sums, md_error *err);
/* Leaves the forces of the kick on the device, and the velocities half a step behind. */
md_status md_engine_ready(md_simulation *sim, md_error *err);
/* These two make `class_motion` valid, and `step_kinetic` with `step_momentum`. The second leaves its
 * velocities in `output`. */
md_status md_engine_class_motion(md_simulation *sim, md_error *err);
md_status md_engine_step_kinetic(md_simulation *sim, md_error *err);
/* The kinetic energy of a coupling class once the lead's rescaling is applied. Needs `class_motion`. */
double md_engine_led_kinetic(const md_simulation *sim, const md_lead *lead, int coupling_class);
/* From the sums of MD_PHASE_OBSERVE: each bath's kinetic energy on the step, or at the half steps. */
void md_engine_bath_kinetic(const md_simulation *sim, const md_launch_sums *sums, bool on_step,
                            double kinetic[MD_MAX_BATHS]);

/* alchemy.c. Adds what the alchemy term leaves to the host. */
void md_engine_add_alchemy(const md_simulation *sim, md_force_totals *totals);

/* measure.c. Adds the terms that no kernel computes to a launch's sums. */
md_force_totals md_engine_totals(const md_simulation *sim, const md_launch *launch,
                                 const md_launch_sums *sums);
/* Runs a launch from md_force_launch, and measures the step at which it ends. */
md_status md_engine_measure(md_simulation *sim, md_launch launch, md_error *err);
/* The same for no more than MD_HAS_PUSH, and with the same bits. */
md_status md_engine_measure_push(md_simulation *sim, md_launch launch, md_error *err);
/* Makes that part of `measurement` valid. */
md_status md_engine_push(md_simulation *sim, md_error *err);
/* As md_engine_measure, with no regard to motion. */
md_status md_engine_measure_at_rest(md_simulation *sim, md_launch launch, md_launch_sums *sums,
                                    md_error *err);
/* The last step, up to `step`, at which a slow level acted: 0 for the pairs, 1 for the mesh. */
int64_t md_engine_last_slow_step(const md_simulation *sim, int level, int64_t step);
/* Stretches the cell between two steps and evaluates the forces. To undo a stretch, pass the old cell as
 * `back_to`, which is then restored to the last bit; otherwise NULL. */
md_status md_engine_stretch_now(md_simulation *sim, const md_stretch *stretch, const md_cell *back_to,
                                bool measure, md_error *err);
/* Saves the slow levels that a measurement at step `next` will need from this one. */
md_status md_engine_keep_slow_levels(md_simulation *sim, int64_t next, md_error *err);

/* setup.c. Building frees the device's data and makes it afresh. A state without positions repeats the last
 * plan. */
md_status md_engine_check(const md_system *system, const md_protocol *protocol, md_error *err);
md_status md_engine_build(md_simulation *sim, const md_state *state, md_error *err);
void md_engine_release(md_simulation *sim);

/* state.c. `hash` keys the noise. */
md_status md_engine_check_state(const md_system *system, const md_state *state, uint64_t *hash,
                                md_error *err);
/* Gives the view the protocol and the noise's key, and has the actions plan. */
void md_engine_describe_motion(md_simulation *sim);
/* Fits the sort and the mesh blocks to these positions. */
md_status md_engine_fit(md_simulation *sim, const md_state *state, md_error *err);
/* The same for the present ones. */
md_status md_engine_refit(md_simulation *sim, md_error *err);
/* Builds the device's data afresh for the current cell, and carries the state over unchanged. */
md_status md_engine_rebuild(md_simulation *sim, md_error *err);
/* Does that if the cell has outgrown its plan, or has been sheared so far that shorter edges span it. */
md_status md_engine_follow_cell(md_simulation *sim, md_error *err);
/* Starts the cycle of slow forces at this step, and forgets all that was derived from the state. */
void md_engine_start_cycle(md_simulation *sim);

typedef enum { MD_ON_STEP, MD_HALF_STEP_BEHIND } md_velocity_time;

/* That of md_state's velocities. */
static inline md_velocity_time md_engine_velocity_time(const md_simulation *sim)
{
    return sim->protocol.velocities_lag ? MD_HALF_STEP_BEHIND : MD_ON_STEP;
}

md_status md_engine_set_state(md_simulation *sim, const md_state *state, md_velocity_time time,
                              bool constrain, md_error *err);
/* In input order. New velocities change no list, force or noise. */
md_status md_engine_get_velocities(md_simulation *sim, md_velocity_time time, md_vec *velocity,
                                   md_error *err);
void md_engine_set_velocities(md_simulation *sim, md_velocity_time time, const md_vec *velocity);
/* Has `edit` change the velocities of a copy of the state, and stores them. The bath pays for the change. */
md_status md_engine_edit_velocities(md_simulation *sim, md_velocity_time time,
                                    void (*edit)(const md_simulation *sim, md_state *state, double amount),
                                    double amount, md_error *err);

/* simulation.c. Checks a new protocol, and gives it the parts that never change. */
md_status md_engine_admit_protocol(const md_simulation *sim, md_protocol *protocol, md_error *err);
/* Whatever changes the potential between two steps lies between these. */
md_status md_engine_leave_potential(md_simulation *sim, md_error *err);
md_status md_engine_enter_potential(md_simulation *sim, md_error *err);

/* run.c. Runs a launch from md_force_launch, and has it sum what actions need of its last step. */
md_status md_engine_advance(md_simulation *sim, md_launch launch, unsigned needs, md_error *err);

/* trade.c. As md_engine_step_kinetic, in at most one launch. */
md_status md_engine_step_velocities(md_simulation *sim, md_error *err);

/* descent_points.c. A minimisation's arrays. */
void md_engine_allocate_descent(md_simulation *sim);
void md_engine_release_descent(md_simulation *sim);
/* Sets a measurement's forces from a point's, as md_minimiser.raw_force_freedom describes. */
md_status md_engine_gauge_raw_forces(md_simulation *sim, int point, double freedom, md_measurement *m,
                                     md_error *err);

#endif
