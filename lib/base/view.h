/* Arrays in host memory, of any element type and strides.
 *
 * Inside the library every array has three axes, and the last is the contiguous one. A caller's single axis is axis 2,
 * and a caller's two are axes 0 and 2, so that planes of axis 0 mean the same in two and three dimensions. */
#ifndef STENCIL_BASE_VIEW_H
#define STENCIL_BASE_VIEW_H

#include <stdbool.h>
#include <stddef.h>
#include <stencil/stencil.h>

#include "base/text.h"

/* The inner axis for a caller's axis. */
static inline int stencil_axis_inner(int ndim, int axis) { return axis == ndim - 1 ? 2 : axis; }

/* A list over the inner axes, written as the caller's tuple. */
stencil_phrase stencil_phrase_axes(int ndim, const int64_t inner[3]);

typedef struct {
    char *data; /* NULL when every element is `number`. */
    double number;
    stencil_dtype dtype;
    int exponent; /* Elements of float16 hold their value times 2 to this power. */
    int ndim;     /* The caller's, for messages. */
    int64_t shape[3];
    int64_t stride[3]; /* In bytes. */
    int64_t first[3];  /* The caller's index of the first element, for messages. */
} stencil_view;

/* Zero for a type that does not exist. */
size_t stencil_dtype_bytes(stencil_dtype dtype);
const char *stencil_dtype_name(stencil_dtype dtype);
/* As kernels spell it. */
const char *stencil_dtype_spelling(stencil_dtype dtype);

static inline bool stencil_dtype_is_integer(stencil_dtype dtype) { return dtype == STENCIL_U8 || dtype == STENCIL_I32; }

/* The type in which a field of `dtype` computes. */
static inline stencil_dtype stencil_dtype_real(stencil_dtype dtype) {
    return dtype == STENCIL_F16 || stencil_dtype_is_integer(dtype) ? STENCIL_F32 : dtype;
}

/* The type in which a caller gets the values of a field of `dtype`, with nothing lost. */
static inline stencil_dtype stencil_dtype_shown(stencil_dtype dtype) {
    return dtype == STENCIL_F16 ? STENCIL_F32 : dtype;
}

/* For an integer type: whether it holds `value` exactly, and "whole numbers from 0 to 255". */
bool stencil_integer_holds(stencil_dtype dtype, double value);
const char *stencil_integer_range(stencil_dtype dtype);
/* A value that an integer type does not hold, with the digits that show why. */
stencil_phrase stencil_phrase_misfit(double value);

/* A view in C order. `shape` is over the inner axes. */
stencil_view stencil_view_dense(const void *data, stencil_dtype dtype, int ndim, const int64_t shape[3]);

/* Checks a caller's number or memory against the expected `shape`. `array` has been through stencil_options_read. */
stencil_status stencil_view_of_array(const stencil_array *array, const char *name, int ndim, const int64_t shape[3],
                                     stencil_view *view);

/* Whether a caller's memory has a shape that broadcasts to `shape`, by NumPy's rule: axes match from the last, and one
 * that is missing or has one element repeats. */
bool stencil_array_broadcasts(const stencil_array *array, int ndim, const int64_t shape[3]);
/* As stencil_view_of_array, but it takes such a shape too. Strides are zero where it repeats, and a single element
 * becomes a number. */
stencil_status stencil_view_of_broadcast(const stencil_array *array, const char *name, int ndim, const int64_t shape[3],
                                         stencil_view *view);

/* The inner axes that a copy of the view must store, a bit for each. That is all three unless it repeats along one.
 * Only a number has none: memory that repeats along every axis gets the last. */
unsigned stencil_view_axes(const stencil_view *view);

/* Checks the memory that a caller gave for results, with its exact `bytes` or else with `strides`. */
stencil_status stencil_view_of_output(void *data, stencil_dtype dtype, uint64_t bytes, const int64_t *strides, int ndim,
                                      const int64_t shape[3], stencil_view *view);
/* The same for a field's cells, which may also come as integers. */
stencil_status stencil_view_of_reading(void *data, stencil_dtype dtype, uint64_t bytes, const int64_t *strides,
                                       int ndim, const int64_t shape[3], stencil_view *view);

/* Rows are worked on in pieces of at most this many elements. */
enum { STENCIL_PIECE = 512 };

/* Moves `at` on by a piece, in C order, and gives the new piece's length, or 0 at the end. `length` is the old piece's:
 *     for (int64_t at[3] = {0}, n = 0; (n = stencil_view_next(view, at, n));) */
int64_t stencil_view_next(const stencil_view *view, int64_t at[3], int64_t length);

/* `count` elements along the last axis, from `at`. */
void stencil_view_load(const stencil_view *view, const int64_t at[3], int64_t count, double *values);
void stencil_view_store(const stencil_view *view, const int64_t at[3], int64_t count, const double *values);

double stencil_view_get(const stencil_view *view, const int64_t at[3]);

/* Copies between views of one shape that do not overlap. */
void stencil_view_copy(const stencil_view *to, const stencil_view *from);

/* Gives `copy` the same elements as `dtype`, in memory of its own for free(), or the same number. Its strides are zero
 * just where the view's are, on an axis of one element too. After a failure it has no memory. */
stencil_status stencil_view_duplicate(const stencil_view *view, stencil_dtype dtype, const char *name,
                                      stencil_view *copy);

typedef enum {
    STENCIL_FINITE,
    STENCIL_NOT_NEGATIVE,
    STENCIL_POSITIVE,
    STENCIL_ANY /* NaN and infinity too. */
} stencil_range;

/* Refuses the first element that is out of `range`, or that `dtype` cannot hold, and names it. `largest` may be NULL,
 * or gets the largest magnitude. */
stencil_status stencil_view_check(const stencil_view *view, const char *name, stencil_range range, stencil_dtype dtype,
                                  double *largest);

#endif
