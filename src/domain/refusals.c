#include "domain/refusals.h"

#include "domain/whole.h"

/* NULL if there is none. A term that no list names is one, so a new term cannot be left out unnoticed. */
static const char *obstacle(const md_simulation *sim)
{
    const md_alchemy *alchemy = &sim->system->alchemy;
    const unsigned others = sim->acting.terms & ~(MD_SHARED_TERMS | MD_LEADER_TERMS);
    if (others)
        return md_term_name(__builtin_ctz(others));
    if (md_cell_periodic_edges(&sim->cell) < 3)
        return "a cell that is not periodic along all three edges";
    if (sim->view.boost.sums)
        return "accelerated dynamics";
    if (sim->view.group_energies.groups > 1)
        return "energy groups";
    if (sim->protocol.switching.speed != 0)
        return "a lambda that moves at every step";
    if (sim->view.atoms.networks.batches && alchemy->masses.count + alchemy->lengths.count)
        return "both coupled constraints and masses or lengths that change with lambda";
    return NULL;
}

md_status md_check_splittable(const md_simulation *sim, int ranks, md_error *err)
{
    const int columns = sim->view.list.cells[0] * sim->view.list.cells[1];
    if (obstacle(sim))
        return md_fail(err, MD_BAD_INPUT, "a job with %s cannot be split over %d ranks; run it on 1",
                       obstacle(sim), ranks);
    if (ranks > columns)
        return md_fail(err, MD_BAD_INPUT, "%d ranks are too many for this cell; use at most %d", ranks,
                       columns);
    return MD_OK;
}
