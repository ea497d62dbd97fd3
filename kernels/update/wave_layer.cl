/* The perfectly matched layer across one axis. It runs after the plain leapfrog, and adds what stretching that axis
 * changes in its second derivative. Corners need nothing more, since each axis adds its own part.
 *
 * The stretched first derivative is D(u) + psi, where psi_next = a psi + b D(u). `memory` holds a psi, and `zeta` does
 * the same for the outer derivative. The term in b D(u) is differenced in one go, which keeps the radius:
 *
 *     the sum over k = -R..R of w_k (b_0 + b_k) / 2 (u_k - u_0)
 *
 * Its even and odd parts reuse the terms of the plain differences, and give mirror images the same bits. The host lists
 * their weights in `profile`, after a and b. Each sum is a chain of its own, which a processor overlaps. */
#ifdef ahead
#define bent ahead
#else
#define bent u
#endif
#define even_weight(k, axis) profile(2 * (k), 0, 0, 0)
#define odd_weight(k, axis) profile(2 * (k) + 1, 0, 0, 0)
#define sum(weight, term, f) stencil_chain(weight, term, f, axis, -(real)0)
#define first(f) sum(STENCIL_FIRST, STENCIL_ODD_TERM, f)

const real a = profile(0, 0, 0, 0), b = profile(1, 0, 0, 0);
real inner = first(memory) + (sum(even_weight, STENCIL_EVEN_TERM, bent) + sum(odd_weight, STENCIL_ODD_TERM, bent));
memory_next = a * stencil_mad(b, first(bent), memory(0, 0, 0));
zeta_next = stencil_mad(a, zeta(0, 0, 0), (inner + sum(STENCIL_SECOND, STENCIL_EVEN_TERM, bent)) * b);
#undef bent
#undef first
#undef sum
#ifdef increment
increment_next =
    increment_stored(stencil_mad(courant(0, 0, 0) * stencil_aspect(axis), inner + zeta_next, increment_next));
u_next = u(0, 0, 0) + increment_next;
#else
u_next = stencil_mad(courant(0, 0, 0) * stencil_aspect(axis), inner + zeta_next, u_next);
#endif
