/* Reads a caller's mesh, joins its repeated vertices, and makes sure that it is closed. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/host.h"
#include "field/input.h"
#include "shapes/shapes.h"

enum { MOST_FACES = 1 << 28, MOST_VERTICES = 1 << 30, FARTHEST = 1 << 30 };

/* A triangle that is no higher than this many cells may be a stray one. */
static const double least_height = 0x1p-12;

typedef struct {
    const stencil_grid *grid;
    stencil_shell *surface;
    int64_t vertex_count;
    int32_t *firsts; /* For each vertex, the first that lies where it does. */
} reading;

static stencil_status place_vertices(reading *r, const stencil_view *vertices) {
    stencil_shell *surface = r->surface;
    STENCIL_TRY(stencil_view_check(vertices, "the array of vertices", STENCIL_FINITE, STENCIL_F64, NULL));
    for (int64_t v = 0; v < r->vertex_count; v++) {
        double *cell = surface->cells[v];
        stencil_view_load(vertices, (int64_t[]){v, 0, 0}, 3, cell);
        for (int axis = 0; axis < 3; axis++) {
            cell[axis] = (cell[axis] - r->grid->origin[axis]) / r->grid->spacing[axis];
            if (!(fabs(cell[axis]) <= FARTHEST))
                return stencil_fail(STENCIL_INVALID,
                                    "vertex %" PRId64 " lies %.3g cells from the grid along axis %d, and the limit is "
                                    "2^30: give the mesh in the grid's units",
                                    v, fabs(cell[axis]), axis);
            surface->rounded[v][axis] = llround(cell[axis] * (1 << STENCIL_FRACTION_BITS));
        }
    }
    return STENCIL_OK;
}

/* A table with open addressing, of vertices' numbers plus one. */
static stencil_status join_vertices(reading *r) {
    int64_t(*rounded)[3] = r->surface->rounded;
    uint64_t size = 2;
    while (size < 2 * (uint64_t)r->vertex_count)
        size *= 2;
    int32_t *table = stencil_host_allocate((int64_t)size, sizeof *table, "the mesh");
    if (!table)
        return STENCIL_NO_MEMORY;
    for (int32_t v = 0; v < r->vertex_count; v++) {
        uint64_t slot = stencil_hash_words(STENCIL_HASH_START, rounded[v], 3) * UINT64_C(0x9e3779b97f4a7c15) >> 32;
        while (table[slot &= size - 1] && memcmp(rounded[table[slot] - 1], rounded[v], sizeof *rounded) != 0)
            slot++;
        table[slot] = table[slot] ? table[slot] : v + 1;
        r->firsts[v] = table[slot] - 1;
    }
    free(table);
    return STENCIL_OK;
}

/* It leaves out the triangles that have a vertex twice. */
static stencil_status list_triangles(reading *r, const stencil_view *faces) {
    stencil_shell *surface = r->surface;
    for (int64_t f = 0; f < faces->shape[0]; f++) {
        int32_t *corners = surface->triangles[surface->count].corners;
        double numbers[3];
        stencil_view_load(faces, (int64_t[]){f, 0, 0}, 3, numbers);
        for (int n = 0; n < 3; n++) {
            if (!(numbers[n] >= 0 && numbers[n] < (double)r->vertex_count && numbers[n] == floor(numbers[n])))
                return stencil_fail(STENCIL_INVALID,
                                    "face %" PRId64
                                    " has the vertex %.17g, but the vertices are numbered from 0 to %" PRId64,
                                    f, numbers[n], r->vertex_count - 1);
            corners[n] = r->firsts[(int64_t)numbers[n]];
        }
        surface->count += corners[0] != corners[1] && corners[1] != corners[2] && corners[2] != corners[0];
    }
    return STENCIL_OK;
}

/* ---- Edges ---- */

/* One triangle's, listed under the lower of its two vertices. */
typedef struct {
    int32_t other, triangle;
    int32_t way; /* 1 if the triangle runs along it from the lower one, and -1 otherwise. */
} edge;

static int compare_edges(const void *first, const void *second) {
    const edge *a = first;
    const edge *b = second;
    return a->other != b->other ? (a->other > b->other) - (a->other < b->other) : a->triangle - b->triangle;
}

