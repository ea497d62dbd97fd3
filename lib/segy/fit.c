#include "segy/fit.h"

#include <math.h>

void stencil_segy_sums_add(stencil_segy_sums *sums, double i, double j, const double point[2]) {
    const double apart[4] = {i - sums->mean[0], j - sums->mean[1], point[0] - sums->mean[2], point[1] - sums->mean[3]};
    double share = 1 / ++sums->count;
    for (int a = 0; a < 4; a++) {
        sums->mean[a] += apart[a] * share;
        for (int b = a; b < 4; b++)
            sums->products[a][b] += apart[a] * apart[b] * (1 - share);
    }
}

stencil_segy_plane stencil_segy_plane_fit(const stencil_segy_sums *sums) {
    stencil_segy_plane plane;
    const double(*p)[4] = sums->products;
    double ii = p[0][0] > 0 ? p[0][0] : 1, jj = p[1][1] > 0 ? p[1][1] : 1, det = ii * jj - p[0][1] * p[0][1];
    for (int c = 0; c < 2; c++) {
        plane.step[0][c] = (jj * p[0][2 + c] - p[0][1] * p[1][2 + c]) / det;
        plane.step[1][c] = (ii * p[1][2 + c] - p[0][1] * p[0][2 + c]) / det;
        plane.corner[c] = sums->mean[2 + c] - sums->mean[0] * plane.step[0][c] - sums->mean[1] * plane.step[1][c];
    }
    return plane;
}

void stencil_segy_plane_locate(const stencil_segy_plane *plane, const double point[2], double cell[2]) {
    const double apart[2] = {point[0] - plane->corner[0], point[1] - plane->corner[1]};
    double area = stencil_segy_cross(plane->step[0], plane->step[1]);
    cell[0] = stencil_segy_cross(apart, plane->step[1]) / area;
    cell[1] = stencil_segy_cross(plane->step[0], apart) / area;
}

stencil_segy_line stencil_segy_line_fit(const stencil_segy_header *headers, int64_t count, stencil_segy_point first,
                                        stencil_segy_point last) {
    stencil_segy_sums sums = {0};
    for (int64_t i = 0; i < count; i++)
        for (stencil_segy_point point = first; point <= last; point++)
            stencil_segy_sums_add(&sums, 0, 0, headers[i].points[point]);
    double angle = atan2(2 * sums.products[2][3], sums.products[2][2] - sums.products[3][3]) / 2;
    const double axis[2] = {cos(angle), sin(angle)};
    double low = 0, high = 0, aside = 0, middle = INFINITY;
    for (int64_t i = 0; i < count; i++)
        for (stencil_segy_point point = first; point <= last; point++) {
            const double *at = headers[i].points[point], apart[2] = {at[0] - sums.mean[2], at[1] - sums.mean[3]};
            double along = stencil_segy_dot(axis, apart);
            low = fmin(low, along);
            high = fmax(high, along);
            middle = fmin(middle, fabs(along));
            aside = fmax(aside, fabs(stencil_segy_cross(axis, apart)));
        }
    double halves = round(angle * 360 / M_PI);
    stencil_segy_line line = {
        .direction = {fabs(halves) == 180 ? 0 : cos(halves * M_PI / 360), sin(halves * M_PI / 360)}};
    double unit = stencil_segy_headers_unit(headers, count);
    line.tolerance = fmax(unit, (high - low) / 1000);
    line.slants = line.direction[1] != 0 || fabs(axis[1]) * (high - low) > fmax(unit, 2 * aside);
    line.straight = aside <= line.tolerance && high - low > 20 * aside;
    line.sure = middle < fmin(-low, high) - line.tolerance;
    return line;
}

bool stencil_segy_line_aim(stencil_segy_line *line, const double from[2], const double to[2]) {
    double along = stencil_segy_dot(line->direction, (double[]){to[0] - from[0], to[1] - from[1]});
    for (int c = 0; c < 2 && along < -line->tolerance; c++)
        line->direction[c] = 0 - line->direction[c];
    return fabs(along) > line->tolerance;
}
