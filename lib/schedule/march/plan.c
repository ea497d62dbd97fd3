/* The march's work-groups and steps, from the device's limits. kernels/schedule/march_patch.cl has the geometry. */
#include <inttypes.h>
#include <string.h>

#include "base/error.h"
#include "base/integers.h"
#include "schedule/march/march.h"

enum {
    LONGEST_AXIS = 1000000000, /* Twice this fits the march's 32-bit coordinates. */
    LONGEST_REACH = 8,         /* Of a launch, in cells. Each step needs its own registers and local memory. */
    GROUPS_PER_CORE = 8,       /* So that few cores idle while the last groups run. */
    PLANES_PER_REACH = 16,     /* A walk reads twice its reach beyond the planes that it writes. */
    LARGEST_CPU_GROUP = 512    /* A CPU's driver keeps every work-item's queues on one thread's stack. */
};

/* Overlapping patches compute cells twice, and see a wall only through the first field's. */
static int64_t most_steps(const stencil_model *model) {
    if (!model->reach.star || model->stage_count > 1 || model->reach.radius > 2)
        return 1;
    for (const stencil_array_spec *array = model->arrays; array < model->arrays + model->array_count; array++) {
        if (array->role == STENCIL_HISTORY)
            return 1;
        for (int i = 0; i < 6 && stencil_array_is_written_field(array); i++) {
            stencil_boundary_kind own = array->field->faces[i / 2][i % 2].kind;
            stencil_boundary_kind first = model->arrays[0].field->faces[i / 2][i % 2].kind;
            if ((own == STENCIL_FREE_SURFACE) != (first == STENCIL_FREE_SURFACE) ||
                (own == STENCIL_PERIODIC) != (first == STENCIL_PERIODIC))
                return 1;
        }
    }
    return LONGEST_REACH / model->reach.radius;
}

static int64_t usual_steps(const stencil_model *model, const stencil_traits *device, int ndim) {
    const int64_t *size = model->regions[0].box.end;
    const stencil_plan overlapping = {.writes_back = true, .overlaps = true};
    double cell_bytes = 0;
    for (int array = 0; array < model->array_count; array++) {
        const stencil_array_spec *spec = &model->arrays[array];
        if (!spec->absent && spec->region == 0 && spec->axes == STENCIL_ALL_AXES)
            cell_bytes += (double)(stencil_model_cell_bytes(model, array) * stencil_plan_levels(&overlapping, spec));
    }
    /* Several steps can need more levels. They must not undo what float16 saves, or make a problem too large. */
    if ((model->dtype == STENCIL_F16 && model->arrays[0].usage.remembered) ||
        cell_bytes * (double)(size[0] * size[1] * size[2]) > 0.75 * (double)device->memory_bytes)
        return 1;
    return model->reach.radius > 1 ? 2 : ndim == 3 ? 3 : 4;
}

static int64_t local_bytes(const stencil_model *model, const stencil_plan *plan, int64_t rim_rows) {
    const int64_t *block = plan->cuts.block;
    int64_t area = (block[1] + 2 * rim_rows) * (block[2] + (int64_t)2 * model->reach.radius);
    int64_t cells = 1;
    for (const stencil_array_spec *array = model->arrays; array < model->arrays + model->array_count; array++) {
        int64_t lanes = stencil_plan_writes_back(plan, array) ? stencil_max(array->components, 1) : 0;
        cells += !array->usage.central ? lanes * plan->steps * area : 0;
        cells += stencil_plan_channels(plan) > 1 ? lanes * 2 * block[1] * block[2] : 0;
    }
    return cells * (int64_t)stencil_dtype_bytes(stencil_model_real(model));
}

