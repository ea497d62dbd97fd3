/* Maxwell's equations, in SI units. kernels/equations/maxwell.cl has the scheme. */
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/host.h"
#include "base/options.h"
#include "kernel_files.h"
#include "physics/layers/stretched.h"
#include "physics/media/guides.h"
#include "physics/media/system.h"

/* CODATA 2022. */
static const double light_speed = 299792458, vacuum_permeability = 1.25663706127e-6;
/* Over the vacuum's permittivity, in 1 / s. It stands for any that is larger, and is far beyond a metal's. */
static const double best_conductor = 1e30;
/* In siemens a metre. Soils and sea water are far below it. */
static const double least_metal = 1e3;

enum { PERMITTIVITY, PERMEABILITY, CONDUCTIVITY, INPUTS };
enum {
    ELECTRIC = STENCIL_NUMBER_PARAMETERS,
    MAGNETIC,
    CLAIMED = STENCIL_SYSTEM_OWN /* The sets that the caller has seen. */
};
enum { TM = 1, TE = 2, FIELDS = 6 };

static const char *const input_names[] = {"permittivity", "permeability", "conductivity"};
static const char *const coefficients[] = {"permittivity", "reluctivity", "conductivity", NULL};
static const char *const parameters[] = {"electric", "magnetic", NULL};

/* Each set starts with a field of the last stage. */
static const stencil_system equation = {"maxwell",
                                        &stencil_file_maxwell,
                                        .stiff = STENCIL_CONDUCTOR,
                                        .other = STENCIL_SYMMETRIC,
                                        .filters_halfway = true,
                                        .count = FIELDS,
                                        .components = {{"e2", .stagger = 3},
                                                       {"h0", 1, .halfway = true},
                                                       {"h1", 2, .halfway = true},
                                                       {"e0", .stagger = 6},
                                                       {"e1", .stagger = 5},
                                                       {"h2", 4, .halfway = true}},
                                        .parameters = parameters,
                                        .coefficients = coefficients};

static unsigned set_of(const stencil_grid *grid, int field) {
    return grid->ndim == 3 ? TM | TE : field < FIELDS / 2 ? TM : TE;
}

/* ---- Materials ---- */

typedef struct {
    double fastest, slowest;
    stencil_guides guides; /* With rods, the layers are passive. */
} speeds;

/* Whether only the first is a metal. */
static bool reflects(const stencil_materials *first, const stencil_materials *second, int64_t i) {
    return first->of[CONDUCTIVITY][i] > least_metal && second->of[CONDUCTIVITY][i] <= least_metal;
}

/* The fastest is a bound, which holds whatever cells meet. */
static stencil_status measure(const stencil_medium *medium, speeds *found) {
    stencil_materials row;
    double extremes[] = {-INFINITY, -INFINITY, 0};
    for (int64_t cell[3] = {0}, n = 0; (n = stencil_medium_next(medium, cell, n));) {
        stencil_medium_load(medium, (1U << INPUTS) - 1, cell, n, &row);
        for (int64_t i = 0; i < n; i++) {
            if (!(row.of[CONDUCTIVITY][i] >= 0))
                return stencil_fail(STENCIL_INVALID, "conductivity is %g at %s: it must be from zero to infinity",
                                    row.of[CONDUCTIVITY][i], stencil_medium_name_cell(medium, cell, i).text);
            extremes[0] = fmax(extremes[0], -row.of[PERMITTIVITY][i]);
            extremes[1] = fmax(extremes[1], -row.of[PERMEABILITY][i]);
            extremes[2] = fmax(extremes[2], row.of[PERMITTIVITY][i] * row.of[PERMEABILITY][i]);
        }
    }
    STENCIL_TRY(stencil_team_maximum(medium->field->grid->team, extremes, 3));
    found->fastest = light_speed / sqrt(extremes[0] * extremes[1]);
    found->slowest = light_speed / sqrt(extremes[2]);
    /* A matched layer amplifies waves whose energy runs against their phase. In flat strata there are none, since the
     * waves there are of two scalar kinds. A rod of any contrast couples those, and can make some. */
    STENCIL_TRY(stencil_medium_find_guides(medium, reflects, &found->guides));
    found->guides.least = found->guides.rods ? found->guides.least : (stencil_widths){0};
    return STENCIL_OK;
}

