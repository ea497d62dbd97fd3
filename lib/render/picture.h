/* A caller's request for a picture, checked and made definite. */
#ifndef STENCIL_RENDER_PICTURE_H
#define STENCIL_RENDER_PICTURE_H

#include "field/field.h"

enum { STENCIL_PALETTE_COLOURS = 256 };

typedef struct {
    stencil_cells box;
    int axis[2]; /* The inner ones that run across and down. */
    bool upward;
    int64_t pixels[2];
    bool ranged, centred; /* Whether the caller gave the range, and whether zero should be in its middle. */
    double low, high;
    uint8_t palette[STENCIL_PALETTE_COLOURS + 1][4]; /* The last is for what is not finite. */
} stencil_picture;

stencil_status stencil_picture_read(const stencil_field *field, const stencil_render_options *options,
                                    stencil_picture *picture);

/* Sets the range from the pixels' least and largest values, which are infinite if there are none. */
void stencil_picture_span(stencil_picture *picture, stencil_dtype real, double least, double largest);

#endif
