/* How much of its device's memory a survey may take. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/host.h"
#include "base/integers.h"
#include "device/identity.h"
#include "imaging/survey.h"

/* What a part tells the others. Those of one process on one device have the same count of bytes. */
typedef struct {
    double memory, counter, bytes_in_use;
} claim;

static stencil_device_info device_of(const stencil_survey *survey) {
    stencil_device_info device = {.size = sizeof device};
    stencil_context_get_device(survey->grid->context, &device);
    return device;
}

static void divide(stencil_survey *survey, const claim *claims, int64_t count, int64_t own) {
    double unused = (double)device_of(survey).memory;
    survey->sharers = 0;
    for (int64_t part = 0; part < count; part++) {
        bool counted = false;
        if (claims[part].memory != claims[own].memory)
            continue;
        for (int64_t earlier = 0; earlier < part; earlier++)
            counted |= claims[earlier].counter == claims[part].counter;
        unused -= counted ? 0 : claims[part].bytes_in_use;
        survey->sharers++;
    }
    survey->room = (int64_t)fmax(unused / (double)survey->sharers, 0);
}

stencil_status stencil_survey_make_room(stencil_survey *survey, unsigned kind) {
    bool rays = kind & STENCIL_TRACES_RAYS;
    bool tapes = kind & STENCIL_NAMES;
    const stencil_team *team = survey->part->team;
    int64_t count = team ? team->count : 1;
    int64_t own = team ? team->part : 0;
    stencil_solver_info forward = {.size = sizeof forward};
    if (kind & STENCIL_ESTIMATES || !(rays || kind & STENCIL_READS || (tapes && kind & STENCIL_PERTURBS)))
        return STENCIL_OK;
    survey->physics.replay = (stencil_survey_info){0};
    if (!rays)
        stencil_time_tables_release(survey);
    if (tapes || (rays && !survey->tables))
        stencil_forward_store_release(survey);
    STENCIL_TRY(survey->forward ? stencil_solver_get_info(survey->forward, &forward) : STENCIL_OK);
    /* All have now let go, and none takes more before the sum. */
    STENCIL_TRY(stencil_team_agree(team, STENCIL_OK));
    claim *claims = stencil_host_allocate(count, sizeof *claims, "the parts' memories");
    if (!claims)
        return STENCIL_NO_MEMORY;
    stencil_device_info device = device_of(survey);
    claims[own] = (claim){(double)(stencil_context_memory_identity(survey->grid->context) >> 12),
                          (double)(team && team->ranks ? own : device.index), (double)device.memory_in_use};
    stencil_status status = stencil_team_sum(team, (double *)claims, count * (int64_t)(sizeof(claim) / sizeof(double)));
    if (status == STENCIL_OK)
        divide(survey, claims, count, own);
    survey->room += (int64_t)forward.memory;
    free(claims);
    return status;
}

int64_t stencil_survey_budget(const stencil_survey *survey, int64_t holds) {
    int64_t unused = stencil_max(survey->room - holds, 0);
    /* The points' tables and vectors need room too. */
    return survey->memory ? stencil_min(survey->memory, holds + unused / 10 * 9) : holds + unused / 2;
}

int64_t stencil_survey_largest_array(const stencil_survey *survey) { return (int64_t)device_of(survey).max_allocation; }

stencil_status stencil_survey_want(const stencil_survey *survey, int64_t budget, int64_t least) {
    if (budget == survey->memory)
        return stencil_fail(STENCIL_INVALID, "a memory of %s is too small: this needs at least %s",
                            stencil_phrase_bytes(budget).text, stencil_phrase_bytes(least).text);
    stencil_phrase whom = survey->sharers > 1
                              ? stencil_phrase_format("each of the %" PRId64 " parts that share it", survey->sharers)
                              : stencil_phrase_format("it");
    return stencil_fail(STENCIL_NO_MEMORY, "this needs a memory of at least %s, and %s has %s for %s%s",
                        stencil_phrase_bytes(least).text, device_of(survey).name, stencil_phrase_bytes(budget).text,
                        whom.text,
                        survey->memory ? "" : ", which is half of what is free: give the survey's memory to take more");
}
