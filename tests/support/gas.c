#include "support/gas.h"

#include "model/velocities.h"

#include <math.h>
#include <string.h>

static md_error err;

md_measurement measure_after(md_simulation *simulation, int64_t steps)
{
    md_measurement m;
    assert_ok(md_simulation_run(simulation, steps, NULL, 0, &err));
    assert_ok(md_simulation_measure(simulation, &m, &err));
    return m;
}

void build_gas(random_system *s, int atoms)
{
    random_stream random = random_seeded(1);
    random_system_build(s, &(random_recipe){1, random_cell(&random, 3, (double[]){70, 70, 70}, false),
                                            .ions = atoms, .temperature = 300});
    for (size_t a = 0; a < s->system.atoms.count; a++)
        s->system.atoms.at[a].charge = 0;
    memset(s->system.lj.at, 0, s->system.lj.count * sizeof(md_lj));
    s->protocol.interactions.cutoff = s->protocol.interactions.coulomb_cutoff = 1;
    s->protocol.timestep = 0.02;
    s->protocol.thermostat = (md_thermostat){MD_THERMOSTAT_LANGEVIN, 300, 10, .hydrogen_friction = 10};
}

void build_gold(random_system *s)
{
    const double spacing = 4.09, sigma6 = pow(2.629, 6), epsilon = 5.29;
    build_gas(s, 108);
    for (size_t i = 0; i < s->system.lj.count; i++)
        s->system.lj.at[i] = (md_lj){.c12 = 4 * epsilon * sigma6 * sigma6, .c6 = 4 * epsilon * sigma6};
    s->state.cell = (md_cell){0};
    for (int d = 0; d < 3; d++)
        s->state.cell.edge[d].at[d] = 3 * spacing;
    for (int a = 0; a < 108; a++) {
        const int corner[3] = {a / 4 % 3, a / 12 % 3, a / 36};
        s->system.atoms.at[a].mass = 197;
        for (int d = 0; d < 3; d++)
            s->state.position[a].at[d] = spacing * (corner[d] + (a % 4 && a % 4 != d + 1 ? 0.5 : 0));
    }
    md_draw_velocities(&s->system, s->protocol.boltzmann * 600, 1, 0, &s->state);
    md_remove_net_motion(&s->system, &s->state);
    md_interactions *in = &s->protocol.interactions;
    in->cutoff = in->coulomb_cutoff = 5.5, in->switch_distance = 5.2, in->lj_form = MD_LJ_SWITCH_R2;
    s->protocol.timestep = 0.002;
    s->protocol.degrees_of_freedom = 3 * 107;
    s->protocol.thermostat = (md_thermostat){0};
}

void moments_add(moments *m, double value)
{
    const double excess = value - m->mean;
    m->mean += excess / ++m->count;
    m->squares += excess * (value - m->mean);
}

double moments_spread(const moments *m)
{
    return sqrt(m->squares / m->count);
}