/* Those that are NULL stay as they are, or at first take their defaults. */
static stencil_status read_materials(stencil_medium *medium, const stencil_array *const *values, speeds *found) {
    for (int input = 0; input < INPUTS; input++)
        if (values[input] || !stencil_medium_has(medium, input))
            STENCIL_TRY(stencil_medium_read(medium, input, values[input], input != CONDUCTIVITY, input_names[input],
                                            input == CONDUCTIVITY ? STENCIL_ANY : STENCIL_POSITIVE));
    return measure(medium, found);
}

typedef struct {
    const stencil_medium *medium;
    int input;
} material;

static void compute(void *context, const int64_t cell[3], int64_t count, double *values) {
    const material *own = context;
    stencil_materials row;
    stencil_medium_load(own->medium, 1U << own->input, cell, count, &row);
    for (int64_t i = 0; i < count; i++)
        values[i] =
            own->input == CONDUCTIVITY
                ? fmin(row.of[CONDUCTIVITY][i] * vacuum_permeability * light_speed * light_speed, best_conductor)
                : row.of[own->input][i];
}

/* Loads the `inputs`, which have a bit each, and all that follows from dt. */
static stencil_status load(stencil_solver *solver, const stencil_medium *medium, unsigned inputs, speeds found) {
    stencil_change change = {0};
    stencil_status status = stencil_code_load_layers(&change, solver, found.fastest);
    for (int input = 0; input < INPUTS && status == STENCIL_OK; input++)
        if (inputs >> input & 1)
            status = stencil_system_compute(
                &change, solver,
                (stencil_coefficient){NULL, 1, input == PERMEABILITY ? -1 : 1, coefficients[input],
                                      stencil_medium_axes(medium, 1U << input, 0), .compute = compute,
                                      .context = &(material){medium, input}});
    STENCIL_TRY(stencil_change_end(&change, solver, status));
    stencil_system_take_numbers(solver, found.slowest);
    solver->numbers[ELECTRIC] = solver->dt * vacuum_permeability * light_speed * light_speed;
    solver->numbers[MAGNETIC] = solver->dt / vacuum_permeability;
    return STENCIL_OK;
}

/* The equation with some `sets` of the fields. */
static stencil_system narrow(stencil_field *const *fields, unsigned sets, bool passive) {
    static const char *const macros[] = {"", "#define TM 1\n#define TE 0\n", "#define TM 0\n#define TE 1\n",
                                         "#define TM 1\n#define TE 1\n"};
    stencil_system system = equation;
    system.macros = macros[sets];
    system.passive = passive;
    system.count = 0;
    for (int f = 0; f < FIELDS; f++)
        if (set_of(fields[f]->grid, f) & sets) {
            system.components[system.count] = equation.components[f];
            system.fields[system.count++] = fields[f];
        }
    return system;
}

typedef struct {
    stencil_medium medium;
    speeds found;
} filling;

static stencil_status fill(stencil_solver *solver, void *context) {
    filling *own = context;
    own->medium.field = solver->model.arrays[0].field;
    return load(solver, &own->medium, ~0U, own->found);
}

/* Loads materials that need other layers. That takes three axes, so there is only one set. */
static stencil_status change_layers(stencil_solver *solver, const stencil_medium *medium, speeds found) {
    stencil_system system = narrow(solver->model.offered, TM | TE, found.guides.rods);
    stencil_model *model = stencil_host_copy(&solver->model, 1, sizeof *model, "the solver");
    if (!model)
        return STENCIL_NO_MEMORY;
    stencil_model_strip_layers(model);
    stencil_status status = stencil_system_describe(&system, model);
    if (status == STENCIL_OK) {
        stencil_model_copy_recorders(model, &solver->model);
        status = stencil_code_replace(solver, model, found.guides.least, fill, &(filling){*medium, found});
    }
    stencil_code_release(model->code);
    free(model);
    return status;
}

/* Default widths follow the materials if it `refits`, and whenever the kind of layer has to. */
static stencil_status reload(stencil_solver *solver, const stencil_medium *medium, speeds found, double dt,
                             bool refits) {
    double old = solver->dt;
    bool passive = stencil_code_is_passive(solver->model.code);
    bool suit =
        passive == found.guides.rods && (!passive || !refits || stencil_layers_suit(solver, found.guides.least));
    STENCIL_TRY(
        stencil_system_settle_dt(solver->grid, solver->model.order, found.fastest, found.slowest, INFINITY, &dt));
    solver->dt = dt;
    stencil_status status = suit ? load(solver, medium, medium->fresh, found) : change_layers(solver, medium, found);
    solver->dt = status == STENCIL_OK ? dt : old;
    return status;
}

