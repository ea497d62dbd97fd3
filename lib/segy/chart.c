#include "segy/chart.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "segy/words.h"

static bool has_coordinates(const stencil_segy_gathers *gathers, stencil_segy_point point) {
    return stencil_segy_headers_have(gathers->headers, gathers->info.traces, point);
}

static bool is_given(const stencil_segy_gathers *gathers, stencil_segy_point point) {
    return gathers->standing[point] || has_coordinates(gathers, point) ||
           strstr(gathers->input.text, STENCIL_SEGY_POSITIONS);
}

/* Zeros are a position for one shot or a vertical well, but mean empty words if several points would coincide. */
static bool is_missing(const stencil_segy_gathers *gathers, stencil_segy_point point) {
    bool source = point == STENCIL_SEGY_SOURCE;
    if (is_given(gathers, point))
        return false;
    bool distinct = source ? gathers->info.shots == 1 : gathers->info.traces == gathers->info.shots;
    for (int64_t i = 1; i < gathers->info.traces && !distinct; i++)
        distinct = gathers->headers[i].depths[point] != gathers->headers[0].depths[point];
    return !distinct || !has_coordinates(gathers, source ? STENCIL_SEGY_RECEIVER : STENCIL_SEGY_SOURCE);
}

/* The traces of least and greatest offset, in the shot where those differ most. */
static double widest_spread(const stencil_segy_gathers *gathers, const stencil_segy_header *ends[2]) {
    ends[0] = ends[1] = gathers->headers;
    for (const stencil_segy_gather *shot = gathers->shots; shot < gathers->shots + gathers->info.shots; shot++) {
        const stencil_segy_header *low = shot->headers, *high = low;
        for (const stencil_segy_header *header = low; header < shot->headers + shot->count; header++) {
            low = header->offset < low->offset ? header : low;
            high = header->offset > high->offset ? header : high;
        }
        if (high->offset - low->offset > ends[1]->offset - ends[0]->offset) {
            ends[0] = low;
            ends[1] = high;
        }
    }
    return ends[1]->offset - ends[0]->offset;
}

/* What writers put in the offset's word. In a well it may also be the depth, from any datum. */
typedef enum { LEVEL, SLANT, VERTICAL, DOWN_THE_WELL, MEASURES } measure;

static double measure_offset(const stencil_segy_header *header, const stencil_segy_header *first, measure way) {
    const double *from = header->points[STENCIL_SEGY_SOURCE], *to = header->points[STENCIL_SEGY_RECEIVER];
    double level = hypot(to[0] - from[0], to[1] - from[1]), depth = header->depths[STENCIL_SEGY_RECEIVER];
    double vertical = fabs(depth - header->depths[STENCIL_SEGY_SOURCE]);
    switch (way) {
    case LEVEL: return level;
    case SLANT: return hypot(level, vertical);
    case VERTICAL: return vertical;
    default: return fabs(first->offset) + depth - first->depths[STENCIL_SEGY_RECEIVER];
    }
}

/* Whether the offsets tell receivers apart, and say that the empty words are no true zeros. */
static bool offsets_tell(const stencil_segy_gathers *gathers) {
    const stencil_segy_header *ends[2], *first = gathers->headers, *end = first + gathers->info.traces;
    if (widest_spread(gathers, ends) == 0 && gathers->info.traces > gathers->info.shots)
        return false;
    double tolerance = 1 + stencil_segy_headers_unit(first, gathers->info.traces);
    bool well = false;
    for (const stencil_segy_header *header = first; header < end; header++)
        well |= fabs(header->depths[STENCIL_SEGY_RECEIVER] - first->depths[STENCIL_SEGY_RECEIVER]) > tolerance;
    for (measure way = LEVEL; way < (well ? MEASURES : DOWN_THE_WELL); way++) {
        bool explained = true;
        for (const stencil_segy_header *header = first; header < end && explained; header++)
            explained =
                header->offset == 0 || fabs(fabs(header->offset) - measure_offset(header, first, way)) <= tolerance;
        if (explained)
            return false;
    }
    return true;
}

static bool has_offsets_of_sign(const stencil_segy_gathers *gathers, double sign) {
    for (int64_t i = 0; i < gathers->info.traces; i++)
        if (sign * gathers->headers[i].offset > 0)
            return true;
    return false;
}

