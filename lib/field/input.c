#include "field/input.h"

#include <string.h>

#include "base/error.h"
#include "base/host.h"
#include "base/options.h"
#include "field/field.h"

static stencil_status open_input(const stencil_array *array, double number, const char *name, int ndim,
                                 const int64_t shape[3], bool broadcasts, stencil_window *window) {
    stencil_array given;
    *window = (stencil_window){0};
    STENCIL_TRY(stencil_options_read(array, &given, sizeof given, name));
    if (array && number != 0)
        return stencil_fail(STENCIL_INVALID, "%s is given both as a number and as an array", name);
    if (!array)
        given.value = number;
    if ((given.data != NULL) + (given.field != NULL) + (given.value != 0) > 1)
        return stencil_fail(STENCIL_INVALID, "%s sets more than one of data, field and value", name);
    if (!given.field)
        return broadcasts ? stencil_view_of_broadcast(&given, name, ndim, shape, &window->view)
                          : stencil_view_of_array(&given, name, ndim, shape, &window->view);

    const stencil_grid *grid = given.field->grid;
    if (grid->team)
        return stencil_fail(STENCIL_INVALID,
                            "%s is a field of a split grid, which cannot serve here: read it into an array", name);
    if (grid->ndim != ndim || memcmp(grid->shape, shape, sizeof grid->shape) != 0)
        return stencil_fail(STENCIL_INVALID, "%s is a field of shape %s, but %s is expected", name,
                            stencil_phrase_axes(grid->ndim, grid->shape).text, stencil_phrase_axes(ndim, shape).text);
    return stencil_window_open(&given.field->store, ndim, given.field->interior, STENCIL_READ, window);
}

stencil_status stencil_input_open(const stencil_array *array, double number, const char *name, int ndim,
                                  const int64_t shape[3], stencil_window *window) {
    return open_input(array, number, name, ndim, shape, false, window);
}

/* Whether an array is no more than this rank's part. Strides without a shape could be for either, and mean the whole.
 */
static bool is_own_part(const stencil_grid *grid, const stencil_array *array) {
    bool same = stencil_grid_has_ranks(grid) && array->data;
    if (!array->shape)
        return same && !array->strides &&
               array->bytes ==
                   (uint64_t)stencil_cells_count(stencil_grid_own(grid)) * stencil_dtype_bytes(array->dtype);
    return same && stencil_array_broadcasts(array, grid->ndim, grid->shape);
}

stencil_status stencil_input_open_part(const stencil_grid *grid, const stencil_cells *box, const stencil_array *array,
                                       double number, const char *name, stencil_window *window) {
    stencil_array given;
    int64_t shape[3];
    *window = (stencil_window){0};
    STENCIL_TRY(stencil_options_read(array, &given, sizeof given, name));
    const stencil_field *field = grid->team && !box ? stencil_team_own(given.field) : NULL;
    bool same_grid = field && field->grid == grid && !given.data && given.value == 0 && number == 0;
    bool own = same_grid || (!box && is_own_part(grid, &given));
    stencil_cells cells = box ? *box : own ? stencil_grid_own(grid) : stencil_grid_all(grid);
    stencil_cells_measure(cells, shape);
    stencil_status status = same_grid
                                ? stencil_window_open(&field->store, grid->ndim, field->interior, STENCIL_READ, window)
                                : open_input(array, number, name, grid->ndim, shape, true, window);
    if (status == STENCIL_INVALID && !box && !own && given.data && stencil_grid_has_ranks(grid))
        stencil_error_set("%s, or this rank's own %s", stencil_phrase_format("%s", stencil_last_error()).text,
                          stencil_phrase_axes(grid->ndim, grid->shape).text);
    STENCIL_TRY(status);
    window->view = stencil_view_part(window->view, cells.begin, stencil_cells_common(cells, stencil_grid_own(grid)));
    if (own)
        memcpy(window->view.first, grid->start, sizeof grid->start);
    return STENCIL_OK;
}

static stencil_status copy_view(stencil_view view, const char *name, stencil_dtype dtype, bool compact,
                                stencil_view *copy) {
    if (compact && !view.data)
        view.shape[0] = view.shape[1] = view.shape[2] = 1;
    STENCIL_TRY(stencil_host_check((long double)view.shape[0] * view.shape[1] * view.shape[2] * sizeof(double), name));
    STENCIL_TRY(stencil_view_check(&view, name, STENCIL_FINITE, dtype, NULL));
    double *values = stencil_host_allocate(view.shape[0] * view.shape[1] * view.shape[2], sizeof *values, name);
    if (!values)
        return STENCIL_NO_MEMORY;
    *copy = stencil_view_dense(values, STENCIL_F64, view.ndim, view.shape);
    stencil_view_copy(copy, &view);
    if (compact && !view.data)
        copy->stride[0] = copy->stride[1] = copy->stride[2] = 0;
    return STENCIL_OK;
}

stencil_status stencil_input_copy(const stencil_array *array, double number, const char *name, int ndim,
                                  const int64_t shape[3], stencil_dtype dtype, bool compact, stencil_view *copy) {
    stencil_window window;
    STENCIL_TRY(stencil_input_open(array, number, name, ndim, shape, &window));
    return stencil_window_close(&window, copy_view(window.view, name, dtype, compact, copy));
}

stencil_status stencil_input_copy_cells(const stencil_array *array, double number, const char *name, int ndim,
                                        const int64_t shape[3], stencil_dtype dtype, bool compact, stencil_view *copy) {
    stencil_window window;
    STENCIL_TRY(open_input(array, number, name, ndim, shape, true, &window));
    return stencil_window_close(&window, copy_view(window.view, name, dtype, compact, copy));
}

stencil_status stencil_input_length(const stencil_array *array, const char *name, int64_t *length) {
    stencil_array given;
    STENCIL_TRY(stencil_options_read(array, &given, sizeof given, name));
    size_t element = stencil_dtype_bytes(given.dtype);
    if (given.field || (given.shape && (given.ndim != 1 || given.shape[0] < 0)) || (given.strides && !given.shape))
        return stencil_fail(STENCIL_INVALID, "%s must be a number, or a list with one axis of known length", name);
    if (given.shape)
        *length = given.shape[0];
    else
        *length = given.data && element ? (int64_t)(given.bytes / element) : -1;
    return STENCIL_OK;
}
