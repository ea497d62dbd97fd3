/* What the library's own updates have, beyond the language of docs/stencils.md. They serve every grid, so their reads
 * take offsets along all three inner axes. For each array that an update is given, such as u:
 *
 *   #ifdef u          whether the model has it
 *   u_varies          whether it is more than a number
 *   u_stored(value)   what storing would make of a value
 *
 * `axis`, `own_number`, `guarded`, `scarce`, `amount`, `unit`, STENCIL_NUMBER and STENCIL_VARIANT are as
 * lib/model/model.h describes, and `per_unit` is one over `unit`. `step_number` counts from the start, each series has
 * its name, and `drive` is that of the side which the axis and the variant name. `laplace` counts the least spacing
 * as 1. The host defines STENCIL_NDIM, STENCIL_REAL_BITS, STENCIL_HALF, STENCIL_HALF_ORDER and the Taylor weights. With
 * STENCIL_EXACT the text is being differentiated, and is to leave out what it does against rounding. */

/* Headers that kernels also compile directly have these. The front end inlines and unrolls by itself. */
#define STENCIL_UPDATE
#define STENCIL_INLINE
#define STENCIL_UNROLLED

/* a b + c, rounded once where the device can. Nothing else is fused. */
real stencil_mad(real a, real b, real c);
/* The square of the least spacing over that of an axis. */
real stencil_aspect(int axis);
real stencil_number(int number);
/* One of this step's row of numbers. */
real stencil_series(int column);
int stencil_popcount(unsigned bits);
/* Whether to do what only rare cells need. It holds if `own` does, and may hold for their neighbours in a vector. */
bool stencil_rare(bool own);
/* In the receivers' stage: gives them one of this cell's readings. */
void stencil_note(int reading, real value);

/* f at k cells along an axis. */
#define along(f, axis, k) f((axis) == 0 ? (k) : 0, (axis) == 1 ? (k) : 0, (axis) == 2 ? (k) : 0)

/* The sum over the grid's axes of term(axis), each brought from its own spacing to the least one. */
#if STENCIL_NDIM == 1
#define over_axes(term) term(2)
#elif STENCIL_NDIM == 2
#define over_axes(term) stencil_mad(stencil_aspect(0), term(0), stencil_aspect(2) * term(2))
#else
#define over_axes(term) \
    stencil_mad(stencil_aspect(0), term(0), stencil_mad(stencil_aspect(1), term(1), stencil_aspect(2) * term(2)))
#endif
