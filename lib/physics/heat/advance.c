/* Implicit steps, by Alexander's (1977) Runge-Kutta method of three stages. It is of third order and L-stable, and has
 * no explicit stage to overshoot in. It steps the energy, so melting loses none. A method of second order from the same
 * stages gives the error, once that has been smoothed by the last stage's matrix. */
#include <float.h>
#include <math.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/host.h"
#include "base/options.h"
#include "physics/heat/network.h"

enum { STAGES = 3, MOST_ROUNDS = 25, MOST_ITERATIONS = 500, LOOKED_AHEAD = 30, PROGRESS_TOTAL = 1000000 };

#define GAMMA 0.43586652150845899942
static const double shares[STAGES] = {GAMMA, (1 + GAMMA) / 2, 1};
static const double tableau[STAGES][STAGES] = {
    {GAMMA},
    {(1 - GAMMA) / 2, GAMMA},
    {-(6 * GAMMA * GAMMA - 16 * GAMMA + 1) / 4, (6 * GAMMA * GAMMA - 20 * GAMMA + 5) / 4, GAMMA}};
static const double embedded[STAGES] = {GAMMA / (1 - GAMMA), (1 - 2 * GAMMA) / (1 - GAMMA), 0};

/* The default tolerance, of the range of u. */
static const double usual_share = 1e-4;
/* The estimate is that of the method of second order. Over many steps, the error comes to about a sixth of it. */
static const double leeway = 2;
/* What a stage's solve and the loads' fit may err by, of the tolerance. */
static const double solving_share = 0.02, fitting_share = 0.5;

typedef struct {
    stencil_network *network;
    stencil_solver *solver;
    stencil_advance_options options;
    stencil_loads loads;
    stencil_reporter reporter;
    double range[2], reached[2]; /* The largest of u and of -u, over the steps so far and with the one on trial. */
    double last;                 /* The last step's length, while HEAT_SECOND has its second stage, or 0. */
    double grounded;             /* The mass that the multigrid's ground is for, while nothing else changes that. */
    double start, done;
} advancing;

static double tolerance_of(const advancing *a) {
    double epsilon = a->network->workers.dtype == STENCIL_F64 ? 1e-12 : 4 * FLT_EPSILON;
    double size = fmax(fmax(a->reached[0], a->reached[1]), 0);
    double usual = fmax(usual_share * (a->reached[0] + a->reached[1]), 1e-9 * size);
    return fmax(a->options.tolerance > 0 ? a->options.tolerance : usual, fmax(epsilon * size, DBL_MIN));
}

/* Turns a sum of the stages' slopes, times `weights`, into one of their gains in energy. Those of the last of the
 * `stages` are in u, and the others' in HEAT_FIRST and HEAT_SECOND. */
static void weigh_gains(stencil_network *network, const double weights[STAGES], int stages) {
    double gains[STAGES] = {0};
    for (int j = stages - 1; j >= 0; j--) {
        gains[j] = weights[j];
        for (int i = j + 1; i < stages; i++)
            gains[j] -= gains[i] * tableau[i][j];
        gains[j] /= GAMMA;
    }
    for (int n = 0; n < STAGES; n++)
        network->numbers[HEAT_WEIGHTS + n] = n == 0 ? gains[stages - 1] : n < stages ? gains[n - 1] : 0;
}

static void swap(stencil_network *network, int one, int other) {
    stencil_memory *kept = network->vectors[one];
    network->vectors[one] = network->vectors[other];
    network->vectors[other] = kept;
}

/* Sets u to `before`, plus multiples of how far HEAT_FIRST and HEAT_SECOND are from that. */
static stencil_status guess(stencil_network *network, double first, double second) {
    network->numbers[HEAT_WEIGHTS + 1] = first;
    network->numbers[HEAT_WEIGHTS + 2] = second;
    return stencil_network_run(network, HEAT_GUESS, 0, NULL);
}

