/* What heat's files share. */
#ifndef STENCIL_MODELS_HEAT_H
#define STENCIL_MODELS_HEAT_H

#include "solver/settling.h"

/* The model's first arrays. */
enum { U, RESISTIVITY, RATE, HEATING, MASK };

stencil_status stencil_heat_settling(const stencil_solver *solver, struct stencil_settling *settling);

/* Gives each Robin side, and each Neumann side with a flux, an update that keeps its heat from being rounded away. */
stencil_status stencil_heat_take_sides(stencil_solver *solver);

#endif
