/* Fields are taken one by one, since padding and pointers differ from run to run. */
#include "engine/fingerprint.h"

#include "model/map.h"

#include <string.h>

void md_fingerprint_add(uint64_t *hash, const double *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t bits;
        memcpy(&bits, &values[i], sizeof bits);
        *hash = md_hash(*hash, bits);
    }
}

#define ADD(hash, ...)                                                                                       \
    md_fingerprint_add(hash, (double[]){__VA_ARGS__}, sizeof((double[]){__VA_ARGS__}) / sizeof(double))
#define XYZ(array) (array)[0], (array)[1], (array)[2]

/* The numbers may name the list's item as `x`. */
#define ADD_EACH(list, ...)                                                                                  \
    for (size_t i = 0; i < system->list.count; i++) {                                                        \
        const __typeof__(*system->list.at) x = system->list.at[i];                                           \
        ADD(&hash, __VA_ARGS__);                                                                             \
    }

uint64_t md_system_fingerprint(const md_system *system)
{
    uint64_t hash = 1;
    ADD_EACH(atoms, x.mass, x.charge, x.lj_type, x.hydrogen, x.fixed, x.bath, x.momentum_set)
    ADD_EACH(lj, x.c12, x.c6, x.c4)
    ADD_EACH(exclusions, x.atom[0], x.atom[1])
    ADD_EACH(bonds, x.atom[0], x.atom[1], x.form, x.k, x.length)
    ADD_EACH(angles, XYZ(x.atom), x.form, x.k, x.angle)
    ADD_EACH(torsions, XYZ(x.atom), x.atom[3], x.form, x.n, x.k, x.phase)
    ADD_EACH(cmaps, XYZ(x.atom), XYZ(x.atom + 3), x.atom[6], x.atom[7], x.grid)
    ADD_EACH(cmap_values, x)
    ADD_EACH(pairs, x.atom[0], x.atom[1], x.charge_product, x.c12, x.c6)
    ADD_EACH(position_restraints, x.atom, x.exponent, XYZ(x.axis), x.k, XYZ(x.reference.at))
    ADD_EACH(constraints, x.atom[0], x.atom[1], x.length)
    ADD_EACH(sites, x.atom, XYZ(x.parent), x.form, XYZ(x.parameter))
    ADD_EACH(born, x.radius, x.offset, x.scale, x.alpha, x.beta, x.gamma)
    ADD_EACH(wells, XYZ(x.atom), x.atom[3], XYZ(x.edge), x.edge[3], x.k[0], x.k[1])
    ADD_EACH(members, x.atom, XYZ(x.image), XYZ(x.reference.at))
    ADD_EACH(variables, x.form, XYZ(x.axis.at), x.nearest_image)
    for (int c = 0; c < 4; c++)
        ADD_EACH(variables, (double)x.centre[c].count, XYZ(x.centre[c].point.at))
    ADD_EACH(biases, x.variable, x.k[0], x.k[1], x.centre[0], x.centre[1], x.first_step, x.steps)
    return hash;
}

static void add_interactions(uint64_t *hash, const md_interactions *i)
{
    const md_ewald *e = &i->ewald;
    const md_solvent *s = &i->solvent;
    ADD(hash, i->cutoff, i->switch_distance, i->lj_form, i->tail_energy, i->tail_virial, i->coulomb_cutoff,
        i->coulomb_constant, i->coulomb_form, i->reaction_field_dielectric, i->pairs_follow_cutoff,
        i->skip_fixed_terms);
    ADD(hash, e->beta, XYZ(e->grid), e->order, e->shift, e->net_charge_term, e->least_squares);
    ADD(hash, s->form, s->dielectric_ratio, s->kappa, s->radius_cutoff, s->max_radius, s->neck_scale);
}

static void add_ramp(uint64_t *hash, const md_ramp *ramp)
{
    ADD(hash, ramp->period);
    for (size_t p = 0; p < ramp->count; p++)
        ADD(hash, ramp->point[p].step, ramp->point[p].temperature);
}

uint64_t md_protocol_fingerprint(const md_protocol *p, const md_system *system)
{
    const md_thermostat *t = &p->thermostat;
    const md_barostat *b = &p->barostat;
    uint64_t hash = md_hash(1, p->seed);
    add_interactions(&hash, &p->interactions);
    for (int e = 0; e < 3 && system->position_restraints.count; e++)
        ADD(&hash, p->restraint_scale, p->reference_rule, XYZ(p->reference_cell.edge[e].at));
    ADD(&hash, XYZ(p->field.strength), p->field.per_cell, p->timestep, p->pair_interval, p->mesh_interval,
        p->velocities_lag, p->boltzmann, p->degrees_of_freedom, p->momentum_interval);
    ADD(&hash, t->kind, t->temperature, t->friction, t->hydrogen_friction, t->time, t->interval, t->on_step);
    add_ramp(&hash, &t->ramp);
    for (const md_bath *bath = t->bath; bath < t->bath + t->bath_count; bath++) {
        ADD(&hash, bath->temperature, bath->friction, bath->time, bath->degrees_of_freedom);
        add_ramp(&hash, &bath->ramp);
    }
    if (b->kind != MD_BAROSTAT_NONE)
        ADD(&hash, b->kind, b->geometry, XYZ(b->pressure), b->surface_tension, b->temperature, b->period,
            b->decay, b->time, XYZ(b->compressibility), b->interval, XYZ(b->held));
    if (b->follows_z)
        ADD(&hash, b->follows_z);
    return hash;
}
