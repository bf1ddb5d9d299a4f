#include "domain/orders.h"

#include <omp.h>
#include <sys/resource.h>

static void open_device(md_rank *rank, const md_order *order)
{
    md_simulation *sim = &rank->part.sim;
    md_error err;
    if (rank->whole) { /* its terms add to the part's forces, so both need the same teams */
        const md_simulation *all = rank->whole->sim;
        sim->memory =
            (md_memory){.device = all->memory.device, .shape = all->memory.shape, all->memory.real_size};
        sim->kernels = all->kernels;
    } else {
        const int turn = sim->options.device.turn;
        sim->options = (md_options){order->device, .double_precision = order->double_precision};
        sim->options.device.turn = turn;
        if (sim->options.device.choice == MD_DEVICE_AUTO)
            sim->options.device.choice = order->gpu ? MD_DEVICE_GPU : MD_DEVICE_HOST;
        md_link_insist(&rank->link, md_engine_open_device(sim, &err), &err);
    }
    md_part_open(&rank->part, &rank->link);
}

static int32_t read_word(md_part *part, const int32_t *on_device)
{
    int32_t word = -1;
    md_memory_read(&part->sim.memory, &word, on_device, sizeof word);
    return word;
}

static void name_faults(md_part *part, md_report *report)
{
    const md_control *control = &part->sim.control;
    const md_view *view = &part->view;
    report->objector = control->objector, report->capped = control->capped, report->capped_atom = -1;
    if (control->culprit && control->culprit <= view->atoms.count)
        report->culprit = 1 + read_word(part, part->whole_number + control->culprit - 1);
    if (control->capped && control->capped <= control->slots && part->has_list)
        report->capped_atom =
            read_word(part, part->whole_number + read_word(part, view->list.slot_atom + control->capped - 1));
}

static md_launch_end launch(md_rank *rank, const md_order *order, md_report *reports)
{
    md_part *part = &rank->part;
    if (order->deals)
        md_rank_deal(rank, 0);
    for (int v = 0; !order->deals && v < MD_VECTOR_KINDS; v++)
        if (order->vectors >> v & 1)
            md_rank_scatter(rank, v);
    if (order->resets)
        md_part_reset(part);
    md_part_set_conditions(part, &order->conditions);

    const md_control before = part->sim.control, *after = &part->sim.control;
    const md_link_costs *spent = &rank->link.costs;
    const double began = omp_get_wtime();
    rank->link.costs = (md_link_costs){0};
    const md_launch_end end = md_rank_launch(rank, order->launch);

    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    md_report report = {.speeds_limited = after->speeds_limited - before.speeds_limited,
                        .costs = {omp_get_wtime() - began - spent->waiting, spent->waiting, spent->bytes,
                                  spent->messages, part->own_atoms, part->view.atoms.count - part->own_atoms,
                                  (int64_t)usage.ru_maxrss * 1024, (int64_t)part->sim.memory.peak_bytes}};
    for (int s = 0; s < MD_SUMS; s++)
        for (int w = 0; w < MD_SUM_WORDS; w++)
            report.sums[s].at[w] = after->sums[s].at[w] - before.sums[s].at[w];
    name_faults(part, &report);
    md_link_report(&rank->link, &report, reports, sizeof report);
    return end;
}

md_launch_end md_rank_obey(md_rank *rank, md_order *order, md_report *reports)
{
    md_link_announce(&rank->link, order, sizeof *order);
    if (order->swaps)
        md_part_swap_velocities(&rank->part);
    if (order->kind == MD_ORDER_LAUNCH)
        return launch(rank, order, reports);
    if (order->kind == MD_ORDER_OPEN)
        open_device(rank, order);
    for (int v = 0; order->kind == MD_ORDER_GATHER && v < MD_VECTOR_KINDS; v++)
        if (order->vectors >> v & 1)
            md_rank_gather(rank, v);
    if (order->kind == MD_ORDER_LEAVE)
        md_part_close(&rank->part);
    return (md_launch_end){0};
}
