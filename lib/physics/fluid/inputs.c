/* A fluid's inputs over the grid, which the constructor and stencil_solver_set share. */
#include <math.h>

#include "field/halo.h"
#include "physics/fluid/fluid.h"

const char *const stencil_fluid_input_names[] = {"viscosity", "smagorinsky", "pressure",  "velocity0",  "body_force0",
                                                 "velocity1", "body_force1", "velocity2", "body_force2"};

static void list_components(const stencil_fluid_inputs *in, int first, stencil_view views[3]) {
    for (int outer = 0; outer < 3; outer++)
        views[outer] = in->windows[first + 2 * outer].view;
}

stencil_status stencil_fluid_measure(const stencil_grid *grid, const stencil_view *views, int count,
                                     const stencil_view *solid, double fluid, stencil_extremes *extremes) {
    double most[] = {-INFINITY, -INFINITY};
    const stencil_view *cells = &(stencil_view){.shape = {1, 1, 1}};
    for (int v = 0; v < count; v++)
        cells = views[v].data && views[v].shape[0] * views[v].shape[1] * views[v].shape[2] > 1 ? &views[v] : cells;
    for (int64_t at[3] = {0}, n = 0; count && (n = stencil_view_next(cells, at, n));) {
        double values[3][STENCIL_PIECE];
        double mask[STENCIL_PIECE];
        bool masked = solid && cells->data;
        for (int v = 0; v < count; v++)
            stencil_view_load(&views[v], at, n, values[v]);
        if (masked)
            stencil_view_load(solid, at, n, mask);
        for (int64_t i = 0; i < n; i++) {
            double value = 0;
            for (int v = 0; v < count; v++)
                value += count > 1 ? values[v][i] * values[v][i] : values[v][i];
            if (masked && fabs(mask[i]) > fluid)
                continue;
            most[0] = -value > most[0] ? -value : most[0];
            most[1] = value > most[1] ? value : most[1];
        }
    }
    STENCIL_TRY(stencil_team_maximum(grid->team, most, 2));
    *extremes = most[1] == -INFINITY ? (stencil_extremes){0}
                : count > 1          ? (stencil_extremes){sqrt(-most[0]), sqrt(most[1])}
                                     : (stencil_extremes){-most[0], most[1]};
    return STENCIL_OK;
}

/* Of a view's cells along the sides that are outflows. */
static stencil_status measure_edges(const stencil_field *field, const stencil_regime *regime, stencil_view view,
                                    stencil_extremes *extremes) {
    bool first = true;
    for (int i = 0; i < 6; i++) {
        stencil_cells edge = {.end = {view.shape[0], view.shape[1], view.shape[2]}};
        stencil_extremes found;
        if (regime->sides[i].kind != STENCIL_OUTFLOW)
            continue;
        edge.begin[i / 2] = i % 2 ? edge.end[i / 2] - 1 : 0;
        edge.end[i / 2] = edge.begin[i / 2] + 1;
        stencil_view cells = view.data ? stencil_view_part(view, (int64_t[3]){0}, edge) : view;
        STENCIL_TRY(stencil_fluid_measure(field->grid, &cells, !field->halo[i / 2][i % 2], NULL, 0, &found));
        extremes->lowest = first ? found.lowest : fmin(extremes->lowest, found.lowest);
        extremes->highest = first ? found.highest : fmax(extremes->highest, found.highest);
        first = false;
    }
    return STENCIL_OK;
}

static stencil_status measure_start(const stencil_field *field, stencil_fluid_inputs *in, const stencil_view *solid,
                                    double fluid, const stencil_regime *regime) {
    const stencil_grid *grid = field->grid;
    stencil_view velocity[3];
    stencil_extremes speeds;
    list_components(in, FLUID_VELOCITY, velocity);
    for (int outer = 0; outer < grid->ndim; outer++)
        STENCIL_TRY(
            measure_edges(field, regime, velocity[outer], &in->start.edges[stencil_axis_inner(grid->ndim, outer)]));
    STENCIL_TRY(stencil_fluid_measure(grid, velocity, grid->ndim, NULL, 0, &speeds));
    in->start.speed = speeds.highest;
    in->start.pressed = in->given[FLUID_PRESSURE];
    return stencil_fluid_measure(grid, &in->windows[FLUID_PRESSURE].view, 1, solid, fluid, &in->start.pressures);
}

