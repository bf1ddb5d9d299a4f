/* traits.h: what replicas must have in common for an exchange of their states to be valid. */
#ifndef ANYMD_REPLICA_TRAITS_H
#define ANYMD_REPLICA_TRAITS_H

#include "model/protocol.h"
#include "model/state.h"
#include "model/system.h"

enum { MD_TRAIT_COUNT = 64 }; /* at most */

/* How the potentials of two replicas compare. */
typedef enum { MD_SAME_POTENTIAL, MD_OTHER_PARAMETERS, MD_OTHER_POTENTIAL } md_likeness;

typedef struct {
    double temperature;
    uint64_t digest[MD_TRAIT_COUNT]; /* of all that they must share */
    uint64_t potential[MD_TRAIT_COUNT], parameters;
} md_traits;

/* What never changes. `host_forces` tells those of one replica from another's. */
void md_traits_of_start(md_traits *traits, const md_system *system, const md_protocol *protocol,
                        const md_state *start, uint64_t host_forces);
/* Fails if the potential changes with time, or with what the run has seen. */
md_status md_traits_of_system(md_traits *traits, const md_system *system, const md_protocol *protocol,
                              md_error *err);
/* Fails unless the protocol samples one canonical or isothermal-isobaric ensemble. */
md_status md_traits_of_protocol(md_traits *traits, const md_system *system, const md_protocol *protocol,
                                const md_cell *cell, md_error *err);

/* The protocol's, with the centres of the system's biases. Umbrella windows then differ in nothing else. */
md_parameters md_traits_parameters(const md_system *system, const md_protocol *protocol);

bool md_traits_equal(const md_traits *a, const md_traits *b);

/* The name of the first difference, apart from temperature and potential; NULL if there is none. */
const char *md_traits_difference(const md_traits *a, const md_traits *b);

/* The same for the potential, apart from its parameters. */
const char *md_traits_other_potential(const md_traits *a, const md_traits *b);

md_likeness md_traits_likeness(const md_traits *a, const md_traits *b);

#endif
