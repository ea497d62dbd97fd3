/* An export's handle, and the contents of its arrays. */
#include "export/export.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/host.h"
#include "base/options.h"
#include "field/cells.h"

enum { LARGEST_HALF = 65504 };

static stencil_status begin(stencil_language language, stencil_export **created) {
    if (language != STENCIL_CUDA && language != STENCIL_HIP)
        return stencil_fail(STENCIL_INVALID, "%d is no stencil_language", (int)language);
    *created = stencil_host_allocate(1, sizeof **created, "an export");
    return *created ? STENCIL_OK : STENCIL_NO_MEMORY;
}

static stencil_status end(stencil_export *created, stencil_status status, stencil_export **exported) {
    if (status == STENCIL_OK)
        status = stencil_text_check(&created->source);
    if (status == STENCIL_OK)
        *exported = created;
    else
        stencil_export_release(created);
    return status;
}

stencil_status stencil_solver_export(stencil_solver *solver, stencil_language language, stencil_export **exported) {
    STENCIL_ENTER();
    stencil_export *created = NULL;
    STENCIL_REQUIRE(solver);
    STENCIL_REQUIRE(exported);
    STENCIL_TRY(stencil_grid_check_whole(solver->grid, "an export"));
    if (solver->model.recorder_count)
        return stencil_fail(STENCIL_UNSUPPORTED, "an export has no recorders: make it before you add them");
    STENCIL_TRY(stencil_solver_catch_up(solver));
    STENCIL_TRY(begin(language, &created));
    stencil_references_add(&solver->references);
    created->solver = solver;
    stencil_status status = stencil_export_plan(created, language);
    return end(created, status == STENCIL_OK ? stencil_export_write_solver(created) : status, exported);
}

stencil_status stencil_formula_export(const stencil_formula *formula, stencil_language language,
                                      stencil_export **exported) {
    STENCIL_ENTER();
    stencil_export *created = NULL;
    STENCIL_REQUIRE(formula);
    STENCIL_REQUIRE(exported);
    STENCIL_TRY(stencil_grid_check_whole(formula->grid, "an export"));
    STENCIL_TRY(begin(language, &created));
    return end(created, stencil_export_write_formula(formula, language, &created->source), exported);
}

void stencil_export_release(stencil_export *exported) {
    STENCIL_ENTER();
    if (!exported)
        return;
    stencil_solver_release(exported->solver);
    free(exported->source.data);
    free(exported->names);
    free(exported->orders);
    free(exported);
}

stencil_status stencil_export_get_info(const stencil_export *exported, stencil_export_info *info) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(exported);
    STENCIL_REQUIRE(info);
    stencil_export_info filled = {0, exported->source.data, exported->array_count, exported->launch_count,
                                  exported->plan.steps};
    return stencil_options_write(info, &filled, sizeof filled, "stencil_export_info");
}

static stencil_status check_index(const char *noun, int64_t index, int count) {
    if (index < 0 || index >= count)
        return stencil_fail(STENCIL_INVALID, "there is no %s %" PRId64 ": the export has %d", noun, index, count);
    return STENCIL_OK;
}

stencil_status stencil_export_get_array(const stencil_export *exported, int64_t index, stencil_export_array *array) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(exported);
    STENCIL_REQUIRE(array);
    STENCIL_TRY(check_index("array", index, exported->array_count));
    stencil_export_array filled = stencil_export_describe(exported, index);
    return stencil_options_write(array, &filled, sizeof filled, "stencil_export_array");
}

stencil_status stencil_export_get_launch(const stencil_export *exported, int64_t index, stencil_export_launch *launch) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(exported);
    STENCIL_REQUIRE(launch);
    STENCIL_TRY(check_index("launch", index, exported->launch_count));
    stencil_export_launch filled = stencil_export_describe_launch(exported, index);
    return stencil_options_write(launch, &filled, sizeof *launch, "stencil_export_launch");
}

