#include "base/view.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/half.h"
#include "base/host.h"
#include "base/integers.h"

stencil_phrase stencil_phrase_axes(int ndim, const int64_t inner[3]) {
    int64_t outer[STENCIL_MAX_AXES] = {0};
    for (int axis = 0; axis < ndim && axis < STENCIL_MAX_AXES; axis++)
        outer[axis] = inner[stencil_axis_inner(ndim, axis)];
    return stencil_phrase_tuple(ndim, outer);
}

size_t stencil_dtype_bytes(stencil_dtype dtype) {
    static const size_t bytes[] = {
        [STENCIL_F32] = 4, [STENCIL_F64] = 8, [STENCIL_U8] = 1, [STENCIL_I32] = 4, [STENCIL_F16] = 2};
    return dtype >= STENCIL_F32 && dtype <= STENCIL_F16 ? bytes[dtype] : 0;
}

const char *stencil_dtype_spelling(stencil_dtype dtype) {
    static const char *const names[] = {[STENCIL_F32] = "float",
                                        [STENCIL_F64] = "double",
                                        [STENCIL_U8] = "stencil_byte",
                                        [STENCIL_I32] = "int",
                                        [STENCIL_F16] = "stencil_half"};
    return names[dtype];
}

const char *stencil_dtype_name(stencil_dtype dtype) {
    static const char *const names[] = {[STENCIL_F32] = "float32",
                                        [STENCIL_F64] = "float64",
                                        [STENCIL_U8] = "uint8",
                                        [STENCIL_I32] = "int32",
                                        [STENCIL_F16] = "float16"};
    return names[dtype];
}

bool stencil_integer_holds(stencil_dtype dtype, double value) {
    bool within = dtype == STENCIL_U8 ? value >= 0 && value <= UINT8_MAX : value >= INT32_MIN && value <= INT32_MAX;
    return within && value == (int32_t)value;
}

const char *stencil_integer_range(stencil_dtype dtype) {
    return dtype == STENCIL_U8 ? "whole numbers from 0 to 255" : "whole numbers from -2147483648 to 2147483647";
}

stencil_phrase stencil_phrase_misfit(double value) {
    double fraction = fabs(value - round(value));
    return stencil_phrase_format("%.*g", fraction > 0 && fraction < 0.01 ? DBL_DECIMAL_DIG : 12, value);
}

stencil_view stencil_view_dense(const void *data, stencil_dtype dtype, int ndim, const int64_t shape[3]) {
    stencil_view view = {.data = (char *)data, .dtype = dtype, .ndim = ndim, .shape = {shape[0], shape[1], shape[2]}};
    view.stride[2] = (int64_t)stencil_dtype_bytes(dtype);
    view.stride[1] = view.stride[2] * shape[2];
    view.stride[0] = view.stride[1] * shape[1];
    return view;
}

static stencil_status view_of_memory(const stencil_array *array, const char *name, int ndim, const int64_t shape[3],
                                     stencil_view *view) {
    long double bytes = (long double)shape[0] * shape[1] * shape[2] * stencil_dtype_bytes(array->dtype);
    if (bytes >= 0x1p62 || (!array->strides && bytes != array->bytes))
        return stencil_fail(STENCIL_INVALID, "%s has %" PRIu64 " bytes, but shape %s in %s takes %.0Lf", name,
                            array->bytes, stencil_phrase_axes(ndim, shape).text, stencil_dtype_name(array->dtype),
                            bytes);
    *view = stencil_view_dense(array->data, array->dtype, ndim, shape);
    for (int axis = 0; array->strides && axis < ndim; axis++)
        view->stride[stencil_axis_inner(ndim, axis)] = array->strides[axis];
    return STENCIL_OK;
}

static stencil_status check_shape(const stencil_array *array, const char *name, int ndim, const int64_t shape[3]) {
    if (array->ndim != ndim && !(array->shape && array->ndim >= 0 && array->ndim <= 2 * STENCIL_MAX_AXES))
        return stencil_fail(STENCIL_INVALID, "%s has ndim %d, but shape %s is expected", name, array->ndim,
                            stencil_phrase_axes(ndim, shape).text);
    bool same = array->ndim == ndim;
    for (int axis = 0; same && array->shape && axis < ndim; axis++)
        same = array->shape[axis] == shape[stencil_axis_inner(ndim, axis)];
    if (!same)
        return stencil_fail(STENCIL_INVALID, "%s has shape %s, but %s is expected", name,
                            stencil_phrase_tuple(array->ndim, array->shape).text,
                            stencil_phrase_axes(ndim, shape).text);
    return STENCIL_OK;
}

