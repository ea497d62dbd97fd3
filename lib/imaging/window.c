/* The part of the grid on which each shot's waves are computed. All have one shape, so that one solver serves them. */
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/host.h"
#include "base/options.h"
#include "imaging/survey.h"

/* The cells that a shot's points and their margins take. */
static stencil_cells find_needed(const stencil_survey *survey, int64_t shot) {
    const stencil_positions groups[] = {stencil_shot_sources(survey, shot), stencil_shot_receivers(survey, shot)};
    stencil_cells needed;
    for (int axis = 0; axis < 3; axis++) {
        double least = INFINITY;
        double most = -INFINITY;
        for (int g = 0; g < 2; g++)
            for (int64_t n = 0; n < groups[g].count; n++) {
                least = fmin(least, groups[g].at[n].cell[axis]);
                most = fmax(most, groups[g].at[n].cell[axis]);
            }
        needed.begin[axis] = (int64_t)fmax(floor(least - survey->margins[axis][0]), 0);
        needed.end[axis] = (int64_t)fmin(ceil(most + survey->margins[axis][1]) + 1, (double)survey->grid->whole[axis]);
    }
    return needed;
}

static stencil_cells find_window(const stencil_survey *survey, int64_t shot) {
    if (survey->frame == survey->grid)
        return stencil_grid_all(survey->grid);
    stencil_cells window = find_needed(survey, shot);
    for (int axis = 0; axis < 3; axis++) {
        int64_t length = survey->frame->whole[axis];
        int64_t spare = length - (window.end[axis] - window.begin[axis]);
        window.begin[axis] = stencil_clamp(window.begin[axis] - spare / 2, 0, survey->grid->whole[axis] - length);
        window.end[axis] = window.begin[axis] + length;
    }
    return window;
}

static stencil_status read_margin(stencil_survey *survey, int outer, double margin) {
    const stencil_grid *grid = survey->grid;
    int axis = stencil_axis_inner(grid->ndim, outer);
    const stencil_boundary *sides = survey->physics.sides[outer];
    if (outer >= grid->ndim)
        return stencil_fail(STENCIL_INVALID, "axis %d has a window, but the grid has %d axes", outer, grid->ndim);
    if (!(margin > 0))
        return stencil_fail(STENCIL_INVALID, "the window is %g along axis %d: it must be positive", margin, outer);
    if (sides[0].kind != STENCIL_ABSORBING && sides[1].kind != STENCIL_ABSORBING)
        return stencil_fail(STENCIL_INVALID, "a window cannot cut axis %d, since neither of its sides absorbs", outer);
    for (int side = 0; side < 2; side++)
        if (sides[side].kind == STENCIL_ABSORBING)
            survey->margins[axis][side] = margin / grid->spacing[axis];
    return STENCIL_OK;
}

stencil_status stencil_survey_make_frame(stencil_survey *survey, const double margins[STENCIL_MAX_AXES]) {
    const stencil_grid *grid = survey->grid;
    stencil_grid_options options = {.size = sizeof options, .ndim = grid->ndim};
    bool cut = false;
    for (int i = 0; i < 6; i++)
        survey->margins[i / 2][i % 2] = INFINITY;
    for (int outer = 0; outer < STENCIL_MAX_AXES; outer++) {
        STENCIL_TRY(margins[outer] != 0 ? read_margin(survey, outer, margins[outer]) : STENCIL_OK);
        cut |= margins[outer] != 0;
    }
    if (!cut) {
        survey->frame = stencil_grid_retain(survey->grid);
        return STENCIL_OK;
    }
    for (int64_t shot = 0; shot < survey->geometry.shots; shot++) {
        stencil_cells needed = find_needed(survey, shot);
        for (int outer = 0; outer < grid->ndim; outer++) {
            int axis = stencil_axis_inner(grid->ndim, outer);
            options.shape[outer] = stencil_max(options.shape[outer], needed.end[axis] - needed.begin[axis]);
            options.spacing[outer] = grid->spacing[axis];
        }
    }
    return stencil_grid_create_whole(grid->context, &options, &survey->frame);
}

stencil_status stencil_survey_get_window(const stencil_survey *survey, int64_t shot, stencil_box *box) {
    STENCIL_ENTER();
    stencil_box filled = {0};
    STENCIL_REQUIRE(survey);
    STENCIL_REQUIRE(box);
    STENCIL_TRY(stencil_job_count(survey, &(stencil_job){.shot_count = 1, .shots = &shot}, &(int64_t){0}));
    stencil_cells window = find_window(survey, shot);
    for (int outer = 0; outer < survey->grid->ndim; outer++) {
        int axis = stencil_axis_inner(survey->grid->ndim, outer);
        filled.start[outer] = window.begin[axis];
        filled.shape[outer] = window.end[axis] - window.begin[axis];
    }
    return stencil_options_write(box, &filled, sizeof filled, "stencil_box");
}

static stencil_cells window_of(const stencil_task *task, int64_t shot) {
    return task->kind & STENCIL_TRACES_RAYS ? stencil_grid_all(task->survey->grid) : find_window(task->survey, shot);
}

stencil_status stencil_task_enclose(stencil_task *task) {
    const stencil_shots *geometry = &task->survey->geometry;
    task->box = task->window = window_of(task, task->job.shot_count ? stencil_job_shot(&task->job, 0) : 0);
    for (int64_t place = 1; place < task->job.shot_count; place++)
        task->box = stencil_cells_enclose(task->box, window_of(task, stencil_job_shot(&task->job, place)));
    task->sources.at = stencil_host_allocate(geometry->per_shot, sizeof(stencil_position), "the positions");
    task->receivers.at = stencil_host_allocate(geometry->most_receivers, sizeof(stencil_position), "the positions");
    return task->sources.at && task->receivers.at ? STENCIL_OK : STENCIL_NO_MEMORY;
}

static void move_points(stencil_positions from, const int64_t corner[3], stencil_positions *to) {
    to->count = from.count;
    for (int64_t n = 0; n < from.count; n++) {
        to->at[n] = from.at[n];
        for (int axis = 0; axis < 3; axis++)
            to->at[n].cell[axis] -= (double)corner[axis];
    }
}

void stencil_task_frame(stencil_task *task, int64_t shot) {
    task->window = window_of(task, shot);
    move_points(stencil_shot_sources(task->survey, shot), task->window.begin, &task->sources);
    move_points(stencil_shot_receivers(task->survey, shot), task->window.begin, &task->receivers);
}

stencil_view stencil_task_crop(const stencil_task *task, stencil_view view) {
    return stencil_view_part(view, task->box.begin, task->window);
}

stencil_view stencil_task_sums(const stencil_task *task, const double *sums, int64_t grid) {
    int64_t shape[3];
    stencil_cells_measure(task->box, shape);
    stencil_view all =
        stencil_view_dense(sums + grid * stencil_cells_count(task->box), STENCIL_F64, task->survey->grid->ndim, shape);
    memcpy(all.first, task->box.begin, sizeof all.first);
    return stencil_task_crop(task, all);
}

void stencil_task_add_image(const stencil_task *task, int64_t grid, double scale, const double *values) {
    int64_t box[3];
    stencil_cells_measure(task->box, box);
    stencil_cells cells = stencil_cells_move(task->window, task->box.begin, (int64_t[3]){0});
    for (int64_t i = cells.begin[0]; i < cells.end[0]; i++)
        for (int64_t j = cells.begin[1]; j < cells.end[1]; j++)
            for (int64_t k = cells.begin[2]; k < cells.end[2]; k++)
                task->image[((grid * box[0] + i) * box[1] + j) * box[2] + k] += scale * *values++;
}
