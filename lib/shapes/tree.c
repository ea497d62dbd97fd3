/* A balanced tree of boxes around a mesh's triangles. Each box is turned to fit, so that a piece of a smooth surface
 * has a thin one, and so has a long triangle at any angle. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/host.h"
#include "shapes/shapes.h"

enum { LEAF_TRIANGLES = 4, SAMPLED_TRIANGLES = 32, SWEEPS = 4 };

typedef struct {
    double corners[3][3];
    double key; /* By which its box is halved. */
} triangle;

/* The corners get an order of their own, so that the winding changes no bit. */
static triangle take_triangle(const stencil_shell *surface, const int32_t corners[3], const double setting[6]) {
    int32_t order[3] = {corners[0], corners[1], corners[2]};
    triangle taken = {.key = 0};
    for (int n = 0; n < 3; n++) {
        int32_t *pair = order + n % 2;
        int32_t first = pair[0];
        if (memcmp(surface->rounded[pair[0]], surface->rounded[pair[1]], sizeof *surface->rounded) > 0) {
            pair[0] = pair[1];
            pair[1] = first;
        }
    }
    for (int n = 0; n < 9; n++)
        taken.corners[n / 3][n % 3] = setting[n % 3] + surface->cells[order[n / 3]][n % 3] * setting[3 + n % 3];
    return taken;
}

static double normalise(double vector[3]) {
    double length = sqrt(stencil_dot_3(vector, vector));
    for (int axis = 0; axis < 3 && length > 0; axis++)
        vector[axis] /= length;
    return length;
}

static void record_triangle(const triangle *t, double record[STENCIL_RECORD]) {
    double edges[3][3];
    int longest = 0;
    for (int n = 0; n < 3; n++) {
        for (int axis = 0; axis < 3; axis++)
            edges[n][axis] = t->corners[(n + 1) % 3][axis] - t->corners[n][axis];
        longest = stencil_dot_3(edges[n], edges[n]) > stencil_dot_3(edges[longest], edges[longest]) ? n : longest;
    }
    double *along = memcpy(record + 3, edges[longest], sizeof *edges);
    const double *back = edges[(longest + 2) % 3];
    memcpy(record, t->corners[longest], sizeof *t->corners);
    record[12] = normalise(along);
    record[13] = -stencil_dot_3(back, along);
    stencil_cross_3(back, along, record + 9);
    record[14] = normalise(record + 9);
    /* With next to no height, any normal will do. */
    if (record[14] <= 1e-9 * record[12]) {
        stencil_cross_3(along, fabs(along[0]) < 0.5 ? (double[]){1, 0, 0} : (double[]){0, 1, 0}, record + 9);
        normalise(record + 9);
        record[14] = 0;
    }
    stencil_cross_3(record + 9, along, record + 6);
}

/* Jacobi's rotations. `axes` starts as the identity, and stays at right angles however far they have got. */
static void diagonalise(double spread[3][3], double axes[3][3]) {
    for (int turn = 0; turn < 3 * SWEEPS; turn++) {
        int p = turn % 3;
        int q = (turn + 1) % 3;
        double off = spread[p][q];
        if (fabs(off) <= 1e-6 * sqrt(fabs(spread[p][p] * spread[q][q])))
            continue;
        double apart = spread[q][q] - spread[p][p];
        double tangent = 2 * off / (apart + copysign(sqrt(apart * apart + 4 * off * off), apart));
        double cosine = 1 / sqrt(1 + tangent * tangent);
        for (int n = 0; n < 9; n++) {
            double *first = n < 3 ? &spread[p][n] : n < 6 ? &spread[n - 3][p] : &axes[p][n - 6];
            double *second = n < 3 ? &spread[q][n] : n < 6 ? &spread[n - 3][q] : &axes[q][n - 6];
            double was = *first;
            *first = cosine * (was - tangent * *second);
            *second = cosine * (*second + tangent * was);
        }
    }
}

/* The principal axes of some of the corners. */
static void find_axes(const triangle *first, int64_t count, double axes[3][3]) {
    double sum[3] = {0};
    double spread[3][3] = {0};
    int64_t samples = stencil_min(count, SAMPLED_TRIANGLES);
    for (int64_t n = 0; n < 3 * samples; n++) {
        const double *corner = first[n / 3 * count / samples].corners[n % 3];
        double off[3];
        for (int axis = 0; axis < 3; axis++)
            sum[axis] += off[axis] = corner[axis] - first->corners[0][axis];
        for (int i = 0; i < 9; i++)
            spread[i / 3][i % 3] += off[i / 3] * off[i % 3];
    }
    for (int i = 0; i < 9; i++) {
        spread[i / 3][i % 3] -= sum[i / 3] * sum[i % 3] / (double)(3 * samples);
        axes[i / 3][i % 3] = i / 3 == i % 3;
    }
    diagonalise(spread, axes);
}

