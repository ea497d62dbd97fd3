/* The steady state, by Newton's method. Each round works out the cells' balances in the widest reals, and has the
 * multigrid take a few digits from them in its own. */
#include <float.h>
#include <inttypes.h>
#include <math.h>

#include "base/diagnostics.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/host.h"
#include "base/options.h"
#include "physics/heat/network.h"

enum { USUAL_MOST_STEPS = 1000 };
static const double usual_tolerance = 1e-8;
/* What a round may leave of the residual: in float32, in float64, and while the problem itself changes. */
static const double narrow_round = 2e-5, wide_round = 1e-10, nonlinear_round = 1e-3;
/* Where no heat flows, the residual is measured against this share of the larger terms. */
static const double least_flow = 1e-6;

typedef struct {
    stencil_network *network;
    int task;
    stencil_steady_options options;
    bool strict;    /* Whether the caller has named the tolerance. */
    bool nonlinear; /* The adjoint never is. */
    bool floating;
    stencil_islands islands;
    stencil_reporter reporter;
    stencil_convergence *result;
    double first, least; /* The first round's residual, and the least. */
    double coldest;
} settling;

static stencil_status watch(void *watcher, int64_t iterations) {
    settling *s = watcher;
    const stencil_grid *grid = s->network->field->grid;
    bool due = false;
    STENCIL_TRY(stencil_reporter_due(&s->reporter, grid, &due));
    int64_t done = stencil_min(s->result->steps + iterations, s->options.max_steps - 1);
    return due ? stencil_reporter_tell(&s->reporter, grid, done, s->options.max_steps) : STENCIL_OK;
}

static stencil_status weigh_up(settling *s, bool first, stencil_balance *balance) {
    stencil_multigrid *multigrid = s->network->multigrid;
    STENCIL_TRY(s->floating && s->nonlinear ? stencil_islands_level(&s->islands) : STENCIL_OK);
    STENCIL_TRY(stencil_network_balance(s->network, s->task, balance));
    STENCIL_TRY(first ? stencil_multigrid_take_ground(multigrid, &s->floating) : STENCIL_OK);
    if (s->floating && s->task == HEAT_BALANCE_ADJOINT)
        return stencil_fail(STENCIL_INVALID, "a piece of the body has nothing that sets its temperature, so its steady "
                                             "state has no gradient: cool it, or make it void or held");
    if (first && s->floating) {
        STENCIL_TRY(stencil_islands_open(s->network, &s->islands));
        /* That has used the vector of changes. */
        STENCIL_TRY(s->nonlinear ? stencil_network_balance(s->network, s->task, balance) : STENCIL_OK);
    }
    STENCIL_TRY(s->floating ? stencil_islands_tie(&s->islands, balance) : STENCIL_OK);
    s->first = first ? balance->residual : s->first;
    return s->floating || (s->nonlinear && !first) ? stencil_multigrid_take_ground(multigrid, NULL) : STENCIL_OK;
}

/* The usual measure is the load, but a wall at 300 K makes that far more than the heat which flows. */
static double scale_of(const settling *s, const stencil_balance *balance) {
    return balance->load > 0 ? fmin(balance->load, balance->gross + least_flow * balance->load)
                             : fmax(s->first, least_flow * balance->size);
}

static stencil_status correct(settling *s, const stencil_balance *balance, double wanted, stencil_solve *solve) {
    stencil_network *network = s->network;
    double *damping = &network->numbers[HEAT_DAMPING];
    double share = s->nonlinear ? nonlinear_round : network->carried == STENCIL_F32 ? narrow_round : wide_round;
    double found[HEAT_RESULTS];
    *solve = (stencil_solve){.enough = fmax(0.7 * wanted, share * balance->residual),
                             .most = s->options.max_steps - s->result->steps,
                             .watch = watch,
                             .watcher = s};
    STENCIL_TRY(
        stencil_network_solve(network, s->nonlinear || s->task != HEAT_BALANCE ? HEAT_CHANGE : HEAT_NOW, solve));
    s->result->steps += solve->iterations;
    if (!s->nonlinear) {
        network->numbers[HEAT_PER_RESIDUAL] = 1 / fmax(solve->norm, share * balance->residual);
        return STENCIL_OK;
    }
    /* Whole steps can go round in a circle where a curve bends both ways. */
    *damping = balance->residual >= s->least ? fmax(*damping / 2, 1.0 / 16) : fmin(*damping * 2, 1);
    s->least = fmin(s->least, balance->residual);
    STENCIL_TRY(stencil_network_run(network, HEAT_MOVE, 0, found));
    s->coldest = -found[HEAT_SUMS + 2];
    return STENCIL_OK;
}

