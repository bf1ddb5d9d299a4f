#include "terms/variables/values.h"

#include "atoms/atoms.h"
#include "terms/variables/layout.h"
#include "terms/variables/values_kernel.h"

/* The kernel's own first step, for a team of one thread. */
static void find_all(const md_variables_view *view, size_t selections, const md_state *state)
{
    _Alignas(16) char memory[256];
    md_atom_view atoms = {.position = state->position};
    md_atoms_set_cell(&atoms, &state->cell);
    const term_work w = {.atoms = &atoms, .own = {0, 1, memory}, .step = state->step};
    for (int pass = 0; pass < 2; pass++) {
        for (size_t s = 0; pass && s < selections; s++)
            view->ledger.selection[s].lead = view->ledger.selection[s].next_lead;
        for (int index = 0; index < view->sets; index++)
            find_values(&w, view, &view->set[index]);
    }
}

md_status md_find_variables(md_ledger *ledger, const md_system *system, const md_state *state, md_error *err)
{
    md_variables_view view;
    size_t members;
    *ledger = (md_ledger){0};
    md_status status = md_lay_out_variables(&view, &members, system, NULL, err);
    if (status == MD_OK)
        status = md_ledger_create(ledger, system, err);
    view.ledger = *ledger;
    if (status == MD_OK)
        find_all(&view, system->selections.count, state);
    md_free_variables_layout(&view);
    return status;
}
