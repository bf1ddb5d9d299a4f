/* machine.h: an interpreter of AMD's machine code, which stands in for ROCm's runtime and one GPU.
 *
 * It is as awkward as the hardware is allowed to be. Registers and memory start as junk, waves run in random
 * order, and caches stay stale until they are told otherwise. It knows nothing of time, and every result of
 * an instruction is there at once. What it cannot interpret, or what would be a fault, ends the process.
 *
 *   hsa_*.c          the runtime's functions
 *   chip.c           the GPUs that it can be
 *   image.c          loads code
 *   decode.c         reads an instruction
 *   dispatch.c       runs teams and waves
 *   scalar.c         instructions for a whole wave
 *   vector.c         instructions for each lane, with their formulas in lane_formulas.c
 *   cross_lane.c     moves between lanes
 *   access.c         loads, stores and atomics
 *   memory.c         memory and caches */
#ifndef ANYMD_TESTS_AMD_MACHINE_H
#define ANYMD_TESTS_AMD_MACHINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* The runtime's functions and the instructions' handlers have fixed parameters, which not all of them need.
 */
#pragma clang diagnostic ignored "-Wunused-parameter"

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* The GPU that the environment asks for; see docs/testing.md. */
typedef struct {
    const char *arch;
    const char *generic_arch; /* which ROCm lists second; or NULL */
    int lanes;
    int waves_per_unit;
    bool split_l2;    /* teams see each other's stores only after a write-back */
    bool packed_ids;  /* a thread's three numbers come in one register */
    int units;        /* as reported */
    int resident;     /* teams that run at once */
    unsigned seed;    /* of the order of waves */
    bool show_counts; /* of instructions, at the end */
} chip;

const chip *the_chip(void);

/* A Radeon's team spreads over two units, each with a first cache of its own. */
static inline bool is_radeon(void)
{
    return the_chip()->lanes == 32;
}

enum { MOST_LANES = 64, ROW_LANES = 16, CACHE_LINE = 64, JUNK = 0xAB };

/* Accumulation registers follow the vector registers. The named scalar registers follow the numbered ones. */
enum { FIRST_ACCUMULATOR = 256, VECTOR_REGISTERS = 512 };
enum {
    FLAT_SCRATCH = 106,
    VCC = 108,
    EXEC = 110,
    SHARED_BASE = 112,
    PRIVATE_BASE = 114,
    M0 = 116,
    SCC,
    SCALAR_REGISTERS
};

/* The high halves of flat addresses that mean team memory and a lane's scratch. */
enum { SHARED_APERTURE = 0x10000, PRIVATE_APERTURE = 0x20000 };

typedef struct cache cache;
typedef struct image image;
typedef struct wave wave;
typedef struct instruction instruction;

typedef struct {
    int index, waves_running, waves_at_barrier;
    uint8_t *memory;
    uint32_t memory_bytes, scratch_bytes;
    cache *cache, *unit_cache[2];
    wave *waves;
} team;

struct wave {
    _Alignas(64) uint32_t v[VECTOR_REGISTERS][MOST_LANES];
    uint32_t s[SCALAR_REGISTERS];
    int lanes;
    const uint8_t *pc;
    enum { WAVE_RUNS, WAVE_AT_BARRIER, WAVE_ENDED } state;
    bool yields;                    /* lets others run after this instruction */
    bool writing_back;              /* until its next wait */
    int source_shift, result_shift; /* of register numbers, while they are indexed */
    uint8_t *scratch;               /* a lane after the other */
    cache *cache;
    team *team;
};

/* Bits of a register. No bits means all of them. */
typedef struct {
    uint8_t shift, bits;
} field;

typedef struct {
    enum { OPERAND_NONE, OPERAND_VECTOR, OPERAND_SCALAR, OPERAND_CONSTANT } kind;
    int first, registers;
    bool absolute, negated, sign_extended;
    field part;
    bool literal; /* a constant of 32 bits that follows the instruction */
    uint32_t as_32_bits;
    uint64_t as_64_bits;
} operand;

