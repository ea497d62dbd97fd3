#include "field/boundary.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/host.h"
#include "field/input.h"
#include "field/surface.h"

enum { NARROWEST_DEFAULT = 20 };
enum { VALUE, A, B, INPUTS };

static stencil_status copy_inputs(const stencil_grid *grid, int axis, const stencil_boundary *given, const char *where,
                                  stencil_view inputs[INPUTS]) {
    static const char *const names[] = {"the value", "a", "b"};
    const stencil_array *arrays[] = {given->value_array, given->a_array, given->b_array};
    const double numbers[] = {given->value, given->a, given->b};
    for (int i = 0; i < INPUTS; i++)
        STENCIL_TRY(stencil_face_copy(grid, axis, arrays[i], numbers[i],
                                      stencil_phrase_format("%s on %s", names[i], where).text, &inputs[i]));
    return STENCIL_OK;
}

static stencil_status make_pair(stencil_boundary_kind kind, const double in[INPUTS], double spacing, const char *where,
                                double pair[2]) {
    /* On the wall, u is the mean of the ghost and the edge cell, and du/dn is their difference over the spacing. */
    double robin = in[B] / spacing + in[A] / 2;
    switch (kind) {
    case STENCIL_DIRICHLET:
    case STENCIL_FREE_SURFACE:
        pair[0] = -1;
        pair[1] = 2 * in[VALUE];
        break;
    case STENCIL_NEUMANN:
        pair[0] = 1;
        pair[1] = in[VALUE] * spacing;
        break;
    case STENCIL_ROBIN:
        if ((in[A] < 0 && in[B] > 0) || (in[A] > 0 && in[B] < 0) || robin == 0)
            return stencil_fail(STENCIL_INVALID,
                                "Robin on %s has a = %g and b = %g: they must not differ in sign or both be zero",
                                where, in[A], in[B]);
        pair[0] = (in[B] / spacing - in[A] / 2) / robin;
        pair[1] = in[VALUE] / robin;
        break;
    default: pair[1] = in[VALUE];
    }
    return STENCIL_OK;
}

/* A ghost cell of integers must be a constant or a plain copy, since anything else could leave the type. */
static stencil_status check_integer_side(stencil_dtype dtype, stencil_boundary_kind kind, double value,
                                         const char *where) {
    if (kind == STENCIL_PERIODIC || (kind == STENCIL_NEUMANN && value == 0) ||
        (kind == STENCIL_FIXED && stencil_integer_holds(dtype, value)))
        return STENCIL_OK;
    bool valued = kind == STENCIL_FIXED || kind == STENCIL_NEUMANN;
    return stencil_fail(
        STENCIL_INVALID, "%s is %s%s%s, but a field of %s takes only Periodic, Neumann(0), and Fixed with %s", where,
        stencil_face_kind_name(kind), valued ? " with the value " : "", valued ? stencil_phrase_misfit(value).text : "",
        stencil_dtype_name(dtype), stencil_integer_range(dtype));
}

static stencil_status make_pairs(const stencil_grid *grid, stencil_dtype dtype, int axis,
                                 const stencil_view inputs[INPUTS], const char *where, stencil_face *face) {
    int64_t count = 1;
    for (int other = 2; other >= 0 && (inputs[VALUE].stride[2] || inputs[A].stride[2] || inputs[B].stride[2]); other--)
        if (other != axis) {
            face->pitch[other] = count;
            count *= grid->whole[other];
        }
    face->pairs = stencil_host_allocate(count, 2 * sizeof(double), "boundary values");
    if (!face->pairs)
        return STENCIL_NO_MEMORY;
    for (int64_t cell = 0; cell < count; cell++) {
        double in[INPUTS];
        double *pair = face->pairs + 2 * cell;
        for (int i = 0; i < INPUTS; i++)
            in[i] = ((const double *)inputs[i].data)[inputs[i].stride[2] ? cell : 0];
        if (stencil_dtype_is_integer(dtype))
            STENCIL_TRY(check_integer_side(dtype, face->kind, in[VALUE], where));
        STENCIL_TRY(make_pair(face->kind, in, grid->spacing[axis], where, pair));
        if (!isfinite(pair[0]) || fabs(pair[1]) > (dtype == STENCIL_F64 ? DBL_MAX : FLT_MAX))
            return stencil_fail(STENCIL_INVALID, "the value %g on %s is too large for %s", in[VALUE], where,
                                stencil_dtype_name(stencil_dtype_real(dtype)));
    }
    return STENCIL_OK;
}

/* A wave that grazes a layer of n cells for a length L crosses it at an angle of about n / L, and the damping on that
 * way is n times the angle. So the width grows as the root of the longest path, which is the side's diagonal. A long
 * axis holds long waves, for which a layer must be gentle, so a quarter of its length counts too. */
