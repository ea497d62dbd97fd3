/* The inputs and outputs that a caller names. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "adjoint/tape.h"
#include "base/error.h"
#include "base/host.h"
#include "base/options.h"
#include "field/input.h"

static bool is_output(stencil_purpose purpose) { return purpose <= STENCIL_WANTED_OUTPUTS; }

/* The array of the field that has a place among those that the caller can name, or -1 past the last. */
static int field_at(const stencil_model *model, int place) {
    if (stencil_model_is_users(model))
        return place < model->code->field_count ? model->field_arrays[place] : -1;
    for (int array = 0; array < model->array_count; array++)
        if (stencil_array_is_callers(&model->arrays[array]) && place-- == 0)
            return array;
    return -1;
}

static stencil_status take_field(const stencil_model *model, stencil_purpose purpose, stencil_item *item) {
    const stencil_array_spec *spec = &model->arrays[item->number];
    if (purpose != STENCIL_NEW_INPUTS && stencil_dtype_is_integer(spec->dtype))
        return stencil_fail(STENCIL_INVALID, "the field %s is of whole numbers, which have no derivatives", spec->name);
    if (spec->role != STENCIL_COEFFICIENT)
        return STENCIL_OK;
    item->link.kind = STENCIL_CELLS_LINK;
    stencil_set_add_if(&item->link.arrays, item->number, true);
    return is_output(purpose)
               ? stencil_fail(STENCIL_INVALID, "the field %s is only read, so it is no output of the steps", spec->name)
               : STENCIL_OK;
}

static stencil_status find_name(const stencil_solver *solver, stencil_purpose purpose, stencil_item *item) {
    const stencil_model *model = &solver->model;
    const char *name = item->given.name;
    stencil_phrase known = {""};
    item->title = stencil_phrase_format("%.80s", name);
    for (int input = 0; input < model->input_count && !is_output(purpose); input++) {
        item->link = model->hooks.link ? model->hooks.link(solver, input) : (stencil_link){0};
        item->number = input;
        if (!item->link.kind && purpose != STENCIL_NEW_INPUTS)
            continue;
        if (strcmp(model->inputs[input], name) == 0)
            return STENCIL_OK;
        known = stencil_phrase_format("%s%s%s", known.text, known.text[0] ? ", " : "", model->inputs[input]);
    }
    item->kind = STENCIL_FIELD_ITEM;
    item->link = (stencil_link){0};
    for (int place = 0; (item->number = field_at(model, place)) >= 0; place++) {
        if (strcmp(model->arrays[item->number].name, name) == 0)
            return take_field(model, purpose, item);
        known =
            stencil_phrase_format("%s%s%s", known.text, known.text[0] ? ", " : "", model->arrays[item->number].name);
    }
    return stencil_fail(STENCIL_INVALID, "this %s solver has no %s \"%.80s\"%s: it has %s", model->name,
                        is_output(purpose) ? "output" : "input", name,
                        purpose == STENCIL_NEW_INPUTS ? "" : " with a derivative", known.text);
}

static stencil_status find_points(const stencil_tape *tape, stencil_item *item) {
    const stencil_quantity *given = &item->given;
    const stencil_points *points = &tape->solver->points;
    item->kind = given->sources ? STENCIL_SOURCES_ITEM : STENCIL_RECEIVERS_ITEM;
    item->title = stencil_phrase_format(given->sources ? "the wavelets" : "the traces");
    for (stencil_sources *group = points->sources; group; group = group->next)
        item->sources = group->serial == given->sources ? group : item->sources;
    if (given->sources)
        return item->sources ? STENCIL_OK
                             : stencil_fail(STENCIL_INVALID, "these sources were not among those of the tape's steps");
    /* Only the first part knows the caller's handle. */
    bool foreign = stencil_team_leads() && given->receivers->points != &tape->origin->points;
    for (stencil_receivers *group = points->receivers; group; group = group->next)
        item->receivers = group->serial == given->receivers->serial ? group : item->receivers;
    if (foreign || !item->receivers || given->receivers->serial > tape->groups)
        return stencil_fail(STENCIL_INVALID, "these receivers did not record the tape's steps");
    if (stencil_positions_go_beyond(item->receivers->positions))
        return stencil_fail(STENCIL_UNSUPPORTED,
                            "receivers between a surface and its last cell have no derivatives: put them on that cell");
    if (stencil_dtype_is_integer(tape->solver->model.arrays[item->receivers->array].dtype) ||
        tape->solver->model.arrays[item->receivers->array].role == STENCIL_COEFFICIENT)
        return stencil_fail(STENCIL_INVALID,
                            "these receivers record %s, which is not a field of reals that the steps write",
                            tape->solver->model.arrays[item->receivers->array].name);
    return STENCIL_OK;
}

