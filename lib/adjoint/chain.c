/* The chain rule between the adjoint's sums, the coefficients, and the inputs that those follow from. It runs once for
 * all the steps, on the host and in float64. */
#include <math.h>
#include <stdlib.h>

#include "adjoint/tape.h"
#include "base/error.h"
#include "base/host.h"

/* A coefficient's stored cells, open on the host. */
typedef struct {
    const stencil_solver *solver;
    int array;
    stencil_window window;
    stencil_slopes slopes;
} opened;

static stencil_status open_coefficient(const stencil_solver *solver, int array, opened **own) {
    stencil_store store = stencil_arrays_level(&solver->arrays, array, STENCIL_NOW);
    if (!(*own = stencil_host_allocate(1, sizeof **own, "a coefficient")))
        return STENCIL_NO_MEMORY;
    (*own)->solver = solver;
    (*own)->array = (*own)->slopes.array = array;
    return stencil_window_open(&store, 3, stencil_layout_extent(&store.layout), STENCIL_READ, &(*own)->window);
}

static stencil_status close_coefficient(opened *own, stencil_status status) {
    if (!own)
        return status;
    status = stencil_window_close(&own->window, status);
    free(own->slopes.kept);
    free(own);
    return status;
}

/* Cells that it does not store take the nearest that it does, or on a periodic axis the one that they repeat. */
static void load_row(const opened *own, const int64_t cell[3], int64_t count, double *values) {
    const stencil_cells *box = &own->window.box;
    const stencil_cells *domain = &own->solver->model.regions[0].box;
    unsigned periodic = stencil_model_periodic_axes(&own->solver->model);
    for (int64_t done = 0, n = 0; done < count; done += n) {
        int64_t at[3] = {cell[0], cell[1], cell[2] + done};
        n = at[2] >= box->begin[2] && at[2] < box->end[2] ? stencil_min(count - done, box->end[2] - at[2]) : 1;
        n = own->window.view.stride[2] ? n : count;
        for (int axis = 0; axis < 3; axis++) {
            bool beyond = at[axis] < box->begin[axis] || at[axis] >= box->end[axis];
            at[axis] = beyond && periodic >> axis & 1 ? stencil_wrap(at[axis], domain->end[axis]) : at[axis];
            at[axis] = stencil_clamp(at[axis], box->begin[axis], box->end[axis] - 1) - box->begin[axis];
        }
        stencil_view_load(&own->window.view, at, n, values + done);
    }
}

static double *element_of(const stencil_item *item, const int64_t index[3]) {
    const int64_t *stride = item->values.stride;
    return (double *)(item->values.data + index[0] * stride[0] + index[1] * stride[1] + index[2] * stride[2]);
}

double *stencil_item_at_point(const stencil_item *item, const stencil_grid *grid, const stencil_position *at) {
    int64_t index[3];
    for (int axis = 0; axis < 3; axis++)
        index[axis] = stencil_clamp(llround(at->cell[axis]), 0, grid->whole[axis] - 1);
    return element_of(item, index);
}

static int64_t find_index(const opened *own, const stencil_item *item, int axis, int64_t coordinate) {
    const stencil_model *model = &own->solver->model;
    const stencil_field *field = model->arrays[0].field;
    int64_t first = model->grid->start[axis] - field->halo[axis][0];
    int64_t index = coordinate - field->interior.begin[axis] + field->halo[axis][0];
    int64_t cells = field->halo[axis][0] + model->grid->shape[axis] + field->halo[axis][1];
    if (index < 0 || index >= cells)
        index = item->link.find_cell                             ? item->link.find_cell(field, axis, coordinate)
                : stencil_model_periodic_axes(model) >> axis & 1 ? stencil_wrap(index, cells)
                                                                 : stencil_clamp(index, 0, cells - 1);
    index += first;
    return index >= 0 && index < model->grid->whole[axis] ? index : stencil_wrap(index, model->grid->whole[axis]);
}

/* Adds `row` times `slopes` to the item's cells that a row of the domain takes, or else those cells times that to
 * `row`. */
static void meet(const opened *own, const stencil_item *item, const int64_t cell[3], const double *slopes, double *row,
                 bool pulls) {
    const stencil_field *field = own->solver->model.arrays[own->array].field;
    const int64_t first[] = {find_index(own, item, 0, cell[0]), find_index(own, item, 1, cell[1])};
    for (int64_t i = 0; i < own->slopes.count; i++) {
        int64_t index[3] = {first[0], first[1], find_index(own, item, 2, cell[2] + i)};
        double slope = slopes[i];
        for (int axis = 0; axis < 3 && field; axis++)
            index[axis] = cell[axis] + (axis == 2 ? i : 0) - field->interior.begin[axis] + field->grid->start[axis];
        slope *= field ? stencil_field_unfold(field, index) : 1;
        double *element = element_of(item, index);
        if (slope != 0 && (pulls ? row[i] : *element) != 0)
            *(pulls ? element : &row[i]) += slope * (pulls ? row[i] : *element);
    }
}

