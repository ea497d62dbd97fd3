#include "field/named.h"

#include <float.h>
#include <math.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/host.h"

static const char *grid_difference(const stencil_grid *a, const stencil_grid *b) {
    for (int axis = 0; axis < 3; axis++)
        if (a->ndim != b->ndim || a->whole[axis] != b->whole[axis])
            return "shape";
    for (int axis = 0; axis < 3; axis++)
        if (a->spacing[axis] != b->spacing[axis] || a->origin[axis] != b->origin[axis])
            return a->spacing[axis] != b->spacing[axis] ? "spacing" : "origin";
    return NULL;
}

static stencil_status add_field(stencil_named *named, const stencil_named_field *given, const char *first) {
    if (!given->field)
        return stencil_fail(STENCIL_INVALID, "the field %.80s is NULL", given->name);
    if (named->writing.field_count == STENCIL_MAX_FIELDS)
        return stencil_fail(STENCIL_INVALID, "there are more than %d fields", STENCIL_MAX_FIELDS);
    stencil_field *field = stencil_team_own(given->field);
    const stencil_grid *grid = field->grid;
    named->grid = named->grid ? named->grid : grid;
    const char *difference = grid_difference(named->grid, grid);
    if (!difference &&
        (named->grid->context != grid->context || (named->grid != grid && (grid->team || named->grid->team))))
        return stencil_fail(
            STENCIL_INVALID,
            "%.80s and %.80s are on different grids, which are alike but do not share a context or a split: make "
            "all the fields from one grid",
            first, given->name);
    if (difference)
        return stencil_fail(STENCIL_INVALID,
                            "%.80s, of shape %s, and %.80s, of shape %s, are on different grids, which differ in their "
                            "%s: make all the fields from one grid",
                            first, stencil_phrase_axes(named->grid->ndim, named->grid->whole).text, given->name,
                            stencil_phrase_axes(grid->ndim, grid->whole).text, difference);
    named->writing.setting.float64 |= given->field->store.dtype == STENCIL_F64;
    named->writing.types[named->writing.field_count] = stencil_value_type_of(field->store.dtype);
    named->writing.staggers[named->writing.field_count] = stencil_field_outer_stagger(field);
    named->fields[named->writing.field_count] = field;
    named->writing.fields[named->writing.field_count++] = given->name;
    return STENCIL_OK;
}

stencil_status stencil_parameter_check(const char *name, double value, stencil_dtype dtype) {
    bool narrow = dtype != STENCIL_F64;
    bool held = narrow ? fabs(value) <= FLT_MAX && fabsf((float)value) >= FLT_MIN : fabs(value) >= DBL_MIN;
    if (!held && value != 0 && !isinf(value))
        return stencil_fail(STENCIL_INVALID, "%.80s is %g: it must be a number within the range of %s%s", name, value,
                            stencil_dtype_name(dtype),
                            narrow && !isnan(value) ? ", from 1.2e-38 to 3.4e38 in size. Use other units or float64"
                                                    : "");
    return STENCIL_OK;
}

/* Rounding may move a cell by a thousandth of the spacing. On a long axis it may move it as far as it would with an
 * origin of zero, as long as cells stay apart. */
static stencil_status check_coordinates(const stencil_grid *grid, int outer) {
    int axis = stencil_axis_inner(grid->ndim, outer);
    double spacing = grid->spacing[axis];
    double allowed = spacing * fmin(fmax(1e-3, FLT_EPSILON * (double)grid->whole[axis]), 0.25);
    for (int64_t cell = grid->whole[axis] - 1; cell >= 0; cell--) {
        double position = grid->origin[axis] + (double)cell * spacing;
        if (fabs(position) > FLT_MAX || fabs((float)position - position) > allowed)
            return stencil_fail(STENCIL_INVALID,
                                "coord(%d) is too coarse in float32, which rounds %.12g to %.12g at a spacing of %g: "
                                "use float64, or a grid whose origin is near zero",
                                outer, position, (float)position, spacing);
    }
    return STENCIL_OK;
}

