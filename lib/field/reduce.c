/* Sums, extremes and norms of a field. */
#include <float.h>
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/host.h"
#include "base/integers.h"
#include "field/cells.h"
#include "field/field.h"
#include "kernel_files.h"

typedef enum { SUM, SQUARES, MIN, MAX, MAGNITUDE } fold;

enum { SEGMENT = 2048, CPU_LANES = 16, GPU_GROUP = 256, GROUPS_PER_CORE = 4 };
/* The host reads the first in the time of a launch, and the second in a fraction of a compilation's. */
enum { FEW_CELLS = 1 << 14, REPAYING_CELLS = 1 << 25 };

static _Atomic int64_t measured; /* Cells, by the host. */

/* Whether the kernel's partial results are 64-bit integers. A sum of squares would overflow those. */
static bool is_exact(const stencil_store *store, fold how) {
    return stencil_dtype_is_integer(store->dtype) && how != SQUARES;
}

static stencil_status create_kernel(const stencil_store *store, fold how, int lanes, stencil_kernel **kernel) {
    static const char *const names[] = {"SUM", "SQUARES", "MIN", "MAX", "MAGNITUDE"};
    stencil_context *context = stencil_memory_context(store->memory);
    stencil_text source = {0};
    stencil_pass_begin(&source, context, store->dtype);
    stencil_text_add(&source, "#define STENCIL_EXACT %d\n#define STENCIL_GROUP %d\n", is_exact(store, how),
                     lanes > 1 ? 1 : GPU_GROUP);
    stencil_text_add(&source, "#define STENCIL_REDUCE_%s\n#define STENCIL_SEGMENT %d\n#define STENCIL_LANES %d\n",
                     names[how], SEGMENT, lanes);
    stencil_source_include(&source, &stencil_file_reduce);
    stencil_status status = stencil_kernel_create(context, &source, 0, "stencil_reduce", kernel);
    free(source.data);
    return status;
}

/* `partials` holds (result, rounding error) for each lane. */
static double combine(const stencil_view *partials, fold how) {
    long double result = 0;
    long double lost = 0;
    for (int64_t lane = 0; lane < partials->shape[0]; lane++) {
        double pair[2];
        stencil_view_load(partials, (int64_t[]){lane, 0, 0}, 2, pair);
        if (how == SUM || how == SQUARES) {
            result += pair[0];
            lost += pair[1];
        } else if (lane == 0 || isnan(pair[0]) || (how == MIN ? pair[0] < result : pair[0] > result)) {
            result = pair[0];
        }
    }
    /* The error term of an infinite sum is NaN. */
    return (double)(isfinite(result) ? result + lost : result);
}

/* The same for pairs of integers, which have no rounding error. */
static double combine_exact(const int64_t *partials, int64_t lanes, fold how) {
    long double sum = 0;
    int64_t best = partials[0];
    for (const int64_t *lane = partials; lane < partials + 2 * lanes; lane += 2) {
        sum += (long double)*lane;
        best = how == MIN ? stencil_min(best, *lane) : stencil_max(best, *lane);
    }
    return how == SUM ? (double)sum : (double)best;
}

static stencil_status launch(const stencil_store *store, stencil_cells box, stencil_kernel *kernel, int exponent,
                             int64_t groups, int64_t group, const stencil_memory *partials) {
    stencil_borrowed cells;
    STENCIL_TRY(stencil_store_borrow(store, box, false, &cells));
    stencil_layout part = stencil_layout_part(&cells.buffer.layout, box);
    stencil_kernel_pass_memory(kernel, cells.buffer.memory);
    stencil_kernel_pass_value(kernel, &part, sizeof part);
    stencil_kernel_pass_long(kernel, exponent - store->exponent);
    stencil_kernel_pass_memory(kernel, partials);
    group = stencil_min(group, stencil_kernel_largest_group(kernel));
    return stencil_store_give_back(
        &cells, stencil_kernel_launch(kernel, (int64_t[]){groups * group, 1, 1}, (int64_t[]){group, 1, 1}));
}

/* Folds the values in `box`, each times 2^exponent. */
static stencil_status fold_box(const stencil_store *store, stencil_cells box, fold how, int exponent, double *result) {
    stencil_context *context = stencil_memory_context(store->memory);
    const stencil_traits *traits = stencil_context_traits(context);
    int lanes = traits->kind == STENCIL_CPU ? CPU_LANES : 1;
    int64_t group = traits->kind == STENCIL_CPU ? 1 : GPU_GROUP;
    int64_t groups = GROUPS_PER_CORE * traits->cores;
    bool exact = is_exact(store, how);
    bool wide = exact || store->dtype == STENCIL_F64 || (traits->float64 && (how == SUM || how == SQUARES));
    stencil_view partials =
        stencil_view_dense(NULL, wide ? STENCIL_F64 : STENCIL_F32, 2, (int64_t[]){groups * lanes, 1, 2});
    size_t bytes = (size_t)(partials.shape[0] * partials.stride[0]);
    stencil_kernel *kernel = NULL;
    stencil_memory *memory = NULL;
    void *mapped = NULL;
    stencil_status status = create_kernel(store, how, lanes, &kernel);
    if (status == STENCIL_OK)
        status = stencil_memory_create(context, bytes, NULL, "a reduction", &memory);
    if (status == STENCIL_OK)
        status = launch(store, box, kernel, exponent, groups, group, memory);
    if (status == STENCIL_OK)
        status = stencil_memory_map(memory, 0, bytes, STENCIL_READ, &mapped);
    if (status == STENCIL_OK) {
        partials.data = mapped;
        *result = exact ? combine_exact(mapped, partials.shape[0], how) : combine(&partials, how);
        status = stencil_memory_unmap(memory, mapped);
    }
    stencil_memory_release(memory);
    stencil_kernel_release(kernel);
    return status;
}

