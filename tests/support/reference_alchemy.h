/* reference_alchemy.h: model/alchemy.h's energy, as a sum over whole systems and a correction for each soft
 * pair. The system has no sites or fixed atoms. */
#ifndef ANYMD_TESTS_REFERENCE_ALCHEMY_H
#define ANYMD_TESTS_REFERENCE_ALCHEMY_H

#include "support/reference.h"

typedef struct {
    reference unchanged; /* the system without its alchemy */
    /* With only one aspect's interactions: of the other atoms, of all atoms, and of the changing ones. */
    reference others[MD_SOFT_ASPECTS], all[MD_SOFT_ASPECTS][MD_SIDES], alone[MD_SOFT_ASPECTS][MD_SIDES];
} alchemy_reference;

void alchemy_reference_create(alchemy_reference *r, const md_system *system, const md_protocol *protocol,
                              const md_state *state);
void alchemy_reference_free(alchemy_reference *r);

/* If `total` has room for the forces, it gets them and the virial too. */
void alchemy_reference_evaluate(const alchemy_reference *r, const md_blend *blend, reference_part *total);

#endif
