#include "physics/wave/layer.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/host.h"
#include "kernel_files.h"
#include "physics/layers/damping.h"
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

void stencil_layers_describe(stencil_model *model, int courant, stencil_binding increment) {
    const stencil_field *field = model->arrays[0].field;
    for (int axis = 0; axis < 3; axis++) {
        const stencil_face *faces = field->sides[axis];
        if (faces[0].cells == 0 && faces[1].cells == 0)
            continue;
        int region = stencil_layer_add_region(model, axis, 0, model->order / 2);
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

/* Fills each component in turn, on the `count` cells that the region stores along its axis. */
static void make_profile(const stencil_solver *solver, const stencil_region *region, double velocity, int64_t count,
                         double *profile) {
    const stencil_model *model = &solver->model;
    const stencil_field *field = model->arrays[0].field;
    int axis = region->axis;
    int64_t skipped = region->box.end[axis] - region->box.begin[axis] - count;
    for (int64_t i = 0; i < count; i++) {
        int64_t cell = region->box.begin[axis] + i;
        cell += (cell >= region->gap_begin ? skipped : 0) + stencil_field_offset(field, axis);
        stencil_damping own = stencil_layer_damping(solver, axis, velocity, (double)cell);
        profile[PROFILE_A * count + i] = own.a;
        profile[PROFILE_B * count + i] = own.b;
        stencil_layer_weigh(solver, axis, velocity, (double)cell, profile + PROFILE_WEIGHTS * count + i, count);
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
