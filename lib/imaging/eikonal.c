#include "imaging/eikonal.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/host.h"
#include "base/integers.h"
#include "field/input.h"
#include "imaging/media.h"
#include "kernel_files.h"

/* As in the kernel. */
enum { SLOWNESS = 3, ACTIVE, MOVED, ROWS };
enum { GPU_GROUP = 256, GPU_GROUPS_PER_CORE = 4, CELLS_PER_CPU_ITEM = 4096 };
enum { TAPS_PER_VISIT = 8 };

static int64_t cells_of(const stencil_grid *grid) { return grid->shape[0] * grid->shape[1] * grid->shape[2]; }

stencil_status stencil_eikonal_make(stencil_mesh mesh, int64_t most, stencil_eikonal *eikonal) {
    const stencil_traits *device = stencil_context_traits(mesh.grid->context);
    int64_t cells = cells_of(mesh.grid);
    int lanes = most >= stencil_mesh_lanes(&mesh) ? stencil_mesh_lanes(&mesh) : 1;
    *eikonal =
        (stencil_eikonal){mesh, lanes, mesh.fine ? (int)stencil_min(GPU_GROUP, device->largest_group) : 1,
                          .groups = stencil_min(most / lanes, device->cores * (mesh.fine ? GPU_GROUPS_PER_CORE : 1))};
    int64_t sources = eikonal->groups * lanes;
    STENCIL_TRY(stencil_mesh_allocate(&mesh, cells, "the slowness", &eikonal->medium));
    STENCIL_TRY(stencil_mesh_allocate(&mesh, sources * cells, "travel times", &eikonal->tau));
    STENCIL_TRY(stencil_mesh_allocate(&mesh, sources * ROWS, "travel times", &eikonal->table));
    STENCIL_TRY(stencil_memory_create(mesh.grid->context, (size_t)sources * sizeof(int64_t), NULL, "travel times",
                                      &eikonal->places));
    STENCIL_TRY(stencil_mesh_compile(&mesh, &stencil_file_eikonal, lanes, eikonal->group,
                                     (const char *[]){"stencil_eikonal", "stencil_unfactor", NULL}, eikonal->kernels));
    eikonal->slowness = stencil_host_allocate(cells, sizeof(double), "the slowness");
    return eikonal->slowness ? STENCIL_OK : STENCIL_NO_MEMORY;
}

stencil_status stencil_eikonal_load(stencil_eikonal *eikonal, const double *velocity, double unit, bool *changed) {
    const stencil_grid *grid = eikonal->mesh.grid;
    double least = INFINITY;
    *changed = false;
    eikonal->slowest = 0;
    for (int64_t cell = 0; cell < cells_of(grid); cell++) {
        double slowness = grid->least_spacing / unit / velocity[cell];
        *changed |= slowness != eikonal->slowness[cell];
        eikonal->slowness[cell] = slowness;
        eikonal->slowest = fmax(eikonal->slowest, slowness);
        least = fmin(least, slowness);
    }
    /* tau starts at this ratio, and must stay far below the kernel's STENCIL_NEVER. */
    if (!(eikonal->slowest <= 1e6 * least))
        return stencil_fail(STENCIL_INVALID, "the velocities span a factor of %g, and travel times allow a million",
                            eikonal->slowest / least);
    return stencil_mesh_write(&eikonal->mesh, eikonal->medium, cells_of(grid), 1, eikonal->slowness);
}

static double slowness_at(const stencil_eikonal *eikonal, const double at[3]) {
    const int64_t *shape = eikonal->mesh.grid->shape;
    double sum = 0;
    for (int corner = 0; corner < 8; corner++) {
        double weight = 1;
        int64_t cell = 0;
        for (int axis = 0; axis < 3; axis++) {
            int64_t index = (int64_t)at[axis] + (corner >> axis & 1);
            weight *= 1 - fabs(at[axis] - (double)index);
            cell = cell * shape[axis] + stencil_min(index, shape[axis] - 1);
        }
        sum += weight * eikonal->slowness[cell];
    }
    return sum;
}