/* Changes the group's shape until it owns some cells and fits the device, and says whether that was possible. */
static bool fit_group(const stencil_model *model, const stencil_traits *device, const int64_t wanted[3],
                      stencil_plan *plan) {
    int64_t *block = plan->cuts.block;
    int64_t radius = model->reach.radius;
    int64_t rim_rows = model->grid->ndim == 3 ? radius : 0;
    int64_t largest = stencil_largest_group(model, device);
    largest = device->kind == STENCIL_CPU ? stencil_min(largest, LARGEST_CPU_GROUP) : largest;
    plan->overlaps = plan->steps > 1;
    int64_t channels = stencil_plan_channels(plan);
    const int64_t least[3] = {0, 2 * (plan->steps - 1) * rim_rows + 1, 2 * (plan->steps - 1) * radius + channels};
    for (int axis = 1; axis < 3; axis++)
        block[axis] = stencil_max(stencil_min(wanted[axis], largest), least[axis]);
    while (block[1] * block[2] > largest || local_bytes(model, plan, rim_rows) > device->local_bytes) {
        int axis = block[1] > least[1] && (2 * block[1] >= block[2] || block[2] == least[2]) ? 1 : 2;
        if (block[axis] == least[axis])
            return false;
        block[axis] = stencil_max(block[axis] / 2, least[axis]);
    }
    const int64_t *size = model->regions[0].box.end;
    plan->cuts.tiles[1] = stencil_divide_up(size[1], block[1] - least[1] + 1);
    plan->cuts.tiles[2] = stencil_divide_up(size[2], (block[2] - least[2] + channels) / channels * channels);
    return true;
}

static void cut_planes(const stencil_model *model, const stencil_traits *device, const stencil_request *request,
                       stencil_plan *plan) {
    stencil_cuts *cuts = &plan->cuts;
    int64_t planes = model->regions[0].box.end[0];
    int64_t filling = stencil_divide_up(GROUPS_PER_CORE * device->cores, cuts->tiles[1] * cuts->tiles[2]);
    int64_t length =
        stencil_max(stencil_divide_up(planes, filling), PLANES_PER_REACH * plan->steps * model->reach.radius);
    plan->why_tiles = (stencil_phrase){"axis 0 is cut until the groups fill the device, or the walks get short"};
    if (request->block[0] || request->tiles[0]) {
        length = request->block[0] ? request->block[0] : stencil_divide_up(planes, request->tiles[0]);
        plan->why_tiles = stencil_request_reason(request);
    }
    cuts->block[0] = stencil_min(length, planes);
    cuts->tiles[0] = stencil_divide_up(planes, cuts->block[0]);
}

stencil_status stencil_march_plan(const stencil_problem *problem, stencil_plan *plan) {
    const stencil_model *model = problem->model;
    const stencil_traits *device = problem->device;
    const stencil_request *request = problem->request;
    const int64_t *size = model->regions[0].box.end;
    int ndim = model->grid->ndim;
    if (ndim == 1 || stencil_max(size[0], stencil_max(size[1], size[2])) > LONGEST_AXIS)
        return stencil_fail(
            STENCIL_INVALID,
            "a march needs two or three axes of at most %d cells: use the pointwise or wavefront schedule",
            LONGEST_AXIS);
    plan->writes_back = plan->short_axes = plan->rereads = plan->hides_exchange = true;
    plan->reader = "near";
    plan->scalars[0] = "steps";
    plan->scalars[1] = "first_plane";
    plan->scalars[2] = "end_plane";
    const int64_t *usual = ndim == 3 ? (const int64_t[]){0, 16, 32} : (const int64_t[]){0, 1, 256};
    plan->steps = stencil_min(request->steps ? request->steps : usual_steps(model, device, ndim), most_steps(model));
    while (!fit_group(model, device, request->block[0] ? request->block : usual, plan))
        if (--plan->steps == 0)
            return stencil_fail(STENCIL_UNSUPPORTED,
                                "the %" PRId64
                                " bytes of local memory on %s cannot hold a march: use the pointwise schedule",
                                device->local_bytes, device->name);
    plan->why_block = request->block[0]
                          ? stencil_request_reason(request)
                          : (stencil_phrase){"a group of that shape reads whole cache lines and few neighbours"};
    cut_planes(model, device, request, plan);
    memcpy(plan->block, plan->cuts.block, sizeof plan->block);
    return STENCIL_OK;
}
