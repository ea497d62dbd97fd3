/* Derivatives through a steady state. In the potential its matrix is symmetric, so the adjoint takes the same solver.
 */
#include <inttypes.h>
#include <string.h>

#include "base/error.h"
#include "base/host.h"
#include "base/options.h"
#include "physics/heat/network.h"

/* As HEAT_SLOPE takes it. */
static stencil_status find_array(const stencil_solver *solver, const char *name, int *array) {
    const stencil_model *model = &solver->model;
    int ndim = solver->grid->ndim;
    bool by_axis = stencil_heat_has(model, HEAT_RESISTIVITY_0);
    *array = HEAT_U;
    for (int input = 0; input < HEAT_ALONG_AXES + ndim; input++) {
        bool unfit = input == HEAT_CAPACITY || input == HEAT_HELD || input == HEAT_VOID || input == HEAT_LATENT_INPUT ||
                     (input <= HEAT_CONDUCTIVITY && by_axis) || (input >= HEAT_ALONG_AXES && !by_axis && ndim > 1);
        if (!unfit && strcmp(name, stencil_heat_input_names[input]) == 0)
            *array = input == HEAT_POWER_INPUT ? HEAT_ARRAYS : stencil_heat_input_array(ndim, input);
    }
    if (*array != HEAT_U || strcmp(name, "u") == 0)
        return STENCIL_OK;
    return stencil_fail(
        STENCIL_INVALID,
        "a steady state has no gradient by \"%.80s\": it has those by %s, source, power, exchange, ambient and u", name,
        by_axis ? "the conductivity along each axis" : "conductivity, diffusivity");
}

/* The output is over the whole grid, or just one number. */
static stencil_status read_wanted(const stencil_solver *solver, const stencil_quantity *given, int *array,
                                  stencil_view *output) {
    stencil_quantity wanted;
    STENCIL_TRY(stencil_options_read(given, &wanted, sizeof wanted, "stencil_quantity"));
    STENCIL_TRY(find_array(solver, wanted.name ? wanted.name : "", array));
    bool one = wanted.bytes == stencil_dtype_bytes((stencil_dtype)wanted.dtype);
    return stencil_view_of_output(wanted.data, (stencil_dtype)wanted.dtype, wanted.bytes, NULL, solver->grid->ndim,
                                  one ? (int64_t[]){1, 1, 1} : solver->grid->whole, output);
}

static stencil_status give(stencil_network *network, const stencil_quantity *wanted) {
    const stencil_grid *grid = network->field->grid;
    double found[HEAT_RESULTS];
    stencil_view output;
    stencil_window window;
    int array = 0;
    STENCIL_TRY(read_wanted(network->solver, wanted, &array, &output));
    STENCIL_TRY(stencil_network_run(network, HEAT_SLOPE, array, found));
    if (output.shape[0] * output.shape[1] * output.shape[2] == 1) {
        if (stencil_team_leads())
            stencil_view_store(&output, (int64_t[3]){0}, 1, found);
        return STENCIL_OK;
    }
    stencil_view own = stencil_view_part(output, (int64_t[3]){0}, stencil_grid_own(grid));
    STENCIL_TRY(
        stencil_network_lend(network, network->vectors[HEAT_CHANGE], network->workers.dtype, STENCIL_READ, &window));
    stencil_view_copy(&own, &window.view);
    STENCIL_TRY(stencil_window_close(&window, STENCIL_OK));
    return stencil_grid_complete(grid, stencil_grid_all(grid), &output);
}

static stencil_status read_options(const stencil_solver *solver, const stencil_derivative_options *options,
                                   stencil_quantity *given) {
    uint64_t hash = 0;
    STENCIL_TRY(stencil_options_read(options->given_count == 1 && options->given ? options->given[0] : NULL, given,
                                     sizeof *given, "stencil_quantity"));
    if (!given->name || strcmp(given->name, "u") != 0 || !given->values)
        return stencil_fail(STENCIL_INVALID, "a steady state's gradient is given one quantity: the values for \"u\"");
    if (options->wanted_count < 0 || (options->wanted_count && !options->wanted))
        return stencil_fail(STENCIL_INVALID, "%" PRId64 " quantities are wanted, but there is no such list",
                            options->wanted_count);
    for (int64_t n = 0; n < options->wanted_count; n++) {
        stencil_view output;
        int array = 0;
        STENCIL_TRY(read_wanted(solver, options->wanted[n], &array, &output));
        hash = 32 * hash + 2 * (uint64_t)array + (output.shape[0] * output.shape[1] * output.shape[2] == 1);
    }
    return stencil_team_compare(solver->grid->team, hash, "the derivatives that they want");
}

static stencil_status solve(stencil_network *network, int task, const stencil_derivative_options *options) {
    stencil_convergence result;
    STENCIL_TRY(stencil_network_settle(
        network, task, (stencil_steady_options){.progress = options->progress, .user = options->user}, &result));
    return result.converged ? STENCIL_OK
                            : stencil_fail(STENCIL_NOT_FINITE, "there is no gradient, since the %s has not converged",
                                           task == HEAT_BALANCE ? "steady state" : "adjoint");
}

static stencil_status gradient_part(stencil_call *call) {
    stencil_solver *solver = call->handle;
    stencil_derivative_options options;
    stencil_quantity given;
    stencil_network *network = NULL;
    STENCIL_TRY(stencil_heat_begin(solver, call->name));
    STENCIL_TRY(stencil_options_read(call->options, &options, sizeof options, "stencil_derivative_options"));
    STENCIL_TRY(read_options(solver, &options, &given));
    STENCIL_TRY(stencil_network_open(solver, true, &network));
    STENCIL_TRY(stencil_network_fill(network, HEAT_FIRST, given.values, "the derivative by u"));
    STENCIL_TRY(stencil_network_need(network, HEAT_SECOND));
    STENCIL_TRY(solve(network, HEAT_BALANCE, &options));
    STENCIL_TRY(stencil_network_need(network, HEAT_CHANGE));
    STENCIL_TRY(stencil_memory_clear(network->vectors[HEAT_CHANGE]));
    STENCIL_TRY(solve(network, HEAT_BALANCE_ADJOINT, &options));
    STENCIL_TRY(stencil_multigrid_surround(network->multigrid, network->vectors[HEAT_CHANGE]));
    STENCIL_TRY(stencil_memory_copy(network->vectors[HEAT_SECOND], network->vectors[HEAT_CHANGE]));
    for (int64_t n = 0; n < options.wanted_count; n++)
        STENCIL_TRY(give(network, options.wanted[n]));
    return STENCIL_OK;
}

stencil_status stencil_heat_steady_gradient(stencil_solver *solver, const stencil_derivative_options *options) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(solver);
    STENCIL_REQUIRE(options);
    return stencil_team_run(solver->grid->team, (stencil_call){__func__, gradient_part, .handle = solver, options});
}
