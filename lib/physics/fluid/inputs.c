/* A fluid's inputs over the grid, which the constructor and stencil_solver_set share. */
#include <math.h>
#include <stdlib.h>

#include "base/host.h"
#include "field/halo.h"
#include "physics/fluid/fluid.h"

const char *const stencil_fluid_input_names[] = {"solid",       "distance",    "bodies",      "diffusivity",
                                                 "capacity",    "viscosity",   "smagorinsky", "reference_temperature",
                                                 "pressure",    "velocity0",   "body_force0", "buoyancy0",
                                                 "velocity1",   "body_force1", "buoyancy1",   "velocity2",
                                                 "body_force2", "buoyancy2"};

void stencil_fluid_list_components(const stencil_fluid_inputs *in, int first, stencil_view views[3]) {
    for (int outer = 0; outer < 3; outer++)
        views[outer] = in->windows[first + FLUID_VECTORS * outer].view;
}

stencil_status stencil_fluid_measure(const stencil_grid *grid, const stencil_view *views, int count,
                                     const stencil_view *solid, stencil_extremes *extremes) {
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
            if (masked && mask[i] != 0)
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
        STENCIL_TRY(stencil_fluid_measure(field->grid, &cells, !field->halo[i / 2][i % 2], NULL, &found));
        extremes->lowest = first ? found.lowest : fmin(extremes->lowest, found.lowest);
        extremes->highest = first ? found.highest : fmax(extremes->highest, found.highest);
        first = false;
    }
    return STENCIL_OK;
}

static stencil_status measure_start(const stencil_field *field, stencil_fluid_inputs *in,
                                    const stencil_regime *regime) {
    const stencil_grid *grid = field->grid;
    stencil_view velocity[3];
    stencil_extremes speeds;
    stencil_fluid_list_components(in, FLUID_VELOCITY, velocity);
    for (int outer = 0; outer < grid->ndim; outer++)
        STENCIL_TRY(
            measure_edges(field, regime, velocity[outer], &in->start.edges[stencil_axis_inner(grid->ndim, outer)]));
    STENCIL_TRY(stencil_fluid_measure(grid, velocity, grid->ndim, NULL, &speeds));
    in->start.speed = speeds.highest;
    in->start.pressed = in->given[FLUID_PRESSURE];
    return stencil_fluid_measure(grid, &in->windows[FLUID_PRESSURE].view, 1, &in->copies.solid, &in->start.pressures);
}

/* A face conducts less than twice as well as either of its cells, and no better than the better one. */
static stencil_status measure_diffusivity(const stencil_grid *grid, const stencil_fluid_copies *copies,
                                          double *largest) {
    stencil_extremes diffusivities;
    stencil_extremes capacities;
    STENCIL_TRY(stencil_fluid_measure(grid, &copies->of[FLUID_DIFFUSIVITY], 1, NULL, &diffusivities));
    STENCIL_TRY(stencil_fluid_measure(grid, &copies->of[FLUID_CAPACITY], 1, NULL, &capacities));
    *largest = diffusivities.highest * fmin(capacities.highest / capacities.lowest, 2);
    return STENCIL_OK;
}

stencil_status stencil_fluid_inputs_measure(const stencil_field *field, stencil_fluid_inputs *in,
                                            stencil_regime *regime) {
    const stencil_grid *grid = field->grid;
    stencil_extremes found;
    STENCIL_TRY(in->starts ? measure_start(field, in, regime) : STENCIL_OK);
    for (int v = 0; v < 2; v++) {
        stencil_view vector[3];
        if (!in->pushes[v])
            continue;
        stencil_fluid_list_components(in, FLUID_BODY_FORCE + v, vector);
        STENCIL_TRY(stencil_fluid_measure(grid, vector, grid->ndim, NULL, &found));
        regime->pushed[v] = found.highest > 0 || (in->kept[v] && regime->pushed[v]);
        for (int outer = 0; outer < 3; outer++)
            regime->vectors[v][outer] = vector[outer].number;
    }
    if (in->given[FLUID_SMAGORINSKY]) {
        STENCIL_TRY(stencil_fluid_measure(grid, &in->windows[FLUID_SMAGORINSKY].view, 1, NULL, &found));
        regime->modelled = found.highest > 0;
    }
    if (in->given[FLUID_VISCOSITY]) {
        STENCIL_TRY(stencil_fluid_measure(grid, &in->windows[FLUID_VISCOSITY].view, 1, NULL, &found));
        regime->thinnest = found.lowest;
        regime->thickest = found.highest;
    }
    bool conducts = in->given[FLUID_DIFFUSIVITY] || in->given[FLUID_CAPACITY];
    return conducts ? measure_diffusivity(grid, &in->copies, &regime->diffusivity) : STENCIL_OK;
}

