#include "schedule/schedule.h"

#include <inttypes.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/integers.h"
#include "base/options.h"
#include "field/format.h"
#include "schedule/schedulers.h"

enum { CONSTANT_PITCHES = 1 << 20 }; /* Cells from which a compilation for the shape pays. */

#define ENTRY(name) &(name),
static const stencil_scheduler *const schedulers[] = {NULL, STENCIL_SCHEDULERS(ENTRY)};
enum { SCHEDULES = sizeof schedulers / sizeof(stencil_scheduler *) };

const stencil_scheduler *stencil_scheduler_of(int64_t schedule) {
    return schedule >= 0 && schedule < SCHEDULES ? schedulers[schedule] : NULL;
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
    int ndim = model->grid->ndim;
    stencil_tiling given;
    if (schedule != STENCIL_AUTO && !stencil_scheduler_of(schedule))
        return stencil_fail(STENCIL_INVALID, "%" PRId64 " is no stencil_schedule", schedule);
    if (schedule && tiling && !schedulers[schedule]->takes_tiling)
        return stencil_fail(STENCIL_INVALID, "a tiling is for the wavefront or the march, and %s was asked for",
                            schedulers[schedule]->name);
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
    plan->image = (stencil_image){(stencil_storage)request->storage, model->dtype, field->grid->ndim,
                                  .size = {size[0], size[1], size[2]}};
    return stencil_image_choose(field->grid->context, &plan->image);
}

static stencil_status try_schedule(const stencil_problem *problem, int64_t schedule, const char *why,
                                   stencil_plan *plan) {
    stencil_plan own = *plan;
    own.schedule = (stencil_schedule)schedule;
    own.why_schedule = stencil_phrase_format("%s", why);
    STENCIL_TRY(schedulers[schedule]->plan(problem, &own));
    *plan = own;
    return STENCIL_OK;
}

stencil_status stencil_plan_make_for(const stencil_model *model, const stencil_traits *device,
                                     const stencil_request *request, stencil_language language, stencil_plan *plan) {
    const stencil_problem problem = {model, device, request};
    int bids[SCHEDULES] = {0};
    const char *whys[SCHEDULES] = {0};
    *plan = (stencil_plan){.language = language,
                           .steps = 1,
                           .constant_pitches = stencil_cells_count(model->regions[0].box) >= CONSTANT_PITCHES};
    STENCIL_TRY(choose_storage(model, device, request, plan));
    STENCIL_TRY(stencil_plan_check_sides(plan, model));
    if (request->schedule)
        return try_schedule(&problem, request->schedule, stencil_request_reason(request).text, plan);
    for (int schedule = 1; schedule < SCHEDULES; schedule++)
        bids[schedule] = schedulers[schedule]->bid(&problem, plan, &whys[schedule]);
    for (stencil_status status = STENCIL_INVALID;;) {
        int best = 0;
        for (int schedule = 1; schedule < SCHEDULES; schedule++)
            best = bids[schedule] > bids[best] ? schedule : best;
        status = best ? try_schedule(&problem, best, whys[best], plan) : status;
        if (status == STENCIL_OK || !best)
            return status;
        bids[best] = 0;
    }
}

uint64_t stencil_plan_hash(const stencil_plan *plan) {
    const int64_t *tiles = plan->cuts.tiles;
    const int64_t *block = plan->cuts.block;
    const int64_t words[] = {
        plan->schedule, plan->image.storage, plan->steps, tiles[0], tiles[1], tiles[2], block[0], block[1], block[2]};
    return stencil_hash_words(STENCIL_HASH_START, words, sizeof words / sizeof *words);
}
