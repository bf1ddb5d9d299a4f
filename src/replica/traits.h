/* traits.h: what replicas must have in common for an exchange of their states to be valid. */
#ifndef ANYMD_REPLICA_TRAITS_H
#define ANYMD_REPLICA_TRAITS_H

#include "model/protocol.h"
#include "model/state.h"
#include "model/system.h"

enum { MD_TRAIT_COUNT = 80 }; /* at most */

typedef struct {
    double temperature;
    uint64_t digest[MD_TRAIT_COUNT];
} md_traits;

/* The first sets what never changes, and the second the rest. That fails unless the protocol samples one
 * canonical or isothermal-isobaric ensemble. */
void md_traits_of_start(md_traits *traits, const md_system *system, const md_protocol *protocol,
                        const md_state *start);
md_status md_traits_of_protocol(md_traits *traits, const md_protocol *protocol, const md_cell *cell,
                                md_error *err);

/* The name of the first difference, apart from the temperature; NULL if there is none. */
const char *md_traits_difference(const md_traits *a, const md_traits *b);

#endif
