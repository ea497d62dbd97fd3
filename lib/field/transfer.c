/* Moves a field's values: to and from the caller, and between layouts. */
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/host.h"
#include "field/cells.h"
#include "field/halo.h"
#include "field/input.h"

/* A box that a rank reads or writes by itself. */
static stencil_status check_local(const stencil_grid *grid, stencil_cells box) {
    int64_t shape[3];
    stencil_cells_measure(box, shape);
    if (stencil_cells_count(stencil_cells_common(box, stencil_grid_own(grid))) == stencil_cells_count(box))
        return STENCIL_OK;
    return stencil_fail(
        STENCIL_INVALID,
        "the box of shape %s at %s leaves this rank's part, of shape %s at %s: keep within that, or take "
        "the whole field on every rank",
        stencil_phrase_axes(grid->ndim, shape).text, stencil_phrase_axes(grid->ndim, box.begin).text,
        stencil_phrase_axes(grid->ndim, grid->shape).text, stencil_phrase_axes(grid->ndim, grid->start).text);
}

/* Whether `to` is an integer type that lacks some values of `from`. */
static bool may_not_fit(stencil_dtype from, stencil_dtype to) {
    return stencil_dtype_is_integer(to) && from != to && from != STENCIL_U8;
}

/* `largest` gets the largest magnitude if the field is in float16. */
static stencil_status check_view(const stencil_field *field, const stencil_view *values, const char *name,
                                 double *largest) {
    if (field->store.dtype == STENCIL_F16)
        return stencil_view_check(values, name, STENCIL_FINITE, STENCIL_F32, largest);
    stencil_dtype dtype = field->store.dtype;
    bool narrowed = (values->dtype == STENCIL_F64 && dtype == STENCIL_F32) || may_not_fit(values->dtype, dtype);
    return narrowed ? stencil_view_check(values, name, STENCIL_ANY, dtype, NULL) : STENCIL_OK;
}

stencil_status stencil_field_check_values(const stencil_field *field, const stencil_array *values, const char *name) {
    stencil_window input;
    STENCIL_TRY(stencil_input_open_part(field->grid, NULL, values, 0, name, &input));
    return stencil_team_agree(field->grid->team,
                              stencil_window_close(&input, check_view(field, &input.view, name, NULL)));
}

/* Gives a float16 store a scale that suits the `largest` of the values for `cells`, and the cells that they leave
 * alone. */
static stencil_status make_room(const stencil_team *team, const stencil_field *field, stencil_store *store,
                                stencil_cells cells, double largest) {
    double others = 0;
    STENCIL_TRY(stencil_store_zero(store, cells));
    STENCIL_TRY(stencil_store_magnitude(store, stencil_field_owned(field), &others));
    STENCIL_TRY(stencil_team_magnitude(team, &others));
    return stencil_store_rescale(store, stencil_scale_choose(isfinite(others) ? fmax(largest, others) : largest));
}

/* `team` is NULL if a rank writes by itself. */
static stencil_status write_input(const stencil_team *team, const stencil_field *field, stencil_store *store,
                                  stencil_cells box, const stencil_window *input, const char *name) {
    stencil_cells cells = stencil_field_locate(field, box);
    double largest = 0;
    /* A field written from itself is already right. */
    if (input->borrowed.original == store->memory)
        return STENCIL_OK;
    if (stencil_cells_count(cells))
        STENCIL_TRY(check_view(field, &input->view, name, &largest));
    STENCIL_TRY(stencil_team_magnitude(team, &largest));
    /* A whole field's bits must not depend on what it held before. */
    bool whole = largest > 0 && stencil_cells_count(box) == stencil_cells_count(stencil_grid_all(field->grid));
    if (whole || !stencil_scale_suits(largest, store->exponent))
        STENCIL_TRY(make_room(team, field, store, cells, largest));
    return stencil_store_write(store, cells, &input->view);
}

stencil_status stencil_field_write_store(const stencil_field *field, stencil_store *store, const stencil_array *values,
                                         const char *name) {
    stencil_window input;
    STENCIL_TRY(stencil_input_open_part(field->grid, NULL, values, 0, name, &input));
    return stencil_window_close(
        &input, write_input(field->grid->team, field, store, stencil_grid_all(field->grid), &input, name));
}

stencil_status stencil_field_write_own(stencil_field *field, const stencil_window *values, const char *name) {
    STENCIL_TRY(stencil_field_level_scale(field));
    STENCIL_TRY(write_input(field->grid->team, field, &field->store, stencil_grid_all(field->grid), values, name));
    field->values_version++;
    return STENCIL_OK;
}

static stencil_status write_part(stencil_call *call) {
    return stencil_field_write(call->handle, call->options, call->more);
}

