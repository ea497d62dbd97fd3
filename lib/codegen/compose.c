/* Composes a model's updates with a storage and a schedule into one program. The kernels' text is all in kernels/:
 * this file adds only constants and accessors. */
#include <inttypes.h>

#include "base/integers.h"
#include "field/format.h"
#include "kernel_files.h"
#include "solver/solver.h"

static void define_constants(const stencil_solver *solver, stencil_text *source) {
    const stencil_plan *plan = &solver->plan;
    int half_order = solver->model.order / 2;
    bool equal_spacing = true;
    for (int axis = 0; axis < 3; axis++)
        if (stencil_grid_has_axis(solver->grid, axis) && stencil_grid_aspect(solver->grid, axis) != 1)
            equal_spacing = false;
    stencil_text_add(source, "#define STENCIL_NDIM %d\n#define STENCIL_RADIUS %d\n#define STENCIL_EQUAL_SPACING %d\n",
                     solver->grid->ndim, solver->model.radius, equal_spacing);
    stencil_text_add(source, "#define STENCIL_STAGES %d\n#define STENCIL_SERIES %d\n#define STENCIL_WAVEFRONT %d\n",
                     solver->model.stage_count, stencil_model_series_count(&solver->model),
                     plan->schedule == STENCIL_WAVEFRONT);
    stencil_text_add(source, "#define STENCIL_LANES %d\n#define STENCIL_PLANES %d\n", plan->lanes, plan->planes);
    stencil_text_add(source,
                     "#define STENCIL_AHEAD %d\n#define STENCIL_HALF_ORDER %d\n#define STENCIL_HALF_ORDER_LESS_1 %d\n",
                     plan->ahead, half_order, half_order - 1);
    stencil_text_add(source, "#define STENCIL_WRAPS_ROWS %d\n#define STENCIL_PAIRED %d\n", plan->wraps_rows,
                     stencil_plan_pairs(plan, &solver->model, 0));
    for (int i = 0; i < 6 && stencil_plan_pairs(plan, &solver->model, 0); i++)
        stencil_text_add(source, "#define STENCIL_TOWARDS_%d_%d %d\n", i / 2, i % 2,
                         (int)solver->model.towards[i / 2][i % 2]);
    stencil_text_add(source, "#define STENCIL_NUMBERS %d\n#define STENCIL_EACH_NUMBER(X)", solver->model.number_count);
    for (int number = 0; number < solver->model.number_count; number++)
        stencil_text_add(source, " X(%d)", number);
    stencil_text_add(source, "\n");
    stencil_text_add(source, "#define STENCIL_CHANNELS %d\n#define STENCIL_REGIONS %d\n", stencil_plan_channels(plan),
                     solver->model.region_count);
    if (plan->schedule == STENCIL_MARCH)
        stencil_text_add(source, "#define STENCIL_STEPS %d\n#define STENCIL_HEIGHT %d\n#define STENCIL_WIDTH %d\n",
                         (int)plan->steps, (int)plan->cuts.block[1], (int)plan->cuts.block[2]);
    else
        stencil_text_add(source, "#define STENCIL_HEIGHT 1\n#define STENCIL_WIDTH 1\n");
    /* Hexadecimal is exact, and stencil_text_add ignores the locale. */
    for (int derivative = 1; derivative <= 2; derivative++)
        for (int k = 1; k <= half_order; k++) {
            double weight = stencil_taylor_weight(derivative, half_order, k);
            stencil_text_add(source, "#define STENCIL_%s_%d (%a%s)\n", derivative == 1 ? "FIRST" : "SECOND", k,
                             solver->dtype == STENCIL_F32 ? (float)weight : weight,
                             solver->dtype == STENCIL_F32 ? "f" : "");
        }
}

