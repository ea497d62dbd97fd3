/* What the wavefront computes in one iteration: a vector in each of a few planes. */

/* Layers read twice as many values, and a whole patch of those would not fit in the registers. Narrower vectors come
 * with fewer of those. */
#define STENCIL_LAYER_PLANES (STENCIL_LANES * sizeof(real) < 64 || STENCIL_PLANES < 4 ? 1 : 2)
#define STENCIL_PATCH (STENCIL_REGION ? STENCIL_LAYER_PLANES : STENCIL_PLANES)

/* These are known when compiling, so that no kind of vector has a branch. */
#undef stencil_is_guarded
#undef stencil_is_scarce
#undef stencil_rare
#define stencil_is_guarded (!stencil_c->plain)
#define stencil_is_scarce (stencil_s->scarce)
#define stencil_rare(own) (!stencil_s->usual)
#ifdef STENCIL_HINTS
#undef STENCIL_SPECULATES
#define STENCIL_SPECULATES 1
#endif

/* A cell as seen from where the pointers have been moved. */
STENCIL_INLINE stencil_cell stencil_patch_cell(int plane, stencil_long lane, bool plain) {
    stencil_cell cell = {plane, 0, lane, 0, true, plain};
    return cell;
}

/* A patch reads more planes at once than a processor's own prefetcher follows. The array is read `low` and `high`
 * planes away, and `rows` rows ahead. In the patch's own planes, the patches before have read all but that last row. */
#define STENCIL_FETCH(level, array, part, low, high, rows) \
    STENCIL_UNROLLED \
    for (int plane = -(low); plane < STENCIL_PLANES + (high); plane++) \
        STENCIL_PREFETCH(s->level##_##array + stencil_index_##array(s, c, part, plane, \
                                                                    plane >= 0 && plane < STENCIL_PLANES ? (rows) : 0, \
                                                                    0));

/* After how many vectors the plain update asks again. Two of AVX2's share a line. */
#ifdef stencil_paired
#define STENCIL_FETCH_EVERY 1
#else
#define STENCIL_FETCH_EVERY (STENCIL_LANES * sizeof(real) == 32 ? 2 : 1)
#endif

/* In 3D, layers take turns with the plain update after this many rows. */
#define STENCIL_STRIP_ROWS 2

/* A layer's rows may be only a vector or two long, so it asks for those of its next strip. It reads its own arrays at
 * neighbours only along its axis. */
#define STENCIL_FETCH_LAYER(level, array, part, axis, reach) \
    STENCIL_UNROLLED \
    for (int plane = 0; plane < STENCIL_PATCH; plane++) { \
        STENCIL_PREFETCH(s->level##_##array + stencil_index_##array(s, c, part, plane + ((axis) == 0) * (reach), \
                                                                    STENCIL_STRIP_ROWS + ((axis) == 1) * (reach), 0)); \
        if ((axis) == 2 && (reach)) \
            STENCIL_PREFETCH(s->level##_##array + \
                             stencil_index_##array(s, c, part, plane, STENCIL_STRIP_ROWS, STENCIL_LANES)); \
    }

#ifdef stencil_paired
/* In place, a cell writes to the lines that it reads. */
STENCIL_INLINE void stencil_fetch_paired(const stencil_state *s, const stencil_cell *c) {
    STENCIL_UNROLLED
    for (int part = 0; part < STENCIL_PAIRED_PARTS; part++)
        STENCIL_PREFETCH_FAR(stencil_paired_place(s, c, true, part, 0, 0, 0));
}
#endif

/* Whether any of a vector's bytes is set. */
STENCIL_INLINE bool stencil_any_byte(STENCIL_GLOBAL const stencil_byte *bytes) {
    stencil_byte any = 0;
    STENCIL_VECTORISED(STENCIL_LANES)
    for (int lane = 0; lane < STENCIL_LANES; lane++)
        any |= bytes[lane];
    return any;
}
