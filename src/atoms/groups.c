#include "atoms/groups.h"

#include "atoms/networks.h"

#include <math.h>
#include <string.h>

/* A group while it is being gathered, stored at its first member. */
typedef struct {
    int32_t parent; /* of this atom; itself if it leads a group */
    int32_t size, member[MD_GROUP_ATOMS];
    int32_t constraint[MD_GROUP_ATOMS]; /* 1 + its number, laid out as md_group_type.length2 */
    int32_t degree;
    int32_t drude; /* 1 + the particle, which joins after all other members */
    bool networked;
} draft;

static bool holds(const md_system *system, const draft *drafts, size_t constraint)
{
    return md_constraint_holds(system, constraint) &&
           !drafts[system->constraints.at[constraint].atom[0]].networked;
}

/* A star's centre has the most constraints, and a triangle's the most mass. */
static bool outranks(const md_system *system, const draft *drafts, int32_t a, int32_t b)
{
    if (drafts[a].degree != drafts[b].degree)
        return drafts[a].degree > drafts[b].degree;
    const double mass_a = system->atoms.at[a].mass, mass_b = system->atoms.at[b].mass;
    return mass_a != mass_b ? mass_a > mass_b : a < b;
}

static int place_of(const draft *group, int32_t atom)
{
    int place = 0;
    while (place < group->size && group->member[place] != atom)
        place++;
    return place;
}

static void swap_members(draft *group, int a, int b)
{
    const int32_t member = group->member[a], constraint = group->constraint[a];
    group->member[a] = group->member[b], group->constraint[a] = group->constraint[b];
    group->member[b] = member, group->constraint[b] = constraint;
}

/* Spokes go in first, then the one constraint that may join two of their ends. */
static bool add_constraint(draft *drafts, const md_constraint *constraint, int32_t number, bool spokes)
{
    const int32_t a = constraint->atom[0], b = constraint->atom[1], parent = drafts[a].parent;
    if (drafts[b].parent != parent || drafts[parent].parent != parent || a == b)
        return false;
    draft *group = &drafts[parent];
    if ((a == parent || b == parent) != spokes)
        return true;
    if (spokes) {
        if (group->size == MD_GROUP_ATOMS)
            return false;
        group->member[group->size] = a == parent ? b : a;
        group->constraint[group->size++] = number + 1;
        return place_of(group, a == parent ? b : a) == group->size - 1;
    }
    if (group->constraint[0])
        return false;
    swap_members(group, 1, place_of(group, a));
    swap_members(group, 2, place_of(group, b));
    group->constraint[0] = number + 1;
    return true;
}

static md_status join_constrained(draft *drafts, const md_system *system, md_error *err)
{
    const md_constraint *constraints = system->constraints.at;
    for (size_t c = 0; c < system->constraints.count; c++)
        for (int end = 0; end < 2 && holds(system, drafts, c); end++)
            drafts[constraints[c].atom[end]].degree++;
    for (size_t c = 0; c < system->constraints.count; c++)
        for (int end = 0; end < 2 && holds(system, drafts, c); end++) {
            draft *own = &drafts[constraints[c].atom[end]];
            if (outranks(system, drafts, constraints[c].atom[1 - end], own->parent))
                own->parent = constraints[c].atom[1 - end];
        }
    for (int pass = 0; pass < 2; pass++)
        for (size_t c = 0; c < system->constraints.count; c++)
            if (holds(system, drafts, c) && !add_constraint(drafts, &constraints[c], (int32_t)c, pass == 0))
                return md_fail(err, MD_BAD_INPUT, "the constraint between atoms %d and %d is repeated",
                               constraints[c].atom[0] + 1, constraints[c].atom[1] + 1);
    return MD_OK;
}

static md_status reserve_for_drudes(draft *drafts, const md_system *system, md_error *err)
{
    for (const md_drude *d = system->drudes.at; d && d < system->drudes.at + system->drudes.count; d++) {
        draft *parent = &drafts[d->atom[0]], *particle = &drafts[d->atom[1]];
        const md_atom *heavy = &system->atoms.at[d->atom[0]], *light = &system->atoms.at[d->atom[1]];
        if (parent->parent != d->atom[0] || parent->size == MD_GROUP_ATOMS || parent->drude ||
            particle->degree || particle->parent != d->atom[1] || heavy->hydrogen || heavy->drude ||
            !light->drude || !(heavy->mass > 0 && light->mass > 0))
            return md_fail(err, MD_BAD_INPUT,
                           "atom %d cannot have a Drude particle: that needs a heavy atom with at most three "
                           "rigid bonds, all to hydrogens",
                           d->atom[0] + 1);
        if (light->fixed && !heavy->fixed)
            return md_fail(err, MD_BAD_INPUT, "the Drude particle %d is fixed, but its parent is free",
                           d->atom[1] + 1);
        parent->drude = d->atom[1] + 1, particle->parent = d->atom[0];
    }
    return MD_OK;
}

