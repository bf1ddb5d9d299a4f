#include "replica/traits.h"

#include "engine/trade.h"
#include "model/barostat.h"
#include "model/bias.h"
#include "model/fields.h"
#include "model/map.h"
#include "model/thermostat.h"

#include <assert.h>
#include <math.h>

/* The members of the protocol follow these. */
enum { ATOMS, CONSTRAINTS, SITES, FIXED_POSITIONS, LEADS, PRESSURE, CELL, FIRST_MEMBER };

/* Of the potential. The members of the system follow. */
enum { INTERACTIONS, REFERENCE_CELL, HOST_FORCES, SOLUTE, FIRST_OF_SYSTEM };

static const char *const names[] = {
    [ATOMS] = "number or masses of the atoms, or those that are fixed",
    [CONSTRAINTS] = "rigid bonds",
    [SITES] = "virtual sites",
    [FIXED_POSITIONS] = "positions of fixed atoms",
    [LEADS] = "groups whose images follow their last centre",
    [PRESSURE] = "pressure or surface tension",
    [CELL] = "cell, where no barostat moves it",
};

/* Adding zero turns -0 into 0. */
static void add_numbers(uint64_t *digest, const double *number, int count)
{
    for (int i = 0; i < count; i++)
        *digest = md_hash(*digest,
                          md_fingerprint(&(md_schema){.size = sizeof(double)}, &(double){number[i] + 0.0}));
}

/* `movable` counts the biases that come before it. */
static bool has_centre(const md_system *s, const md_bias *bias, size_t *movable)
{
    return md_bias_is_movable(s, bias) && (*movable)++ < MD_MOVABLE_BIASES &&
           bias->place[0][0] == bias->place[1][0];
}

md_parameters md_traits_parameters(const md_system *s, const md_protocol *p)
{
    md_parameters parameters = p->parameters;
    for (size_t b = 0, movable = 0; b < s->biases.count; b++)
        if (has_centre(s, &s->biases.at[b], &movable) && !parameters.bias_centre[movable - 1].given)
            parameters.bias_centre[movable - 1] = (md_bias_centre){true, s->biases.at[b].place[0][0]};
    return parameters;
}

/* Without the centres that are parameters. */
static uint64_t digest_biases(const md_system *s, const md_schema *schema)
{
    uint64_t digest = 0;
    for (size_t b = 0, movable = 0; b < s->biases.count; b++) {
        md_bias bias = s->biases.at[b];
        if (has_centre(s, &bias, &movable))
            bias.place[0][0] = bias.place[1][0] = INFINITY;
        digest = md_hash(digest, md_fingerprint(schema, &bias));
    }
    return digest;
}

void md_traits_of_start(md_traits *traits, const md_system *s, const md_protocol *p, const md_state *start,
                        uint64_t host_forces)
{
    *traits = (md_traits){.potential[HOST_FORCES] = host_forces};
    for (size_t a = 0; a < s->atoms.count; a++)
        for (int d = 0; d < 3; d++)
            if (s->atoms.at[a].fixed || s->atoms.at[a].frozen_axes >> d & 1)
                add_numbers(&traits->digest[FIXED_POSITIONS], &start->position[a].at[d], 1);
    const md_cell *given = md_cell_periodic_edges(&p->reference_cell) ? &p->reference_cell : &start->cell;
    for (int e = 0; p->reference_rule != MD_REFERENCES_STAY && s->position_restraints.count && e < 4; e++)
        add_numbers(&traits->potential[REFERENCE_CELL], e < 3 ? given->edge[e].at : given->origin.at, 3);
}

static void digest_system(md_traits *traits, const md_system *s, const md_protocol *p)
{
    uint64_t *digest = traits->digest;
    digest[LEADS] = digest[ATOMS] = 0;
    assert(FIRST_OF_SYSTEM + md_system_schema.count <= MD_TRAIT_COUNT);
    for (size_t m = 0; m < md_system_schema.count; m++) {
        const md_schema_member *member = &md_system_schema.member[m];
        *(member->offset == offsetof(md_system, constraints) ? &digest[CONSTRAINTS]
          : member->offset == offsetof(md_system, sites)     ? &digest[SITES]
                                                             : &traits->potential[FIRST_OF_SYSTEM + m]) =
            member->offset == offsetof(md_system, biases) ? digest_biases(s, member->schema)
                                                          : md_member_fingerprint(member, s);
    }
    for (const md_selection *g = s->selections.at; g && g < s->selections.at + s->selections.count; g++)
        if (g->imaging == MD_IMAGES_NEAR_CENTRE)
            add_numbers(&digest[LEADS], (double[]){g->anchor, (double)g->count}, 2);
    for (const md_atom *atom = s->atoms.at; atom < s->atoms.at + s->atoms.count; atom++)
        add_numbers(&digest[ATOMS], (double[]){atom->mass, atom->fixed, atom->drude, atom->frozen_axes}, 4);
    if (s->alchemy.masses.count || s->alchemy.lengths.count) /* these follow lambda */
        digest[s->alchemy.masses.count ? ATOMS : CONSTRAINTS] ^=
            md_fingerprint(&md_parameters_schema, &p->parameters);
}

