/* The fields and parameters that a caller hands to code by name. */
#ifndef STENCIL_FIELD_NAMED_H
#define STENCIL_FIELD_NAMED_H

#include "field/field.h"
#include "lang/code.h"

typedef struct {
    stencil_writing writing; /* With its names, axes and precision. */
    const stencil_grid *grid;
    stencil_field *fields[STENCIL_MAX_FIELDS];
    double numbers[STENCIL_NUMBER_PARAMETERS + STENCIL_MAX_PARAMETERS]; /* All but dt. */
} stencil_named;

/* Reads the lists, which may be NULL. `out` is optional: a field without a name that must suit the others. */
stencil_status stencil_named_read(const stencil_named_field *fields, const stencil_parameter *parameters,
                                  const stencil_field *out, stencil_named *named);

/* Refuses NaN, and a finite number that `dtype` cannot hold with all its digits. */
stencil_status stencil_parameter_check(const char *name, double value, stencil_dtype dtype);

/* Refuses code that reads a spacing or coordinates which its `real` cannot hold. */
stencil_status stencil_named_check_grid(const stencil_named *named, const stencil_code *code);

/* The grid of the first field, or NULL. */
const stencil_grid *stencil_named_grid(const stencil_named_field *fields);

/* Where `count` cells of an inner axis lie, or their `indices`, from `before` cells ahead of the part's first. Beyond
 * the grid they repeat its cells if it `wraps`. Free it when done. NULL means STENCIL_NO_MEMORY. */
double *stencil_grid_list_positions(const stencil_grid *grid, int axis, int64_t before, int64_t count, bool wraps,
                                    bool indices);

/* Fails if a check of the code has left its number in `faults` on any part, unless it is to be `ignored`. It waits for
 * the queue, and clears them. */
stencil_status stencil_faults_check(const stencil_code *code, const stencil_grid *grid, stencil_memory *faults,
                                    bool ignored);

#endif