stencil_status stencil_fluid_inputs_measure(const stencil_field *field, stencil_fluid_inputs *in,
                                            const stencil_view *solid, double fluid, stencil_regime *regime) {
    const stencil_grid *grid = field->grid;
    stencil_extremes found;
    STENCIL_TRY(in->starts ? measure_start(field, in, solid, fluid, regime) : STENCIL_OK);
    if (in->pushes) {
        stencil_view force[3];
        list_components(in, FLUID_BODY_FORCE, force);
        STENCIL_TRY(stencil_fluid_measure(grid, force, grid->ndim, NULL, 0, &found));
        regime->pushed = found.highest > 0 || (in->kept && regime->pushed);
        for (int outer = 0; outer < 3; outer++)
            regime->push[outer] = force[outer].number;
    }
    if (in->given[FLUID_SMAGORINSKY]) {
        STENCIL_TRY(stencil_fluid_measure(grid, &in->windows[FLUID_SMAGORINSKY].view, 1, NULL, 0, &found));
        regime->modelled = found.highest > 0;
    }
    if (in->given[FLUID_VISCOSITY]) {
        STENCIL_TRY(stencil_fluid_measure(grid, &in->windows[FLUID_VISCOSITY].view, 1, NULL, 0, &found));
        regime->thinnest = found.lowest;
        regime->thickest = found.highest;
    }
    return STENCIL_OK;
}

stencil_status stencil_fluid_inputs_open(const stencil_field *field, const stencil_array *const *arrays,
                                         stencil_fluid_inputs *in) {
    int count = stencil_fluid_input_count(field->grid->ndim);
    uint64_t given = 0;
    for (int i = 0; i < count; i++) {
        bool force = i >= FLUID_BODY_FORCE && (i - FLUID_BODY_FORCE) % 2 == 0;
        in->given[i] = arrays[i] != NULL;
        in->pushes |= in->given[i] && force;
        in->starts |= in->given[i] && !force && i >= FLUID_PRESSURE;
        given = 2 * given + in->given[i];
    }
    STENCIL_TRY(stencil_team_compare(field->grid->team, given, "which inputs they give"));
    for (int i = 0; i < count; i++) {
        stencil_range range = i == FLUID_SMAGORINSKY              ? STENCIL_NOT_NEGATIVE
                              : i == FLUID_VISCOSITY && arrays[i] ? STENCIL_POSITIVE
                                                                  : STENCIL_FINITE;
        STENCIL_TRY(stencil_halo_open_input(field, arrays[i], 0, stencil_fluid_input_names[i], range,
                                            stencil_dtype_real(field->store.dtype), NULL, &in->windows[i]));
    }
    return STENCIL_OK;
}

stencil_status stencil_fluid_inputs_close(stencil_fluid_inputs *in, stencil_status status) {
    for (int i = 0; i < FLUID_INPUTS; i++)
        status = stencil_window_close(&in->windows[i], status);
    return status;
}

stencil_status stencil_fluid_inputs_load(stencil_solver *solver, const stencil_fluid_inputs *in,
                                         const stencil_regime *regime) {
    stencil_units units = stencil_fluid_units(solver);
    stencil_view force[3];
    list_components(in, FLUID_BODY_FORCE, force);
    const struct {
        bool given;
        int array;
        stencil_coefficient values;
    } coefficients[] = {
        {in->given[FLUID_VISCOSITY],
         FLUID_LAG,
         {&in->windows[FLUID_VISCOSITY].view, 3 / units.viscosity, 1, .name = "viscosity"}},
        {in->given[FLUID_SMAGORINSKY],
         FLUID_EDDY,
         {&in->windows[FLUID_SMAGORINSKY].view, 18, 2, .name = "smagorinsky"}},
        {in->pushes, FLUID_FORCE, {force, 1 / units.body_force, 1, .name = "body_force", .kept = in->kept}}};
    stencil_change change = {0};
    stencil_status status = STENCIL_OK;
    for (size_t i = 0; i < sizeof coefficients / sizeof *coefficients && status == STENCIL_OK; i++)
        if (coefficients[i].given)
            status = stencil_change_add(&change, solver, coefficients[i].array, coefficients[i].values);
    STENCIL_TRY(stencil_change_end(&change, solver, status));
    if (in->starts)
        stencil_start_keep(solver, regime, &in->start);
    stencil_regime_keep(solver, regime);
    return STENCIL_OK;
}
