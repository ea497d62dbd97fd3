/* The time steps at which the method works, in the caller's units. */
#include <inttypes.h>
#include <math.h>

#include "physics/fluid/fluid.h"

static const double usual_mach = 0.1, largest_mach = 0.4;
/* For the speed that the outflows' pressures or the buoyancy would give, which friction lowers. */
static const double frictionless_mach = 0.15;
/* Relaxation times, less a half. */
static const double least_lag = 0.002, usual_lag = 0.5, largest_lag = 9.5;
/* Shares of the limit for diffusion alone. The first leaves room for the flow, and under the second no cell overshoots.
 */
static const double largest_diffusion = 0.94, usual_diffusion = 2.0 / 3;
/* Of the density that stands for the pressure. */
static const double largest_change = 0.5;
/* A flow that is given at the limit passes it by this much through float16's rounding. */
static const double overshoot = 0.01;
/* A caller may have worked a limit out in float32. */
static const double rounding = 1e-6;

/* In three digits, and on the side of a limit that is accepted. */
static double quotable(double limit, double (*towards)(double)) {
    double unit = pow(10, floor(log10(limit)) - 2);
    return isfinite(limit) && limit > 0 ? towards(limit / unit + (towards == floor ? rounding : -rounding)) * unit
                                        : limit;
}

/* The time steps that each limit allows. */
typedef struct {
    double by_speed, by_pressure, by_thickest, by_diffusion; /* At most. */
    double by_thinnest;                                      /* At least. */
} bounds;

static bounds find_bounds(const stencil_regime *regime, const stencil_start *start, double spacing) {
    int ndim = regime->sides[2].kind == STENCIL_FIXED ? 2 : 3;
    return (bounds){largest_mach * spacing / (sqrt(3) * stencil_regime_speed(regime, start)),
                    spacing * sqrt(largest_change * regime->density / (3 * stencil_regime_pressure(regime, start))),
                    largest_lag * spacing * spacing / (3 * regime->thickest),
                    largest_diffusion * spacing * spacing / (2 * ndim * regime->diffusivity),
                    regime->modelled ? 0 : least_lag * spacing * spacing / (3 * regime->thinnest)};
}

static stencil_phrase find_remedy(const stencil_regime *regime, double spacing, bounds allowed) {
    double longest = fmin(fmin(allowed.by_speed, allowed.by_pressure), fmin(allowed.by_thickest, allowed.by_diffusion));
    if (allowed.by_thinnest > allowed.by_thickest)
        return stencil_phrase_format("no dt suits viscosities from %g to %g: keep them within a factor of %g",
                                     regime->thinnest, regime->thickest, largest_lag / least_lag);
    if (allowed.by_thinnest > allowed.by_diffusion)
        return stencil_phrase_format(
            "no dt suits that diffusivity and viscosity: keep the diffusivity %.3g times lower, "
            "or use the Smagorinsky model",
            quotable(allowed.by_thinnest / allowed.by_diffusion, ceil));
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

static double find_default(const stencil_regime *regime, double spacing, bounds allowed) {
    double bernoulli = sqrt(2 * stencil_regime_pressure(regime, &(stencil_start){0}) / regime->density);
    double dt = fmin(fmin(allowed.by_speed, allowed.by_pressure) * usual_mach / largest_mach,
                     frictionless_mach * spacing / (sqrt(3) * fmax(bernoulli, regime->falling)));
    dt = fmin(dt, allowed.by_diffusion * usual_diffusion / largest_diffusion);
    return fmax(fmin(dt, allowed.by_thickest * usual_lag / largest_lag), allowed.by_thinnest);
}

stencil_status stencil_regime_settle(const stencil_regime *regime, const stencil_start *start, double spacing,
                                     double *dt) {
    bounds allowed = find_bounds(regime, start, spacing);
    if (*dt == 0)
        *dt = find_default(regime, spacing, allowed);
    if (!(*dt > 0 && isfinite(*dt)))
        return stencil_fail(STENCIL_INVALID, "dt is %g: it must be finite and positive", *dt);
    stencil_phrase remedy = find_remedy(regime, spacing, allowed);
    double lag_per_viscosity = 3 * *dt / (spacing * spacing);
    if (*dt > allowed.by_speed * (1 + rounding))
        return stencil_fail(STENCIL_INVALID,
                            "dt %g and spacing %g give the speed %g a Mach number of %.4g, and the limit is %g: %s",
                            *dt, spacing, stencil_regime_speed(regime, start), largest_mach * *dt / allowed.by_speed,
                            largest_mach, remedy.text);
    if (*dt > allowed.by_pressure * (1 + rounding))
        return stencil_fail(
            STENCIL_INVALID,
            "at dt %g and spacing %g, a difference in pressure of %g would compress the fluid by over %g%%: give "
            "the start and every outflow the same ambient pressure, or %s",
            *dt, spacing, stencil_regime_pressure(regime, start), 100 * largest_change, remedy.text);
    if (*dt > allowed.by_diffusion * (1 + rounding))
        return stencil_fail(STENCIL_INVALID, "at dt %g and spacing %g, a diffusivity of %g is unstable: %s", *dt,
                            spacing, regime->diffusivity, remedy.text);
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

stencil_status stencil_regime_check(const stencil_solver *solver, const stencil_regime *regime,
                                    const stencil_start *start) {
    if (stencil_regime_settle(regime, start, solver->grid->least_spacing, &(double){solver->dt}) == STENCIL_OK)
        return STENCIL_OK;
    return stencil_fail(STENCIL_INVALID, "%s (another dt or spacing needs a new fluid)",
                        stencil_phrase_format("%s", stencil_last_error()).text);
}

stencil_status stencil_regime_check_speed(const stencil_solver *solver, double speed) {
    double mach = sqrt(3) * speed;
    if (!(mach > largest_mach * (1 + overshoot)))
        return STENCIL_OK;
    double spacing = solver->grid->least_spacing;
    stencil_regime regime = stencil_regime_kept(solver);
    stencil_start reached = {.speed = speed * stencil_fluid_units(solver).speed};
    bounds allowed = find_bounds(&regime, &reached, spacing);
    /* The flow may well speed up further. */
    double usual = fmax(allowed.by_speed * usual_mach / largest_mach, allowed.by_thinnest);
    stencil_phrase remedy = usual < allowed.by_speed ? stencil_phrase_format("use a dt of %.3g", quotable(usual, ceil))
                                                     : find_remedy(&regime, spacing, allowed);
    return stencil_fail(STENCIL_NOT_FINITE,
                        "the flow has sped up to %.3g, which dt %g gives a Mach number of %.3g, and the limit is %g: "
                        "%s. If nothing drives it that fast, the fluid has diverged by step %" PRId64 ": %s",
                        reached.speed, solver->dt, mach, largest_mach, remedy.text, solver->steps,
                        solver->model.remedy);
}
