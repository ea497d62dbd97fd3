/* Fluids by lattice Boltzmann, as a description for the engine. */
#include "physics/fluid/fluid.h"

#include <math.h>

#include "base/hash.h"
#include "base/host.h"
#include "base/options.h"
#include "field/halo.h"
#include "kernel_files.h"

/* No link of a sound run comes near 1, and float16 then holds up to 2. */
enum { LIMIT = 1, HALF_EXPONENT = 15 };

/* All that a constructor holds on the way. */
typedef struct {
    stencil_fluid_options options;
    stencil_regime regime;
    stencil_fluid_side sides[6];
    stencil_field *field;
    stencil_fluid_inputs inputs;
    stencil_window solid;
    stencil_store room;
    stencil_array numbers[2]; /* The viscosity and Smagorinsky's constant. */
    const stencil_array *arrays[FLUID_INPUTS];
} making;

static stencil_status measure_change(const stencil_solver *solver, stencil_fluid_inputs *in, stencil_regime *regime) {
    stencil_window kinds = {0};
    bool masked = in->windows[FLUID_PRESSURE].view.data;
    STENCIL_TRY(masked ? stencil_arrays_open(&solver->arrays, FLUID_KINDS, 0, &kinds) : STENCIL_OK);
    return stencil_window_close(&kinds,
                                stencil_fluid_inputs_measure(solver->model.arrays[FLUID_LINKS].field, in,
                                                             masked ? &kinds.view : NULL, STENCIL_CELL_SHORE, regime));
}

static stencil_status set(stencil_solver *solver, const stencil_array *const *values) {
    stencil_regime regime = stencil_regime_kept(solver);
    stencil_fluid_inputs in = {0};
    stencil_store room = {0};
    stencil_status status = stencil_fluid_inputs_open(solver->model.arrays[FLUID_LINKS].field, values, &in);
    for (int outer = 0; outer < solver->grid->ndim && solver->inputs.catching_up; outer++)
        in.kept |= (unsigned)!values[FLUID_BODY_FORCE + 2 * outer] << outer;
    if (status == STENCIL_OK)
        status = measure_change(solver, &in, &regime);
    if (status == STENCIL_OK)
        status = stencil_regime_check(solver, &regime, &in.start);
    if (status == STENCIL_OK && in.starts)
        status = stencil_fluid_prepare_start(solver, &room);
    if (status == STENCIL_OK)
        status = stencil_fluid_inputs_load(solver, &in, &regime);
    if (status == STENCIL_OK && in.starts)
        status = stencil_fluid_start(solver, &in, room);
    stencil_memory_release(room.memory);
    STENCIL_TRY(stencil_fluid_inputs_close(&in, status));
    /* The components of a force that the caller left out are now zero. */
    for (int input = FLUID_BODY_FORCE; input < FLUID_INPUTS && in.pushes && !solver->inputs.catching_up; input += 2)
        stencil_solver_unfollow(solver, input);
    return STENCIL_OK;
}

static void add_coefficient(stencil_model *model, stencil_update *update, const char *accessor,
                            stencil_array_spec spec) {
    spec.role = STENCIL_COEFFICIENT;
    int array = stencil_model_add_array(model, spec);
    update->bindings[array] = (stencil_binding){accessor, array};
}

/* The coefficients' loading settles along which axes they vary. Until then, that only serves the plan. */
static void describe_step(const making *m, stencil_model *model) {
    static const char *const accessors[] = {"low_0", "high_0", "low_1", "high_1", "low_2", "high_2"};
    const stencil_fluid_inputs *in = &m->inputs;
    int ndim = m->field->grid->ndim;
    unsigned axes[FLUID_INPUTS];
    for (int i = 0; i < FLUID_INPUTS; i++)
        axes[i] = stencil_view_axes(&in->windows[i].view);
    stencil_update update = {.file = &stencil_file_fluid, .bindings = {{"f", FLUID_LINKS}}, .guard = FLUID_KINDS};
    add_coefficient(model, &update, "kind",
                    (stencil_array_spec){.name = "the kind of cell", .dtype = STENCIL_U8, .axes = STENCIL_ALL_AXES});
    add_coefficient(model, &update, "lag",
                    (stencil_array_spec){.name = "3 viscosity dt / h^2", .axes = axes[FLUID_VISCOSITY]});
    add_coefficient(model, &update, "eddy",
                    (stencil_array_spec){.name = "18 smagorinsky^2",
                                         .axes = axes[FLUID_SMAGORINSKY],
                                         .absent = !in->given[FLUID_SMAGORINSKY]});
    add_coefficient(
        model, &update, "force",
        (stencil_array_spec){.name = "body_force dt^2 / (density h)",
                             .components = ndim,
                             .axes = axes[FLUID_BODY_FORCE] | axes[FLUID_BODY_FORCE + 2] | axes[FLUID_BODY_FORCE + 4],
                             .absent = !in->pushes});
    for (int i = 0; i < 6; i++) {
        add_coefficient(model, &update, accessors[i],
                        (stencil_array_spec){.name = "what a side adds", .components = 2 * ndim - 1});
        update.variant |= m->sides[i].kind == STENCIL_OUTFLOW  ? 1 << i
                          : m->sides[i].kind == STENCIL_INFLOW ? STENCIL_FED
                                                               : 0;
    }
    update.rare_sides = (unsigned)update.variant & STENCIL_OUTFLOWS;
    update.rare_guard = STENCIL_CELL_OUTFLOW;
    stencil_model_add_update(model, update);
}

