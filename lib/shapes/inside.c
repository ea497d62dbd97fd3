/* Which cells lie inside a closed mesh, from where it crosses the rows of the last axis.
 *
 * A row that meets an edge or a vertex, and a cell on the surface, are taken as moved by a trifle. That is done once
 * each way, and a cell must be inside both times. */
#include <math.h>
#include <stdlib.h>

#include "base/host.h"
#include "shapes/shapes.h"

__extension__ typedef __int128 area;

static const int64_t cell_parts = 1 << STENCIL_FRACTION_BITS;

typedef struct {
    int64_t row;
    double at;
    int32_t shell, way;
} crossing;

typedef struct {
    stencil_cells bounds; /* In parts of a cell. Both ends belong to them. */
    int32_t turns;        /* How often it winds round the place that a row has come to. */
    int32_t depth; /* The fewest other shells that any of its crossings lies in. If that is odd, it is a cavity. */
} shell;

typedef struct {
    const stencil_shell *surface;
    stencil_cells box;
    int trifle;       /* 1 or -1. */
    int32_t *numbers; /* Of each triangle that numbers a shell: its place among them. */
    shell *shells;
    crossing *crossings; /* NULL while counting. */
    int64_t count;
} filling;

/* Returns on which side of an edge a row passes, and gives twice the area between them. */
static int find_side(const int64_t from[3], const int64_t to[3], const int64_t row[2], int trifle, double *size) {
    int64_t along[] = {to[0] - from[0], to[1] - from[1]};
    area twice = (area)along[0] * (row[1] - from[1]) - (area)along[1] * (row[0] - from[0]);
    *size = (double)twice;
    twice = twice ? twice : along[1] ? -along[1] * trifle : along[0] * trifle;
    return (twice > 0) - (twice < 0);
}

static void cross_row(filling *f, const stencil_facet *triangle, const int64_t *const corners[3], int64_t i,
                      int64_t j) {
    const int64_t row[] = {i * cell_parts, j * cell_parts};
    double sizes[3];
    int sides = 0;
    for (int n = 0; n < 3; n++)
        sides += find_side(corners[(n + 1) % 3], corners[(n + 2) % 3], row, f->trifle, &sizes[n]);
    if (abs(sides) != 3)
        return;
    double rise =
        sizes[1] * (double)(corners[1][2] - corners[0][2]) + sizes[2] * (double)(corners[2][2] - corners[0][2]);
    double at = round((double)corners[0][2] + rise / (sizes[0] + sizes[1] + sizes[2])) / (double)cell_parts;
    if (f->crossings)
        f->crossings[f->count] =
            (crossing){(i - f->box.begin[0]) * (f->box.end[1] - f->box.begin[1]) + j - f->box.begin[1], at,
                       f->numbers[triangle->shell], sides / 3};
    f->count++;
}

/* The cells of the box along an axis that lie between two places, with some room for rounding. */
static void find_range(const filling *f, int axis, double low, double high, int64_t range[2]) {
    range[0] = stencil_max((int64_t)ceil(low / (double)cell_parts - 1e-3), f->box.begin[axis]);
    range[1] = stencil_min((int64_t)floor(high / (double)cell_parts + 1e-3) + 1, f->box.end[axis]);
}

static void cross_triangle(filling *f, const stencil_facet *triangle) {
    const int64_t *corners[3];
    int64_t planes[2];
    for (int n = 0; n < 3; n++)
        corners[n] = f->surface->rounded[triangle->corners[n]];
    find_range(f, 0, (double)stencil_min(corners[0][0], stencil_min(corners[1][0], corners[2][0])),
               (double)stencil_max(corners[0][0], stencil_max(corners[1][0], corners[2][0])), planes);
    for (int64_t i = planes[0]; i < planes[1]; i++) {
        double low = INFINITY;
        double high = -INFINITY;
        int64_t rows[2] = {0};
        for (int n = 0; n < 3; n++) {
            const int64_t *from = corners[n];
            const int64_t *to = corners[(n + 1) % 3];
            double share = from[0] == to[0] ? -1 : (double)(i * cell_parts - from[0]) / (double)(to[0] - from[0]);
            double at = (double)from[1] + share * (double)(to[1] - from[1]);
            low = share >= 0 && share <= 1 && at < low ? at : low;
            high = share >= 0 && share <= 1 && at > high ? at : high;
        }
        if (low <= high)
            find_range(f, 1, low, high, rows);
        for (int64_t j = rows[0]; j < rows[1]; j++)
            cross_row(f, triangle, corners, i, j);
    }
}

static int compare_crossings(const void *first, const void *second) {
    const crossing *a = first;
    const crossing *b = second;
    return a->row != b->row ? (a->row > b->row) - (a->row < b->row)
           : a->at != b->at ? (a->at > b->at) - (a->at < b->at)
                            : a->shell - b->shell;
}