/* A shot whose offsets fall and then rise, as those of a split spread do if they have no signs, or else NULL. */
static const stencil_segy_gather *find_fold(const stencil_segy_gathers *gathers) {
    if (has_offsets_of_sign(gathers, 1) && has_offsets_of_sign(gathers, -1))
        return NULL;
    for (const stencil_segy_gather *shot = gathers->shots; shot < gathers->shots + gathers->info.shots; shot++) {
        double start = fabs(shot->headers->offset), least = start;
        for (const stencil_segy_header *header = shot->headers; header < shot->headers + shot->count; header++) {
            if (header->kind != shot->headers->kind)
                continue;
            if (fabs(header->offset) > least && least < start)
                return shot;
            if (fabs(header->offset) > least)
                break;
            least = fabs(header->offset);
        }
    }
    return NULL;
}

static void project(const stencil_segy_chart *chart, const stencil_segy_header *header, stencil_segy_point point,
                    double position[2]) {
    if (point < STENCIL_SEGY_MIDPOINT && chart->gathers->standing[point] == STENCIL_SEGY_ON_GRID) {
        memcpy(position, header->points[point], sizeof header->points[point]);
        return;
    }
    stencil_segy_plane_locate(&chart->plane, header->points[point], position);
    for (int axis = 0; axis < 2; axis++)
        position[axis] += chart->origin[axis];
}

/* The step from a trace's source to its midpoint, and its length. */
static double find_half_way(const stencil_segy_chart *chart, const stencil_segy_header *header, double step[2]) {
    double source[2];
    project(chart, header, STENCIL_SEGY_SOURCE, source);
    project(chart, header, STENCIL_SEGY_MIDPOINT, step);
    for (int axis = 0; axis < 2; axis++)
        step[axis] -= source[axis];
    return hypot(step[0], step[1]);
}

/* A midpoint may be the centre of a bin, so it is good for the way to the receiver, and the offset for how far. */
static bool midpoints_agree(const stencil_segy_chart *chart) {
    const stencil_segy_gathers *gathers = chart->gathers;
    double longest = 0, worst = 0, step[2];
    for (int64_t i = 0; i < gathers->info.traces; i++) {
        double offset = fabs(gathers->headers[i].offset);
        longest = fmax(longest, offset);
        worst = fmax(worst, fabs(2 * find_half_way(chart, &gathers->headers[i], step) - offset));
    }
    return worst <= 1 + 3 * stencil_segy_headers_unit(gathers->headers, gathers->info.traces) + longest / 4;
}

void stencil_segy_chart_locate(const stencil_segy_chart *chart, const stencil_segy_header *header,
                               stencil_segy_point point, double position[3]) {
    /* How much of the offset lies between the source and each point. */
    static const double shares[STENCIL_SEGY_POINTS + 1] = {[STENCIL_SEGY_RECEIVER] = 1, [STENCIL_SEGY_MIDPOINT] = 0.5};
    stencil_segy_point known = chart->derived[point] ? chart->anchor : point;
    position[0] = position[1] = 0;
    position[2] = header->depths[point];
    if (known < STENCIL_SEGY_POINTS)
        project(chart, header, known, position);
    double step[2] = {0}, half = chart->aimed ? find_half_way(chart, header, step) : 0;
    for (int axis = 0; axis < 2; axis++) {
        double apart = half > 0 ? fabs(header->offset) * (step[axis] / half) : header->offset * chart->heading[axis];
        position[axis] += (shares[point] - shares[known]) * apart;
    }
}

/* Offsets count along the way from one trace's anchor to another's, or else along the first axis. */
static void find_heading(stencil_segy_chart *chart, const stencil_segy_header *from, const stencil_segy_header *to) {
    double ends[2][2] = {0};
    if (chart->anchor < STENCIL_SEGY_POINTS) {
        project(chart, from, chart->anchor, ends[0]);
        project(chart, to, chart->anchor, ends[1]);
    }
    double length = hypot(ends[1][0] - ends[0][0], ends[1][1] - ends[0][1]);
    for (int axis = 0; axis < 2; axis++)
        chart->heading[axis] = length > 0 ? (ends[1][axis] - ends[0][axis]) / length : axis == 0;
}

