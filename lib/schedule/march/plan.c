/* The march's steps, strips and work-groups, from the model and the device's limits. */
#include <string.h>

#include "base/error.h"
#include "base/integers.h"
#include "schedule/march/march.h"

enum {
    LONGEST_REACH = 8,     /* Of a launch, in cells. Each step needs its own registers and local memory. */
    GROUPS_PER_CORE = 8,   /* So that few cores idle while the last groups run. */
    PLANES_PER_REACH = 16, /* A walk reads twice its reach beyond the planes that it writes. */
    LEAST_WALKS = 4,       /* Along axis 0, if the first and the last take the longer path. */
    LARGEST_GROUP = 512,   /* A larger one would leave each work-item too few registers. */
    SMALLEST_GROUP = 32,   /* To which one is cut for the sake of local memory. */
    STRIP_BYTES = 16,      /* The most that a GPU's work-item moves at once. */
    DRIVERS_BYTES = 64,    /* Of local memory. A driver may add a few to a kernel's own. */
    MOST_NODES = 40000     /* Of the update, times the cells and levels for which a work-item has a copy of it. */
};

typedef struct {
    const stencil_model *model;
    const stencil_traits *device;
    const stencil_request *request;
    stencil_texts texts;
} job;

/* A work-item with several cells or levels also computes some that nothing needs, from values that mean nothing. */
static bool takes_any_values(const stencil_model *model) {
    const stencil_needs *needs = model->code ? stencil_unit_needs(model->code->unit) : NULL;
    return !needs || !(needs->addresses || needs->open_loops);
}

static bool has_simple_sides(const stencil_model *model, const stencil_plan *plan, const stencil_field *field) {
    for (int i = 0; i < 6; i++) {
        bool periodic = stencil_field_is_periodic(field, i / 2);
        if (field->faces[i / 2][i % 2].inset || field->faces[i / 2][i % 2].drive || (periodic && plan->language) ||
            (stencil_grid_has_axis(model->grid, i / 2) &&
             (periodic != (stencil_model_periodic_axes(model) >> i / 2 & 1) ||
              model->regions[0].box.end[i / 2] < model->reach.margin[i / 2])))
            return false;
    }
    return true;
}

/* Later levels pass through nothing but one update and plain walls. */
static int64_t most_steps(const stencil_model *model, const stencil_plan *plan) {
    const stencil_update *walked = stencil_walked_update(model, plan, 0);
    if (!walked || !stencil_march_is_alone(model) || !stencil_saves_strips(model, walked) || !model->reach.star ||
        model->reach.radius > 2 || !takes_any_values(model))
        return 1;
    for (const stencil_array_spec *spec = model->arrays; spec < model->arrays + model->array_count; spec++)
        if (spec->usage.remembered ||
            (spec->field ? !has_simple_sides(model, plan, spec->field) : spec->role != STENCIL_COEFFICIENT))
            return 1;
    return LONGEST_REACH / model->reach.radius;
}

static int64_t usual_steps(const stencil_model *model, const stencil_traits *device) {
    const stencil_plan overlapping = {.overlaps = true};
    double bytes = 0;
    bool costly = model->code && stencil_unit_needs(model->code->unit)->maths;
    for (int array = 0; array < model->array_count; array++) {
        const stencil_array_spec *spec = &model->arrays[array];
        if (!spec->absent && spec->region == 0 && spec->axes == STENCIL_ALL_AXES)
            bytes += (double)(stencil_model_cell_bytes(model, array) * stencil_plan_levels(&overlapping, spec));
        /* Each level would load its neighbours anew. Heat in mixed materials then takes 180 instructions for 109. */
        costly |= spec->role == STENCIL_COEFFICIENT && !spec->absent && spec->axes && !spec->usage.central;
    }
    /* Several steps can need more levels, which must not make a problem too large. Costly code gains nothing. */
    if (bytes * (double)stencil_cells_count(model->regions[0].box) > 0.75 * (double)device->memory_bytes || costly)
        return 1;
    return model->reach.radius > 1 ? 2 : model->grid->ndim == 3 ? 3 : 4;
}

