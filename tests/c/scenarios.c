#include "scenarios.h"

#include <stdio.h>
#include <stencil/segy.h>

#define TRY(call) \
    do { \
        stencil_status tried = (call); \
        if (tried != STENCIL_OK) \
            return tried; \
    } while (0)

enum { WIDTH = 12, DEPTH = 10, CELLS = WIDTH * DEPTH, SAMPLES = 4 };

static const double place[] = {5.5, 4.25}, pulse[SAMPLES] = {1, 2, -1, 0.5};

static stencil_status make_grid(scene *s) {
    return stencil_grid_create(s->context ? s->context : s->shared, STENCIL_GRID(.ndim = 2, .shape = {WIDTH, DEPTH}),
                               &s->grid);
}

static stencil_status make_pair(scene *s) {
    stencil_device_info device = {.size = sizeof device};
    TRY(stencil_context_get_device(s->shared, &device));
    return stencil_context_create(
        STENCIL_CONTEXT(.device_count = 2, .devices = (int64_t[]){device.index, device.index}), &s->context);
}

static stencil_status make_field(scene *s, const stencil_field_options *options) {
    TRY(make_grid(s));
    TRY(stencil_field_create(s->grid, options, &s->u));
    return stencil_field_write(s->u, STENCIL_BOX(.start = {3, 3}, .shape = {2, 4}), STENCIL_NUMBER(1));
}

static stencil_status add_points(scene *s) {
    TRY(stencil_solver_add_sources(s->solver, STENCIL_SOURCES(.count = 1, .positions = STENCIL_DOUBLES(place, 2),
                                                              .samples = SAMPLES, .field = s->u,
                                                              .wavelets = STENCIL_DOUBLES(pulse, SAMPLES))));
    return stencil_solver_add_receivers(
        s->solver, STENCIL_RECEIVERS(.count = 1, .positions = STENCIL_DOUBLES(place, 2), .field = s->u), &s->receivers);
}

static stencil_status finish(scene *s) {
    TRY(stencil_solver_step(s->solver, 2));
    return stencil_field_reduce(s->u, STENCIL_NORM, &s->result);
}

static stencil_status heat(scene *s) {
    const char *text = NULL;
    stencil_convergence convergence = {.size = sizeof convergence};
    float values[CELLS];
    for (int cell = 0; cell < CELLS; cell++)
        values[cell] = 1 + (float)(cell % 3);
    const stencil_array *varying = STENCIL_FLOATS(values, CELLS);
    TRY(make_field(s, STENCIL_FIELD(.boundary = STENCIL_BOUNDARY(.kind = STENCIL_ROBIN, .a = 1, .b = 2))));
    TRY(stencil_heat_create(s->u, STENCIL_HEAT(.conductivity_array = varying, .capacity = 2, .source = varying),
                            &s->solver));
    TRY(stencil_solver_set(s->solver, "power", STENCIL_DOUBLES(pulse, SAMPLES)));
    TRY(stencil_solver_set(s->solver, "capacity", STENCIL_NUMBER(3)));
    const stencil_boundary *warmer = STENCIL_BOUNDARY(.kind = STENCIL_ROBIN, .a = 1, .b = 2, .value = 3);
    TRY(stencil_field_set_boundaries(s->u, (const stencil_boundary *[]){warmer, NULL, NULL, NULL}, 4));
    TRY(stencil_solver_set_check_every(s->solver, 2));
    TRY(stencil_solver_run_until(s->solver, STENCIL_UNTIL(.max_steps = 2), &convergence));
    TRY(stencil_solver_describe(s->solver, &text));
    return finish(s);
}