/* Whether counting back from `anchor` leads all of a shot's traces to one source. */
static bool try_anchor(stencil_segy_chart *chart, stencil_segy_point anchor) {
    const stencil_segy_gathers *gathers = chart->gathers;
    const stencil_segy_header *ends[2];
    double spread = widest_spread(gathers, ends);
    double tolerance = 1 + 2 * stencil_segy_headers_unit(gathers->headers, gathers->info.traces) + spread / 100;
    chart->anchor = anchor;
    find_heading(chart, ends[0], ends[1]);
    for (const stencil_segy_gather *shot = gathers->shots; shot < gathers->shots + gathers->info.shots; shot++) {
        double first[3], own[3];
        stencil_segy_chart_locate(chart, shot->headers, STENCIL_SEGY_SOURCE, first);
        for (int64_t i = 1; i < shot->count; i++) {
            stencil_segy_chart_locate(chart, &shot->headers[i], STENCIL_SEGY_SOURCE, own);
            if (!(hypot(own[0] - first[0], own[1] - first[1]) <= tolerance))
                return false;
        }
    }
    return true;
}

/* The standard counts offsets in the direction in which the line is shot. */
static void use_offsets(stencil_segy_chart *chart) {
    const stencil_segy_gathers *gathers = chart->gathers;
    const stencil_segy_header *first = gathers->shots->headers, *last = gathers->shots[gathers->info.shots - 1].headers;
    bool *derived = chart->derived;
    if (derived[STENCIL_SEGY_SOURCE] && !derived[STENCIL_SEGY_RECEIVER]) {
        derived[STENCIL_SEGY_SOURCE] = try_anchor(chart, STENCIL_SEGY_RECEIVER);
        chart->missing[STENCIL_SEGY_SOURCE] |= find_fold(gathers) != NULL;
    } else if (!derived[STENCIL_SEGY_SOURCE] || !has_coordinates(gathers, STENCIL_SEGY_MIDPOINT) ||
               !try_anchor(chart, STENCIL_SEGY_MIDPOINT)) {
        chart->anchor = derived[STENCIL_SEGY_SOURCE] ? STENCIL_SEGY_POINTS : STENCIL_SEGY_SOURCE;
        find_heading(chart, first, last);
        chart->aimed =
            !derived[STENCIL_SEGY_SOURCE] && has_coordinates(gathers, STENCIL_SEGY_MIDPOINT) && midpoints_agree(chart);
    }
}

/* Whether a point's words give positions, rather than being empty or the caller's. */
static bool is_read(const stencil_segy_chart *chart, stencil_segy_point point) {
    return !chart->gathers->standing[point] && !chart->missing[point] && !chart->derived[point];
}

static bool has_y(const stencil_segy_gathers *gathers, stencil_segy_point point, double other_than) {
    for (int64_t i = 0; i < gathers->info.traces; i++)
        if (gathers->headers[i].points[point][1] != other_than)
            return true;
    return false;
}

/* The line through the points that are read. It rises as it is shot, or along x if it lies that way. */
static stencil_segy_line find_line(const stencil_segy_chart *chart, bool *along_x) {
    const stencil_segy_gathers *gathers = chart->gathers;
    const stencil_segy_gather *shots = gathers->shots;
    bool sources = is_read(chart, STENCIL_SEGY_SOURCE), receivers = is_read(chart, STENCIL_SEGY_RECEIVER);
    /* One source shows no line, but its midpoints do. */
    if (gathers->info.shots == 1 && chart->derived[STENCIL_SEGY_RECEIVER] &&
        has_coordinates(gathers, STENCIL_SEGY_MIDPOINT))
        sources = false;
    stencil_segy_point first = sources     ? STENCIL_SEGY_SOURCE
                               : receivers ? STENCIL_SEGY_RECEIVER
                                           : STENCIL_SEGY_MIDPOINT;
    stencil_segy_point last = receivers ? STENCIL_SEGY_RECEIVER : first;
    double y = gathers->headers->points[first][1];
    stencil_segy_line line = stencil_segy_line_fit(gathers->headers, gathers->info.traces, first, last);
    if (!stencil_segy_line_aim(&line, shots->headers->points[first],
                               shots[gathers->info.shots - 1].headers->points[first]))
        stencil_segy_line_aim(&line, shots->headers->points[last], shots->headers[shots->count - 1].points[last]);
    *along_x = !has_y(gathers, first, y) && !has_y(gathers, last, y);
    return line;
}