/* A counting sort. `starts` has two entries more than there are vertices, and starts zeroed. */
static void sort_edges(const reading *r, int32_t *starts, edge *edges) {
    const stencil_shell *surface = r->surface;
    for (int filling = 0; filling < 2; filling++) {
        for (int32_t n = 0; n < 3 * surface->count; n++) {
            int32_t from = surface->triangles[n / 3].corners[n % 3];
            int32_t to = surface->triangles[n / 3].corners[(n + 1) % 3];
            if (filling)
                edges[starts[stencil_min(from, to) + 1]++] = (edge){from < to ? to : from, n / 3, from < to ? 1 : -1};
            else
                starts[stencil_min(from, to) + 2]++;
        }
        for (int64_t v = 0; v < r->vertex_count && !filling; v++)
            starts[v + 2] += starts[v + 1];
    }
    for (int64_t v = 0; v < r->vertex_count; v++)
        qsort(edges + starts[v], (size_t)(starts[v + 1] - starts[v]), sizeof *edges, compare_edges);
}

static int32_t find_shell(stencil_facet *triangles, int32_t t) {
    while (triangles[t].shell != t)
        t = triangles[t].shell = triangles[triangles[t].shell].shell;
    return t;
}

static stencil_status refuse_edge(const reading *r, int32_t from, int32_t to, int64_t count) {
    stencil_phrase ends[2];
    for (int end = 0; end < 2; end++) {
        double at[3];
        for (int axis = 0; axis < 3; axis++)
            at[axis] = r->grid->origin[axis] + r->surface->cells[end ? to : from][axis] * r->grid->spacing[axis];
        /* Going to cells and back must not show as a tiny number. */
        for (int axis = 0; axis < 3; axis++)
            at[axis] = fabs(at[axis]) < 1e-12 * fabs(r->grid->origin[axis]) ? 0 : at[axis];
        ends[end] = stencil_phrase_format("vertex %d at (%.7g, %.7g, %.7g)", end ? to : from, at[0], at[1], at[2]);
    }
    if (count == 1)
        return stencil_fail(STENCIL_INVALID, "the mesh has a hole: only one triangle has the edge from %s to %s",
                            ends[0].text, ends[1].text);
    return stencil_fail(STENCIL_INVALID,
                        "the mesh is not closed: %" PRId64 " triangles have the edge from %s to %s, so one is missing, "
                        "repeated or inside",
                        count, ends[0].text, ends[1].text);
}

/* The mesh is closed if each edge has an even count of triangles. */
static stencil_status join_triangles(const reading *r, const int32_t *starts, const edge *edges) {
    stencil_shell *surface = r->surface;
    stencil_facet *triangles = surface->triangles;
    for (int32_t t = 0; t < surface->count; t++) {
        triangles[t].shell = t;
        surface->tangled[t] = false;
    }
    for (int32_t v = 0; v < r->vertex_count; v++)
        for (int32_t first = starts[v], end = first; first < starts[v + 1]; first = end) {
            int64_t ways = 0;
            for (; end < starts[v + 1] && edges[end].other == edges[first].other; end++) {
                int32_t own = find_shell(triangles, edges[end].triangle);
                int32_t other = find_shell(triangles, edges[first].triangle);
                triangles[stencil_max(own, other)].shell = own < other ? own : other;
                ways += edges[end].way;
            }
            if ((end - first) % 2)
                return refuse_edge(r, v, edges[first].other, end - first);
            surface->tangled[edges[first].triangle] |= ways != 0;
        }
    for (int32_t t = 0; t < surface->count; t++) {
        triangles[t].shell = find_shell(triangles, t);
        surface->tangled[triangles[t].shell] |= surface->tangled[t];
    }
    return STENCIL_OK;
}

static stencil_status find_shells(const reading *r) {
    int32_t *starts = stencil_host_allocate(r->vertex_count + 2, sizeof *starts, "the mesh");
    edge *edges = starts ? stencil_host_allocate(3 * r->surface->count, sizeof *edges, "the mesh") : NULL;
    if (edges)
        sort_edges(r, starts, edges);
    stencil_status status = edges ? join_triangles(r, starts, edges) : STENCIL_NO_MEMORY;
    free(edges);
    free(starts);
    return status;
}