static void join_hydrogens(draft *drafts, const md_system *system)
{
    for (size_t k = 0; k < system->links.count; k++)
        for (int end = 0; end < 2; end++) {
            const int32_t light = system->links.at[k].atom[end], heavy = system->links.at[k].atom[1 - end];
            const md_atom *atoms = system->atoms.at;
            if (atoms[light].hydrogen && !atoms[heavy].hydrogen && atoms[light].mass > 0 &&
                atoms[heavy].mass > 0 && drafts[light].parent == light && drafts[light].size == 1 &&
                !drafts[light].networked && !drafts[heavy].networked && drafts[heavy].parent == heavy &&
                drafts[heavy].size + !!drafts[heavy].drude < MD_GROUP_ATOMS) {
                drafts[light].parent = heavy;
                drafts[heavy].member[drafts[heavy].size++] = light;
            }
        }
}

static void describe_water(md_group_type *type)
{
    const double *w = type->inverse_mass, *length2 = type->length2;
    if (type->size - !!type->drude != 3 || !w[0] || !w[1] || w[1] != w[2] || !length2[0] ||
        length2[1] != length2[2] || 4 * length2[1] <= length2[0] || type->frozen_axes)
        return;
    const double height = sqrt(length2[1] - length2[0] / 4);
    type->kind = MD_GROUP_WATER;
    type->hydrogen_share = type->mass[1] / (type->mass[0] + 2 * type->mass[1]);
    type->apex = 2 * type->hydrogen_share * height;
    type->base = height - type->apex;
    type->half_base = sqrt(length2[0]) / 2;
    type->inverse_apex = 1 / type->apex;
    type->inverse_base_length = 0.5 / type->half_base;
}

static void describe(md_group_type *type, const draft *group, const md_system *system, double lightest)
{
    memset(type, 0, sizeof *type);
    type->size = group->size;
    for (int m = 0; m < group->size; m++) {
        const md_atom *atom = &system->atoms.at[group->member[m]];
        type->mass[m] = atom->mass;
        type->inverse_mass[m] = atom->fixed || atom->mass == 0 ? 0 : 1 / atom->mass;
        type->hydrogens |= (uint32_t)atom->hydrogen << m;
        type->frozen_axes |= (uint16_t)(atom->frozen_axes << 3 * m);
        /* Fitted to trajectories of proteins in water. Bonded atoms vibrate; water as a whole glides. */
        type->agility[m] = atom->mass == 0 ? 1 : (float)fmin(1, fmax(0.3, 1.2 * sqrt(lightest / atom->mass)));
        type->persistence[m] = !group->constraint[0] ? 0.3F : m ? 1 : 1.2F;
        if (atom->mass == 0)
            type->kind = MD_GROUP_SITE;
        if (group->constraint[m]) {
            type->kind = MD_GROUP_STAR;
            type->length2[m] = pow(system->constraints.at[group->constraint[m] - 1].length, 2);
        }
    }
    if (group->networked)
        type->kind = MD_GROUP_NETWORKED;
    if (group->drude) {
        type->drude = (uint8_t)(group->size - 1);
        type->agility[type->drude] = fminf(1, 1.2F * type->agility[0]);
        type->persistence[type->drude] = type->persistence[0];
    }
    describe_water(type);
}

static md_status classify(md_groups *groups, const md_atom *atom, uint8_t *found, md_error *err)
{
    int c = 0;
    while (c < groups->class_count &&
           (groups->classes[c].bath != atom->bath || groups->classes[c].momentum_set != atom->momentum_set))
        c++;
    if (c == MD_MAX_CLASSES)
        return md_fail(
            err, MD_BAD_INPUT,
            "temperature groups and centre-of-mass groups may cut the system into at most %d parts",
            MD_MAX_CLASSES);
    if (c == groups->class_count)
        groups->classes[groups->class_count++] = (md_coupling_class){atom->bath, atom->momentum_set, 0};
    groups->classes[c].free_mass += atom->fixed ? 0 : atom->mass;
    groups->any_fixed |= atom->fixed;
    groups->any_frozen_axes |= atom->frozen_axes != 0;
    *found = (uint8_t)c;
    return MD_OK;
}

