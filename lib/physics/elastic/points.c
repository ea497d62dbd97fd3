/* A solid's sources and receivers: moments, pressures, and normal stresses beside a free surface.
 *
 * The stress across such a surface is odd about it, and those along it are stored as even. But each of those is really
 * an even part plus lambda / (lambda + 2 mu) of the odd one. So a receiver of one also reads that share of the odd
 * stress's mirror image. By reciprocity, a source on the odd stress gives as much to the even ones. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/host.h"
#include "field/input.h"
#include "physics/elastic/elastic.h"
#include "physics/media/samples.h"

static int stress(const stencil_model *model, int a, int b) {
    return stencil_model_find_array(model, stencil_phrase_format("s%d%d", a, b).text);
}

static stencil_status check_symmetry(const double *tensor, int ndim, int64_t point) {
    double largest = 0;
    for (int n = 0; n < ndim * ndim; n++)
        largest = fmax(largest, fabs(tensor[n]));
    for (int n = 0; n < ndim * ndim; n++)
        if (fabs(tensor[n] - tensor[n % ndim * ndim + n / ndim]) > 1e-6 * largest)
            return stencil_fail(
                STENCIL_INVALID,
                "the moment of source %" PRId64 " is not symmetric: it has %g at (%d, %d), and %g at (%d, %d)", point,
                tensor[n], n / ndim, n % ndim, tensor[n % ndim * ndim + n / ndim], n % ndim, n / ndim);
    return STENCIL_OK;
}

/* Each point becomes one on each stress. Without `tensors`, those are the normal ones, each with `weight`. */
static stencil_status spread(const stencil_model *model, const double *tensors, double weight,
                             stencil_positions *positions) {
    int ndim = model->grid->ndim;
    int64_t each = tensors ? ndim * (ndim + 1) / 2 : ndim;
    stencil_position *all = stencil_host_allocate(positions->count * each, sizeof *all, "the positions");
    if (!all)
        return STENCIL_NO_MEMORY;
    for (int n = 0, term = 0; n < ndim * ndim; n++) {
        if (n / ndim > n % ndim || (!tensors && n / ndim != n % ndim))
            continue;
        int array = stress(model, n / ndim, n % ndim);
        for (int64_t point = 0; point < positions->count; point++) {
            stencil_position *at = &all[point * each + term];
            *at = positions->at[point];
            at->array = array;
            at->joined = term > 0;
            at->weight = tensors ? -tensors[point * ndim * ndim + n] : weight;
        }
        term++;
    }
    free(positions->at);
    positions->at = all;
    positions->joined = positions->count * (each - 1);
    return STENCIL_OK;
}

static stencil_status spread_moments(const stencil_solver *solver, const stencil_source_options *options,
                                     stencil_positions *positions) {
    int64_t ndim = solver->grid->ndim;
    stencil_view tensors;
    STENCIL_TRY(stencil_input_copy(options->moments, 0, "the array of moments", 2,
                                   (int64_t[]){options->count, 1, ndim * ndim}, solver->dtype, false, &tensors));
    stencil_status status = STENCIL_OK;
    for (int64_t point = 0; point < options->count && status == STENCIL_OK; point++)
        status = check_symmetry((const double *)tensors.data + point * ndim * ndim, (int)ndim, point);
    if (status == STENCIL_OK)
        status = spread(&solver->model, (const double *)tensors.data, 0, positions);
    free(tensors.data);
    return status;
}

/* Gives the points on `array` that make up the odd image of `at` less the even one, and their count. `out` may be NULL.
 */
