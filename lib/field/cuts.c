/* Cuts a grid into the boxes of its parts. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/host.h"
#include "base/options.h"
#include "field/boxes.h"
#include "field/grid.h"

/* Devices take slabs of axis 0, whose halos lie together in memory, unless those would be thinner than this. */
enum { THIN_SLAB = 32 };

static const char *noun(const stencil_grid *grid) { return grid->team->ranks ? "ranks" : "devices"; }

static void choose_slabs(stencil_grid *grid) {
    int chosen = 0;
    for (int axis = 1; axis < 3 && grid->whole[chosen] / grid->team->count < THIN_SLAB; axis++)
        chosen = grid->whole[axis] > grid->whole[chosen] ? axis : chosen;
    for (int axis = 0; axis < 3; axis++)
        grid->parts[axis] = axis == chosen ? grid->team->count : 1;
}

/* The least area of cuts. One across the rows also shortens them, so it counts double. */
static void choose_boxes(stencil_grid *grid) {
    int64_t count = grid->team->count;
    double least = INFINITY;
    choose_slabs(grid);
    for (int64_t first = count; first >= 1; first--)
        for (int64_t second = count % first ? 0 : count / first; second >= 1; second--) {
            int64_t parts[3] = {first, second, count / first / second};
            double area = parts[0] * parts[1] * parts[2] == count ? 0 : INFINITY;
            for (int axis = 0; axis < 3; axis++)
                area += parts[axis] > grid->whole[axis]
                            ? INFINITY
                            : (1 + (axis == 2)) * (double)(parts[axis] - 1) / (double)grid->whole[axis];
            if (area < least)
                memcpy(grid->parts, parts, sizeof parts);
            least = fmin(least, area);
        }
}

static stencil_status choose_parts(stencil_grid *grid, const stencil_split *split) {
    const int64_t *parts = grid->parts;
    STENCIL_TRY(stencil_grid_read_list(grid->ndim, split->parts, "parts", grid->parts));
    if (!parts[0] && grid->team->ranks && !split->shares)
        choose_boxes(grid);
    else if (!parts[0])
        choose_slabs(grid);
    if ((long double)parts[0] * parts[1] * parts[2] != grid->team->count)
        return stencil_fail(STENCIL_INVALID, "parts is %s, but there are %" PRId64 " %s",
                            stencil_phrase_axes(grid->ndim, parts).text, grid->team->count, noun(grid));
    for (int axis = 0; axis < 3; axis++)
        if (parts[axis] > grid->whole[axis])
            return stencil_fail(STENCIL_INVALID, "a grid of shape %s cannot be cut into %s parts: use fewer %s",
                                stencil_phrase_axes(grid->ndim, grid->whole).text,
                                stencil_phrase_axes(grid->ndim, parts).text, noun(grid));
    return STENCIL_OK;
}

static stencil_status check_shares(const stencil_grid *grid, const stencil_split *split, long double *total) {
    int64_t count = grid->team->count;
    if (split->share_count != (split->shares ? count : 0))
        return stencil_fail(STENCIL_INVALID, "there are %" PRId64 " shares%s for %" PRId64 " %s", split->share_count,
                            split->shares ? "" : " at NULL", count, noun(grid));
    if (split->shares && grid->parts[0] != count && grid->parts[1] != count && grid->parts[2] != count)
        return stencil_fail(STENCIL_INVALID, "shares are for slabs, but parts cuts several axes");
    for (int64_t part = 0; part < split->share_count; part++) {
        if (!(split->shares[part] > 0 && isfinite(split->shares[part])))
            return stencil_fail(STENCIL_INVALID, "share %" PRId64 " is %g: it must be finite and positive", part,
                                split->shares[part]);
        *total += split->shares[part];
    }
    return STENCIL_OK;
}

static stencil_status cut_own_way(stencil_grid *grid, const stencil_split *split) {
    long double total = 0;
    int64_t repeats = grid->team->count;
    STENCIL_TRY(choose_parts(grid, split));
    STENCIL_TRY(check_shares(grid, split, &total));
    for (int axis = 0; axis < 3; axis++) {
        int64_t parts = grid->parts[axis];
        int64_t cells = grid->whole[axis];
        bool shared = split->shares && parts > 1;
        long double before = 0;
        repeats /= parts;
        for (int64_t place = 0, begin = 0, end = 0; place < parts; place++, begin = end) {
            before += shared ? split->shares[place] : 1;
            end = llroundl(before / (shared ? total : parts) * cells);
            end = stencil_clamp(end, begin + 1, cells - (parts - 1 - place));
            for (int64_t part = 0; part < grid->team->count; part++)
                if (part / repeats % parts == place) {
                    grid->boxes[part].begin[axis] = begin;
                    grid->boxes[part].end[axis] = end;
                }
        }
    }
    return STENCIL_OK;
}

