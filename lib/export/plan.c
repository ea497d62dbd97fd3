/* Plans a solver for a GPU, and lists the arguments and launches of that plan.
 *
 * Kernels work out the ghost cells that they read, so fields lie in plain C order.
 */
#include "base/error.h"
#include "base/host.h"
#include "base/integers.h"
#include "export/export.h"

/* CUDA allows this many blocks along y and z. */
enum { MOST_BLOCKS = 65535 };

const stencil_traits *stencil_export_device(void) {
    /* The cores are an H100's, and the limits are those that every CUDA and HIP device meets. */
    static const stencil_traits gpu = {.name = "a GPU",
                                       .kind = STENCIL_GPU,
                                       .float64 = true,
                                       .fused = true,
                                       .cores = 132,
                                       .memory_bytes = INT64_MAX,
                                       .local_bytes = 48 << 10,
                                       .largest_group = 1024};
    return &gpu;
}

static stencil_layout dense_layout(const stencil_model *model) {
    const int64_t *size = model->regions[0].box.end;
    return stencil_image_layout(&(stencil_image){.channels = 1, .size = {size[0], size[1], size[2]}});
}

static stencil_status lay_out(stencil_export *exported, stencil_language language) {
    const stencil_request *asked = &exported->solver->asked;
    stencil_model *model = &exported->model;
    stencil_request request =
        asked->schedule && stencil_scheduler_of(asked->schedule)->exports ? *asked : (stencil_request){0};
    request.storage = STENCIL_BUFFER;
    *model = exported->solver->model;
    model->number_count += stencil_model_series_count(model);
    for (stencil_array_spec *spec = model->arrays; spec < model->arrays + model->array_count; spec++)
        if (spec->field && !spec->usage.central &&
            (spec->dtype == model->dtype || stencil_dtype_is_integer(spec->dtype)))
            spec->role = STENCIL_VARIABLE;
        else if (spec->field && !spec->usage.central)
            return stencil_fail(STENCIL_UNSUPPORTED,
                                "%s is read at neighbours, so to be exported it must be %s, as %s is", spec->name,
                                stencil_dtype_name(model->dtype), model->arrays[0].name);
        else if (spec->role == STENCIL_VARIABLE && !spec->region && !spec->usage.central &&
                 stencil_model_periodic_axes(model))
            return stencil_fail(STENCIL_UNSUPPORTED, "an export with a periodic axis has no way to wrap %s",
                                spec->name);
    STENCIL_TRY(stencil_plan_make_for(model, stencil_export_device(), &request, language, &exported->plan));
    exported->plan.constant_pitches = true;
    exported->arrays.model = model;
    exported->arrays.plan = &exported->plan;
    for (int array = 0; array < model->array_count; array++) {
        const stencil_array_spec *spec = &model->arrays[array];
        stencil_layout *layout = &exported->arrays.of[array].layout;
        if (spec->region == 0 && spec->axes == STENCIL_ALL_AXES &&
            ((spec->field && spec->role != STENCIL_COEFFICIENT) || spec->usage.central))
            *layout = dense_layout(model);
        else if (!spec->absent)
            STENCIL_TRY(stencil_arrays_lay_out(&exported->arrays, array, spec->axes, layout));
    }
    return STENCIL_OK;
}

/* Where an array comes from after a launch. Two levels change places after the last one of a stage that writes them. */
static int64_t order_after(const stencil_export *exported, int launch, int index) {
    const stencil_argument *argument = &exported->arguments.at[index];
    int stage = exported->launches[launch].stage;
    if (argument->kind != STENCIL_BUFFER_ARGUMENT || !stencil_model_writes(&exported->model, stage, argument->array) ||
        (launch + 1 < exported->launch_count && exported->launches[launch + 1].stage == stage))
        return index;
    return index + stencil_plan_levels(&exported->plan, &exported->model.arrays[argument->array]) - 1 -
           2 * argument->level;
}

static stencil_status list_arrays(stencil_export *exported) {
    const stencil_model *model = &exported->model;
    stencil_arguments_list(&exported->arrays, stencil_export_device(), &exported->arguments);
    while (exported->arguments.at[exported->array_count].kind != STENCIL_STEP_ARGUMENT)
        exported->array_count++;
    int count = exported->array_count;
    exported->names = stencil_host_allocate(count, sizeof *exported->names, "an export");
    exported->orders = stencil_host_allocate((int64_t)count * exported->launch_count, sizeof(int64_t), "an export");
    if (!exported->names || !exported->orders)
        return STENCIL_NO_MEMORY;
    for (int index = 0; index < count; index++) {
        const stencil_argument *argument = &exported->arguments.at[index];
        const stencil_array_spec *spec = &model->arrays[argument->array];
        bool spare = argument->level > spec->usage.remembered;
        exported->names[index] = index == count - 1 ? (stencil_phrase){"the numbers"}
                                                    : stencil_phrase_format(spare             ? "room for %s"
                                                                            : argument->level ? "%s_prev"
                                                                                              : "%s",
                                                                            spec->name);
        for (int launch = 0; launch < exported->launch_count; launch++)
            exported->orders[launch * count + index] = order_after(exported, launch, index);
    }
    return STENCIL_OK;
}

stencil_status stencil_export_plan(stencil_export *exported, stencil_language language) {
    STENCIL_TRY(lay_out(exported, language));
    exported->launch_count = stencil_scheduler_of(exported->plan.schedule)
                                 ->list(&exported->arrays, stencil_export_device(), exported->launches);
    STENCIL_TRY(list_arrays(exported));
    for (int n = 0; n < exported->launch_count; n++) {
        stencil_export_launch launch = stencil_export_describe_launch(exported, n);
        if (launch.grid[1] > MOST_BLOCKS || launch.grid[2] > MOST_BLOCKS)
            return stencil_fail(STENCIL_UNSUPPORTED,
                                "the export would need over %d blocks along an axis: use larger ones", MOST_BLOCKS);
    }
    return STENCIL_OK;
}

stencil_export_launch stencil_export_describe_launch(const stencil_export *exported, int64_t index) {
    const stencil_launch *own = &exported->launches[index];
    stencil_export_launch launch = {.kernel = own->name, .order = exported->orders + index * exported->array_count};
    for (int axis = 0; axis < 3; axis++) {
        launch.block[axis] = own->group[axis];
        launch.grid[axis] = stencil_divide_up(own->items[axis], own->group[axis]);
    }
    return launch;
}

stencil_export_array stencil_export_describe(const stencil_export *exported, int64_t index) {
    const stencil_model *model = &exported->model;
    const stencil_argument *argument = &exported->arguments.at[index];
    stencil_export_array array = {
        .name = exported->names[index].text, .dtype = stencil_model_real(model), .count = 3 + model->number_count};
    if (argument->kind == STENCIL_NUMBERS_ARGUMENT)
        return array;
    const stencil_array_spec *spec = &model->arrays[argument->array];
    const stencil_layout *layout = &exported->arrays.of[argument->array].layout;
    array.dtype = spec->dtype;
    array.count = layout->length * stencil_model_parts(model, argument->array);
    array.offset = spec->region ? 0 : stencil_layout_index(layout, model->arrays[0].field->interior.begin);
    for (int outer = 0; outer < model->grid->ndim && !spec->region; outer++)
        array.pitch[outer] = layout->pitch[stencil_axis_inner(model->grid->ndim, outer)];
    return array;
}