static stencil_status open_input(const stencil_field *field, int input, const stencil_array *array,
                                 stencil_fluid_inputs *in) {
    const char *name = stencil_fluid_input_names[input];
    const stencil_view *view = &in->windows[input].view;
    stencil_dtype dtype = input == FLUID_BODIES     ? STENCIL_I32
                          : input <= FLUID_DISTANCE ? STENCIL_F64
                                                    : stencil_dtype_real(field->store.dtype);
    bool positive = input == FLUID_VISCOSITY || input == FLUID_CAPACITY;
    bool signless = input == FLUID_SMAGORINSKY || input == FLUID_BODIES || input == FLUID_DIFFUSIVITY;
    stencil_range range = positive && array         ? STENCIL_POSITIVE
                          : signless                ? STENCIL_NOT_NEGATIVE
                          : input == FLUID_DISTANCE ? STENCIL_ANY
                                                    : STENCIL_FINITE;
    STENCIL_TRY(stencil_halo_open_input(field, array, 0, name, range, dtype, NULL, &in->windows[input]));
    if (input == FLUID_REFERENCE_TEMPERATURE && view->data)
        return stencil_fail(STENCIL_INVALID, "reference_temperature must be one number");
    if (input >= FLUID_KEPT || !array)
        return STENCIL_OK;
    in->copies.given[input] = true;
    bool narrow = view->dtype == STENCIL_F16 || view->dtype == STENCIL_F32;
    dtype = input == FLUID_BODIES ? dtype : narrow ? STENCIL_F32 : view->dtype;
    return stencil_view_duplicate(view, dtype, name, &in->copies.of[input]);
}

stencil_status stencil_fluid_inputs_open(const stencil_field *field, bool warm, const stencil_array *const *arrays,
                                         stencil_fluid_inputs *in) {
    int count = stencil_fluid_input_count(field->grid->ndim);
    uint64_t given = 0;
    for (int i = 0; i < count; i++) {
        int input = i < FLUID_VELOCITY ? i : FLUID_VELOCITY + (i - FLUID_VELOCITY) % FLUID_VECTORS;
        if (!(in->given[i] = arrays[i] != NULL))
            continue;
        if (!warm && (input == FLUID_DIFFUSIVITY || input == FLUID_CAPACITY || input == FLUID_BUOYANCY ||
                      input == FLUID_REFERENCE_TEMPERATURE))
            return stencil_fail(STENCIL_INVALID, "%s needs a fluid that was made with a temperature",
                                input == FLUID_BUOYANCY ? "buoyancy" : stencil_fluid_input_names[i]);
        in->pushes[0] |= input == FLUID_BODY_FORCE;
        in->pushes[1] |= input == FLUID_BUOYANCY;
        in->starts |= input == FLUID_PRESSURE || input == FLUID_VELOCITY;
        in->shapes |= input <= FLUID_BODIES;
        given |= 1U << i;
    }
    STENCIL_TRY(
        stencil_team_compare(field->grid->team, given, "which inputs they give, or in whether they give obstacles"));
    for (int i = 0; i < count; i++)
        STENCIL_TRY(open_input(field, i, arrays[i], in));
    return in->shapes ? stencil_fluid_unite(field, &in->copies, in->given[FLUID_BODIES]) : STENCIL_OK;
}

void stencil_fluid_copies_free(const stencil_fluid_copies *copies, const stencil_fluid_copies *others) {
    for (int i = 0; i < FLUID_KEPT; i++)
        if (!others || copies->of[i].data != others->of[i].data)
            free(copies->of[i].data);
    if (!others || copies->solid.data != others->solid.data)
        free(copies->solid.data);
}

stencil_status stencil_fluid_inputs_close(stencil_fluid_inputs *in, const stencil_fluid_copies *own,
                                          stencil_status status) {
    stencil_fluid_copies_free(&in->copies, own);
    for (int i = 0; i < FLUID_INPUTS; i++)
        status = stencil_window_close(&in->windows[i], status);
    return status;
}
