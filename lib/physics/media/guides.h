/* Whether a medium leads guides into its absorbing layers. */
#ifndef STENCIL_PHYSICS_MEDIA_GUIDES_H
#define STENCIL_PHYSICS_MEDIA_GUIDES_H

#include "physics/media/medium.h"

/* Finds whether some `materials`, a bit each, vary along both axes of any absorbing side. */
stencil_status stencil_medium_find_guides(const stencil_medium *medium, unsigned materials, bool *found);

#endif
