/* scalar.c: the instructions that a wave runs once for all its lanes: arithmetic, jumps and waits. */
#include "machine.h"

typedef uint32_t u32;
typedef int32_t i32;
typedef uint64_t u64;
typedef int64_t i64;

#define BIT_FIELD(type, a, b)                                                                                \
    (WIDTH(b) ? (type)((u64)((a) >> (b) % BITS(type)) << (BITS(type) - WIDTH(b))) >> (BITS(type) - WIDTH(b)) \
              : 0)
#define WIDTH(b) ((b) >> 16 & 127)
#define BITS(type) (8 * sizeof(type))
#define OVERFLOWS(operation, a, b) __builtin_##operation##_overflow(a, b, &(i32){0})
#define KEEP scc

#define BITWISE(X, name, formula) X(name##_b32, u32, formula, d != 0) X(name##_b64, u64, formula, d != 0)

/* X(name, type, result, condition). `a` and `b` are the sources, and `old` is what the result replaces. In
 * the new condition, `d` is the result. */
#define ARITHMETIC(X)                                                                                        \
    X(mov_b32, u32, a, KEEP)                                                                                 \
    X(mov_b64, u64, a, KEEP)                                                                                 \
    X(movk_i32, i32, (int16_t)a, KEEP)                                                                       \
    X(cselect_b32, u32, scc ? a : b, KEEP)                                                                   \
    X(cselect_b64, u64, scc ? a : b, KEEP)                                                                   \
    X(add_u32, u32, a + b, d < a)                                                                            \
    X(sub_u32, u32, a - b, b > a)                                                                            \
    X(addc_u32, u32, a + b + scc, ((u64)a + b + scc) >> 32)                                                  \
    X(subb_u32, u32, a - b - scc, (u64)b + scc > a)                                                          \
    X(add_i32, i32, a + b, OVERFLOWS(add, a, b))                                                             \
    X(sub_i32, i32, a - b, OVERFLOWS(sub, a, b))                                                             \
    X(addk_i32, i32, old + (int16_t)a, OVERFLOWS(add, old, (int16_t)a))                                      \
    X(mul_i32, i32, (a * b), KEEP)                                                                           \
    X(mulk_i32, i32, (old * (int16_t)a), KEEP)                                                               \
    X(mul_hi_u32, u32, ((u64)a * b) >> 32, KEEP)                                                             \
    X(mul_hi_i32, i32, ((i64)a * b) >> 32, KEEP)                                                             \
    X(abs_i32, i32, a < 0 ? -a : a, d != 0)                                                                  \
    X(min_i32, i32, a < b ? a : b, a < b)                                                                    \
    X(min_u32, u32, a < b ? a : b, a < b)                                                                    \
    X(max_i32, i32, a > b ? a : b, a > b)                                                                    \
    X(max_u32, u32, a > b ? a : b, a > b)                                                                    \
    X(sext_i32_i8, i32, (int8_t)a, KEEP)                                                                     \
    X(sext_i32_i16, i32, (int16_t)a, KEEP)                                                                   \
    X(pack_ll_b32_b16, u32, (a & 0xFFFF) | b << 16, KEEP)                                                    \
    BITWISE(X, not, ~a)                                                                                      \
    BITWISE(X, and, (a & b))                                                                                 \
    BITWISE(X, or, a | b)                                                                                    \
    BITWISE(X, xor, a ^ b)                                                                                   \
    BITWISE(X, nand, ~(a & b))                                                                               \
    BITWISE(X, nor, ~(a | b))                                                                                \
    BITWISE(X, xnor, ~(a ^ b))                                                                               \
    BITWISE(X, andn2, (a & ~b))                                                                              \
    BITWISE(X, orn2, a | ~b)                                                                                 \
    BITWISE(X, lshl, a << b % BITS(a))                                                                       \
    BITWISE(X, lshr, a >> b % BITS(a))                                                                       \
    X(ashr_i32, i32, a >> (b & 31), d != 0)                                                                  \
    X(ashr_i64, i64, a >> (b & 63), d != 0)                                                                  \
    X(bfe_u32, u32, BIT_FIELD(u32, a, b), d != 0)                                                            \
    X(bfe_i32, i32, BIT_FIELD(i32, a, b), d != 0)                                                            \
    X(bfe_i64, i64, BIT_FIELD(i64, a, b), d != 0)                                                            \
    X(bitset0_b32, u32, (old & ~(1U << a % 32)), KEEP)                                                       \
    X(bitset1_b32, u32, old | 1U << a % 32, KEEP)                                                            \
    X(brev_b32, u32, __builtin_bitreverse32(a), KEEP)                                                        \
    BITWISE(X, bcnt1_i32, __builtin_popcountll(a))                                                           \
    X(ff1_i32_b32, u32, __builtin_ctzg(a, -1), KEEP)                                                         \
    X(ff1_i32_b64, u64, __builtin_ctzg(a, -1), KEEP)                                                         \
    X(flbit_i32_b32, u32, __builtin_clzg(a, -1), KEEP)                                                       \
    X(flbit_i32_b64, u64, __builtin_clzg(a, -1), KEEP)