static void define_points(const stencil_model *model, stencil_text *source) {
    stencil_text_add(source, "#define STENCIL_EACH_SOURCED(X)");
    for (int u = 0; u < model->update_count; u++) {
        int array = model->updates[u].bindings[0].array;
        if (model->updates[u].stage == STENCIL_STAGE_SOURCES)
            stencil_text_add(source, " X(%d, %d, %d)", u,
                             stencil_bits_below(model->sourced, model->arrays[array].owner),
                             stencil_model_last_writer(model, array));
    }
    stencil_text_add(source, "\n#define STENCIL_SOURCE_STAGES %u", stencil_model_source_stages(model));
    stencil_text_add(source, "\n#define STENCIL_EACH_RECORDED(X)");
    for (int array = 0; array < model->array_count; array++)
        if (model->recorded >> array & 1)
            stencil_text_add(source, " X(%d, %d)", array, stencil_bits_below(model->recorded, array));
    stencil_text_add(source, "\n#define STENCIL_SOURCED %d\n#define STENCIL_RECORDED %d\n",
                     stencil_bits_below(model->sourced, model->array_count),
                     stencil_bits_below(model->recorded, model->array_count));
}

static void define_stages(const stencil_solver *solver, stencil_text *source) {
    const stencil_model *model = &solver->model;
    stencil_text_add(source, "#define STENCIL_EACH_UPDATE(X)");
    for (int u = 0; u < model->update_count; u++)
        if (model->updates[u].stage != STENCIL_STAGE_SOURCES)
            stencil_text_add(source, " X(%d, %d)", u, stencil_stage_number(model, model->updates[u].stage));
    stencil_text_add(source, "\n#define STENCIL_EACH_STEPPING_UPDATE(X)");
    for (int u = 0; u < model->update_count; u++)
        if (model->updates[u].stage >= 0)
            stencil_text_add(source, " X(%d, %d)", u, model->updates[u].stage);
    stencil_text_add(source, "\n#define STENCIL_EACH_POINTWISE_STAGE(X)");
    for (int stage = solver->plan.language ? 0 : STENCIL_STAGE_RESUME; stage < model->stage_count; stage++)
        if (stage != STENCIL_STAGE_SOURCES && stencil_model_has_stage(model, stage) &&
            (stage < 0 || solver->plan.schedule == STENCIL_POINTWISE))
            stencil_text_add(source, " X(%d)", stencil_stage_number(model, stage));
    stencil_text_add(source, "\n#define STENCIL_EACH_MARCHING_STAGE(X)");
    for (int stage = 0; stage < model->stage_count; stage++)
        stencil_text_add(source, " X(%d)", stage);
    stencil_text_add(source, "\n");
}

/* Whether an earlier update has already written the array's new level. */
static bool is_begun(const stencil_model *model, const stencil_update *update, int array) {
    for (const stencil_update *earlier = model->updates; earlier < update; earlier++)
        for (int b = 0; b < STENCIL_MAX_BINDINGS && earlier->stage == update->stage; b++)
            if (earlier->bindings[b].output && earlier->bindings[b].array == array)
                return true;
    return update->stage == STENCIL_STAGE_SOURCES;
}

static void define_outputs(const stencil_model *model, int u, stencil_text *source) {
    const stencil_update *update = &model->updates[u];
    int slot = 0;
    stencil_text_add(source, "#define STENCIL_OWN(name) name##_%d\n#define STENCIL_REGION %d\n", u, update->region);
    stencil_text_add(source, "#define STENCIL_GUARD %d\n#define STENCIL_VARIANT %d\n", update->guard, update->variant);
    const stencil_region *region = &model->regions[update->region];
    bool column = update->region && region->axis == 2 && region->box.end[2] - region->box.begin[2] <= 1;
    stencil_text_add(source, "#define STENCIL_COLUMN %d\n", column);
    stencil_text_add(source, "#define STENCIL_GATE %d\n#define STENCIL_EACH_OUTPUT(X)", update->gate);
    for (const stencil_binding *name = update->bindings; name < update->bindings + STENCIL_MAX_BINDINGS; name++)
        for (int c = 0; name->output && c < stencil_max(model->arrays[name->array].components, 1); c++)
            stencil_text_add(source, " X(%d, %d, %d, %s)", slot++, name->array, c,
                             is_begun(model, update, name->array) ? "next" : "now");
    stencil_text_add(source, "\n#define STENCIL_OUTPUTS %d\n", slot);
}

