/* Pictures of fields. Include stencil.h, which has the conventions. */
#ifndef STENCIL_RENDER_H
#define STENCIL_RENDER_H

#include <stencil/field.h>

#ifdef __cplusplus
extern "C" {
#endif

/* How the two axes of a slice lie in the picture. A grid of one axis gives a strip that runs to the right. */
typedef enum stencil_orientation {
    STENCIL_ORIENT_XY = 0,    /* The first runs right, and the second up. The default slice crosses axis 2. */
    STENCIL_ORIENT_DEPTH = 1, /* The first runs right, and the second down. The default slice crosses axis 1. */
    STENCIL_ORIENT_MATRIX = 2 /* The first runs down, and the second right. The default slice crosses axis 0. */
} stencil_orientation;

typedef enum stencil_colormap {
    STENCIL_THERMAL = 0,   /* From black, through purple and orange, to pale yellow. */
    STENCIL_DIVERGING = 1, /* From blue, through white, to red. Its default range has zero in the middle. */
    STENCIL_GRAY = 2
} stencil_colormap;

typedef struct stencil_render_options {
    uint64_t size;
    int64_t width;  /* In pixels, up to 16384. Default: one for each cell. */
    int64_t height; /* Likewise. Give both, or neither. */
    /* On three axes it must be one cell thick along one of them. Default: the whole grid, or its middle slice. */
    const stencil_box *box;
    int64_t orientation; /* A stencil_orientation. */
    /* The values at the two ends of the colours. Default: the least and the largest among the pixels. */
    double low;
    double high;
    int64_t colormap;      /* A stencil_colormap. */
    int64_t color_count;   /* From 2 to 256. */
    const uint8_t *colors; /* In place of `colormap`: color_count x RGBA, evenly spaced from low to high. */
} stencil_render_options;

#define STENCIL_RENDER(...) STENCIL_OPTIONS(stencil_render_options, __VA_ARGS__)

typedef struct stencil_rendering {
    uint64_t size; /* Set by the caller. */
    double low;    /* As taken, for a colour bar. */
    double high;
} stencil_rendering;

/* Colours a field on its device, so that only pixels cross to the host. They are height x width x RGBA, from the top
 * row down, and `bytes` must be exact. A pixel shows the mean of the cells that it covers. If that is not finite it
 * is pure green, or where your own colours come near that, the pure colour that is farthest from them. Ranks call it
 * together, and each gets the picture. `options` and `rendering` may be NULL. */
STENCIL_API stencil_status stencil_field_render(const stencil_field *field, const stencil_render_options *options,
                                                uint8_t *pixels, uint64_t bytes, stencil_rendering *rendering);

#ifdef __cplusplus
}
#endif

#endif
