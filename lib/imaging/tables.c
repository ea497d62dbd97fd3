#include "imaging/tables.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/host.h"
#include "base/integers.h"
#include "kernel_files.h"

/* A table's number passes through a float32. A GPU needs many traces, since it demigrates each in one work-item. */
enum { MOST_TABLES = 1 << 24, CPU_TRACES = 128, GPU_TRACES = 4096 };
enum { USUAL_LEVELS = 12 }; /* Of a bank. They smooth over 55 steps each way. */

typedef struct {
    double at[3];
    int64_t point;
} sorted_point;

static int compare_points(const void *first, const void *second) {
    const double *a = ((const sorted_point *)first)->at;
    const double *b = ((const sorted_point *)second)->at;
    int axis = a[0] != b[0] ? 0 : a[1] != b[1] ? 1 : 2;
    return (a[axis] > b[axis]) - (a[axis] < b[axis]);
}

/* Both lists together, in the order of their positions, which are multiplied by `scale`. */
static sorted_point *sort_points(stencil_positions first, stencil_positions second, const double scale[3]) {
    sorted_point *points = stencil_host_allocate(first.count + second.count, sizeof *points, "the positions");
    if (!points)
        return NULL;
    for (int64_t p = 0; p < first.count + second.count; p++) {
        const double *at = p < first.count ? first.at[p].cell : second.at[p - first.count].cell;
        points[p] = (sorted_point){{at[0] * scale[0], at[1] * scale[1], at[2] * scale[2]}, p};
    }
    qsort(points, (size_t)(first.count + second.count), sizeof *points, compare_points);
    return points;
}

stencil_status stencil_find_neighbours(const stencil_grid *grid, stencil_positions receivers, double *distances) {
    const double scale[3] = {grid->spacing[0] / grid->least_spacing, grid->spacing[1] / grid->least_spacing, 0};
    sorted_point *points = sort_points(receivers, (stencil_positions){0}, scale);
    if (!points)
        return STENCIL_NO_MEMORY;
    for (int64_t p = 0; p < receivers.count; p++) {
        double least = INFINITY;
        /* Receivers at one place, as down a well, share their answer. */
        if (p > 0 && compare_points(&points[p - 1], &points[p]) == 0) {
            distances[points[p].point] = distances[points[p - 1].point];
            continue;
        }
        for (int way = -1; way <= 1; way += 2)
            for (int64_t q = p + way; q >= 0 && q < receivers.count && fabs(points[q].at[0] - points[p].at[0]) < least;
                 q += way) {
                double x = points[q].at[0] - points[p].at[0];
                double y = points[q].at[1] - points[p].at[1];
                least = (x != 0 || y != 0) && x * x + y * y < least * least ? sqrt(x * x + y * y) : least;
            }
        distances[points[p].point] = isinf(least) ? 0 : least;
    }
    free(points);
    return STENCIL_OK;
}

static stencil_status find_stations(const stencil_shots *geometry, stencil_time_tables *tables) {
    int64_t count = geometry->sources.count + geometry->receivers.count;
    sorted_point *points = sort_points(geometry->sources, geometry->receivers, (double[]){1, 1, 1});
    tables->station_of = stencil_host_allocate(count, sizeof(int64_t), "the positions");
    for (int64_t p = 0; points && tables->station_of && p < count; p++) {
        tables->station_count += p == 0 || compare_points(&points[p - 1], &points[p]) != 0;
        tables->station_of[points[p].point] = tables->station_count - 1;
    }
    free(points);
    return tables->station_count ? STENCIL_OK : STENCIL_NO_MEMORY;
}

/* Shares out the budget. Beside the tables there are the image, the slowness, the solver's own arrays, and the traces.
 */
static stencil_status share_out(const stencil_survey *survey, stencil_time_tables *tables, int64_t *solved) {
    int64_t table = stencil_mesh_bytes(&tables->mesh);
    int64_t copy = survey->resampler.times * (int64_t)stencil_dtype_bytes(survey->dtype);
    int64_t trace = (USUAL_LEVELS + 1) * copy;
    int64_t budget = stencil_survey_budget(survey, 0);
    int64_t largest = stencil_survey_largest_array(survey);
    int64_t spare = budget - 5 * table - (STENCIL_MOST_LEVELS + 1) * copy;
    if (spare < 0)
        return stencil_survey_want(survey, budget, budget - spare);
    if (survey->resampler.times > INT32_MAX / STENCIL_MOST_LEVELS || survey->grid->shape[2] > INT32_MAX / 2)
        return stencil_fail(STENCIL_UNSUPPORTED, "Kirchhoff's method takes up to %d steps, and %d cells in depth",
                            INT32_MAX / STENCIL_MOST_LEVELS, INT32_MAX / 2);
    int64_t useful = stencil_context_traits(survey->grid->context)->cores *
                     (tables->mesh.fine ? 4 : stencil_mesh_lanes(&tables->mesh));
    *solved = stencil_clamp(stencil_min(1 + spare / 3 / table, largest / table), 1, useful);
    tables->traces = stencil_clamp(stencil_min(1 + spare / 8 / trace, largest / trace), 1,
                                   tables->mesh.fine ? GPU_TRACES : CPU_TRACES);
    spare -= (*solved - 1) * table + (tables->traces - 1) * trace;
    tables->capacity =
        stencil_min(stencil_min(2 + spare / table, largest / table), stencil_min(tables->station_count, MOST_TABLES));
    tables->capacity = stencil_max(tables->capacity, 2);
    tables->traces = stencil_min(tables->traces, survey->geometry.most_receivers);
    if (tables->capacity < tables->station_count)
        tables->traces = stencil_min(tables->traces, tables->capacity - 1);
    tables->copies = stencil_max(tables->traces * USUAL_LEVELS, STENCIL_MOST_LEVELS);
    return STENCIL_OK;
}

