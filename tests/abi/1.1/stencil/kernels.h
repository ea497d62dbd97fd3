/* What was compiled, and the same kernels as CUDA or HIP. Include stencil.h, which has the conventions. */
#ifndef STENCIL_KERNELS_H
#define STENCIL_KERNELS_H

#include <stencil/code.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Builds ----
 * A build describes the OpenCL program that a solver or a formula runs now. Its texts live as long as it does. */

typedef struct stencil_build stencil_build;

STENCIL_API stencil_status stencil_solver_get_build(stencil_solver *solver, stencil_build **build);
STENCIL_API stencil_status stencil_formula_get_build(stencil_formula *formula, stencil_build **build);
STENCIL_API void stencil_build_release(stencil_build *build);

typedef struct stencil_build_info {
    uint64_t size;      /* Set by the caller. */
    const char *source; /* All of it, as the driver got it. */
    const char *options;
    const char *log; /* Often empty, since warnings are off or are errors. */
    int64_t kernel_count;
} stencil_build_info;

STENCIL_API stencil_status stencil_build_get_info(const stencil_build *build, stencil_build_info *info);

/* The figures are the driver's own. */
typedef struct stencil_kernel_info {
    uint64_t size; /* Set by the caller. */
    const char *name;
    int64_t group[3];        /* The work-group that it is launched in. */
    int64_t largest_group;   /* That the device could run it in. */
    int64_t group_multiple;  /* That the device prefers. */
    uint64_t local_memory;   /* Bytes for each work-group. */
    uint64_t private_memory; /* Bytes for each work-item. */
} stencil_kernel_info;

/* The kernels that take steps come first. */
STENCIL_API stencil_status stencil_build_get_kernel(const stencil_build *build, int64_t index,
                                                    stencil_kernel_info *info);

/* The device's binary, in the driver's own format. The first call may make the driver compile more. */
STENCIL_API stencil_status stencil_build_get_binary(stencil_build *build, const void **data, uint64_t *bytes);

/* ---- Exports ----
 * An export is one file of CUDA or HIP that includes no other, for the present grid and boundaries. A comment at its
 * top gives the arguments, their layouts and the launches. docs/export.md has the rest. */

typedef struct stencil_export stencil_export;

typedef enum stencil_language { STENCIL_CUDA = 1, STENCIL_HIP = 2 } stencil_language;

/* Neither takes memory on the device. Sources and receivers are left out. */
STENCIL_API stencil_status stencil_solver_export(stencil_solver *solver, stencil_language language,
                                                 stencil_export **exported);
STENCIL_API stencil_status stencil_formula_export(const stencil_formula *formula, stencil_language language,
                                                  stencil_export **exported);
STENCIL_API void stencil_export_release(stencil_export *exported);

/* A solver's kernels all take its arrays in order, and then two long longs: the number of the first step, and how many
 * steps to take. The counts are 0 for a formula, which only its comment describes. */
typedef struct stencil_export_info {
    uint64_t size; /* Set by the caller. */
    const char *source;
    int64_t array_count;
    int64_t launch_count; /* In one step. A stage may have several. */
    int64_t most_steps;   /* That a launch can take. */
} stencil_export_info;

STENCIL_API stencil_status stencil_export_get_info(const stencil_export *exported, stencil_export_info *info);

typedef struct stencil_export_array {
    uint64_t size;    /* Set by the caller. */
    const char *name; /* A field's name for its present values, and otherwise a few words. */
    int64_t dtype;
    int64_t count; /* Of its elements. */
    /* In a field, the grid's cell (i, j, k) is element offset + i * pitch[0] + j * pitch[1] + k * pitch[2]. */
    int64_t offset;
    int64_t pitch[STENCIL_MAX_AXES];
} stencil_export_array;

STENCIL_API stencil_status stencil_export_get_array(const stencil_export *exported, int64_t index,
                                                    stencil_export_array *array);

/* What an array must hold to go on from where the solver is now. `bytes` must be exact. Float16 values
 * have no scale here, so those beyond 65504 are refused. */
STENCIL_API stencil_status stencil_export_read(stencil_export *exported, int64_t index, void *data, uint64_t bytes);

typedef struct stencil_export_launch {
    uint64_t size; /* Set by the caller. */
    const char *kernel;
    int64_t grid[3]; /* In blocks, along x, y and z. */
    int64_t block[3];
    const int64_t *order; /* After the launch, argument n takes the memory that argument order[n] had. */
} stencil_export_launch;

STENCIL_API stencil_status stencil_export_get_launch(const stencil_export *exported, int64_t index,
                                                     stencil_export_launch *launch);

#ifdef __cplusplus
}
#endif

#endif
