/* Makes a grid's network, and coarser ones. A group never crosses a cut, so each level's edges lead only to the parts
 * beside its faces. */
#include "multigrid/graph.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/host.h"
#include "field/store.h"
#include "multigrid/multigrid.h"

enum { MOST_NODES = 1 << 29 };
static const char what[] = "a level of multigrid";

void stencil_graph_free(stencil_graph_level *graph) {
    free(graph->pitch[2] ? NULL : graph->weights);
    free(graph->pitch[2] ? NULL : graph->grounds);
    free(graph->starts);
    free(graph->targets);
    free(graph->links.sent);
    free(graph->links.received);
    free(graph->links.originals);
    free(graph->links.copies);
    *graph = (stencil_graph_level){0};
}

stencil_status stencil_links_shift(const stencil_team *team, const stencil_links *links, const void *sent,
                                   void *received, int64_t bytes) {
    const int64_t *out = links->sent_starts;
    const int64_t *in = links->received_starts;
    for (int side = 0; side < 6; side++) {
        int other = side ^ 1;
        if (links->neighbours[side] >= 0 || links->neighbours[other] >= 0)
            STENCIL_TRY(stencil_team_shift(team, (const char *)sent + out[side] * bytes,
                                           (out[side + 1] - out[side]) * bytes, links->neighbours[side],
                                           (char *)received + in[other] * bytes, (in[other + 1] - in[other]) * bytes,
                                           links->neighbours[other]));
    }
    return STENCIL_OK;
}

/* ---- A grid ---- */

static bool has_margin(const stencil_grid *grid, unsigned periodic, int axis, int side) {
    int64_t end = grid->start[axis] + grid->shape[axis];
    return periodic >> axis & 1 || (side ? end < grid->whole[axis] : grid->start[axis] > 0);
}

/* Passes take all that lies between a plane of zeros at each end. A wall needs no margin, since its weight is zero. */
stencil_status stencil_multigrid_lay_out(const stencil_grid *grid, unsigned periodic, stencil_layout *layout) {
    *layout = (stencil_layout){.length = 1};
    for (int axis = 2; axis >= 0; axis--) {
        layout->size[axis] = grid->shape[axis];
        layout->pitch[axis] = layout->length;
        layout->margin[axis] = has_margin(grid, periodic, axis, 0);
        layout->origin += layout->margin[axis] * layout->length;
        layout->length *= layout->margin[axis] + grid->shape[axis] + has_margin(grid, periodic, axis, 1);
    }
    /* On one axis, there are no planes or rows to step over. */
    layout->pitch[1] = grid->ndim > 2 ? layout->pitch[1] : 1;
    layout->pitch[0] = grid->ndim > 1 ? layout->pitch[0] : 1;
    layout->origin += layout->pitch[0];
    layout->length += 2 * layout->pitch[0];
    if (layout->length <= MOST_NODES)
        return STENCIL_OK;
    return stencil_fail(STENCIL_UNSUPPORTED,
                        "a solve takes about %d cells on a device, and this has %" PRId64 ": split the grid",
                        MOST_NODES, layout->length);
}

/* Lists the cells of one plane, which may be a margin. */
static int64_t list_plane(const stencil_layout *layout, int axis, int64_t plane, int32_t *list) {
    stencil_cells box = {.end = {layout->size[0], layout->size[1], layout->size[2]}};
    box.begin[axis] = plane;
    box.end[axis] = plane + 1;
    for (int64_t i = box.begin[0]; i < box.end[0]; i++)
        for (int64_t j = box.begin[1]; j < box.end[1]; j++)
            for (int64_t k = box.begin[2]; k < box.end[2]; k++)
                *list++ = (int32_t)stencil_layout_index(layout, (int64_t[]){i, j, k});
    return stencil_cells_count(box);
}

stencil_status stencil_graph_of_grid(const stencil_grid *grid, unsigned periodic, const stencil_layout *layout,
                                     stencil_graph_level *graph) {
    stencil_links *links = &graph->links;
    int64_t room = 0;
    *graph = (stencil_graph_level){layout->pitch[0], layout->length - 2 * layout->pitch[0], .length = layout->length};
    memcpy(graph->pitch, layout->pitch, sizeof graph->pitch);
    for (int i = 0; i < 6; i++)
        room +=
            has_margin(grid, periodic, i / 2, i % 2) * stencil_cells_count(stencil_grid_own(grid)) / grid->shape[i / 2];
    int32_t **lists[] = {&links->sent, &links->received, &links->originals, &links->copies};
    for (int n = 0; n < 4; n++)
        if (!(*lists[n] = stencil_host_allocate(room, sizeof(int32_t), what)))
            return STENCIL_NO_MEMORY;
    for (int i = 0; i < 6; i++) {
        int axis = i / 2;
        int64_t last = grid->shape[axis] - 1;
        int64_t start = links->sent_starts[i];
        bool cut = grid->parts[axis] > 1 && has_margin(grid, periodic, axis, i % 2);
        links->neighbours[i] = cut ? grid->neighbours[axis][i % 2] : -1;
        if (cut) {
            list_plane(layout, axis, i % 2 ? last : 0, links->sent + start);
            start += list_plane(layout, axis, i % 2 ? last + 1 : -1, links->received + start);
        } else if (periodic >> axis & 1) {
            list_plane(layout, axis, i % 2 ? 0 : last, links->originals + links->wrapped);
            links->wrapped += list_plane(layout, axis, i % 2 ? last + 1 : -1, links->copies + links->wrapped);
        }
        links->sent_starts[i + 1] = links->received_starts[i + 1] = start;
    }
    return STENCIL_OK;
}

