#include "segy/cells.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/host.h"
#include "base/integers.h"
#include "segy/words.h"

/* A stray number must not make a cube of any size. */
enum { MOST_CELLS_A_TRACE = 64 };

typedef enum { WHOLE, RAGGED, SPARSE, TWICE } verdict;

/* One way to arrange the traces. Each has two numbers, which are low + cell * step. */
typedef struct {
    const stencil_segy_header *headers;
    int64_t count;
    bool by_coordinates;
    stencil_segy_point point;
    stencil_segy_plane plane;
    int64_t low[2], step[2], shape[2];
    verdict verdict;
    int64_t fault[2]; /* The numbers of a gap, or of a cell with several traces. */
} arrangement;

static void numbers_of(const arrangement *way, int64_t trace, int64_t numbers[2]) {
    double cell[2] = {way->headers[trace].line[0], way->headers[trace].line[1]};
    if (way->by_coordinates)
        stencil_segy_plane_locate(&way->plane, way->headers[trace].points[way->point], cell);
    for (int axis = 0; axis < 2; axis++)
        numbers[axis] = stencil_segy_whole(cell[axis]);
}

static void cell_of(const arrangement *way, int64_t trace, int64_t cell[2]) {
    numbers_of(way, trace, cell);
    for (int axis = 0; axis < 2; axis++)
        cell[axis] = (cell[axis] - way->low[axis]) / way->step[axis];
}

