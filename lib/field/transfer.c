/* Moves a field's values: to and from the caller, and between layouts. */
#include <inttypes.h>

#include "base/error.h"
#include "base/options.h"
#include "field/field.h"
#include "field/input.h"

static stencil_status locate(const stencil_field *field, const stencil_box *box, stencil_cells *cells) {
    const stencil_grid *grid = field->grid;
    stencil_box given;
    int64_t shape[3];
    *cells = field->interior;
    if (!box)
        return STENCIL_OK;
    STENCIL_TRY(stencil_options_read(box, &given, sizeof given, "stencil_box"));
    STENCIL_TRY(stencil_grid_read_list(grid->ndim, given.shape, "the box's shape", shape));
    bool inside = shape[2] > 0;
    for (int outer = 0; outer < STENCIL_MAX_AXES && inside; outer++) {
        int axis = stencil_axis_inner(grid->ndim, outer);
        int64_t start = given.start[outer];
        inside = outer < grid->ndim ? start >= 0 && start <= grid->shape[axis] - shape[axis] : start == 0;
        if (inside && outer < grid->ndim) {
            cells->begin[axis] += start;
            cells->end[axis] = cells->begin[axis] + shape[axis];
        }
    }
    if (!inside)
        return stencil_fail(STENCIL_INVALID, "the box of shape %s at %s is empty or leaves the grid of shape %s",
                            stencil_phrase_tuple(grid->ndim, given.shape).text,
                            stencil_phrase_tuple(grid->ndim, given.start).text,
                            stencil_phrase_axes(grid->ndim, grid->shape).text);
    return STENCIL_OK;
}

static void measure(stencil_cells box, int64_t shape[3]) {
    for (int axis = 0; axis < 3; axis++)
        shape[axis] = box.end[axis] - box.begin[axis];
}

static stencil_status write_view(const stencil_store *store, stencil_cells box, const stencil_view *values) {
    stencil_window target;
    STENCIL_TRY(stencil_window_open(store, values->ndim, box, STENCIL_MODIFY, &target));
    stencil_view_copy(&target.view, values);
    return stencil_window_close(&target, STENCIL_OK);
}

stencil_status stencil_field_write_store(const stencil_field *field, const stencil_store *store, stencil_cells box,
                                         const stencil_array *values, const char *name) {
    stencil_window input;
    int64_t shape[3];
    measure(box, shape);
    STENCIL_TRY(stencil_input_open(values, 0, name, field->grid->ndim, shape, &input));
    stencil_status status = STENCIL_OK;
    if (input.view.dtype == STENCIL_F64 && store->dtype == STENCIL_F32)
        status = stencil_view_check(&input.view, name, STENCIL_ANY, store->dtype, NULL);
    /* A field written from itself is already right. */
    if (status == STENCIL_OK && input.memory != store->memory)
        status = write_view(store, box, &input.view);
    return stencil_window_close(&input, status);
}

stencil_status stencil_field_write(stencil_field *field, const stencil_box *box, const stencil_array *values) {
    stencil_cells cells;
    STENCIL_REQUIRE(field);
    STENCIL_REQUIRE(values);
    STENCIL_TRY(locate(field, box, &cells));
    STENCIL_TRY(stencil_field_write_store(field, &field->store, cells, values, "the array of values"));
    field->values_version++;
    return STENCIL_OK;
}

static stencil_status read_box(const stencil_field *field, const stencil_box *box, stencil_dtype dtype, void *data,
                               uint64_t bytes, const int64_t *strides) {
    stencil_cells cells;
    stencil_view output;
    stencil_window source;
    int64_t shape[3];
    STENCIL_TRY(locate(field, box, &cells));
    measure(cells, shape);
    STENCIL_TRY(stencil_view_of_output(data, dtype, bytes, strides, field->grid->ndim, shape, &output));
    STENCIL_TRY(stencil_window_open(&field->store, field->grid->ndim, cells, STENCIL_READ, &source));
    stencil_view_copy(&output, &source.view);
    return stencil_window_close(&source, STENCIL_OK);
}

stencil_status stencil_field_read(const stencil_field *field, const stencil_box *box, stencil_dtype dtype, void *data,
                                  uint64_t bytes) {
    STENCIL_REQUIRE(field);
    return read_box(field, box, dtype, data, bytes, NULL);
}

stencil_status stencil_field_read_strided(const stencil_field *field, const stencil_box *box, stencil_dtype dtype,
                                          void *data, const int64_t *strides) {
    STENCIL_REQUIRE(field);
    STENCIL_REQUIRE(strides);
    return read_box(field, box, dtype, data, 0, strides);
}

static stencil_cells domain_of(const stencil_field *field) {
    const int64_t *size = field->store.layout.size;
    return (stencil_cells){.end = {size[0], size[1], size[2]}};
}

stencil_status stencil_field_lay_out(stencil_field *field, const stencil_layout *layout) {
    if (stencil_layout_equal(layout, &field->store.layout))
        return STENCIL_OK;
    stencil_store moved = {.layout = *layout, .dtype = field->store.dtype};
    stencil_window old = {0};
    STENCIL_TRY(stencil_memory_create(field->grid->context, (size_t)layout->length * stencil_dtype_bytes(moved.dtype),
                                      NULL, "the field with its ghost cells", &moved.memory));
    stencil_status status = stencil_window_open(&field->store, field->grid->ndim, domain_of(field), STENCIL_READ, &old);
    if (status == STENCIL_OK)
        status = stencil_window_close(&old, write_view(&moved, domain_of(field), &old.view));
    stencil_memory_release(status == STENCIL_OK ? field->store.memory : moved.memory);
    if (status == STENCIL_OK) {
        field->store = moved;
        field->values_version++;
    }
    return status;
}

stencil_status stencil_field_clear_layers(stencil_field *field) {
    field->values_version++;
    for (int axis = 0; axis < 3; axis++)
        for (int side = 0; side < 2; side++) {
            stencil_cells layer = domain_of(field);
            if (side)
                layer.begin[axis] = field->interior.end[axis];
            else
                layer.end[axis] = field->interior.begin[axis];
            if (layer.begin[axis] < layer.end[axis])
                STENCIL_TRY(stencil_field_write_store(field, &field->store, layer, STENCIL_NUMBER(0), "a layer"));
        }
    return STENCIL_OK;
}