/* ---- A coarser network ---- */

/* Lists each side's groups once, and gives each node that is sent its group's place there. */
static void list_sent(const stencil_links *fine, const stencil_groups *groups, int32_t *places, int32_t *told,
                      stencil_links *coarse) {
    for (int side = 0; side < 6; side++) {
        int32_t *list = coarse->sent + coarse->sent_starts[side];
        int32_t count = 0;
        for (int64_t n = fine->sent_starts[side]; n < fine->sent_starts[side + 1]; n++) {
            int32_t group = groups->parents[fine->sent[n]];
            if (group >= 0 && (places[group] >= count || list[places[group]] != group)) {
                places[group] = count;
                list[count++] = group;
            }
            told[n] = group < 0 ? -1 : places[group];
        }
        coarse->sent_starts[side + 1] = coarse->sent_starts[side] + count;
    }
}

/* The coarse ghosts follow the groups. They become the parents of the fine ones. */
static void list_received(const stencil_links *fine, const int32_t *heard, stencil_groups *groups,
                          stencil_links *coarse) {
    for (int side = 0; side < 6; side++) {
        int64_t start = coarse->received_starts[side];
        int64_t end = start;
        for (int64_t n = fine->received_starts[side]; n < fine->received_starts[side + 1]; n++)
            if (heard[n] >= 0) {
                groups->parents[fine->received[n]] = coarse->received[start + heard[n]] =
                    (int32_t)(groups->count + start + heard[n]);
                end = stencil_max(end, start + heard[n] + 1);
            }
        coarse->received_starts[side + 1] = end;
    }
}

static stencil_status link_groups(const stencil_team *team, const stencil_links *fine, stencil_groups *groups,
                                  stencil_links *coarse) {
    int32_t *places = stencil_host_allocate(groups->count, sizeof *places, what);
    int32_t *told = stencil_host_allocate(fine->sent_starts[6], sizeof *told, what);
    int32_t *heard = stencil_host_allocate(fine->received_starts[6], sizeof *heard, what);
    coarse->sent = stencil_host_allocate(fine->sent_starts[6], sizeof(int32_t), what);
    coarse->received = stencil_host_allocate(fine->received_starts[6], sizeof(int32_t), what);
    memcpy(coarse->neighbours, fine->neighbours, sizeof coarse->neighbours);
    stencil_status status = STENCIL_NO_MEMORY;
    if (places && told && heard && coarse->sent && coarse->received) {
        list_sent(fine, groups, places, told, coarse);
        status = stencil_links_shift(team, fine, told, heard, sizeof *told);
    }
    if (status == STENCIL_OK)
        list_received(fine, heard, groups, coarse);
    free(places);
    free(told);
    free(heard);
    return status;
}

static stencil_status make_room(stencil_graph_level *graph, int64_t edges) {
    if (edges > INT32_MAX)
        return stencil_fail(STENCIL_UNSUPPORTED, "%s has too many edges for one device: split the grid", what);
    int32_t *targets = stencil_host_resize(graph->targets, edges, sizeof *targets, what);
    graph->targets = targets ? targets : graph->targets;
    float *weights = stencil_host_resize(graph->weights, edges, sizeof *weights, what);
    graph->weights = weights ? weights : graph->weights;
    return targets && weights ? STENCIL_OK : STENCIL_NO_MEMORY;
}

/* `places` has room for each coarse node. */
static stencil_status sum_edges(const stencil_graph_level *graph, const stencil_groups *groups, int32_t *places,
                                stencil_graph_level *coarse) {
    int64_t room = 8 * groups->count + 1;
    int32_t count = 0;
    STENCIL_TRY(make_room(coarse, room));
    memset(places, -1, (size_t)coarse->length * sizeof *places);
    for (int32_t group = 0; group < groups->count; group++) {
        for (int32_t child = groups->starts[group]; child < groups->starts[group + 1]; child++) {
            stencil_edges edges;
            stencil_graph_edges(graph, groups->children[child], &edges);
            coarse->grounds[group] += graph->grounds[groups->children[child]];
            STENCIL_TRY(count + edges.count > room ? make_room(coarse, room += room / 2 + edges.count) : STENCIL_OK);
            for (int64_t e = 0; e < edges.count; e++) {
                int32_t other = groups->parents[edges.targets[e]];
                if (other < 0 || other == group || edges.weights[e] == 0)
                    continue;
                if (places[other] < coarse->starts[group]) {
                    places[other] = count++;
                    coarse->targets[places[other]] = other;
                    coarse->weights[places[other]] = 0;
                }
                coarse->weights[places[other]] += edges.weights[e];
            }
        }
        coarse->starts[group + 1] = count;
    }
    return STENCIL_OK;
}

