/* The signed distance from a grid's cells to a mesh. kernels/shapes/distance.cl finds its magnitude. */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "base/host.h"
#include "base/options.h"
#include "kernel_files.h"
#include "shapes/shapes.h"

/* The first two are the kernel's. Short launches keep a display's driver from ending one. */
enum { SIDE = 4, BRICK = SIDE * SIDE * SIDE, LAUNCHED_BRICKS = 1 << 14 };

/* Far from a fine mesh, very many triangles are nearly as near as the nearest, so there that is not sought. */
enum { EXACT_TRIANGLES = 50000, EXACT_CELLS = 3 };
static const double tolerance = 0.005;

typedef struct {
    const stencil_grid *grid;
    stencil_cells box, bricks;
    stencil_view output;
    stencil_shell surface;
    stencil_tree tree;
    uint8_t *inside;
    stencil_kernel *kernel;
    stencil_memory *setting, *results;
} job;

/* Gives the caller those of a brick's cells that lie in the box. A cell on a face between two bodies is inside. */
static void deliver(const job *j, int64_t number, const double *distances) {
    const int64_t *shape = j->output.shape;
    int64_t corner[3];
    for (int axis = 2; axis >= 0; axis--) {
        int64_t length = j->bricks.end[axis] - j->bricks.begin[axis];
        corner[axis] = SIDE * (j->bricks.begin[axis] + number % length) - j->box.begin[axis];
        number /= length;
    }
    for (int row = 0; row < SIDE * SIDE; row++) {
        const int64_t at[] = {corner[0] + row / SIDE, corner[1] + row % SIDE, stencil_max(corner[2], 0)};
        int64_t count = stencil_min(corner[2] + SIDE, shape[2]) - at[2];
        double values[SIDE];
        if (at[0] < 0 || at[0] >= shape[0] || at[1] < 0 || at[1] >= shape[1])
            continue;
        for (int64_t k = 0; k < count; k++) {
            double cells = distances[(int64_t)SIDE * row + at[2] - corner[2] + k];
            bool inside = j->inside[(at[0] * shape[1] + at[1]) * shape[2] + at[2] + k] == STENCIL_INSIDE;
            values[k] = (!inside ? cells : cells > FLT_EPSILON ? -cells : -FLT_EPSILON) * j->grid->least_spacing;
        }
        stencil_view_store(&j->output, at, count, values);
    }
}

static stencil_status take_bricks(const job *j, int64_t first, int64_t count) {
    void *mapped = NULL;
    stencil_kernel_pass_memory(j->kernel, j->tree.boxes);
    stencil_kernel_pass_long(j->kernel, j->tree.leaves);
    stencil_kernel_pass_memory(j->kernel, j->tree.triangles);
    stencil_kernel_pass_long(j->kernel, j->surface.count);
    stencil_kernel_pass_memory(j->kernel, j->setting);
    stencil_kernel_pass_value(j->kernel, &j->bricks, sizeof j->bricks);
    stencil_kernel_pass_long(j->kernel, first);
    stencil_kernel_pass_long(j->kernel, count);
    stencil_kernel_pass_memory(j->kernel, j->results);
    STENCIL_TRY(stencil_kernel_launch_list(j->kernel, count));
    STENCIL_TRY(stencil_memory_map(j->results, 0, stencil_memory_bytes(j->results), STENCIL_READ, &mapped));
    stencil_view results = stencil_view_dense(mapped, j->output.dtype, 2, (int64_t[]){count, 1, BRICK});
    for (int64_t n = 0; n < count; n++) {
        double distances[BRICK];
        stencil_view_load(&results, (int64_t[]){n, 0, 0}, BRICK, distances);
        deliver(j, first + n, distances);
    }
    return stencil_memory_unmap(j->results, mapped);
}

