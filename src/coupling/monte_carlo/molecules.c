#include "coupling/monte_carlo/molecules.h"

#include "model/connectivity.h"

#define CENTRE_SCALE 0x1p40 /* units per A; integers add up to the same bits in any order */

typedef struct {
    double mass;
    int32_t groups, number; /* the second is 1 + its place among those that have several groups */
    bool held;
} molecule;

static double mass_of(const md_group_type *type, bool *held)
{
    double mass = 0;
    for (int m = 0; m < type->size; m++) {
        mass += type->mass[m];
        *held |= type->mass[m] > 0 && type->inverse_mass[m] == 0;
    }
    return mass;
}

static void list_groups(md_molecules *molecules, const md_groups *groups, const int32_t *root,
                        molecule *by_root, md_joined_group *joined)
{
    for (size_t g = 0; g < groups->groups.count; g++) {
        molecule *own = &by_root[root[groups->input[groups->groups.at[g].x]]];
        const double mass = mass_of(md_groups_type(groups, g), &own->held);
        own->mass += mass, own->groups += mass > 0;
    }
    for (size_t g = 0; g < groups->groups.count; g++) {
        const md_int2 record = groups->groups.at[g];
        molecule *own = &by_root[root[groups->input[record.x]]];
        bool held = false;
        if (mass_of(md_groups_type(groups, g), &held) == 0 || held)
            continue;
        molecules->bodies += !own->number;
        if (own->held || own->groups == 1)
            continue;
        own->number = own->number ? own->number : ++molecules->molecules;
        joined[molecules->groups++] = (md_joined_group){record.x, record.y, own->number - 1, 1 / own->mass};
    }
}

void md_molecules_prepare(md_molecules *molecules, md_memory *memory, const md_system *system,
                          const md_groups *groups, int64_t build)
{
    if (molecules->build == build)
        return;
    int32_t *root = md_memory_scratch(memory, system->atoms.count, sizeof *root);
    molecule *by_root = md_memory_scratch(memory, system->atoms.count, sizeof *by_root);
    md_joined_group *joined = md_memory_scratch(memory, groups->groups.count, sizeof *joined);
    *molecules = (md_molecules){.build = build};
    if (root && by_root && joined) {
        md_find_molecules(system, root);
        list_groups(molecules, groups, root, by_root, joined);
        molecules->group = md_memory_copy(memory, joined, molecules->groups, sizeof *joined);
        molecules->centres = md_memory_new(memory, molecules->molecules, sizeof(int64_t[2][3]));
    }
    free(root);
    free(by_root);
    free(joined);
}

/* The first pass sums each molecule's centre of mass, and the second moves its groups. A stretch will take a
 * group from c to (1 + growth) c, and it should go to c + growth C, where C is its molecule's centre. */
static void do_group(const md_joined_group *g, const md_group_type *types, md_vec *position, int64_t *centres,
                     int64_t *next_centres, bool moves, md_vec pull)
{
    const md_group_type *type = &types[g->type];
    md_vec moment = md_vec_of(0, 0, 0);
    double mass = 0;
    for (int m = 0; m < type->size; m++)
        moment = md_vec_step(moment, type->mass[m], position[g->first_atom + m]), mass += type->mass[m];
    for (int d = 0; d < 3; d++) {
        const int word = 3 * g->molecule + d;
        if (!moves) {
            __atomic_fetch_add(&centres[word], (int64_t)(CENTRE_SCALE * g->share * moment.at[d]),
                               __ATOMIC_RELAXED);
            continue;
        }
        const double shift = pull.at[d] * ((double)centres[word] / CENTRE_SCALE - moment.at[d] / mass);
        for (int m = 0; m < type->size; m++)
            position[g->first_atom + m].at[d] += shift;
        __atomic_store_n(&next_centres[word], 0, __ATOMIC_RELAXED);
    }
}

void md_molecules_anticipate(md_molecules *molecules, md_memory *memory, const md_atom_view *atoms,
                             md_vec growth)
{
    const int count = molecules->groups, words = 3 * molecules->molecules;
    if (!count || memory->failure)
        return;
    md_memory_announce(memory, (const void *)atoms->position, true, 0);
    const md_joined_group *group = molecules->group;
    const md_group_type *types = (const md_group_type *)atoms->group_type;
    md_vec *position = (md_vec *)atoms->position;
    int64_t *centres = molecules->centres + (molecules->turn ? words : 0),
            *next = molecules->centres + (molecules->turn ? 0 : words);
    const double x = growth.x / (1 + growth.x), y = growth.y / (1 + growth.y), z = growth.z / (1 + growth.z);
    molecules->turn ^= 1;
    for (int moves = 0; moves < 2; moves++) {
        if (memory->device.host) {
#pragma omp parallel for num_threads(memory->device.teams)
            for (int g = 0; g < count; g++)
                do_group(&group[g], types, position, centres, next, moves, md_vec_of(x, y, z));
            continue;
        }
#pragma omp target teams distribute parallel for device(memory->device.number)                               \
    is_device_ptr(group, types, position, centres, next)
        for (int g = 0; g < count; g++)
            do_group(&group[g], types, position, centres, next, moves, md_vec_of(x, y, z));
    }
}
