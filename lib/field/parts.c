/* Grids in several parts: how they are made, and how the parts' results come together. */
#include <stdlib.h>

#include "base/error.h"
#include "base/host.h"
#include "base/options.h"
#include "field/boxes.h"
#include "field/grid.h"

enum { SHARED_AT_A_TIME = 1 << 21 };

typedef struct {
    const stencil_grid_options *options;
    const stencil_split *split;
    stencil_team team;
    stencil_grid **grid;
} order;

static stencil_status create_part(stencil_call *call) {
    const order *asked = call->options;
    stencil_context *context = call->handle;
    stencil_context *chosen = NULL;
    stencil_grid *grid = NULL;
    STENCIL_REQUIRE(asked->grid);
    if (context && asked->team.ranks && stencil_sibling(context, 1))
        return stencil_fail(STENCIL_UNSUPPORTED, "a rank takes one device: start a rank for each");
    if (!context)
        STENCIL_TRY(stencil_context_create_in_turn(asked->team.transport.node_rank, &chosen));
    stencil_status status = stencil_grid_create_whole(context ? context : chosen, asked->options, &grid);
    stencil_context_release(chosen);
    STENCIL_TRY(status);
    call->made = grid;
    grid->members = asked->team;
    grid->members.part = stencil_team_number();
    grid->members.transport.release = NULL;
    grid->team = &grid->members;
    return stencil_grid_cut(grid, asked->split);
}

static stencil_status find_team(const stencil_context *context, const stencil_transport *transport,
                                stencil_team *team) {
    stencil_transport *given = &team->transport;
    STENCIL_TRY(stencil_options_read(transport, given, sizeof *given, "stencil_transport"));
    if (transport && !(given->maximum && given->broadcast && given->shift && given->rank >= 0 &&
                       given->rank < given->ranks && given->node_rank >= 0))
        return stencil_fail(STENCIL_INVALID, "a transport needs its three functions, and a rank among its ranks");
    team->ranks = transport != NULL;
    team->count = transport ? given->ranks : 1;
    while (!transport && context && stencil_sibling(context, (int)team->count))
        team->count++;
    return STENCIL_OK;
}

static void release_part(void *grid) { stencil_grid_release(grid); }

stencil_status stencil_grid_create_split(stencil_context *context, const stencil_grid_options *options,
                                         const stencil_split *split, const stencil_transport *transport,
                                         stencil_grid **grid) {
    STENCIL_ENTER();
    order asked = {options, split, .grid = grid};
    stencil_status status = find_team(context, transport, &asked.team);
    if (status == STENCIL_OK)
        status = stencil_team_make(&asked.team, (stencil_call){"grid", create_part, .handle = context, &asked},
                                   release_part, grid);
    /* A single part has had its cuts checked, and needs no team. */
    if (status == STENCIL_OK && asked.team.count == 1)
        (*grid)->team = NULL;
    if (status == STENCIL_OK)
        (*grid)->members.transport.release = asked.team.transport.release;
    else if (asked.team.transport.release)
        STENCIL_CALL_BACK(asked.team.transport.release(asked.team.transport.user));
    return status;
}

stencil_status stencil_grid_create(stencil_context *context, const stencil_grid_options *options, stencil_grid **grid) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(options);
    STENCIL_REQUIRE(grid);
    return context && stencil_sibling(context, 1) ? stencil_grid_create_split(context, options, NULL, NULL, grid)
                                                  : stencil_grid_create_whole(context, options, grid);
}

stencil_status stencil_grid_get_split(const stencil_grid *grid, stencil_split_info *info) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(grid);
    STENCIL_REQUIRE(info);
    bool ranks = stencil_grid_has_ranks(grid);
    stencil_split_info filled = {.rank = ranks ? grid->team->part : 0, .ranks = ranks ? grid->team->count : 1};
    for (int outer = 0; outer < grid->ndim; outer++) {
        int axis = stencil_axis_inner(grid->ndim, outer);
        filled.parts[outer] = grid->parts[axis];
        filled.start[outer] = ranks ? grid->start[axis] : 0;
        filled.shape[outer] = ranks ? grid->shape[axis] : grid->whole[axis];
    }
    return stencil_options_write(info, &filled, sizeof filled, "stencil_split_info");
}

static stencil_status pass_status(stencil_call *call) { return (stencil_status)call->number; }

stencil_status stencil_grid_agree(const stencil_grid *grid, stencil_status status) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(grid);
    return stencil_grid_has_ranks(grid)
               ? stencil_team_run(grid->team, (stencil_call){"agree", pass_status, .number = status})
               : status;
}

stencil_status stencil_grid_check_whole(const stencil_grid *grid, const char *what) {
    return grid->team ? stencil_fail(STENCIL_UNSUPPORTED, "%s needs a grid on one device and one rank", what)
                      : STENCIL_OK;
}

static stencil_status share_piece(const stencil_grid *grid, int64_t part, const stencil_view *piece, void *room) {
    stencil_view packed = stencil_view_dense(room, piece->dtype, piece->ndim, piece->shape);
    if (part == grid->team->part)
        stencil_view_copy(&packed, piece);
    STENCIL_TRY(stencil_team_broadcast(grid->team, room, packed.shape[0] * packed.stride[0], part));
    if (part != grid->team->part)
        stencil_view_copy(piece, &packed);
    return STENCIL_OK;
}

stencil_status stencil_grid_complete(const stencil_grid *grid, stencil_cells box, const stencil_view *view) {
    if (!stencil_grid_has_ranks(grid))
        return STENCIL_OK;
    void *room =
        stencil_host_allocate(stencil_min(stencil_cells_count(box), SHARED_AT_A_TIME), sizeof(double), "a read");
    stencil_status status = room ? STENCIL_OK : STENCIL_NO_MEMORY;
    for (int64_t part = 0; part < grid->team->count; part++)
        for (stencil_cells piece = {0};
             status == STENCIL_OK &&
             stencil_cells_next(stencil_cells_common(box, grid->boxes[part]), SHARED_AT_A_TIME, &piece);) {
            stencil_view cells = stencil_view_part(*view, box.begin, piece);
            status = share_piece(grid, part, &cells, room);
        }
    free(room);
    return status;
}
