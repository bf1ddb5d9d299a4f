/* simulation.h: a system on a device, and the runs that advance it. Units: model/units.h. */
#ifndef ANYMD_ENGINE_SIMULATION_H
#define ANYMD_ENGINE_SIMULATION_H

#include "engine/parts.h"
#include "model/group_energy.h"
#include "model/ledger.h"
#include "model/measurement.h"
#include "model/protocol.h"
#include "model/state.h"
#include "model/system.h"
#include "offload/device.h"

typedef struct md_simulation md_simulation;
typedef struct md_split md_split;

/* All three give the same bits. The others are slower than the automatic one, and show each phase's time. */
typedef enum {
    MD_SCHEDULE_AUTO,      /* many steps in one region; on a GPU, the mesh overlaps the other forces */
    MD_SCHEDULE_STAGED,    /* a region for each phase */
    MD_SCHEDULE_SEQUENTIAL /* many steps in one region, one phase at a time */
} md_schedule;

/* Zero is the default of every field. */
/* A note that begins so must reach the user, even one who does not read the log. */
#define MD_WARNING "Warning: "

typedef struct {
    md_device_request device;
    bool double_precision;
    bool exact_mesh;
    md_schedule schedule;
    /* Receives the engine's choices and substitutions, a line at a time without its newline. May be NULL. */
    void (*note)(void *context, const char *line);
    void *note_context;
    /* Told before and after the thread waits for kernels, which call nothing of the user's. May be NULL. */
    void (*waiting)(void *context, bool waits);
    void *waiting_context;
    md_split *split; /* the ranks that share the work, which serve one simulation; NULL for none */
} md_options;

/* Whether this program holds a back end for the device. */
bool md_has_back_end(const md_device *device, bool portable);

/* The system must outlive the simulation and stay unchanged; the rest is copied. Virtual sites are rebuilt,
 * and fixed atoms' velocities zeroed. On failure *out is NULL. */
md_status md_simulation_create(md_simulation **out, const md_system *system, const md_protocol *protocol,
                               const md_state *state, const md_options *options, md_error *err);
/* The same system and protocol with the same mesh plan, so that its kernels should give the same results on
 * any device. It never takes the plain kernel. The original must outlive it. */
md_status md_simulation_create_twin(md_simulation **out, const md_simulation *original, const md_state *state,
                                    const md_options *options, md_error *err);
void md_simulation_destroy(md_simulation *simulation);

/* Between runs, anything but `interactions` may change. Both calls are cheap, unless the cell
 * differs enough to need a new mesh. */
md_status md_simulation_set_protocol(md_simulation *simulation, const md_protocol *protocol, md_error *err);
md_status md_simulation_set_state(md_simulation *simulation, const md_state *state, md_error *err);
/* Changes no list, mesh plan or noise, and keeps the velocities that md_simulation_get_state gives. May also
 * be called from an observer. */
md_status md_simulation_set_parameters(md_simulation *simulation, const md_parameters *parameters,
                                       md_error *err);
/* Likewise for the history of the biases, grids and all. */
md_status md_simulation_write_ledger(md_simulation *simulation, const md_ledger *ledger, md_error *err);
/* For velocities that were given at another time than the protocol's: adds this many steps' worth of force to
 * them, with no regard to constraints. Uses `state`, which comes from md_state_create, and leaves the result
 * there.
 */
md_status md_simulation_kick_velocities(md_simulation *simulation, double steps, md_state *state,
                                        md_error *err);
/* Sets the state after a change to the system's fixed atoms, constraints or bonded terms. Costs as much as
 * creating. */
md_status md_simulation_reload(md_simulation *simulation, const md_state *state, md_error *err);
/* The schedule may change between runs too. */
void md_simulation_set_schedule(md_simulation *simulation, md_schedule schedule);

/* These three describe the current step, and may be called from an observer.
 * `state` comes from md_state_create; with `velocities` false, they are left as they are, which is cheaper.
 * Forces are in input order, without constraint forces or multiple-step weights; those on fixed atoms and
 * virtual sites are zero. */