static stencil_status change(stencil_solver *solver, const stencil_array *const *values, double dt, bool refits) {
    stencil_medium medium = stencil_medium_of(solver);
    speeds found = {0};
    stencil_status status = read_materials(&medium, values, &found);
    return stencil_medium_end(&medium, solver,
                              status == STENCIL_OK ? reload(solver, &medium, found, dt, refits) : status);
}

static stencil_status set(stencil_solver *solver, const stencil_array *const *values) {
    return change(solver, values, solver->dt, solver->steps == 0);
}

static stencil_status retime(stencil_solver *solver, double dt) {
    return change(solver, (const stencil_array *[INPUTS]){0}, dt, false);
}

static stencil_status copy_inputs(stencil_solver *to, const stencil_solver *from) {
    stencil_medium medium = stencil_medium_of(from);
    speeds found = {0};
    medium.field = to->model.arrays[0].field;
    STENCIL_TRY(measure(&medium, &found));
    return load(to, &medium, ~0U, found);
}

static stencil_status reshape(const stencil_solver *solver, const stencil_settings *settings, stencil_solver **other) {
    return stencil_code_reshape(solver, settings, copy_inputs, other);
}

static stencil_link link_input(const stencil_solver *solver, int input) {
    stencil_link link = {STENCIL_CELLS_LINK, .find_cell = stencil_medium_find_cell};
    stencil_set_add_if(&link.arrays, stencil_model_find_array(&solver->model, coefficients[input]), true);
    return link;
}

static stencil_status find_slopes(const stencil_solver *solver, stencil_slopes *slopes) {
    (void)solver;
    for (int64_t i = 0; i < slopes->count; i++) {
        double value = slopes->values[i];
        slopes->by_own[i] = slopes->input == PERMITTIVITY   ? 1
                            : slopes->input == PERMEABILITY ? -value * value
                            : value < best_conductor / 2    ? vacuum_permeability * light_speed * light_speed
                                                            : 0;
    }
    return STENCIL_OK;
}

/* ---- The model ---- */

static void describe_source(const stencil_model *model, int array, stencil_update *update) {
    bool magnetic = model->arrays[array].halfway;
    update->file = &stencil_file_medium_source;
    update->variant = (int)model->arrays[array].field->stagger;
    update->number = magnetic ? MAGNETIC : ELECTRIC;
    update->bindings[1] =
        (stencil_binding){magnetic ? "ease" : "mass", stencil_model_find_array(model, coefficients[magnetic])};
    if (!magnetic)
        update->bindings[2] = (stencil_binding){"loss", stencil_model_find_array(model, coefficients[CONDUCTIVITY])};
}

static stencil_status take_up(stencil_solver *solver, int offered);

/* Plans a solver for one set, and loads it. */
static stencil_status plan(stencil_field *const *fields, unsigned sets, const stencil_medium *medium, speeds found,
                           const stencil_system_options *shared, const stencil_request *asked,
                           stencil_solver **solver) {
    stencil_system system = narrow(fields, sets, found.guides.rods);
    stencil_model model;
    stencil_system_begin(&system, (int)shared->order, &model);
    for (int f = 0; f < FIELDS; f++) {
        model.offered[f] = fields[f];
        model.offered_names[f] = equation.components[f].name;
    }
    model.source_scale = -1;
    model.inputs = input_names;
    model.input_count = INPUTS;
    model.followed = (1U << INPUTS) - 1;
    model.hooks.set = set;
    model.hooks.reshape = reshape;
    model.hooks.describe_source = describe_source;
    model.hooks.take_up = take_up;
    model.hooks.link = link_input;
    model.hooks.find_slopes = find_slopes;
    stencil_status status = stencil_system_describe(&system, &model);
    for (int input = 0; input < INPUTS && status == STENCIL_OK; input++)
        model.arrays[stencil_model_find_array(&model, coefficients[input])].axes =
            stencil_medium_axes(medium, 1U << input, 0);
    if (status == STENCIL_OK)
        status = asked ? stencil_solver_make(&model, shared->dt, asked, solver)
                       : stencil_solver_create(&model, shared->dt, shared->schedule, shared->tiling, solver);
    stencil_code_release(model.code);
    STENCIL_TRY(status);
    return stencil_system_finish(*solver, load(*solver, medium, ~0U, found), solver);
}