stencil_status stencil_view_of_array(const stencil_array *array, const char *name, int ndim, const int64_t shape[3],
                                     stencil_view *view) {
    if (!array->data) {
        if (array->bytes || array->strides)
            return stencil_fail(STENCIL_INVALID, "%s has a size, but its data is NULL", name);
        *view = (stencil_view){
            .number = array->value, .dtype = STENCIL_F64, .ndim = ndim, .shape = {shape[0], shape[1], shape[2]}};
        return STENCIL_OK;
    }
    if (!stencil_dtype_bytes(array->dtype))
        return stencil_fail(STENCIL_INVALID, "%s has dtype %d: give a stencil_dtype, such as STENCIL_F32", name,
                            array->dtype);
    if (array->shape || array->strides)
        STENCIL_TRY(check_shape(array, name, ndim, shape));
    return view_of_memory(array, name, ndim, shape, view);
}

bool stencil_array_broadcasts(const stencil_array *array, int ndim, const int64_t shape[3]) {
    bool fits = array->data && array->shape && array->ndim >= 1 && array->ndim <= ndim;
    for (int axis = 0; fits && axis < array->ndim; axis++)
        fits =
            array->shape[axis] == 1 || array->shape[axis] == shape[stencil_axis_inner(ndim, ndim - array->ndim + axis)];
    return fits;
}

stencil_status stencil_view_of_broadcast(const stencil_array *array, const char *name, int ndim, const int64_t shape[3],
                                         stencil_view *view) {
    if (!stencil_array_broadcasts(array, ndim, shape)) {
        stencil_status status = stencil_view_of_array(array, name, ndim, shape, view);
        if (status != STENCIL_OK && array->data && array->shape && stencil_dtype_bytes(array->dtype))
            stencil_error_set("%s, or a shape that broadcasts to it", stencil_last_error());
        return status;
    }
    stencil_view given;
    int64_t lengths[3] = {1, 1, 1};
    for (int axis = 0; axis < array->ndim; axis++)
        lengths[stencil_axis_inner(array->ndim, axis)] = array->shape[axis];
    STENCIL_TRY(stencil_view_of_array(array, name, array->ndim, lengths, &given));
    *view = stencil_view_dense(given.data, given.dtype, ndim, shape);
    for (int outer = 0; outer < ndim; outer++) {
        int axis = stencil_axis_inner(ndim, outer);
        int own = outer - (ndim - array->ndim);
        bool repeats = own < 0 || array->shape[own] != shape[axis];
        view->stride[axis] = repeats ? 0 : given.stride[stencil_axis_inner(array->ndim, own)];
    }
    if (lengths[0] == 1 && lengths[1] == 1 && lengths[2] == 1 && (shape[0] > 1 || shape[1] > 1 || shape[2] > 1))
        return stencil_view_of_array(STENCIL_NUMBER(stencil_view_get(&given, (int64_t[3]){0})), name, ndim, shape,
                                     view);
    return STENCIL_OK;
}

unsigned stencil_view_axes(const stencil_view *view) {
    unsigned varying = 0;
    unsigned repeated = 0;
    if (!view->data)
        return 0;
    for (int axis = 0; axis < 3; axis++) {
        varying |= (unsigned)(view->shape[axis] > 1 && view->stride[axis] != 0) << axis;
        repeated |= (unsigned)(view->shape[axis] > 1 && view->stride[axis] == 0) << axis;
    }
    return !repeated ? 1U << 0 | 1U << 1 | 1U << 2 : varying ? varying : 1U << 2;
}

