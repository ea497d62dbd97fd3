#include "arrays/plan.h"

#include <inttypes.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/integers.h"
#include "base/options.h"
#include "field/format.h"

enum {
    CONSTANT_PITCHES = 1 << 20, /* Cells from which a compilation for the shape pays. */
    LONGEST_MARCH = 1000000000  /* Cells on an axis. Twice this fits the march's 32-bit coordinates. */
};

const char *stencil_schedule_name(stencil_schedule schedule) {
    static const char *const names[] = {"auto", "pointwise", "wavefront", "march"};
    return names[schedule];
}

stencil_phrase stencil_request_reason(const stencil_request *request) {
    return stencil_phrase_format(request->tuned ? "the tuner settled on it" : "the caller asked for it");
}

/* Fields that name a buffer stay in one, and all the others go into any image that is named. */
static stencil_status read_storage(const stencil_model *model, int64_t *storage) {
    for (int array = 0; array < model->array_count; array++) {
        stencil_storage asked = model->arrays[array].field ? model->arrays[array].field->asked : STENCIL_ANY_STORAGE;
        if (asked > STENCIL_BUFFER && *storage > STENCIL_BUFFER && asked != *storage)
            return stencil_fail(STENCIL_INVALID, "one solver's fields cannot be in both image and image_array storage");
        *storage = stencil_max(*storage, asked);
    }
    return STENCIL_OK;
}

stencil_status stencil_request_read(const stencil_model *model, int64_t schedule, const stencil_tiling *tiling,
                                    stencil_request *request) {
    int ndim = model->arrays[0].field->grid->ndim;
    stencil_tiling given;
    if (schedule < STENCIL_AUTO || schedule > STENCIL_MARCH)
        return stencil_fail(STENCIL_INVALID, "%" PRId64 " is no stencil_schedule", schedule);
    if (schedule == STENCIL_POINTWISE && tiling)
        return stencil_fail(STENCIL_INVALID, "a tiling is for the wavefront or the march, and pointwise was asked for");
    STENCIL_TRY(stencil_options_read(tiling, &given, sizeof given, "stencil_tiling"));
    if (given.steps < 0)
        return stencil_fail(STENCIL_INVALID, "the tiling's steps are %" PRId64 ": they must be positive", given.steps);
    *request = (stencil_request){.schedule = schedule, .steps = given.steps};
    STENCIL_TRY(stencil_grid_read_list(ndim, given.tiles, "the tiling's tiles", request->tiles));
    STENCIL_TRY(stencil_grid_read_list(ndim, given.block, "the tiling's block", request->block));
    return read_storage(model, &request->storage);
}

static stencil_status choose_storage(const stencil_model *model, const stencil_traits *device,
                                     const stencil_request *request, stencil_plan *plan) {
    const stencil_field *field = model->arrays[0].field;
    const int64_t *size = model->regions[0].box.end;
    if (field->components)
        plan->why_storage = (stencil_phrase){"an image has no room for components"};
    else if (request->storage)
        plan->why_storage = stencil_request_reason(request);
    else if (device->kind == STENCIL_CPU)
        plan->why_storage = (stencil_phrase){"images are slow on a CPU"};
    else
        plan->why_storage = (stencil_phrase){"no tuning has shown images to be faster"};
    if (request->storage <= STENCIL_BUFFER)
        return STENCIL_OK;
    plan->image = (stencil_image){(stencil_storage)request->storage, field->store.dtype, field->grid->ndim,
                                  .size = {size[0], size[1], size[2]}};
    return stencil_image_choose(field->grid->context, &plan->image);
}

static void take(stencil_plan *plan, stencil_schedule schedule, const char *why) {
    plan->schedule = schedule;
    plan->why_schedule = stencil_phrase_format("%s", why);
}