static bool allows_shape(const job *j, const stencil_plan *plan) {
    const stencil_model *model = j->model;
    const int64_t *asked = j->request->block;
    int64_t lanes = plan->own[MARCH_LANES];
    int64_t rows = plan->own[MARCH_ROWS];
    int64_t length = model->regions[0].box.end[2];
    if ((rows > 1 && (model->grid->ndim < 3 || plan->steps == 1)) || asked[1] % rows || asked[2] % lanes)
        return false;
    /* Short rows are not aligned, and an export's are not padded. */
    if (lanes > 1 && (length < STENCIL_ROW_ALIGNMENT || (plan->language && length % lanes) || !takes_any_values(model)))
        return false;
    for (int stage = 0; stage < model->stage_count; stage++) {
        const stencil_update *update = stencil_walked_update(model, plan, stage);
        if (!update || !stencil_saves_strips(model, update) ||
            j->texts.bodies[update - model->updates]->nodes * lanes * rows * plan->steps > MOST_NODES)
            return false;
    }
    return true;
}

/* The cells of a patch that its group does not keep. */
static int64_t overlap(const job *j, const stencil_plan *plan, int axis) {
    return 2 *
           stencil_round_up((plan->steps - 1) * j->model->reach.margin[axis], axis == 2 ? plan->own[MARCH_LANES] : 1);
}

/* The cells that one work-item has along axis 1 or 2. */
static int64_t grain(const stencil_plan *plan, int axis) { return plan->own[axis == 1 ? MARCH_ROWS : MARCH_LANES]; }

static int64_t count_items(const stencil_plan *plan) {
    return plan->cuts.block[1] / grain(plan, 1) * (plan->cuts.block[2] / grain(plan, 2));
}

static int64_t least_patch(const job *j, const stencil_plan *plan, int axis) {
    return stencil_round_up(overlap(j, plan, axis) + 1, grain(plan, axis));
}

/* Says whether that was possible. */
static bool halve_patch(const job *j, stencil_plan *plan) {
    int64_t *block = plan->cuts.block;
    int axis =
        block[1] > least_patch(j, plan, 1) && (2 * block[1] >= block[2] || block[2] == least_patch(j, plan, 2)) ? 1 : 2;
    int64_t old = block[axis];
    block[axis] = stencil_max(stencil_round_up(old / 2, grain(plan, axis)), least_patch(j, plan, axis));
    return block[axis] < old;
}

/* Takes the patch that is asked for or usual, and cuts it down until the device allows its group. */
static bool choose_patch(const job *j, stencil_plan *plan) {
    int64_t *block = plan->cuts.block;
    int64_t lanes = plan->own[MARCH_LANES];
    int64_t largest = stencil_min(stencil_largest_group(j->model, j->device), LARGEST_GROUP);
    bool cube = j->model->grid->ndim == 3;
    block[1] = cube ? (lanes > 1 ? 16 : 8) * grain(plan, 1) : 1;
    block[2] = (!cube ? 128 : lanes > 1 ? 16 : 32) * lanes;
    while (!cube && block[2] > 64 * lanes && block[2] / 2 >= j->model->regions[0].box.end[2] + overlap(j, plan, 2))
        block[2] /= 2;
    for (int axis = 1; axis < 3; axis++) {
        int64_t wanted = j->request->block[0] ? j->request->block[axis] : block[axis];
        block[axis] = stencil_max(stencil_min(wanted, largest * grain(plan, axis)), least_patch(j, plan, axis));
    }
    while (count_items(plan) > largest)
        if (!halve_patch(j, plan))
            return false;
    return true;
}

/* Whether every walk can hold all that it gains by holding, if need be in a smaller patch. */
static bool holds_all(const job *j, stencil_plan *plan) {
    for (int stage = 0; stage < j->model->stage_count;) {
        const stencil_update *update = stencil_walked_update(j->model, plan, stage);
        stencil_walk walk;
        stencil_walk_fit(j->model, plan, update, j->texts.bodies[update - j->model->updates], &walk);
        if (walk.lacks_registers ||
            (walk.lacks_local && (count_items(plan) <= SMALLEST_GROUP || !halve_patch(j, plan))))
            return false;
        stage = walk.lacks_local ? 0 : stage + 1;
    }
    const int64_t *block = plan->cuts.block;
    return j->request->steps || j->request->block[0] ||
           2 * (block[1] - overlap(j, plan, 1)) * (block[2] - overlap(j, plan, 2)) >= block[1] * block[2];
}

