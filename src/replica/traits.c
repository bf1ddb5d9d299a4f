#include "replica/traits.h"

#include "model/barostat.h"
#include "model/fields.h"
#include "model/map.h"
#include "model/thermostat.h"

#include <assert.h>
#include <math.h>

/* The members of the system follow these, and then those of the protocol. */
enum { FIXED_POSITIONS, REFERENCE_CELL, PRESSURE, CELL, FIRST_MEMBER };

static const char *const names[] = {
    [FIXED_POSITIONS] = "positions of fixed atoms",
    [REFERENCE_CELL] = "cell of the restraints' references",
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

static void add_members(uint64_t *digest, const md_schema *schema, const void *data)
{
    assert(FIRST_MEMBER + md_system_schema.count + md_protocol_schema.count <= MD_TRAIT_COUNT);
    for (size_t m = 0; m < schema->count; m++)
        digest[m] = md_member_fingerprint(&schema->member[m], data);
}

void md_traits_of_start(md_traits *traits, const md_system *s, const md_protocol *p, const md_state *start)
{
    uint64_t *digest = traits->digest;
    *traits = (md_traits){0};
    add_members(digest + FIRST_MEMBER, &md_system_schema, s);
    for (size_t a = 0; a < s->atoms.count; a++)
        if (s->atoms.at[a].fixed)
            add_numbers(&digest[FIXED_POSITIONS], start->position[a].at, 3);
    const md_cell *given = md_cell_periodic_edges(&p->reference_cell) ? &p->reference_cell : &start->cell;
    for (int e = 0; p->reference_rule != MD_REFERENCES_STAY && e < 4; e++)
        add_numbers(&digest[REFERENCE_CELL], e < 3 ? given->edge[e].at : given->origin.at, 3);
}

/* Without what replicas may choose for themselves. */
static md_protocol common_part(md_protocol p)
{
    for (int d = 0; d < 3; d++) /* a job's grid may follow from the cell at its start */
        p.interactions.ewald.grid[d] = 0;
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

md_status md_traits_of_protocol(md_traits *traits, const md_protocol *p, const md_cell *cell, md_error *err)
{
    MD_TRY(find_temperature(p, &traits->temperature, err));
    MD_TRY(check_barostat(&p->barostat, cell, traits->temperature, err));
    if (md_cell_periodic_edges(cell) && md_field_acts(&p->parameters.field))
        return refuse(err, "an equilibrium, which a periodic cell in an electric field may not have");
    uint64_t *digest = traits->digest;
    const md_protocol common = common_part(*p);
    add_members(digest + FIRST_MEMBER + md_system_schema.count, &md_protocol_schema, &common);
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
    const size_t of_system = md_system_schema.count, members = of_system + md_protocol_schema.count;
    if (a->digest[PRESSURE] != b->digest[PRESSURE]) /* which says more than "barostat" */
        return names[PRESSURE];
    for (size_t m = 0; m < members; m++)
        if (a->digest[FIRST_MEMBER + m] != b->digest[FIRST_MEMBER + m])
            return m < of_system ? md_system_schema.member[m].topic
                                 : md_protocol_schema.member[m - of_system].topic;
    for (int t = 0; t < FIRST_MEMBER; t++)
        if (a->digest[t] != b->digest[t])
            return names[t];
    return NULL;
}
