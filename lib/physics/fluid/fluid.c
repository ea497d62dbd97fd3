/* Fluids by lattice Boltzmann, as a description for the engine. */
#include "physics/fluid/fluid.h"

#include <math.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/host.h"
#include "base/options.h"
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
    double mean; /* Of the temperature. */
    stencil_store room;
    stencil_array numbers[2]; /* The viscosity and Smagorinsky's constant. */
    const stencil_array *arrays[FLUID_INPUTS];
} making;

static void release(void *state) {
    stencil_fluid_state *own = state;
    stencil_fluid_sides_free(own->sides);
    stencil_fluid_copies_free(&own->copies, NULL);
    stencil_contacts_release(&own->contacts);
    stencil_memory_release(own->velocities.memory);
    free(own);
}

static void describe(const making *m, stencil_model *model) {
    static const char *const flat[] = {"velocity0", "velocity1", "pressure", "vorticity", "q_criterion"};
    static const char *const deep[] = {"velocity0",  "velocity1",  "velocity2",  "pressure",
                                       "vorticity0", "vorticity1", "vorticity2", "q_criterion"};
    int ndim = m->field->grid->ndim;
    stencil_field *temperature = m->options.temperature;
    stencil_model_begin(model, "fluid", m->field, 2);
    stencil_fluid_describe_steps(model, &m->inputs, &m->regime, temperature);
    model->arrays[FLUID_LINKS].name = "f";
    model->head = &stencil_file_lattice;
    for (int i = 0; i < 6; i++)
        model->towards[i / 2][i % 2] = stencil_links_towards(i / 2, i % 2) & ((1U << stencil_links(ndim)) - 1);
    model->arrays[FLUID_LINKS].sourced = model->arrays[FLUID_LINKS].recorded = false;
    model->number_count = temperature ? FLUID_NUMBERS : FLUID_REFERENCE;
    model->state_numbers = model->number_count - FLUID_STARTED;
    model->state_numbers_since = 2;
    model->limit = LIMIT;
    model->remedy = "use a finer spacing, a smaller dt if the flow got fast, or the Smagorinsky model";
    model->derived = ndim == 3 ? deep : flat;
    model->derived_count = ndim == 3 ? sizeof deep / sizeof *deep : sizeof flat / sizeof *flat;
    model->derived_near = ndim + 1;
    model->inputs = stencil_fluid_input_names;
    model->input_count = stencil_fluid_input_count(ndim);
    model->followed = (1U << FLUID_REFERENCE_TEMPERATURE) - 1;
    for (int outer = 0; outer < ndim; outer++)
        model->followed |= (1U << FLUID_BODY_FORCE | 1U << FLUID_BUOYANCY) << FLUID_VECTORS * outer;
    model->hooks = (stencil_hooks){.set = stencil_fluid_set,
                                   .derive = stencil_fluid_derive,
                                   .settling = stencil_fluid_settling,
                                   .add_receivers = stencil_fluid_add_probes,
                                   .expand_receivers = stencil_fluid_expand_receivers,
                                   .rehearse = stencil_fluid_rehearse,
                                   .take_values = temperature && stencil_fluid_is_sealed(temperature, &m->regime)
                                                      ? stencil_fluid_take_temperature
                                                      : NULL,
                                   .check = stencil_fluid_check_speed,
                                   .add_set_up = stencil_fluid_add_set_up,
                                   .retime = m->options.dt == 0 ? stencil_fluid_retime : NULL,
                                   .migrate = stencil_fluid_migrate};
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
    if (grid->ndim == 2 && (options->velocity[2] || options->body_force[2] || options->buoyancy[2]))
        return stencil_fail(
            STENCIL_INVALID,
            "the velocity, the body force or the buoyancy has three components, but the grid has two axes");
    if (options->temperature && !options->diffusivity)
        return stencil_fail(STENCIL_INVALID, "a temperature needs a diffusivity, which may be 0");
    if ((options->viscosity != 0) == (options->viscosity_array != NULL))
        return stencil_fail(STENCIL_INVALID, "a fluid needs a positive viscosity, either as a number or as an array");
    if (!(options->density >= 0 && isfinite(options->density)))
        return stencil_fail(STENCIL_INVALID, "the density is %g: it must be finite and positive", options->density);
    STENCIL_TRY(stencil_dtype_check_steppable(options->dtype, "a fluid"));
    STENCIL_TRY(stencil_sides_check(options->boundary, options->sides, grid->ndim));
    return stencil_team_compare(grid->team, stencil_hash_reals(options->temperature != NULL, &options->density, 1),
                                "the density, or in whether they give a temperature");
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
    stencil_field *temperature = m->options.temperature;
    STENCIL_TRY(temperature ? stencil_fluid_check_temperature(grid, temperature, &m->regime, &m->options.dtype)
                            : STENCIL_OK);
    STENCIL_TRY(stencil_field_make_own(grid, m->options.dtype, periodic, stencil_links(grid->ndim), &m->field));
    m->field->store.exponent = m->field->store.dtype == STENCIL_F16 ? HALF_EXPONENT : 0;
    /* The temperature's stage reaches two cells more than the flow's. */
    int reach = temperature ? 3 : 1;
    return stencil_fields_surround((stencil_field *[]){m->field, temperature}, temperature ? 2 : 1, NULL,
                                   (int[]){reach, reach, reach}, m->options.tiling);
}

