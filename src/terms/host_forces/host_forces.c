/* The engine fills this term's view, since its mail outlives the device's data. */
#include "terms/host_forces/view.h"
#include "terms/term.h"

static md_term_needs needs(const void *own)
{
    return (md_term_needs){.acts = ((const md_host_forces_view *)own)->mail != NULL};
}

const md_force_term md_host_forces_term = {"forces from the host", .needs = needs};
