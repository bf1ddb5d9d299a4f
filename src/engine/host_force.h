/* host_force.h: forces that code on the host computes, such as a plug-in or a script.
 *
 * Only the atoms that a source chooses travel. Its functions run on the thread that called the engine, in the
 * middle of a step, and may not use the simulation. */
#ifndef ANYMD_ENGINE_HOST_FORCE_H
#define ANYMD_ENGINE_HOST_FORCE_H

#include "engine/simulation.h"
#include "terms/host_forces/view.h"

typedef MD_LIST(int32_t) md_atom_choice; /* in input numbers; no more entries than the system has atoms */

typedef struct {
    int64_t step;
    md_cell cell;
    size_t count;
    const int32_t *atom;    /* as chosen */
    const md_vec *position; /* of each; never wrapped */
} md_host_question;

/* It starts as zeros. */
typedef struct {
    double energy;
    md_tensor virial; /* as in md_measurement */
    bool has_levers;  /* each force also adds f (x) r to the virial, with r from the cell's origin */

    /* For md_host_push. */
    size_t count;
    md_mailed_push *push;
    int32_t *place; /* 1 + that of each atom's push */
} md_host_answer;

/* Adds a force on any atom of the system, chosen or not. */
void md_host_push(md_host_answer *answer, int32_t atom, md_vec force);

typedef struct {
    const char *name; /* in messages */
    void *context;    /* tells sources apart */
    md_energy energy;
    /* It leaves the GPU alone, so a region may run on meanwhile. Otherwise the region ends at every step. */
    bool alongside;

    /* Comes once before a step's first question, and so after the last one of the step before. `atoms` holds
     * the last choice. */
    md_status (*choose)(void *context, int64_t step, md_atom_choice *atoms, md_error *err);
    /* Comes again for one step only if the positions or the cell differ, as for the trials of a barostat or a
     * minimiser. */
    md_status (*compute)(void *context, const md_host_question *question, md_host_answer *answer,
                         md_error *err);
} md_host_force;

/* Adds a source, or replaces the one with its context, which is then asked afresh; without `compute`, removes
 * that. It keeps the velocities as md_simulation_set_parameters does, unless the source `acted_before`, in
 * the run that has just been restored. */
md_status md_simulation_set_host_force(md_simulation *simulation, const md_host_force *source,
                                       bool acted_before, md_error *err);

#endif
