/* The faces of transducers, as sheets of points. By Rayleigh's integral, a face that moves at v adds 2 rho dv/dt to f
 * for each unit of its area. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/host.h"
#include "base/options.h"
#include "field/input.h"
#include "physics/wave/wave.h"

enum { FEWEST_POINTS = 64 };
enum { BY_SLOWNESS = 1, BY_DENSITY };
/* In the least spacing. Points then lie so close that the grid sees no pattern in them. */
static const double arc_of_a_point = 0.25, area_of_a_point = 0.5;

typedef struct {
    int ndim;
    double radius, curvature;
    double depth; /* Of the rim, along the direction. */
    double area;
    int64_t points;
} face;

static stencil_status read_face(const stencil_grid *grid, const stencil_aperture *aperture, face *own) {
    double radius = aperture->diameter / 2;
    double bend = aperture->curvature_radius;
    if (!(radius > 0 && isfinite(radius)))
        return stencil_fail(STENCIL_INVALID, "the aperture's diameter is %g: it must be finite and positive",
                            aperture->diameter);
    if (bend != 0 && !(bend >= radius))
        return stencil_fail(STENCIL_INVALID,
                            "the radius of curvature is %g: it must be at least half the diameter, which is %g", bend,
                            radius);
    *own = (face){grid->ndim, radius, bend == 0 ? 0 : 1 / bend, .area = 1};
    double sine = fmin(radius * own->curvature, 1);
    own->depth = radius * sine / (1 + sqrt(1 - sine * sine));
    if (grid->ndim > 1)
        own->area = grid->ndim == 3 ? M_PI * (radius * radius + own->depth * own->depth)
                                    : 2 * radius * (sine > 0 ? asin(sine) / sine : 1);
    double points =
        own->area / (grid->ndim == 3 ? area_of_a_point * grid->least_spacing : arc_of_a_point) / grid->least_spacing;
    double across = 0;
    for (int axis = 0; axis < 3; axis++)
        across = hypot(across, (double)(grid->whole[axis] - 1) * grid->spacing[axis]);
    if (grid->ndim > 1 && aperture->diameter > across)
        return stencil_fail(STENCIL_INVALID, "the aperture's diameter is %g, and the grid is only %g across",
                            aperture->diameter, across);
    own->points = grid->ndim == 1 ? 1 : (int64_t)fmin(fmax(ceil(points), FEWEST_POINTS), 1e15);
    return STENCIL_OK;
}

/* Where a point lies from the face's middle: along its direction, and then along two others. All have equal areas, and
 * on three axes they follow Fibonacci's spiral. */
static void place_point(const face *own, int64_t point, double offsets[3]) {
    double share = ((double)point + 0.5) / (double)own->points;
    offsets[0] = offsets[1] = offsets[2] = 0;
    if (own->ndim == 2) {
        double arc = (share - 0.5) * own->area;
        offsets[0] = own->curvature > 0 ? 2 * pow(sin(arc * own->curvature / 2), 2) / own->curvature : 0;
        offsets[1] = own->curvature > 0 ? sin(arc * own->curvature) / own->curvature : arc;
    } else if (own->ndim == 3) {
        double angle = M_PI * (3 - sqrt(5)) * (double)point;
        offsets[0] = share * own->depth;
        double out = sqrt(share * own->area / M_PI - offsets[0] * offsets[0]);
        offsets[1] = out * cos(angle);
        offsets[2] = out * sin(angle);
    }
}

/* Three unit vectors at right angles, of which the first is the direction, over the caller's axes. */
static stencil_status make_frame(const double *direction, int ndim, int64_t element, double frame[3][3]) {
    double *n = frame[0];
    double length = 0;
    for (int outer = 0; outer < 3; outer++)
        length = hypot(length, n[outer] = outer < ndim ? direction[outer] : 0);
    if (length == 0)
        return stencil_fail(STENCIL_INVALID, "the direction of face %" PRId64 " is zero", element);
    for (int outer = 0; outer < 3; outer++)
        n[outer] /= length;
    /* The second is across the first and an axis that is far from it. */
    int far = fabs(n[2]) < 0.7 ? 2 : 0;
    double flat = hypot(n[(far + 1) % 3], n[(far + 2) % 3]);
    frame[1][far] = 0;
    frame[1][(far + 1) % 3] = n[(far + 2) % 3] / flat;
    frame[1][(far + 2) % 3] = -n[(far + 1) % 3] / flat;
    for (int outer = 0; outer < 3; outer++)
        frame[2][outer] =
            n[(outer + 1) % 3] * frame[1][(outer + 2) % 3] - n[(outer + 2) % 3] * frame[1][(outer + 1) % 3];
    return STENCIL_OK;
}

