/* The perfectly matched layer across one axis. It runs after the plain leapfrog, and adds what stretching that axis
 * changes in its second derivative. Corners need nothing more, since each axis adds its own part.
 *
 * The stretched first derivative is D(u) + psi, where psi_next = a psi + b D(u). `memory` holds a psi, and `zeta` does
 * the same for the outer derivative. The term in b D(u) is differenced in one go, which keeps the radius:
 *
 *     the sum over k = -R..R of w_k (b_0 + b_k) / 2 (u_k - u_0)
 *
 * Its even and odd parts reuse the terms of the plain differences, and give mirror images the same bits. */
#define even_weight(k, axis) (STENCIL_SECOND_##k / 4 * stencil_mad(2, b(0, 0, 0), STENCIL_PAIR(b, axis, k)))
#define odd_weight(k, axis) (STENCIL_SECOND_##k / 4 * STENCIL_ODD_TERM(b, axis, k))
#define first(f) stencil_chain(STENCIL_FIRST, STENCIL_ODD_TERM, f, axis, -(real)0)

real inner = stencil_chain(even_weight, STENCIL_EVEN_TERM, u, axis, first(memory));
inner = stencil_chain(odd_weight, STENCIL_ODD_TERM, u, axis, inner);
real second = stencil_chain(STENCIL_SECOND, STENCIL_EVEN_TERM, u, axis, inner);
memory_next = a(0, 0, 0) * stencil_mad(b(0, 0, 0), first(u), memory(0, 0, 0));
zeta_next = stencil_mad(a(0, 0, 0), zeta(0, 0, 0), b(0, 0, 0) * second);
#undef first
#ifdef increment
increment_next =
    increment_stored(stencil_mad(courant(0, 0, 0) * stencil_aspect(axis), inner + zeta_next, increment_next));
u_next = u(0, 0, 0) + increment_next;
#else
u_next = stencil_mad(courant(0, 0, 0) * stencil_aspect(axis), inner + zeta_next, u_next);
#endif
