#ifndef STENCIL_MODELS_RULE_TWIN_H
#define STENCIL_MODELS_RULE_TWIN_H

#include "solver/solver.h"

stencil_status stencil_rule_make_twin(const stencil_solver *solver, stencil_solver **twin);

#endif
