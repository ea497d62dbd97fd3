/* Between a part's arrays and views over the whole grid. */
#include <stdlib.h>

#include "adjoint/tape.h"
#include "base/error.h"
#include "base/host.h"

stencil_status stencil_cells_put(const stencil_solver *solver, int array, int level, const stencil_view *whole) {
    stencil_store store = stencil_arrays_level(&solver->arrays, array, level);
    stencil_view own = stencil_view_part(*whole, (int64_t[3]){0}, stencil_grid_own(solver->grid));
    return stencil_store_write(&store, solver->model.arrays[0].field->interior, &own);
}

/* Copies this part's cells of a box of the grid, into a view over that. */
static stencil_status copy_box(const stencil_solver *solver, int array, stencil_store store, stencil_cells box,
                               const stencil_view *view) {
    stencil_view own = stencil_view_part(*view, box.begin, stencil_cells_common(box, stencil_grid_own(solver->grid)));
    stencil_cells stored = stencil_field_locate(solver->model.arrays[0].field, box);
    stencil_window window;
    if (stencil_cells_count(stored) == 0)
        return STENCIL_OK;
    STENCIL_TRY(stencil_window_open(&store, view->ndim, stencil_arrays_stored_box(&solver->arrays, array, stored),
                                    STENCIL_READ, &window));
    stencil_view_copy(&own, &window.view);
    return stencil_window_close(&window, STENCIL_OK);
}

stencil_status stencil_cells_take(const stencil_solver *solver, int array, int level, const stencil_view *whole) {
    stencil_cells all = stencil_grid_all(solver->grid);
    STENCIL_TRY(copy_box(solver, array, stencil_arrays_level(&solver->arrays, array, level), all, whole));
    return stencil_team_sum(solver->grid->team, (double *)whole->data, stencil_cells_count(all));
}

void stencil_item_pin_past(const stencil_item *item, const stencil_model *model) {
    const int64_t *shape = item->values.shape;
    for (int i = 0; i < 6 && item->link.kind == STENCIL_PAST_LINK; i++) {
        const stencil_face *face = &model->arrays[model->arrays[item->link.number].owner].field->sides[i / 2][i % 2];
        int64_t pitch = item->values.stride[i / 2] / (int64_t)sizeof(double);
        bool pins = face->kind == STENCIL_FREE_SURFACE && stencil_face_pins(face);
        for (int64_t n = 0; pins && n < stencil_item_count(item); n++)
            if (n / pitch % shape[i / 2] == (i % 2 ? shape[i / 2] - 1 : 0))
                stencil_item_values(item)[n] = 0;
    }
}

stencil_view stencil_item_component(const stencil_item *item, const stencil_model *model, int component,
                                    stencil_cells *box) {
    int64_t layers[3];
    int64_t shape[3];
    for (int axis = 0; axis < 3; axis++)
        layers[axis] = stencil_face_layer(&model->arrays[0].field->sides[axis][0]);
    *box = stencil_cells_move(model->recorders[item->number].box, layers, (int64_t[3]){0});
    stencil_cells_measure(*box, shape);
    stencil_view view =
        stencil_view_dense(stencil_item_values(item) + component / 2 * stencil_cells_count(*box) * 2 + component % 2,
                           STENCIL_F64, model->grid->ndim, shape);
    for (int axis = 0; axis < 3; axis++)
        view.stride[axis] *= 2;
    return view;
}

static stencil_status take_sums(const stencil_item *item, const stencil_solver *solver, int array) {
    for (int part = 0; part < solver->model.arrays[array].components; part++) {
        stencil_cells box;
        stencil_view view = stencil_item_component(item, &solver->model, part, &box);
        STENCIL_TRY(
            copy_box(solver, array, stencil_arrays_component(&solver->arrays, array, STENCIL_NOW, part), box, &view));
    }
    for (int64_t n = 0; n < stencil_item_count(item); n++)
        stencil_item_values(item)[n] *= solver->dt;
    return stencil_team_sum(solver->grid->team, stencil_item_values(item), stencil_item_count(item));
}

/* The latest samples. */
static stencil_status take_traces(const stencil_item *item, const stencil_receivers *receivers) {
    const int64_t shape[] = {item->values.shape[0], 1, receivers->samples};
    int64_t earlier = receivers->samples - item->values.shape[2];
    if (!stencil_team_leads() || stencil_item_count(item) == 0)
        return STENCIL_OK;
    if (earlier < 0)
        return stencil_fail(STENCIL_INVALID, "the receivers' traces have been drained");
    double *all =
        earlier ? stencil_host_allocate(shape[0] * shape[2], sizeof *all, "the traces") : stencil_item_values(item);
    stencil_status status =
        all ? stencil_receivers_read(receivers, STENCIL_F64, all, (uint64_t)(shape[0] * shape[2]) * sizeof *all)
            : STENCIL_NO_MEMORY;
    if (!earlier)
        return status;
    stencil_view late = stencil_view_part(stencil_view_dense(all, STENCIL_F64, 2, shape), (int64_t[3]){0},
                                          (stencil_cells){{0, 0, earlier}, {shape[0], 1, shape[2]}});
    if (status == STENCIL_OK)
        stencil_view_copy(&item->values, &late);
    free(all);
    return status;
}

stencil_status stencil_item_take(const stencil_item *item, const stencil_solver *solver, int array,
                                 const stencil_receivers *receivers) {
    return item->receivers                       ? take_traces(item, receivers)
           : item->kind == STENCIL_RECORDER_ITEM ? take_sums(item, solver, array)
                                                 : stencil_cells_take(solver, array, STENCIL_NOW, &item->values);
}
