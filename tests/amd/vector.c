/* vector.c: runs a vector instruction. It fetches the sources with their modifiers, has the formula computed
 * for all lanes, and stores the results of those that are active. */
#include "lane_formulas.h"

#include <math.h>
#include <stdio.h>

typedef union {
    _Alignas(64) uint32_t narrow[MOST_LANES];
    uint64_t wide[MOST_LANES];
    float floats[MOST_LANES];
    double doubles[MOST_LANES];
} lane_values;

typedef struct {
    const lane_formula *formula;
    operand result, flags, sources[3];
} operation;

typedef struct {
    lane_values values;
    uint32_t flags[MOST_LANES];
} outcome;

#define FOR_LANES(w, lane) for (int lane = 0, lanes_ = (w)->lanes & -32; lane < lanes_; lane++)

static bool is_wide(value_type type)
{
    return type == VALUE_64 || type == VALUE_DOUBLE;
}

static const void *fetch_wide(const wave *w, const operand *from, value_type type, lane_values *restrict room)
{
    const uint64_t sign = (uint64_t)1 << 63, kept = from->absolute ? ~sign : UINT64_MAX,
                   flipped = from->negated ? sign : 0;
    if (from->kind == OPERAND_VECTOR) {
        const uint32_t *low = w->v[from->first], *high = w->v[from->first + 1];
        FOR_LANES (w, lane)
            room->wide[lane] = ((low[lane] | (uint64_t)high[lane] << 32) & kept) ^ flipped;
        return room;
    }
    const bool high_half = from->literal && type == VALUE_DOUBLE && from->as_64_bits >> 32 == 0;
    const uint64_t value = scalar_read(w, from, true) << (high_half ? 32 : 0);
    FOR_LANES (w, lane)
        room->wide[lane] = (value & kept) ^ flipped;
    return room;
}

static const uint32_t *fetch_narrow(const wave *w, const operand *from, int shift, lane_values *room)
{
    const uint32_t *values = room->narrow;
    if (from->kind == OPERAND_VECTOR) {
        values = w->v[(from->first + shift) % VECTOR_REGISTERS];
    } else {
        const uint32_t value = scalar_read(w, from, false);
        FOR_LANES (w, lane)
            room->narrow[lane] = value;
    }
    if (from->part.bits) {
        const int above = 32 - from->part.shift - from->part.bits, spare = 32 - from->part.bits;
        FOR_LANES (w, lane) {
            const uint32_t at_top = values[lane] << above;
            room->narrow[lane] = from->sign_extended ? (uint32_t)((int32_t)at_top >> spare) : at_top >> spare;
        }
        values = room->narrow;
    }
    if (!from->absolute && !from->negated)
        return values;
    const uint32_t sign = 1U << 31, kept = from->absolute ? ~sign : UINT32_MAX,
                   flipped = from->negated ? sign : 0;
    FOR_LANES (w, lane)
        room->narrow[lane] = (values[lane] & kept) ^ flipped;
    return room->narrow;
}

static const void *fetch_mask(const wave *w, const operand *from, lane_values *restrict room)
{
    const uint64_t mask = scalar_read(w, from, w->lanes == 64);
    FOR_LANES (w, lane)
        room->narrow[lane] = mask >> lane & 1;
    return room;
}

static const void *permute_rows(const wave *w, const instruction *in, const uint32_t *values,
                                lane_values *room)
{
    const uint64_t active = mask_read(w, EXEC);
    FOR_LANES (w, lane) {
        const int in_row = (int)in->row_source[lane % ROW_LANES], source = lane - lane % ROW_LANES + in_row;
        room->narrow[lane] = in_row >= 0 && active >> source & 1 ? values[source] : 0;
    }
    return room;
}

static void scale_and_clamp(const wave *w, const instruction *in, value_type type, lane_values *values)
{
    FOR_LANES (w, lane) {
        double x = type == VALUE_FLOAT ? values->floats[lane] : values->doubles[lane];
        x *= in->output_scale != 0 ? in->output_scale : 1;
        x = in->clamp ? fmin(fmax(x, 0), 1) : x;
        if (type == VALUE_FLOAT)
            values->floats[lane] = (float)x;
        else
            values->doubles[lane] = x;
    }
}