static void lay_axis(stencil_segy_chart *chart, const double direction[2]) {
    const double steps[2][2] = {{direction[0], direction[1]}, {-direction[1], direction[0]}};
    memcpy(chart->plane.step, steps, sizeof steps);
}

static stencil_segy_chart take_stock(const stencil_segy_gathers *gathers) {
    stencil_segy_chart chart = {.gathers = gathers, .plane.step = {{1, 0}, {0, 1}}};
    bool given[2] = {is_given(gathers, STENCIL_SEGY_SOURCE), is_given(gathers, STENCIL_SEGY_RECEIVER)};
    bool offsets = !(given[0] && given[1]) && offsets_tell(gathers);
    for (stencil_segy_point point = STENCIL_SEGY_SOURCE; point <= STENCIL_SEGY_RECEIVER; point++) {
        chart.missing[point] = is_missing(gathers, point);
        chart.derived[point] = offsets && !given[point];
    }
    return chart;
}

int stencil_segy_chart_count_axes(const stencil_segy_gathers *gathers) {
    if (strstr(gathers->input.text, STENCIL_SEGY_THREE_AXES))
        return 3;
    if (!has_y(gathers, STENCIL_SEGY_SOURCE, 0) && !has_y(gathers, STENCIL_SEGY_RECEIVER, 0))
        return 2;
    bool along_x = false;
    stencil_segy_chart chart = take_stock(gathers);
    stencil_segy_line line = find_line(&chart, &along_x);
    return (line.straight && line.sure) || chart.derived[STENCIL_SEGY_RECEIVER] ? 2 : 3;
}

/* Gathers that we wrote on two axes are not on the map, but along the line already. */
static bool needs_map(const stencil_segy_gathers *gathers, const stencil_segy_frame *frame) {
    const char *text = gathers->input.text;
    bool flat = strstr(text, STENCIL_SEGY_POSITIONS) && !strstr(text, STENCIL_SEGY_THREE_AXES) &&
                !has_y(gathers, STENCIL_SEGY_SOURCE, 0) && !has_y(gathers, STENCIL_SEGY_RECEIVER, 0);
    if (flat && frame->ndim == 2 && (frame->corner[1] != 0 || frame->directions[0][1] != 0))
        return false;
    return frame->directions[0][0] != 0 || frame->directions[0][1] != 0;
}

stencil_segy_chart stencil_segy_chart_make(const stencil_segy_gathers *gathers, const stencil_segy_frame *frame) {
    stencil_segy_chart chart = take_stock(gathers);
    bool own[2] = {!gathers->standing[STENCIL_SEGY_SOURCE], !gathers->standing[STENCIL_SEGY_RECEIVER]};
    if (frame && needs_map(gathers, frame)) {
        memcpy(chart.plane.corner, frame->corner, sizeof frame->corner);
        memcpy(chart.origin, frame->origin, (size_t)(frame->ndim - 1) * sizeof(double));
        memcpy(chart.plane.step, frame->directions, sizeof frame->directions);
        if (frame->ndim == 2)
            lay_axis(&chart, frame->directions[0]);
    } else if ((frame ? frame->ndim : gathers->info.ndim) == 2 &&
               ((own[0] && own[1]) || is_read(&chart, STENCIL_SEGY_SOURCE) || is_read(&chart, STENCIL_SEGY_RECEIVER))) {
        /* The caller's own positions could be measured from anywhere along a slanting line. */
        bool along_x = false;
        stencil_segy_line line = find_line(&chart, &along_x);
        chart.bent = !along_x && !(line.straight && own[0] && own[1]);
        if (!along_x && !chart.bent && line.slants)
            lay_axis(&chart, line.direction);
    }
    if (chart.derived[STENCIL_SEGY_SOURCE] || chart.derived[STENCIL_SEGY_RECEIVER])
        use_offsets(&chart);
    return chart;
}

