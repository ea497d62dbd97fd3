/* One update's calls, included after its text. STENCIL_OWN gives a name the update's number. */

/* Computing and storing are apart, so that a schedule can compute several cells before it stores any. */
STENCIL_INLINE void STENCIL_OWN(stencil_end)(const stencil_state *state, const stencil_cell *cell, const real *out) {
#if defined(stencil_paired) && defined(stencil_guard) && !STENCIL_SPECULATES
    if (*stencil_guard(state, cell, 0, 0, 0) >= 4)
        return;
#endif
    STENCIL_OWN(stencil_store)(state, cell, out);
}

STENCIL_INLINE void STENCIL_OWN(stencil_update)(const stencil_state *state,
                                                stencil_cell cell STENCIL_IMAGE_PARAMETERS) {
    real out[STENCIL_OUTPUTS];
    STENCIL_OWN(stencil_compute)(state, &cell, out STENCIL_IMAGES);
    STENCIL_OWN(stencil_end)(state, &cell, out);
}

STENCIL_INLINE bool STENCIL_OWN(stencil_runs_now)(const stencil_state *state) {
    return STENCIL_GATE == 0 || state->series[STENCIL_GATE] != 0;
}

/* Updates one cell of the domain if it lies in the region. */
STENCIL_INLINE void STENCIL_OWN(stencil_visit)(const stencil_state *state, stencil_cell cell STENCIL_IMAGE_PARAMETERS) {
    if (STENCIL_OWN(stencil_runs_now)(state) && stencil_locate(state, STENCIL_REGION, &cell))
        STENCIL_OWN(stencil_update)(state, cell STENCIL_IMAGES);
}