static void compute(const wave *w, const instruction *in, const operation *op, outcome *out)
{
    lane_values room[4];
    const void *sources[3] = {w->v, w->v, w->v}; /* a formula reads all three */
    for (int k = 0; k < 3 && op->formula->sources[k] != VALUE_NONE; k++) {
        const value_type type = op->formula->sources[k];
        sources[k] = type == VALUE_MASK ? fetch_mask(w, &op->sources[k], &room[k])
                     : is_wide(type)    ? fetch_wide(w, &op->sources[k], type, &room[k])
                                        : fetch_narrow(w, &op->sources[k], k ? 0 : w->source_shift, &room[k]);
    }
    if (in->permutes_rows)
        sources[0] = permute_rows(w, in, sources[0], &room[3]);
    op->formula->compute(w->lanes, &out->values, out->flags, sources);
    const value_type type = op->formula->result;
    if ((in->clamp || in->output_scale != 0) && (type == VALUE_FLOAT || type == VALUE_DOUBLE))
        scale_and_clamp(w, in, type, &out->values);
}

static void store_register(wave *w, int number, const uint32_t *restrict values)
{
    uint32_t *to = w->v[number % VECTOR_REGISTERS];
    for (int base = 0; base < w->lanes; base += 32) {
        const uint32_t active = w->s[EXEC + base / 32];
        if (active == UINT32_MAX)
            memcpy(to + base, values + base, sizeof(uint32_t[32]));
        else
            for (int lane = 0; lane < 32; lane++)
                to[base + lane] ^= (to[base + lane] ^ values[base + lane]) & -(active >> lane & 1);
    }
}

static void store(wave *w, const instruction *in, const operation *op, outcome *out)
{
    const int first = op->result.first + w->result_shift;
    if (is_wide(op->formula->result)) {
        uint32_t low[MOST_LANES] = {0}, high[MOST_LANES] = {0};
        FOR_LANES (w, lane)
            low[lane] = (uint32_t)out->values.wide[lane], high[lane] = out->values.wide[lane] >> 32;
        store_register(w, first, low);
        store_register(w, first + 1, high);
    } else if (op->formula->result != VALUE_NONE) {
        if (in->result_part.bits) {
            const uint32_t place = ((1U << in->result_part.bits) - 1) << in->result_part.shift;
            FOR_LANES (w, lane)
                out->values.narrow[lane] = (out->values.narrow[lane] << in->result_part.shift & place) |
                                           (in->keeps_rest ? w->v[first][lane] & ~place : 0);
        }
        store_register(w, first, out->values.narrow);
    }
    if (op->flags.kind != OPERAND_NONE) {
        uint64_t mask = 0;
        for (int base = 0; base < w->lanes; base += 32) {
            uint32_t bits = 0;
            for (int lane = 0; lane < 32; lane++)
                bits |= out->flags[base + lane] << lane;
            mask |= (uint64_t)bits << base;
        }
        scalar_write(w, &op->flags, mask & mask_read(w, EXEC));
    }
}

static void run_single(wave *w, const instruction *in)
{
    outcome out;
    compute(w, in, in->details, &out);
    store(w, in, in->details, &out);
}

static void run_both(wave *w, const instruction *a, const operation *of_a, const instruction *b,
                     const operation *of_b)
{
    outcome out[2];
    compute(w, a, of_a, &out[0]);
    compute(w, b, of_b, &out[1]);
    store(w, a, of_a, &out[0]);
    store(w, b, of_b, &out[1]);
}

static void run_dual(wave *w, const instruction *in)
{
    run_both(w, in, in->details, in->partner, in->partner->details);
}

static void run_packed(wave *w, const instruction *in)
{
    const operation *halves = in->details;
    run_both(w, in, &halves[0], in, &halves[1]);
}

static void run_packed_16(wave *w, const instruction *in)
{
    const operation *halves = in->details;
    outcome out[2];
    compute(w, in, &halves[0], &out[0]);
    compute(w, in, &halves[1], &out[1]);
    FOR_LANES (w, lane)
        out[0].values.narrow[lane] = (out[0].values.narrow[lane] & 0xFFFF) | out[1].values.narrow[lane] << 16;
    store_register(w, halves[0].result.first, out[0].values.narrow);
}

