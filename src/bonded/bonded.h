/* bonded.h: packs a system's bonded terms into blocks, and its virtual sites, for the device. */
#ifndef ANYMD_BONDED_BONDED_H
#define ANYMD_BONDED_BONDED_H

#include "atoms/groups.h"
#include "bonded/view.h"
#include "model/protocol.h"
#include "offload/memory.h"

typedef struct {
    const md_system *system;
    const md_groups *groups;
    const md_interactions *interactions;
    /* Excluded pairs that may part by more than the Coulomb cutoff. */
    const md_atom_pair *distant;
    size_t distant_count;
} md_bonded_request;

/* Leaves the references of position restraints to md_references_create. */
md_status md_bonded_create(md_bonded_view *view, md_memory *memory, const md_bonded_request *request,
                           md_error *err);
/* Replaces the terms, and keeps the sites and references. */
md_status md_bonded_renew(md_bonded_view *view, md_memory *memory, const md_bonded_request *request,
                          md_error *err);

#endif
