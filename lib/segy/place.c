/* Puts gathers on a model's grid, and leaves out the traces that lie off it. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/host.h"
#include "base/options.h"
#include "segy/arrays.h"
#include "segy/chart.h"

enum { CELLS_ASIDE = 10 };

typedef struct {
    stencil_segy_chart chart;
    int ndim;
    bool mapped;
    double low[3], high[3]; /* Of a position. */
    double slack[3];        /* A point that rounding may have put this far outside is on the edge. */
} bounds;

static stencil_status check_frame(const stencil_segy_frame *frame) {
    STENCIL_TRY(stencil_segy_check_ndim(frame->ndim == 2 || frame->ndim == 3 ? (int)frame->ndim : 0));
    for (int axis = 0; axis < frame->ndim; axis++)
        if (frame->shape[axis] < 1 || !(frame->spacing[axis] > 0) ||
            !isfinite(frame->spacing[axis] + frame->origin[axis]))
            return stencil_fail(STENCIL_INVALID,
                                "the frame has %" PRId64 " cells, spacing %g and origin %g on axis %d: they must be "
                                "finite, and the first two positive",
                                frame->shape[axis], frame->spacing[axis], frame->origin[axis], axis);
    return STENCIL_OK;
}

static bounds find_bounds(const stencil_segy_gathers *gathers, const stencil_segy_frame *frame, double max_aside) {
    bounds found = {.chart = stencil_segy_chart_make(gathers, frame), .ndim = (int)frame->ndim};
    double rounding = frame->rounding + stencil_segy_headers_unit(gathers->headers, gathers->info.traces);
    found.mapped = frame->directions[0][0] != 0 || frame->directions[0][1] != 0;
    found.high[1] = !found.mapped ? INFINITY : max_aside > 0 ? max_aside : CELLS_ASIDE * frame->spacing[0];
    found.low[1] = -found.high[1];
    for (int axis = 0; axis < found.ndim; axis++) {
        int inner = stencil_axis_inner(found.ndim, axis);
        double spacing = frame->spacing[axis];
        found.low[inner] = frame->origin[axis];
        found.high[inner] = frame->origin[axis] + (double)(frame->shape[axis] - 1) * spacing;
        found.slack[inner] = fmin(fmax(inner < 2 ? rounding : 0, spacing / 100), spacing / 4);
    }
    return found;
}

/* Gives the first axis on which the point is off the model, or -1. */
static int locate(const bounds *model, const stencil_segy_header *header, stencil_segy_point point,
                  double position[3]) {
    stencil_segy_chart_locate(&model->chart, header, point, position);
    for (int axis = 0; axis < 3; axis++) {
        double inside = fmin(fmax(position[axis], model->low[axis]), model->high[axis]);
        if (!(fabs(position[axis] - inside) <= model->slack[axis]))
            return axis;
        position[axis] = inside;
    }
    return -1;
}

static stencil_phrase describe(const bounds *model, const stencil_segy_header *header, stencil_segy_point point) {
    double position[3];
    int axis = locate(model, header, point, position);
    const char *noun = point == STENCIL_SEGY_SOURCE ? "source" : "receiver";
    if (model->ndim == 2 && axis == 1)
        return stencil_phrase_format("the %s of trace %d is %.6g beside its line, and max_aside is %g", noun,
                                     header->index, fabs(position[1]), model->high[1]);
    return stencil_phrase_format("the %s of trace %d is at %.10g on axis %d, which spans %.10g to %.10g", noun,
                                 header->index, position[axis], axis == 2 ? model->ndim - 1 : axis, model->low[axis],
                                 model->high[axis]);
}