md_status md_simulation_get_state(md_simulation *simulation, md_state *state, bool velocities, md_error *err);
md_status md_simulation_measure(md_simulation *simulation, md_measurement *measurement, md_error *err);
md_status md_simulation_forces(md_simulation *simulation, md_vec *force, md_error *err);
/* The same, but with those on fixed atoms. */
md_status md_simulation_all_forces(md_simulation *simulation, md_vec *force, md_error *err);
/* So does this, for a ledger from md_ledger_create. Its grids are left alone unless they are asked for. */
md_status md_simulation_read_ledger(md_simulation *simulation, md_ledger *ledger, bool grids, md_error *err);
/* The forces of the biases alone, on fixed atoms too, and the ledger's records of how they came about. */
md_status md_simulation_bias_forces(md_simulation *simulation, md_vec *force, md_ledger *ledger,
                                    md_error *err);
/* And this, for a protocol with a boost: its records of the step before and of the present one. */
md_status md_simulation_boost(md_simulation *simulation, md_boost_record *before, md_boost_record *now,
                              md_error *err);
/* And this, for about the cost of a step: the energies of every two energy groups, at md_group_pair. Coulomb
 * is split as in the mesh plan, and leaves out excluded pairs beyond its cutoff. */
md_status md_simulation_group_energies(md_simulation *simulation, md_group_energy *energy, md_error *err);

typedef struct {
    md_blend *slope; /* gets the Hamiltonian's slopes at the present blend */
    int count;       /* of the other blends; up to MD_MAX_BLENDS */
    const md_blend *other;
    md_blend_gap *gap; /* gets how much higher it is in each of them */
    /* Masses and constraints count too. Their gaps go on from their slopes in a straight line. */
    bool with_motion;
} md_alchemy_request;

/* Describes the current step, and may be called from an observer. Costs about a step for twenty blends. */
md_status md_simulation_alchemy(md_simulation *simulation, const md_alchemy_request *request, md_error *err);

/* The root mean square of the rigid bonds' relative errors, without those of water, which are exact. */
md_status md_simulation_constraint_error(md_simulation *simulation, double *error, md_error *err);

/* What the force terms added up under a name, such as "dH/dlambda"; zero if none does. */
double md_simulation_sum(const md_simulation *simulation, const md_measurement *measurement,
                         const char *name);

/* Copies what an action of parts.def keeps under a name, for a log. False if there is none of that size. */
bool md_simulation_read_action(const md_simulation *simulation, const char *action, const char *member,
                               void *value, size_t size);
/* Sets it, between runs, for a run that another engine began. */
bool md_simulation_write_action(md_simulation *simulation, const char *action, const char *member,
                                const void *value, size_t size);

/* The kinetic energy in each of the thermostat's baths, from the velocities half a step before. */
md_status md_simulation_bath_kinetic(md_simulation *simulation, double kinetic[MD_MAX_BATHS], md_error *err);

/* Sets only the step, the cell and the strain rate, which costs nothing. */
void md_simulation_get_cell(const md_simulation *simulation, md_state *state);

/* Every level of force acts at the steps that lie this far past a multiple of the mesh interval. */
int64_t md_simulation_slow_offset(const md_simulation *simulation);

/* Never, if the interval is zero. */
static inline bool md_is_due(int64_t step, int64_t interval)
{
    return interval > 0 && step % interval == 0;
}

/* Called at every step whose number, less `offset`, is a multiple of `interval`; never if that is zero.
 * Observers of one step are called in order. A status other than MD_OK ends the run with that status. */
typedef struct {
    int64_t interval, offset;
    bool at_start; /* also, and only then, called before the first step */
    bool at_end;   /* also called after the last step, once */
    bool measures; /* will call md_simulation_measure, which the engine then prepares cheaply */
    md_status (*call)(void *context, md_simulation *simulation, int64_t step, md_error *err);
    void *context;
    /* Instead called whenever the host has control, which it also takes at `interval`: before the first step,
     * and then every second or so, but not after the last. Such an observer may only save, or end the run. */
    bool at_pauses;
    bool needs_velocities; /* those of the step itself, which the engine then prepares cheaply */
} md_observer;

/* `steps` may be zero. A system that blows up fails with the step and the atoms in the message. */
md_status md_simulation_run(md_simulation *simulation, int64_t steps, const md_observer *observers,
                            int observer_count, md_error *err);

typedef enum {
    MD_MINIMISER_OUT_OF_STEPS,
    MD_MINIMISER_CONVERGED,
    MD_MINIMISER_STALLED /* neither the energy nor the forces fall any further */
} md_minimiser_end;