stencil_status stencil_named_check_grid(const stencil_named *named, const stencil_code *code) {
    const stencil_grid *grid = named->grid;
    for (int outer = 0; outer < grid->ndim; outer++)
        if (code->indices >> outer & 1 && grid->whole[stencil_axis_inner(grid->ndim, outer)] > INT32_MAX)
            return stencil_fail(STENCIL_INVALID, "index(%d) is an int, and that axis has more cells than one holds",
                                outer);
    if (named->writing.setting.float64)
        return STENCIL_OK;
    /* The least weight of a difference must stay a normal number when it is divided by the spacing, or its square. */
    if (code->laplace && (grid->least_spacing < 1e-18 || grid->least_spacing > 1e15))
        return stencil_fail(STENCIL_INVALID,
                            "at a spacing of %g, laplace leaves the range of float32: use other units or float64",
                            grid->least_spacing);
    for (int outer = 0; outer < grid->ndim; outer++) {
        double spacing = named->numbers[STENCIL_NUMBER_SPACING + outer];
        if ((code->spacings | code->coordinates) >> outer & 1 && (spacing < 1e-36 || spacing > 1e32))
            return stencil_fail(STENCIL_INVALID,
                                "at a spacing of %g, coord, spacing and diff leave the range of float32: use other "
                                "units or float64",
                                spacing);
        if (code->coordinates >> outer & 1)
            STENCIL_TRY(check_coordinates(grid, outer));
    }
    return STENCIL_OK;
}

stencil_status stencil_named_read(const stencil_named_field *fields, const stencil_parameter *parameters,
                                  const stencil_field *out, stencil_named *named) {
    stencil_writing *writing = &named->writing;
    *named = (stencil_named){.grid = out ? out->grid : NULL,
                             .writing.setting.float64 = out && out->store.dtype == STENCIL_F64};
    writing->has_output = out != NULL;
    writing->output_stagger = out ? stencil_field_outer_stagger(out) : 0;
    for (const stencil_named_field *field = fields; field && field->name; field++)
        STENCIL_TRY(add_field(named, field, out ? "the output" : fields->name));
    const stencil_grid *grid = named->grid;
    if (!grid)
        return stencil_fail(STENCIL_INVALID, "there are no fields: give at least one, with its name");
    for (const stencil_parameter *parameter = parameters; parameter && parameter->name; parameter++) {
        if (writing->parameter_count == STENCIL_MAX_PARAMETERS)
            return stencil_fail(STENCIL_INVALID, "there are more than %d parameters", STENCIL_MAX_PARAMETERS);
        STENCIL_TRY(stencil_parameter_check(parameter->name, parameter->value,
                                            writing->setting.float64 ? STENCIL_F64 : STENCIL_F32));
        named->numbers[STENCIL_NUMBER_PARAMETERS + writing->parameter_count] = parameter->value;
        writing->parameters[writing->parameter_count++] = parameter->name;
    }
    writing->setting.ndim = grid->ndim;
    writing->setting.has_float64 = stencil_context_traits(grid->context)->float64;
    writing->setting.equal_spacing = stencil_grid_is_even(grid);
    for (int outer = 0; outer < grid->ndim; outer++) {
        double spacing = grid->spacing[stencil_axis_inner(grid->ndim, outer)];
        named->numbers[STENCIL_NUMBER_SPACING + outer] = spacing;
        named->numbers[STENCIL_NUMBER_PER_SPACING + outer] = 1 / spacing;
    }
    named->numbers[STENCIL_NUMBER_PER_AREA] = 1 / (grid->least_spacing * grid->least_spacing);
    return stencil_team_compare(
        grid->team,
        stencil_hash_reals(STENCIL_HASH_START, named->numbers, STENCIL_NUMBER_PARAMETERS + STENCIL_MAX_PARAMETERS),
        "the parameters");
}

double *stencil_grid_list_positions(const stencil_grid *grid, int axis, int64_t before, int64_t count, bool wraps,
                                    bool indices) {
    double *positions = stencil_host_allocate(count, sizeof *positions, "the cells' coordinates");
    for (int64_t i = 0; positions && i < count; i++) {
        int64_t cell = grid->start[axis] - before + i;
        cell = wraps ? stencil_wrap(cell, grid->whole[axis]) : cell;
        positions[i] = indices ? (double)cell : grid->origin[axis] + (double)cell * grid->spacing[axis];
    }
    return positions;
}

const stencil_grid *stencil_named_grid(const stencil_named_field *fields) {
    return fields && fields->name && fields->field ? fields->field->grid : NULL;
}

stencil_status stencil_faults_check(const stencil_code *code, const stencil_grid *grid, stencil_memory *faults,
                                    bool ignored) {
    int32_t checks[STENCIL_FAULT_SLOTS];
    STENCIL_TRY(stencil_memory_fetch(faults, 0, sizeof checks, sizeof checks, 1, checks));
    STENCIL_TRY(stencil_context_finish(grid->context));
    double first = -INFINITY;
    for (int slot = 0; slot < STENCIL_FAULT_SLOTS; slot++)
        first = checks[slot] ? fmax(first, -checks[slot]) : first;
    STENCIL_TRY(stencil_team_maximum(grid->team, &first, 1));
    if (isinf(first))
        return STENCIL_OK;
    STENCIL_TRY(stencil_memory_clear(faults));
    return ignored ? STENCIL_OK : stencil_unit_report(code->unit, (int64_t)-first);
}
