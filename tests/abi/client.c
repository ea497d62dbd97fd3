/* A program written against 1.0, and built with its headers. It must run on every later library, so never change it.
 * Each struct lies at the end of a page, so that a library which reads or writes past its size would crash. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <stencil/stencil.h>

enum { SIDE = 8, CELLS = SIDE * SIDE };

#define REQUIRE(condition) require(condition, __LINE__)
#define CALL(call) REQUIRE((call) == STENCIL_OK)

static void require(int holds, int line) {
    if (holds)
        return;
    fprintf(stderr, "line %d failed. The last error is: %s\n", line, stencil_last_error());
    exit(1);
}

static void *fenced(const void *options) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE), size = *(const uint64_t *)options;
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(mprotect(pages + page, page, PROT_NONE) == 0);
    return memcpy(pages + page - size, options, size);
}

#define FENCED(type, ...) fenced(STENCIL_OPTIONS(type, __VA_ARGS__))
#define NUMBER(number) fenced(STENCIL_NUMBER(number))

static double sum_of(const stencil_field *u) {
    double sum = 0;
    CALL(stencil_field_reduce(u, STENCIL_SUM, &sum));
    return sum;
}

static void heat_keeps_what_its_source_gives(stencil_field *u) {
    stencil_solver *heat = NULL;
    stencil_receivers *probe = NULL;
    stencil_solver_info *info = FENCED(stencil_solver_info, .steps = 0);
    const stencil_array *place = fenced(STENCIL_DOUBLES(((double[]){3, 4}), 2));
    double trace[2];
    CALL(stencil_heat_create(u, fenced(STENCIL_HEAT(.diffusivity_array = NUMBER(1), .dt = 0.125)), &heat));
    CALL(stencil_solver_add_sources(
        heat, fenced(STENCIL_SOURCES(.count = 1, .positions = place, .samples = 2, .wavelets = NUMBER(8)))));
    CALL(stencil_solver_add_receivers(heat, fenced(STENCIL_RECEIVERS(.count = 1, .positions = place)), &probe));
    CALL(stencil_solver_step(heat, 2));
    CALL(stencil_solver_get_info(heat, info));
    CALL(stencil_receivers_read(probe, STENCIL_F64, trace, sizeof trace));
    REQUIRE(info->time == 0.25 && sum_of(u) == CELLS + 2 && trace[0] == 1 && trace[1] == 2);
    stencil_receivers_release(probe);
    stencil_solver_release(heat);
}

static int count_snapshot(void *count, const stencil_snapshot *snapshot) {
    *(int64_t *)count += snapshot->step;
    return 1;
}

static void a_wave_and_a_rule_keep_their_sums(stencil_field *u) {
    stencil_solver *solver = NULL;
    int64_t steps = 0;
    double total = 0;
    REQUIRE(stencil_wave_create(u, fenced(STENCIL_WAVE(.velocity = 1, .dt = 9)), &solver) == STENCIL_INVALID);
    CALL(stencil_wave_create(
        u, fenced(STENCIL_WAVE(.velocity = 1, .order = 4, .tiling = fenced(STENCIL_TILING(.steps = 2)))), &solver));
    CALL(stencil_solver_record(solver, fenced(STENCIL_SNAPSHOTS(.steps = 6, .every = 3)), count_snapshot, &steps));
    REQUIRE(steps == 3 + 6 && fabs(sum_of(u) - (CELLS + 2)) < 1e-4);
    stencil_solver_release(solver);
    const stencil_named_field *fields = STENCIL_FIELDS({"u", u}, {"unused", u});
    REQUIRE(stencil_rule_create(fenced(STENCIL_RULE(.code = "u_next = ;", .fields = fields)), &solver) != STENCIL_OK);
    fields = STENCIL_FIELDS({"u", u});
    CALL(stencil_rule_create(fenced(STENCIL_RULE(.code = "u_next = a * u * b;", .fields = fields,
                                                 .parameters = STENCIL_PARAMETERS({"a", 2}, {"b", 3}))),
                             &solver));
    CALL(stencil_solver_step(solver, 1));
    CALL(stencil_formula_reduce(fenced(STENCIL_FORMULA(.expression = "u / 6", .fields = fields)), &total));
    REQUIRE(fabs(total - (CELLS + 2)) < 1e-4);
    stencil_solver_release(solver);
}

static void a_uniform_flow_goes_on_and_shows_one_colour(stencil_grid *grid) {
    stencil_solver *flow = NULL;
    stencil_field *along = NULL;
    stencil_rendering *taken = FENCED(stencil_rendering, .low = 0);
    uint8_t pixel[4];
    CALL(stencil_fluid_create(grid,
                              fenced(STENCIL_FLUID(.viscosity = 1, .velocity = {NUMBER(0.25)},
                                                   .boundary = fenced(STENCIL_BOUNDARY(.kind = STENCIL_PERIODIC)))),
                              &flow));
    CALL(stencil_solver_step(flow, 3));
    CALL(stencil_solver_get_field(flow, "velocity0", &along));
    CALL(stencil_field_render(along,
                              fenced(STENCIL_RENDER(.width = 1, .height = 1, .high = 0.4, .colormap = STENCIL_GRAY)),
                              pixel, sizeof pixel, taken));
    REQUIRE(fabs(sum_of(along) - CELLS * 0.25) < 1e-4 && abs(pixel[0] - 160) <= 1 && taken->high == 0.4);
    stencil_field_release(along);
    stencil_solver_release(flow);
}

/* One step leaves (c dt)^2 times the wavelet at the source. */
static void a_survey_hears_its_source(stencil_grid *grid) {
    stencil_survey *survey = NULL;
    const stencil_array *place = fenced(STENCIL_DOUBLES(((double[]){3, 4}), 2));
    float data[2];
    CALL(stencil_survey_create(
        grid,
        fenced(STENCIL_SURVEY(.shots = 1, .sources = place, .receiver_count = 1, .receivers = place,
                              .wavelet_samples = 2, .wavelets = NUMBER(8), .dt = 0.5, .order = 2)),
        &survey));
    CALL(stencil_survey_model(survey, fenced(STENCIL_JOB(.velocity = NUMBER(1))), STENCIL_F32, data, sizeof data));
    REQUIRE(data[0] == 0 && data[1] == 2);
    stencil_survey_release(survey);
}

int main(void) {
    stencil_grid *grid = NULL;
    stencil_field *u = NULL;
    stencil_device_info *device = FENCED(stencil_device_info, .index = 0);
    CALL(stencil_device_get_info(0, device));
    REQUIRE(device->memory > 0 && strlen(device->name) > 0);
    CALL(stencil_grid_create(NULL, fenced(STENCIL_GRID(.ndim = 2, .shape = {SIDE, SIDE})), &grid));
    CALL(stencil_field_create(
        grid, fenced(STENCIL_FIELD(.values = NUMBER(1), .boundary = fenced(STENCIL_BOUNDARY(.kind = STENCIL_NEUMANN)))),
        &u));
    heat_keeps_what_its_source_gives(u);
    a_wave_and_a_rule_keep_their_sums(u);
    a_uniform_flow_goes_on_and_shows_one_colour(grid);
    a_survey_hears_its_source(grid);
    stencil_field_release(u);
    stencil_grid_release(grid);
    return 0;
}