static int64_t common_divisor(int64_t a, int64_t b) {
    while (b) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

static void measure(arrangement *way) {
    int64_t first[2], high[2], numbers[2];
    numbers_of(way, 0, first);
    memcpy(way->low, first, sizeof first);
    memcpy(high, first, sizeof first);
    for (int64_t i = 1; i < way->count; i++) {
        numbers_of(way, i, numbers);
        for (int axis = 0; axis < 2; axis++) {
            way->low[axis] = stencil_min(way->low[axis], numbers[axis]);
            high[axis] = stencil_max(high[axis], numbers[axis]);
            way->step[axis] = common_divisor(llabs(numbers[axis] - first[axis]), way->step[axis]);
        }
    }
    for (int axis = 0; axis < 2; axis++) {
        way->step[axis] = stencil_max(way->step[axis], 1);
        way->shape[axis] = (high[axis] - way->low[axis]) / way->step[axis] + 1;
    }
}

static stencil_status judge(arrangement *way) {
    measure(way);
    double cells = (double)way->shape[0] * (double)way->shape[1];
    int64_t room = (int64_t)fmin(cells, fmin(MOST_CELLS_A_TRACE * (double)way->count, INT32_MAX)), fault = 0;
    bool *taken = stencil_host_allocate(room + 1, sizeof *taken, "a cube's cells");
    if (!taken)
        return STENCIL_NO_MEMORY;
    way->verdict = cells > (double)room ? SPARSE : room > way->count ? RAGGED : WHOLE;
    for (int64_t i = 0, cell[2]; i < way->count && way->verdict != TWICE; i++) {
        cell_of(way, i, cell);
        if ((double)cell[0] * (double)way->shape[1] + (double)cell[1] >= (double)room)
            continue;
        fault = cell[0] * way->shape[1] + cell[1];
        way->verdict = taken[fault] ? TWICE : way->verdict;
        taken[fault] = true;
    }
    if (way->verdict != TWICE)
        for (fault = 0; taken[fault];)
            fault++;
    free(taken);
    way->fault[0] = way->low[0] + fault / way->shape[1] * way->step[0];
    way->fault[1] = way->low[1] + fault % way->shape[1] * way->step[1];
    return STENCIL_OK;
}

static bool will_do(const arrangement *way, bool gaps) { return way->verdict <= (gaps ? RAGGED : WHOLE); }

/* A path through a grid's cells, as a line that bends makes, has fewer traces. */
static bool covers_area(const arrangement *way) {
    return way->verdict <= RAGGED && way->count >= way->shape[0] + way->shape[1];
}

/* `way->by_coordinates` says whether they show a cube. */
static stencil_status arrange_by_coordinates(const stencil_segy_header *headers, int64_t count, arrangement *way) {
    for (int choice = 0; choice < STENCIL_SEGY_POINTS; choice++) {
        *way = (arrangement){headers, count, true, .point = stencil_segy_model_points[choice]};
        if (!stencil_segy_headers_have(headers, count, way->point) ||
            !stencil_segy_cells_search(headers, count, way->point, &way->plane))
            continue;
        STENCIL_TRY(judge(way));
        if (covers_area(way))
            return STENCIL_OK;
    }
    way->by_coordinates = false;
    return STENCIL_OK;
}

/* As when both words count the traces of a line. */
static bool is_diagonal(const stencil_segy_header *headers, int64_t count) {
    for (int64_t i = 2; i < count; i++)
        for (int axis = 0; axis < 2; axis++)
            if ((int64_t)headers[i].line[axis] - headers[i - 1].line[axis] !=
                (int64_t)headers[1].line[axis] - headers[0].line[axis])
                return false;
    return true;
}

static stencil_status refuse(const char *path, const arrangement *way) {
    const stencil_segy_plane *plane = &way->plane;
    double at[2];
    for (int c = 0; c < 2; c++)
        at[c] =
            plane->corner[c] + (double)way->fault[0] * plane->step[0][c] + (double)way->fault[1] * plane->step[1][c];
    stencil_phrase place =
        way->by_coordinates
            ? stencil_phrase_format("x %.10g, y %.10g", round(at[0] * 1e4) / 1e4 + 0, round(at[1] * 1e4) / 1e4 + 0)
            : stencil_phrase_format("inline %" PRId64 ", crossline %" PRId64, way->fault[0], way->fault[1]);
    static const char *const advice[] = {
        [RAGGED] = "It may be truncated. If its outline is ragged, give fill",
        [SPARSE] = "Its line numbers leave nearly all of it empty: if they lie at other bytes, name those words",
        [TWICE] = "If its line numbers lie at other bytes, name those words"};
    return stencil_fail(STENCIL_INVALID,
                        "%s is not a full cube: it has %s at %s. %s, or ndim 2 reads its traces in the file's order",
                        path, way->verdict == TWICE ? "several traces" : "no trace", place.text, advice[way->verdict]);
}

/* Without a way, the traces are a line in the file's order. */
static stencil_status take(const arrangement *way, stencil_segy_header *headers, int64_t count,
                           stencil_segy_lattice *lattice) {
    *lattice = (stencil_segy_lattice){way ? 3 : 2, .shape = {way ? way->shape[0] : count, way ? way->shape[1] : 1}};
    for (int64_t i = 0; i < count; i++) {
        int64_t cell[2] = {i, 0};
        if (way)
            cell_of(way, i, cell);
        headers[i].line[0] = (int32_t)cell[0];
        headers[i].line[1] = (int32_t)cell[1];
    }
    return STENCIL_OK;
}

stencil_status stencil_segy_cells_assign(const stencil_segy_input *input, stencil_segy_header *headers, bool gaps,
                                         stencil_segy_lattice *lattice) {
    int64_t count = input->traces;
    arrangement numbered = {.headers = headers, .count = count}, placed;
    if (lattice->ndim == 2)
        return take(NULL, headers, count, lattice);
    STENCIL_TRY(judge(&numbered));
    bool cube = lattice->ndim == 3 || strstr(input->text, STENCIL_SEGY_THREE_AXES);
    bool both_vary = numbered.shape[0] > 1 && numbered.shape[1] > 1;
    if (both_vary && will_do(&numbered, gaps) && covers_area(&numbered))
        return take(&numbered, headers, count, lattice);
    if (!cube && stencil_segy_lattice_is_line(headers, count))
        return take(NULL, headers, count, lattice);
    STENCIL_TRY(arrange_by_coordinates(headers, count, &placed));
    if (placed.by_coordinates && will_do(&placed, gaps))
        return take(&placed, headers, count, lattice);
    if (placed.by_coordinates && !(both_vary && covers_area(&numbered)))
        return refuse(input->path, &placed);
    if (!cube && (!both_vary || is_diagonal(headers, count)))
        return take(NULL, headers, count, lattice);
    return will_do(&numbered, gaps) ? take(&numbered, headers, count, lattice) : refuse(input->path, &numbered);
}
