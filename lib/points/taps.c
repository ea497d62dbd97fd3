/* Sorts the weights of many points into runs of cells and a sparse matrix, on the device. */
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/host.h"
#include "base/integers.h"
#include "points/points.h"

/* One work-item takes a run on the pointwise schedule, so runs are kept short. */
enum { LONGEST_RUN = 64 };

/* One point's weight on one cell. */
typedef struct {
    int64_t cell;       /* Its number in C order within the frame, and later its place among a step's values. */
    int64_t point : 48; /* Its line. */
    int64_t row : 16;   /* Of a step's values. */
    double weight;
} tap;

typedef struct {
    const stencil_model *model;
    stencil_cells frame; /* The cells that can have taps. */
    bool sources;
    double scale;
    tap *taps; /* NULL while counting. */
    int64_t count;
} tap_list;

/* Cells of a halo are computed like the ones that they repeat, so they need the same sources. */
static void add_with_images(tap_list *list, const int64_t cell[3], tap made) {
    const stencil_cells *frame = &list->frame;
    const stencil_field *field = list->model->arrays[0].field;
    int64_t size[3];
    int64_t length[3];
    int64_t first[3];
    for (int axis = 0; axis < 3; axis++) {
        length[axis] = frame->end[axis] - frame->begin[axis];
        size[axis] = stencil_field_length(field, axis);
        first[axis] = stencil_wrap(cell[axis] - stencil_field_offset(field, axis) - frame->begin[axis], size[axis]);
    }
    for (int64_t i = first[0]; i < length[0]; i += size[0])
        for (int64_t j = first[1]; j < length[1]; j += size[1])
            for (int64_t k = first[2]; k < length[2]; k += size[2], list->count++)
                if (list->taps) {
                    made.cell = (i * length[1] + j) * length[2] + k;
                    list->taps[list->count] = made;
                }
}

static bool is_weighed_as_source(const tap_list *list, const stencil_position *at) {
    return list->sources != at->turned && !at->row;
}

static void spread_along(const tap_list *list, const stencil_position *at, stencil_spread along[3]) {
    const stencil_field *field = stencil_array_siding(&list->model->arrays[at->array]);
    for (int axis = 0; axis < 3; axis++) {
        along[axis] = stencil_spread_point(field, list->model->interpolation, at->cell, axis);
        for (int i = 0; i < along[axis].count && is_weighed_as_source(list, at); i++)
            along[axis].weight[i] *= stencil_spread_gain(field, axis, along[axis].cell[i]);
    }
}

/* Gives the list a point's taps, or else adds them to `sums` over `box`. */
static void add_point(tap_list *list, const stencil_position *at, tap made, double *sums, const stencil_cells *box) {
    stencil_spread along[3];
    double scale = (is_weighed_as_source(list, at) ? list->scale : 1) * at->weight;
    spread_along(list, at, along);
    for (int i = 0; i < along[0].count; i++)
        for (int j = 0; j < along[1].count; j++)
            for (int k = 0; k < along[2].count; k++) {
                const int64_t cell[] = {along[0].cell[i], along[1].cell[j], along[2].cell[k]};
                int64_t index = 0;
                made.weight = scale * along[0].weight[i] * along[1].weight[j] * along[2].weight[k];
                for (int axis = 0; axis < 3 && sums; axis++)
                    index = index * (box->end[axis] - box->begin[axis]) + cell[axis] - box->begin[axis];
                if (sums)
                    sums[index] += made.weight;
                else
                    add_with_images(list, cell, made);
            }
}

