#include "model/system.h"

size_t md_count_sites(const md_system *system)
{
    size_t count = 0;
    for (size_t s = 0; s < system->sites.count; s++)
        count += system->sites.at[s].form != MD_SITE_FURTHER;
    return count;
}

void md_system_free(md_system *system)
{
    md_list_free(&system->atoms);
    md_list_free(&system->labels);
    md_list_free(&system->links);
    md_list_free(&system->lj);
    md_list_free(&system->exclusions);
    md_list_free(&system->bonds);
    md_list_free(&system->angles);
    md_list_free(&system->torsions);
    md_list_free(&system->cmaps);
    md_list_free(&system->cmap_grids);
    md_list_free(&system->cmap_values);
    md_list_free(&system->specials);
    md_list_free(&system->table_points);
    md_list_free(&system->pairs);
    md_list_free(&system->position_restraints);
    md_list_free(&system->constraints);
    md_list_free(&system->sites);
    md_alchemy_free(&system->alchemy);
    md_list_free(&system->drudes);
    md_list_free(&system->anisotropies);
    md_list_free(&system->tholes);
    md_list_free(&system->screening);
    md_list_free(&system->born);
    md_list_free(&system->surface);
    md_list_free(&system->pushes);
    md_list_free(&system->grids);
    md_list_free(&system->grid_values);
    md_list_free(&system->grid_atoms);
    md_list_free(&system->wells);
    md_list_free(&system->well_weights);
    md_list_free(&system->members);
    md_list_free(&system->variables);
    md_list_free(&system->biases);
    md_list_free(&system->selections);
    md_list_free(&system->bias_shares);
    md_list_free(&system->history);
}