static int64_t add_images(const stencil_model *model, const stencil_position *at, int axis, int odd, int even,
                          int array, stencil_position *out) {
    const stencil_field *field = model->arrays[odd].field;
    stencil_spread odds = stencil_spread_point(field, STENCIL_SINC, at->cell, axis);
    stencil_spread evens = stencil_spread_point(model->arrays[even].field, STENCIL_SINC, at->cell, axis);
    int64_t count = 0;
    for (int i = 0; i < evens.count; i++) {
        double weight = -evens.weight[i];
        for (int j = 0; j < odds.count && !stencil_solid_is_surface(field, axis, evens.cell[i]); j++)
            weight += odds.cell[j] == evens.cell[i] ? odds.weight[j] : 0;
        if (weight != 0 && out) {
            out[count] = (stencil_position){{at->cell[0], at->cell[1], at->cell[2]},
                                            array,
                                            .joined = true,
                                            .scaling = 1,
                                            .unscaled = at->weight * weight};
            out[count].cell[axis] = (double)(evens.cell[i] - stencil_face_layer(&field->sides[axis][0]));
        }
        count += weight != 0;
    }
    return count;
}

/* Copies the points with their images, and counts them. `out` may be NULL. */
static int64_t mirror(const stencil_model *model, stencil_positions positions, bool sources, stencil_position *out) {
    int ndim = model->grid->ndim;
    int normals[3] = {0};
    int64_t count = 0;
    for (int a = 0; a < ndim; a++)
        normals[a] = stress(model, a, a);
    for (const stencil_position *at = positions.at; at < positions.at + stencil_positions_total(positions); at++) {
        if (out)
            out[count] = *at;
        count++;
        for (int n = 0; n < ndim * ndim; n++) {
            int axis = stencil_axis_inner(ndim, n / ndim);
            int odd = normals[n / ndim];
            int even = normals[n % ndim];
            const stencil_face *sides = model->arrays[0].field->sides[axis];
            if (odd != even && at->array == (sources ? odd : even) &&
                (sides[0].kind == STENCIL_FREE_SURFACE || sides[1].kind == STENCIL_FREE_SURFACE))
                count += add_images(model, at, axis, odd, even, sources ? even : odd, out ? out + count : NULL);
        }
    }
    return count;
}

stencil_status stencil_solid_shape_points(const stencil_solver *solver, const stencil_source_options *options,
                                          bool sources, stencil_positions *positions) {
    if (options->aperture)
        return stencil_fail(STENCIL_INVALID, "an elastic solver's points take no aperture");
    STENCIL_TRY(options->moments ? spread_moments(solver, options, positions) : STENCIL_OK);
    STENCIL_TRY(options->pressure ? spread(&solver->model, NULL, sources ? -1 : -1.0 / solver->grid->ndim, positions)
                                  : STENCIL_OK);
    int64_t total = mirror(&solver->model, *positions, sources, NULL);
    stencil_position *all = stencil_host_allocate(total, sizeof *all, "the positions");
    if (!all)
        return STENCIL_NO_MEMORY;
    mirror(&solver->model, *positions, sources, all);
    free(positions->at);
    *positions = (stencil_positions){positions->count, all, total - positions->count};
    return STENCIL_OK;
}

/* Gives each point its weight, or unless `input` is negative the derivative of that. */
static stencil_status weigh(const stencil_solver *solver, int input, stencil_positions positions) {
    const stencil_view speeds[] = {solver->inputs.kept[STENCIL_VP], solver->inputs.kept[STENCIL_VS]};
    double *found = NULL;
    STENCIL_TRY(stencil_materials_sample(solver->model.arrays[0].field, speeds, 2, positions, &found));
    for (int64_t n = 0; n < stencil_positions_total(positions); n++) {
        double ratio = found[2 * n + 1] / found[2 * n];
        double share = input < 0             ? 1 - 2 * ratio * ratio
                       : input == STENCIL_VP ? 4 * ratio * ratio / found[2 * n]
                       : input == STENCIL_VS ? -4 * ratio / found[2 * n]
                                             : 0;
        if (positions.at[n].scaling)
            positions.at[n].weight = positions.at[n].unscaled * share;
    }
    free(found);
    return STENCIL_OK;
}

stencil_status stencil_solid_weigh_points(const stencil_solver *solver, stencil_positions positions) {
    return weigh(solver, -1, positions);
}

stencil_status stencil_solid_tilt_points(const stencil_solver *solver, int input, stencil_positions positions) {
    return weigh(solver, input, positions);
}
