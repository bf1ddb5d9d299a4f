#include "replica/traits.h"

#include "engine/fingerprint.h"
#include "engine/thermostat.h"
#include "integrate/barostat.h"

#include <math.h>

typedef enum {
    ATOMS,
    LENNARD_JONES,
    CONSTRAINTS,
    BONDED,
    REFERENCES,
    BIASES,
    FIXED_POSITIONS,
    REST_OF_SYSTEM,
    REFERENCE_CELL,
    INTERACTIONS,
    STEPS,
    FIELD,
    RESTRAINT_SCALE,
    THERMOSTAT,
    PRESSURE,
    BAROSTAT,
    CELL,
    MOMENTUM
} trait;

static const char *const names[] = {
    [ATOMS] = "atoms (their number, masses, charges, types or groups)",
    [LENNARD_JONES] = "Lennard-Jones parameters",
    [CONSTRAINTS] = "rigid bonds",
    [BONDED] = "bonded terms",
    [REFERENCES] = "position restraints or their references",
    [BIASES] = "restraints or biases",
    [FIXED_POSITIONS] = "positions of fixed atoms",
    [REST_OF_SYSTEM] = "exclusions, virtual sites or Born radii",
    [REFERENCE_CELL] = "cell of the restraints' references",
    [INTERACTIONS] = "cutoffs, switching, electrostatics or solvent",
    [STEPS] = "time step, or steps between slow forces",
    [FIELD] = "electric field",
    [RESTRAINT_SCALE] = "scale of the position restraints",
    [THERMOSTAT] = "kind of thermostat",
    [PRESSURE] = "pressure or surface tension",
    [BAROSTAT] = "barostat",
    [CELL] = "cell, where no barostat moves it",
    [MOMENTUM] = "removal of the centre-of-mass motion",
};
_Static_assert(sizeof names / sizeof *names == MD_TRAIT_COUNT, "a name for each trait");

#define OF_SYSTEM(...) md_system_fingerprint(&(md_system){__VA_ARGS__})
#define OF_PROTOCOL(...) md_protocol_fingerprint(&(md_protocol){__VA_ARGS__}, s)

void md_traits_of_start(md_traits *traits, const md_system *s, const md_protocol *p, const md_state *start)
{
    uint64_t *digest = traits->digest;
    digest[ATOMS] = OF_SYSTEM(.atoms = s->atoms);
    digest[LENNARD_JONES] = OF_SYSTEM(.lj = s->lj);
    digest[CONSTRAINTS] = OF_SYSTEM(.constraints = s->constraints);
    digest[BONDED] = OF_SYSTEM(.bonds = s->bonds, .angles = s->angles, .torsions = s->torsions,
                               .cmaps = s->cmaps, .cmap_values = s->cmap_values, .pairs = s->pairs);
    digest[REFERENCES] = OF_SYSTEM(.position_restraints = s->position_restraints);
    digest[BIASES] =
        OF_SYSTEM(.wells = s->wells, .members = s->members, .variables = s->variables, .biases = s->biases);
    digest[REST_OF_SYSTEM] = md_system_fingerprint(s);
    digest[FIXED_POSITIONS] = 0;
    for (size_t a = 0; a < s->atoms.count; a++)
        if (s->atoms.at[a].fixed)
            md_fingerprint_add(&digest[FIXED_POSITIONS], start->position[a].at, 3);
    const md_cell *given = md_cell_periodic_edges(&p->reference_cell) ? &p->reference_cell : &start->cell;
    digest[REFERENCE_CELL] = p->reference_rule == MD_REFERENCES_STAY
                                 ? 0
                                 : OF_PROTOCOL(.reference_rule = p->reference_rule, .reference_cell = *given);
    md_interactions interactions = p->interactions;
    for (int d = 0; d < 3; d++) /* a job's grid may follow from the cell at its start */
        interactions.ewald.grid[d] = 0;
    digest[INTERACTIONS] = OF_PROTOCOL(.interactions = interactions);
}