stencil_status stencil_view_of_output(void *data, stencil_dtype dtype, uint64_t bytes, const int64_t *strides, int ndim,
                                      const int64_t shape[3], stencil_view *view) {
    if (dtype != STENCIL_F32 && dtype != STENCIL_F64)
        return stencil_fail(STENCIL_INVALID, "results come as STENCIL_F32 or STENCIL_F64, not dtype %d", (int)dtype);
    return stencil_view_of_reading(data, dtype, bytes, strides, ndim, shape, view);
}

stencil_status stencil_view_of_reading(void *data, stencil_dtype dtype, uint64_t bytes, const int64_t *strides,
                                       int ndim, const int64_t shape[3], stencil_view *view) {
    if (dtype != STENCIL_F32 && dtype != STENCIL_F64 && !stencil_dtype_is_integer(dtype))
        return stencil_fail(STENCIL_INVALID,
                            "results come as STENCIL_F32, STENCIL_F64, STENCIL_I32 or STENCIL_U8, not dtype %d",
                            (int)dtype);
    if (!data && shape[0] && shape[1] && shape[2])
        return stencil_fail(STENCIL_INVALID, "the output is NULL");
    stencil_array array = {.data = data, .bytes = bytes, .dtype = dtype, .strides = strides};
    return view_of_memory(&array, "the output", ndim, shape, view);
}

int64_t stencil_view_next(const stencil_view *view, int64_t at[3], int64_t length) {
    at[2] += length;
    for (int axis = 2; axis > 0 && at[axis] >= view->shape[axis]; axis--) {
        at[axis] = 0;
        at[axis - 1]++;
    }
    return at[0] < view->shape[0] && view->shape[1] > 0 ? stencil_min(STENCIL_PIECE, view->shape[2] - at[2]) : 0;
}

static char *address(const stencil_view *view, const int64_t at[3]) {
    return view->data + at[0] * view->stride[0] + at[1] * view->stride[1] + at[2] * view->stride[2];
}

/* Elements go through memcpy, since a caller's need not be aligned. */
#define LOAD_ROW(type, value) \
    for (int64_t i = 0; i < count; i++) { \
        type element; \
        memcpy(&element, row + i * view->stride[2], sizeof element); \
        values[i] = (value); \
    }

void stencil_view_load(const stencil_view *view, const int64_t at[3], int64_t count, double *values) {
    if (!view->data) {
        for (int64_t i = 0; i < count; i++)
            values[i] = view->number;
        return;
    }
    const char *row = address(view, at);
    double unscale = view->exponent ? ldexp(1, -view->exponent) : 1;
    switch (view->dtype) {
    case STENCIL_F32: LOAD_ROW(float, element) break;
    case STENCIL_F64: LOAD_ROW(double, element) break;
    case STENCIL_U8: LOAD_ROW(uint8_t, element) break;
    case STENCIL_F16: LOAD_ROW(uint16_t, stencil_half_value(element) * unscale) break;
    default: LOAD_ROW(int32_t, element)
    }
}

#define STORE_ROW(type, value) \
    for (int64_t i = 0; i < count; i++) { \
        type element = (type)(value); \
        memcpy(row + i * stride, &element, sizeof element); \
    }

void stencil_view_store(const stencil_view *view, const int64_t at[3], int64_t count, const double *values) {
    char *row = address(view, at);
    int64_t stride = view->stride[2];
    double scale = view->exponent ? ldexp(1, view->exponent) : 1;
    switch (view->dtype) {
    case STENCIL_F32: STORE_ROW(float, values[i]) break;
    case STENCIL_F64: STORE_ROW(double, values[i]) break;
    case STENCIL_U8: STORE_ROW(uint8_t, values[i]) break;
    case STENCIL_F16: STORE_ROW(uint16_t, stencil_half_bits(values[i] * scale)) break;
    default: STORE_ROW(int32_t, values[i])
    }
}

double stencil_view_get(const stencil_view *view, const int64_t at[3]) {
    double value = 0;
    stencil_view_load(view, at, 1, &value);
    return value;
}