static void describe(const making *m, stencil_model *model) {
    static const char *const flat[] = {"velocity0", "velocity1", "pressure"};
    static const char *const deep[] = {"velocity0", "velocity1", "velocity2", "pressure"};
    int ndim = m->field->grid->ndim;
    stencil_model_begin(model, "fluid", m->field, 2);
    describe_step(m, model);
    model->arrays[FLUID_LINKS].name = "f";
    model->head = &stencil_file_lattice;
    for (int i = 0; i < 6; i++)
        model->towards[i / 2][i % 2] = stencil_links_towards(i / 2, i % 2) & ((1U << stencil_links(ndim)) - 1);
    model->arrays[FLUID_LINKS].sourced = model->arrays[FLUID_LINKS].recorded = false;
    model->number_count = FLUID_NUMBERS;
    model->state_numbers = FLUID_NUMBERS - FLUID_STARTED;
    model->state_numbers_since = 2;
    model->hooks.rehearse = stencil_fluid_rehearse;
    model->hooks.check = stencil_fluid_check_speed;
    model->limit = LIMIT;
    model->remedy = "use a finer spacing, a smaller dt if the flow got fast, or the Smagorinsky model";
    model->derived = ndim == 3 ? deep : flat;
    model->derived_count = ndim + 1;
    model->hooks.derive = stencil_fluid_derive;
    model->hooks.settling = stencil_fluid_settling;
    model->inputs = stencil_fluid_input_names;
    model->input_count = stencil_fluid_input_count(ndim);
    model->followed = 1U << FLUID_VISCOSITY | 1U << FLUID_SMAGORINSKY;
    for (int outer = 0; outer < ndim; outer++)
        model->followed |= 1U << (FLUID_BODY_FORCE + 2 * outer);
    model->hooks.set = set;
    model->hooks.add_set_up = stencil_fluid_add_set_up;
    model->hooks.migrate = stencil_fluid_migrate;
    model->hooks.retime = m->options.dt == 0 ? stencil_fluid_retime : NULL;
}

static stencil_status check_options(const stencil_grid *grid, const stencil_fluid_options *options) {
    if (grid->ndim < 2)
        return stencil_fail(STENCIL_INVALID, "a fluid needs a grid of two or three axes");
    for (int outer = 0; outer < grid->ndim; outer++) {
        double spacing = grid->spacing[stencil_axis_inner(grid->ndim, outer)];
        if (spacing > grid->least_spacing * (1 + 1e-6))
            return stencil_fail(STENCIL_INVALID,
                                "a fluid needs the same spacing on every axis, but axis %d has %.9g and another %.9g",
                                outer, spacing, grid->least_spacing);
    }
    if (grid->ndim == 2 && (options->velocity[2] || options->body_force[2]))
        return stencil_fail(STENCIL_INVALID,
                            "the velocity or the body force has three components, but the grid has two axes");
    if ((options->viscosity != 0) == (options->viscosity_array != NULL))
        return stencil_fail(STENCIL_INVALID, "a fluid needs a positive viscosity, either as a number or as an array");
    if (!(options->density >= 0 && isfinite(options->density)))
        return stencil_fail(STENCIL_INVALID, "the density is %g: it must be finite and positive", options->density);
    STENCIL_TRY(stencil_dtype_check_steppable(options->dtype, "a fluid"));
    STENCIL_TRY(stencil_sides_check(options->boundary, options->sides, grid->ndim));
    return stencil_team_compare(grid->team, stencil_hash_reals(options->solid != NULL, &options->density, 1),
                                "the density, or in whether they give obstacles");
}

static stencil_status make_field(stencil_grid *grid, making *m) {
    const stencil_boundary *resting = STENCIL_BOUNDARY(.kind = STENCIL_WALL);
    const stencil_boundary *given[6];
    unsigned periodic = 0;
    for (int i = 0; i < 6; i++) {
        given[i] = m->options.boundary ? m->options.boundary : m->options.sides[i / 2][i % 2];
        given[i] = given[i] ? given[i] : resting;
    }
    STENCIL_TRY(stencil_fluid_sides_read(grid, given, &m->regime, m->sides));
    for (int i = 0; i < 6; i++)
        periodic |= (unsigned)(m->sides[i].kind == STENCIL_PERIODIC) << i;
    STENCIL_TRY(stencil_field_make_own(grid, m->options.dtype, periodic, stencil_links(grid->ndim), &m->field));
    m->field->store.exponent = m->field->store.dtype == STENCIL_F16 ? HALF_EXPONENT : 0;
    return stencil_fields_surround(&m->field, 1, NULL, (int[]){1, 1, 1}, m->options.tiling);
}

