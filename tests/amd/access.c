/* access.c: loads, stores and atomics in all kinds of memory, and the instructions that govern caches. */
#include "machine.h"

#include <stdlib.h>

enum { MOST_BYTES = 16 }; /* that a lane moves at once */

typedef enum { SPACE_GLOBAL, SPACE_FLAT, SPACE_TEAM, SPACE_SCRATCH, SPACE_BUFFER } space;
typedef enum { LOAD, STORE, ADD, SUBTRACT, AND, OR, SIGNED_MAX, SWAP, COMPARE_AND_SWAP } deed;

/* Team memory has instructions that make two of these. */
typedef struct {
    space space;
    deed deed;
    int bytes;
    bool is_signed;
    int shift;     /* of the bytes within their register */
    bool coherent; /* passes the caches by */
    operand result, lane_address, wave_address, data;
    int64_t offset;
} access;

static uint8_t *in_team_memory(const wave *w, uint32_t address, int bytes)
{
    if ((uint64_t)address + bytes > w->team->memory_bytes)
        fault("address %#x is beyond the team's memory", address);
    return w->team->memory + address;
}

static uint8_t *in_scratch(const wave *w, uint32_t address, int bytes, size_t lane)
{
    if ((uint64_t)address + bytes > w->team->scratch_bytes)
        fault("address %#x is beyond the lane's scratch", address);
    return w->scratch + lane * w->team->scratch_bytes + address;
}

static uint64_t combine(const access *a, uint64_t old, uint64_t data, uint64_t expected)
{
    switch (a->deed) {
    case ADD:
        return old + data;
    case SUBTRACT:
        return old - data;
    case AND:
        return old & data;
    case OR:
        return old | data;
    case SIGNED_MAX:
        return (a->bytes == 4 ? (int32_t)old > (int32_t)data : (int64_t)old > (int64_t)data) ? old : data;
    case COMPARE_AND_SWAP:
        return old == expected ? data : old;
    default:
        return data;
    }
}

static void update(wave *w, const access *a, uint8_t *at, int lane)
{
    const operand data = {.kind = OPERAND_VECTOR, .first = a->data.first, .registers = a->bytes / 4},
                  expected = {.kind = OPERAND_VECTOR,
                              .first = data.first + data.registers,
                              .registers = data.registers};
    const uint64_t old = a->bytes == 4 ? *(uint32_t *)at : *(uint64_t *)at;
    const uint64_t value = combine(a, old, lane_read(w, &data, lane),
                                   a->deed == COMPARE_AND_SWAP ? lane_read(w, &expected, lane) : 0);
    if (a->bytes == 4)
        *(uint32_t *)at = (uint32_t)value;
    else
        *(uint64_t *)at = value;
    for (int k = 0; k < a->result.registers; k++)
        w->v[a->result.first + k][lane] = (uint32_t)(k ? old >> 32 : old);
}

/* NULL for an access that goes through the caches. */
static inline uint8_t *find_directly(const wave *w, const access *a, uint64_t address, int bytes, int lane)
{
    const space where = a->space != SPACE_FLAT              ? a->space
                        : address >> 32 == SHARED_APERTURE  ? SPACE_TEAM
                        : address >> 32 == PRIVATE_APERTURE ? SPACE_SCRATCH
                                                            : SPACE_GLOBAL;
    return where == SPACE_TEAM     ? in_team_memory(w, address, bytes)
           : where != SPACE_GLOBAL ? in_scratch(w, address, bytes, lane)
           : a->coherent           ? cache_bypass(w->cache, address, a->deed != LOAD)
                                   : NULL;
}

static const uint8_t *find_to_read(const wave *w, const access *a, uint64_t address, int bytes, int lane)
{
    const uint8_t *at = find_directly(w, a, address, bytes, lane);
    return at ? at : cache_read(w->cache, address);
}

