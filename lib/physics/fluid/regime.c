/* What a fluid remembers of its inputs, and the numbers for its kernel that follow from that. */
#include <math.h>
#include <string.h>

#include "physics/fluid/fluid.h"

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

stencil_units stencil_fluid_units(const stencil_solver *solver) {
    double spacing = solver->grid->least_spacing;
    double speed = spacing / solver->dt;
    double stress = stencil_regime_kept(solver).density * speed * speed;
    return (stencil_units){.speed = speed,
                           .pressure = stress / 3,
                           .viscosity = speed * spacing,
                           .acceleration = speed / solver->dt,
                           .body_force = stress / spacing,
                           .force = stress * pow(spacing, solver->grid->ndim - 1)};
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

static double find_length(const stencil_grid *grid, const stencil_regime *regime) {
    double longest = 1;
    for (size_t axis = 0; axis < 3; axis++)
        if (regime->sides[2 * axis].kind != STENCIL_PERIODIC)
            longest = fmax(longest, (double)grid->whole[axis]);
    return longest;
}

/* Whether forces or friction settle how much crosses each outflow, which any inertia that they had would change. Around
 * a body in an open stream, that inertia only stands for the fluid beyond. */
static bool shares_flow(const stencil_regime *regime, double speed) {
    stencil_extremes pressures = find_pressures(regime, 0);
    bool ducted = count_sides(regime, STENCIL_WALL) || regime->lined ||
                  (regime->obstacles && !count_sides(regime, STENCIL_INFLOW));
    return count_sides(regime, STENCIL_OUTFLOW) > 1 &&
           (regime->pushed[0] || regime->pushed[1] || pressures.highest > pressures.lowest || (ducted && speed > 0));
}

/* An inflow that is still changing after sound has crossed the grid a few times would push against that inertia too. */
void stencil_regime_note_change(stencil_solver *solver, const stencil_regime *regime) {
    stencil_regime old = stencil_regime_kept(solver);
    double now = (double)solver->steps + 1;
    bool changed = false;
    for (int i = 0; i < 6; i++) {
        stencil_extremes before = old.sides[i].velocities[i / 2];
        stencil_extremes after = regime->sides[i].velocities[i / 2];
        changed |=
            old.sides[i].kind == STENCIL_INFLOW && (after.lowest != before.lowest || after.highest != before.highest);
    }
    if (changed && solver->numbers[FLUID_CHANGED] == 0)
        stencil_solver_set_number(solver, FLUID_CHANGED, now);
    if (changed && fabs(now - solver->numbers[FLUID_CHANGED]) > 4 * find_length(solver->grid, regime))
        stencil_solver_set_number(solver, FLUID_HOLDS, 1);
}

/* What has set a flow going may stop while the flow goes on, so outflows that hold do so until the next start. */
static void keep_return(stencil_solver *solver, const stencil_regime *regime) {
    if (shares_flow(regime, stencil_regime_speed(regime, &(stencil_start){0})))
        stencil_solver_set_number(solver, FLUID_HOLDS, 1);
    double rate = solver->numbers[FLUID_HOLDS] != 0 ? 1 : returns_per_length / find_length(solver->grid, regime);
    stencil_solver_set_number(solver, FLUID_RETURN, fmin(STENCIL_FOLLOWS, rate));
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
    int changed = drains ^ stencil_sides_from(*variant, STENCIL_DRAINS);
    solver->program.current &= !changed;
    *variant ^= changed << STENCIL_DRAINS;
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
    keep_return(solver, regime);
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

void stencil_start_keep(stencil_solver *solver, const stencil_regime *regime, const stencil_start *start) {
    double crossing = 0;
    for (int axis = 0; axis < 3; axis++) {
        keep_velocities(solver, FLUID_STARTED, axis, start->edges[axis]);
        crossing = fmax(crossing, fmax(-start->edges[axis].lowest, start->edges[axis].highest));
    }
    /* The tail of a pulse is no flow. */
    stencil_solver_set_number(solver, FLUID_HOLDS, shares_flow(regime, crossing - 1e-3 * start->speed));
    stencil_solver_set_number(solver, FLUID_CHANGED, 0);
    stencil_solver_set_number(solver, FLUID_LEVEL, middle(start->pressures));
}
