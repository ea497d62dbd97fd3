/* The launches that make up a step on each schedule. */
#include "base/error.h"
#include "base/integers.h"
#include "field/format.h"
#include "solver/solver.h"

static stencil_memory *memory_of(const stencil_solver *solver, int array, int level) {
    return stencil_solver_level(solver, array, level).memory;
}

/* The arrays that kernels reach directly, as STENCIL_STATE_ARGUMENTS begins. */
static void pass_direct(const stencil_solver *solver, stencil_kernel *kernel) {
    const stencil_array_spec *specs = solver->model.arrays;
    int count = solver->model.array_count;
    for (int array = 0; array < count; array++)
        if (specs[array].role == STENCIL_COEFFICIENT && !specs[array].absent)
            stencil_kernel_pass_memory(kernel, memory_of(solver, array, STENCIL_NOW));
    for (int array = 0; array < count; array++)
        if (specs[array].role != STENCIL_COEFFICIENT && stencil_plan_levels(&solver->plan, &specs[array]) == 1)
            stencil_kernel_pass_memory(kernel, memory_of(solver, array, STENCIL_NOW));
    for (int array = 0; array < count; array++)
        if (specs[array].role == STENCIL_DOUBLE_BUFFERED && !stencil_plan_carries(&solver->plan, &specs[array])) {
            stencil_kernel_pass_memory(kernel, memory_of(solver, array, STENCIL_NOW));
            stencil_kernel_pass_memory(kernel, memory_of(solver, array, STENCIL_PREVIOUS));
        }
}

/* In the order of STENCIL_LEVEL_PARAMETERS. */
static void pass_carried(const stencil_solver *solver, stencil_kernel *kernel) {
    const stencil_array_spec *specs = solver->model.arrays;
    for (int array = 0; array < solver->model.array_count; array++)
        if (solver->plan.image.read_write && stencil_plan_in_image(&solver->plan, &specs[array]))
            stencil_kernel_pass_memory(kernel, memory_of(solver, array, STENCIL_NOW));
    for (int array = 0; array < solver->model.array_count; array++) {
        stencil_memory *const *levels = solver->arrays[array].levels;
        if (!stencil_plan_carries(&solver->plan, &specs[array]))
            continue;
        stencil_kernel_pass_level(kernel, memory_of(solver, array, STENCIL_NOW));
        stencil_kernel_pass_level(kernel, levels[levels[STENCIL_SPARE] ? STENCIL_SPARE : STENCIL_PREVIOUS]);
        if (specs[array].remembered)
            stencil_kernel_pass_level(kernel, levels[STENCIL_PREVIOUS]);
        if (levels[STENCIL_SECOND_SPARE])
            stencil_kernel_pass_level(kernel, levels[STENCIL_SECOND_SPARE]);
    }
}

/* In the order of STENCIL_STATE_ARGUMENTS. `row` is the step's place in its batch. */
static void pass_state(const stencil_solver *solver, stencil_kernel *kernel, int64_t row) {
    pass_direct(solver, kernel);
    stencil_kernel_pass_memory(kernel, solver->walls);
    stencil_kernel_pass_memory(kernel, solver->compiled.geometry);
    stencil_kernel_pass_memory(kernel, solver->compiled.numbers);
    stencil_kernel_pass_memory(kernel, solver->points.series);
    stencil_kernel_pass_long(kernel, solver->steps + row);
    stencil_kernel_pass_long(kernel, row);
    pass_carried(solver, kernel);
}

/* In the order of STENCIL_POINT_ARGUMENTS. */
static void pass_points(const stencil_points *points, stencil_kernel *kernel) {
    stencil_kernel_pass_memory(kernel, points->source_taps.runs);
    stencil_kernel_pass_memory(kernel, points->source_taps.out);
    stencil_kernel_pass_memory(kernel, points->receiver_taps.runs);
    stencil_kernel_pass_memory(kernel, points->receiver_taps.in);
}

/* ---- Pointwise and march ---- */

static bool is_carried(const stencil_solver *solver) {
    return stencil_plan_carries(&solver->plan, &solver->model.arrays[0]);
}

void stencil_solver_shape_launch(const stencil_solver *solver, const stencil_traits *device, int stage,
                                 int64_t items[3], int64_t group[3]) {
    const stencil_cuts *cuts = &solver->plan.cuts;
    const int64_t *size = solver->model.regions[0].box.end;
    int ndim = solver->grid->ndim;
    bool marches = solver->plan.schedule == STENCIL_MARCH && stage >= 0;
    /* On a GPU, a group of several rows shares their loads in its cache. */
    bool flat = ndim == 1 || device->kind == STENCIL_CPU;
    group[0] = marches ? cuts->block[2] : flat ? 128 : 64;
    group[1] = marches ? cuts->block[1] : flat ? 1 : 4;
    group[2] = 1;
    items[0] = marches ? cuts->tiles[2] * group[0] : stencil_divide_up(size[2], stencil_plan_channels(&solver->plan));
    items[1] = marches ? cuts->tiles[1] * group[1] : size[ndim == 3];
    items[2] = marches ? cuts->tiles[0] : ndim == 3 ? size[0] : 1;
}