static stencil_status check_trace(const stencil_segy_chart *chart, stencil_segy_point point,
                                  const stencil_segy_header *header, const stencil_segy_header *first_of_shot) {
    const stencil_segy_gathers *gathers = chart->gathers;
    const char *path = gathers->input.path;
    const double *own = header->points[point], *first = first_of_shot->points[point];
    if (header->noise)
        return stencil_fail(STENCIL_INVALID,
                            "the header of trace %d in %s is damaged, by bytes 115-118: supply sources and receivers",
                            header->index, path);
    if (header->angles)
        return stencil_fail(STENCIL_INVALID,
                            "%s " STENCIL_SEGY_ANGLES ": project them, and supply sources and receivers", path);
    if (point == STENCIL_SEGY_SOURCE &&
        (own[0] != first[0] || own[1] != first[1] || header->depths[point] != first_of_shot->depths[point]))
        return stencil_fail(STENCIL_INVALID,
                            "traces %d and %d of %s share record %d but not their source: set by_source, or supply "
                            "sources",
                            first_of_shot->index, header->index, path, header->record);
    double line = gathers->headers->points[is_read(chart, STENCIL_SEGY_SOURCE) ? STENCIL_SEGY_SOURCE : point][1];
    if (chart->bent && own[1] != line)
        return stencil_fail(STENCIL_INVALID,
                            "%s is not a line along x, as y is both %.10g and %.10g, and shows no other way to measure "
                            "along it: give the model, take ndim 3, or supply sources and receivers",
                            path, line, own[1]);
    return STENCIL_OK;
}

/* Offsets without signs do not say on which side of its source a receiver is. */
static stencil_status check_sides(const stencil_segy_chart *chart) {
    const stencil_segy_gathers *gathers = chart->gathers;
    const stencil_segy_gather *folded = find_fold(gathers);
    if (folded)
        return stencil_fail(STENCIL_INVALID,
                            "%s has no coordinates for its receivers, and the offsets of record %d fall and then rise "
                            "with no change of sign, so they do not say on which side each is: supply receivers",
                            gathers->input.path, folded->headers->record);
    if (is_read(chart, STENCIL_SEGY_SOURCE) && has_coordinates(gathers, STENCIL_SEGY_MIDPOINT) &&
        !has_offsets_of_sign(gathers, -1))
        return stencil_fail(STENCIL_INVALID,
                            "%s has no coordinates for its receivers, and its offsets and midpoints disagree on them: "
                            "supply receivers, or ignore the words x and y (bytes 181 and 185)",
                            gathers->input.path);
    return STENCIL_OK;
}

stencil_status stencil_segy_chart_check(const stencil_segy_chart *chart, stencil_segy_point point) {
    const stencil_segy_gathers *gathers = chart->gathers;
    const char *path = gathers->input.path;
    if (gathers->standing[point])
        return STENCIL_OK;
    if (chart->missing[point] && !chart->derived[point] && !has_coordinates(gathers, !point))
        return stencil_fail(
            STENCIL_INVALID,
            "%s has no coordinates, as bytes 73-88 are zero in every trace: supply sources and receivers", path);
    if (chart->missing[point] && !chart->derived[point])
        return stencil_fail(STENCIL_INVALID, "%s has no coordinates for its %s: supply them", path,
                            point == STENCIL_SEGY_SOURCE ? "sources" : "receivers");
    STENCIL_TRY(stencil_segy_input_check_unit(&gathers->input, gathers->feet));
    if (point == STENCIL_SEGY_RECEIVER && chart->derived[point] && chart->anchor != STENCIL_SEGY_MIDPOINT &&
        !chart->aimed)
        STENCIL_TRY(check_sides(chart));
    point = chart->derived[point] ? chart->anchor : point;
    if (point == STENCIL_SEGY_POINTS || (point < STENCIL_SEGY_MIDPOINT && gathers->standing[point]))
        return STENCIL_OK;
    for (const stencil_segy_gather *shot = gathers->shots; shot < gathers->shots + gathers->info.shots; shot++)
        for (int64_t i = 0; i < shot->count; i++)
            STENCIL_TRY(check_trace(chart, point, &shot->headers[i], shot->headers));
    return STENCIL_OK;
}
