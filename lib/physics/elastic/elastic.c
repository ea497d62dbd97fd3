/* Elastic waves. kernels/equations/elastic.cl has the scheme. */
#include "physics/elastic/elastic.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/host.h"
#include "base/options.h"
#include "kernel_files.h"
#include "physics/layers/stretched.h"

enum { FREQUENCY = STENCIL_SYSTEM_OWN };

static const char *const input_names[] = {"vp", "vs", "density", "quality"};
static const char *const parameters[] = {"decay_0", "decay_1", "decay_2", NULL};
static const char *const moduli[] = {"density", "lambda", "compliance", NULL};
static const char *const lossy_moduli[] = {"density", "lambda", "compliance", "loss_0", "loss_1", "loss_2", NULL};
/* Those of two axes are the last nine. */
static const char *const memories[] = {"r02_0", "r02_1", "r02_2", "r12_0", "r12_1", "r12_2", "r22_0",
                                       "r22_1", "r22_2", "r00_0", "r00_1", "r00_2", "r01_0", "r01_1",
                                       "r01_2", "r11_0", "r11_1", "r11_2", NULL};

static const stencil_component components[] = {{"v0", .stagger = 1}, {"v1", .stagger = 2}, {"v2", .stagger = 4},
                                               {"s00", 0, 1, true},  {"s01", 3, 3, true},  {"s02", 5, 5, true},
                                               {"s11", 0, 2, true},  {"s12", 6, 6, true},  {"s22", 0, 4, true}};

static stencil_system make_system(int ndim, bool lossy) {
    stencil_system system = {"elastic",
                             &stencil_file_elastic,
                             lossy ? "#define LOSSY 1\n" : "#define LOSSY 0\n",
                             STENCIL_SYMMETRIC,
                             STENCIL_FREE_SURFACE,
                             .passive = true,
                             .hidden = !lossy      ? NULL
                                       : ndim == 3 ? memories
                                                   : memories + 9,
                             .parameters = parameters,
                             .coefficients = lossy ? lossy_moduli : moduli};
    for (int f = 0; f < STENCIL_MAX_COMPONENTS; f++)
        if (!((components[f].stagger | components[f].tractions) >> ndim))
            system.components[system.count++] = components[f];
    return system;
}

/* ---- Materials ---- */

static stencil_status read_materials(stencil_solid *solid, const stencil_array *const *values, double frequency) {
    static const stencil_range ranges[] = {STENCIL_POSITIVE, STENCIL_NOT_NEGATIVE, STENCIL_POSITIVE, STENCIL_ANY};
    for (int input = 0; input < STENCIL_SOLID_INPUTS; input++)
        STENCIL_TRY(values[input] ? stencil_medium_read(&solid->medium, input, values[input], 0, input_names[input],
                                                        ranges[input])
                                  : STENCIL_OK);
    if (frequency != 0)
        stencil_relaxation_plan(frequency, 1, true, &solid->relaxation);
    STENCIL_TRY(stencil_solid_measure(solid));
    return stencil_solid_find_guides(solid);
}

/* A dt that the caller has chosen is held only to the fastest wave, since the bound for contrasts may be far too
 * careful. */
static stencil_status settle_dt(const stencil_solid *solid, int order, bool own, double *dt) {
    double sure = INFINITY;
    STENCIL_TRY(own ? stencil_solid_limit(solid, order, &sure) : STENCIL_OK);
    /* The bound is rounded, so it counts only where it is clearly the lower. */
    sure = sure < 0.999 * stencil_system_limit(solid->medium.field->grid, order, solid->fastest) ? sure : INFINITY;
    return stencil_system_settle_dt(solid->medium.field->grid, order, solid->fastest, solid->slowest, sure, dt);
}

typedef struct {
    const stencil_solid *solid;
    int modulus;
} coefficient;

static void compute(void *context, const int64_t cell[3], int64_t count, double *values) {
    const coefficient *own = context;
    stencil_solid_compute(own->solid, own->modulus, cell, count, values);
}

