/* halo.h: positions go from their owners to the ranks that hold copies, and forces come back. */
#ifndef ANYMD_DOMAIN_HALO_H
#define ANYMD_DOMAIN_HALO_H

#include "domain/portion.h"

typedef struct {
    md_link *link;
    md_memory *memory;
    int32_t own_atoms;
    int32_t *first_copy, *first_export; /* for each rank and the end: the atoms held of it, and by it */
    int32_t *exports;                   /* on the device */
    md_box copy_box, export_box;

    int32_t own_groups, groups;
    md_int2 *rows;    /* as in the portion */
    uint64_t *weight; /* of each group; over all ranks, those of its copies cancel that of the original */
} md_halo;

/* All ranks call each of these together. */
void md_halo_create(md_halo *halo, md_link *link, md_memory *memory, const md_portion *portion);
void md_halo_free(md_halo *halo);

/* These two also wait for whatever else is in `traffic`. Forces are left zero on the copies. */
void md_halo_copy(md_halo *halo, GLOBAL md_vec *vectors, md_traffic *traffic);
void md_halo_return(md_halo *halo, const md_atom_view *atoms, bool wide, md_traffic *traffic);

typedef struct {
    bool strayed;      /* an own group has left the rows for which it was dealt */
    uint64_t checksum; /* over all ranks it is zero, if each sorted a group into the same column */
} md_sort_check;

/* For one rank, after a sort. */
md_sort_check md_halo_check(const md_halo *halo, const md_list_view *list);

#endif