static stencil_status open_inputs(making *m) {
    const stencil_fluid_options *options = &m->options;
    const stencil_array **arrays = m->arrays;
    m->numbers[0] = *STENCIL_NUMBER(options->viscosity);
    m->numbers[1] = *STENCIL_NUMBER(options->smagorinsky);
    arrays[FLUID_VISCOSITY] = options->viscosity_array ? options->viscosity_array : &m->numbers[0];
    arrays[FLUID_SMAGORINSKY] = options->smagorinsky != 0 ? &m->numbers[1] : NULL;
    arrays[FLUID_PRESSURE] = options->pressure;
    arrays[FLUID_SOLID] = options->solid;
    arrays[FLUID_DISTANCE] = options->distance;
    arrays[FLUID_BODIES] = options->bodies;
    arrays[FLUID_DIFFUSIVITY] = options->diffusivity;
    arrays[FLUID_CAPACITY] = options->capacity;
    arrays[FLUID_REFERENCE_TEMPERATURE] = options->reference_temperature;
    for (int outer = 0; outer < STENCIL_MAX_AXES; outer++) {
        arrays[FLUID_VELOCITY + FLUID_VECTORS * outer] = options->velocity[outer];
        arrays[FLUID_BODY_FORCE + FLUID_VECTORS * outer] = options->body_force[outer];
        arrays[FLUID_BUOYANCY + FLUID_VECTORS * outer] = options->buoyancy[outer];
    }
    m->inputs.copies.of[FLUID_CAPACITY] = (stencil_view){.number = 1, .shape = {1, 1, 1}};
    STENCIL_TRY(stencil_fluid_inputs_open(m->field, options->temperature, arrays, &m->inputs));
    STENCIL_TRY(stencil_fluid_inputs_measure(m->field, &m->inputs, &m->regime));
    return options->temperature ? stencil_fluid_measure_heat(options->temperature, &m->inputs, &m->regime, &m->mean)
                                : STENCIL_OK;
}

/* The solver takes over the sides, and the inputs' copies. */
static stencil_status load(stencil_solver *solver, making *m) {
    stencil_fluid_state *own = stencil_host_allocate(1, sizeof *own, "a fluid");
    if (!own)
        return STENCIL_NO_MEMORY;
    solver->annex = (stencil_annex){own, release, 0};
    memcpy(own->sides, m->sides, sizeof own->sides);
    memset(m->sides, 0, sizeof m->sides);
    stencil_solver_set_number(solver, FLUID_REFERENCE, m->mean);
    stencil_solver_set_number(solver, FLUID_MEAN, m->mean);
    stencil_regime_keep(solver, &m->regime);
    STENCIL_TRY(stencil_fluid_load(solver, &m->inputs, &m->regime));
    m->inputs.copies = (stencil_fluid_copies){0};
    return STENCIL_OK;
}

/* Release the solver even after a failure. */
static stencil_status create(stencil_grid *grid, making *m, stencil_solver **solver) {
    stencil_model model;
    stencil_solver *created = NULL;
    STENCIL_TRY(check_options(grid, &m->options));
    m->regime.density = m->options.density != 0 ? m->options.density : 1;
    STENCIL_TRY(make_field(grid, m));
    STENCIL_TRY(open_inputs(m));
    if (m->options.dt == 0 && m->regime.pushed[0] &&
        stencil_regime_speed(&m->regime, &m->inputs.start) + m->regime.falling == 0)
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
    if (!m->inputs.starts && !m->inputs.pushes[0] && !m->inputs.pushes[1])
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
    m.options.temperature = stencil_team_own(m.options.temperature);
    stencil_status status = stencil_fluid_inputs_close(&m.inputs, NULL, create(grid, &m, &created));
    stencil_fluid_sides_free(m.sides);
    stencil_memory_release(m.room.memory);
    stencil_field_release(m.field);
    return stencil_solver_hand_over(created, status, solver);
}
