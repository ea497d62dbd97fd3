/* A caller's stencil_array, whether a number, memory or a field, as one host view. */
#ifndef STENCIL_FIELD_INPUT_H
#define STENCIL_FIELD_INPUT_H

#include "field/grid.h"
#include "field/store.h"

/* Opens `array`, which must have `shape`, or takes `number` if it is NULL. Close the window when done. */
stencil_status stencil_input_open(const stencil_array *array, double number, const char *name, int ndim,
                                  const int64_t shape[3], stencil_window *window);

/* The same for an array over `box` of a grid, or over all of it for NULL, or one that broadcasts to that. The view has
 * this part's cells of it, which may be none. Over the whole grid, the array may also be a field on it, or just a
 * rank's own cells. */
stencil_status stencil_input_open_part(const stencil_grid *grid, const stencil_cells *box, const stencil_array *array,
                                       double number, const char *name, stencil_window *window);

/* Copies an input into new doubles in C order, after checking that they are finite and fit `dtype`. A number gives one
 * double if `compact`, and otherwise fills the shape. */
stencil_status stencil_input_copy(const stencil_array *array, double number, const char *name, int ndim,
                                  const int64_t shape[3], stencil_dtype dtype, bool compact, stencil_view *copy);
/* The same for the cells of a grid or of a side, to which the input may broadcast. */
stencil_status stencil_input_copy_cells(const stencil_array *array, double number, const char *name, int ndim,
                                        const int64_t shape[3], stencil_dtype dtype, bool compact, stencil_view *copy);

/* The number of elements in a list of any length, or -1 for a single number. */
stencil_status stencil_input_length(const stencil_array *array, const char *name, int64_t *length);

#endif