/* It returns the box's axis along which the triangles' centres lie furthest apart. */
static int record_box(const triangle *first, int64_t count, double record[STENCIL_RECORD]) {
    double axes[3][3];
    double widths[3];
    find_axes(first, count, axes);
    memset(record, 0, STENCIL_RECORD * sizeof *record);
    memcpy(record + 3, axes, sizeof axes);
    for (int own = 0; own < 3; own++) {
        double ends[2] = {INFINITY, -INFINITY};
        double centres[2] = {INFINITY, -INFINITY};
        for (const triangle *t = first; t < first + count; t++) {
            double centre = 0;
            for (int n = 0; n < 3; n++) {
                double at = stencil_dot_3(axes[own], t->corners[n]);
                ends[0] = at < ends[0] ? at : ends[0];
                ends[1] = at > ends[1] ? at : ends[1];
                centre += at;
            }
            centres[0] = centre < centres[0] ? centre : centres[0];
            centres[1] = centre > centres[1] ? centre : centres[1];
        }
        for (int axis = 0; axis < 3; axis++)
            record[axis] += axes[own][axis] * (ends[0] + ends[1]) / 2;
        record[12 + own] = (ends[1] - ends[0]) / 2;
        widths[own] = centres[1] - centres[0];
    }
    return widths[0] >= fmax(widths[1], widths[2]) ? 0 : widths[1] >= widths[2] ? 1 : 2;
}

/* Hoare's selection: puts the `half` with the least keys first. */
static void halve(triangle *first, int64_t count, int64_t half) {
    for (int64_t low = 0, high = count - 1; low < high;) {
        uint64_t draw = stencil_hash_words(STENCIL_HASH_START, (int64_t[]){low, high, 0}, 3);
        double pivot = first[low + (int64_t)(draw % (uint64_t)(high - low + 1))].key;
        int64_t i = low;
        int64_t j = high;
        while (i <= j) {
            while (first[i].key < pivot)
                i++;
            while (first[j].key > pivot)
                j--;
            if (i > j)
                break;
            triangle kept = first[i];
            first[i++] = first[j];
            first[j--] = kept;
        }
        low = j < half ? i : low;
        high = half < i ? j : high;
    }
}

/* Each box comes before those in it, and the first of those is finished before the second, which suits the caches. */
static void record_boxes(triangle *triangles, int64_t count, int64_t leaves, const stencil_view *records) {
    for (int64_t leaf = 0; leaf < leaves; leaf++)
        for (int64_t span = leaf ? leaf & -leaf : leaves; span > 0; span /= 2) {
            double record[STENCIL_RECORD];
            int64_t begin = leaf * count / leaves;
            int64_t own = (leaf + span) * count / leaves - begin;
            const double *along = record + 3 + (ptrdiff_t)3 * record_box(triangles + begin, own, record);
            stencil_view_store(records, (int64_t[]){(leaves + leaf) / span, 0, 0}, STENCIL_RECORD, record);
            if (span == 1)
                continue;
            for (triangle *t = triangles + begin; t < triangles + begin + own; t++)
                t->key = stencil_dot_3(along, t->corners[0]) + stencil_dot_3(along, t->corners[1]) +
                         stencil_dot_3(along, t->corners[2]);
            halve(triangles + begin, own, (leaf + span / 2) * count / leaves - begin);
        }
}

/* Makes the records of the boxes, which orders the triangles, or else those of the triangles. */
static stencil_status upload(stencil_context *context, triangle *triangles, int64_t count, stencil_dtype dtype,
                             int64_t leaves, stencil_memory **memory) {
    const int64_t shape[] = {leaves ? 2 * leaves : count, 1, STENCIL_RECORD};
    size_t bytes = STENCIL_RECORD * stencil_dtype_bytes(dtype);
    stencil_view records = stencil_view_dense(stencil_host_allocate(shape[0], bytes, "the mesh"), dtype, 2, shape);
    if (!records.data)
        return STENCIL_NO_MEMORY;
    record_boxes(triangles, count, leaves, &records);
    for (int64_t t = 0; t < count && !leaves; t++) {
        double record[STENCIL_RECORD] = {0};
        record_triangle(&triangles[t], record);
        stencil_view_store(&records, (int64_t[]){t, 0, 0}, STENCIL_RECORD, record);
    }
    stencil_status status = stencil_memory_create(context, (size_t)shape[0] * bytes, records.data, "the mesh", memory);
    free(records.data);
    return status;
}

stencil_status stencil_tree_make(stencil_context *context, const stencil_shell *surface, const double setting[6],
                                 stencil_dtype dtype, stencil_tree *tree) {
    triangle *triangles = stencil_host_allocate(surface->count, sizeof *triangles, "the mesh");
    if (!triangles)
        return STENCIL_NO_MEMORY;
    for (int64_t t = 0; t < surface->count; t++)
        triangles[t] = take_triangle(surface, surface->triangles[t].corners, setting);
    for (tree->leaves = 1; LEAF_TRIANGLES * tree->leaves < surface->count;)
        tree->leaves *= 2;
    stencil_status status = upload(context, triangles, surface->count, dtype, tree->leaves, &tree->boxes);
    if (status == STENCIL_OK)
        status = upload(context, triangles, surface->count, dtype, 0, &tree->triangles);
    free(triangles);
    return status;
}
