/* A source in a medium on a staggered grid. The variant has a bit for each axis along which u lies between two cells,
 * and `own_number` is the step in time, in the units of the source. */
#define corner(f, i, j, k) f((i)&STENCIL_VARIANT, (j)&STENCIL_VARIANT >> 1, (k)&STENCIL_VARIANT >> 2)
#define side(f, i) ((corner(f, i, 0, 0) + corner(f, i, 0, 1)) + (corner(f, i, 1, 0) + corner(f, i, 1, 1)))
#define mean(f) ((side(f, 0) + side(f, 1)) / 8)

real push = own_number * amount;
#if defined(loss)
/* As in kernels/equations/maxwell.cl. */
const real lost = stencil_number(0) * mean(loss), inertia = mean(mass) + lost / 2;
push /= inertia > lost ? inertia : lost;
#elif defined(mass)
push /= mean(mass);
#elif defined(ease)
push *= mean(ease);
#endif
u_next += push;