static void load(wave *w, const access *a, uint64_t address, int lane)
{
    uint8_t pieced[MOST_BYTES] = {0};
    const uint8_t *at = pieced;
    if (a->bytes >= 4 && address % CACHE_LINE + a->bytes <= CACHE_LINE)
        at = find_to_read(w, a, address, a->bytes, lane);
    else
        for (int byte = 0; byte < a->bytes; byte++)
            pieced[byte] = *find_to_read(w, a, address + byte, 1, lane);
    for (int k = 0; 4 * k < a->bytes; k++)
        memcpy(&w->v[a->result.first + k][lane], at + (ptrdiff_t)4 * k, 4);
    if (a->is_signed && a->bytes < 4)
        w->v[a->result.first][lane] = a->bytes == 1 ? (int8_t)at[0] : (int16_t)(at[0] | at[1] << 8);
}

static void store(const wave *w, const access *a, uint64_t address, int lane)
{
    uint32_t words[MOST_BYTES / 4];
    for (int k = 0; 4 * k < a->bytes; k++)
        words[k] = w->v[a->data.first + k][lane] >> a->shift;
    const int piece = address % CACHE_LINE + a->bytes <= CACHE_LINE ? a->bytes : 1;
    for (int done = 0; done < a->bytes; done += piece) {
        uint8_t *at = find_directly(w, a, address + done, piece, lane);
        if (at)
            memcpy(at, (uint8_t *)words + done, piece);
        else
            cache_write(w->cache, address + done, (uint8_t *)words + done, piece);
    }
}

static void access_lane(wave *w, const access *a, uint64_t address, int lane)
{
    if (a->deed == LOAD)
        load(w, a, address, lane);
    else if (a->deed == STORE)
        store(w, a, address, lane);
    else if (address & (a->bytes - 1))
        fault("address %#lx is not aligned for an atomic", address);
    else
        update(w, a, find_directly(w, a, address, a->bytes, lane), lane);
}

__attribute__((flatten)) static void run_accesses(wave *w, const instruction *in)
{
    const access *kept = in->details, a[2] = {kept[0], kept[1]}; /* which no store can then change */
    uint64_t base = lane_read(w, &a->wave_address, 0);
    if (a->space == SPACE_BUFFER) /* counts the bytes of all lanes */
        base /= w->lanes;
    if (a->deed > STORE && a->space != SPACE_TEAM && w->writing_back)
        fault("an atomic may overtake the write-back before it");
    FOR_ACTIVE(w, lane)
    {
        const uint64_t address = base + lane_read(w, &a->lane_address, (int)lane);
        for (int k = 0; k < 2 && a[k].bytes; k++)
            access_lane(w, &a[k], address + a[k].offset, (int)lane);
    }
    if (a->deed == STORE)
        note_progress();
    w->yields = a->coherent && a->result.kind != OPERAND_NONE; /* it may be waiting for another */
}

/* Kernels never empty the scalar cache, so it must serve only what stays the same. */
static void load_scalars(wave *w, const instruction *in)
{
    const uint64_t address = scalar_read(w, &in->operands[1], true) + in->offset[0] +
                             scalar_read(w, &in->operands[2], in->operands[2].kind == OPERAND_CONSTANT);
    for (int k = 0; k < in->operands[0].registers; k++)
        memcpy(&w->s[in->operands[0].first + k], cache_read(scalar_cache(), (address & -4) + (size_t)4 * k),
               4);
}

static void invalidate_nearest(wave *w, const instruction *in)
{
    if (!the_chip()->split_l2 || in->sc1)
        cache_invalidate(w->cache);
}

static void invalidate_of_team(wave *w, const instruction *in)
{
    cache_invalidate(w->team->cache);
}

static void start_write_back(wave *w, const instruction *in)
{
    w->writing_back = true;
}

/* The end of a name gives the size: dwordx2 or ushort on older GPUs, b64 or u16 on newer and in team memory.
 */
static void read_size(access *a, const char *name)
{
    const char *last = strrchr(name, '_') + 1;
    const char *sized = strstr(name, "_b8") ? "b8" : strstr(name, "_b16") ? "b16" : last;
    a->shift = strstr(name, "d16_hi") ? 16 : 0;
    a->is_signed = strstr(name, "_sbyte") || strstr(name, "_sshort") || sized[0] == 'i';
    if (strchr("bui", sized[0]) && sized[1] >= '1' && sized[1] <= '9')
        a->bytes = (int)strtol(sized + 1, NULL, 10) / 8;
    else if (strstr(name, "byte") || strstr(name, "short"))
        a->bytes = strstr(name, "byte") ? 1 : 2;
    else
        a->bytes = name[strlen(name) - 2] == 'x' ? 4 * (name[strlen(name) - 1] - '0') : 4;
}

