/* Finds a cube's grid from its coordinates alone. */
#include <math.h>

#include "segy/cells.h"

enum { STARTS = 5 };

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

/* The shortest steps from any of a few traces, since one may have gaps for neighbours. */
static bool first_guess(const cloud *all, stencil_segy_plane *plane) {
    double least = INFINITY;
    for (int64_t start = 0; start < STARTS; start++) {
        const double *from = all->headers[(2 * start + 1) * all->count / STARTS / 2].points[all->point];
        const double *next = nearest(all, from, NULL), *across = next ? nearest(all, from, next) : NULL;
        if (!across)
            continue;
        const stencil_segy_plane guess = {
            {from[0], from[1]}, {{next[0] - from[0], next[1] - from[1]}, {across[0] - from[0], across[1] - from[1]}}};
        double size = hypot(guess.step[0][0], guess.step[0][1]) * hypot(guess.step[1][0], guess.step[1][1]);
        *plane = size < least ? guess : *plane;
        least = fmin(least, size);
    }
    return least < INFINITY;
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

/* How many cells the first axis would span, if `shear` of its steps were taken from the second. */
static double span(const cloud *all, const stencil_segy_plane *plane, double shear) {
    double low = INFINITY, high = -INFINITY, cell[2];
    for (int64_t i = 0; i < all->count; i++) {
        stencil_segy_plane_locate(plane, all->headers[i].points[all->point], cell);
        low = fmin(low, cell[0] + shear * cell[1]);
        high = fmax(high, cell[0] + shear * cell[1]);
    }
    return high - low;
}

/* Rounding may have made a neighbour on the diagonal look the nearest. Where it blurs the angle too, the outline tells.
 */
static void square_up(const cloud *all, stencil_segy_plane *plane) {
    double(*step)[2] = plane->step, exact = stencil_segy_dot(step[0], step[1]) / stencil_segy_dot(step[0], step[0]);
    double shear = round(exact);
    if (fabs(exact - shear) > 0.1)
        shear = span(all, plane, floor(exact)) < span(all, plane, ceil(exact)) ? floor(exact) : ceil(exact);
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
    for (; refine(&all, (double)reach, plane, &misfit) < count; reach *= reach < 8 ? 2 : 4)
        if (reach > count)
            return false;
    if (refine(&all, (double)reach + 1, plane, &misfit) < count || misfit > 0.25)
        return false;
    square_up(&all, plane);
    follow_file(&all, plane);
    return true;
}
