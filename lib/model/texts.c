/* Hands the library's own updates to the front end, each with the names that kernels/update/library.cl lists. */
#include <stdlib.h>
#include <string.h>

#include "kernel_files.h"
#include "model/model.h"

typedef struct {
    const stencil_model *model;
    bool as_loaded;
    stencil_texts *texts;
} reading;

int stencil_model_operand(const stencil_model *model, const stencil_update *update, const stencil_body *body,
                          int operand) {
    const stencil_binding *binding = update->bindings;
    if (stencil_set_count(&update->numbered, model->array_count))
        return (int)strtol(body->draft.operands[operand].name + 1, NULL, 10);
    while (update->file && (!binding->name || strcmp(binding->name, body->draft.operands[operand].name) != 0))
        binding++;
    return update->file ? binding->array : model->field_arrays[operand];
}

static const stencil_source *split(stencil_unit *unit, const stencil_file *file) {
    return stencil_unit_split(unit, file->path, file->text);
}

/* A second difference is a first one, a filter with these weights, and another first one. */
static double filter_weight(int radius, int apart) {
    double weight = 0;
    for (int k = apart + 1; k <= radius; k++)
        weight += (k - apart) * stencil_taylor_weight(2, radius, k);
    return weight;
}

static const stencil_source *describe_model(stencil_unit *unit, const stencil_model *model) {
    static const char *const tables[] = {"filter", "first", "second"};
    const stencil_setting *setting = &stencil_unit_needs(unit)->setting;
    int radius = model->order / 2;
    const char *text = stencil_unit_format(
        unit,
        "#define STENCIL_NDIM %d\n#define STENCIL_REAL_BITS %d\n#define STENCIL_HALF %d\n"
        "#define STENCIL_EQUAL_SPACING %d\n#define STENCIL_HALF_ORDER %d\n#define STENCIL_EXACT %d\n",
        setting->ndim, setting->float64 ? 64 : 32, model->dtype == STENCIL_F16, setting->equal_spacing, radius,
        model->exact);
    for (int derivative = 0; derivative <= 2; derivative++) {
        text = stencil_unit_format(unit, "%sreal stencil_%s_weights[] = {", text, tables[derivative]);
        for (int k = 0; k <= radius; k++) {
            double weight = !derivative ? filter_weight(radius, k)
                            : k         ? stencil_taylor_weight(derivative, radius, k)
                                        : 0;
            text = stencil_unit_format(unit, "%s%.*e, ", text, setting->float64 ? 16 : 8,
                                       setting->float64 ? weight : (float)weight);
        }
        text = stencil_unit_format(unit, "%s};\n", text);
    }
    return stencil_unit_split(unit, "the model", text);
}

/* The sample of the side of array 0 that the update's axis and variant name. */
static const char *drive_of(stencil_unit *unit, const stencil_model *model, const stencil_update *update) {
    int side = 2 * update->axis + update->variant % 2;
    return model->arrays[0].driven >> side & 1
               ? stencil_unit_format(unit, "stencil_series(%d)", stencil_model_drive_column(model, 0, side))
               : "1";
}

static stencil_operand operand_of(const stencil_array_spec *spec, const char *name) {
    return (stencil_operand){name, stencil_value_type_of(spec->dtype), spec->components,
                             .steps = spec->role != STENCIL_COEFFICIENT};
}

static const stencil_body *read_update(stencil_unit *unit, const reading *r, const stencil_update *update) {
    const stencil_model *model = r->model;
    stencil_operand operands[STENCIL_MAX_OPERANDS];
    stencil_value values[9 + STENCIL_MAX_SERIES] = {
        {"amount", STENCIL_REAL_VALUE, .text = "stencil_s->amount"},
        {"unit", STENCIL_REAL_VALUE, .text = "stencil_s->unit"},
        {"per_unit", STENCIL_REAL_VALUE, .text = "stencil_s->per_unit"},
        {"drive", STENCIL_REAL_VALUE, .text = drive_of(unit, model, update)},
        {"step_number", STENCIL_LONG_VALUE, .text = "stencil_s->step"},
        {"guarded", STENCIL_INT_VALUE, .text = "stencil_is_guarded"},
        {"scarce", STENCIL_INT_VALUE, .text = "stencil_is_scarce"},
        {"speculates", STENCIL_INT_VALUE, .text = "STENCIL_SPECULATES"},
        {"own_number", STENCIL_REAL_VALUE, .text = stencil_unit_format(unit, "stencil_number(%d)", update->number)}};
    stencil_draft draft = {split(unit, update->file), false, operands, values, .value_count = 9};
    const char *macros =
        stencil_unit_format(unit, "#define axis %d\n#define STENCIL_VARIANT %d\n#define STENCIL_NUMBER %d\n",
                            update->axis, update->variant, update->number);
    for (const stencil_binding *binding = update->bindings; binding < update->bindings + STENCIL_MAX_BINDINGS;
         binding++) {
        const stencil_array_spec *spec = &model->arrays[binding->array];
        if (!binding->name || (spec->absent && r->as_loaded))
            continue;
        operands[draft.operand_count++] = operand_of(spec, binding->name);
        macros =
            stencil_unit_format(unit, "%s#define %s_varies %d\n", macros, binding->name, spec->axes || !r->as_loaded);
    }
    for (int array = 0; array < model->array_count; array++)
        if (stencil_set_has(&update->numbered, array))
            operands[draft.operand_count++] =
                operand_of(&model->arrays[array], stencil_unit_format(unit, "a%d", array));
    for (int s = 0; s < stencil_model_series_count(model); s++)
        values[draft.value_count++] = (stencil_value){model->series[s], STENCIL_REAL_VALUE,
                                                      .text = stencil_unit_format(unit, "stencil_series(%d)", s)};
    draft.macros = stencil_unit_split(unit, "the update", macros);
    return stencil_unit_add_body(unit, &draft);
}

static void read_all(stencil_unit *unit, void *context) {
    const reading *r = context;
    const stencil_model *model = r->model;
    stencil_unit_declare(unit, describe_model(unit, model));
    stencil_unit_declare(unit, split(unit, &stencil_file_library));
    if (model->head)
        stencil_unit_declare(unit, split(unit, model->head));
    if (model->laws)
        stencil_unit_declare(unit, split(unit, model->laws));
    for (int u = 0; u < model->update_count; u++) {
        const stencil_update *update = &model->updates[u];
        if (update->head)
            stencil_unit_declare(unit, split(unit, update->head));
        const stencil_body *body = update->file ? read_update(unit, r, update) : model->code->bodies[update->stage];
        r->texts->bodies[u] = !update->file && update->region
                                  ? body->corrections[stencil_grid_outer_axis(model->grid, update->axis)]
                                  : body;
    }
}

stencil_status stencil_model_read(const stencil_model *model, bool as_loaded, stencil_texts *texts) {
    stencil_setting setting = {
        model->grid->ndim, model->order, -1, model->dtype == STENCIL_F64, stencil_grid_is_even(model->grid),
        .library = true};
    return stencil_unit_create(&setting, read_all, &(reading){model, as_loaded, texts}, &texts->unit);
}
