#include "model/graph.h"

static int compare_atoms(const void *a, const void *b)
{
    return *(const int32_t *)a - *(const int32_t *)b;
}

static void sort_and_merge(md_graph *graph, size_t atoms)
{
    int32_t kept = 0;
    for (size_t a = 0; a < atoms; a++) {
        int32_t *partner = graph->partner + graph->first[a];
        const int32_t count = graph->first[a + 1] - graph->first[a];
        int32_t rising = 1;
        while (rising < count && partner[rising - 1] <= partner[rising])
            rising++;
        if (rising < count)
            qsort(partner, count, sizeof *partner, compare_atoms);
        graph->first[a] = kept;
        for (int32_t k = 0; k < count; k++)
            if (partner[k] != (int32_t)a &&
                (kept == graph->first[a] || graph->partner[kept - 1] != partner[k]))
                graph->partner[kept++] = partner[k];
    }
    graph->first[atoms] = kept;
}

md_status md_graph_create(md_graph *graph, size_t atoms, const md_atom_pair *pairs, size_t count,
                          const int32_t *number, md_error *err)
{
    *graph = (md_graph){0};
    if (count > INT32_MAX / 2)
        return md_fail(err, MD_BAD_INPUT, "%zu pairs of atoms are too many; the limit is %d", count,
                       INT32_MAX / 2);
    graph->first = calloc(atoms + 2, sizeof *graph->first);
    graph->partner = calloc(2 * count + 1, sizeof *graph->partner);
    if (!graph->first || !graph->partner) {
        md_graph_free(graph);
        return md_out_of_memory(err);
    }
    for (int pass = 0; pass < 2; pass++) {
        for (size_t p = 0; p < count; p++)
            for (int end = 0; end < 2; end++) {
                const int32_t from = pairs[p].atom[end], to = pairs[p].atom[1 - end];
                int32_t *first = graph->first + (number ? number[from] : from);
                if (pass == 0)
                    first[2]++;
                else
                    graph->partner[first[1]++] = number ? number[to] : to;
            }
        for (size_t a = 0; pass == 0 && a < atoms; a++)
            graph->first[a + 2] += graph->first[a + 1];
    }
    sort_and_merge(graph, atoms);
    return MD_OK;
}

void md_graph_free(md_graph *graph)
{
    free(graph->first);
    free(graph->partner);
    *graph = (md_graph){0};
}

bool md_graph_joins(const md_graph *graph, int32_t a, int32_t b)
{
    const size_t partners = (size_t)(graph->first[a + 1] - graph->first[a]);
    return bsearch(&b, graph->partner + graph->first[a], partners, sizeof b, compare_atoms);
}
