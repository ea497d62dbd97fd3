/* Between a fluid's links and its velocity, pressure and vorticity. kernels/fluid/moments.cl does the work. */
#include <math.h>

#include "physics/fluid/fluid.h"

static stencil_status launch(const stencil_solver *solver, stencil_fluid_job job, stencil_cells box) {
    return stencil_kernel_launch_list(solver->own_kernels[job], stencil_fluid_count_spans(solver, job, box));
}

/* Passes STENCIL_LATTICE_ARGUMENTS and STENCIL_FORCE_ARGUMENTS. A temperature must be in its place. */
static stencil_kernel *begin_forced(const stencil_solver *solver, stencil_fluid_job job, stencil_cells box) {
    stencil_kernel *kernel = stencil_fluid_begin(solver, job, box);
    const int arrays[] = {FLUID_FORCE, FLUID_LIFT, FLUID_TEMPERATURE};
    for (int n = 0; n < 3; n++) {
        bool there = n == 0 || stencil_fluid_is_warm(&solver->model);
        stencil_fluid_pass_store(
            kernel, there ? stencil_arrays_level(&solver->arrays, arrays[n], STENCIL_NOW) : (stencil_store){0}, box);
    }
    stencil_fluid_pass_real(solver, kernel, solver->numbers[FLUID_REFERENCE]);
    return kernel;
}

static stencil_status launch_with_units(const stencil_solver *solver, stencil_fluid_job job, stencil_cells box) {
    stencil_units units = stencil_fluid_units(solver);
    stencil_fluid_pass_real(solver, solver->own_kernels[job], units.speed);
    stencil_fluid_pass_real(solver, solver->own_kernels[job], units.pressure);
    return launch(solver, job, box);
}

/* Empties the levels of the variables from `first` on that are the fluid's own. */
static stencil_status clear_variables(stencil_solver *solver, int first) {
    for (int array = first; array < solver->model.array_count; array++) {
        const stencil_array_spec *spec = &solver->model.arrays[array];
        bool own = spec->role == STENCIL_VARIABLE && !stencil_array_is_callers(spec);
        for (int level = STENCIL_NOW; own && level < stencil_plan_levels(&solver->plan, spec); level++)
            STENCIL_TRY(stencil_memory_clear(stencil_arrays_level(&solver->arrays, array, level).memory));
    }
    solver->model.arrays[FLUID_LINKS].field->values_version++;
    return STENCIL_OK;
}

/* The level goes before the device's type can round the pressure. */
static stencil_status write_pressure(const stencil_solver *solver, const stencil_fluid_inputs *in, stencil_store room) {
    stencil_window target;
    double values[STENCIL_PIECE];
    double level = in->given[FLUID_PRESSURE] ? stencil_fluid_level(solver) : 0;
    STENCIL_TRY(stencil_window_open(&room, solver->grid->ndim, solver->model.regions[0].box, STENCIL_REPLACE, &target));
    for (int64_t at[3] = {0}, n = 0; (n = stencil_view_next(&target.view, at, n));) {
        stencil_view_load(&in->windows[FLUID_PRESSURE].view, at, n, values);
        for (int64_t i = 0; i < n; i++)
            values[i] -= level;
        stencil_view_store(&target.view, at, n, values);
    }
    return stencil_window_close(&target, STENCIL_OK);
}

stencil_status stencil_fluid_start(stencil_solver *solver, const stencil_fluid_inputs *in, stencil_store given) {
    int ndim = solver->grid->ndim;
    stencil_cells domain = solver->model.regions[0].box;
    for (int outer = 0; outer < ndim; outer++) {
        stencil_store component = stencil_store_component(given, outer);
        STENCIL_TRY(stencil_store_write(&component, domain, &in->windows[FLUID_VELOCITY + FLUID_VECTORS * outer].view));
    }
    STENCIL_TRY(write_pressure(solver, in, stencil_store_component(given, ndim)));
    stencil_kernel_pass_memory(begin_forced(solver, FLUID_CONVERT, domain), given.memory);
    STENCIL_TRY(launch_with_units(solver, FLUID_CONVERT, domain));
    STENCIL_TRY(stencil_ghosts_wrap(&solver->arrays.ghosts, stencil_model_periodic_axes(&solver->model), &given,
                                    ndim + 1, NULL));
    STENCIL_TRY(clear_variables(solver, FLUID_LINKS));
    stencil_kernel_pass_memory(stencil_fluid_begin(solver, FLUID_START, domain), given.memory);
    STENCIL_TRY(launch(solver, FLUID_START, domain));
    return stencil_context_finish(solver->grid->context);
}

