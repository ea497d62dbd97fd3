#include "model/model.h"

#include <inttypes.h>
#include <string.h>

#include "base/error.h"
#include "base/integers.h"
#include "kernel_files.h"

int stencil_model_add_array(stencil_model *model, stencil_array_spec array) {
    if (array.role != STENCIL_COEFFICIENT || array.field)
        array.axes = STENCIL_ALL_AXES;
    if (!array.dtype)
        array.dtype = array.field ? array.field->store.dtype : stencil_model_real(model);
    if (array.field)
        array.components = array.field->components;
    model->arrays[model->array_count] = array;
    return model->array_count++;
}

/* A box that spans an axis spans the halos too, even those that go round its ends. */
static void cut_side(const stencil_model *model, int axis, stencil_cells *box) {
    const stencil_field *field = model->arrays[0].field;
    int64_t offset = stencil_field_offset(field, axis);
    int64_t size = model->regions[0].box.end[axis];
    bool spans = box->begin[axis] == 0 && box->end[axis] == stencil_field_length(field, axis);
    box->begin[axis] = spans ? 0 : stencil_clamp(box->begin[axis] - offset, 0, size - 1);
    box->end[axis] = spans ? size : stencil_clamp(box->end[axis] - offset, box->begin[axis] + 1, size);
}

/* Every part runs the same model. One that a region misses has it on the far end of a halo, which is spoilt anyway. */
static stencil_region cut_down(const stencil_model *model, stencil_region region) {
    int axis = region.axis;
    int64_t offset = stencil_field_offset(model->arrays[0].field, axis);
    int64_t size = model->regions[0].box.end[axis];
    int64_t ends[] = {region.box.begin[axis], region.gap_begin, region.gap_end, region.box.end[axis]};
    bool gapped = region.gap_begin < region.gap_end;
    for (int i = 0; i < 4; i++)
        ends[i] = stencil_clamp(ends[i] - offset, 0, size);
    bool both = gapped && ends[0] < ends[1] && ends[2] < ends[3];
    for (int other = 0; other < 3; other++)
        cut_side(model, other, &region.box);
    region.box.begin[axis] = gapped && ends[0] == ends[1] ? ends[2] : ends[0];
    region.box.end[axis] = gapped && ends[2] == ends[3] ? ends[1] : ends[3];
    region.gap_begin = both ? ends[1] : 0;
    region.gap_end = both ? ends[2] : 0;
    if (region.box.begin[axis] >= region.box.end[axis]) {
        region.box.begin[axis] = model->halo[axis][0] ? 0 : size - 1;
        region.box.end[axis] = region.box.begin[axis] + 1;
    }
    return region;
}

int stencil_model_add_region(stencil_model *model, stencil_region region) {
    model->regions[model->region_count] = model->grid->team ? cut_down(model, region) : region;
    return model->region_count++;
}

int stencil_model_add_ends(stencil_model *model, int axis, const int64_t live[2], int reach) {
    stencil_region region = {.box = stencil_model_whole_box(model, 0, 0), .axis = axis, .live = {live[0], live[1]}};
    int64_t size = region.box.end[axis];
    size_t element = stencil_dtype_bytes(stencil_model_real(model));
    int lanes = axis == 2 ? stencil_row_lanes(stencil_context_traits(model->grid->context), element) : 1;
    int64_t widths[2];
    /* Further cells are left as they are, and fill out whole vectors. */
    for (int side = 0; side < 2; side++)
        widths[side] = stencil_round_up(live[side] ? live[side] + reach : 0, lanes);
    if (widths[1] == 0) {
        region.box.end[axis] = stencil_min(widths[0], size);
    } else if (widths[0] == 0) {
        region.box.begin[axis] = stencil_max(size - widths[1], 0);
    } else if (widths[0] + widths[1] + model->order / 2 <= size) {
        region.gap_begin = widths[0];
        region.gap_end = size - widths[1];
    }
    return stencil_model_add_region(model, region);
}

int stencil_model_add_update(stencil_model *model, stencil_update update) {
    model->stage_count = (int)stencil_max(model->stage_count, update.stage + 1);
    model->updates[model->update_count] = update;
    return model->update_count++;
}

static void visit_fields(const stencil_model *model, void (*visit)(stencil_field *field)) {
    for (const stencil_array_spec *spec = model->arrays; spec < model->arrays + model->array_count; spec++)
        if (spec->field || spec->continued)
            visit(spec->field ? spec->field : spec->continued);
    for (int f = 0; f < STENCIL_MAX_OFFERED && model->offered[f]; f++)
        visit(model->offered[f]);
}

static void retain(stencil_field *field) { stencil_field_retain(field); }

void stencil_model_retain(const stencil_model *model) {
    stencil_code_retain(model->code);
    visit_fields(model, retain);
}

