/* changing_values.c: the masses, constraint lengths and restraints' stiffness that change with lambda. Other
 * kernels use them, so they are rewritten where those keep them. */
#include "engine/internal.h"

#include "atoms/networks.h"
#include "model/sides.h"
#include "model/units.h"

#include <math.h>
#include <string.h>

enum { MOST_SWEEPS = 500 };

md_parameters md_engine_parameters_at(const md_simulation *sim, int64_t step)
{
    const md_switching *switching = &sim->protocol.switching;
    const md_alchemy *alchemy = &sim->system->alchemy;
    md_parameters parameters = sim->protocol.parameters;
    if (switching->speed != 0 || alchemy->ensemble.interval) {
        const md_lambdas lambdas = md_lambdas_on_path(
            alchemy, alchemy->ensemble.interval ? sim->ensemble_state
                                                : switching->start + switching->speed * (double)step);
        parameters.blend = md_blend_between(&lambdas, alchemy->softness_power);
        parameters.lambda = lambdas.at[MD_ASPECT_RESTRAINT];
    }
    return parameters;
}

void md_engine_temper(md_protocol *protocol, double temperature)
{
    for (md_bath *bath = protocol->thermostat.bath;
         bath < protocol->thermostat.bath + protocol->thermostat.bath_count; bath++)
        bath->temperature = bath->temperature > 0 ? temperature : 0;
    protocol->barostat.temperature = temperature;
}

/* The type of an atom's group, which from now on no other group shares. Sets its place in the group. */
static md_group_type *own_type(md_simulation *sim, int32_t input_atom, int *member)
{
    md_groups *groups = &sim->atoms.groups;
    md_table *types = &groups->types;
    md_int2 *group = &groups->groups.at[md_groups_find(groups, groups->internal[input_atom])];
    md_error ignored;
    *member = groups->internal[input_atom] - group->x;
    if ((size_t)group->y < sim->changed.shared_types) {
        if (md_list_reserve(&types->bytes, types->bytes.count + types->row_size, &ignored) == MD_OK) {
            md_group_type *all = (md_group_type *)(void *)types->bytes.at;
            all[types->rows] = all[group->y];
            group->y = (int32_t)types->rows++, types->bytes.count += types->row_size;
        } else {
            sim->memory.failure = "out of memory";
        }
    }
    return (md_group_type *)(void *)types->bytes.at + group->y;
}

static void change_groups(md_simulation *sim, double mass_weight, double length_weight)
{
    const md_alchemy *alchemy = &sim->system->alchemy;
    md_groups *groups = &sim->atoms.groups;
    int m, other;
    for (size_t i = 0; i < alchemy->masses.count; i++) {
        md_group_type *type = own_type(sim, alchemy->masses.at[i].item, &m);
        const double mass = md_changing_at(&alchemy->masses.at[i], mass_weight);
        type->mass[m] = mass, type->inverse_mass[m] = type->inverse_mass[m] > 0 ? 1 / mass : 0;
    }
    for (size_t i = 0; i < alchemy->lengths.count; i++) {
        const md_changing_value *length = &alchemy->lengths.at[i];
        const int32_t *ends = sim->system->constraints.at[length->item].atom;
        if (length->value[0] == length->value[1] || groups->batch[ends[0]] >= 0 ||
            !md_constraint_holds(sim->system, (size_t)length->item))
            continue;
        own_type(sim, ends[1], &other);
        md_group_type *type = own_type(sim, ends[0], &m);
        type->length2[m && other ? 0 : m + other] = pow(md_changing_at(length, length_weight), 2);
    }
    for (size_t t = sim->changed.shared_types; t < groups->types.rows; t++)
        if (((const md_group_type *)(const void *)groups->types.bytes.at)[t].kind == MD_GROUP_WATER)
            sim->memory.failure = "the masses and lengths of a rigid water cannot change during a run";
}

/* From the system's masses each time, so that it does not depend on the way there. */
static void weigh_classes(md_simulation *sim, double weight)
{
    const md_alchemy *alchemy = &sim->system->alchemy;
    md_groups *groups = &sim->atoms.groups;
    for (int c = 0; c < groups->class_count; c++)
        groups->classes[c].free_mass = sim->changed.class_mass[c];
    for (size_t i = 0; i < alchemy->masses.count; i++) {
        const md_atom *atom = &sim->system->atoms.at[alchemy->masses.at[i].item];
        int m;
        const md_group_type *type = own_type(sim, alchemy->masses.at[i].item, &m);
        groups->classes[type->coupling_class[m]].free_mass +=
            atom->fixed ? 0 : md_changing_at(&alchemy->masses.at[i], weight) - atom->mass;
    }
}

