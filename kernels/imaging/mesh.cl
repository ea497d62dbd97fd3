/* A plain grid in C order, with its spacings counted in the least one. */

typedef struct {
    stencil_long size[3];
    real spacing[3];
} stencil_mesh;

#define STENCIL_MESH_ARGUMENTS stencil_long n0, stencil_long n1, stencil_long n2, real h0, real h1, real h2
#define STENCIL_MESH \
    { \
        {n0, n1, n2}, { h0, h1, h2 } \
    }

/* The share of a job that one launch takes. Unless a kernel says otherwise, these count its items. */
#define STENCIL_SHARE_ARGUMENTS stencil_long share_begin, stencil_long share_end