static stencil_status body(scene *s) {
    static const double temperatures[] = {0, 1}, values[] = {1, 2};
    uint8_t voids[CELLS] = {[CELLS - 1] = 1};
    const stencil_array *hollow = STENCIL_ARRAY(.data = voids, .dtype = STENCIL_U8, .bytes = CELLS);
    const stencil_boundary *surface =
        STENCIL_BOUNDARY(.kind = STENCIL_CONVECTION, .transfer = 1, .value = 1, .series = STENCIL_DOUBLES(values, 2),
                         .plus = STENCIL_BOUNDARY(.kind = STENCIL_RADIATION, .transfer = 0.5));
    const stencil_curve *curve =
        STENCIL_CURVE(.temperatures = STENCIL_DOUBLES(temperatures, 1), .values = STENCIL_DOUBLES(values, 1));
    int64_t heater = 0;
    TRY(make_field(s, STENCIL_FIELD(.boundary = STENCIL_BOUNDARY(.kind = STENCIL_NEUMANN))));
    TRY(stencil_heat_create(
        s->u, STENCIL_HEAT(.conductivity_curve = curve, .capacity = 1, .voids = hollow, .surface = surface),
        &s->solver));
    TRY(add_points(s));
    TRY(stencil_heat_add_heater(s->solver, hollow, NULL, &heater));
    TRY(stencil_solver_set(s->solver, "dt", STENCIL_NUMBER(0.1)));
    TRY(stencil_heat_advance(s->solver, STENCIL_ADVANCE(.duration = 0.1, .tolerance = 100)));
    TRY(stencil_heat_probe(s->solver, 1, STENCIL_DOUBLES(place, 2), &s->result));
    return stencil_heat_get_flow(s->solver, hollow, &s->result);
}

static stencil_status steady_on_two_devices(scene *s) {
    stencil_convergence convergence = {.size = sizeof convergence};
    TRY(make_pair(s));
    TRY(make_field(s, STENCIL_FIELD(.boundary = STENCIL_BOUNDARY(.kind = STENCIL_NEUMANN))));
    TRY(stencil_heat_create(s->u, STENCIL_HEAT(.diffusivity = 1), &s->solver));
    TRY(stencil_heat_steady(s->solver, STENCIL_STEADY(.max_steps = 1), &convergence));
    s->result = convergence.value;
    return STENCIL_OK;
}

static stencil_status wave(scene *s) {
    double traces[2];
    TRY(make_field(s, STENCIL_FIELD(.boundary = STENCIL_BOUNDARY(.kind = STENCIL_ABSORBING, .cells = 2))));
    TRY(stencil_wave_create(s->u, STENCIL_WAVE(.velocity = 1, .order = 2), &s->solver));
    TRY(add_points(s));
    TRY(stencil_solver_step(s->solver, 2));
    TRY(stencil_solver_save(s->solver, s->path));
    TRY(stencil_solver_reset(s->solver));
    TRY(stencil_solver_load(s->solver, s->path));
    TRY(stencil_receivers_drain(s->receivers, STENCIL_F64, traces, sizeof traces));
    return finish(s);
}

static stencil_status two_devices(scene *s) {
    uint8_t pixels[CELLS][4];
    TRY(make_pair(s));
    TRY(make_field(s, STENCIL_FIELD(.boundary = STENCIL_BOUNDARY(.kind = STENCIL_PERIODIC))));
    TRY(stencil_heat_create(s->u, STENCIL_HEAT(.diffusivity = 1), &s->solver));
    TRY(add_points(s));
    TRY(stencil_solver_save(s->solver, s->path));
    TRY(stencil_solver_load(s->solver, s->path));
    TRY(stencil_field_render(s->u, NULL, pixels[0], sizeof pixels, NULL));
    return finish(s);
}

static stencil_status half_images(scene *s) {
    stencil_snapshot taken = {.size = sizeof taken};
    TRY(make_field(s, STENCIL_FIELD(.dtype = STENCIL_F16, .storage = STENCIL_IMAGE)));
    TRY(stencil_heat_create(s->u, STENCIL_HEAT(.diffusivity = 1), &s->solver));
    TRY(stencil_snapshots_create(s->solver, STENCIL_SNAPSHOTS(.steps = 2), &s->snapshots));
    do
        TRY(stencil_snapshots_advance(s->snapshots, &taken));
    while (taken.remaining);
    return finish(s);
}

