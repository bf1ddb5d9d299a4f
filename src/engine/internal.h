/* internal.h: the simulation's fields, and what the engine's files offer each other. */
#ifndef ANYMD_ENGINE_INTERNAL_H
#define ANYMD_ENGINE_INTERNAL_H

#include "atoms/atoms.h"
#include "bias/bias.h"
#include "engine/kernels.h"
#include "engine/simulation.h"
#include "integrate/barostat.h"
#include "integrate/quasi_newton.h"
#include "pairlist/pairlist.h"
#include "solvent/solvent.h"

/* What one evaluation of forces adds up to. Every part is linear in the forces. */
typedef struct {
    double energy[MD_E_COUNT];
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
    bool valid;
    int64_t step;
    md_force_totals totals;
} md_slow_level;

/* One slope through stretches of dynamics, between which a new state may make the energy jump. */
typedef struct {
    double count, mean_time, mean_energy; /* of the present stretch */
    double spread, covariance;            /* about each stretch's means */
} md_drift_fit;

/* A minimisation between two steps. */
typedef struct {
    int64_t first_step;
    md_quasi_newton model;
    md_measurement best;
    int32_t largest_force_bits;
    double force_bound[MD_DESCENT_PAIRS]; /* the largest forces behind each pair */
    double reach, share;                  /* of the next step */
    int failures;                         /* in a row */
    bool at_best;
} md_descent;

typedef MD_LIST(md_atom_pair) md_atom_pairs;

/* Whatever later bits depend on, and cannot be derived, must also be in snapshot.c. */
struct md_simulation {
    const md_system *system;
    md_protocol protocol;
    md_options options;

    md_memory memory;
    const md_kernels *kernels;
    md_view view;
    uint64_t stamp;     /* zero after a change to the view */
    md_control control; /* as last read */

    md_atoms atoms;
    md_pair_list list;
    bool has_mesh;
    double coulomb_cutoff; /* as chosen */
    double self_energy;
    double net_charge_energy; /* times the volume */

    md_barostat_plan barostat;
    md_cell cell, planned_cell;       /* now, and when the device's work was planned */
    md_cell fitted_cell, sorted_cell; /* when the sort's grid was chosen, and when the list was built */
    bool planned_slow_steps;
    md_atom_pairs distant; /* excluded pairs that have a term of their own */
    md_vec strain_rate;
    int64_t step;
    int64_t cycle_origin; /* a step at which every level of force acts */
    uint64_t state_hash;
    double bath_energy;

    /* What the device holds for this step. */
    bool list_ready, forces_ready, staggered;
    bool measured, output_has_velocities, kinetic_known;
    bool at_rest; /* the measurement is a minimisation's */
    md_measurement measurement;
    md_vec fixed_push; /* the share of volume times group pressure from groups that a stretch leaves */
    double coupling_sums[MD_COUPLING_SUMS * MD_SUM_WORDS];
    md_slow_level slow[2]; /* pairs, mesh */

    bool known_apart; /* no two atoms coincide */
    bool minimising, descent_needs_leverage;
    md_descent descent;

    uint64_t system_hash; /* zero until a snapshot needs it */
    double step_seconds;  /* as last timed; zero before that */
    md_drift_fit drift;
    md_statistics statistics;
    double staged_seconds[MD_PHASE_END], run_seconds[MD_PHASE_END]; /* in all regions; within runs */
};

__attribute__((format(printf, 2, 3))) void md_engine_note(const md_simulation *sim, const char *format, ...);

/* setup.c: builds the force terms on the device. A state without positions repeats the last plan. */
md_status md_engine_check(const md_system *system, const md_protocol *protocol, md_error *err);
md_status md_engine_build(md_simulation *sim, const md_state *state, md_error *err);

/* simulation.c: fits the sort and the mesh blocks to these positions. */
md_status md_engine_fit(md_simulation *sim, const md_state *state, md_error *err);
/* Builds the device's data afresh for the current cell, and carries the state over unchanged. */
md_status md_engine_rebuild(md_simulation *sim, md_error *err);
/* The same for the plan that `sim` describes. The device then holds no state. */
md_status md_engine_repeat_plan(md_simulation *sim, md_error *err);
/* Checks a new protocol, and gives it the parts that never change. */
md_status md_engine_admit_protocol(const md_simulation *sim, md_protocol *protocol, md_error *err);
md_status md_engine_check_state(const md_system *system, const md_state *state, uint64_t *hash,
                                md_error *err);
/* Gives the view the protocol and the noise's key. */
void md_engine_describe_motion(md_simulation *sim);
/* Forgets what was derived from the velocities, which are now as md_state has them. */
void md_engine_start_cycle(md_simulation *sim);

