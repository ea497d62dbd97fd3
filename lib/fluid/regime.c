/* What a fluid remembers of its inputs, and the numbers for its kernel that follow from that. */
#include <math.h>
#include <string.h>

#include "fluid/fluid.h"

/* An outflow that returns to its pressure at the rate r has the inertia of 1 / (2 r) more cells of fluid, and sends
 * back about w / that of a pulse that is w cells wide. So it takes a length in proportion to the grid's. */
static const double returns_per_length = 0.7;

/* It lies in the solver's numbers, after those that kernels get. */
_Static_assert(sizeof(stencil_regime) <= (STENCIL_MAX_NUMBERS - FLUID_NUMBERS) * sizeof(double), "no room");

stencil_regime stencil_regime_kept(const stencil_solver *solver) {
    stencil_regime regime;
    memcpy(&regime, solver->numbers + FLUID_NUMBERS, sizeof regime);
    return regime;
}

static void widen(stencil_extremes *extremes, stencil_extremes more) {
    extremes->lowest = fmin(extremes->lowest, more.lowest);
    extremes->highest = fmax(extremes->highest, more.highest);
}

static int count_sides(const stencil_regime *regime, stencil_boundary_kind kind) {
    int count = 0;
    for (int i = 0; i < 6; i++)
        count += regime->sides[i].kind == kind;
    return count;
}

/* Those of the outflows, or else `level`. */
static stencil_extremes find_pressures(const stencil_regime *regime, double level) {
    stencil_extremes pressures = {INFINITY, -INFINITY};
    for (int i = 0; i < 6; i++)
        if (regime->sides[i].kind == STENCIL_OUTFLOW)
            widen(&pressures, regime->sides[i].pressures);
    return count_sides(regime, STENCIL_OUTFLOW) ? pressures : (stencil_extremes){level, level};
}

static double middle(stencil_extremes extremes) { return extremes.lowest / 2 + extremes.highest / 2; }

double stencil_fluid_level(const stencil_solver *solver) {
    stencil_regime regime = stencil_regime_kept(solver);
    return find_pressures(&regime, solver->numbers[FLUID_LEVEL]).lowest;
}

double stencil_regime_pressure(const stencil_regime *regime, const stencil_start *start) {
    stencil_extremes pressures = find_pressures(regime, middle(start->pressures));
    double level = pressures.lowest;
    if (start->pressed)
        widen(&pressures, start->pressures);
    return fmax(pressures.highest - level, level - pressures.lowest);
}

double stencil_regime_speed(const stencil_regime *regime, const stencil_start *start) {
    double speed = start->speed;
    for (int i = 0; i < 6; i++)
        speed = fmax(speed, regime->sides[i].speed);
    return speed;
}

/* A flow from one outflow to another, which nothing but forces drives, would be slowed by any inertia that they had. */
static double find_return(const stencil_grid *grid, const stencil_regime *regime) {
    stencil_extremes pressures = find_pressures(regime, 0);
    double longest = 1;
    for (size_t axis = 0; axis < 3; axis++)
        if (regime->sides[2 * axis].kind != STENCIL_PERIODIC)
            longest = fmax(longest, (double)grid->whole[axis]);
    bool driven = count_sides(regime, STENCIL_OUTFLOW) > 1 && !count_sides(regime, STENCIL_INFLOW) &&
                  (regime->pushed || pressures.highest > pressures.lowest);
    return driven ? STENCIL_FOLLOWS : fmin(STENCIL_FOLLOWS, returns_per_length / longest);
}

static void keep_velocities(stencil_solver *solver, int first, int axis, stencil_extremes velocities) {
    double unit = stencil_fluid_units(solver).speed;
    stencil_solver_set_number(solver, first + axis, velocities.lowest / unit);
    stencil_solver_set_number(solver, first + 3 + axis, velocities.highest / unit);
}

static void keep_drains(stencil_solver *solver, const stencil_regime *regime) {
    int *variant = &solver->model.updates[0].variant;
    int drains = 0;
    for (int i = 0; i < 6; i++) {
        stencil_extremes across = regime->sides[i].velocities[i / 2];
        drains |= (regime->sides[i].kind == STENCIL_INFLOW && (i % 2 ? across.highest > 0 : across.lowest < 0)) << i;
    }
    solver->compiled.current &= drains == *variant >> STENCIL_DRAINS;
    *variant = *variant % (1 << STENCIL_DRAINS) | drains << STENCIL_DRAINS;
}

void stencil_regime_keep(stencil_solver *solver, const stencil_regime *regime) {
    memcpy(solver->numbers + FLUID_NUMBERS, regime, sizeof *regime);
    stencil_units units = stencil_fluid_units(solver);
    double level = stencil_fluid_level(solver);
    for (int i = 0; i < 6; i++) {
        const stencil_side_regime *side = &regime->sides[i];
        bool open = side->kind == STENCIL_OUTFLOW;
        stencil_solver_set_number(solver, FLUID_SCALES + i,
                                  open ? (side->pressures.highest - side->pressures.lowest) / units.pressure
                                       : side->speed / units.speed);
        stencil_solver_set_number(solver, FLUID_OUTSIDES + i,
                                  open ? (side->pressures.lowest - level) / units.pressure : 0);
    }
    keep_drains(solver, regime);
    stencil_solver_set_number(solver, FLUID_RETURN, find_return(solver->grid, regime));
    for (int axis = 0; axis < 3; axis++) {
        /* No flow comes near a cell a step, so that range is empty. */
        stencil_extremes given =
            regime->screened ? (stencil_extremes){0} : (stencil_extremes){units.speed, -units.speed};
        for (int i = 0; i < 6; i++)
            if (regime->sides[i].kind == STENCIL_WALL || regime->sides[i].kind == STENCIL_INFLOW)
                widen(&given, regime->sides[i].velocities[axis]);
        keep_velocities(solver, FLUID_SUPPLIED, axis, given);
    }
}

void stencil_start_keep(stencil_solver *solver, const stencil_start *start) {
    for (int axis = 0; axis < 3; axis++)
        keep_velocities(solver, FLUID_STARTED, axis, start->edges[axis]);
    stencil_solver_set_number(solver, FLUID_LEVEL, middle(start->pressures));
}