static stencil_status rule(scene *s) {
    const void *binary = NULL;
    stencil_export_array array = {.size = sizeof array};
    float values[64 * CELLS];
    uint64_t bytes = 0;
    TRY(make_field(s, NULL));
    TRY(stencil_field_create(s->grid, STENCIL_FIELD(.values = STENCIL_ARRAY(.field = s->u)), &s->v));
    TRY(stencil_rule_create(STENCIL_RULE(.stages = STENCIL_STAGES("v_next = u_prev;", "u_next += twice(k) * v(1, 0);"),
                                         .preamble = "real twice(real x) { return 2 * x; }",
                                         .fields = STENCIL_FIELDS({"u", s->u}, {"v", s->v}),
                                         .parameters = STENCIL_PARAMETERS({"k", 0.1}), .schedule = STENCIL_POINTWISE),
                            &s->solver));
    TRY(stencil_solver_export(s->solver, STENCIL_CUDA, &s->exported));
    TRY(stencil_export_get_array(s->exported, 0, &array));
    TRY(stencil_export_read(s->exported, 0, values, (uint64_t)array.count * sizeof *values));
    TRY(stencil_solver_get_build(s->solver, &s->build));
    TRY(stencil_build_get_binary(s->build, &binary, &bytes));
    return finish(s);
}

static stencil_status formulas(scene *s) {
    int64_t cells[8][2];
    TRY(make_field(s, NULL));
    const stencil_named_field *fields = STENCIL_FIELDS({"u", s->u});
    TRY(stencil_field_map(s->u, STENCIL_FORMULA(.expression = "3 * u", .fields = fields)));
    TRY(stencil_where_create(STENCIL_FORMULA(.expression = "u > 0", .fields = fields), &s->formula));
    TRY(stencil_formula_run(s->formula, NULL));
    TRY(stencil_where_read(s->formula, cells[0], sizeof cells));
    TRY(stencil_formula_export(s->formula, STENCIL_HIP, &s->exported));
    return stencil_formula_reduce(STENCIL_FORMULA(.expression = "u * u", .fields = fields), &s->result);
}

static stencil_status fluid(scene *s) {
    static const uint8_t solid[WIDTH][DEPTH] = {[5][5] = 1};
    double force[STENCIL_MAX_AXES];
    TRY(make_grid(s));
    TRY(stencil_fluid_create(s->grid,
                             STENCIL_FLUID(.viscosity = 1, .velocity = {STENCIL_NUMBER(0.1)},
                                           .solid = STENCIL_ARRAY(.data = solid, .bytes = CELLS, .dtype = STENCIL_U8)),
                             &s->solver));
    TRY(stencil_solver_get_field(s->solver, "pressure", &s->u));
    TRY(stencil_solver_set(s->solver, "viscosity", STENCIL_NUMBER(0.9)));
    TRY(finish(s));
    return stencil_fluid_get_force(s->solver, NULL, force);
}

static stencil_status warm_fluid(scene *s) {
    float distance[CELLS];
    double forces[2];
    for (int cell = 0; cell < CELLS; cell++)
        distance[cell] = (float)(cell % DEPTH) - 2.3F;
    const stencil_array *floor = STENCIL_FLOATS(distance, CELLS);
    TRY(make_field(s, STENCIL_FIELD(.boundary = STENCIL_BOUNDARY(.kind = STENCIL_NEUMANN))));
    TRY(stencil_fluid_create(s->grid,
                             STENCIL_FLUID(.viscosity = 1, .bodies = STENCIL_NUMBER(1), .solid = STENCIL_NUMBER(0),
                                           .temperature = s->u, .diffusivity = STENCIL_NUMBER(1),
                                           .buoyancy = {STENCIL_NUMBER(0.01)}, .schedule = STENCIL_POINTWISE),
                             &s->solver));
    TRY(stencil_solver_set(s->solver, "distance", floor));
    TRY(stencil_fluid_add_gauges(s->solver, &s->receivers));
    TRY(stencil_solver_get_field(s->solver, "vorticity", &s->v));
    TRY(finish(s));
    return stencil_fluid_get_loads(s->solver, 1, forces, NULL, NULL);
}

static stencil_status mesh(scene *s) {
    static const double vertices[] = {0, 0, 0, 4, 0, 0, 0, 4, 0, 0, 0, 4};
    static const double faces[] = {0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3};
    float distances[3][3][3];
    TRY(stencil_grid_create(s->context ? s->context : s->shared, STENCIL_GRID(.ndim = 3, .shape = {3, 3, 3}),
                            &s->grid));
    TRY(stencil_grid_distance(s->grid,
                              STENCIL_TRIANGLES(.vertex_count = 4, .vertices = STENCIL_DOUBLES(vertices, 12),
                                                .face_count = 4, .faces = STENCIL_DOUBLES(faces, 12)),
                              NULL, STENCIL_F32, distances, sizeof distances));
    s->result = distances[2][2][2];
    return STENCIL_OK;
}

