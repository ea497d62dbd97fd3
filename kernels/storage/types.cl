/* How a field's cells are stored: as reals, or as float16. These work in stored units, which in float16 are the values
 * times the field's scale. */

/* A GPU takes two registers and twice the instructions for 64 bits, so its kernels keep their axes short. */
#if STENCIL_SHORT_AXES
typedef int stencil_coordinate;
#else
typedef stencil_long stencil_coordinate;
#endif

typedef struct {
    stencil_coordinate i, j, k;
    int piece;  /* Of the region that it is seen in. */
    bool moved; /* Whether the state's pointers have been moved to a patch, from which the coordinates count. */
    bool plain; /* Whether the wavefront has found the update's guard to be zero there. */
} stencil_cell;

#if STENCIL_HALF
typedef stencil_half stencil_stored;
#define stencil_stored_load(pointer) stencil_half_load(STENCIL_GLOBAL, pointer)
#define stencil_stored_store(pointer, value) stencil_half_store(STENCIL_GLOBAL, pointer, value)

/* What storing and loading would make of `value`. */
STENCIL_INLINE real stencil_stored_round(real value) {
    stencil_half bits;
    stencil_half_store(STENCIL_PRIVATE, &bits, value);
    return stencil_half_load(STENCIL_PRIVATE, &bits);
}
#else
typedef real stencil_stored;
#define stencil_stored_load(pointer) (*(pointer))
#define stencil_stored_store(pointer, value) (*(pointer) = (value))
#define stencil_stored_round(value) (value)
#endif
