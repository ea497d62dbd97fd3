/* Tiny runs through every part of the library, for tests that disturb them. */
#ifndef STENCIL_TESTS_SCENARIOS_H
#define STENCIL_TESTS_SCENARIOS_H

#include <stencil/opencl.h>

/* Start it zeroed, apart from the first two. A run stops at its first failure, and leaves its handles here. */
typedef struct {
    stencil_context *shared;
    const char *path; /* Of a file that the run may write. */
    stencil_context *context;
    stencil_grid *grid;
    stencil_field *u, *v;
    stencil_solver *solver;
    stencil_receivers *receivers;
    stencil_recorder *recorder;
    stencil_snapshots *snapshots;
    stencil_formula *formula;
    stencil_build *build;
    stencil_export *exported;
    stencil_survey *survey;
    stencil_tape *tape;
    stencil_table *table;
    double result;
} scene;

typedef struct {
    const char *name;
    stencil_status (*run)(scene *s);
} scenario;

/* It ends with a zeroed entry. */
extern const scenario scenarios[];

void scene_release(scene *s);

#endif
