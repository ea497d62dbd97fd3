/* Receivers and their traces, which the host keeps a step at a time. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/host.h"
#include "base/integers.h"
#include "base/options.h"
#include "engine/solver.h"

/* Traces are turned from rows of steps into rows of receivers this many steps at a time, which stays in cache. */
enum { STEPS_AT_A_TIME = 128 };

stencil_status stencil_solver_add_receivers(stencil_solver *solver, const stencil_receiver_options *options,
                                            stencil_receivers **receivers) {
    stencil_receiver_options given;
    STENCIL_REQUIRE(solver);
    STENCIL_REQUIRE(options);
    STENCIL_REQUIRE(receivers);
    STENCIL_TRY(stencil_options_read(options, &given, sizeof given, "stencil_receiver_options"));
    stencil_receivers *created = stencil_host_allocate(1, sizeof *created, "the receivers");
    if (!created)
        return STENCIL_NO_MEMORY;
    stencil_status status =
        stencil_positions_read(solver->grid, given.positions, given.count, "receiver", &created->positions);
    if (status != STENCIL_OK) {
        stencil_receivers_release(created);
        return status;
    }
    created->dtype = solver->dtype;
    created->next = solver->points.receivers;
    stencil_references_add(&created->references);
    *receivers = solver->points.receivers = created;
    solver->points.current = false;
    return STENCIL_OK;
}

void stencil_receivers_release(stencil_receivers *receivers) {
    if (!receivers || !stencil_references_drop(&receivers->references))
        return;
    free(receivers->positions.at);
    free(receivers->traces);
    free(receivers);
}

static void drop_released(stencil_points *points) {
    for (stencil_receivers **link = &points->receivers; *link;) {
        stencil_receivers *receivers = *link;
        if (stencil_references_shared(&receivers->references)) {
            link = &receivers->next;
        } else {
            *link = receivers->next;
            stencil_receivers_release(receivers);
            points->current = false;
        }
    }
}

static size_t bytes_per_step(const stencil_receivers *receivers) {
    return (size_t)receivers->positions.count * stencil_dtype_bytes(receivers->dtype);
}

static stencil_status grow(stencil_receivers *receivers, int64_t samples) {
    /* Growing by a part keeps many short calls linear. Near the limit, only what is needed is asked for. */
    int64_t roomy = stencil_max(samples, receivers->capacity + receivers->capacity / 2);
    if (stencil_host_check((long double)roomy * bytes_per_step(receivers), "traces") == STENCIL_OK)
        samples = roomy;
    char *grown = stencil_host_resize(receivers->traces, samples, bytes_per_step(receivers), "the traces");
    if (!grown)
        return STENCIL_NO_MEMORY;
    receivers->traces = grown;
    receivers->capacity = samples;
    return STENCIL_OK;
}

stencil_status stencil_receivers_reserve(stencil_points *points, int64_t steps) {
    long double bytes = 0;
    int64_t count = 0;
    drop_released(points);
    for (const stencil_receivers *receivers = points->receivers; receivers; receivers = receivers->next) {
        bytes += ((long double)receivers->samples + steps) * bytes_per_step(receivers);
        count += receivers->positions.count;
    }
    if (count == 0)
        return STENCIL_OK;
    stencil_phrase what = stencil_phrase_format("take fewer steps at a time and drain the traces: those of %" PRId64
                                                " receivers after %" PRId64 " more steps",
                                                count, steps);
    STENCIL_TRY(stencil_host_check(bytes, what.text));
    for (stencil_receivers *receivers = points->receivers; receivers; receivers = receivers->next)
        if (receivers->positions.count && receivers->samples + steps > receivers->capacity)
            STENCIL_TRY(grow(receivers, receivers->samples + steps));
    return STENCIL_OK;
}

stencil_status stencil_receivers_get_shape(const stencil_receivers *receivers, int64_t *count, int64_t *samples) {
    STENCIL_REQUIRE(receivers);
    STENCIL_REQUIRE(count);
    STENCIL_REQUIRE(samples);
    *count = receivers->positions.count;
    *samples = receivers->samples;
    return STENCIL_OK;
}

stencil_status stencil_receivers_read(const stencil_receivers *receivers, stencil_dtype dtype, void *data,
                                      uint64_t bytes) {
    STENCIL_REQUIRE(receivers);
    int64_t shape[3] = {receivers->positions.count, 1, receivers->samples};
    stencil_view output;
    STENCIL_TRY(stencil_view_of_output(data, dtype, bytes, NULL, 2, shape, &output));
    stencil_view kept = stencil_view_dense(receivers->traces, receivers->dtype, 2, shape);
    kept.stride[0] = kept.stride[2];
    kept.stride[2] = (int64_t)bytes_per_step(receivers);
    double values[STEPS_AT_A_TIME];
    for (int64_t step = 0; step < shape[2]; step += STEPS_AT_A_TIME)
        for (int64_t receiver = 0; receiver < shape[0]; receiver++) {
            int64_t at[3] = {receiver, 0, step};
            int64_t count = stencil_min(STEPS_AT_A_TIME, shape[2] - step);
            stencil_view_load(&kept, at, count, values);
            stencil_view_store(&output, at, count, values);
        }
    return STENCIL_OK;
}

stencil_status stencil_receivers_drain(stencil_receivers *receivers, stencil_dtype dtype, void *data, uint64_t bytes) {
    STENCIL_TRY(stencil_receivers_read(receivers, dtype, data, bytes));
    receivers->samples = 0;
    return STENCIL_OK;
}