static stencil_status choose_schedule(const stencil_model *model, const stencil_traits *device,
                                      const stencil_request *request, stencil_plan *plan) {
    const int64_t *size = model->regions[0].box.end;
    int ndim = model->arrays[0].field->grid->ndim;
    bool cpu = device->kind == STENCIL_CPU;
    bool marchable = ndim > 1 && stencil_max(size[0], stencil_max(size[1], size[2])) <= LONGEST_MARCH;
    if (request->schedule)
        take(plan, (stencil_schedule)request->schedule, stencil_request_reason(request).text);
    else if (cpu && !plan->image.storage)
        take(plan, STENCIL_WAVEFRONT, "a CPU is fastest when it takes many steps on what is in its cache");
    else if (stencil_model_streams(model) && !stencil_request_tiled(request))
        take(plan, STENCIL_POINTWISE, "each value is read once, which leaves a march nothing to save");
    else if (!cpu && marchable)
        take(plan, STENCIL_MARCH, "a GPU is fastest when it reads each cell once");
    else if (stencil_request_tiled(request))
        take(plan, marchable ? STENCIL_MARCH : STENCIL_WAVEFRONT, "it takes the tiling that was asked for");
    else
        take(plan, STENCIL_POINTWISE, cpu ? "images have no wavefront" : "a march cannot take this shape");
    if (plan->schedule == STENCIL_WAVEFRONT && plan->image.storage)
        return stencil_fail(STENCIL_INVALID,
                            "the wavefront reads back what it writes, which %s storage cannot: use buffer storage, or "
                            "the pointwise or march schedule",
                            stencil_storage_name(plan->image.storage));
    if (plan->schedule == STENCIL_MARCH && !marchable)
        return stencil_fail(
            STENCIL_INVALID,
            "a march needs two or three axes of at most %d cells: use the pointwise or wavefront schedule",
            LONGEST_MARCH);
    return STENCIL_OK;
}

stencil_status stencil_plan_make(const stencil_model *model, const stencil_traits *device,
                                 const stencil_request *request, stencil_plan *plan) {
    const int64_t *size = model->regions[0].box.end;
    *plan = (stencil_plan){.steps = 1};
    STENCIL_TRY(choose_storage(model, device, request, plan));
    STENCIL_TRY(choose_schedule(model, device, request, plan));
    plan->constant_pitches = plan->schedule != STENCIL_POINTWISE && size[0] * size[1] * size[2] >= CONSTANT_PITCHES;
    if (plan->schedule == STENCIL_WAVEFRONT)
        stencil_plan_wavefront(model, device, request, plan);
    return plan->schedule == STENCIL_MARCH ? stencil_plan_march(model, device, request, plan) : STENCIL_OK;
}

uint64_t stencil_plan_hash(const stencil_plan *plan) {
    const int64_t *tiles = plan->cuts.tiles;
    const int64_t *block = plan->cuts.block;
    const int64_t words[] = {
        plan->schedule, plan->image.storage, plan->steps, tiles[0], tiles[1], tiles[2], block[0], block[1], block[2]};
    return stencil_hash_words(STENCIL_HASH_START, words, sizeof words / sizeof *words);
}

bool stencil_plan_pairs(const stencil_plan *plan, const stencil_model *model, int array) {
    return array == 0 && stencil_model_streams(model) && !stencil_plan_carries(plan, &model->arrays[0]);
}

int64_t stencil_plan_cell_bytes(const stencil_plan *plan, const stencil_model *model, int array) {
    int64_t parts = stencil_model_parts(model, array);
    return (int64_t)stencil_dtype_bytes(model->arrays[array].dtype) *
           (stencil_plan_pairs(plan, model, array) ? (parts + 1) / 2 : parts);
}

bool stencil_plan_in_image(const stencil_plan *plan, const stencil_array_spec *array) {
    return plan->image.storage && stencil_array_is_written_field(array) && array->field->asked != STENCIL_BUFFER;
}

static bool overlaps(const stencil_plan *plan) { return plan->schedule == STENCIL_MARCH && plan->steps > 1; }

bool stencil_plan_carries(const stencil_plan *plan, const stencil_array_spec *array) {
    if (stencil_array_is_written_field(array))
        return plan->image.storage || plan->language || plan->schedule == STENCIL_MARCH;
    return overlaps(plan) && array->role != STENCIL_COEFFICIENT;
}

int stencil_plan_levels(const stencil_plan *plan, const stencil_array_spec *array) {
    /* The next level can overwrite the previous one only in a buffer, and where one work-item computes each cell. */
    if (array->remembered && overlaps(plan))
        return 4;
    if (array->remembered && (plan->language || stencil_plan_in_image(plan, array)))
        return 3;
    return array->role == STENCIL_DOUBLE_BUFFERED || stencil_plan_carries(plan, array) ? 2 : 1;
}
