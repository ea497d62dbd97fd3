/* Between a fluid's links and its velocity, pressure and force. kernels/fluid/moments.cl does the work. */
#include <math.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/host.h"
#include "kernel_files.h"
#include "physics/fluid/fluid.h"

typedef enum { CONVERT, START, DERIVE, LOWER, IMPACTS, SPEEDS } job;

enum { CPU_SPAN = 256, SUMMED = 256 };

static int64_t span_of(const stencil_solver *solver, job which) {
    return which >= IMPACTS                                                     ? SUMMED
           : stencil_context_traits(solver->grid->context)->kind == STENCIL_CPU ? CPU_SPAN
                                                                                : 1;
}

static int64_t count_spans(const stencil_solver *solver, job which, stencil_cells box) {
    int64_t shape[3];
    stencil_cells_measure(box, shape);
    return shape[0] * shape[1] * stencil_divide_up(shape[2], span_of(solver, which));
}

static stencil_status create_kernel(stencil_solver *solver, job which) {
    static const char *const names[] = {"stencil_convert", "stencil_start",   "stencil_derive",
                                        "stencil_lower",   "stencil_impacts", "stencil_speeds"};
    stencil_text source = {0};
    stencil_source_begin(&source, solver->grid->context, solver->model.arrays[FLUID_LINKS].dtype);
    stencil_text_add(&source, "#define STENCIL_NDIM %d\n#define STENCIL_SPAN %d\n#define STENCIL_SUMMED %d\n",
                     solver->grid->ndim, (int)span_of(solver, DERIVE), SUMMED);
    stencil_source_include(&source, &stencil_file_lattice);
    stencil_source_include(&source, &stencil_file_moments);
    stencil_status status = stencil_kernel_create(solver->grid->context, &source, STENCIL_FLUSH_SUBNORMALS,
                                                  names[which], &solver->own_kernels[which]);
    free(source.data);
    return status;
}

static stencil_status need_kernel(stencil_solver *solver, job which) {
    return solver->own_kernels[which] ? STENCIL_OK : create_kernel(solver, which);
}

static void pass_real(const stencil_solver *solver, stencil_kernel *kernel, double value) {
    if (solver->dtype == STENCIL_F64)
        stencil_kernel_pass_value(kernel, &value, sizeof value);
    else
        stencil_kernel_pass_value(kernel, &(float){(float)value}, sizeof(float));
}

static void pass_box(stencil_kernel *kernel, const stencil_layout *layout, stencil_cells box) {
    stencil_layout part = stencil_layout_part(layout, box);
    stencil_kernel_pass_value(kernel, &part, sizeof part);
}

/* Passes STENCIL_LATTICE_ARGUMENTS, and STENCIL_FORCE_ARGUMENTS to the kernels that take them. */
static stencil_kernel *begin(const stencil_solver *solver, job which, stencil_cells box) {
    stencil_kernel *kernel = solver->own_kernels[which];
    stencil_store links = stencil_arrays_level(&solver->arrays, FLUID_LINKS, STENCIL_NOW);
    stencil_store force = stencil_arrays_level(&solver->arrays, FLUID_FORCE, STENCIL_NOW);
    stencil_origins origins = {0};
    for (int link = 0; link < stencil_links(solver->grid->ndim); link++) {
        stencil_store own = stencil_arrays_component(&solver->arrays, FLUID_LINKS, STENCIL_NOW, link);
        origins.of[link] = stencil_layout_index(&own.layout, box.begin);
    }
    stencil_kernel_pass_memory(kernel, links.memory);
    stencil_kernel_pass_memory(kernel, stencil_arrays_component(&solver->arrays, FLUID_LINKS, STENCIL_NOW, 2).memory);
    stencil_kernel_pass_value(kernel, &origins, sizeof origins);
    stencil_kernel_pass_memory(kernel, solver->arrays.of[FLUID_KINDS].levels[STENCIL_NOW]);
    pass_box(kernel, &solver->arrays.of[FLUID_KINDS].layout, box);
    pass_real(solver, kernel, ldexp(1, -links.exponent));
    if (which == CONVERT || which == DERIVE) {
        stencil_kernel_pass_memory(kernel, force.memory);
        pass_box(kernel, &force.layout, box);
    }
    return kernel;
}

