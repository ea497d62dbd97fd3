#ifndef STENCIL_MODELS_HEAT_SETTLING_H
#define STENCIL_MODELS_HEAT_SETTLING_H

#include "engine/settling.h"

/* The model's arrays. */
enum { U, RESISTIVITY, RATE, HEATING, MASK };

stencil_status stencil_heat_settling(const stencil_solver *solver, struct stencil_settling *settling);

#endif