/* A stage starts on the line through the last two, unless cells may melt on the way. */
static stencil_status guess_stage(advancing *a, int stage, double length) {
    bool bold = a->solver->numbers[HEAT_MELTING_RANGE] == 0;
    double onward = bold ? (shares[2] - shares[1]) / (shares[1] - shares[0]) : 0;
    if (stage == 0)
        return guess(a->network, 0, bold && a->last > 0 ? -shares[0] * length / ((1 - shares[1]) * a->last) : 0);
    return stage == 1 ? guess(a->network, bold && a->last > 0 ? shares[1] / shares[0] : 1, 0)
                      : guess(a->network, -onward, 1 + onward);
}

/* Leaves the change in its vector. */
static stencil_status solve_once(advancing *a, int64_t most, stencil_solve *solve) {
    stencil_network *network = a->network;
    stencil_balance balance;
    STENCIL_TRY(stencil_network_balance(network, HEAT_BALANCE, &balance));
    if (network->numbers[HEAT_FLOWS] != 0 && (network->nonlinear || a->grounded != network->numbers[HEAT_MASS]))
        STENCIL_TRY(stencil_multigrid_take_ground(network->multigrid, NULL));
    a->grounded = network->numbers[HEAT_MASS];
    *solve = (stencil_solve){.enough = 1e-4 * balance.residual,
                             .settled = solving_share * tolerance_of(a) * a->solver->numbers[HEAT_LEAST_CONDUCTS],
                             .most = most};
    return stencil_network_solve(network, HEAT_CHANGE, solve);
}

/* `found` is as HEAT_MOVE gives it. */
static stencil_status move(advancing *a, double damping, double found[HEAT_RESULTS]) {
    a->network->numbers[HEAT_DAMPING] = damping;
    return stencil_network_run(a->network, HEAT_MOVE, 0, found);
}

static stencil_status take_stage(advancing *a, int stage, double length, bool *solved) {
    stencil_network *network = a->network;
    double own[STAGES] = {0};
    STENCIL_TRY(stencil_loads_apply(&a->loads, shares[stage]));
    STENCIL_TRY(guess_stage(a, stage, length));
    own[stage] = GAMMA;
    weigh_gains(network, own, stage + 1);
    *solved = false;
    for (int round = 0; round < MOST_ROUNDS && !*solved; round++) {
        stencil_solve solve;
        double found[HEAT_RESULTS];
        STENCIL_TRY(solve_once(a, MOST_ITERATIONS, &solve));
        STENCIL_TRY(move(a, 1, found));
        for (int n = 0; n < 2; n++)
            a->reached[n] = fmax(a->range[n], found[HEAT_SUMS + 1 + n]);
        *solved = found[HEAT_SUMS] <= 4 * solving_share * tolerance_of(a) ||
                  (!network->nonlinear && solve.change <= solve.settled);
    }
    return STENCIL_OK;
}

/* Each cell that melts jolts its neighbours, and the error of that is soon gone. So with melting, the estimate is
 * smoothed over LOOKED_AHEAD steps more, as far as this call goes on. */
static stencil_status look_further(advancing *a, double length) {
    stencil_balance unwanted;
    double later = fmin(a->options.duration - a->done - length, LOOKED_AHEAD * length);
    a->network->numbers[HEAT_MASS] = 1 / (GAMMA * (length + fmax(later, 0)));
    STENCIL_TRY(stencil_network_balance(a->network, HEAT_BALANCE, &unwanted));
    return stencil_multigrid_take_ground(a->network->multigrid, NULL);
}

/* Leaves the result in u. The error is over the tolerance, and infinite if a stage has not been solved. */
static stencil_status try_step(advancing *a, double length, double *error) {
    stencil_network *network = a->network;
    double weights[STAGES];
    double found[HEAT_RESULTS];
    stencil_solve solve;
    bool solved = true;
    *error = INFINITY;
    network->numbers[HEAT_MASS] = 1 / (GAMMA * length);
    network->numbers[HEAT_FLOWS] = 1;
    for (int stage = 0; stage < STAGES && solved; stage++) {
        STENCIL_TRY(take_stage(a, stage, length, &solved));
        if (stage < STAGES - 1)
            swap(network, HEAT_NOW, HEAT_FIRST + stage);
        weights[stage] = tableau[STAGES - 1][stage] - embedded[stage];
    }
    if (!solved)
        return STENCIL_OK;
    weigh_gains(network, weights, STAGES);
    STENCIL_TRY(a->solver->numbers[HEAT_MELTING_RANGE] > 0 ? look_further(a, length) : STENCIL_OK);
    network->numbers[HEAT_FLOWS] = 0;
    STENCIL_TRY(solve_once(a, 2, &solve));
    STENCIL_TRY(move(a, 0, found));
    *error = found[HEAT_SUMS] / (leeway * tolerance_of(a));
    return STENCIL_OK;
}

