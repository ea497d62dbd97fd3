#include "models/layer.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/host.h"
#include "base/integers.h"
#include "kernel_files.h"

/* Where the profiles and the field are among the bindings of a layer's update. */
enum { BINDING_A, BINDING_B, BINDING_U };

static stencil_region find_region(const stencil_model *model, const stencil_face faces[2], int axis) {
    stencil_region region = {
        .box = stencil_model_whole_box(model, 0, 0), .axis = axis, .live = {faces[0].cells, faces[1].cells}};
    int64_t size = region.box.end[axis];
    int64_t widths[2];
    /* Differences reach a radius past the damping. Further cells are left as they are, and fill out whole vectors. */
    for (int side = 0; side < 2; side++)
        widths[side] = stencil_round_up(faces[side].cells ? faces[side].cells + model->radius : 0,
                                        axis == 2 ? STENCIL_ROW_ALIGNMENT : 1);
    if (widths[1] == 0) {
        region.box.end[axis] = stencil_min(widths[0], size);
    } else if (widths[0] == 0) {
        region.box.begin[axis] = stencil_max(size - widths[1], 0);
    } else if (widths[0] + widths[1] + model->radius <= size) {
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
        stencil_array_spec profile = {.role = STENCIL_COEFFICIENT, .name = "a layer's damping", .axes = 1U << axis};
        int a = stencil_model_add_array(model, profile);
        int b = stencil_model_add_array(model, profile);
        for (int wave = 0; wave < a; wave++) {
            if (!model->arrays[wave].field)
                continue;
            stencil_array_spec kept = {.role = STENCIL_DOUBLE_BUFFERED, .name = "a layer's memory", .region = region};
            int memory = stencil_model_add_array(model, kept);
            kept.role = STENCIL_IN_PLACE;
            kept.name = "a layer's outer memory";
            int zeta = stencil_model_add_array(model, kept);
            stencil_model_add_update(model, (stencil_update){.file = &stencil_file_wave_layer,
                                                             .region = region,
                                                             .axis = axis,
                                                             .bindings = {[BINDING_A] = {"a", a, false},
                                                                          [BINDING_B] = {"b", b, false},
                                                                          [BINDING_U] = {"u", wave, true},
                                                                          {"courant", courant, false},
                                                                          {"memory", memory, true},
                                                                          {"zeta", zeta, true},
                                                                          increment}});
        }
    }
}

/* The damping in one step at a layer's far end. Waves that graze the layer need this much: were it continuous, each
 * cell would take nearly a factor of ten from the echo at normal incidence. A profile that rises steeply from cell to
 * cell is unstable at high orders, and the cap stays at half of where that begins. */
static double strongest_damping(double courant, double cells) { return fmin(4 * courant, fmax(cells / 5, 1)); }

/* Fills `a` and `b` along one axis of the domain. `courant` is c dt / h, and rates here are for each step. */
static void make_profiles(const stencil_field *field, int axis, double courant, double *a, double *b) {
    const stencil_face *faces = field->sides[axis];
    int64_t last = stencil_field_length(field, axis) - 1;
    /* Rounding up to a power of 2^(1/4) lets a small change of velocity leave the layer as it is. */
    courant = exp2(ceil(4 * log2(courant) - 1e-6) / 4);
    double alpha = 0.02 * courant;
    for (int64_t i = 0; i < field->store.layout.size[axis]; i++) {
        int64_t cell = stencil_wrap(stencil_field_offset(field, axis) + i, last + 1);
        double sigma = 0;
        for (int side = 0; side < 2; side++) {
            double cells = (double)faces[side].cells;
            double depth = cells - (double)(side ? last - cell : cell);
            if (depth > 0)
                sigma = strongest_damping(courant, cells) * pow(depth / cells, 3);
        }
        a[i] = exp(-(sigma + alpha));
        b[i] = sigma * (a[i] - 1) / (sigma + alpha);
    }
}

static stencil_status load_axis(stencil_change *change, const stencil_solver *solver, const stencil_update *update,
                                double velocity) {
    int64_t shape[3] = {1, 1, 1};
    int64_t size = shape[update->axis] = solver->model.regions[0].box.end[update->axis];
    double *profiles = stencil_host_allocate(2 * size, sizeof *profiles, "a layer's damping");
    if (!profiles)
        return STENCIL_NO_MEMORY;
    make_profiles(solver->model.arrays[0].field, update->axis,
                  velocity * solver->dt / solver->grid->spacing[update->axis], profiles, profiles + size);
    stencil_status status = STENCIL_OK;
    for (int binding = BINDING_A; binding <= BINDING_B && status == STENCIL_OK; binding++) {
        stencil_view view = stencil_view_dense(profiles + binding * size, STENCIL_F64, solver->grid->ndim, shape);
        stencil_coefficient values = {
            .view = &view, .scale = 1, .power = 1, .profile = 1U << update->axis, .name = "the damping"};
        status = stencil_change_add(change, solver, update->bindings[binding].array, values);
    }
    free(profiles);
    return status;
}

stencil_status stencil_layers_load(stencil_change *change, const stencil_solver *solver, double velocity) {
    for (int u = 0; u < solver->model.update_count; u++)
        if (solver->model.updates[u].file == &stencil_file_wave_layer &&
            solver->model.updates[u].bindings[BINDING_U].array == 0)
            STENCIL_TRY(load_axis(change, solver, &solver->model.updates[u], velocity));
    return STENCIL_OK;
}