static stencil_status make(const stencil_survey *survey, stencil_time_tables *tables) {
    static const char *const names[] = {"stencil_migrate", "stencil_demigrate", "stencil_filter", NULL};
    const stencil_mesh *mesh = &tables->mesh;
    const int64_t *shape = survey->grid->shape;
    int64_t cells = shape[0] * shape[1] * shape[2];
    int64_t solved = 0;
    STENCIL_TRY(find_stations(&survey->geometry, tables));
    STENCIL_TRY(share_out(survey, tables, &solved));
    int64_t samples = tables->traces * survey->resampler.times;
    STENCIL_TRY(stencil_mesh_allocate(mesh, tables->capacity * cells, "travel times", &tables->times));
    STENCIL_TRY(stencil_mesh_allocate(mesh, cells, "the image", &tables->image));
    STENCIL_TRY(stencil_mesh_allocate(mesh, (1 + tables->traces) * STENCIL_STATION, "the traces", &tables->stations));
    STENCIL_TRY(stencil_mesh_allocate(mesh, samples, "the traces", &tables->samples));
    STENCIL_TRY(stencil_mesh_allocate(mesh, tables->copies * survey->resampler.times, "the traces", &tables->banks));
    STENCIL_TRY(stencil_mesh_allocate(mesh, (int64_t)3 * STENCIL_MOST_LEVELS + survey->geometry.wavelet_samples + 4,
                                      "the wavelet", &tables->taps));
    STENCIL_TRY(stencil_eikonal_make(*mesh, solved, &tables->eikonal));
    STENCIL_TRY(
        stencil_mesh_compile(mesh, &stencil_file_kirchhoff, stencil_mesh_lanes(mesh), 1, names, tables->kernels));
    tables->table_of = stencil_host_allocate(tables->station_count, sizeof(int64_t), "travel times");
    tables->holder = stencil_host_allocate(tables->capacity, sizeof(int64_t), "travel times");
    tables->last_wanted = stencil_host_allocate(tables->capacity, sizeof(int64_t), "travel times");
    return tables->table_of && tables->holder && tables->last_wanted ? STENCIL_OK : STENCIL_NO_MEMORY;
}

static void forget(stencil_time_tables *tables) {
    for (int64_t station = 0; station < tables->station_count; station++)
        tables->table_of[station] = -1;
    for (int64_t table = 0; table < tables->capacity; table++)
        tables->holder[table] = -1;
}

stencil_status stencil_time_tables_ready(stencil_task *task) {
    stencil_survey *survey = task->survey;
    stencil_status status = STENCIL_OK;
    bool changed = false;
    if (!survey->tables) {
        survey->tables = stencil_host_allocate(1, sizeof *survey->tables, "travel times");
        if (!survey->tables)
            return STENCIL_NO_MEMORY;
        bool cpu = stencil_context_traits(survey->grid->context)->kind == STENCIL_CPU;
        survey->tables->mesh = (stencil_mesh){survey->grid, survey->dtype, !cpu || survey->schedule == STENCIL_MARCH};
        status = make(survey, survey->tables);
    }
    if (status == STENCIL_OK)
        status =
            stencil_eikonal_load(&survey->tables->eikonal, (const double *)task->velocity.data, survey->dt, &changed);
    if (status != STENCIL_OK)
        stencil_time_tables_release(survey);
    else if (changed)
        forget(survey->tables);
    return status;
}

/* Gives a station the oldest table that this request does not want. */
static int64_t take_table(stencil_time_tables *tables, int64_t station) {
    while (tables->last_wanted[tables->next] == tables->requests)
        tables->next = (tables->next + 1) % tables->capacity;
    int64_t table = tables->next;
    if (tables->holder[table] >= 0)
        tables->table_of[tables->holder[table]] = -1;
    tables->holder[table] = station;
    tables->last_wanted[table] = tables->requests;
    tables->next = (table + 1) % tables->capacity;
    return tables->table_of[station] = table;
}

stencil_status stencil_time_tables_fetch(stencil_task *task, const stencil_position *source,
                                         stencil_positions receivers, double *stations) {
    const stencil_shots *geometry = &task->survey->geometry;
    stencil_time_tables *tables = task->survey->tables;
    const int64_t *own = tables->station_of + geometry->sources.count + (receivers.at - geometry->receivers.at);
    stencil_positions missing = {.at = stencil_host_allocate(receivers.count + 1, sizeof *missing.at, "the positions")};
    int64_t *places = stencil_host_allocate(receivers.count + 1, sizeof *places, "the positions");
    tables->requests++;
    /* The tables that are there are marked first, so that none of them is taken. */
    for (int pass = 0; pass < 2 && missing.at && places; pass++)
        for (int64_t n = 0; n <= receivers.count; n++) {
            int64_t station = n ? own[n - 1] : tables->station_of[source - geometry->sources.at];
            if (pass && tables->table_of[station] < 0) {
                missing.at[missing.count] = n ? receivers.at[n - 1] : *source;
                places[missing.count++] = take_table(tables, station);
            }
            if (tables->table_of[station] >= 0)
                tables->last_wanted[tables->table_of[station]] = tables->requests;
            stations[n * STENCIL_STATION + STENCIL_TABLE] = (double)tables->table_of[station];
        }
    stencil_status status = missing.at && places
                                ? stencil_eikonal_solve(&tables->eikonal, missing, places, tables->times, task)
                                : STENCIL_NO_MEMORY;
    if (status != STENCIL_OK)
        forget(tables);
    free(missing.at);
    free(places);
    return status;
}
