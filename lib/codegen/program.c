/* The order of a solver's program. */
#include "base/error.h"
#include "codegen/page.h"
#include "codegen/print.h"
#include "field/format.h"
#include "kernel_files.h"

static void print_constants(const stencil_page *page) {
    const stencil_model *model = page->model;
    const int *margin = model->reach.margin;
    bool integers = false;
    for (const stencil_array_spec *spec = model->arrays; spec < model->arrays + model->array_count; spec++)
        integers |= spec->role != STENCIL_COEFFICIENT && stencil_dtype_is_integer(spec->dtype);
    stencil_text_add(page->out, "#define STENCIL_NDIM %d\n#define STENCIL_EQUAL_SPACING %d\n", model->grid->ndim,
                     stencil_grid_is_even(model->grid));
    stencil_text_add(page->out, "#define stencil_margin(axis) ((axis) == 0 ? %d : (axis) == 1 ? %d : %d)\n", margin[0],
                     margin[1], margin[2]);
    stencil_text_add(page->out, "#define STENCIL_STAGES %d\n#define STENCIL_REGIONS %d\n#define STENCIL_SERIES %d\n",
                     model->stage_count, model->region_count, stencil_model_row_length(model));
    stencil_text_add(page->out,
                     "#define STENCIL_NUMBERS %d\n#define STENCIL_INTEGERS %d\n#define STENCIL_CHANNELS %d\n",
                     model->number_count, integers, stencil_plan_channels(page->plan));
    stencil_text_add(page->out, "#define STENCIL_WRITTEN_BACK %d\n#define STENCIL_GATHERS %d\n",
                     stencil_page_lane(page, model->array_count), stencil_plan_gathers(page->plan, &model->arrays[0]));
    if (model->update_count && model->updates[0].scarce_guard)
        stencil_text_add(page->out, "#define STENCIL_SCARCE_GUARD %d\n", model->updates[0].scarce_guard);
}

static void include_if(const stencil_page *page, bool wanted, const stencil_file *file) {
    if (wanted)
        stencil_source_include(page->out, file);
}

static void print_all(const stencil_page *page, const stencil_skeleton *skeleton, const stencil_texts *texts) {
    const stencil_model *model = page->model;
    bool gathers = stencil_plan_gathers(page->plan, &model->arrays[0]);
    print_constants(page);
    if (model->code) {
        stencil_print_quoted(page->out, model->code->texts[model->code->part_count]);
        stencil_print_definitions(page->out, model->code->unit, NULL);
    }
    stencil_print_definitions(page->out, texts->unit, model->code ? model->code->unit : NULL);
    if (page->plan->image.storage)
        stencil_image_include(&page->plan->image, page->out);
    stencil_page_print_state(page);
    stencil_source_include(page->out, &stencil_file_state);
    include_if(page, gathers, &stencil_file_mirror);
    include_if(page, gathers, &stencil_file_boundary);
    stencil_page_print_accessors(page);
    if (skeleton->head)
        skeleton->head(page);
    for (int u = 0; u < model->update_count; u++)
        stencil_page_print_update(page, skeleton, u, texts->bodies[u]);
    stencil_page_print_dispatch(page);
    stencil_source_include(page->out, &stencil_file_points);
    include_if(page, page->plan->points_apart, &stencil_file_points_kernel);
    stencil_source_include(page->out, &stencil_file_cell_kernel);
    include_if(page, stencil_plan_writes_back(page->plan, &model->arrays[0]), &stencil_file_write_back);
    /* The start and the resume stage run a cell at a time on every schedule. An export has neither. */
    for (int stage = STENCIL_STAGE_RESUME; stage < 0 && !page->plan->language; stage++)
        if (stage != STENCIL_STAGE_SOURCES && stencil_model_has_stage(model, stage))
            stencil_text_add(page->out, "STENCIL_CELL_KERNEL(%d)\n", stencil_stage_number(model, stage));
    skeleton->kernels(page);
}

stencil_status stencil_program_print(const stencil_arrays *arrays, const stencil_traits *device,
                                     const stencil_skeleton *skeleton, const char *tables, stencil_text *out) {
    stencil_arguments arguments;
    stencil_texts texts;
    STENCIL_TRY(stencil_model_read(arrays->model, true, &texts));
    stencil_arguments_list(arrays, device, &arguments);
    stencil_text_add(out, "#define STENCIL_SHORT_AXES %d\n", arrays->plan->short_axes);
    stencil_source_begin_for(out, device, arrays->plan->language ? (int)arrays->plan->language : device->language,
                             arrays->model->dtype);
    stencil_text_add(out, "%s", tables);
    print_all(&(stencil_page){arrays, arrays->model, arrays->plan, &arguments, out, NULL}, skeleton, &texts);
    stencil_unit_release(texts.unit);
    return stencil_text_check(out);
}