/* The buffers that an update is the first to walk through. Only fields and double-buffered arrays are sure to be read
 * at neighbours.
 */
static void define_streams(const stencil_model *model, const stencil_update *update, stencil_text *source) {
    uint64_t used = 0;
    stencil_text_add(source, "#define STENCIL_ACROSS %d\n#define STENCIL_EACH_STREAM(X)", update->axis);
    for (int b = 0; b < STENCIL_MAX_BINDINGS && update->bindings[b].name; b++) {
        int array = update->bindings[b].array;
        const stencil_array_spec *spec = &model->arrays[array];
        bool doubled = spec->role == STENCIL_DOUBLE_BUFFERED;
        bool spread = (doubled || spec->field) && !spec->central;
        bool walked = !spec->absent && spec->axes == STENCIL_ALL_AXES && spec->region == update->region;
        used |= (uint64_t)1 << array;
        for (int c = 0; walked && c < stencil_max(spec->components, 1); c++) {
            stencil_text_add(source, " X(now, %d, %d, %s)", array, c, spread ? "STENCIL_RADIUS" : "0");
            if (doubled && update->bindings[b].output)
                stencil_text_add(source, " X(next, %d, %d, 0)", array, c);
        }
    }
    stencil_text_add(source, "\n#define STENCIL_USED %#" PRIx64 "L\n", used);
}

/* Returns the number of output slots that the name takes. */
static int define_name(const stencil_array_spec *spec, const stencil_binding *binding, int slot, stencil_text *source) {
    const char *name = binding->name;
    const char *parameter = spec->components ? "c, " : "";
    const char *component = spec->components ? "c" : "0";
    stencil_text_add(source, "#define %s(%si, j, k) stencil_load(now, %d, %s, i, j, k)\n", name, parameter,
                     binding->array, component);
    stencil_text_add(source, "#define %s_varies %d\n", name, spec->axes != 0);
    stencil_text_add(source, "#define %s_stored(value) stencil_round(%d, value)\n", name, binding->array);
    if (spec->remembered)
        stencil_text_add(source, "#define %s_prev stencil_load(prev, %d, 0, 0, 0, 0)\n", name, binding->array);
    if (!binding->output)
        return 0;
    stencil_text_add(source,
                     spec->components ? "#define %s_next (stencil_out + %d)\n" : "#define %s_next stencil_out[%d]\n",
                     name, slot);
    return (int)stencil_max(spec->components, 1);
}

/* The update's text as a function, with its names defined around it alone. */
static void add_function(const stencil_model *model, const stencil_update *update, stencil_text *source) {
    const stencil_binding *end = update->bindings + STENCIL_MAX_BINDINGS;
    int slot = 0;
    for (const stencil_binding *binding = update->bindings; binding < end && binding->name; binding++)
        if (!model->arrays[binding->array].absent)
            slot += define_name(&model->arrays[binding->array], binding, slot, source);
    for (int s = 0; s < stencil_model_series_count(model); s++)
        stencil_text_add(source, "#define %s STENCIL_SERIES_AT(%d)\n", model->series[s], s);
    if (!update->user)
        stencil_text_add(source,
                         "#define axis %d\n#define amount (stencil_s->amount)\n#define own_number STENCIL_NUMBER(%d)\n",
                         update->axis, update->number);
    stencil_text_add(source, "STENCIL_COMPUTE {\n");
    stencil_source_include(source, update->file);
    stencil_text_add(source, "}\n#undef axis\n#undef amount\n#undef own_number\n");
    for (int s = 0; s < stencil_model_series_count(model); s++)
        stencil_text_add(source, "#undef %s\n", model->series[s]);
    static const char *const suffixes[] = {"", "_varies", "_stored", "_prev", "_next"};
    for (const stencil_binding *binding = update->bindings; binding < end && binding->name; binding++)
        for (size_t s = 0; s < sizeof suffixes / sizeof *suffixes; s++)
            stencil_text_add(source, "#undef %s%s\n", binding->name, suffixes[s]);
}