/* Counts the step whose result is in u. */
static stencil_status accept(advancing *a, double length, bool ends) {
    stencil_solver *solver = a->solver;
    STENCIL_TRY(stencil_team_agree(solver->grid->team, stencil_clock_reserve(&solver->clock, 2)));
    STENCIL_TRY(stencil_network_sample(a->network, HEAT_BEFORE));
    swap(a->network, HEAT_NOW, HEAT_BEFORE);
    a->done = ends ? a->options.duration : a->done + length;
    a->last = length;
    a->range[0] = a->reached[0];
    a->range[1] = a->reached[1];
    solver->steps++;
    stencil_clock_set(solver, a->start + a->done, solver->dt);
    stencil_loads_use_up(&a->loads, length / solver->dt);
    return STENCIL_OK;
}

static stencil_status take_step(advancing *a) {
    stencil_solver *solver = a->solver;
    double *stride = &solver->clock.stride;
    /* Single samples are a staircase, whose every jump keeps the steps short. So a longer one is tried now and then. */
    if (*stride < (HEAT_FEWEST_FITTED + 1) * solver->dt && solver->steps % HEAT_FEWEST_FITTED == 0 &&
        stencil_loads_are_smooth(&a->loads, fitting_share * tolerance_of(a)))
        *stride = (HEAT_FEWEST_FITTED + 1) * solver->dt;
    for (double left = a->options.duration - a->done;; a->last = 0) {
        double wanted = *stride >= left / 1.05 ? left : fmin(*stride, left / 2);
        double span = stencil_loads_fit(&a->loads, wanted / solver->dt, fitting_share * tolerance_of(a));
        bool whole = span == wanted / solver->dt;
        double length = whole ? wanted : span * solver->dt;
        double error = 0;
        STENCIL_TRY(try_step(a, length, &error));
        double next = length * fmin(fmax(0.85 / cbrt(error), 0.1), 5);
        /* A step that was cut short says little against a longer one. */
        *stride = error <= 1 && length < *stride && next > length ? fmax(next, *stride) : next;
        if (error <= 1)
            return accept(a, length, whole && wanted == left);
        if (!(*stride > 1e-9 * fmin(solver->dt, left)))
            return stencil_fail(STENCIL_NOT_FINITE,
                                "at the time %g, no step keeps to the tolerance %g: give a larger one",
                                a->start + a->done, tolerance_of(a));
    }
}

/* Writes the last whole step to the field. */
static stencil_status store(advancing *a) {
    STENCIL_TRY(guess(a->network, 0, 0));
    return stencil_network_store(a->network, true);
}

static stencil_status take_steps(advancing *a) {
    const stencil_grid *grid = a->solver->grid;
    while (a->done < a->options.duration) {
        bool due = false;
        STENCIL_TRY(take_step(a));
        STENCIL_TRY(stencil_reporter_due(&a->reporter, grid, &due));
        int64_t done = (int64_t)((PROGRESS_TOTAL - 1) * (a->done / a->options.duration));
        if (due && a->done < a->options.duration) {
            STENCIL_TRY(store(a));
            STENCIL_TRY(stencil_reporter_tell(&a->reporter, grid, done, PROGRESS_TOTAL));
        }
    }
    return STENCIL_OK;
}