/* A march takes `steps` in the one launch, on the planes from `first` to `end`. The others take all the cells. */
static stencil_status launch_planes(const stencil_solver *solver, int stage, int64_t row, int64_t steps, int64_t first,
                                    int64_t end) {
    if (first >= end)
        return STENCIL_OK;
    stencil_kernel *kernel = solver->compiled.stages[stencil_stage_number(&solver->model, stage)];
    int64_t items[3];
    int64_t group[3];
    stencil_solver_shape_launch(solver, stencil_context_traits(solver->grid->context), stage, items, group);
    pass_state(solver, kernel, row);
    if (is_carried(solver))
        pass_points(&solver->points, kernel);
    if (solver->plan.schedule == STENCIL_MARCH && stage >= 0) {
        stencil_kernel_pass_long(kernel, solver->plan.cuts.block[0]);
        stencil_kernel_pass_long(kernel, steps);
        stencil_kernel_pass_long(kernel, first);
        stencil_kernel_pass_long(kernel, end);
        items[2] = stencil_divide_up(end - first, solver->plan.cuts.block[0]);
    }
    return stencil_kernel_launch(kernel, items, group);
}

static stencil_status launch_cells(const stencil_solver *solver, int stage, int64_t row, int64_t steps) {
    return launch_planes(solver, stage, row, steps, 0, solver->model.regions[0].box.end[0]);
}

/* The cells of a halo that nothing will read, when only so many `levels` follow before the next exchange. */
static int64_t spare_cells(const stencil_solver *solver, int axis, int side, int64_t levels) {
    return stencil_max(solver->model.halo[axis][side] - levels * solver->model.radius, 0);
}

/* If the halos are due, the planes that do not read them are computed while they are on their way. */
static stencil_status launch_march(stencil_solver *solver, int stage, int64_t row, int64_t steps, int64_t levels) {
    const int64_t *halo = solver->model.halo[0];
    int64_t size = solver->model.regions[0].box.end[0];
    int64_t first = spare_cells(solver, 0, 0, levels);
    int64_t end = size - spare_cells(solver, 0, 1, levels);
    if (!solver->halos_due)
        return launch_planes(solver, stage, row, steps, first, end);
    int64_t reach = solver->plan.steps * solver->model.radius;
    int64_t low = halo[0] ? stencil_min(halo[0] + reach, end) : 0;
    int64_t high = halo[1] ? stencil_max(size - halo[1] - reach, low) : size;
    stencil_parcel parcels[4];
    solver->halos_due = false;
    STENCIL_TRY(stencil_halos_pack(solver, 0, false, parcels));
    STENCIL_TRY(launch_planes(solver, stage, row, steps, low, high));
    STENCIL_TRY(stencil_context_flush(solver->grid->context, NULL));
    STENCIL_TRY(stencil_halos_deliver(solver, 0, parcels));
    STENCIL_TRY(stencil_solver_wrap(solver));
    STENCIL_TRY(launch_planes(solver, stage, row, steps, first, low));
    return launch_planes(solver, stage, row, steps, high, end);
}

/* The sources that follow a stage, or with -1 the receivers. */
static stencil_status launch_points(const stencil_solver *solver, int64_t row, int stage) {
    const stencil_taps *taps = stage >= 0 ? &solver->points.source_taps : &solver->points.receiver_taps;
    stencil_kernel *kernel = solver->compiled.points;
    if (taps->run_count == 0)
        return STENCIL_OK;
    pass_state(solver, kernel, row);
    pass_points(&solver->points, kernel);
    stencil_kernel_pass_long(kernel, stage);
    return stencil_kernel_launch_list(kernel, taps->run_count);
}

/* Of the direct fields that a stage has written. */
static stencil_status launch_ghosts(stencil_solver *solver, int stage) {
    const stencil_model *model = &solver->model;
    for (int array = 0; array < model->array_count; array++)
        if (model->arrays[array].field && stencil_model_writes(model, stage, array))
            STENCIL_TRY(stencil_solver_refresh(solver, array, STENCIL_PREVIOUS, false));
    return STENCIL_OK;
}

/* On direct arrays, points and ghost cells have launches of their own. */
static stencil_status launch_direct_stage(stencil_solver *solver, int stage, int64_t row) {
    if (stage == 0)
        STENCIL_TRY(launch_points(solver, row, -1));
    STENCIL_TRY(launch_cells(solver, stage, row, 1));
    if (stencil_model_source_stages(&solver->model) >> stage & 1)
        STENCIL_TRY(launch_points(solver, row, stage));
    return launch_ghosts(solver, stage);
}