static void send_groups(md_simulation *sim, size_t types_before)
{
    const md_groups *groups = &sim->atoms.groups;
    md_atom_view *view = &sim->view.atoms;
    size_t first = sim->changed.shared_types;
    if (groups->types.rows != types_before) {
        view->group_type =
            md_memory_renew(&sim->memory, view->group_type, groups->types.rows, sizeof(md_group_type));
        md_memory_write(&sim->memory, view->group, groups->groups.at, groups->groups.count * sizeof(md_int2));
        first = 0;
    }
    if (!sim->memory.failure)
        md_memory_write(&sim->memory, view->group_type + first,
                        groups->types.bytes.at + first * sizeof(md_group_type),
                        (groups->types.rows - first) * sizeof(md_group_type));
}

/* Networks keep their masses and lengths in several tables, so those are made afresh. */
static void change_networks(md_simulation *sim, const md_blend *blend)
{
    const md_system *system = sim->system;
    md_system now = *system;
    md_error ignored;
    if (!sim->view.atoms.networks.batches)
        return;
    now.atoms.at = md_memory_scratch(&sim->memory, system->atoms.count, sizeof *now.atoms.at);
    now.constraints.at =
        md_memory_scratch(&sim->memory, system->constraints.count, sizeof *now.constraints.at);
    now.alchemy.stiffness.count = 0;
    if (now.atoms.at && now.constraints.at) {
        memcpy(now.atoms.at, system->atoms.at, system->atoms.count * sizeof *now.atoms.at);
        memcpy(now.constraints.at, system->constraints.at,
               system->constraints.count * sizeof *now.constraints.at);
        md_alchemy_apply(&now, blend);
        md_networks_release(&sim->view.atoms.networks, &sim->memory);
        if (md_networks_create(&sim->view.atoms.networks, &sim->memory, &now, &sim->atoms.groups, &ignored) !=
            MD_OK)
            sim->memory.failure = "the coupled constraints could not follow lambda";
    }
    free(now.atoms.at);
    free(now.constraints.at);
}

static void change_stiffness(md_simulation *sim, double weight)
{
    const md_alchemy *alchemy = &sim->system->alchemy;
    const size_t count = sim->system->position_restraints.count;
    md_position_restraint *all = md_memory_scratch(&sim->memory, count, sizeof *all);
    md_memory_read(&sim->memory, all, sim->view.bonded.restraints, count * sizeof *all);
    for (size_t i = 0; all && i < alchemy->stiffness.count; i++)
        all[alchemy->stiffness.at[i].item].k = md_changing_at(&alchemy->stiffness.at[i], weight);
    md_memory_write(&sim->memory, sim->view.bonded.restraints, all, count * sizeof *all);
    free(all);
}

static bool system_has(const md_system *system, double mass_weight, double length_weight)
{
    const md_alchemy *a = &system->alchemy;
    bool same = true;
    for (size_t i = 0; i < a->masses.count; i++)
        same &= system->atoms.at[a->masses.at[i].item].mass == md_changing_at(&a->masses.at[i], mass_weight);
    for (size_t i = 0; i < a->lengths.count; i++)
        same &= system->constraints.at[a->lengths.at[i].item].length ==
                md_changing_at(&a->lengths.at[i], length_weight);
    return same;
}

void md_engine_change_values(md_simulation *sim, const md_blend *blend)
{
    md_changed_values *done = &sim->changed;
    const md_groups *groups = &sim->atoms.groups;
    const double mass = blend->weight[MD_ASPECT_MASS][1], length = blend->weight[MD_ASPECT_BONDED][1],
                 stiffness = blend->weight[MD_ASPECT_RESTRAINT][1];
    if (sim->system->alchemy.stiffness.count && (!done->known || stiffness != done->stiffness))
        change_stiffness(sim, stiffness);
    if (done->shared_types ? mass != done->mass || length != done->length
                           : !system_has(sim->system, mass, length)) {
        const size_t types = groups->types.rows;
        for (int c = 0; !done->shared_types && c < groups->class_count; c++)
            done->class_mass[c] = groups->classes[c].free_mass;
        done->shared_types = done->shared_types ? done->shared_types : types;
        change_groups(sim, mass, length);
        weigh_classes(sim, mass);
        send_groups(sim, types);
        change_networks(sim, blend);
    }
    done->known = true, done->mass = mass, done->length = length, done->stiffness = stiffness;
}

static double present_mass(const md_simulation *sim, int32_t input_atom, bool inverse)
{
    const md_groups *groups = &sim->atoms.groups;
    const size_t group = md_groups_find(groups, groups->internal[input_atom]);
    const md_group_type *type = md_groups_type(groups, group);
    return (inverse ? type->inverse_mass
                    : type->mass)[groups->internal[input_atom] - groups->groups.at[group].x];
}