static stencil_status record(scene *s) {
    TRY(add_points(s));
    TRY(stencil_solver_add_recorder(s->solver, STENCIL_RECORDER(.kind = STENCIL_RMS, .field = s->u), &s->recorder));
    TRY(stencil_solver_step(s->solver, 2));
    float values[CELLS];
    TRY(stencil_recorder_read(s->recorder, STENCIL_F32, values, sizeof values));
    s->result = values[5 * DEPTH + 4];
    return STENCIL_OK;
}

static stencil_status solid(scene *s) {
    float sea[CELLS];
    for (int cell = 0; cell < CELLS; cell++)
        sea[cell] = (float)(cell % DEPTH > 1);
    TRY(make_grid(s));
    TRY(stencil_elastic_create(s->grid,
                               STENCIL_ELASTIC(.vp = STENCIL_NUMBER(2), .vs = STENCIL_NUMBER(1),
                                               .density = STENCIL_NUMBER(1), .order = 2,
                                               .boundary = STENCIL_BOUNDARY(.kind = STENCIL_ABSORBING, .cells = 2),
                                               .schedule = STENCIL_POINTWISE),
                               &s->solver));
    TRY(stencil_solver_set(s->solver, "vs", STENCIL_FLOATS(sea, CELLS)));
    TRY(stencil_solver_get_field(s->solver, "v1", &s->u));
    return record(s);
}

/* It changes its set of fields, and then takes the other too. */
static stencil_status light(scene *s) {
    TRY(make_grid(s));
    TRY(stencil_maxwell_create(
        s->grid,
        STENCIL_MAXWELL(.boundary = STENCIL_BOUNDARY(.kind = STENCIL_CONDUCTOR), .schedule = STENCIL_POINTWISE),
        &s->solver));
    TRY(stencil_solver_get_field(s->solver, "h2", &s->v));
    TRY(stencil_solver_get_field(s->solver, "e2", &s->u));
    return record(s);
}

static stencil_status transducer(scene *s) {
    const stencil_boundary *driven =
        STENCIL_BOUNDARY(.kind = STENCIL_DIRICHLET, .value = 1, .series = STENCIL_DOUBLES(pulse, SAMPLES));
    TRY(make_field(s, STENCIL_FIELD(.boundary = driven)));
    TRY(stencil_wave_create(s->u,
                            STENCIL_WAVE(.velocity = 1, .order = 2, .dt = 0.5, .density = STENCIL_NUMBER(2),
                                         .quality = STENCIL_NUMBER(9), .reference_frequency = 0.1,
                                         .schedule = STENCIL_POINTWISE),
                            &s->solver));
    const stencil_aperture *face = STENCIL_APERTURE(.directions = STENCIL_DOUBLES(place, 2), .diameter = 3);
    TRY(stencil_solver_add_sources(s->solver, STENCIL_SOURCES(.count = 1, .positions = STENCIL_DOUBLES(place, 2),
                                                              .samples = SAMPLES, .aperture = face,
                                                              .wavelets = STENCIL_DOUBLES(pulse, SAMPLES),
                                                              .delays = STENCIL_NUMBER(0.3))));
    return finish(s);
}

static stencil_status make_survey(scene *s) {
    TRY(make_grid(s));
    return stencil_survey_create(s->grid,
                                 STENCIL_SURVEY(.shots = 1, .sources = STENCIL_DOUBLES(place, 2), .receiver_count = 1,
                                                .receivers = STENCIL_DOUBLES(place, 2), .wavelet_samples = SAMPLES,
                                                .wavelets = STENCIL_DOUBLES(pulse, SAMPLES), .dt = 0.5, .order = 2,
                                                .boundary = STENCIL_BOUNDARY(.kind = STENCIL_FIXED),
                                                .sample_interval = 0.4, .samples = SAMPLES, .time_order = 4),
                                 &s->survey);
}