/* The points of a face overlap hundreds of times, so each cell gets one tap for them all. */
static stencil_status add_face(tap_list *list, const stencil_position *at, int64_t count, tap made) {
    stencil_cells box = {{INT64_MAX, INT64_MAX, INT64_MAX}, {0}};
    for (int64_t n = 0; n < count; n++) {
        stencil_spread along[3];
        spread_along(list, at + n, along);
        for (int axis = 0; axis < 3; axis++)
            for (int i = 0; i < along[axis].count; i++) {
                box.begin[axis] = stencil_min(box.begin[axis], along[axis].cell[i]);
                box.end[axis] = stencil_max(box.end[axis], along[axis].cell[i] + 1);
            }
    }
    double *sums = stencil_host_allocate(stencil_cells_count(box), sizeof *sums, "the points' weights");
    if (!sums)
        return STENCIL_NO_MEMORY;
    for (int64_t n = 0; n < count; n++)
        add_point(list, at + n, made, sums, &box);
    const double *sum = sums;
    for (int64_t i = box.begin[0]; i < box.end[0]; i++)
        for (int64_t j = box.begin[1]; j < box.end[1]; j++)
            for (int64_t k = box.begin[2]; k < box.end[2]; k++)
                if ((made.weight = *sum++) != 0)
                    add_with_images(list, (int64_t[]){i, j, k}, made);
    free(sums);
    return STENCIL_OK;
}

static stencil_status add_points(tap_list *list, stencil_positions positions) {
    const stencil_position *end = positions.at + stencil_positions_total(positions);
    tap made = {.point = -1};
    list->count = 0;
    for (const stencil_position *at = positions.at, *next = at; at < end; at = next) {
        while (++next < end && next->joined && next->array == at->array && !list->model->readings)
            continue;
        made.point += !at->joined;
        made.row = stencil_model_points_before(list->model, at->array, list->sources) + at->row;
        if (next - at > 1)
            STENCIL_TRY(add_face(list, at, next - at, made));
        else
            add_point(list, at, made, NULL, NULL);
    }
    return STENCIL_OK;
}

static int compare_taps(const void *first, const void *second) {
    const tap *a = first;
    const tap *b = second;
    if (a->cell != b->cell)
        return a->cell < b->cell ? -1 : 1;
    return a->point != b->point ? (a->point > b->point) - (a->point < b->point) : (int)(a->row - b->row);
}

/* Weights that cancel, as a point's and its image's may, must do so before they are rounded. */
static void sort_and_merge(tap_list *list) {
    int64_t count = 0;
    qsort(list->taps, (size_t)list->count, sizeof(tap), compare_taps);
    for (const tap *t = list->taps; t < list->taps + list->count; t++)
        if (count && compare_taps(t, &list->taps[count - 1]) == 0)
            list->taps[count - 1].weight += t->weight;
        else
            list->taps[count++] = *t;
    list->count = count;
}

/* Returns the number of runs. Given `runs`, it also fills them in and replaces each tap's cell by its slot. */
static int64_t find_runs(const tap_list *list, stencil_run *runs) {
    const stencil_cells *frame = &list->frame;
    int64_t row_length = frame->end[2] - frame->begin[2];
    int64_t rows = frame->end[1] - frame->begin[1];
    int64_t count = 0;
    for (int64_t t = 0, slot = -1, last = -2, length = 0; t < list->count; t++) {
        int64_t cell = list->taps[t].cell;
        int64_t k = cell % row_length + frame->begin[2];
        if (cell != last) {
            slot++;
            length = cell != last + 1 || k == frame->begin[2] || length == LONGEST_RUN ? 1 : length + 1;
            count += length == 1;
        }
        last = cell;
        if (!runs)
            continue;
        int64_t row = cell / row_length;
        runs[count - 1] = (stencil_run){row / rows + frame->begin[0], row % rows + frame->begin[1], k + 1 - length,
                                        k + 1, slot + 1 - length};
        list->taps[t].cell = slot;
    }
    return count;
}

static void find_cell(const tap_list *list, int64_t t, int64_t cell[3]) {
    for (int64_t axis = 2, rest = list->taps[t].cell; axis >= 0; axis--) {
        int64_t length = list->frame.end[axis] - list->frame.begin[axis];
        cell[axis] = rest % length + list->frame.begin[axis];
        rest /= length;
    }
}

