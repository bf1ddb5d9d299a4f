/* session.h: an Amber job, and what the files of this dialect do with it.
 *
 * Amber's step n evaluates the energy and then moves the atoms. The engine's count therefore starts at 1: its
 * step n has the energies of NSTEP = n, and its step n + 1 the positions of frame n. */
#ifndef ANYMD_DIALECT_AMBER_SESSION_H
#define ANYMD_DIALECT_AMBER_SESSION_H

#include "dialect/amber/keywords.h"
#include "format/amber/amber_netcdf.h"
#include "format/amber/prmtop.h"
#include "model/units.h"
#include "run/job.h"

#include <limits.h>

/* Amber's own constants. Its time unit is rounded, which amounts to this factor on every mass. */
#define AMBER_BOLTZMANN 0.00198719168
#define AMBER_BAR 69472.6
#define AMBER_MASS (MD_ACCELERATION / (MD_AMBER_VELOCITY * MD_AMBER_VELOCITY))

enum { AMBER_FIRST_STEP = 1 };

/* Inputs come first. The three trajectories are in the order of md_frame_part. */
typedef enum {
    AMBER_MDIN,
    AMBER_PRMTOP,
    AMBER_INPCRD,
    AMBER_REFC,
    AMBER_DISANG,
    AMBER_INPTRAJ,
    AMBER_GAMD_RESTART, /* read, and then replaced */
    AMBER_MDOUT,
    AMBER_RESTRT,
    AMBER_MDCRD,
    AMBER_MDVEL,
    AMBER_MDFRC,
    AMBER_MDEN,
    AMBER_DUMPAVE,
    AMBER_GAMD,
    AMBER_REMLOG,
    AMBER_MDINFO,
    AMBER_FILE_COUNT
} amber_file;

/* The numbers of an energy block: the parts of the potential, and then these. */
enum {
    AMBER_TEMPERATURE = MD_E_COUNT,
    AMBER_TOTAL,
    AMBER_KINETIC,
    AMBER_POTENTIAL,
    AMBER_RESTRAINT,
    AMBER_UNRESTRAINED,
    AMBER_TORSIONS,
    AMBER_VDWAALS,
    AMBER_EELEC,
    AMBER_VOLUME,
    AMBER_DENSITY,
    AMBER_DVDL,
    AMBER_GROUP_PRESSURE, /* this and the next are of hydrogen groups */
    AMBER_GROUP_SURFTEN,
    AMBER_PRESSURE, /* from here on, known only where the molecules were measured */
    AMBER_EKCMT,
    AMBER_VIRIAL,
    AMBER_SURFTEN,
    AMBER_QUANTITIES
};

typedef struct {
    double count[AMBER_QUANTITIES], mean[AMBER_QUANTITIES], squares[AMBER_QUANTITIES];
} amber_average;

typedef struct {
    int64_t sample_interval, last_step; /* the last that was sampled */
    double info_written;
    amber_average whole, recent;
    md_tensor pressure_sum; /* by hydrogen group, over the samples */
    md_output mdout, mden;
} amber_log;

typedef struct {
    md_netcdf_trajectory netcdf[MD_FRAME_PARTS];
    md_output text[MD_FRAME_PARTS], dump, gamd;
    int64_t last_step; /* at which frames were written */
    int64_t last_gamd_step;
} amber_outputs;

typedef struct {
    md_pair pair;
    int side;
    bool is_14;
} amber_soft_pair;

typedef struct {
    int32_t *carrier; /* of each atom: itself, or its partner in the first region; NULL without icfe */
    size_t soft_atoms[MD_SIDES];
    /* What acts at full strength, and is printed apart from the other energies. */
    MD_LIST(md_changing_term) soft_terms;
    MD_LIST(amber_soft_pair) soft_pairs;
} amber_alchemy;

typedef struct {
    double slope, core_slope[MD_SIDES][MD_SOFT_ASPECTS]; /* by lambda; the second is a part of the first */
    double soft[MD_SIDES][MD_E_COUNT];
    int states;
    double energy[AMBER_MOST_LAMBDAS];
} amber_alchemy_sample;

typedef MD_LIST(md_ramp_point) amber_ramp;

/* An &rst list. */
typedef struct {
    size_t index; /* among the wells, or else the biases */
    bool is_well, dumps_axes;
} amber_restraint;

/* Of one replica's exponential averages toward a neighbour. */
typedef struct {
    double count, log_sum;
} amber_perturbation;

typedef struct {
    enum { AMBER_NO_EXCHANGE, AMBER_TEMPERATURE_EXCHANGE, AMBER_HAMILTONIAN_EXCHANGE = 3 } kind; /* -rem */
    md_output log;
    amber_perturbation (*toward)[2]; /* by replica; the left and the right */
} amber_exchange;

typedef struct {
    md_job *job;
    char path[AMBER_FILE_COUNT][PATH_MAX]; /* empty for an output that is not written */
    char checkpoint_path[PATH_MAX + 8];
    char plumed_path[PATH_MAX];

    amber_mdin mdin;
    amber_ramp ramp;
    MD_LIST(amber_restraint) restraints;
    int64_t shortest_ramp, dump_interval; /* steps; zero for none */

    md_prmtop prmtop;
    md_rst7 start;
    md_vec *mask_position; /* the start's, if restraintmask or bellymask has a distance */
    double mass;           /* amu */
    int32_t *molecule;     /* of each atom; only for a barostat or iwrap */
    int64_t steps;
    int64_t dynamics_step; /* for checkpoints; zero in a minimisation */

    amber_alchemy alchemy;
    amber_exchange exchange;
    amber_log log;
    amber_outputs outputs;
} amber_session;