/* A trial step keeps the present lengths, whereas the real one goes on to the next. This is the force that
 * makes up for it, per mass and per change of length between the sides. Step 0 only sets them going. */
static double stretching_force(const md_simulation *sim)
{
    if (sim->protocol.switching.speed == 0 || !sim->step)
        return 0;
    return (md_engine_parameters_at(sim, sim->step + 1).blend.weight[MD_ASPECT_BONDED][1] -
            md_engine_parameters_at(sim, sim->step).blend.weight[MD_ASPECT_BONDED][1]) /
           (sim->view.motion.kick * sim->protocol.timestep);
}

/* A constraint that pushes its atoms apart with the force g raises the energy by g per length. The trial step
 * gives the sum of these forces on each atom, from which each constraint takes its share in turn. */
static double length_slope(md_simulation *sim, const md_watched_atom *end)
{
    const md_alchemy *alchemy = &sim->system->alchemy;
    const md_constraint *constraints = sim->system->constraints.at;
    md_vec *left = sim->atoms.staging, dual[3];
    double slope = 0, largest = INFINITY;
    const double per_length = stretching_force(sim);
    md_cell_dual(&sim->cell, dual);
    for (size_t e = 0; e < 2 * alchemy->lengths.count; e++) {
        const int32_t atom = constraints[alchemy->lengths.at[e / 2].item].atom[e % 2];
        left[atom] = md_vec_sub(md_vec_scale(2 * present_mass(sim, atom, false) / sim->view.motion.kick,
                                             md_vec_sub(end[e].step_velocity, end[e].velocity)),
                                end[e].force);
    }
    for (int sweep = 0; sweep < MOST_SWEEPS && largest > 1e-7; sweep++) {
        largest = 0;
        for (size_t i = 0; i < alchemy->lengths.count; i++) {
            const md_changing_value *length = &alchemy->lengths.at[i];
            const int32_t *atom = constraints[length->item].atom;
            const md_vec arm =
                md_cell_reduce(&sim->cell, dual, md_vec_sub(end[2 * i].position, end[2 * i + 1].position));
            const md_vec along = md_vec_scale(1 / md_vec_length(arm), arm);
            const double first = present_mass(sim, atom[0], true), second = present_mass(sim, atom[1], true);
            const double push =
                (first * md_vec_dot(along, left[atom[0]]) - second * md_vec_dot(along, left[atom[1]]) +
                 per_length * (length->value[1] - length->value[0])) /
                fmax(first + second, 1e-300);
            left[atom[0]] = md_vec_step(left[atom[0]], -push, along);
            left[atom[1]] = md_vec_step(left[atom[1]], push, along);
            slope += push * (length->value[1] - length->value[0]), largest = fmax(largest, fabs(push));
        }
    }
    return slope;
}

/* At constant velocities, which is the work of a change of mass here. Velocities that lag count as the mean
 * of both half steps. */
static double mass_slope(const md_simulation *sim, const md_watched_atom *atom)
{
    const md_alchemy *alchemy = &sim->system->alchemy;
    double slope = 0;
    for (size_t i = 0; i < alchemy->masses.count; i++) {
        const md_vec half_kick = md_vec_sub(atom[i].step_velocity, atom[i].velocity);
        const double square = md_vec_dot(atom[i].step_velocity, atom[i].step_velocity) +
                              (sim->protocol.velocities_lag ? md_vec_dot(half_kick, half_kick) : 0);
        slope += (alchemy->masses.at[i].value[1] - alchemy->masses.at[i].value[0]) * square /
                 (2 * MD_ACCELERATION);
    }
    return slope;
}

void md_engine_value_slopes(md_simulation *sim, const md_watched_atom *watched, bool moves, md_blend *slope)
{
    const md_alchemy *alchemy = &sim->system->alchemy;
    const md_watched_atom *ends = watched + alchemy->masses.count, *held = ends + 2 * alchemy->lengths.count;
    if (moves) {
        slope->weight[MD_ASPECT_MASS][1] += mass_slope(sim, watched);
        slope->weight[MD_ASPECT_BONDED][1] += length_slope(sim, ends);
    }
    for (size_t i = 0; i < alchemy->stiffness.count; i++) {
        const md_changing_value *k = &alchemy->stiffness.at[i];
        slope->weight[MD_ASPECT_RESTRAINT][1] +=
            sim->protocol.parameters.restraint_scale * (k->value[1] - k->value[0]) *
            pow(md_vec_length(held[i].position), sim->system->position_restraints.at[k->item].exponent);
    }
}