/* A sweep with a bit in `backwards` for each axis, or with `starts` the first values. */
static stencil_status sweep(const stencil_eikonal *eikonal, int64_t groups, int64_t backwards, bool starts) {
    const stencil_mesh *mesh = &eikonal->mesh;
    const int64_t *shape = mesh->grid->shape;
    stencil_kernel *kernel = eikonal->kernels[0];
    bool by_planes = eikonal->group > 1 && !starts;
    int64_t rows = shape[0] * shape[1];
    int64_t turns = rows * (by_planes ? shape[0] + shape[1] + shape[2] - 2 : shape[2]);
    int64_t most = stencil_mesh_most_work(mesh, groups) / TAPS_PER_VISIT;
    /* Work-items without a row wait for the others. */
    most = by_planes ? most * rows / stencil_round_up(rows, eikonal->group) : most;
    for (int64_t first = 0; first < turns; first += most) {
        stencil_mesh_pass(mesh, kernel);
        stencil_kernel_pass_memory(kernel, eikonal->tau);
        stencil_kernel_pass_memory(kernel, eikonal->table);
        stencil_kernel_pass_memory(kernel, eikonal->medium);
        stencil_mesh_pass_real(mesh, kernel, starts ? eikonal->slowest : 0);
        stencil_kernel_pass_long(kernel, backwards);
        STENCIL_TRY(stencil_mesh_launch(mesh, kernel, first, stencil_min(first + most, turns), groups * eikonal->group,
                                        eikonal->group));
    }
    return STENCIL_OK;
}

/* Each sweep reverses one axis, and the last axis changes least often. */
static stencil_status sweep_every_way(const stencil_eikonal *eikonal, int64_t groups) {
    int ndim = eikonal->mesh.grid->ndim;
    for (int turn = 0; turn < 1 << ndim; turn++) {
        int64_t backwards = 0;
        for (int axis = 0; axis < ndim; axis++)
            backwards |= ((turn ^ turn >> 1) >> axis & 1) << stencil_axis_inner(ndim, axis);
        STENCIL_TRY(sweep(eikonal, groups, backwards, false));
    }
    return STENCIL_OK;
}

/* Sweeps until no source's times move. Each then stands still, so it ends as it would alone. */
static stencil_status settle(const stencil_eikonal *eikonal, int64_t groups, double *table, stencil_task *task) {
    const stencil_mesh *mesh = &eikonal->mesh;
    int64_t lanes = eikonal->lanes;
    bool moving = true;
    for (int round = 0; moving; round++) {
        STENCIL_TRY(stencil_mesh_write(mesh, eikonal->table, groups * ROWS * lanes, 1, table));
        STENCIL_TRY(round ? STENCIL_OK : sweep(eikonal, groups, 0, true));
        STENCIL_TRY(sweep_every_way(eikonal, groups));
        STENCIL_TRY(stencil_mesh_read(mesh, eikonal->table, groups * ROWS * lanes, table));
        moving = false;
        for (int64_t source = 0; source < groups * lanes; source++) {
            double *own = table + source / lanes * ROWS * lanes + source % lanes;
            own[ACTIVE * lanes] = own[MOVED * lanes];
            own[MOVED * lanes] = 0;
            moving |= own[ACTIVE * lanes] != 0;
        }
        if (task)
            STENCIL_TRY(stencil_task_advance(task, 0));
    }
    return STENCIL_OK;
}

static stencil_status unfactor(const stencil_eikonal *eikonal, int64_t count, const int64_t *places,
                               stencil_memory *times) {
    const stencil_mesh *mesh = &eikonal->mesh;
    stencil_kernel *kernel = eikonal->kernels[1];
    const int64_t *shape = mesh->grid->shape;
    int64_t length = mesh->fine ? 1 : stencil_min(shape[2], CELLS_PER_CPU_ITEM);
    int64_t items = shape[0] * shape[1] * stencil_divide_up(shape[2], length);
    int64_t most = stencil_mesh_most_items(mesh, length * count);
    int64_t *copy = stencil_host_copy(places, count, sizeof *places, "travel times");
    STENCIL_TRY(copy ? stencil_memory_send(eikonal->places, copy, (size_t)count * sizeof *places) : STENCIL_NO_MEMORY);
    for (int64_t first = 0; first < items; first += most) {
        int64_t taken = stencil_min(most, items - first);
        stencil_mesh_pass(mesh, kernel);
        stencil_kernel_pass_memory(kernel, eikonal->tau);
        stencil_kernel_pass_memory(kernel, eikonal->table);
        stencil_kernel_pass_memory(kernel, eikonal->places);
        stencil_kernel_pass_long(kernel, count);
        stencil_kernel_pass_long(kernel, length);
        stencil_kernel_pass_memory(kernel, times);
        STENCIL_TRY(stencil_mesh_launch(mesh, kernel, first, first + taken, taken, 0));
    }
    return STENCIL_OK;
}