#define SOURCE(type, k) ((type)scalar_read(w, &in->operands[k], sizeof(type) == 8))
#define DEFINE_ARITHMETIC(name, type, result, condition)                                                     \
    static void s_##name(wave *w, const instruction *in)                                                     \
    {                                                                                                        \
        __attribute__((unused)) const type old = SOURCE(type, 0), a = SOURCE(type, 1), b = SOURCE(type, 2);  \
        __attribute__((unused)) const bool scc = w->s[SCC];                                                  \
        const type d = (type)(result);                                                                       \
        scalar_write(w, &in->operands[0], d);                                                                \
        w->s[SCC] = (condition);                                                                             \
    }
ARITHMETIC(DEFINE_ARITHMETIC)

#define RELATION(X, name, op)                                                                                \
    X(cmp_##name##_i32, i32, a op b)                                                                         \
    X(cmp_##name##_u32, u32, a op b)                                                                         \
    X(cmpk_##name##_i32, i32, a op(int16_t) b)                                                               \
    X(cmpk_##name##_u32, u32, a op(uint16_t) b)

/* X(name, type, condition) */
#define COMPARISONS(X)                                                                                       \
    RELATION(X, eq, ==)                                                                                      \
    RELATION(X, lg, !=)                                                                                      \
    RELATION(X, lt, <)                                                                                       \
    RELATION(X, le, <=)                                                                                      \
    RELATION(X, gt, >)                                                                                       \
    RELATION(X, ge, >=)                                                                                      \
    X(cmp_eq_u64, u64, a == b)                                                                               \
    X(cmp_lg_u64, u64, a != b)                                                                               \
    X(bitcmp0_b32, u32, !(a >> b % 32 & 1))                                                                  \
    X(bitcmp1_b32, u32, (a >> b % 32 & 1))

#define DEFINE_COMPARISON(name, type, condition)                                                             \
    static void s_##name(wave *w, const instruction *in)                                                     \
    {                                                                                                        \
        const type a = SOURCE(type, 0), b = SOURCE(type, 1);                                                 \
        w->s[SCC] = (condition);                                                                             \
    }
COMPARISONS(DEFINE_COMPARISON)

/* X(name, the new active lanes). The old ones are saved. */
#define LANE_SWITCHES(X) X(and, (a & exec)) X(or, a | exec) X(xor, a ^ exec) X(andn2, (a & ~exec))

#define DEFINE_LANE_SWITCH(name, formula)                                                                    \
    static void s_##name##_saveexec(wave *w, const instruction *in)                                          \
    {                                                                                                        \
        const u64 exec = mask_read(w, EXEC), a = scalar_read(w, &in->operands[1], w->lanes == 64);           \
        const operand active = mask_register(EXEC, w->lanes);                                                \
        scalar_write(w, &in->operands[0], exec);                                                             \
        scalar_write(w, &active, formula);                                                                   \
        w->s[SCC] = mask_read(w, EXEC) != 0;                                                                 \
    }
LANE_SWITCHES(DEFINE_LANE_SWITCH)

/* X(name, condition) */
#define BRANCHES(X)                                                                                          \
    X(branch, true)                                                                                          \
    X(cbranch_scc0, !w->s[SCC])                                                                              \
    X(cbranch_scc1, w->s[SCC])                                                                               \
    X(cbranch_vccz, !mask_read(w, VCC))                                                                      \
    X(cbranch_vccnz, mask_read(w, VCC))                                                                      \
    X(cbranch_execz, !mask_read(w, EXEC))                                                                    \
    X(cbranch_execnz, mask_read(w, EXEC))

#define DEFINE_BRANCH(name, condition)                                                                       \
    static void s_##name(wave *w, const instruction *in)                                                     \
    {                                                                                                        \
        if (condition)                                                                                       \
            w->pc += (ptrdiff_t)4 * SOURCE(int16_t, 0);                                                      \
    }
BRANCHES(DEFINE_BRANCH)

static void get_pc(wave *w, const instruction *in)
{
    scalar_write(w, &in->operands[0], (uintptr_t)w->pc);
}

static void set_pc(wave *w, const instruction *in)
{
    w->pc += SOURCE(u64, 0) - (uintptr_t)w->pc;
}

static void swap_pc(wave *w, const instruction *in)
{
    const u64 target = SOURCE(u64, 1);
    get_pc(w, in);
    w->pc += target - (uintptr_t)w->pc;
}

static void read_clock(wave *w, const instruction *in)
{
    scalar_write(w, &in->operands[0], clock_ticks());
}

static void index_registers(wave *w, const instruction *in)
{
    const int shift = SOURCE(uint8_t, 0);
    w->source_shift = strstr(in->text, "SRC0") ? shift : 0;
    w->result_shift = strstr(in->text, "DST") ? shift : 0;
}

static void wait_for_memory(wave *w, const instruction *in)
{
    if (w->writing_back && strstr(in->text, "vmcnt(0)")) {
        cache_write_back(w->team->cache);
        w->writing_back = false;
    }
}

static void barrier(wave *w, const instruction *in)
{
    wave_stop_at(w, WAVE_AT_BARRIER);
}

static void end(wave *w, const instruction *in)
{
    wave_stop_at(w, WAVE_ENDED);
}

static void give_way(wave *w, const instruction *in)
{
    w->yields = true;
}

static void trap(wave *w, const instruction *in)
{
    fault("the kernel trapped");
}

static void nothing(wave *w, const instruction *in)
{
}

#define ENTRY(name, ...) {"s_" #name, s_##name},
#define LANE_SWITCH_ENTRIES(name, ...)                                                                       \
    {"s_" #name "_saveexec_b32", s_##name##_saveexec}, {"s_" #name "_saveexec_b64", s_##name##_saveexec},

static const struct {
    const char *name;
    void (*run)(wave *, const instruction *);
} instructions[] = {{"s_getpc_b64", get_pc},
                    {"s_setpc_b64", set_pc},
                    {"s_swappc_b64", swap_pc},
                    {"s_memrealtime", read_clock},
                    {"s_sendmsg_rtn_b64", read_clock},
                    {"s_set_gpr_idx_on", index_registers},
                    {"s_set_gpr_idx_off", index_registers},
                    {"s_waitcnt", wait_for_memory},
                    {"s_barrier", barrier},
                    {"s_endpgm", end},
                    {"s_sleep", give_way},
                    {"s_trap", trap},

                    /* These concern only timing, or where scratch lies. */
                    {"s_nop", nothing},
                    {"s_clause", nothing},
                    {"s_delay_alu", nothing},
                    {"s_waitcnt_vscnt", nothing},
                    {"s_waitcnt_depctr", nothing},
                    {"s_inst_prefetch", nothing},
                    {"s_set_inst_prefetch_distance", nothing},
                    {"s_sendmsg", nothing},
                    {"s_setreg_b32", nothing},

                    /* Radeons since gfx1100 have other names for some. */
                    {"s_and_not1_b32", s_andn2_b32},
                    {"s_and_not1_b64", s_andn2_b64},
                    {"s_or_not1_b32", s_orn2_b32},
                    {"s_or_not1_b64", s_orn2_b64},
                    {"s_and_not1_saveexec_b32", s_andn2_saveexec},
                    {"s_ctz_i32_b32", s_ff1_i32_b32},
                    {"s_ctz_i32_b64", s_ff1_i32_b64},
                    {"s_clz_i32_u32", s_flbit_i32_b32},
                    {"s_clz_i32_u64", s_flbit_i32_b64},

                    ARITHMETIC(ENTRY) COMPARISONS(ENTRY) BRANCHES(ENTRY) LANE_SWITCHES(LANE_SWITCH_ENTRIES)};

bool decode_scalar(instruction *in, const char *name)
{
    if (same(name, "s_setreg_b32") && !strstr(in->text, "HW_REG_FLAT_SCR"))
        return false;
    for (size_t i = 0; i < COUNT_OF(instructions); i++)
        if (same(name, instructions[i].name)) {
            in->run = instructions[i].run, in->kind = KIND_SCALAR;
            return true;
        }
    return false;
}
