/* Moves a field's values: to and from the caller, and between layouts. */
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/options.h"
#include "field/cells.h"
#include "field/field.h"
#include "field/input.h"

stencil_status stencil_field_locate(const stencil_field *field, const stencil_box *box, stencil_cells *cells) {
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

/* `largest` gets the largest magnitude if the field is in float16. */
static stencil_status check_view(const stencil_field *field, const stencil_view *values, const char *name,
                                 double *largest) {
    if (field->store.dtype == STENCIL_F16)
        return stencil_view_check(values, name, STENCIL_FINITE, STENCIL_F32, largest);
    bool narrowed = values->dtype == STENCIL_F64 && field->store.dtype == STENCIL_F32;
    return narrowed ? stencil_view_check(values, name, STENCIL_ANY, STENCIL_F32, NULL) : STENCIL_OK;
}

stencil_status stencil_field_check_values(const stencil_field *field, const stencil_array *values, const char *name) {
    stencil_window input;
    STENCIL_TRY(stencil_input_open(values, 0, name, field->grid->ndim, field->grid->shape, &input));
    return stencil_window_close(&input, check_view(field, &input.view, name, NULL));
}

/* Gives a float16 store a scale that suits the `largest` of `values`, and the cells that they leave alone. */
static stencil_status make_room(stencil_store *store, stencil_cells box, const stencil_view *values, double largest) {
    double others = 0;
    stencil_view zeros = *values;
    zeros.data = NULL;
    zeros.number = 0;
    STENCIL_TRY(write_view(store, box, &zeros));
    STENCIL_TRY(stencil_store_magnitude(store, &others));
    return stencil_store_rescale(store, stencil_scale_choose(isfinite(others) ? fmax(largest, others) : largest));
}

stencil_status stencil_field_write_store(const stencil_field *field, stencil_store *store, stencil_cells box,
                                         const stencil_array *values, const char *name) {
    stencil_window input;
    int64_t shape[3];
    double largest = 0;
    measure(box, shape);
    STENCIL_TRY(stencil_input_open(values, 0, name, field->grid->ndim, shape, &input));
    /* A field written from itself is already right. */
    if (input.borrowed.original == store->memory)
        return stencil_window_close(&input, STENCIL_OK);
    stencil_status status = check_view(field, &input.view, name, &largest);
    /* A whole field's bits must not depend on what it held before. */
    bool whole = largest > 0 && memcmp(shape, field->grid->shape, sizeof shape) == 0;
    if (status == STENCIL_OK && (whole || !stencil_scale_suits(largest, store->exponent)))
        status = make_room(store, box, &input.view, largest);
    if (status == STENCIL_OK)
        status = write_view(store, box, &input.view);
    return stencil_window_close(&input, status);
}

stencil_status stencil_field_write(stencil_field *field, const stencil_box *box, const stencil_array *values) {
    stencil_cells cells;
    STENCIL_REQUIRE(field);
    STENCIL_REQUIRE(values);
    STENCIL_TRY(stencil_field_check_idle(field));
    STENCIL_TRY(stencil_field_locate(field, box, &cells));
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
    STENCIL_TRY(stencil_field_locate(field, box, &cells));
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

stencil_status stencil_field_move(stencil_field *field, stencil_memory *memory, const stencil_layout *layout) {
    stencil_store moved = {memory, *layout, field->store.dtype, field->store.exponent};
    stencil_status status = stencil_store_copy(&moved, &field->store, stencil_store_domain(&moved));
    stencil_memory_release(status == STENCIL_OK ? field->store.memory : memory);
    if (status == STENCIL_OK)
        field->store = moved;
    return status;
}

stencil_status stencil_field_clear_layers(stencil_field *field) {
    field->values_version++;
    for (int axis = 0; axis < 3; axis++)
        for (int side = 0; side < 2; side++) {
            stencil_cells layer = stencil_store_domain(&field->store);
            if (side)
                layer.begin[axis] = field->interior.end[axis];
            else
                layer.end[axis] = field->interior.begin[axis];
            if (layer.begin[axis] < layer.end[axis])
                STENCIL_TRY(stencil_field_write_store(field, &field->store, layer, STENCIL_NUMBER(0), "a layer"));
        }
    return STENCIL_OK;
}
