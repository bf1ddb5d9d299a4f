#include "model/velocities.h"

#include "model/map.h"
#include "model/philox.h"
#include "model/units.h"

#include <math.h>
#include <string.h>

static double open_unit_interval(uint32_t bits)
{
    return (bits + 0.5) * 0x1p-32;
}

void md_draw_velocities(const md_system *system, double thermal_energy, uint64_t seed, uint64_t draw,
                        md_state *state)
{
    const uint32_t stream = 0x4d617877; /* keeps these numbers apart from a thermostat's */
    for (size_t i = 0; i < state->atoms; i++) {
        const double mass = system->atoms.at[i].mass;
        const double variance = mass > 0 ? thermal_energy * MD_ACCELERATION / mass : 0;
        uint32_t bits[4] = {(uint32_t)i, (uint32_t)draw, (uint32_t)(draw >> 32), stream};
        md_philox(bits, (uint32_t)seed, (uint32_t)(seed >> 32));
        double radius[2], angle[2];
        for (int k = 0; k < 2; k++) {
            radius[k] = sqrt(-2 * variance * log(open_unit_interval(bits[k])));
            angle[k] = 2 * MD_PI * open_unit_interval(bits[k + 2]);
        }
        state->velocity[i] =
            md_vec_of(radius[0] * cos(angle[0]), radius[0] * sin(angle[0]), radius[1] * cos(angle[1]));
    }
    /* A polarisable atom starts out moving as one. */
    for (const md_drude *d = system->drudes.at; d && d < system->drudes.at + system->drudes.count; d++) {
        const double parent = system->atoms.at[d->atom[0]].mass,
                     both = parent + system->atoms.at[d->atom[1]].mass;
        state->velocity[d->atom[0]] = md_vec_scale(sqrt(parent / both), state->velocity[d->atom[0]]);
        state->velocity[d->atom[1]] = state->velocity[d->atom[0]];
    }
}

uint64_t md_first_draw(const md_state *state)
{
    uint64_t hash = 0, bits;
    for (size_t i = 0; i < state->atoms; i++) {
        memcpy(&bits, &state->position[i].x, sizeof bits);
        hash = md_hash(hash, bits);
    }
    return hash;
}

void md_scale_velocities(md_state *state, double factor)
{
    for (size_t i = 0; i < state->atoms; i++)
        state->velocity[i] = md_vec_scale(factor, state->velocity[i]);
}

void md_remove_net_motion(const md_system *system, md_state *state)
{
    md_vec momentum = {0};
    double mass = 0;
    for (size_t i = 0; i < state->atoms; i++) {
        momentum = md_vec_step(momentum, system->atoms.at[i].mass, state->velocity[i]);
        mass += system->atoms.at[i].mass;
    }
    for (size_t i = 0; i < state->atoms; i++)
        if (system->atoms.at[i].mass > 0)
            state->velocity[i] = md_vec_step(state->velocity[i], -1 / mass, momentum);
}

static bool is_stopped(const md_atom *atom)
{
    return atom->mass > 0 && !atom->fixed && atom->momentum_set != MD_FREE_TO_DRIFT;
}

void md_stop_momentum_sets(const md_system *system, bool keeps_z, md_state *state)
{
    md_vec momentum[UINT8_MAX + 1] = {0};
    double mass[UINT8_MAX + 1] = {0};
    const md_atom *atom = system->atoms.at;
    for (size_t i = 0; i < state->atoms; i++)
        if (is_stopped(&atom[i])) {
            const uint8_t g = atom[i].momentum_set;
            momentum[g] = md_vec_step(momentum[g], atom[i].mass, state->velocity[i]);
            momentum[g].z *= !keeps_z;
            mass[g] += atom[i].mass;
        }
    for (size_t i = 0; i < state->atoms; i++)
        if (is_stopped(&atom[i])) {
            const uint8_t g = atom[i].momentum_set;
            state->velocity[i] = md_vec_step(state->velocity[i], -1 / mass[g], momentum[g]);
        }
}

void md_remove_net_rotation(const md_system *system, md_state *state)
{
    md_vec center = {0}, momentum = {0}, spin = {0};
    double mass = 0;
    for (size_t i = 0; i < state->atoms; i++) {
        center = md_vec_step(center, system->atoms.at[i].mass, state->position[i]);
        mass += system->atoms.at[i].mass;
    }
    center = md_vec_scale(1 / mass, center);
    md_tensor second_moment = {0};
    for (size_t i = 0; i < state->atoms; i++) {
        const md_vec arm = md_vec_sub(state->position[i], center);
        momentum = md_vec_step(momentum, system->atoms.at[i].mass, md_vec_cross(arm, state->velocity[i]));
        md_tensor_add_outer(&second_moment, system->atoms.at[i].mass, arm, arm);
    }
    /* The small excess on the diagonal lets a linear molecule's inertia be inverted. */
    md_vec inertia[3];
    for (int k = 0; k < 9; k++)
        inertia[k / 3].at[k % 3] =
            (k % 4 ? 0 : (1 + 1e-10) * md_tensor_trace(&second_moment)) - second_moment.at[k / 3][k % 3];
    const double determinant = md_vec_dot(inertia[0], md_vec_cross(inertia[1], inertia[2]));
    for (int d = 0; determinant > 0 && d < 3; d++)
        spin.at[d] =
            md_vec_dot(md_vec_cross(inertia[(d + 1) % 3], inertia[(d + 2) % 3]), momentum) / determinant;
    for (size_t i = 0; i < state->atoms; i++)
        if (system->atoms.at[i].mass > 0)
            state->velocity[i] =
                md_vec_sub(state->velocity[i], md_vec_cross(spin, md_vec_sub(state->position[i], center)));
}

void md_kick_velocities(const md_system *system, const md_vec *force, double time, md_state *state)
{
    for (size_t i = 0; i < state->atoms; i++)
        if (system->atoms.at[i].mass > 0)
            state->velocity[i] =
                md_vec_step(state->velocity[i], time * MD_ACCELERATION / system->atoms.at[i].mass, force[i]);
}

int64_t md_degrees_of_freedom(const md_system *system)
{
    const md_atom *atom = system->atoms.at;
    int64_t count = 0;
    for (size_t i = 0; i < system->atoms.count; i++)
        count += atom[i].mass > 0 && !atom[i].fixed ? 3 : 0;
    for (size_t c = 0; c < system->constraints.count; c++)
        count -=
            !atom[system->constraints.at[c].atom[0]].fixed || !atom[system->constraints.at[c].atom[1]].fixed;
    return count;
}

size_t md_count_fixed_atoms(const md_system *system)
{
    size_t count = 0;
    for (size_t i = 0; i < system->atoms.count; i++)
        count += system->atoms.at[i].fixed;
    return count;
}

bool md_has_outer_forces(const md_system *system, const md_protocol *protocol)
{
    const md_wall *wall = protocol->interactions.sphere.wall;
    double charge = 0;
    for (size_t i = 0; md_field_acts(&protocol->parameters.field) && i < system->atoms.count; i++)
        charge += system->atoms.at[i].charge;
    return system->position_restraints.count || system->biases.count || wall[0].k != 0 || wall[1].k != 0 ||
           system->pushes.count || system->grids.count ||
           md_cylinder_acts(&protocol->interactions.cylinder) || protocol->interactions.planes.form ||
           fabs(charge) > 1e-3 || md_count_fixed_atoms(system);
}