/* The set that the solver was made with has never been seen, so it gives its memory up. */
static stencil_status replace(stencil_solver *solver, unsigned sets) {
    stencil_medium medium = stencil_medium_of(solver);
    stencil_solver *other = NULL;
    speeds found = {0};
    STENCIL_TRY(measure(&medium, &found));
    const stencil_system_options shared = {.order = solver->model.order, .dt = solver->dt};
    stencil_status status = plan(solver->model.offered, sets, &medium, found, &shared, &solver->asked, &other);
    stencil_status agreed = stencil_team_agree(solver->grid->team, status);
    if (agreed == STENCIL_OK) {
        other->model.hooks.retime = solver->model.hooks.retime;
        stencil_solver_exchange_plans(solver, other);
        for (int array = 0; array < other->model.array_count; array++)
            stencil_field_lull(other->model.arrays[array].field);
    }
    if (status == STENCIL_OK)
        stencil_solver_release(other);
    return agreed;
}

/* Gives the solver both sets. */
static stencil_status extend(stencil_solver *solver) {
    stencil_system system = narrow(solver->model.offered, TM | TE, false);
    stencil_model *before = stencil_host_copy(&solver->model, 1, sizeof *before, "the solver");
    if (!before)
        return STENCIL_NO_MEMORY;
    stencil_status status = stencil_team_agree(solver->grid->team, stencil_system_describe(&system, &solver->model));
    stencil_code *code = solver->model.code;
    if (status == STENCIL_OK)
        status = stencil_solver_grow(solver, before);
    else
        solver->model = *before;
    stencil_code_release(code);
    free(before);
    return status;
}

static stencil_status take_up(stencil_solver *solver, int offered) {
    unsigned claimed = (unsigned)solver->numbers[CLAIMED];
    unsigned wanted = set_of(solver->grid, offered);
    if (stencil_model_find_array(&solver->model, equation.components[offered].name) < 0) {
        STENCIL_TRY(stencil_solver_check_idle(solver, "stencil_solver_get_field"));
        for (int f = 0; f < FIELDS; f++)
            STENCIL_TRY(stencil_field_fit_dormant(solver->model.offered[f], solver->model.layers));
        STENCIL_TRY(claimed ? extend(solver) : replace(solver, wanted));
    }
    solver->numbers[CLAIMED] = claimed | wanted;
    return STENCIL_OK;
}

/* ---- Creation ---- */

static stencil_system_options share(const stencil_maxwell_options *options) {
    return (stencil_system_options){options->boundary, options->sides,    options->order ? options->order : 2,
                                    options->dtype,    options->schedule, options->dt,
                                    options->tiling};
}

static stencil_status create_part(stencil_call *call) {
    const stencil_maxwell_options *options = call->options;
    const stencil_array *values[] = {options->permittivity, options->permeability, options->conductivity};
    stencil_system_options shared = share(options);
    stencil_system system;
    stencil_solver *solver = NULL;
    speeds found = {0};
    const stencil_grid *grid = call->handle;
    STENCIL_TRY(stencil_system_take_part(call, &shared, grid->ndim == 3, &system));
    stencil_medium medium = {.field = system.fields[0]};
    stencil_status status = read_materials(&medium, values, &found);
    if (status == STENCIL_OK)
        status = stencil_system_settle_dt(grid, (int)shared.order, found.fastest, found.slowest, INFINITY, &shared.dt);
    if (status == STENCIL_OK)
        status = stencil_fields_suit_layers(system.fields, system.count, found.guides.least);
    if (status == STENCIL_OK)
        status = plan(system.fields, set_of(grid, 0), &medium, found, &shared, NULL, &solver);
    stencil_medium_end(&medium, solver, status);
    STENCIL_TRY(status);
    solver->model.hooks.retime = options->dt == 0 ? retime : NULL;
    stencil_solver_follow(solver, values);
    call->made = solver;
    return STENCIL_OK;
}

stencil_status stencil_maxwell_create(stencil_grid *grid, const stencil_maxwell_options *options,
                                      stencil_solver **solver) {
    STENCIL_ENTER();
    stencil_maxwell_options given;
    stencil_system system = equation;
    STENCIL_REQUIRE(grid);
    STENCIL_REQUIRE(solver);
    STENCIL_TRY(stencil_options_read(options, &given, sizeof given, "stencil_maxwell_options"));
    stencil_system_options shared = share(&given);
    return stencil_system_create(grid, &system, &shared, (stencil_call){__func__, create_part, .options = &given},
                                 solver);
}
