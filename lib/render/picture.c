#include "render/picture.h"

#include <float.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>

#include "base/error.h"
#include "base/options.h"

enum { MOST_PIXELS = 16384 };

/* Lightness rises steadily along the first, and falls alike on both sides of the second's middle. */
static const uint8_t thermal[][4] = {{4, 4, 16, 255},    {44, 16, 84, 255},   {108, 28, 116, 255}, {176, 48, 92, 255},
                                     {228, 96, 44, 255}, {250, 172, 28, 255}, {255, 250, 180, 255}};
static const uint8_t diverging[][4] = {
    {20, 56, 132, 255}, {108, 164, 212, 255}, {252, 252, 252, 255}, {232, 132, 104, 255}, {132, 12, 32, 255}};
static const uint8_t gray[][4] = {{0, 0, 0, 255}, {255, 255, 255, 255}};

/* Pure green, unless the palette comes near it: then the corner of the colour cube that is farthest from them all. */
static void choose_alarm(stencil_picture *picture) {
    enum { GREEN = 2, NEAR = 128 * 128 };
    int distances[8];
    int best = GREEN;
    for (int corner = 0; corner < 8; corner++) {
        distances[corner] = INT_MAX;
        for (int entry = 0; entry < STENCIL_PALETTE_COLOURS; entry++) {
            int distance = 0;
            for (int i = 0; i < 3; i++) {
                int gap = picture->palette[entry][i] - 255 * (corner >> i & 1);
                distance += gap * gap;
            }
            distances[corner] = (int)stencil_min(distances[corner], distance);
        }
    }
    for (int corner = 0; corner < 8 && distances[GREEN] < NEAR; corner++)
        best = distances[corner] > distances[best] ? corner : best;
    for (int i = 0; i < 4; i++)
        picture->palette[STENCIL_PALETTE_COLOURS][i] = i == 3 || best >> i & 1 ? 255 : 0;
}

static stencil_status read_palette(const stencil_render_options *given, stencil_picture *picture) {
    const uint8_t *const built_in[] = {thermal[0], diverging[0], gray[0]};
    const int64_t counts[] = {sizeof thermal / 4, sizeof diverging / 4, sizeof gray / 4};
    if (given->colormap < 0 || given->colormap > STENCIL_GRAY)
        return stencil_fail(STENCIL_INVALID, "%" PRId64 " is no stencil_colormap", given->colormap);
    if (given->colors && given->colormap)
        return stencil_fail(STENCIL_INVALID, "give a picture either a colormap or its own colors");
    if (given->colors ? given->color_count < 2 || given->color_count > STENCIL_PALETTE_COLOURS
                      : given->color_count != 0)
        return stencil_fail(STENCIL_INVALID, "there are %" PRId64 " colors%s: give from 2 to %d", given->color_count,
                            given->colors ? "" : ", at NULL", STENCIL_PALETTE_COLOURS);
    const uint8_t *colours = given->colors ? given->colors : built_in[given->colormap];
    int64_t gaps = (given->colors ? given->color_count : counts[given->colormap]) - 1;
    for (int64_t entry = 0; entry < STENCIL_PALETTE_COLOURS; entry++) {
        double place = (double)(entry * gaps) / (STENCIL_PALETTE_COLOURS - 1);
        int64_t gap = stencil_min((int64_t)place, gaps - 1);
        const uint8_t *below = colours + 4 * gap;
        for (int i = 0; i < 4; i++)
            picture->palette[entry][i] = (uint8_t)lround(below[i] + (place - (double)gap) * (below[4 + i] - below[i]));
    }
    choose_alarm(picture);
    picture->centred = given->colormap == STENCIL_DIVERGING;
    return STENCIL_OK;
}

