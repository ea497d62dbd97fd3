/* Arrays in buffers. `level` is now or next, and `array` is the array's number, for which the host has defined
 * STENCIL_ORIGIN_ and STENCIL_PITCH_. Both macros expect the state `stencil_s` and the cell `stencil_c` in scope. */

/* Offsets are added to the coordinates first, so that the compiler sees which loads neighbouring cells share. */
#define stencil_index(array, component, di, dj, dk) \
    (STENCIL_ORIGIN_##array + (component)*stencil_s->geometry->layout[array].length + \
     (stencil_c.i + (di)) * STENCIL_PITCH_##array##_0 + (stencil_c.j + (dj)) * STENCIL_PITCH_##array##_1 + \
     (stencil_c.k + (dk)) * STENCIL_PITCH_##array##_2)

#define stencil_load(level, array, component, di, dj, dk) \
    ((real)stencil_s->level##_##array[stencil_index(array, component, di, dj, dk)])

/* A hint, which may point beyond the array. */
#define stencil_prefetch(level, array, component, di, dj, dk) \
    STENCIL_PREFETCH(stencil_s->level##_##array + stencil_index(array, component, di, dj, dk))

#define stencil_store(array, component, value) \
    (stencil_s->next_##array[stencil_index(array, component, 0, 0, 0)] = (value))