/* The most steps, and then the most cells for a work-item, that fit. Failing that, a walk holds what it can. */
static void choose_shape(const job *j, stencil_plan *plan) {
    int64_t widest = STRIP_BYTES / (int64_t)stencil_dtype_bytes(stencil_model_real(j->model));
    const int64_t shapes[][2] = {{widest, 2}, {widest, 1}, {widest / 2, 1}, {1, 1}};
    int64_t steps = j->request->steps ? j->request->steps : usual_steps(j->model, j->device);
    for (plan->steps = stencil_min(steps, most_steps(j->model, plan)); plan->steps > 0; plan->steps--)
        for (size_t s = 0; s < sizeof shapes / sizeof *shapes; s++) {
            plan->own[MARCH_LANES] = shapes[s][0];
            plan->own[MARCH_ROWS] = shapes[s][1];
            if (allows_shape(j, plan) && choose_patch(j, plan) && holds_all(j, plan))
                return;
        }
    plan->steps = 1;
    choose_patch(j, plan);
}

static void cut_planes(const job *j, bool edges, stencil_plan *plan) {
    stencil_cuts *cuts = &plan->cuts;
    const stencil_request *request = j->request;
    int64_t planes = j->model->regions[0].box.end[0];
    int64_t filling = stencil_divide_up(GROUPS_PER_CORE * j->device->cores, cuts->tiles[1] * cuts->tiles[2]);
    int64_t length = stencil_max(stencil_divide_up(planes, stencil_max(filling, edges ? LEAST_WALKS : 1)),
                                 PLANES_PER_REACH * plan->steps * j->model->reach.margin[0]);
    plan->why_tiles = (stencil_phrase){"axis 0 is cut until the groups fill the device, or the walks get short"};
    if (request->block[0] || request->tiles[0]) {
        length = request->block[0] ? request->block[0] : stencil_divide_up(planes, request->tiles[0]);
        plan->why_tiles = stencil_request_reason(request);
    }
    cuts->block[0] = stencil_min(length, planes);
    cuts->tiles[0] = stencil_divide_up(planes, cuts->block[0]);
}

static void cut_domain(const job *j, stencil_plan *plan) {
    const stencil_model *model = j->model;
    unsigned periodic = stencil_model_periodic_axes(model);
    bool edges = plan->language;
    bool inside = true;
    for (int axis = 0; axis < 3; axis++) {
        plan->halo[axis] = periodic >> axis & 1 ? (plan->steps - 1) * model->reach.margin[axis] : 0;
        edges |= plan->steps > 1 && stencil_grid_has_axis(model->grid, axis) && !(periodic >> axis & 1);
        if (axis > 0)
            plan->cuts.tiles[axis] =
                stencil_divide_up(model->regions[0].box.end[axis], plan->cuts.block[axis] - overlap(j, plan, axis));
    }
    cut_planes(j, edges, plan);
    for (int axis = 0; axis < 3; axis++)
        inside &= !edges || plan->cuts.tiles[axis] > 2 || !stencil_grid_has_axis(model->grid, axis);
    plan->own[MARCH_WALKS] = inside << MARCH_INSIDE | edges << MARCH_EDGES;
}

stencil_status stencil_march_plan(const stencil_problem *problem, stencil_plan *plan) {
    job j = {problem->model, problem->device, problem->request, .texts = {0}};
    if (j.model->grid->ndim == 1 || !stencil_has_short_axes(j.model))
        return stencil_fail(
            STENCIL_INVALID,
            "a march needs two or three axes of at most %d cells: use the pointwise or wavefront schedule",
            STENCIL_LONGEST_SHORT_AXIS);
    STENCIL_TRY(stencil_model_read(j.model, false, &j.texts));
    plan->short_axes = plan->rereads = true;
    /* What streams in place spills into its margins, which cannot be filled again halfway through a step. */
    plan->hides_exchange = !stencil_model_streams(j.model);
    stencil_plan_points_apart(plan);
    plan->scalars[MARCH_FIRST_PLANE] = "first_plane";
    plan->scalars[MARCH_END_PLANE] = "end_plane";
    plan->own[MARCH_LOCAL_BYTES] = j.device->local_bytes - DRIVERS_BYTES;
    choose_shape(&j, plan);
    plan->overlaps = plan->steps > 1;
    plan->why_block = j.request->block[0]
                          ? stencil_request_reason(j.request)
                          : (stencil_phrase){"a group of that shape reads whole cache lines and few neighbours"};
    cut_domain(&j, plan);
    memcpy(plan->block, plan->cuts.block, sizeof plan->block);
    stencil_unit_release(j.texts.unit);
    return STENCIL_OK;
}
