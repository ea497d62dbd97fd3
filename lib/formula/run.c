/* Runs a formula. Solvers move their fields and change their scales, so each run finds them anew. */
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/host.h"
#include "field/cells.h"
#include "formula/formula.h"

/* Fills the table of kernels/formula/segment.cl. A map's output gets the scale 2^exponent. */
static stencil_status send_table(stencil_formula *formula, const stencil_borrowed *cells, int exponent) {
    int64_t longs = 6 + 3 * (int64_t)formula->field_count;
    int64_t numbers = STENCIL_NUMBER_PARAMETERS + formula->code->parameter_count;
    int64_t reals = formula->field_count + numbers;
    size_t bytes = (size_t)longs * sizeof(int64_t) + (size_t)reals * stencil_dtype_bytes(formula->dtype);
    if (!formula->table)
        STENCIL_TRY(stencil_memory_create(formula->grid->context, bytes, NULL, "a formula", &formula->table));
    int64_t *table = stencil_host_allocate(1, bytes, "a formula");
    if (!table)
        return STENCIL_NO_MEMORY;
    stencil_view view = stencil_view_dense(table + longs, formula->dtype, 1, (int64_t[]){1, 1, reals});
    for (int axis = 0; axis < 3; axis++) {
        table[axis] = formula->grid->shape[axis];
        table[longs - 3 + axis] = formula->grid->start[axis];
    }
    for (int f = 0; f < formula->field_count; f++) {
        const stencil_store *store = &cells[f].buffer;
        int64_t *place = table + 3 + 3 * (int64_t)f;
        place[0] = stencil_layout_index(&store->layout, stencil_formula_spreads(formula, f)
                                                            ? formula->padded[f].interior.begin
                                                            : formula->fields[f]->interior.begin);
        place[1] = store->layout.pitch[0];
        place[2] = store->layout.pitch[1];
        double factor = ldexp(1, f < formula->code->field_count ? -store->exponent : exponent);
        stencil_view_store(&view, (int64_t[]){0, 0, f}, 1, &factor);
    }
    stencil_view_store(&view, (int64_t[]){0, 0, formula->field_count}, numbers, formula->numbers);
    return stencil_memory_send(formula->table, table, bytes);
}

/* A reduction's later launches read no cells. They combine its partials, which `finishing` counts as in fold.cl. */
static stencil_status launch(const stencil_formula *formula, const stencil_borrowed *cells, int64_t finishing) {
    stencil_kernel *kernel = formula->kernel;
    stencil_memory *buffers[STENCIL_MAX_FIELDS + 1];
    for (int f = 0; f < formula->field_count; f++) {
        buffers[f] = cells ? cells[f].buffer.memory : NULL;
        if (stencil_set_has(&formula->used, f) && !formula->pooled)
            stencil_kernel_pass_memory(kernel, buffers[f]);
    }
    if (formula->pooled)
        stencil_kernel_pass_pool(kernel, buffers, formula->field_count);
    stencil_kernel_pass_memory(kernel, formula->table);
    stencil_kernel_pass_memory(kernel, formula->positions);
    stencil_kernel_pass_memory(kernel, formula->faults);
    if (formula->kind != STENCIL_MAP)
        stencil_kernel_pass_memory(kernel, formula->partials);
    if (formula->kind == STENCIL_REDUCTION)
        stencil_kernel_pass_long(kernel, finishing);
    if (formula->kind == STENCIL_WHERE)
        stencil_kernel_pass_memory(kernel, formula->marks);
    return stencil_kernel_launch(kernel, (int64_t[]){(finishing ? 1 : formula->groups) * formula->group, 1, 1},
                                 (int64_t[]){formula->group, 1, 1});
}

/* A field that is read at neighbours is copied, which also lets a map write to it. */
static stencil_status borrow(stencil_formula *formula, int f, stencil_borrowed *cells) {
    const stencil_field *field = formula->fields[f];
    if (!stencil_formula_spreads(formula, f))
        return stencil_store_borrow(&field->store, field->interior, f == formula->code->field_count, cells);
    const stencil_use *use = &formula->code->fields[f].use;
    stencil_padded *padded = &formula->padded[f];
    int reach[3];
    for (int axis = 0; axis < 3; axis++)
        reach[axis] = (int)stencil_max(use->reach[axis][0], use->reach[axis][1]);
    STENCIL_TRY(stencil_padded_fill(padded, field, reach));
    return stencil_store_borrow(&padded->store, padded->interior, false, cells);
}

static stencil_status check_faults(const stencil_formula *formula) {
    return formula->faults ? stencil_faults_check(formula->code, formula->grid, formula->faults, false) : STENCIL_OK;
}

static stencil_status enqueue(stencil_formula *formula, int exponent) {
    stencil_borrowed cells[STENCIL_MAX_FIELDS + 1] = {0};
    stencil_status status = STENCIL_OK;
    for (int f = 0; f < formula->field_count && status == STENCIL_OK; f++)
        status = stencil_set_has(&formula->used, f) ? borrow(formula, f, &cells[f]) : STENCIL_OK;
    if (status == STENCIL_OK)
        status = send_table(formula, cells, exponent);
    for (int pass = 0; pass <= (formula->kind == STENCIL_REDUCTION) && status == STENCIL_OK; pass++)
        status = launch(formula, cells, pass * formula->groups);
    for (int f = 0; f < formula->field_count; f++)
        status = stencil_store_give_back(&cells[f], status);
    return status == STENCIL_OK ? check_faults(formula) : status;
}

