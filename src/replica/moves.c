#include "replica/moves.h"

typedef struct {
    md_status status; /* of the replica that read it */
    md_vec atoms[];
} cargo;

size_t md_cargo_bytes(size_t atoms)
{
    return sizeof(cargo) + 2 * atoms * sizeof(md_vec);
}

/* States move in cycles. If all in one can use each other's buffers, nothing is copied. */
static bool stays_on_device(const md_exchange *x)
{
    bool stays = true;
    for (int r = x->source[x->place]; r != x->place; r = x->source[r])
        stays &= x->rung[r].layout == x->own.layout && md_ranks_is_near(x->ranks, x->rung[r].rank);
    return stays;
}

md_status md_move_states(md_exchange *x, md_simulation *simulation, md_error *err)
{
    const int source = x->source[x->place];
    const md_parcel *own = &md_exchange_offer(x, x->place)->parcel,
                    *other = &md_exchange_offer(x, source)->parcel;
    if (source == x->place)
        return MD_OK;
    if (stays_on_device(x))
        return md_simulation_take_parcel(simulation, own, other, err);
    cargo *c = x->cargo;
    /* Its partners wait for it even if this fails. */
    const md_status status = c->status = md_simulation_read_parcel(simulation, own, c->atoms, err);
    for (int round = 0; round < 2; round++) {
        const int partner = md_ladder_swap(x->source, x->place, round);
        if (partner != x->place)
            md_ranks_swap(x->ranks, x->rung[partner].rank, round, c, md_cargo_bytes(x->system->atoms.count));
    }
    MD_TRY(status);
    return c->status == MD_OK ? md_simulation_write_parcel(simulation, other, c->atoms, err)
                              : md_fail(err, MD_FAILED, "replica %s could not give its state",
                                        x->ranks->names[x->rung[source].rank]);
}
