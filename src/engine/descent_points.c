/* descent_points.c: the positions and forces that a minimisation holds on the device. */
#include "engine/internal.h"

#include <math.h>

void md_engine_release_descent(md_simulation *sim)
{
    for (int p = 0; p < MD_DESCENT_POINTS; p++) {
        md_descent_point *point = &sim->descent_point[p];
        if (point->raw_force != point->force)
            md_memory_release(&sim->memory, point->raw_force);
        md_memory_release(&sim->memory, point->force);
        md_memory_release(&sim->memory, point->position);
        *point = (md_descent_point){0};
    }
    md_memory_release(&sim->memory, sim->view.descent.history);
    sim->view.descent = (md_descent_view){0};
}

void md_engine_allocate_descent(md_simulation *sim)
{
    const size_t atoms = sim->system->atoms.count;
    md_memory *memory = &sim->memory;
    md_engine_release_descent(sim);
    for (int p = 0; p < MD_DESCENT_POINTS; p++) {
        md_descent_point *point = &sim->descent_point[p];
        point->position = md_memory_new(memory, atoms, sizeof(md_vec));
        point->force = md_memory_new(memory, atoms, sizeof(md_vec));
        point->raw_force =
            sim->system->constraints.count ? md_memory_new(memory, atoms, sizeof(md_vec)) : point->force;
    }
    sim->view.descent.history = md_memory_new(memory, atoms, sizeof(float[2 * MD_DESCENT_PAIRS][3]));
}

md_status md_engine_gauge_raw_forces(md_simulation *sim, int point, double freedom, md_measurement *m,
                                     md_error *err)
{
    const size_t atoms = sim->system->atoms.count;
    MD_LIST(md_vec) force = {0};
    MD_TRY(md_list_reserve(&force, atoms, err));
    md_memory_read(&sim->memory, force.at, sim->descent_point[point].raw_force, atoms * sizeof(md_vec));
    double squares = 0;
    m->largest_force = 0, m->largest_force_atom = 0;
    for (size_t a = 0; a < atoms; a++) {
        const md_vec f = force.at[sim->atoms.groups.internal[a]];
        if (sim->system->atoms.at[a].fixed)
            continue;
        squares += md_vec_dot(f, f);
        for (int d = 0; d < 3; d++)
            if (fabs(f.at[d]) > m->largest_force)
                m->largest_force = fabs(f.at[d]), m->largest_force_atom = (int32_t)a;
    }
    m->rms_force = sqrt(squares / freedom);
    free(force.at);
    return md_memory_status(&sim->memory, err);
}
