/* Gathers a network's nodes into groups, by pairing them three times over. One value can stand for a pair only if they
 * are joined firmly beside all else that pulls on them. So two pieces of metal never share a group across an insulator,
 * and thin cells pair up along their strong axis. The measure is that of Napov and Notay (2012). */
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/host.h"
#include "multigrid/graph.h"

enum { ROUNDS = 3, LONGEST_CHAIN = 4 };
/* The most that a pair's diagonals in series may be, over the weight between them and their grounds in series. In one
 * material it is 3. */
static const double loosest = 8;
/* A later neighbour must be this much better, which keeps the groups of one material in line. */
static const double clearly = 0.8;
static const char what[] = "the groups of multigrid";

typedef struct {
    int32_t group, edges;
    float weight;
} neighbour;

/* The sums over a group's nodes. */
typedef struct {
    float diagonal, ground;
} bulk;

typedef struct {
    const stencil_graph_level *graph;
    stencil_groups *groups;
    int32_t *merged;     /* The group that each becomes, or -1. */
    bulk *bulks, *later; /* Of each, and of those. */
    int32_t *places;     /* Of each in `near`, if it is there. */
    neighbour *near;
    int64_t room;
    bool first_round; /* Its groups are single nodes, which meet a neighbour once. */
} pairing;

void stencil_groups_free(stencil_groups *groups) {
    free(groups->parents);
    free(groups->starts);
    free(groups->children);
    *groups = (stencil_groups){0};
}

static void wrap(const stencil_links *links, int32_t *parents) {
    for (int64_t n = 0; n < links->wrapped; n++)
        parents[links->copies[n]] = parents[links->originals[n]];
}

/* Each of the part's own nodes that has edges is a group. */
static void begin(pairing *p) {
    const stencil_graph_level *graph = p->graph;
    const stencil_links *links = &graph->links;
    stencil_groups *groups = p->groups;
    int32_t *parents = groups->parents;
    for (int64_t n = 0; n < links->wrapped; n++)
        parents[links->copies[n]] = -1;
    for (int64_t n = 0; n < links->received_starts[6]; n++)
        parents[links->received[n]] = -1;
    for (int64_t node = 0; node < graph->length; node++) {
        stencil_edges edges;
        float sum = 0;
        if (parents[node] == 0 && node >= graph->first && node < graph->first + graph->count) {
            stencil_graph_edges(graph, node, &edges);
            for (int64_t e = 0; e < edges.count; e++)
                sum += edges.weights[e];
        }
        parents[node] = sum > 0 ? (int32_t)groups->count : -1;
        if (sum > 0) {
            p->bulks[groups->count] = (bulk){sum + graph->grounds[node], graph->grounds[node]};
            groups->children[groups->count++] = (int32_t)node;
            groups->starts[groups->count] = (int32_t)groups->count;
        }
    }
    wrap(links, parents);
}

/* Fills `near`, and returns its length or -1. */
static int64_t find_neighbours(pairing *p, int32_t group) {
    const stencil_groups *groups = p->groups;
    int32_t count = 0;
    for (int32_t child = groups->starts[group]; child < groups->starts[group + 1]; child++) {
        stencil_edges edges;
        stencil_graph_edges(p->graph, groups->children[child], &edges);
        if (count + edges.count > p->room || !p->near) {
            p->room = 2 * (count + edges.count);
            neighbour *grown = stencil_host_resize(p->near, p->room, sizeof *grown, what);
            if (!grown)
                return -1;
            p->near = grown;
        }
        for (int64_t e = 0; e < edges.count; e++) {
            int32_t other = groups->parents[edges.targets[e]];
            if (other < 0 || other == group || edges.weights[e] == 0)
                continue;
            int32_t place = p->first_round ? count : p->places[other];
            if (place >= count || p->near[place].group != other) {
                place = count++;
                if (!p->first_round)
                    p->places[other] = place;
                p->near[place] = (neighbour){.group = other};
            }
            p->near[place].weight += edges.weights[e];
            p->near[place].edges++;
        }
    }
    return count;
}

/* The best of those that are still single, or else of those that are `taken`, or -1. The measure underrates a chain, so
 * two groups that touch only once must be short. */