static bool is_flat(const stencil_shell *surface, const int32_t corners[3]) {
    double edges[3][3];
    double normal[3];
    double longest = 0;
    for (int n = 0; n < 3; n++) {
        for (int axis = 0; axis < 3; axis++)
            edges[n][axis] = surface->cells[corners[(n + 1) % 3]][axis] - surface->cells[corners[n]][axis];
        longest = fmax(longest, stencil_dot_3(edges[n], edges[n]));
    }
    stencil_cross_3(edges[0], edges[1], normal);
    return stencil_dot_3(normal, normal) <= least_height * least_height * longest;
}

/* A triangle with no area may close a crack, or else be a stray one. */
static stencil_status close_up(const reading *r) {
    stencil_shell *surface = r->surface;
    stencil_status status = find_shells(r);
    if (status != STENCIL_INVALID)
        return status;
    char why[STENCIL_MESSAGE_BYTES];
    (void)snprintf(why, sizeof why, "%s", stencil_last_error());
    int64_t count = surface->count;
    surface->count = 0;
    for (int64_t t = 0; t < count; t++)
        if (!is_flat(surface, surface->triangles[t].corners))
            surface->triangles[surface->count++] = surface->triangles[t];
    status = surface->count < count && surface->count > 0 ? find_shells(r) : status;
    return status == STENCIL_INVALID ? stencil_fail(status, "%s", why) : status;
}

static stencil_status read_all(reading *r, const stencil_triangles *mesh) {
    stencil_window window;
    STENCIL_TRY(
        stencil_input_open(mesh->vertices, 0, "the array of vertices", 2, (int64_t[]){r->vertex_count, 1, 3}, &window));
    STENCIL_TRY(stencil_window_close(&window, place_vertices(r, &window.view)));
    STENCIL_TRY(join_vertices(r));
    STENCIL_TRY(
        stencil_input_open(mesh->faces, 0, "the array of faces", 2, (int64_t[]){mesh->face_count, 1, 3}, &window));
    STENCIL_TRY(stencil_window_close(&window, list_triangles(r, &window.view)));
    if (r->surface->count == 0)
        return stencil_fail(STENCIL_INVALID, "none of the mesh's triangles has three vertices that lie apart");
    return close_up(r);
}

stencil_status stencil_shell_read(const stencil_grid *grid, const stencil_triangles *mesh, stencil_shell *surface) {
    reading r = {grid, surface, mesh->vertex_count, NULL};
    if (mesh->vertex_count < 1 || mesh->vertex_count > MOST_VERTICES || mesh->face_count < 1 ||
        mesh->face_count > MOST_FACES)
        return stencil_fail(STENCIL_INVALID,
                            "the mesh has %" PRId64 " vertices and %" PRId64
                            " faces: it needs 1 to 2^30, and 1 to 2^28",
                            mesh->vertex_count, mesh->face_count);
    STENCIL_REQUIRE(mesh->vertices);
    STENCIL_REQUIRE(mesh->faces);
    bool room =
        (surface->cells = stencil_host_allocate(r.vertex_count, sizeof *surface->cells, "the mesh")) &&
        (surface->rounded = stencil_host_allocate(r.vertex_count, sizeof *surface->rounded, "the mesh")) &&
        (surface->triangles = stencil_host_allocate(mesh->face_count, sizeof *surface->triangles, "the mesh")) &&
        (surface->tangled = stencil_host_allocate(mesh->face_count, sizeof *surface->tangled, "the mesh")) &&
        (r.firsts = stencil_host_allocate(r.vertex_count, sizeof *r.firsts, "the mesh"));
    stencil_status status = room ? read_all(&r, mesh) : STENCIL_NO_MEMORY;
    free(r.firsts);
    return status;
}

void stencil_shell_free(stencil_shell *surface) {
    free(surface->cells);
    free(surface->rounded);
    free(surface->triangles);
    free(surface->tangled);
}
