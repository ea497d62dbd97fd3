/* Arrays in buffers. `array` is the array's number, for which the host has defined STENCIL_TYPE_, STENCIL_ORIGIN_,
 * STENCIL_LENGTH_ and STENCIL_PITCH_. The macros expect the state `stencil_s` and the cell `stencil_c` in scope. */

/* Between an array's values and its stored units. */
#define stencil_scale_real(array, value) (value)
#define stencil_scale_stencil_half(array, value) ((value)*stencil_s->scale_##array)
#define stencil_unscale_real(array, value) (value)
#define stencil_unscale_stencil_half(array, value) ((value)*stencil_s->unscale_##array)
#define stencil_scale(array, value) STENCIL_JOIN(stencil_scale_, STENCIL_TYPE_##array)(array, value)
#define stencil_unscale(array, value) STENCIL_JOIN(stencil_unscale_, STENCIL_TYPE_##array)(array, value)

#define stencil_get_real(array, pointer) (*(pointer))
#define stencil_get_stencil_byte(array, pointer) ((real) * (pointer))
#define stencil_get_stencil_half(array, pointer) stencil_unscale(array, stencil_half_load(STENCIL_GLOBAL, pointer))
#define stencil_put_real(array, pointer, value) (*(pointer) = (value))
#define stencil_put_stencil_half(array, pointer, value) stencil_stored_store(pointer, stencil_scale(array, value))
#define stencil_get(array, pointer) STENCIL_JOIN(stencil_get_, STENCIL_TYPE_##array)(array, pointer)
#define stencil_put(array, pointer, value) STENCIL_JOIN(stencil_put_, STENCIL_TYPE_##array)(array, pointer, value)

/* What the array would make of `value`. */
#define stencil_round_real(array, value) (value)
#define stencil_round_stencil_half(array, value) \
    stencil_unscale(array, stencil_stored_round(stencil_scale(array, value)))
#define stencil_round(array, value) STENCIL_JOIN(stencil_round_, STENCIL_TYPE_##array)(array, value)

/* Offsets are added to the coordinates first, so that the compiler sees which loads neighbouring cells share. */
#define stencil_index(array, component, di, dj, dk) \
    ((stencil_c.moved ? 0 : STENCIL_ORIGIN_##array) + (component)*STENCIL_LENGTH_##array + \
     (stencil_c.i + (di)) * STENCIL_PITCH_##array##_0 + (stencil_c.j + (dj)) * STENCIL_PITCH_##array##_1 + \
     (stencil_c.k + (dk)) * STENCIL_PITCH_##array##_2)

/* Updates reach a direct array's memory, ghost cells included. Its next level overwrites the previous one. */
#define stencil_direct_now(array, component, di, dj, dk) \
    stencil_get(array, stencil_s->now_##array + stencil_index(array, component, di, dj, dk))
#define stencil_direct_next(array, component, di, dj, dk) \
    stencil_get(array, stencil_s->next_##array + stencil_index(array, component, di, dj, dk))
#define stencil_direct_prev stencil_direct_next
#define stencil_direct_before stencil_direct_now
#define stencil_direct_store(array, component, value) \
    stencil_put(array, stencil_s->next_##array + stencil_index(array, component, 0, 0, 0), value)

/* A hint, which may point beyond the array. */
#define stencil_prefetch(level, array, component, di, dj, dk) \
    STENCIL_PREFETCH(stencil_s->level##_##array + stencil_index(array, component, di, dj, dk))

/* The levels of a carried array (engine/carry.cl). */
#define STENCIL_LEVEL_buffer(level, array, access) , STENCIL_GLOBAL STENCIL_TYPE_##array *stencil_##level##_##array
#define stencil_read_buffer(level, array, component) \
    stencil_get(array, stencil_##level##_##array + stencil_index(array, component, 0, 0, 0))
#define stencil_write_buffer(level, array, component, value) \
    stencil_put(array, stencil_##level##_##array + stencil_index(array, component, 0, 0, 0), value)
