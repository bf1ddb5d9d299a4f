/* term.h: the host's side of a force term that not every system has.
 *
 * A term NAME has a line in engine/parts.def and the folder terms/NAME. There, view.h defines md_NAME_view,
 * kernel.h defines NAME_stage (see term_kernel.h), and a .c file defines md_NAME_term. */
#ifndef ANYMD_TERMS_TERM_H
#define ANYMD_TERMS_TERM_H

#include "atoms/groups.h"
#include "model/measurement.h"
#include "model/protocol.h"
#include "offload/memory.h"
#include "terms/stage.h"

/* The names of what terms add up besides energies and virials, in the order of md_measurement.term_sum. */
typedef struct {
    int count;
    const char *name[MD_TERM_SUMS];
} md_term_sums;

/* The place of the sum with this name, or `count` if there is none. */
int md_term_sum_place(const md_term_sums *sums, const char *name);
/* The word for tally_add. Terms that give the same name add to one sum. */
int md_term_sum_word(md_term_sums *sums, const char *name);

typedef struct {
    md_memory *memory; /* frees the term's buffers, and remembers if one could not be made */
    const md_system *system;
    const md_groups *groups; /* `internal` has the device's number of each atom */
    const md_interactions *interactions;
    md_term_sums *sums;
    const md_cell *cell; /* that the device's work is planned for */
    const md_atom_view *atoms;
} md_term_setting;

typedef struct {
    bool acts;
    double reach;         /* A; the pair list must hold all pairs within it, whatever the parameters */
    unsigned idle_stages; /* of those that parts.def lists, the ones that it can do without */
    int busy_teams;       /* counted from the last, for much longer than the others in MD_STAGE_FAST */
} md_term_needs;

/* What a term keeps on the device from step to step. It outlasts new plans, and snapshots hold it. A saved
 * history is taken only if its first eight bytes are those of the present one. */
typedef struct {
    void *at;
    size_t bytes;
} md_term_history;

/* `view` is the term's own, and starts as zeros. Only `name` and `needs` are required. */
typedef struct {
    const char *name; /* in the table of `anymd verify` */
    md_status (*create)(void *view, const md_term_setting *setting, md_error *err);
    md_term_needs (*needs)(const void *view);
    /* After `create`, and whenever they change. */
    void (*set_parameters)(void *view, const md_term_setting *setting, const md_parameters *parameters);
    /* Whenever the sort has been fitted anew, for a term that has arrays by slot. */
    void (*fit)(void *view, md_memory *memory, int32_t slot_capacity);
    const char *objection; /* follows the name of an atom that its kernel has given up on, in a message */
    md_term_history (*history)(const void *view);
} md_force_term;

#endif