static void read_numbers(const stencil_solver *solver, const stencil_view *numbers) {
    const stencil_model *model = &solver->model;
    stencil_solver_store_numbers(solver, numbers);
    for (int s = 0; s < stencil_model_series_count(model); s++)
        stencil_view_store(numbers, (int64_t[]){0, 0, 3 + model->number_count + s}, 1,
                           (double[]){stencil_series_at(&solver->series[s], solver->steps)});
}

/* An export keeps float16 without a scale. */
static stencil_status check_range(const stencil_store *store, const char *name) {
    double largest = 0;
    if (store->dtype == STENCIL_F16)
        STENCIL_TRY(stencil_store_magnitude(store, stencil_store_domain(store), &largest));
    if (largest > LARGEST_HALF)
        return stencil_fail(STENCIL_UNSUPPORTED,
                            "%s reaches %g, and an export's float16 ends at %d: use float32, or other units", name,
                            largest, LARGEST_HALF);
    return STENCIL_OK;
}

/* The solver's own margins are at least as wide. */
static stencil_status read_level(const stencil_export *exported, const stencil_argument *argument, int64_t part,
                                 stencil_view target) {
    const stencil_layout *layout = &exported->arrays.of[argument->array].layout;
    stencil_cells extent = stencil_layout_extent(layout);
    stencil_window source;
    stencil_store store = stencil_arrays_component(&exported->solver->arrays, argument->array, argument->level, part);
    STENCIL_TRY(check_range(&store, exported->names[argument - exported->arguments.at].text));
    int64_t element = (int64_t)stencil_dtype_bytes(target.dtype);
    target.data += (part * layout->length + stencil_layout_index(layout, extent.begin)) * element;
    for (int axis = 0; axis < 3; axis++) {
        target.shape[axis] = extent.end[axis] - extent.begin[axis];
        target.stride[axis] = layout->pitch[axis] * element;
    }
    STENCIL_TRY(stencil_window_open(&store, 3, extent, STENCIL_READ, &source));
    stencil_view_copy(&target, &source.view);
    return stencil_window_close(&source, STENCIL_OK);
}

stencil_status stencil_export_read(stencil_export *exported, int64_t index, void *data, uint64_t bytes) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(exported);
    STENCIL_REQUIRE(data);
    STENCIL_TRY(check_index("array", index, exported->array_count));
    STENCIL_TRY(stencil_solver_check_idle(exported->solver, __func__));
    const stencil_argument *argument = &exported->arguments.at[index];
    const stencil_model *model = &exported->model;
    stencil_export_array array = stencil_export_describe(exported, index);
    stencil_view view = stencil_view_dense(data, (stencil_dtype)array.dtype, 1, (int64_t[]){1, 1, array.count});
    uint64_t wanted = (uint64_t)array.count * stencil_dtype_bytes(view.dtype);
    if (bytes != wanted)
        return stencil_fail(STENCIL_INVALID, "%s takes %" PRIu64 " bytes, not %" PRIu64, array.name, wanted, bytes);
    for (int other = 0; other < model->array_count; other++)
        if (model->arrays[other].absent != exported->solver->model.arrays[other].absent ||
            model->arrays[other].axes != exported->solver->model.arrays[other].axes)
            return stencil_fail(
                STENCIL_INVALID,
                "an input of the solver has changed between a number and an array, or in its shape: export it again");
    memset(data, 0, bytes);
    if (argument->kind == STENCIL_NUMBERS_ARGUMENT)
        read_numbers(exported->solver, &view);
    if (argument->kind == STENCIL_NUMBERS_ARGUMENT || argument->level > model->arrays[argument->array].usage.remembered)
        return STENCIL_OK;
    STENCIL_TRY(stencil_solver_ready_values(exported->solver));
    for (int64_t part = 0; part < stencil_model_parts(model, argument->array); part++)
        STENCIL_TRY(read_level(exported, argument, part, view));
    return STENCIL_OK;
}
