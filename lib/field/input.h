/* A caller's stencil_array, whether a number, memory or a field, as one host view. */
#ifndef STENCIL_FIELD_INPUT_H
#define STENCIL_FIELD_INPUT_H

#include "field/store.h"

/* Opens `array`, which must have `shape`, or takes `number` if it is NULL. Close the window when done. */
stencil_status stencil_input_open(const stencil_array *array, double number, const char *name, int ndim,
                                  const int64_t shape[3], stencil_window *window);

/* Copies an input into new doubles in C order, after checking that they are finite and fit `dtype`. A number gives one
 * double if `compact`, and otherwise fills the shape. */
stencil_status stencil_input_copy(const stencil_array *array, double number, const char *name, int ndim,
                                  const int64_t shape[3], stencil_dtype dtype, bool compact, stencil_view *copy);

/* The number of elements in a list of any length, or -1 for a single number. */
stencil_status stencil_input_length(const stencil_array *array, const char *name, int64_t *length);

#endif