/* The device works in units of the least spacing, from the grid's middle. Bricks are the grid's, whatever the box. */
static stencil_status prepare(job *j) {
    const stencil_grid *grid = j->grid;
    stencil_dtype dtype = j->output.dtype;
    size_t element = stencil_dtype_bytes(dtype);
    double setting[8] = {0};
    double stored[8];
    for (int axis = 0; axis < 3; axis++) {
        setting[3 + axis] = grid->spacing[axis] / grid->least_spacing;
        setting[axis] = -floor((double)grid->whole[axis] / 2) * setting[3 + axis];
        setting[6] = fmax(setting[6], pow(EXACT_CELLS * setting[3 + axis], 2));
        j->bricks.begin[axis] = j->box.begin[axis] / SIDE;
        j->bricks.end[axis] = stencil_divide_up(j->box.end[axis], SIDE);
    }
    setting[7] = j->surface.count > EXACT_TRIANGLES ? pow(1 + tolerance, -2) : 1;
    stencil_view view = stencil_view_dense(stored, dtype, 1, (int64_t[]){1, 1, 8});
    stencil_view_store(&view, (int64_t[3]){0}, 8, setting);
    STENCIL_TRY(stencil_memory_create(grid->context, 8 * element, stored, "the distance", &j->setting));
    size_t bricks = (size_t)stencil_min(stencil_cells_count(j->bricks), LAUNCHED_BRICKS);
    STENCIL_TRY(stencil_memory_create(grid->context, bricks * BRICK * element, NULL, "the distance", &j->results));
    STENCIL_TRY(stencil_tree_make(grid->context, &j->surface, setting, dtype, &j->tree));
    return stencil_kernel_create_op(grid->context, dtype, (const stencil_file *[]){&stencil_file_distance, NULL},
                                    "stencil_distances", &j->kernel);
}

static stencil_status run(job *j, const stencil_triangles *mesh) {
    STENCIL_TRY(stencil_shell_read(j->grid, mesh, &j->surface));
    if (!(j->inside = stencil_host_allocate(stencil_cells_count(j->box), 1, "the distance's signs")))
        return STENCIL_NO_MEMORY;
    STENCIL_TRY(stencil_shell_fill(&j->surface, j->box, j->inside));
    STENCIL_TRY(prepare(j));
    for (int64_t first = 0, count = stencil_cells_count(j->bricks); first < count; first += LAUNCHED_BRICKS)
        STENCIL_TRY(take_bricks(j, first, stencil_min(count - first, LAUNCHED_BRICKS)));
    return STENCIL_OK;
}

stencil_status stencil_grid_distance(stencil_grid *grid, const stencil_triangles *mesh, const stencil_box *box,
                                     stencil_dtype dtype, void *distances, uint64_t bytes) {
    STENCIL_ENTER();
    stencil_triangles given;
    job j = {.grid = grid};
    int64_t shape[3];
    STENCIL_REQUIRE(grid);
    STENCIL_REQUIRE(mesh);
    STENCIL_TRY(stencil_options_read(mesh, &given, sizeof given, "stencil_triangles"));
    if (grid->ndim != 3)
        return stencil_fail(
            STENCIL_INVALID,
            "a mesh needs a grid of three axes, not %d: for a section, give it one cell along the third", grid->ndim);
    STENCIL_TRY(stencil_grid_read_box(grid, box, &j.box));
    stencil_cells_measure(j.box, shape);
    STENCIL_TRY(stencil_view_of_output(distances, dtype, bytes, NULL, 3, shape, &j.output));
    if (dtype == STENCIL_F64 && !stencil_context_traits(grid->context)->float64)
        return stencil_fail(STENCIL_UNSUPPORTED, "%s has no float64", stencil_context_traits(grid->context)->name);
    /* This is also what refuses a forked process. */
    STENCIL_TRY(stencil_context_finish(grid->context));
    stencil_status status = run(&j, &given);
    stencil_kernel_release(j.kernel);
    stencil_memory_release(j.results);
    stencil_memory_release(j.setting);
    stencil_memory_release(j.tree.boxes);
    stencil_memory_release(j.tree.triangles);
    free(j.inside);
    stencil_shell_free(&j.surface);
    return status;
}
