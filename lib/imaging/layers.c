/* Images in the absorbing layers, whose medium continues the edge cells and so moves with them.
 *
 * A layer multiplies the second derivative along its axis by S = 1 + b / (1 - a / z), which is a filter in time. The
 * wave's operator is symmetric again once it is divided by every axis's S. So the true adjoint field is the wave of the
 * reversed traces, with each of those filters undone. On the grid itself they are 1. */
#include <stdlib.h>

#include "base/error.h"
#include "base/host.h"
#include "imaging/survey.h"
#include "kernel_files.h"
#include "physics/layers/damping.h"
#include "physics/wave/layer.h"

/* Among the bindings of an update. The part follows, and then such a pair for each later axis with layers. */
enum { OWN_WEIGHTS = 3 };

/* The region of the layers across an axis, or 0. */
static int find_region(const stencil_model *model, int axis) {
    for (const stencil_update *update = model->updates; update < model->updates + model->update_count; update++)
        if (update->file == &stencil_file_wave_layer && update->axis == axis)
            return update->region;
    return 0;
}

/* The update reads the wave's past, which the leapfrog overwrites. */
static void add_before_leapfrog(stencil_model *model, stencil_update update) {
    int place = stencil_model_add_update(model, update);
    for (bool passed = false; !passed; place--) {
        passed = model->updates[place - 1].file == &stencil_file_wave;
        model->updates[place] = model->updates[place - 1];
    }
    model->updates[place] = update;
}

void stencil_layer_images_describe(stencil_model *model) {
    static const char *const names[3][2] = {{"weights0", "part0"}, {"weights1", "part1"}, {"weights2", "part2"}};
    int weights[3] = {0};
    for (int axis = 2; axis >= 0; axis--) {
        int region = find_region(model, axis);
        if (!region)
            continue;
        weights[axis] =
            stencil_model_add_array(model, (stencil_array_spec){STENCIL_COEFFICIENT, .name = "a layer's inverse",
                                                                .components = 2, .axes = 1U << axis});
        stencil_update update = {&stencil_file_survey_image_layer, .region = region, .axis = axis,
                                 .gate = STENCIL_REVERSED,
                                 .bindings = {{"u", 0}, {"change", STENCIL_CHANGE}, {"sum", STENCIL_SUMS}}};
        stencil_array_spec part = {STENCIL_VARIABLE, .name = "a layer's stretch", .accumulator = true,
                                   .region = region};
        for (int later = axis, b = OWN_WEIGHTS; later < 3; later++) {
            if (!weights[later])
                continue;
            update.bindings[b++] = (stencil_binding){names[later][0], weights[later]};
            update.bindings[b++] = (stencil_binding){names[later][1], stencil_model_add_array(model, part)};
        }
        add_before_leapfrog(model, update);
    }
}

/* If y = S x, then y - x is a / (1 + b) times its last value, plus b / (1 + b) times y. */
static stencil_status load_axis(stencil_change *change, const stencil_solver *solver, int array, int axis,
                                double velocity) {
    const int64_t *shape = solver->arrays.of[array].layout.size;
    int64_t count = shape[axis];
    double *weights = stencil_host_allocate(2 * count, sizeof *weights, "a layer's inverse");
    if (!weights)
        return STENCIL_NO_MEMORY;
    for (int64_t cell = 0; cell < count; cell++) {
        stencil_damping damping = stencil_layer_damping(solver, axis, velocity, (double)cell);
        weights[cell] = damping.a / (1 + damping.b);
        weights[count + cell] = damping.b / (1 + damping.b);
    }
    const stencil_view views[] = {stencil_view_dense(weights, STENCIL_F64, solver->grid->ndim, shape),
                                  stencil_view_dense(weights + count, STENCIL_F64, solver->grid->ndim, shape)};
    stencil_coefficient values = {.view = views, .scale = 1, .power = 1, .profile = 1U << axis, .name = "the damping"};
    stencil_status status = stencil_change_add(change, solver, array, values);
    free(weights);
    return status;
}

stencil_status stencil_layer_images_load(stencil_change *change, const stencil_solver *solver, double velocity) {
    const stencil_model *model = &solver->model;
    for (const stencil_update *update = model->updates; update < model->updates + model->update_count; update++)
        if (update->file == &stencil_file_survey_image_layer)
            STENCIL_TRY(load_axis(change, solver, update->bindings[OWN_WEIGHTS].array, update->axis, velocity));
    return STENCIL_OK;
}
