/* region.c: runs one target region. */
#include "engine/internal.h"

static void run_region(md_simulation *sim, const md_kernels *kernels, const md_launch *launch)
{
    /* A build without staged regions runs the fused one a phase at a time. */
    if (!launch->one_phase || !sim->kernels->run_phase) {
        kernels->run(&sim->memory.device, &sim->view, launch);
        return;
    }
    /* All sums have left with their own regions, except that of the steps, whose region has no reduction. */
    if (launch->start.phase == MD_PHASE_REDUCE && !sim->view.motion.sums_kinetic)
        return;
    const md_sum_span span = md_phase_sums(launch->start.phase);
    md_totals totals;
    if (sim->kernels->run_phase(&sim->memory.device, &sim->view, launch, &totals))
        md_memory_write(&sim->memory, sim->view.atoms.control->sums + span.first, &totals,
                        span.count * sizeof(md_sum));
}

void md_engine_run_region(md_simulation *sim, const md_kernels *kernels, const md_launch *launch)
{
    if (sim->options.waiting)
        sim->options.waiting(sim->options.waiting_context, true);
    run_region(sim, kernels, launch);
    if (sim->options.waiting)
        sim->options.waiting(sim->options.waiting_context, false);
}
