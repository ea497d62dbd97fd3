/* Finds a cube's grid from its coordinates alone. */
#include <math.h>

#include "segy/cells.h"

typedef struct {
    const stencil_segy_header *headers;
    int64_t count;
    stencil_segy_point point;
} cloud;

/* The nearest point but `from` itself, or NULL. With `beside`, it must lie over 30 degrees off the way to that. */
static const double *nearest(const cloud *all, const double from[2], const double *beside) {
    const double way[2] = {beside ? beside[0] - from[0] : 0, beside ? beside[1] - from[1] : 0}, *best = NULL;
    double least = INFINITY;
    for (int64_t i = 0; i < all->count; i++) {
        const double *at = all->headers[i].points[all->point], apart[2] = {at[0] - from[0], at[1] - from[1]};
        double square = stencil_segy_dot(apart, apart), area = stencil_segy_cross(way, apart);
        if (square > 0 && square < least && (!beside || 4 * area * area > square * stencil_segy_dot(way, way))) {
            least = square;
            best = at;
        }
    }
    return best;
}

static bool first_guess(const cloud *all, stencil_segy_plane *plane) {
    double mean[2] = {0};
    for (int64_t i = 0; i < all->count; i++)
        for (int c = 0; c < 2; c++)
            mean[c] += all->headers[i].points[all->point][c] / (double)all->count;
    const double *middle = nearest(all, mean, NULL), *next = middle ? nearest(all, middle, NULL) : NULL;
    const double *across = next ? nearest(all, middle, next) : NULL;
    if (across)
        *plane = (stencil_segy_plane){
            {middle[0], middle[1]},
            {{next[0] - middle[0], next[1] - middle[1]}, {across[0] - middle[0], across[1] - middle[1]}}};
    return across;
}

/* Fits the plane anew to the points within `reach` cells, and gives their count. `misfit` is the old plane's. */
static int64_t refine(const cloud *all, double reach, stencil_segy_plane *plane, double *misfit) {
    stencil_segy_sums sums = {0};
    *misfit = 0;
    for (int64_t i = 0; i < all->count; i++) {
        double cell[2];
        stencil_segy_plane_locate(plane, all->headers[i].points[all->point], cell);
        if (!(fabs(cell[0]) < reach + 0.5 && fabs(cell[1]) < reach + 0.5))
            continue;
        *misfit = fmax(*misfit, fmax(fabs(cell[0] - round(cell[0])), fabs(cell[1] - round(cell[1]))));
        stencil_segy_sums_add(&sums, round(cell[0]), round(cell[1]), all->headers[i].points[all->point]);
    }
    *plane = stencil_segy_plane_fit(&sums);
    return (int64_t)sums.count;
}

/* Rounding may have made a neighbour on the diagonal look the nearest. */
static void square_up(stencil_segy_plane *plane) {
    double(*step)[2] = plane->step,
    shear = round(stencil_segy_dot(step[0], step[1]) / stencil_segy_dot(step[0], step[0]));
    for (int c = 0; c < 2; c++)
        step[1][c] -= shear * step[0][c];
}

static void follow_file(const cloud *all, stencil_segy_plane *plane) {
    const stencil_segy_plane old = *plane;
    const int64_t traces[3] = {0, 1, all->count - 1};
    double cells[3][2];
    for (int i = 0; i < 3; i++)
        stencil_segy_plane_locate(plane, all->headers[traces[i]].points[all->point], cells[i]);
    int swap = fabs(cells[1][0] - cells[0][0]) > fabs(cells[1][1] - cells[0][1]) + 0.5;
    for (int axis = 0; axis < 2; axis++) {
        bool falls = cells[axis ? 1 : 2][axis ^ swap] < cells[0][axis ^ swap] - 0.5;
        for (int c = 0; c < 2; c++)
            plane->step[axis][c] = falls ? -old.step[axis ^ swap][c] : old.step[axis ^ swap][c];
    }
}

/* A step between rounded neighbours is too rough to count far with, so the fit grows outwards. */
bool stencil_segy_cells_search(const stencil_segy_header *headers, int64_t count, stencil_segy_point point,
                               stencil_segy_plane *plane) {
    const cloud all = {headers, count, point};
    double misfit = 0;
    int64_t reach = 1;
    if (!first_guess(&all, plane))
        return false;
    for (; refine(&all, (double)reach, plane, &misfit) < count; reach *= 2)
        if (reach > count)
            return false;
    if (refine(&all, (double)reach + 1, plane, &misfit) < count || misfit > 0.25)
        return false;
    square_up(plane);
    follow_file(&all, plane);
    return true;
}
