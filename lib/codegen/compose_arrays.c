/* Tells the kernels about a solver's arrays: constants for each, and lists of those of each kind. */
#include <inttypes.h>

#include "base/integers.h"
#include "solver/solver.h"

/* Arrays that lie alike name the same table entries, so that the compiler computes one address for them all. */
static int first_alike(const stencil_solver *solver, int array) {
    const stencil_array_spec *specs = solver->model.arrays;
    int first = 0;
    while (first < array &&
           (specs[first].absent || specs[first].region != specs[array].region ||
            specs[first].axes != specs[array].axes || stencil_plan_in_image(&solver->plan, &specs[first])))
        first++;
    return first;
}

static void define_addresses(const stencil_solver *solver, const stencil_geometry *geometry, int array,
                             stencil_text *source) {
    const stencil_array_spec *spec = &solver->model.arrays[array];
    int alike = first_alike(solver, array);
    stencil_text_add(source, "#define STENCIL_COMPONENTS_%d %d\n", array, (int)stencil_max(spec->components, 1));
    /* A march would read its tables again after each barrier. */
    if (solver->plan.language || (solver->plan.schedule == STENCIL_MARCH && solver->plan.constant_pitches))
        stencil_text_add(source, "#define STENCIL_ORIGIN_%d (stencil_c.piece ? %" PRId64 "L : %" PRId64 "L)\n", array,
                         geometry->origin[array][1], geometry->origin[array][0]);
    else
        stencil_text_add(source, "#define STENCIL_ORIGIN_%d stencil_s->geometry->origin[%d][%s]\n", array, alike,
                         spec->region ? "stencil_c.piece" : "0");
    if (solver->plan.constant_pitches && spec->components)
        stencil_text_add(source, "#define STENCIL_LENGTH_%d %" PRId64 "L\n", array,
                         solver->arrays[array].layout.length);
    else
        stencil_text_add(source, "#define STENCIL_LENGTH_%d stencil_s->geometry->layout[%d].length\n", array, array);
    for (int axis = 0; axis < 3; axis++) {
        stencil_text_add(source, "#define STENCIL_PITCH_%d_%d ", array, axis);
        if (!(spec->axes >> axis & 1) || !stencil_grid_has_axis(solver->grid, axis))
            stencil_text_add(source, "0\n");
        else if (axis == 2 || solver->plan.constant_pitches)
            stencil_text_add(source, "%" PRId64 "L\n", solver->arrays[array].layout.pitch[axis]);
        else
            stencil_text_add(source, "stencil_s->geometry->layout[%d].pitch[%d]\n", alike, axis);
    }
}

/* A number is read once where the compiler would read it again after each barrier or store. */
static bool is_uniform(const stencil_solver *solver, const stencil_array_spec *array) {
    bool rereads = solver->plan.schedule != STENCIL_POINTWISE || stencil_model_streams(&solver->model);
    return rereads && array->axes == 0 && !array->components;
}

static void define_access(const stencil_solver *solver, int array, stencil_text *source) {
    const stencil_array_spec *spec = &solver->model.arrays[array];
    const char *access = stencil_plan_carries(&solver->plan, spec)                  ? "carried"
                         : stencil_plan_pairs(&solver->plan, &solver->model, array) ? "paired"
                                                                                    : "direct";
    const char *type = spec->dtype == STENCIL_F16 ? "stencil_half" : "real";
    stencil_text_add(source, "#define STENCIL_TYPE_%d %s\n", array, spec->dtype == STENCIL_U8 ? "stencil_byte" : type);
    stencil_text_add(source, "#define STENCIL_ACCESS_%d stencil_%s\n", array,
                     is_uniform(solver, spec) ? "uniform" : access);
    stencil_text_add(source, "#define STENCIL_HOME_%d %s\n", array,
                     stencil_plan_in_image(&solver->plan, spec) ? "image" : "buffer");
    stencil_text_add(source, "#define STENCIL_KIND_%d %s\n", array, spec->field ? "field" : "other");
    stencil_text_add(source, "#define STENCIL_WALLS_%d %d\n", array,
                     stencil_model_fields_before(&solver->model, array));
    stencil_text_add(source, "#define STENCIL_REGION_%d %d\n", array, spec->region);
}

/* Numbers the lanes of the carried arrays in one role, from `lane` on, and returns the next free one. */
static int define_lanes(const stencil_solver *solver, stencil_role role, int lane, stencil_text *source) {
    for (int array = 0; array < solver->model.array_count; array++) {
        const stencil_array_spec *spec = &solver->model.arrays[array];
        if (spec->role == role && stencil_plan_carries(&solver->plan, spec)) {
            stencil_text_add(source, "#define STENCIL_LANE_%d %d\n", array, lane);
            lane += (int)stencil_max(spec->components, 1);
        }
    }
    return lane;
}

