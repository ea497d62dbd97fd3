/* Which strata carry waves whose energy runs against their phase. The limits come from runs of noise in strata of many
 * contrasts and thicknesses. */
#include "physics/media/guides.h"

#include <math.h>

#include "physics/elastic/elastic.h"

/* The most that a material may vary on a face that counts as uniform, as a ratio. */
static const double uniform_ratio = 1.2;
/* The jumps in impedance, on both its sides, that make a plate of a stiff stratum, and a duct of a soft one. */
static const double plate_jump = 3, duct_jump = 12;

static double contrast(const stencil_materials *first, const stencil_materials *second, int64_t i) {
    double shear = second->of[STENCIL_VS][i] > 0 ? first->of[STENCIL_VS][i] / second->of[STENCIL_VS][i] : 0;
    return fmax(first->of[STENCIL_VP][i] / second->of[STENCIL_VP][i], shear) * first->of[STENCIL_DENSITY][i] /
           second->of[STENCIL_DENSITY][i];
}

static bool traps(const stencil_face sides[2], const double jumps[2]) {
    bool low = !sides[0].cells;
    bool high = !sides[1].cells;
    if (low && high)
        return sides[0].kind == STENCIL_FREE_SURFACE || sides[1].kind == STENCIL_FREE_SURFACE ||
               fmax(jumps[0], jumps[1]) > uniform_ratio;
    return ((low || jumps[0] > plate_jump) && (high || jumps[1] > plate_jump)) ||
           ((low || jumps[1] > duct_jump) && (high || jumps[0] > duct_jump));
}

static stencil_guide judge(const stencil_field *field, int across, const stencil_face_survey *face) {
    if (face->most[STENCIL_VS] == 0)
        return STENCIL_UNGUIDED;
    for (int axis = 0; axis < 3; axis++)
        if (axis != across && stencil_grid_has_axis(field->grid, axis) && traps(field->sides[axis], face->jumps[axis]))
            return STENCIL_TRAPPED;
    for (int material = 0; material < STENCIL_GUIDING_MATERIALS; material++)
        if (face->most[material] > -uniform_ratio * face->minus_least[material])
            return STENCIL_STRATA;
    return STENCIL_UNGUIDED;
}

stencil_status stencil_solid_find_guides(stencil_solid *solid) {
    return stencil_medium_find_guides(&solid->medium, (stencil_guide_rules){contrast, judge}, solid->layers.guides);
}