static stencil_status open_inputs(making *m) {
    const stencil_fluid_options *options = &m->options;
    const stencil_array **arrays = m->arrays;
    m->numbers[0] = *STENCIL_NUMBER(options->viscosity);
    m->numbers[1] = *STENCIL_NUMBER(options->smagorinsky);
    arrays[FLUID_VISCOSITY] = options->viscosity_array ? options->viscosity_array : &m->numbers[0];
    arrays[FLUID_SMAGORINSKY] = options->smagorinsky != 0 ? &m->numbers[1] : NULL;
    arrays[FLUID_PRESSURE] = options->pressure;
    for (int outer = 0; outer < STENCIL_MAX_AXES; outer++) {
        arrays[FLUID_VELOCITY + 2 * outer] = options->velocity[outer];
        arrays[FLUID_BODY_FORCE + 2 * outer] = options->body_force[outer];
    }
    STENCIL_TRY(stencil_fluid_inputs_open(m->field, arrays, &m->inputs));
    STENCIL_TRY(
        stencil_halo_open_input(m->field, options->solid, 0, "solid", STENCIL_FINITE, STENCIL_F64, NULL, &m->solid));
    return stencil_fluid_inputs_measure(m->field, &m->inputs, &m->solid.view, 0, &m->regime);
}

static stencil_status load(stencil_solver *solver, making *m) {
    stencil_regime_keep(solver, &m->regime);
    STENCIL_TRY(stencil_fluid_load_kinds(solver, &m->solid.view, &m->regime));
    STENCIL_TRY(stencil_fluid_inputs_load(solver, &m->inputs, &m->regime));
    return stencil_fluid_sides_load(solver, m->sides, &m->regime);
}

/* Release the solver even after a failure. */
static stencil_status create(stencil_grid *grid, making *m, stencil_solver **solver) {
    stencil_model model;
    stencil_solver *created = NULL;
    STENCIL_TRY(check_options(grid, &m->options));
    m->regime.density = m->options.density != 0 ? m->options.density : 1;
    STENCIL_TRY(make_field(grid, m));
    STENCIL_TRY(open_inputs(m));
    if (m->options.dt == 0 && m->regime.pushed && stencil_regime_speed(&m->regime, &m->inputs.start) == 0)
        return stencil_fail(STENCIL_INVALID,
                            "dt has no default, since the speed that a body force gives is unknown: for Mach 0.1, give "
                            "%.3g over the largest speed that you expect",
                            0.1 * grid->least_spacing / sqrt(3));
    double dt = m->options.dt;
    STENCIL_TRY(stencil_regime_settle(&m->regime, &m->inputs.start, grid->least_spacing, &dt));
    describe(m, &model);
    STENCIL_TRY(stencil_solver_create(&model, dt, m->options.schedule, m->options.tiling, &created));
    STENCIL_TRY(stencil_solver_finish(created, load(created, m), solver));
    stencil_solver_follow(created, m->arrays);
    /* Zeros are a fluid at rest. */
    if (!m->inputs.starts && !m->inputs.pushes)
        return STENCIL_OK;
    STENCIL_TRY(stencil_fluid_prepare_start(created, &m->room));
    return stencil_fluid_start(created, &m->inputs, m->room);
}

static stencil_status create_part(stencil_call *call) {
    stencil_solver *solver = NULL;
    stencil_status status = stencil_fluid_create(call->handle, call->options, &solver);
    call->made = solver;
    return status;
}

stencil_status stencil_fluid_create(stencil_grid *grid, const stencil_fluid_options *options, stencil_solver **solver) {
    STENCIL_ENTER();
    making m = {0};
    stencil_solver *created = NULL;
    STENCIL_REQUIRE(grid);
    STENCIL_REQUIRE(solver);
    if (stencil_solver_awaited(grid))
        return stencil_solver_create_parts(grid, (stencil_call){__func__, create_part, .handle = grid, options},
                                           solver);
    STENCIL_TRY(stencil_options_read(options, &m.options, sizeof m.options, "stencil_fluid_options"));
    stencil_status status =
        stencil_fluid_inputs_close(&m.inputs, stencil_window_close(&m.solid, create(grid, &m, &created)));
    stencil_fluid_sides_free(m.sides);
    stencil_memory_release(m.room.memory);
    stencil_field_release(m.field);
    if (status == STENCIL_OK)
        *solver = created;
    else
        stencil_solver_release(created);
    return status;
}