/* Without what replicas may choose for themselves. */
static md_protocol common_part(md_protocol p)
{
    for (int d = 0; d < 3; d++) /* a job's grid may follow from the cell at its start */
        p.interactions.ewald.grid[d] = 0;
    p.parameters = (md_parameters){0};
    p.switching = (md_switching){0};
    p.reference_cell = (md_cell){0};
    p.thermostat = (md_thermostat){.kind = p.thermostat.kind};
    p.barostat.temperature = p.barostat.mass = 0;
    p.barostat.moves = (md_volume_moves){0};
    p.momentum_interval = p.momentum_interval > 0;
    p.rotation_interval = p.rotation_interval > 0;
    p.degrees_of_freedom = rint(p.degrees_of_freedom);
    p.redrawing = (md_redrawing){0};
    p.mean_rescaling = (md_mean_rescaling){0};
    p.seed = 0;
    return p;
}

static md_status refuse(md_error *err, const char *need)
{
    return md_fail(err, MD_BAD_INPUT, "replica exchange needs %s", need);
}

md_status md_traits_of_system(md_traits *traits, const md_system *s, const md_protocol *p, md_error *err)
{
    digest_system(traits, s, p);
    bool steady = !s->well_weights.count;
    for (const md_bias *b = s->biases.at; b && b < s->biases.at + s->biases.count; b++)
        steady &= b->kind <= MD_BIAS_LINEAR && !b->time.steps && b->time.drift == 0 && !b->time.from_value &&
                  !b->time.bounded;
    for (const md_variable *v = s->variables.at; v && v < s->variables.at + s->variables.count; v++)
        steady &= v->form != MD_VARIABLE_EXTENDED && !(v->form == MD_VARIABLE_CLOCK && v->parameter[1] != 0);
    int leads = 0;
    for (size_t g = 0; g < s->selections.count; g++)
        leads += s->selections.at[g].imaging == MD_IMAGES_NEAR_CENTRE;
    if (leads > MD_MOST_LEADS)
        return md_fail(err, MD_BAD_INPUT,
                       "replica exchange allows at most %d groups whose images follow their last centre",
                       MD_MOST_LEADS);
    return s->alchemy.ensemble.interval ? refuse(err, "a lambda that stays as it is")
           : steady                     ? MD_OK
                    : refuse(err, "restraints and biases with given centres, which neither move nor learn");
}

static md_status find_temperature(const md_protocol *protocol, double *temperature, md_error *err)
{
    const md_thermostat *thermostat = &protocol->thermostat;
    const bool langevin = md_thermostat_has_friction(thermostat);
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
    if (md_cell_periodic_edges(cell) && md_field_acts(&p->parameters.field))
        return refuse(err, "an equilibrium, which a periodic cell in an electric field may not have");
    if (p->switching.speed != 0)
        return refuse(err, "a lambda that stays as it is");
    uint64_t *digest = traits->digest;
    const md_protocol common = common_part(*p);
    const md_parameters parameters = md_traits_parameters(s, p);
    traits->parameters = md_fingerprint(&md_parameters_schema, &parameters);
    /* A parameter too, but trying a state is far cheaper than sending the device a scaled system twice. */
    const md_solute_scale *solute = &parameters.solute;
    traits->potential[SOLUTE] = 0;
    add_numbers(&traits->potential[SOLUTE], (double[]){solute->bonded, solute->charge, solute->lj}, 3);
    assert(FIRST_MEMBER + md_protocol_schema.count <= MD_TRAIT_COUNT);
    for (size_t m = 0; m < md_protocol_schema.count; m++) {
        const md_schema_member *member = &md_protocol_schema.member[m];
        *(member->offset == offsetof(md_protocol, interactions) ? &traits->potential[INTERACTIONS]
                                                                : &digest[FIRST_MEMBER + m]) =
            md_member_fingerprint(member, &common);
    }
    digest[PRESSURE] = digest[CELL] = 0;
    add_numbers(&digest[PRESSURE], p->barostat.pressure, 3);
    add_numbers(&digest[PRESSURE], &p->barostat.surface_tension, 1);
    for (int d = 0; d < 3; d++)
        for (int e = 0; e < 3 && !md_barostat_moves(&p->barostat, d); e++)
            add_numbers(&digest[CELL], &cell->edge[e].at[d], 1);
    return MD_OK;
}

const char *md_traits_difference(const md_traits *a, const md_traits *b)
{
    for (int t = 0; t < CELL; t++)
        if (a->digest[t] != b->digest[t])
            return names[t];
    for (size_t m = 0; m < md_protocol_schema.count; m++)
        if (a->digest[FIRST_MEMBER + m] != b->digest[FIRST_MEMBER + m])
            return md_protocol_schema.member[m].topic;
    return a->digest[CELL] != b->digest[CELL] ? names[CELL] : NULL;
}

const char *md_traits_other_potential(const md_traits *a, const md_traits *b)
{
    for (size_t t = 0; t < FIRST_OF_SYSTEM + md_system_schema.count; t++)
        if (a->potential[t] != b->potential[t])
            return t == INTERACTIONS     ? "cutoffs, switching, electrostatics, solvent or walls"
                   : t == HOST_FORCES    ? "forces from PLUMED, if in anything"
                   : t == SOLUTE         ? "scale of the solute"
                   : t == REFERENCE_CELL ? "cell of the restraints' references"
                                         : md_system_schema.member[t - FIRST_OF_SYSTEM].topic;
    return NULL;
}

md_likeness md_traits_likeness(const md_traits *a, const md_traits *b)
{
    return md_traits_other_potential(a, b)  ? MD_OTHER_POTENTIAL
           : a->parameters != b->parameters ? MD_OTHER_PARAMETERS
                                            : MD_SAME_POTENTIAL;
}

bool md_traits_equal(const md_traits *a, const md_traits *b)
{
    return a->temperature == b->temperature && !md_traits_difference(a, b) &&
           md_traits_likeness(a, b) == MD_SAME_POTENTIAL;
}