/* Between a piece of a coefficient's row and all the items that it follows from. */
static stencil_status follow(opened *own, const stencil_items *items, const int64_t cell[3], int64_t count, double *row,
                             bool pulls) {
    stencil_slopes *slopes = &own->slopes;
    const stencil_hooks *hooks = &own->solver->model.hooks;
    memcpy(slopes->cell, cell, sizeof slopes->cell);
    slopes->count = count;
    load_row(own, cell, count, slopes->values);
    for (const stencil_item *item = items->at; item < items->at + items->count; item++) {
        if (item->link.kind != STENCIL_CELLS_LINK || !stencil_set_has(&item->link.arrays, own->array))
            continue;
        slopes->input = item->number;
        slopes->axis = -1;
        for (int64_t i = 0; i < count; i++)
            slopes->by_own[i] = 1;
        STENCIL_TRY(hooks->find_slopes ? hooks->find_slopes(own->solver, slopes) : STENCIL_OK);
        meet(own, item, cell, slopes->by_own, row, pulls);
        const int64_t next[] = {cell[0] + (slopes->axis == 0), cell[1] + (slopes->axis == 1),
                                cell[2] + (slopes->axis == 2)};
        if (slopes->axis >= 0)
            meet(own, item, next, slopes->by_next, row, pulls);
    }
    return STENCIL_OK;
}

/* ---- Forwards ---- */

typedef struct {
    opened *own;
    const stencil_items *given;
    stencil_status status;
} pushing;

static void push_row(void *context, const int64_t cell[3], int64_t count, double *values) {
    pushing *p = context;
    memset(values, 0, (size_t)count * sizeof *values);
    p->status = p->status == STENCIL_OK ? follow(p->own, p->given, cell, count, values, false) : p->status;
}

stencil_status stencil_chain_push(stencil_change *change, const stencil_solver *tangent, int into,
                                  const stencil_solver *solver, int array, const stencil_items *given) {
    pushing p = {.given = given};
    stencil_status status = open_coefficient(solver, array, &p.own);
    if (status == STENCIL_OK)
        status = stencil_change_add(change, tangent, into,
                                    (stencil_coefficient){NULL, 1, 1, "a coefficient's change",
                                                          tangent->model.arrays[into].axes, .compute = push_row,
                                                          .context = &p});
    return close_coefficient(p.own, status == STENCIL_OK ? p.status : status);
}

/* ---- Backwards ---- */

typedef struct {
    const stencil_reversal *reversal;
    const stencil_solver *solver;
    stencil_piece piece;
    stencil_cells owned;
    stencil_view around; /* Has the shape of those cells with their margins. */
    opened *coefficients[STENCIL_MAX_ARRAYS];
    double *by_coefficients[STENCIL_MAX_ARRAYS]; /* Over `around`. */
    double by_numbers[STENCIL_MAX_NUMBERS];
    stencil_window sums[STENCIL_MAX_ARRAYS];
} pulling;

static double *row_in(const pulling *p, int array, const int64_t at[3]) {
    return p->by_coefficients[array] + (at[0] * p->around.shape[1] + at[1]) * p->around.shape[2] + at[2];
}

static void load_leaf(const pulling *p, const stencil_term_spec *spec, const int64_t at[3], double *values) {
    double value = spec->kind == STENCIL_NUMBER_TERM   ? p->solver->numbers[spec->number]
                   : spec->kind == STENCIL_ASPECT_TERM ? stencil_grid_aspect(p->solver->grid, spec->number)
                                                       : spec->value;
    int64_t cell[3];
    for (int axis = 0; axis < 3; axis++)
        cell[axis] = p->owned.begin[axis] + at[axis] + spec->offset[axis];
    if (spec->kind == STENCIL_NOW_TERM)
        load_row(p->coefficients[spec->number], cell, p->piece.count, values);
    for (int64_t i = 0; spec->kind != STENCIL_NOW_TERM && i < p->piece.count; i++)
        values[i] = value;
}

