#include "field/surface.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/host.h"
#include "field/boxes.h"
#include "field/input.h"

enum { VALUE, TRANSFER, INPUTS, LONGEST_SUM = 16 };
/* In W / (m^2 K^4). */
static const double stefan_boltzmann = 5.670374419e-8;

static stencil_status copy_input(const stencil_grid *grid, int axis, const stencil_boundary *given, int input,
                                 const char *where, stencil_view *copy) {
    static const char *const names[][INPUTS] = {
        {"the ambient temperature", "h"}, {"the flux", ""}, {"the ambient temperature in kelvin", "the emissivity"}};
    const stencil_array *array = input == VALUE ? given->value_array : given->transfer_array;
    double number = input == VALUE ? given->value : given->transfer;
    stencil_phrase name = stencil_phrase_format("%s on %s", names[given->kind - STENCIL_CONVECTION][input], where);
    bool radiates = given->kind == STENCIL_RADIATION;
    double largest = 0;
    STENCIL_TRY(
        axis < 0 ? stencil_input_copy_cells(array, number, name.text, grid->ndim, grid->whole, STENCIL_F64, true, copy)
                 : stencil_face_copy(grid, axis, array, number, name.text, copy));
    stencil_view distinct = *copy;
    if (!copy->stride[2])
        distinct = (stencil_view){.number = *(const double *)copy->data, .dtype = STENCIL_F64, .shape = {1, 1, 1}};
    STENCIL_TRY(stencil_view_check(&distinct, name.text,
                                   input == TRANSFER || radiates ? STENCIL_NOT_NEGATIVE : STENCIL_FINITE, STENCIL_F64,
                                   &largest));
    if (radiates && input == TRANSFER && largest > 1)
        return stencil_fail(STENCIL_INVALID, "%s reaches %g: it must be from 0 to 1", name.text, largest);
    return STENCIL_OK;
}

/* Gives each of `count` cells the terms that all have shared. */
static stencil_status spread(stencil_surface *surface, int64_t count) {
    double *terms = stencil_host_resize(surface->terms, count, STENCIL_TERMS * sizeof *terms, "boundary values");
    if (!terms)
        return STENCIL_NO_MEMORY;
    for (int64_t n = STENCIL_TERMS * surface->count; n < STENCIL_TERMS * count; n++)
        terms[n] = surface->count ? terms[n % STENCIL_TERMS] : 0;
    surface->terms = terms;
    surface->count = count;
    return STENCIL_OK;
}

static stencil_status add_terms(const stencil_boundary *given, const stencil_view inputs[INPUTS],
                                stencil_surface *surface) {
    int64_t count = stencil_max(surface->count, 1);
    for (int i = 0; i < INPUTS; i++)
        count = inputs[i].stride[2] ? inputs[i].shape[0] * inputs[i].shape[1] * inputs[i].shape[2] : count;
    STENCIL_TRY(spread(surface, count));
    for (int64_t n = 0; n < count; n++) {
        double *terms = surface->terms + n * STENCIL_TERMS;
        double value = ((const double *)inputs[VALUE].data)[inputs[VALUE].stride[2] ? n : 0];
        double transfer = ((const double *)inputs[TRANSFER].data)[inputs[TRANSFER].stride[2] ? n : 0];
        if (given->kind == STENCIL_RADIATION) {
            terms[STENCIL_QUARTIC_TERM] += stefan_boltzmann * transfer;
            value = stefan_boltzmann * transfer * pow(value, 4);
        } else if (given->kind == STENCIL_CONVECTION) {
            terms[STENCIL_LINEAR_TERM] += transfer;
            value *= transfer;
        }
        terms[given->series ? STENCIL_DRIVEN_TERM : STENCIL_STEADY_TERM] += value;
    }
    return STENCIL_OK;
}

static stencil_status add_drive(stencil_dtype dtype, const stencil_boundary *given, const char *where,
                                stencil_surface *surface) {
    if (surface->drive)
        return stencil_fail(STENCIL_INVALID, "%s has two series, and takes one at most", where);
    STENCIL_TRY(stencil_drive_make(dtype, given->series, where, &surface->drive));
    for (int64_t n = 0; n < surface->drive->count && given->kind == STENCIL_RADIATION; n++) {
        if (surface->drive->values[n] < 0)
            return stencil_fail(STENCIL_INVALID, "the series on %s takes a temperature in kelvin below zero", where);
        surface->drive->values[n] = pow(surface->drive->values[n], 4);
    }
    return STENCIL_OK;
}

stencil_status stencil_surface_read(const stencil_grid *grid, stencil_siding siding, const stencil_boundary *given,
                                    const char *where, stencil_surface *surface) {
    *surface = (stencil_surface){0};
    for (int n = 0; given; n++) {
        stencil_boundary boundary;
        stencil_view inputs[INPUTS] = {0};
        STENCIL_TRY(stencil_boundary_read(grid, given, where, &boundary));
        if (!stencil_kind_is_surface(boundary.kind) || n == LONGEST_SUM)
            return stencil_fail(STENCIL_INVALID, "%s has %s, but takes a sum of up to %d of " STENCIL_SURFACE_KINDS,
                                where, n < LONGEST_SUM ? stencil_face_kind_name(boundary.kind) : "more", LONGEST_SUM);
        stencil_status status = copy_input(grid, siding.axis, &boundary, VALUE, where, &inputs[VALUE]);
        if (status == STENCIL_OK)
            status = copy_input(grid, siding.axis, &boundary, TRANSFER, where, &inputs[TRANSFER]);
        if (status == STENCIL_OK)
            status = add_terms(&boundary, inputs, surface);
        free(inputs[VALUE].data);
        free(inputs[TRANSFER].data);
        STENCIL_TRY(status);
        STENCIL_TRY(boundary.series ? add_drive(siding.dtype, &boundary, where, surface) : STENCIL_OK);
        given = boundary.plus;
    }
    stencil_view all =
        stencil_view_dense(surface->terms, STENCIL_F64, 1, (int64_t[]){1, 1, surface->count * STENCIL_TERMS});
    return stencil_view_check(&all, stencil_phrase_format("the heat through %s", where).text, STENCIL_FINITE,
                              siding.dtype, NULL);
}

stencil_status stencil_surface_make_face(const stencil_grid *grid, stencil_siding siding, const stencil_boundary *given,
                                         const char *where, stencil_face *face) {
    stencil_surface surface;
    if (siding.staggered || siding.parity || (siding.dtype != STENCIL_F32 && siding.dtype != STENCIL_F64))
        return stencil_fail(STENCIL_INVALID,
                            "%s is " STENCIL_SURFACE_KINDS ", which is for a temperature: a field of float32 or "
                            "float64 that is not staggered",
                            where);
    stencil_status status = stencil_surface_read(grid, siding, given, where, &surface);
    *face = (stencil_face){STENCIL_NEUMANN, .drive = surface.drive, .terms = surface.terms};
    STENCIL_TRY(status);
    for (int64_t other = 2, pitch = 1; other >= 0 && surface.count > 1; other--)
        if (other != siding.axis) {
            face->pitch[other] = pitch;
            pitch *= grid->whole[other];
        }
    if (!(face->pairs = stencil_host_allocate(surface.count, 2 * sizeof(double), "boundary values")))
        return STENCIL_NO_MEMORY;
    for (int64_t n = 0; n < surface.count; n++)
        face->pairs[2 * n] = 1;
    return STENCIL_OK;
}
