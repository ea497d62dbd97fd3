/* Between the caller's units and the lattice's, and the time steps at which the method works. */
#include <math.h>

#include "fluid/fluid.h"

static const double usual_mach = 0.1, largest_mach = 0.4;
/* Relaxation times, less a half. */
static const double least_lag = 0.002, usual_lag = 0.5, largest_lag = 9.5;
/* Of the density that stands for the pressure. */
static const double largest_change = 0.5;
/* A caller may have worked a limit out in float32. */
static const double rounding = 1e-6;

stencil_units stencil_fluid_units(const stencil_solver *solver) {
    double spacing = solver->grid->least_spacing;
    double speed = spacing / solver->dt;
    double stress = solver->numbers[FLUID_DENSITY] * speed * speed;
    return (stencil_units){.speed = speed,
                           .pressure = stress / 3,
                           .viscosity = speed * spacing,
                           .body_force = stress / spacing,
                           .force = stress * pow(spacing, solver->grid->ndim - 1)};
}

stencil_regime stencil_regime_kept(const stencil_solver *solver) {
    stencil_regime regime = {.thinnest = solver->numbers[FLUID_THINNEST],
                             .thickest = solver->numbers[FLUID_THICKEST],
                             .modelled = solver->numbers[FLUID_MODELLED] != 0,
                             .density = solver->numbers[FLUID_DENSITY]};
    for (int side = 0; side < 6; side++) {
        regime.speed = fmax(regime.speed, solver->numbers[FLUID_SPEEDS + side]);
        regime.pressure = fmax(regime.pressure, solver->numbers[FLUID_PRESSURES + side]);
    }
    return regime;
}

stencil_status stencil_regime_measure(const stencil_grid *grid, const stencil_view *views, int count, double *least,
                                      double *largest) {
    double squares[] = {0, -INFINITY};
    const stencil_view *cells = &(stencil_view){.shape = {1, 1, 1}};
    for (int v = 0; v < count; v++)
        cells = views[v].data && views[v].shape[0] * views[v].shape[1] * views[v].shape[2] > 1 ? &views[v] : cells;
    for (int64_t at[3] = {0}, n = 0; (n = stencil_view_next(cells, at, n));) {
        double values[3][STENCIL_PIECE];
        for (int v = 0; v < count; v++)
            stencil_view_load(&views[v], at, n, values[v]);
        for (int64_t i = 0; i < n; i++) {
            double square = 0;
            for (int v = 0; v < count; v++)
                square += values[v][i] * values[v][i];
            squares[0] = square > squares[0] ? square : squares[0];
            squares[1] = -square > squares[1] ? -square : squares[1];
        }
    }
    STENCIL_TRY(stencil_team_maximum(grid->team, squares, 2));
    *largest = fmax(*largest, sqrt(squares[0]));
    if (least)
        *least = fmin(*least, sqrt(-squares[1]));
    return STENCIL_OK;
}

/* In three digits, and on the side of a limit that is accepted. */
static double quotable(double limit, double (*towards)(double)) {
    double unit = pow(10, floor(log10(limit)) - 2);
    return isfinite(limit) && limit > 0 ? towards(limit / unit + (towards == floor ? rounding : -rounding)) * unit
                                        : limit;
}

/* The time steps that each limit allows. */
typedef struct {
    double by_speed, by_pressure, by_thickest; /* At most. */
    double by_thinnest;                        /* At least. */
} bounds;

static bounds find_bounds(const stencil_regime *regime, double spacing) {
    return (bounds){largest_mach * spacing / (sqrt(3) * regime->speed),
                    spacing * sqrt(largest_change * regime->density / (3 * regime->pressure)),
                    largest_lag * spacing * spacing / (3 * regime->thickest),
                    regime->modelled ? 0 : least_lag * spacing * spacing / (3 * regime->thinnest)};
}

static stencil_phrase find_remedy(const stencil_regime *regime, double spacing, bounds allowed) {
    double longest = fmin(allowed.by_speed, fmin(allowed.by_pressure, allowed.by_thickest));
    if (allowed.by_thinnest > allowed.by_thickest)
        return stencil_phrase_format("no dt suits viscosities from %g to %g: keep them within a factor of %g",
                                     regime->thinnest, regime->thickest, largest_lag / least_lag);
    /* The least dt falls with the square of the spacing, and the others with the spacing. */
    if (allowed.by_thinnest > longest)
        return stencil_phrase_format(
            "no dt works at this spacing: use a spacing of at most %.3g, or the Smagorinsky model",
            quotable(spacing * fmin(allowed.by_speed, allowed.by_pressure) / allowed.by_thinnest, floor));
    if (regime->modelled)
        return stencil_phrase_format("use a dt of at most %.3g", quotable(longest, floor));
    return stencil_phrase_format("use a dt from %.3g to %.3g", quotable(allowed.by_thinnest, ceil),
                                 quotable(longest, floor));
}

stencil_status stencil_regime_settle(const stencil_regime *regime, double spacing, double *dt) {
    bounds allowed = find_bounds(regime, spacing);
    if (*dt == 0)
        *dt = fmax(fmin(fmin(allowed.by_speed, allowed.by_pressure) * usual_mach / largest_mach,
                        allowed.by_thickest * usual_lag / largest_lag),
                   allowed.by_thinnest);
    if (!(*dt > 0 && isfinite(*dt)))
        return stencil_fail(STENCIL_INVALID, "dt is %g: it must be finite and positive", *dt);
    stencil_phrase remedy = find_remedy(regime, spacing, allowed);
    double lag_per_viscosity = 3 * *dt / (spacing * spacing);
    if (*dt > allowed.by_speed * (1 + rounding))
        return stencil_fail(
            STENCIL_INVALID, "dt %g and spacing %g give the speed %g a Mach number of %.4g, and the limit is %g: %s",
            *dt, spacing, regime->speed, largest_mach * *dt / allowed.by_speed, largest_mach, remedy.text);
    if (*dt > allowed.by_pressure * (1 + rounding))
        return stencil_fail(STENCIL_INVALID,
                            "at dt %g and spacing %g, the pressure %g would compress the fluid by over %g%%: leave the "
                            "ambient pressure out of it, or %s",
                            *dt, spacing, regime->pressure, 100 * largest_change, remedy.text);
    bool thin = *dt < allowed.by_thinnest * (1 - rounding);
    double viscosity = thin ? regime->thinnest : regime->thickest;
    if (thin || *dt > allowed.by_thickest * (1 + rounding))
        return stencil_fail(
            STENCIL_INVALID,
            "dt %g and spacing %g give the viscosity %g a relaxation time of %.7g, and it must be at %s %g: %s", *dt,
            spacing, viscosity, 0.5 + viscosity * lag_per_viscosity, thin ? "least" : "most",
            0.5 + (thin ? least_lag : largest_lag), remedy.text);
    return STENCIL_OK;
}

stencil_status stencil_regime_check(const stencil_solver *solver, const stencil_regime *regime) {
    if (stencil_regime_settle(regime, solver->grid->least_spacing, &(double){solver->dt}) == STENCIL_OK)
        return STENCIL_OK;
    return stencil_fail(STENCIL_INVALID, "%s (another dt or spacing needs a new fluid)",
                        stencil_phrase_format("%s", stencil_last_error()).text);
}
