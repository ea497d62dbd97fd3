/* Moves memory and nothing else. Each work-item takes STENCIL_FLOATS floats, as one vector or as whole texels. */

#if STENCIL_DIALECT
#define STENCIL_WIDTH (STENCIL_IN_IMAGES ? STENCIL_CHANNELS : STENCIL_FLOATS)
#define STENCIL_PIECES (STENCIL_FLOATS / STENCIL_WIDTH)
struct alignas(4 * (STENCIL_WIDTH < 4 ? STENCIL_WIDTH : 4)) stencil_piece {
    float of[STENCIL_WIDTH];
};

STENCIL_INLINE stencil_piece stencil_piece_of(float value) {
    stencil_piece piece;
    STENCIL_UNROLLED
    for (int n = 0; n < STENCIL_WIDTH; n++)
        piece.of[n] = value;
    return piece;
}

STENCIL_INLINE bool stencil_piece_holds(stencil_piece piece, float value) {
    bool holds = false;
    STENCIL_UNROLLED
    for (int n = 0; n < STENCIL_WIDTH; n++)
        holds |= piece.of[n] == value;
    return holds;
}

#if STENCIL_IN_IMAGES
#if STENCIL_CHANNELS == 4
typedef float4 stencil_texel;
#else
typedef float stencil_texel;
#endif
union stencil_either {
    stencil_texel texel;
    stencil_piece piece;
};
typedef struct {
    cudaTextureObject_t texture;
    cudaSurfaceObject_t surface;
} stencil_image;
#define STENCIL_ARRAYS stencil_image in, stencil_image out
#define stencil_x(n) (int)((n) & ((1 << row_bits) - 1))
#define stencil_y(n) (int)((n) >> row_bits)
#define stencil_piece_read(n) \
    stencil_either{tex2D<stencil_texel>(in.texture, stencil_x(n) + 0.5f, stencil_y(n) + 0.5f)}.piece
#define stencil_piece_write(n, piece) \
    surf2Dwrite(*(stencil_texel *)&(piece), out.surface, stencil_x(n) * (int)sizeof(piece), stencil_y(n))
#endif
#elif STENCIL_IN_IMAGES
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
#endif

#if !STENCIL_IN_IMAGES
#define STENCIL_ARRAYS STENCIL_GLOBAL const stencil_piece *restrict in, STENCIL_GLOBAL stencil_piece *restrict out
#define stencil_piece_read(n) in[n]
#define stencil_piece_write(n, piece) (out[n] = (piece))
#endif

#if !STENCIL_DIALECT
#define stencil_piece_of(value) (stencil_piece)(value)
#if STENCIL_FLOATS == 1 && !STENCIL_IN_IMAGES
#define stencil_piece_holds(piece, value) ((piece) == (value))
#else
#define stencil_piece_holds(piece, value) any((piece) == (value))
#endif
#endif

/* The arrays never hold `marker`. The compiler cannot know that, so it keeps the reads. */
STENCIL_GROUP_KERNEL(STENCIL_GROUP, 1) stencil_move(STENCIL_ARRAYS, stencil_long row_bits, float marker) {
    STENCIL_UNROLLED
    for (int p = 0; p < STENCIL_PIECES; p++) {
        stencil_long n = stencil_thread(0) * STENCIL_PIECES + p;
        stencil_piece piece = STENCIL_READS ? stencil_piece_read(n) : stencil_piece_of((float)n);
        if (STENCIL_WRITES || stencil_piece_holds(piece, marker))
            stencil_piece_write(n, piece);
    }
}