static stencil_status take_rounds(settling *s) {
    stencil_convergence *result = s->result;
    double epsilon = s->network->workers.dtype == STENCIL_F64 ? DBL_EPSILON : FLT_EPSILON;
    for (bool first = true;; first = false) {
        stencil_balance balance;
        stencil_solve solve;
        STENCIL_TRY(weigh_up(s, first, &balance));
        double scale = scale_of(s, &balance);
        result->value = balance.residual > 0 ? balance.residual / scale : 0;
        result->converged = result->value <= s->options.tolerance;
        if (result->converged || result->steps == s->options.max_steps)
            return STENCIL_OK;
        /* What is left is then the rounding of u itself, which the last round's own residual does not have. If
         * that too falls short, the usual measure will do. */
        bool last = balance.residual <= epsilon * balance.size;
        s->least = last ? INFINITY : s->least;
        STENCIL_TRY(correct(s, &balance, s->options.tolerance * scale, &solve));
        if (last) {
            bool enough = solve.norm <= s->options.tolerance * scale;
            result->value = solve.norm / (enough ? scale : fmax(scale, balance.load));
            result->converged = result->value <= s->options.tolerance || (!s->strict && solve.norm <= solve.enough);
            return STENCIL_OK;
        }
    }
}

static stencil_status settle(settling *s) {
    stencil_network *network = s->network;
    STENCIL_TRY(s->nonlinear ? stencil_network_need(network, HEAT_CHANGE) : STENCIL_OK);
    STENCIL_TRY(take_rounds(s));
    if (s->task == HEAT_BALANCE_ADJOINT)
        return STENCIL_OK;
    if (network->radiates && s->result->converged && s->coldest < -1)
        return stencil_fail(STENCIL_INVALID,
                            "there is no steady state: a body that radiates would be at %g K. Give temperatures in "
                            "kelvin, and draw no more heat than its surroundings can give",
                            s->coldest);
    STENCIL_TRY(s->floating ? stencil_islands_level(&s->islands) : STENCIL_OK);
    STENCIL_TRY(stencil_network_store(network, false));
    return stencil_reporter_tell(&s->reporter, network->field->grid, s->result->steps, s->result->steps);
}

stencil_status stencil_network_settle(stencil_network *network, int task, stencil_steady_options options,
                                      stencil_convergence *result) {
    settling s = {network,
                  task,
                  options,
                  options.tolerance != 0,
                  network->nonlinear && task == HEAT_BALANCE,
                  .reporter = {options.progress, options.user, stencil_host_seconds()},
                  .result = result,
                  .least = INFINITY};
    stencil_loads loads;
    s.options.tolerance = s.strict ? options.tolerance : usual_tolerance;
    s.options.max_steps = options.max_steps ? options.max_steps : USUAL_MOST_STEPS;
    *result = (stencil_convergence){.value = NAN};
    stencil_status status = stencil_loads_open(network, &loads);
    if (status == STENCIL_OK)
        status = settle(&s);
    stencil_islands_close(&s.islands);
    stencil_loads_close(&loads);
    if (status == STENCIL_OK && !result->converged && !options.max_steps && stencil_team_leads())
        stencil_diagnose(STENCIL_DOUBTFUL,
                         "the steady state has not converged: its residual is %.3g after %" PRId64
                         " iterations, and the tolerance is %g",
                         result->value, result->steps, s.options.tolerance);
    return status;
}

static stencil_status steady_part(stencil_call *call) {
    stencil_solver *solver = call->handle;
    stencil_steady_options options;
    stencil_convergence result = {.value = NAN};
    stencil_network *network = NULL;
    STENCIL_TRY(stencil_heat_begin(solver, call->name));
    STENCIL_TRY(stencil_options_read(call->options, &options, sizeof options, "stencil_steady_options"));
    if (!(options.tolerance >= 0 && isfinite(options.tolerance)) || options.max_steps < 0)
        return stencil_fail(STENCIL_INVALID,
                            "the tolerance is %g and max_steps %" PRId64 ": both must be finite and positive",
                            options.tolerance, options.max_steps);
    STENCIL_TRY(stencil_team_compare(solver->grid->team,
                                     stencil_hash_reals((uint64_t)options.max_steps, &options.tolerance, 1),
                                     "the tolerance or max_steps"));
    STENCIL_TRY(stencil_network_open(solver, true, &network));
    stencil_status status = stencil_network_settle(network, HEAT_BALANCE, options, &result);
    result.converged &= status == STENCIL_OK;
    if (stencil_team_leads())
        STENCIL_TRY(stencil_options_write(call->more, &result, sizeof result, "stencil_convergence"));
    return status;
}

stencil_status stencil_heat_steady(stencil_solver *solver, const stencil_steady_options *options,
                                   stencil_convergence *convergence) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(solver);
    STENCIL_REQUIRE(convergence);
    STENCIL_TRY(stencil_options_check(convergence, "stencil_convergence"));
    return stencil_team_run(solver->grid->team,
                            (stencil_call){__func__, steady_part, .handle = solver, options, .more = convergence});
}
