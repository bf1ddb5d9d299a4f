/* moves.h: carries states from replica to replica. */
#ifndef ANYMD_REPLICA_MOVES_H
#define ANYMD_REPLICA_MOVES_H

#include "replica/exchange.h"

size_t md_cargo_bytes(size_t atoms);

/* Gives this replica the state that its source offered at the last meeting. Every replica whose source is
 * another must call this. */
md_status md_move_states(md_exchange *exchange, md_simulation *simulation, md_error *err);

#endif
