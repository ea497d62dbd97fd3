/* The sides whose heat flows by a small difference between a ghost cell and the edge. kernels/update/heat_side.cl has
 * the reason. A side gets its update when it first needs one, so an insulated one costs nothing. */
#include <stdlib.h>

#include "base/error.h"
#include "base/host.h"
#include "kernel_files.h"
#include "physics/heat/heat.h"

static bool leaks(const stencil_grid *grid, const stencil_face *face) {
    const int64_t last[3] = {grid->whole[0] - 1, grid->whole[1] - 1, grid->whole[2] - 1};
    if (face->kind != STENCIL_NEUMANN)
        return face->kind == STENCIL_ROBIN;
    for (const double *pair = face->pairs; pair <= stencil_face_pair(face, last); pair += 2)
        if (pair[1] != 0)
            return true;
    return false;
}

/* The array of a side's terms, or 0. */
static int find_terms(const stencil_model *model, int axis, int side) {
    for (const stencil_update *update = model->updates; update < model->updates + model->update_count; update++)
        if (update->file == &stencil_file_heat_side && update->axis == axis && update->variant == side)
            return update->bindings[0].array;
    return 0;
}

static int add_side(stencil_model *model, int axis, int side) {
    stencil_region edge = {.box = stencil_model_whole_box(model, U, 0), .axis = axis};
    edge.box.begin[axis] = side ? edge.box.end[axis] - 1 : 0;
    edge.box.end[axis] = edge.box.begin[axis] + 1;
    int terms = stencil_model_add_array(
        model, (stencil_array_spec){
                   .role = STENCIL_COEFFICIENT, .name = "a side's gain and loss", .components = 2, .absent = true});
    stencil_model_add_update(
        model,
        (stencil_update){
            &stencil_file_heat_side, .region = stencil_model_add_region(model, edge), .axis = axis, .variant = side,
            .rounds = true,
            .bindings = {{"side", terms}, {"u", U}, {"resistivity", RESISTIVITY}, {"rate", RATE}, {"held", MASK}}});
    return terms;
}

static stencil_status load_side(stencil_change *change, const stencil_solver *solver, int axis, int side, int array) {
    const stencil_field *field = solver->model.arrays[U].field;
    const stencil_face *face = &field->sides[axis][side];
    unsigned axes = 0;
    int64_t shape[3];
    for (int other = 0; other < 3; other++) {
        axes |= (unsigned)(face->pitch[other] != 0) << other;
        shape[other] = face->pitch[other] ? solver->model.regions[0].box.end[other] : 1;
    }
    int64_t count = shape[0] * shape[1] * shape[2];
    double *terms = stencil_host_allocate(count, 2 * sizeof *terms, "boundary values");
    if (!terms)
        return STENCIL_NO_MEMORY;
    for (int64_t n = 0; n < count; n++) {
        int64_t cell[3] = {n / shape[2] / shape[1], n / shape[2] % shape[1], n % shape[2]};
        for (int other = 0; other < 3; other++)
            cell[other] = stencil_field_column(field, other, cell[other]);
        terms[n] = stencil_face_pair(face, cell)[1];
        terms[count + n] = 1 - stencil_face_pair(face, cell)[0];
    }
    stencil_view views[2];
    for (int c = 0; c < 2; c++) {
        views[c] = stencil_view_dense(axes ? terms + c * count : NULL, STENCIL_F64, solver->grid->ndim, shape);
        views[c].number = terms[c * count];
    }
    stencil_status status =
        stencil_change_add(change, solver, array, (stencil_coefficient){views, 1, 1, "a side", .profile = axes});
    free(terms);
    return status;
}

stencil_status stencil_heat_take_sides(stencil_solver *solver) {
    stencil_model *model = &solver->model;
    const int counts[] = {model->array_count, model->region_count, model->update_count};
    stencil_change change = {0};
    stencil_status status = STENCIL_OK;
    for (int i = 0; i < 6 && status == STENCIL_OK; i++) {
        int terms = find_terms(model, i / 2, i % 2);
        if (!terms && leaks(solver->grid, &model->arrays[U].field->sides[i / 2][i % 2]))
            terms = add_side(model, i / 2, i % 2);
        status = terms ? load_side(&change, solver, i / 2, i % 2, terms) : STENCIL_OK;
    }
    if (status == STENCIL_OK && model->update_count > counts[2])
        status = stencil_model_derive(model);
    status = stencil_change_end(&change, solver, status);
    if (status != STENCIL_OK) {
        model->array_count = counts[0];
        model->region_count = counts[1];
        model->update_count = counts[2];
    }
    return status;
}