static int32_t choose(const pairing *p, int32_t group, int64_t count, bool taken) {
    const int32_t *starts = p->groups->starts;
    const bulk own = p->bulks[group];
    double bound = loosest;
    int32_t best = -1;
    for (const neighbour *near = p->near; near < p->near + count; near++) {
        int32_t merged = p->merged[near->group];
        if ((merged >= 0) != taken)
            continue;
        const bulk other = taken ? p->later[merged] : p->bulks[near->group];
        double joint = near->weight + (own.ground > 0 ? own.ground * (other.ground / (own.ground + other.ground)) : 0);
        double product = (double)own.diagonal * other.diagonal;
        double sum = ((double)own.diagonal + other.diagonal) * joint;
        if (product <= bound * sum &&
            (near->edges > 1 ||
             starts[group + 1] - starts[group] + starts[near->group + 1] - starts[near->group] <= LONGEST_CHAIN)) {
            bound = clearly * product / sum;
            best = near->group;
        }
    }
    return best;
}

/* Replaces the groups by the `count` that they have merged into. */
static stencil_status regroup(pairing *p, int32_t count) {
    stencil_groups *groups = p->groups;
    int32_t *starts = stencil_host_allocate((int64_t)count + 2, sizeof *starts, what);
    bulk *bulks = p->later;
    if (!starts)
        return STENCIL_NO_MEMORY;
    for (int64_t group = 0; group < groups->count; group++)
        starts[p->merged[group] + 2] += groups->starts[group + 1] - groups->starts[group];
    for (int32_t group = 0; group < count; group++)
        starts[group + 2] += starts[group + 1];
    for (int64_t n = 0; n < p->graph->links.wrapped; n++)
        groups->parents[p->graph->links.copies[n]] = -1;
    for (int32_t node = 0, *parent = groups->parents; node < p->graph->length; node++, parent++)
        if (*parent >= 0) {
            *parent = p->merged[*parent];
            groups->children[starts[*parent + 1]++] = node;
        }
    wrap(&p->graph->links, groups->parents);
    free(groups->starts);
    p->later = p->bulks;
    groups->starts = starts;
    groups->count = count;
    p->bulks = bulks;
    return STENCIL_OK;
}

static stencil_status pair_up(pairing *p) {
    int32_t count = 0;
    memset(p->merged, -1, (size_t)p->groups->count * sizeof *p->merged);
    for (int32_t group = 0; group < p->groups->count; group++) {
        if (p->merged[group] >= 0)
            continue;
        int64_t neighbours = find_neighbours(p, group);
        if (neighbours < 0)
            return STENCIL_NO_MEMORY;
        int32_t other = choose(p, group, neighbours, false);
        other = other < 0 ? choose(p, group, neighbours, true) : other;
        if (other < 0 || p->merged[other] < 0) {
            other = other < 0 ? group : other;
            p->later[count] = other == group ? (bulk){0} : p->bulks[other];
            p->merged[other] = count++;
        }
        p->merged[group] = p->merged[other];
        p->later[p->merged[group]].diagonal += p->bulks[group].diagonal;
        p->later[p->merged[group]].ground += p->bulks[group].ground;
    }
    return regroup(p, count);
}

stencil_status stencil_groups_find(const stencil_graph_level *graph, stencil_groups *groups) {
    *groups = (stencil_groups){.parents = stencil_host_allocate(graph->length, sizeof(int32_t), what),
                               .starts = stencil_host_allocate(graph->count + 1, sizeof(int32_t), what),
                               .children = stencil_host_allocate(graph->count, sizeof(int32_t), what)};
    pairing p = {graph,
                 groups,
                 .bulks = stencil_host_allocate(graph->count, sizeof(bulk), what),
                 .merged = stencil_host_allocate(graph->count, sizeof(int32_t), what),
                 .later = stencil_host_allocate(graph->count, sizeof(bulk), what),
                 .places = stencil_host_allocate(graph->count, sizeof(int32_t), what)};
    stencil_status status = STENCIL_NO_MEMORY;
    if (groups->parents && groups->starts && groups->children && p.bulks && p.merged && p.later && p.places) {
        begin(&p);
        status = STENCIL_OK;
    }
    for (int round = 0; round < ROUNDS && status == STENCIL_OK; round++) {
        p.first_round = round == 0;
        status = pair_up(&p);
    }
    free(p.bulks);
    free(p.merged);
    free(p.later);
    free(p.places);
    free(p.near);
    return status;
}
