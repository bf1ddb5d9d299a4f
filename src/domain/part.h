/* part.h: one rank's part of a system on its device, and the phases that run on it. */
#ifndef ANYMD_DOMAIN_PART_H
#define ANYMD_DOMAIN_PART_H

#include "domain/halo.h"
#include "domain/modes.h"

/* The force terms that each rank computes for its own atoms. Their views hold no pointers. */
#define MD_SHARED_TERMS (MD_TERM_BIT(field) | MD_TERM_BIT(sphere) | MD_TERM_BIT(cylinder))

/* All of a view that changes from launch to launch. */
typedef struct {
    md_cell_view cell;
    md_motion_view motion;
    md_lead_view lead;
    double restraint_scale;
    md_field_view field;
    md_sphere_view sphere;
    md_cylinder_view cylinder;
} md_conditions;

md_conditions md_conditions_of(const md_view *view);

enum { MD_MESHES = 2 }; /* of charges and of dispersion */

typedef struct {
    md_simulation sim; /* only its device, kernels and control; its view is that of the phase at hand */
    md_link *link;
    md_memory lasting; /* the control and the sums, which outlast a deal */
    md_view view;      /* of all its atoms, the halo's too */

    int32_t own_atoms, own_groups, first_column, end_column;
    md_row_reach reach;
    md_halo halo;
    md_modes modes[MD_MESHES];
    int32_t *whole_number; /* on the device; it also has -1 at -1 */

    /* Of the last sort. The mesh reads copies of the slots, which are zero outside the domain. */
    bool has_list;
    md_vec sorted_edge[3];
    int32_t first_slot, end_slot;
    void *domain_xq;
    int32_t *domain_type;
} md_part;

/* Once `sim` has its device and kernels. A failure in any of these functions ends all ranks. */
void md_part_open(md_part *part, md_link *link);
void md_part_close(md_part *part);

/* All ranks call this together. The part must be empty, and then has no list and no forces. */
void md_part_fill(md_part *part, const md_portion *portion);
void md_part_empty(md_part *part);

void md_part_set_conditions(md_part *part, const md_conditions *conditions);
void md_part_swap_velocities(md_part *part); /* with the output */
/* Brings sim.control up to date. */
const md_control *md_part_look(md_part *part);
/* As md_engine_reset_forces. */
void md_part_reset(md_part *part);

/* Runs one phase on the atoms or the slots that are this rank's to work on. */
void md_part_run(md_part *part, const md_launch *launch, md_phase phase, int round);
/* Gives the pair and mesh kernels the positions of the halo. */
void md_part_publish_halo(md_part *part, const md_launch *launch);
/* Between the sort and the search. */
void md_part_keep_to_domain(md_part *part);
/* After a search that raised MD_FLAG_LIST_FULL. The last phase of the sort must then be run again. */
void md_part_grow_list(md_part *part);
/* After the search. Empties the bins of others' columns in the domain's rows, so that they are not spread. */
void md_part_finish_list(md_part *part);

#endif