static md_status refuse(md_error *err, const char *need)
{
    return md_fail(err, MD_BAD_INPUT, "replica exchange needs %s", need);
}

static md_status find_temperature(const md_protocol *protocol, double *temperature, md_error *err)
{
    const md_thermostat *thermostat = &protocol->thermostat;
    const bool langevin = thermostat->kind == MD_THERMOSTAT_LANGEVIN;
    *temperature = NAN;
    if (thermostat->kind == MD_THERMOSTAT_WEAK)
        return refuse(err, "a canonical ensemble, which Berendsen's thermostat does not give");
    for (int b = 0; thermostat->kind != MD_THERMOSTAT_NONE && b < md_bath_count(protocol); b++) {
        const md_bath bath = md_bath_at(protocol, b);
        if (langevin ? bath.friction == 0 : isinf(bath.time))
            continue;
        if (bath.ramp.count || (!isnan(*temperature) && *temperature != bath.temperature))
            return refuse(err, "one steady temperature for all atoms of a replica");
        *temperature = bath.temperature;
    }
    return *temperature > 0 ? MD_OK
                            : refuse(err, "dynamics with Langevin friction or stochastic velocity rescaling, "
                                          "above zero kelvin");
}

static md_status check_barostat(const md_barostat *barostat, const md_cell *cell, double temperature,
                                md_error *err)
{
    if (barostat->kind == MD_BAROSTAT_BERENDSEN)
        return refuse(err, "the right fluctuations of the volume, which Berendsen's barostat does not give");
    if (barostat->kind != MD_BAROSTAT_NONE && barostat->temperature != temperature)
        return refuse(err, "the barostat at the thermostat's temperature");
    return isnan(md_barostat_work(barostat, cell)) ? refuse(err, "one pressure along all axes that move")
                                                   : MD_OK;
}

md_status md_traits_of_protocol(md_traits *traits, const md_system *s, const md_protocol *p,
                                const md_cell *cell, md_error *err)
{
    MD_TRY(find_temperature(p, &traits->temperature, err));
    MD_TRY(check_barostat(&p->barostat, cell, traits->temperature, err));
    const double *field = p->field.strength;
    if (md_cell_periodic_edges(cell) && (field[0] != 0 || field[1] != 0 || field[2] != 0))
        return refuse(err, "an equilibrium, which a periodic cell in an electric field may not have");
    uint64_t *digest = traits->digest;
    md_barostat barostat = p->barostat;
    barostat.temperature = 0;
    digest[STEPS] = OF_PROTOCOL(.timestep = p->timestep, .pair_interval = p->pair_interval,
                                .mesh_interval = p->mesh_interval);
    digest[FIELD] = OF_PROTOCOL(.field = p->field);
    digest[RESTRAINT_SCALE] = OF_PROTOCOL(.restraint_scale = p->restraint_scale);
    digest[THERMOSTAT] = p->thermostat.kind;
    digest[MOMENTUM] = OF_PROTOCOL(.momentum_interval = p->momentum_interval > 0,
                                   .degrees_of_freedom = rint(p->degrees_of_freedom));
    digest[BAROSTAT] = OF_PROTOCOL(.barostat = barostat);
    digest[PRESSURE] = digest[CELL] = 0;
    md_fingerprint_add(&digest[PRESSURE], barostat.pressure, 3);
    md_fingerprint_add(&digest[PRESSURE], &barostat.surface_tension, 1);
    for (int d = 0; d < 3; d++)
        for (int e = 0; e < 3 && !md_barostat_moves(&barostat, d); e++)
            md_fingerprint_add(&digest[CELL], &(double){cell->edge[e].at[d] + 0.0}, 1); /* -0 becomes 0 */
    return MD_OK;
}

const char *md_traits_difference(const md_traits *a, const md_traits *b)
{
    for (int t = 0; t < MD_TRAIT_COUNT; t++)
        if (a->digest[t] != b->digest[t])
            return names[t];
    return NULL;
}
