/* Plans a solver for a GPU, and lists the arguments and launches of that plan.
 *
 * Fields are carried, so they need no ghost cells and lie in plain C order, and a step needs no kernel but its stages.
 */
#include "base/error.h"
#include "base/integers.h"
#include "export/export.h"

/* CUDA allows this many blocks along y and z. */
enum { MOST_BLOCKS = 65535 };

static stencil_layout dense_layout(const stencil_model *model) {
    const int64_t *size = model->regions[0].box.end;
    return stencil_image_layout(&(stencil_image){.channels = 1, .size = {size[0], size[1], size[2]}});
}

static stencil_status make_twin(const stencil_solver *solver, stencil_language language, stencil_solver *twin) {
    stencil_model *model = &twin->model;
    stencil_request request = solver->asked.schedule == STENCIL_MARCH ? solver->asked : (stencil_request){0};
    request.storage = STENCIL_BUFFER;
    *model = solver->model;
    twin->grid = solver->grid;
    twin->dtype = solver->dtype;
    twin->dt = solver->dt;
    model->number_count += stencil_model_series_count(model);
    for (stencil_array_spec *spec = model->arrays; spec < model->arrays + model->array_count; spec++)
        if (spec->field && !spec->central && spec->dtype == model->arrays[0].dtype)
            spec->role = STENCIL_DOUBLE_BUFFERED;
        else if (spec->field && !spec->central)
            return stencil_fail(STENCIL_UNSUPPORTED,
                                "%s is read at neighbours, so to be exported it must be %s, as %s is", spec->name,
                                stencil_dtype_name(model->arrays[0].dtype), model->arrays[0].name);
    STENCIL_TRY(stencil_plan_make(model, stencil_export_device(), &request, &twin->plan));
    twin->plan.language = language;
    twin->plan.constant_pitches = true;
    for (int array = 0; array < model->array_count; array++) {
        const stencil_array_spec *spec = &model->arrays[array];
        if (spec->region == 0 && spec->axes == STENCIL_ALL_AXES && (spec->role != STENCIL_COEFFICIENT || spec->central))
            twin->arrays[array].layout = dense_layout(model);
        else if (!spec->absent)
            STENCIL_TRY(stencil_solver_lay_out(twin, array, spec->axes, &twin->arrays[array].layout));
    }
    return STENCIL_OK;
}

/* The variables have the names that kernels/engine/state.cl gives them. */
static void list_levels(stencil_export *exported, int array) {
    const stencil_solver *twin = &exported->twin;
    const stencil_array_spec *spec = &twin->model.arrays[array];
    static const char *const variables[] = {"stencil_now", "stencil_prev", "stencil_out", "stencil_last"};
    bool carried = stencil_plan_carries(&twin->plan, spec);
    bool written = stencil_model_writers(&twin->model, array);
    int count = written ? stencil_plan_levels(&twin->plan, spec) : 1;
    for (int level = 0; level < count; level++) {
        bool spare = level > spec->remembered;
        const char *variable = carried ? variables[level && count == 2 ? STENCIL_SPARE : level]
                               : level ? "next"
                                       : "now";
        stencil_phrase name = stencil_phrase_format(spare ? "room for %s" : level ? "%s_prev" : "%s", spec->name);
        exported->arguments[exported->argument_count++] = (stencil_argument){
            array, level, spare || (written && count == 1), stencil_phrase_format("%s_%d", variable, array), name};
    }
}

/* As stencil_solver_rotate. */
static void order_levels(const stencil_export *exported, int stage, int64_t *order) {
    static const int rotations[][STENCIL_LEVELS] = {{0}, {1, 0}, {2, 0, 1}, {2, 3, 0, 1}};
    const stencil_solver *twin = &exported->twin;
    for (int n = 0; n < exported->argument_count; n++) {
        const stencil_argument *argument = &exported->arguments[n];
        order[n] = n;
        if (argument->array >= 0 && stencil_model_writes(&twin->model, stage, argument->array))
            order[n] +=
                rotations[stencil_plan_levels(&twin->plan, &twin->model.arrays[argument->array]) - 1][argument->level] -
                argument->level;
    }
}

stencil_status stencil_export_plan(stencil_export *exported, stencil_language language) {
    const stencil_model *model = &exported->twin.model;
    STENCIL_TRY(make_twin(exported->solver, language, &exported->twin));
    for (int array = 0; array < model->array_count; array++)
        if (!model->arrays[array].absent)
            list_levels(exported, array);
    exported->arguments[exported->argument_count++] =
        (stencil_argument){-1, .variable = {"numbers"}, .name = {"the numbers"}};
    for (int stage = 0; stage < model->stage_count; stage++) {
        stencil_export_launch *launch = &exported->launches[stage];
        exported->kernels[stage] = stencil_phrase_format("stencil_stage_%d", stage);
        *launch = (stencil_export_launch){.kernel = exported->kernels[stage].text, .order = exported->orders[stage]};
        int64_t items[3];
        int64_t group[3];
        stencil_solver_shape_launch(&exported->twin, stencil_export_device(), stage, items, group);
        for (int axis = 0; axis < 3; axis++) {
            launch->block[axis] = group[axis];
            launch->grid[axis] = stencil_divide_up(items[axis], group[axis]);
        }
        if (launch->grid[1] > MOST_BLOCKS || launch->grid[2] > MOST_BLOCKS)
            return stencil_fail(STENCIL_UNSUPPORTED,
                                "the export would need over %d blocks along an axis: use larger ones", MOST_BLOCKS);
        order_levels(exported, stage, exported->orders[stage]);
    }
    return STENCIL_OK;
}

stencil_export_array stencil_export_describe(const stencil_export *exported, const stencil_argument *argument) {
    const stencil_solver *twin = &exported->twin;
    stencil_export_array array = {
        .name = argument->name.text, .dtype = twin->dtype, .count = 3 + twin->model.number_count};
    if (argument->array < 0)
        return array;
    const stencil_array_spec *spec = &twin->model.arrays[argument->array];
    const stencil_layout *layout = &twin->arrays[argument->array].layout;
    array.dtype = spec->dtype;
    array.count = layout->length * stencil_model_parts(&twin->model, argument->array);
    array.offset = spec->region ? 0 : stencil_layout_index(layout, twin->model.arrays[0].field->interior.begin);
    for (int outer = 0; outer < twin->grid->ndim && !spec->region; outer++)
        array.pitch[outer] = layout->pitch[stencil_axis_inner(twin->grid->ndim, outer)];
    return array;
}
