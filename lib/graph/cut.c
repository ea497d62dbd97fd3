/* A least cut of vertices, as the largest flow through a network in which each has an entrance and an exit. */
#include "graph/graph.h"

/* The flow stops here, since no model could have an array for each vertex of such a cut. */
enum { PLENTY = 1 << 20, MOST_FLOW = STENCIL_MAX_OPERANDS };

/* Each is followed or preceded by its reverse. */
typedef struct {
    int to, room;
    int next; /* From the same place, or -1. */
} edge;

struct stencil_network {
    const stencil_graph *graph;
    int vertices;
    int *first; /* For each entrance and exit, and then for the source and the sink. */
    edge *edges;
    int count, capacity;
};

static void add_edge(stencil_network *network, int from, int to, int room) {
    for (int back = 0; back < 2; back++) {
        int *first = &network->first[back ? to : from];
        network->edges =
            stencil_graph_grow(network->graph, network->edges, network->count, &network->capacity, sizeof(edge));
        network->edges[network->count] = (edge){back ? from : to, back ? 0 : room, *first};
        *first = network->count++;
    }
}

static int *make_list(const stencil_network *network) {
    return stencil_unit_allocate(network->graph->unit, (size_t)(network->vertices + 1) * 2 * sizeof(int));
}

stencil_network *stencil_network_create(const stencil_graph *graph, int vertices) {
    stencil_network *network = stencil_unit_allocate(graph->unit, sizeof *network);
    *network = (stencil_network){graph, .vertices = vertices};
    network->first = make_list(network);
    for (int place = 0; place < 2 * vertices + 2; place++)
        network->first[place] = -1;
    for (int vertex = 0; vertex < vertices; vertex++)
        add_edge(network, 2 * vertex, 2 * vertex + 1, 1);
    return network;
}

void stencil_network_link(stencil_network *network, int from, int to) {
    add_edge(network, from == STENCIL_OUTSIDE ? 2 * network->vertices : 2 * from + 1,
             to == STENCIL_OUTSIDE ? 2 * network->vertices + 1 : 2 * to, PLENTY);
}

void stencil_network_protect(stencil_network *network, int vertex) {
    network->edges[(int64_t)2 * vertex].room = PLENTY;
}

/* Gives each place that the source reaches the edge by which it does, and the others -1. */
static void search(const stencil_network *network, int *ways, int *queue) {
    int count = 0;
    for (int place = 0; place < 2 * network->vertices + 2; place++)
        ways[place] = -1;
    queue[count++] = 2 * network->vertices;
    ways[queue[0]] = 0;
    for (int n = 0; n < count; n++)
        for (int e = network->first[queue[n]]; e >= 0; e = network->edges[e].next)
            if (network->edges[e].room && ways[network->edges[e].to] < 0) {
                ways[network->edges[e].to] = e;
                queue[count++] = network->edges[e].to;
            }
}

bool *stencil_network_cut(stencil_network *network) {
    int source = 2 * network->vertices;
    int *ways = make_list(network);
    int *queue = make_list(network);
    bool *cut = stencil_unit_allocate(network->graph->unit, (size_t)network->vertices);
    for (int flow = 0; search(network, ways, queue), ways[source + 1] >= 0; flow++) {
        if (flow == MOST_FLOW)
            stencil_refuse(network->graph->unit, NULL,
                           "a stage's derivative would pass over %d values from cell to cell: use more stages",
                           MOST_FLOW);
        for (int place = source + 1; place != source; place = network->edges[ways[place] ^ 1].to) {
            network->edges[ways[place]].room--;
            network->edges[ways[place] ^ 1].room++;
        }
    }
    for (int place = 0; place < source; place += 2)
        cut[place / 2] = ways[place] >= 0 && ways[place + 1] < 0;
    return cut;
}
