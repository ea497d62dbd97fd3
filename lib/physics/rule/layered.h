/* What a user's stencil needs if its fields have absorbing layers. */
#ifndef STENCIL_PHYSICS_RULE_LAYERED_H
#define STENCIL_PHYSICS_RULE_LAYERED_H

#include "field/named.h"

/* Makes the code, with the layers of the fields that it steps. Release it even after a failure. */
stencil_status stencil_rule_read_code(stencil_named *named, double speed, stencil_code **code);
/* Gives the fields that it steps the default widths for passive layers. */
stencil_status stencil_rule_widen_layers(stencil_field *const *fields, int count);
/* Refuses field number `f` unless it has the layers of field number `first`. */
stencil_status stencil_rule_check_domain(const stencil_named *named, int f, int first);

#endif
