#include "model/connectivity.h"

#include <ctype.h>
#include <string.h>

/* Far above any chemistry; they keep searches along the links linear in the atoms. */
enum { MAX_LINKS = 256, MAX_SITES = 32 };

static bool is_real(const md_atom *atom)
{
    return atom->mass > 0 && !atom->drude;
}

static bool joins_real_atoms(const md_system *system, md_atom_pair link)
{
    return is_real(&system->atoms.at[link.atom[0]]) && is_real(&system->atoms.at[link.atom[1]]);
}

md_status md_neighbours_create(md_graph *neighbours, const md_system *system, md_error *err)
{
    md_atom_pair *links = calloc(system->links.count + 1, sizeof *links);
    size_t count = 0;
    *neighbours = (md_graph){0};
    if (!links)
        return md_out_of_memory(err);
    for (size_t l = 0; l < system->links.count; l++)
        if (joins_real_atoms(system, system->links.at[l]))
            links[count++] = system->links.at[l];
    const md_status status = md_graph_create(neighbours, system->atoms.count, links, count, NULL, err);
    free(links);
    return status;
}

md_status md_check_links(const md_system *system, md_error *err)
{
    uint16_t *links = calloc(system->atoms.count + 1, sizeof *links);
    md_status status = links ? MD_OK : md_out_of_memory(err);
    for (size_t end = 0; status == MD_OK && end < 2 * system->links.count; end++) {
        const int32_t atom = system->links.at[end / 2].atom[end % 2];
        if (++links[atom] > MAX_LINKS)
            status = md_fail(err, MD_BAD_INPUT, "atom %d has more than %d bonds", atom + 1, MAX_LINKS);
    }
    free(links);
    return status;
}

static int initial(const char *name)
{
    return toupper((unsigned char)name[strspn(name, "0123456789")]);
}

bool md_is_hydrogen_name(const char *name)
{
    return initial(name) == 'H';
}

md_status md_mark_hydrogens(md_system *system, md_error *err)
{
    md_graph neighbours;
    MD_TRY(md_neighbours_create(&neighbours, system, err));
    for (size_t i = 0; i < system->atoms.count; i++) {
        md_atom *atom = &system->atoms.at[i];
        const int32_t links = neighbours.first[i + 1] - neighbours.first[i];
        const bool named = system->labels.count && md_is_hydrogen_name(system->labels.at[i].name);
        /* A methyl carbon that has given mass away can be lighter than its hydrogens, but has four links. */
        atom->hydrogen =
            atom->mass >= 0.9 && (named ? atom->mass < 5 && links > 0 : atom->mass <= 3.5 && links < 3);
    }
    md_graph_free(&neighbours);
    return MD_OK;
}

bool md_is_water(const md_system *system, const md_graph *neighbours, int32_t atom, int32_t hydrogen[2])
{
    if (system->atoms.at[atom].hydrogen || neighbours->first[atom + 1] - neighbours->first[atom] != 2)
        return false;
    double mass = system->atoms.at[atom].mass;
    for (int h = 0; h < 2; h++) {
        hydrogen[h] = neighbours->partner[neighbours->first[atom] + h];
        if (!system->atoms.at[hydrogen[h]].hydrogen)
            return false;
        mass += system->atoms.at[hydrogen[h]].mass;
    }
    return mass > 17 && mass < 25; /* isotopes and repartitioned masses included */
}

void md_fix_sites_with_parents(md_system *system)
{
    md_atom *atoms = system->atoms.at;
    for (size_t s = 0; s < system->sites.count; s++) {
        const md_site *site = &system->sites.at[s];
        atoms[site->atom].fixed |= site->form != MD_SITE_FURTHER;
        for (int p = 0; p < 4 && site->parent[p] >= 0; p++)
            atoms[site->atom].fixed &= atoms[site->parent[p]].fixed;
    }
}

int32_t md_find_set(int32_t *root, int32_t atom)
{
    while (root[atom] != atom) {
        root[atom] = root[root[atom]];
        atom = root[atom];
    }
    return atom;
}

void md_join_sets(int32_t *root, int32_t a, int32_t b)
{
    a = md_find_set(root, a);
    b = md_find_set(root, b);
    root[a > b ? a : b] = a > b ? b : a;
}

void md_find_molecules(const md_system *system, int32_t *root)
{
    for (size_t i = 0; i < system->atoms.count; i++)
        root[i] = (int32_t)i;
    for (size_t l = 0; l < system->links.count; l++)
        md_join_sets(root, system->links.at[l].atom[0], system->links.at[l].atom[1]);
    for (size_t s = 0; s < system->sites.count; s++)
        md_join_sets(root, system->sites.at[s].atom, system->sites.at[s].parent[0]);
    for (size_t i = 0; i < system->atoms.count; i++)
        root[i] = root[root[i]];
}

md_status md_find_neighbourhood(const md_graph *neighbours, int32_t centre, int links, int32_t *seen_from,
                                md_neighbourhood *found, md_error *err)
{
    found->count = 1, found->atom[0] = centre, found->apart[0] = 0;
    seen_from[centre] = centre + 1;
    for (int i = 0; i < found->count && found->apart[i] < links; i++)
        for (int32_t n = neighbours->first[found->atom[i]]; n < neighbours->first[found->atom[i] + 1]; n++) {
            const int32_t other = neighbours->partner[n];
            if (seen_from[other] == centre + 1)
                continue;
            if (found->count == MD_MAX_NEIGHBOURHOOD)
                return md_fail(err, MD_BAD_INPUT, "atom %d is within %d bonds of more than %d atoms",
                               centre + 1, links, MD_MAX_NEIGHBOURHOOD);
            seen_from[other] = centre + 1;
            found->atom[found->count] = other;
            found->apart[found->count++] = found->apart[i] + 1;
        }
    return MD_OK;
}