stencil_status stencil_eikonal_solve(stencil_eikonal *eikonal, stencil_positions sources, const int64_t *places,
                                     stencil_memory *times, stencil_task *task) {
    int64_t lanes = eikonal->lanes;
    int64_t most = eikonal->groups * lanes;
    double *table = stencil_host_allocate(most * ROWS, sizeof *table, "travel times");
    stencil_status status = table ? STENCIL_OK : STENCIL_NO_MEMORY;
    for (int64_t first = 0; first < sources.count && status == STENCIL_OK; first += most) {
        int64_t count = stencil_min(most, sources.count - first);
        for (int64_t source = 0; source < most; source++) {
            const double *at = sources.at[first + stencil_min(source, count - 1)].cell;
            const double values[ROWS] = {at[0], at[1], at[2], slowness_at(eikonal, at), source < count};
            for (int row = 0; row < ROWS; row++)
                table[(source / lanes * ROWS + row) * lanes + source % lanes] = values[row];
        }
        status = settle(eikonal, stencil_divide_up(count, lanes), table, task);
        if (status == STENCIL_OK)
            status = unfactor(eikonal, count, places + first, times);
    }
    free(table);
    return status;
}

/* `velocity` is a copy, which ends as the times. */
static stencil_status find_times(stencil_eikonal *eikonal, stencil_positions source, const stencil_view *velocity,
                                 const stencil_view *output) {
    const stencil_grid *grid = eikonal->mesh.grid;
    double *values = (double *)velocity->data;
    double fastest = 0;
    bool changed = false;
    STENCIL_TRY(stencil_view_check(velocity, "velocity", STENCIL_POSITIVE, STENCIL_F64, &fastest));
    double unit = grid->least_spacing / fastest;
    STENCIL_TRY(stencil_eikonal_make(eikonal->mesh, 1, eikonal));
    STENCIL_TRY(stencil_eikonal_load(eikonal, values, unit, &changed));
    STENCIL_TRY(stencil_eikonal_solve(eikonal, source, (int64_t[]){0}, eikonal->medium, NULL));
    STENCIL_TRY(stencil_mesh_read(&eikonal->mesh, eikonal->medium, cells_of(grid), values));
    for (int64_t cell = 0; cell < cells_of(grid); cell++)
        values[cell] *= unit;
    stencil_view_copy(output, velocity);
    return STENCIL_OK;
}

static stencil_status find_on_whole(stencil_grid *grid, const stencil_array *velocity, const stencil_array *position,
                                    stencil_dtype dtype, void *times, uint64_t bytes) {
    stencil_view output;
    stencil_view copy = {0};
    stencil_window given;
    stencil_position source = {0};
    STENCIL_TRY(stencil_view_of_output(times, dtype, bytes, NULL, grid->ndim, grid->shape, &output));
    STENCIL_TRY(stencil_input_open(position, 0, "the position", 1, (int64_t[]){1, 1, grid->ndim}, &given));
    STENCIL_TRY(stencil_window_close(&given, stencil_positions_place(grid, &given.view, "source", 0, &source)));
    stencil_eikonal eikonal = {.mesh = {grid, dtype, stencil_context_traits(grid->context)->kind != STENCIL_CPU}};
    stencil_status status =
        stencil_medium_copy(grid, velocity, "velocity", stencil_grid_all(grid), STENCIL_FINITE, STENCIL_F64, &copy);
    if (status == STENCIL_OK)
        status = find_times(&eikonal, (stencil_positions){1, .at = &source}, &copy, &output);
    stencil_eikonal_release(&eikonal);
    free(copy.data);
    return status;
}

stencil_status stencil_grid_traveltime(stencil_grid *grid, const stencil_array *velocity, const stencil_array *position,
                                       stencil_dtype dtype, void *times, uint64_t bytes) {
    STENCIL_ENTER();
    stencil_grid *whole = NULL;
    STENCIL_REQUIRE(grid);
    STENCIL_REQUIRE(velocity);
    STENCIL_REQUIRE(position);
    STENCIL_TRY(stencil_grid_copy_whole(grid, &whole));
    stencil_status status = find_on_whole(whole, velocity, position, dtype, times, bytes);
    stencil_grid_release(whole);
    return status;
}
