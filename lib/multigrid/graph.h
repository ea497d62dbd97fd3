/* Networks as the host sees them, while it makes coarser ones. */
#ifndef STENCIL_MULTIGRID_GRAPH_H
#define STENCIL_MULTIGRID_GRAPH_H

#include "field/grid.h"

/* Ghosts are nodes that repeat others. For each side, the part sends the values of some nodes of its own, and receives
 * as many ghosts as the neighbour there sends. */
typedef struct {
    int32_t *sent, *received;
    int64_t sent_starts[7], received_starts[7];
    int64_t neighbours[6]; /* Or -1. */
    /* Ghosts that repeat the part's own nodes, along a periodic axis that is not cut. */
    int32_t *originals, *copies;
    int64_t wrapped;
} stencil_links;

typedef struct {
    int64_t first, count; /* The nodes that passes cover. On a grid, some of those are ghosts. */
    int64_t length;       /* With all the ghosts. */
    int64_t pitch[3];     /* Of a grid, which has no lists. */
    float *weights, *grounds;
    int32_t *starts, *targets;
    stencil_links links;
} stencil_graph_level;

/* Which nodes of a network make up each node of the next. */
typedef struct {
    int64_t count;
    int32_t *parents; /* -1 for a node with no edges. */
    int32_t *starts, *children;
} stencil_groups;

enum { STENCIL_GRID_EDGES = 6 };

/* A node's edges. A grid's may have weights of zero. */
typedef struct {
    int64_t count;
    const int32_t *targets;
    const float *weights;
    int32_t own_targets[STENCIL_GRID_EDGES];
    float own_weights[STENCIL_GRID_EDGES];
} stencil_edges;

static inline void stencil_graph_edges(const stencil_graph_level *graph, int64_t node, stencil_edges *edges) {
    if (graph->starts) {
        edges->count = graph->starts[node + 1] - graph->starts[node];
        edges->targets = graph->targets + graph->starts[node];
        edges->weights = graph->weights + graph->starts[node];
        return;
    }
    for (int64_t axis = 2, n = 0; axis >= 0; axis--, n += 2) {
        const float *upper = graph->weights + axis * graph->length + node;
        edges->own_targets[n] = (int32_t)(node + graph->pitch[axis]);
        edges->own_targets[n + 1] = (int32_t)(node - graph->pitch[axis]);
        edges->own_weights[n] = upper[0];
        edges->own_weights[n + 1] = upper[-graph->pitch[axis]];
    }
    edges->count = STENCIL_GRID_EDGES;
    edges->targets = edges->own_targets;
    edges->weights = edges->own_weights;
}

/* Each of these leaves what it has made for the caller to free, even after a failure. */

/* groups.c */
stencil_status stencil_groups_find(const stencil_graph_level *graph, stencil_groups *groups);
void stencil_groups_free(stencil_groups *groups);

/* graph.c */
/* All but the weights and the grounds, which stay the caller's. */
stencil_status stencil_graph_of_grid(const stencil_grid *grid, unsigned periodic, const stencil_layout *layout,
                                     stencil_graph_level *graph);
/* The network of the groups, whose weights are the sums of those between them. */
stencil_status stencil_graph_coarsen(const stencil_team *team, const stencil_graph_level *graph, stencil_groups *groups,
                                     stencil_graph_level *coarse);
/* Gives each part the network of them all, in which its own nodes start at `offset`. */
stencil_status stencil_graph_gather(const stencil_team *team, stencil_graph_level *graph, int64_t *offset);
void stencil_graph_free(stencil_graph_level *graph);

/* Sends and receives lists that follow the links, with elements of `bytes`. */
stencil_status stencil_links_shift(const stencil_team *team, const stencil_links *links, const void *sent,
                                   void *received, int64_t bytes);

#endif