static void pull_piece(pulling *p, const int64_t at[3]) {
    const stencil_piece *piece = &p->piece;
    const int *margin = p->solver->model.reach.margin;
    memset(piece->slopes, 0, (size_t)piece->list.count * STENCIL_PIECE * sizeof(double));
    for (int64_t n = 0; n < piece->list.count; n++)
        if (!piece->graph->terms[piece->list.at[n]].count)
            load_leaf(p, &piece->graph->terms[piece->list.at[n]], at, piece->values + n * STENCIL_PIECE);
    for (int s = 0; s < p->reversal->sum_count; s++)
        stencil_view_load(&p->sums[s].view, at, piece->count,
                          piece->slopes +
                              (int64_t)stencil_terms_find(&piece->list, p->reversal->sums[s].term) * STENCIL_PIECE);
    stencil_piece_pull_back(piece);
    for (int64_t n = 0; n < piece->list.count; n++) {
        const stencil_term_spec *spec = &piece->graph->terms[piece->list.at[n]];
        bool cells = spec->kind == STENCIL_NOW_TERM;
        int64_t place[3];
        if (spec->count || !spec->active)
            continue;
        for (int axis = 0; axis < 3; axis++)
            place[axis] = at[axis] + margin[axis] + spec->offset[axis];
        double *sums = cells ? row_in(p, spec->number, place) : &p->by_numbers[spec->number];
        for (int64_t i = 0; i < piece->count; i++)
            sums[cells ? i : 0] += piece->slopes[n * STENCIL_PIECE + i];
    }
}

static stencil_status open_all(pulling *p, const stencil_pair *pair) {
    const stencil_terms *list = &p->piece.list;
    p->piece.values = stencil_host_allocate(list->count, (size_t)2 * STENCIL_PIECE * sizeof(double), "the derivatives");
    if (!p->piece.values)
        return STENCIL_NO_MEMORY;
    p->piece.slopes = p->piece.values + (int64_t)list->count * STENCIL_PIECE;
    for (int n = 0; n < list->count; n++) {
        const stencil_term_spec *spec = &p->piece.graph->terms[list->at[n]];
        if (spec->kind != STENCIL_NOW_TERM || p->coefficients[spec->number])
            continue;
        STENCIL_TRY(open_coefficient(p->solver, spec->number, &p->coefficients[spec->number]));
        int64_t cells = spec->active ? p->around.shape[0] * p->around.shape[1] * p->around.shape[2] : 0;
        if (!(p->by_coefficients[spec->number] = stencil_host_allocate(cells, sizeof(double), "the derivatives")))
            return STENCIL_NO_MEMORY;
    }
    for (int s = 0; s < p->reversal->sum_count; s++) {
        stencil_store store = stencil_arrays_level(&pair->back->arrays, p->reversal->sums[s].array, STENCIL_NOW);
        STENCIL_TRY(stencil_window_open(&store, 3, p->owned, STENCIL_READ, &p->sums[s]));
    }
    return STENCIL_OK;
}

static stencil_status pull_all(pulling *p, const stencil_pair *pair, const stencil_items *wanted) {
    const stencil_model *model = &p->solver->model;
    stencil_view own = {0};
    stencil_cells_measure(p->owned, own.shape);
    for (int axis = 0; axis < 3; axis++)
        p->around.shape[axis] = own.shape[axis] + (int64_t)2 * model->reach.margin[axis];
    STENCIL_TRY(open_all(p, pair));
    for (int64_t at[3] = {0}; (p->piece.count = stencil_view_next(&own, at, p->piece.count));)
        pull_piece(p, at);
    for (int array = 0; array < model->array_count; array++) {
        if (!p->coefficients[array] || !stencil_set_has(&p->piece.graph->unknowns.coefficients, array))
            continue;
        for (int64_t at[3] = {0}, n = 0; (n = stencil_view_next(&p->around, at, n));) {
            int64_t cell[3];
            for (int axis = 0; axis < 3; axis++)
                cell[axis] = p->owned.begin[axis] - model->reach.margin[axis] + at[axis];
            STENCIL_TRY(follow(p->coefficients[array], wanted, cell, n, row_in(p, array, at), true));
        }
    }
    for (const stencil_item *item = wanted->at; item < wanted->at + wanted->count; item++)
        if (item->link.kind == STENCIL_NUMBER_LINK)
            *stencil_item_values(item) = p->by_numbers[item->link.number];
    return STENCIL_OK;
}

stencil_status stencil_chain_pull_back(const stencil_pair *pair, const stencil_solver *solver,
                                       const stencil_items *wanted) {
    if (!pair->reversal.sum_count)
        return STENCIL_OK;
    pulling *p = stencil_host_allocate(1, sizeof *p, "the derivatives");
    if (!p)
        return STENCIL_NO_MEMORY;
    p->reversal = &pair->reversal;
    p->solver = solver;
    p->piece = (stencil_piece){pair->reversal.rewrite.graph, .list = pair->reversal.fixed};
    p->owned = stencil_field_owned(solver->model.arrays[0].field);
    stencil_status status = pull_all(p, pair, wanted);
    for (int n = 0; n < STENCIL_MAX_ARRAYS; n++) {
        status = close_coefficient(p->coefficients[n], stencil_window_close(&p->sums[n], status));
        free(p->by_coefficients[n]);
    }
    free(p->piece.values);
    free(p);
    return status;
}
