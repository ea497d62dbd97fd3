/* Builds the levels, each from the groups of the one before, until no edges are left. */
#include "multigrid/levels.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/host.h"
#include "field/store.h"
#include "kernel_files.h"

/* The most nodes of a level on the host. */
enum { FEW_FOR_A_CPU = 8192, FEW_FOR_A_GPU = 1024, TINY_GRID = 4096 };
static const char what[] = "a level of multigrid";

/* A copy of `data`, or zeros. */
static stencil_status make_list(stencil_multigrid *multigrid, stencil_level *level, int list, const void *data,
                                int64_t count, size_t element) {
    data = count ? data : NULL;
    count = stencil_max(count, 1);
    if (level->on_host) {
        level->of[list].host =
            data ? stencil_host_copy(data, count, element, what) : stencil_host_allocate(count, element, what);
        return level->of[list].host ? STENCIL_OK : STENCIL_NO_MEMORY;
    }
    multigrid->bytes += count * (int64_t)element;
    return stencil_memory_create(multigrid->workers.grid->context, (size_t)count * element, data, what,
                                 &level->of[list].memory);
}

static stencil_status keep_graph(stencil_multigrid *multigrid, stencil_level *level, const stencil_graph_level *graph,
                                 const stencil_groups *groups) {
    const stencil_links *links = &graph->links;
    int64_t edges = graph->starts ? graph->starts[graph->count] : 0;
    const struct {
        const void *data;
        int64_t count;
    } lists[] = {{graph->weights, graph->starts ? edges : 3 * graph->length},
                 {graph->starts, graph->starts ? graph->count + 1 : 0},
                 {graph->targets, edges},
                 {groups->parents, graph->length},
                 {groups->starts, groups->count + 1},
                 {groups->children, groups->starts[groups->count]},
                 {links->sent, links->sent_starts[6]},
                 {links->received, links->received_starts[6]},
                 {links->originals, links->wrapped},
                 {links->copies, links->wrapped}};
    level->shape = (stencil_pass){.first = graph->first,
                                  .count = graph->count,
                                  .pitch = {graph->pitch[0], graph->pitch[1]},
                                  .length = graph->starts ? 0 : graph->length};
    level->length = graph->length;
    level->groups = groups->count;
    level->links = *links;
    level->links.sent = level->links.received = level->links.originals = level->links.copies = NULL;
    for (int list = graph->starts || level->on_host ? STENCIL_WEIGHTS : STENCIL_PARENTS; list < STENCIL_GROUND; list++)
        STENCIL_TRY(make_list(multigrid, level, list, lists[list].data, lists[list].count, sizeof(int32_t)));
    return STENCIL_OK;
}

/* Keeps `graph` as a level, and replaces it by the next. */
static stencil_status add_level(stencil_multigrid *multigrid, stencil_graph_level *graph, bool on_host) {
    const stencil_team *team = on_host ? NULL : multigrid->workers.grid->team;
    stencil_level *level = &multigrid->levels[multigrid->count++];
    stencil_groups groups = {0};
    stencil_graph_level coarse = {0};
    level->on_host = on_host;
    stencil_status status = stencil_groups_find(graph, &groups);
    if (status == STENCIL_OK)
        status = stencil_graph_coarsen(team, graph, &groups, &coarse);
    if (status == STENCIL_OK)
        status = keep_graph(multigrid, level, graph, &groups);
    stencil_groups_free(&groups);
    stencil_graph_free(graph);
    *graph = coarse;
    return status;
}

/* A level also moves to the host if cuts keep it from shrinking. */
static stencil_status add_levels(stencil_multigrid *multigrid, stencil_graph_level *graph) {
    const stencil_grid *grid = multigrid->workers.grid;
    double few = stencil_context_traits(grid->context)->kind == STENCIL_CPU ? FEW_FOR_A_CPU : FEW_FOR_A_GPU;
    double before = (double)stencil_cells_count(stencil_grid_all(grid));
    double twice = before; /* The nodes of the last level that a visit iterates on twice. */
    STENCIL_TRY(stencil_team_maximum(grid->team, &few, 1));
    for (bool on_host = multigrid->levels->on_host; multigrid->count < STENCIL_MOST_LEVELS - 1;) {
        STENCIL_TRY(add_level(multigrid, graph, on_host));
        double nodes = (double)graph->count;
        STENCIL_TRY(on_host ? STENCIL_OK : stencil_team_sum(grid->team, &nodes, 1));
        if (nodes == 0)
            return STENCIL_OK;
        if (!on_host && (nodes <= few || (grid->team && nodes > 0.75 * before))) {
            STENCIL_TRY(stencil_graph_gather(grid->team, graph, &multigrid->offset));
            on_host = true;
        }
        /* So each level's visits together cost less than those of the one before. */
        multigrid->levels[multigrid->count].iterations = 3 * nodes <= twice ? 2 : 1;
        twice = 3 * nodes <= twice ? nodes : twice;
        before = nodes;
    }
    return stencil_fail(STENCIL_UNSUPPORTED, "the materials are so tangled that %d levels do not coarsen them",
                        STENCIL_MOST_LEVELS);
}