static md_status add_group(md_groups *groups, const draft *group, md_group_type *type,
                           const md_system *system, int32_t *next, md_error *err)
{
    int32_t index;
    for (int m = 0; m < group->size; m++)
        MD_TRY(classify(groups, &system->atoms.at[group->member[m]], &type->coupling_class[m], err));
    MD_TRY(md_table_intern(&groups->types, type, &index, err));
    MD_TRY(md_list_push(&groups->groups, err, (md_int2){*next, index}));
    for (int m = 0; m < group->size; m++) {
        groups->internal[group->member[m]] = *next;
        groups->input[(*next)++] = group->member[m];
    }
    return MD_OK;
}

static int compare_batches(const void *left, const void *right, void *batches)
{
    const int32_t a = *(const int32_t *)left, b = *(const int32_t *)right, *batch = batches;
    return batch[a] != batch[b] ? batch[a] - batch[b] : a - b;
}

/* Waters come last, so that a wave's threads take one path. Before them are the networks, by batch. */
static md_status number_atoms(md_groups *groups, const draft *drafts, const md_system *system, md_error *err)
{
    const int32_t count = (int32_t)system->atoms.count;
    double lightest = INFINITY;
    for (int32_t a = 0; a < count; a++)
        if (system->atoms.at[a].mass > 0 && !system->atoms.at[a].drude)
            lightest = fmin(lightest, system->atoms.at[a].mass);
    int32_t next = 0;
    md_group_type type;
    for (int waters = 0; waters < 2; waters++) {
        for (int32_t a = 0; a < count; a++) {
            if (drafts[a].parent != a || drafts[a].networked || (waters && !drafts[a].constraint[0]))
                continue;
            describe(&type, &drafts[a], system, lightest);
            if ((type.kind == MD_GROUP_WATER) == waters)
                MD_TRY(add_group(groups, &drafts[a], &type, system, &next, err));
        }
        if (waters)
            break;
        groups->first_networked = (int32_t)groups->groups.count;
        int32_t end = next;
        for (int32_t a = 0; a < count; a++)
            if (drafts[a].networked)
                groups->input[end++] = a;
        qsort_r(groups->input + next, (size_t)(end - next), sizeof(int32_t), compare_batches, groups->batch);
        while (next < end) {
            const draft *group = &drafts[groups->input[next]];
            describe(&type, group, system, lightest);
            MD_TRY(add_group(groups, group, &type, system, &next, err));
        }
        groups->first_water = (int32_t)groups->groups.count;
    }
    return MD_OK;
}

md_status md_groups_create(md_groups *groups, const md_system *system, md_error *err)
{
    const size_t count = system->atoms.count;
    *groups = (md_groups){.internal = calloc(count, sizeof(int32_t)),
                          .input = calloc(count, sizeof(int32_t)),
                          .batch = calloc(count, sizeof(int32_t)),
                          .types = {.row_size = sizeof(md_group_type)}};
    draft *drafts = calloc(count, sizeof *drafts);
    md_status status = groups->internal && groups->input && groups->batch && drafts
                           ? md_find_networks(system, groups->batch, &groups->batches, err)
                           : md_out_of_memory(err);
    for (int32_t a = 0; status == MD_OK && a < (int32_t)count; a++)
        drafts[a] = (draft){.parent = a, .size = 1, .member = {a}, .networked = groups->batch[a] >= 0};
    if (status == MD_OK)
        status = join_constrained(drafts, system, err);
    if (status == MD_OK)
        status = groups->batches && system->drudes.count
                     ? md_fail(err, MD_BAD_INPUT, "Drude particles cannot be used with coupled constraints")
                     : reserve_for_drudes(drafts, system, err);
    if (status == MD_OK) {
        join_hydrogens(drafts, system);
        for (draft *group = drafts; group < drafts + count; group++)
            if (group->drude)
                group->member[group->size++] = group->drude - 1;
        status = number_atoms(groups, drafts, system, err);
    }
    free(drafts);
    return status;
}

void md_groups_free(md_groups *groups)
{
    free(groups->internal);
    free(groups->input);
    free(groups->batch);
    md_list_free(&groups->groups);
    md_table_free(&groups->types);
}

size_t md_groups_find(const md_groups *groups, int32_t atom)
{
    size_t low = 0, high = groups->groups.count;
    while (high - low > 1) {
        const size_t middle = (low + high) / 2;
        *(groups->groups.at[middle].x <= atom ? &low : &high) = middle;
    }
    return low;
}
