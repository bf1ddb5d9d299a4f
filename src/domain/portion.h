/* portion.h: all that a rank needs to build its part of a system.
 *
 * The columns of the sort are numbered row by row, where a row has one place along the first edge. Each rank
 * has a run of columns, its domain. It does the pair and mesh work of whichever atoms are sorted into those.
 * It also owns, and so moves, the atoms that were there when the system was last dealt out, and computes
 * their bonded terms. Its halo holds copies of all other atoms that this work may need before the next deal.
 */
#ifndef ANYMD_DOMAIN_PORTION_H
#define ANYMD_DOMAIN_PORTION_H

#include "domain/link.h"
#include "engine/internal.h"

#define MD_TERM_BIT(name) (1U << MD_TERM_NUMBER(name))

/* The vectors that ranks keep for their own atoms. */
typedef enum { MD_POSITIONS, MD_VELOCITIES, MD_OUTPUT, MD_VECTOR_KINDS } md_vector_kind;

static inline GLOBAL md_vec *md_vectors_of(const md_atom_view *atoms, md_vector_kind kind)
{
    return kind == MD_POSITIONS ? atoms->position : kind == MD_VELOCITIES ? atoms->velocity : atoms->output;
}

/* In rows: how far a cluster's list may reach past its own row, and how far an atom may lie outside its. */
typedef struct {
    int32_t list;
    double atom;
} md_row_reach;

/* `reach` is the longest distance from a group's first anchor to another, in A. */
md_row_reach md_row_reach_of(const md_view *view, double reach);

enum { MD_TABLES = 14 };

/* Lists the view's pointers to tables that every rank has whole. */
void md_list_tables(md_view *view, void **table[MD_TABLES]);

/* Atoms are numbered by the portion: its own first, in the leader's order, and then the halo, by owner. */
typedef struct {
    md_view view; /* the leader's, for its numbers */
    md_interactions interactions;
    md_row_reach reach;
    int32_t own_atoms, own_groups, first_networked, first_water, batches;
    bool leader_has_all_planes; /* of the mesh */
    size_t table_bytes[MD_TABLES];

    md_system system; /* atoms, bonded terms, constraints and sites; restraints as the device has them */
    md_atom_pairs distant;
    MD_LIST(md_vec) pivots, vectors[MD_VECTOR_KINDS];
    MD_LIST(char) tables, charges;
    MD_LIST(md_int2) groups;
    MD_LIST(md_int2) rows; /* for each own group: the first in which it may be sorted, and how many more */
    MD_LIST(int32_t) first_column; /* of each rank, and the end */
    MD_LIST(int32_t) first_halo;   /* likewise, among the halo's atoms */
    MD_LIST(int32_t) places;       /* of the halo's atoms with their owners */
    MD_LIST(int32_t) whole_number, types, batch, first_exclusion, exclusions;
} md_portion;

/* Both return when it has arrived. */
void md_portion_send(md_link *link, int peer, const md_portion *portion);
void md_portion_receive(md_link *link, md_portion *portion);
void md_portion_free(md_portion *portion);

#endif