/* Bit k of each is for source k of an instruction on packed pairs. */
typedef struct {
    uint8_t takes_high, negates;
} half_choice;

typedef enum {
    KIND_SCALAR,
    KIND_VECTOR,
    KIND_TEAM_MEMORY,
    KIND_GLOBAL,
    KIND_SCRATCH,
    KINDS
} instruction_kind;

struct instruction {
    void (*run)(wave *w, const instruction *in);
    const void *details; /* for `run` */
    instruction_kind kind;
    int bytes;
    char *text;
    instruction *partner; /* issued with it, and reads the registers as they were before both */

    operand operands[5];
    int operand_count;

    int64_t offset[2];
    bool glc, dlc, sc1; /* how far a memory access goes; glc also stands for sc0 */
    bool clamp;
    double output_scale; /* zero for none */
    field result_part;
    bool keeps_rest; /* of the register around `result_part` */
    half_choice half[2];
    bool permutes_rows;
    int8_t row_source[ROW_LANES]; /* of the first source; negative for none */
};

/* dispatch.c */
void wave_stop_at(wave *w, int state);
void note_progress(void);
uint64_t clock_ticks(void);
cache *scalar_cache(void);
_Noreturn void fault(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* image.c */
image *image_load(const uint8_t *elf);
void *image_symbol(const image *code, const char *name, uint32_t *bytes);
image *image_around(const void *address);
const instruction *image_instruction(image *code, const uint8_t *pc);

/* decode.c. Each of the others gives false for a name that is not its own. */
instruction *decode(const uint8_t *pc);
bool decode_scalar(instruction *in, const char *name);
bool decode_vector(instruction *in, const char *name);
bool decode_cross_lane(instruction *in, const char *name);
bool decode_access(instruction *in, const char *name);
void *allocate(size_t bytes); /* zeroed */

/* memory.c. A null cache is the memory itself. No access crosses a line. */
void *memory_new(size_t bytes);
void memory_free(void *block);
cache *cache_new(cache *behind);
void cache_invalidate(cache *c);
void cache_write_back(cache *c);
const uint8_t *cache_read(cache *c, uint64_t address);
void cache_write(cache *c, uint64_t address, const void *data, int bytes);
uint8_t *cache_bypass(cache *c, uint64_t address, bool to_write);

static inline bool begins(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static inline bool same(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

static inline uint64_t scalar_read(const wave *w, const operand *from, bool wide)
{
    if (from->kind == OPERAND_SCALAR)
        return w->s[from->first] | (wide ? (uint64_t)w->s[from->first + 1] << 32 : 0);
    return wide ? from->as_64_bits : from->as_32_bits;
}

static inline void scalar_write(wave *w, const operand *to, uint64_t value)
{
    for (int k = 0; to->kind == OPERAND_SCALAR && k < to->registers; k++)
        w->s[to->first + k] = (uint32_t)(k ? value >> 32 : value);
}

/* A register, or a pair, that has a bit for each lane. */
static inline operand mask_register(int first, int lanes)
{
    return (operand){.kind = OPERAND_SCALAR, .first = first, .registers = lanes / 32};
}

static inline uint64_t mask_read(const wave *w, int first)
{
    return w->s[first] | (w->lanes == 64 ? (uint64_t)w->s[first + 1] << 32 : 0);
}

static inline uint64_t lane_read(const wave *w, const operand *from, int lane)
{
    if (from->kind != OPERAND_VECTOR)
        return scalar_read(w, from, from->registers == 2);
    return w->v[from->first][lane] | (from->registers > 1 ? (uint64_t)w->v[from->first + 1][lane] << 32 : 0);
}

#define FOR_ACTIVE(w, lane)                                                                                  \
    for (uint64_t left_ = mask_read(w, EXEC), lane; left_ && (lane = __builtin_ctzll(left_), true);          \
         left_ &= left_ - 1)

#endif
