#include "offload/share.h"

#include "offload/types.h"

/* A step has waits that do not shrink with the system. */
enum { FEWEST_TEAMS = 2 };

static double largest_in_copy(const md_sharers *sharers, int copy, int copies)
{
    int64_t atoms = 1;
    for (int job = copy; job < sharers->count; job += copies)
        atoms = sharers->atoms[job] > atoms ? sharers->atoms[job] : atoms;
    return (double)atoms;
}

/* Units that are left over stay idle, so that equal jobs get equal plans. */
void md_device_share(md_device *device, const md_sharers *sharers)
{
    const int room = md_min(device->most_regions, device->teams / FEWEST_TEAMS);
    if (sharers->count < 2 || room < 2)
        return;
    const int copies = md_divide_up(sharers->count, md_divide_up(sharers->count, room)),
              own = sharers->own % copies;
    double all = 0;
    for (int copy = 0; copy < copies; copy++)
        all += largest_in_copy(sharers, copy, copies);
    const int spare = device->teams - FEWEST_TEAMS * copies;
    device->teams = FEWEST_TEAMS + (int)(spare * largest_in_copy(sharers, own, copies) / all);
    device->copies = copies, device->copy = own + 1;
}
