/* fingerprint.h: hashes of everything in a system, and in a protocol, that results depend on. */
#ifndef ANYMD_ENGINE_FINGERPRINT_H
#define ANYMD_ENGINE_FINGERPRINT_H

#include "model/protocol.h"
#include "model/system.h"

uint64_t md_system_fingerprint(const md_system *system);
uint64_t md_protocol_fingerprint(const md_protocol *protocol, const md_system *system);

void md_fingerprint_add(uint64_t *hash, const double *values, size_t count);

#endif
