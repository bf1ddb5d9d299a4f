/* minimise.c: energy minimisation. */
#include "engine/internal.h"

md_status md_simulation_minimise(md_simulation *sim, const md_minimiser *request,
                                 const md_observer *observers, int observer_count, md_minimiser_end *end,
                                 md_error *err)
{
    (void)sim, (void)request, (void)observers, (void)observer_count, (void)end;
    return md_fail(err, MD_BAD_INPUT, "minimisation is not supported");
}