static stencil_status check_outside(const stencil_segy_gathers *gathers, const bounds *model, bool drop) {
    stencil_phrase first = {""};
    int64_t outside = 0;
    for (const stencil_segy_gather *shot = gathers->shots; shot < gathers->shots + gathers->info.shots; shot++) {
        double position[3];
        bool source = locate(model, shot->headers, STENCIL_SEGY_SOURCE, position) >= 0;
        for (const stencil_segy_header *header = shot->headers; header < shot->headers + shot->count; header++)
            if ((source || locate(model, header, STENCIL_SEGY_RECEIVER, position) >= 0) && !outside++)
                first = describe(model, header, source ? STENCIL_SEGY_SOURCE : STENCIL_SEGY_RECEIVER);
    }
    if (outside == gathers->info.traces)
        return stencil_fail(STENCIL_INVALID, "every trace of %s lies off the model: %s", gathers->input.path,
                            first.text);
    if (outside && !drop)
        return stencil_fail(STENCIL_INVALID,
                            "%" PRId64 " of the %" PRId64 " traces of %s lie off the model: %s. Set drop_outside to "
                            "leave them out",
                            outside, gathers->info.traces, gathers->input.path, first.text);
    return STENCIL_OK;
}

static void keep_inside(stencil_segy_gather *shot, const bounds *model) {
    double positions[2][3];
    int64_t count = locate(model, shot->headers, STENCIL_SEGY_SOURCE, positions[0]) < 0 ? shot->count : 0;
    shot->count = 0;
    for (int64_t i = 0; i < count; i++) {
        if (locate(model, &shot->headers[i], STENCIL_SEGY_RECEIVER, positions[1]) >= 0)
            continue;
        stencil_segy_header *kept = &shot->headers[shot->count++];
        *kept = shot->headers[i];
        for (int point = 0; point < 2; point++) {
            memcpy(kept->points[point], positions[point], sizeof kept->points[point]);
            kept->depths[point] = positions[point][2];
        }
    }
}

stencil_status stencil_segy_gathers_place(stencil_segy_gathers *gathers, const stencil_segy_frame *frame,
                                          const stencil_segy_place_options *options) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(gathers);
    STENCIL_REQUIRE(frame);
    stencil_segy_frame grid;
    stencil_segy_place_options ours;
    stencil_segy_gathers_info *info = &gathers->info;
    const char *path = gathers->input.path;
    STENCIL_TRY(stencil_options_read(frame, &grid, sizeof grid, "stencil_segy_frame"));
    STENCIL_TRY(stencil_options_read(options, &ours, sizeof ours, "stencil_segy_place_options"));
    STENCIL_TRY(check_frame(&grid));
    if (!(ours.max_aside >= 0))
        return stencil_fail(STENCIL_INVALID, "max_aside is %g: it must be positive", ours.max_aside);
    if (gathers->placed)
        return stencil_fail(STENCIL_INVALID, "%s is placed already: open it again for another model", path);
    const bounds model = find_bounds(gathers, &grid, ours.max_aside);
    for (stencil_segy_point point = STENCIL_SEGY_SOURCE; point <= STENCIL_SEGY_RECEIVER; point++) {
        stencil_segy_standing standing = gathers->standing[point];
        if (grid.ndim == 3 ? standing == STENCIL_SEGY_ON_GRID : standing == STENCIL_SEGY_ON_MAP && !model.mapped)
            return stencil_fail(STENCIL_INVALID, "the positions that were supplied need %d axes, as the model has",
                                model.ndim);
        STENCIL_TRY(stencil_segy_chart_check(&model.chart, point));
    }
    if (model.chart.anchor == STENCIL_SEGY_POINTS)
        return stencil_fail(STENCIL_INVALID,
                            "%s has only offsets, which do not say where its shots are: supply sources", path);
    STENCIL_TRY(check_outside(gathers, &model, ours.drop_outside));
    for (int64_t shot = 0; shot < info->shots; shot++)
        keep_inside(&gathers->shots[shot], &model);
    int64_t before = info->traces;
    stencil_segy_gathers_close_up(gathers);
    gathers->standing[STENCIL_SEGY_SOURCE] = gathers->standing[STENCIL_SEGY_RECEIVER] = STENCIL_SEGY_ON_GRID;
    gathers->placed = true;
    info->dropped = before - info->traces;
    info->ndim = grid.ndim;
    return STENCIL_OK;
}