/* For `count` arrays of reals, each laid out as the kinds are. */
static stencil_status make_room(const stencil_solver *solver, int count, const char *what, stencil_store *room) {
    *room = (stencil_store){.layout = solver->arrays.of[FLUID_KINDS].layout, .dtype = solver->dtype};
    size_t bytes = (size_t)(count * room->layout.length) * stencil_dtype_bytes(room->dtype);
    return stencil_memory_create(solver->grid->context, bytes, NULL, what, &room->memory);
}

stencil_status stencil_fluid_prepare_start(stencil_solver *solver, stencil_store *room) {
    STENCIL_TRY(stencil_fluid_need_kernel(solver, FLUID_CONVERT));
    STENCIL_TRY(stencil_fluid_need_kernel(solver, FLUID_START));
    /* The start takes the buoyancy in the halos too. */
    if (stencil_fluid_is_warm(&solver->model)) {
        STENCIL_TRY(stencil_arrays_house_fields(&solver->arrays));
        STENCIL_TRY(stencil_solver_fill_margins(solver, 1, true));
    }
    return make_room(solver, solver->grid->ndim + 1, "the fluid's start", room);
}

stencil_status stencil_fluid_refill(stencil_solver *solver, stencil_memory *before) {
    stencil_cells own = solver->model.arrays[FLUID_LINKS].field->interior;
    STENCIL_TRY(clear_variables(solver, FLUID_LINKS + 1));
    stencil_kernel_pass_memory(stencil_fluid_begin(solver, FLUID_REFILL, own), before);
    return launch(solver, FLUID_REFILL, own);
}

/* Passes one of the derived fields, or with -1 none. */
static void pass_derived(const stencil_solver *solver, stencil_kernel *kernel, int place) {
    const stencil_field *field = place < 0 ? NULL : solver->derived[place];
    stencil_fluid_pass_store(kernel, field ? field->store : (stencil_store){0},
                             field ? field->interior : (stencil_cells){0});
}

/* Fills the velocities around the part's own cells too, as far as there is fluid. */
static stencil_status derive_velocities(stencil_solver *solver, stencil_store *room) {
    const stencil_field *field = solver->model.arrays[FLUID_LINKS].field;
    stencil_cells box = field->interior;
    for (int i = 0; i < 6; i++) {
        if (field->halo[i / 2][i % 2] == 1)
            return stencil_fail(STENCIL_UNSUPPORTED, "the slopes of a fluid's velocity need halos of 2 cells: cut no "
                                                     "part thinner than that, and give no tiling of just 1 step");
        box.begin[i / 2] -= i % 2 == 0 && field->halo[i / 2][0];
        box.end[i / 2] += i % 2 == 1 && field->halo[i / 2][1];
    }
    if (!room->memory || !stencil_layout_equal(&room->layout, &solver->arrays.of[FLUID_KINDS].layout)) {
        stencil_memory_release(room->memory);
        STENCIL_TRY(make_room(solver, solver->grid->ndim, "the slopes of the velocity", room));
    }
    stencil_kernel *kernel = begin_forced(solver, FLUID_DERIVE, box);
    for (int outer = 0; outer < 4; outer++)
        stencil_fluid_pass_store(
            kernel, outer < solver->grid->ndim ? stencil_store_component(*room, outer) : (stencil_store){0}, box);
    stencil_fluid_pass_real(solver, kernel, 0);
    STENCIL_TRY(launch_with_units(solver, FLUID_DERIVE, box));
    return stencil_ghosts_wrap(&solver->arrays.ghosts, stencil_field_periodic_axes(field), room, solver->grid->ndim,
                               NULL);
}