static inline bool amber_reruns(const amber_session *session)
{
    return session->mdin.value[AMBER_IMIN] == 5;
}

/* inputs.c: the job's system and state. Velocities are zero unless ntx reads them. */
md_status amber_read_inputs(amber_session *session, md_error *err);
md_status amber_read_coordinates(const amber_session *session, amber_file file, md_state *state,
                                 md_rst7 *rst7, md_error *err);

/* restraints.c: position restraints and the fixed atoms of ibelly, from masks or from groups. */
md_status amber_hold_atoms(amber_session *session, md_error *err);
md_status amber_apply_mask(const amber_session *session, amber_key key, const md_vec *position,
                           bool *selected, md_error *err);
md_status amber_keep_mask_positions(amber_session *session, md_error *err);

/* nmr.c: the &wt lists and file names that follow &cntrl; then, once there is a system, the &rst lists. */
md_status amber_read_nmr_options(amber_session *session, md_error *err);

/* disang.c */
md_status amber_add_wells(amber_session *session, md_error *err);
/* Writes a line of the DUMPAVE file. */
md_status amber_dump_restraints(amber_session *session, int64_t step, md_error *err);
bool amber_is_redirection(const char *line);

/* regions.c, once the system has its constraints and wells. */
md_status amber_split_regions(amber_session *session, md_error *err);

/* alchemy.c. A sample starts from zeros, and takes the soft cores' own energy out of the measurement. */
md_soft_core amber_soft_core(const amber_mdin *mdin);
md_blend amber_blend(const amber_mdin *mdin, double lambda);
md_status amber_sample_alchemy(amber_session *session, bool prints, md_measurement *measurement,
                               amber_alchemy_sample *sample, md_error *err);
void amber_print_lambdas(const amber_session *session);
void amber_print_states(FILE *out, const amber_session *session, const amber_alchemy_sample *sample);
void amber_print_soft_core(FILE *out, const amber_session *session, const amber_alchemy_sample *sample,
                           int side);

/* solvent.c and protocol.c */
md_status amber_set_solvent(amber_session *session, md_error *err);
md_status amber_set_protocol(amber_session *session, md_error *err);

/* boost.c. The first is a part of amber_set_protocol. */
md_status amber_set_boost(amber_session *session, md_error *err);
int amber_boost_observers(amber_session *session, md_observer *observers);

/* exchange.c: -rem. The first follows the settings, and the second the other outputs. */
md_status amber_ask_for_exchange(amber_session *session, md_error *err);
md_status amber_add_exchange_log(amber_session *session, md_error *err);

/* mdout.c: the parts of the log, in order. */
extern const char *const amber_energy_names[MD_E_COUNT];
void amber_print_heading(md_job *job, const char *heading);
void amber_print_settings(const amber_session *session);
void amber_print_block(FILE *out, const amber_session *session, int64_t step, const double *value);
void amber_print_minimisation(FILE *out, const amber_session *session, const md_measurement *measurement,
                              const double *value);
void amber_print_wells(FILE *out, const md_measurement *measurement);
void amber_print_timing(FILE *out, const amber_session *session);
void amber_print_minimiser_end(md_job *job, md_minimiser_end end);

/* energies.c and outputs.c: each adds at most this many observers. */
enum { AMBER_MAX_OBSERVERS = 6 };
int amber_log_observers(amber_session *session, md_observer *observers);
int amber_output_observers(amber_session *session, md_observer *observers);

/* energies.c: NSTEP = 0, with the kinetic energy of the velocities as given; and the closing results. */
md_status amber_log_start(amber_session *session, double kinetic, md_error *err);
md_status amber_log_end(amber_session *session, md_error *err);

/* outputs.c. Adding them touches no file, and clears the paths of those that the job does not write. */
md_status amber_add_outputs(amber_session *session, md_error *err);
md_status amber_continue_trajectories(md_job *job, md_error *err);
md_status amber_write_frame(amber_session *session, md_frame_part own, int64_t step, md_error *err);
md_status amber_write_restart(amber_session *session, md_error *err);
md_status amber_close_trajectories(amber_session *session, md_error *err);
/* In ps, after `steps` steps. */
double amber_time(const amber_session *session, int64_t steps);

/* resume.c: the checkpoint's name, and what it keeps. */
md_status amber_name_files(amber_session *session, md_error *err);
/* See md_job_place_output. */
md_status amber_place_output(amber_session *session, amber_file file, md_error *err);
md_status amber_keep(md_job *job, md_error *err);

/* rerun.c, once the outputs are added. */
md_status amber_prepare_rerun(amber_session *session, md_error *err);

/* run.c: the seed and the first velocities; then the stage, as run/dialect.h asks for it. */
md_status amber_describe_start(amber_session *session, md_error *err);
md_status amber_describe_stage(md_job *job, int64_t index, md_stage *stage, md_error *err);
md_status amber_begin_stage(md_job *job, md_error *err);
md_status amber_end_stage(md_job *job, md_minimiser_end end, md_error *err);

#endif