/* Returns 1 if a row enters the shell there, -1 if it leaves, and 0 if it stays in a part that overlaps itself. */
static int pass(const filling *f, const crossing *c) {
    shell *own = &f->shells[c->shell];
    bool was = own->turns != 0;
    own->turns = c->way ? own->turns + c->way : !own->turns;
    return (own->turns != 0) - was;
}

/* A shell that sticks out of another is no cavity, and may do so where there are no rows. So its bounds count too. */
static void find_depths(const filling *f) {
    stencil_cells around = {0};
    int32_t depth = 0;
    for (const crossing *c = f->crossings; c < f->crossings + f->count; c++) {
        shell *own = &f->shells[c->shell];
        int entered = pass(f, c);
        bool within = true;
        for (int axis = 0; axis < 3 && entered > 0; axis++) {
            within &= own->bounds.begin[axis] > around.begin[axis] && own->bounds.end[axis] < around.end[axis];
            around.begin[axis] =
                depth ? stencil_min(around.begin[axis], own->bounds.begin[axis]) : own->bounds.begin[axis];
            around.end[axis] = depth ? stencil_max(around.end[axis], own->bounds.end[axis]) : own->bounds.end[axis];
        }
        if (entered)
            own->depth = (int32_t)stencil_min(own->depth, within ? depth - (entered < 0) : 0);
        depth += entered;
    }
}

static int64_t first_cell_after(const filling *f, const crossing *c) {
    double cell = f->trifle > 0 ? ceil(c->at) : floor(c->at) + 1;
    return stencil_clamp((int64_t)cell, f->box.begin[2], f->box.end[2]) - f->box.begin[2];
}

static stencil_status fill_once(filling *f, uint8_t *inside) {
    const stencil_shell *surface = f->surface;
    for (int listing = 0; listing < 2; listing++) {
        if (listing && !(f->crossings = stencil_host_allocate(f->count, sizeof *f->crossings, "the mesh's crossings")))
            return STENCIL_NO_MEMORY;
        f->count = 0;
        for (const stencil_facet *t = surface->triangles; t < surface->triangles + surface->count; t++) {
            int64_t before = f->count;
            cross_triangle(f, t);
            /* With no winding to go by, each crossing leads in or out in turn. */
            while (listing && surface->tangled[t->shell] && before < f->count)
                f->crossings[before++].way = 0;
        }
    }
    qsort(f->crossings, (size_t)f->count, sizeof *f->crossings, compare_crossings);
    find_depths(f);
    for (int64_t n = 0, bodies = 0; n < f->count; n++) {
        const crossing *c = &f->crossings[n];
        bodies += (int64_t)(f->shells[c->shell].depth % 2 ? -1 : 1) * pass(f, c);
        uint8_t *row = inside + c->row * (f->box.end[2] - f->box.begin[2]);
        for (int64_t k = first_cell_after(f, c), end = bodies > 0 ? first_cell_after(f, c + 1) : 0; k < end; k++)
            row[k]++;
    }
    return STENCIL_OK;
}

static stencil_status bound_shells(filling *f) {
    const stencil_shell *surface = f->surface;
    int32_t count = 0;
    if (!(f->numbers = stencil_host_allocate(surface->count, sizeof *f->numbers, "the mesh")))
        return STENCIL_NO_MEMORY;
    for (int32_t t = 0; t < surface->count; t++)
        f->numbers[t] = surface->triangles[t].shell == t ? count++ : 0;
    if (!(f->shells = stencil_host_allocate(count, sizeof *f->shells, "the mesh")))
        return STENCIL_NO_MEMORY;
    for (int32_t n = 0; n < count; n++)
        f->shells[n] = (shell){{{INT64_MAX, INT64_MAX, INT64_MAX}, {INT64_MIN, INT64_MIN, INT64_MIN}}, 0, INT32_MAX};
    for (const stencil_facet *t = surface->triangles; t < surface->triangles + surface->count; t++)
        for (int n = 0; n < 9; n++) {
            stencil_cells *bounds = &f->shells[f->numbers[t->shell]].bounds;
            bounds->begin[n % 3] = stencil_min(bounds->begin[n % 3], surface->rounded[t->corners[n / 3]][n % 3]);
            bounds->end[n % 3] = stencil_max(bounds->end[n % 3], surface->rounded[t->corners[n / 3]][n % 3]);
        }
    return STENCIL_OK;
}

stencil_status stencil_shell_fill(const stencil_shell *surface, stencil_cells box, uint8_t *inside) {
    filling f = {surface, .box = box};
    stencil_status status = bound_shells(&f);
    for (f.trifle = 1; f.trifle >= -1 && status == STENCIL_OK; f.trifle -= 2) {
        status = fill_once(&f, inside);
        free(f.crossings);
        f.crossings = NULL;
    }
    free(f.shells);
    free(f.numbers);
    return status;
}
