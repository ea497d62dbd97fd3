/* The one list of a kernel's arguments. The printer declares them, the launch passes them, and an export describes
 * them. All the kernels of a program take the same. */
#ifndef STENCIL_CODEGEN_ARGUMENTS_H
#define STENCIL_CODEGEN_ARGUMENTS_H

#include "arrays/arrays.h"

typedef enum {
    STENCIL_BUFFER_ARGUMENT, /* A level of an array. */
    STENCIL_POOLED_ARGUMENT, /* The same, as an entry of the pool's table. */
    STENCIL_IMAGE_ARGUMENT,  /* The same in an image, or its first layer in the whole one. */
    STENCIL_WHOLE_ARGUMENT,  /* The read-write image that holds all of an array's levels. */
    STENCIL_POOL_ARGUMENT,   /* The pool and its table. */
    /* Tables. An export has all but the numbers in its text. */
    STENCIL_NUMBERS_ARGUMENT,
    STENCIL_WALLS_ARGUMENT,
    STENCIL_GEOMETRY_ARGUMENT,
    STENCIL_SERIES_ARGUMENT,
    STENCIL_FAULTS_ARGUMENT,
    STENCIL_SOURCES_ARGUMENT,
    STENCIL_AMOUNTS_ARGUMENT,
    STENCIL_RECEIVERS_ARGUMENT,
    STENCIL_RECORDS_ARGUMENT,
    /* Longs. */
    STENCIL_STEP_ARGUMENT,
    STENCIL_ROW_ARGUMENT,
    STENCIL_SCALAR_ARGUMENT /* One of the schedule's own, with its place as `level`. */
} stencil_argument_kind;

typedef struct {
    stencil_argument_kind kind;
    int array, level;
} stencil_argument;

enum {
    STENCIL_MAX_ARGUMENTS = STENCIL_MAX_ARRAYS * (STENCIL_LEVELS + 1) + STENCIL_SCALAR_ARGUMENT + STENCIL_MAX_SCALARS
};

typedef struct {
    stencil_argument at[STENCIL_MAX_ARGUMENTS];
    int count;
} stencil_arguments;

/* The levels come first, by array. An export's end with the numbers, the step, and how many steps to take. */
void stencil_arguments_list(const stencil_arrays *arrays, const stencil_traits *device, stencil_arguments *arguments);

/* What `numbers` holds: the aspects of the three axes, the model's own, and in float16 each array's scale and its
 * inverse. */
static inline int stencil_numbers_scale(const stencil_model *model, int array) {
    return 3 + model->number_count + 2 * array;
}

#endif
