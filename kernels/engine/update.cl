/* One update's calls, included after its text. STENCIL_OWN gives a name the update's number. */

/* Computing and storing are apart, so that a schedule can compute several cells before it stores any. */
STENCIL_INLINE void STENCIL_OWN(stencil_begin)(const stencil_state *stencil_s, stencil_cell stencil_c,
                                               real *stencil_out) {
    STENCIL_EACH_OUTPUT(STENCIL_BEGIN_OUTPUT)
    STENCIL_OWN(stencil_compute)(stencil_s, stencil_c, stencil_out);
}

STENCIL_INLINE void STENCIL_OWN(stencil_end)(const stencil_state *stencil_s, stencil_cell stencil_c,
                                             const real *stencil_out) {
    STENCIL_EACH_OUTPUT(STENCIL_END_OUTPUT)
}

STENCIL_INLINE void STENCIL_OWN(stencil_update)(const stencil_state *state, stencil_cell cell) {
    real out[STENCIL_OUTPUTS];
    STENCIL_OWN(stencil_begin)(state, cell, out);
    STENCIL_OWN(stencil_end)(state, cell, out);
}

/* Updates one cell of the domain if it lies in the region. */
STENCIL_INLINE void STENCIL_OWN(stencil_visit)(const stencil_state *state, stencil_cell cell) {
    bool inside = STENCIL_REGION == 0;
    STENCIL_UNROLLED
    for (int piece = 0; piece < STENCIL_PIECES && STENCIL_REGION != 0; piece++) {
        STENCIL_GLOBAL const stencil_cells *box = &state->geometry->piece[STENCIL_REGION][piece];
        if (cell.i >= box->begin[0] && cell.i < box->end[0] && cell.j >= box->begin[1] && cell.j < box->end[1] &&
            cell.k >= box->begin[2] && cell.k < box->end[2]) {
            inside = true;
            cell.piece = piece;
        }
    }
    if (inside)
        STENCIL_OWN(stencil_update)(state, cell);
}
