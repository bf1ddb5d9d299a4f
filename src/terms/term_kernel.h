/* term_kernel.h: what a force term's kernel is given. The kernel of the term NAME is
 *
 *     APART void NAME_stage(const term_work *w, const md_NAME_view *view)
 *
 * Every thread of the teams in `sharers` calls it, at each stage that parts.def lists for it. */
#ifndef ANYMD_TERMS_TERM_KERNEL_H
#define ANYMD_TERMS_TERM_KERNEL_H

#include "atoms/kernel.h"
#include "bonded/view.h"
#include "integrate/view.h"
#include "nonbonded/view.h"
#include "pairlist/view.h"
#include "pme/view.h"
#include "terms/stage.h"

typedef struct {
    md_stage stage;
    int term;          /* its place in parts.def */
    unsigned possible; /* the stages that it can be at this call; a constant, which spares a GPU their code */
    const md_atom_view *atoms;
    const md_list_view *list;
    const md_pair_view *pairs;
    const md_mesh_view *mesh;
    const md_bonded_view *bonded;
    const md_motion_view *motion;
    team own;     /* this team among all, which on the host names its copy of the forces */
    team sharers; /* and among those that share this stage */
    int64_t step;
    bool stepped; /* dynamics has just come to this step; true in one evaluation only */
    int weight;   /* how many times over the forces count, under multiple time steps */
    bool measure; /* energies and virials are wanted */
    /* In MD_STAGE_PAIRS: whether the term itself is to be evaluated, and whether the ordinary pairs are. */
    bool wanted, with_pairs;
    tally sums;
} term_work;

/* Counting teams from the last keeps a few items away from the first bonded terms. */
MD_INLINE team from_the_last(team sharers)
{
    return (team){sharers.count - 1 - sharers.index, sharers.count, sharers.memory};
}

/* Positions from the first atom's, each at the image nearest the one before. Unused points are zero. */
MD_INLINE void gather_chain(const term_work *w, const GLOBAL int32_t *atom, int count, md_vec point[4])
{
    point[0] = md_vec_of(0, 0, 0);
    UNROLL
    for (int k = 1; k < 4; k++)
        point[k] =
            k < count
                ? md_vec_add(point[k - 1],
                             nearest_image(w->atoms, md_vec_sub(vec_load(&w->atoms->position[atom[k]]),
                                                                vec_load(&w->atoms->position[atom[k - 1]]))))
                : point[0];
}

/* `lever` is where the force acts, for the virial. */
MD_INLINE void push_atom(const term_work *w, int atom, md_vec force, md_vec lever)
{
    force_add(w->atoms, w->own, w->atoms->slot[atom],
              vec_narrow(md_vec_scale(FORCE_SCALE * (real)w->weight, force)));
    if (w->measure) {
        md_tensor virial = {0};
        md_tensor_add_outer(&virial, 1, force, lever);
        tally_add_tensor(w->sums, MD_W_VIRIAL, &virial);
    }
}

/* For an atom whose force cannot be computed. Dynamics then stops with the term's `objection`, and the
 * minimiser steps back. */
MD_INLINE void give_up_on(const term_work *w, int atom, md_energy energy)
{
    ATOMIC_MAX(&w->atoms->control->objector, w->term + 1);
    ATOMIC_MAX(&w->atoms->control->capped, w->atoms->slot[atom] + 1);
    ATOMIC(store_n, &w->atoms->control->wide_used, 1);
    if (w->measure)
        tally_add(w->sums, MD_W_ENERGY + (int)energy, 1e12);
}

#endif