stencil_status stencil_field_write(stencil_field *field, const stencil_box *box, const stencil_array *values) {
    STENCIL_ENTER();
    static const char name[] = "the array of values";
    stencil_cells cells;
    stencil_window input;
    STENCIL_REQUIRE(field);
    bool local = box && stencil_grid_has_ranks(field->grid);
    const stencil_team *team = local ? NULL : field->grid->team;
    if (stencil_team_awaits(team))
        return stencil_team_run(team,
                                (stencil_call){__func__, write_part, .handle = field, box, .more = (void *)values});
    STENCIL_REQUIRE(values);
    STENCIL_TRY(stencil_field_check_writable(field));
    STENCIL_TRY(stencil_grid_read_box(field->grid, box, &cells));
    STENCIL_TRY(local ? check_local(field->grid, cells) : STENCIL_OK);
    STENCIL_TRY(team ? stencil_field_level_scale(field) : STENCIL_OK);
    STENCIL_TRY(stencil_input_open_part(field->grid, box ? &cells : NULL, values, 0, name, &input));
    STENCIL_TRY(stencil_window_close(&input, write_input(team, field, &field->store, cells, &input, name)));
    field->values_version++;
    return STENCIL_OK;
}

static stencil_status read_own(const stencil_field *field, stencil_cells box, const stencil_view *output) {
    stencil_cells own = stencil_cells_common(box, stencil_grid_own(field->grid));
    stencil_view target = stencil_view_part(*output, box.begin, own);
    stencil_window source;
    if (stencil_cells_count(own) == 0)
        return STENCIL_OK;
    STENCIL_TRY(
        stencil_window_open(&field->store, field->grid->ndim, stencil_field_locate(field, box), STENCIL_READ, &source));
    memcpy(source.view.first, own.begin, sizeof own.begin);
    stencil_status status = may_not_fit(source.view.dtype, target.dtype)
                                ? stencil_view_check(&source.view, "the field", STENCIL_ANY, target.dtype, NULL)
                                : STENCIL_OK;
    if (status == STENCIL_OK)
        stencil_view_copy(&target, &source.view);
    return stencil_window_close(&source, status);
}

stencil_status stencil_field_gather(const stencil_field *field, stencil_cells box, const stencil_view *output) {
    STENCIL_TRY(read_own(field, box, output));
    return stencil_grid_complete(field->grid, box, output);
}

typedef struct {
    const stencil_box *box;
    stencil_dtype dtype;
    void *data;
    uint64_t bytes;
    const int64_t *strides;
} reading;

static stencil_status read_part(stencil_call *call) {
    const stencil_field *field = call->handle;
    const reading *asked = call->options;
    stencil_cells cells;
    stencil_view output;
    int64_t shape[3];
    STENCIL_TRY(stencil_grid_read_box(field->grid, asked->box, &cells));
    stencil_cells_measure(cells, shape);
    STENCIL_TRY(stencil_view_of_reading(asked->data, asked->dtype, asked->bytes, asked->strides, field->grid->ndim,
                                        shape, &output));
    if (!asked->box || !stencil_grid_has_ranks(field->grid))
        return stencil_field_gather(field, cells, &output);
    STENCIL_TRY(check_local(field->grid, cells));
    return read_own(field, cells, &output);
}

static stencil_status read_box(const stencil_field *field, const stencil_box *box, stencil_dtype dtype, void *data,
                               uint64_t bytes, const int64_t *strides) {
    reading asked = {box, dtype, data, bytes, strides};
    return stencil_team_run(box && stencil_grid_has_ranks(field->grid) ? NULL : field->grid->team,
                            (stencil_call){"read", read_part, .handle = (void *)field, &asked});
}

stencil_status stencil_field_read(const stencil_field *field, const stencil_box *box, stencil_dtype dtype, void *data,
                                  uint64_t bytes) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(field);
    return read_box(field, box, dtype, data, bytes, NULL);
}

stencil_status stencil_field_read_strided(const stencil_field *field, const stencil_box *box, stencil_dtype dtype,
                                          void *data, const int64_t *strides) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(field);
    STENCIL_REQUIRE(strides);
    return read_box(field, box, dtype, data, 0, strides);
}

stencil_status stencil_field_move(stencil_field *field, stencil_memory *memory, const stencil_layout *layout) {
    stencil_store moved = {memory, *layout, field->store.dtype, field->store.exponent};
    stencil_status status =
        field->components || field->dormant
            ? STENCIL_OK
            : stencil_store_copy(&moved, (int64_t[3]){0}, &field->store, stencil_store_domain(&moved));
    stencil_memory_release(status == STENCIL_OK ? field->store.memory : memory);
    if (status == STENCIL_OK)
        field->store = moved;
    field->dormant = false;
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
            STENCIL_TRY(stencil_store_zero(&field->store, layer));
        }
    return STENCIL_OK;
}
