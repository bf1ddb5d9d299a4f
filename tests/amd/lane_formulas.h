/* lane_formulas.h: what each vector instruction computes in a lane, apart from where its operands lie. */
#ifndef ANYMD_TESTS_AMD_LANE_FORMULAS_H
#define ANYMD_TESTS_AMD_LANE_FORMULAS_H

#include "machine.h"

/* A lane's value takes a word of 64 bits if it has as many, and otherwise one of 32. A mask is a scalar
 * operand with a bit for each lane. */
typedef enum { VALUE_NONE, VALUE_MASK, VALUE_16, VALUE_32, VALUE_FLOAT, VALUE_64, VALUE_DOUBLE } value_type;

typedef struct {
    const char *name;
    /* `flags` is a second result, 0 or 1 in each lane, which goes to a mask. */
    void (*compute)(int lanes, void *result, uint32_t *flags, const void *const sources[3]);
    value_type result, sources[3];
    bool has_flags;
} lane_formula;

/* By the instruction's name on an Instinct, without its v_. NULL if there is none. */
const lane_formula *find_lane_formula(const char *name);

#endif
