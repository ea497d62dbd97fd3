/* How a medium guides waves into its absorbing layers, from its materials on each such side's face. */
#ifndef STENCIL_PHYSICS_MEDIA_GUIDES_H
#define STENCIL_PHYSICS_MEDIA_GUIDES_H

#include "physics/layers/stretched.h"
#include "physics/media/medium.h"

typedef struct {
    bool rods;            /* Whether the materials vary along both axes of any face. */
    stencil_widths least; /* For passive layers. */
} stencil_guides;

/* Whether waves reflect strongly between two cells, which are number i of their rows. */
typedef bool stencil_reflects(const stencil_materials *first, const stencil_materials *second, int64_t i);

/* Only the first three materials count. */
stencil_status stencil_medium_find_guides(const stencil_medium *medium, stencil_reflects *reflects,
                                          stencil_guides *guides);

#endif
