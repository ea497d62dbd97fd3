/* Recorders. Each is one more update of the model, on a region and an array of its own. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/host.h"
#include "base/options.h"
#include "field/input.h"
#include "kernel_files.h"
#include "solver/solver.h"

/* The components of kernels/update/record_rms.cl. */
enum { LARGEST, SUM, CARRY, RMS_PARTS };

static stencil_status read_frequencies(const stencil_solver *solver, const stencil_recorder_options *options,
                                       stencil_recorded *recorded) {
    int64_t count = 0;
    stencil_view copy;
    if ((options->kind == STENCIL_FOURIER) != (options->frequencies != NULL))
        return stencil_fail(STENCIL_INVALID, "Fourier sums need frequencies, and no other recorder takes them");
    if (!options->frequencies)
        return STENCIL_OK;
    STENCIL_TRY(stencil_input_length(options->frequencies, "the list of frequencies", &count));
    count = count < 0 ? 1 : count;
    if (count == 0 || count > STENCIL_MAX_FREQUENCIES)
        return stencil_fail(STENCIL_INVALID,
                            "there are %" PRId64
                            " frequencies, and a recorder takes 1 to %d: add several, or transform receivers' traces",
                            count, STENCIL_MAX_FREQUENCIES);
    STENCIL_TRY(stencil_input_copy(options->frequencies, 0, "the list of frequencies", 1, (int64_t[]){1, 1, count},
                                   STENCIL_F64, false, &copy));
    recorded->count = (int)count;
    memcpy(recorded->frequencies, copy.data, (size_t)count * sizeof(double));
    free(copy.data);
    for (int k = 0; k < count; k++)
        if (fabs(recorded->frequencies[k] * solver->dt) > 0.5)
            return stencil_fail(STENCIL_INVALID, "the frequency %g is above %g, the highest that steps of %g hold",
                                recorded->frequencies[k], 0.5 / fabs(solver->dt), solver->dt);
    return STENCIL_OK;
}

static stencil_status read_options(const stencil_solver *solver, const stencil_recorder_options *options,
                                   stencil_recorded *recorded) {
    const stencil_model *model = &solver->model;
    if (options->kind < STENCIL_PEAK || options->kind > STENCIL_FOURIER)
        return stencil_fail(STENCIL_INVALID, "%" PRId64 " is no stencil_recording", options->kind);
    if (options->start < 0)
        return stencil_fail(STENCIL_INVALID, "the recorder starts at step %" PRId64 ": that cannot be negative",
                            options->start);
    if (model->recorder_count == STENCIL_MAX_RECORDERS)
        return stencil_fail(STENCIL_INVALID, "the solver has %d recorders already, which is the most",
                            STENCIL_MAX_RECORDERS);
    *recorded = (stencil_recorded){options->kind, .start = options->start, .added = solver->steps};
    STENCIL_TRY(stencil_model_find_field(model, options->field, "the recorder", &recorded->field));
    STENCIL_TRY(stencil_grid_read_box(solver->grid, options->box, &recorded->box));
    if (stencil_cells_count(recorded->box) == 0)
        return stencil_fail(STENCIL_INVALID, "the recorder's box has no cells");
    STENCIL_TRY(read_frequencies(solver, options, recorded));
    uint64_t hash =
        stencil_hash_words(STENCIL_HASH_START, (int64_t[]){recorded->kind, recorded->field, recorded->start}, 3);
    for (int axis = 0; axis < 3; axis++) {
        int64_t layer = stencil_face_layer(&model->arrays[0].field->sides[axis][0]);
        hash = stencil_hash_words(hash,
                                  (int64_t[]){recorded->box.begin[axis] += layer, recorded->box.end[axis] += layer}, 2);
    }
    return stencil_team_compare(solver->grid->team,
                                stencil_hash_reals(hash, recorded->frequencies, (size_t)recorded->count),
                                "their recorders");
}

/* It comes last in a stage whose updates still read the value that it wants. */
static void describe(stencil_model *model, stencil_recorded recorded) {
    static const char *const names[] = {"", "a peak", "a mean square", "Fourier sums"};
    const stencil_file *const files[] = {NULL, &stencil_file_record_peak, &stencil_file_record_rms,
                                         &stencil_file_record_fourier};
    int region = stencil_model_add_region(model, (stencil_region){.box = recorded.box});
    int parts = recorded.kind == STENCIL_RMS ? RMS_PARTS : 2 * recorded.count;
    recorded.array = stencil_model_add_array(model, (stencil_array_spec){STENCIL_VARIABLE, .name = names[recorded.kind],
                                                                         .components = parts, .accumulator = true,
                                                                         .recording = true, .region = region});
    stencil_model_add_update(
        model, (stencil_update){files[recorded.kind], model->arrays[recorded.field].halfway, region,
                                .number = stencil_model_recorder_column(model, model->recorder_count), .variant = parts,
                                .bindings = {{"kept", recorded.array}, {"u", recorded.field}}});
    model->recorders[model->recorder_count++] = recorded;
}

void stencil_model_copy_recorders(stencil_model *model, const stencil_model *from) {
    for (int r = 0; r < from->recorder_count; r++)
        describe(model, stencil_recorded_moved(from->recorders[r], from->layers, model->layers));
}