/* The bit of the start or the resume stage, if that writes the array. */
static unsigned writer(const stencil_model *model, int stage, int array) {
    return (unsigned)stencil_model_writes(model, stage, array) << stencil_stage_number(model, stage);
}

/* A bit for each stage that writes the array's current level, and for each that writes any. */
static unsigned current_writers(const stencil_model *model, int array) {
    return stencil_model_writers(model, array) | writer(model, STENCIL_STAGE_RESUME, array);
}

static unsigned all_writers(const stencil_model *model, int array) {
    return current_writers(model, array) | writer(model, STENCIL_STAGE_START, array);
}

typedef enum {
    COEFFICIENT,
    SINGLE,
    DOUBLE,
    FIELD,
    UNIFORM,
    HALF,
    WHOLE,
    LEVEL,
    CARRIED,
    LANE,
    REMEMBERED,
    IMAGE,
    LISTS
} list;
static const char *const list_names[] = {"COEFFICIENT", "SINGLE", "DOUBLE",  "FIELD", "UNIFORM",    "HALF",
                                         "WHOLE",       "LEVEL",  "CARRIED", "LANE",  "REMEMBERED", "IMAGE"};

/* The entries of the lists that kernels/engine/state.cl uses for every array. */
static void add_to_state_list(const stencil_solver *solver, list which, int array, stencil_text *source) {
    const stencil_array_spec *spec = &solver->model.arrays[array];
    bool direct = !stencil_plan_carries(&solver->plan, spec);
    if ((which == COEFFICIENT && spec->role == STENCIL_COEFFICIENT) || (which == UNIFORM && is_uniform(solver, spec)) ||
        (which == HALF && spec->dtype == STENCIL_F16))
        stencil_text_add(source, " X(%d)", array);
    if (which == SINGLE && direct && (spec->role == STENCIL_IN_PLACE || spec->role == STENCIL_HISTORY))
        stencil_text_add(source, " X(%d, %d)", array, spec->role == STENCIL_HISTORY);
    if (which == DOUBLE && direct && spec->role == STENCIL_DOUBLE_BUFFERED)
        stencil_text_add(source, " X(%d, %u)", array, stencil_model_writers(&solver->model, array));
    if (which == FIELD && stencil_array_is_written_field(spec))
        stencil_text_add(source, " X(%d, %u)", array, current_writers(&solver->model, array));
}

/* The entries of the lists that only carried arrays are in. */
static void add_to_carry_list(const stencil_solver *solver, list which, int array, stencil_text *source) {
    const stencil_array_spec *spec = &solver->model.arrays[array];
    bool image = stencil_plan_in_image(&solver->plan, spec);
    if ((which == WHOLE && image && solver->plan.image.read_write) || (which == REMEMBERED && spec->remembered))
        stencil_text_add(source, " X(%d)", array);
    if (which == LEVEL)
        stencil_text_add(source, " X(now, %d, read) X(out, %d, write)", array, array);
    if (which == LEVEL && spec->remembered)
        stencil_text_add(source, " X(prev, %d, read)", array);
    if (which == LEVEL && stencil_plan_levels(&solver->plan, spec) > STENCIL_SECOND_SPARE)
        stencil_text_add(source, " X(last, %d, write)", array);
    if (which == CARRIED)
        stencil_text_add(source, " X(%d, %d)", array, spec->field ? array : 0);
    for (int c = 0; which == LANE && c < stencil_max(spec->components, 1); c++)
        stencil_text_add(source, " X(%d, %d, %u)", array, c, all_writers(&solver->model, array));
    if (which == IMAGE && image)
        stencil_text_add(source, " X(%d, %u)", array, all_writers(&solver->model, array));
}

void stencil_solver_define_arrays(const stencil_solver *solver, stencil_text *source) {
    const stencil_model *model = &solver->model;
    stencil_geometry geometry;
    stencil_solver_locate(solver, &geometry);
    for (int array = 0; array < model->array_count; array++)
        if (!model->arrays[array].absent) {
            define_addresses(solver, &geometry, array, source);
            define_access(solver, array, source);
        }
    int spread = define_lanes(solver, STENCIL_DOUBLE_BUFFERED, 0, source);
    int lanes = define_lanes(solver, STENCIL_IN_PLACE, spread, source);
    stencil_text_add(source, "#define STENCIL_SPREAD %d\n#define STENCIL_CARRIED %d\n", spread, lanes);
    for (list which = COEFFICIENT; which < LISTS; which++) {
        stencil_text_add(source, "#define STENCIL_EACH_%s(X)", list_names[which]);
        for (int array = 0; array < model->array_count; array++) {
            if (!model->arrays[array].absent)
                add_to_state_list(solver, which, array, source);
            if (stencil_plan_carries(&solver->plan, &model->arrays[array]))
                add_to_carry_list(solver, which, array, source);
        }
        stencil_text_add(source, "\n");
    }
}
