/* graph.h: each atom's partners in a list of pairs. */
#ifndef ANYMD_MODEL_GRAPH_H
#define ANYMD_MODEL_GRAPH_H

#include "model/system.h"

/* Atom a's partners are partner[first[a]] up to partner[first[a + 1]], in rising order and each once. */
typedef struct {
    int32_t *first, *partner;
} md_graph;

/* `number` renumbers the atoms, or is NULL. On failure the graph is empty. */
md_status md_graph_create(md_graph *graph, size_t atoms, const md_atom_pair *pairs, size_t count,
                          const int32_t *number, md_error *err);
void md_graph_free(md_graph *graph);

bool md_graph_joins(const md_graph *graph, int32_t a, int32_t b);

#endif