/* `given` are the weights and the grounds. */
static stencil_status build(stencil_multigrid *multigrid, unsigned periodic, stencil_memory *const given[2]) {
    const stencil_grid *grid = multigrid->workers.grid;
    stencil_layout layout;
    stencil_graph_level graph = {0};
    void *mapped[2] = {0};
    STENCIL_TRY(stencil_multigrid_lay_out(grid, periodic, &layout));
    stencil_status status = stencil_graph_of_grid(grid, periodic, &layout, &graph);
    for (int n = 0; n < 2 && status == STENCIL_OK; n++)
        status = stencil_memory_map(given[n], 0, stencil_memory_bytes(given[n]), STENCIL_READ, &mapped[n]);
    graph.weights = mapped[0];
    graph.grounds = mapped[1];
    if (status == STENCIL_OK)
        status = add_levels(multigrid, &graph);
    stencil_graph_free(&graph);
    for (int n = 0; n < 2; n++) {
        stencil_status unmapped = mapped[n] ? stencil_memory_unmap(given[n], mapped[n]) : STENCIL_OK;
        status = status == STENCIL_OK ? unmapped : status;
    }
    return status;
}

/* The vectors that the caller fills. Margins take no part. */
static stencil_status make_shared(stencil_multigrid *multigrid) {
    stencil_level *level = multigrid->levels;
    size_t bytes = (size_t)level->length * stencil_dtype_bytes(multigrid->workers.dtype);
    STENCIL_TRY(
        stencil_memory_create(multigrid->workers.grid->context, bytes, NULL, what, &level->of[STENCIL_GROUND].memory));
    STENCIL_TRY(stencil_memory_create(multigrid->workers.grid->context, bytes, NULL, what,
                                      &level->of[STENCIL_RESIDUAL].memory));
    multigrid->bytes += 2 * (int64_t)bytes;
    const int64_t length = level->length;
    const stencil_store ground = {stencil_multigrid_ground(multigrid),
                                  {.size = {1, 1, length}, .pitch = {length, length, 1}, .length = length},
                                  .dtype = multigrid->workers.dtype};
    return stencil_store_write(&ground, stencil_store_domain(&ground),
                               &(stencil_view){.number = -1, .dtype = STENCIL_F64, .ndim = 3});
}

/* These come last, when the host has freed what the groups took. */
static stencil_status make_vectors(stencil_multigrid *multigrid) {
    int64_t room = 1;
    for (stencil_level *level = multigrid->levels; level < multigrid->levels + multigrid->count; level++) {
        size_t element = level->on_host ? sizeof(double) : stencil_dtype_bytes(multigrid->workers.dtype);
        for (int list = STENCIL_GROUND; list < STENCIL_LISTS - (level == multigrid->levels); list++)
            STENCIL_TRY(level == multigrid->levels &&
                                (list == STENCIL_RESIDUAL || (list == STENCIL_GROUND && !level->on_host))
                            ? STENCIL_OK
                            : make_list(multigrid, level, list, NULL, level->length, element));
        room = stencil_max(room, stencil_max(level->links.sent_starts[6], level->links.received_starts[6]));
        room = stencil_max(room, !level->on_host && level[1].on_host ? level->groups : 0);
    }
    if (!(multigrid->parcel.host = stencil_host_allocate(2 * room, sizeof(double), what)))
        return STENCIL_NO_MEMORY;
    STENCIL_TRY(stencil_memory_create(multigrid->workers.grid->context, (size_t)room * sizeof(double), NULL, what,
                                      &multigrid->parcel.memory));
    return make_shared(multigrid);
}

bool stencil_multigrid_is_tiny(const stencil_grid *grid) {
    return !grid->team && stencil_wide_dtype(grid) == STENCIL_F64 &&
           stencil_cells_count(stencil_grid_all(grid)) <= TINY_GRID;
}

stencil_status stencil_multigrid_create(const stencil_grid *grid, unsigned periodic, stencil_memory *weights,
                                        stencil_memory *grounds, stencil_dtype dtype, stencil_multigrid **multigrid) {
    stencil_multigrid *created = stencil_host_allocate(1, sizeof *created, what);
    if (!created)
        return STENCIL_NO_MEMORY;
    created->workers = (stencil_workers){grid, .dtype = dtype};
    created->levels[0].of[STENCIL_WEIGHTS].memory = stencil_memory_retain(weights);
    created->bytes = (int64_t)stencil_memory_bytes(weights);
    created->levels[0].on_host = stencil_multigrid_is_tiny(grid);
    const stencil_file *files[] = {&stencil_file_levels, NULL};
    stencil_status status = created->levels[0].on_host
                                ? STENCIL_OK
                                : stencil_workers_create(&created->workers, "", files, "stencil_level_pass");
    if (status == STENCIL_OK)
        status = build(created, periodic, (stencil_memory *[]){weights, grounds});
    status = stencil_team_agree(grid->team, status == STENCIL_OK ? make_vectors(created) : status);
    if (status == STENCIL_OK)
        *multigrid = created;
    else
        stencil_multigrid_release(created);
    return status;
}

void stencil_multigrid_release(stencil_multigrid *multigrid) {
    if (!multigrid)
        return;
    /* The queue may still be reading the parcel. */
    stencil_context_drain(multigrid->workers.grid->context);
    for (int n = 0; n < STENCIL_MOST_LEVELS * STENCIL_LISTS; n++) {
        stencil_list *list = &multigrid->levels[n / STENCIL_LISTS].of[n % STENCIL_LISTS];
        stencil_memory_release(list->memory);
        free(list->host);
    }
    stencil_memory_release(multigrid->parcel.memory);
    free(multigrid->parcel.host);
    stencil_workers_release(&multigrid->workers);
    free(multigrid);
}

int64_t stencil_multigrid_bytes(const stencil_multigrid *multigrid) { return multigrid ? multigrid->bytes : 0; }

stencil_memory *stencil_multigrid_ground(const stencil_multigrid *multigrid) {
    return multigrid->levels->of[STENCIL_GROUND].memory;
}

stencil_memory *stencil_multigrid_residual(const stencil_multigrid *multigrid) {
    return multigrid->levels->of[STENCIL_RESIDUAL].memory;
}
