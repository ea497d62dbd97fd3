/* Receivers and their traces, which the host keeps a step at a time. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/host.h"
#include "base/integers.h"
#include "points/points.h"

/* Traces are turned from rows of steps into rows of receivers this many steps at a time, which stays in cache. */
enum { STEPS_AT_A_TIME = 128 };

/* Takes over the positions, even after a failure. The caller gets a reference. */
static stencil_status attach(stencil_points *points, stencil_positions positions, int array,
                             stencil_receivers **receivers) {
    stencil_receivers *created = stencil_host_allocate(1, sizeof *created, "the receivers");
    if (!created) {
        free(positions.at);
        return STENCIL_NO_MEMORY;
    }
    *created = (stencil_receivers){.next = points->receivers,
                                   .context = stencil_context_retain(points->arrays->model->grid->context),
                                   .positions = positions,
                                   .array = array,
                                   .held = points->arrays->model->grid->team != NULL,
                                   .dtype = stencil_model_real(points->arrays->model),
                                   .serial = ++points->groups,
                                   .points = points};
    stencil_references_add(&created->references);
    *receivers = points->receivers = created;
    points->current = false;
    return STENCIL_OK;
}

stencil_status stencil_receivers_attach(stencil_points *points, stencil_positions positions, int array,
                                        stencil_receivers **receivers) {
    positions = stencil_positions_copy(positions, positions.joined ? -1 : array);
    return positions.at ? attach(points, positions, array, receivers) : STENCIL_NO_MEMORY;
}

stencil_status stencil_receivers_copy(stencil_points *points, const stencil_points *others,
                                      stencil_receivers **receivers) {
    stencil_positions all = {0};
    int64_t capacity = 0;
    for (const stencil_receivers *group = others->receivers; group; group = group->next)
        if (stencil_positions_append(&all, group->positions, &capacity) != STENCIL_OK) {
            free(all.at);
            return STENCIL_NO_MEMORY;
        }
    return attach(points, all, 0, receivers);
}

void stencil_chunks_free(stencil_chunk *chunk) {
    while (chunk) {
        stencil_chunk *earlier = chunk->earlier;
        free(chunk);
        chunk = earlier;
    }
}

void stencil_receivers_release(stencil_receivers *receivers) {
    STENCIL_ENTER();
    if (!receivers || !stencil_references_drop(&receivers->references))
        return;
    /* Samples may still be on their way. */
    if (receivers->chunk)
        stencil_context_drain(receivers->context);
    stencil_chunks_free(receivers->chunk);
    stencil_context_release(receivers->context);
    free(receivers->positions.at);
    free(receivers);
}

static bool is_wanted(stencil_receivers *receivers) {
    return receivers->held || stencil_references_shared(&receivers->references);
}

void stencil_receivers_drop_released(stencil_points *points) {
    for (stencil_receivers **link = &points->receivers; *link;) {
        stencil_receivers *receivers = *link;
        if (is_wanted(receivers)) {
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

static stencil_status add_chunk(stencil_receivers *receivers, int64_t steps) {
    /* Growing by a part keeps the chunks few over many short calls. */
    int64_t capacity = stencil_max(steps, receivers->samples / 2);
    stencil_chunk *chunk =
        stencil_host_allocate(1, sizeof *chunk + (size_t)capacity * bytes_per_step(receivers), "the traces");
    if (!chunk)
        return STENCIL_NO_MEMORY;
    chunk->earlier = receivers->chunk;
    chunk->capacity = capacity;
    receivers->chunk = chunk;
    return STENCIL_OK;
}

stencil_status stencil_receivers_reserve(stencil_points *points, int64_t steps) {
    long double bytes = 0;
    int64_t count = 0;
    for (stencil_receivers *receivers = points->receivers; receivers; receivers = receivers->next) {
        /* Those that the caller has released stop recording at once, even if they cannot be freed yet. */
        if (receivers->positions.count && !is_wanted(receivers)) {
            receivers->positions.count = 0;
            points->current = false;
        }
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
        if (receivers->positions.count &&
            (!receivers->chunk || steps > receivers->chunk->capacity - receivers->chunk->samples))
            STENCIL_TRY(add_chunk(receivers, steps));
    return STENCIL_OK;
}

stencil_status stencil_receivers_get_shape(const stencil_receivers *receivers, int64_t *count, int64_t *samples) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(receivers);
    STENCIL_REQUIRE(count);
    STENCIL_REQUIRE(samples);
    *count = receivers->positions.count;
    *samples = receivers->samples;
    return STENCIL_OK;
}

/* Copies a chunk to the traces in `output`, from sample `first` on. */
static void read_chunk(const stencil_receivers *receivers, const stencil_chunk *chunk, const stencil_view *output,
                       int64_t first) {
    stencil_view kept = stencil_view_dense(chunk->rows, receivers->dtype, 2, output->shape);
    kept.stride[0] = kept.stride[2];
    kept.stride[2] = (int64_t)bytes_per_step(receivers);
    double values[STEPS_AT_A_TIME];
    for (int64_t step = 0; step < chunk->samples; step += STEPS_AT_A_TIME)
        for (int64_t receiver = 0; receiver < receivers->positions.count; receiver++) {
            int64_t count = stencil_min(STEPS_AT_A_TIME, chunk->samples - step);
            stencil_view_load(&kept, (int64_t[]){receiver, 0, step}, count, values);
            stencil_view_store(output, (int64_t[]){receiver, 0, first + step}, count, values);
        }
}

stencil_status stencil_receivers_read(const stencil_receivers *receivers, stencil_dtype dtype, void *data,
                                      uint64_t bytes) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(receivers);
    int64_t first = receivers->samples;
    stencil_view output;
    STENCIL_TRY(stencil_view_of_output(data, dtype, bytes, NULL, 2, (int64_t[]){receivers->positions.count, 1, first},
                                       &output));
    STENCIL_TRY(stencil_context_finish(receivers->context));
    for (const stencil_chunk *chunk = receivers->chunk; chunk; chunk = chunk->earlier) {
        first -= chunk->samples;
        read_chunk(receivers, chunk, &output, first);
    }
    return STENCIL_OK;
}

void stencil_receivers_forget(stencil_receivers *receivers) {
    receivers->samples = 0;
    if (receivers->chunk) {
        stencil_chunks_free(receivers->chunk->earlier);
        receivers->chunk->earlier = NULL;
        receivers->chunk->samples = 0;
    }
}

stencil_status stencil_receivers_drain(stencil_receivers *receivers, stencil_dtype dtype, void *data, uint64_t bytes) {
    STENCIL_ENTER();
    STENCIL_TRY(stencil_receivers_read(receivers, dtype, data, bytes));
    stencil_receivers_forget(receivers);
    return STENCIL_OK;
}

int64_t stencil_receiver_groups(const stencil_points *points) {
    int64_t count = 0;
    for (const stencil_receivers *group = points->receivers; group; group = group->next)
        count++;
    return count;
}
