#include "bonded/sites.h"

#include "model/connectivity.h"

#include <math.h>

enum { MOST_GENERATIONS = 8 };

/* Sites that are built on each other form a family, in which parents come first. */
typedef struct {
    int32_t family, generation, site;
} rank;

static int compare_ranks(const void *left, const void *right)
{
    const rank *a = left, *b = right;
    return a->family != b->family           ? a->family - b->family
           : a->generation != b->generation ? a->generation - b->generation
                                            : a->site - b->site;
}

/* `generation` and `root` go by atom; a real atom's generation is zero. */
static md_status rank_sites(const md_system *system, rank *ranks, int32_t *generation, int32_t *root,
                            md_error *err)
{
    const md_site *site = system->sites.at;
    const int32_t count = (int32_t)system->sites.count;
    for (int32_t s = 0; s < count; s++)
        root[site[s].atom] = site[s].atom, generation[site[s].atom] = 1;
    for (bool changed = true; changed;) {
        changed = false;
        for (int32_t s = 0; s < count; s++)
            for (int p = 0; p < 4; p++) {
                const int32_t atom = site[s].atom, parent = site[s].parent[p];
                if (parent < 0 || !generation[parent])
                    continue;
                md_join_sets(root, atom, parent);
                if (generation[parent] == MOST_GENERATIONS)
                    return md_fail(err, MD_BAD_INPUT,
                                   "virtual site %d is built on itself, or on sites more than %d deep",
                                   atom + 1, MOST_GENERATIONS);
                if (generation[atom] <= generation[parent])
                    generation[atom] = generation[parent] + 1, changed = true;
            }
    }
    for (int32_t s = 0; s < count; s++)
        ranks[s] = (rank){md_find_set(root, site[s].atom), generation[site[s].atom], s};
    qsort(ranks, (size_t)count, sizeof *ranks, compare_ranks);
    return MD_OK;
}

static md_site for_device(md_site site, const md_groups *groups)
{
    site.atom = groups->internal[site.atom];
    for (int p = 0; p < 4; p++)
        site.parent[p] = site.parent[p] < 0 ? -1 : groups->internal[site.parent[p]];
    if (site.form == MD_SITE_INTERNAL || site.form == MD_SITE_MIDPOINT) {
        const double distance = site.parameter[0], angle = site.parameter[1], torsion = site.parameter[2];
        site.parameter[0] = distance * cos(angle);
        site.parameter[1] = distance * sin(angle) * cos(torsion);
        site.parameter[2] = -distance * sin(angle) * sin(torsion);
    }
    return site;
}

md_status md_sites_create(md_bonded_view *view, md_memory *memory, const md_system *system,
                          const md_groups *groups, md_error *err)
{
    const size_t count = system->sites.count, atoms = count ? system->atoms.count : 0;
    md_site *sites = md_memory_scratch(memory, count, sizeof *sites);
    rank *ranks = md_memory_scratch(memory, count, sizeof *ranks);
    int32_t *starts = md_memory_scratch(memory, count + 1, sizeof *starts);
    int32_t *by_atom = md_memory_scratch(memory, 2 * atoms, sizeof *by_atom);
    md_status status = md_memory_status(memory, err);
    if (status == MD_OK && count)
        status = rank_sites(system, ranks, by_atom, by_atom + atoms, err);
    if (status == MD_OK) {
        int32_t families = 0;
        for (size_t s = 0; s < count; s++) {
            sites[s] = for_device(system->sites.at[ranks[s].site], groups);
            view->needs_full_kernels |= md_is_rare_site(sites[s].form);
            families += !s || ranks[s].family != ranks[s - 1].family;
            starts[families] = (int32_t)s + 1;
        }
        view->sites = (int32_t)count;
        view->site_families = families;
        view->site = md_memory_copy(memory, sites, count, sizeof *sites);
        view->family_start = md_memory_copy(memory, starts, (size_t)families + 1, sizeof *starts);
    }
    free(sites);
    free(ranks);
    free(starts);
    free(by_atom);
    return status;
}