static stencil_status launch_with_units(const stencil_solver *solver, job which, stencil_cells box) {
    stencil_units units = stencil_fluid_units(solver);
    pass_real(solver, solver->own_kernels[which], units.speed);
    pass_real(solver, solver->own_kernels[which], units.pressure);
    return stencil_kernel_launch_list(solver->own_kernels[which], count_spans(solver, which, box));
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
        STENCIL_TRY(stencil_store_write(&component, domain, &in->windows[FLUID_VELOCITY + 2 * outer].view));
    }
    STENCIL_TRY(write_pressure(solver, in, stencil_store_component(given, ndim)));
    stencil_kernel_pass_memory(begin(solver, CONVERT, domain), given.memory);
    STENCIL_TRY(launch_with_units(solver, CONVERT, domain));
    STENCIL_TRY(stencil_ghosts_wrap(&solver->arrays.ghosts, stencil_model_periodic_axes(&solver->model), &given,
                                    ndim + 1, NULL));
    for (int level = STENCIL_NOW; level <= STENCIL_PREVIOUS; level++)
        STENCIL_TRY(stencil_memory_clear(stencil_arrays_level(&solver->arrays, FLUID_LINKS, level).memory));
    stencil_kernel_pass_memory(begin(solver, START, domain), given.memory);
    STENCIL_TRY(stencil_kernel_launch_list(solver->own_kernels[START], count_spans(solver, START, domain)));
    solver->model.arrays[FLUID_LINKS].field->values_version++;
    return stencil_context_finish(solver->grid->context);
}

stencil_status stencil_fluid_prepare_start(stencil_solver *solver, stencil_store *room) {
    *room = (stencil_store){.layout = solver->arrays.of[FLUID_KINDS].layout, .dtype = solver->dtype};
    size_t bytes = (size_t)((solver->grid->ndim + 1) * room->layout.length) * stencil_dtype_bytes(room->dtype);
    STENCIL_TRY(need_kernel(solver, CONVERT));
    STENCIL_TRY(need_kernel(solver, START));
    return stencil_memory_create(solver->grid->context, bytes, NULL, "the fluid's start", &room->memory);
}

stencil_status stencil_fluid_derive(stencil_solver *solver) {
    stencil_cells own = solver->model.arrays[FLUID_LINKS].field->interior;
    STENCIL_TRY(need_kernel(solver, DERIVE));
    stencil_kernel *kernel = begin(solver, DERIVE, own);
    for (int d = 0; d < STENCIL_MAX_DERIVED; d++) {
        const stencil_field *field = solver->derived[d];
        stencil_kernel_pass_memory(kernel, field ? field->store.memory : NULL);
        pass_box(kernel, field ? &field->store.layout : &(stencil_layout){0}, field ? field->interior : own);
    }
    pass_real(solver, kernel, stencil_fluid_level(solver));
    return launch_with_units(solver, DERIVE, own);
}

stencil_status stencil_fluid_lower(stencil_solver *solver, double pressure) {
    stencil_cells own = solver->model.arrays[FLUID_LINKS].field->interior;
    STENCIL_TRY(need_kernel(solver, LOWER));
    pass_real(solver, begin(solver, LOWER, own), pressure / stencil_fluid_units(solver).pressure);
    return stencil_kernel_launch_list(solver->own_kernels[LOWER], count_spans(solver, LOWER, own));
}

/* Launches a kernel that lacks only its last argument: room for a row of `results` for each span. It folds the rows
 * into `total`, in order. */
static stencil_status fold_spans(stencil_kernel *kernel, stencil_memory *memory, stencil_view results,
                                 double (*fold)(double, double), double *total) {
    void *mapped = NULL;
    stencil_kernel_pass_memory(kernel, memory);
    STENCIL_TRY(stencil_kernel_launch_list(kernel, results.shape[0]));
    STENCIL_TRY(stencil_memory_map(memory, 0, stencil_memory_bytes(memory), STENCIL_READ, &mapped));
    results.data = mapped;
    for (int64_t span = 0; span < results.shape[0]; span++) {
        double row[3];
        stencil_view_load(&results, (int64_t[]){span, 0, 0}, results.shape[2], row);
        for (int64_t n = 0; n < results.shape[2]; n++)
            total[n] = fold(total[n], row[n]);
    }
    return stencil_memory_unmap(memory, mapped);
}

static double add(double a, double b) { return a + b; }