static stencil_status derive_slopes(stencil_solver *solver) {
    stencil_cells own = solver->model.arrays[FLUID_LINKS].field->interior;
    stencil_store *room = &stencil_fluid_own(solver)->velocities;
    STENCIL_TRY(stencil_fluid_need_kernel(solver, FLUID_SWIRL));
    STENCIL_TRY(derive_velocities(solver, room));
    stencil_kernel *kernel = stencil_fluid_begin(solver, FLUID_SWIRL, own);
    stencil_kernel_pass_memory(kernel, room->memory);
    /* On two axes, only the last two are there. */
    for (int place = solver->model.derived_count - 4; place < solver->model.derived_count; place++)
        pass_derived(solver, kernel, place < solver->model.derived_near ? -1 : place);
    stencil_fluid_pass_real(solver, kernel, solver->grid->least_spacing);
    return launch(solver, FLUID_SWIRL, own);
}

stencil_status stencil_fluid_derive(stencil_solver *solver) {
    stencil_cells own = solver->model.arrays[FLUID_LINKS].field->interior;
    bool wanted[2] = {false};
    for (int place = 0; place < solver->model.derived_count; place++)
        wanted[place >= solver->model.derived_near] |= solver->derived[place] != NULL;
    STENCIL_TRY(stencil_fluid_need_kernel(solver, FLUID_DERIVE));
    /* Another solver may have taken the temperature into an image, or given it other halos. */
    const stencil_field *temperature =
        stencil_fluid_is_warm(&solver->model) ? solver->model.arrays[FLUID_TEMPERATURE].field : NULL;
    if (temperature && !stencil_layout_equal(&temperature->store.layout, &solver->arrays.of[FLUID_TEMPERATURE].layout))
        STENCIL_TRY(stencil_arrays_house_fields(&solver->arrays));
    STENCIL_TRY(wanted[1] ? derive_slopes(solver) : STENCIL_OK);
    if (wanted[1] && !wanted[0])
        return STENCIL_OK;
    stencil_kernel *kernel = begin_forced(solver, FLUID_DERIVE, own);
    for (int place = 0; place < 4; place++)
        pass_derived(solver, kernel, place < solver->model.derived_near ? place : -1);
    stencil_fluid_pass_real(solver, kernel, stencil_fluid_level(solver));
    return launch_with_units(solver, FLUID_DERIVE, own);
}

stencil_status stencil_fluid_lower(stencil_solver *solver, double pressure) {
    stencil_cells own = solver->model.arrays[FLUID_LINKS].field->interior;
    STENCIL_TRY(stencil_fluid_need_kernel(solver, FLUID_LOWER));
    stencil_fluid_pass_real(solver, stencil_fluid_begin(solver, FLUID_LOWER, own),
                            pressure / stencil_fluid_units(solver).pressure);
    return launch(solver, FLUID_LOWER, own);
}

static void keep_largest(void *total, int64_t number, const double *row) {
    (void)number;
    *(double *)total = fmax(*(double *)total, row[0]);
}

static stencil_status find_square_speed(stencil_solver *solver, double *square) {
    stencil_cells own = solver->model.arrays[FLUID_LINKS].field->interior;
    const int64_t shape[] = {stencil_fluid_count_spans(solver, FLUID_SPEEDS, own), 1, 1};
    stencil_fluid_sums sums;
    STENCIL_TRY(
        stencil_fluid_prepare_sums(solver, FLUID_SPEEDS, stencil_view_dense(NULL, solver->dtype, 2, shape), &sums));
    return stencil_fluid_sum(stencil_fluid_begin(solver, FLUID_SPEEDS, own), sums, keep_largest, square);
}

stencil_status stencil_fluid_rehearse(stencil_solver *solver) {
    STENCIL_TRY(find_square_speed(solver, &(double){0}));
    STENCIL_TRY(stencil_fluid_rehearse_loads(solver));
    STENCIL_TRY(stencil_solver_fill_derived(solver));
    return stencil_fluid_derive(solver);
}

stencil_status stencil_fluid_check_speed(stencil_solver *solver) {
    double square = 0;
    STENCIL_TRY(find_square_speed(solver, &square));
    STENCIL_TRY(stencil_team_maximum(solver->grid->team, &square, 1));
    return stencil_regime_check_speed(solver, sqrt(square));
}
