/* One update's calls, included after its text. STENCIL_OWN gives a name the update's number. */

/* Computing and storing are apart, so that a schedule can compute several cells before it stores any. */
STENCIL_INLINE void STENCIL_OWN(stencil_begin)(const stencil_state *stencil_s, stencil_cell stencil_c,
                                               real *stencil_out STENCIL_LEVEL_PARAMETERS) {
    STENCIL_EACH_OUTPUT(STENCIL_BEGIN_OUTPUT)
    STENCIL_OWN(stencil_compute)(stencil_s, stencil_c, stencil_out STENCIL_LEVELS);
}

STENCIL_INLINE void STENCIL_OWN(stencil_end)(const stencil_state *stencil_s, stencil_cell stencil_c,
                                             const real *stencil_out) {
#if STENCIL_PAIRED && !STENCIL_SPECULATES
    if (stencil_guard_of(STENCIL_GUARD) >= 2)
        return;
#endif
    STENCIL_EACH_OUTPUT(STENCIL_END_OUTPUT)
}

STENCIL_INLINE void STENCIL_OWN(stencil_update)(const stencil_state *state,
                                                stencil_cell cell STENCIL_LEVEL_PARAMETERS) {
    real out[STENCIL_OUTPUTS];
    STENCIL_OWN(stencil_begin)(state, cell, out STENCIL_LEVELS);
    STENCIL_OWN(stencil_end)(state, cell, out);
}

STENCIL_INLINE bool STENCIL_OWN(stencil_runs_now)(const stencil_state *state) {
    return STENCIL_GATE == 0 || state->series[STENCIL_GATE] != 0;
}

/* Updates one cell of the domain if it lies in the region. */
STENCIL_INLINE void STENCIL_OWN(stencil_visit)(const stencil_state *state, stencil_cell cell STENCIL_LEVEL_PARAMETERS) {
    if ((STENCIL_REGION == 0 || !stencil_is_calm(state)) && STENCIL_OWN(stencil_runs_now)(state) &&
        stencil_locate(state, STENCIL_REGION, &cell))
        STENCIL_OWN(stencil_update)(state, cell STENCIL_LEVELS);
}
