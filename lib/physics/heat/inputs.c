/* Heat's inputs: their checks, and the arrays that they fill. */
#include <stdlib.h>

#include "base/error.h"
#include "base/hash.h"
#include "field/halo.h"
#include "field/input.h"
#include "physics/heat/heat.h"

const char *const stencil_heat_input_names[HEAT_INPUTS] = {
    "diffusivity", "conductivity", "capacity", "source",         "held",           "power",         "exchange",
    "ambient",     "void",         "latent",   "conductivity_0", "conductivity_1", "conductivity_2"};

static stencil_range range_of(int input, bool voids) {
    if (input == HEAT_CAPACITY && !voids)
        return STENCIL_POSITIVE;
    return input == HEAT_SOURCE || input == HEAT_HELD || input == HEAT_AMBIENT_INPUT || input == HEAT_VOID
               ? STENCIL_FINITE
               : STENCIL_NOT_NEGATIVE;
}

static stencil_status settle_conductivity(const stencil_field *field, stencil_heat_inputs *in) {
    bool by_axis = in->given[HEAT_ALONG_AXES] || in->given[HEAT_ALONG_AXES + 1] || in->given[HEAT_ALONG_AXES + 2];
    for (int outer = field->grid->ndim; outer < 3; outer++)
        if (in->given[HEAT_ALONG_AXES + outer])
            return stencil_fail(STENCIL_INVALID, "there is a conductivity along axis %d, but the grid has %d axes",
                                outer, field->grid->ndim);
    if (by_axis && in->given[HEAT_CONDUCTIVITY])
        return stencil_fail(STENCIL_INVALID, "give heat either one conductivity, or one for each axis");
    if (!in->given[HEAT_DIFFUSIVITY])
        return STENCIL_OK;
    if (in->given[HEAT_CONDUCTIVITY] || in->given[HEAT_CAPACITY] || by_axis)
        return stencil_fail(STENCIL_INVALID, "give heat either a diffusivity, or a conductivity and a capacity");
    in->given[HEAT_CONDUCTIVITY] = in->given[HEAT_CAPACITY] = true;
    in->windows[HEAT_CONDUCTIVITY].view = in->windows[HEAT_DIFFUSIVITY].view;
    return stencil_input_open(NULL, 1, "capacity", field->grid->ndim, field->grid->shape, &in->windows[HEAT_CAPACITY]);
}

stencil_status stencil_heat_open_inputs(const stencil_field *field, const stencil_array *const arrays[HEAT_INPUTS],
                                        const double numbers[HEAT_INPUTS], bool voids, stencil_heat_inputs *in) {
    stencil_dtype dtype = stencil_dtype_real(field->store.dtype);
    uint64_t given = 0;
    for (int i = 0; i < HEAT_INPUTS; i++) {
        in->given[i] = arrays[i] || numbers[i] != 0;
        given = 2 * given + in->given[i];
    }
    STENCIL_TRY(stencil_team_compare(field->grid->team, given, "which inputs they give"));
    for (int i = 0; i < HEAT_INPUTS; i++)
        if (in->given[i] && i != HEAT_POWER_INPUT)
            STENCIL_TRY(stencil_halo_open_input(field, arrays[i], numbers[i], stencil_heat_input_names[i],
                                                range_of(i, voids), dtype, NULL, &in->windows[i]));
    if (in->given[HEAT_POWER_INPUT])
        STENCIL_TRY(stencil_series_read(arrays[HEAT_POWER_INPUT], "power", dtype, &in->power));
    size_t count = in->power.values ? (size_t)llabs(in->power.count) : 0;
    STENCIL_TRY(stencil_team_compare(field->grid->team, stencil_hash_reals(STENCIL_HASH_START, in->power.values, count),
                                     "the power, which is that of the whole grid"));
    return settle_conductivity(field, in);
}

stencil_status stencil_heat_close_inputs(stencil_heat_inputs *in, stencil_status status) {
    for (int i = 0; i < HEAT_INPUTS; i++)
        status = stencil_window_close(&in->windows[i], status);
    free(in->power.values);
    in->power.values = NULL;
    return status;
}

int stencil_heat_input_array(int ndim, int input) {
    static const int arrays[] = {HEAT_RESISTIVITY, HEAT_RESISTIVITY, HEAT_RATE,   HEAT_HEATING, HEAT_MASK, 0,
                                 HEAT_EXCHANGE,    HEAT_AMBIENT,     HEAT_HOLLOW, HEAT_LATENT};
    int outer = input - HEAT_ALONG_AXES;
    return outer < 0 ? arrays[input] : outer >= ndim - 1 ? HEAT_RESISTIVITY : HEAT_RESISTIVITY_0 + outer;
}

int stencil_heat_array_input(const stencil_heat_inputs *in, const stencil_model *model, int ndim, int array) {
    for (int input = HEAT_CONDUCTIVITY; input < HEAT_INPUTS; input++)
        if (in->given[input] && stencil_heat_input_array(ndim, input) == array)
            return input;
    /* One conductivity replaces those of all the axes. */
    bool by_axis =
        (array == HEAT_RESISTIVITY_0 || array == HEAT_RESISTIVITY_1) && model && stencil_heat_has(model, array);
    return by_axis && in->given[HEAT_CONDUCTIVITY] ? HEAT_CONDUCTIVITY : -1;
}
