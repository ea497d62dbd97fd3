/* Receivers on a split grid. A part records the cells that it owns, and the parts add up their shares after each batch.
 * The first part of each process keeps the sums. */
#include <stdlib.h>

#include "base/error.h"
#include "base/host.h"
#include "points/points.h"

stencil_status stencil_receivers_vote(stencil_points *points) {
    int64_t count = stencil_receiver_groups(points);
    if (!points->arrays->model->grid->team || count == 0)
        return STENCIL_OK;
    double *holders = stencil_host_allocate(count, sizeof *holders, "the receivers");
    if (!holders)
        return STENCIL_NO_MEMORY;
    count = 0;
    for (stencil_receivers *group = points->receivers; group; group = group->next)
        holders[count++] = stencil_references_shared(&group->references);
    stencil_status status = stencil_team_sum(points->arrays->model->grid->team, holders, count);
    count = 0;
    for (stencil_receivers *group = points->receivers; group && status == STENCIL_OK; group = group->next)
        group->held = holders[count++] != 0;
    free(holders);
    return status;
}

static stencil_status add_up(const stencil_team *team, const stencil_receivers *group, int64_t steps) {
    int64_t shape[3] = {1, 1, steps * group->positions.count};
    int64_t earlier = (group->chunk->samples - steps) * group->positions.count;
    stencil_view latest = stencil_view_dense(group->chunk->rows + earlier * (int64_t)stencil_dtype_bytes(group->dtype),
                                             group->dtype, 1, shape);
    double *sums = stencil_host_allocate(shape[2], sizeof *sums, "a batch of samples");
    if (!sums)
        return STENCIL_NO_MEMORY;
    stencil_view_load(&latest, (int64_t[3]){0}, shape[2], sums);
    stencil_status status = stencil_team_sum(team, sums, shape[2]);
    stencil_view_store(&latest, (int64_t[3]){0}, shape[2], sums);
    free(sums);
    return status;
}

stencil_status stencil_receivers_add_up(stencil_points *points, int64_t steps) {
    for (stencil_receivers *group = points->receivers; group && points->arrays->model->grid->team;
         group = group->next) {
        if (group->positions.count)
            STENCIL_TRY(add_up(points->arrays->model->grid->team, group, steps));
        if (!stencil_team_leads())
            stencil_receivers_forget(group);
    }
    return STENCIL_OK;
}
