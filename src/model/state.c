#include "model/state.h"

#include <stdlib.h>

md_status md_state_create(md_state *state, size_t atoms, md_error *err)
{
    *state = (md_state){.atoms = atoms,
                        .position = calloc(atoms + 1, sizeof(md_vec)),
                        .velocity = calloc(atoms + 1, sizeof(md_vec))};
    if (state->position && state->velocity)
        return MD_OK;
    md_state_free(state);
    return md_out_of_memory(err);
}

void md_state_free(md_state *state)
{
    free(state->position);
    free(state->velocity);
    *state = (md_state){0};
}