/* The kernels keep a reduction's values in this type. */
static stencil_view view_of_partials(const stencil_formula *formula, void *memory, int64_t count) {
    stencil_dtype wide = stencil_context_traits(formula->grid->context)->float64 ? STENCIL_F64 : STENCIL_F32;
    return stencil_view_dense(memory, wide, 1, (int64_t[]){1, 1, count});
}

static stencil_status fetch_result(const stencil_formula *formula, double *result) {
    double stored = 0;
    stencil_view view = view_of_partials(formula, &stored, 1);
    size_t bytes = (size_t)view.stride[1];
    STENCIL_TRY(stencil_memory_fetch(formula->partials, 0, bytes, bytes, 1, &stored));
    STENCIL_TRY(stencil_context_finish(formula->grid->context));
    *result = stencil_view_get(&view, (int64_t[3]){0});
    return STENCIL_OK;
}

/* Only a device knows the user's rule, so the first part's combines all the parts' results. `all` has room for them. */
static stencil_status combine_parts(const stencil_formula *formula, double *all, double *result) {
    const stencil_team *team = formula->grid->team;
    void *mapped = NULL;
    all[team->part] = *result;
    STENCIL_TRY(stencil_team_sum(team, all, team->count));
    if (team->part == 0) {
        STENCIL_TRY(
            stencil_memory_map(formula->partials, 0, stencil_memory_bytes(formula->partials), STENCIL_MODIFY, &mapped));
        stencil_view view = view_of_partials(formula, mapped, 1 + team->count);
        stencil_view_store(&view, (int64_t[]){0, 0, 1}, team->count, all);
        STENCIL_TRY(stencil_memory_unmap(formula->partials, mapped));
        STENCIL_TRY(launch(formula, NULL, -team->count));
        STENCIL_TRY(fetch_result(formula, result));
    }
    return stencil_team_broadcast(team, result, sizeof *result, 0);
}

static stencil_status reduce(stencil_formula *formula, double *result) {
    STENCIL_TRY(enqueue(formula, 0));
    STENCIL_TRY(fetch_result(formula, result));
    if (!formula->grid->team)
        return STENCIL_OK;
    double *all = stencil_host_allocate(formula->grid->team->count, sizeof *all, "a reduction");
    stencil_status status = all ? combine_parts(formula, all, result) : STENCIL_NO_MEMORY;
    free(all);
    return status;
}

/* Finds the scale for a float16 output. Absorbing layers, which the map leaves alone, are brought to it first. */
static stencil_status make_room(stencil_formula *formula, stencil_field *out, int *exponent) {
    double largest = 0;
    double others = 0;
    bool layered = false;
    STENCIL_TRY(reduce(formula->probe, &largest));
    if (!isfinite((float)largest))
        return stencil_fail(STENCIL_INVALID, "the expression gives %g, but a float16 field must be finite", largest);
    for (int axis = 0; axis < 3; axis++)
        layered |= stencil_field_length(out, axis) != out->grid->whole[axis];
    if (layered)
        STENCIL_TRY(stencil_field_magnitude(out, &out->store, &others));
    *exponent = stencil_scale_choose(fmax(fabs(largest), isfinite(others) ? others : 0));
    return layered ? stencil_store_rescale(&out->store, *exponent) : STENCIL_OK;
}

static stencil_status map(stencil_formula *formula, double *result) {
    stencil_field *out = formula->fields[formula->field_count - 1];
    const int64_t *shape = formula->grid->whole;
    int exponent = 0;
    STENCIL_TRY(stencil_field_check_writable(out));
    STENCIL_TRY(stencil_team_agree(formula->grid->team, STENCIL_OK));
    if (formula->probe)
        STENCIL_TRY(out->store.dtype == STENCIL_F16 ? make_room(formula, out, &exponent)
                                                    : reduce(formula->probe, result));
    STENCIL_TRY(enqueue(formula, exponent));
    out->store.exponent = exponent;
    out->values_version++;
    *result = (double)(shape[0] * shape[1] * shape[2]);
    return stencil_context_finish(formula->grid->context);
}

static stencil_status run_part(stencil_call *call) {
    return stencil_formula_run(call->handle, stencil_team_leads() ? call->more : NULL);
}

stencil_status stencil_formula_run(stencil_formula *formula, double *result) {
    STENCIL_ENTER();
    double unwanted = 0;
    STENCIL_ON_EACH_PART(formula, run_part, .more = result);
    STENCIL_REQUIRE(formula);
    /* This comes first, since it is also what refuses a forked process. */
    STENCIL_TRY(stencil_context_finish(formula->grid->context));
    result = result ? result : &unwanted;
    if (formula->kind != STENCIL_WHERE)
        return formula->kind == STENCIL_MAP ? map(formula, result) : reduce(formula, result);
    formula->found = -1;
    STENCIL_TRY(enqueue(formula, 0));
    STENCIL_TRY(stencil_where_count(formula));
    *result = (double)formula->found;
    STENCIL_TRY(stencil_team_sum(formula->grid->team, result, 1));
    formula->found_in_all = (int64_t)*result;
    return STENCIL_OK;
}
