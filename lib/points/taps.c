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
    int64_t cell; /* Its number in C order within the frame, and later its place among a step's values. */
    int64_t point;
    double weight;
} tap;

typedef struct {
    const stencil_model *model;
    stencil_cells frame; /* The cells that can have taps. */
    double scale;
    tap *taps; /* NULL while counting. */
    int64_t count;
} tap_list;

/* Cells of a halo are computed like the ones that they repeat, so they need the same sources. */
static void add_with_images(tap_list *list, const int64_t cell[3], int64_t point, double weight) {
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
                if (list->taps)
                    list->taps[list->count] = (tap){(i * length[1] + j) * length[2] + k, point, weight};
}

static void add_points(tap_list *list, stencil_positions positions) {
    list->count = 0;
    for (int64_t point = 0; point < positions.count; point++) {
        stencil_spread along[3];
        for (int axis = 0; axis < 3; axis++)
            along[axis] = stencil_spread_point(list->model->arrays[positions.at[point].array].field,
                                               list->model->interpolation, positions.at[point].cell, axis);
        for (int i = 0; i < along[0].count; i++)
            for (int j = 0; j < along[1].count; j++)
                for (int k = 0; k < along[2].count; k++)
                    add_with_images(list, (int64_t[]){along[0].cell[i], along[1].cell[j], along[2].cell[k]}, point,
                                    list->scale * along[0].weight[i] * along[1].weight[j] * along[2].weight[k]);
    }
}

static int compare_taps(const void *first, const void *second) {
    const tap *a = first;
    const tap *b = second;
    if (a->cell != b->cell)
        return a->cell < b->cell ? -1 : 1;
    return (a->point > b->point) - (a->point < b->point);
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

static stencil_status upload_matrix(const tap_list *list, stencil_positions positions, bool sources,
                                    stencil_taps *taps) {
    const stencil_grid *grid = list->model->grid;
    stencil_context *context = grid->context;
    const char *what = "the points' weights";
    stencil_dtype dtype = stencil_model_real(list->model);
    size_t count = (size_t)list->count;
    int64_t *first = stencil_host_allocate(2 * (taps->rows + 1 + list->count), sizeof *first, what);
    if (!first)
        return STENCIL_NO_MEMORY;
    int64_t *column = first + taps->rows + 2;
    stencil_view weight = stencil_view_dense(column + count, dtype, 1, (int64_t[]){1, 1, list->count + taps->rows});
    sort_into_rows(list, sources, taps->rows, first, column, &weight);
    /* The parts of a split grid add up their shares of a trace. */
    for (int64_t row = 0; row < taps->rows && !sources && (!grid->team || grid->team->part == 0); row++) {
        const stencil_position *at = &positions.at[row];
        double offset =
            stencil_spread_offset(list->model->arrays[at->array].field, list->model->interpolation, at->cell);
        stencil_view_store(&weight, (int64_t[]){0, 0, list->count + row}, 1, &offset);
    }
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
                     .scale = sources ? model->source_scale : 1};
    for (int axis = 0; sources && axis < 3; axis++) {
        list.frame.begin[axis] -= halo[axis];
        list.frame.end[axis] += halo[axis];
        list.scale /= grid->spacing[axis];
    }
    add_points(&list, positions);
    list.taps = stencil_host_allocate(list.count, sizeof(tap), "the points' weights");
    if (!list.taps)
        return STENCIL_NO_MEMORY;
    add_points(&list, positions);
    qsort(list.taps, (size_t)list.count, sizeof(tap), compare_taps);

    int64_t slots = 0;
    for (int64_t p = 0; p < positions.count; p++)
        taps->crossing |= stencil_spread_crosses(model->arrays[positions.at[p].array].field, model->interpolation,
                                                 positions.at[p].cell);
    taps->heaviest = find_heaviest(&list, gain);
    stencil_status status = upload_runs(&list, grid->context, taps, &slots);
    for (tap *t = list.taps; t < list.taps + list.count; t++)
        t->cell += slots * stencil_model_points_before(model, positions.at[t->point].array, sources);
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