static stencil_status load(stencil_solver *solver, const stencil_solid *solid) {
    bool lossy = stencil_medium_has(&solid->medium, STENCIL_QUALITY);
    stencil_change change = {0};
    stencil_status status = stencil_code_load_layers(&change, solver, solid->fastest);
    for (int modulus = 0; (lossy ? lossy_moduli : moduli)[modulus] && status == STENCIL_OK; modulus++)
        status = stencil_system_compute(&change, solver,
                                        (stencil_coefficient){NULL, 1, modulus == STENCIL_SHEAR ? -1 : 1,
                                                              lossy_moduli[modulus], stencil_solid_axes(solid, modulus),
                                                              .compute = compute,
                                                              .context = &(coefficient){solid, modulus}});
    STENCIL_TRY(stencil_change_end(&change, solver, status));
    stencil_system_take_numbers(solver, solid->slowest);
    for (int l = 0; l < STENCIL_RELAXATIONS && lossy; l++)
        solver->numbers[STENCIL_NUMBER_PARAMETERS + l] = stencil_relaxation_decay(&solid->relaxation, l, solver->dt);
    return STENCIL_OK;
}

static stencil_status fill(stencil_solver *solver, void *context) {
    stencil_solid solid = *(const stencil_solid *)context;
    solid.medium.field = solver->model.arrays[0].field;
    return load(solver, &solid);
}

/* Default widths follow the materials if it `refits`. */
static stencil_status reload(stencil_solver *solver, const stencil_array *const *values, bool own_dt, double dt,
                             bool refits) {
    stencil_solid solid = {.medium = stencil_medium_of(solver)};
    double old = solver->dt;
    stencil_status status = read_materials(&solid, values, solver->numbers[FREQUENCY]);
    if (status == STENCIL_OK)
        status = settle_dt(&solid, solver->model.order, own_dt, &dt);
    solver->dt = dt;
    if (status == STENCIL_OK)
        status = refits && !stencil_layers_suit(solver, solid.guides.least)
                     ? stencil_code_replace(solver, &solver->model, solid.guides.least, fill, &solid)
                     : load(solver, &solid);
    solver->dt = status == STENCIL_OK ? dt : old;
    return stencil_medium_end(&solid.medium, solver, status);
}

/* Once it has stepped, the layers hold waves, and keep their widths. */
static stencil_status set(stencil_solver *solver, const stencil_array *const *values) {
    return reload(solver, values, solver->model.hooks.retime != NULL, solver->dt, solver->steps == 0);
}

static stencil_status retime(stencil_solver *solver, double dt) {
    return reload(solver, (const stencil_array *[STENCIL_SOLID_INPUTS]){0}, false, dt, false);
}

static stencil_status copy_inputs(stencil_solver *to, const stencil_solver *from) {
    stencil_solid solid = {.medium = stencil_medium_of(from)};
    solid.medium.field = to->model.arrays[0].field;
    STENCIL_TRY(read_materials(&solid, (const stencil_array *[STENCIL_SOLID_INPUTS]){0}, from->numbers[FREQUENCY]));
    return load(to, &solid);
}

static stencil_status reshape(const stencil_solver *solver, const stencil_settings *settings, stencil_solver **other) {
    return stencil_code_reshape(solver, settings, copy_inputs, other);
}

static stencil_link link_input(const stencil_solver *solver, int input) {
    stencil_link link = {STENCIL_CELLS_LINK, .find_cell = stencil_medium_find_cell};
    for (int modulus = 0; lossy_moduli[modulus]; modulus++) {
        int array = stencil_model_find_array(&solver->model, lossy_moduli[modulus]);
        if (array >= 0)
            stencil_set_add_if(&link.arrays, array, stencil_solid_materials(modulus) >> input & 1);
    }
    return link;
}

static stencil_status find_slopes(const stencil_solver *solver, stencil_slopes *slopes) {
    stencil_solid *solid = slopes->kept;
    int modulus = 0;
    if (!solid) {
        if (!(slopes->kept = solid = stencil_host_allocate(1, sizeof *solid, "the materials")))
            return STENCIL_NO_MEMORY;
        solid->medium = stencil_medium_of(solver);
        if (solver->numbers[FREQUENCY] != 0)
            stencil_relaxation_plan(solver->numbers[FREQUENCY], 1, true, &solid->relaxation);
    }
    while (strcmp(lossy_moduli[modulus], solver->model.arrays[slopes->array].name) != 0)
        modulus++;
    stencil_solid_find_slopes(solid, modulus, slopes);
    return STENCIL_OK;
}

/* ---- Points ---- */

