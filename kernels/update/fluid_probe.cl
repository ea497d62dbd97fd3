/* What a fluid's receivers take from a cell before a step. It has the arrays of fluid.cl. */
real arrived[STENCIL_LINKS], u[3], distances[STENCIL_LINKS] = {0}, blows[STENCIL_LINKS];
STENCIL_ARRIVE(arrived, stencil_sides_from(STENCIL_VARIANT, STENCIL_SLIPS))

stencil_note(STENCIL_READ_DENSITY, stencil_moments(arrived, u));
stencil_note(STENCIL_READ_ONE, 1);
for (int outer = 0; outer < STENCIL_NDIM; outer++) {
    real push = 0;
#ifdef force
    push = force(outer, 0, 0, 0);
#endif
#ifdef buoyancy
    push = stencil_mad(buoyancy(outer, 0, 0, 0), temperature - own_number, push);
#endif
    stencil_note(STENCIL_READ_VELOCITY + outer, stencil_mad(0.5f, push, u[stencil_inner_axis(outer)]));
}
#ifdef temperature
stencil_note(STENCIL_READ_TEMPERATURE, temperature);
#endif

#ifdef distance
distances[0] = distance;
for (int link = 1; link < STENCIL_LINKS; link++)
    distances[link] = distance(stencil_ahead(link));
#endif
#ifdef eddy
stencil_blows(arrived, distances, lag, true, eddy, blows);
#else
stencil_blows(arrived, distances, lag, false, 0, blows);
#endif
for (int link = 1; link < STENCIL_LINKS; link++)
    stencil_note(STENCIL_READ_BLOWS + link - 1, blows[link]);
