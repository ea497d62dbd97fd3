/* The temperature that a fluid carries. kernels/update/fluid_heat.cl has the method. */
#include <math.h>

#include "physics/fluid/fluid.h"

stencil_status stencil_fluid_check_temperature(const stencil_grid *grid, const stencil_field *temperature,
                                               const stencil_regime *regime, int64_t *dtype) {
    stencil_dtype own = temperature->store.dtype;
    if (temperature->grid != grid)
        return stencil_fail(STENCIL_INVALID, "the temperature is a field of another grid than the fluid's");
    STENCIL_TRY(stencil_field_check_writable(temperature));
    STENCIL_TRY(stencil_field_check_steppable(temperature, "a fluid"));
    *dtype = *dtype ? *dtype : own;
    if (own == STENCIL_F16 || *dtype != own)
        return stencil_fail(STENCIL_INVALID,
                            "the temperature is %s and the fluid %s: make both float32 or both float64",
                            stencil_dtype_name(own), stencil_dtype_name((stencil_dtype)*dtype));
    if (temperature->asked > STENCIL_BUFFER)
        return stencil_fail(STENCIL_UNSUPPORTED, "the temperature is in %s storage, and a fluid needs a buffer",
                            stencil_storage_name(temperature->asked));
    for (int i = 0; i < 6; i++) {
        stencil_boundary_kind kind = temperature->sides[i / 2][i % 2].kind;
        if (kind > STENCIL_PERIODIC || (kind == STENCIL_PERIODIC) != (regime->sides[i].kind == STENCIL_PERIODIC))
            return stencil_fail(
                STENCIL_INVALID, "%s is %s for the fluid, and %s for its temperature, which needs %s there",
                stencil_face_name(grid, i / 2, i % 2).text, stencil_face_kind_name(regime->sides[i].kind),
                stencil_face_kind_name(kind),
                regime->sides[i].kind == STENCIL_PERIODIC ? "Periodic too" : "Dirichlet, Neumann, Robin or Fixed");
    }
    return STENCIL_OK;
}

bool stencil_fluid_is_sealed(const stencil_field *temperature, const stencil_regime *regime) {
    for (int i = 0; i < 6; i++) {
        stencil_boundary_kind own = temperature->sides[i / 2][i % 2].kind;
        stencil_boundary_kind flow = regime->sides[i].kind;
        if (flow == STENCIL_INFLOW || flow == STENCIL_OUTFLOW ||
            (flow != STENCIL_FIXED && own != STENCIL_NEUMANN && own != STENCIL_PERIODIC))
            return false;
    }
    return true;
}

/* It adds up whole numbers, which gives every split the same bits. */
static stencil_status find_mean(const stencil_grid *grid, const stencil_view *view, const stencil_view *solid,
                                stencil_extremes *range, double *mean) {
    double sums[2] = {0};
    STENCIL_TRY(stencil_view_check(view, "temperature", STENCIL_FINITE, view->dtype, NULL));
    STENCIL_TRY(stencil_fluid_measure(grid, view, 1, NULL, range));
    double quantum = range->highest * 0x1p-20 - range->lowest * 0x1p-20;
    stencil_extremes fluid;
    STENCIL_TRY(stencil_fluid_measure(grid, view, 1, solid, &fluid));
    for (int64_t at[3] = {0}, n = 0; quantum > 0 && (n = stencil_view_next(view, at, n));) {
        double values[STENCIL_PIECE];
        double mask[STENCIL_PIECE];
        stencil_view_load(view, at, n, values);
        stencil_view_load(solid, at, n, mask);
        for (int64_t i = 0; i < n; i++) {
            sums[0] += mask[i] == 0;
            sums[1] += mask[i] == 0 ? (double)(int64_t)((values[i] - fluid.lowest) / quantum + 0.5) : 0;
        }
    }
    STENCIL_TRY(stencil_team_sum(grid->team, sums, 2));
    *mean = fluid.lowest + sums[1] / fmax(sums[0], 1) * quantum;
    return STENCIL_OK;
}

static stencil_status measure_field(const stencil_field *temperature, const stencil_view *solid,
                                    stencil_extremes *range, double *mean) {
    stencil_window window;
    stencil_view own = stencil_view_part(*solid, (int64_t[3]){0}, temperature->interior);
    STENCIL_TRY(stencil_window_open(&temperature->store, temperature->grid->ndim, temperature->interior, STENCIL_READ,
                                    &window));
    for (int axis = 0; axis < 3; axis++)
        window.view.first[axis] = temperature->grid->start[axis];
    return stencil_window_close(&window, find_mean(temperature->grid, &window.view, &own, range, mean));
}

/* Widens a range to the temperatures that a side draws towards. It returns what a given slope there makes of the axis.
 */
