/* What a solver took, in numbers and in words. */
#include <inttypes.h>

#include "base/error.h"
#include "base/host.h"
#include "base/integers.h"
#include "base/options.h"
#include "solver/solver.h"

typedef enum { FIELDS, COEFFICIENTS, OTHERS, KINDS } array_kind;

static uint64_t count_bytes(const stencil_solver *solver, uint64_t bytes[KINDS]) {
    bytes[FIELDS] = bytes[COEFFICIENTS] = bytes[OTHERS] = 0;
    for (int array = 0; array < solver->model.array_count; array++) {
        const stencil_array_spec *spec = &solver->model.arrays[array];
        array_kind kind = spec->role == STENCIL_COEFFICIENT ? COEFFICIENTS : OTHERS;
        for (int level = 0; level < STENCIL_LEVELS; level++)
            bytes[kind == OTHERS && (spec->field || !spec->region) ? FIELDS : kind] +=
                stencil_memory_bytes(stencil_arrays_level(&solver->arrays, array, level).memory);
    }
    for (int d = 0; d < STENCIL_MAX_DERIVED; d++)
        bytes[FIELDS] += solver->derived[d] ? stencil_memory_bytes(solver->derived[d]->store.memory) : 0;
    bytes[OTHERS] += (uint64_t)solver->annex.bytes;
    return bytes[FIELDS] + bytes[COEFFICIENTS] + bytes[OTHERS];
}

stencil_status stencil_solver_get_info(const stencil_solver *solver, stencil_solver_info *info) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(solver);
    STENCIL_REQUIRE(info);
    const stencil_plan *plan = &solver->plan;
    uint64_t bytes[KINDS];
    stencil_solver_info filled = {.steps = solver->steps,
                                  .dt = solver->dt,
                                  .time = stencil_solver_time(solver, solver->steps),
                                  .memory = count_bytes(solver, bytes),
                                  .schedule = plan->schedule,
                                  .check_every = solver->checks.every,
                                  .time_order = solver->model.time_order,
                                  .sources = solver->points.sources ? solver->points.sources->serial : 0};
    for (int i = 0; i < 2 * solver->grid->ndim; i++)
        filled.layers[i / 2][i % 2] = solver->model.layers[stencil_axis_inner(solver->grid->ndim, i / 2)][i % 2];
    for (int local = 1; stencil_sibling(solver, local); local++)
        filled.memory += count_bytes(stencil_sibling(solver, local), bytes);
    for (int axis = 0; axis < solver->grid->ndim && stencil_scheduler_of(plan->schedule)->takes_tiling; axis++) {
        int inner = stencil_axis_inner(solver->grid->ndim, axis);
        filled.tile_steps = plan->steps;
        filled.tiles[axis] = plan->cuts.tiles[inner];
        filled.block[axis] = plan->block[inner];
    }
    return stencil_options_write(info, &filled, sizeof filled, "stencil_solver_info");
}

static stencil_phrase name_storage(const stencil_image *image) {
    if (!image->storage)
        return (stencil_phrase){"buffer"};
    return stencil_phrase_format("%s with %s in a texel and %s", stencil_storage_name(image->storage),
                                 image->channels == 1 ? "one cell" : "four cells",
                                 image->read_write ? "all levels in one read-write array" : "the levels apart");
}

stencil_status stencil_solver_describe(stencil_solver *solver, const char **text) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(solver);
    STENCIL_REQUIRE(text);
    const stencil_plan *plan = &solver->plan;
    const stencil_traits *device = stencil_context_traits(solver->grid->context);
    int ndim = solver->grid->ndim;
    uint64_t bytes[KINDS];
    uint64_t total = count_bytes(solver, bytes);
    stencil_solver_info info = {.size = sizeof info};
    STENCIL_TRY(stencil_solver_get_info(solver, &info));
    stencil_text *out = &solver->description;
    out->length = 0;
    out->failed = false;
    stencil_text_add(out, "model:    %s of order %d on %s cells of %s, dt %g%s\n", solver->model.name,
                     solver->model.order, stencil_phrase_axes(ndim, solver->grid->whole).text,
                     stencil_dtype_name(solver->model.dtype), solver->dt,
                     solver->model.time_order == 4 ? " at fourth order" : "");
    if (solver->grid->team)
        stencil_text_add(
            out, "parts:    %s, with halos for %" PRId64 " steps. The rest is about the one of %s cells at %s\n",
            stencil_phrase_axes(ndim, solver->grid->parts).text, stencil_halos_steps(&solver->model),
            stencil_phrase_axes(ndim, solver->grid->shape).text, stencil_phrase_axes(ndim, solver->grid->start).text);
    stencil_text_add(out, "device:   %s with %" PRId64 " compute units, because %s\n", device->name, device->cores,
                     stencil_context_reason(solver->grid->context));
    stencil_text_add(out, "storage:  %s, because %s\n", name_storage(&plan->image).text, plan->why_storage.text);
    stencil_text_add(out, "schedule: %s, because %s\n", stencil_scheduler_of(plan->schedule)->name,
                     plan->why_schedule.text);
    if (stencil_scheduler_of(plan->schedule)->takes_tiling) {
        stencil_text_add(out, "tiles:    %s, because %s\n", stencil_phrase_axes(ndim, plan->cuts.tiles).text,
                         plan->why_tiles.text);
        stencil_text_add(out, "block:    %s cells for up to %" PRId64 " steps, because %s\n",
                         stencil_phrase_tuple(ndim, info.block).text, plan->steps, plan->why_block.text);
        stencil_text_add(out, "kernel:   %s\n",
                         plan->constant_pitches ? "for this shape, because that repays its compilation"
                                                : "for any shape, because that saves a compilation");
    } else {
        stencil_text_add(out, "tiles:    none, because %s\n", plan->why_tiles.text);
    }
    if (solver->quiet.state == STENCIL_SKIPPING) {
        int64_t lively[3];
        stencil_cells_measure(solver->program.cuts.range, lively);
        stencil_text_add(out, "quiet:    all but %s cells are left out, because they hold zeros and stay so\n",
                         stencil_phrase_axes(ndim, lively).text);
    }
    stencil_text_add(out, "memory:   %s: %.0f%% for time levels, %.0f%% for coefficients, %.0f%% for layers%s",
                     stencil_phrase_bytes(total).text, 100.0 * (double)bytes[FIELDS] / (double)total,
                     100.0 * (double)bytes[COEFFICIENTS] / (double)total, 100.0 * (double)bytes[OTHERS] / (double)total,
                     solver->model.recorder_count ? " and recorders" : "");
    STENCIL_TRY(stencil_text_check(out));
    *text = out->data;
    return STENCIL_OK;
}

stencil_status stencil_solver_get_build(stencil_solver *solver, stencil_build **build) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(solver);
    STENCIL_REQUIRE(build);
    STENCIL_TRY(stencil_context_finish(solver->grid->context));
    if (!solver->program.current)
        STENCIL_TRY(stencil_program_compile(&solver->program, &solver->arrays));
    return stencil_program_describe(&solver->program, build);
}
