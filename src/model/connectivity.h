/* connectivity.h: what follows from a system's links: neighbours, hydrogens, waters, molecules and
 * exclusions. A virtual site counts as part of its first parent. */
#ifndef ANYMD_MODEL_CONNECTIVITY_H
#define ANYMD_MODEL_CONNECTIVITY_H

#include "model/cell.h"
#include "model/graph.h"

/* Links to massless atoms are left out. */
md_status md_neighbours_create(md_graph *neighbours, const md_system *system, md_error *err);

/* Refuses an atom that has hundreds of links. */
md_status md_check_links(const md_system *system, md_error *err);

/* Whether a name, after any leading digits, begins with H. */
bool md_is_hydrogen_name(const char *name);

/* Sets md_atom.hydrogen from masses and, where repartitioning makes those overlap, from names. */
md_status md_mark_hydrogens(md_system *system, md_error *err);

/* Whether `atom` is the oxygen of a water; if so, sets its hydrogens. */
bool md_is_water(const md_system *system, const md_graph *neighbours, int32_t atom, int32_t hydrogen[2]);

/* Marks a site as fixed if all its parents are, and as free otherwise. */
void md_fix_sites_with_parents(md_system *system);

/* Disjoint sets, which begin with root[i] = i. A set's root is its lowest member. */
int32_t md_find_set(int32_t *root, int32_t atom);
void md_join_sets(int32_t *root, int32_t a, int32_t b);

/* Moves each atom that has mass to the image nearest the one that it is linked to. */
md_status md_make_whole(const md_system *system, const md_cell *cell, md_vec *position, md_error *err);

/* Sets root[i] to the first atom of the molecule that holds atom i. */
void md_find_molecules(const md_system *system, int32_t *root);

/* An atom and those around it, the nearest first. */
enum { MD_MAX_NEIGHBOURHOOD = 2048 };
typedef struct {
    int count;
    int32_t atom[MD_MAX_NEIGHBOURHOOD];
    int apart[MD_MAX_NEIGHBOURHOOD]; /* links along the shortest path */
} md_neighbourhood;

/* Those at most `links` from the centre. Each gets centre + 1 in `seen_from`, which starts as zeros. */
md_status md_find_neighbourhood(const md_graph *neighbours, int32_t centre, int links, int32_t *seen_from,
                                md_neighbourhood *found, md_error *err);

/* Excludes atoms that are at most `links` (0 to 3) links apart. With `pairs`, those exactly three links apart
 * also become 1-4 pairs, whose parameters are left for the caller. */
md_status md_exclude_neighbours(md_system *system, int links, bool pairs, md_error *err);

#endif