/* Over a box of the domain: the impacts on the picked cells along the inner axes, or with none the squared speed. */
static stencil_status gather(stencil_solver *solver, stencil_cells box, const stencil_picked *picked, double *total) {
    job which = picked ? IMPACTS : SPEEDS;
    stencil_dtype wide = stencil_context_traits(solver->grid->context)->float64 ? STENCIL_F64 : STENCIL_F32;
    stencil_view results = stencil_view_dense(NULL, picked ? wide : solver->dtype, 2,
                                              (int64_t[]){count_spans(solver, which, box), 1, picked ? 3 : 1});
    stencil_memory *memory = NULL;
    if (results.shape[0] == 0)
        return STENCIL_OK;
    STENCIL_TRY(need_kernel(solver, which));
    STENCIL_TRY(stencil_memory_create(solver->grid->context, (size_t)(results.shape[0] * results.stride[0]), NULL,
                                      picked ? "the force" : "the check of the speed", &memory));
    stencil_kernel *kernel = begin(solver, which, box);
    if (picked)
        stencil_kernel_pass_value(kernel, picked, sizeof *picked);
    stencil_status status = fold_spans(kernel, memory, results, picked ? add : fmax, total);
    stencil_memory_release(memory);
    return status;
}

stencil_status stencil_fluid_rehearse(stencil_solver *solver) {
    stencil_cells own = solver->model.arrays[FLUID_LINKS].field->interior;
    double unwanted[3] = {0};
    STENCIL_TRY(gather(solver, own, NULL, unwanted));
    STENCIL_TRY(gather(solver, own, &(stencil_picked){0}, unwanted));
    STENCIL_TRY(stencil_solver_fill_derived(solver));
    return stencil_fluid_derive(solver);
}

stencil_status stencil_fluid_check_speed(stencil_solver *solver) {
    double square = 0;
    STENCIL_TRY(gather(solver, solver->model.arrays[FLUID_LINKS].field->interior, NULL, &square));
    STENCIL_TRY(stencil_team_maximum(solver->grid->team, &square, 1));
    return stencil_regime_check_speed(solver, sqrt(square));
}

/* The fluid that hits the solid cells of a box of the grid lies up to a cell outside it, or across a periodic side. */
static stencil_status sum_impacts(stencil_solver *solver, stencil_cells cells, double total[3]) {
    const stencil_field *field = solver->model.arrays[FLUID_LINKS].field;
    stencil_cells near;
    stencil_picked picked;
    for (int axis = 0; axis < 3; axis++) {
        int64_t whole = solver->grid->whole[axis];
        picked.period[axis] = field->sides[axis][0].kind == STENCIL_PERIODIC ? whole : 0;
        picked.size[axis] = cells.end[axis] - cells.begin[axis];
        bool wraps = picked.period[axis] && (cells.begin[axis] == 0 || cells.end[axis] == whole);
        near.begin[axis] = wraps ? 0 : stencil_max(cells.begin[axis] - 1, 0);
        near.end[axis] = wraps ? whole : stencil_min(cells.end[axis] + 1, whole);
    }
    stencil_cells own = stencil_field_locate(field, near);
    for (int axis = 0; axis < 3; axis++)
        picked.at[axis] = stencil_field_offset(field, axis) + own.begin[axis] - cells.begin[axis];
    return gather(solver, own, &picked, total);
}

static stencil_status get_force_part(stencil_call *call) {
    double unwanted[STENCIL_MAX_AXES];
    return stencil_fluid_get_force(call->handle, call->options, stencil_team_leads() ? call->more : unwanted);
}

stencil_status stencil_fluid_get_force(stencil_solver *solver, const stencil_box *box, double force[STENCIL_MAX_AXES]) {
    STENCIL_ENTER();
    stencil_cells cells;
    double total[3] = {0};
    STENCIL_ON_EACH_PART(solver, get_force_part, box, .more = force);
    if (solver && solver->model.arrays[FLUID_LINKS].field->recording)
        return stencil_fail(STENCIL_INVALID, "the solver is running ahead of its snapshots, so the force would be that "
                                             "of a later step: alternate step and read instead");
    STENCIL_TRY(stencil_fluid_check(solver, __func__));
    STENCIL_REQUIRE(force);
    const stencil_grid *grid = solver->grid;
    STENCIL_TRY(stencil_context_finish(grid->context));
    STENCIL_TRY(stencil_grid_read_box(grid, box, &cells));
    STENCIL_TRY(stencil_team_compare(grid->team, stencil_hash_words(STENCIL_HASH_START, (const int64_t *)&cells, 6),
                                     "the box for the force"));
    STENCIL_TRY(sum_impacts(solver, cells, total));
    STENCIL_TRY(stencil_team_sum(grid->team, total, 3));
    /* What hits a solid comes back, which gives it twice the momentum. */
    for (int outer = 0; outer < STENCIL_MAX_AXES; outer++)
        force[outer] = outer < grid->ndim
                           ? 2 * total[stencil_axis_inner(grid->ndim, outer)] * stencil_fluid_units(solver).force
                           : 0;
    return STENCIL_OK;
}