static bool read_deed(access *a, const char *name)
{
    static const struct {
        const char *word;
        deed deed;
    } deeds[] = {{"xchg_rtn", SWAP},
                 {"_load", LOAD},
                 {"_read", LOAD},
                 {"_store", STORE},
                 {"_write", STORE},
                 {"_add", ADD},
                 {"_sub", SUBTRACT},
                 {"_and", AND},
                 {"_or", OR},
                 {"_smax", SIGNED_MAX},
                 {"_max_i", SIGNED_MAX},
                 {"_swap", SWAP},
                 {"_cmpswap", COMPARE_AND_SWAP}};
    for (size_t i = 0; i < COUNT_OF(deeds); i++)
        if (strstr(name, deeds[i].word)) {
            a->deed = deeds[i].deed;
            return !strstr(name, "_f32") && !strstr(name, "_f64") &&
                   !(a->deed == LOAD && strstr(name, "d16"));
        }
    return false;
}

static void read_operands(access *a, const instruction *in, const char *name)
{
    const operand *next = in->operands;
    if (a->space == SPACE_BUFFER) {
        *(a->deed == LOAD ? &a->result : &a->data) = next[0];
        a->lane_address = next[1], a->wave_address = next[3];
        return;
    }
    if (a->deed == LOAD || (a->deed > STORE && (in->glc || strstr(name, "_rtn"))))
        a->result = *next++;
    a->lane_address = *next++;
    if (a->deed != LOAD)
        a->data = *next++;
    if (a->space != SPACE_TEAM)
        a->wave_address = *next;
}

static void split_in_two(access a[2], const instruction *in, const char *name)
{
    const int stride = a->bytes * (strstr(name, "st64") || strstr(name, "stride64") ? 64 : 1);
    a[1] = a[0];
    a[1].result.first += a->bytes / 4;
    a[1].data = in->operands[2];
    for (int k = 0; k < 2; k++)
        a[k].offset = in->offset[k] * stride;
}

static bool passes_caches(const access *a, const instruction *in)
{
    if (a->space != SPACE_GLOBAL && a->space != SPACE_FLAT)
        return false;
    if (a->deed > STORE)
        return true;
    if (the_chip()->split_l2)
        return in->sc1;
    return a->deed == LOAD && in->glc && (in->dlc || !same(the_chip()->arch, "gfx1030"));
}

static bool decode_cache_control(instruction *in, const char *name)
{
    in->run = begins(name, "buffer_wbinvl1") || same(name, "buffer_inv") || same(name, "buffer_gl0_inv")
                  ? invalidate_nearest
              : same(name, "buffer_gl1_inv") || same(name, "buffer_invl2") ? invalidate_of_team
              : same(name, "buffer_wbl2")                                  ? start_write_back
              : begins(name, "s_load_")                                    ? load_scalars
                                                                           : NULL;
    return in->run;
}

bool decode_access(instruction *in, const char *name)
{
    static const struct {
        const char *prefix;
        instruction_kind kind;
    } spaces[] = {[SPACE_GLOBAL] = {"global_", KIND_GLOBAL},
                  [SPACE_FLAT] = {"flat_", KIND_GLOBAL},
                  [SPACE_TEAM] = {"ds_", KIND_TEAM_MEMORY},
                  [SPACE_SCRATCH] = {"scratch_", KIND_SCRATCH},
                  [SPACE_BUFFER] = {"buffer_", KIND_SCRATCH}};
    if (decode_cache_control(in, name))
        return true;
    access found = {.offset = in->offset[0]};
    while (!begins(name, spaces[found.space].prefix))
        if (++found.space == COUNT_OF(spaces))
            return false;
    if (!read_deed(&found, name))
        return false;
    read_size(&found, name);
    read_operands(&found, in, name);
    found.coherent = passes_caches(&found, in);
    access *a = allocate(2 * sizeof *a);
    a[0] = found;
    if (begins(name, "ds_read2") || begins(name, "ds_write2") || strstr(name, "_2addr"))
        split_in_two(a, in, name);
    in->run = run_accesses, in->details = a, in->kind = spaces[found.space].kind;
    return true;
}