static stencil_status gather_boxes(stencil_grid *grid, const stencil_split *split) {
    stencil_cells own;
    if (split->parts[0] || split->shares || !grid->team->ranks)
        return stencil_fail(STENCIL_INVALID, "a box is for a grid on ranks, and takes the place of parts and shares");
    STENCIL_TRY(stencil_grid_read_box(grid, split->box, &own));
    int64_t count = 6 * grid->team->count;
    double *ends = stencil_host_allocate(count, sizeof *ends, "the ranks' boxes");
    if (!ends)
        return STENCIL_NO_MEMORY;
    for (int axis = 0; axis < 3; axis++) {
        ends[6 * grid->team->part + axis] = (double)own.begin[axis];
        ends[6 * grid->team->part + 3 + axis] = (double)own.end[axis];
    }
    stencil_status status = stencil_team_sum(grid->team, ends, count);
    for (int64_t i = 0; i < count; i++)
        (i % 6 < 3 ? grid->boxes[i / 6].begin : grid->boxes[i / 6].end)[i % 3] = (int64_t)ends[i];
    free(ends);
    return status;
}

/* The only part that joins this one's side with a face of the same shape, going round at the ends. */
static int64_t find_neighbour(const stencil_grid *grid, int axis, int side) {
    const stencil_cells *own = &grid->boxes[grid->team->part];
    int64_t found = -1;
    for (int64_t part = 0; part < grid->team->count; part++) {
        const stencil_cells *box = &grid->boxes[part];
        bool joins = (side ? own : box)->end[axis] % grid->whole[axis] == (side ? box : own)->begin[axis];
        for (int other = 0; other < 3; other++)
            joins &= other == axis || (box->begin[other] == own->begin[other] && box->end[other] == own->end[other]);
        if (joins && found >= 0)
            return -1;
        found = joins ? part : found;
    }
    return found;
}

/* Boxes that all have such neighbours make up whole grids, and just one if their cells add up. */
static stencil_status find_place(stencil_grid *grid) {
    const stencil_cells *own = &grid->boxes[grid->team->part];
    long double cells = 0;
    bool fits = true;
    memcpy(grid->start, own->begin, sizeof grid->start);
    stencil_cells_measure(*own, grid->shape);
    for (int axis = 0; axis < 3; axis++) {
        int64_t in_slab = 0;
        grid->thinnest[axis] = grid->whole[axis];
        for (const stencil_cells *box = grid->boxes; box < grid->boxes + grid->team->count; box++) {
            grid->thinnest[axis] = stencil_min(grid->thinnest[axis], box->end[axis] - box->begin[axis]);
            in_slab += box->begin[axis] == own->begin[axis];
            cells += axis ? 0
                          : (long double)(box->end[0] - box->begin[0]) * (box->end[1] - box->begin[1]) *
                                (box->end[2] - box->begin[2]);
        }
        grid->parts[axis] = grid->team->count / stencil_max(in_slab, 1);
        for (int side = 0; side < 2; side++)
            fits &= (grid->neighbours[axis][side] = find_neighbour(grid, axis, side)) >= 0;
    }
    if (!fits || fabsl(cells / grid->whole[0] / grid->whole[1] / grid->whole[2] - 1) > 0.5)
        return stencil_fail(
            STENCIL_INVALID,
            "the box of shape %s at %s does not fit the other ranks': they must fill the grid of shape %s "
            "once, with cuts that run all the way through",
            stencil_phrase_axes(grid->ndim, grid->shape).text, stencil_phrase_axes(grid->ndim, grid->start).text,
            stencil_phrase_axes(grid->ndim, grid->whole).text);
    return STENCIL_OK;
}

stencil_status stencil_grid_cut(stencil_grid *grid, const stencil_split *split) {
    stencil_split given;
    STENCIL_TRY(stencil_options_read(split, &given, sizeof given, "stencil_split"));
    uint64_t hash = stencil_hash_words(STENCIL_HASH_START, grid->whole, 3);
    hash = stencil_hash_reals(stencil_hash_reals(hash, grid->spacing, 3), grid->origin, 3);
    STENCIL_TRY(stencil_team_compare(grid->team, hash, "the grid's shape, spacing or origin"));
    STENCIL_TRY(stencil_team_compare(grid->team, given.box != NULL, "whether they have a box"));
    if (!(grid->boxes = stencil_host_allocate(grid->team->count, sizeof *grid->boxes, "the parts' boxes")))
        return STENCIL_NO_MEMORY;
    STENCIL_TRY(given.box ? gather_boxes(grid, &given) : cut_own_way(grid, &given));
    hash = stencil_hash_words(hash, (const int64_t *)grid->boxes, 6 * (size_t)grid->team->count);
    STENCIL_TRY(stencil_team_compare(grid->team, hash, "the grid's parts or shares"));
    return find_place(grid);
}