static stencil_status add_part(stencil_call *call) {
    stencil_solver *solver = call->handle;
    stencil_recorder_options given;
    stencil_recorded recorded;
    STENCIL_TRY(stencil_solver_check_idle(solver, call->name));
    STENCIL_TRY(stencil_options_read(call->options, &given, sizeof given, "stencil_recorder_options"));
    STENCIL_TRY(read_options(solver, &given, &recorded));
    stencil_model *before = stencil_host_copy(&solver->model, 1, sizeof *before, "the solver");
    if (!before)
        return STENCIL_NO_MEMORY;
    describe(&solver->model, recorded);
    stencil_status status = stencil_solver_grow(solver, before);
    free(before);
    return status;
}

stencil_status stencil_solver_add_recorder(stencil_solver *solver, const stencil_recorder_options *options,
                                           stencil_recorder **recorder) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(solver);
    STENCIL_REQUIRE(options);
    STENCIL_REQUIRE(recorder);
    stencil_recorder *created = stencil_host_allocate(1, sizeof *created, "a recorder");
    if (!created)
        return STENCIL_NO_MEMORY;
    stencil_status status =
        stencil_team_run(solver->grid->team, (stencil_call){__func__, add_part, .handle = solver, options});
    if (status != STENCIL_OK) {
        free(created);
        return status;
    }
    stencil_references_add(&solver->references);
    *created = (stencil_recorder){solver, solver->model.recorder_count - 1};
    *recorder = created;
    return STENCIL_OK;
}

void stencil_recorder_release(stencil_recorder *recorder) {
    STENCIL_ENTER();
    if (recorder)
        stencil_solver_release(recorder->solver);
    free(recorder);
}

/* ---- Reading ---- */

/* Fills `target` from the array's components that start at `first`. */
static stencil_status convert(const stencil_solver *solver, const stencil_recorded *recorded, int first,
                              stencil_cells stored, const stencil_view *target) {
    stencil_window windows[RMS_PARTS] = {0};
    stencil_status status = STENCIL_OK;
    int parts = recorded->kind == STENCIL_RMS ? RMS_PARTS : 1;
    double steps = (double)stencil_max(solver->steps - stencil_max(recorded->start, recorded->added), 1);
    for (int part = 0; part < parts && status == STENCIL_OK; part++) {
        stencil_store store = stencil_arrays_component(&solver->arrays, recorded->array, STENCIL_NOW, first + part);
        status = stencil_window_open(&store, 3, stored, STENCIL_READ, &windows[part]);
    }
    for (int64_t at[3] = {0}, n = 0; status == STENCIL_OK && (n = stencil_view_next(target, at, n));) {
        double values[RMS_PARTS][STENCIL_PIECE];
        for (int part = 0; part < parts; part++)
            stencil_view_load(&windows[part].view, at, n, values[part]);
        for (int64_t i = 0; i < n; i++)
            values[0][i] *= parts > 1         ? sqrt((values[SUM][i] + values[CARRY][i]) / steps)
                            : recorded->count ? solver->dt
                                              : 1;
        stencil_view_store(target, at, n, values[0]);
    }
    for (int part = 0; part < parts; part++)
        status = stencil_window_close(&windows[part], status);
    return status;
}

/* The call's options are a view of the first box's real parts. */
static stencil_status read_part(stencil_call *call) {
    const stencil_solver *solver = call->handle;
    const stencil_recorded *recorded = &solver->model.recorders[call->number];
    const stencil_field *field = solver->model.arrays[0].field;
    const int64_t zero[3] = {0};
    int64_t layers[3];
    for (int axis = 0; axis < 3; axis++)
        layers[axis] = stencil_face_layer(&field->sides[axis][0]);
    stencil_cells box = stencil_cells_move(recorded->box, layers, zero);
    stencil_cells own = stencil_cells_common(box, stencil_grid_own(solver->grid));
    stencil_cells stored =
        stencil_arrays_stored_box(&solver->arrays, recorded->array, stencil_field_locate(field, box));
    STENCIL_TRY(stencil_context_finish(solver->grid->context));
    for (int part = 0; part < stencil_max((int64_t)2 * recorded->count, 1); part++) {
        stencil_view whole = *(const stencil_view *)call->options;
        whole.data += part / 2 * stencil_cells_count(box) * whole.stride[2] + part % 2 * whole.stride[2] / 2;
        stencil_view target = stencil_view_part(whole, box.begin, own);
        STENCIL_TRY(stencil_cells_count(own) ? convert(solver, recorded, part, stored, &target) : STENCIL_OK);
        STENCIL_TRY(stencil_grid_complete(solver->grid, box, &whole));
    }
    return STENCIL_OK;
}

stencil_status stencil_recorder_read(const stencil_recorder *recorder, stencil_dtype dtype, void *data,
                                     uint64_t bytes) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(recorder);
    stencil_solver *solver = recorder->solver;
    const stencil_recorded *recorded = &solver->model.recorders[recorder->number];
    int64_t parts = stencil_max((int64_t)2 * recorded->count, 1);
    int64_t shape[3];
    stencil_view view;
    STENCIL_TRY(stencil_view_of_output(data, dtype, bytes, NULL, 1,
                                       (int64_t[]){1, 1, parts * stencil_cells_count(recorded->box)}, &view));
    stencil_cells_measure(recorded->box, shape);
    view = stencil_view_dense(data, dtype, solver->grid->ndim, shape);
    for (int axis = 0; axis < 3 && recorded->count; axis++)
        view.stride[axis] *= 2;
    return stencil_team_run(solver->grid->team,
                            (stencil_call){__func__, read_part, .handle = solver, &view, recorder->number});
}