/* An instruction on two 16-bit integers in one register. */
static void split_packed_16(const instruction *in, operation halves[2])
{
    halves[1] = halves[0];
    for (int h = 0; h < 2; h++)
        for (int k = 0; k < 3; k++)
            halves[h].sources[k].part = (field){16 * (in->half[h].takes_high >> k & 1), 16};
}

/* An instruction on pairs of registers is one operation for each half. */
static void split_packed(const instruction *in, operation halves[2], bool moves)
{
    halves[1] = halves[0];
    halves[1].result.first++;
    if (moves) { /* each half has a source of its own */
        halves[1].sources[0] = in->operands[2];
        for (int h = 0; h < 2; h++)
            halves[h].sources[0].first += in->half[0].takes_high >> h & 1;
        return;
    }
    for (int h = 0; h < 2; h++)
        for (int k = 0; k < 3; k++) {
            halves[h].sources[k].first += in->half[h].takes_high >> k & 1;
            halves[h].sources[k].negated = in->half[h].negates >> k & 1;
        }
}

/* Other spellings of the same formula. Each first part is replaced by the second. */
static const char *const spellings[][2] = {{"v_dual_", "v_"},        {"v_pk_", "v_"},
                                           {"cmpx_", "cmp_"},        {"_nc_", "_"},
                                           {"_legacy_u16", "_u16"},  {"_iflag_", "_"},
                                           {"fmac_", "fma_"},        {"fmaak_", "fma_"},
                                           {"fmamk_", "fma_"},       {"add_co_ci", "addc_co"},
                                           {"sub_co_ci", "subb_co"}, {"subrev_co_ci", "subbrev_co"},
                                           {"ctz_i32", "ffbl"},      {"clz_i32", "ffbh"},
                                           {"cls_i32", "ffbh_i32"},  {"accvgpr_read", "mov"},
                                           {"accvgpr_write", "mov"}, {"accvgpr_mov", "mov"}};

static const lane_formula *formula_for(const char *name, bool clamp)
{
    char usual[64], edited[sizeof usual];
    snprintf(usual, sizeof usual, "%s", name);
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        const char *found = strstr(usual, spellings[i][0]);
        if (found) {
            snprintf(edited, sizeof edited, "%.*s%s%s", (int)(found - usual), usual, spellings[i][1],
                     found + strlen(spellings[i][0]));
            memcpy(usual, edited, sizeof usual);
        }
    }
    const lane_formula *formula = find_lane_formula(usual + strlen("v_"));
    if (!formula || !clamp || formula->result == VALUE_FLOAT || formula->result == VALUE_DOUBLE)
        return formula;
    snprintf(edited, sizeof edited, "%s_clamp", formula->name);
    return find_lane_formula(edited);
}

bool decode_vector(instruction *in, const char *name)
{
    const lane_formula *formula = begins(name, "v_") ? formula_for(name, in->clamp) : NULL;
    const bool packed = begins(name, "v_pk_");
    if (!formula || (!packed && in->half[0].takes_high))
        return false;
    operation *op = allocate((packed ? 2 : 1) * sizeof *op);
    const operand *next = in->operands;
    op->formula = formula;
    if (formula->result != VALUE_NONE)
        op->result = *next++;
    if (formula->has_flags)
        op->flags = begins(name, "v_cmpx_") && is_radeon() ? mask_register(EXEC, 32) : *next++;
    memcpy(op->sources, next, sizeof op->sources);
    if (strstr(name, "fmac_"))
        op->sources[2] = op->result;
    if (same(name, "v_dual_cndmask_b32"))
        op->sources[2] = mask_register(VCC, 32);
    if (formula->result == VALUE_16 && is_radeon() && !strstr(in->text, "_sdwa"))
        in->result_part = (field){0, 16}, in->keeps_rest = true;
    const bool packed_16 = packed && formula->result == VALUE_16;
    if (packed_16)
        split_packed_16(in, op);
    else if (packed)
        split_packed(in, op, same(name, "v_pk_mov_b32"));
    in->run = packed_16 ? run_packed_16 : packed ? run_packed : in->partner ? run_dual : run_single;
    in->details = op, in->kind = KIND_VECTOR;
    return is_radeon() || !begins(name, "v_cmpx_");
}
