/* cross_lane.c: instructions that move values between lanes, or between registers chosen as the wave runs. */
#include "machine.h"

static uint32_t *result_of(wave *w, const instruction *in)
{
    return w->v[in->operands[0].first];
}

static int named_lane(const wave *w, const instruction *in)
{
    return (int)(scalar_read(w, &in->operands[2], false) % w->lanes);
}

static void read_lane(wave *w, const instruction *in)
{
    scalar_write(w, &in->operands[0], lane_read(w, &in->operands[1], named_lane(w, in)));
}

static void read_first_lane(wave *w, const instruction *in)
{
    scalar_write(w, &in->operands[0], lane_read(w, &in->operands[1], __builtin_ctzg(mask_read(w, EXEC), 0)));
}

static void write_lane(wave *w, const instruction *in)
{
    result_of(w, in)[named_lane(w, in)] = scalar_read(w, &in->operands[1], false);
}

/* What idle lanes offer to a shuffle is zero. */
static void offer(const wave *w, const operand *from, uint32_t values[MOST_LANES])
{
    const uint64_t active = mask_read(w, EXEC);
    for (int lane = 0; lane < MOST_LANES; lane++)
        values[lane] = w->v[from->first][lane] & -(active >> lane & 1);
}

static void shuffle(wave *w, const instruction *in)
{
    uint32_t values[MOST_LANES];
    offer(w, &in->operands[2], values);
    uint32_t *result = result_of(w, in);
    const uint32_t *address = w->v[in->operands[1].first], offset = in->offset[0], last = w->lanes - 1;
    FOR_ACTIVE(w, lane)
    result[lane] = values[(address[lane] + offset) / 4 & last];
}

static void read_other_row(wave *w, const instruction *in)
{
    uint32_t values[MOST_LANES];
    const uint64_t choices = scalar_read(w, &in->operands[2], false) | scalar_read(w, &in->operands[3], false)
                                                                           << 32;
    offer(w, &in->operands[1], values);
    FOR_ACTIVE(w, lane)
    result_of(w, in)[lane] =
        values[((lane ^ ROW_LANES) & -ROW_LANES) + (choices >> lane % ROW_LANES * 4 & 15)];
}

static void move_registers(wave *w, uint32_t to, uint32_t from)
{
    FOR_ACTIVE(w, lane)
    w->v[to % VECTOR_REGISTERS][lane] = w->v[from % VECTOR_REGISTERS][lane];
}

static void move_from_indexed(wave *w, const instruction *in)
{
    move_registers(w, in->operands[0].first, in->operands[1].first + w->s[M0]);
}

static void move_to_indexed(wave *w, const instruction *in)
{
    FOR_ACTIVE(w, lane)
    w->v[(in->operands[0].first + w->s[M0]) % VECTOR_REGISTERS][lane] =
        lane_read(w, &in->operands[1], (int)lane);
}

static void swap_registers(wave *w, const instruction *in)
{
    uint32_t before[MOST_LANES];
    offer(w, &in->operands[0], before);
    move_registers(w, in->operands[0].first, in->operands[1].first);
    FOR_ACTIVE(w, lane)
    w->v[in->operands[1].first][lane] = before[lane];
}

bool decode_cross_lane(instruction *in, const char *name)
{
    static const struct {
        const char *name;
        void (*run)(wave *, const instruction *);
    } instructions[] = {{"v_readlane_b32", read_lane},         {"v_readfirstlane_b32", read_first_lane},
                        {"v_writelane_b32", write_lane},       {"ds_bpermute_b32", shuffle},
                        {"v_permlanex16_b32", read_other_row}, {"v_movrels_b32", move_from_indexed},
                        {"v_movreld_b32", move_to_indexed},    {"v_swap_b32", swap_registers}};
    for (size_t i = 0; i < COUNT_OF(instructions); i++)
        if (same(name, instructions[i].name)) {
            in->run = instructions[i].run, in->kind = begins(name, "ds_") ? KIND_TEAM_MEMORY : KIND_VECTOR;
            return true;
        }
    return false;
}