/* minimise.c: gives the view a minimisation's arrays. */
void md_engine_allocate_descent(md_simulation *sim);

/* run.c. */
bool md_observer_is_due(const md_observer *observer, int64_t step, bool start, bool end);

/* pressure.c. A coupling measures at its step, and stretches the cell in the steps on either side. */
void md_engine_plan_barostat(md_simulation *sim);
bool md_engine_presses_at(const md_simulation *sim, int64_t step);
/* The next step at which the barostat needs the host, or `limit` if that comes first. */
int64_t md_engine_pressure_stop(const md_simulation *sim, int64_t limit);
/* Whether the cell is too far from the one that the mesh and the layout were planned for. */
bool md_engine_outgrew_plan(const md_simulation *sim);
/* Sets the strain rate from the pressure, if that is due. */
md_status md_engine_drive_cell(md_simulation *sim, md_error *err);
/* Moves the cell, and no atom, on the same grids. */
md_status md_engine_set_cell(md_simulation *sim, const md_cell *cell, md_error *err);
/* Has the launch begin with the stretch that is due, if any. The view then has the new cell. */
md_status md_engine_stretch_cell(md_simulation *sim, md_launch *launch, md_error *err);
/* Gives the bath the work of half a stretch, at the pressure just measured. */
void md_engine_book_stretch(md_simulation *sim);

/* thermostat.c. The interval is that at which the host has work; zero if it has none. */
md_status md_engine_check_thermostat(const md_system *system, const md_protocol *protocol, md_error *err);
int md_engine_thermostat_interval(const md_simulation *sim);
void md_engine_set_friction(md_simulation *sim);
/* The first bath's present temperature, if it follows a ramp. */
double md_engine_ramp_temperature(const md_simulation *sim, double otherwise);
/* Whether the step needs the sums of MD_PHASE_KINETIC. */
bool md_engine_couples_at(const md_simulation *sim, int64_t step);
/* Whether the step must have been measured. */
bool md_engine_thermostat_measures_at(const md_simulation *sim, int64_t step);
/* Has the launch begin by removing drift and rescaling, as far as they are due. */
md_status md_engine_couple(md_simulation *sim, md_launch *launch, md_error *err);

/* launch.c. */
md_status md_engine_open_device(md_simulation *sim, md_error *err);
/* A launch for the current step with only these phases; then the same with those that evaluate all forces. */
md_launch md_plain_launch(const md_simulation *sim, md_phases phases);
md_launch md_force_launch(const md_simulation *sim, md_phases phases, md_weights weights);
/* Runs a launch to its end, growing the list as needed. `sums` may be NULL. */
md_status md_engine_launch(md_simulation *sim, md_launch launch, md_launch_sums *sums, md_error *err);
void md_engine_write_control(md_simulation *sim);
/* Forgets all forces and faults on the device. */
void md_engine_reset_forces(md_simulation *sim);

/* faults.c. "atom 12 (CA of ALA 3)", from its number on the device. */
void md_engine_name_atom(const md_simulation *sim, int32_t atom, char *text, size_t size);
/* The number on the device of an atom whose force was too large to hold, or -1. */
int32_t md_engine_capped_atom(md_simulation *sim);
/* These two fail with the step and the atoms: after MD_FLAG_BLOWN_UP, and after a force was capped. */
md_status md_engine_report_blow_up(md_simulation *sim, const md_launch *launch, md_error *err);
md_status md_engine_report_lost_force(md_simulation *sim, int64_t step, md_error *err);
/* Fails if two atoms that interact lie on one spot, where the force between them has no direction. */
md_status md_engine_check_coincidence(md_simulation *sim, md_error *err);

/* measure.c. The weights of the kick, `ahead` steps from now. */
md_weights md_engine_kick_weights(const md_simulation *sim, int64_t ahead);
/* Leaves the forces of the kick on the device, and the velocities half a step behind. */
md_status md_engine_ready(md_simulation *sim, md_error *err);
/* Takes the steps of a launch from md_force_launch, and measures the last if asked. */
md_status md_engine_advance(md_simulation *sim, md_launch launch, bool measure, md_error *err);
/* Runs a launch from md_force_launch, and measures its forces with no regard to motion. */
md_status md_engine_measure_at_rest(md_simulation *sim, md_launch launch, md_launch_sums *sums,
                                    md_error *err);
/* The last step, up to `step`, at which a slow level acted: 0 for the pairs, 1 for the mesh. */
int64_t md_engine_last_action(const md_simulation *sim, int level, int64_t step);
/* Saves the slow levels that a measurement at step `next` will need from this one. */
md_status md_engine_keep_slow_levels(md_simulation *sim, int64_t next, md_error *err);

#endif