static void add_update(const stencil_solver *solver, int u, stencil_text *source) {
    const stencil_update *update = &solver->model.updates[u];
    bool in_step = update->stage >= 0 || update->stage == STENCIL_STAGE_SOURCES;
    stencil_text_add(source, "#define STENCIL_MARCHING %d\n", in_step && solver->plan.schedule == STENCIL_MARCH);
    define_outputs(&solver->model, u, source);
    define_streams(&solver->model, update, source);
    add_function(&solver->model, update, source);
    stencil_source_include(source, &stencil_file_update);
    if (solver->plan.schedule == STENCIL_WAVEFRONT && update->stage >= 0)
        stencil_source_include(source, &stencil_file_wavefront_sweep);
    stencil_text_add(source, "#undef STENCIL_OWN\n#undef STENCIL_ACROSS\n#undef STENCIL_REGION\n#undef "
                             "STENCIL_EACH_OUTPUT\n#undef STENCIL_OUTPUTS\n"
                             "#undef STENCIL_EACH_STREAM\n#undef STENCIL_MARCHING\n#undef STENCIL_GATE\n#undef "
                             "STENCIL_GUARD\n#undef STENCIL_VARIANT\n#undef STENCIL_USED\n#undef STENCIL_COLUMN\n");
}

static void include_if(bool wanted, const stencil_file *file, stencil_text *source) {
    if (wanted)
        stencil_source_include(source, file);
}

void stencil_solver_compose(const stencil_solver *solver, const stencil_traits *device, const char *tables,
                            stencil_text *source) {
    const stencil_plan *plan = &solver->plan;
    bool wavefront = plan->schedule == STENCIL_WAVEFRONT;
    bool carried = stencil_plan_carries(plan, &solver->model.arrays[0]);
    stencil_text_add(source, "#define STENCIL_SHORT_AXES %d\n", plan->schedule == STENCIL_MARCH);
    stencil_source_begin_for(source, device, (int)plan->language, solver->model.arrays[0].dtype);
    stencil_text_add(source, "%s", tables);
    define_constants(solver, source);
    stencil_solver_define_arrays(solver, source);
    define_stages(solver, source);
    define_points(&solver->model, source);
    if (solver->model.code)
        stencil_code_include_head(solver->model.code, source);
    stencil_source_include(source, &stencil_file_buffer);
    include_if(stencil_plan_pairs(plan, &solver->model, 0), &stencil_file_paired, source);
    if (plan->image.storage)
        stencil_image_include(&plan->image, source);
    stencil_source_include(source, &stencil_file_state);
    stencil_source_include(source, &stencil_file_differences);
    include_if(wavefront || carried, &stencil_file_mirror, source);
    include_if(wavefront, &stencil_file_wavefront_tile, source);
    include_if(wavefront, &stencil_file_wavefront_patch, source);
    include_if(carried, &stencil_file_boundary, source);
    include_if(carried, &stencil_file_carry, source);
    include_if(solver->model.head, solver->model.head, source);
    for (int u = 0; u < solver->model.update_count; u++)
        add_update(solver, u, source);
    stencil_source_include(source, &stencil_file_points);
    include_if(carried, &stencil_file_carry_cell, source);
    stencil_source_include(source, &stencil_file_pointwise);
    include_if(wavefront, &stencil_file_wavefront, source);
    include_if(plan->schedule == STENCIL_MARCH, &stencil_file_march_column, source);
    include_if(plan->schedule == STENCIL_MARCH, &stencil_file_march_patch, source);
    include_if(plan->schedule == STENCIL_MARCH, &stencil_file_march, source);
}
