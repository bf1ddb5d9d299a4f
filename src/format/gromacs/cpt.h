/* cpt.h: GROMACS's checkpoints, as far as another engine can use them: the step, the box, the atoms, the
 * couplings' variables and how far the outputs had been written. They are taken before their step's output.
 */
#ifndef ANYMD_FORMAT_GROMACS_CPT_H
#define ANYMD_FORMAT_GROMACS_CPT_H

#include "coupling/thermostat/chain.h"
#include "format/gromacs/edr.h"
#include "model/state.h"

enum { MD_CPT_FILES = 16 };

/* What decides the variables that mdrun expects, in GROMACS's own numbers. */
typedef struct {
    int32_t integrator, thermostat, barostat, geometry;
    int32_t baths, chain_length;
    bool has_lambdas;
} md_cpt_layout;

/* Of Nose-Hoover, Parrinello-Rahman and MTTK, in the model's units. Those that a run lacks are zero. */
typedef struct {
    md_chain bath[MD_MAX_BATHS], piston_bath;
    md_tensor edge_velocity; /* a row for each edge */
    double strain_rate;
    md_tensor pressure; /* bar; is only written */
} md_cpt_couplings;

typedef struct {
    char path[1024];
    int64_t size;
} md_cpt_file;

typedef struct {
    md_cpt_layout layout;           /* reading leaves out the thermostat, the barostat and the geometry */
    int32_t lambda_state;           /* is only written */
    int32_t part;                   /* counts the runs of a job */
    double time;                    /* ps */
    double bath_energy;             /* see md_measurement */
    md_cpt_file file[MD_CPT_FILES]; /* the log first */
    int files;
    md_cpt_couplings couplings;
    MD_LIST(md_vec)
    pull_centres; /* of all groups from 0, if they are followed; is only written, and the caller's */

    MD_LIST(md_edr_history) terms; /* of the .edr file; the caller frees the list */
    int64_t samples_since_frame, samples, steps_since_frame, steps;

    /* From reading. */
    bool velocities_lag; /* under its integrator */
    bool modular;        /* from the modular simulator, whose velocities lag under any */
    int64_t own_part;    /* where an anymd checkpoint follows; zero if GROMACS wrote the file */
    bool damaged;
} md_cpt;

bool md_is_cpt(const char *path);

/* Fills a state that has room for the atoms. */
md_status md_cpt_read(md_cpt *cpt, md_state *state, const char *path, md_error *err);

/* An anymd checkpoint must follow, which GROMACS does not look at. */
void md_cpt_write(md_output *output, const md_cpt *cpt, const md_state *state);

#endif