/* The least box that holds every tap. */
static stencil_cells find_bounds(const tap_list *list) {
    stencil_cells bounds = {0};
    for (int64_t t = 0; t < list->count; t++) {
        int64_t cell[3];
        find_cell(list, t, cell);
        for (int axis = 0; axis < 3; axis++) {
            bounds.begin[axis] = t ? stencil_min(bounds.begin[axis], cell[axis]) : cell[axis];
            bounds.end[axis] = t ? stencil_max(bounds.end[axis], cell[axis] + 1) : cell[axis] + 1;
        }
    }
    return bounds;
}

static double find_heaviest(const tap_list *list, const stencil_view *gain) {
    double heaviest = 0;
    double sum = 0;
    for (int64_t t = 0; t < list->count; t++) {
        int64_t cell[3];
        find_cell(list, t, cell);
        for (int axis = 0; axis < 3; axis++)
            cell[axis] = stencil_wrap(cell[axis], list->model->regions[0].box.end[axis]);
        sum = (t && list->taps[t].cell == list->taps[t - 1].cell ? sum : 0) + fabs(list->taps[t].weight);
        heaviest = fmax(heaviest, sum * fabs(stencil_view_get(gain, cell)));
    }
    return heaviest;
}

static stencil_status upload_runs(const tap_list *list, stencil_context *context, stencil_taps *taps, int64_t *slots) {
    stencil_runs header = {.bounds = find_bounds(list), .run_count = find_runs(list, NULL)};
    int64_t planes = header.bounds.end[0] - header.bounds.begin[0];
    size_t bytes =
        sizeof header + (size_t)(planes + 1) * sizeof(int64_t) + (size_t)header.run_count * sizeof(stencil_run);
    stencil_runs *table = stencil_host_allocate(1, bytes, "the points' cells");
    if (!table)
        return STENCIL_NO_MEMORY;
    int64_t *before = (int64_t *)(table + 1);
    stencil_run *runs = (stencil_run *)(before + planes + 1);
    find_runs(list, runs);
    for (int64_t r = 0; r < header.run_count; r++)
        before[runs[r].i - header.bounds.begin[0] + 1]++;
    for (int64_t plane = 0; plane < planes; plane++)
        before[plane + 1] += before[plane];
    *slots = header.slot_count = list->count ? list->taps[list->count - 1].cell + 1 : 0;
    *table = header;
    taps->run_count = header.run_count;
    taps->bounds = header.bounds;
    stencil_status status = stencil_memory_create(context, bytes, table, "the points' cells", &taps->runs);
    free(table);
    return status;
}

/* A counting sort by row, which keeps the order within each. `first` has two entries more than there are rows. */
static void sort_into_rows(const tap_list *list, bool sources, int64_t rows, int64_t *first, int64_t *column,
                           const stencil_view *weight) {
    const tap *end = list->taps + list->count;
    for (const tap *t = list->taps; t < end; t++)
        first[(sources ? t->cell : t->point) + 2]++;
    for (int64_t row = 0; row < rows; row++)
        first[row + 2] += first[row + 1];
    for (const tap *t = list->taps; t < end; t++) {
        int64_t place = first[(sources ? t->cell : t->point) + 1]++;
        column[place] = sources ? t->point : t->cell;
        stencil_view_store(weight, (int64_t[]){0, 0, place}, 1, &t->weight);
    }
}

/* What the sides' values add to each receiver: first those that are constant, and then each that follows a series. */
static void add_constants(const stencil_model *model, stencil_positions positions, const stencil_view *constants) {
    int first = stencil_model_drive_column(model, 0, 0);
    for (int64_t n = 0, line = -1; n < stencil_positions_total(positions); n++) {
        const stencil_position *at = &positions.at[n];
        const stencil_array_spec *spec = &model->arrays[at->array];
        line += !at->joined;
        for (int side = -1; side < 6; side++) {
            unsigned sides = side < 0 ? ~spec->driven : spec->driven & 1U << side;
            if (!sides || spec->like)
                continue;
            int64_t part = side < 0 ? 0 : 1 + (stencil_model_drive_column(model, at->array, side) - first) / 2;
            const int64_t place[] = {0, 0, part * positions.count + line};
            double sum = stencil_view_get(constants, place) +
                         at->weight * stencil_spread_offset(spec->field, model->interpolation, at->cell, sides);
            stencil_view_store(constants, place, 1, &sum);
        }
    }
}

