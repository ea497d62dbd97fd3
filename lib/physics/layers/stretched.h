/* The updates of code in the users' language, with the layers that lib/lang/stretch.c has given it. */
#ifndef STENCIL_PHYSICS_LAYERS_STRETCHED_H
#define STENCIL_PHYSICS_LAYERS_STRETCHED_H

#include "physics/layers/damping.h"

/* Each of them takes up to four updates. */
enum { STENCIL_MAX_LAYERED_STAGES = STENCIL_MAX_STAGES / 4 };

/* A bit for each of the caller's axes on which a field has a layer. */
unsigned stencil_field_layered_axes(const stencil_field *field);

/* Adds the updates of the model's code, and the regions and arrays of its layers. Those that are among the model's
 * first `old` arrays are used again. */
void stencil_code_describe(stencil_model *model, int old);

/* Adds the layers' damping for the fastest wave and the solver's dt to `change`. */
stencil_status stencil_code_load_layers(stencil_change *change, const stencil_solver *solver, double speed);

/* A number of cells for the layers of each axis. */
typedef struct {
    int64_t of[3];
} stencil_widths;

/* Gives fields that have the same layers their default widths, and at `least` these. A side changes only if all the
 * fields have left it to the default. */
stencil_status stencil_fields_suit_layers(stencil_field *const *fields, int count, stencil_widths least);
/* Whether a solver has those widths already, or must keep its own for a run of snapshots. */
bool stencil_layers_suit(const stencil_solver *solver, stencil_widths least);

/* The hook that gives such a solver other layers. `load` gives the new one its coefficients. */
stencil_status stencil_code_reshape(const stencil_solver *solver, const stencil_settings *settings,
                                    stencil_status (*load)(stencil_solver *to, const stencil_solver *from),
                                    stencil_solver **other);

/* Leaves a model without the arrays and updates of its layers and recorders. Its code's operands must be its first
 * arrays. */
void stencil_model_strip_layers(stencil_model *model);
/* Gives a solver other default widths, as above, and a `model` that is its own or differs only in the kind of layer.
 * The fields and recorders keep their values, and all else starts at zero. `load` gives the coefficients and numbers. A
 * failure changes nothing. */
stencil_status stencil_code_replace(stencil_solver *solver, const stencil_model *model, stencil_widths least,
                                    stencil_status (*load)(stencil_solver *to, void *context), void *context);

#endif