static stencil_status measure_on_host(const stencil_store *store, stencil_cells box, double *largest) {
    stencil_window window;
    double values[STENCIL_PIECE];
    bool nan = false;
    *largest = 0;
    STENCIL_TRY(stencil_window_open(store, 3, box, STENCIL_READ, &window));
    for (int64_t at[3] = {0}, n = 0; (n = stencil_view_next(&window.view, at, n));) {
        stencil_view_load(&window.view, at, n, values);
        for (int64_t i = 0; i < n; i++) {
            nan |= values[i] != values[i];
            *largest = fabs(values[i]) > *largest ? fabs(values[i]) : *largest;
        }
    }
    *largest = nan ? NAN : *largest;
    return stencil_window_close(&window, STENCIL_OK);
}

/* Every run checks its values. On a CPU the host does that until a kernel would repay its compilation. */
stencil_status stencil_store_magnitude(const stencil_store *store, stencil_cells box, double *largest) {
    const stencil_traits *traits = stencil_context_traits(stencil_memory_context(store->memory));
    int64_t cells = stencil_cells_count(box);
    if (traits->kind == STENCIL_CPU && !stencil_memory_image(store->memory) &&
        (cells <= FEW_CELLS || atomic_fetch_add(&measured, cells) + cells < REPAYING_CELLS))
        return measure_on_host(store, box, largest);
    return fold_box(store, box, MAGNITUDE, 0, largest);
}

stencil_status stencil_store_rehearse_reductions(const stencil_store *store) {
    double unwanted = 0;
    atomic_store(&measured, REPAYING_CELLS);
    for (fold how = SUM; how <= MAGNITUDE; how++)
        STENCIL_TRY(fold_box(store, stencil_store_domain(store), how, 0, &unwanted));
    return STENCIL_OK;
}

stencil_status stencil_field_magnitude(const stencil_field *field, const stencil_store *store, double *largest) {
    STENCIL_TRY(stencil_store_magnitude(store, stencil_field_owned(field), largest));
    return stencil_team_magnitude(field->grid->team, largest);
}

static stencil_status fold_cells(const stencil_field *field, fold how, int exponent, double *result) {
    STENCIL_TRY(fold_box(&field->store, field->interior, how, exponent, result));
    if (how == SUM || how == SQUARES)
        return stencil_team_sum(field->grid->team, result, 1);
    *result = how == MIN ? -*result : *result;
    stencil_status status = stencil_team_magnitude(field->grid->team, result);
    *result = how == MIN ? -*result : *result;
    return status;
}

/* Squares can overflow or vanish where the cells do not. A power of two that brings the largest cell near 1 is exact.
 */
static stencil_status norm(const stencil_field *field, double *result) {
    double narrow = !stencil_context_traits(field->grid->context)->float64;
    int exponent = 0;
    STENCIL_TRY(stencil_team_maximum(field->grid->team, &narrow, 1));
    bool float64 = narrow == 0;
    if (field->store.dtype == STENCIL_F64 || !float64) {
        double largest = 0;
        int most = (float64 ? DBL_MAX_EXP : FLT_MAX_EXP) - 2;
        STENCIL_TRY(fold_cells(field, MAGNITUDE, 0, &largest));
        if (isfinite(largest) && largest > 0)
            exponent = (int)stencil_clamp(-ilogb(largest), -most, most);
    }
    STENCIL_TRY(fold_cells(field, SQUARES, exponent, result));
    *result = ldexp(sqrt(*result), -exponent);
    return STENCIL_OK;
}

static stencil_status reduce_part(stencil_call *call) {
    double unwanted = 0;
    return stencil_field_reduce(call->handle, (stencil_reduction)call->number,
                                stencil_team_leads() ? call->more : &unwanted);
}

stencil_status stencil_field_reduce(const stencil_field *field, stencil_reduction reduction, double *result) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(field);
    STENCIL_ON_EACH_PART(field, reduce_part, NULL, reduction, result);
    STENCIL_REQUIRE(result);
    STENCIL_TRY(stencil_team_compare(field->grid->team, reduction, "the reduction"));
    const int64_t *shape = field->grid->whole;
    switch (reduction) {
    case STENCIL_SUM: return fold_cells(field, SUM, 0, result);
    case STENCIL_MEAN:
        STENCIL_TRY(fold_cells(field, SUM, 0, result));
        *result /= (double)(shape[0] * shape[1] * shape[2]);
        return STENCIL_OK;
    case STENCIL_MIN: return fold_cells(field, MIN, 0, result);
    case STENCIL_MAX: return fold_cells(field, MAX, 0, result);
    case STENCIL_NORM: return norm(field, result);
    default: return stencil_fail(STENCIL_INVALID, "%d is no stencil_reduction", (int)reduction);
    }
}
