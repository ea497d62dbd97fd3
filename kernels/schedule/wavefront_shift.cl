/* Neighbours along a row, by shuffles. A load of 64 bytes that is not aligned touches two cache lines, so a wide
 * stencil is faster if it loads three vectors and shifts them. The patch does that first, and its cells read the
 * results. */

#if defined(STENCIL_HINTS) && defined(__AVX512F__)
#define STENCIL_SHIFTS 1
typedef real stencil_vector __attribute__((ext_vector_type(STENCIL_LANES), aligned(sizeof(real))));

/* Left to itself, the compiler takes a permutation, whose indices need a register each. */
#if STENCIL_REAL_BITS == 64
#define STENCIL_ALIGN "valignq %3, %1, %2, %0"
#else
#define STENCIL_ALIGN "valignd %3, %1, %2, %0"
#endif

/* The vector that lies `by` cells on. Lanes beyond the row's margin lie in the next row, and are dropped. */
#define STENCIL_SHIFT(array, slot, by) \
    { \
        STENCIL_GLOBAL const stencil_vector *own = \
            (STENCIL_GLOBAL const stencil_vector *)(s->now_##array + stencil_index_##array(s, c, 0, 0, 0, 0)); \
        __asm__(STENCIL_ALIGN \
                : "=v"(slots[(slot)*STENCIL_PLANES + c->i]) \
                : "v"(own[(by) > 0 ? 0 : -1]), "v"(own[(by) > 0]), "i"((by) & (STENCIL_LANES - 1))); \
    }
#else
#define STENCIL_SHIFTS 0
#endif

/* What an update reads an array with. Its slots start at `first`, with the cell `low` cells back. */
#define STENCIL_SHIFTED(update, array, first, low) \
    STENCIL_INLINE real stencil_shifted_##update##_##array(const stencil_state *s, const stencil_cell *c, int part, \
                                                           int di, int dj, int dk) { \
        if (!STENCIL_SHIFTS || !s->walk || di || dj || !dk) \
            return stencil_now_##array(s, c, part, di, dj, dk); \
        const int slot = (first) + (low) + dk - (dk > 0); \
        return ((const real *)s->walk)[(slot * STENCIL_PLANES + c->i) * STENCIL_LANES + c->k]; \
    }
