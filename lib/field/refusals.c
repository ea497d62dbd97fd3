/* Uses that a field refuses, whatever its values are. */
#include "base/error.h"
#include "field/field.h"

stencil_status stencil_dtype_check_steppable(int64_t dtype, const char *solver) {
    if (dtype == STENCIL_I32 || dtype == STENCIL_U8)
        return stencil_fail(STENCIL_INVALID, "%s cannot step a field of %s: use float32, float64 or float16", solver,
                            stencil_dtype_name((stencil_dtype)dtype));
    return STENCIL_OK;
}

stencil_status stencil_field_check_steppable(const stencil_field *field, const char *solver) {
    if (field->stagger)
        return stencil_fail(STENCIL_INVALID, "%s cannot step a staggered field: move the grid's origin instead",
                            solver);
    return stencil_dtype_check_steppable(field->store.dtype, solver);
}

stencil_status stencil_field_check_idle(const stencil_field *field) {
    if (field->recording)
        return stencil_fail(STENCIL_INVALID,
                            "the field's solver is running ahead of its snapshots, so a change would come at an "
                            "unknown step: end that run first, or alternate step and read");
    return STENCIL_OK;
}

stencil_status stencil_field_check_writable(const stencil_field *field) {
    if (field->derived)
        return stencil_fail(STENCIL_INVALID, "a fluid's velocity and pressure follow from its own values, so they "
                                             "cannot be written: give the solver's set new ones, or write to a copy");
    return stencil_field_check_idle(field);
}
