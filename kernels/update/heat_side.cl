/* Beside a side that lets through little heat, the ghost cell rounds to the edge cell's own value, and that heat is
 * lost. This adds what the rounding took. The ghost cell should exceed the edge's by `gain - loss * u`, the two
 * components of `side`, with the gain times the side's series. The variant says whether that is the high side. */
const real lost = stencil_mad(-side(1, 0, 0, 0), u, side(0, 0, 0, 0) * (drive * unit)) -
                  (along(u, axis, STENCIL_VARIANT ? 1 : -1) - u);
#ifdef held
if (held == 0)
#endif
    u_next = stencil_dithered(u_next, rate(0, 0, 0) * stencil_aspect(axis) / resistivity, lost,
                              2 + 2 * axis + STENCIL_VARIANT);