static void describe_source(const stencil_model *model, int array, stencil_update *update) {
    update->file = &stencil_file_medium_source;
    update->variant = (int)model->arrays[array].field->stagger;
    update->number = STENCIL_NUMBER_DT;
    if (!model->arrays[array].halfway)
        update->bindings[1] = (stencil_binding){"mass", stencil_model_find_array(model, moduli[STENCIL_MASS])};
}

/* ---- Creation ---- */

static stencil_system_options share(const stencil_elastic_options *options) {
    return (stencil_system_options){options->boundary, options->sides,    options->order ? options->order : 8,
                                    options->dtype,    options->schedule, options->dt,
                                    options->tiling};
}

static stencil_status plan(const stencil_system *system, const stencil_solid *solid,
                           const stencil_system_options *shared, stencil_solver **solver) {
    stencil_model model;
    stencil_system_begin(system, (int)shared->order, &model);
    model.inputs = input_names;
    model.input_count = STENCIL_QUALITY + stencil_medium_has(&solid->medium, STENCIL_QUALITY);
    model.followed = (1U << STENCIL_SOLID_INPUTS) - 1;
    model.hooks.set = set;
    model.hooks.reshape = reshape;
    model.hooks.describe_source = describe_source;
    model.hooks.shape_points = stencil_solid_shape_points;
    model.hooks.weigh_points = stencil_solid_weigh_points;
    model.hooks.tilt_points = stencil_solid_tilt_points;
    model.hooks.link = link_input;
    model.hooks.find_slopes = find_slopes;
    stencil_status status = stencil_system_describe(system, &model);
    for (int modulus = 0; system->coefficients[modulus] && status == STENCIL_OK; modulus++)
        model.arrays[stencil_model_find_array(&model, lossy_moduli[modulus])].axes = stencil_solid_axes(solid, modulus);
    if (status == STENCIL_OK)
        status = stencil_solver_create(&model, shared->dt, shared->schedule, shared->tiling, solver);
    stencil_code_release(model.code);
    STENCIL_TRY(status);
    return stencil_system_finish(*solver, load(*solver, solid), solver);
}

static stencil_status create_part(stencil_call *call) {
    const stencil_elastic_options *options = call->options;
    const stencil_array *values[] = {options->vp, options->vs, options->density, options->quality};
    stencil_system_options shared = share(options);
    stencil_system system;
    stencil_solver *solver = NULL;
    STENCIL_TRY(stencil_system_take_part(call, &shared, true, &system));
    stencil_solid solid = {.medium.field = system.fields[0]};
    stencil_status status = read_materials(&solid, values, options->reference_frequency);
    if (status == STENCIL_OK)
        status = settle_dt(&solid, (int)shared.order, options->dt == 0, &shared.dt);
    if (status == STENCIL_OK)
        status = stencil_fields_suit_layers(system.fields, system.count, solid.guides.least);
    if (status == STENCIL_OK)
        status = plan(&system, &solid, &shared, &solver);
    stencil_medium_end(&solid.medium, solver, status);
    STENCIL_TRY(status);
    solver->numbers[FREQUENCY] = options->reference_frequency;
    solver->model.hooks.retime = options->dt == 0 ? retime : NULL;
    stencil_solver_follow(solver, values);
    call->made = solver;
    return STENCIL_OK;
}

stencil_status stencil_elastic_create(stencil_grid *grid, const stencil_elastic_options *options,
                                      stencil_solver **solver) {
    STENCIL_ENTER();
    stencil_elastic_options given;
    STENCIL_REQUIRE(grid);
    STENCIL_REQUIRE(solver);
    STENCIL_TRY(stencil_options_read(options, &given, sizeof given, "stencil_elastic_options"));
    if (grid->ndim == 1)
        return stencil_fail(
            STENCIL_INVALID,
            "an elastic solid needs two or three axes: on one, its waves are those of a wave with a density");
    if (!given.vp || !given.vs || !given.density)
        return stencil_fail(STENCIL_INVALID, "an elastic solid needs vp, vs and a density");
    STENCIL_TRY(stencil_relaxation_check(given.quality != NULL, given.reference_frequency, 0));
    stencil_system system = make_system(grid->ndim, given.quality != NULL);
    stencil_system_options shared = share(&given);
    return stencil_system_create(grid, &system, &shared, (stencil_call){__func__, create_part, .options = &given},
                                 solver);
}