void stencil_model_release(const stencil_model *model) {
    visit_fields(model, stencil_field_release);
    stencil_code_release(model->code);
}

int stencil_model_find_array(const stencil_model *model, const char *name) {
    int array = model->array_count - 1;
    while (array >= 0 && strcmp(model->arrays[array].name ? model->arrays[array].name : "", name) != 0)
        array--;
    return array;
}

void stencil_model_begin(stencil_model *model, const char *name, stencil_field *field, int order) {
    const int64_t *size = field->store.layout.size;
    double spacing = field->grid->least_spacing;
    *model = (stencil_model){.name = name,
                             .order = order,
                             .grid = field->grid,
                             .dtype = field->store.dtype,
                             .source_scale = spacing * spacing};
    stencil_model_add_array(model,
                            (stencil_array_spec){STENCIL_VARIABLE, field, "u", .sourced = true, .recorded = true});
    model->regions[model->region_count++] = (stencil_region){.box.end = {size[0], size[1], size[2]}};
    memcpy(model->halo, field->halo, sizeof model->halo);
    for (int i = 0; i < 6; i++)
        model->layers[i / 2][i % 2] = field->sides[i / 2][i % 2].cells;
}

stencil_status stencil_model_find_field(const stencil_model *model, const stencil_field *field, const char *what,
                                        int *array) {
    int count = 0;
    field = stencil_team_own(field);
    *array = 0;
    if (model->derived)
        return stencil_fail(STENCIL_UNSUPPORTED, "a %s solver has no field for %s", model->name, what);
    for (int other = 0; other < model->array_count; other++) {
        count += stencil_array_is_callers(&model->arrays[other]);
        if (field && model->arrays[other].continued == field)
            return stencil_fail(STENCIL_INVALID, "%s is only read, so beside layers it cannot be the field for %s",
                                model->arrays[other].name, what);
        if (field && model->arrays[other].field == field) {
            *array = other;
            return STENCIL_OK;
        }
    }
    if (field)
        return stencil_fail(STENCIL_INVALID, "the field for %s is not one of this solver's", what);
    return count == 1 ? STENCIL_OK
                      : stencil_fail(STENCIL_INVALID, "this solver has %d fields: name the one for %s", count, what);
}

void stencil_model_add_sourced(stencil_model *model, int array) {
    stencil_update update = {&stencil_file_rule_source, STENCIL_STAGE_SOURCES, .bindings = {{"u", array}}};
    if (model->hooks.describe_source)
        model->hooks.describe_source(model, array, &update);
    stencil_model_add_update(model, update);
    model->arrays[array].sourced = true;
}

unsigned stencil_model_periodic_axes(const stencil_model *model) {
    unsigned axes = 0;
    for (int array = 0; array < model->array_count; array++)
        axes |= model->arrays[array].field ? stencil_field_periodic_axes(model->arrays[array].field) : 0;
    return axes;
}

bool stencil_model_mixes_boundaries(const stencil_model *model) {
    unsigned periodic = stencil_model_periodic_axes(model);
    for (const stencil_array_spec *array = model->arrays; array < model->arrays + model->array_count; array++)
        for (int i = 0; i < 6 && array->field; i++) {
            stencil_boundary_kind kind = array->field->faces[i / 2][i % 2].kind;
            if (periodic >> i / 2 & 1 && kind != STENCIL_PERIODIC && !(kind == STENCIL_FIXED && array->usage.central))
                return true;
        }
    return false;
}

unsigned stencil_model_wrapped_axes(const stencil_model *model, int array) {
    const stencil_array_spec *spec = &model->arrays[array];
    if (spec->field && (!spec->usage.central || stencil_model_mixes_boundaries(model)))
        return stencil_field_periodic_axes(spec->field);
    return stencil_model_periodic_axes(model);
}

int stencil_model_fields_before(const stencil_model *model, int array) {
    int count = 0;
    while (array-- > 0)
        count += model->arrays[array].field != NULL;
    return count;
}

int stencil_model_points_before(const stencil_model *model, int array, bool sourced) {
    int count = 0;
    if (model->readings && !sourced)
        return array > 0 ? model->readings : 0;
    while (array-- > 0)
        count += sourced ? model->arrays[array].sourced + 2 * model->arrays[array].held : model->arrays[array].recorded;
    return count;
}

bool stencil_model_writes(const stencil_model *model, int stage, int array) {
    return stencil_set_has(&model->arrays[array].usage.writers, stencil_stage_number(model, stage));
}

bool stencil_model_steps(const stencil_model *model, int array) {
    return stencil_set_count(&model->arrays[array].usage.writers, model->stage_count) > 0;
}

