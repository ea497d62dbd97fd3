/* Which strata trap a solid's waves. That decides only the layers' default widths, and never their stability. */
#include "physics/elastic/elastic.h"

/* Whether the impedance doubles, for a wave that both cells carry. */
static bool reflects(const stencil_materials *first, const stencil_materials *second, int64_t i) {
    bool found = false;
    for (int speed = STENCIL_VP; speed <= STENCIL_VS; speed++) {
        double lower = first->of[speed][i] * first->of[STENCIL_DENSITY][i];
        found |= lower > 0 && second->of[speed][i] * second->of[STENCIL_DENSITY][i] > 2 * lower;
    }
    return found;
}

stencil_status stencil_solid_find_guides(stencil_solid *solid) {
    return stencil_medium_find_guides(&solid->medium, reflects, &solid->guides);
}