stencil_status stencil_solver_launch_once(stencil_solver *solver, int stage) {
    if (!stencil_model_has_stage(&solver->model, stage))
        return STENCIL_OK;
    STENCIL_TRY(stencil_solver_wrap(solver));
    STENCIL_TRY(launch_cells(solver, stage, 0, 1));
    if (stage == STENCIL_STAGE_RESUME && !is_carried(solver))
        STENCIL_TRY(launch_ghosts(solver, stage));
    solver->rows_wrapped = false;
    stencil_solver_rotate(solver, stage);
    return STENCIL_OK;
}

/* ---- Wavefront ---- */

/* `later` levels follow it before the next exchange of halos. */
static stencil_status launch_wavefront(const stencil_solver *solver, int64_t row, int first, int64_t levels,
                                       int64_t later) {
    stencil_kernel *kernel = solver->compiled.wavefront;
    stencil_cuts trimmed = solver->plan.cuts;
    const stencil_cuts *cuts = &trimmed;
    for (int i = 0; i < 6; i++)
        trimmed.spare[i / 2][i % 2] = spare_cells(solver, i / 2, i % 2, later);
    int64_t cut_axes = (cuts->tiles[0] > 1) | (cuts->tiles[1] > 1) << 1 | (cuts->tiles[2] > 1) << 2;
    /* A launch needs only those whose gap axes are among its own, and counting up takes them first. */
    for (int64_t gaps = 0; gaps <= cut_axes; gaps++) {
        if (gaps & ~cut_axes || (gaps && levels <= 1))
            continue;
        pass_state(solver, kernel, row);
        pass_points(&solver->points, kernel);
        stencil_kernel_pass_value(kernel, cuts, sizeof *cuts);
        stencil_kernel_pass_long(kernel, first);
        stencil_kernel_pass_long(kernel, levels);
        stencil_kernel_pass_long(kernel, gaps);
        STENCIL_TRY(stencil_kernel_launch(kernel, cuts->tiles, (int64_t[]){1, 1, 1}));
    }
    return STENCIL_OK;
}

static stencil_status launch_whole_steps(stencil_solver *solver, int64_t row, int64_t steps, int64_t later) {
    STENCIL_TRY(launch_wavefront(solver, row, 0, steps * solver->model.stage_count, later * solver->model.stage_count));
    solver->rows_wrapped = solver->plan.wraps_rows;
    /* Two whole steps bring every array back to its buffer. */
    for (int stage = 0; steps % 2 && stage < solver->model.stage_count; stage++)
        stencil_solver_rotate(solver, stage);
    return STENCIL_OK;
}

stencil_status stencil_solver_launch_nothing(stencil_solver *solver) {
    return solver->compiled.wavefront ? launch_wavefront(solver, 0, 0, 0, 0) : STENCIL_OK;
}

/* ---- Batches ---- */

/* A pass goes over memory once for each stage, and takes at most the plan's steps. The halos must last `later` more. */
static stencil_status launch_pass(stencil_solver *solver, int64_t row, int64_t steps, int64_t later) {
    for (int stage = 0; stage < solver->model.stage_count; stage++) {
        int64_t levels = (later + 1) * solver->model.stage_count - 1 - stage;
        STENCIL_TRY(stencil_solver_wrap(solver));
        if (solver->plan.schedule == STENCIL_WAVEFRONT && !solver->plan.by_stage)
            return launch_whole_steps(solver, row, steps, later);
        if (solver->plan.schedule == STENCIL_WAVEFRONT)
            STENCIL_TRY(launch_wavefront(solver, row, stage, 1, levels));
        else if (solver->plan.schedule == STENCIL_MARCH)
            STENCIL_TRY(launch_march(solver, stage, row, steps, levels));
        else
            STENCIL_TRY(is_carried(solver) ? launch_cells(solver, stage, row, steps)
                                           : launch_direct_stage(solver, stage, row));
        stencil_solver_rotate(solver, stage);
    }
    return STENCIL_OK;
}

stencil_status stencil_solver_launch_batch(stencil_solver *solver, int64_t steps) {
    /* A short pass costs as much memory traffic as a full one, so the passes share the steps evenly. */
    for (int64_t row = 0, passes = stencil_divide_up(steps, solver->plan.steps); passes > 0; passes--) {
        int64_t taken = stencil_divide_up(steps - row, passes);
        STENCIL_TRY(launch_pass(solver, row, taken, solver->fresh_steps + steps - row - taken));
        row += taken;
    }
    return STENCIL_OK;
}