int stencil_model_stage_of(const stencil_model *model, const stencil_update *update) {
    if (update->follows)
        return update->follows - 1;
    if (update->stage == STENCIL_STAGE_RECEIVERS)
        return 0;
    int stage = update->stage == STENCIL_STAGE_SOURCES ? model->stage_count - 1 : update->stage;
    while (update->stage == STENCIL_STAGE_SOURCES && stage > 0 &&
           !stencil_model_writes(model, stage, update->bindings[0].array))
        stage--;
    return stage;
}

bool stencil_model_has_begun(const stencil_model *model, const stencil_update *update, int array) {
    for (const stencil_update *earlier = model->updates; earlier < update; earlier++)
        if (earlier->stage == update->stage && stencil_set_has(&earlier->outputs, array))
            return true;
    return update->stage == STENCIL_STAGE_SOURCES;
}

bool stencil_model_injects(const stencil_model *model, int stage) {
    for (const stencil_update *update = model->updates; update < model->updates + model->update_count; update++)
        if (update->stage == STENCIL_STAGE_SOURCES && stencil_model_stage_of(model, update) == stage)
            return true;
    return false;
}

bool stencil_model_records(const stencil_model *model, int stage) {
    for (const stencil_array_spec *spec = model->arrays; stage == 1 && spec < model->arrays + model->array_count;
         spec++)
        if (spec->recorded && spec->halfway)
            return true;
    return stage == 0;
}

bool stencil_model_has_stage(const stencil_model *model, int stage) {
    for (int u = 0; u < model->update_count; u++)
        if (model->updates[u].stage == stage)
            return true;
    return false;
}

int stencil_model_live_levels(const stencil_model *model, int array) {
    const stencil_array_spec *spec = &model->arrays[array];
    bool live = spec->role == STENCIL_VARIABLE && !spec->constant && !spec->accumulator && !spec->transient;
    /* A second buffer is written before it is read, unless it is remembered. */
    return live ? 1 + spec->usage.remembered : 0;
}

int stencil_model_saved_levels(const stencil_model *model, int array) {
    return model->arrays[array].unsaved ? 0 : stencil_model_live_levels(model, array) + model->arrays[array].recording;
}

stencil_cells stencil_model_whole_box(const stencil_model *model, int array, int piece) {
    const stencil_region *region = &model->regions[model->arrays[array].region];
    stencil_cells box = {0};
    for (int r = 0; r < model->recorder_count; r++)
        if (model->recorders[r].array == array)
            return piece ? box : model->recorders[r].box;
    for (int axis = 0; axis < 3; axis++)
        box.end[axis] = stencil_field_length(model->arrays[0].field, axis);
    if (piece)
        box.begin[region->axis] = box.end[region->axis] - region->live[1];
    else if (region->live[0] || region->live[1])
        box.end[region->axis] = region->live[0];
    return box;
}

stencil_cells stencil_model_live_box(const stencil_model *model, int array, int piece) {
    const stencil_region *region = &model->regions[model->arrays[array].region];
    stencil_cells whole = stencil_model_whole_box(model, array, piece);
    stencil_cells box = region->box;
    if (piece || region->live[0] || region->live[1]) {
        box.begin[region->axis] =
            whole.begin[region->axis] - stencil_field_offset(model->arrays[0].field, region->axis);
        box.end[region->axis] = box.begin[region->axis] + whole.end[region->axis] - whole.begin[region->axis];
    }
    return stencil_cells_common(box, region->box);
}

int64_t stencil_model_parts(const stencil_model *model, int array) {
    return stencil_max(model->arrays[array].components, 1) * stencil_max(model->arrays[array].slots, 1);
}

int64_t stencil_model_cell_bytes(const stencil_model *model, int array) {
    return (int64_t)stencil_dtype_bytes(model->arrays[array].dtype) * stencil_model_parts(model, array);
}

int64_t stencil_model_late_reach(const stencil_model *model, int axis, int64_t count) {
    int64_t sum = 0;
    for (int stage = 0; stage < model->stage_count; stage++) {
        const int *sides = model->reach.stages[stage][axis];
        sum += (count + stage) / model->stage_count * stencil_max(sides[0], sides[1]);
    }
    return sum;
}

int64_t stencil_model_reads(const stencil_model *model) {
    /* A stream's values all come from beyond the first cache, and go back there. */
    return stencil_model_streams(model) ? 4 * stencil_model_parts(model, 0)
                                        : 1 + (int64_t)2 * model->grid->ndim * model->reach.radius;
}

stencil_status stencil_order_check(int64_t order) {
    if (order < 0 || order > (int64_t)2 * STENCIL_MAX_RADIUS || order % 2)
        return stencil_fail(STENCIL_INVALID, "the order is %" PRId64 ": it must be even, from 2 to %d", order,
                            2 * STENCIL_MAX_RADIUS);
    return STENCIL_OK;
}
