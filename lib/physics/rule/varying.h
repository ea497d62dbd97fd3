/* A stencil's parameters that are arrays. Each is a coefficient, stored only along the axes on which it varies. */
#ifndef STENCIL_PHYSICS_RULE_VARYING_H
#define STENCIL_PHYSICS_RULE_VARYING_H

#include "solver/solver.h"

/* New values, by parameter. Start it zeroed, and close it even after a failure. */
typedef struct {
    bool given[STENCIL_MAX_PARAMETERS];
    stencil_window windows[STENCIL_MAX_PARAMETERS];
} stencil_varying;

/* `values` has an entry, or NULL, for each parameter. `field` has the halos of the model. */
stencil_status stencil_varying_open(const stencil_code *code, const stencil_field *field,
                                    const stencil_array *const *values, stencil_varying *varying);
stencil_status stencil_varying_add(const stencil_varying *varying, const stencil_solver *solver,
                                   stencil_change *change);
stencil_status stencil_varying_close(stencil_varying *varying, stencil_status status);

/* Gives this part of a solver the arrays of another that runs the same code. */
stencil_status stencil_varying_copy(stencil_solver *to, const stencil_solver *from);

#endif
