#include "physics/wave/layer.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/host.h"
#include "base/integers.h"
#include "kernel_files.h"
#include "physics/wave/wave.h"

/* Where the profile and the field are among the bindings of a layer's update. */
enum { BINDING_PROFILE, BINDING_U };
/* The profile's components, as wave_layer.cl reads them. An even and an odd weight follow for each distance. */
enum { PROFILE_A, PROFILE_B, PROFILE_WEIGHTS, MOST_COMPONENTS = PROFILE_WEIGHTS + 2 * STENCIL_MAX_RADIUS };

void stencil_update_bind_ahead(const stencil_model *model, stencil_update *update) {
    stencil_binding *free_binding = update->bindings;
    while (free_binding->name)
        free_binding++;
    for (int array = 0; array < model->array_count; array++)
        if (model->arrays[array].transient)
            *free_binding = (stencil_binding){"ahead", array};
}

static stencil_region find_region(const stencil_model *model, const stencil_face faces[2], int axis) {
    stencil_region region = {
        .box = stencil_model_whole_box(model, 0, 0), .axis = axis, .live = {faces[0].cells, faces[1].cells}};
    int64_t size = region.box.end[axis];
    const stencil_field *field = model->arrays[0].field;
    size_t element = stencil_dtype_bytes(stencil_dtype_real(field->store.dtype));
    int lanes = axis == 2 ? stencil_row_lanes(stencil_context_traits(field->grid->context), element) : 1;
    int64_t widths[2];
    /* Differences reach a radius past the damping. Further cells are left as they are, and fill out whole vectors. */
    for (int side = 0; side < 2; side++)
        widths[side] = stencil_round_up(faces[side].cells ? faces[side].cells + model->order / 2 : 0, lanes);
    if (widths[1] == 0) {
        region.box.end[axis] = stencil_min(widths[0], size);
    } else if (widths[0] == 0) {
        region.box.begin[axis] = stencil_max(size - widths[1], 0);
    } else if (widths[0] + widths[1] + model->order / 2 <= size) {
        region.gap_begin = widths[0];
        region.gap_end = size - widths[1];
    }
    return region;
}

void stencil_layers_describe(stencil_model *model, int courant, stencil_binding increment) {
    const stencil_field *field = model->arrays[0].field;
    for (int axis = 0; axis < 3; axis++) {
        const stencil_face *faces = field->sides[axis];
        if (faces[0].cells == 0 && faces[1].cells == 0)
            continue;
        int region = stencil_model_add_region(model, find_region(model, faces, axis));
        int profile = stencil_model_add_array(model, (stencil_array_spec){.role = STENCIL_COEFFICIENT,
                                                                          .name = "a layer's damping",
                                                                          .components = PROFILE_WEIGHTS + model->order,
                                                                          .region = region,
                                                                          .axes = 1U << axis});
        for (int wave = 0; wave < profile; wave++) {
            if (!stencil_array_is_callers(&model->arrays[wave]))
                continue;
            stencil_array_spec kept = {.role = STENCIL_VARIABLE, .name = "a layer's memory", .region = region};
            int memory = stencil_model_add_array(model, kept);
            kept.name = "a layer's outer memory";
            int zeta = stencil_model_add_array(model, kept);
            stencil_update update = {.file = &stencil_file_wave_layer,
                                     .stage = model->stage_count - 1,
                                     .region = region,
                                     .axis = axis,
                                     .bindings = {[BINDING_PROFILE] = {"profile", profile},
                                                  [BINDING_U] = {"u", wave},
                                                  {"courant", courant},
                                                  {"memory", memory},
                                                  {"zeta", zeta},
                                                  increment}};
            stencil_update_bind_ahead(model, &update);
            stencil_model_add_update(model, update);
        }
    }
}

/* The damping in one step at a layer's far end. Waves that graze the layer need this much: were it continuous, each
 * cell would take nearly a factor of ten from the echo at normal incidence. A profile that rises steeply from cell to
 * cell is unstable at high orders, and the cap stays at half of where that begins. */
static double strongest_damping(double courant, double cells) { return fmin(4 * courant, fmax(cells / 5, 1)); }

/* In units of c / h. Waves of a lower frequency cross the layer undamped, so the default keeps it far below any that
 * fits in the grid. But it is all that holds a field at rest there, and with too little that field grows. */
