#include "model/wrap.h"

#include "model/connectivity.h"

struct md_wrapped_molecule {
    md_vec work; /* the sum of the positions, and then the shift */
    int32_t atoms;
    bool water;
};

static md_status describe_molecules(md_wrapper *wrapper, const md_system *system, const int32_t *given,
                                    md_error *err)
{
    int32_t *molecule_of = wrapper->molecule_of;
    if (!given)
        md_find_molecules(system, molecule_of);
    for (size_t i = 0; i < wrapper->atoms; i++) {
        molecule_of[i] = given                         ? given[i]
                         : (size_t)molecule_of[i] == i ? (int32_t)wrapper->molecules
                                                       : molecule_of[molecule_of[i]];
        if ((size_t)molecule_of[i] >= wrapper->molecules)
            wrapper->molecules = (size_t)molecule_of[i] + 1;
    }
    wrapper->molecule = calloc(wrapper->molecules + 1, sizeof *wrapper->molecule);
    if (!wrapper->molecule)
        return md_out_of_memory(err);
    md_graph neighbours;
    MD_TRY(md_neighbours_create(&neighbours, system, err));
    for (size_t i = 0; i < wrapper->atoms; i++) {
        int32_t hydrogen[2];
        wrapper->molecule[molecule_of[i]].atoms++;
        wrapper->molecule[molecule_of[i]].water |= md_is_water(system, &neighbours, (int32_t)i, hydrogen);
    }
    md_graph_free(&neighbours);
    return MD_OK;
}

md_status md_wrapper_create(md_wrapper *wrapper, const md_system *system, const int32_t *molecule,
                            md_error *err)
{
    *wrapper = (md_wrapper){.atoms = system->atoms.count,
                            .molecule_of = calloc(system->atoms.count + 1, sizeof(int32_t))};
    const md_status status =
        wrapper->molecule_of ? describe_molecules(wrapper, system, molecule, err) : md_out_of_memory(err);
    if (status != MD_OK)
        md_wrapper_free(wrapper);
    return status;
}

void md_wrapper_free(md_wrapper *wrapper)
{
    free(wrapper->molecule_of);
    free(wrapper->molecule);
    *wrapper = (md_wrapper){0};
}

md_vec md_shortest_image(const md_cell *cell, md_vec reduced)
{
    md_vec best = reduced;
    for (int image = 0; image < 27; image++) {
        const md_vec moved = md_vec_add(reduced, md_image_shift(cell->edge, image));
        if (md_vec_dot(moved, moved) < md_vec_dot(best, best))
            best = moved;
    }
    return best;
}

void md_wrap(md_wrapper *wrapper, md_wrap_rule rule, const md_cell *cell, md_vec *position)
{
    md_vec dual[3];
    md_cell_dual(cell, dual);
    for (size_t m = 0; m < wrapper->molecules; m++)
        wrapper->molecule[m].work = (md_vec){0};
    for (size_t i = 0; i < wrapper->atoms; i++) {
        md_vec *sum = &wrapper->molecule[wrapper->molecule_of[i]].work;
        *sum = md_vec_add(*sum, position[i]);
    }
    for (size_t m = 0; m < wrapper->molecules; m++) {
        struct md_wrapped_molecule *molecule = &wrapper->molecule[m];
        const md_vec centre = md_vec_sub(md_vec_scale(1.0 / molecule->atoms, molecule->work), cell->origin);
        md_vec placed = centre;
        if (molecule->water ? rule.water : rule.others) {
            placed = md_cell_reduce(cell, dual, centre);
            if (rule.nearest)
                placed = md_shortest_image(cell, placed);
        }
        molecule->work = md_vec_sub(placed, centre);
    }
    for (size_t i = 0; i < wrapper->atoms; i++)
        position[i] = md_vec_add(position[i], wrapper->molecule[wrapper->molecule_of[i]].work);
}