static stencil_status gradient(scene *s) {
    double image[CELLS], data[SAMPLES];
    TRY(make_survey(s));
    TRY(stencil_survey_born(s->survey, STENCIL_JOB(.velocity = STENCIL_NUMBER(1), .perturbation = STENCIL_NUMBER(1)),
                            STENCIL_F64, data, sizeof data));
    return stencil_survey_gradient(s->survey,
                                   STENCIL_JOB(.velocity = STENCIL_NUMBER(1), .data = STENCIL_DOUBLES(data, SAMPLES)),
                                   STENCIL_F64, image, sizeof image, &s->result);
}

static stencil_status tape(scene *s) {
    double wavelet[SAMPLES], traces[SAMPLES];
    TRY(make_field(s, NULL));
    TRY(stencil_wave_create(s->u, STENCIL_WAVE(.velocity = 1, .order = 2, .dt = 0.5), &s->solver));
    TRY(add_points(s));
    const stencil_quantity *input = STENCIL_QUANTITY(.sources = 1, .values = STENCIL_DOUBLES(pulse, SAMPLES));
    const stencil_quantity *output =
        STENCIL_QUANTITY(.receivers = s->receivers, .values = STENCIL_DOUBLES(traces, SAMPLES), .dtype = STENCIL_F64,
                         .data = traces, .bytes = sizeof traces);
    const stencil_quantity *wanted[] = {
        STENCIL_QUANTITY(.sources = 1, .dtype = STENCIL_F64, .data = wavelet, .bytes = sizeof wavelet),
        STENCIL_QUANTITY(.name = "velocity", .dtype = STENCIL_F64, .data = &s->result, .bytes = sizeof s->result)};
    TRY(stencil_tape_record(
        s->solver, STENCIL_TAPE(.steps = SAMPLES, .detached = 1, .input_count = 1, .inputs = &input), &s->tape));
    TRY(stencil_tape_tangent(
        s->tape, STENCIL_DERIVATIVE(.given_count = 1, .given = &input, .wanted_count = 1, .wanted = &output)));
    return stencil_tape_gradient(
        s->tape, STENCIL_DERIVATIVE(.given_count = 1, .given = &output, .wanted_count = 2, .wanted = wanted));
}

static stencil_status kirchhoff(scene *s) {
    float image[CELLS], filtered[CELLS];
    TRY(make_survey(s));
    TRY(stencil_survey_kirchhoff(s->survey,
                                 STENCIL_JOB(.velocity = STENCIL_NUMBER(1), .data = STENCIL_DOUBLES(pulse, SAMPLES)),
                                 STENCIL_F32, image, sizeof image));
    TRY(stencil_grid_laplacian_filter(s->grid, STENCIL_FLOATS(image, CELLS), STENCIL_F32, filtered, sizeof filtered));
    s->result = filtered[5 * DEPTH + 4];
    return STENCIL_OK;
}

static stencil_status embedded(scene *s) {
    stencil_loan loan = {.size = sizeof loan};
    TRY(make_field(s, NULL));
    TRY(stencil_heat_create(s->u, STENCIL_HEAT(.diffusivity = 1), &s->solver));
    TRY(stencil_solver_tune(s->solver, STENCIL_TUNE(.seconds = 1e-6, .cache = ""), NULL));
    TRY(stencil_solver_enqueue(s->solver, 2, 0, NULL, NULL));
    TRY(stencil_field_lend(s->u, 1, &loan));
    TRY(stencil_field_take_back(s->u, 0, NULL));
    return finish(s);
}

/* The field is large enough to get pages of its own. */
static stencil_status large_from_text(scene *s) {
    stencil_table_info table = {.size = sizeof table};
    cl_command_queue queue = NULL;
    FILE *file = fopen(s->path, "w");
    if (!file || (fputs("1, 2\n3, 4\n", file) < 0) | fclose(file))
        return STENCIL_FILE_FAILED;
    TRY(stencil_table_open(s->path, &s->table));
    TRY(stencil_table_get_info(s->table, &table));
    TRY(stencil_context_get_queue(s->shared, &queue));
    TRY(stencil_context_adopt(queue, &s->context));
    TRY(stencil_grid_create(s->context, STENCIL_GRID(.ndim = 1, .shape = {1 << 20}), &s->grid));
    TRY(stencil_field_create(s->grid, NULL, &s->u));
    TRY(stencil_field_write(s->u, STENCIL_BOX(.shape = {4}), STENCIL_DOUBLES(table.values, 4)));
    return stencil_field_read(s->u, STENCIL_BOX(.start = {3}, .shape = {1}), STENCIL_F64, &s->result, sizeof(double));
}