stencil_status stencil_graph_coarsen(const stencil_team *team, const stencil_graph_level *graph, stencil_groups *groups,
                                     stencil_graph_level *coarse) {
    const stencil_links *links = &graph->links;
    *coarse = (stencil_graph_level){.count = groups->count};
    STENCIL_TRY(link_groups(team, links, groups, &coarse->links));
    coarse->length = coarse->count + coarse->links.received_starts[6];
    coarse->starts = stencil_host_allocate(coarse->count + 1, sizeof(int32_t), what);
    coarse->grounds = stencil_host_allocate(coarse->count, sizeof(float), what);
    int32_t *places = stencil_host_allocate(coarse->length, sizeof *places, what);
    stencil_status status =
        places && coarse->starts && coarse->grounds ? sum_edges(graph, groups, places, coarse) : STENCIL_NO_MEMORY;
    free(places);
    /* Ghosts get their values from exchanges alone. */
    for (int64_t n = 0; n < links->received_starts[6]; n++)
        groups->parents[links->received[n]] = -1;
    return status;
}

/* ---- The network of all the parts ---- */

/* Renumbers the edges' targets. */
static stencil_status number_globally(const stencil_team *team, stencil_graph_level *graph, int64_t offset) {
    const stencil_links *links = &graph->links;
    int32_t *numbers = stencil_host_allocate(links->sent_starts[6] + links->received_starts[6], sizeof *numbers, what);
    if (!numbers)
        return STENCIL_NO_MEMORY;
    int32_t *ghosts = numbers + links->sent_starts[6];
    for (int64_t n = 0; n < links->sent_starts[6]; n++)
        numbers[n] = (int32_t)(offset + links->sent[n]);
    stencil_status status = stencil_links_shift(team, links, numbers, ghosts, sizeof *numbers);
    for (int32_t *target = graph->targets; target < graph->targets + graph->starts[graph->count]; target++)
        *target = *target < graph->count ? (int32_t)(offset + *target) : ghosts[*target - graph->count];
    free(numbers);
    return status;
}

/* `before` and `all` count nodes and edges. Each part fills in its own share of one list of doubles. */
static stencil_status join(const stencil_team *team, const stencil_graph_level *own, const int64_t before[2],
                           const int64_t all[2], stencil_graph_level *whole) {
    *whole = (stencil_graph_level){0, all[0], all[0], .links.neighbours = {-1, -1, -1, -1, -1, -1}};
    whole->starts = stencil_host_allocate(all[0] + 1, sizeof(int32_t), what);
    whole->grounds = stencil_host_allocate(all[0], sizeof(float), what);
    STENCIL_TRY(whole->starts && whole->grounds ? make_room(whole, all[1] + 1) : STENCIL_NO_MEMORY);
    double *nodes = stencil_host_allocate(all[0] + all[1], 2 * sizeof *nodes, what);
    if (!nodes)
        return STENCIL_NO_MEMORY;
    double *edges = nodes + 2 * all[0];
    for (int64_t node = 0; node < own->count; node++) {
        nodes[2 * (before[0] + node)] = (double)(before[1] + own->starts[node + 1]);
        nodes[2 * (before[0] + node) + 1] = own->grounds[node];
    }
    for (int64_t e = 0; e < own->starts[own->count]; e++) {
        edges[2 * (before[1] + e)] = own->targets[e];
        edges[2 * (before[1] + e) + 1] = own->weights[e];
    }
    stencil_status status = stencil_team_sum(team, nodes, 2 * (all[0] + all[1]));
    for (int64_t node = 0; node < all[0]; node++) {
        whole->starts[node + 1] = (int32_t)nodes[2 * node];
        whole->grounds[node] = (float)nodes[2 * node + 1];
    }
    for (int64_t e = 0; e < all[1]; e++) {
        whole->targets[e] = (int32_t)edges[2 * e];
        whole->weights[e] = (float)edges[2 * e + 1];
    }
    free(nodes);
    return status;
}

stencil_status stencil_graph_gather(const stencil_team *team, stencil_graph_level *graph, int64_t *offset) {
    int64_t before[2] = {0};
    int64_t all[2] = {0};
    if (!team)
        return STENCIL_OK;
    double *counts = stencil_host_allocate(2 * team->count, sizeof *counts, what);
    if (!counts)
        return STENCIL_NO_MEMORY;
    counts[2 * team->part] = (double)graph->count;
    counts[2 * team->part + 1] = graph->starts[graph->count];
    stencil_status status = stencil_team_sum(team, counts, 2 * team->count);
    for (int64_t n = 0; n < 2 * team->count; n++) {
        before[n % 2] += n / 2 < team->part ? (int64_t)counts[n] : 0;
        all[n % 2] += (int64_t)counts[n];
    }
    free(counts);
    STENCIL_TRY(status);
    STENCIL_TRY(number_globally(team, graph, *offset = before[0]));
    stencil_graph_level own = *graph;
    status = join(team, &own, before, all, graph);
    stencil_graph_free(&own);
    return status;
}