void stencil_view_copy(const stencil_view *to, const stencil_view *from) {
    int64_t element = (int64_t)stencil_dtype_bytes(to->dtype);
    bool alike = from->data && from->dtype == to->dtype && from->exponent == to->exponent &&
                 from->stride[2] == element && to->stride[2] == element;
    double values[STENCIL_PIECE];
    for (int64_t at[3] = {0}, n = 0; (n = stencil_view_next(to, at, n));) {
        if (alike) {
            n = to->shape[2];
            memcpy(address(to, at), address(from, at), (size_t)(n * element));
        } else {
            stencil_view_load(from, at, n, values);
            stencil_view_store(to, at, n, values);
        }
    }
}

stencil_status stencil_view_duplicate(const stencil_view *view, stencil_dtype dtype, const char *name,
                                      stencil_view *copy) {
    stencil_view distinct = *view;
    *copy = *view;
    if (!view->data)
        return STENCIL_OK;
    for (int axis = 0; axis < 3; axis++)
        distinct.shape[axis] = view->stride[axis] ? view->shape[axis] : 1;
    void *room = stencil_host_allocate(distinct.shape[0] * distinct.shape[1] * distinct.shape[2],
                                       stencil_dtype_bytes(dtype), name);
    *copy = stencil_view_dense(room, dtype, view->ndim, distinct.shape);
    if (!room)
        return STENCIL_NO_MEMORY;
    stencil_view_copy(copy, &distinct);
    for (int axis = 0; axis < 3; axis++) {
        copy->shape[axis] = view->shape[axis];
        copy->stride[axis] *= view->stride[axis] != 0;
    }
    return STENCIL_OK;
}

static stencil_status refuse_element(const stencil_view *view, const char *name, stencil_range range,
                                     stencil_dtype dtype, const int64_t at[3], double value) {
    static const char *const rules[] = {[STENCIL_FINITE] = "finite",
                                        [STENCIL_NOT_NEGATIVE] = "finite and not negative",
                                        [STENCIL_POSITIVE] = "finite and positive",
                                        [STENCIL_ANY] = "in range"};
    stencil_phrase where = {""};
    int64_t cell[3] = {view->first[0] + at[0], view->first[1] + at[1], view->first[2] + at[2]};
    if (view->data && view->ndim > 0)
        where = stencil_phrase_format(" at %s", stencil_phrase_axes(view->ndim, cell).text);
    if (stencil_dtype_is_integer(dtype) && !stencil_integer_holds(dtype, value))
        return stencil_fail(STENCIL_INVALID, "%s is %s%s, but %s holds only %s", name,
                            stencil_phrase_misfit(value).text, where.text, stencil_dtype_name(dtype),
                            stencil_integer_range(dtype));
    if (dtype != STENCIL_F64 && isfinite(value) && fabs(value) > FLT_MAX)
        return stencil_fail(STENCIL_INVALID, "%s is %g%s, which is too large for float32: use float64 or other units",
                            name, value, where.text);
    return stencil_fail(STENCIL_INVALID, "%s is %g%s: it must be %s", name, value, where.text, rules[range]);
}

stencil_status stencil_view_check(const stencil_view *view, const char *name, stencil_range range, stencil_dtype dtype,
                                  double *largest) {
    double limit = dtype == STENCIL_F64 ? DBL_MAX : FLT_MAX;
    double least = range == STENCIL_POSITIVE ? DBL_TRUE_MIN : range == STENCIL_NOT_NEGATIVE ? 0 : -limit;
    bool whole = stencil_dtype_is_integer(dtype);
    double most = 0;
    double values[STENCIL_PIECE];
    stencil_view distinct = *view;
    for (int axis = 0; axis < 3; axis++)
        if (!view->data || (view->stride[axis] == 0 && view->shape[axis] > 0))
            distinct.shape[axis] = 1;
    for (int64_t at[3] = {0}, n = 0; (n = stencil_view_next(&distinct, at, n));) {
        stencil_view_load(view, at, n, values);
        for (int64_t i = 0; i < n; i++) {
            double value = values[i];
            if ((!(value >= least && value <= limit) && (range != STENCIL_ANY || isfinite(value))) ||
                (whole && !stencil_integer_holds(dtype, value))) {
                at[2] += i;
                return refuse_element(view, name, range, dtype, at, value);
            }
            most = fabs(value) > most ? fabs(value) : most;
        }
    }
    if (largest)
        *largest = most;
    return STENCIL_OK;
}