/* Lowers the energy, even from overlapping atoms, and leaves the velocities zero. Each step advances the step
 * number. Observers see the best positions so far; after the call, md_simulation_measure still describes
 * them. `end` may be NULL. */
md_status md_simulation_minimise(md_simulation *simulation, const md_minimiser *request,
                                 const md_observer *observers, int observer_count, md_minimiser_end *end,
                                 md_error *err);

/* All that a simulation needs to go on from one step. Any step will do, and saving changes no later bit. */
typedef struct {
    md_state state;     /* as md_simulation_get_state gives it */
    double bath_energy; /* see md_measurement */
    void *detail;       /* the rest, which only the engine reads; NULL if there is none */
    size_t detail_size;
} md_snapshot;

/* Between runs or from an observer. Free the snapshot whatever the result. */
md_status md_simulation_save(md_simulation *simulation, md_snapshot *snapshot, md_error *err);
void md_snapshot_free(md_snapshot *snapshot);

/* Between runs, on any simulation of the same atoms; the protocol is taken as by md_simulation_set_protocol.
 * The next run or minimisation then gives the bits that the saved one would have, if the program, device,
 * options, system and protocol are the same. If not, it is a valid continuation, and a note says what
 * differs. `exact` may be NULL. */
md_status md_simulation_restore(md_simulation *simulation, const md_protocol *protocol,
                                const md_snapshot *snapshot, bool *exact, md_error *err);

enum { MD_MAX_PHASES = 40 };

/* Of one of the ranks that share a system. The first four are totals over the steps. */
typedef struct {
    double compute_seconds, waiting_seconds;
    int64_t bytes, messages; /* sent */
    int64_t atoms, halo_atoms, peak_host_bytes, peak_device_bytes;
} md_rank_costs;

/* Totals over all runs so far. */
typedef struct {
    const char *device;
    bool gpu, untried; /* see md_device */
    int64_t steps, list_builds;
    double seconds; /* wall clock inside md_simulation_run, observers included */
    int64_t minimiser_steps;
    double minimiser_seconds; /* for those, observers included */
    double first_step;        /* omp_get_wtime() when the first step began */
    size_t device_bytes;      /* peak */
    double drift; /* slope of the conserved energy over measured steps, kcal/mol/ps; NaN if unknown */
    double coulomb_cutoff;        /* A; as the mesh plan left it */
    int mesh_grid[3], mesh_order; /* zero without a mesh */
    int ranks;                    /* zero unless the system is split */
    const md_rank_costs *rank;
    int64_t deals; /* how often its atoms have been dealt out to them */
    double deal_seconds;
    int phase_count;
    struct {
        const char *name;
        double seconds;
    } phase[MD_MAX_PHASES];
} md_statistics;

void md_simulation_statistics(md_simulation *simulation, md_statistics *statistics);

/* The force kernels, which can be evaluated one at a time to check a device. */
typedef enum {
    MD_KERNEL_PAIRS,
    MD_KERNEL_MESH,
    MD_KERNEL_DISPERSION_MESH,
    MD_KERNEL_BONDS,
    MD_KERNEL_ANGLES,
    MD_KERNEL_TORSIONS,
    MD_KERNEL_CMAPS,
    MD_KERNEL_PAIRS_14,
    MD_KERNEL_POSITION_RESTRAINTS,
/* Each term of parts.def is one too. */
#define MD_KERNEL_OF(term) MD_KERNEL_OF_##term
#define MD_FORCE_TERM(name, stages) MD_KERNEL_OF(name),
#include "engine/parts.def"
    MD_KERNEL_COUNT,
    MD_KERNEL_FIRST_TERM = MD_KERNEL_COUNT - MD_TERM_COUNT
} md_kernel;

const char *md_kernel_name(md_kernel kernel);

/* `force` comes from the variant that also sums energies and `plain_force` from the one that ordinary steps
 * use. The caller provides both arrays. */
typedef struct {
    double energy;
    md_tensor virial;
    md_vec *force, *plain_force;
    bool on_fixed_atoms; /* the caller wants those forces too, and not zeros */
} md_kernel_result;

md_status md_simulation_evaluate_kernel(md_simulation *simulation, md_kernel kernel, md_kernel_result *result,
                                        md_error *err);

#endif