static stencil_status find_recorder(const stencil_tape *tape, stencil_item *item) {
    const stencil_model *model = &tape->solver->model;
    item->kind = STENCIL_RECORDER_ITEM;
    item->number = item->given.recorder->number;
    item->title = stencil_phrase_format("the Fourier sums");
    if ((stencil_team_leads() && item->given.recorder->solver != tape->origin) || item->number >= model->recorder_count)
        return stencil_fail(STENCIL_INVALID, "this recorder did not record the tape's steps");
    return model->recorders[item->number].kind == STENCIL_FOURIER
               ? STENCIL_OK
               : stencil_fail(STENCIL_UNSUPPORTED, "of the recorders, only Fourier sums have derivatives");
}

static stencil_status find(const stencil_tape *tape, stencil_purpose purpose, stencil_item *item) {
    const stencil_quantity *given = &item->given;
    if (!!given->name + !!given->sources + !!given->receivers + !!given->recorder != 1)
        return stencil_fail(STENCIL_INVALID, "a quantity needs one of a name, sources, receivers and a recorder");
    if (!given->name && is_output(purpose) == (given->sources != 0))
        return stencil_fail(STENCIL_INVALID, "%s",
                            given->sources
                                ? "sources are an input of the steps, and an output is needed here"
                                : "receivers and recorders are outputs of the steps, and an input is needed here");
    return given->name       ? find_name(tape->solver, purpose, item)
           : given->recorder ? find_recorder(tape, item)
                             : find_points(tape, item);
}

/* Returns the number of axes. */
static int measure(const stencil_tape *tape, const stencil_item *item, int64_t shape[3]) {
    const stencil_solver *solver = tape->solver;
    shape[0] = shape[1] = shape[2] = 1;
    if (item->sources) {
        stencil_sources_measure(item->sources, shape);
    } else if (item->receivers) {
        shape[0] = item->receivers->positions.count;
        shape[2] = tape->end - tape->first;
    } else if (item->kind == STENCIL_RECORDER_ITEM) {
        const stencil_recorded *recorded = &solver->model.recorders[item->number];
        shape[2] = stencil_cells_count(recorded->box) * 2 * recorded->count;
    } else if (item->link.kind == STENCIL_SERIES_LINK) {
        shape[2] = solver->series[0].values && solver->series[0].count >= 0 ? solver->series[0].count : 1;
    } else if (item->link.kind != STENCIL_NUMBER_LINK) {
        memcpy(shape, solver->grid->whole, sizeof solver->grid->whole);
        return solver->grid->ndim;
    }
    return item->sources || item->receivers ? 2 : 1;
}

static stencil_status make_room(int ndim, int64_t shape[3], stencil_item *item) {
    const stencil_quantity *given = &item->given;
    bool total =
        item->link.kind == STENCIL_CELLS_LINK && given->bytes == stencil_dtype_bytes((stencil_dtype)given->dtype);
    for (int axis = 0; axis < 3 && total; axis++)
        shape[axis] = 1;
    STENCIL_TRY(stencil_view_of_output(given->data, (stencil_dtype)given->dtype, given->bytes, NULL, ndim, shape,
                                       &item->output));
    double *values = stencil_host_allocate(shape[0] * shape[1] * shape[2], sizeof *values, item->title.text);
    item->values = stencil_view_dense(values, STENCIL_F64, ndim, shape);
    for (int axis = 0; axis < 3 && total; axis++)
        item->values.stride[axis] = 0;
    return values ? STENCIL_OK : STENCIL_NO_MEMORY;
}

