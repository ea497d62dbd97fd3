/* What the wavefront computes in one iteration: a vector in each of a few planes. */

/* Layers read twice as many values, and a whole patch of those would not fit in the registers. Narrower vectors come
 * with fewer of those. */
#define STENCIL_LAYER_PLANES (STENCIL_LANES * sizeof(real) < 64 ? 1 : (STENCIL_PLANES + 1) / 2)
#define STENCIL_PATCH (STENCIL_REGION ? STENCIL_LAYER_PLANES : STENCIL_PLANES)

/* An address is then one register and a constant. Sharing an index between the arrays, as the compiler would, takes
 * Intel's processors a second operation for each. */
#define STENCIL_MOVE(level, array) \
    stencil_s->level##_##array += stencil_index(array, 0, 0, 0, 0); \
    if (STENCIL_PITCH_##array##_2 && (used >> (array)) & 1) \
        STENCIL_HIDE(stencil_s->level##_##array);
#define STENCIL_MOVE_CONSTANT(array) STENCIL_MOVE(now, array)
#define STENCIL_MOVE_SINGLE(array, history) STENCIL_MOVE(now, array) stencil_s->next_##array = stencil_s->now_##array;
#define STENCIL_MOVE_DOUBLE(array, stages) STENCIL_MOVE(now, array) STENCIL_MOVE(next, array)

/* Moves every array's pointers to a cell. `used` has a bit for each that the update names. Hiding the others would keep
 * them in registers. */
STENCIL_INLINE void stencil_move(stencil_state *stencil_s, stencil_cell stencil_c, stencil_long used) {
    STENCIL_EACH_COEFFICIENT(STENCIL_MOVE_CONSTANT);
    STENCIL_EACH_SINGLE(STENCIL_MOVE_SINGLE);
    STENCIL_EACH_DOUBLE(STENCIL_MOVE_DOUBLE);
}

/* A cell as seen from where the pointers have been moved. */
STENCIL_INLINE stencil_cell stencil_patch_cell(int plane, stencil_long lane, bool plain) {
    stencil_cell cell = {plane, 0, lane, 0, true, plain};
    return cell;
}

/* A patch reads more planes at once than a processor's own prefetcher follows. `reach` is the radius at which the array
 * is read. In the patch's own planes, all but the farthest row have been read by the patches before. */
#define STENCIL_FETCH(level, array, component, reach) \
    STENCIL_UNROLLED \
    for (int plane = -(reach); plane < STENCIL_PLANES + (reach); plane++) \
        stencil_prefetch(level, array, component, plane, plane >= 0 && plane < STENCIL_PLANES ? (reach) : 0, 0);

/* In 3D, layers take turns with the plain update after this many rows. */
#define STENCIL_STRIP_ROWS 4

/* A layer's rows may be only a vector or two long, so it asks for those of its next strip. It reads its own arrays at
 * neighbours only along STENCIL_ACROSS. */
#define STENCIL_FETCH_LAYER(level, array, component, reach) \
    STENCIL_UNROLLED \
    for (int plane = 0; plane < STENCIL_PATCH; plane++) { \
        stencil_prefetch(level, array, component, plane + (STENCIL_ACROSS == 0) * (reach), \
                         STENCIL_STRIP_ROWS + (STENCIL_ACROSS == 1) * (reach), 0); \
        if (STENCIL_ACROSS == 2 && (reach)) \
            stencil_prefetch(level, array, component, plane, STENCIL_STRIP_ROWS, STENCIL_LANES); \
    }

/* In place, a cell writes to the lines that it reads. */
#define STENCIL_FETCH_PAIRED(slot, array, component, level) \
    STENCIL_PREFETCH_FAR(stencil_paired_place(next, now, array, component, 0, 0, 0));

/* Whether any of a vector's bytes is set. */
STENCIL_INLINE bool stencil_any_byte(STENCIL_GLOBAL const stencil_byte *bytes) {
    stencil_byte any = 0;
    STENCIL_VECTORISED(STENCIL_LANES)
    for (int lane = 0; lane < STENCIL_LANES; lane++)
        any |= bytes[lane];
    return any;
}