typedef struct {
    md_system *system;
    md_graph neighbours;
    int32_t *next_site; /* chains each atom to its sites and Drude particle: the next one plus one, or zero */
    int32_t *seen_from;
    int links;
    bool pairs;
} exclusion_search;

/* Excludes atom a and its sites from atom b and its sites. */
static md_status exclude_families(exclusion_search *search, int32_t a, int32_t b, int apart, md_error *err)
{
    for (int32_t i = a; i >= 0; i = search->next_site[i] - 1)
        for (int32_t j = a == b ? search->next_site[i] - 1 : b; j >= 0; j = search->next_site[j] - 1) {
            MD_TRY(md_list_push(&search->system->exclusions, err, (md_atom_pair){{i, j}}));
            if (apart == 3 && search->pairs)
                MD_TRY(md_list_push(&search->system->pairs, err, (md_pair){.atom = {i, j}}));
        }
    return MD_OK;
}

static md_status exclude_around(exclusion_search *search, int32_t centre, md_error *err)
{
    md_neighbourhood near;
    MD_TRY(md_find_neighbourhood(&search->neighbours, centre, search->links, search->seen_from, &near, err));
    for (int i = 0; i < near.count; i++)
        if (near.atom[i] >= centre)
            MD_TRY(exclude_families(search, centre, near.atom[i], near.apart[i], err));
    return MD_OK;
}

static md_status exclude_all(exclusion_search *search, md_error *err)
{
    const md_system *system = search->system;
    MD_TRY(md_neighbours_create(&search->neighbours, system, err));
    for (size_t d = 0; d < system->drudes.count; d++)
        search->next_site[system->drudes.at[d].atom[0]] = system->drudes.at[d].atom[1] + 1;
    for (size_t s = 0; s < system->sites.count; s++) {
        const md_site *site = &system->sites.at[s];
        search->next_site[site->atom] = search->next_site[site->parent[0]];
        search->next_site[site->parent[0]] = site->atom + 1;
        int carried = 0;
        for (int32_t i = site->atom; i >= 0; i = search->next_site[i] - 1)
            if (++carried > MAX_SITES)
                return md_fail(err, MD_BAD_INPUT, "atom %d carries more than %d lone pairs",
                               site->parent[0] + 1, MAX_SITES);
    }
    for (size_t i = 0; i < system->atoms.count; i++)
        if (is_real(&system->atoms.at[i]))
            MD_TRY(exclude_around(search, (int32_t)i, err));
    return MD_OK;
}

md_status md_exclude_neighbours(md_system *system, int links, bool pairs, md_error *err)
{
    exclusion_search search = {.system = system,
                               .next_site = calloc(system->atoms.count + 1, sizeof(int32_t)),
                               .seen_from = calloc(system->atoms.count + 1, sizeof(int32_t)),
                               .links = links,
                               .pairs = pairs};
    const md_status status =
        search.next_site && search.seen_from ? exclude_all(&search, err) : md_out_of_memory(err);
    md_graph_free(&search.neighbours);
    free(search.next_site);
    free(search.seen_from);
    return status;
}

static void join_to(const md_cell *cell, const md_vec dual[3], md_vec from, md_vec *position)
{
    const md_vec bond = md_vec_sub(*position, from), nearest = md_cell_reduce(cell, dual, bond);
    if (md_vec_dot(nearest, nearest) < md_vec_dot(bond, bond))
        *position = md_vec_add(from, nearest);
}

/* `placed` lists the atoms that have been reached; `reached` marks them. */
static void follow_links(const md_graph *neighbours, const md_system *system, const md_cell *cell,
                         md_vec *position, int32_t *placed, bool *reached)
{
    md_vec dual[3];
    md_cell_dual(cell, dual);
    const double near = md_cell_least_width(cell) / 2;
    for (size_t start = 0, count = 0, done = 0; start < system->atoms.count; start++) {
        if (!reached[start])
            reached[placed[count++] = (int32_t)start] = true;
        for (; done < count; done++)
            for (int32_t k = neighbours->first[placed[done]]; k < neighbours->first[placed[done] + 1]; k++) {
                const int32_t atom = neighbours->partner[k];
                if (reached[atom])
                    continue;
                const md_vec from = position[placed[done]], bond = md_vec_sub(position[atom], from);
                if (md_vec_length(bond) > near)
                    position[atom] = md_vec_add(from, md_cell_reduce(cell, dual, bond));
                reached[placed[count++] = atom] = true;
            }
    }
}

md_status md_make_whole(const md_system *system, const md_cell *cell, md_vec *position, md_error *err)
{
    md_graph neighbours;
    MD_TRY(md_neighbours_create(&neighbours, system, err));
    int32_t *placed = calloc(system->atoms.count + 1, sizeof *placed);
    bool *reached = calloc(system->atoms.count + 1, sizeof *reached);
    const md_status status = placed && reached ? MD_OK : md_out_of_memory(err);
    if (status == MD_OK)
        follow_links(&neighbours, system, cell, position, placed, reached);
    md_vec dual[3];
    md_cell_dual(cell, dual);
    for (const md_drude *d = system->drudes.at; d && d < system->drudes.at + system->drudes.count; d++)
        join_to(cell, dual, position[d->atom[0]], &position[d->atom[1]]);
    free(placed);
    free(reached);
    md_graph_free(&neighbours);
    return status;
}
