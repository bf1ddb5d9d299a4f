/* chip.c: the GPUs that the interpreter can be. */
#include "machine.h"

#include <stdlib.h>

static const chip chips[] = {
    {"gfx908", NULL, .lanes = 64, .waves_per_unit = 40},
    {"gfx90a", NULL, .lanes = 64, .waves_per_unit = 32, .packed_ids = true},
    {"gfx942", "gfx9-4-generic", .lanes = 64, .waves_per_unit = 32, .split_l2 = true, .packed_ids = true},
    {"gfx1030", "gfx10-3-generic", .lanes = 32, .waves_per_unit = 32},
    {"gfx1100", "gfx11-generic", .lanes = 32, .waves_per_unit = 32, .packed_ids = true},
    /* Only to be seen, since LLVM 19 has no offload runtime for it. */
    {"gfx1201", "gfx12-generic", .lanes = 32, .waves_per_unit = 32},
};

static int setting(const char *name, int otherwise)
{
    const char *text = getenv(name);
    return text ? (int)strtol(text, NULL, 10) : otherwise;
}

static chip choose_chip(void)
{
    const char *arch = getenv("INTERPRETER_ARCH");
    for (size_t i = 0; arch && i < COUNT_OF(chips); i++)
        if (same(arch, chips[i].arch)) {
            chip chosen = chips[i];
            const int units_per_team = chosen.lanes == 32 ? 2 : 1;
            chosen.units = setting("INTERPRETER_UNITS", 4 * units_per_team);
            chosen.resident = setting("INTERPRETER_RESIDENT", chosen.units / units_per_team);
            chosen.seed = setting("INTERPRETER_SEED", 1);
            chosen.show_counts = setting("INTERPRETER_COUNTS", 0);
            if (chosen.units < 1 || chosen.resident < 1)
                fault("the GPU must have room for a team");
            return chosen;
        }
    fault("INTERPRETER_ARCH must be gfx908, gfx90a, gfx942, gfx1030 or gfx1100");
}

const chip *the_chip(void)
{
    static chip chosen;
    if (!chosen.arch)
        chosen = choose_chip();
    return &chosen;
}