int64_t stencil_layer_default(const stencil_grid *grid, int axis) {
    double diagonal = 0;
    for (int other = 0; other < 3; other++)
        if (other != axis)
            diagonal = hypot(diagonal, (double)(grid->whole[other] - 1) * grid->spacing[other]);
    double cells = sqrt(fmax(diagonal / grid->spacing[axis], (double)grid->whole[axis] / 4));
    return (int64_t)fmin(fmax(ceil(cells), NARROWEST_DEFAULT), STENCIL_WIDEST_LAYER);
}

/* A staggered field's values lie half a cell above the grid's cells, and the mirrors stay where they are. */
static void place_mirror(stencil_siding siding, stencil_face *face) {
    if (face->kind == STENCIL_FIXED || face->kind == STENCIL_PERIODIC || face->kind == STENCIL_ABSORBING)
        return;
    face->padded = face->kind == STENCIL_SYMMETRIC && !siding.side;
    face->inset = (face->kind == STENCIL_FREE_SURFACE) + 2 * face->padded;
    face->inset += !siding.staggered ? 0 : siding.side ? 1 : -1;
    face->pairs[0] = siding.parity ? siding.parity : face->pairs[0];
}

static stencil_status check_kind(stencil_siding siding, stencil_boundary_kind kind, const char *where) {
    const char *name = stencil_face_kind_name(kind);
    if (stencil_kind_is_fluids(kind))
        return stencil_fail(STENCIL_INVALID, "%s is %s, which is for fluids: a field takes Dirichlet or Neumann there",
                            where, name);
    if (kind >= STENCIL_CONDUCTOR && !siding.parity)
        return stencil_fail(
            STENCIL_INVALID,
            "%s is %s, which is for Maxwell's equations or a solid: a field takes Dirichlet or Neumann there", where,
            name);
    if (kind == STENCIL_ROBIN && siding.staggered)
        return stencil_fail(STENCIL_INVALID, "%s is Robin, which a field that is staggered along that axis cannot take",
                            where);
    return STENCIL_OK;
}

stencil_status stencil_face_make(const stencil_grid *grid, stencil_siding siding, const stencil_boundary *given,
                                 stencil_face *face) {
    stencil_phrase where = stencil_face_name(grid, siding.axis, siding.side);
    stencil_boundary boundary;
    STENCIL_TRY(stencil_boundary_read(grid, given, where.text, &boundary));
    if (stencil_kind_is_surface(boundary.kind))
        return stencil_surface_make_face(grid, siding, given, where.text, face);
    STENCIL_TRY(check_kind(siding, (stencil_boundary_kind)boundary.kind, where.text));
    *face = (stencil_face){.kind = (stencil_boundary_kind)boundary.kind, .cells = boundary.cells};
    face->automatic = face->kind == STENCIL_ABSORBING && face->cells == 0;
    face->cells = face->automatic ? stencil_layer_default(grid, siding.axis) : face->cells;

    stencil_view inputs[INPUTS] = {0};
    stencil_status status = copy_inputs(grid, siding.axis, &boundary, where.text, inputs);
    if (status == STENCIL_OK)
        status = make_pairs(grid, siding.dtype, siding.axis, inputs, where.text, face);
    for (int i = 0; i < INPUTS; i++)
        free(inputs[i].data);
    STENCIL_TRY(status);
    place_mirror(siding, face);
    return boundary.series ? stencil_drive_make(siding.dtype, boundary.series, where.text, &face->drive) : STENCIL_OK;
}

stencil_status stencil_face_duplicate(const stencil_grid *grid, const stencil_face *face, bool valued,
                                      stencil_face *copy) {
    int64_t count = stencil_face_count(grid, face);
    *copy = *face;
    copy->drive = NULL;
    copy->terms = NULL;
    if (!face->pairs)
        return STENCIL_OK;
    if (!(copy->pairs = stencil_host_copy(face->pairs, 2 * count, sizeof(double), "boundary values")))
        return STENCIL_NO_MEMORY;
    for (int64_t n = 0; n < count && !valued; n++)
        copy->pairs[2 * n + 1] = 0;
    if (face->terms && valued &&
        !(copy->terms = stencil_host_copy(face->terms, STENCIL_TERMS * count, sizeof(double), "boundary values")))
        return STENCIL_NO_MEMORY;
    if (!face->drive || !valued)
        return STENCIL_OK;
    copy->drive = stencil_host_copy(face->drive, 1, sizeof *face->drive + (size_t)face->drive->count * sizeof(double),
                                    "a side's series");
    return copy->drive ? STENCIL_OK : STENCIL_NO_MEMORY;
}

void stencil_face_free(stencil_face *face) {
    free(face->pairs);
    free(face->drive);
    free(face->terms);
}