static stencil_status cover(const stencil_grid *grid, const face *own, const stencil_position *middle,
                            const double *direction, int64_t element, stencil_position *at) {
    double frame[3][3];
    STENCIL_TRY(make_frame(direction, grid->ndim, element, frame));
    for (int64_t point = 0; point < own->points; point++) {
        double offsets[3];
        place_point(own, point, offsets);
        at[point] = *middle;
        at[point].joined = point > 0;
        at[point].weight = 1 / (double)own->points;
        for (int outer = 0; outer < grid->ndim; outer++) {
            int axis = stencil_axis_inner(grid->ndim, outer);
            double cell = at[point].cell[axis] +=
                (offsets[0] * frame[0][outer] + offsets[1] * frame[1][outer] + offsets[2] * frame[2][outer]) /
                grid->spacing[axis];
            if (!(cell >= 0 && cell <= (double)(grid->whole[axis] - 1)))
                return stencil_fail(STENCIL_INVALID,
                                    "face %" PRId64 " reaches %.6g along axis %d, where the grid spans %.12g to %.12g",
                                    element, grid->origin[axis] + cell * grid->spacing[axis], outer, grid->origin[axis],
                                    grid->origin[axis] + (double)(grid->whole[axis] - 1) * grid->spacing[axis]);
        }
    }
    return STENCIL_OK;
}

/* Gives each point its weight, or unless `input` is negative the derivative of that. A pressure is rho c times the
 * velocity. A vacuum takes neither. */
static stencil_status weigh(const stencil_solver *solver, int input, stencil_positions positions) {
    double *found = NULL;
    STENCIL_TRY(stencil_wave_sample(solver, positions, &found));
    for (int64_t n = 0; n < stencil_positions_total(positions); n++) {
        stencil_position *at = &positions.at[n];
        double speed = found[2 * n];
        double share = at->scaling == BY_DENSITY ? input < 0 ? found[2 * n + 1] : input == STENCIL_WAVE_DENSITY
                       : input < 0               ? 1 / speed
                                                 : -(input == STENCIL_WAVE_VELOCITY) / (speed * speed);
        at->weight = speed == 0 ? 0 : at->unscaled * share;
    }
    free(found);
    return STENCIL_OK;
}

stencil_status stencil_wave_weigh_points(const stencil_solver *solver, stencil_positions positions) {
    return weigh(solver, -1, positions);
}

stencil_status stencil_wave_tilt_points(const stencil_solver *solver, int input, stencil_positions positions) {
    return weigh(solver, input, positions);
}

stencil_status stencil_wave_shape_points(const stencil_solver *solver, const stencil_source_options *options,
                                         bool sources, stencil_positions *positions) {
    const stencil_grid *grid = solver->grid;
    stencil_aperture aperture;
    stencil_view directions;
    face own = {0};
    bool moves = options->signal == STENCIL_FACE_VELOCITY;
    if (options->moments || options->pressure)
        return stencil_fail(STENCIL_INVALID, "a wave's points take no moments or pressure, which are for a solid");
    if (!options->aperture)
        return STENCIL_OK;
    if (moves && !solver->inputs.kept[STENCIL_WAVE_DENSITY].ndim)
        return stencil_fail(STENCIL_INVALID,
                            "a face's velocity makes a pressure only through the density: make the wave with one");
    if (options->signal != STENCIL_FACE_PRESSURE && options->signal != STENCIL_FACE_VELOCITY)
        return stencil_fail(STENCIL_INVALID, "%" PRId64 " is no stencil_signal", options->signal);
    STENCIL_TRY(stencil_options_read(options->aperture, &aperture, sizeof aperture, "stencil_aperture"));
    STENCIL_TRY(read_face(grid, &aperture, &own));
    STENCIL_TRY(
        stencil_host_check((long double)options->count * own.points * sizeof(stencil_position), "the faces' points"));
    STENCIL_TRY(stencil_input_copy(aperture.directions, 0, "the array of directions", 2,
                                   (int64_t[]){options->count, 1, grid->ndim}, STENCIL_F64, false, &directions));
    stencil_position *all = stencil_host_allocate(options->count * own.points, sizeof *all, "the faces' points");
    stencil_status status = all ? STENCIL_OK : STENCIL_NO_MEMORY;
    for (int64_t n = 0; n < options->count && status == STENCIL_OK; n++)
        status = cover(grid, &own, &positions->at[n], (const double *)directions.data + n * grid->ndim, n,
                       all + n * own.points);
    free(directions.data);
    free(positions->at);
    *positions = (stencil_positions){options->count, all, options->count * (own.points - 1)};
    for (int64_t n = 0; sources && status == STENCIL_OK && n < options->count * own.points; n++) {
        all[n].scaling = moves ? BY_DENSITY : BY_SLOWNESS;
        all[n].unscaled = 2 * own.area * all[n].weight;
    }
    return status;
}
