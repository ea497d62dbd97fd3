/* How a medium guides waves into each of its absorbing layers, from its materials on that side's face. */
#ifndef STENCIL_PHYSICS_MEDIA_GUIDES_H
#define STENCIL_PHYSICS_MEDIA_GUIDES_H

#include "physics/layers/damping.h"
#include "physics/media/medium.h"

enum { STENCIL_GUIDING_MATERIALS = 3 /* The first ones. */ };

/* Each is a largest value, so that parts can join theirs. */
typedef struct {
    double most[STENCIL_GUIDING_MATERIALS], minus_least[STENCIL_GUIDING_MATERIALS];
    double jumps[3][2]; /* The contrast of a cell to one just before it along each axis, and to one just after. */
} stencil_face_survey;

typedef struct {
    /* How many times stiffer the first of two cells is. They are number i of their rows. */
    double (*contrast)(const stencil_materials *first, const stencil_materials *second, int64_t i);
    stencil_guide (*judge)(const stencil_field *field, int across, const stencil_face_survey *face);
} stencil_guide_rules;

stencil_status stencil_medium_find_guides(const stencil_medium *medium, stencil_guide_rules rules,
                                          stencil_guide guides[3][2]);

#endif
