/* Writes a field from the caller's CUDA memory. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/host.h"
#include "base/options.h"
#include "device/cuda/interop.h"
#include "field/field.h"

/* The bytes that an array touches. The first is `before` its first element. */
typedef struct {
    int64_t before, bytes;
} span;

static stencil_status measure(const stencil_array *array, span *touched) {
    long double before = 0;
    long double bytes = array->strides ? stencil_dtype_bytes(array->dtype) : array->bytes;
    if (!stencil_dtype_bytes(array->dtype))
        return stencil_fail(STENCIL_INVALID, "the array of values has dtype %d: give a stencil_dtype", array->dtype);
    if (array->strides && (!array->shape || array->ndim < 1 || array->ndim > STENCIL_MAX_AXES))
        return stencil_fail(STENCIL_INVALID, "an array in CUDA's memory that has strides needs a shape of 1 to 3 axes");
    bool empty = false;
    for (int axis = 0; array->strides && axis < array->ndim; axis++) {
        long double reach = ((long double)array->shape[axis] - 1) * array->strides[axis];
        before += reach < 0 ? -reach : 0;
        bytes += reach < 0 ? -reach : reach;
        empty |= array->shape[axis] < 1;
    }
    if (bytes >= 0x1p63)
        return stencil_fail(STENCIL_INVALID, "the array of values spans %s", stencil_phrase_bytes(bytes).text);
    *touched = empty ? (span){0} : (span){(int64_t)before, (int64_t)bytes};
    return STENCIL_OK;
}

/* Whether the values are the box's stored bits, in whole rows. */
static bool is_in_rows(const stencil_field *field, const stencil_box *box, const stencil_array *array,
                       stencil_cells *cells, stencil_view *view) {
    int64_t shape[3];
    if (field->grid->team || array->dtype != (int32_t)field->store.dtype || array->dtype == STENCIL_F16 ||
        array->field || array->value != 0 || stencil_grid_read_box(field->grid, box, cells) != STENCIL_OK)
        return false;
    stencil_cells_measure(*cells, shape);
    return stencil_cells_count(*cells) > 0 &&
           stencil_view_of_array(array, "the array of values", field->grid->ndim, shape, view) == STENCIL_OK &&
           (shape[2] == 1 || view->stride[2] == (int64_t)stencil_dtype_bytes(view->dtype)) && view->stride[0] >= 0 &&
           (shape[0] * shape[1] == 1 ||
            view->stride[shape[1] > 1] >= shape[2] * (int64_t)stencil_dtype_bytes(view->dtype));
}

/* A plane at a time, since planes are not a whole number of rows apart. */
static stencil_status write_on_device(stencil_field *field, stencil_cells cells, const stencil_view *view) {
    stencil_layout part = stencil_layout_part(&field->store.layout, stencil_field_locate(field, cells));
    int64_t element = (int64_t)stencil_dtype_bytes(view->dtype);
    int across = part.size[1] > 1;
    field->values_version++;
    for (int64_t plane = 0; plane < (across ? part.size[0] : 1); plane++)
        STENCIL_TRY(stencil_memory_put_foreign(
            field->store.memory,
            (stencil_foreign_rows){view->data + plane * view->stride[0], (size_t)view->stride[across],
                                   (size_t)((part.origin + plane * part.pitch[0]) * element),
                                   (size_t)(part.pitch[across] * element), (size_t)(part.size[2] * element),
                                   (size_t)part.size[across]}));
    return stencil_context_finish(field->grid->context);
}

static stencil_status write_through_host(stencil_field *field, const stencil_box *box, stencil_array array,
                                         span touched) {
    char *copy = stencil_host_allocate(touched.bytes, 1, "a copy of the values");
    if (!copy)
        return STENCIL_NO_MEMORY;
    stencil_status status = stencil_cuda_fetch((char *)array.data - touched.before, copy, (uint64_t)touched.bytes);
    array.size = sizeof array;
    array.data = copy + touched.before;
    if (status == STENCIL_OK)
        status = stencil_field_write(field, box, &array);
    free(copy);
    return status;
}

stencil_status stencil_field_write_cuda(stencil_field *field, const stencil_box *box, const stencil_array *values) {
    STENCIL_ENTER();
    stencil_array given;
    stencil_cells cells;
    stencil_view view;
    span touched;
    bool direct = false;
    STENCIL_REQUIRE(field);
    STENCIL_REQUIRE(values);
    STENCIL_TRY(stencil_options_read(values, &given, sizeof given, "the array of values"));
    if (!given.data)
        return stencil_field_write(field, box, values);
    STENCIL_TRY(stencil_field_check_writable(field));
    STENCIL_TRY(measure(&given, &touched));
    if (is_in_rows(field, box, &given, &cells, &view))
        STENCIL_TRY(stencil_memory_await_foreign(field->store.memory, given.data, (size_t)touched.bytes, &direct));
    return direct ? write_on_device(field, cells, &view) : write_through_host(field, box, given, touched);
}