static stencil_status upload_matrix(const tap_list *list, stencil_positions positions, bool sources,
                                    stencil_taps *taps) {
    const stencil_grid *grid = list->model->grid;
    stencil_context *context = grid->context;
    const char *what = "the points' weights";
    stencil_dtype dtype = stencil_model_real(list->model);
    size_t count = (size_t)list->count;
    int64_t constants = (1 + taps->drives) * taps->rows;
    int64_t *first = stencil_host_allocate(taps->rows + 2 + 2 * list->count + constants, sizeof *first, what);
    if (!first)
        return STENCIL_NO_MEMORY;
    int64_t *column = first + taps->rows + 2;
    stencil_view weight = stencil_view_dense(column + count, dtype, 1, (int64_t[]){1, 1, list->count + constants});
    stencil_view after =
        stencil_view_dense(weight.data + list->count * weight.stride[2], dtype, 1, (int64_t[]){1, 1, constants});
    sort_into_rows(list, sources, taps->rows, first, column, &weight);
    /* The parts of a split grid add up their shares of a trace. */
    if (!sources && (!grid->team || grid->team->part == 0))
        add_constants(list->model, positions, &after);
    stencil_status status =
        stencil_memory_create(context, (size_t)(taps->rows + 1) * sizeof *first, first, what, &taps->first);
    if (status == STENCIL_OK)
        status = stencil_memory_create(context, count * sizeof *column, column, what, &taps->column);
    if (status == STENCIL_OK)
        status = stencil_memory_create(context, (size_t)weight.shape[2] * stencil_dtype_bytes(dtype), weight.data, what,
                                       &taps->weight);
    free(first);
    return status;
}

stencil_status stencil_taps_make(const stencil_model *model, const int64_t halo[3], stencil_positions positions,
                                 bool sources, const stencil_view *gain, stencil_taps *taps) {
    const stencil_field *field = model->arrays[0].field;
    const stencil_grid *grid = field->grid;
    tap_list list = {.model = model,
                     .frame = sources ? model->regions[0].box : stencil_field_owned(field),
                     .sources = sources,
                     .scale = model->source_scale};
    for (int axis = 0; axis < 3; axis++) {
        list.frame.begin[axis] -= sources ? halo[axis] : 0;
        list.frame.end[axis] += sources ? halo[axis] : 0;
        list.scale /= grid->spacing[axis];
    }
    STENCIL_TRY(add_points(&list, positions));
    list.taps = stencil_host_allocate(list.count, sizeof(tap), "the points' weights");
    stencil_status status = list.taps ? add_points(&list, positions) : STENCIL_NO_MEMORY;
    if (status != STENCIL_OK) {
        free(list.taps);
        return status;
    }
    sort_and_merge(&list);

    int64_t slots = 0;
    for (int64_t p = 0; p < stencil_positions_total(positions); p++)
        taps->crossing |= stencil_spread_crosses(stencil_array_siding(&model->arrays[positions.at[p].array]),
                                                 model->interpolation, positions.at[p].cell);
    taps->heaviest = find_heaviest(&list, gain);
    taps->drives = sources ? 0 : stencil_model_drives(model);
    status = upload_runs(&list, grid->context, taps, &slots);
    for (tap *t = list.taps; t < list.taps + list.count; t++)
        t->cell += slots * t->row;
    slots *= stencil_model_points_before(model, model->array_count, sources);
    taps->rows = sources ? slots : positions.count;
    taps->columns = sources ? positions.count : slots;
    if (status == STENCIL_OK && positions.count)
        status = upload_matrix(&list, positions, sources, taps);
    free(list.taps);
    return status;
}

void stencil_taps_release(stencil_taps *taps) {
    stencil_memory *all[] = {taps->runs, taps->first, taps->column, taps->weight, taps->in, taps->out};
    for (size_t i = 0; i < sizeof all / sizeof(stencil_memory *); i++)
        stencil_memory_release(all[i]);
    *taps = (stencil_taps){0};
}