static stencil_status read_item(const stencil_tape *tape, const stencil_quantity *quantity, stencil_purpose purpose,
                                stencil_item *item) {
    int64_t shape[3];
    STENCIL_REQUIRE(quantity);
    STENCIL_TRY(stencil_options_read(quantity, &item->given, sizeof item->given, "stencil_quantity"));
    STENCIL_TRY(find(tape, purpose, item));
    int ndim = measure(tape, item, shape);
    if (purpose == STENCIL_WANTED_OUTPUTS || purpose == STENCIL_WANTED_INPUTS)
        return make_room(ndim, shape, item);
    if (!item->given.values)
        return stencil_fail(STENCIL_INVALID, "%s is given with no values", item->title.text);
    if (purpose == STENCIL_NEW_INPUTS && !item->sources)
        return STENCIL_OK;
    stencil_phrase name = stencil_phrase_format("the %s %s",
                                                is_output(purpose)              ? "derivative by"
                                                : purpose == STENCIL_NEW_INPUTS ? "array of"
                                                                                : "change of",
                                                item->title.text);
    /* An output's derivative that merely broadcasts is more likely a mistake. */
    bool broadcasts = !is_output(purpose) && ndim == tape->grid->ndim && item->kind <= STENCIL_FIELD_ITEM;
    return (broadcasts ? stencil_input_copy_cells
                       : stencil_input_copy)(item->given.values, 0, name.text, ndim, shape, STENCIL_F64,
                                             item->link.kind == STENCIL_CELLS_LINK, &item->values);
}

stencil_status stencil_items_read(const stencil_tape *tape, int64_t count, const stencil_quantity *const *list,
                                  stencil_purpose purpose, stencil_items *items) {
    if (count < 0 || (count > 0 && !list))
        return stencil_fail(STENCIL_INVALID, "a list has %" PRId64 " quantities%s", count,
                            count < 0 ? "" : ", but is NULL");
    if (!(items->at = stencil_host_allocate(count, sizeof *items->at, "the quantities")))
        return STENCIL_NO_MEMORY;
    while (items->count < count) {
        stencil_item *item = &items->at[items->count];
        STENCIL_TRY(read_item(tape, list[items->count++], purpose, item));
        for (const stencil_item *other = items->at; other < item; other++)
            if (other->kind == item->kind && other->number == item->number && other->sources == item->sources &&
                other->receivers == item->receivers)
                return stencil_fail(STENCIL_INVALID, "the list has %s twice", item->title.text);
    }
    return STENCIL_OK;
}

void stencil_items_release(stencil_items *items) {
    for (int64_t n = 0; n < items->count; n++)
        free(items->at[n].values.data);
    free(items->at);
}

stencil_status stencil_items_deliver(const stencil_items *items, double scale) {
    for (const stencil_item *item = items->at; item < items->at + items->count && stencil_team_leads(); item++)
        for (int64_t n = 0; n < stencil_item_count(item); n++) {
            double value = stencil_item_values(item)[n] *= scale;
            if (!isfinite(item->output.dtype == STENCIL_F32 ? (float)value : value))
                return stencil_fail(STENCIL_NOT_FINITE,
                                    "the result for %s is not finite: look for a division by zero, or for steps that "
                                    "amplify small changes, and try float64 or fewer steps",
                                    item->title.text);
        }
    for (const stencil_item *item = items->at; item < items->at + items->count && stencil_team_leads(); item++)
        stencil_view_copy(&item->output, &item->values);
    return STENCIL_OK;
}

void stencil_wishes_add(stencil_wishes *wishes, const stencil_items *items, bool inputs) {
    for (const stencil_item *item = items->at; item < items->at + items->count; item++) {
        wishes->recorders |= item->kind == STENCIL_RECORDER_ITEM ? 1U << item->number : 0;
        if (!inputs)
            continue;
        wishes->unknowns.amounts |= item->sources != NULL;
        wishes->unknowns.series |= item->link.kind == STENCIL_SERIES_LINK;
        if (item->link.kind == STENCIL_NUMBER_LINK)
            wishes->unknowns.numbers[item->link.number] = true;
        for (int array = 0; array < STENCIL_MAX_ARRAYS && item->link.kind == STENCIL_CELLS_LINK; array++) {
            bool linked = stencil_set_has(&item->link.arrays, array);
            stencil_set_add_if(&wishes->unknowns.coefficients, array, linked);
            stencil_set_add_if(&wishes->by_cell, array, linked && item->values.stride[2]);
        }
    }
}