/* The default tolerance needs the range to come. One rough stage over all the time has it. */
static stencil_status look_ahead(advancing *a) {
    stencil_network *network = a->network;
    stencil_solve solve;
    double found[HEAT_RESULTS];
    stencil_loads_average(&a->loads, a->options.duration / a->solver->dt);
    STENCIL_TRY(stencil_loads_apply(&a->loads, 1));
    STENCIL_TRY(guess(network, 0, 0));
    weigh_gains(network, tableau[0], 1);
    network->numbers[HEAT_MASS] = 1 / a->options.duration;
    for (int round = 0; round < (network->nonlinear ? 4 : 1); round++) {
        STENCIL_TRY(solve_once(a, 4, &solve));
        STENCIL_TRY(move(a, 1, found));
    }
    for (int n = 0; n < 2; n++)
        a->range[n] = a->reached[n] = fmax(a->range[n], found[HEAT_SUMS + 1 + n]);
    return STENCIL_OK;
}

static stencil_status begin(advancing *a) {
    stencil_solver *solver = a->solver;
    double found[HEAT_RESULTS];
    STENCIL_TRY(stencil_receivers_vote(&solver->points));
    stencil_receivers_drop_released(&solver->points);
    STENCIL_TRY(stencil_clock_begin(solver));
    STENCIL_TRY(stencil_network_open(solver, true, &a->network));
    for (int vector = HEAT_CHANGE; vector <= HEAT_SECOND; vector++)
        STENCIL_TRY(stencil_network_need(a->network, vector));
    STENCIL_TRY(stencil_loads_open(a->network, &a->loads));
    STENCIL_TRY(stencil_loads_sense(&a->loads));
    STENCIL_TRY(move(a, 0, found));
    for (int n = 0; n < 2; n++)
        a->range[n] = a->reached[n] = found[HEAT_SUMS + 1 + n];
    swap(a->network, HEAT_NOW, HEAT_BEFORE);
    a->start = stencil_solver_time(solver, solver->steps);
    if (solver->clock.stride == 0)
        solver->clock.stride = sqrt(a->options.duration) * sqrt(solver->dt);
    return a->options.tolerance == 0 ? look_ahead(a) : STENCIL_OK;
}

static stencil_status advance(advancing *a) {
    STENCIL_TRY(begin(a));
    stencil_status status = take_steps(a);
    /* After a part has failed no more can be exchanged, but a cancelled run has stored its steps. */
    if (status == STENCIL_OK || (status != STENCIL_CANCELLED && !a->solver->grid->team && a->done > 0))
        STENCIL_TRY(store(a));
    STENCIL_TRY(status);
    return stencil_reporter_tell(&a->reporter, a->solver->grid, PROGRESS_TOTAL, PROGRESS_TOTAL);
}

static stencil_status advance_part(stencil_call *call) {
    advancing a = {.solver = call->handle};
    const stencil_advance_options *options = &a.options;
    STENCIL_TRY(stencil_heat_begin(a.solver, call->name));
    STENCIL_TRY(stencil_options_read(call->options, &a.options, sizeof a.options, "stencil_advance_options"));
    if (!(options->duration >= 0 && options->tolerance >= 0 &&
          isfinite(options->duration / a.solver->dt + options->tolerance)))
        return stencil_fail(STENCIL_INVALID, "cannot advance by %g to within %g: both must be finite, and not negative",
                            options->duration, options->tolerance);
    if (a.solver->model.recorder_count)
        return stencil_fail(STENCIL_INVALID, "a solver with recorders takes only explicit steps: use receivers");
    STENCIL_TRY(stencil_team_compare(
        a.solver->grid->team,
        stencil_hash_reals(STENCIL_HASH_START, (double[]){options->duration, options->tolerance}, 2),
        "the duration or the tolerance"));
    a.reporter = (stencil_reporter){options->progress, options->user, stencil_host_seconds()};
    stencil_status status = options->duration > 0 ? advance(&a) : STENCIL_OK;
    stencil_loads_close(&a.loads);
    return status;
}

stencil_status stencil_heat_advance(stencil_solver *solver, const stencil_advance_options *options) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(solver);
    STENCIL_REQUIRE(options);
    return stencil_team_run(solver->grid->team, (stencil_call){__func__, advance_part, .handle = solver, options});
}