static double measure_side(const stencil_field *temperature, int axis, int side, stencil_extremes *range) {
    const stencil_face *face = &temperature->sides[axis][side];
    const int64_t *whole = temperature->grid->whole;
    double drives[2] = {stencil_face_drive(face, 0), stencil_face_drive(face, 0)};
    double rise = 0;
    if (!face->pairs || face->kind == STENCIL_PERIODIC)
        return 0;
    for (int64_t n = 0; face->drive && n < face->drive->count; n++) {
        drives[0] = fmin(drives[0], face->drive->values[n]);
        drives[1] = fmax(drives[1], face->drive->values[n]);
    }
    const double *last = stencil_face_pair(face, (int64_t[]){whole[0] - 1, whole[1] - 1, whole[2] - 1});
    for (const double *pair = face->pairs; pair <= last; pair += 2)
        for (int d = 0; d < 2; d++) {
            double offset = pair[1] * drives[d];
            rise = pair[0] < 1 ? rise : fmax(rise, fabs(offset) * (double)whole[axis]);
            range->lowest = pair[0] < 1 ? fmin(range->lowest, offset / (1 - pair[0])) : range->lowest;
            range->highest = pair[0] < 1 ? fmax(range->highest, offset / (1 - pair[0])) : range->highest;
        }
    return rise;
}

stencil_status stencil_fluid_measure_heat(const stencil_field *temperature, const stencil_fluid_inputs *in,
                                          stencil_regime *regime, double *mean) {
    const stencil_grid *grid = temperature->grid;
    stencil_view buoyancy[3];
    stencil_extremes range;
    double rise = 0;
    double fall = 0;
    STENCIL_TRY(measure_field(temperature, &in->copies.solid, &range, mean));
    for (int i = 0; i < 6; i++)
        rise = fmax(rise, measure_side(temperature, i / 2, i % 2, &range));
    double reference =
        in->given[FLUID_REFERENCE_TEMPERATURE] ? in->windows[FLUID_REFERENCE_TEMPERATURE].view.number : *mean;
    stencil_fluid_list_components(in, FLUID_BUOYANCY, buoyancy);
    for (int outer = 0; outer < grid->ndim; outer++) {
        stencil_extremes found;
        STENCIL_TRY(stencil_fluid_measure(grid, &buoyancy[outer], 1, NULL, &found));
        fall += fmax(-found.lowest, found.highest) * (double)grid->whole[stencil_axis_inner(grid->ndim, outer)];
    }
    double difference = fmax(range.highest, reference) - fmin(range.lowest, reference) + rise;
    regime->falling = sqrt(fall * grid->least_spacing * difference);
    return STENCIL_OK;
}

stencil_status stencil_fluid_take_temperature(stencil_solver *solver) {
    stencil_extremes range;
    double mean = 0;
    if (!stencil_fluid_own(solver))
        return STENCIL_OK;
    STENCIL_TRY(measure_field(solver->model.arrays[FLUID_TEMPERATURE].field, &stencil_fluid_own(solver)->copies.solid,
                              &range, &mean));
    stencil_solver_set_number(solver, FLUID_MEAN, mean);
    return STENCIL_OK;
}

typedef struct {
    const stencil_field *field;
    const stencil_view *diffusivity, *capacity;
} materials;

static void compute_conductivities(void *context, const int64_t cell[3], int64_t count, double *values) {
    const materials *m = context;
    int64_t from[3] = {stencil_field_nearest(m->field, 0, cell[0]), stencil_field_nearest(m->field, 1, cell[1])};
    for (int64_t i = 0; i < count; i++) {
        from[2] = stencil_field_nearest(m->field, 2, cell[2] + i);
        values[i] = stencil_view_get(m->diffusivity, from) * stencil_view_get(m->capacity, from);
    }
}

stencil_status stencil_fluid_add_heat(stencil_change *change, const stencil_solver *solver,
                                      const stencil_fluid_copies *copies) {
    materials m = {solver->model.arrays[FLUID_LINKS].field, &copies->of[FLUID_DIFFUSIVITY],
                   &copies->of[FLUID_CAPACITY]};
    double rate = 1 / stencil_fluid_units(solver).viscosity;
    stencil_coefficient resistivity = {m.diffusivity, 1 / m.capacity->number, -1, .name = "diffusivity"};
    if (m.capacity->data)
        resistivity = (stencil_coefficient){NULL,
                                            1,
                                            -1,
                                            "capacity times diffusivity",
                                            stencil_view_axes(m.diffusivity) | stencil_view_axes(m.capacity),
                                            .compute = compute_conductivities,
                                            .context = &m};
    STENCIL_TRY(stencil_change_add(change, solver, FLUID_RATE,
                                   (stencil_coefficient){m.capacity, rate, -1, .name = "capacity"}));
    return stencil_change_add(change, solver, FLUID_RESISTIVITY, resistivity);
}
