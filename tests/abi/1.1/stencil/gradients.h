/* Derivatives of any solver's steps. Include stencil.h, which has the conventions. */
#ifndef STENCIL_GRADIENTS_H
#define STENCIL_GRADIENTS_H

#include <stencil/solver.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Tapes ----
 * A tape is a run of steps, with what it takes to go through them again. Its derivatives are those of the discrete
 * steps, with plain sums. Only a layer's damping is held fixed. Fluids and float16 have none. On a split grid every
 * array is that of the whole grid. docs/gradients.md has the method and its limits. */

typedef struct stencil_tape stencil_tape;

/* An input or an output of the steps. One of the first four members says which. */
typedef struct stencil_quantity {
    uint64_t size;
    /* What stencil_solver_set takes, or a field. As an input, a field is its values at the tape's start, and as an
     * output at its end. Coefficients are over the grid. A derivative by one may also be a single number, which is its
     * sum. */
    const char *name;
    int64_t sources;                    /* A group's number, from stencil_solver_info. Its wavelets are an input. */
    const stencil_receivers *receivers; /* The samples that they took on the tape are an output, count x steps. */
    const stencil_recorder *recorder;   /* Its Fourier sums are an output, in one list as they are read. */
    const stencil_array *values;        /* If it is given. */
    /* If it is wanted: room for STENCIL_F32 or STENCIL_F64 in C order. `bytes` must be exact. */
    int64_t dtype;
    void *data;
    uint64_t bytes;
} stencil_quantity;

#define STENCIL_QUANTITY(...) STENCIL_OPTIONS(stencil_quantity, __VA_ARGS__)

typedef struct stencil_tape_options {
    uint64_t size;
    int64_t steps;
    /* The most bytes of each device that the tape and its gradient take, beside the points' weights and samples. Less
     * costs more steps, and changes no bit. Default: half of what is free. */
    uint64_t memory;
    /* Not zero: the steps are those of a copy, which starts from step 0 and the fields' values as they stand. The
     * solver stays as it is, and may change while the tape lives. The copy first takes the values of the `inputs`. */
    int64_t detached;
    int64_t input_count;
    const stencil_quantity *const *inputs;
    stencil_progress progress; /* Optional. Cancelling gives no tape, and the steps that were taken stand. */
    void *user;
} stencil_tape_options;

#define STENCIL_TAPE(...) STENCIL_OPTIONS(stencil_tape_options, __VA_ARGS__)

/* Takes steps as stencil_solver_step does. Code that cannot be differentiated is refused first, with its line. Unless
 * the tape is detached, it serves only until the solver is stepped or changed. */
STENCIL_API stencil_status stencil_tape_record(stencil_solver *solver, const stencil_tape_options *options,
                                               stencil_tape **tape);
STENCIL_API void stencil_tape_release(stencil_tape *tape);

/* Fills in the values of an output. */
STENCIL_API stencil_status stencil_tape_read(stencil_tape *tape, const stencil_quantity *output);

typedef struct stencil_derivative_options {
    uint64_t size;
    int64_t given_count;
    const stencil_quantity *const *given;
    int64_t wanted_count;
    const stencil_quantity *const *wanted;
    stencil_progress progress; /* Optional. */
    void *user;
} stencil_derivative_options;

#define STENCIL_DERIVATIVE(...) STENCIL_OPTIONS(stencil_derivative_options, __VA_ARGS__)

/* Given a scalar's derivatives by some outputs, finds those by the wanted inputs. */
STENCIL_API stencil_status stencil_tape_gradient(stencil_tape *tape, const stencil_derivative_options *options);
/* The transpose of that: given changes of some inputs, finds those of the wanted outputs to first order. Both leave
 * the solver at the tape's end, can be called again, and write nothing if they fail or are cancelled. */
STENCIL_API stencil_status stencil_tape_tangent(stencil_tape *tape, const stencil_derivative_options *options);

typedef struct stencil_tape_info {
    uint64_t size; /* Set by the caller. */
    int64_t steps;
    int64_t checkpoints; /* The states that it has room for, with that at its start. */
    /* Of the latest gradient, or zeros: */
    uint64_t memory;       /* Bytes of the device that count against the budget. */
    int64_t stored_steps;  /* That were held at once. */
    int64_t forward_steps; /* That were taken again. */
} stencil_tape_info;

STENCIL_API stencil_status stencil_tape_get_info(const stencil_tape *tape, stencil_tape_info *info);

#ifdef __cplusplus
}
#endif

#endif
