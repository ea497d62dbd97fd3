/* Moves memory and nothing else. Each work-item takes STENCIL_FLOATS floats, as one vector or as whole texels. */

#if STENCIL_IN_IMAGES
__constant sampler_t stencil_sampler = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
typedef float4 stencil_piece;
#define STENCIL_PIECES (STENCIL_FLOATS / STENCIL_CHANNELS)
#define STENCIL_ARRAYS __read_only image2d_t in, __write_only image2d_t out
#define stencil_place(n) (int2)((int)((n) & ((1 << row_bits) - 1)), (int)((n) >> row_bits))
#define stencil_piece_read(n) read_imagef(in, stencil_sampler, stencil_place(n))
#define stencil_piece_write(n, piece) write_imagef(out, stencil_place(n), piece)
#else
#define float1 float
typedef STENCIL_JOIN(float, STENCIL_FLOATS) stencil_piece;
#define STENCIL_PIECES 1
#define STENCIL_ARRAYS STENCIL_GLOBAL const stencil_piece *restrict in, STENCIL_GLOBAL stencil_piece *restrict out
#define stencil_piece_read(n) in[n]
#define stencil_piece_write(n, piece) (out[n] = (piece))
#endif

#if STENCIL_FLOATS == 1 && !STENCIL_IN_IMAGES
#define stencil_any(test) (test)
#else
#define stencil_any(test) any(test)
#endif

/* The arrays never hold `marker`. The compiler cannot know that, so it keeps the reads. */
STENCIL_GROUP_KERNEL(STENCIL_GROUP, 1) stencil_move(STENCIL_ARRAYS, stencil_long row_bits, float marker) {
    STENCIL_UNROLLED
    for (int p = 0; p < STENCIL_PIECES; p++) {
        stencil_long n = stencil_thread(0) * STENCIL_PIECES + p;
        stencil_piece piece = STENCIL_READS ? stencil_piece_read(n) : (stencil_piece)((float)n);
        if (STENCIL_WRITES || stencil_any(piece == marker))
            stencil_piece_write(n, piece);
    }
}