static stencil_status bandwidth(scene *s) {
    double rate = 0;
    TRY(stencil_context_measure(s->shared, STENCIL_BANDWIDTH(.bytes = 1 << 16), &rate));
    TRY(stencil_context_measure(
        s->shared, STENCIL_BANDWIDTH(.traffic = STENCIL_TRAFFIC_UPLOAD, .bytes = 1 << 16, .pinned = 1), &rate));
    s->result = rate > 0;
    return STENCIL_OK;
}

#ifdef WITH_SEGY
static stencil_status segy_image(scene *s) {
    double values[2 * 3 * SAMPLES];
    stencil_segy_model *model = NULL;
    TRY(stencil_segy_image_write(s->path, STENCIL_SEGY_IMAGE(.ndim = 3, .shape = {2, 3, SAMPLES}, .spacing = {1, 1, 1}),
                                 STENCIL_NUMBER(7)));
    TRY(stencil_segy_model_open(s->path, NULL, &model));
    stencil_status status = stencil_segy_model_read(model, STENCIL_F64, values, sizeof values);
    stencil_segy_model_release(model);
    s->result = status ? 0 : values[5];
    return status;
}

static stencil_status segy_gathers(scene *s) {
    double trace[SAMPLES];
    stencil_segy_writer *writer = NULL;
    stencil_segy_gathers *gathers = NULL;
    const stencil_segy_shot *shot =
        STENCIL_SEGY_SHOT(.count = 1, .source = STENCIL_DOUBLES(place, 2), .receivers = STENCIL_DOUBLES(place, 2),
                          .traces = STENCIL_DOUBLES(pulse, SAMPLES));
    TRY(stencil_segy_writer_create(
        s->path, STENCIL_SEGY_WRITER(.ndim = 2, .samples = SAMPLES, .sample_interval = 0.001), &writer));
    stencil_status status = stencil_segy_writer_add(writer, shot);
    status = status ? status : stencil_segy_writer_finish(writer);
    stencil_segy_writer_release(writer);
    TRY(status);
    TRY(stencil_segy_gathers_open(s->path, NULL, &gathers));
    status = stencil_segy_gathers_read(gathers, 0, STENCIL_F64, trace, sizeof trace);
    stencil_segy_gathers_release(gathers);
    s->result = status ? 0 : trace[1];
    return status;
}
#endif

const scenario scenarios[] = {{"heat", heat},
                              {"a body", body},
                              {"steady on two devices", steady_on_two_devices},
                              {"wave", wave},
                              {"two devices", two_devices},
                              {"float16 in images", half_images},
                              {"rule", rule},
                              {"formulas", formulas},
                              {"fluid", fluid},
                              {"warm fluid", warm_fluid},
                              {"mesh", mesh},
                              {"solid", solid},
                              {"light", light},
                              {"transducer", transducer},
                              {"gradient", gradient},
                              {"tape", tape},
                              {"Kirchhoff", kirchhoff},
                              {"embedded", embedded},
                              {"large, from text", large_from_text},
                              {"bandwidth", bandwidth},
#ifdef WITH_SEGY
                              {"a SEG-Y image", segy_image},
                              {"SEG-Y gathers", segy_gathers},
#endif
                              {0}};

void scene_release(scene *s) {
    stencil_context_release(s->context);
    stencil_grid_release(s->grid);
    stencil_field_release(s->u);
    stencil_field_release(s->v);
    stencil_solver_release(s->solver);
    stencil_receivers_release(s->receivers);
    stencil_recorder_release(s->recorder);
    stencil_snapshots_release(s->snapshots);
    stencil_formula_release(s->formula);
    stencil_build_release(s->build);
    stencil_export_release(s->exported);
    stencil_survey_release(s->survey);
    stencil_tape_release(s->tape);
    stencil_table_release(s->table);
    remove(s->path);
}