static double frequency_shift(const stencil_solver *solver, int axis, double cells) {
    const stencil_grid *grid = solver->grid;
    stencil_dtype dtype = solver->model.dtype;
    if (!solver->model.broadband || cells < 20 || dtype == STENCIL_F16)
        return 0.02;
    double longest = 0;
    for (int outer = 0; outer < grid->ndim; outer++) {
        int other = stencil_axis_inner(grid->ndim, outer);
        longest = fmax(longest, (double)grid->whole[other] * grid->spacing[other]);
    }
    /* About three times what the step's eigenvalues need, which is more where wide differences meet a steep profile. */
    double stable = (solver->model.order > 8 ? 2e-3 : 2e-4) * pow(20 / cells, 3);
    /* Measured against rounding. An axis of a larger spacing also has a rounded weight. */
    double rounding = dtype == STENCIL_F64 ? 1e-7 : stencil_grid_aspect(grid, axis) == 1 ? 3e-4 : 1e-3;
    return fmin(fmax(0.05 * grid->spacing[axis] / longest, fmax(stable, rounding)), 0.02);
}

stencil_damping stencil_layer_damping(const stencil_solver *solver, int axis, double velocity, int64_t cell) {
    const stencil_field *field = solver->model.arrays[0].field;
    /* Rates here are for each step. Rounding c dt / h up to a power of 2^(1/4) lets a small change of velocity leave
     * the layer as it is. */
    double courant = exp2(ceil(4 * log2(velocity * solver->dt / solver->grid->spacing[axis]) - 1e-6) / 4);
    int64_t last = stencil_field_length(field, axis) - 1;
    cell = stencil_clamp(cell, 0, last);
    double alpha = 0.02 * courant;
    double sigma = 0;
    for (int side = 0; side < 2; side++) {
        double cells = (double)field->sides[axis][side].cells;
        double depth = cells - (double)(side ? last - cell : cell);
        if (depth > 0) {
            sigma = strongest_damping(courant, cells) * pow(depth / cells, 3);
            alpha = frequency_shift(solver, axis, cells) * courant;
        }
    }
    double a = exp(-(sigma + alpha));
    return (stencil_damping){a, sigma * (a - 1) / (sigma + alpha)};
}

/* Fills each component in turn, on the `count` cells that the region stores along its axis. */
static void make_profile(const stencil_solver *solver, const stencil_region *region, double velocity, int64_t count,
                         double *profile) {
    const stencil_model *model = &solver->model;
    const stencil_field *field = model->arrays[0].field;
    int axis = region->axis;
    int radius = model->order / 2;
    int64_t skipped = region->box.end[axis] - region->box.begin[axis] - count;
    for (int64_t i = 0; i < count; i++) {
        int64_t cell = region->box.begin[axis] + i;
        cell += (cell >= region->gap_begin ? skipped : 0) + stencil_field_offset(field, axis);
        stencil_damping own = stencil_layer_damping(solver, axis, velocity, cell);
        profile[PROFILE_A * count + i] = own.a;
        profile[PROFILE_B * count + i] = own.b;
        for (int k = 1; k <= radius; k++) {
            double weight = stencil_taylor_weight(2, radius, k) / 4;
            double above = stencil_layer_damping(solver, axis, velocity, cell + k).b;
            double below = stencil_layer_damping(solver, axis, velocity, cell - k).b;
            int64_t even = PROFILE_WEIGHTS + 2 * (k - 1);
            profile[even * count + i] = weight * (2 * own.b + (above + below));
            profile[(even + 1) * count + i] = weight * (above - below);
        }
    }
}

static stencil_status load_axis(stencil_change *change, const stencil_solver *solver, const stencil_update *update,
                                double velocity) {
    int array = update->bindings[BINDING_PROFILE].array;
    const stencil_array_spec *spec = &solver->model.arrays[array];
    const int64_t *shape = solver->arrays.of[array].layout.size;
    int64_t count = shape[update->axis];
    double *profile = stencil_host_allocate(spec->components * count, sizeof *profile, spec->name);
    if (!profile)
        return STENCIL_NO_MEMORY;
    make_profile(solver, &solver->model.regions[update->region], velocity, count, profile);
    stencil_view views[MOST_COMPONENTS];
    for (int c = 0; c < spec->components; c++)
        views[c] = stencil_view_dense(profile + c * count, STENCIL_F64, solver->grid->ndim, shape);
    stencil_coefficient values = {.view = views, .scale = 1, .power = 1, .profile = spec->axes, .name = "the damping"};
    stencil_status status = stencil_change_add(change, solver, array, values);
    free(profile);
    return status;
}

stencil_status stencil_layers_load(stencil_change *change, const stencil_solver *solver, double velocity) {
    for (int u = 0; u < solver->model.update_count; u++)
        if (solver->model.updates[u].file == &stencil_file_wave_layer &&
            solver->model.updates[u].bindings[BINDING_U].array == 0)
            STENCIL_TRY(load_axis(change, solver, &solver->model.updates[u], velocity));
    return STENCIL_OK;
}