static stencil_status read_slice(const stencil_grid *grid, const stencil_render_options *given,
                                 stencil_picture *picture) {
    if (given->orientation < 0 || given->orientation > STENCIL_ORIENT_MATRIX)
        return stencil_fail(STENCIL_INVALID, "%" PRId64 " is no stencil_orientation", given->orientation);
    stencil_cells *box = &picture->box;
    STENCIL_TRY(stencil_grid_read_box(grid, given->box, box));
    int64_t shape[3];
    stencil_cells_measure(*box, shape);
    int crossed = grid->ndim == 3 ? 2 - (int)given->orientation : 1;
    if (grid->ndim == 3 && !given->box) {
        box->begin[crossed] = shape[crossed] / 2;
        box->end[crossed] = box->begin[crossed] + 1;
    } else if (shape[crossed] > 1) {
        crossed = shape[0] == 1 ? 0 : shape[1] == 1 ? 1 : 2;
        if (shape[crossed] > 1)
            return stencil_fail(STENCIL_INVALID, "the box has shape %s: a slice is one cell thick along some axis",
                                stencil_phrase_axes(grid->ndim, shape).text);
    }
    bool first_runs_down = given->orientation == STENCIL_ORIENT_MATRIX || grid->ndim == 1;
    picture->axis[first_runs_down] = crossed == 0 ? 1 : 0;
    picture->axis[!first_runs_down] = crossed == 2 ? 1 : 2;
    picture->upward = given->orientation == STENCIL_ORIENT_XY;
    return STENCIL_OK;
}

static stencil_status read_size(const stencil_render_options *given, stencil_picture *picture) {
    if (!given->width != !given->height)
        return stencil_fail(STENCIL_INVALID, "give the picture both a width and a height, or neither");
    for (int side = 0; side < 2; side++) {
        int64_t asked = side ? given->height : given->width;
        int axis = picture->axis[side];
        picture->pixels[side] = asked ? asked : picture->box.end[axis] - picture->box.begin[axis];
        if (picture->pixels[side] < 1 || picture->pixels[side] > MOST_PIXELS)
            return stencil_fail(STENCIL_INVALID, "the picture would be %" PRId64 " pixels %s: give a %s from 1 to %d",
                                picture->pixels[side], side ? "high" : "wide", side ? "height" : "width", MOST_PIXELS);
    }
    return STENCIL_OK;
}

stencil_status stencil_picture_read(const stencil_field *field, const stencil_render_options *options,
                                    stencil_picture *picture) {
    stencil_render_options given;
    STENCIL_TRY(stencil_options_read(options, &given, sizeof given, "stencil_render_options"));
    *picture = (stencil_picture){.ranged = given.low != 0 || given.high != 0, .low = given.low, .high = given.high};
    double most = field->store.dtype == STENCIL_F64 ? DBL_MAX : FLT_MAX;
    if (picture->ranged && !(-most <= given.low && given.low < given.high && given.high <= most))
        return stencil_fail(STENCIL_INVALID, "the colours span %g to %g: those must rise, and fit the field's type",
                            given.low, given.high);
    STENCIL_TRY(read_slice(field->grid, &given, picture));
    STENCIL_TRY(read_size(&given, picture));
    return read_palette(&given, picture);
}

void stencil_picture_span(stencil_picture *picture, stencil_dtype real, double least, double largest) {
    if (least > largest)
        least = largest = 0;
    double magnitude = fmax(fabs(least), fabs(largest));
    picture->low = picture->centred ? -magnitude : least;
    picture->high = picture->centred ? magnitude : largest;
    /* The means of a uniform field differ by rounding, which must not fill the whole range. */
    if (picture->high - picture->low <= magnitude * (real == STENCIL_F64 ? 1e-13 : 2 * FLT_EPSILON)) {
        double most = real == STENCIL_F64 ? DBL_MAX : FLT_MAX;
        picture->low = fmax(least - (magnitude ? magnitude / 2 : 1), -most);
        picture->high = fmin(least + (magnitude ? magnitude * 0.51 : 1), most);
    }
}
